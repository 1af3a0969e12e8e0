"""Ranks the unknown findings by how well each separates the outcomes of the cases that are most like this one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from educe.calculus import separation
from educe.calculus.arithmetic import show
from educe.families.cases.library import Array, Column
from educe.families.protocol import Prospect, figure

if TYPE_CHECKING:
    from educe.families.cases.source import CaseSituation

_MISMATCH = 0.05  # a case counts this much less for each finding of average weight that it misses
_NEGLIGIBLE = 1e-4  # of the weight of the nearest case
_LEADING = 32  # outcomes
_BANDS = 4  # that an ordered finding is put in
_ANSWERS = 32  # the rarer values of a finding count as one


def stated(outcome: Column, value: Any) -> str:
    return f"{outcome.attribute.name} is {show(value)}"


def _table(column: Column, cases: Array, outcomes: Array, weights: Array) -> Array:
    """The weight of the cases with each outcome and each answer. A gap is no answer."""
    known = column.codes[cases] != column.gap
    answers, outcomes, weights = column.codes[cases][known].astype(np.intp), outcomes[known], weights[known]
    if not known.any():
        return np.zeros((0, 0))
    if column.ordered and column.gap > 2 * _BANDS:  # or each case would seem to have an answer of its own
        points = column.points[answers]
        answers = np.searchsorted(np.quantile(points, np.arange(1, _BANDS) / _BANDS), points)
    elif column.gap > _ANSWERS:
        answers = np.minimum(np.argsort(np.argsort(-np.bincount(answers, weights), kind="stable")), _ANSWERS)[answers]
    width = answers.max() + 1
    return np.bincount(outcomes * width + answers, weights, (outcomes.max() + 1) * width).reshape(-1, width)


def prospects(situation: CaseSituation) -> tuple[list[Prospect], dict[int, Sequence[Sequence[str]]]]:
    """Every finding is listed, since any answer may change a similarity. With them, the rivals that each parts."""
    library, findings = situation.library, situation.library.findings
    if not len(library):
        return [], {}
    similarities = situation.similarities
    weights = _MISMATCH ** ((similarities.max() - similarities) * len(findings))
    shares = np.bincount(library.outcome.codes, weights)
    leading = np.argsort(-shares, kind="stable")[:_LEADING]
    ranks = np.full(len(shares), -1)
    ranks[leading] = np.arange(len(leading))
    cases = np.flatnonzero((weights > _NEGLIGIBLE) & (ranks[library.outcome.codes] >= 0))
    outcomes, weights = ranks[library.outcome.codes[cases]], weights[cases]
    worths, rivals = {}, {}
    for at in (at for at, value in enumerate(situation.values) if value is None):
        table = _table(findings[at], cases, outcomes, weights)
        rows = np.flatnonzero(table.sum(1))
        sums = table[rows].sum(1)
        chances = (sums / sums.sum()).tolist(), (table[rows] / sums[:, None]).tolist()
        if len(rows) > 1 and (pair := separation.rivals(*chances)):
            worths[at] = separation.information(*chances) * sums.sum() / weights.sum(), findings[at].attribute.cost
            rivals[at] = [stated(library.outcome, library.outcome.values[leading[rows[n]]]) for n in pair]
    reasons = {}
    for at in separation.ranked(worths):
        bits, cost = worths[at]
        reason = "it best separates the outcomes of like cases, above all [{}] from [{}]".format(*rivals[at])
        reasons[at] = f"{reason} ({bits:.3g} bits)" + f", for a cost of {figure(cost)}" * (cost != 1)
    for at in sorted(range(len(findings)), key=lambda at: -findings[at].weight):
        reasons.setdefault(at, "it is a finding that the past cases are compared by")
    found = [Prospect(slot, reason) for at, reason in reasons.items() for slot in findings[at].slots]
    others = situation.source.observed[len(found) :] if situation.may_explain else ()
    found += (Prospect(slot, "it may explain a past case's finding that is unknown now") for slot in others)
    named = library.outcome.attribute.slot
    return found, {slot: [[name] for name in rivals[at]] for at in rivals for slot in findings[at].slots if named}
