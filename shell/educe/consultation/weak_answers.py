"""Answers whose CF does not pass the threshold. No plain condition holds for them, so whoever gave one is told."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from educe.consultation.base import Base
from educe.consultation.case import Case, pairs
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import reads_in, roots, walk
from educe.tms.jtms import Engine, Moment


def needs_belief(base: Base, attribute: ir.Attribute) -> bool:
    """False if only networks read it, since they weigh evidence of any strength."""
    readers = [base.attributes[slot].source for slot in attribute.readers]
    return not readers or any(source is None or source.abduces for source in readers)


def is_measured(base: Base, slot: int) -> bool:
    """Whether some rule reads its certainty as a number."""
    clauses = (clause for reader in base.attributes[slot].readers for clause in base.attributes[reader].clauses)
    measures = (node for clause in clauses for node in walk(roots(clause)) if type(node) is ir.Measure)
    return any(read.slot == slot for read in reads_in(measures))


def weak_answers(case: Case) -> Iterator[tuple[int, ir.Key, Any, float]]:
    """Each one's attribute, arguments, value (None for yes/no) and CF. The base's own facts are no answers."""
    base, store, threshold = case.base, case.engine.store, case.base.threshold
    for slot in (*store.ground, *store.keyed):
        attribute = base.attributes[slot]
        for key, answer in store.given(slot).items():
            for value, cf in answer if type(answer) is tuple else ((None, answer),):
                if 0 < abs(cf) <= threshold and needs_belief(base, attribute) and not base.rulebase.hides(slot):
                    stated = base.stated.get((attribute.owner, key))
                    if not stated or stated.origin != case.origin(slot, key):
                        yield slot, key, value, cf


class WeakWatch:
    """Tells that a case has no weak fact from those that have changed, without a pass over the rest."""

    def __init__(self) -> None:
        self._clear: tuple[Engine, Moment] | None = None  # when there was last none, even one that does not apply

    def finds_any(self, case: Case) -> bool:
        engine, store = case.engine, case.engine.store
        if self._clear and self._clear[0] is engine:
            answers = [store.kept(slot).get(key) for slot, key in self._clear[1].earlier_facts()]
        else:
            answers = [answer for slot in (*store.ground, *store.keyed) for answer in store.kept(slot).values()]
        found = any(0 < abs(cf) <= case.base.threshold for answer in answers for _, cf in pairs(answer))
        self._clear = None if found else (engine, engine.now())
        return found


def weak_remarks(case: Case) -> list[str]:
    if not (found := list(weak_answers(case))):
        return []
    from educe.explain.wording import figure

    heeded = {slot for slot in {each[0] for each in found} if is_measured(case.base, slot)}
    words, limit = case.words(), figure(case.rulebase.threshold)
    return sorted(
        f"the answer that {words.statement(slot, ir.unpack(key), value, cf < 0)} (cf {figure(abs(cf))})"
        f" is too weak to count as believed, which takes a cf above {limit}"
        + ". The rules that heed even a suspicion still act on it"
        * (cf > 0 and slot in heeded)
        for slot, key, value, cf in found
    )
