"""A consultation's state as the API's records."""

from __future__ import annotations

from collections.abc import Collection
from itertools import repeat
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from educe.calculus.arithmetic import is_number, sort_key
from educe.consultation import evaluation as reports
from educe.consultation import outcomes
from educe.consultation.case import Case
from educe.consultation.outcomes import Held, shown
from educe.consultation.records import Conclusion, Fact, Question
from educe.engine.inquiries import ANY, VALUE, Inquiry
from educe.language.ir import rulebase as ir
from educe.language.ir.values import expected

if TYPE_CHECKING:
    from educe.plots import FuzzyPlot


_CF = attrgetter("cf")


def question(case: Case, inquiry: Inquiry) -> Question:
    a, words = case.base.attributes[inquiry.slot], case.words()
    arguments, subject = (
        inquiry.arguments,
        words.formal().subject(inquiry.slot, inquiry.arguments) if inquiry.kind == VALUE else a.name,
    )
    if inquiry.kind == VALUE:
        asked = words.subject(inquiry.slot, arguments)
        text, kind, takes = (
            words.fill(a.ask, a, arguments) or f"{asked[0].upper() if a.means else asked[0]}{asked[1:]}?",
            a.kind,
            expected(a, case.spellings),
        )
    else:
        arguments = (a.name, *arguments)
        text, kind, takes = (
            words.fill(a.ask_any if inquiry.kind == ANY else a.ask, a, arguments),
            "entity",
            "yes or no, or a name for it",
        )
    item = a.item or a
    choices = [True, False] if item.kind == ir.YES_NO else shown(case, list(item.values))
    help_text = words.fill(a.help, a, arguments)
    found = Question(
        a.name, shown(case, inquiry.arguments), text, choices, kind, takes, item.unit, item.limits, help_text, subject
    )
    return found._replace(wordings=tuple(words.amount(a, value) for value in a.values)) if a.wordings else found


def fact(case: Case, slot: int, key: ir.Key) -> Fact:
    said, arguments = case.given(slot, key), ir.unpack(key)
    pairs = said if type(said) is tuple else [(said > 0, abs(said))] if said else []
    words, values = case.words(english=False), [(shown(case, value), cf) for value, cf in pairs]
    name, subject = case.base.attributes[slot].name, words.subject(slot, arguments)
    return Fact(
        name, shown(case, arguments), values, case.origin(slot, key), subject, words.fact(slot, arguments, said)
    )


def facts(case: Case) -> list[Fact]:
    order = {reply.place: number for number, reply in enumerate(case.course.replies)}
    return [fact(case, *place) for place in sorted((each[:2] for each in case.facts()), key=lambda p: order.get(p, -1))]


def goal_conclusions(case: Case) -> list[Conclusion]:
    goals = case.base.flag_goals
    if goals is None:
        return conclusions(case, outcomes.goal_values(case))
    cells, threshold, describe = case.engine.store.cells, case.base.threshold, _Describer(case)
    found = [
        Conclusion(name, (), cf > 0.0, abs(cf), (slot, (), cf > 0.0), describe)
        for slot, name in goals
        if (cf := cells[slot]) > threshold or cf < -threshold
    ]
    found.sort(key=_CF, reverse=True)
    return found


def conclusions(case: Case, held: list[Held]) -> list[Conclusion]:
    attributes, now = case.base.attributes, case
    if case.base.defeasible and any(
        attributes[ir].defeasible for h in held for ir in (h[0], *attributes[h[0]].members.values())
    ):
        now = case.copy()  # so that assumptions read later are still those of this moment
    describe = _Describer(now)
    return [
        Conclusion(
            attributes[h[0]].name,
            () if h[1] == () else shown(case, ir.unpack(h[1])),
            h[2] if type(h[2]) is bool else shown(case, h[2]),
            h[3],
            h,
            describe,
        )
        for h in held
    ]


