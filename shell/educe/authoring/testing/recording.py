"""Writes a live consultation as a `test` block."""

from __future__ import annotations

from collections.abc import Iterable

from educe.authoring.testing.runner import Script
from educe.calculus.arithmetic import show
from educe.consultation import evaluation as reports
from educe.consultation import results
from educe.consultation.case import MADE, Case
from educe.engine.inquiries import VALUE
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.values import quote
from educe.language.sources import Fault

_WIDTH = 100


def _step(word: str, items: Iterable[str]) -> list[str]:
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) < _WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(f"  {word} {item}")
    return lines


def record(case: Case, name: str) -> str:
    """The interview is scripted if a replay takes the same answers. Otherwise, as when it is unfinished or
    an answer was changed so that others no longer matter, the facts are simply given."""
    words, stated = case.words(english=False), case.base.stated
    words.abridged, words.exact = False, True
    order = {reply.place: number for number, reply in enumerate(case.dialogue.replies)}
    plain = _before_actions(case)
    facts = sorted((f for f in plain.facts() if f != stated.get(f[:2])), key=lambda fact: order.get(fact[:2], -1))
    gone = [place for place in stated if plain.given(*place) is None]
    answers = [fact for fact in facts if fact[:2] in order]
    asked = _replay(case, gone, [fact for fact in facts if fact[:2] not in order], answers) if answers else None
    if asked is None:
        answers = []
        if case.actor and _replay(case, gone, facts, None) is None:
            raise Error("the actions do not come to the same facts when all are given at once, so no test replays this")

    def written(chosen: Iterable[ir.Fact]) -> list[str]:
        return [words.fact(fact.slot, ir.unpack(fact.key), fact.answer) for fact in chosen]

    lines = _step("retract", (words.subject(slot, ir.unpack(key)) for slot, key in gone))
    lines += _step("given", written(fact for fact in facts if not answers or fact[:2] not in order))
    if asked is not None:
        lines += [*_step("answer", written(fact for fact in answers if fact.origin != MADE)), "  consult"]
        lines.append(f"  expect asked() = [{', '.join(words.subject(*each) for each in asked)}]")
    return "\n".join([f"test {quote(name)}:", *lines, *_step("expect", _expectations(case)), ""])


def _before_actions(case: Case) -> Case:
    if not case.actor:
        return case
    plain = case.copy()
    for place, (answer, origin) in case.actor.original.items():
        if case.given(*place) is None or case.origin(*place) in case.actor.origins:
            plain.reset(*place, answer, origin)
    return plain


def _replay(
    case: Case, gone: list[tuple[int, ir.Key]], given: list[ir.Fact], answers: list[ir.Fact] | None
) -> list[tuple[int, tuple[object, ...]]] | None:
    """The questions that the script would be asked, or None if it would end with other facts."""
    script = Script(case.base)
    for place in gone:
        script.case.withdraw(*place)
    script.case.give_all(given)
    script.held = {fact[:2]: fact.answer for fact in answers or () if fact.origin != MADE}
    try:
        script.act() if answers is None else script.consult()
    except (Fault, Error):
        return None
    clock = case.base.rulebase.names.get("today")
    ours, theirs = ({f[:2]: f.answer for f in each.facts() if f.slot != clock} for each in (case, script.case))
    if ours != theirs:
        return None
    return [(inquiry.slot, inquiry.arguments) for inquiry in script.case.dialogue.asked if inquiry.kind == VALUE]


def _expectations(case: Case) -> list[str]:
    words, found = case.words(english=False), []
    held = results.goal_values(case)
    for slot, key, value, cf in held:
        text = words.condition(results.literal(case, slot, key, value), {})
        found.append(f"{text} cf {show(cf) if cf == 1 else f'{cf:.3f}'}")
    concluded = {each[0] for each in held}
    for goal in case.base.rulebase.goals:
        attribute = case.base.attributes[goal.slot]
        if goal.slot not in concluded and not attribute.labels:
            doubted = f"abduced({attribute.name}) <= {show(case.base.threshold)}"
            found.append(doubted if attribute.role == ir.ABDUCED else f"unknown {attribute.name}")
    if case.base.rulebase.advice:
        found.append(f"advice() = [{', '.join(quote(text) for text, _ in results.advice(case))}]")
    if case.actor:
        found.append(f"said() = [{', '.join(map(quote, case.actor.said))}]")
    clashes = reports.evaluate(case, lambda store: store.report(ir.Report("conflicts")))
    return [*found, f"count(conflicts()) = {len(clashes)}"] if clashes or not found else found
