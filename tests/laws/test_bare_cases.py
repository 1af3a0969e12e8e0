"""A consultation that is only its cells reads as any other does, and goes on as any other would."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import educe
from educe.compiler import row_tree
from educe.consultation.bare_case import BareCase
from laws.harness import apply, examples
from laws.test_fusing import beliefs, fused_and_not
from theories import cases

TEXT = """
goal p, q
attribute a: yes/no ask "A?"  attribute b: yes/no ask "B?"  attribute c: yes/no ask "C?"
attribute x: number 0..9 ask "X?"  attribute tone: one of Light, Dark ask "Tone?"  attribute name: text
rule pro: if a then p cf 0.9
rule con: if b then p cf -0.3
rule sure: if c and x > 6 then q
rule never: if c and a and tone is Dark then not q
rule share: if b then ratio = 6 / x
rule copy: if a then shade = tone
rule label: if name = "Ann" then greeting = name
"""
VALUES = {
    "a": [True, False, (True, 0.6), "yes"],
    "b": [True, False, None],
    "c": [True, True, False],
    "x": [0, 3, 7, 7.5, (8, 0.5)],
    "tone": ["Light", "dark", {"Light": 0.5, "Dark": 0.4}],
    "name": ["Ann", "ANN", "Bo"],
    "p": [False],
}
STEPS = [
    lambda c: c.cf("p"),
    lambda c: c.cf("not q"),
    lambda c: [c.value(name) for name in ("ratio", "shade", "greeting", "x")],
    lambda c: c.conclusions(),
    lambda c: list(map(str, c.conclusions())),
    lambda c: (c.remarks(), c.conflicts()),
    lambda c: c.tell("a", False),
    lambda c: c.retract("b"),
    lambda c: c.question(),
    lambda c: str(c.how("p")),
    lambda c: pickle.loads(pickle.dumps(c)).facts(),
]


ADVISER = """
goal size, damp, airy
entity room
attribute wet(room): yes/no  attribute damp(room): yes/no  attribute open(room): yes/no default yes
attribute size: one of Small, Large default Small  attribute airy: any of hall, Loft
rule large: if x > 6 unless b then size is Large cf 0.8
rule leak: if wet and a then damp cf 0.7
rule dry: if count(?r where damp(?r)) = 0 and size is Small unless c then airy is Loft
advice if p and size is Small: "Wait."
advice if b and 4 / (x - 3) > 0: "Divide."
advice if damp: "Air the {room}."
advice if count(?r where room(?r)) = 0 unless q: "Name a room."
"""
MORE_STEPS = [
    lambda c: c.advice(),
    lambda c: [(each.statement, each.assuming) for each in c.conclusions()],
    lambda c: c.give("room(hall), wet(hall)"),
    lambda c: c.value("size"),
    lambda c: c.facts(),
]


def fused_and_slow(text):
    """The second takes no short cut with its facts."""
    fused, plain = fused_and_not(lambda: educe.loads(text))
    plain._base.inputs.enter = lambda store, facts: list(facts.items())
    return fused, plain


def test_an_adviser_whose_rules_for_instances_and_advice_wait():
    chance, (fused, plain), bare = random.Random(2), fused_and_slow(TEXT + ADVISER), 0
    values = VALUES | {"size": ["Large", "small", ("Large", 0.5), ("Small", -1.0)], "room": [["den"]], "q": [True]}
    rare = ("p", "q", "room")
    for _ in range(400):
        facts = {n: chance.choice(own) for n, own in values.items() if chance.random() < (0.1 if n in rare else 0.6)}
        ours, theirs = fused.consult(facts), plain.consult(facts)
        first = ours.conclusions(), theirs.conclusions()
        bare += type(ours._state) is BareCase and ours._state.case is None
        for step in chance.choices(STEPS + MORE_STEPS, k=3):
            found, expected = step(ours), step(theirs)
            assert repr(found) == repr(expected) or sorted(map(repr, found)) == sorted(map(repr, expected)), facts
        assert beliefs(ours) == beliefs(theirs)
        assert [(c.statement, c.cf, c.assuming) for c in first[0]] == [
            (c.statement, c.cf, c.assuming) for c in first[1]
        ]
    assert bare > 40


@pytest.mark.parametrize(
    "rules",
    [
        "goal g  rule r: if a then g(one)",
        "goal g  rule r: if a and ?n in (1, 2) then g(?n)",
        "goal g(one)  attribute g(thing): yes/no default yes",
        "goal h  attribute f(thing): yes/no default yes  rule r: if a and f(one) then g(one)  rule s: if g(one) then h",
        "goal h  attribute f(thing): yes/no closed  rule r: if not f(one) then g(one)  rule s: if g(one) then h",
        "goal h  attribute f(thing): yes/no  rule r: if a unless f(one) then g(one)  rule s: if g(one) then h",
    ],
)
def test_a_belief_with_arguments_that_needs_no_fact_about_them(rules):
    fused, plain = fused_and_not(lambda: educe.loads(f"attribute a: yes/no  rule b: if a then b\n{rules}"))
    found = fused.consult({"a": True}).conclusions()
    assert found and found == plain.consult({"a": True}).conclusions()


def test_whatever_is_asked_of_it_and_in_any_order():
    chance, (fused, plain), bare = random.Random(1), fused_and_not(lambda: educe.loads(TEXT)), 0
    for _ in range(400):
        facts = {
            name: chance.choice(own) for name, own in VALUES.items() if chance.random() < (name != "p") * 0.7 + 0.1
        }
        ours, theirs = fused.consult(facts), plain.consult(facts)
        for step in chance.choices(STEPS, k=4):
            assert repr(step(ours)) == repr(step(theirs)), facts
            bare += type(ours._state) is BareCase
        assert beliefs(ours) == beliefs(theirs)
    assert bare > 40


@examples(cases(), 60)
def test_random_rules_from_the_facts_that_have_no_arguments(case):
    fused, plain = fused_and_slow(str(case.theory))
    whole = plain.consult()
    for change in case.history:
        apply(whole, change)
    told = (fact for fact in whole.facts() if not fact.of and len(fact.values) == 1)
    facts = {fact.attribute: fact.values[0][0] if fact.values[0][1] == 1 else fact.values[0] for fact in told}
    ours, theirs = fused.consult(facts), plain.consult(facts)
    assert ours.conclusions() == theirs.conclusions()
    for change in case.history:
        apply(ours, change)
        apply(theirs, change)
    assert beliefs(ours) == beliefs(theirs)


def test_a_conclusion_that_is_worded_late_does_not_undo_a_change():
    fused, _ = fused_and_not(lambda: educe.loads(TEXT))
    consultation = fused.consult({"a": True})
    (conclusion,) = consultation.conclusions()
    consultation.retract("a")
    assert (conclusion.text, conclusion.cf, consultation.cf("p")) == ("p", 0.9, 0)


def test_conclusions_can_be_sent_to_another_process():
    for kb in fused_and_not(lambda: educe.loads(TEXT + ADVISER)):
        large, *_ = sent = pickle.loads(pickle.dumps(kb.consult({"x": 7}).conclusions()))
        assert (len(sent), large.statement, large.cf, large.assuming) == (1, "size is Large", 0.8, ["not b"])


def test_threads_keep_their_cases_apart():
    fused, _ = fused_and_not(lambda: educe.loads(TEXT))
    numbers = [n % 10 for n in range(2000)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda x: fused.consult({"b": True, "x": x}).value("ratio"), numbers))
    assert found == [pytest.approx(6 / x) if x else None for x in numbers]


def number_cell(chance):
    low, high = sorted(chance.sample([-2, 0, 0.1, 1, 2.5, 3, 7], 2))
    return chance.choice(
        [
            ("any", lambda x: True),
            (f"{low}", lambda x: x == low),
            (f"< {high}", lambda x: x < high),
            (f">= {low}", lambda x: x >= low),
            (f"{low}..{high}", lambda x: low <= x <= high),
            (f"{low}..<{high}", lambda x: low <= x < high),
        ]
    )


def table(chance, policy):
    """Its text, and each row's tests and result."""
    lines = ["attribute x: number attribute y: number attribute zone: text attribute on: yes/no"]
    lines.append(f"table t {policy} given x, zone, on, y then result:")
    rows = []
    for _ in range(30):
        zone, on, result = chance.choice(["any", "n", "s"]), chance.choice(["any", "yes", "no"]), chance.randint(1, 40)
        (x, holds_x), (y, holds_y) = number_cell(chance), number_cell(chance)
        lines.append(f"{x}, {zone}, {on}, {y} -> {result}")
        rows.append((holds_x, zone, on, holds_y, result))
    return "\n".join(lines), rows


