"""Shares are of all covers, however few are listed."""

import json
import math
import random
from pathlib import Path

import pytest

import educe
from educe.models.covers import Case, CausalModel, Cause

HOME = Path(__file__).parents[3] / "kb" / "home-network.kb"
RATTLES = 'attribute smell: yes/no attribute noise: yes/no attribute hiss: yes/no ask "Hiss?"\n'
RATTLES += 'attribute shake: yes/no ask "Shake?"\n'
RATTLES += "cause gas prior 0.008 explains smell, hiss cause dirt prior 0.01 explains smell\n"
RATTLES += "cause rattle-0 prior 0.02 explains noise, shake\n"
RATTLES += "".join(f"cause rattle-{i} prior 0.02 explains noise\n" for i in range(1, 24))
GAS = (8 / 992) / (8 / 992 + 1 / 99)


def every_cover(model, present, absent):
    """Each irredundant cover's share, by trying every cause for each finding that is still unexplained."""
    miss = {(c, f): 1 - model.strength(c, f) for c in model.priors for f in [*present, *absent]}
    reach = {c: {f for f in present if miss[c, f] < 1} for c in model.priors if all(miss[c, f] for f in absent)}
    wanted, seen, found = set().union(*reach.values()), set(), {}

    def reached(causes):
        return set().union(*map(reach.get, causes))

    def grow(cover):
        if cover in seen or any(reach[c] <= reached(cover - {c}) for c in cover):
            return
        seen.add(cover)
        if left := wanted - reached(cover):
            for cause in (c for c in reach if min(left) in reach[c]):
                grow(cover | {cause})
            return
        found[cover] = math.prod(model.priors[c] / (1 - model.priors[c]) for c in cover)
        found[cover] *= math.prod(1 - math.prod(miss[c, f] for c in cover) for f in wanted)
        found[cover] *= math.prod(miss[c, f] for c in cover for f in absent)

    grow(frozenset())
    total = math.fsum(found.values())
    return {cover: value / total for cover, value in found.items()}


def share(covers, cause):
    return sum(value for cover, value in covers.items() if cause in cover)


def tangle(seed):
    """Some hundreds or thousands of covers."""
    rng = random.Random(seed)
    findings = [f"f{i}" for i in range(11)]
    effects = ([(f, rng.randint(10, 95) / 100) for f in rng.sample(findings, rng.randint(1, 4))] for _ in range(24))
    causes = [Cause(f"c{i}", rng.choice([0.001, 0.02, 0.1, 0.3, 0.7]), each) for i, each in enumerate(effects)]
    model = CausalModel(causes)
    text = "".join(f"attribute {f}: yes/no\n" for f in findings)
    for name, prior, links in causes:
        text += f"cause {name} prior {prior} explains {', '.join(f'{f} {s}' for f, s in links)}\n"
    return model, text, model.findings[:9], model.findings[9:10]


@pytest.mark.parametrize("seed", range(12))
def test_shares_equal_enumeration_and_bounds_hold_at_any_limit(seed):
    model, text, present, absent = tangle(seed)
    covers = every_cover(model, present, absent)
    assert len(covers) > 100
    c = educe.loads(text).consult(dict.fromkeys(present, True) | dict.fromkeys(absent, False))
    assert c.value("cover-share()") == pytest.approx(max(covers.values()), abs=0.001)
    for cover in c.explain().covers.covers:
        assert cover.share == pytest.approx(covers[frozenset(role.cause for role in cover.causes)], abs=0.001)
    bounded = [Case(model, present, absent, limit).shares() for limit in (0, 300, 3000, 10_000)]
    for cause in model.candidates:
        expected = share(covers, cause)
        assert c.cf(f"abduced({cause})") == pytest.approx(expected, abs=0.001)
        for low, _, high in (shares.of_cause(cause) for shares in bounded):
            assert low - 1e-9 <= expected <= high + 1e-9


def test_the_home_network_advises_as_if_no_list_were_cut():
    kb, rng, cut = educe.load(HOME), random.Random(1), 0
    rulebase = kb.consult()._case.rulebase
    flags = [each.name for each in rulebase.attributes if each.ask and each.kind == "yes/no" and not each.labels]
    slot = next(iter(rulebase.models.values()))
    advice = [each.split(":", 1) for each in HOME.read_text().split("\ntest ")[0].split("advice if abduced")[1:]]
    for _ in range(150):
        c = kb.consult({name: rng.random() < 0.6 for name in rng.sample(flags, rng.randint(2, 9))})
        case = c._case.value(slot, ()).case
        covers = every_cover(case.model, case.present, case.absent)
        likely = [name for name in case.model.candidates if share(covers, name) > 0.2]
        expected = {text.split('"')[1] for names, text in advice if any(f"({name})" in names for name in likely)}
        assert {each.text for each in c.advice()} & {text.split('"')[1] for _, text in advice} == expected
        cut += len(covers) > 20
    assert cut > 10


def test_an_unrelated_finding_moves_no_share_explanation_or_question():
    kb = educe.loads(RATTLES)
    c = kb.consult({"smell": True, "noise": True})
    assert c.value("abduced(gas)") == pytest.approx(GAS)
    assert c.value("cover-share()") == pytest.approx((1 - GAS) / 24)
    assert c.explain().covers.covers[0].share == c.value("cover-share()")
    assert "it is in none of the 20 best covers, and the other covers that it is in add 0.444" in str(c.how("gas"))
    assert "comes first only by name" in str(c.how("best-cover()"))
    assert c.question().attribute == "hiss"
    assert kb.batch({"smell": [True], "noise": [True]})["gas cf"][0] == pytest.approx(GAS)
    assert c.remarks() == []


