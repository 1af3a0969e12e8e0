"""Hidden Markov models and Markov chains. An estimate is a distribution over the states."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from educe.errors import LimitError
from educe.limits import limit_setting
from educe.models.network import Array, ModelError
from educe.models.temporal import checks, loops
from educe.models.temporal.checks import Codes, frozen
from educe.models.temporal.discrete_loops import BACKWARD, FORGET, KEEP, LOG_TINY, sweep, to_probabilities, viterbi
from educe.models.temporal.series import ImpossibleReading, Readings, State, TimeModel, check_room, place

MOST_STATES = 2048
_BLOCK = 1 << 21  # weights that filtering holds at once


class Path(NamedTuple):
    """The likeliest states, and the logarithm of their joint probability with the readings."""

    states: Any
    log_probability: float


class Emissions(NamedTuple):
    """Step t has the weights `table[rows[t]]`. `log_scale` is what was divided out of the whole series."""

    table: Array
    rows: Codes
    log_scale: float = 0.0


def logarithms(probabilities: ArrayLike) -> Array:
    with np.errstate(divide="ignore"):
        return frozen(np.log(probabilities))


def check_states(count: int, what: str) -> None:
    if count > (most := limit_setting("EDUCE_MAX_STATES", MOST_STATES)):
        raise LimitError(
            f"{what} has {count:,} states, past the limit of {most:,}; split the model, or raise EDUCE_MAX_STATES"
        )


def carry(
    belief: Array, fresh: bool, move: Array, emissions: Emissions, kept: Array | None = None, mode: int = FORGET
) -> tuple[Array, float, int]:
    """The belief after the emissions, their log-likelihood, and the index of an impossible one or -1."""
    belief, n = belief.copy(), len(belief)
    table, rows, log_scale = emissions
    kept = np.empty((0, n)) if kept is None else kept
    log, failed = loops.run(sweep, len(rows) * n * (n + 6), loops.size(n), belief, fresh, move, table, rows, kept, mode)
    return belief, float(log + log_scale), failed


def _probabilities(weights: Array) -> Array:
    loops.run(to_probabilities, 3 * weights.size, loops.size(weights.shape[1]), weights, light=True)
    return weights


class Markov(TimeModel[Array]):
    """Discrete states, whatever they emit. `move[i, j]` is the probability that j follows i."""

    def __init__(self, start: ArrayLike, move: ArrayLike, states: Sequence[str] = ()) -> None:
        self.states = checks.names(states, len(checks.numbers("start", start, None)))
        check_states(len(self.states), "the model")
        self.start = checks.distributions("start", start, self.states)
        self.move = checks.distributions("move", move, self.states, self.states)
        self._back = frozen(self.move.T)
        self._log_move = logarithms(self.move)

    @abstractmethod
    def _log_emissions(self, series: Readings) -> tuple[Array, Codes]:
        """A read-only table of log-likelihoods by state, and each step's row in it."""

    def _emissions(self, series: Readings) -> Emissions:
        logs, rows = self._log_emissions(series)
        top = np.nan_to_num(logs.max(axis=1), neginf=0.0)
        logs = logs - top[:, None]
        weights = np.exp(logs)
        np.copyto(weights, logs, where=(logs < LOG_TINY) & (logs > -math.inf))
        weights.flags.writeable = False
        return Emissions(weights, rows, float(top[rows].sum()))

    def begin(self) -> State[Array]:
        return State(self, 0, 0.0, self.start)

    def pick(self, estimates: Array, step: int) -> Array:
        return np.array(estimates[place(step, len(estimates))])

    def _forward(self, state: State[Array], emissions: Emissions, kept: Array | None = None) -> State[Array]:
        mode = FORGET if kept is None else KEEP
        belief, log, failed = carry(state.belief, not state.count, self.move, emissions, kept, mode)
        if failed >= 0:
            raise ImpossibleReading(state.count + failed + 1)
        return State(self, state.count + len(emissions.rows), state.log_likelihood + log, belief)

    def _extended(self, state: State[Array], series: Readings) -> State[Array]:
        block = _BLOCK // len(self.states)
        for first in range(0, len(series), block):
            state = self._forward(state, self._emissions(series[first : first + block]))
        return state

    def _ahead(self, state: State[Array], steps: int) -> Array:
        belief = np.exp(state.belief, out=state.belief.copy(), where=state.belief < 0)
        move = self.move
        while steps > len(move):  # squaring costs as much as that many single steps
            steps, odd = divmod(steps, 2)
            belief = belief @ move if odd else belief
            move = move @ move
            move /= move.sum(axis=1, keepdims=True)
        for _ in range(steps):
            belief = belief @ move
        return np.asarray(belief / belief.sum())

    def _filtered(self, state: State[Array], series: Readings) -> tuple[Array, Emissions, float]:
        """Each step's weights, the emissions, and the log-likelihood."""
        check_room(len(series), len(self.states))
        emissions, kept = self._emissions(series), np.empty((len(series), len(self.states)))
        return kept, emissions, self._forward(state, emissions, kept).log_likelihood

    def _smoothed(self, kept: Array, emissions: Emissions) -> Array:
        carry(np.ones(len(self.states)), True, self._back, emissions, kept, BACKWARD)
        return _probabilities(kept)

    def _estimates(self, state: State[Array], series: Readings, smoothed: bool) -> Array:
        kept, emissions, _ = self._filtered(state, series)
        return self._smoothed(kept, emissions) if smoothed else _probabilities(kept)

    def estimate_after(self, state: State[Array], rest: Readings, at: int) -> Array:
        """One past step needs only one pass: forward up to it, and backward from the end."""
        earlier, n = at - 1 - state.count, len(self.states)
        if earlier + 1 < len(rest):
            check_room(len(rest) - earlier, n)
            kept, own, _ = self._filtered(state.extended(rest[:earlier]), rest[earlier : earlier + 1])
            later = self._emissions(rest[:earlier:-1].copy())
            future, _, failed = carry(np.ones(n), True, self._back, later)
            if failed < 0:
                _, _, failed = carry(future, False, self._back, own, kept, BACKWARD)
            if failed < 0 and kept.any():  # or else a reading is impossible, and going forward tells which
                return self.pick(_probabilities(kept), 1)
        return super().estimate_after(state, rest, at)

    def _viterbi(self, readings: ArrayLike) -> tuple[Array, Codes]:
        series, n = self.checked(readings), len(self.states)
        check_room(len(series), n)
        logs, rows = self._log_emissions(series)
        trellis, path = np.empty((len(series), n)), np.empty_like(rows)
        tables = logarithms(self.start), self._log_move, logs, rows
        failed = loops.run(viterbi, trellis.size * (n + 4), loops.size(n), *tables, trellis, path)
        if failed >= 0:
            raise ImpossibleReading(failed + 1)
        return trellis, path

    def path(self, readings: ArrayLike) -> Path:
        """The Viterbi path, as codes. A tie goes to the state listed first, from the last step backwards."""
        trellis, path = self._viterbi(readings)
        return Path(path, float(trellis[-1].max()) if len(path) else 0.0)

    def trellis(self, readings: ArrayLike, log: bool = False) -> Array:
        """The probability of the best path to each step and state, scaled so that the first step sums to 1."""
        trellis, _ = self._viterbi(readings)
        if len(trellis):
            trellis -= np.logaddexp.reduce(trellis[0])
        with np.errstate(over="ignore"):
            return trellis if log else np.exp(trellis)

    def stationary(self) -> Array:
        """The distribution that a move leaves unchanged. It is an error if there are several."""
        reach = (self.move > 0) | np.eye(len(self.move), dtype=bool)
        while ((wider := np.linalg.matrix_power(reach.astype(np.float32), 2) > 0) != reach).any():
            reach = wider
        recurrent = np.flatnonzero((reach <= reach.T).all(axis=1))
        apart = recurrent[~reach[recurrent[0], recurrent]]
        if len(apart):
            one, other = self.states[recurrent[0]], self.states[apart[0]]
            raise ModelError(f"the stationary distribution is not unique: {one} and {other} never lead to each other")
        result = np.zeros(len(self.move))
        result[recurrent] = _balance(self.move[np.ix_(recurrent, recurrent)])
        return result


