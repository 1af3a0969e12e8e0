"""Reads a knowledge base's text and all that it includes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from educe.errors import Error
from educe.files import decode, plain_lines, read_bytes
from educe.language.lookalikes import is_document
from educe.language.sources import Fault, Sources
from educe.language.syntax import tree as syntax
from educe.language.syntax.parser import parse_file
from educe.limits import limit_setting

MAX_FILES = 1000


def named_file(folder: Path, name: str) -> Path:
    """A file is found relative to the file that names it."""
    return folder / name.replace("\\", "/")


def resolved(path: Path) -> Path:
    """A path that no file can have is left as it is, to fail when it is read."""
    try:
        return path.resolve()
    except (OSError, ValueError, RuntimeError):
        return path


class Reader:
    """`buffers` holds an editor's texts, by resolved path. They are included in place of what is saved."""

    def __init__(self, sources: Sources, buffers: Mapping[Path, str] | None = None) -> None:
        self.sources, self._buffers = sources, buffers or {}
        self.faults: list[Fault] = []
        self.skipped: set[str] = set()
        self.files: dict[Path, bytes] = {}  # all that was named and read, by the path that names it
        self.ends: dict[int, int] = {}  # where the declaration at each position ends
        self.incomplete = False  # an included file is missing, and so may any name be
        self._folders: list[Path] = []
        self._included: set[Path] = set()

    def read(self, text: str, name: str, path: Path | None, folder: Path) -> list[syntax.Declaration]:
        """The declarations in file order, with each included file's in its place."""
        if path:
            self._included.add(path.resolve())
        found = []
        stack = [self._parse(text, name, folder)]
        while stack:
            node = next(stack[-1], None)
            if node is None:
                stack.pop()
            elif isinstance(node, syntax.Setting) and node.word == "include":
                try:
                    stack.append(self._include(node.value))
                except Fault as fault:
                    self.faults.append(fault)
                    self.incomplete = True
            else:
                found.append(node)
        return found

    def _parse(self, text: str, name: str, folder: Path) -> Iterator[syntax.Declaration]:
        text = plain_lines(text.removeprefix("\ufeff"))
        base = self.sources.add(name, text)
        self._folders.append(folder)
        if is_document(text):
            hint = "Save it as plain text, in UTF-8."
            self.faults.append(Fault(base, "this is a word processor's file, or UTF-16 with no byte-order mark", hint))
            self.incomplete = True
            return iter(())
        parsed = parse_file(text, base)
        self.faults += parsed.faults
        self.skipped |= parsed.skipped
        starts = [node.pos for node in parsed.declarations]
        self.ends.update(zip(starts, [*starts[1:], base + len(text)], strict=False))
        return iter(parsed.declarations)

    def _include(self, word: syntax.Word) -> Iterator[syntax.Declaration]:
        path = self._path(word)
        text = self._buffers.get(resolved(path))
        data = self.open(word)[1] if text is None else b""
        if path.resolve() in self._included:
            return iter(())
        self._included.add(path.resolve())
        return self._parse(decode(data) if text is None else text, str(path), path.parent)

    def _path(self, word: syntax.Word) -> Path:
        return named_file(self._folders[self.sources.file(word.pos)], str(word.value))

    def open(self, word: syntax.Word) -> tuple[Path, bytes]:
        path = self._path(word)
        if path not in self.files:
            if len(self.files) >= (most := limit_setting("EDUCE_MAX_FILES", MAX_FILES)):
                hint = "Join some of them, or raise EDUCE_MAX_FILES."
                raise Fault(word.pos, f"a knowledge base may read at most {most} files", hint)
            try:
                self.files[path] = read_bytes(path)
            except Error as error:
                raise Fault(word.pos, str(error), "The path is relative to the file that names it.") from None
        return path, self.files[path]
