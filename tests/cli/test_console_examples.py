"""Runs the console blocks of the manual. What follows a prompt is typed, and ... stands for any output."""

import doctest
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from educe.cli import main
from educe.repl.syntax import COMMANDS
from manual import blocks

DOCS = Path(__file__).parents[2] / "docs"
# The server's examples need a server, and are run with its tests.
PAGES = [
    page
    for page in [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]
    if re.search(r"^\$ educe", page.read_text(encoding="utf-8"), re.MULTILINE)
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(DOCS.parent)))
def test_console_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = None
    for kind, text in blocks(page):
        for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:] if kind == "console" else []:
            command, _, expected = example.partition("\n")
            if command == "echo $?":
                assert f"{result.exit_code}\n" == expected
                continue
            if not command.startswith("educe"):
                if not (tmp_path / "kb").exists():
                    shutil.copytree(DOCS.parent / "kb", tmp_path / "kb")
                subprocess.run(command, shell=True, check=True)
                continue
            typed = "".join(re.findall(r"^(?:educe)?> (.*\n)", expected, re.MULTILINE))
            result = CliRunner().invoke(main, shlex.split(command)[1:], input=typed)
            assert doctest.OutputChecker().check_output(expected, result.output, doctest.ELLIPSIS), result.output
    assert result


def test_the_manual_names_every_command():
    commands, repl = (
        (DOCS / f"reference/tools/{page}.md").read_text(encoding="utf-8") for page in ("commands", "repl")
    )
    assert [name for name in COMMANDS if f"`{name}" not in repl] == []
    assert [name for name in main.commands if not re.search(rf"`educe \[?{name}\b", commands)] == []
