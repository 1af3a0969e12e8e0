"""How knowledge bases and consultations show in a notebook. Showing one asks no question and fires no action."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING

from educe.consultation.report import Report
from educe.errors import Error
from educe.explain.markup import ROWS, heading, paragraph, table
from educe.explain.wording import figure

if TYPE_CHECKING:
    from educe.api.consultation import Consultation
    from educe.api.knowledge_base import KnowledgeBase


def knowledge_base(kb: KnowledgeBase) -> str:
    attributes = [
        (a.name + (f"({', '.join(a.arguments)})" if a.arguments else ""), a.type, a.ask) for a in kb.attributes()
    ]
    sizes = f"Rules: {len(kb.rules()):,}. Tests: {len(kb.tests()):,}. Goals: {', '.join(kb.goals[:ROWS]) or 'none'}."
    return (
        heading(kb.title or "Knowledge base") + paragraph(sizes) + table(("Attribute", "Type", "Question"), attributes)
    )


def consultation(c: Consultation) -> str:
    facts = c.facts()
    given = table(
        ("Given", "Origin"),
        [(f.statement, f.origin + "; does not apply" * (not f.applies)) for f in facts[:ROWS]],
        len(facts),
    )
    try:
        found = _report(Report(c._case))
    except Error as error:
        found = paragraph(str(error))
    return heading(c.kb.title or "Consultation") + found + given


def _report(report: Report) -> str:
    conclusions = report.conclusions
    rows = [
        (each.text, figure(each.cf), "; ".join(each.assuming), "; ".join(map(str, each.endorsements)))
        for each in conclusions[:ROWS]
    ]
    used = [any(column) for column in zip(*rows, strict=True)]
    headings = tuple(compress(("Conclusion", "CF", "Assuming", "Endorsements"), used))
    concluded = table(headings, [tuple(compress(row, used)) for row in rows], len(conclusions))
    lists: dict[str, Sequence[object]] = {
        "Advice": report.advice,
        "Conflict": report.conflicts,
        "Undecided": report.undecided,
        "Said": report.said,
        "Remark": report.remarks,
    }
    others = (table((title,), [(str(item),) for item in items[:ROWS]], len(items)) for title, items in lists.items())
    return (concluded or paragraph("Nothing is concluded.")) + "".join(others)
