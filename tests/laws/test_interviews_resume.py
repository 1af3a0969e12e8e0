"""An interview that goes on from where it stopped asks what one that remembers nothing would ask."""

import random
import re

import pytest

import educe
from households import INPUTS, Theory, random_cell
from laws.test_interviews_agree import resumes_as_afresh

KINDS = {name: kind for own in INPUTS.values() for name, kind in own.items()}


def asking(chance):
    """A random base about households, in which most things may be asked."""
    theory = Theory(chance)
    askable = re.compile(rf"^(entity .*|attribute ({'|'.join(KINDS)})\b.*)$", re.MULTILINE)
    text = askable.sub(lambda line: line[0] + ' ask "?"' * (chance.random() < 0.9), theory.text)
    goals = [name for name, *_ in theory.made]
    return f"{text}goal {', '.join(chance.sample(goals, chance.randint(1, len(goals))))}\n"


def check(seed):
    """Returns how many questions were compared."""
    chance = random.Random(seed)
    try:
        c = educe.loads(asking(chance)).consult()
    except educe.Error:
        return 0
    for number in range(chance.choice([0, 0, 3])):
        c.tell("member", of=f"m{number}")
    asked = 0
    while question := c.question():
        assert resumes_as_afresh(c), (seed, question.subject)
        asked += 1
        if question.type == "entity":
            c.answer(asked < 40 and chance.random() < 0.6)
        else:
            c.answer(random_cell(chance, KINDS[question.attribute], 0.15))
    c._case.reopen()
    assert c._case.engine.store.doubts or c.question() is None, seed
    return asked


@pytest.mark.parametrize("first", range(0, 60, 20))
def test_over_instances_that_it_makes(first):
    assert sum(map(check, range(first, first + 20))) > 100
