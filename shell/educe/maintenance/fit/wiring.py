"""Lays the rules out as a circuit, with a gate for each way in which a rule may fire in each case.

The circuit has only what the figures can move, through the conditions that carry a CF on. Anything else is a constant,
which the engine works out under the author's figures. So the circuit only guides the search: every accuracy that is
reported is the engine's own.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from educe.batch.cells import Array
from educe.calculus.certainty import SLACK, YES
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import clause_binders, reach
from educe.language.ir.folding import Fold
from educe.language.ir.walking import conjoin, conjuncts, mentioned, own_variables, reads_in
from educe.maintenance.fit.circuit import Circuit, Wires, certainty, choice, closing, firing, higher, lower, negated

Row = tuple[int, Mapping[str, Any]]  # a case, and a binding of a rule's variables

_SIDES = {"=": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


class Beliefs(NamedTuple):
    """One attribute's CFs: a row for each case and key at which a rule may fire, and a column for each value."""

    rows: dict[tuple[int, ir.Key], int]
    values: dict[Any, int]
    cfs: Wires


class Wiring:
    def __init__(self, base: Base, cases: Sequence[Case], figures: Mapping[float, int], slots: Iterable[int]) -> None:
        """`figures` has each one's number by its size, and `slots` are the attributes that matter."""
        self.base, self.figures, self.stores = base, figures, [case.engine.store for case in cases]
        self.circuit = circuit = Circuit(len(figures))
        self.zero, self.yes, self.no, self.threshold = map(circuit.constant, (0.0, 1.0, -1.0, base.threshold))
        self.beliefs: dict[int, Beliefs] = {}
        self.firings: dict[int, list[Array]] = {}  # by figure, the wires of the contributions that it scales
        self._ground: dict[str, Array] = {}
        self._everywhere: list[Row] = [(case, {}) for case in range(len(cases))]
        for attribute in sorted(map(base.attributes.__getitem__, slots), key=lambda each: (each.group, each.slot)):
            if self._may_move(attribute):
                self._lay(attribute)

    def _figure(self, clause: ir.Clause) -> int | None:
        return self.figures.get(abs(clause.cf.value)) if type(clause.cf) is ir.Constant else None

    def _moves(self, node: ir.Node) -> bool:
        return any(read.slot in self.beliefs for read in reads_in([node]))

    def _may_move(self, attribute: ir.Attribute) -> bool:
        clauses = () if attribute.source else attribute.clauses
        if attribute.kind not in (ir.YES_NO, ir.ONE_OF, ir.SCALE) and not all(
            type(clause.value) in (ir.Constant, ir.Variable) for clause in clauses
        ):
            return False  # it is calculated
        return any(self._figure(clause) is not None or self._moves(clause.premise) for clause in clauses)

    # Rules

    def _lay(self, attribute: ir.Attribute) -> None:
        rows: dict[tuple[int, ir.Key], int] = {}
        values: dict[Any, int] = {YES: 0} if attribute.kind == ir.YES_NO else {}
        if attribute.default is not None and not values:
            values[attribute.default] = 0
        offers = []
        for clause in attribute.clauses:
            if found := self._conclusions(attribute, clause):
                ways, places, concluded, strengths = zip(*found, strict=True)
                own = [rows.setdefault(place, len(rows)) for place in places]
                columns = [values.setdefault(value, len(values)) for value in concluded]
                offers.append((np.array(own), np.array(columns), self._weights(clause, ways, strengths)))
        if offers:
            terms = [(own * len(values) + columns, weights) for own, columns, weights in offers]
            cfs = self.circuit.gate(certainty, self.circuit.sums(len(rows) * len(values), terms))
            beliefs = Beliefs(rows, values, Wires(cfs.at.reshape(len(rows), -1), cfs.depth))
            self.beliefs[attribute.slot] = self._assumed(attribute, self._climbed(attribute, beliefs))

    def _ways(self, clause: ir.Clause) -> tuple[list[Row], Array]:
        """Where the clause could fire under some figures, and the CF of the part of its premise that they leave."""
        fixed = [part for part in conjuncts(clause.premise) if not self._moves(part)]
        rows = self._everywhere
        if clause.variables:
            binding = clause._replace(premise=conjoin(fixed))
            binds = set(clause.variables) <= reach(clause_binders(binding, self.base.attributes))
            premise, find = binding.premise if binds else clause.premise, self.base.parts.bindings
            rows = [(case, bound) for case, store in enumerate(self.stores) for bound in find(store, premise, {})]
        cfs = reduce(np.minimum, (self._fixed(part, rows) for part in fixed), np.ones(len(rows)))
        kept = np.flatnonzero(cfs > self.base.threshold)
        return [rows[at] for at in kept.tolist()], cfs[kept]

    def _conclusions(self, attribute: ir.Attribute, clause: ir.Clause) -> list[tuple[Row, Any, Any, float]]:
        """For each way: the case and key, the value, and the most that the firing's strength can be."""
        (rows, cfs), settles, found = self._ways(clause), self.base.procedure(attribute.slot).settles, []
        for row, place, cf in zip(rows, self._places(clause.arguments, rows), cfs.tolist(), strict=True):
            store = self.stores[row[0]]
            value, own = (YES, 1.0) if clause.value is None else self.base.parts.value(store, clause.value, row[1])
            if value is not None and not settles(store.given(attribute.slot).get(place[1])):
                found.append((row, place, value, min(cf, own)))
        return found

    def _places(self, arguments: tuple[ir.Expression, ...], rows: Sequence[Row]) -> list[tuple[int, ir.Key]]:
        if not arguments:
            return [(case, ()) for case, _ in rows]
        return [(case, ir.pack(self.base.parts.arguments(self.stores[case], arguments, bound))) for case, bound in rows]

    def _weights(self, clause: ir.Clause, rows: Sequence[Row], most: Sequence[float]) -> Wires:
        circuit, figure = self.circuit, self._figure(clause)
        moving = [self._cf(part, rows) for part in conjuncts(clause.premise) if self._moves(part)]
        premise = self._lowest([*moving, circuit.constant(most)] if min(most) < 1.0 or not moving else moving)
        if figure is None:
            cfs = (self.base.parts.value(self.stores[case], clause.cf, bound)[0] for case, bound in rows)
            cf = circuit.constant([cf if isinstance(cf, int | float) else 0.0 for cf in cfs])
        else:
            cf = circuit.figures.take([figure])
            cf = circuit.gate(negated, cf) if clause.against else cf
        weights = circuit.gate(firing, premise, self.threshold if moving else self.no, cf)
        if figure is not None:
            self.firings.setdefault(figure, []).append(weights.at)
        return weights

    # What an attribute makes of its evidence

    def _with(self, beliefs: Beliefs, value: Any, cfs: Wires) -> Beliefs:
        at = beliefs.cfs.at.copy()
        at[:, beliefs.values[value]] = cfs.at
        return beliefs._replace(cfs=Wires(at, max(beliefs.cfs.depth, cfs.depth)))

    def _strongest(self, beliefs: Beliefs, values: Iterable[Any], rows: Any = slice(None)) -> Wires:
        """The highest CF among some values, or 0 if they have no evidence."""
        cfs = beliefs.cfs.take(rows).take((slice(None), [beliefs.values[v] for v in values if v in beliefs.values]))
        while (width := cfs.at.shape[1]) > 1:
            half = (width + 1) // 2
            cfs = self.circuit.gate(higher, cfs.take(np.s_[:, :half]), cfs.take(np.s_[:, -half:]))
        return cfs.take(np.s_[:, 0]) if width else self.zero.take(np.zeros(len(cfs.at), int))

    def _climbed(self, attribute: ir.Attribute, beliefs: Beliefs) -> Beliefs:
        scale = attribute.values if attribute.kind == ir.SCALE else ()
        for rank, value in enumerate(scale):
            if value in beliefs.values:
                own, above = self._strongest(beliefs, [value]), self._strongest(beliefs, scale[rank + 1 :])
                beliefs = self._with(beliefs, value, self.circuit.gate(choice, above, self.threshold, self.zero, own))
        return beliefs

    def _assumed(self, attribute: ir.Attribute, beliefs: Beliefs) -> Beliefs:
        gate, value = self.circuit.gate, YES if attribute.kind == ir.YES_NO else attribute.default
        if value is None or (attribute.default is None and not attribute.closed):
            return beliefs
        own = self._strongest(beliefs, [value])
        if attribute.default is None and any(self._figure(clause) is not None for clause in attribute.clauses):
            return self._with(beliefs, value, gate(closing, own))
        if attribute.default != value:
            return self._with(beliefs, value, gate(choice, own, self.threshold, own, self.no))
        against = gate(higher, gate(negated, own), self._strongest(beliefs, beliefs.values.keys() - {value}))
        return self._with(beliefs, value, gate(choice, against, self.threshold, own, self.yes))

    # Conditions

    def _fixed(self, node: ir.Condition, rows: Sequence[Row]) -> Array:
        cf = self.base.parts.cf
        if mentioned(node):
            return np.array([cf(self.stores[case], node, bound) for case, bound in rows])
        if (text := repr(node)) not in self._ground:
            self._ground[text] = np.array([cf(store, node, {}) for store in self.stores])
        return self._ground[text] if rows is self._everywhere else self._ground[text][[case for case, _ in rows]]

    def _lowest(self, items: Iterable[Wires]) -> Wires:
        return reduce(partial(self.circuit.gate, lower), list(items) or [self.yes])

    def _cf(self, node: ir.Condition, rows: Sequence[Row]) -> Wires:
        gate = self.circuit.gate

        def at_least(least: int, items: Iterable[Wires]) -> Wires:
            highest = [self.no] * least
            for cf in items:
                for rank, held in enumerate(highest):
                    highest[rank], cf = gate(higher, held, cf), gate(lower, held, cf) if rank + 1 < least else cf
            return highest[-1]

        def unopposed(node: ir.Unless) -> Wires:
            if rows and own_variables(node.exception) <= rows[0][1].keys():
                return gate(choice, self._cf(node.exception, rows), self.threshold, self.zero, self.yes)
            return self.circuit.constant(self._fixed(node.exception, rows) <= self.base.threshold)

        found = Fold(partial(self._leaf, rows), self._lowest, at_least, unopposed).of(node)
        return Wires(np.broadcast_to(found.at, len(rows)), found.depth)

    def _leaf(self, rows: Sequence[Row], node: ir.Leaf) -> Wires:
        gate, attributes = self.circuit.gate, self.base.attributes
        match node:
            case ir.Literal(slot, arguments, None | ir.Constant() as value) if slot in self.beliefs:
                chosen = [YES if value is None else value.value]
                if not node.negated:
                    return self._read(node, slot, arguments, rows, chosen, None)
                return self._read(node, slot, arguments, rows, self.beliefs[slot].values.keys() - {*chosen}, chosen)
            case ir.Comparison(operator, ir.Read(slot, arguments), ir.Constant(limit)) if slot in self.beliefs:
                attribute, values = attributes[slot], self.beliefs[slot].values
                if attribute.kind in (ir.SCALE, ir.ONE_OF) and limit in attribute.values:
                    gaps = {value: attribute.values.index(value) - attribute.values.index(limit) for value in values}
                    chosen = [value for value, gap in gaps.items() if np.sign(gap) in _SIDES[operator]]
                    return self._read(node, slot, arguments, rows, chosen, values.keys() - {*chosen})
            case ir.Comparison(operator, ir.Measure("certainty", inner), ir.Constant(limit)) if operator[0] in "<>":
                bound = self.circuit.constant(limit + (SLACK if operator in (">", "<=") else -SLACK))
                sides = (self.yes, self.no) if operator[0] == ">" else (self.no, self.yes)
                return gate(choice, self._cf(inner, rows), bound, *sides)
        return self.circuit.constant(self._fixed(node, rows))

    def _read(
        self,
        node: ir.Leaf,
        slot: int,
        arguments: tuple[ir.Expression, ...],
        rows: Sequence[Row],
        chosen: Collection[Any],
        others: Iterable[Any] | None,
    ) -> Wires:
        """That the value is one of those `chosen`, and with `others`, that it is none of those."""
        beliefs, gate = self.beliefs[slot], self.circuit.gate
        own = np.array([beliefs.rows.get(place, -1) for place in self._places(arguments, rows)])
        laid, rest = np.flatnonzero(own >= 0), np.flatnonzero(own < 0)
        cf = self._strongest(beliefs, chosen, own[laid])
        if others is not None:
            rival = self._strongest(beliefs, others, own[laid])
            denial = gate(negated, rival)
            cf = gate(higher, denial, gate(choice, cf, rival, cf, denial)) if chosen else denial
        at = np.empty(len(rows), int)
        at[laid], at[rest] = cf.at, self.circuit.constant(self._fixed(node, [rows[n] for n in rest.tolist()])).at
        return Wires(at, cf.depth)