def _balance(move: Array) -> Array:
    """Solve an irreducible chain by folding its states away. It never subtracts, so rare moves stay accurate."""
    for k in range(len(move) - 1, 0, -1):
        move[:k, k] /= move[k, :k].sum()
        move[:k, :k] += np.outer(move[:k, k], move[k, :k])
    shares = np.ones(len(move))
    for k in range(1, len(move)):
        shares[k] = shares[:k] @ move[:k, k]
        shares[: k + 1] /= shares[: k + 1].sum()
    return shares


def with_gap(emit: Array) -> Array:
    """Emission probabilities by symbol and state, with a last row, which the code -1 finds, for a gap."""
    return frozen(np.vstack([emit.T, np.ones(len(emit))]))


class _Symbolic(Markov):
    def _emits(self, emit: ArrayLike, symbols: Sequence[str]) -> None:
        self.symbols = checks.names(symbols, checks.numbers("emit", emit, len(self.states), None).shape[1])
        self.emit = checks.distributions("emit", emit, self.symbols, self.states)
        self._table = with_gap(self.emit)
        self._log_table = logarithms(self._table)

    def checked(self, readings: ArrayLike, before: int = 0) -> Readings:
        return checks.codes(readings, len(self.symbols), before)

    def _emissions(self, series: Readings) -> Emissions:
        return Emissions(self._table, series)

    def _log_emissions(self, series: Readings) -> tuple[Array, Codes]:
        return self._log_table, series


