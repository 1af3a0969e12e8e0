"""The unit that a number is written with, against the unit of its attribute."""

from __future__ import annotations

import re
from datetime import timedelta

from educe.errors import Error
from educe.names import fold
from educe.patterns import regex

_AFTER = regex(r"([^\w]{0,3}\d[\d.,．，'’ ]*+(?:[eE][-+]?\d+)?+)\s*+([^\d/:)_²³+-].*)", re.DOTALL)
_BEFORE = regex(r"([-+−]?)([$£€¥₹]) ?(.+)")
_CLOCK = regex(r"(-?)(?:(\d{1,6}) days?,? )?(\d{1,9}):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_PER_CENT = regex(r"%|per[ -]?cent|pct\b")
_FRACTIONS = ("", "fraction", "probability", "proportion", "ratio", "share")
_LENGTHS_OF_TIME = {
    word: timedelta(**{length: 1})
    for length, short in (
        ("milliseconds", "ms"),
        ("seconds", "s sec secs"),
        ("minutes", "min mins"),
        ("hours", "h hr hrs"),
        ("days", "d"),
        ("weeks", "wk"),
    )
    for word in (length, length[:-1], *short.split())
}


def split(text: str) -> tuple[str, str]:
    """The figure, and the unit after it or the currency sign before it, if there is one."""
    if found := _BEFORE.fullmatch(text):
        return found[1] + found[3], found[2]
    found = _AFTER.fullmatch(text)
    return (found[1].rstrip(), found[2]) if found else (text, "")


class UnitError(Error):
    """An amount in a unit that its attribute does not take."""


def convert(number: int | float, unit: str, name: str, wanted: str) -> int | float:
    """The number for an attribute whose unit is `wanted`. Only a percentage is converted, to a fraction."""
    if not unit or _plain(unit) == _plain(wanted):
        return number
    if unit in ("%", "％"):
        if _PER_CENT.match(fold(wanted)):
            return number
        if fold(wanted) in _FRACTIONS:
            return shifted(number, -2)
    raise UnitError(f"{name} {f'is in {wanted}' if wanted else 'has no unit'}, not {unit}")


def _plain(unit: str) -> str:
    return fold(unit).replace("°", "").strip()


def shifted(number: int | float, places: int) -> int | float:
    """Moves the decimal point, with none of the error that multiplying by a power of ten would add."""
    digits, _, exponent = repr(number).partition("e")
    moved = float(f"{digits}e{int(exponent or 0) + places}")
    return int(moved) if moved.is_integer() and abs(moved) < 2**53 else moved


def clock(length: timedelta) -> str:
    """A duration as hours, minutes and seconds, such as 36:30:00, which `duration` reads."""
    hours, rest = divmod(abs(length), timedelta(hours=1))
    seconds = f"{rest.seconds % 60:02}.{rest.microseconds:06}".rstrip("0").rstrip(".")
    return f"{'-' * (length < timedelta())}{hours}:{rest.seconds // 60:02}:{seconds}"


def duration(text: str, name: str, wanted: str) -> int | float | None:
    """A length of time in the unit `wanted`. 1:30 is none, since it could be hours or minutes."""
    if not (found := _CLOCK.fullmatch(text)):
        return None
    if fold(wanted) not in _LENGTHS_OF_TIME:
        raise UnitError(f"{text} is a time, and the unit of {name} is not seconds, minutes, hours, days or weeks")
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[1:])
    number = timedelta(days, seconds, hours=hours, minutes=minutes) / _LENGTHS_OF_TIME[fold(wanted)]
    return shifted(-number if found[1] else number, 0)
