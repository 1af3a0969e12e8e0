"""Translates a parsed FEEL expression, or the tests of a cell."""

from __future__ import annotations

from collections import ChainMap
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

from educe.importers.dmn import feel, functions, literals
from educe.importers.dmn import values as v
from educe.importers.dmn.draft import Draft
from educe.importers.dmn.feel import Names, Source, Tree
from educe.importers.dmn.operations import Operations, single
from educe.importers.dmn.values import Function, Refusal, Target, Thing, Value
from educe.language.markup import Element
from educe.language.sources import Fault
from educe.language.spans import MAX_WORDING
from educe.names import did_you_mean

SUBJECT = "?"

_REFUSED = {
    "loop": "a `for` loop",
    "quantifier": "a loop with `some` or `every`",
    "filter": "a filter or an index on a list",
    "list": "a list",
    "range": "a range as a value",
    "bound": "a test as a value",
    "function": "a function that is written inside an expression",
    "type_test": "`instance of`",
}


@dataclass(frozen=True)
class Scope:
    draft: Draft
    names: Names
    things: ChainMap[str, Thing]

    def extended(self, things: dict[str, Thing]) -> Scope:
        return replace(self, things=self.things.new_child(things))

    def __contains__(self, name: object) -> bool:
        return name in self.things or name in functions.NAMES


class Test(NamedTuple):
    """Comparisons that the subject must all pass. One with no sign is a condition of its own."""

    bounds: tuple[tuple[str, Value], ...]


class Tests(NamedTuple):
    """Any one of them will do, or, if they are negated, none may pass."""

    items: list[Test]
    negated: bool = False

    def constants(self) -> list[Value] | None:
        """The values that are listed, if that is all that there is, leaving out null."""
        found = [value for test in self.items for sign, value in test.bounds if sign == "="]
        if self.negated or len(found) < len(self.items) or any(x.constant is None and x.kind != v.NULL for x in found):
            return None
        return [value for value in found if value.kind != v.NULL]


