"""The total likelihood of all irredundant covers, and each cause's share of it, with no list of the covers.

Partial covers that leave the same problem are one state, so the search is a graph, summed forwards and then backwards.
Each state has an upper bound on the covers that go on from it. States that can add little are left unopened, and
their bounds say how far out a share can be.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import NamedTuple

from educe.models.covers.search import Column, Node, child, relax

SUM_LIMIT = 1_000_000  # steps, for each group of findings
_EASY = 2_000  # steps, within which the sum goes on to be exact
_AIM = 5e-4  # the share that may be left unopened in the end
_LONG = 70_000  # steps, before which less than that may be left
_HEAVY = 300  # a greater weight could overflow if it were moved
_TINY = 1e-260

_Link = tuple[list[float], int, float]  # a row's terms, a column's place among them, and its cost there


class Share(NamedTuple):
    """`near` is the share among the covers that were reached. The true share is from `low` to `high`."""

    low: float
    near: float
    high: float


class Total(NamedTuple):
    """The logs of the least and the most that the covers add up to, and each column's share, by its name."""

    low: float
    high: float
    shares: dict[int, Share]


@dataclass(slots=True, eq=False)
class _State:
    """`flow`, `found` and `left` are relative to bounds, which keeps them from underflowing."""

    node: Node
    bound: float  # a log
    edges: list[tuple[int, float, _State]] | None = None  # a column's name, the share of the flow, and where to
    flow: float = 0.0  # the most that the covers through it add up to, over the root's bound
    found: float = 0.0  # the covers that go on from it and were reached, over its own bound
    left: float = 0.0  # the most that the others add to that


def _log_sum(logs: list[float]) -> float:
    top = max(logs)
    return top + math.log(sum([math.exp(each - top) for each in logs]))


def _merged(columns: Iterable[Column]) -> Iterable[tuple[Column, dict[int, float]]]:
    """Columns with the same links never share a cover, so they act as one. Each comes with its part of that one.

    A column with one row is alone on it in any cover, so its strength is only a part of its weight.
    """
    alike: dict[Hashable, list[Column]] = {}
    for column in columns:
        if len(column.links) == 1:
            mask, weight, name, links = column
            column = Column(mask, weight + links[0][2], name, [(mask, -math.inf, 0.0)])
        alike.setdefault(tuple(column.links), []).append(column)
    for members in alike.values():
        log = _log_sum([-each.weight for each in members])
        yield members[0]._replace(weight=-log), {each.name: math.exp(-each.weight - log) for each in members}


def _bound(node: Node) -> float | None:
    """None if nothing can complete the cover.

    A row's chance is at most the sum of its columns' strengths, and each column has a row to itself. So the covers add
    up to no more than all the ways to give each row a column, with a column's weight spread over its wanted rows.
    """
    rows, weights = relax(node)
    if len(rows) < node.wanted.bit_count():
        return None
    counts = [(column.mask & node.wanted).bit_count() for column in node.columns]
    spread = [weight / count if weight > 0 else weight for weight, count in zip(weights, counts, strict=True)]
    shared: dict[int, list[_Link]] = defaultdict(list)
    terms, scale = [], 0.0  # a row's terms are relative to its greatest, so that they cannot underflow
    for places, costs in rows.values():
        least = min([spread[place] + cost for place, cost in zip(places, costs, strict=True)])
        own: list[float] = []
        for place, cost in zip(places, costs, strict=True):
            if counts[place] > 1 and 0 < weights[place] < _HEAVY:
                shared[place].append((own, len(own), cost - least))
            own.append(math.exp(least - spread[place] - cost) + _TINY)
        terms.append(own)
        scale -= least
    for place, links in shared.items():
        _respread(weights[place], links)
    return scale + sum([math.log(sum(own)) for own in terms])


def _respread(weight: float, links: list[_Link]) -> None:
    """Put a column's weight where it lowers the bound most: on the rows whose other columns are weakest."""
    heights = []
    for own, at, cost in links:
        own[at] = _TINY
        heights.append(-cost - math.log(sum(own)))
    level, above = -math.inf, -weight
    for count, height in enumerate(sorted(heights, reverse=True), 1):
        if height > level:
            above += height
            level = above / count
    for (own, at, cost), height in zip(links, heights, strict=True):
        own[at] += math.exp(-cost - height + level if height > level else -cost)


def _order(masks: list[int], wanted: int) -> list[int]:
    """First the rows of the widest columns, which settle most; then those that keep few others half settled."""
    near: dict[int, int] = defaultdict(int)
    widest = {}
    for mask in sorted([mask & wanted for mask in masks], key=int.bit_count):
        rest = mask
        while row := rest & -rest:
            near[row], widest[row], rest = near[row] | mask, mask.bit_count(), rest ^ row
    order, reached = [], 0
    while near:
        order.append(min(near, key=lambda r: (-widest[r], not r & reached, (near[r] & ~reached).bit_count(), r)))
        reached |= near.pop(order[-1])
    return order


