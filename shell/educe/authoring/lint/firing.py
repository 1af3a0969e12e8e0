"""Rules that can never fire, and rules whose conclusions can never pass the threshold."""

from __future__ import annotations

from collections.abc import Iterator

from educe.authoring.lint import spans
from educe.authoring.lint.findings import Finding
from educe.authoring.lint.logic import instance
from educe.authoring.lint.reach import Strengths, assumed_value, constant, declared_values, most
from educe.authoring.lint.survey import Survey, is_otherwise, requirements
from educe.calculus.arithmetic import show
from educe.explain.wording import figure, is_implied
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts, reads_in, walk
from educe.names import did_you_mean, listed

_CITED = 3
Cause = tuple[str, str]  # why, and what to do


def rules_that_never_fire(survey: Survey) -> Iterator[Finding]:
    for rule, clauses in survey.rules.items():
        if all(id(clause) in survey.reach.dead for clause in clauses):
            if survey.attributes[clauses[0].slot].role == ir.GATE:
                yield never_holds(survey, clauses[0], requirements(clauses[0]), f"{survey.title(rule)} can never hold")
            elif not is_otherwise(rule):  # it does no harm in a table that is complete
                yield never_holds(survey, clauses[0], requirements(clauses[0]), f"{survey.title(rule)} can never fire")
        elif type(score := instance(clauses[0], {}).value) is ir.Points:
            for number, item in enumerate(score.items, 1):
                if not survey.can_hold(clauses[0], [item]):
                    lead = f"item {number} of {survey.title(rule)} can never count"
                    yield never_holds(survey, clauses[0], conjuncts(item), lead)
    for action in survey.rulebase.actions:
        clause = action.as_clause()
        if not survey.can_hold(clause, requirements(clause)):
            yield never_holds(survey, clause, requirements(clause), f"action {action.rule.name} can never fire")
    yield from (survey.cut_short(rule, "rules that never fire") for rule in survey.too_hard)


def gates_that_wait_on_themselves(survey: Survey) -> Iterator[Finding]:
    for gate in map(survey.attributes.__getitem__, survey.rulebase.circular_gates):
        if gate.origin:
            continue
        rule = gate.clauses[0].rule
        hint = f"Its condition depends on {gate.name}, and is judged without it. Read only what is asked earlier."
        yield Finding(survey.place(rule), f"{survey.title(rule)} waits on itself", hint)


def never_holds(survey: Survey, clause: ir.Clause, conditions: list[ir.Condition], lead: str) -> Finding:
    alone = next(([each] for each in conditions if not survey.can_hold(clause, [each])), None)
    core = alone or conditions
    for position in reversed(range(len(core))):
        rest = core[:position] + core[position + 1 :]
        core = core if survey.can_hold(clause, rest) else rest
    why, hint = _cause(survey, clause, core)
    return Finding(survey.place(clause.rule), f"{lead}: {why}", hint)


def _cause(survey: Survey, clause: ir.Clause, core: list[ir.Condition]) -> Cause:
    """`core` is a set of conditions that cannot hold together, and each is needed for that."""
    reads = [survey.attributes[node.slot] for node in reads_in(core)]
    if winners := [attribute.clauses[0].rule for attribute in reads if attribute.role == ir.APPLIES]:
        why = f"wherever it applies, it is overridden by {cited(survey, winners)}"
        return why, "Narrow the rule that overrides it, or remove this one."
    if gone := next((each for each in reads if each.origin and not (each.shares or each.concluded)), None):
        why = f"'without' sets aside all that could give {gone.name}"
        return why, "Give it other grounds, with a rule, or leave the 'without' out."
    if len(core) == 1 and (cause := _unreachable(survey, core[0])):
        return cause
    texts = [f"'{survey.words.condition(each, {})}'" for each in core if len(core) == 1 or not is_implied(each)]
    why = f"{texts[0]} cannot hold" if len(texts) == 1 else f"{listed(texts, 'and')} cannot hold together"
    if survey.can_hold(clause, core, survey.arithmetic):
        rules = [each.rule for attribute in reads for each in attribute.clauses]
        return f"{why}, given {cited(survey, rules)}", "Change a condition here or there, or remove this."
    if ranges := [text for attribute in reads if (text := _range(survey, attribute, len(core) == 1))]:
        return f"{why}, as {ranges[0]}", "Correct the condition, or the range."
    if len(core) > 1 and all(type(each) is ir.Literal and each.value and not each.negated for each in core):
        return f"{why}, as {reads[0].name} has one value", "Write 'or', or declare it as 'any of'."
    return why, "Correct or remove a condition." + (" Was 'or' meant?" if len(core) > 1 else "")


def _range(survey: Survey, attribute: ir.Attribute, alone: bool) -> str:
    values = survey.reach.bounds[attribute.slot].values
    low, high = spans.ends(values)
    if not alone or attribute.kind != ir.NUMBER or not spans.numbers(values):
        return ""
    if values != declared_values(attribute) and 2 < len(values) < 20 and values[::2] == _starts(values):
        return f"{attribute.name} can only be {listed([show(cut[1]) for cut in values[::2]])}"
    bounds = [f"{word} {show(end)}" for word, end in (("at least", low), ("at most", high)) if abs(end) < float("inf")]
    return f"{attribute.name} is {' and '.join(bounds)}"


