"""Writes a controller as .kb text."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from educe.calculus.mamdani import Output, hedge_words
from educe.calculus.shapes import Shape, spell
from educe.errors import plain
from educe.importers.fuzzy import controller as fuzzy
from educe.importers.fuzzy.controller import Controller, ControllerFile, Linear, Variable
from educe.importers.fuzzy.terms import extent
from educe.language.ir.values import quote
from educe.language.sources import Fault
from educe.names import fold, stray_character

_WIDTH = 100
MAX_FORMULA = 100_000  # characters; some operators repeat their operands, which doubles it at each level

_RESERVED = {"not", "known", "unknown", "consistent-with", "very", "somewhat", "yes", "no", "today"}
_SUM, _PRODUCT, _POWER, _ATOM = range(4)


def write(controller: Controller, source: ControllerFile) -> str:
    with source.noting():
        if not controller.rules:
            raise Fault(0, "the controller has no rules")
        _check_order(controller.rules)
    source.check()
    text = _Writer(controller, source).write()
    source.check()
    return text


def _check_order(rules: list[fuzzy.Rule]) -> None:
    """A crisp value that feeds itself would be the one from the controller's previous run."""
    reads: dict[Variable, dict[Variable, fuzzy.Rule]] = {}
    for rule in rules:
        for conclusion in rule.conclusions:
            for node in fuzzy.walk(conclusion.strength):
                read = node.variable if isinstance(node, fuzzy.Is) else isinstance(node, fuzzy.Weighted) and node.weight
                if isinstance(read, Variable):
                    reads.setdefault(conclusion.variable, {})[read] = rule
    try:
        TopologicalSorter(reads).prepare()
    except CycleError as error:
        loop = error.args[1]
        path = " -> ".join(variable.name for variable in loop)
        raise Fault(reads[loop[1]][loop[0]].pos, f"cannot import a feedback loop: {path}") from None


def _range(variable: Variable) -> tuple[float, float]:
    """An output's range. An end that the file leaves open is as far as the terms reach."""
    lows, highs = zip(*map(extent, variable.concluded.values()), strict=True)
    margin = max(1.0, abs(lows[0])) if min(lows) == max(highs) else 0.0  # a lone singleton
    low, high = variable.range or (-math.inf, math.inf)
    return low if math.isfinite(low) else min(lows) - margin, high if math.isfinite(high) else max(highs) + margin


