"""Going back, changing, removing and resuming. Each figure is worked from the rules above it."""

import cProfile
import json
from datetime import date
from pathlib import Path

import pytest
from click.testing import CliRunner

import educe
from educe.cli import main
from educe.web.calls import guarded, perform

DISCOUNT = """
attribute member: yes/no ask "Member?"
attribute qty: number 0..50 ask "How many?"
fact price = 100
action discount: when member do tell price = price * 0.9, say "10% off"
define total = price * qty
goal member, total
"""
ROOMS = """
goal fault
entity room ask "Another room?"
entity radiator in room ask "Another radiator in {room}?"
attribute cold(room): yes/no ask "Is {room} cold?"
attribute gurgles(radiator): yes/no ask "Does {radiator} gurgle?"
rule a: if cold and gurgles then fault(radiator)
"""
SHOP = """
attribute go: yes/no ask "Go?"
attribute order(id): yes/no
fact stock = 1
action ship: when go and order(?id) and stock > 0 do retract order(?id), tell stock = stock - 1, say "{?id}"
goal go, stock
"""
DATED = 'attribute born: date ask "Born?"\nrule r: if today > born + 6000 then grown\ngoal grown\n'
OLD = Path(__file__).with_name("format-1")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answered(c, *values):
    for value in values:
        c.answer(value)
        c.question()
        c.run()
    return c


def command(*arguments, lines=()):
    return CliRunner().invoke(main, arguments, input="".join(f"{line}\n" for line in lines))


@pytest.mark.parametrize(("again", "price", "said"), [(False, 100, []), (True, 90, ["10% off"])])
@pytest.mark.parametrize("way", ["back", "retract", "change"])
def test_the_firings_that_followed_from_an_answer_go_with_it(way, again, price, said):
    c = answered(educe.loads(DISCOUNT).consult(), True)
    {"back": c.back, "retract": lambda: c.retract("member"), "change": lambda: c.question("member")}[way]()
    answered(c, again, 2)
    assert (c.value("total"), c.said()) == (2 * price, said)


def test_a_test_block_that_retracts_an_answer_undoes_its_firings():
    block = 'test "t":\n  answer member, qty = 1\n  consult\n  retract member\n  expect price = 100, said() = []\n'
    assert [result.passed for result in educe.loads(DISCOUNT + block).test()] == [True]


def test_a_told_fact_is_news_unless_it_is_forgotten():
    c = educe.loads(DISCOUNT).consult()
    c.question()
    for remove, price in ((c.forget, 100), (c.withdraw, 90)):
        c.tell("member")
        c.run()
        remove("member")
        assert c.value("price") == price


def test_a_call_is_made_once_and_the_user_is_told_that_it_stands():
    calls, text = [], DISCOUNT + "function order(number)\naction send: when qty > 0 do call order(qty)\n"
    kb = educe.loads(text, functions={"order": calls.append})
    c = answered(kb.consult(), True, 2)
    c.question("member")
    answered(c, False)
    assert (calls, c.remarks()) == ([2], [])
    c.back(), c.back()
    c = kb.restore(json.loads(json.dumps(c.to_dict())))
    (remark,) = c.remarks()
    assert remark.startswith("order(2) was called") and remark.endswith("cannot be undone")
    assert perform(kb, "consult", c.to_dict())["notices"] == [remark]
    assert (answered(c, 2).remarks(), calls) == ([], [2])
    c.tell("qty", 3)
    assert (c.remarks(), calls) == ([remark], [2, 3])


@pytest.mark.parametrize("resumed", [False, True])
def test_going_back_restores_the_order_of_facts_that_an_action_consumed(resumed):
    kb = educe.loads(SHOP + "action first priority 1: when go and order(a) do retract order(a)\n")
    c = answered(kb.consult({"order": ["b", "c", "a", "d"]}), True)
    said, c = c.said(), kb.restore(c.to_dict()) if resumed else c
    c.back()
    assert [fact.of for fact in c.facts() if fact.of] == [("b",), ("c",), ("a",), ("d",)]
    assert answered(c, True).said() == said == ["d"]


def test_a_retracted_instance_takes_its_children_and_leaves_nothing_to_inherit():
    c = answered(educe.loads(ROOMS).consult(), True, True, False, True, True, True, False, False)
    assert c.rows("fault") == [("radiator-1",), ("radiator-2",)]
    c.retract("room", of="room-2")
    assert c.rows("fault") == [("radiator-1",)]
    assert not [fact for fact in c.facts() if "-2" in fact.statement]
    c.back()
    assert c.rows("fault") == [("radiator-1",), ("radiator-2",)]
    c.back()
    c.retract("room", of="room-2")
    c.tell("room", of="room-2")
    assert c.question().text == "Is room-2 cold?"


