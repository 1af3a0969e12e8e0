"""The checked knowledge base.

Sugar is gone from it: entities are relations, each value of an `any of` is a yes/no attribute,
tables and definitions are rules, `overrides` and `never` are exceptions, and `not` stands only on
the leaves of a condition. Names of values are folded.
"""

from __future__ import annotations

import pickle
from collections.abc import Mapping
from datetime import date
from typing import TYPE_CHECKING, Any

from educe.errors import Diagnostic
from educe.language.sources import Sources
from educe.language.trees import Tree
from educe.tuples import NamedTuple

if TYPE_CHECKING:
    from educe.calculus.clocks import Every
    from educe.calculus.mamdani import Output, Term
    from educe.calculus.shapes import Shape
    from educe.families.protocol import Question, Source
    from educe.language.ir.modules import Module
    from educe.language.ir.privacy import Privacy

Value = str | float | date
# An attribute's arguments: () for none, the value itself for one, a tuple for more.
Key = Any

YES_NO, ONE_OF, SCALE, ANY_OF, NUMBER, DATE, TEXT = ("yes/no", "one of", "scale", "any of", "number", "date", "text")
CODE = "code"  # a text that matches only itself
DATETIME = "datetime"
DATED = (DATE, DATETIME)
SERIES = "series"
OPEN = "value"  # an undeclared attribute with values, of no one type
LIST = "list"  # the type of some expressions, and of what a table with a LISTING policy concludes

LISTING = ("list", "ordered-list")
POLICIES = ("first", "priority", "sum", "min", "max", "count", *LISTING)

# What an attribute is, beyond its type.
PLAIN, ENTITY, SCORE, MEMBER, ADVICE, APPLIES, MATCHED, MODEL, ABDUCED, GATE = range(10)


class Attribute:
    """Holds only what differs from these defaults, which keeps a large base quick to load."""

    role = PLAIN
    labels: tuple[str, ...] = ()  # one for each argument
    entities: tuple[int, ...] = ()  # for each argument its entity, or 0
    codes: tuple[int, ...] = ()  # the positions of the arguments that are codes
    values: tuple[Value, ...] = ()
    wordings: Mapping[Value, str] = {}  # for a reader, in place of a value's name
    item: Attribute | None = None  # the type of a series' readings
    element: Attribute | None = None  # the type of a list's items
    every: Every | None = None  # a series' step
    limits: tuple[float, float] | None = None
    period: tuple[date | None, date | None] | None = None  # the range of a date, where None is today
    decimals: int | None = None  # that a number is shown with
    unit = ask = help = means = ""
    ask_any = ""  # an entity's "is there any?"
    ask_first = closed = declared = False
    fixed = False  # `how_to` leaves it alone
    default: Value | None = None
    cost = 1.0
    terms: Mapping[str, Shape] = {}
    output: Output | None = None  # how concluded terms become a number
    weighting = ""  # weighted-mean or weighted-sum, if its rules form a Sugeno block
    parent = 0  # an entity's parent, the `any of` that a member belongs to, or the attribute that a gate is for
    gate = 0  # the hidden attribute that holds while its `only if` does
    positions: tuple[int, ...] = ()  # of a gate's arguments, among those of the attribute that it is for
    members: Mapping[Value, int] = {}
    template: tuple[str | Expression, ...] = ()  # an advice's text
    written = ""  # that text with its holes, by which a translation is found
    urgent = False  # an advice that is shown first, and stands out
    source: Source | None = None  # a model's
    endorsed: tuple[str, ...] = ()  # the endorsements on its given facts, by folded name
    origin = 0  # what it is a copy of, if `without` made it
    aside: tuple[str, ...] = ()  # the endorsements that such a copy does without
    shares = 0  # its origin, if that one's given facts are not set aside
    twins: tuple[int, ...] = ()  # the copies that share its given facts
    reads: tuple[int, ...] = ()
    readers: tuple[int, ...] = ()
    group = -1  # its place in the plan, if rules conclude it or it has a gate
    assumable = False
    hypothetical = False  # it is an assumable, or may follow from one
    defeasible = False  # it may rest on an assumption: an exception, a default input, or a case that was passed over
    stands_in = False  # it is an input, and `default` or `closed` takes the place of a missing answer
    excepted = False  # it may rest on an exception that is unknown
    weighed = False  # a rule reads its MB or MD
    _clauses: tuple[Clause, ...] | bytes = ()

    def __init__(self, slot: int, name: str, kind: str, pos: int) -> None:
        self.slot, self.name, self.kind, self.pos = slot, name, kind, pos

    @property
    def clauses(self) -> tuple[Clause, ...]:
        """The rules that conclude it, in file order. They are unpickled when first needed."""
        clauses = self._clauses
        if isinstance(clauses, bytes):
            clauses = self._clauses = pickle.loads(clauses)
        return clauses

    @clauses.setter
    def clauses(self, clauses: tuple[Clause, ...]) -> None:
        self._clauses = clauses

    @property
    def concluded(self) -> bool:
        return bool(self._clauses)

    @property
    def owner(self) -> int:
        """The slot of the attribute as its author knows it: for a value of an `any of`, the whole."""
        return self.parent if self.role == MEMBER else self.slot

    @property
    def hidden(self) -> bool:
        return self.role >= MEMBER or bool(self.origin)

    def takes_assumptions(self, read: Attribute) -> bool:
        """Whether it rests on what an attribute that it reads assumes. To a network, a default is no evidence."""
        return not self.source or self.source.takes_defaults or read.default is None or read.concluded

    def __getstate__(self) -> dict[str, Any]:
        state = self.__dict__
        if self._clauses and not isinstance(self._clauses, bytes):
            return state | {"_clauses": pickle.dumps(self._clauses, pickle.HIGHEST_PROTOCOL)}
        return state


