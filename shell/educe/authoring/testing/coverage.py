"""Which rules, table rows and conditions the tests of some knowledge bases exercise."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from educe.authoring.testing.probes import CONDITION, ROW, RULE, Inventory, Target
from educe.authoring.testing.runner import Result, run_test
from educe.authoring.testing.watching import Watch, WatchedScript
from educe.collector import collector_paused
from educe.consultation.base import Base
from educe.explain.data import Explanation
from educe.explain.outline import Branch

_PLURALS = {RULE: "rules", ROW: "table rows", CONDITION: "conditions"}


@dataclass(frozen=True, slots=True)
class Gap:
    """Something that no test exercised. `kind` is rule, row or condition."""

    kind: str
    message: str
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.message}"


@dataclass(repr=False)
class Coverage(Explanation):
    """`gaps` leaves out what lies within another gap. `exercised` and `total` count everything, by kind."""

    gaps: list[Gap]
    exercised: dict[str, int]
    total: dict[str, int]

    def summary(self) -> str:
        counts = [
            f"{self.exercised[kind]:,} of {total:,} {_PLURALS[kind]} ({100 * self.exercised[kind] // total}%)"
            for kind, total in self.total.items()
            if total
        ]
        return f"Exercised: {', '.join(counts)}" if counts else "There is no rule to exercise."

    def outline(self) -> list[Branch]:
        return [Branch(str(each)) for each in (*self.gaps, self.summary())]


class Meter:
    """Runs suites, and merges what they exercise of the files that they share."""

    def __init__(self) -> None:
        self._targets: dict[Hashable, Target] = {}
        self._hit: set[Hashable] = set()

    def run(self, base: Base) -> list[Result]:
        with collector_paused():
            inventory = Inventory(base)
            watch = Watch(base, inventory, self._hit)
        for key, target in inventory.targets.items():
            self._targets.setdefault(key, target)
        return [run_test(base, test, WatchedScript(watch)) for test in base.rulebase.tests]

    def _reached(self, key: Hashable) -> bool:
        """Whether all that it lies within was exercised."""
        return all(outer in self._hit and self._reached(outer) for outer in self._targets[key].within)

    def coverage(self) -> Coverage:
        found = Coverage([], dict.fromkeys(_PLURALS, 0), dict.fromkeys(_PLURALS, 0))
        for key, (kind, place, _) in self._targets.items():
            found.total[kind] += 1
            found.exercised[kind] += key in self._hit
            if key not in self._hit and self._reached(key):
                found.gaps.append(Gap(kind, place.message, place.file, place.line, place.column))
        found.gaps.sort(key=lambda gap: (gap.file, gap.line, gap.column, gap.message))
        return found
