"""Dicts of columns and DataFrames, in and out. A library is imported only if the caller has used it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from datetime import datetime
from typing import Any

import numpy as np

from educe.batch.cells import Array, Cells, Coded, from_array, from_list, from_times
from educe.batch.values import EXACT
from educe.errors import Error
from educe.reading.scalars import is_narrow, plain
from educe.reading.sheets.totals import SUMMARY_FAULT, has_label, label_of, summaries, text_of
from educe.reading.values import ValueType, declared

_SAMPLE, _FEW = 64, 4


def is_from(thing: object, library: str, name: str) -> bool:
    return isinstance(thing, getattr(sys.modules.get(library), name, ()))


class Frame:
    """Columns of one length, from any of the libraries."""

    def __init__(self, source: Any, faults: Mapping[int, str] = {}) -> None:
        self.source = source
        self.faults = faults  # of the rows that could not be read, and are not to be run
        if is_from(source, "polars", "DataFrame"):
            named = [(column.name, column) for column in source.get_columns()]
        elif is_from(source, "pandas", "DataFrame") or isinstance(source, Mapping):
            named = list(source.items())
        else:
            raise Error(f"a batch is a dict of columns or a DataFrame, not a {type(source).__name__}")
        if not named:
            raise Error("the batch has no columns")
        self.headings = [str(heading) for heading, _ in named]
        self.columns = [column for _, column in named]
        lengths = list(map(_length, self.headings, self.columns))
        self.length = lengths[0]
        for heading, length in zip(self.headings, lengths, strict=True):
            if length != self.length:
                raise Error(
                    f"the columns differ in length: {self.headings[0]} has {self.length}, {heading} has {length}"
                )

    def cells(self, position: int) -> Cells:
        column = self.columns[position]
        if is_from(column, "polars", "Series"):
            return _from_polars(column)
        if is_from(column, "pandas", "Series"):
            return _from_pandas(column)
        return from_list(column) if isinstance(column, Sequence) else from_array(np.asanyarray(column))

    def without(self, positions: Sequence[int]) -> Frame:
        """It keeps its length, even with no column left."""
        rest = copy(self)
        rest.headings = [each for at, each in enumerate(self.headings) if at not in positions]
        rest.columns = [each for at, each in enumerate(self.columns) if at not in positions]
        return rest

    def mark_summaries(self, find_types: Callable[[], Mapping[int, ValueType]]) -> None:
        """Give a fault to each row of totals. A label that its column's type declares is a value."""
        index = self.source.index if is_from(self.source, "pandas", "DataFrame") else None
        index = [index] if index is not None and index.dtype.kind == "O" else []  # it may hold the labels
        last = (getattr(column, "iloc", column)[-1] for column in (*index, *self.columns) if self.length)
        if not has_label(cell for cell in last if isinstance(cell, str)):
            return
        cells = (*index, *(to_list(self.cells(at)) for at in range(len(self.columns))))
        columns = [list(map(text_of, column)) for column in cells]
        types = {at + len(index): each for at, each in find_types().items()}
        suspects = {
            row: texts
            for row, texts in enumerate(zip(*columns, strict=True))
            if (at := label_of(texts)) is not None and not (at in types and declared(types[at], texts[at]))
        }
        self.faults = dict.fromkeys(summaries(suspects, columns.__getitem__), SUMMARY_FAULT)

    def extended(self, results: Sequence[tuple[str, Cells]]) -> Any:
        """A new frame of the same kind, with more columns."""
        added = dict(zip(fresh(self.headings, [name for name, _ in results]), (r[1] for r in results), strict=True))
        if is_from(self.source, "pandas", "DataFrame"):
            return sys.modules["pandas"].concat([self.source, self.of_its_kind(added, self.source.index)], axis=1)
        more = self.of_its_kind(added)
        return {**self.source, **more} if isinstance(more, dict) else self.source.hstack(more.get_columns())

    def of_its_kind(self, columns: Mapping[str, Cells], index: Any = None) -> Any:
        """Other columns, held as these are. `index` is for pandas."""
        if is_from(self.source, "polars", "DataFrame"):
            return sys.modules["polars"].DataFrame([to_polars(cells).alias(name) for name, cells in columns.items()])
        if is_from(self.source, "pandas", "DataFrame"):
            return sys.modules["pandas"].DataFrame({name: _to_pandas(cells) for name, cells in columns.items()}, index)
        convert = to_list if all(isinstance(column, Sequence) for column in self.columns) else _to_array
        return {name: convert(cells) for name, cells in columns.items()}


def fresh(headings: Sequence[str], names: Sequence[str]) -> list[str]:
    """The names, changed where a heading or an earlier name has them already."""
    taken, found = set(headings), []
    for name in names:
        while name in taken:
            name += " (educe)"
        taken.add(name)
        found.append(name)
    return found


def _length(heading: str, column: Any) -> int:
    listed = isinstance(column, Sequence) and not isinstance(column, str | bytes)
    if not listed and len(getattr(column, "shape", ())) != 1:
        raise Error(f"column {heading} must be a list or an array of one dimension, with a cell for each row")
    return len(column)


