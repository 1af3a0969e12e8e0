"""Parses FEEL, whose names may hold spaces, signs and keywords."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from educe.language.markup import Element
from educe.language.sources import Fault
from educe.language.spans import MAX_WORDING, unsupported, within_limit

Tree = Any  # a node of Lark's tree. The grammar fixes which children are tokens, nodes or None

MAX_NESTING = 150

_COVER = "\ue000"
_PIECE = re.compile(r'"(?:[^"\\]|\\[\s\S])*+"?|//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|\w+|\.\.|\S')
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U0[0-9a-fA-F]{5}|U10[0-9a-fA-F]{4}|[\s\S])")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "'": "'", "\\": "\\"}
# An element of the model may be called "and", or "2". An expression cannot then mean it.
_NO_NAME = re.compile(r"if|then|else|and|or|in|between|true|false|null|[\W\d]*")


def spaced(name: str) -> str:
    """Names match whatever the white space in them."""
    return " ".join(name.split())


class Names:
    """All the names of a model, by their first word, with the longest first."""

    def __init__(self, names: Iterable[str]) -> None:
        self._starting: dict[str, list[str]] = {}
        for name in sorted(set(map(spaced, names)), key=len, reverse=True):
            if not _NO_NAME.fullmatch(name) and (first := _PIECE.match(name)):
                self._starting.setdefault(first[0], []).append(name)

    def covered(self, text: str, visible: Container[str]) -> str:
        """The text with each visible name covered over. After a dot or before a colon, any name is."""
        done, at, last = [], 0, ""
        while piece := _PIECE.search(text, at):
            done.append(text[at : piece.start()])
            at, written = piece.end(), piece[0]
            for name in self._starting.get(written, ()):
                found = text.startswith(name.partition(" ")[0], piece.start()) and _pattern(name).match(
                    text, piece.start()
                )
                if found and (name in visible or (last == "." and "." not in name) or found[1]):
                    at, written = found.end(), _COVER * len(found[0])
                    break
            done.append(last := written)
        return "".join(done)


@lru_cache(maxsize=4096)
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(r"\s+".join(map(re.escape, name.split())) + r"(?:(?<!\w)|(?!\w))(?=(\s*:)?)")


@cache
def _parser() -> Lark:
    grammar = files("educe.grammar").joinpath("feel.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", start=["formula", "tests"], maybe_placeholders=False)


@lru_cache(maxsize=2**15)  # a table's cells repeat, and each pass reads them again
def _parsed(covered: str, start: str) -> tuple[Tree, int]:
    """The tree, and how many levels it has."""
    tree = _parser().parse(covered, start)
    level, depth = [tree], 0
    while level := [child for node in level for child in node.children if not isinstance(child, Token)]:
        depth += 1
    return tree, depth


class Source:
    """The FEEL in an element's <text>."""

    def __init__(self, element: Element) -> None:
        inner = element.optional("text") or element
        self.text, self.at = inner.content().text.strip(), inner.text.at
        within_limit(len(self.text), MAX_WORDING, "characters in an expression", self.at)
        language = element.attributes.get("expressionlanguage", "")
        if self.text and language and "feel" not in language.lower():
            raise unsupported(element.at, f"a script in {language}", "Write it in FEEL.")
        if element.optional("importedvalues"):
            raise unsupported(element.at, "values that are kept in another file")

    def parse(self, start: str, names: Names, visible: Container[str]) -> list[Tree]:
        try:
            tree, depth = _parsed(names.covered(self.text, visible), start)
            within_limit(depth, MAX_NESTING, "levels of nesting in an expression", self.at)
            return list(tree.children)
        except UnexpectedCharacters as error:
            problem = f"did not expect {error.char}"
        except UnexpectedToken as error:
            problem = "it ends too early" if error.token.type == "$END" else f"did not expect {self._at(error.token)}"
        raise Fault(self.at, f"{spaced(self.text)[:80]} is not FEEL: {problem}")

    def _at(self, token: Token) -> str:
        return self.text[token.start_pos : token.end_pos]

    def name(self, node: Tree) -> str:
        """A name as it is written, or a key in quotes."""
        return spaced(string(node) if isinstance(node, Token) else " ".join(map(self._at, node.children)))


def string(token: str) -> str:
    def meaning(found: re.Match[str]) -> str:
        return chr(int(found[1][1:], 16)) if len(found[1]) > 1 else _ESCAPED.get(found[1], found[0])

    # Two escapes may be the halves of one character.
    return _ESCAPE.sub(meaning, token[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
