"""Runs the acyclic part of a knowledge base over one chunk of rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from educe.batch.beliefs import BeliefColumn, Candidates, Contributions, Dated, Quantity, Told, YesNo, yes_no
from educe.batch.cells import Array, Coded
from educe.batch.digits import snapped
from educe.batch.evaluator import Evaluator, key_of
from educe.batch.groups import ranks
from educe.batch.headings import Each, Place
from educe.batch.inputs import Input
from educe.batch.instances import Population
from educe.batch.models import Models, Queries
from educe.batch.scopes import Scope, head_scope
from educe.batch.tables import FEW_ROWS, fired_rows
from educe.batch.times import Moments
from educe.batch.values import (
    CRISP,
    EXACT,
    Labels,
    Numbers,
    RowByRow,
    Values,
    above,
    as_numbers,
    floats,
    has_value,
    is_dated,
    only_where,
    ticks_in,
)
from educe.batch.variables import Variables
from educe.calculus import mamdani_arrays, sugeno_arrays
from educe.calculus.arithmetic import FAILURES, close, is_number
from educe.compiler import runtime
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.language.ir import rulebase as ir
from educe.language.ir.matching import for_each_answer
from educe.language.ir.texts import Text
from educe.language.ir.walking import head, own_variables, roots, walk

Offer = tuple[Values, Array]  # a value, and its contribution in each row

_MOST_CANDIDATES = 1000  # past this, a column for each value costs more than a consultation for each row
_FEW_LABELS = 8
_MOST_CELLS = 1 << 22  # rows times the firings of one rule in a row


class Firing(NamedTuple):
    """A rule's offer. If the rule may fire for several instances in one row, each has an offer of its own."""

    clause: ir.Clause
    offered: Values | None  # None for a yes/no or a fuzzy term
    contribution: Array
    scope: Scope
    bindings: Array | None = None  # the rows of the scope that made it, unless they are the offer's own rows


class ChunkPlan:
    """What every chunk shares. Raises RowByRow if the attributes include a loop."""

    def __init__(
        self,
        base: Base,
        slots: Iterable[int],
        inputs: Mapping[Place, Input],
        population: Population,
        nodes: list[ir.Node],
        case: Callable[[int, int], Case | None],
    ) -> None:
        """`case` takes a model's slot and a row, and gives a new case in which to ask that model, or None."""
        self.case = case
        twins = {(twin, key): each for (slot, key), each in inputs.items() for twin in base.attributes[slot].twins}
        inputs = {**inputs, **twins}
        self.base, self.inputs, self.population, self.variables = base, inputs, population, Variables(base, inputs)
        self.stated = Case(base).engine.store
        self.clauses: dict[Place, list[ir.Clause]] = {}  # each place comes after all that it reads
        for attribute in sorted((base.attributes[slot] for slot in slots), key=lambda a: a.group):
            if attribute.gate in base.rulebase.circular_gates:
                raise RowByRow
            if attribute.group < 0:
                continue
            if base.rulebase.groups[attribute.group].kind != ir.ACYCLIC:
                raise RowByRow
            written = () if attribute.source else base.procedure(attribute.slot).clauses
            if written and not attribute.labels and not any(clause.variables for clause in written):
                self.clauses[attribute.slot, ()] = list(written)  # at once, since a table may have thousands
                continue
            for clause in (each for rule in written for each in for_each_answer(rule, base.attributes)):
                self.clauses.setdefault((attribute.slot, self._key(clause)), []).append(clause)
        about = (base.attributes[slot].owner for slot, key in (*self.clauses, *inputs) if type(key) is Each)
        self.general = {*population, *about}  # the attributes whose beliefs have a row for each instance
        parts = (part for clauses in self.clauses.values() for c in clauses for part in (c.premise, *head(c)))
        self.queries = Queries(base.rulebase, walk([*nodes, *parts]) if base.rulebase.models else ())

    def _key(self, clause: ir.Clause) -> ir.Key:
        if clause.variables:
            self.variables.ranges(clause.premise, head(clause)[len(clause.arguments) :], {})
        if not (clause.variables and (names := own_variables(*clause.arguments))):
            return key_of(clause.arguments)
        self.variables.typed([*roots(clause), ir.Read(clause.slot, clause.arguments)], names, {})
        return Each(self.variables.entities(clause.slot)[0])


