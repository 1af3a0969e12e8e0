"""The errors that users see, and the places that they point at."""

from __future__ import annotations

from collections.abc import Iterable

from educe.patterns import regex
from educe.tuples import NamedTuple

_CONTROL = regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SHOWN = 160  # characters of a long source line that are printed
_KEPT = 1000  # characters at each end of a long message


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot drive a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """As `printable`, and no part of it can pass for another line of the output."""
    return printable(text).replace("\n", "\\n")


def plain(text: str) -> str:
    """As `printable`, with one space for each run of white space."""
    return printable(" ".join(text.split()))


def _readable(message: str) -> str:
    """A message may quote a name or a number of any length."""
    return one_line(f"{message[:_KEPT]} ... {message[-_KEPT:]}" if len(message) > 3 * _KEPT else message)


def brief(value: object) -> str:
    """Any value that a program passed, for a message."""
    from reprlib import repr as shortened

    try:
        return shortened(value)
    except ValueError:  # Python refuses to print a whole number of thousands of digits
        return f"this {type(value).__name__}"


def as_text(value: object, what: str = "a name") -> str:
    if not isinstance(value, str):
        raise Error(f"expected {what}, not {brief(value)}")
    return value


class Diagnostic(NamedTuple):
    """One fault in a file or a typed line. Lines and columns count from 1; 0 is not known."""

    message: str
    file: str = ""
    line: int = 0
    column: int = 0
    source: str = ""
    suggestion: str = ""

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.line and self.column) if part)
        lines = [_readable(f"{place}: {self.message}" if place else self.message)]
        if self.source.strip():
            start = max(0, self.column - _SHOWN // 2) if len(self.source) > _SHOWN else 0
            source = self.source[start : start + _SHOWN].replace("\t", " ")
            lines.append("    " + printable(source))
            if self.column:
                lines.append(" " * (4 + len(printable(source[: self.column - 1 - start]))) + "^")
        if self.suggestion:
            lines.append("    " + _readable(self.suggestion))
        return "\n".join(lines)


class Misfit(NamedTuple):
    """A value that an attribute cannot hold, for a front end that words the error itself."""

    value: str
    takes: str


class Error(Exception):
    """Every error that educe raises. A consultation is left as it was."""

    misfit: Misfit | None = None
    objection = ""  # the text of the `never` that an answer would break

    def __str__(self) -> str:
        return _readable(super().__str__())


class LoadError(Error):
    """Text or a file that cannot be read, with every fault that was found in it."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = list(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class LimitError(Error):
    """Input past a stated limit."""