BY_POLICY = {
    "hit first": lambda results: results[0],
    "hit sum": sum,
    "hit max": max,
    "": lambda results: results[0] if len(set(results)) == 1 else None,
}


@pytest.mark.parametrize("room", [row_tree._ROOM, 5000])
@pytest.mark.parametrize("policy", BY_POLICY)
def test_a_table_that_remembers_gives_what_its_rows_do(policy, room, monkeypatch):
    monkeypatch.setattr(row_tree, "_ROOM", room)
    monkeypatch.setattr(row_tree, "_VISITS", 2)
    chance = random.Random(policy)
    text, rows = table(chance, policy)
    fused, plain = fused_and_not(lambda: educe.loads(text))
    numbers = [-3, -2, 0, 0.05, 0.1, 1, 1.0, 2, 2.5, 3, 7, 8]
    for _ in range(600):
        x, y, zone, on = *chance.choices(numbers, k=2), chance.choice("nse"), chance.choice(["yes", "no"])
        facts = {"x": x, "y": y, "zone": zone, "on": on}
        results = [
            row[4] for row in rows if row[0](x) and row[1] in ("any", zone) and row[2] in ("any", on) and row[3](y)
        ]
        assert fused.consult(facts).value("result") == (BY_POLICY[policy](results) if results else None)
        facts[chance.choice("xy")] = chance.choice([None, (x, 0.7), 0.3 - 0.2, 3 - 1e-13, 1 + 1e-11, {1: 0.6, 3: 0.5}])
        assert beliefs(fused.consult(facts)) == beliefs(plain.consult(facts))
