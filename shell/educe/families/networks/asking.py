"""Chooses a network's next question."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from educe.errors import LimitError
from educe.families.networks.feeds import Feed, is_certain
from educe.families.protocol import Prospect, Question, figure
from educe.models.network import Network, reachable

if TYPE_CHECKING:
    from educe.families.networks.source import NetworkSituation, Pattern

_OF_CHANCE = ("probability", "evidence", "independent", "information", "likeliest")
_OF_ALL_EVIDENCE = ("likelihood", "log-likelihood")
_OF_NO_EVIDENCE = ("cliques",)


class Worth(NamedTuple):
    """What learning a node is worth: in bits about a target, or in utility."""

    feed: Feed
    value: float

    @property
    def gain(self) -> float:
        return round(self.value - self.feed.cost, 9)


def _nodes(pattern: Pattern | None) -> list[str]:
    if pattern is None:
        return []
    return [pattern[1]] if pattern[0] == "is" else [node for part in pattern[1:] for node in _nodes(part)]


def prospects(situation: NetworkSituation, question: Question) -> list[Prospect]:
    function, subject, source = question.function, question.subject, situation.source
    if function in _OF_NO_EVIDENCE:
        return []
    if function not in (*_OF_CHANCE, *_OF_ALL_EVIDENCE):
        if function == "information-value":
            return _for_decision(situation, "", [subject[0]])
        if function == "best-test":
            return _for_decision(situation, "", [feed.node for feed in source.feeds if not feed.decided])
        return _for_decision(situation, subject[0] if subject else "", [])
    if obstacles := _obstacles(situation):
        return obstacles
    if not subject:
        return [Prospect(feed.slot, "all of its evidence counts") for feed in observable(situation, list(source.feeds))]
    if function in ("probability", "evidence"):
        targets, supposed = list(dict.fromkeys(_nodes(subject[0]))), _nodes(subject[1])
    else:
        targets, supposed = list(dict.fromkeys(subject[:2])), list(*subject[2:])
    # The policies of open decisions follow all that bears on the utilities.
    stakes = _stakes(situation) if source.network.decisions else []
    feeds = situation.relevant([*targets, *supposed, *stakes])
    about = f"it tells the most about {' and '.join(targets)} for its cost"
    try:
        ranked = [
            Prospect(feed.slot, f"{about}: {bits:.3g} bits, at a cost of {figure(feed.cost)}")
            for feed, bits in by_worth(informative(situation, targets, observable(situation, feeds)))
        ]
    except LimitError:
        reason = f"it bears on {' and '.join(targets)}, and the network is too large to work out how much"
        ranked = [Prospect(feed.slot, reason) for feed in sorted(observable(situation, feeds), key=lambda f: f.cost)]
    return ranked + [
        Prospect(feed.slot, "once it is decided, more evidence can be had")
        for feed in source.feeds
        if feed.decided and _effects(source.network, [feed.node]) & {each.node for each in feeds}
    ]


def _obstacles(situation: NetworkSituation) -> list[Prospect]:
    """What keeps the network from answering at all. A finding may still change, as when `closed` made it."""
    network = situation.source.network
    for decision in network.decisions:
        if decision not in situation.findings and (early := _effects(network, [decision]) & situation.findings.keys()):
            reason = f"the evidence on {min(early)} means nothing until {decision} is decided"
            feeds = sorted(situation.source.feeds, key=lambda feed: feed.node != decision)
            return [Prospect(feed.slot, reason) for feed in feeds if feed.node in {decision, *early}]
    return [Prospect(slot, "the evidence so far is impossible, and this is part of it") for slot in situation.clash()]


def _effects(network: Network, decisions: list[str]) -> set[str]:
    """The nodes that these influence. What a later decision merely knows of them is no influence."""
    if not decisions:
        return set()
    arcs = [[child for child in children if network.nodes[child].kind == "chance"] for children in network.children]
    first = (child for name in decisions for child in arcs[network.index[name]])
    return {network.nodes[position].name for position in reachable(first, arcs)}


def informative(situation: NetworkSituation, targets: list[str], feeds: list[Feed]) -> list[Worth]:
    nodes = [feed.node for feed in feeds]
    network = situation.source.network  # what is told of a measurement is told of its parents
    targets = [each for name in targets for each in (network[name].parents if network[name].measured else [name])]
    bits = [situation.inference.information(target, nodes, situation.findings) for target in targets]
    return [Worth(feed, math.fsum(each[feed.node] for each in bits)) for feed in feeds]


def valuable(situation: NetworkSituation, feeds: list[Feed]) -> list[Worth]:
    worth = situation.decisions.information_value
    return [Worth(feed, worth(feed.node, situation.findings)) for feed in feeds if not feed.decided]


def by_worth(tests: list[Worth]) -> list[Worth]:
    """The most for its cost first, and what is free before all else. Ties go by name."""

    def worth(test: Worth) -> tuple[float, float, str]:
        value = float(f"{test.value:.9g}")
        return -value / test.feed.cost if test.feed.cost else -math.inf if value else 0.0, -value, test.feed.node

    return sorted(tests, key=worth)


def by_gain(situation: NetworkSituation, feeds: Iterable[Feed]) -> list[Worth]:
    """What is left to observe, by its value of information less its cost. Ties go by name."""
    return sorted(valuable(situation, unobserved(situation, feeds)), key=lambda test: (-test.gain, test.feed.node))


def unobserved(situation: NetworkSituation, feeds: Iterable[Feed]) -> list[Feed]:
    """Soft evidence may still be made certain."""
    return observable(situation, [feed for feed in feeds if not is_certain(situation.findings.get(feed.node))])


def observable(situation: NetworkSituation, feeds: list[Feed]) -> list[Feed]:
    """Without what follows from a decision that is not yet made."""
    network = situation.source.network
    later = _effects(network, [name for name in network.decisions if name not in situation.findings])
    return [feed for feed in feeds if feed.node not in later]


def _stakes(situation: NetworkSituation) -> list[str]:
    """The nodes that utilities depend on, and that decisions will know."""
    nodes = situation.source.network.nodes
    return list(dict.fromkeys(parent for node in nodes if node.kind != "chance" for parent in node.parents))


def _for_decision(situation: NetworkSituation, asked: str, priced: list[str]) -> list[Prospect]:
    """Earlier decisions, then the tests, then any other decision that may have been made."""
    network = situation.source.network
    if asked:  # its acts are judged without what has followed from one of them
        situation = situation.without({asked, *_effects(network, [asked])})
    if obstacles := _obstacles(situation):
        return obstacles
    feeds = observable(situation, list(situation.source.feeds))
    decided = {feed.node: feed.slot for feed in feeds if feed.decided and feed.node != asked}
    turn = network.decisions.index(asked) if asked else 0
    earlier = [decided[name] for name in network.decisions[:turn] if name in decided]
    others = [decided[name] for name in network.decisions[turn:] if name in decided]
    worth = "it is worth the most to the decision for its cost"
    tests = by_worth(valuable(situation, observable(situation, situation.relevant([*priced, *_stakes(situation)]))))
    return [
        *(Prospect(slot, f"it comes before the decision {asked}") for slot in earlier),
        *(Prospect(f.slot, f"{worth}: {figure(value)}, at a cost of {figure(f.cost)}") for f, value in tests),
        *(Prospect(slot, "a decision that is already made changes what the rest are worth") for slot in others),
    ]
