"""What a family's plots take from the rest of the knowledge base: its words, and what its rules ask."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from educe.families.protocol import Consulted, Question
from educe.language.ir import rulebase as ir
from educe.tuples import NamedTuple


class Worded(Consulted, Protocol):
    def words(self) -> Any: ...


class Asked(NamedTuple):
    """A question that a rule puts. An operand is None unless it is a known number."""

    question: Question
    operands: list[float | None]
    bound: float | None  # what the rule compares the answer with


Asking = Callable[[int, ir.Key], Sequence[Asked]]  # of a model's slot and an instance
Bounds = Callable[[int, ir.Key], tuple[float, ...]]  # the numbers that rules compare a series' readings with


def about(model: ir.Attribute) -> str:
    """The description that its author gave it, on one line."""
    return " ".join(model.clauses[0].rule.description.split()) if model.clauses else ""
