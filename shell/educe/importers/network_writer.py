"""Writes a Bayesian network or influence diagram as .kb text."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from educe.calculus.arithmetic import show
from educe.calculus.shapes import spell
from educe.errors import Diagnostic, plain
from educe.families.networks.formats.renaming import legal_name, legal_names
from educe.language.ir.values import ROW_WORDS, quote, write
from educe.models.network import Network, Node, NoisyMax
from educe.names import fold

_WIDTH = 120
_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]+)?")
_OTHERWISE_ROWS = 3  # the fewest that `otherwise` stands for; they must also be a quarter of the table

Cells = tuple[str, ...]


def to_text(network: Network, name: str, source_file_name: str, notes: Iterable[Diagnostic] = ()) -> str:
    """The network's declaration, under a legal form of the name, with the reader's notes as comments."""
    network = legal_names(network)
    remarks = [f"Imported from {source_file_name}.", *(f"Line {note.line}: {note.message}." for note in notes)]
    lines = [f"# {plain(remark)}" for remark in remarks]
    lines += ["", f"network {legal_name(name, 'network')}:"]
    writer = _Writer(network)
    for node in network.nodes:
        lines += writer.lines(node)
    return "\n".join([*lines, "  observe all", ""])


def _state(state: str) -> str:
    if _NUMBER.fullmatch(state) and show(float(state)) == state:
        return state
    folded = fold(state)
    return quote(state) if folded in ROW_WORDS else write(folded, {folded: state})


def _wrapped(start: str, items: Sequence[str], end: str = "") -> list[str]:
    lines = [f"{start} {items[0]}"]
    for item in items[1:]:
        lines[-1] += ","
        if len(lines[-1]) + len(item) + 2 > _WIDTH:
            lines.append(" " * 7)
        lines[-1] += f" {item}"
    lines[-1] += end
    return lines


def _shares(states: Sequence[str], row: Iterable[float], complete: bool) -> list[str]:
    """The first row names every state, which fixes their order. The others leave out what cannot happen."""
    complete = complete or len(states) == 2
    return [f"{state} {spell(share)}" for state, share in zip(states, row, strict=True) if share or complete]


class _Writer:
    def __init__(self, network: Network) -> None:
        self._states = {node.name: [_state(state) for state in node.states] for node in network.nodes}

    def lines(self, node: Node) -> list[str]:
        head = f"  {'node' if node.kind == 'chance' else node.kind} {node.name}"
        head += f" {quote(node.label)}" if node.label else ""
        head += f" weight {spell(node.weight)}" if node.kind == "utility" and node.weight != 1 else ""
        head += " noisy-max" if node.noisy and node.parents else ""
        lines = _wrapped(f"{head} given", node.parents, ":") if node.parents else [f"{head}:"]
        if node.kind == "decision":
            return lines[:-1] + _wrapped(lines[-1], self._states[node.name])
        if not node.parents:
            row = np.ravel(np.asarray(node.noisy.leak if node.noisy else node.table))
            return _wrapped(lines[0], self._results(node, row, complete=True))
        return [*lines, *(self._noisy_rows(node, node.noisy) if node.noisy else self._table_rows(node))]

    def _results(self, node: Node, row: NDArray[np.float64], complete: bool) -> list[str]:
        if node.kind == "utility":
            return [spell(row[0])]
        return _shares(self._states[node.name], row.tolist(), complete)

    def _table_rows(self, node: Node) -> Iterator[str]:
        states = [self._states[parent] for parent in node.parents]
        sizes = [len(each) for each in states]
        distinct, which = np.unique(np.asarray(node.table).reshape(math.prod(sizes), -1), axis=0, return_inverse=True)
        rows = _with_otherwise(list(_merged(which.reshape(sizes), states)))
        for position, (cells, row) in enumerate(rows):
            yield from _wrapped(f"    {', '.join(cells)} ->", self._results(node, distinct[row], position == 0))

    def _noisy_rows(self, node: Node, noisy: NoisyMax) -> Iterator[str]:
        rising = slice(None, None, -1 if noisy.descending else 1)
        degrees = self._states[node.name][rising]
        yield from _wrapped("    leak ->", _shares(degrees, np.asarray(noisy.leak)[rising], True))
        for parent, link in zip(node.parents, noisy.links, strict=True):
            for state, row in zip(self._states[parent], np.asarray(link)[:, rising], strict=True):
                if row[1:].any():
                    yield from _wrapped(f"    {parent} is {state} ->", _shares(degrees, row, False))


def _merged(which: NDArray[np.intp], states: list[list[str]]) -> Iterator[tuple[Cells, int]]:
    """The rows, with `any` for a parent that makes no difference once those to its left are fixed."""
    if not states:
        yield (), int(which)
        return
    for position, state in enumerate(["any"] if (which == which[0]).all() else states[0]):
        for cells, row in _merged(which[position], states[1:]):
            yield (state, *cells), row


def _with_otherwise(rows: list[tuple[Cells, int]]) -> list[tuple[Cells, int]]:
    commonest, count = Counter(row for _, row in rows).most_common(1)[0]
    if count < max(_OTHERWISE_ROWS, len(rows) / 4):
        return rows
    return [*((cells, row) for cells, row in rows if row != commonest), (("otherwise",), commonest)]
