"""The cheapest of the smallest covers, by A* search along the graph of `Sizes.ways`.

A column's cost depends on the path to it only where it overlaps the columns before it. It saves most where those are
weakest, so the estimate takes each row at the weakest that any path leaves it. With no overlaps, it is exact.
"""

from __future__ import annotations

import heapq
import math
from typing import NamedTuple

from educe.models.covers.search import GRAIN, Column, Found, Node, row_cost
from educe.models.covers.sizes import Budget, Sizes

_PATIENCE = 50  # partial covers for each one that is sought

_Misses = dict[int, float]


class _Edge(NamedTuple):
    """`rank` and `hope` put the best first. `hope` is minus the names of the best cover that goes on by this edge."""

    rank: int
    hope: int
    bound: float  # on the cost from here to the end
    cost: float  # of the column, but for its overlaps
    name: int
    overlaps: list[tuple[int, float]]  # its rows that are covered already, each with its miss
    shared: list[tuple[int, float]]  # its rows that a later column may overlap
    after: list[_Edge]


def ranked(root: Node, k: int, sizes: Sizes, budget: Budget) -> list[Found] | None:
    """The best k. None if `sizes` has not followed them, or if they overlap too much for the estimate."""
    if root.wanted not in sizes.ways:
        return None
    found: list[Found] = []
    # A partial cover waits with the edges that it may take, and the place of the best that it has not yet taken.
    heap, seen = [(0, 0, 0, 0, 0.0, root.misses, _edges(root, sizes, budget))], set[int]()
    while heap and len(found) < k:
        if len(seen) > _PATIENCE * (k + 10):
            return None
        _, _, names, place, cost, misses, edges = heapq.heappop(heap)
        if not edges:
            found.append(Found(cost, names))
        while edges:
            budget.spend(5)
            if place + 1 < len(edges):
                rival = edges[place + 1]
                rank = round((cost + rival.bound) * GRAIN)
                heapq.heappush(heap, (rank, rival.hope - names, names, place + 1, cost, misses, edges))
            _, _, _, own, name, overlaps, shared, edges = edges[place]
            names, cost, place = names | name, cost + own, 0
            if names in seen:  # the same columns in another order
                break
            seen.add(names)
            for row, miss in overlaps:
                cost += row_cost(misses[row] + miss) - row_cost(misses[row])
            if shared:
                misses = misses.copy()
                for row, miss in shared:
                    misses[row] = misses.get(row, 0.0) + miss
            if not edges:
                heapq.heappush(heap, (round(cost * GRAIN), -names, names, 0, cost, misses, edges))
    return found


def _edges(root: Node, sizes: Sizes, budget: Budget) -> list[_Edge]:
    alike: dict[int, list[Column]] = {}
    for column in root.columns:
        alike.setdefault(column.mask, []).append(column)
    weakest = _weakest(alike, root.wanted, root.misses, sizes)
    graph: dict[int, list[_Edge]] = {}
    for state, before in reversed(weakest.items()):
        edges = graph[state] = []
        for mask in sizes.ways[state]:
            after, reach = graph[state & ~mask], sizes.reach[state & ~mask]
            rest, hope = (after[0].bound, after[0].hope) if after else (0.0, 0)
            for _, cost, name, links in alike[mask]:
                bound, overlaps, shared = rest, [], []
                for row, miss, alone in links:
                    if row & state:
                        cost += alone
                    else:
                        overlaps.append((row, miss))
                        bound += row_cost(before[row] + miss) - row_cost(before[row])
                    if row & reach:
                        shared.append((row, miss))
                bound += cost
                edges.append(_Edge(round(bound * GRAIN), hope - name, bound, cost, name, overlaps, shared, after))
        budget.spend(5 * len(edges))
        edges.sort()
    return graph[root.wanted]


def _weakest(alike: dict[int, list[Column]], wanted: int, misses: _Misses, sizes: Sizes) -> dict[int, _Misses]:
    """For each state, those nearer the start first, the greatest miss of each covered row that may be overlapped."""
    weakest, states = {wanted: misses}, [wanted]
    for state in states:
        for mask in sizes.ways[state]:
            if (after := state & ~mask) not in weakest:
                weakest[after] = {}
                states.append(after)
            if reach := sizes.reach[after] & ~after:
                known, before = weakest[after], weakest[state]
                for row, miss in before.items():
                    if row & reach and not row & mask and miss >= known.get(row, -math.inf):
                        known[row] = miss
                for column in alike[mask] if mask & reach else ():
                    for row, miss, _ in column.links:
                        if row & reach and (miss := miss + before.get(row, 0.0)) >= known.get(row, -math.inf):
                            known[row] = miss
    return weakest
