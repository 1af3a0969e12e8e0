"""`how_to` against brute force, and on cases that were worked by hand."""

import itertools
import random
import re
from datetime import date

import pytest

import educe

DOMAINS = {
    "a": [True, False],
    "b": [True, False],
    "c": [True, False],
    "hue": ["red", "green", "blue"],
    "x": list(range(7)),
    "y": list(range(5)),
}


def random_base(rng):
    costs = {name: rng.choice([1, 1, 2, 3]) for name in DOMAINS}
    types = {"hue": "one of red, green, blue", "x": "number 0..6", "y": "number 0..4"}
    extras = {"b": ["", "closed"], "c": ["", "only if a"], "y": ["", "", "default 1", "only if x > 1"]}
    lines = [
        f"attribute {name}: {types.get(name, 'yes/no')} cost {costs[name]} {rng.choice(extras.get(name, ['']))}"
        for name in DOMAINS
    ]
    lines += [
        f"attribute size: one of small{rng.choice([' <', ' <', ','])} big {rng.choice(['', '', 'default small'])}",
        "define z = x + 2 * y",
        f"attribute p: yes/no {rng.choice(['', 'closed', 'default yes'])}",
    ]
    known = ["a", "b", "c"]

    def leaf():
        sign, flag = rng.choice(["<", "<=", ">", ">=", "=", "!="]), rng.choice(known)
        numbers = [f"x {sign} {rng.randint(0, 6)}", f"y {sign} {rng.randint(0, 4)}", f"z {sign} {rng.randint(1, 12)}"]
        hue = f"hue is {rng.choice(['', 'not '])}{rng.choice(DOMAINS['hue'])}"
        return rng.choice([flag, flag, known[-1], f"not ({flag})", hue, rng.choice(numbers), rng.choice(numbers)])

    for layer, head in enumerate(["p", "size is small", "size is big", "q", "r"]):
        for number in range(rng.randint(1, 3)):
            premise = rng.choice([" and ", " and ", " or "]).join(leaf() for _ in range(rng.randint(1, 3)))
            exception = f" unless {leaf()}" * (rng.random() < 0.2)
            cf = rng.choice([1, 1, 0.8, 0.5, 0.15] + [-0.6, -1])
            lines.append(f"rule r{layer}-{number}: if {premise}{exception} then {head} cf {cf}")
        known += ["size is small", "size is big"] if layer == 2 else [] if layer == 1 else [head]
    if rng.random() < 0.3:
        lines.append(f'never a and x > {rng.randint(1, 5)}: "Not both."')
    return "\n".join(lines), costs


def check_against_brute_force(seed):
    rng = random.Random(seed)
    text, costs = random_base(rng)
    kb = educe.loads(text)
    facts = {name: rng.choice(values) for name, values in DOMAINS.items() if rng.random() < 0.85}
    goal = rng.choice(["r", "r", "not r", "q and r", "size is big", "size is small", "not p"])

    def breaks(consultation):
        return any("Not both" in each.text for each in consultation.conflicts())

    if breaks(c := kb.consult(facts)):
        return
    working = set()
    choices = [[None, *(v for v in values if v != facts.get(name))] for name, values in DOMAINS.items()]
    for values in itertools.product(*choices):
        changes = {name: value for name, value in zip(DOMAINS, values, strict=True) if value is not None}
        other = kb.consult(facts | changes)
        if other.cf(goal) > 0.2 + 1e-9 and not ("never" in text and breaks(other)):
            working.add(frozenset(changes.items()))

    def is_least(way):
        subsets = (frozenset(each) for size in range(len(way)) for each in itertools.combinations(way, size))
        nearer = (
            way - {(name, value)} | {(name, between)}
            for name, value in way
            if name in "xy" and name in facts
            for between in range(min(value, facts[name]) + 1, max(value, facts[name]))
        )
        return working.isdisjoint(itertools.chain(subsets, nearer))

    def kind(way):
        return frozenset((name, name in "xy" or value) for name, value in way)

    expected = set(filter(is_least, working))
    ways = c.how_to(goal, most=1000)
    found = [frozenset(way.changes.items()) for way in ways]
    context = f"{text}\n{facts} {goal}"
    assert not (ways.cut and expected), context  # with no way in whole numbers, fractions are tried
    if any(value % 1 for way in found for name, value in way if name in "xy"):
        assert not expected, context
        return
    assert set(found) <= expected, context
    assert set(map(kind, found)) == set(map(kind, expected)), context
    for way in ways:
        for name, side in re.findall(r"(\w) = \d+ or (less|more)", way.text):
            at = way.changes[name]
            for value in DOMAINS[name][:at] if side == "less" else DOMAINS[name][at:]:
                assert frozenset((way.changes | {name: value}).items()) in working, context
    cheapest = sorted(sum(costs[name] for name, _ in way) for way in set(map(kind, expected)))
    assert [way.cost for way in c.how_to(goal)] == cheapest[:3], context


