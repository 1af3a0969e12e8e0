"""What a front end needs to list a consultation's answers, and to let them be changed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from educe.calculus.arithmetic import show
from educe.consultation import views
from educe.consultation.case import MADE, Case, Reply
from educe.consultation.consultation import Consultation
from educe.consultation.records import Fact, Question
from educe.engine.inquiries import FIRST, VALUE, Inquiry
from educe.errors import Error
from educe.explain.wording import figure
from educe.language.ir import rulebase as ir
from educe.language.ir.values import constant
from educe.reading.answers import label

_READINGS = 12  # of a series, that are spelled out


class Answered(NamedTuple):
    """`kind` is value, instance, or declined for a no to "is there another?", which gives no fact."""

    question: str
    answer: str
    kind: str
    fact: Fact | None


class _Entry(NamedTuple):
    place: tuple[int, ir.Key] | None
    reply: Reply | None


def called_up(consultation: Consultation, subject: str) -> Question:
    question = consultation.question(subject)
    assert question
    if consultation.kb.attribute(question.attribute).type == "entity":  # its own text asks for another
        return question._replace(text=f"Is there such a {question.attribute}: {question.subject}?")
    return question


def tell_all(consultation: Consultation, facts: Mapping[str, Any]) -> None:
    """Give facts in the form that `KnowledgeBase.consult` takes."""
    for name, value in facts.items():
        consultation._tell_named(name, value)


def _entries(case: Case) -> list[_Entry]:
    replies = [reply for reply in case.course.replies if reply.inquiry.kind != FIRST]
    asked = [_Entry(r.place if r.inquiry.kind == VALUE or r.instance is not None else None, r) for r in replies]
    places, stated = {entry.place for entry in asked}, case.base.stated
    told = (f[:2] for f in case.facts() if f[:2] not in places and f.origin != MADE and f != stated.get(f[:2]))
    standing = (entry for entry in asked if not entry.place or case.given(*entry.place) is not None)
    return [*(_Entry(place, None) for place in told), *standing]


def answers(consultation: Consultation) -> list[Answered]:
    """What was given other than by the knowledge base itself, and then the interview's answers in order."""
    case = consultation._case
    return [_answered(case, *entry) for entry in _entries(case)]


def _answered(case: Case, place: tuple[int, ir.Key] | None, reply: Reply | None) -> Answered:
    fact = views.fact(case, *place) if place else None
    if reply and reply.inquiry.kind != VALUE:
        text = views.question(case, reply.inquiry).text
        return (
            Answered(text, f"yes: {fact.of[0]}", "instance", fact) if fact else Answered(text, "no", "declined", None)
        )
    assert place and fact
    attribute, arguments = case.base.attributes[place[0]], ir.unpack(place[1])
    if attribute.role == ir.ENTITY:
        return Answered(case.words().subject(place[0], arguments), _worded(attribute, fact), "instance", fact)
    text = views.question(case, Inquiry(VALUE, place[0], arguments)).text
    text = text if attribute.ask else text.removesuffix("?")
    return Answered(text, _worded(attribute, fact), "value", fact)


def _worded(attribute: ir.Attribute, fact: Fact) -> str:
    if not fact.values:
        return "unknown"
    unit, many = (attribute.item or attribute).unit, attribute.kind == ir.ANY_OF
    words = [
        f"{'not ' * (cf < 0)}{_wording(attribute, value)} {unit}".rstrip()
        + (f" (cf {figure(abs(cf))})" if abs(cf) != 1 else "")
        for value, cf in fact.values
        if not (many and cf == -1 and len(fact.values) == len(attribute.values))
    ]
    return ", ".join(words) or "none"


def _wording(attribute: ir.Attribute, value: Any) -> str:
    return attribute.wordings and attribute.wordings.get(constant(value, {})) or _spelled(value)


def _spelled(value: Any) -> str:
    if not isinstance(value, list):
        return show(value) if isinstance(value, float) else label(value)
    early = f"({len(value):,} readings) ..., " if value[_READINGS:] else ""
    return early + ", ".join("?" if each is None else _spelled(each) for each in value[-_READINGS:]) or "no readings"


def without(consultation: Consultation, number: int) -> Consultation:
    """A copy that lacks one of `answers`, counted from 1. An instance takes with it all that was said about it."""
    copy = consultation.kb.restore(consultation.to_dict())
    case = copy._case
    entries = _entries(case)
    if not 0 < number <= len(entries):
        raise Error(f"there is no answer number {number}; there are {len(entries)}")
    place, reply = entries[number - 1]
    case.course.replies = [each for each in case.course.replies if each is not reply]
    if place:
        _withdraw(case, *place)
    return copy.kb.restore(copy.to_dict())  # which works out anew what has been offered


def _withdraw(case: Case, slot: int, key: ir.Key) -> None:
    attributes = case.base.attributes
    if not case.withdraw(slot, key) or attributes[slot].role != ir.ENTITY:
        return
    name = ir.unpack(key)[0]
    for place in list(_about(case, slot, name)):
        _withdraw(case, *place)
    case.course.replies = [
        reply
        for reply in case.course.replies
        if reply.inquiry.kind == VALUE
        or (attributes[reply.inquiry.slot].parent, reply.inquiry.arguments) != (slot, (name,))
    ]


def _about(case: Case, entity: int, name: ir.Value) -> Iterator[tuple[int, ir.Key]]:
    for fact in case.facts():
        attribute = case.base.attributes[fact.slot]
        entities = (0, attribute.parent) if attribute.role == ir.ENTITY else attribute.entities
        if (entity, name) in zip(entities, ir.unpack(fact.key), strict=False):
            yield fact.slot, fact.key
