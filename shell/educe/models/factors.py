"""A network as plain numbered tables, and evidence on it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from graphlib import TopologicalSorter
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from educe.models.gaussians import Gaussians
from educe.models.network import Array, ModelError, Network, NoisyMax, reachable

Scope = tuple[int, ...]
Evidence = Mapping[str, ArrayLike]  # for each node, a state's name, a likelihood for each state, or a measurement

SMALLEST = 1e-200  # a total below this may have lost terms to underflow, so it is worked again in logarithms
ALL = slice(None)
_FOLDED = 64  # a noisy node's table takes in further parents until it has this many entries
_MOST_MEASURED = 5_000_000  # a measurement's rows times its different Gaussians


class Impossible(ModelError):
    """Evidence of probability 0. The `findings` clash, and would not with any one of them left out."""

    def __init__(self, findings: Evidence) -> None:
        self.findings = dict(findings)
        parts = [f"{name} is {each}" if isinstance(each, str) else name for name, each in findings.items()]
        super().__init__(f"the evidence is impossible: {' and '.join(parts)}", next(iter(findings), ""))

    def __reduce__(self) -> tuple[type[Impossible], tuple[Evidence]]:
        return Impossible, (self.findings,)


class Factor(NamedTuple):
    """An array with an axis for each variable of its scope."""

    scope: Scope
    values: Array

    def given(self, hard: Mapping[int, int]) -> Factor:
        """The slice at the observed states."""
        scope = self.scope
        place = tuple([hard.get(variable, ALL) for variable in scope])
        return Factor(tuple([variable for variable in scope if variable not in hard]), self.values[place])

    def spread(self, scope: Sequence[int]) -> Array:
        """The values, arranged to broadcast over a wider scope."""
        places = [scope.index(variable) for variable in self.scope]
        shape = [1] * len(scope)
        for place, size in zip(places, self.values.shape, strict=True):
            shape[place] = size
        return self.values.transpose(sorted(range(len(places)), key=places.__getitem__)).reshape(shape)

    def log(self) -> Factor:
        return Factor(self.scope, log(self.values))


class Findings(NamedTuple):
    """Evidence by variable. Soft likelihoods are at most 1, and `scale` is the log of what they were divided by."""

    hard: dict[int, int]
    soft: dict[int, Array]
    scale: float = 0.0
    logs: Mapping[int, Array] = {}  # of a measurement's likelihoods, which may be too small for `soft` to hold

    def without(self, variable: int) -> Findings:
        hard, soft, logs = dict(self.hard), dict(self.soft), dict(self.logs)
        for each in (hard, soft, logs):
            each.pop(variable, None)
        return Findings(hard, soft, self.scale, logs)

    def fixing(self, variable: int, state: int) -> Findings:
        return self.without(variable)._replace(hard=self.hard | {variable: state})


class Tables:
    """One conditional table for each variable, whose own axis is last.

    The first variables are the network's nodes. The rest are hidden links of noisy nodes, which become chains
    in which each link holds the strongest degree caused so far (Heckerman's temporal decomposition).
    A decision is a root with equal chances, and a utility a root with one state. The states of a measurement
    are its different Gaussians, and its parents fix which.
    """

    def __init__(self, network: Network) -> None:
        self.network = network
        self.count = len(network.nodes)
        self.sizes = [len(node.states) or 1 for node in network.nodes]
        self.gaussians = {variable: Gaussians(node) for variable, node in enumerate(network.nodes) if node.measured}
        for variable, gaussians in self.gaussians.items():
            self.sizes[variable] = len(gaussians)
            if gaussians.which.size * len(gaussians) > _MOST_MEASURED:
                name = network.nodes[variable].name
                raise ModelError(f"{name} has too many rows for a measurement. Give it fewer parents", name)
        self.names = list(network.index)
        self._links: list[Factor] = []
        self.factors = [self._factor(variable) for variable in range(self.count)] + self._links
        self.parents = [factor.scope[:-1] for factor in self.factors]
        self.children: list[list[int]] = [[] for _ in self.factors]
        for child, parents in enumerate(self.parents):
            for parent in parents:
                self.children[parent].append(child)
        self._codes = {
            node.name: (variable, {state: code for code, state in enumerate(node.states)})
            for variable, node in enumerate(network.nodes)
        }

    @cached_property
    def usual(self) -> dict[int, int]:
        """A state for each variable, the likeliest given those of its parents. Together they are possible."""
        states: dict[int, int] = {}
        for variable in TopologicalSorter(dict(enumerate(self.parents))).static_order():
            row = self.factors[variable].values[tuple([states[parent] for parent in self.parents[variable]])]
            states[variable] = int(row.argmax())
        return states

    def findings(self, evidence: Evidence | None) -> Findings:
        """Check evidence and number it. A likelihood that leaves one state is hard evidence."""
        hard, soft, scale, logs = {}, {}, 0.0, dict[int, Array]()
        for name, finding in evidence.items() if evidence else ():
            try:
                variable, codes = self._codes[name]
                hard[variable] = codes[finding]  # type: ignore[index]
            except (KeyError, TypeError):
                variable = self.network.position(name)
                if variable in self.gaussians and np.ndim(finding) == 0:
                    if not isinstance(finding, Real) or not math.isfinite(finding):
                        raise ModelError(f"evidence on {name} must be a finite number", name) from None
                    each, highest = self.gaussians[variable].logs(finding)
                    logs[variable], soft[variable], scale = each[:, 0], np.exp(each[:, 0]), scale + highest.item()
                    continue
                if isinstance(finding, str):
                    self.network.state(name, finding)
                vector = self.likelihoods(name, finding, ())
                top = float(vector.max()) or 1.0
                scale += math.log(top)
                if np.count_nonzero(vector) == 1 and variable not in self.gaussians:
                    hard[variable] = int(vector.argmax())
                else:
                    soft[variable] = vector / top
        return Findings(hard, soft, scale, logs)

    def likelihoods(self, name: str, values: ArrayLike, cases: tuple[int, ...]) -> Array:
        """Soft evidence on a node, checked: a number for each state, and case if there are `cases`."""
        size = 0 if self.network[name].kind == "utility" else self.sizes[self.network.index[name]]
        array = np.asarray(values, dtype=None if isinstance(values, np.ndarray) else object)
        try:
            array = array.astype(np.float64, copy=False)
            fits = array.shape == (size, *cases) and (not array.size or 0 <= array.min() <= array.max() < np.inf)
        except (TypeError, ValueError):
            fits = False
        if not fits or not size:
            raise ModelError(f"evidence on {name} must be a state, or {size} finite likelihoods, none negative", name)
        return array

    def ancestors(self, variables: Iterable[int]) -> set[int]:
        """These variables and all that lead to them. The rest are barren: their tables sum to 1."""
        return reachable(variables, self.parents)

    def over(self, scope: Scope, values: Array, own: int = 0) -> Factor:
        """A factor without its parents of one state, which would only use up numpy's axes."""
        return Factor(scope, values).given({v: 0 for v in scope[: len(scope) - own] if self.sizes[v] == 1})

    def _factor(self, variable: int) -> Factor:
        node, parents = self.network.nodes[variable], self.network.parents[variable]
        if node.kind != "chance":
            return Factor((variable,), np.full(self.sizes[variable], 1 / self.sizes[variable]))
        if node.measured:
            return self.over((*parents, variable), np.eye(self.sizes[variable])[self.gaussians[variable].which], own=1)
        if node.noisy is not None:
            return self._chain(variable, parents, node.noisy)
        return self.over((*parents, variable), np.asarray(node.table), own=1)

    def _chain(self, variable: int, parents: Scope, noisy: NoisyMax) -> Factor:
        size = self.sizes[variable]
        step = -1 if noisy.descending else 1
        scope: Scope = ()
        table = np.asarray(noisy.leak)[::step]
        for parent, link in zip(parents, noisy.links, strict=True):
            if table.size >= _FOLDED and len(scope) > 1:
                hidden = len(self.sizes)
                self.sizes.append(size)
                self.names.append(f"{self.names[variable]}~{parents.index(parent)}")
                self._links.append(self.over((*scope, hidden), table, own=1))
                scope, table = (hidden,), np.eye(size)
            scope, table = (*scope, parent), _strongest(table[..., None, :], np.asarray(link)[:, ::step])
        return self.over((*scope, variable), np.ascontiguousarray(table[..., ::step]), own=1)


def _strongest(first: Array, second: Array) -> Array:
    """The distribution of the larger of two degrees. It subtracts nothing, so small chances keep their digits."""
    below = np.zeros_like(first)
    below[..., 1:] = first.cumsum(axis=-1)[..., :-1]
    strongest: Array = first * second.cumsum(axis=-1) + below * second
    return strongest


def log(values: Array) -> Array:
    """The logarithm, with -inf for 0."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def log_sum(logs: Array, axis: int | None = None) -> Array:
    """The log of a sum of numbers that are held as logs."""
    top = logs.max(axis=axis, keepdims=True)
    top = np.where(top > -np.inf, top, 0.0)
    total: Array = log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis)
    return total


def combined(factors: Iterable[Factor], scope: Sequence[int], sizes: Sequence[int]) -> Array:
    """The sum of factors over a scope: their product, if they are logs."""
    total = np.zeros([sizes[variable] for variable in scope])
    for factor in factors:
        total += factor.values if factor.scope == scope[len(scope) - len(factor.scope) :] else factor.spread(scope)
    return total


def union(factors: Iterable[Factor]) -> Scope:
    """Every variable of these factors."""
    return tuple(sorted({variable for factor in factors for variable in factor.scope}))
