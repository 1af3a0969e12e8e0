"""What the rules alone say about where questions can arise. All consultations share it.

    fever has a question, and "if fever then flu"    flu leads to a question, so the interview walks its rules
    age has none, and "if age > 65 then elderly"     elderly leads to none, so its belief is taken as it is

It also keeps each premise's `Plan`, and chooses which condition is to supply the values of a variable.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from educe.compiler.program import Program
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import Binder, Scan, Union, binders, clause_binders, only, reach, yields
from educe.language.ir.components import components
from educe.language.ir.walking import conjuncts, head, mentioned, own_variables, roots, walk

if TYPE_CHECKING:
    from educe.engine.influence import Influence
    from educe.engine.reopening import Reopening

Plan = tuple[list[tuple[frozenset[str], ir.Condition]], list[Binder]]


class Askability:
    def __init__(self, program: Program) -> None:
        self.program, self.attributes = program, program.attributes
        self._plans: dict[Any, tuple[Plan, Any]] = {}
        self.influences: dict[Any, Influence] = {}  # for the `best-first` goals that have no arguments
        self._openings: dict[int, ir.Condition] = {}
        self._assuming: dict[int, bool] = {}
        self._listable: set[int] | None = None
        attributes = self.attributes
        self._asks = [bool(a.ask or a.role in (ir.ENTITY, ir.ABDUCED)) for a in attributes]
        waiting = [slot for slot, asks in enumerate(self._asks) if asks]
        while waiting:
            attribute = attributes[waiting.pop()]
            # An `any of` leads to its values' questions, and they to its own.
            members = attribute.members.values() if attribute.ask else ()
            for slot in (*attribute.readers, *members, attribute.owner):
                if not self._asks[slot]:
                    self._asks[slot] = True
                    waiting.append(slot)
        self._open_reads: dict[int, int] = {}

    @cached_property
    def reopening(self) -> Reopening:
        from educe.engine.reopening import Reopening  # only an interview with actions needs it

        return Reopening(self.program.rulebase)

    def open_reads(self, slot: int) -> int:
        """How many of the attributes that it reads lead to questions; or -1 if it may have others than theirs."""
        if slot not in self._open_reads:
            own = self.attributes[slot]
            others = own.labels or own.gate or own.source or own.role == ir.ENTITY or self.attributes[own.owner].ask
            self._open_reads[slot] = -1 if others else sum(map(self._asks.__getitem__, own.reads))
        return self._open_reads[slot]

    def leads_to_question(self, slot: int) -> bool:
        return self._asks[slot]

    def may_assume(self, slot: int) -> bool:
        """Whether a belief in it may rest on a default, an aggregate or an `unknown`."""
        if slot not in self._assuming:
            behind = components([slot], lambda each: () if each in self._assuming else self.attributes[each].reads)
            for part in behind:
                own = [self.attributes[each] for each in part if each not in self._assuming]
                nodes = walk(node for attribute in own for clause in attribute.clauses for node in roots(clause))
                found = any(a.defeasible or any(map(self._assuming.get, a.reads)) for a in own) or any(
                    type(node) is ir.Unless or (type(node) is ir.Known and node.negated) for node in nodes
                )
                self._assuming.update((attribute.slot, found) for attribute in own)
        return self._assuming[slot]

    def plan(self, condition: ir.Condition, bound: Mapping[str, Any]) -> Plan:
        """A condition's conjuncts, each with the variables that it needs, and its binders."""
        key = (id(condition), *bound)
        if key not in self._plans:
            scope = own_variables(condition) | bound.keys()
            items = [(frozenset(mentioned(item) & scope), item) for item in conjuncts(condition)]
            self._plans[key] = ((items, list(binders(condition, self.attributes, scope))), condition)
        return self._plans[key][0]

    def clause_plan(self, clause: ir.Clause) -> Plan:
        """A clause also needs to know what its conclusion is computed from."""
        key = id(clause)
        if key not in self._plans:
            computed = [
                node for node in head(clause)[len(clause.arguments) :] if type(node) not in (ir.Constant, ir.Variable)
            ]
            scope = frozenset(clause.variables)
            known = (ir.Known(node) for node in computed if type(node) is not ir.Points)
            conditions = [*self.program.parts.conjuncts(clause), *known]
            items = [(scope and scope & mentioned(item), item) for item in conditions]
            self._plans[key] = ((items, clause_binders(clause, self.attributes) if scope else []), clause)
        return self._plans[key][0]

    def opening(self, clause: ir.Clause) -> ir.Condition:
        """Of a clause in a loop of computed values: what must hold before another instance is worth seeking."""
        from educe.language.ir.recurrence import Recurrence

        if id(clause) not in self._openings:
            loop = self.program.rulebase.groups[self.attributes[clause.slot].group].slots
            self._openings[id(clause)] = Recurrence(clause, set(loop), self.attributes).opening()
        return self._openings[id(clause)]

    def literals(self, clause: ir.Clause) -> Sequence[ir.Literal]:
        """The premise, if it is only a list of literals and nothing is computed, as in most rules."""
        premise = clause.premise
        items: Any = premise.items if type(premise) is ir.All else (premise,)
        constant = type(clause.cf) is ir.Constant and (clause.value is None or type(clause.value) is ir.Constant)
        return items if constant and not clause.in_block and set(map(type, items)) == {ir.Literal} else ()

    def goal_plan(self, goal: ir.Goal) -> Plan:
        """A goal runs over the instances of the entities among its arguments."""
        key = id(goal)
        if key not in self._plans:
            attribute = self.attributes[goal.slot]
            entities = attribute.entities[:1] if attribute.role == ir.ENTITY else attribute.entities
            facts = [
                ir.Literal(
                    slot, (argument, ir.Variable(f"{argument.name}'s parent"))[: len(self.attributes[slot].labels)]
                )
                for argument, slot in zip(goal.arguments, entities, strict=False)
                if slot and type(argument) is ir.Variable
            ]
            self._plans[key] = (self.plan(ir.All(tuple(facts)), {}), goal)
        return self._plans[key][0]

    def binders(self, available: Sequence[Binder], bound: Mapping[str, Any]) -> list[Binder]:
        """The first binder that is sure to offer every binding that could come to matter; else all that there are.

        One that goes on from what is bound comes first, so an instance leads to its own parent.
        What has been said of `sick(?x)` is no list of those who could be asked about.
        """
        usable = [binder for binder in available if yields(binder, bound.keys())]
        listable = self._find_listable() if self._listable is None else self._listable
        by_instance = any(type(b) is Scan and self.attributes[b.slot].role == ir.ENTITY for b in usable)

        def starts_afresh(binder: Binder) -> bool:
            if type(binder) is Union:  # each of its branches would go round the instances anew
                return by_instance and all(starts_afresh(part) for branch in binder.branches for part in branch)
            return type(binder) is Scan and mentioned(*binder.arguments).isdisjoint(bound)

        for binder in sorted(usable, key=starts_afresh):
            if any(yields(sure, bound.keys()) for sure in _only([binder], listable)):
                return [binder]
        return usable

    def _find_listable(self) -> set[int]:
        """The attributes whose beliefs an interview can find without being given their arguments."""
        attributes = self.attributes
        listable = {a.slot for a in attributes if a.role == ir.ENTITY or not attributes[a.owner].ask}
        for group in self.program.rulebase.groups:
            doubtful = [attributes[slot] for slot in group.slots if attributes[slot].labels and self._asks[slot]]
            while lost := [
                attribute.slot
                for attribute in doubtful
                if attribute.slot in listable
                and any(
                    not set(c.variables) <= reach(_only(clause_binders(c, attributes), listable))
                    for c in attribute.clauses
                )
            ]:
                listable.difference_update(lost)
        self._listable = listable
        return listable


def _only(available: Sequence[Binder], listable: set[int]) -> list[Binder]:
    return only(available, lambda binder: type(binder) is not Scan or binder.slot in listable)
