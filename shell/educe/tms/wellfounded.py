"""The well-founded beliefs of a loop of defaults, by the alternating fixpoint (Van Gelder, 1989).

Two estimates close in on each other: what is possible while only the sure beliefs block defaults, and what is
sure while all the possible ones do. What stays possible, and never becomes sure, is undecided:

    dove unless hawk, and hawk unless dove
    nothing is sure, so both are possible
    both are possible, so neither is sure: a tie

Only the beliefs that a change can reach are redone, and among those, each strongly connected component is
settled by itself. So independent ties never multiply.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from educe.calculus.verdicts import Found
from educe.compiler.clauses import Use
from educe.compiler.procedure import KeysBySlot
from educe.compiler.program import Program
from educe.errors import LimitError
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.tms.store import Store

Atom = tuple[int, ir.Key]


def by_slot(atoms: Iterable[Atom]) -> KeysBySlot:
    keys: KeysBySlot = {}
    for slot, key in atoms:
        keys.setdefault(slot, {})[key] = None
    return keys


class Alternation:
    def __init__(self, program: Program, store: Store, slots: Sequence[int], pinned: bool) -> None:
        self.program, self.store, self.slots = program, store, slots
        self.uses = Use(pinned=pinned), Use(possible=True, pinned=pinned)
        self.readers: dict[Atom, list[Atom]] = {}

    def update(self, touched: KeysBySlot | None) -> None:
        """With None, redo every belief."""
        store = self.store
        if touched is None:
            touched = {slot: dict.fromkeys(store.given(slot)) for slot in self.slots}
            for slot, keys in touched.items():
                self.program.procedure(slot).follow(store, 0, (), keys)
        self._reach(touched)
        for component, cyclic in self._components():
            self._settle(component, cyclic)
        for slot in self.slots:
            store.forget_unchanged(slot)

    def _reach(self, touched: KeysBySlot) -> None:
        """Find all that the change can reach, making each blank so that joins can see it."""
        store, readers = self.store, self.readers
        while touched:
            new = {slot: {key: None for key in keys if (slot, key) not in readers} for slot, keys in touched.items()}
            for slot, keys in new.items():
                for key in keys:
                    readers[slot, key] = []
                    store.put(slot, key, store.schema.blanks[slot])
            touched = self.program.affected_in_loop(store, new)
        for (slot, key), found in readers.items():
            reached = self.program.affected_in_loop(store, {slot: {key: None}})
            found += ((s, k) for s, keys in reached.items() for k in keys if (s, k) in readers)

    def _components(self) -> list[tuple[list[Atom], bool]]:
        """Each after those that it reads. Single beliefs at one depth are settled together."""
        depths = dict.fromkeys(self.readers, 0)
        batches: dict[tuple[int, int], tuple[list[Atom], bool]] = {}
        for number, component in enumerate(reversed(components(self.readers, self.readers.__getitem__))):
            depth = max(depths[atom] for atom in component)
            cyclic = len(component) > 1 or component[0] in self.readers[component[0]]
            batches.setdefault((depth, number if len(component) > 1 else -1 - cyclic), ([], cyclic))[0].extend(
                component
            )
            for atom in component:
                for reader in self.readers[atom]:
                    depths[reader] = max(depths[reader], depth + 1)
        return [batches[place] for place in sorted(batches)]

    def _evidence(self, atoms: Iterable[Atom], possible: bool) -> dict[Atom, Found]:
        found = {}
        for slot, keys in by_slot(atoms).items():
            evidence = self.program.procedure(slot).evidence(self.store, keys, self.uses[possible])
            found.update({(slot, key): evidence.get(key, {}) for key in keys})
        return found

    def _write(self, atoms: Iterable[Atom], sure: dict[Atom, Found], possible: dict[Atom, Found]) -> None:
        store = self.store
        for atom in atoms:
            slot, key = atom
            cell = self.program.procedure(slot).verdict(store.given(slot).get(key), sure[atom], possible[atom])
            store.put(slot, key, cell)

    def _settle(self, component: list[Atom], cyclic: bool) -> None:
        if not cyclic:
            self._write(component, self._evidence(component, False), self._evidence(component, True))
            return
        sure: dict[Atom, Found] = {atom: {} for atom in component}
        for _ in self._rounds(component):
            possible = dict(sure)
            self._write(component, sure, possible)
            self._pass(sure, possible, True)
            if not self._pass(sure, possible, False) or sure == possible:
                return

    def _pass(self, sure: dict[Atom, Found], possible: dict[Atom, Found], possibly: bool) -> bool:
        """Raise one side to its least fixpoint while the other stands still. Says whether it rose."""
        side, rose = possible if possibly else sure, False
        waiting = dict.fromkeys(side)
        for _ in self._rounds(side):
            risen = {atom: found for atom, found in self._evidence(waiting, possibly).items() if found != side[atom]}
            if not risen:
                break
            side.update(risen)
            self._write(risen, sure, possible)
            waiting, rose = ({reader: None for atom in risen for reader in self.readers[atom] if reader in side}, True)
        return rose

    def _rounds(self, component: Sequence[Atom] | dict[Atom, Found]) -> Iterable[int]:
        """Far more than a loop needs if evidence only grows, which the checker all but guarantees."""
        yield from range(100 + 20 * len(component))
        name = self.program.attributes[self.slots[0]].name
        raise LimitError(f"the loop of defaults through {name} does not settle")
