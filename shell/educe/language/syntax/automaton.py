"""Runs the LALR(1) tables that Lark makes of the grammar, with its contextual lexing.

It knows nothing of the language. Lark's own loop gives the same trees and stops at the same places, but takes four
times as long, and a short run would wait for its import.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

END = "$END"

_Match = Callable[[str, int], Any]
# A symbol; its parts on the stacks, unless there is just one; and what makes its value, unless that part is it.
_Reduction = tuple[str, slice | None, Any]


class Token(str):
    __slots__ = ("end_pos", "start_pos", "type", "value")

    type: str
    value: str
    start_pos: int
    end_pos: int  # only of a name that is joined from several


class Terminal(NamedTuple):
    pattern: str
    initials: str  # the ASCII characters that it may start with
    kept: bool  # some production passes it on


class Production(NamedTuple):
    symbol: str
    size: int
    parts: tuple[int | None, ...]  # those passed on, by number; ~number for a list to unpack; None for one left out
    method: str  # of the builder. With none, its value is the list of those parts
    inlined: bool  # a single part stands for it


class Tables(NamedTuple):
    states: list[dict[str, int]]  # for each symbol, the next state, or ~number of a production
    starts: dict[str, int]
    ends: dict[str, int]
    productions: list[Production]
    terminals: dict[str, Terminal]  # in the order in which they are tried
    blank: str  # the pattern of what lies between tokens


class Stuck(Exception):
    """The parser cannot go on from a position, which is the text's length if more must follow."""

    def __init__(self, at: int, states: list[int], values: list[Any]) -> None:
        self.at, self.states, self.values = at, states, values


class Automaton:
    """Patterns and reductions are compiled when they are first needed."""

    def __init__(self, tables: Tables, builder: object) -> None:
        self.tables, self._builder = tables, builder
        self._candidates: list[dict[str, list[tuple[_Match, str, bool]]]] = [{} for _ in tables.states]
        self._reductions: dict[int, _Reduction] = {}
        self._matchers: dict[str, _Match] = {}

    def parse(self, text: str, start: str) -> Any:
        blank = re.match(self.tables.blank, text)
        return self._run(text, blank.end() if blank else 0, start, [self.tables.starts[start]], [])

    def finish(self, stuck: Stuck, start: str) -> Any:
        """As if the text ended where the parser stopped."""
        return self._run("", 0, start, stuck.states, stuck.values)

    def accepts(self, states: list[int], start: str) -> set[str]:
        """The terminals that could come next."""
        terminals = (name for name in self.tables.states[states[-1]] if name == END or name in self.tables.terminals)
        return {name for name in terminals if self.after(states, name, start)}

    def after(self, states: list[int], terminal: str, start: str) -> list[int] | None:
        """The states after a terminal, or None if it cannot come next. Nothing is built."""
        tables, states = self.tables, states.copy()
        while (action := tables.states[states[-1]].get(terminal)) is not None:
            if action >= 0:
                return [*states, action]
            production = tables.productions[~action]
            del states[len(states) - production.size :]
            states.append(tables.states[states[-1]][production.symbol])
            if states[-1] == tables.ends[start]:
                return states if terminal == END else None
        return None

    def _run(self, text: str, at: int, start: str, states: list[int], values: list[Any]) -> Any:
        table, last, length = self.tables.states, self.tables.ends[start], len(text)
        candidates, reductions, state = self._candidates, self._reductions, states[-1]
        while True:
            if at < length:
                try:
                    terminals = candidates[state][text[at]]
                except KeyError:
                    terminals = self._terminals(state, text[at])
                for match, terminal, kept in terminals:  # noqa: B007
                    if found := match(text, at):
                        break
                else:
                    raise Stuck(at, states, values)
            else:
                terminal = END
            while True:
                try:
                    action = table[state][terminal]
                except KeyError:
                    if state == last and terminal == END:
                        return values[-1]
                    raise Stuck(at, states, values) from None
                if action >= 0:
                    break
                try:
                    symbol, top, make = reductions[action]
                except KeyError:
                    symbol, top, make = self._reduction(action)
                if top is None:
                    if make:
                        values[-1] = make(values)
                    states[-1] = state = table[states[-2]][symbol]
                else:
                    values[top] = (make(values),)
                    del states[top]
                    states.append(state := table[states[-1]][symbol])
            states.append(state := action)
            if kept:
                token = Token(value := found[1])
                token.type, token.value, token.start_pos = terminal, value, at
                values.append(token)
            else:
                values.append(None)
            at = found.end()

    def _terminals(self, state: int, initial: str) -> list[tuple[_Match, str, bool]]:
        """Those that may start with a character. All outside ASCII share one list, which bounds the memory."""
        known, key = self._candidates[state], initial if initial.isascii() else ""
        if key not in known:
            allowed = self.tables.states[state]
            terminals = ((name, each) for name, each in self.tables.terminals.items() if name in allowed)
            known[key] = [(self._matcher(name), name, each.kept) for name, each in terminals if key in each.initials]
        return known[key]

    def _matcher(self, name: str) -> _Match:
        if name not in self._matchers:
            self._matchers[name] = re.compile(f"({self.tables.terminals[name].pattern})(?:{self.tables.blank})?").match
        return self._matchers[name]

    def _reduction(self, action: int) -> _Reduction:
        symbol, size, parts, method, inlined = self.tables.productions[~action]
        items = ["None" if n is None else f"v[{n - size}]" if n >= 0 else f"*v[{~n - size}]" for n in parts]
        if parts[:1] == (~0,) and not method:  # a list grows in place, or a long one would take quadratic time
            source = f"iadd({items[0][1:]}, [{', '.join(items[1:])}])"
        elif inlined and any(item[0] == "*" for item in items):
            source = f"p[0] if len(p := [{', '.join(items)}]) == 1 else make(p)"
        elif inlined and len(items) == 1:
            source = items[0]
        else:
            source = f"{'make' * bool(method)}([{', '.join(items)}])"
        names = {"make": getattr(self._builder, method, None), "iadd": list.__iadd__}
        make = None if (size, source) == (1, "v[-1]") else eval(f"lambda v: {source}", names)
        self._reductions[action] = symbol, None if size == 1 else slice(-size or sys.maxsize, None), make
        return self._reductions[action]
