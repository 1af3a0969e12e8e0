"""Runs two versions on the same cases, and finds which outcomes changed and which edits changed them.

An edit is a cause of a group if the new version, with that edit alone undone, has another outcome for one of its cases.
Where no edit passes that test, as when either of two would have been enough, the causes are those that change such an
outcome when they are applied alone to the old version.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from educe.batch.cells import Array, Cells, Coded
from educe.batch.files.job import Job
from educe.batch.running import evaluate, needed
from educe.calculus.arithmetic import close
from educe.consultation.base import Base
from educe.errors import Error
from educe.maintenance.diff.edits import Edit, Versions
from educe.maintenance.diff.groups import Change, Group, Sums, grouped, is_amount, summed
from educe.maintenance.diff.outcomes import BELIEVED, ERROR, GOAL, QUOTED, Measure, goals_of, measures
from educe.maintenance.pieces import Piece, pieces
from educe.names import fold

_SAMPLE = 64  # cases of a group, in which an edit that is a cause will mostly show


class Difference(NamedTuple):
    cases: int
    changed: int
    groups: list[Group]
    sums: list[Sums]
    errors: dict[int, str]  # by row, from 0, those that have one in both versions
    absent: list[str]  # the new version's inputs that have no column


class _Outcomes:
    """What one version makes of some cases: for each measure, an array of objects."""

    def __init__(self, base: Base, versions: list[Base], piece: Piece, only: Collection[Measure] | None = None) -> None:
        found = measures(base, goals_of(base.rulebase, versions), piece.frame.length)
        found = {measure: output for measure, output in found.items() if only is None or measure in only}
        results = evaluate(base, None, piece.frame, piece.tables, outputs=list(found.values()))
        self.errors, self.absent, self._unknown = results.errors, results.absent, np.full(piece.frame.length, None)
        self.columns = {measure: _objects(output.columns[0].cells) for measure, output in found.items()}
        self.columns[Measure(ERROR, ERROR, ERROR)] = errors = self._unknown.copy()
        errors[list(self.errors)] = [text.partition(":")[0] for text in self.errors.values()]

    def __getitem__(self, measure: Measure) -> Array:
        return self.columns.get(measure, self._unknown)


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _objects(cells: Cells) -> Array:
    if isinstance(cells, Coded):
        return np.fromiter(map(_frozen, cells.distinct), object, len(cells.distinct)).take(cells.codes)
    return np.where(np.isnan(cells), np.array(None), cells)


def _differ(one: Any, other: Any, exact: bool) -> bool:
    if one == other:
        return False
    if type(one) is str and type(other) is str:
        return exact or fold(one) != fold(other)
    return not (is_amount(one) and is_amount(other) and close(one, other))


def _part(measure: Measure, outcome: Any, about: Any) -> Any:
    if measure.kind == BELIEVED:
        return about in map(fold, map(str, outcome or ())) or None
    return outcome.get(about) if type(outcome) is dict else outcome


def _changes(measure: Measure, old: _Outcomes, new: _Outcomes, first: int) -> Iterator[Change]:
    befores, afters = old[measure], new[measure]
    differs = befores != afters
    if measure.kind == BELIEVED:  # a change of the strongest value says enough
        differs &= old[measure.of_kind(GOAL)] == new[measure.of_kind(GOAL)]
    if measure.kind == QUOTED:  # and so does an advice that comes or goes
        differs &= old[measure.advice].astype(bool) & new[measure.advice].astype(bool)
    rows = np.flatnonzero(differs)
    for row, before, after in zip((rows + first).tolist(), befores[rows].tolist(), afters[rows].tolist(), strict=True):
        if measure.kind == BELIEVED or dict in (type(before), type(after)):
            parts = [*(before or ()), *(after or ())]
            for about in dict.fromkeys(map(fold, map(str, parts)) if measure.kind == BELIEVED else parts):
                was, now = _part(measure, before, about), _part(measure, after, about)
                if _differ(was, now, measure.exact) and (measure.kind != QUOTED or None not in (was, now)):
                    yield Change(row, about, was, now)
        elif _differ(before, after, measure.exact):
            yield Change(row, None, before, after)


def _paired(old: Job, new: Job, only: int | None) -> Iterator[tuple[range, float, Piece, Piece]]:
    for job in old, new:  # a run over no rows finds a heading that nearly names an input
        _Outcomes(job.base, [old.base, new.base], Piece.of(job.base, *job.empty().opened(job.base)))
    for (rows, share, before), (others, _, after) in zip(pieces(old), pieces(new), strict=False):
        if rows != others:
            raise Error(f"the two versions find the header of {new.path} in different rows. Remove what is above it.")
        if only is None:
            yield rows, share, before, after
        elif only in rows:
            yield range(only, only + 1), share, before.take(at := np.array([only - rows.start])), after.take(at)


def compare(
    old: Job, new: Job, progress: Callable[[float], None] = lambda share: None, only: int | None = None
) -> Difference:
    """`only` is the one row to compare, from 0."""
    versions, cases = [old.base, new.base], 0
    changes: dict[Measure, list[Change]] = {}
    errors: dict[int, str] = {}
    changed: list[tuple[Array, Piece]] = []
    for own, share, old_piece, new_piece in _paired(old, new, only):
        first, cases = own.start, cases + len(own)
        before, after = _Outcomes(old.base, versions, old_piece), _Outcomes(new.base, versions, new_piece)
        errors.update((first + row, text) for row, text in after.errors.items() if row in before.errors)
        rows: set[int] = set()
        for measure in after.columns | before.columns:
            if found := list(_changes(measure, before, after, first)):
                changes.setdefault(measure, []).extend(found)
                rows.update(change.row for change in found)
        if rows:
            changed.append((numbers := np.array(sorted(rows)), new_piece.beside(old_piece).take(numbers - first)))
        progress(share / 2)
    groups = [group for measure, each in changes.items() for group in grouped(measure, each)]
    order = {measure: at for at, measure in enumerate(changes)}
    groups.sort(key=lambda group: (order[group.measure], -len(group.changes)))
    if groups:
        _Causes(old.base, new.base, changed).name(groups, lambda share: progress((1 + share) / 2))
    sums = list(filter(None, starmap(summed, changes.items())))
    return Difference(cases, sum(len(numbers) for numbers, _ in changed), groups, sums, errors, after.absent)


class _Causes:
    def __init__(self, old: Base, new: Base, changed: list[tuple[Array, Piece]]) -> None:
        self.bases, self.changed, self.versions = [old, new], changed, Versions(old.rulebase, new.rulebase)
        self._outputs = [measures(base, goals_of(base.rulebase, self.bases), 0) for base in self.bases]
        self._rules = set().union(*(_rules(base, range(len(base.attributes))) for base in self.bases))

    def _suspects(self, measure: Measure) -> list[Edit]:
        """All but the edits to rules that it does not rest on."""
        if measure.kind == ERROR:
            return self.versions.edits
        under: set[str] = set()
        for base, outputs in zip(self.bases, self._outputs, strict=True):
            under |= _rules(base, needed(base, [outputs[measure].node])) if measure in outputs else set()
        return [edit for edit in self.versions.edits if edit.rule in under or edit.rule not in self._rules]

    def name(self, groups: Sequence[Group], progress: Callable[[float], None]) -> None:
        suspects = {measure: self._suspects(measure) for measure in {group.measure for group in groups}}
        doubtful = [group for group in groups if len(suspects[group.measure]) > 1]
        for applying in False, True:
            for number, edit in enumerate(self.versions.edits, 1):
                if tried := [group for group in doubtful if edit in suspects[group.measure]]:
                    for group in self._caused(edit, tried, applying):
                        group.rules.append(edit.name)
                progress(1.0 if applying else number / len(self.versions.edits))
            doubtful = [group for group in doubtful if not group.rules]
        for group in groups:
            group.rules = list(dict.fromkeys(group.rules or (edit.name for edit in suspects[group.measure])))

    def _caused(self, edit: Edit, groups: list[Group], applying: bool) -> list[Group]:
        def made(edits: set[Edit]) -> Base | None:
            rulebase = self.versions.without(set(self.versions.edits) - edits if applying else edits)
            if not rulebase:
                return None
            # The goals decide which columns are expected answers, and which are inputs.
            rulebase.goals = goals_of(rulebase, [self.bases[not applying]])
            return Base(rulebase, self.bases[1].functions)

        if not (base := made({edit})):
            if edit.declares:  # it is there for the sake of some other edit
                return []
            if not (base := made(self.versions.bound_to(edit, applying))):
                return groups
        try:
            quick = self._moved(base, groups, slice(_SAMPLE), applying)
            rest = [group for group in groups if all(group is not each for each in quick)]
            return quick + self._moved(base, rest, slice(_SAMPLE, None), applying)
        except Error:  # the file's columns do not fit it
            return groups

    def _moved(self, base: Base, groups: list[Group], some: slice, from_old: bool) -> list[Group]:
        """The groups in which one of `some` changes has another outcome here than in the new version, or the old."""
        moved: dict[int, Group] = {}
        for numbers, piece in self.changed:
            low, high = numbers[0], numbers[-1]
            own = {id(g): [c for c in g.changes[some] if low <= c.row <= high] for g in groups if id(g) not in moved}
            if not (rows := sorted({change.row for changes in own.values() for change in changes})):
                continue
            only = {group.measure for group in groups}
            outcomes = _Outcomes(base, self.bases, piece.take(np.searchsorted(numbers, rows)), only)
            for group in groups:
                measure, column = group.measure, dict(zip(rows, outcomes[group.measure].tolist(), strict=True))
                for row, about, before, after in own.get(id(group), ()):
                    if _differ(_part(measure, column[row], about), before if from_old else after, measure.exact):
                        moved[id(group)] = group
                        break
        return list(moved.values())


def _rules(base: Base, slots: Collection[int]) -> set[str]:
    """The folded names of the rules and tables that conclude these."""
    return {fold(each.rule.table or each.rule.name) for slot in slots for each in base.attributes[slot].clauses}
