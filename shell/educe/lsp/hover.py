"""What there is to say about a name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from educe.calculus.arithmetic import FUNCTIONS
from educe.calculus.shapes import SHAPES
from educe.errors import plain, printable
from educe.language.ir import rulebase as ir
from educe.language.syntax import tree as syntax
from educe.language.syntax.scanning import MADE_UP, pieces
from educe.lsp.index import Index, Place
from educe.lsp.mentions import (
    ATTRIBUTE,
    BUILT_IN,
    CONCLUDES,
    ENDORSEMENT,
    FUNCTION,
    MODEL,
    MODULE,
    NODE,
    OPTION,
    RULE,
    VALUE,
    Symbol,
)
from educe.names import listed

_MAX_LINES, _MAX_CHARACTERS = 20, 2000  # of a declaration that is quoted
_TITLES = {"ask": "Question", "ask first": "First question", "help": "Help", "means": "Means", "default": "Default"}
# What Markdown may act on inside a line, or take for a link. Some editors show the backslash, so no more is escaped.
_ACTIVE = re.compile(r"[\\`*_\[\]<>&~|$@]|:(?=\S)|(?<=[wW]{3})\.")


class Hover(NamedTuple):
    code: str
    notes: list[tuple[str, str]]  # each with its title

    def plain(self) -> str:
        return printable("\n\n".join([self.code, *(f"{title}: {text}" for title, text in self.notes)]))

    def markdown(self) -> str:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", self.code))])
        notes = (f"**{title}:** {_escaped(text)}" for title, text in self.notes)
        return "\n\n".join([f"{fence}educe\n{printable(self.code)}\n{fence}", *notes])


def _escaped(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", plain(text))


def hover(index: Index, place: Place) -> Hover | None:
    symbol = index.symbol(place)
    if symbol.kind == BUILT_IN:
        function = FUNCTIONS.get(symbol.name)
        takes = []
        if function:
            count = listed(list(map(str, function.arities))) or "any number"
            takes = [("Takes", f"{count} of type {', then '.join(function.takes)}")]
        return Hover(f"{symbol.name}(...)", [("Function", "built in"), *takes])
    if symbol.kind == OPTION and symbol.owner and symbol.owner.name in ("term", "density") and symbol.name in SHAPES:
        return Hover(f"{symbol.name}({SHAPES[symbol.name]})", [])
    if not index.known(symbol):
        return None
    found = index.definitions(place)
    if symbol.kind in (RULE, FUNCTION, MODEL, MODULE, ENDORSEMENT):
        return Hover(_excerpt(found[0]), [])
    if symbol.kind == ATTRIBUTE:
        return _attribute(index, symbol, place.mention.text)
    if symbol.kind == NODE and symbol.owner:
        title = f"node {_name(index, symbol.owner)}.{_name(index, symbol)}"
        return Hover(title, [*_node(index, symbol), *_values(index, symbol, "States")])
    if symbol.kind == VALUE and symbol.owner:
        title = f"{_name(index, symbol.owner)} is {_name(index, symbol)}"
        return Hover(title, [*_shape(index, symbol), *_concluders(index, symbol)])
    return None


def type_of(index: Index, symbol: Symbol) -> str:
    """In the words of a declaration, without the values. Empty if it is not known."""
    node = index.declaration(symbol)
    if kind := getattr(node, "type", None) or getattr(node, "result", None):
        return str(kind.word).replace(ir.SCALE, ir.ONE_OF).replace(MADE_UP, "")
    if isinstance(node, syntax.Entity | syntax.Cause):
        return "entity" if isinstance(node, syntax.Entity) else ir.YES_NO
    attribute = index.inferred(symbol)
    if attribute and attribute.item:
        return f"series of {attribute.item.kind}"
    return attribute.kind if attribute and attribute.kind != ir.OPEN else ""


def _name(index: Index, symbol: Symbol) -> str:
    return index.members(symbol.kind, symbol.owner).get(symbol.name, symbol.name)


def _excerpt(place: Place, before: int | None = None) -> str:
    """The declaration that it is in, as written."""
    node = place.mention.declaration
    text = place.chunk.text[node.pos : place.chunk.end(node, before)]
    shown = "\n".join(text[:_MAX_CHARACTERS].split("\n")[:_MAX_LINES])
    return text if shown == text else f"{shown}\n..."


def _attribute(index: Index, symbol: Symbol, written: str) -> Hover:
    node, notes = index.declaration(symbol), list(_concluders(index, symbol))
    if node:
        place = next(each for each in index.defining(symbol) if each.mention.declaration is node)
        options = getattr(node, "options", ())
        head = _excerpt(place, options[0].pos if options else None)
        texts = [(_TITLES[each.word], str(each.values[0].value)) for each in options if each.word in _TITLES]
        terms = _values(index, symbol, "Terms") if any(each.shape for each in options) else ()
        return Hover(head, [*terms, *((title, text) for title, text in texts if text != MADE_UP), *notes])
    inferred, kind = index.inferred(symbol), type_of(index, symbol)
    name = index.defining(symbol)[0].mention.text if index.defining(symbol) else written
    labels = f"({', '.join(inferred.labels)})" if inferred and inferred.labels else ""
    question = [("Question", inferred.ask)] if inferred and inferred.ask else []
    values = _values(index, index.holder(symbol) or symbol, "Values")
    return Hover(f"{name}{labels}: {kind}" if kind else name + labels, [*values, *question, *notes])


def _values(index: Index, owner: Symbol, title: str) -> Iterator[tuple[str, str]]:
    if values := index.members(VALUE, owner):
        yield title, listed(values.values(), "and")


def _node(index: Index, symbol: Symbol) -> Iterator[tuple[str, str]]:
    for place in index.defining(symbol)[:1]:
        for part in place.mention.declaration.parts:
            if isinstance(part, syntax.NetworkNode) and part.name.pos == place.mention.start:
                yield "Kind", part.kind
                if part.label:
                    yield "Label", str(part.label.value)
                if part.parents:
                    yield "Given", listed([word.text for word in part.parents], "and")


def _shape(index: Index, symbol: Symbol) -> Iterator[tuple[str, str]]:
    for place in index.defining(symbol):
        for option in getattr(place.mention.declaration, "options", ()):
            if option.shape and option.values[0].pos == place.mention.start:
                yield "Shape", "".join(place.chunk.text[option.shape.pos :].partition(")")[:2])[:_MAX_CHARACTERS]


def _concluders(index: Index, symbol: Symbol) -> Iterator[tuple[str, str]]:
    places = [place for place in index.defining(symbol) if place.mention.role == CONCLUDES]
    if names := dict.fromkeys(map(_title, places)):
        yield "Concluded by", listed(names, "and")


def _title(place: Place) -> str:
    """The keyword and the name of the declaration that it is in."""
    words = (found[0] for found in pieces().finditer(place.chunk.text, place.mention.declaration.pos))
    return f"{next(words, '').lower()} {next(words, '')}"
