"""The syntax tree: what was written, and where."""

from __future__ import annotations

from datetime import date
from typing import Any

from educe.language.trees import Tree
from educe.tuples import NamedTuple


class Word(Tree):
    """A name that stands for itself, a quoted text, a number or a date."""

    value: str | float | date
    text: str
    pos: int


class Reference(Tree):
    """An attribute or a function, with `arguments` None if no brackets follow."""

    name: str
    arguments: tuple[Node, ...] | None
    pos: int
    written: str = ""  # the name without its module's, if that has been put before it

    @property
    def word(self) -> Word:
        """Where a bare name turns out to stand for itself."""
        return Word(self.written or self.name, self.written or self.name, self.pos)


class Variable(Tree):
    name: str
    pos: int


class Gap(Tree):
    """`unknown`, where a value could be."""

    pos: int


class ListOf(Tree):
    items: tuple[Node, ...]
    pos: int


class Amount(Tree):
    """`6 months`. The unit is a plural."""

    number: Node
    unit: str
    pos: int


class Where(Tree):
    expression: Node
    condition: Node
    pos: int


class Dotted(Tree):
    """A model's node: `home.burglary`."""

    model: Word
    node: Word
    pos: int
    arguments: tuple[Node, ...] | None = None  # of a model that runs for each instance


class At(Tree):
    """`subject at time`, in a query of a model of time."""

    subject: Node
    time: Node
    pos: int


class Supposing(Tree):
    """`subject given condition`, in a query of a model."""

    subject: Node
    condition: Node
    pos: int


class Chain(Tree):
    """Arithmetic from left to right: one more operand than operators."""

    operators: tuple[str, ...]
    operands: tuple[Node, ...]
    pos: int


class Comparison(Tree):
    operator: str
    left: Node
    right: Node
    pos: int


class Wording(Tree):
    """What follows `is`: `not very old`."""

    negated: bool
    hedges: tuple[str, ...]
    value: Word | Variable


class Is(Tree):
    subject: Node
    wording: Wording
    pos: int


class Prefix(Tree):
    """`not`, `known`, `unknown`, `consistent-with`, or the `-` of a negative expression."""

    word: str
    operand: Node
    pos: int


class Junction(Tree):
    """`and`, `or` or `unless`."""

    word: str
    items: tuple[Node, ...]
    pos: int


class Choice(Tree):
    """`if C then A else if D then B else E`: one more value than conditions."""

    conditions: tuple[Node, ...]
    values: tuple[Node, ...]
    pos: int


class AtLeast(Tree):
    least: float
    items: tuple[Node, ...]
    pos: int


class Without(Tree):
    condition: Node
    names: tuple[Word, ...]
    pos: int


Node = (
    Word
    | Reference
    | Variable
    | Gap
    | ListOf
    | Amount
    | Where
    | Dotted
    | At
    | Supposing
    | Chain
    | Comparison
    | Is
    | Prefix
    | Junction
    | AtLeast
    | Without
    | Choice
)


class Claim(NamedTuple):
    """A fact, a conclusion or an expectation, with its `cf` if one is written."""

    statement: Node
    cf: Node | None


class Clause(NamedTuple):
    """A keyword and what follows it: a type, an option, a rule's note or a test's step."""

    word: str
    values: tuple[Word, ...]
    pos: int
    shape: Reference | None = None
    claims: tuple[Claim, ...] = ()


class Setting(NamedTuple):
    """`title`, `include` or `threshold`."""

    word: str
    value: Word
    pos: int
    module: Word | None = None  # the name after `as`


class Attribute(NamedTuple):
    name: Word
    labels: tuple[Word, ...]
    type: Clause
    options: tuple[Clause, ...]
    codes: tuple[int, ...]  # the positions of the labels that have `: code`
    pos: int


class Entity(NamedTuple):
    name: Word
    parent: Word | None
    options: tuple[Clause, ...]
    pos: int


class Facts(NamedTuple):
    claims: tuple[Claim, ...]
    pos: int


class FactsFrom(NamedTuple):
    name: Word | None
    file: Word
    pos: int


class Rule(NamedTuple):
    """A `rule`, a table's row, or with no premise a `define`."""

    name: Word
    notes: tuple[Clause, ...]
    premise: Node | None
    conclusions: tuple[Claim, ...]
    pos: int


class Score(NamedTuple):
    head: Reference
    notes: tuple[Clause, ...]
    items: tuple[tuple[Node, Node], ...]
    pos: int


class Column(NamedTuple):
    subject: Reference
    heading: Word | None


class Bracketed(NamedTuple):
    """An expression in a table's row."""

    node: Node
    pos: int


class Bounds(NamedTuple):
    """A cell that compares: one operator and limit, two for `LO..HI`, none for `any`."""

    tests: tuple[tuple[str, Word | Bracketed], ...]
    pos: int


class Among(NamedTuple):
    """A cell with alternatives: `in (a, b)`."""

    negated: bool
    items: tuple[Cell, ...]
    pos: int
    depth: int = 1  # of the lists within one another


Cell = Wording | Bounds | Among

