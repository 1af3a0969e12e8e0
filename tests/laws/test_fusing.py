"""A base that is fused holds what it held before, in the same order, and so asks and explains alike."""

import random
from itertools import product
from pathlib import Path

import pytest

import educe
from laws.harness import apply, examples
from theories import cases

KB = Path(__file__).parents[2] / "kb"


def fused_and_not(load):
    fused, plain = load(), load()
    plain._base.note_start = lambda: None
    for _ in range(3):
        fused.consult().update()
    return fused, plain


def beliefs(consultation):
    engine = consultation._case.engine
    engine.update()
    engine.update(detailed=True)
    return [list(engine.store.items(slot)) for slot in range(len(engine.store.cells))], engine.store.doubts


@examples(cases(), 60)
def test_a_fused_start_and_the_changes_after_it(case):
    ours, plain = (kb.consult() for kb in fused_and_not(lambda: educe.loads(str(case.theory))))
    start = random.Random(case.seed).randrange(len(case.history) or 1)
    for number, change in enumerate(case.history):
        for each in ours, plain:
            apply(each, change)
            if number >= start:
                each.update()
    assert beliefs(ours) == beliefs(plain)


def interviewed(kb, seed):
    """All that is shown in a random interview, which goes back once."""
    chance, consultation, shown = random.Random(seed), kb.consult(), []
    while (question := consultation.question()) and len(shown) < 30:
        shown.append((question, str(consultation.why())))
        if len(shown) == 4:
            consultation.back()
        elif question.type in ("yes/no", "entity"):
            consultation.answer(chance.random() < 0.5)
        elif question.type == "any of":
            consultation.answer(chance.sample(question.choices, question.attribute != "danger"))
        else:
            consultation.answer(chance.choice(question.choices or [None]))
    again = kb.restore(consultation.to_dict())
    return shown, [
        (each.conclusions(), each.advice(), each.remarks(), str(each.how())) for each in (consultation, again)
    ]


@pytest.mark.parametrize("name", ["heating", "car", "airport", "infection", "eligibility"])
def test_an_adviser_interviews_and_explains_alike(name):
    fused, plain = fused_and_not(lambda: educe.load(KB / f"{name}.kb"))
    assert name == "infection" or fused._base.fused
    for seed in range(4):
        assert repr(interviewed(fused, seed)) == repr(interviewed(plain, seed))


ACTIONS = """
attribute a: yes/no  attribute b: yes/no  attribute c: yes/no
rule pro: if a then p cf 0.9
rule con: if b then p cf -0.3
rule also: if c and a then q
action first: when p do say "p", tell c
action second: when q do say "q", retract b
action third: when a and belief(p) > 0.5 do say "mb"
"""


def test_actions_fire_in_the_same_order():
    fused, plain = fused_and_not(lambda: educe.loads(ACTIONS))
    assert fused._base.fused
    for facts in map(dict, product(*([(name, value) for value in (True, False, None)] for name in "abc"))):
        said = []
        for consultation in fused.consult(facts), plain.consult(facts):
            consultation.run(1)
            consultation.how("p")
            consultation.tell("b", cf=0.9)
            consultation.run()
            said.append(consultation.said())
        assert said[0] == said[1]


def test_rules_that_join_a_table_of_any_size():
    text = """attribute size(box): number  attribute shut: yes/no
    rule some: if size(?b) > 2 and shut then heavy cf 0.01
    rule all: if shut then total = sum(size(?b) where known size(?b))"""
    fused, _ = fused_and_not(lambda: educe.loads(text))
    for count in 4, 200:
        consultation = fused.consult({"size": [(f"b{n}", n) for n in range(count)], "shut": True})
        assert consultation.cf("heavy") == pytest.approx(1 - 0.99 ** (count - 3))
        consultation.retract("size", of="b3")
        assert consultation.cf("heavy") == pytest.approx(1 - 0.99 ** (count - 4))
        assert consultation.value("total") == sum(range(count)) - 3


def test_a_rule_that_cannot_fire_does_not_call_the_host():
    calls = []
    text = "function rate(number): number\nattribute wanted: yes/no\nrule r: if rate(1) > 0 and wanted then dear"
    kb = educe.loads(text, functions={"rate": lambda x: calls.append(x) or 1})
    assert [kb.consult().cf("dear") for _ in range(5)] == [0] * 5
    assert kb._base.fused and not calls
