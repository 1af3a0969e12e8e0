"""`educe serve` as a process, and the manual's curl commands against it."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from educe.cli import main

MANUAL = (Path(__file__).parents[2] / "docs/reference/tools/web.md").read_text(encoding="utf-8")


def _cut_down(found, shown):
    if isinstance(shown, dict):
        return {key: _cut_down(found[key], shown[key]) for key in shown}
    return [_cut_down(*pair) for pair in zip(found, shown, strict=True)] if isinstance(shown, list) else found


@pytest.mark.skipif(not shutil.which("curl") or os.name != "posix", reason="it needs curl and process groups")
def test_the_manuals_commands_and_then_ctrl_c(tmp_path):
    (kb := tmp_path / "plant.kb").write_text(re.search(r"```kb name=plant.kb\n(.*?)```", MANUAL, re.DOTALL)[1])
    examples = re.findall(r"^\$ (curl .*)\n([^$`]*)", MANUAL, re.MULTILINE)
    command = [sys.executable, "-m", "educe", "serve", kb, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as server:
        try:
            address = re.match(r"Serving Plant doctor at http://(127\.0\.0\.1:\d+)/ ", server.stdout.readline())[1]
            assert len(examples) == 4
            for line, shown in examples:
                line = line.replace("localhost:8000", f"--noproxy '*' {address}")
                found = json.loads(subprocess.run(line, shell=True, check=True, timeout=60, **pipes).stdout)
                assert _cut_down(found, json.loads(shown)) == json.loads(shown)
        finally:
            os.killpg(server.pid, signal.SIGINT)
        assert server.communicate(timeout=30) == ("Stopped.\n", "")  # nothing is logged, and no worker is left
    assert server.returncode == 0


def test_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["serve", "car", "--port", str(taken.getsockname()[1])])
    assert result.exit_code == 2
    assert "is in use. Choose another with --port" in result.stderr


@pytest.mark.parametrize("option, cause", [("--host", "there is no such host"), ("--allow-host", "not a host name")])
def test_a_bad_host(option, cause):
    result = CliRunner().invoke(main, ["serve", "car", "--port", "0", option, "a..b"])
    assert result.exit_code == 2
    assert cause in result.stderr
