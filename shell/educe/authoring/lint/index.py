"""Finds, among many clauses, those that may hold with one, or only where it does, without trying every pair.

A set of clauses is an int with one bit for each.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

from educe.authoring.lint import spans
from educe.authoring.lint.logic import Logic, instance
from educe.authoring.lint.search import Atom, Formula, State, Subject, atoms, box, every
from educe.authoring.lint.spans import Cut
from educe.compiler.row_index import mask
from educe.language.ir import rulebase as ir

MAX_PAIRS = 20_000
_HEAD = "#"  # starts the standard names of the variables in a conclusion's arguments


class _Ranking:
    """Clauses in the order of one cut each. Only some of the running sets are kept, to bound the memory."""

    def __init__(self, entries: Iterable[tuple[Cut, int]]) -> None:
        ordered = sorted(entries)
        self.cuts, self._numbers = [cut for cut, _ in ordered], [number for _, number in ordered]
        self._step = max(8, len(ordered) // 1024)
        self._running = [0]
        for start in range(0, len(ordered) - self._step + 1, self._step):
            self._running.append(self._running[-1] | mask(self._numbers[start : start + self._step]))

    def first(self, count: int) -> int:
        kept = count // self._step
        return self._running[kept] | mask(self._numbers[kept * self._step : count])

    def after(self, count: int) -> int:
        return self.first(len(self.cuts)) ^ self.first(count)


def _sort(subject: Subject) -> Any:
    """What a subject is, whatever its arguments."""
    return subject.node.slot if isinstance(subject.node, ir.Read | ir.Literal) else type(subject.node)


class ClauseIndex:
    """The clauses conclude one attribute. `extra` says more of each, to keep it apart from others."""

    def __init__(self, logic: Logic, clauses: Sequence[ir.Clause], extra: Sequence[Formula] = ()) -> None:
        self.everyone = (1 << len(clauses)) - 1
        self.formulas = [self._formula(logic, clause) for clause in clauses]
        self.formulas = [every(pair) for pair in zip(self.formulas, extra, strict=True)] if extra else self.formulas
        self.boxes = [self._box(formula) for formula in self.formulas]
        self._odd = mask(n for n, clause in enumerate(clauses) if len(_head_names(clause)) < len(clause.arguments))
        self._boxed: dict[Subject, list[int]] = {}
        self._loose: dict[Subject, list[int]] = {}
        self._of_sort: dict[Any, list[int]] = {}
        for number, formula in enumerate(self.formulas):
            for subject in dict.fromkeys(each.subject for each in atoms(formula)):
                (self._boxed if subject in self.boxes[number] else self._loose).setdefault(subject, []).append(number)
                self._of_sort.setdefault(_sort(subject), []).append(number)
        self._rankings: dict[Subject, tuple[_Ranking, _Ranking]] = {}
        self._masks: dict[int, int] = {}

    @staticmethod
    def _formula(logic: Logic, clause: ir.Clause) -> Formula:
        fixed = [
            logic.lies_in(ir.Variable(f"{_HEAD}{position}"), spans.point(argument.value))
            for position, argument in enumerate(clause.arguments)
            if type(argument) is ir.Constant
        ]
        return every([logic.fires(instance(clause, _head_names(clause))), *fixed])

    @staticmethod
    def _box(formula: Formula) -> State:
        return {subject: span for subject, span in box(formula).items() if span and _is_shared(subject)}

    def _ranked(self, subject: Subject) -> tuple[_Ranking, _Ranking]:
        if subject not in self._rankings:
            own = [(self.boxes[number][subject], number) for number in self._boxed.get(subject, ())]
            starts, stops = (_Ranking((span[end], number) for span, number in own) for end in (0, -1))
            self._rankings[subject] = starts, stops
        return self._rankings[subject]

    def _mask(self, numbers: Sequence[int]) -> int:
        if len(numbers) < 64:
            return mask(numbers)
        if id(numbers) not in self._masks:
            self._masks[id(numbers)] = mask(numbers)
        return self._masks[id(numbers)]

    def meeting(self, number: int) -> int:
        """The clauses that may hold together with this one."""
        apart = 0
        for subject, span in self.boxes[number].items():
            starts, stops = self._ranked(subject)
            apart |= starts.after(bisect_left(starts.cuts, span[-1])) | stops.first(bisect_right(stops.cuts, span[0]))
        return self.everyone & ~apart

    def around(self, state: State) -> int:
        """The clauses that may hold wherever the subjects lie in these spans."""
        narrower = 0
        for subject, span in state.items():
            if span and subject in self._boxed:
                starts, stops = self._ranked(subject)
                narrower |= starts.after(bisect_right(starts.cuts, span[0])) | stops.first(
                    bisect_left(stops.cuts, span[-1])
                )
        return self.everyone & ~narrower

    def within(self, formula: Formula) -> int:
        """The clauses that may hold only where one of the `formulas` does."""
        if isinstance(formula, Atom):
            return self._within(formula.subject, spans.meet(formula.subject.domain, formula.span))
        conjunction = formula.least == len(formula.items)
        found = self.everyone if conjunction else 0
        for item in formula.items:
            found = found & self.within(item) if conjunction else found | self.within(item)
        return found

    def _within(self, subject: Subject, span: spans.Span) -> int:
        alike = self._mask(self._of_sort.get(_sort(subject), ())) if subject.variables else 0
        if not span or not _is_shared(subject):
            return alike
        starts, stops = self._ranked(subject)
        inside = starts.after(bisect_left(starts.cuts, span[0])) & stops.first(bisect_right(stops.cuts, span[-1]))
        if type(subject.node) is ir.Variable:
            return inside
        return inside | self._mask(self._loose.get(subject, ())) | alike & self._odd


def _head_names(clause: ir.Clause) -> dict[str, ir.Expression]:
    numbered = reversed(list(enumerate(clause.arguments)))
    return {node.name: ir.Variable(f"{_HEAD}{position}") for position, node in numbered if type(node) is ir.Variable}


def _is_shared(subject: Subject) -> bool:
    """Whether it means the same in every clause, for one conclusion."""
    return all(name.startswith(_HEAD) for name in subject.variables)


class PairBudget:
    """The pairs of clauses that one check may try, so that its time stays linear."""

    def __init__(self) -> None:
        self._left = MAX_PAIRS

    def earn(self) -> None:
        """Each clause brings a few more."""
        self._left += 5

    def spend(self) -> bool:
        self._left -= 1
        return self._left >= 0
