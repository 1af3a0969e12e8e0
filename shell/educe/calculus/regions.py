"""The centroid of clipped, overlapping terms, by look-up.

The plane under the terms falls into regions, each covered by one set of terms, as in a Venn diagram.
The union of the clipped terms fills each region up to the strength of its strongest term. So each
region's area and moment are tabulated once, as polynomials in that level, and a centroid only adds them.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

from educe.calculus.outlines import Outline, crop, strips
from educe.calculus.shapes import Point
from educe.tuples import NamedTuple

# A region's border: each edge from its lower end to its upper, +1 if the region is on its left, else -1.
_Border = dict[tuple[Point, Point], int]


class Region(NamedTuple):
    members: tuple[int, ...]  # the outlines that cover it
    levels: list[float]  # ascending; bands[bisect_right(levels, level)] holds a level
    bands: list[tuple[float, ...]]


def filled(level: Any, band: Any) -> tuple[Any, Any]:
    """The area and moment of a region below a level in this band, for numbers or for arrays."""
    bottom, height, a0, a1, a2, m0, m1, m2, m3 = band
    t = (level - bottom) / height
    return a0 + t * (a1 + t * a2), m0 + t * (m1 + t * (m2 + t * m3))


def regions(outlines: Sequence[Outline], origin: float) -> list[Region]:
    """The regions under the outlines, with their moments taken about `origin`."""
    borders: dict[tuple[int, ...], _Border] = defaultdict(dict)
    for start, end, order in _stretches(outlines):
        layers = [*(crop(outlines[index], start, end) for index in order), [(start, 0.0), (end, 0.0)]]
        for depth, (upper, lower) in enumerate(pairwise(layers), 1):
            _enclose(borders[tuple(sorted(order[:depth]))], [*lower, *upper[::-1], lower[0]])
    return [_tabulate(members, border, origin) for members, border in sorted(borders.items()) if border]


def _stretches(outlines: Sequence[Outline]) -> Iterator[tuple[float, float, list[int]]]:
    """The parts of the range in which the outlines that are above 0 keep one order, highest first."""

    def order(strip: tuple[float, float, list[float], list[float]]) -> list[int]:
        heights = [left + right for left, right in zip(strip[2], strip[3], strict=True)]
        return sorted((i for i, height in enumerate(heights) if height), key=heights.__getitem__, reverse=True)

    for key, group in groupby(strips(outlines), order):
        run = list(group)
        yield run[0][0], run[-1][1], key


def _enclose(border: _Border, polygon: Outline) -> None:
    """Add an anticlockwise polygon. Edges that it shares with the region so far cancel."""
    for a, b in pairwise(polygon):
        if a[1] != b[1]:
            edge, sign = ((a, b), 1) if a[1] < b[1] else ((b, a), -1)
            if count := border.pop(edge, 0) + sign:
                border[edge] = count


def _tabulate(members: tuple[int, ...], border: _Border, origin: float) -> Region:
    # By Green's theorem, area is the integral of x dy round the border, and moment that of x^2/2 dy.
    levels = sorted({point[1] for edge in border for point in edge})
    sums = [[0.0] * 5 for _ in levels]
    for ((x0, y0), (x1, y1)), sign in border.items():
        for index in range(bisect_left(levels, y0), bisect_left(levels, y1)):
            height = levels[index + 1] - levels[index]
            x = x0 - origin + (x1 - x0) * ((levels[index] - y0) / (y1 - y0))
            run = (x1 - x0) * (height / (y1 - y0))
            for power, part in enumerate((x, run / 2, x * x / 2, x * run / 2, run * run / 6)):
                sums[index][power] += sign * height * part
    bands: list[tuple[float, ...]] = [(0.0, 1.0, *[0.0] * 7)]
    area = moment = 0.0
    for (bottom, top), (a1, a2, m1, m2, m3) in zip(pairwise([*levels, 2.0]), sums, strict=True):
        bands.append((bottom, top - bottom, area, a1, a2, moment, m1, m2, m3))
        area += a1 + a2
        moment += m1 + m2 + m3
    return Region(members, levels, bands) if levels[0] else Region(members, levels[1:], bands[1:])
