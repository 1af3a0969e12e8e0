"""Sugeno inference: from the number that each rule computes, and the rule's strength, one value."""

from __future__ import annotations

from collections.abc import Sequence
from math import fsum

from educe.calculus.digits import approximate, snapped

MEAN, SUM = WEIGHTINGS = ("weighted-mean", "weighted-sum")
CANCELLED = 1e-14  # a total this near 0, as a share of its largest term, is 0


def value(weighting: str, pairs: Sequence[tuple[float | None, float]]) -> float | None:
    """`pairs` has the number and the strength of each rule that fires, in any order.

    None if there are none, or if a number is unknown: the other rules alone would give a wrong value.
    Raises OverflowError if the sum is too large for a float.
    """
    known = [(number, strength) for number, strength in pairs if number is not None]
    fired = [(number, strength) for number, strength in known if strength > 0]
    if not fired or len(known) < len(pairs):
        return None
    # Dividing first keeps the digits of strengths so small that their products would underflow.
    whole = fsum(strength for _, strength in fired) if weighting == MEAN else 1.0
    terms = [number * (strength / whole) for number, strength in fired]
    total = fsum(terms)
    total = 0.0 if abs(total) <= CANCELLED * max(map(abs, terms)) else approximate(snapped(total))
    return min(max(total, min(fired)[0]), max(fired)[0]) if weighting == MEAN else total
