"""What a consultation can plot, and what its conclusions rest on, which is the most worth plotting."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from educe.consultation import outcomes
from educe.consultation.consultation import Consultation
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import head, walk


class Plottable(NamedTuple):
    subject: str  # for `Consultation.plot`
    name: str  # of its model or attribute
    description: str


def plottable(consultation: Consultation) -> list[Plottable]:
    """Networks, models of time that have readings, other series, and numbers with fuzzy terms."""
    case, models = consultation._case, consultation.time_models()
    words, slots = case.words(english=False), {a.name: a.slot for a in case.base.attributes if a.item or a.terms}
    modelled = (case.base.attributes[slot] for slot in case.base.rulebase.models.values())
    descriptions = {a.name: a.clauses[0].rule.description for a in modelled if a.clauses}

    def instances(name: str, read: Iterable[str]) -> Iterator[Plottable]:
        for key in dict.fromkeys(
            held[1] for each in read if each in slots for held in outcomes.held(case, slots[each])
        ):
            arguments = f"({', '.join(map(words.value, ir.unpack(key)))})" if key != () else ""
            yield Plottable(name + arguments, name, descriptions.get(name, ""))

    observed = {name for model in models for name in model.observes}
    found = [Plottable(name, name, descriptions.get(name, "")) for name in consultation.kb.networks()]
    found += (each for model in models for each in instances(model.name, model.observes))
    found += (each for name in slots if name not in observed for each in instances(name, [name]))
    return list(dict.fromkeys(found))


def grounds(consultation: Consultation) -> set[str]:
    """The names of the attributes and models that the conclusions and the advice rest on. It builds their proofs."""
    case = consultation._case
    prover, attributes = case.prover(), case.base.attributes
    literals = [outcomes.literal(case, *held[:3]) for held in outcomes.goal_values(case)]
    literals += (literal for _, literal in outcomes.advice(case))
    slots = set()
    for belief in prover.reach([prover.dissector.condition(each, {}) for each in literals], relied_on=True):
        slot, key, _ = prover.nodes[belief.statement]
        fired = (clause for clause, _ in prover.firings(slot, key) if belief.justifications)
        read: list[Any] = [*attributes[slot].template[1::2], *(n for c in fired for n in (c.premise, *head(c)))]
        slots |= {slot, *(node.slot for node in walk(read) if type(node) is ir.Read)}
    return {attributes[slot].name for slot in slots}
