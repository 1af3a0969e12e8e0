"""Finds the rule that gives the best reason for a question, for the person who is asked.

The interview asks for the first rule that needs an answer, which may have little to do with the case. Every other
rule that reads the answer, and can still fire, is as true a reason. The best rests on most of what has been said.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from educe.calculus.certainty import BEST
from educe.compiler.parts import unify
from educe.engine.inquiries import VALUE, Inquiry, WaitingRule
from educe.explain.data import Belief, Condition
from educe.explain.proofs import Prover
from educe.explain.wording import Bound
from educe.families.protocol import Situation
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts, head, mentioned, reads_in, roots

_WEIGHED = 200  # rules that read the answer

IsOpen = Callable[[ir.Condition, Bound], bool]  # whether a question could still change that a condition is believed


class Lead(NamedTuple):
    clause: ir.Clause
    bound: Bound
    answers: list[Belief]  # the given facts that point to it
    waiting: int  # its other conditions that are still open
    sought: bool  # the interview's own chain of rules passes through its conclusion
    contenders: Sequence[Sequence[str]] = ()  # two sets of causes that the answer tells apart

    @property
    def affirmed(self) -> int:
        return sum(answer.cf > 0 for answer in self.answers)


def is_ready(node: ir.Condition, clause: ir.Clause, bound: Bound) -> bool:
    """Whether it can be tested: each of the rule's variables that it mentions has a value."""
    return mentioned(node).intersection(clause.variables) <= bound.keys()


def holding(
    prover: Prover, node: ir.Condition, clause: ir.Clause, bound: Bound, is_open: IsOpen
) -> ir.Condition | None:
    """A condition that is believed for good, with only the alternatives that make it so."""
    node, cf = prover.words.matched(node, bound), prover.program.parts.cf
    if not is_ready(node, clause, bound) or cf(prover.store, node, bound) <= prover.program.threshold:
        return None
    if not isinstance(node, ir.All | ir.AtLeast):
        return None if is_open(node, bound) else node
    found = [each for item in node.items if (each := holding(prover, item, clause, bound, is_open)) is not None]
    if isinstance(node, ir.All):
        return ir.All(tuple(found)) if len(found) == len(node.items) else None
    found.sort(key=lambda each: -cf(prover.store, each, bound))
    return None if len(found) < node.least else found[0] if node.least == 1 else ir.All(tuple(found[: node.least]))


