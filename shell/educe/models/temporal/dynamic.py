"""Dynamic Bayesian networks, compiled to a hidden Markov model over the joint state of their nodes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from educe.models.network import Array, ModelError, Network, Node
from educe.models.temporal import checks
from educe.models.temporal.checks import Codes
from educe.models.temporal.hmm import Markov, Path, check_states, logarithms, with_gap
from educe.models.temporal.series import Readings, State, TimeModel, place

Marginals = dict[str, Array]


def previous(name: str) -> str:
    """What a node is called, as a parent, in the step before."""
    return f"previous {name}"


class _Joint(Markov):
    """The joint state. `views` has, for each column of the readings, its distribution in each joint state."""

    def __init__(self, start: Array, move: Array, views: Sequence[Array]) -> None:
        super().__init__(start, move)
        self._counts = tuple(view.shape[1] for view in views)
        self._logs = tuple(logarithms(with_gap(view)) for view in views)
        self._arguments = self.start, self.move, views

    def checked(self, readings: ArrayLike, before: int = 0) -> Readings:
        return checks.codes(readings, self._counts, before)

    def _log_emissions(self, series: Readings) -> tuple[Array, Codes]:
        rows = np.zeros(len(series), np.int64)
        firsts = rows[:1]
        for column, count in zip(series.T, self._counts, strict=True):  # steps that read alike share a row
            _, firsts, rows = np.unique(rows * (count + 1) + column, return_index=True, return_inverse=True)
        logs = np.zeros((len(firsts), len(self.states)))
        for column, table in zip(series[firsts].T, self._logs, strict=True):
            logs += table[column]
        return checks.frozen(logs), rows


class DynamicNetwork(TimeModel[Marginals]):
    """Chance nodes whose parents are in the same step or, as `previous(name)`, in the one before.

    `first` replaces, at the first step, each node that looks back. The readings have a column of codes for each
    of `observed`. An estimate maps every node to its distribution. A sensor, which is an observed node that has no
    children and does not look back, is kept out of the joint state.
    """

    def __init__(self, nodes: Iterable[Node], first: Iterable[Node], observed: Sequence[str]) -> None:
        listed, first = list(nodes), list(first)
        _check_outline(listed, first, observed)
        self.observed = tuple(observed)
        self.states = {node.name: tuple(node.states) for node in listed}
        tied = {parent for node in [*listed, *first] for parent in node.parents} | {node.name for node in first}
        self.sensors = tuple(name for name in self.observed if tied.isdisjoint([name, previous(name)]))
        inner = [name for name in self.states if name not in self.sensors]
        shape = [len(self.states[name]) for name in inner]
        check_states(math.prod(shape), f"the joint state of {', '.join(inner)}")

        later = Network([*listed, *(Node(previous(name), "decision", states) for name, states in self.states.items())])
        replaced = {node.name: node._replace(states=node.states or self.states[node.name]) for node in first}
        opening = Network(replaced.get(node.name, node) for node in listed)
        joint = np.arange(math.prod(shape))
        self._codes = {name: joint // math.prod(shape[i + 1 :]) % shape[i] for i, name in enumerate(inner)}
        both = self._codes | {previous(name): codes[:, None] for name, codes in self._codes.items()}
        start, move = np.ones(len(joint)), np.ones((len(joint), len(joint)))
        for name in inner:
            start *= _entries(opening[name], both)
            move *= _entries(later[name], both)
        self._views = {name: self._view(later[name], len(joint)) for name in self.states}
        self._joint = _Joint(start, move, [self._views[name] for name in self.observed])
        self._arguments = later.nodes[: len(listed)], tuple(opening[name] for name in replaced), self.observed

    def _view(self, node: Node, count: int) -> Array:
        """A node's distribution in each joint state."""
        if node.name not in self.sensors:
            return checks.frozen(np.eye(len(node.states))[self._codes[node.name]])
        rows = np.asarray(node.table)[tuple(self._codes[parent] for parent in node.parents)]
        return checks.frozen(np.broadcast_to(rows, (count, len(node.states))))

    def begin(self) -> State[Marginals]:
        return State(self, 0, 0.0, (self._joint.begin(), np.full(len(self.observed), -1)))

    def checked(self, readings: ArrayLike, before: int = 0) -> Readings:
        return self._joint.checked(readings, before)

    def pick(self, estimates: Marginals, step: int) -> Marginals:
        return {name: rows[place(step, len(rows))].copy() for name, rows in estimates.items()}

    def path(self, readings: ArrayLike) -> Path:
        """The jointly likeliest codes, by node. A sensor's gap is summed over, then filled with its likeliest state."""
        series = self.checked(readings)
        joint, log = self._joint.path(series)
        paths = {name: view.argmax(axis=1)[joint] for name, view in self._views.items()}
        for name, column in zip(self.observed, series.T, strict=True):
            np.copyto(paths[name], column, where=column >= 0)
        return Path(paths, log)

    def _marginals(self, joint: Array, series: Readings) -> Marginals:
        marginals = {name: joint @ view for name, view in self._views.items()}
        for name, column in zip(self.observed, series.T, strict=True):
            read = column >= 0
            marginals[name][read] = column[read, None] == np.arange(len(self.states[name]))
        return marginals

    def _extended(self, state: State[Marginals], series: Readings) -> State[Marginals]:
        joint = self._joint._extended(state.belief[0], series)
        return State(self, joint.count, joint.log_likelihood, (joint, series[-1].copy()))

    def _ahead(self, state: State[Marginals], steps: int) -> Marginals:
        joint, last = state.belief
        return self.pick(self._marginals(joint.ahead(steps)[None], np.where(steps > 0, -1, last)[None]), 1)

    def _estimates(self, state: State[Marginals], series: Readings, smoothed: bool) -> Marginals:
        return self._marginals(self._joint._estimates(state.belief[0], series, smoothed), series)


def _entries(node: Node, codes: Mapping[str, Codes]) -> Array:
    return np.asarray(np.asarray(node.table)[tuple(codes[name] for name in (*node.parents, node.name))])


def _check_outline(nodes: list[Node], first: list[Node], observed: Sequence[str]) -> None:
    states = {node.name: tuple(node.states) for node in nodes}
    earlier, opened = set(map(previous, states)), [node.name for node in first]
    if not observed:
        raise ModelError("a dynamic network must observe at least one node")
    for what, names in (("is observed", list(observed)), ("has a table for the first step", opened)):
        for name in names:
            if name not in states or names.count(name) > 1:
                raise ModelError(f"{name} {what}{' twice' if name in states else ', but is not a node'}", name)
    for node in [*nodes, *first]:
        if node.kind != "chance" or node.noisy is not None:
            message = f"{node.name} is in a dynamic network, so it must be a chance node with a table"
            raise ModelError(message, node.name)
        if node.name not in opened and not earlier.isdisjoint(node.parents):
            raise ModelError(f"{node.name} depends on the previous step, so it needs a table for the first", node.name)
    for node in first:
        if not earlier.isdisjoint(node.parents):
            raise ModelError(f"at the first step, {node.name} cannot depend on a previous one", node.name)
        if node.states and tuple(node.states) != states[node.name]:
            raise ModelError(f"{node.name} has other states at the first step", node.name)
