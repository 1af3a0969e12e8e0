"""Tries sets of changes, the cheapest first. A set that fails is extended by each of its leads in turn."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from datetime import date, datetime, time
from functools import partial
from heapq import heappop, heappush
from itertools import combinations, count
from math import nan
from typing import Any, NamedTuple

from educe.calculus.arithmetic import is_number
from educe.consultation import periods
from educe.consultation.case import pairs
from educe.consultation.moves import Place
from educe.language.ir import rulebase as ir
from educe.language.ir.vocabulary import TODAY
from educe.language.ir.walking import own_variables, roots, walk
from educe.maintenance.how_to.axes import Axis, decimals_of, is_amount
from educe.maintenance.how_to.leads import Bound, Lead, Leads
from educe.maintenance.how_to.trial import Changes, OutOfTime, Trial

_HOLDS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}
_RETURNS = 2  # how often numbers that share a test may move back
_SWAPS = 3  # how often they may take turns, or they would creep along its edge in their smallest steps
_SUBSETS = 8  # a way with more changes than this has them dropped only one at a time


class Step(NamedTuple):
    changes: Changes
    shared: frozenset[Place] = frozenset()  # the numbers that moved for a test which reads another too
    returns: int = 0
    last: Place | None = None  # the one of those that moved last
    swaps: int = 0


class Search:
    def __init__(self, trial: Trial, finer: int = 0) -> None:
        """A number with no `decimals` has as many as its figures are written with, and `finer` more."""
        self.trial, self.attributes, self.finer = trial, trial.attributes, finer
        self.found: list[Changes] = []
        self.cut = False
        self.traded = False  # numbers that share a test were moved one at a time, which may miss where tests meet
        self.coarse = False  # finer steps might find more
        self.breaches: dict[int, ir.Never] = {}  # those that spoiled a way
        self.axes: dict[Place, Axis] = {}
        self._queue: list[tuple[Any, int, Callable[[], None]]] = []
        self._seen: set[frozenset[Any]] = set()
        self._order = count()

    def run(self, most: int) -> Search:
        self._add(Step({}))
        try:
            while self._queue and len(self.found) < most:
                heappop(self._queue)[2]()
        except OutOfTime:
            self.cut = True
        self.found.sort(key=self._rank)
        return self

    def cost(self, changes: Changes) -> float:
        return round(sum(self.attributes[place[0]].cost * self._size(place, changes) for place in changes), 9)

    def _size(self, place: Place, changes: Changes) -> int:
        """Each value that an `any of` gains or loses is a change."""
        return len(changes[place] ^ self.now(place)) or 1 if self.attributes[place[0]].members else 1

    def _rank(self, changes: Changes) -> tuple[float, int, float]:
        return self.cost(changes), len(changes), sum(self._distance(*change) for change in changes.items())

    def _distance(self, place: Place, value: Any) -> float:
        if place in self.axes:
            return 0 if value is None else self.axes[place].distance(value)
        attribute, now = self.attributes[place[0]], self.now(place)
        if attribute.members:
            return len(value ^ now)
        on_scale = attribute.kind == ir.SCALE and now is not None
        return abs(attribute.values.index(value) - attribute.values.index(now)) if on_scale else 1

    def now(self, place: Place) -> Any:
        """The answer's likeliest value, or the default that stands in for it."""
        attribute, said = self.attributes[place[0]], pairs(self.trial.original.given(*place))
        if attribute.members:
            return frozenset(value for value, cf in said if cf > self.trial.base.threshold)
        return max((pair for pair in said if pair[1] > 0), key=lambda pair: pair[1], default=(attribute.default,))[0]

    def _push(self, changes: Changes, work: Callable[[], None]) -> None:
        heappush(self._queue, (self._rank(changes), next(self._order), work))

    def _add(self, step: Step) -> None:
        if (key := frozenset(step.changes.items())) not in self._seen:
            self._seen.add(key)
            self._push(step.changes, partial(self._visit, step))

    def _has(self, changes: Changes, place: Place, value: Any) -> bool:
        """Whether this change is among them, and stays there however they are extended."""
        if place in changes and self.attributes[place[0]].members:
            return bool(value ^ self.now(place) <= changes[place] ^ self.now(place))
        return place not in self.axes and changes.get(place) == value

    def _visit(self, step: Step) -> None:
        trial, changes = self.trial, step.changes
        if any(all(self._has(changes, *change) for change in way.items()) for way in self.found):
            return
        trial.suppose(changes)
        if not trial.reached():
            leads = Leads(trial, changes).to_believe(trial.goal)
        elif never := trial.breach():
            self.breaches[id(never)] = never
            leads = Leads(trial, changes).to_alter(never.condition)
        else:
            self._accept(changes)
            return
        for place, lead in leads.places.items():
            if place in self.axes or self._make_axis(place, lead, leads):
                # Its turning points are sought only if nothing cheaper will do.
                self._push({place: None, **changes}, partial(self._move, step, place, leads))
                continue
            for value in self._values(place, lead, changes):
                if place in changes or trial.answer(place, value) != trial.original.given(*place):
                    self._add(step._replace(changes={**changes, place: value}))

    def _values(self, place: Place, lead: Lead, changes: Changes) -> Iterator[Any]:
        attribute = self.attributes[place[0]]
        if attribute.members:
            now = self.now(place)
            chosen = changes.get(place, now)
            if lead.any_value or "no" in lead.wanted or now:
                yield chosen  # a list denies all that it leaves out, and is sure of the rest
            yield from (chosen ^ {value} for value in lead.members if value not in chosen ^ now)
        elif place not in changes:
            choices = ("yes", "no") if attribute.kind == ir.YES_NO else attribute.values
            listed = attribute.kind in (ir.YES_NO, ir.ONE_OF, ir.SCALE)
            yield from (value for value in lead.wanted if not listed or value in choices)
            if lead.any_value:
                self.cut |= not listed  # of all texts, only those that the rules name are tried
                yield from choices
                yield from (value for _, value in lead.bounds if not listed)

    # Numbers and dates

    def _make_axis(self, place: Place, lead: Lead, leads: Leads) -> bool:
        attribute, case, origin = self.attributes[place[0]], self.trial.original, self.now(place)
        bounds = [value for _, value in lead.bounds]
        signs = [origin] if origin is not None else bounds or list(leads.landmarks) * lead.computed
        if not is_amount(attribute, signs):
            return False
        if attribute.kind in ir.DATED or (attribute.kind == ir.OPEN and any(isinstance(s, date) for s in signs)):
            period = periods.limits(case, attribute)
            if origin is None:
                origin = periods.today_of(case) if TODAY in case.rulebase.names else date.today()
                if attribute.kind == ir.DATETIME:
                    zone = next((each.tzinfo for each in (*bounds, *leads.landmarks) if type(each) is datetime), None)
                    origin = datetime.combine(origin, time(), zone)
            self.axes[place] = Axis(origin, period)
            return True
        decimals = attribute.decimals
        if decimals is None:
            self.coarse = True
            decimals = decimals_of([origin, *bounds, *(attribute.limits or ()), *self._written(attribute)])
            low, high = attribute.limits or (0, 1000)
            while 0 < (high - low) * 10**decimals < (100 if attribute.terms else 2):
                decimals += 2 - bool(attribute.terms)
            decimals += self.finer
        self.axes[place] = Axis(origin or 0, attribute.limits, decimals)
        return True

    def _written(self, attribute: ir.Attribute) -> Iterator[Any]:
        """The constants that it is compared with anywhere."""
        clauses = (clause for slot in attribute.readers for clause in self.attributes[slot].clauses)
        for node in walk([self.trial.goal, *(root for clause in clauses for root in roots(clause))]):
            if type(node) is ir.Comparison and any(type(n) is ir.Read and n.slot == attribute.slot for n in node[1:3]):
                yield from (side.value for side in node[1:3] if type(side) is ir.Constant)

    def _move(self, step: Step, place: Place, leads: Leads) -> None:
        """Take a number to the next value, each way, at which a test that reads it turns."""
        trial, axis, lead = self.trial, self.axes[place], leads.places[place]
        here = step.changes.get(place, axis.origin)
        if place not in step.changes:
            # Merely to have an answer, or a sure one, may be what it takes.
            first = here if self.now(place) is not None else axis.nearest
            if trial.answer(place, first) != trial.original.given(*place):
                self._add(step._replace(changes={**step.changes, place: first}))
                return
        tests = [test for test in leads.tests if place[0] in trial.cone(test[0])]
        others = {other[0] for other in leads.places if other != place and other in self.axes}
        searched = lead.computed and not trial.secret
        shared = any(trial.cone(test) & others for test, _ in tests if searched or _compares(test, place[0]))
        self.traded |= shared and not axis.few
        swaps = step.swaps + (shared and place in step.shared and place != step.last and not axis.few)
        if swaps > _SWAPS:
            self.cut = True
            return
        bounds = [(_HOLDS[word], value) for word, value in lead.bounds if axis.takes(value)]
        landmarks = [value for _, value in bounds]
        if lead.computed:
            self.cut |= trial.secret or (leads.periodic and not axis.few)
            landmarks += (mark for shape in self.attributes[place[0]].terms.values() for mark in shape.landmarks())
            landmarks += leads.landmarks if searched else ()

        def outcome(value: Any) -> Any:
            if not searched:
                return [holds(axis.position(value), axis.position(bound)) for holds, bound in bounds]
            trial.suppose({**step.changes, place: value})
            return [self.standing(*test) for test in tests]

        before, moved = outcome(here), axis.position(here) - axis.start
        for direction in (-1, 1):
            back = direction * moved < 0
            if back and (place not in step.shared or step.returns == _RETURNS):
                continue
            steps = axis.beyond(here, direction, landmarks, searched)
            value = axis.turn(here, steps, lambda each: outcome(each) != before)
            if value is None and shared and steps and not back:
                value = axis.value(steps[-1])  # it does all that it can, and another number may do the rest
                if not axis.few and self._recedes(tests, {**step.changes, place: here}, {**step.changes, place: value}):
                    continue
            if value is not None:
                sharing, last = (step.shared | {place}, place) if shared else (step.shared, step.last)
                self._add(Step({**step.changes, place: value}, sharing, step.returns + back, last, swaps))

    def _recedes(self, tests: list[tuple[ir.Condition, Bound]], start: Changes, end: Changes) -> bool:
        """Whether the move takes a comparison further from turning, and none nearer."""
        gaps = []
        for changes in (start, end):
            self.trial.suppose(changes)
            sides = (self._sides(*test) for test in tests)
            gaps.append([abs(left - right) if is_number(left) and is_number(right) else nan for left, right in sides])
        return any(map(operator.lt, *gaps)) and not any(map(operator.gt, *gaps))

    def _sides(self, test: ir.Condition, bound: Bound) -> tuple[Any, ...]:
        if type(test) is not ir.Comparison or not own_variables(test) <= bound.keys():
            return None, None
        return tuple(self.trial.base.parts.value(self.trial.store, side, bound)[0] for side in (test.left, test.right))

    def standing(self, test: ir.Condition, bound: Bound) -> Any:
        """Enough of how a test stands to show each turn, even an equality that lies between two samples."""
        trial = self.trial
        cf, threshold = trial.cf(test, bound), trial.base.threshold
        if type(test) is ir.Comparison and test.operator in ("=", "!="):
            left, right = self._sides(test, bound)
            ordered = (is_number(left) and is_number(right)) or (type(left) is type(right) is date)
            return cf > threshold, cf < -threshold, ordered and left < right
        return cf > threshold, cf < -threshold, type(test) is ir.Fuzzy and (cf >= 1, cf <= 0)

    # A set of changes that works

    def _accept(self, changes: Changes) -> None:
        while (less := next(filter(self.trial.works, self._lesser(changes)), None)) is not None:
            changes = less
        if all(self._kind(way) != self._kind(changes) for way in self.found):
            self.found.append(changes)

    def _kind(self, changes: Changes) -> Changes:
        """Ways that differ only in their amounts are one, and the nearest was found first."""
        return {place: None if place in self.axes else value for place, value in changes.items()}

    def _lesser(self, changes: Changes) -> Iterator[Changes]:
        """With a change dropped, or made smaller."""
        for size in range(len(changes)) if len(changes) <= _SUBSETS else [len(changes) - 1]:
            yield from map(dict, combinations(changes.items(), size))
        for place, value in changes.items():
            if self.attributes[place[0]].members:
                yield from ({**changes, place: value ^ {each}} for each in sorted(value ^ self.now(place), key=str))
            elif (axis := self.axes.get(place)) and not self.trial.secret:
                step = round(axis.position(value))
                nearer = step - 1 if step > axis.start else step + 1
                between = abs(step - axis.start) > 1 and axis.low <= nearer <= axis.high
                if between and self._works(changes, place, axis.value(nearer)):
                    start, works = axis.nearest, partial(self._works, changes, place)
                    nearest = start if works(start) else axis.turn(start, [nearer], works)
                    if axis.distance(nearest) < axis.distance(value):
                        yield {**changes, place: nearest}

    def _works(self, changes: Changes, place: Place, value: Any) -> bool:
        return self.trial.works({**changes, place: value})


def _compares(test: ir.Condition, slot: int) -> bool:
    return type(test) is ir.Comparison and any(type(side) is ir.Read and side.slot == slot for side in test[1:3])
