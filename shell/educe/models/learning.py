"""Tables learned from cases: by counting, and by expectation-maximisation where the cases have gaps."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from educe.models.cases import case_count, measurements, state_codes
from educe.models.expectation import Column, Expectation, is_known, moments
from educe.models.network import Array, ModelError, Network, Node, check_outline, row_error
from educe.models.triangulation import check_size

MOST_ROUNDS = 500  # each of three steps
_SETTLED = 1e-7  # a round is quiet if its leap would move no number further than this
_QUIET = 3  # such rounds in a row are the last, since a quick movement can hide a slow one from a single leap
_ROUNDING = 1e-14  # of the log-likelihood
_WIDENING = 1e-9  # of a column's variance, added to each row's, so that equal measurements still have a density
_NO_CASES = 1e-6  # expected in a row

Numbers = dict[str, Array]  # by learned node


def learn(
    nodes: Iterable[Node],
    cases: Mapping[str, ArrayLike],
    smoothing: float = 1.0,
    *,
    warn: Callable[[str], object] = warnings.warn,
) -> Network:
    """A network in which each chance node that has no table gets the likeliest one for the cases.

    A column holds state indexes, with -1 for a gap, and `smoothing` is added to every count. A node with no states is
    a measurement: its column holds numbers, with NaN for a gap, and it gets a Gaussian for each row. `warn` is told if
    the gaps leave the tables unsettled.
    """
    if not 0 <= smoothing < math.inf:
        raise ModelError(f"smoothing must be a finite number, 0 or more, not {smoothing}")
    listed = list(nodes)
    learned = [node.name for node in listed if node.kind == "chance" and not node.has_numbers]
    named = {node.name: node for node in listed}
    named |= {name: named[name]._replace(gaussian=()) for name in learned if not named[name].states}
    for node in named.values():
        check_outline(node, named)
    columns: dict[str, Column] = {}
    for name, column in cases.items():
        if name not in named:
            raise ModelError(f"the cases have a column {name}, which is not a node", name)
        node = named[name]
        columns[name] = measurements(name, column) if node.measured else state_codes(name, column, len(node.states))
    case_count(columns)
    learner = _Learner(named, learned, columns, smoothing)
    counts = {name: learner.counted(name, slice(None)) for name in learned}
    start = learner.tables(counts, max(smoothing, 1.0))
    counts = learner.expected(Network(learner.completed(node, start) for node in listed), start) or counts
    for name, each in counts.items() if not smoothing else ():
        if (empty := (each[..., 0] if named[name].measured else each.sum(axis=-1)) < _NO_CASES).any():
            parents = [named[parent] for parent in named[name].parents]
            raise row_error(named[name], parents, np.argwhere(empty)[0], "has no cases, and there is no smoothing")
    if learner.unsettled:
        warn(f"the table of {learner.unsettled} had not settled after {MOST_ROUNDS} rounds of filling in the gaps")
    tables = learner.tables(counts, smoothing)
    return Network(learner.completed(node, tables) for node in listed)


def naive_bayes(
    target: str, states: Mapping[str, Sequence[str]], cases: Mapping[str, ArrayLike], smoothing: float = 1.0
) -> Network:
    """A learned network in which the target is the one parent of every other node of `states`."""
    if target not in states:
        raise ModelError(f"the states of {target} are not given", target)
    nodes = (Node(name, "chance", tuple(own), () if name == target else (target,)) for name, own in states.items())
    return learn(nodes, cases, smoothing)


class _Learner:
    """It holds a learned measurement in standard scores, so that units make no difference and squares keep digits."""

    def __init__(
        self, named: dict[str, Node], learned: list[str], columns: dict[str, Column], smoothing: float
    ) -> None:
        self.named, self.learned, self.columns, self.smoothing = named, learned, dict(columns), smoothing
        self.scales: dict[str, tuple[float, float]] = {}
        self.unsettled = ""  # the node that was moving most, if the rounds ran out
        for name in learned:
            for each in (*named[name].parents, name):
                if each not in columns:
                    raise ModelError(f"the table of {name} cannot be learned: no column is {each}", name)
            if named[name].measured:
                if not (numbers := columns[name][is_known(columns[name])]).size:
                    raise ModelError(f"{name} cannot be learned: no case has a number for it", name)
                if np.abs(numbers).max() > 1e100:
                    raise ModelError(f"{name} has a measurement past 1e100. Use a larger unit", name)
                centre, spread = (numbers.mean(), numbers.std()) if np.ptp(numbers) else (numbers[0], 1.0)
                self.scales[name], self.columns[name] = (centre, spread), (columns[name] - centre) / spread

    def counted(self, name: str, rows: slice | Column) -> Array:
        """From those of these cases that know the whole family: counts, or a measurement's moments."""
        node = self.named[name]
        family = [*node.parents, name]
        shape = [len(self.named[each].states) or 1 for each in family]
        check_size(size := math.prod(shape), name)
        whole = np.logical_and.reduce([is_known(self.columns[each][rows]) for each in family])
        *parents, own = (self.columns[each][rows][whole] for each in family)
        cells = np.ravel_multi_index((*parents, np.zeros(len(own), np.intp) if node.measured else own), shape)
        if node.measured:
            return np.stack([np.bincount(cells, each, size).reshape(shape[:-1]) for each in moments(own).T], axis=-1)
        return np.bincount(cells, minlength=size).reshape(shape).astype(np.float64)

    def tables(self, counts: Numbers, smoothing: float) -> Numbers:
        """A row with no cases has equal chances, or the Gaussian of the whole column."""
        tables = {}
        for name, each in counts.items():
            if name in self.scales:
                each = np.where(each[..., :1] < _NO_CASES, [1.0, 0.0, float(np.nanmax(self.columns[name]) > 0)], each)
                mean, square = each[..., 1] / each[..., 0], each[..., 2] / each[..., 0]
                tables[name] = np.stack([mean, np.sqrt(np.fmax(square - mean**2, 0.0) + _WIDENING)], axis=-1)
            else:
                each = np.where(each.any(axis=-1, keepdims=True), each + smoothing, 1.0)
                tables[name] = each / each.sum(axis=-1, keepdims=True)
        return tables

    def completed(self, node: Node, tables: Numbers) -> Node:
        if node.name in self.scales:
            centre, spread = self.scales[node.name]
            return node._replace(gaussian=tables[node.name] * spread + [centre, 0.0])
        return node._replace(table=tables[node.name]) if node.name in tables else node

    def expected(self, network: Network, start: Numbers) -> Numbers | None:
        """The counts with the gaps filled in, or None if no gap lies above something that its case knows."""
        count = case_count(self.columns)
        telling, gaps = dict[str, Column](), np.zeros(count, bool)
        for position in reversed(network.order):
            node, children = network.nodes[position], (network.nodes[each] for each in network.children[position])
            known = is_known(self.columns[node.name]) if node.name in self.columns else np.zeros(count, bool)
            below = np.logical_or.reduce([known, *(telling[each.name] for each in children if each.kind == "chance")])
            if node.name in start and below.any() and not known.any():
                raise ModelError(f"{node.name} cannot be learned: no case has a value for it", node.name)
            telling[node.name], gaps = below, gaps | (below & ~known)
        if not gaps.any() or all(_whole(self.columns, self.named[name], telling[name]) for name in start):
            return None
        used = {name for name in telling if telling[name].any()} | {*start, *self.columns}
        above = sorted(network.ancestors(map(network.position, used)))
        outline = Network(_discrete(network, network.nodes[position]) for position in above)
        expectation = Expectation(outline, self.columns, {name: telling[name] for name in start}, np.flatnonzero(gaps))
        written = {node.name: np.asarray(node.gaussian) for node in self.named.values() if node.measured}
        written = {name: each for name, each in written.items() if name in self.columns and name not in start}
        return self._maximised(expectation, start, written, {name: self.counted(name, ~gaps) for name in start})

    def _maximised(self, expectation: Expectation, tables: Numbers, written: Numbers, sure: Numbers) -> Numbers:
        """Each round takes two steps, leaps along their path and steps again, unless that does worse (SQUAREM)."""

        def step(old: Numbers) -> tuple[Numbers, float]:
            counts, score = expectation.counts(old | written)
            score += sum(self._score(name, old[name], sure[name]) for name in old)
            return {name: counts[name] + sure[name] for name in old}, score

        (counts, _), quiet, longest = step(tables), 0, math.inf
        for _ in range(MOST_ROUNDS):
            first = self.tables(counts, self.smoothing)
            counts, score = step(first)
            second = self.tables(counts, self.smoothing)
            leap, length = self._leap(tables, first, second, longest)
            moves = {name: float(np.abs(leap[name] - tables[name]).max()) for name in tables}
            landed = self.tables(step(leap)[0], self.smoothing)
            leapt = step(landed)
            if leapt[1] >= score - _ROUNDING * abs(score):
                tables, counts, longest = landed, leapt[0], longest * 4
            else:
                tables, longest = first, max(length / 4, 1.0)
            quiet = quiet + 1 if max(moves.values()) <= _SETTLED and length * 4 < longest else 0
            if quiet == _QUIET:
                return counts
        self.unsettled = max(moves, key=moves.__getitem__)
        return counts

    def _score(self, name: str, table: Array, counts: Array) -> float:
        """What the whole cases and the smoothing add to the log-likelihood, less a constant."""
        if name in self.scales:
            (mean, deviation), (count, total, square) = np.moveaxis(table, -1, 0), np.moveaxis(counts, -1, 0)
            scatter = square - 2 * mean * total + count * mean**2
            return -float((scatter / (2 * deviation**2) + count * np.log(deviation)).sum())
        return float(((counts + self.smoothing) * np.log(np.fmax(table, 1e-300))).sum())

    def _leap(self, start: Numbers, first: Numbers, second: Numbers, longest: float) -> tuple[Numbers, float]:
        """Where it lands, and its length in steps."""
        moves = {name: first[name] - start[name] for name in start}
        bends = {name: second[name] - first[name] - moves[name] for name in start}
        moved, bent = (math.fsum(float((each**2).sum()) for each in part.values()) for part in (moves, bends))
        length = min(max(math.sqrt(moved / bent), 1.0), longest) if bent else 1.0
        leap = {}
        for name in start:
            table, least = start[name] + 2 * length * moves[name] + length**2 * bends[name], second[name] / 10
            if name in self.scales:
                leap[name] = np.stack([table[..., 0], np.fmax(table, least)[..., 1]], axis=-1)
            else:
                table = np.fmax(table, least)  # a chance that became 0 could never rise again
                leap[name] = table / table.sum(axis=-1, keepdims=True)
        return leap, length


def _whole(columns: Mapping[str, Column], node: Node, cases: Column) -> bool:
    """Whether these cases all know a node and its parents."""
    return all(is_known(columns[name])[cases].all() for name in (*node.parents, node.name))


def _discrete(network: Network, node: Node) -> Node:
    if not node.measured:
        return node
    shape = [len(network[parent].states) for parent in node.parents]
    return node._replace(states=("",), table=np.ones([*shape, 1]), gaussian=None)
