"""Calls the host program's functions for one consultation.

Every answer is remembered, failures too. The engine runs a rule again whenever it needs to, and an
explanation runs it once more, so laws 1 and 5 hold only if the same call always gives the same answer.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from educe.calculus.arithmetic import Interval
from educe.compiler.runtime import Options, Site
from educe.language.ir import rulebase as ir
from educe.language.ir.values import Spellings, admit, spell, strength, write
from educe.language.sources import Fault

if TYPE_CHECKING:
    from educe.tms.store import Store

Functions = Mapping[str, Callable[..., Any]]
Arguments = tuple[Any, ...]  # folded, with a tuple for a list

_NO_VALUE = (None, 0.0)


class Answer(NamedTuple):
    value: Any = None  # folded
    cf: float = 0.0
    written: Any = None  # as a program has it
    failure: str = ""


class Host:
    """`functions` and `answers` go by the name as it is declared."""

    def __init__(self, functions: Functions, spellings: Spellings, threshold: float) -> None:
        self.functions, self.spellings, self.threshold = functions, spellings, threshold
        self.answers: dict[tuple[str, Arguments], Answer] = {}

    def twin(self, spellings: Spellings) -> Host:
        """For a what-if, which must hear the same answers as its consultation."""
        other = Host(self.functions, spellings, self.threshold)
        other.answers = self.answers
        return other

    def arguments(self, function: ir.Function, operands: Sequence[Any]) -> Arguments | None:
        """None if one is unknown. Raises Fault if one is not of its type."""
        if any(operand is None or type(operand) is Interval for operand in operands):
            return None
        return tuple(self._admit(*pair) for pair in zip(function.parameters, operands, strict=True))

    def _admit(self, parameter: ir.Attribute, operand: Any) -> Any:
        if parameter.item and isinstance(operand, list | tuple):
            return tuple(None if each is None else self._admit(parameter.item, each) for each in operand)
        return admit(parameter, spell(operand, self.spellings) if type(operand) is str else operand, self.spellings)

    def _plain(self, declared: ir.Attribute, value: Any) -> Any:
        if value is None:
            return None
        if declared.item:
            return [self._plain(declared.item, each) for each in value]
        if declared.kind == ir.YES_NO:
            return value == "yes"
        return spell(value, self.spellings) if isinstance(value, str) else value

    def plain(self, function: ir.Function, arguments: Arguments) -> list[Any]:
        """The arguments as a program gets them."""
        return [self._plain(*pair) for pair in zip(function.parameters, arguments, strict=True)]

    def describe(self, name: str, arguments: Arguments) -> str:
        shown = (write(list(each) if type(each) is tuple else each, self.spellings) for each in arguments)
        return f"{name}({', '.join(shown)})"

    def perform(self, function: ir.Function, arguments: Arguments) -> Any:
        """Call it now, whatever is remembered. Raises Fault."""
        if function.name not in self.functions:
            raise Fault(0, f"nothing supplies the {function.title}")
        try:
            return self.functions[function.name](*self.plain(function, arguments))
        except Exception as error:
            cause = type(error).__name__ + (f": {error}" if str(error) else "")
            raise Fault(0, f"{self.describe(function.name, arguments)} raised {cause}") from error

    def checked(self, function: ir.Function, result: Any) -> Answer:
        """Raises Fault if the result is not of the declared type."""
        declared, cf = function.result, 1.0
        assert declared
        if function.kind == "evidence" and isinstance(result, tuple) and len(result) == 2:
            result, cf = result[0], 0.0 if result[0] is None else strength(result[1])
        if result is None:
            return Answer()
        value = admit(declared, result, self.spellings)
        if cf < 0:
            if declared.kind != ir.YES_NO:
                raise Fault(0, "only a yes/no answer can have a negative cf")
            value, cf = "no" if value == "yes" else "yes", -cf
        return Answer(value, cf, self._plain(declared, value))

    def _ask(self, function: ir.Function, arguments: Arguments) -> Answer:
        try:
            result = self.perform(function, arguments)
        except Fault as fault:
            return Answer(failure=fault.message)
        try:
            return self.checked(function, result)
        except Fault as fault:
            return Answer(failure=f"{self.describe(function.name, arguments)} gave a bad result: {fault.message}")

    def answer(self, function: ir.Function, operands: Sequence[Any]) -> Answer:
        try:
            arguments = self.arguments(function, operands)
        except Fault as fault:
            return Answer(failure=fault.message)
        if arguments is None:
            return Answer()
        found = self.answers.get((function.name, arguments))
        if found is None:
            found = self.answers[function.name, arguments] = self._ask(function, arguments)
        if isinstance(found.written, str):  # a twin may have heard it first
            self.spellings.setdefault(found.value, found.written)
        return found


def read(store: Store, function: ir.Function, site: Site, *operands: Any) -> tuple[Any, float]:
    """The value, if it is believed, and its CF. A failure is noted in the store, as for arithmetic."""
    value, cf, _, failure = store.host.answer(function, operands)
    if failure:
        store.failures[site] = failure
    return (value, cf) if cf > store.host.threshold else _NO_VALUE


def read_possible(store: Store, function: ir.Function, site: Site, *operands: Options) -> Options:
    """`read`, for every combination of possible operands."""
    results: Options = {}
    for combination in product(*[operand.items() for operand in operands]):
        value, cf = read(store, function, site, *[each for each, _ in combination])
        if value is not None:
            results[value] = max(results.get(value, 0.0), min([cf, *(own for _, own in combination)]))
    return results
