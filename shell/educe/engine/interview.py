"""Backward chaining: finds the next question, by a depth-first search from the goals, as in MYCIN.

    the goal is flu, with the rule "if fever and aches then flu"
    fever is open, so it is asked; the *chain* is flu, the rule, fever, which is also the answer to "why"
    fever is denied, so the rule cannot fire and flu is closed; aches is never asked

An attribute is *open* while some question could still change it, and *closed* after that. The search computes
no beliefs. Those come from the JTMS, as in a forward run, and `prospects` says which can still change.

So that each question does not cost a search of the whole rule base, what is closed stays closed, and most
chains are kept from one question to the next. Nor does it cost a pass over the instances: each search of a rule's
bindings goes on from where it stopped. A fact that an action tells reopens only what it may affect.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from educe.calculus.certainty import BEST_CF, SLACK, detail_of, evidence, net
from educe.compiler.parts import tested_slot, unify
from educe.compiler.program import INDEXED_ROWS
from educe.engine.askability import Askability
from educe.engine.inquiries import VALUE, Chain, Inquiry, Instances, Subgoal, WaitingRule, is_offer, unwind
from educe.engine.prospects import FAILED, PENDING, SETTLED, Bound, Prospect, Prospects, Search, Walk
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import head, mentioned, parts, walk
from educe.tms.jtms import Engine

if TYPE_CHECKING:
    from educe.engine.best_first import Choice
    from educe.engine.influence import Unknown

Target = tuple[int, tuple[Any, ...]]  # an attribute and its arguments, with None for one that is not bound

_NO_LOOP = 1 << 60


def _is_row_of(chain: Chain, table: ir.Clause) -> bool:
    """A table with a hit policy waits by way of one of its rows, which then stands for it."""
    return type(chain) is WaitingRule and chain.clause.rule.pos == table.rule.pos


class Interview:
    """`answered` holds each attribute and key that has been asked about, whatever the answer."""

    def __init__(self, engine: Engine, askability: Askability, instances: Instances, answered: Container[Any]) -> None:
        self.program, self.store = engine.program, engine.store
        self.attributes, self.askability, self.answered = engine.program.attributes, askability, answered
        self.prospects = Prospects(engine, askability, instances)
        # An answer to an open question cannot reopen what was closed, so these last until `forget`.
        self.closed: set[Target] = set()
        self._open_reads: dict[int, int] = {}  # by attribute, once one of those that it reads has closed
        self.progress: dict[Target, int] = {}  # how many of an attribute's rules have nothing left to ask
        # A chain that was found without reading any belief that may still change stays right until an attribute
        # in it closes, so it is kept. Any other is kept only while one question is sought.
        self._lasting: dict[Target, Subgoal] = {}
        self._transient: dict[Target, Chain] = {}
        self._waiting: dict[Target, set[Target]] = {}  # for each lasting chain, the attributes that wait for it
        self._suspect: list[Target] = []  # those that an answer may have closed
        self._named: set[Any] = set()  # every argument of an attribute that was walked
        self._walked: dict[int, dict[Any, set[Target]]] = {}  # for `note_change`, by attribute and argument
        # What has changed since a reader last emptied this: each attribute with its arguments, or with None for any.
        # None stands for anything at all.
        self.changes: list[tuple[int, tuple[Any, ...] | None]] | None = None
        self._stopped: list[list[Bound]] = []  # the ways in which each `stop asking` held at the last question
        self.choice: Choice | None = None  # how the last question was found, if it was for a `best-first` goal

    def forget(self) -> None:
        self.closed.clear()
        self._open_reads.clear()
        self.progress.clear()
        self._lasting.clear()
        self._waiting.clear()
        self._named.clear()
        self._walked.clear()
        self.changes = None
        self.prospects.listed.clear()
        self.prospects.start_again()

    def note_answer(self, inquiry: Inquiry) -> None:
        """Of the question that `next` found."""
        attribute = self.attributes[inquiry.slot]
        # One with copies may have been closed, and asked only for the sake of a copy.
        if attribute.twins or self._may_reopen(attribute, attribute.entities, inquiry):
            self.forget()
        self._suspect.append((inquiry.slot, inquiry.arguments))
        self._record(inquiry.slot, inquiry.arguments)

    def note_offer(self, inquiry: Inquiry, instance: tuple[Any, ...] | None) -> None:
        """The answer to the offer that `next` found: the arguments of the instance that it made, if any."""
        entity = self.attributes[inquiry.slot]
        self._record(inquiry.slot, instance or ())
        if instance is None:
            return
        if entity.twins or instance[0] in self._named or self._may_reopen(entity, [entity.parent], inquiry):
            self.forget()
        else:
            self.prospects.tree.add(entity.slot, instance)

    def _record(self, slot: int, arguments: tuple[Any, ...] | None) -> None:
        if self.changes is not None:
            self.changes.append((slot, arguments))

    def note_change(self, operation: ir.Operation, key: ir.Key, first: bool) -> bool:
        """An action has told or withdrawn a fact. Returns False if that may reopen anything, so it calls for `forget`.

        The `first` fact of an attribute may give hope for instances that are yet to be named, whichever it is about.
        """
        arguments = None if first else ir.unpack(key)
        change = self.askability.reopening.change(operation.slot, arguments)
        if change is None or self.store.doubts or self.attributes[operation.slot].role == ir.ENTITY:
            return False
        affected, name = change
        self._record(operation.slot, arguments)
        for slot in affected.positions.keys() & self._walked.keys():
            walked = self._walked[slot]
            for argument in list(walked) if affected.positions[slot] is None else (name, None):
                for target in walked.pop(argument, ()):
                    self.closed.discard(target)
                    self.progress.pop(target, None)
                    self._lasting.pop(target, None)
        self.prospects.cursors.reopen(affected.variables_of, affected.reaches, name)
        return True

    def _may_reopen(self, attribute: ir.Attribute, entities: Sequence[int], inquiry: Inquiry) -> bool:
        """Whether the answer may give a binding to a search that was closed for want of one.

        A search that goes by instance has met every binding that could be asked about, or stands at an offer.
        """
        tree, places = self.prospects.tree, zip(entities, inquiry.arguments, strict=False)
        if attribute.slot in self.prospects.listed or tree.has_concluded:
            return True
        return not all(tree.has(entity, name) for entity, name in places if entity)

    def next(self) -> tuple[Chain, ir.Goal] | None:
        """The next question, and the goal that it serves."""
        stopped = [self.program.parts.bindings(self.store, each, {}) for _, each in self.program.rulebase.stops]
        if stopped != self._stopped:  # a model may fall silent, or have to ask again
            self.forget()
            self._stopped = stopped
        self._review()
        rulebase, doubt, self.choice = self.program.rulebase, None, None
        for until in rulebase.until:
            if self.program.parts.cf(self.store, until, {}) > self.program.threshold:
                doubt = self._drive(self._defaults(until, {}, set(map(id, walk([until])))))
                if doubt is None:
                    return None
        goals = [*rulebase.goals, *(ir.Goal(slot, ()) for slot in rulebase.advice)]
        for goal in goals:
            if chain := self._drive(self._goal(goal)):
                if self.choice:  # it may be for another goal of the same line
                    slot = self.attributes[unwind(chain)[1][-1].clause.slot].owner
                    goal = next(each for each in goals if each.slot == slot)
                return chain, goal
        return (doubt, goals[0]) if doubt else None

    def is_open(self, condition: ir.Condition, expressions: Sequence[ir.Expression], bound: Bound) -> bool:
        """Whether a question could still change that the condition is believed, or the value of an expression."""
        self._review()
        prospects, threshold = self.prospects, self.program.threshold
        walks = [prospects.condition(condition, bound, threshold, threshold + SLACK)]
        return any(map(self._drive, [*walks, *(prospects.expression(node, bound) for node in expressions)]))

    def first_for(self, condition: ir.Condition, bound: Bound) -> Chain | None:
        """The first question that could change whether the condition is believed."""
        self._review()
        return self._drive(self.prospects.exception(condition, bound))

    def rests_on_absence(self, condition: ir.Condition, bound: Bound, own: Container[int]) -> bool:
        """Whether a believed condition takes for granted what is still to be asked. See `_defaults`."""
        return self._drive(self._defaults(condition, bound, own)) is not None

    def _review(self) -> None:
        """Follow an answer up through the lasting chains, as far as it closes them.

        A chain that has yet to be reviewed can only make another seem open, and that one then waits for it.
        """
        self._transient = {}
        try:
            while self._suspect:
                target = self._suspect.pop()
                if subgoal := self._lasting.pop(target, None):
                    if target not in self.closed:
                        self._drive(self.prospects.attribute(*target))
                    if fresh := self._lasting.get(target):
                        subgoal.chain, self._lasting[target] = fresh.chain, subgoal
                    else:
                        self._suspect += self._waiting.pop(target, ())
        except BaseException:
            self.forget()  # an interrupt must not leave a chain half reviewed
            raise
        self._transient = {}

    def _drive(self, walk: Walk) -> Chain | None:
        """Run a walk, and those of the attributes that it asks for, on a stack of our own.

        An attribute met again on a positive loop counts as closed: the first change in a loop comes from
        outside it. What was closed on that assumption is reopened if the loop has a question after all.
        """
        prospects, lasting = self.prospects, self._lasting
        # A frame: its target, its walk, the least depth that a loop has led back to, and
        # `len(assumed)` and `belief_reads` as they were when it began.
        stack: list[list[Any]] = [[None, walk, _NO_LOOP, 0, 0]]
        depths: dict[Target, int] = {}  # for what is on the stack, and what is closed only by assumption
        assumed: list[Target] = []
        reply: Any = None
        while True:
            frame = stack[-1]
            try:
                slot, arguments = frame[1].send(reply)
            except StopIteration as stop:
                target, _, hit, mark, belief_reads = stack.pop()
                reply = stop.value.chain
                if not stack:
                    return reply  # type: ignore[no-any-return]
                if reply is None and hit < len(stack):  # closed, if the loop that it is on proves to be
                    depths[target] = hit
                    assumed.append(target)
                    stack[-1][2] = min(stack[-1][2], hit)
                    reply = self._looping(target)
                    continue
                if reply is not None and belief_reads == prospects.belief_reads and not self.store.doubts:
                    del depths[target]
                    reply = lasting[target] = Subgoal(reply)
                    self._waiting.setdefault(target, set()).add(stack[-1][0])
                    continue
                prospects.belief_reads += reply is not None
                for each in (target, *assumed[mark:]):
                    del depths[each]
                    if reply is None:
                        self._close(each)
                    else:
                        self._transient[each] = reply
                del assumed[mark:]
                continue
            attribute = self.attributes[slot]
            # The values of an `any of` are sought together only if they share a question.
            target = (attribute.owner if self.attributes[attribute.owner].ask else slot, arguments)
            if target in self.closed:
                reply = None
            elif reply := lasting.get(target):
                self._waiting.setdefault(target, set()).add(frame[0])
            elif reply := self._transient.get(target):
                prospects.belief_reads += 1
            elif target in depths:
                frame[2] = min(frame[2], depths[target])
                reply = self._looping(target)
            else:
                depths[target] = len(stack)
                self._named.update(arguments)
                if self.program.rulebase.actions:
                    walked = self._walked.setdefault(attribute.owner, {})
                    for argument in arguments or (None,):
                        walked.setdefault(argument, set()).add(target)
                stack.append([target, self._attribute(target), _NO_LOOP, len(assumed), prospects.belief_reads])
                reply = None

    def _close(self, target: Target) -> None:
        """With it closes each attribute that has no question of its own and reads nothing else that is open.

        So the answer that settles thousands of rules at once costs no walk of them. An action reopens only what was
        walked, so where there are actions nothing else may close.
        """
        closed, counts, closing, actions = self.closed, self._open_reads, [target], self.program.rulebase.actions
        for each in closing:
            if each in closed:
                continue
            closed.add(each)
            attribute = self.attributes[each[0]]
            if attribute.labels or actions or not self.askability.leads_to_question(attribute.slot):
                continue
            if attribute.ask and attribute.members:
                closing += [(member, ()) for member in attribute.members.values()]
            for reader in attribute.readers:
                left = counts[reader] = (counts.get(reader) or self.askability.open_reads(reader)) - 1
                if not left:
                    closing.append((reader, ()))

    def _is_settled(self, clause: ir.Clause) -> bool:
        """Whether the closed plain tests in its premise leave it nothing to ask. A walk is slower to find that."""
        if clause.in_block or self.store.doubts:
            return False
        premise, all_closed = clause.premise, True
        for item in premise.items if type(premise) is ir.All else (premise,):
            if (tested_slot(item), ()) not in self.closed:
                all_closed = False
            elif self.program.parts.cf(self.store, item, {}) <= self.program.threshold:
                return True
        return all_closed and not clause.variables and set(map(type, head(clause))) <= {ir.Constant}

    def _looping(self, target: Target) -> object:
        """The reply for an attribute that is met again while it is being walked."""
        self.prospects.loop_hits += 1
        self.prospects.belief_reads += 1
        attribute = self.attributes[target[0]]
        groups = self.program.rulebase.groups
        by_default = attribute.members or (attribute.group >= 0 and groups[attribute.group].kind == ir.DEFAULT_LOOP)
        return PENDING if by_default else None

    def _goal(self, goal: ir.Goal) -> Walk:
        attribute = self.attributes[goal.slot]
        if attribute.role == ir.ADVICE:
            return (yield from self._advice(attribute))
        read = ir.Read(goal.slot, goal.arguments)
        prospects = self.prospects
        line = next((line for line in self.program.rulebase.best_first if goal in line), None)
        seek = partial(self._best_first, line, read) if line else partial(prospects.seek, read)
        plan = self.askability.goal_plan(goal)
        found = yield from prospects.search(Search(goal, plan, self.program.threshold, then=seek), {})
        if is_offer(found.chain) and (yield from prospects.hopeless(goal.slot, [])) is FAILED:
            return SETTLED
        return found

    def _best_first(self, line: list[ir.Goal], read: ir.Read, bound: Bound) -> Walk:
        """The rivals are the goals of one line that are about the same instance."""
        from educe.engine.best_first import Chooser, influence

        run, entities = self.program.parts, self.attributes[read.slot].entities
        alike = (goal for goal in line if self.attributes[goal.slot].entities == entities)
        targets = [(goal.slot, run.arguments(self.store, goal.arguments, bound)) for goal in alike]
        targets = [each for each in targets if None not in each[1] and self.attributes[each[0]].role != ir.ABDUCED]
        for slot, arguments in (each for each in targets if self.attributes[each[0]].ask_first):
            if (slot, ir.pack(arguments)) not in self.answered and slot == read.slot:
                return (yield from self.prospects.seek(read, bound))
        if targets and (found := influence(self.prospects.engine, self.askability, targets)).candidates:
            self.choice = (chooser := Chooser(self, found)).choose()
            if self.choice:
                return Prospect(-1.0, 1.0, self.choice.chain)
            if found.complete and not chooser.chains and read.slot in dict(targets):
                return SETTLED
        return (yield from self.prospects.seek(read, bound))

    def first_question(self, unknown: Unknown) -> Chain | None:
        """The first that could change it, if any could."""
        if unknown.condition is not None:
            return self._drive(self.prospects.condition(unknown.condition, unknown.bound, self.program.threshold))
        if unknown.clause:
            return self._drive(self._waiting_rule(unknown.clause, unknown.arguments))
        asks = self.askability.leads_to_question(unknown.slot)
        return self._drive(self.prospects.attribute(unknown.slot, unknown.arguments)) if asks else None

    def _waiting_rule(self, clause: ir.Clause, arguments: tuple[Any, ...]) -> Walk:
        found = yield from self._clause(clause, arguments)
        return found._replace(chain=found.chain and WaitingRule(clause, found.bound or {}, found.chain))

    def _advice(self, attribute: ir.Attribute) -> Walk:
        def holes(bound: Bound) -> Walk:
            for part in attribute.template:
                if not isinstance(part, str) and (found := (yield from self.prospects.expression(part, bound))).chain:
                    return found
            return SETTLED

        clause = attribute.clauses[0]
        plan = self.askability.clause_plan(clause)
        found = yield from self.prospects.search(Search(clause, plan, self.program.threshold, then=holes), {})
        return found._replace(chain=found.chain and WaitingRule(clause, found.bound or {}, found.chain))

    def _attribute(self, target: Target) -> Walk:
        """Try its rules in order, and then its own question; or that first, if it is to be asked first."""
        slot, arguments = target
        attribute = self.attributes[slot]
        members = [self.attributes[each] for each in attribute.members.values()] if attribute.members else [attribute]
        question = None
        if attribute.gate and (attribute.ask or any(self.store.kept(each.slot) for each in members)):
            gate = self.attributes[attribute.gate]
            chain = yield gate.slot, tuple(arguments[position] for position in gate.positions)
            if chain and chain is not PENDING:
                return Prospect(-1.0, 1.0, chain)
        if None not in arguments:
            key = ir.pack(arguments)
            answers = [self.store.given(member.slot).get(key) for member in members]
            if answers[0] and all(map(self.program.procedure(members[0].slot).settles, answers)):
                return SETTLED
            said_unknown = 0 in answers or () in answers
            askable = attribute.ask and attribute.role != ir.ENTITY and self.store.applies(slot, key)
            askable = askable and not (attribute.origin and self.attributes[attribute.origin].role == ir.ENTITY)
            asked = attribute.shares if attribute.origin else slot  # nothing, if the answer would be set aside
            if askable and asked and (asked, key) not in self.answered and not said_unknown:
                question = Prospect(-1.0, 1.0, Inquiry(VALUE, asked, arguments))
        if question and attribute.ask_first:
            return question
        clauses = attribute.clauses or sorted((c for each in members for c in each.clauses), key=lambda c: c.rule.pos)
        loops = clauses and (attribute.members or self.program.rulebase.groups[attribute.group].kind != ir.ACYCLIC)
        if loops:
            self.prospects.belief_reads += 1  # its next rule may lead back to it, so its chain cannot last
        hits = self.prospects.loop_hits
        positions: Iterable[int] = range(self.progress.get(target, 0), len(clauses))
        if len(attribute.clauses) >= INDEXED_ROWS and (procedure := self.program.procedure(slot)).indexed:
            from educe.engine.lookups import rows_left

            wanted: Any = positions
            positions = filter(wanted.__contains__, (yield from rows_left(self.prospects, procedure, arguments)))
        for position in positions:
            if target in self.closed:
                break
            # On a loop even a rule that must fail is walked, or the question would depend on what had closed before.
            settled = self.closed and not loops and self._is_settled(clauses[position])
            found = SETTLED if settled else (yield from self._clause(clauses[position], arguments))
            if found.chain:
                if clauses[position].rule.kind == "table" and _is_row_of(found.chain, clauses[position]):
                    return Prospect(-1.0, 1.0, found.chain)
                return Prospect(-1.0, 1.0, WaitingRule(clauses[position], found.bound or {}, found.chain))
            if hits == self.prospects.loop_hits:
                self.progress[target] = position + 1
        if question and not (clauses and any(self._known(member, ir.pack(arguments)) for member in members)):
            return question
        return SETTLED

    def _known(self, attribute: ir.Attribute, key: ir.Key) -> bool:
        """Whether rules make it known. A default applies only after the question."""
        cell, threshold = self.store.get(attribute.slot, key), self.program.threshold
        either_way = attribute.kind == ir.YES_NO and attribute.role != ir.MEMBER
        if (detail := detail_of(cell)) and detail.assumed:
            cfs = [net(found, found) for found in evidence(cell).values() if not detail.bounds]
        else:
            cfs = [cell[BEST_CF] if isinstance(cell, tuple) else cell]
        return any(cf > threshold or (either_way and cf < -threshold) for cf in cfs)

    def _clause(self, clause: ir.Clause, arguments: tuple[Any, ...]) -> Walk:
        if not clause.variables and not clause.arguments and (literals := self.askability.literals(clause)):
            return self.prospects.literals(literals)
        return self._any_clause(clause, arguments)

    def _any_clause(self, clause: ir.Clause, arguments: tuple[Any, ...]) -> Walk:
        bound = unify(clause.arguments, arguments, {})
        if bound is None:
            return SETTLED
        if None not in arguments and self.program.recurs(clause.slot):
            opening = self.askability.opening(clause)
            search = Search(opening, self.askability.plan(opening, bound), self.program.threshold)
            found = yield from self.prospects.search(search, bound)
            if found.chain or (found is FAILED and not clause.in_block):
                return found
        items, available = self.askability.clause_plan(clause)
        for node, value in zip(clause.arguments, arguments, strict=True):
            if value is not None and type(node) not in (ir.Variable, ir.Constant):
                items = [(frozenset(mentioned(node)), ir.Comparison("=", node, ir.Constant(value))), *items]
        points = clause.value if type(clause.value) is ir.Points else None
        then = None if points is None else lambda each: self.prospects.expression(points, each)
        # Of a gate's condition only belief matters, and not its strength.
        ceiling = self.program.threshold + SLACK if self.attributes[clause.slot].role == ir.GATE else 2.0
        floor = 0.0 if clause.in_block else self.program.threshold
        search = Search(clause, (items, available), floor, ceiling, then, arguments)
        return (yield from self.prospects.search(search, bound))

    def _defaults(self, condition: ir.Condition, given: Bound, own: Container[int]) -> Walk:
        """The first open question of a default that a believed condition rests on.

        A rule that counts what is known so far, or reads `unknown`, relies on an absence just as a default does.
        `own` has the ids of the nodes that are meant to speak of what is known so far.
        """
        store, run = self.store, self.program.parts
        waiting: list[tuple[ir.Node, Bound]] = [(condition, each) for each in run.bindings(store, condition, given)]
        seen = set()
        while waiting:
            node, bound = waiting.pop()
            found = SETTLED
            if type(node) is ir.Unless:
                found = yield from self.prospects.exception(node.exception, bound)
                waiting.append((node.condition, bound))
            elif type(node) is ir.Consistent:
                found = yield from self.prospects.seek(node.literal, bound)
            elif type(node) is ir.Known and node.negated and id(node) not in own:
                found = yield from self.prospects.condition(node, bound)
            elif type(node) is ir.Query:
                continue
            elif type(node) is ir.Aggregate:
                if id(node) not in own:
                    found = yield from self.prospects.expression(node, bound)
                each_binding = run.bindings(store, node.where, bound)
                waiting += ((part, each) for each in each_binding for part in parts(node))
            elif isinstance(node, ir.Read | ir.Literal):
                arguments = run.arguments(store, node.arguments, bound)
                if None in arguments or (node.slot, arguments) in seen or not self.askability.may_assume(node.slot):
                    continue
                seen.add((node.slot, arguments))
                if (detail := detail_of(store.get(node.slot, ir.pack(arguments)))) and detail.assumed:
                    found = yield from self.prospects.seek(node, bound)
                waiting += self._support(node.slot, arguments)
            elif type(node) is ir.AtLeast:
                waiting += ((item, bound) for item in node.items if run.cf(store, item, bound) > self.program.threshold)
            else:
                waiting += ((part, bound) for part in run.reached(store, node, bound))
            if found.chain:
                return found
        return SETTLED

    def _support(self, slot: int, arguments: tuple[Any, ...]) -> Iterator[tuple[ir.Node, Bound]]:
        if not self.program.procedure(slot).settles(self.store.given(slot).get(ir.pack(arguments))):
            for clause in self.attributes[slot].clauses:
                for firing in self.program.parts.firings(self.store, clause, arguments):
                    yield from ((node, firing.bound) for node in (clause.premise, *head(clause)))
