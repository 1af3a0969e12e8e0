"""Finds the figures under which a circuit gives the expected answers, with SciPy's L-BFGS-B."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count, islice, product
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import softmax

from educe.batch.cells import Array
from educe.batch.headings import Place
from educe.calculus.certainty import YES
from educe.language.ir import rulebase as ir
from educe.maintenance.fit.circuit import Wires, negated, weight
from educe.maintenance.fit.wiring import Wiring

LEAST, MOST = 0.01, 0.99
# Each stage has how soft the thresholds are; how soft the choice of an answer is; and what it costs, in log-likelihood,
# to move a figure by 1. The first ranges freely, and the last draw back what few cases want moved.
_STAGES = ((0.08, 0.25, 0.1), (0.04, 0.08, 0.5), (0.012, 0.04, 1.0), (0.012, 0.04, 1.5))
_STEPS = 30  # in each stage
_MOST_TRIES, _WORK = 8, 400_000  # the second bounds the tries times the wires
_TRIALS = 40_000_000  # times the wires, of drawing one figure back
_SHARP = 1e-12
_SLIGHT = 0.02  # a figure that has moved by this much is drawn back half as hard as one that has not
_WORTH = 0.25  # answers, that each figure which moves must gain
_MISLABELLED = 0.02  # so that no one answer, which may be wrong or out of reach, outweighs the rest
_UNKNOWN = 0.05  # what it is worth to conclude nothing, where the right answer is worth 1
_TRIFLES = (0.15, 0.1, 0.05, 0.02, 0.005)  # moves no larger than this are dropped, if the answers are no worse


class Choices(NamedTuple):
    """A row for each expected answer, with the weight of each possible answer. The first is to conclude nothing."""

    weights: Array
    right: Array


def choices(wiring: Wiring, place: Place, expected: Mapping[int, Any]) -> list[Choices]:
    """`expected` has each case's answer: a CF for a yes/no, a set for an `any of`, and otherwise a value."""
    attribute, circuit = wiring.base.attributes[place[0]], wiring.circuit
    found = []
    for member, slot in attribute.members.items() or [(None, attribute.slot)]:
        if not (beliefs := wiring.beliefs.get(slot)):
            continue
        cfs, right = beliefs.cfs, {}
        for case, answer in expected.items():
            if attribute.members:
                right[case] = int(member in answer)
            elif attribute.kind == ir.YES_NO:
                right[case] = 1 if answer > 0 else 2
            elif answer in beliefs.values:
                right[case] = 1 + beliefs.values[answer]
        right = {beliefs.rows[case, place[1]]: at for case, at in right.items() if (case, place[1]) in beliefs.rows}
        cfs = cfs.take(list(right))
        columns = [wiring.threshold.take(np.zeros((len(right), 1), int)), cfs]
        if attribute.kind == ir.YES_NO and YES in beliefs.values:
            columns.append(circuit.gate(negated, cfs))
        whole = Wires(np.hstack([each.at for each in columns]), max(each.depth for each in columns))
        found.append(Choices(circuit.gate(weight, whole).at, np.array(list(right.values()), int)))
    return found


class Search:
    def __init__(self, wiring: Wiring, targets: Sequence[Choices], start: Array) -> None:
        self.wiring, self.circuit, self.targets, self.start = wiring, wiring.circuit, targets, start

    def _loss(self, figures: Array, softness: float, spread: float) -> tuple[float, Array]:
        numbers, backward = self.circuit.run(figures, softness)
        loss, slopes = 0.0, np.zeros(len(numbers))
        for weights, right in self.targets:
            chances, worth = softmax(numbers[weights] / spread, axis=1), np.zeros(weights.shape)
            worth[:, 0] = _UNKNOWN
            worth[np.arange(len(right)), right] = 1.0
            hoped = (chances * worth).sum(axis=1, keepdims=True)
            loss -= np.log(hoped + _MISLABELLED).sum()
            slopes[weights] = chances * (hoped - worth) / ((hoped + _MISLABELLED) * spread)
        return loss, backward(slopes)

    def _hits(self, figures: Array) -> int:
        numbers = self.circuit.run(figures, _SHARP)[0]
        return sum(int((numbers[weights].argmax(axis=1) == right).sum()) for weights, right in self.targets)

    def fired(self, figures: Array) -> set[int]:
        numbers = self.circuit.run(figures, _SHARP)[0]
        return {figure for figure, wires in self.wiring.firings.items() if any(numbers[at].any() for at in wires)}

    def best(self, random: np.random.Generator, progress: Callable[[float], None]) -> Array:
        """The figures, of which those that moved have two decimals.

        It sets out from the author's, and then from random ones while some answer is wrong and the circuit is small.
        """
        start, answers = self.start, sum(len(each.right) for each in self.targets)
        tries, steps = min(max(_WORK // self.circuit.size, 1), _MOST_TRIES), count(1)
        best, worth, origin = start, float(hits := self._hits(start)), start
        for _ in range(tries):
            if hits == answers:
                break
            for moved in self._descent(origin, lambda _: progress(next(steps) / (tries * _STEPS * len(_STAGES)))):
                for figures in (np.where(abs(moved - start) > trifle, moved, start) for trifle in _TRIFLES):
                    if (own := (right := self._hits(figures)) - _WORTH * (figures != start).sum()) > worth:
                        best, worth, hits = figures, own, right
            origin = random.uniform(0.3, 0.9, len(start))
        return self._drawn_back(best, hits)

    def _drawn_back(self, figures: Array, hits: int) -> Array:
        """Each figure goes back to the author's, or else half way, if the answers are no worse."""
        gaps, trials = abs(figures - self.start), max(_TRIALS // self.circuit.size, 1)
        moved = [at for at in np.argsort(gaps, kind="stable").tolist() if gaps[at]]
        for share, at in islice(product((1.0, 0.5, 0.5, 1.0), moved), trials):
            if figures[at] != self.start[at]:
                other, half = figures.copy(), np.clip(round((figures[at] + self.start[at]) / 2, 2), LEAST, MOST)
                other[at] = self.start[at] if share == 1.0 else half
                figures = other if self._hits(other) >= hits else figures
        return figures

    def _descent(self, origin: Array, stepped: Callable[[Array], None]) -> Iterator[Array]:
        """The figures after each stage.

        The unknowns are how far each rises from the author's, and how far it falls. Both have a cost, so most stay 0.
        """
        start, size = self.start, len(self.start)

        def objective(moves: Array, softness: float, spread: float, pull: Array) -> tuple[float, Array]:
            loss, slopes = self._loss(start + moves[:size] - moves[size:], softness, spread)
            return loss + pull @ moves, np.concatenate([slopes, -slopes]) + pull

        bounds = Bounds(0.0, np.maximum(np.concatenate([MOST - start, start - LEAST]), 0.0))
        moves = np.maximum(np.concatenate([origin - start, start - origin]), 0.0)
        options = {"maxiter": _STEPS, "maxfun": 2 * _STEPS}
        for number, (softness, spread, pull) in enumerate(_STAGES):
            gone = np.tile(abs(moves[:size] - moves[size:]), 2)
            stage = softness, spread, np.full(2 * size, pull) if number < 2 else 10 * pull / (1 + gone / _SLIGHT)
            moves = minimize(
                objective, moves, stage, "L-BFGS-B", True, bounds=bounds, callback=stepped, options=options
            ).x
            yield (start + moves[:size] - moves[size:]).round(2).clip(LEAST, MOST)
