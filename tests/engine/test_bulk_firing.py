"""A run that fires in bulk, against the same firings made one at a time, which `test_agenda_is_exact` checks."""

import random

import pytest

import educe
from educe.consultation import actions

DECLARATIONS = """
attribute p(x): yes/no  attribute q(x): yes/no  attribute e(x, y): yes/no  attribute f(x, y): yes/no
attribute level(x): number 0..6  attribute cost(x, y): number  attribute shut(x): yes/no closed
attribute hue(x): one of red, blue  attribute size(x): number default 1  attribute mode: one of on, off
attribute seen(x): yes/no  attribute n: number  attribute ruled(x): yes/no
fact n = 0
rule r: if ruled(?x) then follows(?x)
"""
CONDITIONS = [
    "e(?x, ?y)",
    "e(?x, ?y) and unknown f(?x, ?y)",
    "e(?x, ?y) and p(?x) unless f(?y, ?x)",
    "e(?x, ?y) and not shut(?x)",
    "e(?x, ?y) and follows(?y)",
    "f(?x, ?y) and mode is off",
    "f(?x, ?y) and q(?y) and mode is on",
    "p(?x) and q(?y) and unknown cost(?x, ?y)",
    "q(?x) and e(?y, ?x) and unknown level(?y)",
    "q(?x) and cost(?x, ?z) is ?y and unknown cost(?y, ?z)",
    "seen(?x) and f(?y, ?x)",
    "seen(?x) and f(?x, ?y) and unknown seen(?y)",
    "level(?x) is ?y and hue(?y) is red",
    "e(?x, ?y) and size(?x) > 1",
    "e(?x, ?y) and n < 9",
    "e(?x, ?y) and count(?z where f(?x, ?z)) < 2",
    "p(?x) and p(?y) unless f(?x, ?z)",
    "e(?x, ?y) and (seen(?x) or q(?x + 1))",
]
STEPS = [
    *("tell f(?x, ?y)", "tell f(?y, ?x) cf 0.6", "tell not f(?x, ?y)", "retract f(?x, ?y)", "retract e(?x, ?y)"),
    *("tell seen(?y)", "tell q(?x + 1)", "retract p(?x)", "tell shut(?x)", "retract shut(?y)", "tell ruled(?x)"),
    *("tell level(?y) = ?x + ?y", "tell level(?x) = 2 cf 0.5", "retract level(?x)", "tell cost(?x, ?y) = ?x"),
    *("tell cost(?y, ?x) = n", "tell hue(?x) is red", "tell hue(?y) is not red", "tell size(?y) = ?x"),
    *("tell n = n + 1", "tell mode is off", "tell mode is on"),
]


@pytest.fixture(autouse=True)
def in_bulk_at_once(monkeypatch):
    monkeypatch.setattr(actions, "_FEW", 1)


def some_facts(rng):
    names = range(5)
    pairs = [f"{name}({x}, {y})" for name in "eef" for x in names for y in names]
    single = [f"{name}({x})" for name in ("p", "q", "seen", "shut", "ruled") for x in names]
    valued = [
        f"level({rng.choice(names)}) = 1",
        f"cost(1, {rng.choice(names)}) = 2",
        f"hue({rng.choice(names)}) is red",
    ]
    return ", ".join([*dict.fromkeys(rng.sample(pairs, 20) + rng.sample(single, 9)), *valued, "mode is on"])


def state(c):
    saved = c.to_dict()
    del saved["actions"]["waiting"]  # a seed that has no match may be left out
    beliefs = [c.rows(name) for name in ("p", "q", "e", "f", "level", "cost", "hue", "size", "seen", "follows")]
    return saved, beliefs, c.agenda(), c._case.actor.original


def one_at_a_time(c, most):
    fired = []
    while len(fired) < most and c.run(1):
        fired += c.fired()
    return fired


@pytest.mark.parametrize("seed", range(120))
def test_the_same_firings_come_in_the_same_order(seed):
    rng = random.Random(seed)
    written = (
        f"action a{n} priority {rng.randrange(2)}: when {condition} do {', '.join(rng.sample(STEPS, count))}"
        for n, condition in enumerate(rng.sample(CONDITIONS, rng.randint(1, 3)))
        for count in [rng.randint(1, 2)]
    )
    kb = educe.loads(DECLARATIONS + "\n".join(written))
    bulk, single = kb.consult(), kb.consult()
    for _ in range(3):
        facts, most = some_facts(rng), rng.choice([7, 60])
        bulk.give(facts), single.give(facts)
        bulk.run(most)
        assert bulk.fired() == one_at_a_time(single, most)
        assert state(bulk) == state(single)


COPYING = "attribute p(x): yes/no  attribute q(x): number  action copy: when p(?x) and unknown q(?x) do tell q(?x) = ?x"


def test_a_long_search_needs_few_turns_of_the_agenda(monkeypatch):
    turns, take = [], actions.Agenda.take
    monkeypatch.setattr(actions.Agenda, "take", lambda *given: turns.append(None) or take(*given))
    c = educe.loads(COPYING).consult({"p": list(range(500))})
    assert c.run() == 500
    assert c.rows("q") == [(n, n) for n in range(500)]
    assert "told by action copy" in str(c.how("q(7)"))
    assert len(turns) < 5


def test_the_limit_on_firings_undoes_those_in_bulk(monkeypatch):
    c = educe.loads(COPYING).consult({"p": list(range(500))})
    before = c.facts()
    monkeypatch.setenv("EDUCE_MAX_FIRINGS", "499")
    with pytest.raises(educe.LimitError, match="499 firings"):
        c.run()
    assert (c.facts(), c.rows("q")) == (before, [])
    monkeypatch.setenv("EDUCE_MAX_FIRINGS", "500")
    assert c.run() == 500


def test_conclusions_that_were_read_earlier_can_still_go_back_to_their_facts():
    c = educe.loads(COPYING + " goal few  rule r: if count(?x where p(?x)) > 1 then few").consult(
        {"p": list(range(50))}
    )
    earlier = c.conclusions()
    assert c.run() == 50
    assert c._case.engine.moment().earlier_facts().keys() == {(c._case.rulebase.names["q"], n) for n in range(50)}
    assert earlier == c.conclusions()


@pytest.mark.parametrize("step", ["count(?z where cost(?x, ?z) >= 0)", "n, tell n = n + 1"])
def test_each_firing_sees_the_one_before(step):
    kb = educe.loads(f"{DECLARATIONS} action number: when e(?x, ?y) do tell cost(?x, ?y) = {step}")
    c = kb.consult({"e": [(1, y) for y in range(20)]})
    c.run()
    assert sorted(cost for _, _, cost in c.rows("cost")) == list(range(20))
