import json
import pickle
from datetime import date
from unittest.mock import Mock

import pytest

import educe

BODY = """
function bmi(number, number) "Body mass index": number 5..100
attribute weight: number ask "Weight?"
attribute height: number ask "Height?"
rule heavy: if bmi(weight, height) > 30 then obese cf 0.9
"""
FRAUD = """
evidence fraud-check(text) "The card network": yes/no
attribute card: text
rule stop: if fraud-check(card) then blocked cf 0.5
rule pass: if not fraud-check(card) then cleared
"""
SHOP = """
function notify(text, number)
attribute order(item): number
attribute price: number
action ship: when order(?i) > 0 do tell shipped(?i), call notify(?i, order(?i) * price), say "Sent {?i}"
"""


def bmi(weight, height):
    return weight / height**2


def stub(*results):
    return Mock(side_effect=results)


def test_a_rule_reads_a_function_at_the_cf_of_its_arguments():
    c = educe.loads(BODY, functions={"bmi": bmi}).consult({"weight": (128, 0.5), "height": 2})
    assert c.cf("obese") == pytest.approx(0.45)
    assert c.value("bmi(weight, 4)") == 8
    assert 'bmi(128, 2) = 32: from function bmi "Body mass index"' in str(c.how("obese"))
    c.tell("weight", 80)
    assert c.cf("obese") == 0
    assert "bmi(80, 2) = 20" in str(c.why_not("obese"))


def test_an_interview_asks_for_the_arguments_and_an_unknown_one_makes_no_call():
    function = stub()
    c = educe.loads(BODY, functions={"bmi": function}).consult()
    assert c.question().attribute == "weight"
    c.answer(90)
    assert c.question().attribute == "height"
    c.answer(None)
    assert (c.question(), c.value("bmi(weight, height)"), function.call_count) == (None, None, 0)


def test_arguments_come_as_python_values_in_their_own_spelling():
    text = """function f(text, yes/no, date, series of number, text): text
    attribute who: text  attribute ok: yes/no  attribute day: date  attribute xs: series of number
    define out = f(who, ok, day, xs, "Big_Co")"""
    function = stub("McCoy", "Else")
    facts = {"who": "Ann_Lee", "ok": False, "day": "2024-02-29", "xs": [1, None, 2.5]}
    c = educe.loads(text, functions={"F": function}).consult(facts)
    assert c.value("out") == "McCoy"
    function.assert_called_once_with("Ann_Lee", False, date(2024, 2, 29), [1, None, 2.5], "Big_Co")
    assert c.value('f("New_Name", yes, day, [3], who)') == "Else"
    function.assert_called_with("New_Name", True, date(2024, 2, 29), [3], "Ann_Lee")


def test_functions_serve_joins_constants_and_fused_rules():
    text = """function double(number): number  function up(): yes/no
    attribute size(box): number
    rule big: if size(?b) = ?s and ?d = double(?s) and ?d > 5 then big(?b, ?d)"""
    functions = {"double": lambda n: 2 * n, "up": lambda: True}
    c = educe.loads(text, functions=functions).consult({"size": [("a", 2), ("b", 3)]})
    assert c.rows("big") == [("b", 6)]
    c.tell("size", 4, of="a")
    c.retract("size", of="b")
    assert c.rows("big") == [("a", 8)]
    kb = educe.loads("function up(): yes/no rule r: if up() then live define also = up()", functions=functions)
    assert [(c.cf("live"), c.cf("also")) for c in (kb.consult() for _ in range(6))] == [(1, 1)] * 6


def test_listed_results_queries_and_assumptions():
    text = """function band(number): one of low, high  attribute level: one of low < high
    define level = band(9)  assumable ok
    rule r: if ok and band(1) is low and band(2) in (low, high) and known band(3) then fine"""
    c = educe.loads(text, functions={"band": lambda n: "high" if n > 5 else "low"}).consult()
    assert (c.cf("level > low"), c.value("band(0)"), c.value("explanations(fine)")) == (1, "low", [["ok"]])
    assert str(c.how("band(0)")) == "band(0) = low (cf 1): from function band"
    with pytest.raises(educe.Error, match="does not say what"):
        c.how("band(?n)")