@pytest.mark.parametrize("seed", range(10))
def test_it_equals_brute_force(seed):
    check_against_brute_force(seed)


def changes(text, facts, goal, **options):
    return [way.changes for way in educe.loads(text).consult(facts).how_to(goal, **options)]


PAY = """
attribute gross: number 0..100000 decimals 2
define tax = if gross > 1000 then (gross - 1000) * 0.3 else 0
define net = gross - tax
"""


def test_a_turning_point_is_found_through_arithmetic():
    assert changes(PAY, {"gross": 1500}, "net = 2400") == [{"gross": 3000}]
    assert changes(PAY, {"gross": 1500}, "net > 2400") == [{"gross": 3000.01}]
    assert changes(PAY, {}, "net = 2400") == [{"gross": 3000}]
    assert changes(PAY, {"gross": 9000}, "net <= 2000") == [{"gross": 2428.57}]  # 1700 / 0.7 = 2428.571...


def test_an_equality_between_two_steps_says_where_it_is_passed():
    ways = educe.loads(PAY).consult({"gross": 1500}).how_to("net = 2000")
    assert ways == [] and not ways.cut
    assert "2,428.58" in ways.obstacles[0]


def test_a_number_with_no_decimals_is_as_fine_as_it_must_be():
    text = "attribute n: number\nrule r: if n > 3 then many\nrule s: if n > 3 and n < 4 then odd\n"
    assert changes(text, {"n": 1}, "many") == [{"n": 4}]
    assert changes(text, {"n": 1}, "odd") == [{"n": 3.01}]
    assert changes(text + "rule t: if n < 0.5 then few", {"n": 1}, "few") == [{"n": 0.4}]


def test_two_numbers_move_together_where_neither_is_enough():
    text = "attribute a: number 0..1000\nattribute b: number 0..1000\nrule r: if a + b >= 1500 and a <= 600 then ok"
    [way] = changes(text, {"a": 0, "b": 0}, "ok")
    assert way["a"] + way["b"] == 1500 and way["a"] <= 600


def test_a_fuzzy_term_is_entered_as_far_as_the_threshold():
    text = "attribute t: number 0..40 decimals 1 term hot rising(20, 30)\nrule r: if t is hot then fan cf 0.5"
    assert changes(text, {"t": 10}, "fan") == [{"t": 24.1}]  # 0.41 * 0.5 > 0.2


def test_dates_tables_and_scores():
    text = """
    attribute joined: date
    attribute visits: number 0..500
    attribute keen: yes/no cost 5
    table level hit first given visits then tier:
      >= 100 -> gold
      >= 10  -> silver
      any    -> none
    score points: 2 if tier is gold, 1 if tier is silver, 1 if keen
    rule r: if points >= 2 and joined + 1 year <= today then member-of-honour
    """
    facts = {"today": date(2025, 6, 1), "joined": date(2025, 1, 1), "visits": 3, "keen": False}
    early = {"joined": date(2024, 6, 1)}
    assert changes(text, facts, "member-of-honour") == [early | {"visits": 100}, early | {"visits": 10, "keen": True}]


