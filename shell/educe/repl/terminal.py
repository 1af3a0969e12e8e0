"""Line editing on a terminal, with prompt_toolkit."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import DummyHistory, FileHistory
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.styles import Style

from educe.errors import printable
from educe.names import fold
from educe.reading.answers import MAX_LINE
from educe.repl.completion import FILE_COMMANDS, FROM_FILE, complete
from educe.repl.state import State
from educe.repl.syntax import highlight, is_readings, read_call

_STYLE = {
    "prompt": "ansicyan bold",
    "typed-command": "bold",
    "typed-keyword": "ansimagenta",
    "typed-name": "ansicyan",
    "typed-value": "ansigreen",
    "typed-number": "ansiyellow",
}


class _History(FileHistory):
    """Every line can be recalled until the program ends, but only those passed to `keep` reach the file."""

    def __init__(self) -> None:
        self.path = Path(os.environ.get("EDUCE_HISTORY") or user_state_path("educe", False) / "history")
        super().__init__(self.path)

    def load_history_strings(self) -> list[str]:
        try:
            return list(super().load_history_strings())
        except OSError:
            return []

    def store_string(self, string: str) -> None:
        pass

    def keep(self, line: str) -> None:
        with suppress(OSError):  # a read-only home is no reason to stop
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
            super().store_string(line)


class _Assistant(Completer, Lexer):
    def __init__(self, state: State) -> None:
        self.state = state

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line, state = document.text_before_cursor, self.state
        if len(line) > MAX_LINE:
            return
        for text, replaces, note in complete(line, state.opened, state.question):
            yield Completion(text, -replaces, printable(text), printable(note))
        call = read_call(line, state.question)
        if call and call.command.name in FILE_COMMANDS and len(line) > call.end:
            yield from PathCompleter(expanduser=True).get_completions(Document(call.argument), complete_event)
        series = call.command.name in ("append", "change") if call else state.question and state.question.reading
        if series and (found := FROM_FILE.search(line)):
            yield from PathCompleter(expanduser=True).get_completions(Document(found[1]), complete_event)

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        opened = self.state.opened
        names = {fold(attribute.name) for attribute in opened.kb.attributes()} if opened else set()

        def coloured(number: int) -> StyleAndTextTuples:
            line = document.lines[number]
            pieces = highlight(line, names, self.state.question) if len(line) <= MAX_LINE else [("", line)]
            return [(f"class:typed-{kind}", text) for kind, text in pieces]

        return coloured


class Terminal:
    interactive = True

    def __init__(self, state: State) -> None:
        self.screen, self.history, assistant = state.screen, _History(), _Assistant(state)
        self.state = state
        self.pasted: deque[str] = deque()
        depth = None if state.screen.colour else ColorDepth.MONOCHROME
        style = Style.from_dict(_STYLE if state.screen.colour else {})
        self.lines: PromptSession[str] = PromptSession(
            history=self.history,
            completer=assistant,
            lexer=assistant,
            complete_while_typing=False,
            reserve_space_for_menu=6,
            style=style,
            color_depth=depth,
        )
        self.asides: PromptSession[str] = PromptSession(history=DummyHistory(), style=style, color_depth=depth)

    def read(self, prompt: str, aside: bool = False) -> str:
        self.screen.write("", end="")  # a blank line may be owed
        message: StyleAndTextTuples = [("class:prompt", printable(prompt))]
        if aside:
            return self.asides.prompt(message)
        if self.pasted:
            self.screen.say(self.pasted[0], lead=prompt, lead_style="heading")
        else:
            text = self.lines.prompt(message)
            self.pasted.extend([text] if is_readings(text, self.state.question) else text.splitlines() or [""])
        return self.pasted.popleft()

    def remember(self, line: str) -> None:
        self.history.keep(line)
