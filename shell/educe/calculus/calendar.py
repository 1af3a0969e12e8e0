"""Arithmetic on dates and datetimes.

To Python a datetime is also a date. Here they never mix, and nor does a datetime in UTC with one that has no zone.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from educe.calculus import digits

FIRST_YEAR, LAST_YEAR = 1000, 9999
MONTHS_IN = {"months": 1, "years": 12}
SECONDS_IN = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400, "weeks": 604800}
CLOCK_UNITS = ("hours", "minutes", "seconds")
UNITS = ("days", "weeks", "months", "years", *CLOCK_UNITS)

_OUTSIDE = f"the date is outside the years {FIRST_YEAR} to {LAST_YEAR}"


@dataclass(frozen=True)
class Amount:
    """`6 months`. It is only ever an operand of a sum, and never an attribute's value."""

    count: float
    unit: str

    def __str__(self) -> str:
        return f"{digits.written(float(self.count))} {self.unit[:-1] if abs(self.count) == 1 else self.unit}"


def written(value: Any) -> str:
    """A datetime as the rule language has it, and anything else as its `str`."""
    if not isinstance(value, datetime):
        return str(value)
    return value.isoformat(timespec="auto" if value.second or value.microsecond else "minutes").replace("+00:00", "Z")


def family(moment: date) -> int:
    """0 for a date, 1 for a datetime with no zone, and 2 for one in UTC."""
    return 1 + (moment.tzinfo is not None) if isinstance(moment, datetime) else 0


def checked(value: Any) -> Any:
    if not isinstance(value, date):
        raise TypeError(f"{value} is not a date")
    return value


def check_alike(a: Any, b: Any) -> None:
    if family(checked(a)) != family(checked(b)):
        lesser, other = sorted((a, b), key=family)
        lacking = "a zone" if family(lesser) else "a time of day"
        raise TypeError(f"{written(other)} has {lacking}, and {written(lesser)} has none")


def _whole(count: float, unit: str) -> int:
    if count % 1 and not digits.close(count, round(count)):
        raise ValueError(f"only whole {unit} can be added to a date")
    return round(count)


def _add_months(start: Any, count: int) -> Any:
    year, month = divmod(start.year * 12 + start.month - 1 + count, 12)
    if not FIRST_YEAR <= year <= LAST_YEAR:
        raise ValueError(_OUTSIDE)
    last = 31 if month == 11 else (date(year, month + 2, 1) - timedelta(1)).day
    return start.replace(year=year, month=month + 1, day=min(start.day, last))


def shifted(start: Any, count: float, unit: str) -> Any:
    """A day past the month's end becomes its last day."""
    timed = isinstance(checked(start), datetime)
    if unit in MONTHS_IN:
        return _add_months(start, _whole(count * MONTHS_IN[unit], "months"))
    if not timed and unit in CLOCK_UNITS:
        raise TypeError(f"{start} has no time of day, so {unit} cannot be added to it")
    seconds = count * SECONDS_IN[unit]
    try:
        end = start + (timedelta(seconds=seconds) if timed else timedelta(_whole(seconds / 86400, "days")))
    except OverflowError:
        raise ValueError(_OUTSIDE) from None
    if end.year < FIRST_YEAR:
        raise ValueError(_OUTSIDE)
    return end


def elapsed(unit: str, start: Any, end: Any) -> float:
    """With its fraction."""
    check_alike(start, end)
    whole, rest = divmod(end - start, one := timedelta(seconds=SECONDS_IN[unit]))
    return digits.snapped((end - start) / one) if rest else whole


def days(start: Any, end: Any) -> float:
    return (end - start).days if type(start) is type(end) is date else elapsed("days", start, end)


def months(start: Any, end: Any) -> int:
    """Completed months: the most that can be added to the start without passing the end."""
    check_alike(start, end)
    count: int = (end.year - start.year) * 12 + end.month - start.month
    reached = _add_months(start, count)
    return count - (reached > end) if start <= end else count + (reached < end)  # type: ignore[no-any-return]


def years(start: Any, end: Any) -> int:
    """Completed years. One born on 29 February is a year older on 1 March."""
    check_alike(start, end)
    if end < start:
        return -years(end, start)
    return int(end.year - start.year - (end.replace(year=2000) < start.replace(year=2000)))


def day_of(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def make_date(*parts: Any) -> date:
    """From a year, a month and a day, or from a datetime."""
    if len(parts) == 1:
        return day_of(checked(parts[0]))
    if all(isinstance(part, int | float) and part % 1 == 0 for part in parts):
        if not FIRST_YEAR <= parts[0] <= LAST_YEAR:
            raise ValueError(_OUTSIDE)
        try:
            return date(*map(int, parts))
        except (ValueError, OverflowError):
            pass
    raise ValueError("there is no date with year {}, month {} and day {}".format(*parts))


def clock(moment: Any) -> datetime:
    if not isinstance(moment, datetime):
        raise TypeError(f"{moment} has no time of day")
    return moment


def is_after(a: date, b: date) -> bool:
    """For the ends of a range, where a date stands for all of its day, and zones do not count."""
    if isinstance(a, datetime) and isinstance(b, datetime):
        return a.replace(tzinfo=None) > b.replace(tzinfo=None)
    return day_of(a) > day_of(b)
