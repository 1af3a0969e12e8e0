from xml.etree import ElementTree

import pytest

import educe

ODD = "<img src=x> & $1$"
TEXT = f"""
title "{ODD}"
goal fault
attribute part: text ask "{ODD}?"
attribute lit: yes/no ask "{ODD}?" means "{ODD} is lit"
attribute fault: yes/no means "{ODD} is broken"
rule r "{ODD}": if known part and lit then fault cf 0.8
advice if fault: "Mend {{part}}"
action tell-them: when fault do say "{{part}}"
"""
TAGS = {"div", "p", "pre", "span", "strong", "table", "thead", "tbody", "tr", "th", "td", "details", "summary"}


def parsed(shown):
    return ElementTree.fromstring(f"<div>{shown._repr_html_().replace('<details open', '<details')}</div>")


def rows(page):
    return [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")]


@pytest.fixture
def c():
    return educe.loads(TEXT).consult({"part": ODD, "lit": True})


def test_users_text_stays_text(c):
    c.run()
    asking = c.kb.consult()
    asking.question()
    for shown in (c.kb, c, c.how(), c.why_not("fault"), c.what_if({"lit": False}), asking.why()):
        page = parsed(shown)
        assert {element.tag for element in page.iter()} <= TAGS
        assert ODD in "".join(page.itertext())
        assert all(text.count("$") < 2 for text in page.itertext())


def test_a_consultation_shows_conclusions_advice_and_facts_and_changes_nothing(c):
    before = c.to_dict()
    found = rows(parsed(c))
    assert [f"{ODD} is broken", "0.8"] in found and [f"Mend {ODD}"] in found and ["lit", "given"] in found
    assert c.to_dict() == before


def test_a_proof_folds(c):
    conclusion = parsed(c.how()).find("details")
    assert "".join(conclusion.find("summary").itertext()) == f"{ODD} is broken (cf 0.8)"
    assert "by rule r" in conclusion.find("div/details/summary").text


def test_long_tables_are_cut():
    page = parsed(educe.loads("attribute seen(n): yes/no").consult({"seen": list(range(1000))}))
    assert len(rows(page)) == 51 and "... and 950 more" in "".join(page.itertext())
