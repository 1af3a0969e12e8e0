"""Finding the table in a file: its worksheet, its header, and the rows that are data."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from pathlib import Path

from educe.errors import Diagnostic, LoadError
from educe.names import fold, fold_heading
from educe.reading import numbers, units
from educe.reading.sheets.delimited import read_delimited
from educe.reading.sheets.grid import (
    HEADER_WITHIN,
    Cell,
    Grid,
    IsHeading,
    Row,
    cell_name,
    check_size,
    filled,
    find_header,
    texts_of,
)
from educe.reading.sheets.rows import SECOND_HEADER, SECOND_HEADER_ADVICE, RowKinds
from educe.reading.sheets.sheet import Sheet
from educe.reading.sheets.totals import SUMMARY, SUMMARY_ADVICE, label_of, summaries
from educe.reading.sheets.workbook import is_workbook, read_workbook

IsValue = Callable[[str, str], bool]  # whether the attribute under a heading declares a text as one of its values

SENTENCE = r"(?s): | .* "  # for polars too

_FAULTS_SHOWN = 20
_FAILED_FORMULA = re.compile(r"#(?:N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!)")


def read_sheet(path: Path, data: bytes, is_heading: IsHeading, is_value: IsValue = lambda *_: False) -> Sheet:
    """Read the table whose header names the most columns that `is_heading` wants.

    A title above the header is left out, as are empty rows, ruled lines, `# comments`, repeats of
    the header, and notes set off below the table. Raises LoadError where the layout could mislead.
    """
    grid, header, rows = find_table(str(path), data, is_heading)
    body = without_notes(header, rows)
    sheet = _squared(grid, header, body)
    faults = _faults(sheet, body, is_heading, is_value)
    if faults:
        raise LoadError(sheet.diagnostic(*fault) for fault in faults[:_FAULTS_SHOWN])
    return sheet


def find_table(file: str, data: bytes, is_heading: IsHeading) -> tuple[Grid, Row, list[Row]]:
    """The table's grid, its header up to the last heading, and the rows below that are data."""
    is_heading = cache(is_heading)
    grids = read_workbook(file, data) if is_workbook(data) else [read_delimited(file, data, is_heading)]
    grid = _choose_worksheet(file, grids, is_heading)
    position = -find_header(grid.rows, is_heading).earliness
    header, *below = grid.rows[position:]
    header = header[: filled(header)[-1].column]
    check_size(file, len(header) * len(below))
    kinds, rows = RowKinds([cell.text for cell in header]), []
    wanted = [at for at, cell in enumerate(header) if cell.text and is_heading(cell.text)]
    for row in below:
        if not kinds.is_layout(texts := texts_of(row)):
            if wanted and kinds.is_second_header(texts):
                raise _refusal(grid, filled(row)[0], SECOND_HEADER, SECOND_HEADER_ADVICE)
            rows.append(row)
    if wanted:
        above = [row for row in grid.rows[:position] if not kinds.is_layout(texts_of(row))]
        _check_above(grid, above, header, wanted, rows)
    return grid, header, rows


def _refusal(grid: Grid, cell: Cell, message: str, advice: str) -> LoadError:
    return LoadError([Sheet(grid, [], []).diagnostic(cell, message, advice)])


def _check_above(grid: Grid, above: list[Row], header: Row, wanted: list[int], rows: list[Row]) -> None:
    """What stands above the header is left out, so it must be neither an earlier table nor a row of this one."""
    headings, names = ({fold_heading(header[at].text) for at in columns} for columns in (range(len(header)), wanted))
    for row, following in pairwise(above):
        own = {fold_heading(cell.text) for cell in filled(row)}
        heads = own & names and (len(own & headings) > 1 or len(own) > 1 and _has_figure_under(row, following, names))
        if heads or own <= names and len(filled(following)) == 1 and _has_figure_under(row, following, names):
            message = f"{SECOND_HEADER}, which is in row {row[0].line}"
            raise _refusal(grid, filled(header)[0], message, SECOND_HEADER_ADVICE)
    if not above or above[-1][0].line + 1 < header[0].line:  # a gap sets a title off
        return
    last = above[-1]
    if len(filled(last)) != len(filled(header)) or len(last) < len(header) or filled(last)[0].text.endswith(":"):
        return
    alike = {}  # for each wanted column, whether some row has the same there, or has a figure too
    for at in wanted:
        alike[at] = _shape(last[at].text) in {_shape(row[at].text) for row in rows[:HEADER_WITHIN] if at < len(row)}
    figures = [same for at, same in alike.items() if _shape(last[at].text) == "0"]
    if all(figures or alike.values()):
        advice = "Move it below the header or, if it is a title, put an empty row after it."
        raise _refusal(grid, filled(last)[0], "this row looks like data, but stands above the header", advice)


