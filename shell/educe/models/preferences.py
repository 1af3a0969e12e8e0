"""Stated preferences between outcomes and lotteries, checked against the axioms of utility."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from educe.errors import LimitError
from educe.models.network import Array, ModelError
from educe.models.utility import TIE, check_chances

Prospect = str | Mapping[str, float]  # an outcome, or a probability for each of several

MOST_PREFERENCES = 200
_ZERO = 1e-9


class Preference(NamedTuple):
    """`better` is preferred to `worse` or, if not `strict`, the two are indifferent."""

    better: Prospect
    worse: Prospect
    strict: bool = True

    def __str__(self) -> str:
        return f"{_written(self.better)} {'>' if self.strict else '~'} {_written(self.worse)}"


class PreferenceError(ModelError):
    """Preferences that cannot stand. `positions` says which of those given they are."""

    def __init__(self, message: str, positions: Iterable[int] = ()) -> None:
        super().__init__(message)
        self.positions = tuple(positions)


def check_preferences(preferences: Sequence[Preference], utilities: Mapping[str, float] | None = None) -> None:
    """Raise PreferenceError unless some utilities satisfy all the preferences and, if they are given, these do.

    The first finds cycles, and also breaches of substitutability and monotonicity, such as the Allais paradox.
    """
    if len(preferences) > MOST_PREFERENCES:
        raise LimitError(
            f"there are {len(preferences):,} preferences, and the limit is {MOST_PREFERENCES};"
            " leave out those that follow from others"
        )
    sides = [(_chances(each.better, place), _chances(each.worse, place)) for place, each in enumerate(preferences)]
    outcomes = list(dict.fromkeys(outcome for pair in sides for side in pair for outcome in side))
    gains = np.array([[better.get(each, 0) - worse.get(each, 0) for each in outcomes] for better, worse in sides])
    if clash := _clash(gains, [each.strict for each in preferences]) if preferences else []:
        plain = all(len(side) == 1 for place in clash for side in sides[place])
        fault = "form a cycle" if plain else "break the axioms of utility, since no utilities satisfy them all"
        raise PreferenceError(f"these preferences {fault}: {'; '.join(str(preferences[i]) for i in clash)}", clash)
    for place, preference in enumerate(preferences if utilities is not None else ()):
        _check_utilities(preference, sides[place], utilities or {}, place)


def _check_utilities(
    preference: Preference, sides: Sequence[Mapping[str, float]], utilities: Mapping[str, float], place: int
) -> None:
    outcomes = [outcome for side in sides for outcome in side]
    for outcome in outcomes:
        if not np.isfinite(utilities.get(outcome, np.nan)):
            raise PreferenceError(f"{outcome} has no utility, so {preference} cannot be checked", [place])
    better, worse = (sum(chance * utilities[outcome] for outcome, chance in side.items()) for side in sides)
    slack = TIE * max(abs(utilities[outcome]) for outcome in outcomes)
    if better - worse <= slack if preference.strict else abs(better - worse) > slack:
        message = f"the utilities contradict {preference}: they are {better:.10g} and {worse:.10g}"
        raise PreferenceError(message, [place])


def _written(prospect: Prospect) -> str:
    if isinstance(prospect, str):
        return prospect
    return f"[{', '.join(f'{outcome} {chance:g}' for outcome, chance in prospect.items())}]"


def _chances(prospect: Prospect, place: int) -> dict[str, float]:
    if isinstance(prospect, str):
        return {prospect: 1.0}
    try:
        check_chances(np.array(list(prospect.values()), np.float64))
    except ModelError as error:
        raise PreferenceError(f"{_written(prospect)}: {error}", [place]) from None
    total = sum(prospect.values())
    return {outcome: chance / total for outcome, chance in prospect.items() if chance}


def _clash(gains: Array, strict: list[bool]) -> list[int]:
    """A minimal set of preferences that no utilities satisfy, or none.

    By Motzkin's theorem there is one just when a mixture of them, with some weight on a strict one, gains nothing
    on any outcome. An indifference may be used either way round. A vertex of those mixtures is minimal.
    """
    places = [*range(len(strict)), *(place for place, each in enumerate(strict) if not each)]
    columns = gains[places] / np.maximum(np.abs(gains[places]).max(axis=1, keepdims=True), _ZERO * 1e3)
    columns[len(strict) :] *= -1
    weights = _vertex(np.vstack([columns.T, np.array(strict)[places]]))
    return sorted({places[column] for column in np.flatnonzero(weights > _ZERO)})


def _vertex(matrix: Array) -> Array:
    """Weights, none negative, that the matrix takes to (0, ..., 0, 1), or zeros if there are none.

    This is Lawson and Hanson's non-negative least squares, which keeps the columns in use independent. It solves
    afresh at each step, so rounding does not build up as it does in a simplex tableau.
    """
    rows, count = matrix.shape
    target, weights = np.eye(rows)[-1], np.zeros(count)
    left = target
    while np.abs(left).max() >= _ZERO:
        slopes = np.where(weights > 0, 0.0, left @ matrix)
        weights = _descend(matrix, target, weights, int(slopes.argmax()))
        before, left = left, target - matrix @ weights
        if not left @ left < (1 - _ZERO) * (before @ before):  # as near as it can come
            return np.zeros(count)
    return weights


def _descend(matrix: Array, target: Array, weights: Array, column: int) -> Array:
    """The least-squares weights with one more column, dropping each that would turn negative on the way."""
    used = weights > 0
    used[column] = True
    while True:
        aim = np.zeros(len(weights))
        aim[used] = np.linalg.lstsq(matrix[:, used], target, rcond=None)[0]
        falling = np.flatnonzero(aim < 0)
        if not falling.size:
            return aim
        shares = weights[falling] / (weights[falling] - aim[falling])
        weights = np.maximum(0.0, weights + shares.min() * (aim - weights))
        used[falling[shares.argmin()]] = False
