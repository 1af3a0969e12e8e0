"""Reads what `saving` wrote, against a knowledge base that may have been edited since.

A file of format 1 has no history, and one whose moves no longer fit has none of use. Either is given one, made from
the course of its interview.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any

from educe.calculus.calendar import UNITS
from educe.calculus.clocks import SECONDS, Clock, Every, is_comparable
from educe.consultation import actions, history, periods
from educe.consultation.base import Base
from educe.consultation.case import ANSWERED, MADE, TOLD, Case, Reply
from educe.consultation.moves import ANSWER, APPEND, OFFER, REMOVE, START, TELL, History, Mark, Move, Place, Was, topic
from educe.consultation.saving import QUESTIONS, VERSION, Record, adviser, is_saved
from educe.engine.agenda import Match, Seed
from educe.engine.inquiries import VALUE, Inquiry
from educe.errors import Error, one_line
from educe.language.ir import rulebase as ir
from educe.language.ir.series import make_series
from educe.language.ir.texts import as_code
from educe.language.ir.values import admit, answer, arguments_of, constant, strength
from educe.language.ir.vocabulary import TODAY, signature
from educe.language.sources import Fault
from educe.names import fold
from educe.translation import _, in_its_language, spoken

_DAMAGE = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError, RecursionError, Fault)
_KINDS = {word: kind for kind, word in QUESTIONS.items()}


@in_its_language
def restore(base: Base, data: Any, name: str) -> tuple[Case, list[str]]:
    """The consultation, and a line for each saved fact that the knowledge base no longer takes."""
    name = _("this") if name == "this" else name
    if not is_saved(data):
        raise Error(_("{file} is not a saved consultation").format(file=name))
    if type(data.get("version")) not in (int, float) or data["version"] < 1:
        raise _damaged(name, "its version")
    if data["version"] not in (1, VERSION):
        raise Error(
            _("{file} has format version {version}, and this educe reads {known}; upgrade educe").format(
                file=name, version=data["version"], known=VERSION
            )
        )
    reader = _Reader(base, data)
    try:
        reader.read_case()
        reader.where = "the name of its adviser"
        _check_adviser(base, data, name)
        reader.where = "its history"
        case = reader.with_history()
    except _DAMAGE:
        raise _damaged(name, reader.where) from None
    return case, reader.dropped


def _damaged(name: str, part: str) -> Error:
    return Error(
        f"{name} is damaged: {part} cannot be read" if spoken().english else _("{file} is damaged").format(file=name)
    )


def _check_adviser(base: Base, data: Record, name: str) -> None:
    """An edit may change a title, a file's name or a goal, but hardly all of them."""
    title, ours, theirs = str(data.get("title", "")), adviser(base), data.get("adviser")
    known = [fold(record["attribute"]) in base.rulebase.names for record in data["facts"]]
    same_title, fits = title == base.rulebase.title, 2 * sum(known) >= len(known)
    if theirs is None:
        same = fits if same_title or "title" not in data else 2 * sum(known) > len(known)
    else:
        goals = ours["goals"] == theirs["goals"] or not set(ours["goals"]).isdisjoint(_list(theirs, "goals"))
        same = (same_title or goals) if theirs["file"] == ours["file"] else same_title and goals and fits
    if not (same or (same_title and title)):
        other, own = _named(title, theirs["file"] if theirs else ""), _named(base.rulebase.title, ours["file"])
        raise Error(
            one_line(
                _("{file} was saved by another adviser, {other}, and not by {own}").format(
                    file=name, other=other, own=own
                )
            )
        )


def _named(title: str, file: str) -> str:
    return f'"{title}" ({file})' if title and file else f'"{title}"' if title else file or _("which has no title")


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_decode, value))
    if not isinstance(value, dict):
        return value
    if "seconds" in value:
        return timedelta(seconds=value["seconds"])
    return (datetime if "T" in value["date"] else date).fromisoformat(value["date"])


