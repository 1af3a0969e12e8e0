import csv
import os
import signal
import subprocess
import sys
from datetime import date

import pytest
from distributed import Client, LocalCluster

import educe
from educe.batch.files.job import Job

RULES = """
attribute n: number 0..5000
goal large
rule large: if n > 1000 then large cf 0.5
"""
ROWS = 3000


@pytest.fixture
def alone(tmp_path):
    """The output with no cluster."""
    (tmp_path / "n.kb").write_text(RULES)
    (tmp_path / "in.csv").write_text("id,n\n" + "".join(f"{n},{n if n % 700 else 'bad'}\n" for n in range(ROWS)))
    job(tmp_path).run(tmp_path / "alone.csv", part_rows=ROWS)
    text = (tmp_path / "alone.csv").read_text()
    found = [(row["id"], row["large"] == "true", bool(row["error"])) for row in csv.DictReader(text.splitlines())]
    assert found == [(str(n), n > 1000 and n % 700 > 0, n % 700 == 0) for n in range(ROWS)]
    return text


def job(folder):
    return Job(educe.load(folder / "n.kb")._base, folder / "in.csv", date.today())


def test_workers_give_the_same_output(tmp_path, alone):
    command = [sys.executable, "-m", "educe", "batch", "n.kb", "in.csv", "-o", "out.csv", "--part-rows", "500"]
    done = subprocess.run([*command, "--workers", "2"], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (1, "") and "5 rows have an error" in done.stdout
    assert (tmp_path / "out.csv").read_text() == alone


def test_a_worker_killed_midway_changes_nothing(tmp_path, alone):
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        pids, killed = client.run(os.getpid), []

        def kill_the_busiest(share):
            if share > 0.3 and not killed:
                held = client.has_what()
                killed.append(max(held, key=lambda worker: len(held[worker])))
                assert held[killed[0]] and share < 0.5
                os.kill(pids[killed[0]], signal.SIGKILL)

        output = tmp_path / "out.csv"
        job(tmp_path).run(output, part_rows=100, scheduler=cluster.scheduler_address, progress=kill_the_busiest)
        assert killed[0] not in client.nthreads()
    assert output.read_text() == alone
