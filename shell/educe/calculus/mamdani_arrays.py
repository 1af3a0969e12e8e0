"""Memberships and Mamdani outputs for many cases at once, one case a row."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from educe.calculus.mamdani import FAINT, Output, Term
from educe.calculus.regions import Region, filled
from educe.calculus.shapes import Curved, Maths, Shape, Straight, on_side

Column = NDArray[np.float64]
_Fired = list[tuple[Term, Column]]

_ARRAYS = Maths(np.exp, np.cos, np.minimum, np.maximum)
_COMBINED: dict[str, Callable[[Column, Column], Column]] = {
    "maximum": np.maximum,
    "sum": np.add,
    "probabilistic-sum": lambda a, b: a + b * (1.0 - a),
}
_CHUNK = 8192  # rows whose temporaries stay in the processor's cache
_FEW = 8  # up to this many bounds, comparing with each beats a binary search


def membership(shape: Shape, x: Column) -> Column:
    """The shape's membership at each x; NaN where x is NaN."""
    x = np.asarray(x, dtype=np.float64)
    with np.errstate(over="ignore", under="ignore"):
        if isinstance(shape, Curved):
            return np.asarray(shape.formula(_ARRAYS, x, *shape.parameters))
        assert isinstance(shape, Straight)
        sides = _Table(shape.xs, shape.sides)
        result = np.empty(len(x))
        for rows in _chunks(len(x)):
            result[rows] = on_side(x[rows], sides.at(x[rows]))
    corners = np.array(list(shape.tops))
    for corner, height in zip(corners, on_side(corners, sides.at(corners)), strict=True):
        if height != shape.tops[corner]:
            result[x == corner] = shape.tops[corner]
    return result


def values(output: Output, strengths: Sequence[tuple[Term, Column]]) -> Column:
    """`Output.value` for each row, with NaN for None. A strength that is NaN counts as 0.

    There is one pair a rule, and at least one; the columns are equally long.
    """
    result = np.empty(len(strengths[0][1]))
    tables: dict[int, tuple[Region, _Table]] = {}
    by_columns = output.defuzzifier == "centroid" if output.singletons else output.tabulated
    with np.errstate(under="ignore"):
        for rows in _chunks(len(result)):
            fired = _fired(output, [(term, column[rows]) for term, column in strengths])
            result[rows] = _centroids(output, fired, tables) if by_columns else _row_by_row(output, fired)
    return result


class _Table:
    """Rows of coefficients, one for each interval that the ascending bounds mark off."""

    def __init__(self, bounds: Sequence[float], rows: Sequence[Sequence[float]]) -> None:
        self.bounds = np.array(bounds)
        self.columns = [c[0] if (c == c[0]).all() else c for c in np.array(rows).T.copy()]

    def at(self, x: Column) -> list[Column]:
        if len(self.bounds) <= _FEW:
            counts = np.zeros(len(x), np.uint8)
            for bound in self.bounds:
                counts += (x >= bound).view(np.uint8)
            index = counts.astype(np.intp)
        else:
            index = np.searchsorted(self.bounds, x, "right")
        return [column.take(index, mode="clip") if column.ndim else column for column in self.columns]


def _chunks(length: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, length, _CHUNK))


def _fired(output: Output, strengths: _Fired) -> _Fired:
    """Strengths between 0 and 1; under a union, only each term's strongest."""
    if output.aggregation == "maximum":
        strongest: dict[Term, Column] = {}
        for term, column in strengths:
            strongest[term] = np.fmax(strongest[term], column) if term in strongest else column
        strengths = list(strongest.items())
    fired = [(term, np.minimum(np.fmax(column, 0.0, dtype=np.float64), 1.0)) for term, column in strengths]
    top = reduce(np.maximum, [column for _, column in fired])
    if (faint := (top < FAINT) & (top > 0.0)).any():
        for _, column in fired:
            column[faint] = column[faint] / top[faint] * FAINT
    return fired


def _row_by_row(output: Output, fired: _Fired) -> Column:
    terms = [term for term, _ in fired]
    rows = zip(*(column.tolist() for _, column in fired), strict=True)
    return np.array([output.value(list(zip(terms, row, strict=True))) for row in rows], dtype=np.float64)


def _centroids(output: Output, fired: _Fired, tables: dict[int, tuple[Region, _Table]]) -> Column:
    area, moment = np.zeros((2, len(fired[0][1])))
    for part, turn in _spikes(output, fired) if output.singletons else _parts(output, fired, tables):
        area += part
        moment += turn
    result = output.origin + moment / np.where(area > 0, area, np.nan)
    result[abs(result) <= output.zero] = 0.0
    return np.asarray(np.clip(result, output.low, output.high))


def _spikes(output: Output, fired: _Fired) -> Iterator[tuple[Column, Column]]:
    heights: dict[float, list[Column]] = {}
    for term, column in fired:
        for x in output.positions(term):
            heights.setdefault(x, []).append(column)
    for x in sorted(heights):
        height = reduce(_COMBINED[output.aggregation], heights[x])
        yield height, height * (x - output.origin)


def _parts(output: Output, fired: _Fired, tables: dict[int, tuple[Region, _Table]]) -> Iterator[tuple[Column, Column]]:
    def fill(region: Region, level: Column) -> tuple[Column, Column]:
        if id(region) not in tables:  # the entry holds the region, so that its id is not reused
            tables[id(region)] = region, _Table(region.levels, region.bands)
        return filled(level, tables[id(region)][1].at(level))

    if output.aggregation == "maximum":
        columns = dict(fired)
        terms, regions, _ = output.family(columns.keys())
        for region in regions:
            if covering := [columns[terms[i]] for i in region.members if terms[i] in columns]:
                yield fill(region, reduce(np.maximum, covering))
        return
    for term, column in fired:
        for region in output.alone(term):
            if output.inference == "minimum":
                yield fill(region, column)
            else:
                area, moment = fill(region, np.ones(1))
                yield area * column, moment * column
