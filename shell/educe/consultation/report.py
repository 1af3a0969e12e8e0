"""A consultation's outcome as plain data."""

from __future__ import annotations

from typing import Any

from educe.api.consultation import Consultation
from educe.consultation import presenting
from educe.errors import LimitError


def conflicts(consultation: Consultation) -> list[dict[str, Any]]:
    return [
        {"text": conflict.text, "facts": [fact.statement for fact in conflict.facts]}
        for conflict in consultation.conflicts()
    ]


def report(consultation: Consultation, worded: bool = False) -> dict[str, Any]:
    """`worded` adds what a page needs: the English, the rule language, headings, footnotes and a summary."""
    conclusions, advice = consultation.conclusions(), consultation.advice()
    found: dict[str, Any] = {
        "conclusions": [each.to_dict() for each in conclusions],
        "conflicts": conflicts(consultation),
        "advice": [each._asdict() for each in advice],
        "undecided": consultation.undecided(),
        "remarks": consultation.remarks(),
    }
    if worded:
        for data, (heading, item, each) in zip(
            found["conclusions"], presenting.entries(consultation, conclusions), strict=True
        ):
            data |= {"text": each.text, "statement": each.statement}
            data |= {"heading": heading, "item": item} if heading else {}
        found["footnotes"] = presenting.footnotes([*advice, *conclusions])
    if consultation._case.base.rulebase.actions:
        found["said"] = consultation.said()
    if consultation.abductive:
        try:
            abduction: Any = consultation.explain()
            summary = {"summary": presenting.summary(consultation, abduction)} if worded else {}
            found["explanation"] = abduction.to_dict() | summary
        except LimitError as error:  # the other conclusions still stand
            found["remarks"].append(str(error))
    return found
