"""Finds the times, if there are any, in the readings that a program gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from math import isfinite
from typing import Any

from educe.calculus.clocks import Times, would_move
from educe.errors import Error, brief
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault
from educe.names import fold_heading
from educe.reading import dates, times
from educe.reading.scalars import plain
from educe.reading.values import FILE, of_kind, read_value

_ANY = of_kind("value")


def _time(raw: Any, pos: int) -> Any:
    if type(raw) is str and (moment := dates.iso(raw)):
        return moment.date() if isinstance(moment, datetime) and not dates.has_time(moment) else moment
    time = plain(raw) if hasattr(raw, "tolist") else raw
    if isinstance(time, str) and (time := times.time_of_day(raw)) is None and (time := times.month(raw)) is None:
        try:
            time = read_value(raw, _ANY, FILE)
        except Error as error:
            raise Fault(pos, str(error).rstrip(".")) from None
    number = type(time) in (int, float) and abs(time) < 1e300 and isfinite(time)
    if not number and not (isinstance(time, date | timedelta) and time == time):
        raise Fault(pos, f"{brief(raw)} is no time", "Give a date, a datetime or a number for each reading.")
    return time


def _times(raws: Any, heading: Any, pos: int) -> Times:
    if hasattr(raws, "to_timestamp") and hasattr(raws, "freqstr"):  # pandas' periods
        raws = raws.to_timestamp()
    if hasattr(raws, "hasnans") and raws.dtype.kind in "Mm" and not hasattr(raws, "iloc"):
        return Times(raws)
    found = [_time(each, pos) for each in (plain(raws) if hasattr(raws, "tolist") else raws)]
    cyclic = times.is_part_of_date(str(heading)) or isinstance(next(iter(raws)), str) and type(found[0]) is timedelta
    return Times(found, times.heading_unit(str(heading)) or "", cyclic)


def _has_times(index: Any) -> bool:
    """Of a pandas index. Plain numbers are times only if they are named so."""
    named = times.heading_unit(str(index.name)) is not None and index.dtype.kind in "iuf"
    if named or index.dtype.kind in "Mm" or hasattr(index, "freqstr"):
        return True
    try:
        return not isinstance(_time(index[0], 0), int | float)
    except Fault:
        return False


def _check_untimed(attribute: ir.Attribute, column: Any, called: str, pos: int) -> None:
    """Numbers that might put the readings on other steps are not passed over."""
    if would_move(column.to_list(), attribute.every):
        hint = 'If so, name it as in "time (s)". If not, give the readings as a list.'
        raise Fault(pos, f"{called} may hold the times of {attribute.name}", hint)


def separated(attribute: ir.Attribute, raws: Any, pos: int) -> tuple[Any, Times | None]:
    """The readings, and their times: of a dict, of pairs, of a table, or in a pandas index."""
    if isinstance(raws, Mapping):
        return list(raws.values()), _times(list(raws), "", pos) if raws else None
    if hasattr(raws, "columns"):
        names = list(raws.columns)
        when = [name for name in names if times.heading_unit(str(name)) is not None][: len(names) - 1]
        own = [name for name in names if fold_heading(str(name)) == fold_heading(attribute.name)]
        if len(own := own or [name for name in names if name not in when]) != 1 or when[1:]:
            raise Fault(pos, "a table of readings has one column of them, and at most one of times", "Select those.")
        if when and when != own and len(raws):
            return raws[own[0]], _times(raws[when[0]].to_list(), when[0], pos)
        for name in (name for name in names if name not in own and times.speaks_of_time(str(name))):
            _check_untimed(attribute, raws[name], f"the column {name}", pos)
        raws = raws[own[0]]
    if hasattr(raws, "iloc") and len(raws) and _has_times(raws.index):
        return raws, _times(raws.index, raws.index.name, pos)
    # Selecting rows leaves a plain index uneven, so with no step only its name can cast doubt on it.
    stepped = attribute.every and attribute.every.size
    if hasattr(raws, "iloc") and (stepped or times.speaks_of_time(str(raws.index.name))):
        _check_untimed(attribute, raws.index, "the index", pos)
    if getattr(raws, "shape", ())[1:] == (1,):
        return raws[:, 0], None
    if isinstance(raws, Sequence) and raws and isinstance(raws[0], tuple | list):
        widths = {len(each) if isinstance(each, tuple | list) else 0 for each in raws}
        if widths == {1}:
            return [each[0] for each in raws], None
        # Two numbers might as well be two sensors' readings.
        if widths == {2} and not isinstance(raws[0][0], int | float):
            return [each[1] for each in raws], _times([each[0] for each in raws], "", pos)
    return raws, None
