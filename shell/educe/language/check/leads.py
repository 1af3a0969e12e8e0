"""Checks `lead(X)`. It is a measure of an `or` of the rivals, or of `known X` where X has no list of values."""

from __future__ import annotations

from typing import TYPE_CHECKING

from educe.language.check.types import Typed
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import fold

if TYPE_CHECKING:
    from educe.language.check.resolver import Resolver


def _rivals(resolver: Resolver, node: syntax.Node) -> list[syntax.Node]:
    """As in a `goal`, a candidate cause is how far it is abduced, and `causes` stands for them all."""
    slot = resolver.vocabulary.rulebase.models.get("the causes")
    if slot is None or not isinstance(node, syntax.Reference) or node.arguments is not None:
        return [node]
    model, name = resolver.attributes[slot], fold(node.name)
    every = name == model.name and not resolver.vocabulary.find(name)
    causes = (syntax.Reference(str(each), None, node.pos) for each in model.values if every or each == name)
    return [syntax.Reference("abduced", (cause,), node.pos) for cause in causes] or [node]


def check_lead(resolver: Resolver, operands: tuple[syntax.Node, ...], pos: int) -> Typed:
    if not operands:
        raise Fault(pos, "lead needs an attribute", "Write lead(X), or lead(a, b, c) for several yes/no attributes.")
    rivals: list[ir.Condition] = []
    for node in (each for operand in operands for each in _rivals(resolver, operand)):
        read = resolver.expression(node).expression if isinstance(node, syntax.Reference) else None
        if type(read) is ir.Members:
            rivals += read.literals
        elif type(read) is not ir.Read or (attribute := resolver.attributes[read.slot]).kind == ir.YES_NO:
            rivals.append(resolver.condition(node))
        elif attribute.values:
            rivals += (ir.Literal(read.slot, read.arguments, ir.Constant(value)) for value in attribute.values)
        elif operands[1:]:
            raise Fault(node.pos, f"{attribute.name} has no list of values", "Declare them, or take its lead alone.")
        else:
            return Typed(ir.Measure(ir.LEAD, ir.Known(read)), ir.NUMBER)
    return Typed(ir.Measure(ir.LEAD, ir.AtLeast(1, tuple(rivals))), ir.NUMBER)
