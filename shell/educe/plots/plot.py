"""What a plot shows, whichever way it is drawn, and how labels fit into the room that it has for them."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from educe.calculus.mamdani import Output, Term, hedge_words
from educe.calculus.outlines import Outline, trace
from educe.calculus.shapes import Shape
from educe.errors import Error, plain

LABEL = 40  # characters, in an image


class FuzzyPlot(NamedTuple):
    """A number's terms, with an input's value or with an output's fired rules and crisp value.

    An end of the range that is None or infinite is chosen to fit the terms and the value.
    """

    title: str
    unit: str
    low: float | None
    high: float | None
    shapes: Mapping[str, Shape]
    output: Output | None = None
    strengths: Sequence[tuple[Term, float]] = ()
    value: float | None = None
    names: Mapping[str, str] = {}  # how to show a term, where that differs from its key in `shapes`
    bounds: tuple[float, ...] = ()  # the numbers that rules compare it with
    weighting: str = ""  # of a Sugeno block, whose `shapes` are then the numbers that its rules give


class TermLine(NamedTuple):
    name: str
    outline: Outline
    degree: float | None  # the input's membership, or the strength of the term's strongest rule


class Scene(NamedTuple):
    """A plot worked out into lines and words. Its text is safe to print."""

    heading: str
    low: float
    high: float
    top: float
    curves: list[TermLine]
    result: Outline  # the aggregated output; empty if there is none
    value: float | None
    caption: str


def lay_out(plot: FuzzyPlot) -> Scene:
    if not (plot.shapes or plot.weighting):
        raise Error(f"{plot.title} has no fuzzy terms to plot")
    low, high = _range(plot)
    terms = [*map(Term, plot.shapes), *sorted({term for term, _ in plot.strengths if term != Term(term.name)})]
    curves = [
        TermLine(plain(_name(plot, term)), _outline(plot, term, low, high), _degree(plot, term)) for term in terms
    ]
    result = plot.output.outline(plot.strengths) if plot.output else []
    if plot.weighting:
        spikes = sorted((plot.shapes[term.name].landmarks()[0], strength) for term, strength in plot.strengths)
        result = [(low, 0.0), *(point for x, top in spikes for point in ((x, 0.0), (x, top), (x, 0.0))), (high, 0.0)]
    peak = max((height for _, height in result), default=0.0)
    heading = plain(f"{plot.title} ({plot.unit})" if plot.unit else plot.title)
    return Scene(heading, low, high, max(peak, 1.0), curves, result if peak else [], plot.value, _caption(plot, peak))


def _name(plot: FuzzyPlot, term: Term) -> str:
    name, words = plot.names.get(term.name, term.name), hedge_words(term.power, term.negated)
    return f"{'not ' * term.negated}{name}^{term.power:g}" if words is None else words + name


def _range(plot: FuzzyPlot) -> tuple[float, float]:
    xs = [x for shape in plot.shapes.values() for x in shape.landmarks()]
    xs += [x for x in (plot.low, plot.high, plot.value) if x is not None and math.isfinite(x)]
    xs = xs or [0.0]
    margin = (max(xs) - min(xs)) / 20 or max(1.0, abs(xs[0]))
    if plot.weighting:  # a rule's number may lie outside the range
        return min(xs) - margin, max(xs) + margin
    low = plot.low if plot.low is not None and math.isfinite(plot.low) else min(xs) - margin
    high = plot.high if plot.high is not None and math.isfinite(plot.high) else max(xs) + margin
    return (low, high) if low < high else (low - margin, high + margin)


def _outline(plot: FuzzyPlot, term: Term, low: float, high: float) -> Outline:
    shape = plot.shapes[term.name]
    if shape.name == "singleton" and not term.negated and low <= (x := shape.landmarks()[0]) <= high:
        return [(low, 0.0), (x, 0.0), (x, 1.0), (x, 0.0), (high, 0.0)]
    return trace(shape, low, high, term.power, term.negated)


def _degree(plot: FuzzyPlot, term: Term) -> float | None:
    if plot.strengths:
        return max([0.0, *(strength for concluded, strength in plot.strengths if concluded == term)])
    return None if plot.value is None else plot.shapes[term.name].membership(plot.value)


def _caption(plot: FuzzyPlot, peak: float) -> str:
    if plot.value is None:
        return "no rule gives it a value" if plot.output else "it has no value" * bool(plot.weighting)
    kind = (plot.output.defuzzifier if plot.output else plot.weighting).replace("-", " ") * bool(peak) or "value"
    return plain(f"{kind} {plot.value:.6g} {plot.unit}")


# Labels


def tested(bounds: Sequence[float], unit: str = "") -> str:
    return plain(f"rules test at {', '.join(f'{bound:.6g}' for bound in bounds)} {unit}".rstrip()) * bool(bounds)


def short(text: str) -> str:
    return text if len(text) <= LABEL else text[: LABEL - 3] + "..."


def placed(labels: list[tuple[int, str]], columns: int) -> list[str]:
    """Each label centred on its column, in as few rows as keep them apart."""
    rows: list[str] = []
    for column, label in sorted(labels):
        start = max(0, min(column - width_of(label) // 2, columns - width_of(label)))
        index = next((i for i, row in enumerate(rows) if width_of(row) < start), len(rows))
        rows += [""] * (index == len(rows))
        rows[index] += " " * (start - width_of(rows[index])) + label
    return rows


def width_of(text: str) -> int:
    visible = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)


def cut(line: str, width: int) -> str:
    if width_of(line) <= width:
        return line
    line = line[: 4 * width]
    while width_of(line) > width - 3:
        line = line[:-1]
    return line + "..."
