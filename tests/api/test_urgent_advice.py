import json

from click.testing import CliRunner

import educe
from educe.cli.commands import main

KB = """
attribute urgent: yes/no
attribute kind: one of urgent, calm
rule urgent: if urgent then kind is urgent
advice if urgent: "Note the time."
advice if urgent: "Get out."
advice urgent if urgent and kind is urgent: "Get out."
advice URGENT if not urgent: "Never shown."
"""


def test_it_comes_first_and_the_word_is_still_a_name():
    consultation = educe.loads(KB).consult({"urgent": True})
    for plain in (False, True):
        found = [(each.text, each.urgent) for each in consultation.advice(plain=plain)]
        assert found == [("Get out.", True), ("Note the time.", False)]
    assert consultation.value("advice()") == ["Note the time.", "Get out."]
    assert "URGENT: Get out." in consultation._repr_html_()


def test_run_puts_it_above_the_conclusions(tmp_path):
    (path := tmp_path / "a.kb").write_text(KB)
    command = ["run", str(path), "--tell", "urgent"]
    assert CliRunner().invoke(main, command).output.startswith("URGENT ADVICE\n  ! Get out.\n\nConclusions\n")
    assert json.loads(CliRunner().invoke(main, [*command, "--json"]).output)["advice"] == [
        {"text": "Get out.", "assuming": [], "urgent": True},
        {"text": "Note the time.", "assuming": []},
    ]


def test_a_smell_of_gas_is_urgent():
    consultation = educe.load("heating").consult()
    consultation.give("danger is smell-of-gas")
    assert consultation.advice()[0].urgent and "0800 111 999" in consultation.advice()[0].text
