"""Values that are computed from their own other instances: circles, depth, cost, and the loops that are refused."""

import json
import random
from unittest.mock import patch

import networkx
import pytest

import educe
from educe.compiler.procedure import Procedure

PARTS = """
attribute assembly(part): yes/no
attribute quantity(whole, part): number
attribute price(part): number
attribute cost(part): number
rule bought: if price(?p) is ?c unless assembly(?p) then cost(?p) = ?c
"""
BUILT = "rule built: if assembly(?a) then cost(?a) = "
WAYS = {
    "directly": BUILT + "sum(quantity(?a, ?p) * cost(?p) where known quantity(?a, ?p))",
    "through an attribute that only the loop lists": BUILT
    + "sum(quantity(?a, ?p) * net(?p) where known quantity(?a, ?p)) define net(?p) = cost(?p) + 0",
    "through an aggregate that only the loop lists": BUILT + "sum(line(?a, ?p) where known line(?a, ?p)) "
    "define line(?a, ?p) = if known cost(?p) and known quantity(?a, ?p) then quantity(?a, ?p) * cost(?p) else unknown",
}
YEARS = """
goal total(2000)
attribute start: number ask "What was there at first?"
attribute growth(year): number
define total(0) = start
rule carried: if growth(?y) is ?g then total(?y) = total(?y - 1) + ?g
"""


def plain_costs(given, names, passing_over):
    """Each part's cost, and the parts that are on circles."""
    needs = networkx.DiGraph()
    needs.add_nodes_from(names)
    built = {a for a in names if given.get(("assembly", (a,))) and ("cost", (a,)) not in given}
    needs.add_edges_from(key for name, key in given if name == "quantity" and key[0] in built)
    circling = {name for circle in networkx.simple_cycles(needs) for name in circle}

    def cost(a):
        if a not in built:
            return given.get(("cost", (a,)), given.get(("price", (a,))))
        if a in circling:
            return None
        lines = [(given["quantity", (a, p)], cost(p)) for p in needs[a]]
        known = [n * each for n, each in lines if each is not None]
        return sum(known) if passing_over or len(known) == len(lines) else None

    return {name: cost(name) for name in names}, circling


@pytest.mark.parametrize("way", WAYS)
def test_random_parts_with_circles_equal_plain_working_after_every_change(way):
    kb, names, circles = educe.loads(PARTS + WAYS[way]), "abcde", 0
    for seed in range(12):
        chance, c, given = random.Random(seed), kb.consult(), {}
        for _ in range(40):
            name = chance.choice(["assembly", "assembly", "quantity", "quantity", "quantity", "price", "price", "cost"])
            place = name, tuple(chance.choices(names, k=1 + (name == "quantity")))
            if given and chance.random() < 0.25:
                del given[place := chance.choice(list(given))]
                c.retract(place[0], of=place[1])
            else:
                given[place] = chance.random() < 0.8 if name == "assembly" else chance.randint(1, 3)
                c.tell(name, given[place], of=place[1])
            costs, circling = plain_costs(given, names, "aggregate" in way)
            assert {name: c.value(f"cost({name})") for name in names} == costs, (seed, given)
            fresh = kb.consult()
            for (name, key), value in sorted(given.items()):
                fresh.tell(name, value, of=key)
            assert c.remarks() == fresh.remarks()
            assert any("depends on itself" in each for each in c.remarks()) == bool(circling)
            circles += bool(circling)
    assert circles > 20


def test_a_circle_is_named_wherever_its_values_are_missed():
    kb = educe.loads(PARTS + WAYS["directly"])
    facts = "assembly(a), assembly(b), assembly(c), quantity(a, b) = 1, quantity(b, c) = 1, quantity(c, a) = 1"
    (c := kb.consult()).give(facts)
    [remark] = c.remarks()
    assert remark.endswith("cost(a) -> cost(b) -> cost(c) -> cost(a)")
    assert remark in str(c.how("cost(b)"))
    assert remark in str(c.why_not("cost(b) > 0"))
    assert c.remarks(plain=True) == [
        "The cost of a cannot be worked out, since it depends on itself, by way of the cost of b and the cost of c."
    ]
    found = kb.batch({"assembly(a)": [True, False], "quantity(a, a)": [1, 1], "price(a)": [2, 2]}, ["cost(a)"])
    assert found["cost(a)"] == [None, 2]
    assert "cost(a) -> cost(a)" in found["error"][0]


