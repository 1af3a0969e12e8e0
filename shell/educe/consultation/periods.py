"""Holds given dates to the ranges that end at `today`, which only a consultation can tell."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import Any

from educe.calculus.arithmetic import show
from educe.calculus.series import Series
from educe.consultation.case import Case
from educe.errors import Error, Misfit
from educe.language.ir import rulebase as ir
from educe.language.ir.values import expected, in_period
from educe.language.ir.vocabulary import TODAY


def today_of(case: Case, said: Any = None) -> date:
    """The given date, or else the clock's."""
    said = said or case.given(case.rulebase.names[TODAY], ())
    return said[0][0] if said and said[0][1] > 0 else date.today()


def limits(case: Case, attribute: ir.Attribute) -> tuple[date, date] | None:
    if not attribute.period:
        return None
    first, last = (end or today_of(case) for end in attribute.period)
    return first, last


def check(case: Case, facts: Sequence[ir.Fact]) -> None:
    """Before the facts are given. A new `today` must suit the dates that were given before it."""
    slot, ranged = case.rulebase.names[TODAY], case.rulebase.relative_dates
    said = next((fact.answer for fact in facts if fact.slot == slot), None)
    today, new = today_of(case, said), {fact[:2] for fact in facts}
    earlier = [fact for fact in case.facts() if fact[:2] not in new] if said else []
    for fact in (*facts, *earlier):
        attribute = case.base.attributes[fact.slot]
        for value in _believed(fact.answer) if fact.slot in ranged else ():
            if not in_period(item := attribute.item or attribute, value, today):
                takes, title = expected(item, {}), case.title(fact.slot, fact.key)
                if fact[:2] not in new:
                    other = case.rulebase.unseen(ir.Read(fact.slot, ())) or f"{title} = {show(value)}"
                    raise Error(f"today cannot be {today} while {other} is given. That takes {takes}.")
                refusal = Error(f"{title} cannot be {show(value)}. It takes {takes}, and today is {today}.")
                refusal.misfit = Misfit(show(value), takes)
                raise refusal


def _believed(answer: Any) -> list[date]:
    values = [value for value, cf in answer or () if cf > 0]
    return [each for each in values[0].readings() if each] if values and isinstance(values[0], Series) else values