def test_an_action_retracts_an_instance_as_a_user_does_but_the_stated_facts_stay():
    kb = educe.loads(
        ROOMS + "attribute shut(name): yes/no\nfact cold(hall)\naction shut: when shut(?r) do retract room(?r)\n"
    )
    c = kb.consult()
    c.give("room(hall), radiator(left, hall), gurgles(left), shut(hall)")
    assert c.rows("fault") == [("left",)]
    c.run()
    assert (c.rows("fault"), sorted(map(str, c.facts()))) == ([], ["cold(hall)", "shut(hall)"])


def test_back_undoes_the_last_thing_done_and_a_reopened_question_has_its_earlier_answer():
    kb = educe.loads(DISCOUNT)

    def step(**request):
        reply.update(perform(kb, "consult", {"consultation": reply.get("consultation"), **request}))
        return [each["answer"] for each in reply["answers"] if each["origin"] == "answered"]

    reply = {}
    step(answer=False), step(answer=16), step(tell="price = 5"), step(about="qty", answer=41)
    assert step(forget=2) == ["41"]
    for kind, left in [("removal", ["no", "41"]), ("change", ["no", "16"]), ("fact", ["no", "16"]), ("answer", ["no"])]:
        assert (reply["undo"]["kind"], step(back=True), reply["undone"]["kind"]) == (kind, left, kind)
    assert (reply["question"]["subject"], reply["earlier"]) == ("qty", {"answer": "16", "values": [(16, 1.0)]})
    assert (step(back=True), reply["undo"], reply["earlier"]["answer"]) == ([], None, "no")


@pytest.mark.parametrize("interviewing", [False, True])
def test_removing_a_fact_brings_back_the_stated_one_that_it_replaced(interviewing):
    c = educe.loads(DISCOUNT).consult({"price": 5})
    if interviewing:
        c.question()
    assert (c.retract("price"), c.value("price")) == (True, 100)
    assert (c.retract("price"), c.value("price")) == (True, None)


def test_a_text_that_is_removed_and_answered_anew_is_not_saved():
    c = answered(educe.loads('attribute mail: text ask "Mail?"\ngoal mail\n').consult(), "a_b@x.org")
    c.retract("mail")
    assert "a_b" not in json.dumps(answered(c, "a-b@x.org").to_dict())


def test_the_order_of_waiting_matches_is_saved():
    kb = educe.loads(
        "attribute a: yes/no\nattribute b: yes/no\nfact n = 1\n"
        "action add: when a do tell n = n + 10\naction double: when b do tell n = n * 2\n"
    )
    for first, second, n in (("a", "b", 12), ("b", "a", 22)):
        c = kb.consult()
        c.tell(first), c.tell(second)
        resumed = kb.restore(c.to_dict())
        assert (c.run(), resumed.run(), c.value("n"), resumed.value("n")) == (2, 2, n, n)


def test_run_with_a_saved_file_resumes_it():
    Path("d.kb").write_text(DISCOUNT + "fact insured\n")
    command("d.kb", lines=["yes", "2", "retract insured", "save d.json"])
    shown = ("--json", "--show", "total", "--show", "insured")
    ran = json.loads(command("run", "d.kb", "--facts", "d.json", *shown).stdout)
    assert (ran["shown"], ran["said"]) == ({"total": 180, "insured": None}, ["10% off"])
    ran = json.loads(command("run", "d.kb", "--facts", "d.json", "--tell", "not member", *shown).stdout)
    assert ran["shown"]["total"] == 200
    c = educe.load("d.kb").consult()
    c.give_file("d.json")
    assert (c.run(), c.value("total"), c.value("insured")) == (0, 180, None)
    with pytest.raises(educe.Error, match="must come before any other facts"):
        c.give_file("d.json")


def test_a_resumed_consultation_becomes_the_same_test():
    c = answered(educe.loads(DISCOUNT).consult(), True, 2)
    assert c.kb.restore(c.to_dict()).as_test("t") == c.as_test("t")


@pytest.mark.parametrize("resumed", [False, True])
def test_going_back_restores_spellings(resumed):
    kb = educe.loads(ROOMS + 'attribute mail: text ask "Mail?"\ngoal mail\n')
    c = answered(kb.consult(), False, False, "The_Hall", False, False, False, "a_b@x.org")
    before = list(map(str, c.facts()))
    c.tell("mail", "a-b@x.org"), c.retract("room", of="The_Hall")
    c = kb.restore(c.to_dict()) if resumed else c
    c.back(), c.back()
    assert list(map(str, c.facts())) == before


