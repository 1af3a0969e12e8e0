"""What each column of a batch is for, by its heading."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from educe.consultation.base import Base
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.vocabulary import Vocabulary, signature
from educe.names import fold, fold_heading, listed

Place = tuple[int, ir.Key]

_HEADING = re.compile(r"([^(]*)(?:\((.*)\))?\s*", re.DOTALL)
_CERTAINTY = re.compile(r"(.*[^\s_-])[\s_-]++cf\s*", re.DOTALL | re.IGNORECASE)


class ColumnRoles(NamedTuple):
    """The positions of the columns that are read. The others pass through."""

    inputs: dict[Place, int]
    cfs: dict[Place, int]
    expected: dict[Place, int]
    spellings: dict[str, str]  # of the headings' arguments


def _names(rulebase: ir.RuleBase) -> dict[str, ir.Attribute]:
    return {fold_heading(name): rulebase.attributes[slot] for name, slot in rulebase.names.items()}


def recognizer(rulebase: ir.RuleBase) -> Callable[[str], bool]:
    """A test of whether a text could head an attribute's column, by which a file's header is found."""
    names = _names(rulebase)
    return lambda text: fold_heading(text.partition("(")[0]) in names


def _place(vocabulary: Vocabulary, names: Mapping[str, ir.Attribute], heading: str) -> Place | None:
    found = _HEADING.fullmatch(heading)
    attribute = names.get(fold_heading(found[1])) if found else None
    if not found or not attribute or (attribute.role == ir.ENTITY and found[2] is None):
        return None
    if not attribute.labels and (found[2] is None or fold(found[2].strip()) == fold(attribute.unit)):
        return attribute.slot, ()
    if not attribute.labels or found[2] is None:
        raise Error(f"column {heading} does not fit {signature(attribute)}. Head it so, or give it another name.")
    from educe.language.check.queries import facts

    try:
        fact = facts(vocabulary, f"{attribute.name}({found[2]})", bare=True)[0]
    except Error as error:
        raise Error(f"column {heading}: {error}") from None
    return fact.slot, fact.key


def _is_expected_answer(base: Base, attribute: ir.Attribute) -> bool:
    """A goal that rules conclude and that is never asked is what a case should come to, and no input."""
    is_goal = any(goal.slot == attribute.slot for goal in base.rulebase.goals)
    return is_goal and is_concluded(base, attribute) and not attribute.ask


def is_concluded(base: Base, attribute: ir.Attribute) -> bool:
    return any(base.attributes[slot].group >= 0 for slot in (attribute.slot, *attribute.members.values()))


def find_roles(base: Base, headings: list[str]) -> ColumnRoles:
    spellings: dict[str, str] = {}
    vocabulary, names = Vocabulary(base.rulebase, spellings), _names(base.rulebase)
    values: dict[Place, int] = {}
    cfs: dict[Place, int] = {}
    for position, heading in enumerate(headings):
        place, found = _place(vocabulary, names, heading), values
        if place is None and (certainty := _CERTAINTY.fullmatch(heading)):
            place, found = _place(vocabulary, names, certainty[1]), cfs
        if place and found.setdefault(place, position) != position:
            raise Error(f"columns {headings[found[place]]} and {heading} mean the same. Rename one.")
    for place, position in cfs.items():
        if place not in values and not _is_expected_answer(base, base.attributes[place[0]]):
            raise Error(f"column {headings[position]} holds certainties, but no column has their values")
    if not values:
        known = listed([base.attributes[slot].name for slot in base.rulebase.names.values()], "and")
        raise Error(f"no column is named after an attribute. The attributes are {known}.")
    expected = {place: at for place, at in values.items() if _is_expected_answer(base, base.attributes[place[0]])}
    inputs = {place: at for place, at in values.items() if place not in expected}
    return ColumnRoles(inputs, {place: at for place, at in cfs.items() if place in inputs}, expected, spellings)
