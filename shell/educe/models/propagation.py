"""Propagation of one case, with each level of the junction tree fused into a few numpy calls.

All messages lie in one flat array, and a level reads and writes it through precomputed indexes. Entries whose
tables are 0 are left out. No message can exceed 1, so nothing needs scaling unless the total is tiny, and then
the same pass is run in logarithms.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from educe.models.factors import SMALLEST, Factor, Findings, Scope, combined, log
from educe.models.junction import JunctionTree, Step
from educe.models.network import Array
from educe.models.triangulation import entries

Indexes = NDArray[np.intp]

_CALLS = 2000  # entries that cost as much as a block's numpy calls, and so the padding that is worth saving them
_TINY = np.array(1e-300)  # added to a divisor, so that 0 / 0 is 0


class _Block(NamedTuple):
    """Steps of one level, side by side, with a column for each entry of their cliques."""

    base: Array  # the product of the tables
    log_base: Array
    reads: Indexes  # a row for each input: where in the messages its number is
    rows: tuple[Indexes, ...]  # the same, ready to loop over
    writes: Indexes  # where in `output` the entry is summed
    output: slice
    size: int


class _Reader(NamedTuple):
    """The step that reads some message, as a part of its block."""

    block: int
    columns: slice
    reads: Indexes  # of that message
    writes: Indexes
    output: slice  # of the whole block
    message: int  # that the step makes
    length: int  # of the messages of all earlier blocks


class Propagation:
    """A junction tree laid out for speed. Node v's states are at `starts[v]` to `starts[v + 1]` of a flat array."""

    def __init__(self, tree: JunctionTree) -> None:
        self._tree = tree
        count = len(tree.scopes) - len(tree.steps)
        self._counts = np.array(tree.sizes[:count], dtype=np.intp)
        self.starts = list(accumulate(tree.sizes[:count], initial=0))
        self._firsts = np.array(self.starts[:-1], dtype=np.intp)
        self._one = self.starts[-1]  # a message that stays 1, which pads steps with fewer inputs
        self._places = dict(enumerate(self.starts[:-1]))
        self._length = self._one + 1
        self._readers: dict[int, _Reader] = {}
        self._blocks: list[_Block] = []
        for steps in _fused(tree):
            self._blocks.append(self._block(steps))
        self.cost = sum(block.reads.size + 2 * block.base.size + _CALLS for block in self._blocks)

    def _likelihoods(self, findings: Findings) -> Array:
        """The evidence, at the start of a flat array of messages that are otherwise 1."""
        flat = np.empty(self._length)
        flat.fill(1.0)
        starts = self.starts
        for variable, state in findings.hard.items():
            start = starts[variable]
            flat[start : starts[variable + 1]] = 0.0
            flat[start + state] = 1.0
        for variable, vector in findings.soft.items():
            flat[starts[variable] : starts[variable + 1]] = vector
        return flat

    def log_likelihood(self, findings: Findings) -> float:
        """The log of the probability of the evidence."""
        total = self._collect(findings)[0][-1]
        return math.log(total) if total >= SMALLEST else float(self._collect_logs(findings)[0][-1])

    def posteriors(self, findings: Findings) -> Array | None:
        """Every posterior as a flat array, or None if the evidence is impossible.

        An entry of a clique has its share of the message that it is summed into, times that message's posterior.
        """
        if (collected := self._divisible(findings)) is None:
            return None
        messages, products = collected
        beliefs = np.zeros(self._length)
        beliefs[-1] = 1.0
        for (_, _, reads, rows, writes, output, _), product in zip(self._blocks[::-1], products[::-1], strict=True):
            belief = (beliefs[output] / messages[output])[writes]
            belief *= product
            if len(rows) < 3 or len(belief) > _CALLS // 4:
                for row in rows:
                    np.add.at(beliefs, row, belief)
            else:
                np.add.at(beliefs, reads.ravel(), belief[None].repeat(len(reads), 0).ravel())
        flat = beliefs[: self._one]
        return flat / self.by_node(flat).repeat(self._counts)

    def posterior(self, findings: Findings, variable: int) -> Array | None:
        """One posterior, distributing only through the steps from the root to it."""
        if (collected := self._divisible(findings)) is None:
            return None
        messages, products = collected
        path, message = [], variable
        while reader := self._readers.get(message):
            path.append(reader)
            message = reader.message
        beliefs: NDArray[Any] | None = None
        for block, columns, reads, writes, output, _, length in reversed(path):
            ratios = 1 / messages[-1] if beliefs is None else (beliefs[output] / messages[output])[writes]
            beliefs = np.bincount(reads, products[block][columns] * ratios, length)
        assert beliefs is not None
        own: Array = beliefs[self.starts[variable] : self.starts[variable + 1]]
        return own / math.fsum(own.tolist())

    def by_node(self, flat: Array) -> Array:
        """The sum over each node's states."""
        return np.add.reduceat(flat, self._firsts)

    def _divisible(self, findings: Findings) -> tuple[Array, list[Array]] | None:
        """The messages, none of them 0, and the entries that sum to them. None if the evidence is impossible."""
        messages, products = self._collect(findings)
        if messages[-1] < SMALLEST:
            logs, products = self._collect_logs(findings)
            if logs[-1] == -np.inf:
                return None
            messages.fill(1.0)  # these products are shares already
        messages += _TINY
        return messages, products

    def _collect(self, findings: Findings) -> tuple[Array, list[Array]]:
        messages, products = self._likelihoods(findings), []
        for product, _, reads, rows, writes, output, size in self._blocks:
            if len(rows) > 3 and len(product) < _CALLS:
                product = product * np.multiply.reduce(messages[reads])
            else:
                for row in rows:
                    gathered = messages[row]
                    product = np.multiply(gathered, product, gathered)
            messages[output] = np.bincount(writes, product, size)
            products.append(product)
        return messages, products

    def _collect_logs(self, findings: Findings) -> tuple[Array, list[Array]]:
        """The logs of the messages, and each entry's share of the message that it is summed into."""
        messages = log(self._likelihoods(findings))
        for variable, logs in findings.logs.items():
            messages[self.starts[variable] : self.starts[variable + 1]] = logs
        shares = []
        for _, log_base, reads, _, writes, output, size in self._blocks:
            product = messages[reads].sum(axis=0) + log_base
            top = np.full(size, -1e300)
            np.maximum.at(top, writes, product)
            scaled = np.exp(product - top[writes])
            sums = np.bincount(writes, scaled, size).astype(np.float64)
            messages[output] = log(sums) + top
            shares.append(scaled / (sums + _TINY)[writes])
        return messages, shares

    def _block(self, steps: list[Step]) -> _Block:
        tree, first = self._tree, self._length
        rows = max(1, *(len(step.inputs) for step in steps))
        logs, reads, writes = [], [], []
        for step in steps:
            log_base = combined(map(Factor.log, step.factors), step.scope, tree.sizes)
            live = log_base > -np.inf
            logs.append(log_base[live])
            self._places[step.output] = self._length
            self._length += entries(tree.scopes[step.output], tree.sizes)
            writes.append(self._indexes(step.output, step.scope, live) - first)
            reads.append(np.full((rows, len(logs[-1])), self._one, dtype=np.intp))
            for row, message in enumerate(step.inputs):
                reads[-1][row] = self._indexes(message, step.scope, live)
        joined, table, output = np.concatenate(logs), np.hstack(reads), slice(first, self._length)
        sums = np.concatenate(writes)
        for step, (start, end) in zip(steps, pairwise(accumulate(map(len, logs), initial=0)), strict=True):
            for row, message in enumerate(step.inputs):
                own = slice(start, end), table[row, start:end], sums[start:end]
                self._readers[message] = _Reader(len(self._blocks), *own, output, step.output, first)
        return _Block(np.exp(joined), joined, table, tuple(table), sums, output, self._length - first)

    def _indexes(self, message: int, scope: Scope, live: NDArray[np.bool_]) -> Indexes:
        """For each live entry of a clique, the place of the message's entry that agrees with it."""
        shape = self._tree.shape(message, scope)
        places = np.arange(math.prod(shape), dtype=np.intp) + self._places[message]
        return np.broadcast_to(places.reshape(shape), live.shape)[live]


def _fused(tree: JunctionTree) -> Iterator[list[Step]]:
    """The steps by level, split where padding to one number of inputs would cost more than further calls."""
    heights: dict[int, int] = {}
    levels: dict[int, list[Step]] = {}
    for step in tree.steps:
        heights[step.output] = 1 + max((heights.get(message, 0) for message in step.inputs), default=0)
        levels.setdefault(heights[step.output], []).append(step)
    for height in sorted(levels):
        block: list[Step] = []
        padding = 0
        for step in sorted(levels[height], key=lambda each: -len(each.inputs)):
            if block:
                padding += (len(block[0].inputs) - len(step.inputs)) * entries(step.scope, tree.sizes)
            if padding > _CALLS:
                yield block
                block, padding = [], 0
            block.append(step)
        yield block
