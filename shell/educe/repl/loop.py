"""The read, answer and print loop."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from educe import Conflict, Consultation, Error, LimitError, Question
from educe.console import report
from educe.console.screen import Screen, plain_warnings
from educe.consultation.interview import as_read, ask_again
from educe.names import nearest
from educe.reading.answers import MAX_LINE, label
from educe.reading.typed_words import any_of, yes_or_no
from educe.repl import actions, editing, saving, showing
from educe.repl.pipe import Pipe
from educe.repl.questions import show_progress, show_question
from educe.repl.state import State
from educe.repl.syntax import COMMANDS, Call, is_readings, meant, read_call
from educe.translation import _, speaking, spoken

_HANDLERS: dict[str, Callable[[State, str], None]] = {
    "why": showing.why,
    "how": showing.how,
    "why not": showing.why_not,
    "how to": showing.how_to,
    "what if": showing.what_if,
    "back": editing.back,
    "change": editing.change,
    "find": showing.find,
    "rename": editing.rename,
    "tell": editing.tell,
    "append": editing.append,
    "retract": editing.retract,
    "show": showing.show,
    "tests": showing.tests,
    "wording": showing.wording,
    "rule": showing.rule,
    "trace": showing.trace,
    "agenda": actions.agenda,
    "pause": actions.pause,
    "step": actions.step,
    "run": actions.run,
    "explain": showing.explain,
    "plot": showing.plot,
    "load": saving.load,
    "reload": saving.reload,
    "save": saving.save,
    "resume": saving.resume,
    "save test": saving.save_test,
    "retain": saving.retain,
    "restart": saving.restart,
    "help": showing.help_,
    "quit": saving.quit_,
}


def converse(source: str | None, opened: Consultation | None = None, language: str | None = None) -> bool:
    """Hold a consultation. Says whether it ended with a conflict standing."""
    state = State(Screen(plain=sys.stdin is None or not sys.stdin.isatty()), language)
    if state.screen.terminal:
        from educe.repl.terminal import Terminal

        state.keyboard = Terminal(state)
    else:
        state.keyboard = Pipe(state.screen)
    if source is None:
        saving.offer_examples(state)
    else:
        saving.begin(state, source)
    if opened:
        state.start(opened)
    _Loop(state).run()
    return bool(state.opened and state.opened.conflicts())


class _Loop:
    def __init__(self, state: State) -> None:
        self.state, self.screen, self.keyboard = state, state.screen, state.keyboard
        self.posed: Question | None = None  # the question that was last put
        self.hinted = False
        self.offered: set[str] = set()  # the entities whose first instance it has offered to name

    def run(self) -> None:
        state = self.state
        while not state.leaving:
            with speaking(state.language):
                self._turn()

    def _turn(self) -> None:
        try:
            if self.state.stale:
                self._attempt(self._advance)
            elif (line := self._read()) is not None:
                self._attempt(partial(self._obey, line))
        except KeyboardInterrupt:
            if not self.keyboard.interactive:
                raise
            self.screen.say(_("Cancelled."), "faint")
            self._rebuild()

    def _attempt(self, step: Callable[[], None]) -> None:
        """Not even a fault in educe may end the consultation, and lose its answers."""
        try:
            with plain_warnings(partial(self.screen.say, style="warning")):
                step()
        except EOFError:  # in an aside
            self.screen.say(_("Cancelled."), "faint")
        except BrokenPipeError:
            raise
        except Exception as error:
            self.screen.error(error)

    def _rebuild(self) -> None:
        """An interrupt may have caught the engine halfway. The facts alone decide the rest."""
        state = self.state
        if state.opened:
            state.opened = state.opened.kb.restore(state.opened.to_dict())
            if state.question:
                state.move_on()

    def _advance(self) -> None:
        """Find the next question, and point out what has arisen since the last."""
        state, consultation = self.state, self.state.consultation
        state.stale, state.question = False, None
        if state.changing:
            state.question = ask_again(consultation._case, state.changing)
            return
        state.question = consultation.question()
        if not state.paused and actions.act(state):
            state.question = consultation.question()
        plain = self.screen.plain_words
        conflicts, undecided = consultation.conflicts(plain=plain), consultation.undecided(plain=plain)
        arisen = [conflict for conflict in conflicts if conflict.text not in state.conflicts]
        tied = set(undecided) - state.undecided
        state.conflicts, state.undecided = {conflict.text for conflict in conflicts}, set(undecided)
        if state.question:
            state.reported = False
        if not state.question and not state.reported:
            showing.show_conclusions(state)
        else:
            if tied:
                report.show_ties(self.screen, consultation, undecided)
            report.show_conflicts(self.screen, consultation, arisen)
        self._offer_change(arisen)

    def _offer_change(self, conflicts: list[Conflict]) -> None:
        facts = list({fact.subject: fact for conflict in conflicts for fact in conflict.facts}.values())
        if not facts:
            return
        if not self.keyboard.interactive:
            numbers = {fact.subject: n for n, fact in enumerate(self.state.consultation.facts(), 1)}
            names = (fact.subject if spoken().english else numbers.get(fact.subject, fact.subject) for fact in facts)
            commands = any_of([f"{COMMANDS['change'].word} {name}" for name in names])
            self.screen.say(_("To change one: {commands}.").format(commands=commands), lead="  ")
            return
        self.screen.heading(_("Change one of these?"), "strong")
        report.show_facts(self.screen, self.state.consultation, facts)
        menu = {key: fact for n, fact in enumerate(facts, 1) for key in (str(n), fact.subject)}
        reply = "?"
        while reply and yes_or_no(reply) is not False:
            reply = self.keyboard.read(_("Its number, or Enter to go on: "), aside=True).strip()
            command = f"change {menu[reply].subject}" if reply in menu else reply.removeprefix("/")
            if call := read_call(command, None):
                self._perform(call, f"/{command}")
                return

    def _read(self) -> str | None:
        state = self.state
        self._pose()
        try:
            while not (line := self.keyboard.read("> " if state.question else "educe> ")).strip():
                pass
        except EOFError:
            self._leave()
        except KeyboardInterrupt:
            if not self.keyboard.interactive:
                raise
            if state.changing:
                editing.back(state, "")
            else:
                self.screen.say(_("Cancelled. To leave, type quit or press Ctrl-D."), "faint")
        else:  # a blank cell at either end of a pasted series is a gap
            return line.strip(" ") if is_readings(line, state.question) else line.strip()
        return None

    def _pose(self) -> None:
        state, question = self.state, self.state.question
        fresh, self.posed = question != self.posed, question
        if question is None:
            self.screen.gap()
            if state.opened and not self.hinted:
                self.hinted = True
                self.screen.say(
                    _("Nothing more to ask. Try how, why not X, what if X, change X, tell X or help."), "faint"
                )
            return
        if state.searched:
            state.searched = False
            return
        if fresh and not state.changing:
            show_progress(self.screen, state.consultation.progress(plain=self.screen.plain_words))
        show_question(self.screen, question, with_help=fresh)
        if not fresh:
            return
        state.whys = 0
        if self.keyboard.interactive and question.of:
            self._offer_names(question)
        if state.changing:
            now = [fact.statement for fact in state.consultation.facts() if fact.subject == question.subject]
            if not spoken().english and (earlier := state.consultation.earlier()):
                now = [earlier.answer]
            text = _("Now: {answer}. Type back to keep that.").format(answer=now[0] if now else _("no answer"))
            self.screen.say(text, "faint", "  ")
        elif earlier := state.consultation.earlier():
            self.screen.say(_("Your earlier answer: {answer}").format(answer=earlier.answer), "faint", "  ")
        for word in map(label, question.choices if spoken().english else question.wordings):
            if read_call(word, None):
                self.screen.say(
                    _("{word} is a value here; for the command, type /{word}").format(word=word), "faint", "  "
                )

    def _offer_names(self, question: Question) -> None:
        """Once for each kind, since the later ones can be named as they are added."""
        for entity, name, named in self.state.consultation.instances():
            if not named and name == question.of[0] and entity not in self.offered:
                self.offered.add(entity)
                self.screen.say(
                    _("To give {name} a name, type: rename NAME").format(
                        name=as_read(self.state.consultation._case, name)
                    ),
                    "faint",
                    "  ",
                )

    def _leave(self) -> None:
        state = self.state
        with suppress(EOFError):  # a second Ctrl-D declines to save
            saving.offer_to_save(state)
        state.leaving = True
        if state.opened and not state.reported and not self.keyboard.interactive:
            showing.show_conclusions(state)

    def _obey(self, line: str) -> None:
        state, question = self.state, self.state.question
        if len(line) > MAX_LINE:
            problem = _("This line is longer than the limit of {limit} characters.").format(limit=MAX_LINE)
            hint = _("For a long series, type: from FILE") * bool(question and question.type == "series")
            raise LimitError(f"{problem} {hint}".rstrip())
        if "\ufffd" in line or any("\ud800" <= character <= "\udfff" for character in line):
            raise Error(_("This line is not UTF-8 text."))
        if call := read_call(line, question):
            self._perform(call, line)
        elif state.opened is None:
            saving.load(state, line)
        elif question and (line[0] != "/" or question.type in ("text", "code")):
            self._answer(question, line)
        else:
            word = line.split()[0].lstrip("/")
            form = (
                _("There is no command {word}.")
                if question
                else _("No question is open, and there is no command {word}.")
            )
            near = meant(word)
            hint = _("Did you mean {text}?").format(text=near) if near else _("Type help for the list.")
            raise Error(f"{form.format(word=word)} {hint}")

    def _answer(self, question: Question, line: str) -> None:
        try:
            editing.answer(self.state, question, line)
        except Error as error:
            word = line.split()[0]
            if error.objection:
                raise
            if (command := meant(word)) and not nearest(word, list(map(label, question.choices))):
                hint = _("Did you mean the command {command}?").format(command=command)
                raise Error(f"{' '.join(str(error).split())} {hint}" if spoken().english else hint) from None
            if self.screen.plain_words:
                from educe.consultation.plainly import refusal

                raise refusal(question, error) from None
            raise

    def _perform(self, call: Call, line: str) -> None:
        command, argument, question = call.command, call.argument, self.state.question
        if argument and not command.usage or not argument and command.usage[:1].isalpha():
            raise Error(_("Type: {command}").format(command=command.signature))
        free_text = question is not None and question.type in ("text", "code", "value", "entity")
        try:
            _HANDLERS[command.name](self.state, argument)
        except Error as error:
            if not free_text or line[0] == "/":
                raise
            self.screen.error(error)
            self.screen.say(_("If that was your answer, put it in quotes."), "faint")
            return
        # Where any text is an answer, a line that ran as a command may still have been meant as one.
        if not (argument and (free_text or command.private)):
            self.keyboard.remember(line)
