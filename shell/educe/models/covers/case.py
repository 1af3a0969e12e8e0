"""A causal model with its findings: the covers, what they rest on, and what to ask next."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import compress
from operator import or_
from typing import NamedTuple

from educe.errors import Error, LimitError
from educe.limits import limit_setting
from educe.models.covers.lightest import contenders
from educe.models.covers.model import CausalModel, chance, log_miss
from educe.models.covers.search import SLACK, Column, Node, cheapest, coverage, order, row_cost
from educe.models.covers.sizes import STEP_LIMIT, Budget, Sizes, components
from educe.models.covers.smallest import ranked
from educe.models.covers.sums import SUM_LIMIT, Share, Total, total

PRESENT_LIMIT = 400


class Cover(NamedTuple):
    causes: tuple[str, ...]  # in the order of their declaration
    log_likelihood: float


class Ranking(NamedTuple):
    """The best covers, best first; whether there are more; and the steps that the search took."""

    covers: tuple[Cover, ...]
    more: bool
    steps: int


class Role(NamedTuple):
    """A cause's findings with their strengths, strongest first. `alone` are those that need it in this cover."""

    cause: str
    present: dict[str, float]
    absent: dict[str, float]
    unknown: dict[str, float]
    alone: tuple[str, ...]


class Factors(NamedTuple):
    """Their product is the likelihood. `odds` is by cause, and the others by finding."""

    odds: dict[str, float]
    present: dict[str, float]
    absent: dict[str, float]


class Prospect(NamedTuple):
    """`likelier` and `rarer` are the covers that the finding best separates, if it separates any."""

    finding: str
    chance: float
    information: float  # in bits
    likelier: Cover | None
    rarer: Cover | None


class _Problem(NamedTuple):
    """What is left to cover by the causes with a prior of 1, which are `certain`."""

    columns: list[Column]
    wanted: int
    misses: dict[int, float]
    certain: list[str]
    fixed: float  # the log of their own likelihood
    named: dict[str, Column]  # the columns and those, by name
    sizes: Sizes | None


def _weights(covers: Sequence[Cover]) -> list[float]:
    """Each cover's share of the likelihood of these."""
    top = max((cover.log_likelihood for cover in covers), default=0.0)
    weights = [math.exp(cover.log_likelihood - top) for cover in covers]
    total = math.fsum(weights)
    return [weight / total for weight in weights]


def shares(covers: Sequence[Cover]) -> dict[str, float]:
    """Each cause's share of the likelihood of just these covers. `Case.shares` weighs them all."""
    weighed = list(zip(covers, _weights(covers), strict=True))
    names = dict.fromkeys(name for cover in covers for name in cover.causes)
    total = math.fsum(weight for _, weight in weighed)
    return {name: math.fsum(weight for cover, weight in weighed if name in cover.causes) / total for name in names}


def _entropy(p: float) -> float:
    return -p * math.log2(p) - (1 - p) * math.log2(1 - p) if 0 < p < 1 else 0.0


def _links(name: str, mask: int, rows: list[dict[str, float]]) -> list[tuple[int, float, float]]:
    links = []
    while row := mask & -mask:
        mask ^= row
        miss = rows[row.bit_length() - 1][name]
        links.append((row, miss, 0.0 if miss == -math.inf else row_cost(miss)))
    return links


def _log_likelihood(columns: list[Column]) -> float:
    _, twice = coverage(columns)
    terms: list[float] = []
    misses: dict[int, float] = {}
    for _, weight, _, links in columns:
        terms.append(weight)
        for row, miss, alone in links:
            if row & twice:
                misses[row] = misses.get(row, 0.0) + miss
            else:
                terms.append(alone)
    return 0.0 - math.fsum([*terms, *map(row_cost, misses.values())])