class _Writer:
    def __init__(self, controller: Controller, source: ControllerFile) -> None:
        self.controller, self.source = controller, source
        self.notes = list(controller.notes)
        self.words = Wording()
        self.attributes, self.rules = Names("variable"), Names("rule")
        self.blocks: dict[Variable, str] = {}  # the attribute that each output's rules conclude
        self.strengths: dict[tuple[Variable, str], list[fuzzy.Degree]] = {}
        self.links: list[str] = []  # the rules that work out the strengths which other rules read
        for variable in controller.variables:
            name = self.words.variables[variable] = self._rename(self.attributes, variable.name, "")
            terms = Names("term")
            for term in variable.read | variable.concluded:
                self.words.terms[variable, term] = self._rename(terms, term, f" of {name}")

    def write(self) -> str:
        variables = self.controller.variables
        paragraphs = []
        for variable in variables:
            with self.source.noting():
                paragraphs.append(list(self._output(variable) if variable.concluded else self._input(variable)))
        self.source.check()
        rules: list[str] = []
        for rule in self.controller.rules:
            with self.source.noting():
                try:
                    rules += self._rule(rule)
                except ValueError as error:
                    raise Fault(rule.pos, str(error)) from None
        goals = [self.words.variables[variable] for variable in variables if variable.role == "output"]
        paragraphs += [rules, self.links, [f"goal {', '.join(goals)}"] if goals else []]
        path = Path(self.source.file)
        header = [f"# {note}" for note in dict.fromkeys([f"Imported from {quoted(path.name)}.", *self.notes])]
        title = [f"title {quoted(self.controller.title.strip() or path.stem)}"]
        return "\n\n".join("\n".join(lines) for lines in (header, title, *paragraphs) if lines) + "\n"

    def _rename(self, names: Names, old: str, owner: str) -> str:
        new = names.take(old)
        if new != "-".join(old.split()):
            self.notes.append(f"{quoted(old)}{owner} is called {new} here.")
        return new

    def _terms(self, variable: Variable, shapes: Mapping[str, Shape]) -> list[str]:
        return [f"  term {self.words.terms[variable, term]} {shape}" for term, shape in shapes.items()]

    def _default(self, variable: Variable) -> list[str]:
        if variable.default is None:
            return []
        if not math.isfinite(variable.default):
            raise Fault(variable.pos, f"cannot import {variable.default} as the default of {variable.name}")
        return [f"  default {spell(variable.default)}"]

    def _input(self, variable: Variable) -> Iterator[str]:
        # It has no range, because a controller goes on working when a measurement leaves the expected one.
        name = self.words.variables[variable]
        if variable.role != "input":
            raise Fault(variable.pos, f"the {variable.role} {variable.name} has no terms for rules to conclude")
        yield f"attribute {name}: number"
        ends = [end for end in variable.range or () if math.isfinite(end)]
        expected = f" (usually {spell(ends[0])} to {spell(ends[1])})" if len(ends) == 2 else ""
        yield f'  ask "What is {name}{expected}?"'
        yield from self._default(variable)
        yield from self._terms(variable, variable.read)

    def _output(self, variable: Variable) -> Iterator[str]:
        name = block = self.words.variables[variable]
        if variable.is_sugeno:
            yield from self._sugeno_output(variable)
            return
        if any(isinstance(shape, Linear) for shape in variable.concluded.values()):
            raise Fault(variable.pos, f"{variable.name} has linear terms, so it needs a weighted average or sum")
        low, high = _range(variable)
        try:
            Output(low, high, variable.concluded, variable.inference, variable.aggregation, variable.defuzzifier)
        except ValueError as error:
            raise Fault(variable.pos, f"cannot import the output {variable.name}: {error}") from None
        if (low, high) != variable.range:
            self.notes.append(f"The file gives {name} no range, so it has the range that its terms cover.")
        outside = variable.default is not None and not low <= variable.default <= high
        if outside or (variable.read and variable.read != variable.concluded):
            block = self.attributes.take(f"{name}-defuzzified")
            reason = "a default outside the range" if outside else "other terms than those that rules conclude"
            yield f"# {name} has {reason}, so it takes its value from {block}."
            yield f"attribute {name}: number"
            yield from self._default(variable)
            yield from self._terms(variable, variable.read or variable.concluded)
            yield f"define {name} = {block}"
        self.blocks[variable] = block
        yield f"attribute {block}: number {spell(low)}..{spell(high)}"
        if block == name:
            yield from self._default(variable)
        yield from ["  inference product"] * (variable.inference == "product")
        yield from [f"  aggregation {variable.aggregation}"] * (variable.aggregation != "maximum")
        yield from [f"  defuzzify {variable.defuzzifier}"] * (variable.defuzzifier != "centroid")
        yield from self._terms(variable, variable.concluded)

    def _sugeno_output(self, variable: Variable) -> Iterator[str]:
        # It has no range, because the other tools let the result leave the one that the file gives.
        name = self.blocks[variable] = self.words.variables[variable]
        for term, shape in variable.concluded.items():
            if shape.name not in ("singleton", "linear"):
                message = f"cannot import a weighted {variable.name} whose term {term} is neither constant nor linear"
                raise Fault(variable.pos, message, "That makes it a Tsukamoto controller.")
        if variable.read:
            raise Fault(variable.pos, f"cannot import the Sugeno output {variable.name} with a FUZZIFY block")
        yield f"attribute {name}: number"
        yield from self._default(variable)
        yield f"  defuzzify {variable.defuzzifier}"
        yield from self._terms(variable, {t: s for t, s in variable.concluded.items() if not isinstance(s, Linear)})

    def _rule(self, rule: fuzzy.Rule) -> list[str]:
        degrees = [conclusion.strength for conclusion in rule.conclusions]
        for node in (node for degree in degrees for node in fuzzy.walk(degree)):
            if isinstance(node, fuzzy.Strength) and (node.variable, node.term) not in self.words.strengths:
                self.links += self._strength(node)
        weighted = [d for d in degrees if isinstance(d, fuzzy.Weighted) and not isinstance(d.weight, Variable)]
        premise = self.words.condition(weighted[0].part) if len(weighted) == len(degrees) else None
        if premise:
            factors = [spell(d.weight) for d in weighted if not isinstance(d.weight, Variable)]
        else:
            premise, factors = self.words.all_known(degrees), [*map(self.words.formula, degrees)]
        conclusions = [self._conclusion(*pair) for pair in zip(rule.conclusions, factors, strict=True)]
        return _laid_out(self.rules.take(rule.name), premise, conclusions)

    def _conclusion(self, conclusion: fuzzy.Conclusion, factor: str) -> str:
        variable, term, strength, power, negated = conclusion
        self.strengths.setdefault((variable, term), []).append(strength)
        hedges = hedge_words(power, negated)
        if hedges is None:
            raise ValueError(f"cannot import a hedge of power {spell(power)} in a conclusion")
        if isinstance(shape := variable.concluded[term], Linear):
            text = f"{self.blocks[variable]} = {self.words.linear(shape)}"
        else:
            text = f"{self.blocks[variable]} is {hedges}{self.words.terms[variable, term]}"
        return text if factor == "1" else f"{text} cf {factor}"

    def _strength(self, node: fuzzy.Strength) -> list[str]:
        """An attribute for how strongly the rules so far conclude a term."""
        variable, key = node.variable, (node.variable, node.term)
        output, term = self.words.variables[variable], self.words.terms[key]
        name = self.words.strengths[key] = self.attributes.take(f"{output}-{term}-strength")
        if variable.aggregation != "maximum" or variable.is_sugeno:
            raise ValueError(f"cannot import a rule that reads {variable.name}, whose rules are summed")
        self.notes.append("As in fuzzylite, a rule that reads an output reads the strength of the term's rules.")
        degrees = [
            d.part if isinstance(d, fuzzy.Weighted) and d.weight == 1 else d for d in self.strengths.get(key, [])
        ]
        if not degrees:
            return [f"define {name} = 0"]
        formula = self.words.formula(fuzzy.Join("or", "minimum", degrees) if len(degrees) > 1 else degrees[0])
        return _laid_out(self.rules.take(f"find-{name}"), self.words.all_known(degrees), [f"{name} = {formula}"])


