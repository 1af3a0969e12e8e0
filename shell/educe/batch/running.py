"""Runs a batch, so that each row gets what a consultation of its own would give.

The rules run over numpy columns, a chunk of rows at a time. Wherever that might differ from a consultation,
the row is marked in `fallback`, a mask that every step shares, and is then run again alone. Of rows with the same
inputs, only the first is.

    pressure = [1.5, "low", 0.5]     the cell "low" is no number
    fallback = [False, True, False]  so the columns settle the first and last rows,
    errors   = {1: "column ..."}     and a consultation says what is wrong with the other
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from educe.batch.cells import Array, coded, taken
from educe.batch.chunks import Chunk, ChunkPlan
from educe.batch.doubts import Doubts, is_filled
from educe.batch.evaluator import distinct_rows
from educe.batch.expected import find_expectations
from educe.batch.frames import Frame
from educe.batch.headings import check_near_misses, find_roles, is_concluded
from educe.batch.inputs import Input, find_inputs, note_todays
from educe.batch.instances import Population
from educe.batch.joining import Table, check_per, entity_named, join
from educe.batch.nested_rows import NestedRows
from educe.batch.outputs import ResultColumn, Shown, check_instances_named, find_outputs
from educe.batch.records import nested_columns, together, unnest
from educe.batch.values import RowByRow
from educe.batch.variables import Range
from educe.calculus.certainty import BEST, detail_of
from educe.consultation import periods
from educe.consultation.actions import actor
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.consultation.nested import lineage
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.vocabulary import instance_variable
from educe.language.ir.walking import walk
from educe.names import fold, listed

_MOST_ROWS = 8192  # in a chunk, so that a rule's arrays stay in the processor's cache
_WITH_INSTANCES = 4  # times as many, since a chunk then costs more to set up
_FEWEST_ROWS = 256
_INSTANCES_A_ROW = 4  # with more than these on average, a chunk has fewer cases
_MOST_CELLS = 1 << 22  # rows times attributes, which bounds a chunk's memory


class Results(NamedTuple):
    columns: list[ResultColumn]
    agreements: list[ResultColumn]  # one for each column of expected answers
    doubts: list[ResultColumn]  # `assuming` and `remarks`, if a row could have them
    errors: dict[int, str]  # by row
    absent: list[str]  # the inputs that had no column


def run(base: Base, columns: Any, show: Sequence[str] | None, instances: Any = None, per: str | None = None) -> Any:
    """The columns with their results; or with `per`, that entity's table with them."""
    if not isinstance(instances := {} if instances is None else instances, Mapping):
        raise Error(f'instances is a dict of tables, such as {{"member": table}}, not a {type(instances).__name__}')
    frame, frames = Frame(columns), {name: _table_frame(name, table) for name, table in instances.items()}
    nested = nested_columns(base, frame)
    frame.mark_summaries(lambda: find_roles(base, frame.headings, bool(frames or nested)).types(base))
    cases, tables = unnest(base, frame, nested, {})
    check_per(base, per, [*frames, *(table.entity for table in tables)])
    results = evaluate(base, show, cases, together(tables, join(base, frame, frames)), per)
    if per is not None:
        own = next((each for name, each in frames.items() if fold(name) == fold(per)), None)
        frame = own or _nested_frame(NestedRows(base, cases, tables, per), frame.without(nested))
    if results.absent:
        warnings.warn(f"inputs with no column: {listed(results.absent, 'and')}", stacklevel=3)
    added = results.columns + results.agreements + list(filter(is_filled, results.doubts))
    if results.errors:
        added.append(error_column(results.errors, frame.length))
    return frame.extended([(column.name, column.cells) for column in added])


def _nested_frame(rows: NestedRows, cases: Frame) -> Frame:
    cells = [taken(cases.cells(at), rows.cases) for at in range(len(cases.headings))]
    cells += [*rows.names.values(), *map(rows.frame.cells, rows.fields)]
    return Frame(cases.of_its_kind(dict(zip(rows.headings(cases.headings), cells, strict=True))))


