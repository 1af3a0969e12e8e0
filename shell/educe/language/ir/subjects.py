"""The entity that an attribute is about, even where it is not declared."""

from __future__ import annotations

from collections.abc import Sequence

from educe.language.ir import rulebase as ir
from educe.language.ir.walking import reads_in, roots


def subject_of(attributes: Sequence[ir.Attribute], slot: int) -> int:
    """The entity whose instances an attribute of one argument is about, or 0. Rules show it for an undeclared one."""
    attribute = attributes[slot]
    if len(attribute.labels) != 1 or any(attribute.entities):
        return attribute.entities[0] if len(attribute.labels) == 1 else 0
    for clause in attribute.clauses:
        for read in reads_in(roots(clause)):
            if type(clause.arguments[0]) is ir.Variable and clause.arguments[0] in read.arguments:
                other = attributes[read.slot]
                if any(other.entities):
                    return other.entities[read.arguments.index(clause.arguments[0])]
                if other.group < attribute.group and (entity := subject_of(attributes, read.slot)):
                    return entity
    return 0


def is_defined(attribute: ir.Attribute) -> bool:
    """Only `define`s conclude it. They have no premise, so where it has no value, something that they read has none."""
    return bool(attribute.clauses) and all(clause.rule.kind == "define" for clause in attribute.clauses)


def own_inputs(attributes: Sequence[ir.Attribute], slot: int) -> list[int]:
    """The answers about an instance that an attribute's rules rest on, and that may be missing."""
    entity, found = subject_of(attributes, slot), [slot]
    for each in found:
        found += [read for read in attributes[each].reads if len(attributes[read].labels) == 1 and read not in found]
    inputs = (each for each in map(attributes.__getitem__, found) if each.group < 0 and each.role != ir.ENTITY)
    return [each.slot for each in inputs if each.entities == (entity,) and entity and not (each.stands_in or each.gate)]
