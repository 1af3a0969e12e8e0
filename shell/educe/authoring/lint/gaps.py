"""Inputs for which a table has no row."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from educe.authoring.lint import spans
from educe.authoring.lint.chains import RuleTheory, unify
from educe.authoring.lint.findings import MAX_IN_A_TABLE, Finding, Site
from educe.authoring.lint.logic import instance
from educe.authoring.lint.reach import assumed_value
from educe.authoring.lint.search import FALSE, Formula, State, Subject, TooHard, atom, box, deny, every, solution
from educe.authoring.lint.spans import Cut, Span
from educe.authoring.lint.survey import Survey, is_otherwise
from educe.authoring.lint.witnesses import case_in_words
from educe.calculus.arithmetic import is_number
from educe.explain.wording import is_implied, visible
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts, walk

# Nobody counts in these, so the fractions between two whole numbers are inputs too.
_MEASURES = re.compile(
    r"[mck]?[mgl]|lbs?|oz|°?[cf]|bar|(kilo|milli|centi)?(gram|met(re|er)|lit(re|er))s?", re.IGNORECASE
)
_MAX_CANDIDATES = 1000  # gaps that are put to the other rules


def gaps_in_tables(survey: Survey) -> Iterator[Finding]:
    tables: dict[int, list[list[ir.Clause]]] = {}
    for rule, clauses in survey.rules.items():
        if rule.kind == "row":
            tables.setdefault(rule.pos, []).append(clauses)
    for columns in survey.policy_tables:  # the rows of the other policies add up, and there may be none
        if columns[0].policy in ("first", "priority", "min", "max"):
            tables[columns[0].rule.pos] = [list(row) for row in zip(*(each.rows for each in columns), strict=True)]
    theory, fractional = survey.cases(survey.reach.threshold), _fractional(survey) if tables else set()
    for pos, rows in tables.items():
        outputs = [survey.reach.owner(slot) for slot in {clause.slot for row in rows for clause in row}]
        # What the table leaves open is then asked, or assumed.
        if all(each.ask or each.closed or assumed_value(each) is not None for each in outputs):
            continue
        if not any(is_otherwise(row[0].rule) for row in rows):
            line = survey.rulebase.sources.diagnostic(pos)
            yield from _report(survey, _Table(theory, rows, fractional), Site(line))


def _report(survey: Survey, table: _Table, place: Site) -> Iterator[Finding]:
    try:
        gaps = list(islice(table.gaps(), MAX_IN_A_TABLE + 1))
    except TooHard:
        yield survey.cut_short(table.first.rule, "gaps")
        return
    name = table.first.rule.table
    for number, gap in enumerate(gaps[:MAX_IN_A_TABLE], 1):
        more = ", and there are more" if number == MAX_IN_A_TABLE < len(gaps) else ""
        message = f"table {name} has a gap: no row matches {case_in_words(survey, gap)}{more}"
        yield Finding(place, message, "Add a row, widen one, or end the table with 'otherwise'.")


def _fractional(survey: Survey) -> set[int]:
    """The numbers that the knowledge base shows to have fractions."""
    found = {a.slot for a in survey.originals if a.terms or _MEASURES.fullmatch(a.unit)}
    steps = (step for test in survey.rulebase.tests for step in test.steps)
    for fact in (*survey.rulebase.facts, *(fact for step in steps for fact in step.facts)):
        if type(fact.answer) is tuple and any(is_number(value) and value % 1 for value, _ in fact.answer):
            found.add(fact.slot)
    for _, node in survey.nodes:
        match node:
            case ir.Comparison(_, ir.Read(slot), ir.Constant(value)) | ir.Literal(slot, _, ir.Constant(value)):
                found.update([slot] if is_number(value) and value % 1 else ())
    for attribute in survey.originals:
        parts = walk(clause.value for clause in attribute.clauses if clause.value)
        if any(map(_makes_fractions, parts)) or found.intersection(attribute.reads) and attribute.kind == ir.NUMBER:
            found.update([attribute.slot] * (not survey.reach.bounds[attribute.slot].whole))
    return found


def _makes_fractions(node: ir.Node) -> bool:
    if type(node) is ir.Constant:
        return is_number(node.value) and bool(node.value % 1)
    return type(node) is ir.Query or (type(node) is ir.Arithmetic and "/" in node.operators)


class _Table:
    def __init__(self, theory: RuleTheory, rows: Sequence[Sequence[ir.Clause]], fractional: set[int]) -> None:
        self.theory, self.logic, self.first = theory, theory.logic, rows[0][0]
        self.outputs = {clause.slot: clause for row in rows for clause in row}
        cells = [self._cells(row[0]) for row in rows]
        self.rows = [each for each in map(box, (f for f in cells if f is not FALSE)) if all(each.values())]
        columns = dict.fromkeys(subject for row in self.rows for subject in row)
        self.whole = {subject for subject in columns if self._is_counted(subject, fractional)}
        self.domains = {subject: self._domain(subject) for subject in columns}
        for row in self.rows:
            row.update({subject: spans.whole(row[subject]) for subject in self.whole.intersection(row)})

    def _cells(self, row: ir.Clause) -> Formula:
        cells = (each for each in visible(conjuncts(instance(row, {}).premise)) if not is_implied(each))
        written = (each for each in cells if type(each) is not ir.Unless)
        return every(map(self.logic.strength if row.in_block else self.logic.believed, written))

    def _is_counted(self, subject: Subject, fractional: set[int]) -> bool:
        node = subject.node
        return (
            type(node) is ir.Read and self.logic.attributes[node.slot].kind == ir.NUMBER and node.slot not in fractional
        )

    def _domain(self, subject: Subject) -> Span:
        """With no range declared, a column that mentions no negative number is taken to have none."""
        domain = spans.meet(subject.domain, spans.KNOWN)
        for times in spans.TIMES:  # a table is written for times with a zone, or for those with none
            if not any(spans.meet(row.get(subject, ()), times) for row in self.rows):
                domain = spans.without(domain, times)
        marks = [number for row in self.rows for number in spans.numbers(row.get(subject, ()))]
        if domain[:1] == spans.NUMBERS[:1] and min(marks, default=0) >= 0:
            domain = spans.without(domain, spans.compared("<", 0))
        return spans.whole(domain) if subject in self.whole else domain

    def gaps(self) -> Iterator[State]:
        """Those that can come about, and that no other rule fills. Raises TooHard."""
        columns = (subject.node for subject in self.domains)
        if any(type(node) is ir.Read and self.logic.attributes[node.slot].role == ir.MEMBER for node in columns):
            return  # the rows for the values of an `any of` add up, and there may be none
        if not self.rows:
            return  # none can fire, which is reported already
        others = list(self._others())
        for number, gap in enumerate(Coverings(self.rows, self.domains, 200_000 + 50 * len(self.rows)).uncovered()):
            if number >= _MAX_CANDIDATES:
                raise TooHard
            narrowed = {subject: self._narrowed(subject, span) for subject, span in gap.items()}
            state = solution(every([*map(atom, narrowed, narrowed.values()), *others]), self.theory)
            if state is not None:
                gap = {subject: spans.meet(state.get(subject, span), span) for subject, span in narrowed.items()}
                if all(map(self._has_example, gap, gap.values())):
                    yield gap

    def _narrowed(self, subject: Subject, span: Span) -> Span:
        if subject in self.whole and not subject.whole and span[-1] < spans.NUMBERS[1]:
            return spans.meet(span, spans.between(-math.inf, span[-1][1] - 1))
        return span

    def _has_example(self, subject: Subject, span: Span) -> bool:
        value = spans.example(span)
        return value is not None and not (subject in self.whole and isinstance(value, float) and value % 1)

    def _others(self) -> Iterator[Formula]:
        """That no rule outside the table concludes its results."""
        for slot, own in self.outputs.items():
            for clause in self.logic.reach.live(slot):
                match = unify(clause.arguments, own.arguments) if clause.rule.pos != own.rule.pos else None
                if match and not match[1]:
                    yield deny(self.logic.fires(instance(clause, match[0])))


class Coverings:
    """Searches some domains for what no row matches. Raises TooHard when its steps run out."""

    def __init__(self, rows: Sequence[State], domains: State, steps: int) -> None:
        self.rows, self.domains, self.steps = rows, domains, steps
        self._complete: set[tuple[int, frozenset[int]]] = set()

    def uncovered(self) -> Iterator[State]:
        return self._uncovered(list(self.domains), frozenset(range(len(self.rows))))

    def _uncovered(self, columns: list[Subject], rows: frozenset[int]) -> Iterator[State]:
        """The parts of the columns' domains that none of these rows matches."""
        self.steps -= 1 + len(rows)
        if self.steps < 0:
            raise TooHard
        if not rows:
            yield {subject: self.domains[subject] for subject in columns}
            return
        key, complete = (len(columns), rows), True
        if key in self._complete or any(self.rows[row].keys().isdisjoint(columns) for row in rows):
            return
        for span, matching in self._pieces(columns[0], rows):
            for rest in self._uncovered(columns[1:], matching):
                complete = False
                yield {columns[0]: span} | rest
        if complete:
            self._complete.add(key)

    def _pieces(self, column: Subject, rows: frozenset[int]) -> Iterator[tuple[Span, frozenset[int]]]:
        """The column's domain, cut wherever a row starts or stops, with the rows that match each piece."""
        domain = self.domains[column]
        changes: dict[Cut, list[int]] = {cut: [] for cut in spans.EVERYTHING}
        for row in rows:
            for cut in self.rows[row].get(column, spans.EVERYTHING):
                changes.setdefault(cut, []).append(row)
        matching: set[int] = set()
        unnamed: dict[frozenset[int], list[Span]] = {}  # names have no order, so all the others are one piece
        for start, stop in pairwise(sorted(changes)):
            matching.symmetric_difference_update(changes[start])
            if spans.is_unnamed(span := spans.meet((start, stop), domain)):
                unnamed.setdefault(frozenset(matching), []).append(span)
            elif span:
                yield span, frozenset(matching)
        yield from ((spans.join(pieces), own) for own, pieces in unnamed.items())
