"""Linear Gaussian models of a continuous state."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from educe.models.network import Array, ModelError
from educe.models.temporal import checks, loops
from educe.models.temporal.kalman_loops import backward, forward, square
from educe.models.temporal.series import ImpossibleReading, Readings, State, TimeModel, check_room, place

_SLACK = 1e-9  # in a correlation


class Gaussian(NamedTuple):
    """An estimate, or with a first axis for the step, a series of them."""

    mean: Array
    covariance: Array

    @property
    def deviation(self) -> Array:
        return np.asarray(np.sqrt(np.diagonal(self.covariance, axis1=-2, axis2=-1)))

    def above(self, variable: int, bound: float) -> float:
        """The probability, in one estimate, that a variable is above the bound."""
        return _tail(bound - self.mean[variable], self.deviation[variable])

    def below(self, variable: int, bound: float) -> float:
        return _tail(self.mean[variable] - bound, self.deviation[variable])


def _tail(distance: float, deviation: float) -> float:
    return 0.5 * math.erfc(float(distance) / float(deviation) / math.sqrt(2)) if deviation else float(distance < 0)


def _noise(name: str, values: ArrayLike, count: int) -> tuple[Array, Array]:
    """A checked covariance and a root of it. Correlations are judged, so that the units do not matter."""
    covariance = checks.numbers(name, values, count, count)
    if (covariance.diagonal() < 0).any():
        raise ModelError(f"{name} has a negative variance", name)
    scale = np.sqrt(covariance.diagonal())
    bound = np.outer(scale, scale)
    uneven = np.argwhere(np.abs(covariance - covariance.T) > _SLACK * bound)
    if len(uneven):
        i, j = uneven[0] + 1
        raise ModelError(f"{name} is not symmetric: row {i}, column {j} differs from row {j}, column {i}", name)
    if (np.abs(covariance) <= (1 + _SLACK) * bound).all():
        spreads, axes = np.linalg.eigh(covariance / np.where(bound > 0, bound, 1.0))
        if spreads[0] >= -_SLACK:
            spreads[spreads < 1e-15 * count * spreads[-1]] = 0.0
            return covariance, checks.frozen(scale[:, None] * axes * np.sqrt(spreads))
    raise ModelError(f"{name} is not a covariance: it is not positive semi-definite", name)


def _summed(a: Array, b: Array) -> Array:
    """A root of the sum of two covariances, from their roots."""
    return np.asarray(np.linalg.qr(np.hstack([a, b]).T, mode="r")).T


class Kalman(TimeModel[Gaussian]):
    """The next state is `move @ state` and a reading is `emit @ state`, each plus noise of the covariance given.

    The readings have a column for each sensor, which is a row of `emit`.
    """

    gap = math.nan

    def __init__(
        self,
        start: ArrayLike,
        start_noise: ArrayLike,
        move: ArrayLike,
        move_noise: ArrayLike,
        emit: ArrayLike,
        emit_noise: ArrayLike,
        states: Sequence[str] = (),
    ) -> None:
        self.start = checks.numbers("start", start, len(states) or None)
        n = len(self.start)
        self.states = checks.names(states, n)
        if len(set(self.states)) < n:
            raise ModelError("two of the state's variables have the same name", "state")
        self.start_noise, self._root = _noise("start noise", start_noise, n)
        self.move = checks.numbers("move", move, n, n)
        self.move_noise, self._drift = _noise("move noise", move_noise, n)
        self.emit = checks.numbers("emit", emit, None, n)
        self.sensors = len(self.emit)
        self.emit_noise, self._error = _noise("emit noise", emit_noise, self.sensors)
        matrices = self.start, self.start_noise, self.move, self.move_noise, self.emit, self.emit_noise
        self._arguments = *matrices, self.states

    def begin(self) -> State[Gaussian]:
        return State(self, 0, 0.0, (self.start, self._root))

    def checked(self, readings: ArrayLike, before: int = 0) -> Readings:
        return checks.measurements(readings, self.sensors, before)

    def pick(self, estimates: Gaussian, step: int) -> Gaussian:
        index = place(step, len(estimates.mean))
        return Gaussian(estimates.mean[index].copy(), estimates.covariance[index].copy())

    def _forward(self, state: State[Gaussian], series: Readings, kept: int) -> tuple[Array, Array, float]:
        n, m = len(self.start), self.sensors
        means, roots = np.empty((kept, n)), np.empty((kept, n, n))
        means[:1], roots[:1] = state.belief
        arguments = not state.count, self.move, self._drift, self.emit, self._error, series, means, roots
        log, failed = loops.run(forward, len(series) * 6 * (n + m) ** 3, loops.size(n), loops.size(m), *arguments)
        if math.isnan(log):
            raise ModelError(f"the estimate grows too large to hold, at step {state.count + failed + 1}", "move")
        if failed >= 0:
            raise ImpossibleReading(state.count + failed + 1)
        return means, roots, float(log)

    def _extended(self, state: State[Gaussian], series: Readings) -> State[Gaussian]:
        means, roots, log = self._forward(state, series, 1)
        return State(self, state.count + len(series), state.log_likelihood + log, (means[0], roots[0]))

    def _estimates(self, state: State[Gaussian], series: Readings, smoothed: bool) -> Gaussian:
        n = len(self.start)
        check_room(len(series), n * (n + 1))
        means, roots, _ = self._forward(state, series, len(series))
        if smoothed:
            loops.run(backward, roots.size * 20 * n, loops.size(n), self.move, self._drift, means, roots)
        loops.run(square, roots.size * n, loops.size(n), roots, light=True)
        return Gaussian(means, roots)

    def _ahead(self, state: State[Gaussian], steps: int) -> Gaussian:
        (mean, root), move, drift, left = state.belief, self.move, self._drift, steps
        with np.errstate(over="ignore", invalid="ignore"):
            while left:
                left, odd = divmod(left, 2)
                if odd:
                    mean, root = move @ mean, _summed(move @ root, drift)
                move, drift = move @ move, _summed(move @ drift, drift)
            covariance = root @ root.T
        if not (np.isfinite(mean).all() and np.isfinite(covariance).all()):
            raise ModelError(f"the estimate grows too large to hold, {steps} steps ahead", "move")
        return Gaussian(mean.copy(), covariance / 2 + covariance.T / 2)
