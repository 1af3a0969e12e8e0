"""The reference evaluator's syntax tree. `str` of a node is its text in the rule language.

A constant is a plain str or number, and the one value of a yes/no attribute is True.
"""

from dataclasses import dataclass, field, fields, is_dataclass
from fractions import Fraction

node = dataclass(frozen=True)


def text(item):
    if isinstance(item, bool):
        return "yes" if item else "no"
    if isinstance(item, Fraction):
        return str(item) if item.denominator == 1 else repr(float(item))
    return str(item)


def listed(items, between=", "):
    return between.join(map(text, items))


def children(item):
    if is_dataclass(item):
        return [getattr(item, each.name) for each in fields(item)]
    return item if isinstance(item, tuple) else ()


def walk(item):
    yield item
    for child in children(item):
        yield from walk(child)


# Expressions


@node
class Var:
    name: str
    sort: str = "thing"
    implicit: bool = False  # an entity's current instance, which is never written

    def __str__(self):
        return f"?{self.name}"


@node
class Ref:
    name: str
    args: tuple = ()

    def __str__(self):
        if all(isinstance(arg, Var) and arg.implicit for arg in self.args):
            return self.name
        return f"{self.name}({listed(self.args)})"


@node
class Op:
    symbol: str
    left: object
    right: object

    def __str__(self):
        return f"({text(self.left)} {self.symbol} {text(self.right)})"


@node
class BuiltIn:
    """`function` may be a unit of time, which adds that many to a date."""

    function: str
    operands: tuple

    def __str__(self):
        if self.function.startswith("+"):
            return f"({text(self.operands[0])} + {text(self.operands[1])} {self.function[1:]})"
        return f"{self.function}({listed(self.operands)})"


@node
class Aggregate:
    function: str
    expression: object
    where: object

    def __str__(self):
        return f"{self.function}({text(self.expression)} where {self.where})"


@node
class Measure:
    function: str  # certainty, belief or disbelief
    part: object

    def __str__(self):
        return f"{self.function}({self.part})"


@node
class If:
    condition: object
    then: object
    otherwise: object

    def __str__(self):
        rest = str(self.otherwise)[1:-1] if isinstance(self.otherwise, If) else text(self.otherwise)
        return f"(if {self.condition} then {text(self.then)} else {rest})"


@node
class Call:
    name: str  # of a Formula
    operands: tuple

    def __str__(self):
        return f"{self.name}({listed(self.operands)})"


# Conditions


@node
class Is:
    ref: Ref
    value: object = True

    def __str__(self):
        if self.value is True:
            return str(self.ref)
        named = isinstance(self.value, str | Var | int | Fraction)
        return f"{self.ref} {'is' if named else '='} {text(self.value)}"


@node
class In:
    ref: Ref
    values: tuple

    def __str__(self):
        return f"{self.ref} in ({listed(self.values)})"


@node
class Fuzzy:
    ref: Ref
    term: str
    hedge: str = ""

    def __str__(self):
        return " ".join(filter(None, [str(self.ref), "is", self.hedge, self.term]))


@node
class Compare:
    symbol: str
    left: object
    right: object

    def __str__(self):
        return f"{text(self.left)} {self.symbol} {text(self.right)}"


@node
class Not:
    part: object

    def __str__(self):
        return f"not {self.part}"


@node
class Known:
    ref: Ref
    wanted: bool = True

    def __str__(self):
        return f"{'known' if self.wanted else 'unknown'} {self.ref}"


@node
class And:
    parts: tuple

    def __str__(self):
        return f"({listed(self.parts, ' and ')})"


@node
class Or:
    parts: tuple

    def __str__(self):
        return f"({listed(self.parts, ' or ')})"


@node
class AtLeast:
    count: int
    parts: tuple

    def __str__(self):
        return f"at least {self.count} of ({listed(self.parts)})"


@node
class Unless:
    part: object
    exception: object

    def __str__(self):
        return f"({self.part} unless {self.exception})"


@node
class Consistent:
    literal: Is
    positive: bool = True

    def __str__(self):
        return f"consistent-with {'' if self.positive else 'not '}{self.literal}"


# Declarations


