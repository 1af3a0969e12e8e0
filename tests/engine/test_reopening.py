"""An interview that looks again only at what a change affects goes on as one that forgets everything does."""

import random
import re

import pytest

import educe
from educe.engine.interview import Interview
from educe.engine.waiting import Waiting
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
    "if count(?m where member(?m) and mark(?m) and age(?m) > 1) > 1 then all cf 0.3",
    "if count(?j where job(?j, ?m) and mark(?m) and hours(?j) > 1) > 1 then all cf 0.3",
    "if member(?m) and job(?j, ?m) and late(?j) and role(?m) is b then all cf 0.3",
]
ADVICE = ['member(?m) and mark(?m): "{age(?m)}"', 'mark(?m): "{role(?m)}"', 'ill(?m) unless mark(?m): "{pay(?m)}"']
CONDITIONS = [
    *("member(?m)", "ill(?m)", "age(?m) > 0", "x(?m)", "y(?m)", "member(?m) and urban", "z(?j) and job(?j, ?m)"),
    *("member(?m) unless urban", "member(?m) unless ill(?m) and urban", "member(?m) unless ill(?o) and age(?o) > 2"),
    *("member(?m) unless night(?j)", "job(?j, ?m) unless ill(?m)", "member(?m) unless all", "member(?m) unless y(?m)"),
    "member(?m) and count(?j where job(?j, ?m)) < 2",
]
STEPS = [
    *("tell mark(?m)", "tell mark(?m)", "retract mark(?m)", "tell mark(m0)", "tell n = n + 1", "tell tags(?m) is a"),
    *("tell link(?m, m1)", "tell link(m0, ?m)", "retract role(?m)", "tell age(?m) = 2", "tell not x(?m)", "tell y(m1)"),
    *('say "{age(?m)}"', "tell urban"),
]
GOALS = ["x", "y", "z", "all", "ill", "urban", "grade best-first", "x, y best-first"]


def chosen(chance):
    """A base in which most firings bear on what is asked."""
    lines = [f"rule r{number}: {rule}" for number, rule in enumerate(chance.sample(RULES, 12))]
    for number in range(3):
        lines.append(f"action a{number}: when {chance.choice(CONDITIONS)} do {chance.choice(STEPS)}")
    lines.append("action job: when night(?j) do tell late(?j)")
    lines.append(f"advice if {chance.choice(ADVICE)}")
    goals = chance.sample(GOALS[:-1], 4) if chance.random() < 0.9 else [GOALS[-1], "z"]
    return "\n".join([DECLARED, *lines, *(f"goal {goal}" for goal in goals)])


def transcript(kb, seed):
    chance, c, events = random.Random(seed), kb.consult(), []
    for number in range(chance.choice([0, 3])):
        c.tell("member", of=f"m{number}")
    for asked in range(60):
        c.question()
        c.run(20)
        events += [*c.fired(), c._case.actor.agenda.order()]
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
        patch.setattr(Waiting, "note", lambda *_: False)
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
    "that waits for a late question": """attribute post: yes/no ask "Post?"  goal post
        action a: when smokes(?p) unless post do tell letter(?p)""",
}
SEARCHES = {
    "an aggregate": "rule b: if count(?p where person(?p) and smokes(?p) and letter(?p) and agrees(?p)) > 5 then busy",
    "advice": 'advice if person(?p) and smokes(?p) and letter(?p): "Write to {?p}, if {agrees(?p)}"',
}
LETTERS = (
    PEOPLE[: PEOPLE.index("rule")] + "fact letter(nobody)  goal busy  action a: when person(?p) do tell letter(?p)\n"
)
BASES = {name: PEOPLE + action for name, action in ACTIONS.items()}
BASES |= {f"that {name} reads": LETTERS + search for name, search in SEARCHES.items()}


@pytest.mark.parametrize("text", BASES.values(), ids=BASES)
def test_a_question_costs_the_same_however_many_firings_came_before(text):
    c, asked = educe.loads(text).consult(), set()

    def answer(times):
        for _ in range(times):
            asked.add(c.question().attribute)
            c.answer(True)
            c.run()

    answer(30)
    early = calls(lambda: answer(30))
    answer(300)
    assert calls(lambda: answer(30)) < early * 1.2
    assert ("agrees" in asked) == (text.count("agrees") > 1)


def test_a_run_costs_the_same_however_many_listed_instances_have_a_match_that_waits():
    kb = educe.loads(PEOPLE + 'action a: when person(?p) do say "{?p}: {smokes(?p)}"')

    def cost(size):
        c = kb.consult({"person": [f"p{number}" for number in range(size)]})

        def answer():
            for _ in range(10):
                c.question()
                c.answer(True)
                assert c.run() == 1

        answer()
        return calls(answer)

    assert cost(300) < cost(30) * 1.2


@pytest.mark.parametrize("exception", ["member(?m) and ill(?m)", "ill(?m)", "night(?j)"])
def test_a_match_stops_waiting_when_the_last_instance_has_been_named(exception):
    c = educe.loads(
        f"""{DECLARED} goal ill, night, urban  action a: when n = 0 unless {exception} do say "None" """
    ).consult()
    said = []
    while question := c.question():
        c.run()
        said.append((question.attribute, c.said()))
        c.answer(question.attribute == "job" and "night" not in dict(said))
    fires = [attribute for attribute, lines in said if lines]
    assert fires == (["urban"] if "night" in exception else ["job", "night", "job", "urban"])


def test_a_goal_goes_back_to_the_instances_that_it_has_passed_in_their_order():
    text = """fact person(ann), person(bob), person(cy), letter(nobody)  rule b: if letter and agrees then refer
    action a: when smokes(cy) do tell letter(bob), tell letter(ann)"""
    c, asked = educe.loads(PEOPLE + text).consult(), []
    while question := c.question():
        asked.append(question.subject)
        c.answer(True)
        c.run()
    assert asked == ["smokes(ann)", "smokes(bob)", "smokes(cy)", "agrees(ann)", "agrees(bob)"]


def test_an_answer_that_is_withdrawn_is_asked_again_for_the_text_of_an_advice():
    text = """fact person(ann), person(bob), person(cy)  advice if person(?p): "{agrees(?p)}"
    action a: when known agrees(bob) do retract agrees(ann)"""
    c, asked = educe.loads(PEOPLE + text).consult(), []
    while question := c.question():
        asked.append(question.subject)
        c.answer(True)
        c.run()
    assert asked[3:] == ["agrees(ann)", "agrees(bob)", "agrees(ann)", "agrees(cy)"]
