"""Walking and rewriting checked conditions and expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from educe.calculus.arithmetic import OPPOSITE
from educe.language.ir import rulebase as m


def _literal_parts(node: m.Literal) -> tuple[m.Node, ...]:
    return node.arguments if node.value is None else (*node.arguments, node.value)


_PARTS: dict[type, Callable[[Any], tuple[m.Node, ...]]] = {
    m.Constant: lambda node: (),
    m.Variable: lambda node: (),
    m.Report: lambda node: (),
    m.Read: lambda node: node.arguments,
    m.Literal: _literal_parts,
    m.Arithmetic: lambda node: node.operands,
    m.Call: lambda node: node.operands,
    m.Aggregate: lambda node: (node.where, node.expression),
    m.Measure: lambda node: (node.condition,),
    m.Members: lambda node: node.literals,
    m.Points: lambda node: node.items + node.points,
    m.Query: lambda node: (node.model, *node.operands),
    m.Comparison: lambda node: (node.left, node.right),
    m.Fuzzy: lambda node: (node.read,),
    m.Degree: lambda node: (node.expression,),
    m.Known: lambda node: (node.subject,),
    m.Undecided: lambda node: (node.condition,),
    m.Consistent: lambda node: (node.literal,),
    m.Stored: lambda node: (node.read,),
    m.All: lambda node: node.items,
    m.AtLeast: lambda node: node.items,
    m.Unless: lambda node: (node.condition, node.exception),
}


def parts(node: m.Node) -> tuple[m.Node, ...]:
    """A node's children, from left to right as they are sought."""
    return _PARTS[type(node)](node)


def walk(nodes: Iterable[m.Node]) -> Iterator[m.Node]:
    stack = list(nodes)[::-1]
    while stack:
        node = stack.pop()
        yield node
        stack += _PARTS[type(node)](node)[::-1]


def head(clause: m.Clause) -> tuple[m.Expression, ...]:
    """The expressions that a clause computes its conclusion from."""
    return (*clause.arguments, clause.cf) if clause.value is None else (*clause.arguments, clause.value, clause.cf)


def conjuncts(condition: m.Condition) -> list[m.Condition]:
    """Conditions that must all be believed for this one to be. An exception stands on its own."""
    if type(condition) is m.All:
        return [part for item in condition.items for part in conjuncts(item)]
    if type(condition) is m.Unless and condition.condition != m.ALWAYS:
        return [*conjuncts(condition.condition), condition._replace(condition=m.ALWAYS)]
    return [condition]


def conjoin(items: Iterable[m.Condition]) -> m.Condition:
    flat = tuple(part for item in items for part in (item.items if type(item) is m.All else (item,)))
    return flat[0] if len(flat) == 1 else m.All(flat)


def either(items: Iterable[m.Condition]) -> m.Condition:
    flat = tuple(items)
    return flat[0] if len(flat) == 1 else m.AtLeast(1, flat)


def mentioned(*nodes: m.Node) -> set[str]:
    return {node.name for node in walk(nodes) if type(node) is m.Variable}


def own_variables(*nodes: m.Node) -> set[str]:
    """The variables written outside any aggregate or exception. Those written only inside one are its own."""
    found = set()
    stack = list(nodes)
    while stack:
        node = stack.pop()
        if type(node) is m.Variable:
            found.add(node.name)
        elif type(node) is m.Unless:
            stack.append(node.condition)
        elif type(node) is not m.Aggregate:
            stack += parts(node)
    return found


def rewrite(node: Any, change: Callable[[Any], Any]) -> Any:
    """Rebuild a tree from the top down. Where `change` gives a node, it replaces the whole subtree."""
    if type(node) is tuple:
        return tuple(rewrite(item, change) for item in node)
    if type(node) not in _PARTS:
        return node
    changed = change(node)
    if changed is not None or type(node) in (m.Constant, m.Report):
        return node if changed is None else changed
    return type(node)(*(rewrite(field, change) for field in node))


def substitute(node: Any, values: Mapping[str, m.Expression]) -> Any:
    return rewrite(node, lambda part: values.get(part.name) if type(part) is m.Variable else None)


def negate(condition: m.Condition) -> m.Condition:
    """The condition whose CF is minus this one's, but for fuzzy terms, which take their complement."""
    match condition:
        case m.All(items):
            return m.AtLeast(1, tuple(map(negate, items)))
        case m.AtLeast(1, items):
            return m.All(tuple(map(negate, items)))
        case m.AtLeast(least, items):
            return m.AtLeast(len(items) - least + 1, tuple(map(negate, items)))
        case m.Unless():
            return condition._replace(condition=negate(condition.condition))
        case m.Comparison():
            return condition._replace(operator=OPPOSITE[condition.operator])
        case m.Fuzzy(_, term):
            return condition._replace(term=term._replace(negated=not term.negated))
        case m.Stored():
            return condition
        case _:
            return condition._replace(negated=not condition.negated)
