"""A script that turns a workbook's bytes, on standard input, into its cells, pickled on standard output.

It has a process to itself, with caps on memory and time: a small workbook can declare cells and texts without
end, and the reader aborts when it cannot have the memory.
"""

from __future__ import annotations

import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

TOO_LARGE, DAMAGED = 3, 4  # exit statuses; with the last, the output is the cause

Place = tuple[int, int]  # the row and the column, from 0
# Its name, whether it is hidden, its rows, and a formula that was never calculated. A number whose format changes
# what it reads as is paired with that format.
Worksheet = tuple[str, bool, list[list[Any]], Place | None]


def _worksheets(data: bytes, most_cells: int) -> Iterator[Worksheet]:
    import python_calamine as calamine

    from educe.reading.sheets.formats import details

    book, cells = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)), 0
    found, has_merges = details(data)
    for about in book.sheets_metadata:
        if about.typ == calamine.SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=not has_merges)
            cells += (sheet.total_height + 1) * (sheet.total_width + 1)
            if cells > most_cells:
                sys.exit(TOO_LARGE)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            values: list[list[Any]] = [
                [cell.value if type(cell) is calamine.CellError else cell for cell in row] for row in rows
            ]
            own = found[about.name]
            for (row, column), code in own.formats.items():
                if row < len(values) and column < len(values[row]) and type(values[row][column]) in (int, float):
                    values[row][column] = values[row][column], code
            _spread(values, own.merges if has_merges else sheet.merged_cell_ranges or [])
            yield about.name, about.visible != calamine.SheetVisibleEnum.Visible, values, own.first_uncalculated()


def _spread(values: list[list[Any]], merges: list[tuple[Place, Place]]) -> None:
    """Give a merged cell's value to every cell that it covers, as it reads on the screen."""
    for (top, left), (bottom, right) in merges:
        if top >= len(values) or left >= len(values[top]):
            continue
        if right > left and len(values[top]) - values[top].count("") == 1:
            continue  # alone in its row, it is a title or a note
        for row in values[top : bottom + 1]:
            row[left : right + 1] = [values[top][left]] * len(row[left : right + 1])


def _cap(memory: int, seconds: int) -> None:
    if sys.platform != "win32":
        import resource

        for kind, most in ((resource.RLIMIT_AS, memory), (resource.RLIMIT_CPU, seconds), (resource.RLIMIT_CORE, 0)):
            with suppress(ValueError, OSError, OverflowError):  # there is a lower cap already, or none can be set
                resource.setrlimit(kind, (most, most))


def main(most_cells: int, memory: int, seconds: int) -> None:
    _cap(memory, seconds)
    try:
        found = pickle.dumps(list(_worksheets(sys.stdin.buffer.read(), most_cells)), pickle.HIGHEST_PROTOCOL)
    except SystemExit:
        raise
    except BaseException as error:  # a damaged file can make the reader panic, which is no Exception
        if isinstance(error, MemoryError) or "limit exceeded" in str(error):
            sys.exit(TOO_LARGE)
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        sys.exit(DAMAGED)
    sys.stdout.buffer.write(found)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
