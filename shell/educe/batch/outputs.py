"""The columns that a batch adds, filled from chunks and from single consultations."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from educe.batch.beliefs import YesNo
from educe.batch.cells import Array, Cells, Coded
from educe.batch.scopes import Scope
from educe.batch.statements import is_listed, precedence, statements
from educe.batch.times import Moments
from educe.batch.values import Labels, Numbers, Values, as_numbers, floats, has_value, is_dated, ticks_in
from educe.calculus.arithmetic import is_number, sort_key
from educe.consultation import evaluation, results
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.consultation.nested import lineage
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.subjects import subject_of
from educe.language.ir.values import Spellings, write
from educe.language.ir.vocabulary import instance_variable
from educe.language.ir.walking import mentioned, own_variables, reads_in, substitute
from educe.names import fold

_TRUTHS = {"yes": True, "no": False}


class ResultColumn:
    """Starts unknown. A numeric column holds floats until some row has anything else."""

    def __init__(self, name: str, length: int, numeric: bool) -> None:
        self.name = name
        self.cells: Cells = np.full(length, np.nan) if numeric else Coded(np.zeros(length, np.intp), [None])

    def _coded(self) -> Coded:
        if not isinstance(self.cells, Coded):
            numbers = [None if number != number else number for number in self.cells.tolist()]
            self.cells = Coded(np.arange(len(numbers)), numbers)
        return self.cells

    def fill(self, rows: slice, values: Values) -> None:
        if isinstance(values, Labels) and (isinstance(self.cells, Coded) or not all(map(_fits_float, values.labels))):
            codes, distinct = self._coded()
            codes[rows] = values.codes.astype(np.intp) + len(distinct)
            distinct += values.labels
        elif isinstance(self.cells, Coded):
            numbers = np.broadcast_to(as_numbers(values).settled, self.cells.codes[rows].shape).tolist()
            labels = [None if number != number else number for number in numbers]
            self.fill(rows, Labels(np.arange(len(labels)), values.cf, labels))
        else:
            np.add(as_numbers(values).settled, 0.0, out=self.cells[rows])  # no minus zero

    def set(self, row: int, value: Any) -> None:
        if not isinstance(self.cells, Coded) and _fits_float(value):
            self.cells[row] = np.nan if value is None else value
        else:
            codes, distinct = self._coded()
            codes[row] = len(distinct)
            distinct.append(value)

    def repeat(self, originals: list[int], rows: list[int]) -> None:
        """Give each row the cell of its original."""
        cells = self.cells.codes if isinstance(self.cells, Coded) else self.cells
        cells[rows] = cells[originals]


def _fits_float(value: Any) -> bool:
    return value is None or (is_number(value) and not isinstance(value, bool))


class Shown(NamedTuple):
    """A `show` expression with its column, or a goal with one for its value and one for its CF."""

    node: ir.Node
    yes_no: bool
    columns: tuple[ResultColumn, ...]

    def fill(self, blank: Case, evaluator: Scope, rows: slice) -> None:
        if is_listed(evaluator, self.node):
            for column, lists in zip(self.columns, statements(evaluator, self.node, blank.words()), strict=True):
                column.fill(rows, lists)
            return
        if isinstance(self.node, ir.Condition):
            values = YesNo(evaluator.some(self.node), evaluator.threshold).read()
        else:
            values = evaluator.value(self.node)
        if isinstance(values, Labels):
            values = self._shown(blank, values, evaluator.arithmetic.fallback)
        self.columns[0].fill(rows, values)
        for column in self.columns[1:]:
            column.fill(rows, Numbers(floats(values.cf * has_value(values)), evaluator.ones))

    def _shown(self, blank: Case, values: Labels, fallback: Array) -> Labels:
        if self.yes_no:
            return values._replace(labels=[_TRUTHS.get(label) for label in values.labels])
        if is_dated(values) and (found := ticks_in(values)):
            ticks, codes = np.unique(found[0], return_inverse=True)
            return Labels(codes, values.cf, list(Moments(ticks, found[1])))
        spellings = blank.base.rulebase.spellings
        # Only its own row knows how a name that the knowledge base lacks was written.
        fallback |= values.map(lambda v: type(v) is str and v not in spellings and v not in _TRUTHS, False)
        return values._replace(labels=[results.shown(blank, label) for label in values.labels])

    def consult(self, case: Case, bound: Mapping[str, ir.Value]) -> tuple[Any, ...]:
        """One row's cells. `bound` has the instances that the row is about."""
        parts = case.base.parts
        if len(self.columns) == 1 and not bound:
            return (evaluation.for_a_file(evaluation.value(case, self.columns[0].name)),)
        if isinstance(self.node, ir.Condition):
            cf = evaluation.evaluate(case, partial(parts.cf, condition=self.node, bound=bound))
            return (cf > 0 if abs(cf) > case.base.threshold else None,)
        if len(self.columns) == 1:
            value, _ = evaluation.evaluate(case, partial(parts.value, expression=self.node, bound=bound))
            return (evaluation.for_a_file(results.as_typed(results.shown(case, value), self.yes_no)),)
        if not bound and own_variables(self.node):
            return _statements(case, self.node)
        value, cf = parts.value(case.engine.store, self.node, bound)
        value = _TRUTHS.get(value) if self.yes_no else results.shown(case, value)
        return value, 0.0 if value is None else cf


