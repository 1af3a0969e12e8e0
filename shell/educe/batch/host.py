"""What a batch borrows from the API above it, so that it reads and answers as a consultation does."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from educe.consultation.case import Case
from educe.language.ir import rulebase as ir
from educe.language.ir.values import Spellings

Answer = Callable[[ir.Attribute, Any, Any, Spellings], Any]  # a Fact's answer, from a value and its CF


class Consulting(Protocol):
    def value(self, expression: str) -> Any: ...


class Host(NamedTuple):
    check: Callable[[str, str], tuple[ir.Node, bool, bool]]  # a query's node; the last says it is yes/no
    answer: Answer
    consult: Callable[[Case], Consulting]
