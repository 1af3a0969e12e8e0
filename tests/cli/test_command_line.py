import json
import os
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import educe
from educe.cli import main

PLANT = """
attribute dry: yes/no ask "Is the soil dry?"
attribute cactus: yes/no
attribute sown: date
attribute today: date
attribute frost: yes/no
goal water
rule thirst: if dry unless cactus then water cf 0.8
never dry and frost
advice if water: "Water it."
"""
PASSING = 'test "thirsty": given dry expect water cf 0.8\n'
FAILING = 'test "<too> & \x01 \uffff sure": given dry expect water cf 0.9\n'
EDUCE = [sys.executable, "-m", "educe"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plant.kb").write_text(PLANT + PASSING)


def call(*arguments, status=0):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == status, result.output
    assert "internal error" not in result.output
    return result


def test_run_shows_conclusions_assumptions_and_advice():
    out = call("run", "plant.kb", "--tell", "dry cf 0.5", "--show", "1 + 2", "--how", "water").stdout
    assert "████░░░░░░ 0.4  water\n" in out and "assuming that" in out and "- Water it." in out
    assert "1 + 2: 3" in out and "0.5 x 0.8 = 0.4" in out


def test_run_json():
    Path("facts.csv").write_text("dry,sown\nno,2024-03-01\n")
    options = ["--facts", "facts.csv", "--tell", "dry", "--show", "sown", "--show", "known today"]
    found = json.loads(call("run", "plant.kb", *options, "--how", "water", "--json").stdout)
    (conclusion,) = found["conclusions"]
    assert "cactus" in conclusion.pop("assuming")[0]
    assert conclusion == {"attribute": "water", "of": [], "value": True, "cf": 0.8}
    assert found["shown"] == {"sown": "2024-03-01", "known today": True}
    assert found["advice"][0]["text"] == "Water it." and found["how"]["water"]["cf"] == 0.8
    assert found["conflicts"] == found["undecided"] == found["remarks"] == []


def test_a_conflict_is_status_1():
    (conflict,) = json.loads(call("run", "plant.kb", "--tell", "dry, frost", "--json", status=1).stdout)["conflicts"]
    assert conflict["facts"] == ["dry", "frost"] and "never" in conflict["text"]
    assert "- frost (given)" in call("run", "plant.kb", "--tell", "dry, frost", status=1).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.kb"], "cannot read missing.kb"),
        (["run", "broken.kb"], "broken.kb:1:12: "),
        (["run", "plant.kb", "--tell", "dyr"], "dyr"),
        (["run", "plant.kb", "--show", "1 +"], "1 +"),
        (["run", "plant.kb", "--facts", "missing.csv"], "missing.csv"),
        (["broken.kb"], "rule r: if nothing then x"),
        (["consult", "."], "cannot read"),
        (["chekc", "plant.kb"], "Did you mean check?"),
        (["test"], "PATH"),
        (["test", "--junit", "plant.kb", "broken.kb"], "would overwrite"),
        (["import", "plant.kb"], "cannot import"),
    ],
)
def test_bad_input_is_status_2_with_nothing_on_stdout(arguments, message):
    Path("broken.kb").write_text("rule r: if nothing then x")
    result = call(*arguments, status=2)
    assert message in result.stderr and result.stdout == ""


@pytest.mark.parametrize(
    ("text", "tested", "checked"),
    [(PLANT + PASSING, 0, 0), (PLANT + FAILING, 1, 0), (PLANT, 1, 0), ("rule r: if", 2, 1), (None, 2, 2)],
)
def test_statuses_of_test_and_check(text, tested, checked):
    if text:
        Path("x.kb").write_text(text, encoding="utf-8")
    assert call("test", "x.kb", status=tested).output and call("check", "x.kb", status=checked).output


