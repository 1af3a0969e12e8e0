"""Tables, and the functions that ask a network. The figures are worked here."""

import math

import pytest
from pytest import approx

import educe
from families.networks.network_texts import SMALL, WELL, consult, interview


def entropy(p):
    return -p * math.log2(p) - (1 - p) * math.log2(1 - p)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("probability(n.s is not hi)", 0.75),
        ("probability(n.s in (lo, hi))", 0.38 + 0.25),
        ("probability(n.a and n.s is hi)", 0.18),
        ("probability(n.a or n.s is hi)", 0.37),
        ("probability(not n.b)", 0.56),
        ("probability(n.a given n.b and n.s is hi)", 0.18 / 0.194),
        ("probability(n.b given n.a and not n.a)", None),
        ("evidence(n.a given n.b)", (0.3 / 0.44 - 0.3) / 0.7),
        ("evidence(n.a given n.s is lo)", (0.03 / 0.38 - 0.3) / 0.3),
        ("evidence(n.a)", 0),
        ("information(n.a, n.b)", entropy(0.44) - 0.7 * entropy(0.2)),
        ("independent(n.b, n.s)", False),
        ("independent(n.b, n.s given n.a)", True),
        ("likeliest(n.s)", "lo"),
        ("likelihood(n)", 1),
    ],
)
def test_functions(query, expected):
    assert consult(SMALL).value(query) == approx(expected)


def test_lists():
    c = consult(SMALL + "observe s", "s is hi")
    assert c.value("likeliest(n)") == ["a is yes", "b is yes", "s is hi"]
    assert sorted(map(sorted, c.value("cliques(n)"))) == [["a", "b"], ["a", "s"]]
    assert consult("network n: node coin: heads 0.5, tails 0.5").value("likeliest(n.coin)") is None


def test_a_variable_names_a_state():
    c = consult(SMALL + "fact level(lo), level(hi), level(zz) rule r: if level(?v) then p(?v) = probability(n.s is ?v)")
    assert dict(c.rows("p")) == approx({"lo": 0.38, "hi": 0.25})
    assert "n.s has no state zz" in c.remarks()[0]


def test_rounding_any_and_otherwise():
    c = consult("""network n:
      node d: x 0.3333, y 0.3333, z 0.3333
      node c: yes 0.25, no 0.75
      node e given d, c:
        otherwise -> yes 0.1, no 0.9
        x, any -> no 0.2, yes 0.8
        y, yes -> yes 1""")
    assert c.value("probability(n.e)") == approx((0.8 + 0.25 + 0.75 * 0.1 + 0.1) / 3)


def test_noisy_nodes():
    c = consult("""network n:
      node a: yes 0.3, no 0.7
      node b: on 0.5, off 0.5
      node f noisy-or: a 0.8, b is off 0.4, leak 0.1
      node g noisy-max:
        a -> bad 0.5, mild 0.3, none 0.2
        b is on -> mild 0.5, none 0.5
        leak -> none 0.9, mild 0.1, bad 0""")
    assert c.value("probability(not n.f)") == approx(0.9 * (1 - 0.3 * 0.8) * (1 - 0.5 * 0.4))
    assert c.value("probability(n.g is none)") == approx(0.9 * (1 - 0.3 * 0.8) * 0.75)
    assert c.value("probability(n.g is bad)") == approx(0.15)


def test_a_noisy_or_of_many_causes():
    causes = "".join(f"node c{n}: yes 0.01, no 0.99\n" for n in range(200))
    c = consult(f"network n: {causes} node e noisy-or: {', '.join(f'c{n} 0.5' for n in range(200))}")
    assert c.value("probability(not n.e)") == approx(0.995**200)


def test_decisions_in_sequence():
    c = consult(WELL + "observe sound, result")
    assert [c.value(f"expected-utility(well{act})") for act in ("", ".sound is no")] == approx([22.5, 20])
    assert c.policies("well")["sound"] == [({}, "yes")]
    assert ({"sound": "yes", "result": "flat"}, "no") in c.policies("well")["drill"]
    c.give("sound, result is flat")
    assert c.value("expected-utility(well.drill is yes)") == approx((-21 + 4.5 + 4) / 0.41 - 10)
    assert (c.value("best(well.drill) is no"), c.value("best(well.sound) is yes")) == (True, True)
    assert "the expected utility of no is -10" in str(c.how("best(well.drill)"))


