"""What follows, through the rules that conclude it, from an attribute having some value.

The search draws these consequences as it goes, so that it sees through a chain of rules:

    rule a: if age > 65 then old            `old` is yes only where age > 65,
    rule b: if old and age < 18 then x      so b can never fire
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from educe.authoring.lint import spans
from educe.authoring.lint.extents import Extent, extent
from educe.authoring.lint.logic import Logic, instance
from educe.authoring.lint.reach import assumed_value, constant, free_variables, is_computed
from educe.authoring.lint.search import FALSE, TRUE, Formula, State, Subject, deny, every, some
from educe.authoring.lint.spans import Span
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts, own_variables, reads_in, walk


def unify(
    written: Sequence[ir.Expression], wanted: Sequence[ir.Expression]
) -> tuple[dict[str, ir.Expression], list[ir.Comparison]] | None:
    """Values for the variables of `written` that make it `wanted`, and what else must be equal; or None."""
    values: dict[str, ir.Expression] = {}
    tests = []
    for own, other in zip(written, wanted, strict=True):
        if type(own) is ir.Variable and own.name not in values:
            values[own.name] = other
            continue
        own = values[own.name] if type(own) is ir.Variable else own
        if type(own) is type(other) is ir.Constant:
            if own != other:
                return None
        elif type(own) not in (ir.Variable, ir.Constant) or repr(own) != repr(other):
            tests.append(ir.Comparison("=", own, other))
    return values, tests


class ArithmeticTheory:
    """The theory that looks through no rule, and only holds an expression to the values that it is computed from."""

    depth = 0

    def __init__(self, logic: Logic) -> None:
        self.logic, self.reach = logic, logic.reach

    def consequence(self, subject: Subject, span: Span) -> Formula:
        return TRUE

    def admits(self, state: State) -> bool:
        def of_read(read: ir.Read) -> Extent:
            subject = self.logic.subject(read)
            low, high = spans.ends(state.get(subject, subject.domain))
            return Extent(low, high - subject.whole, subject.whole)

        return all(
            spans.meet(span, spans.join([spans.UNKNOWN, extent(subject.node, of_read).span]))
            for subject, span in state.items()
            if isinstance(subject.node, ir.Arithmetic | ir.Call | ir.Choice | ir.Applied)
        )


class RuleTheory(ArithmeticTheory):
    """A value needs a rule that gives it, and that no rule which is sure to give another fires.

    It looks through attributes with at most `width` rules, and not through those that are `supplied`.
    """

    def __init__(self, logic: Logic, depth: int, width: int, supplied: set[int]) -> None:
        super().__init__(logic)
        self.depth, self.width, self.supplied = depth, width, supplied
        self._drawn: dict[tuple[Subject, Span], Formula] = {}

    def consequence(self, subject: Subject, span: Span) -> Formula:
        if (subject, span) not in self._drawn:
            self._drawn[subject, span] = every(self._consequences(subject.node, span))
        return self._drawn[subject, span]

    def explains(self, slot: int) -> bool:
        """Whether a solution says how its rules give it its value."""
        clauses = self.reach.attributes[slot].clauses
        return slot not in self.supplied and len(clauses) <= self.width and not any(map(is_computed, clauses))

    def _consequences(self, node: ir.Node, span: Span) -> Iterator[Formula]:
        if not isinstance(node, ir.Read | ir.Literal):
            return
        attribute = self.reach.attributes[node.slot]
        if type(node) is ir.Literal:  # one value among several
            if node.negated or span != spans.YES or type(node.value) is not ir.Constant:
                return
            span = spans.point(node.value.value)
        elif self.logic.definite:
            yield from self._nevers(node)
        if len(attribute.clauses) > self.width or attribute.role == ir.MODEL:
            return
        clauses = self.reach.live(node.slot)
        assumed = assumed_value(attribute)
        blank = spans.UNKNOWN if assumed is None else spans.join([spans.UNKNOWN, spans.point(assumed)])
        if node.slot not in self.supplied and not spans.meet(span, blank):
            in_order = sorted(clauses, key=lambda clause: clause.recursive)
            yield some(1, (self._giving(clause, node.arguments, span) for clause in in_order))
        if type(node) is ir.Read and (self.logic.definite or node.slot not in self.supplied):
            for clause in clauses:
                match = unify(clause.arguments, node.arguments)
                if match and not match[1] and self._rules_out(clause, clauses, span):
                    yield deny(self.logic.fires(instance(clause, match[0])))

    def _giving(self, clause: ir.Clause, arguments: Sequence[ir.Expression], span: Span) -> Formula:
        match = unify(clause.arguments, arguments)
        if match is None or not (is_computed(clause) or spans.meet(self._outcomes(clause), span)):
            return FALSE
        names = free_variables(clause) if self.logic.definite else clause.variables
        own = {name: ir.Variable(f"{name}@{len(self._drawn)}") for name in names}
        clause = instance(clause, own | match[0])
        needs = [self.logic.fires(clause)]
        if clause.value is not None and is_computed(clause) and not self.logic.definite:
            needs.append(self.logic.lies_in(clause.value, span))
        return every(needs)

    def _outcomes(self, clause: ir.Clause) -> Span:
        pro, con = self.reach.contributions(clause)
        if clause.value is None:
            return spans.join([spans.YES * bool(pro), spans.NO * bool(con)])
        return spans.point(constant(clause.value)) * bool(pro)

    def _rules_out(self, clause: ir.Clause, clauses: Sequence[ir.Clause], span: Span) -> bool:
        """Whether the attribute's value cannot be in the span once the clause fires."""
        attribute, bounds = self.reach.attributes[clause.slot], self.reach.bounds[clause.slot]
        if constant(clause.cf) not in (1, -1) or is_computed(clause) or not (left := self._outcomes(clause)):
            return False
        if attribute.kind == ir.SCALE:
            left = spans.join(map(spans.point, attribute.values[attribute.values.index(constant(clause.value)) :]))
        if not self.logic.definite:
            opposed = any(is_computed(other) or self._outcomes(other) != left for other in clauses)
            if bounds.several or (opposed and bounds.graded):
                return False
            # A conflict leaves it unknown, and so does an exception that is in doubt.
            doubted = any(type(node) is ir.Unless for node in walk([clause.premise]))
            if opposed or (doubted and not attribute.hidden):
                left = spans.join([left, spans.UNKNOWN])
        return not spans.meet(left, span)

    @cached_property
    def _bans(self) -> dict[int, list[tuple[ir.Clause, ir.Literal | ir.Read]]]:
        bans: dict[int, list[tuple[ir.Clause, ir.Literal | ir.Read]]] = {}
        for rule, condition, _, _ in self.reach.rulebase.nevers:
            ban = ir.Clause(rule, condition, 0, (), variables=tuple(own_variables(condition)))
            for node in reads_in(conjuncts(condition)):
                bans.setdefault(node.slot, []).append((ban, node))
        return bans

    def _nevers(self, read: ir.Read | ir.Literal) -> Iterator[Formula]:
        """A case that a `never` rules out is no case."""
        for ban, node in self._bans.get(read.slot, ()):
            if (match := unify(node.arguments, read.arguments)) and not match[1]:
                yield deny(self.logic.fires(instance(ban, match[0])))
