"""Columns of whole numbers and of certain facts take short cuts, which must give what exact arithmetic gives."""

import random
from fractions import Fraction

import numpy as np
import pytest

import educe

ORDERS = """
entity item
attribute a: number
attribute b: number
attribute units(item): number
attribute price(item): number
attribute taxed(item): yes/no
define mixed = a * b + 7 - a
define tenth = (a + b) * 0.1
define pieces = sum(units(?i) where item(?i) and taxed(?i)) - count(?i where taxed(?i))
define cost = sum(price(?i) * units(?i) where item(?i) and not taxed(?i))
define ahead = a - 1 < b
"""


@pytest.mark.parametrize("seed", range(12))
def test_whole_numbers_and_cents_agree_with_fractions(seed):
    rng = random.Random(seed)
    size, kind = rng.choice([3, 10**3, 10**6, 9 * 10**7]), rng.choice([np.int64, np.int32, float])
    cases = [(n, rng.randint(-size, size), rng.randint(-size, size)) for n in range(30)]
    items = [(rng.randrange(30), rng.randint(-99, 99), rng.randrange(10**6), rng.random() < 0.5) for _ in range(90)]
    keys, units, cents, taxed = map(np.array, zip(*items, strict=True))
    table = {"order": keys, "units": units.astype(kind), "price": cents / 100, "taxed": taxed}
    columns = dict(zip(("order", "a", "b"), np.array(cases, kind).T, strict=True))
    show = ["mixed", "tenth", "pieces", "cost", "ahead"]
    found = educe.loads(ORDERS).batch(columns, show, instances={"item": table})
    for n, a, b in cases:
        own = [item[1:] for item in items if item[0] == n]
        pieces = sum(count - 1 for count, _, taxed in own if taxed)
        cost = sum(Fraction(price, 100) * count for count, price, taxed in own if not taxed)
        wanted = [a * b + 7 - a, float(Fraction(a + b, 10)), pieces, float(cost), a - 1 < b]
        assert [found[name][n] for name in show] == wanted


@pytest.mark.parametrize("limit", [1, -8000, 0.1])
def test_an_approximation_equals_a_constant_from_either_side(limit):
    numbers = np.array([limit * (1 + share) for share in (-1e-9, -3e-16, 0, 3e-16, 1e-9)])
    sides = np.sign(limit) * np.array([-1, 0, 0, 0, 1])
    wanted = {f"x < {limit}": sides < 0, f"{limit} < x": sides > 0, f"x != {limit}": sides != 0}
    found = educe.loads("attribute x: number").batch({"x": numbers}, list(wanted))
    assert {text: list(found[text]) for text in wanted} == {text: list(each) for text, each in wanted.items()}


def test_certain_and_uncertain_facts_share_a_column():
    kb = educe.loads(
        "attribute p: yes/no attribute q: yes/no default yes attribute r: yes/no closed\n"
        "rule one: if p then not q  rule two: if p and not q then r  rule three: if p then r cf 0.5"
    )
    show = ["certainty(q) * 100 * 100", "certainty(r) ^ -1"]
    for cfs, wanted in ([1, 1], [[-10000, 1], [10000, -1]]), ([0.5, 1], [[-5000, 1 / 0.625], [10000, -1]]):
        found = kb.batch({"p": np.array([True, False]), **({"p cf": cfs} if min(cfs) < 1 else {})}, show)
        assert [[found[text][row] for text in show] for row in (0, 1)] == wanted
