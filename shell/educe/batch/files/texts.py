"""Reads the numbers and dates in a file's columns of text. Polars converts the usual numbers, for speed, and
each other distinct text goes to `read_value`."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

import polars as pl

from educe.batch.files.parts import CaseFile, Column, column_of, listed, texts_of
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.names import BLANKS
from educe.reading.conventions import Conventions, Signs, signs
from educe.reading.values import FILE, ValueType, has_conventions, is_unknown, read_value

_USUAL = r"^-?[0-9]{1,15}(?:[.,][0-9]{1,30})?$"  # `read_value` agrees with polars on these
_EITHER = r"^-?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # the usual numbers whose mark may group thousands
_DAY, _CLOCK = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}", "[0-9]{2}:[0-9]{2}(?::[0-5][0-9])?"
_BARE = r"^[!-~]*$"  # nothing to strip


class TextReader:
    def __init__(self, cases: CaseFile, types: dict[int, ValueType]) -> None:
        """`types` has the type of each column that is used, by its position."""
        self.cases = cases
        self.types = {at: each for at, each in types.items() if has_conventions(each)}

    def read(self, position: int, column: Column, faults: dict[int, str]) -> Column:
        """The column with values for its texts. What is no number or date is left for the attribute to judge."""
        if position not in self.types or (texts := _texts(column)) is None:
            return column
        wanted = self.types[position]
        if wanted.kind == ir.ONE_OF and not texts.str.contains("[.,]").any():
            return column
        conventions = Conventions(lambda at, kind: self._signs[at][kind], position, self.types, self.cases.point)
        values = pl.repeat(None, len(texts), dtype=pl.Float64, eager=True)
        if wanted.kind == ir.NUMBER:
            values = _usual(texts, conventions)
        elif wanted.kind in ir.DATED:
            values = _iso(texts, wanted.kind)
        rest: dict[str, Any] = {}
        for text in texts.filter(values.is_null()).drop_nulls().unique().to_list():
            try:
                rest[text] = None if is_unknown(text, wanted, FILE) else read_value(text, wanted, FILE, conventions)
            except Error as error:
                rest[text] = error
        if wanted.kind in (ir.NUMBER, *ir.DATED) and not isinstance(column, list) and set(rest.values()) <= {None}:
            return values
        cells = []
        for row, (cell, text, value) in enumerate(zip(listed(column), texts.to_list(), values.to_list(), strict=True)):
            cells.append(rest.get(text, cell) if value is None else value)
            if isinstance(cells[-1], Error):
                faults.setdefault(row, f"column {self.cases.headings[position]}: {cells[-1]}")
                cells[-1] = None
        return column_of(cells)

    @cached_property
    def _signs(self) -> dict[int, dict[str, Signs]]:
        """A pass over the whole file, so that no cell's meaning turns on the part that it falls in."""
        found: dict[int, dict[str, Signs]] = {position: {ir.NUMBER: {}, ir.DATE: {}} for position in self.types}
        for part in self.cases.parts():
            for position, wanted in self.types.items():
                if (texts := _texts(part.columns[position])) is not None:
                    examples = _examples(texts.drop_nulls())
                    for kind, so_far in found[position].items():
                        if wanted.kind == ir.OPEN or (kind == ir.DATE) == (wanted.kind in ir.DATED):
                            so_far |= signs(chain(*so_far.values(), examples), kind)
        return found


def _texts(column: Column) -> pl.Series | None:
    texts = texts_of(column)
    if not texts.count():
        return None
    return texts if _joined(texts).str.contains(_BARE).item() else texts.str.strip_chars(BLANKS)


def _joined(texts: pl.Series) -> pl.Series:
    """One search of the whole column is far quicker than one of each cell."""
    return texts.str.join("")


def _usual(texts: pl.Series, conventions: Conventions) -> pl.Series:
    """Null for each text that is not a usual number whose mark, if it has one, is surely decimal."""
    sure, joined = texts.str.contains(_USUAL), _joined(texts)
    marks = [mark for mark in ".," if joined.str.contains(mark, literal=True).item()]
    for mark in marks:
        marked, either = sure & texts.str.contains(mark, literal=True), texts.str.contains(_EITHER)
        for alike in (marked & either, marked & ~either):
            if alike.any() and not _is_decimal(texts[alike.arg_max() or 0], conventions):
                sure &= ~alike
    number = (texts.str.replace(",", ".", literal=True) if "," in marks else texts).cast(pl.Float64, strict=False)
    return number if sure.all() else pl.select(pl.when(sure).then(number)).to_series()


def _iso(texts: pl.Series, kind: str) -> pl.Series:
    """Null for each text that is not a plain year-month-day, or for a datetime that with a time and no zone."""
    timed = kind == ir.DATETIME
    sure = texts.str.contains(f"^{_DAY}[T ]{_CLOCK}$" if timed else f"^{_DAY}$")
    plain = pl.when(sure).then(texts).str
    if not timed:
        return pl.select(plain.to_date("%Y-%m-%d", strict=False)).to_series()
    whole = (plain.replace(" ", "T", literal=True) + ":00").str.head(19)
    return pl.select(whole.str.to_datetime("%Y-%m-%dT%H:%M:%S", strict=False)).to_series()


def _is_decimal(text: str, conventions: Conventions) -> bool:
    with suppress(Error):
        return conventions.number(text) == float(text.replace(",", "."))
    return False


def _examples(texts: pl.Series) -> list[str]:
    """Texts that show all that the column does: two usual numbers of each shape, and every other text."""
    usual, text = texts.str.contains(_USUAL), pl.col("text")
    traits = [text.str.contains(trait).alias(trait + " ") for trait in (r"\.", ",", _EITHER, "[.,]...$", "0$")]
    shapes = texts.filter(usual).to_frame("text").group_by(traits, maintain_order=True)
    pairs = shapes.agg(text.first(), other=text.filter(text != text.first()).first()).select("text", "other").rows()
    return [*filter(None, chain(*pairs)), *texts.filter(~usual).unique(maintain_order=True)]
