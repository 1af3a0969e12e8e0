"""All that the rest of educe knows of a family of models.

A `Source` is a checked model. It reads the beliefs that it observes into a `Situation`, which is the value of
the model's hidden attribute, and so is kept up to date like any other. A rule puts a `Question` to that:

    network home: ... observe alarm                   the source, which observes `alarm`
    alarm                                             a situation: the network, given that finding
    if probability(home.burglary) > 0.5 then ...      a question

A family's classes inherit from these two, for the defaults.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from math import inf
from typing import Any, ClassVar, Protocol

from educe.language.ir import rulebase as ir
from educe.tuples import NamedTuple


class Signature(NamedTuple):
    """What a function that asks a model gives."""

    kind: str
    low: float = -inf
    high: float = inf
    condition: bool = False  # it is a CF, and so may stand as a condition
    probability: bool = False  # it is easily mistaken for a CF


class Family(NamedTuple):
    package: str
    noun: str  # what messages call one of its models
    functions: Mapping[str, Signature]
    named: bool = True  # otherwise a knowledge base has at most one, which its functions do not name


Doing = tuple[tuple[str, str | int], ...]  # nodes, each with a state or the position of the operand that names one


class Question(NamedTuple):
    """A checked query. `subject` means something only to its model; `{0}`... in `bracketed` are its operands."""

    function: str
    subject: tuple[Any, ...]
    bracketed: str = ""  # what is written between the function's brackets
    of_value: bool = False  # its operand is one of the model attribute's `values`, which a variable ranges over
    doing: Doing = ()  # what an intervention sets

    @property
    def text(self) -> str:
        return f"{self.function}({self.bracketed})"


class Prospect(NamedTuple):
    """An attribute that could change an answer, and why it is worth asking about, in words."""

    slot: int
    reason: str


class Account(NamedTuple):
    """How an answer came about: what it is with no evidence, and without each attribute's."""

    prior: Any
    without: dict[int, Any]  # by slot; too many findings leave it empty
    notes: list[str]
    acts: Mapping[str, float] = {}  # of a decision, each with its expected utility


class Mention(NamedTuple):
    """A node, by its label or else its name, and perhaps some of its states. With no name, it is the model itself."""

    name: str
    relation: str = ""  # "is", "is not", or the operator of a comparison
    states: tuple[str | int, ...] = ()  # a number is the position of an operand
    slot: int = 0  # the attribute that feeds it


class Junction(NamedTuple):
    word: str  # not, and, or
    parts: tuple[Mention | Junction, ...]


class Topic(NamedTuple):
    """What a question is about, for the plain wording."""

    events: tuple[Mention | Junction, ...] = ()
    given: Mention | Junction | None = None
    time: tuple[int, int] | None = None  # 1 or -1 from now, or 0 from the start; and the operand that counts the steps
    done: Junction | None = None  # by an intervention


class Link(NamedTuple):
    """Two chains from one cause, each as its names and its strength."""

    unknown: tuple[tuple[str, ...], float]  # to the finding that is explained
    present: tuple[tuple[str, ...], float]


class Match(NamedTuple):
    """One finding, in a past case and now. A value is None if it is unknown, and a tuple for an `any of`."""

    attribute: ir.Attribute
    theirs: Any
    ours: Any
    degree: float
    weight: float
    links: tuple[Link, ...]


class Likeness(NamedTuple):
    """A past case. What a server's client may not see is left out: the name, the similarity, or some matches."""

    name: str
    attribute: ir.Attribute  # that the outcome is a value of
    outcome: Any
    similarity: float | None
    matches: tuple[Match, ...]


def figure(number: float) -> str:
    """For a sentence: a large sum in full, and anything else to six digits."""
    return f"{number:,.0f}" if 1e5 <= abs(number) < 1e15 else f"{number:,.6g}"


def briefly(number: float, others: Iterable[float]) -> str:
    """Three digits of a fraction, unless that would make it whole, or hide that it differs from the others."""
    text = f"{number:.3g}"
    alike = any(f"{other:.3g}" == text and figure(other) != figure(number) for other in others)
    return figure(number) if alike or abs(float(text)) >= 1 else text


