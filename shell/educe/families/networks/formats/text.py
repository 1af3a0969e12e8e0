"""Steps through the text of BIF or Hugin's net language.

A table is taken as one span and converted in bulk: a token for each number would take seconds on a large file.
"""

from __future__ import annotations

import re

from educe.language.sources import Fault
from educe.language.spans import Span

STRING = r'"(?:[^"\\]++|\\[\s\S])*+"'

_SPACE = re.compile(r"\s*")
_NEXT = re.compile(r"\w{1,40}|\S")
_ESCAPE = re.compile(r'\\(["\\nt])')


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
