"""The strings that do not match as a plain folded name does. `str()` of each gives it as it was written."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

from educe.calculus.arithmetic import Function, Interval, show
from educe.calculus.strings import caseless
from educe.names import BLANKS, as_seen, fold

_MOST_DIGITS = 100


class Text(str):
    """The value of a `text`. It matches as a name, and carries its own spelling, which goes when its fact does."""

    __slots__ = ("written",)
    written: str

    def __str__(self) -> str:
        return self.written


class Digits(Text):
    """A text that is a whole number, with no leading zero. It matches that number, as a file's cell is read."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return str.__eq__(self, other) if isinstance(other, str) and type(other) is not Code else int(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(int(self))


class Code(str):
    """It equals no name, so that the spelling of one is never shown in its place."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return type(other) is Code and str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other


def as_text(written: str) -> Text:
    digits = written.isdigit() and written.isascii() and len(written) <= _MOST_DIGITS and str(int(written)) == written
    text = Digits(written) if digits else Text(fold(written))
    text.written = written
    return text


def as_code(written: str) -> Code:
    """The two Unicode spellings of `é` look alike, and are one code. Nor do blanks at its ends make another."""
    return Code(unicodedata.normalize("NFC", as_seen(written).strip(BLANKS)))


def on_texts(function: Function) -> Callable[..., Any]:
    """A function of texts as they were written. A test ignores case, unless it is given a code."""

    def applied(*operands: Any) -> Any:
        if Interval in map(type, operands):
            return None
        count = 1 if "number" in function.takes else len(operands)
        texts = [unicodedata.normalize("NFC", show(each)) for each in operands[:count]]
        if function.gives == "yes/no":
            holds = function.compute(*(texts if Code in map(type, operands) else map(caseless, texts)))
            return "yes" if holds else "no"
        result = function.compute(*texts, *operands[count:])
        return as_text(result) if function.gives == "text" else Code(result) if function.gives == "code" else result

    return applied


def spelled(value: Any, *spellings: Mapping[str, str]) -> Any:
    """A folded name as a text that carries its spelling."""
    if type(value) is not str:
        return value
    return as_text(next((each[value] for each in spellings if value in each), value))
