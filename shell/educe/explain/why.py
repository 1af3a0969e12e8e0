"""Why a question is asked: the chain of rules from it to the goal."""

from __future__ import annotations

from dataclasses import dataclass

from educe.engine.inquiries import Trail
from educe.errors import one_line
from educe.explain.conditions import Dissector
from educe.explain.data import Explanation, RuleNote
from educe.explain.wording import Words, figure, is_implied, visible
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import mentioned, walk

_SHOWN = 8  # steps


@dataclass(slots=True)
class Reason:
    rule: RuleNote
    known: list[str]
    open: list[str]
    conclusion: str
    subject: str  # what the rule helps to find out
    reason: str = ""  # why a model chose this evidence; it then has no conditions

    def lines(self) -> list[str]:
        if self.reason:
            return [f"It is evidence for {self.rule}: {self.reason}."]
        lines = [f"It helps to find out {self.subject}, by {self.rule}:"]
        lines += (f"  {'and' if n else 'known:':>6} {text}" for n, text in enumerate(self.known))
        for position, text in enumerate(self.open):
            lines.append(f"  {'' if text.startswith('unless ') else 'and' if position else 'if':>6} {text}")
        return [*lines, f"  {'then' if self.known or self.open else '':>6} {self.conclusion}"]


@dataclass(repr=False)
class Why(Explanation):
    """`steps` lead from the rule that wants the answer to the one that concludes the goal."""

    question: str
    goal: str
    steps: list[Reason]

    def step(self, number: int) -> str:
        """One step, counted from 0, for a front end that goes one nearer the goal on each repeat."""
        return "\n".join(map(one_line, self._step(number)))

    def _step(self, number: int) -> list[str]:
        if number >= len(self.steps):
            return [f"Finding out {self.goal} is a goal of this consultation."]
        return self.steps[number].lines()

    def lines(self) -> list[str]:
        lines = [line for number in range(min(len(self.steps), _SHOWN)) for line in self._step(number)]
        if self.steps[_SHOWN:]:
            lines.append(f"... and so on, through {len(self.steps) - _SHOWN} more rules.")
        return lines + self._step(len(self.steps))


def sought(words: Words, slot: int, arguments: tuple[ir.Expression, ...], bound: dict[str, object]) -> str:
    attribute = words.attributes[slot]
    if attribute.role == ir.ADVICE:
        return "what to advise"
    subject = words.read(ir.Read(slot, arguments), bound)
    return f"whether {subject}" if attribute.kind == ir.YES_NO and attribute.role != ir.MEMBER else subject


def why(words: Words, question: str, trails: list[Trail], goal: ir.Goal) -> Why:
    attribute = words.attributes[goal.slot]
    if attribute.role == ir.ABDUCED:  # the last rule is the one that makes a goal of the first cause
        return Why(question, "the causes", [_reason(words, trail) for trail in trails[:-1]])
    steps = [_reason(words, trail) for trail in trails]
    general = tuple(ir.Variable(label) for label in attribute.labels)
    return Why(question, steps[-1].subject if steps else sought(words, goal.slot, general, {}), steps)


def _reads(node: ir.Node, slots: set[int]) -> bool:
    return any(isinstance(part, ir.Read | ir.Literal) and part.slot in slots for part in walk([node]))


def _reason(words: Words, trail: Trail) -> Reason:
    clause, bound, parts = trail.clause, trail.bound, words.program.parts
    if trail.reason:
        return Reason(Dissector(words).rule(clause.rule), [], [], "", clause.rule.name, trail.reason)
    inner = words.attributes[trail.awaited]
    wanted = {inner.slot, *inner.members.values(), *(slot for slot in inner.readers if words.attributes[slot].source)}
    known, waiting = [], []
    items = [item for item in visible(parts.conjuncts(clause)) if not is_implied(item)]
    for item in items:
        ready = mentioned(item) & set(clause.variables) <= bound.keys() and not isinstance(
            item, ir.Unless | ir.Consistent
        )
        cf = parts.cf(words.store, item, bound) if ready else 0.0
        text = words.condition(item, bound, 2 if len(items) > 1 and type(item) is not ir.Unless else 0)
        if cf > words.program.threshold and (type(item) is ir.Literal or not _reads(item, wanted)):
            known.append(text if cf == 1 else f"{text} (cf {figure(cf)})")
        else:
            waiting.append(text)
    conclusion = words.conclusion(clause, bound)
    if type(clause.value) is ir.Points:
        conclusion += " gains " + "; ".join(
            f"{words.expression(points, bound)} if {words.condition(item, bound)}"
            for points, item in zip(clause.value.points, clause.value.items, strict=True)
            if _reads(item, wanted) or _reads(points, wanted)
        )
    subject = sought(words, clause.slot, clause.arguments, bound)
    return Reason(Dissector(words).rule(clause.rule), known, waiting, conclusion, subject)
