"""Reads a file of facts for one consultation, or one series from a column of a CSV file or a workbook."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from educe.consultation.case import Case
from educe.consultation.facts import new_case
from educe.consultation.results import shown
from educe.consultation.resuming import restore
from educe.consultation.saving import is_saved
from educe.errors import Error, LoadError
from educe.files import read_bytes, read_json
from educe.language.check.fact_files import sheet_facts, text_facts, vocabulary_for
from educe.language.check.sheet_rows import Columns, SheetReader
from educe.language.ir import rulebase as ir
from educe.language.ir.series import Placed, make_series
from educe.language.ir.vocabulary import Vocabulary
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.reading.times import heading_unit

SHEETS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")


def read_facts(case: Case, path: Path) -> list[ir.Fact]:
    suffix = path.suffix.lower()
    if suffix != ".json":
        read = sheet_facts if suffix in SHEETS else text_facts
        return list(read(Vocabulary(case.base.rulebase, case.spellings), path))
    data = read_json(path, "JSON")
    try:
        if not isinstance(data, dict):
            raise Error('facts in JSON are one object, such as {"age": 40}. For many cases, use educe batch.')
        if is_saved(data):
            other, dropped = restore(case.base, data, "this")
            if dropped:
                raise Error(f"these no longer fit: {'; '.join(dropped)}")
            if more_than_facts(other):
                raise Error("it holds retractions or the work of actions, so it must come before any other facts")
        else:
            other = new_case(case.base, {name: _paired(case, name, value) for name, value in data.items()}, case)
    except Error as error:
        raise Error(f"{path}: {error}") from None
    return facts_from(case, other, lambda _: path.name)


def facts_from(case: Case, other: Case, source: Callable[[ir.Fact], str]) -> list[ir.Fact]:
    """What the other case was given, for this one. `source` names the file that a fact came from."""
    for name, written in other.spellings.own.items():
        case.spellings.setdefault(name, written)
    stated = case.base.stated
    return [f._replace(origin=f"read from {source(f)}") for f in other.facts() if f != stated.get(f[:2])]


def more_than_facts(case: Case) -> bool:
    """Whether its facts alone, given to another case, would not come to the same."""
    actor = case.actor
    acted = actor and (actor.agenda.spent or actor.said or not set(actor.origins).isdisjoint(case.origins.values()))
    return bool(acted) or any(case.given(*place) is None for place in case.base.stated)


def saved_in(path: Path) -> Any:
    """The data of a saved consultation, or None if the file holds anything else."""
    data = read_json(path, "JSON") if path.suffix.lower() == ".json" else None
    return data if is_saved(data) else None


def _paired(case: Case, name: str, value: object) -> object:
    """JSON has no tuples, so `[value, cf]` is a list."""
    attribute = Vocabulary(case.base.rulebase, {}).find(name.partition("(")[0].strip())
    lists = attribute and ((attribute.labels and "(" not in name) or attribute.kind == ir.ANY_OF)
    return tuple(value) if isinstance(value, list) and len(value) == 2 and not lists else value


def read_column(case: Case, attribute: ir.Attribute, key: ir.Key, path: Path, column: str | None) -> list[Any]:
    vocabulary, data = vocabulary_for(Vocabulary(case.base.rulebase, {}), path, ""), read_bytes(path)
    reader, file = SheetReader(vocabulary, lambda _: (path, data), []), syntax.Word(str(path), str(path), 0)
    try:
        columns = reader.open(file, [column or attribute.name, *attribute.labels])
        position = _position(columns, attribute, column)
        rows, places = columns.sheet.rows, [columns.find(label) for label in attribute.labels]
        columns.expect_series([attribute], [position, *places])
        for number, (place, argument) in enumerate(zip(places, ir.unpack(key), strict=True)):
            rows = [row for row in rows if place is None or columns.argument(attribute, number, row[place]) == argument]
        if not rows:
            subject = case.words(english=False).subject(attribute.slot, ir.unpack(key))
            raise Error(f"{path} has no readings of {subject}")
        readings = Placed(columns.reading(attribute, row[position]) for row in rows)
        if columns.times:
            times = columns.times.of(row[0] for row in rows)
            series = make_series(attribute, readings, case.spellings, columns.pos(rows[0][0]), times)
            readings[:], readings.clock = shown(case, series), series.clock
        return readings
    except Fault as fault:
        found = vocabulary.rulebase.sources.diagnostic(fault.pos, fault.message, fault.suggestion)
        raise LoadError([found if fault.pos else found._replace(line=0)]) from None


def _position(columns: Columns, attribute: ir.Attribute, column: str | None) -> int:
    """With no column named, it is the series' own or the only one that holds no times."""
    first, *others = columns.sheet.headings
    untimed = [at for at, cell in enumerate(columns.sheet.headings) if heading_unit(cell.text) is None]
    if not column and others and len(untimed) == 1 and columns.find(attribute.name) is None:
        return untimed[0]
    if column or others or columns.find(attribute.name) is not None:
        return columns.need(column or attribute.name, 0, "" if column else "Name the one that is meant.")
    reading = None
    with suppress(Fault):
        reading = [columns.reading(attribute, first)]
    if reading:
        raise Fault(columns.pos(first), "the column has no heading", f"Put {attribute.name} in a row above it.")
    return 0
