"""Turns the grammar's reductions into the syntax tree, as the parser makes them."""

from __future__ import annotations

import datetime
import math
import re
from typing import Any

from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.language.syntax.automaton import Token
from educe.language.syntax.tree import Bounds, Claim, Clause, Comparison, Is, Junction, Line, Prefix, Reference, Word
from educe.language.trees import new
from educe.names import fold, stray_character

Parts = list[Any]

_NOTES = ("description", "source", "from", "overrides", "endorsed")
_ESCAPE = re.compile(r'\\(["\\n])|[ \t]*\n\s*')


def _unescape(found: re.Match[str]) -> str:
    return " " if found[1] is None else "\n" if found[1] == "n" else found[1]


def _keyword(token: Token) -> str:
    return " ".join(fold(token).split())


def _is_token(part: object) -> bool:
    """An editor's text is parsed with Lark's tokens, which have the same fields."""
    return isinstance(part, str)


def _cell_pos(cell: syntax.Cell) -> int:
    return cell.value.pos if isinstance(cell, syntax.Wording) else cell.pos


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
        if not name.isascii() and (at := stray_character(name.lstrip("?").replace(".", "-"))) >= 0:
            character = name.lstrip("?")[at]
            hint = 'Put a text or an unusual value in straight double quotes: "like this".'
            self.faults.append(Fault(self._pos(token) + at, f"'{character}' cannot be part of a name", hint))
        return name

    def _word(self, token: Token) -> Word:
        return self.string([token]) if token.type == "STRING" else self.word([token])

    def _clause(self, parts: Parts) -> Clause:
        values = (self._word(part) if _is_token(part) else part for part in parts[1:])
        return Clause(_keyword(parts[0]), tuple(filter(None, values)), self._pos(parts[0]))

    # Values

    def word(self, parts: Parts) -> Word:
        name = self._name(parts[0])
        return new(Word, (name, name, self.base + parts[0].start_pos))

    def string(self, parts: Parts) -> Word:
        value = parts[0][1:-1]
        if "\\" in value or "\n" in value:
            value = _ESCAPE.sub(_unescape, value)
        return new(Word, (value, parts[0].value, self.base + parts[0].start_pos))

    def number(self, parts: Parts) -> Word:
        text = "".join(parts)
        value = float(text)
        if math.isinf(value):
            self.faults.append(Fault(self._pos(parts[0]), "this number is too large"))
            value = 0
        elif parts[-1].isdigit() and len(text) < 400:
            value = int(text)
        return new(Word, (value, text, self.base + parts[0].start_pos))

    negative = positive = number

    def date(self, parts: Parts) -> Word:
        text, pos = parts[0].value, self._pos(parts[0])
        day, _, time = text.upper().partition("T")
        try:
            value = datetime.date(*map(int, day.split("-")))
            if time:
                value = datetime.datetime.fromisoformat(f"{value}T{'0' * (time[1] == ':')}{time}")
            return Word(value, text, pos)
        except ValueError:
            hint = "Write dates as year-month-day" + ", and a time from 00:00 to 23:59:59" * bool(time)
            self.faults.append(Fault(pos, f"there is no date {text}", hint + "."))
            return Word(datetime.datetime(9999, 1, 1) if time else datetime.date.max, text, pos)

    def amount(self, parts: Parts) -> syntax.Amount:
        return syntax.Amount(parts[0], fold(parts[1].value).removesuffix("s") + "s", parts[0].pos)

    def variable(self, parts: Parts) -> syntax.Variable:
        return syntax.Variable(self._name(parts[0]), self._pos(parts[0]))

    def wording(self, parts: Parts) -> syntax.Wording:
        return syntax.Wording(parts[0] is not None, tuple(map(_keyword, parts[1:-1])), parts[-1])

    # Expressions and conditions

    def reference(self, parts: Parts) -> Reference:
        return new(Reference, (self._name(parts[0]), None, self.base + parts[0].start_pos, ""))

    def call(self, parts: Parts) -> Reference:
        return Reference(self._name(parts[0]), tuple(filter(None, parts[1:])), self._pos(parts[0]))

    def dotted(self, parts: Parts) -> syntax.Dotted:
        return syntax.Dotted(parts[0].word, self._word(parts[1]), parts[0].pos, parts[0].arguments)

    def dotted_name(self, parts: Parts) -> Token:
        token = Token(name := ".".join(parts))
        token.type, token.value = "NAME", name
        token.start_pos, token.end_pos = parts[0].start_pos, parts[-1].start_pos + len(parts[-1])
        return token

    def model_node(self, parts: Parts) -> syntax.Dotted:
        """Or a module's attribute, which only the checker can tell."""
        model, _, node = self._name(parts[0]).rpartition(".")
        start, end = self._pos(parts[0]), self.base + parts[0].end_pos
        return syntax.Dotted(Word(model, model, start), Word(node, node, end - len(node)), start)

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

    def without(self, parts: Parts) -> syntax.Without:
        return syntax.Without(parts[0], tuple(map(self._word, parts[1:])), parts[0].pos)

    def branch(self, parts: Parts) -> Parts:
        return parts

    def choice(self, parts: Parts) -> syntax.Choice:
        keywords, conditions, values = zip(*parts[:-1], strict=True)
        return syntax.Choice(conditions, (*values, parts[-1]), self._pos(keywords[0]))

    def all_of(self, parts: Parts) -> Junction:
        return new(Junction, ("and", tuple(parts), parts[0].pos))

    def any_of(self, parts: Parts) -> Junction:
        return Junction("or", tuple(parts), parts[0].pos)

    def unless(self, parts: Parts) -> Junction:
        return Junction("unless", tuple(parts), parts[0].pos)

    # The parts of declarations

    def claim(self, parts: Parts) -> Claim:
        return new(Claim, parts)

    def claims(self, parts: Parts) -> tuple[Any, ...]:
        return tuple(parts)

    conclusion = claim
    conclusions = labels = columns = rows = cells = points = result = results = file = claims

    def query(self, parts: Parts) -> Any:
        return parts[0]

    def label(self, parts: Parts) -> tuple[Word, bool]:
        return self._word(parts[0]), parts[1] is not None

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

    every = _clause

    def only_if(self, parts: Parts) -> Clause:
        return Clause("only if", (), self._pos(parts[0]), None, (Claim(parts[1], None),))

    def note(self, parts: Parts) -> Clause:
        if parts[0].type == "STRING":
            return Clause("description", (self.string(parts),), self._pos(parts[0]))
        return self._clause(parts)

    number_type = date_type = list_type = _clause

    def step(self, parts: Parts) -> Clause:
        return Clause(_keyword(parts[0]), (), self._pos(parts[0]), None, parts[1] if parts[1:] else ())

    def column(self, parts: Parts) -> syntax.Column:
        return syntax.Column(parts[0], parts[2] and self._word(parts[2]))

    def any_cell(self, parts: Parts) -> Bounds:
        return Bounds((), self._pos(parts[0]))

    def bracketed(self, parts: Parts) -> syntax.Bracketed:
        return syntax.Bracketed(parts[0], parts[0].pos)

    def range_cell(self, parts: Parts) -> Bounds:
        low, after, before, high = parts
        for sign in (after, before):
            if sign and sign != "<":
                hint = "Write LOW..<HIGH or LOW<..HIGH to leave an end out."
                self.faults.append(Fault(self._pos(sign), f"a range cannot have '{sign}'", hint))
        return Bounds(((">" if after else ">=", low), ("<" if before else "<=", high)), low.pos)

    def compare_cell(self, parts: Parts) -> Bounds:
        return Bounds(((parts[0].value, parts[1]),), self._pos(parts[0]))

    def equal_cell(self, parts: Parts) -> Bounds:
        return Bounds((("=", parts[0]),), parts[0].pos)

    def among(self, parts: Parts) -> syntax.Among:
        negated, items = parts
        depth = 1 + max(item.depth if type(item) is syntax.Among else 0 for item in items)
        if depth == syntax.MAX_LIST_DEPTH + 1:
            self.faults.append(Fault(_cell_pos(items[0]), syntax.TOO_DEEP))
        kept = items if depth <= syntax.MAX_LIST_DEPTH else ()
        return syntax.Among(negated is not None, kept, _cell_pos(items[0]), depth)

    def row(self, parts: Parts) -> syntax.Row:
        return syntax.Row(parts[0], parts[1], _cell_pos(parts[0][0]), parts[3] and self._word(parts[3]))

    def otherwise(self, parts: Parts) -> syntax.Row:
        return syntax.Row(None, parts[1], self._pos(parts[0]), parts[3] and self._word(parts[3]))

    # Declarations

    def _declare(self, kind: Any, keyword: Token, *fields: Any) -> None:
        self.declarations.append(kind(*fields, self.base + keyword.start_pos))

    def title(self, parts: Parts) -> None:
        clause = self._clause(parts)
        self._declare(syntax.Setting, parts[0], clause.word, clause.values[0])

    threshold = title

    def include(self, parts: Parts) -> None:
        keyword, file, module = parts
        self.declarations.append(
            syntax.Setting("include", self._word(file), self._pos(keyword), module and self._word(module))
        )

    def language(self, parts: Parts) -> None:
        self._declare(syntax.Setting, parts[0], "language", self._word(parts[1]))

    def attribute(self, parts: Parts) -> None:
        keyword, name, labels, kind, *options = parts
        words = tuple(word for word, _ in labels or ())
        codes = tuple(position for position, (_, is_code) in enumerate(labels or ()) if is_code)
        self._declare(syntax.Attribute, keyword, self._word(name), words, kind, tuple(options), codes)

    def entity(self, parts: Parts) -> None:
        keyword, name, parent, *options = parts
        self._declare(syntax.Entity, keyword, self._word(name), parent and self._word(parent), tuple(options))

    def facts(self, parts: Parts) -> None:
        self._declare(syntax.Facts, *parts)

    def facts_from(self, parts: Parts) -> None:
        self._declare(syntax.FactsFrom, parts[0], parts[1] and self._word(parts[1]), self._word(parts[3]))

    def rule(self, parts: Parts) -> None:
        fields = self.word(parts[1:2]), tuple(parts[2:-2]), parts[-2], parts[-1], self.base + parts[0].start_pos
        self.declarations.append(new(syntax.Rule, fields))

    def define(self, parts: Parts) -> None:
        keyword, head, _, expression = parts
        conclusion = Claim(Comparison("=", head, expression, head.pos), None)
        self._declare(syntax.Rule, keyword, Word(head.name, head.name, head.pos), (), None, (conclusion,))

    def score(self, parts: Parts) -> None:
        notes = tuple(part for part in parts[2:] if isinstance(part, Clause))
        self._declare(syntax.Score, parts[0], parts[1], notes, tuple(parts[2 + len(notes) :]))

    def table(self, parts: Parts) -> None:
        keyword, name, *notes, _, inputs, outputs, rows = parts
        policies = [note.values[0] for note in notes if note.word == "hit"]
        if policies[1:]:
            self.faults.append(Fault(policies[1].pos, "a table has one hit policy", "Keep one."))
        others = tuple(note for note in notes if note.word not in ("hit", "closed"))
        policy, closed = next(iter(policies), None), any(note.word == "closed" for note in notes)
        self._declare(syntax.Table, keyword, self._word(name), others, inputs, outputs, rows or (), policy, closed)

    def advice(self, parts: Parts) -> None:
        keyword, urgent, condition, text = parts
        self._declare(syntax.Advice, keyword, condition, self._word(text), urgent is not None)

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
        self._declare(syntax.Never, parts[0], parts[1], parts[2] and self._word(parts[2]))

    def always(self, parts: Parts) -> None:
        self.never([parts[0], Prefix("not", parts[1], parts[1].pos), parts[2]])

    def effect(self, parts: Parts) -> syntax.Effect:
        return syntax.Effect(self._word(parts[0]), parts[1], parts[2])

    def causal(self, parts: Parts) -> None:
        keyword, name, means, prior, *effects = parts
        self._declare(
            syntax.Cause, keyword, self._word(name), means and self._word(means), prior, tuple(filter(None, effects))
        )

    def weighted(self, parts: Parts) -> tuple[Any, ...]:
        return tuple(parts)

    public = weighted

    def past_cases(self, parts: Parts) -> None:
        keyword, name, *listed, outcome, nearest, public = parts
        notes = tuple(part for part in listed if isinstance(part, Clause))
        findings = tuple(listed[len(notes) + 1 :])
        self._declare(syntax.Cases, keyword, self._word(name), notes, findings, outcome, nearest, public or ())

    def endorsement(self, parts: Parts) -> None:
        self._declare(syntax.Endorsement, parts[0], self._word(parts[1]), _keyword(parts[2]), self._word(parts[3]))

    def assumable(self, parts: Parts) -> None:
        self._declare(syntax.Assumable, parts[0], tuple(parts[1:]))

    def goal(self, parts: Parts) -> None:
        self._declare(syntax.Goal, parts[0], tuple(parts[1:-2]), parts[-1], parts[-2] is not None)

    def stop(self, parts: Parts) -> None:
        self._declare(syntax.Stop, parts[0], self._word(parts[1]), parts[2])

    def test(self, parts: Parts) -> None:
        self._declare(syntax.Test, parts[0], self._word(parts[1]), tuple(parts[2:]))

    # Networks

    parts = shares = share = chances = spreads = payoffs = links = causes = claims

    def _node(self, kind: str, parts: Parts, parents: Any, lines: Any = (), **more: Any) -> syntax.NetworkNode:
        return syntax.NetworkNode(
            kind, self._word(parts[1]), parts[2] and self._word(parts[2]), parents or (), lines or (), **more
        )

    def parents(self, parts: Parts) -> tuple[Word, ...]:
        return tuple(map(self._word, parts[1:]))

    def states(self, parts: Parts) -> tuple[tuple[Word | None, ...], int]:
        first = parts[0]
        if _is_token(first) and first.type == "OTHERWISE":
            return (), self._pos(first)
        cells = tuple(None if _is_token(part) else part for part in parts)
        return cells, self._pos(first) if _is_token(first) else first.pos

    def chance(self, parts: Parts) -> Line:
        return Line(parts[0][0], parts[1], parts[0][1])

    spread = payoff = chance

    def link(self, parts: Parts) -> Line:
        return Line((self._word(parts[0]), parts[1]), parts[2], self._pos(parts[0]))

    cause = link

    def node(self, parts: Parts) -> syntax.NetworkNode:
        return self._node("chance", parts, (), parts[3] and (Line((), parts[3], parts[3][0][0].pos),))

    def measurement(self, parts: Parts) -> syntax.NetworkNode:
        return self._node("chance", parts, (), (Line((), parts[3], parts[3].pos),))

    def child(self, parts: Parts) -> syntax.NetworkNode:
        return self._node("chance", parts, *parts[3:])

    def noisy(self, parts: Parts) -> syntax.NetworkNode:
        return self._node("noisy-max", parts, *parts[4:])

    def noisy_or(self, parts: Parts) -> syntax.NetworkNode:
        return self._node("noisy-or", parts, (), parts[4])

    def naive_bayes(self, parts: Parts) -> syntax.NetworkNode:
        return syntax.NetworkNode("naive-bayes", self._word(parts[1]), None, parts[2] or ())

    def decision(self, parts: Parts) -> syntax.NetworkNode:
        return self._node("decision", parts, parts[3], states=tuple(parts[4:]))

    def utility(self, parts: Parts) -> syntax.NetworkNode:
        parents, lines = parts[4:] if parts[5:] else ((), (Line((), parts[4], parts[4].pos),))
        return self._node("utility", parts, parents, lines, weight=parts[3])

    def feed(self, parts: Parts) -> tuple[Word, Word | None]:
        return self._word(parts[0]), parts[1] and self._word(parts[1])

    def observe(self, parts: Parts) -> syntax.Pairs:
        return syntax.Pairs(None, tuple(parts[1:]))

    def setting(self, parts: Parts) -> tuple[Word, Word]:
        return self._word(parts[0]), parts[1]

    def outcome(self, parts: Parts) -> syntax.Pairs:
        return syntax.Pairs(self._word(parts[1]), tuple(parts[2:]))

    def learn(self, parts: Parts) -> Clause:
        return self._clause([parts[0], *parts[2:]])

    def curve(self, parts: Parts) -> Clause:
        return Clause("curve", (), self._pos(parts[0]), parts[1])

    def lottery(self, parts: Parts) -> Any:
        return parts[1]

    def prefer(self, parts: Parts) -> syntax.Preference:
        signs = tuple(Word(sign.value, sign.value, self._pos(sign)) for sign in parts[2::2])
        return syntax.Preference(tuple(parts[1::2]), signs, self._pos(parts[0]))

    def network(self, parts: Parts) -> None:
        self._declare(syntax.Network, parts[0], self._word(parts[1]), tuple(parts[2:-1]), parts[-1] or ())

    # Models of time

    listing = _clause

    def start(self, parts: Parts) -> syntax.Moves:
        return syntax.Moves("start", Line((), parts[1], self._pos(parts[0])))

    def transition(self, parts: Parts) -> syntax.Moves:
        (cells, pos), normal = parts[1], isinstance(parts[2], Reference)
        return syntax.Moves(
            fold(parts[0].value), Line(cells, () if normal else parts[2], pos), tuple(parts[2:]) if normal else ()
        )

    def normal(self, parts: Parts) -> Reference:
        return self.call(parts)

    def matrix(self, parts: Parts) -> syntax.Matrix:
        if isinstance(parts[0], Word):
            return syntax.Matrix(parts[0].value, parts[0].pos)
        return syntax.Matrix([part.value for part in parts[1:]], self._pos(parts[0]))

    def linear(self, parts: Parts) -> syntax.Linear:
        return syntax.Linear(fold(parts[0].value), parts[1], parts[2], self._pos(parts[0]))

    def lagged(self, parts: Parts) -> Word:
        word = self._word(parts[-1])
        if not parts[1:]:
            return word
        if fold(parts[0].value) != "previous":
            self.faults.append(Fault(self._pos(parts[0]), "a parent is a node, or previous(NODE)"))
        return Word(syntax.PREVIOUS + word.text, syntax.PREVIOUS + word.text, word.pos)

    def timed_table(self, parts: Parts) -> tuple[Any, Any]:
        if not parts[1:]:
            return (), (Line((), parts[0], parts[0][0][0].pos),)
        return tuple(parts[1:-1]), parts[-1]

    def timed_node(self, parts: Parts) -> syntax.NetworkNode:
        return self._node("first" if parts[0].type == "FIRST" else "chance", parts, *parts[3])

    def timed(self, parts: Parts) -> None:
        keyword, name, *rest = parts
        notes = tuple(part for part in rest if isinstance(part, Clause) and part.word in _NOTES)
        self._declare(syntax.Timed, keyword, fold(keyword.value), self._word(name), notes, tuple(rest[len(notes) :]))
