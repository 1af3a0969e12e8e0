"""The fold over conditions: one reading of `and`, `at least` and `unless` for all that interpret them.

An interpreter says what a leaf comes to and how results combine, and the fold does the recursion. To count
the leaves of `a and (b or c) unless d` that could support it:

    count = Fold(leaf=lambda node: 1, all_of=sum, at_least=lambda least, counts: sum(counts), unopposed=lambda node: 0)
    count.of(condition)  # 3
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from educe.language.ir import rulebase as ir

T = TypeVar("T")


@dataclass(slots=True)
class Fold(Generic[T]):
    """The items of `all_of` and `at_least` come lazily, so either may stop early.

    `a unless b` is all of two things: `a`, and that it is `unopposed`. The fold does not enter the exception,
    whose variables are its own and mean "for some".
    """

    leaf: Callable[[ir.Leaf], T]
    all_of: Callable[[Iterable[T]], T]
    at_least: Callable[[int, Iterable[T]], T]
    unopposed: Callable[[ir.Unless], T]

    def of(self, node: ir.Condition) -> T:
        if isinstance(node, ir.All):
            return self.all_of(map(self.of, node.items))
        if isinstance(node, ir.AtLeast):
            return self.at_least(node.least, map(self.of, node.items))
        if isinstance(node, ir.Unless):
            return self.all_of((self.of(node.condition), self.unopposed(node)))
        return self.leaf(node)
