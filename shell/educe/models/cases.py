"""Propagation of many cases at once. The cases are the last axis, so numpy's inner loops are long."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from educe.models.factors import SMALLEST, Factor, Findings, Tables, combined, log
from educe.models.junction import JunctionTree, Step
from educe.models.network import Array, ModelError
from educe.models.propagation import Propagation
from educe.models.triangulation import entries

_HELD = 700_000  # entries of cliques, over all the cases that are worked at once
_TINY = 1e-300


class Batch(NamedTuple):
    """Posteriors as [state, case] arrays. An impossible case has zeros, and a log-likelihood of -inf."""

    posteriors: dict[str, Array]
    log_likelihood: Array
    impossible: NDArray[np.bool_]


def state_codes(name: str, values: ArrayLike, size: int) -> NDArray[np.intp]:
    """A column of state indexes, checked. -1 is missing."""
    column = np.asarray(values)
    if column.ndim != 1 or (
        column.size and (column.dtype.kind not in "iu" or not -1 <= column.min() <= column.max() < size)
    ):
        raise ModelError(f"the cases of {name} must be a column of whole numbers from -1 to {size - 1}", name)
    return column.astype(np.intp, copy=False)


def measurements(name: str, values: ArrayLike) -> Array:
    """A column of numbers, checked. NaN is missing."""
    column = np.asarray(values)
    if column.ndim != 1 or column.dtype.kind not in "iuf" or np.isinf(column).any():
        raise ModelError(f"the cases of {name} must be a column of finite numbers, with NaN for missing", name)
    return column.astype(np.float64, copy=False)


def checked_column(tables: Tables, name: str, values: ArrayLike) -> NDArray[Any]:
    """States, measurements, or likelihoods as [state, case]."""
    try:
        shape = np.shape(values)
    except ValueError:
        raise ModelError(f"the rows of likelihoods for {name} differ in length", name) from None
    if len(shape) == 2:
        return tables.likelihoods(name, values, shape[1:])
    node = tables.network[name]
    return measurements(name, values) if node.measured else state_codes(name, values, len(node.states))


def case_count(columns: Mapping[str, NDArray[Any]]) -> int:
    """The length that all the columns share."""
    count = next((column.shape[-1] for column in columns.values()), 0)
    for name, column in columns.items():
        if column.shape[-1] != count:
            raise ModelError(f"{name} has {column.shape[-1]} cases, but {next(iter(columns))} has {count}", name)
    return count


class BatchPropagation:
    """The steps of a junction tree, run clique by clique on a block of cases at a time."""

    def __init__(self, tables: Tables, tree: JunctionTree, single: Propagation) -> None:
        self._tables, self._tree, self._single = tables, tree, single
        self._bases = [
            np.exp(combined(map(Factor.log, step.factors), step.scope, tree.sizes))[..., None] for step in tree.steps
        ]
        self._size = sum(entries(step.scope, tree.sizes) for step in tree.steps)

    def run(self, cases: Mapping[str, ArrayLike], targets: Sequence[str]) -> Batch:
        network = self._tables.network
        columns = {name: checked_column(self._tables, name, values) for name, values in cases.items()}
        count = case_count(columns)
        results = {
            variable: np.empty((self._tree.sizes[variable], count)) for variable in map(network.position, targets)
        }
        wanted = set(results)
        for step in self._tree.steps:
            if not wanted.isdisjoint(step.inputs):
                wanted.add(step.output)
        logs = np.zeros(count)
        block = max(1, min(count, _HELD // self._size))
        room = np.empty(block * self._size)  # used for every block, since fresh memory costs more than the arithmetic
        for start in range(0, count, block):
            part = slice(start, min(count, start + block))
            evidence = Findings({}, {})
            for name, each in columns.items():
                evidence = self._evidence(evidence, network.index[name], each[..., part], logs[part])
            views = {variable: result[:, part] for variable, result in results.items()}
            logs[part] += self._propagate(evidence, wanted, views, self._cliques(room, part.stop - start))
        return Batch({name: results[network.index[name]] for name in targets}, logs, logs == -np.inf)

    def _evidence(self, evidence: Findings, variable: int, column: NDArray[Any], logs: Array) -> Findings:
        """With a column's likelihoods, as [state, case] and at most 1. What they were divided by is added to `logs`."""
        if column.ndim == 2:
            top = column.max(axis=0)
            top[top == 0] = 1.0
            logs += np.log(top)
            evidence.soft[variable] = column / top
        elif variable in self._tables.gaussians:
            own, highest = self._tables.gaussians[variable].logs(column)
            logs += highest
            evidence.soft[variable] = np.exp(own)
            return evidence._replace(logs={**evidence.logs, variable: own})
        else:
            states = np.arange(self._tables.sizes[variable])[:, None]
            evidence.soft[variable] = ((column == states) | (column < 0)).astype(np.float64)
        return evidence

    def _cliques(self, room: Array, count: int) -> list[Array]:
        """An array for each step, over so many cases."""
        ends = accumulate(base.size * count for base in self._bases)
        return [
            room[end - base.size * count : end].reshape(*base.shape[:-1], count)
            for base, end in zip(self._bases, ends, strict=True)
        ]

    def _propagate(
        self, evidence: Findings, wanted: set[int], results: dict[int, Array], cliques: list[Array]
    ) -> Array:
        """Fill in the results, and return the log-likelihoods."""
        messages, products = dict(evidence.soft), []
        for step, product, clique in zip(self._tree.steps, self._bases, cliques, strict=True):
            for message in step.inputs:
                if message in messages:  # a branch without evidence is worked once, for all the cases
                    factor = self._spread(messages, message, step)
                    product = np.multiply(
                        product, factor, clique if factor.shape[-1] > 1 or product is clique else None
                    )
            messages[step.output] = self._sum(product, step, step.output)
            products.append(product)
        last = self._tree.steps[-1].output
        total = np.broadcast_to(messages[last], cliques[-1].shape[-1:]).copy()
        beliefs = {last: np.ones_like(total)}
        for step, product, clique in reversed(list(zip(self._tree.steps, products, cliques, strict=True))):
            if step.output in wanted:
                beliefs[step.output] = beliefs[step.output] / (messages[step.output] + _TINY)
                np.multiply(product, self._spread(beliefs, step.output, step), clique)
                beliefs |= {each: self._sum(clique, step, each) for each in step.inputs if each in wanted}
        for variable, result in results.items():
            np.divide(beliefs[variable], beliefs[variable].sum(axis=0) + _TINY, out=result)
        logs = log(total)
        for case in np.flatnonzero(total < SMALLEST).tolist():
            logs[case] = self._again(evidence, results, case)
        return logs

    def _spread(self, messages: dict[int, Array], message: int, step: Step) -> Array:
        return messages[message].reshape(*self._tree.shape(message, step.scope), -1)

    def _sum(self, product: Array, step: Step, message: int) -> Array:
        kept = self._tree.scopes[message]
        axes = tuple(axis for axis, variable in enumerate(step.scope) if variable not in kept)
        return product.sum(axis=axes) if axes else product

    def _again(self, evidence: Findings, results: dict[int, Array], case: int) -> float:
        """Work one case by itself, since it is impossible or has underflowed."""
        starts = self._single.starts
        soft, logs = ({v: each[:, case] for v, each in part.items()} for part in (evidence.soft, evidence.logs))
        posteriors = self._single.posteriors(findings := Findings({}, soft, logs=logs))
        for variable, result in results.items():
            result[:, case] = 0.0 if posteriors is None else posteriors[starts[variable] : starts[variable + 1]]
        return -math.inf if posteriors is None else self._single.log_likelihood(findings)
