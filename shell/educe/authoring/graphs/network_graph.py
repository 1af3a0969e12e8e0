"""A Bayesian network or an influence diagram."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from educe.authoring.graphs.dot import Node
from educe.authoring.graphs.graph import Graph
from educe.families.protocol import figure
from educe.names import listed
from educe.plots.network import NetworkPlot, panels

if TYPE_CHECKING:
    from educe.models.network import Network


def network_graph(
    title: str, network: Network, plot: NetworkPlot | None = None, utilities: Mapping[str, Mapping[str, float]] = {}
) -> Graph:
    """With a plot, chance nodes show their posteriors. `utilities` are those expected of each decision's acts."""
    graph, marginals = Graph(title, direction="TB"), {each.name: each for each in plot.nodes} if plot else {}
    for node in network.nodes:
        drawn = Node(node.kind, node.name, (node.label, listed(node.states, "or") if node.states else ""))
        if marginal := marginals.get(node.name):
            drawn = drawn._replace(notes=(node.label, f"{marginal.finding} {marginal.number}".strip()))
            if node.kind == "decision":
                acts = (f"{act}: expected utility {figure(each)}" for act, each in utilities[node.name].items())
                drawn = drawn._replace(notes=(*drawn.notes, *acts))
            else:
                bars = tuple((bar.state, bar.posterior) for bar in panels(NetworkPlot("", [marginal]))[0][0].bars)
                drawn = drawn._replace(look="observed" if marginal.finding else "chance", bars=bars)
        graph.add(node.name, drawn)
        for parent in node.parents:
            graph.link(parent, node.name, "informs" if node.kind == "decision" else "supports")
    return graph
