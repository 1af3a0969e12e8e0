"""The part of a consultation that gives and withdraws facts."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from educe.consultation import intake, views
from educe.consultation.case import Case
from educe.consultation.interrupts import finish, whole
from educe.consultation.queries import Queries
from educe.consultation.records import Fact
from educe.errors import Error, as_text, brief
from educe.files import as_path
from educe.language.ir import rulebase as ir
from educe.language.ir.values import Spellings, argument, check_parent, constant
from educe.language.names import fold
from educe.language.sources import Fault
from educe.tms.jtms import collector_paused

if TYPE_CHECKING:
    from educe.consultation.knowledge_base import KnowledgeBase

P = ParamSpec("P")
T = TypeVar("T")


def reported(method: Callable[P, T]) -> Callable[P, T]:
    @wraps(method)
    def reporting(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return method(*arguments, **options)
        except Fault as fault:
            raise intake.error(fault) from None

    return reporting


class Telling:
    __slots__ = ("kb", "_case", "_queries")
    kb: KnowledgeBase
    _case: Case
    _queries: Queries

    def _place(self, attribute: Any, of: Any, noting: bool = True) -> tuple[ir.Attribute, ir.Key]:
        case = self._case
        slot = case.base.rulebase.names.get(attribute) if type(attribute) is str else None
        found = case.base.attributes[slot] if slot else intake.find(case.base, attribute)
        if type(of) is str and len(found.labels) == 1:
            return found, argument(of, case.spellings) if noting else fold(of)
        spellings: Spellings = case.spellings if noting else {}
        return found, intake.key_of(found, of, spellings)

    def tell(self, attribute: str, value: Any = True, *, of: Any = (), cf: float = 1.0) -> None:
        """Give a fact, in place of any that was given before.

        The value is a list for an `any of`, a dict of CFs for a split answer, and None for unknown.
        """
        try:
            found, key = self._place(attribute, of)
            simple = value is True and type(cf) is float and cf == 1.0 and found.kind == ir.YES_NO
            answer = 1.0 if simple else intake.answer_of(found, value, cf, self._case.spellings)
        except Fault as fault:
            raise intake.error(fault) from None
        try:  # as `whole` does, without the cost of a call
            self._case.give(found.slot, key, answer)
        except KeyboardInterrupt:
            finish(self._case, self._case.give, found.slot, key, answer)
            raise

    @reported
    def tell_rows(self, attribute: str, rows: Iterable[Any], *, cf: float = 1.0) -> None:
        """Give many facts. A row holds the arguments, then the value unless the attribute is yes/no."""
        case, found = self._case, intake.find(self._case.base, attribute)
        if getattr(rows, "ndim", 1) == 0:
            raise Fault(0, f"the rows of {found.name} must be a list of tuples, not one value")
        with collector_paused():
            answers = intake.rows_of(found, rows, cf, case.spellings)
            parents: dict[tuple[int, ir.Value], ir.Value] = {}
            for key in (key for key, cf in answers.items() if cf > 0) if found.role == ir.ENTITY else ():
                check_parent(found, key, parents)
            # Nothing that is given already needs to be joined, or moved to another parent.
            alone = not (found.members or case.engine.store.given(found.slot) or (found.parent and found.group >= 0))
            if found.labels and (alone or (found.kind == ir.YES_NO and not found.parent)):
                whole(case, case.give_many, found.slot, answers)
            else:
                self._give_all([ir.Fact(found.slot, key, answer) for key, answer in answers.items()])

    @reported
    def _tell_named(self, name: Any, value: Any) -> None:
        if isinstance(name, str) and "(" in name:
            if (atom := self._queries.atom(name)) and fold(name) == name:
                self.tell(atom[0].name, value, of=ir.unpack(atom[1]))
                return
            (slot, key, _, _), *others = self._read_facts(name, bare=True)
            if others:
                raise Fault(0, f"{name} names more than one attribute")
            attribute = self._case.base.attributes[slot]
            self._case.give(slot, key, intake.answer_of(attribute, value, 1.0, self._case.spellings))
        elif not intake.find(self._case.base, name).labels:
            self.tell(name, value)
        elif isinstance(value, Mapping):
            for of, each in value.items():
                self.tell(name, each, of=of)
        elif isinstance(value, list | set):
            self.tell_rows(name, value)
        else:
            self.tell(name, value)

    def _read_facts(self, text: str, bare: bool = False, appending: bool = False) -> tuple[ir.Fact, ...]:
        from educe.language.check.queries import facts
        from educe.language.ir.vocabulary import Vocabulary

        return facts(Vocabulary(self._case.base.rulebase, self._case.spellings), text, bare, appending)

    def give(self, text: str) -> None:
        """Give facts in the rule language, as after `given`: `"not lit, pressure = 0.5 cf 0.8"`."""
        self._give_all(self._read_facts(text))

    def _give_all(self, facts: Sequence[ir.Fact]) -> None:
        whole(self._case, self._case.give_all, facts)

    def _series(self, attribute: str, of: Any, noting: bool = True) -> tuple[ir.Attribute, ir.Key]:
        found, key = self._place(attribute, of, noting)
        if not found.item:
            raise Fault(0, f"{found.name} is not a series")
        return found, key

    @reported
    def read_series(
        self, attribute: str, path: str | os.PathLike[str], column: str | None = None, *, of: Any = ()
    ) -> list[Any]:
        """A column of a CSV file or a workbook, as readings for `tell`, `answer` or `append`."""
        from educe.consultation.series_files import read_column

        heading = None if column is None else as_text(column, "a column's heading")
        return read_column(self._case, *self._series(attribute, of, noting=False), as_path(path), heading)

    @reported
    def append(self, attribute: str, value: Any = True, *, of: Any = ()) -> None:
        """Add a reading, or a list of them, to the end of a series. None is a gap."""
        found, key = self._series(attribute, of)
        readings = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        fact = ir.Fact(found.slot, key, intake.answer_of(found, readings, 1.0, self._case.spellings))
        self._give_all(self._case.appended([fact]))

    def extend(self, text: str) -> None:
        """Add readings that are written in the rule language, as after `append`."""
        self._give_all(self._case.appended(self._read_facts(text, appending=True)))

    def give_file(self, path: str | os.PathLike[str]) -> None:
        """Give the facts in a CSV file, a workbook, a JSON file or a text in the rule language."""
        from educe.consultation.fact_files import read_facts

        whole(self._case, self._give_read, list(read_facts(self.kb, self._case, as_path(path))))

    def _give_read(self, facts: Sequence[ir.Fact]) -> None:
        for number, fact in enumerate(facts):
            self._case.give(fact.slot, fact.key, fact.answer, fact.origin, same_group=number > 0)

    @reported
    def supply_today(self, today: date | None = None) -> None:
        """Give `today`, if the knowledge base reads it and it is not given already."""
        if not isinstance(today, date | None):
            raise Error(f"a date is needed, not {brief(today)}")
        day: Any = date.today() if today is None else constant(today, {})
        self._case.supply_today(day)

    def retract(self, attribute: str, *, of: Any = ()) -> bool:
        """Withdraw a given fact. Says whether there was one."""
        try:
            found, key = self._place(attribute, of, noting=False)
        except Fault as fault:
            raise intake.error(fault) from None
        try:
            return self._case.withdraw(found.slot, key)
        except KeyboardInterrupt:
            finish(self._case, self._case.withdraw, found.slot, key)
            raise

    def withdraw(self, text: str) -> bool:
        """Withdraw facts that are named in the rule language, as after `retract`."""
        return whole(self._case, self._case.withdraw_all, self._read_facts(text, bare=True))

    def facts(self) -> list[Fact]:
        """The given facts, with the answers last and in the order in which they were given."""
        return views.facts(self._case)

    def update(self) -> None:
        """Bring beliefs up to date now. Every read does this for itself."""
        self._case.engine.update()

    @reported
    def refresh(self, name: str | None = None, *, of: Any = None) -> None:
        """Forget what the host answered: all, one source's answers, or one for the arguments `of`."""
        from educe.consultation.supplying import refresh

        refresh(self._case, name, of)
