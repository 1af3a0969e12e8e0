"""The one reader of a value from text, whether a program gave it, a person typed it, or a cell holds it.

A caller says what is wanted (an attribute's type), how strictly to read (where the text came from), and
what the cells around it show of their writer's conventions. A text that is no such value comes back as it
is, for `language.ir.values.admit` to accept as a name or to refuse.

    read_value("1,5", NUMBER, FILE)       # 1.5
    read_value("1,5", NUMBER, PROGRAM)    # "1,5", since a program writes a point
    read_value("1,500", NUMBER, FILE)     # raises Ambiguous, unless `conventions` settle it
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from datetime import date, datetime
from types import SimpleNamespace
from typing import Any, Protocol

from educe.errors import Error
from educe.names import as_seen, fold
from educe.reading import dates, numbers, units
from educe.reading.conventions import Conventions
from educe.translation import _
from educe.tuples import NamedTuple

TRUTHS = {"y": "yes", "n": "no", "1": "yes", "0": "no"}  # `fold` takes care of true and false


class ValueType(Protocol):
    """What a text is to be read as. An attribute of the rule base is one."""

    name: str
    kind: str  # as `Attribute.type` has it in the manual, or "value" where any value will do
    unit: str
    values: tuple[Any, ...]  # folded, as are the terms
    terms: Mapping[str, Any]


def of_kind(kind: str) -> ValueType:
    return SimpleNamespace(name="it", kind=kind, unit="", values=(), terms={})


NUMBER, ANY_VALUE = of_kind("number"), of_kind("value")


class Strictness(NamedTuple):
    """What one source of text may write."""

    unknown: tuple[str, ...]  # the words for no value
    loose_names: bool  # a space may stand for `-`, and y, n, 1 or 0 for yes or no
    read: Callable[[str, ValueType, Conventions], Any]  # a number or a date, or None if the text is neither


_ALONE = Conventions()


def read_value(text: str, wanted: ValueType, strictness: Strictness, conventions: Conventions = _ALONE) -> Any:
    """Raises Error if the text could be either of two values, or has another unit."""
    if wanted.kind != "code":
        text = as_seen(text)
    if strictness.loose_names:
        if (name := declared(wanted, text)) is not None:
            return name
        if wanted.kind == "yes/no":
            return TRUTHS.get(fold(text), text)
    value = strictness.read(text, wanted, conventions)
    return text if value is None else value


def is_unknown(text: str, wanted: ValueType, strictness: Strictness) -> bool:
    """A word for no value is an ordinary name to an attribute that lists it."""
    word = as_seen(text).lower()
    if word == "nan" and wanted.kind == "number" and strictness is FILE:  # as numpy and pandas write it
        return True
    return word in strictness.unknown and word not in wanted.values and word not in wanted.terms


def declared(wanted: ValueType, text: str) -> str | None:
    """The listed value or term that a text names, where a space may stand for `-`."""
    if not (names := wanted.terms or wanted.values):
        return None
    if fold(text) in names:
        return fold(text)
    loose = _joined(text)
    return next((name for name in names if isinstance(name, str) and _joined(name) == loose), None)


def _joined(text: str) -> str:
    """A sign at either end is kept, so that "A-" is not "A"."""
    return re.sub(r"(?<=[^\s-])[\s-]++(?=.)", "-", fold(text))


def items(text: str, wanted: ValueType) -> list[str]:
    """The text of each value in a cell. Only an `any of` has several, perhaps in brackets, or `none`."""
    if wanted.kind != "any of" or declared(wanted, text) is not None:
        return [text]
    text = text[1:-1].strip() if text.startswith("[") and text.endswith("]") else text
    return [] if fold(text) in ("", "none") else [piece.strip() for piece in re.split("[,;|]", text)]


def _from_program(text: str, wanted: ValueType, conventions: Conventions) -> Any:
    """A number with a decimal point and perhaps its unit, or a date that can be read in only one way."""
    if wanted.kind in dates.KINDS:
        return conventions.date(text.strip(), wanted.kind == "datetime")
    if wanted.kind != "number":
        return None
    number, unit = numbers.quantity(text)
    if unit.startswith((":", "day")) and (length := units.duration(text.strip(), wanted.name, wanted.unit)) is not None:
        return length
    return None if number is None or unit[:1] == ":" else units.convert(number, unit, wanted.name, wanted.unit)


def _from_prompt(text: str, wanted: ValueType, conventions: Conventions) -> Any:
    """A decimal comma too. Where any value will do, numbers and dates are as the rule language has them."""
    if wanted.kind == "number":
        return numbers.with_point(text)  # still a text, since only the consultation knows the attribute
    if wanted.kind != "value":
        return None
    if re.fullmatch(numbers.TYPED, text) and len(text) < 300:
        return numbers.quantity(numbers.with_point(text))[0]
    try:
        if re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:", text):
            return datetime.fromisoformat(text)
        return date.fromisoformat(text) if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text) else None
    except ValueError:
        raise Error(_("There is no date {text}.").format(text=text)) from None


def _from_file(text: str, wanted: ValueType, conventions: Conventions) -> Any:
    """Any usual spelling. Digits with a leading zero are a code, and stay a text unless a number is wanted."""
    if wanted.kind in dates.KINDS:
        return conventions.date(text, wanted.kind == "datetime")
    if not _takes_numbers(wanted):
        return None
    if wanted.kind == "value" and len(text) > 1 and text[0] == "0" and text.isdecimal():
        return None
    if wanted.kind == "number" and ":" in text:
        return units.duration(text, wanted.name, wanted.unit)
    figure, unit = units.split(text)
    if (wanted.kind == "number" or unit in ("", "%")) and (number := conventions.number(figure)) is not None:
        return units.convert(number, unit, wanted.name, wanted.unit)
    moment = conventions.date(text, timed=True) if wanted.kind == "value" else None
    if isinstance(moment, datetime) and not dates.has_time(moment) and not conventions.has_times():
        return moment.date()  # as a database writes a column of dates
    return moment


def has_conventions(wanted: ValueType) -> bool:
    """Whether a column of this type is read by its writer's conventions, and shows them."""
    return wanted.kind in dates.KINDS or (wanted.kind != "any of" and _takes_numbers(wanted))


def _takes_numbers(wanted: ValueType) -> bool:
    return wanted.kind in ("number", "value") or any(not isinstance(value, str) for value in wanted.values)


# Every value passes through `admit` in the end, which reads what is still a text as PROGRAM.
PROGRAM = Strictness(("unknown",), False, _from_program)
SERIES = PROGRAM._replace(unknown=("unknown", "?", ""))  # a reading in a program's list
PROMPT = Strictness(("?", "unknown", "dont-know", "don't-know"), False, _from_prompt)
FILE = Strictness(("", "?", "na", "n/a", "unknown"), True, _from_file)  # a cell, of a file or of a batch
