import json
import os
from datetime import date
from pathlib import Path

import pytest

import educe

TEXT = """
goal total
entity child ask first "Any children?" ask "Another?"
attribute born(child): date ask "When was {child} born?"
attribute diet(child): any of milk, nuts ask "What does {child} eat?"
attribute rent: number "£" ask "Rent?"
attribute area: one of town, country
fact area is town
define total = count(?c where child(?c) and born(?c) > 2020-01-01 and diet(?c) is milk) * 10 + rent
"""


@pytest.fixture
def begun():
    c = educe.loads(TEXT).consult()
    c.retract("area")
    for answer in ("Zoë", "2021-03-04", ["milk"], True, None, False):
        c.answer(answer)
    return c


def test_a_resumed_consultation_goes_on_where_it_was(begun, tmp_path):
    begun.save(tmp_path / "case.json")
    c = educe.loads(TEXT).resume(tmp_path / "case.json")
    assert c.facts() == begun.facts()
    assert c.question().attribute == "rent"
    assert c.back().text == "Another?"
    c.answer(False)
    c.answer(5)
    assert (c.value("total"), c.value("area")) == (15, None)


EVERYTHING = (
    TEXT
    + """
title "Every key"
entity toy in child ask "Another toy for {child}?"
attribute lost(toy): yes/no
attribute mood: one of calm, cross ask "Mood?"
attribute nights: series of number "hours"
attribute remark: text
attribute today: date
evidence banned(text): yes/no
rule late: if today > 2024-01-01 and banned(remark) and banned("x") then late
action greet: when child(?c) and rent > 0 do say "Hello {?c}"
action split: when rent > 0 do tell mood is calm cf rent
"""
).replace("fact area is town", "fact area is town, rent = 3")
SAVED = Path(__file__).with_name("saved-1.json")
SAVED_2 = SAVED.with_name("saved-2.json")


def offline(text):
    raise OSError("offline")


def everything():
    """A consultation whose saved form has each optional key."""
    kb = educe.loads(EVERYTHING, functions={"banned": lambda text: offline(text) if text == "x" else (True, 0.8)})
    c = kb.consult()
    c.retract("area")
    for answer in ("Zoë", "2021-03-04", ["milk"], True, None, False):
        c.answer(answer)
    c.question("rent")
    c.answer(5)
    c.run()
    c.tell("toy", of=("Ted", "Zoë"))
    c.tell("lost", False, of="Ted", cf=0.5)
    c.tell("mood", {"calm": 0.8, "cross": -0.3})
    c.tell("nights", [7.5, None, 6])
    c.tell("remark", 'A "b" {c}')
    c.supply_today(date(2024, 2, 1))
    c.cf("late")
    return c


@pytest.mark.parametrize("path", [SAVED, SAVED_2], ids=["1", "2"])
def test_each_format_opens(path):
    c = educe.loads(EVERYTHING, functions={"banned": pytest.fail}).resume(path)
    assert (c.dropped, c.question(), c.run()) == ((), None, 0)
    assert sorted(c.said()) == ["Hello Zoë", "Hello child-1"]
    assert (c.value("total"), c.value("area"), c.value("today")) == (15, None, date(2024, 2, 1))
    assert (c.value("nights"), c.value("remark")) == ([7.5, None, 6], 'A "b" {c}')
    cfs = {"mood is calm": 0.8, "toy(Ted, Zoë)": 1, "lost(Ted)": -0.5, "diet(Zoë) is nuts": -1, "banned(remark)": 0.8}
    assert {condition: c.cf(condition) for condition in cfs} == cfs
    assert "unknown born(child-1)" in [fact.statement for fact in c.facts()]
    while c.back().attribute != "rent":  # format 1 has no record of the facts that were told later
        assert path == SAVED_2
    assert (c.value("rent"), c.value("today")) == (3, date(2024, 2, 1))


def test_format_version_2_is_what_is_written():
    c, saved = everything(), json.loads(SAVED_2.read_text(encoding="utf-8"))
    assert c.to_dict() == c.kb.resume(SAVED_2).to_dict() == saved


