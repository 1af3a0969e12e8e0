"""Kills, interrupts and full disks, on real processes."""

import os
import signal
import time
from pathlib import Path

import pytest

import educe
from educe.files import write_atomically

resource = pytest.importorskip("resource")

STALLED_SAVE = """
import os, educe
c = educe.load("n.kb").consult({"n": 20})
os.fsync = lambda _: input("written\\n")
c.save("case.json")
"""
BATCH = "-m", "educe", "batch", "n.kb", "in.csv", "-o"


def names():
    return sorted(os.listdir())


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_killed_save_loses_nothing_and_the_next_clears_up(start):
    kb = educe.load("n.kb")
    kb.consult({"n": 1}).save("case.json")
    stalled = start("-c", STALLED_SAVE)
    assert stalled.stdout.readline() == "written\n"
    kb.consult({"n": 2}).save("case.json")
    assert len(names()) == 3  # a live writer's draft is left alone
    stalled.kill()
    stalled.wait()
    assert kb.resume("case.json").value("n") == 2
    kb.consult({"n": 3}).save("case.json")
    assert names() == ["case.json", "n.kb"]


def slow_batch(start, *options):
    """A batch that is part of the way through its output."""
    Path("in.csv").write_text("n\n" + "5\n" * 1_000_000)
    Path("out.csv").write_text("old")
    process = start(*BATCH, "out.csv", "--part-rows", "10", *options)
    wait_until(lambda: any(draft.stat().st_size > 100 for draft in Path().glob(".educe-*/draft")))
    return process


def test_a_killed_batch_leaves_the_old_output(start):
    process = slow_batch(start)
    process.kill()
    process.wait()
    assert Path("out.csv").read_text() == "old"
    write_atomically(Path("out.csv"), b"new")
    assert names() == ["in.csv", "n.kb", "out.csv"]


def living(session):
    import psutil

    found = []
    for process in psutil.process_iter(["status"]):
        try:
            if os.getsid(process.pid) == session and process.info["status"] != psutil.STATUS_ZOMBIE:
                found.append(process.pid)
        except OSError:
            continue
    return found


@pytest.mark.parametrize("options", [(), ("--workers", "1")])
def test_ctrl_c_leaves_no_half_file_and_no_worker(start, options):
    process = slow_batch(start, *options)
    os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    assert (process.communicate(timeout=120), process.returncode) == (("", "\nInterrupted.\n"), 130)
    assert (Path("out.csv").read_text(), names()) == ("old", ["in.csv", "n.kb", "out.csv"])
    wait_until(lambda: not living(process.pid))


def full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


@pytest.mark.parametrize(
    ("suffix", "rows"), [("csv", 500), ("jsonl", 50), ("parquet", 5000), ("xlsx", 1), ("xlsx", 500)]
)
def test_a_full_disk_leaves_the_old_output(start, suffix, rows):
    Path("in.jsonl").write_text("".join(f'{{"n": {n}, "nested": [{n}]}}\n' for n in range(rows)))
    (output := Path(f"out.{suffix}")).write_text("old")
    process = start("-B", "-m", "educe", "batch", "n.kb", "in.jsonl", "-o", output, preexec_fn=full_disk)
    said = process.communicate(timeout=120)[1]
    assert process.returncode == 2 and said.startswith(f"cannot write {output}: ") and said.count("\n") == 1, said
    assert (output.read_text(), names()) == ("old", ["in.jsonl", "n.kb", output.name])


def test_a_read_only_file_is_not_replaced(start):
    if os.geteuid() == 0:
        pytest.skip("nothing is read-only to root")
    (path := Path("case.json")).write_text("old")
    path.chmod(0o444)
    with pytest.raises(educe.Error, match="read-only"):
        write_atomically(path, b"new")
    assert path.read_text() == "old"
