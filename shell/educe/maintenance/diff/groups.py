"""Sorts the changed outcomes by goal and by what they were before and after, and sums up the numbers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from math import fsum
from typing import Any, NamedTuple

from educe.calculus.arithmetic import is_number, sort_key
from educe.maintenance.diff.outcomes import BELIEVED, Measure

_MOST_PAIRS = 12  # past this, numbers and dates are grouped by the way that they moved


class Change(NamedTuple):
    row: int  # from 0
    about: Any  # the key of a goal with open arguments, the value that is believed beside the strongest, or None
    before: Any
    after: Any


class Span(NamedTuple):
    least: Any
    most: Any


@dataclass
class Group:
    measure: Measure
    changes: Sequence[Change]
    before: Any  # a value, None or a Span
    after: Any
    way: int = 0  # of numbers or dates with a Span: 1 if they rose and -1 if they fell
    rules: list[str] = field(default_factory=list)

    @property
    def rows(self) -> list[int]:
        return list(dict.fromkeys(change.row for change in self.changes))


class Sums(NamedTuple):
    """How one number changed. In the total, an unknown counts for nothing."""

    measure: Measure
    rose: int
    rose_by: float
    fell: int
    fell_by: float
    gained: int  # became known
    lost: int
    total: float


def is_amount(value: Any) -> bool:
    return is_number(value) and type(value) is not bool


def _way(change: Change) -> tuple[int, bool, bool]:
    _, _, before, after = change
    known = before is not None, after is not None
    return (1 if sort_key(after) > sort_key(before) else -1) if all(known) else 0, *known


def _span(values: set[Any]) -> Any:
    return values.pop() if len(values) == 1 else Span(min(values, key=sort_key), max(values, key=sort_key))


def grouped(measure: Measure, changes: Sequence[Change]) -> Iterator[Group]:
    found: dict[Any, list[Change]] = {}
    for change in changes:
        found.setdefault(change[1:] if measure.kind == BELIEVED else change[2:], []).append(change)
    ends = (end for pair in found for end in pair if end is not None)
    if len(found) <= _MOST_PAIRS or not all(is_amount(end) or isinstance(end, date) for end in ends):
        yield from (Group(measure, own, own[0].before, own[0].after) for own in found.values())
        return
    found = {}
    for change in changes:
        found.setdefault(_way(change), []).append(change)
    for (way, *_), own in found.items():
        yield Group(measure, own, _span({each.before for each in own}), _span({each.after for each in own}), way)


def summed(measure: Measure, changes: Sequence[Change]) -> Sums | None:
    if not all(end is None or is_amount(end) for change in changes for end in change[2:]):
        return None
    gaps = [after - before for _, _, before, after in changes if before is not None and after is not None]
    rises, falls = [gap for gap in gaps if gap > 0], [-gap for gap in gaps if gap < 0]
    gained = [after for _, _, before, after in changes if before is None]
    lost = [-before for _, _, before, after in changes if after is None]
    rose_by, fell_by, total = (float(f"{fsum(each):.12g}") for each in (rises, falls, [*gaps, *gained, *lost]))
    return Sums(measure, len(rises), rose_by, len(falls), fell_by, len(gained), len(lost), total)
