"""Reads the Fuzzy Control Language of IEC 61131-7, and jFuzzyLogic's and fuzzylite's dialects of it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, Protocol, TypeVar, cast

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from educe.calculus.shapes import Shape
from educe.importers.fuzzy import controller as fuzzy
from educe.importers.fuzzy import terms
from educe.importers.fuzzy.controller import Controller, ControllerFile, Variable, choose
from educe.language.sources import Fault
from educe.names import did_you_mean, listed

_T = TypeVar("_T")

MAX_NESTING = 12
MAX_HEDGES = 6

_ROLES = {"VAR_INPUT": "input", "VAR_OUTPUT": "output", "VAR": "local"}
_REALS = dict.fromkeys(("REAL", "LREAL"))
_INTEGERS = dict.fromkeys(("INT", "SINT", "DINT", "LINT", "UINT"))
_SETTINGS = {
    "AND": {"MIN": "minimum", "PROD": "product", "BDIF": "bounded", "EPROD": "einstein"},
    "OR": {"MAX": "minimum", "ASUM": "product", "PROBOR": "product", "BSUM": "bounded", "ESUM": "einstein"},
    "ACT": {"MIN": "minimum", "PROD": "product"},
    "ACCU": {"MAX": "maximum", "SUM": "sum", "NSUM": "sum", "UnboundedSum": "sum"}
    | dict.fromkeys(("ASUM", "PROBOR"), "probabilistic-sum"),
    "METHOD": {
        "COG": "centroid",
        "COGS": "centroid",
        "COA": "bisector",
        "MM": "mean-of-maxima",
        "MOM": "mean-of-maxima",
        "LM": "smallest-of-maxima",
        "RM": "largest-of-maxima",
        "COGSS": "weighted-sum",
        "WeightedAverage": "weighted-mean",
        "WeightedSum": "weighted-sum",
    },
    "ENABLED": {"TRUE": ""},
}
_HEDGES = {"not": (1.0, True), "very": (2.0, False), "somewhat": (0.5, False)}


class Node(Protocol):
    """A node of Lark's tree. The grammar fixes which children are tokens, nodes or None."""

    data: str
    children: list[Any]

    def find_data(self, data: str) -> Iterator[Node]: ...

    def scan_values(self, pred: Callable[[Any], bool]) -> Iterator[Token]: ...


_WORDS = {"NAME": "a name", "KEY": "a name and a colon", "NUMBER": "a number", "$END": "the end of the file"}


def pos(token: Token) -> int:
    return token.start_pos or 0


@cache
def _parser() -> Lark:
    return Lark(files("educe.grammar").joinpath("fcl.lark").read_text("utf-8"), parser="lalr")


def parse(source: ControllerFile) -> list[Node]:
    """The file's function blocks."""
    with source.noting():
        try:
            return cast(list[Node], _parser().parse(source.text).children)
        except UnexpectedCharacters as error:
            raise Fault(error.pos_in_stream or 0, f"FCL has no use for {error.char} here") from None
        except UnexpectedToken as error:
            raise _unexpected(error) from None
    source.check()
    return []


def _unexpected(error: UnexpectedToken) -> Fault:
    expected = set(error.accepts or error.expected) - {"SYMBOL", "OPTIONS"}
    if "SEMICOLON" in expected and error.token in (":", ":="):
        return Fault(pos(error.token), "a semicolon is missing before this statement")
    words = sorted(_WORDS.get(name) or _parser().get_terminal(name).pattern.value for name in expected)
    if error.token.type == "$END":
        return Fault(pos(error.token), "the file ends too early", f"Expected {listed(words)}.")
    return Fault(pos(error.token), f"did not expect {error.token[:40]} here", f"Expected {listed(words)}.")


