"""Reads the numbers and dates in a file's columns of text. Polars converts the usual numbers, for speed, and
each other distinct text goes to `read_value`."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import polars as pl

from educe.batch.files.parts import CaseFile, Column, column_of, listed
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.reading.conventions import PADDED, WHOLE, Conventions, signs
from educe.reading.values import FILE, ValueType, is_unknown, read_value

_USUAL = r"^-?[0-9]{1,15}(?:[.,][0-9]{1,30})?$"  # `read_value` agrees with polars on these
_EITHER = r"^-?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # the usual numbers whose mark may group thousands


class TextReader:
    def __init__(self, cases: CaseFile, types: dict[int, ValueType]) -> None:
        """`types` has the type of each column that is used, by its position."""
        self.cases = cases
        self.types = {at: each for at, each in types.items() if each.kind in (ir.NUMBER, ir.DATE, ir.OPEN)}

    def read(self, position: int, column: Column, faults: dict[int, str]) -> Column:
        """The column with values for its texts. What is no number or date is left for the attribute to judge."""
        if position not in self.types or (texts := _texts(column)) is None:
            return column
        wanted = self.types[position]
        conventions = Conventions(lambda at, kind: self._signs[at], position, self.types, self.cases.point)
        values = pl.repeat(None, len(texts), dtype=pl.Float64, eager=True)
        if wanted.kind == ir.NUMBER:
            values = _usual(texts, conventions)
        rest: dict[str, Any] = {}
        for text in texts.filter(values.is_null()).drop_nulls().unique().to_list():
            unknown = is_unknown(text, wanted, FILE) or (wanted.kind == ir.NUMBER and text.lower() == "nan")
            try:
                rest[text] = None if unknown else read_value(text, wanted, FILE, conventions)
            except Error as error:
                rest[text] = error
        if wanted.kind == ir.NUMBER and not isinstance(column, list) and set(rest.values()) <= {None}:
            return values
        cells = []
        for row, (cell, text, value) in enumerate(zip(listed(column), texts.to_list(), values.to_list(), strict=True)):
            cells.append(rest.get(text, cell) if value is None else value)
            if isinstance(cells[-1], Error):
                faults.setdefault(row, f"column {self.cases.headings[position]}: {cells[-1]}")
                cells[-1] = None
        return column_of(cells)

    @cached_property
    def _signs(self) -> dict[int, set[str]]:
        """A pass over the whole file, so that no cell's meaning turns on the part that it falls in."""
        found: dict[int, set[str]] = {position: set() for position in self.types}
        for part in self.cases.parts():
            for position, wanted in self.types.items():
                if (texts := _texts(part.columns[position])) is not None:
                    found[position] |= signs(_examples(texts.drop_nulls()), wanted.kind)
        return found


def _texts(column: Column) -> pl.Series | None:
    if isinstance(column, list):
        column = pl.Series(values=[cell if isinstance(cell, str) else None for cell in column], dtype=pl.String)
    is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
    return column.cast(pl.String).str.strip_chars() if is_text else None


def _usual(texts: pl.Series, conventions: Conventions) -> pl.Series:
    """Null for each text that is not a usual number, or is in doubt."""
    text = pl.first()
    sure = ~text.str.contains(_EITHER)
    if texts.str.contains(_EITHER).any() and (mark := conventions.decimal_mark()):
        sure |= text.str.contains(mark, literal=True)
    number = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return texts.to_frame().select(pl.when(text.str.contains(_USUAL) & sure).then(number)).to_series()


def _examples(texts: pl.Series) -> list[str]:
    """Texts that show all that the column does: one usual number of each shape, and every other text."""
    usual = texts.str.contains(_USUAL)
    plain = texts.filter(usual & ~texts.str.contains(_EITHER))
    shapes = (plain, r"\."), (plain, ","), (texts, PADDED), (texts, WHOLE)
    firsts = [among[at] for among, shape in shapes for at in among.str.contains(shape).arg_true().head(1)]
    return firsts + texts.filter(~usual).unique().to_list()
