"""Checks `only if`. Its condition concludes a hidden attribute, the gate, which lets given facts count.

    attribute long-hair: yes/no only if covering is fur      if covering is fur then GATE

The gate has those of the attribute's arguments that the condition depends on.
"""

from __future__ import annotations

from educe.language.check.resolver import Resolver
from educe.language.check.scoping import close_scope
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import mentioned, rewrite
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import fold

ONLY_IF = "only if"


def check_gate(resolver: Resolver, attribute: ir.Attribute, option: syntax.Clause) -> list[ir.Clause]:
    written = option.claims[0].statement
    condition = resolver.condition(written)
    if resolver.faults:
        return []
    labels = [fold(label) for label in attribute.labels]
    entities = attribute.entities or (0,) * len(labels)
    # The attribute's own instances are meant, and not just any that the condition holds for.
    current = {n: resolver.instance(slot, written.pos) for n, slot in enumerate(entities) if slot and resolver.entities}
    own = [current.get(n) or ir.Variable(f"?{label}") for n, label in enumerate(labels)]
    condition = _with_labels(condition, dict(zip(labels, own, strict=True)))
    used = mentioned(condition) | {variable.name for variable in current.values()}
    positions = tuple(n for n, variable in enumerate(own) if variable.name in used)
    if twice := next((labels[n] for n in positions if labels.count(labels[n]) > 1), None):
        raise Fault(written.pos, f"{attribute.name} has two arguments called {twice}", "Give each its own label.")

    gate = resolver.vocabulary.rulebase.add(attribute.name, ir.YES_NO, option.pos)
    gate.role, gate.parent, gate.positions = ir.GATE, attribute.slot, positions
    gate.labels = tuple(attribute.labels[n] for n in positions)
    gate.entities = tuple(entities[n] for n in positions) if attribute.entities else ()
    arguments = tuple(own[n] for n in positions)
    premise, variables = close_scope(resolver, condition, conclusion=ir.Read(gate.slot, arguments))
    for slot in (attribute.slot, *attribute.members.values()):
        resolver.attributes[slot].gate = gate.slot
    rule = ir.Rule(attribute.name, ONLY_IF, option.pos, option.pos)
    return [ir.Clause(rule, premise, gate.slot, arguments, variables=variables)]


def _with_labels(condition: ir.Condition, variables: dict[str, ir.Variable]) -> ir.Condition:
    """In `level(tank) only if full(tank)`, the second `tank` is the first, as `?tank` would be."""

    def argument(node: ir.Expression) -> ir.Expression:
        return variables.get(node.value, node) if type(node) is ir.Constant else node

    def change(node: ir.Node) -> ir.Node | None:
        if type(node) is ir.Variable:
            return variables.get(node.name[1:]) if node.name[0] == "?" else None
        if isinstance(node, ir.Read | ir.Literal):
            return type(node)(*rewrite((node.slot, tuple(map(argument, node.arguments)), *node[2:]), change))
        return None

    rewritten: ir.Condition = rewrite(condition, change)
    return rewritten
