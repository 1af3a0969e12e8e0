"""Refuses an answer that would break a `never` to which the author has given words."""

from __future__ import annotations

from typing import Any

from educe.consultation.case import Case
from educe.engine.interview import Interview
from educe.errors import Error
from educe.explain.conditions import ordered
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import walk


def check(case: Case, fact: ir.Fact) -> None:
    """What is broken already is not this answer's fault, so it does not stand in its way."""
    trial = case.copy()
    trial.reset(*fact)
    answered = {*case.dialogue.answered, fact[:2]}
    for never in case.base.objections[fact.slot]:
        broken = _broken(trial, case, never, answered)
        before = _broken(case, case, never, answered - {fact[:2]}) if broken else []
        if fresh := [each for each in broken if each not in before]:
            error = Error(text := trial.words().translated().objection(never, fresh[0]))
            error.objection = text
            raise error


def _broken(state: Case, case: Case, never: ir.Never, answered: set[tuple[int, ir.Key]]) -> list[dict[str, Any]]:
    """The bindings that break it, but for those that rest on a default, or an absence, that is still to be asked."""
    state.engine.update()
    found = case.base.parts.bindings(state.engine.store, never.condition, {})
    if not found:
        return []
    interview = Interview(state.engine, case.base.askability, case.dialogue.instances, answered)
    firm = set(map(id, _too_many(never.condition)))
    return [each for each in ordered(found) if not interview.rests_on_absence(never.condition, each, firm)]


def _too_many(condition: ir.Condition) -> list[ir.Node]:
    """The aggregates that are held to be too large. Further instances will not mend that."""
    sides = (
        node.left if node.operator[0] == ">" else node.right
        for node in walk([condition])
        if type(node) is ir.Comparison and node.operator[0] in "<>"
    )
    return [side for side in sides if type(side) is ir.Aggregate and side.function in ("count", "sum", "max")]
