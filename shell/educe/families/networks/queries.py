"""Checks the functions that ask a network."""

from __future__ import annotations

from typing import Any

from educe.families.networks import FAMILY
from educe.families.networks.source import NetworkSource, Pattern, State
from educe.families.networks.tables import find_node, find_state
from educe.families.protocol import Doing, Question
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


def _conjuncts(node: syntax.Node) -> list[syntax.Node]:
    found, waiting = [], [node]
    while waiting:
        each = waiting.pop()
        if isinstance(each, syntax.Junction) and each.word == "and":
            waiting += reversed(each.items)
        else:
            found.append(each)
    return found


def _done(node: syntax.Node) -> tuple[syntax.Node, ...]:
    """What is inside, if it is `do(...)`."""
    return node.arguments or () if isinstance(node, syntax.Reference) and fold(node.word.text) == "do" else ()


class _QueryChecker:
    def __init__(self, checker: Resolver, function: str, pos: int) -> None:
        self.checker, self.rulebase, self.function, self.pos = checker, checker.vocabulary.rulebase, function, pos
        self.attribute: ir.Attribute | None = None
        self.operands: list[ir.Expression] = []
        self.decided: set[str] = set()  # the decisions whose acts are valued

    def check(self, operands: tuple[syntax.Node, ...]) -> Typed:
        operands, done = self._split(operands)
        subject, text = self._subject(operands)
        doing, done_text = self._doing(done)
        if doing:
            if self.function in ("probability", "evidence") and subject[1] and subject[1][0] == "or":
                text = "{} given ({})".format(*text.rsplit(" given ", 1))
            text += (
                f"{' and' if isinstance(operands[-1], syntax.Supposing) or operands[2:] else ' given'} do({done_text})"
            )
        assert self.attribute
        network = self._source.network
        if self.function in ("information-value", "best-test") and not network.decisions:
            raise Fault(self.pos, f"{self.function} needs a decision, and {self.attribute.name} has none")
        if self.function == "expected-utility" and all(node.kind != "utility" for node in network.nodes):
            raise Fault(self.pos, f"expected-utility needs a utility node, and {self.attribute.name} has none")
        question = Question(self.function, subject, text, doing=doing)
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

    def _split(self, operands: tuple[syntax.Node, ...]) -> tuple[tuple[syntax.Node, ...], list[syntax.Node]]:
        """The operands without each `do` that follows `given`, and what those hold."""
        for place, last in enumerate(operands):
            if isinstance(last, syntax.Supposing):
                given = [part for each in (last.condition, *operands[place + 1 :]) for part in _conjuncts(each)]
                if done := [part for each in given for part in _done(each)]:
                    seen = tuple(each for each in given if not _done(each))
                    if seen and self.function not in ("probability", "evidence", "independent"):
                        raise Fault(seen[0].pos, f"{self.function} takes only do(...) after given")
                    condition = syntax.Junction("and", seen, seen[0].pos) if seen[1:] else seen and seen[0]
                    return (*operands[:place], last._replace(condition=condition) if seen else last.subject), done
        return operands, []

    def _doing(self, done: list[syntax.Node]) -> tuple[Doing, str]:
        settings: dict[tuple[str, State], str] = {}
        for written in (part for each in done for part in _conjuncts(each)):
            match self._event(written):
                case ("is", name, state), text:
                    pass
                case ("not", ("is", name, str(other))), text if len(self._source.network[name].states) == 2:
                    (state,) = set(self._source.network[name].states) - {other}
                case _:
                    hint = "Write do(NETWORK.NODE is STATE), and join several with and."
                    raise Fault(written.pos, "do sets each of its nodes to one state", hint)
            if any(node == name and each != state and type(each) is type(state) is str for node, each in settings):
                raise Fault(written.pos, f"{name} is set to two states")
            if name in self.decided:
                raise Fault(written.pos, f"{name} is the decision that is asked about, so it cannot be set")
            settings[name, state] = text
        return tuple(settings), " and ".join(settings.values())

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
                kind = "decision" if function == "best" else "chance"
                node = self._node(subject, kind, measured=function == "information-value")
                return (node.name,), self._named(node)
            case (subject,) if function in _OF_ACTS:
                return self._act(subject)
            case (first, second) if function.endswith("dominates"):
                (one, text), (other, rival) = self._act(first), self._act(second)
                if one[0] != other[0]:
                    raise Fault(second.pos, "these are acts of different decisions")
                return (*one, other[1]), f"{text}, {rival}"
            case (first, second) if function == "information":
                nodes = [
                    one_node := self._node(first, measured=True),
                    self._node(second, measured=not one_node.measured),
                ]
                return tuple(node.name for node in nodes), ", ".join(map(self._named, nodes))
            case (first, second, *rest) if function == "independent" and (not rest or type(second) is syntax.Supposing):
                return self._independence(first, second, rest)
        raise self._misuse(self.pos)

    def _independence(
        self, first: syntax.Node, second: syntax.Node, rest: list[syntax.Node]
    ) -> tuple[tuple[Any, ...], str]:
        if isinstance(second, syntax.Supposing):
            rest = [*_conjuncts(second.condition), *rest]
            second = second.subject
        one, other, *supposed = (self._node(each, measured=True) for each in (first, second, *rest))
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

    def _node(self, written: syntax.Node, kind: str = "", measured: bool = False) -> Node:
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
        if node.measured and not measured:
            hint = "It is evidence: give the number that it observes, and ask about another node."
            raise Fault(written.node.pos, f"{node.name} is a measurement, and a node with states is needed here", hint)
        if kind == "decision":
            self.decided.add(node.name)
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
            case syntax.Reference() if _done(written):
                raise Fault(written.pos, "do(...) belongs after given, joined to anything else with and")
            case syntax.Comparison(_, syntax.Dotted() as compared):
                self._node(compared)
        raise self._misuse(written.pos)
