"""Numbers and dates in text cells. One that can be read in two ways is settled by the whole file, or refused."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Any

import polars as pl

from educe.batch.files.parts import Cases, Column, column_of, listed
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.names import fold
from educe.reading import dates, numbers
from educe.reading.cell_words import MISSING

KINDS = (ir.NUMBER, ir.DATE, ir.OPEN)

# The usual numbers, which polars converts. `numbers.readings` agrees on them, and takes the rest.
_USUAL = r"^-?[0-9]{1,15}(?:[.,][0-9]{1,30})?$"
_EITHER = r"^-?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_MARKS = {".", ","}
_ORDERS = {dates.DAY_FIRST, dates.MONTH_FIRST}
_PADDED, _WHOLE = "padded", "whole"  # 1.200 beside 950 suggests that the point groups thousands


class Spelling:
    def __init__(self, cases: Cases, kinds: dict[int, str]) -> None:
        """`kinds` has one of KINDS for the position of each column that is to be read."""
        self.cases, self.kinds = cases, kinds

    def read(self, position: int, column: Column, faults: dict[int, str]) -> Column:
        """The column with values for its texts. What is no number or date is left for the attribute to judge."""
        if position not in self.kinds or (texts := _texts(column)) is None:
            return column
        values = pl.repeat(None, len(texts), dtype=pl.Float64, eager=True)
        if self.kinds[position] == ir.NUMBER:
            values = self._usual(position, texts)
        rest: dict[str, Any] = {}
        for text in texts.filter(values.is_null()).drop_nulls().unique().to_list():
            try:
                rest[text] = self._value(position, text)
            except Error as error:
                rest[text] = error
        if self.kinds[position] == ir.NUMBER and not isinstance(column, list) and set(rest.values()) <= {None}:
            return values
        cells = []
        for row, (cell, text, value) in enumerate(zip(listed(column), texts.to_list(), values.to_list(), strict=True)):
            cells.append(rest.get(text, cell) if value is None else value)
            if isinstance(cells[-1], Error):
                faults.setdefault(row, f"column {self.cases.headings[position]}: {cells[-1]}")
                cells[-1] = None
        return column_of(cells)

    def _usual(self, position: int, texts: pl.Series) -> pl.Series:
        text = pl.first()
        sure = ~text.str.contains(_EITHER)
        if texts.str.contains(_EITHER).any() and (mark := self._mark(position)):
            sure |= text.str.contains(mark, literal=True)
        number = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        return texts.to_frame().select(pl.when(text.str.contains(_USUAL) & sure).then(number)).to_series()

    def _value(self, position: int, text: str) -> Any:
        kind = self.kinds[position]
        if fold(text) in MISSING or (kind == ir.NUMBER and fold(text) == "nan"):
            return None
        is_code = kind == ir.OPEN and text.startswith("0") and text.isdecimal() and len(text) > 1
        if kind != ir.DATE and not is_code and (found := numbers.readings(text)):
            if len(set(found.values())) == 1:
                return next(iter(found.values()))
            if (mark := self._mark(position)) and (mark in text or self._conventions(position, _MARKS)):
                return found[mark]
            fraction, whole = sorted(found.values(), key=abs)
            raise Error(
                f"{text} could be {whole} or a fraction, and the other cells do not settle which. "
                f"Write it as {whole} or as {fraction:.4f}."
            )
        if kind == ir.NUMBER:
            return text
        days = dates.readings(text)
        orders = self._conventions(position, _ORDERS) if len(set(days.values())) > 1 else set()
        return dates.choose(text, days, orders) or text

    def _mark(self, position: int) -> str:
        """The column's decimal mark, if there is no doubt of it."""
        marks = self._conventions(position, _MARKS)
        if not marks and self.cases.point and not {_PADDED, _WHOLE} <= self._shown[position]:
            return "."
        return marks.pop() if len(marks) == 1 else ""

    def _conventions(self, position: int, among: Collection[str]) -> set[str]:
        """Those that this column shows or, if it shows none, that the others do."""
        return self._shown[position].intersection(among) or set().union(*self._shown.values()).intersection(among)

    @cached_property
    def _shown(self) -> dict[int, set[str]]:
        """A pass over the whole file, so that no cell's meaning turns on the part that it falls in."""
        shown: dict[int, set[str]] = {position: set() for position in self.kinds}
        for part in self.cases.parts():
            for position, kind in self.kinds.items():
                if (texts := _texts(part.columns[position])) is not None:
                    shown[position] |= _signs(texts.drop_nulls(), kind)
        return shown


def _texts(column: Column) -> pl.Series | None:
    if isinstance(column, list):
        column = pl.Series(values=[cell if isinstance(cell, str) else None for cell in column], dtype=pl.String)
    is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
    return column.cast(pl.String).str.strip_chars() if is_text else None


def _signs(texts: pl.Series, kind: str) -> set[str]:
    """A text that can be read in only one way shows its writer's convention."""
    usual = texts.str.contains(_USUAL)
    plain = texts.filter(usual & ~texts.str.contains(_EITHER))
    signs = {mark for mark in _MARKS if plain.str.contains(mark, literal=True).any()}
    patterns = {_PADDED: r"^-?\d+\.\d\d0$", _WHOLE: r"^\d+$"}
    signs.update(sign for sign, pattern in patterns.items() if texts.str.contains(pattern).any())
    for text in texts.filter(~usual).unique().to_list():
        if len(found := dates.readings(text) if kind == ir.DATE else numbers.readings(text)) == 1:
            signs.update(found)
    return signs
