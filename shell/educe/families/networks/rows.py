"""A network's posteriors in many rows of a batch. One propagation answers all the questions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from educe.calculus.certainty import SLACK
from educe.errors import LimitError
from educe.families.networks.feeds import Feed
from educe.families.protocol import ColumnReader, Columns, Doing, Question
from educe.models.inference import Inference
from educe.models.network import Array

_FAINT = 1e-6  # a smaller likelihood, being 1 less a CF, has lost too many digits


def _target(question: Question) -> tuple[str, str, bool]:
    """The one node that a question reads, if it reads but one, with any state and whether that is negated."""
    match question.function, question.subject:
        case "probability" | "evidence", (("is", node, str(state)), None):
            return node, state, False
        case "probability" | "evidence", (("not", ("is", node, str(state))), None):
            return node, state, True
        case "likeliest", (node,):
            return node, "", False
    return "", "", False


def reader(
    inference: Callable[[Doing], Inference],
    feeds: Sequence[Feed],
    values: Mapping[str, Mapping[str, Any]],
    prior: Callable[[Question], Any],
    questions: Sequence[Question],
) -> ColumnReader | None:
    """`inference` gives the network as it is once something is done."""
    targets: dict[Doing, set[str]] = {(): set()}
    for question in questions:
        if not (target := _target(question)[0]) or any(isinstance(state, int) for _, state in question.doing):
            return None
        targets.setdefault(question.doing, set()).add(target)

    def read(columns: Columns) -> Callable[[Question], Any]:
        cases = {feed.node: found for feed in feeds if (found := _findings(feed, columns)) is not None}
        posteriors: dict[tuple[Doing, str], Array] = {}  # each is [state, row]
        for doing, nodes in targets.items():  # with nothing done there may be none, but a row may still be impossible
            cut = {name: column for name, column in cases.items() if name not in dict(doing)}
            found = _posteriors(inference(doing), cut, sorted(nodes), columns)
            posteriors |= {(doing, node): each for node, each in found.items()}

        def answer(question: Question) -> Any:
            node, state, negated = _target(question)
            posterior = posteriors[question.doing, node]
            if question.function == "likeliest":
                columns.unsure |= np.count_nonzero(posterior > posterior.max(axis=0) - SLACK, axis=0) > 1
                return posterior.argmax(axis=0), list(values[node].values())
            place = list(values[node]).index(state)
            chances = posterior[place]
            if negated:  # as a share of the whole, so that what is certain is exactly 1
                others = np.delete(posterior, place, axis=0).sum(axis=0)
                chances = others / (others + chances)
            if question.function == "evidence":
                return _certainty(prior(question._replace(function="probability", doing=())), chances)
            return chances

        return answer

    return read


def _posteriors(inference: Inference, cases: dict[str, Any], nodes: list[str], columns: Columns) -> dict[str, Array]:
    count = len(columns.unsure)
    if not cases and not nodes:
        return {}
    try:
        batch = inference.batch(cases or {nodes[0]: np.full(count, -1)}, nodes)
    except LimitError:  # each row's consultation says whether its own query is too large
        columns.unsure |= True
        return {node: np.ones((len(inference.network[node].states), count)) for node in nodes}
    columns.unsure |= batch.impossible
    return batch.posteriors


def _findings(feed: Feed, columns: Columns) -> Any:
    """States, with -1 for none, if every answer is certain; or else likelihoods. None if no row has any."""
    if feed.gaussians:
        return columns.measured(feed.slot)
    if (states := columns.certain(feed.slot, feed.places)) is not None:
        return states
    cfs = {value: cf for value, cf in columns.evidence(feed.slot).items() if cf.any()}
    if not cfs:
        return None
    likelihoods = np.fmax(feed.likelihoods(cfs, columns.threshold), 0.0)  # an unsure row may hold anything
    columns.unsure |= ((likelihoods > 0.0) & (likelihoods < _FAINT)).any(axis=0)
    return likelihoods


def _certainty(prior: float, posterior: Array) -> Array:
    """Shortliffe's certainty factor."""
    rise = posterior - prior
    cf = np.clip(rise / np.where(rise > 0.0, 1.0 - prior, prior), -1.0, 1.0)
    return np.where(abs(rise) <= 1e-12 * prior, 0.0, cf)
