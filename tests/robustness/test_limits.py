"""Past a limit comes a refusal that says how to raise it. Long and deep text is read, or refused, in good time."""

import os
import subprocess
import sys

import pytest

import educe


def each(count, form, joint="\n"):
    return joint.join(form.replace("#", str(number)) for number in range(count))


TIES = each(3, "rule a#: if t unless q# then p# rule b#: if t unless p# then q#") + " fact t"
ASSUMED = f"assumable {each(3, 'a#, b#', ',')} rule r: if {each(3, '(a# or b#)', ' and ')} then x never a0 and a1"
BIRDS = "attribute ab(x): yes/no fact bird(a), bird(b) rule r: if bird(?x) and not ab(?x) then flies(?x)"
CHAIN = (
    "attribute z: series of one of a, b fact z = [a, b] hmm h: start a 0.5, b 0.5"
    " move otherwise -> a 0.5, b 0.5 emit otherwise -> a 0.5, b 0.5 observe z"
)
NUMBERS = f"fact {each(9, 'n(#)', ',')} "
LIMITS = [
    ("TRIALS", TIES, "extensions()"),
    ("ENVIRONMENTS", ASSUMED, "explanations(x)"),
    ("BINDINGS", ASSUMED + " rule s: if a0 then y", "explanations(x)"),
    ("STEPS", ASSUMED, "diagnoses()"),
    ("STEPS", BIRDS, "circumscribed(flies(a), ab)"),
    ("STEPS", "cause a explains p, q cause b explains p cause c explains q fact p, q", "covers()"),
    ("GROUND", BIRDS, "circumscribed(flies(a), ab)"),
    ("ENTRIES", "network n: node a: yes 0.5, no 0.5", "probability(n.a)"),
    ("STATES", CHAIN, "likeliest(h)"),
    ("ESTIMATES", CHAIN + " define x = count(likeliest(h))", "x"),
    ("ESTIMATES", CHAIN, "likeliest(h)"),
    ("FILES", 'include "a.kb" include "b.kb"', "a"),
    ("PAIRINGS", NUMBERS + "rule r: if n(?a) and n(?b) and ?a + ?b > 15 then x", "x"),
    ("PAIRINGS", NUMBERS, "count(?a where n(?a) and n(?b))"),
    ("BELIEFS", NUMBERS + "rule r: if n(?a) and n(?b) then x(?a, ?b)", "x(1, 2)"),
]


@pytest.mark.parametrize(("name", "text", "query"), LIMITS, ids=[limit[0] for limit in LIMITS])
def test_a_limit_names_its_setting_and_can_be_raised(name, text, query, monkeypatch, tmp_path):
    for file in "ab":
        (tmp_path / f"{file}.kb").write_text(f"fact {file}")
    monkeypatch.setenv(f"EDUCE_MAX_{name}", "1")
    try:
        c = educe.loads(text, folder=tmp_path).consult()
        said = f"{c.value(query)} {c.remarks()}"
    except educe.Error as error:
        said = str(error)
    assert f"EDUCE_MAX_{name}" in said
    monkeypatch.setenv(f"EDUCE_MAX_{name}", "100000")
    assert educe.loads(text, folder=tmp_path).consult().value(query)


@pytest.mark.parametrize(
    "form", ["not _", "known _", "-_", "abs(_)", "[_]", "k ^ _", "at least 1 of (_)", "k > 0 and (_)", "sum(_ where p)"]
)
def test_deep_nesting_is_refused(form):
    before, after = form.split("_")
    with pytest.raises(educe.LoadError, match="nested more than 60 deep"):
        educe.loads(f"attribute k: number attribute p: yes/no define x = {before * 2000}k{after * 2000}")


@pytest.mark.parametrize("run", ["a", "1", "1.", " ", '"', "-", "\n"])
def test_a_long_run_gets_a_short_message(run):
    c, text = educe.loads(CHAIN).consult(), f"h{run * 200_000}x$"
    for call in (educe.loads, c.give, c.value, c.estimate, c.tell):
        with pytest.raises(educe.Error) as caught:
            call(text)
        assert len(str(caught.value)) < 10_000


def test_a_suggestion_among_many_names():
    c = educe.loads(f"attribute c: one of {each(10_000, 'value-#-of-c', ',')}").consult()
    with pytest.raises(educe.Error, match="Did you mean value-7351-of-c?"):
        c.tell("c", "valeu-7351-of-c")


def test_includes_may_be_deep_and_circular(tmp_path):
    for number in range(900):
        (tmp_path / f"{number}.kb").write_text(f'include "{(number + 1) % 900}.kb" fact n({number})')
    assert len(educe.load(tmp_path / "0.kb").consult().rows("n")) == 900


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes and devices")
def test_including_a_pipe_or_a_device(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe")
    monkeypatch.setenv("EDUCE_MAX_FILE_MB", "1")
    with pytest.raises(educe.LoadError, match=r"(?s)pipe with nothing in it.*EDUCE_MAX_FILE_MB"):
        educe.loads('include "pipe" include "/dev/zero"', folder=tmp_path)


def test_a_report_cannot_be_supposed():
    with pytest.raises(educe.Error, match="cannot be read under assumptions"):
        educe.loads(ASSUMED).consult().explain("known diagnoses()")


def test_a_whole_number_too_large_for_numpy_can_be_a_weight():
    text = f"network n: decision d: a, b utility u weight {10**30} given d: a -> 1 b -> 0"
    assert educe.loads(text).consult().value("best(n.d)") == "a"


def test_conclusions_are_counted_over_all_attributes(monkeypatch):
    monkeypatch.setenv("EDUCE_MAX_BELIEFS", "30000")
    kb = educe.loads(f"fact {each(110, 'n(#)', ',')} {each(3, 'rule r#: if n(?a) and n(?b) then x#(?a, ?b)')}")
    with pytest.raises(educe.LimitError, match="EDUCE_MAX_BELIEFS"):
        kb.consult().update()


CROSSED = f"attribute p: yes/no fact {each(300, 'n(#)', ',')} "
CROSSED += "rule r: if n(?a) and n(?b) and n(?c) and p then x(?a, ?b, ?c)"


def test_why_not_gives_up_on_a_huge_product():
    with pytest.raises(educe.LimitError, match="200,000 ways"):
        educe.loads(CROSSED.replace("x(?a, ?b, ?c)", "x")).consult().why_not("x")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_running_out_of_memory_is_a_plain_refusal(tmp_path):
    (tmp_path / "k.kb").write_text(CROSSED)
    script = 'ulimit -v 200000; exec "$0" -m educe run k.kb --tell p'
    done = subprocess.run(["sh", "-c", script, sys.executable], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and "memory" in done.stderr and "Error" not in done.stderr
