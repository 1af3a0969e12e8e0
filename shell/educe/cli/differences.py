"""What `educe diff` shows: groups of changes, or one case's two proofs."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from itertools import groupby, zip_longest
from pathlib import Path
from textwrap import wrap
from typing import Any

import click
import numpy as np

import educe
from educe.batch.files.job import Job
from educe.batch.files.parts import Column, column_of, gathered
from educe.batch.files.writing import write
from educe.batch.frames import fresh
from educe.cli.batches import numbered, progress_bar, rows_text, say_absent
from educe.console.screen import Screen, counted
from educe.errors import printable
from educe.explain import outline
from educe.explain.data import exported
from educe.language.ir import rulebase as ir
from educe.language.ir.values import write as spelled
from educe.maintenance.diff.comparing import Difference, compare
from educe.maintenance.diff.groups import Change, Group, Span, Sums, is_amount
from educe.maintenance.diff.outcomes import ADVICE, BELIEVED, GOAL, Measure
from educe.names import fold, listed

_GROUPS_SHOWN, _ROWS_SHOWN = 12, 5
_WIDEST = 160
_HEADINGS = ["row", "goal", "before", "after", "rules"]


def run_diff(old: Job, new: Job, output: Path | None, as_json: bool) -> Difference:
    if output:
        old.check_output(output)
        new.check_output(output)
    with progress_bar() as progress:
        found = compare(old, new, progress)
    if output:
        _write(output, new, found)
    if as_json:
        click.echo(json.dumps(_exported(found), indent=2))
    else:
        _print(Screen(), found, output)
    return found


def _goal(measure: Measure, about: Any = None) -> str:
    if measure.kind == ADVICE:
        return ADVICE
    return f"{measure.name} is {spelled(about, {})}" if measure.kind == BELIEVED else measure.name


def _outcome(measure: Measure, value: Any) -> Any:
    if type(value) is Span:
        return exported(value._asdict())
    return measure.name if measure.kind == ADVICE and value else exported(value)


def _exported(found: Difference) -> dict[str, Any]:
    groups = [
        {
            "goal": _goal(group.measure, group.changes[0].about),
            "before": _outcome(group.measure, group.before),
            "after": _outcome(group.measure, group.after),
            "count": len(group.rows),
            "rules": group.rules,
            "rows": [row + 1 for row in group.rows[:_ROWS_SHOWN]],
        }
        for group in found.groups
    ]
    numbers = [{"goal": sums.measure.name, **dict(list(sums._asdict().items())[1:])} for sums in found.sums]
    others = {"numbers": numbers, "errors": len(found.errors), "absent": found.absent}
    return {"cases": found.cases, "changed": found.changed, "groups": groups, **others}


def _write(output: Path, job: Job, found: Difference) -> None:
    """A row for each change, with the case's own cells after it."""

    def cells(group: Group, change: Change) -> tuple[Any, ...]:
        goal = _goal(group.measure, change.about)
        if change.about not in (None, ()) and group.measure.kind != BELIEVED:
            goal += f"({', '.join(spelled(each, {}) for each in ir.unpack(change.about))})"
        return change.row + 1, goal, *(_outcome(group.measure, end) for end in change[2:]), "; ".join(group.rules)

    lines = sorted((cells(group, change) for group in found.groups for change in group.changes), key=lambda c: c[0])
    numbers, own = np.array([line[0] - 1 for line in lines], int), job.cases.headings

    def parts() -> Iterator[list[Column]]:
        first = 0
        for part in job.cases.in_parts_of(1 << 16):
            start, stop = np.searchsorted(numbers, [first, first + part.length])
            added = (column_of([line[at] for line in lines[start:stop]]) for at in range(len(_HEADINGS)))
            yield [*added, *(gathered(column, numbers[start:stop] - first) for column in part.columns)]
            first += part.length

    write(output, fresh(own, _HEADINGS) + own, parts())


# For a reader


def _text(measure: Measure, value: Any) -> str:
    if type(value) is Span:
        return f"{_text(measure, value.least)}..{_text(measure, value.most)}"
    if type(value) is tuple:
        return f"[{', '.join(_text(measure, item) for item in value)}]"
    if is_amount(value):
        return f"{value:,.14g}" if measure.decimals is None else f"{value:,.{measure.decimals}f}"
    if type(value) is bool:
        return "yes" if value else "no"
    return "unknown" if value is None else str(value)


