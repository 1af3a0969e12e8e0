"""What each row's results take for granted: `Prover.assumptions` over columns.

Both searches go down from the results, and carry a mask of the rows in which they have come this way. A belief waits
until all that read it have been searched, so each rule is visited once, however much the rows differ.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from heapq import heappop, heappush
from typing import Any

import numpy as np

from educe.batch.beliefs import Candidates, Contributions
from educe.batch.cells import Array
from educe.batch.choices import reached
from educe.batch.chunks import Chunk
from educe.batch.evaluator import distinct_rows, key_of
from educe.batch.headings import Place
from educe.batch.values import Labels, Values, as_numbers, has_value
from educe.calculus.arithmetic import sort_key
from educe.calculus.certainty import SLACK, YES
from educe.explain.stand_ins import StandIns
from educe.explain.wording import visible
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts, parts, reads_in, roots

Found = Iterator[tuple[str, Array]]  # an assumption, and the rows that make it
Wanted = dict[ir.Expression | None, Array]  # the rows that read each value of a belief; None is for the strongest


def assumptions(chunk: Chunk, nodes: Sequence[ir.Node], stand_ins: StandIns) -> dict[str, Array]:
    """The rows that make each assumption."""
    answers = [each for node in nodes for each in _answers(chunk, node)]
    found: dict[str, Array] = {}
    for search in _Exceptions(chunk, stand_ins), _Defaults(chunk, stand_ins):
        for text, rows in search.under(answers):
            if rows.any():
                found[text] = found.get(text, False) | rows
    return found


def _answers(chunk: Chunk, node: ir.Node) -> Iterator[tuple[ir.Node, Array]]:
    """What a result is read from, with the rows in which it has that answer."""
    evaluator, threshold = chunk.evaluator, chunk.base.threshold
    if isinstance(node, ir.Condition):
        yield node, evaluator.verdicts(node) != 0
        return
    held: Sequence[ir.Literal] = node.literals if type(node) is ir.Members else ()
    if type(node) is ir.Read and isinstance(belief := chunk.belief((node.slot, key_of(node.arguments))), Candidates):
        held = [ir.Literal(*node, ir.Constant(value)) for value in belief.own]
    values = evaluator.value(node)
    rest = has_value(values) & (values.cf > threshold) & (evaluator.ones > 0.0)
    for literal in held:
        yield literal, (rows := evaluator.cf(literal) > threshold)
        rest &= ~rows
    yield node, rest


def _is_unknown(values: Values) -> Array:
    """An open score is not."""
    return ~has_value(values) if isinstance(values, Labels) else np.isnan(values.low)


class _Search(ABC):
    def __init__(self, chunk: Chunk, stand_ins: StandIns) -> None:
        self.chunk, self.evaluator, self.stand_ins, self.words = chunk, chunk.evaluator, stand_ins, stand_ins.words
        self.attributes, self.threshold = chunk.base.attributes, chunk.base.threshold
        self._wanted: dict[Place, Wanted] = {}
        self._waiting: list[tuple[int, int, Place]] = []  # a heap, with the last to be computed on top
        self._order = {place: -number for number, place in enumerate(chunk.beliefs)}

    def under(self, answers: Iterable[tuple[ir.Node, Array]]) -> Found:
        for node, rows in answers:
            yield from self._below([node], rows)
        while self._waiting:
            place = heappop(self._waiting)[2]
            unanswered = self.chunk.unanswered(place)
            yield from self._belief(
                place, {value: rows & unanswered for value, rows in self._wanted.pop(place).items()}
            )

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
        if (place := (read.slot, key_of(read.arguments))) not in self._wanted:
            heappush(self._waiting, (self._order.setdefault(place, -len(self._order)), read.slot, place))
        wanted = self._wanted.setdefault(place, {})
        wanted[value] = wanted.get(value, False) | rows

    def _same(self, place: Place, offered: Values | None, value: ir.Expression | None) -> Array:
        """Where a rule offers the value that is wanted. A yes/no has only the one."""
        if offered is None:
            return np.asarray(True)
        arithmetic = self.evaluator.arithmetic
        wanted = self.chunk.belief(place).read() if value is None else self.evaluator.value(value)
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
                    yield from self._unknown(exception, rows & (cf(node) != 0.0), True)
            case ir.Query(model):
                for slot in (slot for slot in self.attributes[model.slot].reads if self.attributes[slot].excepted):
                    belief, read = self.chunk.belief((slot, ())), ir.Read(slot, ())
                    for value in belief.own if isinstance(belief, Candidates) else [None]:
                        constant = None if value is None else ir.Constant(value)
                        self._want(read, constant, rows & (abs(belief.cf(value)) > self.threshold))
            case _:
                yield from self._below(parts(node), rows)

    def _literal(self, node: ir.Literal, rows: Array) -> None:
        belief = self.chunk.belief((node.slot, key_of(node.arguments)))
        if node.negated and node.value and isinstance(belief, Candidates):
            outweighed = rows & (self.evaluator.cf(node) != -belief.cf(node.value[0]))
            if outweighed.any():
                rivals = [value for value in sorted(belief.own, key=sort_key) if value != node.value[0]]
                strongest = np.argmax([belief.cf(value) for value in rivals], axis=0)
                for number, value in enumerate(rivals):
                    self._want(node, ir.Constant(value), outweighed & (strongest == number))
                rows = rows & ~outweighed
        self._want(node, node.value, rows)

    def _unknown(self, exception: ir.Condition, rows: Array, expand: bool) -> Found:
        if not (rows := rows & (self.evaluator.verdicts(exception) == 0)).any():
            return
        if type(exception) is ir.AtLeast and exception.least == 1:
            for item in exception.items:
                yield from self._unknown(item, rows, expand)
        elif type(exception) is ir.Literal and self.attributes[exception.slot].role == ir.APPLIES:
            place = exception.slot, key_of(exception.arguments)
            for clause in self.chunk.plan.clauses.get(place, ()) if expand else ():
                yield from self._unknown(clause.premise, rows, False)
        elif items := visible(conjuncts(exception)):
            unmet = [self.evaluator.verdicts(item) < 1 for item in items]
            for sample in distinct_rows(unmet, np.flatnonzero(rows))[0]:
                alike = reduce(np.logical_and, (each == each[sample] for each in unmet), rows)
                waiting = [item for item, each in zip(items, unmet, strict=True) if each[sample]]
                if not waiting or any(type(item) is ir.Unless for item in waiting):
                    continue
                if len(items) > 1 and len(waiting) == 1:
                    yield from self._unknown(waiting[0], alike, expand)
                else:
                    yield self.words.assumption(waiting, {}), alike

    def _belief(self, place: Place, wanted: Wanted) -> Found:
        for clause, offered, contribution in self.chunk.firings.get(place, ()):
            if any(map(self._matters, roots(clause))):
                each = (rows & self._bears(place, offered, contribution, value) for value, rows in wanted.items())
                yield from self._below(roots(clause), reduce(np.logical_or, each) & (contribution != 0.0))

    def _bears(self, place: Place, offered: Values | None, contribution: Array, value: ir.Expression | None) -> Array:
        """Where an offer is of the wanted value, or of a rival that tells against it or leaves none strongest."""
        belief, same = self.chunk.belief(place), self._same(place, offered, value)
        if offered is None:
            return same
        if value is None:
            return same | _is_unknown(belief.read())
        if self.attributes[place[0]].closed:
            return same
        if not isinstance(belief, Candidates):
            return np.asarray(same | (contribution > 0.0))
        outweighed = (belief.top > 0.0) & ~belief.backed.get(value[0], np.asarray(False))
        for rival, cf in belief.own.items():
            same = same | (outweighed & (cf > belief.top - SLACK) & self._same(place, offered, ir.Constant(rival)))
        return same


class _Defaults(_Search):
    """The `default` and `closed` inputs that stood in for answers, as `StandIns` finds them."""

    def under(self, answers: Iterable[tuple[ir.Node, Array]]) -> Found:
        missing = [self.chunk.unanswered(place) for place in self._order if self.attributes[place[0]].stands_in]
        some = reduce(np.logical_or, missing, np.asarray(False))
        return super().under((node, rows & some) for node, rows in answers)

    def _matters(self, node: ir.Node) -> bool:
        return any(self.attributes[read.slot].defeasible for read in reads_in([node]))

    def _verdicts(self, node: ir.Condition) -> Array:
        verdicts = self.evaluator.verdicts(node)
        if type(node) is ir.Unless:
            return np.where((self.evaluator.cf(node) == 0.0) & (self._verdicts(node.exception) > 0), -1, verdicts)
        return verdicts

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
                yield from self._below([exception], rows & (own != 0))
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
        reads = (read for read in reads_in([node]) if self.attributes[read.slot].defeasible)
        places = {(read.slot, key_of(read.arguments)) for read in reads}
        return ~reduce(np.logical_or, map(self.chunk.unanswered, places), np.asarray(False))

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
        fired = [contribution != 0.0 for _, _, contribution in firings]
        followed = [np.asarray(False)] * len(firings)
        for value, rows in wanted.items() if firings else ():
            relevant = [
                made & (bool(clause.term) or self._same(place, offered, value))
                for (clause, offered, _), made in zip(firings, fired, strict=True)
            ]
            other = ~reduce(np.logical_or, relevant)
            followed = [so_far | (rows & (each | other)) for so_far, each in zip(followed, relevant, strict=True)]
        for (clause, _, _), made, rows in zip(firings, fired, followed, strict=True):
            premise = made & rows
            yield from self._below(roots(clause)[1:], premise)
            if unsupported.any() and self._matters(clause.premise):
                premise = premise | (unsupported & (self._verdicts(clause.premise) <= 0))
            yield from self._below([clause.premise], premise)

    def _is_unsupported(self, place: Place) -> Array:
        """Where rules give too little for what it reads as: so it is unknown, tied, or at its default."""
        attribute, evidence = self.attributes[place[0]], Contributions()
        yes_no, default = attribute.kind == ir.YES_NO, ir.Constant(attribute.default)
        for clause, offered, contribution in self.chunk.firings.get(place, ()):
            if yes_no or attribute.default is not None:
                weight = np.sign(contribution) if clause.term else contribution
                evidence.add(weight * self._same(place, offered, default))
        belief, disbelief, _ = evidence.weigh(self.chunk.zeros, self.chunk.fallback)
        if yes_no:
            return np.asarray(np.maximum(belief, disbelief) <= self.threshold)
        read = self.chunk.belief(place).read()
        unknown = _is_unknown(read)
        if attribute.default is None:
            return unknown
        return np.asarray(unknown | (self._same(place, read, default) & (belief <= self.threshold)))

    def _stand_in(self, place: Place, wanted: Wanted) -> Found:
        attribute, belief = self.attributes[place[0]], self.chunk.belief(place)
        arguments, rows = tuple(map(ir.Constant, ir.unpack(place[1]))), reduce(np.logical_or, wanted.values())

        def worded(value: Any, negated: bool) -> str:
            return self.words.condition(ir.Literal(place[0], arguments, value, negated), {})

        if attribute.kind == ir.YES_NO:
            yield worded(None, attribute.default != YES), rows & (abs(belief.cf(None)) == 1.0)
            return
        valued = has_value(belief.read())
        if attribute.default is not None:
            yield worded(ir.Constant(attribute.default), False), rows & valued
        for value in filter(None, wanted) if attribute.closed else ():
            yield worded(value, True), wanted[value] & ~valued
