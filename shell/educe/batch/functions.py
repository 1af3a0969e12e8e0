"""The functions and sums of a batch that take or give something other than numbers: dates, and texts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from educe.batch import digits, times
from educe.batch.cells import Array, coded
from educe.batch.values import ArrayArithmetic, Labels, Numbers, RowByRow, Values, dated, ticks_in
from educe.calculus.arithmetic import FAILURES, FUNCTIONS, TEXT_FUNCTIONS
from educe.calculus.calendar import CLOCK_UNITS, Amount
from educe.language.ir.texts import as_text, on_texts, spelled

_OF_DATES = {"date", "days", "days-and-fraction", *CLOCK_UNITS, *times.COUNTS}


class _Amounts(Sequence[Any]):
    """The labels of `n months`."""

    def __init__(self, counts: Array, unit: str) -> None:
        self.counts, self.unit = counts, unit

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, at: Any) -> Any:
        return None if np.isnan(count := self.counts[at]) else Amount(float(count), self.unit)


def applied(
    function: str, operands: Sequence[Values], cf: Array, arithmetic: ArrayArithmetic, spellings: Mapping[str, str]
) -> Values | None:
    """None if it is plain arithmetic."""
    if function in TEXT_FUNCTIONS:
        return _tabulated(on_texts(TEXT_FUNCTIONS[function]), operands, cf, arithmetic, spellings)
    if function == "format":
        return _tabulated(
            lambda *numbers: as_text(FUNCTIONS[function].compute(*numbers)), operands, cf, arithmetic, spellings
        )
    if function == "size":  # of a series
        return _tabulated(len, operands, cf, arithmetic, spellings)
    if function == "amount":
        counts = np.broadcast_to(arithmetic.exact(operands[0]), arithmetic.fallback.shape)
        return Labels(np.arange(len(counts)), cf, _Amounts(counts, operands[1][-1][0]))  # type: ignore[index]
    if function not in _OF_DATES and not any(map(_is_timely, operands)):
        return None
    found = [ticks_in(each) or _count(each, arithmetic) for each in operands]
    unknown = reduce(np.logical_or, [np.isnan(numbers) for numbers, _ in found])
    if unknown.all():  # then it has no type, and suits whatever reads it
        return Labels(np.zeros((), np.intp), cf, [None])
    result, family = _of_dates(function, found)
    result = np.broadcast_to(result, arithmetic.fallback.shape)
    arithmetic.fallback |= np.isnan(result) & ~unknown
    return Numbers(result, cf) if family is None else dated(result, cf, family)


def _is_timely(values: Values) -> bool:
    if not isinstance(values, Labels):
        return False
    return isinstance(values.labels, _Amounts) or type(values.labels[0]) is Amount or ticks_in(values) is not None


def _count(values: Values, arithmetic: ArrayArithmetic) -> tuple[Array, str]:
    """An amount with its unit, or a plain number with none."""
    if isinstance(values, Labels):
        if isinstance(values.labels, _Amounts):
            return values.labels.counts.take(values.codes), values.labels.unit
        if type(amount := values.labels[0]) is Amount:
            return np.asarray(float(amount.count)), amount.unit
    return arithmetic.exact(values), ""


def _of_dates(function: str, found: Sequence[tuple[Array, Any]]) -> tuple[Array, int | None]:
    """From operands that each have a family or a unit. The result has its family, unless it is a number."""
    if function == "+" and type(found[1][1]) is int:
        found = found[::-1]
    arrays, (family, *others) = zip(*((np.atleast_1d(array), kind) for array, kind in found), strict=True)
    if function == "date" and [family, *others] == [""] * 3:
        return times.make_date(*arrays), times.DATE
    if type(family) is not int:
        raise RowByRow
    if function in "+-" and type(unit := others[0]) is str and (unit or family == times.DATE):
        return times.shifted(arrays[0], family, arrays[1] if function == "+" else -arrays[1], unit or "days"), family
    if any(other != family for other in others) or (family == times.DATE and function in ("hour", "minute")):
        raise RowByRow
    if function == "date":
        return arrays[0] // times.DAY * times.DAY, times.DATE
    if function in ("min", "max"):
        return reduce(np.minimum if function == "min" else np.maximum, arrays), family
    if function in times.COUNTS:
        return times.COUNTS[function](*arrays), None
    if function != "-" and function not in _OF_DATES:
        raise RowByRow
    unit = function if function in CLOCK_UNITS else "days"
    return digits.snapped(times.elapsed(unit, *(arrays[::-1] if function == "-" else arrays))), None


def _tabulated(
    function: Callable[..., Any],
    operands: Sequence[Values],
    cf: Array,
    arithmetic: ArrayArithmetic,
    spellings: Mapping[str, str],
) -> Values:
    """Works the function out once for each combination of operands that occurs."""
    columns = [_listed(each, arithmetic) for each in operands]
    codes = np.zeros(len(arithmetic.fallback), np.intp)
    for own, labels in columns:
        _, first, codes = np.unique(codes * len(labels) + own, return_index=True, return_inverse=True)
    results, failed = [], np.zeros(len(first), bool)
    for at, row in enumerate(zip(*([labels[code] for code in own[first]] for own, labels in columns), strict=True)):
        # Only its own row knows how a name that the knowledge base lacks was written.
        failed[at] = any(type(each) is str and each not in spellings and each not in ("yes", "no") for each in row)
        try:
            results.append(None if None in row else function(*(spelled(each, spellings) for each in row)))
        except FAILURES:
            results.append(None)
            failed[at] = True
    arithmetic.fallback |= failed.take(codes)
    if any(type(each) is int for each in results):
        return Numbers(np.array(results, np.float64).take(codes), cf)
    distinct = {(each, str(each)): each for each in results}
    places = {key: place for place, key in enumerate(distinct)}
    return Labels(np.take([places[each, str(each)] for each in results], codes), cf, list(distinct.values()))


def _listed(values: Values, arithmetic: ArrayArithmetic) -> tuple[Array, Sequence[Any]]:
    if isinstance(values, Labels):
        codes, labels = values.codes, list(values.labels) if isinstance(values.labels, times.Moments) else values.labels
    else:
        codes, numbers = coded(np.atleast_1d(arithmetic.exact(values)))
        labels = [None if number != number else number for number in numbers]
    return np.broadcast_to(codes, arithmetic.fallback.shape), labels
