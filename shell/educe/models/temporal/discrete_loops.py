"""The recurrences over discrete states, as plain loops.

They work on weights. A weight of 0 or more is a probability, up to a scale that its vector shares. One below `TINY`
may be held as its logarithm, and is then negative. So the usual step is plain arithmetic, yet no state is ever lost
to underflow, however unlikely it becomes.
"""

from __future__ import annotations

import math

import numpy as np

from educe.models.network import Array
from educe.models.temporal.checks import Codes
from educe.models.temporal.loops import Size, called, inlined

TINY = 1e-100
LOG_TINY = math.log(TINY)
_AMPLE = 1e-80  # a sum this large is not changed by the tiny terms left out of it
_FADED = 1e-30  # a vector is scaled up when its sum falls below this

FORGET, KEEP, BACKWARD = range(3)


@called
def log_of(weight: float) -> float:
    if weight > 0:
        return math.log(weight)
    return weight if weight < 0 else -math.inf


@called
def _from_log(log: float) -> float:
    return log if -math.inf < log < LOG_TINY else math.exp(log)


@called
def _log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


@inlined
def _times(a: float, b: float) -> float:
    product = a * b
    if product >= TINY and a > 0:
        return product
    if a == 0 or b == 0:
        return 0.0
    return _from_log(log_of(a) + log_of(b))


@inlined
def _larger(a: float, b: float) -> float:
    return a if a > b else b  # one instruction, which `max` is not


@called
def _normalise(weights: Array) -> float:
    """Scale to a sum of 1, and give the logarithm of what the sum was."""
    top = total = 0.0
    for i in range(len(weights)):
        total += max(weights[i], 0.0)
    if total < _AMPLE:
        top = -math.inf
        for i in range(len(weights)):
            top = max(top, log_of(weights[i]))
        if top == -math.inf:
            return top
        total = 0.0
        for i in range(len(weights)):
            weights[i] = _from_log(log_of(weights[i]) - top)
            total += max(weights[i], 0.0)
    log = math.log(total)
    for i in range(len(weights)):
        weights[i] = weights[i] / total if weights[i] >= 0 else _from_log(weights[i] - log)
    return top + log


@called
def _faint_arrival(belief: Array, move: Array, j: int) -> float:
    log = -math.inf
    for i in range(len(belief)):
        if belief[i] != 0 and move[i, j] != 0:
            log = _log_add(log, log_of(belief[i]) + math.log(move[i, j]))
    return _from_log(log)


def sweep(
    size: Size, belief: Array, fresh: bool, move: Array, emit: Array, rows: Codes, kept: Array, mode: int
) -> tuple[float, int]:
    """Carry `belief` through readings whose weights are `emit[rows]`. If `fresh`, it is already at the first.

    Gives the log-likelihood, and the index of an impossible reading or -1. KEEP writes each belief to `kept`.
    BACKWARD, with the moves transposed, starts at the end and multiplies what the future says into `kept`.
    """
    n, steps = len(size) or len(belief), len(rows)
    prior = belief.copy()
    log = 0.0
    for count in range(steps):
        t = steps - 1 - count if mode == BACKWARD else count
        if count or not fresh:  # not a function: passing arrays would count references at every step
            for j in range(n):
                prior[j] = 0.0
            for i in range(n):
                weight = belief[i]
                if weight > 0:
                    for j in range(n):
                        prior[j] += weight * move[i, j]
            for j in range(n):
                if prior[j] < _AMPLE:
                    prior[j] = _faint_arrival(belief, move, j)
        row, total = rows[t], 0.0
        for j in range(n):
            weight = belief[j] = _times(prior[j], emit[row, j])
            total += max(weight, 0.0)
        if total < _FADED:
            log += _normalise(belief)
            if log == -math.inf:
                return log, t
        if mode == KEEP:
            for j in range(n):
                kept[t, j] = belief[j]
        elif mode == BACKWARD:
            for j in range(n):
                kept[t, j] = _times(kept[t, j], prior[j])
    return log + _normalise(belief), -1


def to_probabilities(size: Size, kept: Array) -> None:
    """Turn each row of weights into a distribution."""
    n = len(size) or kept.shape[1]
    for t in range(len(kept)):
        total = 0.0
        for j in range(n):
            total += max(kept[t, j], 0.0)
        if total < _AMPLE:
            _normalise(kept[t])
            total = 1.0
        for j in range(n):
            weight = kept[t, j]
            kept[t, j] = weight / total if weight >= 0 else math.exp(weight) / total


def count_moves(filtered: Array, smoothed: Array, move: Array, counts: Array) -> None:
    """Add the expected number of each move: a state's posterior is shared among the ways to arrive at it."""
    n = len(move)
    ways = np.empty(n)
    for t in range(1, len(filtered)):
        for j in range(n):
            if smoothed[t, j] > 0:
                for i in range(n):
                    ways[i] = _times(filtered[t - 1, i], move[i, j])
                _normalise(ways)
                for i in range(n):
                    counts[i, j] += max(ways[i], 0.0) * smoothed[t, j]


def viterbi(size: Size, start: Array, move: Array, emit: Array, rows: Codes, trellis: Array, path: Codes) -> int:
    """Fill the trellis and the path, all in logarithms. Gives the index of an impossible reading, or -1."""
    n, steps = len(size) or len(start), len(rows)
    best = start.copy()
    for t in range(steps):
        row, top = rows[t], -math.inf
        for j in range(n):
            score = trellis[t, j] = best[j] + emit[row, j]
            top = _larger(top, score)
        if top == -math.inf:
            return t
        for a in range(0, n, 4):  # four states to a pass over `best`; the last may be repeated
            b, c, d = min(a + 1, n - 1), min(a + 2, n - 1), min(a + 3, n - 1)
            at_a, at_b, at_c, at_d = trellis[t, a], trellis[t, b], trellis[t, c], trellis[t, d]
            for j in range(n):
                one = _larger(at_a + move[a, j], at_b + move[b, j])
                other = _larger(at_c + move[c, j], at_d + move[d, j])
                best[j] = _larger(_larger(one, other), best[j]) if a else _larger(one, other)
    # Finding one predecessor a step here is cheaper than recording all of them above.
    state = 0
    for t in range(steps - 1, -1, -1):
        following, top = state, -math.inf
        for i in range(n):
            score = trellis[t, i] + (move[i, following] if t < steps - 1 else 0.0)
            if score > top:
                top, state = score, i
        path[t] = state
    return -1
