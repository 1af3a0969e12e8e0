"""Which instances of a loop a rule computes each of its own from.

    if assembly(?a) then cost(?a) = sum(quantity(?a, ?p) * cost(?p) where known quantity(?a, ?p))

Here cost(?a) needs cost(?p) wherever `assembly(?a)` and `known quantity(?a, ?p)` are believed. Such conditions are the
reading's *guards*. They read nothing of the loop, so all that an instance needs is known before any is computed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set

from educe.language.ir import rulebase as ir
from educe.language.ir.binding import Assign, Binder, Scan, Values, binders, clause_binders, copying, only, reach
from educe.language.ir.walking import (
    conjoin,
    conjuncts,
    denial,
    disjuncts,
    either,
    head,
    mentioned,
    own_variables,
    parts,
    reads_in,
    substitute,
)
from educe.tuples import NamedTuple

Arguments = tuple[ir.Expression, ...]


class Link(NamedTuple):
    """How to get from one list of arguments to another: for each binding under which the guards are believed."""

    source: Arguments
    target: Arguments
    guards: tuple[ir.Condition, ...]
    scope: frozenset[str]  # the variables of the rule, and of the aggregates and exceptions around the reading
    binders: tuple[Binder, ...]

    @property
    def only_copies(self) -> bool:
        """Whether it makes no new argument, so that following it again and again comes to an end."""
        plain = all(isinstance(each, ir.Constant | ir.Variable) for each in self.target)
        return plain and mentioned(*self.target) <= reach(copying(self.binders), _plain(self.source))


class Reading(NamedTuple):
    """A place where a rule reads its loop. With neither link, nothing says which instances are read."""

    read: ir.Read
    needs: Link | None  # from the rule's conclusion to the reading
    feeds: Link | None  # or else the other way


class Recurrence:
    """A clause of a loop of computed values."""

    def __init__(self, clause: ir.Clause, loop: Set[int], attributes: Sequence[ir.Attribute]) -> None:
        self.clause, self.loop, self.attributes = clause, loop, attributes
        scope, computed = frozenset(clause.variables), head(clause)[len(clause.arguments) :]
        self.guard = conjoin(map(self._weakened, (clause.premise, *computed)))
        # The instances that it may conclude, if its guards list them. Otherwise they follow from those that it reads.
        self.instances = self._link((), clause.arguments, self.guard, scope)
        nodes = (clause.premise, *computed)
        self.readings = [each for node in nodes for each in self._readings(node, self.guard, scope)]

    @property
    def computes(self) -> bool:
        """Whether it works out which instance it reads, as last year's."""
        return any(each.needs and not each.needs.only_copies for each in self.readings)

    @property
    def is_listed(self) -> bool:
        """Whether every instance that it could conclude is found, by its guards or from an instance that feeds it."""
        feeding = {repr(each.read[:]) for each in self.readings if each.feeds}
        available = only(
            copying(clause_binders(self.clause, self.attributes)),
            lambda binder: self.is_outside(binder) or (type(binder) is Scan and repr(binder[:2]) in feeding),
        )
        return bool(self.instances or (feeding and mentioned(*self.clause.arguments) <= reach(available)))

    def opening(self) -> ir.Condition:
        """What an interview settles before it goes on to another instance, since it could otherwise go on for ever."""
        scope, arguments = frozenset(self.clause.variables), self.clause.arguments
        link = self._link((), arguments, self._weakened(self.clause.premise), scope) or self.instances
        return conjoin(link.guards if link and self.computes else ())

    def is_outside(self, binder: Binder) -> bool:
        match binder:
            case Scan(slot):
                return slot not in self.loop
            case Values(_, node) | Assign(_, node):
                return not self._reads_loop(node)
        return True

    def _reads_loop(self, node: ir.Node) -> bool:
        return any(read.slot in self.loop for read in reads_in([node]))

    def _weakened(self, node: ir.Node) -> ir.Condition:
        """A condition outside the loop that is believed wherever this one is, or this expression has a value."""
        match node:
            case _ if isinstance(node, ir.Condition) and not self._reads_loop(node):
                return node
            case ir.Read(slot) if slot not in self.loop and any(binders(node, self.attributes, set())):
                return ir.Stored(node)
            case ir.All() | ir.Comparison() | ir.Arithmetic() | ir.Call() | ir.Applied():
                return conjoin(map(self._weakened, parts(node)))
            case ir.AtLeast(least, items):
                return ir.AtLeast(least, tuple(map(self._weakened, items)))
            case ir.Unless(inner) | ir.Known(ir.Arithmetic() | ir.Call() | ir.Applied() as inner, False):
                return self._weakened(inner)
            case ir.Choice():
                ways = ((way, part) for way, part in self._ways(node) if not isinstance(part, ir.Condition))
                return either(conjoin([way, self._weakened(part)]) for way, part in ways if part != ir.NO_VALUE)
        return ir.ALWAYS

    def _ways(self, node: ir.Choice) -> Iterator[tuple[ir.Condition, ir.Node]]:
        """Each part, after the guard of coming to it."""
        passed: ir.Condition = ir.ALWAYS
        for condition, value in zip(node.conditions, node.values, strict=False):
            yield passed, condition
            yield conjoin([passed, self._weakened(condition)]), value
            passed = conjoin([passed, self._weakened(denial(condition))])
        yield passed, node.values[-1]

    def _readings(self, node: ir.Node, guard: ir.Condition, scope: frozenset[str]) -> Iterator[Reading]:
        match node:
            case _ if not self._reads_loop(node):
                return
            case ir.Read(slot, arguments) | ir.Literal(slot, arguments):
                yield self._reading(ir.Read(slot, arguments), guard, scope)
            case ir.Choice():
                for way, part in self._ways(node):
                    yield from self._readings(part, conjoin([guard, way]), scope)
            case ir.Aggregate(_, expression, where):
                yield from self._inner((where, expression), guard, scope)
            case ir.Unless(condition, exception):
                yield from self._readings(condition, guard, scope)
                for item in disjuncts(exception):
                    yield from self._inner((item,), guard, scope)
            case _:
                for part in parts(node):
                    yield from self._readings(part, guard, scope)

    def _inner(self, nodes: tuple[ir.Node, ...], guard: ir.Condition, scope: frozenset[str]) -> Iterator[Reading]:
        """A condition, and what counts only where it holds. Its own variables are renamed, as a guard may have them."""
        own = {name: ir.Variable(f"{name} {len(scope)}") for name in own_variables(*nodes) - scope}
        nodes, scope = substitute(nodes, own), scope | mentioned(*own.values())
        guard = conjoin([guard, self._weakened(nodes[0])])
        return (each for node in nodes for each in self._readings(node, guard, scope))

    def _reading(self, read: ir.Read, guard: ir.Condition, scope: frozenset[str]) -> Reading:
        needs = self._link(self.clause.arguments, read.arguments, guard, scope)
        feeds = self._link(read.arguments, self.clause.arguments, guard, scope)
        if feeds and self.clause.arguments and (not needs if self.instances else feeds.only_copies):
            return Reading(read, None, feeds)
        return Reading(read, needs, None)

    def _link(self, source: Arguments, target: Arguments, guard: ir.Condition, scope: frozenset[str]) -> Link | None:
        """A guard is left out if only the loop could give one of its variables a value."""
        guards = conjuncts(guard)
        while True:
            available = tuple(binder for each in guards for binder in binders(each, self.attributes, scope))
            bound = reach(available, _plain(source))
            kept = [each for each in guards if mentioned(each) & scope <= bound]
            if len(kept) == len(guards):
                found = Link(source, target, tuple(guards), scope, available)
                return found if mentioned(*source, *target) <= bound else None
            guards = kept


def _plain(arguments: Iterable[ir.Expression]) -> set[str]:
    return {each.name for each in arguments if type(each) is ir.Variable}