def _starts(span: spans.Span) -> spans.Span:
    """The cuts just before the values at which its stretches stop."""
    return tuple((family, at, 0) for family, at, _ in span[1::2])


def cited(survey: Survey, rules: list[ir.Rule]) -> str:
    distinct = list(dict.fromkeys(rules))
    more = [f"{len(distinct) - _CITED:,} more"] if len(distinct) > _CITED else []
    return listed([*map(survey.cite, distinct[:_CITED]), *more], "and")


def _unreachable(survey: Survey, condition: ir.Condition) -> Cause | None:
    """Why nothing, or too little, can be concluded for a condition."""
    reach = survey.reach
    if reach.highest(condition) > reach.threshold:
        return None
    for node in walk([condition]):
        if type(node) is ir.Literal and reach.highest(node) <= reach.threshold:
            return _unsupported(survey, node, survey.words.condition(node, {}), reach.highest(node))
        if type(node) is ir.Read and reach.strongest(node.slot) <= reach.threshold:
            return _unsupported(survey, node, survey.words.expression(node, {}), reach.strongest(node.slot))
    return None


def _supports(clause: ir.Clause, node: ir.Literal | ir.Read) -> bool:
    if not isinstance(node, ir.Literal):
        return True
    cf, values = constant(clause.cf), (constant(clause.value), constant(node.value))
    if node.negated and node.value:
        return values[0] != values[1] or cf is None or cf < 0
    return (None in values or values[0] == values[1]) and (cf is None or (cf < 0) == node.negated)


def _unsupported(survey: Survey, node: ir.Literal | ir.Read, text: str, highest: float) -> Cause:
    attribute, name = survey.attributes[node.slot], survey.reach.owner(node.slot).name
    rules = [clause.rule for clause in attribute.clauses if _supports(clause, node)]
    if highest:
        why = f"'{text}' can reach at most cf {figure(highest)}, by {cited(survey, rules)}, {_short(survey)}"
        return why, "Raise a cf on the way to it, or lower the threshold."
    if rules:
        why = f"it needs '{text}', which comes only from {cited(survey, rules)}"
        if attribute.group >= 0 and survey.rulebase.groups[attribute.group].kind != ir.ACYCLIC:
            return f"{why}, in a loop that nothing starts", "Add a rule, a fact or a question that starts the loop."
        return f"{why}, and never does", "Mend that first."
    why = f"no rule concludes '{text}', and nobody can be asked for {name}"
    if type(node) is ir.Literal and node.negated and not node.value:
        return why, f"Unknown is not false. Write 'unless', or declare {name} as closed."
    value = constant(node.value) if type(node) is ir.Literal else None
    concluded = [survey.words.value(each) for each in survey.reach.bounds[node.slot].pro if isinstance(each, str)]
    guess = did_you_mean(value, concluded) if isinstance(value, str) and not attribute.declared else ""
    return why, guess or f"Add a rule that concludes it, or give {name} an 'ask'."


def _short(survey: Survey) -> str:
    return f"which does not pass the threshold of {show(survey.rulebase.threshold)}"


def rules_that_are_too_weak(survey: Survey) -> Iterator[Finding]:
    """Weak evidence still counts where a certainty is measured, or where a model or a fuzzy block reads it."""
    reach = survey.reach
    weighing = [node for _, node in survey.nodes if type(node) is ir.Measure]
    weighing_clauses = [clause.premise for clauses in survey.rules.values() for clause in clauses if clause.in_block]
    weighed = {node.slot for node in walk([*weighing, *weighing_clauses]) if type(node) is ir.Literal}
    totals: dict[int, tuple[Strengths, Strengths]] = {}

    def at_most(clause: ir.Clause) -> float:
        if clause.slot not in totals:
            totals[clause.slot] = reach.evidence(reach.live(clause.slot))
        (pro, con), value = totals[clause.slot], constant(clause.value)
        adds, takes = reach.contributions(clause)
        attribute = survey.attributes[clause.slot]
        if clause.slot in weighed or (clause.recursive and clause.slot in reach.inputs):
            return 1.0
        if value is None and clause.value is not None and (adds or takes):
            return max(most(side, each) for side in (pro, con) for each in side)
        # Weak evidence against still lowers a belief.
        against = 1.0 if most(pro, value) or assumed_value(attribute) is not None else most(con, value)
        return max(most(pro, value) * bool(adds), against * bool(takes))

    for rule, clauses in survey.rules.items():
        live = [clause for clause in clauses if id(clause) not in reach.dead]
        if live and rule not in survey.overriding and (cf := max(map(at_most, live))) <= reach.threshold:
            text = survey.statement(live[0])
            why = f"with all the rules for it, '{text}' can reach at most cf {figure(cf)}, {_short(survey)}"
            message = f"{survey.title(rule)} is too weak to matter: {why if cf else 'its cf is 0'}"
            hint = "Raise its cf or one on the way to it, add more evidence, or lower the threshold."
            yield Finding(survey.place(rule), message, hint)
