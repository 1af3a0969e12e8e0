"""Walking and rewriting checked conditions and expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, assert_never

from educe.calculus.arithmetic import OPPOSITE
from educe.language.ir import rulebase as ir


def _literal_parts(node: ir.Literal) -> tuple[ir.Node, ...]:
    return node.arguments if node.value is None else (*node.arguments, node.value)


def _choice_parts(node: ir.Choice) -> tuple[ir.Node, ...]:
    return *(part for pair in zip(node.conditions, node.values, strict=False) for part in pair), node.values[-1]


# A table, because walking is hot. A test checks that it has every kind of node.
_PARTS: dict[type, Callable[[Any], tuple[ir.Node, ...]]] = {
    ir.Constant: lambda node: (),
    ir.Variable: lambda node: (),
    ir.Report: lambda node: (),
    ir.Read: lambda node: node.arguments,
    ir.Literal: _literal_parts,
    ir.Arithmetic: lambda node: node.operands,
    ir.Call: lambda node: node.operands,
    ir.Aggregate: lambda node: (node.where, node.expression),
    ir.Measure: lambda node: (node.condition,),
    ir.Members: lambda node: node.literals,
    ir.Points: lambda node: node.items + node.points,
    ir.Query: lambda node: (node.model, *node.operands),
    ir.Choice: _choice_parts,
    ir.Lookup: lambda node: node.arguments + node.operands,
    ir.Applied: lambda node: (node.body,),
    ir.Comparison: lambda node: (node.left, node.right),
    ir.Fuzzy: lambda node: (node.read,),
    ir.Degree: lambda node: (node.expression,),
    ir.Known: lambda node: (node.subject,),
    ir.Undecided: lambda node: (node.condition,),
    ir.Consistent: lambda node: (node.literal,),
    ir.Stored: lambda node: (node.read,),
    ir.All: lambda node: node.items,
    ir.AtLeast: lambda node: node.items,
    ir.Unless: lambda node: (node.condition, node.exception),
}


def parts(node: ir.Node) -> tuple[ir.Node, ...]:
    """A node's children, from left to right as they are sought."""
    return _PARTS[type(node)](node)


def walk(nodes: Iterable[ir.Node]) -> Iterator[ir.Node]:
    stack = list(nodes)[::-1]
    while stack:
        node = stack.pop()
        yield node
        stack += _PARTS[type(node)](node)[::-1]


def reads_in(nodes: Iterable[ir.Node]) -> Iterator[ir.Read | ir.Literal]:
    """Every place within them where an attribute is read."""
    return (node for node in walk(nodes) if type(node) is ir.Read or type(node) is ir.Literal)


def head(clause: ir.Clause) -> tuple[ir.Expression, ...]:
    """The expressions that a clause computes its conclusion from."""
    return (*clause.arguments, clause.cf) if clause.value is None else (*clause.arguments, clause.value, clause.cf)


def roots(clause: ir.Clause) -> tuple[ir.Node, ...]:
    """All that a clause evaluates."""
    return clause.premise, *head(clause)


def lookup_of(clause: ir.Clause) -> ir.Lookup | None:
    """If the clause stands for a table with a hit policy, what it looks up."""
    if clause.rule.kind != "table":
        return None
    return next((node for node in walk(roots(clause)) if type(node) is ir.Lookup), None)


def disjuncts(condition: ir.Condition) -> tuple[ir.Condition, ...]:
    return condition.items if type(condition) is ir.AtLeast and condition.least == 1 else (condition,)


def conjuncts(condition: ir.Condition) -> list[ir.Condition]:
    """Conditions that must all be believed for this one to be. An exception stands on its own."""
    if type(condition) is ir.All:
        return [part for item in condition.items for part in conjuncts(item)]
    if type(condition) is ir.Unless and condition.condition != ir.ALWAYS:
        return [*conjuncts(condition.condition), condition._replace(condition=ir.ALWAYS)]
    return [condition]


def conjoin(items: Iterable[ir.Condition]) -> ir.Condition:
    flat: list[ir.Condition] = []
    for item in items:
        flat += item.items if type(item) is ir.All else (item,)
    return flat[0] if len(flat) == 1 else ir.All(tuple(flat))


def either(items: Iterable[ir.Condition]) -> ir.Condition:
    flat = tuple(items)
    return flat[0] if len(flat) == 1 else ir.AtLeast(1, flat)


def mentioned(*nodes: ir.Node) -> set[str]:
    return {node.name for node in walk(nodes) if type(node) is ir.Variable}


def own_variables(*nodes: ir.Node) -> set[str]:
    """The variables written outside any aggregate or exception. Those written only inside one are its own."""
    found = set()
    stack = list(nodes)
    while stack:
        node = stack.pop()
        if type(node) is ir.Variable:
            found.add(node.name)
        elif type(node) is ir.Unless:
            stack.append(node.condition)
        elif type(node) is not ir.Aggregate:
            stack += parts(node)
    return found


def rewrite(node: Any, change: Callable[[Any], Any]) -> Any:
    """Rebuild a tree from the top down. Where `change` gives a node, it replaces the whole subtree."""
    if type(node) is tuple:
        return tuple(rewrite(item, change) for item in node)
    if type(node) not in _PARTS:
        return node
    changed = change(node)
    if changed is not None or type(node) in (ir.Constant, ir.Report):
        return node if changed is None else changed
    return type(node)(*(rewrite(field, change) for field in node))


def substitute(node: Any, values: Mapping[str, ir.Expression]) -> Any:
    return rewrite(node, lambda part: values.get(part.name) if type(part) is ir.Variable else None)


def negate(condition: ir.Condition) -> ir.Condition:
    """The condition whose CF is minus this one's, but for fuzzy terms, which take their complement."""
    match condition:
        case ir.All(items):
            return ir.AtLeast(1, tuple(map(negate, items)))
        case ir.AtLeast(1, items):
            return ir.All(tuple(map(negate, items)))
        case ir.AtLeast(least, items):
            return ir.AtLeast(len(items) - least + 1, tuple(map(negate, items)))
        case ir.Unless():
            return condition._replace(condition=negate(condition.condition))
        case ir.Comparison():
            return condition._replace(operator=OPPOSITE[condition.operator])
        case ir.Fuzzy(_, term):
            return condition._replace(term=term._replace(negated=not term.negated))
        case ir.Stored():
            return condition
        case ir.Literal() | ir.Degree() | ir.Known() | ir.Undecided() | ir.Consistent():
            return condition._replace(negated=not condition.negated)
    assert_never(condition)


def denial(condition: ir.Condition) -> ir.Condition:
    """What sends an `if` to its `else`. A fuzzy term and its complement may both be believed, and the term wins."""

    def yielding(node: ir.Node) -> ir.Node | None:
        if type(node) is ir.Fuzzy and node.decisive:
            return ir.Unless(node, negate(node))
        if type(node) is ir.Unless:
            return node._replace(condition=rewrite(node.condition, yielding))
        return None if isinstance(node, ir.All | ir.AtLeast) else node

    found: ir.Condition = rewrite(negate(condition), yielding)
    return found