def _statements(case: Case, node: ir.Node) -> tuple[list[str], list[float]]:
    """A goal with open arguments has many conclusions, and their CFs."""
    read = node.literals[0] if type(node) is ir.Members else node
    assert isinstance(read, ir.Read | ir.Literal)
    slot = case.base.attributes[read.slot].parent if type(node) is ir.Members else read.slot
    held = [each for each in results.goal_values(case) if each[0] == slot]
    held.sort(key=lambda each: precedence(each[3], sort_key(each[1]), sort_key(each[2])))
    words = case.words(english=False)
    literals = [results.literal(case, *each[:3]) for each in held]
    texts = [
        words.statement(each.slot, ir.unpack(key), each.value[0] if each.value else None, each.negated)
        for each, (_, key, _, _) in zip(literals, held, strict=True)
    ]
    return texts, [each[3] for each in held]


def _numeric(base: Base, node: ir.Node) -> bool:
    if type(node) is ir.Read:
        return base.attributes[node.slot].kind in (ir.NUMBER, ir.OPEN)
    return not isinstance(node, ir.Condition | ir.Members | ir.Report)


def written(attribute: ir.Attribute, arguments: Sequence[Any], spellings: Spellings) -> str:
    return attribute.name + (f"({', '.join(write(each, spellings) for each in arguments)})" if arguments else "")


def goal_output(base: Base, goal: ir.Goal, length: int, each: bool = False) -> Shown:
    """With `each`, its variable is the instance that a row is about."""
    attribute, node = base.attributes[goal.slot], ir.Read(*goal)
    ground = not own_variables(node)
    name = written(attribute, [argument[0] for argument in goal.arguments if ground], base.rulebase.spellings)
    members = tuple(ir.Literal(slot, goal.arguments) for slot in attribute.members.values())
    single = ground or each
    columns = ResultColumn(name, length, single and _numeric(base, node)), ResultColumn(f"{name} cf", length, single)
    return Shown(ir.Members(members) if members else node, attribute.kind == ir.YES_NO, columns)


def _goals_per(base: Base, per: int, length: int) -> list[Shown]:
    """Those with one value for each instance: its own, those of the instances that it is in, and its case's."""
    found = []
    for goal in base.rulebase.goals:
        if not (names := own_variables(ir.Read(*goal))):
            found.append(goal_output(base, goal, length))
        elif len(goal.arguments) == 1 and (entity := subject_of(base.attributes, goal.slot)) in lineage(base, per):
            current = {names.pop(): instance_variable(base.attributes[entity])}
            found.append(goal_output(base, ir.Goal(goal.slot, substitute(goal.arguments, current)), length, True))
    return found


def find_outputs(base: Base, show: Sequence[str] | None, length: int, per: int = 0) -> list[Shown]:
    """`per` is the entity whose instances have a row each, if the cases do not."""
    if show is None:
        goals = (
            _goals_per(base, per, length) if per else [goal_output(base, goal, length) for goal in base.rulebase.goals]
        )
        if not goals and not base.rulebase.actions:
            about = f" about each {base.attributes[per].name}" if per else ""
            raise Error(
                f"the knowledge base has no goal{about}. Say what to show: --show EXPR, or show=[...] in Python"
            )
        goals += find_outputs(base, ["said()"] if base.rulebase.actions else [], length)
        return list({output.columns[0].name: output for output in goals}.values())
    if not isinstance(show, Sequence):
        raise Error(f"show is a list of expressions, not a {type(show).__name__}")
    outputs = {}
    for text in [show] if isinstance(show, str) else show:
        node, yes_no = _checked(base, text, per)
        column = ResultColumn(text, length, _numeric(base, node))
        outputs[text] = Shown(node, yes_no or isinstance(node, ir.Condition), (column,))
    return list(outputs.values())


def check_instances_named(base: Base, output: Shown, entities: Iterable[int]) -> None:
    """Where an entity's name cannot be the row's instance, it is read as an instance's own name, and finds nothing."""
    text, names = output.columns[0].name, {fold(base.attributes[slot].name) for slot in entities}
    for read in reads_in([output.node]):
        for name in (each.value for each in read.arguments if type(each) is ir.Constant):
            if isinstance(name, str) and name in names and f'"{name}"' not in fold(text):
                title = base.attributes[base.attributes[read.slot].owner].name
                raise Error(
                    f'{text} does not say which {name} is meant. For a row for each, use --per {name}, or per="{name}" '
                    f'in Python, and declare {title}({name}). For one of that very name, write "{name}".'
                )


def _checked(base: Base, text: str, per: int) -> tuple[ir.Node, bool]:
    """The node, and whether it is a yes/no."""
    if not per:
        with suppress(Error):  # the rest finds the best words for it
            return base.queries.check("expression", text)[::2]
    node, _, yes_no = base.queries.check("of_instances", text)
    if isinstance(node, ir.Condition):
        return node, yes_no
    if (
        type(node) is ir.Read
        and node.arguments == (ir.Variable("?0"),)
        and (slot := subject_of(base.attributes, node.slot))
    ):
        node = node._replace(arguments=(instance_variable(base.attributes[slot]),))
    entities = {instance_variable(each).name: each for each in base.attributes if each.role == ir.ENTITY}
    for name in sorted(own_variables(node) | mentioned(node) & entities.keys()):
        if name not in entities:
            return base.queries.check("expression", text)[::2]  # which says what is missing
        if entities[name].slot not in lineage(base, per):
            entity = entities[name].name
            advice = f'Give its arguments, or ask for a row for each: --per {entity}, or per="{entity}" in Python.'
            raise Error(f"{text} is about each {entity}. {advice}")
    return node, yes_no
