"""Writes a consultation as JSON, for `resuming` to read.

The file has the case as it stands, and the history that led there. Of beliefs it has nothing: by the first law, they
follow from the facts.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from educe.consultation.actions import Actor, acted
from educe.consultation.base import Base
from educe.consultation.case import Case, Reply, pairs
from educe.consultation.moves import ANSWER, History, Move
from educe.consultation.results import shown
from educe.engine.inquiries import ANOTHER, ANY, FIRST, VALUE, Inquiry
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.texts import Code
from educe.names import fold

if TYPE_CHECKING:
    from educe.engine.agenda import Match, Seed

FORMAT, VERSION = "educe consultation", 2

QUESTIONS = {VALUE: "value", ANY: "any", ANOTHER: "another", FIRST: "first"}

Record = dict[str, Any]


def is_saved(data: Any) -> bool:
    return isinstance(data, dict) and data.get("format") == FORMAT


def dump(case: Case) -> Record:
    """Where the work of actions is concealed it is left out, and resuming replays it."""
    stated, concealed = case.base.stated, case.base.conceals
    facts = [
        _fact(case, fact)
        for fact in case.facts()
        if fact != stated.get(fact[:2]) and not (concealed and acted(fact.origin))
    ]
    gone = [place for place in stated if case.given(*place) is None and not case.rulebase.hides(place[0])]
    present = {repr((fold(record["attribute"]), record["of"])) for record in facts} if case.unfit else ()
    record = {
        "format": FORMAT,
        "version": VERSION,
        "title": case.base.rulebase.title,
        "adviser": adviser(case.base),
        "facts": facts + [r for r in case.unfit if repr((fold(r["attribute"]), r["of"])) not in present],
        "retracted": [_place(case, slot, ir.unpack(key)) for slot, key in gone],
        "interview": [_reply(case, reply) for reply in case.dialogue.replies],
    }
    if case.rulebase.functions and not case.rulebase.privacy:
        record["evidence"] = list(_evidence(case))
    if case.actor and not concealed:
        record["actions"] = _actions(case.actor)
    return record | {"history": _history(case, case.history)} if case.history else record


def adviser(base: Base) -> Record:
    """With its title, what a knowledge base is known by after an edit."""
    goals = {fold(base.attributes[goal.slot].name) for goal in base.rulebase.goals}
    return {"file": PurePath(base.rulebase.sources.names[0]).name, "goals": sorted(goals)}


# Facts


def _encode(case: Case, value: Any) -> Any:
    return _dated(shown(case, value))


def _dated(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_dated, value))
    if isinstance(value, timedelta):
        return {"seconds": value.total_seconds()}
    return {"date": value.isoformat()} if isinstance(value, date) else value


def _place(case: Case, slot: int, arguments: tuple[Any, ...]) -> Record:
    return {"attribute": case.base.attributes[slot].name, "of": [_encode(case, each) for each in arguments]}


def _fact(case: Case, fact: ir.Fact) -> Record:
    """In a history, one with no values is withdrawn, and `stated` stands for the knowledge base's own."""
    record, attribute = _place(case, fact.slot, ir.unpack(fact.key)), case.base.attributes[fact.slot]
    if fact.answer is None:
        return record
    if fact == case.base.stated.get(fact[:2]):
        return record | {"stated": True}
    record["values"] = [{"value": _encode(case, value), "cf": cf} for value, cf in pairs(fact.answer)]
    if attribute.item and fact.answer and (clock := fact.answer[0][0].clock):
        record["clock"] = {"times": _dated(list(clock.times)), "every": list(clock.every)}
    if unit := (attribute.item or attribute).unit:
        record["unit"] = unit
    return record | {"origin": str(fact.origin)}


def _question(case: Case, inquiry: Inquiry) -> Record:
    return {"question": QUESTIONS[inquiry.kind]} | _place(case, inquiry.slot, inquiry.arguments)


def _reply(case: Case, reply: Reply) -> Record:
    record = _question(case, reply.inquiry)
    return record if reply.instance is None else record | {"instance": _encode(case, ir.unpack(reply.instance)[0])}


