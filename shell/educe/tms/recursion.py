"""Keeps a loop of computed values in step: each instance is worked out after all those that it needs.

    cost(bike) needs cost(wheel) and cost(frame), and cost(wheel) needs cost(rim)
    price(rim) changes, which reaches cost(rim), cost(wheel) and cost(bike), in that order, and nothing else

What an instance needs does not depend on any value in the loop (see `language.ir.recurrence`). Instances that need
themselves form a *circle*. They are unknown, and whatever reads them goes on from that.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from educe.calculus.arithmetic import sort_key
from educe.calculus.certainty import NOTHING, UNKNOWN
from educe.compiler.procedure import KeysBySlot
from educe.compiler.program import Program
from educe.compiler.views import note_changes
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.tms.store import Store, respelled
from educe.tms.wellfounded import Atom, by_slot

Atoms = dict[Atom, None]  # an ordered set


class Circle(NamedTuple):
    """In `path`, each needs the next, and the last the first. `size` also counts those on longer ways round."""

    path: tuple[Atom, ...]
    size: int


class Needs:
    """What a consultation keeps of one loop. What an instance feeds is not kept, but found when it changes."""

    def __init__(self) -> None:
        self.of: dict[Atom, Atoms] = {}
        self.readers: dict[Atom, Atoms] = {}

    def forget(self, atom: Atom) -> None:
        for needed in self.of.pop(atom, ()):
            del self.readers[needed][atom]
            if not self.readers[needed]:
                del self.readers[needed]

    def add(self, atom: Atom, needed: Atom) -> None:
        self.of.setdefault(atom, {})[needed] = None
        self.readers.setdefault(needed, {})[atom] = None


def update(
    program: Program, store: Store, number: int, causes: Sequence[tuple[int, int]], regiven: KeysBySlot | None
) -> None:
    """`causes` pairs a member with something changed that it reads. With `regiven` None, all is drawn afresh."""
    if regiven is None or number not in store.needs or not _Update(program, store, number).follow(causes, regiven):
        store.needs[number] = Needs()
        _Update(program, store, number).afresh()


class _Update:
    def __init__(self, program: Program, store: Store, number: int) -> None:
        self.program, self.store, self.rules = program, store, program.recurrences(number)
        self.needs: Needs = store.needs[number]
        self.possible = not self.rules.outside.isdisjoint(store.doubts)
        self.readers: dict[Atom, Atoms] = {}  # of each instance that the change reaches

    def afresh(self) -> None:
        store, slots = self.store, self.rules.slots
        touched = {slot: dict.fromkeys(self.rules.instances(store, slot, self.possible)) for slot in slots}
        self._reach(touched)
        for slot in slots:
            store.tallies.pop(slot, None)
            for key in [key for key, _ in store.items(slot) if (slot, key) not in self.readers]:
                store.put(slot, key, store.schema.blanks[slot])
        store.circles = {atom: circle for atom, circle in store.circles.items() if atom[0] not in slots}
        self._settle(set(self.readers), True)

    def follow(self, causes: Sequence[tuple[int, int]], touched: KeysBySlot) -> bool:
        """False, with the loop in no particular state, if it must be drawn afresh."""
        store = self.store
        for reader, slot in causes:
            if store.wholly_changed(slot) or not self.rules.follow(store, reader, slot, touched.setdefault(reader, {})):
                return False
            if reader in store.tallies:
                note_changes(store, reader, [slot])
        self._reach(touched)
        stale = {(slot, key) for slot, keys in touched.items() for key in keys}
        if store.circles:
            stale.update(atom for atom in self.readers if store.circles.pop(atom, None))
        # An instance that its own guards do not list may be left over from earlier facts, and must close no circle.
        return self._settle(stale, self.rules.all_listed)

    def _is_settled(self, slot: int, key: ir.Key) -> bool:
        return self.program.procedure(slot).settles(self.store.given(slot).get(key))

    def _note_needs(self, slot: int, keys: Iterable[ir.Key]) -> None:
        derived = [key for key in keys if not self._is_settled(slot, key)]
        for key, needed in self.rules.needs(self.store, slot, derived, self.possible) if derived else ():
            self.needs.add((slot, key), needed)

    def _reach(self, touched: KeysBySlot) -> None:
        """Find what each touched instance needs now, and then all that read one, however indirectly."""
        needs, fed = self.needs, dict[Atom, Atoms]()
        for slot, keys in touched.items():
            for key in keys:
                needs.forget((slot, key))
            self._note_needs(slot, keys)
        news = [(slot, key) for slot, keys in touched.items() for key in keys]
        fed.update((atom, {}) for atom in news)
        while news:
            found = [reader for atom in news for reader in needs.readers.get(atom, ())]
            for slot, keys in by_slot(news).items():
                for key, reader in self.rules.feeds(self.store, slot, keys, self.possible):
                    if not self._is_settled(*reader):
                        fed[slot, key][reader] = None
                        found.append(reader)
            news = [atom for atom in dict.fromkeys(found) if atom not in fed]
            fed.update((atom, {}) for atom in news)
            for slot, keys in by_slot(atom for atom in news if atom not in needs.of).items():
                self._note_needs(slot, keys)
            if len(fed) > self.program.max_beliefs:
                raise self.program.too_many(news[0][0])
        self.readers = {atom: readers | needs.readers.get(atom, {}) for atom, readers in fed.items()}

    def _settle(self, stale: set[Atom], exact: bool) -> bool:
        """Take the instances in waves, each of those that wait for no other (Kahn, 1962).

        One is worked out only if it is `stale`, as it is once a value that it needs has changed. It gives up at a
        circle, unless the instances are `exact`.
        """
        readers = self.readers
        waits = Counter(reader for own in readers.values() for reader in own)
        wave = [atom for atom in readers if atom not in waits]
        while wave or waits:
            if not wave:
                if not exact:
                    return False
                wave = self._circles(waits)
                stale.update(wave)
            for slot, keys in by_slot(atom for atom in wave if atom in stale).items():
                for key in self._evaluate(slot, keys):
                    stale.update(readers[slot, key])
            released, wave = [reader for atom in wave for reader in readers[atom]], []
            for reader in released:
                if waits[reader] > 1:
                    waits[reader] -= 1
                elif waits.pop(reader, 0):
                    wave.append(reader)
        return True

    def _circles(self, waits: dict[Atom, int]) -> list[Atom]:
        """Note every circle among those that still wait, and give their members, which wait no more."""
        found = []
        for members in components(waits, self.readers.__getitem__):
            if members[1:] or members[0] in self.readers[members[0]]:
                self.store.circles.update(dict.fromkeys(members, self._circle(members)))
                found += members
        for atom in found:
            del waits[atom]
        return found

    def _circle(self, members: Sequence[Atom]) -> Circle:
        """The shortest way round from its first member, which does not depend on the order of the facts."""

        def order(atom: Atom) -> tuple[Any, ...]:
            return self.program.attributes[atom[0]].name, [sort_key(each) for each in ir.unpack(atom[1])], atom[0]

        first, inside = min(members, key=order), set(members)
        reached_from: dict[Atom, Atom] = {}
        queue = deque([first])
        while first not in reached_from:
            atom = queue.popleft()
            for reader in sorted(inside.intersection(self.readers[atom]), key=order):
                if reader not in reached_from:
                    reached_from[reader] = atom
                    queue.append(reader)
        path = [first]
        while (needed := reached_from[path[-1]]) != first:
            path.append(needed)
        return Circle(tuple(path), len(members))

    def _evaluate(self, slot: int, keys: Mapping[ir.Key, None]) -> list[ir.Key]:
        """Gives the keys whose beliefs have changed."""
        store, procedure, changed = self.store, self.program.procedure(slot), []
        blank, circling = procedure.combiner.blank, {key for key in keys if (slot, key) in store.circles}
        sound = [key for key in keys if key not in circling]
        cells = procedure.evaluate(store, sound) if sound else {}
        cells.update(dict.fromkeys(circling, NOTHING if procedure.yes_no else UNKNOWN))  # and not even its default
        for key in keys:
            cell, old = cells.get(key, blank), store.get(slot, key)
            if cell != old or (cell is blank) != (old is blank) or (type(cell) is tuple and respelled(cell, old)):
                store.put(slot, key, cell)
                changed.append(key)
        for reader in self.rules.slots if changed and store.tallies else ():
            if reader in store.tallies:
                note_changes(store, reader, [slot], changed)
        return changed
