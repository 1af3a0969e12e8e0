"""What a workbook says of its cells that python-calamine leaves out: how a number is shown, whether a formula
was ever calculated, and which cells of an .ods file are merged.

A program that writes a formula cannot calculate it, and stores 0 or nothing for its result. So a 0 is
believed only from a file that a spreadsheet saved, or in a column where other formulas have results.
"""

from __future__ import annotations

import io
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

Place = tuple[int, int]  # the row and the column, from 0

_BUILT_IN = {9: "0%", 10: "0.00%"}
_TABLE, _OFFICE, _TEXT = (f"{{urn:oasis:names:tc:opendocument:xmlns:{n}:1.0}}" for n in ("table", "office", "text"))
_GENERATOR = re.compile(rb"<meta:generator>([^<]*)")
_SPREADSHEETS = re.compile(rb"Office|Gnumeric|Calligra|Collabora", re.IGNORECASE)


class Details:
    """Those of one worksheet."""

    def __init__(self) -> None:
        self.formats: dict[Place, str] = {}  # each as `_simplified` gives it
        self.uncalculated: list[Place] = []
        self.zeros: list[Place] = []  # formulas whose stored 0 may stand for no result
        self.calculated: set[int] = set()  # the columns in which a formula has another result
        self.merges: list[tuple[Place, Place]] = []  # the first cell and the last

    def first_uncalculated(self) -> Place | None:
        return min(self.uncalculated + [place for place in self.zeros if place[1] not in self.calculated], default=None)


def details(data: bytes) -> tuple[dict[str, Details], bool]:
    """By the worksheets' names; and whether they hold the merges."""
    found: dict[str, Details] = defaultdict(Details)
    if not data.startswith(b"PK"):
        _from_xls(_workbook_stream(data), found)
        return found, False
    with ZipFile(io.BytesIO(data)) as package:
        names = {name.lower().replace("\\", "/"): name for name in package.namelist()}
        if "xl/workbook.bin" in names:
            raise ValueError("it is an .xlsb file, and not .xlsx, .xls or .ods")

        def part(name: str) -> bytes:
            return package.read(names[name.lower()]) if name.lower() in names else b""

        if "content.xml" in names:
            _from_ods(part("content.xml"), part("meta.xml"), found)
            return found, True
        styles, book = _xlsx_styles(part("xl/styles.xml")), fromstring(part("xl/workbook.xml"))
        # A program asks for the formulas to be calculated on opening, and a spreadsheet then clears that request.
        by_program = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
        targets = {each.get("Id"): each.get("Target", "") for each in fromstring(part("xl/_rels/workbook.xml.rels"))}
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            target = targets.get(next((value for key, value in sheet.items() if key.endswith("}id")), ""), "")
            xml = part(target[1:] if target.startswith("/") else f"xl/{target.removeprefix('xl/')}")
            if xml and (styles or re.search(rb"[<:]f[ >/]", xml)):
                _from_xlsx(xml, styles, by_program, found[sheet.get("name", "")])
    return found, False


def _simplified(code: str) -> str:
    """A number format as "%" (0.95 shows as 95%), '"%"' (95 does), a code's zeros, dashes and spaces, or else ""."""
    code = re.sub(r"\[[^]]*]|[_*].", "", code).partition(";")[0]
    if "%" in code:
        return "%" if "%" in re.sub(r'"[^"]*"|\\.', "", code) else '"%"'
    code = code.replace("\\", "").replace('"', "")
    return code.replace("#", "0") if re.fullmatch(r"0[-0# ]*[0#]", code) else ""


def _xlsx_styles(xml: bytes) -> dict[str, str]:
    root = fromstring(xml or b"<none/>")
    codes = {str(number): code for number, code in _BUILT_IN.items()}
    codes |= {each.get("numFmtId", ""): each.get("formatCode", "") for each in root.iterfind("{*}numFmts/*")}
    formats = (_simplified(codes.get(each.get("numFmtId", ""), "")) for each in root.iterfind("{*}cellXfs/*"))
    return {str(style): code for style, code in enumerate(formats) if code}


def _from_xlsx(xml: bytes, styles: dict[str, str], by_program: bool, found: Details) -> None:
    row = -1
    for _, element in iterparse(io.BytesIO(xml)):
        space, _, tag = element.tag.rpartition("}")
        if tag != "row":
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        formula, result = (f"{space}}}{name}" if space else name for name in "fv")
        for cell in element:
            letters = cell.get("r", "").rstrip("0123456789").upper()
            column = (
                sum(26**at * (ord(each) - 64) for at, each in enumerate(letters[::-1])) - 1 if letters else column + 1
            )
            if code := styles.get(cell.get("s", "0")):
                found.formats[row, column] = code
            if cell.find(formula) is not None:
                stored = cell.findtext(result)
                is_empty_text = stored == "" and cell.get("t") == "str"
                if not stored and not is_empty_text and cell.get("t") != "inlineStr":
                    found.uncalculated.append((row, column))
                elif by_program and stored == "0":
                    found.zeros.append((row, column))
                elif stored:
                    found.calculated.add(column)
        element.clear()