def _evidence(case: Case) -> Iterator[Record]:
    """What the sources have answered. A function's results follow from its arguments, and are left out."""
    with suppress(Error):  # a consultation that is past a limit can still be saved
        case.engine.update()
    host = case.engine.store.host
    for (name, arguments), found in host.answers.items():
        if (function := case.base.rulebase.functions[fold(name)]).kind == "evidence":
            of = _dated(host.plain(function, arguments))
            record = {"source": name, "of": of, "value": _dated(found.written), "cf": found.cf}
            yield record | {"failure": found.failure} if found.failure else record


# Actions


def _actions(actor: Actor) -> Record:
    """What the facts alone do not tell: which matches have fired, the order of those that wait, and what was said."""
    with suppress(Error):
        actor.case.engine.update()
    return _agenda(actor, actor.agenda.spent, actor.agenda.order()) | {
        "said": actor.said.copy(),
        "failures": actor.failures.copy(),
        "halted": actor.halted,
        "checksum": actor.case.base.checksum,
    }


def _agenda(actor: Actor, spent: Iterable[Match], seeds: Iterable[Seed]) -> Record:
    def bound(value: Any) -> Any:
        """A variable has no type to say that its value is a code."""
        return {"code": str(value)} if type(value) is Code else _encode(actor.case, value)

    names = [action.rule.name for action in actor.actions]
    seekers = {seeker: n for each in actor.agenda.compiled.seekers for n, (seeker, _) in enumerate(each)}
    fired = [
        {"action": names[match[0]], "of": {name: bound(value) for name, value in actor.agenda.bound(match).items()}}
        for match in spent
    ]
    waiting = [
        {"action": names[number], "reading": seekers[seeker], "of": list(map(bound, ir.unpack(key)))}
        for number, seeker, key in seeds
    ]
    return {"fired": fired, "waiting": waiting}


# The history


def _history(case: Case, history: History) -> Record:
    """`before` leaves out what goes without saying: that a move's fact was not given, or was the stated one."""
    moved, stated, before = {fact[:2] for move in history.moves for fact in move.facts}, case.base.stated, []
    for place, was in history.before.items():
        fact = ir.Fact(*place, was.answer, was.origin)
        usual = fact == stated[place] if place in stated else was.answer is None
        if usual and case.base.conceals and (case.rulebase.hides(place[0]) or place not in stated):
            continue
        if was.position or not (usual and (place in moved or (was.answer is None and case.given(*place) is None))):
            before.append(_fact(case, fact) | ({"position": was.position} if was.position else {}))
    record: Record = {
        "before": before,
        "moves": [_move(case, move) for move in history.moves],
        "undone": [_move(case, move) for move in history.undone.values()],
    }
    if case.actor:
        mark, spare = history.mark, ((text, failure) for text, each in history.spare.items() for failure in each)
        record |= {
            "actions": _agenda(case.actor, mark.spent, mark.seeds) | {"said": mark.said, "failures": mark.failures},
            "early": history.early,
            "calls": list(map(list, history.calls)),
            "calls undone": list(map(list, spare)),
        }
    return record


def _moved(case: Case, fact: ir.Fact) -> Record:
    """A fact that still stands is not written twice. Texts that are equal may differ in their spelling."""
    now = ir.Fact(fact.slot, fact.key, case.given(fact.slot, fact.key), case.origin(fact.slot, fact.key))
    spelled = [[str(value) for value, _ in pairs(each.answer) if isinstance(value, str)] for each in (fact, now)]
    if fact.answer is None or fact != now or spelled[0] != spelled[1]:
        return _fact(case, fact)
    return _place(case, fact.slot, ir.unpack(fact.key)) | {"stands": True}


def _move(case: Case, move: Move) -> Record:
    question = _question(case, move.inquiry) if move.inquiry and move.kind != ANSWER else {}
    rest = {"facts": [_moved(case, fact) for fact in move.facts], "corrects": move.corrects, "runs": list(move.runs)}
    return {"move": move.kind} | question | {key: value for key, value in rest.items() if value}
