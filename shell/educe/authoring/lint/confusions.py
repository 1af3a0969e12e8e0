"""Text that means something other than it seems to."""

from __future__ import annotations

import re
from collections.abc import Iterator

from educe.authoring.lint.extents import extent
from educe.authoring.lint.findings import Finding
from educe.authoring.lint.survey import Survey
from educe.explain.wording import is_implied
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts, mentioned, walk
from educe.language.registry import SIGNATURES

_DENIED = r"(?<![\w-])(?<!is )(not\s+[\w.-]+(?:\([^()]*\))?)\s+without\s"


def probabilities_as_cfs(survey: Survey) -> Iterator[Finding]:
    """A CF that can go either way has been rescaled, as by 2 * p - 1, and is no longer a probability."""
    holding: dict[int, ir.Query] = {}  # the attributes whose values are probabilities

    def source(node: ir.Node | None, premise: ir.Condition, seen: frozenset[str] = frozenset()) -> ir.Query | None:
        match node:
            case ir.Query(_, question) if SIGNATURES[question.function].probability:
                return node
            case ir.Read(slot):
                return holding.get(slot)
            case ir.Arithmetic(_, operands) | ir.Call(_, operands, None):
                low, high, _ = extent(node, survey.reach.of_read)
                found = (source(operand, premise, seen) for operand in operands)
                return None if low < 0 < high and _subtracts(node) else next(filter(None, found), None)
            case ir.Variable(name) if name not in seen:
                return next(filter(None, (source(e, premise, seen | {name}) for e in _bound_to(name, premise))), None)
        return None

    if not survey.rulebase.models:
        return
    planned = (survey.attributes[slot] for group in survey.rulebase.groups for slot in group.slots)
    for clause in (clause for attribute in planned for clause in attribute.clauses):
        if query := source(clause.value, clause.premise):
            holding[clause.slot] = query
    written = [(rule, c.cf, c.premise) for rule, clauses in survey.rules.items() for c in clauses if not c.in_block]
    written += [(a.rule, operation.cf, a.condition) for a in survey.rulebase.actions for operation in a.operations]
    for rule, cf, premise in written:
        if query := source(cf, premise):
            text = survey.words.expression(query, {})
            evidence = ir.Query(query.model, query.question._replace(function="evidence"), query.operands)
            better = f"{survey.words.expression(evidence, {})}, which is 0 at the prior"
            if (model := survey.attributes[query.model.slot].source) and "evidence" not in model.family.functions:
                better = f"2 * {text} - 1, which is 0 at even odds"
            message = f"{survey.title(rule)} uses a probability as a cf: {text}"
            hint = f"A cf of 0 is no evidence, so any probability counts as support. Write cf {better}."
            yield Finding(survey.place_of(r"\bthen\b[\s\S]*?\b(cf)\s+(?![-\d.]+\s+and\b)", rule), message, hint)


def denials_before_without(survey: Survey) -> Iterator[Finding]:
    """`not x without y` denies the whole, and so is believed whenever `not x` is, on any grounds."""
    for rule in dict.fromkeys(rule for rule, _ in survey.nodes) if survey.rulebase.copies else ():
        text = re.sub(r'"(?:[^"\\]|\\.)*"|#.*', '""', survey.rulebase.sources.excerpt(rule.pos, rule.end))
        if found := re.search(_DENIED, text, re.IGNORECASE):
            message = f"in {survey.title(rule)}, '{found[1]}' is met by a denial on any grounds"
            hint = f"For a denial on good grounds, write: ({found[1]}) without ..."
            yield Finding(survey.place_of(_DENIED, rule), message, hint)


def _subtracts(node: ir.Node) -> bool:
    parts = list(walk([node]))
    return any(type(part) is ir.Arithmetic and not {"+", "-"}.isdisjoint(part.operators) for part in parts)


