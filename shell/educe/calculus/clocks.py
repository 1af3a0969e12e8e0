"""When each step of a series was, and the step on which each of some timed readings falls."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import Any

from educe.calculus import calendar
from educe.tuples import NamedTuple

MONTH = 2_629_746  # seconds, on average
SECONDS = {**calendar.SECONDS_IN, "milliseconds": 1e-3, "months": MONTH, "years": 12 * MONTH}
JITTER = 0.01  # of a step; times that stray no further are even
MONTH_JITTER = 0.12  # months: the 28th and the 31st are both a month's end

Time = Any  # a date, a datetime, a timedelta, or a number of the clock's unit


class Times(NamedTuple):
    """One for each reading."""

    times: Sequence[Time]  # a list, or a pandas index
    unit: str = ""  # of numbers, if their heading says
    cyclic: bool = False  # they may start again, as the hours of a day do


class Every(NamedTuple):
    """The length of a step. A unit of "" is that of plain numbers."""

    size: float = 0.0
    unit: str = ""

    def __str__(self) -> str:
        return f"every {calendar.Amount(self.size, self.unit)}".strip() if self.size else "every reading"

    @property
    def seconds(self) -> float:
        return self.size * SECONDS.get(self.unit, 1.0)


EVERY_READING = Every()


def month_of(day: date) -> float:
    return day.year * 12 + day.month + day.day / 31


def is_comparable(one: Time, other: Time) -> bool:
    if isinstance(one, date) and isinstance(other, date):
        return (calendar.family(one) == 2) == (calendar.family(other) == 2)
    return not any(isinstance(each, date) for each in (one, other)) and (type(one) is timedelta) == (
        type(other) is timedelta
    )


def as_moment(time: Time) -> Time:
    return datetime(time.year, time.month, time.day) if type(time) is date else time


def written(time: Time, unit: str = "") -> str:
    if isinstance(time, int | float):
        return f"{time:.12g}" if unit in ("", "years") else str(calendar.Amount(time, unit))
    return calendar.written(time).replace("T", " ")


class Clock(NamedTuple):
    """With steps of a known length, `times` has the first step's alone. Otherwise it has each step's."""

    times: Sequence[Time]
    every: Every

    def at(self, step: int) -> Time | None:
        """Steps count from 0."""
        start, (size, unit) = self.times[0], self.every
        if not size:
            return self.times[step] if 0 <= step < len(self.times) else None
        if isinstance(start, int | float):
            return start + step * size
        if type(start) is timedelta:
            return start + timedelta(seconds=step * self.every.seconds)
        whole_days = unit in calendar.MONTHS_IN or not self.every.seconds % 86400
        try:
            return calendar.shifted(start if whole_days else as_moment(start), step * size, unit)
        except ValueError:
            return None

    def label(self, step: int) -> str:
        return "" if (time := self.at(step)) is None else written(time, self.every.unit)

    def step_of(self, other: Clock) -> float | None:
        """Where another's first step falls among these, if that can be told."""
        start, time, (size, unit) = self.times[0], other.times[0], self.every
        if not size or not is_comparable(start, time):
            return None
        if isinstance(start, int | float):
            return float(
                (time * SECONDS.get(other.every.unit, 1.0) - start * SECONDS.get(unit, 1.0)) / self.every.seconds
            )
        if unit in calendar.MONTHS_IN and isinstance(start, date):
            return (month_of(time) - month_of(start)) / (size * calendar.MONTHS_IN[unit])
        return float((as_moment(time) - as_moment(start)).total_seconds() / self.every.seconds)

    def keeps_pace(self, other: Clock) -> bool:
        """Whether the other's steps are as long as these. A single reading keeps any pace."""
        single = not other.every.size and len(other.times) == 1
        return single or abs(self.every.seconds - other.every.seconds) <= JITTER * self.every.seconds


def would_move(numbers: Sequence[Any], every: Every | None) -> bool:
    """Whether these run one way as times do, and as times would not leave the readings one to a step, in order."""
    if len(numbers) < 3 or not all(type(each) in (int, float) and abs(each) < 1e300 for each in numbers):
        return False
    gaps: list[float] = [after - before for before, after in pairwise(numbers)]
    if min(gaps) <= 0 or every == EVERY_READING:
        return max(gaps) < 0
    steps = (1, every.size) if every else (gaps[0],)  # by 1, they may only count the rows
    return not any(all(math.isclose(gap, size, rel_tol=JITTER) for gap in gaps) for size in steps)
