"""Evaluates conditions and expressions over columns. What cannot be raises RowByRow."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, TypeVar, assert_never

import numpy as np

from educe.batch.beliefs import BeliefColumn, Candidates, Contributions
from educe.batch.cells import Array
from educe.batch.choices import chosen
from educe.batch.functions import applied
from educe.batch.headings import Place
from educe.batch.values import (
    CRISP,
    ArrayArithmetic,
    Labels,
    Numbers,
    RowByRow,
    Values,
    above,
    as_numbers,
    below,
    floats,
    has_value,
    only_where,
    signed,
)
from educe.calculus.mamdani_arrays import membership
from educe.compiler import runtime
from educe.compiler.scores import Scorecard
from educe.consultation.base import Base
from educe.language.ir import rulebase as ir

Result = TypeVar("Result")

_BITS = 62  # that one code can hold


def key_of(arguments: tuple[ir.Expression, ...]) -> ir.Key:
    if not arguments:
        return ()
    if any(type(argument) is not ir.Constant for argument in arguments):
        raise RowByRow
    return ir.pack(tuple(argument[0] for argument in arguments))


def distinct_rows(columns: Sequence[Array], rows: Array) -> tuple[list[int], Array]:
    """Of some rows: one row of each kind, and the place among those of each row's kind."""
    table = np.stack([column[rows] for column in columns], axis=1)
    _, first, codes = np.unique(table.view(f"V{table[0].nbytes}").ravel(), return_index=True, return_inverse=True)
    return rows[first].tolist(), codes


