"""Checks the operands of the functions in `calculus.arithmetic.FUNCTIONS`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from educe.calculus.arithmetic import FUNCTIONS
from educe.language.check.types import Typed, broad_kind, in_words
from educe.language.ir import rulebase as ir
from educe.language.ir.texts import as_text
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import listed

if TYPE_CHECKING:
    from educe.language.check.resolver import Resolver

_KINDS = {"date": ir.DATED, "text": (ir.TEXT, ir.CODE), "value": (ir.TEXT, ir.CODE, ir.NUMBER, *ir.DATED)}
_NEAR_MISSES = {"text": (ir.NUMBER, ir.LIST, *ir.DATED), ir.DATETIME: (ir.DATE,)}  # which get advice of their own


def check_call(resolver: Resolver, name: str, nodes: tuple[syntax.Node, ...], pos: int) -> Typed:
    function = FUNCTIONS[name]
    if not function.arities and not nodes:
        raise Fault(pos, f"{name} needs at least one argument")
    if function.arities:
        check_count(name, function.arities, len(nodes), pos)
    takes = ("date",) if name == "date" and len(nodes) == 1 else function.takes
    operands = [_operand(resolver, node, takes[min(at, len(takes) - 1)]) for at, node in enumerate(nodes)]
    kinds = set(map(broad_kind, operands))
    if takes == ("date",) and kinds == set(ir.DATED):
        raise Fault(pos, f"{name} takes two dates or two datetimes", "The day of a datetime is date(t).")
    name = "days-and-fraction" if name == "days" and ir.DATETIME in kinds else name
    return Typed(ir.Call(name, tuple(operand.expression for operand in operands)), function.gives)


def check_count(name: str, arities: tuple[int, ...], count: int, pos: int) -> None:
    if count not in arities:
        takes = listed([str(arity or "no") for arity in arities])
        raise Fault(pos, f"{name} takes {takes} argument{'' if arities == (1,) else 's'}, not {count}")


def _operand(resolver: Resolver, node: syntax.Node, wanted: str) -> Typed:
    if isinstance(node, syntax.Word) and (wanted == "text" or (wanted == "value" and isinstance(node.value, str))):
        # It carries its own spelling, whatever name it may match.
        return Typed(ir.Constant(as_text(node.value if isinstance(node.value, str) else node.text)), ir.TEXT)
    kinds = _KINDS.get(wanted, (wanted,))
    typed = resolver.typed_operand(node, *kinds, *_NEAR_MISSES.get(wanted, ()))
    if (kind := broad_kind(typed)) in (*kinds, ir.OPEN):
        return typed
    if wanted == ir.DATETIME:
        raise Fault(node.pos, "a date has no time of day", "Count in days, or declare the attribute as a datetime.")
    if kind == ir.LIST:
        raise Fault(node.pos, "this is a list, and a text is needed here", "The number of its items is count(...).")
    raise Fault(node.pos, f"this is {in_words(kind)}, and a text is needed here", "Its text is join(...).")
