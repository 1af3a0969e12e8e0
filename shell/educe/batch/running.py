"""Runs a batch: every chunk over columns, then each delicate row as a consultation."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from educe.batch.cells import Array
from educe.batch.chunks import Chunk, Plan
from educe.batch.expected import find_checks
from educe.batch.frames import Frame
from educe.batch.headings import Layout, Place, find_layout, is_concluded
from educe.batch.host import Host
from educe.batch.inputs import Input, find_inputs
from educe.batch.outputs import Column, Output, find_outputs
from educe.batch.values import RowByRow
from educe.calculus.certainty import detail_of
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
    columns: list[Column]
    agreements: list[Column]  # one for each column of expected answers
    errors: dict[int, str]  # by row
    absent: list[str]  # the inputs that had no column


def run(base: Base, host: Host, columns: Any, show: Sequence[str] | None) -> Any:
    """The columns with their results or, for a Frame, the bare Results."""
    if isinstance(columns, Frame):
        return _results(base, host, columns, show)
    frame = Frame(columns)
    results = _results(base, host, frame, show)
    if results.absent:
        warnings.warn(f"inputs with no column: {listed(results.absent, 'and')}", stacklevel=3)
    added = results.columns + results.agreements
    if results.errors:
        added.append(error_column(results.errors, frame.length))
    return frame.extended([(column.name, column.cells) for column in added])


def error_column(errors: Mapping[int, str], length: int) -> Column:
    column = Column("error", length, numeric=False)
    for row, text in errors.items():
        column.set(row, text)
    return column


def _results(base: Base, host: Host, frame: Frame, show: Sequence[str] | None) -> Results:
    shown, layout = find_outputs(base, host, show, frame.length), find_layout(base, frame.headings)
    inputs, checks = find_inputs(base, host.answer, frame, layout), find_checks(base, host, frame, layout)
    outputs = shown + [check.output for check in checks]
    slots = _needed(base, _roots(base, outputs))
    delicate = np.zeros(frame.length, bool)
    try:
        with np.errstate(all="ignore"):
            _by_columns(base, slots, inputs, outputs, delicate)
    except RowByRow:
        delicate[:] = True
    delicate[list(frame.faults)] = True
    added = [column for output in outputs for column in output.columns]
    errors: dict[int, str] = {}
    for row in np.flatnonzero(delicate).tolist():
        fault = frame.faults.get(row)
        cells, troubles = ([], [fault]) if fault else _consult(base, host, slots, inputs.values(), outputs, row)
        for column, cell in zip(added, cells or [None] * len(added), strict=True):
            column.set(row, cell)
        if troubles:
            errors[row] = "; ".join(troubles)
    agreements = [check.compare(base, errors) for check in checks]
    absent = _absent(base, slots, layout)
    return Results([column for output in shown for column in output.columns], agreements, errors, absent)


def _absent(base: Base, slots: Set[int], layout: Layout) -> list[str]:
    """The inputs that the results depend on, and that neither a column nor a `fact` gives."""
    given = {slot for slot, _ in layout.inputs} | {fact.slot for fact in base.rulebase.facts}
    named = (base.attributes[slot] for slot in base.rulebase.names.values() if slot not in given)
    needed = (each for each in named if not slots.isdisjoint((each.slot, *each.members.values())))
    return [each.name for each in needed if each.ask or not (is_concluded(base, each) or _is_guessed(base, each))]


def _is_guessed(base: Base, attribute: ir.Attribute) -> bool:
    """A cause or an assumable is what abduction finds, and a case need not give it."""
    return bool(attribute.assumable) or base.is_bare_cause(attribute.slot)


def _roots(base: Base, outputs: Sequence[Output]) -> list[ir.Node]:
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
    base: Base, slots: Set[int], inputs: Mapping[Place, Input], outputs: Sequence[Output], delicate: Array
) -> None:
    if base.rulebase.actions:
        raise RowByRow
    plan, blank = Plan(base, slots, inputs, _roots(base, outputs)), Case(base)
    for column in inputs.values():
        column.read(delicate)
    size = min(_MOST_ROWS, max(_FEWEST_ROWS, _MOST_CELLS // (len(slots) + 1)))
    for start in range(0, len(delicate), size):
        chunk = Chunk(plan, rows := slice(start, start + size), delicate)
        for never in base.rulebase.nevers:
            chunk.delicate |= chunk.lowering.cf(never.condition) > base.threshold
        for output in outputs:
            output.fill(blank, chunk.lowering, rows)
        chunk.release()


def _consult(
    base: Base, host: Host, slots: Set[int], inputs: Iterable[Input], outputs: Sequence[Output], row: int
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
            cells += output.consult(host, case)
            if cause := case.engine.store.failures.pop(None, ""):  # arithmetic outside any rule
                faults.append(f"{output.columns[0].name}: {cause}")
        return cells, _troubles(case, slots) + faults
    except Error as error:
        return [], [str(error)]


def _troubles(case: Case, slots: Set[int]) -> list[str]:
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
    aside += sum(bool(store.cells[slot][0].clash()) for slot in models if slot not in slots)
    clashes = conflicts(case)
    return [f"conflict: {clash.text}" for clash in clashes if len(clashes) > aside] + failed
