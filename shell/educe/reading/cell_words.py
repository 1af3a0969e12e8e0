"""The words that people put in a cell, in a sheet of any kind."""

from __future__ import annotations

import re
from collections.abc import Collection

from educe.language.ir import rulebase as ir
from educe.names import fold, fold_heading

MISSING = ("", "?", "na", "n/a", "unknown")
ASIDES = ("note", "notes", "remark", "remarks", "comment", "comments")  # head columns that hold no facts
TRUTHS = {"y": "yes", "n": "no", "1": "yes", "0": "no"}


def declared(attribute: ir.Attribute | None, text: str) -> ir.Value | None:
    """The listed value or term that a text names, where a space may stand for `-`."""
    if attribute is None:
        return None
    names: Collection[ir.Value] = attribute.terms or attribute.values
    if fold(text) in names:
        return fold(text)
    return next((name for name in names if isinstance(name, str) and fold_heading(name) == fold_heading(text)), None)


def chosen(text: str) -> list[str]:
    """The values in the cell of an `any of`, which may be a list in brackets, or `none`."""
    text = text[1:-1].strip() if text.startswith("[") and text.endswith("]") else text
    return [] if fold(text) in ("", "none") else [piece.strip() for piece in re.split("[,;|]", text)]