class Chunk:
    """Beliefs with a row for each of some cases or, in one of their `levels`, for each of their instances."""

    cases: Array  # of a level: each row's place in the root
    parents: Array  # and in the level above

    def __init__(
        self, plan: ChunkPlan, rows: slice, fallback: Array, root: Chunk | None = None, entity: int = 0
    ) -> None:
        self.plan, self.base, self.rows, self.fallback = plan, plan.base, rows, fallback
        self.root, self.entity, self.instances = root or self, entity, plan.population.get(entity)
        self.levels: dict[int, Chunk] = {}
        self.beliefs: dict[Place, BeliefColumn] = {}
        self.firings: dict[Place, list[Firing]] = {}  # of the beliefs that may rest on an assumption
        self.passed_over = np.zeros(len(fallback), bool)  # where an aggregate's condition is unknown for an instance
        self._unanswered: dict[Place, Array] = {}
        self.models: Models = root.models if root else Models(self)
        self.scope: Scope = root.scope if root else Scope(self)
        self.evaluator = Evaluator(self.base, self.belief, self.models.answer, fallback) if root else self.scope
        self.zeros, self.ones = self.evaluator.zeros, self.evaluator.ones
        for place in () if root else plan.clauses:
            if len((home := self.home(place)).fallback):
                home.belief(place)
        for queries in () if root else plan.queries.asked.values():
            self.models.answer(next(iter(queries)))  # impossible evidence is an error, even if no instance asks

    def home(self, place: Place) -> Chunk:
        return self.root.level(place[1].entity) if type(place[1]) is Each else self.root

    def level(self, entity: int) -> Chunk:
        if entity not in self.levels:
            instances = self.plan.population.get(entity)
            start, stop = map(instances.first_of, (self.rows.start, self.rows.stop)) if instances else (0, 0)
            level = self.levels[entity] = Chunk(
                self.plan, slice(start, stop), np.zeros(stop - start, bool), self, entity
            )
            level.cases = instances.cases[level.rows] - self.rows.start if instances else np.zeros(0, np.intp)
            level.parents = level.cases
            if instances and instances.parent:
                level.parents = instances.parents[level.rows] - instances.parent.first_of(self.rows.start)
        return self.levels[entity]

    def note_fallback(self) -> None:
        """Mark each case with an instance or a binding that is marked."""
        parts: list[Chunk | Scope] = [*self.levels.values(), *self.scope.nested()]
        for part in parts:
            if part.fallback.any():
                self.fallback[part.cases[part.fallback]] = True

    def release(self) -> None:
        """Free the arrays now, so that the next chunk reuses their memory while it is in the cache."""
        self.note_fallback()
        for scope in self.scope, *self.scope.nested():
            scope.clear()
        for chunk in self, *self.levels.values():
            for held in chunk.beliefs, chunk.firings, chunk.evaluator.leaves:
                held.clear()
        for kept in self.models.answers, self.models.sampled, self.levels:
            kept.clear()

    def belief(self, place: Place) -> BeliefColumn:
        if place not in self.beliefs:
            attribute = self.base.attributes[place[0]]
            if not self.entity and attribute.owner in self.plan.general:
                raise RowByRow  # an instance is read by its name
            make = self._yes_no if attribute.kind == ir.YES_NO else self._valued
            self.beliefs[place] = make(attribute, place, self.plan.clauses.get(place, ()))
        return self.beliefs[place]

    def read(self, place: Place) -> Values:
        return self.evaluator.value(ir.Read(place[0], tuple(map(ir.Constant, ir.unpack(place[1])))))

    # Given facts

    def _applying(self, place: Place, cf: Array) -> Array:
        """The CF of a given fact, or 0 where its `only if` does not hold."""
        if not (slot := self.base.attributes[place[0]].gate):
            return cf
        arguments = ir.unpack(place[1])
        gate = slot, ir.pack(tuple(arguments[position] for position in self.base.attributes[slot].positions))
        holds = above((home := self.home(gate)).belief(gate).cf(None), self.base.threshold)
        return only_where(cf, holds if home is self else holds.take(self.cases))

    def _column(self, column: Input, place: Place) -> Values:
        cf = self.ones if column.cfs is None else column.cfs[self.rows]
        cf = self._applying(place, cf)
        if isinstance(column.values, Coded):
            return Labels(column.values.codes[self.rows], cf, column.values.distinct)
        return Numbers(floats(column.values[self.rows]), cf, None, column.whole_to)

    def _given_cf(self, attribute: ir.Attribute, place: Place) -> Array | None:
        member = attribute.role == ir.MEMBER
        column = self.plan.inputs.get((attribute.parent, place[1]) if member else place)
        if column is None:
            stated = self.plan.stated.kept(place[0]).get(place[1])
            return self._applying(place, self.ones * stated) if stated else None
        given = self._column(column, place)
        assert isinstance(given, Labels)
        if not member:
            signs = given.map(lambda cf: CRISP(cf) if abs(cf) == 1.0 else cf, CRISP(0))
            return signs if given.cf is self.ones else np.asarray(signs * given.cf)
        self.fallback |= given.cf < 0.0
        sign = given.map(lambda chosen: 1.0 if attribute.values[0] in chosen else -1.0, 0.0)
        none = given.map(lambda chosen: not chosen, False)
        return np.asarray(np.where(none, -given.cf, np.minimum(sign, given.cf)) * (given.cf > 0.0))

    def unanswered(self, place: Place) -> Array:
        """Where no given fact settles it."""
        if place not in self._unanswered:
            self._unanswered[place] = self._is_unanswered(place)
        return self._unanswered[place]

    def _is_unanswered(self, place: Place) -> Array:
        attribute = self.base.attributes[place[0]]
        if attribute.kind == ir.YES_NO:
            given = self._given_cf(attribute, place)
            return np.asarray((self.zeros if given is None else given) == 0)
        return np.asarray(reduce(np.maximum, [cf for _, cf in self._given_offers(place)], self.zeros) == 0)

    def _given_offers(self, place: Place) -> list[Offer]:
        if column := self.plan.inputs.get(place):
            given = self._column(column, place)
            return [(given, only_where(given.cf, has_value(given)))]
        stated = self.plan.stated.kept(place[0]).get(place[1]) or ()
        if stated and all(cf < 0.0 for _, cf in stated):
            raise RowByRow
        return [(self.evaluator.value(ir.Constant(v)), self._applying(place, self.ones * cf)) for v, cf in stated]

    # Rules

    def _strength(self, scope: Scope, clause: ir.Clause, *cfs: Array) -> Array:
        """The least CF that a clause rests on, or 0 where its premise does not hold."""
        if (premise := scope.cf(clause.premise)) is scope.ones:
            return scope.least(cfs)
        holds = above(premise, 0.0 if clause.in_block else self.base.threshold)
        return only_where(scope.least([premise, *cfs]) if cfs else premise, holds)

    def _contribution(self, scope: Scope, clause: ir.Clause, *cfs: Array) -> Array:
        if type(clause.cf) is ir.Constant:
            strength = self._strength(scope, clause, *cfs)
            return strength if clause.cf.value == 1 else np.asarray(strength * clause.cf.value)
        computed = scope.value(clause.cf)
        cf, strength = scope.arithmetic.exact(computed), self._strength(scope, clause, *cfs, computed.cf)
        fits = (cf >= (0.0 if clause.in_block else -1.0)) & (cf <= 1.0)
        scope.fallback |= ~fits & (strength > 0.0) & ~np.isnan(cf)
        return np.asarray(strength * np.where(fits, cf, 0.0))

    def _firings(self, attribute: ir.Attribute, clause: ir.Clause) -> Iterable[Firing]:
        own = scope = head_scope(self.scope, clause.arguments, self.entity)
        if clause.variables and not len(scope := own.within(clause.premise, *head(clause)[len(clause.arguments) :])):
            return ()
        values = None if clause.value is None or clause.term else scope.value(clause.value)
        if values is None or type(clause.value) is ir.Constant:
            contribution = self._contribution(scope, clause)
        elif clause.weighted:  # an unknown number keeps its strength, so that it leaves the block unknown
            values = Numbers(scope.arithmetic.exact(values), values.cf)
            contribution = self._contribution(scope, clause, np.where(np.isnan(values.low), 1.0, values.cf))
        else:
            fits = self._admitted(scope, attribute, clause, values)
            contribution = only_where(self._contribution(scope, clause, values.cf), fits)
        firing, up = Firing(clause, values, contribution, scope), scope.up_to(own)
        return [firing] if up is None else self._one_by_one(firing, own, up)

    def _tabled(self, attribute: ir.Attribute, clauses: Sequence[ir.Clause]) -> tuple[list[Offer], Sequence[ir.Clause]]:
        """What the rows of large tables offer, and the clauses that are left."""
        procedure: Any = (
            clauses
            and not (attribute.weighting or attribute.excepted or attribute.defeasible and self.entity)
            and self.base.procedure(attribute.slot)
        )
        if not procedure or not procedure.indexed or len(clauses) < len(procedure.clauses):
            return [], clauses
        offers, left = [], [procedure.clauses[position] for position in procedure.rest]
        for table in procedure.tables:
            scope = head_scope(self.scope, table.first.arguments, self.entity)
            own = table.by_instance and len(table.first.variables) == len(scope.bound)
            found, rows = fired_rows(scope, table) if own else ([], table.clauses)
            offers += found
            left += rows
        if attribute.defeasible:  # assumptions are sought rule by rule, in the cases that may have any
            stand_ins = (place for place in self.beliefs if self.base.attributes[place[0]].stands_in)
            assuming = reduce(np.logical_or, map(self.unanswered, stand_ins), self.passed_over)
            if self.plan.general or (assuming.any() and len(clauses) <= FEW_ROWS):
                return [], clauses
            self.fallback |= assuming
        return offers, left

    def _one_by_one(self, firing: Firing, own: Scope, up: Array) -> Iterator[Firing]:
        """Each row's first binding that fires, then each row's second, and so on."""
        clause, values, contribution, scope, _ = firing
        fired, most = np.flatnonzero(contribution), min(_MOST_CANDIDATES, _MOST_CELLS // len(own))
        alike = not clause.in_block and (values is None or type(clause.value) is ir.Constant)
        if alike and (contribution[fired] == 1.0).all():  # certain evidence gains nothing by repeating
            turns = np.zeros(len(fired), np.intp)
        else:
            turns = ranks(up[fired])
            self.fallback[up[fired[turns >= most]]] = True
        for turn in range(min(turns.max(initial=0) + 1, most)):
            bindings = fired[turns == turn]
            rows, made = np.zeros(len(own), np.intp), np.zeros(len(own))
            rows[up[bindings]], made[up[bindings]] = bindings, contribution[bindings]
            yield Firing(clause, values and own.repeated(values, scope, rows), made, scope, bindings)

    def _offers(self, attribute: ir.Attribute, place: Place, clauses: Sequence[ir.Clause]) -> list[Offer]:
        offers, clauses = self._tabled(attribute, clauses)
        firings = [firing for clause in clauses for firing in self._firings(attribute, clause)]
        offers += [(each.offered, each.contribution) for each in firings if each.offered]
        if attribute.weighting and offers:
            offers = [self._weighted(attribute, offers)]
            firings = [each._replace(offered=offers[0][0]) for each in firings]
        if strengths := [(each.clause.term, each.contribution) for each in firings if each.clause.term]:
            assert attribute.output
            crisp = Numbers(mamdani_arrays.values(attribute.output, strengths), self.ones)
            offers.append((crisp, self.ones * ~np.isnan(crisp.low)))
            firings = [each._replace(offered=each.offered or crisp) for each in firings]
        if attribute.defeasible:
            self.firings[place] = firings
        return offers

    def _weighted(self, attribute: ir.Attribute, offers: Sequence[Offer]) -> Offer:
        """A Sugeno block's value. A consultation reports one that the attribute cannot hold."""
        result = sugeno_arrays.values(attribute.weighting, [(as_numbers(each).low, cf) for each, cf in offers])
        least, most = attribute.limits or (-EXACT, EXACT)
        self.fallback |= (result < least) | (result > most)
        return Numbers(snapped(result), self.ones), self.ones * ~np.isnan(result)

    def _admitted(self, scope: Scope, attribute: ir.Attribute, clause: ir.Clause, values: Values) -> Array:
        """Where a computed value is known, and one that the attribute can hold."""
        if attribute.kind in (*ir.DATED, ir.OPEN) and is_dated(values) and (found := ticks_in(values)):
            known, fits = has_value(values), Moments(*found).within(*attribute.period or (None, None))
            fits &= attribute.kind != (ir.DATE if found[1] else ir.DATETIME)
        elif isinstance(values, Labels):
            known, fits = has_value(values), values.map(lambda label: _holds(attribute, label), False)
        elif attribute.kind in (ir.NUMBER, ir.OPEN):
            low = values.low if attribute.role == ir.SCORE else values.settled
            known = fits = ~np.isnan(low)
            if attribute.limits:
                fits = (low >= attribute.limits[0]) & (low <= attribute.limits[1])
        else:
            raise RowByRow
        if (misfits := known & ~fits).any():
            scope.fallback |= misfits & (self._strength(scope, clause) > 0.0)
        return fits

    # Verdicts

    def _yes_no(self, attribute: ir.Attribute, place: Place, clauses: Sequence[ir.Clause]) -> BeliefColumn:
        given, combiner, evidence = self._given_cf(attribute, place), self.base.combiner(attribute), Contributions()
        if given is not None and not clauses and combiner.plain:
            return YesNo(given, combiner.threshold)
        offers, clauses = self._tabled(attribute, clauses)
        for _, contribution in offers:
            evidence.add(contribution)
        for firing in (firing for clause in clauses for firing in self._firings(attribute, clause)):
            if attribute.defeasible:
                self.firings.setdefault(place, []).append(firing)
            if type(firing.clause.cf) is not ir.Constant:
                evidence.add(firing.contribution)
            elif firing.clause.cf.value > 0:
                evidence.pro.append(firing.contribution)
            else:
                evidence.con.append(-firing.contribution)
        belief, _, cf = evidence.weigh(self.zeros, self.fallback)

        def unless_given(cf: Array) -> Array:
            return cf if given is None else np.asarray(cf * (given == 0) + given)

        unassumed = None if combiner.default is None else unless_given(cf)
        return YesNo(unless_given(yes_no(combiner, belief, cf)), combiner.threshold, unassumed)

    def _valued(self, attribute: ir.Attribute, place: Place, clauses: Sequence[ir.Clause]) -> BeliefColumn:
        combiner, column = self.base.combiner(attribute), self.plan.inputs.get(place)
        alone = combiner.plain and not clauses and place not in self.base.stated
        if column and alone and isinstance(names := self._column(column, place), Labels) and not is_dated(names):
            return Told(names, combiner.threshold, column.denies)
        given, offers = self._given_offers(place), self._offers(attribute, place, clauses)
        settled = np.zeros(len(self.zeros), bool)
        for _, cf in given:
            settled |= cf > 0
        if column and column.denies and not alone:
            self.fallback |= given[0][1] < 0.0
        if given:
            offers = [*given, *((values, cf * ~settled) for values, cf in offers)]
        if any(is_dated(values) for values, _ in offers):
            return Dated(combiner, offers, self.fallback)
        only = offers[0][0] if len(offers) == 1 and combiner.plain else None
        if isinstance(only, Labels) and len(only.labels) > _FEW_LABELS and offers[0][1].min() >= 0.0:  # from a table
            return Told(only._replace(cf=offers[0][1]), combiner.threshold, False)
        if all(isinstance(values, Labels) for values, _ in offers):
            return Candidates(combiner, _by_value(offers, combiner.default), settled, self.zeros, self.fallback)
        numbers = [as_numbers(values)._replace(cf=cf) for values, cf in offers]
        return Quantity(combiner, numbers, settled, self.evaluator.arithmetic)


def _holds(attribute: ir.Attribute, value: Any) -> bool:
    """Whether the attribute can hold the value just as it is."""
    try:
        return bool(runtime.admitter(attribute, {})(value) == value)
    except FAILURES:
        return False


def _by_value(offers: Sequence[Offer], default: Any) -> dict[Any, Contributions]:
    found: dict[Any, Contributions] = {}
    spelled = {} if default is None else {default: str(default)}
    for values, cf in offers:
        assert isinstance(values, Labels)
        if len(values.labels) > _MOST_CANDIDATES:
            raise RowByRow
        for code, value in enumerate(values.labels):
            if isinstance(value, Text) and spelled.setdefault(value, str(value)) != str(value):
                raise RowByRow  # each row shows a text as its own fact or rule spells it
            if value is None:
                continue
            own = cf * (values.codes == code) if values.codes.ndim else cf
            if own.min() < 0.0:
                found.setdefault(value, Contributions()).add(own)
            elif own.max() > 0.0:
                found.setdefault(value, Contributions()).pro.append(own)
    numbers = sorted({value for value in (*found, default) if is_number(value)})
    if any(close(lower, higher) for lower, higher in pairwise(numbers)):
        raise RowByRow
    return found
