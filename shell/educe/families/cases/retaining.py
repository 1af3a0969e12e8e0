"""Adds a solved case to its file. Every byte that was there stays as it was."""

from __future__ import annotations

import copy
import csv
import io
import re
from collections.abc import Sequence
from typing import Any

from educe.collector import collector_paused
from educe.errors import Error, LoadError
from educe.families.cases.library import Library
from educe.families.cases.reading import CaseFile
from educe.families.cases.source import CaseSource
from educe.families.cases.spelling import Speller, next_name
from educe.files import check_length, decode, locked, read_bytes, recoded, write_atomically
from educe.language.check.sheet_rows import SheetReader
from educe.language.ir import rulebase as ir
from educe.language.ir.values import Spellings
from educe.language.ir.vocabulary import Vocabulary
from educe.language.sources import Fault
from educe.reading.sheets.delimited import split_lines
from educe.reading.sheets.workbook import is_workbook


def retain(rulebase: ir.RuleBase, source: CaseSource, values: Sequence[Any], spellings: Spellings) -> str | int:
    """`values` are the findings and then the outcome. Gives the new case's name.

    The file is read anew, since others may have added to it. It is replaced only if it then reads as it did, with
    just this case more.
    """
    with locked(source.path), collector_paused():
        data = read_bytes(source.path)
        try:
            if is_workbook(data):
                raise ValueError("it is a workbook, whose formulas and formats would be lost; keep the cases as CSV")
            file, before = _read(rulebase, source, data)
            speller = Speller(file, spellings)
            cells = {place: speller.text(at, values[at]) for at, place in enumerate(file.places)}
            if file.naming is not None:
                cells[file.naming] = next_name(file.names() or [])
            longer = _with_row(data, file, cells)
            check_length(source.path, len(longer))
            after = _as_before(rulebase, source, longer, before, values)
        except ValueError as error:
            raise Error(f"cannot add this case to {source.path}: {error}") from None
        write_atomically(source.path, longer)
    return int(after.numbers[-1]) if after.names is None else after.names[-1]


def _read(rulebase: ir.RuleBase, source: CaseSource, data: bytes) -> tuple[CaseFile, Library]:
    rulebase = copy.copy(rulebase)
    rulebase.sources = sources = copy.copy(rulebase.sources)
    sources.cells = []
    reader, found = SheetReader(Vocabulary(rulebase, {}), lambda _: (source.path, data), []), []

    def read() -> None:
        file = CaseFile(reader, source.file, source.wanted)
        found.append((file, file.library({})))

    reader.attempt(source.file.pos, read)
    faults: list[Fault] = reader.faults
    if errors := [sources.diagnostic(f.pos, f.message, f.suggestion) for f in faults] + reader.diagnostics:
        raise LoadError(errors)
    return found[0]


def _as_before(
    rulebase: ir.RuleBase, source: CaseSource, data: bytes, before: Library, values: Sequence[Any]
) -> Library:
    try:
        _, after = _read(rulebase, source, data)
    except LoadError as error:
        raise ValueError(f"with it the file could not be read, since {error.diagnostics[0].message}") from None
    columns = zip([*before.findings, before.outcome], [*after.findings, after.outcome], values, strict=True)
    if len(after) != len(before) + 1:
        raise ValueError("its row would not be read as one more case")
    for old, new, value in columns:
        pairs = set(zip(old.codes.tolist(), new.codes.tolist(), strict=False))
        if new.of(-1) != value or any(old.values[one] != new.values[other] for one, other in pairs):
            raise ValueError(f"it would change how the column {new.attribute.name} is read")
    return after


def _with_row(data: bytes, file: CaseFile, cells: dict[int, str]) -> bytes:
    """The row goes straight after the last case, and so above any notes at the foot."""
    sheet, text = file.columns.sheet, decode(data)
    lines = io.StringIO(text, newline="").readlines()
    header, last = (row[0].line - 1 for row in (sheet.headings, (sheet.rows or [sheet.headings])[-1]))
    width = len(next(split_lines(lines[header:], sheet.separator))[2] or ())
    end = last + next(split_lines(lines[last:], sheet.separator))[1]
    row = [""] * width
    for place, cell in cells.items():
        row[sheet.headings[place].column - 1] = cell
    quoted = re.fullmatch(rf'(?:"(?:[^"]|"")*+"{re.escape(sheet.separator)}?)+\s*', "".join(lines[last:end]))
    written = io.StringIO()
    csv.writer(written, delimiter=sheet.separator, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL).writerow(row)
    line, above = written.getvalue().removesuffix("\r\n"), "".join(lines[:end])
    ending = next((own for each in lines[end - 1 :: -1] if (own := each[len(each.rstrip("\r\n")) :])), "\n")
    added = line + ending if above.endswith(("\r", "\n")) else ending + line + ending
    try:
        longer = recoded(data, above + added + "".join(lines[end:]))
    except UnicodeError:
        longer = data
    if decode(longer) != above + added + "".join(lines[end:]):
        raise ValueError("its encoding cannot hold both that and what is there; save it as CSV UTF-8")
    return longer
