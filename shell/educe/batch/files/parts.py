"""A run of rows from a file of cases, as every reader gives it and every writer takes it."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import polars as pl

from educe.batch.cells import Array
from educe.reading.sheets.totals import LABEL, SUMMARY_FAULT, label_of, summaries, text_of

PART_CELLS = 1 << 23  # bounds memory where the header is wide and the rows are short

Column = pl.Series | list[Any]  # a list holds cells that share no type

_PLAIN = {str: pl.String, bool: pl.Boolean, int: pl.Int64, float: pl.Float64, datetime.date: pl.Date}


class Part(NamedTuple):
    columns: list[Column]
    faults: dict[int, str]  # why a row could not be read
    progress: float  # the share of the file that has been read

    @property
    def length(self) -> int:
        return len(self.columns[0])

    def cut(self, start: int, stop: int) -> Part:
        faults = {row - start: fault for row, fault in self.faults.items() if start <= row < stop}
        return Part([column[start:stop] for column in self.columns], faults, self.progress)


class CaseFile(NamedTuple):
    headings: list[str]
    parts: Callable[[], Iterator[Part]]  # reads the file afresh at each call
    point: bool = True  # 1.234 is a fraction, unless other cells show otherwise
    may_have_totals: bool = True
    nested: frozenset[str] = frozenset()  # the headings whose cells may be objects, as a split answer is

    def in_parts_of(self, most: int) -> Iterator[Part]:
        """Gives at least one part, so that a file with no rows still gets its header."""
        done, empty = 0.0, True
        for part in self.parts():
            for start in range(0, part.length, most):
                share = min(1.0, (start + most) / part.length)
                yield part.cut(start, start + most)._replace(progress=done + (part.progress - done) * share)
                empty = False
            done = part.progress
        if empty:
            yield Part([pl.Series(dtype=pl.String) for _ in self.headings], {}, 1.0)


def with_summaries_marked(cases: CaseFile, is_value: Callable[[int, str], bool]) -> CaseFile:
    """The same cases, with a fault in each row of totals. `is_value` says whether a column declares a text."""

    def placed() -> Iterator[tuple[int, Part]]:
        start = 0
        for part in cases.parts():
            yield start, part
            start += part.length

    def labelled(part: Part) -> Iterator[tuple[int, list[str]]]:
        texts = pl.DataFrame({str(at): texts_of(column) for at, column in enumerate(part.columns)})
        found = pl.repeat(False, part.length, eager=True)
        first = texts.to_series()
        if first.null_count():
            first = texts.select(pl.coalesce(pl.all())).to_series()
        for at, column in enumerate([first, *texts.get_columns()[1:2]]):
            labels = column.filter(column.str.contains(LABEL)).unique()
            if labels_left := [label for label in labels if not is_value(at, text_of(label))]:
                found |= column.is_in(labels_left).fill_null(False)
        for row in found.arg_true():
            if label_of(cells := [text_of(column[row]) for column in part.columns]) is not None:
                yield row, cells

    @cache
    def rows() -> dict[int, int]:
        suspects = {start + row: texts for start, part in placed() for row, texts in labelled(part)}
        return summaries(suspects, lambda at: (text_of(c) for part in cases.parts() for c in listed(part.columns[at])))

    def parts() -> Iterator[Part]:
        for start, part in placed():
            faults = {row: SUMMARY_FAULT for row, _ in labelled(part) if start + row in rows()}
            yield part._replace(faults=part.faults | faults)

    return cases._replace(parts=parts) if cases.may_have_totals else cases


def texts_of(column: Column) -> pl.Series:
    """Null for each cell that is no text. A workbook's `Formatted` numbers are none."""
    if isinstance(column, list):
        return pl.Series(values=[cell if type(cell) is str else None for cell in column], dtype=pl.String)
    is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
    return column.cast(pl.String) if is_text else pl.repeat(None, len(column), dtype=pl.String, eager=True)


def column_of(cells: list[Any]) -> Column:
    """A Series, if one holds the cells unchanged."""
    kinds = set(map(type, cells)) - {type(None)}
    if not kinds:
        return pl.Series(values=cells, dtype=pl.Null)
    if len(kinds) > 1 or (kind := kinds.pop()) not in _PLAIN:
        return cells
    if kind is int and any(abs(cell) >> 63 for cell in cells if cell):
        return cells
    return pl.Series(values=cells, dtype=_PLAIN[kind])


def listed(column: Column) -> list[Any]:
    return column if isinstance(column, list) else column.to_list()


def gathered(column: Any, rows: Array) -> Any:
    """Some rows of a column, or of an array."""
    return [column[row] for row in rows.tolist()] if isinstance(column, list) else column[rows]