class _Search:
    def __init__(self, prover: Prover, inquiry: Inquiry, is_open: IsOpen) -> None:
        self.prover, self.inquiry, self.is_open, self.attributes = prover, inquiry, is_open, prover.attributes
        self.asked = {inquiry.slot, *self.attributes[inquiry.slot].members.values()}
        self.privacy = prover.program.rulebase.privacy

    def concealed(self, clause: ir.Clause) -> bool:
        return bool(self.privacy and self.privacy.conceal(clause))

    def _reads(self, node: ir.Node) -> bool:
        return any(read.slot in self.asked for read in reads_in([node]))

    def _way(self, node: ir.Condition, clause: ir.Clause, bound: Bound) -> tuple[list[ir.Condition], int] | None:
        """What holds on the best way through a condition, and how much else is open. None if there is no way."""
        if type(node) is ir.All or (type(node) is ir.Unless and node.condition != ir.ALWAYS):
            ways = [self._way(item, clause, bound) for item in conjuncts(node)]
            found = [way for way in ways if way]
            return ([n for way in found for n in way[0]], sum(way[1] for way in found)) if all(ways) else None
        if not self._reads(node):
            if (held := holding(self.prover, node, clause, bound, self.is_open)) is not None:
                return [held], 0
            return ([], 1) if not is_ready(node, clause, bound) or self.is_open(node, bound) else None
        if type(node) is ir.AtLeast and node.least == 1:
            ways = [self._way(item, clause, bound) for item in node.items if self._reads(item)]
            return max(filter(None, ways), key=lambda way: (len(way[0]), -way[1]), default=None)
        return [], int(type(node) is ir.Unless)

    def answers(self, conditions: list[Condition]) -> list[Belief]:
        """What was affirmed comes before what was denied."""
        pointing = [each for each in conditions if each.kind != "known"]  # any answer would have done for those
        given = (each for each in self.prover.reach(pointing, relied_on=True) if each.basis == "given")
        found = (each for each in given if self.attributes[each.node[0]].role != ir.ENTITY)
        return sorted((each for each in found if abs(each.cf) > self.prover.program.threshold), key=lambda b: b.cf < 0)

    def situation(self, waiting: WaitingRule) -> tuple[ir.Key, Situation | None]:
        """Of a model that waits."""
        store, clause = self.prover.store, waiting.clause
        key = ir.pack(self.prover.program.parts.arguments(store, clause.arguments, waiting.bound))
        return key, store.get(clause.slot, key)[BEST]

    def along(self, waiting: WaitingRule) -> list[Condition]:
        """What is settled in one of the rules that wait."""
        prover, clause, bound = self.prover, waiting.clause, waiting.bound
        if self.concealed(clause):
            return []
        if waiting.reason:
            key, situation = self.situation(waiting)
            return [
                each for slot in (situation.slots if situation else ()) for each in prover.tracer.finding(slot, key)
            ]
        held = (holding(prover, item, clause, bound, self.is_open) for item in prover.program.parts.conjuncts(clause))
        return [prover.tracer.condition(each, bound) for each in held if each is not None]

    def others(self) -> Iterator[tuple[ir.Clause, Bound, list[Condition], int]]:
        """The rules that read the answer themselves, and can still fire."""
        readers = sorted({reader for slot in self.asked for reader in self.attributes[slot].readers})
        clauses = (
            c for slot in readers if self.attributes[slot].role <= ir.MEMBER for c in self.attributes[slot].clauses
        )
        for clause in islice((c for c in clauses if any(map(self._reads, roots(c)))), _WEIGHED):
            read = next(each for each in reads_in(roots(clause)) if each.slot in self.asked)
            bound = unify(read.arguments, self.inquiry.arguments, {})
            if bound is not None and not self.concealed(clause) and (way := self._way(clause.premise, clause, bound)):
                computed = any(map(self._reads, head(clause)))
                yield clause, bound, [self.prover.tracer.condition(each, bound) for each in way[0]], way[1] + computed


def leads(prover: Prover, inquiry: Inquiry, chain: Sequence[WaitingRule], is_open: IsOpen) -> list[Lead]:
    """The best reason, and then the others that conclude about the same attribute."""
    search, attributes = _Search(prover, inquiry, is_open), prover.attributes
    own = next(
        (w for w in chain if attributes[w.clause.slot].role not in (ir.MODEL, ir.APPLIES, ir.MATCHED, ir.GATE)), None
    )
    if own is None:
        return []
    owner, along = attributes[own.clause.slot].owner, [search.along(waiting) for waiting in chain[:_WEIGHED]]
    above = [each for conditions in along[chain.index(own) + 1 :] for each in conditions]
    found = []
    for clause, bound, held, waiting in search.others() if inquiry.kind == VALUE else ():
        sought = attributes[clause.slot].owner == owner
        found.append(Lead(clause, bound, search.answers(held + above * sought), waiting, sought))
    if not any(lead.clause is own.clause for lead in found):
        model = search.situation(chain[0])[1] if chain[0].reason else None
        contenders = model.contenders(inquiry.slot) if model and not search.concealed(chain[0].clause) else ()
        answers = search.answers([each for conditions in along for each in conditions])
        found.insert(0, Lead(own.clause, own.bound, answers, 0, True, contenders))
    goals = {goal.slot: number for number, goal in reversed(list(enumerate(prover.program.rulebase.goals)))}

    def rank(lead: Lead) -> tuple[int, int, int, bool, int]:
        """Where nothing that was said points to any, no rule for an attribute is better than another."""
        concluded, affirmed = attributes[lead.clause.slot].owner, lead.affirmed
        return -affirmed, affirmed and lead.waiting, goals.get(concluded, len(attributes)), not lead.sought, concluded

    found.sort(key=lambda lead: (rank(lead), -_strength(lead.clause)))
    return [lead for lead in found if attributes[lead.clause.slot].owner == attributes[found[0].clause.slot].owner]


def _strength(clause: ir.Clause) -> float:
    return float(clause.cf.value) if type(clause.cf) is ir.Constant else 1.0
