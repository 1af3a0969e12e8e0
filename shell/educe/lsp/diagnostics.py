"""Checks the knowledge bases that the open files belong to, and puts each fault where an editor can show it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from educe.api.loading import draft
from educe.authoring.lint.checks import lint
from educe.errors import Diagnostic, printable
from educe.language.ir import rulebase as ir
from educe.language.syntax.includes import resolved
from educe.language.syntax.scanning import pieces
from educe.lsp.documents import Document
from educe.lsp.workspace import Disk, Workspace

_SLOW = 0.2  # seconds of work on warnings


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
    whole: bool  # it has errors, or its warnings are worked out


class _Stale(Exception):
    pass


class Checks:
    """A knowledge base is checked again only if one of its files may have changed."""

    def __init__(self) -> None:
        self._done: dict[str, _Checked] = {}
        self._had_errors = False

    def rulebase(self, root: Document) -> ir.RuleBase | None:
        checked = self._done.get(root.uri)
        return checked.rulebase if checked else None

    def run(self, workspace: Workspace, stale: Callable[[], bool], show: Callable[[Marks], None]) -> None:
        """Show the marks of every file concerned, unless they go stale first."""
        roots = dict.fromkeys(root for each in workspace.opened.values() for root in workspace.roots(each))
        for root in roots:
            parts, last = workspace.parts(root), self._done.get(root.uri)
            if stale():
                return
            if not last or last.disk is not workspace.disk or last.parts != parts:
                self._done[root.uri] = _check(workspace, parts)
        self._done = {root.uri: self._done[root.uri] for root in roots}
        patience: float | None = None

        def now_and_then() -> None:
            """Warnings can take seconds. Neither the next edit nor a change in the errors waits for them."""
            nonlocal patience
            if stale():
                raise _Stale
            patience = patience or time.thread_time() + _SLOW
            if time.thread_time() > patience:
                patience = math.inf
                if self._had_errors or _has_errors(self._marks()):
                    show(self._marks())

        try:
            for uri, checked in self._done.items():
                if not checked.whole:
                    self._done[uri] = _warned(workspace, checked, now_and_then)
        except _Stale:
            return
        self._had_errors = _has_errors(marks := self._marks())
        show(marks)

    def _marks(self) -> Marks:
        verdicts: dict[Document, list[list[Mark]]] = {}
        for checked in self._done.values():
            for document, marks in checked.marks.items():
                verdicts.setdefault(document, []).append(marks)
        return {document: _agreed(each) for document, each in verdicts.items()}


def _has_errors(marks: Marks) -> bool:
    return any(mark.is_error for each in marks.values() for mark in each)


def _agreed(verdicts: list[list[Mark]]) -> list[Mark]:
    """In a file that several bases include, a warning stands only if all give it: what one ignores, another uses."""
    common = set(verdicts[0]).intersection(*verdicts[1:])
    return list(dict.fromkeys(mark for marks in verdicts for mark in marks if mark.is_error or mark in common))


def _name(root: Document) -> str:
    return str(root.path or root.uri)


def _failure(root: Document, error: Exception) -> list[Diagnostic]:
    return [Diagnostic(f"this could not be checked: {error!r}", _name(root))]


def _check(workspace: Workspace, parts: list[Document]) -> _Checked:
    root, buffers = parts[0], {each.path: each.text for each in parts if each.path}
    try:
        rulebase, errors = draft(root.text, _name(root), root.path, root.folder, buffers)
    except Exception as error:  # the server must outlive a fault in the checker
        rulebase, errors = ir.RuleBase(), _failure(root, error)
    return _Checked(workspace.disk, parts, rulebase, _placed(workspace, parts, errors, True), bool(errors))


def _warned(workspace: Workspace, checked: _Checked, now_and_then: Callable[[], None]) -> _Checked:
    try:
        found, failed = lint(checked.rulebase, now_and_then), False
    except _Stale:
        raise
    except Exception as error:
        found, failed = _failure(checked.parts[0], error), True
    return checked._replace(marks=_placed(workspace, checked.parts, found, failed), whole=True)


def _placed(workspace: Workspace, parts: list[Document], diagnostics: list[Diagnostic], is_error: bool) -> Marks:
    root = parts[0]
    marks: Marks = {each: [] for each in parts}
    by_path = {each.path: each for each in parts}
    for each in diagnostics:
        path = root.path if each.file in (_name(root), "") else resolved(Path(each.file))
        if document := by_path.get(path):
            marks[document].append(Mark(*_span(document, each), _message(each), is_error))
        elif path:
            document, start, end = next(_namings(parts, path), (root, 0, 0))
            marks[document].append(_standing_in(start, end, path, each.line, _message(each), is_error))
    for part in parts[1:]:
        errors = [mark for mark in marks[part] if mark.is_error]
        if errors and part.path and part.uri not in workspace.opened:
            _point_at(part, errors[0], workspace, parts, marks)
    return marks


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
