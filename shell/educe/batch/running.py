"""Runs a batch, so that each row gets what a consultation of its own would give.

The rules run over numpy columns, a chunk of rows at a time. Wherever that might differ from a consultation,
the row is marked in `fallback`, a mask that every step shares, and is then run again alone.

    pressure = [1.5, "low", 0.5]     the cell "low" is no number
    fallback = [False, True, False]  so the columns settle the first and last rows,
    errors   = {1: "column ..."}     and a consultation says what is wrong with the other
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from educe.batch.cells import Array
from educe.batch.chunks import Chunk, ChunkPlan
from educe.batch.doubts import Doubts, is_filled
from educe.batch.expected import find_expectations
from educe.batch.frames import Frame
from educe.batch.headings import ColumnRoles, Place, check_near_misses, find_roles, is_concluded
from educe.batch.inputs import Input, find_inputs
from educe.batch.outputs import ResultColumn, Shown, find_outputs
from educe.batch.values import RowByRow
from educe.calculus.certainty import BEST, detail_of
from educe.consultation.actions import actor
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import walk
from educe.names import listed

_MOST_ROWS = 8192  # in a chunk, so that a rule's arrays stay in the processor's cache
_FEWEST_ROWS = 256
_MOST_CELLS = 1 << 22  # rows times attributes, which bounds a chunk's memory


class Results(NamedTuple):
    columns: list[ResultColumn]
    agreements: list[ResultColumn]  # one for each column of expected answers
    doubts: list[ResultColumn]  # `assuming` and `remarks`, if a row could have them
    errors: dict[int, str]  # by row
    absent: list[str]  # the inputs that had no column


def run(base: Base, columns: Any, show: Sequence[str] | None) -> Any:
    """The columns with their results."""
    frame = Frame(columns)
    frame.mark_summaries(lambda: find_roles(base, frame.headings).types(base))
    results = evaluate(base, show, frame)
    if results.absent:
        warnings.warn(f"inputs with no column: {listed(results.absent, 'and')}", stacklevel=3)
    added = results.columns + results.agreements + list(filter(is_filled, results.doubts))
    if results.errors:
        added.append(error_column(results.errors, frame.length))
    return frame.extended([(column.name, column.cells) for column in added])


def error_column(errors: Mapping[int, str], length: int) -> ResultColumn:
    column = ResultColumn("error", length, numeric=False)
    for row, text in errors.items():
        column.set(row, text)
    return column


def evaluate(base: Base, show: Sequence[str] | None, frame: Frame) -> Results:
    shown, roles = find_outputs(base, show, frame.length), find_roles(base, frame.headings)
    inputs, expectations = find_inputs(base, frame, roles, roles.inputs), find_expectations(base, frame, roles)
    outputs = shown + [each.output for each in expectations]
    slots = _needed(base, _roots(base, outputs))
    unfed, read = _unfed(base, slots, roles), roles.types(base)
    check_near_misses((heading for at, heading in enumerate(frame.headings) if at not in read), unfed)
    fallback, doubts = np.zeros(frame.length, bool), Doubts(base, shown, frame.length)
    try:
        with np.errstate(all="ignore"):
            _by_columns(base, slots, inputs, outputs, doubts, fallback)
    except RowByRow:
        fallback[:] = True
    fallback[list(frame.faults)] = True
    doubts.forget(fallback)
    added = [column for output in outputs for column in output.columns]
    errors: dict[int, str] = {}
    for row in np.flatnonzero(fallback).tolist():
        fault = frame.faults.get(row)
        cells, problems = ([], [fault]) if fault else _consult(base, slots, inputs.values(), outputs, doubts, row)
        for column, cell in zip(added, cells or [None] * len(added), strict=True):
            column.set(row, cell)
        if problems:
            errors[row] = "; ".join(problems)
    agreements = [each.compare(base, errors) for each in expectations]
    stated = {fact.slot for fact in base.rulebase.facts}
    absent = [attribute.name for attribute in unfed if attribute.slot not in stated]
    columns = [column for output in shown for column in output.columns]
    return Results(columns, agreements, doubts.columns(inputs.values()), errors, absent)


def _unfed(base: Base, slots: Set[int], roles: ColumnRoles) -> list[ir.Attribute]:
    """The inputs that the results depend on, and that no column gives."""
    given = {slot for slot, _ in roles.inputs}
    named = (base.attributes[slot] for slot in base.rulebase.names.values() if slot not in given)
    needed = (each for each in named if not slots.isdisjoint((each.slot, *each.members.values())))
    return [each for each in needed if each.ask or not (is_concluded(base, each) or _is_guessed(base, each))]


def _is_guessed(base: Base, attribute: ir.Attribute) -> bool:
    """A cause or an assumable is what abduction finds, and a case need not give it."""
    return bool(attribute.assumable) or base.is_bare_cause(attribute.slot)


def _roots(base: Base, outputs: Sequence[Shown]) -> list[ir.Node]:
    return [*(output.node for output in outputs), *(never.condition for never in base.rulebase.nevers)]


def _needed(base: Base, nodes: Iterable[ir.Node]) -> set[int]:
    """The attributes that the nodes depend on."""
    found = list(walk(nodes))
    if base.rulebase.actions or any(type(node) is ir.Report for node in found):
        return set(range(1, len(base.attributes)))
    slots: set[int] = set()
    waiting = [node.slot for node in found if isinstance(node, ir.Read | ir.Literal)]
    while waiting:
        if (slot := waiting.pop()) not in slots:
            slots.add(slot)
            waiting += base.attributes[slot].reads
    return slots


def _by_columns(
    base: Base,
    slots: Set[int],
    inputs: Mapping[Place, Input],
    outputs: Sequence[Shown],
    doubts: Doubts,
    fallback: Array,
) -> None:
    if base.rulebase.actions:
        raise RowByRow
    plan, blank = ChunkPlan(base, slots, inputs, _roots(base, outputs)), Case(base)
    for column in inputs.values():
        column.read(fallback)
    doubts.note_weak(inputs)
    size = min(_MOST_ROWS, max(_FEWEST_ROWS, _MOST_CELLS // (len(slots) + 1)))
    for start in range(0, len(fallback), size):
        chunk = Chunk(plan, rows := slice(start, start + size), fallback)
        for never in base.rulebase.nevers:
            chunk.fallback |= chunk.evaluator.cf(never.condition) > base.threshold
        for output in outputs:
            output.fill(blank, chunk.evaluator, rows)
        doubts.note_assumed(chunk, blank)
        chunk.release()


def _consult(
    base: Base, slots: Set[int], inputs: Iterable[Input], outputs: Sequence[Shown], doubts: Doubts, row: int
) -> tuple[list[Any], list[str]]:
    """One row's cells, or none if it cannot be run, and what is wrong with it."""
    case = Case(base)
    if faults := [fault for column in inputs if (fault := column.give(case, row))]:
        return [], faults
    cells: list[Any] = []
    try:
        if base.rulebase.actions:
            actor(case).run()
        case.engine.update()
        if base.abduced:
            case.engine.demand(base.abduced)
        for output in outputs:
            cells += output.consult(case)
            if cause := case.engine.store.failures.pop(None, ""):  # arithmetic outside any rule
                faults.append(f"{output.columns[0].name}: {cause}")
        problems = _problems(case, slots) + faults
        doubts.consult(case, row)
        return cells, problems
    except Error as error:
        return [], [str(error)]


def _problems(case: Case, slots: Set[int]) -> list[str]:
    """Conflicts and failed arithmetic, if the results depend on them or a `never` is broken."""
    store, models = case.engine.store, case.base.rulebase.models.values()
    if not (store.doubts or store.failures or case.base.rulebase.nevers or models):
        return []
    from educe.consultation.conflicts import conflicts, failures

    for site in [site for site in store.failures if site and site[0] not in slots]:
        del store.failures[site]
    failed = failures(case)
    others = (store.get(slot, key) for slot in store.doubts.keys() - slots - {*models} for key in store.doubts[slot])
    aside = sum(bool(detail and detail.conflict) for detail in map(detail_of, others))
    aside += sum(bool(store.cells[slot][BEST].clash()) for slot in models if slot not in slots)
    clashes = conflicts(case)
    return [f"conflict: {clash.text}" for clash in clashes if len(clashes) > aside] + failed
