"""`calculus.digits` for arrays. The few rows that the arrays cannot settle are handed to it one by one."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

import numpy as np

from educe.batch.cells import Array
from educe.calculus import arithmetic, digits
from educe.calculus.digits import APART, ROUNDING, SCALES, WHOLE

_BIAS = 1022  # a float's exponent bits, less the exponent that `frexp` gives
_SCALES = np.array([SCALES[0], *(SCALES.get(bits - _BIAS, np.nan) for bits in range(1, 2048))] * 2)  # for each sign
PLAINLY = 1e13  # whole numbers below this need no care, however many of them a rule sums


def _scale(numbers: Array) -> Array:
    """NaN where there is none."""
    return np.asarray(_SCALES.take((np.asarray(numbers, np.float64).view(np.uint64) >> np.uint64(52)).view(np.int64)))


def _whole(*numbers: Array) -> bool:
    """Whether plain arithmetic will do for them all. The first row often shows that it will not."""
    for each in numbers:
        if (first := each.item(0) if each.size else 0.0) % 1 > 0.0 or abs(first) > PLAINLY:
            return False
    return not any(each.ndim and (abs(np.rint(each) - each) > 0.0).any() for each in numbers) and not any(
        each.ndim and (abs(each) > PLAINLY).any() for each in numbers
    )


def _singly(result: Array, rows: Array, function: Callable[..., float], *operands: Array) -> Array:
    """The result, with those of these rows whose operands are all known worked out one by one."""
    if not rows.any():
        return np.asarray(result)
    result, rows, *columns = np.broadcast_arrays(result, rows, *operands)
    result, rows = result.copy(), reduce(np.logical_and, map(np.isfinite, columns), rows)
    result[rows] = list(map(function, *(column[rows].tolist() for column in columns)))
    return result


def near(a: Array, b: Array) -> Array:
    """Where they differ, but by so little that they may count as equal."""
    a, b = (a, b) if a.ndim else (b, a)
    return np.asarray(((a < b * (1.0 - 2.0 * APART)) != (a < b * (1.0 + 2.0 * APART))) & (a != b))


def gap(a: Array, b: Array) -> Array:
    """a - b, or 0 where they count as equal."""
    return _singly(a - b, near(a, b), lambda x, y: 0.0 if digits.close(x, y) else x - y, a, b)


def _units(*numbers: Array) -> tuple[list[Array], Array, Array, Array]:
    """The numbers as counts of one decimal place; its scale; where that writes them all; and the largest's size."""
    size = reduce(np.maximum, map(abs, numbers))
    scale = _scale(size)
    units = [np.rint(each * scale) for each in numbers]
    fit = reduce(np.logical_and, (whole / scale == each for whole, each in zip(units, numbers, strict=True)))
    return units, scale, fit, size


def plus(a: Array, b: Array) -> Array:
    if _whole(a, b):
        return np.asarray(a + b)
    (x, y), scale, fit, size = _units(a, b)
    if fit.all():
        return np.asarray((x + y) / scale)
    unsure = ~fit & ((abs(plain := a + b) <= APART * size) | (scale != scale))
    return _singly(np.where(fit, (x + y) / scale, plain), unsure, digits.plus, a, b)


def snapped(result: Array) -> Array:
    if _whole(result):
        return np.asarray(result)
    scale = _scale(result)
    size = abs(result)
    scale = np.where((size * scale >= 1e14) & (scale > 1.0), scale / 10.0, scale)
    nearest = np.rint(result * scale) / scale
    moved = np.where(abs(nearest - result) <= ROUNDING * size, nearest, result)
    return _singly(moved, scale != scale, digits.snapped, result)


def total(*numbers: Array) -> Array:
    """A sum with an approximation in it may differ from a consultation's in its last bits."""
    plain = reduce(np.add, numbers)
    if _whole(*numbers):
        return np.asarray(plain)
    units, scale, fit, size = _units(*numbers)
    fit &= reduce(np.add, map(abs, units)) < WHOLE
    # Where those bits could decide: the terms cancel, or the sum is within their rounding errors of an exact number.
    slack, own = ROUNDING * len(numbers) * size, _scale(plain)
    unsure = ~fit & ~(abs(np.rint(plain * own) / own - plain) > slack)
    result = np.where(fit, reduce(np.add, units) / scale, plain)
    return _singly(result, unsure & (size < WHOLE), lambda *terms: arithmetic.total(terms), *numbers)


def totals(numbers: Array, owners: Array, count: int) -> Array:
    """The `total` of each owner's numbers. `owners` is sorted."""

    def summed(terms: Array) -> Array:
        return np.bincount(owners, terms, count).astype(np.float64, copy=False)

    # Usually one scale will do for all the rows, as it does for money.
    largest = max(np.fmax.reduce(numbers, initial=1.0), -np.fmin.reduce(numbers, initial=0.0))
    if (most := len(numbers) * largest) < PLAINLY:
        units = numbers * (scale := _scale(most))
        np.rint(units, out=units)
        result = summed(units) / scale
        misfits = np.divide(units, scale, out=units) != numbers
        if not misfits.any() or not (misfits & (numbers == numbers)).any():
            return np.asarray(result)
    scale = _scale(size := summed(abs(numbers)))
    units = np.rint(numbers * (own := scale.take(owners)))
    result = np.where(size == 0.0, 0.0, summed(units) / scale)
    if not (misfits := units / own != numbers).any():
        return result
    plain, sizes = summed(numbers), np.bincount(owners, minlength=count)
    unfit = (summed(misfits) > 0.0) & (size != 0.0)
    slack, own = ROUNDING * sizes * size, _scale(plain)
    result, ends = np.where(unfit, plain, result), np.cumsum(sizes)
    for row in np.flatnonzero(unfit & (size < WHOLE) & ~(abs(np.rint(plain * own) / own - plain) > slack)).tolist():
        result[row] = arithmetic.total(numbers[ends[row] - sizes[row] : ends[row]].tolist())
    return np.where(size >= WHOLE, np.inf, result)


def remainder(a: Array, b: Array) -> Array:
    if _whole(a, b):
        return np.asarray(np.mod(a, b))
    (x, y), scale, fit, _ = _units(a, b)
    return _singly(np.mod(x, y) / scale, ~fit & np.isfinite(a / b), digits.remainder, a, b)


def floor(number: Array) -> Array:
    distance = abs(number - np.rint(number))
    return _singly(np.floor(number), (distance > 0.0) & (distance <= APART * abs(number)), digits.floor, number)


def rounded(number: Array, places: Array | None = None) -> Array:
    places = np.zeros(()) if places is None else np.floor(places)
    up, down = 10.0 ** np.maximum(places, 0.0), 10.0 ** np.maximum(-places, 0.0)
    scaled = abs(number) * up / down
    whole = np.floor(scaled + 0.5)
    unsure = (0.5 - abs(whole - scaled) <= APART * scaled) | (abs(places) > 22)
    return _singly(np.copysign(whole / up * down, number) + 0.0, unsure, _rounded, number, places)


def _rounded(number: float, places: float) -> float:
    return digits.rounded(number, places) if abs(number) < WHOLE else np.inf  # which leaves the row to a consultation