def test_the_interview_follows_the_sequence():
    text = WELL + "observe sound, result goal g define g = expected-utility(well.drill is yes)"
    assert interview(consult(text), {"sound": True, "result": "open"}) == ["sound", "result"]
    assert interview(consult(text), {}) == ["sound"]
    assert interview(consult(text, "result is open"), {"sound": True}) == ["sound"]
    assert interview(consult(text.replace("drill is yes", "sound is yes"), "sound"), {}) == []


GAMBLE = """network life:
  node coin: heads 0.5, tails 0.5
  decision take: sure, gamble
  utility prize given take, coin:
    sure, any -> 1000000
    gamble, heads -> 3000000
    gamble, tails -> 0
"""


def test_the_sure_million():
    c = consult(GAMBLE + "curve log(500000) prefer won > lost outcome won: take is sure, coin is tails "
                "outcome lost: take is gamble, coin is tails")  # fmt: skip
    functions = ("monetary-value", "certainty-equivalent", "risk-premium")
    assert [round(c.value(f"{each}(life.take is gamble)")) for each in functions] == [1_500_000, 822_876, 677_124]
    assert (c.value("best(life.take)"), consult(GAMBLE).value("best(life.take)")) == ("sure", "gamble")
    assert "gamble is 1,500,000" in str(consult(GAMBLE).how("best(life.take)"))


@pytest.mark.parametrize(
    ("curve", "equivalent"),
    [
        ("linear", 1.5e6),
        ("sqrt", 3e6 / 4),
        ("sqrt(1000000)", 1500**2 - 1e6),
        ("power(2, 0)", 3e6 / math.sqrt(2)),
        ("exponential(1000000)", -1e6 * math.log((1 + math.exp(-3)) / 2)),
        ("points([0, 0], [1000000, 0.8], [3000000, 1])", 625_000),
    ],
)
def test_curves(curve, equivalent):
    assert consult(f"{GAMBLE} curve {curve}").value("certainty-equivalent(life.take is gamble)") == approx(equivalent)


def test_dominance_and_ties():
    c = consult("""network n:
      decision d: top, fair, poor, twin
      node luck given d:
        poor -> good 0.2, bad 0.8
        otherwise -> good 0.6, bad 0.4
      utility u given d, luck:
        top, any -> 9
        twin, any -> 9
        otherwise -> 0
        fair, good -> 5
        poor, good -> 5""")
    pairs = [("top", "fair"), ("fair", "poor"), ("poor", "fair"), ("top", "twin")]
    for function, expected in (("dominates", [True, True, False, False]), ("strictly-dominates", [True] + [False] * 3)):
        assert [c.value(f"{function}(n.d is {one}, n.d is {other})") for one, other in pairs] == expected
    assert c.value("best(n.d)") is None


def test_utility_with_no_decision():
    assert consult(SMALL + "utility u given a: yes -> 10 no -> 0").value("expected-utility(n)") == approx(3)


def test_a_test_that_is_not_yet_done_is_ranked():
    c = educe.load("airport").consult({"finding": None})
    assert [(t.node, t.value, t.cost) for t in c.next_tests("airport")] == [
        ("survey", approx(100.7), 15),
        ("traffic", approx(30), 1),
    ]


def test_why_gives_the_figure():
    c = consult(SMALL + "observe b goal g define g = probability(n.a)")
    assert f"about a for its cost: {entropy(0.44) - 0.7 * entropy(0.2):.3g} bits, at a cost of 1" in str(c.why())


def test_closed_evidence_is_asked_for_though_it_clashes():
    c = consult(f'attribute b: yes/no closed ask "b?" {SMALL} observe a, b goal g define g = probability(n.a)', "a")
    assert (interview(c, {"b": True}), c.value("g")) == (["b"], 1)


def test_a_finding_that_is_cut_off_is_not_asked_for():
    text = f'attribute b: yes/no closed ask "b?" {SMALL} observe a, b goal g define g = probability(n.s is hi)'
    assert interview(consult(text, "not a"), {}) == []


@pytest.mark.parametrize("name", ["chest-clinic", "airport"])
def test_the_examples(name):
    results = educe.load(name).test()
    assert results and [str(failure) for result in results for failure in result.failures] == []
