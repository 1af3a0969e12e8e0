"""Reads one series from a column of a CSV file or a workbook."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

from educe.consultation.case import Case
from educe.errors import Error, LoadError
from educe.files import read_bytes
from educe.language.check.fact_files import vocabulary_for
from educe.language.check.sheet_rows import Columns, SheetReader
from educe.language.ir import rulebase as ir
from educe.language.ir.vocabulary import Vocabulary
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax


def read_column(case: Case, attribute: ir.Attribute, key: ir.Key, path: Path, column: str | None) -> list[Any]:
    vocabulary, data = vocabulary_for(Vocabulary(case.base.rulebase, {}), path, ""), read_bytes(path)
    reader, file = SheetReader(vocabulary, lambda _: (path, data), []), syntax.Word(str(path), str(path), 0)
    try:
        columns = reader.open(file, [column or attribute.name, *attribute.labels])
        position = _position(columns, attribute, column)
        columns.check_no_empty_rows(1)
        rows, places = columns.sheet.rows, [columns.find(label) for label in attribute.labels]
        for place, argument in zip(places, ir.unpack(key), strict=True):
            rows = rows if place is None else [row for row in rows if columns.key(row, [place]) == argument]
        if not rows:
            subject = case.words(english=False).subject(attribute.slot, ir.unpack(key))
            raise Error(f"{path} has no readings of {subject}")
        return [columns.reading(attribute, row[position]) for row in rows]
    except Fault as fault:
        found = vocabulary.rulebase.sources.diagnostic(fault.pos, fault.message, fault.suggestion)
        raise LoadError([found if fault.pos else found._replace(line=0)]) from None


def _position(columns: Columns, attribute: ir.Attribute, column: str | None) -> int:
    """With no column named, it is the series' own or the only one."""
    first, *others = columns.sheet.headings
    if column or others or columns.find(attribute.name) is not None:
        return columns.need(column or attribute.name, 0, "" if column else "Name the one that is meant.")
    reading = None
    with suppress(Fault):
        reading = [columns.reading(attribute, first)]
    if reading:
        raise Fault(columns.pos(first), "the column has no heading", f"Put {attribute.name} in a row above it.")
    return 0
