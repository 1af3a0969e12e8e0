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

# What may hold a code: a variable, by its name; or an attribute's slot, with an argument's position or _VALUE.
_Holder = str | tuple[int, int]
_Link = tuple[Any, Any, int]  # two holders of the same value, and where that is written
_VALUE = -1


def _holder(vocabulary: Vocabulary, node: object) -> _Holder | None:
    if isinstance(node, syntax.Variable):
        return fold(node.name)
    if isinstance(node, syntax.Reference) and (attribute := vocabulary.find(node.name)):
        return attribute.slot, 0 if attribute.role == ir.ENTITY else _VALUE
    return None


def _links(vocabulary: Vocabulary, root: object) -> Iterator[_Link]:
    stack = [root]
    while stack:
        match node := stack.pop():
            case syntax.Reference(name, tuple() as arguments, pos) if attribute := vocabulary.find(name):
                for position, argument in enumerate(arguments if vocabulary.fits(attribute, node) else ()):
                    # A bare word here is a constant, even if an attribute has its name, unless that is an entity.
                    if (held := _holder(vocabulary, argument)) and held[-1] != _VALUE:
                        yield (attribute.slot, position), held, pos
            case syntax.Comparison("=" | "!=", a, b, pos) | syntax.Is(a, syntax.Wording(_, _, b), pos):
                if (first := _holder(vocabulary, a)) and (second := _holder(vocabulary, b)):
                    yield first, second, pos
            case syntax.Advice(_, text) | syntax.Clause("say", (text,)):
                from educe.language.syntax.parser import parse_query

                with suppress(Fault):  # reported when the text itself is checked
                    stack += [parse_query(hole, text.pos) for hole in pieces(str(text.value))[1::2]]
        if isinstance(node, tuple):
            stack += node


def _holds_code(rulebase: ir.RuleBase, holder: Any) -> bool:
    if type(holder) is not tuple or type(holder[0]) is not int:
        return False
    attribute = rulebase.attributes[holder[0]]
    return attribute.kind == ir.CODE if holder[1] == _VALUE else holder[1] in attribute.codes


def _reached(rulebase: ir.RuleBase, links: Iterable[_Link]) -> dict[Any, int]:
    """The holders that codes reach, each with a place where one does."""
    neighbours: dict[Any, list[tuple[Any, int]]] = {}
    for first, second, pos in links:
        neighbours.setdefault(first, []).append((second, pos))
        neighbours.setdefault(second, []).append((first, pos))
    stack = [holder for holder in neighbours if _holds_code(rulebase, holder)]
    reached = dict.fromkeys(stack, 0)
    while stack:
        for other, pos in neighbours[stack.pop()]:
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
        for *ends, pos in () if isinstance(node, syntax.Facts | syntax.Test) else _links(vocabulary, node):
            first, second = ((end, number) if type(end) is str else end for end in ends)
            links.append((first, second, pos))
    for (slot, position), pos in _reached(rulebase, links).items():
        if type(slot) is str or _holds_code(rulebase, (slot, position)):
            continue
        attribute = rulebase.attributes[slot]
        if position != _VALUE:
            for each in (slot, *attribute.members.values()):
                rulebase.attributes[each].codes = (*rulebase.attributes[each].codes, position)
        elif attribute.kind == ir.OPEN:
            attribute.kind, attribute.values = ir.CODE, ()
        else:
            yield _no_code(attribute, position, pos)


def code_variables(vocabulary: Vocabulary, node: syntax.Node, known: set[str]) -> set[str]:
    """The variables that hold codes, given those that are `known` to."""
    rulebase = vocabulary.rulebase
    links = list(_links(vocabulary, node))
    reached = _reached(rulebase, links)
    for holder, pos in reached.items():
        if type(holder) is tuple and not _holds_code(rulebase, holder):
            raise _no_code(rulebase.attributes[holder[0]], holder[1], pos)
    return known | {holder for holder in reached if type(holder) is str}
