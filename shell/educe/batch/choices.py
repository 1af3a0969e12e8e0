"""`if C then A else B` over columns. Each branch is computed for all the rows, and counts in those that take it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from educe.batch.cells import Array
from educe.batch.values import (
    ArrayArithmetic,
    Labels,
    Numbers,
    RowByRow,
    Values,
    as_numbers,
    dated,
    has_value,
    is_dated,
    ticks_in,
)
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import walk

if TYPE_CHECKING:
    from educe.batch.evaluator import Evaluator


def only_in(evaluator: Evaluator, node: ir.Node, rows: Array) -> Any:
    """A condition's CFs or an expression's values. Arithmetic that fails in the other rows does not matter."""
    inner = copy(evaluator)
    inner.arithmetic = ArrayArithmetic(np.zeros(len(rows), bool))
    found = inner.cf(node) if isinstance(node, ir.Condition) else inner.value(node)
    evaluator.arithmetic.fallback |= inner.arithmetic.fallback & rows
    for part in walk([node]):
        if type(part) is ir.Fuzzy:  # the one kept result that may fail, which other rows must find out afresh
            evaluator.leaves.pop((ir.Fuzzy, part), None)
    return found


def reached(evaluator: Evaluator, node: ir.Choice) -> Iterator[tuple[ir.Node, Array, Array]]:
    """Each condition and branch, with the rows that come to it, and the strength of the conditions on the way."""
    left, strength = evaluator.ones > 0.0, evaluator.ones
    for condition, value in zip(node.conditions, node.values, strict=False):
        yield condition, left, strength
        cf = only_in(evaluator, condition, left)
        strength = np.minimum(strength, abs(cf))
        yield value, left & (cf > evaluator.threshold), strength
        left = left & (cf < -evaluator.threshold)
    yield node.values[-1], left, strength


def chosen(evaluator: Evaluator, node: ir.Choice) -> Values:
    branches, cf = [], np.zeros(len(evaluator.ones))
    for part, rows, strength in reached(evaluator, node):
        if not isinstance(part, ir.Condition):
            branches.append((rows, values := only_in(evaluator, part, rows)))
            np.minimum(strength, values.cf, out=cf, where=rows)
    return merged(branches, cf)


def _spelling(label: Any) -> tuple[str, str]:
    return repr(label), str(label)


def merged(branches: Sequence[tuple[Array, Values]], cf: Array) -> Values:
    if any(is_dated(values) for _, values in branches):
        known = [(rows, ticks_in(values)) for rows, values in branches if (rows & has_value(values)).any()]
        if len(families := {found and found[1] for _, found in known}) > 1 or None in families:
            raise RowByRow
        ticks = np.full(len(cf), np.nan)
        for rows, found in known:
            np.copyto(ticks, found[0] if found else np.nan, where=rows)
        return dated(ticks, cf, max(filter(None, families), default=0))
    if all(isinstance(values, Labels) for _, values in branches):
        places, labels, codes = {_spelling(None): 0}, [None], np.zeros(len(cf), np.intp)
        for rows, values in branches:
            assert isinstance(values, Labels)
            for label in values.labels:
                if places.setdefault(_spelling(label), len(labels)) == len(labels):
                    labels.append(label)
            np.copyto(codes, np.take([places[_spelling(label)] for label in values.labels], values.codes), where=rows)
        return Labels(codes, cf, labels)
    masks, numbers = [rows for rows, _ in branches], [as_numbers(values) for _, values in branches]
    low = np.select(masks, [each.low for each in numbers], np.nan)
    if all(each.high is None for each in numbers):
        return Numbers(low, cf)
    return Numbers(
        low, cf, np.select(masks, [each.low if each.high is None else each.high for each in numbers], np.nan)
    )
