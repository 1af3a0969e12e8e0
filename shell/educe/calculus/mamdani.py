"""Mamdani inference: from the strengths of the rules that conclude an output's terms, its value."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from math import frexp, fsum

from educe.calculus import outlines
from educe.calculus.outlines import TIE, Outline
from educe.calculus.regions import Region, filled, regions
from educe.calculus.shapes import LARGEST, Point, Shape, spell
from educe.tuples import NamedTuple

INFERENCES = ("minimum", "product")
AGGREGATIONS = ("maximum", "sum", "probabilistic-sum")
DEFUZZIFIERS = (
    "centroid",
    "bisector",
    "mean-of-maxima",
    "smallest-of-maxima",
    "largest-of-maxima",
    "middle-of-first-maximum",
)

_ROUNDING = 1e-14  # a value this near 0, as a share of the terms' reach, is 0
_FAMILIES_KEPT = 256
_COMBINED: dict[str, Callable[[list[float]], float]] = {
    "maximum": max,
    "sum": fsum,
    "probabilistic-sum": outlines.either,
}
FAINT = 1e-200  # strengths that are all below this are raised by one factor, so that their areas do not underflow


class Term(NamedTuple):
    """A concluded term: its membership raised to `power`, and then taken from 1 if `negated`."""

    name: str
    power: float = 1.0
    negated: bool = False


def hedge_words(power: float, negated: bool) -> str | None:
    """`not very `, say; None if no run of `very` or of `somewhat` makes this power."""
    mantissa, exponent = frexp(power)
    if mantissa != 0.5:
        return None
    return "not " * negated + "very " * (exponent - 1) + "somewhat " * (1 - exponent)


class Family(NamedTuple):
    """Terms that are clipped together, and the regions under them."""

    terms: list[Term]
    regions: list[Region]
    under: dict[Term, list[tuple[int, Region]]]


class Output:
    """The output of a Mamdani block. Raises ValueError if the options or the terms cannot work."""

    def __init__(
        self,
        low: float,
        high: float,
        shapes: Mapping[str, Shape],
        inference: str = "minimum",
        aggregation: str = "maximum",
        defuzzifier: str = "centroid",
    ) -> None:
        _check_choice("inference", inference, INFERENCES)
        _check_choice("aggregation", aggregation, AGGREGATIONS)
        _check_choice("defuzzify", defuzzifier, DEFUZZIFIERS)
        if not -LARGEST <= low < high <= LARGEST:
            raise ValueError("a fuzzy output needs a range from a lower number to a higher, such as 0..100")
        self.low, self.high, self.shapes = float(low), float(high), dict(shapes)
        self.inference, self.aggregation, self.defuzzifier = inference, aggregation, defuzzifier
        self.singletons = _singletons(self.shapes, low, high)
        # Scaled terms cross where their strengths decide, so neither their union nor a probabilistic sum is tabulated.
        additive = aggregation == "sum" or (inference, aggregation) == ("minimum", "maximum")
        self.tabulated = defuzzifier == "centroid" and additive
        self.origin = min(max(0.0, self.low), self.high)
        reach = max((abs(x) for shape in self.shapes.values() for x in shape.landmarks()), default=0.0)
        self.zero = _ROUNDING * min(reach, max(-low, high)) if low <= 0 <= high else 0.0
        self._plain = frozenset(map(Term, self.shapes))
        self._outlines: dict[Term, Outline] = {}
        self._families: dict[frozenset[Term], Family] = {}

    def value(self, strengths: Sequence[tuple[Term, float]]) -> float | None:
        """The crisp value, given each fired rule's term and strength, in any order.

        None if no rule has any strength, or their terms have no area in the range.
        """
        fired = self._fired(strengths)
        if not fired:
            return None
        if fired[0][0] < FAINT:
            fired = [(strength / fired[0][0] * FAINT, term) for strength, term in fired]
        if self.singletons:
            value = self._of_spikes(self._spikes(fired))
        elif self.tabulated:
            area, moment = self._union(fired) if self.aggregation == "maximum" else self._sum(fired)
            value = self.origin + moment / area if area > 0 else None
        else:
            value = self._of_outline(self._merged(fired))
        if value is None:
            return None
        return 0.0 if abs(value) <= self.zero else min(max(value, self.low), self.high)

    def outline(self, strengths: Sequence[tuple[Term, float]]) -> Outline:
        """The aggregated fuzzy set, as points across the range. A singleton is a spike of no width."""
        fired = self._fired(strengths)
        if fired and not self.singletons:
            return self._merged(fired)
        spikes = [point for x, height in self._spikes(fired) for point in ((x, 0.0), (x, height), (x, 0.0))]
        return [(self.low, 0.0), *spikes, (self.high, 0.0)]

    def family(self, terms: Iterable[Term]) -> Family:
        """A family that holds these terms. All the unhedged terms share one, so that it is built once."""
        return self._family(self._plain if self._plain.issuperset(terms) else self._plain.union(terms))

    def alone(self, term: Term) -> list[Region]:
        """The region under one term, if it has any area."""
        return self._family(frozenset([term])).regions

    def positions(self, term: Term) -> set[float]:
        """Where a term of a singleton output stands. Negated, it stands for all the other singletons."""
        own = {self.singletons[term.name]}
        return set(self.singletons.values()) - own if term.negated else own

    def _fired(self, strengths: Sequence[tuple[Term, float]]) -> list[tuple[float, Term]]:
        """Strongest first, in an order that does not depend on the rules'."""
        return sorted([(s if s < 1 else 1.0, term) for term, s in strengths if s > 0], reverse=True)

    def _trace(self, term: Term) -> Outline:
        if term not in self._outlines:
            shape = self.shapes[term.name]
            self._outlines[term] = outlines.trace(shape, self.low, self.high, term.power, term.negated)
        return self._outlines[term]

    def _family(self, key: frozenset[Term]) -> Family:
        family = self._families.get(key)
        if family is None:
            terms = sorted(key)
            family = Family(terms, regions([*map(self._trace, terms)], self.origin), {t: [] for t in terms})
            for number, region in enumerate(family.regions):
                for member in region.members:
                    family.under[terms[member]].append((number, region))
            if len(self._families) > _FAMILIES_KEPT:
                self._families = {}
            self._families[key] = family
        return family

    def _union(self, fired: list[tuple[float, Term]]) -> tuple[float, float]:
        under = self.family([term for _, term in fired]).under
        done = set()
        area = moment = 0.0
        for strength, term in fired:
            for number, (_, levels, bands) in under[term]:
                if number not in done:
                    done.add(number)
                    part, turn = filled(strength, bands[bisect_right(levels, strength)])
                    area += part
                    moment += turn
        return area, moment

    def _sum(self, fired: list[tuple[float, Term]]) -> tuple[float, float]:
        area = moment = 0.0
        for strength, term in fired:
            level, scale = (strength, 1.0) if self.inference == "minimum" else (1.0, strength)
            for _, levels, bands in self.alone(term):
                part, turn = filled(level, bands[bisect_right(levels, level)])
                area += scale * part
                moment += scale * turn
        return area, moment

    def _merged(self, fired: list[tuple[float, Term]]) -> Outline:
        if self.aggregation == "maximum":
            fired = [(s, term) for term, s in {term: s for s, term in reversed(fired)}.items()]
        if self.inference == "minimum":
            implied = [outlines.clip(self._trace(term), strength) for strength, term in fired]
        else:
            implied = [[(x, y * strength) for x, y in self._trace(term)] for strength, term in fired]
        if self.aggregation == "probabilistic-sum":
            return outlines.probabilistic_sum(implied)
        return outlines.merge(implied, _COMBINED[self.aggregation])

    def _of_outline(self, outline: Outline) -> float | None:
        if not outlines.has_area(outline):
            return None
        if self.defuzzifier == "centroid":
            return outlines.centroid(outline)
        if self.defuzzifier == "bisector":
            return outlines.bisector(outline)
        return self._of_maxima(outlines.maxima(outline))

    def _of_maxima(self, stretches: list[tuple[float, float]]) -> float:
        if self.defuzzifier == "smallest-of-maxima":
            return stretches[0][0]
        if self.defuzzifier == "largest-of-maxima":
            return stretches[-1][1]
        if self.defuzzifier == "middle-of-first-maximum":
            return sum(stretches[0]) / 2
        weights = [end - start for start, end in stretches]
        if sum(weights) <= 1e3 * TIE * (stretches[-1][1] - stretches[0][0]):  # peaks only, up to rounding
            weights = [1.0] * len(stretches)
        return _mean([((a + b) / 2, weight) for (a, b), weight in zip(stretches, weights, strict=True)])

    def _spikes(self, fired: list[tuple[float, Term]]) -> list[Point]:
        heights: dict[float, list[float]] = {}
        for strength, term in fired:
            for x in self.positions(term):
                heights.setdefault(x, []).append(strength)
        combine = _COMBINED[self.aggregation]
        return [(x, combine(heights[x])) for x in sorted(heights)]

    def _of_spikes(self, spikes: list[Point]) -> float | None:
        if not spikes:
            return None
        if self.defuzzifier == "centroid":
            return _mean(spikes)
        if self.defuzzifier == "bisector":
            return (_median(spikes) + _median(spikes[::-1])) / 2
        level = max(height for _, height in spikes) * (1 - TIE)
        return self._of_maxima([(x, x) for x, height in spikes if height >= level])


def _mean(weighted: list[Point]) -> float:
    total = fsum(weight for _, weight in weighted)
    return fsum(x * (weight / total) for x, weight in weighted)


def _median(weighted: list[Point]) -> float:
    totals = list(accumulate(weight for _, weight in weighted))
    return next(x for (x, _), total in zip(weighted, totals, strict=True) if 2 * total >= totals[-1] * (1 - TIE))


def _check_choice(option: str, choice: str, choices: tuple[str, ...]) -> None:
    if choice not in choices:
        raise ValueError(f"{option} can be {', '.join(choices[:-1])} or {choices[-1]}, but not {choice}")


def _singletons(shapes: Mapping[str, Shape], low: float, high: float) -> dict[str, float]:
    found = {name: shape.landmarks()[0] for name, shape in shapes.items() if shape.name == "singleton"}
    for name, x in found.items():
        if len(found) < len(shapes):
            other = next(other for other in shapes if other not in found)
            raise ValueError(
                f"the singleton {name} has no area, so it would count for nothing beside {other}; "
                "make all of an output's terms singletons, or none"
            )
        if not low <= x <= high:
            raise ValueError(f"the singleton {name} lies outside the range {spell(low)}..{spell(high)}")
    return found
