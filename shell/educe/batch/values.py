"""The values of an expression in many rows, and `calculus.arithmetic` for them.

Wherever arithmetic fails, the row is marked in `fallback` and left to a consultation. What is computed for
such a row means nothing.

A column of CFs holds floats, or bytes if it is `CRISP`: all 1, 0 or -1, as it is where facts and rules are certain.
numpy makes floats of those wherever they meet one, so only what leaves the batch, or becomes a number, must convert.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, reduce
from operator import add, eq, ge, gt, le, lt, mul, sub
from typing import Any, NamedTuple

import numpy as np

from educe.batch import digits
from educe.batch.cells import Array
from educe.batch.times import Moments, from_labels
from educe.calculus import arithmetic
from educe.calculus.arithmetic import FAILURES, OPPOSITE, is_number
from educe.calculus.digits import WHOLE

EXACT = float(WHOLE)
CRISP = np.int8
_LARGEST_TABLE = 1 << 16
_FEW_LABELS = 8  # comparing small codes with each of these is quicker than looking them up
_TESTS: dict[str, Callable[[Array, Any], Array]] = {  # none holds for NaN
    "<": lt,
    "<=": le,
    "=": eq,
    "!=": lambda a, b: (a < b) | (a > b),
    ">=": ge,
    ">": gt,
}
# Those that keep numbers whole, each with what gives the size of its result from the sizes of its operands.
_ON_WHOLES = {"+": (add, add), "-": (sub, add), "*": (mul, mul)}


class RowByRow(Exception):  # noqa: N818
    """The columns cannot compute this, so every row needs a consultation."""


class Numbers(NamedTuple):
    """NaN is unknown. With `high`, each row is an interval, which is open where the two differ."""

    low: Array
    cf: Array
    high: Array | None = None
    whole_to: float = np.inf  # if it is finite, they are all whole, and none is further from 0

    @property
    def settled(self) -> Array:
        """With open intervals as unknown."""
        return self.low if self.high is None else np.where(self.low == self.high, self.low, np.nan)


class Labels(NamedTuple):
    """Codes into a few values of any type. None is unknown."""

    codes: Array
    cf: Array
    labels: Sequence[Any]

    def map(self, function: Callable[[Any], Any], unknown: Any) -> Array:
        if not self.codes.ndim:
            return np.asarray(unknown if (label := self.labels[int(self.codes)]) is None else function(label))
        table = np.array([unknown if label is None else function(label) for label in self.labels])
        if not (table != table[0]).any():
            return np.full(self.codes.shape, table[0])
        if table.itemsize == self.codes.itemsize == 1 and len(table) <= _FEW_LABELS:
            entries = enumerate(table.view(np.int8))
            terms = [(self.codes == code).view(np.int8) * entry for code, entry in entries if entry]
            return np.asarray(reduce(add, terms).view(table.dtype))
        return np.asarray(table.take(self.codes))


Values = Numbers | Labels


def as_numbers(values: Values) -> Numbers:
    if isinstance(values, Numbers):
        return values
    if not all(label is None or (is_number(label) and abs(label) < EXACT) for label in values.labels):
        raise RowByRow
    sizes = (np.inf if label % 1 else abs(label) for label in values.labels if label is not None)
    return Numbers(values.map(float, np.nan), values.cf, None, float(max(sizes, default=0.0)))


def dated(ticks: Array, cf: Array, family: int) -> Labels:
    """Dates or datetimes, one for each row."""
    return Labels(np.arange(len(ticks)), cf, Moments(ticks, family))


def ticks_in(values: Values) -> tuple[Array, int] | None:
    """Each row's ticks, and their family, if these are dates or datetimes of one."""
    if isinstance(values, Labels) and (moments := from_labels(values.labels)) is not None:
        return moments.ticks.take(values.codes), moments.family
    return None


def is_dated(values: Values) -> bool:
    return isinstance(values, Labels) and isinstance(values.labels, Moments)


def has_value(values: Values) -> Array:
    if is_dated(values) and (found := ticks_in(values)):
        return ~np.isnan(found[0])
    return ~np.isnan(values.settled) if isinstance(values, Numbers) else values.map(lambda _: True, False)


def only_where(cf: Array, holds: Array) -> Array:
    """0 in the other rows. It is the very same array if there are none, so that a column of ones stays known as one."""
    return cf if holds.all() else np.asarray(cf * holds)


def signed(holds: Array, fails: Array) -> Array:
    """1, -1 or 0. This is several times as quick as `np.where` or `take`."""
    return np.asarray(holds.view(CRISP) - fails.view(CRISP))


def above(cf: Array, threshold: float) -> Array:
    """Where it is believed. Comparing bytes with a float would convert them all."""
    return cf > (0 if cf.dtype == CRISP else threshold)


def below(cf: Array, threshold: float) -> Array:
    """Where it is disbelieved."""
    return cf < (0 if cf.dtype == CRISP else -threshold)


def floats(cf: Array) -> Array:
    return cf.astype(np.float64, copy=False)


