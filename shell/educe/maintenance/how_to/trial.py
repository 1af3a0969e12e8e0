"""A copy of a case in which answers are changed, and which answers may be."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from time import monotonic
from typing import Any

from educe.consultation.case import TOLD, Case
from educe.consultation.moves import Place
from educe.language.ir import rulebase as ir
from educe.language.ir.values import answer
from educe.language.ir.vocabulary import TODAY
from educe.language.ir.walking import reads_in, roots, walk

Changes = Mapping[Place, Any]  # a yes/no has "yes" or "no", and an `any of` a frozenset


class OutOfTime(Exception):
    pass


def can_vary(attribute: ir.Attribute) -> bool:
    return attribute.role != ir.ENTITY and not (attribute.hidden or attribute.item or attribute.element)


def inputs(case: Case) -> set[int]:
    """What is asked, and what else only the user gives."""
    base, rulebase = case.base, case.rulebase
    told = {step.slot for action in rulebase.actions for step in action.operations}

    def is_worked_out(each: ir.Attribute) -> bool:
        concluded = any(base.attributes[slot].concluded for slot in (each.slot, *each.members.values()))
        return concluded or each.assumable or each.slot in told or base.is_bare_cause(each.slot)

    named = (base.attributes[slot] for name, slot in rulebase.names.items() if name != TODAY)
    return {each.slot for each in named if can_vary(each) and (each.ask or not is_worked_out(each))}


class Trial:
    def __init__(self, case: Case, goal: ir.Condition, slots: Collection[int], named: bool, deadline: float) -> None:
        """`named` says that the caller chose the slots, so that even the knowledge base's own facts may change."""
        self.original, self.case, self.goal, self.slots, self.named = case, case.copy(), goal, slots, named
        self.base, self.attributes, self.store = case.base, case.base.attributes, self.case.engine.store
        self.deadline = deadline
        self._changes: Changes = {}
        self._cones: dict[int, tuple[frozenset[int], ir.Node]] = {}
        self.case.engine.update(detailed=True)
        self._broken = set(self._breaches())
        self.secret = self._rests_on_secrets()

    def check_time(self) -> None:
        if monotonic() > self.deadline:
            raise OutOfTime

    def suppose(self, changes: Changes) -> None:
        self.check_time()
        for place in self._changes:
            if place not in changes:
                self.case.reset(*place, self.original.given(*place), TOLD)
        for place, value in changes.items():
            if self._changes.get(place) != value:
                self.case.reset(*place, self.answer(place, value), TOLD)
        self._changes = changes
        self.case.engine.update(detailed=True)

    def answer(self, place: Place, value: Any) -> Any:
        attribute = self.attributes[place[0]]
        if attribute.members:
            return answer(attribute, [(each, 1.0) for each in value], whole=1.0)
        return answer(attribute, [(value, 1.0)])

    def cf(self, condition: ir.Condition, bound: Mapping[str, Any]) -> float:
        return self.base.parts.cf(self.store, condition, bound)

    def reached(self) -> bool:
        return self.cf(self.goal, {}) > self.base.threshold

    def _breaches(self) -> Iterable[tuple[int, frozenset[object]]]:
        for number, never in enumerate(self.base.rulebase.nevers):
            for bound in self.base.parts.bindings(self.store, never.condition, {}):
                yield number, frozenset(bound.items())

    def breach(self) -> ir.Never | None:
        """A `never` that the changes break. One that was broken before is not their fault."""
        return next((self.base.rulebase.nevers[each[0]] for each in self._breaches() if each not in self._broken), None)

    def works(self, changes: Changes) -> bool:
        self.suppose(changes)
        return self.reached() and not self.breach()

    def instances(self, entity: int) -> list[ir.Value]:
        held = (ir.unpack(key)[0] for key, cf in self.store.items(entity) if cf > self.base.threshold)
        return list(dict.fromkeys(held))

    def may_change(self, place: Place) -> bool:
        slot, key = place
        attribute, rulebase = self.attributes[slot], self.base.rulebase
        if slot not in self.slots or rulebase.hides(slot):
            return False
        if place in self.base.stated and not (attribute.ask or self.named):
            return False
        for position, name in enumerate(ir.unpack(key)):
            if entity := attribute.entities[position] if attribute.entities else 0:
                if rulebase.hides(entity) or name not in self.instances(entity):
                    return False
            elif self.secret and self.original.given(*place) is None:  # the name may have come from a hidden row
                return False
        return True

    def cone(self, node: ir.Node) -> frozenset[int]:
        """All the attributes that it rests on."""
        if id(node) not in self._cones:
            found: set[int] = set()
            waiting = [read.slot for read in reads_in([node])]
            if any(type(part) is ir.Report for part in walk([node])):
                waiting += range(1, len(self.attributes))
            while waiting:
                if (slot := waiting.pop()) and slot not in found:
                    found.add(slot)
                    attribute = self.attributes[slot]
                    waiting += (*attribute.reads, attribute.owner, attribute.shares, attribute.gate)
            self._cones[id(node)] = frozenset(found), node  # the node is held, so its id stays its own
        return self._cones[id(node)][0]

    def _rests_on_secrets(self) -> bool:
        """Whether a turning point could give away a figure that a server keeps from its clients."""
        rulebase = self.base.rulebase
        if rulebase.privacy is None:
            return False
        conditions = [self.goal, *(never.condition for never in rulebase.nevers)]
        slots = frozenset().union(*map(self.cone, conditions))
        nodes = (node for slot in slots for clause in self.attributes[slot].clauses for node in roots(clause))
        calls = rulebase.functions and any(type(n) is ir.Call and n.declared for n in walk([*conditions, *nodes]))
        return bool(calls) or any(map(rulebase.hides, slots))
