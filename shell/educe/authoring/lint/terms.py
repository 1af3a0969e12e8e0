"""Where fuzzy terms hold, and the ranges that none covers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from educe.authoring.lint import spans
from educe.authoring.lint.findings import Finding
from educe.authoring.lint.spans import Cut, Span
from educe.calculus.arithmetic import show
from educe.calculus.mamdani import Term
from educe.calculus.shapes import Curved, Shape
from educe.compiler.runtime import degree
from educe.language.ir import rulebase as ir

if TYPE_CHECKING:
    from educe.authoring.lint.survey import Survey

FULLY = math.nextafter(1.0, 0.0)
_FAINT = 1e-3  # a curve never reaches 0, so this is where it stops covering


@lru_cache(maxsize=4096)
def above(shape: Shape, term: Term, level: float) -> Span:
    """The numbers whose membership is above a level."""
    grade = degree(shape, term)

    def holds(x: float) -> bool:
        return grade(x) > level

    def crossing(low: float, high: float) -> float:
        first = holds(low)
        for _ in range(64):
            middle = (low + high) / 2
            low, high = (middle, high) if holds(middle) == first else (low, middle)
        return float(f"{low:.11e}")

    knots = sorted(set(shape.knots() if isinstance(shape, Curved) else shape.landmarks()))
    places = set(knots)
    for low, high in pairwise(knots):
        margin = (high - low) * 1e-10  # a side may be vertical
        if holds(low + margin) != holds(high - margin):
            places.add(crossing(low + margin, high - margin))
    found = [spans.point(x) for x in places if holds(x)]
    for low, high in pairwise([-math.inf, *sorted(places), math.inf]):
        middle = high - 1 - abs(high) if low == -math.inf else low + 1 + abs(low) if high == math.inf else None
        if holds((low + high) / 2 if middle is None else middle):
            ends = [spans.point(x) for x in (low, high) if math.isfinite(x)]
            found.append(spans.without(spans.between(low, high), spans.join(ends)))
    return spans.join(found)


def uncovered_ranges(survey: Survey) -> Iterator[Finding]:
    """One term is no attempt to cover a range. A rule that reads `not` of a term covers all that the term does not."""
    denials: dict[int, set[Term]] = {}
    for _, node in survey.nodes:
        if type(node) is ir.Fuzzy and node.term.negated:
            denials.setdefault(node.read.slot, set()).add(node.term)
    for attribute in (each for each in survey.originals if len(each.terms) > 1):
        terms = [*map(Term, attribute.terms), *denials.get(attribute.slot, ())]
        if gaps := _gaps(attribute, terms):
            places = ", or ".join(_in_words(*stretch) for stretch in spans.stretches(gaps))
            message = f"no term of {attribute.name} covers it {places}"
            hint = "A value there belongs to no term. Widen a term, or add one."
            yield Finding(survey.at(attribute.pos), message, hint)


def _gaps(attribute: ir.Attribute, terms: list[Term]) -> Span:
    shapes = [attribute.terms[term.name] for term in terms]
    levels = [_FAINT if isinstance(shape, Curved) else 0.0 for shape in shapes]
    covered = spans.join(map(above, shapes, terms, levels))
    between_terms = covered[:1] + covered[-1:]
    if not any(clause.in_block for clause in attribute.clauses):
        return spans.without(spans.between(*attribute.limits) if attribute.limits else between_terms, covered)
    # An output's terms are only blended, so they may touch, stop short of its range, or be spikes.
    if any(shape.name == "singleton" for shape in shapes):
        return ()
    return spans.join(
        each for each in spans.stretches(spans.without(between_terms, covered)) if each[0][1] < each[1][1]
    )


def _in_words(start: Cut, stop: Cut) -> str:
    low, high = (show(float(f"{cut[1]:.6g}")) for cut in (start, stop))
    return f"at {low}" if start[1] == stop[1] else f"from {low} to {high}"
