"""Opens a file of cases, in any of the formats."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from educe.batch.files.delimited import open_delimited, surplus
from educe.batch.files.lines import LONGEST_LINE, Lines
from educe.batch.files.parts import PART_CELLS, CaseFile, Part, column_of
from educe.errors import Error, LimitError
from educe.files import once_each, read_bytes, read_json
from educe.reading.sheets.grid import MAX_COLUMNS, IsHeading
from educe.reading.sheets.layout import find_table, used_columns, without_notes
from educe.reading.sheets.totals import has_label, text_of
from educe.reading.sheets.workbook import is_workbook

JSON_LINES = (".jsonl", ".ndjson")
_DECODER = json.JSONDecoder(object_pairs_hook=once_each)
_PARQUET_ROWS = 1 << 17
_FIRST_DAY, _LAST_DAY = ((day - date(1970, 1, 1)).days for day in (date.min, date.max))
POLARS_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)  # a panic is no Exception

Block = tuple[list[dict[str, Any] | str], float]  # each case or its fault, and the share of the file that is read


def open_cases(path: Path, is_heading: IsHeading) -> CaseFile:
    if path.exists() and not path.is_file():
        raise Error(f"cannot read {path}: it is not an ordinary file")
    try:
        with path.open("rb") as file:
            start = file.read(8)
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None
    if start.startswith(b"PAR1") and not start[4:].decode("latin-1").isprintable():
        return _open_parquet(path)
    if is_workbook(start):
        return _open_workbook(path, is_heading)
    if path.suffix.lower() == ".json" and not _starts_as_json_lines(path):
        return _open_json(path)
    if path.suffix.lower() in (*JSON_LINES, ".json"):
        return _open_json_lines(path)
    return open_delimited(path, is_heading)


def scan(source: Path | list[Path]) -> pl.LazyFrame:
    """Parquet files, with nothing read into their names."""
    return pl.scan_parquet(source, glob=False, hive_partitioning=False)


def _open_parquet(path: Path) -> CaseFile:
    table = scan(path.absolute())

    def collected(query: pl.LazyFrame) -> pl.DataFrame:
        try:
            return query.collect()
        except POLARS_FAILURES as error:
            raise Error(f"cannot read {path}: {str(error).splitlines()[0]}") from None

    def parts() -> Iterator[Part]:
        for start in range(0, length, _PARQUET_ROWS):
            rows = collected(table.slice(start, _PARQUET_ROWS))
            _check_dates(path, rows)
            yield Part(list(rows.get_columns()), {}, (start + len(rows)) / length)

    length = collected(table.select(pl.len())).item()
    last = collected(table.slice(max(length - 1, 0), 1))
    texts = (text_of(cell) for column in last.select(pl.col(pl.String, pl.Categorical, pl.Enum)) for cell in column)
    nested = frozenset(name for name, dtype in last.schema.items() if dtype == pl.Struct)
    return CaseFile(last.columns, parts, may_have_totals=has_label(texts), nested=nested)


def _check_dates(path: Path, rows: pl.DataFrame) -> None:
    """Some databases write a far date for `never`, which neither Python nor polars' writers can hold."""
    for column in rows.select(pl.col(pl.Date), pl.col(pl.Datetime)).get_columns():
        if not column.dt.epoch("d").is_between(_FIRST_DAY, _LAST_DAY).all():
            raise Error(f"{path}: column {column.name} has a date outside the years 1 to 9999. Make it null.")


def _open_workbook(path: Path, is_heading: IsHeading) -> CaseFile:
    _, header, rows = find_table(str(path), read_bytes(path), is_heading)
    width, rows = len(header), without_notes(header, rows)
    used = used_columns(header, rows)
    faults = {n: fault for n, row in enumerate(rows) if (fault := surplus([cell.text for cell in row[width:]]))}
    columns = ([row[at].text or None if row[at].value is None else row[at].value for row in rows] for at in used)
    whole = Part(list(map(column_of, columns)), faults, 1.0)
    return CaseFile([header[at].text for at in used], lambda: iter([whole]), point=False)


def _starts_as_json_lines(path: Path) -> bool:
    with Lines(path) as lines:
        start = lines.file.read(LONGEST_LINE)
    first = re.search(r"[{\[][^\r\n]*", start)
    return not first or (first[0].startswith("{") and first[0].rstrip().endswith("}"))


def _open_json(path: Path) -> CaseFile:
    """A list of cases, or one case on several lines."""
    data = read_json(path, "JSON")
    records = [_record(json.dumps(each), "item") for each in (data if isinstance(data, list) else [data])]

    def blocks(width: int) -> Iterator[Block]:
        most = max(PART_CELLS // width, 1)
        for start in range(0, len(records), most):
            yield records[start : start + most], min((start + most) / len(records), 1.0)

    return _of_records(path, blocks, 'Give a list of objects, such as [{"age": 40}, {"age": 7}].')


def _open_json_lines(path: Path) -> CaseFile:
    def blocks(width: int) -> Iterator[Block]:
        with Lines(path) as lines:
            while block := lines.block(width):
                yield [_record(line) for line in io.StringIO(block, newline="") if line.strip()], lines.progress

    return _of_records(path, blocks, 'JSON Lines has one object on each line, such as {"age": 40}.')


def _of_records(path: Path, blocks: Callable[[int], Iterator[Block]], form: str) -> CaseFile:
    def parts() -> Iterator[Part]:
        for records, progress in blocks(len(keys)):
            faults = {row: record for row, record in enumerate(records) if isinstance(record, str)}
            rows = [{} if isinstance(record, str) else record for record in records]
            yield Part([column_of([row.get(key) for row in rows]) for key in keys], faults, progress)

    keys: dict[str, Any] = {}  # any line may bring a new one
    nested: set[str] = set()
    for records, _ in blocks(1):
        for record in (each for each in records if isinstance(each, dict)):
            keys |= record
            if dict in map(type, record.values()):
                nested.update(key for key, cell in record.items() if type(cell) is dict)
        if len(keys) > MAX_COLUMNS:
            raise LimitError(f"{path} has more than the limit of {MAX_COLUMNS:,} different keys; leave some out")
    if not keys:
        raise Error(f"{path} has no cases. {form}")
    return CaseFile(list(keys), parts, nested=frozenset(nested))


def _record(line: str, what: str = "line") -> dict[str, Any] | str:
    """The object on a line, or the line's fault."""
    try:
        record = _DECODER.decode(line)
        if "\\ud" in line or "\\uD" in line:
            json.dumps(record, ensure_ascii=False).encode()  # half of a surrogate pair cannot be written out
    except Error as error:
        return str(error)
    except (ValueError, RecursionError):
        record = None
    return record if isinstance(record, dict) else f"this {what} is not a JSON object: {line.strip()}"
