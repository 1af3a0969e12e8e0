"""Finds the names in a syntax tree, and says what each stands for as far as its own declaration shows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from educe.calculus.arithmetic import show
from educe.language.check.resolver import MAX_NESTING
from educe.language.check.statements import single_claims, statement
from educe.language.ir.templates import pieces
from educe.language.ir.vocabulary import QUERIES
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.language.syntax.scanning import scan
from educe.language.syntax.tree import PREVIOUS
from educe.names import fold

ATTRIBUTE, VALUE, RULE, VARIABLE, MODEL, NODE = "attribute", "value", "rule", "variable", "model", "node"
FUNCTION, BUILT_IN, FILE, CONSTANT, OUTCOME = "function", "built-in", "file", "constant", "outcome"
ENTITY, OPTION = "entity", "option"  # what must be an entity; a choice of the option that is its owner
MODULE, ENDORSEMENT = "module", "endorsement"
NAME = "name"  # only the other declarations can tell what it is

# Roles. The strongest that a symbol has is its definition.
READS, STATES, CONCLUDES, DECLARES = range(4)


class Symbol(NamedTuple):
    """A value's owner is its attribute or node, a node's its model, and a NAME's the call that it stands in."""

    kind: str
    name: str  # folded
    owner: Symbol | None = None
    arity: int | None = None  # of a NAME that has brackets


class Mention(NamedTuple):
    symbol: Symbol
    text: str
    start: int
    end: int
    role: int
    declaration: Any
    scope: int = 0  # where a variable's scope starts
    fed: Symbol | None = None  # the node that an observed attribute feeds


def mentions(declaration: syntax.Declaration) -> list[Mention]:
    finder = _Finder(declaration)
    getattr(finder, f"_{type(declaration).__name__.lower()}")(declaration)
    return finder.found


def in_query(node: syntax.Node) -> list[Mention]:
    finder = _Finder(node)
    finder.read(node)
    return finder.found


def holes(text: str) -> Iterator[tuple[int, str]]:
    """The insides of a text's {...}, each with its offset."""
    at = 0
    for piece in pieces(text)[1::2]:
        at = text.index(f"{{{piece}}}", at) + 1
        yield at, piece


def _leaves(node: Any) -> list[Any]:
    return [part for field in node for part in (field if type(field) is tuple else (field,)) if isinstance(part, tuple)]


def _names_node(node: Any) -> bool:
    """Whether an event begins with a model's node, as that of an intervention does."""
    while isinstance(node, syntax.Prefix | syntax.Junction):
        node = node.items[0] if isinstance(node, syntax.Junction) else node.operand
    return isinstance(node.subject if isinstance(node, syntax.Is) else node, syntax.Dotted)


def _subject(node: syntax.Node) -> Symbol | None:
    """Whose values may follow `is`."""
    while isinstance(node, syntax.Reference) and node.arguments and _asks_about(node):
        node = node.arguments[0]
    if isinstance(node, syntax.Dotted):
        return Symbol(NODE, fold(node.node.text), Symbol(MODEL, fold(node.model.text)))
    return Symbol(NAME, fold(node.name)) if isinstance(node, syntax.Reference) else None


def _asks_about(call: syntax.Reference) -> bool:
    return fold(call.name) in (*QUERIES, "last")


