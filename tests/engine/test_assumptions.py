"""Assumables and circumscription as a knowledge engineer uses them."""

import pytest

import educe

# De Kleer's polybox, with its outputs concluded.
POLYBOX = """assumable ok(?part)
rule m1: if ok(m1) then x = 3 * 2
rule m2: if ok(m2) then y = 2 * 3
rule m3: if ok(m3) then z = 2 * 3
rule a1: if ok(a1) then f = x + y
rule a2: if ok(a2) then g = y + z
"""


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        (
            POLYBOX,
            """expect unknown f, measurements() = [], unknown best-measurement()
            given f = 10 expect nogoods() = [[ok(a1), ok(m1), ok(m2)]], measurements() = [g, x, y]
            given ok(a1), ok(m2) expect diagnoses() = [[ok(m1)]]
            given ok(m1) expect nogoods() = [[]], diagnoses() = []
            retract f expect diagnoses() = [[]], explanations(g = 12) = [[ok(a2), ok(m3)]]""",
        ),
        (
            POLYBOX + 'attribute x: number ask "X?" cost 3 attribute y: number ask "Y?"',
            "given f = 10 expect measurements() = [y, x], best-measurement() is y",
        ),
        (
            """assumable a, b never a and b attribute s: any of p, q ask "S?"
            rule r: if a then s is p rule t: if b then not s is q""",
            "expect measurements() = [s] given s = [q] expect nogoods() = [[a], [b]]",
        ),
        ("assumable a, b rule r: if a then not b", "expect nogoods() = [[a, b]]"),
        ("assumable ok(?x)", "given not ok(pump) expect diagnoses() = [[ok(pump)]]"),
        ("assumable ok(?x) rule r: if ok(?x) then fine(?x)", "expect explanations(fine(pump)) = [[ok(pump)]]"),
        (
            "assumable a attribute g: yes/no rule r: if a unless g then x",
            "expect explanations(x) = [[a]] given g expect explanations(x) = []",
        ),
        (
            "assumable a fact g rule p: if g then x cf 0.8 rule q: if g then not x cf 0.3 rule r: if a then not x",
            "expect nogoods() = [[a]], explanations(x) = [[]]",
        ),
        (
            "entity gate attribute ok(gate): yes/no attribute out(gate): yes/no assumable ok rule r: if ok then out",
            "given gate(g1), gate(g2), not out(g1) expect diagnoses() = [[ok(g1)]]",
        ),
        (
            "attribute ab(x): yes/no always ab(a) or ab(b)",
            """expect not circumscribed(ab(a), ab), not circumscribed(not ab(a), ab), not circumscribed(ab(b), ab)
            expect circumscribed(not (ab(a) and ab(b)), ab), circumscribed(ab(?x), ab), circumscribed(not ab(c), ab)
            given not ab(a) expect circumscribed(ab(b), ab)
            given not ab(b) expect unknown circumscribed(ab(c), ab)""",
        ),
        (
            """attribute ab(x): yes/no attribute penguin(x): yes/no fact bird(tweety)
            rule birds: if bird(?x) unless ab(?x) then flies(?x)
            rule penguins: if penguin(?x) then bird(?x) and not flies(?x)""",
            """expect circumscribed(flies(tweety), ab), circumscribed(not penguin(tweety), ab)
            given penguin(tweety) expect circumscribed(ab(tweety) and not flies(tweety), ab)""",
        ),
        (
            "attribute ab: yes/no attribute k: yes/no attribute n: number always ab or n > 3 always n <= 3 or k",
            "expect circumscribed(k, ab), circumscribed(n > 3, ab) given n = 2 expect circumscribed(ab, ab)",
        ),
    ],
)
def test_scripts(text, steps):
    [result] = educe.loads(f'{text}\ntest "t": {steps}').test()
    assert [str(failure) for failure in result.failures] == []


def pairs(count):
    return " ".join(
        f"assumable a{i}, b{i} never a{i} and b{i} rule r{i}: if a{i} or b{i} then p{i}" for i in range(count)
    )


@pytest.mark.parametrize("query", ["diagnoses()", f"explanations({' and '.join(f'p{i}' for i in range(7))})"])
def test_a_cut_list_says_so(query):
    with pytest.warns(UserWarning, match="more than 100"):
        assert educe.loads(pairs(7)).consult().show(query).endswith("and more]")


@pytest.mark.filterwarnings("ignore:.*more than 100")
def test_a_cut_list_is_not_counted_or_compared_as_if_whole():
    c, every = educe.loads(pairs(7)).consult(), " and ".join(f"p{i}" for i in range(7))
    assert c.value("count(diagnoses())") == c.value(f"count(explanations({every}))") == 2**7
    assert c.value("diagnoses() = diagnoses()") is None
    c = educe.loads(pairs(12)).consult()
    assert c.value("count(diagnoses())") is None
    assert (c.value("count(diagnoses()) > 100"), c.value("count(diagnoses()) < 5000")) == (True, None)


def one_fault_in_each_pair(count):
    lines = (f"assumable a{i}, b{i} never a{i} and b{i} rule r{i}: if a{i} then p{i}" for i in range(count))
    return educe.loads(" ".join(lines)).consult()


def test_measurements_weigh_the_diagnoses_that_are_not_listed():
    assert one_fault_in_each_pair(9).value("measurements()") == [f"p{i}" for i in range(9)]


def test_no_measurement_is_best_by_the_names_of_some_diagnoses():
    c = one_fault_in_each_pair(12)
    with pytest.warns(UserWarning, match="too many"):
        assert c.value("best-measurement()") is None
        assert c.value("measurements() = []") is None
    assert "too many to say which measurement is best" in str(c.explain())


def test_too_many_sets_is_an_error_that_leaves_the_consultation_usable():
    c = educe.loads(pairs(13)).consult()
    with pytest.raises(educe.LimitError, match="5,000"):
        c.value(f"explanations({' and '.join(f'p{i}' for i in range(13))})")
    assert c.value("explanations(p0)") == [["a0"], ["b0"]]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("explanations(unknown x)", "through 'unknown'"),
        ("explanations()", r"Write explanations\(CONDITION\)"),
        ("circumscribed(x)", "CONDITION, ATTRIBUTE"),
        ("circumscribed(x, n)", "n is neither"),
        ("circumscribed(x, y)", "computes its certainty"),
    ],
)
def test_bad_queries(query, message):
    c = educe.loads("assumable a attribute n: number rule r: if a then x rule s: if n > 0 then y cf n").consult()
    with pytest.raises(educe.Error, match=message):
        c.value(query)
