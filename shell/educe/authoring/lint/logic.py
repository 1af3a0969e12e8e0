"""Conditions as formulas.

A formula is true where its condition is believed, provided that each answer is definite: one value, with
certainty, or unknown. What it cannot see into becomes a subject of its own, free to be yes or no.

    age > 65 and not smoker     every(age lies in (65, inf), smoker lies in {no})
    a unless b                  every(a lies in {yes}, b lies in {no, unknown})
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, assert_never

from educe.authoring.lint import spans
from educe.authoring.lint.extents import extent
from educe.authoring.lint.reach import Reach, assumed_value, needed_reads
from educe.authoring.lint.search import FALSE, TRUE, Formula, Subject, atom, deny, every, some
from educe.authoring.lint.spans import Span
from educe.authoring.lint.terms import above
from educe.calculus.arithmetic import FAILURES, comparison
from educe.language.ir import rulebase as ir
from educe.language.ir.folding import Fold
from educe.language.ir.walking import mentioned, negate, own_variables, reads_in, roots, substitute, walk

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
_LOCAL = "*"  # starts the names of the variables that belong to an exception or an aggregate


def instance(clause: ir.Clause, values: Mapping[str, ir.Expression]) -> ir.Clause:
    """The clause with some variables replaced, and with standard names for those of its exceptions and aggregates."""
    names = dict.fromkeys(node.name for node in walk(roots(clause)) if type(node) is ir.Variable)
    if not names:
        return clause
    local = [name for name in names if name not in clause.variables]
    values = {**{name: ir.Variable(f"{_LOCAL}{number}") for number, name in enumerate(local)}, **values}
    premise, arguments, value, cf = substitute((clause.premise, clause.arguments, clause.value, clause.cf), values)
    variables = mentioned(*substitute(tuple(map(ir.Variable, clause.variables)), values))
    return clause._replace(premise=premise, arguments=arguments, value=value, cf=cf, variables=tuple(sorted(variables)))


class Logic:
    """A fuzzy term holds where its membership is above `level`; with no level, each term is a subject of its own.

    With `definite`, conclusions are taken to be as definite as answers. That serves to find a case, and not to
    prove that there is none.
    """

    def __init__(self, reach: Reach, level: float | None, definite: bool = False) -> None:
        self.reach, self.attributes, self.level, self.definite = reach, reach.attributes, level, definite
        self._subjects: dict[Any, Subject] = {}
        self.believed = Fold(self._believed, every, some, self._unopposed).of
        # For a rule that concludes a fuzzy term, any CF above 0 counts.
        self.strength = Fold(self._supported, every, some, self._unopposed).of

    def subject(self, node: ir.Node) -> Subject:
        # Nodes of different types can be equal as tuples.
        key = node.slot if type(node) is ir.Read and not node.arguments else repr(node)
        if key not in self._subjects:
            self._subjects[key] = Subject(node, *self._domain(node), mentioned(node))
        return self._subjects[key]

    def _domain(self, node: ir.Node) -> tuple[Span, bool]:
        if isinstance(node, ir.Condition):
            return spans.join([spans.YES, spans.NO]), False
        if type(node) is ir.Variable:
            return spans.KNOWN, False
        if type(node) is not ir.Read:
            found = extent(node, self.reach.of_read)
            return spans.join([spans.UNKNOWN, found.span]), found.whole
        attribute, bounds = self.attributes[node.slot], self.reach.bounds[node.slot]
        plain = self.definite or not (attribute.concluded or bounds.graded)
        if plain and assumed_value(attribute) is not None:
            return bounds.values, bounds.whole
        return spans.join([spans.UNKNOWN, bounds.values]), bounds.whole

    def lies_in(self, node: ir.Node, span: Span) -> Formula:
        return atom(self.subject(node), span)

    def _taken_whole(self, node: ir.Condition) -> Formula:
        return self.lies_in(node, spans.YES)

    def _is_loose(self, slot: int) -> bool:
        return self.reach.bounds[slot].several and not self.definite

    def _believed(self, node: ir.Leaf) -> Formula:
        match node:
            case ir.Known(subject, negated):
                return deny(self._known(subject)) if negated else self._known(subject)
            case _ if self.reach.highest(node) <= self.reach.threshold:
                return FALSE
            case ir.Literal():
                return self._literal(node)
            case ir.Comparison():
                return self._comparison(node)
            case ir.Fuzzy():
                return self._fuzzy(node)
            case ir.Consistent(literal) if assumed_value(self.attributes[literal.slot]) is None:
                opposed = FALSE if self.attributes[literal.slot].closed else self.believed(negate(literal))
                return FALSE if node.negated else every([self._taken_whole(node), deny(opposed)])
            case ir.Consistent() | ir.Degree() | ir.Undecided() | ir.Stored():
                return self._taken_whole(node)
        assert_never(node)

    def _supported(self, node: ir.Leaf) -> Formula:
        if type(node) is ir.Fuzzy and self.level == self.reach.threshold:
            return self.lies_in(node.read, above(self.attributes[node.read.slot].terms[node.term.name], node.term, 0.0))
        if type(node) is ir.Literal and self.reach.bounds[node.slot].graded and not self.definite:
            return self._taken_whole(ir.All((node,))) if self.reach.highest(node) else FALSE
        return self._believed(node)

    def _unopposed(self, node: ir.Unless) -> Formula:
        return deny(self._exception(node.exception))

    def fires(self, clause: ir.Clause) -> Formula:
        return self.strength(clause.premise) if clause.in_block else self.believed(clause.premise)

    def _exception(self, node: ir.Condition) -> Formula:
        if type(node) is ir.AtLeast and node.least == 1:
            return some(1, map(self._exception, node.items))
        if any(name.startswith(_LOCAL) for name in own_variables(node)):
            return self._taken_whole(ir.All((node,)))
        return self.believed(node)

    def _literal(self, node: ir.Literal) -> Formula:
        read = ir.Read(node.slot, node.arguments)
        if node.value is None:
            return self.lies_in(read, spans.NO if node.negated else spans.YES)
        if self._is_loose(node.slot):
            if node.negated and self.reach.bounds[node.slot].graded:  # a value may be believed, and a rival more so
                return self._taken_whole(node)
            if node.negated:
                return every([self._taken_whole(node), deny(self._taken_whole(node._replace(negated=False)))])
            return every([self._taken_whole(node), self._known(read)])
        formula = self._comparison(ir.Comparison("!=" if node.negated else "=", read, node.value))
        return self._weakened(formula, node, node.slot) if node.negated else formula

    def _weakened(self, formula: Formula, node: ir.Condition, slot: int) -> Formula:
        """An uncertain value may be right for a condition, and yet too weak for it."""
        if self.reach.bounds[slot].graded and not self.definite:
            return every([formula, self._taken_whole(node)])
        return formula

    def _fuzzy(self, node: ir.Fuzzy) -> Formula:
        if self.level is None:
            return every([self._taken_whole(node), self._known(node.read)])
        span = above(self.attributes[node.read.slot].terms[node.term.name], node.term, self.level)
        return self._weakened(self.lies_in(node.read, span), node, node.read.slot)

    def _known(self, node: ir.Node) -> Formula:
        match node:
            case ir.Members(literals):
                return some(1, map(self.believed, literals))
            case ir.Comparison() if any(self.attributes[read.slot].role == ir.SCORE for read in reads_in([node])):
                pass  # an open score may settle one comparison and not another
            case ir.Literal() | ir.Comparison():
                return some(1, map(self.believed, (node, negate(node))))
            case ir.Read(slot) if self.reach.strongest(slot) <= self.reach.threshold:
                return FALSE
            case ir.Read(slot) if self.definite or not (self._is_loose(slot) or self.attributes[slot].role == ir.SCORE):
                return self.lies_in(node, spans.KNOWN)
        return self._taken_whole(ir.Known(node))

    def _comparison(self, node: ir.Comparison) -> Formula:
        operator, left, right, scale = node
        if type(left) is ir.Constant or (type(right) is not ir.Constant and repr(right) < repr(left)):
            operator, left, right = _MIRRORED[operator], right, left
        order = (self.attributes[scale].item or self.attributes[scale]).values
        # An open score has no value, and yet it can be compared.
        reads = [read for read in needed_reads([left, right]) if self.attributes[read.slot].role != ir.SCORE]
        known = [self._known(read) for read in reads if read is not left or type(right) is not ir.Constant]
        if type(right) is not ir.Constant:
            difference = ir.Arithmetic(("-",), (left, right))
            return every([self.lies_in(difference, spans.meet(spans.compared(operator, 0), spans.NUMBERS)), *known])
        try:
            compare = comparison(operator, order)
            if type(left) is ir.Constant:
                return TRUE if compare(left.value, right.value) > 0 else FALSE
            span = spans.join(spans.point(value) for value in order if compare(value, right.value) > 0)
        except FAILURES:
            return FALSE
        if not order and operator not in ("=", "!=") and isinstance(right.value, str):
            return every([self._taken_whole(node), *known])  # spans do not have names in alphabetical order
        return every([self.lies_in(left, span if order else spans.compared(operator, right.value)), *known])