def _movement(group: Group) -> str:
    measure = group.measure
    if measure.kind == ADVICE:
        return "now given" if group.after else "no longer given"
    if measure.kind == BELIEVED:
        return f"{group.changes[0].about} is {'now' if group.after else 'no longer'} believed as well"
    way = {1: "up, from ", -1: "down, from ", 0: ""}[group.way]
    return f"{way}{_text(measure, group.before)} → {_text(measure, group.after)}"


def _summary(sums: Sums) -> str:
    measure = sums.measure
    parts = (
        (sums.rose, f"rose, by {_text(measure, sums.rose_by)} in all"),
        (sums.fell, f"fell, by {_text(measure, sums.fell_by)} in all"),
        (sums.gained, "became known"),
        (sums.lost, "became unknown"),
    )
    total = f"{'+' * (sums.total > 0)}{_text(measure, sums.total)}"
    return "; ".join(f"{count:,} {text}" for count, text in parts if count) + f". The total changed by {total}."


def _print(screen: Screen, found: Difference, output: Path | None) -> None:
    screen.say(f"{found.changed:,} of {counted(found.cases, 'case')} changed.", "strong")
    say_absent(screen, found.absent)
    for row, cause in list(found.errors.items())[:1]:
        text = f"{rows_text(len(found.errors))} had an error in both versions, such as row {row + 1}: {cause}"
        screen.say(text, "warning")
    sums = {each.measure: each for each in found.sums}
    for measure, own in groupby(found.groups, lambda group: group.measure):
        groups = list(own)
        screen.heading(f"advice: {measure.name}" if measure.kind == ADVICE else measure.name)
        if measure in sums:
            screen.say(_summary(sums[measure]), lead="  ")
        for group in groups[:_GROUPS_SHOWN]:
            rows = group.rows
            some = numbered([row + 1 for row in rows[:_ROWS_SHOWN]]) + ", ..." * (len(rows) > _ROWS_SHOWN)
            screen.say(f"{_movement(group)}: {counted(len(rows), 'case')} ({some})", lead="  ", under="    ")
            if group.rules:
                screen.say(f"because of {listed(group.rules, 'and')}", "accent", lead="    ")
        if more := groups[_GROUPS_SHOWN:]:
            screen.say(f"and {counted(len(more), 'smaller group')}, which --json and -o list", lead="  ")
    if output:
        screen.gap()
        screen.say(f"Wrote {output}.")


def show_row(versions: list[tuple[educe.KnowledgeBase, Job]], row: int) -> bool:
    """Set one case's conclusions and proofs side by side, and say whether its outcome changed."""
    (_, old), (_, new) = versions
    consultations = [educe.Consultation(kb, job.case(row)) for kb, job in versions]
    found = compare(old, new, only=row - 1)
    screen, width = Screen(), (min(shutil.get_terminal_size((120, 0)).columns, _WIDEST) - 3) // 2
    for group in found.groups:
        name = f"advice: {group.measure.name}" if group.measure.kind == ADVICE else group.measure.name
        because = f", because of {listed(group.rules, 'and')}" if group.rules else ""
        screen.say(f"{name.rstrip('.')}: {_movement(group)}{because}", under="  ")
    if not found.groups:
        screen.say(f"The outcome of row {row} is the same.")
    screen.gap()
    goals = list(dict.fromkeys(group.measure.name for group in found.groups if group.measure.kind in (GOAL, BELIEVED)))
    sides = (_proof(each, job, goals, width) for each, (_, job) in zip(consultations, versions, strict=True))
    for number, (left, right) in enumerate(zip_longest(*sides, fillvalue="")):
        cells = (screen.styled(text, "" if number else "heading") for text in (left.ljust(width), right))
        screen.write(screen.styled(" │ ", "faint").join(cells).rstrip())
    return bool(found.changed)


def _proof(consultation: educe.Consultation, job: Job, goals: list[str], width: int) -> list[str]:
    """Of the goals that changed or, with none, of all the conclusions."""
    consultation.run()
    found = wrap(printable(job.base.rulebase.sources.names[0]), width)
    own: list[Any] = [goal for goal in goals if fold(goal.partition("(")[0]) in job.base.rulebase.names]
    branches = [branch for goal in own or [None] for branch in consultation.how(goal).outline()]
    branches += [outline.Branch(f"advice: {advice.text}") for advice in consultation.advice()]
    for line in outline.lines(branches, ""):
        under = line.lead if line.under is None else line.under
        found += wrap(
            printable(line.text), width, initial_indent=line.lead, subsequent_indent=under, break_on_hyphens=False
        )
    return found