class Expression(Operations):
    """The FEEL of one element. As a context manager, it gives refusals their place."""

    def __init__(self, element: Element, scope: Scope, target: Target) -> None:
        super().__init__(scope.draft, target)
        self.source, self.scope = Source(element), scope

    def __enter__(self) -> Expression:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, Refusal):
            raise error.at(self.source.at) from None

    def whole(self) -> Thing:
        if not self.source.text:
            return v.NOTHING
        (node,) = self.source.parse("formula", self.scope.names, self.scope)
        return self._call(node, self.target) if node.data == "call" else self.thing(node)

    def tests(self, subject: Value, alias: str = "") -> Tests | None:
        """None if anything will do."""
        if self.source.text in ("", "-"):
            return None
        self.scope = self.scope.extended({SUBJECT: subject, alias: subject})
        nodes = self.source.parse("tests", self.scope.names, self.scope)
        negated = len(nodes) == 1 and nodes[0].data == "call" and self._name(nodes[0].children[0]) == "not"
        return Tests(self._tests(nodes[0].children[1:] if negated else nodes, alias or SUBJECT), negated)

    def passes(self, subject: Thing, tests: Tests) -> Value:
        subject = self.repeatable(self.operand(subject)) if single(subject).kind != v.UNTYPED else single(subject)
        listed = tests._replace(negated=False).constants() or []
        if len(listed) == len(tests.items) > 1 and subject.path and all(map(self.is_word, listed)):
            subject, *listed = self.alike([subject, *listed])
            listed = [each for each in listed if subject.kind != v.STRING or self.match(subject, each)]
            if listed and subject.kind in (v.STRING, v.NUMBER):
                among = f"{subject.text} in ({', '.join(each.text for each in listed)})"
                found = v.holds(v.strict(among, v.BOOLEAN, v.COMPARISON, [subject]))
                return v.negated(found) if tests.negated else found
        alternatives = (
            v.all_of(*(self.compare(subject, sign, value) if sign else value for sign, value in test.bounds))
            for test in tests.items
        )
        found = self.operand(v.any_of(*map(self.operand, alternatives)))
        return v.negated(found) if tests.negated else found

    def _tests(self, nodes: list[Tree], subject: str = "") -> list[Test]:
        """`subject` is what a cell calls its input. A test that reads it is a condition."""
        found = []
        for node in nodes:
            if node.data in ("group", "list"):
                found += self._tests(node.children[1:-1], subject)
            elif node.data == "range":
                opening, low, high, closing = node.children
                signs = ">=" if opening == "[" else ">", "<=" if closing == "]" else "<"
                found.append(Test(tuple(zip(signs, (self._operand(low), self._operand(high)), strict=True))))
            elif node.data == "bound":
                found.append(Test(((str(node.children[0]), self._operand(node.children[1])),)))
            else:
                reads = any(each.data == "subject" or self._name(each) == subject for each in node.iter_subtrees())
                value = self._operand(node)
                found.append(Test((("", self.operand(value, v.BOOLEAN)) if subject and reads else ("=", value),)))
        return found

    def _name(self, node: Tree) -> str | None:
        return self.source.name(node) if node.data == "name" else None

    def _operand(self, node: Tree) -> Value:
        value = single(self.thing(node))
        return value if value.kind == v.UNTYPED else self.operand(value)

    def thing(self, node: Tree) -> Thing:
        found = self._translated(node)
        if isinstance(found, Value):
            if len(found.text) > MAX_WORDING:
                raise Refusal(f"an expression that passes the limit of {MAX_WORDING:,} characters")
            self.draft.strings.update(found.choices or () if not found.path else ())
        return found

    def _translated(self, node: Tree) -> Thing:
        parts = node.children
        match node.data:
            case "number":
                return literals.number(parts[0])
            case "string":
                return literals.string(feel.string(parts[0]))
            case "temporal":
                return literals.temporal(feel.string(parts[0]))
            case "truth":
                return v.constant(parts[0] == "true")
            case "null":
                return v.NOTHING
            case "name" | "subject":
                return self.lookup(self._name(node) or SUBJECT)
            case "group" if len(parts) == 3:
                return self.thing(parts[1])
            case "member":
                return self._member(self.thing(parts[0]), self.source.name(parts[1]))
            case "negative":
                value = self.operand(self.thing(parts[1]), v.NUMBER, *v.DURATIONS)
                if isinstance(value.constant, Decimal):
                    return replace(v.constant(-value.constant), kind=value.kind)
                return v.strict(f"-{value.within(v.ATOM)}", value.kind, v.SIGNED, [value])
            case "chain":
                found = self.thing(parts[0])
                for sign, operand in zip(parts[1::2], parts[2::2], strict=True):
                    found = self.calculate(found, str(sign), self.thing(operand))
                return found
            case "all_of" | "any_of":
                conditions = [self.operand(self.thing(part), v.BOOLEAN) for part in parts]
                return v.all_of(*conditions) if node.data == "all_of" else v.any_of(*conditions)
            case "compare":
                return self.compare(self.thing(parts[0]), str(parts[1]), self.thing(parts[2]))
            case "between":
                bounds = (">=", self._operand(parts[1])), ("<=", self._operand(parts[2]))
                return self.passes(self.thing(parts[0]), Tests([Test(bounds)]))
            case "within":
                return self._among(parts[0], parts[1])
            case "choice":
                return self.choice(*map(self.thing, parts))
            case "context":
                return self._context(parts)
            case "call":
                return self._call(node, None)
        raise Refusal(_REFUSED.get(node.data, "a list"))

    def lookup(self, name: str) -> Thing:
        findings, found = self.draft.findings, self.scope.things.get(name)
        if found is None:
            if not self.draft.takes_any_name or name == SUBJECT:
                raise Fault(self.source.at, f"nothing is called {name}", did_you_mean(name, [*self.scope.things]))
            findings.free[name] = None
            return Value(name, v.UNTYPED, path=(name,))
        if isinstance(found, v.Unusable) and found.decision:
            findings.requirements.setdefault(self.draft.place.at, set()).add(found.decision)
        return found

    def _among(self, item: Tree, items: Tree) -> Value:
        subject = self.thing(item)
        whole = self.scope.things.get(self._name(items) or "")
        if not (isinstance(whole, Value) and whole.listed):
            return self.passes(subject, Tests(self._tests([items])))
        value = self.operand(subject, whole.kind)
        if not self.is_word(value):
            raise Refusal("a search of a list for a computed value")
        if value.kind == v.STRING and not self.match(whole, value):
            return v.NO
        return v.strict(f"{whole.text} is {value.text}", v.BOOLEAN, v.COMPARISON, [whole])

    def _member(self, whole: Thing, name: str) -> Thing:
        if isinstance(whole, dict):
            if name in whole:
                return whole[name]
            if not isinstance(whole, v.OpenStructure):
                raise Fault(self.source.at, f"the structure has no component {name}", did_you_mean(name, whole))
            whole = Value("", v.UNTYPED, path=whole.path)
        value = single(whole)
        if value.kind == v.UNTYPED:
            self.draft.findings.members.setdefault(value.path, {})[name] = None
            return Value(name, v.UNTYPED, path=(*value.path, name))
        return value if value.kind == v.NULL else functions.part(self, self.operand(value), name)

    def _context(self, entries: list[Tree]) -> Thing:
        found: dict[str, Thing] = {}
        outer, self.scope = self.scope, self.scope.extended(found)
        for entry in entries:
            found[self.source.name(entry.children[0])] = v.bounded(self.thing(entry.children[1]))
        self.scope = outer
        return v.bounded(found)

    def _call(self, node: Tree, target: Target | None) -> Thing:
        """With a target, the call is all that there is to it."""
        callee, *nodes = node.children
        name = self._name(callee)
        function = self.thing(callee) if name is None else self.scope.things.get(name)
        if isinstance(function, v.Unusable) and name not in functions.NAMES:
            single(self.thing(callee))
        if not isinstance(function, Function):
            nodes = (
                nodes if name not in (*functions.AGGREGATES, "list contains") else [_unnamed(each) for each in nodes]
            )
            if name == "list contains" and len(nodes) == 2:
                return self._among(nodes[1], nodes[0])
            if name in functions.AGGREGATES:
                items = nodes[0].children[1:-1] if len(nodes) == 1 and nodes[0].data == "list" else nodes
                return functions.aggregate(self, name, [self.thing(item) for item in items])
            if name not in functions.BUILTINS:
                raise Refusal(f"the function {name}" if name else "a call of what is no function")
        arguments = [self.thing(each) for each in nodes if each.data != "entry"]
        named = {
            self.source.name(each.children[0]): self.thing(each.children[1]) for each in nodes if each.data == "entry"
        }
        if not isinstance(function, Function):
            return functions.call(self, name or "", arguments, named)
        if arguments and (named or len(arguments) != len(function.parameters)):
            raise Refusal(f"{name} with these arguments", f"It takes {', '.join(function.parameters) or 'none'}.")
        bound = dict(zip(function.parameters, arguments, strict=False)) | named
        return function.call(bound, target or self.target.part(name or "call"))


def _unnamed(node: Tree) -> Tree:
    return node.children[1] if node.data == "entry" else node
