"""Fits the figures to some of the cases, and has the engine judge them on the rest."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np

from educe.authoring.testing.runner import run_test
from educe.batch.cells import Array, cell_at
from educe.batch.files.job import Job, told
from educe.batch.frames import to_list
from educe.batch.headings import Place, find_roles
from educe.batch.inputs import find_inputs
from educe.batch.running import evaluate, needed
from educe.collector import collector_paused
from educe.consultation.actions import actor
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.maintenance.fit.figures import Figure, find_figures, is_tunable, marked, reloaded
from educe.maintenance.fit.search import Search, choices
from educe.maintenance.fit.wiring import Wiring
from educe.maintenance.pieces import pieces
from educe.names import listed

FEWEST_CASES = 8
MOST_CASES = 10_000  # that are fitted to; the rest are held out
_HELD_OUT = 0.25


class Score(NamedTuple):
    """Of the expected answers in some cases, how many the engine gives."""

    cases: int
    answers: int
    before: int
    after: int


class Move(NamedTuple):
    rule: str
    before: float
    after: float


class Fit(NamedTuple):
    numerals: dict[Figure, str]  # of the figures that moved
    figures: int
    moves: list[Move]  # the largest first
    fitted: Score
    held_out: Score
    idle: list[str]  # the rules with a figure that fire in no case that was fitted to, or bear on no expected answer
    elsewhere: int  # figures that are in other files
    broken: list[str]  # the tests that passed, and now fail
    errors: dict[int, str]  # by row, from 0, the cases that were left out
    absent: list[str]  # the inputs that have no column


class _Agreement(NamedTuple):
    answers: Array  # for each case
    right: Array
    errors: dict[int, str]
    absent: list[str]


def _agreement(job: Job, base: Base) -> _Agreement:
    verdicts, errors = [], dict[int, str]()
    for rows, _, piece in pieces(job):
        results = evaluate(base, [], piece.frame, piece.tables)
        verdicts.append(np.array([to_list(column.cells) for column in results.agreements], float))
        errors.update((rows[row], text) for row, text in results.errors.items())
    table = np.hstack(verdicts)
    return _Agreement((~np.isnan(table)).sum(axis=0), (table == 1.0).sum(axis=0), errors, results.absent)


def _cases(job: Job, base: Base, rows: Array) -> tuple[list[Case], dict[Place, dict[int, Any]]]:
    """Those in some rows, with their beliefs; and the answers that are expected, by each case's place in that list."""
    cases: list[Case] = []
    expected: dict[Place, dict[int, Any]] = {}
    for part, _, piece in pieces(job):
        own = [row - part.start for row in rows.tolist() if row in part]
        roles = find_roles(base, piece.frame.headings, True)
        for place, column in find_inputs(base, piece.frame, roles, roles.expected).items():
            column.read(np.zeros(len(part), bool))
            answers = enumerate((cell_at(column.values, row) for row in own), len(cases))
            expected.setdefault(place, {}).update((at, v) for at, v in answers if v is not None and v == v)
        cases += (case for case, _ in told(base, piece.frame, piece.tables, own))
    for case in cases:
        if base.rulebase.actions:
            actor(case).run()
        case.engine.update(detailed=True)
    return cases, expected


def _failing(base: Base) -> set[int]:
    return {number for number, test in enumerate(base.rulebase.tests) if not run_test(base, test).passed}


def fit(job: Job, files: Collection[str], seed: int, progress: Callable[[float], None] = lambda share: None) -> Fit:
    """`files` are the sources whose figures may change."""
    rulebase, functions = job.base.rulebase, job.base.functions
    texts = dict(zip(rulebase.sources.names, rulebase.sources.texts, strict=True))
    figures = [figure for name in files for figure in find_figures(name, texts[name])]
    probe, numbers = marked(rulebase, figures)
    rules, elsewhere = _owners(probe, numbers)
    if not figures:
        hint = "To fit those of the files that it includes, name a new folder after -o." if elsewhere else ""
        raise Error(f"{rulebase.sources.names[0]} has no cf to fit, other than 1 and -1. {hint}".rstrip())
    if not job.roles.expected:
        goals = listed(list(dict.fromkeys(job.base.attributes[goal.slot].name for goal in rulebase.goals)), "or")
        raise Error(f"{job.path} has no expected answers. Add a column for a goal that is never asked: {goals}.")
    job.empty().evaluate(job.base, [])  # finds a heading that nearly names an input
    before = _agreement(job, job.base)
    usable = np.setdiff1d(np.flatnonzero(before.answers), list(before.errors))
    if len(usable) < FEWEST_CASES:
        first = next((f" Row {row + 1} has an error: {text}" for row, text in before.errors.items()), "")
        raise Error(f"{job.path} has {len(usable)} cases with an expected answer, and fit needs {FEWEST_CASES}.{first}")
    shuffled = (random := np.random.default_rng(seed)).permutation(usable)
    training, held_out = np.split(shuffled, [min(round(len(usable) * (1 - _HELD_OUT)), MOST_CASES)])
    start = np.array([figure.size for figure in figures])
    with collector_paused():
        cases, expected = _cases(job, base := Base(probe, functions), np.sort(training))
        goals_read = [
            ir.Read(each, ()) for slot, _ in expected for each in base.attributes[slot].members.values() or [slot]
        ]
        wiring = Wiring(base, cases, numbers, needed(base, goals_read))
        targets = [each for place, answers in expected.items() for each in choices(wiring, place, answers)]
    search = Search(wiring, targets, start)
    found = search.best(random, progress)
    moved = sorted(np.flatnonzero(found != start).tolist(), key=lambda at: -round(abs(found[at] - start[at]), 9))
    numerals = {figures[at]: f"{found[at]:.2f}" for at in moved}
    fitted = Base(reloaded(rulebase, numerals), functions)
    after = _agreement(job, fitted)

    def score(rows: Array) -> Score:
        return Score(len(rows), *(int(each[rows].sum()) for each in (before.answers, before.right, after.right)))

    signs = [-1 if figure.negative else 1 for figure in figures]
    fired = {rules[at] for at in search.fired(start) | search.fired(found)}
    broken = _failing(fitted)
    return Fit(
        numerals,
        len(figures),
        [Move(rules[at], signs[at] * figures[at].size, signs[at] * float(found[at])) for at in moved],
        score(training),
        score(held_out),
        list(dict.fromkeys(rules[at] for at in sorted(rules) if rules[at] not in fired)),
        elsewhere,
        [rulebase.tests[number].name for number in sorted(broken and broken - _failing(job.base))],
        before.errors,
        before.absent,
    )


def _owners(probe: ir.RuleBase, numbers: dict[float, int]) -> tuple[dict[int, str], int]:
    """Each figure's rule; and how many other rules have a figure, in a file that is not to change."""
    rules, others = {}, set()
    for clause in (clause for attribute in probe.attributes if not attribute.source for clause in attribute.clauses):
        if type(clause.cf) is ir.Constant and is_tunable(clause.cf.value):
            if (size := abs(clause.cf.value)) in numbers:
                rules[numbers[size]] = clause.rule.name
            else:
                others.add(clause.rule.name)
    return rules, len(others)
