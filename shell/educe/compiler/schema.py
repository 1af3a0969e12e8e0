"""The shape of a belief store. The compiler decides it, and `tms.store` keeps to it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from educe.calculus.certainty import Cell

Index = tuple[tuple[int, ...], bool]  # the argument positions that are looked up, and whether the value is
EMPTY: dict[Any, Any] = {}  # stands for a missing row, and is never written to


class Schema(NamedTuple):
    """What every store of one knowledge base shares, by slot."""

    arities: Sequence[int]
    blanks: list[Cell]  # the cell of a belief that has no support
    keyed: Sequence[int]  # the slots with arguments
