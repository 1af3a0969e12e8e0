"""A script that turns a workbook's bytes, on standard input, into its cells, pickled on standard output.

It has a process to itself, with caps on memory and time: a small workbook can declare cells and texts without
end, and the reader aborts when it cannot have the memory. It imports nothing from educe, so that it starts fast.
"""

from __future__ import annotations

import io
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

TOO_LARGE, UNCALCULATED, DAMAGED = 3, 4, 5  # exit statuses; with the last, the output is the cause

Merge = tuple[tuple[int, int], tuple[int, int]]  # the first and the last (row, column), from 0
Worksheet = tuple[str, bool, list[list[Any]]]  # its name, whether it is hidden, and its rows

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_NO_RESULT = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def _worksheets(data: bytes, most_cells: int) -> Iterator[Worksheet]:
    import python_calamine as calamine

    ods_merges = _inspect_package(data) if data.startswith(b"PK") else None
    book, cells = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)), 0
    for about in book.sheets_metadata:
        if about.typ == calamine.SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=ods_merges is None)
            cells += (sheet.total_height + 1) * (sheet.total_width + 1)
            if cells > most_cells:
                sys.exit(TOO_LARGE)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            values = [[cell.value if type(cell) is calamine.CellError else cell for cell in row] for row in rows]
            _spread(values, (sheet.merged_cell_ranges if ods_merges is None else ods_merges.get(about.name)) or [])
            yield about.name, about.visible != calamine.SheetVisibleEnum.Visible, values


def _inspect_package(data: bytes) -> dict[str, list[Merge]] | None:
    """Refuse what the reader would misread. Gives the merged cells of an .ods file."""
    from zipfile import ZipFile

    with ZipFile(io.BytesIO(data)) as package:
        for name in package.namelist():
            if name == "content.xml":
                return _ods_merges(package.read(name))
            # A program that writes formulas stores no results, and those cells would read as empty.
            if name.startswith("xl/worksheets/") and _NO_RESULT.search(package.read(name)):
                sys.exit(UNCALCULATED)
    return None


def _ods_merges(xml: bytes) -> dict[str, list[Merge]]:
    """The merged cells of each worksheet, which the reader reports only for Excel's formats."""
    from xml.etree.ElementTree import fromstring

    merges: dict[str, list[Merge]] = {}
    if b"-spanned" not in xml:
        return merges
    for table in fromstring(xml).iter(_ODS + "table"):
        top, found = 0, merges.setdefault(table.get(_ODS + "name", ""), [])
        for row in table.iter(_ODS + "table-row"):
            left = 0
            for cell in row:
                down, across = (int(cell.get(f"{_ODS}number-{way}-spanned", 1)) for way in ("rows", "columns"))
                if down * across > 1:
                    found.append(((top, left), (top + down - 1, left + across - 1)))
                left += int(cell.get(_ODS + "number-columns-repeated", 1))
            top += int(row.get(_ODS + "number-rows-repeated", 1))
    return merges


def _spread(values: list[list[Any]], merges: list[Merge]) -> None:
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
