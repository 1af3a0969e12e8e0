"""A goal about instances, as each case's list of conclusions: `results.goal_values` over columns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from educe.batch.beliefs import Candidates
from educe.batch.cells import Array, coded
from educe.batch.naming import worded
from educe.batch.scopes import Scope
from educe.batch.values import Labels, Numbers, RowByRow, floats
from educe.calculus.arithmetic import sort_key
from educe.explain.wording import Bound, Words
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import own_variables


def is_listed(scope: Scope, node: ir.Node) -> bool:
    """Whether it is a goal with an open argument."""
    return isinstance(node, ir.Read | ir.Members) and not own_variables(node) <= scope.bound.keys()


def instances_of(scope: Scope, node: ir.Node) -> Scope:
    """The scope in which such a goal has one value in each row."""
    read = node.literals[0] if type(node) is ir.Members else node
    assert isinstance(read, ir.Read | ir.Literal)
    if len(read.arguments) != 1 or scope.attributes[read.slot].role == ir.ENTITY:
        raise RowByRow
    return scope.within(ir.ALWAYS, node)


def _held(scope: Scope, node: Any) -> Iterator[tuple[int, Any, Any, Array, Array]]:
    """A slot, the value that a statement names, that which it is sorted by, the rows that believe it, and the CFs."""
    threshold = scope.threshold
    if type(node) is ir.Members:
        for literal in node.literals:
            cf = scope.cf(literal)
            yield literal.slot, None, scope.attributes[literal.slot].values[0], np.flatnonzero(cf > threshold), cf
        return
    chunk, place, _ = scope.locate(node)
    if scope.attributes[node.slot].kind == ir.YES_NO:
        cf = chunk.belief(place).cf(None)
        yield node.slot, None, True, np.flatnonzero(cf > threshold), cf
        yield node.slot, None, False, np.flatnonzero(cf < -threshold), -cf
    elif isinstance(belief := chunk.belief(place), Candidates):
        for value in belief.own:
            yield node.slot, value, value, np.flatnonzero((cf := belief.cf(value)) > threshold), cf
    else:
        values = belief.read()
        codes, labels = coded(values.settled) if isinstance(values, Numbers) else (values.codes, values.labels)
        order = np.argsort(codes, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
            if (value := labels[codes[rows[0]]]) is not None and value == value:
                yield node.slot, value, value, rows, values.cf


def precedence(cf: float, *ties: Any) -> tuple[Any, ...]:
    """Strongest first. Arrays and consultations may differ in a CF's last bits, so those must not decide."""
    return -round(cf, 12), *ties


def statements(root: Scope, node: ir.Node, words: Words) -> tuple[Labels, Labels]:
    """Each case's texts, strongest first, and their CFs."""
    scope, found = instances_of(root, node), dict[int, list[tuple[Any, ...]]]()
    if len(scope):
        assert scope.chunk.instances
        codes, names = scope.chunk.instances.folded(scope.chunk.rows)
        places = list(map(sort_key, names))
        for slot, value, held, rows, cfs in _held(scope, node):
            if type(value) is str and value not in words.program.rulebase.spellings and value not in ("yes", "no"):
                scope.fallback[rows] = True  # only its own case knows how it was written
            word: Callable[[Words, Bound], str] = partial(_statement, slot, value, held is False)
            for text, own in worded(scope, words, word, rows):
                rank = places[codes[own[0]]], sort_key(held)
                for case, cf in zip(scope.cases[own].tolist(), floats(cfs[own]).tolist(), strict=True):
                    found.setdefault(case, []).append((precedence(cf, *rank), text, cf))
    lists = [[], *map(sorted, found.values())]
    rows = np.zeros(len(root), np.intp)
    rows[list(found)] = np.arange(1, len(lists))
    texts, strengths = [[text for _, text, _ in each] for each in lists], [[cf for *_, cf in each] for each in lists]
    return Labels(rows, root.ones, texts), Labels(rows, root.ones, strengths)


def _statement(slot: int, value: Any, negated: bool, words: Words, bound: Bound) -> str:
    return words.formal().statement(slot, tuple(bound.values()), value, negated)