def _has_figure_under(row: Row, following: Row, names: set[str]) -> bool:
    pairs = zip(row, following, strict=False)
    return any(fold_heading(over.text) in names and _shape(under.text) == "0" for over, under in pairs)


def _shape(text: str) -> str:
    """The same for all numbers, and for both yes and no."""
    return "0" if numbers.readings(units.split(text)[0]) else {"yes": "0", "no": "0"}.get(word := fold(text), word)


def _choose_worksheet(file: str, grids: list[Grid], is_heading: IsHeading) -> Grid:
    ranked = [(find_header(grid.rows, is_heading), grid) for grid in grids if grid.rows or grid.uncalculated]
    if not ranked:
        advice = "It needs a row of headings, with the data below it."
        raise LoadError([Diagnostic("the file is empty", file, suggestion=advice)])
    best = max((header.matches, not grid.hidden) for header, grid in ranked)
    equals = [(header, grid) for header, grid in ranked if (header.matches, not grid.hidden) == best]
    if best[0] and len(equals) > 1:
        names = " and ".join(f'"{grid.worksheet}"' for _, grid in equals[:2])
        advice = "Hide or remove the one that is not meant, or put all the rows on one worksheet."
        raise LoadError([Diagnostic(f"the worksheets {names} both have the columns", file, suggestion=advice)])
    grid = max(equals, key=lambda pair: pair[0].width)[1]
    if grid.uncalculated:
        message = f'its formulas were never calculated (cell {cell_name(grid.uncalculated)} of "{grid.worksheet}")'
        advice = "Open it in a spreadsheet, recalculate it and save it, so that their results are stored."
        raise LoadError([Diagnostic(message, file, suggestion=advice)])
    return grid


def used_columns(header: Row, rows: list[Row]) -> list[int]:
    """Those that are not empty from top to bottom."""
    return [at for at, heading in enumerate(header) if heading.text or any(texts_of(row)[at] for row in rows)]


def without_notes(header: Row, rows: list[Row]) -> list[Row]:
    """Drop the notes at the foot: lone sentences, below a gap, in a column that holds no others."""
    first, *others = filled(header)

    def has_sentence(row: Row) -> bool:
        return any(re.search(SENTENCE, cell.text) for cell in row[: first.column])

    end = len(rows)
    while end and len(filled(rows[end - 1])) == 1 and has_sentence(rows[end - 1]):
        end -= 1
    if not others or not 0 < end < len(rows) or any(map(has_sentence, rows[:end])):
        return rows
    return rows[:end] if rows[end][0].line > rows[end - 1][0].line + 1 else rows


def _squared(grid: Grid, header: Row, body: list[Row]) -> Sheet:
    """Fit the rows to the header, and leave out columns that are empty from top to bottom."""
    width = len(header)
    rows = [
        row
        if len(row) == width
        else [*row[:width], *(Cell("", None, row[0].line, at + 1) for at in range(len(row), width))]
        for row in body
    ]
    used = used_columns(header, rows)
    if len(used) < width:
        header, rows = [header[at] for at in used], [[row[at] for at in used] for row in rows]
    return Sheet(grid, header, rows)


def _faults(sheet: Sheet, body: list[Row], is_heading: IsHeading, is_value: IsValue) -> list[tuple[Cell, str, str]]:
    faults = []
    wanted = [at for at, heading in enumerate(sheet.headings) if heading.text and is_heading(heading.text)]
    if not wanted:  # the header is a guess, and the caller has the better complaint
        return []
    seen: dict[str, Cell] = {}
    for heading in (sheet.headings[at] for at in wanted):
        if (first := seen.setdefault(heading.text.casefold(), heading)) is not heading:
            message = f'the heading "{heading.text}" is in {cell_name(first)} already'
            faults.append((heading, message, "Rename or remove one of the two columns."))
    width = sheet.headings[-1].column
    for whole, row in zip(body, sheet.rows, strict=True):
        if len(whole) > width and (beyond := filled(whole[width:])):
            advice = "Give its column a heading, or put quotation marks around a cell that holds the separator."
            faults.append((beyond[0], "this row has more cells than the header", advice))
        for at in wanted if "#" in "".join(texts_of(row)) else ():
            if row[at].text[:1] == "#" and _FAILED_FORMULA.fullmatch(row[at].text):
                advice = "Correct the formula, or empty the cell."
                faults.append((row[at], f"a formula failed here with {row[at].text}", advice))
    suspects = {}
    for number, row in enumerate(sheet.rows):
        label = label_of(texts := texts_of(row))
        if label is not None and not is_value(sheet.headings[label].text, texts[label]):
            suspects[number] = texts
    found = summaries(suspects, lambda at: (row[at].text for row in sheet.rows))
    return faults + [(sheet.rows[number][label], SUMMARY, SUMMARY_ADVICE) for number, label in found.items()]
