"""Checks `+` and `-`, which take dates and amounts of time as well as numbers."""

from __future__ import annotations

from datetime import date, datetime
from typing import TYPE_CHECKING

from educe.calculus.calendar import CLOCK_UNITS, UNITS, Amount, shifted
from educe.language.check.types import Typed, broad_kind, in_words, sum_kind
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax

if TYPE_CHECKING:
    from educe.language.check.resolver import Resolver

_AMOUNT = "amount"


def check_sum(resolver: Resolver, node: syntax.Chain) -> Typed:
    operands = [_operand(resolver, operand) for operand in node.operands]
    kinds = [broad_kind(operand) for operand in operands]
    kind = kinds[0]
    for at, operator in enumerate(node.operators, 1):
        other, written = kinds[at], node.operands[at]
        if kind == _AMOUNT and (operator == "-" or other in (ir.NUMBER, _AMOUNT)):
            raise stray_amount(node.operands[0])
        if other == _AMOUNT and kind == ir.NUMBER:
            raise stray_amount(written)
        if other in ir.DATED and kind in (ir.DATED if operator == "+" else (ir.NUMBER,)):
            raise Fault(written.pos, "dates cannot be combined like this", "Add days, or use days(a, b).")
        if {kind, other} == {ir.DATE, ir.DATETIME}:
            raise Fault(written.pos, "a date and a datetime cannot be combined", "The day of a datetime is date(t).")
        if kind in ir.DATED:
            _check_shift(kind, operands[at], written)
        elif other in ir.DATED and operator == "+":
            _check_shift(other, operands[0] if at == 1 else Typed(ir.ONE, kind), node.operands[at - 1])
        kind = other if kind == _AMOUNT else kind if other == _AMOUNT else sum_kind(operator, kind, other)
    return Typed(ir.Arithmetic(node.operators, tuple(operand.expression for operand in operands)), kind)


def stray_amount(node: syntax.Node) -> Fault:
    """For an amount that meets no date."""
    assert isinstance(node, syntax.Amount)
    unit = node.unit
    between = "days(a, b) / 7" if unit == "weeks" else f"{unit}(a, b)"
    hint = (
        f"Put each amount after its date, as in d + N {unit}. The {unit} between two are {between}. "
        f"A plain number is in its attribute's unit, so write it alone only if that is {unit}."
    )
    return Fault(node.pos, f"a number of {unit} can only be added to a date or a datetime, or taken from one", hint)


def _operand(resolver: Resolver, node: syntax.Node) -> Typed:
    if not isinstance(node, syntax.Amount):
        return resolver.typed_operand(node, ir.NUMBER, *ir.DATED)
    count = resolver.typed_operand(node.number, ir.NUMBER)
    if (own := _time_unit(count)) and own != node.unit:
        raise _wrong_unit(count, node, own, f"is used as {node.unit} here")
    if type(count.expression) is ir.Constant:
        return Typed(ir.Constant(Amount(count.expression.value, node.unit)), _AMOUNT)
    return Typed(ir.Call("amount", (count.expression, ir.Constant(node.unit))), _AMOUNT)


def _time_unit(typed: Typed) -> str:
    """The unit of time that a number is known to be in, if any."""
    if type(typed.expression) is ir.Call and typed.expression.function in UNITS:
        return typed.expression.function
    unit = typed.attribute.unit.strip().lower().removesuffix("s") + "s" if typed.attribute else ""
    unit = {"hs": "hours", "hrs": "hours", "mins": "minutes", "wks": "weeks", "yrs": "years"}.get(unit, unit)
    return unit if unit in UNITS else ""


def _wrong_unit(count: Typed, node: syntax.Node, own: str, clash: str) -> Fault:
    name = count.attribute.name if count.attribute else f"{own}(...)"
    return Fault(node.pos, f"{name} is in {own}, and {clash}", f"Write {name} {own}.")


def _check_shift(kind: str, shift: Typed, node: syntax.Node) -> None:
    """What is added to a date or a datetime."""
    if isinstance(node, syntax.Amount):
        if kind == ir.DATE and node.unit in CLOCK_UNITS:
            hint = "Add days, or declare the attribute as a datetime."
            raise Fault(node.pos, f"a date has no time of day, so {node.unit} cannot be added to it", hint)
        if type(shift.expression) is ir.Constant:
            _check_whole(kind, shift.expression.value, node.pos)
    elif broad_kind(shift) == ir.NUMBER:
        if kind == ir.DATETIME:
            hint = "Write days, hours, minutes or seconds after it."
            raise Fault(node.pos, f"a number that is added to {in_words(kind)} needs its unit", hint)
        if (own := _time_unit(shift)) not in ("", "days"):
            raise _wrong_unit(shift, node, own, "a number that is added to a date counts days")


def _check_whole(kind: str, amount: Amount, pos: int) -> None:
    try:
        shifted((date if kind == ir.DATE else datetime)(2000, 1, 1), amount.count % 1, amount.unit)
    except ValueError as error:
        raise Fault(pos, f"{error}, and {amount} is not that", "Add the rest in a smaller unit.") from None
