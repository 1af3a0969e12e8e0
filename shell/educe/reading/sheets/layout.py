"""Finding the table in a file: its worksheet, its header, and the rows that are data."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from educe.errors import Diagnostic, LoadError
from educe.reading.sheets.delimited import read_delimited
from educe.reading.sheets.grid import Cell, Grid, IsHeading, cell_name, check_size, filled, find_header
from educe.reading.sheets.sheet import Sheet
from educe.reading.sheets.totals import TOTAL, TOTAL_ADVICE, total_label
from educe.reading.sheets.workbook import is_workbook, read_workbook

RULED = re.compile(r"[-=_:+`]{3,}")

_FAULTS_SHOWN = 20
_FAILED_FORMULA = re.compile(r"#(?:N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!)")


def read_sheet(path: Path, data: bytes, is_heading: IsHeading) -> Sheet:
    """Read the table whose header names the most columns that `is_heading` wants.

    What stands above the header is left out, as are empty rows, ruled lines, `# comments`, repeats of
    the header, and notes set off below the table. Raises LoadError where the layout could mislead.
    """
    grid, header, rows = find_table(str(path), data, is_heading)
    body = _without_notes(header, rows)
    sheet = _squared(grid, header, body)
    faults = _faults(sheet, body, is_heading)
    if faults:
        raise LoadError(sheet.diagnostic(*fault) for fault in faults[:_FAULTS_SHOWN])
    return sheet


def find_table(file: str, data: bytes, is_heading: IsHeading) -> tuple[Grid, list[Cell], list[list[Cell]]]:
    """The table's grid, its header up to the last heading, and the rows below that are data."""
    is_heading = cache(is_heading)
    grids = read_workbook(file, data) if is_workbook(data) else [read_delimited(file, data, is_heading)]
    grid = _choose_worksheet(file, grids, is_heading)
    header, *below = grid.rows[-find_header(grid.rows, is_heading).earliness :]
    header = header[: filled(header)[-1].column]
    check_size(file, len(header) * len(below))
    return grid, header, _data_rows(header, below)


def _choose_worksheet(file: str, grids: list[Grid], is_heading: IsHeading) -> Grid:
    ranked = [(find_header(grid.rows, is_heading), grid) for grid in grids if grid.rows]
    if not ranked:
        advice = "It needs a row of headings, with the data below it."
        raise LoadError([Diagnostic("the file is empty", file, suggestion=advice)])
    best = max((header.matches, not grid.hidden) for header, grid in ranked)
    equals = [(header, grid) for header, grid in ranked if (header.matches, not grid.hidden) == best]
    if best[0] and len(equals) > 1:
        names = " and ".join(f'"{grid.worksheet}"' for _, grid in equals[:2])
        advice = "Hide or remove the one that is not meant, or put all the rows on one worksheet."
        raise LoadError([Diagnostic(f"the worksheets {names} both have the columns", file, suggestion=advice)])
    return max(equals, key=lambda pair: pair[0].width)[1]


def _data_rows(header: list[Cell], rows: list[list[Cell]]) -> list[list[Cell]]:
    headings = [cell.text for cell in filled(header)]

    def is_data(row: list[Cell]) -> bool:
        texts = [cell.text for cell in row if cell.text]
        # A row that fills every column is data even if it starts like a comment: "# of doors".
        comment = row[0].text.startswith("# ") and (len(texts) != len(headings) or len(texts) == 1)
        # Under a single heading, a cell that repeats it is as likely to be a value.
        repeat = texts == headings and len(headings) > 1
        return not (comment or repeat or all(map(RULED.fullmatch, texts)))

    return list(filter(is_data, rows))


def used_columns(header: list[Cell], rows: list[list[Cell]]) -> list[int]:
    """Those that are not empty from top to bottom."""
    return [at for at, heading in enumerate(header) if heading.text or any(row[at].text for row in rows)]


def _without_notes(header: list[Cell], rows: list[list[Cell]]) -> list[list[Cell]]:
    """Drop the notes at the foot: lone sentences, below a gap, in a column that holds no others."""
    first, *others = filled(header)

    def has_sentence(row: list[Cell]) -> bool:
        return any(": " in cell.text or cell.text.count(" ") > 1 for cell in row[: first.column])

    end = len(rows)
    while end and len(filled(rows[end - 1])) == 1 and has_sentence(rows[end - 1]):
        end -= 1
    if not others or not 0 < end < len(rows) or any(map(has_sentence, rows[:end])):
        return rows
    return rows[:end] if rows[end][0].line > rows[end - 1][0].line + 1 else rows


def _squared(grid: Grid, header: list[Cell], body: list[list[Cell]]) -> Sheet:
    """Fit the rows to the header, and leave out columns that are empty from top to bottom."""
    width = len(header)
    rows = [
        row
        if len(row) == width
        else row[:width] + [Cell("", None, row[0].line, at + 1) for at in range(len(row), width)]
        for row in body
    ]
    used = used_columns(header, rows)
    if len(used) < width:
        header, *rows = ([row[at] for at in used] for row in (header, *rows))
    return Sheet(grid, header, rows)


def _faults(sheet: Sheet, body: list[list[Cell]], is_heading: IsHeading) -> list[tuple[Cell, str, str]]:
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
        if beyond := filled(whole[width:]):
            advice = "Give its column a heading, or put quotation marks around a cell that holds the separator."
            faults.append((beyond[0], "this row has more cells than the header", advice))
        for at in wanted:
            if row[at].text[:1] == "#" and _FAILED_FORMULA.fullmatch(row[at].text):
                advice = "Correct the formula, or empty the cell."
                faults.append((row[at], f"a formula failed here with {row[at].text}", advice))
    if len(sheet.rows) > 1:
        *above, last = sheet.rows
        label = total_label([cell.text for cell in last], lambda at: (row[at].text for row in above))
        if label is not None:
            faults.append((last[label], TOTAL, TOTAL_ADVICE))
    return faults
