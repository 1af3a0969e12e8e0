"""Gives a network's nodes and states names that a knowledge base can tell apart."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from educe.errors import plain
from educe.language.ir.values import is_node_name
from educe.models.network import Network
from educe.names import fold


def legal_names(network: Network) -> Network:
    """The network with node names that may be written, and with nodes and states that differ when folded.

    A node's old name goes in its label. Names that clash are all numbered, as in AA-1, Aa-2 and aa-3: if one
    kept its name, a rule that meant another would silently get that one.
    """
    old = [node.name for node in network.nodes]
    new = dict(zip(old, _distinct(old, [legal_name(name, "node") for name in old]), strict=True))
    nodes = []
    for node in network.nodes:
        label = node.label
        if new[node.name] != node.name:
            label = f"{label} ({node.name})" if label else node.name
        states = _distinct(node.states, [plain(state) or "state" for state in node.states])
        parents = tuple(new[parent] for parent in node.parents)
        nodes.append(node._replace(name=new[node.name], states=tuple(states), parents=parents, label=plain(label)))
    return Network(nodes)


def legal_name(name: str, prefix: str) -> str:
    """The name, with `-` for what may not be in one, and after the prefix if that is not enough."""
    if is_node_name(name):
        return name
    stem = "-".join("".join(c if is_node_name(f"x{c}x") else " " for c in name).split())
    stem = re.sub("-+", "-", stem).strip("-")
    return stem if stem and is_node_name(stem) else f"{prefix}-{stem or 'unnamed'}"


def _distinct(old: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The wanted names, numbered where they clash. One that needed no change has the first claim."""
    claims = Counter(map(fold, wanted))
    unchanged = Counter(fold(name) for before, name in zip(old, wanted, strict=True) if before == name)
    taken = set(claims)
    numbers: Counter[str] = Counter()
    names = []
    for before, stem in zip(old, wanted, strict=True):
        name, key = stem, fold(stem)
        if claims[key] > 1 and (before != stem or unchanged[key] > 1):
            while fold(name) in taken:
                numbers[key] += 1
                name = f"{stem}-{numbers[key]}"
            taken.add(fold(name))
        names.append(name)
    return names
