"""Depth, width and the cost of a change. Cost is counted in calls, not timed."""

import cProfile
import gc
import json
import pstats
import sys

import pytest

import educe

DEPTH = 10_000


def calls(work):
    with cProfile.Profile() as profile:
        work()
    return pstats.Stats(profile).total_calls


def test_a_chain_of_ten_thousand_rules_runs_and_explains_itself():
    rules = "\n".join(f"rule r{n}: if s{n} then s{n + 1}" for n in reversed(range(DEPTH)))
    c = educe.loads(f'attribute s0: yes/no ask "Start?"\n{rules}').consult()
    assert c.question().attribute == "s0"
    assert len(c.why().steps) == DEPTH
    assert "rule r9999" in str(c.why_not(f"s{DEPTH}"))
    c.answer(True, cf=0.9)
    assert c.question() is None
    proof = c.how(f"s{DEPTH}")
    assert proof.cf == 0.9
    assert len(json.loads(json.dumps(proof.to_dict()))["beliefs"]) == DEPTH + 1
    assert len(str(proof).splitlines()) < 50
    assert "s0 (cf 0.9): answered" in proof.render(whole=True)
    c.retract("s0")
    assert c.conclusions() == []


def test_a_later_question_costs_the_same_however_deep_it_lies():
    def cost(depth):
        rules = (f'attribute q{n}: number ask "?" rule r{n}: if s{n} and q{n} > 1 then s{n + 1}' for n in range(depth))
        c = educe.loads("fact s0 " + " ".join(rules)).consult()
        for _ in range(3):
            c.question()
            c.answer(2)
        with cProfile.Profile() as profile:
            assert c.question().attribute == "q3"
        return sum(entry.callcount for entry in profile.getstats() if not isinstance(entry.code, str))

    assert cost(400) == cost(40)


@pytest.mark.parametrize("name", ["infection", "eligibility"])
def test_a_question_costs_the_same_however_many_instances_came_before(name):
    c = educe.load(name).consult()
    if name == "eligibility":
        c.give("today = 2025-06-01, resident, moved-in = 2010-01-01, savings = 0")

    def answer(times):
        for _ in range(times):
            question = c.question()
            c.answer({"entity": True, "date": "2000-01-01", "number": 1}.get(question.type) or question.choices[0])

    answer(50)
    early = calls(lambda: answer(50))
    answer(300)
    assert calls(lambda: answer(50)) < early * 2


def wide_adviser():
    questions = "".join(f'attribute q{n}: one of a, b, c, d ask "?"\n' for n in range(10))
    return questions + "".join(
        f"rule r{n}: if q{n % 10} is {'abcd'[n // 10 % 4]} then g cf 0.001\n" for n in range(1040)
    )


def test_no_interview_of_a_large_base_waits_for_its_rules_to_be_fused():
    kb = educe.loads(wide_adviser())
    first, *later = (calls(kb.consult().question) for _ in range(6))
    assert max(later) <= first


@pytest.mark.parametrize(
    "rule", ["if s{n} then s{next}", "if s0 and s0 then s{next}"], ids=["in a chain", "side by side"]
)
def test_an_answer_that_wakes_many_rules_does_not_wait_for_them_to_be_compiled(rule):
    rules = "".join(f"rule r{n}: {rule.format(n=n, next=n + 1)}\n" for n in range(1100))
    kb, costs = educe.loads('goal s1100 attribute s0: yes/no ask "?"\n' + rules), []
    for _ in range(2):
        c = kb.consult()
        c.question()
        c.answer(True)
        costs.append(calls(c.update))
        assert c.cf("s1100") == 1
    assert costs[0] < costs[1] * 1.2


def test_loading_a_large_base_leaves_the_collector_as_the_host_set_it():
    passes, before = [], (gc.get_threshold(), gc.get_freeze_count())
    gc.disable()
    gc.callbacks.append(lambda *_: passes.append(1))
    try:
        educe.loads(wide_adviser()).consult().question()
        assert not gc.isenabled()
    finally:
        gc.callbacks.pop()
        gc.enable()
    assert (passes, gc.get_threshold(), gc.get_freeze_count()) == ([], *before)


def test_a_long_path_through_a_loop_explains_itself():
    c = educe.loads("attribute next(a, b): yes/no fact on(0) rule r: if on(?a) and next(?a, ?b) then on(?b)").consult()
    c.tell_rows("next", [(n, (n + 1) % 3000) for n in range(3000)])
    assert len(c.how("on(2999)").beliefs) == 2 * 3000 - 1
    c.retract("next", of=(0, 1))
    assert c.rows("on") == [(0,)]


def test_a_shared_proof_is_shown_once():
    rules = "".join(
        f"rule a{n}: if s{n} then s{n + 1} cf 0.9 rule b{n}: if s{n} then s{n + 1} cf 0.9 " for n in range(60)
    )
    text = educe.loads("fact s0 " + rules).consult().how("s60").render(whole=True)
    assert text.count("by rule a30") == 1


