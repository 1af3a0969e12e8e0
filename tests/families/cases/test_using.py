"""Past cases in interviews, explanations, checks, modules, the REPL and on a server."""

import json
import subprocess
import sys

import pytest

import educe
from educe.web.calls import guarded, perform

FILE = """case,fever,rash,age,diagnosis
Alpha,yes,yes,31.25,measles
Bravo,no,yes,47.75,measles
Charlie,yes,no,31.25,flu
Delta,no,no,47.75,flu
"""
BASE = """
goal diagnosis
attribute fever: yes/no ask "Fever?"
attribute rash: yes/no ask "Rash?"
attribute age: number 0..100 ask "Age?"
attribute diagnosis: one of flu, measles, mumps
rule reuse: if precedent(past is ?d) then diagnosis is ?d
cases past from "past.csv" given fever, rash, age then diagnosis
"""


@pytest.fixture
def load(tmp_path):
    def load(text=BASE, file=FILE):
        (tmp_path / "past.csv").write_text(file)
        (tmp_path / "past.kb").write_text(text)
        return educe.load(tmp_path / "past.kb")

    return load


def test_the_interview_asks_first_what_separates_the_outcomes(load):
    c = load().consult()
    assert c.question().attribute == "rash"
    assert "[diagnosis is measles] from [diagnosis is flu] (1 bits)" in " ".join(str(c.why()).split())
    assert "whether the diagnosis is measles, or whether the diagnosis is flu" in str(c.why().outline(plain=True))


def test_retraction_leaves_nothing_nearest(load):
    c = load().consult({"rash": True})
    assert c.value("nearest(past)") == ["Alpha", "Bravo", "Charlie"]
    c.retract("rash")
    assert (c.value("nearest(past)"), c.conclusions()) == ([], [])


def test_how_and_why_not_set_the_cases_beside_this_one(load):
    c = load(BASE + "cause virus explains fever 0.5, rash 0.8").consult({"rash": True})
    assert "virus -> fever 0.5, and virus -> rash 0.8, which is present: 0.5 x 0.8 = 0.4" in str(c.how())
    assert "case Alpha, where diagnosis was measles" in str(c.why_not("diagnosis is flu"))


def test_a_cause_that_is_disbelieved_explains_nothing(load):
    kb = load(BASE + "cause virus explains fever 0.5, rash 0.8")
    assert kb.consult({"rash": True}).value("similarity(past, Alpha)") == pytest.approx(1.4 / 3)
    assert kb.consult({"rash": True, "virus": False}).value("similarity(past, Alpha)") == pytest.approx(1 / 3)


def test_a_cause_may_follow_from_the_cases(load):
    kb = load(BASE + "cause virus explains fever 0.5, rash 0.8 rule r: if diagnosis is measles then virus")
    assert kb.consult({"rash": True}).value("virus") is True


def test_only_the_findings_that_match_lend_their_endorsements(load):
    text = BASE.replace('"Fever?"', '"Fever?" endorsed felt').replace('"Rash?"', '"Rash?" endorsed seen')
    text += 'endorsement felt against "felt" endorsement seen for "seen" endorsement told against "told" '
    c = load(text).consult({"fever": True, "rash": True})
    assert c.value("endorsements(diagnosis is measles)") == ["felt", "seen"]
    assert c.value("endorsements(precedent(past is flu))") == ["felt"]  # Charlie had no rash
    assert c.value("endorsements(diagnosis is measles without felt)") == ["seen"]
    text += "attribute spots: yes/no endorsed told cause virus explains rash 0.8, spots 0.5"
    c = load(text).consult({"fever": True, "spots": True})
    assert c.value("endorsements(precedent(past is measles))") == ["felt", "told"]
    assert c.value("endorsements(precedent(past is flu))") == ["felt"]


