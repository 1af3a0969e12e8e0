"""Circumscription (McCarthy, 1980): does a condition hold in every model that minimises some attributes?

Here rules are implications, `never` is a constraint, and `not` is classical. What is given is fixed, and
all that is not minimised may vary. Numbers, aggregates and the like keep the values that they have now.
The rules are ground into propositional clauses, with a new variable for each connective (Tseitin, 1968).

    rule r: if bird and not abnormal then flies     the clause: not bird, or abnormal, or flies
    circumscribed(flies, abnormal)                  yes, given `bird`: no minimal model has `abnormal`
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations, product
from math import comb
from typing import Any, assert_never

from educe.calculus.arithmetic import sort_key
from educe.calculus.certainty import BEST, YES, certainty
from educe.errors import Error, LimitError
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.folding import Fold
from educe.language.ir.walking import negate, own_variables, reads_in, substitute
from educe.limits import limit_setting
from educe.tms.jtms import Engine
from educe.tms.minimal_models import Circumscription

MAX_GROUND = 200_000  # instances of rules

Bound = dict[str, Any]


def follows(engine: Engine, condition: ir.Condition, minimised: Sequence[int]) -> bool | None:
    """None if the facts and rules contradict each other, so that there is no model."""
    theory = _Theory(engine, condition, minimised)
    goal = theory.some(condition, {})
    least = [number for (slot, *_), number in theory.atoms.items() if slot in minimised]
    models = Circumscription(theory.finished(), least)
    return models.entails(goal) if models.consistent() else None


class _Theory:
    """The part of the knowledge base that is linked to the question, ground over all that it names."""

    def __init__(self, engine: Engine, condition: ir.Condition, minimised: Sequence[int]) -> None:
        self.store, self.program, self.attributes = engine.store, engine.program, engine.program.attributes
        self.minimised, self.instances = minimised, 0
        self.most = limit_setting("EDUCE_MAX_GROUND", MAX_GROUND)
        self.atoms: dict[tuple[Any, ...], int] = {}
        self.true = self.count = 1
        self.clauses: list[list[int]] = [[self.true]]
        constraints = [never.condition for never in self.program.rulebase.nevers]
        constraints += (broken for a in self.attributes if self._varies(a.slot) for broken in self._breaches(a))
        constraints = self._linked(constraints, [*self._slots(condition), *minimised])
        self.constants = self._named([condition, *constraints])
        for constraint in constraints:
            self.clauses += ([-self.literal(constraint, bound)] for bound in self._instances(constraint, {}))

    def _varies(self, slot: int) -> bool:
        """Whether an attribute's values are propositions here. If not, it stays as it is believed."""
        attribute = self.attributes[slot]
        if slot in self.minimised:
            return True
        if attribute.closed or attribute.default is not None or attribute.role in (ir.ADVICE, ir.ENTITY, ir.ABDUCED):
            return False
        if not all(type(clause.cf) is ir.Constant for clause in attribute.clauses):
            return False
        named = all(isinstance(clause.value, ir.Constant | ir.Variable) for clause in attribute.clauses)
        return attribute.kind == ir.YES_NO or (attribute.kind in (ir.ONE_OF, ir.OPEN) and named)

    def _breaches(self, attribute: ir.Attribute) -> Iterator[ir.Condition]:
        """A rule is broken where its premise holds and its conclusion does not."""
        for clause in attribute.clauses:
            if type(clause.cf) is not ir.Constant:
                raise Error(f"{attribute.name} cannot be minimised, because {clause.rule.name} computes its certainty")
            if abs(clause.cf.value) > self.program.threshold:
                value: Any = clause.value
                yield ir.All((clause.premise, ir.Literal(clause.slot, clause.arguments, value, clause.cf.value > 0)))

    def _slots(self, node: ir.Node) -> list[int]:
        return [read.slot for read in reads_in([node]) if self.attributes[read.slot].role != ir.ENTITY]

    def _linked(self, constraints: list[ir.Condition], asked: list[int]) -> list[ir.Condition]:
        slots = list(map(self._slots, constraints))
        links: dict[int, list[int]] = {}
        for own in slots:
            for slot in own:
                links.setdefault(slot, []).extend(own)
        reached = {slot for part in components(asked, lambda slot: links.get(slot, ())) for slot in part}
        return [constraint for constraint, own in zip(constraints, slots, strict=True) if not reached.isdisjoint(own)]

    def _named(self, nodes: list[ir.Condition]) -> list[Any]:
        found: set[Any] = set()
        for read in reads_in(nodes):
            found.update(argument.value for argument in read.arguments if type(argument) is ir.Constant)
            found.update(argument for key, _ in self.store.items(read.slot) for argument in ir.unpack(key))
            if type(read) is ir.Literal and type(read.value) is ir.Variable:
                found.update(self.attributes[read.slot].values)
                found.update(cell[BEST] for _, cell in self.store.items(read.slot) if cell[BEST] is not None)
        return sorted(found, key=sort_key)

    def _instances(self, node: ir.Condition, bound: Bound) -> Iterator[Bound]:
        names = sorted(own_variables(node) - bound.keys())
        self._spend(len(self.constants) ** len(names))
        return (bound | dict(zip(names, values, strict=True)) for values in product(self.constants, repeat=len(names)))

    def _spend(self, instances: int) -> None:
        self.instances += instances
        if self.instances > self.most:
            raise LimitError(
                f"this circumscription needs more than the limit of {self.most:,} instances of rules;"
                " raise EDUCE_MAX_GROUND"
            )

    def _atom(self, *name: Any) -> int:
        if name not in self.atoms:
            self.count = self.atoms[name] = self.count + 1
        return self.atoms[name]

    def _all(self, literals: Iterable[int]) -> int:
        items = list(dict.fromkeys(each for each in literals if each != self.true))
        if -self.true in items or len(items) < 2:
            return -self.true if -self.true in items else items[0] if items else self.true
        self.count += 1
        self.clauses += [[self.count, *(-each for each in items)], *([-self.count, each] for each in items)]
        return self.count

    def _any(self, literals: Sequence[int]) -> int:
        return -self._all([-each for each in literals])

    def _at_least(self, least: int, literals: Iterable[int]) -> int:
        items = list(literals)
        self._spend(comb(len(items), least))
        return self._any([self._all(some) for some in combinations(items, least)])

    def some(self, node: ir.Condition, bound: Bound) -> int:
        return self._any([self.literal(node, each) for each in self._instances(node, bound)])

    def literal(self, node: ir.Condition, bound: Bound) -> int:
        """A literal that is true just when the condition is."""
        fold = Fold(partial(self._leaf, bound), self._all, self._at_least, lambda n: -self.some(n.exception, bound))
        return fold.of(node)

    def _leaf(self, bound: Bound, node: ir.Leaf) -> int:
        parts = self.program.parts
        match node:
            case ir.Consistent(literal, negated):
                return -self.true if negated else self.literal(literal, bound)
            case ir.Stored():
                return self.true
            case ir.Comparison(
                "=" | "!=" as operator, ir.Read(slot, arguments), ir.Constant() | ir.Variable() as named
            ) if self._varies(slot) and self.attributes[slot].kind != ir.YES_NO:
                return self.literal(ir.Literal(slot, arguments, named, operator == "!="), bound)
            case ir.Literal(slot, arguments, value, negated) if self._varies(slot):
                key = ir.pack(parts.arguments(self.store, arguments, bound))
                atom = self._atom(slot, key, parts.value(self.store, value, bound)[0] if value else YES)
                return -atom if negated else atom
            case ir.Literal() | ir.Comparison() | ir.Fuzzy() | ir.Degree() | ir.Known() | ir.Undecided():
                return self._as_believed(node, bound)
        assert_never(node)

    def _as_believed(self, node: ir.Leaf, bound: Bound) -> int:
        cf = self.program.parts.cf(self.store, node, bound)
        instance = type(node) is ir.Literal and self.attributes[node.slot].role == ir.ENTITY
        if instance or abs(cf) > self.program.threshold:
            return self.true if cf > self.program.threshold else -self.true
        # What is unknown may be either, but it and its negation are one proposition.
        ground = substitute(node, {name: ir.Constant(value) for name, value in bound.items()})
        this, opposite = repr(ground), repr(negate(ground))
        return self._atom(0, this) if this < opposite else -self._atom(0, opposite)

    def finished(self) -> list[list[int]]:
        """Add what is given, and that an attribute has one value."""
        rivals: dict[tuple[int, ir.Key], dict[Any, None]] = {}
        for slot, key, value in [name for name in self.atoms if name[0]]:
            declared = self.attributes[slot].values if self.attributes[slot].kind == ir.ONE_OF else ()
            rivals.setdefault((slot, key), dict.fromkeys(declared))[value] = None
        for (slot, key), values in rivals.items():
            atoms, attribute = [self._atom(slot, key, value) for value in values], self.attributes[slot]
            self.clauses += ([-a, -b] for a, b in combinations(atoms, 2))
            if attribute.kind == ir.ONE_OF:
                self.clauses.append(atoms[: len(attribute.values)])
            if answer := self.store.given(slot).get(key):
                cell = self.program.procedure(slot).given_cell(answer)
                cfs = {atom: certainty(cell, value) for atom, value in zip(atoms, values, strict=True)}
                self.clauses += ([-atom] for atom, cf in cfs.items() if cf < -self.program.threshold)
                self.clauses += filter(None, [[atom for atom, cf in cfs.items() if cf > self.program.threshold]])
        return self.clauses
