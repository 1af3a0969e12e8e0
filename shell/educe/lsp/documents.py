"""One version of one file: its lines, and its tokens and names, which are found a declaration at a time."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from educe.files import plain_lines
from educe.language.syntax import tree as syntax
from educe.language.syntax.includes import named_file, resolved
from educe.language.syntax.parser import declaration_starts
from educe.language.syntax.scanning import SKIPPED, pieces, scan
from educe.lsp.mentions import FILE, NAME, Mention, Symbol, mentions
from educe.names import fold

_MAX_JOINED = 20  # lines of one declaration that look like the start of another
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_INCLUDE = re.compile(r'include(?:\s+|#.*)*+"', re.IGNORECASE)


class Chunk(NamedTuple):
    """Usually one declaration. Positions count from its start, so an edit elsewhere leaves it as it is."""

    text: str
    tokens: list[tuple[str, int, int]]
    declarations: list[Any]
    mentions: list[Mention]
    defining: list[Mention]  # those that do more than read
    clean: bool
    cut_short: bool

    def end(self, declaration: Any, before: int | None = None) -> int:
        """Where its last token ends, or the last that starts before a position."""
        if before is None:
            later = (node.pos for node in self.declarations if node.pos > declaration.pos)
            before = next(later, len(self.text))
        return self.tokens[bisect_left(self.tokens, before, key=lambda token: token[1]) - 1][2]


def _chunk(text: str) -> Chunk:
    tokens, declarations, clean, cut_short = scan(text)
    found = [mention for declaration in declarations for mention in mentions(declaration)]
    found = [mention for mention in found if text.startswith(mention.text, mention.start)]  # and was not made up
    for kind, start, end in () if clean else tokens:
        word = pieces().fullmatch(text, start, end)
        if kind == SKIPPED and word and word.lastgroup == "NAME":
            found.append(Mention(Symbol(NAME, fold(word[0])), word[0], start, end, 0, None))
    unique = {(mention.start, mention.symbol): mention for mention in found}  # `x in (a, b)` reads x twice
    found = sorted(unique.values(), key=lambda mention: mention.start)
    return Chunk(text, tokens, declarations, found, [mention for mention in found if mention.role], clean, cut_short)


class Document:
    """Offsets count characters of `text`, in which every line ends in one character."""

    def __init__(self, uri: str, path: Path | None, folder: Path, source: str, version: int | None = None) -> None:
        self.uri, self.path, self.folder, self.version = uri, path, folder, version
        self._source = plain_lines(source)
        # An editor that sends the byte order mark counts it too.
        self.text = " " + self._source[1:] if source.startswith("\ufeff") else self._source
        self._scanned: dict[str, Chunk] = {}

    def edited(self, source: str, version: int) -> Document:
        """The next version, in which only the declarations that differ are parsed."""
        document = Document(self.uri, self.path, self.folder, source, version)
        document._scanned = self._scanned
        return document

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.uri

    @cached_property
    def lines(self) -> list[int]:
        """Where each starts."""
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def line(self, offset: int) -> int:
        return bisect_right(self.lines, offset) - 1

    def line_end(self, line: int) -> int:
        return self.lines[line + 1] - 1 if line + 1 < len(self.lines) else len(self.text)

    def width(self, start: int, end: int, encoding: str) -> int:
        """In the code units that the editor counts."""
        if self._source.isascii():
            return end - start
        codec, size = _CODECS[encoding]
        return len(self._source[start:end].encode(codec, "surrogatepass")) // size

    def position(self, offset: int, encoding: str) -> tuple[int, int]:
        line = self.line(offset)
        return line, self.width(self.lines[line], offset, encoding)

    def offset(self, line: int, character: int, encoding: str) -> int:
        """A position past the end of its line is at the end."""
        if line >= len(self.lines):
            return len(self.text)
        start = self.lines[line]
        ends = range(start, self.line_end(line))
        return start + bisect_left(ends, character, key=lambda end: self.width(start, end, encoding))

    @cached_property
    def chunks(self) -> list[tuple[int, Chunk]]:
        """Each with its offset. They cover the text."""
        cuts = sorted({0, *declaration_starts(self.text), len(self.text)})
        earlier, scanned = self._scanned, dict[str, Chunk]()

        def between(first: int, last: int) -> Chunk:
            text = self.text[cuts[first] : cuts[last]]
            scanned[text] = earlier.get(text) or _chunk(text)
            return scanned[text]

        found, at = [], 0
        while at < len(cuts) - 1:
            # A cut may lie inside a declaration, as where a line starts with an attribute named `score`.
            end, chunk = at + 1, between(at, at + 1)
            further, joined = end, chunk
            while joined.cut_short and further < min(at + _MAX_JOINED, len(cuts) - 1):
                further += 1
                joined = between(at, further)
            found.append((cuts[at], joined if joined.clean else chunk))
            at = further if joined.clean else end
        self._scanned = scanned
        return found or [(0, _chunk(""))]

    def chunk_at(self, offset: int) -> tuple[int, Chunk]:
        return self.chunks[max(bisect_right(self.chunks, offset, key=lambda placed: placed[0]) - 1, 0)]

    def named(self, name: str) -> Path:
        return resolved(named_file(self.folder, name))

    def files(self) -> Iterator[tuple[Path, int, int]]:
        """Each file that it names, with where it does so."""
        for base, chunk in self.chunks:
            for mention in chunk.mentions:
                if mention.symbol.kind == FILE:
                    yield self.named(mention.symbol.name), base + mention.start, base + mention.end

    @cached_property
    def includes(self) -> list[Path]:
        return [path for path, _ in self.inclusions]

    @cached_property
    def inclusions(self) -> list[tuple[Path, str]]:
        """Each with its name as a module, if it has one. A file that cannot include anything is not parsed for this."""
        if not _INCLUDE.search(self.text):
            return []
        nodes = (node for _, chunk in self.chunks for node in chunk.declarations)
        settings = (node for node in nodes if isinstance(node, syntax.Setting) and node.word == "include")
        return [(self.named(str(node.value.value)), node.module.text if node.module else "") for node in settings]
