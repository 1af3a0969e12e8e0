"""Refuses data whose keys differ only in what names ignore, since their facts would merge unnoticed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from educe.language.ir import rulebase as ir
from educe.language.ir.texts import as_code
from educe.language.ir.values import quote
from educe.language.sources import Fault
from educe.names import fold


class KeySpellings:
    """How one file, or one call, has spelled the arguments of its facts."""

    def __init__(self) -> None:
        self._first: dict[Any, tuple[str, str]] = {}  # each with its place

    def check(
        self, attribute: ir.Attribute, written: Sequence[Any], place: str, whole: bool = False, pos: int = 0
    ) -> None:
        """With `whole`, only two spellings of one whole key clash. Otherwise any two of one argument do."""
        for position, name in enumerate(written):
            if not isinstance(name, str) or position in attribute.codes:
                continue
            key = tuple(fold(each) if isinstance(each, str) else each for each in written) if whole else fold(name)
            first, earlier = self._first.setdefault((attribute.slot, position, key), (name, place))
            if first != name and as_code(first) != as_code(name):
                label = attribute.labels[position]
                message = f"{quote(name)} in {place} and {quote(first)} in {earlier} would be taken for one {label}"
                declared = f"{'NAME' if attribute.role == ir.ENTITY else attribute.name}({label}: code)"
                raise Fault(pos, message, f"If they are two, declare {declared}. If they are one, spell them alike.")