def test_more_levels_than_pythons_stack_has_are_asked_about_and_explained():
    c = educe.loads(YEARS).consult()
    c.tell_rows("growth", [(year, 1) for year in range(1, 2001)])
    assert c.question().attribute == "start"
    assert "and so on, through 1993 more rules" in str(c.why())
    c.answer(5)
    assert (c.question(), c.value("total(2000)")) == (None, 2005)
    proof = c.how("total(2000)")
    assert "folded; see how total(1990)" in str(proof)
    assert "start = 5: answered" in proof.render(whole=True)
    assert len(json.loads(json.dumps(proof.to_dict()))["beliefs"]) == 4002


def test_an_interview_goes_back_only_as_far_as_its_answers_lead():
    c = educe.loads("""
        goal total(2020)
        attribute growth(year): number ask "How much in {year}?"
        attribute total(year): number ask "What was there in {year}?"
        define total(?y) = total(?y - 1) + growth(?y)""").consult()
    asked = []
    for answer in 1, 2, None, 10:
        asked.append(c.question().text)
        c.answer(answer)
    assert asked == [*(f"How much in {year}?" for year in (2020, 2019, 2018)), "What was there in 2018?"]
    assert (c.question(), c.value("total(2020)")) == (None, 13)


def test_a_change_works_out_only_the_parts_above_it():
    c = educe.loads(PARTS + WAYS["directly"]).consult()
    c.tell_rows("assembly", [(n,) for n in range(1, 1024)])
    c.tell_rows("quantity", [(n // 2, n, 1) for n in range(2, 2048)])
    c.tell_rows("price", [(n, 1) for n in range(1024, 2048)])
    assert c.value("cost(1)") == 1024
    with patch.object(Procedure, "evaluate", autospec=True, side_effect=Procedure.evaluate) as evaluate:
        c.tell("price", 2, of=1500)
        assert c.value("cost(1)") == 1025
    assert [call.args[2] for call in evaluate.call_args_list] == [[1500 >> level] for level in range(11)]


@pytest.mark.parametrize(
    ("text", "message", "suggestion"),
    [
        ("define x = y + 1 define y = x + 1", "reads y to compute its conclusion", "Give the new value another name"),
        ("rule r: if step(?n) then t(?n) = t(?n) + 1", "reads t to compute", "total(?y - 1)"),
        ("rule r: if t(?n) is ?v then t(?n + 1) = ?v", "nothing outside the loop lists", "List the instances"),
        ("rule r: if t(?n) > t(?n - 1) then u(?n) = 1 rule s: if u(?n) is ?v then t(?n) = ?v", "in a loop", "year"),
        ("define t(?n) = t(?n) + t(?n - 1)", "in a loop", "year"),
        ("rule r: if step(?n) and t(?n - 1) is ?v then t(?n) = t(?v + 1)", "which instances of t it reads", "part("),
        ("rule r: if step(?n) and not won(?n - 1) then won(?n)", "under 'not'", "unless won"),
        ("assumable step(?n) rule r: if step(?n) then t(?n) = t(?n - 1)", "may rest on an assumption", ""),
    ],
)
def test_a_loop_that_is_refused_says_what_to_write(text, message, suggestion):
    with pytest.raises(educe.LoadError) as raised:
        educe.loads("attribute step(n): yes/no attribute t(n): number\n" + text)
    assert message in raised.value.diagnostics[0].message
    assert suggestion in raised.value.diagnostics[0].suggestion
