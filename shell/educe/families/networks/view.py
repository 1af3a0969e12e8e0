"""What the API says of a consultation's networks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from educe.calculus.certainty import BEST
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.consultation.records import NextTest
from educe.errors import Error
from educe.names import did_you_mean, fold, nearest

if TYPE_CHECKING:
    from educe.families.networks.source import NetworkSituation, NetworkSource
    from educe.models.inference import Clique
    from educe.models.utility import Valuation
    from educe.plots import NetworkPlot


class Choice(NamedTuple):
    """A decision, with each act valued as if it were committed to now."""

    decision: str
    utilities: dict[str, float]  # expected
    valuations: dict[str, Valuation]  # empty unless the network has a curve
    best: str | None  # None on a tie
    dominance: dict[tuple[str, str], str]  # "strict" or "stochastic", by the better act and the worse
    made: str | None  # the act, if it is given
    pending: list[str]  # what it will know that is not known yet


def sources(base: Base) -> list[NetworkSource]:
    found: list[Any] = [
        a.source for a in map(base.attributes.__getitem__, base.rulebase.models.values()) if a.family == "network"
    ]
    return found


def situation(case: Case, name: str) -> NetworkSituation:
    models = case.base.rulebase.models
    slot = models.get(fold(name)) if isinstance(name, str) else None
    if not slot or case.base.attributes[slot].family != "network":
        names = [case.base.attributes[each].name for each in models.values()]
        hint = "It is a model of another kind." if slot else did_you_mean(str(name), names)
        timed = not slot and len(sources(case.base)) < len(names)
        raise Error(f"there is no {'model' if timed else 'network'} {name}. {hint}".rstrip())
    case.engine.update()
    found: NetworkSituation = case.engine.store.cells[slot][BEST]
    return found


def node_of(found: NetworkSituation, name: str) -> str:
    nodes = {fold(node.name): node.name for node in found.source.network.nodes if node.states}
    if fold(name) not in nodes:
        raise Error(f"{found.source.name} has no node {name}. {did_you_mean(name, nodes.values())}".rstrip())
    return nodes[fold(name)]


def posteriors(case: Case, name: str) -> dict[str, dict[str, float]]:
    found = situation(case, name)
    return found.inference.posteriors(found.findings)


def next_tests(case: Case, subject: str) -> list[NextTest]:
    from educe.families.networks import asking

    name, _, node = str(subject).partition(".")
    found = situation(case, name)
    feeds = asking.unobserved(found, [feed for feed in found.source.feeds if not case.given(feed.slot, ())])
    if node:
        target = node_of(found, node)
        tests = asking.by_worth(asking.informative(found, [target], [feed for feed in feeds if feed.node != target]))
    elif found.source.network.decisions:
        tests = asking.by_gain(found, feeds)
    else:
        raise Error(f"{found.source.name} has no decision, so say what the tests are for: {found.source.name}.NODE")
    return [NextTest(case.base.attributes[feed.slot].name, feed.node, value, feed.cost) for feed, value in tests]


def policies(case: Case, name: str) -> dict[str, list[tuple[dict[str, str], str]]]:
    found = situation(case, name)
    chosen = found.decisions.policies(found.findings) if found.source.network.decisions else {}
    return {
        decision: [(dict(zip(policy.nodes, states, strict=True)), act) for states, act in policy.rows()]
        for decision, policy in chosen.items()
    }


def choices(case: Case, name: str) -> list[Choice]:
    found = situation(case, name)
    return [_choice(found, decision) for decision in found.source.network.decisions]


def _choice(found: NetworkSituation, decision: str) -> Choice:
    from educe.models.utility import Linear

    solver, findings, utilities = found.decisions, found.findings, found.utilities(decision)
    acts = () if isinstance(solver.curve, Linear) else utilities
    made = findings.get(decision)
    return Choice(
        decision,
        utilities,
        {act: solver.valuation(decision, act, findings) for act in acts},
        solver.best(decision, findings),
        solver.dominance(decision, findings),
        made if isinstance(made, str) else None,
        solver.pending(decision, findings),
    )


def cliques(case: Case, name: str) -> list[Clique]:
    return situation(case, name).inference.cliques()


def plot(case: Case, subject: str) -> NetworkPlot | None:
    """None unless the subject is NETWORK or NETWORK.NODE. A number with terms hides a network of its name."""
    name, dot, node = map(str.strip, str(subject).partition("."))
    rulebase = case.base.rulebase
    slot = rulebase.names.get(fold(name), 0)
    meant = fold(name) in rulebase.models or not slot and nearest(name, rulebase.models)
    if "(" in name or not dot and (case.base.attributes[slot].terms or not meant):
        return None
    from educe.plots.network import Marginal, NetworkPlot

    found = situation(case, name)
    after, before = found.inference.posteriors(found.findings), found.source.prior.inference.posteriors()
    marginals = [
        Marginal(each, (*after[each],), (*before[each].values(),), (*after[each].values(),), _finding(found, each))
        for each in ([node_of(found, node)] if dot else after)
    ]
    return NetworkPlot(found.source.name, marginals)


def _finding(found: NetworkSituation, node: str) -> str:
    if node not in found.findings:
        return ""
    if node in found.source.network.decisions:
        return "decided"
    return "observed" if isinstance(found.findings[node], str) else "soft evidence"