def _clock(attribute: ir.Attribute, record: Record) -> Clock:
    times, (size, unit) = _decode(_list(record, "times")), record["every"]
    sound = times and all(isinstance(time, date | timedelta | int | float) for time in times)
    if not (sound and 0 <= size < 1e12 and unit in ("", *SECONDS) and all(is_comparable(times[0], t) for t in times)):
        raise TypeError
    if size and unit not in UNITS and isinstance(times[0], date):
        raise TypeError
    clock = Clock(times, Every(size, unit))
    if attribute.every and attribute.every.size and not Clock(times, attribute.every).keeps_pace(clock):
        raise Fault(0, f"it was read {clock.every}, and is now read {attribute.every}")
    return clock


def _list(record: Record, key: str) -> list[Any]:
    if not isinstance(found := record[key], list):  # a text or an object would be read item by item too
        raise TypeError
    return found


def _described(record: Record) -> str:
    of = f"({', '.join(str(_decode(each)) for each in record['of'])})" if record["of"] else ""
    values = [_decode(each["value"]) for each in record["values"] if each["cf"] > 0]
    words = ["yes" if value is True else "no" if value is False else str(value) for value in values]
    return f"{record['attribute']}{of}" + (f" = {', '.join(words)}" if words else "")


def _origin(record: Record) -> str:
    text = str(record.get("origin", TOLD))
    return actions.ActionOrigin(text) if text.startswith(actions.BY_ACTION) else text


def _count(value: Any) -> int:
    if type(value) is not int or value < 0:
        raise TypeError
    return value


