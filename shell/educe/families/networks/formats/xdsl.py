"""GeNIe's and SMILE's .xdsl."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from educe.families.networks.formats.draft import MAX_NODES, Draft, PlacedRow, names
from educe.language.markup import Element
from educe.language.sources import Fault
from educe.language.spans import Span, unsupported, within_limit
from educe.models.network import Node

# Each sort of node: its kind, and what it may hold beside its parents and properties.
_NODES = {
    "cpt": ("chance", "state", "probabilities"),
    "deterministic": ("chance", "state", "resultingstates"),
    "noisymax": ("chance", "state", "strengths", "parameters"),
    "decision": ("decision", "state"),
    "utility": ("utility", "utilities"),
}
_REFUSED = {"equation": "continuous (equation)", "noisyadder": "noisy-adder"}
_DYNAMIC = "a dynamic network, with its temporal plate"


def read(root: Element, draft: Draft) -> None:
    for part in root.children:
        if part.tag == "dynamic":
            raise unsupported(part.at, _DYNAMIC)
        if part.tag in ("observationcosts", "cases", "properties"):
            draft.leave_out(part.at, f"<{part.written}>")
    root.only("nodes", "extensions", "observationcosts", "cases", "properties")
    elements = root.one("nodes").children
    labels = dict(_labels(root.all("extensions")))
    tools = [tool.attributes.get("app", "") for part in root.all("extensions") for tool in part.children]
    from_agrum = any(tool.startswith("aGrUM") for tool in tools)
    plain = [element for element in elements if element.tag != "mau"]
    for element in plain:
        _declare(element, labels, draft)
    for element in plain:
        node = draft.link(_id(element), _parents(element))
        if from_agrum and len(node.parents) > 1:
            # aGrUM 3.3.1 varies the first parent fastest, and GeNIe the last. Other versions may do either.
            feature = f"the table of {node.name} from an .xdsl that aGrUM wrote: its rows may not be in GeNIe's order"
            raise unsupported(element.at, feature, "Save the network from aGrUM as BIF or XMLBIF instead.")
        _define(element, node, draft)
    _weigh([element for element in elements if element.tag == "mau"], draft)


def _labels(elements: list[Element]) -> Iterator[tuple[str, str]]:
    """Nodes may be grouped in submodels, to any depth."""
    for element in elements:
        if element.tag == "node":
            yield from ((element.attributes.get("id", ""), name.text.text) for name in element.all("name"))
        else:
            yield from _labels(element.children)


def _id(element: Element) -> Span:
    if "id" not in element.attributes:
        raise Fault(element.at, f"<{element.written}> has no id")
    return Span(element.attributes["id"], element.at)


def _parents(element: Element) -> list[Span]:
    parents = element.optional("parents")
    return names(parents.words()) if parents else []


def _declare(element: Element, labels: dict[str, str], draft: Draft) -> None:
    name = _id(element)
    if element.tag not in _NODES:
        raise unsupported(element.at, f"the {_REFUSED.get(element.tag, element.written)} node {name.text}")
    if "dynamic" in element.attributes:
        raise unsupported(element.at, _DYNAMIC)
    kind, *parts = _NODES[element.tag]
    element.only("parents", "property", *parts)
    states = element.all("state")
    for part in [element, *states]:
        for key in part.attributes:
            if key != "id":
                draft.leave_out(part.at, f"the attribute {key[:40]}")
    for part in element.all("property"):
        draft.leave_out(part.at, f"the property {part.attributes.get('id', '')[:40]}")
    draft.declare(name, kind, names(map(_id, states)), labels.get(name.text, ""))


def _define(element: Element, node: Node, draft: Draft) -> None:
    if element.tag == "deterministic":
        _deterministic(element.one("resultingstates"), node, draft)
    elif element.tag == "noisymax":
        _noisy_max(element, node, draft)
    elif element.tag != "decision":
        draft.read_table(node, element.one(_NODES[element.tag][-1]).content())


def _deterministic(results: Element, node: Node, draft: Draft) -> None:
    rows, columns = draft.reserve(node)
    positions = {state: position for position, state in enumerate(node.states)}
    if (count := sum(1 for _ in results.words())) != rows:
        raise Fault(results.at, f"{node.name} needs {rows:,} resulting states, but has {count:,}")
    table = np.zeros((rows, columns))
    for row, word in enumerate(results.words()):
        if word.text not in positions:
            raise Fault(word.at, f"{node.name} has no state {word.text}")
        table[row, positions[word.text]] = 1
    draft.set_table(node, table, results.text.place)


def _noisy_max(element: Element, node: Node, draft: Draft) -> None:
    """The rows are each parent's own effect, its states in their order of strength, and then the leak.

    The node's own states run from strongest to absent.
    """
    count, columns = draft.reserve_noisy(node)
    data = element.one("parameters").content()
    table = data.numbers(count * columns, f"the table of {node.name}").reshape(count, columns)
    rows: Iterator[PlacedRow] = zip(table, islice(data.places(), 0, None, columns), strict=True)
    links = []
    for order in _strengths(element.optional("strengths"), node, draft.sizes(node)):
        by_state = {state: next(rows) for state in order}
        links.append([by_state[state] for state in range(len(order))])
    draft.set_noisy(node, links, next(rows), descending=True)


def _strengths(strengths: Element | None, node: Node, sizes: list[int]) -> list[list[int]]:
    """For each parent, the positions of its states from the strongest to the one that has no effect."""
    if strengths is None:
        return [list(range(size)) for size in sizes]
    numbers = iter(strengths.content().numbers(sum(sizes), f"<strengths> of {node.name}").tolist())
    orders = [list(islice(numbers, size)) for size in sizes]
    for parent, order in zip(node.parents, orders, strict=True):
        if sorted(order) != list(range(len(order))):
            raise Fault(strengths.at, f"the strengths of {node.name} must list each state of {parent} once, from 0")
    return [list(map(int, order)) for order in orders]


def _weigh(sums: list[Element], draft: Draft) -> None:
    """Fold each <mau>, a weighted sum of utilities and earlier sums, into the weights of the utilities."""
    terms: dict[str, list[tuple[str, float]]] = {}
    for element in sums:
        name = _id(element).text
        if name in terms or name in draft.nodes:
            raise Fault(element.at, f"there are two nodes named {name}")
        within_limit(len(terms) + 1, MAX_NODES, "nodes", element.at)
        terms[name] = _terms(element, name, terms, draft)
        draft.note(element.at, f"turned the sum {name} into weights on its utilities")
    weights: dict[str, float] = {}
    for name in reversed(terms):
        for parent, weight in terms[name]:
            weights[parent] = weights.get(parent, 0.0) + weight * weights.get(name, 1.0)
    for name in weights.keys() - terms.keys():
        draft.nodes[name] = draft.nodes[name]._replace(weight=weights[name])


def _terms(
    element: Element, name: str, earlier: dict[str, list[tuple[str, float]]], draft: Draft
) -> list[tuple[str, float]]:
    if any(part.tag.startswith("expression") for part in element.children):
        raise unsupported(element.at, f"the expression that combines utilities in {name}", "Only weights are read.")
    element.only("parents", "weights", "property")
    parents = _parents(element)
    for parent, at in parents:
        if parent not in earlier and parent not in draft.nodes:
            raise Fault(at, f"there is no utility named {parent} before {name}")
        if parent not in earlier and draft.nodes[parent].kind != "utility":
            raise unsupported(at, f"weights that depend on a node, as those of {name} do on {parent}")
    weights = element.one("weights").content().numbers(len(parents), f"<weights> of {name}")
    return list(zip((parent.text for parent in parents), weights.tolist(), strict=True))
