"""What it would take, in the API and on the page."""

import json
import time

import educe
from web.reader import NOTATION, resume

HOUSEHOLD = """today = 2025-06-01, resident, moved-in = 2010-01-01, savings = 12000, compensation = 0,
other-income = 0, member(Ann), born(Ann) = 1970-01-01, earnings(Ann) = 900"""


def test_a_way_can_be_sent_back_as_facts(api):
    client, asked = api("eligibility"), {"tell": HOUSEHOLD, "subject": "granted"}
    found = client.call("how-to", **asked, plain=True)
    assert [way["changes"] for way in found["ways"]] == [{"savings": 8000}, {"compensation": 4000}]
    (way,) = client.call("how-to", **asked, vary=["savings"])["ways"]
    saved = client.call("consult", tell=HOUSEHOLD)["consultation"]
    assert client.call("why-not", consultation=saved, facts=way["changes"], subject="granted")["believed"]
    assert "limit of 20" in client.call("how-to", 422, **asked, most=21)["error"]


def test_a_long_search_is_cut_before_the_server_would_stop_it(api):
    names = [f"p{n}" for n in range(30)]
    text = "".join(f"attribute {name}: yes/no\n" for name in names)
    client = api(f"{text}score points: {', '.join(f'1 if {name}' for name in names)}\n", seconds=0.4)
    start = time.process_time()
    found = client.call("how-to", facts=dict.fromkeys(names, False), subject="points > 30")
    assert found["cut"] and not found["ways"] and time.process_time() - start < 2


def test_no_turning_point_gives_away_a_loaded_figure(api, tmp_path):
    (tmp_path / "staff.csv").write_text("person,salary\nZelda,51317\n")
    text = """attribute salary(person): number
        attribute mine: number ask "Your salary?"
        fact from "staff.csv"
        rule r: if mine >= salary(zelda) then ahead"""
    kb, asked = educe.loads(text, folder=tmp_path), {"facts": {"mine": 100}, "subject": "ahead"}
    assert api(kb, trust_clients=True).call("how-to", **asked, vary=["mine"])["ways"][0]["changes"] == {"mine": 51317}
    for vary in (["mine"], ["salary"], []):
        assert "5131" not in json.dumps(api(kb).call("how-to", **asked, vary=vary))


def test_the_page_offers_it_under_why_not(page, site, expect):
    consultation = educe.load("eligibility").consult()
    consultation.give(HOUSEHOLD)
    while question := consultation.question():
        consultation.answer(False if question.type == "entity" else None)
    page.goto(site(consultation.kb))
    resume(page, consultation)
    card = page.locator(".why-not")
    card.get_by_text("The claim is granted").click()
    card.get_by_text("What would it take?").click()
    expect(card).to_contain_text("The amount saved is 8,000.00 crowns or less (now 12,000.00 crowns).")
    assert not NOTATION.findall(card.text_content())
