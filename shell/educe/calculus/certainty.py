"""Certainty factors: how evidence combines, and the cells in which beliefs are kept.

A yes/no belief is a float, its CF. Any other is a `Valued` tuple. Where the CF does not tell the whole story
(evidence both ways, a default, a conflict, a tie between defaults) the cell carries a Detail.
Cells never change once made.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any, Final

from educe.calculus.arithmetic import close, sort_key
from educe.tuples import NamedTuple

SLACK = 1e-9  # so that rounding never decides
NEARLY = 1 - 1e-12  # the most that uncertain evidence adds up to
STEEP = 0.999  # with more than this both ways, the CF needs logarithms
YES = "yes"  # the value under which a yes/no belief's detail is filed
NO_OTHERS: dict[Any, float] = {}

Pairs = Sequence[tuple[Any, float]]


class Evidence(NamedTuple):
    """One value's measures of belief and disbelief, with log(1 - MB) and log(1 - MD) where they are near 1."""

    belief: float = 0.0
    disbelief: float = 0.0
    logs: tuple[float, float] = (0.0, 0.0)


NO_EVIDENCE = Evidence()


class Detail(NamedTuple):
    sure: dict[Any, Evidence]
    possible: dict[Any, Evidence]
    bounds: dict[Any, tuple[float, float]]  # how low and high each CF may be, if in doubt; None for the rest
    conflict: bool = False
    assumed: bool = False  # `default` or `closed` had the last word


class Weighed(float):
    """A yes/no belief with a Detail."""

    __slots__ = ("detail",)
    detail: Detail

    def __eq__(self, other: object) -> bool:
        return type(other) is Weighed and float(self) == float(other) and self.detail == other.detail

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = float.__hash__


# A plain tuple with named places, since a NamedTuple is slower both to make and to read.
Valued = tuple[Any, float, float, dict[Any, float], Detail | None]
BEST: Final = 0  # the strongest believed value, or None
BEST_CF: Final = 1
UNLISTED_CF: Final = 2  # of every value that has no CF of its own
OTHERS: Final = 3  # each other value's CF
DETAIL: Final = 4

Cell = float | Valued
AnyCell = Any  # a Cell whose kind the reader knows from the attribute, which a type checker cannot see
NOTHING: Final = 0.0  # the blank cells, told from others by identity
UNKNOWN: Final[Valued] = (None, 0.0, 0.0, NO_OTHERS, None)


def _measure(strengths: Iterable[float]) -> float:
    measure = 0.0
    for strength in strengths:
        if strength == 1.0:
            return 1.0
        measure += strength * (1.0 - measure)
    return min(measure, NEARLY)


def _log_doubt(strengths: Iterable[float]) -> float:
    return math.fsum(math.log1p(-strength) if strength < 1.0 else -math.inf for strength in strengths)


def weigh(contributions: Sequence[float]) -> Evidence:
    pro = [c for c in contributions if c > 0.0]
    con = [-c for c in contributions if c < 0.0]
    belief, disbelief = _measure(pro), _measure(con)
    steep = belief > STEEP or disbelief > STEEP
    return Evidence(belief, disbelief, (_log_doubt(pro), _log_doubt(con)) if steep else (0.0, 0.0))


def net(pro: Evidence, con: Evidence, tied: float = 0.0) -> float:
    """The CF from the MB of `pro` and the MD of `con`; `tied` if both are certain."""
    belief, disbelief = pro.belief, con.disbelief
    if belief == 1.0 or disbelief == 1.0:
        return tied if belief == disbelief else 1.0 if belief == 1.0 else -1.0
    if belief > STEEP and disbelief > STEEP:
        gap = pro.logs[0] - con.logs[1]
        return math.copysign(min(-math.expm1(-abs(gap)), NEARLY), -gap) + 0.0
    return (belief - disbelief) / (1.0 - min(belief, disbelief))


def points(cf: float) -> float:
    """The scale on which MYCIN's combination is a sum."""
    return math.copysign(-math.log1p(-min(abs(cf), NEARLY)), cf)


def lead(cfs: Iterable[float], threshold: float) -> float:
    """The highest CF, combined with minus the next; or 0 if none is believed."""
    best, *others = sorted(cfs, reverse=True)
    both = weigh([best, -others[0] if others else 0.0])
    return net(both, both) + 0.0 if best > threshold else 0.0


def lead_among_any(cell: AnyCell, threshold: float) -> float:
    """For an attribute with no list of values, where there is always one more rival."""
    return lead([*(certainty(cell, value) for value in listed(cell)), cell[UNLISTED_CF]], threshold)


def detail_of(cell: Cell) -> Detail | None:
    detail: Detail | None = cell[DETAIL] if type(cell) is tuple else getattr(cell, "detail", None)
    return detail


def in_doubt(cell: Cell) -> bool:
    """Whether the cell says more, or less, of what is possible than of what is sure."""
    detail = detail_of(cell)
    return detail is not None and bool(detail.bounds)


