"""FEEL's operators on translated values, and the attributes that they need on the way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from educe.importers.dmn import values as v
from educe.importers.dmn.draft import Draft
from educe.importers.dmn.values import Function, Refusal, Target, Thing, Unusable, Value

_LONG = 200  # characters, past which an expression is named rather than repeated
_SINGULAR = {v.MONTHS: "month", v.DAYS: "day", v.SECONDS: "second"}


def described(kind: str) -> str:
    return "a duration" if kind in v.DURATIONS else f"a {kind}"


def single(thing: Thing) -> Value:
    if isinstance(thing, Unusable):
        raise Refusal(thing.what)
    if isinstance(thing, Function):
        raise Refusal("a function that is used as a value")
    if isinstance(thing, dict):
        raise Refusal("a whole structure where a single value is needed", "Use its components.")
    return thing


def conclude(draft: Draft, attribute: Value, value: Value) -> None:
    if value.kind == v.NULL:
        draft.write(f"# {attribute.text} is null, whatever the inputs.")
    else:
        draft.write(f"define {attribute.text} = {draft.fitted(value, attribute.text in draft.findings.codes).text}")


class Operations:
    """Those of one expression."""

    def __init__(self, draft: Draft, target: Target) -> None:
        self.draft, self.target = draft, target

    def named(self, value: Value, label: str = "step", kind: str = v.NUMBER) -> Value:
        """As an attribute. `kind` is for a null."""
        if value.path:
            return value
        path = (*self.target.path, label)
        kind = kind if value.kind == v.NULL else value.kind
        attribute = self.draft.declare(
            path, v.NUMBER if kind in v.DURATIONS else kind, " ".join(path), value.choices, False
        )
        conclude(self.draft, attribute.value, value)
        return replace(attribute.value, kind=kind, needs=() if value.needs == () else attribute.value.needs)

    def typed(self, thing: Thing, kind: str) -> Value:
        """An input that declares no type takes that of its first use."""
        value = single(thing)
        if value.kind == v.UNTYPED and kind not in (v.UNTYPED, v.NULL, *v.DURATIONS):
            self.draft.findings.kinds.setdefault(value.path, kind)
            return replace(value, kind=kind)
        return value

    def operand(self, thing: Thing, *kinds: str) -> Value:
        value = self.typed(thing, kinds[0] if kinds else v.UNTYPED)
        if value.listed:
            raise Refusal(
                f"this use of the list {'.'.join(value.path)}", "A list may be counted, added up or searched."
            )
        if value.kind == v.UNTYPED:
            raise Refusal(f"the input {'.'.join(value.path)}, whose type is not known", "Give it a typeRef.")
        if kinds and value.kind not in (*kinds, v.NULL):
            raise Refusal(f"{described(value.kind)} where {described(kinds[0])} is needed")
        return value

    def repeatable(self, value: Value) -> Value:
        return self.named(value) if len(value.text) > _LONG and value.constant is None else value

    def alike(self, things: Sequence[Thing]) -> list[Value]:
        """As values of one type, or null."""
        kinds = [kind for thing in things if (kind := single(thing).kind) not in (v.NULL, v.UNTYPED)]
        found = [self.typed(thing, kinds[0] if kinds else v.UNTYPED) for thing in things]
        if set(kinds) == {v.DAYS, v.SECONDS}:
            return [self._in_seconds(each) for each in found]
        for value in found:
            self.operand(value, *kinds[:1])
        return found

    def _in_seconds(self, value: Value) -> Value:
        if value.kind != v.DAYS:
            return value
        return v.arithmetic(self.operand(value), "*", v.constant(Decimal(86400)), v.SECONDS)

    def is_word(self, value: Value) -> bool:
        """Whether it is a constant that means the same beside a code."""
        return value.constant is not None and self.draft.fitted(value, True) is value

    def match(self, attribute: Value, word: Value) -> bool:
        """Note that an attribute is compared with a string. False if they cannot be equal."""
        self.draft.compared.add(attribute.text)
        self.draft.mentions[attribute.text][str(word.constant)] = None
        return attribute.choices is None or word.constant in attribute.choices

    def equal(self, first: Thing, second: Thing) -> Value:
        """FEEL's `=` is never null: null equals null, and nothing else."""
        left, right = (self.repeatable(self.operand(each)) for each in self.alike([first, second]))
        if left.constant is not None or left.kind == v.NULL:
            left, right = right, left
        if v.NULL in (left.kind, right.kind):
            return v.unknown(left if right.kind == v.NULL else right)
        if left.constant is not None:
            return v.constant(left.constant == right.constant)
        if left.kind == v.BOOLEAN and right.constant is not None:
            return v.holds(left if right.constant else v.negated(left))
        if left.kind == v.BOOLEAN:
            left, right = self.named(left), self.named(right)
        elif left.kind == v.STRING and not (left.path and self.is_word(right)):
            left, right = self.draft.fitted(left, True), self.draft.fitted(replace(right, constant=None), True)
        elif left.kind == v.STRING and not self.match(left, right):
            return v.NO
        return v.any_of(v.holds(v.compared(left, "=", right)), v.all_of(v.unknown(left), v.unknown(right)))

    def compare(self, first: Thing, sign: str, second: Thing) -> Value:
        if sign in ("=", "!="):
            return self.equal(first, second) if sign == "=" else v.negated(self.equal(first, second))
        if single(first).kind == single(second).kind == v.UNTYPED:
            first = self.typed(first, v.NUMBER)
        left, right = map(self.operand, self.alike([first, second]))
        for kind in {left.kind, right.kind} & {v.STRING, v.BOOLEAN}:
            raise Refusal(f"{kind}s that are ordered by {sign}")
        return v.compared(left, sign, right)

    def choice(self, condition: Thing, then: Thing, otherwise: Thing) -> Thing:
        """FEEL's `if` takes null for false."""
        return self._choose(v.holds(self.operand(condition, v.BOOLEAN)), then, otherwise)

    def _choose(self, condition: Value, then: Thing, otherwise: Thing) -> Thing:
        if isinstance(then, dict) or isinstance(otherwise, dict):
            condition = self.repeatable(condition)
            first: Thing = {} if then == v.NOTHING else then
            second: Thing = {} if otherwise == v.NOTHING else otherwise
            if not (isinstance(first, dict) and isinstance(second, dict)):
                raise Refusal("an `if` between a structure and a single value")
            parts = ((name, first.get(name, v.NOTHING), second.get(name, v.NOTHING)) for name in first | second)
            return {name: self._choose(condition, a, b) for name, a, b in parts}
        if condition.constant is not None:
            return then if condition.constant else otherwise
        return v.chosen(condition, *(self.draft.fitted(each, False) for each in self.alike([then, otherwise])))

    def calculate(self, first: Thing, sign: str, second: Thing) -> Value:
        kinds = {single(first).kind, single(second).kind}
        if sign != "+" or not kinds & {v.STRING, *v.DURATIONS} and kinds != {v.UNTYPED}:
            usual = v.DATE if sign == "-" and kinds & {v.DATE, *v.DURATIONS} else v.NUMBER
        else:
            usual = v.STRING if v.STRING in kinds else v.UNTYPED if kinds == {v.UNTYPED} else v.DATE
        left, right = self.operand(self.typed(first, usual)), self.operand(self.typed(second, usual))
        dated = (v.DATE, v.DATETIME)
        if v.NULL in kinds:
            return v.NOTHING
        if left.kind == right.kind == v.NUMBER:
            return v.arithmetic(left, "^" if sign == "**" else sign, right)
        if left.kind == right.kind == v.STRING and sign == "+":
            if isinstance(left.constant, str) and isinstance(right.constant, str):
                self.draft.strings.add(left.constant + right.constant)
                return v.constant(left.constant + right.constant)
            start = left.text[:-1] if left.text.startswith("join(") else f"join({left.within(v.OR)}"
            return v.strict(f"{start}, {right.within(v.OR)})", v.STRING, v.ATOM, (left, right))
        if sign == "+" and right.kind in dated:
            left, right = right, left
        if left.kind in dated and right.kind in v.DURATIONS and sign in "+-":
            if (left.kind, right.kind) == (v.DATE, v.SECONDS):
                raise Refusal("hours, minutes or seconds that are added to a date")
            unit = _SINGULAR[right.kind] if right.constant == 1 else right.kind
            text = f"{left.within(v.SUM)} {sign} {right.within(v.ATOM)} {unit}"
            return v.strict(text, left.kind, v.SUM, (left, right), right.constant is None)
        if left.kind == right.kind and left.kind in dated and sign == "-":
            unit = v.DAYS if left.kind == v.DATE else v.SECONDS
            return v.applied(unit, unit, right, left, may_fail=unit == v.SECONDS)
        if left.kind in v.DURATIONS and right.kind in v.DURATIONS and sign in "+-/":
            left, right = self.alike([left, right])
            return v.arithmetic(left, sign, right, v.NUMBER if sign == "/" else left.kind)
        raise Refusal(f"{described(left.kind)} {sign} {described(right.kind)}")
