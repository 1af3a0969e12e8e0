"""The functions of texts, and their order."""

from __future__ import annotations

import unicodedata
from typing import Any

from educe.names import fold

LONGEST = 100_000  # characters that `join` may give, so that a text which is doubled at each step soon stops


def caseless(text: str) -> str:
    """As `fold`, for what may be only a part of a text: its ends count, and `true` is just a word."""
    return fold(f".{text}.")[1:-1]


def alphabetical(text: str) -> tuple[str, str, str]:
    """Accents and then case only break ties."""
    folded = caseless(written := str(text))
    letters = folded if folded.isascii() else unicodedata.normalize("NFKD", folded)
    return "".join(each for each in letters if not unicodedata.combining(each)), folded, written


def join(*texts: str) -> str:
    if sum(map(len, texts)) > LONGEST:
        raise ValueError(f"the text is longer than {LONGEST:,} characters")
    return "".join(texts)


def substring(text: str, start: Any, count: Any = None) -> str:
    """From 1. It stops at the text's end."""
    for number, least, what in ((start, 1, "start"), (0 if count is None else count, 0, "count")):
        if not isinstance(number, int | float) or number % 1 or number < least:
            raise ValueError(f"the {what} of a substring is a whole number from {least}, and {number} is not")
    return text[int(start) - 1 : None if count is None else int(start + count) - 1]
