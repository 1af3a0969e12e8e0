"""Aggregates of values that come and go. Each result equals `arithmetic`'s for the same values, to the last bit."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import Counter
from datetime import date
from types import NoneType
from typing import Any

from educe.calculus.arithmetic import AGGREGATES, Interval, divide, net_total, total
from educe.calculus.digits import decimal_sum

_NUMBERS, _UNKNOWN = {int, float}, {NoneType, Interval}


class Tally:
    """A value for each binding. What is needed to sum them up is made at first use, and kept up from then on."""

    __slots__ = ("values", "stale", "_types", "_family", "_sorted", "_sum", "_largest", "_counts")

    def __init__(self, values: dict[Any, Any]) -> None:
        self.values = values
        self.stale: dict[Any, None] = {}  # the bindings that a change may have reached
        self._types = Counter(map(type, values.values()))
        self._family: set[type] = _NUMBERS  # the types that the next two can take
        self._sorted: list[Any] | None = None
        self._sum: Any = None  # a Decimal, with no rounding
        self._largest = 0.0  # no number that it has summed was larger
        self._counts: Counter[Any] | None = None

    def refresh(self, fresh: dict[Any, Any]) -> None:
        """Replace the stale bindings by those of them that hold now."""
        for binding in self.stale:
            if binding in self.values:
                self._count(self.values.pop(binding), -1)
        self.stale = {}
        self.values.update(fresh)
        for value in fresh.values():
            self._count(value, 1)

    def _count(self, value: Any, sign: int) -> None:
        kind = type(value)
        _add(self._types, kind, sign)
        if self._counts is not None:
            _add(self._counts, value, sign)
        if kind in _UNKNOWN:
            return
        if kind not in self._family:
            self._sorted = self._sum = None
        if self._sum is not None:
            self._sum, self._largest = decimal_sum([sign * value], self._sum), max(self._largest, abs(value))
        if self._sorted is not None:
            if sign > 0:
                insort(self._sorted, value)
            else:
                del self._sorted[bisect_left(self._sorted, value)]

    def aggregate(self, function: str) -> Any:
        kinds = self._types.keys()
        if not _UNKNOWN.isdisjoint(kinds):
            return None
        if function == "count":
            return len(self.values)
        if kinds and function in ("sum", "mean") and kinds <= _NUMBERS:
            return self._total() if function == "sum" else divide(self._total(), len(self.values))
        if kinds and function in ("min", "max") and (kinds <= _NUMBERS or kinds == {date}):
            if self._sorted is None:
                self._sorted = sorted(self.values.values())
                self._family = {date} if date in kinds else _NUMBERS
            return self._sorted[0 if function == "min" else -1]
        return AGGREGATES[function](list(self.values.values()))

    def _total(self) -> Any:
        values = self.values.values()
        if self._sum is None:
            self._sum = decimal_sum(values) if float in self._types else sum(values)
            self._largest, self._family = max(map(abs, values)), _NUMBERS
        return net_total(self._sum, values, self._largest) if float in self._types else total([int(self._sum)])

    def contributions(self, in_block: bool) -> list[tuple[Any, float]]:
        """Pairs of a value and a CF that weigh as all of them do.

        Certain evidence gains nothing by repeating, except in a fuzzy block, where each firing may be added.
        """
        if in_block:
            return list(self.values.values())
        if self._counts is None:
            self._counts = Counter(self.values.values())
        return [pair for pair, n in self._counts.items() for _ in range(min(n, 2) if abs(pair[1]) == 1 else n)]


def _add(counts: Counter[Any], item: Any, sign: int) -> None:
    counts[item] += sign
    if not counts[item]:
        counts.pop(item)