def test_an_edited_action_fires_afresh_on_resuming():
    saved = answered(educe.loads(DISCOUNT).consult(), True, 2).to_dict()
    assert educe.loads(DISCOUNT.replace("0.9", "0.8")).restore(saved).value("total") == 160


def test_an_answer_that_no_longer_fits_does_not_spoil_going_back():
    saved = answered(educe.loads(DISCOUNT).consult(), True, 40).to_dict()
    c = educe.loads(DISCOUNT.replace("0..50", "0..9")).restore(saved)
    assert (len(c.dropped), c.question().subject, c.value("price")) == (1, "qty", 90)
    assert educe.loads(DISCOUNT).restore(c.to_dict()).value("total") == 3600
    assert (c.back().subject, c.value("price")) == ("member", 100)


@pytest.mark.parametrize(
    ("file", "text", "opens"),
    [
        ("shop.kb", 'title "Shop"' + DISCOUNT.replace("qty", "count-of"), True),
        ("shop.kb", 'title "Our shop"' + DISCOUNT, True),
        ("copy.kb", 'title "Shop"' + DISCOUNT, True),
        ("shop.kb", 'title "Heating"' + ROOMS, False),
        ("club.kb", 'title "Club"' + DISCOUNT, False),
        ("rooms.kb", ROOMS, False),
    ],
)
def test_a_file_opens_only_in_its_own_adviser_edited_or_not(file, text, opens):
    saved = answered(educe.loads('title "Shop"' + DISCOUNT, name="shop.kb").consult(), True).to_dict()
    kb = educe.loads(text, name=file)
    if opens:
        assert kb.restore(saved).value("member") is True
    else:
        with pytest.raises(educe.Error, match=r'another adviser, "Shop" \(shop.kb\)'):
            kb.restore(saved)


@pytest.mark.parametrize("content", ["", "{}", None])
def test_the_repl_keeps_its_case_when_a_file_is_refused(content):
    Path("d.kb").write_text(DISCOUNT)
    other = answered(educe.loads(ROOMS, name="rooms.kb").consult(), True).to_dict()
    Path("x.json").write_text(json.dumps(other) if content is None else content)
    output = command("d.kb", lines=["yes", "resume x.json", "2", "show total"]).output
    assert "Resumed" not in output and "180" in output and ("rooms.kb" in output) == (content is None)


def test_a_case_from_an_earlier_day_says_so_and_offers_today():
    Path("t.kb").write_text(DATED)
    kb, then, now = educe.load("t.kb"), date(2010, 1, 1), date.today()
    c = kb.consult()
    c.supply_today(then)
    answered(c, "2000-01-01").save("t.json")
    assert (c.stale_today(), c.stale_today(then), c.value("grown")) == (then, None, None)
    talk = command("t.kb", lines=["resume t.json", f"change today {now}", "save u.json"]).output
    assert kb.resume("u.json").stale_today(date(2999, 1, 1)) == now
    assert "advises for 2010-01-01" in talk and f"change today {now}" in talk and "+ grown" in talk
    assert "advises for 2010-01-01" in command("run", "t.kb", "--facts", "t.json").output
    ran = json.loads(command("run", "t.kb", "--facts", "t.json", "--json").stdout)
    assert ran["stale_today"]["saved"] == "2010-01-01"
    renewed = perform(kb, "consult", {"consultation": c.to_dict(), "renew": True})
    assert renewed["stale_today"] is None and kb.restore(renewed["consultation"]).value("grown") is True
    assert perform(kb, "consult", {"consultation": renewed["consultation"], "back": True})["stale_today"]


def test_a_client_s_file_holds_nothing_that_actions_took_from_a_table():
    Path("staff.csv").write_text("person,salary\nAlice,51234\n")
    Path("s.kb").write_text(
        'attribute salary(person): number\nfact from "staff.csv"\nattribute rise: yes/no ask "Rise?"\n'
        "function note(text)\ndefine rich = sum(salary(?p) where known salary(?p)) > 60000\ngoal rise, rich\n"
        "action up: when rise and salary(?p) < 60000 do tell salary(?p) = salary(?p) * 2, call note(?p)\n"
    )
    calls = []
    kb = guarded(educe.load("s.kb", functions={"note": calls.append}))
    saved = perform(kb, "consult", {"answer": True})["consultation"]
    assert not any(secret in json.dumps(saved) for secret in ("Alice", "alice", "51234", "102468"))
    assert (kb.restore(saved)._case.actor.said, len(calls)) == ([], 1)
    assert {"attribute": "rich", "value": True}.items() <= perform(kb, "results", saved)["conclusions"][0].items()
    forged = {"attribute": "salary", "of": ["Alice"], "values": [{"value": 1, "cf": 1}], "origin": "given"}
    saved["history"]["moves"].append({"move": "tell", "facts": [forged]})
    with pytest.raises(educe.Error, match="cannot be changed on this server"):
        kb.restore(saved)