class HMM(_Symbolic):
    """`emit[i, k]` is the probability that state i gives symbol k. Readings are the symbols' codes."""

    def __init__(
        self,
        start: ArrayLike,
        move: ArrayLike,
        emit: ArrayLike,
        states: Sequence[str] = (),
        symbols: Sequence[str] = (),
    ) -> None:
        super().__init__(start, move, states)
        self._emits(emit, symbols)
        self._arguments = self.start, self.move, self.emit, self.states, self.symbols


class MarkovChain(_Symbolic):
    """The readings are the codes of the states themselves."""

    def __init__(self, start: ArrayLike, move: ArrayLike, states: Sequence[str] = ()) -> None:
        super().__init__(start, move, states)
        self._emits(np.eye(len(self.states)), self.states)
        self._arguments = self.start, self.move, self.states

    def probability(self, readings: ArrayLike) -> float:
        """The likelihood, but 0 for an impossible sequence."""
        try:
            return self.likelihood(readings)
        except ImpossibleReading:
            return 0.0


class GaussianHMM(Markov):
    """Each state gives a normal reading. With a column for each, several sensors are independent given the state."""

    gap = math.nan

    def __init__(
        self, start: ArrayLike, move: ArrayLike, means: ArrayLike, deviations: ArrayLike, states: Sequence[str] = ()
    ) -> None:
        super().__init__(start, move, states)
        columns = [None] * (np.array(means, dtype=object).ndim > 1)
        self.means = checks.numbers("mean", means, len(self.states), *columns)
        self.deviations = checks.numbers("deviation", deviations, *self.means.shape)
        if (self.deviations <= 0).any():
            state = self.states[np.argwhere(self.deviations <= 0)[0, 0]]
            raise ModelError(f"the deviation of {state} must be above 0", "deviation", (state,))
        self.sensors = self.means[0].size
        self._arguments = self.start, self.move, self.means, self.deviations, self.states

    def checked(self, readings: ArrayLike, before: int = 0) -> Readings:
        return checks.measurements(readings, self.sensors, before)

    def _log_emissions(self, series: Readings) -> tuple[Array, Codes]:
        logs = np.zeros((len(self.states), len(series)))  # numpy is fast along the long axis
        means, deviations = (each.T.reshape(self.sensors, -1, 1) for each in (self.means, self.deviations))
        for column, mean, deviation in zip(series.T, means, deviations, strict=True):
            with np.errstate(over="ignore"):
                terms = np.square((column - mean) / deviation)
            terms += 2 * np.log(deviation) + math.log(math.tau)
            terms[:, np.isnan(column)] = 0.0
            logs -= 0.5 * terms
        return frozen(logs.T), np.arange(len(series), dtype=np.int64)
