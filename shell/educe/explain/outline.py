"""The tree that every explanation is worded into, and its printers: text, a terminal's lines, JSON and HTML.

A branch says how it is to be shown, so that no printer has to look at its words:

    Branch("wet", [Branch("it rains")])                   wet
                                                          └ it rains
    Branch("it rains", indent=2, mark="-")                  - it rains
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from educe.errors import one_line
from educe.tuples import NamedTuple

_OPEN = 4  # levels that start unfolded in HTML


class Branch(NamedTuple):
    text: str
    below: Sequence[Branch] = ()
    indent: int | None = None  # from its parent. With None, rails join it to its parent
    mark: str = ""  # a bullet or a sign: -, + or ~
    wrap: Literal["hanging", "flush", "never"] = "hanging"  # a table's row is never wrapped
    unfold: str = ""  # the statement of a belief whose grounds are left out here
    cut: bool = False  # it stands for branches that the whole explanation has
    cf: float | None = None  # how certain the sentence is as it reads, for a bar. It is never negative


class Line(NamedTuple):
    lead: str
    text: str
    under: str | None  # the lead of the rest of it, where it is wrapped. None if it must not be
    mark: str

    def __str__(self) -> str:
        return self.lead + self.text


def lines(branches: Sequence[Branch], margin: str = "", rails: bool = False) -> Iterator[Line]:
    for position, branch in enumerate(branches, 1):
        if rails and branch.indent is None:
            first, rest = ("└ ", "  ") if position == len(branches) else ("├ ", "│ ")
        else:
            rest = " " * (branch.indent or 0)
            first = f"{rest}{branch.mark} " if branch.mark else rest
        hangs = branch.mark or (first == rest and branch.wrap == "hanging")
        under = None if branch.wrap == "never" else margin + rest + "  " * bool(hangs)
        yield Line(margin + first, one_line(branch.text), under, branch.mark)
        yield from lines(branch.below, margin + rest, True)


def to_text(branches: Sequence[Branch]) -> str:
    return "\n".join(map(str, lines(branches)))


def to_json(branches: Sequence[Branch]) -> list[dict[str, Any]]:
    """Each has `text`, and perhaps `below`, `unfold`, `cut` or `cf`."""
    found = []
    for branch in branches:
        optional = {"below": to_json(branch.below), "unfold": branch.unfold, "cut": branch.cut, "cf": branch.cf}
        found.append({"text": branch.text} | {name: value for name, value in optional.items() if value})
    return found


def to_html(branches: Sequence[Branch], depth: int = 0) -> str:
    """For a notebook. It folds with no script."""
    from educe.explain.markup import escaped

    return "".join(
        f'<details{" open" * (depth < _OPEN)}><summary style="display:list-item;cursor:pointer">{escaped(each.text)}'
        f'</summary><div style="margin-left:1.5em">{to_html(each.below, depth + 1)}</div></details>'
        if each.below
        else f"<div>{escaped(each.text)}</div>"
        for each in branches
    )
