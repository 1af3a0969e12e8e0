"""The values of expressions: how they are computed and compared.

None is "unknown". A function that cannot give a value raises one of FAILURES.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date, datetime
from functools import partial
from typing import Any

from educe.calculus import calendar, digits, strings
from educe.calculus.calendar import Amount
from educe.calculus.digits import WHOLE, plus, snapped
from educe.calculus.digits import close as close
from educe.tuples import NamedTuple

FAILURES = (ArithmeticError, ValueError, TypeError)


class Interval:
    """A number of which only bounds are known: an open score, a share of covers, or the length of a cut list."""

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = low, high

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Interval) and (self.low, self.high) == (other.low, other.high)

    def __hash__(self) -> int:
        return hash((self.low, self.high))


class Rounded(float):
    """A number in an `expect`, which matches to the digits written."""

    tolerance = 0.0


class Listing(list[Any]):
    """A list that does not change once it is given out."""

    cut = False  # there are more items than the cap allows
    total: int | Interval | None = None  # of a cut list, if more is known than that there are more

    def __hash__(self) -> int:  # type: ignore[override]  # so that it can be one of an expression's possible values
        return len(self)


class Bag(Listing):
    """A list whose order means nothing."""


class Statement(str):
    """A fact in a report, which a test may name with its value or without."""

    forms: frozenset[str] = frozenset()


def is_number(value: object) -> bool:
    return isinstance(value, int | float)


def as_argument(value: Any) -> Any:
    """A computed value in the form in which it can be looked up."""
    if type(value) is float:
        value = float(digits.written(value)) if value % 1 else value
        return int(value) if value.is_integer() and abs(value) < WHOLE else value
    if isinstance(value, list):
        raise TypeError("a list cannot be an argument")
    return None if isinstance(value, Interval) else value


def equal(a: Any, b: Any, inner: bool = False) -> bool:
    if is_number(a) and is_number(b):
        tolerance = max(getattr(a, "tolerance", 0.0), getattr(b, "tolerance", 0.0))
        return abs(a - b) <= tolerance or close(a, b)
    if isinstance(a, list) and isinstance(b, list):
        if inner or isinstance(a, Bag) or isinstance(b, Bag):
            return _within(a, b) and _within(b, a)
        return len(a) == len(b) and all(equal(x, y, True) for x, y in zip(a, b, strict=True))
    if isinstance(a, Statement) or isinstance(b, Statement):
        return isinstance(a, str) and isinstance(b, str) and not _forms(a).isdisjoint(_forms(b))
    return bool(a == b)


def _forms(text: str) -> frozenset[str]:
    return text.forms if isinstance(text, Statement) else frozenset([text])


def _within(items: list[Any], others: list[Any]) -> bool:
    return all(any(equal(item, other, True) for other in others) for item in items)


def _order(a: Any, b: Any) -> int:
    if is_number(a) and is_number(b):
        return 0 if close(a, b) else -1 if a < b else 1
    if isinstance(a, date) and isinstance(b, date):
        if not type(a) is type(b) is date:
            calendar.check_alike(a, b)
        return (a > b) - (a < b)
    if isinstance(a, str) and isinstance(b, str):
        return 0 if a == b else -1 if strings.alphabetical(a) < strings.alphabetical(b) else 1
    raise TypeError(f"{show(a)} and {show(b)} cannot be put in order")


_HOLDS_AT = {"<": {-1}, "<=": {-1, 0}, "=": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}
OPPOSITE = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">=": "<", ">": "<="}


def _ends(value: Any) -> tuple[Any, Any]:
    return (value.low, value.high) if isinstance(value, Interval) else (value, value)


def is_cut(value: Any) -> bool:
    return isinstance(value, Listing) and value.cut


def _length(cut: Listing) -> int | Interval:
    return cut.total or Interval(len(cut) + 1, math.inf)


def _cut_equal(a: Any, b: Any) -> float:
    """A cut list surely differs from a whole one that is too short to be it. No more is known."""
    cut, other = (a, b) if is_cut(a) else (b, a)
    return 0.0 if is_cut(other) or (isinstance(other, list) and len(other) >= _ends(_length(cut))[0]) else -1.0


def comparison(operator: str, scale: Sequence[Any] = ()) -> Callable[[Any, Any], float]:
    """A function that gives 1 if the comparison holds, -1 if it fails, and 0 if an interval is of two minds."""
    holds = _HOLDS_AT[operator]

    def compare(a: Any, b: Any) -> float:
        if type(a) is Interval or type(b) is Interval:
            (a_low, a_high), (b_low, b_high) = _ends(a), _ends(b)
            possible = set(range(_order(a_low, b_high), _order(a_high, b_low) + 1))
            return 1.0 if possible <= holds else 0.0 if possible & holds else -1.0
        if operator in ("=", "!="):
            if is_cut(a) or is_cut(b):
                return _cut_equal(a, b) * (1.0 if operator == "=" else -1.0) + 0.0
            if type(a) is type(b) is datetime:
                calendar.check_alike(a, b)
            return 1.0 if equal(a, b) == (operator == "=") else -1.0
        if scale:
            if a not in scale or b not in scale:
                raise ValueError(f"{show(b if a in scale else a)} is not on the scale")
            a, b = scale.index(a), scale.index(b)
        return 1.0 if _order(a, b) in holds else -1.0

    return compare


def number(value: Any) -> Any:
    if not isinstance(value, int | float):
        raise TypeError(f"{show(value)} is not a number")
    return value


def _finite(value: Any) -> Any:
    if -WHOLE < value < WHOLE:
        return value
    if not math.isfinite(value := float(value)):
        raise OverflowError
    return value


def _over_intervals(function: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    corners = [function(x, y) for x in _ends(a) for y in _ends(b)]
    return interval(min(corners), max(corners))


def interval(low: float, high: float) -> float | Interval:
    return low if close(low, high) else Interval(low, high)


def add(a: Any, b: Any) -> Any:
    if type(a) is int and type(b) is int and -WHOLE < a + b < WHOLE:
        return a + b
    if isinstance(a, date):
        return _shifted(a, b, 1)
    if isinstance(b, date):
        return _shifted(b, a, 1)
    if type(a) is Interval or type(b) is Interval:
        return _over_intervals(add, a, b)
    return _finite(plus(number(a), number(b))) or 0


def _shifted(start: date, shift: Any, sign: int) -> Any:
    if type(shift) is Amount:
        return calendar.shifted(start, sign * shift.count, shift.unit)
    if type(start) is datetime:
        raise TypeError(f"{show(shift)} needs a unit, such as hours, to be added to {show(start)}")
    return None if type(shift) is Interval else calendar.shifted(start, sign * number(shift), "days")


def amount(count: Any, unit: str) -> Amount | None:
    return None if type(count) is Interval else Amount(number(count), unit)


def subtract(a: Any, b: Any) -> Any:
    if isinstance(b, date):
        return calendar.days(b, a)
    if isinstance(a, date):
        return _shifted(a, b, -1)
    return add(a, multiply(b, -1) if type(b) is Interval else -number(b))


def multiply(a: Any, b: Any) -> Any:
    if type(a) is Interval or type(b) is Interval:
        return _over_intervals(multiply, a, b)
    product = number(a) * number(b)
    return _finite(product if type(product) is int else snapped(product))


def divide(a: Any, b: Any) -> Any:
    if type(a) is Interval or type(b) is Interval:
        return None if type(b) is Interval and b.low <= 0 <= b.high else _over_intervals(divide, a, b)
    return _finite(snapped(number(a) / number(b)))


def power(a: Any, b: Any) -> Any:
    return None if Interval in (type(a), type(b)) else _finite(snapped(math.pow(number(a), number(b))))


OPERATORS = {"+": add, "-": subtract, "*": multiply, "/": divide, "^": power}


def total(values: Sequence[Any]) -> Any:
    """The same in any order."""
    if all(type(number(value)) is int for value in values):
        return _finite(sum(values))
    return net_total(digits.decimal_sum(values), values, max(map(abs, values)))


def net_total(net: Any, terms: Collection[Any], largest: float) -> Any:
    return _finite(digits.net_total(net, terms, largest)) or 0


def _extreme(choose: Callable[[Iterable[Any]], Any]) -> Callable[[Sequence[Any]], Any]:
    def extreme(values: Sequence[Any]) -> Any:
        if all(isinstance(value, date) for value in values):
            for value in values:
                calendar.check_alike(values[0], value)
            return choose(values) if values else None
        return choose(map(number, values))

    return extreme


def _of_list(function: Callable[[Sequence[Any]], Any]) -> Callable[..., Any]:
    def aggregate(*operands: Any) -> Any:
        values: Any = operands[0] if len(operands) == 1 and isinstance(operands[0], list) else operands
        if is_cut(values):
            return _length(values) if function is len else None
        return None if any(value is None or type(value) is Interval for value in values) else function(values)

    return aggregate


AGGREGATES = {
    "count": _of_list(len),
    "sum": _of_list(total),
    "min": _of_list(_extreme(min)),
    "max": _of_list(_extreme(max)),
    "mean": _of_list(lambda values: divide(total(values), len(values)) if values else None),
}


def _of_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(*operands: Any) -> Any:
        return None if Interval in map(type, operands) else _finite(function(*map(number, operands)))

    return checked


def _format(value: Any, decimals: Any) -> str | None:
    return None if type(value) is Interval else digits.with_decimals(number(value), number(decimals))


class Function(NamedTuple):
    compute: Callable[..., Any]
    arities: tuple[int, ...] = (1,)
    takes: tuple[str, ...] = ("number",)  # the last holds for the rest; a "date" may be a datetime
    gives: str = "number"


# With no arities, a function takes any number. `language.ir.texts.on_texts` prepares the operands of these.
TEXT_FUNCTIONS = {
    "join": Function(strings.join, (), ("value",), "text"),
    "contains": Function(str.__contains__, (2,), ("text",), "yes/no"),
    "starts-with": Function(str.startswith, (2,), ("text",), "yes/no"),
    "ends-with": Function(str.endswith, (2,), ("text",), "yes/no"),
    "code": Function(str, takes=("text",), gives="code"),
    "length": Function(len, takes=("text",)),
    "substring": Function(strings.substring, (2, 3), ("text", "number"), "text"),
}
FUNCTIONS = {
    **TEXT_FUNCTIONS,
    "date": Function(calendar.make_date, (1, 3), gives="date"),
    **{name: Function(getattr(calendar, name), (2,), ("date",)) for name in ("days", "months", "years")},
    **{unit: Function(partial(calendar.elapsed, unit), (2,), ("datetime",)) for unit in calendar.CLOCK_UNITS},
    "year": Function(lambda day: calendar.checked(day).year, takes=("date",)),
    "month": Function(lambda day: calendar.checked(day).month, takes=("date",)),
    "day": Function(lambda day: calendar.checked(day).day, takes=("date",)),
    "weekday": Function(lambda day: calendar.checked(day).isoweekday(), takes=("date",)),
    "hour": Function(lambda time: calendar.clock(time).hour, takes=("datetime",)),
    "minute": Function(lambda time: calendar.clock(time).minute, takes=("datetime",)),
    "abs": Function(_of_numbers(abs)),
    "round": Function(_of_numbers(digits.rounded), (1, 2)),
    "floor": Function(_of_numbers(digits.floor)),
    "ceil": Function(_of_numbers(lambda x: -digits.floor(-x))),
    "mod": Function(_of_numbers(digits.remainder), (2,)),
    "format": Function(_format, (2,), gives="text"),
    "log": Function(_of_numbers(math.log), (1, 2)),
    "ln": Function(_of_numbers(math.log)),
    "atan2": Function(_of_numbers(math.atan2), (2,)),
} | {
    name: Function(_of_numbers(getattr(math, name)))
    for name in ("sqrt", "exp", "log10", "log2", "sin", "cos", "tan", "asin", "acos", "atan", "tanh")
}
FUNCTIONS["ceiling"] = FUNCTIONS["ceil"]
# The names that the checker gives to some uses of a function, and how each was written.
WRITTEN_AS = {"size": "count", "days-and-fraction": "days"}


def cause(failure: BaseException) -> str:
    """Why arithmetic failed, in plain words."""
    if isinstance(failure, ZeroDivisionError):
        return "division by zero"
    if isinstance(failure, OverflowError):
        return "the result is too large"
    text = str(failure)
    return "the function has no value there" if text.startswith(("math domain", "expected a")) else text


def show(value: Any) -> str:
    """A value as people write it: whole numbers with no point, an open score as its interval."""
    if isinstance(value, float):
        return digits.written(value)
    if isinstance(value, Interval):
        return f"{show(value.low)} or more" if value.high == math.inf else f"{show(value.low)}..{show(value.high)}"
    if isinstance(value, list):
        return f"[{', '.join(map(show, value))}]"
    return "unknown" if value is None else calendar.written(value)


def sort_key(value: Any) -> Any:
    """An order over values, and tuples of them, of any mix of types."""
    if type(value) is tuple:
        return 3, tuple(map(sort_key, value))
    if isinstance(value, str):
        return 2, value
    return (
        (0, value)
        if is_number(value)
        else (1, calendar.family(value), value)
        if isinstance(value, date)
        else (2, str(value))
    )
