"""What the API says of a consultation's causes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from educe.calculus.arithmetic import Interval
from educe.families.causes import FAMILY
from educe.families.protocol import Consulted, models_of

if TYPE_CHECKING:
    from educe.families.causes.source import CauseSituation


@dataclass(slots=True)
class Role:
    """A cause's findings, each with its strength. `unknown` are neither present nor absent."""

    cause: str
    present: dict[str, float]
    absent: dict[str, float]
    unknown: dict[str, float]


@dataclass(slots=True)
class Cover:
    share: float  # of the likelihood of all covers; the least that it can be, if there is a `most`
    causes: list[Role]
    most: float | None = None

    @property
    def name(self) -> str:
        return " + ".join(role.cause for role in self.causes)


def covers(case: Consulted) -> tuple[list[Cover], bool, list[str], list[str]] | None:
    """The likeliest covers, whether there are more, the findings that nothing explains, and those that were
    answered as unknown. None if there are no causes."""
    if not (model := next(iter(models_of(case.rulebase, FAMILY).values()), None)):
        return None
    situation: CauseSituation = case.value(model.slot, ())
    source, ranking = situation.source, situation.ranking
    written = source.written

    def role(cause: str, *findings: dict[str, float]) -> Role:
        return Role(written[cause], *({written[name]: each[name] for name in each} for each in findings))

    found = []
    for cover in filter(lambda cover: cover.causes, ranking.covers):
        roles = [role(r.cause, r.present, r.absent, r.unknown) for r in situation.case.roles(cover)]
        share = situation.share(cover)
        found.append(Cover(share.low, roles, share.high) if isinstance(share, Interval) else Cover(share, roles))
    settled = situation.case.present | situation.case.absent
    unanswered = [written[s.name] for s in source.signs if s.name not in settled and case.given(s.slot, ()) is not None]
    return found, ranking.more, [written[name] for name in situation.case.unexplained], unanswered


def telling(case: Consulted) -> list[int]:
    """The unknown findings that would tell the leading covers apart, the best first."""
    (model,) = models_of(case.rulebase, FAMILY).values()
    situation: CauseSituation = case.value(model.slot, ())
    return situation.telling()
