"""What would explain the findings: competing covers, diagnoses, and sets of assumptions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest

from educe.errors import one_line
from educe.explain.data import Explanation
from educe.explain.outline import Branch, to_text
from educe.explain.plain import results as plainly
from educe.explain.wording import Words, figure
from educe.families.causes.view import Cover
from educe.language.ir import rulebase as ir

_SIDE_BY_SIDE = 4
_UNASKED = 10  # rows
_SETS = 10
_LEADING = 3
_SECTIONS = {"present": "accounts for", "absent": "predicts, but absent", "unknown": "predicts, not yet asked"}

_sentence = partial(Branch, wrap="flush")
_row = partial(Branch, wrap="never")


@dataclass(slots=True)
class Covers:
    """Likeliest first. `cut` says that there are more."""

    covers: list[Cover]
    cut: bool
    unexplained: list[str]
    unanswered: list[str]  # the findings that were asked, and are not known

    def _ending(self) -> list[str]:
        if self.unexplained:
            return [f"Nothing explains {', '.join(self.unexplained)}."]
        return [] if self.covers else ["No finding is present, so there is nothing to explain."]

    def summary(self) -> list[str]:
        if not self.covers:
            return self._ending()
        leading = "; ".join(f"{cover.name} ({_share(cover)})" for cover in self.covers[:_LEADING])
        lead = "The likeliest covers" if self.covers[1:] else "The only cover"
        return [f"{lead}: {leading}{_more(self.covers, _LEADING, self.cut)}.", *self._ending()]

    def outline(self, width: int, whole: bool) -> list[Branch]:
        found: list[Branch] = []
        start = 0
        while start < len(self.covers) and (whole or not start):
            tables = (
                self._table(start, count, whole) for count in range(min(_SIDE_BY_SIDE, len(self.covers) - start), 0, -1)
            )
            count, table = next(each for each in tables if each[0] == 1 or max(map(len, each[1])) <= width)
            found += map(_row, [""] * bool(start) + table)
            start += count
        if self.covers[start:]:
            rest = enumerate(self.covers[start:], start + 1)
            found += [_row(""), _sentence("Other covers, with their shares:")]
            found += [_row(f"{number:4}  {_share(cover):7}  {cover.name}") for number, cover in rest]
        cut = [f"The list is cut at the {len(self.covers)} likeliest covers, but shares are of all covers."] * self.cut
        return [*found, *map(_sentence, cut + self._ending())]

    def _table(self, start: int, count: int, whole: bool) -> tuple[int, list[str]]:
        covers = self.covers[start : start + count]
        rows = [["cover", *(str(start + n + 1) for n in range(count))]]
        rows += _stacked("causes", [[role.cause for role in cover.causes] for cover in covers])
        rows.append(["share", *(_share(cover) for cover in covers)])
        for section in _SECTIONS:
            rows += self._section(covers, section, whole)
        widths = [max(len(row[n]) for row in rows if row[1:]) for n in range(count + 1)]
        return count, ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]

    def _section(self, covers: Sequence[Cover], section: str, whole: bool) -> Iterator[list[str]]:
        links = [[(role.cause, getattr(role, section)) for role in cover.causes] for cover in covers]
        weights: dict[str, float] = {}
        for cover, roles in zip(covers, links, strict=True):
            for finding, strength in (pair for _, strengths in roles for pair in strengths.items()):
                weights[finding] = weights.get(finding, 0.0) + cover.share * strength
        findings = sorted(weights, key=lambda finding: (-round(weights[finding], 12), finding))
        kept = findings if whole or section != "unknown" else findings[:_UNASKED]
        if findings:
            yield [f"{_SECTIONS[section]}:"]
        for finding in kept:
            cells = [
                [f"{cause} {figure(s[finding])}" for cause, s in roles if finding in s] or ["-"] for roles in links
            ]
            yield from _stacked(f"  {finding}{' (unknown)' * (finding in self.unanswered)}", cells)
        if len(findings) > len(kept):
            yield [f"  ... and {len(findings) - len(kept)} more"]


def _share(cover: Cover) -> str:
    return figure(cover.share) + (f"..{figure(cover.most)}" if cover.most else "")


def _stacked(label: str, cells: Sequence[Sequence[str]]) -> list[list[str]]:
    return [list(row) for row in zip_longest([label], *cells, fillvalue="")]


def _more(items: Sequence[object], shown: int, cut: bool) -> str:
    return "; and more" if cut else f"; and {len(items) - shown} more" if items[shown:] else ""


@dataclass(slots=True)
class Sets:
    """Minimal sets of assumptions, smaller first. `cut` says that there are more."""

    sets: list[list[str]]
    cut: bool

    def outline(self, whole: bool) -> list[Branch]:
        kept = self.sets if whole else self.sets[:_SETS]
        found = [_row(f"{number:4}  {', '.join(members)}") for number, members in enumerate(kept, 1)]
        if len(self.sets) > len(kept):
            found.append(_row(f"... and {len(self.sets) - len(kept)} more", indent=6, cut=True))
        return found + [_sentence(f"The list is cut at {len(self.sets)}.")] * self.cut


@dataclass(slots=True)
class Diagnosis:
    nogoods: Sets
    diagnoses: Sets
    measurements: list[str]  # that tell something, the best first
    cut: bool = False  # the diagnoses are too many to weigh them all, so others may tell something too

    def _verdict(self) -> str:
        if not self.nogoods.sets:
            return "Every assumption can hold, so there is nothing to diagnose."
        return "" if self.diagnoses.sets else "The facts clash whatever is assumed, so there is no diagnosis."

    def _next(self) -> list[str]:
        if self.measurements:
            return [f"The best next measurement is {self.measurements[0]}."]
        if self.cut:
            return ["The diagnoses are too many to say which measurement is best."]
        return ["No measurement that is left separates them."] * bool(self.diagnoses.sets[1:])

    def summary(self) -> list[str]:
        if verdict := self._verdict():
            return [verdict]
        sets = self.diagnoses.sets
        leading = "; or ".join(" and ".join(members) for members in sets[:_LEADING])
        return [f"To fit the facts, give up {leading}{_more(sets, _LEADING, self.diagnoses.cut)}.", *self._next()]

    def outline(self, whole: bool) -> list[Branch]:
        if verdict := self._verdict():
            return [_sentence(verdict)]
        return [
            _sentence("Nogoods, each a set of assumptions that cannot all hold:"),
            *self.nogoods.outline(whole),
            _sentence("Diagnoses, each a least set to give up:"),
            *self.diagnoses.outline(whole),
            *map(_sentence, self._next()),
        ]


@dataclass(slots=True, repr=False)
class Abduction(Explanation):
    """A part is None unless there are causes, or assumables. With a `condition` there are only `explanations`."""

    EXPORTED = "covers diagnosis condition explanations"

    words: Words = field(compare=False)
    covers: Covers | None = None
    diagnosis: Diagnosis | None = None
    condition: str | None = None
    explanations: Sets | None = None
    atoms: dict[str, tuple[int, ir.Key]] = field(default_factory=dict)  # what each assumption or measurement names

    @property
    def competing(self) -> bool:
        """Whether there are covers or nogoods to show."""
        return bool(self.covers and self.covers.covers or self.diagnosis and self.diagnosis.nogoods.sets)

    def summary(self, *, plain: bool = False) -> list[str]:
        """A few sentences, to go with the conclusions."""
        if plain:
            return [one_line(branch.text) for branch in self.outline(plain=True)]
        return [one_line(line) for part in (self.covers, self.diagnosis) if part for line in part.summary()]

    def outline(self, width: int = 100, whole: bool = False, *, plain: bool = False) -> list[Branch]:
        """With as many covers side by side as fit the width. `whole` folds nothing."""
        if plain:
            return plainly.abduction(self, whole)
        if found := self.explanations:
            if not found.sets:
                return [_sentence(f"No consistent set of assumptions explains {self.condition}.")]
            if not found.sets[0]:
                return [_sentence(f"{self.condition} holds with no assumption.")]
            return [_sentence(f"Each least set of assumptions that explains {self.condition}:"), *found.outline(whole)]
        first = self.covers.outline(width, whole) if self.covers else []
        second = self.diagnosis.outline(whole) if self.diagnosis else []
        return first + [_row("")] * bool(first and second) + second

    def render(self, width: int = 100, whole: bool = False, *, plain: bool = False) -> str:
        return to_text(self.outline(width, whole, plain=plain))
