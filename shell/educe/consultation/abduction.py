"""What the API says of a consultation's causes and assumables."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from educe.calculus.certainty import BEST
from educe.consultation.case import Case
from educe.consultation.queries import Queries
from educe.engine.assumptions import MAX_LISTED, Atom, Suppositions
from educe.explain.abduction import Abduction, Cover, Covers, Diagnosis, Role, Sets
from educe.language.ir import rulebase as ir
from educe.names import fold

if TYPE_CHECKING:
    from educe.families.causes.source import CauseSituation


def explain(case: Case, queries: Queries, condition: str | None) -> Abduction | None:
    """None where a proof is all that there is to give."""
    attributes = case.base.attributes
    assumable = any(attribute.assumable for attribute in attributes)
    case.engine.update(detailed=True)
    if condition is not None:
        return _explanations(case, queries, condition) if assumable else None
    causes = [attribute.slot for attribute in attributes if attribute.family == "causes"]
    covers = _covers(case, case.engine.store.cells[causes[0]][BEST]) if causes else None
    return Abduction(covers, _Assumptions(case).diagnosis() if assumable else None) if causes or assumable else None


def _explanations(case: Case, queries: Queries, condition: str) -> Abduction | None:
    if str(condition).strip().lower() == "advice" and "advice" not in case.base.rulebase.names:
        return None
    node = queries.check("subject", condition).node
    if not isinstance(node, ir.Condition) and (
        type(node) is not ir.Read or case.base.attributes[node.slot].kind != ir.YES_NO
    ):
        return None
    report: Any = queries.check("expression", f"explanations({condition}\n)").node
    assumptions = _Assumptions(case, report.subject)
    return Abduction(
        condition=condition.strip(), explanations=assumptions.named(assumptions.found.sets(report.subject))
    )


def _covers(case: Case, situation: CauseSituation) -> Covers:
    source, ranking = situation.source, situation.ranking
    written = source.written

    def role(cause: str, *findings: dict[str, float]) -> Role:
        return Role(written[cause], *({written[name]: each[name] for name in each} for each in findings))

    covers = [
        Cover(share, [role(r.cause, r.present, r.absent, r.unknown) for r in situation.case.roles(cover)])
        for cover, share in zip(ranking.covers, situation.weights, strict=True)
        if cover.causes
    ]
    settled = situation.case.present | situation.case.absent
    unanswered = [written[s.name] for s in source.signs if s.name not in settled and case.given(s.slot, ()) is not None]
    return Covers(covers, ranking.more, [written[name] for name in situation.case.unexplained], unanswered)


class _Assumptions:
    def __init__(self, case: Case, query: ir.Condition | None = None) -> None:
        self.words = case.words(english=False)
        self.found = Suppositions(case.engine, query, lambda slot, key: fold(self._name((slot, key))))

    def _name(self, atom: Atom) -> str:
        return self.words.subject(atom[0], ir.unpack(atom[1]))

    def named(self, sets: list[list[Atom]]) -> Sets:
        return Sets([list(map(self._name, members)) for members in sets[:MAX_LISTED]], len(sets) > MAX_LISTED)

    def diagnosis(self) -> Diagnosis:
        measurements = list(dict.fromkeys(map(self._name, self.found.measurements())))
        return Diagnosis(self.named(self.found.sets(None)), self.named(self.found.diagnoses()), measurements)
