"""What a result assumes is what its whole proof does, though most of the search for it is spared."""

import random
from unittest.mock import patch

import educe
from educe.consultation import results
from educe.explain.stand_in_sources import Sources
from households import random_cell
from laws.harness import apply, examples
from laws.test_interviews_resume import KINDS, asking
from theories import cases


def agrees(consultation):
    """Returns how many beliefs assume something."""
    case, beliefs = consultation._case, consultation.beliefs()
    found = [each.assuming for each in beliefs]
    with (
        patch.object(Sources, "beneath", lambda *_: -1),
        patch.object(Sources, "clauses", lambda self, slot: [(each, -1) for each in self.attributes[slot].clauses]),
    ):
        prover = case.prover()
        claims = (results.literal(case, *each._place[:3]) for each in beliefs)
        assert found == [prover.assumptions(prover.tracer.condition(claim, {})) for claim in claims]
    return sum(map(bool, found))


@examples(cases(), 60)
def test_in_random_theories(case):
    consultation = educe.loads(str(case.theory)).consult()
    for change in case.history:
        apply(consultation, change)
    agrees(consultation)


def test_in_households():
    assuming = 0
    for seed in range(40):
        chance = random.Random(seed)
        try:
            c = educe.loads(asking(chance)).consult()
        except educe.Error:
            continue
        while question := c.question():
            more = question.type == "entity"
            c.answer(chance.random() < 0.5 if more else random_cell(chance, KINDS[question.attribute], 0.3))
        assuming += agrees(c)
    assert assuming > 10


def test_in_an_adviser_with_some_answers_missing():
    kb, chance, assuming = educe.load("heating"), random.Random(0), 0
    for _ in range(25):
        c = kb.consult({"danger": []})
        while question := c.question():
            skipped = question.type == "any of" or chance.random() < 0.25
            c.answer(question.type != "entity" and (None if skipped else chance.choice(question.choices or [None])))
        assuming += agrees(c)
    assert assuming > 10
