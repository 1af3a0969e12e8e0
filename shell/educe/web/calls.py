"""The calls of the JSON API. Each rebuilds its consultation from the request, and none touches a file."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from copy import copy
from datetime import date
from functools import partial
from itertools import islice
from typing import Any

from educe import Consultation, Error, KnowledgeBase, LimitError, Question
from educe.consultation import facts, goals, history, interview, plots, results
from educe.consultation.evaluation import for_a_file
from educe.consultation.explanations import how
from educe.consultation.plainly import Plainly, refusal
from educe.consultation.records import Instance
from educe.consultation.report import Report, conflict_dict
from educe.consultation.weak_answers import weak_remarks
from educe.explain.how import Proof
from educe.explain.outline import to_json
from educe.explain.plain import phrases
from educe.explain.plain.models import spaced
from educe.language.ir import rulebase as ir
from educe.language.ir.privacy import Privacy
from educe.names import fold
from educe.reading.answers import no_answer, read_answer
from educe.translation import _, spoken
from educe.web.inputs import called_up, check_question, inputs
from educe.web.instances import with_instances
from educe.web.messages import Fields, checked, malformed, query
from educe.web.page import title

MAX_ALTERNATIVES = 200
EXTENSIONS = 20  # unless more are asked for
MAX_EXTENSIONS = 500
MAX_PLOTS = 24
MAX_WAYS = 20

Json = dict[str, Any]

_CASE: Fields = {
    "consultation": dict,
    "facts": dict,
    "instances": dict,
    "tell": str,
    "today": str,
    "run": bool,
    "plain": bool,
}
_MOVES: Fields = {"answer": object, "typed": str, "back": bool, "forget": int, "renew": bool, "rename": dict}


def guarded(kb: KnowledgeBase) -> KnowledgeBase:
    """A copy for clients who are not trusted."""
    rulebase = copy(kb._base.rulebase)
    rulebase.privacy = Privacy(rulebase)
    return KnowledgeBase(rulebase, kb.path, kb._base.functions, kb._base.language)


def describe(kb: KnowledgeBase) -> Json:
    attributes = [attribute._asdict() for attribute in kb.attributes()]
    return {"title": title(kb), "goals": kb.goals, "threshold": kb.threshold, "attributes": attributes}


def perform(kb: KnowledgeBase, name: str, data: Json, seconds: float = math.inf) -> Json:
    """`seconds` is the time after which the server would stop it."""
    call, fields = CALLS[name]
    saved_file = "format" in data
    request = {"consultation": data} if saved_file else checked(data, {**_CASE, **fields})
    consultation = _opened(kb, request)
    if call is not _consult and (
        "consultation" not in request or request.keys() & {"facts", "instances", "tell", "run"}
    ):
        _run(consultation, request)
    found = call(consultation, request | {"seconds": seconds})
    stale = history.stale_notice(consultation._case, _today(request))
    return found | {"dropped": dropped(consultation, bool(request.get("plain"))), "stale_today": stale}


def dropped(consultation: Consultation, plain: bool) -> list[str]:
    found = list(consultation.dropped)
    return Plainly(consultation._case).dropped(len(found)) if plain and found else found


def _run(consultation: Consultation, request: Json) -> int:
    if "run" not in request:
        return history.settle(consultation._case)
    return consultation.run() if request["run"] else 0


def _opened(kb: KnowledgeBase, request: Json) -> Consultation:
    consultation = kb.restore(request["consultation"]) if "consultation" in request else kb.consult()
    if "today" in request and kb._base.relative_dates:  # the facts are held to the client's date, and not the server's
        consultation.supply_today(_today(request))
    facts.tell_all(
        consultation._case, with_instances(kb._base, request.get("facts", {}), request.get("instances", {})).items()
    )
    if "tell" in request:
        consultation.give(request["tell"])
    consultation.supply_today(_today(request))
    return consultation


def _today(request: Json) -> date:
    try:
        return date.fromisoformat(request["today"]) if "today" in request else date.today()
    except ValueError:
        raise malformed("today must be a date, such as 2024-12-31") from None


# The interview


def _consult(consultation: Consultation, request: Json) -> Json:
    moves = [move for move in _MOVES if move in request and (move not in ("back", "renew") or request[move])]
    _check_moves(moves, request)
    check_question(consultation._case, request)
    called = called_up(consultation._case, request) if "about" in request else None
    plain = request.get("plain", False)
    undone = interview.last_done(consultation._case, plain) if moves == ["back"] else None
    if moves:
        _move(consultation, moves[0], called, request)
        called = None
    question = called or consultation.question()
    if not called and _run(consultation, request):
        question = consultation.question()
    answers = Plainly(consultation._case).answers() if plain else interview.answers(consultation._case)
    progress = None if called else consultation.progress(plain=plain)
    earlier, undo = interview.earlier(consultation._case, plain), interview.last_done(consultation._case, plain)
    return {
        "question": question and _question(question),
        "progress": progress and progress._asdict() | {"leaders": [each._asdict() for each in progress.leaders]},
        "instances": [_instance(consultation, each) for each in consultation.instances()],
        "earlier": earlier and earlier._asdict(),
        "undo": undo and undo._asdict(),
        "undone": undone and undone._asdict(),
        "notices": history.notices(consultation._case),
        "answers": [_answered(number, each) for number, each in enumerate(answers, 1)],
        "said": consultation.said(),
        "remarks": Plainly(consultation._case).weak_remarks() if plain else weak_remarks(consultation._case),
        "conflicts": list(map(conflict_dict, consultation.conflicts(plain=plain))),
        "consultation": consultation.to_dict(),
    }


def _question(question: Question) -> Json:
    """The page asks for an instance's name, and so needs the word for its `kind`."""
    kind = spoken().text(question.attribute) if question.type == "entity" else question.attribute
    return question._asdict() | ({"kind": kind} if kind != question.attribute else {})


