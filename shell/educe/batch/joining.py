"""Finds the case that each row of a table of instances belongs to, by the column that the two tables share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from educe.batch.cells import Array, Cells, Coded, cell_at, coded
from educe.batch.frames import Frame
from educe.calculus.arithmetic import show
from educe.consultation.base import Base
from educe.consultation.nested import lineage
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.names import BLANKS, did_you_mean, fold, fold_heading, listed
from educe.reading.scalars import plain

_WHOLE = re.compile(r"0*([0-9]+?)(?:[.,]0*)?")
_SPARSE = 8  # whole keys index a table directly, unless it would be this many times as long as their column


class Table(NamedTuple):
    """One entity's instances, a row each, in any order."""

    entity: str
    frame: Frame
    parents: Array  # each row's place among the cases, or among the instances of the parent entity
    title: str = ""  # of its file
    numbers: Array | None = None  # of the rows, if they do not count from 1

    def place(self, row: int) -> str:
        number = row + 1 if self.numbers is None else self.numbers[row]
        return f"row {number} of {self.title or self.entity}"


def entity_named(base: Base, name: Any) -> ir.Attribute:
    entity = base.attributes[base.rulebase.names.get(fold(name), 0) if isinstance(name, str) else 0]
    if entity.role != ir.ENTITY:
        names = [each.name for each in base.attributes if each.role == ir.ENTITY]
        declared = f"The knowledge base has {listed(names, 'and')}." if names else "The knowledge base declares none."
        raise Error(f"{name} is not an entity. {did_you_mean(str(name), names, declared)}")
    return entity


def check_per(base: Base, per: str | None, names: Iterable[str]) -> None:
    """`names` are the entities whose instances are given."""
    if per is not None and entity_named(base, per) not in [entity_named(base, name) for name in names]:
        raise Error(f"results for each {per} need a table of its instances, or records of them")


def key_columns(theirs: Sequence[str], ours: Sequence[str]) -> list[tuple[int, int]]:
    """The positions, in the parent's table and in that of the instances, of each column that both have."""
    positions = {fold_heading(heading): at for at, heading in enumerate(theirs)}
    folded = map(fold_heading, ours)
    return [(positions[heading], at) for at, heading in enumerate(folded) if heading and heading in positions]


def join(base: Base, cases: Frame, frames: Mapping[str, Frame], titles: Mapping[str, str] = {}) -> list[Table]:
    """`frames` and `titles` are by entity, and the cases' title is under "". The tables lose their key columns."""
    given: dict[int, tuple[Frame, str]] = {0: (cases, titles.get("", "the cases"))}
    for name, frame in frames.items():
        if (entity := entity_named(base, name)).slot in given:
            raise Error(f"there are two tables of {entity.name}. Put their rows in one.")
        given[entity.slot] = frame, titles.get(name, entity.name)
    tables, keys = [], {0: list[int]()}
    for slot in sorted(given.keys() - {0}, key=lambda slot: (len(lineage(base, slot)), slot)):
        entity, (frame, title) = base.attributes[slot], given[slot]
        if entity.parent not in given:
            parent = base.attributes[entity.parent].name
            raise Error(f"each {entity.name} is in a {parent}, so give a table of {parent} too")
        above, their_title = given[entity.parent]
        shared = key_columns(above.headings, frame.headings)
        # A child may repeat the key of its parent's table, beside the column that tells the parents apart.
        own = [frame.headings[ours] for theirs, ours in shared if theirs not in keys[entity.parent]]
        if not shared:
            raise Error(f"{their_title} and {title} share no column. Give both one that says which rows go together.")
        if len(own) > 1:
            advice = "Only the one that joins them may be in both, so rename or drop the rest."
            raise Error(f"{their_title} and {title} share the columns {listed(own, 'and')}. {advice}")
        keys[slot] = [ours for _, ours in shared]
        sides = _Side(above, their_title, [theirs for theirs, _ in shared]), _Side(frame, title, keys[slot])
        tables.append(Table(entity.name, frame.without(keys[slot]), _parents(*sides), title))
    return tables


class _Side:
    def __init__(self, frame: Frame, title: str, keys: list[int]) -> None:
        self.frame, self.title, self.keys = frame, title, keys
        self.cells = {at: frame.cells(at) for at in keys}

    def key(self, row: int) -> str:
        cells = ((self.frame.headings[at], key_text(cell_at(self.cells[at], row))) for at in self.keys)
        return " and ".join(f"{heading} {text}" if text else f"no {heading}" for heading, text in cells)

    def loosely(self, row: int) -> list[str]:
        return [_loosely(cell_at(self.cells[at], row)) for at in self.keys]


