"""What every format is first read into: rows of cells, with no header picked out yet."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from educe.errors import LimitError
from educe.limits import limit_setting

MAX_CELLS = 10_000_000
MAX_COLUMNS = 16_384  # as in a spreadsheet
TRIM = "delete any stray cells far from the table, split it up, or raise EDUCE_MAX_CELLS"
HEADER_WITHIN = 100  # the header is looked for in this many rows that are not empty


class Formatted(str):
    """A workbook's number as it is shown, such as 4.125% or 00123. A point in it is surely a decimal point."""


Value = int | float | bool | datetime.date | Formatted | None
IsHeading = Callable[[str], bool]


class Cell(NamedTuple):
    """`value` is set only where a workbook typed the cell. Lines and columns count from 1."""

    text: str
    value: Value
    line: int
    column: int


Row = Sequence[Cell]


class TextRow(Sequence[Cell]):
    """A row of a text file. A cell is made only when it is wanted, since a large file is read by its texts."""

    __slots__ = ("texts", "line")

    def __init__(self, texts: list[str], line: int) -> None:
        self.texts, self.line = texts, line

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, at: Any) -> Any:
        if type(at) is slice:
            return [self[each] for each in range(len(self.texts))[at]]
        return Cell(self.texts[at], None, self.line, at % len(self.texts) + 1)

    def __iter__(self) -> Iterator[Cell]:
        return (Cell(text, None, self.line, column) for column, text in enumerate(self.texts, 1))


def texts_of(row: Row) -> list[str]:
    return row.texts if type(row) is TextRow else [cell.text for cell in row]


class Grid(NamedTuple):
    """The rows that are not empty, in order. Each starts at column 1, and they may differ in length."""

    file: str
    rows: Sequence[Row]
    separator: str = ""
    lines: Sequence[str] = ()  # the source of a text file
    worksheet: str = ""
    hidden: bool = False
    uncalculated: Cell | None = None  # a formula that has no result

    def source(self, cell: Cell) -> tuple[str, int]:
        """The cell's row as a line of text, and the character at which the cell starts, from 1."""
        if self.lines:
            line = self.lines[cell.line - 1].rstrip("\r\n")
            separator = re.escape(self.separator)
            before = re.match(rf'(?:(?: *"(?:[^"]|"")*+")?+[^{separator}]*+.){{{cell.column - 1}}} *', line)
            return line, (before.end() if before else len(line)) + 1
        row = next(row for row in self.rows if row[0].line == cell.line)
        texts = [" ".join(other.text.split()) for other in row]
        return " | ".join(texts), sum(len(text) + 3 for text in texts[: cell.column - 1]) + 1


def cell_name(cell: Cell) -> str:
    """The name that a spreadsheet shows, such as C7."""
    letters, column = "", cell.column
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{cell.line}"


def filled(row: Row) -> list[Cell]:
    return [cell for cell in row if cell.text]


def most_cells() -> int:
    return limit_setting("EDUCE_MAX_CELLS", MAX_CELLS)


def too_many_cells(file: str) -> LimitError:
    return LimitError(f"{file} holds more than the limit of {most_cells():,} cells; {TRIM}")


def check_size(file: str, cells: int) -> None:
    if cells > most_cells():
        raise too_many_cells(file)


class Header(NamedTuple):
    """A candidate for the header row. Of two, the greater is the likelier."""

    matches: int
    width: int
    earliness: int  # minus its position in the rows


def find_header(rows: Sequence[Row], is_heading: IsHeading) -> Header:
    """The row that names the most wanted columns; of those the widest, and of those the first."""
    best = Header(0, 0, 0)
    for position, row in enumerate(rows[:HEADER_WITHIN]):
        texts = [cell.text for cell in filled(row)]
        best = max(best, Header(sum(map(is_heading, set(texts))), len(texts), -position))
    return best
