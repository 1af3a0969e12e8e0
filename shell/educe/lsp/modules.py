"""The modules that each file is read into, and the full name of what is mentioned there."""

from __future__ import annotations

from collections.abc import Sequence

from educe.language.check.modules import claim_names
from educe.language.ir import modules as ir
from educe.language.ir.vocabulary import BUILT_INS, REPORTS
from educe.language.syntax.includes import MAX_FILES
from educe.lsp.documents import Document
from educe.lsp.mentions import ATTRIBUTE, MODEL, MODULE, NAME, NODE, RULE, VALUE, Symbol
from educe.names import fold

_KINDS = {ATTRIBUTE: ir.ATTRIBUTE, RULE: ir.RULE, MODEL: ir.MODEL}
_DEEPEST = 20  # modules in modules, which also ends a file that is a module of itself


class Modules:
    """Each of the `documents` comes after one that includes it, if any does."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.by_name: dict[str, ir.Module] = {}
        self.readings: dict[Document, list[ir.Module | None]] = {}
        at = {document.path: document for document in documents}
        for root in documents:
            waiting: list[tuple[Document, ir.Module | None]] = [] if root in self.readings else [(root, None)]
            for document, module in waiting:
                if module not in self.readings.setdefault(document, []):
                    self.readings[document].append(module)
                    for path, name in document.inclusions if len(waiting) < MAX_FILES else ():
                        inner = self._inner(module, name) if name else module
                        if path in at and (not inner or inner.name.count(".") < _DEEPEST):
                            waiting.append((at[path], inner))
        for module in self.by_name.values():
            own = (document for document, modules in self.readings.items() if module in modules)
            claim_names(module, [node for each in own for _, chunk in each.chunks for node in chunk.declarations])

    def _inner(self, parent: ir.Module | None, name: str) -> ir.Module:
        if parent:
            parent.inner.add(fold(name))
        name = f"{parent.name}.{name}" if parent else name
        return self.by_name.setdefault(fold(name), ir.Module(name, parent, 0))

    def symbols(self, document: Document, symbol: Symbol) -> list[Symbol]:
        """What it is in each reading of its file."""
        if not self.by_name:
            return [symbol]
        return [self._full(module, symbol) for module in self.readings.get(document, [None])]

    def _full(self, module: ir.Module | None, symbol: Symbol) -> Symbol:
        kind, name, owner, arity = symbol
        owner = owner and self._full(module, owner)
        if kind == NODE and owner and owner.kind == MODULE:
            return Symbol(NAME, f"{owner.name}.{name}")
        if kind in (MODEL, MODULE) and (inner := ir.inner_module(self.by_name, module, name)):
            return Symbol(MODULE, fold(inner.name))
        found = None
        if kind in _KINDS:
            found = ir.owner(module, _KINDS[kind], name)
        elif kind == NAME or (kind == VALUE and owner and owner.name in REPORTS and owner.arity is None):
            found = ir.owner(module, ir.ATTRIBUTE, name) or ir.owner(module, ir.MODEL, name)
            if found and arity is not None and name in BUILT_INS and not 0 < arity == found.own.get((ATTRIBUTE, name)):
                found = None
        return Symbol(kind, f"{fold(found.name)}.{name}" if found else name, owner, arity)

    def as_written(self, document: Document, name: str) -> str:
        """A full name, without the modules that the file is in."""
        module = self.readings.get(document, [None])[0]
        inside = (
            each.name for each in (module.outwards() if module else ()) if fold(name).startswith(fold(each.name) + ".")
        )
        return name.split(".", prefix.count(".") + 1)[-1] if (prefix := next(inside, "")) else name
