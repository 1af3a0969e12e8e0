"""Numbers, strings, dates and durations, as FEEL and XML Schema write them."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

from educe.errors import printable
from educe.importers.dmn import values as v
from educe.importers.dmn.values import Refusal, Value, constant

_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?")
_DAY = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
_MOMENT = re.compile(rf"{_DAY}(?:T[0-9]{{2}}:[0-9]{{2}}:[0-9]{{2}}(?:Z|[-+][0-9]{{2}}:[0-9]{{2}})?)?")
_COUNT = "([0-9]{1,9})"
_DURATION = re.compile(
    f"(-?)P(?=.)(?:{_COUNT}Y)?(?:{_COUNT}M)?(?:{_COUNT}D)?(?:T(?=.)(?:{_COUNT}H)?(?:{_COUNT}M)?(?:{_COUNT}S)?)?"
)


def decimal(text: str) -> Decimal:
    if not _NUMBER.fullmatch(text):
        raise Refusal(f"{text[:40]} as a number")
    return Decimal(text)


def number(text: str) -> Value:
    if Decimal(repr(float(found := decimal(text)))) != found:
        raise Refusal(f"the number {text[:40]}, which has more digits than educe keeps", "Round it to 15.")
    return constant(found)


def string(text: str) -> Value:
    if printable(text) != text:
        raise Refusal("a string with a control character in it")
    return constant(text)


def moment(text: str, kind: str) -> Value:
    try:
        if re.fullmatch(_DAY if kind == v.DATE else _MOMENT, text):
            return constant((date if kind == v.DATE else datetime).fromisoformat(text))
    except ValueError:
        pass
    example = "2024-03-01" if kind == v.DATE else "2024-03-01T09:00:00, perhaps with Z or +01:00"
    raise Refusal(f"{text[:40]} as a {kind}", f"Write it as {example}.")


def duration(text: str) -> Value:
    if not (found := _DURATION.fullmatch(text)) or (any(found.group(2, 3)) and any(found.group(4, 5, 6, 7))):
        raise Refusal(f"{text[:40]} as a duration", "Write it as P1Y6M, or as P2DT3H in whole seconds.")
    years, months, days, hours, minutes, seconds = (int(part or 0) for part in found.groups()[1:])
    seconds += 60 * (minutes + 60 * (hours + 24 * days))
    if any(found.group(2, 3)):
        count, unit = 12 * years + months, v.MONTHS
    else:
        count, unit = (seconds, v.SECONDS) if seconds % 86400 else (seconds // 86400, v.DAYS)
    return replace(constant(Decimal(-count if found[1] else count)), kind=unit)


def temporal(text: str) -> Value:
    """What follows an @."""
    if text.lstrip("-").startswith("P"):
        return duration(text)
    if text[2:3] == ":":
        raise Refusal("a time of day with no date")
    return moment(text, v.DATETIME if "T" in text else v.DATE)
