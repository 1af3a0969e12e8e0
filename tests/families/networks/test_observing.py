"""Beliefs as evidence. The figures are Bayes' rule on SMALL."""

import math
import pickle

import pytest
from pytest import approx

import educe
from families.networks.network_texts import SMALL, consult


def chance_of_a(likelihoods):
    yes, no = (sum(map(math.prod, zip(row, likelihoods, strict=True))) for row in ([0.1, 0.3, 0.6], [0.5, 0.4, 0.1]))
    return 0.3 * yes / (0.3 * yes + 0.7 * no)


@pytest.mark.parametrize(
    ("facts", "likelihoods"),
    [
        ("s is hi", [0, 0, 1]),
        ("s is hi cf 0.6", [0.4, 0.4, 1]),
        ("s is hi cf 0.6, s is mid cf 0.3", [0.4 * 0.7, 0.4, 0.7]),
        ("s is not hi", [1, 1, 0]),
        ("s is hi cf -0.75", [1, 1, 0.25]),
        ("s is not hi, s is not lo", [0, 1, 0]),
        ("s is hi cf 0.1", [1, 1, 1]),
        ("s is hi, s is lo", [1, 1, 1]),
        ("s is unknown", [1, 1, 1]),
    ],
)
def test_answers_become_likelihoods(facts, likelihoods):
    assert consult(SMALL + "observe s", facts).value("probability(n.a)") == approx(chance_of_a(likelihoods))


def test_a_yes_no_counts_once():
    found = consult(SMALL + "observe b", "not b cf 0.6").value("probability(n.a)")
    assert found == approx(0.3 * 0.4 / (0.3 * 0.4 + 0.7 * (0.2 * 0.4 + 0.8)))


def test_a_scale_gives_only_its_highest_value():
    rules = "attribute s: one of lo < mid < hi rule p: if x then s is lo rule q: if x then s is hi cf 0.5 fact x "
    assert consult(rules + SMALL + "observe s").value("probability(n.a)") == approx(chance_of_a([0.5, 0.5, 1]))


def test_a_derived_attribute_under_another_name():
    c = consult("attribute t: number rule r: if t > 5 then level is hi " + SMALL + "observe s from level", "t = 6")
    assert c.value("probability(n.a)") == approx(chance_of_a([0, 0, 1]))
    c.tell("t", 4)
    assert c.value("probability(n.a)") == approx(0.3)


@pytest.mark.parametrize(("option", "expected"), [("default yes", 0.3), ("default no", 0.3), ("closed", 0)])
def test_a_default_is_no_evidence_but_closed_is(option, expected):
    assert consult(f"attribute b: yes/no {option} {SMALL} observe b").value("probability(n.a)") == approx(expected)


def test_a_denial_counts_beside_a_default():
    c = consult(f"attribute s: one of lo, mid, hi default lo {SMALL} observe s", "s is not hi")
    assert c.value("probability(n.a)") == approx(chance_of_a([1, 1, 0]))


def test_observe_all_declares_questions():
    kb = educe.loads('network n: node wet "Is it wet": true 0.5, false 0.5 node die: 1 0.5, 2 0.5 observe all')
    assert kb.consult().question("wet").text == "Is it wet?"
    assert kb.consult({"wet": False, "die": 2}).posteriors("n") == {
        "wet": {"true": 0, "false": 1},
        "die": {"1": 0, "2": 1},
    }


def test_one_network_feeds_another_through_a_rule():
    second = "network m: node c: yes 0.5, no 0.5 observe c rule r: if probability(n.a) > 0.5 then c cf 0.75"
    assert consult(f"{SMALL} observe s {second}", "s is hi").value("probability(m.c)") == approx(1 / 1.25)


READERS = """
rule p: if probability(n.s is hi) > 0.5 then p
rule q: if x unless probability(n.s is hi) > 0.3 then q
rule r: if x unless probability(n.s is hi) > 0.9 then r
fact x
"""


def test_impossible_evidence_is_a_conflict_with_its_facts():
    c = consult(f"attribute y: yes/no rule d: if y then not b {SMALL} observe all {READERS}", "a, y, s is lo")
    [conflict] = c.conflicts()
    assert conflict.text == "network n holds it impossible that a and not b"
    assert sorted(fact.attribute for fact in conflict.facts) == ["a", "y"]
    assert (c.value("probability(n.s is hi)"), c.value("likelihood(n)"), c.value("likeliest(n)")) == (None, 0, None)
    assert c.undecided() == ["p", "q", "r"]
    with pytest.raises(educe.Error, match="impossible"):
        c.posteriors("n")
    c.retract("y")
    assert (c.conflicts(), c.cf("q")) == ([], 1)


@pytest.mark.parametrize(
    "doubt",
    ["rule d: if x then b rule e: if x then not b", "rule d: if x unless z then b rule e: if x unless b then z"],
)
def test_a_default_does_not_take_doubtful_evidence_as_absent(doubt):
    c = consult(f"{doubt} {SMALL} observe b {READERS}")  # b would take the probability from 0.25 to 0.44
    assert c.value("probability(n.s is hi)") == approx(0.25)
    assert (c.cf("q"), c.cf("r")) == (0, 1)
    assert "q" in c.undecided()


def test_thousands_of_observations_do_not_underflow():
    nodes = "".join(f"node f{n} given c: yes -> yes 0.1, no 0.9 no -> yes 0.1001, no 0.8999\n" for n in range(3000))
    kb = educe.loads(f"network n: node c: yes 0.5, no 0.5 {nodes} observe all")
    c = kb.consult({f"f{n}": True for n in range(3000)})
    assert c.value("probability(n.c)") == approx(1 / (1 + 1.001**3000))
    assert c.value("log-likelihood(n)") == approx(3000 * math.log(0.1) + math.log((1 + 1.001**3000) / 2))
    assert "the prior is 0.5" in str(c.how("probability(n.c)"))


def test_keeping_and_supposing(tmp_path):
    c = consult(f"{SMALL} observe s rule r: if probability(n.a) > 0.7 then likely", "s is hi cf 0.6")
    expected = approx(chance_of_a([0.4, 0.4, 1]))
    assert "+ likely" in str(c.what_if("s is hi"))
    c.save(tmp_path / "case.json")
    for copy in (c, c.kb.resume(tmp_path / "case.json"), pickle.loads(pickle.dumps(c))):
        assert copy.value("probability(n.a)") == expected


def test_how_gives_the_prior_and_what_each_finding_did():
    text = str(consult(SMALL + "observe b, s", "b, s is hi").how("probability(n.a)"))
    both, only_b, only_s = 0.18 / (0.18 + 0.014), 0.3 / 0.44, chance_of_a([0, 0, 1])
    assert f"= {both:.3g}: the prior is 0.3" in text
    assert f"b: it moves this from {only_s:.3g} to {both:.3g}" in text
    assert f"s is hi: it moves this from {only_b:.3g} to {both:.3g}" in text
