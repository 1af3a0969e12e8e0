"""A network's posteriors beside its priors, and which of them a plot has room for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from educe.errors import plain

MAX_NODES = 12
MAX_STATES = 8  # of each node, unless it is drawn alone
MAX_STATES_ALONE = 60
_OBSERVED = 4  # these move most by their nature, so further ones only get the places that are left


class Marginal(NamedTuple):
    """One node. `finding` is "observed", "soft evidence", "decided" or empty."""

    name: str
    states: tuple[str, ...]
    prior: tuple[float, ...]
    posterior: tuple[float, ...]
    finding: str = ""
    label: str = ""  # the author's words for it
    bounds: tuple[tuple[str, float], ...] = ()  # the probabilities that rules test its states for
    number: str = ""  # what was measured, if its states are the bands of a measurement

    @property
    def moved(self) -> float:
        """The total variation distance from the prior to the posterior."""
        return sum(abs(after - before) for before, after in zip(self.prior, self.posterior, strict=True)) / 2


class NetworkPlot(NamedTuple):
    title: str
    nodes: Sequence[Marginal]
    about: str = ""


class Bar(NamedTuple):
    state: str
    prior: float
    posterior: float


class Panel(NamedTuple):
    """A node as it is drawn. Its text is safe to print."""

    heading: str
    observed: bool
    bars: list[Bar]
    bounds: list[tuple[str, float]]


def leading(plot: NetworkPlot) -> set[str]:
    """The names of the nodes that moved most."""
    ranked = sorted(plot.nodes, key=lambda node: -round(node.moved, 9))
    last = {node.name for node in [node for node in ranked if node.finding][_OBSERVED:]}
    return {node.name for node in sorted(ranked, key=lambda node: node.name in last)[:MAX_NODES]}


def panels(plot: NetworkPlot) -> tuple[list[Panel], str]:
    """The leading nodes, in the network's order, and a note if any are left out."""
    chosen, count = leading(plot), len(plot.nodes)
    most = MAX_STATES if len(chosen) > 1 else MAX_STATES_ALONE
    note = f"{len(chosen)} of {count} nodes, chosen by how far they moved" if len(chosen) < count else ""
    return [_panel(node, most) for node in plot.nodes if node.name in chosen], note


def _panel(node: Marginal, most: int) -> Panel:
    bars = list(map(Bar, map(plain, node.states), node.prior, node.posterior))
    if len(bars) > most:
        ranked = sorted(range(len(bars)), key=lambda place: -max(bars[place][1:]))
        kept, rest = ([bars[place] for place in sorted(part)] for part in (ranked[: most - 1], ranked[most - 1 :]))
        bars = [*kept, Bar(f"{len(rest)} others", sum(bar.prior for bar in rest), sum(bar.posterior for bar in rest))]
    heading = (
        node.name
        + f" = {node.number}" * bool(node.number)
        + f" ({node.finding})" * bool(node.finding)
        + f": {node.label}" * bool(node.label)
    )
    return Panel(plain(heading), bool(node.finding), bars, [(plain(state), bound) for state, bound in node.bounds])


def chance(probability: float) -> str:
    """Three significant digits, or as many more as keep what is uncertain from reading as 1."""
    texts = (f"{probability:.{digits}g}" for digits in range(3, 13))
    return next((text for text in texts if text != "1"), "1")
