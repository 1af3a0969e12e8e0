"""Whether every number beyond a way's figure would do too, so that it may be called "8,000 or less".

Samples cannot show that. But where the rules only add to the number, scale it and compare it, nothing turns between two
values at which all those comparisons stand alike. So the range is halved until they do, and each stretch is run once.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from educe.consultation.moves import Place
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import own_variables, parts, roots
from educe.maintenance.how_to.axes import Axis
from educe.maintenance.how_to.search import Search
from educe.maintenance.how_to.trial import Changes, OutOfTime, Trial

_FINER = 3  # the further decimals that are checked, of a number that declares none


class _Unclear(Exception):
    """The number is used in some other way."""


class _Comparisons:
    """Those that a number bears on, in the condition, the `never`s and all that they rest on."""

    def __init__(self, trial: Trial, slot: int) -> None:
        self.found: dict[int, ir.Comparison] = {}
        self._moving = {slot}  # it, and what is worked out from it in a straight line
        conditions = [trial.goal, *(never.condition for never in trial.base.rulebase.nevers)]
        cone = [trial.attributes[each] for each in sorted(frozenset().union(*map(trial.cone, conditions)))]
        count = 0
        while count < len(self._moving):
            count = len(self._moving)
            for attribute in cone:
                trial.check_time()
                if not self._moving.isdisjoint((*attribute.reads, attribute.shares)):
                    self._follow(attribute)
        self._still(conditions)

    def _follow(self, attribute: ir.Attribute) -> None:
        if attribute.source or attribute.shares or attribute.role == ir.ABDUCED:
            raise _Unclear
        for clause in attribute.clauses:
            self._still((clause.premise, clause.cf, *clause.arguments))
            if clause.value is not None and self._moves(clause.value):
                if attribute.clauses[1:] or attribute.limits or attribute.values or clause.recursive or clause.in_block:
                    raise _Unclear
                self._moving.add(attribute.slot)

    def _still(self, nodes: Iterable[ir.Node]) -> None:
        if any(map(self._moves, nodes)):
            raise _Unclear

    def _moves(self, node: ir.Node) -> bool:
        """Whether its value follows the number, while no comparison turns."""
        match node:
            case ir.Read() | ir.Literal():
                self._still(parts(node))
                return node.slot in self._moving
            case ir.Comparison():
                if sum(map(self._moves, parts(node))):
                    if own_variables(node):
                        raise _Unclear
                    self.found[id(node)] = node
                return False
            case ir.Known(ir.Read() as read) | ir.Stored(read):
                self._still(read.arguments)
                return False
            case ir.Arithmetic(operators, operands):
                moves = self._moves(operands[0])
                for operator, other in zip(operators, map(self._moves, operands[1:]), strict=True):
                    straight = {"+": True, "-": True, "*": not (moves and other), "/": not other}
                    if not straight.get(operator, not (moves or other)):
                        raise _Unclear
                    moves |= other
                return moves
            case ir.Choice(conditions, values):
                self._still(conditions)
                return bool(sum(map(self._moves, values)))
            case ir.Aggregate("sum", expression, where):
                self._still([where])
                return self._moves(expression)
            case ir.Applied():
                return self._moves(node.body)
            case ir.Lookup(table, arguments):
                self._still((*arguments, *(root for row in table.rows for root in roots(row))))
                return False
            case ir.Report():
                raise _Unclear
        self._still(parts(node))
        return False


def onward(search: Search, changes: Changes) -> dict[Place, int]:
    """For a way's only number: 1 if all from it to the top of its range would do, and -1 if all to the bottom."""
    trial, amounts = search.trial, [place for place in changes if place in search.axes]
    if len(amounts) != 1 or trial.secret:
        return {}
    [place] = amounts
    attribute, axis = trial.attributes[place[0]], search.axes[place]
    if axis.dated or attribute.concluded:
        return {}
    if attribute.decimals is None:
        axis = Axis(axis.origin, attribute.limits, len(str(axis.scale)) - 1 + _FINER)
    here = round(axis.position(changes[place]))
    with suppress(_Unclear, OutOfTime):
        tests = list(_Comparisons(trial, place[0]).found.values())

        def standing(step: int) -> list[Any] | None:
            works = trial.works({**changes, place: axis.value(step)})
            return [search.standing(test, {}) for test in tests] if works else None

        def holds(near: int, far: int) -> bool:
            one, other = standing(near), standing(far)
            if one is None or other is None:
                return False
            middle = (near + far) // 2
            return one == other or abs(far - near) < 2 or (holds(near, middle) and holds(middle, far))

        ways = [way for way, end in ((-1, axis.low), (1, axis.high)) if end != here and holds(here, end)]
        if len(ways) == 1 and (search.now(place) is None or (here - axis.start) * ways[0] > 0):
            return {place: ways[0]}
    return {}
