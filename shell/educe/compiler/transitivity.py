"""A relation whose only recursive rule is transitivity is the closure of its other beliefs, the steps.

    if above(?x, ?y) and above(?y, ?z) then above(?x, ?z)
    the steps are above(a, b), above(b, c) and above(c, d)
    above(a, d) is the step (a, b) and the path (b, d); the paths (a, c) and (c, d) need never be joined

Extending each path by one step finds it all, where joining every two paths would take cubic time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from educe.compiler.parts import Firing, unify
from educe.compiler.procedure import Procedure
from educe.compiler.schema import EMPTY
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts

if TYPE_CHECKING:
    from educe.tms.store import Store


class Steps:
    """A transitive relation's beliefs that need no loop: by where each ends, where it starts and how strong it is."""

    def __init__(self, clause: ir.Clause, base: Mapping[ir.Key, float], threshold: float) -> None:
        self.clause, self.threshold = clause, threshold
        self.into: dict[Any, dict[Any, float]] = {}
        for (start, end), strength in base.items():
            if strength > threshold:
                self.into.setdefault(end, {})[start] = strength

    def derive(
        self, store: Store, batches: Iterable[Any], level: float, new: dict[Any, Any], later: Callable[..., None]
    ) -> None:
        """Stands in for the rule's delta rules."""
        slot, into = self.clause.slot, self.into
        table = store.cells[slot]
        for middle, ends, cell in batches:
            for start, strength in into.get(middle, EMPTY).items():
                row = table[start]
                fresh = [end for end in ends if end not in row]
                if strength < level:
                    for end in fresh:
                        later(strength, slot, (start, end))
                elif fresh:
                    row.update(dict.fromkeys(fresh, cell))
                    new.setdefault(start, []).extend(fresh)

    def firings(self, store: Store, start: Any, end: Any) -> list[Firing]:
        """Those that end with a step. The strongest of them is as strong as any."""
        clause = self.clause
        ends = unify(clause.arguments, (start, end), {}) or {}
        (between,) = set(clause.variables) - ends.keys()
        ways = (
            (middle, min(store.get(clause.slot, (start, middle)), store.get(clause.slot, (middle, end))))
            for middle in self.into.get(end, EMPTY)
        )
        return [Firing(ends | {between: middle}, None, +cf) for middle, cf in ways if cf > self.threshold]


def steps_of(procedure: Procedure, store: Store) -> Steps | None:
    """None unless the relation is transitive, and all of its evidence is positive and sure."""
    if _joined(procedure) != (procedure.slot, procedure.slot):
        return None
    # A given fact that is less than certain may be weaker than a path, which then cannot go through it.
    if not set(store.given(procedure.slot).values()) <= {0.0, 1.0} or not procedure.reads.isdisjoint(store.doubts):
        return None
    if procedure.context.rulebase.groups[procedure.attribute.group].kind != ir.RECURSIVE:
        return None
    if (base := procedure.base(store, None)) is None:
        return None
    return Steps(next(clause for clause in procedure.clauses if clause.recursive), base, procedure.context.threshold)


def is_closure(procedure: Procedure, store: Store, base: Mapping[ir.Key, float]) -> bool:
    """Whether the relation is just the transitive closure of `base`, its beliefs that need no loop, and is certain."""
    slot, joined = procedure.slot, _joined(procedure)
    if not joined or set(base.values()) != {1.0}:
        return False
    link = joined[0] if joined[1] == slot else joined[1]
    if link == slot:
        return True
    threshold = procedure.context.threshold
    believed = {key: cell for key, cell in store.items(link) if cell > threshold}
    return procedure.context.attributes[link].default is None and believed == base


def _joined(procedure: Procedure) -> tuple[int, int] | None:
    """p and q, if the loop's only rule is "if p(?x, ?y) and q(?y, ?z) then r(?x, ?z)"."""
    looping = [clause for clause in procedure.clauses if clause.recursive]
    if len(procedure.loop) != 1 or len(looping) != 1:
        return None
    clause = looping[0]
    if clause.cf != ir.ONE or len(clause.variables) != 3 or len(clause.arguments) != 2:
        return None
    first, last = clause.arguments
    between = [ir.Variable(name) for name in clause.variables if ir.Variable(name) not in clause.arguments]
    if len(between) != 1 or type(first) is not ir.Variable or type(last) is not ir.Variable:
        return None
    items = conjuncts(clause.premise)
    slots = {item.arguments: item.slot for item in items if type(item) is ir.Literal and item == ir.Literal(*item[:2])}
    if len(items) != 2 or slots.keys() != {(first, between[0]), (between[0], last)}:
        return None
    return slots[first, between[0]], slots[between[0], last]
