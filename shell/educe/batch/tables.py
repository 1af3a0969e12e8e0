"""Decision tables over columns. Each case's inputs are put into the index's pieces, and cases that lie in the same
pieces share one lookup. A case with an input that is neither certain nor unknown is left to a consultation.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import and_
from typing import TYPE_CHECKING, Any

import numpy as np

from educe.batch.beliefs import BeliefColumn, Candidates, Dated, Quantity, Told, YesNo
from educe.batch.cells import Array
from educe.batch.choices import merged, only_in
from educe.batch.times import ticks_of
from educe.batch.values import EXACT, Labels, Numbers, Values, as_numbers, is_dated, ticks_in
from educe.calculus.arithmetic import FAILURES
from educe.calculus.digits import APART
from educe.compiler.row_index import NO_PIECE, UNKNOWN_PIECE, Column, RowIndex, ValueColumn, members
from educe.language.ir import rulebase as ir

if TYPE_CHECKING:
    from educe.batch.scopes import Scope
    from educe.compiler.indexed import Rows
    from educe.compiler.policies import Policy

Outcome = tuple[Any, float, tuple[ir.Expression, ...] | None]  # a value and its CF, or what it is computed from

_KEPT = 1 << 20  # lookups, in one batch
_MOST_FORMULAS = 100  # computed results, each of which is worked out for the whole chunk
_FEW_ROWS = 1000  # up to these, trying each row on arrays is quicker than a consultation for each case
_NOTHING: Outcome = (None, 0.0, None)
_UNSURE: Outcome = (None, -1.0, None)


def _is_unsure(belief: BeliefColumn) -> Array:
    """Where it has evidence, or is closed, and yet has no one certain value."""
    if isinstance(belief, Candidates):
        count = sum(belief.backed.values(), belief.zeros)
        return np.asarray(np.where(count == 0, belief.combiner.closed, (count > 1) | (belief.top != 1.0)))
    if isinstance(belief, YesNo | Told):
        cf = abs(belief.certainty) if isinstance(belief, YesNo) else belief.own
        return np.asarray((cf != 0.0) & (cf != 1.0))
    assert isinstance(belief, Quantity | Dated)
    cf = belief.offered.cf if isinstance(belief, Quantity) else belief.own
    unsure = (cf != 1.0) & ((cf != 0.0) | belief.combiner.closed)
    if isinstance(belief, Quantity) and belief.offered.high is not None:
        unsure = unsure | (belief.offered.low < belief.offered.high)
    return np.asarray(unsure)


def _between(points: Array, values: Array, apart: float) -> Array:
    """As `ValueColumn.place`."""
    padded, at = np.concatenate([[-np.inf], points, [np.inf]]), np.searchsorted(points, values)
    gap = np.minimum(padded.take(at + 1) - values, values - padded.take(at))
    pieces = np.where(gap <= abs(values) * apart, NO_PIECE, 2 * at + 1)
    return np.where(gap == 0.0, 2 * at + 2, pieces) * ~np.isnan(values)


class Lookups:
    """One index, with what a batch has looked up in it."""

    def __init__(self, index: RowIndex, judge: Callable[[int, int], Any]) -> None:
        self.index, self.judge = index, judge
        self.found: dict[Any, Any] = {}
        self.points, self.merged = {}, {}
        for column in index.valued:
            if column.usable and (column.numeric or column.family is not None):
                self.points[column] = np.array(
                    column.points if column.numeric else [*map(ticks_of, column.points)], float
                )
            # Neighbours with the same rows are one piece.
            self.merged[column] = np.maximum.accumulate(np.arange(column.size) * column.changes())

    def _pieces(self, scope: Scope, column: Column) -> Array:
        if not isinstance(column, ValueColumn):
            cf = scope.cf(column.cells[0][0])
            return np.where(abs(cf) <= scope.threshold, UNKNOWN_PIECE, np.where(abs(cf) == 1.0, 1 + (cf > 0), NO_PIECE))
        values, (chunk, place, rows) = scope.value(column.read), scope.locate(column.read)
        if not column.usable:
            pieces = np.asarray(NO_PIECE)
        elif is_dated(values) and (ticks := ticks_in(values)) and ticks[1] == column.family:
            pieces = _between(self.points[column], ticks[0], 0.0)
        elif isinstance(values, Labels):
            pieces = values.map(column.place, UNKNOWN_PIECE)
        elif column.numeric:
            pieces = _between(self.points[column], as_numbers(values).settled, 2 * APART)
        else:
            pieces = np.where(np.isnan(values.settled), UNKNOWN_PIECE, NO_PIECE if column.points else 1)
        unsure = scope.repeated(_is_unsure(chunk.belief(place)), chunk.evaluator, rows) | (pieces == NO_PIECE)
        return np.where(unsure, NO_PIECE, self.merged[column].take(pieces))

    def look_up(self, scope: Scope) -> tuple[list[Any], Array, Array]:
        """What is found for each kind of case, each case's kind, and the cases that the index cannot place."""
        columns = self.index.columns
        pieces = [np.broadcast_to(self._pieces(scope, column), len(scope)) for column in columns]
        keys, unsure, size, exact = np.zeros(len(scope), np.int64), np.zeros(len(scope), bool), 1, True
        for column, own in zip(columns, pieces, strict=True):
            if size * column.size >= 1 << 62:
                keys, size, exact = np.unique(keys, return_inverse=True)[1], len(scope), False
            unsure |= own == NO_PIECE
            keys, size = keys * column.size + np.maximum(own, 0), size * column.size
        distinct, samples, kinds = np.unique(keys, return_index=True, return_inverse=True)
        if not exact or len(self.found) > _KEPT:  # keys that were renumbered mean nothing in another chunk
            self.found.clear()
        found = list(map(self.found.get, distinct.tolist()))
        if new := [number for number, each in enumerate(found) if each is None]:
            judged = self._judged([np.maximum(own[samples[new]], 0) for own in pieces], len(new))
            for number, key, each in zip(new, distinct[new].tolist(), judged, strict=True):
                found[number] = self.found[key] = each
        return found, kinds, unsure

    def _judged(self, pieces: Sequence[Array], count: int) -> Iterator[Any]:
        if all(own.all() for own in pieces):  # no row is open
            sets: Any = [self.index.everyone] * count
            for column, own in zip(self.index.columns, pieces, strict=True):
                sets = map(and_, sets, map(column.matching, own.tolist()))
            return (self.judge(rows, rows) for rows in sets)
        cases = zip(*(own.tolist() for own in pieces), strict=True)
        return (self.judge(*self.index.in_pieces(case)) for case in cases)


