"""Warnings that take long hold up neither the errors nor the next edit."""

import pytest

from educe.lsp import diagnostics
from educe.lsp.documents import Document
from educe.lsp.workspace import Disk, Workspace

SOUND = "attribute a: yes/no\nrule one: if a then b\nrule two: if a then b\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(diagnostics, "_SLOW", -1e-9)
    checks, disk = diagnostics.Checks(), Disk()

    def kinds_shown(text, stale=lambda: False):
        document, shown = Document("untitled:1", None, tmp_path, text), []
        checks.run(Workspace([document], disk), stale, shown.append)
        return [{"error" if mark.is_error else "warning" for mark in marks[document]} for marks in shown]

    return kinds_shown


def test_a_mended_error_goes_before_the_warnings_come(run):
    assert run(SOUND + "rule") == [{"error"}]
    assert run(SOUND) == [set(), {"warning"}]
    assert run(SOUND + "\n") == [{"warning"}]  # which do not flicker


def test_an_edit_stops_the_warnings(run):
    answers = iter([False, False, True])
    assert run(SOUND, lambda: next(answers)) == []
    assert run(SOUND) == [{"warning"}]
