"""What each row's results take for granted: `Prover.assumptions` over columns.

Both searches go down from the results, and carry a mask of the rows in which they have come this way. A belief waits
until all that read it have been searched, so each rule is visited once, however much the rows differ.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import reduce
from heapq import heappop, heappush
from typing import Any, Self

import numpy as np

from educe.batch.beliefs import Candidates, Contributions, has_evidence
from educe.batch.cells import Array
from educe.batch.choices import reached
from educe.batch.chunks import Firing
from educe.batch.evaluator import distinct_rows
from educe.batch.groups import any_of
from educe.batch.headings import Place
from educe.batch.naming import worded
from educe.batch.scopes import Scope, head_scope
from educe.batch.statements import instances_of, is_listed
from educe.batch.tables import grounds
from educe.batch.values import Labels, Values, as_numbers, has_value
from educe.calculus.arithmetic import sort_key
from educe.calculus.certainty import SLACK, YES
from educe.explain.conditions import MAX_CASES
from educe.explain.stand_ins import StandIns, plan_of_cases
from educe.explain.wording import Bound, Words, visible
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import Scan, yields
from educe.language.ir.subjects import is_defined, own_inputs
from educe.language.ir.walking import conjuncts, disjuncts, own_variables, parts, roots, walk
from educe.limits import limit_setting

Found = Iterator[tuple[str, Array]]  # an assumption, and the numbers of the cases that make it
Wanted = dict[ir.Expression | None, Array]  # the rows that read each value of a belief; None is for the strongest

_INSTANCE = ir.Variable("the instance")  # that a belief is about


def assumptions(scope: Scope, nodes: Sequence[ir.Node], stand_ins: StandIns, among: Array) -> dict[str, Array]:
    """The cases that make each assumption, in the results for some rows of a scope. A case may come twice."""
    answers = []
    for node in nodes:
        if len(own := instances_of(scope, node) if is_listed(scope, node) else scope):
            found_in = ((own, each, rows & scope.below(own, among)) for each, rows in _answers(own, node))
            # A list of conclusions has none for an `any of` that is empty.
            answers += [each for each in found_in if own is scope or type(each[1]) is not ir.Members]
    found: dict[str, list[Array]] = {}
    for search in _Exceptions(scope, stand_ins), _Defaults(scope, stand_ins):
        for text, cases in search.under(answers):
            found.setdefault(text, []).append(cases)
    return {text: np.concatenate(cases) for text, cases in found.items()}


def _answers(scope: Scope, node: ir.Node) -> Iterator[tuple[ir.Node, Array]]:
    """What a result is read from, with the rows in which it has that answer."""
    threshold = scope.threshold
    if isinstance(node, ir.Condition):
        yield node, abs(scope.some(node)) > threshold
        return
    held: Sequence[ir.Literal] = node.literals if type(node) is ir.Members else ()
    if type(node) is ir.Read:
        chunk, place, _ = scope.locate(node)
        if isinstance(belief := chunk.belief(place), Candidates):
            held = [ir.Literal(node.slot, node.arguments, ir.Constant(value)) for value in belief.own]
    values = scope.value(node)
    rest = has_value(values) & (values.cf > threshold) & (scope.ones > 0.0)
    for literal in held:
        yield literal, (rows := scope.cf(literal) > threshold)
        rest &= ~rows
    yield node, rest


def _is_unknown(values: Values) -> Array:
    """An open score is not."""
    return ~has_value(values) if isinstance(values, Labels) else np.isnan(values.low)


def _assumption(unknown: Sequence[ir.Condition]) -> Callable[[Words, Bound], str]:
    return lambda words, bound: words.assumption(unknown, bound)


def _by_kind(items: Sequence[ir.Condition], marks: Sequence[Array], rows: Array) -> Iterator[tuple[Any, Array]]:
    """Each set of items that are marked together, with those of the rows that have just that set."""
    for sample in distinct_rows(marks, np.flatnonzero(rows))[0] if rows.any() else ():
        alike = reduce(np.logical_and, (each == each[sample] for each in marks), rows)
        yield [item for item, each in zip(items, marks, strict=True) if each[sample]], alike


class _Search(ABC):
    """Its masks have a row for each binding of `evaluator`. Copies of it search the other scopes."""

    def __init__(self, scope: Scope, stand_ins: StandIns) -> None:
        self.chunk, self.evaluator, self.stand_ins, self.words = scope.chunk, scope, stand_ins, stand_ins.words
        self.attributes, self.threshold = scope.attributes, scope.threshold
        self._wanted: dict[Place, Wanted] = {}
        self._waiting: list[tuple[int, int, str, Place]] = []  # a heap, with the last to be computed on top

    def _at(self, scope: Scope) -> Self:
        other = copy(self)
        other.chunk, other.evaluator = scope.chunk, scope
        return other

    def under(self, answers: Iterable[tuple[Scope, ir.Node, Array]]) -> Found:
        for scope, node, rows in answers:
            own = self._at(scope)
            yield from own._some(node, rows) if isinstance(node, ir.Condition) else own._below([node], rows)
        while self._waiting:
            home = self.chunk.home(place := heappop(self._waiting)[-1])
            wanted = {value: rows & home.unanswered(place) for value, rows in self._wanted.pop(place).items()}
            if wanted := {value: rows for value, rows in wanted.items() if rows.any()}:
                yield from self._at(head_scope(home.scope, [_INSTANCE], home.entity))._belief(place, wanted)

    def _holding(self, where: ir.Condition, others: Sequence[ir.Node], rows: Array) -> tuple[Self, Array]:
        """The search among the bindings of a condition, and those of these rows under which it is believed."""
        inner = self.evaluator.within(where, *others)
        return self._at(inner), self.evaluator.below(inner, rows) & (inner.cf(where) > self.threshold)

    def _some(self, node: ir.Condition, rows: Array) -> Found:
        """A condition that may have variables of its own."""
        if self._is_open(node):
            self, rows = self._holding(node, (), rows)
        return self._below([node], rows)

    def _is_open(self, node: ir.Node) -> bool:
        return not own_variables(node) <= self.evaluator.bound.keys()

    def _fired(self, firing: Firing, nodes: Iterable[ir.Node], rows: Array) -> Found:
        """Some parts of a rule, under the bindings that made an offer in these rows."""
        rows, scope = rows & (firing.contribution != 0.0), firing.scope
        if firing.bindings is not None:
            up = scope.numbered(scope.up_to(self.evaluator))
            rows = any_of(rows.take(up[firing.bindings]), firing.bindings, len(scope))
        return self._at(scope)._below(nodes, rows)

    def _said(self, word: Callable[[Words, Bound], str], rows: Array) -> Found:
        scope = self.evaluator
        return ((text, scope.cases[own]) for text, own in worded(scope, self.words, word, np.flatnonzero(rows)))

    def _below(self, nodes: Iterable[ir.Node], rows: Array) -> Found:
        for node in nodes if rows.any() else ():
            if not self._matters(node):
                continue
            if type(node) is ir.Choice:
                for part, own, _ in reached(self.evaluator, node):
                    yield from self._below([part], rows & own)
            else:
                yield from self._node(node, rows)

    def _want(self, read: ir.Read | ir.Literal, value: ir.Expression | None, rows: Array) -> None:
        chunk, place, own = self.evaluator.locate(read)
        if place not in self._wanted:
            heappush(self._waiting, (-self.attributes[read.slot].group, read.slot, repr(place[1]), place))
        wanted = self._wanted.setdefault(place, {})
        wanted[value] = wanted.get(value, False) | any_of(rows, own, len(chunk.fallback))

    def _same(self, place: Place, offered: Values | None, value: ir.Expression | None) -> Array:
        """Where a rule offers the value that is wanted. A yes/no has only the one."""
        if offered is None:
            return np.asarray(True)
        arithmetic = self.evaluator.arithmetic
        wanted = self.chunk.read(place) if value is None else self.evaluator.value(value)
        if isinstance(offered, Labels) and isinstance(wanted, Labels):
            return np.asarray(arithmetic.compare("=", (), offered, wanted) > 0.0)
        return np.asarray(arithmetic.gap(as_numbers(offered).low, as_numbers(wanted).low) == 0.0)

    @abstractmethod
    def _matters(self, node: ir.Node) -> bool: ...

    @abstractmethod
    def _node(self, node: ir.Node, rows: Array) -> Found: ...

    @abstractmethod
    def _belief(self, place: Place, wanted: Wanted) -> Found: ...


class _Exceptions(_Search):
    """The unknown exceptions in the parts of a proof that its CF rests on, as `ConditionTracer` finds them."""

    def _matters(self, node: ir.Node) -> bool:
        if isinstance(node, ir.Read | ir.Literal):
            return self.attributes[node.slot].excepted
        return (type(node) is ir.Unless and node.reason != ir.OTHERWISE) or any(map(self._matters, parts(node)))

    def _node(self, node: ir.Node, rows: Array) -> Found:
        cf = self.evaluator.cf
        match node:
            case ir.Read():
                self._want(node, None, rows)
            case ir.Literal():
                self._literal(node, rows)
            case ir.AtLeast(_, items):
                whole = cf(node)
                for item in filter(self._matters, items):
                    yield from self._below([item], rows & ((cf(item) >= whole) | (whole <= self.threshold)))
            case ir.Unless(condition, exception):
                yield from self._below([condition], rows)
                if node.reason != ir.OTHERWISE:
                    for item in disjuncts(exception):
                        yield from self._unknown(item, rows & (cf(node) != 0.0), True)
            case ir.Aggregate(_, expression, where):
                inner, held = self._holding(where, [expression], rows)
                if np.count_nonzero(held) > (most := limit_setting("EDUCE_MAX_CASES", MAX_CASES)):
                    up = inner.evaluator.numbered(inner.evaluator.up_to(self.evaluator))
                    self.evaluator.fallback |= np.bincount(up, held, len(rows)) > most  # a proof traces no more
                yield from inner._below(parts(node), held)
            case ir.Lookup():  # only its proof says which inputs it rests on
                self.evaluator.fallback |= rows
            case ir.Query(model):
                for slot in (slot for slot in self.attributes[model.slot].reads if self.attributes[slot].excepted):
                    belief, read = self.chunk.root.belief((slot, ())), ir.Read(slot, ())
                    for value in belief.own if isinstance(belief, Candidates) else [None]:
                        constant = None if value is None else ir.Constant(value)
                        firm = self.chunk.scope.below(self.evaluator, abs(belief.cf(value)) > self.threshold)
                        self._want(read, constant, rows & firm)
            case _:
                yield from self._below(parts(node), rows)

    def _literal(self, node: ir.Literal, rows: Array) -> None:
        scope, (chunk, place, _) = self.evaluator, self.evaluator.locate(node)
        if node.negated and node.value and isinstance(belief := chunk.belief(place), Candidates):
            outweighed = rows & (scope.cf(node) != -scope.cf(node._replace(negated=False)))
            if outweighed.any():
                rivals = [ir.Constant(value) for value in sorted(belief.own, key=sort_key) if value != node.value[0]]
                strongest = np.argmax([scope.cf(node._replace(value=value, negated=False)) for value in rivals], axis=0)
                for number, value in enumerate(rivals):
                    self._want(node, value, outweighed & (strongest == number))
                rows = rows & ~outweighed
        self._want(node, node.value, rows)

    def _unknown(self, exception: ir.Condition, rows: Array, expand: bool) -> Found:
        if self._is_open(exception):
            yield from self._said(_assumption([exception]), rows)
        elif not (rows := rows & (self.evaluator.verdicts(exception) == 0)).any():
            return
        elif type(exception) is ir.AtLeast and exception.least == 1:
            for item in exception.items:
                yield from self._unknown(item, rows, expand)
        elif type(exception) is ir.Literal and self.attributes[exception.slot].role == ir.APPLIES:
            chunk, place, own = self.evaluator.locate(exception)
            for clause in chunk.plan.clauses.get(place, ()) if expand else ():
                winner = self._at(head_scope(chunk.scope, clause.arguments, chunk.entity))
                yield from winner._unknown(clause.premise, any_of(rows, own, len(chunk.fallback)), False)
        elif items := visible(conjuncts(exception)):
            for waiting, alike in _by_kind(items, [self.evaluator.verdicts(item) < 1 for item in items], rows):
                if not waiting or any(type(item) is ir.Unless for item in waiting):
                    continue
                if len(items) > 1 and len(waiting) == 1:
                    yield from self._unknown(waiting[0], alike, expand)
                else:
                    yield from self._said(_assumption(waiting), alike)

    def _belief(self, place: Place, wanted: Wanted) -> Found:
        for firing in self.chunk.firings.get(place, ()):
            if any(map(self._matters, nodes := roots(firing.clause))) and firing.contribution.any():
                each = (rows & self._bears(place, *firing[1:3], value) for value, rows in wanted.items())
                yield from self._fired(firing, nodes, reduce(np.logical_or, each))

    def _bears(self, place: Place, offered: Values | None, contribution: Array, value: ir.Expression | None) -> Array:
        """Where an offer is of the wanted value, or of a rival that tells against it or leaves none strongest."""
        belief, same = self.chunk.belief(place), self._same(place, offered, value)
        if offered is None:
            return same
        if value is None:
            return same | _is_unknown(self.chunk.read(place))
        if self.attributes[place[0]].closed:
            return same
        if not isinstance(belief, Candidates):
            return np.asarray(same | (contribution > 0.0))
        outweighed = (belief.top > 0.0) & ~belief.backed.get(value[0], np.asarray(False))
        for rival, cf in belief.own.items():
            same = same | (outweighed & (cf > belief.top - SLACK) & self._same(place, offered, ir.Constant(rival)))
        return same


class _Defaults(_Search):
    """The inputs that stood in for answers, and the instances that were passed over, as `StandIns` finds them."""

    def under(self, answers: Iterable[tuple[Scope, ir.Node, Array]]) -> Found:
        root = self.chunk.root
        some = root.passed_over
        for chunk in root, *root.levels.values():
            for place in (place for place in chunk.beliefs if self.attributes[place[0]].stands_in):
                some = some | any_of(chunk.unanswered(place), chunk.cases if chunk.entity else None, len(some))
        return super().under((scope, node, rows & root.scope.below(scope, some)) for scope, node, rows in answers)

    def _matters(self, node: ir.Node) -> bool:
        return any(type(part) is ir.Aggregate or self._is_defeasible(part) for part in walk([node]))

    def _is_defeasible(self, node: ir.Node) -> bool:
        return isinstance(node, ir.Read | ir.Literal) and self.attributes[node.slot].defeasible

    def _verdicts(self, node: ir.Condition) -> Array:
        verdicts = self.evaluator.verdicts(node)
        if type(node) is ir.Unless:
            return np.where((self.evaluator.cf(node) == 0.0) & self.evaluator.blocks(node.exception), -1, verdicts)
        return verdicts

    def _some(self, node: ir.Condition, rows: Array) -> Found:
        if not (rows.any() and self._matters(node)):
            return
        if not self._is_open(node):
            yield from self._below([node], rows)
        elif len({frozenset(own_variables(item) - self.evaluator.bound.keys()) for item in disjuncts(node)}) > 1:
            self.evaluator.fallback |= rows
        else:
            inner, held = self._holding(node, (), rows := rows & ~self._is_firm(node))
            yield from inner._below([node], held)
            yield from self._left_out(node, (), rows & ~self.evaluator.any_of(inner.evaluator, held), False)

    def _left_out(self, where: ir.Condition, others: Sequence[ir.Node], rows: Array, named: bool) -> Found:
        """What rules each instance out. With `named`, one that is only unknown is an assumption itself."""
        inner = self._at(scope := self.evaluator.within(where, *others))
        rows = self.evaluator.below(scope, rows) & (scope.cf(where) <= self.threshold)
        if not rows.any():
            return
        planned, available = self.stand_ins.parts.kept(plan_of_cases, where, self.attributes)
        bound, items = set(self.evaluator.bound), [item for _, item in planned]
        while binder := next((each for each in available if yields(each, bound)), None):
            bound |= yields(binder, bound)
            rows = rows & inner._listed_by(binder, rows)
        if items and rows.any():
            yield from inner._deciding(len(items), items, rows)
            verdicts = list(map(inner._verdicts, items))
            rows = reduce(np.logical_and, (each >= 0 for each in verdicts), rows & named)
            for waiting, alike in _by_kind(items, [each == 0 for each in verdicts], rows):
                yield from inner._said(_assumption(waiting), alike)

    def _listed_by(self, binder: Any, rows: Array) -> Array:
        """The bindings that might have held: every instance, if the attribute is declared or defined for them."""
        scope = self.evaluator
        if type(binder) is not Scan:
            scope.fallback |= rows
            return ~rows
        if (attribute := self.attributes[binder.slot]).role == ir.ENTITY:
            listed = scope.cf(ir.Literal(binder.slot, binder.arguments)) > 0.0
            scope.fallback |= rows & ~listed
            return listed
        if any(attribute.entities) or is_defined(attribute):
            return rows
        chunk, place, own = scope.locate(ir.Read(binder.slot, binder.arguments))
        lacking = (chunk.unanswered((slot, place[1])) for slot in own_inputs(self.attributes, binder.slot))
        return scope.repeated(reduce(np.logical_or, lacking, has_evidence(chunk.belief(place))), chunk.evaluator, own)

    def _node(self, node: ir.Node, rows: Array) -> Found:
        match node:
            case ir.Read() | ir.Literal():
                self._want(node, node.value if type(node) is ir.Literal else None, rows)
            case ir.All(items):
                yield from self._deciding(len(items), items, rows)
            case ir.AtLeast(least, items):
                yield from self._deciding(least, items, rows)
            case ir.Unless(condition, exception):
                own = self._verdicts(condition)
                yield from self._below([condition], rows & ((own <= 0) | (self._verdicts(node) > 0)))
                yield from self._some(exception, rows & (own != 0))
            case ir.Aggregate(_, expression, where):
                inner, held = self._holding(where, [expression], rows)
                yield from inner._below(parts(node), held)
                yield from self._left_out(where, [expression], rows, True)
            case ir.Lookup(table):
                policy = self.chunk.base.policy(table)
                firm = [self._is_firm(column.subject) for column in policy.index.columns]
                for part, own in grounds(self.evaluator, policy, firm, rows):
                    yield from self._below([part], own)
            case ir.Known(ir.Members(literals)):  # any one value makes it known
                listed = self.evaluator.verdicts(ir.AtLeast(1, literals)) > 0
                yield from self._deciding(1, literals, rows & listed)
                yield from self._below(literals, rows & ~listed)
            case ir.Query(model):
                taken = self.attributes[model.slot].takes_assumptions
                reads = (slot for slot in self.attributes[model.slot].reads if taken(self.attributes[slot]))
                yield from self._below([ir.Read(slot, model.arguments) for slot in reads], rows)
            case _:
                yield from self._below(parts(node), rows)

    def _is_firm(self, node: ir.Node) -> Array:
        scope, firm = self.evaluator, np.asarray(True)
        for part in walk([node]):
            if type(part) is ir.Aggregate or (self._is_defeasible(part) and self._is_open(part)):
                return np.asarray(False)
            if isinstance(part, ir.Read | ir.Literal) and self._is_defeasible(part):
                chunk, place, rows = scope.locate(part)
                firm = firm & ~scope.repeated(chunk.unanswered(place), chunk.evaluator, rows)
        return firm

    def _deciding(self, least: int, items: Sequence[ir.Condition], rows: Array) -> Found:
        verdicts = list(map(self._verdicts, items))
        holds, may_hold = (sum((each >= lowest for each in verdicts), np.int32(0)) >= least for lowest in (1, 0))
        deciding = [
            (holds & (each > 0)) | (~holds & (each < 0)) | (~holds & may_hold & (each == 0)) for each in verdicts
        ]
        firm = sum((each & self._is_firm(item) for item, each in zip(items, deciding, strict=True)), np.int32(0))
        rows = rows & ((holds & (firm < least)) | (~holds & (firm <= len(items) - least)))
        for item, each in zip(items, deciding, strict=True):
            yield from self._below([item], rows & each)

    def _belief(self, place: Place, wanted: Wanted) -> Found:
        attribute, firings = self.attributes[place[0]], self.chunk.firings.get(place, ())
        if attribute.kind == ir.YES_NO and self.stand_ins.is_positive(place[0]):
            wanted = {None: wanted[None] & (self.chunk.belief(place).cf(None) <= 0.0)}
        if not (read := reduce(np.logical_or, wanted.values())).any():
            return
        unsupported = read & self._is_unsupported(place)
        if attribute.stands_in:
            yield from self._stand_in(place, {value: rows & unsupported for value, rows in wanted.items()})
        followed = [np.asarray(False)] * len(firings)
        for value, rows in wanted.items() if firings else ():
            relevant = [
                (each.contribution != 0.0) & (each.clause.in_block or self._same(place, each.offered, value))
                for each in firings
            ]
            other = ~reduce(np.logical_or, relevant)
            followed = [so_far | (rows & (each | other)) for so_far, each in zip(followed, relevant, strict=True)]
        for firing, rows in zip(firings, followed, strict=True):
            yield from self._fired(firing, roots(firing.clause), rows)
        for clause in self.chunk.plan.clauses.get(place, ()) if unsupported.any() else ():
            if self._matters(premise := self.stand_ins.premise_of(clause)):
                scope = head_scope(self.chunk.scope, clause.arguments, self.chunk.entity)
                failed = unsupported & (scope.some(premise) <= self.threshold)
                yield from self._at(scope)._some(premise, failed)

    def _is_unsupported(self, place: Place) -> Array:
        """Where rules give too little for what it reads as: so it is unknown, tied, or at its default."""
        attribute, evidence = self.attributes[place[0]], Contributions()
        yes_no, default = attribute.kind == ir.YES_NO, ir.Constant(attribute.default)
        for clause, offered, contribution, _, _ in self.chunk.firings.get(place, ()):
            if yes_no or attribute.default is not None:
                weight = np.sign(contribution) if clause.in_block else contribution
                evidence.add(weight * self._same(place, offered, default))
        belief, disbelief, _ = evidence.weigh(self.chunk.zeros, self.chunk.fallback)
        if yes_no:
            return np.asarray(np.maximum(belief, disbelief) <= self.threshold)
        read = self.chunk.read(place)
        unknown = _is_unknown(read)
        if attribute.default is None:
            return unknown
        return np.asarray(unknown | (self._same(place, read, default) & (belief <= self.threshold)))

    def _stand_in(self, place: Place, wanted: Wanted) -> Found:
        attribute, belief = self.attributes[place[0]], self.chunk.belief(place)
        arguments = (_INSTANCE,) if self.chunk.entity else tuple(map(ir.Constant, ir.unpack(place[1])))
        rows = reduce(np.logical_or, wanted.values())

        def said(value: Any, negated: bool, rows: Array) -> Found:
            literal = ir.Literal(place[0], arguments, value, negated)
            return self._said(lambda words, bound: words.condition(literal, bound), rows)

        if attribute.kind == ir.YES_NO:
            yield from said(None, attribute.default != YES, rows & (abs(belief.cf(None)) == 1.0))
            return
        valued = has_value(self.chunk.read(place))
        if attribute.default is not None:
            yield from said(ir.Constant(attribute.default), False, rows & valued)
        for value in filter(None, wanted) if attribute.closed else ():
            yield from said(value, True, wanted[value] & ~valued)
