"""`how_to` on two examples; and as whole processes, `educe diff` beside one batch, and `educe fit`."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import layered
import numpy as np
import polars as pl
from harness import Contender, race, show

import educe

EDUCE = Path(sys.executable).with_name("educe")


def _command(folder, *arguments):
    def run(_=None):
        done = subprocess.run([EDUCE, *arguments], cwd=folder, capture_output=True, text=True)
        if done.returncode > 1:
            raise SystemExit(done.stderr)
        return done.stdout

    return run


def _inputs(names, rows, seed):
    return pl.DataFrame(np.random.default_rng(seed).random((rows, len(names))) < 0.65, names, orient="row")


def _household(rng):
    c = educe.load("eligibility").consult()
    c.give(f"today = 2025-06-01, resident, moved-in = 2010-01-01, savings = {rng.randrange(16_000)}")
    c.give(f"other-income = {rng.randrange(300)}")
    for name, year in [("Ann", 1980), ("Bo", 1978), ("Cy", 2006), ("Di", 2015)][: rng.randint(1, 4)]:
        c.give(f"member({name}), born({name}) = {year}-01-01, earnings({name}) = {rng.randrange(1500)}")
    return c, ["decision is granted", "decision is refused"]


def _breakdown(rng):
    c = educe.load("car").consult()
    while question := c.question():
        c.answer(rng.random() < 0.5 if question.type == "yes/no" else rng.choice(question.choices or [5]))
    values = {each.name: each.values for each in c.kb.attributes()}
    return c, [f"{goal} is {value}" for goal in ("fault", "urgency") for value in rng.sample(values[goal], 4)]


def how_to(seed):
    rng = random.Random(seed)
    for name, case in ("eligibility", _household), ("car", _breakdown):
        times, cut = [], 0
        for c, conditions in (case(rng) for _ in range(10)):
            for condition in conditions:
                start = time.process_time()
                cut += c.how_to(condition).cut
                times.append(time.process_time() - start)
        figures = f"median {show(np.median(times))}, slowest {show(max(times))}, {cut} cut"
        verdict = "met" if max(times) < 1 else "**missed**"
        yield f"`how_to` on `{name}`, {len(times)} questions, in CPU time: {figures}. Target under 1 s: {verdict}"


def diff(seed):
    names, made, rules = layered.plan(seed, 30, [(40, 100), (20, 70), (5, 30)])
    edited = list(rules)
    for at in random.Random(seed).sample(range(len(rules)), 5):
        edited[at] = (*rules[at][:2], round(rules[at][2] / 2, 2), rules[at][3])
    with tempfile.TemporaryDirectory() as folder:
        for name, version in ("old.kb", rules), ("new.kb", edited):
            Path(folder, name).write_text(layered.educe_text(names, made, version))
        _inputs(names, 100_000, seed).write_csv(Path(folder, "cases.csv"))
        ours = Contender("educe", _command(folder, "diff", "old.kb", "new.kb", "cases.csv"))
        batch = Contender("`educe batch`", _command(folder, "batch", "new.kb", "cases.csv", "-o", "out.csv"))
        yield race(
            "`educe diff`: 5 edits to 200 rules, 100,000 cases", 1 / 3, ours, batch, rounds=3, same=lambda *_: True
        )


def fit(seed):
    names, made, rules = layered.plan(seed, 40, [(60, 250), (30, 170), (10, 80)])
    rng = random.Random(seed)
    scrambled = [(*rule[:2], round(np.sign(rule[2]) * rng.uniform(0.05, 0.95), 2), rule[3]) for rule in rules]
    cases = educe.loads(layered.educe_text(names, made, rules)).batch(_inputs(names, 500, seed), show=made[-1])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old.kb").write_text(layered.educe_text(names, made, scrambled))
        cases.write_csv(Path(folder, "cases.csv"))
        start = time.perf_counter()
        report = _command(folder, "fit", "old.kb", "cases.csv", "-o", "new.kb")()
        held_out = next(line for line in report.splitlines() if line.startswith("Held out"))
        yield f"`educe fit` of 500 scrambled rules to 500 cases: {show(time.perf_counter() - start)}. {held_out}"
