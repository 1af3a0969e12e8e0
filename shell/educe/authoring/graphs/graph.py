"""A graph to draw, and its files."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Hashable
from pathlib import Path

from educe.authoring.graphs.dot import Edge, Node, write
from educe.errors import Error, LimitError
from educe.extras import need
from educe.files import as_path, write_atomically

MAX_NODES, MAX_EDGES = 1000, 2500  # that are laid out
MAX_SECONDS = 60

FORMATS = {".svg": "svg", ".dot": "dot", ".gv": "dot"}

# In a process of its own, a layout can be interrupted, and Graphviz's warnings and global state stay there.
_LAY_OUT = """
import sys, pygraphviz
sys.stdout.buffer.write(pygraphviz.AGraph(string=sys.stdin.buffer.read().decode()).draw(format="svg", prog="dot"))
"""


class Graph:
    """Made by `educe.graph`. `advice` says how to get a smaller one."""

    def __init__(self, title: str, advice: str = "", direction: str = "LR") -> None:
        self.title, self.advice, self.direction = title, advice, direction
        self.nodes: dict[Hashable, Node] = {}
        self.edges: dict[Edge, None] = {}

    def __repr__(self) -> str:
        return f"<Graph {self.title!r}: {len(self.nodes):,} nodes, {len(self.edges):,} edges>"

    def add(self, key: Hashable, node: Node) -> Hashable:
        self.nodes.setdefault(key, node)
        return key

    def link(self, tail: Hashable, head: Hashable, look: str = "supports", label: str = "") -> None:
        self.edges[Edge(tail, head, look, label)] = None

    def dot(self) -> str:
        """The graph in Graphviz's DOT language."""
        return write(self.title, self.direction, self.nodes, list(self.edges))

    def svg(self) -> str:
        """The picture. It needs the plots extra."""
        instead = f"{self.advice} There is no limit on writing DOT.".strip()
        if len(self.nodes) > MAX_NODES or len(self.edges) > MAX_EDGES:
            raise LimitError(
                f"this graph has {len(self.nodes):,} nodes and {len(self.edges):,} edges,"
                f" and at most {MAX_NODES:,} and {MAX_EDGES:,} are laid out. {instead}"
            )
        need("pygraphviz", "plots", "drawing a graph as SVG")
        command = [sys.executable, "-P", "-c", _LAY_OUT]
        try:
            done = subprocess.run(command, input=self.dot().encode(), capture_output=True, timeout=MAX_SECONDS)
        except subprocess.TimeoutExpired:
            raise LimitError(f"this graph was not laid out within {MAX_SECONDS} seconds. {instead}") from None
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {done.returncode}"
            raise Error(f"Graphviz could not lay this graph out ({cause}). {instead}")
        return done.stdout.decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .svg, .dot or .gv file."""
        text = self.svg() if format_of(as_path(path)) == "svg" else self.dot()
        write_atomically(as_path(path), text.encode())

    def _repr_svg_(self) -> str | None:
        try:
            return self.svg()
        except Error as error:  # a notebook would show a traceback
            print(error, file=sys.stderr)
            return None


def format_of(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise Error(f"cannot write {path}: a graph's file name must end in .svg, .dot or .gv")
    if os.path.realpath(path).lower().endswith(".kb"):
        raise Error(f"cannot write {path}: it is a link to a knowledge base")
    return FORMATS[path.suffix.lower()]
