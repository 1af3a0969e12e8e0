"""A variable that joins two numbers finds the pairs that `=` finds, which are those that are equal on paper."""

import random
from fractions import Fraction

import pytest

import educe

BOXES = """
attribute weight(box): number  attribute volume(bin): number  attribute near(box, bin): yes/no
define size(?a) = weight(?a) / 3 * 7 / 11
define room(?b) = volume(?b) * 7 / 11 / 3
rule compared: if size(?a) = room(?b) then equal(?a, ?b)
rule joined: if size(?a) is ?n and room(?b) is ?n then fits(?a, ?b)
rule tested: if near(?a, ?b) and size(?a) is ?n and room(?b) is ?n then handy(?a, ?b)
"""


@pytest.mark.parametrize("count", [5, 120])
def test_numbers_that_are_reached_by_different_steps(count):
    chance, c = random.Random(count), educe.loads(BOXES).consult()
    given = {"weight": {}, "volume": {}}
    c.tell_rows("near", near := [(f"x{n}", f"x{n}") for n in range(count)])
    for changes in 4 * count, 1, 1, 3, 3:
        for _ in range(changes):
            attribute, name = chance.choice([*given]), f"x{chance.randrange(count)}"
            given[attribute][name] = Fraction(chance.randrange(1, count), chance.choice([1, 10]))
            c.tell(attribute, float(given[attribute][name]), of=name)
        pairs = sorted((a, b) for a, x in given["weight"].items() for b, y in given["volume"].items() if x == y)
        assert c.rows("fits") == c.rows("equal") == pairs
        assert c.rows("handy") == [pair for pair in pairs if pair in near]


@pytest.mark.parametrize(
    ("one", "other", "equal"),
    [
        (2.333333333333333, 2.3333333333333335, True),
        (1, 0.9999999999999999, True),
        (1.0000000000049998, 1.0000000000050002, True),  # they round apart at the twelfth digit
        (1234567890123, 1234567890123.0, True),
        (6.02e23, 6.020000000000001e23, True),  # so large that both are whole
        (10**22, 1.0000000000000002e22, True),
        (12345678901234000, 1.2345678901234e16, True),
        (1.0000000000001e22, 1.0000000000002e22, False),
        (1.0000000000001, 1.0000000000002, False),  # both are exact
    ],
)
def test_a_join_and_its_denial_agree_with_equality(one, other, equal):
    kb = educe.loads("""attribute size(box): number  attribute room(bin): number
    rule joined: if size(?a) is ?n and room(?b) is ?n then fits(?a, ?b)
    rule denied: if size(?a) is ?n and room(?b) is not ?n then differs(?a, ?b)""")
    for size, room in (one, other), (other, one):
        c = kb.consult({"size(a)": size, "room(b)": room})
        assert (c.value("size(a) = room(b)"), c.cf("fits(a, b)"), c.cf("differs(a, b)")) == (equal, equal, not equal)
