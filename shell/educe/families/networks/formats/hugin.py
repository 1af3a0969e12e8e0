"""Hugin's net language, which Netica, UnBBayes, SamIam and others write too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from educe.families.networks.formats.draft import MAX_NAMES, MAX_NODES, Draft, names
from educe.families.networks.formats.text import STRING, Scanner, unquoted
from educe.language.sources import Fault
from educe.language.spans import Span, unsupported, within_limit
from educe.models.network import Array

_COMMENT = r"%[^\n]*"
_WORD = r'[^\s,;|(){}="]++'
_ITEM = re.compile(rf'{STRING}|[^\s,()"]++')
_COMMAS = re.compile(r"[\s,]*")
_VALUE = re.compile(rf'(?:{STRING}|[^;{{}}="]++)*+')
_EXPRESSION = re.compile(rf'(?:{STRING}|[^;{{}}"]++)*+')
_ASSIGNMENT = re.compile(r"\s*+(\w++)\s*+=")
_KINDS = {"node": "chance", "decision": "decision", "utility": "utility"}
_REFUSED = {
    "continuous": "continuous nodes",
    "function": "function nodes",
    "instance": "instances of classes",
    "temporal": "the temporal nodes of a dynamic network",
}
_PERCENT_SLACK = 0.5

Attributes = dict[str, Span]


class _Potential(NamedTuple):
    child: Span
    parents: list[Span]
    attributes: Attributes


def read(text: str, draft: Draft) -> None:
    for child, parents, attributes in _Parser(text, draft).potentials():
        node = draft.link(child, parents)
        for key, value in attributes.items():
            if key == "model_data" and _ITEM.search(value.text):
                hint = "If its data attribute holds the finished table, delete model_data."
                raise unsupported(value.at, f"the expressions (model_data) that define {node.name}", hint)
            if key not in ("data", "model_data", "model_nodes"):
                draft.leave_out(value.at, f"the attribute {key[:40]}")
        if data := attributes.get("data"):
            draft.read_table(node, data, partial(_scaled, draft, data.at) if node.kind == "chance" else np.asarray)


def _scaled(draft: Draft, at: int, table: Array) -> Array:
    """Hugin lets a row be in any proportion. Counts and percentages are scaled; other rows must sum to 1."""
    with np.errstate(all="ignore"):
        sums = table.sum(axis=1, keepdims=True)
    counts = (table == table.round()).all(axis=1, keepdims=True) & (sums > 1) & np.isfinite(sums)
    weights = counts | (np.abs(sums - 100) < _PERCENT_SLACK)
    if weights.any():
        draft.note(at, "scaled rows of counts or percentages to sum to 1")
    return table / np.where(weights, sums, 1.0)


class _Parser:
    def __init__(self, text: str, draft: Draft) -> None:
        self._scanner = Scanner(text, _COMMENT, _WORD)
        self._draft = draft
        self._potentials: list[_Potential] = []

    def potentials(self) -> list[_Potential]:
        """Declare the nodes, and return their potentials."""
        headed = False
        while self._scanner.more():
            keyword = self._scanner.word("node or potential")
            if keyword.text.lower() not in ("net", "class"):
                self._element(keyword)
            elif headed:
                raise unsupported(keyword.at, "several classes or networks from one file")
            elif keyword.text.lower() == "class":
                headed = True
                self._class()
            else:
                headed = True
                self._attributes()
        return self._potentials

    def _class(self) -> None:
        """A lone class with no instances in it is an ordinary network."""
        self._scanner.word("the class's name")
        self._scanner.expect("{")
        while not self._scanner.accept("}"):
            if self._scanner.match(_ASSIGNMENT):
                self._value(_VALUE)
            else:
                self._element(self._scanner.word("node, potential or }"))

    def _element(self, keyword: Span) -> None:
        if keyword.text.lower() == "discrete":
            keyword = self._scanner.word("node")
        word = keyword.text.lower()
        if word in _REFUSED:
            raise unsupported(keyword.at, _REFUSED[word])
        if word in _KINDS:
            self._node(_KINDS[word])
        elif word == "potential":
            self._potential()
        else:
            raise Fault(keyword.at, f"expected node, decision, utility or potential, but found {keyword.text[:40]}")

    def _node(self, kind: str) -> None:
        name = self._scanner.word("a node's name")
        attributes = self._attributes()
        label = " ".join(word.text for word in _items(attributes, "label"))
        self._draft.declare(name, kind, [] if kind == "utility" else self._states(name, attributes), label)

    def _states(self, name: Span, attributes: Attributes) -> list[Span]:
        """A boolean, numbered or interval node may leave its states' labels empty."""
        labels, values = _items(attributes, "states"), _items(attributes, "state_values")
        subtype = "".join(word.text.lower() for word in _items(attributes, "subtype"))
        if subtype == "boolean":
            implied = [Span("false", name.at), Span("true", name.at)]
        elif subtype == "interval":
            implied = [Span(f"{low.text} to {high.text}", low.at) for low, high in pairwise(values)]
        elif subtype == "number":
            implied = values
        else:
            return labels
        if labels and all(label.text for label in labels):
            if values and [label.text for label in labels] != [state.text for state in implied]:
                self._draft.leave_out(values[0].at, "the state_values of states that have labels")
            return labels
        if labels and len(labels) != len(implied):
            raise Fault(labels[0].at, f"{name.text} has {len(labels)} states, but values for {len(implied)}")
        return implied

    def _potential(self) -> None:
        scanner = self._scanner
        scanner.expect("(")
        child = scanner.word("a node's name")
        if not scanner.accept("|") and scanner.more() and scanner.text[scanner.at].isalpha():
            raise unsupported(scanner.at, "a joint potential over several nodes", "Parents come after a |.")
        self._potentials.append(_Potential(child, names(self._parents()), self._attributes()))
        within_limit(len(self._potentials), MAX_NODES, "nodes", child.at)

    def _parents(self) -> Iterator[Span]:
        while self._scanner.match(_COMMAS) and not self._scanner.accept(")"):
            yield self._scanner.word("a parent or )")

    def _attributes(self) -> Attributes:
        scanner = self._scanner
        attributes: Attributes = {}
        scanner.expect("{")
        while not scanner.accept("}"):
            word = scanner.word("an attribute or }")
            key = word.text.lower()
            if key in attributes and key in ("states", "state_values", "subtype", "data", "model_data"):
                raise Fault(word.at, f"{key} is given twice")
            scanner.expect("=")
            attributes[key] = self._value(_EXPRESSION if key == "model_data" else _VALUE)
            within_limit(len(attributes), 2 * MAX_NAMES, "attributes in a block", word.at)
        return attributes

    def _value(self, pattern: re.Pattern[str]) -> Span:
        value = self._scanner.run(pattern)
        if not self._scanner.accept(";"):
            raise Fault(value.at, "this value does not end in a semicolon")
        return value


def _items(attributes: Attributes, key: str) -> list[Span]:
    text, at = attributes.get(key, ("", 0))
    return names(Span(unquoted(item[0]), at + item.start()) for item in _ITEM.finditer(text))