def _bound_to(name: str, premise: ir.Condition) -> Iterator[ir.Expression]:
    for node in walk([premise]):
        match node:
            case ir.Literal(slot, arguments, ir.Variable(bound)) if bound == name:
                yield ir.Read(slot, arguments)
            case ir.Comparison("=", ir.Variable(bound), other) | ir.Comparison("=", other, ir.Variable(bound)):
                if bound == name:
                    yield other


def sugeno_rules_with_no_block(survey: Survey) -> Iterator[Finding]:
    """Fuzzy rules that give a number different values are rivals, unless the number says how to weigh them."""
    for attribute in survey.originals:
        if attribute.kind != ir.NUMBER or attribute.weighting:
            continue
        fuzzy = [
            clause
            for clause in attribute.clauses
            if clause.value is not None
            and not clause.against
            and any(type(node) is ir.Fuzzy and not node.decisive for node in walk([clause.premise, clause.cf]))
        ]
        if len({repr(clause.value) for clause in fuzzy}) > 1:
            message = f"{attribute.name} takes the value of only the strongest of its fuzzy rules"
            hint = (
                f"To blend them as a Sugeno block, declare: attribute {attribute.name}: number defuzzify weighted-mean"
            )
            yield Finding(
                survey.at(attribute.pos) if attribute.declared else survey.place(fuzzy[0].rule), message, hint
            )


def attributes_as_arguments(survey: Survey) -> Iterator[Finding]:
    """A yes/no attribute's name may well be an argument on purpose, if the stated facts use it so."""
    rulebase = survey.rulebase
    stated = {(fact.slot, value) for fact in rulebase.facts for value in ir.unpack(fact.key) if value in rulebase.names}
    uses = [(rule, node.slot, node.arguments) for rule, node in survey.nodes if isinstance(node, ir.Read | ir.Literal)]
    uses += [(rule, clause.slot, clause.arguments) for rule, clauses in survey.rules.items() for clause in clauses]
    uses += [(action.rule, each.slot, each.arguments) for action in rulebase.actions for each in action.operations]
    for rule, slot, arguments in uses:
        for argument in arguments:
            if type(argument) is not ir.Constant or argument.value not in rulebase.names:
                continue
            user, named = survey.reach.owner(slot), survey.attributes[rulebase.names[argument.value]]
            if user.hidden or (named.kind == ir.YES_NO and (user.slot, argument.value) in stated):
                continue
            name = named.name
            pattern = rf"""[(,]\s*"?({"[-_]".join(map(re.escape, argument.value.split("-")))})"?\s*[,)]"""
            message = f"{name} is an attribute, but as an argument of {user.name} it is only the word {name}"
            hint = f"To use its value, bind it first: {name} is ?x, and then ?x here. Otherwise rename one of them."
            if named.role == ir.ENTITY:
                hint = f"To mean the current {name}, declare {user.name} with the argument {name}."
            yield Finding(survey.place_of(pattern, rule), message, hint)


def alternatives_that_need_an_instance(survey: Survey) -> Iterator[Finding]:
    """A rule that names an entity runs once for each instance, so with none, both sides of an `or` are lost."""
    for rule, clauses in survey.rules.items():
        items = conjuncts(clauses[0].premise) if clauses[0].variables else []
        written = [item for item in items if not is_implied(item)]
        for item in items:
            if type(item) is not ir.Literal or not item.implied or not survey.attributes[item.slot].ask_any:
                continue
            names, entity = mentioned(item), survey.attributes[item.slot].name
            if not any(names & mentioned(*c.arguments) for c in clauses) and all(_avoids(e, names) for e in written):
                message = f"{survey.title(rule)} cannot fire while there is no {entity}, on either side of its 'or'"
                yield Finding(survey.place(rule), message, f"It runs once for each {entity}. Split it in two.")


def _avoids(condition: ir.Condition, names: set[str]) -> bool:
    """Whether it could hold without these variables."""
    if type(condition) is ir.AtLeast:
        return sum(_avoids(item, names) for item in condition.items) >= condition.least
    return not names & mentioned(condition)
