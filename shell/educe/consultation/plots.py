"""What a consultation can plot, which of that its conclusions rest on, and the bounds that its rules test."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from educe.calculus.arithmetic import is_number
from educe.calculus.certainty import BEST
from educe.calculus.mamdani import Term
from educe.calculus.shapes import make_shape
from educe.compiler.parts import unify
from educe.consultation import results
from educe.consultation.case import Case
from educe.errors import Error
from educe.families.networks import view as networks
from educe.families.plotting import Asked, about
from educe.families.temporal import view as timelines
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.walking import head, mentioned, own_variables, reads_in, roots, walk
from educe.plots import FuzzyPlot, NetworkPlot, TimePlot
from educe.translation import spoken

_IN_SAME_UNIT = ("readings", "first", "last", "min", "max", "mean")  # as the series that they are given


class Subject(NamedTuple):
    subject: str  # for `Consultation.plot`
    name: str  # of its model or attribute
    description: str


def subjects(case: Case) -> list[Subject]:
    """Networks, models of time that have readings, other series, and numbers with fuzzy terms."""
    models = timelines.models(case.rulebase)
    words, slots = (
        case.words(english=False),
        {a.name: a.slot for a in case.base.attributes if a.item or a.terms or a.weighting},
    )
    modelled = (case.base.attributes[slot] for slot in case.base.rulebase.models.values())
    descriptions = {a.name: about(a) for a in modelled}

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
            if not mentioned(item) and base.parts.cf(store, item, {}) <= (0 if clause.in_block else base.threshold):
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


def plot(case: Case, name: str) -> FuzzyPlot | NetworkPlot | TimePlot:
    asking, bounds = partial(_asked, case), partial(_bounds, case)
    if found := timelines.model_plot(case, name, asking, bounds) or networks.plot(case, name, asking):
        return found
    node = case.base.queries.check("expression", name).node
    if type(node) is ir.Read and case.base.attributes[node.slot].item:
        return timelines.series_plot(case, node.slot, case.key_of(name), bounds)
    if type(node) is not ir.Read or not (
        case.base.attributes[node.slot].terms or case.base.attributes[node.slot].weighting
    ):
        raise Error("only a number with fuzzy terms, a series, a network or a model of time can be plotted")
    return _fuzzy_plot(case, node)


def _uses(case: Case, slot: int, key: ir.Key) -> Iterator[tuple[ir.Read | ir.Query, dict[str, Any], float | None]]:
    """Where rules, advice and actions read this instance: with their variables, and any number that it is held to."""
    case.engine.update()
    rulebase = case.rulebase
    readers = [rulebase.attributes[each] for each in {*rulebase.attributes[slot].readers, *rulebase.advice}]
    nodes = [node for each in readers for clause in each.clauses for node in roots(clause)]
    nodes += (part for each in readers for part in each.template if not isinstance(part, str))
    for node in walk([*nodes, *(action.condition for action in rulebase.actions)]):
        sides = [(node.left, node.right), (node.right, node.left)] if type(node) is ir.Comparison else [(node, None)]
        for side, other in sides:
            while type(side) is ir.Call and side.function in _IN_SAME_UNIT and len(side.operands) == 1:
                side = side.operands[0]
            if type(side) is ir.Query or type(side) is ir.Read:
                read = side.model if isinstance(side, ir.Query) else side
                bound = unify(read.arguments, ir.unpack(key), {}) if read.slot == slot else None
                if bound is not None:
                    yield side, bound, None if other is None else _number(case, other, bound)


def _number(case: Case, node: ir.Expression, bound: dict[str, Any]) -> float | None:
    if not own_variables(node) <= bound.keys() or case.rulebase.unseen(node):
        return None
    value = case.base.parts.value(case.engine.store, node, bound)[0]
    return float(value) if is_number(value) else None


def _asked(case: Case, slot: int, key: ir.Key) -> list[Asked]:
    return [
        Asked(node.question, [_number(case, each, bound) for each in node.operands], limit)
        for node, bound, limit in _uses(case, slot, key)
        if isinstance(node, ir.Query)
    ]


def _bounds(case: Case, slot: int, key: ir.Key) -> tuple[float, ...]:
    return tuple(sorted({limit for _, _, limit in _uses(case, slot, key) if limit is not None}))


def _fuzzy_plot(case: Case, node: ir.Read) -> FuzzyPlot:
    attribute, prover = case.base.attributes[node.slot], case.prover()
    arguments = case.base.parts.arguments(prover.store, node.arguments, {})
    key = ir.pack(arguments)
    settled = case.base.procedure(node.slot).settles(case.given(node.slot, key))
    strengths = [(c.term, f.contribution) for c, f in prover.firings(node.slot, key) if c.term and not settled]
    value, (low, high) = prover.store.get(node.slot, key)[BEST], attribute.limits or (None, None)
    title, output = (
        prover.words.translated(spoken()).subject(node.slot, arguments),
        attribute.output if strengths else None,
    )
    found = FuzzyPlot(
        title,
        attribute.unit,
        low,
        high,
        attribute.terms,
        output,
        strengths,
        value if is_number(value) else None,
        {term: results.shown(case, term) for term in attribute.terms},
        _bounds(case, node.slot, key),
    )
    if not attribute.weighting or (settled and attribute.terms):
        return found
    fired = [] if settled else prover.firings(node.slot, key)
    if unseen := case.rulebase.unseen(*(part for clause, _ in fired for part in roots(clause))):
        raise Error(f"{title} rests on {unseen}")
    weights: dict[float, float] = {}  # rules that give the same number share a spike
    for _, firing in fired:
        if firing.value is not None:
            weights[firing.value] = weights.get(firing.value, 0.0) + firing.contribution
    return found._replace(
        shapes={repr(number): make_shape("singleton", [number]) for number in sorted(weights)},
        strengths=[(Term(repr(number)), weight) for number, weight in weights.items()],
        names={repr(number): prover.words.translated(spoken()).weighted(attribute, number) for number in weights},
        weighting=attribute.weighting,
    )
