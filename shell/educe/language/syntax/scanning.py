"""Parses text that is still being typed, and says what may come next.

Where the parser would stop, a token is passed over or the missing ones are made up, so that every
text gives a tree. The lexer, the tables and the builder are those that load a file.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from functools import cache
from itertools import islice
from types import SimpleNamespace
from typing import Any, NamedTuple

from lark import Lark, Token, UnexpectedInput
from lark.parsers.lalr_analysis import Shift

from educe.language.syntax.builder import Builder
from educe.language.syntax.grammar import new_parser

MADE_UP, CURSOR = "\0", "\1"  # names that no text can hold
SKIPPED = "SKIPPED"  # the type of a token that the parser could not take

# The terminals that bring a declaration nearer to its end, the best first.
_CLOSERS = (
    *("RPAR", "RSQB", "_THEN", "_ELSE", "_DO", "COLON", "_ARROW", "_IF", "_WHEN", "HALT", "YES_NO", "_NOISE", "_DOTS"),
    *("_OF", "NAME", "NUMBER", "GIVEN", "EQUALS", "_IS", "_IN", "LPAR", "STRING", "FROM", "CODE", "TODAY", "COMMA"),
    *("SIDE", "TIME_UNIT"),
)
_FILLERS = {"NAME": MADE_UP, "NUMBER": "0", "STRING": f'"{MADE_UP}"', "EQUALS": "=", "HALT": "halt", "TIME_UNIT": "day"}
_MAX_REPAIRS = 30  # in one text; past them, the rest of it is skipped
_MAX_INSERTED = 4  # tokens made up at one place
_LOOKAHEAD = 6  # tokens that must follow for a repair to count as right
_lock = threading.Lock()
_parser = cache(new_parser)

Stack = list[Any]  # the parser's states


class Scan(NamedTuple):
    tokens: list[tuple[str, int, int]]  # each with its terminal, start and end
    trees: list[Any]  # declarations, or one query
    clean: bool  # nothing was skipped or made up
    cut_short: bool  # it is not clean, but more text could make it so


def scan(text: str, start: str = "file") -> Scan:
    with _lock:
        run = _Run(text, start)
        trees = run.finish()
        return Scan(run.tokens, trees, run.clean, run.viable and not run.clean)


def probe(before: str, start: str = "file") -> tuple[set[str], list[Any]]:
    """The terminals that may follow a text, and its trees with the name CURSOR next, if a name may be."""
    with _lock:
        run = _Run(before, start)
        stack = run.state.state_stack
        accepted = {name for name in run.table[stack[-1]] if name.isupper() and run.after(stack, name)}
        if "NAME" in accepted:
            run.state.feed_token(Token("NAME", CURSOR, len(before)))
        return accepted, run.finish()


@cache
def pieces() -> re.Pattern[str]:
    """Matches a comment, a text even if it is not closed, a number, a word or any other character."""
    number, word = (_parser()[0].get_terminal(name).pattern.to_regexp() for name in ("NUMBER", "NAME"))
    return re.compile(rf'(?P<COMMENT>#.*)|(?P<STRING>"(?:[^"\\\n]|\\.)*"?)|(?P<NUMBER>{number})|(?P<NAME>\??{word})|\S')


class _Run:
    """The parser, after it has taken all of a text."""

    def __init__(self, text: str, start: str) -> None:
        self.parser: Lark
        self.builder: Builder
        self.parser, self.builder = _parser()
        self.builder.base, self.builder.declarations, self.builder.faults = 0, [], []
        self.text, self.start, self.clean = text, start, True
        self.tokens: list[tuple[str, int, int]] = []
        self.state: Any = self.parser.parse_interactive("", start).parser_state
        self.table = self.state.parse_conf.states
        at = self._take(0)
        piece = self._piece(at)
        self.viable = not piece or piece.lastgroup == "STRING"  # whose closing quote may be still to come
        for _ in range(_MAX_REPAIRS):
            if not (piece := self._piece(at)):
                return
            at = self._take(self._repair(piece))
        while piece := self._piece(at):
            at = self._skip(piece)

    def after(self, stack: Stack, terminal: str) -> Stack | None:
        """The states after a terminal, or None if it cannot come next. Nothing is built."""
        stack = stack.copy()
        while step := self.table[stack[-1]].get(terminal):
            action, target = step
            if action is Shift:
                return [*stack, target]
            del stack[len(stack) - len(target.expansion) :]
            stack.append(self.table[stack[-1]][target.origin.name][1])
            if stack[-1] == self.state.parse_conf.end_state:
                return stack if terminal == "$END" else None
        return None

    def finish(self) -> list[Any]:
        for terminal in self._closers(self.state.state_stack):
            self._make_up(terminal, len(self.text))
        if not self.after(self.state.state_stack, "$END"):
            self.clean = False
            return self.builder.declarations
        tree = self.state.feed_token(Token("$END", ""), True)
        return self.builder.declarations if self.start == "file" else [tree]

    def _lex(self, at: int, state: Any) -> Iterator[Any]:
        """Tokens with positions counted from `at`, each read in the light of `state.position`."""
        lexer: Any = self.parser.parse_interactive(self.text[at:], self.start).lexer_thread
        yield from lexer.lex(state)

    def _take(self, at: int) -> int:
        """Parse as far as possible, and return where the last token ends."""
        end = at
        try:
            for token in self._lex(at, self.state):
                token.start_pos += at
                self.state.feed_token(token)
                end = at + token.end_pos
                self.tokens.append((token.type, token.start_pos, end))
        except UnexpectedInput:
            pass
        return end

    def _piece(self, at: int) -> re.Match[str] | None:
        return next((found for found in pieces().finditer(self.text, at) if found.lastgroup != "COMMENT"), None)

    def _skip(self, piece: re.Match[str]) -> int:
        kind = piece.lastgroup if piece.lastgroup in ("STRING", "NUMBER") else SKIPPED
        self.tokens.append((kind or SKIPPED, *piece.span()))
        self.clean = False
        return piece.end()

    def _make_up(self, terminal: str, at: int) -> None:
        self.state.feed_token(Token(terminal, _FILLERS.get(terminal, MADE_UP), at))
        self.clean = False

    def _closers(self, stack: Stack) -> Iterator[str]:
        """Terminals that would finish the declaration."""
        stack = stack.copy()
        for _ in range(2 * len(stack) + 20):
            if self.after(stack, "$END"):
                return
            steps = ((name, after) for name in _CLOSERS if (after := self.after(stack, name)))
            if not (step := next(steps, None)):
                return
            terminal, stack = step
            yield terminal

    def _repair(self, piece: re.Match[str]) -> int:
        """Make up tokens before the piece, or skip it, whichever lets the parser go further. Returns where to go on."""
        stack = self.state.state_stack
        skipping = self._reach(stack, piece.end())
        closers = list(islice(self._closers(stack), _MAX_INSERTED))
        for count, terminal in enumerate(closers, 1):
            stack = self.after(stack, terminal)
            if self._reach(stack, piece.start()) >= skipping:
                for each in closers[:count]:
                    self._make_up(each, piece.start())
                return piece.start()
        return self._skip(piece)

    def _reach(self, stack: Any, at: int) -> int:
        """How far the parser would get from here: past the end, if it takes enough."""
        state, end = SimpleNamespace(position=stack[-1]), at
        try:
            for token in islice(self._lex(at, state), _LOOKAHEAD):
                if not (stack := self.after(stack, token.type)):
                    return end
                state.position, end = stack[-1], at + token.end_pos
        except UnexpectedInput:
            return end
        return len(self.text) + 1