def test_a_failure_is_explained_and_the_junit_report_is_valid():
    Path("wrong.kb").write_text(PLANT + FAILING, encoding="utf-8")
    Path("broken.kb").write_text("rule r: if")
    out = call("test", ".", "--junit", "out.xml", status=2).stdout
    assert "expected water cf 0.9, but its cf is 0.8" in out and "rule thirst" in out
    assert "1 passed, 1 failed, 1 file not loaded" in out
    root = ElementTree.parse("out.xml").getroot()
    assert [root.get(total) for total in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert root.find(".//testcase[failure]").get("name").startswith("<too> & ")


def test_a_folder_is_searched_and_its_fragments_are_excused():
    Path("deep/parts").mkdir(parents=True)
    Path("deep/parts/more.kb").write_text("rule more: if water then wet")
    Path("deep/whole.kb").write_text(f'{PLANT} include "parts/more.kb" {PASSING}')
    Path(".hidden").mkdir()
    Path(".hidden/broken.kb").write_text("rule")
    assert "2 passed" in call("test", ".", "plant.kb").stdout
    assert "more.kb" not in call("check", "deep").stdout
    assert "water" in call("check", "deep/parts", status=1).stderr


def test_an_empty_folder_passes_nothing():
    Path("empty").mkdir()
    assert "No test was found" in call("test", "empty", status=1).stdout
    assert "no .kb file" in call("check", "empty", status=2).stderr


def test_examples_and_version():
    assert [line.split()[0] for line in call("examples").stdout.splitlines()] == list(educe.examples())
    assert call("check", "car").stdout.startswith("ok")
    assert call("--version").stdout == f"educe {version('educe')}\n"


def test_import_writes_a_knowledge_base_and_replaces_no_file_unasked():
    Path("fan.fcl").write_text("""FUNCTION_BLOCK fan
        VAR_INPUT heat : REAL; END_VAR VAR_OUTPUT speed : REAL; END_VAR
        FUZZIFY heat TERM high := (0, 0) (10, 1); END_FUZZIFY
        DEFUZZIFY speed TERM fast := (0, 0) (4, 1) (8, 0); METHOD : COG; RANGE := (0 .. 8); END_DEFUZZIFY
        RULEBLOCK rules RULE 1 : IF heat IS high THEN speed IS fast; END_RULEBLOCK
        END_FUNCTION_BLOCK""")
    call("import", "fan.fcl", "-o", "fan.kb")
    assert call("import", "fan.fcl").stdout == Path("fan.kb").read_text()
    assert educe.load("fan.kb").consult({"heat": 5}).value("speed") == pytest.approx(4)  # by symmetry
    assert "--force" in call("import", "fan.fcl", "-o", "plant.kb", status=2).stderr
    call("import", "fan.fcl", "-o", "plant.kb", "--force")
    assert Path("plant.kb").read_text() == Path("fan.kb").read_text()


def test_run_imports_no_heavy_library():
    call("run", "car")  # fills the cache
    command = [sys.executable, "-X", "importtime", "-m", "educe", "run", "car"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines}
    assert "click" in imported and not imported & {"prompt_toolkit", "lark", "numpy", "bs4", "matplotlib"}


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf", b"# \x81\xff\x8d\n"])
def test_decoding_a_file_logs_nothing(data):
    Path("odd.kb").write_bytes(data)
    done = subprocess.run([*EDUCE, "check", "odd.kb"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_undecodable_input_and_an_output_that_has_only_ascii():
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*EDUCE, "plant.kb"], input=b"\xef\xbb\xbf\xff\r\ny\r\nhow\r\n", capture_output=True, env=env)
    out = done.stdout.decode("ascii")
    assert (done.returncode, done.stderr) == (0, b"")
    assert "not UTF-8" in out and "########.. 0.8  water" in out and "` for, by rule thirst" in out


@pytest.mark.skipif(os.name != "posix", reason="signals and closed pipes are POSIX's")
def test_a_closed_pipe_and_an_interrupt_end_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*EDUCE, "run", "plant.kb"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")

    def hear_interrupts():  # a background job starts with them ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*EDUCE, "plant.kb"], preexec_fn=hear_interrupts, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read().strip()) == (130, b"Interrupted.")


def test_check_needs_no_host(tmp_path):
    (path := tmp_path / "hosted.kb").write_text("function twice(number): number define four = twice(2)")
    assert [CliRunner().invoke(main, [command, str(path)]).exit_code for command in ("check", "run")] == [0, 2]


def test_a_part_that_is_named_alone_points_to_its_whole():
    Path("parts").mkdir()
    Path("parts/more.kb").write_text("rule more: if water then wet rule most: if water then soaked")
    Path("whole.kb").write_text(f'{PLANT} include "parts/more.kb"')
    errors = call("test", "parts/more.kb", status=2).stderr
    assert errors.count("more.kb:1") == 1
    assert "It is included by whole.kb" in errors


def test_a_failure_after_a_ctrl_c_that_could_not_be_raised_is_an_interruption(monkeypatch):
    class Interrupted:
        def __del__(self):
            raise KeyboardInterrupt

    def load(*_arguments, **_options):
        Interrupted()
        raise TypeError

    monkeypatch.setattr(educe, "load", load)
    result = CliRunner().invoke(main, ["run", "car"])
    assert (result.output, result.exit_code) == ("\nInterrupted.\n", 130)
