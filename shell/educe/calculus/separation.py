"""Chooses the question that best separates weighted candidates.

A question is a table of `Likelihoods`: for each candidate, the chance of each answer were that candidate the right one.
It is worth the mutual information between its answer and the candidate, for its cost:

    weights [0.5, 0.5] and likelihoods [[1, 0], [0, 1]]    1 bit: the answer tells which
    weights [0.5, 0.5] and likelihoods [[1, 0], [1, 0]]    0 bits: both foretell the same answer
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from math import exp, inf, log2
from operator import mul
from typing import TypeVar

Q = TypeVar("Q")
Likelihoods = Sequence[Sequence[float]]

_CONTENDERS = 8  # the leading candidates, among which the best separated pair is sought


def shares(logarithms: Sequence[float]) -> list[float]:
    """Weights that add up to 1, from the logarithms of their proportions."""
    top = max(logarithms)
    weights = [exp(each - top) for each in logarithms]
    total = sum(weights)
    return [each / total for each in weights]


def entropy(chances: Iterable[float]) -> float:
    return -sum([chance * log2(chance) for chance in chances if chance > 0.0])


def forecast(weights: Sequence[float], likelihoods: Likelihoods) -> list[float]:
    """The chance of each answer. The weights add up to 1."""
    return [sum(map(mul, weights, column)) for column in zip(*likelihoods, strict=True)]


def information(weights: Sequence[float], likelihoods: Likelihoods) -> float:
    """In bits. What is only rounding counts as none."""
    bits = entropy(forecast(weights, likelihoods)) - sum(map(mul, weights, map(entropy, likelihoods)))
    return bits if bits > 1e-12 else 0.0


def worth(bits: float, cost: float) -> tuple[float, float]:
    """The greater is the better: the most for its cost, and what is free before all else. Near ties are ties."""
    bits = float(f"{bits:.9g}")
    return bits / cost if cost else inf if bits else 0.0, bits


def ranked(questions: Mapping[Q, tuple[float, float]]) -> list[Q]:
    """Of questions with their bits and costs, those that tell anything, best first. Ties keep their order."""
    telling = (question for question, (bits, _) in questions.items() if bits)
    return sorted(telling, key=lambda question: worth(*questions[question]), reverse=True)


def rivals(weights: Sequence[float], likelihoods: Likelihoods) -> tuple[int, int] | None:
    """The positions of the two leading candidates that it does the most to tell apart, the weightier first."""

    def apart(pair: tuple[int, int]) -> float:
        both = weights[pair[0]] + weights[pair[1]]
        return both and both * information([weights[n] / both for n in pair], [likelihoods[n] for n in pair])

    leading = sorted(range(len(weights)), key=weights.__getitem__, reverse=True)[:_CONTENDERS]
    best = max(combinations(leading, 2), key=apart, default=None)
    return best if best and apart(best) else None
