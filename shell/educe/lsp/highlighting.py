"""The colour of each token, and a file's outline."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from educe.language.syntax.parser import keywords
from educe.language.syntax.scanning import SKIPPED
from educe.lsp import mentions
from educe.lsp.documents import Chunk, Document
from educe.lsp.index import Index

# The protocol's standard names, which every colour scheme knows.
_OF_SYMBOLS = {
    mentions.ATTRIBUTE: "property",
    mentions.NODE: "property",
    mentions.VALUE: "enumMember",
    mentions.CONSTANT: "enumMember",
    mentions.OUTCOME: "enumMember",
    mentions.ENDORSEMENT: "enumMember",
    mentions.RULE: "class",
    mentions.MODEL: "namespace",
    mentions.MODULE: "namespace",
    mentions.VARIABLE: "parameter",
    mentions.FUNCTION: "function",
    mentions.BUILT_IN: "function",
    mentions.OPTION: "function",
}
_OF_TERMINALS = {"STRING": "string", "NUMBER": "number", "DATE": "number", "NAME": "property"}
_OF_TERMINALS |= dict.fromkeys(["COMPARE", "EQUALS", "PLUS", "MINUS", "TIMES", "POWER", "_ARROW", "_DOTS"], "operator")
_OF_TERMINALS |= dict.fromkeys(
    ["YES_NO", "ONE_OF", "ANY_OF", "SERIES_OF", "NUMBER_TYPE", "DATE_TYPE", "TEXT", "CODE"], "type"
)
TYPES = tuple(dict.fromkeys(["keyword", "comment", *_OF_TERMINALS.values(), *_OF_SYMBOLS.values()]))
_MAX_HEADING = 100  # characters
MODIFIERS = ("declaration", "defaultLibrary")
_COMMENT, _LINE = re.compile("#.*"), re.compile("[^\n]+")

Colour = tuple[int, int, str, int]  # start, end, type, and a bit for each modifier


def colours(index: Index, document: Document, start: int, end: int) -> Iterator[Colour]:
    """Those of the declarations that touch a range, in order. None overlap, and none holds a line break."""
    for base, chunk in document.chunks:
        if base <= end and base + len(chunk.text) >= start:
            for begun, ended, kind, modifiers in _colours(index, document, chunk):
                for line in _LINE.finditer(chunk.text, begun, ended):
                    yield base + line.start(), base + line.end(), kind, modifiers


def _colours(index: Index, document: Document, chunk: Chunk) -> Iterator[Colour]:
    text, words, at = chunk.text, keywords(), 0
    names = {mention.start: mention for mention in chunk.mentions}
    for terminal, start, end in (*chunk.tokens, ("", len(text), len(text))):
        if start - at > 1 or start == len(text):
            yield from ((*found.span(), "comment", 0) for found in _COMMENT.finditer(text, at, start))
        at = end
        if terminal == "STRING":
            yield from _text(index, document, chunk, start, end)
        elif terminal in ("NAME", "VARIABLE") and start in names:
            yield _name(index, document, names[start])
        elif terminal == SKIPPED:
            if start in names and index.known(index.meaning(document, names[start].symbol)):
                yield _name(index, document, names[start])
        elif kind := _OF_TERMINALS.get(terminal, "keyword" if terminal in words else ""):
            yield start, end, kind, 0


def _name(index: Index, document: Document, mention: mentions.Mention) -> Colour:
    kind = index.meaning(document, mention.symbol).kind
    modifiers = (mention.role == mentions.DECLARES) | (kind in (mentions.BUILT_IN, mentions.OPTION)) << 1
    return mention.start, mention.end, _OF_SYMBOLS[kind], modifiers


def _text(index: Index, document: Document, chunk: Chunk, start: int, end: int) -> Iterator[Colour]:
    """A text, around the names in its {...}."""
    for mention in chunk.mentions if "{" in chunk.text[start:end] else ():
        if start < mention.start < end and not mention.text.startswith('"'):
            yield start, mention.start, "string", 0
            yield _name(index, document, mention)
            start = mention.end
    yield start, end, "string", 0


class Heading(NamedTuple):
    name: str
    keyword: str
    kind: str  # of what it defines, if anything
    span: tuple[int, int]
    name_span: tuple[int, int]
    children: list[Heading]


def outline(document: Document) -> Iterator[Heading]:
    for base, chunk in document.chunks:
        for node in chunk.declarations:
            yield _heading(node, base, chunk)


def _heading(node: Any, base: int, chunk: Chunk) -> Heading:
    """A declaration with no name goes by its first line."""
    end = chunk.end(node)
    keyword = next(chunk.text[start:stop].lower() for _, start, stop in chunk.tokens if start == node.pos)
    defined = [each for each in chunk.defining if each.declaration is node and each.role > mentions.STATES]
    named = [
        Heading(each.text, each.symbol.kind, each.symbol.kind, span, span, [])
        for each in defined
        for span in [(base + each.start, base + each.end)]
    ]
    span = (base + node.pos, base + end)
    if named and not chunk.text[node.pos + len(keyword) : defined[0].start].strip():
        return named[0]._replace(keyword=keyword, span=span, children=[h for h in named if h.kind == mentions.NODE])
    line = chunk.text[node.pos : end].partition("\n")[0][:_MAX_HEADING].rstrip(": ")
    return Heading(line, keyword, "", span, (span[0], span[0] + len(keyword)), [])
