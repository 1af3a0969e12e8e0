"""Networks' posteriors in many rows. One propagation answers all the queries of a network."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from educe.batch.beliefs import Belief, Told
from educe.batch.cells import Array
from educe.batch.headings import Place
from educe.batch.values import Names, Numbers, RowByRow, Values
from educe.calculus.certainty import SLACK
from educe.consultation.base import Base
from educe.families.networks.feeds import Feed
from educe.families.networks.source import NetworkSource
from educe.language.ir import rulebase as ir

_FAINT = 1e-6  # a smaller likelihood, being 1 less a CF, has lost too many digits


def _target(query: ir.Query) -> tuple[str, str, bool]:
    """The one node that a query reads, with any state and whether that is negated."""
    match query.question.function, query.question.subject:
        case "probability" | "evidence", (("is", node, str(state)), None):
            return node, state, False
        case "probability" | "evidence", (("not", ("is", node, str(state))), None):
            return node, state, True
        case "likeliest", (node,):
            return node, "", False
    raise RowByRow


def find_targets(base: Base, nodes: Iterable[ir.Node]) -> dict[int, list[str]]:
    """For each network's slot, the nodes that are asked about."""
    targets: dict[int, set[str]] = {}
    for query in nodes:
        if type(query) is ir.Query:
            source = base.attributes[query.model.slot].source
            if not isinstance(source, NetworkSource) or source.network.decisions:  # each row has its own policies
                raise RowByRow
            targets.setdefault(query.model.slot, set()).add(_target(query)[0])
    return {slot: sorted(names) for slot, names in targets.items()}


class Networks:
    """`evidence.network` for one chunk. Rows whose evidence is impossible are marked as delicate."""

    def __init__(
        self, base: Base, targets: dict[int, list[str]], belief: Callable[[Place], Belief], delicate: Array
    ) -> None:
        self.base, self.targets, self.belief, self.delicate = base, targets, belief, delicate
        self.posteriors: dict[int, dict[str, Array]] = {}  # each is [state, row]

    def answer(self, query: ir.Query) -> Values:
        slot, (node, state, negated) = query.model.slot, _target(query)
        source: Any = self.base.attributes[slot].source
        if slot not in self.posteriors:
            self.posteriors[slot] = self._propagated(source, self.targets[slot])
        posterior, certain = self.posteriors[slot][node], np.ones(())
        if query.question.function == "likeliest":
            self.delicate |= np.count_nonzero(posterior > posterior.max(axis=0) - SLACK, axis=0) > 1
            return Names(posterior.argmax(axis=0), certain, list(source.values[node].values()))
        place = source.network.state(node, state)
        chances = posterior[place]
        if negated:  # as a share of the whole, so that what is certain is exactly 1
            others = np.delete(posterior, place, axis=0).sum(axis=0)
            chances = others / (others + chances)
        if query.question.function == "evidence":
            chances = _certainty(source.prior.answer(query.question._replace(function="probability")), chances)
        return Numbers(chances, certain)

    def _propagated(self, source: Any, targets: list[str]) -> dict[str, Array]:
        cases = {feed.node: found for feed in source.feeds if (found := self._findings(feed)) is not None}
        batch = source.prior.inference.batch(cases or {targets[0]: np.full(len(self.delicate), -1)}, targets)
        self.delicate |= batch.impossible
        return dict(batch.posteriors)

    def _findings(self, feed: Feed) -> Array | None:
        """States, with -1 for none, if every answer is certain; or else likelihoods. None if no row has any."""
        belief = self.belief((feed.slot, ()))
        if isinstance(belief, Told) and (belief.given.cf == 1.0).all() and self.base.threshold < 1.0:
            return belief.given.map(feed.places.__getitem__, -1)
        cfs = {value: cf for value, cf in belief.evidence().items() if cf.any()}
        if not cfs:
            return None
        likelihoods = np.fmax(feed.likelihoods(cfs, self.base.threshold), 0.0)  # a delicate row may hold anything
        self.delicate |= ((likelihoods > 0.0) & (likelihoods < _FAINT)).any(axis=0)
        return np.asarray(likelihoods)


def _certainty(prior: float, posterior: Array) -> Array:
    """Shortliffe's certainty factor."""
    rise = posterior - prior
    cf = np.clip(rise / np.where(rise > 0.0, 1.0 - prior, prior), -1.0, 1.0)
    return np.where(abs(rise) <= 1e-12 * prior, 0.0, cf)
