"""The bounds of an open score.

Each simple condition in an item is a *test*, whose verdict is 1 (believed), -1 (disbelieved) or 0 (open). Tests of
one *subject* cannot come out just anyhow, so items that share a subject are bounded together:

    1 if pulse > 90 and pulse <= 110, 2 if pulse > 110      the pulse is unknown       0..2, and not 0..3
                                                            100 and 120 are believed   1..2
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence, Set
from datetime import date
from functools import lru_cache
from itertools import pairwise, product
from typing import Any

from educe.calculus import arithmetic
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.walking import own_variables, parts
from educe.tuples import NamedTuple

Verdicts = tuple[int, ...]  # one for each test of a subject
Findings = tuple[frozenset[Verdicts], ...]  # for each subject, the verdicts under each of its believed values
Formula = int | tuple[int, tuple["Formula", ...]]  # a test's number, or how many must hold of some others

_MOST_CASES = 1024  # of one group; past this, its items are bounded one by one


class Subject(NamedTuple):
    node: ir.Node
    tests: list[int]
    outcomes: frozenset[Verdicts]  # each way in which the tests can come out
    reads: list[ir.Read]  # those that may have several believed values


class Group(NamedTuple):
    """Items that share no subject with the rest."""

    items: list[int]
    subjects: list[int]


class Bounds(NamedTuple):
    low: float
    high: float
    verdicts: Verdicts  # of a group's items


def verdicts(threshold: float, *cfs: float) -> Verdicts:
    return tuple([(cf > threshold) - (cf < -threshold) for cf in cfs])


class Scorecard:
    """A score's tests, subjects and groups."""

    def __init__(self, node: ir.Points, attributes: Sequence[ir.Attribute]) -> None:
        self.node, self.attributes = node, attributes
        self.tests: list[ir.Condition] = []
        self.item_of: list[int] = []  # each test's
        self._formulas = [self._formula(item, number) for number, item in enumerate(node.items)]
        alike: dict[str, list[int]] = {}
        for number, test in enumerate(self.tests):
            alike.setdefault(repr(_subject(test)), []).append(number)  # nodes of two types can be equal as tuples
        self.subjects = [self._subject(numbers) for numbers in alike.values()]
        linked: dict[int, set[int]] = {number: set() for number in range(len(node.items))}
        for subject in self.subjects:
            sharing = {self.item_of[number] for number in subject.tests}
            for item in sharing:
                linked[item] |= sharing
        self.groups = [
            Group(sorted(items), [n for n, each in enumerate(self.subjects) if self.item_of[each.tests[0]] in items])
            for items in components(linked, linked.__getitem__)
        ]
        self.bounds = lru_cache(4096)(self._bounds)

    def _formula(self, node: ir.Condition, item: int) -> Formula:
        if isinstance(node, ir.All | ir.AtLeast):
            least = node.least if isinstance(node, ir.AtLeast) else len(node.items)
            return least, tuple(self._formula(part, item) for part in node.items)
        self.tests.append(node)
        self.item_of.append(item)
        return len(self.tests) - 1

    def _subject(self, numbers: list[int]) -> Subject:
        tests = [self.tests[number] for number in numbers]
        subject = _subject(tests[0])
        try:
            samples = self._samples(subject, tests) if tests[1:] else ()
            outcomes = frozenset(tuple(self._verdict(test, sample) for test in tests) for sample in samples)
        except arithmetic.FAILURES:
            outcomes = frozenset()
        scope = own_variables(tests[0])
        reads = {repr(read): read for read in _values_read(tests[0]) if own_variables(read) <= scope}
        valued = [read for read in reads.values() if self.attributes[read.slot].kind != ir.YES_NO]
        return Subject(subject, numbers, outcomes, valued)

    def _samples(self, subject: ir.Node, tests: Sequence[ir.Condition]) -> Sequence[Any]:
        """Enough values of a subject to bring out every outcome of its tests."""
        if isinstance(subject, ir.Condition):
            return -1, 0, 1
        if type(subject) is ir.Read:
            attribute = self.attributes[subject.slot]
            if attribute.kind == ir.YES_NO:
                return "yes", "no"
            if attribute.values and attribute.declared:
                return (*attribute.values, "") if attribute.closed else attribute.values
        limits = {part.value for test in tests for part in _sides(test) if type(part) is ir.Constant}
        numbers = sorted(filter(arithmetic.is_number, limits))
        samples = [*limits, *((a + b) / 2 for a, b in pairwise(numbers))]
        for limit in limits:
            if isinstance(limit, date):
                samples += [limit - limit.resolution, limit + limit.resolution]
            else:
                samples += ["", limit + "\0"] if isinstance(limit, str) else [-2 * abs(limit) - 1, 2 * abs(limit) + 1]
        return samples

    def _verdict(self, test: ir.Condition, sample: Any) -> int:
        if type(test) is ir.Literal and type(test.value) is not ir.Variable:
            return 1 if arithmetic.equal(sample, test.value[0] if test.value else "yes") != test.negated else -1
        if type(test) is not ir.Comparison:
            return 1 if sample else -1
        if type(_subject(test)) is ir.Comparison:  # the sample is the left side less the right
            return int(arithmetic.comparison(test.operator)(sample, 0))
        scale = self.attributes[test.scale]
        sides = [side.value if type(side) is ir.Constant else sample for side in _sides(test)]
        return int(arithmetic.comparison(test.operator, (scale.item or scale).values)(*sides))

    def total(self, found: Findings, *points: float) -> Any:
        """The score: a number, or an interval."""
        bounds = [bounds for _, bounds in self.by_group(found, points)]
        return arithmetic.interval(*(arithmetic.total([each[end] for each in bounds]) for end in (0, 1)))

    def by_group(self, found: Findings, points: Sequence[float]) -> Iterator[tuple[Group, Bounds]]:
        for number, group in enumerate(self.groups):
            own = tuple([found[subject] for subject in group.subjects])
            yield group, self.bounds(number, own, *[points[item] for item in group.items])

    def _bounds(self, number: int, found: Findings, *points: float) -> Bounds:
        """For one group, from the findings of its subjects and the points of its items."""
        group = self.groups[number]
        subjects = [self.subjects[each] for each in group.subjects]
        choices = [_completions(subject, own) for subject, own in zip(subjects, found, strict=True)]
        if math.prod(map(len, choices)) > _MOST_CASES:
            choices = [{agreed(each)} for each in choices]
        tests, cases = [test for subject in subjects for test in subject.tests], set()
        for choice in product(*choices):
            tested = dict(zip(tests, (verdict for each in choice for verdict in each), strict=True))
            cases.add(tuple(_holds(self._formulas[item], tested) for item in group.items))
        lows, highs = zip(*(ends(0.0, case, points) for case in cases), strict=True)
        return Bounds(min(lows), max(highs), agreed(cases))


