"""Checks the nodes that are written in a `network`, and makes their tables."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from educe.calculus.arithmetic import show
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.models.network import STRAY, ModelError, Network, Node, NoisyMax
from educe.names import did_you_mean, fold, listed

MAX_TABLE = 5_000_000  # numbers in one node's table
MAX_PARENTS = 30
_PROOFREAD = 50  # states of a node, whose spellings are compared


def state_name(word: syntax.Word) -> str:
    return word.value if isinstance(word.value, str) else show(word.value)


def find_state(node: Node, word: syntax.Word) -> int:
    if node.measured:
        raise Fault(word.pos, f"{node.name} is a measurement, so it has no states")
    wanted = fold(state_name(word))
    for place, state in enumerate(node.states):
        if fold(state) == wanted:
            return place
    hint = f"{did_you_mean(wanted, node.states)} Its states are {listed(node.states, 'and')}."
    raise Fault(word.pos, f"{node.name} has no state {word.text}", hint.strip())


def find_node(nodes: Mapping[str, Node], word: syntax.Word) -> Node:
    """`nodes` is by folded name."""
    if node := nodes.get(fold(word.text)):
        return node
    hint = did_you_mean(word.text, [n.name for n in nodes.values()])
    raise Fault(word.pos, f"the network has no node {word.text}", hint)


def number(word: syntax.Word) -> float:
    assert isinstance(word.value, int | float)  # the grammar allows nothing else
    return word.value


def probability(word: syntax.Word) -> float:
    if not -STRAY <= (chance := number(word)) <= 1 + STRAY:
        hint = f"Did you mean {show(chance / 100)}?" if 1 < chance <= 100 else ""
        raise Fault(word.pos, f"a probability lies between 0 and 1, and {word.text} does not", hint)
    return min(max(chance, 0), 1)


def gaussian(shape: syntax.Reference) -> list[float]:
    """A mean and a standard deviation."""
    numbers = [number(word) for word in shape.arguments or () if isinstance(word, syntax.Word)]
    if fold(shape.word.text) not in ("gaussian", "normal") or numbers[1] <= 0:
        raise Fault(shape.pos, "a measurement is gaussian(MEAN, SD), with an SD above 0")
    return numbers


def _shares(line: syntax.Line) -> syntax.Shares:
    return () if isinstance(line.result, syntax.Word | syntax.Reference) else line.result


def _is_leak(line: syntax.Line) -> bool:
    return line.cells[1] is None and line.cells[0] is not None and fold(line.cells[0].text) == "leak"


def outline(written: syntax.NetworkNode) -> Node:
    """The node with its states, and nothing else yet. They are in the order in which they are first written."""
    name, label = written.name.text, str(written.label.value) if written.label else ""
    if written.kind == "noisy-or":
        return Node(name, "chance", ("yes", "no"), label=label)
    if written.lines and isinstance(written.lines[0].result, syntax.Reference):
        return Node(name, label=label, gaussian=())
    lines = sorted(written.lines, key=lambda line: not _is_leak(line)) if written.kind == "noisy-max" else written.lines
    states: dict[str, str] = {}
    for word in written.states:
        if fold(state_name(word)) in states:
            raise Fault(word.pos, f"{word.text} is listed twice", "Remove one.")
        states[fold(state_name(word))] = state_name(word)
    for line in lines:
        for word, _ in _shares(line):
            states.setdefault(fold(state_name(word)), state_name(word))
    kind = written.kind if written.kind in ("decision", "utility") else "chance"
    return Node(
        name, kind, tuple(states.values()), weight=number(written.weight) if written.weight else 1.0, label=label
    )


def slips(written: syntax.NetworkNode) -> Iterator[Fault]:
    """Warnings. A row may leave states out, so a misspelled one would pass for a further state."""
    rows = [{fold(state_name(word)): word for word, _ in _shares(line)} for line in written.lines]
    uses = Counter(state for row in rows for state in row)
    for row in rows if len(uses) <= _PROOFREAD else ():
        for state in (state for state in row if uses[state] == 1 and state.isalpha()):
            lacking = [other for other in uses if other not in row and other[:1] == state[:1]]
            if len(row) > 1 and (hint := did_you_mean(state, lacking)):
                message = f"only this row of {written.name.text} has the state {row[state].text}"
                yield Fault(row[state].pos, message, hint)


class TableChecker:
    """Completes one node."""

    def __init__(self, written: syntax.NetworkNode, nodes: Mapping[str, Node], faults: list[Fault]) -> None:
        self.written, self.nodes, self.faults = written, nodes, faults
        self.node = nodes[fold(written.name.text)]
        self.parents = [find_node(nodes, word) for word in written.parents]

    def size(self) -> int:
        """The numbers in its table, which is not yet made. Raises Fault if it cannot be."""
        name, seen = self.written.name, set()
        for parent, word in zip(self.parents, self.written.parents, strict=True):
            if parent.kind == "utility":
                raise Fault(word.pos, f"{parent.name} is a utility, and nothing can depend on one")
            if parent.measured:
                hint = "Put its values in bands, as states."
                raise Fault(word.pos, f"{parent.name} is a measurement, and nothing can depend on one", hint)
            if parent.name in seen:
                raise Fault(word.pos, f"{name.text} has the parent {parent.name} twice", "Remove one.")
            seen.add(parent.name)
        if self.written.kind.startswith("noisy") or self.node.kind == "decision":
            return 0
        size = math.prod(len(parent.states) for parent in self.parents) * max(len(self.node.states), 1)
        hint = "Make it noisy-or or noisy-max, or put nodes between it and its parents."
        if size > MAX_TABLE:
            amount = f"{size:,}" if size < 10**18 else f"about 10^{math.log10(size):.0f}"
            message = f"the table of {name.text} would hold {amount} numbers, and the limit is {MAX_TABLE:,}"
            raise Fault(name.pos, message, hint)
        if len(self.parents) > MAX_PARENTS:
            raise Fault(name.pos, f"{name.text} has {len(self.parents)} parents, and the limit is {MAX_PARENTS}", hint)
        return size

    def complete(self) -> Node:
        written = self.written
        if written.kind.startswith("noisy"):
            noisy = self._noisy()
            return self.node._replace(parents=tuple(parent.name for parent in self.parents), noisy=noisy)
        node = self.node._replace(parents=tuple(parent.name for parent in self.parents))
        if not written.lines:
            return node
        return node._replace(gaussian=self._table()) if node.measured else node._replace(table=self._table())

    def _row(self, line: syntax.Line) -> Any:
        """A utility, a Gaussian, or a checked distribution."""
        if isinstance(line.result, syntax.Reference):
            return gaussian(line.result)
        if isinstance(line.result, syntax.Word):
            return number(line.result)
        row, seen = np.zeros(len(self.node.states)), set()
        for state, share in line.result:
            place = find_state(self.node, state)
            if place in seen:
                raise Fault(state.pos, f"this row has {state.text} twice", "Remove one.")
            seen.add(place)
            row[place] = probability(share)
        if abs(row.sum() - 1) > 1e-9 and not is_distribution(self.node, row):
            message = f"this row of {self.node.name} sums to {row.sum():.6g}, not 1"
            raise Fault(line.pos, message, "A state left out has 0.")
        return row

    def _table(self) -> Any:
        name, shape = self.written.name, [len(parent.states) for parent in self.parents]
        width = 2 if self.node.measured else len(self.node.states)
        table = np.zeros([*shape, width] if width else shape)
        filled, before = np.zeros(shape, bool), len(self.faults)
        lines = sorted(self.written.lines, key=lambda line: not line.cells)
        for position, line in enumerate(lines):
            try:
                if position and not line.cells and not lines[position - 1].cells:
                    raise Fault(line.pos, f"{name.text} has 'otherwise' twice", "Keep one.")
                place = self._place(line) if line.cells else ~filled
                if line.cells and filled[place].any():
                    raise Fault(line.pos, "an earlier row covers this case too", "Each case has one row.")
                filled[place] = True
                table[place] = self._row(line)
            except Fault as fault:
                self.faults.append(fault)
        if len(self.faults) == before and not filled.all():
            first = np.argwhere(~filled)[0]
            row = ", ".join(parent.states[state] for parent, state in zip(self.parents, first, strict=True))
            raise Fault(name.pos, f"{name.text} has no row for {row}", "Add it, or add: otherwise -> ...")
        return table

    def _place(self, line: syntax.Line) -> Any:
        if len(line.cells) != len(self.parents):
            hint = f"Give one for each of: {', '.join(parent.name for parent in self.parents)}."
            message = f"this row has too {'few' if len(line.cells) < len(self.parents) else 'many'} cells"
            raise Fault(line.pos, message, hint)
        pairs = zip(self.parents, line.cells, strict=True)
        return tuple(slice(None) if cell is None else find_state(parent, cell) for parent, cell in pairs)

    def _noisy(self) -> NoisyMax:
        """A parent's state that has no row causes nothing."""
        either = self.written.kind == "noisy-or"
        nothing = np.array([0.0, 1.0]) if either else np.eye(len(self.node.states))[0]
        links = {parent.name: np.tile(nothing, (len(parent.states), 1)) for parent in self.parents}
        leak, seen = nothing, set()
        for line in self.written.lines:
            if isinstance(line.result, syntax.Word):
                row = np.array([chance := probability(line.result), 1 - chance])
            else:
                row = self._row(line)
            word, state = line.cells
            assert word
            if _is_leak(line):
                leak, place = row, None
            else:
                parent = find_node(self.nodes, word)
                if parent.name not in links:
                    if self.written.parents:
                        raise Fault(word.pos, f"{word.text} is not among the parents of {self.node.name}")
                    self.parents.append(parent)
                    links[parent.name] = np.tile(nothing, (len(parent.states), 1))
                place = (parent.name, find_state(parent, state or syntax.Word("yes", "yes", word.pos)))
                links[parent.name][place[1]] = row
            if place in seen:
                raise Fault(line.pos, "an earlier row covers this case too", "Each case has one row.")
            seen.add(place)
        if not either and None not in seen:
            hint = "It lists the states from absent to strongest: leak -> none 1, mild 0, severe 0"
            raise Fault(self.written.name.pos, f"{self.node.name} needs a leak row", hint)
        return NoisyMax(tuple(links.values()), leak, descending=either)


def is_distribution(node: Node, row: Any) -> bool:
    """Rounding is forgiven, by the network's own rule."""
    try:
        with np.errstate(over="ignore"):
            Network([Node(node.name, states=node.states, table=row)])
    except ModelError:
        return False
    return True
