"""Large relations are joined in another order, and their bindings kept in views. Neither may change a belief."""

import random
from fractions import Fraction

import pytest

import educe
import reference
from educe.compiler import ordering
from laws.harness import assert_agrees, assert_measures_agree, examples, replay
from theories import cases

MIXES = {
    "relations": {"always": ("relations", "cfs", "unless", "value variables")},
    "aggregates": {"always": ("number", "arithmetic", "aggregates", "value variables", "relations")},
    "recursion": {"always": ("recursion", "relations")},
    "roll-ups": {"always": ("roll-ups", "relations")},
}


@pytest.mark.parametrize("mix", MIXES)
def test_small_relations_that_claim_to_be_large_agree_with_the_reference(mix, monkeypatch):
    def claimed(store, slot, index):
        return random.Random(repr((slot, index, store.size(slot)))).choice([1, 64, 64, 4096])

    def follow(case):
        consultation, slow = educe.loads(str(case.theory)).consult(), reference.Reference(case.theory)
        for change, given in replay(case, consultation):
            consultation.update()
            if change.reads:
                assert_agrees(consultation, slow.run(given), change.reads)
        world = slow.run(given)
        assert_agrees(consultation, world, world.attributes)
        assert_measures_agree(consultation, world)

    monkeypatch.setattr(ordering, "_measured", claimed)
    examples(cases(**MIXES[mix]), 12)(follow)()


STOCK = """
attribute price(item): number  attribute stocked(item): yes/no  attribute shelf(item): one of top, low
attribute bound: number  attribute doubted(item): yes/no
define total = sum(price(?i) where stocked(?i))
define average = mean(price(?i) where stocked(?i) and known price(?i))
define dearest = max(price(?i) where price(?i) < bound)
define cheapest = min(price(?i) where known price(?i) unless doubted(?i))
rule by-shelf: if shelf(?any) is ?s then held(?s) = count(?i where shelf(?i) is ?s and stocked(?i))
rule dear: if stocked(?i) and price(?i) > 995 then alarm cf 0.3
rule sure: if stocked(?i) and shelf(?i) is ?s then in-use(?s)
rule calm: if known bound unless price(?i) > 998 then quiet
"""


@pytest.mark.parametrize("seed", range(3))
def test_tallies_follow_changes_to_the_last_bit(seed):
    rng, kb = random.Random(seed), educe.loads(STOCK)

    def price():
        return rng.choice([rng.randrange(-1000, 1000), rng.uniform(-1000, 1000)][: seed + 1])

    prices, stocked = {n: price() for n in range(200)}, set(range(0, 200, 2))
    c = kb.consult({"price": prices, "stocked": list(stocked), "bound": 500})
    c.tell_rows("shelf", [(n, rng.choice(["top", "low"])) for n in range(200)])
    for _ in range(150):
        n, change = rng.randrange(200), rng.randrange(20)
        if change < 8:
            prices[n] = rng.choice([price(), 996, 999])
            c.tell("price", prices[n], of=n)
        elif change < 14:
            stocked ^= {n}
            c.tell("stocked", n in stocked, of=n)
        elif change < 17:
            c.tell("shelf", rng.choice(["top", "low"]), of=n, cf=rng.choice([1.0, 0.5]))
        elif change < 19:
            c.tell("doubted", rng.random() < 0.7, of=n)
        else:
            c.tell("bound", rng.randrange(1000))
        assert c.value("total") == float(sum(Fraction(str(prices[n])) for n in stocked))
        fresh = kb.restore(c.to_dict())
        for name in ("average", "dearest", "cheapest", "certainty(alarm)", "quiet"):
            assert c.value(name) == fresh.value(name), name
        assert (c.rows("held"), c.rows("in-use")) == (fresh.rows("held"), fresh.rows("in-use"))
    c.retract("price", of=min(stocked))
    assert c.value("total") is None
