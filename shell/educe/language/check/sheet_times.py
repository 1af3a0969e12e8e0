"""Finds the column of a sheet that says when each reading was taken."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from educe.calculus.clocks import EVERY_READING, Times, as_moment, would_move
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault
from educe.names import fold, listed
from educe.reading import dates, times
from educe.reading.values import NUMBER, of_kind

if TYPE_CHECKING:
    from educe.reading.sheets import Cell, Sheet

_MOMENT = of_kind(ir.DATETIME)
_PARTS = ("year", "month", "day", "hour", "minute", "second")


class TimeColumn(NamedTuple):
    positions: Sequence[int]
    by_line: dict[int, Any]
    unit: str
    cyclic: bool

    def of(self, cells: Iterable[Cell]) -> Times:
        """Those of the rows that these cells are in."""
        return Times([self.by_line[cell.line] for cell in cells], self.unit, self.cyclic)


def _read(sheet: Sheet, cell: Cell, numbers: bool) -> Any:
    text = cell.text.strip()
    found: Any = times.time_of_day(text)
    if found is not None or (found := times.month(text)):
        return found
    if numbers and (packed := re.fullmatch(r"((?:19|20)\d\d)([01]\d)([0-3]\d)", text)):
        text = "-".join(packed.groups())
    if dates.readings(text) or dates.has_short_year(text):
        found = sheet.value(cell, text, _MOMENT)
    elif numbers and text.lstrip("+-.,")[:1].isdecimal():
        found = sheet.value(cell, text, NUMBER)
    return found if isinstance(found, date | int | float) else None


def _number(sheet: Sheet, cell: Cell) -> Any:
    """A column that is otherwise ignored may hold anything."""
    try:
        return sheet.value(cell, cell.text.strip(), NUMBER)
    except Error:
        return None


def _column(sheet: Sheet, at: int, pos: Callable[[Cell], int]) -> TimeColumn | None:
    """Its heading says that it holds times, or else each of its cells is a date or a time of day."""
    heading, cells = sheet.headings[at].text, [row[at] for row in sheet.rows]
    named = (unit := times.heading_unit(heading)) is not None
    if not named and not all(times.time_of_day(c.text) is not None or dates.readings(c.text) for c in cells):
        return None
    found: list[Any] = [(unit == "months" and dates.month_number(c.text)) or _read(sheet, c, named) for c in cells]
    if all(time is None for time in found):
        return None
    if None in found:
        cell = cells[found.index(None)]
        raise Fault(
            pos(cell), f"{cell.text} is no time" if cell.text else "this reading has no time", "Give each one's."
        )
    if all(isinstance(time, date) and not dates.has_time(time) and not getattr(time, "tzinfo", None) for time in found):
        found = [date(time.year, time.month, time.day) for time in found]
    cyclic = type(found[0]) is timedelta or (not isinstance(found[0], date) and times.is_part_of_date(heading))
    return TimeColumn([at], dict(zip((cell.line for cell in cells), found, strict=True)), unit or "", cyclic)


def _joined(sheet: Sheet, columns: list[TimeColumn]) -> TimeColumn | None:
    """A date with a time of day; or a year with its month, and so on."""
    positions, kinds = [each.positions[0] for each in columns], [type(next(iter(c.by_line.values()))) for c in columns]
    lines = columns[0].by_line
    if len(columns) == 2 and set(kinds) == {date, timedelta}:
        day, clock = (columns[kinds.index(kind)].by_line for kind in (date, timedelta))
        return TimeColumn(positions, {line: as_moment(day[line]) + clock[line] for line in lines}, "", False)
    parts = {fold(sheet.headings[each.positions[0]].text): each.by_line for each in columns}
    if parts.keys() != {*_PARTS[: len(columns)]} or not {*kinds} <= {int, float}:
        return None
    try:
        rows = ([int(parts[part][line]) for part in _PARTS[: len(parts)]] + [1] * (3 - len(parts)) for line in lines)
        made = (date(*row) if len(row) == 3 else as_moment(date(*row[:3])).replace(*row) for row in rows)
        return TimeColumn(positions, dict(zip(lines, made, strict=True)), "", False)
    except (ValueError, OverflowError):
        return None


def find_times(
    sheet: Sheet, used: Collection[int | None], series: Sequence[ir.Attribute], pos: Callable[[Cell], int]
) -> TimeColumn | None:
    """Among the columns that are not `used`. Where several hold times, one that is headed as such is taken."""
    free = [at for at in range(len(sheet.headings)) if at not in used and sheet.headings[1:]]
    named = [at for at in free if times.heading_unit(sheet.headings[at].text) is not None]
    for positions in (named, [at for at in free if at not in named]) if sheet.rows else ():
        if not (columns := [column for at in positions if (column := _column(sheet, at, pos))]):
            continue
        whole = [each for each in columns if isinstance(next(iter(each.by_line.values())), date)]
        found = columns[0] if len(columns) == 1 else _joined(sheet, columns)
        if not found and len(whole) == 1 and len(set(whole[0].by_line.values())) > 1:
            found = whole[0]._replace(positions=[at for each in columns for at in each.positions])
        if found or all(each.every == EVERY_READING for each in series):
            return found
        headings = [sheet.headings[each.positions[0]] for each in columns]
        hint = "Keep one of them or, to take the rows as they stand, declare the series: every reading."
        raise Fault(pos(headings[1]), f"{listed([each.text for each in headings], 'and')} each hold times", hint)
    if named and sheet.rows and any(each.every and each.every.size for each in series):
        cell = sheet.rows[0][named[0]]
        raise Fault(pos(cell), f"{cell.text} is no time", "Write it as 2024-03-01 09:00, or as a number.")
    for every in {each.every for each in series}:
        for at in (at for at in free if times.speaks_of_time(sheet.headings[at].text)):
            if would_move([_number(sheet, row[at]) for row in sheet.rows], every):
                hint = "If so, head it as in: time (s). If not, leave it out, or give it another heading."
                raise Fault(pos(sheet.headings[at]), f"{sheet.headings[at].text} may hold the readings' times", hint)
    return None
