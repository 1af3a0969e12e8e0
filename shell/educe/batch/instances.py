"""The instances of a batch's cases, sorted so that those of one case, and of one parent, lie together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from educe.batch.cells import Array, Coded, cell_at, coded, taken
from educe.batch.groups import ranks, starts_of
from educe.batch.headings import table_roles
from educe.batch.inputs import find_inputs
from educe.batch.joining import Table, entity_named
from educe.calculus.arithmetic import is_number, show
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.consultation.nested import lineage
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.values import Spellings, argument
from educe.language.ir.vocabulary import instance_variable
from educe.language.sources import Fault
from educe.names import BLANKS, fold, fold_heading


class Instances:
    """Those of one entity. A `row` here is a place in the sorted order."""

    def __init__(self, base: Base, table: Table, parent: Instances | None, length: int) -> None:
        self.entity, self.table, self.parent = entity_named(base, table.entity), table, parent
        frame, parents = table.frame, np.asarray(table.parents, np.intp)
        parents = parent.sorted_rows.take(parents) if parent else parents
        self.order = None if (parents[1:] >= parents[:-1]).all() else np.argsort(parents, kind="stable")
        self.parents: Array = self._sorted(parents)
        self.cases: Array = parent.cases.take(self.parents) if parent else self.parents
        self._length = length
        try:
            self.roles = table_roles(base, table.entity, frame.headings)
        except Error as error:
            raise Error(f"{table.title or table.entity}: {error}") from None
        self.inputs = find_inputs(base, frame, self.roles, self.roles.inputs)
        for column in self.inputs.values():
            column.cells, column.cf_cells = self._sorted(column.cells), self._sorted(column.cf_cells)
        own = [at for at, each in enumerate(frame.headings) if fold_heading(each) == fold_heading(self.entity.name)]
        self.names = self._sorted(frame.cells(own[0])) if own else None
        read = {*self.roles.types(base), *own}
        self.passed = [heading for at, heading in enumerate(frame.headings) if at not in read]

    def _sorted(self, cells: Any) -> Any:
        return cells if self.order is None or cells is None else taken(cells, self.order)

    @cached_property
    def sorted_rows(self) -> Array:
        """Where each row of the table went."""
        return np.arange(len(self.parents)) if self.order is None else np.argsort(self.order)

    @cached_property
    def starts(self) -> Array:
        return starts_of(self.cases, self._length)

    def first_of(self, case: int) -> int:
        """Where a case's rows start. For a few cases, this is quicker than `starts`."""
        return int(self.cases.searchsorted(case))

    def table_row(self, row: int) -> int:
        return row if self.order is None else int(self.order[row])

    def of_case(self, case: int) -> range:
        return range(*self.starts[case : case + 2].tolist())

    @cached_property
    def spelled(self) -> Coded:
        """Each name as the table has it, or else as an interview would make it."""
        if self.names is None:
            codes, names = np.zeros(len(self.cases), np.intp), list[Any]([None])
        else:
            codes, cells = coded(self.names)
            names = list(map(_name, cells))
        if None in names:
            blank, numbers = np.array([name is None for name in names]).take(codes), ranks(self.cases)
            codes = np.where(blank, numbers + len(names), codes)
            names += [f"{self.entity.name}-{n + 1}" for n in range(numbers.max(initial=-1) + 1)]
        return Coded(codes, names)

    def written(self, row: int) -> Any:
        return cell_at(self.spelled, row)

    def folded(self, rows: slice) -> Coded:
        """The names as rules have them, with None for what is no name."""
        used, codes = np.unique(self.spelled.codes[rows], return_inverse=True)
        return Coded(codes, [self._folded(self.spelled.distinct[code]) for code in used.tolist()])

    def name(self, row: int, spellings: Spellings) -> ir.Value:
        return argument(self.written(row), spellings, code=bool(self.entity.codes))

    def bound(self, row: int) -> dict[str, ir.Value]:
        """The current instance of this entity, and of each above it."""
        above = self.parent.bound(self.parents[row]) if self.parent else {}
        return {**above, instance_variable(self.entity).name: self.name(row, {})}

    def lines(self, rows: Array) -> list[Array]:
        """The codes of these instances' names, and of the names of all that they are in."""
        return [self.spelled.codes[rows], *(self.parent.lines(self.parents[rows]) if self.parent else ())]

    def enter(self, case: Case, row: int) -> ir.Value:
        """Make an instance in a case, with all that it is in. Returns its name."""
        above = [self.parent.enter(case, self.parents[row])] if self.parent else []
        case.give(self.entity.slot, ir.pack((name := self.name(row, case.spellings), *above)), 1.0)
        return name

    def give(self, case: Case, number: int) -> Iterator[str]:
        """Give one case its instances and their facts, and yield what is wrong with them."""
        seen: dict[ir.Value, int] = {}
        for row in self.of_case(number):
            own = self.table_row(row)
            try:
                name = self.name(row, case.spellings)
                key = (name, self.parent.name(self.parents[row], {})) if self.parent else name
            except Fault as fault:
                yield f"{self.table.place(own)}: {fault.message}. {fault.suggestion}".rstrip()
                continue
            if seen.setdefault(name, own) != own:
                repeat = f"{self.entity.name} {self.written(row)} is also in {self.table.place(seen[name])}"
                yield f"{self.table.place(own)}: {repeat}. Name each one of a case differently."
            elif problem := self.table.frame.faults.get(own):
                yield f"{self.table.place(own)}: {problem}"
            else:
                case.give(self.entity.slot, key, 1.0)
                faults = (column.give(case, row, name) for column in self.inputs.values())
                yield from (f"{self.table.place(own)}, {fault}" for fault in faults if fault)

    def read(self, fallback: Array) -> None:
        """Convert the cells, and mark the cases with an instance that is bad or unusual."""
        unusual = np.zeros(len(self.cases), bool) if self.names is None else self._misnamed()
        for column in self.inputs.values():
            column.read(unusual)
        if faults := list(self.table.frame.faults):
            unusual[self.sorted_rows[faults]] = True
        if unusual.any():
            fallback[self.cases[unusual]] = True

    def _misnamed(self) -> Array:
        """The rows whose name is none, or is that of another instance in their case."""
        assert self.names is not None
        if not isinstance(self.names, Coded) and self.names.dtype.kind == "i":
            if (self.names[1:] > self.names[:-1]).all():
                return np.zeros(len(self.cases), bool)
            codes = coded(self.names).codes
        else:
            (codes, names), seen = self.spelled, dict[Any, int]({None: -1})
            plain = not self.entity.codes
            folded = [fold(each) if plain and type(each) is str else self._compared(each) for each in names]
            codes = np.fromiter(map(seen.setdefault, folded, count()), np.intp, len(folded)).take(codes)
        pairs = np.sort(self.cases * (codes.max(initial=0) + 2) + codes + 1)  # each stays among the rows of its case
        return np.asarray((codes < 0) | (np.diff(pairs, prepend=-1) == 0))

    def _compared(self, name: Any) -> ir.Value | None:
        """A number is compared by its digits, since a text of those may be the same name."""
        return show(folded) if is_number(folded := self._folded(name)) else folded

    def _folded(self, name: Any) -> ir.Value | None:
        try:
            return argument(name, {}, code=bool(self.entity.codes))
        except Fault:
            return None


def _name(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.strip(BLANKS) or None
    return None if isinstance(cell, float) and cell != cell else cell


class Population(dict[int, Instances]):
    """By each entity's slot, with parents first."""

    def __init__(self, base: Base, tables: Sequence[Table], length: int) -> None:
        entities = {entity_named(base, table.entity).slot: table for table in tables}
        for slot in sorted(entities, key=lambda slot: len(lineage(base, slot))):
            parent = base.attributes[slot].parent
            self[slot] = Instances(base, entities[slot], self[parent] if parent else None, length)

    def give(self, case: Case, row: int) -> list[str]:
        return [fault for instances in self.values() for fault in instances.give(case, row)]
