"""What a belief rests on: the endorsements that speak for it, and whether it needs any one given fact."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from educe.calculus import certainty
from educe.calculus.arithmetic import equal
from educe.calculus.certainty import BEST, YES
from educe.consultation.case import Case
from educe.consultation.records import Endorsement
from educe.explain.data import Condition
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.copies import strictest
from educe.language.ir.walking import head, own_variables, reads_in

# A part of a rule with its variables' values, and whether what speaks for it (1) or against it (-1) is wanted.
_Part = tuple[ir.Node, dict[str, Any], int]


def speaking_for(case: Case, condition: ir.Condition) -> list[str]:
    """The folded names of the endorsements on the facts and rules that speak for it, in alphabetical order."""
    if not case.rulebase.endorsements:
        return []
    case.engine.update(detailed=True)
    parts, store = case.base.parts, case.engine.store
    cases = parts.bindings(store, condition, {}) if own_variables(condition) else [{}]
    return sorted(_Grounds(case).of([(condition, each, 1) for each in cases if parts.cf(store, condition, each) > 0]))


def of_proof(case: Case, roots: Iterable[Condition]) -> list[str]:
    """Those that speak for what a proof shows, which may be that something is false."""
    bound = (each for each in roots if each.node and each.cf and own_variables(each.node) <= each.bound.keys())
    return sorted(_Grounds(case).of([(r.node, dict(r.bound), 1 if r.cf > 0 else -1) for r in bound if r.node]))


def in_words(case: Case, names: Iterable[str]) -> list[Endorsement]:
    """As the person who is advised reads them."""
    found = map(case.rulebase.endorsements.__getitem__, names)
    return [Endorsement(each.name, each.side, case.language.text(each.text)) for each in found]


class _Grounds:
    """Follows every justification, and not only the strongest. An exception speaks for nothing by being absent."""

    def __init__(self, case: Case) -> None:
        self.prover, self.attributes, self.threshold = case.prover(), case.base.attributes, case.base.threshold
        self.parts, self.store = case.base.parts, case.engine.store
        self.names: set[str] = set()
        self.seen: set[tuple[Any, ...]] = set()

    def of(self, waiting: list[_Part]) -> set[str]:
        while waiting:
            waiting += self._below(*waiting.pop())
        return self.names

    def _below(self, node: ir.Node, bound: dict[str, Any], sign: int) -> Iterator[_Part]:
        run, store = self.parts, self.store
        match node:
            case ir.All(items) | ir.AtLeast(_, items):
                cfs = [(item, sign * run.cf(store, item, bound)) for item in strictest(items, self.attributes)]
                least = self.threshold if any(cf > self.threshold for _, cf in cfs) else 0.0
                yield from ((item, bound, sign) for item, cf in cfs if cf > least)
            case ir.Unless(condition):
                yield condition, bound, sign
            case ir.Literal(slot, arguments, value, negated):
                held = value and run.value(store, value, bound)[0]
                yield from self._belief(slot, run.arguments(store, arguments, bound), held, -sign if negated else sign)
            case ir.Read(slot, arguments):
                yield from self._value(slot, run.arguments(store, arguments, bound))
            case ir.Degree(ir.Query(model, question, operands), False) if sign > 0:
                values = (run.value(store, each, bound)[0] for each in operands)
                arguments = run.arguments(store, model.arguments, bound)
                findings = store.get(model.slot, ir.pack(arguments))[BEST].speaking_for(question, *values)
                yield from self._model(self.attributes[model.slot], findings, arguments)
                yield from ((each, bound, 1) for each in operands)
            case ir.Aggregate(_, expression, where):
                yield from (
                    (part, each, 1) for each in run.bindings(store, where, bound) for part in (where, expression)
                )
            case ir.Lookup(table):
                policy = self.prover.program.policy(table)
                used = policy.hit(store, bound).used
                for row in (row for number, row in enumerate(policy.rows) if used >> number & 1):
                    cells = node.operands if row.rule.label == ir.OTHERWISE else (row.premise,)
                    yield from ((part, bound, 1) for part in (*cells, *head(row)))
            case ir.Consistent() | ir.Stored() | ir.Undecided():
                pass
            case _:  # a value rests on its conditions whichever way they came out
                for part in run.reached(store, node, bound):
                    cf = run.cf(store, part, bound) if isinstance(part, ir.Condition) else 1.0
                    yield from [(part, bound, 1 if cf > 0 else -1)] if cf else ()

    def _model(self, model: ir.Attribute, findings: Iterable[int], arguments: tuple[Any, ...]) -> Iterator[_Part]:
        self.names.update(model.clauses[0].rule.endorsed if not getattr(model.source, "silent", 0) else ())
        for each in findings:
            observed = self.attributes[each]
            for finding in observed.members.values() or [each]:
                yield from self._value(finding, arguments[: len(observed.labels)])

    def _value(self, slot: int, arguments: tuple[Any, ...]) -> Iterator[_Part]:
        if None in arguments:
            return
        attribute, cell = self.attributes[slot], self.store.get(slot, ir.pack(arguments))
        if attribute.source:
            yield from self._model(attribute, cell[BEST].slots, arguments)
        elif attribute.kind == ir.YES_NO:
            if cf := certainty.certainty(cell, YES):
                yield from self._belief(slot, arguments, None, 1 if cf > 0 else -1)
        elif cell[BEST] is not None:
            yield from self._belief(slot, arguments, cell[BEST], 1)
        else:
            for value in certainty.listed(cell):
                yield from self._belief(slot, arguments, value, 1 if certainty.certainty(cell, value) > 0 else -1)

    def _belief(self, slot: int, arguments: tuple[Any, ...], value: Any, sign: int) -> Iterator[_Part]:
        if None in arguments or (place := (slot, arguments, repr(value), sign)) in self.seen:
            return
        self.seen.add(place)
        attribute, key = self.attributes[slot], ir.pack(arguments)
        answer, cell = self.store.given(slot).get(key), self.store.get(slot, key)
        if value is not None and sign < 0:  # a rival that is believed speaks against it
            for rival in certainty.listed(cell):
                if not equal(rival, value) and certainty.certainty(cell, rival) > self.threshold:
                    yield from self._belief(slot, arguments, rival, 1)
        said = (
            [answer or 0.0]
            if value is None
            else [cf for each, cf in answer or () if each is value or equal(each, value)]
        )
        if any(cf * sign > 0 for cf in said):
            self.names.update(attribute.endorsed)
        elif not self.prover.program.procedure(slot).settles(answer):
            for clause, firing in self.prover.firings(slot, key):
                if firing.contribution * sign > 0 and (value is None or clause.in_block or equal(firing.value, value)):
                    self.names.update(clause.rule.endorsed)
                    yield from ((part, firing.bound, 1) for part in (clause.premise, *head(clause)))


def corroborated(case: Case, condition: ir.Condition) -> bool:
    """That something is an instance is not set aside: it says what the evidence is about."""
    base, engine = case.base, case.copy().engine

    def holds() -> bool:
        engine.update(detailed=True)
        return base.parts.cf(engine.store, condition, {}) > base.threshold

    if not holds():
        return False
    behind = components([read.slot for read in reads_in([condition])], lambda slot: base.attributes[slot].reads)
    read = (base.attributes[slot] for circle in behind for slot in circle)
    for owner in {base.attributes[each.origin or each.slot].owner for each in read}:
        whole = base.attributes[owner]
        facts = {slot: dict(engine.store.kept(slot)) for slot in whole.members.values() or [owner]}
        for key in {key for given in facts.values() for key in given} if whole.role != ir.ENTITY else ():
            for slot in facts:
                engine.give(slot, key, None)
            if not holds():
                return False
            for slot, given in facts.items():
                engine.give(slot, key, given.get(key))
    return True
