"""Duplicate and subsumed rules.

Under certainty factors a more specific rule is usually more evidence. It is reported only where the general
rule is certain, so that it adds nothing, or has the very same CF, which suggests that it was written twice.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from educe.authoring.lint import spans
from educe.authoring.lint.chains import ArithmeticTheory, unify
from educe.authoring.lint.findings import Finding
from educe.authoring.lint.index import ClauseIndex, PairBudget
from educe.authoring.lint.logic import Logic, instance
from educe.authoring.lint.reach import constant
from educe.authoring.lint.search import MAX_STEPS, TRUE, Formula, TooHard, deny, every, solution
from educe.authoring.lint.survey import Survey, is_otherwise
from educe.compiler.row_index import members
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts, mentioned, reads_in, substitute

_MAX_RENAMINGS = 50
Values = dict[str, ir.Expression]


class _Cover(NamedTuple):
    """A clause that fires wherever another does."""

    general: ir.Clause
    mutual: bool


def redundant_rules(survey: Survey) -> Iterator[Finding]:
    theory = ArithmeticTheory(Logic(survey.reach, None))
    covers: dict[int, _Cover] = {}
    for attribute in survey.originals:
        clauses = [c for c in survey.reach.live(attribute.slot) if c.rule in survey.rules and not is_otherwise(c.rule)]
        if len(clauses) < 2 or attribute.weighting or attribute.role in (ir.APPLIES, ir.MATCHED):
            continue
        if stopped := _find_covers(survey, theory, clauses, covers):
            yield survey.cut_short(stopped, "duplicate and subsumed rules")
    for rule, clauses in survey.rules.items():
        covered = [(clause, covers[id(clause)]) for clause in clauses if id(clause) in covers]
        if twins := [(clause, cover) for clause, cover in covered if cover.mutual]:
            yield _duplicate(survey, twins[0][0], twins[0][1].general, len(twins) == len(clauses))
        elif len(covered) == len(clauses) and rule not in survey.overriding:
            yield _subsumed(survey, covered[0][0], covered[0][1].general)


def _find_covers(
    survey: Survey, theory: ArithmeticTheory, clauses: Sequence[ir.Clause], covers: dict[int, _Cover]
) -> ir.Rule | None:
    """Note each clause's cover, if it has one. Gives the rule at which a limit stopped it."""
    attribute, stopped = survey.attributes[clauses[0].slot], None
    index = ClauseIndex(theory.logic, clauses, [_conclusion(theory.logic, attribute, clause) for clause in clauses])
    budget, candidates = PairBudget(), index.everyone
    for number, general in enumerate(clauses):
        budget.earn()
        for other in members(index.within(index.formulas[number]) & candidates & ~(1 << number)):
            specific = clauses[other]
            if not budget.spend():
                return general.rule
            try:
                if not _implies(theory, attribute, specific, general):
                    continue
                mutual = _implies(theory, attribute, general, specific)
            except TooHard:
                stopped = general.rule
                continue
            if number < other if mutual else _makes_needless(general, specific):
                covers[id(specific)] = _Cover(general, mutual)
                candidates &= ~(1 << other)
    return stopped


def _conclusion(logic: Logic, attribute: ir.Attribute, clause: ir.Clause) -> Formula:
    """For the index: a clause covers only those with its own value or, on a scale, a lower one."""
    value = clause.term.name if clause.term and clause.rule.row else constant(clause.value)
    if value is None:
        return TRUE
    span = spans.between(0, attribute.values.index(value)) if attribute.kind == ir.SCALE else spans.point(value)
    return logic.lies_in(ir.Variable("#value"), span)


def _outranks(general: ir.Clause, specific: ir.Clause, attribute: ir.Attribute) -> bool:
    values = [constant(clause.value) for clause in (general, specific)]
    if attribute.kind != ir.SCALE or None in values or constant(general.cf) != 1 or (constant(specific.cf) or 0) <= 0:
        return False
    return attribute.values.index(values[0]) > attribute.values.index(values[1])


def _makes_needless(general: ir.Clause, specific: ir.Clause) -> bool:
    cf, other = constant(general.cf), constant(specific.cf)
    if cf is None or other is None or general.term != specific.term or (general.recursive and not specific.recursive):
        return False
    return bool(cf == other or (abs(cf) == 1 and cf * other > 0))


