"""A header with its rows, which knows where each cell stands and what its column's conventions are."""

from __future__ import annotations

import re
from itertools import chain
from typing import Any

from educe.errors import Diagnostic, Error, LoadError
from educe.reading.conventions import Ambiguous, Conventions, Signs, signs
from educe.reading.sheets.grid import Cell, Grid, Row, TextRow, cell_name, texts_of
from educe.reading.values import FILE, ValueType, read_value

_BETWEEN_PIECES = re.compile(
    r"[\[\]]|;|,\s|^(?:not\s*)?(?:in\s*)?\((?=.*(?:\.\.|;|,\s))|\.\.|[<>=!\u2264\u2265\u2260]+|\bcf\b"
)
_TYPED = Conventions(point=True)  # of the text of a cell that a workbook holds as a number or a date


class Sheet:
    """Each of `rows` has one cell for each of `headings`."""

    def __init__(self, grid: Grid, headings: Row, rows: list[Row]) -> None:
        self.headings = headings
        self.rows = rows
        self._grid, self.separator = grid, grid.separator
        self._positions = columns = {heading.column: position for position, heading in enumerate(headings)}
        self._conventions = {at: Conventions(self._signs, at, columns, grid.separator == ",") for at in columns}
        self._known_signs: dict[tuple[int, str], Signs] = {}

    def texts(self) -> list[list[str]]:
        """Those of each column."""
        every, width = list(chain.from_iterable(map(texts_of, self.rows))), len(self.headings)
        return [every[position::width] for position in range(width)]

    def diagnostic(self, cell: Cell, message: str, suggestion: str = "") -> Diagnostic:
        place = f"cell {cell_name(cell)}"
        if self._grid.worksheet:
            place += f' of the worksheet "{self._grid.worksheet}"'
        if cell.column in self._positions:
            heading = self.headings[self._positions[cell.column]]
            if heading.text and heading.line != cell.line:
                place += f', under "{heading.text}"'
        source, column = self._grid.source(cell)
        return Diagnostic(f"{message} ({place})", self._grid.file, cell.line, column, source, suggestion)

    def value(self, cell: Cell, text: str, wanted: ValueType) -> Any:
        """`read_value` of a cell's text, or of a piece of it. Its errors become LoadErrors at the cell."""
        try:
            return read_value(text, wanted, FILE, self._conventions[cell.column] if cell.value is None else _TYPED)
        except Ambiguous as error:
            raise LoadError([self.diagnostic(cell, error.message, error.advice)]) from None
        except Error as error:
            raise LoadError([self.diagnostic(cell, str(error))]) from None

    def _signs(self, column: int, kind: str) -> Signs:
        """Ranges and comparisons are taken apart first."""
        if (column, kind) not in self._known_signs:
            position = self._positions[column]
            texts = dict.fromkeys(
                (row.texts[position] if type(row) is TextRow else row[position].text)
                for row in self.rows
                if type(row) is TextRow or row[position].value is None
            )
            pieces = [piece.strip() for text in texts for piece in _BETWEEN_PIECES.split(text)]
            pieces = [piece if "(" in piece else piece.removesuffix(")") for piece in pieces]
            self._known_signs[column, kind] = signs(pieces, kind)
        return self._known_signs[column, kind]
