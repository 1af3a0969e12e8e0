"""The pause before a question: as the instances grow in number, and in large knowledge bases."""

import json
import multiprocessing
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import layered
from harness import show

import educe
from educe.web.worker import respond

PLANTS = Path(__file__).parents[2] / "shared/data/bases/plants.kb"
FLAT = """
goal risk, alarm
entity person ask "Is there anyone else?"
attribute age(person): number 0..120 ask "How old is {person}?"
attribute smokes(person): yes/no ask "Does {person} smoke?"
attribute coughs(person): yes/no ask "Does {person} cough?"
attribute risk(person): yes/no
attribute alarm: yes/no
rule old: if age > 65 then risk cf 0.4
rule lungs: if smokes and coughs then risk cf 0.7
rule many: if count(?p where person(?p) and risk(?p)) > 10 then alarm
"""
LETTERS = """
attribute letter(person): yes/no
attribute agrees(person): yes/no ask "Does {person} agree to a visit?"
attribute busy: yes/no
rule visits: if count(?p where person(?p) and smokes(?p) and letter(?p) and agrees(?p)) > 5 then busy
action write: when smokes(?p) do tell letter(?p)
goal busy
"""
WAITING = """
attribute strike: yes/no ask "Is the post on strike?"
action write: when smokes(?p) unless strike do say "Write to {?p}"
goal strike
"""
HOUSEHOLD = {"today": "2025-06-01", "resident": True, "moved-in": "2010-01-01", "savings": 0, "other-income": 0}


class Shape(NamedTuple):
    name: str
    text: str
    facts: Callable = lambda size: {}


def shapes():
    def source(name):
        path = educe.load(name).path
        return path.read_text().replace('include "', f'include "{path.parent}/')

    def members(size):
        return HOUSEHOLD | {"member": [f"m{n}" for n in range(size)]}

    return [
        Shape("People, named one by one", FLAT),
        Shape("People, with an action that changes what an aggregate counts", LETTERS + FLAT),
        Shape("People, with an action that waits for the last question", FLAT + WAITING),
        Shape("`infection`: organisms, three to a culture", source("infection")),
        Shape("`eligibility`: members, named one by one", source("eligibility"), lambda _: HOUSEHOLD),
        Shape("`eligibility`: members, listed beforehand", source("eligibility"), members),
    ]


def any_answer(rng, question):
    if question.choices:
        return rng.choice(question.choices)
    if question.type == "date":
        return f"{rng.randint(1940, 2020)}-03-04"
    low, high = question.limits
    return rng.randint(int(low), min(int(high), 100))


def interview(seed, kb, shape, size):
    """A random interview and its answers. It says yes to "is there another?" until there are enough."""
    rng, consultation, answers, made = random.Random(seed), kb.consult(shape.facts(size)), [], 1
    while question := consultation.question():
        if question.type != "entity":
            answers.append(any_answer(rng, question))
        else:
            full = question.attribute == "organism" and made % 3 == 0
            answers.append(made < size and not full)
            made += answers[-1]
        consultation.answer(answers[-1])
        consultation.run()
    return consultation, answers


def least(work, rounds):
    def once():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(rounds))


def in_the_repl(path, answers):
    """The time that the answers add to a process that only opens the consultation."""
    typed = "".join(f"{'yes' if each is True else 'no' if each is False else each}\n" for each in answers)

    def run(lines):
        lines = f"resume {path.with_suffix('.json')}\n{lines}"
        subprocess.run([sys.executable, "-m", "educe", path], input=lines, capture_output=True, text=True, check=True)

    rounds = 1 if answers[500:] else 2  # a short one is lost in the noise of the start
    return least(lambda: run(typed), rounds) - least(lambda: run(""), rounds)


def measured(seed, shape, size, folder):
    """The whole interview by the API and by the REPL, and the server's work on the last request."""
    (path := folder / "shape.kb").write_text(shape.text)
    kb, facts = educe.load(path), shape.facts(size)
    kb.consult(facts).save(path.with_suffix(".json"))
    interview(seed, kb, shape, 20)  # which compiles the rules
    start = time.perf_counter()
    consultation, answers = interview(seed, kb, shape, size)
    api = time.perf_counter() - start
    consultation.back()
    body = json.dumps({"consultation": consultation.to_dict(), "answer": answers[-1]}).encode()
    start = time.perf_counter()
    served = respond(kb, "consult", body).status == 200
    web = served and time.perf_counter() - start
    return api, in_the_repl(path, answers), web


