"""Given facts, the beliefs that follow from them, and the indexes that joins run on.

Each attribute has a slot in `cells`. With no arguments it keeps its cell there, and otherwise a table,
which is thus its own first index:

    raining          cells[3] == 0.8
    sick(ann)        cells[4] == {"ann": 1.0}
    knows(ann, bob)  cells[5] == {"ann": {"bob": 1.0}}

A belief that goes out stays in its table and indexes, as a blank, until `finish`. So a join that is run
during an update sees all that held before it and all that holds now.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from educe.calculus.certainty import BEST, DETAIL, AnyCell, Cell, Valued, Weighed, in_doubt, listed
from educe.calculus.digits import index_keys
from educe.compiler.schema import EMPTY, Index, Schema, all_certain
from educe.language.ir import rulebase as ir

Key = ir.Key
# Whether a default stands, given its variables, their values, and whether the pass is the possible one.
Stands = Callable[[ir.Condition, tuple[str, ...], tuple[Any, ...], bool], bool]
_SECOND: Index = ((1,), False)
_FEW = 64  # changes that are always worth following one by one


class Ranked(float):
    """A belief in a loop. Some justification gives it from stronger beliefs, or equal ones of lower rank."""

    __slots__ = ("rank",)
    rank: int


def _split(key: Key, cell: AnyCell, index: Index) -> Iterator[tuple[Key, Key]]:
    """A belief's entries in an index: what is looked up, and the other arguments."""
    positions, by_value = index
    arguments = key if type(key) is tuple else (key,)
    known = tuple([arguments[position] for position in positions])
    others = tuple([argument for position, argument in enumerate(arguments) if position not in positions])
    values = listed(cell) if by_value else ()
    if values and float in map(type, values):
        values = [each for value in values for each in (index_keys(value) if type(value) is float else (value,))]
    for looked_up in [(*known, value) for value in values] if by_value else (known,):
        yield looked_up[0] if len(looked_up) == 1 else looked_up, others[0] if len(others) == 1 else others


def respelled(cell: Valued, old: AnyCell) -> bool:
    """Whether two equal cells write their text, or their list of texts, differently. That too is a change."""
    new, was = cell[BEST], old[BEST]
    if new is was or not isinstance(new, str | tuple | list):
        return False
    return str(new) != str(was) if isinstance(new, str) else [*map(str, new)] != [*map(str, was)]


