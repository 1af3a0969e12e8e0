"""The most that each attribute can come to: its values, and how far each can be believed or disbelieved.

These are upper bounds. An attribute that rules conclude is taken to get its values from them alone, unless
it can be asked, or a fact or an action gives it or, where nothing is ever asked, a test does.

    rule r: if a then b cf 0.4      b can reach 0.4
    rule s: if b then c cf 0.4      c can reach 0.16, which is below the threshold
    rule t: if c then d             so t never fires
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, assert_never

from educe.authoring.lint import spans
from educe.authoring.lint.extents import Extent, extent
from educe.authoring.lint.spans import Span
from educe.calculus.certainty import NEARLY, SLACK
from educe.language.ir import rulebase as ir
from educe.language.ir.folding import Fold
from educe.language.ir.walking import conjuncts, head, roots, walk

Strengths = dict[Any, float]  # by value. None is a yes/no's own, and otherwise any value at all.
_FEW = 12  # weak rules for one conclusion, that are tried against each other
_ROUNDS = 6  # times that a loop may raise an attribute's bounds, before they are taken to be 1


def _together(a: float, b: float) -> float:
    return 1.0 if 1.0 in (a, b) else min(a + b - a * b, NEARLY)


def _least(cfs: Iterable[float]) -> float:
    return min(cfs, default=1.0)


def _nth_highest(n: int, cfs: Iterable[float]) -> float:
    return sorted([0.0, *cfs])[-n]


def most(strengths: Strengths, value: Any) -> float:
    return _together(strengths.get(None, 0.0), 0.0 if value is None else strengths.get(value, 0.0))


@dataclass
class Bounds:
    values: Span
    pro: Strengths = field(default_factory=lambda: {None: 1.0})
    con: Strengths = field(default_factory=lambda: {None: 1.0})
    whole: bool = False
    graded: bool = False  # certain answers may leave it uncertain
    several: bool = False  # it may have several values at once, or deny one and have none

    @cached_property
    def strongest(self) -> float:
        return max((most(self.pro, value) for value in self.pro), default=0.0)


def declared_values(attribute: ir.Attribute) -> Span:
    if attribute.kind == ir.YES_NO:
        return spans.join([spans.YES, spans.NO])
    if attribute.kind in (ir.ONE_OF, ir.SCALE):
        return spans.join(map(spans.point, attribute.values))
    if attribute.kind == ir.NUMBER:
        return spans.between(*attribute.limits) if attribute.limits else spans.NUMBERS
    if attribute.kind in ir.DATED:
        return (spans.during if attribute.kind == ir.DATE else spans.times_during)(*attribute.period or (None, None))
    return {ir.TEXT: spans.NAMES, ir.CODE: spans.NAMES}.get(attribute.kind, spans.KNOWN)


def assumed_value(attribute: ir.Attribute) -> ir.Value | None:
    """The value that it has while nothing is said of it."""
    return "no" if attribute.default is None and attribute.closed and attribute.kind == ir.YES_NO else attribute.default


def needed_reads(nodes: Iterable[ir.Node]) -> Iterator[ir.Read]:
    """The attributes that must have values for these expressions to have any."""
    for node in nodes:
        if type(node) is ir.Read:
            yield node
        elif isinstance(node, ir.Arithmetic | ir.Call):
            yield from needed_reads(node.operands)
        elif type(node) is ir.Applied:
            yield from needed_reads([node.body])


def constant(node: ir.Expression | None) -> Any:
    return node.value if type(node) is ir.Constant else None


def is_computed(clause: ir.Clause) -> bool:
    return clause.in_block or (clause.value is not None and type(clause.value) is not ir.Constant)


def free_variables(clause: ir.Clause) -> list[str]:
    """Those that its conclusion does not fix. With any, it may contribute to one conclusion many times."""
    fixed = {node.name for node in clause.arguments if type(node) is ir.Variable}
    for item in reversed(conjuncts(clause.premise)) if clause.variables else ():
        if type(item) is ir.Literal and item.implied:  # an instance has one parent
            names = [node.name for node in item.arguments if type(node) is ir.Variable]
            fixed.update(names if fixed.issuperset(names[:1]) else ())
    return [name for name in clause.variables if name not in fixed]


def _repeats(clause: ir.Clause) -> bool:
    return any(ir.Variable(name) != clause.value for name in free_variables(clause))


def bands(count: int, exclusive: Callable[[int, int], bool]) -> list[list[int]]:
    """The numbers below `count`, in groups whose members all exclude each other."""
    found: list[list[int]] = []
    for number in range(count):
        band = next((band for band in found if all(exclusive(number, other) for other in band)), None)
        if band is None:
            found.append([number])
        else:
            band.append(number)
    return found


class Reach:
    """`exclusive` says whether two clauses never both contribute to one conclusion."""

    def __init__(self, rulebase: ir.RuleBase, exclusive: Callable[[ir.Clause, ir.Clause], bool]) -> None:
        self.rulebase, self.attributes, self._exclusive = rulebase, rulebase.attributes, exclusive
        self.interviews = any(attribute.ask for attribute in self.attributes)
        steps = [step for test in rulebase.tests for step in test.steps]
        self.given_by_tests = {f.slot for step in steps if step.word in ("given", "append") for f in step.facts}
        self.given_by_tests -= {fact.slot for step in steps if step.word == "answer" for fact in step.facts}
        self.threshold = rulebase.threshold + SLACK
        told = [each for action in rulebase.actions for each in action.operations if each.word in ("tell", "append")]
        self.given = {fact.slot for fact in rulebase.facts} | {operation.slot for operation in told}
        self._unsure = {operation.slot for operation in told if constant(operation.cf) != 1}
        self._unsure |= {fact.slot for fact in rulebase.facts if not self._is_definite(fact)}
        self.inputs = {a.slot for a in self.attributes if self._is_input(a)}
        self.dead: set[int] = set()  # the ids of the clauses that never fire
        self.bounds = [self.anything(attribute) for attribute in self.attributes]
        self.highest = Fold(self._leaf, _least, _nth_highest, lambda node: 1.0).of  # the CF that a condition can have

    def _is_definite(self, fact: ir.Fact) -> bool:
        if type(fact.answer) is not tuple:
            return fact.answer in (-1, 0, 1)
        cfs = [cf for _, cf in fact.answer]
        return set(cfs) <= {1, -1} if self.attributes[fact.slot].members else cfs in ([], [1])

    def owner(self, slot: int) -> ir.Attribute:
        return self.attributes[self.attributes[slot].owner]

    def _is_input(self, attribute: ir.Attribute) -> bool:
        if attribute.origin and not attribute.source:
            return bool(attribute.shares) and self._is_input(self.attributes[attribute.shares])
        owner = self.owner(attribute.slot)
        if owner.ask or owner.assumable or owner.role in (ir.ENTITY, ir.MODEL) or owner.slot in self.given:
            return True
        return owner.slot not in self.concluded or (owner.slot in self.given_by_tests and not self.interviews)

    @cached_property
    def concluded(self) -> set[int]:
        return {attribute.owner for attribute in self.attributes if attribute.concluded}

    def anything(self, attribute: ir.Attribute) -> Bounds:
        unsure = self.owner(attribute.origin or attribute.slot).slot in self._unsure
        bounds = Bounds(declared_values(attribute), graded=unsure or attribute.concluded)
        bounds.several = attribute.kind != ir.YES_NO and (bounds.graded or attribute.closed)
        if attribute.role == ir.MEMBER and attribute.slot not in self.inputs and not attribute.concluded:
            return self._summed(attribute, [])
        return bounds

    def live(self, slot: int) -> list[ir.Clause]:
        return [clause for clause in self.attributes[slot].clauses if id(clause) not in self.dead]

    # Conditions and clauses

    def _leaf(self, node: ir.Leaf) -> float:
        match node:
            case ir.Literal():
                return self._literal(node)
            case ir.Comparison(_, left, right):
                return self._of_values([left, right])
            case ir.Fuzzy(read):
                return self._of_values([read])
            case ir.Known(ir.Read() as read, False):
                return float(self._of_values([read]) > 0)
            case ir.Known() | ir.Degree() | ir.Undecided() | ir.Consistent() | ir.Stored():
                return 1.0
        assert_never(node)

    def _literal(self, node: ir.Literal) -> float:
        attribute, bounds, value = self.attributes[node.slot], self.bounds[node.slot], constant(node.value)
        if node.value is None:
            return most(bounds.con if node.negated else bounds.pro, None)
        if not node.negated:
            return bounds.strongest if value is None else most(bounds.pro, value)
        if attribute.closed or value is None:
            return 1.0
        rivalled = any(other != value for other in bounds.pro)
        return max(most(bounds.con, value), bounds.strongest * rivalled)

    def strongest(self, slot: int) -> float:
        bounds = self.bounds[slot]
        return max(bounds.strongest, most(bounds.con, None) * (self.attributes[slot].kind == ir.YES_NO))

    def _of_values(self, nodes: Iterable[ir.Node]) -> float:
        cf = min((self.strongest(read.slot) for read in needed_reads(nodes)), default=1.0)
        return cf if cf > self.threshold else 0.0

    def of_read(self, read: ir.Read) -> Extent:
        bounds = self.bounds[read.slot]
        return Extent(*spans.ends(bounds.values), bounds.whole)

    def contributions(self, clause: ir.Clause) -> tuple[float, float]:
        """The most that one firing adds for its conclusion, and against it."""
        cf = min(self.highest(clause.premise), self._of_values(head(clause)))
        if clause.in_block:
            return float(cf > 0), 0.0
        if cf <= self.threshold:
            return 0.0, 0.0
        low, high, _ = extent(clause.cf, self.of_read)
        return cf * max(0.0, min(high, 1.0)), cf * max(0.0, min(-low, 1.0))

    # Attributes

    def work_out(self, group: ir.Group) -> None:
        """Set the bounds of a group, once those of all that it reads are set."""
        members = [self.attributes[slot] for slot in group.slots]
        if group.kind == ir.ACYCLIC:
            self._set(members[0])
            return
        inside = set(group.slots)
        for slot in inside - self.inputs:
            self.bounds[slot] = Bounds(declared_values(self.attributes[slot]), {}, {})
        waiting, rises = dict.fromkeys(group.slots), dict.fromkeys(group.slots, 0)
        while waiting:
            attribute = self.attributes[waiting.popitem()[0]]
            slot, before = attribute.slot, self.bounds[attribute.slot]
            after = self.anything(attribute)
            if rises[slot] < _ROUNDS and slot not in self.inputs:
                found = self._summed(attribute, self.live(slot))
                after.pro, after.con = found.pro, found.con
            self.bounds[slot] = after
            if (before.pro, before.con) != (after.pro, after.con):
                rises[slot] += 1
                waiting |= dict.fromkeys(reader for reader in attribute.readers if reader in inside)

    def _set(self, attribute: ir.Attribute) -> None:
        found = self._summed(attribute, self.live(attribute.slot))
        if attribute.slot not in self.inputs:
            self.bounds[attribute.slot] = found
        elif attribute.owner not in self._unsure:
            self.bounds[attribute.slot] = Bounds(declared_values(attribute), graded=found.graded, several=found.several)

    def evidence(self, clauses: Sequence[ir.Clause]) -> tuple[Strengths, Strengths]:
        """The greatest MB and MD that the clauses can give each value."""
        found: tuple[dict[Any, list[tuple[ir.Clause, float]]], ...] = ({}, {})
        for clause in clauses:
            for side, cf in zip(found, self.contributions(clause), strict=True):
                if cf:
                    side.setdefault(None if clause.weighted else constant(clause.value), []).append((clause, cf))
        pro, con = ({value: self._combined(pieces) for value, pieces in side.items()} for side in found)
        return pro, con

    def _combined(self, pieces: list[tuple[ir.Clause, float]]) -> float:
        looping = max((cf for clause, cf in pieces if clause.recursive), default=0.0)
        clauses = [clause for clause, _ in pieces if not clause.recursive]
        cfs = [max(cf, NEARLY) if _repeats(clause) else cf for clause, cf in pieces if not clause.recursive]
        in_loop = self.rulebase.groups[self.attributes[pieces[0][0].slot].group].kind != ir.ACYCLIC
        if 1 < len(cfs) <= _FEW and max(cfs) <= self.threshold and not in_loop:  # only here does it decide anything
            apart = bands(len(cfs), lambda a, b: self._exclusive(clauses[a], clauses[b]))
            cfs = [max(cfs[number] for number in band) for band in apart]
        return max(looping, reduce(_together, cfs, 0.0))

    def _summed(self, attribute: ir.Attribute, clauses: Sequence[ir.Clause]) -> Bounds:
        pro, con = self.evidence(clauses)
        bounds = Bounds((), pro, con, graded=any(map(self._is_graded, clauses)))
        assumed = assumed_value(attribute)
        if attribute.kind == ir.YES_NO:
            if assumed is not None:
                (pro if assumed == "yes" else con)[None] = 1.0
            sides = ((spans.YES, pro), (spans.NO, con))
            bounds.values = spans.join(span for span, side in sides if most(side, None) > self.threshold)
            return bounds
        if assumed is not None:
            pro[assumed] = 1.0
        believed = [value for value in pro if value is not None and most(pro, value) > self.threshold]
        results = (None if clause.in_block else clause.value for clause in clauses if is_computed(clause))
        extents = [extent(result or ir.Variable(""), self.of_read) for result in results]
        values = [*map(spans.point, believed), *(each.span for each in extents)]
        bounds.values = spans.meet(spans.join(values), declared_values(attribute))
        extents += [extent(ir.Constant(value), self.of_read) for value in believed]
        bounds.whole = attribute.kind == ir.NUMBER and all(each.whole for each in extents)
        rivalled = bounds.graded and attribute.kind != ir.SCALE and (len(pro) > 1 or None in pro)
        bounds.several = bool(con) or attribute.closed or rivalled
        return bounds

    def _is_graded(self, clause: ir.Clause) -> bool:
        if clause.in_block or type(clause.value) is ir.Points:
            return False
        return constant(clause.cf) not in (1, -1) or any(
            self.bounds[node.slot].graded
            if isinstance(node, ir.Read | ir.Literal)
            else isinstance(node, ir.Fuzzy | ir.Degree) or (type(node) is ir.Call and bool(node.declared))
            for node in walk(roots(clause))
        )
