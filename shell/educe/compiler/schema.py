"""The shape of a belief store. The compiler decides it, and `tms.store` keeps to it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from operator import countOf
from typing import Any

from educe.calculus.certainty import Cell
from educe.language.ir import rulebase as ir
from educe.tuples import NamedTuple

Index = tuple[tuple[int, ...], bool]  # the argument positions that are looked up, and whether the value is
EMPTY: dict[Any, Any] = {}  # stands for a missing row, and is never written to


def all_certain(table: dict[Any, Any]) -> bool:
    """Whether each cell is a CF of 1, with no detail."""
    last = next(reversed(table.values()), 1.0)  # most cells are this very object, which is counted without comparing
    return last == 1.0 and countOf(table.values(), last) == len(table)


class Gate(NamedTuple):
    """The hidden attribute that holds while an `only if` does."""

    slot: int
    positions: tuple[int, ...]
    threshold: float

    def key(self, gated: ir.Key) -> ir.Key:
        arguments = ir.unpack(gated)
        return ir.pack(tuple([arguments[position] for position in self.positions]))


class Schema(NamedTuple):
    """What every store of one knowledge base shares, by slot."""

    arities: Sequence[int]
    blanks: list[Cell]  # the cell of a belief that has no support
    keyed: Sequence[int]  # the slots with arguments
    gates: Mapping[int, Gate] = EMPTY  # for each attribute that has one
    shared: Mapping[int, int] = EMPTY  # for each copy that `without` made, the attribute whose given facts it has
