"""Settles a number or a date that can be read in two ways, by the cells around it.

A text that can be read in only one way is a sign of its writer's convention. The signs in a cell's own
column decide or, if there are none, those in the file's other columns. Anything else is refused.

    1,234 beside 2,5    is 1.234
    1,234 beside 2.5    is 1234
    1,234 alone         raises Ambiguous
"""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from educe.errors import Error
from educe.reading import dates, numbers

# 1.200 beside 950 suggests that the point groups thousands: as decimals they would be 1.2, or 950.000.
PADDED, WHOLE = r"^-?\d+\.\d\d0$", r"^\d+$"

_CONVENTIONS = {"number": {".", ","}, "date": {dates.DAY_FIRST, dates.MONTH_FIRST}}


class Ambiguous(Error):  # noqa: N818
    def __init__(self, message: str, advice: str) -> None:
        super().__init__(f"{message}. {advice}")
        self.message, self.advice = message, advice


def signs(texts: Collection[str], kind: str) -> set[str]:
    """What a column's texts show of how a "number" or a "date" is written."""
    each: Iterable[Collection[str]] = map(dates.readings if kind == "date" else numbers.readings, texts)
    found = {next(iter(readings)) for readings in each if len(readings) == 1}
    return found | {shape for shape in (PADDED, WHOLE) if any(map(re.compile(shape).match, texts))}


class Conventions(NamedTuple):
    """Those of one column of a file. By default, those of a text that stands alone."""

    signs_in: Callable[[int, str], set[str]] = lambda column, kind: set()  # asked only once a text is in doubt
    column: int = 0
    columns: Iterable[int] = ()
    point: bool = False  # as where commas separate the cells: 1.234 is a fraction, unless a sign denies it

    def _shown(self, kind: str) -> set[str]:
        among = _CONVENTIONS[kind]
        own = self.signs_in(self.column, kind) & among
        return own or {sign for other in self.columns for sign in self.signs_in(other, kind) & among}

    def decimal_mark(self) -> str:
        """Empty if it is in doubt."""
        marks = self._shown("number")
        if not marks and self.point and not {PADDED, WHOLE} <= self.signs_in(self.column, "number"):
            return "."
        return marks.pop() if len(marks) == 1 else ""

    def number(self, text: str) -> int | float | None:
        found = numbers.readings(text)
        if len(set(found.values())) < 2:
            return next(iter(found.values()), None)
        # A point that is only presumed does not make a comma group thousands.
        if (mark := self.decimal_mark()) and (mark in text or self._shown("number")):
            return found[mark]
        fraction, whole = sorted(found.values(), key=abs)
        message = f"{text} could be {whole} or a fraction, and the other cells do not settle which"
        raise Ambiguous(message, f"Write it as {whole} or as {fraction:.4f}.")

    def date(self, text: str) -> datetime.date | None:
        found = dates.readings(text)
        if not found and dates.has_short_year(text):
            raise Error(f"{text} does not give its year in full; write it as year-month-day, like 2024-12-31")
        if len(set(found.values())) < 2:
            return next(iter(found.values()), None)
        orders = self._shown("date")
        if len(orders) == 1:
            return found[orders.pop()]
        if not orders and "." in text[:3]:  # where dates are written with dots, the day comes first
            return found[dates.DAY_FIRST]
        one, other = (f"{day.day} {day:%B} {day.year}" for day in found.values())
        raise Error(f"{text} could be {one} or {other}; write it as {' or '.join(map(str, found.values()))}")
