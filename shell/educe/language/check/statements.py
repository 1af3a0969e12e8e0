"""The forms that a fact or a conclusion may take, and the checking of facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

from educe.calculus.clocks import Times
from educe.calculus.series import Series
from educe.language.check.resolver import Resolver, as_written
from educe.language.check.sums import stray_amount
from educe.language.check.types import QUERY
from educe.language.ir import rulebase as ir
from educe.language.ir.keys import KeySpellings
from educe.language.ir.series import make_series
from educe.language.ir.values import admit, answer, check_parent, strength
from educe.language.ir.vocabulary import Vocabulary
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.language.trees import new
from educe.tuples import NamedTuple


class Statement(NamedTuple):
    """`[not] subject`, with `is wording` or `= expression` or neither."""

    subject: syntax.Reference
    negated: bool = False
    wording: syntax.Wording | None = None
    expression: syntax.Node | None = None
    unknown: bool = False


def statement(node: syntax.Node, what: str) -> Statement:
    negated = False
    while isinstance(node, syntax.Prefix) and node.word == "not":
        node, negated = node.operand, not negated
    match node:
        case syntax.Reference():
            return new(Statement, (node, negated, None, None, False))
        case syntax.Is(syntax.Reference() as subject, wording):
            plain = wording._replace(negated=False) if wording.negated else wording
            return Statement(subject, negated != wording.negated, plain)
        case syntax.Comparison("=" | "!=" as operator, syntax.Reference() as subject, expression):
            return Statement(subject, negated != (operator == "!="), None, expression)
        case syntax.Prefix("unknown", syntax.Reference() as subject) if not negated and what == "fact":
            return Statement(subject, unknown=True)
    raise Fault(node.pos, f"this cannot be a {what}", "Write NAME, not NAME, NAME is VALUE or NAME = VALUE.")


def single_claims(claims: Iterable[syntax.Claim]) -> Iterator[syntax.Claim]:
    """Facts may be joined by `and` as well as by commas. A `cf` belongs to the last."""
    for claim in claims:
        if isinstance(claim.statement, syntax.Junction) and claim.statement.word == "and":
            *others, last = claim.statement.items
            yield from (syntax.Claim(other, None) for other in others)
            yield syntax.Claim(last, claim.cf)
        else:
            yield claim


class _Stretch(NamedTuple):
    """Readings with times of one `form`, or with none."""

    readings: list[object]
    times: list[object]
    form: Any

    def timed(self) -> Times | None:
        return Times(self.times, *self.form) if self.form else None


class FactGroup:
    """Facts that are given together. Several values of one attribute are a split answer."""

    def __init__(self, vocabulary: Vocabulary, appending: bool = False) -> None:
        self.vocabulary, self.appending = vocabulary, appending
        self.faults: list[Fault] = []
        self._said: dict[tuple[int, ir.Key], tuple[list[tuple[ir.Value, float]], int]] = {}
        self._readings: dict[tuple[int, ir.Key], tuple[list[_Stretch], int]] = {}
        self._keys, self._count = KeySpellings(), 0
        self._lists: dict[tuple[int, ir.Key], float] = {}  # the CF of each

    def add(self, slot: int, key: ir.Key, pairs: list[tuple[ir.Value, float]], pos: int, whole: float = 0.0) -> None:
        said = self._said.get((slot, key), ([], 0))[0]
        said += pairs
        self._said[slot, key] = (said, pos)
        if whole:
            self._lists[slot, key] = whole

    def extend(self, slot: int, key: ir.Key, readings: Iterable[object], pos: int, times: Times | None = None) -> None:
        """Readings of one series follow each other, unless they have times."""
        stretches = self._readings.setdefault((slot, key), ([], pos))[0]
        if not stretches or stretches[-1].form != (times and times[1:]):
            stretches.append(_Stretch([], [], times and times[1:]))
        stretches[-1].readings.extend(readings)
        stretches[-1].times.extend(times.times if times else ())

    def read(self, claims: Iterable[syntax.Claim], bare: bool = False) -> FactGroup:
        """With `bare`, an attribute may be named with no value, as in `retract`."""
        for claim in single_claims(claims):
            try:
                self._count += 1
                self._read(claim, bare)
            except Fault as fault:
                self.faults.append(fault)
        return self

    def _read(self, claim: syntax.Claim, bare: bool) -> None:
        said = statement(claim.statement, "fact")
        subject, resolver = said.subject, Resolver(self.vocabulary, QUERY)
        attribute = self.vocabulary.attribute(subject.name, subject.pos)
        self.vocabulary.check_arity(attribute, subject)
        arguments = resolver.arguments(attribute, subject)
        for written, argument in zip(subject.arguments or (), arguments, strict=True):
            if type(argument) is not ir.Constant:
                hint = "To say something of every value, write a rule."
                raise Fault(written.pos, "a fact's arguments are constants", hint)
        key = ir.pack(tuple(argument[0] for argument in arguments))
        cf = strength(claim.cf.value, claim.cf.pos) if isinstance(claim.cf, syntax.Word) else 1.0
        cf = -cf if said.negated else cf
        node = said.wording.value if said.wording else said.expression
        whole = isinstance(node, syntax.ListOf)
        if self.appending and not attribute.item:
            raise Fault(subject.pos, f"{attribute.name} is not a series", "Only a series can be appended to.")
        if attribute.item and (self.appending or whole):
            if abs(cf) != 1 or (node and cf < 0):
                raise Fault(subject.pos, "a reading has no cf, and cannot be denied", "Write unknown for a gap.")
            items = node.items if isinstance(node, syntax.ListOf) else [node]
            bare_reading = None if said.unknown else cf > 0
            readings = [bare_reading if each is None else _reading(attribute.item, each) for each in items]
            self.extend(attribute.slot, key, readings, subject.pos)
            return
        if said.unknown or (node is None and bare):
            values: list[ir.Value] = []
        elif node is None and attribute.kind == ir.YES_NO:
            values = ["yes"]
        elif node is None:
            raise Fault(subject.pos, f"{attribute.name} needs a value", _example(attribute))
        elif said.wording and said.wording.hedges:
            raise Fault(node.pos, "a fact gives a value, with no 'very' or 'somewhat'", _example(attribute))
        elif isinstance(node, syntax.ListOf):
            if attribute.kind != ir.ANY_OF:
                hint = f"For a split answer write: {attribute.name} is a cf 0.8, {attribute.name} is b cf 0.3."
                raise Fault(node.pos, f"{attribute.name} has one value, not a list", hint)
            values = [resolver.value(attribute, _word(item)) for item in node.items]
        else:
            values = [resolver.value(attribute, _word(node))]
            if subject.arguments and cf == 1 and attribute.kind not in (ir.YES_NO, ir.ANY_OF):
                names = [_word(each).value for each in subject.arguments]
                self._keys.check(attribute, names, f"fact {self._count}", True, subject.pos)
        self.add(attribute.slot, key, [(value, cf) for value in values], subject.pos, whole * max(cf, 0.0))

    def facts(self, placed: bool = False) -> tuple[ir.Fact, ...]:
        """With `placed`, each fact's origin is its file and line."""
        rulebase, facts = self.vocabulary.rulebase, []
        parents: dict[tuple[int, ir.Value], ir.Value] = {}
        for (slot, key), (pairs, pos) in self._said.items():
            try:
                said = answer(rulebase.attributes[slot], pairs, pos, self._lists.get((slot, key), 0.0))
                if type(said) is float and said > 0:
                    check_parent(rulebase.attributes[slot], key, parents, pos)
                facts.append(ir.Fact(slot, key, said, f"stated at {rulebase.sources.place(pos)}" if placed else ""))
            except Fault as fault:
                self.faults.append(fault)
        for (slot, key), (stretches, pos) in self._readings.items():
            try:
                series = self._series(rulebase.attributes[slot], stretches, pos)
                facts.append(
                    ir.Fact(slot, key, ((series, 1.0),), f"stated at {rulebase.sources.place(pos)}" if placed else "")
                )
            except Fault as fault:
                self.faults.append(fault)
        return tuple(facts)

    def _series(self, attribute: ir.Attribute, stretches: list[_Stretch], pos: int) -> Series:
        made = (
            make_series(attribute, each.readings, self.vocabulary.spellings, pos, each.timed()) for each in stretches
        )
        return reduce(Series.extended, made)


def _example(attribute: ir.Attribute) -> str:
    return f"Write {attribute.name} {'= VALUE' if attribute.kind in (ir.NUMBER, *ir.DATED) else 'is VALUE'}."


def _reading(item: ir.Attribute, node: syntax.Node) -> object:
    if isinstance(node, syntax.Gap):
        return None
    admit(item, reading := as_written(item, word := _word(node)), {}, word.pos)
    return reading


def _word(node: syntax.Node) -> syntax.Word:
    if isinstance(node, syntax.Word):
        return node
    if isinstance(node, syntax.Reference) and node.arguments is None:
        return node.word
    if isinstance(node, syntax.Amount):
        raise stray_amount(node)
    raise Fault(node.pos, "a fact's value is a constant", "To compute a value, use define.")
