"""Writes the knowledge base with its new figures, as one file or as a folder of all its files."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from educe.errors import Error
from educe.files import decode, read_bytes, recoded, write_atomically
from educe.language.ir import rulebase as ir
from educe.maintenance.fit.figures import Figure, rewritten


class Destination:
    """A path that ends in .kb takes the first file alone. Any other is a new folder."""

    def __init__(self, path: Path, rulebase: ir.RuleBase, files: Sequence[Path], cases: Path) -> None:
        """`files` are all that the knowledge base was read from, its own first."""
        self.path, self.files, self.whole = path, files, path.suffix.lower() != ".kb"
        self.sources = list(dict.fromkeys(rulebase.sources.names if self.whole else rulebase.sources.names[:1]))
        if not path.parent.is_dir():
            raise Error(f"cannot write {path}: there is no folder {path.parent}")
        if self.whole and os.path.lexists(path):
            raise Error(f"{path} exists already. Name a new folder, or a file that ends in .kb.")
        if path.exists() and any(path.samefile(file) for file in (*files, cases)):
            raise Error(f"{path} is read by this fit. Choose another name, so that you can compare the two.")
        if not self.whole and files[1:] and path.parent.resolve() != files[0].parent:
            advice = f"Put it beside {files[0].name}, or name a new folder for a copy of them all."
            raise Error(f"{path} would not find {files[1].name} from there. {advice}")

    def _data(self, file: Path, numerals: Mapping[Figure, str]) -> bytes:
        data = read_bytes(file)
        for name in self.sources:
            if Path(name).resolve() == file and any(figure.file == name for figure in numerals):
                return recoded(data, rewritten(name, decode(data), numerals))
        return data

    def write(self, numerals: Mapping[Figure, str]) -> Path:
        """Gives the knowledge base's new path."""
        if not self.whole:
            write_atomically(self.path, self._data(self.files[0], numerals))
            return self.path
        root = os.path.commonpath([file.parent for file in self.files])
        with TemporaryDirectory(".tmp", ".educe-", self.path.parent) as drafts:
            for file in self.files:
                (copy := Path(drafts, "new", file.relative_to(root))).parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(self._data(file, numerals))
            Path(drafts, "new").rename(self.path)
        return self.path / self.files[0].relative_to(root)
