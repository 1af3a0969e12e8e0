"""One knowledge base over one file of cases, and what that came to, gathered a part at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from datetime import date, datetime
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from educe.batch.cells import Array, Cells, Coded
from educe.batch.doubts import count_filled
from educe.batch.files import cluster
from educe.batch.files.instances import InstanceFiles, Share, open_instances
from educe.batch.files.parts import Column, Part, column_of, gathered, with_summaries_marked
from educe.batch.files.reading import open_cases
from educe.batch.files.spool import Spool
from educe.batch.files.texts import TextReader
from educe.batch.files.writing import write, writer_for
from educe.batch.frames import Frame, fresh, to_list, to_polars
from educe.batch.headings import find_roles, recognizer, table_roles
from educe.batch.inputs import find_inputs
from educe.batch.instances import Population
from educe.batch.joining import Table, check_per, entity_named
from educe.batch.nested_rows import NestedRows
from educe.batch.outputs import ResultColumn
from educe.batch.records import Fields, entity_of, is_nested, together, unnest
from educe.batch.running import Results, error_column, evaluate
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.consultation.facts import new_case
from educe.errors import Error
from educe.reading.values import declared

_EXAMPLES = 5
_HEAP_ROWS = 1 << 16  # of results that are put back in order together


class Agreement:
    def __init__(self, heading: str) -> None:
        self.heading = heading
        self.counts: Counter[bool | None] = Counter()  # None counts the rows with no expected answer
        self.first: list[int] = []  # rows that differ


class Summary:
    """Rows count from 1."""

    def __init__(self, absent: list[str], passed: list[str], expected: list[str]) -> None:
        self.absent, self.passed, self.agreements = absent, passed, list(map(Agreement, expected))
        self.unread: list[str] = []  # the columns and fields of instances that are neither read nor written out
        self.rows = self.errors = 0
        self.doubts: Counter[str] = Counter()  # the rows that have something under `assuming`, and under `remarks`
        self.first_errors: dict[str, list[int]] = {}  # the first few causes, each with its first rows

    def add(self, length: int, results: Results, numbers: Array | None = None) -> None:
        """`numbers` are those of the rows, from 0, if they do not simply follow on."""
        numbers = np.arange(self.rows, self.rows + length) if numbers is None else numbers
        self.rows += length
        self.errors += len(results.errors)
        self.doubts.update({column.name: count_filled(column) for column in results.doubts})
        for row, cause in sorted(results.errors.items()):
            if cause in self.first_errors or len(self.first_errors) < _EXAMPLES:
                rows = self.first_errors.setdefault(cause, [])
                rows += [int(numbers[row]) + 1] * (len(rows) < _EXAMPLES)
        for agreement, column in zip(self.agreements, results.agreements, strict=True):
            agrees = to_polars(column.cells)
            agreement.counts.update(dict(agrees.value_counts().rows()))
            differing = (~agrees).arg_true().head(_EXAMPLES - len(agreement.first))
            agreement.first += [int(numbers[row]) + 1 for row in differing]


def _column(cells: Cells) -> Column:
    kinds = set(map(type, cells.distinct)) - {type(None)} if isinstance(cells, Coded) else {float}
    if len(kinds) > 1 or not kinds <= {str, bool, float, date, datetime}:
        return to_list(cells)
    series: pl.Series = to_polars(cells)
    return to_list(cells) if series.dtype == pl.Object else series


def _reads_today(base: Base) -> bool:
    """Whether it reads the date, and no `fact` gives it."""
    blank, slot = Case(base), base.rulebase.names.get("today", 0)
    stated = blank.given(slot, ())
    blank.supply_today(date.min)
    return stated is None and blank.given(slot, ()) is not None


def told(base: Base, frame: Frame, tables: Sequence[Table], rows: Iterable[int]) -> Iterator[tuple[Case, str]]:
    """The case in each of some rows, with nothing asked yet, and what is wrong with it."""
    roles, population = find_roles(base, frame.headings, True), Population(base, tables, frame.length)
    inputs = find_inputs(base, frame, roles, roles.inputs)
    for row in rows:
        case = new_case(base, None)
        faults = [
            frame.faults.get(row),
            *(each.give(case, row) for each in inputs.values()),
            *population.give(case, row),
        ]
        yield case, "; ".join(filter(None, faults))


class Task(NamedTuple):
    """All that a worker needs of a part: the columns that are read, and the rows that could not be."""

    frame: Frame
    tables: list[Table]
    nested: list[int]  # the frame's columns that hold records
    fields: Fields

    def opened(self, base: Base) -> tuple[Frame, list[Table]]:
        frame, tables = unnest(base, self.frame, self.nested, self.fields)
        return frame, together(tables, self.tables)

    def evaluate(self, base: Base, show: Sequence[str] | None, per: str | None = None) -> Results:
        return evaluate(base, show, *self.opened(base), per)


class Job:
    def __init__(
        self,
        base: Base,
        path: Path,
        today: date | None,
        sources: Sequence[Path] = (),
        instances: Sequence[tuple[str, Path]] = (),
    ) -> None:
        """`sources` are the knowledge base's own files, which the results must not replace."""
        self.base, self.path, self.sources = base, path, [*sources, *(file for _, file in instances)]
        self.cases = open_cases(path, recognizer(base.rulebase))
        self.fields: Fields = {}
        try:
            self.nested = self._find_records()
            self.roles = roles = find_roles(base, self.cases.headings, bool(instances or self.nested))
        except Error as error:
            raise Error(f"{path}: {error}") from None
        self.types = types = roles.types(base)
        self.cases = with_summaries_marked(self.cases, lambda at, text: at in types and bool(declared(types[at], text)))
        self.texts = TextReader(self.cases, self.types)
        self.today = today if _reads_today(base) and (base.rulebase.names["today"], ()) not in roles.inputs else None
        self.instances = InstanceFiles(base, self.cases, str(path), open_instances(base, instances))

    def _find_records(self) -> list[int]:
        """The columns that hold records. Any row may bring a new field, so all are looked at first."""
        headings, found = self.cases.headings, set[int]()
        named = [at for at, heading in enumerate(headings) if entity_of(self.base, heading)]
        for part in self.cases.parts() if named else ():
            found.update(at for at in named if is_nested(part.columns[at]))
            for at in found:
                unnest(self.base, Frame({headings[at]: part.columns[at]}), [0], self.fields)
        return sorted(found)

    def _task(self, part: Part, tables: Iterable[Table], passed: Sequence[str] = ()) -> Task:
        faults, headings = dict(part.faults), self.cases.headings
        columns = {headings[at]: part.columns[at] for at in self.nested}
        columns |= {headings[at]: self.texts.read(at, part.columns[at], faults) for at in sorted(self.types)}
        if self.today:
            columns["today"] = pl.repeat(self.today, part.length, eager=True)
        columns |= {heading: [] for heading in passed}
        frame = Frame(columns or {"": np.zeros(part.length)}, faults)
        return Task(frame, list(tables), list(range(len(self.nested))), self.fields)

    def tasks(self, part_rows: int, per: str | None = None) -> Iterator[tuple[Part | Share, Task]]:
        """Each with the rows that its results are for: cases or, with `per`, that entity's instances."""
        slot, before = 0 if per is None else entity_named(self.base, per).slot, 0
        for part, shares in self.instances.parts(part_rows, self.instances.get(slot)):
            task = self._task(part, (share.table for share in shares.values()))
            if per is None or slot in shares:
                yield shares.get(slot, part), task
            else:
                yield self._flattened(part, NestedRows(self.base, *task.opened(self.base), per, before)), task
            before += part.length

    def _flattened(self, part: Part, rows: NestedRows) -> Part:
        columns = [gathered(each, rows.cases) for at, each in enumerate(part.columns) if at not in self.nested]
        columns += map(_column, rows.names.values())
        fields = (rows.frame.columns[at] for at in rows.fields)
        columns += (each if isinstance(each, pl.Series) else column_of(each) for each in fields)
        return Part(columns, {}, part.progress)

    def case(self, row: int) -> Case:
        """The case in a row, counted from 1, with nothing asked yet."""
        before = 0
        for part, shares in self.instances.parts(_HEAP_ROWS):
            if row <= before + part.length:
                frame, tables = self._task(part, (share.table for share in shares.values())).opened(self.base)
                ((case, fault),) = told(self.base, frame, tables, [row - before - 1])
                if fault:
                    raise Error(f"{self.path}, row {row}: {fault}")
                return case
            before += part.length
        raise Error(f"{self.path} has no row {row}: its last is {before}")

    def _unread(self, tables: Sequence[Table]) -> Iterator[str]:
        """What neither names an instance, nor holds a fact of it, nor joins it to anything."""
        for table in tables:
            entity, headings = entity_named(self.base, table.entity), table.frame.headings
            if file := self.instances.get(entity.slot):
                yield from (file.headings[at] for at in self.instances.unread(file))
            else:
                read = table_roles(self.base, entity.name, headings).types(self.base)
                yield from (h for at, h in enumerate(headings) if h and at not in read and not entity_of(self.base, h))

    def check_output(self, output: Path) -> None:
        writer_for(output)
        if output.exists() and any(output.samefile(file) for file in (self.path, *self.sources)):
            raise Error(f"{output} is read by this batch. Choose another name for the results.")

    def _passed(self) -> list[str]:
        read = {*self.types, *self.nested}
        return [heading for at, heading in enumerate(self.cases.headings) if heading and at not in read]

    def empty(self) -> Task:
        """A run over no rows names the results, and finds a bad expression or heading before any work is done."""
        nothing = Part([[] for _ in self.cases.headings], {}, 0.0)
        return self._task(nothing, (file.empty() for file in self.instances.values()), self._passed())

    def run(
        self,
        output: Path,
        show: Sequence[str] | None = None,
        *,
        part_rows: int,
        per: str | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[float], None] = lambda share: None,
    ) -> Summary:
        self.check_output(output)
        base, headings, files = self.base, self.cases.headings, self.instances.values()
        work = partial(Task.evaluate, base=base, show=show, per=per)
        passed, empty = self._passed(), self.empty()
        frame, tables = empty.opened(base)
        check_per(base, per, (table.entity for table in tables))
        trial, unread = work(empty), list(self._unread(tables))
        split = any(headings[at] in self.cases.nested for at in self.roles.inputs.values())
        split = split or bool(self.nested) or any(file.split for file in files)
        expected = [headings[at] for at in self.roles.expected.values()]
        own = None if per is None else self.instances.get(entity_named(base, per).slot)
        if per is not None and not own:
            flat = NestedRows(base, frame, tables, per)
            headings = flat.headings([each for at, each in enumerate(headings) if at not in self.nested])
            expected, passed = flat.expected, passed + [each for each in unread if each in flat.frame.headings]
            unread = [heading for heading in unread if heading not in passed]
        elif own:
            headings, expected, passed = (
                own.headings,
                own.expected,
                [own.headings[at] for at in self.instances.unread(own)],
            )
            unread = [heading for heading in unread if heading not in passed]
        doubts = dict.fromkeys([column.name for column in trial.doubts] + ["remarks"] * split)
        added = fresh(headings, [*(column.name for column in trial.columns + trial.agreements), *doubts, "error"])
        summary = Summary(trial.absent, passed, expected)
        summary.unread = unread

        def extended(rows: Part | Share, results: Results) -> list[Column]:
            summary.add(rows.length, results, rows.numbers if isinstance(rows, Share) else None)
            errors = error_column(results.errors, rows.length)
            found = {column.name: column for column in results.doubts}
            noted = (found.get(name) or ResultColumn(name, rows.length, numeric=False) for name in doubts)
            columns = [*results.columns, *results.agreements, *noted, errors]
            progress(rows.progress)
            return rows.columns + [_column(column.cells) for column in columns]

        def in_file_order(done: Iterable[tuple[Part | Share, Results]]) -> Iterator[list[Column]]:
            with Spool(len(headings + added)) as spool:
                for rows, results in done:
                    assert isinstance(rows, Share)
                    spool.add(rows.numbers // _HEAP_ROWS, rows.numbers, extended(rows, results))
                yield from (spool.take(heap)[1] for heap in range(max(summary.rows - 1, 0) // _HEAP_ROWS + 1))

        self.instances.join()  # a bad key is found before a cluster is started
        tasks = self.tasks(part_rows, per)
        with ExitStack() as stack:
            if workers or scheduler:
                done = cluster.in_order(stack.enter_context(cluster.connect(workers, scheduler)), work, tasks)
            else:
                done = ((rows, work(task)) for rows, task in tasks)
            write(output, headings + added, in_file_order(done) if own else starmap(extended, done))
        return summary
