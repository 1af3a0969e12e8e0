"""Formulas about the values of subjects, and a search for values that make them all true."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from educe.authoring.lint import spans
from educe.authoring.lint.spans import Span
from educe.language.ir import rulebase as ir

MAX_STEPS = 1000  # branches of one search


class Subject:
    """An attribute with its arguments, an expression, or a condition that is taken whole as yes or no."""

    __slots__ = ("node", "domain", "whole", "variables")

    def __init__(self, node: ir.Node, domain: Span, whole: bool, variables: set[str]) -> None:
        self.node, self.whole, self.variables = node, whole, variables
        self.domain = spans.whole(domain) if whole else domain


class Atom(NamedTuple):
    subject: Subject
    span: Span


class Some(NamedTuple):
    """At least so many of the items are true."""

    least: int
    items: tuple[Formula, ...]


Formula = Atom | Some
State = dict[Subject, Span]

TRUE, FALSE = Some(0, ()), Some(1, ())


class TooHard(Exception):
    """A search reached its limit."""


class Theory(Protocol):
    """What is known of the subjects beyond their domains."""

    @property
    def depth(self) -> int:
        """How many consequences one branch of a search may draw."""

    def consequence(self, subject: Subject, span: Span) -> Formula: ...

    def admits(self, state: State) -> bool: ...


def atom(subject: Subject, span: Span) -> Formula:
    return _narrowed(Atom(subject, spans.whole(span) if subject.whole else span), {})


def some(least: int, items: Iterable[Formula]) -> Formula:
    undecided = []
    for item in items:
        if item is TRUE:
            least -= 1
        elif item is not FALSE:
            undecided.append(item)
    if not 0 < least <= len(undecided):
        return FALSE if least > 0 else TRUE
    return undecided[0] if len(undecided) == 1 else Some(least, tuple(undecided))


def every(items: Iterable[Formula]) -> Formula:
    listed = list(items)
    return some(len(listed), listed)


def deny(formula: Formula) -> Formula:
    if isinstance(formula, Atom):
        return Atom(formula.subject, spans.complement(formula.span))
    return some(len(formula.items) - formula.least + 1, map(deny, formula.items))


def atoms(formula: Formula) -> Iterator[Atom]:
    if isinstance(formula, Atom):
        yield formula
    else:
        for item in formula.items:
            yield from atoms(item)


def box(formula: Formula) -> State:
    """The spans that its subjects must lie in for it to be true."""
    if isinstance(formula, Atom):
        return {formula.subject: spans.meet(formula.subject.domain, formula.span)}
    boxes = [box(item) for item in formula.items]
    if formula.least < len(boxes):
        shared = [subject for subject in boxes[0] if all(subject in each for each in boxes)]
        return {subject: spans.join(each[subject] for each in boxes) for subject in shared}
    found: State = {}
    for each in boxes:
        for subject, span in each.items():
            found[subject] = spans.meet(found[subject], span) if subject in found else span
    return found


def _narrowed(formula: Formula, state: State) -> Formula:
    if isinstance(formula, Some):
        return some(formula.least, [_narrowed(item, state) for item in formula.items])
    now = state.get(formula.subject, formula.subject.domain)
    left = spans.meet(now, formula.span)
    return FALSE if not left else TRUE if left == now else formula


class _Branch(NamedTuple):
    state: State
    agenda: list[Formula]
    choices: list[Some]
    drawn: State  # the spans whose consequences are in hand

    def assuming(self, *formulas: Formula) -> _Branch:
        return _Branch(dict(self.state), list(formulas), list(self.choices), dict(self.drawn))

    def settle(self, theory: Theory | None, careful: bool) -> bool:
        """Take in all that needs no choice. False if it is a contradiction."""
        while self._absorb():
            if careful:
                narrowed = [_narrowed(choice, self.state) for choice in self.choices]
                self.choices.clear()
                for formula in narrowed:
                    if isinstance(formula, Some) and formula.least < len(formula.items):
                        self.choices.append(formula)
                    else:
                        self.agenda.append(formula)
            if theory and not self.agenda:
                self._draw(theory)
            if not self.agenda:
                return True
        return False

    def _absorb(self) -> bool:
        while self.agenda:
            formula = self.agenda.pop()
            if isinstance(formula, Atom):
                subject = formula.subject
                left = self.state[subject] = spans.meet(self.state.get(subject, subject.domain), formula.span)
                if not left:
                    return False
            elif formula.least == len(formula.items):
                self.agenda.extend(reversed(formula.items))
            elif formula is FALSE:
                return False
            else:
                self.choices.append(formula)
        return True

    def _draw(self, theory: Theory) -> None:
        for subject, span in self.state.items():
            if len(self.drawn) >= theory.depth:
                return
            if self.drawn.get(subject) != span and (consequence := theory.consequence(subject, span)) is not TRUE:
                self.drawn[subject] = span
                self.agenda.append(consequence)


def solutions(formula: Formula, theory: Theory | None = None) -> Iterator[State]:
    """States in each of which any choice of values makes the formula true. Raises TooHard."""
    branches = [_Branch({}, [formula], [], {})]
    careful = False  # most searches succeed at once, so choices are weighed only after a failure
    for _ in range(MAX_STEPS):
        if not branches:
            return
        branch = branches.pop()
        if not branch.settle(theory, careful):
            careful = True
        elif branch.choices:
            choice = _narrowed(branch.choices.pop(0), branch.state)
            if isinstance(choice, Atom) or not choice.items:
                branches.append(branch.assuming(choice))
            else:
                first, *rest = choice.items
                branches.append(branch.assuming(deny(first), some(choice.least, rest)))
                branches.append(branch.assuming(first, some(choice.least - 1, rest)))
        elif theory is None or theory.admits(branch.state):
            yield branch.state
    raise TooHard


def solution(formula: Formula, theory: Theory | None = None) -> State | None:
    return next(solutions(formula, theory), None)
