"""Where variables get their values.

A binder lists candidates for some variables. It may list too many, since every condition is judged
afterwards, but never too few. The checker, the compiler and the interview all plan from binders.

    parent(?x, ?y)     Scan: the pairs for which `parent` has a belief
    colour(?x) is ?c   Scan for ?x, and Values for ?c
    ?n = age(?x) + 1   Scan for ?x, and Assign for ?n once ?x has a value
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import assert_never

from educe.language.ir import rulebase as ir
from educe.language.ir.walking import mentioned, negate, own_variables, parts, roots
from educe.tuples import NamedTuple


class Scan(NamedTuple):
    """The arguments for which an attribute has a belief; with `value`, a belief in that value."""

    slot: int
    arguments: tuple[ir.Expression, ...]
    value: str = ""


class Values(NamedTuple):
    """The values of an attribute that have evidence."""

    variable: str
    read: ir.Read


class Assign(NamedTuple):
    variable: str
    expression: ir.Expression
    needs: frozenset[str]


class Union(NamedTuple):
    branches: tuple[tuple[Binder, ...], ...]


Binder = Scan | Values | Assign | Union


def holds_by_default(literal: ir.Literal, attribute: ir.Attribute) -> bool:
    """Whether the literal may be believed for arguments that nothing was ever said about."""
    default = attribute.default
    if default is None:
        return attribute.closed and literal.negated
    if type(literal.value) is ir.Variable:
        return True
    return (default == (literal.value[0] if literal.value else "yes")) != literal.negated


def binders(node: ir.Node, attributes: Sequence[ir.Attribute], scope: Set[str]) -> Iterator[Binder]:
    """The binders that follow from a condition being believed, or from an expression being known."""
    match node:
        case ir.Literal(slot, arguments, value, negated):
            attribute = attributes[slot]
            name = value.name if type(value) is ir.Variable and not negated else ""
            if not holds_by_default(node, attribute):
                yield Scan(slot, arguments, name)
            if name:
                yield Values(name, ir.Read(slot, arguments))
        case ir.Read(slot, arguments):
            attribute = attributes[slot]
            if attribute.default is None and not (attribute.closed and attribute.kind == ir.YES_NO):
                yield Scan(slot, arguments)
        case ir.Stored(read):
            yield Scan(*read)
        case ir.AtLeast(_, items):
            yield Union(tuple(tuple(binders(item, attributes, scope)) for item in items))
        case ir.Members(literals):
            yield Union(tuple((Scan(literal.slot, literal.arguments),) for literal in literals))
        case ir.Unless(condition):
            yield from binders(condition, attributes, scope)
        case ir.Known(ir.Read() | ir.Members() | ir.Arithmetic() | ir.Call() | ir.Query() as subject, False):
            yield from binders(subject, attributes, scope)
        case ir.Known(ir.Choice() | ir.Applied() as subject, False) | ir.Applied(body=subject):
            yield from binders(subject, attributes, scope)
        case ir.Choice(conditions, results):
            ways = [*zip(conditions, results, strict=False), (*map(negate, conditions), results[-1])]
            ways = [way for way in ways if way[-1] != ir.NO_VALUE]
            for branches in ways, [conditions[:1], (negate(conditions[0]),)]:
                yield Union(tuple(tuple(b for n in way for b in binders(n, attributes, scope)) for way in branches))
        case ir.Degree(ir.Query() as query):
            yield from binders(query, attributes, scope)
        case ir.Query(model, question, (ir.Variable(name),)) if question.of_value:
            values = attributes[model.slot].values
            yield Union(tuple((Assign(name, ir.Constant(value), frozenset()),) for value in values))
        case ir.All() | ir.Arithmetic() | ir.Call() | ir.Fuzzy() | ir.Comparison():
            for part in parts(node):
                yield from binders(part, attributes, scope)
            if type(node) is ir.Comparison and node.operator == "=":
                for target, source in ((node.left, node.right), (node.right, node.left)):
                    if type(target) is ir.Variable:
                        yield Assign(target.name, source, frozenset(mentioned(source) & scope))
        case ir.Known() | ir.Degree() | ir.Undecided() | ir.Consistent():
            pass  # these may hold of what was never mentioned
        case ir.Constant() | ir.Variable() | ir.Aggregate() | ir.Measure() | ir.Points() | ir.Report() | ir.Query():
            pass  # and these may have a value for it
        case ir.Lookup():
            pass  # as may a table, by a row of `any`
        case _:
            assert_never(node)


def clause_binders(clause: ir.Clause, attributes: Sequence[ir.Attribute]) -> list[Binder]:
    scope = own_variables(*roots(clause))
    return [binder for node in roots(clause) for binder in binders(node, attributes, scope)]


def yields(binder: Binder, bound: Set[str]) -> set[str]:
    """The further variables that a binder can give values to, once `bound` have theirs."""
    match binder:
        case Scan(_, arguments):
            plain = {argument.name for argument in arguments if type(argument) is ir.Variable}
            return plain - bound if mentioned(*arguments) <= plain | bound else set()
        case Values(variable, read):
            return {variable} - bound if mentioned(read) <= bound else set()
        case Assign(variable, _, needs):
            return {variable} - bound if needs <= bound else set()
        case Union(branches):
            return set.intersection(*(reach(branch, bound) for branch in branches)) - bound if branches else set()


def reach(available: Iterable[Binder], bound: Set[str] = frozenset()) -> set[str]:
    """All the variables that can be bound."""
    reached, waiting = set(bound), list(available)
    while True:
        size = len(reached)
        for binder in waiting:
            reached |= yields(binder, reached)
        if len(reached) == size:
            return reached


def only(available: Iterable[Binder], keep: Callable[[Binder], bool]) -> list[Binder]:
    """Those that pass a test, within unions too."""
    return [
        Union(tuple(tuple(only(branch, keep)) for branch in binder.branches)) if type(binder) is Union else binder
        for binder in available
        if type(binder) is Union or keep(binder)
    ]


def copying(available: Iterable[Binder]) -> list[Binder]:
    """Those that do no arithmetic."""
    return only(available, lambda b: type(b) is not Assign or type(b.expression) in (ir.Constant, ir.Variable, ir.Read))


def shifted(argument: ir.Expression) -> tuple[str, int] | None:
    """The variable and the whole number added to it, of an argument such as `?y - 1`."""
    match argument:
        case ir.Arithmetic(("+" | "-" as sign,), (ir.Variable(name), ir.Constant(int() as step))):
            return name, step if sign == "+" else -step
        case ir.Arithmetic(("+",), (ir.Constant(int() as step), ir.Variable(name))):
            return name, step
    return None


def needs_input(available: Iterable[Binder]) -> bool:
    """Whether the condition is sure to fail while no attribute has a belief."""
    return any(
        type(binder) is Scan or (type(binder) is Union and all(map(needs_input, binder.branches)))
        for binder in available
    )


def has_equation(available: Iterable[Binder]) -> bool:
    return any(
        type(binder) is Assign or (type(binder) is Union and any(map(has_equation, binder.branches)))
        for binder in available
    )
