"""Parses a file's next version, and reuses the declarations before and after what changed.

The result is always that of `parse_file`. It rests on one property of the grammar: a declaration is read the same way
whatever came before it, and whatever lies more than a few words after it.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Hashable
from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple

from educe.language.recent import Recent
from educe.language.syntax import tree as syntax
from educe.language.syntax.parser import Parsed, parse_file, parse_into
from educe.language.trees import new

_LOOKAHEAD = re.compile(r"(?:\S++\s++){5}")  # more than any terminal looks at
_POS = attrgetter("pos")
_POS_FIELDS = {
    kind: kind._fields.index("pos") for kind in vars(syntax).values() if "pos" in getattr(kind, "_fields", ())
}


class _Version(NamedTuple):
    text: str
    base: int
    declarations: list[syntax.Declaration]
    faulty: list[int]  # offsets in the text


_recent = Recent[_Version]()


def parse_version(file: Hashable, text: str, base: int) -> Parsed:
    last = _recent.take(file)
    try:
        parsed = _revised(last, text, base) if last else parse_file(text, base)
    except RecursionError:  # a tree too deep to move, which the checker will refuse
        parsed = parse_file(text, base)
    _recent.keep(file, _Version(text, base, parsed.declarations, [f.pos - base for f in parsed.faults]), len(text))
    return parsed


class _Rejoined(Exception):
    """From here on, the last version has the declarations."""


class _Watched(list[Any]):
    """Stops the parser once it has read a declaration that the last version has too, with all that follows it."""

    def __init__(self, later: list[syntax.Declaration], shift: int) -> None:
        self.later, self.shift = later, shift

    def append(self, node: syntax.Declaration) -> None:
        at = bisect_left(self.later, node.pos - self.shift, key=_POS)
        if at < len(self.later) and self.later[at].pos == node.pos - self.shift:
            self.extend(_moved(self.later[at:], self.shift))
            raise _Rejoined
        super().append(node)


def _revised(last: _Version, text: str, base: int) -> Parsed:
    """Text with a fault in it is always read again, so faults need not be kept."""
    old, nodes, sizes = last.text, last.declarations, range(1, min(len(last.text), len(text)) + 1)
    head = bisect_left(sizes, True, key=lambda size: not text.startswith(old[:size]))
    tail = bisect_left(sizes, True, key=lambda size: not text.endswith(old[-size:]))
    if last.faulty:
        head = min(head, old.rfind("\n", 0, min(last.faulty)) + 1)
        tail = min(tail, len(old) - max(last.faulty) - 1)
    kept = max(bisect_right(nodes, last.base + head, key=_POS) - 1, 0)
    while kept and not _can_start(text, nodes[kept].pos - last.base, head):
        kept -= 1
    later = nodes[bisect_left(nodes, last.base + len(old) - tail, key=_POS) :]
    parsed = Parsed(_Watched(later, base + len(text) - last.base - len(old)), [], set())
    with suppress(_Rejoined):
        parse_into(parsed, text, base, nodes[kept].pos - last.base if kept else 0)
    return parsed._replace(declarations=_moved(nodes[:kept], base - last.base) + parsed.declarations)


def _can_start(text: str, at: int, unchanged: int) -> bool:
    """It must start a line, since an error is worded from the whole of its line."""
    near = text[max(at - 100, 0) : at].rstrip(" \t")
    return near.endswith("\n") and bool(_LOOKAHEAD.match(text, at, unchanged))


def _moved(nodes: list[syntax.Declaration], shift: int) -> list[syntax.Declaration]:
    word, reference, pos_fields = syntax.Word, syntax.Reference, _POS_FIELDS
    subject: tuple[Any, Any] = None, None  # `x in (a, b)` holds one x twice, and nested it would take exponential time

    def moved(node: Any) -> Any:
        nonlocal subject
        kind = type(node)
        if kind is word:
            return new(word, (node[0], node[1], node[2] + shift))
        if kind is reference and node[1] is None:
            return new(reference, (node[0], None, node[2] + shift, node[3]))
        if kind is syntax.Is:
            if subject[0] is not node.subject:
                subject = node.subject, moved(node.subject)
            return new(kind, (subject[1], moved(node.wording), node.pos + shift))
        fields = [moved(each) if each and isinstance(each, tuple) else each for each in node]
        if kind in pos_fields:
            fields[pos_fields[kind]] += shift
        return new(kind, fields)

    return list(map(moved, nodes)) if shift else nodes
