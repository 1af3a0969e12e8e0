"""Fills a loop that is the transitive closure of some certain links, by searching the graph that they make.

    given      edge(a, b), edge(b, c), edge(c, d)
    from a     path(a, b) at a distance of 1, path(a, c) at 2 and path(a, d) at 3

A belief ranks by its distance, as `seminaive` would have it. Whichever way the rule recurs, a shortest path is then a
well-founded justification.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import compress, pairwise
from operator import attrgetter, or_
from typing import Any

from educe.compiler.program import Program
from educe.tms.store import Ranked, Store

Links = Mapping[Any, Sequence[Any]]  # where each node leads. Every node is a key
Row = dict[Any, Ranked]

_SAMPLE = 5  # nodes whose searches show what the graph is like
_DEEPEST = 255  # rounds, which a byte can count
_LINK, _BYTES = 6, 45  # a round costs as much for each link as trying 6 in a search, and one more for each 45 nodes


def fill_closure(program: Program, store: Store, slot: int, pairs: Mapping[Any, float]) -> None:
    links: dict[Any, list[Any]] = {node: [] for pair in pairs for node in pair}
    for start, end in pairs:
        links[start].append(end)
    starts, table, size = [node for node, ends in links.items() if ends], store.cells[slot], 0
    cells = [store.ranked(1.0) for _ in range(len(starts) + 1)]  # for the distances from 1 on
    # Rounds take a byte for each pair of nodes, which is less than the most beliefs allowed would.
    at_once = len(links) ** 2 <= 8 * program.max_beliefs and _rounds_pay(links, starts, cells)
    for start, row in (at_once and _in_rounds(links, cells)) or _in_turn(links, starts, cells):
        table[start] = row
        if (size := size + len(row)) > program.max_beliefs:
            raise program.too_many(slot)


def _in_turn(links: Links, starts: Sequence[Any], cells: Sequence[Ranked]) -> Iterator[tuple[Any, Row]]:
    """A node with one link needs no search: it reaches all that the next node does, by one step more."""
    rows: dict[Any, Row] = {node: {} for node, ends in links.items() if not ends}
    further, rank = {cell.rank: after for cell, after in pairwise(cells)}.__getitem__, attrgetter("rank")
    for node in starts:
        waiting = {}
        while node not in rows and node not in waiting and len(links[node]) == 1:
            waiting[node] = links[node][0]
            node = waiting[node]
        if node not in rows:
            rows[node] = _search(links, node, cells)
            yield node, rows[node]
        for start, end in reversed(waiting.items()):
            if start not in rows:
                rows[start] = row = dict(zip(rows[end], map(further, map(rank, rows[end].values())), strict=True))
                row[end] = cells[0]
                yield start, row


def _search(links: Links, start: Any, cells: Sequence[Ranked]) -> Row:
    """Breadth first."""
    row: Row = {}
    frontier = [start]
    for cell in cells:
        reached = []
        for node in frontier:
            for end in links[node]:
                if end not in row:
                    row[end] = cell
                    reached.append(end)
        if not reached:
            break
        frontier = reached
    return row


def _rounds_pay(links: Links, starts: Sequence[Any], cells: Sequence[Ranked]) -> bool:
    """They do where most nodes are reached, and by short paths."""
    sample = [_search(links, start, cells) for start in starts[:: len(starts) // _SAMPLE + 1]]
    nodes, depth = len(links), max(len(set(map(id, row.values()))) for row in sample)
    tried = sum(len(row) + sum(len(links[node]) for node in row) for row in sample) * nodes / len(sample)
    return depth * sum(map(len, links.values())) * (_LINK + nodes / _BYTES) + nodes**2 / 2 < tried


def _in_rounds(links: Links, cells: Sequence[Ranked]) -> Iterator[tuple[Any, Row]] | None:
    """All the searches at once, or None if some path is too long.

    A set of nodes is one long integer, with a byte for each node. Adding up what a node reaches in at most 1, 2, 3...
    steps then leaves in each byte the number of rounds for which that one has been in reach.
    """
    nodes = list(links)
    numbers = {node: number for number, node in enumerate(nodes)}
    onward = [[numbers[end] for end in ends] for ends in links.values()]
    reach = counts = [sum(1 << 8 * end for end in ends) for ends in onward]
    rounds = 1
    while (wider := [reduce(or_, map(reach.__getitem__, e), r) for e, r in zip(onward, reach, strict=True)]) != reach:
        if rounds == _DEEPEST:
            return None
        reach, counts = wider, [count + more for count, more in zip(counts, wider, strict=True)]
        rounds += 1
    by_count = cells[rounds::-1]

    def row(count: int) -> Row:
        each = count.to_bytes(len(nodes), "little")
        return dict(zip(compress(nodes, each), map(by_count.__getitem__, each.replace(b"\0", b"")), strict=True))

    return ((node, row(count)) for node, count in zip(nodes, counts, strict=True) if count)
