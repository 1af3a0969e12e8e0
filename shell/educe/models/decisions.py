"""An influence diagram: its queries, and its optimal strategy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from educe.models.elimination import Pool, order_for, reduced_logs
from educe.models.factors import Evidence, Factor, Findings, Scope, Tables, combined, log_sum, union
from educe.models.inference import Inference
from educe.models.network import Array, ModelError, Network, Node, reachable
from educe.models.outcomes import Outcomes, can_tabulate
from educe.models.triangulation import check_size, entries, triangulate
from educe.models.utility import TIE, Curve, Linear, Lottery, Valuation, compare

Numbers = TypeVar("Numbers", float, Array)

_KEPT = 64  # networks under a strategy, at once
_SOLVED = 16  # strategies
_BANDS = 400  # that stand in for a measurement


class Undecided(ModelError):
    """A finding (`node`) that depends on a `decision` which has not been given."""

    def __init__(self, node: str, decision: str) -> None:
        super().__init__(
            f"{node} depends on the decision {decision}, so it cannot be observed until that is given", node
        )
        self.decision = decision

    def __reduce__(self) -> tuple[type[Undecided], tuple[str, str]]:
        return Undecided, (self.node, self.decision)


class Policy(NamedTuple):
    """What to do, by the states of the nodes that matter. `table` holds indexes of `acts`, an axis for each node."""

    nodes: tuple[str, ...]
    states: tuple[tuple[str, ...], ...]
    acts: tuple[str, ...]
    table: NDArray[np.intp]

    def rows(self) -> Iterator[tuple[tuple[str, ...], str]]:
        """Each combination of the nodes' states, with its act."""
        return zip(product(*self.states), (self.acts[act] for act in self.table.flat), strict=True)


