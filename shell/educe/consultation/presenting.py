"""How every front end arranges the results for a reader."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from educe.api.consultation import Consultation
from educe.consultation.records import Advice, Conclusion
from educe.language.ir import rulebase as ir

if TYPE_CHECKING:
    from educe.explain.abduction import Abduction

_INLINE = 3  # assumptions in all that are still shown beside what rests on them


class Entry(NamedTuple):
    """A conclusion as it is listed. The values of an `any of` that has a `means` share that as their heading."""

    heading: str
    text: str
    conclusion: Conclusion


def entries(consultation: Consultation, conclusions: Iterable[Conclusion]) -> list[Entry]:
    words, found = consultation._case.words(), []
    for each in conclusions:
        slot, key, value = each._place[:3]
        attribute = words.attributes[slot]
        if attribute.members and attribute.means:
            heading = words.subject(slot, ir.unpack(key))
            found.append(Entry(heading[0].upper() + heading[1:], words.amount(attribute, value), each))
        else:
            found.append(Entry("", each.text, each))
    return found


def grouped(found: Iterable[Entry]) -> dict[str, list[Entry]]:
    """By heading. What has none comes first, so that it does not seem to stand under one."""
    groups: dict[str, list[Entry]] = {"": []}
    for entry in found:
        groups.setdefault(entry.heading, []).append(entry)
    return {heading: group for heading, group in groups.items() if group}


def footnotes(results: Iterable[Conclusion | Advice]) -> list[str]:
    """The assumptions, each once, if there are too many to show beside what rests on them; otherwise none."""
    assumed = [text for each in results for text in each.assuming]
    return list(dict.fromkeys(assumed)) if len(assumed) > _INLINE else []


def marks(assuming: Iterable[str], notes: Sequence[str]) -> str:
    """The footnotes' numbers, as in "1-3, 5"."""
    runs: list[list[int]] = []
    for number in sorted(notes.index(text) + 1 for text in assuming):
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return ", ".join(f"{run[0]}-{run[-1]}" if run[2:] else ", ".join(map(str, run)) for run in runs)


def summary(consultation: Consultation, abduction: Abduction) -> list[str]:
    """That there is nothing to explain is worth saying only where the causes are goals."""
    covers = abduction.covers
    idle = covers and not (covers.covers or covers.unexplained or consultation._case.base.abduced)
    return (replace(abduction, covers=None) if idle else abduction).summary()