def test_a_function_of_a_conflict_is_not_taken_as_absent():
    text = """function double(number): number  attribute a: yes/no
    rule one: if a then n = 1  rule two: if a then n = 9
    rule calm: if a unless double(n) > 5 then calm"""
    c = educe.loads(text, functions={"double": lambda n: 2 * n}).consult({"a": True})
    assert (c.cf("calm"), c.cf("undecided(calm)")) == (0, 1)


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (KeyError("gone"), "bmi(90, 2) raised KeyError: 'gone'"),
        ("heavy", "the result of bmi cannot be heavy"),
        (True, "the result of bmi cannot be"),
        (400, "the result of bmi cannot be 400"),
        (float("nan"), "a number must be finite"),
        ((35, 0.5), "a tuple is not a value"),
    ],
)
def test_a_failure_is_reported_with_its_rule_and_the_consultation_goes_on(result, cause):
    c = educe.loads(BODY, functions={"bmi": stub(result, 35)}).consult({"weight": 90, "height": 2})
    assert c.cf("obese") == 0
    (remark,) = c.remarks()
    assert remark.startswith("rule heavy (<text>:5)") and cause in remark
    assert cause in str(c.why_not("obese"))
    c.tell("weight", 140)
    assert (c.cf("obese"), c.remarks()) == (0.9, [])


def test_a_missing_function_is_a_load_error_from_the_cache_too(tmp_path):
    path = tmp_path / "body.kb"
    path.write_text(BODY)
    for _ in range(2):
        with pytest.raises(educe.LoadError) as caught:
            educe.load(path, functions={"bmii": bmi})
        (fault,) = caught.value.diagnostics
        assert (fault.line, fault.column, fault.message) == (2, 10, "nothing supplies the function bmi")
        assert "bmii" in fault.suggestion
    c = educe.load(path, partial=True).consult({"weight": 1, "height": 1})
    assert "nothing supplies the function bmi" in c.remarks()[0]


async def later(weight, height):
    return 1


@pytest.mark.parametrize(("function", "cause"), [(3, "cannot be called"), (abs, "2 arguments"), (later, "async")])
def test_what_is_supplied_must_fit(function, cause):
    with pytest.raises(educe.LoadError, match=cause):
        educe.loads(BODY, functions={"bmi": function})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("function f(number): number define x = f(1, 2)", "f takes 1 argument, not 2"),
        ('function f(number): number define x = f("a")', "argument 1 of f is a number, and this is a name"),
        ("function f(number) define x = f(1)", "f gives no value"),
        ("function f(): number rule r: if f() then x", "is not yes or no"),
        ("function f(): number define x = f", "the function f is no attribute"),
        ("function f() evidence f(): text", "f is declared twice"),
        ("function f(): number fact f", "f is also an attribute"),
        ("evidence f(text)", "f needs the type of its answer"),
        ("function f(): any of a, b", "must give one value"),
        ("function f(): one of a < b", "cannot give a scale"),
        ("function f: number", "The form is: function NAME"),
        ("fact a action go: when a do call f(1)", "nothing declares the function f"),
        ("fact a evidence f(): text action go: when a do call f()", "is read, and never called"),
    ],
)
def test_load_errors(text, message):
    with pytest.raises(educe.LoadError, match=message):
        educe.loads(text, partial=True)


def test_the_keywords_are_still_names_and_a_function_hides_a_built_in_at_its_own_arity():
    text = """attribute function: one of evidence, function
    rule evidence: if function is evidence then evidence
    function max(number): number
    table t given function then n: evidence -> 1
    function -> 2"""
    c = educe.loads(text, functions={"max": lambda n: -n}).consult({"function": "evidence"})
    assert (c.cf("evidence"), c.value("n"), c.value("max(3)"), c.value("max(3, 4)")) == (1, 1, -3, 4)


@pytest.mark.parametrize(
    ("answer", "blocked", "cleared"),
    [(True, 0.5, 0), ((True, 0.8), 0.4, 0), ((False, 0.6), 0, 0.6), ((True, -0.6), 0, 0.6), (None, 0, 0)],
)
def test_evidence_comes_with_a_cf(answer, blocked, cleared):
    c = educe.loads(FRAUD, functions={"fraud_check": stub(answer)}).consult({"card": "A1"})
    assert (c.cf("blocked"), c.cf("cleared"), c.remarks()) == (blocked, cleared, [])


