"""A case's questions and answers as a reader meets them: worded, listed, and open to change."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from educe.calculus.arithmetic import show
from educe.consultation import facts, results
from educe.consultation.case import MADE, TOLD, Case, Pending, Reply
from educe.consultation.records import Fact, Question
from educe.consultation.results import shown
from educe.engine.inquiries import ANY, FIRST, VALUE, Inquiry
from educe.errors import Error
from educe.explain.wording import figure
from educe.language.ir import rulebase as ir
from educe.language.ir.values import argument, constant, expected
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


def question(case: Case, inquiry: Inquiry) -> Question:
    a, words, arguments = case.base.attributes[inquiry.slot], case.words(), inquiry.arguments
    if inquiry.kind == VALUE:
        subject, named = words.formal().subject(a.slot, arguments), words.subject(a.slot, arguments)
        text = words.fill(a.ask, a, arguments) or f"{named[0].upper() if a.means else named[0]}{named[1:]}?"
        kind, takes = a.kind, expected(a, case.spellings)
    else:
        subject, arguments = a.name, (a.name, *arguments)
        text = words.fill(a.ask_any if inquiry.kind == ANY else a.ask, a, arguments)
        kind, takes = "entity", "yes or no, or a name for it"
    item, of, help_text = a.item or a, shown(case, inquiry.arguments), words.fill(a.help, a, arguments)
    choices = [True, False] if item.kind == ir.YES_NO else shown(case, list(item.values))
    reading = item.kind if a.item else ""
    wordings = tuple(words.amount(a, value) for value in a.values) if a.wordings else ()
    return Question(
        a.name, of, text, choices, kind, takes, item.unit, item.limits, help_text, subject, reading, wordings
    )


def call_up(case: Case, subject: str) -> Question:
    """Make the question about `subject` the open one, even if it has an answer."""
    slot, key, _, _ = facts.parse(case, subject, bare=True)[0]
    case.dialogue.pending = Pending(Inquiry(VALUE, slot, ir.unpack(key)), [], None)
    return question(case, case.dialogue.pending.inquiry)


def ask_again(case: Case, subject: str) -> Question:
    """As `call_up`, for a reader. An entity's own text would ask for another instance."""
    found = call_up(case, subject)
    if facts.find(case.base, found.attribute).role == ir.ENTITY:
        return found._replace(text=f"Is there such a {found.attribute}: {found.subject}?")
    return found


def pending(case: Case) -> Pending:
    found = case.next()
    if found is None:
        raise Error("no question is open")
    return found


def answer(case: Case, value: Any, cf: float) -> None:
    inquiry = pending(case).inquiry
    attribute = case.base.attributes[inquiry.slot]
    with _answering(case, inquiry):
        if inquiry.kind == VALUE:
            case.reply(inquiry, facts.answer_of(attribute, value, cf, case.spellings))
        else:
            name = "no" if value is None else argument(value, {})
            named = name not in ("yes", "no", "unknown")
            case.offer(inquiry, name not in ("no", "unknown"), argument(value, case.spellings) if named else None)


@contextmanager
def _answering(case: Case, inquiry: Inquiry) -> Iterator[None]:
    """An answer that is interrupted was not given."""
    dialogue, key, offer = case.dialogue, ir.pack(inquiry.arguments), (inquiry.slot, inquiry.arguments)
    was_open, replies, asked = dialogue.pending, len(dialogue.replies), len(dialogue.asked)
    answered, offered = (inquiry.slot, key) in dialogue.answered, dialogue.instances.offers.get(offer)
    was = (case.given(inquiry.slot, key), case.origin(inquiry.slot, key)) if inquiry.kind == VALUE else None
    instances = len(case.engine.store.given(inquiry.slot))
    try:
        yield
    except KeyboardInterrupt:
        case.engine.restart()
        del dialogue.replies[replies:], dialogue.asked[asked:]
        if was:
            case.reset(inquiry.slot, key, *was)
        for made in [] if was else list(case.engine.store.given(inquiry.slot))[instances:]:
            case.reset(inquiry.slot, made, None, TOLD)
        if not answered:
            dialogue.answered.discard((inquiry.slot, key))
        dialogue.instances.offers.pop(offer, None)
        if offered is not None:
            dialogue.instances.offers[offer] = offered
        dialogue.pending = was_open
        raise


def _entries(case: Case) -> list[_Entry]:
    replies = [reply for reply in case.dialogue.replies if reply.inquiry.kind != FIRST]
    asked = [_Entry(r.place if r.inquiry.kind == VALUE or r.instance is not None else None, r) for r in replies]
    places, stated = {entry.place for entry in asked}, case.base.stated
    told = (f[:2] for f in case.facts() if f[:2] not in places and f.origin != MADE and f != stated.get(f[:2]))
    standing = (entry for entry in asked if not entry.place or case.given(*entry.place) is not None)
    return [*(_Entry(place, None) for place in told), *standing]


def answers(case: Case) -> list[Answered]:
    """What was given other than by the knowledge base itself, and then the interview's answers in order."""
    return [_answered(case, *entry) for entry in _entries(case)]


def _answered(case: Case, place: tuple[int, ir.Key] | None, reply: Reply | None) -> Answered:
    fact = results.fact(case, *place) if place else None
    if reply and reply.inquiry.kind != VALUE:
        text = question(case, reply.inquiry).text
        return Answered(text, f"yes: {fact.of[0]}" if fact else "no", "instance" if fact else "declined", fact)
    assert place and fact
    attribute, arguments = case.base.attributes[place[0]], ir.unpack(place[1])
    if attribute.role == ir.ENTITY:
        return Answered(case.words().subject(place[0], arguments), _worded(attribute, fact), "instance", fact)
    text = question(case, Inquiry(VALUE, place[0], arguments)).text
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


def without(original: Case, number: int) -> Case:
    """A copy that lacks one of `answers`, counted from 1. An instance takes with it all that was said about it."""
    from educe.consultation.saving import dump, restore

    case, _ = restore(original.base, dump(original), "this")
    entries = _entries(case)
    if not 0 < number <= len(entries):
        raise Error(f"there is no answer number {number}; there are {len(entries)}")
    place, reply = entries[number - 1]
    case.dialogue.replies = [each for each in case.dialogue.replies if each is not reply]
    if place:
        _withdraw(case, *place)
    return restore(case.base, dump(case), "this")[0]  # which works out anew what has been offered


def _withdraw(case: Case, slot: int, key: ir.Key) -> None:
    attributes = case.base.attributes
    if not case.withdraw(slot, key) or attributes[slot].role != ir.ENTITY:
        return
    name = ir.unpack(key)[0]
    for place in list(_about(case, slot, name)):
        _withdraw(case, *place)
    case.dialogue.replies = [
        reply
        for reply in case.dialogue.replies
        if reply.inquiry.kind == VALUE
        or (attributes[reply.inquiry.slot].parent, reply.inquiry.arguments) != (slot, (name,))
    ]


def _about(case: Case, entity: int, name: ir.Value) -> Iterator[tuple[int, ir.Key]]:
    for fact in case.facts():
        attribute = case.base.attributes[fact.slot]
        entities = (0, attribute.parent) if attribute.role == ir.ENTITY else attribute.entities
        if (entity, name) in zip(entities, ir.unpack(fact.key), strict=False):
            yield fact.slot, fact.key
