"""What rules ask of models, in plain words. Each family says what its questions are about, as a `Topic`."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from educe.explain.plain import phrases
from educe.explain.wording import Bound
from educe.families.protocol import Junction, Mention, Source, Topic, figure
from educe.language.ir import rulebase as ir
from educe.language.registry import SIGNATURES
from educe.names import fold
from educe.patterns import regex
from educe.translation import spoken

if TYPE_CHECKING:
    from educe.explain.plain.words import PlainWords

# A hyphen after one letter or before a capital or a digit belongs to the word, as in x-ray, Wi-Fi and A-4.
_JOINT = regex(r"_|(?<=[^\W\d]{2})-(?=[^\W\dA-Z])")


def spaced(name: str) -> str:
    """A name as words, for want of better, unless it has a translation."""
    text = spoken().gettext(name) if name in ("yes", "no") else spoken().text(name)
    return _JOINT.sub(" ", name) if text is name else text


def spaced_name(name: str) -> str:
    """As `spaced`, for an attribute, a function or a model, which may be a module's."""
    return spaced(name if spoken().text(name) is not name else name.replace(".", " "))


class ModelWords:
    def __init__(self, words: PlainWords) -> None:
        self.words = words

    def _topic(self, node: ir.Query) -> Topic:
        source = self.words.attributes[node.model.slot].source
        assert source
        return source.topic(node.question)

    def is_share(self, node: ir.Query) -> bool:
        signature = SIGNATURES[node.question.function]
        return (signature.low, signature.high) == (0, 1)

    def value(self, node: ir.Query, value: Any) -> str:
        if isinstance(value, float):
            return spoken().number(figure(value if abs(value) >= 1000 else float(f"{value:.3g}")))
        if isinstance(value, list):
            return "; ".join(self._item(item) for item in value) or phrases.NO_VALUES
        return spaced(self.words.author.value(value)) if type(value) is str else self.words.value(value)

    def _item(self, item: Any) -> str:
        if isinstance(item, list):
            return phrases.all_of(list(map(self._item, item)))
        return self.named(item) if isinstance(item, str) else self.words.value(item)

    def named(self, name: str) -> str:
        """A cause or a finding, as a clause."""
        for source in self._sources:
            if meaning := source.meanings.get(fold(name)):
                slot, value, negated = meaning
                return self.words.statement(slot, (), value, negated)
        return spaced(name)

    def valued(self, attribute: ir.Attribute, value: Any) -> str:
        """That an attribute with no arguments has a value, which may be yes or no."""
        if attribute.kind == ir.YES_NO:
            return self.words.statement(attribute.slot, (), None, value == "no")
        return self.words.statement(attribute.slot, (), value)

    @cached_property
    def _sources(self) -> list[Source]:
        return [each.source for each in self.words.attributes if each.source]

    def query(self, node: ir.Query, bound: Bound, function: str = "") -> str:
        function, topic = function or node.question.function, self._topic(node)
        slots = self._slots(node, bound, topic)
        form = phrases.QUERIES.get(function) or self.words.called(function, ["{what}"])
        match topic.events:
            case () if function == "expected-utility":
                form = phrases.BEST_WORTH
            case (Mention(name, "is", ("yes",), 0),) if function == "probability" and name:
                form, slots["what"] = phrases.CHANCE_OF, spaced(name)
        text = form.format(**slots)
        if topic.done:
            text = phrases.DOING.format(text=text, clause=self._clause(node, bound, topic.done))
        if topic.time:
            text = phrases.AT_STEP[topic.time[0]].format(text=text, steps=self._operand(node, topic.time[1], bound))
        return (
            phrases.SUPPOSING.format(text=text, clause=self._clause(node, bound, topic.given)) if topic.given else text
        )

    def test(self, node: ir.Query, bound: Bound, negated: bool) -> str:
        """A question that is answered yes or no, as a clause. Any other gives nothing."""
        forms = phrases.QUERY_TESTS.get(node.question.function)
        return forms[negated].format(**self._slots(node, bound, self._topic(node))) if forms else ""

    def degree(self, node: ir.Query, bound: Bound, negated: bool) -> str:
        """A question whose answer is a CF, as a clause. Any other gives nothing."""
        if node.question.function == "evidence":
            return phrases.LIKELIER[negated].format(chance=self.query(node, bound, "probability"))
        if node.question.function == "precedent":
            return phrases.PRECEDENT[negated].format(**self._slots(node, bound, self._topic(node)))
        if node.question.of_value:
            clause = self._slots(node, bound, self._topic(node))["clause"]
            return phrases.deny(clause) if negated else clause
        return ""

    def _slots(self, node: ir.Query, bound: Bound, topic: Topic) -> dict[str, str]:
        events = topic.events or (Mention(""),)
        found = {
            "what": self._thing(node, bound, events[0]),
            "other": self._thing(node, bound, events[-1]),
            "clause": self._clause(node, bound, events[0]),
            "other_clause": self._clause(node, bound, events[-1]),
        }
        if node.question.function == "similarity":
            found["case"] = self._operand(node, 0, bound)
        if node.question.of_value:
            (name,) = self.words.program.parts.arguments(self.words.store, node.operands, bound)
            if not topic.events:
                found["clause"] = phrases.SOME_CAUSE if name is None else self.named(name)
            elif name is not None and isinstance(outcome := events[0], Mention) and outcome.slot:
                found["clause"] = self.valued(self.words.attributes[outcome.slot], name)
        return found

    def _operand(self, node: ir.Query, state: str | int, bound: Bound) -> str:
        return spaced(state if isinstance(state, str) else self.words.expression(node.operands[state], bound))

    def _thing(self, node: ir.Query, bound: Bound, event: Mention | Junction) -> str:
        words, model = self.words, self.words.attributes[node.model.slot]
        if not isinstance(event, Mention):
            return self._clause(node, bound, event)
        if event.slot and words.attributes[event.slot].means:
            return words.sought(event.slot, (), {})
        arguments = words.program.parts.arguments(words.store, node.model.arguments, bound)
        names = [
            phrases.one(spaced(label)) if value is None else words.value(value)
            for value, label in zip(arguments, model.labels, strict=True)
        ]
        name = spaced_name(event.name or model.name).removeprefix(phrases.NAMED.format(name=""))
        return (phrases.NAMED_OF if names else phrases.NAMED).format(name=name, arguments=phrases.all_of(names))

    def _clause(self, node: ir.Query, bound: Bound, event: Mention | Junction) -> str:
        if not isinstance(event, Mention):
            texts = [self._clause(node, bound, part) for part in event.parts]
            joined = phrases.any_of(texts) if event.word == "or" else phrases.all_of(texts)
            return phrases.deny(joined) if event.word == "not" else joined
        fed, negated = self.words.attributes[event.slot], event.relation == "is not"
        if event.states in (("yes",), ("no",)):
            negated ^= event.states == ("no",)
            if fed.slot and fed.kind == ir.YES_NO:
                return self.words.statement(fed.slot, (), None, negated)
            return phrases.HOLDS[negated].format(name=spaced(event.name))
        value = phrases.any_of([self._operand(node, state, bound) for state in event.states])
        form = phrases.COMPARED.get(event.relation) or phrases.IS[negated]
        return form.format(subject=self._thing(node, bound, event), value=value)
