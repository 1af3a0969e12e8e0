"""What a check reports, and how reports become warnings."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from educe.errors import Diagnostic

MAX_OF_A_KIND = 100
MAX_IN_A_TABLE = 5
_ACCEPTED = re.compile(r"#\s*check:\s*ok\b", re.IGNORECASE)


class Site(NamedTuple):
    line: Diagnostic
    table: Diagnostic | None = None  # the first line of the table that it is, or is a row of

    @property
    def accepted(self) -> bool:
        return any(_ACCEPTED.search(each.source) for each in self if each)


class Finding(NamedTuple):
    place: Site
    message: str
    hint: str
    cut_short: bool = False  # it says that the check itself stopped


def warnings(findings: Iterable[Finding], kind: str) -> Iterator[Diagnostic]:
    """One check's findings, less those that the author accepts. Those past a cap are only counted."""
    shown: Counter[Diagnostic | None] = Counter()
    left_out: dict[Diagnostic | None, list[Site]] = {}
    total = stops = 0
    for place, message, hint, cut_short in dict.fromkeys(findings):
        if place.accepted:
            continue
        if cut_short:
            stops += 1
            yield from [place.line._replace(message=message, suggestion=hint)] * (stops <= MAX_IN_A_TABLE)
        elif total >= MAX_OF_A_KIND:
            left_out.setdefault(None, []).append(place)
        elif place.table and shown[place.table] >= MAX_IN_A_TABLE:
            left_out.setdefault(place.table, []).append(place)
        else:
            total += 1
            shown[place.table] += 1
            yield place.line._replace(message=message, suggestion=hint)
    for table, places in left_out.items():
        count = "1 more warning" if len(places) == 1 else f"{len(places):,} more warnings"
        message = f"{count} about {kind}{' in this table' if table else ''}, from here on, not shown"
        yield places[0].line._replace(message=message, suggestion="Mend those above, and check again.")
