"""Writes the results a part at a time, to a draft that takes the file's place only when it is whole."""

from __future__ import annotations

import datetime
import json
import math
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl

from educe.batch.files.parts import Column, listed
from educe.batch.files.reading import JSON_LINES, POLARS_FAILURES, scan
from educe.batch.frames import fresh
from educe.calculus.calendar import written
from educe.errors import Error, LimitError
from educe.extras import need
from educe.files import drafting

Parts = Iterable[list[Column]]
Writer = Callable[[Path, list[str], Parts], None]

_FORMULA = r"^(?:\s*[-=+@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}]|[\t\r])"
_SIGNED = r"^\s*[-+][0-9.,]*(?:[eE][-+]?[0-9]+)?%?\s*$"  # a number, or a bare sign
_EXACT = 10**15  # a spreadsheet keeps 15 digits
_EXCEL = "1,048,576 rows, 16,384 columns and 32,767 characters in a cell"


def writer_for(path: Path) -> Writer:
    writers = {".csv": _csv, ".xlsx": _excel, ".parquet": _parquet} | dict.fromkeys(JSON_LINES, _json_lines)
    if path.suffix.lower() not in writers:
        raise Error(f"cannot tell how to write {path}. End its name with .csv, .xlsx, .parquet or .jsonl.")
    return writers[path.suffix.lower()]


def write(path: Path, headings: list[str], parts: Parts) -> None:
    try:
        with drafting(path) as draft:
            writer_for(path)(draft, headings, parts)
    except POLARS_FAILURES as error:
        raise Error(f"cannot write {path}: {error}") from None


def _text(cell: Any) -> str | None:
    if isinstance(cell, list) and not any(isinstance(each, list | dict) or each is None for each in cell):
        return "; ".join(_text(each) or "" for each in cell)
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False, default=written)
    return None if cell is None else written(cell)


def _as_text(column: Column) -> pl.Series:
    return pl.Series(values=list(map(_text, listed(column))), dtype=pl.String)


def _is_flat(column: Column) -> bool:
    return isinstance(column, pl.Series) and not (column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration))


def _table(headings: Iterable[Any], columns: Iterable[Column]) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(map(str, headings), columns, strict=True)))


def _with_iso_times(table: pl.DataFrame) -> pl.DataFrame:
    zones = {name: kind.time_zone for name, kind in table.schema.items() if isinstance(kind, pl.Datetime)}
    ends = {name: "" if zone is None else "Z" if zone == "UTC" else "%:z" for name, zone in zones.items()}
    return table.with_columns(**{name: table[name].dt.to_string(f"%Y-%m-%dT%T%.f{end}") for name, end in ends.items()})


def _csv(path: Path, headings: list[str], parts: Parts) -> None:
    def add(columns: list[Column]) -> None:
        table = _table(range(len(columns)), (each if _is_flat(each) else _as_text(each) for each in columns))
        texts = [name for name, kind in table.schema.items() if kind in (pl.String, pl.Categorical, pl.Enum)]
        text = pl.col(texts).cast(pl.String)
        formula = text.str.contains(_FORMULA) & ~text.str.contains(_SIGNED)
        table = table.with_columns(pl.when(formula).then("'" + text).otherwise(text).name.keep())
        _with_iso_times(table).write_csv(file, include_header=False)

    with path.open("wb") as file:
        add([[heading or None] for heading in headings])
        for columns in parts:
            add(columns)


def _json_lines(path: Path, headings: list[str], parts: Parts) -> None:
    keys = fresh([], headings)
    with path.open("wb") as file:
        for columns in parts:
            if all(map(_is_flat, columns)):
                _with_iso_times(_table(keys, columns)).write_ndjson(file)
                continue
            rows = (dict(zip(keys, map(_finite, row), strict=True)) for row in zip(*map(listed, columns), strict=True))
            lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":"), default=written) + "\n" for row in rows)
            file.write("".join(lines).encode())


