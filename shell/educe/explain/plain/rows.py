"""A line about the rows of a table with a hit policy, in plain words."""

from __future__ import annotations

from educe.explain.data import Condition
from educe.explain.plain import phrases
from educe.explain.plain.standing import Standing
from educe.language.ir import rulebase as ir


def row_sentence(standing: Standing, line: Condition) -> str:
    stance, label, count = (line.figures[name] for name in ("stance", "row", "count"))
    number = label.removeprefix("row ")
    if not count:
        return phrases.NO_ROW
    if label == ir.OTHERWISE:
        return phrases.NO_OTHER_CASE if stance == "used" else phrases.NO_ROW
    if count > 1 or not label:
        return phrases.ROWS[stance].format(count=count)
    if stance == "fails" and line.value:
        return phrases.ROW_FAILS.format(number=number, clause=standing.condition(line.value))
    if stance == "used" and line.value.value:
        return phrases.ROW_GIVES.format(number=number, amount=standing.words.expression(line.value.value, line.bound))
    return phrases.ROW[stance].format(number=number)
