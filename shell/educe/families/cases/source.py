"""Past cases as a source of evidence: which are nearest to what is known, and what came of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from educe.calculus.arithmetic import Interval, Listing, show
from educe.calculus.certainty import BEST, certainty, in_doubt
from educe.families.cases import CASE, FAMILY, asking
from educe.families.cases.explaining import Explainer
from educe.families.cases.library import Array, Column, Library
from educe.families.cases.reading import Wanted
from educe.families.cases.retrieval import Nearest, Present, Retriever
from educe.families.protocol import (
    Account,
    ColumnReader,
    Likeness,
    Link,
    Match,
    Mention,
    Prospect,
    Question,
    Situation,
    Source,
    Topic,
    figure,
)
from educe.names import fold

if TYPE_CHECKING:
    from educe.language.syntax.tree import Word


def _believed(column: Column, cells: Sequence[Any], threshold: float) -> Any:
    """An `any of` is known once a value is believed, or all are disbelieved."""
    if column.several:
        cfs = {value: cells[slot] for value, slot in column.attribute.members.items()}
        chosen = tuple(value for value, cf in cfs.items() if cf > threshold)
        return chosen if chosen or max(cfs.values()) < -threshold else None
    cell = cells[column.attribute.slot]
    if type(cell) is not tuple:
        return "yes" if cell > threshold else "no" if cell < -threshold else None
    return None if type(cell[BEST]) is Interval else cell[BEST]


class CaseSource(Source):
    family, kind, takes_defaults = FAMILY, "cases", True

    def __init__(
        self, library: Library, most: int, path: Path, file: Word, wanted: Sequence[Wanted], public: frozenset[str]
    ) -> None:
        self.library, self.most, self.path, self.file, self.wanted = library, most, path, file, wanted
        self.public = public  # the folded names of the findings that a server's clients may see, and perhaps CASE
        self.shows_findings = all(fold(each.attribute.name) in public for each in library.findings)
        self.is_public = self.shows_findings and (CASE in public or library.names is None)
        self.retriever, outcome = Retriever(library, None), library.outcome
        if outcome.attribute.slot:
            slot, yes_no = outcome.attribute.slot, outcome.attribute.kind == "yes/no"
            self.meanings = {
                fold(asking.stated(outcome, value)): (slot, None, value == "no") if yes_no else (slot, value, False)
                for value in outcome.values[:-1]
            }
        self.observed = tuple(slot for column in library.findings for slot in column.slots)

    def explain_by(self, explainer: Explainer) -> None:
        if explainer.signs_of:
            self.retriever.explainer = explainer
            self.observed = tuple(dict.fromkeys([*self.observed, *(sign.slot for sign in explainer.signs)]))

    def read(self, cells: Sequence[Any], threshold: float) -> CaseSituation:
        values = tuple([_believed(column, cells, threshold) for column in self.library.findings])
        states = []
        for sign in self.retriever.explainer.signs if self.retriever.explainer else ():
            cf = certainty(cells[sign.slot], sign.value)
            states.append(0 if abs(cf) <= threshold else 1 if (cf > 0) != sign.negated else -1)
        return CaseSituation(self, values, tuple(states), any(in_doubt(cells[slot]) for slot in self.observed))

    def precedents(self, nearest: Nearest, outcome: Any) -> Array:
        column = self.library.outcome
        alike = column.codes[nearest.cases] == column.code(outcome)
        return np.asarray((nearest.similarities * alike).sum(1) / self.most)

    def names(self, cases: Array) -> Listing:
        return Listing(self.library.name(case) for case in cases.tolist() if case >= 0)

    def column_reader(self, questions: Sequence[Question]) -> ColumnReader:
        from educe.families.cases.rows import Rows

        return lambda columns: Rows(self, columns).answer

    def topic(self, question: Question) -> Topic:
        outcome = self.library.outcome.attribute
        if question.function == "precedent":
            return Topic((Mention(outcome.name, "is", (0,), outcome.slot),))
        return Topic()

    def withholds(self, question: Question) -> str:
        """A similarity, or the order of the cases, gives a case's findings away to whoever varies their own."""
        return "" if question.function == "precedent" or self.is_public else self.path.name

    def review(self) -> list[tuple[str, str]]:
        from educe.families.cases.review import alike_cases

        return alike_cases(self)

    def summary(self) -> str:
        from educe.families.cases.review import accuracy

        return accuracy(self)


