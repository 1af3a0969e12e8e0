"""The field `instances`: tables that come beside a request's facts, as CSV text or as lists of rows."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from educe.calculus.arithmetic import show
from educe.consultation.base import Base
from educe.consultation.facts import error
from educe.errors import Error
from educe.language.check.fact_files import vocabulary_for
from educe.language.check.sheet_rows import SheetReader
from educe.language.ir import rulebase as ir
from educe.language.ir.vocabulary import Vocabulary
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import fold, fold_heading
from educe.reading.values import FILE, is_unknown, items
from educe.web.messages import malformed


def with_instances(base: Base, facts: Mapping[str, Any], tables: Mapping[str, Any]) -> dict[str, Any]:
    """The facts, with each table as records. A key that the two share must match in every row, and is dropped."""
    vocabulary, whole = Vocabulary(base.rulebase, {}), dict(facts)
    keys = {fold_heading(name): name for name in facts}
    for name, table in tables.items():
        entity = vocabulary.find(name)
        if not entity or entity.role != ir.ENTITY:
            raise Error(f"{name} is not an entity")
        if fold(name) in map(fold, whole):
            raise Error(f"the instances of {entity.name} are given twice")
        rows = _rows(vocabulary, entity, table) if isinstance(table, str) else table
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise malformed(f"instances.{name} must be CSV text, or a list of objects")
        for number, row in enumerate(rows, 1):
            for heading in [each for each in row if fold_heading(each) in keys]:
                key, own = keys[fold_heading(heading)], row[heading]
                if (attribute := vocabulary.find(key)) and attribute.labels:
                    continue
                if _text(own) != _text(facts[key]):
                    raise Error(f"row {number} of {name} has {heading} {_text(own)}, and the facts have {facts[key]}")
                del row[heading]
                if not attribute:
                    whole.pop(key, None)
        whole[name] = rows or {}
    return whole


def _text(key: Any) -> str:
    return show(key) if type(key) is float else str(key).strip()


def _rows(vocabulary: Vocabulary, entity: ir.Attribute, text: str) -> list[dict[str, Any]]:
    rulebase, path = vocabulary.rulebase, Path(entity.name)
    attributes = {fold_heading(name): rulebase.attributes[slot] for name, slot in rulebase.names.items()}
    reader = SheetReader(vocabulary_for(vocabulary, path, ""), lambda _: (path, text.encode()), [])
    try:
        columns = reader.open(syntax.Word(entity.name, entity.name, 0), attributes)
        rows: list[dict[str, Any]] = [{} for _ in columns.sheet.rows]
        for name in columns.by_heading:
            attribute, at = attributes.get(name), columns.need(name, 0, "") if name else None
            if at is None or (not attribute and name.endswith("-cf") and name[:-3] in columns.by_heading):
                continue
            cf = columns.find(f"{name} cf")
            for row, cells in zip(rows, columns.sheet.rows, strict=True):
                cell = cells[at]
                if not attribute or attribute.entities != (entity.slot,) or attribute.role == ir.ENTITY:
                    row[attribute.name if attribute else columns.sheet.headings[at].text] = cell.text
                elif not is_unknown(cell.text, attribute, FILE):
                    values = [columns.word(attribute, cell, each, 0).value for each in items(cell.text, attribute)]
                    value = values if attribute.kind == ir.ANY_OF else values[0]
                    weighed = cf is not None and cells[cf].text
                    row[attribute.name] = (value, columns.cf(cells[cf or 0]).value) if weighed else value
    except Fault as fault:
        raise error(fault) from None
    return rows