def test_evidence_is_remembered_saved_and_refreshed():
    source = stub((True, 0.8), None, False)
    kb = educe.loads(FRAUD, functions={"fraud-check": source})
    c = kb.consult({"card": "A1"})
    assert 'fraud-check(A1) = yes (cf 0.8): from evidence source fraud-check "The card' in str(c.how("blocked"))
    assert "blocked" in str(c.what_if({"card": "B2"}))
    for card in ("B2", "a1"):
        c.tell("card", card)
        c.update()
    saved = json.loads(json.dumps(c.to_dict()))
    resumed = kb.restore(saved)
    assert (saved["version"], c.cf("blocked"), resumed.cf("blocked"), source.call_count) == (2, 0.4, 0.4, 2)
    resumed.refresh("fraud-check", of="B2")
    assert resumed.cf("blocked") == 0.4
    resumed.refresh("fraud-check")
    assert (resumed.cf("blocked"), resumed.cf("cleared"), c.cf("blocked")) == (0, 1, 0.4)
    assert "fraud-check" in educe.loads("attribute card: text").restore(saved).dropped[0]
    with pytest.raises(educe.Error, match="Did you mean fraud-check"):
        c.refresh("fraud-chek")


def test_a_failed_source_stays_failed_until_it_is_refreshed():
    kb = educe.loads(FRAUD, functions={"fraud-check": stub(TimeoutError(), True)})
    c = kb.restore(kb.consult({"card": "A1"}).to_dict())
    assert "fraud-check(A1) raised TimeoutError" in c.remarks()[0]
    c.refresh()
    assert (c.cf("blocked"), c.remarks()) == (0.5, [])


def test_a_call_runs_once_for_each_firing_and_for_nothing_else():
    notify = Mock()
    kb = educe.loads(SHOP, functions={"notify": notify})
    c = kb.consult({"order": [("Bolt", 2)], "price": 3})
    assert len(c.agenda()) == 1
    c.what_if({"price": 4})
    c.why_not("shipped(bolt)")
    c._repr_html_()
    notify.assert_not_called()
    assert c.run() == 1
    assert "call notify(Bolt, 6)" in c.fired()[0].steps
    c.how("shipped(bolt)")
    c.refresh()
    assert (c.run(), kb.restore(c.to_dict()).run()) == (0, 0)
    notify.assert_called_once_with("Bolt", 6)


@pytest.mark.parametrize(("price", "cause", "calls"), [(3, "raised OSError: down", 1), (None, "has no value", 0)])
def test_a_firing_whose_call_fails_changes_nothing(price, cause, calls):
    notify = stub(OSError("down"))
    c = educe.loads(SHOP, functions={"notify": notify}).consult({"order": [("bolt", 2)], "price": price})
    c.run()
    (remark,) = c.remarks()
    assert remark.startswith("action ship (?i = bolt) changed no fact") and cause in remark
    assert (c.rows("shipped"), c.said(), c.run(), notify.call_count) == ([], [], 0, calls)


def test_an_action_follows_refreshed_evidence_and_reports_its_failure():
    text = 'evidence level(): number action warn: when level() > 5 do say "At {level()}"'
    c = educe.loads(text, functions={"level": stub(7, 7, 8, OSError())}).consult()
    for _ in range(4):
        c.refresh()
        c.run()
    assert c.said() == ["At 7", "At 8"]
    assert c.remarks() == ["action warn (<text>:1): level() raised OSError"]


def test_pickles_batches_and_tests_keep_the_functions():
    text = BODY + 'test "t": given weight = 128, height = 2 expect obese cf 0.9, bmi(8, 2) = 2.0'
    kb = pickle.loads(pickle.dumps(educe.loads(text.replace(" 5..100", ""), functions={"bmi": bmi})))
    assert kb.test()[0].passed
    out = kb.batch({"weight": [128, 80, 80], "height": [2, 2, 0]}, show=["certainty(obese)"])
    assert list(out["certainty(obese)"]) == [0.9, 0, 0]
    assert not out["error"][0] and "rule heavy" in out["error"][2] and "ZeroDivisionError" in out["error"][2]
