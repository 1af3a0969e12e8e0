"""Fuzzy sets as outlines: straight lines through points, from one end of a range to the other.

An outline's points never go leftwards, and two at one position make a vertical side.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import combinations, pairwise
from math import ceil, inf, sqrt

from educe.calculus.shapes import Curved, Point, Shape, Straight

Outline = list[Point]

TOLERANCE = 1e-4  # how far the outline of a curve may stray from it, in membership
TIE = 1e-12  # heights and areas that agree this closely, as a share, differ only by rounding
_HALVINGS = 24
_NOISE = 1e-15


def along(a: Point, b: Point, x: float) -> float:
    """The height at x of the line from a to b: exact at both ends, and on a level line."""
    foot, top = (a, b) if a[1] <= b[1] else (b, a)
    return top[1] if x == top[0] else foot[1] + (top[1] - foot[1]) * ((x - foot[0]) / (top[0] - foot[0]))


def crop(points: Outline, low: float, high: float) -> Outline:
    """The part from low to high, less any vertical side at either end. Level beyond the points given."""
    first, last = bisect_right(points, (low, inf)), bisect_left(points, (high, -inf))

    def end(after: int, x: float) -> Point:
        if 0 < after < len(points):
            return x, along(points[after - 1], points[after], x)
        return x, points[-1 if after else 0][1]

    return [end(first, low), *points[first:last], end(last, high)]


def trace(shape: Shape, low: float, high: float, power: float = 1.0, negated: bool = False) -> Outline:
    """The outline of a hedged shape: exact if its sides are straight, else within TOLERANCE."""

    def hedged(membership: float) -> float:
        return 1 - float(membership**power) if negated else float(membership**power)

    if isinstance(shape, Curved):
        knots = [low, *(x for x in shape.knots() if low < x < high), high]
        plain = [(x, shape.membership(x)) for x in knots]
    else:
        assert isinstance(shape, Straight)
        plain = crop(shape.corners, low, high)
    points = [(x, hedged(height)) for x, height in plain]
    if isinstance(shape, Straight) and power == 1:
        return points
    peak = max(height for _, height in points)
    outline = points[:1]
    for a, b in pairwise(points):
        outline += _refine(lambda x: hedged(shape.membership(x)), a, b, peak, _HALVINGS)
    return outline


def _refine(curve: Callable[[float], float], a: Point, b: Point, peak: float, halvings: int) -> Outline:
    """Points after a, up to b, whose chords follow the curve."""
    middle = (a[0] + b[0]) / 2
    probes = (middle, (a[0] + middle) / 2, (middle + b[0]) / 2)
    # Tighter in the tails, because they are all that shapes a term clipped by a weak rule.
    allowed = 0.9 * TOLERANCE * peak**0.25 * max(a[1], b[1]) ** 0.75 + _NOISE
    if not halvings or not a[0] < probes[1] < probes[2] < b[0]:
        return [b]
    if all(abs(curve(x) - along(a, b, x)) <= allowed for x in probes):
        return [b]
    centre = middle, curve(middle)
    return _refine(curve, a, centre, peak, halvings - 1) + _refine(curve, centre, b, peak, halvings - 1)


def clip(outline: Outline, level: float) -> Outline:
    clipped = [(outline[0][0], min(outline[0][1], level))]
    for a, b in pairwise(outline):
        if a[1] < level < b[1] or b[1] < level < a[1]:
            clipped.append((min(max(along(a[::-1], b[::-1], level), a[0]), b[0]), level))
        clipped.append((b[0], min(b[1], level)))
    return clipped


def strips(outlines: Sequence[Outline]) -> Iterator[tuple[float, float, list[float], list[float]]]:
    """Cut the range so that no outline bends or crosses another inside a strip.

    Yields each strip's two ends, and every outline's height at each end.
    """
    sides = [((a, b) for a, b in pairwise(outline) if a[0] < b[0]) for outline in outlines]
    current = [next(side) for side in sides]
    for start, end in pairwise(sorted({x for outline in outlines for x, _ in outline})):
        current = [now if now[1][0] > start else next(side) for now, side in zip(current, sides, strict=True)]
        left = [along(a, b, start) for a, b in current]
        right = [along(a, b, end) for a, b in current]
        for cut in _crossings(start, end, left, right):
            heights = [along(a, b, cut) for a, b in current]
            yield start, cut, left, heights
            start, left = cut, heights
        yield start, end, left, right


def _crossings(start: float, end: float, left: list[float], right: list[float]) -> list[float]:
    lines = sorted(line for line in zip(left, right, strict=True) if line != (0.0, 0.0))
    if all(below[1] <= above[1] for below, above in pairwise(lines)):
        return []
    gaps = ((b[0] - a[0], a[1] - b[1]) for a, b in combinations(lines, 2) if a[1] > b[1])
    cuts = {start + (end - start) * (before / (before + after)) for before, after in gaps}
    return sorted(cut for cut in cuts if start < cut < end)


def merge(outlines: Sequence[Outline], combine: Callable[[list[float]], float]) -> Outline:
    """The outlines' union or sum, as `combine` takes the largest of their heights or adds them."""
    merged: Outline = []
    for start, end, left, right in strips(outlines):
        first = start, combine(left)
        if not merged or merged[-1] != first:
            merged.append(first)
        merged.append((end, combine(right)))
    return merged


