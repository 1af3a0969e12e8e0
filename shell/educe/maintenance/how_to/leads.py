"""Which answers could alter an outcome. While none of them changes, it stays as it is, so only they need be tried.

"if a and b then c", where a and b both fail      only a is a lead. Once it holds, b will be
"if a then c" and "if b then c"                   both are
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

from educe.compiler.parts import unify
from educe.consultation.moves import Place
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import head, own_variables, parts, reads_in, roots
from educe.maintenance.how_to.trial import Changes, Trial

Bound = Mapping[str, Any]
Pattern = tuple[Any, ...]  # an attribute's arguments, where None fits anything

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
_PERIODIC = frozenset(["mod", "sin", "cos", "tan", "weekday", "day", "month", "hour", "minute"])


@dataclass
class Lead:
    """How the rules read one answer."""

    wanted: dict[Any, None] = field(default_factory=dict)  # the values that would help
    any_value: bool = False  # others might too
    members: dict[ir.Value, None] = field(default_factory=dict)  # of an `any of`
    bounds: dict[tuple[str, Any], None] = field(default_factory=dict)  # each operator and value that it is held to
    computed: bool = False  # it is read in some other way too, so the bounds do not tell all


class Leads:
    """For the trial as it stands."""

    def __init__(self, trial: Trial, changes: Changes) -> None:
        self.trial, self.attributes, self.store, self.parts = trial, trial.attributes, trial.store, trial.base.parts
        self.places: dict[Place, Lead] = {}
        self.tests: list[tuple[ir.Condition, Bound]] = []  # those that were met on the way
        self.landmarks: dict[Any, None] = {}  # the constants among them
        self.periodic = False
        settled = (slot for slot, key in changes if key == () and self.attributes[slot].kind in (ir.YES_NO, ir.ONE_OF))
        self._open = set(trial.slots).difference(settled)
        self._seen: set[Any] = set()
        self._waiting: list[Callable[[], None]] = []  # in place of recursion, since chains of rules may be long

    def to_believe(self, condition: ir.Condition) -> Leads:
        for bound in self._groundings({}, condition):
            self._need(condition, bound)
        return self._finish()

    def to_alter(self, condition: ir.Condition) -> Leads:
        for bound in self._groundings({}, condition):
            self._watch(condition, bound)
            self._read(condition, bound)
        return self._finish()

    def _finish(self) -> Leads:
        for step in self._waiting:
            self.trial.check_time()
            step()
        return self

    def _first(self, *key: Any) -> bool:
        return not (key in self._seen or self._seen.add(key))  # type: ignore[func-returns-value]

    def _groundings(self, bound: Bound, *nodes: ir.Node) -> Iterator[Bound]:
        """Each way to bind those of their variables that stand for instances."""
        free, entities = own_variables(*nodes) - bound.keys(), {}
        for read in reads_in(nodes) if free else ():
            attribute = self.attributes[read.slot]
            kinds = (read.slot, attribute.parent) if attribute.role == ir.ENTITY else attribute.entities
            for argument, entity in zip(read.arguments, kinds, strict=False):
                fixed = entity and not self.attributes[entity].concluded
                if fixed and read.slot == entity and type(argument) is ir.Variable and argument.name in free:
                    entities[argument.name] = entity
        for names in product(*map(self.trial.instances, entities.values())):
            self.trial.check_time()
            yield {**bound, **dict(zip(entities, names, strict=True))}

    def _fails(self, condition: ir.Condition, bound: Bound) -> bool:
        """Whether it is not believed, however a tie or a conflict were settled."""
        passes = (False, True) if self.store.doubts else (False,)
        return all(self.parts.cf(self.store, condition, bound, each) <= self.trial.base.threshold for each in passes)

    def _watch(self, condition: ir.Condition, bound: Bound) -> None:
        self.tests.append((condition, bound))

    def _need(self, node: ir.Condition, bound: Bound) -> None:
        """What could make a condition believed."""
        if type(node) is ir.All:
            ready = (item for item in node.items if own_variables(item) <= bound.keys())
            ranked = sorted(ready, key=lambda item: len(self.trial.cone(item) & self._open))
            if (failing := next((item for item in ranked if self._fails(item, bound)), None)) is not None:
                return self._need(failing, bound)
        if not own_variables(node) <= bound.keys():
            self._watch(node, bound)
        elif type(node) is ir.AtLeast and self._fails(node, bound):
            for item in node.items:
                if self._fails(item, bound):
                    self._need(item, bound)
            return None
        elif type(node) is ir.Unless and self._fails(node.condition, bound):
            return self._need(node.condition, bound)
        elif type(node) is ir.Unless and self._fails(node, bound):
            return self._exceptions(node, bound, partial(self._shift, up=False))
        elif type(node) is ir.Literal and self._fails(node, bound):
            return self._literal(node, bound, up=True)
        return self._read(node, bound)

    def _shift(self, node: ir.Condition, bound: Bound, up: bool) -> None:
        """What could raise a condition's CF, or lower it, as far as it is above the threshold."""
        if self.store.doubts or not own_variables(node) <= bound.keys():
            return self._rule(node, (), bound)
        cf = self.trial.cf(node, bound)
        if cf <= self.trial.base.threshold:
            return self._need(node, bound) if up else None
        if up and cf >= 1:
            return None
        if isinstance(node, ir.All | ir.AtLeast):
            # The item that sets the CF must move, if an `and` is to rise or an `or` to fall.
            alone = up if isinstance(node, ir.All) else not up and node.least == 1
            items = [item for item in node.items if alone and self.trial.cf(item, bound) == cf][:1] or node.items
            for item in items:
                self._shift(item, bound, up)
        elif type(node) is ir.Unless:
            self._shift(node.condition, bound, up)
            self._exceptions(node, bound, partial(self._shift, up=not up))
        elif type(node) is ir.Literal:
            self._literal(node, bound, up)
        else:
            self._read(node, bound)
        return None

    def _literal(self, node: ir.Literal, bound: Bound, up: bool) -> None:
        """A yes/no follows its own evidence both ways. A value rises with its own, but may also fall to a rival."""
        attribute = self.attributes[node.slot]
        named = attribute.kind in (ir.ONE_OF, ir.SCALE, ir.TEXT, ir.CODE) and attribute.default is None
        direct = all(isinstance(each, ir.Constant | ir.Variable) for each in node.arguments)
        follows = attribute.kind == ir.YES_NO or (named and up and not node.negated)
        if not (follows and direct) or attribute.role == ir.ABDUCED:
            return self._read(node, bound)
        self._watch(node, bound)
        pattern, down = self._pattern(node, bound), node.negated == up
        value = bound[node.value.name] if type(node.value) is ir.Variable else node.value and node.value[0]
        if attribute.kind == ir.SCALE and value in attribute.values and not self.store.doubts:
            for higher in attribute.values[attribute.values.index(value) + 1 :]:
                if not self._fails(node._replace(value=ir.Constant(higher)), bound):
                    value, down = higher, True
        if self._first(node.slot, pattern, value, down):
            self._waiting.append(partial(self._support, node.slot, pattern, value, down))
        return None

    def _support(self, slot: int, pattern: Pattern, value: Any, down: bool) -> None:
        """What could raise the evidence for one value, or lower it."""
        if self.store.doubts and self.attributes[slot].concluded:
            return self._cell(slot, pattern)
        for lead in self._leads(slot, pattern):
            if value is not None and down:
                lead.any_value = True
            else:
                lead.wanted[("no" if down else "yes") if value is None else value] = None
        for clause, bound in self._clauses(slot, pattern):
            if type(clause.value) is ir.Constant and clause.value.value != value:
                continue
            direct = all(isinstance(each, ir.Constant | ir.Variable) for each in head(clause))
            if direct and type(clause.cf) is ir.Constant and own_variables(clause.premise) <= bound.keys():
                self._shift(clause.premise, bound, up=clause.against == down)
            else:
                self._rule(clause.premise, head(clause), bound)
        return None

    def _clauses(self, slot: int, pattern: Pattern) -> Iterator[tuple[ir.Clause, Bound]]:
        for clause in self.attributes[slot].clauses:
            if (bound := unify(clause.arguments, pattern, {})) is not None:
                for each in self._groundings(bound, clause.premise) if clause.variables else [bound]:
                    yield clause, each

    def _pattern(self, read: ir.Read | ir.Literal, bound: Bound) -> Pattern:
        """A computed argument may come to be anything."""
        return tuple(
            each.value if type(each) is ir.Constant else bound.get(each.name) if type(each) is ir.Variable else None
            for each in read.arguments
        )

    def _read(self, node: ir.Node, bound: Bound) -> None:
        """What could alter a condition's CF, or an expression's value."""
        if isinstance(node, ir.Leaf) and own_variables(node) <= bound.keys():
            self._watch(node, bound)
        match node:
            case ir.Comparison(operator, left, right):
                self._side(left, operator, right, bound)
                self._side(right, _MIRRORED[operator], left, bound)
                return
            case ir.Literal(_, _, ir.Constant(value)):
                self._attribute(node, bound, ("=", value))
                return
            case ir.Known(ir.Read() as read):
                self._attribute(read, bound, ())
                return
            case ir.Read() | ir.Literal():
                self._attribute(node, bound, None)
                return
            case ir.Aggregate(_, expression, where):
                for each in self._groundings(bound, where):
                    self._rule(where, [expression], each)
                return
            case ir.Unless(condition):
                self._read(condition, bound)
                self._exceptions(node, bound, self._read)
                return
            case ir.Lookup(table, arguments):
                values = self.parts.arguments(self.store, arguments, bound)
                inner = {name: value for name, value in zip(table.variables, values, strict=True) if value is not None}
                for row in table.rows:
                    self.trial.check_time()
                    for part in roots(row):
                        self._read(part, inner)
                for argument in arguments:
                    self._read(argument, bound)
                return
            case ir.Constant(value) if not isinstance(value, list):
                self.landmarks[value] = None
            case ir.Call(function) if function in _PERIODIC:
                self.periodic = True
            case ir.Report():
                for attribute in self.attributes[1:]:
                    self._later(attribute.slot, (None,) * len(attribute.labels))
        for part in parts(node):
            self._read(part, bound)

    def _exceptions(self, node: ir.Unless, bound: Bound, visit: Callable[[ir.Condition, Bound], None]) -> None:
        for each in self._groundings(bound, node.exception):
            visit(node.exception, each)

    def _side(self, node: ir.Expression, operator: str, other: ir.Expression, bound: Bound) -> None:
        if type(node) is ir.Read and not self.attributes[node.slot].concluded and own_variables(other) <= bound.keys():
            if type(other) is ir.Constant:
                return self._attribute(node, bound, (operator, other.value))
            if not self.trial.secret and node.slot not in self.trial.cone(other):
                value = self.parts.value(self.store, other, bound)[0]
                if isinstance(value, ir.Value):
                    return self._attribute(node, bound, (operator, value))
        return self._read(node, bound)

    def _attribute(self, read: ir.Read | ir.Literal, bound: Bound, test: tuple[Any, ...] | None) -> None:
        for argument in read.arguments:
            self._read(argument, bound)
        self._later(read.slot, self._pattern(read, bound), test)

    def _later(self, slot: int, pattern: Pattern, test: tuple[Any, ...] | None = None) -> None:
        if self._first(slot, pattern, test):
            self._waiting.append(partial(self._cell, slot, pattern, test))

    def _cell(self, slot: int, pattern: Pattern, test: tuple[Any, ...] | None = None) -> None:
        """`test` is the bound that it is held to. It is empty if any value will do, and None if the value is used."""
        attribute = self.attributes[slot]
        for lead in self._leads(slot, pattern):
            lead.any_value = True
            lead.computed |= test is None
            if test:
                lead.bounds[test] = None
        if not self._first(slot, pattern):
            return
        for member in attribute.members.values():
            self._later(member, pattern)
        if attribute.source or attribute.role == ir.ABDUCED:
            for each in attribute.reads:
                self._later(each, (None,) * len(self.attributes[each].labels))
        for clause, bound in self._clauses(slot, pattern):
            self._rule(clause.premise, head(clause), bound, graded=bool(attribute.output or attribute.source))

    def _rule(self, premise: ir.Condition, uses: Any, bound: Bound, graded: bool = False) -> None:
        """A `graded` rule counts even below the threshold."""
        if not graded and self._fails(premise, bound):
            return self._need(premise, bound)
        if not own_variables(premise) <= bound.keys():
            self._watch(premise, bound)
        for node in (premise, *uses):
            self._read(node, bound)
        return None

    def _leads(self, slot: int, pattern: Pattern) -> Iterator[Lead]:
        """Those of the answers that fit. Behind an `only if` that fails, what could open it comes first."""
        attribute = self.attributes[slot]
        given = self.attributes[attribute.shares or slot]
        gate = self.store.schema.gates.get(slot)
        for key in self._keys(given, pattern) if gate or given.owner in self.trial.slots else ():
            if gate:
                arguments = ir.unpack(gate.key(key))
                if not self.store.applies(slot, key) and not self.store.doubts:
                    if self._first(gate.slot, arguments, None, False):
                        self._waiting.append(partial(self._support, gate.slot, arguments, None, False))
                    continue
                self._later(gate.slot, arguments)
            if self.trial.may_change((given.owner, key)):
                lead = self.places.setdefault((given.owner, key), Lead())
                if given.role == ir.MEMBER:
                    lead.members[given.values[0]] = None
                yield lead

    def _keys(self, attribute: ir.Attribute, pattern: Pattern) -> list[ir.Key]:
        """An argument that is left open is any instance or, with no entity, anything that a fact has there."""
        if None not in pattern:
            return [ir.pack(pattern)]
        kept = [ir.unpack(key) for key in self.store.kept(attribute.slot)]
        entities = attribute.entities or (0,) * len(pattern)
        choices = [
            [name] if name is not None else self.trial.instances(entity) if entity else [each[n] for each in kept]
            for n, (name, entity) in enumerate(zip(pattern, entities, strict=True))
        ]
        if all(name is not None or entity for name, entity in zip(pattern, entities, strict=True)) or not pattern[1:]:
            return list(map(ir.pack, product(*choices)))
        return [ir.pack(each) for each in kept if all(a in (None, b) for a, b in zip(pattern, each, strict=True))]
