"""Exact queries on a Bayesian network."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from educe.models import elimination
from educe.models.buckets import Buckets
from educe.models.cases import Batch, BatchPropagation, case_count, checked_column
from educe.models.elimination import needed, order_for, reduced_logs, run_logs
from educe.models.events import And, Event, Gates
from educe.models.factors import ALL, Evidence, Findings, Impossible, Scope, Tables
from educe.models.junction import JunctionTree
from educe.models.marginals import marginals
from educe.models.network import Array, ModelError, Network, Node
from educe.models.propagation import Propagation
from educe.models.triangulation import Triangulation, check_size, entries, most_entries, triangulate

Distribution = dict[str, float]

_ORDERS = 128  # of elimination, each for one query, that are kept at once
_CALL = 3000  # entries of propagation that cost as much as eliminating one variable
_ORDERING = 10_000  # entries of elimination that cost as much as finding one variable a better place
_FEW = 10  # findings, up to which each is left out by a query of its own
_CHEAP = 15  # variables; a tree that costs less than eliminating these is used without trying to prune
_SMALL_TREE = 1_000_000  # entries; a larger tree is not built for the sake of one posterior
_NO_INFORMATION = 1e-13  # bits; less is rounding
_BANDS = 1000  # that stand in for a measurement, in what it would tell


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
        self._orders: dict[tuple[Scope, Scope, frozenset[int]], Buckets] = {}
        self._part: tuple[frozenset[int], Inference] | None = None  # the nodes that the last batch needed
        self._banded: dict[int, Array] = {}

    def __reduce__(self) -> tuple[type[Inference], tuple[Network]]:
        return Inference, (self.network,)

    def size(self) -> int:
        """The entries in all cliques, found without building any. Far past the limit it is a lower bound."""
        return self._triangulation.size

    def check_size(self) -> None:
        """Raise LimitError if the junction tree would be past the limit."""
        check_size(self.size())

    def posteriors(self, evidence: Evidence | None = None) -> dict[str, Distribution]:
        """The distribution of every node but the measurements."""
        if self._has_tree and not self._tables.gaussians:
            numbers = iter(self._flat(self._tables.findings(evidence), evidence).tolist())
            return {name: dict(zip(states, numbers)) for name, states in self._states}  # noqa: B905 (takes the next few)
        found = self._marginals([variable for variable, _ in self._discrete_nodes], evidence)
        return {node.name: dict(zip(node.states, found[v].tolist(), strict=True)) for v, node in self._discrete_nodes}

    def between(self, node: str, cuts: Sequence[float], evidence: Evidence | None = None) -> Array:
        """The probability that a measurement lies below the first of some rising cuts, between each two, and above."""
        variable, findings = self.network.position(node), self._tables.findings(evidence)
        if variable not in self._tables.gaussians:
            raise ModelError(f"{node} is not a measurement", node)
        if (chances := self._joint((variable,), findings)) is None:
            raise self.impossible(evidence)
        if evidence and variable in findings.logs:
            return np.asarray(np.eye(len(cuts) + 1)[np.searchsorted(cuts, np.asarray(evidence[node]), side="right")])
        return np.asarray(chances @ self._tables.gaussians[variable].shares(cuts))

    def posterior(self, node: str, evidence: Evidence | None = None) -> Distribution:
        """The distribution of one node, by pruning and elimination or from the tree, whichever is less work."""
        variable = self._discrete(node)
        values = self._joint((variable,), self._tables.findings(evidence))
        if values is None:
            raise self.impossible(evidence)
        return dict(zip(self.network.nodes[variable].states, values.tolist(), strict=True))

    def joint(self, nodes: Sequence[str], evidence: Evidence | None = None) -> Array:
        """The joint distribution, with an axis for each of these nodes."""
        kept = tuple(map(self._discrete, nodes))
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
        logs = reduced_logs(self._tables, needed(self._tables, gates.nodes, findings), findings)
        logs += [factor.given(findings.hard).log() for factor in gates.factors]
        joint = run_logs(logs, kept, gates.sizes)
        if joint.max() == -np.inf:
            raise self.impossible(evidence)
        values = _normalised(joint[1])
        return None if values is None else float(values[1])

    def log_likelihood(self, evidence: Evidence | None) -> float:
        """The natural log of the probability of the evidence, which is -inf if it is impossible."""
        findings = self._tables.findings(evidence)
        if self._has_tree:
            return self._propagation.log_likelihood(findings) + findings.scale
        logs = reduced_logs(self._tables, sorted(self._tables.ancestors([*findings.hard, *findings.soft])), findings)
        return float(run_logs(logs, (), self._tables.sizes)) + findings.scale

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
        named = {node.name: node.states[states[variable]] for variable, node in self._discrete_nodes}
        return Explanation(named, math.exp(logs), logs)

    def information(self, target: str, candidates: Iterable[str], evidence: Evidence | None = None) -> dict[str, float]:
        """The mutual information, in bits, of each candidate with the target."""
        variable, findings = self._discrete(target), self._tables.findings(evidence)
        wanted = {name: self.network.position(name) for name in candidates}
        chances = np.array(list(self.posterior(target, evidence).values()))
        if np.count_nonzero(chances) == 1:
            return dict.fromkeys(wanted, 0.0)
        unknown = [each for each in wanted.values() if each not in findings.hard and each not in findings.logs]
        live, given = np.flatnonzero(chances).tolist(), {}
        if unknown and self._has_tree:
            tree = self._propagation
            flat = np.stack([self._flat(findings.fixing(variable, state), evidence) for state in live], axis=1)
            given = {each: flat[tree.starts[each] : tree.starts[each + 1]] for each in unknown}
        elif unknown:
            given = marginals(self._tables, findings, unknown, (variable,)) | {variable: np.eye(len(chances))}
            given = {each: given[each][:, live] for each in unknown}
        for each in given.keys() & self._tables.gaussians.keys():
            given[each] = self._bands(each).T @ given[each]
        bits = dict(zip(given, _bits(list(given.values()), chances[live]), strict=True))
        return {name: bits.get(each, 0.0) for name, each in wanted.items()}

    def without_each(self, node: str, evidence: Evidence) -> dict[str, Distribution]:
        """For each finding, the posterior of a node given all the others."""
        states = list(self.posterior(node, evidence))
        if len(evidence) <= _FEW or self.size() > min(_SMALL_TREE, most_entries()):
            return {name: self.posterior(node, {k: v for k, v in evidence.items() if k != name}) for name in evidence}
        findings, index = self._tables.findings(evidence), self.network.index
        posteriors = {}
        for name in evidence:
            values = self._propagation.posterior(findings.without(index[name]), index[node])
            assert values is not None  # part of possible evidence is possible
            posteriors[name] = dict(zip(states, values.tolist(), strict=True))
        return posteriors

    def batch(self, cases: Mapping[str, ArrayLike], targets: Sequence[str] | None = None) -> Batch:
        """Many cases: for each observed node, state indexes with -1 for missing, or [state, case] likelihoods.

        The column of a measurement holds numbers, with NaN for missing.
        """
        network = self.network
        targets = [node.name for _, node in self._discrete_nodes] if targets is None else targets
        wanted = list(map(self._discrete, targets))
        if self._has_tree:
            return self._cases.run(cases, targets)
        above = frozenset(network.ancestors([*wanted, *map(network.position, cases)]))
        part = self._part if self._part and self._part[0] == above else None
        self._part = part = part or (above, Inference(Network(network.nodes[each] for each in sorted(above))))
        if part[1].size() <= min(_SMALL_TREE, most_entries()):
            return part[1]._cases.run(cases, targets)
        return self._one_by_one(cases, targets)

    def _one_by_one(self, cases: Mapping[str, ArrayLike], targets: Sequence[str]) -> Batch:
        """Each case needs only what lies above its own findings."""
        columns = {name: checked_column(self._tables, name, values) for name, values in cases.items()}
        logs = np.empty(case_count(columns))
        results = {name: np.zeros((len(self.network[name].states), len(logs))) for name in targets}
        for case in range(len(logs)):
            evidence = {}
            for name, column in columns.items():
                node, value = self.network[name], column[..., case]
                if column.ndim == 2 or (node.measured and not np.isnan(value)):
                    evidence[name] = value.tolist()
                elif not node.measured and value >= 0:
                    evidence[name] = node.states[value]
            logs[case] = self.log_likelihood(evidence)
            for name, result in results.items() if logs[case] > -np.inf else ():
                result[:, case] = list(self.posterior(name, evidence).values())
        return Batch(results, logs, logs == -np.inf)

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
    def _has_tree(self) -> bool:
        return self.size() <= most_entries()

    @cached_property
    def _has_small_tree(self) -> bool:
        return self._has_tree and self.size() <= _SMALL_TREE

    @cached_property
    def _buckets(self) -> Buckets:
        return Buckets(self._tables, self._triangulation.neighbours, packed=True)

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

    @cached_property
    def _discrete_nodes(self) -> list[tuple[int, Node]]:
        return [(variable, node) for variable, node in enumerate(self.network.nodes) if not node.measured]

    def _discrete(self, name: str) -> int:
        variable = self.network.position(name)
        if variable in self._tables.gaussians:
            raise ModelError(f"{name} is a measurement, so it has no states to ask about", name)
        return variable

    def _bands(self, variable: int) -> Array:
        if variable not in self._banded:
            self._banded[variable] = self._tables.gaussians[variable].bands(_BANDS)
        return self._banded[variable]

    def _flat(self, findings: Findings, evidence: Evidence | None) -> Array:
        posteriors = self._propagation.posteriors(findings)
        if posteriors is None:
            raise self.impossible(evidence)
        return posteriors

    def _marginals(self, variables: list[int], evidence: Evidence | None) -> dict[int, Array]:
        findings = self._tables.findings(evidence)
        if self._has_tree:
            flat, starts = self._flat(findings, evidence), self._propagation.starts
            return {each: flat[starts[each] : starts[each + 1]] for each in variables}
        if self._joint((), findings) is None:
            raise self.impossible(evidence)
        return marginals(self._tables, findings, variables)

    def _joint(self, kept: Scope, findings: Findings) -> Array | None:
        if len(kept) == 1 and self._tree_is_quicker(_CHEAP):
            return self._propagation.posterior(findings, kept[0])
        variables = needed(self._tables, kept, findings)
        if len(kept) == 1 and self._tree_is_quicker(len(variables)):
            return self._propagation.posterior(findings, kept[0])
        hard, sizes = findings.hard, self._tables.sizes
        free = tuple([variable for variable in kept if variable not in hard])
        values = self._eliminated(free, variables, findings)
        if values is None:
            values = _normalised(run_logs(reduced_logs(self._tables, variables, findings), free, sizes))
        if values is None or free == kept:
            return values
        whole = np.zeros([sizes[variable] for variable in kept])
        whole[tuple([hard.get(variable, ALL) for variable in kept])] = values
        return whole

    def _tree_is_quicker(self, variables: int) -> bool:
        """Than eliminating so many. Its size is tried first, since its cost is not known until it is built."""
        work = _CALL * variables
        return self._has_small_tree and self._triangulation.size < work and self._propagation.cost < work

    def _eliminated(self, kept: Scope, variables: list[int], findings: Findings) -> Array | None:
        if len(kept) <= 1 and self._has_small_tree:
            return self._buckets.joint(kept, variables, findings)
        key = kept, tuple(variables), frozenset(findings.hard)
        if (buckets := self._orders.get(key)) is None:
            if len(self._orders) >= _ORDERS:
                self._orders.clear()
            buckets = self._orders[key] = self._ordered(kept, variables, findings)
        return buckets.joint(kept, variables, findings)

    def _ordered(self, kept: Scope, variables: list[int], findings: Findings) -> Buckets:
        """The order of the whole network, which is free, unless that would be much work."""
        tables, most = self._tables, min(most_entries(), _ORDERING * len(variables))
        # That order stops short if the network is far past the limit.
        usable = len(kept) <= 1 and len(self._triangulation.neighbours) == len(tables.sizes)
        if usable and self._buckets.work(kept, variables, findings) <= most:
            return self._buckets
        scopes = [tables.factors[variable].given(findings.hard).scope for variable in variables]
        return Buckets(tables, order_for([kept, *scopes], tables.sizes))


def _normalised(logs: Array) -> Array | None:
    """The distribution that these logs are proportional to, or None if they are all of 0."""
    if (top := logs.max()) == -np.inf:
        return None
    shares: Array = np.exp(logs - top)
    return shares / float(shares.sum())


def _bits(given: list[Array], chances: Array) -> list[float]:
    """The information in each of some nodes, from their posteriors as [state, state of the target]."""
    if not given:
        return []
    after = np.concatenate(given)
    before = np.broadcast_to((after @ chances)[:, None], after.shape)
    live, terms = (after > 0) & (before > 0), np.zeros_like(after)
    terms[live] = after[live] * (np.log2(after[live]) - np.log2(before[live]))
    bits = np.add.reduceat(terms @ chances, np.cumsum([0, *map(len, given[:-1])]))
    return [each if each >= _NO_INFORMATION else 0.0 for each in bits.tolist()]


def _minimal(fixed: list[str], names: list[str], clash: Callable[[list[str]], bool]) -> list[str]:
    """A minimal part of `names` that clashes together with `fixed`, found by halving (Junker's QuickXplain)."""
    if fixed and clash(fixed):
        return []
    if len(names) <= 1:
        return names
    first, second = names[: len(names) // 2], names[len(names) // 2 :]
    second = _minimal(fixed + first, second, clash)
    return _minimal(fixed + second, first, clash) + second
