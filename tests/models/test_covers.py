"""Covers against enumeration in exact fractions."""

import math
import pickle
import random
from fractions import Fraction
from itertools import combinations

import pytest

from educe.errors import Error, LimitError
from educe.models.covers import Case, CausalModel, Cause, CycleError

CLINIC = CausalModel(
    [
        Cause("flu", 0.05, [("fever", 0.9), ("cough", 0.8), ("ache", 0.7)]),
        Cause("cold", 0.2, [("cough", 0.7), ("sneezing", 0.9)]),
        Cause("allergy", 0.1, [("sneezing", 0.9), ("rash", 0.3)]),
        Cause("measles", 0.001, [("fever", 0.95), ("cough", 0.6), ("sneezing", 0.5), ("rash", 0.9)]),
        Cause("weak-heart", 0.02, [("low-output", 0.8), ("congestion", 0.5)]),
        Cause("low-output", None, [("breathless", 0.5)]),
        Cause("congestion", None, [("breathless", 0.6)]),
        Cause("asthma", 0.02, [("breathless", 0.5)]),
    ]
)


def names(ranking):
    return [cover.causes for cover in ranking.covers]


def random_causes(rng):
    priors = rng.choice([[0.01], [0.1, 0.2], [None, 0, 1, 0.01, 0.1, 0.3, 0.5, 0.8], [0.001, 0.02, 0.05, 0.3]])
    strengths = rng.choice([[1], [0.9], [0, 1, 0.5, 0.9, 0.4, 0.6], [0.01, 0.1, 0.3, 0.8]])
    causes = rng.sample("abcdefghijk", rng.randint(1, 9))
    findings = [f"f{i}" for i in range(rng.randint(3, 9))]
    deep = rng.random() < 0.4
    for index, name in enumerate(causes):
        effects = rng.sample(findings + causes[index + 1 :] * deep, rng.randint(1, 3))
        yield Cause(name, rng.choice(priors), [(effect, rng.choice(strengths)) for effect in effects])


def every_chain(causes, start, end):
    if start == end:
        return [Fraction(1)]
    links = [link for cause in causes if cause.name == start for link in cause.explains if link[1]]
    return [Fraction(str(s)) * rest for effect, s in links for rest in every_chain(causes, effect, end)]


def enumerate_covers(causes, present, absent):
    effects = {effect for cause in causes for effect, _ in cause.explains}
    prior = {
        c.name: Fraction(str(0.01 if c.prior is None else c.prior))
        for c in causes
        if c.prior is not None or c.name not in effects
    }
    miss = {(c, f): math.prod(1 - s for s in every_chain(causes, c, f)) for c in prior for f in present + absent}
    possible = [c for c in prior if prior[c] and all(miss[c, f] for f in absent)]
    reach = {c: {f for f in present if miss[c, f] < 1} for c in possible}
    wanted = set().union(*reach.values())
    certain = {c for c in possible if prior[c] == 1 and reach[c]}

    def covers(chosen):
        return certain <= chosen and set().union(*(reach[c] for c in chosen)) == wanted

    found = []
    for chosen in (each for size in range(len(possible) + 1) for each in combinations(possible, size)):
        if covers(set(chosen)) and not any(covers(set(chosen) - {c}) for c in chosen):
            value = math.prod(prior[c] / (1 - prior[c]) for c in chosen if c not in certain)
            value *= math.prod(1 - math.prod(miss[c, f] for c in chosen) for f in wanted)
            found.append((chosen, value * math.prod(miss[c, f] for c in chosen for f in absent)))
    return sorted(found, key=lambda cover: (-cover[1], sorted(cover[0]))), set(present) - wanted