class Shares:
    """Shares of the likelihood of all covers.

    Groups of findings with no cause in common are independent. Each is summed by itself, when it is first needed.
    """

    def __init__(self, model: CausalModel, problem: _Problem, limit: int) -> None:
        self._model, self._problem, self._limit = model, problem, limit
        groups = components({column.mask for column in problem.columns})
        self._groups = {rows: [column for column in problem.columns if column.mask & rows] for rows in sorted(groups)}
        self._group_of = {column.name: rows for rows, columns in self._groups.items() for column in columns}
        self._totals: dict[int, Total] = {}
        _, twice = coverage(problem.columns)
        self._needed = {column.name for column in problem.columns if column.mask & problem.wanted & ~twice}

    def _total(self, rows: int) -> Total:
        if rows not in self._totals:
            problem = self._problem
            self._totals[rows] = total(self._groups[rows], problem.wanted & rows, problem.misses, self._limit)
        return self._totals[rows]

    def needs(self, cause: str) -> bool:
        """Whether it is in every cover."""
        return cause in self._problem.certain or self._model.name_bit.get(cause) in self._needed

    def of_cause(self, cause: str) -> Share:
        """Of the covers that include it."""
        name, needed = self._model.name_bit.get(cause, 0), float(self.needs(cause))
        if needed or name not in self._group_of:
            return Share(needed, needed, needed)
        return self._total(self._group_of[name]).shares[name]

    def log_total(self) -> tuple[float, float]:
        """The least and the most that the log of the likelihood of all covers can be."""
        totals, problem = [self._total(rows) for rows in self._groups], self._problem
        return problem.fixed + sum(each.low for each in totals), problem.fixed + sum(each.high for each in totals)

    def reached(self) -> float:
        """The least share that the covers which were added up can have."""
        low, high = self.log_total()
        return math.exp(low - high)

    def of_cover(self, cover: Cover) -> Share:
        high, low = (math.exp(min(cover.log_likelihood - end, 0.0)) for end in self.log_total())
        return Share(low, high, high)

    def groups(self) -> list[frozenset[str]]:
        """The causes of each group."""
        by_bit = self._model.by_bit
        return [frozenset(by_bit[each.name.bit_length() - 1] for each in group) for group in self._groups.values()]