def _from_polars(column: Any) -> Cells:
    polars, kind = sys.modules["polars"], column.dtype
    if kind == polars.Boolean:
        if not column.null_count():
            return from_array(column.to_numpy())
        return Coded(column.cast(polars.UInt8).fill_null(2).to_numpy(), [False, True, None])
    if kind in (polars.String, polars.Categorical, polars.Enum):
        return _few_texts(column) or _many_texts(column)
    if kind == polars.Float32:  # as `from_array` would, but sooner
        return from_array(column.cast(polars.String).cast(polars.Float64).to_numpy())
    if kind.is_integer() and column.null_count() and (column.cast(polars.Float64).abs() >= EXACT).any():
        return from_list(column.to_list())  # numpy would make floats of them
    if kind.is_float() or kind.is_integer() or kind == polars.Date:
        return from_array(column.to_numpy())
    if kind == polars.Datetime and kind.time_zone in (None, "UTC"):
        return from_times(column.to_numpy(), bool(kind.time_zone)) or from_list(column.to_list())
    if is_narrow(column):  # lists of them
        return from_list([None if cell is None else plain(cell) for cell in column])
    return from_list(column.to_list())


def _few_texts(column: Any) -> Coded | None:
    """Comparing a column with each of a few texts is quicker than hashing it."""
    usual = list(dict.fromkeys(column.head(_SAMPLE).drop_nulls().to_list()))
    if len(usual) > _FEW:
        return None
    codes = np.zeros(len(column), np.uint8)
    for code, text in enumerate(usual, 1):
        codes += column.eq_missing(text).to_numpy().view(np.uint8) * np.uint8(code)
    return Coded(codes, [None, *usual]) if np.count_nonzero(codes) + column.null_count() == len(column) else None


def _many_texts(column: Any) -> Coded:
    polars = sys.modules["polars"]
    if column.dtype == polars.Categorical:  # its own codes may be shared with other columns, and so have gaps
        own = column.to_physical()
        counts = np.bincount(own.drop_nulls().to_numpy() if column.null_count() else own.to_numpy())
        used = np.flatnonzero(counts)
        codes = np.full(len(counts) + 1, len(used))
        codes[used] = np.arange(len(used))
        own = own.cast(polars.Int64).fill_null(len(counts)) if column.null_count() else own
        return Coded(codes.take(own.to_numpy()), [*map(column.dtype.categories.__getitem__, used.tolist()), None])
    if column.dtype != polars.Enum:
        column = column.cast(polars.Enum(column.unique().drop_nulls().cast(polars.String)))
    distinct = column.dtype.categories.to_list()
    return Coded(column.to_physical().cast(polars.Int64).fill_null(len(distinct)).to_numpy(), [*distinct, None])


def _from_pandas(column: Any) -> Cells:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return from_array(column.to_numpy())
    if column.dtype.kind in "iuf":
        numbers = column.to_numpy(np.float32 if is_narrow(column) else np.float64, na_value=np.nan)
        if column.dtype.kind == "f" or not (abs(numbers) >= EXACT).any():
            return from_array(numbers)
    if column.dtype == object:
        return from_list(np.where(column.isna(), np.array(None), column.to_numpy()).tolist())
    codes, distinct = column.factorize()
    return Coded(codes + 1, [None, *plain(np.asarray(distinct))])


def _to_array(cells: Cells) -> Array:
    if not isinstance(cells, Coded):
        return cells
    array = np.fromiter(cells.distinct, object, len(cells.distinct)).take(cells.codes)
    if list in map(type, cells.distinct):  # rows must not share a list
        return np.fromiter((cell.copy() if type(cell) is list else cell for cell in array), object, len(array))
    return array


def to_list(cells: Cells) -> list[Any]:
    array = _to_array(cells) if isinstance(cells, Coded) else np.where(np.isnan(cells), np.array(None), cells)
    return list(array.tolist())


def has_mixed_zones(cells: Sequence[Any]) -> bool:
    """Polars would give the one kind's zone to the other."""
    return len({cell.tzinfo for cell in cells if isinstance(cell, datetime)}) > 1


def to_polars(cells: Cells) -> Any:
    polars = sys.modules["polars"]
    if not isinstance(cells, Coded):
        return polars.Series(cells, nan_to_null=True)
    kinds = set(map(type, cells.distinct)) - {type(None)}
    if (len(kinds) > 1 and kinds != {int, float}) or (datetime in kinds and has_mixed_zones(cells.distinct)):
        return polars.Series(to_list(cells), dtype=polars.Object)
    return polars.Series(cells.distinct, strict=False).gather(cells.codes)


def _to_pandas(cells: Cells) -> Any:
    if isinstance(cells, Coded) and set(map(type, cells.distinct)) - {type(None)} == {bool}:
        return sys.modules["pandas"].array(cells.distinct, "boolean").take(cells.codes)
    return _to_array(cells)
