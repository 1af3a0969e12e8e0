"""Reasoning under assumptions: runs the rules that may rest on an assumable, on an ATMS.

It is two-valued and monotone. The joins and arithmetic are the engine's own, run on a scratch store in
which each such attribute lists all that it could be under any assumptions.

    assumable ok(?x)
    rule r: if ok(lamp) and powered then lit      with `powered` believed, the label of `lit` is {ok(lamp)}
    tell not lit                                  {ok(lamp)} is now a nogood, and so a diagnosis
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import product
from typing import Any, assert_never

from educe.calculus.arithmetic import FAILURES, equal, sort_key
from educe.calculus.certainty import YES, certainty, evidence
from educe.compiler.runtime import admitter
from educe.errors import Error, LimitError
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import Assign, Binder, Scan, Union, binders, yields
from educe.language.ir.folding import Fold
from educe.language.ir.monotony import HINT, breaches
from educe.language.ir.walking import conjuncts, head, mentioned, negate, own_variables, reads_in, roots, walk
from educe.limits import limit_setting
from educe.tms import hitting
from educe.tms.atms import ALWAYS, ATMS, NEVER, Label
from educe.tms.jtms import Engine
from educe.tms.store import Store

MAX_LISTED = 100
MAX_WEIGHED = 2_000  # diagnoses, in choosing a measurement
MAX_BINDINGS = 1_000_000  # that rules are tried for
FAULT_PRIOR = 0.01  # of each assumption, in choosing a measurement

Atom = tuple[int, ir.Key]
Node = tuple[int, ir.Key, Any, bool]  # an atom, a value, and whether it holds or is denied
Bound = dict[str, Any]


class AssumptionSolver:
    """Labels all that the rules can conclude, as it is made. `name` orders assumptions."""

    def __init__(self, engine: Engine, query: ir.Condition | None, name: Callable[[int, ir.Key], str]) -> None:
        self.program, self.real, self.query, self.name = engine.program, engine.store, query, name
        self.attributes, self.parts = self.program.attributes, self.program.parts
        self.threshold = self.program.threshold
        self.atms = ATMS()
        self.values: dict[Atom, list[Any]] = {}  # that each atom could have
        self.assumed: set[Atom] = set()
        self.tries, self.most_tries = 0, limit_setting("EDUCE_MAX_BINDINGS", MAX_BINDINGS)
        self.store = Store(self.real.schema)
        self.store.host = self.real.host
        cone = [attribute for attribute in self.attributes if attribute.hypothetical]
        for attribute in self.attributes:
            if not attribute.hypothetical:
                self.store.cells[attribute.slot] = self.real.cells[attribute.slot]
        self.clauses = [clause for attribute in cone for clause in attribute.clauses]
        for attribute in cone:
            self._seed(attribute)
        for kind, slots in self.program.rulebase.groups:
            own = (slot for slot in slots if self.attributes[slot].hypothetical)
            clauses = [clause for slot in own for clause in self.program.procedure(slot).clauses]
            while sum(map(self._run, clauses)) and kind != ir.ACYCLIC:
                pass
        for never in self.program.rulebase.nevers:
            if self._is_hypothetical(never.condition):
                self.atms.forbid(self.label(never.condition))

    # Nodes

    def _seed(self, attribute: ir.Attribute) -> None:
        """What is believed already needs no assumption."""
        for key, cell in self.real.items(attribute.slot):
            atom = attribute.slot, key
            for value in evidence(cell):
                if abs(cf := certainty(cell, value)) > self.threshold:
                    self.atms.support((*atom, self._value(atom, value), cf > 0), ALWAYS)
            self._assume(atom)

    def _value(self, atom: Atom, value: Any) -> Any:
        """The value as it is listed. Numbers that agree to 12 digits are one."""
        values = self.values.setdefault(atom, [])
        value = next((known for known in values if equal(known, value)), value)
        if value not in values:
            values.append(value)
            self._list(atom)
        return value

    def _nodes(self, atom: Atom) -> list[Node]:
        """One for each thing that a measurement of it could show."""
        sides = (True, False) if self.attributes[atom[0]].kind == ir.YES_NO else (True,)
        return [(*atom, value, holds) for value in self.values.get(atom, ()) for holds in sides]

    def _support(self, atom: Atom, value: Any, holds: bool, label: Label) -> bool:
        value = self._value(atom, value)
        if not self.atms.support((*atom, value, holds), label):
            return False
        rivals = [(*atom, other, True) for other in self.values[atom] if other != value] if holds else []
        for other in (*rivals, (*atom, value, not holds)):
            self.atms.forbid(self.atms.all_of([label, self.atms.label(other)]))
        return True

    def _assume(self, atom: Atom) -> None:
        if self.attributes[atom[0]].assumable and atom not in self.assumed:
            self.assumed.add(atom)
            self._support(atom, YES, True, (self.atms.assume(atom),))

    def _list(self, atom: Atom) -> None:
        yes_no = self.attributes[atom[0]].kind == ir.YES_NO
        self.store.put(*atom, 1.0 if yes_no else (None, 0.0, 0.0, dict.fromkeys(self.values[atom], 1.0), None))

    def _is_hypothetical(self, *nodes: ir.Node) -> bool:
        return any(self.attributes[read.slot].hypothetical for read in reads_in(nodes))

    def _atom(self, node: ir.Read | ir.Literal, bound: Bound) -> Atom:
        arguments = self.parts.arguments(self.store, node.arguments, bound)
        atom = node.slot, ir.pack(arguments)
        if None not in arguments:
            self._assume(atom)
        return atom

    # Labels

    def label(self, condition: ir.Condition) -> Label:
        """The label of a condition for some binding of its variables."""
        scope = own_variables(condition)
        found = self._bindings(condition, list(binders(condition, self.attributes, scope)), scope, {})
        return self.atms.any_of([self._label(condition, bound) for bound in list(found)])

    def _label(self, node: ir.Condition, bound: Bound) -> Label:
        if not self._is_hypothetical(node):
            return self._as_believed(node, bound)

        def unopposed(node: ir.Unless) -> Label:
            return self._as_believed(ir.Unless(ir.ALWAYS, node.exception), bound)

        return Fold(partial(self._leaf, bound), self.atms.all_of, self.atms.at_least, unopposed).of(node)

    def _as_believed(self, node: ir.Condition, bound: Bound) -> Label:
        return ALWAYS if self.parts.cf(self.store, node, bound) > self.threshold else NEVER

    def _leaf(self, bound: Bound, node: ir.Leaf) -> Label:
        atms = self.atms
        match node:
            case _ if not self._is_hypothetical(node):
                return self._as_believed(node, bound)
            case ir.Literal(_, _, value, negated):
                atom, wanted = self._atom(node, bound), self.parts.value(self.store, value, bound)[0] if value else YES
                same = {known: equal(known, wanted) for known in self.values.get(atom, ())}
                nodes = [(known, True) for known in same if same[known] != negated]
                nodes += [(known, False) for known in same if same[known] and negated]
                return atms.any_of([atms.label((*atom, *each)) for each in nodes])
            case ir.Known(subject) if isinstance(subject, ir.Condition):
                return atms.any_of([self._label(side, bound) for side in (subject, negate(subject))])
            case ir.Stored():
                return ALWAYS
            case ir.Known() | ir.Comparison() | ir.Fuzzy() | ir.Degree() | ir.Undecided() | ir.Consistent():
                return atms.any_of([label for label in self._worlds([node], bound) if self._as_believed(node, bound)])
        assert_never(node)

    def _worlds(self, nodes: Sequence[ir.Node], bound: Bound) -> Iterator[Label]:
        """Put each consistent choice of the values that expressions read in the store in turn, and give its label."""
        reads = [part for part in walk(nodes) if type(part) is ir.Read and self.attributes[part.slot].hypothetical]
        atoms = list(dict.fromkeys(self._atom(read, bound) for read in reads))
        for choice in product(*map(self._nodes, atoms)):
            self._spend()
            if label := self.atms.all_of(map(self.atms.label, choice)):
                for slot, key, value, holds in choice:
                    yes_no = self.attributes[slot].kind == ir.YES_NO
                    self.store.put(slot, key, (1.0 if holds else -1.0) if yes_no else (value, 1.0, -1.0, {}, None))
                yield label
                for atom in atoms:
                    self._list(atom)

    def _spend(self) -> None:
        self.tries += 1
        if self.tries > self.most_tries:
            raise LimitError(
                f"reasoning under assumptions passed its limit of {self.most_tries:,} tries of a rule;"
                " raise EDUCE_MAX_BINDINGS"
            )

    # Rules

    def _bindings(
        self, premise: ir.Condition, available: Sequence[Binder], scope: set[str], bound: Bound
    ) -> Iterator[Bound]:
        self._spend()
        for item in conjuncts(premise) if bound else ():
            plain = type(item) is not ir.Unless and mentioned(item) <= bound.keys() and not self._is_hypothetical(item)
            if plain and self.parts.cf(self.store, item, bound) <= self.threshold:
                return
        if scope <= bound.keys():
            yield bound
            return
        usable = [binder for binder in available if yields(binder, bound.keys())]
        binder = min(usable, key=lambda each: self._cost(each, bound))
        if type(binder) is Union:
            for branch in binder.branches:
                yield from self._bindings(premise, [*branch, *(b for b in available if b is not binder)], scope, bound)
            return
        if type(binder) is Scan and self.attributes[binder.slot].assumable:
            names = sorted(yields(binder, bound.keys()))
            found: Iterable[Bound] = (
                bound | dict(zip(names, values, strict=True))
                for values in product(self._constants(), repeat=len(names))
            )
        else:
            worlds = self._worlds([binder.expression] if type(binder) is Assign else [], bound)
            found = [each for _ in worlds for each in self.parts.candidates(self.store, binder, bound)]
        for each in found:
            yield from self._bindings(premise, available, scope, each)

    def _cost(self, binder: Binder, bound: Bound) -> int:
        """An assumable may be assumed of anything, so it binds last."""
        if type(binder) is not Scan:
            return 2 if type(binder) is Union else 0
        return 3 if self.attributes[binder.slot].assumable else mentioned(*binder.arguments).isdisjoint(bound)

    def _constants(self) -> list[Any]:
        """What an assumable is assumed of when nothing else binds it: all that is named."""
        nodes = [ir.Read(c.slot, c.arguments) for c in self.clauses] + [c.premise for c in self.clauses]
        nodes += [never.condition for never in self.program.rulebase.nevers] + ([self.query] if self.query else [])
        found = {each.value for read in reads_in(nodes) for each in read.arguments if type(each) is ir.Constant}
        found.update(argument for facts in self.real.keyed.values() for key in facts for argument in ir.unpack(key))
        return sorted(found, key=sort_key)

    def _run(self, clause: ir.Clause) -> bool:
        """Says whether any label grew."""
        scope, attribute = set(clause.variables), self.attributes[clause.slot]
        available = [b for node in roots(clause) for b in binders(node, self.attributes, scope)]
        admit, conclusions = admitter(attribute, {}), []
        hypothetical = self._is_hypothetical(*roots(clause))
        for bound in list(self._bindings(clause.premise, available, scope, {})):
            premise, key = self._label(clause.premise, bound), self.parts.arguments(self.store, clause.arguments, bound)
            for world in self._worlds(head(clause), bound) if premise and None not in key else ():
                value = self.parts.value(self.store, clause.value, bound)[0] if clause.value else YES
                cf = self.parts.value(self.store, clause.cf, bound)[0]
                if cf is None or not (hypothetical or abs(cf) * self.parts.cf(self.store, clause.premise, bound) == 1):
                    continue  # uncertain evidence that no assumption bears on has been weighed already, in the beliefs
                try:
                    if value is not None and abs(cf) > self.threshold:
                        value, label = admit(value) if clause.value else YES, self.atms.all_of([premise, world])
                        conclusions.append(((clause.slot, ir.pack(key)), value, cf > 0, label))
                except FAILURES:
                    continue
        for atom, *_ in conclusions:
            self._assume(atom)
        return sum(self._support(*conclusion) for conclusion in conclusions) > 0

    # Reports

    def _named(self, environments: Sequence[int]) -> list[list[Atom]]:
        found: list[list[Any]] = [self.atms.members(environment) for environment in environments]
        sets = [sorted(members, key=lambda atom: self.name(*atom)) for members in found]
        return sorted(sets, key=lambda members: (len(members), [self.name(*atom) for atom in members]))

    def sets(self, condition: ir.Condition | None) -> list[list[Atom]]:
        """The minimal consistent sets of assumptions that prove a condition; with none, the nogoods."""
        if condition is None:
            return self._named(self.atms.nogoods)
        if breach := next(breaches(condition, self.attributes), None):
            raise Error(f"this {breach}. {HINT}")
        return self._named(self.label(condition))

    def _diagnoses(self, cap: int) -> hitting.HittingSets:
        assumptions: Any = self.atms.assumptions
        names = [self.name(*each) for each in assumptions]
        return hitting.minimal_hitting_sets(self.atms.nogoods, cap, names)

    def diagnoses(self) -> tuple[list[list[Atom]], bool]:
        """The first diagnoses, and whether there are more."""
        found, more = self._weighed
        return self._named(found), more

    @cached_property
    def _weighed(self) -> hitting.HittingSets:
        try:
            return self._diagnoses(MAX_WEIGHED)
        except LimitError:
            return self._diagnoses(MAX_LISTED)

    def measurements(self) -> tuple[list[Atom], bool]:
        """What is predicted and not given, the most informative for its cost first; and whether that list is cut.

        If any prediction can be asked about, only those count. Where the diagnoses are too many, only the sizes
        that were found whole are weighed, so that names decide nothing.
        """
        wholes = {a.slot: self.attributes[a.owner] for a in self.attributes if a.hypothetical}
        slots = {slot for slot, whole in wholes.items() if not (whole.hidden or whole.assumable)}
        slots = {slot for slot in slots if wholes[slot].ask} or slots
        predictions: dict[Atom, dict[Any, Sequence[int]]] = {}
        for atom in sorted(self.values, key=lambda atom: self.name(*atom)):
            if atom[0] in slots and atom[1] not in self.real.given(atom[0]):
                predictions[atom] = {node[2:]: label for node in self._nodes(atom) if (label := self.atms.label(node))}
        diagnoses, more = self._weighed
        if more:
            diagnoses = tuple(each for each in diagnoses if each.bit_count() < diagnoses[-1].bit_count())
        chances = hitting.probabilities(diagnoses, FAULT_PRIOR)
        outcomes = {atom: len(self.attributes[atom[0]].values) for atom in predictions}
        found = hitting.measurements(diagnoses, chances, predictions, outcomes)
        useful = [each for each in found if each.information > 1e-12]
        useful.sort(key=lambda each: round(wholes[each.quantity[0]].cost / each.information, 9))
        return [each.quantity for each in useful], more and len(useful) < len(found)
