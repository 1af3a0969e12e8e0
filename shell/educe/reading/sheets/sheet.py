"""A header with its rows, and the numbers and dates in their cells."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Iterator, Mapping

from educe.errors import Diagnostic, Error, LoadError
from educe.reading import dates, numbers
from educe.reading.sheets.grid import Cell, Grid, cell_name

Readings = Callable[[str], Mapping[str, object]]

_BETWEEN_PIECES = re.compile(r"\.\.|[<>=!\u2264\u2265\u2260]+|\bcf\b")


class Sheet:
    """Each of `rows` has one cell for each of `headings`."""

    def __init__(self, grid: Grid, headings: list[Cell], rows: list[list[Cell]]) -> None:
        self.headings = headings
        self.rows = rows
        self._grid = grid
        self._positions = {heading.column: position for position, heading in enumerate(headings)}
        self._shown: dict[tuple[Readings, int], set[str]] = {}
        self._grouped: dict[int, bool] = {}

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

    def number(self, cell: Cell, text: str | None = None) -> int | float | None:
        """The number in a cell, or in a piece of its text. Raises LoadError if it could be either of two."""
        if cell.value is not None:
            return None if isinstance(cell.value, bool | datetime.date) else cell.value
        text = cell.text if text is None else text.strip()
        found = numbers.readings(text)
        if len(set(found.values())) < 2:
            return next(iter(found.values()), None)
        marks = self._conventions(numbers.readings, cell.column)
        if len(marks) == 1:
            return found[next(iter(marks))]
        # Where commas separate the cells, the decimal mark is a point unless something says otherwise.
        if not marks and self._grid.separator == "," and "." in text and not self._looks_grouped(cell.column):
            return found["."]
        fraction, whole = sorted(found.values(), key=abs)
        message = f"{text} could be {whole} or a fraction, and the other cells do not settle which"
        raise LoadError([self.diagnostic(cell, message, f"Write it as {whole} or as {fraction:.4f}.")])

    def date(self, cell: Cell, text: str | None = None) -> datetime.date | None:
        """The date in a cell, or in a piece of its text. Raises LoadError if it could be either of two."""
        if cell.value is not None:
            return cell.value if isinstance(cell.value, datetime.date) else None
        text = cell.text if text is None else text.strip()
        found = dates.readings(text)
        orders = self._conventions(dates.readings, cell.column) if len(set(found.values())) > 1 else set()
        try:
            return dates.choose(text, found, orders)
        except Error as error:
            raise LoadError([self.diagnostic(cell, str(error))]) from None

    def _conventions(self, readings: Readings, column: int) -> set[str]:
        """The conventions shown by this column or, if it shows none, by the others."""
        return self._shown_by(readings, column) or {
            convention for other in self._positions for convention in self._shown_by(readings, other)
        }

    def _shown_by(self, readings: Readings, column: int) -> set[str]:
        """A text that can be read in only one way shows its writer's convention."""
        if (readings, column) not in self._shown:
            each = map(readings, self._pieces(column))
            self._shown[readings, column] = {next(iter(found)) for found in each if len(found) == 1}
        return self._shown[readings, column]

    def _looks_grouped(self, column: int) -> bool:
        """950 beside 1.200: as decimals, these would be 950.000 and 1.200, or 950 and 1.2."""
        if column not in self._grouped:
            pieces = list(self._pieces(column))
            padded = any(re.fullmatch(r"-?\d+\.\d\d0", piece) for piece in pieces)
            self._grouped[column] = padded and any(piece.isdecimal() for piece in pieces)
        return self._grouped[column]

    def _pieces(self, column: int) -> Iterator[str]:
        """The column's distinct texts, with ranges and comparisons taken apart."""
        position = self._positions[column]
        for text in {row[position].text for row in self.rows if row[position].value is None}:
            yield from map(str.strip, _BETWEEN_PIECES.split(text))
