"""What a consultation can plot, which of that its conclusions rest on, and the plot of a number's fuzzy terms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from educe.calculus.arithmetic import is_number
from educe.calculus.certainty import BEST
from educe.consultation import results
from educe.consultation.case import Case
from educe.families.networks import view as networks
from educe.families.temporal import view as timelines
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.walking import head, mentioned, reads_in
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
    """The names of the attributes and models that bore on the results, even if only by holding one back.

    They are what the rules for the goals and the advice read, as far as each gets before a condition fails.
    """
    case.engine.update()
    base, store = case.base, case.engine.store

    def reached(clause: ir.Clause) -> Iterator[ir.Node]:
        for item in base.parts.conjuncts(clause):
            yield item
            if not mentioned(item) and base.parts.cf(store, item, {}) <= (0 if clause.term else base.threshold):
                return
        yield from (
            *head(clause),
            *(part for part in base.attributes[clause.slot].template if not isinstance(part, str)),
        )

    def read(slot: int) -> list[int]:
        attribute = base.attributes[slot]
        nodes = (node for clause in attribute.clauses for node in reached(clause))
        return [*attribute.members.values(), *(node.slot for node in reads_in(nodes))]

    acted_on = reads_in(action.condition for action in base.rulebase.actions)
    tops = [*(each.slot for each in (*base.rulebase.goals, *acted_on)), *base.rulebase.advice]
    return {base.attributes[slot].name for loop in components(tops, read) for slot in loop}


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
