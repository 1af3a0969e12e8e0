"""The models' answers in many rows, for those families that can give them all at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from educe.batch.beliefs import BeliefColumn, Told
from educe.batch.cells import Array
from educe.batch.headings import Place
from educe.batch.values import Labels, Numbers, RowByRow, Values
from educe.families.protocol import ColumnReader, Question
from educe.language.ir import rulebase as ir


def column_readers(rulebase: ir.RuleBase, nodes: Iterable[ir.Node]) -> dict[int, ColumnReader]:
    """One for each model that these ask, by its slot."""
    asked: dict[int, list[Question]] = {}
    for query in nodes:
        if type(query) is ir.Query:
            asked.setdefault(query.model.slot, []).append(query.question)
    readers = {}
    for slot, questions in asked.items():
        source = rulebase.attributes[slot].source
        if not source or not (reader := source.column_reader(questions)):
            raise RowByRow
        readers[slot] = reader
    return readers


class Models:
    """Gives the models one chunk's beliefs, as `Columns`, and takes their answers."""

    def __init__(
        self,
        readers: dict[int, ColumnReader],
        belief: Callable[[Place], BeliefColumn],
        threshold: float,
        fallback: Array,
    ) -> None:
        self.readers, self.belief, self.threshold, self.unsure = readers, belief, threshold, fallback
        self.answers: dict[int, Callable[[Question], Any]] = {}

    def answer(self, query: ir.Query) -> Values:
        slot = query.model.slot
        if slot not in self.answers:
            self.answers[slot] = self.readers[slot](self)
        found, certain = self.answers[slot](query.question), np.ones(())
        return Labels(found[0], certain, found[1]) if type(found) is tuple else Numbers(found, certain)

    def certain(self, slot: int, codes: Mapping[Any, int]) -> Array | None:
        belief = self.belief((slot, ()))
        if isinstance(belief, Told) and (belief.given.cf == 1.0).all() and self.threshold < 1.0:
            return belief.given.map(codes.__getitem__, -1)
        return None

    def evidence(self, slot: int) -> dict[Any, Array]:
        return self.belief((slot, ())).evidence()