def instances(seed):
    lines = ["| An interview over 50 instances / 500 (target: about 10x) | API | REPL | Web, the last request |"]
    lines.append("| --- " * 4 + "|")
    for shape in shapes():
        with tempfile.TemporaryDirectory() as folder:
            pairs = zip(*(measured(seed, shape, size, Path(folder)) for size in (50, 500)), strict=True)
        cells = (
            f"{show(few)} / {show(many)}, {many / few:.0f}x" if many else f"{show(few)} / -" for few, many in pairs
        )
        lines.append(f"| {shape.name} | {' | '.join(cells)} |")
    yield "\n".join(lines)


def waits(path, seed, interviews):
    """The time from each answer to the next question, the collector included."""
    kb, rng, found = educe.load(path), random.Random(seed), []
    for _ in range(interviews):
        consultation, start = kb.consult(), time.perf_counter()
        while question := consultation.question():
            found.append(time.perf_counter() - start)
            answer, start = any_answer(rng, question), time.perf_counter()
            consultation.answer(answer)
        found.append(time.perf_counter() - start)
    return found


def large_bases(rng, size=10_000):
    """Shapes in which one answer wakes or settles thousands of rules, each with how many interviews it needs."""

    def base(inputs, goals, rules):
        numbered = (f"rule r{n}: {rule}" for n, rule in enumerate(rules))
        return "\n".join([*(f'attribute {each} ask "?"' for each in inputs), f"goal {', '.join(goals)}", *numbered])

    def comparison():
        return f"x{rng.randrange(50)} {rng.choice(['<', '<=', '>', '>='])} {rng.randint(1, 99)}"

    def concluding(premise):
        return (f"if {premise()} then {goals[n % len(goals)]} cf 0.{rng.randint(1, 9)}" for n in range(size))

    def chains(count):
        length = size // count
        links = (f"if s{c}-{n} then s{c}-{n + 1}" for c in range(count) for n in range(length))
        return base([f"s{c}-0: yes/no" for c in range(count)], [f"s{c}-{length}" for c in range(count)], links)

    goals, numbers = [f"g{n}" for n in range(500)], [f"x{n}: number 0..100" for n in range(50)]
    flags = [f"q{n}: yes/no" for n in range(300)]
    numeric = concluding(lambda: f"{comparison()} and {comparison()}")
    behind_one = concluding(lambda: f"x0 > {rng.randint(40, 60)} and q{rng.randrange(300)}")
    defaults = concluding(lambda: "q{} or q{} unless q{}".format(*rng.sample(range(300), 3)))
    return [
        (f"{size:,} rules that compare numbers", base(numbers, goals, numeric), 1),
        (f"{size:,} rules that all test one number first", base([numbers[0], *flags], goals, behind_one), 3),
        (f"{size:,} rules with exceptions", base(flags, goals, defaults), 1),
        (f"10 chains of {size // 10:,} rules", chains(10), 1),
        (f"one chain of {size:,} rules", chains(1), 3),
    ]


def pauses(seed):
    """Each base is loaded afresh and then from the cache, in a new process, whose heap the collector goes through."""
    from rules import LARGE  # which imports CLIPS, and the new processes should not

    bases = [("a base of 10,000 rules", layered.educe_text(*layered.plan(seed, *LARGE), ask=True), 1)]
    bases += large_bases(random.Random(seed))
    if PLANTS.exists():
        text = PLANTS.read_text(encoding="utf-8")
        bases += [("`plants`, best first", text, 10), ("`plants`, in file order", text.replace(" best-first", ""), 10)]
    spawning = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, spawning, max_tasks_per_child=1) as pool:
        for name, text, interviews in bases:
            (path := Path(folder, "base.kb")).write_text(text, encoding="utf-8")
            found = [each for _ in range(2) for each in pool.submit(waits, path, seed, interviews).result()]
            yield (
                f"In {name}, {len(found):,} questions came after a median of {show(statistics.median(found))}, and the"
                f" slowest after {show(max(found))}, the cycle collector included (target: 50 ms)."
            )
