"""Graphs of knowledge bases, networks and proofs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from educe.api.consultation import Consultation
from educe.api.knowledge_base import KnowledgeBase
from educe.authoring.graphs.graph import Graph
from educe.authoring.graphs.network_graph import network_graph
from educe.authoring.graphs.proofs import proof_graph
from educe.authoring.graphs.rules import Overview, narrow, untangle
from educe.errors import Error, as_text
from educe.explain.how import Proof
from educe.families.networks import view as networks
from educe.names import did_you_mean, fold, listed

if TYPE_CHECKING:
    from educe.models.network import Network


def graph(subject: KnowledgeBase | Consultation | Proof, about: str | None = None) -> Graph:
    """A knowledge base, or the part or network of it that `about` names; a consultation's network, with its
    posteriors; or a proof, as `how` gives it."""
    about = None if about is None else as_text(about)
    if isinstance(subject, Proof) and about is None:
        return proof_graph(subject)
    if isinstance(subject, Consultation):
        return _with_posteriors(subject, about)
    if not isinstance(subject, KnowledgeBase):
        raise Error("graph takes a knowledge base or a consultation, with a name if need be, or else a proof alone")
    if found := _network(subject, about):
        return network_graph(*found)
    overview = Overview(subject._base)
    if about is not None:
        wanted = fold(" ".join(about.split()))
        keys = [key for name, named in overview.names.items() if fold(name) == wanted for key in named]
        if not keys:
            hint = did_you_mean(about, overview.names, "Name an attribute, a rule, a table or a model.")
            raise Error(f"nothing in the graph is named {about}. {hint}")
        narrow(overview.graph, keys)
        overview.graph.title += f": {about}"
    untangle(overview.graph)
    return overview.graph


def _network(kb: KnowledgeBase, about: str | None) -> tuple[str, Network] | None:
    return next((each for each in kb.networks().items() if about and fold(each[0]) == fold(about)), None)


def _with_posteriors(consultation: Consultation, about: str | None) -> Graph:
    names = list(consultation.kb.networks())
    found = _network(consultation.kb, names[0] if about is None and len(names) == 1 else about)
    if not found:
        hint = f"Name the network: {listed(names, 'or')}." if names else "This knowledge base has no network."
        raise Error(f"facts show only in the graph of a proof or of a network. {hint}")
    name, network = found
    utilities = {choice.decision: choice.utilities for choice in consultation.choices(name)}
    return network_graph(name, network, networks.plot(consultation._case, name), utilities)
