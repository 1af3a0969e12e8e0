"""Checks the functions that ask a network."""

from __future__ import annotations

from typing import Any

from educe.families.networks import FAMILY
from educe.families.networks.source import NetworkSource, Pattern, State
from educe.families.networks.tables import find_node, find_state
from educe.families.protocol import Question
from educe.language.check.resolver import Resolver
from educe.language.check.types import Typed
from educe.language.ir import rulebase as ir
from educe.language.ir.templates import escaped
from educe.language.registry import OWNERS
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.models.network import Node
from educe.names import did_you_mean, fold

_ACT = "NETWORK.DECISION is ACT"
_FORMS = {
    "probability": "NETWORK.NODE is STATE",
    "evidence": "NETWORK.NODE is STATE",
    "independent": "NETWORK.A, NETWORK.B",
    "information": "NETWORK.TARGET, NETWORK.NODE",
    "likeliest": "NETWORK.NODE",
    "best": "NETWORK.DECISION",
    "information-value": "NETWORK.NODE",
    "dominates": f"{_ACT}, {_ACT}",
    "strictly-dominates": f"{_ACT}, {_ACT}",
} | dict.fromkeys(["likelihood", "log-likelihood", "cliques", "best-test"], "NETWORK")
_OF_NETWORKS = ("likelihood", "log-likelihood", "cliques", "likeliest", "expected-utility", "best-test")
_OF_ACTS = ("expected-utility", "monetary-value", "certainty-equivalent", "risk-premium")


def check(
    checker: Resolver, model: ir.Attribute | None, function: str, operands: tuple[syntax.Node, ...], pos: int
) -> Typed:
    if model and function not in FAMILY.functions:
        raise Fault(pos, f"{function} is for {OWNERS[function].noun}, and {model.name} is a network")
    return _QueryChecker(checker, function, pos).check(operands)


