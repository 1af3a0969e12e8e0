"""What a heading, or a cell that is no whole date, says of a reading's time."""

from __future__ import annotations

import re
from datetime import date, timedelta

from educe.reading import dates

_NAMES = "time times date dates datetime timestamp stamp t when elapsed zeit datum fecha hora heure temps"
# Beside the names, in a heading that may be that of times.
_HINTS = "clock epoch ts millis secs tick ticks timestep unixtime uhrzeit zeitpunkt tiempo"
_UNITS = {
    "milliseconds": "ms msec millis millisecond",
    "seconds": "s sec secs second",
    "minutes": "min mins minute",
    "hours": "h hr hrs hour",
    "days": "d day",
    "weeks": "week",
    "months": "month",
    "years": "year",
}
_UNIT_OF = {word: unit for unit, words in _UNITS.items() for word in (unit, *words.split())}
_ALONE = ("second", "minute", "hour", "day", "week", "month", "year")  # as a heading, each is a part of a date
_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?([ap]m)?", re.IGNORECASE)


def heading_unit(heading: str) -> str | None:
    """The unit of a column of times, which may be ""; or None if the heading is not that of times."""
    words = [word for word in re.findall(r"[^\W_]+", heading.lower()) if word not in ("in", "utc", "local")]
    names = [word for word in words if word in _NAMES.split()]
    rest = [word for word in words if word not in names]
    if not rest and {*names} & {"date", "dates", "datetime", "datum", "fecha"}:
        return "days"  # as a spreadsheet counts them
    if not rest:
        return "" if names else None
    return _UNIT_OF.get(rest[0]) if len(rest) == 1 and (names or rest[0].removesuffix("s") in _ALONE) else None


def speaks_of_time(heading: str) -> bool:
    """As `sample time` does, which may hold times, and `response time`, which does not."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())
    return any(word in _NAMES.split() or word in _HINTS.split() for word in words)


def is_part_of_date(heading: str) -> bool:
    """Whether its numbers may start again."""
    return heading.strip().lower() in _ALONE[:-1]


def time_of_day(text: str) -> timedelta | None:
    if not (found := _CLOCK.fullmatch(text)):
        return None
    hours = int(found[1]) % 12 + 12 * (found[4].lower() == "pm") if found[4] else int(found[1])
    return timedelta(hours=hours, minutes=int(found[2]), seconds=float((found[3] or "0").replace(",", ".")))


def month(text: str) -> date | None:
    """The first day of `2024-03`, `3/2024` or `March 2024`."""
    if found := re.fullmatch(r"(\d{4})[-/](\d\d?)|(\d\d?)[-/](\d{4})", text):
        return dates.readings(f"{found[1] or found[4]}-{found[2] or found[3]}-01").get(dates.DAY_FIRST)
    return dates.readings(f"1 {text}").get(dates.DAY_FIRST) if text[:1].isalpha() else None
