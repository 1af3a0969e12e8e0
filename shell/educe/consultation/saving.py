"""A consultation as JSON. Only what was given is kept: by the first law, the rest follows from it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import Any

from educe.consultation import actions
from educe.consultation.base import Base
from educe.consultation.case import TOLD, Case, Reply
from educe.consultation.results import shown
from educe.engine.inquiries import ANOTHER, ANY, FIRST, VALUE, Inquiry
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.series import make_series
from educe.language.ir.values import admit, answer, argument, constant, strength
from educe.language.ir.vocabulary import signature
from educe.language.sources import Fault
from educe.names import fold

FORMAT, VERSION = "educe consultation", 1

_KINDS = {VALUE: "value", ANY: "any", ANOTHER: "another", FIRST: "first"}
_DAMAGE = (KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)

Record = dict[str, Any]


def _encode(case: Case, value: Any) -> Any:
    return _dated(shown(case, value))


def _dated(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_dated, value))
    return {"date": value.isoformat()} if isinstance(value, date) else value


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_decode, value))
    return date.fromisoformat(value["date"]) if isinstance(value, dict) else value


def _list(record: Record, key: str) -> list[Any]:
    if not isinstance(found := record[key], list):  # a text or an object would be read item by item too
        raise TypeError
    return found


def _place(case: Case, slot: int, arguments: tuple[Any, ...]) -> Record:
    return {"attribute": case.base.attributes[slot].name, "of": [_encode(case, each) for each in arguments]}


def _answer(case: Case, slot: int, said: Any) -> Record:
    attribute = case.base.attributes[slot]
    unit = (attribute.item or attribute).unit
    pairs = said if type(said) is tuple else [(said > 0, abs(said))] if said else []
    record: Record = {"values": [{"value": _encode(case, value), "cf": cf} for value, cf in pairs]}
    return record | {"unit": unit} if unit else record


def _fact(case: Case, fact: ir.Fact) -> Record:
    return (
        _place(case, fact.slot, ir.unpack(fact.key)) | _answer(case, fact.slot, fact.answer) | {"origin": fact.origin}
    )


def _reply(case: Case, reply: Reply) -> Record:
    inquiry, instance, previous = reply
    record = {"question": _KINDS[inquiry.kind]} | _place(case, inquiry.slot, inquiry.arguments)
    if inquiry.kind == VALUE and previous is not None:
        return record | {"replaced": _answer(case, inquiry.slot, previous)}
    return record if instance is None else record | {"instance": _encode(case, ir.unpack(instance)[0])}


def dump(case: Case) -> Record:
    stated, dialogue = case.base.stated, case.dialogue
    facts = [_fact(case, fact) for fact in case.facts() if fact != stated.get(fact[:2])]
    present = {repr((fold(record["attribute"]), record["of"])) for record in facts} if case.unfit else ()
    record = {
        "format": FORMAT,
        "version": VERSION,
        "title": case.base.rulebase.title,
        "facts": facts + [r for r in case.unfit if repr((fold(r["attribute"]), r["of"])) not in present],
        "retracted": [_place(case, slot, ir.unpack(key)) for slot, key in stated if case.given(slot, key) is None],
        "interview": [_reply(case, reply) for reply in dialogue.replies],
    }
    if case.base.rulebase.functions:
        record["evidence"] = list(_evidence(case))
    return record | {"actions": _actions(case)} if case.actor else record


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


def _restore_evidence(case: Case, record: Record) -> None:
    function, host = case.base.rulebase.functions.get(fold(record["source"])), case.engine.store.host
    if not function or function.kind != "evidence" or len(record["of"]) != len(function.parameters):
        raise Fault(0, "the knowledge base has no such evidence source")
    found = host.checked(function, (_decode(record["value"]), record["cf"]))
    arguments = host.arguments(function, _decode(record["of"]))
    if arguments is None:
        raise TypeError
    host.answers[function.name, arguments] = found._replace(failure=str(record.get("failure", "")))


def _actions(case: Case) -> Record:
    """What the facts alone do not tell: which matches have fired, and what was said."""
    actor = actions.actor(case)
    case.engine.update()
    fired = [
        {
            "action": actor.actions[match[0]].rule.name,
            "of": {name: _encode(case, value) for name, value in actor.agenda.bound(match).items()},
        }
        for match in actor.agenda.spent
    ]
    return {"fired": fired, "said": actor.said.copy(), "failures": actor.failures.copy()}


def _restore_actions(case: Case, record: Record) -> None:
    actor = actions.actor(case)
    actor.said, actor.failures = (list(map(str, _list(record, key))) for key in ("said", "failures"))
    numbers = {fold(action.rule.name): number for number, action in enumerate(actor.actions)}
    case.engine.update()
    for each in _list(record, "fired"):
        number = numbers.get(fold(each["action"]))
        if number is not None and each["of"].keys() == set(names := actor.actions[number].variables):
            values = tuple(constant(_decode(each["of"][name]), case.spellings) for name in names)
            actor.agenda.set_spent((number, values), actor.agenda.matchers[number].holds(case.engine.store, *values))


def restore(base: Base, data: Any, name: str) -> tuple[Case, list[str]]:
    """The consultation, and a line for each saved fact that the knowledge base no longer takes."""
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise Error(f"{name} is not a saved consultation")
    if type(data.get("version")) not in (int, float) or data["version"] < 1:
        raise Error(f"{name} is damaged: its version cannot be read")
    if data["version"] != VERSION:
        raise Error(f"{name} has format version {data['version']}, and this educe reads {VERSION}; upgrade educe")
    case, where, dropped = Case(base), "its evidence", []
    try:
        for record in _list(data, "evidence") if "evidence" in data else ():  # before any rule asks
            try:
                _restore_evidence(case, record)
            except Fault as fault:
                dropped.append(f"the answer of {record['source']}: {fault.message}")
        where = "its retractions"
        for record in _list(data, "retracted"):
            if (found := _find(case, record)) and len(found[1]) == len(found[0].labels):
                case.withdraw(found[0].slot, ir.pack(found[1]))
        where, seen = "its facts", set[tuple[int, ir.Key]]()
        for number, record in enumerate(_list(data, "facts"), 1):
            where = f"fact {number}"
            try:
                _restore_fact(case, record, seen)
            except Fault as fault:
                case.unfit += (record,)
                dropped.append(f"{_described(record)}: {fault.message}")
        where = "its interview"
        for number, record in enumerate(_list(data, "interview"), 1):
            where = f"interview step {number}"
            _restore_reply(case, record)
        where = "the record of its actions"
        if "actions" in data or base.rulebase.actions:
            _restore_actions(case, data.get("actions", {"fired": [], "said": [], "failures": []}))
    except (*_DAMAGE, Fault):
        raise Error(f"{name} is damaged: {where} cannot be read") from None
    return case, dropped


def _find(case: Case, record: Record) -> tuple[ir.Attribute, tuple[Any, ...]] | None:
    slot = case.base.rulebase.names.get(fold(record["attribute"]))
    arguments = tuple(argument(_decode(each), case.spellings) for each in _list(record, "of"))
    return (case.base.attributes[slot], arguments) if slot else None


def _described(record: Record) -> str:
    of = f"({', '.join(str(_decode(each)) for each in record['of'])})" if record["of"] else ""
    values = [_decode(each["value"]) for each in record["values"] if each["cf"] > 0]
    words = ["yes" if value is True else "no" if value is False else str(value) for value in values]
    return f"{record['attribute']}{of}" + (f" = {', '.join(words)}" if words else "")


def _restore_fact(case: Case, record: Record, seen: set[tuple[int, ir.Key]]) -> None:
    found = _find(case, record)
    if found is None:
        raise Fault(0, "the knowledge base has no such attribute")
    attribute, arguments = found
    if len(arguments) != len(attribute.labels):
        raise Fault(0, f"it is now {signature(attribute)}")
    said, place = _said(case, attribute, record), (attribute.slot, ir.pack(arguments))
    if place in seen:
        raise Fault(0, "an earlier fact gives it already")
    seen.add(place)
    case.withdraw(*place)
    case.give(*place, said, str(record.get("origin", TOLD)))


def _said(case: Case, attribute: ir.Attribute, record: Record) -> Any:
    """The reverse of `_answer`."""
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
    # An `any of` is restored as it was saved: a value that has been added since was never denied.
    return tuple(pairs) if attribute.kind == ir.ANY_OF else answer(attribute, pairs)


def _restore_reply(case: Case, record: Record) -> None:
    kind = {word: kind for kind, word in _KINDS.items()}[record["question"]]
    found, dialogue = _find(case, record), case.dialogue
    if found is None or (kind != VALUE) != (found[0].role == ir.ENTITY):
        return
    attribute, arguments = found
    inquiry = Inquiry(kind, attribute.slot, arguments)
    if len(arguments) + (kind != VALUE) != len(attribute.labels):
        return
    if kind == VALUE:
        if case.given(inquiry.slot, ir.pack(arguments)) is not None:
            previous = None
            with suppress(Fault):  # only `back` would have used it
                previous = _said(case, attribute, record["replaced"]) if "replaced" in record else None
            dialogue.replies.append(Reply(inquiry, None, previous))
            dialogue.answered.add((inquiry.slot, ir.pack(arguments)))
            dialogue.asked.append(inquiry)
        return
    made = "instance" in record
    instance = ir.pack((argument(_decode(record["instance"]), case.spellings), *arguments)) if made else None
    dialogue.replies.append(Reply(inquiry, instance, dialogue.instances.offers.get((inquiry.slot, arguments))))
    dialogue.instances.offers[inquiry.slot, arguments] = made
