"""Checks a loop in which each instance is computed from others, and says what to write where it is refused."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.recurrence import Reading, Recurrence

Breach = tuple[ir.Clause, str, str]  # what is wrong with a clause, and what to write instead

OTHER_INSTANCES = (
    "Nothing can be computed from itself. Give the new value another name, or compute each instance from others, "
    "as in: if year(?y) then total(?y) = total(?y - 1) + 1. To change a value step by step, use an action."
)
LIST_THEM = (
    "It could go on for ever. List the instances as facts, and read those, as in: "
    "if year(?y) then total(?y) = total(?y - 1) + 1."
)


def _in_circles(readings: Iterable[tuple[Recurrence, Reading]]) -> Iterator[tuple[Recurrence, Reading]]:
    """Those that lead back to their own attribute, by way of these alone."""
    readings, reads = list(readings), dict[int, list[int]]()
    for recurrence, reading in readings:
        reads.setdefault(recurrence.clause.slot, []).append(reading.read.slot)
    circle = {slot: each[0] for each in components(reads, lambda slot: reads.get(slot, ())) for slot in each}
    return (pair for pair in readings if circle[pair[0].clause.slot] == circle[pair[1].read.slot])


def reads_own_instance(recurrences: Sequence[Recurrence]) -> bool:
    pairs = ((each, reading) for each in recurrences for reading in each.readings)
    return any(_in_circles(pair for pair in pairs if pair[0].clause.arguments == pair[1].read.arguments))


def breaches(recurrences: Sequence[Recurrence]) -> Iterator[Breach]:
    unlisted = ((each, reading) for each in recurrences if not each.instances for reading in each.readings)
    endless = [each for each, reading in _in_circles(unlisted) if reading.needs and not reading.needs.only_copies]
    for each in (each for each in recurrences if each.readings):
        clause, attributes = each.clause, each.attributes
        vague = [attributes[r.read.slot].name for r in each.readings if not (r.needs or r.feeds)]
        if each in endless or not each.is_listed:
            yield clause, "computes an argument, or leaves one open, that nothing outside the loop lists", LIST_THEM
        elif vague:
            hint = f"Name them by a condition outside the loop, as in: sum({vague[0]}(?p) where part(?a, ?p))."
            yield clause, f"leaves it to the loop which instances of {vague[0]} it reads", hint
