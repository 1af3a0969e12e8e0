"""Parses typed text. The plainest facts are read here, which spares a short run the loading of the parser."""

from __future__ import annotations

import re

from educe.language.syntax import tree as syntax

_NAME = r"(?!(?:not|known|unknown|consistent.with|very|somewhat|at)(?![\w-]))[a-z][a-z0-9_-]*"
_FACT = re.compile(rf" *(not +)?({_NAME})(?: +is +({_NAME})| *= *([0-9]{{1,15}}(?:\.[0-9]{{1,15}})?))? *", re.I | re.A)


def _plain_claim(text: str, start: int, end: int) -> syntax.Claim | None:
    found = _FACT.fullmatch(text, start, end)
    if not found:
        return None
    node: syntax.Node = syntax.Reference(found[2], None, found.start(2))
    if found[3]:
        node = syntax.Is(node, syntax.Wording(False, (), syntax.Word(found[3], found[3], found.start(3))), node.pos)
    elif found[4]:
        number = float(found[4]) if "." in found[4] else int(found[4])
        node = syntax.Comparison("=", node, syntax.Word(number, found[4], found.start(4)), node.pos)
    return syntax.Claim(syntax.Prefix("not", node, found.start(1)) if found[1] else node, None)


def claims(text: str) -> tuple[syntax.Claim, ...]:
    plain = [_plain_claim(text, *part.span()) for part in re.finditer(r"(?:^|(?<=,))[^,]*", text)]
    if all(plain):
        return tuple(filter(None, plain))
    from educe.language.syntax.parser import parse_claims

    return parse_claims(text)


def query(text: str) -> syntax.Node:
    if plain := _plain_claim(text, 0, len(text)):
        return plain.statement
    from educe.language.syntax.parser import parse_query

    return parse_query(text)