def ends(threshold: float, cfs: Sequence[float], points: Sequence[float]) -> tuple[float, float]:
    """The least and the most that some items add, if they have nothing to do with each other."""
    sure = [p for p, cf in zip(points, cfs, strict=True) if cf > threshold]
    open_items = [p for p, cf in zip(points, cfs, strict=True) if -threshold <= cf <= threshold]
    low = arithmetic.total(sure + [p for p in open_items if p < 0])
    return low, arithmetic.total(sure + [p for p in open_items if p > 0]) if open_items else low


def _sides(test: ir.Condition) -> tuple[ir.Node | None, ...]:
    return (test.value,) if type(test) is ir.Literal else parts(test)


def _subject(test: ir.Condition) -> ir.Node:
    """What it compares with a constant. Otherwise the test itself, whatever its operator."""
    if type(test) is ir.Literal and type(test.value) is not ir.Variable:
        return ir.Read(test.slot, test.arguments)
    if type(test) is ir.Comparison:
        varying = [side for side in (test.left, test.right) if type(side) is not ir.Constant]
        return varying[0] if len(varying) == 1 else test._replace(operator="=", scale=0)
    return test


def _values_read(node: ir.Node) -> Iterator[ir.Read]:
    """Not those that it reads only for what is known of them, nor in an exception."""
    if isinstance(node, ir.Read | ir.Literal):
        yield ir.Read(node.slot, node.arguments)
    elif isinstance(node, ir.Unless):
        yield from _values_read(node.condition)
    elif isinstance(
        node, ir.All | ir.AtLeast | ir.Comparison | ir.Fuzzy | ir.Arithmetic | ir.Call | ir.Choice | ir.Applied
    ):
        for part in parts(node):
            yield from _values_read(part)


def _completions(subject: Subject, found: frozenset[Verdicts]) -> set[Verdicts]:
    """The outcomes that agree with what is believed."""
    if len(subject.tests) == 1:
        return {agreed(found)}
    completed = set()
    for own in found:
        fitting = {each for each in subject.outcomes if all(a * b >= 0 for a, b in zip(own, each, strict=True))}
        completed |= fitting or {own}
    return completed


def agreed(cases: Set[Verdicts]) -> Verdicts:
    """Each verdict that all the cases share, and otherwise 0."""
    return tuple(column[0] if len(set(column)) == 1 else 0 for column in zip(*cases, strict=True))


def _holds(formula: Formula, tested: dict[int, int]) -> int:
    if isinstance(formula, int):
        return tested[formula]
    least, items = formula
    return sorted([-1, *(_holds(item, tested) for item in items)])[-least] if least else 1
