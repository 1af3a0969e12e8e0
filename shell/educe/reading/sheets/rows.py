"""Tells the rows that are data from those that only lay a table out. A row is the texts of its cells."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from educe.names import fold_heading

SECOND_HEADER = "this row looks like a second header, with other columns than the first"
SECOND_HEADER_ADVICE = "Give all the rows the same columns under one header, or put each table in a file of its own."

_RULED = re.compile(r"[-=_:+`]{3,}")


class RowKinds:
    """Judges the rows below one header."""

    def __init__(self, headings: Sequence[str]) -> None:
        self._in_place = {at: fold_heading(text) for at, text in enumerate(headings) if text}
        self._headings = set(self._in_place.values())
        self._folded = lru_cache(4096)(fold_heading)

    def is_layout(self, texts: Sequence[str]) -> bool:
        """Whether it is empty, a ruled line, a `# comment`, or the header again."""
        full = list(filter(None, texts))
        return all(map(_RULED.fullmatch, full)) or self._is_comment(texts[0], full[1:]) or self._repeats(texts, full)

    def is_second_header(self, texts: Sequence[str]) -> bool:
        """Whether most of a row that is no layout is headings. The rows below it would land in the wrong columns."""
        full = list(filter(None, texts))
        return self._may_head(full) and 2 * len(self._headings.intersection(map(fold_heading, full))) > len(full)

    def _is_comment(self, first: str, others: list[str]) -> bool:
        """A separator may cut a comment into phrases, but `# 3` and `# of doors, 4` are data."""
        if not first.startswith("# "):
            return False
        in_phrases = len(others) + 1 != len(self._in_place) and all(" " in text for text in others)
        return not first[2:].isdecimal() and (not others or in_phrases)

    def _repeats(self, texts: Sequence[str], full: list[str]) -> bool:
        return self._may_head(full) and self._in_place == {at: fold_heading(t) for at, t in enumerate(texts) if t}

    def _may_head(self, full: list[str]) -> bool:
        """A quick first test. Under a single heading, a cell that repeats it is as likely to be a value."""
        return len(self._in_place) > 1 and any(self._folded(text) in self._headings for text in full[:2])