class Case:
    """It never changes, and is equal to another with the same model and findings. It keeps no results."""

    def __init__(
        self, model: CausalModel, present: Iterable[str], absent: Iterable[str] = (), limit: int | None = None
    ) -> None:
        self.model, self.limit = model, limit
        self.present, self.absent = frozenset(present), frozenset(absent)
        if strange := [name for name in self.present | self.absent if name not in model.explainers]:
            raise Error(f"no cause mentions {', '.join(sorted(strange))}")
        if both := self.present & self.absent:
            raise Error(f"{', '.join(sorted(both))} cannot be both present and absent")
        self._against: dict[str, float] = {}  # log of the chance that a cause shows none of the absent findings
        for finding in sorted(self.absent):
            for name, miss in model.explainers[finding].items():
                self._against[name] = self._against.get(name, 0.0) + miss
        self.ruled_out = frozenset(
            [name for name, miss in self._against.items() if miss == -math.inf] + list(model.impossible)
        )
        self.unexplained = tuple(sorted(f for f in self.present if model.explainers[f].keys() <= self.ruled_out))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Case):
            return NotImplemented
        return (self.model, self.present, self.absent) == (other.model, other.present, other.absent)

    def __hash__(self) -> int:
        return hash((self.present, self.absent))

    def covers(self, k: int = 20) -> Ranking:
        """The k likeliest irredundant covers."""
        return self._ranking(self._problem(), k, k + 1, Budget(self._limit(STEP_LIMIT)))

    def smallest(self, k: int = 20) -> Ranking:
        """The k likeliest covers of the least size."""
        budget = Budget(self._limit(STEP_LIMIT))
        return self._ranking(self._problem(smallest=budget), k, k + 1, budget)

    def best(self) -> Cover:
        model, budget = self.model, Budget(self._limit(STEP_LIMIT))
        among = None
        if weighed := self._weighed():
            found, complete = contenders(*weighed, budget)
            covers = [[model.by_rank[rank] for rank in ranks] for ranks in found]
            if complete:
                causes = min(covers, key=self._order) if covers[1:] else covers[0]
                return self._cover(causes, {name: Column(0, self._weight(name), 0, []) for name in causes})
            among = sorted({name for names in covers for name in names})
        return self._ranking(self._problem(among=among), 1, 1, budget).covers[0]

    def shares(self) -> Shares:
        return Shares(self.model, self._problem(), self._limit(SUM_LIMIT))

    def _limit(self, usual: int) -> int:
        return limit_setting("EDUCE_MAX_STEPS", usual) if self.limit is None else self.limit

    def _ranking(self, problem: _Problem, shown: int, sought: int, budget: Budget) -> Ranking:
        columns, wanted, misses, certain, _, named, sizes = problem
        found = ranked(Node(wanted, columns, [], misses, 0.0, 0, {}), sought, sizes, budget) if sizes else None
        if found is None:
            found = cheapest(columns, wanted, misses, sought, sizes, budget)
        model, covers = self.model, []
        for _, names in found[:shown]:
            causes = list(certain)
            while names:
                causes.append(model.by_bit[names.bit_length() - 1])
                names ^= model.name_bit[causes[-1]]
            covers.append(self._cover(causes, named))
        return Ranking(tuple(covers), len(found) > shown, budget.steps)

    def _cover(self, causes: list[str], named: Mapping[str, Column]) -> Cover:
        causes.sort(key=self.model.position.__getitem__)
        return Cover(tuple(causes), _log_likelihood([named[name] for name in causes]))

    def _weight(self, name: str) -> float:
        return -self.model.log_odds.get(name, 0.0) - self._against.get(name, 0.0)

    def _order(self, causes: list[str]) -> tuple[int, int]:
        return order(sum(map(self._weight, causes)), sum([self.model.name_bit[name] for name in causes]))

    def _weighed(self) -> tuple[list[Sequence[int]], list[float]] | None:
        """Each finding's causes and their weights, by rank. None unless only those count, and all are positive."""
        model, weights = self.model, self.model.weights
        if len(self.present) > PRESENT_LIMIT or not model.sure.keys() >= self.present:
            return None
        rows: list[Sequence[int]] = [model.sure[finding] for finding in sorted(self.present)]
        if self._against:
            weights = weights.copy()
            for name in self._against.keys() & model.rank.keys():
                weights[model.rank[name]] = self._weight(name)
            rows = [
                sorted([rank for rank in row if weights[rank] < math.inf], key=lambda r: (weights[r], model.by_rank[r]))
                for row in rows
            ]
        rows = [row for row in rows if row]
        return (rows, weights) if all(weights[row[0]] > SLACK for row in rows) else None

    def _problem(self, smallest: Budget | None = None, among: Iterable[str] | None = None) -> _Problem:
        """With only the causes that are in some smallest cover, or `among` those given."""
        if len(self.present) > PRESENT_LIMIT:
            raise LimitError(
                f"{len(self.present):,} findings are present, and covers take at most {PRESENT_LIMIT}; retract some"
            )
        model = self.model
        rows = [model.explainers[f] for f in sorted(self.present, key=lambda f: (len(model.explainers[f]), f))]
        masks = self._masks(rows)
        certain = sorted(masks.keys() & model.certain)
        misses: dict[int, float] = {}

        def column(name: str, mask: int) -> Column:
            return Column(mask, self._weight(name), model.name_bit[name], _links(name, mask, rows))

        given = {name: column(name, masks.pop(name)) for name in certain}
        for each in given.values():
            for row, miss, _ in each.links:
                misses[row] = misses.get(row, 0.0) + miss
        every = set(masks.values())
        wanted, sizes = reduce(or_, every, 0) & ~sum(misses), None
        if smallest:
            sizes = Sizes(every, wanted, smallest)
            among = compress(masks, map(sizes.usable(every, wanted).__contains__, masks.values()))
        named = {
            name: column(name, masks[name]) for name in (masks if among is None else among) if masks[name] & wanted
        }
        fixed = _log_likelihood(list(given.values()))
        return _Problem(list(named.values()), wanted, misses, certain, fixed, named | given, sizes)

    def _masks(self, rows: list[dict[str, float]]) -> dict[str, int]:
        masks: dict[str, int] = {}
        for index, row in enumerate(rows):
            bit = 1 << index
            for name in row:
                masks[name] = masks[name] | bit if name in masks else bit
        for name in self.ruled_out:
            masks.pop(name, None)
        return masks

    def _misses(self, causes: Iterable[str], findings: frozenset[str]) -> dict[str, float]:
        total: dict[str, float] = {}
        for name in causes:
            misses = self.model.misses[name]
            for finding in findings & misses.keys():
                total[finding] = total.get(finding, 0.0) + misses[finding]
        return total

    def factors(self, cover: Cover) -> Factors:
        """A cause with a prior of 1 is in every cover, so its odds are given as 1."""
        return Factors(
            {name: math.exp(self.model.log_odds.get(name, 0.0)) for name in cover.causes},
            {finding: chance(miss) for finding, miss in sorted(self._misses(cover.causes, self.present).items())},
            {finding: math.exp(miss) for finding, miss in sorted(self._misses(cover.causes, self.absent).items())},
        )

    def roles(self, cover: Cover) -> list[Role]:
        return [self._role(name, cover) for name in cover.causes]

    def _role(self, name: str, cover: Cover) -> Role:
        present: dict[str, float] = {}
        absent: dict[str, float] = {}
        unknown: dict[str, float] = {}
        for finding, miss in sorted(self.model.misses[name].items(), key=lambda link: link[1]):
            if finding in self.present:
                present[finding] = chance(miss)
            elif finding != name:
                (absent if finding in self.absent else unknown)[finding] = chance(miss)
        others = self._misses((other for other in cover.causes if other != name), self.present)
        return Role(name, present, absent, unknown, tuple(finding for finding in present if finding not in others))

    def bearing(self, cause: str) -> Iterator[str]:
        """The findings that could move a candidate's share, whether they are known yet or not."""
        model = self.model
        findings = model.misses[cause]
        if cause in self.ruled_out:
            yield from (name for name, miss in findings.items() if miss == -math.inf and name in self.absent)
            return
        for name in sorted(self.present & findings.keys()):
            if (rivals := model.explainers[name].keys() - {cause}) <= self.ruled_out:  # so it is in every cover
                yield name
                yield from (each for each, miss in findings.items() if miss == -math.inf)
                yield from (each for rival in sorted(rivals) for each in self.bearing(rival))
                return
        reached, seen = [cause], set[str]()
        causes = {cause}
        for each in reached:  # all that shares a finding with it, however indirectly
            for name in model.misses[each]:
                if name not in seen:
                    seen.add(name)
                    yield name
                    reached += (other for other in model.explainers[name] if other not in causes)
                    causes.update(model.explainers[name])

    def prospects(self, covers: Sequence[Cover]) -> list[Prospect]:
        """Every unknown finding that a possible cause explains, the most informative about `covers` first.

        Those that separate no covers follow, the likeliest first: with nothing present, that is all of them.
        """
        weights = _weights(covers)
        unknown = [f for f in self.model.findings if f not in self.present and f not in self.absent]
        among = frozenset(unknown)
        predicted = [self._misses(cover.causes, among) for cover in covers]
        expected = set[str]().union(*predicted)
        found = []
        for finding in unknown:
            if finding in expected:
                found.append(_prospect(finding, covers, weights, [chance(m.get(finding, 0.0)) for m in predicted]))
            elif prior := self._prior_chance(finding):
                found.append(Prospect(finding, prior, 0.0, None, None))
        return sorted(found, key=_by_information)

    def leading_prospects(self, ranking: Ranking) -> list[Prospect]:
        """As `prospects`. Where the ranking is cut, one group's covers must not crowd out another's, so each group's
        own are weighed in turn, with the other groups at their best."""
        groups = self.shares().groups() if ranking.more else []
        if len(groups) < 2:
            return self.prospects(ranking.covers)
        model, best, found = self.model, ranking.covers[0].causes, []
        for causes in groups:
            own = Case(model, [f for f in self.present if causes & model.explainers[f].keys()], self.absent, self.limit)
            rest = {name for name in best if name not in causes}
            found += self.prospects(
                [
                    Cover(tuple(sorted(rest.union(cover.causes), key=model.position.__getitem__)), cover.log_likelihood)
                    for cover in own.covers().covers
                ]
            )
        strongest = {each.finding: each for each in sorted(found, key=_by_information, reverse=True)}
        return sorted(strongest.values(), key=_by_information)

    def _prior_chance(self, finding: str) -> float:
        """From the causes' priors, each lowered by its absent findings."""
        total = 0.0
        for name, miss in self.model.explainers[finding].items():
            if name not in self.ruled_out:
                prior = self.model.priors[name]
                kept = prior * math.exp(self._against.get(name, 0.0))
                total += log_miss(chance(miss) * (kept / (kept + 1 - prior) if prior < 1 else 1.0))
        return chance(total)


def _by_information(each: Prospect) -> tuple[bool, float, float, str]:
    return not each.likelier, -round(each.information, 12), -round(each.chance, 12), each.finding


def _prospect(finding: str, covers: Sequence[Cover], weights: list[float], chances: list[float]) -> Prospect:
    mean = math.fsum(weight * p for weight, p in zip(weights, chances, strict=True))
    if max(chances) - min(chances) < 1e-12:
        return Prospect(finding, mean, 0.0, None, None)
    information = _entropy(mean) - math.fsum(w * _entropy(p) for w, p in zip(weights, chances, strict=True))
    # The pair that adds most to the variance of the finding's chance, in logs as the weights may underflow.
    _, high, low = min(
        (-covers[i].log_likelihood - covers[j].log_likelihood - 2 * math.log(p - q), i, j)
        for i, p in enumerate(chances)
        if p
        for j, q in enumerate(chances)
        if p - q >= 1e-12
    )
    return Prospect(finding, mean, max(information, 0.0), covers[high], covers[low])
