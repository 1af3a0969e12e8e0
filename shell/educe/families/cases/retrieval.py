"""Finds the nearest past cases, for one present case or for many at once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from educe.families.cases.explaining import Explainer
from educe.families.cases.library import Array, Library

_PAIRS = 1 << 17  # of a present and a past case, that are compared together, so that they stay in the processor's cache
_PASSES = 16  # up to this many nearest cases are picked one by one, which is quicker than sorting
_GRAIN = 1e12  # similarities that agree to this many parts are tied


class Present(NamedTuple):
    """Some present cases. The last axis of `points` and the first of the others run over them."""

    points: Array  # for each finding, as `Column.point` has it
    ticks: dict[int, Array]  # by the position of each `any of`, as `Column.ticks` has them
    support: Array | None  # as `Explainer.support` has it, if there are causes

    def part(self, rows: slice | Array) -> Present:
        ticks = {at: each[rows] for at, each in self.ticks.items()}
        return Present(self.points[:, rows], ticks, None if self.support is None else self.support[rows])


class Nearest(NamedTuple):
    """A row for each present case, the most similar first. Where nothing is nearest, the case is -1, at 0."""

    cases: Array
    similarities: Array


class Retriever:
    def __init__(self, library: Library, explainer: Explainer | None) -> None:
        self.library, self.explainer = library, explainer
        self.weight = sum(column.weight for column in library.findings)

    def matches(self, present: Present, at: int) -> Array:
        """How well each present case matches each value of one finding, whether literally or by explanation."""
        found = self.library.findings[at].matches(present.points[at], present.ticks.get(at))
        if self.explainer and present.support is not None and at in self.explainer.signs_of:
            found += self.explainer.matches(at, present.support) * np.isnan(present.points[at])[:, None]
        return found

    def _scores(self, present: Present) -> tuple[Array, Array]:
        """The similarities, as a quotient. Where literal matches of one weight are all there is, it counts them."""
        findings, unknown = self.library.findings, np.isnan(present.points)
        shape = unknown.shape[1], len(self.library)
        some, every = (np.asarray(each).tolist() for each in (unknown.any(1), unknown.all(1)))
        explained = self.explainer.signs_of if self.explainer and present.support is not None else {}
        counts: dict[float, Array] = {}
        same, total, whole = np.empty(shape, bool), None, np.full((shape[0], 1), self.weight)
        for at, column in enumerate(findings):
            if some[at] and column.has_gaps:  # what neither side knows is left out of the mean
                whole = whole - np.outer(unknown[at] * column.weight, column.codes == column.gap)
            if every[at] and at not in explained:
                continue
            if column.ordered or column.several or (some[at] and at in explained):
                matched = (self.matches(present, at) * column.weight).take(column.codes, axis=1)
                total = matched if total is None else np.add(total, matched, out=total)
                continue
            if column.weight not in counts:
                counts[column.weight] = np.zeros(shape, np.min_scalar_type(-len(findings) - 1))
            own = np.where(unknown[at], column.gap + 1, present.points[at]) if some[at] else present.points[at]
            np.equal(column.codes, own.astype(column.codes.dtype)[:, None], out=same)
            counts[column.weight] += same.view(np.int8)
        if total is None and len(counts) == 1 and whole.shape[1] == 1:
            ((weight, count),) = counts.items()
            return count, np.where(whole > 0, whole / weight, np.inf)
        total = np.zeros(shape) if total is None else total
        for weight, count in counts.items():
            total += count * float(weight)
        return total, np.where(whole > self.weight / _GRAIN, whole, np.inf)

    def _blocks(self, present: Present) -> Iterator[tuple[slice, Array, Array]]:
        step = max(1, _PAIRS // max(len(self.library), 1))
        for start in range(0, present.points.shape[1], step):
            rows = slice(start, start + step)
            yield rows, *self._scores(present.part(rows))

    def similarities(self, present: Present, cases: slice = slice(None)) -> Array:
        return np.concatenate([np.minimum((total / whole)[:, cases], 1.0) for _, total, whole in self._blocks(present)])

    def nearest(self, present: Present, most: int, left_out: Array | None = None) -> Nearest:
        """`left_out` has, for each present case, a past one that it may not find."""
        most = max(0, min(most, len(self.library) - (left_out is not None)))
        found = Nearest(np.empty((present.points.shape[1], most), np.intp), np.empty((present.points.shape[1], most)))
        for rows, total, whole in self._blocks(present) if most else ():
            each, counted = np.arange(len(total)), total.dtype.kind == "i"
            if not counted:
                total /= whole
            ranks = total.copy() if counted else np.rint(total * _GRAIN)
            if left_out is not None:
                ranks[each, left_out[rows]] = -1
            cases = found.cases[rows]
            if most > _PASSES:
                cases[:] = np.argsort(-ranks, axis=1, kind="stable")[:, :most]
            for place in range(most if most <= _PASSES else 0):
                cases[:, place] = ranks.argmax(1)  # which takes the first of equals
                ranks[each, cases[:, place]] = -1
            found.similarities[rows] = np.minimum(total[each[:, None], cases] / (whole if counted else 1), 1.0)
        blank = np.isnan(present.points).all(0)
        found.cases[blank], found.similarities[blank] = -1, 0.0
        return found

    def as_present(self, cases: Array) -> Present:
        """Some of the past cases, with only what the file says of them."""
        findings = self.library.findings
        points = np.array([column.points[column.codes[cases]] for column in findings])
        ticks = {at: column.members[column.codes[cases]] for at, column in enumerate(findings) if column.several}
        return Present(points, ticks, self.explainer.support_in(findings, cases) if self.explainer else None)