@node
class Attribute:
    name: str
    kind: str = "yes/no"  # or "one of", "scale", "any of", "number"
    labels: tuple = ()
    values: tuple = ()
    bounds: tuple = ()
    terms: tuple = ()  # (name, shape, corners)
    closed: bool = False
    default: object = None
    ask: str = ""  # "ask" or "ask first"
    coded: bool = False  # its things are codes; the reference matches every constant exactly anyway
    only_if: object = None  # a condition with no free variable, on attributes that do not depend on this one
    weighting: str = ""  # weighted-mean or weighted-sum, for a Sugeno block

    def __str__(self):
        kind = {
            "yes/no": "yes/no",
            "scale": f"one of {listed(self.values, ' < ')}",
            "number": f"number {listed(self.bounds, '..')}".strip(),
        }.get(self.kind, f"{self.kind} {listed(self.values)}")
        labels = tuple(f"{each}: code" if self.coded and each == "thing" else each for each in self.labels)
        words = [f"attribute {Ref(self.name, labels)}: {kind}"]
        words += [f'{self.ask} "What about {self.name}?"'] * bool(self.ask)
        words += ["closed"] * self.closed + [f"defuzzify {self.weighting}"] * bool(self.weighting)
        words += [f"only if {self.only_if}"] * (self.only_if is not None)
        words += [f"default {text(self.default)}"] * (self.default is not None)
        words += [f"term {name} {shape}({listed(corners)})" for name, shape, corners in self.terms]
        return " ".join(words)


@node
class Entity:
    name: str
    parent: str = ""

    def __str__(self):
        return f"entity {self.name}" + f" in {self.parent}" * bool(self.parent)


@node
class Then:
    literal: Is
    cf: object = 1
    positive: bool = True

    def __str__(self):
        return "not " * (not self.positive) + str(self.literal) + f" cf {text(self.cf)}" * (self.cf != 1)


@node
class Rule:
    name: str
    premise: object
    conclusions: tuple
    overrides: tuple = ()

    def __str__(self):
        overrides = f" overrides {listed(self.overrides)}" * bool(self.overrides)
        return f"rule {self.name}{overrides}: if {self.premise} then {listed(self.conclusions, ' and ')}"


@node
class Define:
    ref: Ref
    expression: object

    def __str__(self):
        return f"define {self.ref} = {text(self.expression)}"


@node
class Formula:
    """A `define` that is a function. Its body reads every parameter, and no attribute."""

    name: str
    parameters: tuple
    body: object

    def __str__(self):
        return f"define {self.name}({listed(self.parameters)}) = {text(self.body)}"


@node
class Score:
    name: str
    items: tuple  # (points, condition)

    def __str__(self):
        return f"score {self.name}: " + listed(f"{points} if {item}" for points, item in self.items)


@node
class Table:
    name: str
    inputs: tuple
    output: Ref
    # A row is (cells, value, cf), with no cells for `otherwise`. A cell is ("any",), ("is", value),
    # ("term", name), ("..", low, high) or (comparison, number).
    rows: tuple
    first: bool = False  # its hit policy. Its results then all differ

    def __str__(self):
        lines = [f"table {self.name} {'hit first ' * self.first}given {listed(self.inputs)} then {self.output}:"]
        for cells, value, cf in self.rows:
            left = listed(map(_cell_text, cells)) or "otherwise"
            lines.append(f"  {left} -> {text(value)}" + f" cf {cf}" * (cf != 1))
        return "\n".join(lines)


def _cell_text(cell):
    if cell[0] == "..":
        return listed(cell[1:], "..")
    return text(cell[1]) if cell[0] in ("is", "term") else listed(cell, " ")


@node
class Never:
    parts: tuple

    def __str__(self):
        return f"never {listed(self.parts, ' and ')}"


@node
class Fact:
    literal: Is
    cf: float = 1

    def __str__(self):
        return f"fact {Then(self.literal, abs(self.cf), self.cf > 0)}"


@node
class Threshold:
    level: float

    def __str__(self):
        return f"threshold {self.level}"


@node
class Goal:
    names: tuple
    best_first: bool = False

    def __str__(self):
        return f"goal {listed(self.names)}" + " best-first" * self.best_first


@dataclass
class Theory:
    declarations: list
    sorts: dict = field(default_factory=dict)  # the constants that each sort of variable ranges over

    def __str__(self):
        return listed(self.declarations, "\n") + "\n"

    def all(self, kind):
        return [each for each in self.declarations if isinstance(each, kind)]

    def attributes(self):
        """Every attribute by name, with those that entities and scores bring."""
        found = {each.name: each for each in self.all(Attribute)}
        for entity in self.all(Entity):
            labels = tuple(filter(None, (entity.name, entity.parent)))
            found[entity.name] = Attribute(entity.name, labels=labels)
        return found | {score.name: Attribute(score.name, "number") for score in self.all(Score)}
