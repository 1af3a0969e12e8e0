"""What a step of an action may reopen in an interview, by the rules alone.

tell letter(?p)                                      of one person
if letter(?p) and agrees(?p) then refer(?p)          `refer` is reopened for that person only
if count(?p where refer(?p)) > 9 then busy           `busy` is reopened whoever it was
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from educe.language.ir import rulebase as ir
from educe.language.ir.walking import roots, walk

# For each attribute that a change may affect, the position of the argument that names its instance. None stands for
# all instances. The values of an `any of` go with their owner.
Affected = Mapping[int, int | None]


def affected_by(operation: ir.Operation, rulebase: ir.RuleBase) -> Affected | None:
    """None if it may reopen anything, as a new instance or a fact that has copies does."""
    attributes = rulebase.attributes
    start, abduced = attributes[operation.slot], [each for each in attributes if each.role == ir.ABDUCED]
    first = next((n for n, entity in enumerate(start.entities) if entity), 0) if start.labels else None
    found, waiting = {start.owner: first}, [start.owner]
    while waiting:
        own = _with_members(attributes[waiting.pop()], attributes)
        if rulebase.circular_gates or any(each.role == ir.ENTITY or each.twins or each.origin for each in own):
            return None
        readers = [slot for each in own for slot in each.readers]
        readers += [reader.slot for reader in abduced if any(each.slot in reader.reads for each in own)]
        for slot in {attributes[slot].owner for slot in readers}:
            positions = set(_positions(attributes[slot], found, attributes))
            if slot in found:
                positions.add(found[slot])
            position = positions.pop() if len(positions) == 1 else None
            if slot not in found or found[slot] != position:
                found[slot] = position
                waiting.append(slot)
    return found


def _with_members(attribute: ir.Attribute, attributes: Sequence[ir.Attribute]) -> list[ir.Attribute]:
    return [attribute, *(attributes[slot] for slot in attribute.members.values())]


def _positions(reader: ir.Attribute, found: Affected, attributes: Sequence[ir.Attribute]) -> Iterator[int | None]:
    """For each reading of what is affected, where the instance stands among the reader's own arguments."""
    if reader.source or reader.role == ir.ABDUCED:
        yield None
    if reader.gate in found:
        position = found[reader.gate]
        yield None if position is None else attributes[reader.gate].positions[position]
    for clause in (clause for each in _with_members(reader, attributes) for clause in each.clauses):
        for node in walk(roots(clause)):
            if isinstance(node, ir.Read | ir.Literal) and (slot := attributes[node.slot].owner) in found:
                instance = None if (position := found[slot]) is None else node.arguments[position]
                heads = (n for n, each in enumerate(clause.arguments) if type(each) is ir.Variable and each == instance)
                yield next(heads, None) if type(instance) is ir.Variable else None
