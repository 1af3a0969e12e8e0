"""Checks `if C then A else B`, and a condition that stands for its own yes or no."""

from __future__ import annotations

from typing import TYPE_CHECKING

from educe.language.check.conditions import decisive, is_condition
from educe.language.check.types import Typed, broad_kind, in_words
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax

if TYPE_CHECKING:
    from educe.language.check.resolver import Resolver


def outcome(resolver: Resolver, node: syntax.Node, beside: ir.Attribute | None = None) -> Typed:
    """A branch, or a function's body. It is no longer an attribute, even if it only reads one."""
    if isinstance(node, syntax.Gap):
        return Typed(ir.NO_VALUE, ir.OPEN)
    if is_condition(node):
        return Typed(ir.Choice((decisive(resolver.condition(node)),), ir.YES_OR_NO), ir.YES_NO)
    typed = resolver.beside(node, beside)
    return Typed(typed.expression, typed.kind if typed.kind == ir.YES_NO else broad_kind(typed))


def check_choice(resolver: Resolver, beside: ir.Attribute | None, node: syntax.Choice) -> Typed:
    """`beside` is the attribute whose values the branches may name."""
    conditions = tuple(decisive(resolver.condition(each)) for each in node.conditions)
    values = [outcome(resolver, each, beside) for each in node.values]
    typed = [(value, written) for value, written in zip(values, node.values, strict=True) if value.kind != ir.OPEN]
    for value, written in typed:
        if broad_kind(value) != broad_kind(typed[0][0]):
            message = f"this branch gives {in_words(value.kind)}, and an earlier one {in_words(typed[0][0].kind)}"
            raise Fault(written.pos, message, "Every branch of an 'if' gives the same type of value.")
    kinds = {value.kind for value, _ in typed}
    kind = ir.TEXT if len(kinds) > 1 else kinds.pop() if kinds else ir.OPEN
    return Typed(ir.Choice(conditions, tuple(value.expression for value in values)), kind)
