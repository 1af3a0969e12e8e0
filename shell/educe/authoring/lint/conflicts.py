"""Certain rules that can contradict each other, and rows of a table that overlap."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from educe.authoring.lint import spans
from educe.authoring.lint.chains import unify
from educe.authoring.lint.findings import MAX_OF_A_KIND, Finding
from educe.authoring.lint.index import ClauseIndex, PairBudget
from educe.authoring.lint.logic import instance
from educe.authoring.lint.reach import constant, free_variables
from educe.authoring.lint.search import Formula, State, TooHard, box, every, solution, solutions
from educe.authoring.lint.survey import Survey, is_otherwise
from educe.authoring.lint.witnesses import Witnesses, case_in_words
from educe.compiler.row_index import mask, members
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import mentioned

_SOLUTIONS = 6  # that are tried on the engine, for one pair of rules
_Pairs = Iterator[tuple[ir.Clause, Iterator[ir.Clause]]]  # each clause, with the earlier ones to try it against


class _Meeting(NamedTuple):
    """Where two clauses fire for the same arguments."""

    formula: Formula
    arguments: tuple[ir.Expression, ...]


def _meeting(survey: Survey, first: ir.Clause, second: ir.Clause) -> _Meeting | None:
    logic = survey.certain.logic
    shared = set(second.variables) - set(free_variables(second)) - mentioned(*second.arguments)  # ancestors
    second = instance(second, {name: ir.Variable(f"{name}'") for name in second.variables if name not in shared})
    if (match := unify(second.arguments, first.arguments)) is None:
        return None
    fixed = {test.right.name: test.left for test in match[1] if type(test.right) is ir.Variable}
    first, second = instance(first, fixed), instance(instance(second, match[0]), fixed)
    needs = [logic.fires(first), logic.fires(second)]
    if first.value and second.value and not type(first.value) is type(second.value) is ir.Constant:
        rivals = constant(first.cf) == constant(second.cf)
        needs.append(logic.believed(ir.Comparison("!=" if rivals else "=", first.value, second.value)))
    return _Meeting(every(needs), first.arguments)


def _opponents(attribute: ir.Attribute, clauses: Sequence[ir.Clause]) -> Callable[[ir.Clause], int]:
    """For a clause, the set of those that contradict it if all are certain. None is any value."""
    numbers: dict[tuple[Any, bool], list[int]] = {}
    for number, clause in enumerate(clauses):
        numbers.setdefault((constant(clause.value), constant(clause.cf) != -1), []).append(number)
    asserting = mask(number for (_, positive), own in numbers.items() if positive for number in own)
    shared = {key: mask(own) for key, own in numbers.items() if len(own) > 8}

    def saying(value: Any, positive: bool) -> int:
        return shared.get((value, positive)) or mask(numbers.get((value, positive), ()))

    def opponents(clause: ir.Clause) -> int:
        value, positive = constant(clause.value), constant(clause.cf) != -1
        found = saying(value, not positive) | saying(None, not positive)
        if positive and attribute.kind not in (ir.YES_NO, ir.SCALE):
            found |= asserting if value is None else asserting ^ saying(value, True)
        return found

    return opponents


def _is_certain(clause: ir.Clause) -> bool:
    return constant(clause.cf) in (1, -1) and not clause.in_block


def conflicting_rules(survey: Survey) -> Iterator[Finding]:
    """Under assumptions a contradiction is the point: it makes a nogood."""
    witnesses, reach = Witnesses(survey), survey.reach
    reported: set[ir.Rule] = set()
    for attribute in survey.originals:
        if attribute.hypothetical or attribute.role in (ir.APPLIES, ir.MATCHED) or len(attribute.clauses) < 2:
            continue
        clauses = [c for c in reach.live(attribute.slot) if _is_certain(c) and 1.0 in reach.contributions(c)]
        pairs = _rival_rules(survey, attribute, clauses)
        yield from _first_for_each(
            survey, pairs, partial(_conflict, survey, witnesses), reported, "conflicts", MAX_OF_A_KIND
        )


def _rival_rules(survey: Survey, attribute: ir.Attribute, clauses: Sequence[ir.Clause]) -> _Pairs:
    opponents = _opponents(attribute, clauses)
    tables = {pos: mask(own) for pos, own in _rows_by_table(clauses).items()}
    index = None
    for number, clause in enumerate(clauses):
        earlier = opponents(clause) & ~tables.get(clause.rule.pos, 0) & ((1 << number) - 1)
        if earlier and not survey.place(clause.rule).accepted:
            index = index or ClauseIndex(survey.certain.logic, clauses)
            yield clause, (clauses[other] for other in members(earlier & index.meeting(number)))


def _first_for_each(
    survey: Survey,
    pairs: _Pairs,
    judge: Callable[[ir.Clause, ir.Clause], Finding | None],
    reported: set[ir.Rule],
    check: str,
    most: float = math.inf,
) -> Iterator[Finding]:
    """One finding at most for each rule. It stops when `most` rules have been reported."""
    budget = PairBudget()
    for clause, others in pairs:
        budget.earn()
        try:
            for other in () if clause.rule in reported else others:
                if not budget.spend() or len(reported) >= most:
                    raise TooHard
                if finding := judge(other, clause):
                    reported.add(clause.rule)
                    yield finding
                    break
        except TooHard:
            yield survey.cut_short(clause.rule, check)
            return


def _conflict(survey: Survey, witnesses: Witnesses, first: ir.Clause, second: ir.Clause) -> Finding | None:
    if survey.place(first.rule).accepted or (meeting := _meeting(survey, first, second)) is None:
        return None
    for state in islice(solutions(meeting.formula, survey.certain), _SOLUTIONS):
        if (facts := witnesses.find(state, (first, second), meeting.arguments)) is not None:
            other = "itself" if first.rule == second.rule else survey.cite(first.rule)
            case = f"given {facts}" if facts else "with no further facts"
            message = (
                f"{survey.title(second.rule)} can conflict with {other}: {case}, "
                f"both '{survey.statement(second)}' and '{survey.statement(first)}' are certain"
            )
            name = survey.attributes[first.slot].name
            hint = f"That leaves {name} unknown. Let one override the other, add an 'unless', or lower a cf."
            return Finding(survey.place(second.rule), message, hint)
    return None


def _rows_by_table(clauses: Sequence[ir.Clause]) -> dict[int, list[int]]:
    tables: dict[int, list[int]] = {}
    for number, clause in enumerate(clauses):
        if clause.rule.kind == "row":
            tables.setdefault(clause.rule.pos, []).append(number)
    return tables


def overlapping_rows(survey: Survey) -> Iterator[Finding]:
    reported: dict[int, set[ir.Rule]] = {}
    for attribute in (each for each in survey.originals if each.role not in (ir.APPLIES, ir.MATCHED)):
        clauses = [clause for clause in survey.reach.live(attribute.slot) if not is_otherwise(clause.rule)]
        for pos, numbers in _rows_by_table(clauses).items():
            pairs = _rival_rows(survey, attribute, [clauses[number] for number in numbers])
            judge, seen = partial(_overlap, survey), reported.setdefault(pos, set())
            yield from _first_for_each(survey, pairs, judge, seen, "overlapping rows")


def _rival_rows(survey: Survey, attribute: ir.Attribute, rows: Sequence[ir.Clause]) -> _Pairs:
    """Certain rows that agree do no harm by overlapping."""
    index, opponents = ClauseIndex(survey.certain.logic, rows), _opponents(attribute, rows)
    certain = mask(number for number, row in enumerate(rows) if _is_certain(row) and attribute.kind != ir.SCALE)
    for number, row in enumerate(rows):
        harmless = certain & ~opponents(row) if certain >> number & 1 else 0
        yield row, (rows[other] for other in members(index.meeting(number) & ~harmless & ((1 << number) - 1)))


def _overlap(survey: Survey, first: ir.Clause, second: ir.Clause) -> Finding | None:
    attribute, logic = survey.attributes[first.slot], survey.certain.logic
    boxes = [box(logic.fires(instance(row, {}))) for row in (first, second)]
    same = survey.statement(first) == survey.statement(second)
    if attribute.kind == ir.SCALE:
        harm = "" if same or not _ranges_cross(*boxes) else "the higher value stands"
    elif _is_certain(first) and _is_certain(second):
        harm = f"that is a conflict, which leaves {attribute.name} unknown"
    elif boxes[0].keys() != boxes[1].keys() or (same if first.in_block else boxes[0] == boxes[1]):
        harm = ""  # separate pieces of evidence, one row that shares out its belief, or a duplicate
    else:
        harm = "the evidence counts twice" if same else "both results count"
    meeting = _meeting(survey, first, second) if harm else None
    if meeting is None or (state := solution(meeting.formula, survey.certain)) is None:
        return None
    inputs = case_in_words(
        survey, {subject: state.get(subject, span) for subject, span in (boxes[1] | boxes[0]).items()}
    )
    results = f"'{survey.statement(second)}' and '{survey.statement(first)}'"
    message = f"{survey.title(second.rule)} overlaps {survey.cite(first.rule)}: both match {inputs or 'everything'}"
    hint = f"They give {results}, and {harm}. Rows have no order, and a range takes in both its ends: narrow a row."
    return Finding(survey.place(second.rule), message, hint)


def _ranges_cross(first: State, second: State) -> bool:
    """On a scale, a row may well lie inside another. Two that only share an edge were meant to be apart."""
    pairs = [(span, second[subject]) for subject, span in first.items() if subject in second and spans.numbers(span)]
    return any(spans.meet(a, b) not in (a, b) for a, b in pairs)
