"""Checks a value, from a file, a prompt or a program, against its attribute's type."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Protocol

from educe.calculus.arithmetic import as_argument, close, show
from educe.calculus.calendar import FIRST_YEAR, is_after
from educe.calculus.digits import WHOLE, is_too_long
from educe.calculus.series import Series
from educe.errors import Error, Misfit
from educe.language.ir.rulebase import (
    ANY_OF,
    CODE,
    DATED,
    DATETIME,
    ENTITY,
    NUMBER,
    OPEN,
    TEXT,
    YES_NO,
    Attribute,
    Value,
)
from educe.language.ir.texts import Code, as_code, as_text
from educe.language.sources import Fault
from educe.names import fold, listed, nearest, stray_character
from educe.patterns import regex
from educe.reading import dates
from educe.reading.scalars import plain
from educe.reading.units import UnitError, clock
from educe.reading.values import PROGRAM, read_value


class Spellings(Protocol):
    """Each folded name, as it was first written."""

    def get(self, folded: str, otherwise: str, /) -> str: ...

    def setdefault(self, folded: str, written: str, /) -> str: ...


MAX_NUMBER = 1e308
_NOT_A_NAME = regex(r"-.*|[0-9]+(e-?[0-9]+)?|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}", re.DOTALL)
_PLAIN_NAME = regex(r"[a-zA-Z][a-zA-Z0-9_-]*")
ROW_WORDS = ("any", "otherwise", "leak")
_RESERVED = {"not", "known", "unknown", "consistent-with", "very", "somewhat"}


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def spell(value: Any, spellings: Spellings) -> str:
    """A value as it was written."""
    if isinstance(value, Series):
        value = value.readings()
    if isinstance(value, list):
        return f"[{', '.join(spell(item, spellings) for item in value)}]"
    return spellings.get(value, value) if type(value) is str else show(value)


def write(value: Any, spellings: Spellings) -> str:
    """A value as a file would have it, in quotes if it needs them."""
    text = spell(value, spellings)
    if not isinstance(value, str):
        return text
    name = fold(text)
    bare = _PLAIN_NAME.fullmatch(text) or (text and stray_character(text) < 0 and not _NOT_A_NAME.fullmatch(name))
    return text if bare and name not in _RESERVED else quote(text)


def is_node_name(word: str) -> bool:
    """Whether a network's node can be called this."""
    return write(fold(word), {}) == fold(word) and fold(word) not in ("yes", "no", "all", "today", *ROW_WORDS)


def _name(written: str, spellings: Spellings) -> str:
    folded = as_text(written) if written.isdigit() else fold(written)
    if folded != "yes" and folded != "no":
        spellings.setdefault(folded, written)
    return folded


def constant(raw: Any, spellings: Spellings, pos: int = 0) -> Value:
    """A value in its folded form. A name's spelling is noted."""
    if isinstance(raw, str):
        return raw if type(raw) is Code else _name(str(raw), spellings)
    if isinstance(raw, bool):
        return "yes" if raw else "no"
    if isinstance(raw, int | float):
        if not -MAX_NUMBER < raw < MAX_NUMBER:
            raise Fault(pos, "a number must be finite", "Give None, or unknown, for a value that is missing.")
        return int(raw) if isinstance(raw, int) else float(raw)
    if isinstance(raw, date):
        return _moment(raw, pos) if type(raw) is datetime else _at_midnight_as_day(raw, pos)
    if hasattr(raw, "item") and getattr(raw, "ndim", 1) == 0 and type(own := plain(raw)) is not type(raw):
        # It was a numpy scalar.
        return _at_midnight_as_day(own, pos) if isinstance(own, date) else constant(own, spellings, pos)
    if hasattr(raw, "as_integer_ratio") and not isinstance(raw, type):  # a Decimal, a Fraction or a long double
        try:
            number = float(raw)
            return constant(
                int(raw) if 1e15 <= abs(number) < MAX_NUMBER and raw == int(raw) else number, spellings, pos
            )
        except (OverflowError, ValueError):
            return constant(math.nan, spellings, pos)
    raise Fault(pos, f"a {type(raw).__name__} is not a value", "A value is a name, a number or a date.")


def _moment(raw: date, pos: int) -> date:
    """A datetime with a zone is held in UTC."""
    if raw != raw:
        raise Fault(pos, f"{raw} is not a date", "Give None, or unknown, for a value that is missing.")
    if raw.year < FIRST_YEAR:
        raise Fault(pos, f"{show(raw)} is before the year 1000", "Give the year in full, as in 1985-12-31.")
    if not isinstance(raw, datetime):
        return raw
    own = datetime.combine(raw.date(), raw.time())  # of Python's own type, and not that of pandas
    try:
        return own if (offset := raw.utcoffset()) is None else (own - offset).replace(tzinfo=UTC)
    except OverflowError:
        raise Fault(pos, f"{show(raw)} is after the year 9999 in UTC") from None


