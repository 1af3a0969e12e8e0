"""What cases with gaps are expected to hold, under some tables: the first half of expectation-maximisation."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from educe.models.factors import Factor, Tables, log
from educe.models.marginals import calibrated, summed
from educe.models.network import Array, ModelError, Network
from educe.models.triangulation import check_size, triangulate

_HELD = 1_000_000  # entries, over all the cases that are worked at once

Column = NDArray[Any]  # state indexes with -1 for a gap, or measurements with NaN


def is_known(column: Column) -> NDArray[np.bool_]:
    return ~np.isnan(column) if column.dtype.kind == "f" else column >= 0


def moments(numbers: Array) -> Array:
    """What each measurement adds to a row's count, sum and sum of squares, as [case, 3]."""
    return np.nan_to_num(numbers[:, None] ** np.arange(3)) * is_known(numbers)[:, None]


class Expectation:
    """Some cases of a network, in which a measurement stands as a node of one state.

    `telling` has, for each learned node, the cases that know it or something below it. The rest say nothing of it.
    """

    def __init__(
        self, network: Network, columns: Mapping[str, Column], telling: Mapping[str, Column], rows: NDArray[np.intp]
    ) -> None:
        self._tables = tables = Tables(network)
        table = np.stack([np.nan_to_num(column[rows], nan=np.inf) for column in columns.values()], axis=1)
        _, firsts, self._weights = np.unique(table, axis=0, return_index=True, return_counts=True)
        self._rows = rows = rows[firsts]
        self._columns = {network.index[name]: column[rows] for name, column in columns.items()}
        self._telling = {network.index[name]: each[rows] * self._weights for name, each in telling.items()}
        self._measured = {v: each for v, each in self._columns.items() if each.dtype.kind == "f"}
        # What every case knows is looked up in the tables, and need not be eliminated.
        self._whole = {v: each for v, each in self._columns.items() if v not in self._measured and each.min() >= 0}
        self._whole |= {variable: np.zeros(len(rows), np.intp) for variable in self._measured}
        self._free = [tuple(v for v in factor.scope if v not in self._whole) for factor in tables.factors]
        triangulation = triangulate(self._free, tables.sizes)
        check_size(triangulation.size, "learning from cases with these gaps")
        self._order, self._case = list(triangulation.neighbours), len(tables.sizes)
        self._block = max(1, _HELD // max(triangulation.size, 1))

    def counts(self, learned: Mapping[str, Array]) -> tuple[dict[str, Array], float]:
        """The expected counts of each learned table, or moments of a measurement, and the cases' log-likelihood."""
        tables, index = self._tables, self._tables.network.index
        current = dict(enumerate(factor.values for factor in tables.factors))
        current |= {index[name]: each.reshape(*current[index[name]].shape[:-1], -1) for name, each in learned.items()}
        logs = {v: each if v in self._measured else log(each) for v, each in current.items()}
        counts = {v: np.zeros((*current[v].shape[:-1], 3 if v in self._measured else tables.sizes[v])) for v in logs}
        likelihood = 0.0
        for start in range(0, len(self._rows), self._block):
            part = slice(start, start + self._block)
            sizes = [*tables.sizes, len(self._rows[part])]
            factors = [factor for variable, each in logs.items() for factor in self._factors(variable, each, part)]
            totals, buckets = calibrated(factors, self._order, (self._case,), sizes)
            if totals.min() == -np.inf:
                case = self._rows[part][totals == -np.inf].min() + 1
                raise ModelError(
                    f"case {case} is impossible under the tables that are written, whatever is in its gaps"
                )
            likelihood += float(totals @ self._weights[part])
            for variable in self._telling:
                self._add(counts[variable], variable, buckets, part)
        shaped = {name: counts[index[name]].reshape(*each.shape[:-1], -1) for name, each in learned.items()}
        return shaped, likelihood

    def _arranged(self, variable: int, table: Array, part: slice) -> tuple[Array, tuple[Any, ...]]:
        """A view of a table with the axes that are looked up last, and each case's place along those."""
        scope = self._tables.factors[variable].scope[: -1 if variable in self._measured else None]
        axes = [axis for axis, each in enumerate(scope) if each in self._whole]
        places = (..., *(self._whole[scope[axis]][part] for axis in axes))
        return np.moveaxis(table, axes, range(-len(axes), 0)), places

    def _factors(self, variable: int, logs: Array, part: slice) -> list[Factor]:
        """The logs of a node's table, and of the evidence on it."""
        free = self._free[variable]

        def at_cases(table: Array) -> Array:
            view, places = self._arranged(variable, table, part)
            return view[places] if places[1:] else view[..., None]

        if variable in self._measured:
            numbers, deviations = self._measured[variable][part], at_cases(logs[..., 1])
            densities = -0.5 * ((numbers - at_cases(logs[..., 0])) / deviations) ** 2 - np.log(deviations)
            return [Factor((*free, self._case), np.where(is_known(numbers), densities, 0.0))]
        factors = [Factor((*free, self._case), at_cases(logs))]
        if variable in self._columns and variable not in self._whole:
            codes, states = self._columns[variable][part], np.arange(self._tables.sizes[variable])[:, None]
            factors.append(Factor((variable, self._case), np.where((codes == states) | (codes < 0), 0.0, -np.inf)))
        return factors

    def _add(self, counts: Array, variable: int, buckets: Mapping[int, Factor], part: slice) -> None:
        free, weights = self._free[variable], self._telling[variable][part]
        shares = np.ones(len(weights))
        if free:
            bucket = next(buckets[each] for each in free if set(free) <= set(buckets[each].scope))
            shares = summed(bucket, (*free, self._case))
        targets: list[tuple[Array, Column]] = [(counts, weights)]
        if variable in self._measured:
            powers = moments(self._measured[variable][part])
            targets = [(counts[..., power], weights * powers[:, power]) for power in range(3)]
        for table, each in targets:
            view, places = self._arranged(variable, table, part)
            if places[1:]:
                looked_up = view.shape[len(free) :]
                cells, size = np.ravel_multi_index(places[1:], looked_up), math.prod(looked_up)
                cells = cells + size * np.arange(view.size // size)[:, None]
                view += np.bincount(cells.ravel(), (shares * each).ravel(), view.size).reshape(view.shape)
            else:
                view += shares @ each
