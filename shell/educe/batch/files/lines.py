"""Reads a text file of any size in whole lines, whatever ends them."""

from __future__ import annotations

import codecs
import io
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path

from educe.batch.files.parts import PART_CELLS
from educe.errors import LimitError
from educe.files import decode

BLOCK = 1 << 22  # characters
LONGEST_LINE = 1 << 24


class Lines(AbstractContextManager["Lines"]):
    def __init__(self, path: Path) -> None:
        self.path, self.size, self.raw = path, max(path.stat().st_size, 1), path.open("rb")
        self.wide = self.raw.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        # Latin-1 finds the lines and keeps the bytes, which `decode` then reads.
        self.file = io.TextIOWrapper(self.raw, "utf-16" if self.wide else "latin-1", "replace", newline="")
        self.ahead = io.StringIO()  # what was cut from the last block

    def read(self, least: int = 0) -> str:
        """About so many characters, up to the end of a line."""
        if text := self.ahead.read(least) + self.ahead.readline():
            return text
        text, rest = self.file.read(least), self.file.readline(LONGEST_LINE)
        if len(rest) == LONGEST_LINE:
            limit = f"the limit of {LONGEST_LINE >> 20} MB"
            raise LimitError(f"{self.path} has a line longer than {limit}; put each case on a line of its own")
        text += rest
        return text if self.wide or text.isascii() else decode(text.encode("latin-1"))

    def block(self, width: int) -> str:
        """The lines for one part, whose rows each come to so many cells."""
        text, most = self.read(BLOCK), PART_CELLS // width
        if len(text) <= most or max(text.count("\n"), text.count("\r")) <= most:
            return text
        self.ahead = io.StringIO(text + self.ahead.read(), newline="")
        return "".join(islice(self.ahead, most))

    def __exit__(self, *_: object) -> None:
        self.file.close()

    @property
    def progress(self) -> float:
        return self.raw.tell() / self.size
