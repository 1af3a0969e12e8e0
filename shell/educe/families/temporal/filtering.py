"""Feeds series to a model of time. Filters are kept with the series, so that only new readings are worked on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from educe.calculus.arithmetic import show
from educe.calculus.series import GAP, Series
from educe.models.temporal import ImpossibleReading, State, TimeModel
from educe.models.temporal.checks import LARGEST

_KEPT = 40  # filters, for one model of one series: enough for its sensors' ends and the steps that rules look back to
_UNHEARD = -2  # the code of a reading that the model never gives


class Sensor(NamedTuple):
    slot: int
    name: str
    codes: dict[str, int] | None  # the model's code for each value, as it is shown; None for numbers


def as_array(sensors: Sequence[Sensor], series: Sequence[Series | None], start: int, end: int) -> Any:
    """Some steps as a model takes them. A series that is shorter than the others ends in gaps."""
    if not sensors:
        return np.zeros(0, np.intc)
    columns = [_column(sensor, each, start, end) for sensor, each in zip(sensors, series, strict=True)]
    table = np.stack(columns, axis=1) if columns[1:] else columns[0]
    beyond = np.abs(table) > LARGEST if sensors[0].codes is None else table == _UNHEARD
    if beyond.any():
        raise ImpossibleReading(start + int(np.argwhere(beyond)[0, 0]) + 1)
    return table


def _column(sensor: Sensor, series: Series | None, start: int, end: int) -> Any:
    count = max(min(len(series or ()), end) - start, 0)
    gaps = np.full(end - start - count, np.nan if sensor.codes is None else np.intc(GAP))
    if series is None or not count:
        return gaps
    stored = np.asarray(series.buffer[start : start + count])
    if sensor.codes is not None:
        codes = [sensor.codes.get(show(label), _UNHEARD) for label in series.labels or ()]
        if codes != list(range(len(codes))):
            stored = np.array([*codes, GAP], np.intc)[stored]  # GAP finds the last
    return np.concatenate([stored, gaps]) if len(gaps) else stored


class _Checkpoint(NamedTuple):
    """How far a filter got. A buffer only grows, so it and a length stand for those readings."""

    step: int
    buffers: list[Any]
    lengths: list[int]
    state: State[Any] | None  # None if the reading at `step` is impossible


class Filter:
    def __init__(self, model: TimeModel[Any], sensors: Sequence[Sensor], series: Sequence[Series | None]) -> None:
        self.model, self.sensors, self.series = model, sensors, series
        self.buffers = [each.buffer if each else None for each in series]
        self.lengths = [len(each) if each else 0 for each in series]
        # Consultations and threads may share a stated series and crowd out each other's marks, so every series
        # keeps them. A list of marks is replaced and never changed, and one that is lost costs only time.
        self.memos = [each.memo for each in series if each]

    def after(self, steps: int) -> State[Any]:
        """It stops at the end of each shorter series, which may yet grow from there."""
        state = self._resumed(steps)
        try:
            for stop in sorted({steps, *(length for length in self.lengths if length < steps)}):
                if state.count < stop:
                    state = self._extended(state, stop)
                    self._mark(stop, state)
        except ImpossibleReading as impossible:
            self._mark(impossible.step, None)
            raise
        return state

    def _extended(self, state: State[Any], stop: int) -> State[Any]:
        try:
            readings = as_array(self.sensors, self.series, state.count, stop)
        except ImpossibleReading as beyond:
            self._extended(state, beyond.step - 1)  # an earlier reading may be impossible too
            raise
        return state.extended(readings)

    def _resumed(self, steps: int) -> State[Any]:
        best: _Checkpoint | None = None
        for memo in self.memos:
            for mark in reversed(memo.get(self.model, ())):
                if (best.step if best else 0) < mark.step <= steps and self._fits(mark):
                    best = mark
        if best is None:
            return self.model.begin()
        if best.state is None:
            raise ImpossibleReading(best.step)
        return best.state

    def _fits(self, mark: _Checkpoint) -> bool:
        return all(
            then is now and min(was, mark.step) == min(length, mark.step)
            for then, now, was, length in zip(mark.buffers, self.buffers, mark.lengths, self.lengths, strict=True)
        )

    def _mark(self, step: int, state: State[Any] | None) -> None:
        mark = _Checkpoint(step, self.buffers, self.lengths, state)
        for memo in self.memos:
            memo[self.model] = [*memo.get(self.model, ())[1 - _KEPT :], mark]
