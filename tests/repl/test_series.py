"""Series and models of time at the front ends. The figures are Russell and Norvig's, and the acceptance files'."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import educe
from educe import plots
from educe.cli import main
from educe.reading.answers import read_answer
from educe.repl.completion import complete
from educe.repl.syntax import COMMANDS

ACCEPTANCE = Path(__file__).parents[1] / "acceptance"
UMBRELLA, CART = str(ACCEPTANCE / "umbrella.kb"), str(ACCEPTANCE / "tracking.kb")
DAYS = [True, True, False, True, True]
SITES = """
attribute umbrella(site): series of yes/no
dynamic sky:
  first rain: yes 0.5, no 0.5
  node rain given previous(rain):
    yes -> yes 0.7, no 0.3
    no -> yes 0.3, no 0.7
  node umbrella given rain:
    yes -> yes 0.9, no 0.1
    no -> yes 0.2, no 0.8
  observe umbrella
"""


def typed(kb, name, line):
    c = educe.load(kb).consult()
    c.answer(read_answer(c.question(name), line).value)
    return c.value(name)


@pytest.mark.parametrize(
    "line",
    ["1.2 2 ? 4.4", "[1.2, 2, unknown, 4.4]", "1,2 2 ? 4,4", "1,2; 2; ?; 4,4", "1,2, 2, ?, 4,4", "1.2,2,?,4.4,"]
    + ["1.2 m, 2m, ?, 4.4 m"],
)
def test_numbers_as_people_type_them(line):
    assert typed(CART, "reading", line) == [1.2, 2, None, 4.4]


@pytest.mark.parametrize("line", ["yes, no, unknown", "Y n ?", "[1 0 ?]", "true; false; ?"])
def test_names_as_people_type_them(line):
    assert typed(UMBRELLA, "umbrella", line) == [True, False, None]


@pytest.mark.parametrize("line", ["1,2", "1.5 2,5", "1,000,000", "1,200 1,300", "1, , 3", "1 2 cf 0.5", "1 x"])
def test_doubtful_numbers_are_refused(line):
    with pytest.raises(educe.Error):
        typed(CART, "reading", line)


def test_append_lists_what_changed_and_is_private(talk):
    out = talk(UMBRELLA, "yes", "append umbrella = yes no", "append umbrella ?", "append take-coat = yes")
    assert "- take-coat (was cf 0.8)" in out and "[yes, yes, no, unknown]" in out and "is not a series" in out
    assert COMMANDS["append"].private


def test_a_column_is_read_from_a_file(talk):
    Path("my log.csv").write_text("day;Range (m)\n1;1,2\n2;2,1\n3;\n4;4,4\n5;5,3\n")
    Path("wide.csv").write_text("near,far\n1,2\n")
    Path("bare.csv").write_text("1.2\n2.1\n")
    lines = ["change reading from bare.csv", "change reading from wide.csv", "append reading from my log.csv Range (m)"]
    out = talk(CART, *lines, "show cart")
    assert "the column has no heading" in out and "has no column reading" in out
    assert "[1.2, 2.1, unknown, 4.4, 5.3]" in out and "mean 5.323" in out


def test_a_model_of_each_instance(talk):
    Path("sites.kb").write_text(SITES)
    Path("log.csv").write_text("site,umbrella\nOslo,yes\nrome,no\noslo,yes\n")
    lines = [
        "append umbrella(oslo) from log.csv",
        "show sky(oslo).rain",
        "plot sky(oslo).rain",
        "show sky",
        "append umbrella(rome) = no",
        "plot sky",
        "show sky(x)",
    ]
    out = talk("sites.kb", *lines)
    assert out.lower().count("model sky(oslo), after 2 readings") == 2
    assert "yes 0.883, no 0.117" in out and "probability of rain is yes" in out
    assert "Write sky(oslo) or sky(rome)." in out and "sky(x), before any reading" in out


def test_the_trellis_and_the_path(talk):
    out = talk(UMBRELLA, "y y n y y", "show trellis weather", "show weather")
    assert re.search(r"rain +0.8182\* +0.5155\* +0.0361 +0.0334\* +0.0210\*", out)
    assert "rain, rain, dry, rain, rain" in out


def test_a_long_series_is_shown_briefly_and_kept_whole(talk):
    Path("days.csv").write_text("seen\n" + "yes\nyes\nno\n" * 1000)
    lines = [
        "show weather",
        "show trellis",
        "plot weather",
        "show answers",
        "show likeliest(weather)",
        "save case.json",
    ]
    out = talk(UMBRELLA, "from days.csv", *lines, "save test long cases.kb")
    assert len(out) < 6000 and "3,000 readings" in out and re.search(r"\de-\d{3,}\*", out)
    assert educe.load(UMBRELLA).resume("case.json").value("umbrella") == [True, True, False] * 1000
    assert all(result.passed for result in educe.load("cases.kb").test())


def test_plots_hold_the_estimates():
    rain = educe.load(UMBRELLA).consult({"umbrella": [True, True]}).plot("weather").tracks[0].values
    assert rain.filtered == pytest.approx([0.818, 0.883], abs=5e-4)
    assert rain.smoothed == pytest.approx([0.883, 0.883], abs=5e-4)
    assert rain.predicted[0] == pytest.approx(0.3 + 0.4 * 0.883, abs=5e-4)
    c = educe.load(CART).consult({"reading": [1.2, 2.1, None, 4.4, 5.3]})
    (position,) = c.plot("cart.position").tracks
    assert (position.values.smoothed[2], position.deviations.filtered[4]) == pytest.approx((3.2384, 1.6094), abs=5e-5)
    assert position.readings[0].values == c.plot("reading").readings[0].values == [1.2, 2.1, None, 4.4, 5.3]


@pytest.mark.parametrize("readings", [[3], [None], [5, 5], [0] * 700 + [99] + [0] * 700])
def test_any_series_can_be_drawn(readings):
    pytest.importorskip("matplotlib")
    c = educe.load(CART).consult({"reading": readings})
    for name in ("cart", "reading"):
        for width in (24, 80):
            assert "..." not in plots.to_text(c.plot(name), width).split("|", 1)[1]
        plots.save(c.plot(name), Path("plot.svg"))
        assert "reading (m)" in Path("plot.svg").read_text()
    assert 99 not in readings or re.search(r"99 \| +x\n", plots.to_text(c.plot("reading")))


def test_run_shows_series_and_models():
    shows = [f"--show={each}" for each in ("umbrella", "weather", "trellis weather")]
    command = ["run", UMBRELLA, "--tell", "umbrella = [yes, yes, no, yes, yes]", *shows]
    shown = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)["shown"]
    assert shown["umbrella"] == DAYS and shown["weather"]["likeliest"] == ["rain", "rain", "dry", "rain", "rain"]
    assert shown["trellis weather"]["rain"] == pytest.approx([0.8182, 0.5155, 0.0361, 0.0334, 0.0210], abs=5e-5)
    assert "0.5155*" in CliRunner().invoke(main, command).stdout


@pytest.mark.parametrize(
    "kb, line, expected",
    [
        (UMBRELLA, "append ", ["umbrella"]),
        (UMBRELLA, "append umbrella = ", ["yes", "no"]),
        (UMBRELLA, "plot ", ["umbrella", "weather"]),
        (UMBRELLA, "show trellis ", ["weather"]),
        (UMBRELLA, "show probability(weather is ", ["rain", "dry"]),
        (UMBRELLA, "yes, ", ["yes", "no", "unknown"]),
        (CART, "plot cart.", ["cart.position", "cart.speed"]),
    ],
)
def test_completion(kb, line, expected):
    c = educe.load(kb).consult()
    assert [each.text for each in complete(line, c, c.question())] == expected
