"""Which attribute a column's heading names, or nearly names."""

from __future__ import annotations

import re
from collections.abc import Iterable

from educe.names import fold_heading
from educe.reading.values import ValueType

_ALIKE = 0.8  # as `difflib` rates two spellings
_ABOUT = {"id", "no", "name", "ref", "cf", "agrees", "date", "source", "note", "notes", "comment", "comments"}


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
    from difflib import SequenceMatcher

    words, wanted = fold_heading(heading).split("-"), fold_heading(name).split("-")
    if fold_heading(re.split(r"[(\[]", heading)[0]).split("-") == wanted:
        return True
    added = [word for word in words if word not in wanted]
    if set(wanted) <= set(words):
        return len(added) < 2 and _ABOUT.isdisjoint(added)
    one, other = "".join(words), "".join(wanted)
    if re.findall(r"\d+", one) != re.findall(r"\d+", other):  # sensor-3 is not sensor-4
        return False
    return sorted(one) == sorted(other) or SequenceMatcher(None, one, other).ratio() >= _ALIKE
