"""What a consultation can plot, which of that its conclusions rest on, and the plot of a number's fuzzy terms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from educe.calculus.arithmetic import is_number
from educe.calculus.certainty import BEST
from educe.consultation import results
from educe.consultation.case import Case
from educe.families.networks import view as networks
from educe.families.temporal import view as timelines
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import head, walk
from educe.plots import FuzzyPlot


class Subject(NamedTuple):
    subject: str  # for `Consultation.plot`
    name: str  # of its model or attribute
    description: str


def subjects(case: Case) -> list[Subject]:
    """Networks, models of time that have readings, other series, and numbers with fuzzy terms."""
    models = timelines.models(case.rulebase)
    words, slots = case.words(english=False), {a.name: a.slot for a in case.base.attributes if a.item or a.terms}
    modelled = (case.base.attributes[slot] for slot in case.base.rulebase.models.values())
    descriptions = {a.name: a.clauses[0].rule.description for a in modelled if a.clauses}

    def instances(name: str, read: Iterable[str]) -> Iterator[Subject]:
        for key in dict.fromkeys(held[1] for each in read if each in slots for held in results.held(case, slots[each])):
            arguments = f"({', '.join(map(words.value, ir.unpack(key)))})" if key != () else ""
            yield Subject(name + arguments, name, descriptions.get(name, ""))

    observed = {name for model in models for name in model.observes}
    found = [
        Subject(name, name, descriptions.get(name, ""))
        for name in (source.name for source in networks.sources(case.rulebase))
    ]
    found += (each for model in models for each in instances(model.name, model.observes))
    found += (each for name in slots if name not in observed for each in instances(name, [name]))
    hidden = {a.name for a in case.base.attributes if case.rulebase.hides(a.slot)}
    return [each for each in dict.fromkeys(found) if each.name not in hidden]


def relied_on(case: Case) -> set[str]:
    """The names of the attributes and models that the conclusions and the advice rest on. It builds their proofs."""
    prover, attributes = case.prover(), case.base.attributes
    literals = [results.literal(case, *held[:3]) for held in results.goal_values(case)]
    literals += (literal for _, literal in results.advice(case))
    slots = set()
    for belief in prover.reach([prover.tracer.condition(each, {}) for each in literals], relied_on=True):
        slot, key, _ = prover.nodes[belief.statement]
        fired = (clause for clause, _ in prover.firings(slot, key) if belief.justifications)
        read: list[Any] = [*attributes[slot].template[1::2], *(n for c in fired for n in (c.premise, *head(c)))]
        slots |= {slot, *(node.slot for node in walk(read) if type(node) is ir.Read)}
    return {attributes[slot].name for slot in slots}


def fuzzy_plot(case: Case, node: ir.Read) -> FuzzyPlot:
    attribute, prover = case.base.attributes[node.slot], case.prover()
    arguments = case.base.parts.arguments(prover.store, node.arguments, {})
    key = ir.pack(arguments)
    settled = case.base.procedure(node.slot).settles(case.given(node.slot, key))
    strengths = [(c.term, f.contribution) for c, f in prover.firings(node.slot, key) if c.term and not settled]
    value, (low, high) = prover.store.get(node.slot, key)[BEST], attribute.limits or (None, None)
    title, output = prover.words.subject(node.slot, arguments), attribute.output if strengths else None
    return FuzzyPlot(
        title,
        attribute.unit,
        low,
        high,
        attribute.terms,
        output,
        strengths,
        value if is_number(value) else None,
        {term: results.shown(case, term) for term in attribute.terms},
    )
