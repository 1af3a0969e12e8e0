"""The lightest cover, where only the weights count and all are positive, by branch and reduce.

Dual ascent prices the rows, so that no column's rows add up to more than its weight. What is over is its slack. A
cover weighs at least the sum of the prices, plus the slacks of its columns. So a column is dropped if its slack is
more than the gap to a known cover, and a row that is left with one column takes it. That alone settles most cases.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain

from educe.models.covers.search import SLACK
from educe.models.covers.sizes import Budget

_NODES = 150  # a case that needs more has many ties or wide gaps, which best-first search copes with better

_Rows = dict[int, Sequence[int]]  # by a row's bit, its columns
_Useful = list[tuple[int, int, list[int]]]  # how many rows share a column with a row, its bit, and its columns


def contenders(rows: Sequence[Sequence[int]], weights: list[float], budget: Budget) -> tuple[list[list[int]], bool]:
    """Covers among which is the best, and True. If it gives up: lists that hold the best's columns, and False.

    A column is its place in `weights`. Each row has the lightest first, and ties in the order in which they win.
    """
    left: _Rows = {1 << index: row for index, row in enumerate(rows)}
    stack = [(left, list[int](), 0.0)]
    found: list[list[int]] = []
    least = math.inf
    for _ in range(_NODES):
        if not stack:
            return found, True
        left, taken, cost = stack.pop()
        if not left:
            found.append(taken)
            least = min(least, cost)
            continue
        budget.spend(3 * sum(map(len, left.values())))
        useful, masks = _useful(left, weights)
        bound, slack, tight = _ascend(useful, masks, weights)
        least = min(least, cost + _trimmed(tight, masks, weights))
        if (gap := least + SLACK - cost - bound) < 0:
            continue
        left, covered = {}, 0
        for _, bit, row in useful:
            if not bit & covered:
                left[bit] = row = _undominated([column for column in row if slack[column] <= gap], masks)
                if len(row) == 1:
                    taken, cost, covered = taken + row, cost + weights[row[0]], covered | masks[row[0]]
        if not covered:  # try the widest tight column, and then do without it
            widest = min(chain(*left.values()), key=lambda column: (slack[column] > SLACK, -masks[column].bit_count()))
            stack.append(({bit: [each for each in row if each != widest] for bit, row in left.items()}, taken, cost))
            taken, cost, covered = [*taken, widest], cost + weights[widest], masks[widest]
        stack.append(({bit: row for bit, row in left.items() if not bit & covered}, taken, cost))
    return found + [[*taken, *chain(*left.values())] for left, taken, _ in stack], not stack


def _useful(rows: _Rows, weights: list[float]) -> tuple[_Useful, list[int]]:
    """The rows, the most isolated first, and each column's mask.

    A column is left out if it is better replaced by the first columns of its rows.
    """
    masks, apart = [0] * len(weights), [SLACK] * len(weights)
    for bit, row in rows.items():
        least = weights[row[0]]
        for column in row:
            masks[column] |= bit
            apart[column] += least
    useful = []
    for bit, row in rows.items():
        kept, near = [row[0]], masks[row[0]]
        for column in row[1:]:
            if masks[column] != bit and apart[column] >= weights[column]:
                kept.append(column)
                near |= masks[column]
        useful.append((near.bit_count(), bit, kept))
    return sorted(useful), masks


def _ascend(useful: _Useful, masks: list[int], weights: list[float]) -> tuple[float, list[float], list[int]]:
    """The sum of the prices, each column's slack, and the tight columns, which have none and cover every row."""
    bound, slack, tight, covered = 0.0, weights.copy(), [], 0
    for _, bit, row in useful:
        if not bit & covered:
            price = min([slack[column] for column in row])
            bound += price
            for column in row:
                slack[column] -= price
                if not slack[column]:
                    tight.append(column)
                    covered |= masks[column]
    return bound, slack, tight


def _undominated(row: list[int], masks: list[int]) -> list[int]:
    """Without the columns whose rows an earlier one has too."""
    kept = row[:1]
    for column in row[1:]:
        for other in kept:
            if not masks[column] & ~masks[other]:
                break
        else:
            kept.append(column)
    return kept


def _trimmed(cover: list[int], masks: list[int], weights: list[float]) -> float:
    """The weight of a cover, once each column that is redundant has been dropped, the narrowest first."""
    cover = sorted(cover, key=lambda column: masks[column].bit_count())
    later = [0]
    for column in cover[:0:-1]:
        later.append(later[-1] | masks[column])
    total, covered = 0.0, 0
    for column in cover:
        if masks[column] & ~(covered | later.pop()):
            total += weights[column]
            covered |= masks[column]
    return total
