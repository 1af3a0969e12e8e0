"""A file's cases a piece at a time, in a form that any version of the knowledge base can run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from educe.batch.cells import Array
from educe.batch.files.job import Job
from educe.batch.files.parts import Part, gathered
from educe.batch.frames import Frame
from educe.batch.joining import Table, entity_named
from educe.consultation.base import Base
from educe.consultation.nested import lineage

_ROWS = 1 << 16


def _taken(frame: Frame, rows: Array) -> Frame:
    faults = (
        {at: frame.faults[row] for at, row in enumerate(rows.tolist()) if row in frame.faults} if frame.faults else {}
    )
    return Frame({name: gathered(column, rows) for name, column in frame.source.items()}, faults)


def _beside(frame: Frame, other: Frame) -> Frame:
    return Frame({**other.source, **frame.source}, frame.faults)


class Piece(NamedTuple):
    frame: Frame
    tables: Sequence[Table]  # a parent entity's comes before its children's
    above: Sequence[int | None]  # for each table, the position of its parent entity's

    @classmethod
    def of(cls, base: Base, frame: Frame, tables: Sequence[Table]) -> Piece:
        entities = {entity_named(base, table.entity).slot: table for table in tables}
        slots = sorted(entities, key=lambda slot: len(lineage(base, slot)))
        parents = (base.attributes[slot].parent for slot in slots)
        return cls(frame, [entities[slot] for slot in slots], [slots.index(each) if each else None for each in parents])

    def take(self, rows: Array) -> Piece:
        """Some of the cases, in rising order, with their instances."""
        kept: dict[int | None, Array] = {None: rows}
        tables = []
        for at, (table, above) in enumerate(zip(self.tables, self.above, strict=True)):
            kept[at] = own = np.flatnonzero(np.isin(table.parents, kept[above]))
            parents = np.searchsorted(kept[above], np.take(table.parents, own))
            tables.append(Table(table.entity, _taken(table.frame, own), parents))
        return Piece(_taken(self.frame, rows), tables, self.above)

    def beside(self, other: Piece) -> Piece:
        """With the columns that only another version reads, too."""
        theirs = {table.entity: table.frame for table in other.tables}
        tables = [each._replace(frame=_beside(each.frame, theirs.get(each.entity, each.frame))) for each in self.tables]
        return Piece(_beside(self.frame, other.frame), tables, self.above)


def pieces(job: Job) -> Iterator[tuple[range, float, Piece]]:
    """Each with its rows, from 0, and the share of the file that has been read."""
    first = 0
    for part, task in job.tasks(_ROWS):
        assert isinstance(part, Part)
        yield range(first, first := first + part.length), part.progress, Piece.of(job.base, *task.opened(job.base))
