"""Pieces of an imported file's text that remember where they are. A place is an offset into the text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from educe.errors import Diagnostic
from educe.language.sources import Fault
from educe.models.network import Array

MAX_WORDING = 100_000  # characters in a name, a label or a property
SMALLER = "If the file is not damaged, split it up or make it smaller."
_SURPLUS = 100_000  # numbers too many, past which they are not counted

_ITEM = re.compile(r"[^\s,()]+")
_SEPARATORS = str.maketrans(",()", "   ")
_NOT_NUMERIC = re.compile(r"[^0-9eE.+\-\s]")
_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")


def unsupported(at: int, feature: str, suggestion: str = "") -> Fault:
    return Fault(at, f"cannot import {feature}", suggestion)


def within_limit(count: int, limit: int, what: str, at: int) -> None:
    if count > limit:
        raise Fault(at, f"this passes the limit of {limit:,} {what}", SMALLER)


def diagnostic(file: str, text: str, at: int, message: str, suggestion: str = "") -> Diagnostic:
    start = text.rfind("\n", 0, at) + 1
    end = text.find("\n", at)
    line = text[start : end if end >= 0 else len(text)]
    return Diagnostic(message, file, text.count("\n", 0, at) + 1, at - start + 1, line, suggestion)


class Span(NamedTuple):
    """A name, or a run of numbers that spaces, commas and brackets separate."""

    text: str
    at: int

    def places(self) -> Iterator[int]:
        return (self.at + item.start() for item in _ITEM.finditer(self.text))

    def place(self, item: int) -> int:
        """Where the run's item of that number, from 0, is."""
        return next(islice(self.places(), item, None), self.at)

    def numbers(self, count: int, what: str) -> Array:
        """Exactly that many numbers, which `what` needs."""
        plain = self.text.translate(_SEPARATORS)
        items = plain.split(None, count)  # never more pieces than are needed, however long the run
        try:
            if len(items) == count and not _NOT_NUMERIC.search(plain):
                return np.array(items, dtype=np.float64)
        except ValueError:
            pass
        raise self._fault(count, what)

    def _fault(self, count: int, what: str) -> Fault:
        found = 0
        for item in _ITEM.finditer(self.text):
            if not _NUMBER.fullmatch(item[0]):
                return Fault(self.at + item.start(), f"expected a number in {what}, but found {item[0][:40]}")
            found += 1
            if found > count + _SURPLUS:
                return Fault(self.place(0), f"{what} needs {count:,} numbers, but has far more")
        hint = "A decimal needs a point, not a comma." if re.search("[0-9],[0-9]", self.text) and found > count else ""
        return Fault(self.place(0), f"{what} needs {count:,} number{'s' * (count != 1)}, but has {found:,}", hint)
