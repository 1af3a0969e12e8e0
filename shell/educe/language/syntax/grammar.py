"""Has Lark analyse the grammar, and writes the result out as the plain tables that `automaton` runs."""

from __future__ import annotations

import io
from importlib.resources import files
from typing import Any

import lark
from lark import Lark
from lark.parse_tree_builder import maybe_create_child_filter
from lark.parsers.lalr_analysis import Shift
from lark.utils import sre_parse  # type: ignore[attr-defined]

from educe.cache import Entry
from educe.language.syntax.automaton import Production, Tables, Terminal
from educe.language.syntax.builder import Builder

_STARTS = ["file", "query", "claims"]


def new_parser() -> tuple[Lark, Builder]:
    """Lark's own parser, which can be led a token at a time."""
    entry = Entry(b"grammar", lark.__version__.encode())
    if saved := entry.read():
        parser = Lark.load(io.BytesIO(saved))
    else:
        grammar = files("educe.grammar").joinpath("educe.lark").read_text("utf-8")
        parser = Lark(grammar, parser="lalr", start=_STARTS, transformer=Builder())
        saving = io.BytesIO()
        parser.save(saving)
        entry.write(saving.getvalue(), {})
    builder: Any = parser.options.transformer
    return parser, builder


def tables() -> Tables:
    parser: Any = new_parser()[0]
    table, lexers = parser.parser.parser._parse_table, parser.parser.lexer
    numbers = {rule: number for number, rule in enumerate(parser.rules)}
    states = [
        {str(symbol): to if action is Shift else ~numbers[to] for symbol, (action, to) in table.states[state].items()}
        for state in range(len(table.states))
    ]
    kept = {each.name for rule in parser.rules for each in rule.expansion if each.is_term and not each.filter_out}
    terminals = {}
    for each in lexers.root_lexer.terminals:
        pattern = each.pattern.to_regexp()
        terminals[str(each.name)] = Terminal(pattern, "".join(_initials(sre_parse.parse(pattern))), each.name in kept)
    (ignored,) = parser.lexer_conf.ignore
    blank = terminals.pop(ignored).pattern
    return Tables(states, table.start_states, table.end_states, list(map(_production, parser.rules)), terminals, blank)


def _production(rule: Any) -> Production:
    """Lark's filter, given each part's number, tells which parts it passes on."""
    size, symbol = len(rule.expansion), str(rule.origin.name)
    parts: list[Any] = list(range(size))
    if shaped := maybe_create_child_filter(rule.expansion, False, False, rule.options.empty_indices):
        parts = shaped(list)([_Part(n) for n in parts])
    parts = [part.number if isinstance(part, _Part) else part for part in parts]
    method = "" if symbol.startswith("_") else str(rule.alias or symbol)
    return Production(symbol, size, tuple(parts), method, rule.options.expand1 and not rule.alias)


class _Part:
    def __init__(self, number: int) -> None:
        self.number, self.children = number, [~number]


def _initials(pattern: Any) -> set[str]:
    """The ASCII characters that a match may start with, in either case. When in doubt, all of them."""
    first: Any = pattern[0] if len(pattern) else ("", None)
    operation, argument = first
    match str(operation):
        case "LITERAL" if argument < 128:
            return {chr(argument).lower(), chr(argument).upper()}
        case "RANGE":
            return set().union(*(_initials([("LITERAL", code)]) for code in range(argument[0], argument[1] + 1)))
        case "IN":
            return set().union(*(_initials([each]) for each in argument))
        case "BRANCH":
            return set().union(*map(_initials, argument[1]))
        case "SUBPATTERN":
            return _initials(argument[-1])
        case "MAX_REPEAT" if argument[0]:
            return _initials(argument[2])
    return set(map(chr, range(128)))