def _from_ods(xml: bytes, meta: bytes, found: dict[str, Details]) -> None:
    if not re.search(rb"-spanned|percentage|:formula=|>0[-\d]", xml):
        return
    by_program = any(not _SPREADSHEETS.search(name) for name in _GENERATOR.findall(meta))
    for table in fromstring(xml).iter(_TABLE + "table"):
        top, own = 0, found[table.get(_TABLE + "name", "")]
        for row in table.iter(_TABLE + "table-row"):
            left, height = 0, _count(row, "rows-repeated")
            for cell in row:
                width, shown = _count(cell, "columns-repeated"), cell.find(_TEXT + "p")
                down, across = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                if down * across > 1:
                    own.merges.append(((top, left), (top + down - 1, left + across - 1)))
                if code := _ods_format(cell, "" if shown is None else "".join(shown.itertext())):
                    own.formats |= dict.fromkeys(product(range(top, top + height), range(left, left + width)), code)
                if cell.get(_TABLE + "formula") and (by_program or shown is None):
                    results = [
                        value for key, value in cell.items() if key.startswith(_OFFICE) and key.endswith("value")
                    ]
                    results = results or ([] if shown is None else list(shown.itertext()))
                    if all(result in ("", "0", "0.0") for result in results):
                        (own.zeros if any(results) else own.uncalculated).append((top, left))
                    else:
                        own.calculated.add(left)
                left += width
            top += height


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _ods_format(cell: Element, shown: str) -> str:
    """An .ods cell holds the text that it shows, which tells its format."""
    kind = cell.get(_OFFICE + "value-type")
    if kind != "float":
        return "%" if kind == "percentage" else ""
    return '"%"' if shown.endswith("%") else re.sub(r"\d", "0", shown) if re.fullmatch(r"0[-\d ]*\d", shown) else ""


def _workbook_stream(data: bytes) -> bytes:
    """An .xls file is a small file system ([MS-CFB]), in which one stream is the workbook."""
    size = 1 << struct.unpack_from("<H", data, 30)[0]
    directory_at, _, least_large, small_table_at, _, index_at, index_sectors = struct.unpack_from("<7i", data, 48)
    sectors = memoryview(data)[size:]

    def numbers(block: Any) -> list[int]:
        return [number for (number,) in struct.iter_unpack("<i", block)]

    def chain(start: int, table: list[int], source: Any, step: int) -> bytes:
        pieces: list[bytes] = []
        while 0 <= start < len(table) and len(pieces) < len(table):
            pieces.append(source[start * step : (start + 1) * step])
            start = table[start]
        return b"".join(pieces)

    index = numbers(data[76:512])
    for _ in range(min(index_sectors, len(data) // size)):
        *more, index_at = numbers(sectors[index_at * size : (index_at + 1) * size])
        index += more
    table = [number for at in index if at >= 0 for number in numbers(sectors[at * size : (at + 1) * size])]
    entries = list(struct.iter_unpack("<64sH50xiI4x", chain(directory_at, table, sectors, size)))
    streams = {
        name[: length - 2].decode("utf-16-le", "replace").lower(): place for name, length, *place in entries[::-1]
    }
    start, length = streams.get("workbook") or streams["book"]
    if length >= least_large:
        return chain(start, table, sectors, size)[:length]
    small_table = numbers(chain(small_table_at, table, sectors, size))
    return chain(start, small_table, chain(entries[0][2], table, sectors, size), 64)[:length]


# The kinds of record in [MS-XLS]
_BOF, _EOF, _WRITER, _SHEET, _FORMAT, _STYLE, _RECALC_ID = 0x809, 0xA, 0x5C, 0x85, 0x41E, 0xE0, 0x1C1
_FORMULA, _NUMBER, _SHORT_NUMBER, _SHORT_NUMBERS = 0x6, 0x203, 0x27E, 0xBD
_NO_RESULTS = (bytes(8), b"\x03\0\0\0\0\0\xff\xff")  # zero, and the empty text


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Those from one that begins the workbook or a worksheet, to the one that ends it."""
    depth = 0
    while at + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, at)
        yield kind, stream[at + 4 : (at := at + 4 + length)]
        if not (depth := depth + (kind == _BOF) - (kind == _EOF)):
            return


def _from_xls(stream: bytes, found: dict[str, Details]) -> None:
    codes, styles, sheets, by_spreadsheet = dict(_BUILT_IN), [], {}, False
    old = stream[4:6] != b"\0\x06"  # before Excel 97, a text had no byte to say how wide its characters are

    def text(tail: bytes) -> str:
        return (
            tail.decode("latin-1")
            if old
            else tail[1:].decode("utf-16-le" if tail[:1] == b"\1" else "latin-1", "replace")
        )

    for kind, body in _records(stream, 0):
        if kind == _FORMAT:
            codes[int.from_bytes(body[:2], "little")] = text(body[3 if old else 4 :])
        elif kind == _STYLE:
            styles.append(int.from_bytes(body[2:4], "little"))
        elif kind == _SHEET:
            sheets[text(body[7:])] = int.from_bytes(body[:4], "little")
        by_spreadsheet |= kind == _RECALC_ID or (kind == _WRITER and body[1:].strip(b"\0 ") == b"Calc")
    formats = {style: code for style, number in enumerate(styles) if (code := _simplified(codes.get(number, "")))}
    for name, start in sheets.items():
        own, calculated = found[name], by_spreadsheet
        for kind, body in _records(stream, start):
            if kind in (_FORMULA, _NUMBER, _SHORT_NUMBER, _SHORT_NUMBERS):
                row, first = struct.unpack_from("<HH", body)
                for column, at in enumerate(range(4, len(body) - 2 if kind == _SHORT_NUMBERS else 5, 6), first):
                    if code := formats.get(int.from_bytes(body[at : at + 2], "little"), ""):
                        own.formats[row, column] = code
                if kind == _FORMULA and body[6:14] in _NO_RESULTS:
                    own.uncalculated.append((row, first))
                calculated |= kind == _FORMULA and body[6:14] not in _NO_RESULTS
        if calculated:
            own.uncalculated.clear()
