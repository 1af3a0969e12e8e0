"""Does, as a knowledge base loads, the work that all its interviews share and that would hold up their questions."""

from __future__ import annotations

import gc
from collections import Counter
from typing import TYPE_CHECKING

from educe.compiler.program import Program
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts
from educe.tms.jtms import Engine

if TYPE_CHECKING:
    from educe.engine.askability import Askability

_LARGE = 1000  # rules
_MANY = 500  # clauses, which take too long to compile between an answer and the next question


def is_large_adviser(rulebase: ir.RuleBase) -> bool:
    return len(rulebase.rules) > _LARGE and any(attribute.ask for attribute in rulebase.attributes)


def prepare(askability: Askability, may_collect: bool) -> None:
    program, rulebase = askability.program, askability.program.rulebase
    for line in rulebase.best_first:
        from educe.engine.best_first import influence

        goals = [(g.slot, ()) for g in line if not g.arguments and program.attributes[g.slot].role != ir.ABDUCED]
        for slot in {each.slot for each in influence(Engine(program), askability, goals).candidates}:
            program.procedure(slot).prepare(wholly=True)
    if not is_large_adviser(rulebase):
        return
    for slot in _woken_in_bulk(program):
        program.procedure(slot).prepare(wholly=True)
    if may_collect:  # so much that is new would soon bring on a full collection, in the middle of some question
        gc.collect()


def _woken_in_bulk(program: Program) -> list[int]:
    """The attributes downstream of each answer that may wake many clauses. The others are compiled as needed."""
    attributes = program.attributes
    concluded = [slot for group in program.rulebase.groups for slot in group.slots]
    inputs = [attribute.slot for attribute in attributes if attribute.group < 0]
    woken = _woken_directly(program, concluded)
    for slot in reversed(inputs + concluded):  # a clause counts once for each path to it, so this is an upper bound
        woken[slot] = min(_MANY, woken[slot] + sum([woken[reader] for reader in attributes[slot].readers]))
    # The values of an `any of` are answered together.
    asked = (each.members.values() or [each.slot] for each in attributes if each.ask)
    found = [slot for slots in asked if sum([woken[each] for each in slots]) >= _MANY for slot in slots]
    seen = set(found)
    for slot in found:
        found += (readers := [reader for reader in attributes[slot].readers if reader not in seen])
        seen.update(readers)
    return [slot for slot in found if attributes[slot].concluded]


def _woken_directly(program: Program, concluded: list[int]) -> list[int]:
    """By slot, how many clauses its first belief wakes: those that it triggers, and its own that have no trigger.

    Of those that wait for one of its values, only the largest share counts.
    """
    woken, by_value = [0] * len(program.attributes), Counter[tuple[int, object]]()
    for procedure in map(program.procedure, concluded):
        for clause in procedure.clauses if procedure.ground and not procedure.indexed else ():
            slot = procedure.trigger(clause)
            if slot and program.attributes[slot].kind != ir.YES_NO and (name := _awaited(clause, slot)):
                by_value[slot, name] += 1
            else:
                woken[slot or procedure.slot] += 1
    for slot, count in {slot: count for (slot, _), count in reversed(by_value.most_common())}.items():
        woken[slot] += count
    return woken


def _awaited(clause: ir.Clause, slot: int) -> str | None:
    first = next(item for item in conjuncts(clause.premise) if type(item) is ir.Literal and item.slot == slot)
    name = first.value.value if type(first.value) is ir.Constant and not first.negated else None
    return name if type(name) is str else None
