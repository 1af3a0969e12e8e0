"""Dates as people write them."""

from __future__ import annotations

import datetime
import re
from contextlib import suppress

KINDS = ("date", "datetime")  # the types whose values are read here
DAY_FIRST, MONTH_FIRST = "day first", "month first"

_LONGEST = 60
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], "sept" if number == 9 else name)
}
_TIME = (
    r"(?:t|,? (?:at )?)(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?|(?= ?[ap]m))"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[-+]\d\d:?(?:[0-5]\d)?)?$"
)
_ISO = r"[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}(?:[T ](?:[01][0-9]|2[0-3]):[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?)?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_NAME = r"(?P<month>[a-z]{3,9})"
_EITHER_ORDER = (DAY_FIRST, MONTH_FIRST)
_SPELLINGS = (
    (r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)", _EITHER_ORDER),
    (rf"{_DAY}[-/. ]*(?:of )?{_NAME}[-/., ]*{_YEAR}", _EITHER_ORDER),
    (rf"{_NAME}[-/. ]*{_DAY}[-/, ]+{_YEAR}", _EITHER_ORDER),
    (rf"(?P<day>\d\d?)([-/.]) ?(?P<month>\d\d?)\2 ?{_YEAR}", (DAY_FIRST,)),
    (rf"(?P<month>\d\d?)([-/.]) ?(?P<day>\d\d?)\2 ?{_YEAR}", (MONTH_FIRST,)),
)


def iso(text: str) -> datetime.date | None:
    """The date or datetime, if the text is in the usual spelling of programs, which is quick to read."""
    if re.fullmatch(_ISO, text):
        with suppress(ValueError):
            return (datetime.datetime if text[10:] else datetime.date).fromisoformat(text)
    return None


def readings(text: str) -> dict[str, datetime.date]:
    """The date that the text is, under each order of day and month with which it is one. It may be a datetime."""
    if moment := iso(text):
        return dict.fromkeys(_EITHER_ORDER, moment)
    dates: dict[str, datetime.date] = {}
    for parts, orders, clock in _matches(text):
        month = int(parts["month"]) if parts["month"].isdecimal() else _MONTHS.get(parts["month"], 0)
        if len(parts["year"]) == 4:
            with suppress(ValueError):
                day = datetime.date(int(parts["year"]), month, int(parts["day"]))
                dates |= dict.fromkeys(orders, datetime.datetime.combine(day, _time(clock)) if clock else day)
    return dates


def _time(clock: re.Match[str]) -> datetime.time:
    parts, hour = clock.groupdict("00"), int(clock["hour"])
    if clock["half"]:
        if hour > 12:
            raise ValueError
        hour = hour % 12 + 12 * (clock["half"] == "pm")
    zone = "Z" if parts["zone"].isalpha() else (clock["zone"] or "").rstrip(":")
    return datetime.time.fromisoformat(f"{hour:02}:{parts['minute']}:{parts['second']}.{parts['fraction']}{zone}")


def has_time(value: datetime.date | None) -> bool:
    """Whether it has a time of day other than midnight."""
    return isinstance(value, datetime.datetime) and value.time() != datetime.time()


def _matches(text: str) -> list[tuple[re.Match[str], tuple[str, ...], re.Match[str] | None]]:
    if len(text) > _LONGEST:
        return []
    text = " ".join(text.lower().split())
    clock = re.search(_TIME, text)
    text = text[: clock.start()] if clock else text
    return [(parts, orders, clock) for spelling, orders in _SPELLINGS if (parts := re.fullmatch(spelling, text))]


def has_short_year(text: str) -> bool:
    """Whether it looks like a date with a year of two digits."""
    months = (parts["month"] for parts, *_ in _matches(text) if len(parts["year"]) == 2)
    return any(month.isdecimal() or month in _MONTHS for month in months)


def month_number(name: str) -> int | None:
    return _MONTHS.get(name.strip().lower())
