"""Lays out a question, with its menu."""

from __future__ import annotations

from collections.abc import Sequence

from educe import Progress, Question
from educe.console.screen import Screen
from educe.reading.answers import has_menu, has_menu_numbers, label
from educe.translation import _

_LONG = 12  # choices, past which it says how to search them
_ROWS = 5  # of a menu, before it takes more columns


def show_progress(screen: Screen, progress: Progress | None) -> None:
    if not progress:
        return
    screen.gap()
    if progress.leaders:
        screen.say(_("In the lead so far:"), "faint")
    for leader in progress.leaders:
        screen.say(leader.text if screen.plain_words else f"{leader.text} (cf {leader.cf:.3g})", "faint", "  - ")
    screen.say(progress.text, "faint")


def show_question(screen: Screen, question: Question, with_help: bool) -> None:
    screen.heading(question.text, "strong")
    if with_help and question.help:
        screen.say(question.help, "faint", "  ")
    if question.type == "yes/no" or not has_menu(question):
        form = _("[{takes}; or from FILE [COLUMN]]") if question.type == "series" else "[{takes}]"
        screen.say(form.format(takes=question.takes), "faint", "  ")
        return
    show_choices(screen, question, range(len(question.choices)))
    if len(question.choices) > _LONG:
        screen.say(_("To search the choices, type: find WORDS"), "faint", "  ")
    if question.type == "any of":
        screen.say(_("[one or more, with commas between, or none]"), "faint", "  ")


def show_choices(screen: Screen, question: Question, positions: Sequence[int]) -> None:
    """Some of the menu, numbered down the columns."""
    labels, numbered = list(map(label, question.choices)), has_menu_numbers(question)
    if question.wordings:  # a menu with no numbers must still show what is short to type
        pairs = zip(labels, question.wordings, strict=True)
        labels = [text if numbered or text == name else f"{name}: {text}" for name, text in pairs]
    labels = [labels[position] for position in positions]
    width = max(map(len, labels)) + 1
    columns = max(1, min(-(-len(labels) // _ROWS), (screen.width - 1) // (width + 6)))
    rows = -(-len(labels) // columns)
    for row in range(rows):
        cells = (
            screen.styled(f"{positions[n] + 1 if numbered else '-':>4}  ", "accent")
            + screen.styled(labels[n].replace("\n", " ").ljust(width), "")
            for n in range(row, len(labels), rows)
        )
        screen.write("".join(cells).rstrip())
