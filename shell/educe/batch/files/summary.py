"""What a batch came to, gathered a part at a time."""

from __future__ import annotations

from collections import Counter

from educe.batch.frames import to_polars
from educe.batch.running import Results

_EXAMPLES = 5


class Agreement:
    def __init__(self, heading: str) -> None:
        self.heading = heading
        self.counts: Counter[bool | None] = Counter()  # None counts the rows with no expected answer
        self.first: list[int] = []  # rows that differ


class Summary:
    """Rows count from 1."""

    def __init__(self, absent: list[str], passed: list[str], expected: list[str]) -> None:
        self.absent, self.passed, self.agreements = absent, passed, list(map(Agreement, expected))
        self.rows = self.errors = 0
        self.first_errors: dict[str, list[int]] = {}  # the first few causes, each with its first rows

    def add(self, length: int, results: Results) -> None:
        first = self.rows + 1
        self.rows += length
        self.errors += len(results.errors)
        for row, cause in sorted(results.errors.items()):
            if cause in self.first_errors or len(self.first_errors) < _EXAMPLES:
                rows = self.first_errors.setdefault(cause, [])
                rows += [first + row] * (len(rows) < _EXAMPLES)
        for agreement, column in zip(self.agreements, results.agreements, strict=True):
            agrees = to_polars(column.cells)
            agreement.counts.update(dict(agrees.value_counts().rows()))
            agreement.first += [first + row for row in (~agrees).arg_true().head(_EXAMPLES - len(agreement.first))]