def test_a_network_is_given_the_finding_that_would_do():
    text = """
    attribute wet: yes/no
    attribute cold: yes/no
    network lawn:
      node rain: yes 0.2, no 0.8
      node wet given rain:
        yes -> yes 0.9, no 0.1
        no  -> yes 0.1, no 0.9
      observe wet
    rule r: if probability(lawn.rain) > 0.6 then umbrella
    """
    assert changes(text, {"wet": False}, "umbrella") == [{"wet": True}]  # 0.18 / 0.26


def household():
    c = educe.load("eligibility").consult()
    c.give("today = 2025-06-01, resident, moved-in = 2010-01-01, savings = 12000, other-income = 0")
    c.give("member(Ann), born(Ann) = 1970-01-01, earnings(Ann) = 900")
    return c


def test_it_varies_the_answers_about_instances_and_leaves_the_consultation():
    c = household()
    c.tell("earnings", 1300, of="Ann")
    question, saved = c.question(), c.to_dict()
    ways = c.how_to("decision is granted")
    assert [way.changes for way in ways] == [
        {"savings": 8000, "earnings(Ann)": 1100},
        {"compensation": 4000, "earnings(Ann)": 1100},
    ]
    assert not ways.cut and "granted" in str(c.what_if(ways[0].changes))
    assert (c.question(), c.to_dict()) == (question, saved)


def test_what_is_fixed_stands_in_the_way_unless_it_is_named():
    c = household()
    c.give("savings = 0, moved-in = 2025-05-01, not fled")
    ways = c.how_to("decision is granted")
    assert ways == [] and "fixed" in ways.obstacles[0]
    assert [way.changes for way in c.how_to("decision is granted", vary=["today"])] == [{"today": date(2025, 11, 1)}]


def test_a_never_stands_in_the_way():
    text = (
        'attribute a: number 0..9\nattribute b: number 0..5\nnever a > b: "A is a part of B."\nrule r: if a > 6 then ok'
    )
    c = educe.loads(text).consult({"a": 1, "b": 2})
    assert c.how_to("ok").obstacles == ["It would go against this: A is a part of B."]
    assert [way.changes for way in c.how_to("a = 4")] == [{"a": 4, "b": 4}]


def test_an_any_of_keeps_its_other_values():
    text = "attribute kit: any of rope, lamp, map\nrule r: if kit is lamp and kit is not map then ready"
    assert changes(text, {"kit": ["rope", "map"]}, "ready") == [{"kit": ["rope", "lamp"]}]


def test_a_search_that_runs_out_of_time_is_cut(monkeypatch):
    monkeypatch.setenv("EDUCE_HOW_TO_SECONDS", "0")
    ways = household().how_to("decision is granted")
    assert ways == [] and ways.cut and "Not everything" in str(ways)


@pytest.mark.parametrize("options", [{"most": 0}, {"most": "3"}, {"vary": 3}, {"vary": ["member"]}, {"vary": ["nope"]}])
def test_bad_arguments_are_refused(options):
    with pytest.raises(educe.Error):
        household().how_to("decision is granted", **options)


def test_a_series_is_named_as_what_was_not_varied():
    c = educe.loads("attribute heat: series of number\nrule r: if last(heat) > 5 then hot").consult({"heat": [1, 2]})
    assert c.how_to("hot").obstacles == ["It rests on these, and none was added or changed: heat."]


def test_numbers_that_share_a_test_do_not_creep_along_its_edge():
    text = """
    attribute a: number 0..1000 decimals 2
    attribute b: number 0..1000 decimals 2
    attribute c: yes/no cost 5
    define near = if a + b <= 500 then 1 else 0
    rule r: if near + (if c then 1 else 0) = 2 then ok
    """
    assert changes(text, {"a": 600, "b": 0, "c": False}, "ok", most=1) == [{"a": 500, "c": True}]


