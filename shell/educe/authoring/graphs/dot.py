"""Writes DOT. Nodes are numbered, and users' text stands only in HTML-like labels, so one escape serves for all."""

from __future__ import annotations

import html
import re
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from textwrap import wrap
from typing import NamedTuple

from educe.errors import plain
from educe.plots.network import chance

_WIDTH, _LINES = 34, 4  # of a text in a node
_NARROW = 24  # for a note in an ellipse or a diamond, or on an edge
_BAR = 48  # points, at probability 1
_FAINT = "#555555"


class Node(NamedTuple):
    """`look` is one of NODES. An `aim` is a goal, or what a proof proves."""

    look: str
    text: str
    notes: tuple[str, ...] = ()
    aim: bool = False
    bars: tuple[tuple[str, float], ...] = ()
    attribute: str = ""  # of which the node is one value


class Edge(NamedTuple):
    tail: Hashable
    head: Hashable
    look: str
    label: str


_ROUND = 'shape=box, style="filled,rounded"'
# Each look's fill, and its shape. The key under a picture names those that it uses, in this order.
NODES = {
    "question": ("#d6e8fa", _ROUND),
    "input": ("#eeeeee", _ROUND),
    "given": ("#d6e8fa", _ROUND),
    "conclusion": ("#dff0d8", _ROUND),
    "disbelieved": ("#fadbd8", _ROUND),
    "unknown": ("#eeeeee", 'shape=box, style="filled,rounded,dashed"'),
    "assumption": ("#fde3c0", 'shape=box, style="filled,rounded,dashed"'),
    "cause": ("#e8daf3", _ROUND),
    "rule": ("#fff6cc", "shape=box"),
    "table": ("#f5e6a3", "shape=tab"),
    "action": ("#fbd5b5", "shape=cds, height=0.5"),
    "never": ("#fadbd8", "shape=box, penwidth=2"),
    "model": ("#d4f0ec", "shape=component"),
    "advice": ("#ffffff", "shape=note"),
    "step": ("#ffffff", 'shape=box, color="#aaaaaa"'),
    "chance": ("#fff6cc", "shape=ellipse"),
    "observed": ("#d6e8fa", "shape=ellipse"),
    "decision": ("#dff0d8", "shape=box, margin=0.15"),
    "utility": ("#e8daf3", "shape=diamond"),
}
# Each look's colour, its line and arrowhead, and their likeness in the key. None is told by its colour alone.
EDGES = {
    "supports": ("#777777", "", ""),
    "not": ("#777777", "arrowhead=odot", "──○"),
    "against": ("#c0392b", "arrowhead=tee, penwidth=1.5", "──┤"),
    "unless": ("#d97400", "arrowhead=odiamond, style=dashed", "- - ◊"),
    "overrides": ("#8e44ad", "arrowhead=tee, style=dashed", "- - ┤"),
    "explains": ("#8e44ad", "dir=back, arrowtail=vee", "←──"),
    "changes": ("#a04000", "style=dotted, penwidth=1.5", "···►"),
    "informs": ("#777777", "style=dashed", "- - ►"),
}


def _text(text: str) -> str:
    """Graphviz expands \\N and the like even in HTML-like labels, and XML has no U+FFFE or U+FFFF."""
    return html.escape(re.sub("[\ufffe\uffff]", "\ufffd", text).replace("\\", "\\\\"))


def _lines(text: str, width: int = _WIDTH) -> str:
    lines = wrap(plain(text), width, break_on_hyphens=False) or [" "]
    return "<br/>".join(map(_text, [*lines[: _LINES - 1], lines[_LINES - 1] + "..."] if lines[_LINES:] else lines))


def _small(markup: str, colour: str = _FAINT) -> str:
    return f'<font point-size="9" color="{colour}">{markup}</font>'


def _table(rows: Iterable[str], spacing: int = 0) -> str:
    cells = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table border="0" cellspacing="{spacing}" cellpadding="1">{cells}</table>'


def _bar(state: str, probability: float) -> str:
    filled = round(probability * _BAR)
    cells = "".join(
        f'<td fixedsize="true" width="{width}" height="7" bgcolor="{colour}"></td>'
        for width, colour in ((filled, "#3b78b5"), (_BAR - filled, "#ffffff"))
        if width
    )
    return (
        f'<td align="right">{_small(_lines(state), "black")}</td>'
        f'<td><table border="0" cellspacing="0" cellpadding="0"><tr>{cells}</tr></table></td>'
        f'<td align="left">{_small(chance(probability), "black")}</td>'
    )


def _node(node: Node) -> str:
    fill, shape = NODES[node.look]
    width = _NARROW if node.look in ("chance", "observed", "utility") else _WIDTH + 8
    texts = [_lines(node.text), *(_small(_lines(note, width)) for note in node.notes if note)]
    cell = '<td colspan="3">' if node.bars else "<td>"
    label = _table([*(f"{cell}{text}</td>" for text in texts), *(_bar(*bar) for bar in node.bars)])
    return f'label=<{label}>, {shape}, fillcolor="{fill}"' + (', peripheries=2, color="black"' if node.aim else "")


def _edge(edge: Edge) -> str:
    colour, line, _ = EDGES[edge.look]
    label = edge.label and f"label=<{_small(_lines(edge.label, _NARROW), colour if line else _FAINT)}>"
    return ", ".join(filter(None, [f'color="{colour}"', line, label]))


def _heading(title: str, nodes: Collection[Node], edges: Iterable[Edge]) -> str:
    """The title, over a key to the looks that are used."""
    used = {each.look for each in nodes} | {each.look for each in edges}
    key = [
        f'<td bgcolor="{fill}" border="1" color="#777777" cellpadding="3">{_small(look, "black")}</td>'
        for look, (fill, _) in NODES.items()
        if look in used and look != "step"
    ]
    if any(node.aim for node in nodes):
        inner = _table([f'<td border="1">{_small("goal", "black")}</td>'], 1)
        key.append(f'<td border="1">{inner}</td>')
    key += (
        f"<td>{_small(f'{sign} {look}', ink)}</td>" for look, (ink, _, sign) in EDGES.items() if sign and look in used
    )
    rows = [f'<font point-size="15">{_lines(title, 70)}</font>', *([_table(["".join(key)], 5)] if key[1:] else [])]
    return _table(f"<td>{row}</td>" for row in rows)


def write(title: str, direction: str, nodes: Mapping[Hashable, Node], edges: Sequence[Edge]) -> str:
    names = {key: f"n{number}" for number, key in enumerate(nodes, 1)}
    lines = [
        f'graph [rankdir={direction}, nodesep=0.15, ranksep=0.45, pad=0.2, fontname="Helvetica", labelloc=t]',
        f"graph [label=<{_heading(title, nodes.values(), edges)}>]",
        'node [fontname="Helvetica", fontsize=11, style=filled, color="#777777", height=0.3, margin="0.08,0.03"]',
        'edge [fontname="Helvetica", fontsize=9, arrowsize=0.7]',
        *(f"{names[key]} [{_node(node)}]" for key, node in nodes.items()),
        *(f"{names[edge.tail]} -> {names[edge.head]} [{_edge(edge)}]" for edge in edges),
    ]
    return "digraph educe {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"
