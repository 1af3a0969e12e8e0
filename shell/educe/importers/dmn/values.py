"""FEEL's values as expressions of the rule language, in which null is unknown."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from typing import NamedTuple, TypeAlias

from educe.language.ir.values import quote
from educe.language.markup import Element
from educe.language.sources import Fault
from educe.language.spans import unsupported

MAX_COMPONENTS = 2_000

NUMBER, STRING, BOOLEAN, DATE, DATETIME = "number", "string", "boolean", "date", "date and time"
KINDS = NUMBER, STRING, BOOLEAN, DATE, DATETIME  # those that an attribute can have
NULL, UNTYPED = "null", "untyped"
MONTHS, DAYS, SECONDS = DURATIONS = "months", "days", "seconds"  # a duration is a number of these

# How tightly an expression's outermost operator binds.
CHOICE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGNED, ATOM = range(9)

Path = tuple[str, ...]  # the model's own names, from an input or a decision down to one of its parts
Constant = bool | Decimal | str | date


class Refusal(Exception):
    """Names something that cannot be imported, and may say what to do. Whoever catches it knows the place."""

    def at(self, place: int) -> Fault:
        """One that names nothing follows from a fault that is already reported."""
        return unsupported(place, *self.args) if self.args[0] else Fault(place, "")


@dataclass(frozen=True)
class Value:
    text: str
    kind: str
    level: int = ATOM
    # It is unknown exactly when one of these attributes is. None if it is not that simple.
    needs: tuple[str, ...] | None = ()
    constant: Constant | None = None
    path: Path = ()  # if it is an attribute
    listed: bool = False  # a list of such values
    holds: Value | None = None  # of a condition: a shorter way to say that it is true, and not null
    choices: tuple[str, ...] | None = None  # of a string: all that it can be

    def within(self, level: int) -> str:
        """As an operand that must bind at least that tightly."""
        return self.text if self.level >= level else f"({self.text})"


class Item(NamedTuple):
    """A declared type."""

    kind: str = UNTYPED
    members: dict[str, Item] | None = None
    listed: bool = False
    allowed: tuple[Element, ...] = ()
    label: str = ""
    description: str = ""


class Target(NamedTuple):
    """What is being defined. Attributes that it needs on the way are named after it."""

    path: Path
    item: Item = Item()
    description: str = ""
    source: str = ""

    def part(self, name: str, item: Item | None = None) -> Target:
        return Target((*self.path, name), item or Item(), source=self.source)

    def member(self, name: str) -> Target:
        item = (self.item.members or {}).get(name, Item())
        return self.part(name, item._replace(listed=item.listed or self.item.listed))


class Function(NamedTuple):
    parameters: tuple[str, ...]
    call: Callable[[dict[str, Thing], Target], Thing]


class Unusable(NamedTuple):
    """Something that is refused only if a decision reads it."""

    what: str
    decision: int = 0  # the place of one that is not translated yet


Thing: TypeAlias = "Value | dict[str, Thing] | Function | Unusable"


class OpenStructure(dict[str, "Thing"]):
    """An input that declares no type. It has the components that the model reads."""

    path: Path


NOTHING = Value("unknown", NULL, needs=None)


def _parts(thing: Thing) -> Iterator[Thing]:
    for each in thing.values() if isinstance(thing, dict) else ():
        yield each
        yield from _parts(each)


def bounded(thing: Thing) -> Thing:
    """Entries that repeat earlier ones could otherwise double a structure at each step."""
    if next(islice(_parts(thing), MAX_COMPONENTS, None), None) is not None:
        raise Refusal(f"a structure that passes the limit of {MAX_COMPONENTS:,} components")
    return thing


def attributes_in(thing: Thing) -> list[Value]:
    return [each for each in (thing, *_parts(thing)) if isinstance(each, Value) and each.path and each.kind != UNTYPED]


def constant(value: Constant) -> Value:
    if isinstance(value, bool):
        return Value("yes" if value else "no", BOOLEAN, constant=value)
    if isinstance(value, str):
        return Value(quote(value), STRING, constant=value, choices=(value,))
    if isinstance(value, date):
        return Value(value.isoformat(), DATETIME if isinstance(value, datetime) else DATE, constant=value)
    text = f"{value:f}" if abs(value.adjusted()) < 15 else f"{value.normalize():e}"
    return Value(text, NUMBER, SIGNED if value.is_signed() else ATOM, constant=value)


YES, NO = constant(True), constant(False)


def strict(text: str, kind: str, level: int, operands: Iterable[Value], may_fail: bool = False) -> Value:
    """An operation that is null if an operand is, and otherwise only if it fails."""
    needs: dict[str, None] = {}
    for operand in operands:
        if operand.kind == NULL:
            return NOTHING
        may_fail = may_fail or operand.needs is None
        needs |= dict.fromkeys(operand.needs or ())
    return Value(text, kind, level, None if may_fail else tuple(needs))


def applied(function: str, kind: str, *operands: Value, may_fail: bool = False) -> Value:
    return strict(f"{function}({', '.join(each.within(OR) for each in operands)})", kind, ATOM, operands, may_fail)


def arithmetic(left: Value, sign: str, right: Value, kind: str = NUMBER) -> Value:
    if sign == "^":
        return strict(f"{left.within(ATOM)} ^ {right.within(SIGNED)}", kind, SIGNED, (left, right), True)
    level = SUM if sign in "+-" else PRODUCT
    may_fail = sign == "/" and not right.constant
    return strict(f"{left.within(level)} {sign} {right.within(level + 1)}", kind, level, (left, right), may_fail)


def compared(left: Value, sign: str, right: Value) -> Value:
    return strict(f"{left.within(SUM)} {sign} {right.within(SUM)}", BOOLEAN, COMPARISON, (left, right))


# `and`, `or` and `not` already agree with FEEL's three-valued logic, but for a null that is written out.


def _junction(word: str, level: int, decisive: bool, parts: Sequence[Value]) -> Value:
    if any(part.constant is decisive for part in parts):
        return constant(decisive)
    rest = list({part.text: part for part in parts if part.constant is None and part.kind != NULL}.values())
    if any(part.kind == NULL for part in parts):
        # One part can still decide it. If none does, it is null.
        others = _junction(word, level, decisive, rest)
        return chosen(holds(others if decisive else negated(others)), constant(decisive), NOTHING)
    if len(rest) < 2:
        return rest[0] if rest else constant(not decisive)
    text = f" {word} ".join(part.within(level) for part in rest)
    if all(part.needs == () for part in rest):
        return Value(text, BOOLEAN, level)
    return Value(text, BOOLEAN, level, None, holds=_junction(word, level, decisive, list(map(holds, rest))))


def all_of(*parts: Value) -> Value:
    return _junction("and", AND, False, parts)


def any_of(*parts: Value) -> Value:
    return _junction("or", OR, True, parts)


def negated(condition: Value) -> Value:
    if condition.constant is not None:
        return constant(not condition.constant)
    return strict(f"not {condition.within(ATOM)}", BOOLEAN, NOT, [condition])


def _knowing(word: str, value: Value) -> list[Value]:
    subjects = [value.within(ATOM)] if value.needs is None else value.needs
    return [Value(f"{word} {subject}", BOOLEAN, NOT) for subject in subjects]


def known(value: Value) -> Value:
    return NO if value.kind == NULL else all_of(*_knowing("known", value))


def unknown(value: Value) -> Value:
    return YES if value.kind == NULL else any_of(*_knowing("unknown", value))


def holds(condition: Value) -> Value:
    """False where the condition is null, as FEEL's `if` and a table's row take it."""
    if condition.kind == NULL or condition.needs == ():
        return NO if condition.kind == NULL else condition
    return condition.holds or Value(f"{known(condition).text} and {condition.within(AND)}", BOOLEAN, AND)


def chosen(condition: Value, then: Value, otherwise: Value) -> Value:
    """`if`, on a condition that is never null."""
    if condition.constant is not None:
        return then if condition.constant else otherwise
    if then.kind == otherwise.kind == NULL:
        return NOTHING
    if {then.constant, otherwise.constant} == {True, False} and then.kind == BOOLEAN:
        return condition if then.constant else negated(condition)
    text = f"if {condition.within(OR)} then {then.within(OR)} else {otherwise.text}"
    branches = [each for each in (then, otherwise) if each.kind != NULL]
    needs = () if then.needs == otherwise.needs == () else None
    return Value(text, branches[0].kind, CHOICE, needs, choices=all_choices(branches))


def all_choices(values: Sequence[Value]) -> tuple[str, ...] | None:
    if any(value.choices is None for value in values):
        return None
    return tuple(dict.fromkeys(choice for value in values for choice in value.choices or ()))
