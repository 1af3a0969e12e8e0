"""The questions that could satisfy a `without`, found by an interview in which nobody knows any answer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from educe.consultation import interview
from educe.consultation.case import Case
from educe.engine.inquiries import VALUE, Inquiry, Instances, unwind
from educe.engine.interview import Interview
from educe.explain.why_not import Attempt, Failure, Remark
from educe.explain.wording import Bound
from educe.language.ir import rulebase as ir
from educe.language.ir.copies import set_aside
from educe.tms.jtms import Engine

_SHOWN = 5


def questions(case: Case, failures: Iterable[Failure]) -> list[str]:
    """One that was answered "unknown" counts, since finding out after all is what would help."""
    if not (unmet := list(_unmet(case, failures))):
        return []
    engine = case.copy().engine
    for slot in (*engine.store.ground, *engine.store.keyed):
        for key in [key for key, answer in engine.store.kept(slot).items() if not answer]:
            engine.give(slot, key, None)
    engine.update(detailed=True)
    found = (each for node, bound in unmet for each in islice(_inquiries(case, engine, node, bound), _SHOWN))
    return [interview.question(case, inquiry).text for inquiry in dict.fromkeys(found)][:_SHOWN]


def _unmet(case: Case, records: Iterable[Failure | Attempt | Remark]) -> Iterator[tuple[ir.Condition, Bound]]:
    """The outermost conditions that fail with something set aside."""
    for each in records:
        if isinstance(each, Remark):
            yield from _unmet(case, [*each.parts, *each.attempts])
        elif each.node and set_aside([each.node], case.base.attributes):
            yield from [(each.node, each.bound)] if isinstance(each, Failure) or each.outcome == "stopped" else ()
        else:
            yield from _unmet(case, [*each.remarks, *(each.attempts if isinstance(each, Failure) else ())])


def _inquiries(case: Case, engine: Engine, node: ir.Condition, bound: Bound) -> Iterator[Inquiry]:
    put: set[tuple[int, ir.Key]] = set()
    instances = Instances()
    searching = Interview(engine, case.base.askability, instances, put)
    while chain := searching.first_for(node, dict(bound)):
        inquiry = unwind(chain)[0]
        if inquiry.kind == VALUE:
            put.add((inquiry.slot, ir.pack(inquiry.arguments)))
            yield inquiry
        else:
            instances.offers[inquiry.slot, inquiry.arguments] = False
        searching.forget()
