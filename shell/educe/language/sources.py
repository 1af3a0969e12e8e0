"""The texts that were read, and the faults found in them.

A position is one integer: each text takes its own stretch of the number line, and a spreadsheet
cell takes a negative number.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable

from educe.errors import Diagnostic, Misfit
from educe.language.lookalikes import advised

MAX_ERRORS = 100


class Fault(Exception):
    """A mistake at a position. An empty message follows from a mistake that is already reported."""

    def __init__(self, pos: int, message: str, suggestion: str = "", misfit: Misfit | None = None) -> None:
        self.pos, self.message, self.suggestion, self.misfit = pos, message, suggestion, misfit


class Sources:
    def __init__(self) -> None:
        self.names: list[str] = []
        self.texts: list[str] = []
        self.includes: dict[int, list[int]] = {}  # the texts that each includes, by their numbers
        self._bases: list[int] = []
        self._lines: dict[int, list[int]] = {}
        self.cells: list[Callable[[str, str], Diagnostic]] = []

    def add(self, name: str, text: str) -> int:
        """Take a text in, and return the position of its first character."""
        base = self._bases[-1] + len(self.texts[-1]) + 1 if self.texts else 0
        self.names.append(name)
        self.texts.append(text)
        self._bases.append(base)
        return base

    def add_cell(self, cite: Callable[[str, str], Diagnostic]) -> int:
        self.cells.append(cite)
        return -len(self.cells)

    def file(self, pos: int) -> int:
        return bisect_right(self._bases, pos) - 1

    def offset(self, pos: int) -> int:
        return pos - self._bases[self.file(pos)]

    def excerpt(self, start: int, end: int) -> str:
        """The text between two positions, without the comments and blank lines that end it."""
        file = self.file(start)
        lines = self.texts[file][start - self._bases[file] : end - self._bases[file]].split("\n")
        while len(lines) > 1 and lines[-1].lstrip()[:1] in ("", "#"):
            lines.pop()
        return "\n".join(lines).rstrip()

    def diagnostic(self, pos: int, message: str = "", suggestion: str = "") -> Diagnostic:
        if pos < 0:
            return self.cells[-pos - 1](message, suggestion)
        file = self.file(pos)
        text, offset = self.texts[file], pos - self._bases[file]
        if file not in self._lines:
            self._lines[file] = [0, *(found.end() for found in re.finditer("\n", text)), len(text) + 1]
        starts = self._lines[file]
        line = bisect_right(starts, offset)
        source = text[starts[line - 1] : starts[line] - 1]
        at = offset - starts[line - 1]
        suggestion = advised(source, at, suggestion) if message else suggestion
        return Diagnostic(message, self.names[file], line, at + 1, source, suggestion)

    def place(self, pos: int) -> str:
        """`file:line`, without the file's folder."""
        return short_place(self.diagnostic(pos))


def short_place(found: Diagnostic) -> str:
    name = found.file.rpartition("/")[2].rpartition("\\")[2]
    return f"{name}:{found.line}"
