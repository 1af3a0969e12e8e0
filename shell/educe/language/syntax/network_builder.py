"""The builder's methods for the parts of a `network`."""

from __future__ import annotations

from typing import Any

from lark import Token

from educe.language.syntax import tree as syntax
from educe.language.syntax.builder import Builder, Parts
from educe.language.syntax.tree import Clause, Line, NetworkNode, Pairs, Word


class NetworkBuilder(Builder):
    parts = shares = share = chances = payoffs = links = causes = Builder.claims

    def _node(self, kind: str, parts: Parts, parents: Any, lines: Any = (), **more: Any) -> NetworkNode:
        return NetworkNode(
            kind, self._word(parts[1]), parts[2] and self._word(parts[2]), parents or (), lines or (), **more
        )

    def parents(self, parts: Parts) -> tuple[Word, ...]:
        return self.labels(parts[1:])

    def states(self, parts: Parts) -> tuple[tuple[Word | None, ...], int]:
        first = parts[0]
        if isinstance(first, Token) and first.type == "OTHERWISE":
            return (), self._pos(first)
        cells = tuple(None if isinstance(part, Token) else part for part in parts)
        return cells, self._pos(first) if isinstance(first, Token) else first.pos

    def chance(self, parts: Parts) -> Line:
        return Line(parts[0][0], parts[1], parts[0][1])

    payoff = chance

    def link(self, parts: Parts) -> Line:
        return Line((self._word(parts[0]), parts[1]), parts[2], self._pos(parts[0]))

    cause = link

    def node(self, parts: Parts) -> NetworkNode:
        return self._node("chance", parts, (), parts[3] and (Line((), parts[3], parts[3][0][0].pos),))

    def child(self, parts: Parts) -> NetworkNode:
        return self._node("chance", parts, *parts[3:])

    def noisy(self, parts: Parts) -> NetworkNode:
        return self._node("noisy-max", parts, *parts[4:])

    def noisy_or(self, parts: Parts) -> NetworkNode:
        return self._node("noisy-or", parts, (), parts[4])

    def naive_bayes(self, parts: Parts) -> NetworkNode:
        return NetworkNode("naive-bayes", self._word(parts[1]), None, parts[2] or ())

    def decision(self, parts: Parts) -> NetworkNode:
        return self._node("decision", parts, parts[3], states=tuple(parts[4:]))

    def utility(self, parts: Parts) -> NetworkNode:
        parents, lines = parts[4:] if parts[5:] else ((), (Line((), parts[4], parts[4].pos),))
        return self._node("utility", parts, parents, lines, weight=parts[3])

    def feed(self, parts: Parts) -> tuple[Word, Word | None]:
        return self._word(parts[0]), parts[1] and self._word(parts[1])

    def observe(self, parts: Parts) -> Pairs:
        return Pairs(None, tuple(parts[1:]))

    def setting(self, parts: Parts) -> tuple[Word, Word]:
        return self._word(parts[0]), parts[1]

    def outcome(self, parts: Parts) -> Pairs:
        return Pairs(self._word(parts[1]), tuple(parts[2:]))

    def learn(self, parts: Parts) -> Clause:
        return self._clause([parts[0], *parts[2:]])

    def curve(self, parts: Parts) -> Clause:
        return Clause("curve", (), self._pos(parts[0]), parts[1])

    def lottery(self, parts: Parts) -> Any:
        return parts[1]

    def prefer(self, parts: Parts) -> syntax.Preference:
        signs = tuple(Word(sign.value, sign.value, self._pos(sign)) for sign in parts[2::2])
        return syntax.Preference(tuple(parts[1::2]), signs, self._pos(parts[0]))

    def network(self, parts: Parts) -> None:
        self._declare(syntax.Network, parts[0], self._word(parts[1]), tuple(parts[2:-1]), parts[-1] or ())