def _at_midnight_as_day(raw: date, pos: int) -> date:
    """Frames and workbooks hold a date as its midnight, whatever their zone."""
    return _moment(raw.date() if raw == raw and isinstance(raw, datetime) and raw.time() == time() else raw, pos)


def _dated(attribute: Attribute, raw: Any, pos: int) -> date | None:
    """The value as one of the attribute's type, if it is a date or a datetime at all."""
    value = _read(attribute, raw, pos) if isinstance(raw, str) else raw
    if isinstance(value, str):  # it may have been left unread for its time of day
        value = next(iter(dates.readings(value).values()), None)
    if not isinstance(value, date):
        return None
    if attribute.kind == DATETIME:
        return _moment(value if isinstance(value, datetime) else datetime.combine(value, time()), pos)
    if isinstance(day := _at_midnight_as_day(value, pos), datetime):
        hint = f"Give the day alone, or declare {attribute.name} as a datetime."
        misfit = Misfit(show(raw), expected(attribute, {}))
        raise Fault(pos, f"{show(raw)} has a time of day, which a date cannot hold", hint, misfit)
    return day


def in_period(attribute: Attribute, moment: date, today: date | None = None) -> bool:
    """An end that is `today` counts only if that is passed."""
    first, last = (end or today for end in attribute.period or (moment, moment))
    return not (first and is_after(first, moment)) and not (last and is_after(moment, last))


def _written(raw: Any, pos: int) -> str:
    return str(raw) if isinstance(raw, str) else show(constant(raw, {}, pos))


def arguments_of(attribute: Attribute, raws: Iterable[Any], spellings: Spellings) -> tuple[Value, ...]:
    return tuple([argument(raw, spellings, 0, position in attribute.codes) for position, raw in enumerate(raws)])


def argument(raw: Any, spellings: Spellings, pos: int = 0, code: bool = False) -> Value:
    if code:
        return as_code(_written(raw, pos))
    if type(raw) is str:
        return _name(raw, spellings)
    value: Value = as_argument(constant(raw, spellings, pos))
    return value


def expected(attribute: Attribute, spellings: Spellings) -> str:
    """What the attribute takes, in words."""
    if attribute.item:
        return f"a list of readings, each {expected(attribute.item, spellings)}, or unknown for a gap"
    if attribute.element:
        return "only the list that its table makes"
    if attribute.kind == YES_NO:
        return "yes or no"
    if attribute.kind == NUMBER:
        limits = " from {} to {}".format(*map(show, attribute.limits)) if attribute.limits else ""
        return f"a number{limits}" + (f" ({attribute.unit})" if attribute.unit else "")
    if attribute.kind in DATED:
        return _expected_date(attribute)
    if attribute.kind in (TEXT, CODE, OPEN):
        return f"a {attribute.kind}" if attribute.kind != OPEN else "a name, a number or a date"
    choices = [spell(value, spellings) for value in attribute.values]
    return f"any of {listed(choices, 'and')}" if attribute.kind == ANY_OF else listed(choices)


def _expected_date(attribute: Attribute) -> str:
    timed = attribute.kind == DATETIME
    if not attribute.period:
        return "a date and time, such as 2024-12-31T09:00" if timed else "a date, such as 2024-12-31"
    first, last = (show(end) if end else "today" for end in attribute.period)
    return f"a date{' and time' * timed} from {first} to {last}"


def admit(attribute: Attribute, raw: Any, spellings: Spellings, pos: int = 0) -> Value:
    """The folded value, if the attribute can hold it."""
    kind = attribute.kind
    if attribute.item:
        hint = f"Give it a list, or read last({attribute.name})."
        raise Fault(
            pos, f"{attribute.name} is a series", hint, Misfit("a single value", expected(attribute, spellings))
        )
    if type(raw) not in (str, int, float):
        raw = _time_as_text(raw) if kind in (NUMBER, TEXT, CODE) else raw
    if kind == CODE:
        return as_code(_written(raw, pos))
    if kind == TEXT:
        text = as_text(_written(raw, pos))
        if text not in ("yes", "no"):  # whose spelling is fixed wherever they are no text
            spellings.setdefault(text, text.written)
        return text
    if kind == OPEN:
        return constant(raw, spellings, pos)
    value: Value | None = constant(raw, {}, pos)
    match = None
    if kind == NUMBER:
        value = _read(attribute, raw, pos) if isinstance(raw, str) else value
        if isinstance(value, int | float) and within(attribute, value):
            check_length(value, pos)
            return value
    elif kind in DATED:
        moment = _dated(attribute, raw if isinstance(raw, str | date) else value, pos)
        if moment and in_period(attribute, moment):
            return moment
    else:
        choices = ("yes", "no") if kind == YES_NO else attribute.values
        if (value := _choice(value, choices)) is not None:
            return value
        match = nearest(str(raw), [spell(choice, spellings) for choice in choices])
    hint, takes = f"Did you mean {match}? " if match else "", expected(attribute, spellings)
    shown = write(raw, {}) if isinstance(raw, str) else show(constant(raw, {}))
    misfit = Misfit(f"“{raw}”" if isinstance(raw, str) else shown, takes)
    raise Fault(pos, f"{attribute.name} cannot be {shown}", f"{hint}It takes {takes}.", misfit)


