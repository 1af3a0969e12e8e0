"""How the results are arranged for a reader."""

from pathlib import Path

import pytest

from educe.console.report import marks

TEXT = """
goal fault, urgent
attribute noise: one of hum, tick ask "What do you hear?" means hum "a low hum"
attribute new: yes/no attribute oiled: yes/no attribute rattles: yes/no
attribute fault: any of pump, pipes means "the causes" means pump "a worn pump"
cause air explains rattles
rule heard: if noise is hum then humming
rule worn: if humming unless new unless oiled then fault is pump cf 0.8
rule hurry: if humming unless oiled then urgent cf 0.5
rule rubbing: if noise is tick then fault is pipes
rule airy: if abduced(air) then urgent
advice if fault is pump: "Change it."
"""


@pytest.fixture(autouse=True)
def file(folder):
    Path("a.kb").write_text(TEXT)


def test_a_menu_headings_and_one_list_of_assumptions(talk):
    transcript = talk("a.kb", "1")
    assert "   1  a low hum\n   2  tick\n> 1\n  → a low hum\n" in transcript
    expected = """
Conclusions
  █████░░░░░ 0.5  urgent [1]
  The causes:
  ████████░░ 0.8  a worn pump [1, 2]

Advice
  - Change it. [1, 2]

Assuming that
  [1] not oiled
  [2] not new
"""
    assert expected in transcript


def test_runs_of_footnotes_are_joined():
    assert marks("eabc", {"a": 1, "b": 2, "c": 3, "d": 4, "e": 5}) == "1-3, 5"


def test_idle_causes_are_mentioned_only_if_they_are_goals(talk):
    assert "No finding" not in talk("a.kb", "1")
    assert "Nothing is concluded" in talk("a.kb", "unknown")
    Path("a.kb").write_text(TEXT.replace("goal fault", "goal causes, fault"))
    assert "No finding is present" in talk("a.kb", "1")


def test_a_change_lists_inner_beliefs_only_under_trace(talk):
    assert "- humming" not in (transcript := talk("a.kb", "1", "change noise tick"))
    assert "+ the causes include pipes" in transcript
    assert "- humming" in talk("a.kb", "1", "trace on", "change noise tick")


def test_how_and_why_not_take_a_value_alone(talk):
    for words in ("pump", "a worn pump"):
        assert "by rule worn" in talk("a.kb", "1", f"how {words}")
    assert "rule rubbing" in talk("a.kb", "1", "why not pipes")
    assert "nothing declares or concludes pumps" in talk("a.kb", "1", "how pumps")
