"""The REPL on a real pseudo-terminal."""

import io
import os
import re
import sys
from datetime import date
from pathlib import Path

import pytest

import educe

pexpect = pytest.importorskip("pexpect")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="pexpect needs a POSIX pseudo-terminal")

COLOUR = re.compile(r"\x1b\[(?:[0-9]+;)*(?:[349][0-7]|[34]8;5;[0-9]+)(?:;[0-9]+)*m")
READY = "\x1b[?2004h"  # prompt_toolkit turns bracketed paste on once it reads keys


class Terminal:
    def __init__(self, kb, **settings):
        env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        env |= {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "EDUCE_HISTORY": "history", **settings}
        self.child = pexpect.spawn(sys.executable, ["-m", "educe", kb], env=env, encoding="utf-8", timeout=60)
        self.child.logfile_read = self.log = io.StringIO()
        self.child.delaybeforesend = None
        self.child.expect_exact(READY)

    def press(self, keys):
        """Returns what was shown up to the next prompt."""
        self.child.send(keys)
        self.child.expect_exact(READY)
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", self.child.before)

    def type(self, *lines):
        return [self.press(line + "\r") for line in lines][-1]

    def leave(self, keys):
        self.child.send(keys)
        self.child.expect(pexpect.EOF)
        self.child.close()
        assert "Traceback" not in self.log.getvalue() and "internal error" not in self.log.getvalue()
        return self.child.exitstatus


@pytest.fixture
def start():
    started = []

    def begin(kb, **settings):
        started.append(Terminal(kb, **settings))
        return started[-1]

    yield begin
    for terminal in started:
        terminal.child.close(force=True)


def test_completion_colour_history_and_the_offer_to_save(start):
    terminal = start("rooms.kb")
    terminal.type("yes")
    terminal.child.send("bot\t")
    terminal.child.expect_exact("bottom")
    assert "gurgle" in terminal.type("")
    assert "sludge" in terminal.type("how fault")
    terminal.type("tell pressure = 3.21", "what if pressure = 3.22", "change pressure 3.23", "tel 3.24", "how x3")
    terminal.press("\x04")
    terminal.type("y")
    assert "not a saved consultation" in terminal.type("rooms.kb")
    assert terminal.leave("\r") == 0
    assert educe.load("rooms.kb").resume("rooms.json").value("pressure") == 3.23
    assert re.findall(r"^\+(.*)", Path("history").read_text(), re.MULTILINE) == ["how fault"]
    assert COLOUR.search(terminal.log.getvalue())


def test_ctrl_c_cancels_a_line_a_change_and_a_restart(start):
    terminal = start("rooms.kb", NO_COLOR="1")
    assert "Is the boiler lit?" in terminal.press("no\x03")
    terminal.type("yes", "change boiler-lit")
    assert "stays as it was" in terminal.press("\x03")
    terminal.type("restart")
    assert "Which part" in terminal.press("\x03")
    assert "boiler-lit (answered)" in terminal.type("show answers")
    terminal.type("quit")
    assert terminal.leave("n\r") == 0
    assert not list(Path().glob("*.json")) and not COLOUR.search(terminal.log.getvalue())


def test_a_conflict_offers_to_change_an_answer(start):
    terminal = start("defaults.kb")
    assert "2  shutters-down (given)" in terminal.type("tell open, shutters-down")
    assert "- conflict" in terminal.type("2", "no")
    terminal.type("save")
    assert terminal.leave("\x04") == 0


def test_reload_keeps_the_answers(start):
    file, terminal = Path("rooms.kb"), start("rooms.kb")
    text = file.read_text().split("test ")[0]
    terminal.type("y", "top", "y", "upper")
    file.write_text(text + "rule broken: if")
    assert "rooms.kb:" in terminal.type("reload") and "0.7" in terminal.type("show")
    file.write_text(text.replace("cf 0.7", "cf 0.9").replace("upper", "attic"))
    shown = terminal.type("reload")
    assert "floor(room-1) = upper" in shown and "(cf 0.7, now 0.9)" in shown and "Which floor" in shown
    terminal.press("\x04")
    assert terminal.leave("\x04") == 0


def test_after_yes_an_instance_may_be_named(start):
    Path("pets.kb").write_text("""
    entity pet ask first "Any pet?" ask "Another?"
    attribute fed(pet): yes/no ask "Is {pet} fed?"
    goal fed
    """)
    terminal = start("pets.kb")
    assert "Is Rex fed?" in terminal.type("yes", "Rex")
    assert "Is pet-1 fed?" in terminal.type("yes", "yes", "")


@pytest.mark.parametrize("cells", ["\r\n70\r\n\r\n72\r\n\r\n", "\t70\t\t72\t\r\n"])
def test_a_pasted_column_or_row_is_one_answer(start, cells):
    Path("load.kb").write_text(
        'attribute heat: series of number ask first "Heat?" attribute watts: number ask "Load?"\n'
        "goal high rule r: if last(heat) > 90 or watts > 50 then high"
    )
    terminal = start("load.kb")
    assert "Line 1 has more than one cell" in terminal.type("\x1b[200~1\t70\r\n2\t72\x1b[201~")
    assert "Load?" in terminal.type(f"\x1b[200~{cells}\x1b[201~")
    terminal.type("save load.json")
    saved = educe.load("load.kb").resume("load.json")
    assert (list(saved.value("heat")), saved.value("watts")) == ([None, 70, None, 72, None], None)


def test_resume_offers_today(start):
    text = 'attribute today: date\nattribute due: date ask "Due?"\nrule r: if due < today then late\ngoal late'
    Path("due.kb").write_text(text)
    assert "Saved" in start("due.kb").type("2020-06-01", "save due.json")
    saved = Path("due.json")
    saved.write_text(saved.read_text().replace(str(date.today()), "2020-03-01"))
    terminal = start("due.kb")
    assert "advises for 2020-03-01" in terminal.type("resume due.json")
    assert "today = 2020-03-01" in terminal.type("n", "show today")
    assert f"today = {date.today()}" in terminal.type("resume due.json", "", "show today")
    assert "today = 2020-03-01" in terminal.type("back", "show today")
