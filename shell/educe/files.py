"""Reading and writing users' files."""

from __future__ import annotations

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BufferedIOBase
from itertools import islice
from pathlib import Path
from typing import Any

from educe.errors import Error, LimitError, brief
from educe.limits import limit_setting

MAX_FILE_MB = 64
NETWORK_SUFFIXES = (".bif", ".bifxml", ".xmlbif", ".net", ".xdsl")  # here, since `netfiles` imports numpy

_LOCK_SECONDS = 120
_PREFIX, _SUFFIX = ".educe-", ".tmp"  # of a draft's folder


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise Error(f"a path is needed, not {brief(path)}")
    return Path(os.fsdecode(path))


def _most_megabytes() -> int:
    return limit_setting("EDUCE_MAX_FILE_MB", MAX_FILE_MB)


def check_length(what: object, length: int) -> None:
    if length > (most := _most_megabytes()) << 20:
        raise LimitError(f"{what} is larger than the limit of {most:,} MB; split it up, or raise EDUCE_MAX_FILE_MB")


def read_all(what: object, file: BufferedIOBase) -> bytes:
    """The rest of a stream, which may have no end."""
    data = b"".join(islice(iter(partial(file.read, 1 << 20), b""), _most_megabytes() + 1))
    check_length(what, len(data))
    return data


def _open_at_once(name: str, flags: int) -> int:
    """Opening a pipe would otherwise wait for a writer, which may never come."""
    if sys.platform == "win32":
        return os.open(name, flags)
    descriptor = os.open(name, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


def read_bytes(path: Path) -> bytes:
    try:
        with open(path, "rb", opener=_open_at_once) as file:
            data = read_all(path, file)
            if not data and stat.S_ISFIFO(os.fstat(file.fileno()).st_mode):
                raise ValueError("it is a pipe with nothing in it")
    except (OSError, ValueError) as error:
        raise Error(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    return data


def _decoded(data: bytes) -> Any:
    from logging import ERROR, getLogger

    from bs4.dammit import UnicodeDammit

    getLogger("bs4.dammit").setLevel(ERROR)  # it warns even of an empty file
    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])


def decode(data: bytes) -> str:
    return _decoded(data).unicode_markup or ""


def recoded(data: bytes, text: str) -> bytes:
    """Another text, with the encoding and the byte-order mark that `data` has."""
    found = _decoded(data)
    return data.replace(found.unicode_markup.encode(found.original_encoding), text.encode(found.original_encoding))


def plain_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode(read_bytes(path))


def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object. Left to itself, `json` silently takes the last value of a repeated key."""
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] is not value and found[key] != value:
                raise Error(f'"{key}" is given twice, with different values. Keep one of them.')
    return found


def read_json(path: Path, what: str) -> Any:
    """`what` is what the file should be, for the errors."""
    import json

    text = read_text(path)
    try:
        return json.loads(text, object_pairs_hook=once_each)
    except Error as error:
        raise Error(f"{path}: {error}") from None
    except json.JSONDecodeError as error:
        raise Error(f"{path}:{error.lineno}:{error.colno}: this is not {what}: {error.msg}") from None
    except (RecursionError, ValueError):
        raise Error(f"{path} is not {what}: it nests too deeply, or has too long a number") from None


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A file to write, in a private folder. It leaves either the old file or the whole new one."""
    try:
        target = Path(os.path.realpath(path))
        if os.path.lexists(target) and not target.is_file():
            raise Error(f"cannot write {path}: it is not an ordinary file")
        if target.exists() and not os.access(target, os.W_OK):
            raise Error(f"cannot write {path}: it is read-only")
        with _new_draft(target.parent) as draft:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                draft.chmod(target.stat().st_mode & 0o777)
            if sys.platform != "win32":
                with suppress(OSError):  # so that those who share the file can still write it
                    os.chown(draft, -1, target.stat().st_gid)
            draft.replace(target)
    except (OSError, ValueError) as error:
        raise Error(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def _new_draft(parent: Path) -> Iterator[Path]:
    """A writer locks its folder before it makes the draft, so a draft with a free lock was left by a kill."""
    from shutil import rmtree
    from tempfile import TemporaryDirectory

    for left in parent.glob(f"{_PREFIX}*{_SUFFIX}/draft"):
        with suppress(OSError), left.with_name("lock").open("rb+", buffering=0) as lock:
            if _take(lock.fileno()):
                rmtree(left.parent)
    with TemporaryDirectory(_SUFFIX, _PREFIX, parent) as folder, Path(folder, "lock").open("wb", buffering=0) as lock:
        _take(lock.fileno())
        (draft := Path(folder, "draft")).touch()
        yield draft


def _take(lock: int) -> bool:
    """False if it is held, or if there are no locks here: then nothing is ever cleared away."""
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False


def write_atomically(path: Path, data: bytes) -> None:
    with drafting(path) as draft:
        draft.write_bytes(data)


def _try_lock(path: Path) -> int:
    """The descriptor that holds the lock, or -1 if another has it."""
    if sys.platform == "win32":  # an open file cannot be replaced there, so the lock is a file that goes when closed
        try:
            return os.open(f"{path}.lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except FileExistsError:
            return -1
    import fcntl

    descriptor, held = _open_at_once(str(path), os.O_RDWR), False
    try:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = os.path.samestat(os.fstat(descriptor), path.stat())  # the last holder may have replaced it
    finally:
        if not held:
            os.close(descriptor)
    return descriptor if held else -1


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Lets one process or thread at a time read a file and then replace it."""
    deadline = time.monotonic() + _LOCK_SECONDS
    try:
        while (lock := _try_lock(path.resolve())) < 0:
            if time.monotonic() > deadline:
                raise Error(f"cannot write {path}: another program has held it for {_LOCK_SECONDS} seconds")
            time.sleep(0.01)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
    try:
        yield
    finally:
        os.close(lock)
