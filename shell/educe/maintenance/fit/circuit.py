"""MYCIN's arithmetic as a circuit, which gives its derivatives with respect to the figures.

A threshold has no slope to follow, so each is a sigmoid here, which is a step when `softness` is near 0. A wire holds
one number. Gates of one kind at one depth run together, as one operation on arrays.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from educe.batch.cells import Array
from educe.calculus.certainty import NEARLY


class Wires(NamedTuple):
    at: Array  # their places among all the circuit's numbers
    depth: int

    def take(self, rows: Any) -> Wires:
        return Wires(self.at[rows], self.depth)


Sloped = tuple[Array, Sequence[Array | float]]  # a gate's output, and its derivative by each input
Step = Callable[[Array], tuple[Array, Array]]  # whether a number is above 0, and the slope of that


def lower(step: Step, a: Array, b: Array) -> Sloped:
    first = a < b
    return np.minimum(a, b), (first, ~first)


def higher(step: Step, a: Array, b: Array) -> Sloped:
    first = a > b
    return np.maximum(a, b), (first, ~first)


def negated(step: Step, a: Array) -> Sloped:
    return -a, (-1.0,)


def choice(step: Step, a: Array, b: Array, above: Array, otherwise: Array) -> Sloped:
    """`above` where a exceeds b."""
    share, slope = step(a - b)
    slope *= above - otherwise
    return otherwise + share * (above - otherwise), (slope, -slope, share, 1.0 - share)


def closing(step: Step, cf: Array) -> Sloped:
    """A `closed` yes/no is false with no evidence, and keeps even the weakest that it has."""
    backed = cf > 1e-3
    return np.where(backed, cf, -1.0), (backed,)


def firing(step: Step, premise: Array, threshold: Array, cf: Array) -> Sloped:
    """The weight of a rule's contribution."""
    share, slope = step(premise - threshold)
    strength = np.maximum(premise, 0.0)
    found, (by_contribution,) = weight(step, strength * share * cf)
    by_premise = by_contribution * cf * (share * (premise > 0.0) + strength * slope)
    return found, (by_premise, 0.0, by_contribution * strength * share)


def weight(step: Step, cf: Array) -> Sloped:
    """-log(1 - CF), with the CF's sign. MYCIN's combination adds these up."""
    doubt = 1.0 - np.minimum(abs(cf), NEARLY)
    return np.copysign(np.log(doubt), cf), ((doubt > 1e-9) / doubt,)


def certainty(step: Step, weight: Array) -> Sloped:
    doubt = np.exp(-abs(weight))
    return np.copysign(1.0 - doubt, weight), (doubt,)


def _added(step: Step, a: Array) -> Sloped:
    return a, (1.0,)


Gate = Callable[..., Sloped]


class Circuit:
    """Its first wires are the figures. It is built, and then run many times."""

    def __init__(self, figures: int) -> None:
        self.figures, self.size = Wires(np.arange(figures), 0), figures
        self._constants: list[tuple[Array, Array]] = []
        self._gates: dict[tuple[int, Gate], list[list[Array]]] = {}  # by depth: the outputs, and then each input
        self._plan: list[tuple[Gate, list[Array]]] = []

    def _new(self, count: int) -> Array:
        self.size += count
        return np.arange(self.size - count, self.size)

    def constant(self, values: Any) -> Wires:
        self._constants.append((at := self._new(np.size(values)), np.ravel(values)))
        return Wires(at, 0)

    def gate(self, gate: Gate, *inputs: Wires) -> Wires:
        """An input of one wire feeds them all."""
        places, depth = np.broadcast_arrays(*(each.at for each in inputs)), 1 + max(each.depth for each in inputs)
        out = self._new(places[0].size)
        self._gates.setdefault((depth, gate), []).append([out, *(each.ravel() for each in places)])
        return Wires(out.reshape(places[0].shape), depth)

    def sums(self, count: int, terms: Sequence[tuple[Array, Wires]]) -> Wires:
        """Each term's wires are added to the sums at its positions."""
        out, depth = self._new(count), 1 + max(wires.depth for _, wires in terms)
        self._gates.setdefault((depth, _added), []).extend([out[to], wires.at] for to, wires in terms)
        return Wires(out, depth)

    def _finish(self) -> None:
        self._start = np.zeros(self.size)
        for at, values in self._constants:
            self._start[at] = values
        for (_, gate), uses in sorted(self._gates.items(), key=lambda item: item[0][0]):
            self._plan.append((gate, [np.concatenate(places) for places in zip(*uses, strict=True)]))

    def run(self, figures: Array, softness: float) -> tuple[Array, Callable[[Array], Array]]:
        """Every wire's number; and a function from a loss's derivatives by those to its derivatives by the figures."""

        def step(x: Array) -> tuple[Array, Array]:
            share = 0.5 + 0.5 * np.tanh(x * (0.5 / softness))
            return share, share * (1.0 - share) / softness

        def backward(slopes: Array) -> Array:
            for (_, (out, *inputs)), own in zip(reversed(self._plan), reversed(partials), strict=True):
                pull = slopes[out]
                for at, partial in zip(inputs, own, strict=True):
                    if type(partial) is not float or partial:
                        np.add.at(slopes, at, pull * partial)
            return slopes[: len(figures)]

        if not self._plan:
            self._finish()
        numbers, partials = self._start.copy(), []
        numbers[: len(figures)] = figures
        for gate, (out, *inputs) in self._plan:
            found, own = gate(step, *(numbers[at] for at in inputs))
            partials.append(own)
            if gate is _added:
                np.add.at(numbers, out, found)
            else:
                numbers[out] = found
        return numbers, backward
