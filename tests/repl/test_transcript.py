"""The REPL's commands, through a pipe. The certainties are those of the tests in rooms.kb and defaults.kb."""

import json
from pathlib import Path

import pytest

import educe
from educe.repl.syntax import COMMANDS

AIR = ("y", "top", "yes", "upper", "0.5", "no", "no")  # trapped-air: 0.7 + 0.5 - 0.7 x 0.5 = 0.85


def after(transcript, line):
    """What was printed between a typed line and the next prompt."""
    rest = transcript.split(f"> {line}\n", 1)[1]
    return rest.split("\n> ")[0].split("\neduce> ")[0]


def test_an_interview_ends_in_conclusions_and_a_prompt(talk):
    out = talk("rooms.kb", *AIR, "show pressure * 2")
    assert "Conclusions\n  ████████░░ 0.85  the fault in radiator-1 is trapped-air\n" in out
    assert "educe> show pressure * 2\npressure * 2: 1\n" in out
    assert out.count("Conclusions") == 1


def test_the_end_of_input_shows_the_conclusions_so_far(talk):
    assert "so far\n  ███████░░░ 0.7  the fault" in after(talk("rooms.kb", "y", "1"), "(end of input)")


@pytest.mark.parametrize("bad", ["0.5 psi", "9", "low", "1 200"])
def test_a_bad_answer_is_refused_and_asked_again(talk, bad):
    out = talk("rooms.kb", *AIR[:4], bad, "0,5 bar cf 0.8")
    assert "takes a number from 0 to 4" in after(out, bad) and "gauge read?" in after(out, bad)
    assert "0.82  the fault" in out  # 0.7 + 0.4 - 0.7 x 0.4


def test_why_goes_a_step_nearer_the_goal_each_time(talk):
    steps = talk("rooms.kb", *AIR[:4], "why", "why", "why").split("> why\n")[1:]
    assert "rule gauge-low" in steps[0] and "rule noise" not in steps[0]
    assert "rule noise" in steps[1] and "is a goal" in steps[2]


def test_explanations(talk):
    lines = ["how fault", "explain", "how fault --labels --all", "why not fault(radiator-1) is sludge", "rule air"]
    how, explain, labelled, why_not, rule = (after(talk("rooms.kb", *AIR, *lines), line) for line in lines)
    assert "rule air" in how and "rule noise" in how and "in-list" not in how
    assert explain == how and "in-list" in labelled
    assert "rule silt" in why_not and 'rule air "Air collects at the top": if' in rule


def test_what_if_changes_nothing(talk):
    out = talk("rooms.kb", *AIR, "what if pressure = 2", "show")
    assert "(cf 0.85, now 0.7)" in after(out, "what if pressure = 2")
    assert "0.85" in after(out, "show")


@pytest.mark.parametrize(
    "lines",
    [
        ["change pressure", "2"],
        ["change pressure to 2 bar"],
        ["change Pressure=2"],
        ["change 7 2"],
        ["change gurgles no"],
        ["change not gurgles(radiator-1)"],
        ["tell pressure = 2"],
        ["retract pressure"],
        ["back", "back", "back"],
    ],
)
def test_a_change_lists_what_followed(talk, lines):
    assert "trapped-air (cf 0.85, now 0.7)" in talk("rooms.kb", *AIR, *lines)


@pytest.mark.parametrize("lines", [["change boiler-lit", "back"], ["change boiler-lit maybe"]])
def test_an_abandoned_change_returns_to_the_open_question(talk, lines):
    out = talk("rooms.kb", "y", *lines, "bottom")
    assert "Which part of radiator-1" in after(out, lines[-1]) and "0.8  the fault in radiator-1 is sludge" in out


def test_a_named_instance_and_its_facts(talk):
    out = talk("rooms.kb", "n", "bay", "n", "n", "show fault", "show answers")
    assert "the fault in bay is no-heat" in after(out, "show fault")
    assert "radiator(bay, room-1) (answered)" in after(out, "show answers")


def test_trace(talk):
    out = talk("rooms.kb", "trace on", "y", "top", "trace", "yes")
    assert "+ the fault in radiator-1 is trapped-air (cf 0.7)" in after(out, "top")
    assert after(out, "yes").startswith("\nWhich floor")


def test_a_conflict_names_its_answers_and_swallows_no_line(talk, folder):
    (folder / "clash.kb").write_text(
        'attribute a: yes/no ask "A?" attribute b: yes/no ask "B?" attribute c: yes/no ask "C?" goal x, y\n'
        "rule p: if a then x\nrule q: if b then not x\nrule r: if c then y"
    )
    out = talk("clash.kb", "y", "yes", "1", status=1)
    assert "- a (answered)\n  - b (answered)\n  To change one: change a or change b." in after(out, "yes")
    assert "1  y\n" in after(out, "1")
    assert "- conflict" in talk("clash.kb", "y", "yes", "change b no")


