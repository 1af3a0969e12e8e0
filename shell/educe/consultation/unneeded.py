"""Finds the answers that can no longer matter to a goal or an action, so that their order cannot matter either.

    if member and gold then loyal     once member is answered no, nothing that is said of gold reaches loyal

It errs towards "may matter", which costs only a replay.
"""

from __future__ import annotations

from collections.abc import Iterable

from educe.consultation.case import Case
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts, reads_in, roots, walk

_PLAIN = (ir.Literal, ir.Read, ir.Comparison, ir.Constant)


class Unneeded:
    def __init__(self, case: Case) -> None:
        self.case, self.attributes, rulebase = case, case.base.attributes, case.rulebase
        operations = [operation for action in rulebase.actions for operation in action.operations]
        self.halts = any(operation.word == "halt" for operation in operations)
        self.written = {self.attributes[operation.slot].owner for operation in operations if operation.slot}
        goals = {self.attributes[slot].owner for slot in (*(goal.slot for goal in rulebase.goals), *rulebase.advice)}
        abduced = (node for a in self.attributes if a.role == ir.ABDUCED for each in a.clauses for node in roots(each))
        self.needed = (
            goals | self.written | self._read([*rulebase.until, *abduced, *(stop for _, stop in rulebase.stops)])
        )
        self.conditions: dict[int, list[ir.Condition]] = {}  # by attribute, of the actions that read it
        for action in rulebase.actions:
            for slot in self._read([action.condition, *(node for each in action.operations for node in each.operands)]):
                self.conditions.setdefault(slot, []).append(action.condition)

    def __contains__(self, slot: int) -> bool:
        """Any answer ends a halt, so where an action can halt, all of them matter."""
        waiting, seen = [slot], {slot}
        while waiting:
            attribute = self.attributes[waiting.pop()]
            owner = attribute.owner
            if self.halts or owner in self.needed or attribute.role == ir.ENTITY:
                return False
            if not all(map(self._ruled_out, self.conditions.get(owner, ()))):
                return False
            for reader in {*attribute.readers, *attribute.members.values(), owner} - seen:
                clauses = [each for each in self.attributes[reader].clauses if owner in self._read(roots(each))]
                if not (clauses and all(self._ruled_out(each.premise) for each in clauses)):
                    seen.add(reader)
                    waiting.append(reader)
        return True

    def _read(self, nodes: Iterable[ir.Node]) -> set[int]:
        return {self.attributes[node.slot].owner for node in reads_in(nodes)}

    def _ruled_out(self, condition: ir.Condition) -> bool:
        """Whether one of its parts fails by answers that only the user can change."""
        engine = self.case.engine
        return any(
            all(type(node) in _PLAIN for node in walk([part]))
            and all(map(self._fixed, self._read([part])))
            and engine.program.parts.cf(engine.store, part, {}) <= 0
            for part in conjuncts(condition)
        )

    def _fixed(self, slot: int) -> bool:
        attribute = self.attributes[slot]
        changing = attribute.clauses or attribute.gate or attribute.members or attribute.item or slot in self.written
        return not changing and (slot, ()) in self.case.dialogue.answered
