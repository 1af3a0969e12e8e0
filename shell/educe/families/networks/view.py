"""What the API says of a consultation's networks."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from educe.calculus.arithmetic import show
from educe.errors import Error
from educe.families.networks import FAMILY
from educe.families.plotting import Asking, about
from educe.families.protocol import Consulted, models_of
from educe.language.ir import rulebase as ir
from educe.names import did_you_mean, fold, model_and_node, nearest
from educe.tuples import NamedTuple

if TYPE_CHECKING:
    from educe.families.networks.source import NetworkSituation, NetworkSource
    from educe.models.inference import Clique
    from educe.models.utility import Valuation
    from educe.plots import NetworkPlot


class NextTest(NamedTuple):
    attribute: str
    node: str
    value: float  # the value of information, or bits
    cost: float


class Choice(NamedTuple):
    """A decision, with each act valued as if it were committed to now."""

    decision: str
    utilities: dict[str, float]  # expected
    valuations: dict[str, Valuation]  # empty unless the network has a curve
    best: str | None  # None on a tie
    dominance: dict[tuple[str, str], str]  # "strict" or "stochastic", by the better act and the worse
    made: str | None  # the act, if it is given
    pending: list[str]  # what it will know that is not known yet


def sources(rulebase: ir.RuleBase) -> list[NetworkSource]:
    found: list[Any] = [model.source for model in models_of(rulebase, FAMILY).values()]
    return found


def situation(case: Consulted, name: str) -> NetworkSituation:
    models, networks = case.rulebase.models, models_of(case.rulebase, FAMILY)
    if fold(name) not in networks:
        if fold(name) in models:
            raise Error(f"there is no network {name}. It is a model of another kind.")
        hint = did_you_mean(name, [case.rulebase.attributes[slot].name for slot in models.values()])
        raise Error(f"there is no {'model' if len(networks) < len(models) else 'network'} {name}. {hint}".rstrip())
    found: NetworkSituation = case.value(networks[fold(name)].slot, ())
    return found


def node_of(found: NetworkSituation, name: str) -> str:
    nodes = {fold(node.name): node.name for node in found.source.network.nodes if node.kind != "utility"}
    if fold(name) not in nodes:
        raise Error(f"{found.source.name} has no node {name}. {did_you_mean(name, nodes.values())}".rstrip())
    return nodes[fold(name)]


def posteriors(case: Consulted, name: str) -> dict[str, dict[str, float]]:
    found = situation(case, name)
    return found.inference.posteriors(found.findings)


def next_tests(case: Consulted, subject: str) -> list[NextTest]:
    from educe.families.networks import asking

    name, node = model_and_node(str(subject), case.rulebase.models)
    found = situation(case, name)
    feeds = asking.unobserved(found, [feed for feed in found.source.feeds if not case.given(feed.slot, ())])
    if node:
        target = node_of(found, node)
        tests = asking.by_worth(asking.informative(found, [target], [feed for feed in feeds if feed.node != target]))
    elif found.source.network.decisions:
        tests = asking.by_gain(found, feeds)
    else:
        raise Error(f"{found.source.name} has no decision, so say what the tests are for: {found.source.name}.NODE")
    return [NextTest(case.rulebase.attributes[feed.slot].name, feed.node, value, feed.cost) for feed, value in tests]


def policies(case: Consulted, name: str) -> dict[str, list[tuple[dict[str, str], str]]]:
    found = situation(case, name)
    chosen = found.decisions.policies(found.findings) if found.source.network.decisions else {}
    return {
        decision: [(dict(zip(policy.nodes, states, strict=True)), act) for states, act in policy.rows()]
        for decision, policy in chosen.items()
    }


def choices(case: Consulted, name: str) -> list[Choice]:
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


def cliques(case: Consulted, name: str) -> list[Clique]:
    return situation(case, name).inference.cliques()


def plot(case: Consulted, subject: str, asking: Asking | None = None) -> NetworkPlot | None:
    """None unless the subject is NETWORK or NETWORK.NODE. A number with terms hides a network of its name."""
    rulebase, whole = case.rulebase, str(subject).partition("(")[0].strip()
    name, node = (
        (str(subject).strip(), "") if fold(whole) in rulebase.names else model_and_node(str(subject), rulebase.models)
    )
    slot = rulebase.names.get(fold(name), 0)
    meant = fold(name) in rulebase.models or not slot and nearest(name, rulebase.models)
    if "(" in name or not node and (case.rulebase.attributes[slot].terms or not meant):
        return None
    from educe.plots.network import Marginal, NetworkPlot

    found = situation(case, name)
    network = found.source.network
    shown = [node_of(found, node)] if node else [each.name for each in network.nodes if each.kind != "utility"]
    after, before = (_distributions(each, shown) for each in (found, found.source.prior))
    model = rulebase.attributes[rulebase.models[fold(name)]]
    tested = {
        (*question.subject[0][1:], bound)
        for question, _, bound in (asking(model.slot, ()) if asking else ())
        if question.function == "probability" and bound is not None and not (question.subject[1] or question.doing)
        if question.subject[0][0] == "is" and len(question.subject[0]) == 3
    }

    def marginal(each: str) -> Marginal:
        chances = (*before[each].values(),), (*after[each].values(),)
        bounds = sorted((state, bound) for name, state, bound in tested if name == each and state in after[each])
        number = show(finding) if isinstance(finding := found.findings.get(each), float) else ""
        label = network[each].label
        return Marginal(each, (*after[each],), *chances, _finding(found, each), label, tuple(bounds), number)

    return NetworkPlot(found.source.name, list(map(marginal, shown)), about(model))


def _distributions(found: NetworkSituation, nodes: list[str]) -> dict[str, dict[str, float]]:
    """A measurement is shown in bands. One node alone may be within the limit where all together are not."""
    inference, network = found.inference, found.source.network
    distributions = inference.posteriors(found.findings) if nodes[1:] else {}
    for name in nodes:
        if network[name].measured:
            cuts = _round_cuts(network[name].gaussian)
            ends = list(map(show, cuts))
            bands = [f"< {ends[0]}", *(f"{low}..{high}" for low, high in pairwise(ends)), f">= {ends[-1]}"]
            distributions[name] = dict(zip(bands, inference.between(name, cuts, found.findings).tolist(), strict=True))
        elif name not in distributions:
            distributions[name] = inference.posterior(name, found.findings)
    return distributions


def _round_cuts(gaussians: Any) -> list[float]:
    """At most seven round numbers, across what a node's Gaussians span."""
    means, deviations = gaussians.reshape(-1, 2).T
    low, high = float((means - 2 * deviations).min()), float((means + 2 * deviations).max())
    least = max((high - low) / 6, abs(high) * 1e-9)
    step = min(each for n in (1, 2, 5, 10) if (each := n * 10.0 ** math.floor(math.log10(least))) >= least)
    first = math.ceil(low / step)
    return [float(f"{n * step:.12g}") for n in range(first, max(math.floor(high / step), first) + 1)]


def _finding(found: NetworkSituation, node: str) -> str:
    if node not in found.findings:
        return ""
    if node in found.source.network.decisions:
        return "decided"
    return "observed" if isinstance(found.findings[node], str | float) else "soft evidence"
