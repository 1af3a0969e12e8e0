"""What one change may bear on in an interview, by the rules alone: attributes, searches, and matches that wait.

tell letter(?p)                                      of one person
if letter(?p) and agrees(?p) then refer(?p)          `refer` is reopened for that person only
if count(?p where refer(?p)) > 9 then busy           `busy` is reopened whoever it was
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from educe.language.ir import rulebase as ir
from educe.language.ir.binding import Assign, Binder, Scan, Values
from educe.language.ir.walking import roots, walk

# For each attribute that a change may affect, the position of the argument that names its instance. None stands for
# all instances. The values of an `any of` go with their owner.
Positions = Mapping[int, int | None]


class Affected:
    """By a change to one attribute."""

    def __init__(self, positions: Positions, rulebase: ir.RuleBase) -> None:
        self.positions, self.rulebase, self.attributes = positions, rulebase, rulebase.attributes
        self._variables: dict[int, tuple[set[str | None], object]] = {}  # each holds the purpose whose id it has

    def _variables_in(self, nodes: Iterable[ir.Node]) -> set[str | None]:
        return set(_instances(nodes, self.positions, self.attributes))

    def variables_of(self, purpose: Any) -> set[str | None]:
        """Those that stand for the instance where a search reads what is affected. With None it must start again."""
        if id(purpose) not in self._variables:
            self._variables[id(purpose)] = self._find_variables(purpose), purpose
        return self._variables[id(purpose)][0]

    def _find_variables(self, purpose: Any) -> set[str | None]:
        if type(purpose) is ir.Goal:
            rivals = next((line for line in self.rulebase.best_first if purpose in line), [purpose])
            found = self._variables_in(ir.Read(each.slot, each.arguments) for each in rivals)
            return {None} if found and len(rivals) > 1 else found
        nodes = [purpose]
        if type(purpose) is ir.Clause:  # an advice also asks about what its text shows
            template = self.attributes[purpose.slot].template
            nodes = [*roots(purpose), *(part for part in template if not isinstance(part, str))]
        found = self._variables_in(nodes)
        # Of a condition's search the strength matters too, and a cursor cannot take one binding's out of the best.
        return {None} if found and type(purpose) not in (ir.Clause, ir.Aggregate) else found

    def reaches(self, binder: Binder) -> bool:
        """Whether the bindings that it offers may have changed."""
        match binder:
            case Scan():
                return bool(self._variables_in([ir.Read(binder.slot, binder.arguments)]))
            case Values(_, node) | Assign(_, node):
                return bool(self._variables_in([node]))
        return True

    @cached_property
    def matches(self) -> list[tuple[int, int | None]]:
        """The actions whose matches it may bear on, each with where a match names the instance."""
        return [
            (number, action.variables.index(variable) if variable in action.variables else None)
            for number, action in enumerate(self.rulebase.actions)
            for variable in self._variables_in([action.condition, *(n for o in action.operations for n in o.operands)])
        ]


class Reopening:
    def __init__(self, rulebase: ir.RuleBase) -> None:
        self.rulebase, self.attributes = rulebase, rulebase.attributes
        self._affected: dict[tuple[int, bool], Affected | None] = {}

    def change(self, slot: int, arguments: tuple[Any, ...] | None) -> tuple[Affected, Any] | None:
        """What it affects, and the instance. None if that may be anything, as with a fact that has copies.

        `arguments` of None stand for any. Those of an entity are empty if the offer of an instance was declined.
        """
        start = self.attributes[slot]
        if (key := (slot, arguments is None)) not in self._affected:
            found = self._spread(self._sources(start))
            if found and arguments is None:
                found = dict.fromkeys(found)
            self._affected[key] = Affected(found, self.rulebase) if found else None
        if not (affected := self._affected[key]):
            return None
        return affected, arguments[_first_instance(start)] if arguments else None

    def _sources(self, start: ir.Attribute) -> dict[int, int | None]:
        """An instance brings questions about itself, and offers of children, which bring theirs."""
        found = {start.owner: _first_instance(start) if start.labels else None}
        entities = [start.slot] if start.role == ir.ENTITY else []
        for entity in entities:
            for each in (each for each in self.attributes if entity in each.entities):
                if each.role != ir.ENTITY:
                    for position in (n for n, own in enumerate(each.entities) if own == entity):
                        found[each.owner] = position if found.get(each.owner, position) == position else None
                elif each.slot not in found:  # a child that has been named keeps its parent
                    found[each.slot] = 0
                    entities.append(each.slot)
        return found

    def _spread(self, found: dict[int, int | None]) -> dict[int, int | None] | None:
        attributes, waiting = self.attributes, list(found)
        abduced = [each for each in attributes if each.role == ir.ABDUCED]
        while waiting:
            own = _with_members(attributes[waiting.pop()], attributes)
            if self.rulebase.circular_gates or any(each.twins or each.origin for each in own):
                return None
            readers = [slot for each in own for slot in each.readers]
            readers += [reader.slot for reader in abduced if any(each.slot in reader.reads for each in own)]
            for slot in {attributes[slot].owner for slot in readers}:
                if attributes[slot].role == ir.ENTITY:
                    return None
                positions = set(_positions(attributes[slot], found, attributes))
                if slot in found:
                    positions.add(found[slot])
                position = positions.pop() if len(positions) == 1 else None
                if slot not in found or found[slot] != position:
                    found[slot] = position
                    waiting.append(slot)
        return found


def _first_instance(attribute: ir.Attribute) -> int:
    return next((n for n, entity in enumerate(attribute.entities) if entity), 0)


def _with_members(attribute: ir.Attribute, attributes: Sequence[ir.Attribute]) -> list[ir.Attribute]:
    return [attribute, *(attributes[slot] for slot in attribute.members.values())]


def _positions(reader: ir.Attribute, found: Positions, attributes: Sequence[ir.Attribute]) -> Iterator[int | None]:
    """For each reading of what is affected, where the instance stands among the reader's own arguments."""
    if reader.source or reader.role == ir.ABDUCED:
        yield None
    if reader.gate in found:
        position = found[reader.gate]
        yield None if position is None else attributes[reader.gate].positions[position]
    for clause in (clause for each in _with_members(reader, attributes) for clause in each.clauses):
        for variable in _instances(roots(clause), found, attributes):
            heads = (
                n for n, each in enumerate(clause.arguments) if type(each) is ir.Variable and each.name == variable
            )
            yield next(heads, None)


def _instances(nodes: Iterable[ir.Node], found: Positions, attributes: Sequence[ir.Attribute]) -> Iterator[str | None]:
    """For each reading of what is affected, the variable that stands for the instance, if one does."""
    for node in walk(nodes):
        if isinstance(node, ir.Read | ir.Literal) and (slot := attributes[node.slot].owner) in found:
            instance = None if (position := found[slot]) is None else node.arguments[position]
            yield instance.name if type(instance) is ir.Variable else None
