"""Checks rules, definitions, scores and advice, and turns them into clauses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from educe.calculus.mamdani import Output
from educe.language.check.conditions import Resolver, is_condition, term_of
from educe.language.check.expressions import Typed, broad_kind, in_words
from educe.language.check.scoping import close_inner, close_scope
from educe.language.check.statements import Statement, statement
from educe.language.ir import rulebase as m
from educe.language.ir.matching import for_values
from educe.language.ir.templates import pieces
from educe.language.ir.values import admit, expected, strength
from educe.language.ir.walking import conjoin, head, mentioned, negate, rewrite
from educe.language.sources import Fault
from educe.language.syntax import parser
from educe.language.syntax import tree as syntax


def negative(cf: m.Expression) -> m.Expression:
    return m.Constant(-cf.value) if type(cf) is m.Constant else m.Arithmetic(("*",), (m.Constant(-1), cf))


def needs_value(attribute: m.Attribute, said: Statement) -> Fault:
    hint = f"Write {attribute.name} is VALUE, or {attribute.name} = EXPRESSION."
    return Fault(said.subject.pos, f"{attribute.name} needs a value here", hint)


def _decisive(node: m.Node) -> m.Node | None:
    """A membership is never negative, so a score would otherwise stay open however low it is."""
    return node._replace(decisive=True) if type(node) is m.Fuzzy else None


class RuleChecker(Resolver):
    """Checks one declaration. It gives no clauses if it finds a fault."""

    def rule(self, rule: m.Rule, node: syntax.Rule) -> list[m.Clause]:
        premise = m.ALWAYS if node.premise is None else self.condition(node.premise)
        clauses: list[m.Clause] = []
        for claim in node.conclusions:
            try:
                clauses += self._conclusion(rule, premise, claim)
            except Fault as fault:
                self.faults.append(fault)
        return self._closed(clauses)

    def row(self, rule: m.Rule, row: tuple[syntax.Rule, Sequence[syntax.Column]]) -> list[m.Clause]:
        """Every row runs over the same entities, even where `any` reads nothing."""
        node, inputs = row
        for column in inputs:
            self.expression(column.subject)
        return self.rule(rule, node)

    def score(self, rule: m.Rule, node: syntax.Score) -> list[m.Clause]:
        attribute = self.vocabulary.attribute(node.head.name, node.head.pos)
        if attribute.kind != m.NUMBER:
            raise Fault(node.head.pos, f"a score is a number, and {attribute.name} is not one")
        arguments = self.arguments(attribute, node.head)
        points = tuple(self.operand(points, m.NUMBER) for points, _ in node.items)
        total = m.Points(points, tuple(rewrite(self.condition(item), _decisive) for _, item in node.items))
        return self._closed([m.Clause(rule, m.ALWAYS, attribute.slot, arguments, total)])

    def advice(self, rule: m.Rule, node: syntax.Advice) -> list[m.Clause]:
        premise = self.condition(node.condition)
        template = self._template(node.text)
        attribute = self.vocabulary.model.add("advice", m.YES_NO, node.pos)
        attribute.role = m.ADVICE
        self.vocabulary.model.advice.append(attribute.slot)
        holes = [part for part in template if not isinstance(part, str)]
        if self.faults:
            return []
        premise, variables = close_scope(self, premise, [], holes)
        attribute.template, shown = close_inner(self, tuple(template), variables), mentioned(*holes)
        attribute.labels = tuple(name for name in variables if name in shown)
        arguments = tuple(map(m.Variable, attribute.labels))
        return [m.Clause(rule, premise, attribute.slot, arguments, variables=variables)]

    def _template(self, text: syntax.Word) -> list[str | m.Expression]:
        template: list[str | m.Expression] = []
        start = 0
        for position, piece in enumerate(pieces(str(text.value))):
            if position % 2:
                start = max(text.text.find("{" + piece, start), 0) + 1
                template.append(self.expression(parser.parse_query(piece, text.pos + start)).expression)
            else:
                template.append(piece)
        return template

    def _closed(self, clauses: Sequence[m.Clause]) -> list[m.Clause]:
        if self.faults or not self.variables:
            return [] if self.faults else list(clauses)
        closed = []
        for clause in clauses:
            computed, conclusion = (head(clause)[len(clause.arguments) :], m.Read(clause.slot, clause.arguments))
            premise, variables = close_scope(self, clause.premise, computed, (), conclusion)
            value, cf = close_inner(self, (clause.value, clause.cf), variables)
            closed.append(clause._replace(premise=premise, value=value, cf=cf, variables=variables))
        return closed

    def _conclusion(self, rule: m.Rule, premise: m.Condition, claim: syntax.Claim) -> Iterator[m.Clause]:
        said = statement(claim.statement, "conclusion")
        attribute = self.vocabulary.attribute(said.subject.name, said.subject.pos)
        if attribute.item:
            raise Fault(said.subject.pos, f"{attribute.name} is a series, which is given and never concluded")
        cf = self._cf(claim)
        clause = m.Clause(rule, premise, attribute.slot, self.arguments(attribute, said.subject), None, cf)
        if said.wording and (term := term_of(attribute, said.wording._replace(negated=said.negated))):
            self._check_output(attribute, said, cf)
            yield clause._replace(term=term)
            return
        if said.negated:
            clause = clause._replace(cf=negative(cf))
        node = said.wording.value if said.wording else said.expression
        if node is not None:
            yield from self._valued(clause, attribute, node)
        elif attribute.kind == m.YES_NO:
            yield clause
        else:
            raise needs_value(attribute, said)

    def _cf(self, claim: syntax.Claim) -> m.Expression:
        if isinstance(claim.cf, syntax.Word):
            return m.Constant(strength(claim.cf.value, claim.cf.pos))
        return self.operand(claim.cf, m.NUMBER) if claim.cf else m.ONE

    def _check_output(self, attribute: m.Attribute, said: Statement, cf: m.Expression) -> None:
        if type(cf) is m.Constant and cf.value < 0:
            raise Fault(said.subject.pos, "a rule that concludes a fuzzy term cannot have a negative cf")
        if attribute.limits is None:
            message = f"{attribute.name} needs a range, over which its centroid is taken"
            raise Fault(said.subject.pos, message, "Declare it as: number LOW..HIGH")
        try:
            attribute.output = attribute.output or Output(*attribute.limits, attribute.terms)
        except ValueError as error:
            raise Fault(said.subject.pos, str(error)) from None

    def _valued(self, clause: m.Clause, attribute: m.Attribute, node: syntax.Node) -> Iterator[m.Clause]:
        if attribute.kind == m.YES_NO and is_condition(node):
            condition = self.condition(node)
            yield clause._replace(premise=conjoin([clause.premise, condition]))
            yield clause._replace(premise=conjoin([clause.premise, negate(condition)]), cf=negative(clause.cf))
        elif attribute.kind == m.ANY_OF and isinstance(node, syntax.ListOf):
            for item in node.items:
                yield from self._valued(clause, attribute, item)
        elif attribute.kind in (m.YES_NO, m.ANY_OF):
            value, cases = self._value(attribute, node), {}
            for case in [value.value] if type(value) is m.Constant else attribute.values or ("yes", "no"):
                literal = self.literal(attribute, clause.arguments, case, False)
                cf = negative(clause.cf) if literal.negated else clause.cf
                cases[case] = clause._replace(slot=literal.slot, cf=cf)
            yield from cases.values() if type(value) is m.Constant else for_values(cases, value, self.attributes)
        else:
            yield clause._replace(value=self._value(attribute, node))

    def _value(self, attribute: m.Attribute, node: syntax.Node) -> m.Expression:
        if isinstance(node, syntax.Word):
            return m.Constant(self.value(attribute, node))
        typed = self.beside(node, attribute)
        wanted = broad_kind(Typed(m.ONE, m.ONE_OF if attribute.kind == m.ANY_OF else attribute.kind, attribute))
        found = broad_kind(typed)
        if found == m.LIST or (m.OPEN not in (wanted, found) and wanted != found):
            hint = f"It takes {expected(attribute, self.vocabulary.spellings)}."
            raise Fault(node.pos, f"{attribute.name} cannot be {in_words(typed.kind)}", hint)
        if type(typed.expression) is m.Constant:
            return m.Constant(admit(attribute, typed.expression.value, self.vocabulary.spellings, node.pos))
        return typed.expression