def read(source: ControllerFile) -> Controller:
    blocks = parse(source)
    controller = Controller(", ".join(block.children[0] for block in blocks if block.children[0]))
    fuzzylite = _from_fuzzylite(source, blocks)
    for block in blocks:
        _Reader(source, controller, fuzzylite).read(block.children[1:])
    if len(blocks) > 1:
        controller.notes.append("Each function block keeps its own variables: none feeds another.")
    return controller


def _from_fuzzylite(source: ControllerFile, blocks: list[Node]) -> bool:
    """fuzzylite signs its files and has its own names for shapes. It gives some FCL another meaning."""
    shapes = (term.children[1] for block in blocks for term in block.find_data("term"))
    return "fuzzylite" in source.text.lstrip().partition("\n")[0].lower() or any(s in terms.FUZZYLITE for s in shapes)


def _find(named: Mapping[str, _T], name: Token, missing: str) -> str:
    """The standard ignores case, but the tools do not, so an exact match comes first."""
    matches = [str(name)] if name in named else [key for key in named if key.lower() == name.lower()]
    if len(matches) != 1:
        raise Fault(pos(name), f"{missing} {name}", did_you_mean(name, named))
    return matches[0]


def _pattern(pieces: list[Token]) -> str:
    """The pieces with n for each number and w for each word, so that a pattern can check their form."""
    return "".join({"NUMBER": "n", "NAME": "w"}.get(piece.type, piece) for piece in pieces)


def _numbers(pieces: list[Token]) -> list[float]:
    return [float(piece) for piece in pieces if piece.type == "NUMBER"]


