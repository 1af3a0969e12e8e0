"""Dates and datetimes in many rows, and `calculus.calendar` for them.

Each is held as its ticks: the microseconds since 1970 as a float, with NaN for none. A float holds every whole second
up to the year 9999, and every microsecond from 1685 to 2255. A function gives NaN where a consultation must decide.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from educe.calculus import calendar
from educe.calculus.calendar import FIRST_YEAR, LAST_YEAR, MONTHS_IN, SECONDS_IN

if TYPE_CHECKING:
    from educe.batch.cells import Array

SECOND, DAY = 1e6, 86400e6
DATE, TIME, IN_UTC = range(3)  # as `calendar.family` has them
_FIRST_MONTH, _MEAN_MONTH = (FIRST_YEAR - 1970) * 12 - 1, 365.2425 * DAY / 12
_EPOCH, _TICK, _EXACT = datetime(1970, 1, 1), timedelta(microseconds=1), 2.0**53


def ticks_of(moment: date | None) -> float:
    if moment is None:
        return np.nan
    if not isinstance(moment, datetime):
        return (moment.toordinal() - _EPOCH.toordinal()) * DAY
    count = (moment.replace(tzinfo=None) - _EPOCH) // _TICK
    return float(count) if abs(count) < _EXACT or not moment.microsecond else np.nan


_FIRST, _PAST = ticks_of(date(FIRST_YEAR, 1, 1)), ticks_of(date.max) + DAY


class Moments(Sequence[Any]):
    """Stands for a list of dates, or of datetimes, as a column's labels. Its items are made only if they are read."""

    def __init__(self, ticks: Array, family: int) -> None:
        self.ticks, self.family = ticks, family

    def __len__(self) -> int:
        return len(self.ticks)

    def __getitem__(self, at: Any) -> Any:
        found = Moments(np.atleast_1d(self.ticks[at]), self.family)
        return found if isinstance(at, slice) else next(iter(found))

    def __iter__(self) -> Iterator[Any]:
        stamps = np.where(np.isnan(self.ticks), -(2.0**63), self.ticks).astype(np.int64).view("M8[us]")  # that is NaT
        items = (stamps.astype("M8[D]") if self.family == DATE else stamps).tolist()
        return (each and each.replace(tzinfo=UTC) for each in items) if self.family == IN_UTC else iter(items)

    def within(self, first: date | None, last: date | None) -> Array:
        """As `calendar.is_after` has a range."""
        low = ticks_of(first) if first else _FIRST
        high = (ticks_of(last) + (0.0 if isinstance(last, datetime) else DAY - SECOND)) if last else _PAST
        return np.asarray((self.ticks >= low) & (self.ticks <= high))


def from_stamps(stamps: Array, zoned: bool = False) -> Moments | None:
    """Of an array of numpy's times, if each can be held."""
    known = ~np.isnat(stamps)
    days = stamps.astype("M8[D]").view(np.int64)[known]
    if len(days) and not _FIRST <= days.min() * DAY <= days.max() * DAY < _PAST:
        return None
    counts = stamps.astype("M8[us]").view(np.int64)
    ticks = np.where(known, counts, np.nan)
    if (known & (abs(ticks) >= _EXACT) & (counts % 1_000_000 != 0)).any():
        return None
    daily = np.datetime_data(stamps.dtype)[0] in ("Y", "M", "W", "D")
    return Moments(ticks, DATE if daily else IN_UTC if zoned else TIME)


def from_labels(labels: Sequence[Any]) -> Moments | None:
    """If all that are known are of one family, and can be held."""
    if isinstance(labels, Moments):
        return labels
    if not all(label is None or isinstance(label, date) for label in labels):
        return None
    families = [calendar.family(label) for label in labels if label is not None]
    ticks = np.array(list(map(ticks_of, labels)))
    whole = len(set(families)) == 1 and np.count_nonzero(ticks == ticks) == len(families)
    return Moments(ticks, families[0]) if whole else None


@cache
def _starts() -> Array:
    """The ticks at which each month starts, with a month to spare at each end. It is quicker than numpy's calendar."""
    months = np.arange(_FIRST_MONTH, (LAST_YEAR - 1969) * 12 + 2).view("M8[M]")
    return np.asarray(months.astype("M8[D]").view(np.int64) * DAY)


def _split(ticks: Array) -> tuple[Array, Array]:
    """The months since 1970, and the ticks since the month began."""
    months = np.floor(ticks / _MEAN_MONTH + 0.5)  # this month or the next
    months -= ticks < _start(months)
    return months, ticks - _start(months)


def _start(months: Array) -> Array:
    """It means nothing for a month that is not held."""
    return np.asarray(_starts().take((months - _FIRST_MONTH).astype(np.intp), mode="clip") + 0.0 * months)


def _in_month(months: Array, since: Array) -> Array:
    start = _start(months)
    last = _start(months + 1) - start - DAY
    return np.asarray(start + np.minimum(since, last + since % DAY))


def _is_held(months: Array) -> Array:
    return np.asarray((months > _FIRST_MONTH) & (months < (LAST_YEAR - 1969) * 12))


def _held(ticks: Array, fine: Array) -> Array:
    return np.where(fine & (ticks >= _FIRST) & (ticks < _PAST), ticks, np.nan)


def shifted(start: Array, family: int, count: Array, unit: str) -> Array:
    if unit in MONTHS_IN:
        (months, since), count = _split(start), count * MONTHS_IN[unit]
        end, fine = _in_month(months + count, since), (count % 1 == 0) & _is_held(months + count)
    else:
        step = count * (SECONDS_IN[unit] * SECOND)
        end, fine = start + step, step % (DAY if family == DATE else SECOND) == 0
        fine = fine & (family != DATE or unit not in calendar.CLOCK_UNITS)
    return _held(end, fine & ((abs(end) < _EXACT) | (start % SECOND == 0)))


def _completed(start: Array, end: Array) -> Array:
    (first, since), (last, _) = _split(start), _split(end)
    reached = _in_month(last, since)
    return np.asarray(last - first + np.where(start <= end, -1.0 * (reached > end), reached < end))


def _years(start: Array, end: Array) -> Array:
    (first, since), (last, until) = _split(np.minimum(start, end)), _split(np.maximum(start, end))
    return np.asarray((last - first - (until < since)) // 12 * np.sign(end - start) + 0.0)


def elapsed(unit: str, start: Array, end: Array) -> Array:
    span = end - start
    exact = (abs(span) < _EXACT) | ((start % SECOND == 0) & (end % SECOND == 0))
    return np.where(exact, span / (SECONDS_IN[unit] * SECOND), np.nan)


def make_date(year: Array, month: Array, day: Array) -> Array:
    months = (year - 1970) * 12 + month - 1
    ticks = _start(months) + (day - 1) * DAY
    whole = (year % 1 == 0) & (month % 1 == 0) & (day % 1 == 0) & _is_held(months)
    return _held(ticks, whole & (month >= 1) & (month <= 12) & (day >= 1) & (ticks < _start(months + 1)))


# Those that take dates or datetimes, and give a whole number.
COUNTS: dict[str, Callable[..., Array]] = {
    "months": _completed,
    "years": _years,
    "year": lambda ticks: _split(ticks)[0] // 12 + 1970,
    "month": lambda ticks: _split(ticks)[0] % 12 + 1,
    "day": lambda ticks: _split(ticks)[1] // DAY + 1,
    "weekday": lambda ticks: (ticks // DAY + 3) % 7 + 1,
    "hour": lambda ticks: ticks % DAY // (3600 * SECOND),
    "minute": lambda ticks: ticks // (60 * SECOND) % 60,
}