class Function(NamedTuple):
    """What the host supplies. `kind` is function or evidence. With no `result`, only an action can call it."""

    name: str
    kind: str
    parameters: tuple[Attribute, ...]
    result: Attribute | None
    description: str
    pos: int

    @property
    def title(self) -> str:
        return f"{'evidence source' if self.kind == 'evidence' else 'function'} {self.name}"


class Endorsement(NamedTuple):
    """A reason to trust or to doubt. `side` is for or against."""

    name: str
    side: str
    text: str
    pos: int


class Definition(NamedTuple):
    """A `define` that is a function. Its `body` stays a syntax tree, which is checked again at each call."""

    name: str
    parameters: tuple[str, ...]
    body: Any
    pos: int


# Expressions


class Constant(Tree):
    value: Any


class Variable(Tree):
    name: str


class Read(Tree):
    """An attribute's strongest believed value."""

    slot: int
    arguments: tuple[Expression, ...]


class Arithmetic(Tree):
    operators: tuple[str, ...]
    operands: tuple[Expression, ...]


class Call(Tree):
    """A function of values. `list` makes a list, and `host` calls the one that is `declared`."""

    function: str
    operands: tuple[Expression, ...]
    declared: Function | None = None


class Aggregate(Tree):
    function: str
    expression: Expression
    where: Condition


class Measure(Tree):
    """`certainty` of a condition; `belief` or `disbelief` of a literal; `lead` of an `or` of rivals, or a `known`."""

    function: str
    condition: Condition


class Members(Tree):
    """The believed values of an `any of`, as a list."""

    literals: tuple[Literal, ...]


class Points(Tree):
    """A score: a number, or an interval while an item is unknown."""

    points: tuple[Expression, ...]
    items: tuple[Condition, ...]


class Table:
    """The rows of a table with a hit policy, for one of its results, in the order in which the policy takes them.

    They are no clauses of any attribute. A row that gives nothing for this result has no value.
    """

    def __init__(
        self, rule: Rule, policy: str, rows: tuple[Clause, ...], variables: tuple[str, ...], closed: bool
    ) -> None:
        self.rule, self.policy, self.rows, self.variables, self.closed = rule, policy, rows, variables, closed


class Lookup(Tree):
    """What a table gives. It may have a value while some of the `operands`, which are all that it reads, have none."""

    table: Table
    arguments: tuple[Expression, ...]  # one for each of the table's variables
    operands: tuple[Expression, ...]
    cited: bool = False  # its value is the list of the labels of the rows that give the result


class Report(Tree):
    """Something about the consultation itself, which only tests and queries may read."""

    function: str
    subject: Condition | None = None
    slots: tuple[int, ...] = ()  # the attributes that a circumscription minimises


class Query(Tree):
    """What a model makes of its evidence. `model` reads its hidden attribute."""

    model: Read
    question: Question
    operands: tuple[Expression, ...] = ()


class Choice(Tree):
    """The value after the first condition that is believed, if all before it are disbelieved; else the last."""

    conditions: tuple[Condition, ...]
    values: tuple[Expression, ...]


