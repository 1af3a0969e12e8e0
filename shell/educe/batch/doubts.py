"""The columns `assuming` and `remarks`: what a row's results take for granted, and its answers that are too weak.

Assumptions are worded by a consultation. Rows in which every condition that bears on them comes out alike assume the
same things, so only one row of each kind is consulted.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from educe.batch.beliefs import Candidates, YesNo
from educe.batch.cells import Array, Coded
from educe.batch.chunks import Chunk
from educe.batch.evaluator import Evaluator, distinct_rows, key_of
from educe.batch.headings import Place
from educe.batch.inputs import Input
from educe.batch.outputs import ResultColumn, Shown, written
from educe.batch.values import Labels, has_value
from educe.consultation import results
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.consultation.explanations import assumed
from educe.consultation.weak_answers import needs_belief, weak_answers
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import head, parts, reads_in, walk
from educe.names import listed


class Doubts:
    def __init__(self, base: Base, shown: Sequence[Shown], length: int) -> None:
        self.base = base
        self.nodes = [each.node for each in shown if self._may_assume(each.node)]
        self.advises = any(type(each.node) is ir.Report and each.node.function == "advice" for each in shown)
        self.assuming, self.remarks = (ResultColumn(name, length, numeric=False) for name in ("assuming", "remarks"))
        self._samples: dict[bytes, int] = {}  # the row that is consulted for each kind
        self._codes: dict[ir.Value, int] = {}  # the same in every chunk
        self._alike: list[tuple[Array, Array]] = []  # rows, and the sample of each

    def _may_assume(self, node: ir.Node) -> bool:
        return any(isinstance(part, ir.Unless | ir.Aggregate) for part in walk([node])) or any(
            self.base.attributes[read.slot].defeasible for read in reads_in([node])
        )

    def columns(self, inputs: Iterable[Input]) -> list[ResultColumn]:
        """Those that these results and these inputs could fill."""
        assumes = self.nodes or (self.advises and self.base.defeasible)
        weighed = any(each.cf_cells is not None for each in inputs) or is_filled(self.remarks)
        return [self.assuming] * bool(assumes) + [self.remarks] * weighed

    # One row

    def consult(self, case: Case, row: int) -> None:
        texts = set(assumed(case, self.nodes) if self.nodes else ())
        texts.update(text for each in (results.advice_given(case) if self.advises else ()) for text in each.assuming)
        self.assuming.set(row, "; ".join(sorted(texts)) or None)
        places = ((self.base.attributes[slot].owner, key) for slot, key, _, _ in weak_answers(case))
        self.remarks.set(row, self._too_weak(places, case.spellings))

    def _too_weak(self, places: Iterable[Place], spellings: dict[str, str]) -> str | None:
        names = sorted({written(self.base.attributes[slot], ir.unpack(key), spellings) for slot, key in places})
        return f"too weak to count: {listed(names, 'and')}" if names else None

    # Columns

    def note_weak(self, inputs: Mapping[Place, Input]) -> None:
        weak: dict[Place, Array] = {}
        spellings = dict(self.base.rulebase.spellings)
        for place, column in inputs.items():
            cfs, threshold = column.cfs, self.base.threshold
            if cfs is not None and cfs.min(initial=1.0) <= threshold and needs_belief(self.base, column.attribute):
                values = column.values
                if isinstance(values, Coded):
                    given = np.array([each is not None for each in values.distinct]).take(values.codes)
                else:
                    given = ~np.isnan(values)
                weak[place] = given & (cfs != 0.0) & (abs(cfs) <= threshold)
                spellings = column.spellings | spellings
        rows = np.flatnonzero(np.any(list(weak.values()), axis=0)) if weak else []
        if len(rows):
            samples, codes = distinct_rows(list(weak.values()), np.asarray(rows))
            assert isinstance(cells := self.remarks.cells, Coded)
            cells.codes[rows] = codes + len(cells.distinct)
            cells.distinct.extend(self._too_weak((p for p in weak if weak[p][row]), spellings) for row in samples)

    def sample(self, chunk: Chunk) -> None:
        """Leave to a consultation one row of each new kind that may assume something."""
        if not self.nodes:
            return
        evaluator, attributes = chunk.evaluator, self.base.attributes
        clauses = [clause for clauses in chunk.plan.clauses.values() for clause in clauses]
        premises = [clause.premise for clause in clauses if attributes[clause.slot].defeasible]
        signs: list[Array] = []
        for node in self.nodes:
            signs += self._signs(evaluator, node, False)
        for clause in clauses:
            applies = attributes[clause.slot].role == ir.APPLIES  # an exception is worded from its premise
            if applies or attributes[clause.slot].defeasible:
                signs += (
                    sign for node in (clause.premise, *head(clause)) for sign in self._signs(evaluator, node, applies)
                )
        doubtful = np.zeros(len(chunk.fallback), bool)
        for node in walk([*self.nodes, *premises]):
            if type(node) is ir.Unless and node.reason != ir.OTHERWISE:
                doubtful |= (evaluator.verdicts(node.exception) == 0) & (evaluator.verdicts(node.condition) != 0)
        for place in list(chunk.beliefs):
            attribute = attributes[place[0]]
            if attribute.defeasible and not attribute.source:
                signs.append(unanswered := chunk.unanswered(place))
                if attribute.stands_in:
                    doubtful |= unanswered
        rows = np.flatnonzero(doubtful & ~chunk.fallback)
        if len(rows):
            table = [np.broadcast_to(sign, doubtful.shape).astype(np.int32) for sign in signs]
            samples, codes = distinct_rows(table, rows)
            kinds = np.stack([column[samples] for column in table], axis=1)
            start = chunk.rows.start
            chosen = np.array(
                [self._samples.setdefault(k.tobytes(), start + row) for k, row in zip(kinds, samples, strict=True)]
            )
            chunk.fallback[chosen[chosen >= start] - start] = True
            self._alike.append((rows + start, chosen[codes]))

    def _signs(self, evaluator: Evaluator, node: ir.Node, whole: bool) -> Iterator[Array]:
        """How a node comes out, and those of its parts that may assume something. With `whole`, all of its parts."""
        if isinstance(node, ir.Condition):
            yield evaluator.verdicts(node)
        elif type(node) not in (ir.Constant, ir.Points):
            yield has_value(evaluator.value(node))
        if not (whole or self._may_assume(node)) or type(node) is ir.Query:
            return
        if isinstance(node, ir.Read | ir.Literal):
            belief = evaluator.belief((node.slot, key_of(node.arguments)))
            if isinstance(belief, Candidates):  # which value is strongest says which rules count
                assert isinstance(best := belief.read(), Labels)
                yield best.map(lambda value: self._codes.setdefault(value, len(self._codes)), -1)
            elif isinstance(belief, YesNo) and belief.unassumed is not None:
                yield abs(belief.unassumed) > evaluator.threshold
        if type(node) is ir.AtLeast:  # only the strongest alternatives are relied on
            yield from (evaluator.cf(item) >= evaluator.cf(node) for item in node.items)
        for part in parts(node):
            if type(node) is not ir.Points or self._may_assume(part):
                yield from self._signs(evaluator, part, whole or (type(node) is ir.Unless and part is node.exception))

    def finish(self, consulted: Array) -> None:
        """Give each row that the columns settled what was found for its sample."""
        assert isinstance(cells := self.assuming.cells, Coded)
        for rows, samples in self._alike:
            settled = ~consulted[rows]
            cells.codes[rows[settled]] = cells.codes[samples[settled]]


def is_filled(column: ResultColumn) -> bool:
    return count_filled(column) > 0


def count_filled(column: ResultColumn) -> int:
    assert isinstance(column.cells, Coded)
    codes, distinct = column.cells
    return int(np.array([each is not None for each in distinct]).take(codes).sum()) if distinct[1:] else 0