def _lookups(scope: Scope, index: RowIndex, judge: Callable[[int, int], Any]) -> Lookups:
    kept = scope.chunk.plan.lookups
    return kept.get(index) or kept.setdefault(index, Lookups(index, judge))


def _values(scope: Scope, labels: Sequence[Any], kinds: Array, numeric: bool) -> Values:
    """Equal labels are listed once."""
    if numeric and not (abs(numbers := np.array(labels, float)) >= EXACT).any():
        return Numbers(numbers.take(kinds), scope.ones)
    spelled = [label if type(label) is str else (label, str(label)) for label in labels]
    distinct = dict(zip(spelled, labels, strict=True))
    codes = dict(zip(distinct, range(len(distinct)), strict=True))
    return Labels(np.take([*map(codes.__getitem__, spelled)], kinds), scope.ones, list(distinct.values()))


# With a hit policy


def _outcome(policy: Policy, matching: int, live: int) -> Outcome:
    used, waiting = policy.deciding(matching, live)
    if waiting:  # a computed result may show that the open rows cannot better the others
        return _UNSURE if used and policy.name in ("min", "max") else _NOTHING
    if policy.picks and used and (constant := policy.constants[used.bit_length() - 1]):
        return constant[0], constant[1], None
    rows = [policy.rows[number] for number in members(used)]
    values, weight = [row.value for row in rows if row.value], min((row.cf[0] for row in rows), default=1.0)
    if any(type(value) is not ir.Constant for value in values):
        return _UNSURE if policy.name in ir.LISTING else (None, weight, tuple(values))
    try:
        value = policy.combined([each[0] for each in values])
    except FAILURES:
        return _UNSURE
    return _NOTHING if value is None else (value, weight, None)


def looked_up(scope: Scope, node: ir.Lookup) -> Values:
    policy = scope.chunk.base.policy(node.table)
    found, kinds, unsure = _lookups(scope, policy.index, partial(_outcome, policy)).look_up(scope)
    labels, weights, sources = zip(*found, strict=True) if found else ((), (), ())
    cf, numeric = np.take(np.array(weights, float), kinds), scope.attributes[node.table.rows[0].slot].kind == ir.NUMBER
    unsure |= cf < 0.0
    formulas: dict[tuple[int, ...], list[int]] = {}
    for number, source in enumerate(sources) if any(sources) else ():
        if source:
            formulas.setdefault(tuple(map(id, source)), []).append(number)
    values, branches = _values(scope, labels, kinds, numeric), []
    for numbers in formulas.values():
        cases, source = np.isin(kinds, numbers), sources[numbers[0]]
        if len(branches) == _MOST_FORMULAS:
            unsure |= cases
            continue
        computed = only_in(scope, source[0] if policy.picks else ir.Call(policy.name, source), cases & ~unsure)
        branches.append((cases, computed))
        cf = np.where(cases, cf * computed.cf, cf)
    scope.arithmetic.fallback |= unsure
    if not branches:
        return values._replace(cf=np.maximum(cf, 0.0))
    constant = ~np.logical_or.reduce([cases for cases, _ in branches])
    return merged([(constant, values), *branches], np.maximum(cf, 0.0))


# With none


def _offers(table: Rows, matching: int, live: int) -> tuple[Any, ...]:
    """Certain evidence gains nothing by repeating. A row whose offer is not constant stands by its number."""
    offers = [table.offers[row] or row for row in members(matching)]
    if len(offers) < 2:
        return tuple(offers)
    certain = dict.fromkeys(each for each in offers if type(each) is tuple and abs(each[1]) == 1.0)
    return *certain, *(each for each in offers if each not in certain)


def fired_rows(scope: Scope, table: Rows) -> tuple[list[tuple[Values, Array]], list[ir.Clause]]:
    """Each case's first constant offer, then each case's second, and so on; and the rows to be tried as rules."""
    found, kinds, unsure = _lookups(scope, table.index, partial(_offers, table)).look_up(scope)
    if unsure.any() and len(table.clauses) <= _FEW_ROWS:
        return [], table.clauses
    scope.arithmetic.fallback |= unsure
    others: list[int] = []
    if not all(table.offers):
        others = sorted({each for own in found for each in own if type(each) is int})
        found = [[each for each in own if type(each) is tuple] for own in found]
    turns = max(map(len, found), default=0)
    numeric = turns == 1 and not others and scope.attributes[table.first.slot].kind == ir.NUMBER
    offers = []
    for turn in range(max(turns, 1) if found else 0):
        labels, cfs = zip(*(own[turn] if len(own) > turn else (None, 0.0) for own in found), strict=True)
        offers.append((_values(scope, labels, kinds, numeric), np.take(cfs, kinds)))
    return offers, [table.clauses[row] for row in others]