def test_a_long_ring_of_near_ties_is_added_up():
    causes = [Cause(f"c{i}", 0.02, [(f"f{i}", 0.5), (f"f{(i + 1) % 61}", 0.5)]) for i in range(61)]
    shares = Case(CausalModel(causes), [f"f{i}" for i in range(61)]).shares()
    assert shares.reached() > 0.999
    assert shares.of_cause("c0").near == pytest.approx(shares.of_cause("c30").near, abs=0.001)


def test_very_unlikely_causes_still_share():
    causes = [
        Cause(c, p, [("x", 0.5), ("y", 0.5), *((f"f{i}", 0.9) for i in range(900))])
        for c, p in zip("ab", (0.5, 0.75), strict=True)
    ]
    case = Case(CausalModel(causes), ["x", "y"], [f"f{i}" for i in range(900)])
    assert case.shares().of_cause("a") == pytest.approx((0.25, 0.25, 0.25))


def test_rules_do_not_take_a_cut_list_for_the_whole():
    rules = """rule a: if count(covers()) > 20 then many  rule b: if count(covers()) = 20 then twenty
    rule c: if count(smallest-covers()) < 30 then few  rule d: if smell then n = count(covers())
    rule e: if smell unless count(covers()) > 20 then plain
    rule f: if smell unless covers() = [[gas], [dirt]] then odd"""
    c = educe.loads(RATTLES + rules).consult({"smell": True, "noise": True})
    assert [c.value(name) for name in ("many", "twenty", "few", "n", "plain", "odd")] == [True, *[None] * 4, True]
    assert c.show("count(covers())") == "21 or more"
    assert c.value("count(covers()) > 100 / 3") is None
    assert "covers() is cut at 20, so rules know only that it has more than those" in c.remarks()
    c.retract("noise")
    assert (c.value("n"), c.value("plain"), c.remarks()) == (2, True, [])


def test_past_the_limit_a_share_is_an_interval(monkeypatch):
    monkeypatch.setattr("educe.models.covers.case.SUM_LIMIT", 2500)
    model, text, present, _ = tangle(1)
    covers, shares = every_cover(model, present, []), Case(model, present).shares()
    cause = max(model.candidates, key=lambda name: shares.of_cause(name).low)
    low, _, high = shares.of_cause(cause)
    assert 0.2 < low < share(covers, cause) < high < 0.99 and high - low > 0.01
    asked, middle = f"abduced({cause})", round((low + high) / 2, 3)
    text += f"""goal causes rule a: if {asked} then sure  rule b: if {asked} > {middle} then above
    rule c: if {asked} <= {middle} then below  rule d: if f0 unless {asked} > {middle} then spared"""
    kb = educe.loads(text)
    c = kb.consult(dict.fromkeys(present, True))
    shown = f"{math.floor(low * 1000) / 1000}..{math.ceil(high * 1000) / 1000}"
    assert c.show(asked) == shown and shown in str(c.how(asked))
    assert c.cf("sure") == pytest.approx(low, abs=0.001) and c.cf("sure") <= low
    assert [c.value(each) for each in (asked, "above", "below")] == [None] * 3
    assert c.value("spared")  # as for an open score, only an exception that is believed blocks
    assert (c.value(f"{asked} > 0.2"), c.value(f"{asked} > 0.99")) == (True, False)
    assert {each.attribute: each.cf for each in c.conclusions()}[cause] == c.cf("sure")
    assert c.show("cover-share()") in str(c.explain())
    assert shown in json.dumps(c.how(asked).to_dict())
    assert "shares may be intervals" in c.remarks()[0]
    assert kb.batch({name: [True] for name in present})[f"{cause} cf"][0] == c.cf("sure")


def test_a_batch_marks_a_cut_list():
    columns = {"smell": [True, True], "noise": [True, None]}
    found = educe.loads(RATTLES).batch(columns, show=["covers()", "count(covers())", "count(covers()) > 20"])
    assert [each[-1] for each in found["covers()"]] == [["... and more"], ["gas"]]
    assert list(found["count(covers()) > 20"]) == [True, False]
    assert found["count(covers())"][1] == 2 and not (found["count(covers())"][0] or 0) > 0


@pytest.mark.filterwarnings("ignore:.*more than 100")
def test_cut_extensions_are_not_counted_as_if_whole():
    text = "".join(f"rule a{i}: if x unless q{i} then p{i} rule b{i}: if x unless p{i} then q{i} " for i in range(8))
    c = educe.loads("attribute x: yes/no " + text).consult({"x": True})
    assert [c.value(f"count(extensions()) {each}") for each in ("= 100", "> 100", "> 300")] == [False, True, None]


def test_an_aggregate_counts_the_cases_that_a_proof_does_not_trace(monkeypatch):
    monkeypatch.setenv("EDUCE_MAX_CASES", "3")
    c = educe.loads("attribute pay(who): number define all-pay = sum(pay(?who) where known pay(?who))").consult()
    c.give(", ".join(f"pay(p{i}) = {i}" for i in range(10)))
    assert c.value("all-pay") == 45 and "only 3 of its 10 cases" in str(c.how("all-pay"))


def test_why_not_says_that_it_leaves_instances_out():
    c = educe.loads("entity room attribute cold(room): yes/no rule r: if cold then heated").consult()
    c.give(", ".join(f"room(r{i})" for i in range(23)))
    assert str(c.why_not("cold")).endswith("... and 3 more")
