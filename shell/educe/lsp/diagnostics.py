"""Checks the knowledge bases that the open files belong to, and puts each fault where an editor can show it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from educe.api.loading import Draft, draft
from educe.errors import Diagnostic, printable
from educe.language.ir import rulebase as ir
from educe.language.syntax.includes import resolved
from educe.language.syntax.scanning import pieces
from educe.lsp.documents import Document
from educe.lsp.workspace import Disk, Workspace


class Mark(NamedTuple):
    start: int
    end: int
    message: str
    is_error: bool
    origin: tuple[Path, int] | None = None  # the file and line that it stands in for


Marks = dict[Document, list[Mark]]


class _Checked(NamedTuple):
    disk: Disk
    parts: list[Document]
    rulebase: ir.RuleBase
    marks: Marks


class Checks:
    """A knowledge base is checked again only if one of its files may have changed."""

    def __init__(self) -> None:
        self._done: dict[str, _Checked] = {}

    def rulebase(self, root: Document) -> ir.RuleBase | None:
        checked = self._done.get(root.uri)
        return checked.rulebase if checked else None

    def run(self, workspace: Workspace, stale: Callable[[], bool]) -> Marks | None:
        """The marks of every file concerned, or None if they went stale first."""
        roots = dict.fromkeys(root for each in workspace.opened.values() for root in workspace.roots(each))
        for root in roots:
            parts, last = workspace.parts(root), self._done.get(root.uri)
            if stale():
                return None
            if not last or last.disk is not workspace.disk or last.parts != parts:
                self._done[root.uri] = _check(workspace, parts)
        self._done = {root.uri: self._done[root.uri] for root in roots}
        verdicts: dict[Document, list[list[Mark]]] = {}
        for checked in self._done.values():
            for document, marks in checked.marks.items():
                verdicts.setdefault(document, []).append(marks)
        return {document: _agreed(each) for document, each in verdicts.items()}


def _agreed(verdicts: list[list[Mark]]) -> list[Mark]:
    """In a file that several bases include, a warning stands only if all give it: what one ignores, another uses."""
    common = set(verdicts[0]).intersection(*verdicts[1:])
    return list(dict.fromkeys(mark for marks in verdicts for mark in marks if mark.is_error or mark in common))


def _check(workspace: Workspace, parts: list[Document]) -> _Checked:
    root = parts[0]
    name = str(root.path or root.uri)
    try:
        found = draft(root.text, name, root.path, root.folder, {each.path: each.text for each in parts if each.path})
    except Exception as error:  # the server must outlive a fault in the checker
        found = Draft(ir.RuleBase(), [Diagnostic(f"this could not be checked: {error!r}", name)], [])
    marks: Marks = {each: [] for each in parts}
    by_path = {each.path: each for each in parts}
    for diagnostics, is_error in ((found.errors, True), (found.warnings, False)):
        for each in diagnostics:
            path = root.path if each.file in (name, "") else resolved(Path(each.file))
            if document := by_path.get(path):
                marks[document].append(Mark(*_span(document, each), _message(each), is_error))
            elif path:
                document, start, end = next(_namings(parts, path), (root, 0, 0))
                marks[document].append(_standing_in(start, end, path, each.line, _message(each), is_error))
    for part in parts[1:]:
        errors = [mark for mark in marks[part] if mark.is_error]
        if errors and part.path and part.uri not in workspace.opened:
            _point_at(part, errors[0], workspace, parts, marks)
    return _Checked(workspace.disk, parts, found.rulebase, marks)


def _point_at(part: Document, error: Mark, workspace: Workspace, parts: list[Document], marks: Marks) -> None:
    """Most editors show nothing of a closed file, so its first error shows at the `include` that leads to it too."""
    for document in (each for each in parts if each.uri in workspace.opened):
        for path, start, end in document.files():
            included = workspace.at(path) if path in document.includes else None
            if part.path and included and included.uri not in workspace.opened and part in workspace.parts(included):
                line = part.line(error.start) + 1
                marks[document].append(_standing_in(start, end, part.path, line, error.message, True))


def _standing_in(start: int, end: int, path: Path, line: int, message: str, is_error: bool) -> Mark:
    place = printable(f"{path.name}:{line}" if line else path.name)
    return Mark(start, end, f"{place}: {message}", is_error, (path, max(line - 1, 0)))


def _namings(parts: list[Document], path: Path) -> Iterator[tuple[Document, int, int]]:
    return ((each, start, end) for each in parts for named, start, end in each.files() if named == path)


def _message(diagnostic: Diagnostic) -> str:
    return printable(f"{diagnostic.message}\n{diagnostic.suggestion}".strip())


def _span(document: Document, diagnostic: Diagnostic) -> tuple[int, int]:
    """The word at the fault, or the character before it where something is missing."""
    line = min(max(diagnostic.line, 1), len(document.lines)) - 1
    first, last = document.lines[line], document.line_end(line)
    start = min(first + max(diagnostic.column - 1, 0), last)
    if piece := pieces().match(document.text, start, last):
        return piece.span()
    return (max(start - 1, first), start) if diagnostic.column else (first, last)
