"""Why there is a conflict: what clashes, and the given facts that it rests on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from educe.calculus.arithmetic import sort_key
from educe.calculus.certainty import YES, detail_of
from educe.explain.data import Belief, Condition, RuleNote
from educe.explain.proofs import Prover
from educe.language.ir import rulebase as ir
from educe.names import listed

Place = tuple[int, ir.Key]  # an attribute and its arguments


class Side(NamedTuple):
    """A belief, or its denial, that `rules` make certain; or with none, a fact from `origin`."""

    belief: Belief
    negated: bool
    text: str
    rules: list[RuleNote]
    origin: str

    def __str__(self) -> str:
        titles = dict.fromkeys(rule.title for rule in self.rules)
        return f"{self.text} (by {listed(titles, 'and')})" if titles else f"{self.text} ({self.origin})"


class Clash(NamedTuple):
    """The `conditions` prove opposed `sides`, or break a `never`, or are findings that a `model` holds impossible."""

    facts: list[Place]
    conditions: list[Condition]
    sides: Sequence[Side] = ()
    never: ir.Never | None = None
    model: str = ""
    objection: str = ""  # the model's own words, or the author's for a `never`
    unseen: str = ""  # stands for all of it, where a server's client may not see it
    bound: dict[str, Any] | None = None  # the variables with which the `never` is broken

    @property
    def text(self) -> str:
        texts = [each.text for each in self.conditions]
        if self.unseen:
            return (
                f"'{self.objection}' is broken by " if self.objection else "there is a conflict among "
            ) + self.unseen
        if self.never:
            return self.objection or f"{texts[0]}, against '{self.never.rule.description}'"
        if self.model:
            return f"{self.model} holds " + (self.objection or f"it impossible that {listed(texts, 'and')}")
        return ", but ".join(map(str, self.sides))


def opposed(prover: Prover, slot: int, key: ir.Key) -> Clash:
    """The conflict in one cell, whose certain evidence cannot all be right."""
    detail, attribute = detail_of(prover.store.get(slot, key)), prover.attributes[slot]
    assert detail
    certain = {value: found for value, found in detail.sure.items() if found.belief == 1.0}
    if attribute.kind == ir.SCALE:  # lower values have lost their evidence
        certain = {value: found for value, found in certain.items() if found.disbelief == 1.0}
    sides = []
    conditions: list[Condition] = []
    own: list[Place] = []
    for value, found in certain.items():
        node = (slot, key, None if attribute.kind == ir.YES_NO and value == YES else value)
        belief = prover.belief(prover.link(node))
        deciding = [
            j
            for j in belief.justifications
            if j.sure and (j.term or j.contribution == 1.0 or (j.contribution == -1.0 and found.disbelief == 1.0))
        ]
        conditions += (condition for j in deciding for condition in (j.premise, *j.inputs))
        own += [] if deciding else [(slot, key)]
        for negated in (False, True)[: 1 + (found.disbelief == 1.0)]:
            rules = [j.rule for j in deciding if (j.contribution < 0) == negated]
            text = prover.words.statement(slot, ir.unpack(key), node[2], negated)
            sides.append(Side(belief, negated, text, rules, "" if rules else prover.origin(slot, key)))
    return Clash(behind(prover, conditions, own), conditions, sides)


def behind(prover: Prover, conditions: list[Condition], own: Sequence[Place] = ()) -> list[Place]:
    """The given facts that conditions rest on. Instances are only where a rule ran, unless nothing else is."""
    attributes = prover.attributes
    places = [*own, *(b.node[:2] for b in prover.reach(conditions, relied_on=True) if b.basis == "given")]
    found = {(attributes[slot].owner, key) for slot, key in places}
    found = {place for place in found if not prover.program.rulebase.hides(place[0])}
    found = {place for place in found if attributes[place[0]].role != ir.ENTITY} or found
    return sorted(found, key=lambda place: (attributes[place[0]].name, sort_key(place[1])))