class Decisions:
    """Expected utility, where utility is the curve of the weighted sum of the utility nodes.

    Evidence is known to every open decision. A decision in the evidence is made; the others are played
    optimally, each remembering all that earlier ones knew and did.
    """

    def __init__(self, network: Network, curve: Curve | None = None) -> None:
        self.network = network
        self.curve = curve or Linear()
        self._tables = Tables(network)
        self._sequence = [network.index[name] for name in network.decisions]
        self._effects = {each: reachable([each], self._tables.children) for each in self._sequence}
        self._attributes = {
            node.name: self._tables.over(parents, np.asarray(node.table) * node.weight)
            for node, parents in zip(network.nodes, network.parents, strict=True)
            if node.kind == "utility"
        }
        self._utilities = list(self._attributes.values())
        if not isinstance(self.curve, Linear):
            scope, payoffs = self._payoff(None)
            self._utilities = [Factor(scope, self.curve.relative(payoffs))]
        self._inferences: dict[object, Inference] = {}
        self._solved: dict[object, Strategy] = {}  # the latest few, as one query after another needs the same

    def __reduce__(self) -> tuple[type[Decisions], tuple[Network, Curve]]:
        return Decisions, (self.network, self.curve)

    def size(self) -> int:
        """The entries that solving takes with no evidence, found without building any table."""
        return solution_size(self._tables, self._utilities, self._knows(Findings({}, {})))

    def check_size(self) -> None:
        """Raise LimitError if solving with no evidence would be past the limit."""
        check_size(self.size())

    def expected_utility(self, evidence: Evidence | None = None) -> float:
        """The expected utility of the best strategy."""
        return self._solve(evidence or {}).value + self.curve.offset

    def expected_utilities(self, decision: str, evidence: Evidence | None = None) -> dict[str, float]:
        """For each act, the expected utility of committing to it now, on this evidence alone.

        What the decision would know but is not observed (see `pending`) is averaged over. Every other open
        decision, earlier or later, is played optimally for that act.
        """
        return {act: each.value + self.curve.offset for act, each in self._strategies(decision, evidence).items()}

    def best(self, decision: str, evidence: Evidence | None = None) -> str | None:
        """The act of highest expected utility, or None on a tie."""
        strategies = self._strategies(decision, evidence)
        top = max(strategies.values(), key=lambda each: each.value)
        best = [act for act, each in strategies.items() if each.value >= _least_tied(top.value, top.stake, each.stake)]
        return best[0] if len(best) == 1 else None

    def pending(self, decision: str, evidence: Evidence | None = None) -> list[str]:
        """The earlier decisions and the observations that a decision will know, and that the evidence lacks."""
        turn = self._sequence.index(self._decision(decision))
        known = [v for each in self._sequence[: turn + 1] for v in (*self.network.parents[each], each)][:-1]
        hard = self._tables.findings(evidence).hard
        return [self.network.nodes[variable].name for variable in dict.fromkeys(known) if variable not in hard]

    def policies(self, evidence: Evidence | None = None) -> dict[str, Policy]:
        """The optimal policy of each open decision, in sequence. A tie goes to the act listed first."""
        choices, nodes = self._solve(evidence or {}, choosing=True).choices, self.network.nodes
        policies = {}
        for each in filter(choices.__contains__, self._sequence):
            known = [nodes[variable] for variable in choices[each].scope]
            names, states = tuple(node.name for node in known), tuple(node.states for node in known)
            policies[nodes[each].name] = Policy(names, states, nodes[each].states, choices[each].acts.copy())
        return policies

    def information_value(self, node: str, evidence: Evidence | None = None) -> float:
        """The gain in certainty equivalent from learning a chance node, before its cost.

        It is learned before the first open decision or, if it depends on open decisions, just after the last of
        them. With no curve this is the gain in expected utility.
        """
        if self.network[node].kind != "chance":
            raise ModelError(f"{node} is a {self.network[node].kind}, and only a chance node can be learned", node)
        if self.network[node].measured:
            return self._measuring_value(node, evidence or {})
        before, after = self._solve(evidence or {}), self._solve(evidence or {}, self.network.index[node])
        if after.value - before.value <= TIE * (before.stake + after.stake):
            return 0.0
        return self.curve.payoff(after.value) - self.curve.payoff(before.value)

    def _measuring_value(self, name: str, evidence: Evidence) -> float:
        """That of learning in which of many narrow bands the measurement lies."""
        variable = self.network.index[name]
        findings = self._tables.findings(evidence)
        if variable in findings.logs:
            return 0.0
        gaussians, nodes = self._tables.gaussians[variable], list(self.network.nodes)
        table = gaussians.bands(_BANDS)[gaussians.which]
        states = tuple(map(str, range(table.shape[-1])))
        nodes.append(Node(f"{name} in bands", "chance", states, nodes[variable].parents, table))
        return Decisions(Network(nodes), self.curve).information_value(nodes[-1].name, evidence)

    def inference(self, evidence: Evidence | None = None, about: Iterable[str] | None = None) -> Inference:
        """The network in which the open decisions follow their optimal policies. Query it with the same evidence.

        If it is only for queries `about` some nodes, and no open decision affects those, no policy is worked out.
        """
        if about is not None:
            asked, undecided = list(map(self.network.position, about)), self._knows(self._tables.findings(evidence))
            if all(self._effects[decision].isdisjoint(asked) for decision in undecided):
                return self._following({})
        return self._following(self._solve(evidence or {}, choosing=True).choices if self._sequence else {})

    def _following(self, choices: Mapping[int, DecisionRule]) -> Inference:
        key = tuple((each, scope, acts.tobytes()) for each, (scope, acts) in sorted(choices.items()))
        inference = self._inferences.get(key)
        if inference is None:
            if len(self._inferences) >= _KEPT:
                self._inferences.clear()
            nodes = (self._as_chance(node, choices) for node in self.network.nodes if node.kind != "utility")
            inference = self._inferences[key] = Inference(Network(nodes))
        return inference

    def lottery(
        self, decision: str, act: str, evidence: Evidence | None = None, attribute: str | None = None
    ) -> Lottery:
        """The distribution, after an act, of the summed payoff or of one weighted utility node."""
        committed = self._committed(decision, act, evidence)
        scope, payoffs = self._payoff(attribute)
        names = [self.network.nodes[variable].name for variable in scope]
        return Lottery.of(payoffs, self.inference(committed).joint(names, committed))

    def valuation(self, decision: str, act: str, evidence: Evidence | None = None) -> Valuation:
        """An act's expected utility, expected monetary value, certainty equivalent and risk premium."""
        if isinstance(self.curve, Linear):  # which needs no table of all the payoffs together
            value = self.expected_utility(self._committed(decision, act, evidence))
            return Valuation(value, value, value, 0.0)
        return self.curve.value(self.lottery(decision, act, evidence))

    def dominance(
        self, decision: str, evidence: Evidence | None = None, total: bool = False
    ) -> dict[tuple[str, str], str]:
        """For each act that dominates another, "strict" or else "stochastic", keyed by the two acts.

        It must be no worse on any utility node and better on one. Strictly, its worst outcome is set against the
        other's best; stochastically, its chance of reaching each level is. `total` compares the summed payoff.
        """
        acts = self.network.nodes[self._decision(decision)].states
        attributes: Sequence[str | None] = [None] if total else list(self._attributes)
        lotteries = {act: [self.lottery(decision, act, evidence, each) for each in attributes] for act in acts}
        found: dict[tuple[str, str], str] = {}
        for first, second, kind in product(acts, acts, ("strict", "stochastic")):
            pairs = zip(lotteries[first], lotteries[second], strict=True)
            verdicts = [compare(one, other, kind == "strict") for one, other in pairs]
            if all(no_worse for no_worse, _ in verdicts) and any(better for _, better in verdicts):
                found.setdefault((first, second), kind)
        return found

    def _decision(self, name: str) -> int:
        if self.network[name].kind != "decision":
            raise ModelError(f"{name} is a {self.network[name].kind} node, not a decision", name)
        return self.network.index[name]

    def _committed(self, decision: str, act: str, evidence: Evidence | None) -> Evidence:
        """The evidence with this act. A decision that is made is judged without what has followed from it."""
        effects, evidence = self._effects[self._decision(decision)], evidence or {}
        self.network.state(decision, act)
        if decision not in evidence:
            self._knows(self._tables.findings(evidence))
        before = {name: each for name, each in evidence.items() if self.network.position(name) not in effects}
        return before | {decision: act}

    def _strategies(self, decision: str, evidence: Evidence | None) -> dict[str, Strategy]:
        acts = self.network.nodes[self._decision(decision)].states
        return {act: self._solve(self._committed(decision, act, evidence)) for act in acts}

    def _knows(self, findings: Findings, extra: int | None = None) -> dict[int, list[int]]:
        """The open decisions, each with what is learned since the one before, and `extra` as soon as it can be."""
        hard, soft, names = findings.hard, findings.soft, self._tables.names
        knows: dict[int, list[int]] = {}
        learned: list[int] = []
        for decision in self._sequence:
            if decision in soft:
                raise ModelError(f"{names[decision]} is a decision, so evidence on it must be one act", names[decision])
            learned += self.network.parents[decision]
            if decision not in hard:
                if early := self._effects[decision].intersection([*hard, *soft]):
                    raise Undecided(names[min(early)], names[decision])
                knows[decision], learned = learned, []
        turns = list(knows)
        after = max((turn + 1 for turn, each in enumerate(turns) if extra in self._effects[each]), default=0)
        if extra is not None and after < len(turns):
            knows[turns[after]].append(extra)
        return knows

    @cached_property
    def _outcomes(self) -> Outcomes | None:
        return Outcomes(self._tables, self._utilities) if can_tabulate(self._tables, self._utilities) else None

    def _solve(self, evidence: Evidence, extra: int | None = None, choosing: bool = False) -> Strategy:
        """The best strategy. Its choices may be left out unless `choosing`."""
        findings, outcomes = self._tables.findings(evidence), None if choosing else self._outcomes
        soft = tuple(
            (variable, findings.logs.get(variable, each).tobytes()) for variable, each in findings.soft.items()
        )
        key = tuple(findings.hard.items()), soft, tuple(findings.logs), extra, outcomes
        if strategy := self._solved.get(key):
            return strategy
        knows = self._knows(findings, extra)
        best = outcomes.best(findings, _stages(knows)) if outcomes else None
        strategy = Strategy(*best, {}) if best else solve(self._tables, self._utilities, findings, knows)
        if strategy is None:
            raise self._following({}).impossible(evidence)
        if len(self._solved) >= _SOLVED:
            self._solved.clear()
        self._solved[key] = strategy
        return strategy

    def _payoff(self, attribute: str | None) -> Factor:
        if attribute is not None:
            if self.network[attribute].kind != "utility":
                raise ModelError(f"{attribute} is not a utility node", attribute)
            return self._attributes[attribute]
        scope = union(self._attributes.values())
        check_size(entries(scope, self._tables.sizes), "the summed payoff")
        return Factor(scope, combined(self._attributes.values(), scope, self._tables.sizes))

    def _as_chance(self, node: Node, choices: Mapping[int, DecisionRule]) -> Node:
        """A decision as a node that follows its policy or, having none, as a root that evidence sets."""
        if node.kind == "chance":
            return node
        size, choice = len(node.states), choices.get(self.network.index[node.name])
        if choice is None:
            return node._replace(kind="chance", parents=(), table=np.full(size, 1 / size))
        parents = tuple(self.network.nodes[variable].name for variable in choice.scope)
        return node._replace(kind="chance", parents=parents, table=np.eye(size)[choice.acts])


