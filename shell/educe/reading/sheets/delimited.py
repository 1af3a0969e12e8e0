"""Text files whose cells are separated by commas, semicolons, tabs or bars: which it is, and the rows."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from educe.errors import Diagnostic, LoadError
from educe.files import decode
from educe.names import BLANKS
from educe.reading.numbers import readings
from educe.reading.sheets.grid import (
    HEADER_WITHIN,
    MAX_COLUMNS,
    Grid,
    Header,
    IsHeading,
    Row,
    TextRow,
    check_size,
    find_header,
)
from educe.reading.units import split

_SEPARATORS = ",;\t|"
_DECLARED = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t ]*[\r\n]*', re.IGNORECASE)


def read_delimited(file: str, data: bytes, is_heading: IsHeading) -> Grid:
    text = decode(data)
    if "\0" in text:
        advice = "Save it as CSV UTF-8, or as an .xlsx workbook."
        raise LoadError([Diagnostic("this is neither plain text nor a workbook", file, suggestion=advice)])
    check_size(file, max(text.count("\n"), text.count("\r")))
    lines = io.StringIO(text, newline="").readlines() if text.strip(_SEPARATORS + " \r\n") else []
    if lines and (declared := _DECLARED.fullmatch(lines[0])):
        separator, lines[0] = declared[1], ""
    else:
        separator = _find_separator(file, lines, is_heading)
    check_size(file, text.count(separator) + len(lines))
    return Grid(file, list(_rows(file, lines, separator)), separator, lines)


def _find_separator(file: str, lines: list[str], is_heading: IsHeading) -> str:
    def rank(separator: str) -> tuple[int, int, Header]:
        rows = list(islice(_rows(file, lines, separator, trial=True), HEADER_WITHIN))
        header = find_header(rows, is_heading)
        # With no heading to go by, the true separator is the one that gives many rows of one width.
        width = len(rows[-header.earliness]) if rows else 0
        return header.matches, sum(len(row) == width > 1 for row in rows) * (not header.matches), header

    ranks = {separator: rank(separator) for separator in _SEPARATORS}
    best = max(ranks, key=ranks.__getitem__)
    if ranks[best][2].width == 1 and best == ",":
        # A single column needs no separator, so a spreadsheet leaves its decimal commas unquoted.
        with_commas = [line for line in lines if "," in line]
        if with_commas and all(readings(split(line.strip())[0]) for line in with_commas):
            return ";"
    return best


def split_lines(
    lines: list[str], separator: str, more: Iterable[str] = (), padded: bool = True
) -> Iterator[tuple[int, int, list[str] | None]]:
    """Each row's first and last line, from 1, and its cells; or None if there is no telling where it ends.

    A quoted cell may run on into `more`. With `padded`, spaces before a cell are dropped.
    """
    # Strict, because an unclosed quotation mark would otherwise swallow the rows below it.
    reader = csv.reader(chain(lines, more), delimiter=separator, skipinitialspace=padded, strict=True)
    while (first := reader.line_num + 1) <= len(lines):
        try:
            fields: list[str] | None = next(reader)
        except csv.Error:
            line = lines[first - 1]
            fields = _alone(line, separator) if reader.line_num == first and line.count('"') % 2 == 0 else None
        yield first, reader.line_num, fields


def _alone(line: str, separator: str) -> list[str] | None:
    """One line's cells, however it is quoted, unless it is too long."""
    fits = len(line) < csv.field_size_limit()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if fits else None


class _Stripped(dict[str, str]):
    """Equal cells share one text."""

    def __missing__(self, field: str) -> str:
        return self.setdefault(field, field.strip(BLANKS))


def _rows(file: str, lines: list[str], separator: str, trial: bool = False) -> Iterator[Row]:
    """The rows that are not empty. A trial, whose separator may be wrong, passes over bad quoting."""
    stripped = _Stripped().__getitem__
    for line, _, fields in split_lines(lines, separator):
        if fields is None:
            if not trial:
                raise LoadError([bad_row(file, line, lines[line - 1])])
            fields = _alone(lines[line - 1], separator) or []
        if len(fields) > MAX_COLUMNS and not trial and any(fields[MAX_COLUMNS:]):
            message = f"this row has more than the limit of {MAX_COLUMNS:,} columns"
            raise LoadError([Diagnostic(message, file, line, suggestion="Put each case or reading in its own row.")])
        texts = list(map(stripped, fields[:MAX_COLUMNS]))
        if any(texts):
            yield TextRow(texts, line)


def bad_row(file: str, line: int, source: str) -> Diagnostic:
    """Why `split_lines` could not tell where a row ends."""
    if '"' not in source:
        message = f"a cell is longer than the limit of {csv.field_size_limit():,} characters"
        return Diagnostic(message, file, line, suggestion="Shorten it, or leave its column out.")
    message = "a quotation mark opens a cell, and none closes it"
    advice = 'Close the cell with ", and write a quotation mark inside it as "".'
    return Diagnostic(message, file, line, source.rfind('"') + 1, source.rstrip(), advice)
