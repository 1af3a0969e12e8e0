"""Checks readings against the type of a `series of`."""

from __future__ import annotations

import math
import struct
from array import array
from collections.abc import Iterable, Sequence
from itertools import islice
from numbers import Real
from typing import Any

from educe.calculus.digits import WHOLE
from educe.calculus.series import GAP, Series
from educe.language.ir import rulebase as ir
from educe.language.ir.values import MAX_NUMBER, Spellings, admit
from educe.language.sources import Fault
from educe.reading.scalars import is_narrow, plain
from educe.reading.values import SERIES, is_unknown

MAX_READINGS = 50_000_000


def is_gap(item: ir.Attribute, raw: Any) -> bool:
    if isinstance(raw, str):
        return is_unknown(raw.strip(), item, SERIES)
    # pandas has markers of its own, and numpy floats of its own.
    return raw is None or type(raw).__name__ in ("NAType", "NaTType") or (isinstance(raw, Real) and bool(raw != raw))


def make_series(attribute: ir.Attribute, raws: Iterable[Any], spellings: Spellings, pos: int = 0) -> Series:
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

    class Codes(dict[Any, int]):
        def __missing__(self, raw: Any) -> int:
            code = GAP if is_gap(item, raw) else places.setdefault(admit(item, raw, spellings), len(places))
            return code if isinstance(raw, float) else self.setdefault(raw, code)  # no NaN is found again

    codes = struct.pack(f"{len(readings)}i", *map(Codes().__getitem__, readings))  # quicker than from a list
    return Series(array("i", codes), tuple(places))
