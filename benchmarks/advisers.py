"""The bundled advisers: one consultation beside that of 200 plain rules, and a batch beside a loop."""

import random
import warnings
from functools import partial
from pathlib import Path

import layered
from harness import Contender, race
from rules import USUAL

import educe

KB = Path(__file__).parents[1] / "kb"
WARMING, CASES, ROWS = 100, 300, 1_000
WORDS = ["t ah m ey t ow", "t ah m aa t ow", "p ah t ey t ow", "t ah m aa r ow", "t ao r n ey d ow"]


def random_interview(kb, chance):
    """Its answers and its conclusions, with no sign of danger, which would end it at once, and no rooms."""
    c, facts = kb.consult(), {}
    while question := c.question():
        attribute = kb.attribute(question.attribute)
        if attribute.type == "entity":
            c.answer(False)
            continue
        if attribute.arguments or attribute.type == "series":
            value = None
        elif attribute.type == "any of":
            value = chance.sample(attribute.values, attribute.name != "danger")
        else:
            value = chance.choice(attribute.values) if attribute.values else round(chance.uniform(*attribute.limits), 1)
        c.answer(value)
        if value is not None:
            facts[attribute.name] = value
    return facts, c.conclusions()


def interviews(name, seed, count):
    kb, chance = educe.load(KB / f"{name}.kb"), random.Random(seed)
    return zip(*(random_interview(kb, chance) for _ in range(count)), strict=True)


def summary(results):
    return [[(each.attribute, each.value, round(each.cf, 9)) for each in result] for result in results]


def consulting(name, load, cases, warming):
    """A base remembers its models' answers, so each round has a new one, which is warmed on the first cases."""

    def prepare():
        kb = load()
        for case in cases[:warming]:
            kb.consult(case).conclusions()
        return kb

    return Contender(name, lambda kb: [kb.consult(case).conclusions() for case in cases[WARMING:]], prepare, summary)


def advisers(seed):
    plan = layered.plan(seed, *USUAL)
    text, plain = layered.educe_text(*plan), layered.cases(seed, plan[0], WARMING + CASES)
    peer = consulting("educe, on 200 plain rules", lambda: educe.loads(text), plain, WARMING)
    for name, times in {"heating": 5, "car": 5, "airport": 40}.items():
        cases, conclusions = interviews(name, seed, WARMING + CASES)
        agrees = partial(lambda expected, found, _: found == expected, summary(conclusions[WARMING:]))
        works = {WARMING: f"One consultation of `{name}` on the answers of a random interview, after {WARMING} others"}
        if name == "heating":
            works[len(cases)] = "The same, once its models have met that evidence"
        for warming, work in works.items():
            ours = consulting("educe", partial(educe.load, KB / f"{name}.kb"), cases, warming)
            yield race(work, 1 / times, ours, peer, rounds=3, per=CASES, same=agrees)


def heard(chance):
    """A word, of whose phones one in four is missed."""
    return {"phones": [phone if chance.random() < 0.75 else None for phone in chance.choice(WORDS).split()]}


def batch_and_loop(name, cases, goals, described):
    kb = educe.load(KB / f"{name}.kb")
    columns = {name: [facts.get(name) for facts in cases] for name in {name: None for facts in cases for name in facts}}

    def batch(_):
        with warnings.catch_warnings(action="ignore"):  # no interview came to some of the inputs
            out = kb.batch(columns)
        return [[value or None for value in row] for row in zip(*(out[goal] for goal in goals), strict=True)]

    def loop(_):
        return [[c.value(goal) or None for goal in goals] for c in map(kb.consult, cases)]

    work = f"A batch of `{name}`, for each of {len(cases):,} {described}"
    return race(work, 1, Contender("educe", batch), Contender("a loop of `kb.consult`", loop), rounds=3, per=len(cases))


def adviser_batch(seed):
    for name, goals in {"heating": ["fault", "urgency"], "airport": ["choice"]}.items():
        cases, _ = interviews(name, seed, ROWS)
        yield batch_and_loop(name, cases, goals, "random interviews")
    chance = random.Random(seed)
    cases = [heard(chance) for _ in range(ROWS)]
    yield batch_and_loop("tomato", cases, ["heard", "accent"], "words with some phones missed")
