import pytest
from click.testing import CliRunner

import educe
from educe.cli import main

SHOP = """
attribute stock(item): number 0..100  attribute order(id, item): yes/no  fact sent = 0
action ship "Send what is ordered": when order(?id, ?item) and stock(?item) > 0
  do retract order(?id, ?item), tell stock(?item) = stock(?item) - 1, tell sent = sent + 1, say "Sent {?id}"
"""
BIRDS = """
attribute bird: yes/no ask "Bird?"  attribute penguin: yes/no ask "Penguin?"
rule r: if bird unless penguin then flies
goal flies
action cage: when flies do say "Shut the cage"
action greet: when bird do say "A bird"
"""


def test_the_newest_of_separate_changes_fires_first():
    c = educe.loads('attribute job(n): yes/no rule r: if job(?n) then due(?n) action a: when due(?n) do say "{?n}"')
    c = c.consult()
    for number in (2, 3, 1):
        c.tell("job", of=number)
    assert [match.bindings for match in c.agenda()] == [{"?n": 1}, {"?n": 3}, {"?n": 2}]
    assert (c.run(), c.said(), c.run()) == (3, ["1", "3", "2"], 0)


def test_a_firing_is_listed_and_explained():
    c = educe.loads(SHOP).consult({"stock(Bolt)": 2, "order": [(7, "Bolt")]})
    c.run()
    assert [str(each) for each in c.fired()] == [
        'action ship (?id = 7, ?item = Bolt): retract order(7, Bolt), tell stock(Bolt) = 1, tell sent = 1, say "Sent 7"'
    ]
    assert "told by action ship" in str(c.how("sent"))


def test_a_long_queue_is_served_whole():
    kb = educe.loads(SHOP.replace("0..100", ""))
    c = kb.consult({"stock(nut)": 5000, "order": [(n, "nut") for n in range(3000)]})
    assert (c.run(), c.value("stock(nut)"), c.rows("order")) == (3000, 2000, [])


def test_a_rule_too_deep_for_one_function():
    links = " and ".join(f"next(?v{n}, ?v{n + 1})" for n in range(25))
    kb = educe.loads(f'attribute next(a, b): yes/no action a: when {links} do say "{{?v25}}"')
    c = kb.consult({"next": [(n, n + 1) for n in range(26)]})
    assert (c.run(), sorted(c.said())) == (2, ["25", "26"])


@pytest.mark.parametrize(
    ("step", "cause"),
    [("tell x = y + 1", "y + 1 has no value"), ("tell x = 1 / n", "has no value"), ("tell x = n + 11", "cannot be 11")],
)
def test_a_step_that_fails_stops_the_whole_firing(step, cause):
    kb = educe.loads(f"attribute x: number 0..10 attribute y: number fact n = 0 action a: when n = 0 do tell z, {step}")
    c = kb.consult()
    assert (c.run(), c.run(), c.cf("z")) == (1, 0, 0)
    assert c.remarks()[0].startswith("action a did nothing: ") and cause in c.remarks()[0]


def test_a_runaway_is_named_and_undone(monkeypatch):
    monkeypatch.setenv("EDUCE_MAX_FIRINGS", "50")
    c = educe.loads(
        """attribute on: yes/no
        action hello priority 1: when known on or unknown on do say "hello"
        action down: when on do tell not on  action up: when not on do tell on"""
    ).consult({"on": True})
    before = c.to_dict()
    with pytest.raises(educe.LimitError, match="50 firings, with .*(down|up).* still firing"):
        c.run()
    assert c.to_dict() == before
    assert [match.action for match in c.agenda()] == ["hello", "down"]


def test_in_an_interview_an_action_waits_for_the_questions_under_it():
    c = educe.loads(BIRDS).consult()
    c.question()
    c.answer(True)
    assert (c.cf("flies"), c.run(), c.said()) == (1, 1, ["A bird"])
    c.answer(False)
    assert (c.run(), c.said()) == (1, ["A bird", "Shut the cage"])
    script = 'test "t": given bird answer penguin consult expect said() = ["A bird"]'
    assert educe.loads(BIRDS + script).test()[0].failures == []


def test_a_saved_consultation_does_not_fire_twice(tmp_path):
    c = educe.loads(BIRDS).consult({"bird": True})
    c.run(1)
    c.save(tmp_path / "c.json")
    again = c.kb.resume(tmp_path / "c.json")
    assert (again.run(), again.said()) == (1, ["Shut the cage", "A bird"])


def test_a_recorded_test_starts_from_what_was_given():
    c = educe.loads(SHOP).consult({"stock(bolt)": 2, "order": [(7, "bolt")]})
    c.run()
    text = c.as_test("t")
    assert "stock(bolt) = 2" in text and 'said() = ["Sent 7"]' in text
    assert educe.loads(SHOP + text).test()[0].failures == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("action a: if p do halt", "'when'"),
        ("action a: when p then tell q", "'do'"),
        ("action a: when p do assert q", "a step"),
        ("action a: when p do tell q(?x)", "nothing gives \\?x"),
        ("action a: when p do retract z", "nothing declares"),
        ("action a: when p do append p", "not a series"),
        ("action a: when p do tell n", "needs a value"),
        ("action a: when p do tell n = [1]", "not a list"),
        ("action a: when p do tell n = 11", "cannot be 11"),
        ("action a: when p do retract p cf 0.5", "cannot have a cf"),
        ('action a: when p do say "{m}"', "nothing declares"),
        ("action a: when p do halt action a: when p do halt", "two rules"),
        ("rule r: if count(said()) > 0 then z", "only tests"),
    ],
)
def test_load_errors(text, message):
    with pytest.raises(educe.LoadError, match=message):
        educe.loads(f"attribute p: yes/no attribute n: number 0..10\n{text}")


def test_the_repl_fires_lists_and_steps(tmp_path):
    (tmp_path / "shop.kb").write_text(SHOP)
    typed = "pause\ntell stock(nut) = 5, order(1, nut)\ntell order(2, nut)\nagenda\nstep\nrun\ntell order(3, nut)\n"
    output = CliRunner().invoke(main, [str(tmp_path / "shop.kb")], input=typed).output
    wanted = ["1  action ship (?id = 2", "2  action ship (?id = 1", "fired action ship (?id = 2", "Sent 1", "Sent 3"]
    places = [output.index(text) for text in wanted]
    assert places == sorted(places)
