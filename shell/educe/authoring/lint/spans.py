"""Sets of values.

All values lie on one line: unknown, the numbers, the dates, the datetimes with no zone and in UTC,
and then the names. A span is the ascending
cuts at which a set starts and stops. A cut is (family, value, 0 for just before it or 1 for just after).
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

from educe.language.ir import rulebase as ir

Cut = tuple[int, Any, int]
Span = tuple[Cut, ...]

_NUMBER, _DATE, _TIME, _IN_UTC, _NAME = range(1, 6)
_STARTS: list[Cut] = [(0, 0, 0), *((family, -math.inf, 0) for family in range(1, _NAME)), (_NAME, "", 0), (6, 0, 0)]
UNKNOWN, NUMBERS, DATES, NAMES = (tuple(_STARTS[family : family + 2]) for family in (0, _NUMBER, _DATE, _NAME))
TIMES = [tuple(_STARTS[family : family + 2]) for family in (_TIME, _IN_UTC)]
_EPOCH = datetime(2000, 1, 1)
KNOWN = (_STARTS[1], _STARTS[-1])
EVERYTHING = (_STARTS[0], _STARTS[-1])


def _before(value: Any) -> Cut:
    if isinstance(value, datetime):
        return _IN_UTC if value.tzinfo else _TIME, (value.replace(tzinfo=None) - _EPOCH).total_seconds(), 0
    if isinstance(value, date):
        return _DATE, value.toordinal(), 0
    return _NAME if isinstance(value, str) else _NUMBER, value, 0


def point(value: ir.Value) -> Span:
    family, at, _ = start = _before(value)
    return start, (family, at + 1, 0) if family == _DATE else (family, at, 1)


YES, NO = point("yes"), point("no")


def between(low: float, high: float) -> Span:
    return (_before(low), NUMBERS[1] if high == math.inf else (_NUMBER, high, 1)) if low <= high else ()


def during(first: date | None, last: date | None) -> Span:
    """The days of a range, where None is an end that is not fixed."""
    return (_before(first) if first else DATES[0]), (point(last)[1] if last else DATES[1])


def times_during(first: date | None, last: date | None) -> Span:
    """The same for datetimes, with no zone and in UTC."""

    def bound(operator: str, end: date, clock: time, zone: tzinfo | None) -> Span:
        return compared(operator, datetime.combine(end, end.time() if isinstance(end, datetime) else clock, zone))

    return join(
        meet(
            bound(">=", first, time.min, zone) if first else whole, bound("<=", last, time.max, zone) if last else whole
        )
        for zone, whole in zip((None, UTC), TIMES, strict=True)
    )


def compared(operator: str, value: ir.Value) -> Span:
    """The values that stand so to this one."""
    start, stop = own = point(value)
    if operator in ("=", "!="):
        return own if operator == "=" else without(KNOWN, own)
    first, last = _STARTS[start[0] : start[0] + 2]
    return {"<": (first, start), "<=": (first, stop), ">": (stop, last), ">=": (start, last)}[operator]


def stretches(span: Span) -> Iterator[tuple[Cut, Cut]]:
    return zip(span[::2], span[1::2], strict=True)


def meet(a: Span, b: Span) -> Span:
    if len(a) > len(b):
        a, b = b, a
    cuts: Span = ()
    for at in range(0, len(a), 2):
        start, stop = a[at], a[at + 1]
        first, last = bisect_right(b, start), bisect_left(b, stop)
        cuts += (start,) * (first % 2) + b[first:last] + (stop,) * (last % 2)
    return cuts


def join(spans: Iterable[Span]) -> Span:
    cuts: list[Cut] = []
    for start, stop in sorted(stretch for span in spans for stretch in stretches(span)):
        if cuts and start <= cuts[-1]:
            cuts[-1] = max(cuts[-1], stop)
        else:
            cuts += (start, stop)
    return tuple(cuts)


def complement(span: Span) -> Span:
    first, last = EVERYTHING
    span = span[1:] if span[:1] == (first,) else (first, *span)
    return span[:-1] if span[-1:] == (last,) else (*span, last)


def without(a: Span, b: Span) -> Span:
    return meet(a, complement(b))


def whole(span: Span) -> Span:
    """The span for a subject that takes whole numbers only, where n stands for all from n up to n + 1."""

    def moved(cut: Cut) -> Cut:
        family, at, after = cut
        if family != _NUMBER or math.isinf(at):
            return cut
        return family, math.floor(at) + 1 if after else math.ceil(at), 0

    return join((start, stop) for start, stop in stretches(tuple(map(moved, span))) if start < stop)


def numbers(span: Span) -> list[float]:
    """The finite numbers at which it starts and stops."""
    return [at for family, at, _ in span if family == _NUMBER and math.isfinite(at)]


def ends(span: Span) -> tuple[float, float]:
    """Bounds on its known values, which are infinite unless they are all numbers."""
    known = meet(span, KNOWN)
    if not known or known[-1] > NUMBERS[1]:
        return -math.inf, math.inf
    return known[0][1], math.inf if known[-1] == NUMBERS[1] else known[-1][1]


def is_unnamed(span: Span) -> bool:
    """Whether it holds only names that lie between those that are written."""
    return bool(span) and all(start[0] == _NAME and (start, stop) != point(start[1]) for start, stop in stretches(span))


def left_out(span: Span) -> list[str]:
    """The single names that a span of names lacks."""
    lacking = stretches(without(NAMES, span))
    return [start[1] for start, stop in lacking if (start, stop) == point(start[1])]


def example(span: Span) -> ir.Value | None:
    """A plain known value in it, if it has one."""
    found = (value for start, stop in stretches(meet(span, KNOWN)) for value in _examples(start, stop))
    return next((value for value in found if meet(span, point(value)) == point(value)), None)


def _examples(start: Cut, stop: Cut) -> Iterator[ir.Value]:
    family, low = start[:2]
    high = stop[1] if stop[0] == family else math.inf
    if family == _NAME:
        yield from (low or "other", f"{low}-other")
    elif family == _DATE:
        ordinal = low if low > -math.inf else min(high - 1, date(2000, 1, 1).toordinal())
        yield date.fromordinal(max(1, min(int(ordinal), date.max.toordinal())))
    elif family in (_TIME, _IN_UTC):
        near = (low, low + 3600, (low + high) / 2) if low > -math.inf else (min(high - 3600, 0),)
        for seconds in near:
            with suppress(OverflowError):
                yield (_EPOCH + timedelta(seconds=seconds)).replace(tzinfo=UTC if family == _IN_UTC else None)
    elif low == -math.inf:
        yield 0 if high > 0 else math.ceil(high) - 1
    else:
        yield from (0, math.ceil(low), math.floor(low) + 1)
        yield from (round((low + high) / 2, digits) for digits in range(1, 12) if high < math.inf)
        yield low
