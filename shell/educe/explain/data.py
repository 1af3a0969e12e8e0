"""The records that proofs are made of, and what every explanation can do.

Beside its `text`, a record keeps what that was worded from: the node of the rule base and the values of its
variables. So another wording needs nothing more of the prover. `EXPORTED` names what `to_dict` gives.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import date
from typing import Any

from educe.calculus.certainty import net, weigh
from educe.calculus.digits import headline
from educe.explain.outline import Branch, to_text
from educe.explain.wording import figure, rule_title
from educe.language.ir import rulebase as ir

Node = tuple[int, ir.Key, Any]  # an attribute, its arguments, and a value (None for yes/no, or for no value)
Unknown = tuple[list[ir.Condition], Mapping[str, Any]]  # conditions that are assumed not all to hold, with bindings

BASES = {
    "default": "by default, since no other value is believed",
    "closed": "nothing supports it, and it is closed",
    "rival": "it has no evidence of its own, and yields to a rival",
    "outranked": "a higher value on the scale is believed, so its evidence is dropped",
    "conflict": "a conflict: certain evidence cannot all be right",
    "undecided": "undecided",
    "tie": "no value is the strongest",
}
_REASONS = {
    "": "",
    "given": "{}",
    "given unknown": "{} as unknown",
    "not applying": "it does not apply, being only if {}",
    "set aside": "any fact about it is set aside",
    "rules set aside": "its rules are set aside",
    "not given": "it has not been given",
    "no rule": "no rule for it applies",
    "others denied": "only other values are denied",
    "circle": "{}",
    "unmet": "its conditions do not hold",
    "blocked": "its conditions hold, but it is blocked in turn",
    "loop": "in a loop, only the strongest derivation counts",
    "defuzzified": "the {} of the terms below, each cut at its rule's strength",
    "weighted": "the {} of the numbers below, each weighted by its rule's strength",
    "no number": "a rule of its block has some strength, but its number is unknown",
    "out of range": "the {} of its rules' numbers is outside its range",
    "open score": "an open score, which has no one value while an item is unknown",
    "conflict": "since it turns on a conflict",
    "tie": "since it turns on defaults that block each other",
    "conflict or tie": "since it turns on a conflict or defaults that block each other",
    "impossible": "since it turns on evidence that its model holds impossible",
}
_SPELLED_OUT = 20  # factors in a product


def exported(value: Any) -> Any:
    """As JSON can hold it."""
    if is_dataclass(value):
        names = getattr(value, "EXPORTED", "").split() or [each.name for each in fields(value)]
        return {name: exported(getattr(value, name)) for name in names}
    if isinstance(value, dict):
        return {name: exported(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(exported, value))
    return value.isoformat() if isinstance(value, date) else value


def is_from_file(rule: ir.Rule) -> bool:
    return bool(rule.row and not rule.row[0].endswith((".kb", ">")))


class Explanation:
    def outline(self) -> list[Branch]:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = exported(self)
        return found

    def __str__(self) -> str:
        return to_text(self.outline())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from educe.explain.markup import preformatted

        return preformatted(str(self))


@dataclass(slots=True)
class Condition:
    """A part of a premise, as it stands.

    `and`, `or` and `at least` take the least, the greatest and the `least`th greatest of their parts.
    `unless` has its first part's CF while its second is not believed. The other kinds are leaves, whose
    parts, if any, are the values that they read.
    """

    EXPORTED = "kind text cf parts belief used note least assuming figures"

    kind: str
    text: str
    cf: float
    parts: list[Condition] = field(default_factory=list)
    belief: str | None = None  # the statement of the belief that it reads, in the proof's table
    used: bool = True  # the CF rests on it
    note: str = ""
    least: int = 0
    assuming: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)  # a model's `value` and `prior`; a finding's `without`
    node: ir.Node | None = field(default=None, repr=False)  # the condition, or the expression that has `value`
    bound: Mapping[str, Any] = field(default_factory=dict, repr=False)
    value: Any = None
    subject: str = ""  # where the text is an equation, its left side
    contested: bool = False  # a comparison reads the strongest of several values that are believed
    denial: str = ""  # how a `consistent` reads where it fails

    @property
    def is_test(self) -> bool:
        """Whether its text may be false. That of a value or a score's item says how things stand."""
        return isinstance(self.node, ir.Condition) and self.kind != "private"

    @property
    def is_denial(self) -> bool:
        """Whether its text is the negation of the belief that it reads."""
        return self.kind == "not" or (self.kind == "value" and self.value == "no")

    @property
    def tested_call(self) -> Condition | None:
        """Where it is a yes/no function that stands as a condition, the call."""
        match self.node:
            case ir.Comparison("=" | "!=", ir.Applied(), ir.Constant("yes")) if self.kind == "comparison":
                return self.parts[0]
        return None

    @property
    def grounds(self) -> list[Condition]:
        """What a call or a choice reads, with the working in between left out. Any other record is its own."""
        if self.kind not in ("call", "choice"):
            return [self]
        return list(
            {each.text: each for part in self.parts for each in part.grounds if each.parts or each.belief}.values()
        )

    @property
    def alternatives(self) -> list[Condition]:
        return self.parts if self.kind == "or" else [self]

    @property
    def relevant(self) -> list[Condition]:
        """The parts that bore on it. Among alternatives, the strongest come first."""
        parts = self.parts
        if type(self.node) is ir.Members and self.kind == "aggregate":
            held = [part for part in parts if part.cf > 0 and part.kind != "not"]
            parts = held or [part for part in parts if part.cf]
        elif self.kind not in ("or", "at least", "some"):
            return parts
        elif self.cf > 0:
            parts = [part for part in parts if part.cf > 0]
        return sorted(parts, key=lambda part: -part.cf if self.cf > 0 else -abs(part.cf))


