"""What word processors, other keyboards and other countries' numbers put in a text, and what to write instead."""

from __future__ import annotations

import unicodedata

from educe.patterns import regex

_MEANT = {"≥": ">=", "≤": "<=", "≠": "!=", "×": "*", "÷": "/", "→": "->", "…": "two dots, as in 1..9", "−": "-"}
_SPLIT_NUMBER = regex(r"(?<![\w.])[0-9]++(?:,|[^\S\n](?=[0-9]{3}\b))[0-9]+")
_NEAR = 40  # characters on each side of a fault
# Rich text, a zip archive (.docx, .odt), an old Word file, PDF, and UTF-16 with no byte-order mark.
_NO_TEXT = regex(r"\{\\rtf|PK\x03\x04|..\x11|%PDF-|\0?(?:[^\0]\0){2}")


def is_document(text: str) -> bool:
    return bool(_NO_TEXT.match(text))


def retyping(character: str) -> str:
    """What to do about a character that only looks right, or nothing if it is no such character."""
    category = unicodedata.category(character)
    if character.isspace() or character in "\u200c\u200d" or (character.isascii() and category != "Cc"):
        return ""
    if category in ("Cf", "Cc"):
        return f"Delete the invisible character U+{ord(character):04X}."
    if category in ("Pi", "Pf") or character in "„‚「」":
        return 'Use straight double quotes: "like this".'
    meant = _MEANT.get(character) or ("-" if category == "Pd" else unicodedata.normalize("NFKC", character))
    return f"Write {meant}." if meant.isascii() and category[0] in "PS" else ""


def advised(line: str, at: int, suggestion: str) -> str:
    """The suggestion for a fault at this place, in the light of how it was typed."""
    if at < len(line) and (hint := retyping(line[at])):
        return hint
    numbers = _SPLIT_NUMBER.finditer(line, max(0, at - _NEAR), at + _NEAR)
    if split := next((number for number in numbers if number.start() < at <= number.end()), None):
        return f"If {split[0]} is one number, write it with a decimal point, and nothing between thousands."
    return suggestion