class _Reader:
    """A Fault is a record that no longer fits. Any other exception is damage, and `where` says to which part."""

    def __init__(self, base: Base, data: Record) -> None:
        self.base, self.data, self.case, self.where = base, data, Case(base), "its evidence"
        self.replaying = base.conceals  # the work of actions is not taken on trust
        self.dropped: list[str] = []
        self.replaced: dict[Place, Any] = {}  # in format 1, what was given where an answer now is

    def read_case(self) -> Case:
        case, data = self.case, self.data
        # Evidence comes before any rule asks for it. A server's client could forge it.
        for record in _list(data, "evidence") if "evidence" in data and not case.rulebase.privacy else ():
            try:
                self.evidence(record)
            except Fault as fault:
                self.dropped.append(f"the answer of {record['source']}: {fault.message}")
        self.where = "its retractions"
        for record in _list(data, "retracted"):
            with suppress(Fault):
                if not (self.replaying and case.rulebase.hides(self._key(record)[0])):
                    case.reset(*self.place(record), None, TOLD)
        self.where, seen = "its facts", set[Place]()
        for number, record in enumerate(_list(data, "facts"), 1):
            self.where = f"fact {number}"
            try:
                if not self._acted(record):
                    self._give(record, seen)
            except Fault as fault:
                case.unfit += (record,)
                self.dropped.append(f"{_described(record)}: {fault.message}")
        self.where = "its interview"
        for number, record in enumerate(_list(data, "interview"), 1):
            self.where = f"interview step {number}"
            with suppress(Fault):
                self._reply(record)
        self.where = "the record of its actions"
        if self.base.rulebase.actions:
            self._actions(data.get("actions", {"fired": [], "said": [], "failures": []}))
        return case

    # Facts

    def place(self, record: Record) -> Place:
        """Every fact that a file sets, now or on going back, comes through here."""
        place, privacy = self._key(record), self.base.rulebase.privacy
        made = record.get("origin") == MADE and self.base.attributes[place[0]].role == ir.ENTITY
        if privacy and (not made or place in self.base.stated):
            privacy.check_change(*place)
        return place

    def _key(self, record: Record) -> Place:
        attribute = self._attribute(record)
        if len(_list(record, "of")) != len(attribute.labels):
            raise Fault(0, f"it is now {signature(attribute)}")
        return attribute.slot, ir.pack(arguments_of(attribute, _decode(record["of"]), self.case.spellings))

    def _attribute(self, record: Record) -> ir.Attribute:
        if not (slot := self.base.rulebase.names.get(fold(record["attribute"]))):
            raise Fault(0, "the knowledge base has no such attribute")
        return self.base.attributes[slot]

    def _said(self, slot: int, record: Record) -> Any:
        attribute, case = self.base.attributes[slot], self.case
        unit = (attribute.item or attribute).unit
        if record["values"] and record.get("unit", unit) != unit:
            raise Fault(0, f"it was given in {record['unit']}, and is now in {unit or 'no unit'}")
        pairs = []
        for each in _list(record, "values"):
            cf = strength(each["cf"])
            if attribute.item and cf != 1:
                raise Fault(0, "a series has no cf")
            try:
                raw = _decode(each["value"])
                check: Any = make_series if attribute.item and isinstance(raw, list) else admit
                pairs.append((check(attribute, raw, case.spellings), cf))
            except Fault:
                if cf > 0:  # the denial of a value that is gone says nothing
                    raise
        if attribute.item and pairs and "clock" in record:
            pairs[0][0].clock = _clock(attribute, record["clock"])
        # An `any of` is restored as it was saved: a value that has been added since was never denied.
        return tuple(pairs) if attribute.kind == ir.ANY_OF else answer(attribute, pairs)

    def _give(self, record: Record, seen: set[Place]) -> None:
        place = self.place(record)
        said = self._said(place[0], record)
        if place in seen:
            raise Fault(0, "an earlier fact gives it already")
        fact = ir.Fact(*place, said, _origin(record))
        if fact.slot in self.base.relative_dates:
            for _fact, _value, takes in periods.outside(self.case, [fact], self._today):
                raise Fault(0, f"it takes {takes}, and today is {self._today}")
        seen.add(place)
        self.case.put(fact)

    @cached_property
    def _today(self) -> date:
        """It may have been saved after the dates that are held to it."""
        for record in self.data["facts"]:
            with suppress(Fault):
                if fold(record["attribute"]) == TODAY:
                    return periods.today_of(self.case, self._said(self.base.rulebase.names[TODAY], record))
        return periods.today_of(self.case)

    def evidence(self, record: Record) -> None:
        case = self.case
        function, host = case.base.rulebase.functions.get(fold(record["source"])), case.engine.store.host
        if not function or function.kind != "evidence" or len(record["of"]) != len(function.parameters):
            raise Fault(0, "the knowledge base has no such evidence source")
        found = host.checked(function, (_decode(record["value"]), record["cf"]))
        arguments = host.arguments(function, _decode(record["of"]))
        if arguments is None:
            raise TypeError
        host.answers[function.name, arguments] = found._replace(failure=str(record.get("failure", "")))

    # The interview

    def _inquiry(self, record: Record) -> Inquiry:
        kind, attribute = _KINDS[record["question"]], self._attribute(record)
        if kind == VALUE:
            return Inquiry(kind, attribute.slot, ir.unpack(self._key(record)[1]))
        if attribute.role != ir.ENTITY:
            raise Fault(0, "it is no entity")
        return Inquiry(
            kind, attribute.slot, ir.unpack(self._key(record | {"of": ["any", *_list(record, "of")]})[1])[1:]
        )

    def _reply(self, record: Record) -> None:
        inquiry, dialogue = self._inquiry(record), self.case.dialogue
        if inquiry.kind != VALUE:
            made = "instance" in record
            instance = self._key(record | {"of": [record["instance"], *record["of"]]})[1] if made else None
            if made and self._is_row((inquiry.slot, instance)):
                return
            dialogue.replies.append(Reply(inquiry, instance))
            dialogue.instances.offers[topic(inquiry)] = made
        elif self.case.given(*(place := Reply(inquiry).place)) is not None and not self._is_row(place):
            dialogue.replies.append(Reply(inquiry))
            dialogue.answered.add(place)
            dialogue.asked.append(inquiry)
            if "replaced" in record:
                self.replaced[place] = self._said(inquiry.slot, record["replaced"])

    def _is_row(self, place: Place) -> bool:
        """A reply is listed with its fact, so one that names a row would show it to a server's client."""
        return self.base.rulebase.hides(place[0]) and place in self.base.stated

    # Actions

    def _actions(self, record: Record) -> None:
        actor = actions.actor(self.case)
        actor.said, actor.failures = (list(map(str, _list(record, key))) for key in ("said", "failures"))
        actor.spend(self._matches(record))
        actor.agenda.arrange(self._seeds(record), record.get("checksum") == self.base.checksum)
        actor.halted = record.get("halted") is True

    def _of_actions(self, records: list[Record]) -> Iterator[tuple[int, Record]]:
        numbers = {fold(action.rule.name): number for number, action in enumerate(self.base.rulebase.actions)}
        return ((numbers[name], each) for each in records if (name := fold(each["action"])) in numbers)

    def _bound(self, value: Any) -> ir.Value:
        if isinstance(value, dict) and "code" in value:
            return as_code(value["code"])
        return constant(_decode(value), self.case.spellings)

    def _matches(self, record: Record) -> Iterator[Match]:
        for number, each in self._of_actions(_list(record, "fired")):
            if each["of"].keys() == set(names := self.base.rulebase.actions[number].variables):
                yield number, tuple(self._bound(each["of"][name]) for name in names)

    def _seeds(self, record: Record) -> Iterator[Seed]:
        for number, each in self._of_actions(_list(record, "waiting") if "waiting" in record else []):
            for seeker, arity in self.base.matchers.seekers[number][_count(each["reading"]) :][:1]:
                if arity == len(_list(each, "of")):
                    yield number, seeker, ir.pack(tuple(map(self._bound, each["of"])))

    # The history

    def with_history(self) -> Case:
        case, data = self.case, self.data
        if "history" in data:
            with suppress(Fault):
                case.history = self._history(data["history"])
        if self.replaying:
            return self._replayed()
        if case.history is None:
            return self._migrated() if case.dialogue.replies else case
        if not (actor := case.actor):
            return case
        edited = data.get("actions", {}).get("checksum") != self.base.checksum
        # A replay does what the actions would do now, and finds the firings that cannot be undone.
        if edited or not actor.agenda.spent.keys() >= set(case.history.mark.spent):
            history.replay(case)
        else:
            actor.original = {place: was[:2] for place, was in case.history.before.items()}
            actor.original |= {fact[:2]: fact[2:] for move in case.history.moves for fact in move.facts}
        return case

    def _replayed(self) -> Case:
        """Only a file that was written elsewhere holds the work of actions. That work was left unread, so all of it
        is done again, even what came before the first question, but for the calls."""
        case, record = self.case, self.data.get("actions")
        worked = bool(record and (record["fired"] or record["said"] or any(map(self._acted, self.data["facts"]))))
        found = case.history or self._from_replies(Mark(), () if record and not worked else (None,))
        if worked:
            found.mark, found.moves[0] = Mark(seeds=found.mark.seeds), Move(START, runs=(None,))
        found.recalling, case.history = worked or not case.history, found
        history.replay(case)
        found.recalling = False
        return case

    def _acted(self, record: Record) -> bool:
        return self.replaying and actions.acted(_origin(record))

    def _history(self, record: Record) -> History:
        found, moves = History(Mark()), list(map(self._move, _list(record, "moves")))
        if [move.kind == START for move in moves] != [True] + [False] * (len(moves) - 1):
            raise TypeError
        found.moves, hides = moves, self.base.rulebase.hides
        for each in _list(record, "before"):
            if self._acted(each) or (self.replaying and "values" not in each and hides(self._key(each)[0])):
                continue
            fact = self._fact(each)
            found.before[fact[:2]] = Was(fact.answer, fact.origin, _count(each.get("position", 0)))
        for move in moves:
            for fact in move.facts:
                found.before.setdefault(fact[:2], self._unmoved(fact[:2]))
        with suppress(Fault):
            undone = map(self._move, _list(record, "undone"))
            found.undone = {topic(move.inquiry): move for move in undone if move.is_reply and move.inquiry}
        if self.case.actor and (mark := record.get("actions")):
            counts = _count(mark["said"]), _count(mark["failures"])
            found.mark = Mark(list(self._matches(mark)), list(self._seeds(mark)), *counts)
            found.early = record["early"] is True
            found.calls = [(str(text), str(failure)) for text, failure in _list(record, "calls")]
            for text, failure in _list(record, "calls undone"):
                found.spare.setdefault(str(text), []).append(str(failure))
        return found

    def _unmoved(self, place: Place) -> Was:
        stated = self.base.stated.get(place)
        return Was(stated.answer, stated.origin) if stated else Was(None, TOLD)

    def _fact(self, record: Record) -> ir.Fact:
        place = self.place(record)
        if record.get("stands"):
            if (said := self.case.given(*place)) is None:
                raise Fault(0, "it is no longer given")
            return ir.Fact(*place, said, self.case.origin(*place))
        if "values" in record:
            return ir.Fact(*place, self._said(place[0], record), _origin(record))
        return ir.Fact(*place, *(self._unmoved(place)[:2] if record.get("stated") else (None, TOLD)))

    def _move(self, record: Record) -> Move:
        kind, facts = record["move"], tuple(map(self._fact, _list(record, "facts") if "facts" in record else ()))
        inquiry = self._inquiry(record) if "question" in record else None
        offered = inquiry is not None and inquiry.kind != VALUE
        sound = {
            START: not (facts or inquiry),
            ANSWER: len(facts) == 1 and not inquiry,
            OFFER: offered and [f.slot for f in facts] in ([], [inquiry and inquiry.slot]),
            TELL: facts and not inquiry,
            APPEND: facts and not inquiry and all(fact.answer for fact in facts),
            REMOVE: offered if inquiry else facts,
        }[kind]
        corrects = record.get("corrects") is True
        if not sound or (corrects and kind in (START, OFFER, APPEND)):
            raise TypeError
        if kind != REMOVE and any(fact.answer is None for fact in facts):
            raise TypeError
        if kind == APPEND and not all(self.base.attributes[fact.slot].item for fact in facts):
            raise Fault(0, "it is no series")
        if kind == APPEND and self.replaying and any(self.base.rulebase.hides(fact.slot) for fact in facts):
            raise Fault(0, "it could join readings that an action copied from a file")
        if kind == ANSWER:
            inquiry = Inquiry(VALUE, facts[0].slot, ir.unpack(facts[0].key))
        runs = tuple(most if most is None else _count(most) for most in record.get("runs", ()))
        return Move(kind, facts, inquiry, corrects, runs)

    def _migrated(self) -> Case:
        """The firings become part of the history if a replay of the interview comes to the same. If not, as when
        an answer was changed after they fired, they are there from the start and cannot be undone."""
        case = self.case
        if actor := case.actor:
            trial = _Reader(self.base, self.data).read_case()
            found = trial.history = self._from_replies(Mark(), (None,))
            found.before |= {fact[:2]: self._unmoved(fact[:2]) for fact in case.facts() if actions.acted(fact.origin)}
            found.recalling = True
            history.replay(trial)
            found.recalling = False
            if trial.actor and trial.actor.said == actor.said and set(trial.facts()) == set(case.facts()):
                return trial
        case.history = self._from_replies(actor.mark() if actor else Mark(), ())
        return case

    def _from_replies(self, mark: Mark, runs: tuple[None, ...]) -> History:
        case, found = self.case, History(mark)
        found.moves = [Move(START, runs=runs)]
        for reply in case.dialogue.replies:
            place, kind = reply.place, ANSWER if reply.inquiry.kind == VALUE else OFFER
            facts: tuple[ir.Fact, ...] = ()
            if kind == ANSWER or reply.instance is not None:
                if (said := case.given(*place)) is None:
                    continue
                facts = (ir.Fact(*place, said, ANSWERED if kind == ANSWER else case.origin(*place)),)
                was = self._unmoved(place)
                previous = self.replaced.get(place, was.answer)
                found.before[place] = was if previous == was.answer else Was(previous, TOLD)
            move = Move(kind, facts, reply.inquiry)
            found.moves.append(move if move.automatic else move._replace(runs=runs))
        return found
