"""The plain records that the API returns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from educe.errors import printable
from educe.translation import _
from educe.tuples import NamedTuple


def _assumed(assuming: list[str]) -> str:
    return f", assuming that {', and that '.join(assuming)}" if assuming else ""


class Attribute(NamedTuple):
    """`type` is yes/no, one of, scale, any of, number, date, datetime, text, code, series, entity, or else value."""

    name: str
    type: str
    arguments: tuple[str, ...]
    values: list[Any]
    terms: list[str]
    unit: str
    limits: tuple[float, float] | None
    ask: str
    help: str
    concluded: bool


class Question(NamedTuple):
    """`type` is the attribute's, or entity for "is there any?" and "is there another?"."""

    attribute: str
    of: tuple[Any, ...]
    text: str
    choices: list[Any]
    type: str
    takes: str  # what an answer must be, in words
    unit: str
    limits: tuple[Any, Any] | None  # two numbers, or two dates
    help: str
    subject: str  # the attribute and its arguments, in the rule language
    reading: str = ""  # for a series, the type of each reading
    wordings: tuple[str, ...] = ()  # for each choice, what to show a reader; empty if the choices have no wording

    def __str__(self) -> str:
        return printable(self.text)


class Fact(NamedTuple):
    """A given fact. `values` pairs each value with its CF, and is empty for "unknown"."""

    attribute: str
    of: tuple[Any, ...]
    values: list[tuple[Any, float]]
    origin: str
    subject: str  # the attribute and its arguments, in the rule language
    statement: str  # the whole fact, in the rule language
    applies: bool = True  # it counts, since its attribute has no `only if` or that holds

    def __str__(self) -> str:
        return printable(self.statement)


class Instance(NamedTuple):
    entity: str
    name: Any
    named: bool  # and not just numbered, as room-1 is


class Leader(NamedTuple):
    text: str
    statement: str
    cf: float


class Progress(NamedTuple):
    leaders: list[Leader]  # the first few that something speaks for
    candidates: int  # that are still in the running
    left: int  # roughly how many questions there are still to be for this goal, with the open one
    text: str  # those two figures, in words


class Conflict(NamedTuple):
    text: str
    facts: list[Fact]  # the given facts behind it

    def __str__(self) -> str:
        return printable(
            f"{self.text}. Behind it: {'; '.join(fact.statement for fact in self.facts) or 'the rules alone'}"
        )


class Endorsement(NamedTuple):
    """A reason to trust a result or to doubt it. `side` is for or against."""

    name: str
    side: str
    text: str

    def __str__(self) -> str:
        form = _("reason to trust: {text}") if self.side == "for" else _("reason to doubt: {text}")
        return printable(form.format(text=self.text))


def _endorsed(endorsements: Sequence[Endorsement]) -> dict[str, Any]:
    return {"endorsements": [each._asdict() for each in endorsements]} if endorsements else {}


class Advice(NamedTuple):
    text: str
    assuming: list[str]
    urgent: bool = False
    endorsements: tuple[Endorsement, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        found = {"text": self.text, "assuming": self.assuming} | _endorsed(self.endorsements)
        return found | ({"urgent": True} if self.urgent else {})

    def __str__(self) -> str:
        text = "URGENT: " * self.urgent + self.text
        text = printable(f"{text} ({_assumed(self.assuming)[2:]})" if self.assuming else text)
        return "; ".join([text, *map(str, self.endorsements)])


class Match(NamedTuple):
    """An action with values for its variables. `steps` are what it did, if it has fired."""

    action: str
    priority: float
    bindings: dict[str, Any]
    text: str
    steps: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text + (f": {', '.join(self.steps)}" if self.steps else "")


class Extensions(list[list[str]]):
    cut = False  # there are more than the cap


def _look_up(aspect: str, wording: dict[str, Any]) -> Any:
    return wording[aspect][:]


class Conclusion:
    """A believed value. Its wording and its assumptions are worked out when they are read."""

    __slots__ = ("attribute", "of", "value", "cf", "_place", "_describe")

    def __init__(
        self,
        attribute: str,
        of: tuple[Any, ...],
        value: Any,
        cf: float,
        place: Any,
        describe: Callable[[str, Any], Any],
    ) -> None:
        self.attribute, self.of, self.value, self.cf = attribute, of, value, cf
        self._place, self._describe = place, describe

    @property
    def text(self) -> str:
        """In English, through the attribute's `means` text."""
        return self._describe("text", self._place)  # type: ignore[no-any-return]

    @property
    def statement(self) -> str:
        """In the rule language."""
        return self._describe("statement", self._place)  # type: ignore[no-any-return]

    @property
    def assuming(self) -> list[str]:
        """The unknown exceptions that it rests on."""
        return self._describe("assuming", self._place)  # type: ignore[no-any-return]

    @property
    def endorsements(self) -> list[Endorsement]:
        """Those on the facts and rules that speak for it."""
        return self._describe("endorsements", self._place)  # type: ignore[no-any-return]

    def to_dict(self) -> dict[str, Any]:
        found = {"attribute": self.attribute, "of": list(self.of), "value": self.value, "cf": self.cf}
        return found | ({"assuming": assuming} if (assuming := self.assuming) else {}) | _endorsed(self.endorsements)

    def _fields(self) -> tuple[Any, ...]:
        return self.attribute, self.of, self.value, self.cf

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Conclusion) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(self._fields())

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy takes its wording along, since the case that would word it holds compiled code."""
        wording = {aspect: getattr(self, aspect) for aspect in ("text", "statement", "assuming", "endorsements")}
        return Conclusion, (*self._fields(), wording, _look_up)

    def __repr__(self) -> str:
        return "Conclusion(attribute={!r}, of={!r}, value={!r}, cf={!r})".format(*self._fields())

    def __str__(self) -> str:
        from educe.explain.wording import figure

        text = printable(f"{self.text} (cf {figure(self.cf)}){_assumed(self.assuming)}")
        return "; ".join([text, *map(str, self.endorsements)])