class ArrayArithmetic:
    gap = staticmethod(digits.gap)

    def __init__(self, fallback: Array) -> None:
        self.fallback = fallback

    def exact(self, values: Values) -> Array:
        numbers = as_numbers(values)
        if numbers.high is not None:
            self.fallback |= numbers.low < numbers.high
        return numbers.low

    def result(self, name: str, operands: Sequence[Numbers], cf: Array) -> Numbers:
        columns = list(map(self.exact, operands))
        if name in _ON_WHOLES:
            function, size = _ON_WHOLES[name]
            if (most := size(*(each.whole_to for each in operands))) <= digits.PLAINLY:
                return Numbers(np.asarray(function(*columns)), cf, None, most)
        return Numbers(self.apply(name, columns), cf)

    def apply(self, name: str, operands: Sequence[Array]) -> Array:
        function = _FUNCTIONS.get(name)
        if function is None or not operands:
            raise RowByRow
        result = function(*operands)
        fine = abs(result) < EXACT
        if name in ("+", "-", "*", "/") and fine.all():  # these pass an unknown on
            return result
        unknown = reduce(np.logical_or, map(np.isnan, operands))
        self.fallback |= ~(fine | unknown)
        return np.where(fine & ~unknown, result, np.nan)

    def compare(self, operator: str, scale: Sequence[Any], left: Values, right: Values) -> Array:
        """1 where the comparison holds, -1 where it fails, and 0 where it is unknown."""
        if not scale and (first := ticks_in(left)) and (second := ticks_in(right)):
            gap = first[0] - second[0]
            if first[1] != second[1]:
                self.fallback |= gap == gap
            return _compared(operator, gap, 0.0)
        if isinstance(left, Labels) and isinstance(right, Labels):
            return _tabulated(arithmetic.comparison(operator, scale), left, right)
        if scale:
            raise RowByRow
        a, b = as_numbers(left), as_numbers(right)
        if a.high is None and b.high is None:
            if max(a.whole_to, b.whole_to) < EXACT or not digits.near(a.low, b.low).any():
                return _compared(operator, a.low, b.low)
            return _compared(operator, digits.gap(a.low, b.low), 0.0)
        lowest = self._order(a.low, b.low if b.high is None else b.high)
        highest = self._order(a.low if a.high is None else a.high, b.low)
        return np.asarray(_verdicts(operator).take(4 * lowest + highest))

    def _order(self, a: Array, b: Array) -> Array:
        return _ranked(digits.gap(a, b))


def _compared(operator: str, a: Array, b: Array | float) -> Array:
    return signed(_TESTS[operator](a, b), _TESTS[OPPOSITE[operator]](a, b))


def _ranked(gap: Array) -> Array:
    """0 for unknown, then 1, 2 and 3 for less, equal and greater."""
    return np.asarray((gap == gap).astype(np.uint8) + (gap >= 0.0) + (gap > 0.0))


@cache
def _verdicts(operator: str) -> Array:
    """By the `_order` of an interval's lowest end, and then that of its highest."""
    compare, verdicts = arithmetic.comparison(operator, ()), np.zeros((4, 4), CRISP)
    for low, high in zip(*np.triu_indices(3), strict=True):
        verdicts[low + 1, high + 1] = compare(arithmetic.interval(int(low), int(high)), 1)
    return verdicts


def _tabulated(compare: Callable[[Any, Any], float], left: Labels, right: Labels) -> Array:
    if len(left.labels) * len(right.labels) > _LARGEST_TABLE:
        raise RowByRow
    try:
        table = [0.0 if a is None or b is None else compare(a, b) for a in left.labels for b in right.labels]
    except FAILURES:
        raise RowByRow from None
    return np.asarray(np.take(table, left.codes.astype(np.intp) * len(right.labels) + right.codes))


def _logarithm(number: Array, base: Array | None = None) -> Array:
    return np.log(number) if base is None else np.where(base > 0.0, np.log(number) / np.log(base), np.nan)


_FUNCTIONS: dict[str, Callable[..., Array]] = {
    "+": digits.plus,
    "-": lambda a, b: digits.plus(a, -b),
    "*": lambda a, b: digits.snapped(a * b),
    "/": lambda a, b: digits.snapped(a / b),
    "^": lambda a, b: digits.snapped(np.power(a, b)),
    "sum": digits.total,
    "mean": lambda *numbers: digits.snapped(digits.total(*numbers) / len(numbers)),
    "min": lambda *numbers: reduce(np.minimum, numbers),
    "max": lambda *numbers: reduce(np.maximum, numbers),
    "floor": digits.floor,
    **dict.fromkeys(("ceil", "ceiling"), lambda number: -digits.floor(-number)),
    "round": digits.rounded,
    "mod": digits.remainder,
    "log": _logarithm,
    "ln": np.log,
    **{name: getattr(np, f"arc{name[1:]}") for name in ("asin", "acos", "atan", "atan2")},
    **{name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log10", "log2", "sin", "cos", "tan", "tanh")},
}
