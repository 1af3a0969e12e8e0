"""Turns the columns that hold records into tables of instances."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np

from educe.batch.cells import Array
from educe.batch.frames import Frame, is_from
from educe.batch.joining import Table
from educe.consultation.base import Base
from educe.consultation.nested import is_list, paired, records_in
from educe.errors import Error
from educe.files import once_each
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault
from educe.names import fold

_JSON = r"^\s*[\[{]"

Fields = dict[str, dict[str, str]]  # by entity, and then by folded name, as they are first written


def entity_of(base: Base, heading: str) -> ir.Attribute | None:
    attribute = base.attributes[base.rulebase.names.get(fold(heading.strip()), 0)]
    return attribute if attribute.role == ir.ENTITY else None


def is_nested(column: Any) -> bool:
    if is_from(column, "polars", "Series") and not column.dtype.is_object():
        return bool(column.dtype.is_nested() or (str(column.dtype) == "String" and column.str.contains(_JSON).any()))
    holds_objects = isinstance(column, Sequence) or getattr(column.dtype, "kind", "") == "O"
    return holds_objects and any(isinstance(cell, Mapping) or is_list(cell) or _is_json(cell) for cell in column)


def nested_columns(base: Base, frame: Frame) -> list[int]:
    return [at for at, each in enumerate(frame.headings) if entity_of(base, each) and is_nested(frame.columns[at])]


def unnest(base: Base, frame: Frame, positions: Sequence[int], fields: Fields) -> tuple[Frame, list[Table]]:
    """The cases, with a fault in each whose records are malformed, and their instances.

    Each table has all the `fields`, which gain any new ones, so that every part of a file has the same columns.
    """
    cases = copy(frame)
    cases.faults = faults = dict(frame.faults)
    tables: list[Table] = []
    for at in positions:
        entity = entity_of(base, frame.headings[at])
        assert entity
        if entity.parent:
            raise Error(
                f"column {frame.headings[at]} belongs inside the objects of {base.attributes[entity.parent].name}"
            )
        tables += _tables(base, entity, frame.columns[at], np.arange(frame.length), faults, fields)
    return cases, tables


def together(nested: list[Table], joined: list[Table]) -> list[Table]:
    names = [table.entity for table in nested + joined]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise Error(f"the instances of {twice} are given twice. Give them in one column, or in one table.")
    return nested + joined


def _tables(
    base: Base, entity: ir.Attribute, column: Any, cases: Array, faults: dict[int, str], fields: Fields
) -> Iterator[Table]:
    """The entity's table, and those of its children. `cases` has the case of each of the column's rows."""
    parents, columns = _exploded(column) or _gathered(base, entity, column, faults)
    cases, own = cases.take(parents), fields.setdefault(entity.name, {})
    found = {fold(heading): each for heading, each in columns.items()}
    if len(found) < len(columns):
        raise Error(f"two fields of {entity.name} mean the same. Rename one.")
    for heading in columns:
        own.setdefault(fold(heading), heading)
    frame = Frame({heading: found.get(name, [None] * len(parents)) for name, heading in own.items()} or {"": parents})
    frame.faults = own_faults = dict[int, str]()
    inner = {
        at: child
        for at, heading in enumerate(frame.headings)
        if (child := entity_of(base, heading)) and child.parent == entity.slot
    }
    for at, child in inner.items():
        yield from _tables(base, child, frame.columns[at], cases, own_faults, fields)
    numbers = np.arange(len(cases)) - np.searchsorted(cases, cases) + 1
    yield Table(entity.name, frame.without(list(inner)), parents, numbers=numbers)


def _exploded(column: Any) -> tuple[Array, dict[str, Any]] | None:
    """Polars takes a list of structs apart with no Python object for a cell."""
    if not is_from(column, "polars", "Series"):
        return None
    import polars as pl

    kind = column.dtype
    if not isinstance(kind, pl.List) or not isinstance(kind.inner, pl.Struct):
        return None
    if [field.name for field in kind.inner.fields] in (["key", "value"], []):
        return None
    lengths = column.list.len().fill_null(0)
    rows = column.filter(lengths > 0).explode()
    parents = np.repeat(np.arange(len(column)), lengths.to_numpy())
    return parents[rows.is_not_null().to_numpy()], rows.drop_nulls().struct.unnest().to_dict()


def _is_json(cell: Any) -> bool:
    return isinstance(cell, str) and bool(re.match(_JSON, cell))


def _value(entity: ir.Attribute, cell: Any) -> Any:
    """CSV and workbooks hold records as JSON text, as a batch writes them there."""
    if not _is_json(cell):
        return None if type(cell).__name__ == "NAType" or (isinstance(cell, str) and not cell.strip()) else cell
    try:
        return json.loads(cell, object_pairs_hook=once_each)
    except (ValueError, RecursionError, Error) as error:
        raise Fault(0, f"{entity.name} is not good JSON: {str(error).rstrip('.')}") from None


def _gathered(base: Base, entity: ir.Attribute, column: Any, faults: dict[int, str]) -> tuple[Array, dict[str, Any]]:
    parents, rows = list[int](), list[Any]()
    for row, cell in enumerate(column.to_list() if hasattr(column, "to_list") else column):
        try:
            records = list(records_in(entity, _value(entity, cell)))
        except Fault as fault:
            faults.setdefault(row, f"{fault.message}. {fault.suggestion}".rstrip())
            continue
        parents += [row] * len(records)
        rows += (fields if name is None else {entity.name: name, **fields} for name, fields, _ in records)
    spellings: dict[str, list[Any]] = {}
    for key in dict.fromkeys(key for fields in rows for key in fields):
        spellings.setdefault(fold(str(key)), []).append(key)
    columns = {}
    for name, (first, *others) in spellings.items():
        cells = [fields.get(first) for fields in rows]
        for other in others:
            cells = [fields.get(other, cell) for fields, cell in zip(rows, cells, strict=True)]
        attribute = base.attributes[base.rulebase.names.get(name, 0)]
        has_pairs = attribute.role != ir.ENTITY and list in map(type, cells)
        columns[str(first)] = [paired(attribute, cell) for cell in cells] if has_pairs else cells
    return np.array(parents, np.intp), columns