def either(heights: Sequence[float]) -> float:
    """The probabilistic sum, in the form that keeps the smallest heights."""
    return reduce(lambda so_far, height: so_far + height * (1 - so_far), heights, 0.0)


def probabilistic_sum(outlines: Sequence[Outline]) -> Outline:
    """It is curved where two of them slope, and is followed there to within a tenth of TOLERANCE."""
    merged: Outline = []
    for start, end, left, right in strips(outlines):
        rises = [b - a for a, b in zip(left, right, strict=True)]
        bend = sum(map(abs, rises)) ** 2 - sum(rise * rise for rise in rises)  # bounds its second derivative
        steps = ceil(sqrt(bend / (0.8 * TOLERANCE))) if bend > 0 else 1
        merged.append((start, either(left)))
        for share in (step / steps for step in range(1, steps)):
            heights = [a + rise * share for a, rise in zip(left, rises, strict=True)]
            merged.append((start + (end - start) * share, either(heights)))
        merged.append((end, either(right)))
    return merged


def _areas(outline: Outline) -> list[float]:
    return [abs(b[0] - a[0]) * (a[1] + b[1]) / 2 for a, b in pairwise(outline)]


def centroid(outline: Outline) -> float:
    """The centre of the area under an outline that has some."""
    total = sum(areas := _areas(outline))
    return sum(
        area / total * (a[0] + (b[0] - a[0]) * ((a[1] + 2 * b[1]) / (a[1] + b[1])) / 3)
        for area, (a, b) in zip(areas, pairwise(outline), strict=True)
        if area
    )


def has_area(outline: Outline) -> bool:
    return any(_areas(outline))


def bisector(outline: Outline) -> float:
    """The position that halves the area; the middle of the gap, if the halves lie apart."""
    return (_halfway(outline) + _halfway(outline[::-1])) / 2


def _halfway(outline: Outline) -> float:
    areas = _areas(outline)
    wanted = sum(areas) / 2
    slack = TIE * wanted
    for area, (a, b) in zip(areas, pairwise(outline), strict=True):
        if area > wanted + slack:
            share, start = wanted / area, 2 * a[1] / (a[1] + b[1])
            # The root of start t + (1 - start) t^2 = share, in the form that does not cancel.
            root = float(max(start * start + 4 * (1 - start) * share, 0.0) ** 0.5)
            return a[0] + (b[0] - a[0]) * (2 * share / (start + root) if share else 0.0)
        wanted -= area
        if wanted <= slack:
            break
    return b[0]


def maxima(outline: Outline) -> list[tuple[float, float]]:
    """The stretches, from left to right, where the outline is at its highest. A peak has no length."""
    level = max(height for _, height in outline) * (1 - TIE)
    found: list[tuple[float, float]] = []
    joined = False
    for x, height in outline:
        if height >= level:
            found.append((found.pop()[0] if joined else x, x))
        joined = height >= level
    return found
