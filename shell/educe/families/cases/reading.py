"""Reads the file of past cases. Each distinct text of a column is read once."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from educe.families.cases import CASE
from educe.families.cases.library import Column, Library
from educe.language.check.sheet_rows import Columns, SheetReader
from educe.language.ir import rulebase as ir
from educe.language.ir.values import Spellings, admit
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import fold, fold_heading
from educe.reading.sheets import Cell
from educe.reading.values import FILE, is_unknown, items


class Wanted(NamedTuple):
    attribute: ir.Attribute
    heading: str
    weight: float
    pos: int


def value_of(columns: Columns, attribute: ir.Attribute, cell: Cell, spellings: Spellings) -> Any:
    """None for a gap."""
    if is_unknown(cell.text, attribute, FILE):
        return None
    words = (columns.word(attribute, cell, text, 0) for text in items(cell.text, attribute))
    try:
        values = [admit(attribute, word.value, spellings) for word in words]
    except Fault as fault:
        raise Fault(columns.pos(cell), fault.message, fault.suggestion) from None
    return tuple(each for each in attribute.values if each in values) if attribute.kind == ir.ANY_OF else values[0]


class CaseFile:
    """`wanted` are the findings and then the outcome. Faults in cells go to the reader."""

    def __init__(self, reader: SheetReader, file: syntax.Word, wanted: Sequence[Wanted]) -> None:
        self.reader, self.wanted = reader, wanted
        names = {each.heading: each.attribute.name for each in wanted}
        self.columns = columns = reader.open(file, [*names, CASE], names)
        advice = 'To name another, write: {} from "Heading".'
        self.places = [columns.need(each.heading, each.pos, advice.format(each.attribute.name)) for each in wanted]
        self.naming = None if CASE in map(fold_heading, names) else columns.find(CASE)
        self.texts = columns.sheet.texts()

    def _values(self, wanted: Wanted, place: int, spellings: Spellings) -> tuple[list[Any], Any]:
        """The column's distinct values, and each row's place among them, or else -1."""
        rows, texts = self.columns.sheet.rows, self.texts[place]
        places: dict[Any, int] = {}
        codes = dict.fromkeys(texts, -1)

        def read(cell: Cell) -> None:
            if (value := value_of(self.columns, wanted.attribute, cell, spellings)) is not None:
                codes[cell.text] = places.setdefault(value, len(places))

        row = 0
        for text in codes:  # in the order in which they first appear
            row = texts.index(text, row)
            if not self.reader.attempt(wanted.pos, partial(read, rows[row][place])):
                break
        return list(places), np.fromiter(map(codes.__getitem__, texts), np.intp, len(texts))

    def library(self, spellings: Spellings) -> Library:
        """Only the outcomes' spellings are noted. A row with no outcome is no solved case, and is left out."""
        pairs = zip(self.wanted, self.places, strict=True)
        read = [self._values(each, place, spellings if each is self.wanted[-1] else {}) for each, place in pairs]
        solved, columns = np.flatnonzero(read[-1][1] >= 0), []
        for wanted, (values, codes) in zip(self.wanted, read, strict=True):
            if len(solved) < len(codes):
                used = np.unique(codes[solved][codes[solved] >= 0])
                codes = np.where(codes[solved] < 0, -1, np.searchsorted(used, codes[solved]))
                values = [values[code] for code in used]
            columns.append(Column(wanted.attribute, wanted.weight, values, np.where(codes < 0, len(values), codes)))
            if len(columns[-1].zoned) > 1:
                message = f"in the file, some times under {wanted.heading} have a zone, and some have none"
                raise Fault(wanted.pos, message, "Write them all in one way.")
        names, rows = self.names(), self.columns.sheet.rows
        lines = np.array([row[0].line for row in rows], np.intp)[solved]
        return Library(columns[:-1], columns[-1], names and [names[n] for n in solved.tolist()], solved + 1, lines)

    def names(self) -> list[str] | None:
        """A row with no name goes by its number."""
        if self.naming is None:
            return None
        names = [text or str(number) for number, text in enumerate(self.texts[self.naming], 1)]
        first: dict[str, int] = {}
        for row, name in enumerate(names):
            if first.setdefault(fold(name), row) != row:
                cell, other = (self.columns.sheet.rows[n][self.naming] for n in (row, first[fold(name)]))
                hint = f"The other is in row {other.line}. Rename one."
                raise Fault(self.columns.pos(cell), f"two cases are named {name}", hint)
        return names
