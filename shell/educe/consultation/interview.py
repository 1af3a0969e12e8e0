"""A case's questions and answers as a reader meets them: worded, listed, and open to change."""

from __future__ import annotations

from typing import Any

from educe.calculus.arithmetic import show
from educe.calculus.digits import with_decimals
from educe.consultation import facts, history, periods, results
from educe.consultation.case import MADE, Case, Pending, Reply, pairs
from educe.consultation.moves import ANSWER, APPEND, OFFER, REMOVE, Move, topic
from educe.consultation.records import Fact, Question
from educe.consultation.results import shown
from educe.engine.inquiries import ANY, FIRST, VALUE, Inquiry
from educe.errors import Error, Misfit
from educe.explain.wording import Words, figure
from educe.language.ir import rulebase as ir
from educe.language.ir.values import argument, arguments_of, constant, expected
from educe.language.sources import Fault
from educe.reading.answers import label
from educe.reading.typed_words import yes_or_no
from educe.translation import ENGLISH, Plural, _, in_its_language, speaking
from educe.tuples import NamedTuple

_READINGS = 12  # of a series, that are spelled out


class Answered(NamedTuple):
    """`kind` is value, instance, or declined for a no to "is there another?", which gives no fact."""

    question: str
    answer: str
    kind: str
    fact: Fact | None


class Done(NamedTuple):
    """Something that the user did. `kind` is answer, change, removal or fact."""

    kind: str
    subject: str  # in the rule language
    text: str


class Earlier(NamedTuple):
    """What a question was answered before: in words, and as the `values` of a `Fact`."""

    answer: str
    values: list[tuple[Any, float]]


class _Entry(NamedTuple):
    place: tuple[int, ir.Key] | None
    reply: Reply | None


def question(case: Case, inquiry: Inquiry) -> Question:
    if case.language is ENGLISH:
        return _question(case, inquiry, case.words())
    from educe.consultation.localising import localised

    return localised(case, inquiry, _question(case, inquiry, case.words().translated()))


def _question(case: Case, inquiry: Inquiry, words: Words) -> Question:
    a, arguments = case.base.attributes[inquiry.slot], inquiry.arguments
    if inquiry.kind == VALUE:
        subject, named = words.formal().subject(a.slot, arguments), words.subject(a.slot, arguments)
        text = words.fill(a.ask, a, arguments) or f"{named[0].upper() if a.means else named[0]}{named[1:]}?"
        kind, takes = a.kind, expected(a, case.spellings)
    else:
        subject, arguments = a.name, (words.language.text(a.name), *arguments)
        text = words.fill(a.ask_any if inquiry.kind == ANY else a.ask, a, arguments)
        kind, takes = "entity", "yes or no, or a name for it"
    item, of, help_text = a.item or a, shown(case, inquiry.arguments), words.fill(a.help, a, arguments)
    choices = [True, False] if item.kind == ir.YES_NO else shown(case, list(item.values))
    limits = item.limits or periods.limits(case, item)
    reading = item.kind if a.item else ""
    wordings = tuple(words.amount(a, value) for value in a.values) if a.wordings else ()
    return Question(a.name, of, text, choices, kind, takes, item.unit, limits, help_text, subject, reading, wordings)


def as_read(case: Case, name: Any) -> str:
    """An instance's name, as the person who is advised reads it."""
    return str(name) if case.language is ENGLISH else case.words().translated().value(name)


def call_up(case: Case, subject: str) -> Question:
    """Make the question about `subject` the open one, even if it has an answer."""
    slot, key = facts.parse(case, subject, bare=True)[0][:2]
    case.begin()
    case.dialogue.pending = Pending(Inquiry(VALUE, slot, ir.unpack(key)), [], None)
    return question(case, case.dialogue.pending.inquiry)


@in_its_language
def ask_again(case: Case, subject: str) -> Question:
    """As `call_up`, for a reader. An entity's own text would ask for another instance."""
    found = call_up(case, subject)
    if facts.find(case.base, found.attribute).role == ir.ENTITY:
        return found._replace(
            text=_("Is there such a {kind}: {name}?").format(
                kind=case.language.text(found.attribute), name=found.subject if case.language.english else found.of[0]
            )
        )
    return found


