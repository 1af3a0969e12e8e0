"""A small influence diagram as one table of all its outcomes, which a few numpy calls solve."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from educe.models.factors import ALL, SMALLEST, Factor, Findings, Tables, combined
from educe.models.triangulation import most_entries

_MOST = 8192  # outcomes; past this, elimination is quicker
_EXTREME = 1e50  # a utility this far from 1, either way, might overflow or underflow in the table


def can_tabulate(tables: Tables, utilities: Sequence[Factor]) -> bool:
    if math.prod(tables.sizes) > min(_MOST, most_entries()):
        return False
    amounts = (np.abs(values[values != 0]) for _, values in utilities)
    return all(((each > 1 / _EXTREME) & (each < _EXTREME)).all() for each in amounts)


class Outcomes:
    """Each outcome's probability, and that times its utility, with an axis for each variable of several states.

    The size of the utility rides along as the imaginary part. numpy orders complex numbers by their real parts, so
    the maximum over a decision's acts carries the stake of the act that it picks.
    """

    def __init__(self, tables: Tables, utilities: Sequence[Factor]) -> None:
        sizes = tables.sizes
        scope = tuple(variable for variable, size in enumerate(sizes) if size > 1)
        self._axes = {variable: axis for axis, variable in enumerate(scope, 1)}
        self._table = np.ones((2, *(sizes[variable] for variable in scope)), np.complex128)
        for factor in tables.factors:
            self._table *= tables.over(*factor).spread(scope)
        stakes = combined((Factor(each, np.abs(values)) for each, values in utilities), scope, sizes)
        self._table[1] *= combined(utilities, scope, sizes) + 1j * stakes

    def best(self, findings: Findings, stages: Mapping[int, int]) -> tuple[float, float] | None:
        """The value and the stake of the best strategy, or None if the evidence is too unlikely to trust them.

        Variables go in order of their `stages`, which are 0 unless given, and odd for the open decisions.
        """
        axes, table = self._axes, self._table
        place, groups = [ALL] * table.ndim, dict[int, list[int]]()
        for variable, axis in axes.items():
            if (state := findings.hard.get(variable)) is None:
                groups.setdefault(stages.get(variable, 0), []).append(axis)
            else:
                place[axis] = slice(state, state + 1)
        table = table[tuple(place)]
        for variable, vector in findings.soft.items():
            table = table * vector.reshape(-1, *[1] * (len(axes) - axes.get(variable, len(axes))))
        for stage in sorted(groups):
            # What is known before a decision cannot depend on the act, so the maximum leaves its probability as it is.
            table = (np.maximum if stage % 2 else np.add).reduce(table, tuple(groups[stage]), keepdims=True)
        chance, utility = table.ravel().tolist()
        return (utility.real / chance.real, utility.imag / chance.real) if chance.real >= SMALLEST else None
