"""A proof says each thing once, in words, and folds what little rests on."""

import pytest

import educe
from educe.explain.denial import deny

PASSED_ON = """
attribute complaint: any of leak, noise ask "What is wrong?" means "the complaints"
attribute trouble: any of leak, noise, smell
rule triage: if complaint is ?c then trouble is ?c
rule note: if complaint is ?c then noted(?c)
goal trouble
"""
NETWORK = """
attribute wet: yes/no means "there is a puddle"
network n:
  node leak: yes 0.3, no 0.7
  node wet given leak:
    yes -> yes 0.9, no 0.1
    no -> yes 0.2, no 0.8
  observe wet
rule r: if evidence(n.leak) > 0.2 then leaking cf evidence(n.leak)
advice if leaking: "The chance is {round(probability(n.leak), 1)}."
"""


def consult(text, facts):
    c = educe.loads(text).consult()
    c.give(facts)
    return c


def test_a_variable_over_an_any_of_shows_only_its_match():
    c = consult(PASSED_ON, "complaint is leak")
    assert str(c.how("trouble is leak")).splitlines() == [
        "trouble is leak (cf 1)",
        "└ for, by rule triage",
        "  └ leak is among the complaints: given",
    ]
    assert str(c.how("noted(leak)")).splitlines()[2:] == ["  └ leak is among the complaints: given"]
    assert "triage" in str(c.why_not("trouble is noise"))
    assert "triage" not in str(c.why_not("trouble is smell"))


def test_a_variable_with_no_value_yet_is_shown_as_written():
    kb = educe.loads(PASSED_ON.replace("goal trouble", "goal calm rule q: if yes unless complaint is ?c then calm"))
    assert "unless ?c is among the complaints" in str(kb.consult().why())


@pytest.mark.parametrize(
    ("premise", "cfs"),
    [
        ("complaint is ?c", [0.6, 0, 0]),
        ("complaint is not ?c", [0, 1, 0]),
        ("not (complaint is ?c)", [0, 1, 1]),
        ("yes unless complaint is ?c", [0, 1, 1]),
        ("complaint is ?c or ?c = smell", [0.6, 0, 1]),
    ],
)
def test_a_value_that_the_premise_lacks_matches_nothing(premise, cfs):
    text = PASSED_ON.replace("triage: if complaint is ?c", f"triage: if {premise}").replace("= smell", '= "smell"')
    c = consult(text, "complaint is leak cf 0.6")
    assert [c.cf(f"trouble is {value}") for value in ("leak", "noise", "smell")] == pytest.approx(cfs)


@pytest.mark.parametrize(
    ("clause", "denied"),
    [
        ("there is an emergency", "there is no emergency"),
        ("there are marks of damp", "there are no marks of damp"),
        ("there is water on the floor", "there is no water on the floor"),
        ("there is enough water", "there is not enough water"),
        ("there is a lot of noise", "there is not a lot of noise"),
        ("there are 3 rooms", "there are not 3 rooms"),
    ],
)
def test_existence_is_denied_with_no(clause, denied):
    assert deny(clause) == denied


def test_a_query_is_shown_once_to_three_digits():
    proof = str(consult(NETWORK, "wet").how("leaking"))
    evidence = (0.27 / (0.27 + 0.14) - 0.3) / 0.7
    assert proof.count(f"the finding that there is a puddle: it moves this from 0 to {evidence:.3g}\n") == 1
    assert proof.endswith(f"evidence(n.leak is yes) = {evidence:.3g}: as shown above")


def test_an_advice_is_filled_in_and_goes_one_rule_deep():
    proof = consult(NETWORK, "wet").how("advice")
    assert str(proof).startswith('the advice "The chance is 0.7." (cf 0.512)\n└ leaking')
    assert "puddle" not in str(proof) and "folded; see how evidence(n.leak is yes)" in str(proof)
    assert "puddle" in proof.render(whole=True)


def test_an_exception_that_does_not_hold_is_folded():
    text = """
    attribute a: yes/no attribute b: yes/no attribute lamp: one of red, green
    rule inner: if b then not broken
    rule outer: if a unless broken unless lamp is red then works
    """
    proof = consult(text, "a, b, lamp is green").how("works")
    assert str(proof).splitlines()[-2:] == [
        "    ├ not broken: folded; see how broken",
        "    └ lamp is not red: instead, lamp is green",
    ]
    assert "rule inner" in proof.render(whole=True)


def test_an_instance_with_no_name_yet_takes_one_article():
    kb = educe.loads("""
    entity room ask first "Any?"
    attribute cold(room): yes/no ask "Cold?"
    attribute air(room): yes/no means "the {room} radiator holds air"
    rule r: if cold then air
    """)
    assert "whether the room radiator holds air" in str(kb.consult().why())


def test_that_nothing_is_known_of_a_list_is_said_once():
    consultation = educe.loads("attribute faults: any of a, b").consult()
    for subject in "known faults", "unknown faults":
        proof = consultation.how(subject)
        assert (str(proof), proof.render(plain=True)) == ("faults is unknown (cf 1)", "Nothing is known of the faults.")
