"""What `educe batch` shows: its progress, and then a summary."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from educe.batch.files.job import Agreement, Job, Summary
from educe.console.screen import Screen
from educe.names import listed

_STEPS = 1000
_CAUSE_SHOWN = 500  # characters; an error may quote a whole line, and the last column has it all


@contextmanager
def progress_bar() -> Iterator[Callable[[float], None]]:
    """A function that takes the share of the work that is done."""
    with click.progressbar(length=_STEPS, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield lambda share: bar.update(int(share * _STEPS) - bar.pos)
        bar.update(_STEPS - bar.pos)


def say_absent(screen: Screen, absent: list[str]) -> None:
    if absent:
        screen.say(f"Inputs with no column: {listed(absent, 'and')}.", "warning")


def percentage(part: int, whole: int) -> str:
    return f"{min(round(100 * part / whole, 1), 99.9 if part < whole else 100):g}%"  # only a perfect score is 100%


def run_batch(job: Job, output: Path, show: Sequence[str], **options: Any) -> Summary:
    with progress_bar() as progress:
        summary = job.run(output, show or None, progress=progress, **options)
    screen = Screen()
    screen.say(f"Wrote {rows_text(summary.rows)} to {output}.")
    say_absent(screen, summary.absent)
    if summary.passed:
        screen.say(f"Passed through: {listed(summary.passed, 'and')}.")
    if summary.unread:
        screen.say(f"Not read, of the instances: {listed(summary.unread, 'and')}.")
    for agreement in summary.agreements:
        screen.say(_agreement(agreement))
    for column, matter in ("assuming", "Results rest on assumptions"), ("remarks", "Answers are too weak to count"):
        if summary.doubts[column]:
            screen.say(f"{matter} in {rows_text(summary.doubts[column])}: see the column {column}.", "warning")
    if summary.errors:
        screen.say(f"{rows_text(summary.errors)} {'has' if summary.errors == 1 else 'have'} an error:", "bad")
        for cause, rows in summary.first_errors.items():
            shown = cause if len(cause) <= _CAUSE_SHOWN else f"{cause[:_CAUSE_SHOWN]}..."
            screen.say(shown, lead=f"  {numbered(rows)}: ", under="    ")
        if more := summary.errors - sum(map(len, summary.first_errors.values())):
            screen.say(f"and {more:,} more, in the last column", lead="  ")
    return summary


def rows_text(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def numbered(rows: list[int]) -> str:
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows))}"


def _agreement(agreement: Agreement) -> str:
    same, other = agreement.counts[True], agreement.counts[False]
    if not same + other:
        return f"{agreement.heading}: no row has an expected answer."
    text = (
        f"{agreement.heading}: as expected in {same:,} of {rows_text(same + other)} ({percentage(same, same + other)})."
    )
    if other:
        more = other - len(agreement.first)
        text += f" Not in {numbered(agreement.first)}" + (f" and {more:,} more." if more else ".")
    return text
