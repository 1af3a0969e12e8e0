"""What differs between two states of a consultation."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from educe.explain.data import Explanation, Node
from educe.explain.outline import Branch, to_text
from educe.explain.plain import results as plainly
from educe.explain.wording import Words, figure

_SHOWN = 40
_SPELLED_OUT = 2  # assumptions of one change


class Standing(NamedTuple):
    node: Node
    text: str
    cf: float
    goal: bool
    assuming: tuple[str, ...] = ()
    undecided: bool = False  # what stands is that the node is undecided


@dataclass(frozen=True)
class Snapshot:
    """What rules conclude, by statement, with the advice and the conflicts."""

    beliefs: dict[str, Standing]
    advice: list[str]
    conflicts: list[str]
    words: Words = field(compare=False, repr=False)


@dataclass(slots=True)
class Change:
    """A CF of 0 stands for anything that is not believed."""

    EXPORTED = "statement text before after goal assuming"

    statement: str
    text: str
    before: float
    after: float
    goal: bool
    assuming: list[str]
    standing: Standing = field(repr=False)  # the later one, if there is one

    def __str__(self) -> str:
        return to_text([self.branch()])

    def branch(self) -> Branch:
        assuming = f", assuming that {', and that '.join(self.assuming)}" if self.assuming else ""
        if self.assuming[_SPELLED_OUT:]:
            assuming = f", on {len(self.assuming)} assumptions"
        before, after = figure(self.before), figure(self.after)
        if self.standing.undecided:
            return Branch(self.text, mark="+" if self.after else "-")
        if not self.before:
            return Branch(f"{self.text} (cf {after}){assuming}", mark="+")
        if not self.after:
            return Branch(f"{self.text} (was cf {before})", mark="-")
        if self.before == self.after:
            return Branch(f"{self.text} (cf {after}){assuming or ', with nothing assumed'}", mark="~")
        return Branch(f"{self.text} (cf {before}, now {after}){assuming}", mark="~")


@dataclass(repr=False)
class Changes(Explanation):
    """Goals come first."""

    EXPORTED = "beliefs advice_gained advice_lost conflicts_gained conflicts_lost"

    beliefs: list[Change]
    advice_gained: list[str]
    advice_lost: list[str]
    conflicts_gained: list[str]
    conflicts_lost: list[str]
    words: tuple[Words, Words] = field(compare=False)  # of the two snapshots

    def __bool__(self) -> bool:
        return any(getattr(self, name) for name in self.EXPORTED.split())

    def outcome(self) -> Changes:
        """Without the beliefs that are no goals, unless nothing else has changed."""
        return replace(self, beliefs=[change for change in self.beliefs if change.goal]) or self

    def render(self, *, plain: bool = False) -> str:
        return to_text(self.outline(plain=plain))

    def outline(self, *, plain: bool = False) -> list[Branch]:
        if plain:
            return plainly.changes(self)
        found = [change.branch() for change in self.beliefs[:_SHOWN]]
        if self.beliefs[_SHOWN:]:
            found.append(Branch(f"... and {len(self.beliefs) - _SHOWN} more"))
        found += (Branch(f"advice: {text}", mark="-") for text in self.advice_lost)
        found += (Branch(f"advice: {text}", mark="+") for text in self.advice_gained)
        found += (Branch(f"conflict: {text}", mark="-") for text in self.conflicts_lost)
        found += (Branch(f"conflict: {text}", mark="+") for text in self.conflicts_gained)
        return found or [Branch("No conclusion changes.")]


def compare(before: Snapshot, after: Snapshot) -> Changes:
    changes = []
    for statement, standing in (before.beliefs | after.beliefs).items():
        old, new = (state.beliefs.get(statement, standing._replace(cf=0.0, assuming=())) for state in (before, after))
        if abs(old.cf - new.cf) > 1e-9 or old.assuming != new.assuming:
            changes.append(
                Change(statement, standing.text, old.cf, new.cf, standing.goal, list(new.assuming), standing)
            )
    changes.sort(key=lambda change: (not change.goal, bool(change.after), -round(change.after, 9), change.statement))

    def only(first: list[str], second: list[str]) -> list[str]:
        others = set(second)
        return [text for text in first if text not in others]

    return Changes(
        changes,
        only(after.advice, before.advice),
        only(before.advice, after.advice),
        only(after.conflicts, before.conflicts),
        only(before.conflicts, after.conflicts),
        (before.words, after.words),
    )
