"""Which entity each variable ranges over. Arrays can run a variable only if its values are the rows of a table."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from educe.batch.headings import Each, Place
from educe.batch.values import RowByRow
from educe.consultation.base import Base
from educe.consultation.nested import lineage
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import binders, has_equation
from educe.language.ir.subjects import subject_of
from educe.language.ir.walking import conjuncts, mentioned, own_variables, reads_in


class Range(NamedTuple):
    """A variable takes each instance of its case, unless a variable that is bound before it narrows that."""

    variable: str
    entity: int
    parent: str = ""  # it takes the children of this one
    child: str = ""  # it takes the parent of this one


class Variables:
    def __init__(self, base: Base, inputs: Iterable[Place]) -> None:
        self.base = base
        stated = (slot for slot, key in (*base.stated, *inputs) if type(key) is not Each)
        self._named = {base.attributes[slot].owner for slot in stated}  # those with facts that no table gives
        self._entities: dict[int, tuple[int, ...]] = {}
        self._ranges: dict[tuple[object, ...], tuple[object, list[Range]]] = {}
        self._mentioned: dict[int, tuple[ir.Node, set[str]]] = {}

    def mentioned(self, node: ir.Node) -> set[str]:
        if id(node) not in self._mentioned:  # the node is held, so that its id stays its own
            self._mentioned[id(node)] = node, mentioned(node)
        return self._mentioned[id(node)][1]

    def entities(self, slot: int) -> tuple[int, ...]:
        """That of each argument, if all that is known of the attribute is about the rows of tables."""
        if slot not in self._entities:
            attribute = self.base.attributes[slot]
            if attribute.role == ir.ENTITY:
                found = () if attribute.clauses else attribute.entities
            else:
                entity = subject_of(self.base.attributes, slot)
                general = all(type(each) is ir.Variable for clause in attribute.clauses for each in clause.arguments)
                found = (entity,) if entity and general and not attribute.source else ()
                if found:
                    self.entities(entity)  # whose instances must all be rows too
            if not found or attribute.owner in self._named:
                raise RowByRow
            self._entities[slot] = found
        return self._entities[slot]

    def ranges(self, condition: ir.Condition, others: Sequence[ir.Node], bound: Mapping[str, int]) -> list[Range]:
        """How to bind the variables of a condition, and of what is computed where it holds."""
        key = (id(condition), *map(id, others), *bound.items())
        if key not in self._ranges:  # the nodes are held, so that their ids stay their own
            self._ranges[key] = (condition, *others), self._planned(condition, others, bound)
        return self._ranges[key][1]

    def _planned(self, condition: ir.Condition, others: Sequence[ir.Node], bound: Mapping[str, int]) -> list[Range]:
        scope = own_variables(condition, *others)
        if not (free := scope - bound.keys()):
            return []
        types = self.typed([condition, *others], scope, bound)
        facts = [
            [argument[0] for argument in each.arguments]
            for each in conjuncts(condition)
            if type(each) is ir.Literal and not each.negated and self.base.attributes[each.slot].role == ir.ENTITY
        ]
        # `?m = bob` would bind a name that may be no instance.
        listed = {name for fact in facts for name in fact}
        if not free <= listed and has_equation(binders(condition, self.base.attributes, scope)):
            raise RowByRow
        pairs, found = [fact for fact in facts if len(fact) == 2], []
        while free:
            upward = (Range(b, types[b], child=a) for a, b in pairs if b in free and a not in free)
            downward = (Range(a, types[a], parent=b) for a, b in pairs if a in free and b not in free)
            deepest = max(sorted(free), key=lambda name: len(lineage(self.base, types[name])))
            found.append(next(upward, None) or next(downward, Range(deepest, types[deepest])))
            free.remove(found[-1].variable)
        return found

    def typed(self, nodes: Iterable[ir.Node], names: Collection[str], bound: Mapping[str, int]) -> dict[str, int]:
        """The entity of each of these variables."""
        types = dict(bound)
        for read in reads_in(nodes):
            if any(type(each) is ir.Variable and each.name in names for each in read.arguments):
                for argument, entity in zip(read.arguments, self.entities(read.slot), strict=True):
                    if type(argument) is not ir.Variable:
                        raise RowByRow
                    if argument.name in names and types.setdefault(argument.name, entity) != entity:
                        raise RowByRow
        if not all(name in types for name in names):
            raise RowByRow
        return types
