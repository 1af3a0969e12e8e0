"""How the answers to questions would bear on the candidates of a `best-first` goal. It holds no beliefs.

    if covering is fur then animal is cat cf 0.6      a `Test` of one `Unknown`, so each answer's effect is tabulated
    if mammal and purrs then animal is cat            a `Joint` of a `Test` and of mammal, which is `Derived` in turn

It serves only to put the questions in order, so it may be rough. Whatever it cannot see into is an unknown of its own.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from educe.calculus import arithmetic, separation
from educe.calculus.certainty import points
from educe.compiler.parts import unify
from educe.engine.prospects import Bound
from educe.language.ir import rulebase as ir
from educe.language.ir.folding import Fold
from educe.language.ir.walking import conjuncts, own_variables, walk
from educe.tms.jtms import Engine

SHARPNESS = 4.0  # a CF understates how much a finding tells, so its points count this many times over
_DEEPEST = 30  # intermediate conclusions that are looked through
_MOST_POINTS = 3.0  # for one rule, so that a certain one does not drown all others


@dataclass(slots=True, eq=False)
class Unknown:
    """An attribute for some arguments; or, with a `condition` or a `clause`, whether that holds."""

    slot: int = 0
    arguments: tuple[Any, ...] = ()
    condition: ir.Condition | None = None
    clause: ir.Clause | None = None
    bound: Bound = field(default_factory=dict)
    tests: list[Test] = field(default_factory=list)
    answers: Sequence[Any] = (True, False)
    gate: Derived | None = None
    direct: list[Support] = field(default_factory=list)  # the candidates' rules that test nothing else
    table: dict[int, Sequence[float]] = field(default_factory=dict)  # by candidate, the chance of each answer by those
    favours: set[int] = field(default_factory=set)  # the candidates that some answer would raise


@dataclass(slots=True, eq=False)
class Test:
    unknown: Unknown
    condition: ir.Condition
    bound: Bound
    unknowns: frozenset[Unknown]
    truths: Sequence[float] = (1.0, 0.0)  # for each answer


@dataclass(slots=True, eq=False)
class Joint:
    """At least so many of its parts hold. With `denied`, they do not."""

    least: int
    parts: Sequence[Node]
    unknowns: frozenset[Unknown]
    denied: bool = False


@dataclass(slots=True, eq=False)
class Derived:
    """A literal that rules conclude."""

    literal: ir.Literal
    arguments: tuple[Any, ...]
    bound: Bound
    supports: list[Support]
    unknowns: frozenset[Unknown]


Node = Test | Joint | Derived


class Support(NamedTuple):
    """A rule, with the CF that it gives to what is sought."""

    clause: ir.Clause
    bound: Bound
    premise: Node
    cf: float
    candidate: int = -1

    @property
    def points(self) -> float:
        return max(-_MOST_POINTS, min(points(self.cf), _MOST_POINTS))


class Candidate(NamedTuple):
    slot: int
    arguments: tuple[Any, ...]
    value: Any  # None for a yes/no, and so for a value of an `any of`

    @property
    def literal(self) -> ir.Literal:
        value = None if self.value is None else ir.Constant(self.value)
        return ir.Literal(self.slot, tuple(map(ir.Constant, self.arguments)), value)


class Influence:
    """The engine is read only for the parents of instances, so without arguments all consultations may share it."""

    def __init__(self, engine: Engine, goals: Iterable[tuple[int, tuple[Any, ...]]]) -> None:
        self.candidates: list[Candidate] = []
        self.joint: list[Support] = []  # the candidates' rules that are in no table
        self.complete = True  # every way to the goals is in a table
        builder = _Builder(engine)
        for slot, arguments in goals:
            whole = engine.program.attributes[slot]
            self.complete &= not (whole.ask or whole.gate)
            for member in whole.members.values() or [slot]:
                self._add(builder, engine.program.attributes[member], arguments)
        self.unknowns = list(builder.unknowns.values())
        self.complete &= not self.joint
        for unknown in self.unknowns:
            if unknown.slot:
                _try_answers(unknown, engine.program.attributes[unknown.slot])
            _tabulate(unknown)

    def _add(self, builder: _Builder, attribute: ir.Attribute, arguments: tuple[Any, ...]) -> None:
        concluded = (clause.value[0] for clause in attribute.clauses if type(clause.value) is ir.Constant)
        values = [None] if attribute.kind == ir.YES_NO else attribute.values or dict.fromkeys(concluded)
        numbers = {value: number for number, value in enumerate(values, len(self.candidates))}
        self.candidates += (Candidate(attribute.slot, arguments, value) for value in values)
        for clause in attribute.clauses:
            if not _is_constant(clause) or clause.recursive:
                self.complete = False
            elif support := builder.support(clause, arguments, 1, numbers[clause.value and clause.value[0]]):
                (support.premise.unknown.direct if type(support.premise) is Test else self.joint).append(support)


def _is_constant(clause: ir.Clause) -> bool:
    return not clause.in_block and (clause.value is None or type(clause.value) is ir.Constant)


class _Builder:
    def __init__(self, engine: Engine) -> None:
        self.program, self.store, self.attributes = engine.program, engine.store, engine.program.attributes
        self.unknowns: dict[Any, Unknown] = {}
        self.nodes: dict[Any, Node] = {}
        self.depth = 0

    def support(self, clause: ir.Clause, arguments: tuple[Any, ...], sign: int, candidate: int = -1) -> Support | None:
        bound = unify(clause.arguments, arguments, {})
        if bound is None:
            return None
        if len(bound) < len(clause.variables):
            instances = ir.All(tuple(each for each in conjuncts(clause.premise) if getattr(each, "implied", False)))
            parents = self.program.parts.bindings(self.store, instances, bound) if bound and instances.items else []
            bound = parents[0] if len(parents) == 1 else bound
        if len(bound) < len(clause.variables):
            unknown = self.unknowns[id(clause), arguments] = Unknown(0, arguments, None, clause)
            premise: Node = self._test(unknown, clause.premise, bound)
        else:
            premise = self.node(clause.premise, bound)
        cf = clause.cf[0] if type(clause.cf) is ir.Constant else -0.5 if clause.against else 0.5
        return Support(clause, bound, premise, sign * cf, candidate)

    def node(self, condition: ir.Condition, bound: Bound) -> Node:
        """Rules with the same premise share its node."""
        key = (type(condition), condition, *bound.items())
        if key not in self.nodes:
            self.nodes[key] = Fold(
                lambda leaf: self._leaf(leaf, bound),
                lambda parts: self._joint(None, list(parts)),
                lambda least, parts: self._joint(least, list(parts)),
                lambda unless: self._unopposed(unless, bound),
            ).of(condition)
        return self.nodes[key]

    def _joint(self, least: int | None, parts: list[Node]) -> Node:
        parts = [part for part in parts if least or type(part) is not Joint or part.parts or part.least or part.denied]
        least, unknowns = least or len(parts), frozenset().union(*(part.unknowns for part in parts))
        tests = [part for part in parts if type(part) is Test and part.unknown.slot]
        if len(unknowns) == 1 and len(tests) == len(parts):
            return self._test(tests[0].unknown, ir.AtLeast(least, tuple(t.condition for t in tests)), tests[0].bound)
        return parts[0] if least == len(parts) == 1 else Joint(least, parts, unknowns)

    def _unopposed(self, node: ir.Unless, bound: Bound) -> Node:
        if not own_variables(node.exception) <= bound.keys():
            return self._opaque(node._replace(condition=ir.ALWAYS), bound)
        exception = self.node(node.exception, bound)
        return Joint(1, [exception], exception.unknowns, denied=True)

    def _leaf(self, leaf: ir.Leaf, bound: Bound) -> Node:
        if type(leaf) is ir.Literal and leaf.implied:
            return Joint(0, (), frozenset())
        read = _tested(leaf)
        arguments = self.program.parts.arguments(self.store, read.arguments, bound) if read else ()
        if not read or None in arguments:
            return self._opaque(leaf, bound)
        attribute = self.attributes[read.slot]
        if type(leaf) is ir.Literal and self._can_see_into(attribute):
            return self._derived(leaf, arguments, bound)
        if (unknown := self.unknowns.get((read.slot, arguments))) is None:
            unknown = self.unknowns[read.slot, arguments] = Unknown(read.slot, arguments)
            if attribute.gate and self._can_see_into(gate := self.attributes[attribute.gate]):
                own = tuple(arguments[position] for position in gate.positions)
                unknown.gate = self._derived(ir.Literal(gate.slot, tuple(map(ir.Constant, own))), own, {})
        return self._test(unknown, leaf, bound)

    def _can_see_into(self, attribute: ir.Attribute) -> bool:
        if not attribute.concluded or attribute.group < 0 or self.attributes[attribute.owner].ask:
            return False
        acyclic = self.program.rulebase.groups[attribute.group].kind == ir.ACYCLIC
        return acyclic and self.depth < _DEEPEST and all(map(_is_constant, attribute.clauses))

    def _derived(self, literal: ir.Literal, arguments: tuple[Any, ...], bound: Bound) -> Derived:
        key = (literal.slot, arguments, literal.value, literal.negated)
        if isinstance(found := self.nodes.get(key), Derived):
            return found
        attribute, sign = self.attributes[literal.slot], -1 if literal.negated else 1
        self.depth += 1
        supports = [
            support
            for clause in attribute.clauses
            if clause.value == literal.value or not clause.against  # what is for a rival is against this
            if (support := self.support(clause, arguments, sign if clause.value == literal.value else -sign))
        ]
        self.depth -= 1
        unknowns = frozenset().union(*(each.premise.unknowns for each in supports))
        found = self.nodes[key] = Derived(literal, arguments, bound, supports, unknowns)
        return found

    def _opaque(self, condition: ir.Condition, bound: Bound) -> Test:
        key = (type(condition), condition, *bound.items())
        return self._test(self.unknowns.setdefault(key, Unknown(0, (), condition, None, bound)), condition, bound)

    def _test(self, unknown: Unknown, condition: ir.Condition, bound: Bound) -> Test:
        unknown.tests.append(test := Test(unknown, condition, bound, frozenset([unknown])))
        return test


def _tested(leaf: ir.Leaf) -> ir.Read | ir.Literal | None:
    """The attribute, if the leaf only holds it against a constant."""
    match leaf:
        case ir.Literal(value=None | ir.Constant()):
            return leaf
        case ir.Comparison(_, ir.Read() as read, ir.Constant()) | ir.Known(ir.Read() as read):
            return read
    return None


def _try_answers(unknown: Unknown, attribute: ir.Attribute) -> None:
    """Find the answers that differ in their effect, and how each test comes out for each."""
    if attribute.kind != ir.YES_NO:
        leaves = walk(test.condition for test in unknown.tests)
        named = (n.right if type(n) is ir.Comparison else getattr(n, "value", None) for n in leaves)
        constants = dict.fromkeys(each[0] for each in named if type(each) is ir.Constant)
        unknown.answers = attribute.values or _around(list(constants), attribute)

    def holds(leaf: ir.Leaf, answer: Any) -> bool:
        if type(leaf) is ir.Literal:
            return bool(answer if leaf.value is None else arithmetic.equal(answer, leaf.value[0])) != leaf.negated
        if type(leaf) is not ir.Comparison:
            return type(leaf) is ir.Known and not leaf.negated
        sides = [("yes" if answer else "no") if type(answer) is bool else answer, leaf.right[0]]
        try:
            return (
                arithmetic.comparison(leaf.operator)(*(map(attribute.values.index, sides) if leaf.scale else sides)) > 0
            )
        except arithmetic.FAILURES:
            return False

    truths: Fold[list[float]] = Fold(
        lambda leaf: [float(holds(leaf, answer)) for answer in unknown.answers],
        lambda parts: list(map(min, zip(*parts, strict=True))),
        lambda least, parts: [float(sum(each) >= least) for each in zip(*parts, strict=True)],
        lambda unless: [1.0] * len(unknown.answers),
    )
    for test in unknown.tests:
        test.truths = truths.of(test.condition)


def _around(constants: list[Any], attribute: ir.Attribute) -> list[Any]:
    """The constants that it is held against, and a value in each gap between and beside them."""
    step: Any = timedelta(1) if constants and isinstance(constants[0], date) else 1
    try:
        cuts = sorted(constants)
        gaps = [low + (high - low) / 2 for low, high in pairwise(cuts) if high - low != step]
        ends = [cuts[0] - step, cuts[-1] + step]
    except (TypeError, IndexError, OverflowError):
        return [*constants, ""]
    if attribute.limits and attribute.kind == ir.NUMBER:
        ends = [max(attribute.limits[0], ends[0]), min(attribute.limits[1], ends[1])]
    return sorted({*cuts, *gaps, *ends})


def _tabulate(unknown: Unknown) -> None:
    rows: dict[int, list[float]] = {}
    for support in unknown.direct:
        assert type(support.premise) is Test
        row, gain = rows.get(support.candidate) or [0.0] * len(unknown.answers), SHARPNESS * support.points
        rows[support.candidate] = [
            so_far + gain * holds for so_far, holds in zip(row, support.premise.truths, strict=True)
        ]
    unknown.table = {candidate: tuple(separation.shares(row)) for candidate, row in rows.items()}
    unknown.favours = {candidate for candidate, row in rows.items() if max(row) > 0.0}
