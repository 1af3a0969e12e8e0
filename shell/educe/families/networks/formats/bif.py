"""BIF, the Interchange Format for Bayesian Networks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from educe.families.networks.formats import properties
from educe.families.networks.formats.draft import MAX_NAMES, MAX_NODES, Draft, PlacedRow, names
from educe.families.networks.formats.text import STRING, Scanner, unquoted
from educe.language.sources import Fault
from educe.language.spans import Span, unsupported, within_limit
from educe.models.network import Node

MAX_ROWS = 1_000_000

_COMMENT = r"//[^\n]*|/\*[\s\S]*?\*/"
_WORD = r'[^\s,;|(){}"]++'
_LABEL = re.compile(f"{STRING}|{_WORD}")
_SEPARATORS = re.compile(r"[\s,|]*")
_ROW = re.compile(rf'\s*+\(((?:{STRING}|[^()";{{}}]++)*+)\)([^;(){{}}]*+);')
_NUMBERS = re.compile(r"[^;(){}]*")
_TYPE = re.compile(r"\w+")
_SIZE = re.compile(r"[0-9]{1,9}")
_NETWORK_NAME = re.compile(rf'(?:{STRING}|[^{{}}";]++)*+')
# Some writers leave out a property's semicolon, so its line ends it too: it must not swallow the next statement.
_PROPERTY = re.compile(rf'(?:{STRING}|\{{[^{{}}\n]*+\}}|[^;{{}}\n"]++)*+')


class _Row(NamedTuple):
    labels: Span
    numbers: Span


@dataclass
class _Block:
    """A probability block. Its variables may be declared after it."""

    child: Span
    parents: list[Span]
    rows: list[_Row] = field(default_factory=list)
    lists: dict[str, Span] = field(default_factory=dict)  # its `table` and its `default`
    noisy: bool = False


def read(text: str, draft: Draft) -> None:
    for block in _Parser(text, draft).blocks():
        node = draft.link(block.child, block.parents)
        if "table" in block.lists:
            _whole_table(node, block, draft)
        elif block.noisy:
            _noisy_max(node, block, draft)
        else:
            _labelled_rows(node, block, draft)


class _Parser:
    def __init__(self, text: str, draft: Draft) -> None:
        self._scanner = Scanner(text, _COMMENT, _WORD)
        self._draft = draft
        self._rows = 0

    def blocks(self) -> list[_Block]:
        """Declare the variables, and return the probability blocks."""
        blocks, named = [], False
        while self._scanner.more():
            keyword = self._scanner.keyword("network", "variable", "probability")
            if keyword.text == "variable":
                self._variable()
            elif keyword.text == "probability":
                blocks.append(self._probability())
                within_limit(len(blocks), MAX_NODES, "nodes", keyword.at)
            elif named:
                raise unsupported(keyword.at, "a second network from one file")
            else:
                named = True
                self._network()
            self._scanner.accept(";")
        return blocks

    def _network(self) -> None:
        self._scanner.run(_NETWORK_NAME)
        self._scanner.expect("{")
        while not self._scanner.accept("}"):
            self._scanner.keyword("property")
            properties.label_from([self._property()], self._draft)

    def _variable(self) -> None:
        scanner = self._scanner
        name, label = scanner.word("a variable's name"), ""
        states: list[Span] = []
        scanner.expect("{")
        while not scanner.accept("}"):
            if scanner.keyword(*["type"] * (not states), "property").text == "type":
                states = self._type(name.text)
            else:
                label = properties.label_from([self._property()], self._draft) or label
        self._draft.declare(name, "chance", states, label)

    def _type(self, name: str) -> list[Span]:
        scanner = self._scanner
        kind = scanner.run(_TYPE)
        if not kind.text:
            raise scanner.expected("discrete")
        if kind.text.lower() != "discrete":
            raise unsupported(kind.at, f"the {kind.text[:40]} variable {name}", "Only discrete variables are read.")
        scanner.expect("[")
        size = scanner.run(_SIZE)
        if not size.text:
            raise scanner.expected("the number of states")
        scanner.expect("]")
        scanner.expect("{")
        states = names(self._words("a state", "}"))
        scanner.accept(";")
        if len(states) != int(size.text):
            hint = "Put a state in quotes if it has a space in it." if len(states) > int(size.text) else ""
            raise Fault(size.at, f"{name} should have {size.text} states, but lists {len(states)}", hint)
        return states

    def _words(self, what: str, end: str) -> Iterator[Span]:
        while self._scanner.match(_SEPARATORS) and not self._scanner.accept(end):
            yield self._scanner.word(f"{what} or {end}")

    def _property(self) -> Span:
        text = self._scanner.run(_PROPERTY)
        self._scanner.accept(";")
        return text

    def _probability(self) -> _Block:
        scanner = self._scanner
        scanner.expect("(")
        block = _Block(scanner.word("a variable's name"), names(self._words("a parent", ")")))
        scanner.expect("{")
        while True:
            if row := scanner.match(_ROW):
                block.rows.append(_Row(Span(row[1], row.start(1)), Span(row[2], row.start(2))))
                self._rows += 1
                within_limit(self._rows, MAX_ROWS, "rows", row.start(1))
            elif scanner.accept("}"):
                return block
            else:
                self._statement(block)

    def _statement(self, block: _Block) -> None:
        scanner = self._scanner
        if scanner.accept("("):  # a row that is malformed: find where
            names(self._words("a state", ")"))
            self._numbers()
        keyword = scanner.keyword("table", "default", "property")
        if keyword.text in block.lists:
            raise Fault(keyword.at, f"{block.child.text} has a second {keyword.text}")
        if keyword.text != "property":
            block.lists[keyword.text] = self._numbers()
            return
        text = self._property()
        if properties.split(text.text.lower()) == ("function", "max"):
            block.noisy = True
        else:
            properties.label_from([text], self._draft)

    def _numbers(self) -> Span:
        numbers = self._scanner.run(_NUMBERS)
        if not self._scanner.accept(";"):
            raise Fault(numbers.at + len(numbers.text.rstrip()), "a semicolon is missing after these numbers")
        return numbers


def _whole_table(node: Node, block: _Block, draft: Draft) -> None:
    """In a `table`, unlike in any other format, the node's own state varies slowest."""
    data = block.lists["table"]
    if block.rows or "default" in block.lists:
        raise Fault(data.at, f"{node.name} has both a table and rows", "Keep one or the other.")
    if block.noisy and node.parents:
        raise unsupported(data.at, f"the noisy-max node {node.name} from a table", "Give its rows one by one.")
    rows, columns = draft.reserve(node)
    table = data.numbers(rows * columns, f"the table of {node.name}").reshape(columns, rows)
    draft.set_table(node, table.T, data.place)


