"""Finds the arguments and the undeclared attributes that hold codes, since the rules pass codes to them.

With `balance(account: code)`, the rule `if balance(?a) < 0 then overdrawn(?a)` makes the argument of `overdrawn`
a code too. Otherwise `overdrawn("aB3x")` would be folded as a name, and would match nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from educe.language.ir import rulebase as ir
from educe.language.ir.templates import pieces
from educe.language.ir.vocabulary import Vocabulary
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import fold

# What may hold a code: a variable's name and its scope; or an attribute's slot and an argument's position or _VALUE.
_Holder = tuple[Any, int]
_Link = tuple[_Holder, _Holder, int]  # two holders of the same value, and where that is written
_Scopes = dict[str, int]  # of the variables in sight
_VALUE = -1


def _parts(node: Any) -> tuple[Iterable[object], object]:
    """Those that share its variables, and the one that may have its own: an aggregate's inside, or an exception."""
    match node:
        case syntax.Where(expression, condition):
            return (), (expression, condition)
        case syntax.Junction("unless", items):
            return items[:1], items[1:]
        case syntax.Advice(_, text) | syntax.Never(_, syntax.Word() as text) | syntax.Clause("say", (text,)):
            from educe.language.syntax.parser import parse_query

            with suppress(Fault):  # reported when the text itself is checked
                return [*node, *(parse_query(hole, text.pos) for hole in pieces(str(text.value))[1::2])], None
    return node if isinstance(node, tuple) else (), None


def _scoped(root: object, outer: _Scopes, scope: int) -> Iterator[tuple[object, _Scopes]]:
    """Every node, with the scopes of the variables that it sees. `scope` is for those that are new at the top."""
    waiting = [(root, outer, scope)]
    while waiting:
        root, outer, scope = waiting.pop()
        nodes, inner = [root], []
        for node in nodes:
            shared, apart = _parts(node)
            nodes += shared
            inner += [(apart, id(node))] if apart else []
        scopes = {fold(node.name): scope for node in nodes if isinstance(node, syntax.Variable)} | outer
        yield from ((node, scopes) for node in nodes)
        waiting += [(apart, scopes, own) for apart, own in inner]


def _holder(vocabulary: Vocabulary, node: object, scopes: _Scopes) -> _Holder | None:
    if isinstance(node, syntax.Variable):
        return fold(node.name), scopes[fold(node.name)]
    if isinstance(node, syntax.Reference) and (attribute := vocabulary.find(node.name)):
        return attribute.slot, 0 if attribute.role == ir.ENTITY else _VALUE
    return None


def _links(vocabulary: Vocabulary, nodes: Iterable[tuple[object, _Scopes]]) -> Iterator[_Link]:
    for node, scopes in nodes:
        match node:
            case syntax.Reference(name, tuple() as arguments, pos) if attribute := vocabulary.find(name):
                for position, argument in enumerate(arguments if vocabulary.fits(attribute, node) else ()):
                    # A bare word here is a constant, even if an attribute has its name, unless that is an entity.
                    if (held := _holder(vocabulary, argument, scopes)) and held[1] != _VALUE:
                        yield (attribute.slot, position), held, pos
            case syntax.Comparison("=" | "!=", a, b, pos) | syntax.Is(a, syntax.Wording(_, _, b), pos):
                if (first := _holder(vocabulary, a, scopes)) and (second := _holder(vocabulary, b, scopes)):
                    yield first, second, pos


def _holds_code(rulebase: ir.RuleBase, holder: _Holder) -> bool:
    if type(holder[0]) is not int:
        return False
    attribute = rulebase.attributes[holder[0]]
    return attribute.kind == ir.CODE if holder[1] == _VALUE else holder[1] in attribute.codes


def _reached(rulebase: ir.RuleBase, links: Iterable[_Link], known: Iterable[_Holder] = ()) -> dict[_Holder, int]:
    """The holders that codes reach, each with a place where one does."""
    neighbours: dict[_Holder, list[tuple[_Holder, int]]] = {}
    for first, second, pos in links:
        neighbours.setdefault(first, []).append((second, pos))
        neighbours.setdefault(second, []).append((first, pos))
    stack = [*known, *(holder for holder in neighbours if _holds_code(rulebase, holder))]
    reached = dict.fromkeys(stack, 0)
    while stack:
        for other, pos in neighbours.get(stack.pop(), ()):
            if other not in reached:
                reached[other] = pos
                stack.append(other)
    return reached


def _no_code(attribute: ir.Attribute, position: int, pos: int) -> Fault:
    if position == _VALUE:
        hint = f"If it is one too, declare it so: attribute {attribute.name}: code"
        return Fault(pos, f"{attribute.name} is not a code, and is matched with one here", hint)
    label = attribute.labels[position]
    hint = f"If it is one too, declare it so: {attribute.name}({label}: code)"
    return Fault(pos, f"the {label} of {attribute.name} is not a code, and is matched with one here", hint)


def spread_codes(vocabulary: Vocabulary, declarations: Iterable[syntax.Declaration]) -> Iterator[Fault]:
    """Marks the attributes. It is a fault to pass a code to a value that is declared as something else."""
    rulebase = vocabulary.rulebase
    links: list[_Link] = [
        ((attribute.slot, position), (entity, 0), attribute.pos)
        for attribute in rulebase.attributes
        for position, entity in enumerate(attribute.entities)
        if entity
    ]
    for number, node in enumerate(declarations):
        if not isinstance(node, syntax.Facts | syntax.Test):
            links += _links(vocabulary, _scoped(node, {}, number))
    for (slot, position), pos in _reached(rulebase, links).items():
        if type(slot) is not int or _holds_code(rulebase, (slot, position)):
            continue
        attribute = rulebase.attributes[slot]
        if position != _VALUE:
            for each in (slot, *attribute.members.values()):
                rulebase.attributes[each].codes = (*rulebase.attributes[each].codes, position)
        elif attribute.kind == ir.OPEN:
            attribute.kind, attribute.values = ir.CODE, ()
        else:
            yield _no_code(attribute, position, pos)


def code_variables(vocabulary: Vocabulary, root: syntax.Node, known: set[str]) -> set[int]:
    """Where variables that hold codes are written. `known` names the outer ones that do, and gains any more."""
    rulebase, nodes = vocabulary.rulebase, list(_scoped(root, dict.fromkeys(known, 0), 0))
    reached = _reached(rulebase, _links(vocabulary, nodes), [(name, 0) for name in known])
    for (which, position), pos in reached.items():
        if type(which) is not int:
            known.update([which] if position == 0 else [])
        elif not _holds_code(rulebase, (which, position)):
            raise _no_code(rulebase.attributes[which], position, pos)
    return {
        n.pos for n, scopes in nodes if isinstance(n, syntax.Variable) and _holder(vocabulary, n, scopes) in reached
    }
