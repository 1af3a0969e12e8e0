"""A controller's names and degrees, in the rule language's words."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from educe.calculus.mamdani import hedge_words
from educe.calculus.shapes import spell
from educe.errors import printable
from educe.importers.fuzzy.controller import Degree, Hedged, Is, Join, Strength, Variable, Weighted, walk
from educe.names import fold, stray_character

MAX_FORMULA = 100_000  # characters; Einstein's operators repeat their operands, which doubles it at each level

_RESERVED = {"not", "known", "unknown", "consistent-with", "very", "somewhat", "yes", "no", "today"}
_SUM, _PRODUCT, _POWER, _ATOM = range(4)


def quoted(text: str) -> str:
    return '"' + printable(" ".join(text.split())).replace("\\", "\\\\").replace('"', '\\"') + '"'


class Names:
    """Hands out legal names that differ from each other however they are matched."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._taken: dict[str, int] = {}

    def take(self, wanted: str) -> str:
        name = "".join(c if stray_character(c) < 0 else " " for c in wanted)
        name = re.sub("-+", "-", "-".join(name.split())).strip("-")
        if not name[:1].isalpha() or fold(name) in _RESERVED:
            name = f"{self._kind}-{name}".rstrip("-")
        stem, key = name, fold(name)
        while fold(name) in self._taken:
            self._taken[key] += 1
            name = f"{stem}-{self._taken[key]}"
        self._taken[fold(name)] = 1
        return name


class _Formula(NamedTuple):
    text: str
    level: int

    def within(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"


class Wording:
    def __init__(self) -> None:
        self.variables: dict[Variable, str] = {}
        self.terms: dict[tuple[Variable, str], str] = {}
        self.strengths: dict[tuple[Variable, str], str] = {}

    def condition(self, degree: Degree) -> str | None:
        """The condition whose certainty is this degree, if there is one."""
        if isinstance(degree, Is):
            return self._is(degree, "")
        if isinstance(degree, Hedged):
            words = hedge_words(degree.power, degree.negated)
            if isinstance(degree.part, Is) and words is not None:
                return self._is(degree.part, words)
            inner = self.condition(degree.part) if degree.power == 1 else None
            return inner and f"not ({inner})"
        if isinstance(degree, Join) and degree.norm == "minimum":
            parts = [self.condition(part) for part in degree.parts]
            if None not in parts:
                pairs = zip(parts, degree.parts, strict=True)
                return f" {degree.word} ".join(f"({t})" if isinstance(p, Join) else f"{t}" for t, p in pairs)
        return None

    def all_known(self, degrees: Iterable[Degree]) -> str:
        """The premise of a rule whose strength is a formula."""
        names = []
        for node in (node for degree in degrees for node in walk(degree)):
            if isinstance(node, Is):
                names.append(self.variables[node.variable])
            elif isinstance(node, Strength):
                names.append(self.strengths[node.variable, node.term])
            elif isinstance(node, Weighted) and isinstance(node.weight, Variable):
                names.append(self.variables[node.weight])
        return " and ".join(f"known {name}" for name in dict.fromkeys(names))

    def formula(self, degree: Degree) -> str:
        """Arithmetic that gives this degree. Raises ValueError if it would be too long."""
        return self._formula(degree).text

    def _is(self, degree: Is, hedges: str) -> str:
        return f"{self.variables[degree.variable]} is {hedges}{self.terms[degree.variable, degree.term]}"

    def _formula(self, degree: Degree) -> _Formula:
        if condition := self.condition(degree):
            return _Formula(f"certainty({condition})", _ATOM)
        if isinstance(degree, Is | Strength):
            return _Formula(self.strengths[degree.variable, degree.term], _ATOM)
        if isinstance(degree, Join):
            formula = _join(degree.word, degree.norm, [self._formula(part) for part in degree.parts])
            if len(formula.text) > MAX_FORMULA:
                raise ValueError(f"this rule's formula would pass the limit of {MAX_FORMULA:,} characters; split it")
            return formula
        part = self._formula(degree.part)
        if isinstance(degree, Weighted):
            weight = degree.weight
            factor = self.variables[weight] if isinstance(weight, Variable) else spell(weight)
            return part if weight == 1 else _Formula(f"{factor} * {part.within(_PRODUCT)}", _PRODUCT)
        if degree.power != 1:
            part = _Formula(f"{part.within(_ATOM)} ^ {spell(degree.power)}", _POWER)
        return _from(1, part) if degree.negated else part


def _from(whole: int, part: _Formula) -> _Formula:
    return _Formula(f"{whole} - {part.within(_PRODUCT)}", _SUM)


def _product(parts: Iterable[_Formula]) -> str:
    return " * ".join(part.within(_PRODUCT) for part in parts)


def _join(word: str, norm: str, parts: list[_Formula]) -> _Formula:
    if norm == "minimum":
        return _Formula(f"{'min' if word == 'and' else 'max'}({', '.join(part.text for part in parts)})", _ATOM)
    if norm == "bounded":
        total = " + ".join(part.within(_PRODUCT) for part in parts)
        return _Formula(f"max(0, {total} - {len(parts) - 1})" if word == "and" else f"min(1, {total})", _ATOM)
    if word == "or":
        return _from(1, _join("and", norm, [_from(1, part) for part in parts]))
    product = _product(parts)
    if norm == "einstein":
        product = f"2 * {product} / ({product} + {_product(_from(2, part) for part in parts)})"
    return _Formula(product, _PRODUCT)