def _labelled_rows(node: Node, block: _Block, draft: Draft) -> None:
    _, columns = draft.reserve(node)
    sizes = draft.sizes(node)
    table = np.empty((*sizes, columns))
    places = np.full(sizes, -1)
    if default := block.lists.get("default"):
        table[...] = default.numbers(columns, f"the default row of {node.name}")
        places[...] = default.at
    for states, (numbers, at) in _rows(node, block, draft):
        table[states] = numbers
        places[states] = at
    if (places < 0).any():
        first = zip(node.parents, np.unravel_index(places.argmin(), sizes), strict=True)
        given = ", ".join(f"{parent} is {draft.nodes[parent].states[state]}" for parent, state in first)
        raise Fault(block.child.at, f"{node.name} has no row where {given}" if given else f"{node.name} has no table")
    draft.set_table(node, table, lambda row: int(places.flat[row]))


def _noisy_max(node: Node, block: _Block, draft: Draft) -> None:
    """`property function max`: the row of all first states is the leak, and each other row moves one parent.

    Such a row is that parent's own effect, without the leak. It cannot be the two together, since published
    networks have rows that are weaker than their leak.
    """
    if default := block.lists.get("default"):
        raise unsupported(default.at, f"a default row in the noisy-max node {node.name}")
    _, columns = draft.reserve_noisy(node)
    found: dict[tuple[int, ...], PlacedRow] = {}
    for states, row in _rows(node, block, draft):
        moved = [(parent, state) for parent, state in enumerate(states) if state]
        if len(moved) > 1:
            raise Fault(row[1], f"{node.name} is noisy-max, so a row may move only one parent from its first state")
        found[moved[0] if moved else ()] = row
    if () not in found:
        raise Fault(block.child.at, f"{node.name} has no leak row, in which every parent is in its first state")
    nothing = (np.eye(1, columns)[0], block.child.at)
    links = []
    for position, parent in enumerate(node.parents):
        links.append([nothing])
        for number, state in enumerate(draft.nodes[parent].states[1:], 1):
            if (position, number) not in found:
                raise Fault(block.child.at, f"{node.name} has no row where {parent} is {state}")
            links[-1].append(found[position, number])
    draft.set_noisy(node, links, found[()], descending=False)


def _rows(node: Node, block: _Block, draft: Draft) -> Iterator[tuple[tuple[int, ...], PlacedRow]]:
    """Each row, with the positions of its parents' states."""
    lookups = [{state: i for i, state in enumerate(draft.nodes[parent].states)} for parent in node.parents]
    what, seen = f"this row of {node.name}", set()
    for labels, numbers in block.rows:
        words = [unquoted(word[0]) for word in islice(_LABEL.finditer(labels.text), MAX_NAMES + 1)]
        if len(words) != len(lookups):
            raise Fault(labels.at, f"{what} names {len(words)} states, for {len(lookups)} parents")
        try:
            states = tuple(map(dict.__getitem__, lookups, words))
        except KeyError:
            wrong = next(i for i, word in enumerate(words) if word not in lookups[i])
            at = labels.at + list(_LABEL.finditer(labels.text))[wrong].start()
            raise Fault(at, f"{node.parents[wrong]} has no state {words[wrong]}") from None
        if states in seen:
            raise Fault(labels.at, f"{node.name} has a second row for ({', '.join(words)})")
        seen.add(states)
        yield states, (numbers.numbers(len(node.states), what), labels.at - 1)