def edits(data):
    """The data with one part removed, or replaced by something of another kind."""
    yield from (None, True, -1, 1e999, 10**400, "", "x", [], [[]], {}, {"date": 1})
    if isinstance(data, dict):
        for key in data:
            yield {other: value for other, value in data.items() if other != key}
            yield from (data | {key: edited} for edited in edits(data[key]))
    elif isinstance(data, list):
        for at, item in enumerate(data):
            yield [*data, item]
            yield from ([*data[:at], edited, *data[at + 1 :]] for edited in edits(item))


@pytest.mark.parametrize(("path", "every"), [(SAVED, 5), (SAVED_2, 13)], ids=["1", "2"])
def test_any_edit_is_refused_or_leaves_a_consultation_that_works(path, every):
    kb, outcomes = everything().kb, set()
    for data in list(edits(json.loads(path.read_text(encoding="utf-8"))))[::every]:
        try:
            c = kb.restore(data)
        except educe.Error:
            outcomes.add("refused")
            continue
        outcomes.add("dropped" if c.dropped else "whole")
        assert kb.restore(json.loads(json.dumps(c.to_dict()))).value("total") == c.value("total")
        c.question(), c.run(), c.facts()
        while c.back():
            pass
    assert outcomes == {"refused", "dropped", "whole"}


def test_a_fact_that_an_edit_repeats_is_named(begun):
    data = begun.to_dict()
    data["facts"].append({"attribute": "born", "of": ["zoë"], "values": [{"value": {"date": "2001-01-01"}, "cf": 1}]})
    c = begun.kb.restore(data)
    assert c.dropped == ("born(zoë) = 2001-01-01: an earlier fact gives it already",)
    assert c.value("born(Zoë)") == date(2021, 3, 4)


def test_what_no_longer_fits_is_named_and_kept(begun, tmp_path):
    begun.answer(5)
    begun.save(path := tmp_path / "case.json")
    edited = educe.loads(TEXT.replace('"£"', '"€"').replace("milk", "soya"))
    with pytest.warns(UserWarning, match="no longer fit"):
        c = edited.resume(path)
    assert [line.partition(":")[0] for line in sorted(c.dropped)] == ["diet(Zoë) = milk", "rent = 5"]
    assert c.question().attribute == "diet"
    c.save(path)
    assert educe.loads(TEXT).resume(path).value("total") == 15


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "1:2: this is not a saved consultation"),
        ("[" * 100_000, "not a saved consultation"),
        ("[]", "not a saved consultation"),
        ('{"format": "educe consultation"}', "damaged: its version"),
        ('{"format": "educe consultation", "version": 1, "retracted": [], "facts": {}}', "damaged: its facts"),
        ('{"format": "educe consultation", "version": 99}', "upgrade educe"),
        ('{"format": "educe consultation", "version": 1, "retracted": [], "facts": [3]}', "damaged: fact 1"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, content, message):
    (tmp_path / "case.json").write_text(content)
    with pytest.raises(educe.Error, match=message):
        educe.loads(TEXT).resume(tmp_path / "case.json")


def test_a_failed_save_leaves_the_old_file(begun, tmp_path, monkeypatch):
    begun.save(path := tmp_path / "case.json")
    before = json.loads(path.read_text(encoding="utf-8"))
    begun.answer(5)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(educe.Error, match="No space left"):
        begun.save(path)
    assert json.loads(path.read_text(encoding="utf-8")) == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("finished", [False, True])
def test_a_consultation_becomes_a_test_that_passes(begun, finished):
    if finished:
        begun.answer(5, cf=0.7)
    block = begun.as_test('the "usual" case')
    (result,) = educe.loads(TEXT + block).test()
    assert result.passed
    assert ("consult" in block, "total = 15 cf 0.700" in block) == (finished, finished)


def test_a_path_is_needed(begun):
    with pytest.raises(educe.Error, match="a path is needed"):
        begun.kb.resume(None)
