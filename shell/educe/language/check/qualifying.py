"""Gives the names in a syntax tree their full, dotted forms, so that no later pass need know of modules."""

from __future__ import annotations

from typing import Any, TypeVar

from educe.language.ir import rulebase as ir
from educe.language.ir.modules import ATTRIBUTE, MODEL, Module, full_name, inner_module, owner
from educe.language.ir.vocabulary import BUILT_INS, HYPOTHETICAL_QUERIES, QUERIES, REPORTS
from educe.language.syntax import tree as syntax
from educe.names import fold

_DEEPEST = 250  # tuples in tuples. The resolver refuses anything that is nested as deep.

T = TypeVar("T")


def qualified(rulebase: ir.RuleBase, node: T, module: Module | None = None) -> T:
    """`node` is written inside `module`. The parser reads `a.b` as a model's node, which is put right here."""
    if not rulebase.modules:
        return node
    found: T = _Qualifier(rulebase, module).tree(node, 0, False)
    return found


def renamed(word: syntax.Word, module: Module | None, kind: str) -> syntax.Word:
    name = full_name(module, kind, word.text)
    return syntax.Word(name, name, word.pos)


def _is_report(node: syntax.Node) -> bool:
    called = isinstance(node, syntax.Reference) and node.arguments is not None and fold(node.name)
    return called in (*REPORTS, *HYPOTHETICAL_QUERIES) and called not in ("advice", "said")


class _Qualifier:
    def __init__(self, rulebase: ir.RuleBase, module: Module | None) -> None:
        self.modules, self.module = rulebase.modules, module

    def tree(self, node: Any, depth: int, querying: bool) -> Any:
        """While `querying`, a name may be a model's."""
        if not isinstance(node, tuple) or isinstance(node, syntax.Word) or depth > _DEEPEST:
            return node
        match node:
            case syntax.Dotted(model, last, pos, None) if inner_module(self.modules, self.module, model.text):
                return self._reference(syntax.Reference(f"{model.text}.{last.text}", None, pos), depth, querying)
            case syntax.Dotted(model):
                node = node._replace(model=renamed(model, self.module, MODEL))
            case syntax.Reference():
                return self._reference(node, depth, querying)
            case syntax.Clause(shape=syntax.Reference() as shape):  # a term's shape, or the host's function
                return node._replace(shape=shape._replace(arguments=self.tree(shape.arguments, depth + 1, False)))
            case syntax.Comparison(_, left, right) if _is_report(left) or _is_report(right):
                return node._replace(left=self._reported(left, depth + 1), right=self._reported(right, depth + 1))
            case syntax.ListOf(items):  # a bare name in it is a value
                kept = [isinstance(item, syntax.Reference) and item.arguments is None for item in items]
                inner = (item if k else self.tree(item, depth + 1, False) for item, k in zip(items, kept, strict=True))
                return node._replace(items=tuple(inner))
        parts = [self.tree(part, depth + 1, querying) for part in node]
        return tuple(parts) if type(node) is tuple else type(node)(*parts)

    def _reported(self, node: syntax.Node, depth: int) -> syntax.Node:
        """What a report is compared with names attributes, as in `asked() = [rent, eligible(ann)]`."""
        if isinstance(node, syntax.ListOf) and depth < _DEEPEST:
            return node._replace(items=tuple(self._reported(item, depth + 2) for item in node.items))
        found: syntax.Node = self.tree(node, depth, False)
        return found

    def _reference(self, node: syntax.Reference, depth: int, querying: bool) -> syntax.Reference:
        folded, arguments = fold(node.name), node.arguments
        found = querying and owner(self.module, MODEL, node.name) or owner(self.module, ATTRIBUTE, node.name)
        if found and arguments is not None and folded in BUILT_INS:  # which it hides only at the same arity
            fits = 0 < len(arguments) == found.own.get((ATTRIBUTE, folded))
            found = found if fits and not any(isinstance(each, syntax.Where) for each in arguments) else None
        node = node._replace(arguments=self.tree(arguments, depth + 1, not found and folded in QUERIES))
        return node._replace(name=f"{found.name}.{node.name}", written=node.name) if found else node
