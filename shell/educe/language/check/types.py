"""The types of expressions, and the kinds of text that they stand in."""

from __future__ import annotations

from datetime import date, datetime

from educe.calculus.arithmetic import is_number
from educe.language.ir import rulebase as ir
from educe.tuples import NamedTuple

RULE, QUERY, EXPECT = range(3)  # where the text stands


class Typed(NamedTuple):
    expression: ir.Expression
    kind: str
    attribute: ir.Attribute | None = None


def kind_of(value: object) -> str:
    if isinstance(value, datetime):
        return ir.DATETIME
    return ir.NUMBER if is_number(value) else ir.DATE if isinstance(value, date) else ir.TEXT


def in_words(kind: str) -> str:
    return {ir.YES_NO: "yes or no"}.get(
        kind, f"a {kind if kind in (ir.NUMBER, *ir.DATED, ir.LIST, ir.CODE) else 'name'}"
    )


def broad_kind(typed: Typed) -> str:
    """number, date, list, code, text for any name, or open for whatever only a run can tell."""
    if typed.attribute and typed.kind in (ir.ONE_OF, ir.SCALE):
        kinds = set(map(kind_of, typed.attribute.values))
        return kinds.pop() if len(kinds) == 1 else ir.OPEN
    return ir.TEXT if typed.kind in (ir.YES_NO, ir.ONE_OF, ir.SCALE) else typed.kind


def aggregate_kind(function: str, item: str) -> str:
    return item if function in ("min", "max") else ir.NUMBER


def sum_kind(operator: str, left: str, right: str) -> str:
    if operator == "-" and right in ir.DATED:
        return ir.NUMBER
    if ir.OPEN in (left, right):
        return ir.OPEN
    return left if left in ir.DATED else right if right in ir.DATED else ir.NUMBER
