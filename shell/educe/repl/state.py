"""What the REPL holds between lines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from educe import Consultation, Error, LimitError, Question
from educe.console.report import list_changes
from educe.console.screen import Screen
from educe.consultation import history
from educe.consultation.weak_answers import WeakWatch, weak_remarks
from educe.families.cases.view import Retained
from educe.reading.typed_words import yes_or_no
from educe.translation import ENGLISH, Language, _, speaking

if TYPE_CHECKING:
    from educe.explain.changes import Changes, Snapshot


class Keyboard(Protocol):
    """Raises EOFError at the end of input, and KeyboardInterrupt on Ctrl-C."""

    interactive: bool

    def read(self, prompt: str, aside: bool = False) -> str:
        """A line. An aside is a question of the REPL's own, which only a terminal is ever asked."""

    def remember(self, line: str) -> None:
        """Keep a line in the history file."""


class State:
    keyboard: Keyboard

    def __init__(self, screen: Screen, chosen: str | None = None) -> None:
        self.screen = screen
        self.chosen = chosen  # the language that was asked for, in place of each knowledge base's own
        self.opened: Consultation | None = None
        self.source = ""  # the knowledge base, as it was named
        self.file: Path | None = None  # where this consultation was saved
        self.question: Question | None = None
        self.changing = ""  # the subject of a question that `change` called up
        self.searched = False  # some of its choices have just been listed, and all of them would hide those
        self.whys = 0  # how often `why` was asked of this question
        self.conflicts: set[str] = set()  # those that have been pointed out
        self.undecided: set[str] = set()
        self.weak: list[str] = []  # the remarks on weak answers that have been made
        self._weak_watch = WeakWatch()
        self.tracing = self.unsaved = self.leaving = False
        self.retained = False  # a case was added to a file of past cases, so a restart must read that anew
        self.retained_now: Retained = {}  # by this consultation, which a reload carries on
        self.paused = False  # actions fire only on command
        self.heard: list[str] = []  # what they have said, as it stood when it was last shown
        self.noticed: list[str] = []  # the calls that could not be undone, likewise
        self.stale = False  # the open question must be found again
        self.reported = False  # the conclusions have been shown as they now stand

    @property
    def consultation(self) -> Consultation:
        if self.opened is None:
            raise Error("No knowledge base is loaded. Type an example's name, or load FILE.")
        return self.opened

    @property
    def language(self) -> Language:
        return self.opened._case.language if self.opened else ENGLISH

    def start(self, consultation: Consultation, file: Path | None = None) -> None:
        consultation.supply_today()
        if consultation.kb.language != self.language.tag:  # only the plain wording is translated
            self.screen.plain_words = not consultation._case.language.english
        self.opened, self.file, self.retained_now = consultation, file, {}
        self.conflicts, self.undecided, self.weak = set(), set(), []
        self.heard, self.noticed = consultation.said(), history.notices(consultation._case)
        self.unsaved = self.reported = False
        self.move_on()

    def move_on(self) -> None:
        if self.changing:
            self.consultation.skip()
        self.changing, self.question, self.stale = "", None, True

    def changed(self, before: Snapshot | None) -> None:
        """Note that the facts have changed, and list what followed if there is a snapshot to compare."""
        self.move_on()
        self.unsaved = True
        self._point_out_weak_answers()
        # Covers and diagnoses are no beliefs, so they may change while nothing is listed.
        if before is None or self.show_changes(before) or self.consultation.abductive:
            self.reported = False
        self.show_said()

    def _point_out_weak_answers(self) -> None:
        case = self.consultation._case
        known, self.weak = self.weak, weak_remarks(case) if self._weak_watch.finds_any(case) else []
        if self.weak and self.screen.plain_words:
            from educe.consultation.plainly import Plainly

            self.weak = Plainly(case).weak_remarks()
        for remark in (each for each in self.weak if each not in known):
            self.screen.say(f"{remark[0].upper()}{remark[1:].removesuffix('.')}.", "warning")

    def show_said(self) -> None:
        """A change may have had actions fire afresh, and what they say again is no news."""
        said, old = self.consultation.said(), Counter(self.heard)
        for text in said:
            old[text] -= 1
            if old[text] < 0:
                self.screen.say(text, "strong", "  » ", "accent")
        notices = history.notices(self.consultation._case)
        for text in notices:
            if text not in self.noticed:
                self.screen.say(f"{text}.", "warning")
        self.reported = self.reported and said == self.heard
        self.heard, self.noticed = said, notices

    def show_changes(self, before: Snapshot) -> bool:
        changes = self.consultation.changes_since(before)
        if changes or not self.consultation.abductive:
            self.list_changes(changes)
        return bool(changes)

    def list_changes(self, changes: Changes) -> None:
        list_changes(self.screen, changes if self.tracing else changes.outcome())

    @contextmanager
    def retelling(self, text: str) -> Iterator[None]:
        """An error that has only English words gives way to this text, for a person who is advised in another."""
        try:
            yield
        except Error as error:
            if self.language.english or not self.screen.plain_words or isinstance(error, LimitError):
                raise
            raise Error(text) from None

    def naming(self, text: str) -> AbstractContextManager[None]:
        """What is wrong with a name or a condition is said in English, and in the notation, for an author."""
        with speaking(self.language):
            form = _("Nothing here is called “{text}”. Type help for what may follow a command.")
        return self.retelling(form.format(text=text))

    def confirm(self, question: str, default: bool) -> bool:
        while True:
            reply = self.keyboard.read(f"{question} {_('[Y/n]') if default else _('[y/N]')} ", aside=True)
            if (truth := yes_or_no(reply) if reply.strip() else default) is not None:
                return truth
