"""Chooses, for beliefs in a loop, derivations that do not go round it.

The store's own ranks depend on the order in which facts came, so they are not used. The search goes
outward from a belief, a layer at a time, until the beliefs that need no loop prove it.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from educe.calculus.certainty import detail_of, weigh
from educe.compiler.parts import Firing
from educe.compiler.program import Program
from educe.language.ir import rulebase as ir
from educe.language.ir.folding import Fold
from educe.tms.store import Store

Atom = tuple[int, ir.Key]
Fired = tuple[ir.Clause, Firing]


class Grounding:
    def __init__(self, program: Program, store: Store, firings: Callable[[Atom, bool], list[Fired]]) -> None:
        self.program, self.store, self.firings = program, store, firings
        self.order: dict[Atom, int] = {}  # when each was proved
        self.chosen: dict[Atom, Fired | None] = {}

    def derivation(self, slot: int, key: ir.Key) -> Fired | None:
        """The derivation through the loop that sets the belief's MB, or None if other rules set it."""
        goal = (slot, key)
        strongest: dict[Atom, list[Fired]] = {}
        watchers: dict[Atom, dict[Atom, None]] = {}
        layer = [goal]
        while layer and goal not in self.chosen:
            ready: deque[Atom] = deque()
            beyond: dict[Atom, None] = {}
            for atom in layer:
                if atom not in self.chosen and atom not in strongest:
                    strongest[atom] = self._strongest(atom)
                    ready.append(atom)
                    for clause, firing in strongest[atom]:
                        for needed in self._needs(clause, firing):
                            if needed not in self.chosen and self._stands_alone(needed):
                                self.order[needed], self.chosen[needed] = len(self.order), None
                                ready += watchers.pop(needed, ())
                            watchers.setdefault(needed, {})[atom] = beyond[needed] = None
            while ready:
                atom = ready.popleft()
                if atom not in self.chosen:
                    proved = [fired for fired in strongest[atom] if self._proved(*fired)]
                    if proved or not strongest[atom]:
                        self.order[atom], self.chosen[atom] = len(self.order), proved[0] if proved else None
                        ready += watchers.pop(atom, ())
            layer = list(beyond)
        return self.chosen.get(goal)

    def _own(self, atom: Atom) -> float:
        """The MB from the rules that do not read the loop, with room for rounding."""
        return weigh(sorted(firing.contribution for _, firing in self.firings(atom, False))).belief + 1e-13

    def _stands_alone(self, atom: Atom) -> bool:
        """Whether it plainly needs no loop, which is quicker to see than to list its derivations there."""
        cell = self.store.get(*atom)
        if self.store.given(atom[0]).get(atom[1]):
            return True
        return detail.assumed if (detail := detail_of(cell)) else 0.0 < cell <= self._own(atom)

    def _strongest(self, atom: Atom) -> list[Fired]:
        fired = [] if self._stands_alone(atom) else self.firings(atom, True)
        best = max((firing.contribution for _, firing in fired), default=0.0)
        return [each for each in fired if each[1].contribution == best] if fired and best > self._own(atom) else []

    def in_loop(self, slot: int, head: int) -> bool:
        return slot in self.program.procedure(head).loop and self.program.procedure(slot).recursive

    def _looping(self, node: ir.Leaf, clause: ir.Clause, firing: Firing) -> Atom | None:
        """The belief that a leaf reads from the clause's own loop. Only a literal can read one there."""
        if type(node) is not ir.Literal or not self.in_loop(node.slot, clause.slot):
            return None
        return node.slot, ir.pack(self.program.parts.arguments(self.store, node.arguments, firing.bound))

    def _needs(self, clause: ir.Clause, firing: Firing) -> Iterable[Atom]:
        """The beliefs of the loop that the premise may rest on."""

        def leaf(node: ir.Leaf) -> Iterator[Atom]:
            atom = self._looping(node, clause, firing)
            if atom and self.store.get(*atom) > self.program.threshold:
                yield atom

        fold = Fold[Iterable[Atom]](leaf, chain.from_iterable, lambda _, needs: chain(*needs), lambda node: ())
        return fold.of(clause.premise)

    def _proved(self, clause: ir.Clause, firing: Firing) -> bool:
        """Whether the premise keeps its CF when, of the loop, only the beliefs proved so far count."""
        cf = partial(self.program.parts.cf, self.store, bound=firing.bound)
        level = cf(clause.premise)

        def leaf(node: ir.Leaf) -> bool:
            return cf(node) >= level and (not (atom := self._looping(node, clause, firing)) or atom in self.chosen)

        return Fold(leaf, all, lambda least, held: sum(held) >= least, lambda node: cf(node) >= level).of(
            clause.premise
        )
