"""The rows that `per` gives where the instances come from records, and so have no table of their own to give back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from educe.batch.cells import Array, taken
from educe.batch.frames import Frame, fresh
from educe.batch.instances import Instances, Population
from educe.batch.joining import Table, entity_named
from educe.batch.records import entity_of
from educe.consultation.base import Base
from educe.errors import Error


class NestedRows:
    """Each has its case's columns, the names of its instance and of all that it is in, and then its own fields."""

    def __init__(self, base: Base, cases: Frame, tables: Sequence[Table], per: str, before: int = 0) -> None:
        """`before` counts the cases in the earlier parts of a file."""
        own = Population(base, tables, cases.length)[entity_named(base, per).slot]
        _check_faults_are_seen(own, cases, before)
        self.cases: Array = own.cases
        self.names: dict[str, Any] = {}
        level: Instances | None = own
        rows = np.arange(len(own.cases))
        while level:
            self.names = {level.entity.name: taken(level.spelled, rows), **self.names}
            rows = level.parents.take(rows)
            level = level.parent
        self.frame = frame = own.table.frame
        self.fields = [at for at, heading in enumerate(frame.headings) if heading and not entity_of(base, heading)]
        self.expected = [frame.headings[at] for at in own.roles.expected.values()]

    def headings(self, of_cases: Sequence[str]) -> list[str]:
        return [*of_cases, *fresh(of_cases, [*self.names, *(self.frame.headings[at] for at in self.fields)])]


def _check_faults_are_seen(own: Instances, cases: Frame, before: int) -> None:
    """A case whose records cannot be read has no row to hold its error."""
    faults: Mapping[int, str] = cases.faults
    level = own
    while level.parent:
        level = level.parent
        faults = {**{int(level.cases[row]): fault for row, fault in level.table.frame.faults.items()}, **faults}
    for case in sorted(faults):
        if not own.of_case(case):
            raise Error(f"row {before + case + 1} has an error, and no {own.entity.name} to show it: {faults[case]}")
