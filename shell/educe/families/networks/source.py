"""A Bayesian network or an influence diagram as a source of evidence."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, product
from typing import Any

from educe.calculus.arithmetic import show
from educe.calculus.certainty import NOTHING, UNKNOWN, in_doubt
from educe.errors import LimitError
from educe.families.networks import FAMILY, asking, rows
from educe.families.networks.feeds import Feed, Finding
from educe.families.protocol import (
    Account,
    ColumnReader,
    Doing,
    Junction,
    Mention,
    Prospect,
    Question,
    Situation,
    Source,
    Topic,
    figure,
)
from educe.models.decisions import Decisions
from educe.models.events import And, Event, Is, Not, Or
from educe.models.factors import Impossible
from educe.models.inference import Inference
from educe.models.network import ModelError, Network, intervened
from educe.models.separation import connected
from educe.models.utility import Curve
from educe.names import listed

_MOST_OUTCOMES = 64  # of the open questions together, that are tried to see whether they could still matter
_MOST_CUT = 64  # networks under an intervention that are kept at once
_MOST_ANSWERS = 10_000  # that one situation keeps, since it may outlive any number of consultations
MAX_WEIGHED = 200  # findings whose separate effects an account works out
MAX_SETTLEMENTS = 64  # ways to settle doubtful evidence that are tried; past this any answer is possible

_RANGES: dict[str, list[Any]] = {"probability": [0.0, 1.0], "likelihood": [0.0, 1.0], "evidence": [-1.0, 1.0]}
_RANGES |= {name: ["yes", "no"] for name in ("independent", "dominates", "strictly-dominates")}

State = str | int  # a state, or the position of the operand that names one
# An event is ("is", node, State), or "not", "and" or "or" with the events that it joins.
Pattern = tuple[Any, ...]


class NetworkSource(Source):
    """`values` gives, for each node, each state as the rule language has it."""

    family, kind, shares_situations = FAMILY, "network", True

    def __init__(
        self, name: str, network: Network, curve: Curve | None, feeds: Sequence[Feed], values: dict[str, dict[str, Any]]
    ) -> None:
        self.name, self.network, self.feeds, self.values = name, network, tuple(feeds), values
        chance_only = all(node.kind == "chance" for node in network.nodes)
        self.solver = Inference(network) if chance_only else Decisions(network, curve)
        self.observed = tuple(dict.fromkeys(feed.slot for feed in feeds))
        self._watched = [(feed.slot, feed) for feed in feeds]
        self._curve, self._cut = curve, dict[Doing, NetworkSource]()

    def doing(self, settings: Doing) -> NetworkSource:
        """The network with these nodes set to these states, whatever their parents and their attributes say."""
        if not settings:
            return self
        if (cut := self._cut.get(settings)) is None:
            if len(self._cut) >= _MOST_CUT:
                self._cut.clear()
            states = {node: str(state) for node, state in settings}
            feeds = [feed for feed in self.feeds if feed.node not in states]
            cut = NetworkSource(self.name, intervened(self.network, states), self._curve, feeds, self.values)
            cut.prior = self.prior  # `evidence` measures from where nothing is known and nothing is done
            self._cut[settings] = cut
        return cut

    def _inference(self, settings: Doing) -> Inference:
        solver = self.doing(settings).solver
        return solver if isinstance(solver, Inference) else solver.inference()

    @cached_property
    def prior(self) -> NetworkSituation:
        return NetworkSituation(self, {})

    def read(self, cells: Sequence[Any], threshold: float) -> NetworkSituation:
        findings, doubts = {}, {}
        for feed in [feed for slot, feed in self._watched if cells[slot] is not UNKNOWN and cells[slot] is not NOTHING]:
            cell = cells[feed.slot]
            if (finding := feed.finding(cell, threshold)) is not None:
                findings[feed.node] = finding
            if in_doubt(cell) and ((states := feed.possible(cell, threshold)) or feed.gaussians):
                doubts[feed.node] = states
        return NetworkSituation(self, findings, doubts)

    def column_reader(self, questions: Sequence[Question]) -> ColumnReader | None:
        if self.network.decisions:  # each row has its own policies
            return None
        return rows.reader(self._inference, self.feeds, self.values, self.prior.answer, questions)

    def nodes(self) -> dict[str, Sequence[str]]:
        return {node.name: node.states for node in self.network.nodes}

    def topic(self, question: Question) -> Topic:
        function, subject = question.function, question.subject
        if question.doing:
            done = tuple(self._mention(node, state) for node, state in question.doing)
            return self.topic(question._replace(doing=()))._replace(done=Junction("and", done))
        if function in ("probability", "evidence"):
            return Topic((self._mentioned(subject[0]),), subject[1] and self._mentioned(subject[1]))
        if function in ("independent", "information") or len(subject) < 2:
            return Topic(tuple(map(self._mention, subject[:2])))
        return Topic(tuple(self._mention(subject[0], act) for act in subject[1:]))

    def _mention(self, node: str, *states: State) -> Mention:
        label, slots = self.network[node].label, (feed.slot for feed in self.feeds if feed.node == node)
        return Mention(node if not label or label.endswith("?") else label, "is", states, next(slots, 0))

    def _mentioned(self, pattern: Pattern) -> Mention | Junction:
        if pattern[0] == "is":
            return self._mention(*pattern[1:])
        if pattern[0] == "not" and pattern[1][0] == "is":
            return self._mention(*pattern[1][1:])._replace(relation="is not")
        return Junction(pattern[0], tuple(map(self._mentioned, pattern[1:])))

    def answers(self, question: Question) -> tuple[Any, ...]:
        """All that `best`, `best-test` or a node's `likeliest` could be."""
        if question.function == "best-test":
            return tuple(self.values[""][feed.node] for feed in self.feeds if not feed.decided)
        return tuple(self.values[question.subject[0]].values())

    def state(self, node: str, state: State, operands: Sequence[Any]) -> str:
        if isinstance(state, str):
            return state
        named = (name for name, value in self.values[node].items() if show(value) == show(operands[state]))
        if (found := next(named, None)) is None:
            raise ValueError(f"{self.name}.{node} has no state {show(operands[state])}")
        return found