class _Describer:
    __slots__ = ("case", "prover", "assumed")

    def __init__(self, case: Case) -> None:
        self.case = case
        self.prover: Any = None
        self.assumed: dict[Any, list[str]] = {}

    def __call__(self, aspect: str, held: Held) -> Any:
        case, literal = self.case, outcomes.literal(self.case, *held[:3])
        if aspect != "assuming":
            words = case.words(english=aspect == "text", updated=False)
            return words.statement(literal.slot, ir.unpack(held[1]), literal.value and held[2], literal.negated)
        if not case.base.attributes[literal.slot].defeasible:
            return []
        if held not in self.assumed:
            self.prover = self.prover or case.prover()
            self.assumed[held] = self.prover.assumptions(self.prover.dissector.condition(literal, {}))
        return self.assumed[held].copy()


def _sorted(items: Any) -> list[Any]:
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=sort_key)


def rows(case: Case, attribute: ir.Attribute) -> list[tuple[Any, ...]]:
    if attribute.kind == ir.YES_NO and attribute.labels and not attribute.default:
        found = _relation(case, attribute)
    else:
        width = len(attribute.labels) + (attribute.kind != ir.YES_NO)
        held = outcomes.held(case, attribute.slot)
        found = _sorted([(*ir.unpack(key), value)[:width] for _, key, value, _ in held if value is not False])
    return [shown(case, row) for row in found] if case.spellings.unusual or attribute.item else found


def _relation(case: Case, attribute: ir.Attribute) -> list[tuple[Any, ...]]:
    store, threshold, arity = case.engine.store, case.base.threshold, len(attribute.labels)
    table = store.cells[attribute.slot]
    # What only rules of CF 1 conclude is as strong as a believed premise.
    firm = all(clause.cf == ir.ONE for clause in attribute.clauses)
    firm = firm and attribute.slot not in store.doubts and not store.given(attribute.slot)

    def believed(cells: dict[Any, float]) -> Collection[Any]:
        if firm or min(cells.values(), default=1.0) > threshold:
            return cells
        return {key for key, cf in cells.items() if cf > threshold}

    if arity == 1:
        return list(zip(_sorted(believed(table)), strict=False))
    found: list[tuple[Any, ...]] = []
    order: list[Any] = []
    for first in _sorted(table):
        # Dense rows are much alike, and picking from the last that was sorted is quicker than sorting.
        rests = believed(table[first])
        picked = list(filter(rests.__contains__, order)) if len(rests) <= len(order) < 2 * len(rests) else []
        if len(picked) < len(rests):
            picked = order = _sorted(rests)
        found += zip(repeat(first), picked) if arity == 2 else [(first, *rest) for rest in picked]
    return found


def show(case: Case, node: ir.Node) -> str:
    from educe.explain.wording import figure

    parts, words = case.base.parts, case.words()
    if isinstance(node, ir.Condition):
        return f"cf {figure(reports.evaluate(case, lambda store: parts.cf(store, node, {})))}"
    value, cf = reports.evaluate(case, lambda store: parts.value(store, node, {}))
    text = words.amount(case.base.attributes[node.slot if type(node) is ir.Read else 0], value)
    return text if value is None or cf == 1 else f"{text} (cf {figure(cf)})"


def plot(case: Case, node: ir.Read) -> FuzzyPlot:
    from educe.plots import FuzzyPlot

    attribute, prover = case.base.attributes[node.slot], case.prover()
    arguments = case.base.parts.arguments(prover.store, node.arguments, {})
    key = ir.pack(arguments)
    settled = case.base.procedure(node.slot).settles(case.given(node.slot, key))
    strengths = [(c.term, f.contribution) for c, f in prover.firings(node.slot, key) if c.term and not settled]
    value, (low, high) = prover.store.get(node.slot, key)[0], attribute.limits or (None, None)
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
        {term: shown(case, term) for term in attribute.terms},
    )
