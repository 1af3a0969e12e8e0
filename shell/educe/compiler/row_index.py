"""Finds the rows of a table that match, without trying each.

A set of rows is an int with one bit for each. The constants of a column cut its values into pieces, within which
every cell comes out the same. So a lookup finds each input's piece, and intersects the pieces' sets:

    < 10, any       the pieces of the first column are: below 10, 10 itself, above 10, and unknown
    >= 10, yes      7 lies in the first piece, whose set holds only the first row

A cell that constants cannot settle, such as `= (home)`, is a column of its own, and is evaluated.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import reduce
from itertools import pairwise
from operator import and_, or_
from typing import TYPE_CHECKING, Any

from educe.calculus.calendar import family
from educe.calculus.certainty import BEST, BEST_CF, DETAIL, OTHERS, in_doubt
from educe.calculus.digits import APART, close
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjoin, conjuncts

if TYPE_CHECKING:
    from educe.compiler.parts import Parts
    from educe.tms.store import Store

Bound = Mapping[str, Any]
Shares = list[tuple[float, int]]  # each CF that a column's cells have, with the rows that have it

UNKNOWN_PIECE, NO_PIECE = 0, -1
_KEPT_BITS = 1 << 27  # of one column's sets
_SIDES = {"<": (1, 0, 0), "<=": (1, 1, 0), "=": (0, 1, 0), "!=": (1, 0, 1), ">=": (0, 1, 1), ">": (0, 0, 1)}


def mask(numbers: Iterable[int]) -> int:
    found = 0
    for number in numbers:
        found |= 1 << number
    return found


def members(chosen: int) -> Iterator[int]:
    while chosen:
        lowest = chosen & -chosen
        yield lowest.bit_length() - 1
        chosen ^= lowest


def _leaves(node: ir.Condition) -> Sequence[ir.Condition]:
    if type(node) is ir.All or (type(node) is ir.AtLeast and node.least == 1):
        return [leaf for item in node.items for leaf in _leaves(item)]
    return (node,)


def _test(leaf: ir.Condition) -> tuple[ir.Read | None, str, Any]:
    """What it reads, its operator and its constant. `known` has no constant."""
    match leaf:
        case ir.Literal(slot, arguments, ir.Constant() | None as value, negated, False):
            return ir.Read(slot, arguments), "!=" if negated else "=", value.value if value else "yes"
        case ir.Comparison(operator, ir.Read() as read, ir.Constant(value), scale):
            if operator in ("=", "!=") or scale or not isinstance(value, str):
                return read, operator, value
        case ir.Known(ir.Read() as read, negated):
            return read, "!=" if negated else "=", None
    return None, "", None


class Column:
    """The rows' cells, each evaluated. Its pieces are where its one cell is open, fails and holds."""

    read: ir.Read | None = None

    def __init__(self, cells: Sequence[tuple[ir.Condition, list[int]]], everyone: int, parts: Parts) -> None:
        self.cells, self.parts, self.threshold = cells, parts, parts.context.threshold
        self.tested = mask(row for _, rows in cells for row in rows)
        self.others, self.everyone, self.size = everyone ^ self.tested, everyone, 3
        self.cuts = [[2, 3]]  # for each cell, the pieces at which it starts and stops holding

    @property
    def subject(self) -> ir.Read | ir.Condition:
        return self.read or self.cells[0][0]

    def changes(self) -> list[bool]:
        """Whether each piece has other rows than the one before it."""
        return [True] * self.size

    def piece(self, store: Store, bound: Bound) -> tuple[int, float]:
        """The piece that the input lies in, and how surely."""
        cf = self.parts.cf(store, self.cells[0][0], bound)
        return (UNKNOWN_PIECE, 1.0) if abs(cf) <= self.threshold else (1 + (cf > 0), abs(cf))

    def matching(self, piece: int) -> int:
        return self.everyone if piece == 2 else self.others

    def open(self) -> int:
        """The rows that neither match nor fail while it is unknown."""
        return self.tested

    def shares(self, store: Store, bound: Bound) -> Shares:
        piece, cf = self.piece(store, bound)
        if piece == NO_PIECE:
            return [(1.0, self.others), *((self.parts.cf(store, cell, bound), mask(own)) for cell, own in self.cells)]
        return self.shares_in(piece, cf)

    def shares_in(self, piece: int, cf: float = 1.0) -> Shares:
        matching, undecided = self.matching(piece), 0 if piece else self.open()
        failing = self.everyone ^ matching ^ undecided
        return [(1.0, self.others), (cf, matching & self.tested), (0.0, undecided), (-cf, failing)]


