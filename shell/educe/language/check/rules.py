"""Checks rules, definitions, scores and advice, and turns them into clauses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from educe.calculus.mamdani import Output
from educe.language.check.conditions import Resolver, is_condition, term_of
from educe.language.check.expressions import Typed, broad_kind, in_words
from educe.language.check.scoping import close_inner, close_scope
from educe.language.check.statements import Statement, statement
from educe.language.ir import rulebase as ir
from educe.language.ir.matching import for_values
from educe.language.ir.templates import pieces
from educe.language.ir.values import admit, expected, strength
from educe.language.ir.walking import conjoin, head, mentioned, negate, rewrite
from educe.language.sources import Fault
from educe.language.syntax import parser
from educe.language.syntax import tree as syntax


def negative(cf: ir.Expression) -> ir.Expression:
    return ir.Constant(-cf.value) if type(cf) is ir.Constant else ir.Arithmetic(("*",), (ir.Constant(-1), cf))


def needs_value(attribute: ir.Attribute, said: Statement) -> Fault:
    hint = f"Write {attribute.name} is VALUE, or {attribute.name} = EXPRESSION."
    return Fault(said.subject.pos, f"{attribute.name} needs a value here", hint)


def _decisive(node: ir.Node) -> ir.Node | None:
    """A membership is never negative, so a score would otherwise stay open however low it is."""
    return node._replace(decisive=True) if type(node) is ir.Fuzzy else None


class RuleChecker(Resolver):
    """Checks one declaration. It gives no clauses if it finds a fault."""

    def rule(self, rule: ir.Rule, node: syntax.Rule) -> list[ir.Clause]:
        premise = ir.ALWAYS if node.premise is None else self.condition(node.premise)
        clauses: list[ir.Clause] = []
        for claim in node.conclusions:
            try:
                clauses += self._conclusion(rule, premise, claim)
            except Fault as fault:
                self.faults.append(fault)
        return self._closed(clauses)

    def row(self, rule: ir.Rule, row: tuple[syntax.Rule, Sequence[syntax.Column]]) -> list[ir.Clause]:
        """Every row runs over the same entities, even where `any` reads nothing."""
        node, inputs = row
        for column in inputs:
            self.expression(column.subject)
        return self.rule(rule, node)

    def score(self, rule: ir.Rule, node: syntax.Score) -> list[ir.Clause]:
        attribute = self.vocabulary.attribute(node.head.name, node.head.pos)
        if attribute.kind != ir.NUMBER:
            raise Fault(node.head.pos, f"a score is a number, and {attribute.name} is not one")
        arguments = self.arguments(attribute, node.head)
        points = tuple(self.operand(points, ir.NUMBER) for points, _ in node.items)
        total = ir.Points(points, tuple(rewrite(self.condition(item), _decisive) for _, item in node.items))
        return self._closed([ir.Clause(rule, ir.ALWAYS, attribute.slot, arguments, total)])

    def advice(self, rule: ir.Rule, node: syntax.Advice) -> list[ir.Clause]:
        premise = self.condition(node.condition)
        template = self._template(node.text)
        attribute = self.vocabulary.rulebase.add("advice", ir.YES_NO, node.pos)
        attribute.role = ir.ADVICE
        self.vocabulary.rulebase.advice.append(attribute.slot)
        holes = [part for part in template if not isinstance(part, str)]
        if self.faults:
            return []
        premise, variables = close_scope(self, premise, [], holes)
        attribute.template, shown = close_inner(self, tuple(template), variables), mentioned(*holes)
        attribute.labels = tuple(name for name in variables if name in shown)
        arguments = tuple(map(ir.Variable, attribute.labels))
        return [ir.Clause(rule, premise, attribute.slot, arguments, variables=variables)]

    def _template(self, text: syntax.Word) -> list[str | ir.Expression]:
        template: list[str | ir.Expression] = []
        start = 0
        for position, piece in enumerate(pieces(str(text.value))):
            if position % 2:
                start = max(text.text.find("{" + piece, start), 0) + 1
                template.append(self.expression(parser.parse_query(piece, text.pos + start)).expression)
            else:
                template.append(piece)
        return template

    def _closed(self, clauses: Sequence[ir.Clause]) -> list[ir.Clause]:
        if self.faults or not self.variables:
            return [] if self.faults else list(clauses)
        closed = []
        for clause in clauses:
            computed, conclusion = (head(clause)[len(clause.arguments) :], ir.Read(clause.slot, clause.arguments))
            premise, variables = close_scope(self, clause.premise, computed, (), conclusion)
            value, cf = close_inner(self, (clause.value, clause.cf), variables)
            closed.append(clause._replace(premise=premise, value=value, cf=cf, variables=variables))
        return closed

    def _conclusion(self, rule: ir.Rule, premise: ir.Condition, claim: syntax.Claim) -> Iterator[ir.Clause]:
        said = statement(claim.statement, "conclusion")
        attribute = self.vocabulary.attribute(said.subject.name, said.subject.pos)
        if attribute.item:
            raise Fault(said.subject.pos, f"{attribute.name} is a series, which is given and never concluded")
        cf = self._cf(claim)
        clause = ir.Clause(rule, premise, attribute.slot, self.arguments(attribute, said.subject), None, cf)
        if said.wording and (term := term_of(attribute, said.wording._replace(negated=said.negated))):
            self._check_output(attribute, said, cf)
            yield clause._replace(term=term)
            return
        if said.negated:
            clause = clause._replace(cf=negative(cf))
        node = said.wording.value if said.wording else said.expression
        if node is not None:
            yield from self._valued(clause, attribute, node)
        elif attribute.kind == ir.YES_NO:
            yield clause
        else:
            raise needs_value(attribute, said)

    def _cf(self, claim: syntax.Claim) -> ir.Expression:
        if isinstance(claim.cf, syntax.Word):
            return ir.Constant(strength(claim.cf.value, claim.cf.pos))
        return self.operand(claim.cf, ir.NUMBER) if claim.cf else ir.ONE

    def _check_output(self, attribute: ir.Attribute, said: Statement, cf: ir.Expression) -> None:
        if type(cf) is ir.Constant and cf.value < 0:
            raise Fault(said.subject.pos, "a rule that concludes a fuzzy term cannot have a negative cf")
        if attribute.limits is None:
            message = f"{attribute.name} needs a range, over which its centroid is taken"
            raise Fault(said.subject.pos, message, "Declare it as: number LOW..HIGH")
        try:
            attribute.output = attribute.output or Output(*attribute.limits, attribute.terms)
        except ValueError as error:
            raise Fault(said.subject.pos, str(error)) from None

    def _valued(self, clause: ir.Clause, attribute: ir.Attribute, node: syntax.Node) -> Iterator[ir.Clause]:
        if attribute.kind == ir.YES_NO and is_condition(node):
            condition = self.condition(node)
            yield clause._replace(premise=conjoin([clause.premise, condition]))
            yield clause._replace(premise=conjoin([clause.premise, negate(condition)]), cf=negative(clause.cf))
        elif attribute.kind == ir.ANY_OF and isinstance(node, syntax.ListOf):
            for item in node.items:
                yield from self._valued(clause, attribute, item)
        elif attribute.kind in (ir.YES_NO, ir.ANY_OF):
            value, cases = self._value(attribute, node), {}
            for case in [value.value] if type(value) is ir.Constant else attribute.values or ("yes", "no"):
                literal = self.literal(attribute, clause.arguments, case, False)
                cf = negative(clause.cf) if literal.negated else clause.cf
                cases[case] = clause._replace(slot=literal.slot, cf=cf)
            yield from cases.values() if type(value) is ir.Constant else for_values(cases, value, self.attributes)
        else:
            yield clause._replace(value=self._value(attribute, node))

    def _value(self, attribute: ir.Attribute, node: syntax.Node) -> ir.Expression:
        if isinstance(node, syntax.Word):
            return ir.Constant(self.value(attribute, node))
        typed = self.beside(node, attribute)
        wanted = broad_kind(Typed(ir.ONE, ir.ONE_OF if attribute.kind == ir.ANY_OF else attribute.kind, attribute))
        found = broad_kind(typed)
        if found == ir.LIST or (ir.OPEN not in (wanted, found) and wanted != found):
            hint = f"It takes {expected(attribute, self.vocabulary.spellings)}."
            raise Fault(node.pos, f"{attribute.name} cannot be {in_words(typed.kind)}", hint)
        if type(typed.expression) is ir.Constant:
            return ir.Constant(admit(attribute, typed.expression.value, self.vocabulary.spellings, node.pos))
        return typed.expression
