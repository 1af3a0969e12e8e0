"""Checks the loops among rules, and says how each is to be evaluated.

if link(?a, ?b) and path(?b, ?c) then path(?a, ?c)      recursion: a loop of positive conditions
if a unless c then b    with    if a unless b then c    a loop of defaults
if not c then b         with    if b then c             a fault: more evidence could undo the conclusion
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, assert_never

from educe.language.ir import rulebase as ir
from educe.language.ir.binding import Assign, Binder, Union, clause_binders, reach
from educe.language.ir.components import components
from educe.language.ir.walking import head, mentioned, parts
from educe.language.sources import Fault
from educe.names import listed

# How a rule reads an attribute: as a positive condition, in a way that more evidence can only help
# once its sign is known, through consistent-with, or in a way that more evidence can undo.
POSITIVE, PLAINLY, CONSISTENTLY, ANYHOW = range(4)

_HOW = {
    ir.Known: "under 'unknown'",
    ir.Aggregate: "in an aggregate",
    ir.Measure: "for its certainty",
    ir.Undecided: "under 'undecided'",
    ir.Points: "in a score",
    ir.Members: "as a list",
    ir.Query: "as a model",
}


class Dependency(NamedTuple):
    slot: int
    way: int
    excepting: bool  # it stands after `unless`
    words: str = ""

    @property
    def by_default(self) -> bool:
        return self.excepting or self.way == CONSISTENTLY


def dependencies(node: ir.Node, way: int = POSITIVE, excepting: bool = False, words: str = "") -> Iterator[Dependency]:
    match node:
        case ir.Literal(slot, _, value, negated):
            if negated and way == POSITIVE:
                way, words = PLAINLY, "under 'not'"
            if type(value) is ir.Variable:
                way, words = ANYHOW, "for its value"
            yield Dependency(slot, way, excepting, words)
        case ir.Read(slot):
            yield Dependency(slot, max(way, PLAINLY), excepting, words or "for its value")
        case ir.Consistent(literal):
            yield Dependency(literal.slot, max(way, CONSISTENTLY), excepting, words)
        case ir.Unless(condition, exception):
            yield from dependencies(condition, way, excepting, words)
            yield from dependencies(exception, way, True, words)
        case ir.Known(ir.Read() | ir.Members() as subject, False):
            yield from dependencies(subject, max(way, PLAINLY), excepting, words or "under 'known'")
        case ir.Known() | ir.Undecided() | ir.Aggregate() | ir.Measure() | ir.Points() | ir.Members() | ir.Query():
            yield from (
                each for part in parts(node) for each in dependencies(part, ANYHOW, excepting, _HOW[type(node)])
            )
        case ir.All() | ir.AtLeast() | ir.Comparison() | ir.Fuzzy() | ir.Degree() | ir.Arithmetic() | ir.Call():
            for part in parts(node):
                yield from dependencies(part, way, excepting, words)
        case ir.Stored(read):
            yield from dependencies(read, way, excepting, words)
        case ir.Constant() | ir.Variable() | ir.Report():
            pass
        case _:
            assert_never(node)


def _clause_dependencies(clause: ir.Clause) -> Iterator[Dependency]:
    yield from dependencies(clause.premise)
    for node in head(clause):
        yield from dependencies(node, ANYHOW, False, "to compute its conclusion")


class Loop:
    """Attributes that depend on each other."""

    def __init__(self, rulebase: ir.RuleBase, slots: Sequence[int]) -> None:
        self.attributes, self.slots = rulebase.attributes, set(slots)
        self.reads = {
            slot: [[r for r in _clause_dependencies(c) if r.slot in self.slots] for c in self.attributes[slot].clauses]
            for slot in slots
        }

    def check(self) -> tuple[int, list[Fault]]:
        """Mark the recursive clauses, and return the group's kind with any faults."""
        faults, kind = [], ir.RECURSIVE
        firm = {slot: {r.slot for rs in reads for r in rs if not r.by_default} for slot, reads in self.reads.items()}
        circle_of = {slot: circle for circle in components(firm, firm.__getitem__) for slot in circle}
        for slot, reads in self.reads.items():
            attribute, circle, clauses = self.attributes[slot], circle_of[slot], []
            for clause, found in zip(attribute.clauses, reads, strict=True):
                own = [r for r in found if not r.by_default and circle_of[r.slot] is circle]
                # A model is only in a loop because some rule reads it there, which is the fault to report.
                if not attribute.source and (breach := self._recursion(clause, own) or self._default(found)):
                    loop = self._names(circle if own else self.slots)
                    message = f"{clause.rule.kind} {clause.rule.name} is in a loop ({loop}) and {breach[0]}"
                    faults.append(Fault(clause.rule.pos, message, breach[1]))
                clauses.append(clause._replace(recursive=bool(own)))
                if len(own) < len(found) or clause.against or attribute.default is not None:
                    kind = ir.DEFAULT_LOOP
            attribute.clauses = tuple(clauses)
        return kind, faults

    def _name(self, slot: int) -> str:
        attribute = self.attributes[slot]
        return f"{attribute.name} is {attribute.values[0]}" if attribute.role == ir.MEMBER else attribute.name

    def _names(self, slots: Sequence[int] | set[int]) -> str:
        return listed(sorted({self._name(slot) for slot in slots}), "and")

    def _recursion(self, clause: ir.Clause, own: list[Dependency]) -> tuple[str, str] | None:
        if not own:
            return None
        hint = "A loop may read itself only in positive yes/no or 'any of' conditions, or after 'unless'."
        for read in own:
            if read.way != POSITIVE or self.attributes[read.slot].kind != ir.YES_NO:
                return f"reads {self._name(read.slot)} {read.words or 'for its value'}", hint
        if self.attributes[clause.slot].kind != ir.YES_NO:
            return f"concludes a value of {self._name(clause.slot)}", hint
        if clause.against:
            return "concludes negatively", "A rule that reads its own loop must conclude positively."
        if self._computes(clause):
            return ("computes an argument", "It could go on for ever. List the values as facts, and read those.")
        return None

    def _computes(self, clause: ir.Clause) -> bool:
        if any(type(argument) not in (ir.Constant, ir.Variable) for argument in clause.arguments):
            return True
        copying = _without_arithmetic(clause_binders(clause, self.attributes))
        return not mentioned(*clause.arguments) <= reach(copying)

    def _default(self, found: list[Dependency]) -> tuple[str, str] | None:
        for read in found:
            name = self._name(read.slot)
            if read.way == ANYHOW or (read.way == PLAINLY and not read.excepting):
                hint = "Inside a loop of defaults, write 'unless' or 'consistent-with' for what must be absent."
                return f"reads {name} {read.words}", hint
            if read.way != CONSISTENTLY and self._contested(read.slot):
                hint = f"Read it there only through consistent-with, as in: consistent-with not {name}."
                return f"reads {name}, which has negative or rival conclusions", hint
        return None

    def _contested(self, slot: int) -> bool:
        attribute = self.attributes[slot]
        pairs = zip(attribute.clauses, self.reads[slot], strict=True)
        if any(clause.against and found for clause, found in pairs):
            return True
        if attribute.kind == ir.YES_NO:
            return False
        values = {repr(clause.value) for clause in attribute.clauses}
        varied = any(
            clause.term
            or (type(clause.value) is not ir.Constant and set(clause.variables) - mentioned(*clause.arguments))
            for clause in attribute.clauses
        )
        return len(values) > 1 or varied or attribute.default is not None


def _without_arithmetic(available: Sequence[Binder]) -> list[Binder]:
    return [
        Union(tuple(tuple(_without_arithmetic(branch)) for branch in binder.branches))
        if type(binder) is Union
        else binder
        for binder in available
        if type(binder) is not Assign or type(binder.expression) in (ir.Constant, ir.Variable, ir.Read)
    ]
