"""A consultation that is saved as a test passes, in whatever order its actions fired."""

import random

import pytest

import educe

ORDER = """
attribute heavy: yes/no ask "Heavy?"
attribute express: yes/no ask "Express?"
attribute exempt: yes/no ask "Exempt?"
attribute items: number ask "How many?"
fact price = 100
action add: when heavy unless exempt do tell price = price + 10
action double: when express unless exempt do tell price = price * 2
action large: when items > 5 do say "A large order"
goal heavy, express, exempt, price
"""


def saved(c):
    block = c.as_test("saved")
    (result,) = educe.loads(ORDER + block).test()
    assert result.passed, block
    return block


def test_facts_are_given_in_turn_where_their_order_matters():
    c = educe.loads(ORDER).consult({"exempt": False})
    c.question()
    for facts in ("express", "heavy", "items = 6", "items = 7"):
        c.give(facts)
        c.run()
    block = saved(c)
    assert "given express\n  given heavy\n" in block and "price = 210" in block and "#" not in block
    assert block.count("A large order") == 2


def test_actions_that_still_wait_are_said_to_fire():
    c = educe.loads(ORDER).consult()
    c.question()
    c.answer(True)
    c.run()
    assert c.value("price") == 100
    assert "# A test cannot hold actions back" in saved(c) and "price = 110" in saved(c)


@pytest.mark.parametrize("seed", range(30))
def test_any_history_is_saved_as_a_passing_test(seed):
    rng, c = random.Random(seed), educe.loads(ORDER).consult()
    for _ in range(rng.randint(1, 9)):
        question, name = c.question(), rng.choice(["heavy", "express", "exempt", "items", "price"])
        if (move := rng.randrange(6)) == 0:
            c.retract(name)
        elif move == 1:
            c.back()
        elif move < 4 or not question:
            c.tell(name, rng.randint(4, 9) if name in ("items", "price") else rng.random() < 0.6)
        else:
            c.answer(rng.randint(4, 9) if question.type == "number" else rng.random() < 0.6)
        if rng.random() < 0.8:
            c.run()
    saved(c)
