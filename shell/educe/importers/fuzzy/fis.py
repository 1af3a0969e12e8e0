"""Reads the .fis files of MATLAB, Octave and fuzzylite."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from educe.importers.fuzzy import controller as fuzzy
from educe.importers.fuzzy import terms
from educe.importers.fuzzy.controller import Controller, ControllerFile, Variable, choose
from educe.language.sources import Fault

_ANDS = {
    "min": "minimum",
    "prod": "product",
    "algebraic_product": "product",
    "bounded_difference": "bounded",
    "einstein_product": "einstein",
}
_ORS = {
    "max": "minimum",
    "probor": "product",
    "algebraic_sum": "product",
    "bounded_sum": "bounded",
    "einstein_sum": "einstein",
}
_INFERENCES = {"min": "minimum", "prod": "product", "algebraic_product": "product"}
_AGGREGATIONS = {"max": "maximum", "sum": "sum", "probor": "probabilistic-sum", "algebraic_sum": "probabilistic-sum"}
_WEIGHTINGS = {"wtaver": "weighted-mean", "wtsum": "weighted-sum"}
_TYPES = {"mamdani": "mamdani", "larsen": "mamdani", "sugeno": "sugeno", "takagi-sugeno": "sugeno", "hybrid": "hybrid"}
_DEFUZZIFIERS = {
    "centroid": "centroid",
    "centroid_integral": "centroid",
    "bisector": "bisector",
    "mom": "mean-of-maxima",
    "som": "smallest-of-maxima",
    "lom": "largest-of-maxima",
}
_METHODS = ("AndMethod", "OrMethod", "ImpMethod", "AggMethod", "DefuzzMethod")
_NO_RULE_FIRES = (
    "Where no rule fires, MATLAB gives the middle of an output's range, and here the output is unknown.",
    "To have a number there, give the output a default.",
)
_IGNORED = ("version", "disablestructuralchecks")  # they say nothing about what the controller computes
_NEUTRAL = {"enabled": "1", "lockvalueinrange": "0", "lockrange": "0", "lockprevious": "0", "lockvalid": "0"}

_SECTION = re.compile(r"\[\s*(system|rules|(?:input|output)\s*[0-9]{1,6})\s*\]", re.IGNORECASE)
_CODE = re.compile(r"""(?:[^'"#%]|'[^']*'|"[^"]*"|['"])*+""")  # a line, up to its comment
_TERM = re.compile(r"""(['"])(.*?)\1\s*:\s*['"]?([\w ]*+)['"]?\s*,\s*\[([^\]]*)\]""")
_RULE = re.compile(r"([^,(]*),([^(]*)\(([^)]*)\)\s*:(.*)")
_NUMBER = re.compile(r"[+-]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf|nan)", re.IGNORECASE)


class _Entry(NamedTuple):
    key: str
    text: str
    pos: int

    @property
    def word(self) -> str:
        quoted = len(self.text) > 1 and self.text[0] == self.text[-1] and self.text[0] in "'\""
        return self.text[1:-1].replace("''", "'") if quoted else self.text

    def part(self, found: re.Match[str], group: int) -> _Entry:
        indent = len(found[group]) - len(found[group].lstrip())
        return _Entry(self.key, found[group].strip(), self.pos + found.start(group) + indent)

    def items(self) -> list[_Entry]:
        return [self.part(found, 0) for found in re.finditer(r"[^\s,\[\]]+", self.text)]

    def number(self) -> float:
        if not _NUMBER.fullmatch(self.text):
            raise Fault(self.pos, f"expected a number, but found {self.text or 'nothing'}")
        return float(self.text)


@dataclass
class _Section:
    title: str
    pos: int
    entries: dict[str, _Entry] = field(default_factory=dict)
    rows: list[_Entry] = field(default_factory=list)

    def take(self, key: str) -> _Entry:
        if key.lower() not in self.entries:
            raise Fault(self.pos, f"{self.title} has no {key}")
        return self.entries.pop(key.lower())

    def take_count(self, key: str, found: int) -> None:
        """A count is optional, but a wrong one means that part of the file is lost."""
        entry = self.entries.pop(key.lower(), None)
        if entry and entry.number() != found:
            raise Fault(entry.pos, f"{key} is {entry.text}, but there {'is' if found == 1 else 'are'} {found}")

    def refuse_the_rest(self, source: ControllerFile) -> None:
        for key, entry in self.entries.items():
            with source.noting():
                if key not in _IGNORED and _NEUTRAL.get(key) != entry.word:
                    message = f"cannot import the setting {entry.key}={entry.text}"
                    raise Fault(source.text.rfind("\n", 0, entry.pos) + 1, message)


def read(source: ControllerFile) -> Controller:
    sections = _sections(source)
    source.check()
    return _Reader(source, sections).read()


def _sections(source: ControllerFile) -> dict[str, _Section]:
    sections: dict[str, _Section] = {}
    section = None
    for line in _lines(source):
        with source.noting():
            if found := _SECTION.fullmatch(line.text):
                section = _Section(line.text, line.pos)
                if sections.setdefault("".join(found[1].lower().split()), section) is not section:
                    raise Fault(line.pos, f"there is a second {line.text}")
            elif section is None:
                raise Fault(line.pos, "expected [System]", "A comment starts with % or #.")
            elif section is sections.get("rules"):
                section.rows.append(line)
            elif found := re.fullmatch(r"(\w+)\s*=(.*)", line.text):
                if found[1].lower() in section.entries:
                    raise Fault(line.pos, f"{section.title} gives {found[1]} twice")
                section.entries[found[1].lower()] = line.part(found, 2)._replace(key=found[1])
            else:
                raise Fault(line.pos, "expected KEY=VALUE, [InputN], [OutputN] or [Rules]")
    with source.noting():
        if "system" not in sections:
            raise Fault(0, "the file has no [System] section")
    return sections


def _lines(source: ControllerFile) -> Iterator[_Entry]:
    for line in re.finditer(".+", source.text):
        found = _CODE.match(line[0])
        if found and found[0].strip():
            yield _Entry("", line[0], line.start()).part(found, 0)


class _Reader:
    def __init__(self, source: ControllerFile, sections: dict[str, _Section]) -> None:
        self.source, self.sections, self.system = source, sections, sections["system"]
        heading = source.text[self.system.pos :].partition("\n")[0]
        self.fuzzylite = "fuzzylite" in (source.text[: self.system.pos] + heading).lower()
        self.names: dict[Variable, list[str]] = {}  # each variable's terms, in the order that rules count them
        self.computed: set[Variable] = set()  # the outputs that have constant or linear terms
        self.notes: list[str] = []

    def read(self) -> Controller:
        with self.source.noting():
            kind = self.system.take("Type")
            self.type = choose(_TYPES, kind.word, "a controller of type", kind.pos)
        self.source.check()
        title = self.system.take("Name").word if "name" in self.system.entries else ""
        self.methods = {key: self.system.entries.pop(key.lower(), None) for key in _METHODS}
        self.inputs = self._variables("Input")
        self.outputs = self._variables("Output")
        for output in self.outputs:
            self._set_methods(output)
        rows = self.sections["rules"].rows if "rules" in self.sections else []
        with self.source.noting():
            self.system.take_count("NumRules", len(rows))
        self.system.refuse_the_rest(self.source)
        self.source.check()
        controller = Controller(title, self.inputs + self.outputs, notes=self.notes)
        for number, row in enumerate(rows, 1):
            with self.source.noting():
                controller.rules.append(fuzzy.Rule(f"r{number}", row.pos, self._rule(row)))
        for output in self.outputs:
            if output.is_sugeno and (joined := self.methods["AggMethod"]) and joined.word.lower() not in ("sum", ""):
                fuzzy.note_joined(controller, output)
        if any(output.default is None for output in self.outputs):
            self.notes += _NO_RULE_FIRES
        return controller

    def _set_methods(self, output: Variable) -> None:
        """A file has one DefuzzMethod, so the Sugeno outputs of a hybrid may have none of their own."""
        if self.type == "sugeno" or output in self.computed:
            stated = self.methods["DefuzzMethod"]
            if self.type == "hybrid" and stated and stated.word.lower() in _DEFUZZIFIERS:
                self.notes.append(f"The file does not say how to defuzzify {output.name}, so it is the weighted mean.")
                output.defuzzifier = "weighted-mean"
            else:
                output.defuzzifier = self._method("DefuzzMethod", _WEIGHTINGS)
        else:
            output.inference = self._method("ImpMethod", _INFERENCES)
            output.aggregation = self._method("AggMethod", _AGGREGATIONS)
            choice = self._method("DefuzzMethod", _DEFUZZIFIERS)
            output.defuzzifier = fuzzy.defuzzifier_of(choice, self.fuzzylite, self.notes)

    def _method(self, key: str, choices: dict[str, str]) -> str:
        """A method is read only where it is used, since tools leave the others empty."""
        with self.source.noting():
            if not (entry := self.methods[key]):
                raise Fault(self.system.pos, f"{self.system.title} has no {key}")
            return choose(choices, entry.word, key, entry.pos)
        return ""

    def _variables(self, kind: str) -> list[Variable]:
        variables = []
        count = sum(key.startswith(kind.lower()) for key in self.sections)
        with self.source.noting():
            self.system.take_count(f"Num{kind}s", count)
        for number in range(1, count + 1):
            with self.source.noting():
                if not (section := self.sections.get(f"{kind.lower()}{number}")):
                    raise Fault(self.system.pos, f"the file has no [{kind}{number}]")
                variables.append(self._variable(section, kind.lower()))
        return variables

    def _variable(self, section: _Section, role: str) -> Variable:
        variable = Variable(section.take("Name").word, section.pos, role)
        entry = section.take("Range")
        ends = [item.number() for item in entry.items()]
        # A Sugeno output's range is not used, and training may leave it with no width.
        if len(ends) != 2 or not (ends[0] < ends[1] or (ends[0] == ends[1] and self.type == "sugeno")):
            raise Fault(entry.pos, "a range is two numbers, the lower first, such as [0 10]")
        variable.range = ends[0], ends[1]
        if role == "output" and "default" in section.entries:
            default = section.take("Default").number()
            variable.default = None if math.isnan(default) else default
        count = sum(bool(re.fullmatch("mf[0-9]+", key)) for key in section.entries)
        section.take_count("NumMFs", count)
        self.names[variable] = []
        for number in range(1, count + 1):
            with self.source.noting():
                self._term(variable, section.take(f"MF{number}"))
        section.refuse_the_rest(self.source)
        return variable

    def _term(self, variable: Variable, entry: _Entry) -> None:
        found = _TERM.fullmatch(entry.text)
        if not found:
            raise Fault(entry.pos, "expected a term such as 'low':'trimf',[0 1 2]")
        kind = entry.part(found, 3)
        may_compute = variable.role == "output" and self.type != "mamdani"
        spelling = choose({**terms.FIS, **(terms.FIS_SUGENO if may_compute else {})}, kind.text, "the shape", kind.pos)
        if spelling in terms.FIS_SUGENO.values():
            self.computed.add(variable)
        numbers = [item.number() for item in entry.part(found, 4).items()]
        shapes = variable.read if variable.role == "input" else variable.concluded
        name = found[2].replace("''", "'")
        while name in shapes:  # rules count terms, so a file may use a name twice
            name += f"-{len(shapes) + 1}"
        if spelling[0] == "linear":
            numbers += [0.0] * (self.fuzzylite and len(numbers) == len(self.inputs))  # its constant is optional
            shapes[name] = fuzzy.linear(self.inputs, self._unpadded(numbers, len(self.inputs) + 1), kind.pos)
        else:
            shapes[name] = terms.shape_of(kind.text, spelling, self._unpadded(numbers, len(spelling[1])), kind.pos)
        self.names[variable].append(name)

    def _unpadded(self, numbers: list[float], needed: int) -> list[float]:
        """MATLAB pads a term's numbers with zeros. To fuzzylite, one number more is a height."""
        return numbers[:needed] if needed and not (self.fuzzylite or any(numbers[needed:])) else numbers

    def _rule(self, row: _Entry) -> list[fuzzy.Conclusion]:
        found = _RULE.fullmatch(row.text)
        if not found:
            raise Fault(row.pos, "expected a rule such as 1 2, 3 (1) : 1")
        reads = list(self._statements(row.part(found, 1), self.inputs, "input"))
        concludes = list(self._statements(row.part(found, 2), self.outputs, "output"))
        if not reads or not concludes:
            hint = "A .fis file has no way to say that a rule reads an output. Import the controller as FCL."
            missing = "conclusion" if reads else "condition"
            raise Fault(row.pos, f"cannot import a rule with no {missing}", "" if reads else hint)
        weight, joiner = row.part(found, 3), row.part(found, 4)
        word = {1.0: "and", 2.0: "or"}.get(joiner.number())
        if word is None:
            raise Fault(joiner.pos, "a rule ends in 1 for and, or 2 for or")
        parts = [fuzzy.hedge(*read) for read in reads]
        premise = parts[0]
        if len(parts) > 1:
            norm = self._method("AndMethod", _ANDS) if word == "and" else self._method("OrMethod", _ORS)
            premise = fuzzy.Join(word, norm, parts)
        strength: fuzzy.Degree = fuzzy.Weighted(premise, fuzzy.weight_of(weight.number(), weight.pos))
        conclusions = []
        for (variable, term), power, negated in concludes:
            conclusions.append(fuzzy.conclude(variable, term, strength, [(power, negated)], self.fuzzylite, self.notes))
            if self.fuzzylite:  # its hedges carry over to later conclusions
                strength = conclusions[-1].strength
        return conclusions

    def _statements(
        self, entry: _Entry, variables: list[Variable], role: str
    ) -> Iterator[tuple[fuzzy.Is, float, bool]]:
        """A code is a term's number, negative for `not`. Its fraction is a tenth of a hedge's power."""
        items = entry.items()
        if len(items) != len(variables):
            raise Fault(entry.pos, f"expected one number for each {role}: {len(variables)}, not {len(items)}")
        for item, variable in zip(items, variables, strict=True):
            code, names = item.number(), self.names[variable]
            if code == 0:
                continue
            if not 1 <= abs(code) < len(names) + 1:
                raise Fault(item.pos, f"{variable.name} has no term number {item.text.lstrip('-')}")
            power = round(abs(code) % 1 * 100) / 10 or 1.0
            if self.fuzzylite and (name := {3.0: "extremely", 0.1: "seldom", 9.9: "any"}.get(power)):
                raise Fault(item.pos, f"cannot import fuzzylite's hedge {name}")
            yield fuzzy.Is(variable, names[int(abs(code)) - 1]), power, code < 0