class CaseSituation(Situation):
    """`values` has each finding's, and `states` says of each of the explainer's signs whether it is present."""

    source: CaseSource

    def __init__(self, source: CaseSource, values: tuple[Any, ...], states: tuple[int, ...], doubtful: bool) -> None:
        self.source, self.library = source, source.library
        self.values, self.states, self.in_doubt = values, states, doubtful

    def __eq__(self, other: object) -> bool:
        own = self.values, self.states, self.in_doubt
        return isinstance(other, CaseSituation) and own == (other.values, other.states, other.in_doubt)

    def __hash__(self) -> int:
        return hash((self.values, self.states))

    @property
    def slots(self) -> list[int]:
        """Of the causal model's other signs, only those that explain a finding."""
        explainer, pairs = self.source.retriever.explainer, zip(self.library.findings, self.values, strict=True)
        found = [slot for column, value in pairs if value is not None for slot in column.slots]
        if explainer and self.may_explain:
            telling = (n for n, state in enumerate(self.states) if state > 0 or state and n in explainer.themselves)
            found += (explainer.signs[n].slot for n in telling)
        return list(dict.fromkeys(found))

    def speaking_for(self, question: Question, *operands: Any) -> list[int]:
        """A finding speaks for an outcome if it matches, or explains a match, in one of the nearest cases with it."""
        explainer, outcome = self.source.retriever.explainer, self.library.outcome
        found: list[int] = []
        cases = [case for case, _ in self._ranked() if outcome.codes[case] == outcome.code(operands[0])]
        for at, column in enumerate(self.library.findings):
            codes = np.unique(column.codes[cases])
            if self.values[at] is not None:
                found += column.slots if self.source.retriever.matches(self.present, at)[0, codes].any() else ()
            elif explainer and self.present.support is not None and at in explainer.signs_of:
                chains = (explainer.chains(at, code, self.states, self.present.support[0]) for code in codes)
                found += (explainer.signs[seen].slot for each in chains for _, _, seen in each)
        return found

    @property
    def may_explain(self) -> bool:
        explainer = self.source.retriever.explainer
        return explainer is not None and any(self.values[at] is None for at in explainer.signs_of)

    @cached_property
    def present(self) -> Present:
        findings, explainer = self.library.findings, self.source.retriever.explainer
        pairs = list(zip(findings, self.values, strict=True))
        points = np.array([column.point(value) for column, value in pairs], float)[:, None]
        ticks = {at: column.ticks([value]) for at, (column, value) in enumerate(pairs) if column.several}
        support = explainer.support(1, self.states.__getitem__) if explainer and self.may_explain else None
        return Present(points, ticks, support)

    @cached_property
    def nearest(self) -> Nearest:
        return self.source.retriever.nearest(self.present, self.source.most)

    @cached_property
    def similarities(self) -> Array:
        return np.asarray(self.source.retriever.similarities(self.present)[0])

    def _case(self, name: Any) -> int:
        if (case := self.library.find(name)) is None:
            raise ValueError(f"{self.source.path.name} has no solved case {show(name)}")
        return case

    def answer(self, question: Question, *operands: Any) -> Any:
        if question.function == "nearest":
            return self.source.names(self.nearest.cases[0])
        if question.function == "similarity":
            return float(self.similarities[self._case(operands[0])])
        return float(self.source.precedents(self.nearest, operands[0])[0])

    def extremes(self, question: Question) -> Sequence[Any]:
        return (0.0, 1.0) if self.in_doubt and question.function != "nearest" else ()

    @cached_property
    def _asking(self) -> tuple[list[Prospect], dict[int, Sequence[Sequence[str]]]]:
        return asking.prospects(self)

    def prospects(self, question: Question, *operands: Any) -> list[Prospect]:
        return self._asking[0]

    def contenders(self, slot: int) -> Sequence[Sequence[str]]:
        return self._asking[1].get(slot, ())

    def _ranked(self) -> list[tuple[int, float]]:
        pairs = zip(self.nearest.cases[0].tolist(), self.nearest.similarities[0].tolist(), strict=True)
        return [pair for pair in pairs if pair[0] >= 0]

    def account(self, question: Question, *operands: Any) -> Account:
        return Account(None, {}, [] if len(self.library) else [f"{self.source.path.name} has no solved case yet"])

    def comparison(self, question: Question, *operands: Any, guarded: bool) -> tuple[str, list[Likeness]]:
        source, outcome = self.source, self.library.outcome
        try:
            if question.function == "similarity":
                case = self._case(operands[0])
                return "", [self._likeness(case, float(self.similarities[case]), guarded)]
            ranked = self._ranked()
        except ValueError:  # a remark tells why the answer is unknown
            return "", []
        working = ""
        if question.function == "precedent" and ranked and (source.shows_findings or not guarded):
            own = [each for case, each in ranked if outcome.codes[case] == outcome.code(operands[0])]
            working = f"({' + '.join(map(figure, own)) or 0}) / {source.most}"
        return working, [self._likeness(case, similarity, guarded) for case, similarity in ranked]

    def _likeness(self, case: int, similarity: float, guarded: bool) -> Likeness:
        source, present, matches = self.source, self.present, []
        explainer, outcome = source.retriever.explainer, self.library.outcome
        for at, column in enumerate(self.library.findings):
            theirs, ours, code = column.of(case), self.values[at], column.codes[case]
            if (theirs is None and ours is None) or (guarded and fold(column.attribute.name) not in source.public):
                continue
            links: tuple[Link, ...] = ()
            if explainer and present.support is not None and ours is None and at in explainer.signs_of:
                links = tuple(explainer.links(at, code, self.states, present.support[0]))
            degree = float(source.retriever.matches(present, at)[0, code])
            matches.append(Match(column.attribute, theirs, ours, degree, column.weight, links))
        named = not guarded or CASE in source.public or source.is_public
        whole = not guarded or source.shows_findings
        name = show(self.library.name(case)) if named else ""
        return Likeness(name, outcome.attribute, outcome.of(case), similarity if whole else None, tuple(matches))
