"""Holds given dates to the ranges that end at `today`, which only a consultation can tell."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import date
from typing import Any

from educe.calculus.arithmetic import show
from educe.calculus.series import Series
from educe.consultation.case import Case
from educe.errors import Error, Misfit
from educe.language.ir import rulebase as ir
from educe.language.ir.values import expected, in_period
from educe.language.ir.vocabulary import TODAY


def today_of(case: Case, said: Any = None, clock: date | None = None) -> date:
    """The given date, or else the clock's."""
    said = said or case.given(case.rulebase.names[TODAY], ())
    return said[0][0] if said and said[0][1] > 0 else clock or date.today()


def limits(case: Case, attribute: ir.Attribute) -> tuple[date, date] | None:
    if not attribute.period:
        return None
    first, last = (end or today_of(case) for end in attribute.period)
    return first, last


def check(case: Case, facts: Sequence[ir.Fact]) -> None:
    """Before the facts are given. A new `today` must suit the dates that were given before it."""
    slot = case.rulebase.names[TODAY]
    said = next((fact.answer for fact in facts if fact.slot == slot), None)
    today = today_of(case, said)
    check_on(case, facts, today)
    if said:
        check_given(case, today, {fact[:2] for fact in facts})


def check_on(case: Case, facts: Iterable[ir.Fact], today: date) -> None:
    for fact, value, takes in outside(case, facts, today):
        refusal = Error(f"{_title(case, fact)} cannot be {value}. It takes {takes}, and today is {today}.")
        refusal.misfit = Misfit(value, takes)
        raise refusal


def check_given(case: Case, today: date, replaced: Container[tuple[int, ir.Key]] = ()) -> None:
    """Of the dates that the case has already, among them the knowledge base's own."""
    for fact, value, takes in outside(case, (fact for fact in case.facts() if fact[:2] not in replaced), today):
        other = case.rulebase.unseen(ir.Read(fact.slot, ())) or f"{_title(case, fact)} = {value}"
        raise Error(f"today cannot be {today} while {other} is given. That takes {takes}.")


def outside(case: Case, facts: Iterable[ir.Fact], today: date) -> Iterator[tuple[ir.Fact, str, str]]:
    """Each fact with a date that is out of its range, that date, and the range."""
    for fact in facts:
        attribute = case.base.attributes[fact.slot]
        for value in _believed(fact.answer) if fact.slot in case.rulebase.relative_dates else ():
            if not in_period(item := attribute.item or attribute, value, today):
                yield fact, show(value), expected(item, {})


def _title(case: Case, fact: ir.Fact) -> str:
    return case.words(english=False, updated=False).subject(fact.slot, ir.unpack(fact.key))


def _believed(answer: Any) -> list[date]:
    values = [value for value, cf in answer or () if cf > 0]
    return [each for each in values[0].readings() if each] if values and isinstance(values[0], Series) else values
