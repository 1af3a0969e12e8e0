"""Decision tables over columns. Each case's inputs are put into the index's pieces.

A grid with a cell for each combination of pieces then gives the one row that counts, if there is one. For other
cases the index is asked, once for all that lie in the same pieces. A case with an input that is neither certain nor
unknown is left to a consultation.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, compress, product
from operator import and_
from typing import TYPE_CHECKING, Any

import numpy as np

from educe.batch.beliefs import BeliefColumn, Candidates, Dated, Quantity, Told, YesNo
from educe.batch.cells import Array
from educe.batch.choices import merged, only_in
from educe.batch.evaluator import distinct_rows
from educe.batch.times import ticks_of
from educe.batch.values import EXACT, Labels, Numbers, Values, floats, is_dated, ticks_in
from educe.calculus.arithmetic import FAILURES
from educe.calculus.digits import APART
from educe.compiler.row_index import NO_PIECE, UNKNOWN_PIECE, Column, RowIndex, ValueColumn, members
from educe.language.ir import rulebase as ir

if TYPE_CHECKING:
    from educe.batch.scopes import Scope
    from educe.compiler.indexed import Rows
    from educe.compiler.policies import Policy

# What a case is offered, as values with their CFs, and what must be worked out for it besides.
Outcome = tuple[tuple[tuple[Any, float], ...], tuple[Any, ...]]
Judge = Callable[[int, int], Outcome]  # of the rows that match, and those that do not fail

_MOST_CELLS = 1 << 24  # of a grid
_MOST_WRITTEN = 1 << 28  # cells, counted once for each row that covers them
_MOST_FORMULAS = 100  # computed results, each of which is worked out for the whole chunk
_BINS_A_POINT, _MOST_IN_A_BIN = 16, 4
FEW_ROWS = 1000  # up to these, trying each row on arrays is quicker than a consultation for each case
_NOTHING: Outcome = ((), ())
_UNSURE: Outcome = (((None, -1.0),), ())


def _is_unsure(belief: BeliefColumn) -> Array:
    """Where it has evidence, or is closed, and yet has no one certain value."""
    if isinstance(belief, Candidates):
        count = sum(belief.backed.values(), floats(belief.zeros))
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


class _Points:
    """A column's constants, in order. If they are spread evenly enough, equal bins stand in for a binary search."""

    def __init__(self, points: Array) -> None:
        self.padded, self.low = np.concatenate([[-np.inf], points, [np.inf]]), points[0]
        self.last = _BINS_A_POINT * len(points)
        self.scale = self.last / (points[-1] - points[0] or 1.0)
        counts = np.bincount(self._bins(points), minlength=self.last + 1)
        self.before, self.most = np.cumsum(counts) - counts, counts.max()

    def _bins(self, values: Array) -> Array:
        """It never puts a greater value in an earlier bin, however it rounds. What is unknown goes in the first."""
        return np.asarray(np.fmin(np.fmax((values - self.low) * self.scale, 0.0), self.last), np.intp)

    def pieces(self, values: Array, apart: float) -> Array:
        """As `ValueColumn.place`."""
        following = self.padded[1:]
        if self.most > _MOST_IN_A_BIN:
            at = np.searchsorted(following[:-1], values)
        else:
            at = self.before.take(self._bins(values))
            for _ in range(self.most):
                at += following.take(at) < values
        above = following.take(at) - values
        pieces = (2 * at + 1 + (above == 0.0)) * (values == values)
        near = np.minimum(above, values - self.padded.take(at)) <= abs(values) * apart
        return np.where(near & (above != 0.0), NO_PIECE, pieces)


