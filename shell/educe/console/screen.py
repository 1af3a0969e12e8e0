"""Output: coloured and wrapped on a terminal, plain anywhere else. All text passes through `printable`."""

from __future__ import annotations

import codecs
import io
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from educe.errors import Error, printable
from educe.explain import outline
from educe.explain.outline import Branch

_STYLES: dict[str, dict[str, Any]] = {
    "strong": {"bold": True},
    "heading": {"bold": True, "fg": "cyan"},
    "accent": {"fg": "cyan"},
    "faint": {"dim": True},
    "good": {"fg": "green"},
    "warning": {"fg": "yellow"},
    "bad": {"fg": "red"},
}
_MARKS = {"+": "good", "-": "bad", "~": "warning"}
_ASCII = dict(zip("█░├└│→", "#.+`|=", strict=True))
_WIDEST = 110


def _spelled_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(_ASCII.get(c) or ascii(c)[1:-1] for c in error.object[error.start : error.end]), error.end


def prepare_streams() -> None:
    """Let output that cannot encode a character fall back on ASCII."""
    codecs.register_error("educe", _spelled_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="educe")


def described(error: Exception) -> str:
    if isinstance(error, Error):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory for this. Use fewer facts, or check that each rule's variables are joined."
    if isinstance(error, OSError):
        return printable(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
    return printable(f"internal error, which is a fault in educe: {error!r}")


@contextmanager
def plain_warnings(say: Callable[[str], object]) -> Iterator[None]:
    """Say each distinct warning afterwards, as a line with no source path."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            yield
        finally:
            for text in dict.fromkeys(str(each.message) for each in caught):
                say(printable(f"warning: {text}"))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


class Screen:
    def __init__(self, plain: bool = False) -> None:
        self.terminal = not plain and sys.stdout is not None and sys.stdout.isatty()
        self.colour = self.terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self.plain_words = False  # explanations are worded for the person who is advised
        self._started = self._gap = False

    @property
    def width(self) -> int:
        columns = os.get_terminal_size(sys.stdout.fileno()).columns if self.terminal else 0
        return min(columns or 80, _WIDEST)

    def styled(self, text: str, style: str) -> str:
        text = printable(text)
        return click.style(text, **_STYLES[style]) if self.colour and style and text.strip() else text

    def write(self, styled: str, end: str = "\n") -> None:
        """Write what `styled` has made safe."""
        gap, self._gap, self._started = self._gap and self._started, False, True
        # Not click.echo, which writes UTF-8 to a stream that says that it is ASCII.
        print("\n" * gap + styled, end=end, flush=True)

    def gap(self) -> None:
        """Ask for one blank line before whatever comes next."""
        self._gap = True

    def say(self, text: str, style: str = "", lead: str = "", lead_style: str = "", under: str = "") -> None:
        """A paragraph that hangs from its lead. Line breaks in the text are only spaces."""
        lines = [re.sub(r"(?<!\s)\s*\n\s*", " ", text)]
        if self.terminal:
            from textwrap import wrap

            room = max(self.width - len(lead) - 1, 30)
            lines = wrap(printable(lines[0]), room, break_on_hyphens=False, break_long_words=False) or [""]
        for line in lines:
            self.write(self.styled(lead, lead_style) + self.styled(line, style))
            lead = under or " " * len(lead)

    def heading(self, text: str, style: str = "heading") -> None:
        self.gap()
        self.say(text, style)

    def verbatim(self, text: str, style: str = "") -> None:
        for line in text.rstrip("\n").split("\n"):
            self.write(self.styled(line, style))

    def explanation(self, branches: Sequence[Branch], signed: bool = False, margin: str = "") -> None:
        """A tree or a list, wrapped without breaking its rails. `signed` colours +, - and ~."""
        for line in outline.lines(branches, margin):
            if line.under is None:
                self.verbatim(str(line))
            else:
                self.say(line.text, "", line.lead, _MARKS.get(line.mark, "") if signed else "faint", line.under)

    def error(self, error: Exception) -> None:
        text = described(error)
        (self.verbatim if "\n" in text else self.say)(text, "bad")
