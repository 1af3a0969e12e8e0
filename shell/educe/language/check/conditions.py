"""Checks conditions, and pushes `not` down to their leaves."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from educe.calculus.mamdani import Term
from educe.language import registry
from educe.language.check.endorsements import check_without
from educe.language.check.types import EXPECT, Typed, broad_kind, in_words
from educe.language.ir import rulebase as ir
from educe.language.ir.matching import expand
from educe.language.ir.values import admit, constant, spell
from educe.language.ir.vocabulary import QUERIES
from educe.language.ir.walking import conjoin, either, negate, rewrite
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.language.trees import new
from educe.names import did_you_mean, fold, listed

if TYPE_CHECKING:
    from educe.language.check.resolver import Resolver

_HEDGES = {"very": 2.0, "somewhat": 0.5}


def is_condition(node: syntax.Node) -> bool:
    """Whether the form alone shows that this is no expression."""
    if isinstance(node, syntax.Prefix):
        return node.word != "-"
    if isinstance(node, syntax.Reference):
        name = fold(node.name)
        return node.arguments is not None and (name in ("undecided", "circumscribed") or QUERIES.get(name) == ir.YES_NO)
    return isinstance(node, syntax.Comparison | syntax.Is | syntax.Junction | syntax.AtLeast | syntax.Without)


def decisive(condition: ir.Condition) -> ir.Condition:
    """A membership is never negative, so however low it is, a score would stay open and an `if` take no branch."""

    def change(node: ir.Node) -> ir.Node | None:
        if type(node) is ir.Fuzzy:
            return node._replace(decisive=True)
        return None if isinstance(node, ir.All | ir.AtLeast | ir.Unless) else node

    found: ir.Condition = rewrite(condition, change)
    return found


def term_of(attribute: ir.Attribute, wording: syntax.Wording) -> Term | None:
    """The fuzzy term that follows `is`, if one does."""
    word = wording.value
    name = fold(str(word.value)) if attribute.terms and isinstance(word, syntax.Word) else ""
    if name in attribute.terms:
        power = 1.0
        for hedge in wording.hedges:
            power *= _HEDGES[hedge]
        return Term(name, power, wording.negated)
    named = isinstance(word, syntax.Word) and isinstance(word.value, str)
    if wording.hedges or (attribute.kind == ir.NUMBER and named):
        written = word.text if isinstance(word, syntax.Word) else word.name
        if attribute.terms:
            hint = f"{did_you_mean(written, attribute.terms)} Its terms are {listed(attribute.terms, 'and')}."
        elif attribute.kind == ir.NUMBER and not wording.hedges:
            ranged = re.fullmatch(r"([0-9.]+) *(?:-|–|to) *([0-9.]+)", written)
            hint = (
                f"Write a range as {ranged[1]}..{ranged[2]}." if ranged else "Give a number, or declare it as a term."
            )
            raise Fault(word.pos, f"{attribute.name} is a number, and {written} is not one", hint)
        else:
            hint = "'very' and 'somewhat' go with the fuzzy terms of a number."
        raise Fault(word.pos, f"{attribute.name} has no term {written}", hint.strip())
    return None


def check_condition(resolver: Resolver, node: syntax.Node) -> ir.Condition:
    """The work of `Resolver.condition`, through which it checks its parts."""
    match node:
        case syntax.Reference():
            return _named(resolver, node)
        case syntax.Junction("and", items):
            return conjoin(map(resolver.condition, items))
        case syntax.Junction("or", items):
            return either(map(resolver.condition, items))
        case syntax.Junction(_, items):
            return ir.Unless(resolver.condition(items[0]), either(map(resolver.condition, items[1:])))
        case syntax.Without():
            return check_without(resolver, node)
        case syntax.Is():
            return _is(resolver, node)
        case syntax.Comparison():
            return _comparison(resolver, node)
        case syntax.Prefix("not", operand):
            return negate(resolver.condition(operand))
        case syntax.Prefix("known" | "unknown" as word, operand):
            subject = resolver.condition(operand) if is_condition(operand) else resolver.expression(operand)[0]
            return ir.Known(subject, word == "unknown")
        case syntax.Prefix("consistent-with", operand):
            faults, literal = len(resolver.faults), resolver.condition(operand)
            if type(literal) is ir.Literal:
                return ir.Consistent(literal)
            message = "" if len(resolver.faults) > faults else "consistent-with takes one attribute or value"
            raise Fault(operand.pos, message, "Write: consistent-with x, or consistent-with x is v.")
        case syntax.AtLeast(least, items):
            if least % 1 or not 1 <= least <= len(items):
                message = f"'at least' needs a whole number from 1 to {len(items)}, the length of its list"
                raise Fault(node.pos, message)
            return ir.AtLeast(int(least), tuple(map(resolver.condition, items)))
    typed = resolver.expression(node)
    if typed.kind == ir.YES_NO or (isinstance(node, syntax.Variable) and fold(node.name) in resolver.parameters):
        return ir.Comparison("=", typed.expression, ir.Constant("yes"))
    raise _no_condition(resolver, node, typed)


def _no_condition(resolver: Resolver, node: syntax.Node, typed: Typed) -> Fault:
    name = typed.attribute.name if typed.attribute else "..."
    values = typed.attribute.values if typed.attribute else ()
    example = f"{name} is {spell(values[0], resolver.vocabulary.spellings)}" if values else f"{name} > 0"
    message = f"{name if typed.attribute else 'this'} is not yes or no, so it is no condition by itself"
    return Fault(node.pos, message, f"Say what is wanted of it: {example}, or known {name}.")


def _named(resolver: Resolver, node: syntax.Reference) -> ir.Condition:
    if node.arguments is not None and resolver.names_function(node):
        built_in = "" if resolver.vocabulary.function(node) or resolver.vocabulary.definition(node) else fold(node.name)
        if built_in == "undecided" and len(node.arguments) == 1:
            return _undecided(resolver, node.arguments[0])
        typed = resolver.expression(node)
        if built_in in QUERIES and registry.SIGNATURES[built_in].condition:
            return ir.Degree(typed.expression)
        if typed.kind != ir.YES_NO:
            raise _no_condition(resolver, node, typed)
        return ir.Comparison("=", typed.expression, ir.Constant("yes"))
    attribute = resolver.vocabulary.find(node.name)
    if attribute is None and node.arguments is None and fold(node.name) in ("yes", "no"):
        return ir.ALWAYS if fold(node.name) == "yes" else negate(ir.ALWAYS)
    attribute = attribute or resolver.vocabulary.read(node)
    if attribute.kind != ir.YES_NO:
        raise _no_condition(resolver, node, Typed(ir.ONE, attribute.kind, attribute))
    return new(ir.Literal, (attribute.slot, resolver.arguments(attribute, node), None, False, False))


def _undecided(resolver: Resolver, node: syntax.Node) -> ir.Condition:
    if isinstance(node, syntax.Reference) and (typed := resolver.expression(node)).kind != ir.YES_NO:
        return ir.Undecided(ir.Known(typed.expression))
    return ir.Undecided(resolver.condition(node))


def _is(resolver: Resolver, node: syntax.Is) -> ir.Condition:
    subject, wording = resolver.expression(node.subject), node.wording
    attribute, read = subject.attribute, subject.expression
    if attribute and attribute.item:
        admit(attribute, None, {}, node.pos)
    if attribute and attribute.element and isinstance(wording.value, syntax.Word):
        includes = ir.Call("includes", (read, ir.Constant(resolver.value(attribute.element, wording.value))))
        return ir.Comparison("!=" if wording.negated else "=", includes, ir.Constant("yes"))
    if attribute and type(read) is ir.Read and (term := term_of(attribute, wording)):
        return ir.Fuzzy(read, term)
    if wording.hedges:
        raise Fault(wording.value.pos, f"'{wording.hedges[0]}' goes with a fuzzy term of a number")
    by_value = attribute and attribute.kind == ir.NUMBER and (resolver.context == EXPECT or attribute.role == ir.SCORE)
    # Only a comparison can fail, as it must between a time in UTC and one with no zone.
    by_value = by_value or (subject.kind == ir.DATETIME and isinstance(wording.value, syntax.Word))
    if attribute is None or by_value or isinstance(read, ir.Query | ir.Call):
        operator = "!=" if wording.negated else "="
        return _comparison(resolver, syntax.Comparison(operator, node.subject, wording.value, node.pos))
    arguments = read.literals[0].arguments if type(read) is ir.Members else read.arguments  # type: ignore[union-attr]
    if isinstance(wording.value, syntax.Word):
        return literal_of(attribute, arguments, resolver.value(attribute, wording.value), wording.negated)
    variable = resolver.variable(wording.value)
    resolver.listed[variable.name] = attribute
    if attribute.kind not in (ir.YES_NO, ir.ANY_OF):
        return ir.Literal(attribute.slot, arguments, variable, wording.negated)
    values = attribute.values or ("yes", "no")
    return expand(variable, {each: literal_of(attribute, arguments, each, wording.negated) for each in values})


def literal_of(
    attribute: ir.Attribute, arguments: tuple[ir.Expression, ...], value: ir.Value, negated: bool
) -> ir.Literal:
    if attribute.kind == ir.YES_NO:
        return ir.Literal(attribute.slot, arguments, None, negated != (value == "no"))
    if attribute.kind == ir.ANY_OF:
        return ir.Literal(attribute.members[value], arguments, None, negated)
    return ir.Literal(attribute.slot, arguments, ir.Constant(value), negated)


def _comparison(resolver: Resolver, node: syntax.Comparison) -> ir.Condition:
    if isinstance(node.left, syntax.Reference) and (
        node.left.arguments is not None or resolver.vocabulary.find(node.left.name)
    ):
        left = resolver.expression(node.left)
        right = resolver.beside(
            node.right, left.attribute or resolver.met(node.left) if left.kind == ir.CODE else left.attribute
        )
    else:
        left = resolver.beside(node.left, resolver.met(node.right))
        right = resolver.beside(node.right, resolver.met(node.left))
    if left.kind == ir.LIST and left.attribute and type(right.expression) is ir.Constant:
        hint = f"Write {left.attribute.name} is VALUE for one of them, or = [VALUE, ...] for all."
        raise Fault(node.right.pos, f"{left.attribute.name} has several values at once", hint)
    kinds = {broad_kind(left), broad_kind(right)} - {ir.OPEN}
    if len(kinds) > 1:
        sides = [
            f"{side.attribute.name} ({in_words(side.kind)})" if side.attribute else in_words(side.kind)
            for side in (left, right)
        ]
        hint = "Write a date as year-month-day: 2024-12-31." if ir.DATE in kinds else ""
        if ir.DATETIME in kinds:
            hint = "Write a datetime as 2024-12-31T09:00. The day of one is date(t)."
        raise Fault(node.right.pos, "{} cannot be compared with {}".format(*sides), hint)
    if node.operator in ("=", "!="):
        _check_list(resolver, left, node.right)
        right = _as_items(resolver, left, node.right) or right
        left, right = resolver.rounded(node.left, left), resolver.rounded(node.right, right)
        return ir.Comparison(node.operator, left.expression, right.expression)
    left, right = _held(resolver, left), _held(resolver, right)
    scales = [side.attribute for side in (left, right) if side.attribute and side.kind == ir.SCALE]
    if len({scale.values for scale in scales}) > 1:
        raise Fault(node.right.pos, f"{scales[0].name} and {scales[1].name} are on different scales")
    if not scales and (_has_no_order(left) or _has_no_order(right)):
        hint = "To give values an order, declare a scale: one of low < medium < high."
        raise Fault(node.pos, f"'{node.operator}' needs numbers, dates or the values of a scale, or else texts", hint)
    by_name = scales and not all(isinstance(value, int | float) for value in scales[0].values)
    # A series' reading has no slot of its own.
    slot = (scales[0].slot or resolver.vocabulary.attribute(scales[0].name).slot) if by_name else 0
    return ir.Comparison(node.operator, left.expression, right.expression, slot)


def _held(resolver: Resolver, side: Typed) -> Typed:
    """A variable that holds a listed value is ordered as that value is."""
    attribute = resolver.listed.get(side.expression.name) if type(side.expression) is ir.Variable else None
    return side._replace(kind=attribute.kind, attribute=attribute) if attribute and attribute.values else side


def _has_no_order(side: Typed) -> bool:
    """Names from a list are not put in alphabetical order, which would put high below low."""
    named = side.attribute is not None and any(isinstance(value, str) for value in side.attribute.values)
    return side.kind in (ir.LIST, ir.YES_NO) or (named and side.kind != ir.SCALE)


def _as_items(resolver: Resolver, subject: Typed, other: syntax.Node) -> Typed | None:
    """Names and texts that are compared with a table's list are read as its items are."""
    element = subject.attribute and subject.attribute.element
    if (
        not element
        or not isinstance(other, syntax.ListOf)
        or element.kind not in (ir.ONE_OF, ir.SCALE, ir.TEXT, ir.CODE)
    ):
        return None
    names = (
        each.word if isinstance(each, syntax.Reference) and each.arguments is None else each for each in other.items
    )
    return Typed(ir.Call("list", tuple(resolver.beside(each, element).expression for each in names)), ir.LIST)


def _check_list(resolver: Resolver, subject: Typed, other: syntax.Node) -> None:
    if subject.attribute and subject.attribute.kind == ir.ANY_OF and isinstance(other, syntax.ListOf):
        for item in other.items:
            if isinstance(item, syntax.Reference) and item.arguments is None:
                admit(subject.attribute, constant(item.name, {}), resolver.vocabulary.spellings, item.pos)