def test_check_names_cases_that_are_alike_and_those_with_no_outcome(load):
    kb = load(file=FILE + "Echo,no,no,47.75,mumps\nFoxtrot,no,,,\n")
    messages = " ".join(each.message for each in kb.warnings())
    assert "Delta (flu, row 5) and Echo (mumps, row 6) are alike but for their outcome" in messages
    assert "this case has no outcome, so it is left out (cell E7" in messages


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("given fever,", "given fever weight 0,", "a weight lies between"),
        ("given fever,", "given rash,", "rash is listed twice"),
        ("given fever,", "given fevre,", "Did you mean fever"),
        ("given fever,", 'given fever from "Hot",', "the file has no column Hot"),
        ("age then diagnosis", "age then diagnosis nearest 1.5", "a whole number from 1"),
        ("age then diagnosis", "age then diagnosis public name", "name is no finding"),
        ('from "past.csv"', "", "come from one file"),
        ("precedent(past is ?d)", "precedent(past)", r"Write precedent\(past is OUTCOME\)"),
        ("precedent(past is ?d)", "precedent(past is flue)", "Did you mean flu"),
        ("precedent(past is ?d)", "similarity(past, Alfa) > 0", "no solved case Alfa"),
        ("precedent(past is ?d)", "probability(past.flu) > 0", "is a file of past cases"),
        ("precedent(past is ?d)", "past", r"as in similarity\("),
        ("Delta", "alpha", "two cases are named alpha"),
        ("47.75,flu", "147,flu", "age cannot be 147"),
    ],
)
def test_a_mistake_is_named(load, old, new, message):
    with pytest.raises(educe.LoadError, match=message):
        load(BASE.replace(old, new), FILE.replace(old, new))


def test_a_module_has_its_own_cases(load, tmp_path):
    load()
    c = educe.loads('include "past.kb" as gp goal gp.diagnosis', folder=tmp_path).consult({"rash": True})
    assert c.value("gp.diagnosis") == "measles"
    assert c.retain("gp.past", "mumps") == "case-5"


def test_the_repl_retains_a_case_which_counts_after_a_restart(load, tmp_path):
    load(BASE.replace("measles, mumps", 'measles, mumps means mumps "swollen glands"'))
    saved = tmp_path / "saved.json"
    typed = (
        f"yes\nyes\n5\nsave {saved}\nretain Swollen glands\nresume {saved}\nrestart\ntell age = 5\nshow nearest(past)\n"
    )
    run = subprocess.run(
        [sys.executable, "-m", "educe", tmp_path / "past.kb"], input=typed, text=True, capture_output=True
    )
    assert (tmp_path / "past.csv").read_text() == FILE + "case-5,yes,yes,5,mumps\n"
    assert "[case-5, Alpha, Charlie]" in run.stdout


def everything_served(kb):
    subjects = [
        "diagnosis is flu",
        "diagnosis is mumps",
        "precedent(past is flu)",
        "close",
        "twin",
        "past",
        "known twin",
    ]
    subjects += ["nearest(past)", "similarity(past, 1)", "similarity(past, Alpa)", "count(nearest(past)) > 1", "Alpa"]
    requests = [(name, {}) for name in ("consult", "why", "results", "inputs", "plots")]
    requests += [("how", {key: True}) for key in ("complete", "table", "whole")]
    requests += [(name, {"subject": each}) for name in ("how", "why-not", "plots") for each in subjects]
    requests += [("results", {"show": [each]}) for each in subjects]
    replies = []
    for name, request in requests:
        for plain in False, True:
            try:
                replies.append(perform(kb, name, request | {"facts": {"rash": True, "age": 30}, "plain": plain}))
            except educe.Error as error:
                replies.append(str(error))
    return json.dumps(replies, default=str)


READERS = (
    "goal close define twin = similarity(past, Alpha) rule r: if twin > 0.1 and count(nearest(past)) > 1 then close"
)


def test_a_client_sees_only_what_is_public(load):
    secrets = "Bravo", "Charlie", "31.25", "47.75", "0.6625", "yes then, unknown now"
    kb = load(BASE + READERS)
    assert all(secret in everything_served(kb) for secret in secrets)
    served = everything_served(guarded(kb))
    assert [secret for secret in (*secrets, "Did you mean Alpha") if secret in served] == []
    assert "its findings are not shown" in served
    served = everything_served(guarded(load(BASE + "public fever " + READERS)))
    assert [secret for secret in secrets if secret in served] == ["yes then, unknown now"]
    served = everything_served(guarded(load(BASE + "public case, fever, rash, age " + READERS)))
    assert all(secret in served for secret in secrets)


def test_an_action_does_not_give_a_case_away(load):
    action = "attribute kept: number action keep: when rash do tell kept = similarity(past, Alpha)"
    kb = load(BASE + action)
    assert "0.6625" in everything_served(kb)
    assert "0.6625" not in everything_served(guarded(kb))


def test_a_client_cannot_retain(load):
    with pytest.raises(educe.Error, match="a client cannot add a case"):
        guarded(load()).consult({"rash": True}).retain("past", "flu")
