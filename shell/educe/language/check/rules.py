"""Checks rules, definitions, scores and advice, and turns them into clauses.

Each takes a resolver of its own, and gives no clauses if that has noted a fault.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from educe.calculus.mamdani import Output, Term
from educe.language.check.conditions import decisive, is_condition, literal_of, term_of
from educe.language.check.qualifying import qualified
from educe.language.check.resolver import Resolver
from educe.language.check.scoping import close_inner, close_scope
from educe.language.check.statements import Statement, statement
from educe.language.check.types import Typed, broad_kind, in_words
from educe.language.ir import rulebase as ir
from educe.language.ir.matching import for_values
from educe.language.ir.periods import held_to_today
from educe.language.ir.templates import pieces
from educe.language.ir.values import admit, expected, strength
from educe.language.ir.walking import conjoin, head, mentioned, negate
from educe.language.sources import Fault
from educe.language.syntax import parser
from educe.language.syntax import tree as syntax


def negative(cf: ir.Expression) -> ir.Expression:
    return ir.Constant(-cf.value) if type(cf) is ir.Constant else ir.Arithmetic(("*",), (ir.Constant(-1), cf))


def needs_value(attribute: ir.Attribute, said: Statement) -> Fault:
    hint = f"Write {attribute.name} is VALUE, or {attribute.name} = EXPRESSION."
    return Fault(said.subject.pos, f"{attribute.name} needs a value here", hint)


def check_rule(resolver: Resolver, rule: ir.Rule, node: syntax.Rule) -> list[ir.Clause]:
    premise = ir.ALWAYS if node.premise is None else resolver.condition(node.premise)
    clauses: list[ir.Clause] = []
    for claim in node.conclusions:
        try:
            clauses += concluded(resolver, rule, premise, claim)
        except Fault as fault:
            resolver.faults.append(fault)
    return _closed(resolver, clauses)


def check_score(resolver: Resolver, rule: ir.Rule, node: syntax.Score) -> list[ir.Clause]:
    attribute = resolver.vocabulary.attribute(node.head.name, node.head.pos)
    if attribute.kind != ir.NUMBER:
        raise Fault(node.head.pos, f"a score is a number, and {attribute.name} is not one")
    if attribute.weighting:
        raise Fault(node.head.pos, f"a score cannot have defuzzify {attribute.weighting}", "Remove that option.")
    arguments = resolver.arguments(attribute, node.head)
    points = tuple(resolver.operand(points, ir.NUMBER) for points, _ in node.items)
    total = ir.Points(points, tuple(decisive(resolver.condition(item)) for _, item in node.items))
    return _closed(resolver, [ir.Clause(rule, ir.ALWAYS, attribute.slot, arguments, total)])


def check_advice(resolver: Resolver, rule: ir.Rule, node: syntax.Advice) -> list[ir.Clause]:
    premise = resolver.condition(node.condition)
    template = template_of(resolver, node.text)
    attribute = resolver.vocabulary.rulebase.add("advice", ir.YES_NO, node.pos)
    attribute.role, attribute.urgent, attribute.written = ir.ADVICE, node.urgent, str(node.text.value)
    resolver.vocabulary.rulebase.advice.append(attribute.slot)
    holes = [part for part in template if not isinstance(part, str)]
    if resolver.faults:
        return []
    premise, variables = close_scope(resolver, premise, [], holes)
    attribute.template, shown = close_inner(resolver, tuple(template), variables), mentioned(*holes)
    attribute.labels = tuple(name for name in variables if name in shown)
    arguments = tuple(map(ir.Variable, attribute.labels))
    return [ir.Clause(rule, premise, attribute.slot, arguments, variables=variables)]


def check_never(resolver: Resolver, rule: ir.Rule, node: syntax.Never) -> ir.Never:
    condition = resolver.condition(node.condition)
    text = str(node.text.value) if node.text else ""
    template = template_of(resolver, node.text) if node.text else []
    if resolver.faults:
        return ir.Never(rule, condition)
    condition, variables = close_scope(resolver, condition, [], [p for p in template if not isinstance(p, str)])
    return ir.Never(rule, condition, text if text.strip() else "", close_inner(resolver, tuple(template), variables))


def template_of(resolver: Resolver, text: syntax.Word) -> list[str | ir.Expression]:
    template: list[str | ir.Expression] = []
    start = 0
    for position, piece in enumerate(pieces(str(text.value))):
        if position % 2:
            start = max(text.text.find("{" + piece, start), 0) + 1
            rulebase = resolver.vocabulary.rulebase
            hole = qualified(rulebase, parser.parse_query(piece, text.pos + start), rulebase.module_at(text.pos))
            template.append(resolver.expression(hole).expression)
        else:
            template.append(piece)
    return template


def _closed(resolver: Resolver, clauses: Sequence[ir.Clause]) -> list[ir.Clause]:
    if resolver.faults or not resolver.variables:
        return [] if resolver.faults else list(clauses)
    closed = []
    for clause in clauses:
        computed, conclusion = (head(clause)[len(clause.arguments) :], ir.Read(clause.slot, clause.arguments))
        premise, variables = close_scope(resolver, clause.premise, computed, (), conclusion)
        value, cf = close_inner(resolver, (clause.value, clause.cf), variables)
        closed.append(clause._replace(premise=premise, value=value, cf=cf, variables=variables))
    return closed


def concluded(resolver: Resolver, rule: ir.Rule, premise: ir.Condition, claim: syntax.Claim) -> Iterator[ir.Clause]:
    said = statement(claim.statement, "conclusion")
    attribute = resolver.vocabulary.attribute(said.subject.name, said.subject.pos)
    if attribute.item:
        raise Fault(said.subject.pos, f"{attribute.name} is a series, which is given and never concluded")
    cf = cf_of(resolver, claim)
    clause = ir.Clause(rule, premise, attribute.slot, resolver.arguments(attribute, said.subject), None, cf)
    if attribute.weighting and (said.negated or (type(cf) is ir.Constant and cf.value < 0)):
        message = f"{attribute.name} has defuzzify {attribute.weighting}, so a rule cannot speak against a value"
        raise Fault(said.subject.pos, message, "Conclude a number, with no 'not' and no negative cf.")
    if said.wording and (term := term_of(attribute, said.wording._replace(negated=said.negated))):
        if attribute.weighting:
            yield clause._replace(value=_singleton(attribute, term, said))
        else:
            _check_output(attribute, said, cf)
            yield clause._replace(term=term)
        return
    if said.negated:
        clause = clause._replace(cf=negative(cf))
    node = said.wording.value if said.wording else said.expression
    if node is not None:
        yield from _valued(resolver, clause, attribute, node)
    elif attribute.kind == ir.YES_NO:
        yield clause
    else:
        raise needs_value(attribute, said)


def cf_of(resolver: Resolver, claim: syntax.Claim) -> ir.Expression:
    if isinstance(claim.cf, syntax.Word):
        return ir.Constant(strength(claim.cf.value, claim.cf.pos))
    return resolver.operand(claim.cf, ir.NUMBER) if claim.cf else ir.ONE


def _singleton(attribute: ir.Attribute, term: Term, said: Statement) -> ir.Expression:
    """In a Sugeno block, a term can only be a name for a number."""
    shape = attribute.terms[term.name]
    if shape.name != "singleton" or term.power != 1:
        message = f"{attribute.name} has defuzzify {attribute.weighting}, so its rules must give numbers"
        raise Fault(said.subject.pos, message, f"Write {attribute.name} = EXPRESSION, or conclude a singleton term.")
    return ir.Constant(shape.landmarks()[0])


def _check_output(attribute: ir.Attribute, said: Statement, cf: ir.Expression) -> None:
    if type(cf) is ir.Constant and cf.value < 0:
        raise Fault(said.subject.pos, "a rule that concludes a fuzzy term cannot have a negative cf")
    if attribute.limits is None:
        message = f"{attribute.name} needs a range, over which its centroid is taken"
        raise Fault(said.subject.pos, message, "Declare it as: number LOW..HIGH")
    try:
        attribute.output = attribute.output or Output(*attribute.limits, attribute.terms)
    except ValueError as error:
        raise Fault(said.subject.pos, str(error)) from None


def _valued(resolver: Resolver, clause: ir.Clause, attribute: ir.Attribute, node: syntax.Node) -> Iterator[ir.Clause]:
    if attribute.kind == ir.YES_NO and is_condition(node):
        condition = resolver.condition(node)
        yield clause._replace(premise=conjoin([clause.premise, condition]))
        yield clause._replace(premise=conjoin([clause.premise, negate(condition)]), cf=negative(clause.cf))
    elif attribute.kind == ir.ANY_OF and isinstance(node, syntax.ListOf):
        for item in node.items:
            yield from _valued(resolver, clause, attribute, item)
    elif attribute.kind in (ir.YES_NO, ir.ANY_OF):
        value, cases = value_of(resolver, attribute, node), {}
        for case in [value.value] if type(value) is ir.Constant else attribute.values or ("yes", "no"):
            literal = literal_of(attribute, clause.arguments, case, False)
            cf = negative(clause.cf) if literal.negated else clause.cf
            cases[case] = clause._replace(slot=literal.slot, cf=cf)
        yield from cases.values() if type(value) is ir.Constant else for_values(cases, value, resolver.attributes)
    else:
        yield held_to_today(resolver.vocabulary.rulebase, clause._replace(value=value_of(resolver, attribute, node)))


def value_of(resolver: Resolver, attribute: ir.Attribute, node: syntax.Node) -> ir.Expression:
    if attribute.weighting:  # a range holds for the block's result, and not for each rule's number
        return resolver.operand(node, ir.NUMBER)
    if isinstance(node, syntax.Word):
        return ir.Constant(resolver.value(attribute, node))
    typed = resolver.beside(node, attribute)
    wanted = broad_kind(Typed(ir.ONE, ir.ONE_OF if attribute.kind == ir.ANY_OF else attribute.kind, attribute))
    found = broad_kind(typed)
    if found == ir.LIST or (ir.OPEN not in (wanted, found) and wanted != found):
        hint = f"It takes {expected(attribute, resolver.vocabulary.spellings)}."
        raise Fault(node.pos, f"{attribute.name} cannot be {in_words(typed.kind)}", hint)
    if type(typed.expression) is ir.Constant:
        return ir.Constant(admit(attribute, typed.expression.value, resolver.vocabulary.spellings, node.pos))
    return typed.expression
