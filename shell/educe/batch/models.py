"""The models' answers in many rows.

Some families give them all at once. Any other model is asked in one consultation for each different evidence that it
has, which is usually far fewer than the rows. The rules around it stay on arrays.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from educe.batch.beliefs import Candidates, Quantity, Told, YesNo
from educe.batch.cells import Array
from educe.batch.evaluator import distinct_rows
from educe.batch.values import Labels, Numbers, RowByRow, Values, as_numbers, floats
from educe.calculus.arithmetic import is_number
from educe.calculus.certainty import BEST
from educe.consultation.case import Case
from educe.errors import Error
from educe.families.protocol import ColumnReader
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import mentioned

if TYPE_CHECKING:
    from educe.batch.chunks import Chunk

_FEW = 4  # consultations that are worth making, however few the rows


class Queries:
    """Those that a batch puts to each model, by its slot."""

    def __init__(self, rulebase: ir.RuleBase, nodes: Iterable[ir.Node]) -> None:
        self.asked: dict[int, dict[ir.Query, None]] = {}
        for query in nodes:
            if type(query) is ir.Query:
                self.asked.setdefault(query.model.slot, {})[query] = None
        self.readers: dict[int, ColumnReader] = {}
        for slot, queries in self.asked.items():
            if not (source := rulebase.attributes[slot].source) or mentioned(*queries):
                raise RowByRow
            if reader := source.column_reader([query.question for query in queries]):
                self.readers[slot] = reader
            elif any(q.model.arguments or any(type(each) is not ir.Constant for each in q.operands) for q in queries):
                raise RowByRow


class Models:
    """Gives the models one chunk's beliefs, as `Columns`, and takes their answers."""

    def __init__(self, chunk: Chunk) -> None:
        self.chunk, self.threshold, self.unsure = chunk, chunk.base.threshold, chunk.fallback
        self.answers: dict[int, Callable[..., Any]] = {}
        self.sampled: dict[ir.Query, Values] = {}
        self._consulted = 0

    def answer(self, query: ir.Query) -> Values:
        slot, readers = query.model.slot, self.chunk.plan.queries.readers
        if slot not in readers:
            if query not in self.sampled:
                self._sample(slot)
            return self.sampled[query]
        if slot not in self.answers:
            self.answers[slot] = readers[slot](self)
        operands = [each.value for each in query.operands if type(each) is ir.Constant]
        if len(operands) < len(query.operands):
            raise RowByRow
        found, certain = self.answers[slot](query.question, *operands), np.ones(())
        return Labels(found[0], certain, found[1]) if type(found) is tuple else Numbers(found, certain)

    def certain(self, slot: int, codes: Mapping[Any, int]) -> Array | None:
        belief = self.chunk.belief((slot, ()))
        if isinstance(belief, Told) and (belief.given.cf == 1.0).all() and self.threshold < 1.0:
            return belief.given.map(codes.__getitem__, -1)
        return None

    def measured(self, slot: int) -> Array:
        found, default = as_numbers(self.chunk.belief((slot, ())).read()), self.chunk.base.attributes[slot].default
        numbers = np.broadcast_to(found.settled, self.unsure.shape)
        self.unsure |= ~np.isnan(numbers) & ((found.cf < 1.0) | (numbers == default if is_number(default) else False))
        return np.where(self.unsure | np.isinf(numbers), np.nan, numbers)

    def evidence(self, slot: int) -> dict[Any, Array]:
        return {value: floats(cf) for value, cf in self.chunk.belief((slot, ())).evidence().items()}

    def cf(self, slot: int, value: Any) -> Array:
        return floats(self.chunk.belief((slot, ())).cf(value))

    def believed(self, slot: int) -> Any:
        values = self.chunk.belief((slot, ())).read()
        return values.settled if isinstance(values, Numbers) else (values.codes, values.labels)

    def _sample(self, slot: int) -> None:
        chunk, queries = self.chunk, list(self.chunk.plan.queries.asked[slot])
        columns = [chunk.zeros, *(each for read in chunk.base.attributes[slot].reads for each in self._telling(read))]
        chunk.note_fallback()  # a row's beliefs mean nothing if it is marked, so it must stand for no other
        if not len(rows := np.flatnonzero(~chunk.fallback)):
            raise RowByRow
        samples, kinds = distinct_rows(columns, rows)
        self._consulted += len(samples)
        if self._consulted > max(_FEW, len(rows) // 2):
            raise RowByRow
        table = [_answers(chunk.plan.case(slot, chunk.rows.start + row), slot, queries) for row in samples]
        codes = np.zeros(len(chunk.fallback), np.intp)
        codes[rows] = kinds
        chunk.fallback |= np.array([each is None for each in table]).take(codes)
        for at, query in enumerate(queries):
            labels = [each and each[at] for each in table]
            if all(label is None or is_number(label) for label in labels):
                self.sampled[query] = Numbers(np.array(labels, np.float64).take(codes), chunk.ones)
            else:
                self.sampled[query] = Labels(codes, chunk.ones, labels)

    def _telling(self, slot: int) -> Iterator[Array]:
        """Arrays that differ wherever a model could tell the beliefs about an attribute apart."""
        attribute = self.chunk.base.attributes[slot]
        if attribute.labels or attribute.source:
            raise RowByRow
        belief = self.chunk.belief((slot, ()))
        if isinstance(belief, Told):
            yield from (belief.given.codes * (belief.own != 0.0), belief.own)
        elif isinstance(belief, YesNo):
            yield from (belief.certainty, *belief.evidence().values())
        elif isinstance(belief, Candidates):
            yield from (*belief.own.values(), *belief.backed.values(), *belief.evidence().values())
        elif isinstance(belief, Quantity) and belief.offered.high is None and attribute.default is None:
            yield from (np.where(belief.offered.cf == 0.0, 0.0, belief.offered.low), belief.offered.cf)
        else:
            raise RowByRow


def _answers(case: Case | None, slot: int, queries: Iterable[ir.Query]) -> list[Any] | None:
    """None if there is anything for each row's own consultation to report, or an answer is no single value."""
    if case is None:
        return None
    try:
        case.engine.update()
        store = case.engine.store
        found = [case.base.parts.value(store, query, {})[0] for query in queries]
        situation = store.cells[slot][BEST]
        if situation.clash() or situation.in_doubt or None in store.failures:
            return None
    except Error:
        return None
    return found if all(each is None or type(each) is str or is_number(each) for each in found) else None
