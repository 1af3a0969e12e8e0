"""Files of instances, beside a file of cases. Only their keys are held in memory."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from educe.batch.cells import Array
from educe.batch.files.parts import CaseFile, Column, Part, with_summaries_marked
from educe.batch.files.reading import open_cases
from educe.batch.files.spool import Spool
from educe.batch.files.texts import TextReader
from educe.batch.frames import Frame
from educe.batch.headings import recognizer, table_roles
from educe.batch.joining import Table, entity_named, join, key_columns, key_text
from educe.consultation.base import Base
from educe.consultation.nested import lineage
from educe.errors import Error
from educe.names import BLANKS, fold_heading
from educe.reading.values import declared

_PER_CASE = 8  # a part has at most about this many instances for each case that it may have


class Share(NamedTuple):
    """The rows of a file of instances that belong to one part of the cases."""

    table: Table
    numbers: Array  # in the file, from 0
    columns: list[Column]  # as they were read
    progress: float

    @property
    def length(self) -> int:
        return len(self.numbers)


class InstanceFile:
    parents: Array  # for each row, its parent's row
    cases: Array  # and its case's

    def __init__(self, base: Base, name: str, path: Path, rows: CaseFile, above: Sequence[str]) -> None:
        """`above` has the headings of the file that it is joined to."""
        self.entity, self.path, self.headings = entity_named(base, name), path, rows.headings
        self.keys = [ours for _, ours in key_columns(above, rows.headings)]
        self.rest = [at for at in range(len(rows.headings)) if at not in self.keys]
        try:
            roles = table_roles(base, self.entity.name, [rows.headings[at] for at in self.rest])
        except Error as error:
            raise Error(f"{path}: {error}") from None
        self.expected = [rows.headings[self.rest[at]] for at in roles.expected.values()]
        self.split = any(rows.headings[self.rest[at]] in rows.nested for at in roles.inputs.values())
        types = {self.rest[at]: each for at, each in roles.types(base).items()}
        self.rows = with_summaries_marked(rows, lambda at, text: at in types and bool(declared(types[at], text)))
        self.texts = TextReader(self.rows, types)
        self.naming = [at for at in self.rest if fold_heading(rows.headings[at]) == fold_heading(self.entity.name)]
        self.read = sorted({*types, *self.naming})
        self.faults: Mapping[int, str] = {}

    def empty(self) -> Table:
        frame = Frame({self.headings[at]: [] for at in self.rest} or {"": []})
        return Table(self.entity.name, frame, np.zeros(0, np.intp), str(self.path))

    def table(self, numbers: Array, columns: Mapping[int, Column], parents: Array) -> Table:
        bad = np.flatnonzero(np.isin(numbers, list(self.faults))).tolist()
        faults = {row: self.faults[int(numbers[row])] for row in bad}
        read = {self.headings[at]: self.texts.read(at, columns[at], faults) for at in self.read}
        return Table(self.entity.name, Frame(read or {"": parents}, faults), parents, str(self.path), numbers + 1)


def open_instances(base: Base, files: Sequence[tuple[str, Path]]) -> list[tuple[str, Path, CaseFile]]:
    """Parents first."""
    slots = [entity_named(base, name).slot for name, _ in files]
    for (name, _), slot in zip(files, slots, strict=True):
        if slots.count(slot) > 1:
            raise Error(f"there are two files of {name}. Put their rows in one.")
        if (parent := base.attributes[base.attributes[slot].parent]).slot not in (0, *slots):
            raise Error(f"each {name} is in a {parent.name}, so give --instances {parent.name}=FILE too")
    order = sorted(zip(slots, files, strict=True), key=lambda each: len(lineage(base, each[0])))
    return [(name, path, open_cases(path, recognizer(base.rulebase))) for _, (name, path) in order]


class InstanceFiles(dict[int, InstanceFile]):
    """By each entity's slot, with parents first."""

    def __init__(self, base: Base, cases: CaseFile, title: str, files: Sequence[tuple[str, Path, CaseFile]]) -> None:
        self.base, self.cases, self.title = base, cases, title
        self._length: int | None = None
        for name, path, rows in files:
            entity = entity_named(base, name)
            above = self[entity.parent].headings if entity.parent else cases.headings
            self[entity.slot] = InstanceFile(base, name, path, rows, above)

    def _keys(self, slot: int) -> Frame:
        """The columns that join a file to those above it and below it."""
        rows = self[slot].rows if slot else self.cases
        below = (each.headings for each in self.values() if each.entity.parent == slot)
        positions = {at for headings in below for at, _ in key_columns(rows.headings, headings)}
        pieces: dict[int, list[Column]] = {at: [] for at in sorted(positions.union(self[slot].keys if slot else ()))}
        if not pieces:
            return Frame({"": []})  # which `join` refuses
        faults, start = dict[int, str](), 0
        for part in rows.in_parts_of(1 << 30):
            faults |= {start + row: fault for row, fault in part.faults.items()}
            start += part.length
            for at, found in pieces.items():
                found.append(part.columns[at])
        return Frame({rows.headings[at]: _key_column(found) for at, found in pieces.items()}, faults)

    def unread(self, file: InstanceFile) -> list[int]:
        below = (each.headings for each in self.values() if each.entity.parent == file.entity.slot)
        keys = {at for headings in below for at, _ in key_columns(file.headings, headings)}
        return [at for at in file.rest if file.headings[at] and at not in keys and at not in file.read]

    def join(self) -> None:
        """Find the parent of every row, unless that is done."""
        if not self or self._length is not None:
            return
        cases, frames = self._keys(0), {each.entity.name: self._keys(slot) for slot, each in self.items()}
        titles = {"": self.title} | {each.entity.name: str(each.path) for each in self.values()}
        for table in join(self.base, cases, frames, titles):
            file = self[entity_named(self.base, table.entity).slot]
            file.parents, file.faults = table.parents, table.frame.faults
            file.cases = self[file.entity.parent].cases.take(file.parents) if file.entity.parent else file.parents
        self._length = cases.length

    def parts(self, most: int, whole: InstanceFile | None = None) -> Iterator[tuple[Part, dict[int, Share]]]:
        """The cases a part at a time, each with its instances. Of the `whole` file, every column is kept."""
        if not self:
            yield from ((part, {}) for part in self.cases.in_parts_of(most))
            return
        self.join()
        loads = sum(np.bincount(each.cases, minlength=self._length or 0) for each in self.values())
        heavy = np.flatnonzero(np.diff(np.cumsum(loads) // (_PER_CASE * most))) + 1
        starts = np.union1d(np.cumsum([0, *(part.length for part in self.cases.in_parts_of(most))])[:-1], heavy)
        with ExitStack() as stack:
            kept = {slot: range(len(each.headings)) if each is whole else each.read for slot, each in self.items()}
            spools = {slot: stack.enter_context(Spool(len(kept[slot]))) for slot in self}
            for slot, file in self.items():
                done = 0
                for part in file.rows.parts():
                    numbers, done = np.arange(done, done + part.length), done + part.length
                    _check_unchanged(file.path, done <= len(file.cases))
                    heaps = np.searchsorted(starts, file.cases.take(numbers), "right") - 1
                    spools[slot].add(heaps, numbers, [part.columns[at] for at in kept[slot]])
                _check_unchanged(file.path, done == len(file.cases))
            for heap, part in enumerate(_cut(self.cases.in_parts_of(most), starts)):
                shares: dict[int, Share] = {}
                for slot, file in self.items():
                    numbers, columns = spools[slot].take(heap)
                    parents, above = file.parents.take(numbers), file.entity.parent
                    parents = np.searchsorted(shares[above].numbers, parents) if above else parents - starts[heap]
                    table = file.table(numbers, dict(zip(kept[slot], columns, strict=True)), parents)
                    shares[slot] = Share(table, numbers, columns if file is whole else [], part.progress)
                yield part, shares


def _check_unchanged(path: Path, unchanged: bool) -> None:
    if not unchanged:
        raise Error(f"{path} changed while it was being read")


def _cut(parts: Iterator[Part], starts: Array) -> Iterator[Part]:
    first = 0
    for part in parts:
        inner = [start - first for start in starts[(starts > first) & (starts < first + part.length)].tolist()]
        yield from map(part.cut, [0, *inner], [*inner, part.length])
        first += part.length


def _key_column(pieces: list[Column]) -> pl.Series:
    """Whole numbers if the file holds them as numbers, and otherwise texts."""
    typed = [piece for piece in pieces if isinstance(piece, pl.Series) and piece.dtype != pl.Null]
    if len(typed) == len(pieces) and all(piece.dtype == typed[0].dtype for piece in typed):
        if typed[0].dtype.is_numeric():
            return pl.concat(typed)
        with suppress(pl.exceptions.PolarsError):
            return _plain(pl.concat(typed).cast(pl.String))
    return _plain(pl.Series(values=[key_text(cell) for piece in pieces for cell in piece], dtype=pl.String))


def _plain(texts: pl.Series) -> pl.Series:
    """A program that held whole numbers as floats writes every one with `.0`."""
    texts = texts.str.strip_chars(BLANKS)
    return texts.str.strip_suffix(".0") if texts.str.contains(r"^(?:-?[0-9]+\.0)?$").all() else texts
