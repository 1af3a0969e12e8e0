"""What a client may answer: the question that it was shown, or an input about instances that there are."""

from __future__ import annotations

from collections import Counter
from typing import Any

from educe.consultation import facts, interview, results
from educe.consultation.case import Case
from educe.consultation.plainly import Plainly
from educe.consultation.records import Question
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.names import listed
from educe.translation import _
from educe.web.messages import Refusal, query


def _entities(attribute: ir.Attribute) -> tuple[int, ...]:
    """For each argument, the entity that it must be an instance of, or 0."""
    found = (0, attribute.parent) if attribute.role == ir.ENTITY else attribute.entities
    return (*found, *[0] * len(attribute.labels))[: len(attribute.labels)]


def _instances(case: Case, entity: int) -> list[ir.Value]:
    case.engine.update()
    held = () if case.rulebase.hides(entity) else results.ranked(case, results.held(case, entity))
    return list(dict.fromkeys(ir.unpack(each[1])[0] for each in held if each[2]))


def inputs(case: Case) -> list[dict[str, Any]]:
    """Sorted by their questions. One that is about an entity with no instance yet is left out."""
    words, found = case.words().translated(), []
    for a in (case.base.attributes[slot] for slot in case.rulebase.names.values()):
        concluded = any(case.base.attributes[slot].clauses for slot in (a.slot, *a.members.values()))
        abduced = any((source := case.base.attributes[slot].source) and source.abduces for slot in a.readers)
        if not a.ask and (concluded or abduced or a.assumable):  # it is for the adviser to work out
            continue
        labels = [label.lstrip("?") for label in a.labels]
        instances = [_instances(case, entity) if entity else None for entity in _entities(a)]
        if case.rulebase.hides(a.slot) or [] in instances:
            continue
        name = words.language.text(a.name)
        text = words.fill(a.ask or a.means, a, [None] * len(labels), list(map(words.unnamed, labels)))
        text = (
            _("another {kind}").format(kind=name)
            if a.role == ir.ENTITY
            else text or name.replace("-", " ").replace("_", " ")
        )
        named = (
            None if each is None else [[words.value(i), words.formal().value(i)] for i in each] for each in instances
        )
        arguments = [
            {"label": words.language.text(label), "instances": each} for label, each in zip(labels, named, strict=True)
        ]
        found.append({"attribute": a.name, "text": text[:1].upper() + text[1:], "arguments": arguments})
    repeats = Counter(str(each["text"]) for each in found)
    for each in found:
        each["text"] = f"{each['text']} ({each['attribute']})" if repeats[str(each["text"])] > 1 else each["text"]
    return sorted(found, key=lambda each: str(each["text"]).casefold())


def called_up(case: Case, request: dict[str, Any]) -> Question:
    found = interview.ask_again(case, query(request["about"], "about"))
    return interview.in_words(case, found) if request.get("plain") else found


def check_question(case: Case, request: dict[str, Any]) -> None:
    """A move names the question that was shown, since the knowledge base may have been edited meanwhile."""
    if "about" in request:
        _check_instances(case, query(request["about"], "about"))
    if not (shown := request.get("question")):
        return
    if "forget" in request:
        answers = Plainly(case).answers() if request.get("plain") else interview.answers(case)
        asked = dict(enumerate((each.question for each in answers), 1))
        found = {"text": asked.get(request["forget"])}
    elif "about" in request:
        found = called_up(case, request)._asdict()
    else:
        found = interview.question(case, pending.inquiry)._asdict() if (pending := case.next()) else {}
    if any(shown[part] != found.get(part) for part in ("subject", "text", "type", "unit") if part in shown):
        raise Refusal(409, "question", "that question is no longer the one that is asked, so nothing was changed")


def _check_instances(case: Case, subject: str) -> None:
    """Rules pass over a fact about an instance that is not there, so none is asked for."""
    slot, key, _, _ = facts.parse(case, subject, bare=True)[0]
    if privacy := case.rulebase.privacy:
        privacy.check_change(slot, key)
    if case.given(slot, key) is not None:
        return
    words = case.words()
    for entity, name in zip(_entities(case.base.attributes[slot]), ir.unpack(key), strict=True):
        if entity and name not in (there := _instances(case, entity)):
            kind = case.base.attributes[entity].name
            if unseen := case.rulebase.unseen(ir.Read(entity, ())):
                raise Error(f"which {kind} there is rests on {unseen}")
            known = f"Choose {listed(list(map(words.value, there[:20])), 'or')}." if there else f"Add the {kind} first."
            raise Error(f"there is no {kind} {words.value(name)}. {known}")
