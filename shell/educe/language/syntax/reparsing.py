"""Parses a file's next version, and reuses the declarations before and after what changed.

The result is always that of `parse_file`. It rests on one property of the grammar: a declaration is read the same way
whatever came before it, and whatever lies more than a few words after it.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple

from educe.language.recent import Recent, worth_keeping
from educe.language.syntax import tree as syntax
from educe.language.syntax.packing import pack, unpack
from educe.language.syntax.parser import Parsed, parse_file, parse_into

_LOOKAHEAD = re.compile(r"(?:\S++\s++){5}")  # more than any terminal looks at


class _Version(NamedTuple):
    text: str
    declarations: list[bytes]
    starts: list[int]  # their offsets in the text
    faulty: list[int]  # and those of its faults


_NONE = _Version("", [], [], [])
_recent = Recent[_Version]()


def parse_version(file: Hashable, text: str, base: int) -> Parsed:
    if worth_keeping(len(text)):
        with suppress(RecursionError):  # a tree too deep to pack, which the checker will refuse
            parsed, version = _revised(_recent.take(file) or _NONE, text, base)
            _recent.keep(file, version, len(text))
            return parsed
    return parse_file(text, base)


class _Rejoined(Exception):
    """From here on, the last version has the declarations."""


class _Watched(list[Any]):
    """Stops the parser once it has read a declaration at one of the `later` positions, which then start with it."""

    def __init__(self, later: list[int]) -> None:
        self.later = later

    def append(self, node: syntax.Declaration) -> None:
        at = bisect_left(self.later, node.pos)
        if self.later[at : at + 1] == [node.pos]:
            del self.later[:at]
            raise _Rejoined
        super().append(node)


def _revised(last: _Version, text: str, base: int) -> tuple[Parsed, _Version]:
    kept, first_later = _unchanged(last, text)
    shift = base + len(text) - len(last.text)
    later = [start + shift for start in last.starts[first_later:]]
    parsed = Parsed(_Watched(later) if later else [], [], set())
    with suppress(_Rejoined):
        parse_into(parsed, text, base, last.starts[kept] if kept else 0)
        later = []
    before, after = last.declarations[:kept], last.declarations[len(last.starts) - len(later) :]
    nodes = unpack(before, [base + start for start in last.starts[:kept]]) + parsed.declarations + unpack(after, later)
    starts, faulty = [node.pos - base for node in nodes], [fault.pos - base for fault in parsed.faults]
    version = _Version(text, before + pack(parsed.declarations) + after, starts, faulty)
    return parsed._replace(declarations=nodes), version


def _unchanged(last: _Version, text: str) -> tuple[int, int]:
    """How many declarations come safely before the edit, and the first that comes after it.

    Text with a fault in it counts as edited, so faults need not be kept.
    """
    old, sizes = last.text, range(1, min(len(last.text), len(text)) + 1)
    head = bisect_left(sizes, True, key=lambda size: not text.startswith(old[:size]))
    tail = bisect_left(sizes, True, key=lambda size: not text.endswith(old[-size:]))
    if last.faulty:
        head = min(head, old.rfind("\n", 0, min(last.faulty)) + 1)
        tail = min(tail, len(old) - max(last.faulty) - 1)
    kept = max(bisect_right(last.starts, head) - 1, 0)
    while kept and not _can_start(text, last.starts[kept], head):
        kept -= 1
    return kept, bisect_left(last.starts, len(old) - tail)


def _can_start(text: str, at: int, unchanged: int) -> bool:
    """It must start a line, since an error is worded from the whole of its line."""
    near = text[max(at - 100, 0) : at].rstrip(" \t")
    return near.endswith("\n") and bool(_LOOKAHEAD.match(text, at, unchanged))
