"""Bounds on the value of an expression, by interval arithmetic."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, isnan
from typing import NamedTuple, assert_never

from educe.authoring.lint import spans
from educe.authoring.lint.spans import Span
from educe.calculus.arithmetic import is_number
from educe.calculus.digits import plus, snapped, written
from educe.language.ir import rulebase as ir
from educe.language.registry import SIGNATURES


class Extent(NamedTuple):
    low: float = -inf
    high: float = inf
    whole: bool = False

    @property
    def span(self) -> Span:
        """With no bounds, it need not even be a number."""
        if self == ANY:
            return spans.KNOWN
        return spans.between(*(end if self.whole else float(written(float(end))) for end in (self.low, self.high)))


ANY = Extent()
_OF_FUNCTION = {
    **dict.fromkeys(("belief", "disbelief"), Extent(0, 1)),
    **dict.fromkeys(("certainty", "sin", "cos", "tanh"), Extent(-1, 1)),
    **dict.fromkeys(("sqrt", "exp"), Extent(0)),
    **dict.fromkeys(("count", "size", "length"), Extent(0, inf, True)),
    **dict.fromkeys(("days", "months", "years", "year", "floor", "ceil", "ceiling"), Extent(whole=True)),
    "month": Extent(1, 12, True),
    "day": Extent(1, 31, True),
    "weekday": Extent(1, 7, True),
    "hour": Extent(0, 23, True),
    "minute": Extent(0, 59, True),
}


def extent(node: ir.Expression, of_read: Callable[[ir.Read], Extent]) -> Extent:
    match node:
        case ir.Constant(value) if is_number(value):
            return Extent(value, value, value % 1 == 0)
        case ir.Read():
            return of_read(node)
        case ir.Arithmetic(operators, operands):
            result = extent(operands[0], of_read)
            for operator, operand in zip(operators, operands[1:], strict=True):
                result = _apply(operator, result, extent(operand, of_read))
            return result
        case ir.Call(function, operands, None):
            return _call(function, [extent(operand, of_read) for operand in operands])
        case ir.Aggregate(function) | ir.Measure(function):
            return _OF_FUNCTION.get(function, ANY)
        case ir.Applied(body=body):
            return extent(body, of_read)
        case ir.Lookup():
            return ANY
        case ir.Choice(_, values):
            lows, highs, wholes = zip(*(extent(value, of_read) for value in values), strict=True)
            return Extent(min(lows), max(highs), all(wholes))
        case ir.Query(_, question):
            signature = SIGNATURES[question.function]
            return Extent(signature.low, signature.high)
        case ir.Constant() | ir.Variable() | ir.Call() | ir.Members() | ir.Points() | ir.Report():
            return ANY
    assert_never(node)


def _call(function: str, operands: list[Extent]) -> Extent:
    if function in ("min", "max") and operands[1:]:
        lows, highs, wholes = zip(*operands, strict=True)
        pick = min if function == "min" else max
        return Extent(pick(lows), pick(highs), all(wholes))
    if function == "abs":
        low, high, whole = operands[0]
        return Extent(max(0, low, -high), max(-low, high), whole)
    if function == "round" and len(operands) == 1:
        low, high, _ = operands[0]
        return Extent(low - 0.5, high + 0.5, True)
    return _OF_FUNCTION.get(function, ANY)


def _sum(a: float, b: float) -> float:
    return plus(a, b) if abs(a) < inf and abs(b) < inf else a + b


def _apply(operator: str, a: Extent, b: Extent) -> Extent:
    whole = a.whole and b.whole and operator in "+-*"
    if operator == "+":
        ends = [_sum(a.low, b.low), _sum(a.high, b.high)]
    elif operator == "-":
        ends = [_sum(a.low, -b.high), _sum(a.high, -b.low)]
    elif operator == "*":
        ends = [x and y and snapped(float(x) * y) for x in a[:2] for y in b[:2]]
    elif operator == "/" and (b.low > 0 or b.high < 0):
        ends = [snapped(x / y) for x in a[:2] for y in b[:2]]
    else:
        return Extent(0) if a.low >= 0 and (operator == "^" or b.low >= 0) else ANY
    return (
        ANY if any(map(isnan, ends)) or min(ends) == inf or max(ends) == -inf else Extent(min(ends), max(ends), whole)
    )