class _QueryChecker:
    def __init__(self, checker: Resolver, function: str, pos: int) -> None:
        self.checker, self.rulebase, self.function, self.pos = checker, checker.vocabulary.rulebase, function, pos
        self.attribute: ir.Attribute | None = None
        self.operands: list[ir.Expression] = []

    def check(self, operands: tuple[syntax.Node, ...]) -> Typed:
        subject, text = self._subject(operands)
        assert self.attribute
        network = self._source.network
        if self.function in ("information-value", "best-test") and not network.decisions:
            raise Fault(self.pos, f"{self.function} needs a decision, and {self.attribute.name} has none")
        if self.function == "expected-utility" and all(node.kind != "utility" for node in network.nodes):
            raise Fault(self.pos, f"expected-utility needs a utility node, and {self.attribute.name} has none")
        question = Question(self.function, subject, text)
        query = ir.Query(ir.Read(self.attribute.slot, ()), question, tuple(self.operands))
        if (kind := FAMILY.functions[self.function].kind) != ir.OPEN:
            return Typed(query, kind)
        if not subject and self.function == "likeliest":
            return Typed(query, ir.LIST)
        states = ir.Attribute(0, question.text, ir.ONE_OF, self.pos)  # so that what it is compared with is checked
        states.values = self._source.answers(question)
        return Typed(query, ir.ONE_OF, states)

    @property
    def _source(self) -> NetworkSource:
        assert self.attribute and isinstance(self.attribute.source, NetworkSource)
        return self.attribute.source

    def _misuse(self, pos: int) -> Fault:
        hint = f"Write {self.function}({_FORMS.get(self.function, _ACT)})."
        return Fault(pos, f"{self.function} cannot take this", hint)

    def _subject(self, operands: tuple[syntax.Node, ...]) -> tuple[tuple[Any, ...], str]:
        function = self.function
        match operands:
            case (syntax.Reference(name, None, pos),) if function in _OF_NETWORKS:
                return (), self._network(syntax.Word(name, name, pos))
            case (syntax.Supposing(subject, condition),) if function in ("probability", "evidence"):
                (event, text), (given, supposed) = self._event(subject), self._event(condition)
                return (event, given), f"{text} given {supposed}"
            case (subject,) if function in ("probability", "evidence"):
                event, text = self._event(subject)
                return (event, None), text
            case (subject,) if function in ("likeliest", "best", "information-value"):
                node = self._node(subject, "decision" if function == "best" else "chance")
                return (node.name,), self._named(node)
            case (subject,) if function in _OF_ACTS:
                return self._act(subject)
            case (first, second) if function.endswith("dominates"):
                (one, text), (other, rival) = self._act(first), self._act(second)
                if one[0] != other[0]:
                    raise Fault(second.pos, "these are acts of different decisions")
                return (*one, other[1]), f"{text}, {rival}"
            case (first, second) if function == "information":
                nodes = [self._node(first), self._node(second)]
                return tuple(node.name for node in nodes), ", ".join(map(self._named, nodes))
            case (first, second, *rest) if function == "independent" and (not rest or type(second) is syntax.Supposing):
                return self._independence(first, second, rest)
        raise self._misuse(self.pos)

    def _independence(
        self, first: syntax.Node, second: syntax.Node, rest: list[syntax.Node]
    ) -> tuple[tuple[Any, ...], str]:
        if isinstance(second, syntax.Supposing):
            given = second.condition
            rest = [*(given.items if isinstance(given, syntax.Junction) and given.word == "and" else [given]), *rest]
            second = second.subject
        one, other, *supposed = map(self._node, (first, second, *rest))
        given_text = f" given {', '.join(map(self._named, supposed))}" if rest else ""
        text = f"{self._named(one)}, {self._named(other)}{given_text}"
        return (one.name, other.name, tuple(node.name for node in supposed)), text

    def _network(self, word: syntax.Word) -> str:
        slot = self.rulebase.models.get(fold(word.text))
        if not slot:
            names = [self.rulebase.attributes[each].name for each in self.rulebase.models.values()]
            message = "" if fold(word.text) in self.checker.vocabulary.excused else f"there is no network {word.text}"
            raise Fault(word.pos, message, did_you_mean(word.text, names))
        if self.attribute and self.attribute.slot != slot:
            raise Fault(word.pos, "one query asks one network", f"This one began with {self.attribute.name}.")
        self.attribute = self.rulebase.attributes[slot]
        return self.attribute.name

    def _node(self, written: syntax.Node, kind: str = "") -> Node:
        if not isinstance(written, syntax.Dotted):
            raise self._misuse(written.pos)
        self._network(written.model)
        network = self._source.network
        exact = written.node.text in network
        node = (
            network[written.node.text] if exact else find_node({fold(n.name): n for n in network.nodes}, written.node)
        )
        if node.kind == "utility" or kind not in ("", node.kind):
            message = f"{node.name} is a {node.kind} node, and a {kind or 'chance'} node is needed here"
            raise Fault(written.node.pos, message)
        return node

    def _named(self, node: Node) -> str:
        return f"{self._source.name}.{node.name}"

    def _state(self, node: Node, written: syntax.Word | syntax.Variable) -> tuple[State, str]:
        if isinstance(written, syntax.Word):
            state = node.states[find_state(node, written)]
            return state, escaped(state)
        self.operands.append(self.checker.variable(written))
        return len(self.operands) - 1, f"{{{len(self.operands) - 1}}}"

    def _act(self, written: syntax.Node) -> tuple[tuple[Any, ...], str]:
        if not isinstance(written, syntax.Is) or written.wording.negated or written.wording.hedges:
            raise self._misuse(written.pos)
        node = self._node(written.subject, "decision")
        state, text = self._state(node, written.wording.value)
        return (node.name, state), f"{self._named(node)} is {text}"

    def _event(self, written: syntax.Node) -> tuple[Pattern, str]:
        return self.checker.nested(self._pattern, written)

    def _pattern(self, written: syntax.Node) -> tuple[Pattern, str]:
        match written:
            case syntax.Dotted():
                yes = syntax.Wording(False, (), syntax.Word("yes", "yes", written.pos))
                return self._pattern(syntax.Is(written, yes, written.pos))
            case syntax.Is(subject, syntax.Wording(negated, (), value)):
                node = self._node(subject)
                state, text = self._state(node, value)
                event = ("is", node.name, state)
                return ("not", event) if negated else event, f"{self._named(node)} is {'not ' * negated}{text}"
            case syntax.Prefix("not", operand):
                inner, text = self._event(operand)
                return ("not", inner), f"not ({text})"
            case syntax.Junction("and" | "or" as word, items):
                events = list(map(self._event, items))
                texts = (f"({text})" if each[0] in ("and", "or") else text for each, text in events)
                return (word, *(each for each, _ in events)), f" {word} ".join(texts)
        raise self._misuse(written.pos)