def test_assumptions_and_ties(talk):
    out = talk("defaults.kb", "tell bird(tweety), quaker(nixon), republican(nixon)", "show extensions 1")
    assert "0.9  flies(tweety)\n                  assuming that" in out
    assert "enlists(nixon), not pacifist(nixon)\n" in out and "  pacifist(nixon)\n" in out
    assert "cut at 1" in after(out, "show extensions 1")


def test_thirty_ties_list_only_a_few_alternatives(talk):
    facts = ", ".join(f"quaker(p{n}), republican(p{n}), not enlists(p{n})" for n in range(30))
    assert "The list is cut at 8" in talk("defaults.kb", f"tell {facts}")


def test_plot(talk, folder):
    (folder / "heat.kb").write_text("attribute heat: number 0..10 term mild triangle(0, 5, 10)")
    assert "mild" in after(talk("heat.kb", "tell heat = 4", "plot heat"), "plot heat")
    pytest.importorskip("matplotlib")
    talk("heat.kb", 'plot heat "my plot.svg"')
    assert "<svg" in (folder / "my plot.svg").read_text()


def test_save_resume_and_restart(talk):
    talk("rooms.kb", *AIR[:5], "save", "restart", "n", "save")
    assert json.loads(Path("rooms.json").read_text())["version"] == 2
    assert "no-heat" in talk("rooms.kb", "resume rooms-2.json")
    assert "0.85  the fault" in talk("rooms.kb", "resume rooms.json")
    Path("rooms.kb").write_text(Path("rooms.kb").read_text().split("test ")[0].replace("upper", "attic"))
    assert "floor(room-1) = upper" in after(talk("rooms.kb", "resume rooms.json"), "resume rooms.json")


@pytest.mark.parametrize("content", ["my notes", '{"format": "other"}'])
def test_save_replaces_no_other_file(talk, content):
    Path("notes.json").write_text(content)
    assert "is not a saved consultation" in talk("rooms.kb", "y", "save notes.json")
    assert Path("notes.json").read_text() == content


def test_save_test_prints_appends_or_makes_a_file_that_passes(talk):
    original = Path("rooms.kb").read_bytes()
    lines = ["save test in print", 'save test "air, twice" rooms.kb', "save test new.kb", "save test new.kb"]
    assert after(talk("rooms.kb", *AIR, *lines), lines[0]).startswith('test "in print":\n  answer boiler-lit')
    assert Path("rooms.kb").read_bytes().startswith(original)
    results = educe.load("new.kb").test()
    assert [result.name for result in results[-3:]] == ["air, twice", "consultation 1", "consultation 2"]
    assert all(result.passed for result in results)


@pytest.mark.parametrize("content", [b"my notes", "title 'x'".encode("utf-16"), b"attribute other: text"])
def test_save_test_leaves_a_file_that_it_would_spoil(talk, content):
    Path("other.kb").write_bytes(content)
    assert "Added" not in talk("rooms.kb", *AIR, "save test other.kb")
    assert Path("other.kb").read_bytes() == content


def test_load_and_the_offer_of_examples(talk):
    out = talk(None, "how", "car", "load nothing.kb", "load rooms.kb", "quit", "y")
    assert all(name in out.split("educe> ")[0] for name in educe.examples())
    assert "No knowledge base" in after(out, "how") and "Car troubleshooter" in after(out, "car")
    assert "trouble with the car" in after(out, "load nothing.kb") and out.endswith("> quit\n")


def test_help_covers_every_command(talk):
    out = talk("rooms.kb", "help", "help why not", "help pressure", "hlep")
    assert all(f"  {name} " in after(out, "help") for name in COMMANDS)
    assert "what stopped" in after(out, "help why not") and "from 0 to 4" in after(out, "help pressure")
    assert "Did you mean the command help?" in after(out, "hlep")


@pytest.mark.parametrize("argument", ["", "nonsense", "(", '"', "1", "room", "a\x00b", "~nobody/x/y"])
def test_no_command_breaks_on_a_bad_argument(talk, argument):
    lines = [f"/{name} {argument}" for name in COMMANDS if name not in ("quit", "load")]
    assert talk("rooms.kb", *lines, f"load {argument}" if argument != "1" else "").count("(end of input)") == 1


def test_users_text_cannot_drive_the_terminal(talk, folder):
    (folder / "odd.kb").write_text('title "\x1b[2J<b>" goal x attribute x: text ask "[red]\x1b]0;x\x07?"')
    out = talk("odd.kb", "\x1b[31m")
    assert "\\x1b[2J<b>" in out and "[red]" in out and "> \\x1b[31m" in out
