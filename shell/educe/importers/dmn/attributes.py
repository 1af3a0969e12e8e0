"""Gives values their names, under the types and allowed values that the model declares."""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal

from educe.importers.dmn import values as v
from educe.importers.dmn.draft import Attribute
from educe.importers.dmn.expressions import Expression, Scope, Tests
from educe.importers.dmn.operations import Operations, conclude, described, single
from educe.importers.dmn.values import Function, Item, Refusal, Target, Thing, Value
from educe.language.markup import Element


def listed_values(element: Element, scope: Scope, target: Target) -> list[Value] | None:
    """Allowed values, if they are a plain list."""
    with Expression(element, scope, target) as expression:
        tests = expression.tests(v.NOTHING)
        return tests.constants() if tests else None


def allowed_strings(scope: Scope, target: Target) -> tuple[str, ...] | None:
    for element in target.item.allowed:
        if (found := listed_values(element, scope, target)) and all(each.kind == v.STRING for each in found):
            return v.all_choices(found)
    return None


def _bounds(tests: Tests) -> tuple[Decimal, Decimal] | None:
    """A range with both its ends, as a number's type has it."""
    ranges = [test.bounds for test in tests.items if test.bounds != (("=", v.NOTHING),)]
    if len(ranges) == 1 and not tests.negated and [sign for sign, _ in ranges[0]] == [">=", "<="]:
        low, high = (end for _, end in ranges[0])
        if isinstance(low.constant, Decimal) and isinstance(high.constant, Decimal) and low.constant < high.constant:
            return low.constant, high.constant
    return None


def declare(
    scope: Scope, target: Target, kind: str, choices: tuple[str, ...] | None, listed: bool = False
) -> Attribute:
    """`choices` are all that it will be given, if they are known. What no type can forbid, a `never` does."""
    draft, item = scope.draft, target.item
    if kind in v.DURATIONS:
        raise Refusal("a duration as a result", "Take its .years, .months or .days.")
    if item.members is not None or (item.kind not in (kind, v.UNTYPED) and kind != v.NULL):
        declared = "a structure" if item.members is not None else described(item.kind)
        raise Refusal(f"{described(kind)} where the type of {'.'.join(target.path)} is {declared}")
    kind = kind if kind != v.NULL else item.kind if item.kind != v.UNTYPED else v.NUMBER
    if item.listed and not listed:
        raise Refusal(f"the list {'.'.join(target.path)}", "Only a table that collects its results can make a list.")
    allowed = allowed_strings(scope, target) if kind == v.STRING else None
    for stray in sorted(set(choices or ()) - set(allowed or choices or ())):
        raise Refusal(f'the result "{stray}", which is not among the allowed values')
    attribute = draft.declare(target.path, kind, item.label or " ".join(target.path), allowed or choices, listed)
    for element in () if listed or kind == v.UNTYPED or (allowed and choices) else item.allowed:
        if allowed and draft.is_listed(attribute.value):
            break
        with Expression(element, scope, target) as expression:
            subject = replace(attribute.value, choices=None)
            if not (tests := expression.tests(subject)):
                continue
            if kind == v.NUMBER and not attribute.bounds and _bounds(tests):
                attribute.bounds = _bounds(tests)
            elif (wrong := v.negated(expression.passes(subject, tests))).constant is None and wrong.kind != v.NULL:
                draft.write(f"never {v.all_of(v.known(subject), wrong).text}")
    return attribute


def define(scope: Scope, target: Target, thing: Thing) -> Thing:
    """A structure becomes an attribute for each of its components."""
    if isinstance(thing, Function):
        return thing
    if thing == v.NOTHING and target.item.members:
        thing = dict.fromkeys(target.item.members, thing)
    if isinstance(thing, dict):
        return {name: define(scope, target.member(name), each) for name, each in thing.items()}
    operations = Operations(scope.draft, target)
    value = operations.typed(thing, target.item.kind)
    if value.path == target.path:
        return value
    operations.operand(value)
    choices = value.choices if value.path or value.level == v.CHOICE else None
    if (allowed := allowed_strings(scope, target)) and not set(value.choices or ()) <= set(allowed):
        choices = value.choices if value.constant else None  # what is computed and not allowed will be unknown
    attribute = declare(scope, target, value.kind, choices).value
    conclude(scope.draft, attribute, value)
    return replace(attribute, needs=()) if value.needs == () and not target.item.allowed else attribute


def bind(scope: Scope, target: Target, thing: Thing) -> Thing:
    """A parameter or an entry. What has a name already, and fits, needs no other."""
    if isinstance(thing, dict) and not isinstance(thing, v.OpenStructure):
        return {name: bind(scope, target.member(name), each) for name, each in thing.items()}
    if not isinstance(thing, Value) or thing.kind == v.NULL:
        return thing
    operations, item = Operations(scope.draft, target), target.item
    value = operations.typed(thing, item.kind)
    if value.kind in v.DURATIONS:
        return (
            value
            if value.constant is not None
            else Operations(scope.draft, Target(target.path[:-1])).named(value, target.path[-1])
        )
    allowed = allowed_strings(scope, target)
    fits = not item.allowed or (allowed and value.choices and set(value.choices) <= set(allowed))
    if (value.path or value.constant is not None) and fits and item.kind in (value.kind, v.UNTYPED):
        return value
    return define(scope, target, single(value))


def with_values(item: Item, element: Element | None) -> Item:
    return item._replace(allowed=(element, *item.allowed)) if element else item