@pytest.mark.parametrize("seed", range(20))
def test_covers_equal_enumeration(seed):
    rng = random.Random(seed)
    for _ in range(40):
        causes = list(random_causes(rng))
        model = CausalModel(causes)
        states = {finding: rng.random() for finding in model.findings}
        present, absent = [f for f in states if states[f] < 0.75], [f for f in states if states[f] > 0.88]
        expected, unexplained = enumerate_covers(causes, present, absent)
        least = min(len(cover) for cover, _ in expected)
        case, k = Case(model, present, absent), rng.choice([1, 3, 20])
        assert set(case.unexplained) == unexplained
        assert case.best().causes == expected[0][0]
        for ranking, wanted in (
            (case.covers(k), expected),
            (case.smallest(k), [each for each in expected if len(each[0]) == least]),
        ):
            assert (names(ranking), ranking.more) == ([cover for cover, _ in wanted[:k]], len(wanted) > k)
            for cover, (_, value) in zip(ranking.covers, wanted, strict=False):
                assert cover.log_likelihood == pytest.approx(math.log(value))
                assert math.prod(x for part in case.factors(cover) for x in part.values()) == pytest.approx(value)
        whole, limit = sum(value for _, value in expected), rng.choice([0, 30, 100, None])
        shares = Case(model, present, absent, limit).shares()
        found = [(shares.of_cover(case.best()), expected[0][1])]
        found += [(shares.of_cause(c), sum(v for cover, v in expected if c in cover)) for c in model.candidates]
        for (low, near, high), value in found:
            assert low - 1e-9 <= value / whole <= high + 1e-9
            assert limit is not None or near == pytest.approx(value / whole, abs=1e-6)
        chains = model.chains(causes[0].name, model.findings[-1], cap=2)
        strengths = sorted(every_chain(causes, causes[0].name, model.findings[-1]), reverse=True)
        assert [chain.strength for chain in chains.chains] == pytest.approx(strengths[:2])
        assert chains.more == (len(strengths) > 2)


def irredundant(reach, wanted, chosen=frozenset()):
    """Every irredundant cover, some of them several times."""
    if not wanted:
        yield chosen
        return
    for cause in (cause for cause in reach if min(wanted) in reach[cause]):
        more = chosen | {cause}
        if all(reach[each].difference(*(reach[other] for other in more - {each})) for each in chosen):
            yield from irredundant(reach, wanted - reach[cause], more)


@pytest.mark.parametrize(
    "settings",
    [{}, {"lightest._NODES": 2, "smallest._PATIENCE": 0}, {"sizes._SMALL": 1, "sizes._STATES": 3}],
    ids=["as shipped", "the quick searches give up", "the graph is cut short"],
)
@pytest.mark.parametrize("seed", range(2))
def test_the_best_and_the_smallest_among_many_rivals(seed, settings, monkeypatch):
    for name, value in settings.items():
        monkeypatch.setattr(f"educe.models.covers.{name}", value)
    rng, present = random.Random(seed), [f"f{i}" for i in range(9)]
    for _ in range(15):
        priors = rng.choice([[1], [10, 20], range(1, 40)])
        strengths, widest = rng.choice([[100], [100], [90], [5, 30, 60, 100]]), rng.randint(2, 4)
        prior, links = {}, {}
        for name in (f"c{number}" for number in rng.sample(range(100), 20)):
            prior[name] = Fraction(rng.choice(priors), 100)
            links[name] = {f: Fraction(rng.choice(strengths), 100) for f in rng.sample(present, rng.randint(1, widest))}
            links[name]["absent"] = Fraction(rng.choice([0] * 8 + [5, 10]), 10)
        model = CausalModel(Cause(c, float(prior[c]), [(f, float(s)) for f, s in links[c].items()]) for c in prior)
        reach = {c: links[c].keys() - {"absent"} for c in prior if links[c]["absent"] < 1}
        wanted = set().union(*reach.values())
        value = {
            cover: math.prod(prior[c] / (1 - prior[c]) * (1 - links[c]["absent"]) for c in cover)
            * math.prod(1 - math.prod(1 - links[c][f] for c in cover if f in reach[c]) for f in wanted)
            for cover in set(irredundant(reach, wanted))
        }
        expected, least = sorted(value, key=lambda cover: (-value[cover], sorted(cover))), min(map(len, value))
        case = Case(model, wanted, ["absent"])
        best, ranking = case.best(), case.smallest(8)
        assert set(best.causes) == expected[0]
        smallest = [cover for cover in expected if len(cover) == least]
        assert (list(map(set, names(ranking))), ranking.more) == (smallest[:8], len(smallest) > 8)
        for cover in (best, *ranking.covers):
            assert cover.log_likelihood == pytest.approx(math.log(value[frozenset(cover.causes)]))


