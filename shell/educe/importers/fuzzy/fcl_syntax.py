"""FCL text as a tree, with syntax errors in plain words."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any, Protocol, cast

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from educe.importers.fuzzy.controller import ControllerError, ControllerFile, Place
from educe.names import listed


class Node(Protocol):
    """A node of Lark's tree. The grammar fixes which children are tokens, nodes or None."""

    data: str
    children: list[Any]

    def find_data(self, data: str) -> Iterator[Node]: ...

    def scan_values(self, pred: Callable[[Any], bool]) -> Iterator[Token]: ...


_WORDS = {"NAME": "a name", "KEY": "a name and a colon", "NUMBER": "a number", "$END": "the end of the file"}


def place(token: Token) -> Place:
    return token.line or 1, token.column or 1


@cache
def _parser() -> Lark:
    return Lark(files("educe.grammar").joinpath("fcl.lark").read_text("utf-8"), parser="lalr")


def parse(source: ControllerFile) -> list[Node]:
    """The file's function blocks."""
    with source.noting():
        try:
            return cast(list[Node], _parser().parse(source.text).children)
        except UnexpectedCharacters as error:
            raise ControllerError((error.line, error.column), f"FCL has no use for {error.char} here") from None
        except UnexpectedToken as error:
            raise _unexpected(error) from None
    source.check()
    return []


def _unexpected(error: UnexpectedToken) -> ControllerError:
    expected = set(error.accepts or error.expected) - {"SYMBOL", "OPTIONS"}
    if "SEMICOLON" in expected and error.token in (":", ":="):
        return ControllerError(place(error.token), "a semicolon is missing before this statement")
    words = sorted(_WORDS.get(name) or _parser().get_terminal(name).pattern.value for name in expected)
    if error.token.type == "$END":
        return ControllerError(place(error.token), "the file ends too early", f"Expected {listed(words)}.")
    return ControllerError(place(error.token), f"did not expect {error.token[:40]} here", f"Expected {listed(words)}.")
