"""Lotteries over money, and curves that give money its utility."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from educe.models.network import Array, ModelError, misses_one

TIE = 1e-10  # numbers that differ by less than this share of their scale differ only by rounding


class Lottery(NamedTuple):
    """The amounts that are possible, ascending, and their probabilities. Make one with `Lottery.of`."""

    values: Array
    probabilities: Array

    @classmethod
    def of(cls, values: ArrayLike, probabilities: ArrayLike) -> Lottery:
        amounts, chances = np.asarray(values, np.float64).ravel(), np.asarray(probabilities, np.float64).ravel()
        if amounts.shape != chances.shape or not np.isfinite(amounts).all():
            raise ModelError("a lottery needs one finite amount for each probability")
        check_chances(chances)
        distinct, which = np.unique(amounts[chances > 0], return_inverse=True)
        return cls(distinct, np.bincount(which, chances[chances > 0]) / chances.sum())

    @property
    def mean(self) -> float:
        return float(self.values @ self.probabilities)

    def at_most(self, amounts: Array) -> Array:
        """The cumulative distribution."""
        return np.append(0.0, self.probabilities.cumsum())[self.values.searchsorted(amounts, side="right")]


def check_chances(chances: Array) -> None:
    """Refuse the probabilities of a lottery unless they are a distribution."""
    if not (chances >= 0).all() or misses_one(chances).any():
        raise ModelError(
            f"a lottery's probabilities must sum to 1, with none negative; these sum to {chances.sum():.6g}"
        )


class Valuation(NamedTuple):
    """What a lottery is worth. All but the expected utility are money."""

    expected_utility: float
    monetary_value: float
    certainty_equivalent: float
    risk_premium: float


class NoUtility(ModelError):
    """A payoff lies where the curve has no value."""


class Curve(ABC):
    """A strictly rising utility of a payoff."""

    offset = 0.0  # utility less `relative`: a constant is kept apart where it would swamp small differences

    @abstractmethod
    def _relative(self, payoff: Array) -> Array: ...

    @abstractmethod
    def payoff(self, relative: float) -> float:
        """The inverse of `relative`."""

    def relative(self, payoff: ArrayLike) -> Array:
        """The utility of each payoff, less the offset."""
        amounts = np.asarray(payoff, np.float64)
        with np.errstate(all="ignore"):
            utilities = np.asarray(self._relative(amounts))
        if not np.isfinite(utilities).all():
            raise NoUtility(
                f"the utility curve has no value at a payoff of {amounts[~np.isfinite(utilities)][0]:,.10g}"
            )
        return utilities

    def utility(self, payoff: ArrayLike) -> Array:
        return self.relative(payoff) + self.offset

    def certainty_equivalent(self, lottery: Lottery) -> float:
        return self.payoff(float(self.relative(lottery.values) @ lottery.probabilities))

    def value(self, lottery: Lottery) -> Valuation:
        utility = float(self.utility(lottery.values) @ lottery.probabilities)
        sure = lottery.mean if len(lottery.values) == 1 else self.certainty_equivalent(lottery)
        return Valuation(utility, lottery.mean, sure, lottery.mean - sure)


@dataclass(frozen=True)
class Linear(Curve):
    """u = x: neutral to risk."""

    def _relative(self, payoff: Array) -> Array:
        return payoff

    def payoff(self, relative: float) -> float:
        return relative


@dataclass(frozen=True)
class Logarithmic(Curve):
    """u = ln(wealth + x)."""

    wealth: float = 0.0

    def _relative(self, payoff: Array) -> Array:
        return np.log(self.wealth + payoff)

    def payoff(self, relative: float) -> float:
        return math.exp(relative) - self.wealth


@dataclass(frozen=True)
class Exponential(Curve):
    """u = 1 - exp(-x / tolerance), whose aversion to risk does not depend on wealth."""

    tolerance: float
    offset = 1.0

    def __post_init__(self) -> None:
        _check_positive("a risk tolerance", self.tolerance)

    def _relative(self, payoff: Array) -> Array:
        falling = np.exp(-payoff / self.tolerance)
        return np.where(falling > 0, -falling, np.nan)  # past this, all payoffs would seem equal

    def payoff(self, relative: float) -> float:
        return -self.tolerance * math.log(-relative)


@dataclass(frozen=True)
class Power(Curve):
    """u = (wealth + x) ^ exponent. The square root is an exponent of 0.5, and one above 1 seeks risk."""

    exponent: float = 0.5
    wealth: float = 0.0

    def __post_init__(self) -> None:
        _check_positive("the exponent of a utility curve", self.exponent)

    def _relative(self, payoff: Array) -> Array:
        return np.where(self.wealth + payoff >= 0, (self.wealth + payoff) ** self.exponent, np.nan)

    def payoff(self, relative: float) -> float:
        return math.pow(relative, 1 / self.exponent) - self.wealth


@dataclass(frozen=True)
class Points(Curve):
    """Straight lines through (payoff, utility) points. It has no value outside them."""

    points: tuple[tuple[float, float], ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", tuple(sorted((float(x), float(u)) for x, u in self.points)))
        if len(self.points) < 2 or not np.isfinite(self.points).all() or (np.diff(self.points, axis=0) <= 0).any():
            raise ModelError("a utility curve needs two or more finite points, and must rise from each to the next")

    def _relative(self, payoff: Array) -> Array:
        payoffs, utilities = np.transpose(self.points)
        slack = TIE * (payoffs[-1] - payoffs[0])
        inside = (payoffs[0] - slack <= payoff) & (payoff <= payoffs[-1] + slack)
        return np.where(inside, np.interp(payoff, payoffs, utilities), np.nan)

    def payoff(self, relative: float) -> float:
        payoffs, utilities = np.transpose(self.points)
        return float(np.interp(relative, utilities, payoffs))


def _check_positive(what: str, number: float) -> None:
    if not 0 < number < math.inf:
        raise ModelError(f"{what} must be a finite number above 0, not {number}")


def compare(first: Lottery, second: Lottery, strictly: bool) -> tuple[bool, bool]:
    """Whether the first lottery is nowhere worse than the second, and whether it is somewhere better.

    `strictly` compares its worst amount with the other's best; otherwise it is first-order stochastic dominance.
    """
    amounts = np.union1d(first.values, second.values)
    slack = TIE * np.abs(amounts).max()
    if strictly:
        return bool(first.values[0] >= second.values[-1] - slack), bool(first.values[0] > second.values[-1] + slack)
    lead = second.at_most(amounts + slack) - first.at_most(amounts + slack)
    return bool(lead.min() >= -TIE), bool(lead.max() > TIE)