def _table_frame(name: str, table: Any) -> Frame:
    try:
        return Frame(table)
    except Error as error:
        raise Error(f"the table of {name}: {error}") from None


def error_column(errors: Mapping[int, str], length: int) -> ResultColumn:
    column = ResultColumn("error", length, numeric=False)
    for row, text in errors.items():
        column.set(row, text)
    return column


class _Batch:
    """A row of its results is a case or, with `per`, an instance in the sorted order."""

    def __init__(
        self,
        base: Base,
        show: Sequence[str] | None,
        frame: Frame,
        tables: Sequence[Table],
        per: str | None,
        outputs: list[Shown] | None,
    ) -> None:
        self.base, self.frame, self.population = base, frame, Population(base, tables, frame.length)
        entity = 0 if per is None else entity_named(base, per).slot
        self.per = self.population.get(entity)
        own = self.per.table.frame if self.per else frame
        self.shown = find_outputs(base, show, own.length, entity) if outputs is None else outputs
        for output in self.shown if outputs is None and show else ():
            check_instances_named(base, output, self.population.keys())
        roles = find_roles(base, frame.headings, bool(tables))
        self.inputs = find_inputs(base, frame, roles, roles.inputs)
        self.expectations = find_expectations(base, own, self.per.roles if self.per else roles, entity)
        self.outputs = self.shown + [each.output for each in self.expectations]
        self.added = [column for output in self.outputs for column in output.columns]
        self.roots = [
            *(output.node for output in self.outputs),
            *(n for each in base.rulebase.nevers for n in each.nodes),
        ]
        self.slots = needed(base, self.roots)
        self.all_inputs = {**self.inputs, **{k: v for each in self.population.values() for k, v in each.inputs.items()}}
        self.own_dates_fit = not base.relative_dates or note_todays(base, self.all_inputs, frame.length)
        self.unfed = _unfed(base, self.slots, {*self.population, *(slot for slot, _ in self.all_inputs)})
        read = roles.types(base)
        passed = [heading for at, heading in enumerate(frame.headings) if at not in read]
        check_near_misses(passed, self.unfed)
        check_near_misses([text for each in self.population.values() for text in each.passed], self.unfed, bare=True)
        self.doubts = Doubts(base, self.shown if outputs is None else [], own.length)
        self._bearing: dict[int, list[Input]] = {}  # by a model's slot

    def case(self, number: int, inputs: Iterable[Input]) -> tuple[Case, list[str]]:
        """A new case with a row's facts in these columns and those of its instances, and what is wrong with them."""
        case = Case(self.base)
        unknowns = bool(self.base.rulebase.actions)  # only they can tell an unknown from what was never given
        faults = [fault for column in inputs if (fault := column.give(case, number, None, unknowns))]
        faults += self.population.give(case, number)
        if not (faults or self.own_dates_fit):
            try:
                periods.check_given(case, periods.today_of(case))
            except Error as error:
                faults.append(str(error))
        return case, faults

    def case_for_model(self, slot: int, number: int) -> Case | None:
        """A new case with those facts of a row that can bear on a model, or None if one of them is bad."""
        if slot not in self._bearing:
            self._bearing[slot] = self._inputs_for_model(slot)
        case, faults = self.case(number, self._bearing[slot])
        return None if faults else case

    def _inputs_for_model(self, slot: int) -> list[Input]:
        if self.base.rulebase.functions:  # a default in place of a column would call the host for what no row asks
            return list(self.inputs.values())
        read = {self.base.attributes[each].owner for each in needed(self.base, [ir.Read(slot, ())])}
        return [each for each in self.inputs.values() if each.attribute.owner in read or not each.is_self_contained]

    def rows_of(self, case: int) -> Sequence[int]:
        return self.per.of_case(case) if self.per else (case,)


