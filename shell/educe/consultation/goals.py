"""The goals as a reader names them: what they might have been, and which one a text means."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from educe.consultation import results
from educe.consultation.case import Case
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.names import typed_form

T = TypeVar("T")


class Alternative(NamedTuple):
    text: str
    statement: str  # for `Consultation.why_not`


def alternatives(case: Case) -> Iterator[Alternative]:
    """What the goals might have been, and are not."""
    english, formal = case.words(), case.words(english=False)
    held = {each[:3] for each in results.goal_values(case)}
    valued = {each[:2] for each in held}
    for slot, key in dict.fromkeys(_goal_places(case, valued)):
        attribute, arguments = case.base.attributes[slot], ir.unpack(key)
        if attribute.kind == ir.YES_NO:
            if (slot, key, True) not in held:
                yield Alternative(english.statement(slot, arguments), formal.statement(slot, arguments))
        elif attribute.values:
            for value in (value for value in attribute.values if (slot, key, value) not in held):
                literal = results.literal(case, slot, key, value)
                yield Alternative(english.condition(literal, {}), formal.condition(literal, {}))
        elif (slot, key) not in valued:
            yield Alternative(f"a value for {english.subject(slot, arguments)}", formal.subject(slot, arguments))


def _goal_named(case: Case, text: str) -> str | None:
    """The statement that a reader means by a goal's value alone, or by a conclusion's English, if just one fits."""
    wanted = typed_form(text)
    english, formal = case.words(), case.words(english=False)
    held = [each[:3] for each in results.goal_values(case)]
    places = dict.fromkeys(_goal_places(case, {each[:2] for each in held}))
    possible = [(slot, key, value) for slot, key in places for value in case.base.attributes[slot].values]
    for candidates in (held, possible):
        fitting = set()
        for slot, key, value in candidates:
            literal, attribute = results.literal(case, slot, key, value), case.base.attributes[slot]
            names = [english.value(value), english.amount(attribute, value)] if attribute.values else []
            if wanted in map(typed_form, [*names, english.condition(literal, {})]):
                fitting.add(formal.condition(literal, {}))
        if fitting:
            return None if len(fitting) > 1 else fitting.pop()
    return None


def explained(case: Case, explain: Callable[[str], T], text: str) -> T:
    """`how` or `why_not` of a text in the rule language or, failing that, of the goal's value that it names."""
    try:
        return explain(text)
    except Error:
        if statement := _goal_named(case, text):
            return explain(statement)
        raise


def _goal_places(case: Case, valued: set[tuple[int, ir.Key]]) -> Iterator[tuple[int, ir.Key]]:
    for slot, arguments in case.base.rulebase.goals:
        attribute = case.base.attributes[slot]
        if attribute.role == ir.ADVICE:
            continue
        if all(type(argument) is ir.Constant for argument in arguments):
            yield slot, ir.pack(tuple(argument[0] for argument in arguments))
        elif len(arguments) == 1 and any(attribute.entities) and not case.rulebase.hides(attribute.entities[0]):
            instances = results.held(case, attribute.entities[0])
            yield from ((slot, ir.unpack(key)[0]) for _, key, exists, _ in instances if exists)
        else:
            yield from sorted((place for place in valued if place[0] == slot), key=repr)
