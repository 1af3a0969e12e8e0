"""Keeps beliefs in step with the given facts. A change is noted when it is made, and followed at the next read."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from heapq import heappop, heappush
from typing import Any

from educe.compiler.context import JoinLimitError
from educe.compiler.procedure import Procedure
from educe.compiler.program import Program
from educe.compiler.views import note_changes
from educe.errors import LimitError
from educe.language.ir import rulebase as ir
from educe.tms.recursion import Recursion, Touched
from educe.tms.store import Store
from educe.tms.wellfounded import Alternation

FRESH, STALE, CURRENT = range(3)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Bulk work makes millions of objects and no cycles, which the cycle collector would scan again and again."""
    enabled = gc.isenabled()
    try:
        if enabled:  # or it might undo what another thread has just enabled, and leave the collector off for good
            gc.disable()
        yield
    finally:
        if enabled:
            gc.enable()


class Engine:
    __slots__ = ("program", "store", "state", "redo", "rough", "unranked", "pinned", "watcher")

    def __init__(self, program: Program) -> None:
        self.program, self.store = program, Store(program.layout)
        self.state = FRESH
        self.redo: Touched = {}  # concluded attributes whose given facts have changed
        self.rough = False  # fused code has left out MB and MD
        self.unranked: frozenset[int] = frozenset()  # loops whose beliefs have no ranks
        self.pinned = False
        # It is shown each update's changes, and told whether all beliefs were drawn afresh.
        self.watcher: Callable[[bool], None] | None = None

    def copy(self) -> Engine:
        """An engine with the same given facts, which draws its own conclusions."""
        other = Engine(self.program)
        other.store.host = self.store.host
        other.store.ground = self.store.ground.copy()
        other.store.keyed = {slot: facts.copy() for slot, facts in self.store.keyed.items()}
        other.restart()
        return other

    def give(self, slot: int, key: ir.Key, answer: Any) -> None:
        """Set a given fact, or with None withdraw it."""
        store, program = self.store, self.program
        store.give(slot, key, answer)
        if self.state == CURRENT:
            self.state = STALE
        if program.attributes[slot].group >= 0:
            self.redo.setdefault(slot, {})[key] = None
        elif answer and type(answer) is float:
            store.put(slot, key, answer)
        else:
            store.put(slot, key, (program.procedures.get(slot) or program.procedure(slot)).given_cell(answer))

    def give_many(self, slot: int, answers: dict[ir.Key, Any]) -> None:
        """Set facts for many arguments. The engine keeps the dict."""
        store = self.store
        if store.keyed.get(slot) or store.cells[slot]:
            for key, answer in answers.items():
                self.give(slot, key, answer)
            return
        store.keyed[slot] = answers
        self.state = min(self.state, STALE)
        if self.program.attributes[slot].group >= 0:
            if self.state != FRESH:
                self.redo.setdefault(slot, {}).update(dict.fromkeys(answers))
        else:
            self._enter(slot)

    def _enter(self, slot: int) -> None:
        """Make the cells of an attribute that no rule concludes."""
        procedure, given = self.program.procedure(slot), self.store.given(slot)
        if procedure.yes_no and all(given.values()):
            self.store.replace(slot, given.copy(), plain=True)
        else:
            self.store.replace(slot, {key: procedure.given_cell(answer) for key, answer in given.items() if answer})

    def restart(self) -> None:
        """Forget all conclusions. They are drawn again at the next read."""
        store = self.store
        store.clear()
        self.state, self.rough, self.unranked = FRESH, False, frozenset()
        for slot in (*store.ground, *store.keyed):
            if self.program.attributes[slot].group < 0:
                self._enter(slot)

    def update(self, detailed: bool = False) -> None:
        """Bring beliefs up to date. With `detailed`, every cell has its MB and MD."""
        if self.state == CURRENT and not (detailed and self.rough):
            return
        try:
            if detailed and self.rough:
                self.restart()
            if self.state == FRESH:
                if detailed or not self._run_fused():
                    self._start()
            elif self.redo or not self.program.read.isdisjoint(self.store.changed):
                self._follow_changes()
            else:  # only actions read what has changed
                if self.watcher:
                    self.watcher(False)
                self.store.finish()
        except MemoryError as error:
            error.with_traceback(None)  # its frames hold what filled the memory
            self.restart()
            raise LimitError("the conclusions do not fit in memory. Check that the variables are joined.") from None
        except BaseException:
            self.restart()  # an interrupt or a limit must not leave beliefs half made
            raise
        self.state = CURRENT

    def _follow_changes(self) -> None:
        try:
            self._propagate(())
        except JoinLimitError:  # following may try more than a fresh run, and only the facts may decide on that
            self.restart()
            self._start()

    def demand(self, slots: Iterable[int]) -> None:
        """Work out attributes that changes do not reach by themselves."""
        self.update()
        self.redo.update({slot: {(): None} for slot in slots})
        self.state = STALE
        self.update()

    def _run_fused(self) -> bool:
        store, fused = self.store, self.program.fused
        if fused is None or store.doubts:
            self.program.note_start()
            return False
        if store.changed:
            store.finish()
        if fused(store, store.ground):
            self.rough = True
            self.redo.clear()
            return True
        self.restart()
        return False

    def _start(self) -> None:
        store, attributes = self.store, self.program.attributes
        store.finish()
        self.redo.clear()
        afresh = list(self.program.rulebase.spontaneous)
        for slot in (*store.ground, *store.keyed):
            if attributes[slot].group >= 0:
                afresh.append(slot)
            else:
                store.changed[slot] = {}
                store.rewritten.add(slot)
        with collector_paused():
            self._propagate(afresh)

    def _propagate(self, afresh: Sequence[int]) -> None:
        """Visit, in the plan's order, each group that reads something that has changed."""
        store, program, redo = self.store, self.program, self.redo
        attributes, groups, changed = program.attributes, program.rulebase.groups, store.changed
        # By group: the keys that may be affected, or None if it is best evaluated afresh.
        work: dict[int, Touched | None] = {}
        for slot, keys in redo.items():
            work.setdefault(attributes[slot].group, {})[slot] = keys.copy()  # type: ignore[index]
        for slot in afresh:
            work[attributes[slot].group] = None
        causes: dict[int, list[tuple[int, int]]] = {number: [] for number in work} if work else {}
        waiting, done = sorted(causes), -1
        news: Iterable[int] = changed
        while True:
            for slot in news:
                for reader in attributes[slot].readers if slot in changed else ():
                    number = attributes[reader].group
                    if number in causes:
                        causes[number].append((reader, slot))
                    elif number > done:
                        causes[number] = [(reader, slot)]
                        heappush(waiting, number)
            if not waiting:
                break
            done = heappop(waiting)
            kind, news = groups[done]
            touched = self._touched(causes[done], work.get(done, {}))
            if store.tallies and news[0] in store.tallies:
                if touched is None:
                    del store.tallies[news[0]]
                else:
                    note_changes(store, news[0], [slot for _, slot in causes[done]])
            del causes[done]
            if kind != ir.ACYCLIC:
                self._loop(done, touched)
            elif touched is None:
                self._evaluate(program.procedure(news[0]))
            elif keys := touched[slot := news[0]]:
                procedure = program.procedures.get(slot) or program.procedure(slot)
                cells, blank = procedure.evaluate(store, keys), procedure.judge.blank
                for key in keys:
                    cell, old = cells.get(key, blank), store.get(slot, key)
                    if cell != old or (cell is blank) != (old is blank):
                        store.put(slot, key, cell)
        if self.watcher:
            self.watcher(self.state == FRESH)
        store.finish()
        redo.clear()

    def _evaluate(self, procedure: Procedure) -> None:
        if not procedure.attribute.labels:
            self.store.replace(procedure.slot, procedure.evaluate(self.store, None))
            return
        with collector_paused():
            self.store.replace(procedure.slot, cells := procedure.evaluate(self.store, None))
        if len(cells) > 10_000:  # counting is not free
            concluded = (slot for slot in self.program.layout.keyed if self.program.attributes[slot].group >= 0)
            if sum(map(self.store.size, concluded)) > self.program.max_beliefs:
                raise self.program.too_many(procedure.slot)

    def _touched(self, causes: list[tuple[int, int]], touched: Touched | None) -> Touched | None:
        """Follow each change, from what a member of the group reads to its own keys."""
        store, program = self.store, self.program
        for reader, slot in causes:
            before = store.changed[slot]
            if touched is None or ((len(before) > 1 or store.rewritten) and store.wholly_changed(slot)):
                return None
            keys = touched[reader] if reader in touched else touched.setdefault(reader, {})
            (program.procedures.get(reader) or program.procedure(reader)).follow(store, slot, before, keys)
        return touched

    def _loop(self, number: int, touched: Touched | None) -> None:
        """Ranks serve a loop while all of its evidence is positive and sure. Alternation serves any loop."""
        store, (kind, slots) = self.store, self.program.rulebase.groups[number]
        if kind == ir.RECURSIVE:
            recursion = Recursion(self.program, store, slots)
            doubtful = bool(store.doubts) and recursion.reads_doubt()
            if not doubtful and touched is not None and number not in self.unranked:
                if recursion.update(touched, self.redo):
                    return
                touched = None
            elif not doubtful and touched is None:
                with collector_paused():
                    if recursion.fill():
                        self.unranked -= {number}
                        return
                touched = None
            self.unranked |= {number}
        with collector_paused():
            Alternation(self.program, store, slots, self.pinned).update(touched)
