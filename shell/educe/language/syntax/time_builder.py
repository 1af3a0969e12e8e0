"""The builder's methods for the parts of a model of time."""

from __future__ import annotations

from typing import Any

from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.language.syntax.builder import Parts
from educe.language.syntax.network_builder import NetworkBuilder
from educe.language.syntax.tree import Line, Matrix, Moves, Word
from educe.names import fold

PREVIOUS = "previous "  # before a parent's name, which no name can clash with


class TimeBuilder(NetworkBuilder):
    listing = NetworkBuilder._clause

    def start(self, parts: Parts) -> Moves:
        return Moves("start", Line((), parts[1], self._pos(parts[0])))

    def transition(self, parts: Parts) -> Moves:
        (cells, pos), normal = parts[1], isinstance(parts[2], syntax.Reference)
        return Moves(
            fold(parts[0].value), Line(cells, () if normal else parts[2], pos), tuple(parts[2:]) if normal else ()
        )

    def normal(self, parts: Parts) -> syntax.Reference:
        return self.call(parts)

    def matrix(self, parts: Parts) -> Matrix:
        if isinstance(parts[0], Word):
            return Matrix(parts[0].value, parts[0].pos)
        return Matrix([part.value for part in parts[1:]], self._pos(parts[0]))

    def linear(self, parts: Parts) -> syntax.Linear:
        return syntax.Linear(fold(parts[0].value), parts[1], parts[2], self._pos(parts[0]))

    def lagged(self, parts: Parts) -> Word:
        word = self._word(parts[-1])
        if not parts[1:]:
            return word
        if fold(parts[0].value) != "previous":
            self.faults.append(Fault(self._pos(parts[0]), "a parent is a node, or previous(NODE)"))
        return Word(PREVIOUS + word.text, PREVIOUS + word.text, word.pos)

    def timed_table(self, parts: Parts) -> tuple[Any, Any]:
        if not parts[1:]:
            return (), (Line((), parts[0], parts[0][0][0].pos),)
        return tuple(parts[1:-1]), parts[-1]

    def timed_node(self, parts: Parts) -> syntax.NetworkNode:
        return self._node("first" if parts[0].type == "FIRST" else "chance", parts, *parts[3])

    def timed(self, parts: Parts) -> None:
        keyword, name, *rest = parts
        notes = tuple(part for part in rest if isinstance(part, syntax.Clause) and part.word in _NOTES)
        self._declare(syntax.Timed, keyword, fold(keyword.value), self._word(name), notes, tuple(rest[len(notes) :]))


_NOTES = ("description", "source", "from", "overrides")
