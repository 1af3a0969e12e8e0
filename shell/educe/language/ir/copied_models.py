"""A model as `without` reads it: on the copies of what it observes or, if it is itself set aside, with no answers.

These stand in for the `Source` and the `Situation` of `families.protocol`, and only translate slots.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from educe.language.ir.rulebase import NUMBER


class _Relay:
    inner: Any

    def __getattr__(self, name: str) -> Any:
        if name == "inner" or name.startswith("__"):  # as when it is being unpickled
            raise AttributeError(name)
        return getattr(self.inner, name)


class _Cells:
    def __init__(self, cells: Any, slots: Mapping[int, int]) -> None:
        self.cells, self.slots = cells, slots

    def __getitem__(self, slot: int | slice) -> Any:
        if isinstance(slot, slice):
            return [self[each] for each in range(len(self.cells))[slot]]
        return self.cells[self.slots.get(slot, slot)]


class _Columns:
    """Each method of `Columns` takes a slot first."""

    def __init__(self, columns: Any, slots: Mapping[int, int]) -> None:
        self.columns, self.slots, self.threshold, self.unsure = columns, slots, columns.threshold, columns.unsure

    def __getattr__(self, name: str) -> Any:
        return lambda slot, *more: getattr(self.columns, name)(self.slots.get(slot, slot), *more)


class CopiedSource(_Relay):
    def __init__(self, inner: Any, slots: Mapping[int, int], silent: bool) -> None:
        self.inner, self.slots, self.silent = inner, slots, silent
        self.observed = tuple(slots[slot] for slot in inner.observed)

    def read(self, cells: Any, threshold: float) -> CopiedSituation:
        situation = self.inner.read(_Cells(cells, self.slots), threshold)
        return (_Silence if self.silent else CopiedSituation)(self, situation)

    def column_reader(self, questions: Any) -> Any:
        if not (reader := self.inner.column_reader(questions)):
            return None
        return self._silence if self.silent else lambda columns: reader(_Columns(columns, self.slots))

    def _silence(self, columns: Any) -> Any:
        import numpy as np

        size, functions = len(columns.unsure), self.inner.family.functions
        number, other = np.full(size, np.nan), (np.zeros(size, np.intp), [None])
        return lambda question, *_: number if functions[question.function].kind == NUMBER else other


class CopiedSituation(_Relay):
    def __init__(self, source: CopiedSource, inner: Any) -> None:
        self.source, self.inner = source, inner

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CopiedSituation) and self.inner == other.inner

    def __hash__(self) -> int:
        return hash(self.inner)

    def _copy(self, slot: int) -> int:
        return self.source.slots.get(slot, slot)

    @property
    def slots(self) -> Sequence[int]:
        return list(map(self._copy, self.inner.slots))

    def speaking_for(self, *asked: Any) -> list[int]:
        return list(map(self._copy, self.inner.speaking_for(*asked)))

    def clash(self) -> Sequence[int]:
        return list(map(self._copy, self.inner.clash()))

    def prospects(self, *asked: Any) -> list[Any]:
        return [each._replace(slot=self._copy(each.slot)) for each in self.inner.prospects(*asked)]

    def outcomes(self, *asked: Any) -> Any:
        question, slots = asked
        return self.inner.outcomes(question, {own for own, copy in self.source.slots.items() if copy in slots})

    def bearing(self, *asked: Any) -> list[int] | None:
        found = self.inner.bearing(*asked)
        return None if found is None else list(map(self._copy, found))

    def account(self, *asked: Any) -> Any:
        found = self.inner.account(*asked)
        return found._replace(without={self._copy(slot): answer for slot, answer in found.without.items()})


class _Silence(CopiedSituation):
    slots, in_doubt = (), False

    def answer(self, *asked: Any) -> None:
        return None

    def clash(self, *asked: Any) -> list[Any]:
        return []

    extremes = prospects = outcomes = speaking_for = clash

    def comparison(self, *asked: Any, guarded: bool) -> tuple[str, list[Any]]:
        return "", []

    def account(self, *asked: Any) -> Any:
        return self.inner.account(*asked)._replace(prior=None, without={}, notes=["the model is set aside"], acts={})
