"""Causes as a knowledge engineer uses them."""

import pickle
from pathlib import Path

import pytest

import educe
from educe.models.covers import Case

ACCEPTANCE = Path(__file__).parents[2] / "acceptance"
COLDS = "".join(f'attribute {name}: yes/no ask "{name}?"\n' for name in ["fever", "cough", "ache", "sneezing", "rash"])
COLDS += """
cause flu prior 0.05 explains fever 0.9, cough 0.8, ache 0.7
cause cold prior 0.2 explains cough 0.7, sneezing 0.9
cause allergy prior 0.1 explains sneezing 0.9, rash 0.3
cause measles prior 0.001 explains fever 0.95, cough 0.6, sneezing 0.5, rash 0.9
"""
THREE = "fever, cough, sneezing"
# The likelihoods of flu with cold, of flu with allergy, and of measles, given THREE.
LIKELY = [1 / 19 / 4 * 0.9 * 0.94 * 0.9, 1 / 19 / 9 * 0.9 * 0.8 * 0.9, 1 / 999 * 0.95 * 0.6 * 0.5]
SHARES = [each / sum(LIKELY) for each in LIKELY]


def consult(text, facts=""):
    c = educe.loads(text).consult()
    if facts:
        c.give(facts)
    return c


def interview(c, *present):
    asked = []
    while question := c.question():
        asked.append(question.attribute)
        c.answer(question.attribute in present)
    return asked


@pytest.mark.parametrize(
    ("extra", "names"),
    [
        ("", ["flu", "cold", "allergy"]),
        ("goal causes", ["flu", "cold", "allergy"]),
        ("goal cold, flu", ["flu", "cold"]),
        ('advice if abduced(flu): "Rest."', ["flu", "cold", "allergy"]),
        ("attribute t: number rule a: if t > 38 then hot rule b: if hot then fever", ["flu", "cold", "allergy"]),
        ("rule r: if abduced(flu) then rest", ["rest"]),
    ],
)
def test_the_goals(extra, names):
    expected = [SHARES[0] + SHARES[1], SHARES[0], SHARES[1]]
    found = consult(COLDS + extra, THREE).conclusions()
    assert [each.attribute for each in found] == names
    assert [each.cf for each in found] == pytest.approx(expected[: len(names)])


def test_the_first_question_separates_the_leading_covers():
    c = consult(COLDS, THREE)
    assert c.question().attribute == "rash"  # both leaders have flu, so ache says next to nothing
    assert "[flu with allergy] from [flu with cold]" in str(c.why())
    assert interview(consult(COLDS.replace('"rash?"', '"rash?" cost 1000'), THREE)) == ["ache", "rash"]


def test_until_stops_early_and_a_recording_replays():
    text = COLDS + "goal causes until cover-share() > 0.9\n"
    c = consult(text)
    assert interview(c, "fever") == ["sneezing", "cough", "fever"]
    assert [result.passed for result in educe.loads(text + c.as_test("again")).test()] == [True]


def test_a_cause_may_be_given_denied_asked_or_concluded():
    assert consult(COLDS, THREE + ", not flu").value("covers()") == [["measles"]]
    assert consult(COLDS, "sneezing, allergy").value("covers()") == [["allergy"]]
    c = consult(COLDS + 'attribute jab: yes/no ask "Jab?" rule r: if jab then not flu')
    assert interview(c, "fever", "jab")[-1] == "jab"
    assert c.value("covers()") == [["measles"]]
    assert interview(consult(COLDS + 'attribute flu: yes/no ask "Flu?"'))[-1] == "flu"
    assert consult(COLDS + "rule r: if abduced(cold) then cold", THREE).cf("cold") == pytest.approx(SHARES[0])


def test_rules_and_advice_range_over_causes_and_follow_retraction():
    c = consult(COLDS + 'advice if abduced(?c) > 0.5: "Think of {?c}."', THREE)
    assert sorted(each.text for each in c.advice()) == ["Think of cold.", "Think of flu."]
    c.withdraw("fever")
    assert [each.text for each in c.advice()] == ["Think of cold."]


