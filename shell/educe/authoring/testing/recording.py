"""Writes a live consultation as a `test` block."""

from __future__ import annotations

from collections.abc import Iterable

from educe.authoring.testing.runner import Script
from educe.calculus.arithmetic import show
from educe.consultation import evaluation as reports
from educe.consultation import results
from educe.consultation.actions import acted
from educe.consultation.case import MADE, Case
from educe.consultation.moves import APPEND, standing
from educe.engine.inquiries import VALUE
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.values import quote
from educe.language.sources import Fault

_WIDTH = 100
_DIFFERS = "  # A test cannot hold actions back or repeat every change, so this expects what the facts come to at once."

Steps = list[tuple[str, list[ir.Fact]]]  # each with its word


def _step(word: str, items: Iterable[str]) -> list[str]:
    """Actions run after each step that changes facts, so such a step is continued, and not repeated."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) < _WIDTH:
            lines[-1] += f", {item}"
        elif lines and word not in ("answer", "expect"):
            lines[-1:] = [f"{lines[-1]},", f"    {item}"]
        else:
            lines.append(f"  {word} {item}")
    return lines


def record(case: Case, name: str) -> str:
    """The interview is scripted if a replay takes the same answers. Otherwise, as when it is unfinished or an answer
    was changed so that others no longer matter, the facts are given: at once, or in turn if actions need that."""
    words, stated = case.words(english=False), case.base.stated
    words.abridged, words.exact = False, True
    order = {reply.place: number for number, reply in enumerate(case.dialogue.replies)}
    plain = _before_actions(case)
    facts = sorted((f for f in plain.facts() if f != stated.get(f[:2])), key=lambda fact: order.get(fact[:2], -1))
    gone = ("retract", [ir.Fact(*place, None) for place in stated if plain.given(*place) is None])
    answers, told = [f for f in facts if f[:2] in order], [f for f in facts if f[:2] not in order]
    held = [fact for fact in answers if fact.origin != MADE]
    interview: Steps = [gone, ("given", told), ("answer", held), ("consult", [])]
    steps: Steps = [gone, ("given", facts)]
    lines, outcome, asked = [], case, None
    if answers and (replayed := _replay(case, interview)) and _same(case, replayed):
        steps, asked = interview, [each for each in replayed.dialogue.asked if each.kind == VALUE]
    elif case.rulebase.actions and not _same(case, at_once := _replay(case, steps)):
        if _same(case, _replay(case, in_turn := _in_turn(case, gone[1], facts))):
            steps = in_turn
        elif at_once:
            lines, outcome = [_DIFFERS], at_once
        else:
            raise Error("the actions fail when all these facts are given at once, so no test replays this")
    for word, chosen in steps:
        places = ((f.slot, ir.unpack(f.key), f.answer) for f in chosen)
        lines += _step(word, (words.subject(*each[:2]) if word == "retract" else words.fact(*each) for each in places))
    if asked is not None:
        lines += ["  consult", f"  expect asked() = [{', '.join(words.subject(q.slot, q.arguments) for q in asked)}]"]
    return "\n".join([f"test {quote(name)}:", *lines, *_step("expect", _expectations(outcome)), ""])


def _before_actions(case: Case) -> Case:
    if not case.actor:
        return case
    plain = case.copy()
    for place, (answer, origin) in case.actor.original.items():
        if case.given(*place) is None or case.origin(*place) in case.actor.origins:
            plain.reset(*place, answer, origin)
    return plain


def _in_turn(case: Case, gone: list[ir.Fact], facts: list[ir.Fact]) -> Steps:
    """What was there before the first question, and then a step for each move."""
    if not case.history:
        return []
    moves, before = standing(case.history.moves, case.base.attributes), case.history.before
    moved = {fact[:2] for move in moves for fact in move.facts}
    first = [fact for fact in facts if fact[:2] not in moved]
    first += [ir.Fact(*place, *was[:2]) for place, was in before.items() if place in moved and was.answer is not None]
    first = [fact for fact in first if fact != case.base.stated.get(fact[:2]) and not acted(fact.origin)]
    steps: Steps = [("retract", [fact for fact in gone if fact[:2] not in moved]), ("given", first)]
    for move in moves:
        steps.append(("retract", [fact for fact in move.facts if fact.answer is None]))
        steps.append(("append" if move.kind == APPEND else "given", [f for f in move.facts if f.answer is not None]))
    return steps


def _replay(case: Case, steps: Steps) -> Case | None:
    """What a test of these steps would come to, or None if it would stop on the way."""
    script, interview_follows = Script(case.base), ("consult", []) in steps
    try:
        for word, facts in [*steps, ("expect", [])]:
            if facts or word in ("consult", "expect"):
                script.step(ir.Step(word, 0, tuple(facts)), interview_follows)
    except (Fault, Error):
        return None
    return script.case


def _same(case: Case, other: Case | None) -> bool:
    def outcome(each: Case) -> object:
        clock = each.rulebase.names.get("today")
        return {f[:2]: f.answer for f in each.facts() if f.slot != clock}, results.said(each)

    return other is not None and outcome(case) == outcome(other)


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
