"""Which attribute a column's heading names, or nearly names."""

from __future__ import annotations

import re
from collections.abc import Iterable

from educe.names import fold_heading
from educe.reading.values import ValueType

_ALIKE = 0.8  # as `difflib` rates two spellings
_ABOUT = {"id", "no", "name", "ref", "cf", "agrees", "date", "source", "note", "notes", "comment", "comments"}
_ASKING = {"a", "any", "are", "been", "do", "does", "ever", "has", "have", "is", "the", "was", "what", "you", "your"}


def with_units(attributes: Iterable[ValueType]) -> dict[str, str]:
    """The folded name for each folded heading that adds to it how its cells are written: `Weight [kg]`, `Ill (y/n)`."""
    names, found = set(), {}
    for attribute in attributes:
        names.add(name := fold_heading(attribute.name))
        unit = (getattr(attribute, "item", None) or attribute).unit
        for added in (unit, f"in {unit}") if unit else ("y/n", "yes/no") if attribute.kind == "yes/no" else ():
            found[fold_heading(f"{name} {added}")] = name
    return {heading: name for heading, name in found.items() if heading not in names}


def nearly_names(heading: str, name: str) -> bool:
    """Whether the heading is the name misspelt, in another order, or with a word or a bracket added."""
    words, wanted = _words(heading), _words(name)
    if _words(re.split(r"[(\[]", heading)[0]) == wanted:
        return True
    added = [word for word in words if word not in wanted]
    if set(wanted) <= set(words):
        return len(added) < 2 and _ABOUT.isdisjoint(added)
    if len(words) == len(wanted) > 1 and len(added) == 1:  # min-temperature is not max-temperature
        return any(_misspells(added[0], word) for word in wanted if word not in words)
    return any(_misspells("".join(words), "".join(each)) for each in (wanted, fold_heading(name).split("-")))


def _words(text: str) -> list[str]:
    """Without those that only make a question of it, as in `Have you ever been bankrupt?`."""
    *first, last = fold_heading(text).split("-")
    return [*(word for word in first if word not in _ASKING), last]


def _misspells(one: str, other: str) -> bool:
    from difflib import SequenceMatcher

    if re.findall(r"\d+|hypo|hyper", one) != re.findall(r"\d+|hypo|hyper", other):  # sensor-3 is not sensor-4
        return False
    if one[:1] != other[:1] and len(other) < 8:  # another start makes another word: height, weight; wage, age
        return len(other) > 5 and one in (other[1:], other[1] + other[0] + other[2:])
    return sorted(one) == sorted(other) or SequenceMatcher(None, one, other).ratio() >= _ALIKE