class ValueColumn(Column):
    """Cells that compare one attribute with constants.

    Piece 0 is unknown. With n constants, each has an even piece, and the odd ones lie around them. Names have no
    order, so all other names lie in piece 1.
    """

    read: ir.Read

    def __init__(self, read: ir.Read, cells: Sequence[tuple[ir.Condition, list[int]]], everyone: int, parts: Parts):
        super().__init__(cells, everyone, parts)
        self.read, attribute = read, parts.context.attributes[read.slot]
        self.slot, self.ground = read.slot, not read.arguments
        leaves = {id(leaf): leaf for cell, _ in cells for leaf in _leaves(cell)}
        self._tests = {key: _test(leaf)[1:] for key, leaf in leaves.items()}
        constants = {constant: None for _, constant in self._tests.values()}
        # Otherwise each cell is as sure as the value that it reads.
        self.graded = None not in constants and not attribute.closed and attribute.default is None
        constants.pop(None, None)
        kinds = set(map(type, constants))
        named = attribute.kind == ir.SCALE and not all(isinstance(value, int | float) for value in attribute.values)
        self.numeric = not named and bool(kinds) and kinds <= {int, float}
        families = {family(value) if isinstance(value, date) else None for value in constants}
        self.family = families.pop() if len(families) == 1 and not named else None  # of its dates or times
        ordered = self.numeric or self.family is not None
        self.points: list[Any] = sorted(constants) if ordered else list(attribute.values if named else constants)
        self.places = {point: 2 * number + 2 for number, point in enumerate(self.points)}
        self.size = 2 * len(self.points) + 2
        if self.numeric:
            self.usable = not any(close(lower, higher) for lower, higher in pairwise(self.points))
        else:
            self.usable = ordered or named or all(isinstance(point, str) for point in self.points)
        self.cuts = [[] for _ in cells]
        self.sets: dict[int, int] = {}
        self._most_kept = _KEPT_BITS // everyone.bit_length()
        if self.usable:
            self._cut()

    def _cut(self) -> None:
        """Note the rows that start or stop at each piece. Only some sets are kept whole, to bound the memory."""
        self._changes: list[list[int]] = [[] for _ in range(self.size + 1)]
        by_verdict: dict[int, list[int]] = {-1: [], 0: [], 1: []}
        for (cell, rows), cuts in zip(self.cells, self.cuts, strict=True):
            pieces, if_unknown = self._where(cell)
            by_verdict[if_unknown] += rows
            cuts += members(pieces ^ (pieces << 1))
            for piece in cuts:
                self._changes[piece] += rows
        self._open, self.sets[UNKNOWN_PIECE] = mask(by_verdict[0]), self.others | mask(by_verdict[1])
        self._step, running = 1 + self.size // 512, self.others
        self._every_step = []
        for piece, rows in enumerate(self._changes):
            running ^= mask(rows)
            if piece % self._step == 0:
                self._every_step.append(running)

    def _where(self, cell: ir.Condition) -> tuple[int, int]:
        """The set of known pieces in which it holds, and its sign while the attribute is unknown."""
        known = (1 << self.size) - 2
        if isinstance(cell, ir.All | ir.AtLeast):
            sets, signs = zip(*map(self._where, cell.items), strict=True)
            return (reduce(and_, sets), min(signs)) if type(cell) is ir.All else (reduce(or_, sets), max(signs))
        operator, constant = self._tests[id(cell)]
        if constant is None:
            return (known, -1) if operator == "=" else (0, 1)
        own, (below, at, above) = 1 << self.places[constant], _SIDES[operator]
        return below * (own - 2) | at * own | above * (known + 2 - 2 * own), 0

    def open(self) -> int:
        return self._open

    def matching(self, piece: int) -> int:
        if (found := self.sets.get(piece)) is None:
            found = self._every_step[piece // self._step]
            for rows in self._changes[piece - piece % self._step + 1 : piece + 1]:
                found ^= mask(rows)
            if len(self.sets) < self._most_kept:
                self.sets[piece] = found
        return found

    def changes(self) -> list[bool]:
        return [piece < 2 or not self.usable or bool(self._changes[piece]) for piece in range(self.size)]

    def place(self, value: Any) -> int:
        """A known value's piece, unless it is of another type or within rounding of a constant."""
        kind, points = type(value), self.points
        if self.numeric:
            if kind is not int and kind is not float:
                return NO_PIECE
            at = bisect_left(points, value)
            if at < len(points) and points[at] == value:
                return 2 * at + 2
            margin = abs(value) * 2 * APART
            near = (at < len(points) and points[at] - value <= margin) or (at and value - points[at - 1] <= margin)
            return NO_PIECE if near else 2 * at + 1
        if self.family is not None:
            if not isinstance(value, date) or family(value) != self.family:
                return NO_PIECE
            return self.places.get(value) or 2 * bisect_left(points, value) + 1
        return self.places.get(value, 1) if isinstance(value, str | int | float | date) else NO_PIECE

    def piece(self, store: Store, bound: Bound) -> tuple[int, float]:
        cell: Any
        if self.ground:
            cell = store.cells[self.slot]
        else:
            arguments = self.parts.arguments(store, self.read.arguments, bound)
            cell = None if None in arguments else store.get(self.slot, ir.pack(arguments))
        if cell is None or not self.usable:
            return NO_PIECE, 0.0
        if type(cell) is tuple:
            value, cf, unlisted, others, detail = cell
            if others or (detail and detail.bounds):
                return NO_PIECE, 0.0
            blank = value is None and not cf and not unlisted
        elif type(cell) is not float and in_doubt(cell):
            return NO_PIECE, 0.0
        else:
            value, cf, blank = "yes" if cell > 0.0 else "no", abs(cell), not cell
        if blank:
            return UNKNOWN_PIECE, 1.0
        if cf == 1.0 or (self.graded and cf > self.threshold):
            return self.place(value), cf
        return NO_PIECE, 0.0


class RowIndex:
    def __init__(self, premises: Sequence[ir.Condition], parts: Parts) -> None:
        self.everyone = everyone = (1 << len(premises)) - 1
        attributes = parts.context.attributes
        subjects: dict[int, ir.Read | None] = {}  # by the id of a condition, as rows share them
        valued: dict[ir.Read, dict[Any, tuple[list[ir.Condition], list[int]]]] = {}
        loose: dict[str, tuple[ir.Condition, list[int]]] = {}
        held = list(map(conjuncts, premises))
        for row, items in enumerate(held):
            own: dict[ir.Read, list[ir.Condition]] = {}
            for item in items:
                if id(item) not in subjects:
                    reads = {_test(leaf)[0] for leaf in _leaves(item)}
                    read = reads.pop() if len(reads) == 1 else None
                    subjects[id(item)] = read if read and attributes[read.slot].kind != ir.LIST else None
                if read := subjects[id(item)]:
                    own.setdefault(read, []).append(item)
                else:
                    loose.setdefault(repr(item), (item, []))[1].append(row)
            for read, cell in own.items():
                valued.setdefault(read, {}).setdefault(tuple(map(id, cell)), (cell, []))[1].append(row)
        self.valued = [
            ValueColumn(read, [(conjoin(cell), rows) for cell, rows in cells.values()], everyone, parts)
            for read, cells in valued.items()
        ]
        self.loose = [Column([cell], everyone, parts) for cell in loose.values()]
        self.columns = [*self.valued, *self.loose]
        self.arrays: Any = None  # what batches have made of it

    def certain(self, store: Store, bound: Bound) -> int | None:
        """The rows whose constant cells match, if all their inputs are known for certain."""
        rows, cells = -1, store.cells
        for column in self.valued:
            cell: Any = column.ground and cells[column.slot]
            if type(cell) is tuple and cell[BEST_CF] == 1.0 and not (cell[OTHERS] or cell[DETAIL]) and column.usable:
                piece = column.places.get(cell[BEST]) or column.place(cell[BEST])
            else:
                piece, cf = column.piece(store, bound)
                piece = piece if cf == 1.0 else NO_PIECE
            if piece <= UNKNOWN_PIECE:
                return None
            own = column.sets.get(piece) or column.matching(piece)
            rows = own if rows == -1 else rows & own
        return self.everyone if rows == -1 else rows

    def candidates(self, store: Store, bound: Bound) -> int:
        """At least the rows that may be believed, with nothing evaluated."""
        rows = self.everyone
        for column in self.valued:
            if (piece := column.piece(store, bound)[0]) != NO_PIECE:
                rows &= column.matching(piece)
        return rows

    def in_pieces(self, pieces: Sequence[int]) -> tuple[int, int]:
        """The rows that match, and those that do not fail."""
        matching = live = self.everyone
        for column, piece in zip(self.columns, pieces, strict=True):
            matching &= (own := column.matching(piece))
            live &= own if piece else own | column.open()
        return matching, live


def above(shares: Shares, level: float) -> int:
    return reduce(or_, [rows for cf, rows in shares if cf > level], 0)