def _time_as_text(raw: Any) -> Any:
    """A duration or a time of day reads as a file would have it, such as 1:30:00."""
    own = plain(raw) if hasattr(raw, "item") and getattr(raw, "ndim", 1) == 0 else raw
    return clock(own) if isinstance(own, timedelta) else str(own) if isinstance(own, time) else own


def check_length(value: object, pos: int = 0) -> None:
    if is_too_long(value):
        hint = "Up to 15 are safe. If it identifies something, declare it as a code."
        raise Fault(pos, f"{value} has too many digits to be held exactly", hint)


def plain_limits(attribute: Attribute) -> tuple[float, float]:
    """Between these, a number needs no closer look."""
    low, high = attribute.limits or (-WHOLE, WHOLE)
    return max(low, 1 - WHOLE), min(high, WHOLE - 1)


def within(attribute: Attribute, number: float) -> bool:
    if not attribute.limits:
        return True
    low, high = attribute.limits
    return low <= number <= high or close(number, low) or close(number, high)


def _choice(value: Value | None, choices: Sequence[Value]) -> Value | None:
    if value in choices:
        return choices[choices.index(value)]
    return next((choice for choice in choices if show(choice) == show(value)), None)


def _read(attribute: Attribute, text: str, pos: int) -> Any:
    try:
        return read_value(text, attribute, PROGRAM)
    except Error as error:
        takes = expected(attribute, {})
        misfit = Misfit(f"“{text}”", takes) if isinstance(error, UnitError) else None
        raise Fault(pos, str(error), f"It takes {takes}." if attribute.kind == NUMBER else "", misfit) from None


def strength(raw: Any, pos: int = 0) -> float:
    """A certainty factor."""
    if type(raw) is float and -1 <= raw <= 1:
        return raw
    cf = None if isinstance(raw, bool | str) or raw is None else constant(raw, {}, pos)
    if not isinstance(cf, int | float) or not -1 <= cf <= 1:
        hint = f"Did you mean {show(cf / 100)}?" if isinstance(cf, int | float) and 5 <= abs(cf) <= 100 else ""
        raise Fault(pos, f"a certainty lies between -1 and 1, and {show(raw)} does not", hint)
    return float(cf)


def check_parent(entity: Attribute, key: Any, parents: dict[tuple[int, Value], Value], pos: int = 0) -> None:
    """Instances form a tree. `parents` gathers those that are given together."""
    if entity.role == ENTITY and entity.parent and parents.setdefault((entity.slot, key[0]), key[1]) != key[1]:
        places = f"{show(parents[entity.slot, key[0]])} and {show(key[1])}"
        raise Fault(pos, f"the {entity.name} {show(key[0])} is given in both {places}", "Name each one differently.")


def answer(attribute: Attribute, pairs: Sequence[tuple[Value, float]], pos: int = 0, whole: float = 0.0) -> Any:
    """A Fact's answer, from admitted values with their CFs. `whole` is the CF of a list, which may be empty."""
    if attribute.kind == YES_NO:
        pairs = [("yes", cf if value == "yes" else -cf) for value, cf in pairs]
    cfs: dict[Value, float] = {}
    for value, cf in pairs:
        if cfs.setdefault(value, cf) != cf:
            what = attribute.name if attribute.kind == YES_NO else f"{attribute.name} is {show(value)}"
            message = f"{what} is given twice, with certainties {show(cfs[value])} and {show(cf)}"
            misfit = Misfit("one that contradicts itself", expected(attribute, {}))
            raise Fault(pos, message, "Keep one of them.", misfit)
    if attribute.kind == YES_NO:
        return cfs.get("yes", 0.0) + 0.0
    if attribute.kind == ANY_OF and (whole or any(cf > 0 for cf in cfs.values())):
        return tuple((value, cfs.get(value, -1.0 if cfs else -float(whole))) for value in attribute.values)
    return tuple((value, cf) for value, cf in cfs.items() if cf)