def test_tied_smallest_covers_that_all_overlap_are_not_listed():
    causes = [Cause(f"c{i}{x}", 0.01, [(f"f{i}", 0.9), ("fever", 0.9)]) for i in range(10) for x in "abcdef"]
    model = CausalModel(causes)
    ranking = Case(model, model.findings, limit=10_000).smallest(3)
    assert ["".join(name[-1] for name in cover) for cover in names(ranking)] == ["a" * 9 + x for x in "abc"]


def test_the_clinic():
    case = Case(pickle.loads(pickle.dumps(CLINIC)), ["fever", "cough", "sneezing"])
    assert names(case.covers()) == [("flu", "cold"), ("flu", "allergy"), ("measles",)]
    assert names(case.smallest()) == [("measles",)]
    assert round(case.shares().of_cause("flu").near, 3) == 0.980
    assert round(Case(CLINIC, ["breathless"]).shares().of_cause("weak-heart").near, 3) == 0.537
    case = Case(CLINIC, ["fever", "cough", "sneezing", "rash"], ["ache"])
    assert round(case.shares().of_cause("measles").near, 3) == 0.429
    flu = case.roles(case.best())[0]
    assert (list(flu.present), list(flu.absent), flu.unknown) == (["fever", "cough"], ["ache"], {})
    assert flu.alone == ("fever", "cough")


def test_prospects():
    case = Case(CLINIC, ["sneezing"], ["fever", "ache"])
    covers = case.covers(2).covers
    first = case.prospects(covers)[0]
    assert (first.finding, first.likelier.causes, first.rarer.causes) == ("cough", ("cold",), ("allergy",))
    cold = 0.25 / (0.25 + 1 / 9)
    entropy = [-p * math.log2(p) - (1 - p) * math.log2(1 - p) for p in (cold * 0.7, 0.7)]
    assert first.information == pytest.approx(entropy[0] - cold * entropy[1])
    start = Case(CLINIC, [])
    assert names(start.covers()) == [()]
    first = start.prospects(start.covers().covers)[0]
    assert (first.finding, first.chance) == ("sneezing", pytest.approx(1 - 0.82 * 0.91 * 0.9995))


def test_many_ties_go_by_name_without_being_listed():
    causes = [Cause(f"c{i:02}{x}", 0.01, [(f"f{i}", 0.9)]) for i in range(30) for x in "abcd"]
    rare = [Cause(f"z{i}", 1e-9, [(f"f{i}", 0.9), (f"f{i + 1}", 0.9)]) for i in range(29)]
    ranking = Case(CausalModel(causes + rare), [f"f{i}" for i in range(30)]).covers(5)
    assert ["".join(name[-1] for name in cover[-2:]) for cover in names(ranking)] == ["aa", "ab", "ac", "ad", "ba"]


def test_a_lattice_of_chains_is_counted():
    causes = [Cause(f"{x}{i}", None, [(f"a{i + 1}", 0.5), (f"b{i + 1}", 0.5)]) for i in range(60) for x in "ab"]
    chains = CausalModel(causes).chains("a0", "a60")
    assert chains.more and chains.strength == pytest.approx(1 - math.exp(-0.5))  # 2^59 chains of 2^-60


def test_tiny_likelihoods_do_not_underflow():
    causes = [Cause(f"c{i}", 1e-30, [(f"f{i}", 0.5)]) for i in range(40)]
    case = Case(CausalModel(causes), [f"f{i}" for i in range(40)])
    covers = case.covers().covers
    assert covers[0].log_likelihood == pytest.approx(40 * math.log(0.5e-30))
    assert case.shares().of_cover(covers[0]) == pytest.approx((1, 1, 1))


def test_refusals(monkeypatch):
    with pytest.raises(CycleError) as caught:
        CausalModel([Cause(a, None, [(b, 1)]) for a, b in ("ab", "bc", "ca")])
    assert "".join(pickle.loads(pickle.dumps(caught.value)).names) in "abcab"
    with pytest.raises(Error, match="from 0 to 1"):
        CausalModel([Cause("a", 2, [])])
    with pytest.raises(Error, match="both present and absent"):
        Case(CLINIC, ["rash"], ["rash"])
    with pytest.raises(LimitError, match="limit of 10 steps"):
        Case(CLINIC, ["fever", "cough", "sneezing"], limit=10).covers()
    monkeypatch.setattr("educe.models.covers.model.CHAIN_LIMIT", 2)
    with pytest.raises(LimitError, match="chains"):
        CausalModel([Cause("a", None, [("b", 1), ("c", 1)])])
