"""What a condition may still come to, and the first question that could move it.

A `Prospect` is the lowest and the highest CF that further answers could give. With a threshold of 0.2:

    fever is open, and rash is closed at 0.1
    fever and rash    from -1 to 0.1: it can never be believed, so nothing is asked
    fever or rash     from 0.1 to 1: fever is asked

Each method is a generator, called a walk. It yields an attribute with its arguments (None for one that is not
bound) and is sent back the chain to that attribute's first open question, None if it has none, or PENDING if it lies
on a loop of defaults that is still being walked. `interview` drives them, so depth costs no stack.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence, Set
from functools import partial
from typing import Any, NamedTuple, assert_never

from educe.calculus import arithmetic
from educe.calculus.certainty import SLACK
from educe.compiler.parts import unify
from educe.compiler.scores import agreed, verdicts
from educe.engine.askability import Askability, Plan
from educe.engine.context_tree import ContextTree
from educe.engine.cursors import Cursor, Cursors
from educe.engine.inquiries import Chain, Inquiry, Instances, WaitingRule, is_offer
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import Assign, Binder, Scan, Union, Values
from educe.language.ir.walking import mentioned, parts, walk
from educe.names import fold
from educe.tms.jtms import Engine

Bound = dict[str, Any]
Walk = Generator[tuple[int, tuple[Any, ...]], Any, "Prospect"]
Then = Callable[[Bound], Walk] | None

PENDING = object()
_DEEPEST = 6  # rules that are looked through to spare the offer of an instance


class Prospect(NamedTuple):
    low: float
    high: float
    chain: Chain | None = None
    bound: Bound | None = None  # the binding that the chain belongs to


SETTLED, FAILED, DENIED, OPEN = Prospect(1.0, 1.0), Prospect(0.0, 0.0), Prospect(-1.0, -1.0), Prospect(-1.0, 1.0)


class Search(NamedTuple):
    """A search of a conjunction's bindings. Two that have one `purpose` and `variant` must be alike.

    With a `ceiling` of None only belief matters, and for every binding; `then` is walked for each that is believed.
    """

    purpose: object  # the goal, clause or part of a rule
    plan: Plan
    floor: float
    ceiling: float | None = None
    then: Then = None
    variant: tuple[Any, ...] = ()


def _combine(least: int, items: Sequence[Prospect], floor: float, ceiling: float) -> Prospect:
    """The `least`th largest. CFs up to `floor` are all alike to whoever asks, and so are those from `ceiling`."""
    if not items:
        return SETTLED if least == 0 else Prospect(-1.0, -1.0)
    low, high = sorted([item.low for item in items])[-least], sorted([item.high for item in items])[-least]
    floor, ceiling = max(low, floor), min(high, ceiling)
    if floor < ceiling:
        for item in items:
            if item.chain and item.high > floor and item.low < ceiling:
                return Prospect(low, high, item.chain)
    return Prospect(low, high)


class Prospects:
    def __init__(self, engine: Engine, askability: Askability, instances: Instances) -> None:
        self.engine, self.store, self.program = engine, engine.store, engine.program
        self.parts, self.threshold = engine.program.parts, engine.program.threshold
        self.askability, self.instances = askability, instances
        self.belief_reads = 0  # counts the looks at beliefs that an answer may still change
        self.loop_hits = 0  # counts the attributes that were met again while they were being walked
        self.listed: set[int] = set()  # attributes that were read for all arguments, though more may be asked about
        self.start_again()

    def start_again(self) -> None:
        self.tree = ContextTree(self.engine, self.instances)
        self.cursors = Cursors(filing=bool(self.program.rulebase.actions))

    def _now(self, condition: ir.Condition, bound: Bound) -> Prospect:
        cf = self.parts.cf(self.store, condition, bound)
        return Prospect(cf, max(cf, self.parts.cf(self.store, condition, bound, True)) if self.store.doubts else cf)

    def attribute(self, slot: int, arguments: tuple[Any, ...]) -> Walk:
        return Prospect(-1.0, 1.0, (yield slot, arguments))

    def seek(self, node: ir.Read | ir.Literal | Scan, bound: Bound) -> Walk:
        if not self.askability.leads_to_question(node.slot):
            return SETTLED
        arguments = self.parts.arguments(self.store, node.arguments, bound) if node.arguments else ()
        if None in arguments and not (type(node) is Scan and self._goes_by_instance(node, bound)):
            attribute = self.program.attributes[node.slot]
            if attribute.role != ir.ENTITY or arguments[0] is None:  # an instance's parent never changes
                self.listed.add(attribute.owner)
        chain = yield node.slot, arguments
        return SETTLED if chain is None else OPEN if chain is PENDING else Prospect(-1.0, 1.0, chain)

    def condition(self, node: ir.Condition, bound: Bound, floor: float = -2.0, ceiling: float = 2.0) -> Walk:
        match node:
            case ir.Literal():
                found = yield from self.seek(node, bound)
            case ir.All(items):
                return (yield from self.all_of(items, bound, floor, ceiling))
            case ir.AtLeast(least, items):
                prospects = []
                for item in items:
                    excluded = bound and _is_for_another(item, bound)
                    prospects.append(DENIED if excluded else (yield from self.condition(item, bound, floor, ceiling)))
                return _combine(least, prospects, floor, ceiling)
            case ir.Unless():
                return (yield from self._unless(node, bound, floor, ceiling))
            case ir.Comparison():
                found = yield from self._comparison(node, bound)
            case ir.Known(subject) if not isinstance(subject, ir.Condition):
                found = yield from self.expression(subject, bound)
            case ir.Known() | ir.Fuzzy() | ir.Degree() | ir.Undecided() | ir.Consistent() | ir.Stored():
                found = yield from self._any_part(parts(node), bound)
            case _:
                assert_never(node)
        return found if found.low < found.high else self._now(node, bound)

    def all_of(self, items: Sequence[ir.Condition], bound: Bound, floor: float, ceiling: float) -> Walk:
        prospects = []
        for item in items:
            prospect = yield from self.condition(item, bound, floor, ceiling)
            if prospect.high <= floor:
                return Prospect(-1.0, prospect.high)
            prospects.append(prospect)
        return _combine(len(items), prospects, floor, ceiling)

    def literals(self, literals: Sequence[ir.Literal]) -> Walk:
        """`all_of`, for a premise of ground literals, without a walk for each."""
        first = None
        for literal in literals:
            chain = None
            if self.askability.leads_to_question(literal.slot):
                arguments = self.parts.arguments(self.store, literal.arguments, {}) if literal.arguments else ()
                chain = yield literal.slot, arguments
            if chain is None and self._now(literal, {}).high <= self.threshold:
                return FAILED
            first = first or (None if chain is PENDING else chain)
        return Prospect(-1.0, 1.0, first)

    def _unless(self, node: ir.Unless, bound: Bound, floor: float, ceiling: float) -> Walk:
        own = yield from self.condition(node.condition, bound, floor, ceiling)
        if max(own.high, 0.0) <= floor or own.low == own.high == 0.0:
            return Prospect(min(own.low, 0.0), max(own.high, 0.0))
        exception = yield from self.exception(node.exception, bound)
        if exception.low > self.threshold:
            return FAILED
        if exception.high <= self.threshold:
            return own
        return Prospect(min(own.low, 0.0), max(own.high, 0.0), own.chain or exception.chain)

    def exception(self, node: ir.Condition, bound: Bound) -> Walk:
        """Only whether it is believed matters."""
        floor, ceiling = self.threshold, self.threshold + SLACK
        prospects = []
        for item in node.items if type(node) is ir.AtLeast and node.least == 1 else (node,):
            own = self._used(item, bound)
            prospects.append(
                (yield from self.search(Search(item, self.askability.plan(item, own), floor, ceiling), own))
            )
        return _combine(1, prospects, floor, ceiling)

    def _used(self, node: ir.Node, bound: Bound) -> Bound:
        """Without the variables that a part does not read, so that one search of it serves all their values."""
        names = self.parts.kept(mentioned, node) if bound else set()
        return {name: value for name, value in bound.items() if name in names}

    def _any_part(self, nodes: Sequence[ir.Node], bound: Bound) -> Walk:
        result = SETTLED
        for node in nodes:
            each = self.condition(node, bound) if isinstance(node, ir.Condition) else self.expression(node, bound)
            found = yield from each
            if found.chain:
                return Prospect(-1.0, 1.0, found.chain)
            result = OPEN if found is OPEN else result
        return result

    def expression(self, node: ir.Expression, bound: Bound) -> Walk:
        """SETTLED if no answer can change it, and FAILED if besides it is unknown."""
        match node:
            case ir.Constant() | ir.Variable():
                return SETTLED
            case ir.Arithmetic(_, operands) | ir.Call(_, operands):
                found = yield from self._operands(operands, bound)
            case ir.Read():
                found = yield from self.seek(node, bound)
            case ir.Aggregate(_, expression, where):
                bound, each = self._used(node, bound), partial(self.expression, expression)
                plan = self.askability.plan(where, bound)
                found = yield from self.search(Search(node, plan, self.threshold, then=each), bound)
                found = Prospect(-1.0, 1.0, found.chain) if found.chain else SETTLED
            case ir.Choice():
                found = yield from self._choice(node, bound)
            case ir.Lookup():
                from educe.engine.lookups import lookup

                found = yield from lookup(self, node, bound)
            case ir.Applied(body=body):
                return (yield from self.expression(body, bound))
            case ir.Query():
                found = yield from self._query(node, bound)
            case ir.Points(points, items):
                loose = self._loose_tests(node, bound)
                for item in items:
                    if (found := (yield from self._item(item, bound, loose))).chain:
                        return Prospect(-1.0, 1.0, found.chain)
                found = yield from self._operands(points, bound)
            case ir.Measure() | ir.Members() | ir.Report():
                found = yield from self._any_part(parts(node), bound)
            case _:
                assert_never(node)
        if found is SETTLED and self.parts.value(self.store, node, bound)[0] is None and not self.store.doubts:
            return FAILED
        return found

    def _choice(self, node: ir.Choice, bound: Bound) -> Walk:
        """Each condition is closed before a branch is entered, since its strength is part of the value's CF."""
        for number, condition in enumerate(node.conditions):
            low, high, chain, _ = yield from self.condition(condition, bound)
            if self.store.doubts and not chain and abs(self.parts.cf(self.store, condition, bound)) <= self.threshold:
                return (yield from self._any_part(parts(node)[2 * number + 1 :], bound))  # any may yet be taken
            if low >= -self.threshold and high <= self.threshold:
                return FAILED
            if chain or (low < high and not self.store.doubts):
                return Prospect(-1.0, 1.0, chain) if chain else OPEN
            if low > self.threshold:
                return (yield from self.expression(node.values[number], bound))
        return (yield from self.expression(node.values[-1], bound))

    def _query(self, node: ir.Query, bound: Bound) -> Walk:
        """A model ranks its evidence, and the first that still has a question open gets it."""
        if not self.askability.leads_to_question(node.model.slot):
            return SETTLED
        self.belief_reads += 1
        if self._has_enough(node.model, bound):
            return SETTLED
        operands = [self.parts.value(self.store, operand, bound)[0] for operand in node.operands]
        try:
            situation = self.parts.value(self.store, node.model, bound)[0]
            ranked = situation.prospects(node.question, *operands)
        except arithmetic.FAILURES:
            return SETTLED
        if (bearing := situation.bearing(node.question, *operands)) is not None:
            for slot in bearing:
                if (yield from self.seek(ir.Read(slot, node.model.arguments), bound)) is not SETTLED:
                    break
            else:
                return SETTLED
        for slot, reason in ranked:
            if chain := (yield from self.seek(ir.Read(slot, node.model.arguments), bound)).chain:
                return Prospect(
                    -1.0, 1.0, WaitingRule(self.program.attributes[node.model.slot].clauses[0], {}, chain, reason)
                )
        return SETTLED

    def _has_enough(self, model: ir.Read, bound: Bound) -> bool:
        """Whether a `stop asking` holds for it. A model that runs for each instance stops for each."""
        labels, arguments = (
            self.program.attributes[model.slot].labels,
            self.parts.arguments(self.store, model.arguments, bound),
        )
        own = {fold(label): value for label, value in zip(labels, arguments, strict=True) if value is not None}
        written = self.program.attributes[model.slot].origin or model.slot
        stops = (condition for slot, condition in self.program.rulebase.stops if slot == written)
        return any(self.parts.cf(self.store, condition, own) > self.threshold for condition in stops)

    def _loose_tests(self, node: ir.Points, bound: Bound) -> set[int]:
        """The ids of the tests that a score's bounds take both ways, even if no answer can change them."""
        card, found = self.program.scorecard(node), self.parts.findings(self.store, node, bound)
        return {
            id(card.tests[test])
            for subject, own in zip(card.subjects, found, strict=True)
            for test, verdict in zip(subject.tests, agreed(own), strict=True)
            if not verdict and (len(own) > 1 or subject.outcomes)
        }

    def _item(self, item: ir.Condition, bound: Bound, loose: Set[int]) -> Walk:
        """To a score, an item is only believed, disbelieved or neither."""
        floor, ceiling = -self.threshold - SLACK, self.threshold + SLACK
        if isinstance(item, ir.All | ir.AtLeast) and not loose.isdisjoint(map(id, walk([item]))):
            prospects = []
            for part in item.items:
                prospects.append((yield from self._item(part, bound, loose)))
            return _combine(item.least if isinstance(item, ir.AtLeast) else len(prospects), prospects, floor, ceiling)
        found = yield from self.condition(item, bound, floor, ceiling)
        return Prospect(-1.0, 1.0, found.chain) if id(item) in loose else found

    def _operands(self, operands: Sequence[ir.Expression], bound: Bound) -> Walk:
        """One operand that is sure to be unknown spares the questions of the others."""
        result = SETTLED
        for operand in operands:
            found = yield from self.expression(operand, bound)
            if found is FAILED:
                return FAILED
            if result is SETTLED or (found.chain and not result.chain):
                result = found
        return result

    def _comparison(self, node: ir.Comparison, bound: Bound) -> Walk:
        found = yield from self._operands((node.left, node.right), bound)
        for side, other in ((node.left, node.right), (node.right, node.left)) if found.chain else ():
            if type(side) is ir.Read and (yield from self._band_is_sure(node, side, other, bound)) is SETTLED:
                return SETTLED
            if type(side) is ir.Query and (yield from self._verdict_is_sure(node, side, other, bound)) is SETTLED:
                return SETTLED
        return found

    def _verdict_is_sure(self, node: ir.Comparison, side: ir.Query, other: ir.Expression, bound: Bound) -> Walk:
        """SETTLED if a model's answer stays on one side of a constant, whatever its open questions may bring."""
        if type(other) is not ir.Constant or node.operator[0] not in "<>" or side.operands or self.store.doubts:
            return OPEN
        situation, waiting = self.parts.value(self.store, side.model, bound)[0], set()
        for attribute in map(self.program.attributes.__getitem__, situation.source.observed):
            if (yield from self.seek(ir.Read(attribute.slot, side.model.arguments), bound)) is not SETTLED:
                if attribute.concluded or attribute.kind not in (ir.YES_NO, ir.ONE_OF, ir.SCALE):
                    return OPEN
                waiting.add(attribute.slot)
        compare, signs = arithmetic.comparison(node.operator), set()
        try:
            for answer in situation.outcomes(side.question, waiting):
                sides = (answer, other.value) if side is node.left else (other.value, answer)
                signs.add(0 if answer is None else compare(*sides))
                if 0 in signs or len(signs) > 1:
                    return OPEN
        except arithmetic.FAILURES:
            return OPEN
        return SETTLED if signs else OPEN

    def _band_is_sure(self, node: ir.Comparison, side: ir.Read, other: ir.Expression, bound: Bound) -> Walk:
        """SETTLED if the side is a score, and the comparison comes out the same however its open items do."""
        attribute, store, threshold = self.program.attributes[side.slot], self.store, self.threshold
        if attribute.role != ir.SCORE or len(attribute.clauses) != 1 or attribute.ask or store.doubts:
            return OPEN
        clause = attribute.clauses[0]
        inner = unify(clause.arguments, self.parts.arguments(store, side.arguments, bound), {})
        if inner is None or inner.keys() != set(clause.variables) or type(clause.value) is not ir.Points:
            return OPEN
        if (yield from self._operands(clause.value.points, inner)) is not SETTLED:
            return OPEN
        if (yield from self.expression(other, bound)) is not SETTLED:
            return OPEN
        points = [self.parts.value(store, each, inner)[0] for each in clause.value.points]
        card, now = self.program.scorecard(clause.value), self.parts.findings(store, clause.value, inner)
        widest, lowest, highest = list(now), list(now), list(now)
        for number, subject in enumerate(card.subjects):
            ends, movable = [], False
            for test in subject.tests:
                low, high, chain, _ = yield from self._item(card.tests[test], inner, set())
                movable |= bool(chain)
                ends.append(verdicts(threshold, low, high)[:: 1 if points[card.item_of[test]] > 0 else -1])
            if movable:
                least, most = zip(*ends, strict=True)
                widest[number], lowest[number], highest[number] = (
                    frozenset([each]) for each in (agreed({least, most}), least, most)
                )
        compare, limit = arithmetic.comparison(node.operator), self.parts.value(store, other, bound)[0]
        try:
            scores = [card.total(tuple(found), *points) for found in (widest, lowest, highest)]
            signs = [compare(score, limit) if side is node.left else compare(limit, score) for score in scores]
        except arithmetic.FAILURES:
            return SETTLED
        return SETTLED if signs[0] or not any(signs) else OPEN

    def search(self, search: Search, bound: Bound) -> Walk:
        """The strongest of a conjunction's bindings, and the first question of any."""
        _, (items, available), floor, ceiling, then, _ = search
        ready = [item for needs, item in items if needs <= bound.keys()]
        top = floor + SLACK if ceiling is None else ceiling
        here = yield from self.all_of(ready, bound, floor, top)
        if here.high <= floor:
            return FAILED
        if len(ready) == len(items):
            chain = here.chain or (then and here.low > floor and (yield from then(bound)).chain) or None
            return Prospect(here.low, here.high, chain, bound)
        result = FAILED
        self.belief_reads += 1
        for binder in self.askability.binders(available, bound):
            result = _best(result, (yield from self._branch(binder, search, bound)))
            if result.chain:
                break
        if is_offer(result.chain) and (yield from self._any_hopeless(items, [])) is FAILED:
            return FAILED
        if result.chain and result.bound is bound:
            # The conditions written before the first one that waits for a variable are asked first.
            first = next(n for n, (needs, _) in enumerate(items) if not needs <= bound.keys())
            earlier = yield from self.all_of([item for _, item in items[:first]], bound, floor, top)
            return result._replace(chain=earlier.chain or result.chain)
        return result

    def hopeless(self, slot: int, path: list[int]) -> Walk:
        """FAILED if no instance that is yet to be named could come to have a belief in the attribute."""
        attributes = self.program.attributes
        own = attributes[slot]
        whole = attributes[own.owner]
        said = whole.ask or whole.closed or whole.default is not None or self.store.kept(slot)
        if said or own.role not in (ir.PLAIN, ir.MEMBER) or slot in path or len(path) > _DEEPEST:
            return OPEN
        for member in own.members.values():
            if (yield from self.hopeless(member, path)) is not FAILED:
                return OPEN
        for clause in own.clauses:
            items, floor = self.askability.clause_plan(clause)[0], 0.0 if clause.in_block else self.threshold
            ground = yield from self.all_of([item for needs, item in items if not needs], {}, floor, 2.0)
            if ground.high > floor and (yield from self._any_hopeless(items, [*path, slot])) is not FAILED:
                return OPEN
        return FAILED

    def _any_hopeless(self, items: Sequence[tuple[frozenset[str], ir.Condition]], path: list[int]) -> Walk:
        for needs, item in items:
            if needs and type(item) is ir.Literal and (yield from self.hopeless(item.slot, path)) is FAILED:
                return FAILED
        return OPEN

    def _branch(self, binder: Binder, search: Search, bound: Bound) -> Walk:
        hits = self.loop_hits
        match binder:
            case Union(branches):
                result, (items, available) = FAILED, search.plan
                others = [other for other in available if other is not binder]
                for branch in branches:
                    narrower = search._replace(plan=(items, [*branch, *others]), variant=(*search.variant, id(branch)))
                    if (result := _best(result, (yield from self.search(narrower, bound)))).chain:
                        break
                return result
            case Scan():
                found = yield from self.seek(binder, bound)
            case Values(_, read):
                found = yield from self.seek(read, bound)
            case Assign(_, expression):
                found = yield from self.expression(expression, bound)
            case _:
                assert_never(binder)
        if found.chain:
            return Prospect(-1.0, 1.0, found.chain, bound)
        key = (id(search.purpose), search.variant, search.ceiling, id(binder), *bound.items())
        lasts = hits == self.loop_hits  # on a loop, the binder may yet come to offer more
        # It is taken out while it is in use, so an interrupt drops it.
        if not (cursor := self.cursors.pop(key, None)):
            bindings = partial(self._bindings, binder, bound)
            cursor = self.cursors.file(key, Cursor(search, binder, bindings, FAILED), bound)
        result = yield from self._advance(cursor, search, bound)
        if lasts:
            self.cursors[key] = cursor
        return _best(OPEN, result) if found is OPEN else result

    def _advance(self, cursor: Cursor, search: Search, bound: Bound) -> Walk:
        """Walk the bindings that are not settled, as far as the first question."""
        result, still_open = FAILED, []
        while (each := cursor.open.popleft() if cursor.open else next(cursor.rest, None)) is not None:
            if isinstance(each, Inquiry):
                result = _best(result, Prospect(-1.0, 1.0, each, bound))
                break
            hits, first = self.loop_hits, not result.chain
            found = yield from self.search(search, each)
            if found.chain or hits != self.loop_hits:
                still_open.append(each)
                result = _best(result, found)
            else:
                cursor.settled = _best(cursor.settled, found)
            if first and result.chain and not self._may_be_sure(search, bound):
                break
        cursor.open.extendleft(reversed(still_open))
        return _best(result, cursor.settled)

    def _may_be_sure(self, search: Search, bound: Bound) -> bool:
        """Whether a later binding could spare the question of an earlier one, as when an exception holds already."""
        return isinstance(search.purpose, ir.Condition) and bool(
            search.ceiling and self.parts.cf(self.store, search.purpose, bound) > search.floor
        )

    def _bindings(self, binder: Binder, bound: Bound) -> Iterator[Bound | Inquiry]:
        if type(binder) is Scan and (place := self._goes_by_instance(binder, bound)):
            variable, entity = place
            if entity.slot == binder.slot:
                parent = self.parts.arguments(self.store, binder.arguments[1:], bound)
                for event in self.tree.visit(entity, parent[0] if parent else None):
                    each = event if type(event) is Inquiry else unify(binder.arguments, event, bound)
                    if each is not None:
                        yield each
                return
            for event in self.tree.visit(entity, None):
                yield event if type(event) is Inquiry else {**bound, variable: event[0]}
        yield from self.parts.candidates(self.store, binder, bound)

    def _goes_by_instance(self, scan: Scan, bound: Bound) -> tuple[str, ir.Attribute] | None:
        """A variable in an entity's place, and the entity: it may be asked about for each instance."""
        attributes = self.program.attributes
        attribute = attributes[scan.slot]
        if attribute.role == ir.ENTITY:
            return ("", attribute) if None in self.parts.arguments(self.store, scan.arguments[:1], bound) else None
        if attributes[attribute.owner].ask:
            for argument, slot in zip(scan.arguments, attribute.entities, strict=False):
                if slot and type(argument) is ir.Variable and argument.name not in bound:
                    return argument.name, attributes[slot]
        return None


def _is_for_another(item: ir.Condition, bound: Bound) -> bool:
    """A variable over an `any of` makes an `or` with a branch for each value, and only one is worth a walk."""
    test: Any = item.items[0] if type(item) is ir.All and item.items else None
    if type(test) is not ir.Comparison or test.operator != "=":
        return False
    if type(test.left) is not ir.Variable or type(test.right) is not ir.Constant:
        return False
    return type(value := bound.get(test.left.name)) is str and value != test.right.value


def _best(first: Prospect, second: Prospect) -> Prospect:
    chosen = first if first.chain else second
    return Prospect(max(first.low, second.low), max(first.high, second.high), chosen.chain, chosen.bound)
