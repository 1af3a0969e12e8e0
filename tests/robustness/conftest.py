import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

RULES = """
attribute n: number
goal large
rule large: if n > 10 then large cf 0.5
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts Python in a folder that holds n.kb, with a cache of its own. Nothing outlives the test."""
    if sys.platform == "win32":
        pytest.skip("these tests use POSIX signals and limits")
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("EDUCE_CACHE", str(tmp_path / "cache"))
    Path("n.kb").write_text(RULES)
    with ExitStack() as stack:

        def start(*arguments, **options):
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            command = [sys.executable, *arguments]
            process = stack.enter_context(
                subprocess.Popen(command, text=True, start_new_session=True, **pipes, **options)
            )
            stack.callback(lambda: process.poll() is None and os.killpg(process.pid, 9))
            return process

        yield start
