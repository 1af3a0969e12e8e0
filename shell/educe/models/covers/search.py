"""The cheapest irredundant covers, by best-first search under a Lagrangian bound.

A cover's cost is minus the log of its likelihood: its causes' weights, plus `row_cost` of each finding.
Rows are the present findings, each known by its bit, and columns are the causes.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple

from educe.models.covers.sizes import Budget, Sizes, components

GRAIN = 1e9  # costs that agree to nine places are tied
SLACK = 2 / GRAIN
_EASY = 5_000  # steps, after which tighter bounds are worth their cost


class Column(NamedTuple):
    mask: int
    weight: float
    name: int  # its bit in a set of names; the greater set wins a tie
    links: list[tuple[int, float, float]]  # a row, log(1 - strength), -log(strength)


class Found(NamedTuple):
    cost: float
    names: int


class Node(NamedTuple):
    wanted: int
    columns: list[Column]  # those that may still be added
    private: list[int]  # for each chosen column, the rows that it alone covers
    misses: dict[int, float]  # log(1 - chance) of each covered row that is not yet certain
    cost: float
    names: int
    prices: dict[int, float]


_Key = tuple[int, int]


def row_cost(miss: float) -> float:
    """Minus the log of a row's chance."""
    return -math.log(-math.expm1(miss))


def order(cost: float, names: int) -> _Key:
    """The best cover has the least."""
    return round(cost * GRAIN), -names


