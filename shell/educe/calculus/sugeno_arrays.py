"""Sugeno blocks for many cases at once, one case a row."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from educe.calculus.mamdani_arrays import Column
from educe.calculus.sugeno import CANCELLED, MEAN


def values(weighting: str, pairs: Sequence[tuple[Column, Column]]) -> Column:
    """`sugeno.value` for each row, with NaN for None. A rule fires where it has strength."""
    whole = sum((strength for _, strength in pairs), np.zeros(len(pairs[0][1])))
    total, largest = np.zeros((2, len(whole)))
    least, most = np.full(len(whole), np.inf), np.full(len(whole), -np.inf)
    with np.errstate(all="ignore"):
        for number, strength in pairs:
            fired = strength > 0.0
            term = np.where(fired, number * (strength / whole if weighting == MEAN else strength), 0.0)
            total += term
            np.maximum(largest, abs(term), out=largest)
            np.minimum(least, number, out=least, where=fired)
            np.maximum(most, number, out=most, where=fired)
    total[abs(total) <= CANCELLED * largest] = 0.0
    return np.where(whole > 0.0, np.clip(total, least, most) if weighting == MEAN else total, np.nan)
