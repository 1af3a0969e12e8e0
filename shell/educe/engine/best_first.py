"""Finds the question that best separates the candidates of a `best-first` goal.

MYCIN's combination adds up `points`. So a candidate's points so far give its weight, and the points that each answer
would bring it give the chance of that answer, were it the right one. `calculus.separation` does the rest.

Only the order is decided here. What tells nothing is left to the ordinary search, so no goal is left unfinished.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from math import exp, log, prod
from typing import TYPE_CHECKING, Any, NamedTuple

from educe.calculus import separation
from educe.calculus.certainty import YES, measures, net, points
from educe.engine.influence import SHARPNESS, Candidate, Derived, Influence, Joint, Node, Support, Test, Unknown
from educe.engine.inquiries import Chain, Inquiry, WaitingRule, unwind
from educe.language.ir import rulebase as ir
from educe.tms.jtms import Engine

if TYPE_CHECKING:
    from educe.engine.askability import Askability
    from educe.engine.interview import Interview

_HOPELESS = log(0.01)  # the weight of a candidate that nothing speaks for, or still could
_NEGLIGIBLE = 1e-6  # of the weight, so that a candidate is left out of the sums
_FAINT = 1e-15  # bits for a question that separates nothing, but would move a candidate


class Choice(NamedTuple):
    chain: Chain
    rivals: tuple[Candidate, ...]  # the two that it best tells apart, if it does
    leaders: list[tuple[Candidate, float]]  # with their weights, the heaviest first
    askable: int  # questions that could be asked now


def influence(engine: Engine, askability: Askability, goals: Sequence[tuple[int, tuple[Any, ...]]]) -> Influence:
    if any(arguments for _, arguments in goals):
        return Influence(engine, goals)
    key = tuple(goals)
    return askability.influences.get(key) or askability.influences.setdefault(key, Influence(engine, goals))


class Chooser:
    """For one state of a consultation."""

    def __init__(self, interview: Interview, influence: Influence) -> None:
        self.interview, self.influence = interview, influence
        self.program, self.store = interview.program, interview.store
        self.chains = {each: chain for each in influence.unknowns if (chain := interview.first_question(each))}
        self._chances: dict[Node, float] = {}
        self._packages: dict[Unknown, tuple[float, float, Unknown | None]] = {}
        free = {n for n, each in enumerate(influence.candidates) if not self._is_given(each)}
        self.joint: dict[Unknown, list[Support]] = {}
        hopeful = set[int]().union(*(each.favours for each in self.chains))
        for support in influence.joint:
            if support.candidate in free and self.chance(support.premise) > 0:
                hopeful.update([support.candidate] * (support.cf > 0))
                for unknown in support.premise.unknowns & self.chains.keys():
                    self.joint.setdefault(unknown, []).append(support)
        scores = [self._score(each, n in hopeful) for n, each in enumerate(influence.candidates)]
        # A lone candidate is weighed against its own absence.
        weights = separation.shares(scores if scores[1:] else [*scores, 0.0])
        order = sorted(range(len(weights)), key=weights.__getitem__, reverse=True)
        self.leading = order[:2] + [n for n in order[2:] if weights[n] > _NEGLIGIBLE]
        self.weights, self.free = [weights[n] / sum(weights[m] for m in self.leading) for n in self.leading], free
        self.likelihoods = {each: self._likelihoods(each) for each in self.chains}
        # Those whose `only if` is not settled count towards the questions that would settle it.
        self.waiting = [each for each in self.chains if each.gate and self._is_open(each.gate)]

    def choose(self) -> Choice | None:
        worth: dict[Inquiry, tuple[float, float]] = {}
        telling: dict[Inquiry, list[Unknown]] = {}
        for unknown in (each for each in self.chains if each not in self.waiting):
            inquiry, (bits, cost, _) = unwind(self.chains[unknown])[0], self._package(unknown)
            worth[inquiry] = bits + worth.get(inquiry, (0.0,))[0], cost
            telling.setdefault(inquiry, []).append(unknown)
        for inquiry in separation.ranked(worth):
            unknown = max(telling[inquiry], key=self._package_bits)
            if found := self._route(unknown, self.chains[unknown]):
                return self._choice(*found, len(worth))
        return None

    def _choice(self, chain: Chain, pair: Sequence[int], askable: int) -> Choice:
        candidates = self.influence.candidates
        leaders = [(candidates[n], w) for n, w in zip(self.leading, self.weights, strict=True) if n < len(candidates)]
        rivals = tuple(candidates[n] for n in pair) if len(candidates) > 1 else ()
        return Choice(chain, rivals, leaders, askable)

    # Candidates

    def _is_given(self, candidate: Candidate) -> bool:
        answer = self.store.given(candidate.slot).get(ir.pack(candidate.arguments))
        return bool(answer) and (
            self.program.procedure(candidate.slot).settles(answer) or candidate.value in dict(answer or ())
        )

    def _score(self, candidate: Candidate, hopeful: bool) -> float:
        """By its own evidence, since what a rival's takes from it has been counted for the rival."""
        cell = self.store.get(candidate.slot, ir.pack(candidate.arguments))
        own = measures(cell, YES if candidate.value is None else candidate.value)
        return SHARPNESS * points(net(own, own)) + _HOPELESS * (not hopeful and not own.belief)

    def _likelihoods(self, unknown: Unknown) -> separation.Likelihoods:
        count = len(unknown.answers)
        even = [1.0 / count] * count
        found = [unknown.table.get(n, even) if n in self.free else even for n in self.leading]
        if unknown not in self.joint:
            return found
        rows = {n: [log(max(each, 1e-300)) for each in row] for n, row in zip(self.leading, found, strict=True)}
        supposing = [self._supposing(unknown, answer) for answer in range(count)]
        for support in self.joint.get(unknown, ()):
            if row := rows.get(support.candidate):
                odds = exp(SHARPNESS * support.points) - 1
                for answer, chance in enumerate(supposing):
                    row[answer] += log(1 + chance(support.premise) * odds)
        return list(map(separation.shares, rows.values()))

    # What a question is worth

    def _package(self, unknown: Unknown) -> tuple[float, float, Unknown | None]:
        """Its bits and its cost: alone, or with the best question that each answer would open up, and the chief one."""
        if unknown not in self._packages:
            likelihoods, attributes = self.likelihoods[unknown], self.program.attributes
            bits = separation.information(self.weights, likelihoods) or _FAINT * bool(unknown.table.keys() & self.free)
            asked = unknown.slot if unknown in self.waiting else unwind(self.chains[unknown])[0].slot
            cost = attributes[attributes[asked].owner].cost
            alone = self._packages[unknown] = bits, cost, None
            opened = [each for each in self.waiting if each.gate and unknown in each.gate.unknowns]
            chief, most = None, 0.0
            for answer, share in enumerate(separation.forecast(self.weights, likelihoods) if opened else ()):
                chance = self._supposing(unknown, answer)
                odds = {each: share * chance(each.gate) for each in opened if each.gate}
                best = max(
                    odds,
                    key=lambda each: odds[each] * separation.worth(*self._package(each)[:2])[0] if odds[each] else 0.0,
                )
                more, dearer, _ = self._package(best)
                bits, cost = bits + odds[best] * more, cost + odds[best] * dearer
                if odds[best] * more > most:
                    chief, most = best, odds[best] * more
            self._packages[unknown] = max(alone, (bits, cost, chief), key=lambda each: separation.worth(*each[:2]))
        return self._packages[unknown]

    def _package_bits(self, unknown: Unknown) -> float:
        return self._package(unknown)[0]

    # The chance that a condition comes to hold, were all answers equally likely

    def chance(self, node: Node) -> float:
        if node not in self._chances:
            self._chances[node] = self._combined(node, self.chance)
        return self._chances[node]

    def _supposing(self, unknown: Unknown, answer: int) -> Callable[[Node], float]:
        known: dict[Node, float] = {}

        def chance(node: Node) -> float:
            if unknown not in node.unknowns:
                return self.chance(node)
            if node not in known:
                known[node] = node.truths[answer] if isinstance(node, Test) else self._combined(node, chance)
            return known[node]

        return chance

    def _is_open(self, node: Derived) -> bool:
        return self.interview.first_question(Unknown(node.literal.slot, node.arguments)) is not None

    def _combined(self, node: Node, chance: Callable[[Node], float]) -> float:
        holds = partial(self.program.parts.cf, self.store)
        if isinstance(node, Joint):
            found = _at_least(node.least, list(map(chance, node.parts)))
            return 1.0 - found if node.denied else found
        if isinstance(node, Test):
            if node.unknown in self.chains:
                return sum(node.truths) / len(node.truths)
            return float(holds(node.condition, node.bound) > self.program.threshold)
        believed = holds(node.literal, node.bound) > self.program.threshold
        if not self._is_open(node):
            return float(believed)
        # A CF stands in for the chance that its rule is enough.
        unsupported, unopposed = (
            prod(1.0 - chance(each.premise) * abs(each.cf) for each in node.supports if (each.cf > 0) == side)
            for side in (True, False)
        )
        by_default = believed and not any(each.cf > 0 for each in node.supports)
        return unopposed if by_default else (1.0 - unsupported) * unopposed

    # The chain of waiting rules

    def _route(self, unknown: Unknown, chain: Chain) -> tuple[Chain, Sequence[int]] | None:
        """From a goal down to a question, and the rivals that it separates."""
        chief = self._package(unknown)[2]
        pair = [self.leading[n] for n in separation.rivals(self.weights, self.likelihoods[unknown]) or ()]
        if chief and chief.gate and not pair and (inner := self._descend(chief.gate, unknown, chain)):
            return self._route(chief, inner)
        order = {n: place for place, n in reversed(list(enumerate([*pair, *self.leading])))}
        supports = [each for each in (*unknown.direct, *self.joint.get(unknown, ())) if each.candidate in self.free]
        supports.sort(key=lambda each: (each.cf < 0, order.get(each.candidate, len(order) + 2), -each.cf))
        found = self._through(supports, unknown, chain)
        return (found, pair) if found else None

    def _through(self, supports: Sequence[Support], unknown: Unknown, chain: Chain) -> Chain | None:
        for support in supports:
            if inner := self._descend(support.premise, unknown, chain):
                return inner if unknown.clause is support.clause else WaitingRule(support.clause, support.bound, inner)
        return None

    def _descend(self, node: Node, unknown: Unknown, chain: Chain) -> Chain | None:
        if unknown not in node.unknowns:
            return None
        if isinstance(node, Test):
            return chain
        if isinstance(node, Derived):
            return self._through(node.supports, unknown, chain) if self._is_open(node) else None
        if not 0.0 < self.chance(node) < 1.0:
            return None
        return next(filter(None, (self._descend(part, unknown, chain) for part in node.parts)), None)


def _at_least(least: int, chances: Sequence[float]) -> float:
    """That so many of some independent events happen."""
    if least == len(chances):
        return prod(chances)
    fewer = [1.0] + [0.0] * (least - 1)  # the chance that none has so far, that one has, and so on
    for chance in chances:
        fewer = [same * (1.0 - chance) + less * chance for same, less in zip(fewer, [0.0, *fewer], strict=False)]
    return max(0.0, 1.0 - sum(fewer))
