"""Why a question is asked: the chain of rules from it to the goal."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from educe.engine.inquiries import VALUE, Inquiry, WaitingRule
from educe.explain.data import Explanation, RuleNote
from educe.explain.leads import IsOpen, Lead, holding, leads
from educe.explain.outline import Branch, to_text
from educe.explain.plain.why import sentences
from educe.explain.plain.words import PlainWords
from educe.explain.proofs import Prover
from educe.explain.wording import Bound, Words, figure, is_implied, visible
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import walk

_SHOWN = 8  # steps


class Conjunct(NamedTuple):
    node: ir.Condition
    text: str
    cf: float
    known: bool  # it is believed, and no question could change that

    def __str__(self) -> str:
        return f"{self.text} (cf {figure(self.cf)})" if self.known and self.cf != 1 else self.text


@dataclass(slots=True)
class Reason:
    EXPORTED = "rule known open conclusion subject reason"

    waiting: WaitingRule = field(repr=False)  # has the clause, its variables' values and what it waits for
    rule: RuleNote
    premise: list[Conjunct]
    conclusion: str
    subject: str  # what the rule helps to find out
    reason: str = ""  # why a model chose this evidence; it then has no conditions

    @property
    def known(self) -> list[str]:
        return [str(each) for each in self.premise if each.known]

    @property
    def open(self) -> list[str]:
        return [str(each) for each in self.premise if not each.known]

    def branch(self) -> Branch:
        if self.reason:
            return Branch(f"It is evidence for {self.rule}: {self.reason}.")
        rows = [("and" if n else "known:", text) for n, text in enumerate(self.known)]
        for n, each in enumerate(each for each in self.premise if not each.known):
            exception = type(each.node) is ir.Unless and each.node.condition == ir.ALWAYS  # has its own first word
            rows.append(("" if exception else "and" if n else "if", each.text))
        rows.append(("then" if rows else "", self.conclusion))
        below = [
            Branch(f"{word} {text}", indent=8 - len(word)) if word else Branch(text, indent=9) for word, text in rows
        ]
        return Branch(f"It helps to find out {self.subject}, by {self.rule}:", below)


@dataclass(repr=False)
class Why(Explanation):
    """`steps` lead from the rule that needs the answer to the one that concludes the goal."""

    EXPORTED = "question goal steps rivals"

    question: str
    goal: str
    steps: list[Reason]
    slot: int  # of the goal
    words: Words = field(compare=False)
    leads: list[Lead] = field(compare=False)
    instance: bool  # the question asks for an instance, and not for a value
    apart: Sequence[ir.Literal] = field(default=(), compare=False)  # the rivals that it separates, under `best-first`

    @property
    def rivals(self) -> list[str]:
        return [self.words.condition(each, {}) for each in self.apart]

    def render(self, *, plain: bool = False) -> str:
        return to_text(self.outline(plain=plain))

    def step(self, number: int) -> str:
        return to_text(self.outline(number))

    def outline(self, step: int | None = None, *, plain: bool = False) -> list[Branch]:
        """All of it; or one step, counted from 0, for a front end that goes one nearer the goal on each repeat.

        The plain wording is one paragraph, and has no steps.
        """
        if plain:
            found = sentences(PlainWords(self.words), self.leads, self.slot, self.instance, self.apart)
            return [Branch(" ".join(found), wrap="flush")]
        goal = Branch(f"Finding out {self.goal} is a goal of this consultation.")
        apart = [Branch("It best separates '{}' from '{}'.".format(*self.rivals))] if self.apart else []
        if step is not None:
            return [*apart * (step == 0), self.steps[step].branch() if step < len(self.steps) else goal]
        rest = [Branch(f"... and so on, through {len(self.steps) - _SHOWN} more rules.")] * (len(self.steps) > _SHOWN)
        return [*apart, *(each.branch() for each in self.steps[:_SHOWN]), *rest, goal]


def sought(words: Words, slot: int, arguments: tuple[ir.Expression, ...], bound: Bound) -> str:
    attribute = words.attributes[slot]
    if attribute.role == ir.ADVICE:
        return "what to advise"
    subject = words.read(ir.Read(slot, arguments), bound)
    return f"whether {subject}" if attribute.kind == ir.YES_NO and attribute.role != ir.MEMBER else subject


def why(
    prover: Prover, question: str, inquiry: Inquiry, waiting_rules: list[WaitingRule], goal: ir.Goal, is_open: IsOpen
) -> Why:
    words = prover.words
    attribute, privacy = words.attributes[goal.slot], words.program.rulebase.privacy
    if privacy and any(privacy.conceal(waiting.clause) for waiting in waiting_rules):
        waiting_rules = [waiting._replace(bound={}) for waiting in waiting_rules]  # a row may be passed down the chain
    abduced = attribute.role == ir.ABDUCED  # the last rule is then the one that makes a goal of the first cause
    steps = [_reason(prover, waiting, is_open) for waiting in (waiting_rules[:-1] if abduced else waiting_rules)]
    general = tuple(ir.Variable(label) for label in attribute.labels)
    aim = "the causes" if abduced else steps[-1].subject if steps else sought(words, goal.slot, general, {})
    best = leads(prover, inquiry, waiting_rules, is_open)
    return Why(question, aim, steps, goal.slot, words, best, inquiry.kind != VALUE)


def _reads(node: ir.Node, slots: set[int]) -> bool:
    return any(isinstance(part, ir.Read | ir.Literal) and part.slot in slots for part in walk([node]))


def _reason(prover: Prover, waiting: WaitingRule, is_open: IsOpen) -> Reason:
    words = prover.words
    privacy = words.program.rulebase.privacy
    if concealed := privacy and privacy.conceal(waiting.clause):
        waiting = waiting._replace(clause=concealed.clause, reason=waiting.reason and f"it rests on {concealed.text}")
    clause, bound, parts = waiting.clause, waiting.bound, words.program.parts
    if waiting.reason:
        return Reason(waiting, RuleNote.of(clause.rule), [], "", clause.rule.name, waiting.reason)
    inner = words.attributes[waiting.awaited]
    inner = words.attributes[inner.parent] if inner.role == ir.GATE else inner
    awaited = {inner.slot, *inner.members.values(), *(slot for slot in inner.readers if words.attributes[slot].source)}
    premise = []
    items = [item for item in visible(parts.conjuncts(clause)) if not is_implied(item)]
    for item in items:
        held = None if isinstance(item, ir.Unless | ir.Consistent) else holding(prover, item, clause, bound, is_open)
        item = item if held is None else held
        text = words.condition(item, bound, 2 if len(items) > 1 and type(item) is not ir.Unless else 0)
        cf = 0.0 if held is None else parts.cf(words.store, held, bound)
        premise.append(Conjunct(item, text, cf, held is not None))
    if concealed:
        premise.append(Conjunct(ir.ALWAYS, f"it is borne out by {concealed.text}", 0.0, False))
    conclusion = words.conclusion(clause, bound)
    if type(clause.value) is ir.Points:
        conclusion += " gains " + "; ".join(
            f"{words.expression(points, bound)} if {words.condition(item, bound)}"
            for points, item in zip(clause.value.points, clause.value.items, strict=True)
            if _reads(item, awaited) or _reads(points, awaited)
        )
    subject = sought(words, clause.slot, clause.arguments, bound)
    return Reason(waiting, RuleNote.of(clause.rule), premise, conclusion, subject)