def cheapest(
    columns: list[Column], wanted: int, misses: dict[int, float], k: int, sizes: Sizes | None, budget: Budget
) -> list[Found]:
    """The best k covers of `wanted`, of least size if given `sizes`. `misses` has the rows covered already."""
    best = [Found(0.0, 0)]
    for part in components({column.mask for column in columns}):
        root = Node(wanted & part, [column for column in columns if column.mask & part], [], misses, 0.0, 0, {})
        found = list(islice(_search(root, sizes, budget), k))
        pairs = (Found(a.cost + b.cost, a.names | b.names) for i, a in enumerate(best) for b in found[: k // (i + 1)])
        best = sorted(pairs, key=lambda pair: order(*pair))[:k]
    return best


def _search(root: Node, sizes: Sizes | None, budget: Budget) -> Iterator[Found]:
    """Covers in order. A child waits on the heap as its parent and a choice, and is built only if it is reached."""
    tick = count()
    heap: list[tuple[_Key, int, Node, list[Column], int]] = []
    node, key = root, order(-1e18, 0)
    while True:
        if not node.wanted:
            heapq.heappush(heap, (order(node.cost, node.names), next(tick), node, [], -1))
        else:
            branches = _branches(node, budget)
            choices = [column for _, column in branches]
            for index, (bound, _) in enumerate(branches):
                heapq.heappush(heap, (max(key, bound), -next(tick), node, choices, index))
        while heap and heap[0][4] < 0:
            leaf = heapq.heappop(heap)[2]
            yield Found(leaf.cost, leaf.names)
        if not heap:
            return
        key, _, parent, choices, index = heapq.heappop(heap)
        budget.spend(20 + len(parent.columns) // 2)
        node = child(parent, choices, index)
        if sizes and node.wanted:
            fit = sizes.usable({column.mask for column in node.columns}, node.wanted)
            node = node._replace(columns=[column for column in node.columns if column.mask in fit])


def child(parent: Node, choices: list[Column], index: int) -> Node:
    """Take one choice and bar the earlier ones, so that each cover is reached once."""
    mask, weight, name, links = choices[index]
    wanted = parent.wanted & ~mask
    barred = {column.name for column in choices[:index]}
    columns = [column for column in parent.columns if column.mask & wanted and column.name not in barred]
    private = [rows & ~mask for rows in parent.private] + [mask & parent.wanted]
    for rows, before in zip(private, [*parent.private, 0], strict=True):
        if rows != before:
            columns = [column for column in columns if column.mask & rows != rows]
    misses, cost = dict(parent.misses), parent.cost + weight
    for row, miss, alone in links:
        if row & parent.wanted:
            cost += alone
            if alone:
                misses[row] = miss
        elif row in misses:
            cost += row_cost(misses[row] + miss) - row_cost(misses[row])
            misses[row] += miss
    return Node(wanted, columns, private, misses, cost, parent.names | name, dict(parent.prices))


_Rows = dict[int, tuple[list[int], list[float]]]  # by row: its columns' places, and each one's cost alone


def coverage(columns: list[Column]) -> tuple[int, int]:
    """The rows that have a column, and those that have two or more."""
    once = twice = 0
    for column in columns:
        twice |= once & column.mask
        once |= column.mask
    return once, twice


def _branches(node: Node, budget: Budget) -> list[tuple[_Key, Column]]:
    """The columns of one wanted row, each with a bound on the covers that take it and none before it."""
    columns = node.columns
    once, twice = coverage(columns)
    if node.wanted & ~once:
        return []
    size = sum([(column.mask & node.wanted).bit_count() for column in columns])
    if lone := node.wanted & ~twice:
        budget.spend(size)
        return [(order(-1e18, 0), next(column for column in columns if column.mask & lone))]
    rows, reduced = relax(node)
    passes = 1 if node.prices and budget.steps < _EASY else 3
    budget.spend(size * (1 + passes))
    bound = node.cost + _price(rows, reduced, node.prices, passes)
    # A cover that just meets the bound adds only tight columns, and no two with the same wanted rows.
    tight: dict[int, int] = {}
    for column, cost in zip(columns, reduced, strict=True):
        if cost <= SLACK and column.name > tight.get(column.mask & node.wanted, 0):
            tight[column.mask & node.wanted] = column.name
    names = node.names | sum(tight.values())
    places = min(rows.values(), key=lambda row: sum([1 / (1 + reduced[j]) if reduced[j] > 0 else 1 for j in row[0]]))[0]
    branches = []
    for place in sorted(places, key=reduced.__getitem__):
        column = columns[place]
        hope = names & ~tight.get(column.mask & node.wanted, 0) | column.name
        branches.append((order(bound + max(reduced[place], 0.0), hope), column))
        bound -= min(reduced[place], 0.0)
    return branches


def relax(node: Node) -> tuple[_Rows, list[float]]:
    """The wanted rows, and each column's weight less the most that it can save on covered rows.

    A row's cost is convex in its miss, so several columns never save more together than apart.
    """
    rows: _Rows = {}
    reduced = []
    wanted, misses = node.wanted, node.misses
    now: dict[int, float] = {}
    for place, (_, weight, _, links) in enumerate(node.columns):
        for row, miss, alone in links:
            if row in rows:
                places, costs = rows[row]
                places.append(place)
                costs.append(alone)
            elif row & wanted:
                rows[row] = [place], [alone]
            elif row in misses:
                if row not in now:
                    now[row] = row_cost(misses[row])
                weight += row_cost(misses[row] + miss) - now[row]
        reduced.append(weight)
    return rows, reduced


def _price(rows: _Rows, reduced: list[float], prices: dict[int, float], passes: int) -> float:
    """A lower bound on the cost still to come. It improves `prices`, and takes them off `reduced`.

    A row with price u pays each of its columns max(u - cost alone, u / 2). One column or several, the
    row then costs at least u less what it pays. Each pass puts each price midway between the two at
    which its cheapest two columns break even, which never lowers the bound.
    """
    paid = {}
    for row, (places, costs) in rows.items():
        price = prices.get(row, 0.0)
        half = price / 2
        paid[row] = [price - cost if cost < half else half for cost in costs]
        for place, amount in zip(places, paid[row], strict=True):
            reduced[place] -= amount
    for _ in range(passes):
        for row, (places, costs) in rows.items():
            first = second = math.inf
            amounts = paid[row]
            for i, place in enumerate(places):
                left = reduced[place] = reduced[place] + amounts[i]
                even = left + costs[i] if left > costs[i] else left + left
                if even < second:
                    first, second = (even, first) if even < first else (first, even)
            price = prices[row] = max(0.0, (first + second) / 2)
            half = price / 2
            for i, place in enumerate(places):
                amount = amounts[i] = price - costs[i] if costs[i] < half else half
                reduced[place] -= amount
    return sum([prices[row] for row in rows]) + sum([cost for cost in reduced if cost < 0])
