"""A slip gets advice that fits what was typed."""

import pytest

import educe

LOAN = """goal decision
attribute income: number 0..9000 ask "Income?"
attribute decision: one of granted, refused
rule low: if income < 1000 then decision is refused
rule high: if income >= 1000 then decision is granted
"""


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("how to not refused", "income = 1000 or more"),
        ("how not granted", "decision is not granted"),
        ("show refused", "refused: cf 1"),
        ("what if granted", "Did you mean decision is granted?"),
        ("show test", "Did you mean the command tests?"),
        ("show answer", "Did you mean the command show answers?"),
        ("show incme", "Did you mean income?"),
        ("show sqr(income)", "Did you mean sqrt?"),
        ("how asked", "written asked()"),
        ("tell income 20", "Write NAME = VALUE"),
        ("undo", "Did you mean back?"),
        ("how rest", "nothing declares or concludes rest"),
    ],
)
def test_what_follows_a_command(talk, folder, line, reply):
    (folder / "loan.kb").write_text(LOAN)
    shown = talk("loan.kb", "500", line).partition(f"educe> {line}")[2]
    assert reply in shown and "best" not in shown


def test_an_undeclared_name_is_not_taken_for_a_function():
    with pytest.raises(educe.LoadError, match="Declare it, for example: attribute rest"):
        educe.loads("rule r: if rest then well")


def test_a_case_is_retained_once_though_the_base_is_reloaded(talk, folder):
    (folder / "past.csv").write_text("income,decision\n1,refused\n")
    (folder / "loan.kb").write_text(LOAN + 'cases past from "past.csv" given income then decision')
    again = ["retain refused", "reload", "retain refused"]
    assert talk("loan.kb", "500", "retain refused", *again, "restart", "500", again[0]).count("retained already") == 2
    assert (folder / "past.csv").read_text() == "income,decision\n1,refused\n500,refused\n500,refused\n"
