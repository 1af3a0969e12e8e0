"""A network as a reader gathers it, with the place of each node and row for the errors."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np

from educe.families.networks.tables import is_distribution
from educe.language.sources import Fault
from educe.language.spans import MAX_WORDING, SMALLER, Span, unsupported, within_limit
from educe.models.network import Array, ModelError, Network, Node, NoisyMax, row_error
from educe.names import listed

MAX_NODES = 20_000
MAX_DECISIONS = 200
MAX_NAMES = 10_000  # in one list of states or parents
MAX_TABLE_PARENTS = 30  # an array has at most 32 axes
MAX_NUMBERS = 5_000_000  # in all the tables together
MAX_NOTES = 50

RowPlace = Callable[[int], int]  # from a row's number, the last parent varying fastest, to its place
PlacedRow = tuple[Array, int]


def names(words: Iterable[Span]) -> list[Span]:
    """A list of states or parents, cut off at the limit."""
    found = list(islice(words, MAX_NAMES + 1))
    if found:
        within_limit(len(found), MAX_NAMES, "names in a list", found[-1].at)
    return found


class Draft:
    """A reader declares every node, and then gives each its parents and its numbers."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.notes: dict[str, int] = {}
        self._places: dict[str, int] = {}
        self._linked: set[str] = set()
        self._rows: dict[str, RowPlace] = {}
        self._noisy_rows: dict[str, list[PlacedRow]] = {}
        self._numbers = 0
        self._decisions = 0

    def note(self, at: int, message: str) -> None:
        if len(self.notes) < MAX_NOTES:
            self.notes.setdefault(message, at)
        else:
            self.notes.setdefault("there is more to note, from here on", at)

    def leave_out(self, at: int, what: str) -> None:
        self.note(at, f"left out {what}")

    def declare(self, name: Span, kind: str, states: Sequence[Span], label: str = "") -> None:
        if not name.text.strip():
            raise Fault(name.at, "this node has no name")
        if name.text in self.nodes:
            raise Fault(name.at, f"there are two nodes named {name.text}")
        if not states and kind != "utility":
            raise Fault(name.at, f"{name.text} has no states")
        _distinct(name.text, "state", states)
        self._decisions += kind == "decision"
        within_limit(self._decisions, MAX_DECISIONS, "decisions", name.at)
        within_limit(len(self.nodes) + 1, MAX_NODES, "nodes", name.at)
        longest = max(len(name.text), len(label), *(len(state.text) for state in states))
        within_limit(longest, MAX_WORDING, "characters in a name or label", name.at)
        label = " ".join(label.split())
        self.nodes[name.text] = Node(name.text, kind, tuple(s.text for s in states), label=label * (label != name.text))
        self._places[name.text] = name.at

    def link(self, name: Span, parents: Sequence[Span]) -> Node:
        """Give a node its parents. Faults in the node as a whole are placed here from now on."""
        node = self._node(name)
        if name.text in self._linked:
            raise Fault(name.at, f"{name.text} is defined twice")
        _distinct(name.text, "parent", parents)
        for parent in parents:
            if self._node(parent).kind == "utility":
                raise unsupported(parent.at, f"a node that depends on a utility, as {name.text} does on {parent.text}")
        self._linked.add(name.text)
        self._places[name.text] = name.at
        self.nodes[name.text] = node._replace(parents=tuple(parent.text for parent in parents))
        return self.nodes[name.text]

    def sizes(self, node: Node) -> list[int]:
        """How many states each parent has."""
        return [len(self.nodes[parent].states) for parent in node.parents]

    def reserve(self, node: Node) -> tuple[int, int]:
        """The rows and columns of a node's table, once it is known to fit within the limits."""
        within_limit(len(node.parents), MAX_TABLE_PARENTS, "parents for a table", self._places[node.name])
        rows, columns = math.prod(self.sizes(node)), len(node.states) or 1
        self._count(node, rows * columns)
        return rows, columns

    def reserve_noisy(self, node: Node) -> tuple[int, int]:
        """The same for a noisy-max node, which has a row for each state of each parent, and the leak."""
        rows, columns = sum(self.sizes(node)) + 1, len(node.states)
        self._count(node, rows * columns)
        return rows, columns

    def read_table(self, node: Node, data: Span, rework: Callable[[Array], Array] = np.asarray) -> None:
        """Take a table written row by row, the last parent varying fastest."""
        rows, columns = self.reserve(node)
        table = data.numbers(rows * columns, f"the table of {node.name}").reshape(rows, columns)
        if node.kind != "decision":
            self.set_table(node, rework(table), lambda row: data.place(row * columns))
        elif (table != table.flat[0]).any():  # a flat table is only a placeholder
            hint = "Delete the table, and educe works out the best policy."
            raise unsupported(data.place(0), f"a preset policy for the decision {node.name}", hint)

    def set_table(self, node: Node, rows: Array, place: RowPlace) -> None:
        empty = np.asarray(~rows.any(axis=-1))
        if node.kind == "chance" and empty.any() and not empty.all():  # a learner writes these for cases it never met
            rows = np.where(empty[..., None], 1 / len(node.states), rows)
            self._note_empty(node, np.flatnonzero(empty).tolist(), place)
        shape = self.sizes(node) + [len(node.states)] * (node.kind == "chance")
        self.nodes[node.name] = node._replace(table=rows.reshape(shape))
        self._rows[node.name] = place

    def set_noisy(self, node: Node, links: list[list[PlacedRow]], leak: PlacedRow, descending: bool) -> None:
        """`links` has, for each parent, a row for each of its states."""
        tables = tuple(np.array([row for row, _ in link]) for link in links)
        self.nodes[node.name] = node._replace(noisy=NoisyMax(tables, leak[0], descending))
        self._noisy_rows[node.name] = [*(row for link in links for row in link), leak]

    def finish(self) -> Network:
        if not self.nodes:
            raise Fault(0, "the network has no nodes")
        for node in self.nodes.values():
            if node.kind != "decision" and node.table is None and node.noisy is None:
                hint = "Give it one, or delete the node, and check that the file was not cut short."
                raise Fault(self._places[node.name], f"{node.name} has no table", hint)
        try:
            with np.errstate(over="ignore"):  # a row that sums to infinity is reported like any other
                network = Network(self.nodes.values())
        except ModelError as error:
            raise Fault(self._place(error), str(error)) from None
        self._note_recall(network.decisions)
        return network

    def _note_empty(self, node: Node, rows: list[int], place: RowPlace) -> None:
        parents = [self.nodes[name] for name in node.parents]
        more = f", and so are {len(rows) - 1:,} more" * bool(rows[1:])
        fault = f"is all 0{more}: the file says nothing of such cases, so each state is given an equal chance"
        # It changes results, so it is noted however many notes there are.
        self.notes[str(row_error(node, parents, map(int, np.unravel_index(rows[0], self.sizes(node))), fault))] = place(
            rows[0]
        )

    def _note_recall(self, decisions: Sequence[str]) -> None:
        """Some tools read a missing arc as forgetting (a LIMID), which can give a lower expected utility."""
        known: dict[str, None] = {}
        for name in decisions:
            parents = self.nodes[name].parents
            if missing := [each for each in known if each not in parents]:
                recalled = f"{name} is taken to know {listed(missing, 'and')}, with no arc to say so"
                others = "each decision remembers the earlier ones; as a LIMID, which pyAgrum solves, it would not"
                self.note(self._places[name], f"{recalled}: {others}")
            known |= dict.fromkeys((*parents, name))

    def _node(self, name: Span) -> Node:
        if name.text not in self.nodes:
            raise Fault(name.at, f"there is no node named {name.text}")
        return self.nodes[name.text]

    def _count(self, node: Node, numbers: int) -> None:
        self._numbers += numbers
        if self._numbers > MAX_NUMBERS:
            message = f"the table of {node.name} has {numbers:,} numbers, which takes the network past"
            raise Fault(self._places[node.name], f"{message} the limit of {MAX_NUMBERS:,}", SMALLER)

    def _place(self, error: ModelError) -> int:
        node = self.nodes[error.node]
        if node.name in self._rows and len(error.row) == len(node.parents):
            row = 0
            for parent, state in zip(node.parents, error.row, strict=True):
                states = self.nodes[parent].states
                row = row * len(states) + states.index(state)
            return self._rows[node.name](row)
        faulty = (at for row, at in self._noisy_rows.get(node.name, ()) if not is_distribution(node, row))
        return next(faulty, self._places[node.name])


def _distinct(node: str, what: str, words: Sequence[Span]) -> None:
    seen = set()
    for word in words:
        if word.text in seen:
            raise Fault(word.at, f"{node} has the {what} {word.text or 'with no name'} twice")
        seen.add(word.text)
