"""HTML for notebooks. Every text is escaped here. There are no scripts or colours, so it suits any theme."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from educe.errors import printable

ROWS = 50  # of a table
_LEFT = 'style="text-align:left"'


def escaped(text: str) -> str:
    """A notebook typesets what lies between two dollar signs, unless each is in an element of its own."""
    return escape(printable(text)).replace("$", "<span>$</span>")


def paragraph(text: str) -> str:
    return f"<p>{escaped(text)}</p>"


def heading(text: str) -> str:
    return f"<p><strong>{escaped(text)}</strong></p>"


def preformatted(text: str) -> str:
    return f'<pre style="white-space:pre-wrap">{escaped(text)}</pre>'


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], total: int | None = None) -> str:
    """Nothing, if there are no rows. `total` counts those that the caller has left out too."""

    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag} {_LEFT}>{escaped(cell)}</{tag}>" for cell in cells) + "</tr>"

    if not rows:
        return ""
    body, more = "".join(row("td", cells) for cells in rows[:ROWS]), (total or len(rows)) - ROWS
    rest = paragraph(f"... and {more:,} more") if more > 0 else ""
    return f"<table><thead>{row('th', headings)}</thead><tbody>{body}</tbody></table>{rest}"
