"""Sets past cases beside the present one, finding by finding."""

from __future__ import annotations

from typing import Any

from educe.explain.data import Condition
from educe.explain.wording import Words
from educe.families.protocol import Likeness, Link, Match, figure


def _value(words: Words, value: Any) -> str:
    return "unknown" if value is None else words.value(list(value) if type(value) is tuple else value)


def _link(link: Link) -> Condition:
    (unknown, first), (present, second) = link
    text = f"{' -> '.join(unknown)} {figure(first)}, and {' -> '.join(present)} {figure(second)}, which is present"
    return Condition("aggregate", f"{text}: {figure(first)} x {figure(second)} = {figure(first * second)}", 1.0)


def _match(words: Words, match: Match) -> Condition:
    then, now = _value(words, match.theirs), _value(words, match.ours)
    verdict = f"{'explained at' if match.links else 'matches at'} {figure(match.degree)}"
    weight = f", with weight {figure(match.weight)}" * (match.weight != 1)
    text = f"{match.attribute.name}: {then} then, {now} now: {verdict}{weight}"
    figures = {"then": then, "now": now, "match": match.degree, "weight": match.weight}
    return Condition("aggregate", text, 1.0, list(map(_link, match.links)), figures=figures, value=match)


def compared(words: Words, case: Likeness) -> Condition:
    outcome = _value(words, case.outcome)
    text = f"{f'case {case.name}' if case.name else 'a past case'}, where {case.attribute.name} was {outcome}"
    if case.similarity is None:
        text += f": its {'other ' * bool(case.matches)}findings are not shown"
    else:
        total = sum(each.degree * each.weight for each in case.matches)
        working = f"{figure(total)} / {figure(sum(each.weight for each in case.matches))} = " * bool(case.matches)
        text += f": similarity {working}{figure(case.similarity)}"
    figures = {"case": case.name or None, "outcome": outcome, "similarity": case.similarity}
    parts = [_match(words, each) for each in case.matches]
    return Condition("aggregate", text, 1.0, parts, figures=figures, value=case)
