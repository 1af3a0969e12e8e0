"""Puts readings that come with times onto the steps of a series: oldest first, with gaps between."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

import numpy as np

from educe.calculus import calendar
from educe.calculus.clocks import (
    EVERY_READING,
    JITTER,
    MONTH,
    MONTH_JITTER,
    SECONDS,
    Clock,
    Every,
    Time,
    Times,
    as_moment,
    is_comparable,
    month_of,
    written,
)
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault

_EPOCH = 1e9  # a plain number past this counts seconds or milliseconds from 1970, and may be either
_SPARSE = 10  # steps; plain numbers that are never closer than this are likely in another unit
_UNITS = ("weeks", "days", "hours", "minutes", "seconds")


class _Placer:
    def __init__(self, attribute: ir.Attribute, stamps: Times, pos: int) -> None:
        self.name, self.every, self.pos, self.times = attribute.name, attribute.every, pos, stamps.times
        first = self.time(0)
        self.numbers = isinstance(first, int | float)
        self.unit = stamps.unit or (self.every.unit if self.every else "")
        if hasattr(self.times, "hasnans"):
            if self.times.hasnans:
                raise Fault(pos, f"a reading of {self.name} has no time", "Remove it, or give its time.")
            gone = self.times - self.times[0]
            self.seconds = np.asarray(gone.total_seconds(), float)
        elif odd := [time for time in self.times if not is_comparable(first, time)]:
            raise Fault(pos, f"the times {written(first)} and {written(odd[0])} are not alike", "Write all in one way.")
        elif self.numbers:
            self.seconds = np.array(self.times, float) * SECONDS.get(self.unit, 1.0)
        else:
            self.seconds = np.array([(as_moment(time) - as_moment(first)).total_seconds() for time in self.times])
        self.order = np.argsort(self.seconds, kind="stable")

    def time(self, row: int) -> Time:
        time = self.times[row]
        return getattr(time, "to_pydatetime", getattr(time, "to_pytimedelta", lambda: time))()

    def text(self, rank: int) -> str:
        return written(self.time(self.order[rank]), self.unit)

    def elapsed(self, unit: str) -> Any:
        """Seconds from the oldest, in order. Where steps are months, each month is as long as the next."""
        monthly = unit in calendar.MONTHS_IN and isinstance(self.time(0), date)
        found = (np.array(list(map(month_of, self.times))) * MONTH if monthly else self.seconds)[self.order]
        return found - found[0]

    def even(self) -> Every:
        """The step that the times keep, where none is declared."""
        gaps = np.diff(self.elapsed(""))
        if not len(gaps := gaps[gaps > 0]):
            return Every(0.0, self.unit)
        usual = float(np.median(gaps))
        if isinstance(self.time(0), date) and (months := round(usual / MONTH)) and usual > 27.5 * 86400:
            strays = abs(np.diff(np.unique(self.elapsed("months"))) / MONTH - months)
            if strays.max() <= MONTH_JITTER and (gaps.min() < gaps.max() or usual % 604800):
                return Every(months, "months")
        if (strays := abs(gaps - usual)).max() <= JITTER * usual:
            return self._step(float(gaps.mean()))
        rank = int(np.flatnonzero(np.diff(self.elapsed("")))[strays.argmax()])
        if strays[0] == strays[-1] == strays.max():
            rank = len(self.order) - 2
        message = f"the times of {self.name} are uneven, as from {self.text(rank)} to {self.text(rank + 1)}"
        step = self._step(float(gaps.min()))
        step = step if step.unit in calendar.UNITS else Every(step.seconds, "seconds")
        hint = f"Declare its step, such as: {step}. Or declare: every reading, to take them one to a step."
        raise Fault(self.pos, message, hint)

    def _step(self, seconds: float) -> Every:
        if self.numbers:
            return Every(float(f"{seconds / SECONDS.get(self.unit, 1.0):.12g}"), self.unit)
        unit = next((unit for unit in _UNITS if not seconds % SECONDS[unit]), "seconds")
        return Every(float(f"{seconds / SECONDS[unit]:.12g}"), unit)

    def check_unit(self, every: Every) -> None:
        """Plain numbers count in the unit of `every`, unless they plainly do not."""
        gaps = np.diff(np.unique(self.seconds))
        if abs(self.time(0)) >= _EPOCH or (len(gaps) > 1 and gaps.min() >= _SPARSE * every.seconds):
            hint = "Say so in their heading, as in: time (s), time (ms) or time (min)."
            raise Fault(self.pos, f"the times of {self.name} are numbers, which may not be {every.unit}", hint)

    def start(self, every: Every) -> Time:
        time = self.time(self.order[0])
        return time * SECONDS.get(self.unit, 1.0) / SECONDS.get(every.unit, 1.0) if self.numbers else time


def placed(
    attribute: ir.Attribute, stamps: Times, reading: Callable[[int], Any], most: int, pos: int
) -> tuple[Any, Clock | None]:
    """For each step the row of its reading, or -1; and the steps' times. `reading` gives None for a gap."""
    placer = _Placer(attribute, stamps, pos)
    order, every, gaps = placer.order, attribute.every, np.diff(placer.seconds)
    wrapped = gaps.min(initial=0) < 0 and (gaps.max() > 0 or type(placer.time(0)) is timedelta and gaps.min() < -43200)
    if stamps.cyclic and wrapped:
        if every == EVERY_READING:
            return np.arange(len(order)), None
        hint = "Give each its whole date or, to take the rows as they stand, declare: every reading."
        raise Fault(pos, f"the times of {attribute.name} are out of order, or start again", hint)
    if every == EVERY_READING:
        if gaps.max(initial=0) <= 0 and gaps.min(initial=0) < 0:  # newest first, among equal times too
            order = np.arange(len(order))[::-1]
        return order, Clock([placer.time(row) for row in order.tolist()], Every(0.0, placer.unit))
    if every and placer.numbers and not stamps.unit:
        placer.check_unit(every)
    if every:
        steps = np.floor(placer.elapsed(every.unit) / every.seconds + 0.5 + 1e-9)
    else:
        every, steps = placer.even(), np.cumsum(np.diff(placer.elapsed(""), prepend=0.0) > 0)
    if steps[-1] >= most:
        span = f"from {placer.text(0)} to {placer.text(-1)}, {every}"
        raise Fault(pos, f"{span}, is more than the {most:,} steps that a series may hold", "Declare a longer step.")
    steps = steps.astype(int)
    rows = np.full(steps[-1] + 1, -1)
    rows[steps] = order
    for rank in np.flatnonzero(np.diff(steps) == 0).tolist():
        own, kept = reading(order[rank]), reading(rows[steps[rank]])
        if kept is None:
            rows[steps[rank]] = order[rank]
        elif own is not None and own != kept:
            times = " and ".join(dict.fromkeys([placer.text(rank), placer.text(rank + 1)]))
            hint = "Keep one. Or declare a shorter step, or: every reading."
            raise Fault(pos, f"{attribute.name} has two readings for one step, at {times}", hint)
    return rows, Clock([placer.start(every)], every)
