"""What the API says of a consultation's causes and assumables."""

from __future__ import annotations

from typing import Any

from educe.consultation import interview
from educe.consultation.case import Case
from educe.consultation.records import Question
from educe.engine.assumptions import MAX_LISTED, AssumptionSolver, Atom
from educe.engine.inquiries import VALUE, Inquiry
from educe.explain.abduction import Abduction, Covers, Diagnosis, Sets
from educe.families.causes import view as causes
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.names import fold


def explain(case: Case, condition: str | None) -> Abduction | None:
    """None where a proof is all that there is to give."""
    assumable = any(attribute.assumable for attribute in case.base.attributes)
    case.engine.update(detailed=True)
    if condition is not None:
        return _explanations(case, condition) if assumable else None
    covers = Covers(*found) if (found := causes.covers(case)) else None
    if not assumable:
        return Abduction(case.words(), covers) if covers else None
    assumptions = _Assumptions(case)
    return Abduction(case.words(), covers, assumptions.diagnosis(), atoms=assumptions.atoms)


def next_check(case: Case, found: Abduction) -> Question | None:
    """The question whose answer would best tell the diagnoses apart, or else the covers."""
    attributes, places = case.base.attributes, list[Atom]()
    if found.diagnosis and found.diagnosis.diagnoses.sets and found.diagnosis.measurements:
        places.append(found.atoms[found.diagnosis.measurements[0]])
    elif found.covers:
        for finding in causes.telling(case):  # rules may conclude it from what can be asked
            behind = (
                attributes[slot] for loop in components([finding], lambda s: attributes[s].reads) for slot in loop
            )
            places += ((a.slot, ()) for a in behind if a.ask and not a.labels and not case.given(a.slot, ()))
    questions = (Inquiry(VALUE, slot, ir.unpack(key)) for slot, key in places if not case.rulebase.hides(slot))
    return next((interview.question(case, each) for each in questions), None)


def _explanations(case: Case, condition: str) -> Abduction | None:
    if str(condition).strip().lower() == "advice" and "advice" not in case.base.rulebase.names:
        return None
    node = case.base.queries.check("subject", condition).node
    if not isinstance(node, ir.Condition) and (
        type(node) is not ir.Read or case.base.attributes[node.slot].kind != ir.YES_NO
    ):
        return None
    report: Any = case.base.queries.check("expression", f"explanations({condition}\n)").node
    assumptions = _Assumptions(case, report.subject)
    sets = assumptions.named(assumptions.found.sets(report.subject))
    return Abduction(case.words(), condition=condition.strip(), explanations=sets, atoms=assumptions.atoms)


class _Assumptions:
    def __init__(self, case: Case, query: ir.Condition | None = None) -> None:
        self.words = case.words(english=False)
        self.atoms: dict[str, Atom] = {}
        self.found = AssumptionSolver(case.engine, query, lambda slot, key: fold(self._name((slot, key))))

    def _name(self, atom: Atom) -> str:
        name = self.words.subject(atom[0], ir.unpack(atom[1]))
        self.atoms[name] = atom
        return name

    def named(self, sets: list[list[Atom]], more: bool = False) -> Sets:
        return Sets([list(map(self._name, members)) for members in sets[:MAX_LISTED]], more or len(sets) > MAX_LISTED)

    def diagnosis(self) -> Diagnosis:
        places, cut = self.found.measurements()
        measurements = list(dict.fromkeys(map(self._name, places)))
        return Diagnosis(self.named(self.found.sets(None)), self.named(*self.found.diagnoses()), measurements, cut)
