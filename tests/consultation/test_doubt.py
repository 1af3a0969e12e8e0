"""Doubt never reads as certainty: rivals, open scores, what is assumed, and answers too weak to count."""

import itertools
import random

import pytest

import educe

STATE = "attribute state: one of alert, drowsy, out\n"


@pytest.mark.parametrize(
    ("given", "cf"),
    [
        ("state is alert cf 0.25, state is out cf 0.75", 0.75),
        ("state is alert cf 0.1, state is out cf 0.75", 0.75),
        ("state is alert cf 0.5, state is out cf 0.5", 0),
        ("state is alert cf 0.7, state is out cf 0.3", -0.7),
        ("state is alert cf 0.1, state is out cf 0.15", -0.1),
        ("state is alert cf -0.9, state is out cf 0.5", 0.9),
    ],
)
def test_the_stronger_rival_counts_against_a_value(given, cf):
    kb = educe.loads(STATE + "rule r: if state is not alert then ill")
    for _ in range(4):  # the later ones run fused
        c = kb.consult()
        c.give(given)
        assert c.cf("ill") == (cf if cf > 0.2 else 0)
    assert c.cf("state is not alert") == c.cf("not (state is alert)") == cf
    assert c.cf("state not in (alert, drowsy)") == pytest.approx(cf if cf != 0.9 else 0.5)


def test_a_rival_starts_a_loop_and_is_shown_in_its_proof():
    c = educe.loads("""
        attribute state(unit): one of up, down  attribute feeds(unit, unit): yes/no
        rule first: if state(?u) is not up then dark(?u)
        rule next: if dark(?u) and feeds(?u, ?v) then dark(?v)
    """).consult()
    c.give("state(a) is up cf 0.25, state(a) is down cf 0.75, feeds(a, b)")
    assert c.cf("dark(b)") == 0.75
    assert "state(a) is down (cf 0.75)" in str(c.how("dark(b)"))


BANDS = """
    attribute pulse: number ask "Pulse?"  attribute low: number  attribute pale: yes/no ask "Pale?"
    score s: 1 if pulse > 90 and pulse <= 110, 2 if pulse > 110, 3 if pulse <= 40 or pulse > 200
    score gap: 1 if pulse - low > 50, 2 if pulse - low <= 50
    score either: 1 if pale, 2 if not pale
    advice if yes: "{s} {gap} {either}"
"""


@pytest.mark.parametrize(
    ("facts", "shown"),
    [
        ({}, "0..5 1..2 1..2"),
        ({"pulse": {100: 0.7, 120: 0.3}, "low": 60, "pale": True}, "1..2 1..2 1"),
        ({"pulse": {95: 0.7, 100: 0.3}, "low": 60, "pale": False}, "1 2 2"),
        ({"pulse": {30: 0.5, 35: 0.5}}, "3 1..2 1..2"),
    ],
)
def test_a_scores_bounds_cover_each_believed_value_and_no_more(facts, shown):
    assert [each.text for each in educe.loads(BANDS).consult(facts).advice()] == [shown]


def test_an_interview_stops_once_rival_items_cannot_reach_the_limit():
    kb = educe.loads(BANDS.partition("advice")[0] + "goal fine  rule r: if either <= 2 then fine")
    assert kb.consult().question() is None


def test_an_interview_asks_what_a_weaker_believed_value_makes_matter():
    c = educe.loads(
        STATE + 'attribute hurt: yes/no ask "?"  goal s  score s: 3 if state is not alert and hurt'
    ).consult()
    c.tell("state", {"alert": 0.7, "out": 0.3})
    assert c.question().attribute == "hurt"
    c.answer(False)
    assert c.value("s") == 0


HOME = """
    goal granted, calm, kept, plain
    entity member
    attribute pay(member): number ask "Pay?"
    attribute rent: number default 0 ask "Rent?"
    attribute barred: yes/no closed
    attribute resident: yes/no
    attribute rich: yes/no closed
    define income = 100 + rent
    score risk: 1 if barred, 1 if not resident
    table bands given risk then calm: 0 -> yes
    rule r: if income > 500 then rich
    rule g: if not rich and count(?m where member(?m) and pay(?m) > 1000) = 0 then granted
    rule k: if resident unless rent > 50 then kept
    rule p: if resident or not barred then plain
    advice if resident: "The income is {income}."
"""


def assuming(c):
    return {each.attribute: each.assuming for each in c.conclusions()}


def test_each_stand_in_is_named_until_it_is_answered():
    c = educe.loads(HOME).consult()
    c.give("resident, member(ann), member(bo), pay(ann) = 10")
    rent = ["rent = 0"]
    assert assuming(c) == {"granted": ["pay(bo) <= 1000", *rent], "calm": ["not barred"], "kept": rent, "plain": []}
    assert c.advice()[0].assuming == rent
    assert c.how("granted").assuming == ["pay(bo) <= 1000", *rent]
    c.give("rent = 0, not barred, pay(bo) = 5")
    assert not any(assuming(c).values())


