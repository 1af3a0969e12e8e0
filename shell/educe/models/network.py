"""A Bayesian network or influence diagram as data, checked when it is made."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from educe.errors import Error

Array = NDArray[np.float64]

KINDS = ("chance", "decision", "utility")
_ROUNDING = 0.005  # what rounding to two decimals can do to one entry
_MOST_ROUNDING = 0.025  # and the most that is forgiven in a row
STRAY = 1e-6  # how far another program's arithmetic may have left a probability below 0, or above 1


class ModelError(Error):
    """A fault in a model or a query. `node`, and `row` (the parents' states), place it where they are known."""

    def __init__(self, message: str, node: str = "", row: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.node = node
        self.row = row


class NoisyMax(NamedTuple):
    """Each parent, and the leak, causes a degree of the effect independently; the node takes the strongest.

    `links[i][s]` is the distribution of the degree that parent i alone causes in its state s, without the leak.
    `leak` is the distribution when no parent causes anything. Both follow the order of the node's own states,
    which runs from absent to strongest, or from strongest to absent (as yes, no does) if `descending`.
    Noisy-or is the case of two states.
    """

    links: tuple[ArrayLike, ...]
    leak: ArrayLike
    descending: bool = False


class Node(NamedTuple):
    """A chance, decision or utility node.

    `table` has an axis for each parent and, for a chance node, a last one for its own states. A chance node may
    have `noisy` instead. A decision has neither: its parents are what is known when it is made. A utility has no
    states, and counts `weight` times in the total. A measurement is a chance node with no states and no children.
    It has `gaussian`, with an axis for each parent and a last one for a mean and a standard deviation.
    """

    name: str
    kind: str = "chance"
    states: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    table: ArrayLike | None = None
    noisy: NoisyMax | None = None
    weight: float = 1.0
    label: str = ""
    gaussian: ArrayLike | None = None

    @property
    def measured(self) -> bool:
        return self.gaussian is not None

    @property
    def has_numbers(self) -> bool:
        return self.table is not None or self.noisy is not None or self.measured


class Network:
    """Checked nodes, as listed, with read-only tables whose rows sum to 1.

    `index` gives a node's position, `parents` and `children` hold positions, and `order` has parents first.
    `decisions` are in the sequence in which they are made: by the arcs, and else as listed.
    """

    def __init__(self, nodes: Iterable[Node]) -> None:
        listed = [node._replace(states=tuple(node.states), parents=tuple(node.parents)) for node in nodes]
        self.index = {node.name: position for position, node in enumerate(listed)}
        if len(self.index) < len(listed):
            name = _repeated([node.name for node in listed])
            raise ModelError(f"there are two nodes named {name}", name)
        named = {node.name: node for node in listed}
        for node in listed:
            check_outline(node, named)
        self.parents = tuple(tuple(self.index[name] for name in node.parents) for node in listed)
        children: list[list[int]] = [[] for _ in listed]
        for child, parents in enumerate(self.parents):
            for parent in parents:
                children[parent].append(child)
        self.children = tuple(map(tuple, children))
        self.order = tuple(self.index[name] for name in _parents_first(listed))
        self.nodes = tuple(_with_checked_numbers(node, [named[name] for name in node.parents]) for node in listed)
        self.decisions = self._sequence()

    def __getitem__(self, name: str) -> Node:
        return self.nodes[self.position(name)]

    def __contains__(self, name: object) -> bool:
        return name in self.index

    def __reduce__(self) -> tuple[type[Network], tuple[tuple[Node, ...]]]:
        return Network, (self.nodes,)  # pickling would otherwise make the tables writable

    def position(self, name: str) -> int:
        """Where a node is in `nodes`."""
        if name not in self.index:
            raise ModelError(f"the network has no node {name}", name)
        return self.index[name]

    def state(self, name: str, state: str) -> int:
        """Where a state is among its node's."""
        states = self[name].states
        if state not in states:
            raise ModelError(f"{name} has no state {state}; it has {', '.join(states) or 'none'}", name)
        return states.index(state)

    def ancestors(self, positions: Iterable[int]) -> set[int]:
        """These nodes and all that lead to them."""
        return reachable(positions, self.parents)

    def _sequence(self) -> tuple[str, ...]:
        waiting = {i: self.ancestors(self.parents[i]) for i, node in enumerate(self.nodes) if node.kind == "decision"}
        sequence = []
        while waiting:
            first = next(i for i, earlier in waiting.items() if earlier.isdisjoint(waiting))
            sequence.append(self.nodes[first].name)
            del waiting[first]
        return tuple(sequence)


def intervened(network: Network, states: Mapping[str, str]) -> Network:
    """Pearl's do: each of these chance nodes loses its parents, and is certain of its state. Decisions stay."""
    nodes = list(network.nodes)
    for name, state in states.items():
        node, place = network[name], network.state(name, state)
        if node.kind == "chance":
            nodes[network.index[name]] = node._replace(parents=(), table=np.eye(len(node.states))[place], noisy=None)
    return Network(nodes)


def reachable(starts: Iterable[int], arcs: Sequence[Iterable[int]]) -> set[int]:
    """The starts, and all that the arcs lead to from them."""
    found = set(starts)
    queue = list(found)
    for position in queue:
        for other in arcs[position]:
            if other not in found:
                found.add(other)
                queue.append(other)
    return found


def _repeated(names: Sequence[str]) -> str:
    return Counter(names).most_common(1)[0][0]


def check_outline(node: Node, named: dict[str, Node]) -> None:
    """Check all of a node but its numbers."""
    name = node.name
    if node.kind not in KINDS:
        raise ModelError(f"{name} is of kind {node.kind}, which is not one of {', '.join(KINDS)}", name)
    if node.kind == "utility" and node.states:
        raise ModelError(f"{name} is a utility, so it cannot have states", name)
    if node.measured and (node.kind != "chance" or node.states or node.table is not None or node.noisy is not None):
        raise ModelError(f"{name} can be gaussian only as a chance node with no states and no table", name)
    if node.kind != "utility" and not node.states and not node.measured:
        raise ModelError(f"{name} has no states", name)
    for what, names in (("state", node.states), ("parent", node.parents)):
        if len(set(names)) < len(names):
            raise ModelError(f"{name} has the {what} {_repeated(names)} twice", name)
    for parent in node.parents:
        if parent not in named:
            raise ModelError(f"{name} depends on {parent}, which is not a node", name)
        if named[parent].kind == "utility":
            raise ModelError(f"{name} depends on {parent}, but nothing can depend on a utility", name)
        if named[parent].measured:
            raise ModelError(f"{name} depends on {parent}, but nothing can depend on a measurement", name)


def _parents_first(nodes: list[Node]) -> list[str]:
    try:
        return list(TopologicalSorter({node.name: node.parents for node in nodes}).static_order())
    except CycleError as error:
        cycle = error.args[1]
        raise ModelError(f"the network has a cycle: {' -> '.join(cycle)}", cycle[0]) from None


def _with_checked_numbers(node: Node, parents: list[Node]) -> Node:
    name = node.name
    if node.kind == "decision":
        if node.table is not None or node.noisy is not None:
            raise ModelError(f"{name} is a decision, so it cannot have a table", name)
        return node
    if node.noisy is not None:
        if node.table is not None or node.kind != "chance":
            raise ModelError(f"{name} can be noisy only as a chance node with no table", name)
        return node._replace(noisy=_checked_noisy(node, node.noisy, parents))
    if node.gaussian is not None:
        return node._replace(gaussian=_checked_table(node, node.gaussian, parents))
    if node.table is None:
        raise ModelError(f"{name} has no table", name)
    if not np.isfinite(float(node.weight)):
        raise ModelError(f"the weight of {name} is not a finite number", name)
    return node._replace(table=_checked_table(node, node.table, parents))


def _checked_noisy(node: Node, noisy: NoisyMax, parents: list[Node]) -> NoisyMax:
    if len(noisy.links) != len(parents):
        raise ModelError(f"{node.name} has {len(parents)} parents but {len(noisy.links)} links", node.name)
    links = tuple(_checked_table(node, link, [parent]) for link, parent in zip(noisy.links, parents, strict=True))
    return NoisyMax(links, _checked_table(node, noisy.leak, []), noisy.descending)


def _checked_table(node: Node, values: ArrayLike, parents: list[Node]) -> Array:
    chance = node.kind == "chance"
    shape = tuple(2 if each.measured else len(each.states) for each in [*parents, *[node] * chance])
    try:
        table = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise ModelError(f"the table of {node.name} is not an array of numbers", node.name) from None
    if table.shape != shape:
        raise ModelError(f"the table of {node.name} has shape {table.shape}, but needs {shape}", node.name)
    if not np.isfinite(table).all():
        raise row_error(node, parents, np.argwhere(~np.isfinite(table))[0], "holds a number that is not finite")
    if node.measured and (flat := table[..., 1] < 1e-300).any():
        raise row_error(node, parents, np.argwhere(flat)[0], "needs a standard deviation above 0")
    if chance and not node.measured:
        _normalise(node, table, parents)
    table.flags.writeable = False
    return table


def misses_one(table: Array) -> NDArray[np.bool_]:
    """For each row, whether its sum is further from 1 than rounding explains. The last axis is kept, of length 1."""
    slack = np.minimum(_ROUNDING * (table > 0).sum(axis=-1, keepdims=True), _MOST_ROUNDING)
    wrong: NDArray[np.bool_] = np.abs(table.sum(axis=-1, keepdims=True) - 1) > slack - 1e-9
    return wrong


def _normalise(node: Node, table: Array, parents: list[Node]) -> None:
    if (negative := table < 0).any():
        if (table < -STRAY).any():
            raise row_error(node, parents, np.argwhere(table < -STRAY)[0], "holds a negative probability")
        table[negative] = 0.0
    sums = table.sum(axis=-1, keepdims=True)
    wrong = misses_one(table)
    if wrong.any():
        raise row_error(node, parents, np.argwhere(wrong)[0], f"sums to {sums[wrong][0]:.6g}, not 1")
    table /= np.where(np.abs(sums - 1) > 1e-14, sums, 1.0)  # checking a table twice must not change it


def row_error(node: Node, parents: list[Node], place: Iterable[int], fault: str) -> ModelError:
    """The error for the row of a table in which this entry lies."""
    row = tuple(parent.states[state] for parent, state in zip(parents, place, strict=False))
    given = ", ".join(f"{parent.name} is {state}" for parent, state in zip(parents, row, strict=True))
    return ModelError(f"the row of {node.name}{' where ' if row else ''}{given} {fault}", node.name, row)