def evaluate(
    base: Base,
    show: Sequence[str] | None,
    frame: Frame,
    tables: Sequence[Table] = (),
    per: str | None = None,
    outputs: list[Shown] | None = None,
) -> Results:
    """`outputs` are columns to fill in place of those of `show`. What they assume is not sought."""
    for text in [show] if isinstance(show, str) else show if isinstance(show, Sequence) else ():
        base = base.ready_for(text)
    batch, fallback = _Batch(base, show, frame, tables, per, outputs), np.zeros(frame.length, bool)
    fallback[list(frame.faults)] = True
    try:
        with np.errstate(all="ignore"):
            _by_columns(batch, fallback)
    except RowByRow:
        fallback[:] = True
    batch.doubts.forget(fallback.take(batch.per.cases) if batch.per else fallback)
    errors: dict[int, str] = {}
    consulted, repeats, originals = _distinct(batch, fallback)
    for case in consulted:
        fault, rows = frame.faults.get(case), batch.rows_of(case)
        table, problems = ([], [fault]) if fault else _consult(batch, case)
        for row, cells in zip(rows, table or [[None] * len(batch.added)] * len(rows), strict=True):
            for column, cell in zip(batch.added, cells, strict=True):
                column.set(row, cell)
            if problems:
                errors[batch.per.table_row(row) if batch.per else row] = "; ".join(problems)
    for column in *batch.added, batch.doubts.assuming, batch.doubts.remarks:
        column.repeat(originals, repeats)
    errors |= {row: errors[first] for row, first in zip(repeats, originals, strict=True) if first in errors}
    doubts = batch.doubts.columns(batch.all_inputs.values())
    if batch.per and batch.per.order is not None:
        for column in *batch.added, *doubts:
            column.cells = taken(column.cells, batch.per.sorted_rows)
    errors = dict(sorted(errors.items())) if repeats else errors
    agreements = [each.compare(base, errors) for each in batch.expectations]
    stated = {fact.slot for fact in base.rulebase.facts}
    absent = [attribute.name for attribute in batch.unfed if attribute.slot not in stated]
    return Results([column for output in batch.shown for column in output.columns], agreements, doubts, errors, absent)


def _distinct(batch: _Batch, fallback: Array) -> tuple[list[int], list[int], list[int]]:
    """The cases to consult; and the others, each with the one whose inputs it repeats."""
    rows = np.flatnonzero(fallback)
    if len(rows) < 2 or batch.population or batch.base.rulebase.functions:  # the host may answer each case its own way
        return rows.tolist(), [], []
    columns = [cells for each in batch.inputs.values() for cells in (each.cells, each.cf_cells) if cells is not None]
    faulty = np.full(len(fallback), -1)
    faulty[list(batch.frame.faults)] = list(batch.frame.faults)
    codes = [faulty.take(rows), *(coded(taken(cells, rows)).codes for cells in columns)]
    firsts, kinds = distinct_rows(codes, np.arange(len(rows)))
    originals = rows.take(firsts).take(kinds)
    repeats = originals != rows
    return rows[~repeats].tolist(), rows[repeats].tolist(), originals[repeats].tolist()


def _unfed(base: Base, slots: Set[int], given: Set[int]) -> list[ir.Attribute]:
    """The inputs that the results depend on, and that no column gives."""
    named = (base.attributes[slot] for slot in base.rulebase.names.values() if slot not in given)
    read = (each for each in named if not slots.isdisjoint((each.slot, *each.members.values())))
    return [each for each in read if each.ask or not (is_concluded(base, each) or _is_guessed(base, each))]


def _is_guessed(base: Base, attribute: ir.Attribute) -> bool:
    """A cause or an assumable is what abduction finds, and a case need not give it."""
    return bool(attribute.assumable) or base.is_bare_cause(attribute.slot)


def needed(base: Base, nodes: Iterable[ir.Node]) -> set[int]:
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
            waiting += filter(None, [base.attributes[slot].shares])
    return slots


