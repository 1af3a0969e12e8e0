"""Firing actions, and stepping through them."""

from __future__ import annotations

from educe.console.report import list_changes
from educe.consultation import history
from educe.repl.state import State

_LISTED = 40


def act(state: State, most: int | None = None, loud: bool = False, asked: bool = False) -> int:
    """Fire what may fire, and show what it says. Only if `asked` does it go on after a halt."""
    consultation, screen = state.consultation, state.screen
    before = consultation.snapshot() if loud or state.tracing else None
    if not (count := consultation.run(most) if asked else history.settle(consultation._case)):
        return 0
    state.unsaved, reported = True, state.reported and loud
    if before is not None:
        for firing in consultation.fired():
            screen.say(str(firing), "faint", "  fired ", "faint")
        if changes := consultation.changes_since(before):
            list_changes(screen, changes)
    state.show_said()
    state.reported = reported
    return count


def agenda(state: State, _: str) -> None:
    matches = state.consultation.agenda()
    for number, match in enumerate(matches[:_LISTED], 1):
        state.screen.say(str(match) + (f", priority {match.priority}" if match.priority else ""), "", f"{number:3}  ")
    if matches[_LISTED:]:
        state.screen.say(f"... and {len(matches) - _LISTED:,} more", "faint", "     ")
    if not matches:
        state.screen.say("No action is waiting.")


def pause(state: State, _: str) -> None:
    state.paused = True
    state.screen.say("Actions now wait for step or run.")


def step(state: State, _: str) -> None:
    state.paused = True
    _fire(state, 1)


def run(state: State, _: str) -> None:
    state.paused = False
    _fire(state, None)
    state.reported = False


def _fire(state: State, most: int | None) -> None:
    state.move_on()
    if not act(state, most, loud=most == 1, asked=True):
        held = state.consultation.agenda()
        state.screen.say("What is left waits for an answer." if held else "No action is waiting.")
