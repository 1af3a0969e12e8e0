"""Pieces of a file's text that remember where they are. A place is an offset into the text."""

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
SMALLER = "If the file is not damaged, split the network or make it smaller."
_SURPLUS = 100_000  # numbers too many, past which they are not counted

_ITEM = re.compile(r"[^\s,()]+")
_SEPARATORS = str.maketrans(",()", "   ")
_NOT_NUMERIC = re.compile(r"[^0-9eE.+\-\s]")
_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
STRING = r'"(?:[^"\\]++|\\[\s\S])*+"'

_SPACE = re.compile(r"\s*")
_NEXT = re.compile(r"\w{1,40}|\S")
_ESCAPE = re.compile(r'\\(["\\nt])')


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


# Steps through the text of BIF or Hugin's net language.
#
# A table is taken as one span and converted in bulk: a token for each number would take seconds on a large file.


def unquoted(word: str) -> str:
    if not word.startswith('"'):
        return word
    return _ESCAPE.sub(lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), word[1:-1])


class Scanner:
    """`comment` and `word` are the format's patterns for a comment and for a name without quotes."""

    def __init__(self, text: str, comment: str, word: str) -> None:
        self.text = re.sub(rf'((?:[^"/%]++|{STRING})++)|({comment})|"|/\*', _blank, text)
        self.at = 0
        self._word = re.compile(f"{STRING}|{word}")

    def more(self) -> bool:
        self.match(_SPACE)
        return self.at < len(self.text)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Step over the pattern, if it matches right here."""
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def accept(self, mark: str) -> bool:
        if found := self.more() and self.text[self.at] == mark:
            self.at += 1
        return found

    def expect(self, mark: str) -> None:
        if not self.accept(mark):
            raise self.expected(mark)

    def word(self, what: str) -> Span:
        self.more()
        if not (found := self.match(self._word)):
            raise self.expected(what)
        return Span(unquoted(found[0]), found.start())

    def keyword(self, *choices: str) -> Span:
        """One of these words, in any case, as it is listed."""
        self.more()
        found = self._word.match(self.text, self.at)
        if not found or found[0].lower() not in choices:
            raise self.expected(" or ".join(choices))
        self.at = found.end()
        return Span(found[0].lower(), found.start())

    def run(self, pattern: re.Pattern[str]) -> Span:
        """As much as the pattern matches, which may be nothing."""
        self.more()
        start = self.at
        self.match(pattern)
        return Span(self.text[start : self.at], start)

    def expected(self, what: str) -> Fault:
        found = _NEXT.search(self.text, self.at)
        if not found:
            return Fault(len(self.text.rstrip()), f"the file ends too early: expected {what}")
        return Fault(found.start(), f"expected {what}, but found {found[0]}")


def _blank(found: re.Match[str]) -> str:
    """A comment becomes spaces, so that every offset stays right."""
    if found[1]:
        return found[1]
    if found[2]:
        return " " * len(found[2])
    raise Fault(found.start(), f"this {found[0]} is never closed")