def _finite(cell: Any) -> Any:
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def _parquet(path: Path, headings: list[str], parts: Parts) -> None:
    """A column's type is known only after the last part, so the parts wait on disk."""
    names, files, kinds = fresh([], headings), [], [set[Any]() for _ in headings]
    for number, columns in enumerate(parts):
        table = _table(names, map(_typed, columns))
        for seen, column in zip(kinds, table.get_columns(), strict=True):
            seen.add(column.dtype)
        files.append(path.with_name(f"{number}.parquet"))
        table.write_parquet(files[-1], compression="lz4")
    schema = dict(zip(names, map(_common, kinds), strict=True))
    for file in files:
        if scan(file).collect_schema() != schema:
            columns = list(pl.read_parquet(file.read_bytes()).get_columns())
            _table(names, map(_converted, columns, schema.values())).write_parquet(file, compression="lz4")
    scan(files).sink_parquet(path)


def _typed(column: Column) -> pl.Series:
    if isinstance(column, pl.Series):
        return column
    cells = [cell for cell in column if cell is not None]
    if all(type(cell) is float or (type(cell) is int and abs(cell) <= 2**53) for cell in cells):
        return pl.Series(values=column, dtype=pl.Float64 if cells else pl.Null, strict=False)
    if all(type(cell) is list for cell in cells):
        items = {type(each) for cell in cells for each in cell}
        if items <= {str} or items <= {int, float}:
            return pl.Series(values=column, dtype=pl.List(pl.String if items <= {str} else pl.Float64), strict=False)
    return _as_text(column)


def _common(kinds: set[Any]) -> Any:
    kinds = kinds - {pl.Null()}
    if len(kinds) == 1:
        return kinds.pop()
    return pl.Float64() if kinds and all(kind.is_numeric() for kind in kinds) else pl.String()


def _converted(column: Column, kind: Any) -> pl.Series:
    assert isinstance(column, pl.Series)
    return _as_text(column) if kind == pl.String and column.dtype.is_nested() else column.cast(kind)


def _excel(path: Path, headings: list[str], parts: Parts) -> None:
    library = need("xlsxwriter", "batch", "writing a workbook")
    try:
        _workbook(library, path, headings, parts)
    except library.exceptions.FileCreateError as error:
        raise error.args[0] from None  # the OSError behind it


def _workbook(library: Any, path: Path, headings: list[str], parts: Parts) -> None:
    options = {"constant_memory": True, "tmpdir": str(path.parent), "default_date_format": "yyyy-mm-dd"}
    with ExitStack() as last, library.Workbook(path, options) as book:
        book.use_zip64()
        sheet, line = book.add_worksheet("Results"), 0
        # After a failure the library leaves its file of rows open, and Python would report that it cannot be flushed.
        last.callback(_abandon, sheet.row_data_fh)
        timed = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        sheet.freeze_panes(1, 0)
        header: list[Column] = [[heading] for heading in headings]
        for columns in chain([header], parts):
            for row in zip(*map(listed, columns), strict=True):
                if any(cell is not None and _put(sheet, line, at, cell, timed) for at, cell in enumerate(row)):
                    raise LimitError(f"a worksheet holds at most {_EXCEL}. Write CSV or Parquet instead.")
                line += 1


def _abandon(file: IO[str]) -> None:
    with suppress(OSError):
        file.close()


def _put(sheet: Any, line: int, at: int, cell: Any, timed: Any) -> Any:
    """Text is written as text, never as a formula or a link. The result is 0 if the cell fits."""
    if isinstance(cell, bool):
        return sheet.write_boolean(line, at, cell)
    if math.isfinite(cell) if isinstance(cell, float) else isinstance(cell, int | Decimal) and -_EXACT < cell < _EXACT:
        return sheet.write_number(line, at, cell)
    if type(cell) is datetime.date and cell.year >= 1900:
        return sheet.write_datetime(line, at, cell)
    if isinstance(cell, datetime.datetime) and cell.year > 1900 and not (cell.tzinfo or cell.microsecond):
        return sheet.write_datetime(line, at, cell, timed)
    text = _text(cell) or ""
    if text.startswith("<r>") and text.endswith("</r>"):  # the library would take it for its own markup
        return sheet.write_rich_string(line, at, text[:1], text[1:2], text[2:])
    return sheet.write_string(line, at, text)
