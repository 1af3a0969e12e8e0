"""Those of FEEL's built-in functions and properties that the rule language can compute."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from educe.importers.dmn import literals
from educe.importers.dmn import values as v
from educe.importers.dmn.operations import Operations, described, single
from educe.importers.dmn.values import BOOLEAN, DATE, DATETIME, NUMBER, STRING, Refusal, Thing, Value, applied

_ZERO, _ONE, _TWO, _TEN = (v.constant(Decimal(n)) for n in (0, 1, 2, 10))
_HALF_EVEN = "(?x, ?n) = if mod(?x * 10 ^ ?n, 1) = 0.5 then 2 * round(?x / 2, ?n) else round(?x, ?n)"
# From 31 January to 28 February is a month to `months`, and none to FEEL.
_MONTHS = (
    "(?from, ?to) = 12 * (year(?to) - year(?from)) + month(?to) - month(?from)"
    " + (if ?from < ?to and day(?to) < day(?from) then -1 else if ?to < ?from and day(?from) < day(?to) then 1 else 0)"
)
_WHOLE = "(?x) = if ?x < 0 then ceiling(?x) else floor(?x)"
_ROUNDED = {"round up": "ceiling({})", "round down": "floor({})", "round half down": "ceiling({} - 0.5)"}
_PARTS = {DATE: ("year", "month", "day", "weekday"), DATETIME: ("year", "month", "day", "weekday", "hour", "minute")}
# For each property of a duration: how many of the duration's units make one, and how many make the next larger.
_SHARES = {
    v.MONTHS: {"years": (12, 0), "months": (1, 12)},
    v.DAYS: {"days": (1, 0)},
    v.SECONDS: {"days": (86400, 0), "hours": (3600, 24), "minutes": (60, 60), "seconds": (1, 60)},
}
AGGREGATES = ("sum", "min", "max", "mean", "count", "all", "any")


class Builtin(NamedTuple):
    parameters: dict[str, tuple[str, ...]]  # the kinds that each takes
    compute: Callable[..., Value]
    optional: int = 0


def _plain(name: str, kind: str = NUMBER, may_fail: bool = False) -> Callable[..., Value]:
    return lambda _, *operands: applied(name, kind, *operands, may_fail=may_fail)


def _scaled(name: str) -> Callable[..., Value]:
    def compute(_: Operations, number: Value, scale: Value | None = None) -> Value:
        if not scale:
            return applied(name, NUMBER, number)
        factor = v.arithmetic(_TEN, "^", scale)
        return v.arithmetic(applied(name, NUMBER, v.arithmetic(number, "*", factor)), "/", factor)

    return compute


def _half_even(operations: Operations, number: Value, scale: Value) -> Value:
    name = operations.draft.function(_HALF_EVEN, "round-half-even", _HALF_EVEN)
    return applied(name, NUMBER, operations.repeatable(number), scale, may_fail=scale.constant is None)


def _by_size(name: str) -> Callable[..., Value]:
    """Rounding that treats a negative number as it does the positive one."""
    size = f"{_ROUNDED[name].format('abs(?x) * 10 ^ ?n')} / 10 ^ ?n"
    definition = f"(?x, ?n) = (if ?x < 0 then -1 else 1) * {size}"

    def compute(operations: Operations, number: Value, scale: Value) -> Value:
        function = operations.draft.function(definition, name, definition)
        return applied(function, NUMBER, number, scale, may_fail=True)

    return compute


def _parity(remainder: Value) -> Callable[..., Value]:
    return lambda _, number: v.compared(applied("mod", NUMBER, number, _TWO), "=", remainder)


def _search(name: str) -> Callable[..., Value]:
    def compute(operations: Operations, string: Value, part: Value) -> Value:
        return applied(name, BOOLEAN, operations.draft.fitted(replace(string, constant=None), True), part)

    return compute


def _substring(operations: Operations, string: Value, start: Value, length: Value | None = None) -> Value:
    """A negative start counts from the end."""
    if not isinstance(start.constant, Decimal) or start.constant < 0:
        string, start = operations.repeatable(string), operations.repeatable(start)
        back = v.arithmetic(v.arithmetic(applied("length", NUMBER, string), "+", _ONE), "+", start)
        start = back if start.constant else v.chosen(v.holds(v.compared(start, "<", _ZERO)), back, start)
    return applied("substring", STRING, string, start, *[length] if length else [], may_fail=True)


def _string(operations: Operations, value: Value) -> Value:
    if value.kind == BOOLEAN:
        value, (yes, no) = (
            operations.repeatable(value),
            (applied("join", STRING, v.constant(x)) for x in ("true", "false")),
        )
        return v.chosen(v.holds(value), yes, v.chosen(v.known(value), no, v.NOTHING))
    return value if value.kind == STRING else applied("join", STRING, v.constant(""), value)


def _written(value: Value, what: str) -> str:
    if not isinstance(value.constant, str):
        raise Refusal(f"{what} that is read from a computed string", "Give the input that type instead.")
    return value.constant


def _date(_: Operations, value: Value) -> Value:
    if value.kind == STRING:
        return literals.moment(_written(value, "a date"), DATE)
    return value if value.kind == DATE else applied("date", DATE, value)


def _months(operations: Operations, *ends: Value) -> Value:
    name = operations.draft.function(_MONTHS, "whole-months", _MONTHS)
    return applied(name, v.MONTHS, *(operations.repeatable(_date(operations, end)) for end in ends))


_N, _S, _DATED = (NUMBER,), (STRING,), (DATE, DATETIME)

BUILTINS: dict[str, list[Builtin]] = {
    "not": [Builtin({"negand": (BOOLEAN,)}, lambda _, condition: v.negated(condition))],
    "abs": [Builtin({"n": (NUMBER, *v.DURATIONS)}, lambda _, n: applied("abs", n.kind, n))],
    "sqrt": [Builtin({"number": _N}, _plain("sqrt", may_fail=True))],
    "exp": [Builtin({"number": _N}, _plain("exp", may_fail=True))],
    "log": [Builtin({"number": _N}, _plain("ln", may_fail=True))],
    "modulo": [Builtin({"dividend": _N, "divisor": _N}, _plain("mod", may_fail=True))],
    "floor": [Builtin({"n": _N, "scale": _N}, _scaled("floor"), 1)],
    "ceiling": [Builtin({"n": _N, "scale": _N}, _scaled("ceiling"), 1)],
    "decimal": [Builtin({"n": _N, "scale": _N}, _half_even)],
    "round half up": [Builtin({"n": _N, "scale": _N}, _plain("round", may_fail=True))],
    **{name: [Builtin({"n": _N, "scale": _N}, _by_size(name))] for name in _ROUNDED},
    "odd": [Builtin({"number": _N}, _parity(_ONE))],
    "even": [Builtin({"number": _N}, _parity(_ZERO))],
    "string": [Builtin({"from": (NUMBER, STRING, BOOLEAN, DATE)}, _string)],
    "string length": [Builtin({"string": _S}, _plain("length"))],
    "substring": [Builtin({"string": _S, "start position": _N, "length": _N}, _substring, 1)],
    "contains": [Builtin({"string": _S, "match": _S}, _search("contains"))],
    "starts with": [Builtin({"string": _S, "match": _S}, _search("starts-with"))],
    "ends with": [Builtin({"string": _S, "match": _S}, _search("ends-with"))],
    "date": [
        Builtin({"from": (*_DATED, STRING)}, _date),
        Builtin({"year": _N, "month": _N, "day": _N}, _plain("date", DATE, may_fail=True)),
    ],
    "date and time": [
        Builtin(
            {"from": (DATETIME, STRING)},
            lambda _, t: t if t.kind == DATETIME else literals.moment(_written(t, "a date and time"), DATETIME),
        )
    ],
    "duration": [Builtin({"from": _S}, lambda _, text: literals.duration(_written(text, "a duration")))],
    "years and months duration": [Builtin({"from": _DATED, "to": _DATED}, _months)],
    "today": [Builtin({}, lambda _: Value("today", DATE, needs=("today",)))],
}
# Names that a parser could not find the end of, since they hold a keyword or a space.
NAMES = frozenset({*BUILTINS, *AGGREGATES, "list contains", "start position", "days and time duration"})
NAMES |= {"substring before", "substring after", "string join"}  # to be refused by name


def call(operations: Operations, name: str, arguments: list[Thing], named: dict[str, Thing]) -> Value:
    if name not in BUILTINS:
        raise Refusal(f"the function {name}")
    for parameters, compute, optional in BUILTINS[name]:
        given = dict(zip(parameters, arguments, strict=False)) | named
        wanted = list(parameters)[: len(arguments) + len(named)]
        if len(given) == len(arguments) + len(named) >= len(parameters) - optional and given.keys() == set(wanted):
            operands = [operations.operand(given[each], *parameters[each]) for each in wanted]
            return v.NOTHING if v.NOTHING in operands else compute(operations, *operands)
    raise Refusal(f"{name} with these arguments", f"It takes {', '.join(BUILTINS[name][0].parameters) or 'none'}.")


def aggregate(operations: Operations, name: str, items: list[Thing]) -> Value:
    """Over the items that are written out, or over a table's list."""
    if len(items) == 1 and (whole := single(items[0])).listed and name not in ("all", "any"):
        if name != "count":
            operations.operand(replace(whole, listed=False), NUMBER)
        found = applied(name, NUMBER, whole, may_fail=True)
        # The sum of nothing is null in FEEL.
        some = v.compared(applied("count", NUMBER, whole), ">", _ZERO)
        return v.chosen(some, found, v.NOTHING) if name == "sum" else found
    if name == "count":
        return v.constant(Decimal(len(items)))
    if name in ("all", "any"):
        return (v.all_of if name == "all" else v.any_of)(*(operations.operand(item, BOOLEAN) for item in items))
    dated = name in ("min", "max") and any(single(item).kind in _DATED for item in items)
    operands = [operations.operand(item, *(_DATED if dated else _N)) for item in operations.alike(items) if dated]
    operands = operands or [operations.operand(item, NUMBER) for item in items]
    return applied(name, operands[0].kind, *operands) if len(operands) > 1 else (operands or [v.NOTHING])[0]


def part(operations: Operations, value: Value, name: str) -> Value:
    """A property of a date or a duration."""
    if name in _PARTS.get(value.kind, ()):
        return applied(name, NUMBER, value)
    if name not in _SHARES.get(value.kind, {}):
        raise Refusal(f"the property {name} of {described(value.kind)}")
    size, most = _SHARES[value.kind][name]

    def wholes(count: int) -> Value:
        if count == 1:
            return replace(value, kind=NUMBER)
        whole = operations.draft.function(_WHOLE, "whole-part", _WHOLE)
        return applied(whole, NUMBER, v.arithmetic(value, "/", v.constant(Decimal(count))))

    if not most:
        return wholes(size)
    value = operations.repeatable(value)
    return v.arithmetic(wholes(size), "-", v.arithmetic(v.constant(Decimal(most)), "*", wholes(size * most)))