class NetworkSituation(Situation):
    """`doubts` has the states that each undecided or conflicted belief might yet point to; for a number, none."""

    source: NetworkSource

    def __init__(
        self, source: NetworkSource, findings: dict[str, Finding], doubts: dict[str, tuple[str, ...]] | None = None
    ) -> None:
        self.source, self.findings, self.doubts = source, findings, doubts or {}
        self.in_doubt = bool(doubts)
        self._answers: dict[Any, Any] = {}

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, NetworkSituation)
            and self.source is other.source
            and (self.findings, self.doubts) == (other.findings, other.doubts)
        )

    def __hash__(self) -> int:
        return hash(tuple(self.findings.items()))

    @property
    def slots(self) -> list[int]:
        return self._slots(self.findings)

    def without(self, nodes: Iterable[str]) -> NetworkSituation:
        dropped = set(nodes)
        return NetworkSituation(self.source, {n: each for n, each in self.findings.items() if n not in dropped})

    def _doing(self, question: Question, operands: Sequence[Any]) -> NetworkSituation:
        """After a question's intervention. The other findings are taken as made after it."""
        states: dict[str, str] = {}
        for node, written in question.doing:
            state = self.source.state(node, written, operands)
            if states.setdefault(node, state) != state:
                raise ValueError(f"{self.source.name}.{node} cannot be set to both {states[node]} and {state}")
        key = "doing", tuple(sorted(states.items()))
        found: NetworkSituation = self._kept(
            key, lambda: NetworkSituation(self.source.doing(key[1]), self.findings | states)
        )
        return found

    def _slots(self, nodes: Iterable[str]) -> list[int]:
        wanted = set(nodes)
        return list(dict.fromkeys(feed.slot for feed in self.source.feeds if feed.node in wanted))

    @cached_property
    def inference(self) -> Inference:
        """With any open decisions following their best policies."""
        solver = self.source.solver
        return solver if isinstance(solver, Inference) else solver.inference(self.findings)

    def _about(self, *nodes: str) -> Inference:
        """The same for queries on these nodes alone, which may need no policy."""
        solver = self.source.solver
        return solver if isinstance(solver, Inference) else solver.inference(self.findings, nodes)

    @property
    def decisions(self) -> Decisions:
        assert isinstance(self.source.solver, Decisions)  # the checker allows such questions only of these
        return self.source.solver

    def _kept(self, key: Any, compute: Callable[[], Any]) -> Any:
        if (found := self._answers.get(key, self)) is not self:
            return found
        try:
            found = compute()
        except Impossible:
            found = None
        except ModelError as error:
            raise ValueError(str(error)) from None
        except LimitError as error:
            raise ValueError(str(error)) from error
        if len(self._answers) >= _MOST_ANSWERS:
            self._answers.clear()
        self._answers[key] = found
        return found

    @cached_property
    def _clashing(self) -> list[str]:
        try:
            if self.findings:
                self._about().joint([], self.findings)
        except Impossible as impossible:
            return list(impossible.findings)
        except (ModelError, LimitError):
            pass  # each question reports this for itself
        return []

    def clash(self) -> list[int]:
        return self._slots(self._clashing)

    def extremes(self, question: Question) -> Sequence[Any]:
        function, subject = question.function, question.subject
        if not (self._clashing or self.doubts) or function == "cliques" or (function == "likeliest" and not subject):
            return ()
        if function in ("best", "best-test", "likeliest"):
            widest = list(self.source.answers(question))
        else:
            density = function == "likelihood" and any(feed.gaussians for feed in self.source.feeds)
            widest = [0.0, 1e308] if density else _RANGES.get(function, [-1e308, 1e308])
        if self._clashing or math.prod(len(states) + 1 for states in self.doubts.values()) > MAX_SETTLEMENTS:
            return widest
        if not all(self.doubts.values()):
            return widest
        if "{0}" in question.text:  # a variable names a state, and its value is not known here
            return widest
        try:
            return [each.answer(question) for each in self._settlements]
        except ValueError:
            return widest

    @cached_property
    def _settlements(self) -> list[NetworkSituation]:
        """With each belief in doubt left as it is, or made certain. Soft evidence lies between these."""
        choices = [[[], *([(node, state)] for state in states)] for node, states in self.doubts.items()]
        return [NetworkSituation(self.source, self.findings | dict(chain(*each))) for each in product(*choices)]

    # Answers

    def answer(self, question: Question, *operands: Any) -> Any:
        if question.doing:
            return (
                None
                if self._clashing
                else self._doing(question, operands).answer(question._replace(doing=()), *operands)
            )
        method = getattr(self, "_" + question.function.replace("-", "_"))
        return self._kept((question, operands), lambda: method(operands, *question.subject))

    def posterior(self, node: str) -> dict[str, float]:
        found: dict[str, float] | None = self._kept(node, lambda: self._about(node).posterior(node, self.findings))
        if found is None:
            raise Impossible(self.findings)
        return found

    def _event(self, pattern: Pattern, operands: Sequence[Any]) -> Event:
        if pattern[0] == "is":
            return Is(pattern[1], self.source.state(pattern[1], pattern[2], operands))
        events = tuple(self._event(part, operands) for part in pattern[1:])
        return Not(events[0]) if pattern[0] == "not" else And(events) if pattern[0] == "and" else Or(events)

    def _probability(self, operands: Sequence[Any], pattern: Pattern, given: Pattern | None) -> float | None:
        event = self._event(pattern, operands)
        if isinstance(event, Is) and given is None:
            return self.posterior(event.node)[event.state]
        return self.inference.probability(event, self.findings, None if given is None else self._event(given, operands))

    def _evidence(self, operands: Sequence[Any], pattern: Pattern, given: Pattern | None) -> float | None:
        """Shortliffe's certainty factor."""
        question = Question("probability", (pattern, None))
        prior, posterior = self.source.prior.answer(question, *operands), self._probability(operands, pattern, given)
        if prior is None or posterior is None:
            return None
        if abs(posterior - prior) <= 1e-12 * prior:
            return 0.0
        return float(max(-1.0, min((posterior - prior) / (1.0 - prior if posterior > prior else prior), 1.0)))

    def _connected(self, nodes: Iterable[str], supposed: Iterable[str] = ()) -> list[str]:
        hard = [node for node, finding in self.findings.items() if _is_hard(finding)]
        return connected(self.source.network, nodes, [*hard, *supposed], self.findings.keys() - set(hard))

    def _independent(self, operands: Sequence[Any], first: str, second: str, supposed: tuple[str, ...]) -> str:
        return "no" if second in self._connected([first], supposed) else "yes"

    def _likeliest(self, operands: Sequence[Any], node: str = "") -> Any:
        values = self.source.values
        if not node:
            states = self.inference.most_probable(self.findings).states
            return [f"{values[''][name]} is {show(values[name][state])}" for name, state in states.items()]
        posterior = self.posterior(node)
        best = [state for state, chance in posterior.items() if chance > max(posterior.values()) - 1e-12]
        return values[node][best[0]] if len(best) == 1 else None

    def _likelihood(self, operands: Sequence[Any]) -> float:
        return self.inference.likelihood(self.findings)

    def _log_likelihood(self, operands: Sequence[Any]) -> float | None:
        return None if self._clashing else self.inference.log_likelihood(self.findings)

    def _information(self, operands: Sequence[Any], target: str, node: str) -> float:
        target, node = (node, target) if self.source.network[target].measured else (target, node)
        return self.inference.information(target, [node], self.findings)[node]

    def _cliques(self, operands: Sequence[Any]) -> list[list[str]]:
        names = self.source.values[""]
        return [[names.get(node, node) for node in clique.nodes] for clique in self.inference.cliques()]

    def _best(self, operands: Sequence[Any], decision: str) -> Any:
        act = self.decisions.best(decision, self.findings)
        return None if act is None else self.source.values[decision][act]

    def _expected_utility(self, operands: Sequence[Any], decision: str = "", act: State = "") -> float:
        if not decision:
            return self.decisions.expected_utility(self.findings)
        return self.utilities(decision)[self.source.state(decision, act, operands)]

    def utilities(self, decision: str) -> dict[str, float]:
        """Each act's expected utility."""
        return self.decisions.expected_utilities(decision, self.findings)

    def _information_value(self, operands: Sequence[Any], node: str) -> float:
        return self.decisions.information_value(node, self.findings)

    def _best_test(self, operands: Sequence[Any]) -> Any:
        tests = asking.by_gain(self, self.source.feeds)
        return self.source.values[""][tests[0].feed.node] if tests and tests[0].gain > 0 else None

    def _valuation(self, operands: Sequence[Any], decision: str, act: State) -> Sequence[float]:
        return self.decisions.valuation(decision, self.source.state(decision, act, operands), self.findings)

    def _monetary_value(self, operands: Sequence[Any], decision: str, act: State) -> float:
        return self._valuation(operands, decision, act)[1]

    def _certainty_equivalent(self, operands: Sequence[Any], decision: str, act: State) -> float:
        return self._valuation(operands, decision, act)[2]

    def _risk_premium(self, operands: Sequence[Any], decision: str, act: State) -> float:
        return self._valuation(operands, decision, act)[3]

    def _dominance(self, operands: Sequence[Any], decision: str, *acts: State) -> str | None:
        first, second = (self.source.state(decision, act, operands) for act in acts)
        kinds = self._kept(("dominance", decision), lambda: self.decisions.dominance(decision, self.findings))
        if kinds is None:
            raise Impossible(self.findings)
        kind: str | None = kinds.get((first, second))
        return kind

    def _dominates(self, operands: Sequence[Any], decision: str, first: State, second: State) -> str:
        return "yes" if self._dominance(operands, decision, first, second) else "no"

    def _strictly_dominates(self, operands: Sequence[Any], decision: str, first: State, second: State) -> str:
        return "yes" if self._dominance(operands, decision, first, second) == "strict" else "no"

    # What to ask, and how it came about

    def prospects(self, question: Question, *operands: Any) -> list[Prospect]:
        if question.doing and not self._clashing:
            # What is worth asking about hardly turns on a state that a variable has yet to name.
            first = {node: self.source.network[node].states[0] for node, _ in question.doing}
            named = tuple(
                {node: state if isinstance(state, str) else first[node] for node, state in question.doing}.items()
            )
            return self._doing(question._replace(doing=named), ()).prospects(question._replace(doing=()))
        try:
            return self._kept(("prospects", question), lambda: asking.prospects(self, question)) or []
        except ValueError as error:
            if isinstance(error.__cause__, LimitError):
                return []  # the answer reports it
            raise

    def outcomes(self, question: Question, slots: Collection[int]) -> Iterator[Any]:
        """Uncertain or missing evidence gives a mixture of the probabilities that certain evidence would."""
        feeds = [feed for feed in self.source.feeds if feed.slot in slots]
        ways = math.prod(len(feed.states) for feed in feeds)
        if question.function == "probability" and 0 < ways <= _MOST_OUTCOMES and not self.source.network.decisions:
            for states in product(*(feed.states for feed in feeds)):
                supposed = {feed.node: state for feed, state in zip(feeds, states, strict=True)}
                yield NetworkSituation(self.source, {**self.findings, **supposed}).answer(question)

    def relevant(self, targets: Sequence[str]) -> list[Feed]:
        """The feeds that are not d-separated from the targets. One that is observed counts, as that may yet change.

        An observed node bears on the targets if it shares a family with a node that is connected to them, among
        the ancestors of the targets and the findings.
        """
        network, linked = self.source.network, set(self._connected(targets))
        bearing = {*linked, *targets}
        for position in network.ancestors(map(network.position, [*targets, *self.findings])):
            node = network.nodes[position]
            if node.kind == "chance" and not linked.isdisjoint(family := (node.name, *node.parents)):
                bearing.update(family)
        return [feed for feed in self.source.feeds if feed.node in bearing]

    def account(self, question: Question, *operands: Any) -> Account:
        def answer_without(nodes: Iterable[str]) -> Any:
            try:
                return self.without(nodes).answer(question, *operands)
            except ValueError:
                return None

        without = {
            slot: answer_without(feed.node for feed in self.source.feeds if feed.slot == slot)
            for slot in (self.slots if len(self.findings) <= MAX_WEIGHED else ())
        }
        notes = [f"the evidence on {node} is undecided or in conflict" for node in self.doubts]
        utilities, after = {}, self
        if question.doing:
            with suppress(ValueError):  # the answer reports it
                after = self._doing(question, operands)
                notes += [self._intervention(node, str(after.findings[node])) for node in dict(question.doing)]
        if question.function == "best" and not self._clashing:
            with suppress(ModelError, LimitError):
                utilities = after.utilities(question.subject[0])
                notes += [f"the expected utility of {act} is {figure(utility)}" for act, utility in utilities.items()]
        if question.function == "best-test" and not self._clashing:
            with suppress(ModelError, LimitError):
                tests = asking.by_gain(after, after.source.feeds)
                notes += [f"{f.node} is worth {figure(value)}, at a cost of {figure(f.cost)}" for f, value in tests]
        return Account(answer_without(self.findings), without, notes, utilities)

    def _intervention(self, node: str, state: str) -> str:
        parents = self.source.network[node].parents
        cut = f", so it no longer depends on {listed(parents, 'and')}" if parents else ""
        return f"{node} is set to {state}{cut}" + "; the finding on it is set aside" * (node in self.findings)


def _is_hard(finding: Finding) -> bool:
    return sum(map(bool, finding)) == 1 if isinstance(finding, tuple) else True