# The files of format 1 were written by the release that had it.


def old(name):
    c = educe.load(OLD / "house.kb").resume(OLD / f"{name}.json")
    assert c.dropped == ()
    return c


def test_format_1_opens_whole_and_its_firings_can_be_undone():
    c = old("answered")
    assert (c.value("price"), c.value("nights"), c.value("insured"), c.run()) == (90, [7, None, 6], None, 0)
    assert (c.rows("fault"), c.said(), c.to_dict()["version"]) == ([("hall",)], ["10% off"], 2)
    assert [c.back().attribute for _ in range(7)] == ["room", "cold", "room", "cold", "room", "nights", "member"]
    assert (c.back(), c.value("price"), c.value("insured"), c.said()) == (None, 100, None, [])


def test_firings_in_format_1_that_no_replay_explains_stay_and_are_not_repeated():
    c = old("fired-twice")
    assert (c.value("price"), c.run()) == (81, 0)
    assert (c.back().attribute, c.back().attribute) == ("nights", "member")
    assert answered(c, True).value("price") == 81


def test_a_new_instance_inherits_nothing_from_one_that_was_retracted_in_format_1():
    assert answered(old("retracted"), True).question().text == "Is room-3 cold?"


def as_format_1(c):
    return {key: value for key, value in c.to_dict().items() if key not in ("history", "adviser")} | {"version": 1}


@pytest.mark.parametrize("backs", [1, 2])
def test_firings_that_format_1_cannot_undo_do_not_fire_again_after_a_save(backs):
    kb = educe.loads(DISCOUNT)
    old = answered(kb.consult(), True, 2)
    old.tell("price", 70)  # so no replay of the answers comes to the same facts
    c = kb.restore(as_format_1(old))
    for _ in range(backs):
        c.back()
    c = answered(kb.restore(c.to_dict()), *[True, 2][-backs:])
    assert (c.value("price"), c.said()) == (70, ["10% off"])


def test_format_1_opens_under_a_new_title_if_most_of_its_facts_fit():
    old = as_format_1(answered(educe.loads('title "Shop"' + DISCOUNT).consult(), True, 2))
    c = educe.loads('title "Store"' + DISCOUNT.replace("qty", "count-of")).restore(old)
    assert (c.value("price"), len(c.dropped)) == (90, 1)
    with pytest.raises(educe.Error, match="another adviser"):
        educe.loads('title "Heating"' + ROOMS).restore(old)


def after_a_change(count, extra=""):
    """An interview in which gold has been answered, and is then not needed."""
    lines = ['attribute member: yes/no ask "Member?"', 'attribute gold: yes/no ask "Gold?"', extra]
    lines += ["rule a: if member and gold then loyal", 'action thank: when loyal do say "thanks"', "goal loyal"]
    for n in range(count):
        lines += [f'attribute q{n}: yes/no ask "Q{n}?"', f'action a{n}: when q{n} do say "{n}"', f"goal q{n}"]
    c = educe.loads("\n".join(lines)).consult()
    say_yes(c, 2)
    c.question("member")
    c.answer(False)
    return c


def say_yes(c, count):
    for _ in range(count):
        c.question()
        c.answer(True)
        c.run()


def test_an_answer_that_cannot_matter_does_not_slow_the_rest():
    changed = after_a_change(30)
    plain, calls = changed.kb.consult(), []
    plain.question()
    plain.answer(False)
    plain.run()
    for c in (plain, changed):
        with cProfile.Profile() as profile:
            say_yes(c, 30)
        calls.append(sum(entry.callcount for entry in profile.getstats()))
        assert c.said() == [str(n) for n in range(30)]
    assert calls[1] < 1.5 * calls[0]


def test_an_unneeded_answer_that_an_action_reads_still_comes_last():
    c = after_a_change(2, 'action gilt: when gold do say "gold"')
    say_yes(c, 2)
    assert c.said() == ["0", "1", "gold"]
