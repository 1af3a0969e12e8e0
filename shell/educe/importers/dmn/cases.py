"""Translates the test cases of DMN's Technology Compatibility Kit."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal

from educe.errors import plain
from educe.importers.dmn import literals
from educe.importers.dmn import values as v
from educe.importers.dmn.draft import Draft, Place, comment
from educe.importers.dmn.items import name_of, text_of
from educe.importers.dmn.values import Refusal, Thing, Unusable, Value
from educe.language.ir.values import quote
from educe.language.markup import Element
from educe.language.sources import Fault
from educe.names import did_you_mean

_DECIMALS = 8  # the kit's runners take numbers for equal if they differ by less than 1e-8
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def _is_null(element: Element) -> bool:
    if any(key.rpartition(":")[2] == "nil" and _TRUTHS.get(text) for key, text in element.attributes.items()):
        return True
    inner = element.optional("value") or element.optional("list")
    return _is_null(inner) if inner else element.tag not in ("value", "list") and not element.all("component")


def _find(element: Element, among: dict[str, Thing], what: str) -> Thing:
    if (name := name_of(element)) not in among:
        raise Fault(element.at, f"the model has no {what} called {name}", did_you_mean(name, among))
    return among[name]


class Cases:
    def __init__(self, draft: Draft, inputs: dict[str, Thing], results: dict[str, Thing]) -> None:
        self._draft, self._inputs, self._results = draft, inputs, results
        self._notes: list[str] = []

    def translate(self, root: Element) -> None:
        if root.tag != "testcases" or not root.all("testcase"):
            raise Fault(root.at, "this file has no <testCase> inside <testCases>, as the DMN TCK's have")
        seen: set[str] = set()
        for number, case in enumerate(root.all("testcase"), 1):
            name = case.attributes.get("id") or str(number)
            name = plain(": ".join(filter(None, (name, name_of(case) or text_of(case, "description")))))
            name += f" ({number})" * (name in seen)
            seen.add(name)
            self._draft.place = Place(case.at, f"the case {name}")
            try:
                self._case(case, name)
            except Refusal as refusal:
                raise refusal.at(case.at) from None

    def _case(self, case: Element, name: str) -> None:
        if (kind := case.attributes.get("type", "decision")) != "decision":
            raise Refusal(f"a case of the type {kind}", "Only decisions can be tested.")
        given = [
            fact
            for node in case.all("inputnode")
            for fact in self._facts(node, _find(node, self._results | self._inputs, "input"))
        ]
        expected: list[str] = []
        for node in case.all("resultnode"):
            wanted = node.optional("expected") or node.optional("computed") or node
            expected += self._expectations(wanted, _find(node, self._inputs | self._results, "decision"))
        if not expected:
            raise Fault(case.at, f"the case {name} expects nothing")
        notes, self._notes = self._notes, []
        self._draft.write("", *notes, f"test {quote(name)}:", *[f"  given {', '.join(given)}"] * bool(given))
        self._draft.write(*(f"  expect {each}" for each in expected))

    def _value(self, element: Element, attribute: Value) -> Value:
        text = element.one("value").content().text
        if attribute.kind == v.STRING:
            self._draft.strings.add(text)
            return literals.string(text)
        if attribute.kind == v.NUMBER:
            return v.constant(literals.decimal(text.strip()))
        if attribute.kind != v.BOOLEAN:
            return literals.moment(text.strip(), attribute.kind)
        if text.strip() not in _TRUTHS:
            raise Refusal(f"{text[:40]} as a boolean")
        return v.constant(_TRUTHS[text.strip()])

    def _facts(self, element: Element, thing: Thing) -> Iterator[str]:
        """A null is a fact that is not given. So is an input that nothing reads, and that could not be declared."""
        if _is_null(element) or isinstance(thing, Unusable):
            return
        if isinstance(thing, dict):
            for component in element.all("component") or [element.one("component")]:
                if name_of(component) in thing or not isinstance(thing, v.OpenStructure):
                    yield from self._facts(component, _find(component, thing, "component"))
        for attribute in v.attributes_in(thing) if isinstance(thing, Value) else ():
            value = self._value(element, attribute)
            if isinstance(value.constant, str):
                self._draft.given[attribute.text].add(value.constant)
            if self._draft.attributes[attribute.text].admits(value.constant):
                yield _statement(attribute, value)
            else:
                self._notes += comment(f"{attribute.text} cannot be {value.text}, which DMN takes for null.")

    def _expectations(self, element: Element, thing: Thing) -> Iterator[str]:
        attributes = v.attributes_in(thing)
        if _is_null(element):
            yield from (f"unknown {each.text}" for each in attributes)
        elif any(each.listed for each in attributes) and not element.all("component"):
            listed = element.optional("list")
            yield from self._lists(listed.all("item") if listed else [element], thing)
        elif isinstance(thing, dict):
            for component in element.all("component") or [element.one("component")]:
                yield from self._expectations(component, _find(component, thing, "component"))
        elif not attributes:
            raise Fault(element.at, "the case expects a value that the model does not compute")
        else:
            yield _expectation(attributes[0], self._value(element, attributes[0]))

    def _lists(self, items: list[Element], thing: Thing) -> Iterator[str]:
        """A list of structures is a list for each of their components."""
        if isinstance(thing, Value):
            yield f"{thing.text} = [{', '.join(self._value(item, thing).text for item in items)}]"
        for name, member in thing.items() if isinstance(thing, dict) else ():
            yield from self._lists(
                [each for item in items for each in item.all("component") if name_of(each) == name], member
            )


def _statement(attribute: Value, value: Value) -> str:
    if value.kind == v.BOOLEAN:
        return attribute.text if value.constant else f"not {attribute.text}"
    return f"{attribute.text} = {value.text}"


def _expectation(attribute: Value, value: Value) -> str:
    """`expect` rounds to as many decimals as are written, so a fraction is written to the kit's own."""
    # A plain `=` would not load with a value that is not listed, and would overlook a space at either end.
    if isinstance(text := value.constant, str) and (text not in (attribute.choices or [text]) or text != text.strip()):
        return f"code({attribute.text}) = code({value.text})"
    if not isinstance(number := value.constant, Decimal):
        return _statement(attribute, value)
    if number == number.to_integral_value() and abs(number) < 10**15:
        return f"{attribute.text} = {int(number)}"
    if number.as_tuple().exponent in range(-_DECIMALS, 0):
        return f"{attribute.text} = {number:.{_DECIMALS}f}"
    return f"abs({attribute.text} - {value.text}) < 1e-{_DECIMALS}"