class Evaluator:
    """Reads the beliefs of one chunk of rows. The arrays that it returns are shared, and never changed."""

    def __init__(
        self,
        base: Base,
        belief: Callable[[Place], BeliefColumn],
        answer: Callable[[ir.Query], Values],
        fallback: Array,
        alike: Evaluator | None = None,
    ) -> None:
        """It shares its constant columns with `alike`, which has the same rows."""
        self.answer, self.scorecard = answer, base.scorecard
        self.attributes, self.threshold, self.belief = base.attributes, base.threshold, belief
        self.arithmetic, self.spellings = ArrayArithmetic(fallback), base.rulebase.spellings
        self.zeros: Array = alike.zeros if alike else np.zeros(len(fallback), CRISP)
        self.ones: Array = alike.ones if alike else np.ones(len(fallback), CRISP)
        self.leaves: dict[tuple[type, Any], Any] = {}  # many rules share these, so each is computed once

    def cf(self, node: ir.Condition) -> Array:
        match node:
            case ir.Literal():
                return self._once(self._literal, node)
            case ir.All():
                return self.least(map(self.cf, node.items))
            case ir.AtLeast():
                return self._at_least(node)
            case ir.Comparison():
                left, right = self.value(node.left), self.value(node.right)
                verdict = self.arithmetic.compare(node.operator, self.attributes[node.scale].values, left, right)
                cf = self.least([left.cf, right.cf])
                return verdict if cf is self.ones and verdict.ndim else np.asarray(verdict * cf)
            case ir.Fuzzy():
                return self._once(self._fuzzy, node)
            case ir.Unless():
                return only_where(self.cf(node.condition), ~self.blocks(node.exception))
            case ir.Known():
                return self._known(node)
            case ir.Degree():
                share = np.nan_to_num(self.arithmetic.exact(self.value(node.expression)))
                return np.asarray(self.zeros - share if node.negated else self.zeros + share)
            case ir.Undecided() | ir.Consistent() | ir.Stored():
                raise RowByRow
        assert_never(node)

    def value(self, node: ir.Expression) -> Values:
        match node:
            case ir.Constant():
                return Labels(np.zeros((), np.intp), self.ones, [node.value])
            case ir.Read():
                return self._once(lambda read: self.belief((read.slot, key_of(read.arguments))).read(), node)
            case ir.Arithmetic():
                result = self.value(node.operands[0])
                for operator, operand in zip(node.operators, node.operands[1:], strict=True):
                    result = self._applied(operator, [result, self.value(operand)])
                return result
            case ir.Call():
                return self._applied(node.function, [self.value(operand) for operand in node.operands])
            case ir.Measure(ir.LEAD, ir.AtLeast(_, rivals)) if rivals[1:]:
                second, best = np.sort([self.cf(each) for each in rivals], axis=0)[-2:]
                both = Contributions()
                both.add(best)
                both.add(-second)
                lead = floats(both.weigh(self.zeros, self.arithmetic.fallback)[2])
                return Numbers(lead * (best > self.threshold), self.ones)
            case ir.Measure(function="certainty"):
                return Numbers(floats(self.cf(node.condition)), self.ones)
            case ir.Choice():
                return chosen(self, node)
            case ir.Applied():
                return self.value(node.body)
            case ir.Members():
                return self._members(node)
            case ir.Points():
                return self._points(node)
            case ir.Query():
                return self._once(self.answer, node)._replace(cf=self.ones)
            case ir.Variable() | ir.Aggregate() | ir.Measure() | ir.Report() | ir.Lookup():
                raise RowByRow
        assert_never(node)

    def blocks(self, exception: ir.Condition) -> Array:
        return above(self.cf(exception), self.threshold)

    def is_split(self, read: ir.Read | ir.Literal) -> Array:
        """Where several values are believed."""
        belief = self.belief((read.slot, key_of(read.arguments)))
        return belief.is_split() if isinstance(belief, Candidates) else np.asarray(False)

    def least(self, cfs: Iterable[Array]) -> Array:
        uncertain = [cf for cf in cfs if cf is not self.ones]
        return reduce(np.minimum, uncertain) if uncertain else self.ones

    def _once(self, compute: Callable[[Any], Result], node: ir.Node) -> Result:
        found: Result | None = self.leaves.get((type(node), node))
        if found is None:
            found = self.leaves[type(node), node] = compute(node)
        return found

    def _literal(self, node: ir.Literal) -> Array:
        if type(node.value) is ir.Variable:
            raise RowByRow
        belief, value = self.belief((node.slot, key_of(node.arguments))), node.value[0] if node.value else None
        if not node.negated:
            return belief.cf(value)
        return belief.denial(value) if isinstance(belief, Candidates) else -self.cf(node._replace(negated=False))

    def _at_least(self, node: ir.AtLeast) -> Array:
        cfs = [self.cf(item) for item in node.items]
        if node.least == 1:
            return reduce(np.maximum, cfs) if cfs else -self.ones
        largest = [-self.ones] * node.least  # in descending order
        for cf in cfs:
            for position, held in enumerate(largest):
                largest[position], cf = np.maximum(held, cf), np.minimum(held, cf)
        return largest[-1]

    def _fuzzy(self, node: ir.Fuzzy) -> Array:
        numbers, term = as_numbers(self.value(node.read)), node.term
        x = self.arithmetic.exact(numbers) if node.decisive else numbers.settled
        grade = membership(self.attributes[node.read.slot].terms[term.name], x)
        grade = grade if term.power == 1.0 else grade**term.power
        cf = (1.0 - grade if term.negated else grade) * numbers.cf
        if node.decisive:
            cf -= numbers.cf * (cf <= self.threshold)
        return np.where(np.isnan(x), 0.0, cf)

    def _known(self, node: ir.Known) -> Array:
        subject = node.subject
        if type(subject) is ir.Members:
            holds = self.cf(ir.AtLeast(1, subject.literals)) > self.threshold
        elif isinstance(subject, ir.Condition):
            holds = abs(self.cf(subject)) > self.threshold
        elif isinstance(values := self.value(subject), Labels) and type(subject) is ir.Read:
            holds = values.cf > self.threshold  # a tie has no value, but it is known
        else:
            holds = has_value(values)
        return np.asarray(self.ones * (signed(~holds, holds) if node.negated else signed(holds, ~holds)))

    def _applied(self, function: str, operands: list[Values]) -> Values:
        arithmetic, cf = self.arithmetic, self.least(operand.cf for operand in operands)
        other = applied(function, operands, cf, arithmetic, self.spellings)
        return other or arithmetic.result(function, list(map(as_numbers, operands)), cf)

    def _members(self, node: ir.Members) -> Values:
        """Each distinct set of believed values is listed once."""
        cfs, threshold = np.array([self.cf(literal) for literal in node.literals], float), self.threshold
        believed, strongest = cfs > threshold, cfs.max(axis=0)
        if len(cfs) > _BITS:
            rows, codes = distinct_rows([*believed, strongest < -threshold], np.arange(len(strongest)))
        else:
            sets = (1 << np.arange(len(cfs), dtype=np.int64)) @ believed - (strongest < -threshold)
            _, first, codes = np.unique(sets, return_index=True, return_inverse=True)
            rows = first.tolist()
        names = [self.attributes[literal.slot].values[0] for literal in node.literals]
        labels = [runtime.members(names, cfs[:, row].tolist(), threshold)[0] for row in rows]
        weakest = cfs.min(axis=0, where=believed, initial=1.0)
        return Labels(codes, np.where(strongest > threshold, weakest, -strongest), labels)

    def verdicts(self, node: ir.Condition) -> Array:
        """1 where it is believed, -1 where it is disbelieved, and otherwise 0."""
        cf = self.cf(node)
        return signed(above(cf, self.threshold), below(cf, self.threshold))

    def _bound_together(self, card: Scorecard, lows: list[Array], highs: list[Array]) -> None:
        """Where open items share a subject, the first takes the bounds of them all."""
        fallback = self.arithmetic.fallback
        for read in (read for subject in card.subjects for read in subject.reads):
            fallback |= self.is_split(read)
        for number, group in enumerate(card.groups):
            subjects = [card.subjects[each] for each in group.subjects]
            if not any(subject.outcomes for subject in subjects):
                continue
            rows = np.flatnonzero(reduce(np.logical_or, [lows[item] < highs[item] for item in group.items]))
            points = [card.node.points[item] for item in group.items]
            if not len(rows) or any(type(each) is not ir.Constant for each in points):
                fallback[rows] = True
                continue
            tested = {test: self.verdicts(card.tests[test]) for subject in subjects for test in subject.tests}
            samples, codes = distinct_rows(list(tested.values()), rows)
            bounds = []
            for row in samples:
                found = (frozenset([tuple(int(tested[test][row]) for test in each.tests)]) for each in subjects)
                bounds.append(card.bounds(number, tuple(found), *(each[0] for each in points))[:2])
            for ends, together in zip((lows, highs), np.array(bounds)[codes].T, strict=True):
                for item in group.items:
                    ends[item][rows] = together if item == group.items[0] else 0.0

    def _points(self, node: ir.Points) -> Values:
        arithmetic, threshold, lows, highs = self.arithmetic, self.threshold, [], []
        for expression, item in zip(node.points, node.items, strict=True):
            points, cf = arithmetic.exact(self.value(expression)), self.cf(item)
            gain, loss = np.maximum(points, 0.0), np.minimum(points, 0.0)
            surely, possibly = cf > threshold, cf >= -threshold
            lows.append(gain * surely + loss * possibly)
            highs.append(gain * possibly + loss * surely)
        self._bound_together(self.scorecard(node), lows, highs)
        low, high = arithmetic.apply("sum", lows), arithmetic.apply("sum", highs)
        return Numbers(low, self.ones, np.where(arithmetic.gap(high, low) == 0.0, low, high))
