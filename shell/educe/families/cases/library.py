"""The past cases, as one column of codes for each attribute."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, date, datetime
from functools import cached_property
from math import nan
from typing import Any

import numpy as np

from educe.calculus.arithmetic import as_argument, is_number, show
from educe.language.ir import rulebase as ir
from educe.language.ir.texts import as_text
from educe.names import fold

Array = np.ndarray[Any, Any]
ORDERED = (ir.NUMBER, ir.SCALE, *ir.DATED)

_EPOCH = datetime(1970, 1, 1)


def _seconds(moment: date) -> float:
    own = moment if isinstance(moment, datetime) else datetime(moment.year, moment.month, moment.day)
    return (own - (_EPOCH.replace(tzinfo=UTC) if own.tzinfo else _EPOCH)).total_seconds()


class Column:
    """`codes` has each case's place among `values`, whose last is None, for a gap. An `any of` holds tuples."""

    def __init__(self, attribute: ir.Attribute, weight: float, values: list[Any], codes: Array) -> None:
        self.attribute, self.weight = attribute, weight
        self.values: list[Any] = [*values, None]
        self.gap = len(values)
        self.codes = codes.astype(np.min_scalar_type(self.gap + 1))
        self.has_gaps = bool((codes == self.gap).any())
        self.ordered, self.several = attribute.kind in ORDERED, attribute.kind == ir.ANY_OF
        self.slots = tuple(attribute.members.values()) or (attribute.slot,)
        self.zoned = {bool(value.tzinfo) for value in values if isinstance(value, datetime)}

    @cached_property
    def _places(self) -> dict[Any, int]:
        return {as_argument(value): code for code, value in enumerate(self.values[:-1])}

    def code(self, value: Any) -> int:
        """No case has the code of a new value."""
        return self._places.get(as_argument(value), self.gap + 1)

    def point(self, value: Any) -> float:
        """Where an ordered value lies, or else its code; NaN if it is unknown."""
        if value is None:
            return nan
        if not self.ordered:
            return self.code(value)
        if self.attribute.kind == ir.SCALE:
            return self.attribute.values.index(value)
        if isinstance(value, datetime) and self.zoned - {bool(value.tzinfo)}:
            raise ValueError(f"of {self.attribute.name} now and in the past cases, only one has a time zone")
        return float(value) if is_number(value) else _seconds(value)

    @cached_property
    def points(self) -> Array:
        return np.array(list(map(self.point, self.values)), float)

    @cached_property
    def span(self) -> float:
        """The declared range. An end that is not declared, or is `today`, is the file's."""
        attribute, seen = self.attribute, self.points[:-1] if self.gap else np.zeros(1)
        if attribute.kind == ir.SCALE:
            return len(attribute.values) - 1
        low, high = attribute.limits or [_seconds(end) if end else None for end in attribute.period or (None, None)]
        return float((seen.max() if high is None else high) - (seen.min() if low is None else low))

    def ticks(self, values: Sequence[Any]) -> Array:
        """Of an `any of`: for each of these, which of the declared values it has."""
        rows = [[member in (value or ()) for member in self.attribute.values] for value in values]
        return np.array(rows, float).reshape(len(values), len(self.attribute.values))

    @cached_property
    def members(self) -> Array:
        return self.ticks(self.values)

    def matches(self, points: Array, ticks: Array | None) -> Array:
        """How well each of some present values matches each of `values`. It is 0 where either is unknown."""
        if ticks is not None:
            common = ticks @ self.members.T
            either = ticks.sum(1)[:, None] + self.members.sum(1) - common
            found = np.where(either > 0, common / np.maximum(either, 1), 1.0) * ~np.isnan(points)[:, None]
        elif self.ordered and self.span > 0:
            found = np.fmax(1 - abs(points[:, None] - self.points) / self.span, 0.0)
        else:
            found = (points[:, None] == self.points).astype(float)
        found[:, self.gap] = 0.0
        return np.asarray(found)

    def of(self, case: int) -> Any:
        return self.values[self.codes[case]]


class Library:
    """`lines` says where each case is in the file. With no `names`, the cases go by their rows' `numbers`."""

    def __init__(
        self, findings: list[Column], outcome: Column, names: list[str] | None, numbers: Array, lines: Array
    ) -> None:
        self.findings, self.outcome, self.names, self.numbers, self.lines = findings, outcome, names, numbers, lines

    def __len__(self) -> int:
        return len(self.numbers)

    def name(self, case: int) -> Any:
        return int(self.numbers[case]) if self.names is None else as_text(self.names[case])

    @cached_property
    def _by_name(self) -> dict[str, int]:
        names = map(str, self.numbers.tolist()) if self.names is None else map(fold, self.names)
        return {name: case for case, name in enumerate(names)}

    def find(self, name: Any) -> int | None:
        return self._by_name.get(fold(show(name)))
