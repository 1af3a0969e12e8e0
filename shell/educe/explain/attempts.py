"""Finds each rule that could have concluded something, and what stopped it.

A rule's premise is followed from left to right, to the first condition that no binding gets past. If nothing at all
is known of that condition, the same is asked of its own rules, a few steps down:

    rule r: if wet and cold then icy        r is stopped by `cold`, which is unknown,
    rule s: if winter then cold             since s is stopped by `winter`
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from educe.calculus.arithmetic import equal
from educe.compiler.parts import unify
from educe.compiler.row_index import members
from educe.errors import LimitError
from educe.explain import claims
from educe.explain.conditions import ordered
from educe.explain.data import BASES, Belief, Condition
from educe.explain.how import WIDTH
from educe.explain.leads import is_ready
from educe.explain.private import public_reads
from educe.explain.proofs import Prover
from educe.explain.why_not import Attempt, Failure, Remark, WhyNot
from educe.explain.wording import Bound, Words, figure, is_implied, visible
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import binders, reach
from educe.language.ir.privacy import Concealed
from educe.language.ir.walking import conjuncts, head, lookup_of, mentioned, own_variables, reads_in, roots, walk

_DEPTH = 2  # rules that are followed down from the one that was stopped
_FOLLOWED = 200_000  # ways through a premise
_CASES = 3  # bindings that are described for one rule
_JUNCTIONS = ("and", "or", "unless")


def why_not(prover: Prover, condition: ir.Condition) -> WhyNot:
    return _Search(prover).why_not(condition)


def nearness(words: Words, clause: ir.Clause, bound: Bound) -> tuple[int, int]:
    """How many of a rule's conditions say that something is so, and not by default; and how many do not hold."""
    parts, threshold, held, missing = words.program.parts, words.program.threshold, 0, 0
    for item in visible(parts.conjuncts(clause)):
        if not is_ready(item, clause, bound):
            missing += not is_implied(item)
        elif parts.cf(words.store, item, bound) <= threshold:
            missing += 1
        else:
            held += not (
                is_implied(item)
                or isinstance(item, ir.Unless | ir.Consistent | ir.Known)
                or getattr(item, "negated", False)
                or (
                    type(item) is ir.Literal
                    and words.attributes[item.slot].stands_in
                    and not words.store.given(item.slot)
                )
            )
    return held, missing


def _standing(condition: Condition, threshold: float) -> str:
    """Of a condition that is not believed."""
    claim = claims.of_condition(condition, threshold)
    if claim.stance == "holds":
        return "false" if claim.cf == 1 else f"disbelieved at {figure(claim.cf)}"
    if claim.cf:
        return "not believed" if claim.denied else f"too weak (cf {figure(claim.cf)})"
    return "unknown" if claim.stance == "unknown" else "not believed"


