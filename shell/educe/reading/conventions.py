"""Settles a number or a date that can be read in two ways, by the cells around it.

A text that can be read in only one way is a sign of its writer's convention. The signs in a cell's own
column decide or, if there are none, those in the file's other columns. Anything else is refused, and so
are the cells of one column that disagree, since one of them is likely a slip.

    1,234 beside 2,5       is 1.234
    1,234 beside 2.5       is 1234
    1,234 alone            raises Ambiguous
    52,000 beside 61,50    raises Ambiguous: nobody pads one fraction to three places and the next to two
"""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Iterable, Iterator

from educe.errors import Error
from educe.reading import dates, numbers, units
from educe.tuples import NamedTuple

Signs = dict[str, list[str]]  # each convention or shape that a column shows, with one or two cells that do

_CONVENTIONS = {"number": (".", ","), "date": (dates.DAY_FIRST, dates.MONTH_FIRST)}
_DOUBTFUL = "doubtful"  # 1,234; this and the next are also noted with their mark
_PADDED = "padded"  # 1,200
_WHOLE = "whole"  # 950
_UNEVEN = "uneven"  # 2,5, which is a doubtful number but for its places
_UNEVEN_PADDED = "uneven and padded"  # 2,50
_GROUPED = "grouped"  # 1,234.5, which no slip of one key would give
_TIMED = "timed"  # a date with a time of day
_BELOW_ONE = "below one"  # 0,5, which is no slip for a number in the thousands


class Ambiguous(Error):  # noqa: N818
    def __init__(self, message: str, advice: str) -> None:
        super().__init__(f"{message}. {advice}")
        self.message, self.advice = message, advice


def signs(texts: Iterable[str], kind: str) -> Signs:
    """What a column's texts show of how a "number" or a "date" is written."""
    found: Signs = {}
    for text in dict.fromkeys(texts):
        for sign in _date_signs(text) if kind == "date" else _number_signs(units.split(text)[0]):
            if len(cells := found.setdefault(sign, [])) < 2:
                cells.append(text)
    return found


def _date_signs(text: str) -> Iterable[str]:
    orders = dates.readings(text)
    return [*(orders if len(orders) == 1 else ()), *[_TIMED] * any(map(dates.has_time, orders.values()))]


def _number_signs(figure: str) -> Iterator[str]:
    found, padded = numbers.readings(figure), figure.rstrip(")").endswith("0")
    if len(found) == 1:
        yield from found
        if re.search(r"\d\D\d{3}\D\d", figure):
            yield _GROUPED
        elif re.match(r"\D*0[.,]", figure):
            yield _BELOW_ONE
        elif re.fullmatch(r"\D*[1-9]\d{0,2}[.,](?!\d{3}\b)\d+\)?", figure):
            yield from (_UNEVEN, _UNEVEN_PADDED) if padded else (_UNEVEN,)
    elif len(set(found.values())) == 1:
        yield _WHOLE
    elif found:
        mark = "," if "," in figure else "."
        yield from (_DOUBTFUL, _DOUBTFUL + mark, _PADDED + mark) if padded else (_DOUBTFUL, _DOUBTFUL + mark)


