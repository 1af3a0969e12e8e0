import csv
from pathlib import Path

import pytest
from click.testing import CliRunner

import educe
from educe.cli import main

PARTS = Path(__file__).parents[2] / "kb" / "eligibility"


def test_check_is_silent():
    result = CliRunner().invoke(main, ["check", "eligibility"])
    assert (result.exit_code, result.stderr) == (0, "")


def test_the_households_get_what_they_expect(tmp_path):
    out, members = tmp_path / "out.csv", f"member={PARTS / 'members.csv'}"
    arguments = ["batch", "eligibility", str(PARTS / "households.csv"), "--instances", members, "-o", str(out)]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output
    rows = list(csv.DictReader(out.read_text("utf-8").splitlines()))
    assert [row["decision agrees"] for row in rows] == ["true"] * 12
    assert [row["award agrees"] for row in rows] == ["true" if row["Award"] else "" for row in rows]


def test_impossible_answers_are_refused_in_place():
    c = educe.load("eligibility").consult({"today": "2025-06-01"})
    for answer in (True, "2010-01-01", 9000):
        c.answer(answer)
    with pytest.raises(educe.Error, match="cannot be more than they are"):
        c.answer(9001)
    for answer in (2000, "2025-01-01"):
        c.answer(answer)
    assert c.question().attribute == "born"
    with pytest.raises(educe.Error, match="to today"):
        c.answer("2083-01-01")
