"""Causes, their links, and the strength of every chain between them."""

from __future__ import annotations

import graphlib
import heapq
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from educe.errors import Error, LimitError

DEFAULT_PRIOR = 0.01
CHAIN_LIMIT = 2_000_000  # chains in a model; those with the same ends and strength count as one


class Cause(NamedTuple):
    name: str
    prior: float | None
    explains: Sequence[tuple[str, float]]


class Chain(NamedTuple):
    """The names from a cause to a finding, the strengths of the links between them, and their product."""

    names: tuple[str, ...]
    links: tuple[float, ...]
    strength: float


class Chains(NamedTuple):
    """The strongest chains, whether there are more, and the strength of all of them together."""

    chains: tuple[Chain, ...]
    more: bool
    strength: float


class CycleError(Error):
    """Each of `names` explains the next, and the last explains the first."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        super().__init__(self.names)

    def __str__(self) -> str:
        return str(Error("a cause cannot explain itself: " + " explains ".join((*self.names, self.names[0]))))


def log_miss(strength: float) -> float:
    """log(1 - strength). These add up over parallel chains and over causes."""
    return math.log1p(-strength) if strength < 1 else -math.inf


def chance(miss: float) -> float:
    """The inverse of `log_miss`."""
    return 0.0 - math.expm1(miss)


class CausalModel:
    """Nothing changes it once it is built."""

    def __init__(self, causes: Iterable[Cause]) -> None:
        causes = list(causes)
        self.links = _links(causes)
        self._order = _effects_first(self.links)
        effects = dict.fromkeys(effect for cause in causes for effect, _ in cause.explains)
        self.findings = tuple(effects)
        self.priors = {
            name: DEFAULT_PRIOR if prior is None else prior
            for name, prior, _ in causes
            if prior is not None or name not in effects
        }
        self.candidates = tuple(self.priors)
        self.position = {name: index for index, name in enumerate(self.candidates)}
        self.log_odds = {name: math.log(p) - math.log1p(-p) for name, p in self.priors.items() if 0 < p < 1}
        # A greater sum of these bits comes first by name, among sets of which none contains another.
        self.by_bit = tuple(sorted(self.candidates, reverse=True))
        self.name_bit = {name: 1 << index for index, name in enumerate(self.by_bit)}
        self.certain = {name for name, prior in self.priors.items() if prior == 1}
        self.impossible = tuple(name for name, prior in self.priors.items() if not prior)
        self.misses = _misses(self.links, self._order)  # cause -> finding -> log(1 - strength)
        self.explainers: dict[str, dict[str, float]] = {name: {} for name in (*effects, *self.links)}
        for name in self.candidates:
            for finding, miss in self.misses[name].items():
                self.explainers[finding][name] = miss
        # A cause's rank is its place here: the likeliest first, and ties by name.
        self.by_rank = sorted(sorted(self.log_odds), key=lambda name: -self.log_odds[name])
        self.rank = {name: index for index, name in enumerate(self.by_rank)}
        self.weights = [-self.log_odds[name] for name in self.by_rank]
        # The findings for which only those weights count, each with its causes' ranks in order.
        self.sure = {
            finding: tuple(sorted([self.rank[name] for name in row if name in self.rank]))
            for finding, row in self.explainers.items()
            if max(row.values(), default=-math.inf) == -math.inf and self.certain.isdisjoint(row)
        }

    def strength(self, cause: str, finding: str) -> float:
        """Of all the chains together. A cause explains itself with strength 1."""
        if cause not in self.misses:
            raise Error(f"{cause} is not a cause")
        return chance(self.misses[cause].get(finding, 0.0))

    def chains(self, cause: str, finding: str, cap: int = 10) -> Chains:
        """Strongest first. Only the best few from each cause are kept, so their number does not matter."""
        strength = self.strength(cause, finding)
        best = {finding: [Chain((finding,), (), 1.0)]}
        for name in self._order:
            if name != finding and name in self.misses[cause] and finding in self.misses[name]:
                longer = (
                    Chain((name, *tail.names), (link, *tail.links), link * tail.strength)
                    for effect, link in self.links[name]
                    for tail in best.get(effect, ())
                )
                best[name] = heapq.nsmallest(cap + 1, longer, key=lambda chain: (-chain.strength, chain.names))
        found = best.get(cause, [])
        return Chains(tuple(found[:cap]), len(found) > cap, strength)


_Links = dict[str, list[tuple[str, float]]]


def _links(causes: list[Cause]) -> _Links:
    links: _Links = {}
    for name, prior, explains in causes:
        if name in links:
            raise Error(f"the cause {name} is declared twice")
        if prior is not None and not 0 <= prior <= 1:
            raise Error(f"the prior of {name} must be from 0 to 1, not {prior}")
        for effect, strength in explains:
            if not 0 <= strength <= 1:
                raise Error(f"the strength with which {name} explains {effect} must be from 0 to 1, not {strength}")
        links[name] = [(effect, strength) for effect, strength in explains if strength]
    return links


def _effects_first(links: _Links) -> tuple[str, ...]:
    graph = {name: [effect for effect, _ in effects if effect in links] for name, effects in links.items()}
    try:
        return tuple(graphlib.TopologicalSorter(graph).static_order())
    except graphlib.CycleError as error:
        raise CycleError(error.args[1][:0:-1]) from None


def _misses(links: _Links, order: Sequence[str]) -> dict[str, dict[str, float]]:
    """Chains of equal strength are counted, not listed, so a regular lattice stays small."""
    counts: dict[str, dict[tuple[str, float], float]] = {}
    misses: dict[str, dict[str, float]] = {}
    room = CHAIN_LIMIT
    for name in order:
        mine = counts[name] = {(name, 1.0): 1.0}
        for effect, link in links[name]:
            for (finding, strength), count in (counts.get(effect) or {(effect, 1.0): 1.0}).items():
                if product := link * strength:
                    mine[finding, product] = mine.get((finding, product), 0.0) + count
            if len(mine) > room:
                raise LimitError(f"the causes form more than {CHAIN_LIMIT:,} different chains, at {name}")
        room -= len(mine)
        total = misses[name] = {}
        for (finding, strength), count in mine.items():
            total[finding] = total.get(finding, 0.0) + count * log_miss(strength)
    return misses
