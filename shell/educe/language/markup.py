"""XML as a tree whose elements know their places. Entities are never expanded, and nothing is fetched."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from educe.language.sources import Fault
from educe.language.spans import MAX_WORDING, Span, unsupported, within_limit

MAX_ELEMENTS = 500_000
MAX_DEPTH = 100

_START_TAG = re.compile(r"""(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")


@dataclass(slots=True)
class Element:
    """Tags and the names of attributes are matched in lower case, and a tag without its namespace's prefix."""

    written: str
    attributes: dict[str, str]
    at: int
    text: Span  # with spaces for the comments in it, so that its offsets are the file's
    children: list[Element] = field(default_factory=list)

    @property
    def tag(self) -> str:
        return self.written.rpartition(":")[2].lower()

    def all(self, tag: str) -> list[Element]:
        return [child for child in self.children if child.tag == tag]

    def optional(self, tag: str) -> Element | None:
        found = self.all(tag)
        if len(found) > 1:
            raise Fault(found[1].at, f"<{self.written}> has a second <{found[1].written}>")
        return found[0] if found else None

    def one(self, tag: str) -> Element:
        if not (found := self.optional(tag)):
            raise Fault(self.at, f"<{self.written}> has no <{tag.upper() if self.written.isupper() else tag}>")
        return found

    def only(self, *tags: str) -> None:
        """Refuse anything else inside, since it might change what the rest means."""
        for child in self.children:
            if child.tag not in tags:
                raise unsupported(child.at, f"<{child.written}> inside <{self.written}>")
        if tags and (stray := self.text.text.split(None, 1)):
            raise Fault(self.at, f"did not expect {stray[0][:40]} directly inside <{self.written}>")

    def content(self) -> Span:
        self.only()
        return self.text

    def name(self) -> Span:
        within_limit(len(self.text.text), MAX_WORDING, "characters in a name or property", self.at)
        return Span(" ".join(self.content().text.split()), self.text.place(0))

    def words(self) -> Iterator[Span]:
        text, at = self.content()
        return (Span(word[0], at + word.start()) for word in re.finditer(r"\S+", text))


def parse(text: str) -> Element:
    return _Builder(text).root()


class _Builder:
    def __init__(self, text: str) -> None:
        self._text = text
        body = text.lstrip()  # people paste a blank line above the declaration
        self._data = body.encode("utf-8", "replace")
        self._byte, self._at = 0, len(text) - len(body)
        self._open = [Element("", {}, 0, Span("", 0))]
        self._pieces: list[list[str]] = []
        self._count = 0
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.specified_attributes = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters
        parser.CommentHandler = self._comment
        parser.EntityDeclHandler = self._refuse_entities
        parser.NotStandaloneHandler = self._refuse_entities

    def root(self) -> Element:
        try:
            self._parser.Parse(self._data, True)
        except expat.ExpatError as error:
            at = self._place(self._parser.ErrorByteIndex)
            if expat.ErrorString(error.code) == expat.errors.XML_ERROR_NO_ELEMENTS and len(self._open) > 1:
                raise Fault(at, f"the file ends too early: expected </{self._open[-1].written}>") from None
            raise Fault(at, f"this is not valid XML: {expat.ErrorString(error.code)}") from None
        return self._open[0].children[0]

    def _place(self, byte: int) -> int:
        """The offset in the text of a byte at or after the last one asked for."""
        if byte > self._byte:
            self._at += len(self._data[self._byte : byte].decode("utf-8", "ignore"))
            self._byte = byte
        return self._at

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        at = self._place(self._parser.CurrentByteIndex)
        self._count += 1
        within_limit(self._count, MAX_ELEMENTS, "XML elements", at)
        within_limit(len(self._open), MAX_DEPTH, "levels of nesting", at)
        opening = _START_TAG.match(self._text, at)
        inside = Span("", opening.end() if opening else at)
        element = Element(tag, {key.lower(): value for key, value in attributes.items()}, at, inside)
        self._open[-1].children.append(element)
        self._open.append(element)
        self._pieces.append([])

    def _end(self, tag: str) -> None:
        element = self._open.pop()
        element.text = Span("".join(self._pieces.pop()), element.text.at)

    def _characters(self, text: str) -> None:
        self._pieces[-1].append(text)

    def _comment(self, text: str) -> None:
        if self._pieces:
            self._characters(" " * len(f"<!--{text}-->"))

    def _refuse_entities(self, *_: object) -> NoReturn:
        at = self._place(self._parser.CurrentByteIndex)
        raise unsupported(at, "XML entities or external references", "Delete the <!DOCTYPE> and write them out.")
