"""What actions said, in translation.

A consultation keeps and saves it in the author's words, so that it can be resumed in any language. Each message is
therefore traced back to the text that it was made from.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from educe.consultation.case import Case
from educe.language.ir import rulebase as ir
from educe.language.ir.templates import refilled
from educe.translation import Language


def translated(case: Case) -> list[str]:
    says = [each for action in case.rulebase.actions for each in action.operations if each.written]
    says.sort(key=lambda each: -sum(map(len, each.texts)))  # of two that fit, the one that leaves less to its holes
    said = case.actor.said if case.actor else []
    found = {text: _message(text, says, case.language) for text in set(said)}
    return [found[text] for text in said]


def _message(text: str, says: Sequence[ir.Operation], language: Language) -> str:
    for say in says:
        if (values := _holes(text, say.texts)) is not None:
            return refilled(language.text(say.written), say.written, [_value(each, language) for each in values])
    return text


def _holes(text: str, around: Sequence[str]) -> list[str] | None:
    """What stands between these fixed parts, if the text has them all."""
    if not around[1:]:
        return [] if text == around[0] else None
    if not (text.startswith(around[0]) and (rest := text[len(around[0]) :]).endswith(around[-1])):
        return None
    rest, values = rest.removesuffix(around[-1]), []
    for part in around[1:-1]:
        if part not in rest:
            return None
        value, rest = rest.split(part, 1) if part else ("", rest)
        values.append(value)
    return [*values, rest]


def _value(text: str, language: Language) -> str:
    if re.fullmatch(r"-?[0-9,]+(\.[0-9]+)?", text):
        return language.number(text)
    with suppress(ValueError):
        return language.day(date.fromisoformat(text))
    return language.gettext(text) if text in ("yes", "no", "none", "unknown") else language.text(text)
