"""An interview that closes attributes and passes over rules without a walk asks what one that walks them all would."""

import random
from unittest.mock import patch

import educe
from educe.engine.interview import Interview

INPUTS = """
attribute x: number 0..9 ask "?"  attribute y: number 0..9 default 3 ask "?"  attribute z: number
attribute a: yes/no ask "?"  attribute b: yes/no ask "?"  attribute c: yes/no only if a ask "?"
attribute tone: one of red, blue ask "?"  attribute signs: any of rash, cough ask "?"
"""
TESTS = ["x > 4", "x = 2", "y <= 3", "z < 5", "x + y > 8", "a", "not b", "c", "tone is red", "tone is not red"]
TESTS += ["signs is rash", "known signs", "unknown x"]


def base(chance):
    lines, tests = [INPUTS], list(TESTS)
    for n in range(6):
        lines.append(f"attribute p{n}: yes/no" + ' ask "?"' * (chance.random() < 0.2))
        for m in range(chance.randint(1, 3)):
            premise = chance.choice([" and ", " and ", " or ", " unless "]).join(chance.sample(tests, 2))
            lines.append(f"rule r{n}-{m}: if {premise} then p{n} cf {chance.choice([1, 0.6, -0.5, -1])}")
        tests += [f"p{n}", f"p{n}", f"not p{n}"]
    return "\n".join([*lines, "goal p5, p4, p3"])


def asked(kb, seed):
    chance, found = random.Random(seed), []
    c = kb.consult(chance.choice([{}, {"z": 1}, {"b": True}, {"x": 5, "p1": False}]))
    while question := c.question():
        found.append((question.subject, str(c.why())))
        value = chance.choice([*(question.choices or [2, 3, 7]), None])
        c.answer([value] if question.type == "any of" and value else value, chance.choice([1, 1, 0.5]))
    return found


def test_on_random_bases_with_no_arguments():
    questions = 0
    for seed in range(120):
        kb = educe.loads(base(random.Random(seed)))
        with (
            patch.object(Interview, "_close", lambda self, target: self.closed.add(target)),
            patch.object(Interview, "_is_settled", lambda *_: False),
        ):
            walked = asked(kb, seed)
        assert asked(kb, seed) == walked, seed
        questions += len(walked)
    assert questions > 400
