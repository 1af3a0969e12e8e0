"""Causes and their effects as a source of evidence: the covers of what is present."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import compress, repeat
from operator import is_not, itemgetter
from typing import Any, NamedTuple

from educe.calculus.arithmetic import Bag, Listing
from educe.calculus.certainty import NEARLY, NOTHING, UNKNOWN, certainty, in_doubt
from educe.families.causes import FAMILY
from educe.families.protocol import Account, Prospect, Question, Situation, Source, figure
from educe.models import covers
from educe.models.covers import Case, CausalModel, Cover, Ranking, cover_shares, shares

_ACCOUNTED = 3  # covers that an account goes through


class Sign(NamedTuple):
    """Where a finding, or a cause, is believed: a yes/no attribute, or one value of another."""

    name: str
    slot: int
    value: Any
    cost: float
    negated: bool = False  # it is the `no` of a yes/no


class CauseSource(Source):
    """Names are folded. `written` has each as it was first written."""

    family = FAMILY

    def __init__(self, model: CausalModel, signs: Sequence[Sign], written: dict[str, str]) -> None:
        self.model, self.signs, self.written = model, tuple(signs), written
        self.observed = tuple(dict.fromkeys(sign.slot for sign in signs))
        self._fetch = itemgetter(*[sign.slot for sign in signs], 0, 0)  # always a tuple, however few there are
        self.slots = {sign.name: sign.slot for sign in signs}
        self.costs = {sign.name: sign.cost for sign in signs}
        effects = {sign.name: (sign.slot, sign.value, sign.negated) for sign in signs}
        self.abduces = {cause: [effects[name] for name, _ in links] for cause, links in model.links.items()}

    def read(self, cells: Sequence[Any], threshold: float) -> CauseSituation:
        present: list[str] = []
        absent: list[str] = []
        doubtful = False
        for name, slot, value, _, negated in compress(self.signs, map(is_not, self._fetch(cells), repeat(NOTHING))):
            if cells[slot] is not UNKNOWN:
                cf, doubtful = certainty(cells[slot], value), doubtful or in_doubt(cells[slot])
                if abs(cf) > threshold:
                    (present if (cf > 0) != negated else absent).append(name)
        return CauseSituation(self, Case(self.model, present, absent), doubtful)


class CauseSituation(Situation):
    source: CauseSource

    def __init__(self, source: CauseSource, case: Case, doubtful: bool) -> None:
        self.source, self.case, self.in_doubt = source, case, doubtful

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CauseSituation) and (self.case, self.in_doubt) == (other.case, other.in_doubt)

    def __hash__(self) -> int:
        return hash(self.case)

    @property
    def slots(self) -> list[int]:
        return list(dict.fromkeys(self.source.slots[name] for name in sorted(self.case.present | self.case.absent)))

    @cached_property
    def ranking(self) -> Ranking:
        return self.case.covers()

    @cached_property
    def _smallest(self) -> Ranking:
        return self.case.smallest()

    @cached_property
    def shares(self) -> dict[str, float]:
        return shares(self.ranking.covers)

    @cached_property
    def weights(self) -> list[float]:
        """Each cover's share of the likelihood of those that are listed."""
        return cover_shares(self.ranking.covers)

    def answer(self, question: Question, *operands: Any) -> Any:
        function = question.function
        if function == "abduced":
            share = self.shares.get(operands[0], 0.0)
            # Past the covers that are listed there are others, so no cause is certain.
            return min(share, NEARLY) if self.ranking.more else share
        if function == "cover-share":
            return self.weights[0] if self.ranking.covers[0].causes else 0.0
        if function == "unexplained":
            return list(self.case.unexplained)
        if function == "best-cover":
            return Bag(self.case.best().causes)
        ranking = self.ranking if function == "covers" else self._smallest
        listing = Listing(list(cover.causes) for cover in ranking.covers)
        listing.cut = ranking.more
        return listing

    def extremes(self, question: Question) -> Sequence[Any]:
        return (0.0, 1.0) if self.in_doubt and question.function in ("abduced", "cover-share") else ()

    def named(self, cover: Cover) -> str:
        return " with ".join(self.source.written[cause] for cause in cover.causes) or "no cause"

    @cached_property
    def _prospects(self) -> list[Prospect]:
        """Every sign is listed, since any answer may change a share."""
        source, found = self.source, []
        for each in sorted(self.case.prospects(self.ranking.covers), key=self._worth):
            if each.likelier and each.rarer:
                rivals = f"[{self.named(each.likelier)}] from [{self.named(each.rarer)}]"
                reason = f"it best separates the leading covers, above all {rivals} ({each.information:.3g} bits)"
            else:
                lead = "no open question separates the covers" if self.case.present else "nothing is present yet"
                reason = f"{lead}, and this is the likeliest finding, at {each.chance:.3g}"
            cost = source.costs[each.finding]
            found.append(Prospect(source.slots[each.finding], reason + f", for a cost of {figure(cost)}" * (cost != 1)))
        ranked = {prospect.slot for prospect in found}
        rest = sorted((name in source.model.misses, name) for name, slot in source.slots.items() if slot not in ranked)
        return found + [
            Prospect(source.slots[name], f"it is a {'cause' if cause else 'finding'}") for cause, name in rest
        ]

    def _worth(self, prospect: covers.Prospect) -> tuple[bool, float]:
        """What separates covers comes first, and then the most for its cost."""
        worth, cost = (
            prospect.information if prospect.likelier else prospect.chance,
            self.source.costs[prospect.finding],
        )
        return not prospect.likelier, -round(worth / cost, 12) if cost else -math.inf

    def prospects(self, question: Question, *operands: Any) -> list[Prospect]:
        return self._prospects

    def account(self, question: Question, *operands: Any) -> Account:
        written = self.source.written
        notes = [f"no possible cause explains {written[name]}" for name in self.case.unexplained]
        if not self.case.present:
            return Account(None, {}, ["no finding is present, so there is nothing to explain"])
        if question.function == "unexplained":
            return Account(None, {}, notes)
        weights = dict(zip(self.ranking.covers, self.weights, strict=True))
        shown = list((self._smallest if question.function == "smallest-covers" else self.ranking).covers)
        causes, lead = shown[0].causes, []
        if question.function == "abduced":
            causes, shown = operands, [cover for cover in shown if operands[0] in cover.causes]
            lead = [self._standing(operands[0], [weights[cover] for cover in shown])]
        lead += (self._working(cover, weights.get(cover)) for cover in shown[:_ACCOUNTED])
        lead += (line for cause in causes for name in sorted(self.case.present) for line in self._chains(cause, name))
        return Account(None, {}, lead + notes)

    def _standing(self, cause: str, weights: list[float]) -> str:
        """Which covers a cause is in, or why it is in none."""
        model, total = self.source.model, len(self.weights)
        among = f"the {total} best covers" if self.ranking.more else f"the {total} covers"
        if weights:
            terms = " + ".join(f"{weight:.3g}" for weight in weights)
            return f"it is in {len(weights)} of {among}: {terms}" if total > 1 else "it is in the only cover"
        if cause not in model.priors:
            return "it is not a candidate cause"
        if cause in self.case.ruled_out:
            certain = sorted(name for name in self.case.absent if model.strength(cause, name) == 1)
            if cause in certain or not certain:
                return "it is ruled out: " + ("it is disbelieved" if certain else "its prior is 0")
            return f"it is ruled out: it always gives {self.source.written[certain[0]]}, which is absent"
        if self.case.present.isdisjoint(model.misses[cause]):
            return "it explains no finding that is present"
        return (
            f"it is in none of {among}" if self.ranking.more else "other causes are needed, and they leave it redundant"
        )

    def _working(self, cover: Cover, weight: float | None) -> str:
        """A cover's likelihood, with each factor named."""
        factors = [
            f"{figure(factor)} ({form.format(self.source.written[name])})"
            for form, kind in zip(("odds of {}", "{}", "{} absent"), self.case.factors(cover), strict=True)
            for name, factor in kind.items()
        ]
        share = "is not among the likeliest" if weight is None else f"has a share of {weight:.3g}"
        return f"{self.named(cover)} {share}: {' x '.join(factors) or 1} = {math.exp(cover.log_likelihood):.3g}"

    def _chains(self, cause: str, finding: str) -> list[str]:
        written = self.source.written
        if cause == finding or not self.source.model.misses.get(cause, {}).get(finding):
            return []
        chains, more, strength = self.source.model.chains(cause, finding)
        lines = []
        for chain in chains:
            working = f"{' x '.join(map(figure, chain.links))} = " if chain.links[1:] else ""
            lines.append(f"{' -> '.join(map(written.__getitem__, chain.names))}: {working}{figure(chain.strength)}")
        if chains[1:]:
            factors = "".join(f"(1 - {figure(chain.strength)})" for chain in chains) + "..." * more
            lines.append(
                f"together, {written[cause]} explains {written[finding]} at 1 - {factors} = {figure(strength)}"
            )
        return lines