def _listed_as(listing: Iterable[Any], value: Any) -> Any:
    if type(value) in (int, float):
        return next((v for v in listing if type(v) in (int, float) and close(v, value)), value)
    return value


def certainty(cell: Cell, value: Any = YES) -> float:
    if type(cell) is not tuple:
        return float(cell)  # type: ignore[arg-type]  # isinstance would narrow it, but is slower
    value = _listed_as((cell[BEST], *cell[OTHERS]), value) if type(value) is not str else value
    return cell[BEST_CF] if cell[BEST] == value else cell[OTHERS].get(value, cell[UNLISTED_CF])


def listed(cell: AnyCell) -> list[Any]:
    """The values of a `Valued` cell that have a CF of their own."""
    return [*cell[OTHERS]] if cell[BEST] is None else [cell[BEST], *cell[OTHERS]]


def bounds(cell: Cell, value: Any = YES) -> tuple[float, float]:
    detail = detail_of(cell)
    if detail is None or not detail.bounds:
        cf = certainty(cell, value)
        return cf, cf
    return detail.bounds.get(_listed_as(detail.bounds, value)) or detail.bounds[None]


def strongest_rival(cell: AnyCell, value: Any) -> tuple[Any, float]:
    """The other value with the highest CF, and that CF."""
    value = _listed_as(listed(cell), value)
    rivals = [(each, certainty(cell, each)) for each in sorted(listed(cell), key=sort_key) if each != value]
    return max(rivals, key=itemgetter(1), default=(None, 0.0))


def denial(cell: AnyCell, value: Any, threshold: float, possible: bool = False) -> float:
    """The CF of `x is not v`. It is minus that of v, unless a rival is believed at least as strongly."""
    low, high = bounds(cell, value)
    if possible:
        own = low
        value = _listed_as(listed(cell), value)
        rival = max((bounds(cell, each)[1] for each in listed(cell) if each != value), default=0.0)
    else:
        own, rival = certainty(cell, value), strongest_rival(cell, value)[1]
    if rival <= threshold or rival < own - SLACK:
        return 0.0 - own
    return max(0.0 - own, rival if rival > (low if possible else high) + SLACK else 0.0)


def each_believed(cell: Valued, threshold: float) -> list[Valued]:
    """For each believed value, a cell that has it alone. A cell with no rivals among them stands for itself."""
    cfs = [(value, cf) for value in listed(cell) if (cf := certainty(cell, value)) > threshold]
    if len(cfs) < 2:
        return [cell]
    alone: list[Valued] = [(value, cf, -cf, NO_OTHERS, None) for value, cf in cfs]
    return [*alone, cell] if in_doubt(cell) else alone


def evidence(cell: Cell, possible: bool = False) -> dict[Any, Evidence]:
    """Each value's own evidence. A default is none."""
    if detail := detail_of(cell):
        return detail.possible if possible else detail.sure
    cfs = {v: certainty(cell, v) for v in listed(cell)} if isinstance(cell, tuple) else {YES: float(cell)}
    return {value: weigh([cf]) for value, cf in cfs.items() if cf}


def measures(cell: Cell, value: Any = YES) -> Evidence:
    found = evidence(cell)
    return found.get(_listed_as(found, value), NO_EVIDENCE)


def opposed(cell: Cell, value: Any, negated: bool, possible: bool, threshold: float) -> bool:
    """Whether the literal's MD, or a rival's MB, is above the threshold."""
    found = evidence(cell, possible)
    value = _listed_as(found, value)
    own = found.get(value, NO_EVIDENCE)
    if negated:
        return own.belief > threshold
    return own.disbelief > threshold or any(v != value and e.belief > threshold for v, e in found.items())


def candidates(cell: Cell, threshold: float) -> dict[Any, float]:
    """The values that an expression may possibly read, each with the most that it may be believed."""
    if type(cell) is not tuple:
        low, high = bounds(cell)
        return {value: cf for value, cf in ((YES, high), ("no", -low)) if cf > threshold}
    found = {} if cell[BEST] is None else {cell[BEST]: cell[BEST_CF]}
    if detail := cell[DETAIL]:
        for value, (_, high) in detail.bounds.items():
            if value is not None and high > threshold and high > cell[BEST_CF] - SLACK:
                found[value] = high
    return found


def gather(pairs: Pairs) -> dict[Any, Evidence]:
    """Each value's evidence. Numbers that agree to 12 digits are one value."""
    by_value: dict[Any, list[float]] = {}
    for value, contribution in pairs:
        by_value.setdefault(value, []).append(contribution)
    if len(by_value) > 1 and any(type(value) is float for value in by_value):
        numbers = sorted(value for value in by_value if type(value) in (int, float))
        for lower, higher in zip(numbers, numbers[1:], strict=False):
            if close(lower, higher):
                by_value[higher] += by_value.pop(lower)
    return {value: weigh(sorted(by_value[value])) for value in sorted(by_value, key=sort_key)}