@in_its_language
def in_words(case: Case, found: Question) -> Question:
    """For the plain wording, where the author wrote no question for it."""
    from educe.explain.plain import phrases
    from educe.explain.plain.words import PlainWords

    attribute = facts.find(case.base, found.attribute)
    if found.type == "entity" or (attribute.ask and attribute.role != ir.ENTITY):
        return found
    subject = PlainWords(case.words()).subject(attribute.slot, found.of)
    return found._replace(text=phrases.ASKING[attribute.kind == ir.YES_NO].format(subject=subject))


def pending(case: Case) -> Pending:
    found = case.next()
    if found is None:
        raise Error("no question is open")
    return found


def answer(case: Case, value: Any, cf: float) -> None:
    begun = case.history is not None
    try:
        _answer(case, value, cf)
    except (Error, Fault) as error:
        if isinstance(error, Fault) and not case.language.english:  # its own message is in English
            error.misfit = error.misfit or Misfit(f"“{value}”" if isinstance(value, str) else "", "")
        if not begun and case.history and not case.history.moves[1:]:  # a refused answer starts no interview
            case.history = None
        raise


def _answer(case: Case, value: Any, cf: float) -> None:
    inquiry, _chain, goal = pending(case)
    attribute = case.base.attributes[inquiry.slot]
    if case.language is not ENGLISH and type(value) is str and attribute.kind == ir.YES_NO:
        with speaking(case.language):
            value = value if (truth := yes_or_no(value)) is None else truth
    if inquiry.kind == VALUE:
        said = facts.answer_of(attribute, value, cf, case.spellings)
        history.answer(case, inquiry, said, goal is not None)
    else:
        name = "no" if value is None else argument(value, {})
        named = name not in ("yes", "no", "unknown")
        history.offer(
            case,
            inquiry,
            name not in ("no", "unknown"),
            arguments_of(attribute, [value], case.spellings)[0] if named else None,
        )


def inquiry_of(move: Move) -> Inquiry:
    """The question that it answered, or one about its first fact."""
    return move.inquiry or Inquiry(VALUE, move.facts[0].slot, ir.unpack(move.facts[0].key))


@in_its_language
def last_done(case: Case, plain: bool = False) -> Done | None:
    """What `back` would undo. The plain wording names it by its question."""
    if not case.history or (number := history.last(case)) is None:
        return None
    move = case.history.moves[number]
    asked, others = question(case, inquiry_of(move)), len(move.facts) - 1
    subject = asked.subject
    named = _("“{text}”").format(text=in_words(case, asked).text) if plain or not case.language.english else subject
    if others > 0:
        named = Plural("{first} and {count} more", "{first} and {count} more").format(count=others, first=named)
    if move.kind == REMOVE:
        return Done("removal", subject, _("the removal of {fact}").format(fact=named))
    if move.corrects:
        return Done("change", subject, _("the change to {fact}").format(fact=named))
    if move.kind in (ANSWER, OFFER):
        return Done("answer", subject, _("the answer about {fact}").format(fact=named))
    form = _("the readings appended to {fact}") if move.kind == APPEND else _("the fact about {fact}")
    return Done("fact", subject, form.format(fact=named))


@in_its_language
def earlier(case: Case, plain: bool = False) -> Earlier | None:
    """The open question's answer, if it has one, or else the one that `back` took from it."""
    if not case.history or not (found := case.dialogue.pending):
        return None
    inquiry, move = found.inquiry, case.history.undone.get(topic(found.inquiry))
    if inquiry.kind != VALUE:
        if not move or not move.facts:
            return move and Earlier(_("no"), [(False, 1.0)])
        name = shown(case, ir.unpack(move.facts[0].key)[0])
        return Earlier(_("yes: {name}").format(name=as_read(case, name)), [(name, 1.0)])
    place = inquiry.slot, ir.pack(inquiry.arguments)
    said = None if case.copied(*place) else case.given(*place)
    if said is None and not move:
        return None
    said, attribute = move.facts[0].answer if move and said is None else said, case.base.attributes[inquiry.slot]
    values = [(shown(case, value), cf) for value, cf in pairs(said)]
    if plain and not attribute.item or not case.language.english:
        from educe.explain.plain import results as plainly
        from educe.explain.plain.words import PlainWords

        return Earlier(plainly.answer(PlainWords(case.words()), attribute, said), values)
    return Earlier(_worded(attribute, values), values)


