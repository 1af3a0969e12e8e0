"""Rows of a table with a hit policy that can never match, or never win."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from educe.authoring.lint import spans
from educe.authoring.lint.findings import Finding
from educe.authoring.lint.firing import cited, never_holds
from educe.authoring.lint.gaps import Coverings
from educe.authoring.lint.index import ClauseIndex
from educe.authoring.lint.logic import instance
from educe.authoring.lint.search import Atom, Formula, State, TooHard, atoms, box
from educe.authoring.lint.survey import Survey, is_otherwise
from educe.compiler.policies import Policy
from educe.compiler.row_index import mask, members
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts

_HINTS = {"first": "Move it above them, narrow them, or remove it."}
_STEPS_A_ROW = 300


def rows_that_never_win(survey: Survey) -> Iterator[Finding]:
    for tables in survey.policy_tables:
        policies = [survey.base.policy(table) for table in tables]
        rows = [row for row in tables[0].rows if not is_otherwise(row.rule)]
        dead = [row for row in rows if not survey.can_hold(row, conjuncts(instance(row, {}).premise))]
        for row in dead:
            lead = f"{survey.title(row.rule)} can never match"
            yield never_holds(survey, row, conjuncts(instance(row, {}).premise), lead)
        # With several results, a row that never has the least of one may have it of another.
        if policies[0].picks and (len(tables) == 1 or policies[0].name in ("first", "priority")):
            yield from _hidden(survey, policies[0], {row.rule for row in dead})


def _is_box(formula: Formula) -> bool:
    """Whether it holds throughout its `box`."""
    if isinstance(formula, Atom):
        return True
    if formula.least == len(formula.items):
        return all(map(_is_box, formula.items))
    return (
        formula.least == 1 and len({each.subject for each in atoms(formula)}) == 1 and all(map(_is_box, formula.items))
    )


def _hidden(survey: Survey, policy: Policy, dead: set[ir.Rule]) -> Iterator[Finding]:
    """An input that a row does not test may be unknown. A row above that tests it is then open, and still wins."""
    rows: Sequence[ir.Clause] = [
        row._replace(value=None, cf=ir.ONE) for row in policy.rows if not (is_otherwise(row.rule) or row.rule in dead)
    ]
    index = ClauseIndex(survey.logic, rows)
    boxes = list(map(box, index.formulas))
    exact = mask(number for number, formula in enumerate(index.formulas) if _is_box(formula))
    subjects = {subject: None for each in boxes for subject in each}
    # In a closed table no row is open, so an unknown input reaches the rows below.
    known = spans.EVERYTHING if policy.table.closed else spans.KNOWN
    domains = {subject: spans.meet(subject.domain, known) for subject in subjects}
    steps = 200_000 + _STEPS_A_ROW * len(rows)
    for number, row in enumerate(rows):
        if not (earlier := index.meeting(number) & exact & ((1 << number) - 1)):
            continue
        own: State = domains | boxes[number]
        whole = next(members(earlier & index.around(own)), None)
        rivals = [whole] if whole is not None and _contains(boxes[whole], own) else list(members(earlier))
        coverings = Coverings([boxes[each] for each in rivals], own, steps)
        try:
            covered = next(coverings.uncovered(), None) is None
        except TooHard:
            yield survey.cut_short(row.rule, "rows that never win")
            return
        steps = coverings.steps
        if covered and all(own.values()):
            meeting = (each for each in rivals if all(spans.meet(own[s], span) for s, span in boxes[each].items()))
            winners = cited(survey, [rows[each].rule for each in islice(meeting, 1000)])
            message = f"{survey.title(row.rule)} can never win: all that it matches goes to {winners}"
            yield Finding(survey.place(row.rule), message, _HINTS.get(policy.name, "Narrow them, or remove it."))


def _contains(outer: State, inner: State) -> bool:
    return not any(spans.without(inner[subject], span) for subject, span in outer.items())
