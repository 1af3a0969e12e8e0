"""Turns the grammar's reductions into the syntax tree, as the parser makes them."""

from __future__ import annotations

import datetime
import math
import re
from typing import Any

from lark import Token

from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.language.syntax.tree import Bounds, Claim, Clause, Comparison, Is, Junction, Prefix, Reference, Word
from educe.names import fold, stray_character

Parts = list[Any]

_ESCAPE = re.compile(r'\\(["\\n])|[ \t]*\n\s*')


def _unescape(found: re.Match[str]) -> str:
    return " " if found[1] is None else "\n" if found[1] == "n" else found[1]


def _keyword(token: Token) -> str:
    return " ".join(fold(token).split())


class Builder:
    """One method for each rule of the grammar. Declarations are kept as they are finished, so that
    those before a syntax error survive it."""

    def __init__(self) -> None:
        self.base = 0
        self.declarations: list[syntax.Declaration] = []
        self.faults: list[Fault] = []

    def _pos(self, token: Any) -> int:
        pos: int = self.base + token.start_pos
        return pos

    def _name(self, token: Token) -> str:
        name: str = token.value
        if not name.isascii() and (at := stray_character(name.lstrip("?"))) >= 0:
            character = name.lstrip("?")[at]
            hint = 'Put a text or an unusual value in straight double quotes: "like this".'
            self.faults.append(Fault(self._pos(token) + at, f"'{character}' cannot be part of a name", hint))
        return name

    def _word(self, token: Token) -> Word:
        return self.string([token]) if token.type == "STRING" else self.word([token])

    def _clause(self, parts: Parts) -> Clause:
        values = (self._word(part) if isinstance(part, Token) else part for part in parts[1:])
        return Clause(_keyword(parts[0]), tuple(filter(None, values)), self._pos(parts[0]))

    # Values

    def word(self, parts: Parts) -> Word:
        name = self._name(parts[0])
        return Word(name, name, self._pos(parts[0]))

    def string(self, parts: Parts) -> Word:
        return Word(_ESCAPE.sub(_unescape, parts[0][1:-1]), parts[0].value, self._pos(parts[0]))

    def number(self, parts: Parts) -> Word:
        text = "".join(parts)
        value = float(text)
        if math.isinf(value):
            self.faults.append(Fault(self._pos(parts[0]), "this number is too large"))
            value = 0
        elif parts[-1].isdigit() and len(text) < 400:
            value = int(text)
        return Word(value, text, self._pos(parts[0]))

    negative = positive = number

    def date(self, parts: Parts) -> Word:
        text, pos = parts[0].value, self._pos(parts[0])
        try:
            return Word(datetime.date(*map(int, text.split("-"))), text, pos)
        except ValueError:
            self.faults.append(Fault(pos, f"there is no date {text}", "Write dates as year-month-day."))
            return Word(datetime.date.min, text, pos)

    def variable(self, parts: Parts) -> syntax.Variable:
        return syntax.Variable(self._name(parts[0]), self._pos(parts[0]))

    def wording(self, parts: Parts) -> syntax.Wording:
        return syntax.Wording(parts[0] is not None, tuple(map(_keyword, parts[1:-1])), parts[-1])

    # Expressions and conditions

    def reference(self, parts: Parts) -> Reference:
        return Reference(self._name(parts[0]), None, self.base + parts[0].start_pos)

    def call(self, parts: Parts) -> Reference:
        return Reference(self._name(parts[0]), tuple(filter(None, parts[1:])), self._pos(parts[0]))

    def dotted(self, parts: Parts) -> syntax.Dotted:
        name, arguments, pos = parts[0]
        return syntax.Dotted(Word(name, name, pos), self._word(parts[1]), pos, arguments)

    def at(self, parts: Parts) -> syntax.At:
        return syntax.At(parts[0], parts[1], parts[0].pos)

    def supposing(self, parts: Parts) -> syntax.Supposing:
        return syntax.Supposing(parts[0], parts[2], parts[0].pos)

    def gap(self, parts: Parts) -> syntax.Gap:
        return syntax.Gap(self._pos(parts[0]))

    def list_of(self, parts: Parts) -> syntax.ListOf:
        return syntax.ListOf(tuple(filter(None, parts[1:])), self._pos(parts[0]))

    def where(self, parts: Parts) -> syntax.Where:
        return syntax.Where(parts[0], parts[1], parts[0].pos)

    def chain(self, parts: Parts) -> syntax.Chain:
        return syntax.Chain(tuple(token.value for token in parts[1::2]), tuple(parts[::2]), parts[0].pos)

    def minus(self, parts: Parts) -> syntax.Node:
        operand = parts[1]
        if isinstance(operand, Word) and isinstance(operand.value, int | float):
            return Word(-operand.value, "-" + operand.text, self._pos(parts[0]))
        return Prefix("-", operand, self._pos(parts[0]))

    def compare(self, parts: Parts) -> Comparison:
        return Comparison(parts[1].value, parts[0], parts[2], parts[0].pos)

    def is_value(self, parts: Parts) -> Is:
        return Is(parts[0], parts[1], parts[0].pos)

    def is_known(self, parts: Parts) -> Prefix:
        return Prefix(_keyword(parts[-1]), parts[0], parts[0].pos)

    equals_unknown = is_known

    def is_in(self, parts: Parts) -> syntax.Node:
        subject, negated, *values = parts
        items = tuple(Is(subject, syntax.Wording(False, (), value), subject.pos) for value in values)
        either = Junction("or", items, subject.pos)
        return Prefix("not", either, subject.pos) if negated else either

    def prefix(self, parts: Parts) -> Prefix:
        return Prefix(fold(parts[0].value), parts[1], self._pos(parts[0]))

    def at_least(self, parts: Parts) -> syntax.AtLeast:
        return syntax.AtLeast(float(parts[1]), tuple(parts[2:]), self._pos(parts[0]))

    def all_of(self, parts: Parts) -> Junction:
        return Junction("and", tuple(parts), parts[0].pos)

    def any_of(self, parts: Parts) -> Junction:
        return Junction("or", tuple(parts), parts[0].pos)

    def unless(self, parts: Parts) -> Junction:
        return Junction("unless", tuple(parts), parts[0].pos)

    # The parts of declarations

    def claim(self, parts: Parts) -> Claim:
        return Claim(*parts)

    def claims(self, parts: Parts) -> tuple[Any, ...]:
        return tuple(parts)

    conclusion = claim
    conclusions = columns = rows = cells = points = result = file = claims

    def query(self, parts: Parts) -> Any:
        return parts[0]

    value_cell = query

    def labels(self, parts: Parts) -> tuple[Word, ...]:
        return tuple(map(self._word, parts))

    def plain_type(self, parts: Parts) -> Clause:
        return Clause("".join(fold(parts[0]).split()), (), self._pos(parts[0]))

    def series_type(self, parts: Parts) -> Clause:
        item: Clause = parts[1]
        return item._replace(word=f"series of {item.word}")

    def scale_type(self, parts: Parts) -> Clause:
        for sign in parts[2::2]:
            if sign != "<":
                self.faults.append(Fault(self._pos(sign), "a scale goes upwards", "Write: one of low < medium < high"))
        return self._clause([parts[0], *parts[1::2]])._replace(word="scale")

    def option(self, parts: Parts) -> Clause:
        if parts[0].type == "TERM":
            return Clause("term", (parts[1],), self._pos(parts[0]), parts[2])
        clause = self._clause(parts)
        return clause._replace(word="wordings") if clause.values[1:] else clause

    def note(self, parts: Parts) -> Clause:
        if parts[0].type == "STRING":
            return Clause("description", (self.string(parts),), self._pos(parts[0]))
        return self._clause(parts)

    number_type = list_type = _clause

    def step(self, parts: Parts) -> Clause:
        return Clause(_keyword(parts[0]), (), self._pos(parts[0]), None, parts[1] if parts[1:] else ())

    def column(self, parts: Parts) -> syntax.Column:
        return syntax.Column(parts[0], parts[2] and self._word(parts[2]))

    def any_cell(self, parts: Parts) -> Bounds:
        return Bounds((), self._pos(parts[0]))

    def range_cell(self, parts: Parts) -> Bounds:
        return Bounds(((">=", parts[0]), ("<=", parts[1])), parts[0].pos)

    def compare_cell(self, parts: Parts) -> Bounds:
        return Bounds(((parts[0].value, parts[1]),), self._pos(parts[0]))

    def row(self, parts: Parts) -> syntax.Row:
        first = parts[0][0]
        return syntax.Row(parts[0], tuple(parts[1:]), (first if isinstance(first, Bounds) else first.value).pos)

    def otherwise(self, parts: Parts) -> syntax.Row:
        return syntax.Row(None, tuple(parts[1:]), self._pos(parts[0]))

    # Declarations

    def _declare(self, kind: Any, keyword: Token, *fields: Any) -> None:
        self.declarations.append(kind(*fields, self.base + keyword.start_pos))  # type: ignore[operator]

    def title(self, parts: Parts) -> None:
        clause = self._clause(parts)
        self._declare(syntax.Setting, parts[0], clause.word, clause.values[0])

    include = threshold = title

    def attribute(self, parts: Parts) -> None:
        keyword, name, labels, kind, *options = parts
        self._declare(syntax.Attribute, keyword, self._word(name), labels or (), kind, tuple(options))

    def entity(self, parts: Parts) -> None:
        keyword, name, parent, *options = parts
        self._declare(syntax.Entity, keyword, self._word(name), parent and self._word(parent), tuple(options))

    def facts(self, parts: Parts) -> None:
        self._declare(syntax.Facts, *parts)

    def facts_from(self, parts: Parts) -> None:
        self._declare(syntax.FactsFrom, parts[0], parts[1] and self._word(parts[1]), self._word(parts[3]))

    def rule(self, parts: Parts) -> None:
        self._declare(syntax.Rule, parts[0], self.word(parts[1:2]), tuple(parts[2:-2]), parts[-2], parts[-1])

    def define(self, parts: Parts) -> None:
        keyword, head, _, expression = parts
        conclusion = Claim(Comparison("=", head, expression, head.pos), None)
        self._declare(syntax.Rule, keyword, Word(head.name, head.name, head.pos), (), None, (conclusion,))

    def score(self, parts: Parts) -> None:
        notes = tuple(part for part in parts[2:] if isinstance(part, Clause))
        self._declare(syntax.Score, parts[0], parts[1], notes, tuple(parts[2 + len(notes) :]))

    def table(self, parts: Parts) -> None:
        keyword, name, *notes, _, inputs, outputs, rows = parts
        self._declare(syntax.Table, keyword, self._word(name), tuple(notes), inputs, outputs, rows or ())

    def advice(self, parts: Parts) -> None:
        self._declare(syntax.Advice, parts[0], parts[1], self._word(parts[2]))

    def operation(self, parts: Parts) -> Clause:
        word, pos, subject = _keyword(parts[0]), self._pos(parts[0]), parts[-1]
        if isinstance(subject, Claim):
            return Clause(word, (), pos, None, (subject,))
        return Clause(word, (), pos, subject) if isinstance(subject, Reference) else self._clause(parts)

    def action(self, parts: Parts) -> None:
        at = next(n for n in range(2, len(parts)) if not isinstance(parts[n], Clause))
        notes, operations = tuple(parts[2:at]), tuple(parts[at + 1 :])
        self._declare(syntax.Action, parts[0], self._word(parts[1]), notes, parts[at], operations)

    def function(self, parts: Parts) -> None:
        keyword, name, *parameters, description, result = parts
        fields = (self._word(name), tuple(filter(None, parameters)), description and self._word(description), result)
        self._declare(syntax.Function, keyword, _keyword(keyword), *fields)

    def never(self, parts: Parts) -> None:
        self._declare(syntax.Never, *parts)

    def always(self, parts: Parts) -> None:
        self._declare(syntax.Never, parts[0], Prefix("not", parts[1], parts[1].pos))

    def effect(self, parts: Parts) -> syntax.Effect:
        return syntax.Effect(self._word(parts[0]), parts[1], parts[2])

    def causal(self, parts: Parts) -> None:
        keyword, name, means, prior, *effects = parts
        self._declare(
            syntax.Cause, keyword, self._word(name), means and self._word(means), prior, tuple(filter(None, effects))
        )

    def assumable(self, parts: Parts) -> None:
        self._declare(syntax.Assumable, parts[0], tuple(parts[1:]))

    def goal(self, parts: Parts) -> None:
        self._declare(syntax.Goal, parts[0], tuple(parts[1:-1]), parts[-1])

    def test(self, parts: Parts) -> None:
        self._declare(syntax.Test, parts[0], self._word(parts[1]), tuple(parts[2:]))
