"""Text to syntax tree. After a syntax error, parsing resumes at the next declaration."""

from __future__ import annotations

import io
import re
import threading
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import lark
from lark import Lark, Token, UnexpectedInput

from educe.cache import Entry
from educe.language.sources import MAX_ERRORS, Fault
from educe.language.syntax import tree as syntax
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


def new_parser() -> tuple[Lark, Builder]:
    entry = Entry(b"grammar", lark.__version__.encode())
    if saved := entry.read():
        parser = Lark.load(io.BytesIO(saved))
    else:
        grammar = files("educe.grammar").joinpath("educe.lark").read_text("utf-8")
        parser = Lark(grammar, parser="lalr", start=["file", "query", "claims"], transformer=Builder())
        tables = io.BytesIO()
        parser.save(tables)
        entry.write(tables.getvalue(), {})
    builder: Any = parser.options.transformer
    return parser, builder


_parser = cache(new_parser)


@cache
def keywords() -> dict[str, tuple[str, ...]]:
    """The spellings of each terminal that is a keyword, read from the grammar."""
    found = {}
    for terminal in _parser()[0].terminals:
        if words := re.match(r"\(\?i:([^()]*)\)", terminal.pattern.to_regexp()):
            plain = words[1].replace(r"\s+", " ").replace(r"\s*", "").replace("[-_]", "-").replace("\\", "")
            found[terminal.name] = tuple(plain.split("|"))
    return found


def _spelled(terminals: set[str]) -> dict[str, tuple[str, ...]]:
    return {name: keywords().get(name, ()) for name in terminals}


def declaration_starts(text: str, start: int = 0) -> Iterator[int]:
    """Where declarations seem to start, judged without parsing."""
    return (found.start(found.lastindex) for found in _DECLARATION.finditer(text, start) if found.lastindex)


def parse_file(text: str, base: int) -> Parsed:
    with _lock:
        parser, builder = _parser()
        parsed = Parsed([], [], set())
        builder.declarations, builder.faults = parsed.declarations, parsed.faults
        start = 0
        while start < len(text) and len(parsed.faults) <= MAX_ERRORS:
            builder.base = base + start
            try:
                parser.parse(text[start:], start="file")
                break
            except UnexpectedInput as error:
                start += _recover(error, text[start:], builder, parsed)
        builder.declarations = []
        return parsed


def _recover(error: UnexpectedInput, text: str, builder: Builder, parsed: Parsed) -> int:
    """Note the error, keep what is whole, and return where to go on."""
    state: Any = error.interactive_parser
    stack = state.parser_state.value_stack
    opening = next((part for part in stack if isinstance(part, Token)), None)
    begun = opening.start_pos or 0 if opening else 0
    accepted = state.accepts()
    fault, at = describe(error, _spelled(accepted), text, begun, fold(opening) if opening else "")
    parsed.faults.append(Fault(builder.base + fault.pos, fault.message, fault.suggestion))
    if "$END" in accepted:
        state.feed_eof()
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
            tree = parser.parse(text, start=start)
        except UnexpectedInput as error:
            state: Any = error.interactive_parser
            fault, _ = describe(error, _spelled(state.accepts()), text, 0, "")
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
