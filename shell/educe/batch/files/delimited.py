"""Reads a CSV file of any size, a block at a time. Polars takes the regular blocks, and `split_lines` the rest."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import polars as pl

from educe.batch.files.lines import LONGEST_LINE, Lines
from educe.batch.files.parts import CaseFile, Part
from educe.errors import Diagnostic, LoadError
from educe.names import BLANKS
from educe.reading.sheets.delimited import bad_row, split_lines
from educe.reading.sheets.grid import IsHeading
from educe.reading.sheets.layout import SENTENCE, find_table
from educe.reading.sheets.rows import SECOND_HEADER, SECOND_HEADER_ADVICE, RowKinds

_HEAD_LINES = 300
_FOOT_ROWS = 10_000  # among which notes are looked for


def _head(path: Path) -> list[str]:
    """The first lines, among which the header is looked for. They do not end inside a quoted cell."""
    head: list[str] = []
    quotes = size = 0
    with Lines(path) as lines:
        while size < LONGEST_LINE and len(head) < _HEAD_LINES * (100 if quotes % 2 else 1) and (line := lines.read()):
            head.append(line)
            quotes, size = quotes + line.count('"'), size + len(line)
    return head


def open_delimited(path: Path, is_heading: IsHeading) -> CaseFile:
    head = _head(path)
    grid, header, _ = find_table(str(path), "".join(head).encode(), is_heading)
    headings, above = [cell.text for cell in header], header[0].line - 1
    _, height, _ = next(split_lines(head[above:], grid.separator))  # a heading may take several lines
    reader = _BlockReader(path, grid.separator, headings, above + height)
    return CaseFile(headings, reader.parts, point=grid.separator == ",")


class _BlockReader:
    def __init__(self, path: Path, separator: str, headings: list[str], above: int) -> None:
        self.path, self.separator, self.headings, self.above = path, separator, headings, above
        self.schema = {str(position): pl.String for position in range(len(headings))}
        self.kinds = RowKinds(headings)
        # How a repeated heading starts, whatever its case and punctuation.
        words = {word for heading in headings for word in re.findall(r"[^\W_]+", heading)[:1]}
        self.like_heading = rf"(?i)^[\W_]*(?:{'|'.join(sorted(words)) or '#'})(?:[\W_]|$)"

    def parts(self) -> Iterator[Part]:
        for table, progress in self._without_notes():
            faults = table.select("fault").with_row_index().drop_nulls().rows()
            yield Part(list(table.select(*self.schema).get_columns()), dict(faults), progress)

    def _without_notes(self) -> Iterator[tuple[pl.DataFrame, float]]:
        """The cases, as `layout.without_notes` finds them. Rows that may be the foot wait for what follows them."""
        first, *others = (at for at, heading in enumerate(self.headings) if heading)
        texts = [pl.col(name).cast(pl.String).str.strip_chars(BLANKS).fill_null("") for name in (*self.schema, "fault")]
        sentence = pl.any_horizontal(text.str.contains(SENTENCE) for text in texts[: first + 1])
        layout = pl.col("layout")
        is_case = ~layout & ~(sentence & (pl.sum_horizontal(text != "" for text in texts) == 1))
        foot, has_cases = pl.DataFrame(), False
        for table, progress in self._tables():
            table = pl.concat([foot, table], how="vertical_relaxed") if len(foot) else table
            trailing = table.tail(_FOOT_ROWS).select((is_case.reverse().cum_sum() == 0).sum()).item() if others else 0
            body, foot = table[: len(table) - trailing], table.tail(trailing)
            has_cases = has_cases or not body["layout"].all()
            yield body.filter(~layout), progress
        if len(foot) and len(notes := foot.filter(~layout)):
            sentences = (table.select((sentence & ~layout).sum()).item() for table, _ in self._tables())
            if not (has_cases and foot["layout"][0]) or sum(sentences) > len(notes):
                yield notes, 1.0

    def _tables(self) -> Iterator[tuple[pl.DataFrame, float]]:
        """Every row below the header, with the share of the file that has been read."""
        with Lines(self.path) as lines:
            for _ in range(self.above):
                lines.read()
            line = self.above
            while block := lines.block(len(self.headings)):
                table, count = self._regular(block), block.count("\n")
                if table is None:
                    table, count = self._irregular(block, lines, line)
                line += count
                yield table.with_columns(layout=self._layout(table)), lines.progress

    def _regular(self, block: str) -> pl.DataFrame | None:
        separator = rf"\x{{{ord(self.separator):x}}}"
        cell = rf'(?:"(?:[^"]|"")*"|[^"\r\n{separator}]*)'
        if not self.separator.isascii():
            return None
        if ('"' in block or "\r" in block) and not (
            pl.Series([block]).str.contains(rf"\A(?:{cell}(?:{separator}|\r?\n))*{cell}\z").item()
        ):
            return None
        data = f"{self.separator.join(self.schema)}\n{block}".encode()
        with suppress(pl.exceptions.PolarsError):  # some row is too long
            table = pl.read_csv(data, separator=self.separator, infer_schema=False)
            return table.select(pl.all().replace("", None) if '""' in block else pl.all(), fault=None)
        return None

    def _irregular(self, block: str, lines: Lines, above: int) -> tuple[pl.DataFrame, int]:
        """Also gives the number of lines that it read, which pass the block's end if a quoted cell does."""
        own, width, rows = io.StringIO(block, newline="").readlines(), len(self.headings), []
        padded = re.search(rf'(?m)(?:^|{re.escape(self.separator)}) +"(?!")', block)  # otherwise spaces are kept
        for first, last, cells in split_lines(own, self.separator, iter(lines.read, ""), bool(padded)):  # noqa: B007
            if cells is None:
                fault = bad_row(str(self.path), above + first, own[first - 1])
                raise LoadError([fault._replace(message=f"cannot tell where this row ends: {fault.message}", column=0)])
            kept = [cell or None for cell in cells[:width]]
            rows.append([*kept, *[None] * (width - len(kept)), surplus(cells[width:])])
        return pl.DataFrame(rows, self.schema | {"fault": pl.String}, orient="row"), last

    def _layout(self, table: pl.DataFrame) -> pl.Expr:
        """Whether each row is only layout. Polars finds the few rows that might be, and `RowKinds` judges them."""
        cells = [pl.col(name) for name in self.schema]
        suspect = table.to_series().str.contains(r"^[\W_]*(?:# |$)").fill_null(True)
        if suspect.any():
            wordless = pl.all_horizontal(cell.str.contains(r"^[\W_]*$").fill_null(True) for cell in cells)
            suspect = table.select(wordless | cells[0].str.contains(r"^\W*# ").fill_null(False)).to_series()
        for at in [at for at, heading in enumerate(self.headings) if heading][:2]:
            suspect |= table.to_series(at).str.contains(self.like_heading).fill_null(False)
        if not suspect.any():
            return pl.lit(False)
        rows = suspect.arg_true()
        layout = rows.filter(pl.Series(map(cache(self._is_layout), table[rows].iter_rows()), dtype=pl.Boolean))
        return pl.int_range(pl.len()).is_in(layout.cast(pl.Int64).implode())

    def _is_layout(self, row: tuple[str | None, ...]) -> bool:
        texts = [(cell or "").strip(BLANKS) for cell in row]  # the last is the fault, which stands for any surplus
        if self.kinds.is_layout(texts):
            return True
        if self.kinds.is_second_header(texts[:-1]):
            source = self.separator.join(texts[:-1])
            message = SECOND_HEADER.replace("this row", f"the row that starts {source}")
            raise LoadError([Diagnostic(message, str(self.path), suggestion=SECOND_HEADER_ADVICE)])
        return False


def surplus(cells: list[str]) -> str | None:
    """The fault of a row that has cells past the header's last. It quotes them, so that they are not lost."""
    extra = [cell for cell in cells if cell.strip()]
    return f"this row has more cells than the header: {', '.join(extra)}" if extra else None