class Outcomes:
    """Some outcomes, as arrays for cases to pick from. A case's first offer is one turn, its second another."""

    def __init__(self, outcomes: Sequence[Outcome], numeric: bool) -> None:
        self.extras: dict[Any, tuple[Any, list[int]]] = {}  # each with the outcomes that have it
        for number, (_, extras) in enumerate(outcomes):
            for extra in extras:
                key = tuple(map(id, extra)) if type(extra) is tuple else extra
                self.extras.setdefault(key, (extra, []))[1].append(number)
        count = max([1, *(len(offers) for offers, _ in outcomes)])
        self.turns = [
            self._turn(
                [offers[turn] if turn < len(offers) else (None, 0.0) for offers, _ in outcomes], numeric and count == 1
            )
            for turn in range(count)
        ]

    @staticmethod
    def _turn(offers: Sequence[tuple[Any, float]], numeric: bool) -> Values:
        labels, cfs = [label for label, _ in offers], np.array([cf for _, cf in offers], float)
        if numeric and not (abs(numbers := np.array(labels, float)) >= EXACT).any():
            return Numbers(numbers, cfs)
        spelled = [label if type(label) is str else (label, str(label)) for label in labels]
        distinct = dict(zip(spelled, labels, strict=True))
        codes = dict(zip(distinct, range(len(distinct)), strict=True))
        return Labels(np.array([*map(codes.__getitem__, spelled)], np.intp), cfs, list(distinct.values()))

    def offers(self, kinds: Array) -> list[Values]:
        return [_picked(turn, kinds) for turn in self.turns]


def _picked(values: Values, kinds: Array) -> Values:
    if isinstance(values, Numbers):
        return Numbers(values.low.take(kinds), values.cf.take(kinds))
    codes, labels = values.codes.take(kinds), values.labels
    if len(labels) > FEW_ROWS:  # each label costs a step in Python, wherever it is read
        used, codes = np.unique(codes, return_inverse=True)
        labels = [labels[code] for code in used.tolist()]
    return Labels(codes, values.cf.take(kinds), labels)