class Applied(Tree):
    """A call of a `define`. Its `body` has the operands put in, so they are kept only to be shown."""

    name: str
    operands: tuple[Expression, ...]
    body: Expression


Expression = (
    Constant
    | Variable
    | Read
    | Arithmetic
    | Call
    | Aggregate
    | Measure
    | Members
    | Points
    | Report
    | Query
    | Choice
    | Lookup
    | Applied
)


# Conditions


class Literal(Tree):
    """A yes/no attribute (`value` is None), or one value of another."""

    slot: int
    arguments: tuple[Expression, ...]
    value: Constant | Variable | None = None
    negated: bool = False
    implied: bool = False  # an instance fact that nobody wrote


class Comparison(Tree):
    operator: str
    left: Expression
    right: Expression
    scale: int = 0  # the attribute whose order it follows


class Fuzzy(Tree):
    read: Read
    term: Term
    decisive: bool = False  # in a score: unless it is believed, it is disbelieved as much as its complement is believed


class Degree(Tree):
    """A number that is itself a CF."""

    expression: Expression
    negated: bool = False


class Known(Tree):
    subject: Expression | Condition
    negated: bool = False


class Undecided(Tree):
    condition: Condition
    negated: bool = False


class Consistent(Tree):
    literal: Literal
    negated: bool = False


class Stored(Tree):
    """Something is given or concluded for these arguments. It bounds a variable that would otherwise
    range over everything, because a default covers everything."""

    read: Read


class All(Tree):
    items: tuple[Condition, ...]


class AtLeast(Tree):
    """With `least` 1, this is `or`."""

    least: int
    items: tuple[Condition, ...]


class Unless(Tree):
    condition: Condition
    exception: Condition
    reason: str = ""  # the `never` that added it, if one did


Leaf = Literal | Comparison | Fuzzy | Degree | Known | Undecided | Consistent | Stored
Condition = Leaf | All | AtLeast | Unless
Node = Expression | Condition

ALWAYS = All(())
ONE = Constant(1.0)
LEAD = "lead"
NO_VALUE = Constant(None)  # `unknown`, as a branch
YES_OR_NO = (Constant("yes"), Constant("no"))  # the values of a `Choice` that stands for its condition
OTHERWISE = "otherwise"  # the reason on the exception of a table's last row, which is no default


class Rule(NamedTuple):
    """What explanations say about a rule, a definition, a score, an advice or a table's row."""

    name: str
    kind: str
    pos: int
    end: int
    description: str = ""
    source: str = ""
    place: str = ""  # of a row in another file
    row: tuple[str, int, int, str] | None = None  # a row's file, line, column and source line
    table: str = ""  # that a row is in
    label: str = ""  # of a row within its table: "row 3", or "otherwise"
    endorsed: tuple[str, ...] = ()  # by folded name


class Clause(NamedTuple):
    """A rule with one conclusion. `value` is None for yes/no, and where a fuzzy `term` is concluded."""

    rule: Rule
    premise: Condition
    slot: int
    arguments: tuple[Expression, ...]
    value: Expression | None = None
    cf: Expression = ONE
    variables: tuple[str, ...] = ()
    term: Term | None = None
    recursive: bool = False  # it reads its own loop
    weighted: bool = False  # it is in a Sugeno block

    @property
    def in_block(self) -> bool:
        """Whether it is in a fuzzy block, where it has a strength in place of a CF, and no threshold applies."""
        return self.weighted or self.term is not None

    @property
    def against(self) -> bool:
        """Whether its CF is written as negative."""
        cf = self.cf.operands[0] if type(self.cf) is Arithmetic else self.cf
        return type(cf) is Constant and cf.value < 0


class Fact(NamedTuple):
    """All that is said about an attribute at one time.

    For yes/no the answer is a CF, and otherwise pairs of a value and a CF. 0 and () are "unknown".
    """

    slot: int
    key: Key
    answer: Any
    origin: str = ""


class Never(NamedTuple):
    rule: Rule
    condition: Condition
    text: str = ""  # the author's words for whoever breaks it
    template: tuple[str | Expression, ...] = ()  # that text, parted at its {...}

    @property
    def nodes(self) -> list[Node]:
        """Its condition, and what its text quotes."""
        return [self.condition, *(part for part in self.template if not isinstance(part, str))]


