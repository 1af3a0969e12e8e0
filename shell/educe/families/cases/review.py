"""What `educe check` says of past cases: how well they foretell each other, and which contradict each other."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from educe.calculus.arithmetic import show
from educe.names import listed

if TYPE_CHECKING:
    from educe.families.cases.source import CaseSource

_WORK = 2e10  # comparisons of one finding, which take a few seconds
_SLOWER = 10  # a finding that is not matched by mere equality counts as this many
_FEWEST = 200  # cases that are tried, however large the file
_GROUPS, _NAMED = 20, 6


def accuracy(source: CaseSource) -> str:
    """Each case is left out in turn, and given the outcome with the most precedent. A tie goes to the nearer case."""
    library, retriever, size = source.library, source.retriever, len(source.library)
    if size < 2:
        return f"{size} solved case{'s' * (size != 1)}, too few to leave one out"
    work = sum(_SLOWER if each.ordered or each.several or each.has_gaps else 1 for each in library.findings)
    tried = min(size, max(_FEWEST, int(_WORK / size / work)))
    cases = np.random.default_rng(0).choice(size, tried, replace=False)
    nearest = retriever.nearest(retriever.as_present(cases), source.most, cases)
    right = 0
    for own, row, similarities in zip(cases, *nearest, strict=True):
        votes: dict[int, float] = {}
        for outcome, similarity in zip(library.outcome.codes[row].tolist(), similarities.tolist(), strict=True):
            votes[outcome] = votes.get(outcome, 0.0) + similarity
        best = max(votes, key=lambda outcome: round(votes[outcome], 9))
        right += bool(votes[best] and best == library.outcome.codes[own])
    which = "cases" if tried == size else f"cases drawn at random from {size:,}"
    commonest = np.bincount(library.outcome.codes).max() / size
    return (
        f"leave-one-out accuracy {right / tried:.1%}, or {right:,} of {tried:,} {which}; "
        f"the commonest outcome has {commonest:.1%}"
    )


def alike_cases(source: CaseSource) -> list[tuple[str, str]]:
    """The groups of cases with the same findings, and more than one outcome."""
    library, outcome = source.library, source.library.outcome
    if not len(library):
        return []
    codes = np.ascontiguousarray(np.array([column.codes for column in library.findings]).T)
    rows = codes.view(f"V{codes.shape[1] * codes.itemsize}").ravel()
    _, firsts, groups = np.unique(rows, return_index=True, return_inverse=True)
    mixed = np.unique(firsts[groups][outcome.codes != outcome.codes[firsts[groups]]])
    found = []
    for first in mixed[:_GROUPS]:
        cases = np.flatnonzero(groups == groups[first])
        each_outcome = cases[np.unique(outcome.codes[cases], return_index=True)[1]]
        named = sorted(list(dict.fromkeys([*each_outcome.tolist(), *cases[:_NAMED].tolist()]))[:_NAMED])
        texts = [f"{show(library.name(n))} ({show(outcome.of(n))}, row {library.lines[n]})" for n in named]
        texts += [f"{len(cases) - len(named):,} more"] * (len(cases) > len(named))
        message = f"in {source.path.name}, the cases {listed(texts, 'and')} are alike but for their outcome"
        found.append((message, "Correct one, or add a finding that tells them apart."))
    if more := len(mixed) - len(found):
        found.append((f"in {source.path.name}, {more:,} more groups of cases are alike but for their outcome", ""))
    return found
