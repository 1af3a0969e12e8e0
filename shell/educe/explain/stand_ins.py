"""What stood in for missing answers: a `default` or `closed` input, and a case that an aggregate passed over.

    attribute rent: number default 0                  granted, assuming that rent = 0
    count(?m where member(?m) and pay(?m) > 1000)     the count is 0, assuming that pay(bo) <= 1000

The search goes down from a condition through the rules that fired. Where a belief is absent, it goes through the
rules that failed, since a default may be what stopped them. It words nothing on the way, so it is cheaper than a proof.
`batch.assumptions` makes the same search over columns, and must find the same.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import methodcaller
from typing import Any

from educe.calculus.arithmetic import equal
from educe.calculus.certainty import BEST, YES, detail_of, measures
from educe.compiler.parts import Firing, unify
from educe.compiler.row_index import NO_PIECE, mask, members
from educe.explain.stand_in_sources import AGGREGATES, Sources
from educe.explain.wording import Bound, Words, visible
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import Assign, Binder, Scan, Values, binders, reach, yields
from educe.language.ir.components import components
from educe.language.ir.subjects import is_defined, own_inputs, subject_of
from educe.language.ir.walking import (
    conjoin,
    conjuncts,
    disjuncts,
    either,
    mentioned,
    own_variables,
    parts,
    reads_in,
    roots,
    walk,
)
from educe.tuples import NamedTuple


class _Belief(NamedTuple):
    slot: int
    key: ir.Key
    value: Any  # None for yes/no, and for whichever is strongest


class _Aggregate(NamedTuple):
    node: int  # its id
    outer: tuple[tuple[str, Any], ...]


Ground = str | _Belief | _Aggregate  # an assumption in words, or something that may rest on one


def _defeasible_reads_in(node: ir.Node, attributes: Sequence[ir.Attribute]) -> list[ir.Read | ir.Literal] | None:
    """None if it has an aggregate."""
    if any(type(part) is ir.Aggregate for part in walk([node])):
        return None
    return [
        part for part in walk([node]) if isinstance(part, ir.Read | ir.Literal) and attributes[part.slot].defeasible
    ]


class StandIns:
    """For one state of the facts. What is found for a belief is kept for all that rest on it."""

    def __init__(self, words: Words) -> None:
        self.words, self.store, self.program, self.attributes = words, words.store, words.program, words.attributes
        self.parts, self.threshold = words.program.parts, words.program.threshold
        self._aggregates: dict[int, ir.Aggregate] = {}
        self._found: dict[Ground, frozenset[str]] = {}
        self._positive: dict[int, bool] = {}
        self._sources: Sources = self.parts.kept(Sources, self.program.rulebase)  # type: ignore[arg-type]
        self._in_use = AGGREGATES  # the sources that may be standing in
        for slot, bit in self._sources.bits.items():
            if self.attributes[slot].labels or ((detail := detail_of(self.store.cells[slot])) and detail.assumed):
                self._in_use |= bit

    def under(self, node: ir.Node, bound: Bound) -> frozenset[str]:
        if type(node) is ir.Literal and not self._sources.beneath(node.slot) & self._in_use:
            return frozenset()
        below: dict[Ground, set[Ground]] = {}

        def unexplored(ground: Ground) -> list[Ground]:
            if isinstance(ground, _Belief):
                below[ground] = set(self._belief(*ground))
            elif isinstance(ground, _Aggregate):
                below[ground] = set(self._aggregate(self._aggregates[ground.node], dict(ground.outer)))
            return [each for each in below.get(ground, ()) if each not in self._found]

        # A result's literal is made anew each time, so nothing is to be kept for it.
        one = type(node) is ir.Literal and all(type(part) is ir.Constant for part in parts(node))
        tops = set(self._some(node, bound) if isinstance(node, ir.Condition) and not one else self._node(node, bound))
        for loop in components([each for each in tops if each not in self._found], unexplored):
            grounds = {each for member in loop for each in below.get(member, ())}
            found = frozenset(loop[:1]) if isinstance(loop[0], str) else self._union(grounds.difference(loop))
            self._found.update(dict.fromkeys(loop, found))  # type: ignore[arg-type]
        return self._union(tops)

    def _union(self, grounds: Iterable[Ground]) -> frozenset[str]:
        found = {self._found[each] for each in grounds} - {frozenset()}
        return found.pop() if len(found) == 1 else frozenset().union(*found)

    # Conditions

    def _is_firm(self, node: ir.Node, bound: Bound) -> bool:
        """Whether it plainly assumes nothing."""
        if (reads := self.parts.kept(_defeasible_reads_in, node, self.attributes)) is None:
            return False
        for read in reads:
            key = ir.pack(self.parts.arguments(self.store, read.arguments, bound)) if read.arguments else ()
            if not self._is_answered(read.slot, key):
                return False
        return True

    def _is_answered(self, slot: int, key: ir.Key) -> bool:
        answer = self.store.given(slot).get(key)
        return bool(answer) and self.program.procedure(slot).settles(answer)

    def _verdict(self, node: ir.Condition, bound: Bound) -> int:
        """1 if it is believed, -1 if it is disbelieved or an exception blocks it, and otherwise 0."""
        cf = self.parts.cf(self.store, node, bound)
        # An exception can be tested only once the condition's variables have values.
        if not cf and type(node) is ir.Unless and own_variables(node) <= bound.keys():
            return -any(self._verdict(each, bound) > 0 for each in disjuncts(node.exception))
        return (cf > self.threshold) - (cf < -self.threshold)

    def _some(self, node: ir.Condition, bound: Bound) -> Iterator[Ground]:
        """A condition that may have variables of its own."""
        if self._is_firm(node, bound):
            return
        if self.parts.kept(own_variables, node) <= bound.keys():
            yield from self._node(node, bound)
        elif bindings := self.parts.bindings(self.store, node, bound):
            yield from (ground for each in bindings for ground in self._node(node, each))
        else:
            yield from self._left_out(node, bound, False)

    def _node(self, node: ir.Node, bound: Bound) -> Iterator[Ground]:
        match node:
            case ir.Read(slot, arguments) | ir.Literal(slot, arguments):
                if self.attributes[slot].defeasible and self._sources.beneath(slot) & self._in_use:
                    key = self.parts.arguments(self.store, arguments, bound)
                    value = node.value if type(node) is ir.Literal else None
                    if None not in key:
                        yield _Belief(slot, ir.pack(key), value and self.parts.value(self.store, value, bound)[0])
            case ir.All(items):
                yield from self._deciding(len(items), items, bound)
            case ir.AtLeast(least, items):
                yield from self._deciding(least, items, bound)
            case ir.Unless(condition, exception):
                if (own := self._verdict(condition, bound)) <= 0 or self._verdict(node, bound) > 0:
                    yield from self._node(condition, bound)
                if own:
                    yield from self._some(exception, bound)
            case ir.Known(ir.Members(literals)) if any(self._verdict(each, bound) > 0 for each in literals):
                yield from self._deciding(1, literals, bound)  # any one value makes it known
            case ir.Aggregate():
                self._aggregates[id(node)] = node
                yield _Aggregate(
                    id(node), tuple((name, bound[name]) for name in sorted(mentioned(node) & bound.keys()))
                )
            case ir.Query(model):
                for slot in self.attributes[model.slot].reads:
                    if self.attributes[model.slot].takes_assumptions(self.attributes[slot]):
                        yield from self._node(ir.Read(slot, model.arguments), bound)
            case ir.Lookup():
                yield from self._lookup(node, bound)
            case ir.Stored():
                pass
            case _:
                for part in self.parts.reached(self.store, node, bound):
                    yield from self._node(part, bound)

    def _lookup(self, node: ir.Lookup, outer: Bound) -> Iterator[Ground]:
        policy = self.program.policy(node.table)
        bound = {**outer, **policy.bound(self.parts.arguments(self.store, node.arguments, outer))}
        columns = policy.index.columns
        firm = [self._is_firm(column.subject, bound) for column in columns]
        shares = [column.shares(self.store, bound) for column in columns]
        used, needed = policy.grounds(shares, firm, policy.hit(self.store, bound).used)
        for column, rows, is_firm in zip(columns, needed, firm, strict=True):
            if not rows or is_firm:
                continue
            if column.piece(self.store, bound)[0] != NO_PIECE:
                yield from self._node(column.subject, bound)
            else:  # it has no one value, so each cell may rest on something else
                cells = (cell for cell, own in column.cells if mask(own) & rows)
                yield from (ground for cell in cells for ground in self._node(cell, bound))
        for value in filter(None, (policy.rows[row].value for row in members(used))):
            yield from self._node(value, bound)

    def _deciding(self, least: int, items: Sequence[ir.Condition], bound: Bound) -> Iterator[Ground]:
        """The items that make `least` of them hold or fail, unless enough of those assume nothing."""
        firm = [self._is_firm(item, bound) for item in items]
        if all(firm):
            return
        verdicts = [self._verdict(item, bound) for item in items]
        whole = sorted(verdicts)[-least]
        deciding = [n for n, verdict in enumerate(verdicts) if verdict == whole or verdict < whole == 0]
        if sum(firm[n] for n in deciding) < (least if whole > 0 else len(items) - least + 1):
            yield from (ground for n in deciding for ground in self._node(items[n], bound))

    # Beliefs

    def _belief(self, slot: int, key: ir.Key, value: Any) -> Iterator[Ground]:
        attribute, cell, arguments = self.attributes[slot], self.store.get(slot, key), ir.unpack(key)
        yes_no = attribute.kind == ir.YES_NO
        if self._is_answered(slot, key) or (yes_no and cell > 0 and not attribute.template and self.is_positive(slot)):
            return
        best = YES if yes_no else cell[BEST]
        own, detail = measures(cell, best), detail_of(cell)
        unsupported = max(own.belief, own.disbelief * yes_no) <= self.threshold
        if unsupported and detail and detail.assumed and attribute.stands_in:
            yield from self._stand_in(slot, arguments, cell, value)
        clauses = [clause for clause, sources in self._sources.clauses(slot) if sources & self._in_use]
        for clause, firing in self._firings(attribute, clauses, key, best if value is None else value):
            yield from (ground for node in roots(clause) for ground in self._node(node, firing.bound))
        for hole in (part for part in attribute.template if not isinstance(part, str)):
            yield from self._node(hole, dict(zip(attribute.labels, arguments, strict=True)))
        for clause in clauses if unsupported else ():
            bound = unify(clause.arguments, arguments, {})
            premise = self.premise_of(clause)
            if bound is not None and self._verdict(premise, bound) <= 0:
                yield from self._some(premise, bound)

    def _firings(
        self, attribute: ir.Attribute, clauses: Sequence[ir.Clause], key: ir.Key, wanted: Any
    ) -> list[tuple[ir.Clause, Firing]]:
        """Of these clauses: those that give the wanted value or, if no clause at all does, those for its rivals."""
        procedure, arguments = self.program.procedure(attribute.slot), ir.unpack(key)

        def firings(among: Iterable[ir.Clause]) -> Iterator[tuple[ir.Clause, Firing]]:
            return ((c, f) for c in among for f in self.parts.firings(self.store, c, arguments))

        def is_relevant(fired: tuple[ir.Clause, Firing]) -> bool:
            return procedure.yes_no or fired[0].in_block or equal(fired[1].value, wanted)

        every = procedure.candidates(self.store, key)
        if procedure.indexed:
            possible = set(map(id, every))
            clauses = [clause for clause in clauses if id(clause) in possible]
        fired = list(firings(clauses))
        relevant = list(filter(is_relevant, fired))
        return relevant if relevant or not fired or any(map(is_relevant, firings(every))) else fired

    def premise_of(self, clause: ir.Clause) -> ir.Condition:
        return self.parts.kept(_binding_premise, clause, self.attributes) if clause.variables else clause.premise  # type: ignore[arg-type]

    def _stand_in(self, slot: int, arguments: tuple[Any, ...], cell: Any, value: Any) -> Iterator[str]:
        constants = tuple(map(ir.Constant, arguments))
        if concealed := self._concealed(ir.Read(slot, ()), arguments):
            yield concealed
        elif type(cell) is not tuple:
            yield self.words.noted(methodcaller("condition", ir.Literal(slot, constants, None, cell < 0), {}))
        elif cell[BEST] is not None:
            yield self.words.noted(methodcaller("condition", ir.Literal(slot, constants, ir.Constant(cell[BEST])), {}))
        elif value is not None:
            yield self.words.noted(methodcaller("condition", ir.Literal(slot, constants, ir.Constant(value), True), {}))

    def _concealed(self, node: ir.Node, names: Iterable[Any]) -> str:
        """What a server says in place of an assumption that would show a row of a file."""
        rulebase = self.program.rulebase
        if rulebase.privacy and (rulebase.unseen(node) or not self._loaded_names.isdisjoint(names)):
            return (
                f"no missing answer matters among {rulebase.unseen(node, *(ir.Read(s, ()) for s in rulebase.loaded))}"
            )
        return ""

    @cached_property
    def _loaded_names(self) -> set[Any]:
        facts = [fact for fact in self.program.rulebase.facts if fact.slot in self.program.rulebase.loaded]
        values = (value for fact in facts if type(fact.answer) is tuple for value, _ in fact.answer)
        return {*values, *(name for fact in facts for name in ir.unpack(fact.key))}

    def is_positive(self, slot: int) -> bool:
        """Whether belief in it can come only from belief in other things, as along the edges of a closed relation."""
        if slot not in self._positive:
            below = [self.attributes[each] for loop in components([slot], self._defeasible_reads) for each in loop]
            nodes = walk(node for attribute in below for clause in attribute.clauses for node in roots(clause))
            self._positive[slot] = all(each.kind == ir.YES_NO and each.default != YES for each in below) and all(
                isinstance(node, ir.All | ir.AtLeast | ir.Variable | ir.Constant)
                or (type(node) is ir.Literal and not node.negated)
                for node in nodes
            )
        return self._positive[slot]

    def _defeasible_reads(self, slot: int) -> list[int]:
        return [read for read in self.attributes[slot].reads if self.attributes[read].defeasible]

    # Cases

    def _aggregate(self, node: ir.Aggregate, bound: Bound) -> Iterator[Ground]:
        if not all(self._is_firm(part, bound) for part in parts(node)):
            for each in self.parts.bindings(self.store, node.where, bound):
                yield from (ground for part in parts(node) for ground in self._node(part, each))
        yield from self._left_out(node.where, bound, True)

    def _left_out(self, where: ir.Condition, bound: Bound, named: bool) -> Iterator[Ground]:
        """What rules each case out. With `named`, one that is only unknown is an assumption itself."""
        items, available = self.parts.kept(plan_of_cases, where, self.attributes)
        for case, missing in self._cases(available, bound):
            ready = [item for needs, item in items if needs <= case.keys()]
            verdicts = [self._verdict(item, case) for item in ready]
            if missing or min(verdicts, default=1) < 1:
                yield from self._deciding(len(ready), ready, case)
                if named and -1 not in verdicts:
                    waiting = [item for item, verdict in zip(ready, verdicts, strict=True) if not verdict]
                    rest = conjoin([item for needs, item in items if not needs <= case.keys()])
                    yield self._concealed(where, case.values()) or self.words.noted(
                        methodcaller("assumption", waiting or [rest], case)
                    )

    def _cases(self, available: Sequence[Binder], bound: Bound) -> Iterator[tuple[Bound, bool]]:
        """The bindings that might have held. The flag says that one stops short, at a value that is unknown."""
        binder = next((each for each in available if yields(each, bound.keys())), None)
        if binder is None:
            yield bound, False
            return
        found = self.parts.candidates(self.store, binder, bound)
        if type(binder) is Scan:
            found += self._unanswered(binder, bound)
        elif not found and isinstance(binder, Values | Assign):
            yield bound, True
        for each in {tuple(sorted(each.items())): each for each in found}.values():
            yield from self._cases(available, each)

    def _unanswered(self, scan: Scan, bound: Bound) -> Iterator[dict[str, Any]]:
        """The arguments that have no belief, but were answered "unknown" or are instances of their label."""
        attribute, store = self.attributes[scan.slot], self.store
        keys = [] if bound else [ir.unpack(key) for key, answer in store.given(scan.slot).items() if not answer]
        free = [n for n, each in enumerate(scan.arguments) if type(each) is ir.Variable and each.name not in bound]
        if len(free) == 1 and attribute.role != ir.ENTITY:
            names = self._instances(attribute, free[0])
            keys += [tuple(name if n in free else None for n in range(len(scan.arguments))) for name in names]
        return (each for key in keys if (each := unify(scan.arguments, key, bound)) is not None)

    def _instances(self, attribute: ir.Attribute, position: int) -> Iterable[ir.Value]:
        entity = (*attribute.entities, *[0] * len(attribute.labels))[position]
        # What undeclared rules leave unknown is most often not so, unless they lack an answer about that instance.
        inputs = [] if entity or is_defined(attribute) else own_inputs(self.attributes, attribute.slot)
        if entity := entity or (subject_of(self.attributes, attribute.slot) if inputs or is_defined(attribute) else 0):
            names = [ir.unpack(key)[0] for key, cf in self.store.items(entity) if cf > self.threshold]
            return [name for name in names if not (inputs and all(self._is_answered(each, name) for each in inputs))]
        if attribute.labels[1:] or (attribute.kind == ir.YES_NO and not self.attributes[attribute.owner].ask):
            return ()  # a relation lists what holds, and is not expected to cover everything
        alike = (slot for slot in self.store.keyed if self.attributes[slot].labels == attribute.labels)
        return {name for slot in alike for name in self.store.keyed[slot]}


def _binding_premise(clause: ir.Clause, attributes: Sequence[ir.Attribute]) -> ir.Condition:
    """Its premise, able to stand alone even where only the conclusion binds a variable: `then x = age(?m)`."""
    scope = set(clause.variables)
    found = reach(binders(clause.premise, attributes, scope), own_variables(*clause.arguments))
    reads = [ir.Read(*each[:2]) for each in reads_in(roots(clause)[1:]) if mentioned(*each.arguments) <= scope]
    added = [
        either(ir.Stored(read) for read in reads if name in mentioned(read))
        for name in sorted(own_variables(clause.premise) - found)
    ]
    return conjoin([clause.premise, *added]) if added else clause.premise


def plan_of_cases(where: ir.Condition, attributes: Sequence[ir.Attribute]) -> tuple[Any, list[Binder]]:
    """Its conjuncts with their variables, and its binders: first those that say what kind of thing is meant."""
    scope = own_variables(where)
    scans = [Scan(read.slot, read.arguments) for read in reads_in([where]) if mentioned(*read.arguments) <= scope]
    values = [each for each in binders(where, attributes, scope) if isinstance(each, Values | Assign)]
    kinds = [scan for scan in scans if attributes[scan.slot].kind == ir.YES_NO]
    kinds.sort(key=lambda scan: attributes[scan.slot].role != ir.ENTITY)
    items = [(mentioned(item) & scope, item) for item in visible(conjuncts(where))]
    return items, [*kinds, *values, *scans]
