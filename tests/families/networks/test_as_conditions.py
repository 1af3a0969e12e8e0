"""`evidence` as a condition, and `best-test`."""

import pytest

import educe

DAY = """
attribute forecast: yes/no ask "Is rain forecast?" cost {0}
attribute radar: yes/no ask "Is rain on the radar?" cost {1}
network day:
  node rain: yes 0.3, no 0.7
  node forecast given rain:
    yes -> yes 0.8, no 0.2
    no -> yes 0.1, no 0.9
  node radar given rain:
    yes -> yes 1, no 0
    no -> yes 0, no 1
  decision place: park, hall
  utility fun given place, rain:
    park, yes -> 0
    park, no -> 100
    otherwise -> 60
  observe forecast, radar
rule wet: if evidence(day.rain) then coat
rule dry: if not evidence(day.rain) then hat
rule look: if best-test(day) is radar then worth-looking
"""


def consult(facts=None, costs=(1, 1), more=""):
    return educe.loads(DAY.format(*costs) + more).consult(facts)


def test_evidence_is_a_condition_with_its_own_cf():
    rose, fell = consult({"forecast": True}), consult({"forecast": False})
    assert (rose.cf("coat"), rose.cf("hat")) == pytest.approx(((0.24 / 0.31 - 0.3) / 0.7, 0))
    assert (fell.cf("coat"), fell.cf("hat")) == pytest.approx((0, (0.3 - 0.06 / 0.69) / 0.3))
    assert consult().cf("evidence(day.rain)") == 0


def test_impossible_evidence_is_no_evidence_either_way():
    text = DAY.format(1, 1).replace("rain: yes 0.3, no 0.7", "rain: yes 0, no 1")
    c = educe.loads(text).consult({"radar": True})
    assert c.conflicts() and (c.cf("coat"), c.cf("hat"), c.value("best-test(day)")) == (0, 0, None)


# Blind, the park gives 70. The forecast gives 0.31 x 60 + 0.63 x 100, which is 11.6 more; the radar 0.3 x 60 more.
@pytest.mark.parametrize(
    ("costs", "best"), [((1, 1), "radar"), ((1, 8), "forecast"), ((1.6, 8), "forecast"), ((12, 18), None)]
)
def test_the_best_test_is_worth_most_beyond_its_cost(costs, best):
    assert consult(costs=costs).value("best-test(day)") == best


def test_the_best_test_follows_the_evidence():
    c = consult(more="goal worth-looking")
    assert c.cf("worth-looking") == 1
    assert "radar is worth 18, at a cost of 1" in str(c.how("worth-looking"))
    assert c.question().attribute == "radar"
    c.answer(False)
    assert (c.value("best-test(day)"), c.cf("worth-looking")) == (None, 0)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("rule x: if best-test(day) is rain then y", "cannot be rain"),
        ("rule x: if known best-test(day.rain) then y", r"Write best-test\(NETWORK\)"),
        ("network n: node a: yes 0.5, no 0.5 rule x: if known best-test(n) then y", "best-test needs a decision"),
    ],
)
def test_a_misused_best_test_is_a_load_error(more, message):
    with pytest.raises(educe.Error, match=message):
        consult(more=more)
