"""Propagation of one case, with each level of the junction tree fused into a few numpy calls.

All messages lie in one flat array, and a level reads and writes it through precomputed indexes. Entries whose
tables are 0 are left out. No message can exceed 1, so nothing needs scaling unless the total is tiny, and then
the same pass is run in logarithms.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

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
        self._readers: dict[int, tuple[int, int]] = {}  # by message: the block that reads it, and what that makes
        self._blocks: list[_Block] = []
        for steps in _fused(tree):
            self._readers |= {each: (len(self._blocks), step.output) for step in steps for each in step.inputs}
            self._blocks.append(self._block(steps))
        self.cost = sum(block.reads.size + 2 * block.base.size + _CALLS for block in self._blocks)

    def _likelihoods(self, findings: Findings) -> Array:
        """The evidence as a flat array."""
        flat = np.empty(self._one)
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
        """Every posterior as a flat array, or None if the evidence is impossible."""
        beliefs = self._beliefs(findings, range(len(self._blocks) - 1, -1, -1))
        if beliefs is None:
            return None
        flat = beliefs[: self._one]
        return flat / self.by_node(flat).repeat(self._counts)

    def posterior(self, findings: Findings, variable: int) -> Array | None:
        """One posterior, distributing only along the path from the root to it."""
        path, message = [], variable
        while message in self._readers:
            block, message = self._readers[message]
            path.append(block)
        beliefs = self._beliefs(findings, path[::-1])
        if beliefs is None:
            return None
        own = beliefs[self.starts[variable] : self.starts[variable + 1]]
        return own / math.fsum(own.tolist())

    def by_node(self, flat: Array) -> Array:
        """The sum over each node's states."""
        return np.add.reduceat(flat, self._firsts)

    def _beliefs(self, findings: Findings, blocks: Sequence[int]) -> Array | None:
        """The posterior over each message's scope: a clique's is its share of the message times the message's."""
        messages, products = self._collect(findings)
        if messages[-1] < SMALLEST:
            logs, products = self._collect_logs(findings)
            if logs[-1] == -np.inf:
                return None
            messages.fill(1.0)  # these products are shares already
        messages += _TINY
        beliefs = np.zeros(self._length)
        beliefs[-1] = 1.0
        for number in blocks:
            _, _, reads, rows, writes, output, _ = self._blocks[number]
            belief = (beliefs[output] / messages[output])[writes]
            belief *= products[number]
            if len(rows) < 3 or len(belief) > _CALLS // 4:
                for row in rows:
                    np.add.at(beliefs, row, belief)
            else:
                np.add.at(beliefs, reads.ravel(), belief[None].repeat(len(reads), 0).ravel())
        return beliefs

    def _collect(self, findings: Findings) -> tuple[Array, list[Array]]:
        messages = np.empty(self._length)
        messages[: self._one] = self._likelihoods(findings)
        messages[self._one] = 1.0
        products = []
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
        messages = np.zeros(self._length)
        messages[: self._one] = log(self._likelihoods(findings))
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
        return _Block(np.exp(joined), joined, table, tuple(table), np.concatenate(writes), output, self._length - first)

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
