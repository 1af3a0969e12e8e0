"""Lays out a network: its posteriors, its decisions, its cliques and the tests that are left."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from educe import Consultation, Error, KnowledgeBase
from educe.console.screen import Screen, counted
from educe.errors import one_line
from educe.families.protocol import figure
from educe.names import fold, listed, model_and_node

if TYPE_CHECKING:
    from educe.families.networks.view import Choice
    from educe.plots import NetworkPlot

_POLICY_ROWS = 32
_TESTS = 15
_DEEPEST = 12  # levels of the junction tree that are indented


def network_named(kb: KnowledgeBase, text: str) -> str | None:
    """The network, if the text has the form NETWORK or NETWORK.NODE."""
    name, node = model_and_node(text, kb._base.rulebase.models)
    return None if node.split()[1:] else next((each for each in kb.networks() if fold(each) == fold(name)), None)


def network_plot(consultation: Consultation, subject: str) -> NetworkPlot:
    from educe.plots import NetworkPlot

    plot = consultation.plot(subject)
    if not isinstance(plot, NetworkPlot):
        raise Error(f"{subject} is a number as well as a network. Name a node: {subject}.NODE")
    return plot


def _amount(number: float) -> str:
    return figure(number + 0.0)  # adding 0.0 takes the sign from -0.0


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Names on the left, and figures aligned to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]


class View:
    """What `show` says of NETWORK or NETWORK.NODE. All is worked out before anything is printed."""

    def __init__(self, consultation: Consultation, subject: str) -> None:
        self.network = network_named(consultation.kb, subject) or subject
        plot = network_plot(consultation, subject)
        decisions = consultation.kb.networks()[self.network].decisions
        self.nodes = [node for node in plot.nodes if node.name not in decisions]
        wanted = {node.name for node in plot.nodes if node.name in decisions}
        self.choices = [c for c in consultation.choices(self.network) if c.decision in wanted] if wanted else []
        self.policies = consultation.policies(self.network) if wanted else {}

    def show(self, screen: Screen) -> None:
        from educe.plots.network import chance

        if self.nodes:
            screen.heading(f"Network {self.network}")
        width = max((len(node.name) for node in self.nodes), default=0)
        for node in self.nodes:
            shares = dict(zip(node.states, node.posterior, strict=True))
            text = ", ".join(f"{state} {chance(share)}" for state, share in shares.items())
            text = node.number or max(shares, key=shares.__getitem__) if node.finding == "observed" else text
            screen.say(f"{text} ({node.finding})" if node.finding else text, "", f"  {node.name:{width}}  ", "accent")
        for choice in self.choices:
            _show_choice(screen, choice)
            _show_policy(screen, self.policies.get(choice.decision, []))


def _show_choice(screen: Screen, choice: Choice) -> None:
    screen.heading(f"Decision {choice.decision}" + (f" (decided: {choice.made})" if choice.made else ""))
    rows = [["act", "expected utility"]]
    rows[0] += ["monetary value", "certainty equivalent", "risk premium"] if choice.valuations else []
    for act, utility in choice.utilities.items():
        rows.append([act, *map(_amount, [utility, *choice.valuations.get(act, ())[1:]])])
    for act, line in zip(["", *choice.utilities], table(rows), strict=True):
        screen.verbatim(line, "good" if act == choice.best else "" if act else "faint")
    verdict = f"the best act is {choice.best}." if choice.best else "the best acts are tied."
    early = f"Without knowing {listed(choice.pending, 'and')}, " if choice.pending else ""
    screen.say(early + verdict if early else verdict[0].upper() + verdict[1:], lead="  ")
    for (better, worse), kind in choice.dominance.items():
        screen.say(f"{better} {'strictly' if kind == 'strict' else 'stochastically'} dominates {worse}.", lead="  ")


def _show_policy(screen: Screen, rows: list[tuple[dict[str, str], str]]) -> None:
    if len({act for _, act in rows}) == 1:
        screen.say(f"Policy: {rows[0][1]}", lead="  ")
    elif rows:
        screen.say("Policy:", lead="  ")
        for known, act in rows[:_POLICY_ROWS]:
            screen.say(f"if {' and '.join(f'{node} is {state}' for node, state in known.items())}: {act}", lead="    ")
        if rows[_POLICY_ROWS:]:
            screen.say(f"... and {len(rows) - _POLICY_ROWS} more", "faint", "    ")


def show_cliques(screen: Screen, consultation: Consultation, network: str) -> None:
    cliques = consultation.cliques(network)
    size = sum(clique.size for clique in cliques)
    screen.heading(f"Junction tree of {network}: {counted(len(cliques), 'clique')}, of size {size:,} in all")
    children: dict[int | None, list[int]] = {}
    for place, clique in enumerate(cliques):
        children.setdefault(clique.parent, []).append(place)
    waiting, numbers = [(place, 0) for place in reversed(children.get(None, []))], dict[int | None, int]()
    while waiting:
        place, depth = waiting.pop()
        clique, numbers[place] = cliques[place], len(numbers) + 1
        link = f"; shares {', '.join(clique.separator)} with {numbers[clique.parent]}" if clique.separator else ""
        lead = f"{numbers[place]:4}  " + "  " * min(depth, _DEEPEST)
        screen.say(f"{', '.join(clique.nodes)} (size {clique.size:,}{link})", "", lead, "accent")
        waiting += [(child, depth + 1) for child in reversed(children.get(place, []))]


def show_tests(screen: Screen, consultation: Consultation, subject: str) -> None:
    tests = consultation.next_tests(subject)
    if not tests:
        screen.say(f"Nothing can be observed now for {subject}.")
        return
    _, node = model_and_node(subject, consultation.kb._base.rulebase.models)
    if node and not any(test.value for test in tests):
        screen.say(f"No test can tell more about {subject}.")
        return
    if node:
        screen.heading(f"Tests, by what they tell about {subject} for their cost")
        rows = [["test", "bits", "cost"], *([t.attribute, f"{t.value:.3g}", _amount(t.cost)] for t in tests)]
    else:
        screen.heading(f"Tests for {subject}, by value less cost")
        rows = [["test", "value", "cost", "net"]]
        rows += ([t.attribute, *map(_amount, (t.value, t.cost, t.value - t.cost))] for t in tests)
    heading, *lines = table(rows[: _TESTS + 1])
    screen.verbatim(one_line(heading), "faint")
    screen.verbatim("\n".join(map(one_line, lines)))
    if tests[_TESTS:]:
        screen.say(f"... and {len(tests) - _TESTS} more", "faint", "  ")
    if "." not in subject and tests[0].value <= tests[0].cost:
        screen.say("No test is worth more than it costs.", lead="  ")


def describe(screen: Screen, kb: KnowledgeBase, name: str) -> None:
    nodes = kb.networks()[name].nodes
    screen.say(f"{name}: a network of {counted(len(nodes), 'node')}", "strong")
    for node in nodes:
        given = f" given {', '.join(node.parents)}" if node.parents else ""
        states = f": {', '.join(node.states)}" if node.states else ": a measurement" * node.measured
        screen.say(f"{'node' if node.kind == 'chance' else node.kind} {node.name}{given}{states}", lead="  ")
    screen.say(f"Try show {name}, plot {name}, show cliques {name} or tests {name}.NODE", "faint")
