"""Orders the attributes so that each comes after all that it reads."""

from __future__ import annotations

from educe.language.check.loops import Loop
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import clause_binders, holds_by_default, needs_input
from educe.language.ir.components import components
from educe.language.ir.walking import parts, roots
from educe.language.sources import Fault


def plan(rulebase: ir.RuleBase, clauses: list[ir.Clause]) -> list[Fault]:
    attributes = rulebase.attributes
    by_slot: dict[int, list[ir.Clause]] = {}
    for clause in clauses:
        by_slot.setdefault(clause.slot, []).append(clause)
    readers: dict[int, list[int]] = {}
    for slot, own in by_slot.items():
        attribute = attributes[slot]
        attribute.clauses = tuple(own)
        _survey(attribute, attributes)
        if attribute.role == ir.ABDUCED:
            continue  # no rule reads it, and it is costly, so it is worked out only when goals are reported
        for read in attribute.reads:
            readers.setdefault(read, []).append(slot)
        if attribute.source or not all(_waits_for_input(clause, attributes) for clause in own):
            rulebase.spontaneous.append(slot)
    for slot, found in readers.items():
        attributes[slot].readers = tuple(found)

    faults = []
    for slots in components(by_slot, lambda slot: filter(by_slot.__contains__, attributes[slot].reads)):
        kind = ir.ACYCLIC
        if len(slots) > 1 or slots[0] in attributes[slots[0]].reads:
            kind, found_faults = Loop(rulebase, slots).check()
            faults += found_faults
        members = [attributes[slot] for slot in slots]
        defeasible = any(a.defeasible or any(attributes[read].defeasible for read in a.reads) for a in members)
        for attribute in members:
            attribute.group = len(rulebase.groups)
            if defeasible:
                attribute.defeasible = True
        rulebase.groups.append(ir.Group(kind, tuple(slots)))
    return faults


def _survey(attribute: ir.Attribute, attributes: list[ir.Attribute]) -> None:
    """Note what an attribute's rules read, and how."""
    reads: dict[int, None] = {}
    stack = [node for clause in attribute.clauses for node in roots(clause)]
    while stack:
        node = stack.pop()
        if type(node) is ir.Literal or type(node) is ir.Read:
            reads[node.slot] = None
            continue
        if type(node) is ir.Consistent:
            attributes[node.literal.slot].weighed = attribute.defeasible = True
        elif type(node) is ir.Measure and type(node.condition) is ir.Literal and node.function != "certainty":
            attributes[node.condition.slot].weighed = True
        elif type(node) is ir.Unless and node.reason != ir.OTHERWISE:
            attribute.defeasible = True
        stack += parts(node)
    attribute.reads = tuple(reads)


def _waits_for_input(clause: ir.Clause, attributes: list[ir.Attribute]) -> bool:
    first = clause.premise.items[0] if type(clause.premise) is ir.All and clause.premise.items else clause.premise
    if type(first) is ir.Literal and not holds_by_default(first, attributes[first.slot]):
        return True
    return needs_input(clause_binders(clause, attributes))


def default_goals(rulebase: ir.RuleBase, clauses: list[ir.Clause]) -> list[ir.Attribute]:
    """Whatever rules conclude and none reads. A loop's reading of itself does not count."""
    attributes = rulebase.attributes
    concluded = [attributes[slot] for slot in dict.fromkeys(clause.slot for clause in clauses)]
    used = {
        attribute.group
        for attribute in concluded
        if any(attributes[r].group != attribute.group and attributes[r].role != ir.ADVICE for r in attribute.readers)
    }
    unread = (attributes[attribute.owner] for attribute in concluded if attribute.group not in used)
    return [attribute for attribute in dict.fromkeys(unread) if not attribute.hidden or attribute.role == ir.ABDUCED]