class Situation(Protocol):
    """A model with its evidence. It never changes, and is equal to another with the same evidence."""

    source: Source
    in_doubt: bool  # an attribute that it observes is undecided or in conflict, and so gave no sure evidence

    @property
    def slots(self) -> Sequence[int]:
        """The attributes that gave evidence."""

    def speaking_for(self, question: Question, *operands: Any) -> Sequence[int]:
        """Those of `slots` whose endorsements an answer bears, where it is read as a condition."""
        return self.slots

    def answer(self, question: Question, *operands: Any) -> Any:
        """None if it is unknown. Raises ValueError, in plain words, if the question cannot be put."""

    def extremes(self, question: Question) -> Sequence[Any]:
        """What the answer could be, were a conflict or a tie in the evidence settled; nothing if there is none."""
        return ()

    def clash(self) -> Sequence[int]:
        """The attributes whose evidence is impossible together, if any are."""
        return ()

    @property
    def objection(self) -> str:
        """What it holds impossible, if that is more exact than "these findings"."""
        return ""

    def remarks(self) -> list[str]:
        """What a reader must be told of its answers."""
        return []

    def prospects(self, question: Question, *operands: Any) -> list[Prospect]:
        """What to ask about, best first."""

    def outcomes(self, question: Question, slots: Collection[int]) -> Iterable[Any]:
        """Answers between which it must lie, whatever is yet learned of these attributes; nothing if it cannot tell."""
        return ()

    def bearing(self, question: Question, *operands: Any) -> Iterable[int] | None:
        """The only attributes that could still change the answer; None if any of its prospects might."""
        return None

    def contenders(self, slot: int) -> Sequence[Sequence[str]]:
        """Two sets of causes that an attribute would tell apart, if that is why it is worth asking about."""
        return ()

    def account(self, question: Question, *operands: Any) -> Account: ...

    def comparison(self, question: Question, *operands: Any, guarded: bool) -> tuple[str, list[Likeness]]:
        """The working of an answer, and the past cases behind it. With `guarded`, it is for a server's client."""
        return "", []


class Columns(Protocol):
    """The beliefs in many rows of a batch, as arrays."""

    threshold: float
    unsure: Any  # the rows to be run again one by one, which a model may add to

    def certain(self, slot: int, codes: Mapping[Any, int]) -> Any:
        """The code of each row's value, or -1 for none. None unless every value is given for certain."""

    def measured(self, slot: int) -> Any:
        """Each row's number, or NaN for none. A row in which it is uncertain, or may be a default, becomes unsure."""

    def evidence(self, slot: int) -> Mapping[Any, Any]:
        """Each value's own CF in each row."""

    def cf(self, slot: int, value: Any) -> Any:
        """The CF of one value in each row, or of a yes/no."""

    def believed(self, slot: int) -> Any:
        """Each row's value: numbers with NaN for unknown, or a tuple of codes and their values."""


# As `read` and then `answer`, for all rows. An answer is numbers, or a tuple of codes and their values.
ColumnReader = Callable[[Columns], Callable[..., Any]]


class Source(Protocol):
    """A checked model. It is pickled with the knowledge base, and shared by all consultations."""

    family: ClassVar[Family]
    observed: Sequence[int]  # the attributes that it reads
    kind: str = ""  # the keyword that declared it, if it has a name
    # The attributes that it abduces, by folded name, each with what it explains: a slot, a value, and whether denied.
    abduces: Mapping[str, Sequence[tuple[int, Any, bool]]] = {}
    # What each name in its answers stands for, by folded name: a slot, a value unless it is yes/no, and whether denied.
    meanings: Mapping[str, tuple[int, Any, bool]] = {}

    takes_defaults: bool = False  # an input's default is evidence to it
    shares_situations: bool = False  # they are small and hashable, and their evidence recurs among consultations

    def read(self, cells: Sequence[Any], threshold: float) -> Situation: ...

    def column_reader(self, questions: Sequence[Question]) -> ColumnReader | None:
        """None if a batch must put these questions row by row."""
        return None

    def topic(self, question: Question) -> Topic:
        return Topic()

    def withholds(self, question: Question) -> str:
        """The file that the answer would give away to a server's clients, if any."""
        return ""

    def review(self) -> list[tuple[str, str]]:
        """Warnings about its data, each with its advice."""
        return []

    def summary(self) -> str:
        """How well it does, for `educe check` to say."""
        return ""

    def nodes(self) -> Mapping[str, Sequence[str]]:
        """The nodes that its declaration may not spell out, each with its states, for an editor to offer."""
        return {}


class Consulted(Protocol):
    """A consultation, as a family's view reads it. `consultation.case.Case` is one."""

    @property
    def rulebase(self) -> ir.RuleBase: ...

    @property
    def spellings(self) -> Any: ...

    def given(self, slot: int, key: ir.Key) -> Any: ...

    def value(self, slot: int, key: ir.Key) -> Any: ...

    def instances(self, slot: int) -> list[ir.Key]: ...

    def key_of(self, text: str) -> ir.Key | None: ...

    def title(self, slot: int, key: ir.Key) -> str: ...


def models_of(rulebase: ir.RuleBase, family: Family) -> dict[str, ir.Attribute]:
    """Their hidden attributes, by folded name."""
    models = ((name, rulebase.attributes[slot]) for name, slot in rulebase.models.items())
    return {name: model for name, model in models if model.source and model.source.family is family}