# The optimal strategy of an influence diagram, by elimination in reverse order of time.
#
# Probabilities (as logs) and utilities are kept as separate factors, after Jensen, Jensen and Dittmer.


class DecisionRule(NamedTuple):
    """The best act for each state of the variables that matter. The first is taken on a tie."""

    scope: Scope
    acts: NDArray[np.intp]


class Strategy(NamedTuple):
    value: float
    stake: float  # the expected size of the utilities that were added, which is what rounding is relative to
    choices: dict[int, DecisionRule]


def solve(
    tables: Tables, utilities: Sequence[Factor], findings: Findings, knows: Mapping[int, Sequence[int]]
) -> Strategy | None:
    """The best strategy, or None if the evidence is impossible.

    `knows` has the open decisions in sequence, each with what is learned just before it. No finding may depend
    on an open decision.
    """
    chances, payoffs, stages = _problem(tables, utilities, findings, knows)
    order = order_for([factor.scope for factor in chances + payoffs], tables.sizes, stages)
    logs, gains = Pool(chances), Pool(payoffs)
    stakes = Pool(Factor(scope, np.abs(values)) for scope, values in payoffs)
    choices = {}
    for variable in order:
        others, weights = logs.merge(variable, tables.sizes)
        if variable in knows:
            logs.add(Factor(others, weights.max(axis=-1)))  # what is known already cannot depend on the act
            choices[variable] = _choose(gains, stakes, variable, tables.sizes)
        else:
            total = log_sum(weights, -1)
            logs.add(Factor(others, total))
            shares = np.exp(weights - np.where(total > -np.inf, total, 0.0)[..., None])
            for pool in gains, stakes:
                _average(pool, Factor((*others, variable), shares), tables.sizes)
    possible, value, stake = (float(combined(pool.left.values(), (), tables.sizes)) for pool in (logs, gains, stakes))
    return Strategy(value, stake, choices) if possible > -np.inf else None