@pytest.mark.parametrize(
    "rules",
    [
        "rule r: if p(?x) and link(?x, ?y) then q(?y)",
        "rule r: if p(?x) unless link(?x, ?y) then q(?x)",
        "rule r: if p(?x) then q(?x) rule s: if q(?x) and link(?x, ?y) then q(?y) cf 0.9",
        "rule r: if p(?x) and consistent-with q(?x) then q(?x) rule s: if link(?x, ?y) then not q(?y) cf 0.5",
        "rule r: if link(?x, ?any) then q(?x) = count(?y where link(?x, ?y) and p(?y))",
        "rule r: if p(?x) then owner(?x) = ?x + 1 rule s: if owner(?x) is ?o then q(?o)",
    ],
)
def test_a_change_costs_what_it_touches(rules):
    kb = educe.loads("attribute p(x): yes/no attribute link(x, y): yes/no " + rules)

    def cost(size):
        c = kb.consult({"p": list(range(size)), "link": [(n, n + 1) for n in range(0, size, 2)]})

        def toggle():
            for n in (10, 11):
                c.retract("p", of=n)
                c.update()
                c.tell("p", of=n)
                c.update()

        toggle()
        return calls(toggle)

    cost(100)
    assert cost(2000) == cost(200)


def test_a_rule_may_join_many_relations():
    links = " and ".join(f"next(?v{n}, ?v{n + 1})" for n in range(30))
    kb = educe.loads(f"attribute next(a, b): yes/no rule r: if {links} then far(?v0, ?v30)")
    c = kb.consult({"next": [(n, n + 1) for n in range(31)]})
    assert c.rows("far") == [(0, 30), (1, 31)]
    c.retract("next", of=(30, 31))
    assert c.rows("far") == [(0, 30)]


def test_a_rule_may_be_very_wide():
    names = [f"a{n}" for n in range(1000)]
    kb = educe.loads(
        f"fact {', '.join(names)} rule r: if {' and '.join(names)} then all cf 0.5"
        f" define sum = {' + '.join('1' * 1000)}"
    )
    for _ in range(5):
        assert (kb.consult().cf("all"), kb.consult().value("sum")) == (0.5, 1000)


def test_much_uncertain_evidence_is_neither_certain_nor_lost():
    c = educe.loads(
        """attribute pro(n): yes/no attribute con(n): yes/no attribute veto: yes/no
        rule for: if pro(?n) then x cf 0.5  rule against: if con(?n) then not x cf 0.5  rule v: if veto then not x"""
    ).consult({"pro": list(range(5001))})
    assert 0.999 < c.cf("x") < 1
    c.tell_rows("con", range(5000))
    assert c.cf("x") == pytest.approx(0.5)  # (Q - P) / Q, with P = Q / 2
    c.tell("veto")
    assert (c.cf("x"), c.conflicts()) == (-1, [])


def test_an_interrupted_update_leaves_the_consultation_usable(monkeypatch):
    from educe.tms.store import Store

    c = educe.loads("attribute a: yes/no rule r: if a then b rule s: if b then c").consult()
    assert c.cf("c") == 0
    c.tell("a")
    put, armed = Store.put, [True]

    def interrupt(self, *arguments):
        put(self, *arguments)
        if armed and armed.pop():
            raise KeyboardInterrupt

    monkeypatch.setattr(Store, "put", interrupt)
    with pytest.raises(KeyboardInterrupt):
        c.update()
    assert c.cf("c") == 1


def test_users_text_never_becomes_code():
    evil = "'); raise SystemExit #\\\" {0} \\n"
    kb = educe.loads(f'attribute x(a): text rule r "{evil}": if x("{evil}") is "{evil}" then y("{evil}") is "{evil}"')
    text = evil.replace('\\"', '"').replace("\\n", "\n")
    c = kb.consult()
    c.tell("x", text, of=text)
    assert c.rows("y") == [(text, text)]


@pytest.mark.parametrize(
    "rules",
    [
        "rule r: if p(?x) and p(?y) and p(?z) then q(?x, ?y, ?z)",
        "rule r: if p(?x) then q(?x, ?x) rule s: if q(?x, ?y) and p(?y + 1) and ?z = ?x and p(?w) then q(?z, ?w)",
    ],
)
def test_a_runaway_join_is_refused_and_can_be_undone(rules, monkeypatch):
    monkeypatch.setenv("EDUCE_MAX_BELIEFS", "1000")
    c = educe.loads(f"attribute p(x): yes/no {rules}").consult({"p": list(range(100))})
    with pytest.raises(educe.LimitError, match="rules for q .* EDUCE_MAX_BELIEFS"):
        c.rows("q")
    for n in range(1, 100):
        c.retract("p", of=n)
    assert len(c.rows("q")) == 1