def _instance(consultation: Consultation, instance: Instance) -> Json:
    shown = interview.as_read(consultation._case, instance.name)
    return instance._asdict() | ({"shown": shown} if shown != str(instance.name) else {})


def _check_moves(moves: list[str], request: Json) -> None:
    answering = moves in (["answer"], ["typed"])
    if moves[1:]:
        raise malformed(f"give either {moves[0]} or {moves[1]}")
    if "cf" in request and not answering:
        raise malformed("cf goes with answer or typed")
    if "about" in request and moves and not answering:
        raise malformed(f"give either about or {moves[0]}")


def _move(consultation: Consultation, move: str, called: Question | None, request: Json) -> None:
    if move == "forget":
        interview.forget(consultation._case, request["forget"])
    elif move == "rename":
        fields = checked(request["rename"], {"name": object, "to": str, "entity": str})
        consultation.rename(fields.get("name"), fields.get("to"), entity=fields.get("entity"))
    elif move == "renew":
        consultation.renew_today(_today(request))
    elif move != "back":
        _answer(consultation, move, called, request)
    elif not consultation.back():
        raise Error(_("there is no answer to take back"))


def _answer(consultation: Consultation, move: str, called: Question | None, request: Json) -> None:
    question, cf = called or consultation.question(), request.get("cf", 1.0)
    if question is None:
        raise Error("no question is open. To change an answer, name it in about")
    if question.type == "entity" and cf != 1:
        raise Error("this question takes no certainty")
    if move == "typed" and not request["typed"].strip():
        raise refusal(question, no_answer(question))
    try:
        consultation.answer(
            request["answer"] if move == "answer" else read_answer(question, request["typed"]).value, cf
        )
    except Error as error:
        raise (error if isinstance(error, LimitError) else refusal(question, error)) from None


def _answered(number: int, answered: interview.Answered) -> Json:
    question, answer, kind, fact = answered
    found = {"number": number, "question": question, "answer": answer, "kind": kind}
    if fact:
        found |= {"subject": fact.subject, "statement": fact.statement, "values": fact.values, "origin": fact.origin}
        found |= {} if fact.applies else {"applies": False}
        found |= {"instance": fact.of[0]} if kind == "instance" else {}
    return found


def _why(consultation: Consultation, request: Json) -> Json:
    why = consultation.why()
    return why.to_dict() | {"outline": to_json(why.outline(plain=request.get("plain", False)))}


# The outcome


def _results(consultation: Consultation, request: Json) -> Json:
    texts = [query(text, "each item of show") for text in request.get("show", ())]
    shown = {text: for_a_file(consultation.value(text)) for text in texts}
    plain = request.get("plain", False)
    most = MAX_EXTENSIONS if request.get("whole") else EXTENSIONS
    found = Report(consultation._case, plain).to_dict(worded=True)
    if found["undecided"]:
        try:
            extensions = consultation.extensions(most, plain=plain)
            more = extensions.cut and most < MAX_EXTENSIONS
            found["extensions"] = {"sets": extensions, "cut": extensions.cut, "more": more}
        except LimitError as error:
            found["remarks"].append(phrases.TOO_LARGE if plain else str(error))
    sought = request.get("search", "").lower().split()
    missed = goals.alternatives(consultation._case, plain)
    fitting = (each for each in missed if all(word in each.text.lower() for word in sought))
    others = list(islice(fitting, MAX_ALTERNATIVES + 1))
    found["alternatives"] = {
        "items": [each._asdict() for each in others[:MAX_ALTERNATIVES]],
        "cut": len(others) > MAX_ALTERNATIVES,
    }
    return found | {"shown": shown, "plots": [each.subject for each in plots.subjects(consultation._case)]}