class _Finder:
    """One method for each kind of declaration, named for its class."""

    def __init__(self, declaration: Any) -> None:
        self.declaration, self.scope = declaration, declaration.pos
        self.found: list[Mention] = []
        self.shift = 0  # of positions inside a text's {...}

    def note(self, symbol: Symbol, text: str, pos: int, role: int = READS, fed: Symbol | None = None) -> Symbol:
        if "." in text and symbol.kind in (
            NAME,
            ATTRIBUTE,
            RULE,
            MODEL,
            MODULE,
        ):  # each module before it is a mention too
            module = text.rpartition(".")[0]
            self.note(Symbol(MODULE, fold(module)), module, pos)
            text, pos = text[len(module) + 1 :], pos + len(module) + 1
        start = pos + self.shift
        self.found.append(Mention(symbol, text, start, start + len(text), role, self.declaration, self.scope, fed))
        return symbol

    def word(self, kind: str, word: syntax.Word, owner: Symbol | None = None, role: int = READS) -> Symbol:
        name = str(word.value) if kind == FILE else fold(show(word.value))
        return self.note(Symbol(kind, name, owner), word.text, word.pos, role)

    def values(self, words: Iterable[Any], owner: Symbol | None, role: int = READS) -> None:
        for word in words:
            if isinstance(word, syntax.Word):
                self.word(VALUE, word, owner, role)
            elif word:
                self.read(word)

    # Conditions and expressions

    def read(self, node: Any, call: Symbol | None = None, depth: int = 0) -> None:
        inner: Iterable[Any] = ()
        match node:
            case syntax.Reference(name, (first, *_) as arguments, pos) if fold(name) == "do" and _names_node(first):
                self.choice("given", name, pos)
                inner = arguments
            case syntax.Reference(name, None, pos) if call and call.name == "similarity" and self._follows_cases(call):
                self.note(Symbol(CONSTANT, fold(name)), name, pos)  # a past case, which only its file names
            case syntax.Reference(name, arguments, pos):
                own = Symbol(NAME, fold(name), None, None if arguments is None else len(arguments))
                self.note(own._replace(owner=call), name, pos)
                inner, call = arguments or (), own
            case syntax.Variable(name, pos):
                self.note(Symbol(VARIABLE, fold(name)), name, pos)
            case syntax.Dotted(model, name, _, arguments):
                self.word(NODE, name, self.word(MODEL, model))
                inner, call = arguments or (), Symbol(MODEL, fold(model.text))
            case syntax.Is(subject, wording):
                self.values([wording.value], _subject(subject))
                inner = (subject,)
            case syntax.Comparison(_, left, right):
                self.compared(right, _subject(left), READS, depth)
                inner = (left,)
            case syntax.Without(condition, names):
                self.endorsements(names)
                inner = (condition,)
            case syntax.ListOf():
                self.compared(node, None, READS, depth)
            case syntax.Word() | None:
                pass
            case _:
                inner = _leaves(node)
        for part in inner if depth < 2 * MAX_NESTING else ():
            self.read(part, call, depth + 1)

    def _follows_cases(self, call: Symbol) -> bool:
        """Whether the call's first argument, which names the cases, has just been noted."""
        return self.found[-1].symbol.owner == call

    def compared(self, node: Any, owner: Symbol | None, role: int, depth: int = 0) -> None:
        """What follows `=`. Names inside a list stand for themselves."""
        if isinstance(node, syntax.Word) and isinstance(node.value, str):
            self.word(VALUE, node, owner, role)
        elif not isinstance(node, syntax.ListOf):
            self.read(node, None, depth + 1)
        elif depth < 2 * MAX_NESTING:
            for item in node.items:
                if isinstance(item, syntax.Reference) and item.arguments is None:
                    self.note(Symbol(VALUE, fold(item.name), owner), item.name, item.pos, role)
                else:
                    self.compared(item, owner, role, depth + 1)

    def head(self, node: syntax.Reference, role: int) -> Symbol:
        arity = None if node.arguments is None else len(node.arguments)
        symbol = self.note(Symbol(ATTRIBUTE, fold(node.name), None, arity), node.name, node.pos, role)
        symbol = symbol._replace(arity=None)
        for argument in node.arguments or ():
            self.read(argument, symbol)
        return symbol

    def conclude(self, claims: Iterable[syntax.Claim], role: int) -> None:
        for claim in single_claims(claims):
            try:
                said = statement(claim.statement, "fact")
            except Fault:
                self.read(claim.statement)
            else:
                owner = self.head(said.subject, role)
                self.values([said.wording and said.wording.value], owner, role)
                value = said.expression
                if value and isinstance(self.declaration, syntax.Facts | syntax.Test):  # a fact computes nothing
                    value = syntax.ListOf((value,), value.pos)
                self.compared(value, owner, role)
            self.read(claim.cf)

    def template(self, word: syntax.Word, call: Symbol | None = None) -> None:
        for at, piece in holes(word.text):
            self.shift = word.pos + at
            for tree in scan(piece, "query").trees:
                self.read(tree, call)
        self.shift = 0

    def notes(self, notes: Iterable[syntax.Clause]) -> None:
        for note in notes:
            if note.word == "overrides":
                for word in note.values:
                    self.word(RULE, word)
            elif note.word == "endorsed":
                self.endorsements(note.values)
            elif note.word in ("from", "learn"):
                self.word(FILE, note.values[0])

    def options(self, options: Iterable[syntax.Clause], owner: Symbol) -> None:
        for option in options:
            if option.word == "endorsed":
                self.endorsements(option.values)
            elif option.claims:
                self.read(option.claims[0].statement)
            elif option.shape:
                self.values(option.values, owner, DECLARES)
                self.choice(option.word, option.shape.name, option.shape.pos)
            elif option.word in ("default", "wordings"):
                self.values(option.values[::2], owner)
            elif option.values and option.values[0].text.startswith('"'):
                self.template(option.values[0], owner)
            elif option.values and isinstance(option.values[0].value, str):
                self.choice(option.word, option.values[0].text, option.values[0].pos)

    def choice(self, option: str, text: str, pos: int) -> None:
        self.note(Symbol(OPTION, fold(text), Symbol(OPTION, option)), text, pos)

    def type(self, clause: syntax.Clause, owner: Symbol) -> None:
        if not clause.word.endswith("number"):
            self.values(clause.values, owner, DECLARES)

    # Declarations

    def _setting(self, node: syntax.Setting) -> None:
        if node.word == "include":
            self.word(FILE, node.value)
        if node.module:
            self.word(MODULE, node.module, role=DECLARES)

    def _attribute(self, node: syntax.Attribute) -> None:
        owner = self.word(ATTRIBUTE, node.name, role=DECLARES)
        for label in node.labels:
            self.word(ENTITY, label)
        self.type(node.type, owner)
        self.options(node.options, owner)

    def _entity(self, node: syntax.Entity) -> None:
        self.options(node.options, self.word(ATTRIBUTE, node.name, role=DECLARES))
        if node.parent:
            self.word(ENTITY, node.parent)

    def _facts(self, node: syntax.Facts) -> None:
        self.conclude(node.claims, STATES)

    def _factsfrom(self, node: syntax.FactsFrom) -> None:
        if node.name:
            self.word(ATTRIBUTE, node.name)
        self.word(FILE, node.file)

    def _rule(self, node: syntax.Rule) -> None:
        if node.premise is not None:
            self.word(RULE, node.name, role=DECLARES)
        self.notes(node.notes)
        self.read(node.premise)
        self.conclude(node.conclusions, CONCLUDES)

    def _score(self, node: syntax.Score) -> None:
        self.head(node.head, CONCLUDES)
        self.notes(node.notes)
        for points, condition in node.items:
            self.read(points)
            self.read(condition)

    def _table(self, node: syntax.Table) -> None:
        self.word(RULE, node.name, role=DECLARES)
        self.notes(node.notes)
        if node.policy:
            self.choice("hit", node.policy.text, node.policy.pos)
        inputs = [self.head(column.subject, READS) for column in node.inputs]
        outputs = [self.head(column.subject, CONCLUDES) for column in node.outputs]
        for row in node.rows:
            for cell, owner in zip_longest(row.cells or (), inputs):
                self._cell(cell, owner)
            for result, owner in zip_longest(row.results, outputs):
                self._cell(result and result[0], owner, CONCLUDES)

    def _cell(self, cell: Any, owner: Any, *role: Any) -> None:
        match cell:
            case syntax.Bounds(tests):
                for _, limit in tests:
                    self._cell(limit, owner)
            case syntax.Among(_, items):
                for item in items:
                    self._cell(item, owner)
            case syntax.Bracketed(inner):
                self.read(inner)
            case syntax.Wording(_, _, word) | (syntax.Word() as word):
                self.values([word], owner, *role)

    def _advice(self, node: syntax.Advice) -> None:
        self.read(node.condition)
        self.template(node.text)

    def _action(self, node: syntax.Action) -> None:
        self.word(RULE, node.name, role=DECLARES)
        self.read(node.condition)
        for operation in node.operations:
            self.conclude(operation.claims, CONCLUDES if operation.word == "tell" else READS)
            for text in operation.values:
                self.template(text)
            if operation.shape:
                call = self.note(
                    Symbol(FUNCTION, fold(operation.shape.name)), operation.shape.name, operation.shape.pos
                )
                for argument in operation.shape.arguments or ():
                    self.read(argument, call)

    def _function(self, node: syntax.Function) -> None:
        owner = self.word(FUNCTION, node.name, role=DECLARES)
        if node.result:
            self.type(node.result, owner)

    def _never(self, node: syntax.Never) -> None:
        self.read(node.condition)
        if node.text:
            self.template(node.text)

    def _stop(self, node: syntax.Stop) -> None:
        self.word(MODEL, node.model)
        self.read(node.condition)

    def _goal(self, node: syntax.Goal) -> None:
        for target in node.targets:
            self.head(target, READS)
        self.read(node.until)

    def _cause(self, node: syntax.Cause) -> None:
        self.word(ATTRIBUTE, node.name, role=DECLARES)
        for effect in node.effects:
            self.values([effect.value], self.word(ATTRIBUTE, effect.name))

    def _cases(self, node: syntax.Cases) -> None:
        self.word(MODEL, node.name, role=DECLARES)
        self.notes(node.notes)
        for subject in (*(column.subject for column, _ in node.findings), node.outcome.subject):
            self.head(subject, READS)
        for subject in node.public:
            if fold(subject.name) == "case":
                self.choice("public", subject.name, subject.pos)
            else:
                self.head(subject, READS)

    def _endorsement(self, node: syntax.Endorsement) -> None:
        self.word(ENDORSEMENT, node.name, role=DECLARES)

    def endorsements(self, words: Iterable[syntax.Word]) -> None:
        for word in words:
            self.word(ENDORSEMENT, word)

    def _assumable(self, node: syntax.Assumable) -> None:
        for subject in node.subjects:
            self.head(subject, STATES)

    def _test(self, node: syntax.Test) -> None:
        for step in node.steps:
            for claim in step.claims:
                self.scope = claim.statement.pos
                if step.word == "expect":
                    self.read(claim)
                else:
                    self.conclude([claim], READS)

    # Models

    def _network(self, node: syntax.Network | syntax.Timed) -> None:
        model = self.word(MODEL, node.name, role=DECLARES)
        self.notes(node.notes)
        for part in node.parts:
            match part:
                case syntax.NetworkNode():
                    self.node(part, model)
                case syntax.Pairs():
                    self.pairs(part, model)
                case syntax.Preference(prospects):
                    for each in prospects:
                        for word in [each] if isinstance(each, syntax.Word) else [word for word, _ in each]:
                            self.word(OUTCOME, word, model)
                case syntax.Moves():
                    self.moves(part, model)
                case syntax.Clause("state", words):
                    for word in words:
                        self.word(NODE, word, model, DECLARES)
                case syntax.Clause("word" | "end" as word, words):
                    self.values(words[:1] if word == "word" else words, model, DECLARES if word == "word" else READS)
                case syntax.Clause(shape=syntax.Reference(name, _, pos)):
                    self.choice("curve", name, pos)
                case syntax.Clause():
                    self.notes([part])

    _timed = _network

    def node(self, node: syntax.NetworkNode, model: Symbol) -> None:
        own = self.word(NODE, node.name, model, READS if node.kind == "first" else DECLARES)
        words = (word._replace(value=word.text.removeprefix(PREVIOUS)) for word in node.parents)
        role = DECLARES if node.kind == "naive-bayes" else READS
        parents = [self.word(NODE, word._replace(text=str(word.value)), model, role) for word in words]
        self.values(node.states, own, DECLARES)
        for line in node.lines:
            if node.kind.startswith("noisy") and line.cells[0]:
                self.values(line.cells[1:], self.word(NODE, line.cells[0], model))
            else:
                for cell, parent in zip_longest(line.cells, parents):
                    self.values([cell], parent)
            self.shares(line, own)

    def shares(self, line: syntax.Line, owner: Symbol) -> None:
        if isinstance(line.result, syntax.Reference):
            self.choice("density", line.result.name, line.result.pos)
        elif not isinstance(line.result, syntax.Word):
            self.values((state for state, _ in line.result), owner, STATES)

    def pairs(self, part: syntax.Pairs, model: Symbol) -> None:
        if part.name:
            self.word(OUTCOME, part.name, model, DECLARES)
        for name, other in part.pairs:
            node = self.word(NODE, name, model)
            if part.name:
                self.values([other], node)
            else:
                word = other or name
                self.note(Symbol(ATTRIBUTE, fold(word.text)), word.text, word.pos, STATES, node)

    def moves(self, part: syntax.Moves, model: Symbol) -> None:
        """A hidden model's readings are the values of the series that it observes."""
        self.values(part.line.cells, model, STATES if part.word == "move" else READS)
        feeds = (pair for each in self.declaration.parts if isinstance(each, syntax.Pairs) for pair in each.pairs)
        series = next((Symbol(ATTRIBUTE, fold((b or a).text)) for a, b in feeds), None) if part.word == "emit" else None
        self.shares(part.line, series or model)
        for normal in part.normals:
            self.choice("density", normal.name, normal.pos)
