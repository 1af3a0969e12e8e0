"""All that is done for one attribute: run its rules, combine their contributions, and apply given facts.

    gather      one rule gives flu 0.6, and another 0.5
    evidence    together they make an MB of 0.8, and no MD
    verdict     the cell is 0.8, unless a given fact or a default has the last word

`evaluate` does all three, with short cuts for the common cases. `follow` goes the other way, from a change in
something that the rules read to the keys that it may affect.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property, lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from educe.calculus import certainty, sugeno
from educe.calculus.arithmetic import show
from educe.calculus.certainty import NO_OTHERS, YES, AnyCell, Cell, Detail, Pairs, weigh
from educe.calculus.verdicts import Found
from educe.compiler import clauses
from educe.compiler.clauses import Use
from educe.compiler.code import Code, Function
from educe.compiler.context import Context
from educe.compiler.difference import by_difference
from educe.compiler.joins import Join
from educe.compiler.ordering import Sizes, ordered
from educe.compiler.views import View, Views
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import holds_by_default
from educe.language.ir.values import within
from educe.language.ir.walking import conjuncts, head
from educe.names import fold

if TYPE_CHECKING:
    from educe.families.protocol import Situation
    from educe.tms.store import Store

Keys = Collection[ir.Key]
KeysBySlot = dict[int, dict[ir.Key, None]]  # a dict stands for an ordered set

SOME, EVERY = Use(), Use(every=True)
BASE, LOOPING = False, True
BLOCK = -1  # in place of a clause's position, where a Sugeno block fails as a whole
_MANY = 50
_NONE = frozenset[int]()  # shared, since a full pass of the cycle collector pays for each container of a large base
_SITUATIONS = 128  # of one model, that are kept with their answers
# Where evidence is impossible or undecided, no default may take what might follow from the model as absent.
_IN_DOUBT = Detail({}, {}, {None: (-1.0, 1.0)})


class Procedure:
    """Each function is compiled when it is first needed."""

    indexed = False

    def __init__(self, context: Context, attribute: ir.Attribute) -> None:
        self.context, self.attribute, self.slot = context, attribute, attribute.slot
        self.combiner = context.combiner(attribute)
        self.yes_no = attribute.kind == ir.YES_NO
        self.reads = frozenset(attribute.reads) or _NONE
        group = context.rulebase.groups[attribute.group] if attribute.group >= 0 else None
        self.loop = frozenset(group.slots) if group and group.kind in (ir.RECURSIVE, ir.DEFAULT_LOOP) else _NONE
        # A product's last bit depends on its order, so clauses run in an order that the file's does not affect.
        self.clauses = tuple(sorted(attribute.clauses, key=lambda clause: fold(clause.rule.name)))
        self.ground = not attribute.labels and not any(clause.variables for clause in self.clauses)
        # Otherwise one function serves for all of its keys and for some.
        self._joins = not self.ground or any(context.attributes[slot].labels for slot in attribute.reads)
        self.fuzzy = any(clause.term for clause in self.clauses)
        self.may_oppose = any(type(clause.cf) is not ir.Constant for clause in self.clauses)
        self.recursive = any(clause.recursive for clause in self.clauses)
        self._gatherers: dict[tuple[Use, bool], list[list[Any]]] = {}
        self._followers: dict[int, list[tuple[Function, bool]]] = {}
        self._views: dict[tuple[Any, ...], View] = {}
        self._readings: dict[int, list[Any]] | None = None

    # Running rules

    def _plan(self, use: Use, looping: bool) -> list[list[Any]]:
        """For each clause: its function once compiled, its position, its trigger, and a name that this must be."""
        plan = []
        for position, clause in enumerate(self.clauses):
            if clause.recursive == looping:
                first = self._first_literal(clause) if self.ground else None
                value = first.value[0] if first and type(first.value) is ir.Constant and not first.negated else None
                name = value if type(value) is str and not use.possible else None
                plan.append([None, position, first.slot if first else 0, name])
        return self._gatherers.setdefault((use, looping), plan)

    def trigger(self, clause: ir.Clause) -> int:
        """A slot that must not be blank if the clause is to fire, or 0."""
        return first.slot if (first := self._first_literal(clause)) else 0

    def _first_literal(self, clause: ir.Clause) -> ir.Literal | None:
        literals = (item for item in conjuncts(clause.premise) if type(item) is ir.Literal and not item.arguments)
        return next((it for it in literals if not holds_by_default(it, self.context.attributes[it.slot])), None)

    def candidates(self, store: Store, key: ir.Key) -> Sequence[ir.Clause]:
        """At least the clauses that may fire for a key."""
        return self.clauses

    def compiled(self, position: int, use: Use) -> Function:
        def build(sizes: Sizes) -> Function:
            join = Join(self.context, Code("keys, out, more"), (self.slot, position), use.possible, sizes)
            return clauses.gatherer(join, self.clauses[position], use, self.loop, views)

        # Only outside loops are a rule's inputs final before it runs.
        views = Views(self.context, self._views).use if use == SOME and not self.loop else None
        function = ordered(build, bulk=use.every)
        if use == EVERY and not self.loop:
            return by_difference(self.context, self.clauses[position], function)
        return function

    def prepare(self, wholly: bool) -> None:
        """Compile now the clauses that the first evaluation would need, or all of them."""
        for step in self._gatherers.get((SOME, BASE)) or self._plan(SOME, BASE):
            if self.ground and not step[0] and (wholly or not step[2]):
                step[0] = self.compiled(step[1], SOME)

    def gather(
        self, store: Store, keys: Keys | None, use: Use, looping: bool = BASE
    ) -> tuple[dict[ir.Key, Any], list[Any]]:
        out: dict[ir.Key, Any] = {}
        more: list[tuple[ir.Key, float]] = []
        plan = self._gatherers.get((use, looping))
        for step in self._plan(use, looping) if plan is None else plan:
            function, position, trigger, name = step
            if trigger and store.cells[trigger] is store.schema.blanks[trigger]:
                continue
            if function is None:
                if name and certainty.certainty(store.cells[trigger], name) <= 0.0:
                    continue  # one answer wakes the rules for all of its values, and most need not be compiled
                function = step[0] = self.compiled(position, use)
            function(store, keys, out, more)
        return out, more

    def gatherers(self) -> list[Function]:
        """Those of all its clauses, for listed keys, if a lone contribution is a cell where nothing is given."""
        if not (self.yes_no and self.combiner.plain) or self.indexed or self.attribute.shares:
            return []
        plan = self._gatherers.get((SOME, BASE)) or self._plan(SOME, BASE)
        for step in plan:
            step[0] = step[0] or self.compiled(step[1], SOME)
        return [step[0] for step in plan]

    def follow(self, store: Store, slot: int, changed: Keys, out: dict[ir.Key, None]) -> None:
        """Add the keys that a change to an attribute may affect. Slot 0 stands for any change at all."""
        if not self.attribute.labels:
            out[()] = None
            return
        if slot and slot == self.attribute.gate:
            gate, facts = store.schema.gates[self.slot], store.kept(self.slot)
            same_keys = len(gate.positions) == len(self.attribute.labels)
            out.update(
                dict.fromkeys(facts.keys() & changed if same_keys else (k for k in facts if gate.key(k) in changed))
            )
            return
        for function, inexact in self._followers.get(slot) or self._compile_followers(slot):
            function(store, changed, out)
            if inexact or not slot:
                out.update((key, None) for key, _ in store.items(self.slot))

    def readings(self, slot: int) -> list[Any]:
        """Each clause that reads an attribute, with its position, the reading and the binders around it."""
        if self._readings is None:
            found: dict[int, list[Any]] = {}
            for position, clause in enumerate(self.clauses):
                for read, around in clauses.occurrences(self.context, clause.variables, clause.premise, *head(clause)):
                    found.setdefault(read.slot, []).append((position, clause, read, around))
            self._readings = found
        return self._readings.get(slot, [])

    def keeps_key(self, slot: int) -> bool:
        """Whether a change to one of an attribute's beliefs can affect only the belief here with the same key."""
        if len(self.attribute.labels) != 1 or self.attribute.gate or not (readings := self.readings(slot)):
            return False
        return all(type(c.arguments[0]) is ir.Variable and read.arguments == c.arguments for _, c, read, _ in readings)

    def _compile_followers(self, slot: int) -> list[tuple[Function, bool]]:
        places = self.readings(slot) if slot else [(0, clause, None, ()) for clause in self.clauses]
        functions = [clauses.follower(self.context, clause, read, around) for _, clause, read, around in places]
        return self._followers.setdefault(slot, functions)

    # Combining

    def evidence(self, store: Store, keys: Keys | None, use: Use) -> dict[ir.Key, Found]:
        """Each key's evidence from rules, in one pass."""
        out, more = self.gather(store, keys, use)
        if self.attribute.weighting:
            return {key: certainty.gather(self.weighted(store, pairs)) for key, pairs in out.items()}
        if not self.yes_no:
            return {key: certainty.gather(self.crisp(pairs)) for key, pairs in out.items()}
        lists = {key: [first] for key, first in out.items()}
        for key, contribution in more:
            lists[key].append(contribution)
        if self.recursive:
            for key, strongest in self.gather(store, keys, use, LOOPING)[0].items():
                others = lists.get(key, [])
                if strongest > weigh(sorted(others)).belief:
                    lists[key] = [strongest, *(c for c in others if c < 0.0)]
        return {key: self._weighed(contributions) for key, contributions in lists.items()}

    def _weighed(self, contributions: Sequence[float]) -> Found:
        return {YES: weigh(contributions if self.ground else sorted(contributions))}

    def crisp(self, pairs: Pairs) -> Pairs:
        """The terms of a Mamdani block become one number, at CF 1."""
        if not self.fuzzy:
            return pairs
        assert self.attribute.output
        value = self.attribute.output.value([pair for pair in pairs if isinstance(pair[0], tuple)])
        others = [pair for pair in pairs if not isinstance(pair[0], tuple)]
        return others if value is None else [*others, (value, 1.0)]

    def weighted(self, store: Store, pairs: Pairs) -> Pairs:
        """The numbers of a Sugeno block become one, at CF 1. It fails if the attribute cannot hold that."""
        try:
            value = sugeno.value(self.attribute.weighting, pairs)
        except OverflowError:
            store.failures[self.slot, BLOCK] = "the result is too large"
            return []
        if value is not None and not within(self.attribute, value):
            store.failures[self.slot, BLOCK] = f"{self.attribute.name} cannot be {show(value)}"
            return []
        return [] if value is None else [(value, 1.0)]

    def settles(self, answer: Any) -> bool:
        """Whether a given fact leaves rules nothing to say."""
        return bool(answer) and (self.yes_no or any(cf > 0 for _, cf in answer))

    def given_cell(self, answer: Any) -> Cell:
        """The cell for a given fact that stands alone."""
        if not answer:
            return self.combiner.blank
        if self.yes_no:
            return answer  # type: ignore[no-any-return]
        if len(answer) == 1 and self.combiner.plain:
            return self.combiner.single(*answer[0])
        if len(answer) == 1 and answer[0][1] == 1.0 and self.attribute.kind in (ir.ONE_OF, ir.SCALE):
            return self._certain_cells(answer)
        return self._settled_cell(answer)

    def _settled_cell(self, answer: Any) -> Cell:
        return self.combiner.cell(certainty.gather(answer), settled=True)

    @cached_property
    def _certain_cells(self) -> Callable[[Any], Cell]:
        """There are no more of them than it has values."""
        return cache(self._settled_cell)

    def verdict(self, answer: Any, sure: Found, possible: Found | None = None) -> Cell:
        """The cell for a key with this given fact (or None) and this evidence from rules."""
        if self.settles(answer):
            return self.given_cell(answer)
        if answer:  # a negative fact settles only its own values
            denied = certainty.gather(answer)
            sure, possible = sure | denied, None if possible is None else possible | denied
        return self.combiner.cell(sure, possible)

    def yes_no_cell(self, contributions: Sequence[float]) -> Cell:
        return self.combiner.cell(self._weighed(contributions))

    def valued_cell(self, pairs: Pairs) -> Cell:
        pairs = self.crisp(pairs)
        if len(pairs) == 1 and self.combiner.plain:
            return self.combiner.single(*pairs[0])
        return self.combiner.cell(certainty.gather(pairs))

    def base(self, store: Store, keys: Keys | None) -> dict[ir.Key, float] | None:
        """In a loop: what is given, and what the rules that do not read the loop add up to.

        None if those rules give any evidence against a belief.
        """
        cells, given = self.evaluate(store, keys, base_only=True), store.given(self.slot)
        mixed = any(type(cell) is not float or (cell < 0.0 and not given.get(key)) for key, cell in cells.items())
        return None if mixed else cells

    def evaluate(self, store: Store, keys: Keys | None, base_only: bool = False) -> dict[ir.Key, AnyCell]:
        """The cells for some keys, or for all. A key that is left out, or blank, has no belief."""
        use = EVERY if keys is None and self._joins else SOME
        given = store.given(self.slot)
        if given and keys is not None:
            given = {key: given[key] for key in keys if key in given}
        doubtful = store.doubts and not self.reads.isdisjoint(store.doubts)
        if not base_only and (doubtful or (given and not self.yes_no) or self.attribute.weighting):
            sure = self.evidence(store, keys, use)
            possible = self.evidence(store, keys, use._replace(possible=True)) if doubtful else sure
            cells: dict[ir.Key, Any] = {
                key: self.verdict(given.get(key), sure.get(key, {}), possible.get(key))
                for key in {**sure, **possible, **given}
            }
            return {key: cell for key, cell in cells.items() if cell is not self.combiner.blank}
        cells, more = self.gather(store, keys, use)
        combined: Callable[[Any], Cell]
        if not self.yes_no:
            blank, combined = self.combiner.blank, self.valued_cell
            if len(cells) > _MANY:  # instances often have the same evidence, and can share a cell
                combined, cells = cache(combined), {key: tuple(pairs) for key, pairs in cells.items()}
            return {key: cell for key, pairs in cells.items() if (cell := combined(pairs)) is not blank}
        bare = self.combiner.plain or base_only  # a lone contribution is its own cell
        if more or not bare:
            lists = {} if bare else {key: [first] for key, first in cells.items()}
            for key, contribution in more:
                lists.setdefault(key, [cells[key]]).append(contribution)
            combined = cache(self.yes_no_cell) if len(lists) > _MANY else self.yes_no_cell
            for key, contributions in lists.items():
                cells[key] = combined(tuple(contributions))
        if given:
            cells.update(given if all(given.values()) else {key: cf for key, cf in given.items() if cf})
        return cells


