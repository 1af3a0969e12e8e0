"""Reads a knowledge base's text and all that it includes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from educe.errors import Error
from educe.files import decode, plain_lines, read_bytes
from educe.language.ir.modules import Module
from educe.language.lookalikes import is_document
from educe.language.sources import Fault, Sources
from educe.language.syntax import tree as syntax
from educe.language.syntax.reparsing import parse_version
from educe.limits import limit_setting
from educe.names import fold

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
        self.modules: dict[str, Module] = {}
        self.file_modules: list[Module | None] = []
        self._paths: list[Path | None] = []
        self._included: dict[tuple[Module | None, Path | None], int] = {}  # a file counts once in each module
        self._module_files: dict[Module, Path] = {}

    def read(self, text: str, name: str, path: Path | None, folder: Path) -> list[syntax.Declaration]:
        """The declarations in file order, with each included file's in its place. It may be called for each version."""
        self._included.clear()
        self._module_files.clear()
        found = []
        stack = [self._parse(text, name, folder, path and path.resolve(), None)]
        while stack:
            node = next(stack[-1], None)
            if node is None:
                stack.pop()
            elif isinstance(node, syntax.Setting) and node.word == "include":
                try:
                    stack.append(self._include(node))
                except Fault as fault:
                    self.faults.append(fault)
                    self.incomplete = True
            else:
                found.append(node)
        return found

    def origin(self, pos: int) -> tuple[Path | None, int]:
        """The same for each reading of one file."""
        return self._paths[self.sources.file(pos)], self.sources.offset(pos)

    def _parse(
        self, text: str, name: str, folder: Path, path: Path | None, module: Module | None
    ) -> Iterator[syntax.Declaration]:
        self._included[module, path] = len(self._paths)
        self._paths.append(path)
        self.file_modules.append(module)
        text = plain_lines(text.removeprefix("\ufeff"))
        base = self.sources.add(name, text)
        self._folders.append(folder)
        if is_document(text):
            hint = "Save it as plain text, in UTF-8."
            self.faults.append(Fault(base, "this is a word processor's file, or UTF-16 with no byte-order mark", hint))
            self.incomplete = True
            return iter(())
        parsed = parse_version((path or name, module and module.name), text, base)
        self.faults += parsed.faults
        self.skipped |= parsed.skipped
        starts = [node.pos for node in parsed.declarations]
        self.ends.update(zip(starts, [*starts[1:], base + len(text)], strict=False))
        return iter(parsed.declarations)

    def _include(self, node: syntax.Setting) -> Iterator[syntax.Declaration]:
        path, file = self.path_of(node.value), self.sources.file(node.pos)
        text = self._buffers.get(resolved(path))
        data = self.open(node.value)[1] if text is None else b""
        real, module = path.resolve(), self.file_modules[file]
        if node.module:
            module = self._module(node.module, module, real)
        known = self._included.get((module, real))
        self.sources.includes.setdefault(file, []).append(len(self._paths) if known is None else known)
        if known is not None:
            return iter(())
        if module and len(self._paths) > (most := limit_setting("EDUCE_MAX_FILES", MAX_FILES)):
            hint = "A file is read again for each module. Include fewer, or raise EDUCE_MAX_FILES."
            raise Fault(node.value.pos, f"a knowledge base may read at most {most} files", hint)
        if module and any(real == self._paths[self.sources.file(each.pos)] for each in module.outwards()):
            hint = "Put what they share in a third file, and include that in both."
            raise Fault(node.value.pos, f"{path.name} would be a module of itself", hint)
        return self._parse(decode(data) if text is None else text, str(path), path.parent, real, module)

    def _module(self, word: syntax.Word, parent: Module | None, file: Path) -> Module:
        if fold(word.text) in ("not", "known", "unknown", "consistent-with"):
            raise Fault(word.pos, f"'{word.text}' is reserved", "Give the module another name.")
        name = f"{parent.name}.{word.text}" if parent else word.text
        module = self.modules.setdefault(fold(name), Module(name, parent, word.pos))
        if self._module_files.setdefault(module, file) != file:
            hint = f"The first is at {self.sources.place(module.pos)}. Rename one."
            raise Fault(word.pos, f"two modules are named {word.text}", hint)
        if parent:
            parent.inner.add(fold(word.text))
        return module

    def path_of(self, word: syntax.Word) -> Path:
        return named_file(self._folders[self.sources.file(word.pos)], str(word.value))

    def open(self, word: syntax.Word) -> tuple[Path, bytes]:
        path = self.path_of(word)
        if path not in self.files:
            if len(self.files) >= (most := limit_setting("EDUCE_MAX_FILES", MAX_FILES)):
                hint = "Join some of them, or raise EDUCE_MAX_FILES."
                raise Fault(word.pos, f"a knowledge base may read at most {most} files", hint)
            try:
                self.files[path] = read_bytes(path)
            except Error as error:
                raise Fault(word.pos, str(error), "The path is relative to the file that names it.") from None
        return path, self.files[path]