def _parents(above: _Side, below: _Side) -> Array:
    pairs = [_codes(above.cells[a], below.cells[b]) for a, b in zip(above.keys, below.keys, strict=True)]
    theirs, ours = pairs[0]
    for more_theirs, more_ours in pairs[1:]:
        width = max(more_theirs.max(initial=0), more_ours.max(initial=0)) + 1
        both = [np.where((a < 0) | (b < 0), -1, a * width + b) for a, b in ((theirs, more_theirs), (ours, more_ours))]
        theirs, ours = _ranks(*both)
        theirs[both[0] < 0] = ours[both[1] < 0] = -1
    rows = np.arange(len(theirs))
    found = np.full(max(theirs.max(initial=0), ours.max(initial=0)) + 2, -1)  # the last place is for no key
    found[theirs[::-1]] = rows[::-1]
    found[-1] = -1
    for row in np.flatnonzero(found.take(theirs) != rows).tolist():
        if row in above.frame.faults:
            continue
        if theirs[row] < 0:
            raise Error(f"row {row + 1} of {above.title} has {above.key(row)}, so no row of {below.title} can join it")
        repeat = f"row {row + 1} of {above.title} has {above.key(row)}, as row {found[theirs[row]] + 1} has"
        raise Error(f"{repeat}. Give each row a key of its own.")
    parents = found[ours]  # `take` would copy a column that cannot be written
    if parents.min(initial=0) < 0:
        row, *others = np.flatnonzero(parents < 0).tolist()
        more = f". Nor can {len(others):,} more be joined." if others else ""
        problem = below.frame.faults.get(row) or f"has {below.key(row)}, and matches no row of {above.title}"
        if row not in below.frame.faults and (near := _nearest(above, below.loosely(row))) is not None:
            problem += f" (row {near + 1} has {above.key(near)}: if that is meant, write the two alike)"
        raise Error(f"row {row + 1} of {below.title}{':' * (row in below.frame.faults)} {problem}{more}")
    _check_zeros(above, below)
    return parents


def _loosely(key: Any) -> str:
    """Without what a spreadsheet or a typist may change."""
    text = "".join(fold(key_text(key)).split())
    return number[1] if (number := _WHOLE.fullmatch(text)) else text


def _nearest(side: _Side, key: list[str]) -> int | None:
    rows = np.ones(side.frame.length, bool)
    for at, wanted in zip(side.keys, key, strict=True):
        codes, distinct = coded(side.cells[at])
        rows &= np.array([_loosely(each) == wanted for each in distinct], bool).take(codes)
    return int(rows.argmax()) if rows.any() else None


def _check_zeros(above: _Side, below: _Side) -> None:
    """Keys that are held as numbers have lost their leading zeros, so they cannot tell 007 from 7."""
    for theirs, ours in zip(above.keys, below.keys, strict=True):
        texts = above.cells[theirs]
        padded = (
            [e for e in texts.distinct if isinstance(e, str) and e[:1] == "0" and e[1:]]
            if isinstance(texts, Coded)
            else []
        )
        if padded:
            numbers = {key_text(each) for each in coded(below.cells[ours]).distinct if not isinstance(each, str)}
            if lost := next((text for text in padded if _loosely(text) in numbers - {text}), None):
                heading = below.frame.headings[ours]
                both = f"{above.title} has both {lost} and {_loosely(lost)}"
                raise Error(f"{below.title} holds {heading} as a number, but {both}. Save that column as text.")


def _codes(theirs: Cells, ours: Cells) -> tuple[Array, Array]:
    """Small whole numbers that are equal where the keys are, and -1 where there is no key."""
    if not isinstance(theirs, Coded) and not isinstance(ours, Coded) and theirs.dtype.kind == ours.dtype.kind == "i":
        low = min(int(each.min()) if len(each) else 0 for each in (theirs, ours))
        high = max(int(each.max()) if len(each) else 0 for each in (theirs, ours))
        if low >= 0 and high <= _SPARSE * len(theirs):
            return theirs.astype(np.intp, copy=False), ours.astype(np.intp, copy=False)
        if high - low > _SPARSE * len(theirs):
            return _ranks(theirs, ours)
        return np.subtract(theirs, low, dtype=np.intp), np.subtract(ours, low, dtype=np.intp)
    seen, fresh = {"": -1}, count()

    def numbered(cells: Cells) -> Array:
        codes, distinct = coded(cells)
        texts = [each.strip(BLANKS) if type(each) is str else key_text(each) for each in distinct]
        return np.fromiter(map(seen.setdefault, texts, fresh), np.intp, len(texts)).take(codes)

    return numbered(theirs), numbered(ours)


def _ranks(theirs: Array, ours: Array) -> tuple[Array, Array]:
    ranks = np.unique(np.concatenate([theirs, ours]), return_inverse=True)[1]
    return ranks[: len(theirs)], ranks[len(theirs) :]


def key_text(key: Any) -> str:
    """Keys match exactly, as codes do, and a number matches its digits."""
    if isinstance(key, str):
        return key.strip(BLANKS)
    key = plain(key) if isinstance(key, np.generic) else key
    if key is None or key != key:
        return ""
    return (
        str(int(key)) if isinstance(key, float) and key.is_integer() else show(key) if type(key) is float else str(key)
    )
