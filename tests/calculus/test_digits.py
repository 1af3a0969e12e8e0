"""Arithmetic against exact fractions: in a consultation, fused, tallied, and on arrays."""

import math
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import educe
from educe.calculus import digits

NAMES = "abcd"
INPUTS = "".join(f"attribute {name}: number\n" for name in NAMES)


class TooLong(Exception):
    pass


def fitting(value):
    """The promise covers steps whose operands and result have 14 digits."""
    if Fraction(f"{float(value):.13e}") != value:
        raise TooLong
    return value


def half_up(value, places):
    whole = math.floor(abs(value) * Fraction(10) ** places + Fraction(1, 2))
    return (-whole if value < 0 else whole) / Fraction(10) ** places


STEPS = {
    "({} + {})": lambda a, b: a + b,
    "({} - {})": lambda a, b: a - b,
    "({} * {})": lambda a, b: a * b,
    "({} / {})": lambda a, b: a / b,
    "mod({}, {})": lambda a, b: a % b,
    "sum({}, {}, {})": lambda *terms: sum(terms),
    "mean({}, {})": lambda a, b: fitting(a + b) / 2,
    "max({}, {})": max,
    "floor({})": math.floor,
    "ceil({})": math.ceil,
    "round({})": lambda a: half_up(a, 0),
    "round({}, 2)": lambda a: half_up(a, 2),
    "round({}, -1)": lambda a: half_up(a, -1),
}


def expression(rng, depth):
    if not depth or rng.random() < 0.15:
        leaf = rng.choice([*NAMES, *NAMES, "0.05", "1.2", "8", "0.25", "100"])
        return leaf, lambda row: row[leaf] if leaf in row else Fraction(leaf)
    form = rng.choice(list(STEPS))
    texts, parts = zip(*(expression(rng, depth - 1) for _ in range(form.count("{}"))), strict=True)
    return form.format(*texts), lambda row: fitting(Fraction(STEPS[form](*(part(row) for part in parts))))


def random_row(rng):
    """Numbers of one size, often close enough to cancel."""
    length, unit = rng.choice([2, 3, 5, 7, 13, 14]), Fraction(10) ** rng.choice([0, -1, -2, -2, -3, -6, -13, -20, 4])
    first = rng.randrange(10**length)
    others = [rng.choice([rng.randrange(10**length), max(first - rng.randrange(9), 0), 5]) for _ in NAMES[1:]]
    return {name: each * unit * rng.choice([1, 1, -1]) for name, each in zip(NAMES, [first, *others], strict=True)}


@pytest.mark.parametrize("seed", range(40))
def test_random_expressions_agree_with_fractions(seed):
    rng = random.Random(seed)
    (text, exactly), (other, exactly_other) = expression(rng, rng.randint(1, 3)), expression(rng, 1)
    kb = educe.loads(f"{INPUTS}define x = {text}\ndefine less = {text} < {other}\n")
    rows, wanted = [], []
    for _ in range(120):
        try:
            value = exactly(row := random_row(rng))
            wanted.append((float(value), value < exactly_other(row)))
            rows.append({name: float(each) for name, each in row.items()})
        except (TooLong, ZeroDivisionError):
            pass
    assert rows
    for row, (value, less) in zip(rows, wanted, strict=True):
        c = kb.consult(row)
        assert (c.value("x"), c.value("less"), c.value(text)) == (value, less, value), (text, row)
    found = kb.batch({name: np.array([row[name] for row in rows]) for name in NAMES}, show=["x", "less"])
    assert list(zip(found["x"], found["less"], strict=True)) == wanted, text


@pytest.mark.parametrize("seed", range(15))
def test_approximations_are_the_same_in_a_batch(seed):
    rng = random.Random(seed)
    text = expression(rng, 3)[0]
    kb = educe.loads(f"{INPUTS}define x = {text}")
    rows = [{name: rng.randrange(1, 9999) / rng.choice([3, 7, 100, 1e12]) for name in NAMES} for _ in range(60)]
    found = kb.batch({name: np.array([row[name] for row in rows]) for name in NAMES}, show=["x"])["x"]
    alone = np.array([kb.consult(row).value("x") for row in rows], float)
    np.testing.assert_allclose(np.array(found, float), alone, rtol=1e-9 if "sum" in text or "mean" in text else 0)


def test_a_kept_sum_is_exact_as_its_terms_come_and_go():
    rng = random.Random(1)
    c = educe.loads("attribute paid(n): number\ndefine total = sum(paid(?n) where known paid(?n))").consult()
    pence = {n: rng.randrange(-(10**12), 10**12) for n in range(400)}
    c.tell_rows("paid", [(n, each / 100) for n, each in pence.items()])
    for _ in range(60):
        pence[n := rng.randrange(400)] = 0
        pence[n] = rng.choice([rng.randrange(10**6), 1 - sum(pence.values())])
        c.tell("paid", pence[n] / 100, of=n)
        assert c.value("total") == float(Fraction(sum(pence.values()), 100))


@pytest.mark.parametrize(
    "claim",
    [
        "1 / 3 * 3 = 1",
        "(100 + 1 / 3 - 100) * 3 = 1",
        "1 / 3 + 1 / 3 + 1 / 3 - 1 = 0",
        "sum(1 / 3, 1 / 3, 1 / 3, -1) = 0",
        "sqrt(2) ^ 2 = 2",
        "1 / 3 = 0.333333333333",
        "1.0000000000001 != 1",
        "floor(9.9999999999999) = 9",
        "floor(exp(ln(1000))) = 1000",
        "floor(200000000000000 / 3) = 66666666666666",
        "round(123456789014999, -4) = 123456789010000",
        "mod(1, 1 / 3) = 0",
        "mod(-1.15, 0.1) = 0.05",
        "mod(10000000000, 0.00007) = 0.00006",
    ],
)
def test_claims(claim):
    assert educe.loads(INPUTS).consult().value(claim) is True


@pytest.mark.parametrize("first", [10**12 + 1, 12345678901234, 999999999999998])
@pytest.mark.parametrize("kind", [int, float])
def test_long_whole_numbers_are_told_apart(first, kind):
    kb = educe.loads(INPUTS + "define same = a = b\ndefine step = b * 1.0 - a\ndefine x = round(a)")
    c = kb.consult({"a": kind(first), "b": kind(first + 1)})
    assert (c.value("same"), c.value("step"), c.show("x")) == (False, 1, str(first))
    found = kb.batch({"a": np.array([first], kind), "b": np.array([first + 1], kind)}, show=["same", "step", "x"])
    assert [found[name][0] for name in ("same", "step", "x")] == [False, 1, first]


@pytest.mark.parametrize("text", ["1234567.895", "-0.004", "2.675", "0", "999.995", "12345678901.235"])
def test_decimals_round_halves_away_from_zero(text):
    wanted = Decimal(text).quantize(Decimal("0.01"), "ROUND_HALF_UP") + 0
    assert digits.with_decimals(float(text), 2) == f"{wanted:,}"
