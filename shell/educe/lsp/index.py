"""What each name in a set of files stands for, and where it is defined and used."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from educe.language.ir import rulebase as ir
from educe.language.ir.values import write
from educe.language.ir.vocabulary import BUILT_INS, QUERIES, TODAY
from educe.language.syntax import tree as syntax
from educe.lsp import mentions
from educe.lsp.documents import Chunk, Document
from educe.lsp.mentions import Mention, Symbol
from educe.lsp.modules import Modules
from educe.names import fold

TRUTHS = ("yes", "no")


class Place(NamedTuple):
    document: Document
    base: int
    chunk: Chunk
    mention: Mention

    @property
    def span(self) -> tuple[int, int]:
        return self.base + self.mention.start, self.base + self.mention.end


def places_at(document: Document, offset: int) -> list[Place]:
    """The name under the cursor, or just before it. One word may be two things, as in `observe`."""
    base, chunk = document.chunk_at(offset)
    touched = [each for each in chunk.mentions if each.start <= offset - base <= each.end]
    return [Place(document, base, chunk, each) for each in touched if each.start == touched[-1].start]


class Index:
    """`checked` is what the last check made of these files, which may be some keystrokes old. It adds only what
    the texts do not show: inferred types, and what was read from other kinds of file."""

    def __init__(self, documents: Sequence[Document], checked: ir.RuleBase | None = None) -> None:
        self.documents, self.checked = documents, checked or ir.RuleBase()
        # Each is asked once for every mention, and may look through thousands of rules.
        self.resolve, self.holder = cache(self._resolve), cache(self._holder)
        self.declaration = cache(self._declaration)

    @cached_property
    def modules(self) -> Modules:
        return Modules(self.documents)

    @cached_property
    def _defining(self) -> dict[Symbol | None, dict[tuple[str, str], list[Place]]]:
        """By owner, and then by kind and name."""
        found: dict[Symbol | None, dict[tuple[str, str], list[Place]]] = {}
        for document in self.documents:
            for base, chunk in document.chunks:
                for mention in chunk.defining:
                    for symbol in dict.fromkeys(self.modules.symbols(document, mention.symbol)):
                        owned = found.setdefault(symbol.owner, {})
                        owned.setdefault(symbol[:2], []).append(Place(document, base, chunk, mention))
        return found

    def defining(self, symbol: Symbol) -> list[Place]:
        """All that declares, concludes or states it."""
        return self._defining.get(symbol.owner, {}).get((symbol.kind, symbol.name), [])

    def _declaration(self, symbol: Symbol) -> Any:
        return next(
            (each.mention.declaration for each in self.defining(symbol) if each.mention.role == mentions.DECLARES), None
        )

    def inferred(self, symbol: Symbol) -> ir.Attribute | None:
        slot = self.checked.names.get(symbol.name) if symbol.kind == mentions.ATTRIBUTE else None
        return self.checked.attributes[slot] if slot else None

    def known(self, symbol: Symbol) -> bool:
        if symbol.kind == mentions.ATTRIBUTE:
            return bool(self.defining(symbol) or self.inferred(symbol))
        return symbol.name in self.members(symbol.kind, symbol.owner) if symbol.owner else bool(self.defining(symbol))

    def is_entity(self, name: str) -> bool:
        return isinstance(self.declaration(Symbol(mentions.ATTRIBUTE, name)), syntax.Entity)

    def members(self, kind: str, owner: Symbol | None = None) -> dict[str, str]:
        """The symbols of a kind, by folded name, as they are written where they are defined."""
        owned = {name: each for (of, name), each in self._defining.get(owner, {}).items() if of == kind}
        if kind == mentions.ATTRIBUTE and self._observing_all():
            del owned["all"]
        if kind == mentions.VALUE and owner and owner.kind == mentions.ATTRIBUTE and self.declaration(owner):
            owned = {
                name: each for name, each in owned.items() if _strongest(each)[0].mention.role == mentions.DECLARES
            }
        found = {name: self._spelled(kind, name, _strongest(places)[0].mention.text) for name, places in owned.items()}
        return found | {name: text for name, text in self._imported(kind, owner).items() if name not in found}

    def _spelled(self, kind: str, name: str, text: str) -> str:
        module = self.modules.by_name.get(name.rpartition(".")[0]) if kind != mentions.VALUE else None
        return f"{module.name}.{text}" if module else text

    def _observing_all(self) -> list[Place]:
        return [each for each in self.defining(Symbol(mentions.ATTRIBUTE, "all")) if each.mention.fed]

    def _imported(self, kind: str, owner: Symbol | None) -> dict[str, str]:
        """What only the check knows."""
        rulebase, names = self.checked, list[str]()
        if kind == mentions.ATTRIBUTE:
            names = [
                rulebase.attributes[slot].name for slot in rulebase.names.values() if rulebase.attributes[slot].ask
            ]
        elif kind == mentions.NODE and owner:
            names = list(self._nodes(owner))
        elif kind == mentions.VALUE and owner and owner.owner:
            nodes = (states for node, states in self._nodes(owner.owner).items() if fold(node) == owner.name)
            return {fold(state): write(state, {}) for states in nodes for state in states}
        elif kind == mentions.VALUE and owner and not self.declaration(owner) and (attribute := self.inferred(owner)):
            values = (attribute.item or attribute).values
            return {value: write(value, rulebase.spellings) for value in values if isinstance(value, str)}
        return {fold(name): name for name in names}

    def _nodes(self, model: Symbol) -> Mapping[str, Sequence[str]]:
        source = self.checked.attributes[self.checked.models.get(model.name, 0)].source
        return source.nodes() if source else {}

    def _resolve(self, symbol: Symbol) -> Symbol:
        if symbol.kind == mentions.NAME:
            return Symbol(self._kind(symbol), symbol.name)
        if symbol.kind == mentions.ENTITY:
            return Symbol(mentions.ATTRIBUTE if self.is_entity(symbol.name) else mentions.CONSTANT, symbol.name)
        if symbol.kind != mentions.VALUE:
            return symbol._replace(arity=None)
        owner = self.holder(symbol.owner)
        if owner and owner.kind != mentions.BUILT_IN:
            return Symbol(mentions.VALUE, symbol.name, owner)
        attribute = Symbol(mentions.ATTRIBUTE, symbol.name)  # as in `asked() = [age]`
        return attribute if self.known(attribute) else Symbol(mentions.CONSTANT, symbol.name)

    def _holder(self, owner: Symbol | None) -> Symbol | None:
        """What defines an owner's values. An attribute that only `observe` declares has its node's."""
        if owner and owner.kind == mentions.NAME:
            kinds = (mentions.ATTRIBUTE, mentions.MODEL, mentions.FUNCTION)
            found = (each for kind in kinds if self.known(each := Symbol(kind, owner.name)))
            owner = next(
                found, Symbol(mentions.BUILT_IN if owner.name in BUILT_INS else mentions.ATTRIBUTE, owner.name)
            )
        if owner and owner.kind == mentions.ATTRIBUTE and not self.declaration(owner):
            places = self.defining(owner)
            fed = (self.modules.symbols(each.document, each.mention.fed)[0] for each in places if each.mention.fed)
            return next((node for node in fed if self.known(node)), owner)
        return owner

    def _kind(self, symbol: Symbol) -> str:
        name, call = symbol.name, symbol.owner
        if symbol.arity is not None and self.defining(Symbol(mentions.FUNCTION, name)):
            return mentions.FUNCTION
        if symbol.arity is not None and name in BUILT_INS and not 0 < symbol.arity == self._arity(name):
            return mentions.BUILT_IN
        if symbol.arity is None and self.takes_constants(call) and name != TODAY:
            return mentions.ATTRIBUTE if self.is_entity(name) else mentions.CONSTANT
        known = self.known(Symbol(mentions.ATTRIBUTE, name))
        if self.defining(Symbol(mentions.MODEL, name)) and (not known or (call and call.name in QUERIES)):
            return mentions.MODEL
        return mentions.ATTRIBUTE if known or name not in (*TRUTHS, "now") else mentions.CONSTANT

    def takes_constants(self, call: Symbol | None) -> bool:
        """Whether a bare name in these brackets stands for itself."""
        return call is not None and self.resolve(call).kind in (mentions.ATTRIBUTE, mentions.MODEL)

    def _arity(self, name: str) -> int:
        symbol = Symbol(mentions.ATTRIBUTE, name)
        if isinstance(node := self.declaration(symbol), syntax.Attribute):
            return len(node.labels)
        if isinstance(node, syntax.Entity):
            return 2 if node.parent else 1
        return next((each.mention.symbol.arity or 0 for each in self.defining(symbol)), 0)

    def symbol(self, place: Place) -> Symbol:
        return self.meaning(place.document, place.mention.symbol)

    def meaning(self, document: Document, symbol: Symbol) -> Symbol:
        """In a file that is read into several modules, its meaning in the first."""
        return self.resolve(self.modules.symbols(document, symbol)[0])

    def _meanings(self, place: Place) -> set[Symbol]:
        return set(map(self.resolve, self.modules.symbols(place.document, place.mention.symbol)))

    def definitions(self, place: Place) -> list[Place]:
        """Its declaration; or else the rules that conclude it, or else where it is first stated."""
        symbol: Symbol | None = self.symbol(place)
        if symbol and symbol.kind in (mentions.VARIABLE, mentions.CONSTANT):
            return self.references(place)[:1]
        while symbol:
            if self.known(symbol) and (found := self.defining(symbol)):
                found = _strongest(found)
                return found[:1] if found[0].mention.role == mentions.STATES else found
            # What a type or another file brings is defined with its owner.
            if symbol.kind == mentions.ATTRIBUTE and self.inferred(symbol):
                return self._observing_all()
            typed = symbol.kind == mentions.VALUE and symbol.owner and not self.members(mentions.VALUE, symbol.owner)
            symbol = symbol.owner if typed or self.known(symbol) else None
        return []

    def references(self, place: Place) -> list[Place]:
        symbol = self.symbol(place)
        if symbol.kind == mentions.VARIABLE:
            own = (each for each in place.chunk.mentions if each.symbol == symbol)
            return [place._replace(mention=each) for each in own if each.scope == place.mention.scope]
        if symbol.kind == mentions.FILE:
            path = place.document.named(symbol.name)
            files = (each for each in self._places(None) if each.mention.symbol.kind == mentions.FILE)
            return [each for each in files if each.document.named(each.mention.symbol.name) == path]
        same = self._meanings(place).union(*map(self._meanings, self.defining(symbol) if "." in symbol.name else ()))
        return [each for each in self._places(symbol.name.rpartition(".")[2]) if same & self._meanings(each)]

    def arguments(self, name: str) -> Iterator[Place]:
        """The constants that are written as an attribute's arguments, or as instances of its entities."""
        node = self.declaration(Symbol(mentions.ATTRIBUTE, name))
        names = {name, *(fold(label.text) for label in getattr(node, "labels", ()))}
        for place in self._places(None):
            kind, _, call, _ = self.modules.symbols(place.document, place.mention.symbol)[0]
            if kind == mentions.NAME and call and call.name in names and self.symbol(place).kind == mentions.CONSTANT:
                yield place

    def _places(self, name: str | None) -> Iterator[Place]:
        for document in self.documents:
            for base, chunk in document.chunks:
                for mention in chunk.mentions:
                    if name is None or mention.symbol.name.rpartition(".")[2] == name:
                        yield Place(document, base, chunk, mention)


def _strongest(places: list[Place]) -> list[Place]:
    role = max(place.mention.role for place in places)
    return [place for place in places if place.mention.role == role]
