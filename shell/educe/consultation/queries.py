"""Checks the texts that a program asks about, and remembers them."""

from __future__ import annotations

from collections import ChainMap
from typing import Any

from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.vocabulary import Vocabulary
from educe.language.ir.walking import walk
from educe.names import fold
from educe.patterns import regex
from educe.tuples import NamedTuple

_KEPT = 10_000
_NAME = r"[a-zA-Z][a-zA-Z0-9_-]*"
_ATOM = regex(rf"({_NAME})(?:\(({_NAME}(?:, ?{_NAME})*)\))?")
_RESERVED = frozenset(["not", "known", "unknown", "consistent-with"])


def needs_detail(node: ir.Node) -> bool:
    """Whether a query reads more than bare CFs, or reads a report."""
    return any(isinstance(part, ir.Measure | ir.Consistent | ir.Report) for part in walk([node]))


class NeedsCopies(Error):
    """The query has a `without` that only this wider rule base can answer."""

    def __init__(self, rulebase: ir.RuleBase) -> None:
        super().__init__("here 'without' can only repeat one that the rules have")
        self.rulebase = rulebase


class Query(NamedTuple):
    node: ir.Node
    detailed: bool  # it reads more than bare CFs
    yes_no: bool = False


class Queries:
    def __init__(self, rulebase: ir.RuleBase) -> None:
        self.rulebase = rulebase
        self._checked: dict[tuple[str, str], Query] = {}
        self._bare: dict[str, tuple[ir.Attribute, ir.Key]] = {}

    def atom(self, text: Any) -> tuple[ir.Attribute, ir.Key] | None:
        """An attribute with plain names as its arguments. It is by far the commonest query, and needs no parser."""
        if type(text) is str and text in self._bare:
            return self._bare[text]
        found = _ATOM.fullmatch(text) if type(text) is str else None
        if not found or not (slot := self.rulebase.names.get(fold(found[1]))):
            return None
        if self.rulebase.hides(slot):
            return None
        attribute = self.rulebase.attributes[slot]
        arguments = [fold(name.strip()) for name in found[2].split(",")] if found[2] else []
        if len(arguments) != len(attribute.labels) or attribute.codes or not _RESERVED.isdisjoint(arguments):
            return None
        if text == attribute.name:
            self._bare[text] = attribute, ()
        return attribute, arguments[0] if len(arguments) == 1 else tuple(arguments)

    def check(self, way: str, text: Any) -> Query:
        """`way` names the function of `language.check.queries` that reads the text."""
        query = self._checked.get((way, text)) if type(text) is str else None
        if query is None:
            from educe.language.check import queries
            from educe.language.check.types import Typed

            spellings = ChainMap({}, self.rulebase.spellings)  # a query's own are no part of the knowledge base
            found = getattr(queries, way)(Vocabulary(self.rulebase, spellings), text)
            node = found.expression if isinstance(found, Typed) else found
            if self.rulebase.endorsements:
                from educe.language.check.endorsements import widened

                wider, node = widened(self.rulebase, node)
                if wider is not self.rulebase:
                    raise NeedsCopies(wider)
            if self.rulebase.privacy:
                self.rulebase.privacy.check_query(node)
            if len(self._checked) > _KEPT:
                self._checked.clear()
            item = found.attribute and found.attribute.item if isinstance(found, Typed) else None
            yes_no = isinstance(found, Typed) and (item or found).kind == ir.YES_NO
            query = self._checked[way, text] = Query(node, needs_detail(node), yes_no)
        return query
