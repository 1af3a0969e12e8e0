"""Checks readings against the type of a `series of`."""

from __future__ import annotations

import math
import struct
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from numbers import Real
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from educe.calculus.digits import WHOLE
from educe.calculus.series import GAP, MAX_READINGS, Series
from educe.language.ir import rulebase as ir
from educe.language.ir.values import MAX_NUMBER, Spellings, admit
from educe.language.sources import Fault
from educe.reading.scalars import is_narrow, plain
from educe.reading.values import SERIES, is_unknown

if TYPE_CHECKING:
    from educe.calculus.clocks import Clock, Times

_BLOCK = 1024  # readings that are looked up at once


class Placed(list[Any]):
    """Readings that are on their steps already, and remember when those were."""

    clock: Clock | None = None


def is_gap(item: ir.Attribute, raw: Any) -> bool:
    if isinstance(raw, str):
        return is_unknown(raw.strip(), item, SERIES)
    # pandas has markers of its own, and numpy floats of its own.
    return raw is None or type(raw).__name__ in ("NAType", "NaTType") or (isinstance(raw, Real) and bool(raw != raw))


def make_series(
    attribute: ir.Attribute, raws: Any, spellings: Spellings, pos: int = 0, times: Times | None = None
) -> Series:
    """Readings that come with times, of their own or as `times`, go to the steps that those put them on."""
    if isinstance(raws, Iterator):
        raws = list(islice(raws, MAX_READINGS + 1))
    if not times and not (type(raws) is list and raws and type(raws[0]) in (float, int, str)):
        from educe.language.ir.readings import separated

        raws, times = separated(attribute, raws, pos)
    series = _checked(attribute, raws, spellings, pos)
    if not times:
        series.clock = raws.clock if type(raws) is Placed else None
        return series
    import numpy as np

    from educe.language.ir.timing import placed

    rows, clock = placed(attribute, times, series.reading, MAX_READINGS, pos)
    stored = np.asarray(series.delayed(1).buffer)[rows + 1]
    return Series(array(series.buffer.typecode, stored.tobytes()), series.labels, clock)


def check_follows(attribute: ir.Attribute, series: Series, more: Series) -> None:
    """That readings with times can be appended to others."""
    if not (series and series.clock and more and more.clock):
        return
    from educe.calculus.clocks import JITTER, MONTH_JITTER, as_moment, is_comparable

    clock, name, start = series.clock, attribute.name, more.clock.label(0)
    if not is_comparable(clock.times[0], more.clock.times[0]):
        raise Fault(0, f"the time {start} is not like those that {name} has", "Write all in one way.")
    step, last = clock.step_of(more.clock), clock.at(len(series) - 1)
    if round(step) < len(series) if step is not None else last and as_moment(more.clock.times[0]) < as_moment(last):
        raise Fault(
            0, f"{name} reaches {clock.label(len(series) - 1)}, so {start} does not follow it", "Give it whole."
        )
    if attribute.every is None:
        slack = MONTH_JITTER if clock.every.unit == "months" else JITTER
        if step is None or abs(step - len(series)) > slack or not clock.keeps_pace(more.clock):
            hint = "Declare its step, such as: every 1 minute. Or declare: every reading."
            raise Fault(0, f"{name} has no even step that leads to {start}", hint)
    if step is not None and step + len(more) > MAX_READINGS:
        raise Fault(0, f"{start} is past the {MAX_READINGS:,} steps that a series may hold", "Declare a longer step.")


def _checked(attribute: ir.Attribute, raws: Iterable[Any], spellings: Spellings, pos: int) -> Series:
    """Each distinct reading is checked once, and plain numbers all together."""
    item = attribute.item
    assert item
    if isinstance(raws, set | frozenset):
        raise Fault(pos, "a set has no order", "Give the readings in a list.")
    readings = plain(raws) if hasattr(raws, "tolist") or is_narrow(raws) else raws
    if not isinstance(readings, list):
        readings = [readings] if getattr(raws, "ndim", 1) == 0 else list(islice(readings, MAX_READINGS + 1))
    if len(readings) > MAX_READINGS:
        raise Fault(pos, f"a series may hold at most {MAX_READINGS:,} readings", "Thin them out, or give the latest.")
    try:
        if item.kind == ir.NUMBER:
            return Series(_numbers(item, readings))
        return _coded(item, readings, spellings)
    except (Fault, TypeError):
        for number, raw in enumerate(readings, 1):  # to say which
            try:
                is_gap(item, raw) or admit(item, raw, {})
            except Fault as fault:
                misfit = fault.misfit and fault.misfit._replace(value=f"{fault.misfit.value} at reading {number}")
                raise Fault(pos, f"reading {number}: {fault.message}", fault.suggestion, misfit) from None
        raise


def _numbers(item: ir.Attribute, readings: Sequence[Any]) -> array[float]:
    kinds = set(map(type, readings))
    if kinds <= {float, int, type(None)}:
        try:
            found = array(
                "d", [math.nan if each is None else each for each in readings] if type(None) in kinds else readings
            )
        except OverflowError:
            raise Fault(0, "") from None
        if _within(found, *(item.limits or (-MAX_NUMBER, MAX_NUMBER))) and (
            int not in kinds or _within(found, 1 - WHOLE, WHOLE - 1)
        ):
            return found
    numbers: list[Any] = [math.nan if is_gap(item, raw) else admit(item, raw, {}) for raw in readings]
    return array("d", numbers)


def _within(numbers: array[float], low: float, high: float) -> bool:
    if len(numbers) < 2000:
        return not any(number < low or number > high for number in numbers)
    import numpy as np

    column = np.frombuffer(numbers)
    return not ((column < low) | (column > high)).any()


def _coded(item: ir.Attribute, readings: Sequence[Any], spellings: Spellings) -> Series:
    places = {value: place for place, value in enumerate(("yes", "no") if item.kind == ir.YES_NO else item.values)}

    known: dict[Any, int] = {}

    def learn(raw: Any) -> int:
        code = GAP if is_gap(item, raw) else places.setdefault(admit(item, raw, spellings), len(places))
        return code if isinstance(raw, float) else known.setdefault(raw, code)  # no NaN is found again

    codes = array("i")
    for start in range(0, len(readings), _BLOCK):
        block = readings[start : start + _BLOCK]
        try:
            found = itemgetter(*block)(known) if len(block) > 1 else [known[block[0]]]
        except KeyError:
            found = [known[raw] if raw in known else learn(raw) for raw in block]
        codes.frombytes(struct.Struct(f"{len(block)}i").pack(*found))  # quicker than from a list
    return Series(codes, tuple(places))