class _Reader:
    """Reads one function block into the controller."""

    def __init__(self, source: ControllerFile, controller: Controller, fuzzylite: bool) -> None:
        self.source, self.controller, self.fuzzylite = source, controller, fuzzylite
        self.variables: dict[str, Variable] = {}
        self.chosen: dict[tuple[Variable, str], str] = {}
        self.strengths_read: set[tuple[Variable, str]] = set()
        self.norms: dict[str, str] = {}

    def read(self, parts: list[Node | Token]) -> None:
        for option in (part for part in parts if isinstance(part, Token)):
            with self.source.noting():
                raise Fault(pos(option), "cannot import an OPTION block, whose meaning is one product's own")
        nodes = [part for part in parts if not isinstance(part, Token)]
        steps = [(self._declare, {"variables"}), (self._terms, {"fuzzify", "defuzzify"}), (self._rules, {"rule_block"})]
        for step, kinds in steps:
            for node in nodes:
                if node.data in kinds:
                    with self.source.noting():
                        step(node)
        for variable in self.variables.values():
            if variable.is_sugeno:
                if self.chosen.get((variable, "ACCU"), "sum") != "sum":
                    fuzzy.note_joined(self.controller, variable)
            elif variable.concluded and (variable, "ACCU") not in self.chosen:
                variable.aggregation = "maximum" if self.fuzzylite else "sum"
                taken = "MAX" if self.fuzzylite else "SUM, as in jFuzzyLogic"
                self.controller.notes.append(f"The file gives {variable.name} no ACCU, so it is {taken}.")
        self.controller.variables += self.variables.values()

    def _variable(self, name: Token) -> Variable:
        return self.variables[_find(self.variables, name, "no VAR block declares")]

    def _declare(self, node: Node) -> None:
        role = _ROLES[node.children[0].upper()]
        declared: list[Variable] = []
        for item in node.children[1:]:
            with self.source.noting():
                if item.data == "assignment":
                    if not declared:
                        raise Fault(pos(item.children[0]), "expected a declaration such as speed : REAL;")
                    for variable in declared:
                        self._assign(variable, item, False)
                    continue
                *names, kind, initial = item.children
                declared = [Variable(str(name), pos(name), role) for name in names]
                for variable in declared:
                    if self.variables.setdefault(variable.name, variable) is not variable:
                        raise Fault(variable.pos, f"{variable.name} is declared twice")
                    if initial and role != "input":
                        raise Fault(pos(initial), "cannot import an output's initial value", "Use DEFAULT.")
                    variable.default = initial and float(initial)
                choose(_REALS | _INTEGERS if role == "input" else _REALS, kind, f"an {role} of type", pos(kind))

    def _terms(self, node: Node) -> None:
        name, *items = node.children
        variable, output = self._variable(name), node.data == "defuzzify"
        shapes = variable.concluded if output else variable.read
        if shapes:
            raise Fault(pos(name), f"{name} has a second {node.data.upper()} block")
        if output and variable.role == "input":
            raise Fault(pos(name), f"{name} is an input, so it cannot have a DEFUZZIFY block")
        for item in items:
            with self.source.noting():
                key, *pieces = item.children
                if item.data == "term":
                    if key in shapes:
                        raise Fault(pos(key), f"{name} has two terms called {key}")
                    # A refused term keeps its name, so that the rules that use it draw no second message.
                    shapes[str(key)] = Shape("refused", ())
                    shapes[str(key)] = shape = self._shape(pieces)
                    if isinstance(shape, fuzzy.Linear) and not output:
                        raise Fault(pos(key), "only an output can have a linear term")
                elif item.data == "assignment":
                    self._assign(variable, item, output)
                elif choice := self._setting(item, ("METHOD", "ACCU") if output else ()):
                    self._choose(
                        variable, key.upper(), fuzzy.defuzzifier_of(choice, self.fuzzylite, self.controller.notes), key
                    )
        for item in node.find_data("setting"):
            word = item.children[-1]
            others = any(shape.name not in ("singleton", "refused") for shape in shapes.values())
            if word.upper() == "COGS" and others and not variable.is_sugeno:
                raise Fault(pos(word), f"COGS is for singletons, and {name} has other terms", "Use COG.")

    def _shape(self, pieces: list[Token]) -> Shape:
        first, pattern = pieces[0], _pattern(pieces)
        if pattern == "n":
            return terms.shape_of("singleton", ("singleton", "0"), [float(first)], pos(first))
        word, spelling = "list of points", terms.FUZZYLITE["Discrete"]
        if first.type == "NAME" and len(pieces) > 1:
            word, pieces, pattern = str(first), pieces[1:], pattern[1:]
            dialects = [terms.FUZZYLITE, terms.JFUZZYLOGIC][:: 1 if self.fuzzylite else -1]
            spelling = choose({**dialects[0], **dialects[1]}, word, "the shape", pos(first))
            if word.upper() == "COSINE":
                order = "centre and width" if spelling[0] == "cosine" else "half-width and centre"
                self.controller.notes.append(f"A cosine's numbers are read as its {order}; the tools differ.")
        for piece in pieces:
            if piece.type == "NAME":
                raise Fault(pos(piece), f"cannot import a term that moves with the variable {piece}")
        forms = r"(\(n,n\),?)+" if spelling[0] == "points" else r"n(,?n)*|\(n(,?n)*\)"
        if not re.fullmatch(forms + "|n+" * (first.type == "NAME"), pattern):
            raise Fault(pos(first), "expected points such as (0, 1) (4, 0), a number, or a shape and its numbers")
        if spelling[0] == "linear":
            inputs, numbers = [each for each in self.variables.values() if each.role == "input"], _numbers(pieces)
            return fuzzy.linear(inputs, numbers + [0.0] * (len(numbers) == len(inputs)), pos(first))
        return terms.shape_of(word, spelling, _numbers(pieces), pos(first))

    def _assign(self, variable: Variable, item: Node, output: bool) -> None:
        key, *pieces = item.children
        numbers = _numbers(pieces)
        if key.upper() == "RANGE":
            if _pattern(pieces) not in ("(n..n)", "n..n") or not (
                numbers[0] < numbers[1] or (output and numbers[0] == numbers[1])
            ):
                raise Fault(pos(pieces[0]), "a range is two numbers, the lower first, such as (0 .. 10)")
            if output or not variable.range:
                variable.range = numbers[0], numbers[1]
        elif key.upper() == "DEFAULT" and output:
            if any(piece.upper() == "NC" for piece in pieces):
                hint = "A consultation has no earlier value to keep. Give a number, or leave DEFAULT out."
                raise Fault(pos(pieces[-1]), "cannot import DEFAULT := NC", hint)
            if _pattern(pieces) != "n":
                raise Fault(pos(pieces[0]), "DEFAULT takes a number")
            self._choose(variable, "DEFAULT", repr(numbers[0]), key)
            variable.default = None if math.isnan(numbers[0]) else numbers[0]
        else:
            raise Fault(pos(key), f"cannot import the setting {key} here")

    def _setting(self, item: Node, allowed: tuple[str, ...]) -> str:
        key, *pieces = item.children
        word = " ".join(pieces)
        if key.upper() not in (*allowed, "ENABLED"):
            raise Fault(pos(key), f"cannot import the setting {key} : {word} here")
        if word.upper() in ("", "NONE") and key.upper() != "METHOD":  # fuzzylite's word for an unused operator
            return ""
        if self.fuzzylite and (key.upper(), word.upper()) == ("METHOD", "COGS"):
            return "weighted-mean"
        if self.fuzzylite and word.upper() == "NSUM":
            raise Fault(pos(pieces[0]), f"cannot import fuzzylite's {word}, which differs from the standard's")
        if word.upper() == "NSUM":
            self.controller.notes.append("NSUM is read as the standard has it: the sum, scaled as a whole.")
        return choose(_SETTINGS[key.upper()], word, key.upper(), pos(pieces[0] if pieces else key))

    def _choose(self, variable: Variable, key: str, choice: str, token: Token) -> None:
        if self.chosen.setdefault((variable, key), choice) != choice:
            raise Fault(pos(token), f"cannot import two different {key} settings for the output {variable.name}")
        if option := {"ACT": "inference", "ACCU": "aggregation", "METHOD": "defuzzifier"}.get(key):
            setattr(variable, option, choice)

    def _rules(self, node: Node) -> None:
        block, *items = node.children
        settings: dict[str, tuple[str, Token]] = {}
        for item in items:
            with self.source.noting():
                key = item.children[0]
                if item.data == "setting" and (choice := self._setting(item, ("AND", "OR", "ACT", "ACCU"))):
                    earlier, _ = settings.setdefault(key.upper(), (choice, key))
                    if earlier != choice:
                        raise Fault(pos(key), f"this block has two different {key} settings")
        # The standard pairs the two by De Morgan's law, so that either one implies the other.
        norms = [settings[key][0] for key in ("AND", "OR") if key in settings] or ["minimum"]
        self.norms = {"and": norms[0], "or": norms[-1]}
        if norms[0] != norms[-1]:
            self.controller.notes.append("AND and OR are each as written; in jFuzzyLogic the later one sets both.")
        for number, item in enumerate((item for item in items if item.data == "rule"), 1):
            with self.source.noting():
                label = item.children[0] or str(number)
                start = item.children[0] or next(item.scan_values(lambda value: value is not None))
                rule = fuzzy.Rule(f"{block}-{label}" if block else f"r{label}", pos(start), self._rule(item, start))
                for conclusion in rule.conclusions:
                    if not conclusion.variable.is_sugeno:
                        self._choose(conclusion.variable, "ACT", *settings.get("ACT", ("minimum", start)))
                    if "ACCU" in settings:
                        self._choose(conclusion.variable, "ACCU", *settings["ACCU"])
                self.controller.rules.append(rule)

    def _rule(self, node: Node, start: Token) -> list[fuzzy.Conclusion]:
        premise = self._degree(node.children[1], start, 0)
        statements, weights = zip(*(conclusion.children for conclusion in node.children[2:]), strict=True)
        shared = not any(weights[:-1])  # a lone WITH at the end weighs the whole rule
        if shared and weights[-1] and weights[1:]:
            self.controller.notes.append("A WITH at a rule's end weighs all its conclusions, and not only the last.")
        conclusions: list[fuzzy.Conclusion] = []
        for statement, weight in zip(statements, weights, strict=True):
            # fuzzylite's hedges carry over to later conclusions.
            strength = conclusions[-1].strength if conclusions and shared else None
            strength = strength or fuzzy.Weighted(premise, self._weight(weights[-1] if shared else weight))
            conclusions.append(self._conclusion(statement, strength))
        return conclusions

    def _weight(self, token: Token | None) -> float | Variable:
        if token is None:
            return 1.0
        return fuzzy.weight_of(float(token), pos(token)) if token.type == "NUMBER" else self._variable(token)

    def _statement(self, node: Node) -> tuple[Variable, Token, list[tuple[float, bool]]]:
        """The variable, the term, and the hedges from the term outwards."""
        name, *words = node.children
        if not any(words):
            raise Fault(pos(name), f"cannot import {name} on its own", f"Write {name} IS and a term.")
        *hedges, term = words
        if len(hedges) > MAX_HEDGES:
            raise Fault(pos(name), f"this has more than the limit of {MAX_HEDGES} hedges", "Use a term instead.")
        if self.fuzzylite and term == "any":
            hedges.append(term)
        return (self._variable(name), term, [choose(_HEDGES, word, "the hedge", pos(word)) for word in hedges][::-1])

    def _conclusion(self, node: Node, strength: fuzzy.Degree) -> fuzzy.Conclusion:
        variable, word, hedges = self._statement(node)
        if not variable.concluded:
            raise Fault(pos(node.children[0]), f"{variable.name} has no DEFUZZIFY block with terms to conclude")
        term = _find(variable.concluded, word, f"{variable.name} has no term")
        if (variable, term) in self.strengths_read:
            message = f"cannot import a rule that concludes {variable.name} IS {term} after a rule has read it"
            raise Fault(pos(word), message, "In fuzzylite the result depends on their order. Move this rule up.")
        try:
            return fuzzy.conclude(variable, term, strength, hedges, self.fuzzylite, self.controller.notes)
        except ValueError as error:
            raise Fault(pos(word), str(error)) from None

    def _degree(self, node: Node, start: Token, depth: int) -> fuzzy.Degree:
        if depth > MAX_NESTING:
            raise Fault(pos(start), f"this condition nests deeper than the limit of {MAX_NESTING}", "Split the rule.")
        if node.data == "statement":
            return self._reading(node)
        nodes = [child for child in node.children if not isinstance(child, Token)]
        parts = [self._degree(child, start, depth + (node.data in ("bracketed", "negated"))) for child in nodes]
        if node.data in ("bracketed", "negated"):
            return fuzzy.hedge(parts[0], 1.0, node.data == "negated")
        if any(child.data == "both" for child in nodes[1:]):
            self.controller.notes.append("AND binds tighter than OR, as the standard has it; jFuzzyLogic differs.")
        word = "and" if node.data == "both" else "or"
        return fuzzy.Join(word, self.norms[word], parts)

    def _reading(self, node: Node) -> fuzzy.Degree:
        variable, word, hedges = self._statement(node)
        term = _find(variable.read or variable.concluded, word, f"{variable.name} has no term")
        degree: fuzzy.Degree = fuzzy.Is(variable, term)
        if self.fuzzylite and not variable.read:
            degree = fuzzy.Strength(variable, term)
            self.strengths_read.add((variable, term))
        elif not variable.read:
            self.controller.notes.append(f"Rules read {variable.name} as a crisp value, after it is defuzzified.")
        for step in hedges:
            degree = fuzzy.hedge(degree, *step)
        return degree
