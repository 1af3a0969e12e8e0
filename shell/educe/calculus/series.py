"""Evenly spaced readings."""

from __future__ import annotations

import threading
from array import array
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from educe.calculus.clocks import Clock

MAX_READINGS = 50_000_000
GAP = -1  # the code of a missing reading; among numbers it is NaN
_LONG = 50_000  # readings that are worth handing to numpy
_growing = threading.Lock()


class Series:
    """It never changes. A longer one shares its buffer, so appending costs the same however long it is.

    The buffer holds numbers or, if there are `labels`, positions among them. `memo` is for models, to keep
    what they have made of the buffer so far.
    """

    __slots__ = ("buffer", "length", "labels", "memo", "clock")

    def __init__(self, buffer: array[Any], labels: Sequence[Any] | None = None, clock: Clock | None = None) -> None:
        self.buffer, self.length, self.labels, self.clock = buffer, len(buffer), labels, clock
        self.memo: dict[Any, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Series, (self.buffer[: self.length], self.labels, self.clock)

    def __len__(self) -> int:
        return self.length

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Series) or (self.length, self.clock) != (other.length, other.clock):
            return False
        return self.buffer is other.buffer or self.readings() == other.readings()

    def __hash__(self) -> int:
        return self.length

    def readings(self, start: int = 0, labels: Sequence[Any] | None = None) -> list[Any]:
        """With None for a gap, and with other `labels` if they are given."""
        stored, labels = self.buffer[max(start, 0) : self.length], self.labels if labels is None else labels
        if labels is None:
            return [None if number != number else number for number in stored]
        table = [*labels, None]  # GAP finds the last
        if len(stored) < _LONG:
            return [table[code] for code in stored]
        import numpy as np

        found: list[Any] = np.fromiter(table, object).take(np.asarray(stored)).tolist()
        return found

    def reading(self, index: int) -> Any:
        stored = self.buffer[index] if index < self.length else None
        if stored is None or self.labels is None:
            return stored if stored == stored else None
        return None if stored == GAP else self.labels[stored]

    def delayed(self, steps: int) -> Series:
        """With gaps before it, and no times."""
        gaps = array(self.buffer.typecode, [float("nan") if self.labels is None else GAP]) * steps
        return Series(gaps + self.buffer[: self.length], self.labels)

    def extended(self, more: Series) -> Series:
        """Where both have times, the steps between them are gaps."""
        clock = self.clock if self else more.clock
        if self and clock and more.clock:
            later = more.clock
            if (step := clock.step_of(later)) is not None:
                more = more.delayed(max(round(step) - self.length, 0))
            elif not clock.every.size and len(clock.times) == self.length:
                clock = clock._replace(times=[*clock.times, *map(later.at, range(len(more)))])
        added, labels = more.buffer[: more.length], self.labels
        if labels is not None and more.labels is not None and more.labels != labels:
            labels = tuple(dict.fromkeys([*labels, *more.labels]))
            added = array("i", [GAP if code == GAP else labels.index(more.labels[code]) for code in added])
        with _growing:
            shared = len(self.buffer) == self.length
            buffer = self.buffer if shared else self.buffer[: self.length]
            buffer.extend(added)
            longer = Series(buffer, labels, clock)
        if shared:
            longer.memo = self.memo
        return longer


def aligned(several: Sequence[Series | None]) -> tuple[Series | None, ...] | None:
    """Series that start at different times, from the first of those; or None if their steps cannot be matched."""
    clocks = [each.clock for each in several if each and each.clock]
    if all(clock == clocks[0] for clock in clocks):
        return tuple(several)
    pace = max(clocks, key=lambda clock: clock.every.size)
    if not pace.every.size:  # each has its own times, one to a step; they match as far as both go
        shortest = min(len(clock.times) for clock in clocks)
        return tuple(several) if all(clock.times[:shortest] == pace.times[:shortest] for clock in clocks) else None
    starts = [pace.step_of(clock) if pace.keeps_pace(clock) else None for clock in clocks]
    steps = [round(start) for start in starts if start is not None]
    if len(steps) < len(clocks) or max(steps) - min(steps) > MAX_READINGS:
        return None
    delays = iter(step - min(steps) for step in steps)
    return tuple(each.delayed(late) if each and each.clock and (late := next(delays)) else each for each in several)


def last(series: Series, count: float | None = None) -> Any:
    """The last reading, or a list of the last few."""
    if count is None:
        return series.reading(len(series) - 1) if series else None
    if count % 1 or count < 0:
        raise ValueError("last takes a whole number of readings")
    return series.readings(len(series) - int(count))