class Store:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.ground: dict[int, Any] = {}  # given facts with no arguments
        self.keyed: dict[int, dict[Key, Any]] = {}  # and those with some
        self.report: Callable[[ir.Report], Any] | None = None  # lent to a query, which may read `conflicts()` and such
        self.stands: Stands | None = None  # lent by the search for extensions
        self.spellings: Mapping[str, str] = {}  # lent by a consultation: how its own names were written
        self.host: Any = None  # the program's functions and their answers, if the knowledge base declares any
        self.clear()

    def clear(self) -> None:
        """Forget every belief, and keep the given facts."""
        cells: list[Any] = self.schema.blanks.copy()
        self.cells, arities = cells, self.schema.arities
        for slot in self.schema.keyed:
            cells[slot] = {} if arities[slot] == 1 else defaultdict(dict)
        self.indexes: dict[int, dict[Index, dict[Key, dict[Key, Cell]]]] = {}
        self.changed: dict[int, dict[Key, Cell]] = {}  # the cells as they were before this update
        self.rewritten: set[int] = set()  # tables whose changes are not listed there
        self.doubts: dict[int, set[Key]] = {}  # beliefs that are possibly more than they surely are
        self.failures: dict[Any, str] = {}  # where arithmetic has failed
        self.needs: dict[int, Any] = {}  # for each loop of computed values, what its instances need
        self.circles: dict[tuple[int, Key], Any] = {}  # the instances that need themselves, each with its circle
        self.clock = 0
        # For compiled code: the join orders in use, the sizes behind them, and each attribute's views.
        self.plans: dict[Any, list[Any]] = {}
        self.fanouts: dict[tuple[int, Index], tuple[int, int]] = {}
        self.tallies: dict[int, dict[Any, dict[Key, Any]]] = {}

    # Given facts

    def given(self, slot: int) -> dict[Key, Any]:
        if self.schema.arities[slot]:
            return self.keyed.get(slot, EMPTY)
        return {(): self.ground[slot]} if slot in self.ground else EMPTY

    kept = given  # `given` leaves out the facts that do not apply, in a store with gates

    def applies(self, slot: int, key: Key) -> bool:
        """Whether its `only if` holds, or it has none."""
        return True

    def give(self, slot: int, key: Key, answer: Any) -> None:
        """None withdraws the fact."""
        facts: dict[Any, Any] = self.ground
        if key == ():
            key = slot
        elif (facts := self.keyed.get(slot)) is None:  # type: ignore[assignment]
            facts = self.keyed[slot] = {}
        if answer is None:
            facts.pop(key, None)
        else:
            facts[key] = answer

    # Reading

    def get(self, slot: int, key: Key) -> AnyCell:
        if type(key) is not tuple:
            return self.cells[slot].get(key, self.schema.blanks[slot])
        if not key:
            return self.cells[slot]
        row = self.cells[slot].get(key[0], EMPTY)
        return row.get(key[1] if len(key) == 2 else key[1:], self.schema.blanks[slot])

    def get_all(self, slot: int, keys: Iterable[Key]) -> list[AnyCell]:
        table, blank, arity = self.cells[slot], self.schema.blanks[slot], self.schema.arities[slot]
        if arity == 2:
            return [table.get(first, EMPTY).get(rest, blank) for first, rest in keys]
        return [table.get(key, blank) for key in keys] if arity == 1 else [self.get(slot, key) for key in keys]

    def items(self, slot: int) -> Iterable[tuple[Key, AnyCell]]:
        table, arity = self.cells[slot], self.schema.arities[slot]
        if arity == 0:
            return [] if table is self.schema.blanks[slot] else [((), table)]
        if arity == 1:
            return table.items()  # type: ignore[no-any-return]
        if arity == 2:
            return (((first, rest), cell) for first, row in table.items() for rest, cell in row.items())
        return (((first, *rest), cell) for first, row in table.items() for rest, cell in row.items())

    def size(self, slot: int) -> int:
        table, arity = self.cells[slot], self.schema.arities[slot]
        return 1 if arity == 0 else len(table) if arity == 1 else sum(map(len, table.values()))

    def index(self, slot: int, index: Index) -> dict[Key, dict[Key, Cell]]:
        """Built when a join first needs it, and kept up from then on."""
        try:
            return self.indexes[slot][index]
        except KeyError:
            built: dict[Key, dict[Key, Cell]] = {}
            before = self.changed.get(slot, EMPTY)
            _enter(built, index, ((key, self.get(slot, key), old) for key, old in before.items()))
            _enter(built, index, ((key, cell, cell) for key, cell in self.items(slot)))
            self.indexes.setdefault(slot, {})[index] = built
            return built

    def ever(self, slot: int, key: Key) -> list[Any]:
        """The values that a belief lists now, or listed before this update."""
        cell = self.get(slot, key)
        return listed(cell) + listed(self.changed.get(slot, EMPTY).get(key, cell))

    def wholly_changed(self, slot: int) -> bool:
        """Whether so much has changed that running the readers afresh is cheaper than following it."""
        before = self.changed[slot]
        return slot in self.rewritten or (len(before) > _FEW and len(before) * 4 > self.size(slot))

    # Writing

    def ranked(self, strength: float) -> Ranked:
        """A cell for a loop, which ranks after all that are made so far."""
        cell = Ranked(strength)
        cell.rank = self.clock = self.clock + 1
        return cell

    def put(self, slot: int, key: Key, cell: Cell) -> None:
        table = self.cells[slot]
        if type(key) is not tuple:
            old, table[key] = table.get(key, self.schema.blanks[slot]), cell
        elif key:
            row, rest = table[key[0]], key[1] if len(key) == 2 else key[1:]
            old, row[rest] = row.get(rest, self.schema.blanks[slot]), cell
        else:
            old, self.cells[slot] = table, cell
        if (before := self.changed.get(slot)) is None:
            before = self.changed[slot] = {}
        first = before.setdefault(key, old)
        if slot in self.indexes:
            for index, entries in self.indexes[slot].items():
                if index[1]:
                    _leave(entries, index, key, old)
                    _enter(entries, index, [(key, cell, first)])
                _enter(entries, index, [(key, cell, cell)])
        if self.doubts or (cell[DETAIL] if type(cell) is tuple else type(cell) is Weighed):
            self._note_doubt(slot, key, cell)

    def _note_doubt(self, slot: int, key: Key, cell: Cell) -> None:
        if in_doubt(cell):
            self.doubts.setdefault(slot, set()).add(key)
        elif slot in self.doubts:
            self.doubts[slot].discard(key)
            if not self.doubts[slot]:
                del self.doubts[slot]

    def replace(self, slot: int, cells: dict[Key, Cell], plain: bool = False) -> None:
        """Make these the attribute's only beliefs. The store may keep the dict. `plain` cells are in no doubt."""
        if len(cells) > _FEW and not self.cells[slot]:
            self._load(slot, cells, plain)
            return
        blank = self.schema.blanks[slot]
        for key in [key for key, cell in self.items(slot) if key not in cells and cell is not blank]:
            self.put(slot, key, blank)
        for key, cell in cells.items():
            if cell != (old := self.get(slot, key)) or (type(cell) is tuple and respelled(cell, old)):
                self.put(slot, key, cell)

    def _load(self, slot: int, cells: dict[Key, Cell], plain: bool) -> None:
        self.wipe(slot)
        table, arity = self.cells[slot], self.schema.arities[slot]
        if arity == 1:
            self.cells[slot] = cells
        else:
            for key, cell in cells.items():
                table[key[0]][key[1] if arity == 2 else key[1:]] = cell
        if not (plain or all_certain(cells)) and set(map(type, cells.values())) != {float}:
            for key, cell in cells.items():
                self._note_doubt(slot, key, cell)

    def wipe(self, slot: int) -> None:
        """Empty a table, for a writer that fills it directly. Its readers start afresh."""
        if self.schema.arities[slot]:
            self.cells[slot].clear()
        else:
            self.cells[slot] = self.schema.blanks[slot]
        self.indexes.pop(slot, None)
        self.doubts.pop(slot, None)
        self.plans.clear()
        self.changed[slot] = {}
        self.rewritten.add(slot)

    def note_written(self, slot: int, keys: Iterable[Key], cell: Cell) -> None:
        """Bring the indexes up to date with what was written directly."""
        written = [(key, cell, cell) for key in keys]
        for index, entries in self.indexes[slot].items():
            _enter(entries, index, written)

    def forget_unchanged(self, slot: int) -> None:
        """A belief that was withdrawn and then found again is no news to its readers."""
        before, blank = self.changed.get(slot, {}), self.schema.blanks[slot]
        pairs = zip(before.items(), self.get_all(slot, before), strict=True)
        same = [
            (key, old, cell) for (key, old), cell in pairs if old is not blank and cell is not blank and old == cell
        ]
        for key in [key for key, old, cell in same if not (type(cell) is tuple and respelled(cell, old))]:
            del before[key]
        if not before and slot not in self.rewritten:
            self.changed.pop(slot, None)

    def finish(self) -> None:
        """End an update: take out what was withdrawn."""
        arities, blanks = self.schema.arities, self.schema.blanks
        for slot, before in self.changed.items():
            arity, table, blank = arities[slot], self.cells[slot], blanks[slot]
            if slot in self.indexes:
                self._tidy_indexes(slot, before)
            if arity == 1:
                for key in before:
                    if table[key] is blank:
                        del table[key]
            elif arity:
                for key in before:
                    row, rest = table[key[0]], key[1] if arity == 2 else key[1:]
                    if row[rest] is blank:
                        del row[rest]
                        if not row:
                            del table[key[0]]
        self.changed.clear()
        if self.rewritten:
            self.rewritten.clear()

    def _tidy_indexes(self, slot: int, before: dict[Key, Cell]) -> None:
        blank = self.schema.blanks[slot]
        for (key, old), cell in zip(before.items(), self.get_all(slot, before), strict=True):
            for index, entries in self.indexes[slot].items():
                if index[1] or cell is blank:
                    _leave(entries, index, key, old)
                    if cell is blank:
                        _leave(entries, index, key, cell)
                    else:
                        _enter(entries, index, [(key, cell, cell)])


def _enter(entries: dict[Key, dict[Key, Cell]], index: Index, beliefs: Iterable[tuple[Key, Cell, Cell]]) -> None:
    """File each key and cell, under the values that the third item lists."""
    for key, cell, listing in beliefs:
        for looked_up, others in (
            ((key[1], key[0]),) if index == _SECOND and len(key) == 2 else _split(key, listing, index)
        ):
            if looked_up in entries:
                entries[looked_up][others] = cell
            else:
                entries[looked_up] = {others: cell}


def _leave(entries: dict[Key, dict[Key, Cell]], index: Index, key: Key, listing: Cell) -> None:
    for looked_up, others in _split(key, listing, index):
        row = entries.get(looked_up, EMPTY)
        if row.pop(others, None) is not None and not row:
            del entries[looked_up]
