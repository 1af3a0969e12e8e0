"""Orders the attributes so that each comes after all that it reads, checks the loops, and says how each is evaluated.

if link(?a, ?b) and path(?b, ?c) then path(?a, ?c)      recursion: a loop of positive conditions
if a unless c then b    with    if a unless b then c    a loop of defaults
total(?y) = total(?y - 1) + 1                           computed values: each instance comes after those that it reads
if not c then b         with    if b then c             a fault: more evidence could undo the conclusion
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import assert_never

from educe.language.check import recursion
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import clause_binders, copying, holds_by_default, needs_input, reach
from educe.language.ir.components import components
from educe.language.ir.recurrence import Recurrence
from educe.language.ir.walking import conjuncts, head, mentioned, parts, roots, walk
from educe.language.sources import Fault
from educe.names import listed
from educe.tuples import NamedTuple

# How a rule reads an attribute: as a positive condition, in a way that more evidence can only help
# once its sign is known, through consistent-with, or in a way that more evidence can undo.
POSITIVE, PLAINLY, CONSISTENTLY, ANYHOW = range(4)

_MANY_ROOTS = 100
_HOW = {
    ir.Known: "under 'unknown'",
    ir.Aggregate: "in an aggregate",
    ir.Measure: "for its certainty",
    ir.Undecided: "under 'undecided'",
    ir.Points: "in a score",
    ir.Members: "as a list",
    ir.Query: "as a model",
}


def plan(rulebase: ir.RuleBase, clauses: list[ir.Clause]) -> list[Fault]:
    attributes = rulebase.attributes
    by_slot: dict[int, list[ir.Clause]] = {}
    for clause in clauses:
        by_slot.setdefault(clause.slot, []).append(clause)
    gated = [attribute.slot for attribute in attributes if attribute.gate and not attribute.members]
    sharing = [each.slot for each in attributes if (each.shares or each.twins) and not each.members]
    for slot in (*gated, *sharing):
        by_slot.setdefault(slot, [])
    readers: dict[int, list[int]] = {}
    for slot, own in by_slot.items():
        attribute = attributes[slot]
        attribute.clauses = tuple([each._replace(weighted=True) for each in own] if attribute.weighting else own)
        _survey(attribute, attributes)
        if attribute.role == ir.ABDUCED:
            continue  # no rule reads it, and it is costly, so it is worked out only when goals are reported
        for read in attribute.reads:
            readers.setdefault(read, []).append(slot)
        if attribute.source or attribute.shares or not all(_waits_for_input(clause, attributes) for clause in own):
            rulebase.spontaneous.append(slot)
    for slot, found in readers.items():
        attributes[slot].readers = tuple(found)

    for attribute in (each for each in attributes if each.closed or each.default is not None):
        owner = attributes[attribute.owner]
        if owner.ask or not any(map(by_slot.get, (owner.slot, *owner.members.values()))):
            attribute.stands_in = attribute.defeasible = True

    def planned_reads(slot: int) -> Iterator[int]:
        return filter(by_slot.__contains__, attributes[slot].reads)

    for circle in components(by_slot, planned_reads) if gated else ():
        rulebase.circular_gates += (slot for slot in circle if circle[1:] and attributes[slot].role == ir.GATE)
    for slot in rulebase.circular_gates:
        del by_slot[slot]
    rulebase.spontaneous = [slot for slot in rulebase.spontaneous if slot in by_slot]

    faults = []
    for slots in components(by_slot, planned_reads):
        kind = ir.ACYCLIC
        if len(slots) > 1 or slots[0] in attributes[slots[0]].reads:
            kind, found_faults = Loop(rulebase, slots).check()
            faults += found_faults
        if kind == ir.COMPUTED:  # a circle needs no input
            rulebase.spontaneous.append(slots[0])
        members = [attributes[slot] for slot in slots]
        defeasible = any(
            a.defeasible or any(attributes[r].defeasible and a.takes_assumptions(attributes[r]) for r in a.reads)
            for a in members
        )
        excepted = defeasible and any(a.excepted or any(attributes[r].excepted for r in a.reads) for a in members)
        for attribute in members:
            attribute.group = len(rulebase.groups)
            if defeasible:
                attribute.defeasible, attribute.excepted = True, excepted
        rulebase.groups.append(ir.Group(kind, tuple(slots)))
    for advice in map(attributes.__getitem__, rulebase.advice):  # its text may quote what rests on an assumption
        for node in walk(part for part in advice.template if not isinstance(part, str)):
            if type(node) is ir.Aggregate or (
                isinstance(node, ir.Read | ir.Literal) and attributes[node.slot].defeasible
            ):
                advice.defeasible = True
    return faults


def _survey(attribute: ir.Attribute, attributes: list[ir.Attribute]) -> None:
    """Note what an attribute's rules read, and how."""
    reads: dict[int, None] = {attribute.gate: None} if attribute.gate else {}
    stack = [node for clause in attribute.clauses for node in roots(clause)]
    if len(stack) > _MANY_ROOTS:  # a table's rows share their cells
        items = (item for node in stack for item in (node.items if type(node) is ir.All else (node,)))
        stack = list({id(item): item for item in items}.values())
    while stack:
        node = stack.pop()
        if type(node) is ir.Literal or type(node) is ir.Read:
            reads[node.slot] = None
            continue
        if type(node) is ir.Consistent:
            attributes[node.literal.slot].weighed = attribute.defeasible = attribute.excepted = True
        elif type(node) is ir.Measure and type(node.condition) is ir.Literal and node.function != "certainty":
            attributes[node.condition.slot].weighed = True
        elif type(node) is ir.Unless and node.reason != ir.OTHERWISE:
            attribute.defeasible = attribute.excepted = True
        elif type(node) is ir.Aggregate and not all(type(each) is ir.Known for each in conjuncts(node.where)):
            attribute.defeasible = True  # it may pass over a case, unless it only asks what is known
        stack += parts(node)
    attribute.reads = tuple(reads)


