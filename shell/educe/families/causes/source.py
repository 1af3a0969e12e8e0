"""Causes and their effects as a source of evidence: the covers of what is present."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, groupby, repeat
from operator import attrgetter, is_not, itemgetter
from typing import Any, NamedTuple

from educe.calculus.arithmetic import Bag, Interval, Listing, number, show
from educe.calculus.certainty import NEARLY, NOTHING, SLACK, UNKNOWN, certainty, in_doubt
from educe.families.causes import FAMILY
from educe.families.protocol import Account, Prospect, Question, Situation, Source, figure
from educe.models import covers
from educe.models.covers import PRESENT_LIMIT, Case, CausalModel, Cover, Ranking, Share, Shares

_ACCOUNTED = 3  # covers that an account goes through
_WITHIN = 0.001  # a share that is not known this closely is an interval
_BLOCK = 32  # slots
_BLANKS = [[NOTHING] * length for length in range(_BLOCK + 1)]
AT_LEAST = ("at least",)  # the subject of a goal's question, since a CF cannot be an interval


def _settled(share: Share, most: float) -> float | Interval:
    low, near, high = (min(each, most) for each in share)
    if max(near - low, high - near) <= _WITHIN:
        return near
    return Interval(math.floor(low * 1000) / 1000, math.ceil(high * 1000) / 1000)


def _briefly(share: float | Interval) -> str:
    return show(share) if isinstance(share, Interval) else f"{share:.3g}"


class Sign(NamedTuple):
    """Where a finding, or a cause, is believed: a yes/no attribute, or one value of another."""

    name: str
    slot: int
    value: Any
    cost: float
    negated: bool = False  # it is the `no` of a yes/no


class CauseSource(Source):
    """Names are folded. `written` has each as it was first written."""

    family, takes_defaults, shares_situations = FAMILY, True, True
    listed: Sequence[str] = ()  # the functions that rules read, and whose lists may be cut

    def __init__(self, model: CausalModel, signs: Sequence[Sign], written: dict[str, str]) -> None:
        self.model, self.signs, self.written = model, tuple(signs), written
        self.meanings: dict[str, tuple[int, Any, bool]] = {}
        self.observed = tuple(dict.fromkeys(sign.slot for sign in signs))
        self._blocks = []  # signs with nearby slots, so that one comparison of lists passes over those that are blank
        for _, group in groupby(sorted(signs, key=attrgetter("slot")), lambda sign: sign.slot // _BLOCK):
            block = tuple(group)
            start, stop = block[0].slot, block[-1].slot + 1
            fetch = itemgetter(*[sign.slot for sign in block], 0)  # always a tuple, however few there are
            self._blocks.append((slice(start, stop), stop - start, fetch, block))
        self.slots = {sign.name: sign.slot for sign in signs}
        self.costs = {sign.name: sign.cost for sign in signs}
        effects = {sign.name: (sign.slot, sign.value, sign.negated) for sign in signs}
        self.abduces = {cause: [effects[name] for name, _ in links] for cause, links in model.links.items()}

    def read(self, cells: Sequence[Any], threshold: float) -> CauseSituation:
        present: list[str] = []
        absent: list[str] = []
        doubtful = False
        signs: list[Sign] = []
        for span, length, fetch, block in self._blocks:
            if cells[span] != _BLANKS[length]:
                signs += compress(block, map(is_not, fetch(cells), repeat(NOTHING)))
        for name, slot, value, _, negated in signs:
            if (cf := cells[slot]) is not UNKNOWN:
                if type(cf) is not float:
                    cf, doubtful = certainty(cf, value), doubtful or in_doubt(cf)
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

    def _ranking(self, function: str) -> Ranking:
        return self._smallest if function == "smallest-covers" else self.ranking

    @cached_property
    def shares(self) -> Shares:
        return self.case.shares()

    def abduced(self, cause: str) -> float | Interval:
        """Only a cause that is in every cover is certain."""
        share = self.shares.of_cause(cause)
        return 1.0 if self.shares.needs(cause) else _settled(share, NEARLY)

    def share(self, cover: Cover) -> float | Interval:
        return _settled(self.shares.of_cover(cover), NEARLY) if self.ranking.covers[1:] else 1.0

    def answer(self, question: Question, *operands: Any) -> Any:
        function = question.function
        if function == "abduced":
            share = self.abduced(operands[0])
            return share.low if isinstance(share, Interval) and question.subject == AT_LEAST else share
        if function == "cover-share":
            return self.share(best) if (best := self.ranking.covers[0]).causes else 0.0
        if function == "unexplained":
            return list(self.case.unexplained)
        if function == "best-cover":
            return Bag(self.case.best().causes)
        ranking = self._ranking(function)
        listing = Listing(list(cover.causes) for cover in ranking.covers)
        listing.cut = ranking.more
        return listing

    def extremes(self, question: Question) -> Sequence[Any]:
        return (0.0, 1.0) if self.in_doubt and question.function in ("abduced", "cover-share") else ()

    def remarks(self) -> list[str]:
        if len(self.case.present) > PRESENT_LIMIT:
            return []
        found = [
            f"{function}() is cut at {len(ranking.covers)}, so rules know only that it has more than those"
            for function in self.source.listed
            if (ranking := self._ranking(function)).more
        ]
        if self.shares.reached() < 1 - _WITHIN:
            found.append(
                "the covers are too many to add up within the limit, so shares may be intervals, and a cause counts"
                " only at the least that its share can be; give more findings, or raise EDUCE_MAX_STEPS"
            )
        return found

    def named(self, cover: Cover) -> str:
        return " with ".join(self.source.written[cause] for cause in cover.causes) or "no cause"

    @cached_property
    def _prospects(self) -> list[Prospect]:
        """Every sign is listed, since any answer may change a share."""
        source, found = self.source, []
        for each in sorted(self.case.leading_prospects(self.ranking), key=self._worth):
            if each.likelier and each.rarer:
                rivals = f"[{self.named(each.likelier)}] from [{self.named(each.rarer)}]"
                reason = f"it best separates the leading covers, above all {rivals} ({each.information:.3g} bits)"
            else:
                lead = f"no open question separates the {'leading ' * self.ranking.more}covers"
                lead = lead if self.case.present else "nothing is present yet"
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

    def bearing(self, question: Question, *operands: Any) -> Iterable[int] | None:
        source = self.source
        if question.function != "abduced" or self.in_doubt or operands[0] not in source.model.priors:
            return None
        return (source.slots[name] for name in self.case.bearing(operands[0]) if name in source.slots)

    def telling(self) -> list[int]:
        prospects = sorted(self.case.leading_prospects(self.ranking), key=self._worth)
        return [self.source.slots[each.finding] for each in prospects if each.likelier and each.rarer]

    def contenders(self, slot: int) -> Sequence[Sequence[str]]:
        source, prospects = self.source, sorted(self.case.leading_prospects(self.ranking), key=self._worth)
        best = next((each for each in prospects if source.slots[each.finding] == slot), None)
        if not (best and best.likelier and best.rarer):
            return ()
        shared = set(best.likelier.causes) & set(best.rarer.causes)
        sides = [[source.written[c] for c in cover.causes if c not in shared] for cover in (best.likelier, best.rarer)]
        return sides if all(sides) else ()

    def account(self, question: Question, *operands: Any) -> Account:
        written = self.source.written
        notes = [f"no possible cause explains {written[name]}" for name in self.case.unexplained]
        if not self.case.present:
            return Account(None, {}, ["no finding is present, so there is nothing to explain"])
        if question.function == "unexplained":
            return Account(None, {}, notes)
        shown = list(self._ranking(question.function).covers)
        causes, lead = shown[0].causes, []
        if question.function == "abduced":
            causes, shown = operands, [cover for cover in shown if operands[0] in cover.causes]
            lead = [self._standing(operands[0], shown)]
        elif shown[1:] and shown[0].log_likelihood - shown[1].log_likelihood < SLACK:
            notes.append(f"{self.named(shown[0])} ties with {self.named(shown[1])}, and comes first only by name")
        lead += map(self._working, shown[:_ACCOUNTED])
        lead += (line for cause in causes for name in sorted(self.case.present) for line in self._chains(cause, name))
        return Account(None, {}, lead + notes + self.remarks())

    def _standing(self, cause: str, covers: list[Cover]) -> str:
        """Which covers a cause is in, or why it is in none."""
        model, total, share = self.source.model, len(self.ranking.covers), self.abduced(cause)
        shares = [self.share(cover) for cover in covers]
        terms = " + ".join(map(_briefly, shares))
        if covers and not self.ranking.more:
            return f"it is in {len(covers)} of the {total} covers: {terms}" if total > 1 else "it is in the only cover"
        if self.shares.needs(cause):
            return "it is in every cover"
        if share:
            listed = f"it is in {len(covers) or 'none'} of the {total} best covers"
            if isinstance(share, Interval) or Interval in map(type, shares):
                return f"{listed}, and its share of all covers is {_briefly(share)}"
            rest = max(share - math.fsum(map(number, shares)), 0.0)
            return f"{listed}{f': {terms}' * bool(terms)}, and the other covers that it is in add {round(rest, 9):.3g}"
        if cause not in model.priors:
            return "it is not a candidate cause"
        if cause in self.case.ruled_out:
            certain = sorted(name for name in self.case.absent if model.strength(cause, name) == 1)
            if cause in certain or not certain:
                return "it is ruled out: " + ("it is disbelieved" if certain else "its prior is 0")
            return f"it is ruled out: it always gives {self.source.written[certain[0]]}, which is absent"
        if self.case.present.isdisjoint(model.misses[cause]):
            return "it explains no finding that is present"
        if self.shares.of_cause(cause).high:
            return f"any covers that it is in have a share of less than {_WITHIN} together"
        return "other causes are needed, and they leave it redundant"

    def _working(self, cover: Cover) -> str:
        """A cover's likelihood, with each factor named."""
        factors = [
            f"{figure(factor)} ({form.format(self.source.written[name])})"
            for form, kind in zip(("odds of {}", "{}", "{} absent"), self.case.factors(cover), strict=True)
            for name, factor in kind.items()
        ]
        share = f"has a share of {_briefly(self.share(cover))}"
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
