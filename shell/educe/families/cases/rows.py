"""Retrieves past cases for many rows of a batch at once."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from educe.families.cases.library import Array, Column
from educe.families.cases.retrieval import Nearest, Present
from educe.families.protocol import Columns, Question

if TYPE_CHECKING:
    from educe.families.cases.source import CaseSource


class Rows:
    def __init__(self, source: CaseSource, beliefs: Columns) -> None:
        self.source, self.beliefs, self.size = source, beliefs, len(beliefs.unsure)
        findings, explainer = source.library.findings, source.retriever.explainer
        points, ticks = np.empty((len(findings), self.size)), {}
        for at, column in enumerate(findings):
            if column.several:
                states = np.array([self._state(slot, None) for slot in column.slots]).T
                ticks[at] = (states > 0).astype(float)
                points[at] = np.where((states > 0).any(1) | (states < 0).all(1), 0.0, np.nan)
            else:
                points[at] = self._points(column)
        support = None
        if explainer:
            signs = explainer.signs
            support = explainer.support(
                self.size, lambda n: self._state(signs[n].slot, signs[n].value) * (-1 if signs[n].negated else 1)
            )
        self.present = Present(points, ticks, support)

    def _state(self, slot: int, value: Any) -> Array:
        cf = np.broadcast_to(self.beliefs.cf(slot, value), self.size)
        return np.asarray(np.sign(cf) * (abs(cf) > self.beliefs.threshold))

    def _points(self, column: Column) -> Any:
        found = self.beliefs.believed(column.attribute.slot)
        if type(found) is not tuple:
            if column.ordered:
                return found
            numbers, codes = np.unique(found, return_inverse=True)
            found = codes, [number if number == number else None for number in numbers.tolist()]
        try:
            return np.array(list(map(column.point, found[1])), float)[found[0]]
        except ValueError:  # each row's consultation says what is wrong
            self.beliefs.unsure[:] = True
            return np.nan

    @cached_property
    def nearest(self) -> Nearest:
        return self.source.retriever.nearest(self.present, self.source.most)

    def answer(self, question: Question, *operands: Any) -> Any:
        source = self.source
        if question.function == "precedent":
            return source.precedents(self.nearest, operands[0])
        if question.function == "nearest":
            lists, codes = np.unique(self.nearest.cases, axis=0, return_inverse=True)
            return codes.ravel(), list(map(source.names, lists))
        if (case := source.library.find(operands[0])) is None:
            self.beliefs.unsure[:] = True
            return np.zeros(self.size)
        return source.retriever.similarities(self.present, slice(case, case + 1))[:, 0]