MAX_LIST_DEPTH = 20
TOO_DEEP = f"this cell's lists are nested more than {MAX_LIST_DEPTH} deep"


class Row(NamedTuple):
    """`cells` is None for `otherwise`."""

    cells: tuple[Cell, ...] | None
    results: tuple[tuple[Wording | Bracketed, Word | None] | None, ...]
    pos: int
    means: Word | None = None


class Table(NamedTuple):
    name: Word
    notes: tuple[Clause, ...]
    inputs: tuple[Column, ...]
    outputs: tuple[Column, ...]
    rows: tuple[Row, ...]
    policy: Word | None
    closed: bool
    pos: int


def placed(node: Any, pos: int) -> Any:
    """A tree with all its parts at one position."""
    if not isinstance(node, tuple):
        return node
    if type(node) is tuple:
        return tuple(placed(part, pos) for part in node)
    named = zip(node._fields, node, strict=True)  # type: ignore[attr-defined]
    kind: Any = type(node)
    return kind(*(pos if name == "pos" else placed(part, pos) for name, part in named))


class Advice(NamedTuple):
    condition: Node
    text: Word
    urgent: bool
    pos: int


class Action(NamedTuple):
    name: Word
    notes: tuple[Clause, ...]
    condition: Node
    operations: tuple[Clause, ...]
    pos: int


class Function(NamedTuple):
    """`kind` is function or evidence."""

    kind: str
    name: Word
    parameters: tuple[Clause, ...]
    description: Word | None
    result: Clause | None
    pos: int


class Never(NamedTuple):
    condition: Node
    text: Word | None
    pos: int


class Goal(NamedTuple):
    targets: tuple[Reference, ...]
    until: Node | None
    best_first: bool
    pos: int


class Stop(NamedTuple):
    model: Word
    condition: Node
    pos: int


Shares = tuple[tuple[Word, Word], ...]  # states, each with its probability


class Line(NamedTuple):
    """A row of a node's table. A cell of None is `any`, and no cells at all is `otherwise`.

    In a noisy node the cells are a parent and its state, if one is written.
    """

    cells: tuple[Word | None, ...]
    result: Shares | Word | Reference  # a distribution, a payoff or a Gaussian
    pos: int


class NetworkNode(NamedTuple):
    """`kind` is chance, noisy-max, noisy-or, naive-bayes, decision or utility. With no `lines` it is learned."""

    kind: str
    name: Word
    label: Word | None
    parents: tuple[Word, ...]
    lines: tuple[Line, ...] = ()
    states: tuple[Word, ...] = ()
    weight: Word | None = None


class Pairs(NamedTuple):
    """`observe`, with each node's attribute if it is named; or an `outcome`, with each node's state."""

    name: Word | None
    pairs: tuple[tuple[Word, Word | None], ...]


class Preference(NamedTuple):
    prospects: tuple[Word | Shares, ...]
    signs: tuple[Word, ...]
    pos: int


class Network(NamedTuple):
    name: Word
    notes: tuple[Clause, ...]
    parts: tuple[NetworkNode | Pairs | Preference | Clause, ...]
    pos: int


class Moves(NamedTuple):
    """`start`, or one `move` or `emit` row. A Gaussian emission has a shape for each sensor."""

    word: str
    line: Line
    normals: tuple[Reference, ...] = ()


class Matrix(NamedTuple):
    """A number, or nested lists of them."""

    value: Any
    pos: int


class Linear(NamedTuple):
    """A Kalman filter's `start`, `move` or `emit`, with its noise."""

    word: str
    matrix: Matrix
    noise: Matrix
    pos: int


PREVIOUS = "previous "  # before the name of a parent in the step before, which no name can clash with


class Timed(NamedTuple):
    """`kind` is hmm, chain, words, kalman or dynamic. A node of kind `first` is a first step's table."""

    kind: str
    name: Word
    notes: tuple[Clause, ...]
    parts: tuple[Moves | Linear | NetworkNode | Pairs | Clause, ...]
    pos: int


class Effect(NamedTuple):
    name: Word
    value: Word | None
    strength: Word | None


class Cause(NamedTuple):
    name: Word
    means: Word | None
    prior: Word | None
    effects: tuple[Effect, ...]
    pos: int


class Cases(NamedTuple):
    name: Word
    notes: tuple[Clause, ...]
    findings: tuple[tuple[Column, Word | None], ...]  # each with its weight
    outcome: Column
    nearest: Word | None
    public: tuple[Reference, ...]
    pos: int


class Endorsement(NamedTuple):
    """`side` is for or against."""

    name: Word
    side: str
    text: Word
    pos: int


class Assumable(NamedTuple):
    subjects: tuple[Reference, ...]
    pos: int


class Test(NamedTuple):
    name: Word
    steps: tuple[Clause, ...]
    pos: int


Declaration = (
    Setting
    | Attribute
    | Entity
    | Facts
    | FactsFrom
    | Rule
    | Score
    | Table
    | Advice
    | Action
    | Function
    | Never
    | Goal
    | Stop
    | Network
    | Timed
    | Cause
    | Cases
    | Assumable
    | Endorsement
    | Test
)
