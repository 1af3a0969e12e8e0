"""Sugeno blocks, and rules of very little strength, in consultations and on arrays."""

import math

import numpy as np
import pytest

import educe
from educe.authoring.lint.checks import lint
from educe.plots import to_text

LOAD = 'attribute load: number 0..10 ask "Load?" term low falling(0, 10) term high rising(0, 10)\n'
RULES = """
attribute gain: number ask "Gain?"
rule gentle: if load is low then drive = 2 * load + 1
rule hard: if load is high then drive = gain * load
"""


def block(options="defuzzify weighted-mean", rules=RULES):
    return educe.loads(f"{LOAD}attribute drive: number {options}\n{rules}\ngoal drive")


def both_ways(kb, name, **facts):
    alone = kb.consult(facts).value(name)
    [row] = kb.batch({key: np.array([value], float) for key, value in facts.items()})[name]
    assert row == pytest.approx(math.nan if alone is None else alone, rel=1e-12, nan_ok=True)
    return alone


@pytest.mark.parametrize(
    ("options", "facts", "expected"),
    [
        ("defuzzify weighted-mean", {"load": 4, "gain": 5}, 13.4),
        ("defuzzify weighted-mean", {"load": 1, "gain": 5}, 3.2),  # a strength under the threshold counts
        ("defuzzify weighted-mean", {"load": 0}, 1),
        ("defuzzify weighted-mean", {"load": 4}, None),
        ("defuzzify weighted-mean default 7", {"gain": 5}, 7),
        ("0..15 defuzzify weighted-mean", {"load": 4, "gain": 5}, 13.4),  # though one rule gives 20
        ("0..10 defuzzify weighted-mean", {"load": 4, "gain": 5}, None),
    ],
)
def test_the_numbers_are_weighted_by_strength(options, facts, expected):
    assert both_ways(block(options), "drive", **facts) == expected


@pytest.mark.parametrize(("weighting", "expected"), [("mean", (0.3 * 2 + 0.4 * 9) / 0.7), ("sum", 0.3 * 2 + 0.4 * 9)])
@pytest.mark.parametrize(
    "rules",
    [
        "rule a: if load is low then drive = 2 cf 0.5\nrule b: if load is high then drive is full",
        "table t given load then drive:\n low -> 2 cf 0.5\n high -> full",
    ],
)
def test_constants_singletons_and_rows(weighting, rules, expected):
    kb = block(f"defuzzify weighted-{weighting} term full singleton(9)", rules)
    assert both_ways(kb, "drive", load=4) == pytest.approx(expected)
    assert lint(kb._base.rulebase) == []


def test_each_of_many_instances_counts():
    kb = educe.loads("""
        attribute total: number defuzzify weighted-sum
        attribute heat(room): number term warm rising(0, 10)
        rule r: if heat(?r) is warm then total = 2
    """)
    case = kb.consult({"heat": [(f"r{n}", 10) for n in range(500)]})
    assert case.value("total") == 1000
    case.retract("heat", of="r0")
    assert case.value("total") == 998


def test_an_interview_asks_for_what_a_weak_rule_needs_and_follows_a_retraction():
    case = block().consult()
    for answer in 1, 5:
        assert case.question()
        case.answer(answer)
    assert (case.value("drive"), case.question()) == (3.2, None)
    case.retract("gain")
    assert case.value("drive") is None
    assert "its number is unknown" in str(case.how("drive"))


def test_a_result_outside_the_range_is_reported_while_it_is_so():
    case = block("0..10 defuzzify weighted-mean").consult({"load": 4, "gain": 5})
    assert [each.partition(": ")[2] for each in case.remarks()] == ["drive cannot be 13.4"]
    case.tell("gain", 1)
    assert (case.value("drive"), case.remarks()) == (7, [])


def test_how_and_a_plot_show_the_weights():
    case = block().consult({"load": 4, "gain": 5})
    how, plot = str(case.how("drive")), to_text(case.plot("drive"))
    assert "9, by rule gentle: strength 0.6" in how
    assert "weighted mean = (0.6 x 9 + 0.4 x 20) / (0.6 + 0.4) = 13.4" in how
    assert all(text in plot for text in ("weighted mean 13.4", "0.6  9", "0.4  20"))


def test_check_points_to_a_block():
    [warning] = lint(block("")._base.rulebase)
    assert "defuzzify weighted-mean" in warning.suggestion
    assert lint(block()._base.rulebase) == []


@pytest.mark.parametrize(
    ("options", "then", "message"),
    [
        ("", "drive = 3 cf -0.5", "cannot speak against"),
        ("", "drive is not 3", "cannot speak against"),
        ("term fast rising(0, 1)", "drive is fast", "must give numbers"),
        ("aggregation maximum", "drive = 3", "does not go with"),
    ],
)
def test_what_a_block_cannot_weigh_is_refused(options, then, message):
    with pytest.raises(educe.LoadError, match=message):
        block(f"defuzzify weighted-mean {options}", f"rule r: if load is low then {then}")


@pytest.mark.parametrize("x", [9, 20, -38.4])
@pytest.mark.parametrize("rule", ["if x is near then y is up", "if known x then y is up cf 0.5 * certainty(x is near)"])
@pytest.mark.parametrize(
    "output",
    [
        "term up triangle(6, 7, 8)",
        "term up triangle(6, 7, 8) inference product",
        "term up triangle(6, 7, 8) aggregation sum",
        "term up triangle(6, 7, 8) aggregation probabilistic-sum",
        "term up triangle(6, 7, 8) defuzzify bisector",
        "term up triangle(6, 7, 8) defuzzify mean-of-maxima",
        "term up gaussian(7, 0.05)",
        "term up singleton(7)",
        "term up singleton(7) defuzzify weighted-mean",
    ],
)
def test_a_rule_counts_however_weak_it_is(output, rule, x):
    kb = educe.loads(f"""
        attribute x: number term near gaussian(0, 1)
        attribute y: number 0..10 default 0 {output}
        rule r: {rule}
    """)
    assert both_ways(kb, "y", x=x) == pytest.approx(7, abs=1e-3)


def test_weak_rules_keep_their_proportions():
    kb = educe.loads("""
        attribute x: number term a gaussian(0, 1) term b gaussian(0.1, 1) term c sigmoid-difference(0, 3, 1, 3)
        attribute y: number defuzzify weighted-mean
        attribute z: number defuzzify weighted-mean
        rule a: if x is a then y = 0
        rule b: if x is b then y = 1
        rule c: if x is c then z = x
    """)
    assert both_ways(kb, "y", x=20) == pytest.approx(1 / (1 + math.exp(-1.995)))
    assert both_ways(kb, "z", x=20) == 20
    assert "strength 1.4e-87" in str(kb.consult({"x": 20}).how("y"))