def test_simultaneous_equations_are_not_said_to_have_no_way():
    c = educe.loads("attribute a: number 0..1000\nattribute b: number 0..1000").consult({"a": 0, "b": 0})
    ways = c.how_to("a + b = 900 and a - b = 100")
    assert ways.cut or [way.changes for way in ways] == [{"a": 500, "b": 400}]
    assert "There is no way" not in str(ways) and "No answers" not in str(ways)


def test_a_scale_is_lowered_without_trying_the_rules_that_would_raise_it():
    alarms = "".join(f"attribute a{n}: yes/no\nrule r{n}: if a{n} then risk is high\n" for n in range(24))
    text = f"attribute risk: one of low < high\nattribute seen: yes/no\n{alarms}rule calm: if seen then risk is low"
    ways = educe.loads(text).consult({"seen": True, "a3": True, "a7": True}).how_to("risk is low")
    assert [way.changes for way in ways] == [{"a3": False, "a7": False}] and not ways.cut


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ("rule r: if n <= 400 then ok", "n = 400 or less"),
        ("rule r: if n > 600 then ok", "n = 601 or more"),
        ("rule r: if n <= 400 and n > 100 or n <= 100 then ok", "n = 400 or less"),
        ("define net = n - (if n > 100 then (n - 100) / 2 else 0)\nrule r: if net >= 400 then ok", "n = 700 or more"),
        ("table t hit first given n then k:\n  >= 600 -> 1\n  any -> 0\nrule r: if k = 1 then ok", "n = 600 or more"),
        ("rule r: if n >= 1000 then ok", "n = 1000"),
        ("rule r: if n >= 600 and n <= 900 then ok", "n = 600"),
        ("rule r: if n >= 600 and 2 * n + 1 != 1555 then ok", "n = 600"),
        ("rule r: if n >= 600 unless n > 777 and n < 778 then ok", "n = 600"),
        ("rule r: if n >= 600 and (n - 777) * (n - 777) > 1 then ok", "n = 600"),
        ("rule r: if n >= 600 and abs(n - 777) > 1 then ok", "n = 600"),
        ("rule r: if n >= 600 and 1 / (n - 777.5) < 1 then ok", "n = 600"),
        ("define gap = n - 777\ndefine far = gap * gap\nrule r: if n >= 600 and far > 1 then ok", "n = 600"),
        ('never n = 77: "Not that."\nrule r: if n <= 400 then ok', "n = 400"),
    ],
)
def test_or_less_and_or_more_are_said_only_if_all_beyond_would_do(rules, said):
    c = educe.loads(f"attribute n: number 0..1000\n{rules}").consult({"n": 500})
    assert c.how_to("ok")[0].text == f"{said} (now 500)"


def test_two_numbers_are_not_each_said_to_go_further():
    text = "attribute a: number 0..9\nattribute b: number 0..9\nrule r: if a > 2 and b > 2 and a + b < 15 then ok"
    assert educe.loads(text).consult({"a": 0, "b": 0}).how_to("ok")[0].text == "a = 3 (now 0) and b = 3 (now 0)"


def test_the_savings_of_a_household_may_be_less():
    assert "crowns or less (now" in household().how_to("decision is granted")[0].text


def test_what_no_rule_denies_can_only_cease_to_be_concluded():
    kb = educe.loads("attribute heat: number 0..45\nrule chill: if heat < 12 then cold cf 0.6")
    ways = kb.consult({"heat": 10}).how_to("not cold")
    assert ways == [] and ways.obstacles == ["The opposite would no longer be concluded with this: heat = 12 (now 10)."]
    assert kb.consult({"heat": 20}).how_to("not cold").obstacles == ["No answers within their ranges lead to it."]