def _is_plain(attribute: ir.Attribute) -> bool:
    return attribute.default is None and not attribute.closed


def _waits_for_input(clause: ir.Clause, attributes: list[ir.Attribute]) -> bool:
    first = clause.premise.items[0] if type(clause.premise) is ir.All and clause.premise.items else clause.premise
    if type(first) is ir.Literal and not holds_by_default(first, attributes[first.slot]):
        return True
    if type(first) is ir.Comparison and type(read := first.left) is ir.Read and _is_plain(attributes[read.slot]):
        return True
    return needs_input(clause_binders(clause, attributes))


def default_goals(rulebase: ir.RuleBase, clauses: list[ir.Clause], prefix: str = "") -> list[ir.Attribute]:
    """Whatever rules conclude and none reads, of names with the prefix. A loop's reading of itself does not count."""
    attributes = rulebase.attributes
    concluded = [attributes[slot] for slot in dict.fromkeys(clause.slot for clause in clauses)]
    concluded = [attribute for attribute in concluded if attribute.name.startswith(prefix)]
    used = {
        attribute.group
        for attribute in concluded
        for reader in map(attributes.__getitem__, attribute.readers)
        if reader.group != attribute.group and reader.role != ir.ADVICE and reader.name.startswith(prefix)
    }
    unread = (attributes[attribute.owner] for attribute in concluded if attribute.group not in used)
    return [attribute for attribute in dict.fromkeys(unread) if not attribute.hidden or attribute.role == ir.ABDUCED]


# Loops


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
        case ir.Choice():
            yield from (each for part in parts(node) for each in dependencies(part, ANYHOW, excepting, "in an 'if'"))
        case ir.Lookup(table):
            words = f"under hit {table.policy}"
            yield from (each for part in parts(node) for each in dependencies(part, ANYHOW, excepting, words))
        case ir.Stored(read) | ir.Applied(body=read):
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
        written = {slot: self.attributes[slot].clauses for slot in sorted(self.slots)}
        kind, faults = self._of_beliefs()
        if not faults or not self._has_values():
            return kind, faults
        recurrences = [Recurrence(c, self.slots, self.attributes) for clauses in written.values() for c in clauses]
        if recursion.reads_own_instance(recurrences):
            return kind, faults
        for slot, clauses in written.items():
            self.attributes[slot].clauses = clauses
        return ir.COMPUTED, [self._fault(self.slots, *each) for each in recursion.breaches(recurrences)]

    def _has_values(self) -> bool:
        """Whether it computes something, and is not just a loop of yes/no rules that goes through `not`."""
        members = [self.attributes[slot] for slot in self.slots]
        return not any(each.source for each in members) and (
            any(each.kind != ir.YES_NO or any(c.rule.kind == "define" for c in each.clauses) for each in members)
            or any(read.way == ANYHOW for reads in self.reads.values() for found in reads for read in found)
        )

    def _fault(self, slots: Sequence[int] | set[int], clause: ir.Clause, breach: str, hint: str) -> Fault:
        message = f"{clause.rule.kind} {clause.rule.name} is in a loop ({self._names(slots)}) and {breach}"
        return Fault(clause.rule.pos, message, hint)

    def _of_beliefs(self) -> tuple[int, list[Fault]]:
        faults, kind = [], ir.RECURSIVE
        firm = {slot: {r.slot for rs in reads for r in rs if not r.by_default} for slot, reads in self.reads.items()}
        circle_of = {slot: circle for circle in components(firm, firm.__getitem__) for slot in circle}
        for slot, reads in self.reads.items():
            attribute, circle, clauses = self.attributes[slot], circle_of[slot], []
            for clause, found in zip(attribute.clauses, reads, strict=True):
                own = [r for r in found if not r.by_default and circle_of[r.slot] is circle]
                # A model is only in a loop because some rule reads it there, which is the fault to report.
                if not attribute.source and (breach := self._recursion(clause, own) or self._default(found)):
                    faults.append(self._fault(circle if own else self.slots, clause, *breach))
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
        for read in own:
            name, valued = self._name(read.slot), self.attributes[read.slot].kind != ir.YES_NO
            if read.way != POSITIVE or valued:
                absence = f"For what holds while {name} is not believed, write: if CONDITION unless {name} then ..."
                denied = read.words in ("under 'not'", _HOW[ir.Known])
                return f"reads {name} {read.words or 'for its value'}", absence if denied else recursion.OTHER_INSTANCES
        if self.attributes[clause.slot].kind != ir.YES_NO:
            return f"concludes a value of {self._name(clause.slot)}", recursion.OTHER_INSTANCES
        if clause.against:
            return "concludes negatively", "Make it an exception to the rules that it opposes, with 'unless'."
        if self._computes(clause):
            return ("computes an argument", "It could go on for ever. List the values as facts, and read those.")
        return None

    def _computes(self, clause: ir.Clause) -> bool:
        if any(type(argument) not in (ir.Constant, ir.Variable) for argument in clause.arguments):
            return True
        return not mentioned(*clause.arguments) <= reach(copying(clause_binders(clause, self.attributes)))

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
            clause.in_block
            or (type(clause.value) is not ir.Constant and set(clause.variables) - mentioned(*clause.arguments))
            for clause in attribute.clauses
        )
        return len(values) > 1 or varied or attribute.default is not None
