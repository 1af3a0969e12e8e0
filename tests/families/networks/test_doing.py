"""Interventions."""

import numpy as np
import pytest
from pytest import approx

import educe
from educe.importers.network_writer import to_text
from families.networks.network_texts import WELL, consult, errors, interview
from sample_networks import enumerated, marginal, random_network

LAWN = """network n:
  node cloudy: yes 0.5, no 0.5
  node sprinkler given cloudy: yes -> yes 0.1, no 0.9  no -> yes 0.5, no 0.5
  node rain given cloudy: yes -> yes 0.8, no 0.2  no -> yes 0.2, no 0.8
  node wet given sprinkler, rain: yes, yes -> yes 0.99, no 0.01  no, no -> no 1  otherwise -> yes 0.9, no 0.1
  node sky: blue 0.5, grey 0.3, red 0.2
  observe cloudy, sprinkler, rain
"""


@pytest.mark.parametrize("seed", range(10))
def test_it_is_the_product_of_the_other_tables(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, count=6, zeros=0, fewest=2)
    target, done, supposed, seen = (network.nodes[each] for each in rng.permutation(6)[:4])
    even = done._replace(parents=(), noisy=None, table=np.full(len(done.states), 1 / len(done.states)))
    cut = type(network)(even if node is done else node for node in network.nodes)
    joint = enumerated(cut, {node.name: node.states[0] for node in (done, supposed, seen)})
    one, other, third = (f"n.{node.name} is {node.states[0]}" for node in (target, done, supposed))
    text = f"{to_text(network, 'n', '')}define p = probability({one} given do({other}) and {third})"
    assert consult(text, f"{seen.name} is {seen.states[0]}").value("p") == approx(
        marginal(cut, joint, [target.name])[0]
    )


@pytest.mark.parametrize(
    ("query", "facts", "wanted"),
    [
        ("probability(n.wet given do(n.sprinkler))", "", 0.945),
        ("probability(n.wet given do(n.sprinkler))", "not sprinkler", 0.945),
        ("probability(n.wet given do(n.sprinkler))", "cloudy", 0.972),
        ("probability(n.wet given n.cloudy and do(n.sprinkler))", "", 0.972),
        ("probability(n.wet given do(n.sprinkler), n.cloudy)", "", 0.972),
        ("probability(n.wet given do(not n.sprinkler))", "", 0.45),
        ("probability(n.wet given do(n.sprinkler and n.rain))", "", 0.99),
        ("probability(n.wet given do(n.sprinkler) and do(n.rain is no))", "", 0.9),
        ("probability(n.sprinkler given do(n.sprinkler))", "", 1),
        ("probability(n.cloudy given do(n.wet))", "not rain, not sprinkler", 0.09 / 0.29),
        ("evidence(n.cloudy given do(n.sprinkler))", "", 0),
        ("evidence(n.sprinkler given do(n.cloudy))", "", -2 / 3),
        ("likeliest(n.rain given do(n.cloudy))", "", "yes"),
        ("likelihood(n given do(n.cloudy))", "rain", 0.8),
        ("information(n.cloudy, n.sprinkler given do(n.sprinkler))", "", 0),
        ("independent(n.sprinkler, n.rain given do(n.cloudy))", "", True),
        ("independent(n.cloudy, n.wet given n.rain, do(n.sprinkler))", "", True),
    ],
)
def test_queries(query, facts, wanted):
    assert consult(f"{LAWN}define p = {query}", facts).value("p") == approx(wanted)


def test_a_variable_names_the_state():
    rule = "rule r: if pick = ?s then p = probability(n.wet given do(n.sprinkler is ?s))"
    text = f"{LAWN}attribute pick: one of yes, no\n{rule}"
    assert consult(f"{text}\ngoal p", "pick is no").value("p") == approx(0.45)


def test_decisions():
    consultation = consult(
        f"{WELL}define act = best(well.drill given do(well.oil is dry))\n"
        "define worth = expected-utility(well given do(well.oil is wet and well.sound))"
    )
    assert (consultation.value("act"), consultation.value("worth")) == ("no", approx(40))


def test_an_interview_skips_what_is_cut_off():
    assert interview(consult(f"{LAWN}define p = probability(n.wet given do(n.rain and n.sprinkler))\ngoal p"), {}) == []
    assert interview(consult(f"{LAWN}define p = probability(n.wet given do(n.sprinkler))\ngoal p"), {}) == [
        "rain",
        "cloudy",
    ]


def test_how_says_what_was_cut():
    consultation = consult(f"{LAWN}define p = probability(n.wet given do(n.sprinkler))", "cloudy, not sprinkler")
    text = str(consultation.how("p"))
    assert "given do(n.sprinkler is yes)" in text and "from 0.945 to 0.972" in text
    assert "sprinkler is set to yes, so it no longer depends on cloudy; the finding on it is set aside" in text


def test_a_batch():
    kb = educe.loads(f"{LAWN}define p = probability(n.wet given do(n.sprinkler))\ndefine q = probability(n.rain)")
    found = kb.batch({"cloudy": [True, None, None], "sprinkler": [False, True, None]}, ["p", "q"])
    assert list(found["p"]) == approx([0.972, 0.945, 0.945]) and list(found["q"]) == approx([0.8, 0.3, 0.5])


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("probability(n.wet given do(n.rain or n.sprinkler))", "one state"),
        ("probability(n.wet given do(n.sky is not red))", "one state"),
        ("probability(n.wet given do(n.rain and not n.rain))", "two states"),
        ("probability(n.wet given n.cloudy or do(n.rain))", "belongs after given"),
        ("likeliest(n.wet given do(n.rain) and n.cloudy)", "only do"),
    ],
)
def test_faults(query, message):
    assert message in errors(f"{LAWN}define p = {query}")[0].message


def test_plain_words_say_what_is_brought_about():
    consultation = consult(f"{LAWN}define p = probability(n.wet given do(n.sprinkler))", "cloudy")
    assert "(if it were brought about that" in consultation.how("p").render(plain=True)
