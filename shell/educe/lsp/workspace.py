"""The open and the saved files, and which of them belong together."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

from educe.errors import Error
from educe.files import read_text
from educe.language.syntax.includes import MAX_FILES, resolved
from educe.lsp.documents import Document

MAX_FOLDERS = 5000  # that are searched under each of the editor's
MAX_ROOTS = 10  # knowledge bases that one file is checked as a part of


_read: dict[Path, tuple[object, Document]] = {}  # each with its time and size


def saved(path: Path) -> Document | None:
    try:
        status = path.stat()
        stamp = (status.st_mtime_ns, status.st_size)
        if path.is_file() and (path not in _read or _read[path][0] != stamp):
            _read[path] = stamp, Document(path.as_uri(), path, path.parent, read_text(path))
        return _read[path][1] if path.is_file() else None
    except (OSError, ValueError, Error):
        return None


def _listing(folder: Path, folders: int) -> list[Path]:
    """The .kb files in the first so many folders that are not hidden."""
    found: list[Path] = []
    for here, below, names in islice(os.walk(folder), folders):
        below[:] = [] if "pyvenv.cfg" in names else sorted(n for n in below if n[0] != "." and n != "node_modules")
        found += (resolved(Path(here, name)) for name in sorted(names) if name.lower().endswith(".kb"))
    return found[:MAX_FILES]


class Disk:
    """Folders are listed once. A new one takes its place whenever files may have changed."""

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self.folders = list(folders)
        self._listing = cache(_listing)

    def near(self, document: Document) -> Iterator[Path]:
        """The files that may include it: the workspace's, and those in its folder and in the one above."""
        for folder in self.folders:
            yield from self._listing(folder, MAX_FOLDERS)
        for folder in (document.folder, document.folder.parent):
            yield from self._listing(folder, 1)


class Workspace:
    """The files at one moment, which any thread may read."""

    def __init__(self, opened: Iterable[Document], disk: Disk) -> None:
        self.opened, self.disk = {document.uri: document for document in opened}, disk
        self.buffers = {document.path: document for document in self.opened.values() if document.path}
        self._saved = cache(saved)

    def at(self, path: Path) -> Document | None:
        return self.buffers.get(path) or self._saved(path)

    def _included(self, document: Document) -> list[Document]:
        return list(filter(None, map(self.at, document.includes)))

    def parts(self, root: Document) -> list[Document]:
        """A file and all that it includes."""
        return _reached(root, self._included)

    def roots(self, document: Document) -> Sequence[Document]:
        """The outermost files that include it, open ones first; or else itself."""
        if document.path is None:
            return [document]
        includers: dict[Document, list[Document]] = {}
        for each in dict.fromkeys([*self.buffers.values(), *filter(None, map(self.at, self.disk.near(document)))]):
            for part in self._included(each):
                includers.setdefault(part, []).append(each)
        above = _reached(document, lambda each: includers.get(each, []))
        return [each for each in above if each not in includers][:MAX_ROOTS] or [document]

    def related(self, roots: Iterable[Document]) -> list[Document]:
        return list(dict.fromkeys(part for root in roots for part in self.parts(root)))


def _reached(start: Document, following: Callable[[Document], list[Document]]) -> list[Document]:
    found, seen = [start], {start}
    for document in found:
        fresh = [each for each in dict.fromkeys(following(document)) if each not in seen]
        seen.update(fresh)
        found += fresh if len(found) < MAX_FILES else ()
    return found