def lines(work):
    """Generated joins make no calls, so their cost is counted in lines."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize(
    "rules",
    [
        "define q = sum(v(?x) where p(?x))",
        "define q = max(v(?x) where p(?x)) + mean(v(?x) where p(?x))",
        "rule r: if count(?x where p(?x) and v(?x) < 0) > 1 then q",
        "rule r: if p(?x) and v(?x) < 3 then q cf 0.5",
        "rule r: if p(?x) then q",
        "rule r: if p(0) unless v(?x) < 0 then q",
        "rule r: if group(?g) then q(?g) = sum(v(?x) where in(?x, ?g))",
    ],
)
def test_a_change_to_one_part_of_a_large_whole_costs_only_that_part(rules):
    kb = educe.loads("attribute p(x): yes/no attribute v(x): number attribute in(x, g): yes/no fact group(0) " + rules)

    def cost(size):
        items = list(range(size))
        c = kb.consult({"p": items, "v": [(n, n / 4) for n in items], "in": [(n, n % 2) for n in items]})

        def change():
            for value in (0.5, 10**6, None, 2.5):
                c.tell("v", value, of=10)
                c.tell("p", value != 0.5, of=11)
                c.update()

        change()
        return lines(change)

    assert cost(3000) < 1.2 * cost(300)


@pytest.mark.parametrize(
    "premise",
    [
        "lives(?a, ?c) and lives(?b, ?c) and knows(?a, ?b)",
        "lives(?a, ?c) and lives(?b, ?c) and lives(?d, ?c) and knows(?b, ?d) and knows(?a, ?b)",
        "lives(?a, ?c) and age(?a) > mean(age(?b) where lives(?b, ?c))",
        "team(?a) = team(?b) and ?a != ?b",
        "age(?a) = max(age(?b) where known age(?b))",
    ],
)
def test_a_join_grows_with_its_result_in_any_written_order(premise):
    declared = "attribute lives(who, city): yes/no attribute knows(who, whom): yes/no attribute age(who): number"
    declared += " attribute team(who): text"
    kb = educe.loads(f"{declared} rule r: if {premise} then q(?a)")

    def cost(size):
        people = range(size)
        facts = {"lives": [(n, n % 2) for n in people], "knows": [(n, n + 2) for n in people]}
        c = kb.consult(facts | {"age": [(n, n) for n in people], "team": [(n, f"t{n // 2}") for n in people]})
        return lines(c.update)

    cost(100)
    assert cost(2000) < 12 * cost(200)


def test_a_join_on_equal_values_follows_changes():
    c = educe.loads("attribute team(who): text rule r: if team(?a) = team(?b) and ?a < ?b then mates(?a, ?b)").consult()
    c.tell_rows("team", [(1, "Red"), (2, "red"), (3, "blue")])
    assert c.rows("mates") == [(1, 2)]
    c.tell("team", {"blue": 0.9, "red": 0.5}, of=2)
    assert c.rows("mates") == [(2, 3)]


def test_a_proof_in_a_transitive_relation_grows_with_its_length():
    kb = educe.loads("attribute p(a, b): yes/no rule r: if p(?x, ?y) and p(?y, ?z) then p(?x, ?z)")

    def cost(size):
        c = kb.consult({"p": [(n, n + 1) for n in range(size)]})
        c.update()
        return calls(lambda: c.how(f"p(0, {size})"))

    cost(10)
    assert cost(200) < 12 * cost(20)


def test_a_change_is_not_refused_where_a_fresh_run_would_not_be(monkeypatch):
    monkeypatch.setenv("EDUCE_MAX_PAIRINGS", "100")
    c = educe.loads("attribute team(who): text rule r: if team(?a) = team(?b) and ?a < ?b then mates(?a, ?b)").consult()
    c.tell_rows("team", [(n, f"t{n}") for n in range(200)])
    assert c.rows("mates") == []
    c.tell("team", "t0", of=1)
    assert c.rows("mates") == [(0, 1)]


def test_a_proof_says_when_it_leaves_cases_of_an_aggregate_out(monkeypatch):
    monkeypatch.setenv("EDUCE_MAX_CASES", "3")
    kb = educe.loads("attribute p(x): yes/no attribute q(x): yes/no define n = count(?x where p(?x) unless q(?x))")
    c = kb.consult({"p": list(range(5)), "q": dict.fromkeys(range(4), False)})
    assert "only 3 of its 5 cases are traced" in str(c.how("n"))
    assert "that are not traced" in c.how("n").assuming[0]
    monkeypatch.setenv("EDUCE_MAX_CASES", "5")
    assert c.how("n").assuming == ["not q(4)"]


def test_the_answer_that_closes_a_goal_does_not_walk_its_rules():
    rules = "".join(f"rule r{n}: if x > {n % 50} and y < {n % 70} then g cf 0.001\n" for n in range(1100))
    c = educe.loads('goal g attribute x: number ask "?" attribute y: number ask "?"\n' + rules).consult()
    assert c.question().attribute == "x"
    c.answer(30)
    assert c.question().attribute == "y"
    c.answer(20)
    c.update()
    assert calls(c.question) < 200
    assert c.question() is None
    assert c.cf("g") == pytest.approx(1 - 0.999 ** sum(n % 50 < 30 and n % 70 > 20 for n in range(1100)))