def test_findings_that_are_values():
    c = consult(
        """attribute Colour: one of Red, blue attribute signs: any of p, q attribute lit: yes/no
        cause a explains colour is red 1, signs is p, lit is no cause b explains signs is q, lit is yes""",
        "colour is red, not lit",
    )
    assert c.value("covers()") == [["a"]]
    c.give("signs = [p, q]")
    assert c.value("covers()") == [["a", "b"]]
    c.give("not a")
    assert (c.value("covers()"), c.value("unexplained()")) == ([["b"]], ["Colour is Red", "lit is no", "signs is p"])


def test_how_shows_each_chain_and_how_they_add():
    c = educe.load(ACCEPTANCE / "causes.kb").consult({"breathless": True})
    how = str(c.how("weak-heart"))
    assert "weak-heart -> low-output -> breathless: 0.8 x 0.5 = 0.4" in how
    assert "weak-heart -> congestion -> breathless: 0.5 x 0.6 = 0.3" in how
    assert "1 - (1 - 0.4)(1 - 0.3) = 0.58" in how
    assert "0.0204082 (odds of weak-heart) x 0.58 (breathless) = 0.0118" in how


@pytest.mark.parametrize(
    ("facts", "cause", "reason"),
    [
        ("fever", "cold", "explains no finding that is present"),
        ("fever, not flu", "flu", "ruled out: it is disbelieved"),
        ("fever, not rash", "pox", "always gives rash, which is absent"),
        ("ache, cough", "cold", "redundant"),
        (THREE, "measles", "in 1 of the 4 covers"),
    ],
)
def test_why_a_cause_is_not_abduced(facts, cause, reason):
    c = consult(COLDS + "cause pox prior 0.00001 explains fever, rash 1", facts)
    for text in str(c.how(f"abduced({cause})")), str(c.why_not(f"abduced({cause})")):
        assert reason in text


def test_what_if_changes_nothing():
    c = consult(COLDS, THREE)
    assert "- cold" in str(c.what_if("rash"))
    assert c.cf("abduced(cold)") == pytest.approx(SHARES[0])


def test_batch():
    columns = {"fever": [True, None], "cough": [True, None], "sneezing": [True, None], "ache": [None, True]}
    kb = educe.loads(COLDS)
    assert list(kb.batch(columns, show=["abduced(cold)"])["abduced(cold)"]) == pytest.approx([SHARES[0], 0])
    assert list(kb.batch(columns)["flu cf"]) == pytest.approx([1 - SHARES[2], 1])


def test_a_cut_list_says_so_and_leaves_a_needed_cause_certain():
    text = "attribute x: yes/no attribute y: yes/no cause only explains y "
    c = consult(text + " ".join(f"cause c{i} explains x" for i in range(21)), "x, y")
    assert len(c.value("covers()")) == 20
    assert c.show("covers()").endswith("and more]")
    assert c.cf("abduced(only)") == 1


@pytest.mark.parametrize("extra", ["", "rule r: if abduced(flu) then rest"])
def test_a_search_past_its_limit_says_so_and_leaves_the_consultation_usable(extra, monkeypatch):
    monkeypatch.setattr(Case.__init__, "__defaults__", ((), 30))
    c = consult(COLDS + extra, THREE)
    for read in c.question, c.explain, lambda: c.value("covers()"):
        with pytest.raises(educe.LimitError, match="limit of 30 steps"):
            read()
    c.withdraw(THREE)
    c.give("ache")
    assert c.value("covers()") == [["flu"]]


@pytest.mark.parametrize("name", ["causes", "assumptions"])
def test_pickling_and_the_cache(name):
    first, cached = (educe.load(ACCEPTANCE / f"{name}.kb") for _ in range(2))
    for kb in first, cached, pickle.loads(pickle.dumps(first)):
        assert {result.passed for result in kb.test()} == {True}
    c = pickle.loads(pickle.dumps(consult(COLDS, THREE)))
    assert c.conclusions()[0].cf == pytest.approx(1 - SHARES[2])


def test_the_best_cover_compares_as_a_set():
    kb = educe.loads("attribute x: yes/no attribute y: yes/no cause a explains x cause b explains y")
    c = kb.consult({"x": True, "y": True})
    assert [c.cf(f"best-cover() = {causes}") for causes in ("[a, b]", "[b, a]", "[a]")] == [1, 1, -1]
