"""Runs a plain default over many individuals as a difference of sets.

    if bird(?x) unless penguin(?x) or injured(?x) then flies(?x)
    flies is a copy of the table of birds, less the penguins and the injured

Copying a table is many times as quick as filling one, and the exceptions are usually few.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from educe.compiler.code import Function
from educe.compiler.context import Context
from educe.compiler.ordering import SMALL
from educe.compiler.schema import all_certain
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts, disjuncts

if TYPE_CHECKING:
    from educe.tms.store import Store


def by_difference(context: Context, clause: ir.Clause, gatherer: Function) -> Function:
    """Stands in for the gatherer of all a clause's conclusions, and leaves to it whatever is small or uncertain."""
    if not (slots := _slots(context, clause)):
        return gatherer
    group = context.attributes[slots[0]].group
    ranked = group >= 0 and context.rulebase.groups[group].kind != ir.ACYCLIC  # a rank would mean nothing here

    def run(store: Store, keys: None, out: dict[ir.Key, Any], more: list[Any]) -> None:
        usual, *exceptions = tables = [store.cells[slot] for slot in slots]
        if out or len(usual) < max(SMALL, sum(map(len, exceptions))) or not all(map(all_certain, tables)):
            gatherer(store, keys, out, more)
            return
        out.update(dict.fromkeys(usual, 1.0) if ranked else usual)
        for table in exceptions:
            for key in table:
                out.pop(key, None)

    return run


def _slots(context: Context, clause: ir.Clause) -> Sequence[int]:
    """That of the one condition, and those of its exceptions, if the clause has that form."""
    if len(clause.variables) != 1 or clause.arguments != (ir.Variable(clause.variables[0]),):
        return ()
    if clause.cf != ir.ONE or clause.value is not None or clause.term:
        return ()
    parts = conjuncts(clause.premise)
    defaults = [part for part in parts if type(part) is ir.Unless]
    read = [part for part in parts if type(part) is not ir.Unless]
    if len(read) != 1:
        return ()
    read += (item for default in defaults for item in disjuncts(default.exception))
    slots = [each.slot for each in read if type(each) is ir.Literal and each == ir.Literal(each.slot, clause.arguments)]
    return slots if len(slots) == len(read) and all(context.attributes[slot].default is None for slot in slots) else ()