def _laid_out(name: str, premise: str, conclusions: list[str]) -> list[str]:
    line = f"rule {name}: if {premise} then {' and '.join(conclusions)}"
    if len(line) <= _WIDTH:
        return [line]
    return [f"rule {name}:", f"  if {premise}", f"  then {conclusions[0]}", *(f"  and {c}" for c in conclusions[1:])]


# Names and degrees, in the rule language's words


def quoted(text: str) -> str:
    return quote(plain(text))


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

    def condition(self, degree: fuzzy.Degree) -> str | None:
        """The condition whose certainty is this degree, if there is one."""
        if isinstance(degree, fuzzy.Is):
            return self._is(degree, "")
        if isinstance(degree, fuzzy.Hedged):
            words = hedge_words(degree.power, degree.negated)
            if isinstance(degree.part, fuzzy.Is) and words is not None:
                return self._is(degree.part, words)
            inner = self.condition(degree.part) if degree.power == 1 else None
            return inner and f"not ({inner})"
        if isinstance(degree, fuzzy.Join) and degree.norm == "minimum":
            parts = [self.condition(part) for part in degree.parts]
            if None not in parts:
                pairs = zip(parts, degree.parts, strict=True)
                return f" {degree.word} ".join(f"({t})" if isinstance(p, fuzzy.Join) else f"{t}" for t, p in pairs)
        return None

    def all_known(self, degrees: Iterable[fuzzy.Degree]) -> str:
        """The premise of a rule whose strength is a formula."""
        names = []
        for node in (node for degree in degrees for node in fuzzy.walk(degree)):
            if isinstance(node, fuzzy.Is):
                names.append(self.variables[node.variable])
            elif isinstance(node, fuzzy.Strength):
                names.append(self.strengths[node.variable, node.term])
            elif isinstance(node, fuzzy.Weighted) and isinstance(node.weight, Variable):
                names.append(self.variables[node.weight])
        return " and ".join(f"known {name}" for name in dict.fromkeys(names))

    def formula(self, degree: fuzzy.Degree) -> str:
        """Arithmetic that gives this degree. Raises ValueError if it would be too long."""
        return self._formula(degree).text

    def linear(self, term: Linear) -> str:
        parts = [(factor, f" * {self.variables[variable]}") for variable, factor in term.factors.items()]
        (factor, name), *rest = parts + [(term.constant, "")] * bool(term.constant)
        return spell(factor) + name + "".join(f" {'-' if n < 0 else '+'} {spell(abs(n))}{name}" for n, name in rest)

    def _is(self, degree: fuzzy.Is, hedges: str) -> str:
        return f"{self.variables[degree.variable]} is {hedges}{self.terms[degree.variable, degree.term]}"

    def _formula(self, degree: fuzzy.Degree) -> _Formula:
        if condition := self.condition(degree):
            return _Formula(f"certainty({condition})", _ATOM)
        if isinstance(degree, fuzzy.Is | fuzzy.Strength):
            return _Formula(self.strengths[degree.variable, degree.term], _ATOM)
        if isinstance(degree, fuzzy.Join):
            formula = _join(degree.word, degree.norm, [self._formula(part) for part in degree.parts])
            if len(formula.text) > MAX_FORMULA:
                raise ValueError(f"this rule's formula would pass the limit of {MAX_FORMULA:,} characters; split it")
            return formula
        part = self._formula(degree.part)
        if isinstance(degree, fuzzy.Weighted):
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
        if len(parts) == 1:
            return parts[0]
        # By halves, and not as 1 less the `and` of the complements, in which a weak degree would be lost.
        a, b = (_join(word, norm, half) for half in (parts[: len(parts) // 2], parts[len(parts) // 2 :]))
        if norm == "einstein":
            return _Formula(f"({a.text} + {b.within(_PRODUCT)}) / (1 + {_product([a, b])})", _PRODUCT)
        return _Formula(f"{a.text} + {_product([b, _from(1, a)])}", _SUM)
    product = _product(parts)
    if norm == "einstein":
        product = f"2 * {product} / ({product} + {_product(_from(2, part) for part in parts)})"
    return _Formula(product, _PRODUCT)
