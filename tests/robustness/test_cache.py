"""Whatever has happened to the cache, a load gives what the source says."""

import os
import shutil
from pathlib import Path

import pytest

import educe
from educe import cache

ANSWER = "import educe; print(educe.load('n.kb').consult({'n': 20}).cf('large'))"


def answer(process):
    said, complaint = process.communicate(timeout=120)
    assert not complaint
    return said.strip()


@pytest.fixture
def entry(start):
    entry = cache.Entry(b"key")
    entry.write("content", {})
    assert entry.read() == "content"
    return entry


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"large", b"small")]
)
def test_a_damaged_entry_is_made_again(start, damage):
    educe.load("n.kb")
    for file in Path(os.environ["EDUCE_CACHE"]).iterdir():
        file.write_bytes(damage(file.read_bytes()))
    assert educe.load("n.kb").consult({"n": 20}).cf("large") == 0.5


def test_an_entry_whose_classes_are_gone_is_a_miss(entry):
    data = b"cno_such_library\nThing\n."
    entry.path.write_bytes(cache._digest(data) + data)
    assert entry.read() is None


def test_what_others_could_have_written_is_not_read(entry, monkeypatch):
    for path in (entry.path, entry.path.parent):
        for mode in (0o707, 0o770):
            path.chmod(mode)
            assert entry.read() is None
        path.chmod(0o700)
        assert entry.read() == "content"
    if os.geteuid() == 0:
        os.chown(entry.path, 12345, -1)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: 12345)
    assert entry.read() is None


def test_only_its_user_can_read_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EDUCE_CACHE", str(folder := tmp_path / "cache"))
    entry, mask = cache.Entry(b"key"), os.umask(0)
    try:
        entry.write("rows", {})
    finally:
        os.umask(mask)
    assert [path.stat().st_mode & 0o777 for path in (folder, entry.path)] == [0o700, 0o600]
    entry.path.unlink()
    folder.chmod(0o770)
    entry.write("rows", {})
    assert not entry.path.exists()


def test_a_link_in_the_cache_is_not_written_through(entry):
    entry.path.unlink()
    entry.path.symlink_to(Path("n.kb").absolute())
    entry.write("other", {})
    assert entry.read() == "other" and "rule large" in Path("n.kb").read_text()


@pytest.mark.parametrize("folder", ["n.kb", "n.kb/cache", "locked"])
def test_a_cache_that_cannot_be_written(start, monkeypatch, folder):
    Path("locked").mkdir(0o500)
    monkeypatch.setenv("EDUCE_CACHE", folder)
    assert educe.load("n.kb").consult({"n": 20}).cf("large") == 0.5


def test_no_home(start):
    nobody = "import pwd; pwd.getpwuid = lambda _: {}[0]; "
    assert answer(start("-c", nobody + ANSWER, env={})) == "0.5"
    assert os.listdir() == ["n.kb"]


def test_loads_at_once(start):
    processes = [start("-c", f"input(); {ANSWER}") for _ in range(3)]
    for process in processes:
        print(file=process.stdin, flush=True)
    assert [*map(answer, processes), answer(start("-c", ANSWER))] == ["0.5"] * 4
    assert {file.suffix for file in Path(os.environ["EDUCE_CACHE"]).iterdir()} == {".cache"}


def edit_unseen(path, old, new):
    """An edit that changes neither the size nor the time."""
    before = path.stat()
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("loaded", ["n.kb", "outer.kb"])
def test_an_edit_within_the_same_second(start, loaded):
    Path("outer.kb").write_text('include "n.kb"')
    educe.load(loaded)
    edit_unseen(Path("n.kb"), "0.5", "0.7")
    assert educe.load(loaded).consult({"n": 20}).cf("large") == 0.7


def test_an_upgrade_of_any_module_changes_the_key(tmp_path, monkeypatch):
    copy = shutil.copytree(
        Path(educe.__file__).parent, tmp_path / "educe", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(cache, "__file__", str(copy / "cache.py"))
    keys = [cache._version.__wrapped__()]
    for name in ("models/covers/model.py", "errors.py"):
        edit_unseen(copy / name, "import", "IMPORT")
        keys.append(cache._version.__wrapped__())
    assert len(set(keys)) == 3
