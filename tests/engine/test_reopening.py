"""After a firing, an interview that reopens only what is affected goes on as one that forgets everything does."""

import random
import re

import pytest

import educe
from educe.engine.interview import Interview
from engine.test_scale import calls
from households import INPUTS, Theory, random_cell

KINDS = {name: kind for own in INPUTS.values() for name, kind in own.items()}
TOLD = {"yes/no": ["{}", "not {}", "{} cf 0.5"], "number": ["{} = 0", "{} = 3"]}


def acting(chance):
    """A random base about households, whose actions write its inputs and its conclusions."""
    theory = Theory(chance)
    askable = re.compile(rf"^(entity .*|attribute ({'|'.join(KINDS)})\b.*)$", re.MULTILINE)
    lines = [askable.sub(lambda line: line[0] + ' ask "?"' * (chance.random() < 0.75), theory.text)]
    for number in range(chance.randint(2, 5)):
        bound, binding = theory.bind([])
        subject, kind = theory.read(bound, ("yes/no", "number", "one of", "any of"), chance.random() < 0.8)
        steps = [*(f"tell {each}" for each in TOLD.get(kind, ["{} is a", "{} is b"])), "retract {}"]
        condition = theory.condition(bound, chance.randrange(2))
        lines.append(f"action a{number}: when {binding} and {condition} do {chance.choice(steps).format(subject)}")
    goals = [name for name, *_ in theory.made] + chance.sample(sorted(KINDS), 2)
    return "\n".join([*lines, f"goal {', '.join(chance.sample(goals, chance.randint(2, len(goals))))}"])


DECLARED = """
entity member ask "?"  entity job in member ask first "?" ask "?"
attribute urban: yes/no ask "?"  attribute rent: number ask "?"  attribute night(job): yes/no ask "?"
attribute ill(member): yes/no ask "?"  attribute age(member): number ask "?"
attribute role(member): one of a, b, c ask "?"  attribute pay(member): number only if mark ask "?"
attribute hours(job): number ask "?"  attribute likes(member): any of a, b ask "?"
attribute mark(member): yes/no  attribute tags(member): any of a, b  attribute late(job): yes/no
attribute link(member, other): yes/no  attribute x(member): yes/no  attribute y(member): yes/no
attribute z(job): yes/no  attribute all: yes/no  attribute grade(member): one of a, b
fact n = 0, mark(nobody), late(nothing), link(nobody, nobody)
"""
RULES = [
    "if ill then x cf 0.4",
    "if mark and role is a then x cf 0.5",
    "if age > 1 unless mark then y cf 0.5",
    "if unknown mark and likes is a then y cf 0.3",
    "if tags is a and age > 0 then x cf 0.3",
    "if pay > 1 then y cf 0.4",
    "if x and likes is b then y cf 0.4",
    "if n > 2 and role is b then x cf 0.3",
    "if mark(m0) and age > 2 then x cf 0.3",
    "if link(?m, ?o) and ill(?o) then y(?m) cf 0.3",
    "if link(?o, ?m) and x(?o) and role(?m) is c then x(?m) cf 0.3",
    "if job(?j, ?m) and late(?j) and hours(?j) > 1 then y(?m) cf 0.3",
    "if member(?m) and count(?o where mark(?o)) > 2 and likes(?m) is a then x(?m) cf 0.3",
    "if member(?m) and ill(?m) unless mark(?o) and age(?o) > 2 then y(?m) cf 0.3",
    "if night then z cf 0.4",
    "if mark and hours > 1 then z cf 0.4",
    "if late and hours > 2 then z cf 0.4",
    "if count(?m where mark(?m) and role(?m) is a) > 1 then all cf 0.4",
    "if x(?m) and rent > 1 then all cf 0.4",
    "if n > 1 and urban then all cf 0.4",
    "if mark and age > 1 then grade is a cf 0.6",
    "if ill then grade is b cf 0.5",
]
CONDITIONS = ["member(?m)", "ill(?m)", "age(?m) > 0", "x(?m)", "y(?m)", "member(?m) and urban", "z(?j) and job(?j, ?m)"]
STEPS = [
    *("tell mark(?m)", "tell mark(?m)", "retract mark(?m)", "tell mark(m0)", "tell n = n + 1", "tell tags(?m) is a"),
    *("tell link(?m, m1)", "tell link(m0, ?m)", "retract role(?m)", "tell age(?m) = 2", "tell not x(?m)", "tell y(m1)"),
]
GOALS = ["x", "y", "z", "all", "ill", "grade best-first", "x, y best-first"]


