"""The hidden copies through which `without` is read.

    rule by-ear: if knocks then worn          knocks is endorsed hearsay
    if worn without hearsay then strip        if worn' and worn then strip
                                              if knocks' then worn'

A copy has its original's rules and given facts, but for those that are set aside. An attribute that rests on none of
those needs no copy. The checker first marks each read with an `Aside`, since the copies need all of the rules.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.copied_models import CopiedSource
from educe.language.ir.walking import conjoin, negate, reads_in, roots

Names = frozenset[str]
_NONE: Names = frozenset()
_PLANNED = ("_clauses", "reads", "readers", "group", "twins", "assumable", "hypothetical")


class Aside(int):
    """A slot that is to be read with some endorsements set aside."""

    names: Names

    def __repr__(self) -> str:
        return f"{int(self)} without {sorted(self.names)}"


def _rebuilt(node: Any, slot_for: Callable[[int], int]) -> Any:
    """Any part of a rule base, with other slots in its reads. What does not change stays the same object."""
    if type(node) is ir.Table:
        rows = _rebuilt(node.rows, slot_for)
        return node if rows is node.rows else ir.Table(node.rule, node.policy, rows, node.variables, node.closed)
    if not isinstance(node, tuple) or type(node) in (ir.Constant, ir.Rule, ir.Fact):
        return node
    fields = [_rebuilt(field, slot_for) for field in node]
    if isinstance(node, ir.Read | ir.Literal):
        fields[0] = slot_for(node.slot)
    if all(new is old for new, old in zip(fields, node, strict=True)):
        return node
    if isinstance(node, ir.All | ir.AtLeast) and (type(node) is ir.All or node[0] == 1):
        # Where nothing that a condition rests on is set aside, its two halves are the same.
        written = dict(zip(map(repr, fields[-1]), map(repr, node.items), strict=True))
        pairs = zip(fields[-1], node.items, strict=True)
        fields[-1] = tuple(new for new, old in pairs if written[repr(new)] == repr(old))
    return tuple(fields) if type(node) is tuple else type(node)(*fields)


def marked(condition: ir.Condition, names: Names) -> ir.Condition:
    def mark(slot: int) -> int:
        found = Aside(slot)
        found.names = names | getattr(slot, "names", _NONE)
        return found

    return _rebuilt(condition, mark)  # type: ignore[no-any-return]


def is_marked(node: ir.Node) -> bool:
    return _rebuilt(node, lambda slot: slot if type(slot) is int else int(slot)) is not node


def over_all(leaf: ir.Condition, attributes: Sequence[ir.Attribute]) -> list[str]:
    """What is set aside for the whole of a leaf, and not by a `without` inside it, which reads the origin too."""
    least: dict[int, set[str]] = {}
    for read in (attributes[each.slot] for each in reads_in([leaf])):
        least.setdefault(read.origin or read.slot, set(read.aside)).intersection_update(read.aside)
    return sorted(_NONE.union(*least.values()))


def set_aside(nodes: Iterable[ir.Node], attributes: Sequence[ir.Attribute]) -> list[str]:
    """The endorsements that these are read without, by folded name."""
    return sorted({name for read in reads_in(nodes) for name in attributes[read.slot].aside})


def original(node: Any, attributes: Sequence[ir.Attribute]) -> Any:
    return _rebuilt(node, lambda slot: attributes[slot].origin or slot)


def strictest(items: Sequence[ir.Condition], attributes: Sequence[ir.Attribute]) -> list[ir.Condition]:
    """Of the two halves of each `without` among some conditions, only the one that sets things aside."""
    asides = [set(set_aside([item], attributes)) for item in items]
    if not any(asides):
        return list(items)
    shapes = list(zip((repr(original(item, attributes)) for item in items), asides, strict=True))
    return [
        item
        for item, (shape, aside) in zip(items, shapes, strict=True)
        if not any(shape == other and aside < more for other, more in shapes)
    ]


def borne(attributes: Sequence[ir.Attribute], clauses: dict[int, list[ir.Clause]]) -> dict[int, Names]:
    """By slot, the endorsements on all that an attribute could rest on. An `any of` is one with its values."""

    def behind(slot: int) -> list[int]:
        each = attributes[slot]
        reads = (int(read.slot) for clause in clauses.get(slot, ()) for read in reads_in(roots(clause)))
        return [*reads, *each.members.values(), each.owner, *[each.gate] * bool(each.gate)]

    needs = {slot: behind(slot) for slot in range(len(attributes))}
    found: dict[int, Names] = {}
    for circle in components(needs, needs.__getitem__):
        own = [attributes[slot].endorsed for slot in circle]
        own += (clause.rule.endorsed for slot in circle for clause in clauses.get(slot, ()))
        inherited = (found.get(read, _NONE) for slot in circle for read in needs[slot])
        found.update(dict.fromkeys(circle, _NONE.union(*own, *inherited)))
    return found


class Copier:
    """Turns marked reads into reads of copies, and makes those copies, with their clauses."""

    def __init__(self, rulebase: ir.RuleBase, clauses: Iterable[ir.Clause]) -> None:
        self.rulebase, self.attributes = rulebase, rulebase.attributes
        self.written: dict[int, list[ir.Clause]] = {}
        for clause in clauses:
            self.written.setdefault(clause.slot, []).append(clause)
        self.borne = borne(self.attributes, self.written)
        self.waiting: list[ir.Attribute] = []

    def settled(self, node: Any, aside: Names = _NONE) -> Any:
        return _rebuilt(node, lambda slot: self.slot(slot, aside))

    def slot(self, slot: int, aside: Names) -> int:
        read = self.attributes[slot]
        origin = read.origin or read.slot
        if not (names := aside.union(getattr(slot, "names", ()), read.aside) & self.borne[origin]):
            return slot if type(slot) is int else origin
        if (origin, names) not in self.rulebase.copies:
            whole = self.attributes[self.attributes[origin].owner]
            copy = self._copy(whole, names)
            if whole.members:
                members = {value: self._copy(self.attributes[each], names) for value, each in whole.members.items()}
                copy.members = {value: member.slot for value, member in members.items()}
                for member in members.values():
                    member.parent = copy.slot
        return self.rulebase.copies[origin, names]

    def _copy(self, origin: ir.Attribute, names: Names) -> ir.Attribute:
        copy = self.rulebase.add(origin.name, origin.kind, origin.pos)
        vars(copy).update({name: value for name, value in vars(origin).items() if name not in ("slot", *_PLANNED)})
        copy.origin, copy.aside = origin.slot, tuple(sorted(names))
        if origin.role == ir.ENTITY:
            copy.role = ir.PLAIN
        if origin.role in (ir.PLAIN, ir.ENTITY, ir.SCORE, ir.MEMBER) and names.isdisjoint(origin.endorsed):
            copy.shares, origin.twins = origin.slot, (*origin.twins, copy.slot)
        self.rulebase.copies[origin.slot, names] = copy.slot
        self.waiting.append(copy)
        return copy

    def clauses(self) -> list[ir.Clause]:
        """Those of the copies that have been made, and of all that these need in turn."""
        found: list[ir.Clause] = []
        while self.waiting:
            copy = self.waiting.pop()
            names, written = frozenset(copy.aside), self.written.get(copy.origin, [])
            copy.gate = self.slot(copy.gate, names) if copy.gate and copy.shares else 0
            kept = [clause for clause in written if names.isdisjoint(clause.rule.endorsed)]
            if copy.source:
                observed = {*copy.source.observed, *(self.attributes[slot].owner for slot in copy.source.observed)}
                slots = {slot: self.slot(slot, names) for slot in sorted(observed)}
                copy.source, kept = CopiedSource(copy.source, slots, silent=not kept), written  # type: ignore[assignment]
            elif copy.role == ir.APPLIES and not kept:  # explanations name the overriding rule by its clause
                kept = [each._replace(premise=conjoin([negate(ir.ALWAYS), each.premise])) for each in written]
            found += (self.settled(clause, names)._replace(slot=copy.slot) for clause in kept)
        return found
