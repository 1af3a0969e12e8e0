"""One knowledge base over one file of cases."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from educe.api.consultation import Consultation
from educe.api.knowledge_base import KnowledgeBase
from educe.batch.cells import Cells, Coded
from educe.batch.files import cluster
from educe.batch.files.header import Headings, consult_row, heading_test
from educe.batch.files.parts import Column, Part
from educe.batch.files.reading import open_cases
from educe.batch.files.spelling import KINDS, Spelling
from educe.batch.files.summary import Summary
from educe.batch.files.writing import write, writer_for
from educe.batch.frames import Frame, fresh, to_list, to_polars
from educe.batch.running import Results, error_column
from educe.errors import Error


class Given(NamedTuple):
    """All that a worker needs of a part: the columns that are read, and the rows that could not be."""

    columns: dict[str, Column]
    faults: dict[int, str]

    def frame(self) -> Frame:
        frame = Frame(self.columns)
        frame.faults = self.faults
        return frame


def _evaluate(kb: KnowledgeBase, show: Sequence[str] | None, given: Given) -> Results:
    results: Results = kb.batch(given.frame(), show)
    return results


def _column(cells: Cells) -> Column:
    kinds = set(map(type, cells.distinct)) - {type(None)} if isinstance(cells, Coded) else {float}
    if len(kinds) > 1 or not kinds <= {str, bool, float, date}:
        return to_list(cells)
    series: pl.Series = to_polars(cells)
    return series


class Job:
    def __init__(self, kb: KnowledgeBase, path: Path, today: date) -> None:
        self.kb, self.path = kb, path
        self.cases = open_cases(path, heading_test(kb))
        try:
            self.headings = Headings(kb, self.cases.headings)
        except Error as error:
            raise Error(f"{path}: {error}") from None
        self.read = sorted(kinds := self.headings.kinds)
        self.spelling = Spelling(self.cases, {at: kind for at, kind in kinds.items() if kind in KINDS})
        self.today = today if self.headings.lacks_today else None

    def _given(self, part: Part) -> Given:
        faults = dict(part.faults)
        columns = {self.cases.headings[at]: self.spelling.read(at, part.columns[at], faults) for at in self.read}
        if self.today:
            columns["today"] = pl.repeat(self.today, part.length, eager=True)
        return Given(columns, faults)

    def consultation(self, row: int) -> Consultation:
        """The case in a row, counted from 1, with nothing asked yet."""
        before = 0
        for part in self.cases.parts():
            if row <= before + part.length:
                frame = self._given(part.cut(row - before - 1, row - before)).frame()
                try:
                    return consult_row(self.kb, frame)
                except Error as error:
                    raise Error(f"{self.path}, row {row}: {error}") from None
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
        if output.exists() and any(output.samefile(file) for file in (self.path, *self.kb.files)):
            raise Error(f"{output} is read by this batch. Choose another name for the results.")
        headings, work = self.cases.headings, partial(_evaluate, self.kb, show)
        # A run over no rows names the results, and finds a bad expression before any work is done.
        trial = work(self._given(Part([[] for _ in headings], {}, 0.0)))
        added = fresh(headings, [*(column.name for column in trial.columns + trial.agreements), "error"])
        passed = [heading for at, heading in enumerate(headings) if heading and at not in self.headings.kinds]
        summary = Summary(trial.absent, passed, self.headings.expected)

        def extended(done: Iterable[tuple[Part, Results]]) -> Iterator[list[Column]]:
            for part, results in done:
                summary.add(part.length, results)
                columns = [*results.columns, *results.agreements, error_column(results.errors, part.length)]
                yield part.columns + [_column(column.cells) for column in columns]
                progress(part.progress)

        tasks = ((part, self._given(part)) for part in self.cases.in_parts_of(part_rows))
        with ExitStack() as stack:
            if workers or scheduler:
                done = cluster.in_order(stack.enter_context(cluster.connect(workers, scheduler)), work, tasks)
            else:
                done = ((part, work(given)) for part, given in tasks)
            write(output, headings + added, extended(done))
        return summary
