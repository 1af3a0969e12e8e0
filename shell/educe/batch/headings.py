"""What each column of a batch is for, by its heading."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

from educe.consultation.base import Base
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.vocabulary import Vocabulary, signature
from educe.names import fold, fold_heading, listed
from educe.reading.headings import nearly_names, with_units
from educe.reading.values import NUMBER, ValueType

Place = tuple[int, ir.Key]

_HEADING = re.compile(r"([^(]*)(?:\((.*)\))?[\s?:*]*", re.DOTALL)
_CERTAINTY = re.compile(r"(.*[^\s_-])[\s_-]++cf\s*", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Each:
    """The key of a column that has a row for each instance of an entity."""

    entity: int


class ColumnRoles(NamedTuple):
    """The positions of the columns that are read. The others pass through."""

    inputs: dict[Place, int]
    cfs: dict[Place, int]
    expected: dict[Place, int]
    spellings: dict[str, str]  # of the headings' arguments

    def types(self, base: Base) -> dict[int, ValueType]:
        """What each column that is read holds, by its position."""
        values = {at: base.attributes[slot] for (slot, _), at in (self.inputs | self.expected).items()}
        return {**dict.fromkeys(self.cfs.values(), NUMBER), **values}


def _names(rulebase: ir.RuleBase) -> dict[str, ir.Attribute]:
    """By folded heading, where `a-b` goes before a module's `a.b`, which is also under its own name."""
    dotted = {name: rulebase.attributes[slot] for name, slot in rulebase.names.items() if "." in name}
    names = {fold_heading(name): attribute for name, attribute in dotted.items()}
    names |= {fold_heading(name): rulebase.attributes[slot] for name, slot in rulebase.names.items() if "." not in name}
    return names | {heading: names[name] for heading, name in with_units(names.values()).items()} | dotted


def _headed(names: Mapping[str, ir.Attribute], heading: str) -> ir.Attribute | None:
    return ("." in heading and names.get(fold(heading.strip()))) or names.get(fold_heading(heading))


def recognizer(rulebase: ir.RuleBase) -> Callable[[str], bool]:
    """A test of whether a text could head an attribute's column, by which a file's header is found."""
    names = _names(rulebase)
    return lambda text: fold_heading(text.partition("(")[0]) in names


def _place(vocabulary: Vocabulary, names: Mapping[str, ir.Attribute], heading: str) -> Place | None:
    whole = _headed(names, heading)
    found = _HEADING.fullmatch(heading)
    if whole and not whole.labels and not (found and (first := _headed(names, found[1])) and first.labels):
        return whole.slot, ()
    attribute = _headed(names, found[1]) if found else None
    if not found or not attribute or (attribute.role == ir.ENTITY and found[2] is None):
        return None
    if found[2] is None and len(attribute.entities) == 1 and attribute.entities[0]:
        entity = vocabulary.rulebase.attributes[attribute.entities[0]].name
        advice = f"Head it so, move it to a table of the instances of {entity}, or give it another name."
        raise Error(f"column {heading} does not fit {signature(attribute)}. {advice}")
    if not attribute.labels or found[2] is None:
        raise Error(f"column {heading} does not fit {signature(attribute)}. Head it so, or give it another name.")
    from educe.language.check.queries import facts

    try:
        fact = facts(vocabulary, f"{attribute.name}({found[2]})", bare=True)[0]
    except Error as error:
        raise Error(f"column {heading}: {error}") from None
    return fact.slot, fact.key


def _instance_place(names: Mapping[str, ir.Attribute], entity: ir.Attribute, heading: str) -> Place | None:
    found = _HEADING.fullmatch(heading)
    attribute = _headed(names, heading)
    if not attribute and found and found[2] is not None:
        attribute = _headed(names, found[1])
        if attribute and fold(found[2].strip()) != fold(entity.name):
            raise Error(f"column {heading} does not fit {signature(attribute)}. Head it so, or give it another name.")
    if not attribute or attribute.role == ir.ENTITY:
        return None
    if attribute.entities != (entity.slot,):
        advice = "Move it to its own table, or give it another name."
        raise Error(f"column {heading} names {signature(attribute)}, which is not about each {entity.name}. {advice}")
    return attribute.slot, Each(entity.slot)


def _is_expected_answer(base: Base, attribute: ir.Attribute) -> bool:
    """A goal that rules conclude and that is never asked is what a case should come to, and no input."""
    is_goal = any(goal.slot == attribute.slot for goal in base.rulebase.goals)
    return is_goal and is_concluded(base, attribute) and not attribute.ask


def is_concluded(base: Base, attribute: ir.Attribute) -> bool:
    return any(base.attributes[slot].concluded for slot in (attribute.slot, *attribute.members.values()))


def check_near_misses(headings: Iterable[str], missing: Iterable[ir.Attribute], bare: bool = False) -> None:
    """`headings` are those that name no attribute, and `missing` the inputs that have no column.

    The headings of a table of instances are `bare` of arguments.
    """
    for attribute, heading in product(missing, headings):
        if nearly_names(heading, attribute.name):
            heading_wanted = attribute.name if bare else signature(attribute)
            if attribute.role == ir.ENTITY:
                heading_wanted = f"{attribute.name}, with a list of objects in each cell,"
            advice = f"Head it {heading_wanted} or, if it holds something else, give it a name less like that."
            raise Error(f"column {heading} nearly names {attribute.name}, which has no column. {advice}")


def find_roles(base: Base, headings: list[str], joined: bool = False) -> ColumnRoles:
    """Cases that are `joined` to tables of instances need no column but their key."""
    spellings: dict[str, str] = {}
    vocabulary, names = Vocabulary(base.rulebase, spellings), _names(base.rulebase)
    roles = _roles(base, headings, partial(_place, vocabulary, names), spellings)
    if not (roles.inputs or roles.expected or joined):
        known = listed([base.attributes[slot].name for slot in base.rulebase.names.values()], "and")
        check_near_misses(headings, names.values())
        raise Error(f"no column is named after an attribute. The attributes are {known}.")
    return roles


def table_roles(base: Base, entity: str, headings: list[str]) -> ColumnRoles:
    """Of a table of instances, without its key columns."""
    names = _names(base.rulebase)
    return _roles(base, headings, partial(_instance_place, names, names[fold_heading(entity)]), {})


def _roles(
    base: Base, headings: list[str], place_of: Callable[[str], Place | None], spellings: dict[str, str]
) -> ColumnRoles:
    values: dict[Place, int] = {}
    cfs: dict[Place, int] = {}
    for position, heading in enumerate(headings):
        place, found = place_of(heading), values
        if place is None and (certainty := _CERTAINTY.fullmatch(heading)):
            place, found = place_of(certainty[1]), cfs
        if place and found.setdefault(place, position) != position:
            raise Error(f"columns {headings[found[place]]} and {heading} mean the same. Rename one.")
    for place, position in cfs.items():
        if place not in values and not _is_expected_answer(base, base.attributes[place[0]]):
            raise Error(f"column {headings[position]} holds certainties, but no column has their values")
    expected = {place: at for place, at in values.items() if _is_expected_answer(base, base.attributes[place[0]])}
    inputs = {place: at for place, at in values.items() if place not in expected}
    return ColumnRoles(inputs, {place: at for place, at in cfs.items() if place in inputs}, expected, spellings)
