"""One knowledge base over one file of cases, and what that came to, gathered a part at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from datetime import date, datetime
from functools import partial
from pathlib import Path

import polars as pl

from educe.batch.cells import Cells, Coded
from educe.batch.doubts import count_filled
from educe.batch.files import cluster
from educe.batch.files.parts import Column, Part, with_summaries_marked
from educe.batch.files.reading import open_cases
from educe.batch.files.texts import TextReader
from educe.batch.files.writing import write, writer_for
from educe.batch.frames import Frame, fresh, to_list, to_polars
from educe.batch.headings import find_roles, recognizer
from educe.batch.inputs import find_inputs
from educe.batch.outputs import ResultColumn
from educe.batch.running import Results, error_column, evaluate
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.consultation.facts import new_case
from educe.errors import Error
from educe.reading.values import declared

_EXAMPLES = 5


class Agreement:
    def __init__(self, heading: str) -> None:
        self.heading = heading
        self.counts: Counter[bool | None] = Counter()  # None counts the rows with no expected answer
        self.first: list[int] = []  # rows that differ


class Summary:
    """Rows count from 1."""

    def __init__(self, absent: list[str], passed: list[str], expected: list[str]) -> None:
        self.absent, self.passed, self.agreements = absent, passed, list(map(Agreement, expected))
        self.rows = self.errors = 0
        self.doubts: Counter[str] = Counter()  # the rows that have something under `assuming`, and under `remarks`
        self.first_errors: dict[str, list[int]] = {}  # the first few causes, each with its first rows

    def add(self, length: int, results: Results) -> None:
        first = self.rows + 1
        self.rows += length
        self.errors += len(results.errors)
        self.doubts.update({column.name: count_filled(column) for column in results.doubts})
        for row, cause in sorted(results.errors.items()):
            if cause in self.first_errors or len(self.first_errors) < _EXAMPLES:
                rows = self.first_errors.setdefault(cause, [])
                rows += [first + row] * (len(rows) < _EXAMPLES)
        for agreement, column in zip(self.agreements, results.agreements, strict=True):
            agrees = to_polars(column.cells)
            agreement.counts.update(dict(agrees.value_counts().rows()))
            agreement.first += [first + row for row in (~agrees).arg_true().head(_EXAMPLES - len(agreement.first))]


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


class Job:
    def __init__(self, base: Base, path: Path, today: date, sources: Sequence[Path] = ()) -> None:
        """`sources` are the knowledge base's own files, which the results must not replace."""
        self.base, self.path, self.sources = base, path, sources
        self.cases = open_cases(path, recognizer(base.rulebase))
        try:
            self.roles = roles = find_roles(base, self.cases.headings)
        except Error as error:
            raise Error(f"{path}: {error}") from None
        self.types = types = roles.types(base)
        self.cases = with_summaries_marked(self.cases, lambda at, text: at in types and bool(declared(types[at], text)))
        self.texts = TextReader(self.cases, self.types)
        self.today = today if _reads_today(base) and (base.rulebase.names["today"], ()) not in roles.inputs else None

    def _frame(self, part: Part) -> Frame:
        """All that a worker needs of a part: the columns that are read, and the rows that could not be."""
        faults = dict(part.faults)
        columns = {self.cases.headings[at]: self.texts.read(at, part.columns[at], faults) for at in sorted(self.types)}
        if self.today:
            columns["today"] = pl.repeat(self.today, part.length, eager=True)
        return Frame(columns, faults)

    def case(self, row: int) -> Case:
        """The case in a row, counted from 1, with nothing asked yet."""
        before = 0
        for part in self.cases.parts():
            if row <= before + part.length:
                frame = self._frame(part.cut(row - before - 1, row - before))
                case = new_case(self.base, None)
                roles = find_roles(self.base, frame.headings)
                inputs = find_inputs(self.base, frame, roles, roles.inputs)
                if any(faults := [*frame.faults.values(), *(each.give(case, 0) for each in inputs.values())]):
                    raise Error(f"{self.path}, row {row}: {'; '.join(filter(None, faults))}")
                return case
            before += part.length
        raise Error(f"{self.path} has no row {row}: its last is {before}")

    def run(
        self,
        output: Path,
        show: Sequence[str] | None = None,
        *,
        part_rows: int,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[float], None] = lambda share: None,
    ) -> Summary:
        writer_for(output)
        if output.exists() and any(output.samefile(file) for file in (self.path, *self.sources)):
            raise Error(f"{output} is read by this batch. Choose another name for the results.")
        headings, work = self.cases.headings, partial(evaluate, self.base, show)
        passed = [heading for at, heading in enumerate(headings) if heading and at not in self.types]
        # A run over no rows names the results, and finds a bad expression or heading before any work is done.
        empty = self._frame(Part([[] for _ in headings], {}, 0.0))
        trial = work(Frame({heading: [] for heading in (*empty.headings, *passed)}))
        split = any(headings[at] in self.cases.nested for at in self.roles.inputs.values())
        doubts = dict.fromkeys([column.name for column in trial.doubts] + ["remarks"] * split)
        added = fresh(headings, [*(column.name for column in trial.columns + trial.agreements), *doubts, "error"])
        summary = Summary(trial.absent, passed, [headings[at] for at in self.roles.expected.values()])

        def extended(done: Iterable[tuple[Part, Results]]) -> Iterator[list[Column]]:
            for part, results in done:
                summary.add(part.length, results)
                errors = error_column(results.errors, part.length)
                found = {column.name: column for column in results.doubts}
                noted = (found.get(name) or ResultColumn(name, part.length, numeric=False) for name in doubts)
                columns = [*results.columns, *results.agreements, *noted, errors]
                yield part.columns + [_column(column.cells) for column in columns]
                progress(part.progress)

        tasks = ((part, self._frame(part)) for part in self.cases.in_parts_of(part_rows))
        with ExitStack() as stack:
            if workers or scheduler:
                done = cluster.in_order(stack.enter_context(cluster.connect(workers, scheduler)), work, tasks)
            else:
                done = ((part, work(frame)) for part, frame in tasks)
            write(output, headings + added, extended(done))
        return summary
