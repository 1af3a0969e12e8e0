"""Remembers what a table of constants gave, in a decision tree that grows as cases come.

Each level tests one column, and tells apart only what the rows that are still left tell apart:

    north, < 10     the root has a branch for north and one for south
    north, >= 10    under north the second column is cut at 10
    south, any      under south it is not cut at all

All cases that reach one leaf match the same rows, so the first runs the table, and the others take its cell.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from math import inf, nextafter
from typing import Any

from educe.calculus.digits import APART, WHOLE
from educe.compiler.row_index import NO_PIECE, RowIndex, ValueColumn, members

Leaf = list[Any]  # empty, or with the cell
# A column, its slot, the edges between its branches if it is of numbers, the branches so far, and what `_grow` needs.
Node = tuple[ValueColumn, int, list[float] | None, dict[Any, Any], tuple[int, int, Sequence[int], dict[int, int]]]

_ROOM = 1 << 23  # bytes, roughly. Rows that overlap could make a tree of any size
_BRANCH, _EDGE = 200, 40  # bytes
_VISITS = 8  # to a branch, before the numbers under it are cut, which takes as long as several runs of the table
_SURE = {1.0: "yes", -1.0: "no"}


def fits_a_tree(index: RowIndex) -> bool:
    """Its numbers must be exact as floats, since a constant's own branch ends at the next float."""
    columns = index.valued
    exact = all(abs(point) < WHOLE for column in columns if column.numeric for point in column.points)
    return exact and bool(columns) and not index.loose and all(column.ground and column.usable for column in columns)


class RowTree:
    """Threads may share it: at worst, two grow the same branch."""

    def __init__(self, index: RowIndex) -> None:
        self._columns = sorted(index.valued, key=lambda column: column.numeric)  # names leave the fewest rows
        self._cuts = [
            {row: cuts for (_, rows), cuts in zip(column.cells, column.cuts, strict=True) for row in rows}
            if column.numeric
            else {}
            for column in self._columns
        ]
        self._room = _ROOM
        self._root = self._node(0, index.everyone)

    def leaf(self, cells: list[Any]) -> Leaf | None:
        """None unless every input is certain, and clear of the rounding of any constant that matters."""
        node: Any = self._root
        while type(node) is tuple:
            column, slot, edges, branches, _ = node
            cell = cells[slot]
            if type(cell) is tuple:
                value, cf, _, others, detail = cell
                if cf != 1.0 or others or detail:
                    return None
            elif type(cell) is not float or (value := _SURE.get(cell)) is None:
                return None
            if edges is None:
                way = column.places.get(value) or column.place(value)
            elif type(value) is float or type(value) is int:
                way = bisect_right(edges, value)
            else:
                return None
            node = branches[way] if way in branches else self._grow(node, way)
        return node  # type: ignore[no-any-return]

    def _grow(self, node: Node, way: int) -> Node | Leaf | None:
        column, _, edges, branches, (depth, rows, pieces, visits) = node
        piece = way if edges is None else pieces[way]
        if piece == NO_PIECE or self._room < 0:
            return None
        self._room -= _BRANCH * (way not in visits)
        last = depth + 1 == len(self._columns)
        if not last and self._columns[depth + 1].numeric:
            visits[way] = count = visits.get(way, 0) + 1
            if count < _VISITS:
                return None
        return branches.setdefault(way, [] if last else self._node(depth + 1, rows & column.matching(piece)))  # type: ignore[no-any-return]

    def _node(self, depth: int, rows: int) -> Node:
        column, cuts = self._columns[depth], self._cuts[depth]
        self._room -= _BRANCH + rows.bit_length() // 8
        if not column.numeric:
            return column, column.slot, None, {}, (depth, rows, (), {})
        edges: list[float] = []
        pieces = [1]  # for each gap between the edges, a piece that has the same rows
        own = {cut // 2 - 1 for row in members(rows) for cut in cuts.get(row, ()) if 1 < cut < column.size}
        for number in sorted(own):
            point = column.points[number]
            above, margin = nextafter(point, inf), abs(point) * 2 * APART
            edges += point - margin, point, above, max(above, point + margin)
            pieces += NO_PIECE, 2 * number + 2, NO_PIECE, 2 * number + 3
        if edges != sorted(edges):  # two constants lie within rounding of the same numbers
            edges, pieces = [], [NO_PIECE]
        self._room -= _EDGE * len(edges)
        return column, column.slot, edges, {}, (depth, rows, pieces, {})
