"""A base that is fused holds what it held before, in the same order, and so asks and explains alike."""

import random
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


def test_a_rule_that_cannot_fire_does_not_call_the_host():
    calls = []
    text = "function rate(number): number\nattribute wanted: yes/no\nrule r: if rate(1) > 0 and wanted then dear"
    kb = educe.loads(text, functions={"rate": lambda x: calls.append(x) or 1})
    assert [kb.consult().cf("dear") for _ in range(5)] == [0] * 5
    assert kb._base.fused and not calls
