"""Turns a belief into evidence on a node."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from educe.calculus import certainty
from educe.calculus.arithmetic import is_number
from educe.calculus.certainty import BEST, BEST_CF, DETAIL, OTHERS, YES, Cell
from educe.models.gaussians import Gaussians

Finding = str | tuple[float, ...] | float  # a state, a likelihood for each, or a measurement


def is_certain(finding: Finding | None) -> bool:
    return isinstance(finding, str | float)


class Feed(NamedTuple):
    node: str
    slot: int
    states: tuple[str, ...]
    places: dict[Any, int]  # each of the attribute's values among the states
    cost: float
    defaulted: bool  # the attribute has a default, which is no evidence
    decided: bool  # the node is a decision, which is made or not
    gaussians: Gaussians | None = None  # the node is a measurement

    def finding(self, cell: Cell, threshold: float) -> Finding | None:
        if self.gaussians:
            return self._measurement(self.gaussians, self._cfs(cell), threshold)
        if type(cell) is tuple and cell[BEST_CF] == 1.0 and not cell[OTHERS] and cell[DETAIL] is None:
            return self.states[self.places[cell[BEST]]]
        if type(cell) is float and abs(cell) == 1.0:
            return self.states[self.places[YES if cell > 0 else "no"]]
        cfs = self._cfs(cell)
        believed = [value for value, cf in cfs.items() if cf > threshold]
        if self.decided:
            return self.states[self.places[believed[0]]] if len(believed) == 1 else None
        likelihoods = self.likelihoods(cfs, threshold)
        live = [place for place, each in enumerate(likelihoods) if each]
        if len(live) == 1 and likelihoods[live[0]] == 1.0:
            return self.states[live[0]]
        return tuple(likelihoods) if min(likelihoods) < 1.0 else None

    @staticmethod
    def _measurement(gaussians: Gaussians, cfs: dict[Any, float], threshold: float) -> Finding | None:
        """A number believed at c leaves 1 - c of the highest likelihood to every row, as a state does to the others."""
        believed = {float(value): cf for value, cf in cfs.items() if is_number(value) and cf > threshold}
        if not believed or max(believed.values()) == 1.0:
            return max(believed, key=believed.__getitem__, default=None)
        strengths = np.array(list(believed.values()))
        return tuple((1 - strengths + strengths * np.exp(gaussians.logs(list(believed))[0])).prod(axis=1).tolist())

    def likelihoods(self, cfs: dict[Any, Any], threshold: float) -> list[Any]:
        """A value believed at c leaves 1 - c to the other states, and one disbelieved leaves 1 - |c| to itself.

        The CFs are floats, or arrays with one for each case.
        """
        likelihoods: list[Any] = [1.0] * len(self.states)
        for value, cf in cfs.items():
            own, others = 1.0 + cf * (cf < -threshold), 1.0 - cf * (cf > threshold)
            likelihoods = [each * (own if n == self.places[value] else others) for n, each in enumerate(likelihoods)]
        return likelihoods

    def possible(self, cell: Cell, threshold: float) -> tuple[str, ...]:
        """The states that a belief in doubt might point to, once it is settled."""
        if type(cell) is tuple:
            return self.states
        low, high = certainty.bounds(cell)
        leanings = {YES: high, "no": -low}
        return tuple(self.states[self.places[value]] for value, cf in leanings.items() if cf > threshold)

    def _cfs(self, cell: Cell) -> dict[Any, float]:
        """Each value's own CF. A yes/no counts once, as whichever of the two is believed."""
        detail = certainty.detail_of(cell)
        if detail and detail.assumed and self.defaulted:
            cfs = {} if detail.bounds else {value: certainty.net(own, own) for value, own in detail.sure.items()}
        elif isinstance(cell, tuple):
            cfs = {value: certainty.certainty(cell, value) for value in certainty.evidence(cell)}
        else:
            cfs = {YES: float(cell)}
        if type(cell) is tuple:
            return cfs
        return {YES if cf > 0 else "no": abs(cf) for cf in cfs.values()}
