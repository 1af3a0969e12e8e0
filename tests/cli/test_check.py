from pathlib import Path

import pytest
from click.testing import CliRunner

from educe import LoadError
from educe.cli.commands import main
from educe.cli.suites import check_files

PART = 'attribute a: yes/no ask "A?"\nrule dead: if a and not a then b\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(**files):
    for name, text in files.items():
        Path(f"{name}.kb").write_text(text, encoding="utf-8")
    return CliRunner().invoke(main, ["check", "."])


def test_a_warning_has_its_place_and_does_not_fail_the_check():
    result = check(part=PART)
    assert (result.exit_code, result.stdout) == (0, "ok    part.kb: 2 attributes, 1 rule, 0 tests, 1 warning\n")
    assert result.stderr.splitlines()[:3] == [
        "part.kb:2:1: warning: rule dead can never fire: 'a' and 'not a' cannot hold together",
        "    rule dead: if a and not a then b",
        "    ^",
    ]


def test_strict_makes_a_warning_fail(capsys):
    check(part=PART, sound="fact a")
    (error,) = check_files(["."], strict=True)
    assert isinstance(error, LoadError) and len(error.diagnostics) == 1
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["FAIL", "ok"]


def test_a_file_with_errors_has_no_warnings():
    result = check(part=PART + "rule r: if nothing then c")
    assert result.exit_code == 1 and "warning" not in result.output


def test_a_warning_in_an_included_file_is_shown_once():
    assert check(part=PART, one='include "part.kb"', two='include "./part.kb"').stderr.count("warning:") == 1


def test_a_fragment_is_not_judged_alone():
    part = 'goal b attribute a: yes/no ask "A?" rule r: if a then b and c'
    assert "nothing reads" in check(part=part).stderr
    assert check(whole='include "part.kb" advice if c: "C."').stderr == ""


def test_files_that_include_each_other_are_still_judged():
    assert check(one=PART + 'include "two.kb"', two='include "one.kb"').stderr.count("warning:") == 1
