"""Recognises a closing row of totals. Readers refuse one and never drop it, since `total` may be a real value."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from educe.reading.numbers import readings

TOTAL = "the last row looks like a total of the rows above it"
TOTAL_ADVICE = "Delete it or, if it is data, move it above another row."

_LABEL = re.compile(r"(?:grand |sub-?)?(?:totals?|sum):?", re.IGNORECASE)


def total_label(last: Sequence[str], above: Callable[[int], Iterable[str]]) -> int | None:
    """Where the last row has its label, if it is a total. `above` gives the other texts of a column."""
    filled = [at for at, text in enumerate(last) if text]
    if not filled or not _LABEL.fullmatch(last[filled[0]]):
        return None
    label, *figures = filled
    if not all(readings(last[at]) for at in figures) or last[label] in above(label):
        return None
    has_gaps = any(not text and all(above(at)) for at, text in enumerate(last))
    return label if has_gaps or any(_adds_up(last[at], above(at)) for at in figures) else None


def _adds_up(total: str, column: Iterable[str]) -> bool:
    sums: Counter[str] = Counter()
    for text in column:
        sums.update(readings(text))
    return any(math.isclose(number, sums[mark], rel_tol=1e-3) for mark, number in readings(total).items())
