"""Measurements: childless nodes that are normally distributed in each row of their table."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from educe.models.network import Array, Node

_FAR = 1e140  # deviations; the square of more would overflow
_REACH = 6.0  # deviations on each side of a mean that are cut into bands
_erfc = np.vectorize(math.erfc, otypes=[np.float64])


class Gaussians:
    """The different Gaussians of one node. `which` gives each row's, with an axis for each parent.

    Inference takes them for the node's states, so that a measurement is a likelihood for each.
    """

    def __init__(self, node: Node) -> None:
        table = np.asarray(node.gaussian)
        distinct, which = np.unique(table.reshape(-1, 2), axis=0, return_inverse=True)
        self.means, self.deviations = distinct.T
        self.which = which.reshape(table.shape[:-1])

    def __len__(self) -> int:
        return len(self.means)

    def logs(self, numbers: ArrayLike) -> tuple[Array, Array]:
        """The log densities as [Gaussian, case], less each case's highest; and that highest. NaN is no evidence."""
        given = np.atleast_1d(np.asarray(numbers, np.float64))
        known = ~np.isnan(given)
        values, means, deviations = np.where(known, given, 0.0), self.means[:, None], self.deviations[:, None]
        with np.errstate(over="ignore", invalid="ignore"):
            scores = np.clip((values - means) / deviations, -_FAR, _FAR)
            rough = -0.5 * scores**2 - np.log(deviations)
            best, cases = rough.argmax(axis=0), np.arange(len(values))
            mean, deviation = self.means[best], self.deviations[best]
            # Far off, two squares agree in all their digits. Their difference is found as a product instead.
            gaps = (values - mean) * (1 / deviations - 1 / deviation) + (mean - means) / deviations
            gaps = np.clip(np.nan_to_num(gaps), -_FAR, _FAR)
        logs = -0.5 * gaps * (scores + scores[best, cases]) + np.log(deviation) - np.log(deviations)
        top = logs.max(axis=0)
        return (logs - top) * known, (rough[best, cases] + top - 0.5 * math.log(2 * math.pi)) * known

    def shares(self, cuts: ArrayLike) -> Array:
        """The probability of each band between rising cuts, and beyond them, as [Gaussian, band]."""
        scores = (np.asarray(cuts) - self.means[:, None]) / self.deviations[:, None]
        below: Array = _erfc(-scores / math.sqrt(2)) / 2
        return np.fmax(np.diff(below, prepend=0.0, append=1.0), 0.0)

    def bands(self, count: int) -> Array:
        """As `shares`, for about so many bands, which are narrow where a Gaussian is. They stand in for the number."""
        steps = np.linspace(-_REACH, _REACH, max(count // len(self), 13))
        cuts = np.unique(self.means[:, None] + self.deviations[:, None] * steps)
        return self.shares(cuts[:: max(len(cuts) // count, 1)])
