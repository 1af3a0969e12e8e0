"""Conditions and expressions over columns, one function for each kind of node.

A kind that is in neither table, such as a variable, sends the batch row by row.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import numpy as np

from educe.batch.beliefs import BeliefColumn
from educe.batch.cells import Array
from educe.batch.headings import Place
from educe.batch.values import ArrayArithmetic, Labels, Numbers, RowByRow, Values, as_numbers, has_value
from educe.calculus.mamdani_arrays import membership
from educe.compiler import runtime
from educe.consultation.base import Base
from educe.language.ir import rulebase as ir

_MOST_MEMBERS = 62  # the bits of one code


def key_of(arguments: tuple[ir.Expression, ...]) -> ir.Key:
    if not arguments:
        return ()
    if any(type(argument) is not ir.Constant for argument in arguments):
        raise RowByRow
    return ir.pack(tuple(argument[0] for argument in arguments))


class Evaluator:
    """Reads the beliefs of one chunk of rows. The arrays that it returns are shared, and never changed."""

    def __init__(
        self, base: Base, belief: Callable[[Place], BeliefColumn], answer: Callable[[ir.Query], Values], fallback: Array
    ) -> None:
        self.answer = answer
        self.attributes, self.threshold, self.belief = base.attributes, base.threshold, belief
        self.arithmetic = ArrayArithmetic(fallback)
        self.zeros, self.ones = np.zeros(len(fallback)), np.ones(len(fallback))
        self.leaves: dict[tuple[type, Any], Any] = {}

    def cf(self, node: ir.Condition) -> Array:
        cf: Array = self._lowered(_CONDITIONS, node)
        return cf

    def value(self, node: ir.Expression) -> Values:
        values: Values = self._lowered(_EXPRESSIONS, node)
        return values

    def _lowered(self, table: dict[type, Callable[[Evaluator, Any], Any]], node: ir.Node) -> Any:
        kind = type(node)
        if kind not in table:
            raise RowByRow
        if kind not in _LEAVES:
            return table[kind](self, node)
        found = self.leaves.get((kind, node))
        if found is None:
            found = self.leaves[kind, node] = table[kind](self, node)
        return found

    def least(self, cfs: Iterable[Array]) -> Array:
        uncertain = [cf for cf in cfs if cf is not self.ones]
        return reduce(np.minimum, uncertain) if uncertain else self.ones


def _literal(evaluator: Evaluator, node: ir.Literal) -> Array:
    if node.negated:
        return -evaluator.cf(node._replace(negated=False))
    if type(node.value) is ir.Variable:
        raise RowByRow
    return evaluator.belief((node.slot, key_of(node.arguments))).cf(node.value[0] if node.value else None)


def _all(evaluator: Evaluator, node: ir.All) -> Array:
    return evaluator.least(map(evaluator.cf, node.items))


def _at_least(evaluator: Evaluator, node: ir.AtLeast) -> Array:
    cfs = [evaluator.cf(item) for item in node.items]
    if node.least == 1:
        return reduce(np.maximum, cfs) if cfs else -evaluator.ones
    largest = [-evaluator.ones] * node.least  # in descending order
    for cf in cfs:
        for position, held in enumerate(largest):
            largest[position], cf = np.maximum(held, cf), np.minimum(held, cf)
    return largest[-1]


def _comparison(evaluator: Evaluator, node: ir.Comparison) -> Array:
    left, right = evaluator.value(node.left), evaluator.value(node.right)
    verdict = evaluator.arithmetic.compare(node.operator, evaluator.attributes[node.scale].values, left, right)
    return np.asarray(verdict * evaluator.least([left.cf, right.cf]))


def _fuzzy(evaluator: Evaluator, node: ir.Fuzzy) -> Array:
    numbers, term = as_numbers(evaluator.value(node.read)), node.term
    x = evaluator.arithmetic.exact(numbers) if node.decisive else numbers.settled
    grade = membership(evaluator.attributes[node.read.slot].terms[term.name], x)
    grade = grade if term.power == 1.0 else grade**term.power
    cf = (1.0 - grade if term.negated else grade) * numbers.cf
    if node.decisive:
        cf -= numbers.cf * (cf <= evaluator.threshold)
    return np.where(np.isnan(x), 0.0, cf)


def _unless(evaluator: Evaluator, node: ir.Unless) -> Array:
    return np.asarray(evaluator.cf(node.condition) * (evaluator.cf(node.exception) <= evaluator.threshold))


def _known(evaluator: Evaluator, node: ir.Known) -> Array:
    subject = node.subject
    if type(subject) is ir.Members:
        holds = evaluator.cf(ir.AtLeast(1, subject.literals)) > evaluator.threshold
    elif isinstance(subject, ir.Condition):
        holds = abs(evaluator.cf(subject)) > evaluator.threshold
    elif isinstance(values := evaluator.value(subject), Labels) and type(subject) is ir.Read:
        holds = values.cf > evaluator.threshold  # a tie has no value, but it is known
    else:
        holds = has_value(values)
    return np.asarray((evaluator.ones - 2.0 * holds) * (1.0 if node.negated else -1.0))


def _constant(evaluator: Evaluator, node: ir.Constant) -> Values:
    return Labels(np.zeros((), np.intp), evaluator.ones, [node.value])


def _read(evaluator: Evaluator, node: ir.Read) -> Values:
    return evaluator.belief((node.slot, key_of(node.arguments))).read()


def _applied(evaluator: Evaluator, function: str, operands: list[Values]) -> Values:
    arithmetic = evaluator.arithmetic
    result = arithmetic.apply(function, [arithmetic.exact(operand) for operand in operands])
    return Numbers(result, evaluator.least(operand.cf for operand in operands))


def _arithmetic(evaluator: Evaluator, node: ir.Arithmetic) -> Values:
    result = evaluator.value(node.operands[0])
    for operator, operand in zip(node.operators, node.operands[1:], strict=True):
        result = _applied(evaluator, operator, [result, evaluator.value(operand)])
    return result


def _call(evaluator: Evaluator, node: ir.Call) -> Values:
    return _applied(evaluator, node.function, [evaluator.value(operand) for operand in node.operands])


def _measure(evaluator: Evaluator, node: ir.Measure) -> Values:
    if node.function != "certainty":
        raise RowByRow
    return Numbers(evaluator.cf(node.condition), evaluator.ones)


def _members(evaluator: Evaluator, node: ir.Members) -> Values:
    """Each distinct set of believed values is listed once."""
    if len(node.literals) > _MOST_MEMBERS:
        raise RowByRow
    cfs, threshold = np.array([evaluator.cf(literal) for literal in node.literals]), evaluator.threshold
    believed, strongest = cfs > threshold, cfs.max(axis=0)
    sets = (1 << np.arange(len(cfs), dtype=np.int64)) @ believed - (strongest < -threshold)
    _, rows, codes = np.unique(sets, return_index=True, return_inverse=True)
    names = [evaluator.attributes[literal.slot].values[0] for literal in node.literals]
    labels = [runtime.members(names, cfs[:, row].tolist(), threshold)[0] for row in rows]
    return Labels(codes, np.where(sets > 0, cfs.min(axis=0, where=believed, initial=1.0), -strongest), labels)


def _query(evaluator: Evaluator, node: ir.Query) -> Values:
    return evaluator.answer(node)._replace(cf=evaluator.ones)


def _points(evaluator: Evaluator, node: ir.Points) -> Values:
    arithmetic, threshold, lows, highs = evaluator.arithmetic, evaluator.threshold, [], []
    for expression, item in zip(node.points, node.items, strict=True):
        points, cf = arithmetic.exact(evaluator.value(expression)), evaluator.cf(item)
        gain, loss = np.maximum(points, 0.0), np.minimum(points, 0.0)
        surely, possibly = cf > threshold, cf >= -threshold
        lows.append(gain * surely + loss * possibly)
        highs.append(gain * possibly + loss * surely)
    low, high = arithmetic.apply("sum", lows), arithmetic.apply("sum", highs)
    return Numbers(low, evaluator.ones, np.where(arithmetic.gap(high, low) == 0.0, low, high))


_CONDITIONS: dict[type, Callable[[Evaluator, Any], Array]] = {
    ir.Literal: _literal,
    ir.All: _all,
    ir.AtLeast: _at_least,
    ir.Comparison: _comparison,
    ir.Fuzzy: _fuzzy,
    ir.Unless: _unless,
    ir.Known: _known,
}
_EXPRESSIONS: dict[type, Callable[[Evaluator, Any], Values]] = {
    ir.Constant: _constant,
    ir.Read: _read,
    ir.Arithmetic: _arithmetic,
    ir.Call: _call,
    ir.Measure: _measure,
    ir.Members: _members,
    ir.Points: _points,
    ir.Query: _query,
}
_LEAVES = frozenset([ir.Literal, ir.Fuzzy, ir.Read, ir.Query])  # many rules share these, so each is computed once