def test_assumptions_that_are_read_late_are_those_of_their_time():
    c = educe.loads(HOME).consult({"rent": 0, "member(bo)": True})
    [first] = c.conclusions()[:1]
    c.give("member(cy)")
    [second] = c.conclusions()[:1]
    c.give("pay(bo) = 1, pay(cy) = 1")
    c.conclusions()
    assert (first.attribute, first.assuming) == ("granted", ["pay(bo) <= 1000"])
    assert second.assuming == ["pay(bo) <= 1000", "pay(cy) <= 1000"]


@pytest.mark.parametrize(
    "where", ["pay(?p) > 1000", "pay(?p) > 1000 and staff(?p)", "staff(?p) and pay(?p) is ?x and ?x > 1000"]
)
def test_an_aggregate_names_what_it_passed_over_with_no_entity(where):
    c = educe.loads(f"""
        attribute pay(person): number  attribute staff(person): yes/no
        rule r: if count(?p where {where}) = 0 then modest
    """).consult({"staff(ann)": True, "staff(bo)": True, "pay(ann)": 5})
    [text] = c.conclusions()[0].assuming
    assert "pay(bo)" in text


@pytest.mark.parametrize("total", ["count(?p where pay(?p) > 1000)", "sum(pay(?p) where staff(?p)) - 1000"])
def test_an_aggregate_over_a_conflicted_case_is_undecided(total):
    c = educe.loads(f"""
        attribute pay(person): number  attribute staff(person): yes/no
        rule a: if staff(?p) then pay(?p) = 5  rule b: if staff(?p) then pay(?p) = 2000
        rule r: if {total} <= 0 then modest
        rule u: if yes unless {total} > 0 then usual
    """).consult({"staff(ann)": True})
    assert (c.cf("modest"), c.cf("undecided(modest)"), c.cf("undecided(usual)")) == (0, 1, 1)


def test_a_weak_answer_is_remarked_on():
    c = educe.loads(STATE + "attribute wet: yes/no  fact faint cf 0.1").consult({"wet": (False, 0.2)})
    c.tell("state", {"alert": 0.9, "out": 0.1})
    assert [each.partition(" is too weak")[0] for each in c.remarks()] == [
        "the answer that not wet (cf 0.2)",
        "the answer that state is out (cf 0.1)",
    ]
    c.give("wet cf 0.21, state is out")
    assert c.remarks() == []


def test_a_batch_says_what_each_row_assumes_and_which_answers_are_weak():
    kb = educe.loads(HOME.replace(" and count(?m where member(?m) and pay(?m) > 1000) = 0", ""))
    options = {"rent": [None, 0, 600], "barred": [None, True, False], "resident": [None, True, False]}
    rows = [dict(zip(options, each, strict=True)) for each in itertools.product(*options.values())] * 3
    random.Random(0).shuffle(rows)
    found = kb.batch({name: [row[name] for row in rows] for name in options})
    wanted = [sorted({text for each in kb.consult(row).conclusions() for text in each.assuming}) for row in rows]
    assert list(found["assuming"]) == ["; ".join(each) or None for each in wanted]
    found = kb.batch({"rent": [1, 1, None], "rent cf": [0.2, 0.3, 0.1], "barred": [False] * 3, "resident": [True] * 3})
    assert list(found["remarks"]) == ["too weak to count: rent", None, None]


@pytest.mark.parametrize("cf", [0.2, 0.05])
def test_any_belief_in_a_danger_sign_warns(cf):
    kb = educe.load("heating")
    for sign in next(each for each in kb.attributes() if each.name == "danger").values:
        faint, firm = (kb.consult({"danger": {sign: each}}) for each in (cf, 1))
        assert (faint.value("urgency"), faint.question()) == ("emergency", None)
        assert faint.advice() == firm.advice() != []


def test_a_claim_that_rests_on_an_unknown_income_says_so():
    c = educe.load("eligibility").consult()
    c.give("today = 2025-06-01, resident, moved-in = 2010-01-01, savings = 0, unknown other-income")
    c.give("member(ann), born(ann) = 1990-01-01, earnings(ann) = 900")
    assert assuming(c)["decision"] == ["the other income is 0.00 crowns a month"]


def test_a_doubtful_none_is_no_sure_denial():
    kb = educe.loads("attribute signs: any of rash, cough")
    c = kb.consult()
    c.give("signs = [] cf 0.6")
    assert c.cf("signs is rash") == kb.consult({"signs": ([], 0.6)}).cf("signs is rash") == -0.6
    shown = "certainty(signs is rash)"
    assert kb.batch({"signs": [[], ["cough"]], "signs cf": [0.6, 0.6]}, show=[shown])[shown] == [-0.6, -1]
