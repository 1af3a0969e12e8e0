"""`how to` in the REPL and on the command line, and `fixed` in the language."""

import json

import pytest
from click.testing import CliRunner

import educe
from educe.cli.commands import main
from educe.repl.completion import complete

GRANT = """
goal verdict
attribute savings: number 0..100000 "crowns" ask "Savings?" means "the amount saved"
attribute born: date fixed
attribute verdict: one of granted, refused, pension
rule poor: if savings <= 8000 then verdict is granted
rule rich: if savings > 8000 then verdict is refused
rule old: if born < 1960-01-01 then verdict is pension
"""
TOLD = "savings = 9000, born = 1990-01-01"


@pytest.fixture
def educe_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "grant.kb").write_text(GRANT)

    def run(*arguments, typed="", status=0):
        result = CliRunner().invoke(main, arguments, input=typed)
        assert result.exit_code == status, result.output
        return " ".join(result.output.split())

    return run


def test_the_repl_takes_a_condition_or_a_value_and_changes_nothing(educe_says):
    said = educe_says("grant.kb", typed="9000\nhow to verdict is granted\nhow-to granted?\nshow savings\nhelp how to\n")
    assert said.count("the amount saved is 8000 crowns or less (now 9000 crowns)") == 2
    assert "9000" in said.partition("show savings")[2] and "declared fixed" in said


def test_the_command_and_its_condition_are_completed():
    c = educe.loads(GRANT).consult()
    assert [each.text for each in complete("how to verdict is g", c, None)] == ["granted"]
    assert "how to" in [each.text for each in complete("how t", c, None)]


def test_run_prints_the_ways_or_what_stands_in_the_way(educe_says):
    asked = ("run", "grant.kb", "--tell", TOLD, "--how-to", "granted", "--how-to", "born < 1960-01-01")
    assert "It would take a change to what is fixed: born = 1959-12-31" in educe_says(*asked)
    granted, older = json.loads(educe_says(*asked, "--json"))["how_to"].values()
    assert [(way["changes"], way["cost"]) for way in granted["ways"]] == [({"savings": 8000}, 1)]
    assert (older["ways"], older["cut"], len(older["obstacles"])) == ([], False, 1)
    assert "Did you mean savings" in educe_says("run", "grant.kb", "--how-to", "savngs < 5", status=2)


def test_it_is_translated(educe_says):
    said = educe_says("consult", "grant.kb", "--language", "de", typed="9000\nwie erreiche ich granted\n")
    assert "Das würde genügen" in said and "oder weniger (jetzt 9" in said


def test_fixed_is_still_a_name():
    kb = educe.loads(
        "attribute fixed: yes/no fixed\nattribute rate: one of fixed, free\nrule r: if rate is fixed or fixed then ok"
    )
    assert [way.changes for way in kb.consult().how_to("ok")] == [{"rate": "fixed"}]
