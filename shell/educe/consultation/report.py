"""The report: the one record of what a consultation has come to.

`console.report` prints it for a terminal, `api.notebook` for a notebook, and `Report.to_dict` for JSON and the page.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from educe.consultation import results
from educe.consultation.case import Case
from educe.consultation.records import Advice, Conclusion, Conflict
from educe.errors import LimitError
from educe.language.ir import rulebase as ir
from educe.translation import in_its_language
from educe.tuples import NamedTuple

if TYPE_CHECKING:
    from educe.explain.abduction import Abduction

_INLINE = 3  # assumptions in all that are still shown beside what rests on them


class Entry(NamedTuple):
    """A conclusion as it is listed. The values of an `any of` that has a `means` share that as their heading."""

    heading: str
    text: str
    conclusion: Conclusion


class Explanation(NamedTuple):
    """The covers and the diagnoses. A search that passes its limit gives `failure`, and the other results stand."""

    abduction: Abduction | None = None
    summary: tuple[str, ...] = ()
    failure: str = ""


class Report:
    """Print it before the case changes: the parts that not every printer needs are worked out when they are read."""

    def __init__(self, case: Case, plain: bool = False) -> None:
        self._case, self.plain, self.language = case, plain, case.language
        if plain:
            from educe.consultation.plainly import Plainly

            found = Plainly(case)
            self.conclusions, self.advice = found.goal_conclusions(), found.advice_given()
            self.conflicts, self.undecided, self.remarks = found.conflicts(), found.ties(), found.remarks()
        else:
            self.conclusions, self.advice = results.goal_conclusions(case), results.advice_given(case)
            self.conflicts, self.undecided = results.conflicts(case), results.ties(case)
            self.remarks = results.remarks(case)
        self.said = results.heard(case)

    @cached_property
    @in_its_language
    def entries(self) -> list[Entry]:
        words = self._case.words()
        if self.plain or not self.language.english:
            from educe.explain.plain.words import PlainWords

            words = PlainWords(words)
        found = []
        for each in self.conclusions:
            slot, key, value = each._place[:3]
            attribute = words.attributes[slot]
            if attribute.members and attribute.means:
                heading = words.subject(slot, ir.unpack(key))
                found.append(Entry(heading[0].upper() + heading[1:], words.amount(attribute, value), each))
            else:
                found.append(Entry("", each.text, each))
        return found

    @cached_property
    @in_its_language
    def explanation(self) -> Explanation:
        base = self._case.base
        if not base.abductive:
            return Explanation()
        from educe.consultation.abduction import explain
        from educe.explain.plain.phrases import TOO_LARGE

        try:
            found = explain(self._case, None)
        except LimitError as error:
            return Explanation(failure=TOO_LARGE if self.plain else str(error))
        assert found is not None
        if any(base.rulebase.hides(a.slot) and a.source and a.source.abduces for a in base.attributes):
            found = replace(found, covers=None)  # they list the findings
        # That there is nothing to explain is worth saying only where the causes are goals.
        idle = found.covers and not (found.covers.covers or found.covers.unexplained or base.abduced)
        return Explanation(found, tuple((replace(found, covers=None) if idle else found).summary(plain=self.plain)))

    @in_its_language
    def to_dict(self, worded: bool = False) -> dict[str, Any]:
        """`worded` adds what a page needs: the English, the rule language, headings, footnotes and a summary."""
        abduction, summary, failure = self.explanation
        found: dict[str, Any] = {
            "conclusions": [each.to_dict() for each in self.conclusions],
            "conflicts": list(map(conflict_dict, self.conflicts)),
            "advice": [each.to_dict() for each in self.advice],
            "undecided": self.undecided,
            "remarks": [*self.remarks, failure] if failure else self.remarks.copy(),
        }
        if worded:
            from educe.explain.plain.phrases import certainty

            for data, (heading, item, each) in zip(found["conclusions"], self.entries, strict=True):
                data |= {"text": each.text, "statement": each.statement, "certainty": certainty(each.cf)}
                data |= {"heading": heading, "item": item} if heading else {}
            found["footnotes"] = footnotes([*self.advice, *self.conclusions])
        if self._case.base.rulebase.actions:
            found["said"] = self.said
        if abduction is not None:
            found["explanation"] = abduction.to_dict() | (self._worded(abduction, summary) if worded else {})
        return found

    def _worded(self, abduction: Abduction, summary: tuple[str, ...]) -> dict[str, Any]:
        from educe.consultation.abduction import next_check
        from educe.consultation.interview import in_words
        from educe.explain.outline import to_json

        check = next_check(self._case, abduction)
        check = in_words(self._case, check) if check and self.plain else check
        found: dict[str, Any] = {"summary": list(summary), "check": check and check._asdict()}
        if self.plain:
            # The sentence that names a diagnosis's next check is left to `check`.
            measured = bool(check and abduction.diagnosis and abduction.diagnosis.measurements)
            outline = abduction.outline(whole=True, plain=True)
            found["outline"] = to_json(outline[:-1] if measured else outline)
        return found


def conflict_dict(conflict: Conflict) -> dict[str, Any]:
    return {"text": conflict.text, "facts": [fact.statement for fact in conflict.facts]}


def footnotes(listed: Iterable[Conclusion | Advice]) -> list[str]:
    """The assumptions, each once, if there are too many to show beside what rests on them; otherwise none."""
    assumed = [text for each in listed for text in each.assuming]
    return list(dict.fromkeys(assumed)) if len(assumed) > _INLINE else []
