"""What could stand in for a missing answer beneath each attribute and clause, from the rules alone.

A set of sources is an int, with a bit for each input that has a `default` or is `closed`, and one for all aggregates.
`stand_ins` searches only where some source is in use.
"""

from __future__ import annotations

from collections.abc import Iterable

from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.walking import reads_in, roots, walk

AGGREGATES = 1


class Sources:
    """All consultations share it."""

    def __init__(self, rulebase: ir.RuleBase) -> None:
        self.attributes = rulebase.attributes
        self.bits = {each.slot: 2 << n for n, each in enumerate(a for a in self.attributes if a.stands_in)}
        self._beneath: dict[int, int] = {}
        self._clauses: dict[int, list[tuple[ir.Clause, int]]] = {}

    def beneath(self, slot: int) -> int:
        if slot not in self._beneath:
            for loop in components([slot], lambda each: [r for r in self._reads(each) if r not in self._beneath]):
                found = 0
                for each in loop:
                    nodes = (node for clause in self.attributes[each].clauses for node in roots(clause))
                    found |= self.bits.get(each, 0) | self._in([*nodes, *self._holes(each)])
                    for read in self._reads(each):
                        found |= self._beneath.get(read, 0)
                self._beneath.update(dict.fromkeys(loop, found))
        return self._beneath[slot]

    def clauses(self, slot: int) -> list[tuple[ir.Clause, int]]:
        """Those that have any source, each with its own."""
        if slot not in self._clauses:
            self.beneath(slot)
            own = ((clause, self._in(roots(clause))) for clause in self.attributes[slot].clauses)
            self._clauses[slot] = [(clause, sources) for clause, sources in own if sources]
        return self._clauses[slot]

    def _holes(self, slot: int) -> list[ir.Node]:
        return [part for part in self.attributes[slot].template if not isinstance(part, str)]

    def _reads(self, slot: int) -> list[int]:
        reads = [*self.attributes[slot].reads, *(read.slot for read in reads_in(self._holes(slot)))]
        return [read for read in reads if self.attributes[read].defeasible or self.attributes[read].source]

    def _in(self, nodes: Iterable[ir.Node]) -> int:
        found = 0
        for node in walk(nodes):
            if isinstance(node, ir.Read | ir.Literal):
                found |= self._beneath.get(node.slot, 0)
            elif type(node) is ir.Aggregate:
                found |= AGGREGATES
        return found
