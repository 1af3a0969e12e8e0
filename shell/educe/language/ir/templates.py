"""Finds the {...} in an author's text."""

from __future__ import annotations

from collections.abc import Sequence

from educe.patterns import regex

_HOLE = regex(r"\{\{|\}\}|\{(?!\s*\})([^{}]*)\}")


def pieces(text: str) -> list[str]:
    """Plain text and the insides of {...} by turns, starting and ending with plain text. {{ and }} are braces."""
    found: list[str] = []
    plain, start = [], 0
    for hole in _HOLE.finditer(text):
        plain.append(text[start : hole.start()])
        if hole[1] is None:
            plain.append(hole[0][0])
        else:
            found += ["".join(plain), hole[1]]
            plain = []
        start = hole.end()
    return [*found, "".join(plain) + text[start:]]


def escaped(text: str) -> str:
    """A template that gives just this text."""
    return text.replace("{", "{{").replace("}", "}}")


def refilled(translation: str, text: str, values: Sequence[str]) -> str:
    """A text's translation, with the values that fill the text's own holes, which it may have in another order."""
    by_hole = {tuple(hole.split()): value for hole, value in zip(pieces(text)[1::2], values, strict=True)}
    return "".join(by_hole[tuple(part.split())] if n % 2 else part for n, part in enumerate(pieces(translation)))
