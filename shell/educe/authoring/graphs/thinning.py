"""Makes a knowledge base's graph easier to read."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable

from educe.authoring.graphs.dot import Edge
from educe.authoring.graphs.graph import Graph
from educe.language.ir.components import components

LARGE = 80  # nodes
SHEAF = 8  # like edges that meet at one node


def narrow(graph: Graph, keys: Iterable[Hashable]) -> None:
    """Keep some nodes and all that they rest on or, if they rest on nothing, all that rests on them."""
    chosen = set(keys)
    kept = _reach(chosen, [(edge.head, edge.tail) for edge in graph.edges])
    if kept == chosen:
        kept = _reach(chosen, [(edge.tail, edge.head) for edge in graph.edges])
    graph.nodes = {key: node for key, node in graph.nodes.items() if key in kept}
    graph.edges = {edge: None for edge in graph.edges if edge.tail in kept and edge.head in kept}


def _reach(starts: set[Hashable], steps: Iterable[tuple[Hashable, Hashable]]) -> set[Hashable]:
    following: dict[Hashable, list[Hashable]] = {}
    for start, end in steps:
        following.setdefault(start, []).append(end)
    return {key for part in components(starts, lambda key: following.get(key, ())) for key in part}


def untangle(graph: Graph) -> None:
    """In a large graph, a sheaf of edges would cross the whole picture. Notes at their ends take its place."""
    nodes = graph.nodes
    if len(nodes) <= LARGE:
        return
    for sheaf in _cut(graph, lambda edge: _values(edge.tail, edge.head, edge.look)):
        tail, head, look, _ = sheaf[0]
        _note(graph, head, f"{'←' if look == 'supports' else look} {len(sheaf)} values of {nodes[tail].attribute}")
    for sheaf in _cut(graph, lambda edge: _values(edge.head, edge.tail, edge.look)):
        tail, head, look, _ = sheaf[0]
        _note(graph, tail, f"{'→' if look == 'supports' else look} {len(sheaf)} values of {nodes[head].attribute}")
    for sheaf in _cut(graph, lambda edge: edge.tail if _is_finding(graph, edge) else None):
        _note(graph, sheaf[0].tail, f"named in {len(sheaf)} places")
        for edge in sheaf:
            lead = "explains" if edge.look == "explains" else "←"
            _note(graph, edge.head, f"{lead} {nodes[edge.tail].text}{_bracketed(edge.label)}")
    for sheaf in _cut(graph, lambda edge: edge.head if _is_plain(graph, edge, "rule") else None):
        _note(graph, sheaf[0].head, f"← {len(sheaf)} rules")
        for edge in sheaf:
            _note(graph, edge.tail, f"→ {nodes[edge.head].text}{_bracketed(edge.label)}")


def _values(end: Hashable, other: Hashable, look: str) -> Hashable:
    """The bundle of like edges between one node and the values of one attribute."""
    return (end[0], other, look) if type(end) is tuple and end[1] is not None else None


def _is_plain(graph: Graph, edge: Edge, *tails: str) -> bool:
    """An exception or evidence against is no plain edge."""
    return edge.look == "supports" and graph.nodes[edge.tail].look in tails


def _is_finding(graph: Graph, edge: Edge) -> bool:
    return edge.look == "explains" or _is_plain(graph, edge, "question", "input")


def _cut(graph: Graph, bundle: Callable[[Edge], Hashable]) -> list[list[Edge]]:
    """Take out, and return, the edges of each bundle that makes a sheaf. None is no bundle."""
    bundles: dict[Hashable, list[Edge]] = {}
    for edge in graph.edges:
        bundles.setdefault(bundle(edge), []).append(edge)
    sheaves = [edges for key, edges in bundles.items() if key is not None and len(edges) >= SHEAF]
    for edge in (edge for sheaf in sheaves for edge in sheaf):
        del graph.edges[edge]
    return sheaves


def _bracketed(label: str) -> str:
    return label and f" ({label})"


def _note(graph: Graph, key: Hashable, note: str) -> None:
    graph.nodes[key] = graph.nodes[key]._replace(notes=(*graph.nodes[key].notes, note))
