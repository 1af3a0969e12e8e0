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


PEOPLE = """
entity person ask "More?"
attribute ill(person): yes/no ask "Ill?"
attribute rich(person): yes/no ask "Rich?"
attribute seen(thing): yes/no ask "Seen?"
attribute big(thing): yes/no ask "Big?"
attribute fine: yes/no ask "Fine?"
"""
REOPENING = {
    "a relation gains a row": "rule a: if seen(?t) and big(?t) then early rule b: if seen(cat) then late",
    "a new instance was named before": """
        rule a: if person(person-2) and fine then early rule b: if person(?p) and ill(?p) then late""",
    "an answer is about no instance": """
        fact person(ann) rule a: if ill(?p) and rich(?p) then early rule b: if ill(bob) then late""",
    "rules conclude an instance": """
        fact person(ann) rule c: if fine then person(bob)
        rule a: if ill(?p) and rich(?p) then early rule b: if fine then late""",
}


@pytest.mark.parametrize("rules", REOPENING.values(), ids=REOPENING)
def test_where_an_answer_reopens_what_it_had_passed(rules):
    def asked(remembering):
        c, subjects = educe.loads(f"{PEOPLE} goal early, late {rules}").consult(), []
        while question := c.question():
            c.answer(question.subject != "person" or "person" not in subjects)
            subjects.append(question.subject)
            if not remembering:
                c._case.reopen()
        return subjects

    assert asked(True) == asked(False)