def chosen(chance):
    """A base in which most firings bear on what is asked."""
    lines = [f"rule r{number}: {rule}" for number, rule in enumerate(chance.sample(RULES, 12))]
    for number in range(3):
        lines.append(f"action a{number}: when {chance.choice(CONDITIONS)} do {chance.choice(STEPS)}")
    lines.append("action job: when night(?j) do tell late(?j)")
    goals = chance.sample(GOALS[:-1], 4) if chance.random() < 0.9 else [GOALS[-1], "z"]
    return "\n".join([DECLARED, *lines, *(f"goal {goal}" for goal in goals)])


def transcript(kb, seed):
    chance, c, events = random.Random(seed), kb.consult(), []
    for number in range(chance.choice([0, 3])):
        c.tell("member", of=f"m{number}")
    for asked in range(60):
        c.question()
        c.run(20)
        events += c.fired()
        if not (question := c.question()):
            break
        events.append((question.subject, [each.clause for each in c._case.dialogue.pending.waiting_rules]))
        if question.type == "entity":
            c.answer(asked < 30 and chance.random() < 0.7)
        else:
            c.answer(random_cell(chance, KINDS[question.attribute], 0.15))
    return events, c.facts()


def check(make, seed, monkeypatch):
    """Returns how many questions and firings were compared."""
    try:
        kb = educe.loads(make(random.Random(seed)))
    except educe.Error:
        return 0
    found = transcript(kb, seed)
    with monkeypatch.context() as patch:
        patch.setattr(Interview, "note_change", lambda *_: False)
        assert found == transcript(kb, seed), seed
    return len(found[0])


@pytest.mark.parametrize("make", [acting, chosen])
def test_on_random_bases(make, monkeypatch):
    assert sum(check(make, seed, monkeypatch) for seed in range(40)) > 300


PEOPLE = """
entity person ask "More?"
attribute smokes(person): yes/no ask "Smokes?"
attribute agrees(person): yes/no ask "Agrees?"
attribute letter(person): yes/no
attribute refer(person): yes/no
attribute busy: yes/no
attribute knows(person, other): yes/no
fact total = 0
rule asked: if smokes then refer cf 0.3
rule kin: if knows(?p, ?other) and smokes(?other) then refer(?p) cf 0.1
rule many: if count(?p where refer(?p)) > total then busy
goal refer, busy
"""
ACTIONS = {
    "that no rule reads": "action a: when smokes(?p) unless letter(?p) do tell letter(?p)",
    "that a later goal reads": "action a: when smokes(?p) do tell total = total + 1",
    "that reopens the instance": "action a: when smokes(?p) do tell letter(?p) rule b: if letter and agrees then refer",
}


@pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
def test_a_question_costs_the_same_however_many_firings_came_before(action):
    c, asked = educe.loads(PEOPLE + action).consult(), set()

    def answer(times):
        for _ in range(times):
            asked.add(c.question().attribute)
            c.answer(True)
            c.run()

    answer(30)
    early = calls(lambda: answer(30))
    answer(300)
    assert calls(lambda: answer(30)) < early * 1.2
    assert ("agrees" in asked) == ("agrees" in action)


def test_a_goal_goes_back_to_the_instances_that_it_has_passed_in_their_order():
    text = """fact person(ann), person(bob), person(cy), letter(nobody)  rule b: if letter and agrees then refer
    action a: when smokes(cy) do tell letter(bob), tell letter(ann)"""
    c, asked = educe.loads(PEOPLE + text).consult(), []
    while question := c.question():
        asked.append(question.subject)
        c.answer(True)
        c.run()
    assert asked == ["smokes(ann)", "smokes(bob)", "smokes(cy)", "agrees(ann)", "agrees(bob)"]
