"""Quotes, braces, markup and terminal escapes in an author's or a user's text mean nothing to any output."""

import json
import re
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import educe
from educe import plots
from educe.cli import main
from educe.language.ir.values import quote

ODD = "<blink a='\"'>&amp;]]> %s %(x)d $\\x$ \x1b]0;t\x07\x9b2J\x08\u202e\nFORGED"
TEXT = f"""
title ODD
goal out, heat, note
attribute kind: one of ODD, plain ask ODD help ODD means ODD
attribute note: text ask {quote("{{0}} " + ODD)}
attribute n: number 0..10 ODD ask "N?" term ODD rising(0, 10)
attribute heat: number 0..10 ODD term ODD triangle(0, 5, 10)
attribute s: series of one of ODD, plain
attribute tag(x): yes/no
fact s = [ODD, plain], tag(ODD)
rule r ODD source ODD: if kind is ODD and tag(?x) then out(?x)
rule f: if n is ODD then heat is ODD
rule dead: if kind is ODD and kind is plain and note = ODD then out(plain)
table t ODD given kind then spare: ODD -> ODD
never kind is ODD and tag(ODD)
advice if kind is ODD: {quote("{note} " + ODD)}
action a ODD: when kind is ODD do say ODD
network net ODD: node kind ODD: ODD 0.5, plain 0.5 observe kind
chain h ODD: start ODD 0.5, plain 0.5 move otherwise -> ODD 0.5, plain 0.5 observe s
cause flu ODD prior 0.1 explains kind is ODD
test ODD: given kind is ODD, note = ODD expect note is plain, advice() = []
test {quote(ODD + "2")}: expect tag(ODD)
""".replace("ODD", quote(ODD))
FILE = "k.kb" if sys.platform == "win32" else "{0}%s<blink>\x1b[2J\nFORGED.kb"
FACTS = {"kind": ODD, "note": ODD + "{n}", "n": 7}
TELL = f"kind is {quote(ODD)}, note = {quote(ODD)}, n = 7"
SUBJECTS = ["heat", "n", "s", "net", "h"]
LINES = ["why", "help", "1", "7", ODD.replace("\n", ""), "how", "how advice", "show", "show note", "rule r", "explain"]
LINES += ["why not out(plain)", "what if kind is plain", "agenda", "tests", "trace", "change kind", "back", "\x1b[2J"]
LINES += [*(f"{verb} {subject}" for verb in ("show", "plot") for subject in SUBJECTS), "reload", "load \x1b[2J.kb"]


def check_plain(output):
    assert not re.findall(".{0,40}[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", output)
    assert not re.findall(".*\nFORGED", output)
    assert "internal error" not in output


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / FILE).write_text(TEXT, "utf-8")
    (tmp_path / f"bad{FILE}").write_text(f"{TEXT} fact kind is {quote(ODD + '!')} include {quote(ODD)}", "utf-8")


@pytest.mark.parametrize(
    "command",
    [
        ["consult", FILE],
        ["run", FILE, "--tell", TELL, "--how", "out", "--show", "note", "--show", "net", "--show", "h", "--explain"],
        ["run", FILE, "--tell", f"n = {quote(ODD)}"],
        ["run", FILE, "--facts", ODD],
        ["test", FILE, "--coverage"],
        ["test", "."],
        ["check", "."],
        ["graph", FILE, "--format", "dot"],
        [ODD, FILE],
    ],
    ids=lambda command: ascii(command[0][:7]),
)
def test_commands(command):
    output = CliRunner().invoke(main, command, input="\n".join(LINES), color=True).output
    assert "blink" in output
    check_plain(output)


def test_json_and_junit_read_back():
    output = CliRunner().invoke(main, ["run", FILE, "--tell", TELL, "--show", "note", "--json"]).stdout
    check_plain(output)
    assert json.dumps(ODD) in json.dumps(json.loads(output))
    CliRunner().invoke(main, ["test", ".", "--junit", "out.xml"])
    tags = {element.tag for element in ElementTree.parse("out.xml").iter()}
    assert tags == {"testsuites", "testsuite", "testcase", "failure", "error"}


def test_notebook():
    kb, tags, parser = educe.load(FILE), set(), HTMLParser()
    c = kb.consult(FACTS)
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    for each in (kb, c, c.how(), c.why_not("out(plain)"), c.what_if("n = 1"), c.explain(), kb.consult().why()):
        parser.feed(each._repr_html_() if hasattr(each, "_repr_html_") else "")
    assert "table" in tags and "blink" not in tags


@pytest.mark.parametrize("subject", SUBJECTS[1:])
def test_plots(subject):
    plot = educe.load(FILE).consult(FACTS).plot(subject)
    check_plain(plots.to_text(plot, 160))
    pytest.importorskip("matplotlib")
    plots.save(plot, "plot.svg")
    assert "<blink" in "".join(ElementTree.parse("plot.svg").getroot().itertext())


@pytest.mark.parametrize("note", [ODD, "{n} {{", '\\" expect no', "a\rb", " a \n b ", "\\n", "#", ""])
def test_a_recorded_test_replays(note):
    c = educe.loads(TEXT).consult(FACTS | {"note": note})
    c.run()
    result = educe.loads(TEXT + c.as_test(note + "!")).test(2)[0]
    assert not result.failures
