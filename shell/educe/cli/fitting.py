"""What `educe fit` shows."""

from __future__ import annotations

from pathlib import Path

from educe.batch.files.job import Job
from educe.cli.batches import percentage, progress_bar, rows_text, say_absent
from educe.console.screen import Screen, counted
from educe.maintenance.fit.fitting import Score, fit
from educe.maintenance.fit.writing import Destination
from educe.names import listed

_SHOWN = 10


def _accuracy(score: Score, which: str) -> str:
    before, after = (percentage(right, score.answers) for right in (score.before, score.after))
    return f"{which}: {before} of the answers were as expected, and {after} are now ({counted(score.cases, 'case')})."


def run_fit(job: Job, output: Path, seed: int) -> bool:
    """Whether it wrote anything."""
    destination, screen = Destination(output, job.base.rulebase, job.sources, job.path), Screen()
    with progress_bar() as progress:
        found = fit(job, destination.sources, seed, progress)
    say_absent(screen, found.absent)
    for row, cause in list(found.errors.items())[:1]:
        screen.say(f"Left out {rows_text(len(found.errors))} with an error, such as row {row + 1}: {cause}", "warning")
    screen.say(_accuracy(found.fitted, "Fitted to"))
    screen.say(_accuracy(found.held_out, "Held out"))
    if found.elsewhere:
        hint = "" if destination.whole else " To fit those of included files, name a new folder after -o."
        screen.say(f"Kept the figures of {counted(found.elsewhere, 'rule')} in other files.{hint}", "warning")
    if found.idle:
        screen.say(f"No case exercised the figures of {listed(found.idle, 'and')}.")
    if found.held_out.after <= found.held_out.before:
        screen.say("The held-out cases do no better, so nothing was written.", "warning")
        return False
    screen.heading(f"Moved {len(found.moves):,} of {counted(found.figures, 'figure')}:")
    for rule, before, after in found.moves[:_SHOWN]:
        screen.say(f"{rule}: {before:g} to {after:.2f}", lead="  ")
    if found.moves[_SHOWN:]:
        screen.say(f"and {len(found.moves) - _SHOWN:,} more, by less", lead="  ")
    if found.broken:
        screen.heading(f"{counted(len(found.broken), 'test')} now {'fail' if found.broken[1:] else 'fails'}:", "bad")
        for name in found.broken:
            screen.say(name, lead="  ")
    screen.gap()
    screen.say(f"Wrote {destination.write(found.numerals)}.")
    return True