def _by_columns(batch: _Batch, fallback: Array) -> None:
    base, doubts, per = batch.base, batch.doubts, batch.per
    if base.rulebase.actions or not batch.own_dates_fit:
        raise RowByRow
    plan = ChunkPlan(base, batch.slots, batch.all_inputs, batch.population, batch.roots, batch.case_for_model)
    blank = Case(base)
    for column in batch.inputs.values():
        column.read(fallback)
    for instances in batch.population.values():
        instances.read(fallback)
        for rows in doubts.weak(instances.inputs).values():
            fallback[instances.cases[rows]] = True
    plain = {place: each for place, each in batch.inputs.items() if not (per or each.attribute.gate)}
    doubts.note_weak(plain)
    for rows in doubts.weak({place: each for place, each in batch.inputs.items() if place not in plain}).values():
        fallback[rows] = True
    for cases in _chunks(batch):
        chunk = Chunk(plan, cases, fallback[cases])
        for never in base.rulebase.nevers:
            chunk.fallback |= chunk.scope.some(never.condition) > base.threshold
        scope, child = chunk.scope, ""
        for entity in lineage(base, per.entity.slot if per else 0):
            variable = instance_variable(base.attributes[entity]).name
            scope, child = scope.extended(Range(variable, entity, child=child)), variable
        if len(scope):
            own = chunk.level(per.entity.slot).rows if per else cases
            for output in batch.outputs:
                output.fill(blank, scope, own)
            doubts.note_assumed(scope, blank, own)
        chunk.release()


def _chunks(batch: _Batch) -> Iterator[slice]:
    most = _MOST_ROWS * (_WITH_INSTANCES if batch.population else 1)
    size, length, start = min(most, max(_FEWEST_ROWS, _MOST_CELLS // (len(batch.slots) + 1))), batch.frame.length, 0
    while start < length:
        stop = start + size if length - start > 1.25 * size else length  # a few rows more cost less than a chunk
        for each in batch.population.values():
            if (beyond := each.first_of(start) + _INSTANCES_A_ROW * size) < len(each.cases):
                stop = max(start + 1, min(stop, int(each.cases[beyond])))
        yield slice(start, start := stop)


def _consult(batch: _Batch, number: int) -> tuple[list[list[Any]], list[str]]:
    """The cells of each of one case's rows, or none if it cannot be run, and what is wrong with it."""
    base, (case, faults) = batch.base, batch.case(number, batch.inputs.values())
    if faults:
        return [], faults
    bounds = {row: batch.per.bound(row) if batch.per else {} for row in batch.rows_of(number)}
    table: list[list[Any]] = [[] for _ in bounds]
    try:
        if base.rulebase.actions:
            actor(case).run()
        case.engine.update()
        if base.abduced:
            case.engine.demand(base.abduced)
        for output in batch.outputs:
            for cells, bound in zip(table, bounds.values(), strict=True):
                cells += output.consult(case, bound)
            if cause := case.engine.store.failures.pop(None, ""):  # arithmetic outside any rule
                faults.append(f"{output.columns[0].name}: {cause}")
        problems = _problems(case, batch.slots) + faults
        for row, bound in bounds.items():
            batch.doubts.consult(case, row, bound)
        return table, problems
    except Error as error:
        return [], [str(error)]


def _problems(case: Case, slots: Set[int]) -> list[str]:
    """Conflicts and failed arithmetic, if the results depend on them or a `never` is broken."""
    store, models = case.engine.store, case.base.rulebase.models.values()
    if not (store.doubts or store.failures or store.circles or case.base.rulebase.nevers or models):
        return []
    from educe.consultation.conflicts import circles, conflicts, failures

    for site in [site for site in store.failures if site and site[0] not in slots]:
        del store.failures[site]
    failed = circles(case, slots=slots) + failures(case)
    others = (store.get(slot, key) for slot in store.doubts.keys() - slots - {*models} for key in store.doubts[slot])
    aside = sum(bool(detail and detail.conflict) for detail in map(detail_of, others))
    aside += sum(bool(store.cells[slot][BEST].clash()) for slot in models if slot not in slots)
    clashes = conflicts(case)
    return [f"conflict: {clash.text}" for clash in clashes if len(clashes) > aside] + failed