class Observer(Procedure):
    """For a model's hidden attribute. It only reads the evidence; answers are worked out when rules ask."""

    def __init__(self, context: Context, attribute: ir.Attribute) -> None:
        super().__init__(context, attribute)
        assert attribute.source
        # Rules put the same questions in every consultation, so the latest situations are kept with their answers.
        shared = attribute.source.shares_situations and attribute.readers
        self._holding: Callable[..., Cell] = lru_cache(_SITUATIONS)(self._hold) if shared else self._hold
        self._observed = itemgetter(0, *attribute.source.observed)

    def evaluate(self, store: Store, keys: Keys | None, base_only: bool = False) -> dict[ir.Key, Cell]:
        assert self.attribute.source
        if not self.attribute.labels:
            unobserved = self.attribute.readers and self._observed(store.cells) == self._observed(store.schema.blanks)
            return {(): self._unobserved if unobserved else self._cell(store.cells)}
        observed, blanks = self.attribute.source.observed, store.schema.blanks
        keys = {key: None for slot in observed for key, _ in store.items(slot)} if keys is None else keys
        found = {key: {slot: store.get(slot, key) for slot in observed} for key in keys}
        return {
            key: self._cell(cells) for key, cells in found.items() if any(c is not blanks[s] for s, c in cells.items())
        }

    @cached_property
    def _unobserved(self) -> Cell:
        return self._cell(self.context.schema.blanks)

    def _cell(self, cells: Any) -> Cell:
        assert self.attribute.source
        return self._holding(self.attribute.source.read(cells, self.context.threshold))

    def _hold(self, situation: Situation) -> Cell:
        doubtful = self.attribute.readers and (situation.in_doubt or situation.clash())
        return situation, 1.0, 0.0, NO_OTHERS, _IN_DOUBT if doubtful else None