def _of_all_results(consultation: Consultation) -> Proof:
    """One proof, so that what the conclusions and the advice both rest on is explained once."""
    case = consultation._case
    case.engine.update()
    concluded = (results.literal(case, *held[:3]) for held in results.goal_values(case))
    return how(case, *concluded, *(literal for _, literal in results.advice(case)))


def _how(consultation: Consultation, request: Json) -> Json:
    subject = query(request["subject"], "subject") if "subject" in request else None
    explain = partial(consultation._how, on_demand=not request.get("table"))
    if subject is not None:
        proof = goals.explained(consultation._case, explain, subject)
    else:
        proof = _of_all_results(consultation) if request.get("complete") else explain(None)
    found = {"text": proof.text, "cf": proof.cf, "assuming": proof.assuming}
    if request.get("table"):
        found = proof.to_dict()
    plain = request.get("plain", False)
    if request.get("complete"):
        return found | {"outline": to_json(proof.outline(whole=True, plain=plain))}
    return found | {"outline": to_json(proof.foldable(request.get("unfold"), request.get("whole", False), plain))}


def _why_not(consultation: Consultation, request: Json) -> Json:
    why_not = goals.explained(consultation._case, consultation.why_not, query(request.get("subject"), "subject"))
    return why_not.to_dict() | {
        "outline": to_json(why_not.outline(whole=request.get("whole", False), plain=request.get("plain", False)))
    }


def _how_to(consultation: Consultation, request: Json) -> Json:
    vary = [query(name, "each item of vary") for name in request["vary"]] if "vary" in request else None
    if (most := request.get("most", 3)) > MAX_WAYS:
        raise LimitError(f"most is above the limit of {MAX_WAYS} ways")
    # The rest of the time is for checking and wording what was found.
    seek = partial(consultation._how_to, vary=vary, most=most, seconds=request["seconds"] / 2)
    ways = goals.explained(consultation._case, seek, query(request.get("subject"), "subject"))
    plain = request.get("plain", False)
    return ways.to_dict(plain) | {"outline": to_json(ways.outline(plain, request.get("whole", False)))}


def _plots(consultation: Consultation, request: Json) -> Json:
    from educe.web.charts import chart

    plain, most = request.get("plain", False), None if request.get("whole") else MAX_PLOTS
    if "subject" in request:
        subject, base = query(request["subject"], "subject"), consultation._case.base
        # A model is found by its name, and not through a checked query.
        words = set(map(fold, re.findall(r"[\w-]+", subject)))
        if unseen := base.rulebase.unseen(
            *(ir.Read(slot, ()) for name, slot in base.rulebase.models.items() if name.rpartition(".")[2] in words)
        ):
            raise Error(f"this rests on {unseen}")
        return {"plots": [chart(consultation, subject, plain)], "cut": False}
    found, charts = plots.subjects(consultation._case), []
    used = plots.relied_on(consultation._case) if found else set()
    for subject, name, description in sorted(found, key=lambda each: each.name not in used)[:most]:
        try:
            plot = chart(consultation, subject, plain)
        except Error as error:  # impossible evidence spoils only its own model
            heading, text = (spaced(name), _("These answers give nothing to draw.")) if plain else (subject, str(error))
            plot = {"subject": subject, "title": heading, "kind": "none", "description": text}
        charts.append(plot | {"about": spoken().text(description) if plain else description, "used": name in used})
    return {"plots": charts, "cut": len(found) > len(charts)}


CALLS: dict[str, tuple[Callable[[Consultation, Json], Json], Fields]] = {
    "consult": (_consult, {**_MOVES, "cf": float, "about": str, "question": dict}),
    "inputs": (lambda consultation, _request: {"inputs": inputs(consultation._case)}, {}),
    "why": (_why, {}),
    "results": (_results, {"show": list, "search": str, "whole": bool}),
    "how": (_how, {"subject": str, "unfold": str, "whole": bool, "complete": bool, "table": bool}),
    "why-not": (_why_not, {"subject": str, "whole": bool}),
    "how-to": (_how_to, {"subject": str, "vary": list, "most": int, "whole": bool}),
    "plots": (_plots, {"subject": str, "whole": bool}),
}
