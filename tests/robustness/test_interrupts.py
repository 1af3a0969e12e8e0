"""Ctrl-C at any line of a call leaves the consultation as it was before the call, or as it is after."""

import gc
import linecache
import os
import random
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

import educe

TEXT = """
goal alarm, warm, level
attribute lit: yes/no ask "Lit?"
attribute signs: any of smoke, heat, smell ask "Signs?"
attribute n: number
attribute s: series of number
attribute edge(a, b): yes/no
entity room ask first "A room?" ask "Another?"
attribute hot(room): yes/no ask "Hot?"
fact edge(a, b), edge(b, c), s = [1]
rule one: if signs is smoke and signs is heat unless lit then alarm cf 0.8
rule two: if hot then warm
rule base: if edge(?x, ?y) then path(?x, ?y)
rule step: if path(?x, ?y) and edge(?y, ?z) then path(?x, ?z)
define level = count(?x where path(a, ?x)) + sum(s)
action up: when n < 3 do tell n = n + 1, say "{n}"
action mark: when path(a, ?x) do tell seen(?x)
"""
KB = educe.loads(TEXT)
CALLS = [
    "c.tell('signs', ['smoke', 'heat'])",
    "c.tell('edge', of=('c', 'd'))",
    "c.tell_rows('edge', [('c', 'd'), ('d', 'a')])",
    "c.give('lit, signs is smell, n = 1')",
    "c.append('s', [2, 3])",
    "c.retract('edge', of=('a', 'b'))",
    "c.withdraw('n, s')",
    "c.answer(['smoke', 'heat'])",
    "c.answer(['heat']); c.question() | c.answer('hall')",
    "c.answer(['heat']) | c.question()",
    "c.answer(['heat']) | c.back()",
    "c.tell('edge', of=('c', 'a')) | c.update()",
    "c.run()",
    "c.tell('signs', ['smoke', 'heat']) | c.how('alarm')",
]
PACKAGE = os.path.dirname(educe.__file__)


def interrupted(step, c, at):
    """Raise KeyboardInterrupt at the Nth line that educe runs. Returns how many it came to."""
    lines = 0

    def trace(frame, event, _):
        nonlocal lines
        # A tracer, unlike a signal, can come between the end of a `with` block and the release of its lock.
        leaving = re.match(r" *with \w+:", linecache.getline(frame.f_code.co_filename, frame.f_lineno or 0))
        if event == "line" and not leaving and (lines := lines + 1) == at:
            raise KeyboardInterrupt
        return trace if frame.f_code.co_filename.startswith((PACKAGE, "<educe")) else None

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        with suppress(KeyboardInterrupt):
            exec(step, {"c": c})
    finally:
        sys.settrace(earlier)
        gc.enable()
    return lines


def outcome(c):
    """How it stands, and how it goes on."""
    found = [sorted(map(str, c.facts())), sorted(map(str, c.beliefs())), c.said(), str(c.question())]
    c.run()
    c.tell("edge", of=("b", "e"))
    return [*found, sorted(map(str, c.beliefs())), c.said(), str(c.back()), sorted(map(str, c.facts()))]


@pytest.mark.parametrize("call", CALLS)
def test_an_interrupted_call_is_done_or_not_done(call):
    setup, _, step = call.rpartition(" | ")

    def ready():
        c = KB.consult({"n": 0})
        c.question()
        exec(setup, {"c": c})
        return c

    done = ready()
    exec(step, {"c": done})
    either = [outcome(ready()), outcome(done)]
    lines = interrupted(step, ready(), 0)
    for at in random.Random(1).sample(range(1, lines + 1), min(lines, 40)):
        interrupted(step, c := ready(), at)
        assert outcome(c) in either, at


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_the_repl_goes_on_after_a_long_run_is_stopped(tmp_path):
    pexpect = pytest.importorskip("pexpect")
    (tmp_path / "spin.kb").write_text(
        'goal n attribute go: yes/no attribute n: number ask "How many?"\n'
        "action up: when go and n >= 0 do tell n = n + 1"
    )
    settings = {"EDUCE_MAX_FIRINGS": "999999999", "EDUCE_HISTORY": str(tmp_path / "history"), "TERM": "dumb"}
    repl = pexpect.spawn(sys.executable, ["-m", "educe", "spin.kb"], 30, cwd=tmp_path, env=os.environ | settings)
    try:
        repl.expect("> ")
        repl.sendline("41")
        repl.expect("educe> ")
        repl.sendline("tell go")
        repl.expect(pexpect.TIMEOUT, timeout=1)
        repl.sendintr()
        repl.expect("Cancelled")
        repl.sendline("show n + 1")
        repl.expect(": 42")
    finally:
        repl.close(force=True)


@pytest.mark.parametrize("module", ["click", "educe.errors", "educe.tms.jtms"])
def test_no_traceback_while_the_command_is_still_starting(module):
    code = f"""if True:
        import runpy, signal, sys
        sys.addaudithook(lambda event, of: event == "import" and of[0] == {module!r} and signal.raise_signal(2))
        sys.argv[1:] = ["run", "car"]
        runpy.run_module("educe", run_name="__main__")"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr.strip()) == (128 + signal.SIGINT, "Interrupted.")


def test_an_interrupt_inside_an_eval_gives_the_same_status(tmp_path):
    (tmp_path / "start.py").write_text("""if True:
        import signal, educe, educe.cli
        signal.signal(signal.SIGINT, signal.default_int_handler)
        educe.load = lambda *_, **__: eval("signal.raise_signal(2)")
        educe.cli.main(["run", "car"])""")
    done = subprocess.run([sys.executable, "-m", "start"], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr.strip()) == (128 + signal.SIGINT, "Interrupted.")
