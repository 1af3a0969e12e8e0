"""Finds where conditions are written, which the checked knowledge base does not keep.

Checking pushes `not` inward and flattens brackets, but leaves the simple conditions in their order. So the
nth leaf of a checked condition has the place of the nth leaf of its syntax.
"""

from __future__ import annotations

import os
from collections import ChainMap
from collections.abc import Iterator
from typing import Any

from educe.errors import Diagnostic
from educe.explain.wording import is_implied, visible
from educe.language.check.conditions import is_condition
from educe.language.check.resolver import Resolver
from educe.language.ir import rulebase as ir
from educe.language.ir.folding import Fold
from educe.language.ir.vocabulary import Vocabulary
from educe.language.sources import Sources
from educe.language.syntax import tree as syntax
from educe.language.syntax.parser import parse_file
from educe.names import fold

Spot = tuple[str, int, int]  # a file's real path, its text's hash and an offset: alike in all that include it


def is_override(node: ir.Condition, attributes: list[ir.Attribute]) -> bool:
    """Whether it is an exception that `overrides` added."""
    first = node.items[0] if type(node) is ir.AtLeast and node.items else node
    return type(first) is ir.Literal and attributes[first.slot].role == ir.APPLIES


def _written(node: ir.Leaf) -> int:
    return 0 if is_implied(node) else len(visible([node]))


class Places:
    def __init__(self, rulebase: ir.RuleBase) -> None:
        self.rulebase, self.vocabulary = rulebase, Vocabulary(rulebase, ChainMap({}, rulebase.spellings))
        self.declarations: dict[int, Any] = {}
        self._files: list[Spot] = []
        again = Sources()
        for name, text in zip(rulebase.sources.names, rulebase.sources.texts, strict=True):
            base = again.add(name, text)
            self._files.append((os.path.realpath(name), hash(text), base))
            self.declarations.update((node.pos, node) for node in parse_file(text, base).declarations)

    def spot(self, pos: int) -> Spot:
        path, digest, base = self._files[self.rulebase.sources.file(pos)]
        return path, digest, pos - base

    def of_rule(self, rule: ir.Rule) -> Diagnostic:
        return Diagnostic("", *rule.row) if rule.row else self.rulebase.sources.diagnostic(rule.pos)

    def count(self, node: ir.Condition) -> int:
        """How many of a checked condition's leaves were written in it."""
        return Fold[int](_written, sum, lambda _, counts: sum(counts), self._in_exception).of(node)

    def _in_exception(self, node: ir.Unless) -> int:
        return 0 if node.reason or is_override(node.exception, self.rulebase.attributes) else self.count(node.exception)

    def of_premise(self, clause: ir.Clause) -> list[int]:
        """Each leaf's position. A condition that is concluded, as in `x = a or b`, has joined the premise."""
        node = self.declarations[clause.rule.pos]
        if not isinstance(node, syntax.Rule):
            return list(self.leaves(node.condition)) if isinstance(node, syntax.Advice | syntax.Action) else []
        name, written = fold(self.rulebase.attributes[clause.slot].name), [node.premise] if node.premise else []
        for said, _ in node.conclusions:
            if isinstance(said, syntax.Comparison) and fold(getattr(said.left, "name", "")) == name:
                written += [said.right] if is_condition(said.right) else []
        return [pos for each in written for pos in self.leaves(each)]

    def leaves(self, node: syntax.Node, pos: int | None = None) -> Iterator[int]:
        """One that checking spells out, as it does `x is ?v` for an `any of`, gives its position several times."""
        if isinstance(node, syntax.Prefix) and node.word == "not":
            yield from self.leaves(node.operand, node.pos)
        elif isinstance(node, syntax.Junction | syntax.AtLeast):
            listed = len(node.items) > 1 and node.items[0].pos == node.items[-1].pos  # x in (a, b)
            for item in node.items:
                yield from self.leaves(item, item.wording.value.pos if listed and type(item) is syntax.Is else None)
        else:
            yield from [pos or node.pos] * self.count(Resolver(self.vocabulary).condition(node))
