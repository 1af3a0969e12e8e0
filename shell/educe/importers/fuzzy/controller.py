"""A controller as the readers find it, and the file that it came from."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from educe.calculus.shapes import LARGEST, Shape, make_shape
from educe.calculus.sugeno import WEIGHTINGS
from educe.errors import Diagnostic, LoadError
from educe.files import plain_lines
from educe.language.sources import Fault, Sources
from educe.names import listed

_T = TypeVar("_T")

MAX_FAULTS = 50


class ControllerFile:
    """A file's text, and the faults found in it so far."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = plain_lines(text)
        self._sources = Sources()
        self._sources.add(file, self.text)
        self._faults: list[Diagnostic] = []

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Note a fault and carry on after the block, so that one run reports them all."""
        try:
            yield
        except Fault as fault:
            found = self._sources.diagnostic(fault.pos)._replace(message=fault.message, suggestion=fault.suggestion)
            if found not in self._faults:
                self._faults.append(found)
            if len(self._faults) >= MAX_FAULTS:
                self.check()

    def check(self) -> None:
        if self._faults:
            raise LoadError(sorted(self._faults, key=lambda found: (found.line, found.column))) from None


def choose(choices: Mapping[str, _T], word: str, what: str, pos: int) -> _T:
    """The meaning of a word, whatever its case; a word that has none is refused by name."""
    for choice, meaning in choices.items():
        if choice.lower() == word.lower():
            return meaning
    raise Fault(pos, f"cannot import {what} {word or '(left empty)'}", f"educe can import {listed(choices, 'and')}.")


def weight_of(number: float, pos: int) -> float:
    if not 0 <= number <= 1:
        raise Fault(pos, f"a rule's weight must lie between 0 and 1, and this is {number:g}")
    return number


@dataclass(eq=False)
class Variable:
    name: str
    pos: int
    role: str  # input, output or local
    range: tuple[float, float] | None = None
    read: dict[str, Shape] = field(default_factory=dict)  # the terms that premises read
    concluded: dict[str, Shape] = field(default_factory=dict)  # a Sugeno output's are singletons, or Linear
    default: float | None = None
    inference: str = "minimum"
    aggregation: str = "maximum"
    defuzzifier: str = "centroid"

    @property
    def is_sugeno(self) -> bool:
        return self.defuzzifier in WEIGHTINGS


class Linear(Shape):
    """A Sugeno output's term: a constant, plus a multiple of each input."""

    def __init__(self, factors: Mapping[Variable, float], constant: float) -> None:
        super().__init__("linear", (*factors.values(), constant))
        self.factors, self.constant = factors, constant


def linear(inputs: list[Variable], numbers: list[float], pos: int) -> Shape:
    """`numbers` has a factor for each input, and then the constant."""
    if len(numbers) != len(inputs) + 1:
        message = f"cannot import this linear term: it takes {len(inputs) + 1} numbers, and has {len(numbers)}"
        raise Fault(pos, message, "It has one for each input, and then a constant.")
    if not all(abs(number) <= LARGEST for number in numbers):
        raise Fault(pos, f"the numbers of a linear term must lie between -{LARGEST:g} and {LARGEST:g}")
    factors = {variable: number for variable, number in zip(inputs, numbers, strict=False) if number}
    return Linear(factors, numbers[-1]) if factors else make_shape("singleton", numbers[-1:])


def note_joined(controller: Controller, variable: Variable) -> None:
    """For a Sugeno output whose file asks for its rules to be joined by something other than a sum."""
    terms = [each.term for rule in controller.rules for each in rule.conclusions if each.variable is variable]
    if len(set(terms)) < len(terms):
        controller.notes += (
            f"Every rule for {variable.name} counts, as in MATLAB and fuzzylite 6.",
            "Octave and later fuzzylites first join rules with the same result by the file's aggregation.",
        )


def defuzzifier_of(choice: str, fuzzylite: bool, notes: list[str]) -> str:
    if not fuzzylite or choice != "mean-of-maxima":
        return choice
    notes.append("As in fuzzylite, the mean of maxima looks only at the first of the stretches that tie for highest.")
    return "middle-of-first-maximum"


class Is(NamedTuple):
    """The membership of a variable's value in a term."""

    variable: Variable
    term: str


class Strength(NamedTuple):
    """The strength with which rules conclude an output's term, which is what fuzzylite's premises read."""

    variable: Variable
    term: str


class Hedged(NamedTuple):
    """A degree raised to a power, and then taken from 1 if negated."""

    part: Degree
    power: float = 1.0
    negated: bool = False


class Join(NamedTuple):
    """`and` by a t-norm (minimum, product, bounded or einstein), or `or` by that norm's dual."""

    word: str
    norm: str
    parts: list[Degree]


class Weighted(NamedTuple):
    part: Degree
    weight: float | Variable


Degree = Is | Strength | Hedged | Join | Weighted


def hedge(degree: Degree, power: float, negated: bool) -> Degree:
    if isinstance(degree, Hedged) and not degree.negated:
        return hedge(degree.part, degree.power * power, negated)
    return degree if power == 1 and not negated else Hedged(degree, power, negated)


def walk(degree: Degree) -> Iterator[Degree]:
    yield degree
    if isinstance(degree, Join):
        for part in degree.parts:
            yield from walk(part)
    elif isinstance(degree, Hedged | Weighted):
        yield from walk(degree.part)


class Conclusion(NamedTuple):
    variable: Variable
    term: str
    strength: Degree
    power: float = 1.0
    negated: bool = False


class Rule(NamedTuple):
    name: str
    pos: int
    conclusions: list[Conclusion]


@dataclass
class Controller:
    title: str = ""
    variables: list[Variable] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # the reading taken, where tools differ


def conclude(
    variable: Variable, term: str, strength: Degree, hedges: list[tuple[float, bool]], fuzzylite: bool, notes: list[str]
) -> Conclusion:
    """A conclusion with hedges, innermost first. fuzzylite hedges the rule's strength; others, the term.

    A Sugeno output's term is a number, so there it is always the strength.
    Raises ValueError if a hedge is applied to a negated term.
    """
    of_strength = fuzzylite or variable.is_sugeno
    if any(step != (1.0, False) for step in hedges):
        changed = "the rule's strength, as in fuzzylite" if of_strength else "the term; fuzzylite differs"
        notes.append(f"A hedge or NOT in a conclusion changes {changed}.")
    if of_strength:
        for step in hedges:
            strength = hedge(strength, *step)
        return Conclusion(variable, term, strength)
    power, negated = 1.0, False
    for step_power, step_negated in hedges:
        if negated and step_power != 1:
            raise ValueError("cannot import a conclusion that hedges a negated term")
        power, negated = power * step_power, negated != step_negated
    return Conclusion(variable, term, strength, power, negated)
