"""Keeps checked knowledge bases in the user's cache folder, or in EDUCE_CACHE if that is set.

An entry is keyed by the text, its folder and the source of educe that makes it, and lists the other files that it
was made from. A missing, stale or damaged entry is a miss, and so is one that someone else could have written.
Only its owner may read an entry, since it holds the rows of those files.
"""

from __future__ import annotations

import os
import pickle
import stat
import sys
from _blake2 import blake2b  # as `hashlib` gives it, but only once it has loaded OpenSSL
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from educe.errors import Error
from educe.files import drafting, read_bytes

MAX_ENTRIES = 200
_DIGEST = 20
_ENTRIES = "[0-9a-f]" * 2 * _DIGEST + ".cache"
# These packages lie above the checker, which may not import them. Looking at each file takes time at every start.
_ABOVE = "cli repl web lsp console maintenance authoring batch importers consultation explain engine tms compiler"
_PASSED_OVER = {os.path.join(os.path.dirname(__file__), name) for name in _ABOVE.split()}


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=_DIGEST).digest()


def _stamps(folder: str) -> Iterator[tuple[str, int, int, int]]:
    for entry in os.scandir(folder):
        if entry.name.endswith((".py", ".lark")):
            about = entry.stat()
            yield entry.path, about.st_size, about.st_mtime_ns, about.st_ctime_ns  # an installer may fix the mtime
        elif entry.name != "__pycache__" and entry.path not in _PASSED_OVER and entry.is_dir():
            yield from _stamps(entry.path)


@cache
def _version() -> bytes:
    folders = os.path.dirname(__file__), import_module("educe.grammar").__path__[0]
    return repr((sys.version, sorted(stamp for folder in folders for stamp in _stamps(folder)))).encode()


def _folder() -> Path:
    if folder := os.environ.get("EDUCE_CACHE"):
        return Path(folder)
    from platformdirs import user_cache_path

    if not (path := user_cache_path("educe", appauthor=False)).is_absolute():
        raise RuntimeError("there is no home folder")
    return path


def _is_trusted(about: os.stat_result) -> bool:
    """Reading a pickle can run any code."""
    if sys.platform == "win32":
        return True
    return about.st_uid in (os.geteuid(), 0) and not about.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


class Entry:
    def __init__(self, *key: bytes) -> None:
        self.path: Path | None = None
        with suppress(OSError, RuntimeError):
            name = _digest(b"".join(map(_digest, (_version(), *key)))).hex()
            self.path = _folder().resolve() / f"{name}.cache"

    def read(self) -> Any:
        """What was written, or None."""
        with suppress(Exception):  # after an upgrade of a library, its pickles can fail in any way
            if self.path and _is_trusted(self.path.parent.lstat()) and stat.S_ISREG(self.path.lstat().st_mode):
                with self.path.open("rb") as file:  # what is judged is the file that was opened, whatever is renamed
                    data = file.read() if _is_trusted(os.fstat(file.fileno())) else b""
                if data[:_DIGEST] == _digest(data[_DIGEST:]):
                    digests, content = pickle.loads(data[_DIGEST:])
                    if all(_digest(read_bytes(Path(name))) == digest for name, digest in digests.items()):
                        return content
        return None

    def write(self, content: Any, read: Mapping[Path, bytes]) -> None:
        if self.path is None:
            return
        with suppress(OSError, Error, RecursionError):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _is_trusted(self.path.parent.lstat()):
                digests = {str(path.absolute()): _digest(data) for path, data in read.items()}
                data = pickle.dumps((digests, content), pickle.HIGHEST_PROTOCOL)
                self.path.unlink(missing_ok=True)  # or a link would be followed, and its mode kept
                with drafting(self.path) as draft:
                    draft.chmod(0o600)
                    draft.write_bytes(_digest(data) + data)
                _trim(self.path.parent)


def _trim(folder: Path) -> None:
    entries = list(folder.glob(_ENTRIES))
    if len(entries) > MAX_ENTRIES:
        for old in sorted(entries, key=lambda entry: entry.stat().st_mtime)[: -MAX_ENTRIES // 2]:
            old.unlink()