class Lookups:
    """An index, as arrays. With `picks`, the first row that matches is all that counts."""

    def __init__(self, index: RowIndex, judge: Judge, picks: bool, numeric: bool) -> None:
        self.index, self.judge, self.picks, self.numeric = index, judge, picks, numeric
        self.count, self.seen = index.everyone.bit_length(), 0
        self.points: dict[Column, _Points] = {}
        self._labelled: dict[Column, tuple[tuple[Any, ...], Array]] = {}
        for column in index.valued:
            if column.usable and (column.numeric or column.family is not None):
                points = column.points if column.numeric else map(ticks_of, column.points)
                self.points[column] = _Points(np.array([*points], float))
        # Neighbours that have the same rows are one step. Each step's first piece stands for it.
        changes = [np.array(column.changes()) for column in index.columns]
        self.steps, self.pieces = [np.cumsum(each) - 1 for each in changes], list(map(np.flatnonzero, changes))

    def _label_pieces(self, column: ValueColumn, labels: tuple[Any, ...]) -> Array:
        """The chunks of a batch mostly have the same labels."""
        last = self._labelled.get(column)
        if not last or last[0] != labels:
            pieces = np.array([UNKNOWN_PIECE if label is None else column.place(label) for label in labels])
            last = self._labelled[column] = labels, pieces
        return last[1]

    def _pieces(self, scope: Scope, column: Column) -> Array:
        if not isinstance(column, ValueColumn):
            cf = scope.cf(column.cells[0][0])
            return np.where(abs(cf) <= scope.threshold, UNKNOWN_PIECE, np.where(abs(cf) == 1.0, 1 + (cf > 0), NO_PIECE))
        values, (chunk, place, rows) = scope.value(column.read), scope.locate(column.read)
        if not column.usable:
            pieces = np.asarray(NO_PIECE)
        elif is_dated(values) and (ticks := ticks_in(values)) and ticks[1] == column.family:
            pieces = self.points[column].pieces(ticks[0], 0.0)
        elif isinstance(values, Labels):
            pieces = self._label_pieces(column, tuple(values.labels)).take(values.codes)
        elif column.numeric:
            pieces = self.points[column].pieces(values.settled, 2 * APART)
        else:
            pieces = np.where(np.isnan(values.settled), UNKNOWN_PIECE, NO_PIECE if column.points else 1)
        return np.where(scope.repeated(_is_unsure(chunk.belief(place)), chunk.evaluator, rows), NO_PIECE, pieces)

    @cached_property
    def _grid(self) -> tuple[Array, list[Outcome], Outcomes] | None:
        """A cell has its row's number, or the number of rows if none matches, or -1 if the index must be asked.

        Where the index has given nothing, as it mostly does for an unknown input, the cell has the number after that.
        """
        shape = list(map(len, self.pieces))
        if not shape or math.prod(shape) > _MOST_CELLS:
            return None
        by_row = []
        for column, steps, size in zip(self.index.columns, self.steps, shape, strict=True):
            own, step_of = [[slice(1, size)]] * self.count, [*steps.tolist(), size]
            for (_, rows), cuts in zip(column.cells, column.cuts, strict=True):
                stretches = [
                    slice(step_of[start], step_of[stop]) for start, stop in zip(cuts[::2], cuts[1::2], strict=True)
                ]
                for row in rows:
                    own[row] = stretches
            by_row.append(own)
        grid, written = np.full(shape, -1, np.int32), 0
        grid[(slice(1, None),) * len(shape)] = self.count
        for row in reversed(range(self.count)):
            for box in product(*[own[row] for own in by_row]):
                cells = grid[box]
                if (written := written + cells.size + 1000) > _MOST_WRITTEN:
                    return None
                cells[...] = row if self.picks else np.where(cells == self.count, row, -1)
        outcomes = [self.judge(rows, rows) for rows in chain(map((1).__lshift__, range(self.count)), [0])]
        outcomes.append(_NOTHING)
        return grid.ravel(), outcomes, Outcomes(outcomes, self.numeric)

    def placed(self, scope: Scope) -> tuple[list[Array], Array]:
        """Each case's step in each column, and the cases that have no piece, for which any step will do."""
        unsure, steps = np.zeros(len(scope), bool), []
        for column, step_of in zip(self.index.columns, self.steps, strict=True):
            own = np.broadcast_to(self._pieces(scope, column), len(scope))
            unsure |= own == NO_PIECE
            steps.append(step_of.take(own))
        return steps, unsure

    def look_up(self, scope: Scope) -> tuple[Outcomes, Array, Array]:
        """The outcomes, each case's among them, and the cases that the index cannot place."""
        keys, size, (steps, unsure) = np.zeros(len(scope), np.int64), 1, self.placed(scope)
        for own, pieces in zip(steps, self.pieces, strict=True):
            if size * len(pieces) >= 1 << 62:
                keys, size = np.unique(keys, return_inverse=True)[1], len(scope)
            keys, size = keys * len(pieces) + own, size * len(pieces)
        self.seen += len(scope)
        grid = self._grid if 4 * self.seen > self.count else None
        kinds = grid[0].take(keys) if grid else np.full(len(scope), -1)
        if grid and kinds.min(initial=0) >= 0:
            return grid[2], kinds, unsure
        left, outcomes = np.flatnonzero(kinds < 0), []
        cells, samples, own = np.unique(keys[left], return_index=True, return_inverse=True)
        asked = [pieces.take(each[left[samples]]) for pieces, each in zip(self.pieces, steps, strict=True)]
        judged = list(self._judged(asked, len(samples)))
        if grid:
            empty = np.array([each == _NOTHING for each in judged])
            grid[0][cells[empty]] = self.count + 1
            if empty.all():
                return grid[2], grid[0].take(keys), unsure
            rows, kinds[kinds >= 0] = np.unique(kinds[kinds >= 0], return_inverse=True)
            outcomes = [grid[1][row] for row in rows.tolist()]
        kinds[left] = own + len(outcomes)
        return Outcomes([*outcomes, *judged], self.numeric), kinds, unsure

    def _judged(self, pieces: Sequence[Array], count: int) -> Iterator[Outcome]:
        if all(own.all() for own in pieces):  # no row is open
            sets: Any = [self.index.everyone] * count
            for column, own in zip(self.index.columns, pieces, strict=True):
                sets = map(and_, sets, map(column.matching, own.tolist()))
            return (self.judge(rows, rows) for rows in sets)
        cases = zip(*(own.tolist() for own in pieces), strict=True)
        return (self.judge(*self.index.in_pieces(case)) for case in cases)


# With a hit policy


def _outcome(policy: Policy, matching: int, live: int) -> Outcome:
    used, waiting = policy.deciding(matching, live)
    if waiting:  # a computed result may show that the open rows cannot better the others
        return _UNSURE if used and policy.name in ("min", "max") else _NOTHING
    if policy.picks and used and (constant := policy.constants[used.bit_length() - 1]):
        return (constant,), ()
    rows = [policy.rows[number] for number in members(used)]
    values, weight = [row.value for row in rows if row.value], min((row.cf[0] for row in rows), default=1.0)
    if any(type(value) is not ir.Constant for value in values):
        return _UNSURE if policy.name in ir.LISTING else (((None, weight),), (tuple(values),))
    try:
        value = policy.combined([each[0] for each in values])
    except FAILURES:
        return _UNSURE
    return _NOTHING if value is None else (((value, weight),), ())


