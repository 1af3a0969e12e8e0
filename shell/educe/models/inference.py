"""Exact queries on a Bayesian network."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from educe.models import elimination
from educe.models.cases import Batch, BatchPropagation
from educe.models.elimination import needed, reduced
from educe.models.events import And, Event, Gates
from educe.models.factors import Evidence, Factor, Findings, Impossible, Scope, Tables
from educe.models.junction import JunctionTree
from educe.models.network import Array, ModelError, Network
from educe.models.propagation import Propagation
from educe.models.triangulation import Triangulation, check_size, entries, most_entries, triangulate

Distribution = dict[str, float]

_PLANS = 512  # kept at once
_CALL = 6000  # entries of propagation that cost as much as planning and eliminating one variable
_ORDERING = 10_000  # entries of elimination that cost as much as finding one variable a better place
_FEW = 10  # variables; a tree that costs less than eliminating these is used without trying to prune
_SMALL_TREE = 1_000_000  # entries; a larger tree is not built for the sake of one posterior
_NO_INFORMATION = 1e-13  # bits; less is rounding


class Explanation(NamedTuple):
    """A state for every node, and the probability of them all given the evidence."""

    states: dict[str, str]
    probability: float
    log_probability: float


class Clique(NamedTuple):
    """A clique of the junction tree. `parent` is a position in the same list, or None at a root."""

    nodes: tuple[str, ...]
    size: int
    parent: int | None
    separator: tuple[str, ...]


class Inference:
    """The queries on a network of chance nodes. It compiles what a query needs on first use, and keeps no evidence."""

    def __init__(self, network: Network) -> None:
        for node in network.nodes:
            if node.kind != "chance":
                raise ModelError(f"{node.name} is a {node.kind}, so use Decisions(network).inference()", node.name)
        self.network = network
        self._tables = Tables(network)
        self._plans: dict[tuple[Scope, Scope, frozenset[int]], elimination.Plan] = {}

    def __reduce__(self) -> tuple[type[Inference], tuple[Network]]:
        return Inference, (self.network,)

    def size(self) -> int:
        """The entries in all cliques, found without building any. Far past the limit it is a lower bound."""
        return self._triangulation.size

    def check_size(self) -> None:
        """Raise LimitError if the junction tree would be past the limit."""
        check_size(self.size())

    def posteriors(self, evidence: Evidence | None = None) -> dict[str, Distribution]:
        """The distribution of every node."""
        numbers = iter(self._flat(self._likelihoods(evidence), evidence).tolist())
        return {name: dict(zip(states, numbers)) for name, states in self._states}  # noqa: B905 (takes the next few)

    def posterior(self, node: str, evidence: Evidence | None = None) -> Distribution:
        """The distribution of one node, by pruning and elimination or from the tree, whichever is less work."""
        variable = self.network.position(node)
        values = self._joint((variable,), self._tables.findings(evidence))
        if values is None:
            raise self.impossible(evidence)
        return dict(zip(self.network.nodes[variable].states, values.tolist(), strict=True))

    def joint(self, nodes: Sequence[str], evidence: Evidence | None = None) -> Array:
        """The joint distribution, with an axis for each of these nodes."""
        kept = tuple(map(self.network.position, nodes))
        if len(set(kept)) < len(kept):
            raise ModelError(f"a node is named twice among {', '.join(nodes)}")
        check_size(entries(kept, self._tables.sizes), "the joint distribution")
        values = self._joint(kept, self._tables.findings(evidence))
        if values is None:
            raise self.impossible(evidence)
        return values

    def probability(self, event: Event, evidence: Evidence | None = None, given: Event | None = None) -> float | None:
        """The probability of an event, on the condition `given` if there is one. None if that cannot hold."""
        findings, gates = self._tables.findings(evidence), Gates(self._tables)
        kept = gates.add(given or And(())), gates.add(event)
        factors = reduced(self._tables, needed(self._tables, gates.nodes, findings), findings)
        factors += [factor.given(findings.hard) for factor in gates.factors]
        values = _eliminate(factors, kept, gates.sizes)
        if values is None:
            raise self.impossible(evidence)
        false, true = values[1].tolist()
        return true / (false + true) if false + true else None

    def log_likelihood(self, evidence: Evidence | None) -> float:
        """The natural log of the probability of the evidence, which is -inf if it is impossible."""
        findings = self._tables.findings(evidence)
        return self._propagation.log_likelihood(self._propagation.likelihoods(findings)) + findings.scale

    def likelihood(self, evidence: Evidence | None) -> float:
        """The probability of the evidence."""
        return float(np.exp(self.log_likelihood(evidence)))

    def most_probable(self, evidence: Evidence | None = None) -> Explanation:
        """The most probable explanation. Among equals, the same one is always chosen."""
        findings = self._tables.findings(evidence)
        states, logs = elimination.most_probable(self._tables, findings)
        if logs == -math.inf:
            raise self.impossible(evidence)
        logs = min(0.0, logs + findings.scale - self.log_likelihood(evidence))
        named = {node.name: node.states[states[variable]] for variable, node in enumerate(self.network.nodes)}
        return Explanation(named, math.exp(logs), logs)

    def information(self, target: str, candidates: Iterable[str], evidence: Evidence | None = None) -> dict[str, float]:
        """The mutual information, in bits, of each candidate with the target, by a propagation a state."""
        tree, variable = self._propagation, self.network.position(target)
        likelihoods = self._likelihoods(evidence)
        before = self._flat(likelihoods, evidence)
        own = slice(tree.starts[variable], tree.starts[variable + 1])
        terms = np.zeros_like(before)
        for state in np.flatnonzero(before[own]):
            likelihoods[own] = np.arange(own.stop - own.start) == state
            after = self._flat(likelihoods, evidence)
            live = (after > 0) & (before > 0)
            terms[live] += before[own][state] * after[live] * (np.log2(after[live]) - np.log2(before[live]))
        bits = tree.by_node(terms)
        bits[bits < _NO_INFORMATION] = 0.0
        return {name: float(bits[self.network.position(name)]) for name in candidates}

    def without_each(self, node: str, evidence: Evidence) -> dict[str, Distribution]:
        """For each finding, the posterior of a node given all the others."""
        states = list(self.posterior(node, evidence))
        if len(evidence) <= _FEW or self.size() > _SMALL_TREE:
            return {name: self.posterior(node, {k: v for k, v in evidence.items() if k != name}) for name in evidence}
        tree, likelihoods, index = self._propagation, self._likelihoods(evidence), self.network.index
        posteriors = {}
        for name in evidence:
            others = likelihoods.copy()
            others[tree.starts[index[name]] : tree.starts[index[name] + 1]] = 1.0
            values = tree.posterior(others, index[node])
            assert values is not None  # part of possible evidence is possible
            posteriors[name] = dict(zip(states, values.tolist(), strict=True))
        return posteriors

    def batch(self, cases: Mapping[str, ArrayLike], targets: Sequence[str] | None = None) -> Batch:
        """Many cases: for each observed node, state indexes with -1 for missing, or [state, case] likelihoods."""
        return self._cases.run(cases, list(self.network.index) if targets is None else targets)

    def cliques(self) -> list[Clique]:
        """The junction tree, parents first. A hidden link of a noisy node is named for it, as in `fever~2`."""
        tree, names = self._tree, self._tables.names
        places = {clique: place for place, clique in enumerate(reversed(tree.towards_root))}
        cliques = []
        for clique in places:
            parent, scope = tree.towards_root[clique], sorted(tree.cliques[clique])
            shared = tuple(names[v] for v in scope if parent is not None and v in tree.cliques[parent])
            place = None if parent is None else places[parent]
            cliques.append(Clique(tuple(names[v] for v in scope), entries(scope, tree.sizes), place, shared))
        return cliques

    def impossible(self, evidence: Evidence | None) -> Impossible:
        """The error for evidence that is known to be impossible, with a minimal set of findings that clash."""
        findings = dict(evidence or {})

        def clash(names: list[str]) -> bool:
            return self._joint((), self._tables.findings({name: findings[name] for name in names})) is None

        return Impossible({name: findings[name] for name in _minimal([], list(findings), clash)})

    @cached_property
    def _triangulation(self) -> Triangulation:
        return triangulate([factor.scope for factor in self._tables.factors], self._tables.sizes)

    @cached_property
    def _rank(self) -> dict[int, int]:
        return {variable: place for place, variable in enumerate(self._triangulation.neighbours)}

    @cached_property
    def _tree(self) -> JunctionTree:
        return JunctionTree(self._tables, self._triangulation)

    @cached_property
    def _propagation(self) -> Propagation:
        return Propagation(self._tree)

    @cached_property
    def _cases(self) -> BatchPropagation:
        return BatchPropagation(self._tables, self._tree, self._propagation)

    @cached_property
    def _states(self) -> list[tuple[str, tuple[str, ...]]]:
        return [(node.name, node.states) for node in self.network.nodes]

    def _likelihoods(self, evidence: Evidence | None) -> Array:
        return self._propagation.likelihoods(self._tables.findings(evidence))

    def _flat(self, likelihoods: Array, evidence: Evidence | None) -> Array:
        posteriors = self._propagation.posteriors(likelihoods)
        if posteriors is None:
            raise self.impossible(evidence)
        return posteriors

    def _joint(self, kept: Scope, findings: Findings) -> Array | None:
        from_tree = len(kept) == 1 and self.size() <= _SMALL_TREE
        if from_tree and self._propagation.cost < _CALL * _FEW:
            return self._propagation.posterior(self._propagation.likelihoods(findings), kept[0])
        variables = needed(self._tables, kept, findings)
        if from_tree and self._propagation.cost < _CALL * len(variables):
            return self._propagation.posterior(self._propagation.likelihoods(findings), kept[0])
        sizes = self._tables.sizes
        factors = reduced(self._tables, variables, findings)
        factors += [Factor((v,), (np.arange(sizes[v]) == findings.hard[v]) * 1.0) for v in kept if v in findings.hard]
        if not factors:
            return np.ones(())
        steps = self._plan(kept, variables, factors, findings)
        values = elimination.run(steps, factors) if steps else None
        return _eliminate(factors, kept, sizes) if values is None else values

    def _plan(
        self, kept: Scope, variables: list[int], factors: list[Factor], findings: Findings
    ) -> elimination.Plan | None:
        """Eliminate in the order of the whole network, which is free, unless that would be much work."""
        key = kept, tuple(variables), frozenset(findings.hard)
        steps = self._plans.get(key)
        if steps is None and self.size() <= most_entries():
            scopes, sizes = [factor.scope for factor in factors], self._tables.sizes
            order = sorted(set(variables).difference(findings.hard, kept), key=self._rank.__getitem__)
            steps = elimination.plan(scopes, order, kept, sizes)
            if steps.size > min(most_entries(), _ORDERING * len(order)):
                steps = elimination.plan(scopes, _order(factors, kept, sizes), kept, sizes)
            if len(self._plans) >= _PLANS:
                self._plans.clear()
            self._plans[key] = steps
        return steps


def _order(factors: Sequence[Factor], kept: Scope, sizes: Sequence[int]) -> list[int]:
    order = elimination.order_for([kept, *(factor.scope for factor in factors)], sizes, dict.fromkeys(kept, 1))
    return order[: len(order) - len(kept)]


def _eliminate(factors: Sequence[Factor], kept: Scope, sizes: Sequence[int]) -> Array | None:
    return elimination.run_logs(factors, _order(factors, kept, sizes), kept, sizes)


def _minimal(fixed: list[str], names: list[str], clash: Callable[[list[str]], bool]) -> list[str]:
    """A minimal part of `names` that clashes together with `fixed`, found by halving (Junker's QuickXplain)."""
    if fixed and clash(fixed):
        return []
    if len(names) <= 1:
        return names
    first, second = names[: len(names) // 2], names[len(names) // 2 :]
    second = _minimal(fixed + first, second, clash)
    return _minimal(fixed + second, first, clash) + second
