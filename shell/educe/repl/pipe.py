"""Input that comes from no terminal. It is echoed, so that the output is a whole transcript."""

from __future__ import annotations

import io
import sys

from educe.console.screen import Screen
from educe.reading.answers import MAX_LINE
from educe.translation import _


class Pipe:
    interactive = False

    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace", newline=None)

    def read(self, prompt: str, aside: bool = False) -> str:
        self.screen.write(prompt, end="")
        line = sys.stdin.readline() if sys.stdin else ""
        self.screen.verbatim(line[:MAX_LINE] or _("(end of input)"))
        if not line:
            raise EOFError
        return line

    def remember(self, line: str) -> None:
        """A transcript has no history."""
