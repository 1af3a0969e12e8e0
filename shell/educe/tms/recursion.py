"""Truth maintenance in a loop of positive rules.

Every belief has a derivation from beliefs that are stronger, or as strong and of lower rank, so none
rests on itself. A change has two phases (Doyle, 1979): withdraw whatever has lost all such
derivations, and only then look for other support, strongest first.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count, repeat
from typing import Any

from educe.compiler.clauses import Use
from educe.compiler.procedure import EVERY, LOOPING, SOME, Keys
from educe.compiler.program import Program, Spreader
from educe.compiler.transitivity import steps_of
from educe.language.ir import rulebase as ir
from educe.tms.store import Ranked, Store

Touched = dict[int, dict[ir.Key, None]]

_FOUNDED = Use(founded=True)
_SHALLOW = 16  # rounds, after which batches are thin


class _Mixed(Exception):
    """A rule outside the loop gives evidence against one of its beliefs."""


class _Sweeping(Exception):
    """A change reaches so much of a transitive relation that filling it again is quicker."""


def follow(program: Program, store: Store, changed: Touched) -> Touched:
    """The keys in a loop that changes to its own beliefs may affect."""
    touched: Touched = {}
    for slot, keys in changed.items():
        loop = program.procedure(slot).loop
        for reader in program.attributes[slot].readers if keys else ():
            if reader in loop:
                program.procedure(reader).follow(store, slot, keys, touched.setdefault(reader, {}))
    return touched


class Recursion:
    def __init__(self, program: Program, store: Store, slots: Sequence[int]) -> None:
        self.program, self.store, self.slots = program, store, slots
        self.levels: dict[float, Touched] = {}  # derivations that wait their turn, by strength
        self.order: list[float] = []
        self.followed = 0  # keys that a change has reached
        self.may_sweep = store.layout.arities[slots[0]] == 2  # until it proves not to be transitive

    def reads_doubt(self) -> bool:
        attributes = self.program.attributes
        return any(read in self.store.doubts for slot in self.slots for read in attributes[slot].reads)

    def _later(self, strength: float, slot: int, key: ir.Key) -> None:
        if strength not in self.levels:
            self.levels[strength] = {}
            heappush(self.order, -strength)
        self.levels[strength].setdefault(slot, {})[key] = None

    def _strongest_first(self) -> Iterator[tuple[float, Touched]]:
        while self.order:
            strength = -heappop(self.order)
            yield strength, self.levels.pop(strength)

    def _cell(self, strength: float) -> Ranked:
        cell = Ranked(strength)
        cell.rank = self.store.clock = self.store.clock + 1
        return cell

    def _base(self, slot: int, keys: Keys | None) -> dict[ir.Key, float]:
        """What is given, and what the rules that do not read the loop add up to."""
        cells, given = (self.program.procedure(slot).evaluate(self.store, keys, base_only=True), self.store.given(slot))
        if any(type(cell) is not float or (cell < 0.0 and not given.get(key)) for key, cell in cells.items()):
            raise _Mixed
        return cells

    # From nothing

    def fill(self) -> bool:
        """Returns False, with the loop left empty, if its evidence is not all positive."""
        store, program = self.store, self.program
        for slot in self.slots:
            store.wipe(slot)
        try:
            seeds = [(slot, self._base(slot, None)) for slot in self.slots]
        except _Mixed:
            return False
        spreaders = self._spreaders()
        seeds += [(s, program.procedure(s).gather(store, None, EVERY, LOOPING)[0]) for s in self.slots]
        stated: dict[float, Touched] = {}
        for slot, cells in seeds:
            store.indexes.pop(slot, None)
            given = store.given(slot)
            for key, strength in cells.items():
                if given and (cf := given.get(key)):
                    self._write(slot, key, self._cell(cf))
                    stated.setdefault(strength := cf, {}).setdefault(slot, {})[key] = None
                self._later(strength, slot, key)
        for strength, waiting in self._strongest_first():
            cell, deltas = self._cell(strength), {}
            for slot, keys in waiting.items():
                own, blank = stated.get(strength, {}).get(slot, ()), store.layout.blanks[slot]
                fresh = [key for key in keys if store.get(slot, key) is blank]
                for key in fresh:
                    self._write(slot, key, cell)
                deltas[slot] = _grouped([*fresh, *own])
                if slot in store.indexes:
                    store.note_written(slot, fresh, cell)
            if strength > program.threshold:
                self._spread(strength, deltas, spreaders)
        return True

    def _spreaders(self) -> dict[int, list[Spreader]]:
        if steps := steps_of(self.program.procedure(slot := self.slots[0]), self.store):
            return {slot: [Spreader(slot, steps.spread, True)]}
        return {slot: self.program.spreaders(slot) for slot in self.slots}

    def _write(self, slot: int, key: ir.Key, cell: Ranked) -> None:
        cells = self.store.cells
        if type(key) is not tuple:
            cells[slot][key] = cell
        elif key:
            cells[slot][key[0]][key[1] if len(key) == 2 else key[1:]] = cell
        else:
            cells[slot] = cell

    def _spread(self, strength: float, deltas: dict[int, dict[Any, Any]], spreaders: dict[int, list[Spreader]]) -> None:
        """Round by round, since the shortest derivations are the least likely to be lost."""
        store = self.store
        for depth in count():
            cell = self._cell(strength)
            news: dict[int, dict[Any, Any]] = {}
            for slot, delta in deltas.items():
                for target, spread, carries in spreaders[slot] if delta else ():
                    alone = len(spreaders) == len(spreaders[slot]) == 1 and slot not in store.indexes
                    if depth >= _SHALLOW and carries and alone:
                        spread(store, self._drained(slot, delta, strength), strength, delta, self._later)
                    else:
                        batches = zip(delta, delta.values(), repeat(cell))
                        spread(store, batches, strength, news.setdefault(target, {}), self._later)
            if not news:
                return
            for slot, new in news.items():
                if slot in store.indexes:
                    store.note_written(slot, _flat(new), cell)
                if cell.rank & (cell.rank - 1) == 0 or cell.rank % 64 == 0:  # counting is not free
                    self._check_size(slot)
            deltas = news

    def _drained(self, slot: int, waiting: dict[Any, Any], strength: float) -> Iterator[tuple[Any, Any, Ranked]]:
        """The newest batch first, so that on a long path it takes along each that it meets."""
        made, rows = 0, len(self.store.cells[slot])
        while waiting:
            first, rests = waiting.popitem()
            yield first, rests, self._cell(strength)
            if (made := made + len(rests)) > 16 * rows:
                made, rows = 0, len(self.store.cells[slot])
                self._check_size(slot)

    def _check_size(self, slot: int) -> None:
        if self.store.size(slot) > self.program.max_beliefs:
            raise self.program.too_many(slot)

    # After a change

    def update(self, touched: Touched, regiven: Touched) -> bool:
        """Returns False, with the loop in no particular state, if its evidence is not all positive."""
        try:
            self._revise(touched, regiven)
        except _Mixed:
            return False
        except _Sweeping:
            return Recursion(self.program, self.store, self.slots).fill()
        return True

    def _follow(self, changed: Touched) -> Touched:
        """Each key that a transitive rule is run for costs a whole row, where a fill costs a step for each belief."""
        slot, touched = self.slots[0], follow(self.program, self.store, changed)
        self.followed += len(touched.get(slot, ()))
        if self.may_sweep and self.followed > len(self.store.cells[slot]):
            self.may_sweep = False
            if steps_of(self.program.procedure(slot), self.store):
                raise _Sweeping
        return touched

    def _revise(self, touched: Touched, regiven: Touched) -> None:
        store = self.store
        lost = self._withdraw(touched, regiven)
        for slot in lost.keys() | touched.keys():
            self._seek(slot, {**lost.get(slot, {}), **touched.get(slot, {})}, 1.0, True)
        for strength, waiting in self._strongest_first():
            cell, made = self._cell(strength), {}
            for slot, keys in waiting.items():
                blank = store.layout.blanks[slot]
                pairs = zip(keys, store.get_all(slot, keys), strict=True)
                made[slot] = {key: None for key, old in pairs if old is blank or old < strength}
                for key in made[slot]:
                    store.put(slot, key, cell)
            if strength > self.program.threshold:
                for slot, keys in self._follow(made).items():
                    self._seek(slot, keys, strength, False)
        for slot in self.slots:
            store.forget_unchanged(slot)

    def _withdraw(self, suspects: Touched, regiven: Touched) -> Touched:
        store = self.store
        lost: Touched = {}
        while suspects:
            newly: Touched = {}
            for slot, keys in suspects.items():
                procedure, given, blank = (self.program.procedure(slot), store.given(slot), store.layout.blanks[slot])
                held = {
                    key: cell for key, cell in zip(keys, store.get_all(slot, keys), strict=True) if cell is not blank
                }
                forced = regiven.get(slot, ()) if not lost else ()
                failing = [key for key in forced if key in held]
                if given or forced:
                    held = {key: cell for key, cell in held.items() if key not in forced and not given.get(key)}
                if held:
                    founded = procedure.gather(store, held, _FOUNDED, LOOPING)[0]
                    doubted = [key for key in held if key not in founded]
                    base = self._base(slot, doubted) if doubted else {}
                    failing += [key for key in doubted if base.get(key, 0.0) < held[key]]
                for key in failing:
                    store.put(slot, key, blank)
                newly[slot] = dict.fromkeys(failing)
            for slot, keys in newly.items():
                lost.setdefault(slot, {}).update(keys)
            suspects = self._follow(newly)
        return lost

    def _seek(self, slot: int, keys: Keys, most: float, with_base: bool) -> None:
        """Queue the derivations that would raise these beliefs, none of which can be above `most`."""
        store, given = self.store, self.store.given(slot)
        weak = [key for key, cell in zip(keys, store.get_all(slot, keys), strict=True) if cell < most]
        found = self._base(slot, keys if self.program.procedure(slot).may_oppose else weak) if with_base else {}
        if given:
            weak = [key for key in weak if not given.get(key)]
        derived = self.program.procedure(slot).gather(store, weak, SOME, LOOPING)[0] if weak else {}
        for strengths in (found, derived):
            for key, strength in strengths.items():
                self._later(strength, slot, key)


def _grouped(keys: list[ir.Key]) -> dict[Any, Any]:
    if not keys or type(keys[0]) is not tuple or not keys[0]:
        return dict.fromkeys(keys)
    groups: dict[Any, Any] = {}
    for key in keys:
        groups.setdefault(key[0], []).append(key[1] if len(key) == 2 else key[1:])
    return groups


def _flat(groups: dict[Any, Any]) -> Iterator[ir.Key]:
    for first, rests in groups.items():
        for rest in rests:
            yield (first, *rest) if type(rest) is tuple else (first, rest)
