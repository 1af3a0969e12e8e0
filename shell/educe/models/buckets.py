"""Bucket elimination of any part of a network, for any target, in one order that needs no planning.

The variables are coloured so that no two in a clique share a colour, and each colour is one of einsum's letters.
A scope within a clique is then a bit mask of colours, and its axes run from the highest colour to the lowest.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from string import ascii_letters
from typing import NamedTuple

import numpy as np

from educe.models.factors import ALL, SMALLEST, Factor, Findings, Scope, Tables
from educe.models.network import Array

Operand = tuple[int, Array]  # colours, and an axis for each
Clique = list[tuple[int, int]]  # variables in order of elimination, each after its colour's bit


class _Table(NamedTuple):
    first: int  # of its variables to be eliminated
    operand: Operand
    axes: Scope
    clique: Clique


class Buckets:
    """`neighbours` is a triangulation, which may leave out variables that will be observed.

    If `packed`, tables are copied so that they lie in memory in the order of their axes.
    """

    def __init__(self, tables: Tables, neighbours: Mapping[int, set[int]], packed: bool = False) -> None:
        self._tables, self._packed = tables, packed
        self._rank = {variable: place for place, variable in enumerate(neighbours)}
        self._bits = _coloured(neighbours, tables.sizes)
        self._later = {variable: self._clique(around) for variable, around in neighbours.items()}
        self._arranged: dict[int, _Table] = {}

    def joint(self, kept: Scope, variables: list[int], findings: Findings) -> Array | None:
        """The distribution of unobserved variables of one clique, from the tables of `variables`.

        It is None if a total is too small to trust.
        """
        buckets, totals = self._filled(variables, findings)
        waiting, _ = self._sweep(kept, buckets, totals, _product)
        if totals and min(totals) < SMALLEST:
            return None
        if not kept:
            return np.ones(())
        message: list[Operand] = []
        for bucket, needed in reversed(waiting):
            if bucket := bucket + message:
                colours = 0
                for each, _values in bucket:
                    colours |= each
                message = [(colours & needed, _product(bucket, colours & needed))]
        values = message[0][1]
        if kept[1:]:
            values = Factor(self._axes(kept), values).spread(kept)
        total = np.add.reduce(values, None)
        return values / total if total >= SMALLEST else None

    def work(self, kept: Scope, variables: list[int], findings: Findings) -> int:
        """The entries that `joint` would fill, found without multiplying any."""
        sizes, nothing = self._tables.sizes, np.empty(0)
        _, scopes = self._sweep(kept, *self._filled(variables, findings), lambda *_: nothing)
        return sum(
            math.prod([sizes[other] for bit, other in self._later[variable] if colours & bit], start=sizes[variable])
            for variable, colours in scopes.items()
        )

    def _sweep(
        self,
        kept: Scope,
        buckets: dict[int, list[Operand]],
        totals: list[Array],
        product: Callable[[list[Operand], int], Array],
    ) -> tuple[list[tuple[list[Operand], int]], dict[int, int]]:
        """Eliminate in order, adding to `totals` what comes to one number.

        The kept variables go the way of a message, and the buckets that they pass wait to be eliminated in reverse.
        Gives those, each with the colours that it must then keep, and the colours that are left of every bucket.
        """
        bits, later, scopes = self._bits, self._later, {}
        needed, waiting = sum([bits[each] for each in kept]), []
        passing = min(kept, key=self._rank.__getitem__, default=None)
        for variable in sorted(buckets, key=self._rank.__getitem__):
            bucket, colours = buckets[variable], needed if variable == passing else 0
            for each, _ in bucket:
                colours |= each
            colours = scopes[variable] = colours ^ bits[variable]
            receiver = None
            for bit, other in later[variable]:
                if colours & bit:
                    receiver = other
                    break
            if variable == passing:
                waiting.append((bucket, needed))
                passing, needed = receiver, colours
            elif receiver is None:
                totals.append(product(bucket, 0))
            else:
                buckets[receiver].append((colours, product(bucket, colours)))
        return waiting, scopes

    def _filled(self, variables: list[int], findings: Findings) -> tuple[dict[int, list[Operand]], list[Array]]:
        """Each unobserved variable's bucket, and the tables that the findings reduce to one number."""
        hard, arranged = findings.hard, self._arranged
        buckets: dict[int, list[Operand]] = {variable: [] for variable in variables if variable not in hard}
        unobserved, totals = hard.keys().isdisjoint, []
        for variable in variables:
            first, operand, axes, clique = arranged.get(variable) or self._arrange(variable)
            if unobserved(axes):
                buckets[first].append(operand)
                continue
            values, colours = operand[1][tuple([hard.get(each, ALL) for each in axes])], 0
            for bit, each in reversed(clique):
                if each not in hard:
                    first, colours = each, colours | bit
            if colours:
                buckets[first].append((colours, values))
            else:
                totals.append(values)
        for variable, vector in findings.soft.items():
            if variable in buckets:
                buckets[variable].append((self._bits[variable], vector))
        return buckets, totals

    def _arrange(self, variable: int) -> _Table:
        factor = self._tables.factors[variable]
        axes, clique = self._axes(factor.scope), self._clique(each for each in factor.scope if each in self._rank)
        values = factor.values.transpose(list(map(factor.scope.index, axes)))
        operand = sum(bit for bit, _ in clique), np.ascontiguousarray(values) if self._packed else values
        table = self._arranged[variable] = _Table(clique[0][1] if clique else variable, operand, axes, clique)
        return table

    def _axes(self, scope: Scope) -> Scope:
        return tuple(sorted(scope, key=lambda variable: -self._bits.get(variable, 0)))

    def _clique(self, variables: Iterable[int]) -> Clique:
        return [(self._bits[variable], variable) for variable in sorted(variables, key=self._rank.__getitem__)]


def _coloured(neighbours: Mapping[int, set[int]], sizes: list[int]) -> dict[int, int]:
    """Each variable's colour, as a bit. The lowest have the most states, since numpy is fast along a long last axis."""
    colours: dict[int, int] = {}
    widest: dict[int, int] = {}
    for variable in reversed(list(neighbours)):
        used = {colours[other] for other in neighbours[variable]}
        colour = colours[variable] = min(set(range(len(used) + 1)) - used)
        widest[colour] = max(widest.get(colour, 0), sizes[variable])
    bits = {colour: 1 << place for place, colour in enumerate(sorted(widest, key=lambda each: -widest[each]))}
    return {variable: bits[colour] for variable, colour in colours.items()}


def _product(operands: list[Operand], kept: int) -> Array:
    """Multiply two at a time, smallest first, and sum down to the kept colours. It uses up the list."""
    if len(operands) > 2:
        operands.sort(key=lambda operand: -operand[1].size)
    colours, values = operands.pop()
    if not operands and colours != kept:
        values = np.einsum(_subscripts(kept, colours), values)
    while operands:
        other, more = operands.pop()
        output = colours | other if operands else kept
        if colours == other == output:
            values = values * more
        else:
            values = np.einsum(_subscripts(output, colours, other), values, more)
        colours = output
    return values


@lru_cache(8192)
def _subscripts(output: int, *inputs: int) -> str:
    return f"{','.join(map(_letters, inputs))}->{_letters(output)}"


@lru_cache(8192)
def _letters(colours: int) -> str:
    last = colours.bit_length() - 1
    return ascii_letters[last] + _letters(colours ^ 1 << last) if colours else ""
