"""A run of rows from a file of cases, as every reader gives it and every writer takes it."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

import polars as pl

from educe.reading.sheets.totals import TOTAL, TOTAL_ADVICE, total_label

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


def with_total_marked(cases: CaseFile) -> CaseFile:
    """The same cases, with a fault in the last row if that is a total."""

    def above(at: int) -> Iterator[str]:
        texts = (_text(cell) for part in cases.parts() for cell in listed(part.columns[at]))
        return (text for text, _ in pairwise(texts))

    @cache
    def is_total(*last: str) -> bool:
        return total_label(last, above) is not None and next(above(0), None) is not None

    def parts() -> Iterator[Part]:
        for part, following in pairwise(chain((part for part in cases.parts() if part.length), [None])):
            assert part is not None
            if following is None and is_total(*(_text(column[-1]) for column in part.columns)):
                part = part._replace(faults=part.faults | {part.length - 1: f"{TOTAL}. {TOTAL_ADVICE}"})
            yield part

    return cases._replace(parts=parts)


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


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
