"""Text to syntax tree. After a syntax error, parsing resumes at the next declaration."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from educe.cache import Entry
from educe.language.sources import MAX_ERRORS, Fault
from educe.language.syntax import tree as syntax
from educe.language.syntax.automaton import END, Automaton, Stuck, Token
from educe.language.syntax.builder import Builder
from educe.language.syntax.messages import DECLARATIONS, describe
from educe.names import fold

_WORD = r'[^\s:(),"=]+'
# A keyword that starts a line, or one that is followed by the unmistakable head of its declaration.
_DECLARATION = re.compile(
    rf"^[ \t]*({'|'.join(DECLARATIONS)})[ \t]+(?!(?:is|in|and|or|then|cf)\s|[=<>!,-])"
    rf'|#.*|"[^"\n]*"|(?<!\S)((?:rule|attribute)\s+{_WORD}\s*[:(]|test\s+"[^"\n]*"\s*:)',
    re.IGNORECASE | re.MULTILINE,
)
_lock = threading.Lock()  # the parser and its builder are shared


class Parsed(NamedTuple):
    declarations: list[syntax.Declaration]
    faults: list[Fault]
    skipped: set[str]  # the words of text that could not be read, which may have declared something


@cache
def _parser() -> tuple[Automaton, Builder]:
    entry, builder = Entry(b"tables"), Builder()
    if (tables := entry.read()) is None:
        from educe.language.syntax import grammar

        entry.write(tables := grammar.tables(), {})
    return Automaton(tables, builder), builder


@cache
def keywords() -> dict[str, tuple[str, ...]]:
    """The spellings of each terminal that is a keyword, read from the grammar."""
    found = {}
    for name, terminal in _parser()[0].tables.terminals.items():
        if words := re.match(r"\(\?i:([^()]*)\)", terminal.pattern):
            plain = words[1].replace(r"\s+", " ").replace(r"\s*", "").replace("[-_]", "-").replace("\\", "")
            found[name] = tuple(plain.split("|"))
    return found


def _spelled(terminals: set[str]) -> dict[str, tuple[str, ...]]:
    return {name: keywords().get(name, ()) for name in terminals}


def declaration_starts(text: str, start: int = 0) -> Iterator[int]:
    """Where declarations seem to start, judged without parsing."""
    return (found.start(found.lastindex) for found in _DECLARATION.finditer(text, start) if found.lastindex)


def parse_file(text: str, base: int) -> Parsed:
    parse_into(parsed := Parsed([], [], set()), text, base, 0)
    return parsed


def parse_into(parsed: Parsed, text: str, base: int, start: int) -> None:
    """Add what follows an offset, at which a declaration starts."""
    with _lock:
        parser, builder = _parser()
        builder.declarations, builder.faults = parsed.declarations, parsed.faults
        try:
            while start < len(text) and len(parsed.faults) <= MAX_ERRORS:
                builder.base = base + start
                try:
                    parser.parse(text[start:], "file")
                    break
                except Stuck as stuck:
                    start += _recover(stuck, text[start:], parsed)
        finally:
            builder.declarations = []


def _recover(stuck: Stuck, text: str, parsed: Parsed) -> int:
    """Note the error, keep what is whole, and return where to go on."""
    parser, builder = _parser()
    opening = next((part for part in stuck.values if isinstance(part, Token)), None)
    begun = opening.start_pos if opening else 0
    accepted = parser.accepts(stuck.states, "file")
    fault, at = describe(stuck.at, _spelled(accepted), text, begun, fold(opening) if opening else "")
    parsed.faults.append(Fault(builder.base + fault.pos, fault.message, fault.suggestion))
    if END in accepted:
        parser.finish(stuck, "file")
    line = max(text.rfind("\n", 0, at) + 1, begun + 1)
    starts = declaration_starts(text, line)
    resume = next((start for start in starts if start >= at or _starts_line(text, start)), len(text))
    parsed.skipped.update(map(fold, re.findall(_WORD, text[begun:resume])))
    return resume


def _starts_line(text: str, at: int) -> bool:
    return not text[text.rfind("\n", 0, at) + 1 : at].strip()


def _parse_fragment(text: str, base: int, start: str) -> Any:
    with _lock:
        parser, builder = _parser()
        builder.base, builder.faults = base, []
        try:
            tree = parser.parse(text, start)
        except Stuck as stuck:
            fault, _ = describe(stuck.at, _spelled(parser.accepts(stuck.states, start)), text, 0, "")
            builder.faults.append(Fault(base + fault.pos, fault.message, fault.suggestion))
        if builder.faults:
            raise builder.faults[0]
        return tree


def parse_query(text: str, base: int = 0) -> syntax.Node:
    """A condition or an expression."""
    tree: syntax.Node = _parse_fragment(text, base, "query")
    return tree


def parse_claims(text: str, base: int = 0) -> tuple[syntax.Claim, ...]:
    """What follows `fact` or `given`."""
    tree: tuple[syntax.Claim, ...] = _parse_fragment(text, base, "claims")
    return tree