def _lookups(scope: Scope, policy: Policy) -> Lookups:
    numeric = scope.attributes[policy.table.rows[0].slot].kind == ir.NUMBER
    found = policy.index.arrays or Lookups(policy.index, partial(_outcome, policy), policy.picks, numeric)
    policy.index.arrays = found
    return found


def grounds(scope: Scope, policy: Policy, firm: Sequence[Array], cases: Array) -> Iterator[tuple[ir.Node, Array]]:
    """`Policy.grounds` for some cases: each input and computed result, with the cases that rest on it."""
    lookups, columns = _lookups(scope, policy), policy.index.columns
    steps, firm = lookups.placed(scope)[0], [np.broadcast_to(each, len(scope)) for each in firm]
    chosen = np.flatnonzero(np.broadcast_to(cases, len(scope)))
    samples, kinds = distinct_rows([*steps, *firm, np.zeros(len(scope), int)], chosen)
    resting: dict[int, tuple[ir.Node, list[int]]] = {}  # by id, since rows share their results
    for kind, case in enumerate(samples):
        pieces = (int(own[step[case]]) for own, step in zip(lookups.pieces, steps, strict=True))
        used, needed = policy.grounds([*map(Column.shares_in, columns, pieces)], [each[case] for each in firm])
        results = (policy.rows[row].value for row in members(used) if not policy.constants[row])
        for node in *compress((column.subject for column in columns), needed), *filter(None, results):
            resting.setdefault(id(node), (node, []))[1].append(kind)
    for node, own in resting.values():
        found = np.zeros(len(scope), bool)
        found[chosen] = np.isin(kinds, own)
        yield node, found


def looked_up(scope: Scope, node: ir.Lookup) -> Values:
    policy = scope.chunk.base.policy(node.table)
    outcomes, kinds, unsure = _lookups(scope, policy).look_up(scope)
    branches: list[tuple[Array, Values]] = []
    (values,), constant = outcomes.offers(kinds), np.ones(len(scope), bool)
    cf, unsure = np.maximum(values.cf, 0.0), unsure | (values.cf < 0.0)
    for source, numbers in outcomes.extras.values():
        if len(branches) == _MOST_FORMULAS:
            unsure |= constant & np.isin(kinds, [n for _, own in outcomes.extras.values() for n in own])
            break
        if (cases := np.isin(kinds, numbers)).any():
            computed = only_in(scope, source[0] if policy.picks else ir.Call(policy.name, source), cases & ~unsure)
            branches.append((cases, computed))
            cf, constant = np.where(cases, cf * computed.cf, cf), constant & ~cases
    scope.arithmetic.fallback |= unsure
    return merged([(constant, values), *branches], cf) if branches else values._replace(cf=cf)


# With none


def _offers(table: Rows, matching: int, live: int) -> Outcome:
    """Certain evidence gains nothing by repeating. A row whose offer is not constant is an extra, by its number."""
    rows = list(members(matching))
    offers = [offer for row in rows if (offer := table.offers[row])]
    if offers[1:]:
        certain = dict.fromkeys(each for each in offers if abs(each[1]) == 1.0)
        offers = [*certain, *(each for each in offers if each not in certain)]
    return tuple(offers), tuple([row for row in rows if not table.offers[row]])


def fired_rows(scope: Scope, table: Rows) -> tuple[list[tuple[Values, Array]], list[ir.Clause]]:
    """The constant offers of the rows that match, and the other rows that do, which are to be tried as rules."""
    if not table.index.arrays:
        numeric = scope.attributes[table.first.slot].kind == ir.NUMBER and all(table.offers)
        table.index.arrays = Lookups(table.index, partial(_offers, table), False, numeric)
    outcomes, kinds, unsure = table.index.arrays.look_up(scope)
    if unsure.any() and len(table.clauses) <= FEW_ROWS:
        return [], table.clauses
    scope.arithmetic.fallback |= unsure
    present = set(np.unique(kinds).tolist()) if outcomes.extras else set()
    others = [table.clauses[row] for row, numbers in outcomes.extras.values() if not present.isdisjoint(numbers)]
    return [(each._replace(cf=scope.ones), each.cf) for each in outcomes.offers(kinds)], others
