"""The goals as a reader names them: what they might have been, and which one a text means."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import TypeVar

from educe.compiler.parts import unify
from educe.consultation import results
from educe.consultation.case import Case
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.names import typed_form
from educe.translation import ENGLISH, in_its_language
from educe.tuples import NamedTuple

T = TypeVar("T")

_FAINT = 0.05  # less evidence than this makes no near miss
_RANKED = 1000  # alternatives; any more follow in the order of their declaration


class Alternative(NamedTuple):
    text: str
    statement: str  # for `Consultation.why_not`
    near: bool = False  # there is some evidence for it, or a rule for it lacks only one condition


def alternatives(case: Case, plain: bool = False) -> Iterator[Alternative]:
    """What the goals might have been, and are not. The nearest misses come first."""
    from educe.explain.plain import phrases
    from educe.explain.plain.words import PlainWords

    words, formal, missed = (
        PlainWords(case.words()) if plain else case.words(),
        case.words(english=False),
        _missed(case),
    )
    ranked = sorted(((_distance(case, node), node) for node in islice(missed, _RANKED)), key=lambda pair: pair[0])
    for distance, node in chain(ranked, (((2.0,), node) for node in missed)):
        if isinstance(node, ir.Literal):
            yield Alternative(words.condition(node, {}), formal.condition(node, {}), distance[0] <= 1)
        else:
            yield Alternative(
                phrases.A_VALUE.format(subject=words.read(node, {})), formal.read(node, {}), distance[0] <= 1
            )


def _missed(case: Case) -> Iterator[ir.Literal | ir.Read]:
    held = {each[:3] for each in results.goal_values(case)}
    valued = {each[:2] for each in held}
    for slot, key in dict.fromkeys(_goal_places(case, valued)):
        attribute = case.base.attributes[slot]
        values = (True,) if attribute.kind == ir.YES_NO else attribute.values
        yield from (results.literal(case, slot, key, value) for value in values if (slot, key, value) not in held)
        if not values and (slot, key) not in valued:
            yield ir.Read(slot, tuple(map(ir.Constant, ir.unpack(key))))


def _distance(case: Case, node: ir.Literal | ir.Read) -> tuple[float, ...]:
    """First how many conditions its nearest rule lacks, which is at least 2 if none holds; then what it has."""
    from educe.explain.attempts import nearness

    words, privacy, found = case.words(), case.rulebase.privacy, [(float("inf"), 0.0)]
    value, arguments = node.value if isinstance(node, ir.Literal) else None, tuple(each[0] for each in node.arguments)
    if isinstance(node, ir.Literal) and (cf := case.base.parts.cf(words.store, node, {})) > 0:
        return 0 if cf >= _FAINT else 2, -cf
    for clause in case.base.attributes[node.slot].clauses:
        bound = unify(clause.arguments, arguments, {})
        if value and type(clause.value) is ir.Variable and bound is not None:
            bound = unify((clause.value,), value, bound)
        elif value and type(clause.value) is ir.Constant and clause.value != value:
            continue
        if bound is not None and not clause.against and not (privacy and privacy.conceal(clause)):
            held, missing = nearness(words, clause, bound)
            outranked = not missing and case.base.attributes[node.slot].kind == ir.SCALE  # passed, and not missed
            found.append((missing + 2 * (outranked or not held and type(clause.value) is not ir.Variable), -held))
    return min(found)


@in_its_language
def _goal_named(case: Case, text: str) -> str | None:
    """The statement that a reader means by a goal's value alone, or by a conclusion's English, if just one fits."""
    wanted = typed_form(text)
    english, formal = case.words(), case.words(english=False)
    if case.language is not ENGLISH:
        from educe.explain.plain.words import PlainWords

        english = PlainWords(english)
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
    """`how` or `why_not` of a text in the rule language or else of the goal's value that it names or denies."""
    try:
        return explain(text)
    except Error:
        if statement := _goal_named(case, text):
            return explain(statement)
        first, _, rest = text.strip().partition(" ")
        if first.lower() == "not" and (statement := _goal_named(case, rest)):
            return explain(f"not {statement}")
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