class _Search:
    def __init__(self, prover: Prover) -> None:
        self.prover, self.words, self.tracer = prover, prover.words, prover.tracer
        self.store, self.parts, self.threshold = prover.store, prover.program.parts, prover.program.threshold
        self.followed: set[str] = set()
        self.depth = 0

    def why_not(self, condition: ir.Condition) -> WhyNot:
        cf, text = self.parts.cf(self.store, condition, {}), self.words.condition(condition, {})
        if cf > self.threshold:
            return WhyNot(condition, text, cf, True, [], self.words)
        cases: list[Bound] = [{}]
        for item in filter(is_implied, conjuncts(condition)) if own_variables(condition) else ():
            cases = [each for bound in cases for each in ordered(self.parts.bindings(self.store, item, bound))]
        whole = [bound for bound in cases[:WIDTH] if own_variables(condition) <= bound.keys()]
        failures = [failure for bound in whole for failure in self._failures(condition, bound)]
        return WhyNot(condition, text, cf, False, failures, self.words, len(cases[WIDTH:]))

    def _failures(self, node: ir.Condition, bound: Bound) -> Iterator[Failure]:
        cf = self.parts.cf(self.store, node, bound)
        if cf > self.threshold:
            return
        if isinstance(node, ir.All | ir.AtLeast):
            for item in node.items:
                yield from self._failures(item, bound)
            return
        statement, text = (words.condition(node, bound) for words in (self.prover.formal, self.words))
        failure = Failure(node, bound, statement, text, cf, [], [])
        if type(node) is ir.Literal:
            self._literal(failure, node, bound, self.tracer.value(node.value, bound))
        else:
            reads = (part for part in walk([node]) if type(part) is ir.Read and mentioned(part) <= bound.keys())
            for slot, arguments in {(r.slot, self.parts.arguments(self.store, r.arguments, bound)): 0 for r in reads}:
                if not self.words.attributes[slot].source and None not in arguments:
                    self.followed.add(self.prover.link((slot, ir.pack(arguments), None)))
                    failure.attempts += self._attempts(slot, arguments)
            if type(node) is ir.Fuzzy:
                failure.attempts.sort(key=lambda each: not each.clause.term or each.clause.term.name != node.term.name)
            traced = self.tracer.condition(node, bound)
            failure.remarks, failure.contested = self._actual(traced), traced.contested
        yield failure

    def _literal(self, failure: Failure, node: ir.Literal, bound: Bound, value: Any) -> None:
        arguments = self.parts.arguments(self.store, node.arguments, bound)
        if None in arguments:
            return
        key, prover = ir.pack(arguments), self.prover
        belief = prover.belief(prover.link((node.slot, key, value)))
        attribute = self.words.attributes[node.slot]
        if belief.reason == "circle":
            failure.remarks.append(self._described(belief.statement))
            return
        if belief.basis == "given" or (belief.basis == "nothing" and not attribute.clauses):
            failure.remarks.append(self._described(belief.statement))
        elif belief.basis in BASES:
            failure.remarks.append(Remark("basis", belief))
            failure.remarks += map(self._described, belief.rivals)
        if attribute.clauses and prover.program.procedure(node.slot).settles(self.store.given(node.slot).get(key)):
            failure.remarks.append(Remark("settled"))
        failure.attempts += self._attempts(node.slot, arguments, value, node.negated)
        if not any(attempt.outcome != "against" for attempt in failure.attempts):
            failure.remarks.append(Remark("no rule"))
        failure.remarks.append(Remark("arithmetic", belief))

    def _attempts(
        self, slot: int, arguments: tuple[Any, ...], value: Any = None, negated: bool | None = None
    ) -> list[Attempt]:
        """The nearest first. With `negated` None, every rule for the attribute is of interest."""

        def distance(attempt: Attempt) -> tuple[float, ...]:
            if attempt.outcome in ("fired", "against"):
                return attempt.outcome == "against", -abs(attempt.cf)
            reads = (self.words.attributes[each.slot] for each in reads_in([attempt.node] if attempt.node else []))
            if attempt.outcome == "set aside" or any(a.origin and not (a.shares or a.concluded) for a in reads):
                return (4,)  # no answer would help
            held, missing = nearness(self.words, attempt.clause, attempt.bound)
            return 2 + (not held), missing, -held, len(attempt.clause.rule.label)  # row 2 comes before row 10

        found = [*self._each_attempt(slot, arguments, value, negated), *self._set_aside(slot, value, negated)]
        return sorted(found, key=distance)

    def _set_aside(self, slot: int, value: Any, negated: bool | None) -> Iterable[Attempt]:
        """The rules that a `without` leaves out, and that might have concluded it."""
        copy, declared, found = self.words.attributes[slot], self.words.program.rulebase.endorsements, {}
        for clause in self.prover.program.procedure(copy.origin).clauses if copy.origin else ():
            same = value is None or type(clause.value) is not ir.Constant or equal(clause.value.value, value)
            names = [name for name in clause.rule.endorsed if name in copy.aside]
            if names and (negated or (same and not clause.against)):
                text = "; ".join(declared[name].text for name in names)
                found[clause.rule.pos] = Attempt(clause, {}, "set aside", "", text, detail=" ".join(names))
        return found.values()

    def _each_attempt(
        self, slot: int, arguments: tuple[Any, ...], value: Any, negated: bool | None
    ) -> Iterator[Attempt]:
        if None in arguments or (slot, ir.pack(arguments)) in self.store.circles:
            return
        fired = self.prover.firings(slot, ir.pack(arguments))
        for clause in self.prover.program.procedure(slot).clauses:
            if (bound := unify(clause.arguments, arguments, {})) is None:
                continue
            same = value is None or type(clause.value) is not ir.Constant or equal(clause.value.value, value)
            either_way = negated is None or type(clause.cf) is not ir.Constant
            same = same or clause.weighted
            relevant = (same and (either_way or clause.against == negated)) or (not same and negated)
            own = [
                firing for other, firing in fired if other is clause and not (clause.weighted and firing.value is None)
            ]
            concealed = self.prover.privacy and self.prover.privacy.conceal(clause)
            if concealed:
                clause, bound = concealed.clause, {name: bound[name] for name in concealed.variables & bound.keys()}
                own = [firing._replace(bound=bound) for firing in own[:1]]
            for firing in own[:_CASES] if relevant or same else ():
                cf = firing.contribution
                read = ir.Read(slot, tuple(map(ir.Constant, arguments)))
                concluded = None if firing.value is None else ir.Constant(firing.value)
                literal = ir.Literal(read.slot, read.arguments, concluded, cf < 0)
                node = ir.Fuzzy(read, clause.term) if clause.term else literal
                text = self.words.condition(node, {})
                acts = () if concealed else self._acts(clause, firing.bound)
                reason = "weak" if abs(cf) <= self.threshold and not clause.in_block else "concluded"
                yield Attempt(clause, firing.bound, "fired" if relevant else "against", reason, text, cf, acts, node)
            if (lookup := lookup_of(clause)) and relevant and mentioned(lookup) <= bound.keys():
                wanted = None if negated else value
                if clause.value is None:  # a yes/no, or one value of an `any of`, has a clause for each outcome
                    wanted = next(iter(self.words.attributes[slot].values), "no" if clause.against else "yes")
                rows = list(self._rows(lookup, bound, arguments, wanted))
                yield from rows
                relevant = relevant and not rows
            if value is not None and not (concealed or negated) and _ranges_over_answers(clause):
                bound = {**bound, clause.variables[0]: value}
                own = [firing for firing in own if equal(firing.value, value)]
            if relevant and not own:
                yield from [self._unseen(concealed, bound)] if concealed else self._stopped(clause, bound, arguments)

    def _rows(self, lookup: ir.Lookup, bound: Bound, arguments: tuple[Any, ...], value: Any) -> Iterator[Attempt]:
        """Under a hit policy: the open rows that leave it unknown, or else those that could have given the value."""
        policy = self.prover.program.policy(lookup.table)
        hit = policy.hit(self.store, bound)
        others = (n for n in policy.nearest(self.store, bound) if not hit.used >> n & 1 and policy.rows[n].value)
        wanted = (n for n in others if value is None or not (own := policy.constants[n]) or equal(own[0], value))
        for number in islice(members(hit.waiting) if hit.waiting else wanted, WIDTH):
            row = policy.rows[number]
            if hit.matching >> number & 1:
                yield Attempt(row, bound, "blocked", "another row" if row.rule.label == ir.OTHERWISE else "beaten", "")
            elif not (hit.waiting and row.premise == ir.ALWAYS):
                yield from self._stopped(row, bound, arguments)

    def _acts(self, clause: ir.Clause, bound: Bound) -> list[Remark]:
        """How the acts compare, in any decision that a rule went by."""
        queries = (node for node in walk(roots(clause)) if type(node) is ir.Query and mentioned(node) <= bound.keys())
        return self._actual(*(each for each in self.tracer.values(queries, bound) if "acts" in each.figures))

    def _unseen(self, concealed: Concealed, bound: Bound) -> Attempt:
        """It is stopped by a condition that may be seen, or else somewhere among the others."""
        clause = concealed.clause
        for item in conjuncts(clause.premise):
            if self.parts.cf(self.store, item, bound) <= (0 if clause.in_block else self.threshold):
                return self._stop(clause, item, bound)
        remarks = self._actual(*public_reads(self.tracer, concealed))
        return Attempt(clause, bound, "private", "", concealed.text, remarks=remarks)

    def _stopped(self, clause: ir.Clause, bound: Bound, arguments: tuple[Any, ...]) -> list[Attempt]:
        """Follow the premise from left to right, to the condition that no binding gets past."""
        scope, cases = set(clause.variables), [dict(bound)]
        waiting = list(self.parts.conjuncts(clause))
        while waiting:
            item = next((i for i in waiting if self._ready(i, cases[0], scope)), None)
            if item is None:  # each waits for a variable that only the other can bind
                item, waiting = ir.All(tuple(waiting)), []
            waiting = [other for other in waiting if other is not item]
            if clause.in_block and mentioned(item) <= cases[0].keys():
                passed = [case for case in cases if self.parts.cf(self.store, item, case) > 0]
            else:
                ways = (each for case in cases for each in self.parts.bindings(self.store, item, case))
                if len(passed := list(islice(ways, _FOLLOWED + 1))) > _FOLLOWED:
                    raise LimitError(
                        f"rule {clause.rule.name} gets part of the way in more than the limit of {_FOLLOWED:,} ways;"
                        " ask about one of its conditions instead"
                    )
            passed = [each for each in passed if self._fits(clause, each, arguments)]
            if not passed:
                return [self._stop(clause, item, case) for case in ordered(cases)[:_CASES]]
            cases = passed
        case = ordered(cases)[0]
        computed = head(clause)[len(clause.arguments) :]
        self.store.failures.pop(None, None)
        self.parts.firings(self.store, clause, arguments)
        causes = [Remark("error", text=self.store.failures[None])] if None in self.store.failures else []
        actual = self._actual(*self.tracer.values(computed, case))
        formulas = " and ".join(self.words.expression(node, case) for node in computed if type(node) is not ir.Constant)
        return [Attempt(clause, case, "failed", "", formulas or "its cf", remarks=actual + causes)]

    def _fits(self, clause: ir.Clause, bound: Bound, arguments: tuple[Any, ...]) -> bool:
        found = self.parts.arguments(self.store, clause.arguments, bound)
        return all(ours is None or ours == wanted for ours, wanted in zip(found, arguments, strict=True))

    def _ready(self, item: ir.Condition, bound: Bound, scope: set[str]) -> bool:
        return mentioned(item) & scope <= reach(binders(item, self.words.attributes, scope), bound.keys())

    def _stop(self, clause: ir.Clause, item: ir.Condition, bound: Bound) -> Attempt:
        if not visible([item]):
            item = ir.Known(next(part for part in walk([item]) if type(part) is ir.Read))
        attempt = partial(Attempt, clause, bound, node=item)
        if names := sorted(own_variables(item) - bound.keys()):
            text = self.words.condition(item, bound, 3)
            return attempt("stopped", "no instance", text, standing="so for none", detail=", ".join(names))
        found = self.tracer.condition(item, bound)
        if type(item) is ir.Consistent:
            return attempt("blocked", "contradicted", found.text, remarks=self._actual(found))
        if type(item) is not ir.Unless:
            text, standing = self.words.condition(item, bound, 3), _standing(found, self.threshold)
            return attempt("stopped", "", text, found.cf, self._actual(found), standing=standing)
        if item.reason == ir.OTHERWISE:
            return attempt("blocked", "another row", "")
        exception = found.parts[1]
        cases = exception.parts if exception.kind in ("or", "some") else [exception]
        holding = [part for part in cases if part.cf > self.threshold]
        texts = [
            f"({part.text})" if holding[1:] and part.kind in _JUNCTIONS else part.text for part in holding[:_CASES]
        ]
        text = " and ".join(texts) or f"it is undecided whether {exception.text}"
        roles = {self.words.attributes[p.slot].role for p in walk([item.exception]) if type(p) is ir.Literal}
        reason = "overridden" if ir.APPLIES in roles else "never" if item.reason else "exception"
        remarks = self._actual(Condition("and", "", 1.0, holding or [exception]))
        return attempt("blocked", reason, text, remarks=remarks, exceptions=holding[:_CASES], detail=item.reason)

    def _actual(self, *conditions: Condition) -> list[Remark]:
        """What conditions read, as it stands."""
        found = []
        for condition in conditions:
            if condition.belief:
                found += self._standing(self.prover.belief(condition.belief))
            elif condition.kind in ("aggregate", "host"):
                found.append(Remark("value", condition))
                if type(condition.node) is ir.Aggregate and condition.value is None:
                    found += self._actual(*[part for part in condition.parts if not part.cf][:_CASES])
                if "prior" in condition.figures:  # a model's own account of its answer
                    own = (p for p in condition.parts if "outcome" in p.figures or not (p.parts or p.belief))
                    found += (Remark("value", part) for part in own)
            else:
                found.append(Remark("parts", condition, parts=self._actual(*condition.relevant)))
        return found

    def _standing(self, belief: Belief) -> list[Remark]:
        slot, key, value = belief.node
        attribute = self.words.attributes[slot]
        if attribute.role == ir.APPLIES:
            return [Remark("since", each.premise) for each in belief.justifications[:1]]
        if belief.basis == "nothing" and belief.statement not in self.followed and self.depth < _DEPTH:
            self.followed.add(belief.statement)
            self.depth += 1
            negated = False if value is not None or attribute.kind == ir.YES_NO else None
            attempts = self._attempts(slot, ir.unpack(key), value, negated)
            self.depth -= 1
            if attempts:
                return [Remark("attempts", belief, attempts=attempts)]
        return list(map(self._described, belief.rivals if belief.basis == "rival" else [belief.statement]))

    def _described(self, statement: str) -> Remark:
        """A belief, with a text that is true as it reads: that it holds, that it does not, or that it is unknown."""
        belief = self.prover.belief(statement)
        slot, key, value = belief.node
        if belief.cf:
            inputs = (each for found in belief.justifications for each in found.inputs)
            items = [Remark("item", each) for each in inputs if each.kind in ("points", "joint") and not each.note]
            return Remark("belief", belief, claims.of_belief(belief, self.words).text(self.words), items)
        if value is not None or self.words.attributes[slot].role == ir.MEMBER:
            return Remark("belief", belief, f"it is unknown whether {belief.text}")
        unknown = ir.Known(ir.Read(slot, tuple(map(ir.Constant, ir.unpack(key)))), True)
        return Remark("belief", belief, self.words.condition(unknown, {}))


def _ranges_over_answers(clause: ir.Clause) -> bool:
    """Whether it concludes each value that a model supports, so that firing for one says nothing of another."""
    asked = (node for node in walk([clause.premise]) if type(node) is ir.Query and node.question.of_value)
    return type(clause.value) is ir.Variable and not clause.variables[1:] and any(map(mentioned, asked))
