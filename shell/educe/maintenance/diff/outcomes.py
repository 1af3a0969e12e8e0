"""What a case comes to, as columns that a batch fills: each goal, the values believed beside it, and the advice."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from educe.batch.evaluator import distinct_rows
from educe.batch.outputs import ResultColumn, Shown, find_outputs, goal_output
from educe.batch.scopes import Scope
from educe.batch.values import Labels, RowByRow
from educe.compiler.parts import unify
from educe.consultation import results
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import either, own_variables
from educe.names import fold

GOAL, BELIEVED, ADVICE, QUOTED, ERROR = "goal", "believed", "advice", "quoted", "error"

Bound = Mapping[str, ir.Value]


@dataclass(frozen=True)
class Measure:
    """One column, which is the same in each version however its name is spelled there."""

    kind: str
    key: str
    name: str = field(default="", compare=False)  # a goal, an advice's text, or an expression that one quotes
    exact: bool = field(default=False, compare=False)  # its texts are codes
    decimals: int | None = field(default=None, compare=False)

    @property
    def advice(self) -> Measure:
        """The one that quotes it. An expression has no line break."""
        return Measure(ADVICE, self.key.partition("\n")[2])

    def of_kind(self, kind: str) -> Measure:
        return replace(self, kind=kind)


class _Believed(Shown):
    """Which of a goal's values are believed. Its node is an `or` of them all."""

    def _values(self, blank: Case, held: Any) -> tuple[Any, ...]:
        literals: Any = self.node[1]
        return tuple(results.shown(blank, each.value[0]) for each, yes in zip(literals, held, strict=True) if yes)

    def fill(self, blank: Case, evaluator: Scope, rows: slice) -> None:
        assert type(self.node) is ir.AtLeast
        bits = np.packbits([evaluator.cf(each) > evaluator.threshold for each in self.node.items], axis=0)
        samples, codes = distinct_rows(list(bits), np.arange(bits.shape[1]))
        labels = [self._values(blank, np.unpackbits(bits[:, row], count=len(self.node.items))) for row in samples]
        self.columns[0].fill(rows, Labels(codes, evaluator.ones, labels))

    def consult(self, case: Case, bound: Bound) -> tuple[Any, ...]:
        assert type(self.node) is ir.AtLeast
        cfs = (case.base.parts.cf(case.engine.store, each, {}) for each in self.node.items)
        return (self._values(case, [cf > case.base.threshold for cf in cfs]),)


class _Holds(Shown):
    def consult(self, case: Case, bound: Bound) -> tuple[Any, ...]:
        assert isinstance(self.node, ir.Condition)
        return (case.base.parts.cf(case.engine.store, self.node, {}) > case.base.threshold or None,)


class _ByKey(Shown):
    """A dict, with a value for each key of an attribute with open arguments.

    Its node reads a goal; or it is an advice's literal, or a `Choice` of what that quotes where it holds.
    """

    def fill(self, blank: Case, evaluator: Scope, rows: slice) -> None:
        raise RowByRow

    def consult(self, case: Case, bound: Bound) -> tuple[Any, ...]:
        node: Any = self.node
        read: Any = (
            node.conditions[0] if type(node) is ir.Choice else node.literals[0] if type(node) is ir.Members else node
        )
        attribute, found = case.base.attributes[read.slot], {}
        for _, key, value, _ in results.held(case, attribute.owner):
            binding = unify(read.arguments, ir.unpack(key), {})
            if binding is not None and key not in found:
                if type(value) is not bool or type(node) is ir.Choice:
                    value = case.base.parts.value(case.engine.store, node, binding)[0]
                found[key] = results.shown(case, value)
        return (found,)


def _goal(base: Base, goal: ir.Goal, length: int) -> Iterator[tuple[Measure, Shown]]:
    output, attribute = goal_output(base, goal, length), base.attributes[goal.slot]
    name = output.columns[0].name
    measure = Measure(GOAL, fold(name), name, attribute.kind == ir.CODE, attribute.decimals)
    if own_variables(ir.Read(*goal)):
        yield measure, _ByKey(output.node, False, (ResultColumn(name, length, False),))
        return
    yield measure, output
    if attribute.kind not in (ir.YES_NO, ir.NUMBER, ir.ANY_OF, ir.SCALE):
        constants = (clause.value for clause in attribute.clauses if type(clause.value) is ir.Constant)
        values = dict.fromkeys(attribute.values or (each.value for each in constants if type(each.value) is str))
        if len(values) > 1:
            literals = tuple(ir.Literal(*goal, ir.Constant(value)) for value in values)
            column = ResultColumn(name, length, False)
            yield measure.of_kind(BELIEVED), _Believed(ir.AtLeast(1, literals), False, (column,))


def _advice(base: Base, goals: set[int], length: int) -> Iterator[tuple[Measure, Shown]]:
    """It is known by its text with the holes open. What fills a hole is compared apart, unless it is a goal."""
    plain: dict[str, list[ir.Condition]] = {}
    words = Case(base).words().formal()
    for attribute in map(base.attributes.__getitem__, base.rulebase.advice):
        text, holds = attribute.written, ir.Literal(attribute.slot, tuple(map(ir.Variable, attribute.labels)))
        if attribute.labels:
            yield Measure(ADVICE, text, text), _ByKey(holds, False, (ResultColumn(text, length, False),))
        else:
            plain.setdefault(text, []).append(holds)
        for hole in (part for part in attribute.template if not isinstance(part, str | ir.Variable | ir.Constant)):
            if type(hole) is not ir.Read or hole.slot not in goals:
                name, node = words.expression(hole, {}), ir.Choice((holds,), (hole, ir.NO_VALUE))
                decimals = base.attributes[hole.slot].decimals if type(hole) is ir.Read else None
                columns = ResultColumn(name, length, not attribute.labels), ResultColumn("", length, True)
                output = _ByKey(node, False, columns[:1]) if attribute.labels else Shown(node, False, columns)
                yield Measure(QUOTED, f"{name}\n{text}", name, decimals=decimals), output
    for text, literals in plain.items():
        yield Measure(ADVICE, text, text), _Holds(either(literals), True, (ResultColumn(text, length, False),))


def goals_of(rulebase: ir.RuleBase, versions: list[Base]) -> list[ir.Goal]:
    """The goals of these versions that it has an attribute for."""
    shown = (each for each in rulebase.attributes if not each.hidden or each.role == ir.ABDUCED)
    goals, slots = [], {(fold(each.name), each.role == ir.ABDUCED): each.slot for each in shown}
    for version in versions:
        for goal in version.rulebase.goals:
            theirs = version.attributes[goal.slot]
            slot = slots.get((fold(theirs.name), theirs.role == ir.ABDUCED))
            if slot and len(rulebase.attributes[slot].labels) == len(theirs.labels):
                goals.append(goal._replace(slot=slot))
    return goals


def measures(base: Base, goals: list[ir.Goal], length: int) -> dict[Measure, Shown]:
    found = [each for goal in goals for each in _goal(base, goal, length)]
    found += _advice(base, {goal.slot for goal in goals}, length)
    if base.rulebase.actions:
        found.append((Measure(GOAL, "said()", "said()"), find_outputs(base, ["said()"], length)[0]))
    return dict(found)