@dataclass(slots=True)
class RuleNote:
    EXPORTED = "name title description source"

    name: str
    title: str
    description: str
    source: str
    kind: str

    @classmethod
    def of(cls, rule: ir.Rule) -> RuleNote:
        """A table's row from a data file is cited by its place there."""
        title = f"{rule_title(rule)} ({rule.place})" if is_from_file(rule) else rule_title(rule)
        return cls(rule.name, title, rule.description, rule.source, rule.kind)

    def __str__(self) -> str:
        notes = [f'"{self.description}"' if self.description else "", f"[{self.source}]" if self.source else ""]
        return " ".join(filter(None, [self.title, *notes]))


@dataclass(slots=True)
class Justification:
    """One firing of a rule: `contribution` is the least of `premise` and `inputs`, times `rule_cf`."""

    EXPORTED = "rule bindings premise inputs strength rule_cf contribution formula term sure in_list out_list"

    clause: ir.Clause = field(repr=False)  # its variables' values are the premise's `bound`
    rule: RuleNote
    bindings: dict[str, str]
    premise: Condition
    inputs: list[Condition]  # the values that the conclusion is computed from
    strength: float
    rule_cf: float
    contribution: float
    formula: str = ""
    term: str = ""  # in a fuzzy block, the term that it clips or the number that it gives; `contribution` is then no CF
    number: float | None = None  # that number, if it may be seen
    sure: bool = True  # if not, it fires only if some tie or conflict is settled its way
    in_list: list[str] = field(default_factory=list)
    out_list: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Belief:
    """`basis` is given, rules, default, closed, rival, outranked, conflict, undecided, tie, inapplicable or nothing."""

    EXPORTED = "statement text cf label basis note belief disbelief arithmetic justifications rivals"

    node: Node
    statement: str
    text: str
    cf: float
    label: str  # IN if believed, or disbelieved; otherwise OUT
    basis: str
    reason: str = ""  # says more than the basis. It is a key of `_REASONS`
    detail: str = ""  # a given fact's origin, or the defuzzifier
    belief: float = 0.0
    disbelief: float = 0.0
    contributions: list[float] = field(default_factory=list)
    justifications: list[Justification] = field(default_factory=list)
    rivals: list[str] = field(default_factory=list)  # statements of the beliefs that decide this one

    @property
    def note(self) -> str:
        return _REASONS[self.reason].format(self.detail)

    @property
    def arithmetic(self) -> list[str]:
        """The working that turns the contributions into a CF."""
        if self.reason == "weighted":
            return self._weighted()
        found, lines = weigh(sorted(self.contributions)), []
        both = found.belief and found.disbelief
        for name, measure, sign in (("MB", found.belief, 1), ("MD", found.disbelief, -1)):
            own = [figure(c * sign) for c in self.contributions if c * sign > 0]
            if len(own) > 1:
                factors = "".join(f"(1 - {c})" for c in own[:_SPELLED_OUT])
                more = f"... ({len(own)} factors)" if own[_SPELLED_OUT:] else ""
                lines.append(f"{name} = 1 - {factors}{more} = {figure(measure)}")
            elif both:
                lines.append(f"{name} = {figure(measure)}")
        if both and not found.belief == found.disbelief == 1:
            mb, md, least = map(figure, (found.belief, found.disbelief, min(found.belief, found.disbelief)))
            cf = figure(net(found, found))
            lines.append(f"CF = (MB - MD) / (1 - the lesser) = ({mb} - {md}) / (1 - {least}) = {cf}")
        return lines

    def _weighted(self) -> list[str]:
        """A Sugeno block's working, unless some of its numbers may not be seen."""
        fired = [each for each in self.justifications if each.sure]
        if any(each.number is None for each in fired):
            return []
        more = [f"... ({len(fired)} terms)"] * (len(fired) > _SPELLED_OUT)
        weights = [f"{each.contribution:.6g}" for each in fired[:_SPELLED_OUT]]
        numbers = [headline(float(each.number or 0)) for each in fired[:_SPELLED_OUT]]
        total = " + ".join([*map("{} x {}".format, weights, numbers), *more])
        if self.detail == "weighted mean":
            total = f"({total}) / ({' + '.join(weights + more)})"
        return [f"{self.detail} = {total} = {headline(float(self.node[2]))}"]