def _entries(case: Case) -> list[_Entry]:
    replies = [reply for reply in case.dialogue.replies if reply.inquiry.kind != FIRST]
    asked = [_Entry(r.place if r.inquiry.kind == VALUE or r.instance is not None else None, r) for r in replies]
    places, stated = {entry.place for entry in asked}, case.base.stated
    told = (f[:2] for f in case.facts() if f[:2] not in places and f.origin != MADE and f != stated.get(f[:2]))
    standing = (entry for entry in asked if not entry.place or case.given(*entry.place) is not None)
    entries = [*(_Entry(place, None) for place in told), *standing]
    return [entry for entry in entries if not (entry.place and case.copied(*entry.place))]


@in_its_language
def answers(case: Case) -> list[Answered]:
    """What was given other than by the knowledge base itself, and then the interview's answers in order."""
    return [_answered(case, *entry) for entry in _entries(case)]


def _answered(case: Case, place: tuple[int, ir.Key] | None, reply: Reply | None) -> Answered:
    fact = results.fact(case, *place) if place else None
    if reply and reply.inquiry.kind != VALUE:
        text = question(case, reply.inquiry).text
        return Answered(
            text,
            _("yes: {name}").format(name=as_read(case, fact.of[0])) if fact else _("no"),
            "instance" if fact else "declined",
            fact,
        )
    assert place and fact
    attribute, arguments = case.base.attributes[place[0]], ir.unpack(place[1])
    if attribute.role == ir.ENTITY:
        return Answered(case.words().subject(place[0], arguments), _worded(attribute, fact.values), "instance", fact)
    text = question(case, Inquiry(VALUE, place[0], arguments)).text
    text = text if attribute.ask else text.removesuffix("?")
    return Answered(text, _worded(attribute, fact.values), "value", fact)


def _worded(attribute: ir.Attribute, values: list[tuple[Any, float]]) -> str:
    if not values:
        return "unknown"
    unit, many = (attribute.item or attribute).unit, attribute.kind == ir.ANY_OF
    words = [
        f"{'not ' * (cf < 0)}{_wording(attribute, value)} {unit}".rstrip()
        + (f" (cf {figure(abs(cf))})" if abs(cf) != 1 else "")
        for value, cf in values
        if not (many and cf == -1 and len(values) == len(attribute.values))
    ]
    return ", ".join(words) or "none"


def _wording(attribute: ir.Attribute, value: Any) -> str:
    if attribute.decimals is not None and isinstance(value, int | float):
        return with_decimals(value, attribute.decimals)
    return attribute.wordings and attribute.wordings.get(constant(value, {})) or _spelled(value)


def _spelled(value: Any) -> str:
    if not isinstance(value, list):
        return show(value) if isinstance(value, float) else label(value)
    early = f"({len(value):,} readings) ..., " if value[_READINGS:] else ""
    return early + ", ".join("?" if each is None else _spelled(each) for each in value[-_READINGS:]) or "no readings"


def forget(case: Case, number: int) -> None:
    """Remove one of `answers`, counted from 1. An instance takes with it all that was said about it."""
    entries = _entries(case)
    if not 0 < number <= len(entries):
        raise Error(f"there is no answer number {number}; there are {len(entries)}")
    place, reply = entries[number - 1]
    case.begin()
    if place:
        history.retract(case, [ir.Fact(*place, None)], slip=True)
    elif reply:
        history.reopen(case, reply.inquiry)
