"""Why not: each rule that could have concluded something, and what stopped it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from educe.calculus.arithmetic import equal
from educe.compiler.parts import unify
from educe.errors import LimitError
from educe.explain.conditions import ordered
from educe.explain.data import Condition, Explanation, RuleNote
from educe.explain.how import BASES, WIDTH
from educe.explain.proofs import Prover
from educe.explain.wording import Bound, figure, is_implied, visible
from educe.language.check.defaults import OTHERWISE, concludes_against
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import binders, reach
from educe.language.ir.walking import conjuncts, head, mentioned, own_variables, walk

_DEPTH = 2  # rules that are followed down from the one that was stopped
_FOLLOWED = 200_000  # ways through a premise
_CASES = 3  # bindings that are described for one rule


@dataclass(slots=True)
class Attempt:
    """`outcome` is stopped, blocked, failed, fired or against."""

    rule: RuleNote
    outcome: str
    condition: str  # what stopped or blocked it, or what it concluded
    cf: float
    actual: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        what = {
            "stopped": f"needs that {self.condition}, which is {_standing(self.cf)}",
            "blocked": f"is {self.condition}",
            "failed": f"gets no value from {self.condition}",
            "fired": f"concludes {self.condition}",
            "against": f"speaks against it, concluding {self.condition}",
        }[self.outcome]
        return [f"- {self.rule} {what}", *(f"    {line}" for line in self.actual[:WIDTH])]


@dataclass(slots=True)
class Failure:
    statement: str
    text: str
    cf: float
    notes: list[str]
    attempts: list[Attempt]


@dataclass(repr=False)
class WhyNot(Explanation):
    text: str
    cf: float
    believed: bool
    failures: list[Failure]

    def lines(self) -> list[str]:
        if self.believed:
            return [f"But it is believed that {self.text} (cf {figure(self.cf)}). Ask how."]
        alone = len(self.failures) == 1
        lines = [] if alone else [f"It is not believed that {self.text} (cf {figure(self.cf)})."]
        for failure in self.failures:
            lines.append(f"It is not believed that {failure.text} (cf {figure(failure.cf)}).")
            lines += (line for attempt in failure.attempts[: 5 * WIDTH] for line in attempt.lines())
            if failure.attempts[5 * WIDTH :]:
                lines.append(f"- ... and {len(failure.attempts) - 5 * WIDTH} more rules")
            lines += (f"- {note}" for note in failure.notes)
        return lines


def _standing(cf: float) -> str:
    return "unknown" if cf == 0 else f"false (cf {figure(cf)})" if cf < 0 else f"too weak (cf {figure(cf)})"


class Objector:
    def __init__(self, prover: Prover) -> None:
        self.prover, self.words, self.dissector = prover, prover.words, prover.dissector
        self.store, self.parts, self.threshold = prover.store, prover.program.parts, prover.program.threshold
        self.followed: set[str] = set()
        self.depth = 0

    def why_not(self, condition: ir.Condition) -> WhyNot:
        cf, text = self.parts.cf(self.store, condition, {}), self.words.condition(condition, {})
        if cf > self.threshold:
            return WhyNot(text, cf, True, [])
        if not own_variables(condition):
            return WhyNot(text, cf, False, list(self._failures(condition, {})))
        cases: list[Bound] = [{}]
        for item in filter(is_implied, conjuncts(condition)):
            cases = [each for bound in cases for each in ordered(self.parts.bindings(self.store, item, bound))]
        whole = [bound for bound in cases[:WIDTH] if own_variables(condition) <= bound.keys()]
        return WhyNot(text, cf, False, [failure for bound in whole for failure in self._failures(condition, bound)])

    def _failures(self, node: ir.Condition, bound: Bound) -> Iterator[Failure]:
        cf = self.parts.cf(self.store, node, bound)
        if cf > self.threshold:
            return
        if isinstance(node, ir.All | ir.AtLeast):
            for item in node.items:
                yield from self._failures(item, bound)
            return
        failure = Failure(self.prover.formal.condition(node, bound), self.words.condition(node, bound), cf, [], [])
        if type(node) is ir.Literal:
            value = self.parts.value(self.store, node.value, bound)[0] if node.value else None
            self._literal(failure, node, bound, value)
        else:
            failure.notes += self._actual(self.dissector.condition(node, bound))
            for read in (part for part in walk([node]) if type(part) is ir.Read and mentioned(part) <= bound.keys()):
                if self.words.attributes[read.slot].source:
                    continue
                self._attempts(failure, read.slot, self.parts.arguments(self.store, read.arguments, bound), None, None)
        yield failure

    def _literal(self, failure: Failure, node: ir.Literal, bound: Bound, value: Any) -> None:
        arguments = self.parts.arguments(self.store, node.arguments, bound)
        if None in arguments:
            return
        key, prover = ir.pack(arguments), self.prover
        belief = prover.belief(prover.link((node.slot, key, value)))
        attribute = self.words.attributes[node.slot]
        if belief.basis == "given" or (belief.basis == "nothing" and not attribute.clauses):
            failure.notes.append(self._described(belief.statement))
        elif belief.basis in BASES:
            failure.notes.append(f"{BASES[belief.basis]} {belief.note}".strip())
            failure.notes += map(self._described, belief.rivals)
        if attribute.clauses and prover.program.procedure(node.slot).settles(self.store.given(node.slot).get(key)):
            failure.notes.append("a given fact settles it, so its rules do not count")
        self._attempts(failure, node.slot, arguments, value, node.negated)
        if not any(attempt.outcome != "against" for attempt in failure.attempts):
            failure.notes.append("no rule concludes it")
        failure.notes += belief.arithmetic

    def _attempts(
        self, failure: Failure, slot: int, arguments: tuple[Any, ...], value: Any, negated: bool | None
    ) -> None:
        """With `negated` None, every rule for the attribute is of interest."""
        if None in arguments:
            return
        fired = self.prover.firings(slot, ir.pack(arguments))
        for clause in self.prover.program.procedure(slot).clauses:
            bound, note = unify(clause.arguments, arguments, {}), self.dissector.rule(clause.rule)
            if bound is None:
                continue
            same = value is None or type(clause.value) is not ir.Constant or equal(clause.value.value, value)
            either_way = negated is None or type(clause.cf) is not ir.Constant
            wanted = (same and (either_way or concludes_against(clause) == negated)) or (not same and negated)
            own = [firing for other, firing in fired if other is clause]
            for firing in own[:_CASES]:
                text = self.words.statement(
                    slot, arguments, None if clause.term else firing.value, firing.contribution < 0
                )
                text = self.words.conclusion(clause, firing.bound) if clause.term else text
                weak = ", which is too weak to be believed" * (
                    abs(firing.contribution) <= self.threshold and not clause.term
                )
                if wanted or same:
                    text = f"{text} (cf {figure(abs(firing.contribution))}){weak}"
                    failure.attempts.append(Attempt(note, "fired" if wanted else "against", text, firing.contribution))
            if wanted and not own:
                failure.attempts += self._stopped(clause, bound, arguments, note)

    def _stopped(self, clause: ir.Clause, bound: Bound, arguments: tuple[Any, ...], note: RuleNote) -> list[Attempt]:
        """Follow the premise from left to right, to the condition that no binding gets past."""
        scope, cases = set(clause.variables), [dict(bound)]
        waiting = list(self.parts.conjuncts(clause))
        while waiting:
            item = next((i for i in waiting if self._ready(i, cases[0], scope)), None)
            if item is None:  # each waits for a variable that only the other can bind
                item, waiting = ir.All(tuple(waiting)), []
            waiting = [other for other in waiting if other is not item]
            if clause.term and mentioned(item) <= cases[0].keys():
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
                return [self._stop(item, case, note) for case in ordered(cases)[:_CASES]]
            cases = passed
        case = ordered(cases)[0]
        computed = head(clause)[len(clause.arguments) :]
        self.store.failures.pop(None, None)
        self.parts.firings(self.store, clause, arguments)
        causes = [self.store.failures[None]] if None in self.store.failures else []
        actual = [line for part in self.dissector.values(computed, case) for line in self._actual(part)]
        formulas = " and ".join(self.words.expression(node, case) for node in computed if type(node) is not ir.Constant)
        return [Attempt(note, "failed", formulas or "its cf", 0.0, actual + causes)]

    def _fits(self, clause: ir.Clause, bound: Bound, arguments: tuple[Any, ...]) -> bool:
        found = self.parts.arguments(self.store, clause.arguments, bound)
        return all(ours is None or ours == wanted for ours, wanted in zip(found, arguments, strict=True))

    def _ready(self, item: ir.Condition, bound: Bound, scope: set[str]) -> bool:
        return mentioned(item) & scope <= reach(binders(item, self.words.attributes, scope), bound.keys())

    def _stop(self, item: ir.Condition, bound: Bound, note: RuleNote) -> Attempt:
        if not visible([item]):
            item = ir.Known(next(part for part in walk([item]) if type(part) is ir.Read))
        if not own_variables(item) <= bound.keys():
            names = ", ".join(sorted(own_variables(item) - bound.keys()))
            return Attempt(note, "stopped", f"{self.words.condition(item, bound)}, for some {names}", 0.0)
        found = self.dissector.condition(item, bound)
        if type(item) is not ir.Unless:
            if type(item) is ir.Consistent:
                return Attempt(note, "blocked", f"blocked, since it needs that {found.text}", 0.0, self._actual(found))
            return Attempt(note, "stopped", found.text, found.cf, self._actual(found))
        exception = found.parts[1]
        holding = [
            part
            for part in (exception.parts if exception.kind in ("or", "some") else [exception])
            if part.cf > self.threshold
        ]
        text = " and ".join(part.text for part in holding[:_CASES]) or f"it is undecided whether {exception.text}"
        if item.reason == OTHERWISE:
            return Attempt(note, "blocked", "passed over, since another row matches", 0.0)
        overridden = any(
            self.words.attributes[p.slot].role == ir.APPLIES for p in walk([item.exception]) if type(p) is ir.Literal
        )
        lead = (
            "overridden:"
            if overridden
            else f"blocked by '{item.reason}':"
            if item.reason
            else "blocked by its exception:"
        )
        return Attempt(
            note,
            "blocked",
            f"{lead} {text}",
            0.0,
            [line for part in holding or [exception] for line in self._actual(part)],
        )

    def _actual(self, condition: Condition) -> list[str]:
        """The beliefs that a condition reads, as they stand."""
        if condition.belief:
            belief = self.prover.belief(condition.belief)
            if self.words.attributes[self.prover.nodes[belief.statement][0]].role == ir.APPLIES:
                premises = [each.premise for each in belief.justifications[:1]]
                return [f"since {premise.text}" for premise in premises]
            if belief.basis == "nothing" and (further := self._further(belief.statement)):
                return further
            return list(map(self._described, belief.rivals if belief.basis == "rival" else [belief.statement]))
        own = [condition.text] if condition.kind == "aggregate" else []
        if condition.kind == "host":
            own = [condition.text + (f" (cf {figure(condition.cf)})" if condition.cf else "") + f": {condition.note}"]
        if "prior" in (condition.figures or ()):  # a model's own account of its answer
            own += [part.text for part in condition.parts if not part.parts and not part.belief]
        return own or list(dict.fromkeys(line for part in condition.parts for line in self._actual(part)))

    def _further(self, statement: str) -> list[str]:
        """What stopped the rules for a condition in turn, the first time that it comes up and a few steps down."""
        slot, key, value = self.prover.nodes[statement]
        if statement in self.followed or self.depth == _DEPTH:
            return []
        self.followed.add(statement)
        failure = Failure(statement, "", 0.0, [], [])
        self.depth += 1
        self._attempts(
            failure,
            slot,
            ir.unpack(key),
            value,
            False if value is not None or self.words.attributes[slot].kind == ir.YES_NO else None,
        )
        self.depth -= 1
        lines = [line for attempt in failure.attempts[:_CASES] for line in attempt.lines()]
        return [*lines, f"- and more: see why not {statement}"] if failure.attempts[_CASES:] else lines

    def _described(self, statement: str) -> str:
        belief = self.prover.belief(statement)
        slot, key, value = self.prover.nodes[statement]
        why = belief.note if belief.basis in ("given", "nothing") else BASES.get(belief.basis, "")
        if belief.basis == "rules":
            why = "by " + ", ".join(dict.fromkeys(each.rule.title for each in belief.justifications[:_CASES]))
        if belief.cf == 0:
            unknown = ir.Known(ir.Read(slot, tuple(map(ir.Constant, ir.unpack(key)))), True)
            member = self.words.attributes[slot].role == ir.MEMBER
            text = (
                f"it is unknown whether {belief.text}"
                if member or value is not None
                else self.words.condition(unknown, {})
            )
        else:
            text = f"{self.words.statement(slot, ir.unpack(key), value, belief.cf < 0)} (cf {figure(abs(belief.cf))})"
        return f"{text}: {why}" if why else text