class _Graph:
    def __init__(self, columns: list[Column], wanted: int, misses: dict[int, float], limit: int) -> None:
        self.steps, self.limit = 0, limit
        self.order = _order([column.mask for column in columns], wanted)
        self.states: dict[Hashable, _State | None] = {}
        self.levels: list[list[_State]] = [[] for _ in range(wanted.bit_count() + 1)]  # by the rows still wanted
        root = self._state(Node(wanted, columns, [], misses, 0.0, 0, {}))
        assert root
        self.root = root

    def _state(self, node: Node) -> _State | None:
        """What no remaining column can touch is forgotten."""
        reach = reduce(or_, [column.mask for column in node.columns], 0)
        private = [rows for rows in node.private if rows & reach == rows]
        misses = {row: miss for row, miss in node.misses.items() if row & reach}
        key = node.wanted, sum([column.name for column in node.columns]), frozenset(private), frozenset(misses.items())
        self.steps += 10 + len(node.columns) // 2
        if key not in self.states:
            self.steps += sum([len(column.links) for column in node.columns])
            node = Node(node.wanted, node.columns, private, misses, 0.0, 0, {})
            state = self.states[key] = None if (bound := _bound(node)) is None else _State(node, bound)
            if state:
                self.levels[node.wanted.bit_count()].append(state)
        return self.states[key]

    def _open(self, state: _State) -> None:
        node, state.edges = state.node, []
        row = next(row for row in self.order if row & node.wanted)
        choices = [column for column in node.columns if column.mask & row]
        choices.sort(key=lambda column: -(column.mask & node.wanted).bit_count())
        for index, column in enumerate(choices):
            if after := self._state(taken := child(node, choices, index)):
                state.edges.append((column.name, math.exp(after.bound - taken.cost - state.bound), after))

    def forwards(self, cutoff: float) -> list[_State]:
        """Open the states whose flow reaches the cutoff, and the first of each level. Gives those that are left."""
        for level in self.levels:
            for state in level:
                state.flow = 0.0
        self.root.flow, unopened = 1.0, []
        for level in self.levels[:0:-1]:
            level.sort(key=lambda state: -state.flow)
            for state in level:
                if state.edges is None and (state is level[0] or (state.flow >= cutoff and self.steps < self.limit)):
                    self._open(state)
                if state.edges is None:
                    unopened.append(state)
                for _, share, after in state.edges or ():
                    after.flow += state.flow * share
        return unopened

    def backwards(self) -> tuple[dict[int, float], dict[int, float], dict[int, float]]:
        """For each column: the covers that were reached with it, and of the rest those that must and may have it."""
        found: dict[int, float] = defaultdict(float)
        must, may = found.copy(), found.copy()
        for state in (state for level in self.levels for state in level):
            if state.edges is None:
                state.found, state.left = (0.0, 1.0) if state.node.wanted else (1.0, 0.0)
                for column in state.node.columns:
                    may[column.name] += state.flow
            for name, share, after in state.edges or ():
                state.found += share * after.found
                state.left += share * after.left
                found[name] += state.flow * share * after.found
                must[name] += state.flow * share * after.left
        return found, must, may


def _part(some: float, whole: float, otherwise: float) -> float:
    return min(some / whole, 1.0) if whole > 0.0 else otherwise


def total(columns: list[Column], wanted: int, misses: dict[int, float], limit: int) -> Total:
    """Of the covers of one group of rows. `misses` has the rows covered already."""
    merged = list(_merged(columns))
    graph = _Graph([column for column, _ in merged], wanted, misses, limit)
    cutoff = _AIM**2
    while (unopened := graph.forwards(cutoff)) and graph.steps < limit:
        flows = [state.flow for state in unopened]
        allowed = _AIM * min(graph.steps / _LONG, 1.0) ** 2 * (graph.steps > _EASY)
        if sum(flows) <= allowed * sum(state.flow for state in graph.levels[0]):
            break
        cutoff = max(flows) / 5 if graph.steps > _EASY else max(flows) * _AIM
    inside, must, may = graph.backwards()
    found, left = graph.root.found, graph.root.left
    shares: dict[int, Share] = {}
    for (_, _, name, _), parts in merged:
        low = _part(inside[name], found + max(left - must[name], 0.0), 0.0)
        high = _part(inside[name] + must[name] + may[name], found + must[name] + may[name], float(left > 0.0))
        near = _part(inside[name], found, low)
        shares |= {each: Share(low * part, near * part, high * part) for each, part in parts.items()}
    least, most = (graph.root.bound + math.log(each) if each else -math.inf for each in (found, found + left))
    return Total(least, most if found else graph.root.bound, shares)
