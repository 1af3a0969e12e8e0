"""Sums up rows by their owners. `owners` gives each row's, and is sorted."""

from __future__ import annotations

import numpy as np

from educe.batch import digits
from educe.batch.cells import Array
from educe.batch.values import EXACT, ArrayArithmetic, Numbers, Values, as_numbers, dated, floats, ticks_in


def starts_of(owners: Array, count: int) -> Array:
    """Where each owner's rows start, and last where they all end."""
    starts = np.zeros(count + 1, np.intp)
    np.cumsum(np.bincount(owners, minlength=count), out=starts[1:])
    return starts


def ranks(owners: Array) -> Array:
    """Each row's place among those of its owner."""
    rows = np.arange(len(owners))
    return np.asarray(rows - np.maximum.accumulate(rows * (np.diff(owners, prepend=-1) > 0)))


def any_of(marks: Array, owners: Array | None, count: int) -> Array:
    """The owners of the marked rows. Here they need not be sorted, and None gives each row to itself."""
    if owners is None:
        return marks
    found = np.zeros(count, bool)
    found[owners.compress(marks)] = True
    return found


def aggregate(function: str, values: Values, counted: Array, owners: Array, arithmetic: ArrayArithmetic) -> Values:
    """`sum`, `mean`, `min` or `max` of each owner's counted rows. One that is unknown makes it unknown."""
    if function in ("min", "max") and (moments := ticks_in(values)):
        ticks = aggregate(function, Numbers(moments[0], values.cf), counted, owners, arithmetic)
        return dated(as_numbers(ticks).low, values.cf, moments[1])
    count, numbers = len(arithmetic.fallback), as_numbers(values).settled
    if function == "sum" and not np.isnan(numbers).any():
        numbers = numbers * counted
    else:
        numbers, owners = np.broadcast_to(numbers, counted.shape).compress(counted), owners.compress(counted)
    if function in ("min", "max"):
        found, starts = np.full(count, np.nan), np.flatnonzero(np.diff(owners, prepend=-1))
        found[owners[starts]] = (np.minimum if function == "min" else np.maximum).reduceat(numbers, starts)
        return Numbers(found, values.cf)
    if function == "sum" and (most := len(numbers) * as_numbers(values).whole_to) <= digits.PLAINLY:
        return Numbers(floats(np.bincount(owners, numbers, count)), values.cf, None, most)
    found = digits.totals(numbers, owners, count)
    arithmetic.fallback |= abs(found) >= EXACT
    if function == "mean":
        found = digits.snapped(found / np.bincount(owners, minlength=count))
    return Numbers(found, values.cf)
