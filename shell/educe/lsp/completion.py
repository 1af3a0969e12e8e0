"""What may be typed at the cursor. The parser says which keywords, and where a name there would stand."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from educe.calculus.mamdani import AGGREGATIONS, DEFUZZIFIERS, INFERENCES
from educe.calculus.shapes import SHAPES
from educe.calculus.sugeno import WEIGHTINGS
from educe.language.ir.rulebase import POLICIES
from educe.language.ir.vocabulary import BUILT_INS, HYPOTHETICAL_QUERIES, REPORTS
from educe.language.registry import SIGNATURES
from educe.language.syntax import tree as syntax
from educe.language.syntax.parser import keywords
from educe.language.syntax.scanning import CURSOR, pieces, probe
from educe.lsp import mentions
from educe.lsp.documents import Chunk, Document
from educe.lsp.hover import type_of
from educe.lsp.index import TRUTHS, Index
from educe.lsp.mentions import Mention, Symbol
from educe.names import fold

KEYWORD = "keyword"
MAX_COMPLETIONS = 300
_OPTIONS: dict[str, Iterable[str]] = {
    "term": SHAPES,
    "density": ("gaussian",),
    "inference": INFERENCES,
    "aggregation": AGGREGATIONS,
    "defuzzify": (*DEFUZZIFIERS, *WEIGHTINGS),
    "hit": POLICIES,
}
_OPEN_HOLE = re.compile(r"(?<!\{)(?:\{\{)*\{([^{}]*)\Z")
_ADDED = re.compile(r"\s[-+] [^<>=,:\n]+$")
_LAST_WORD = re.compile(r"[a-z]+(?: +|/)\Z", re.IGNORECASE)


class Completion(NamedTuple):
    text: str
    kind: str
    start: int  # of what it replaces, which ends at the cursor
    detail: str = ""


_Offer = tuple[str, Symbol]


def complete(index: Index, document: Document, offset: int) -> list[Completion]:
    """The best first: names before keywords, and what starts with the typed word before what holds it."""
    base, chunk = document.chunk_at(offset - 1)
    cursor = _Cursor(index, document, base, chunk, offset - base)
    found = {(text, start): symbol for start, (text, symbol) in cursor.offers()}
    return [
        Completion(text, symbol.kind, base + start, _detail(index, symbol))
        for (text, start), symbol in islice(found.items(), MAX_COMPLETIONS)
    ]


def _detail(index: Index, symbol: Symbol) -> str:
    if symbol.kind == mentions.OPTION:
        return SHAPES.get(symbol.name, "")
    return type_of(index, symbol) if symbol.kind == mentions.ATTRIBUTE else ""


def _fitting(typed: str, start: int, offers: Iterable[_Offer]) -> Iterator[tuple[int, _Offer]]:
    """`fold` turns `true` into `yes`, so it is given no whole word here."""
    wanted, later = fold(" " + typed.lstrip('"'))[1:], []
    for offer in offers:
        name = fold(" " + offer[0].lstrip('"'))[1:]
        if name.startswith(wanted):
            yield start, offer
        elif wanted[:1].isalpha() and f"-{wanted}" in name.replace(".", "-") and offer[1].kind != KEYWORD:
            later.append((start, offer))
    yield from later


def _plain(kind: str, words: Iterable[str]) -> Iterator[_Offer]:
    return ((word, Symbol(kind, word)) for word in words)


def _keywords(terminals: Iterable[str]) -> Iterator[_Offer]:
    return _plain(KEYWORD, sorted({word for name in terminals for word in keywords().get(name, ())}))


class _Cursor:
    """Positions count from the start of the chunk."""

    def __init__(self, index: Index, document: Document, base: int, chunk: Chunk, at: int) -> None:
        self.index, self.document, self.base, self.chunk, self.at = index, document, base, chunk, at

    def offers(self) -> Iterator[tuple[int, _Offer]]:
        text, at = self.chunk.text, self.at
        quote, end = max(((a, b) for kind, a, b in self.chunk.tokens if kind == "STRING" and a < at), default=(0, 0))
        still_open = end and "\n" not in text[end:at] and (end - quote == 1 or text[end - 1] != '"')
        if at < end or still_open:
            return self._in_text(quote)
        begun = max(text.rfind("\n", 0, at) + 1, end)
        return iter(()) if "#" in text[begun:at] else self._in_code(0, "file", begun)

    def _in_code(self, origin: int, rule: str, begun: int) -> Iterator[tuple[int, _Offer]]:
        """In text that the grammar's `rule` reads from `origin`. The word being typed starts after `begun`."""
        text, at = self.chunk.text, self.at
        piece = [None, *pieces().finditer(text, begun, at)][-1]
        typing = piece and piece.end() == at and (piece.lastgroup or piece[0] == "?")
        start = piece.start() if piece and typing else at
        first = _LAST_WORD.search(text, begun, start) if rule == "file" else None
        if first and any(_fitting(text[first.start() : at], 0, _keywords(keywords()))):  # as in `one o`
            longer = _keywords(probe(text[: first.start()])[0])
            if fitting := list(_fitting(text[first.start() : at], first.start(), longer)):
                yield from fitting
                return
        accepted, trees = probe(text[origin:start], rule)
        if start == 0 or text[start - 1] == "\n":  # the declaration before may have been left unfinished
            accepted |= probe("")[0]
        if not _ADDED.search(text, max(origin, start - 80), start):
            accepted.discard("TIME_UNIT")  # the grammar takes one after any number, to say what is wrong with it
        found = (each for tree in trees for each in (mentions.mentions if rule == "file" else mentions.in_query)(tree))
        here = [each for each in found if each.text == CURSOR]
        dotted = any(each.symbol.kind == mentions.NODE or "." in each.symbol.name for each in here)
        if text[start - 1 : start] in tuple('".)]') and not dotted:
            return  # a space must come first, or a number is being typed
        names = (name for each in here for name in self._names(each, start))
        variables = self._variables(start) if "VARIABLE" in accepted else ()
        yield from _fitting(text[start:at], start, chain(variables, names, _keywords(accepted)))

    def _in_text(self, quote: int) -> Iterator[tuple[int, _Offer]]:
        typed = self.chunk.text[quote : self.at]
        before = next((kind for kind, start, _ in reversed(self.chunk.tokens) if start < quote), "")
        advice = before == "COLON" and any(isinstance(node, syntax.Advice) for node in self.chunk.declarations)
        if before in ("INCLUDE", "FROM"):
            folder, _, name = typed[1:].rpartition("/")
            yield from _fitting(
                name, self.at - len(name), _plain(mentions.FILE, self._files(folder, before == "INCLUDE"))
            )
        elif (advice or before == "SAY") and (hole := _OPEN_HOLE.search(typed)):
            yield from self._in_code(quote + hole.start(1), "query", quote + hole.start(1))
        else:
            found = (each for tree in probe(self.chunk.text[:quote])[1] for each in mentions.mentions(tree))
            values = (each for each in found if each.text == CURSOR and each.symbol.kind == mentions.VALUE)
            quoted = (offer for each in values for offer in self._names(each, quote) if offer[0].startswith('"'))
            closed = self.chunk.text[self.at : self.at + 1] == '"'
            yield from _fitting(typed, quote, ((text[:-1] if closed else text, each) for text, each in quoted))

    def _files(self, folder: str, included: bool) -> list[str]:
        with suppress(OSError, ValueError), os.scandir(self.document.named(folder)) as entries:
            names = (entry.name + "/" * entry.is_dir() for entry in entries if not entry.name.startswith("."))
            fitting = (name for name in names if name.endswith("/") or name.lower().endswith(".kb") == included)
            return sorted(name for name in fitting if folder or name != self.document.name)
        return []

    def _variables(self, start: int) -> Iterator[_Offer]:
        """Those of this declaration, or in a test those of this claim."""
        begun = max((node.pos for node in self.chunk.declarations if node.pos <= start), default=0)
        scope = max((each.scope for each in self.chunk.mentions if begun <= each.scope <= start), default=begun)
        spellings: dict[Symbol, str] = {}
        for each in self.chunk.mentions:
            if each.symbol.kind == mentions.VARIABLE and each.scope == scope and each.start != start:
                spellings.setdefault(each.symbol, each.text)
        return ((text, symbol) for symbol, text in spellings.items())

    def _members(self, kind: str, owner: Symbol | None, start: int) -> Iterator[_Offer]:
        """A word is not offered because it is being typed."""
        for name, text in self.index.members(kind, owner).items():
            symbol = Symbol(kind, name, owner)
            places = self.index.defining(symbol)
            own = len(places) == 1 and places[0].document is self.document and places[0].span[0] == self.base + start
            if not own:
                yield text if owner else self.index.modules.as_written(self.document, text), symbol

    def _names(self, mention: Mention, start: int) -> Iterator[_Offer]:
        """What could stand where the mention does."""
        mention = mention._replace(symbol=self.index.modules.symbols(self.document, mention.symbol)[0])
        index, (kind, name, owner, _) = self.index, mention.symbol
        if mention.role == mentions.DECLARES:
            return
        if "." in name:
            yield from self._in_module(name.removesuffix(CURSOR), kind)
        elif kind == mentions.NAME:
            yield from self._operands(mention, start)
        elif kind == mentions.ENTITY:
            yield from self._entities(start)
        elif kind == mentions.OPTION and owner:
            yield from _plain(mentions.OPTION, _OPTIONS.get(owner.name, ()))
        elif kind == mentions.VALUE:
            yield from self._values(index.holder(owner), start)
            modelled = mention.role == mentions.STATES and isinstance(
                mention.declaration, syntax.Network | syntax.Timed
            )
            if modelled and "LPAR" in probe(f"{self.chunk.text[:start]}gaussian ")[0]:
                yield from _plain(mentions.OPTION, _OPTIONS["density"])
        elif kind == mentions.ENDORSEMENT:
            yield from self._members(kind, None, start)
        elif kind == mentions.RULE:
            own = fold(mention.declaration.name.text)
            yield from (offer for offer in self._members(mentions.RULE, None, start) if offer[1].name != own)
        elif not (mention.fed and isinstance(mention.declaration, syntax.Network) and mention.fed.name == CURSOR):
            # A network observes nodes, though each names an attribute too.
            yield from self._members(kind, owner, start)

    def _in_module(self, prefix: str, kind: str) -> Iterator[_Offer]:
        for each in (mentions.MODEL, mentions.ATTRIBUTE) if kind == mentions.NAME else (kind,):
            for name, text in self.index.members(each).items():
                if name.startswith(prefix):
                    yield text.split(".", prefix.count("."))[-1], Symbol(each, name)

    def _entities(self, start: int) -> Iterator[_Offer]:
        return (
            offer for offer in self._members(mentions.ATTRIBUTE, None, start) if self.index.is_entity(offer[1].name)
        )

    def _values(self, owner: Symbol | None, start: int) -> Iterator[_Offer]:
        if owner is None or owner.kind == mentions.BUILT_IN:
            return self._members(mentions.ATTRIBUTE, None, start)
        truths = TRUTHS if type_of(self.index, owner).endswith("yes/no") else ()
        return chain(self._members(mentions.VALUE, owner, start), _plain(mentions.VALUE, truths))

    def _operands(self, mention: Mention, start: int) -> Iterator[_Offer]:
        call = mention.symbol.owner
        if call and call.name == "do" and not self.index.known(Symbol(mentions.ATTRIBUTE, "do")):
            yield from self._members(mentions.MODEL, None, start)
            return
        if call and self.index.takes_constants(call):
            yield from self._entities(start)
            others = (each for each in self.index.arguments(call.name) if each.span[0] != self.base + start)
            yield from _plain(mentions.CONSTANT, (each.mention.text for each in others))
            return
        if call and call.name in SIGNATURES:
            yield from self._members(mentions.MODEL, None, start)
            if self.chunk.text[:start].lower().split()[-1] == "given":
                yield from _plain(mentions.OPTION, ["do"])
        yield from self._members(mentions.ATTRIBUTE, None, start)
        yield from self._members(mentions.FUNCTION, None, start)
        hidden = () if isinstance(mention.declaration, syntax.Test) else (*REPORTS, *HYPOTHETICAL_QUERIES)
        yield from _plain(mentions.BUILT_IN, sorted(set(BUILT_INS).difference(hidden)))