def _implies(theory: ArithmeticTheory, attribute: ir.Attribute, specific: ir.Clause, general: ir.Clause) -> bool:
    """Whether the general clause speaks of the same conclusion wherever the specific one fires."""
    if bool(specific.term) != bool(general.term) or specific.rule == general.rule:
        return False
    if general.term and None in map(constant, (general.cf, specific.cf)) and not _same(general.cf, specific.cf):
        return False  # such a formula holds the real conditions, as it does for an imported product
    specific = instance(specific, {})
    for values in islice(_renamings(general, specific), _MAX_RENAMINGS):
        renamed = instance(general, values)
        if repr(renamed.arguments) != repr(specific.arguments):
            continue
        if not (_same(renamed.value, specific.value) or _outranks(general, specific, attribute)):
            continue
        if solution(every([theory.logic.fires(specific), deny(theory.logic.fires(renamed))]), theory) is None:
            return True
    return False


def _same(a: ir.Expression | None, b: ir.Expression | None) -> bool:
    return a == b if type(a) is type(b) is ir.Constant else repr(a) == repr(b)


def _renamings(general: ir.Clause, specific: ir.Clause) -> Iterator[Values]:
    """Values for the general clause's variables, under which it reads only what the specific one reads."""
    match = unify(general.arguments, specific.arguments)
    if match is None:
        return
    theirs = list(reads_in([specific.premise]))
    needed = (item for item in conjuncts(general.premise) if not isinstance(item, ir.AtLeast | ir.Unless))
    reads = [
        read for read in reads_in(needed) if read.arguments and mentioned(*read.arguments) <= set(general.variables)
    ]
    stack = [(match[0], 0)]
    for _ in range(MAX_STEPS):
        if not stack:
            return
        values, done = stack.pop()
        if done < len(reads):
            found = (_matched(reads[done], other, values) for other in reversed(theirs))
            stack += {repr(each): (each, done + 1) for each in found if each is not None}.values()
        elif name := next((name for name in general.variables if name not in values), None):
            stack += ((values | {name: ir.Variable(other)}, done) for other in specific.variables)
        else:
            yield values
    raise TooHard


def _matched(read: ir.Read | ir.Literal, other: ir.Read | ir.Literal, values: Values) -> Values | None:
    if read.slot != other.slot or (match := unify(read.arguments, other.arguments)) is None:
        return None
    values = match[0] | values
    bound = mentioned(*read.arguments) <= values.keys()
    return None if bound and repr(substitute(read.arguments, values)) != repr(other.arguments) else values


def _duplicate(survey: Survey, clause: ir.Clause, first: ir.Clause, wholly: bool) -> Finding:
    title, other = survey.title(clause.rule), survey.cite(first.rule)
    cfs = [constant(each.cf) for each in (clause, first)]
    if clause.term != first.term or (None not in cfs and cfs[0] * cfs[1] < 0):
        message = f"{title} contradicts {other}: they have the same conditions, and contrary conclusions"
        return Finding(survey.place(clause.rule), message, "Correct a condition, or remove one of them.")
    what = "the same conclusion" if wholly else f"both conclude '{survey.statement(clause)}'"
    message = f"{title} duplicates {other}: they have the same conditions, and {what}"
    doubled = "" if 1 in cfs or -1 in cfs else "The same evidence counts twice. "
    return Finding(survey.place(clause.rule), message, f"{doubled}Remove one, or correct its conditions.")


def _subsumed(survey: Survey, clause: ir.Clause, general: ir.Clause) -> Finding:
    message = f"{survey.title(clause.rule)} is subsumed by {survey.cite(general.rule)}, which fires wherever it does"
    if _outranks(general, clause, survey.attributes[clause.slot]):
        message += ", and concludes a higher value on the scale"
        hint = "To make this one an exception, let it override that one. Otherwise remove it."
    elif abs(constant(general.cf)) == 1:
        message += f", and is certain of '{survey.statement(general)}'"
        hint = "Remove this one, or narrow that one."
    else:
        message += ", with the same conclusion and cf"
        hint = "The shared conditions count twice. Remove one, or give this one the cf that its other conditions add."
    return Finding(survey.place(clause.rule), message, hint)
