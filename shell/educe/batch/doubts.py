"""The columns `assuming` and `remarks`: what a row's results take for granted, and its answers that are too weak."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from educe.batch.assumptions import assumptions
from educe.batch.cells import Array, Coded, coded
from educe.batch.groups import ranks, starts_of
from educe.batch.headings import Place
from educe.batch.inputs import Input
from educe.batch.outputs import ResultColumn, Shown, written
from educe.batch.scopes import Scope
from educe.consultation import results
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.consultation.explanations import assumed
from educe.consultation.weak_answers import needs_belief, weak_answers
from educe.explain.stand_ins import StandIns
from educe.language.ir import rulebase as ir
from educe.language.ir.values import Spellings
from educe.language.ir.walking import reads_in, substitute, walk
from educe.names import listed

_BITS = 63  # that can mark a set of things in one number
_MOST_TURNS = 100  # a case with more instances is left to a consultation, if their results assume anything


class Doubts:
    def __init__(self, base: Base, shown: Sequence[Shown], length: int) -> None:
        self.base = base
        self.nodes = [each.node for each in shown if self._may_assume(each.node)]
        self.advises = any(type(each.node) is ir.Report and each.node.function == "advice" for each in shown)
        self.assuming, self.remarks = (ResultColumn(name, length, numeric=False) for name in ("assuming", "remarks"))
        self._stand_ins: StandIns | None = None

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

    def consult(self, case: Case, row: int, bound: Mapping[str, ir.Value]) -> None:
        instances = {name: ir.Constant(value) for name, value in bound.items()}
        nodes = [substitute(node, instances) for node in self.nodes] if bound else self.nodes
        texts = set(assumed(case, nodes) if nodes else ())
        texts.update(text for each in (results.advice_given(case) if self.advises else ()) for text in each.assuming)
        self.assuming.set(row, "; ".join(sorted(texts)) or None)
        places = ((self.base.attributes[slot].owner, key) for slot, key, _, _ in weak_answers(case))
        self.remarks.set(row, self._too_weak(places, case.spellings))

    def _too_weak(self, places: Iterable[Place], spellings: Spellings) -> str | None:
        names = sorted({written(self.base.attributes[slot], ir.unpack(key), spellings) for slot, key in places})
        return f"too weak to count: {listed(names, 'and')}" if names else None

    # Columns

    def weak(self, inputs: Mapping[Place, Input]) -> dict[Place, Array]:
        """The rows in which each column's answer is too weak to count."""
        found = {}
        for place, column in inputs.items():
            cfs, threshold = column.cfs, self.base.threshold
            if cfs is not None and cfs.min(initial=1.0) <= threshold and needs_belief(self.base, column.attribute):
                values = column.values
                if isinstance(values, Coded):
                    given = np.array([each is not None for each in values.distinct]).take(values.codes)
                else:
                    given = ~np.isnan(values)
                found[place] = np.flatnonzero(given & (cfs != 0.0) & (abs(cfs) <= threshold))
        return found

    def note_weak(self, inputs: Mapping[Place, Input]) -> None:
        spellings = ChainMap(self.base.rulebase.spellings, *(column.spellings for column in inputs.values()))
        _note(self.remarks, slice(None), self.weak(inputs), lambda places: self._too_weak(places, spellings))

    def note_assumed(self, scope: Scope, blank: Case, rows: slice) -> None:
        """`scope` has a row for each of these rows of the results."""
        if not self.nodes:
            return
        stand_ins = self._stand_ins = self._stand_ins or StandIns(blank.words())
        found = assumptions(scope, self.nodes, stand_ins, np.ones(len(scope), bool))
        if (
            found and scope.outer
        ):  # a search knows only the case that it began in, so take one instance of each at a time
            turns, firsts = ranks(scope.cases), starts_of(scope.cases, len(scope.chunk.root.fallback))
            scope.fallback |= turns >= _MOST_TURNS
            for turn in range(min(turns.max() + 1, _MOST_TURNS)):
                found = assumptions(scope, self.nodes, stand_ins, turns == turn)
                _note(self.assuming, rows, {text: firsts[found[text]] + turn for text in sorted(found)}, "; ".join)
        elif found:
            _note(self.assuming, rows, dict(sorted(found.items())), "; ".join)

    def forget(self, rows: Array) -> None:
        """Clear the rows that are left to consultations."""
        for column in self.assuming, self.remarks:
            assert isinstance(column.cells, Coded)
            column.cells.codes[rows] = 0


def _note(column: ResultColumn, rows: slice, found: Mapping[Any, Array], word: Callable[[Iterable[Any]], Any]) -> None:
    """Give each row the words for those things that list it. Rows that are alike share one text."""
    assert isinstance(cells := column.cells, Coded)
    codes = cells.codes[rows]
    if len(found) < _BITS:
        sets = np.zeros(len(codes) if found else 0, np.int64)
        for bit, listing in enumerate(found.values()):
            sets[listing] |= 1 << bit
        kinds, distinct = coded(sets[noted := np.flatnonzero(sets)])
        codes[noted] = kinds + len(cells.distinct)
        cells.distinct.extend(word(each for bit, each in enumerate(found) if bits >> bit & 1) for bits in distinct)
        return
    things: dict[int, dict[Any, None]] = {}
    for thing, listing in found.items():
        for row in listing.tolist():
            things.setdefault(row, {})[thing] = None
    codes[list(things)] = np.arange(len(things)) + len(cells.distinct)
    cells.distinct.extend(map(word, things.values()))


def is_filled(column: ResultColumn) -> bool:
    return count_filled(column) > 0


def count_filled(column: ResultColumn) -> int:
    assert isinstance(column.cells, Coded)
    codes, distinct = column.cells
    return int(np.array([each is not None for each in distinct]).take(codes).sum()) if distinct[1:] else 0