def solution_size(tables: Tables, utilities: Sequence[Factor], knows: Mapping[int, Sequence[int]]) -> int:
    """The entries that solving takes with no evidence."""
    chances, payoffs, stages = _problem(tables, utilities, Findings({}, {}), knows)
    return triangulate([factor.scope for factor in chances + payoffs], tables.sizes, stages).size


def _problem(
    tables: Tables, utilities: Sequence[Factor], findings: Findings, knows: Mapping[int, Sequence[int]]
) -> tuple[list[Factor], list[Factor], dict[int, int]]:
    """The log probabilities and the utilities that matter, and the stage at which each variable is eliminated."""
    payoffs, stages = [factor.given(findings.hard) for factor in utilities], _stages(knows)
    needed = tables.ancestors([*union(payoffs), *findings.hard, *findings.soft, *stages])
    return reduced_logs(tables, sorted(needed), findings), payoffs, stages


def _stages(knows: Mapping[int, Sequence[int]]) -> dict[int, int]:
    """Backwards in time: odd for a decision, and even for what is learned before it. What is never learned is 0."""
    stages: dict[int, int] = {}
    for turn, (decision, learned) in enumerate(knows.items()):
        stages[decision] = 2 * (len(knows) - turn) - 1
        stages = dict.fromkeys(learned, stages[decision] + 1) | stages
    return stages


def _choose(gains: Pool, stakes: Pool, decision: int, sizes: Sequence[int]) -> DecisionRule:
    others, values = gains.merge(decision, sizes)
    _, staked = stakes.merge(decision, sizes)
    acts = np.asarray(near_best(values, staked).argmax(axis=-1))
    for pool, numbers in (gains, values), (stakes, staked):
        pool.add(Factor(others, np.take_along_axis(numbers, acts[..., None], -1)[..., 0]))
    for axis in reversed(range(len(others))):
        if not np.diff(acts, axis=axis).any():
            others, acts = others[:axis] + others[axis + 1 :], np.asarray(acts.take(0, axis))
    return DecisionRule(others, acts)


def near_best(values: Array, stakes: Array) -> NDArray[np.bool_]:
    """Which values along the last axis equal the largest, but for rounding."""
    best = values.argmax(axis=-1)[..., None]
    top, stake = np.take_along_axis(values, best, -1), np.take_along_axis(stakes, best, -1)
    near: NDArray[np.bool_] = values >= _least_tied(top, stake, stakes)
    return near


def _least_tied(top: Numbers, stake: Numbers, own_stake: Numbers) -> Numbers:
    """The least value that differs from the top one only by rounding."""
    return top - TIE * (own_stake + stake)


def _average(gains: Pool, shares: Factor, sizes: Sequence[int]) -> None:
    """Replace the utilities that hold the last variable of `shares` by their expectation over it."""
    variable = shares.scope[-1]
    if taken := gains.take(variable):
        others = tuple(other for other in union([*taken, shares]) if other != variable)
        scope = (*others, variable)
        gains.add(Factor(others, (combined(taken, scope, sizes) * shares.spread(scope)).sum(axis=-1)))