class Conventions(NamedTuple):
    """Those of one column of a file. By default, those of a text that stands alone.

    Whether a number is taken turns only on its mark and on whether it is in doubt, never on its digits.
    """

    signs_in: Callable[[int, str], Signs] = lambda column, kind: {}  # asked only once a text could be wrong
    column: int = 0
    columns: Iterable[int] = ()
    point: bool = False  # as where commas separate the cells: 1.234 is a fraction, unless a sign denies it

    def _shown(self, kind: str, columns: Iterable[int]) -> Signs:
        found: Signs = {}
        for column in columns:
            for convention in _CONVENTIONS[kind]:
                if cells := self.signs_in(column, kind).get(convention):
                    found[convention] = found.get(convention, []) + cells
        return found

    def _nearest(self, kind: str) -> Signs:
        return self._shown(kind, [self.column]) or self._shown(kind, self.columns)

    def number(self, text: str) -> int | float | None:
        found = numbers.readings(text)
        if len(set(found.values())) > 1:
            mark, doubt = self._decimal_mark("," if "," in text else ".")
            if not doubt:
                return found[mark]
            fraction, whole = sorted(found.values(), key=abs)
            message = f"{text} could be {whole} or a fraction, and {doubt}"
            raise Ambiguous(message, f"Write it as {whole} or as {fraction:.4f}.")
        if len(found) == 1 and not (self.point and "." in found):
            own, (mark,) = self.signs_in(self.column, "number"), found
            padded = own.get(_PADDED + mark) if _UNEVEN in own else None
            if padded and len(own[_DOUBTFUL]) == 1 and not self._is_lone(mark):
                padded = None  # it is the odd one out, and only it is refused
            if others := own.get("." if mark == "," else ",") or padded:
                message = f"{text} and {others[0]} seem to disagree on the decimal mark"
                raise Ambiguous(message, "Write all the numbers of this column in one way.")
        return next(iter(found.values()), None)

    def _decimal_mark(self, written: str) -> tuple[str, str]:
        """For a doubtful number that holds the mark `written`: the decimal mark, or else why it is in doubt."""
        own, shown = self.signs_in(self.column, "number"), self._nearest("number")
        if len(shown) > 1:
            return "", f"{shown['.'][0]} and {shown[','][0]} disagree on the decimal mark"
        mark = next(iter(shown), ".")
        # As a fraction, 1,200 has three places on purpose, which 950 and 2,5 do not.
        unlike = own.get(_UNEVEN) or (None if mark in own else own.get(_WHOLE))
        uneven = unlike if _PADDED + mark in own else None
        if _PADDED + mark not in own and _DOUBTFUL + mark in own and shown and self._is_lone(mark):
            uneven = own.get(_UNEVEN_PADDED)
        if not shown:
            # A point that is only presumed does not make a comma group thousands.
            presumed = self.point and written == "." and not uneven and _DOUBTFUL + "," not in own
            return mark, "" if presumed else "the other cells do not settle which"
        lone = len(own.get(_DOUBTFUL, ())) > 1 and self._is_lone(mark)
        if self.point and mark == "." and not (uneven and lone):
            return mark, ""
        if uneven:
            return "", f"{uneven[0]} is not written in the same way"
        return mark, f"only {shown[mark][0]} shows which" if lone else ""

    def _is_lone(self, mark: str) -> bool:
        """Whether one slip of a key could have made the file's only sign of this mark."""
        own = self.signs_in(self.column, "number")
        if _BELOW_ONE in own and _PADDED + mark not in own:
            return False
        if any(_GROUPED in self.signs_in(column, "number") for column in self.columns):
            return False
        return len(self._shown("number", self.columns)[mark]) == 1

    def has_times(self) -> bool:
        return _TIMED in self.signs_in(self.column, "date")

    def date(self, text: str, timed: bool = False) -> datetime.date | None:
        """With `timed` it may be a datetime. Otherwise midnight is its day, and any other time is no date."""
        found = dates.readings(text)
        if not timed:
            found = {
                order: datetime.date.fromordinal(day.toordinal())
                for order, day in found.items()
                if not dates.has_time(day)
            }
        if not found and dates.has_short_year(text):
            raise Error(f"{text} does not give its year in full; write it as year-month-day, like 2024-12-31")
        if len(found) == 1 and len(own := self._shown("date", [self.column])) > 1:
            other = next(cells[0] for order, cells in own.items() if order not in found)
            raise Error(f"{text} and {other} disagree on the order of day and month; write them as year-month-day")
        if len(set(found.values())) < 2:
            return next(iter(found.values()), None)
        orders = self._nearest("date")
        if len(orders) == 1:
            return found[next(iter(orders))]
        if not orders and "." in text[:3]:  # where dates are written with dots, the day comes first
            return found[dates.DAY_FIRST]
        one, other = (f"{day.day} {day:%B} {day.year}" for day in found.values())
        raise Error(f"{text} could be {one} or {other}; write it as {' or '.join(map(str, found.values()))}")
