"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import datetime
import os
import pickle
import re
import sys
from collections.abc import Iterator
from typing import Any

from educe.errors import Diagnostic, LimitError, LoadError
from educe.extras import need
from educe.names import BLANKS
from educe.reading.sheets import unpacking
from educe.reading.sheets.grid import TRIM, Cell, Formatted, Grid, Value, most_cells, too_many_cells
from educe.reading.units import clock, shifted

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ODS_DURATION = re.compile(r"PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S")  # the reader leaves those of a day or more so
_LEAST_MEMORY, _CELL_MEMORY = 1 << 28, 160  # bytes
_SECONDS = 10  # of processor time, and as many again for each MB of the file


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLE))


def read_workbook(file: str, data: bytes) -> list[Grid]:
    """One grid for each worksheet."""
    need("python_calamine", "tables", f"reading {file}")
    return [
        Grid(
            file, list(_rows(values)), "", (), name, hidden, formula and Cell("", None, formula[0] + 1, formula[1] + 1)
        )
        for name, hidden, values, formula in _unpacked(file, data)
    ]


def _unpacked(file: str, data: bytes) -> list[unpacking.Worksheet]:
    from subprocess import run

    memory, seconds = _LEAST_MEMORY + _CELL_MEMORY * most_cells(), _SECONDS + (_SECONDS * len(data) >> 20)
    command = [sys.executable, "-P", unpacking.__file__, *map(str, (most_cells(), memory, seconds))]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "RUST_BACKTRACE": "0"}
    done = run(command, input=data, capture_output=True, env=environment)
    if not done.returncode:
        worksheets: list[unpacking.Worksheet] = pickle.loads(done.stdout)
        return worksheets
    if done.returncode == unpacking.TOO_LARGE:
        raise too_many_cells(file)
    if done.returncode == unpacking.DAMAGED:
        advice = "Open it in a spreadsheet, and save it again with no password."
        cause = done.stdout.decode(errors="replace")
        raise LoadError([Diagnostic(f"cannot read the workbook: {cause}", file, suggestion=advice)])
    limit = f"the limit of {memory >> 20:,} MB of memory or {seconds} seconds"
    raise LimitError(f"{file} is damaged, or passes {limit}; save it as CSV, {TRIM}")


def _rows(values: list[list[Any]]) -> Iterator[list[Cell]]:
    for line, row in enumerate(values, 1):
        cells = [Cell(*_typed(value), line, column) for column, value in enumerate(row, 1)]
        if any(cell.text for cell in cells):
            yield cells


def _typed(value: Any) -> tuple[str, Value]:
    if isinstance(value, str):
        long = value.startswith("PT") and _ODS_DURATION.fullmatch(value)
        return ":".join(long.groups()) if long else value.strip(BLANKS), None
    if isinstance(value, tuple):
        return _formatted(*value)
    if isinstance(value, bool):
        return str(value).lower(), value
    if isinstance(value, int | float):
        # A spreadsheet shows 15 digits, so what it shows as 0.3 is 0.3.
        number = value if value % 1 == 0 else float(f"{value:.15g}")
        number = int(number) if number % 1 == 0 and abs(number) < 2**53 else number
        return str(number), number
    if isinstance(value, datetime.datetime):
        return (str(value), None) if value.time() != datetime.time() else _typed(value.date())
    if isinstance(value, datetime.date):
        return str(value), value
    return clock(value) if isinstance(value, datetime.timedelta) else str(value), None  # or a time of day


def _formatted(stored: int | float, code: str) -> tuple[str, Value]:
    """A percentage keeps all its digits, however few are shown. A code gets its zeros and dashes."""
    text, number = _typed(stored)
    assert isinstance(number, int | float)
    if "%" in code:
        shown = f"{shifted(number, 2) if code == '%' else text}%"
    elif text.isdecimal():
        digits = list(text.zfill(code.count("0")))
        shown = "".join(digits.pop() if place == "0" else place for place in reversed(code))[::-1]
        shown = "".join(digits) + shown
    else:
        shown = text
    return shown, number if shown == text else Formatted(shown)
