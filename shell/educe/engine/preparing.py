"""Does, as a knowledge base loads, the work that all its interviews share and that would hold up their questions."""

from __future__ import annotations

import gc
from typing import TYPE_CHECKING

from educe.language.ir import rulebase as ir
from educe.tms.jtms import Engine

if TYPE_CHECKING:
    from educe.engine.askability import Askability

_LARGE = 1000  # rules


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
    for goal in rulebase.goals:  # most rules tend to conclude a goal, and one answer may wake them all
        for slot in program.attributes[goal.slot].members.values() or [goal.slot]:
            program.procedure(slot).prepare(wholly=False)
    if may_collect:  # so much that is new would soon bring on a full collection, in the middle of some question
        gc.collect()
