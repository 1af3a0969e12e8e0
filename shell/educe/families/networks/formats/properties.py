"""The free-text properties of BIF and XMLBIF."""

from __future__ import annotations

import re
from collections.abc import Iterable

from educe.families.networks.formats.draft import Draft
from educe.language.spans import Span, unsupported

_KEYED = re.compile(r'[\s"]*+([^\s=:"]*+)\s*+[=:]?(.*)', re.DOTALL)
_LABELS = {"label", "description", "title"}
# aGrUM's `fast` repeats the node's name and states.
_HARMLESS = {"", "position", "displaysize", "color", "colour", "software", "fast"}
_MEANINGS = re.compile(r"function$|noisy")


def split(text: str) -> tuple[str, str]:
    """A property's first word, in lower case, and the rest."""
    key, value = _KEYED.findall(text)[0]
    return key.lower(), value.strip().strip('"').strip()


def label_from(properties: Iterable[Span], draft: Draft) -> str:
    """The label among the properties, if any. The others are noted, or refused if they redefine the numbers."""
    label = ""
    for text, at in properties:
        key, value = split(text)
        if key in _LABELS:
            label = label or value
        elif _MEANINGS.match(key):
            raise unsupported(at, f"the property {key} {value[:40]}".rstrip())
        elif key not in _HARMLESS:
            draft.leave_out(at, f"the property {key[:40]}")
    return label