class Operation(NamedTuple):
    """A step of an action. `values` are what is told, withdrawn, appended or passed, or a text's holes."""

    word: str
    slot: int = 0
    arguments: tuple[Expression, ...] = ()
    values: tuple[Expression, ...] = ()
    cf: Expression = ONE
    whole: bool = False  # the values were written as a list
    texts: tuple[str, ...] = ()  # around the holes
    function: Function | None = None
    written: str = ""  # the text with its holes, by which a translation is found

    @property
    def operands(self) -> tuple[Expression, ...]:
        return *self.arguments, *self.values, self.cf


class Action(NamedTuple):
    rule: Rule
    priority: float
    condition: Condition
    variables: tuple[str, ...]
    operations: tuple[Operation, ...]

    def as_clause(self) -> Clause:
        """Its condition, in a clause that concludes nothing."""
        return Clause(self.rule, self.condition, 0, (), variables=self.variables)


class Goal(NamedTuple):
    slot: int
    arguments: tuple[Expression, ...]


class Expectation(NamedTuple):
    condition: Condition
    cf: Constant | None
    pos: int


class Step(NamedTuple):
    word: str
    pos: int
    facts: tuple[Fact, ...] = ()
    expectations: tuple[Expectation, ...] = ()


class Test(NamedTuple):
    name: str
    pos: int
    steps: tuple[Step, ...]


# How a group of attributes is evaluated.
ACYCLIC, RECURSIVE, DEFAULT_LOOP, COMPUTED = range(4)  # in the last, each instance is computed from others


class Group(NamedTuple):
    kind: int
    slots: tuple[int, ...]


class RuleBase:
    """Slots count from 1, so that 0 can mean "none"."""

    def __init__(self) -> None:
        self.title = ""
        self.language, self.language_pos = "", 0  # that its own texts are in, if it says
        self.threshold = 0.2
        self.sources = Sources()
        self.notes: list[Diagnostic] = []  # what an imported file held that was left out or reworked
        self.files: list[str] = []  # the others that it was read from
        self.attributes = [Attribute(0, "", YES_NO, 0)]
        self.names: dict[str, int] = {}
        self.models: dict[str, int] = {}
        self.modules: dict[str, Module] = {}  # by folded name
        self.file_modules: list[Module | None] = []  # the one that each of the sources was read into
        self.functions: dict[str, Function] = {}
        self.definitions: dict[str, Definition] = {}  # each after those that it calls
        self.endorsements: dict[str, Endorsement] = {}  # by folded name
        self.copies: dict[tuple[int, frozenset[str]], int] = {}  # by origin, and the endorsements that are set aside
        self.spellings: dict[str, str] = {}  # each folded value, as first written
        self.has_codes = False
        self.relative_dates: set[int] = set()  # the attributes whose range has an end at `today`
        self.units: dict[int, str] | None = None  # those that rules give, by slot; None if no two could clash
        self.facts: list[Fact] = []
        self.loaded: dict[int, set[str]] = {}  # for each attribute, the files that `fact from` read it from
        self.privacy: Privacy | None = None  # only in the copy that a server shows to its clients
        self.nevers: list[Never] = []
        self.goals: list[Goal] = []
        self.aimed = False  # a `goal` line names them
        self.best_first: list[list[Goal]] = []  # the goals of each line that says so
        self.circular_gates: list[int] = []  # those that wait on themselves, and so have no place in the plan
        self.stops: list[tuple[int, Condition]] = []  # a model, and when it is to ask nothing
        self.until: list[Condition] = []
        self.advice: list[int] = []
        self.actions: list[Action] = []
        self.rules: list[tuple[str, tuple[int, int]]] = []  # each name, with where its text starts and ends
        self.tests: list[Test] = []
        self.groups: list[Group] = []  # the plan: each comes after all that it reads
        self.spontaneous: list[int] = []  # attributes that rules may conclude from nothing

    def module_at(self, pos: int) -> Module | None:
        return self.file_modules[self.sources.file(pos)] if self.modules and pos >= 0 else None

    def hides(self, slot: int) -> bool:
        """Whether a server keeps this attribute from its clients."""
        return self.privacy is not None and slot in self.privacy

    def unseen(self, *nodes: Node) -> str:
        """What to say in place of these, if they read what a server keeps from its clients."""
        return self.privacy.unseen(nodes) if self.privacy else ""

    def add(self, name: str, kind: str, pos: int) -> Attribute:
        attribute = Attribute(len(self.attributes), name, kind, pos)
        self.attributes.append(attribute)
        return attribute


def pack(arguments: tuple[Any, ...]) -> Key:
    return arguments[0] if len(arguments) == 1 else arguments


def unpack(key: Key) -> tuple[Any, ...]:
    return key if type(key) is tuple else (key,)
