"""Codes match only themselves; texts match as names, and read back as they were last given."""

import json

import pytest

import educe

ACCOUNTS = """
attribute balance(account: code): number ask "The balance of {account}?"
attribute limit(account): number
attribute ref: code ask "Which account?"
attribute owner: one of Ab3x, Other
rule over: if balance(?a) > limit(?a) then overdrawn(?a)
rule mine: if ref is ?a and balance(?a) > 0 then held = balance(?a)
rule first: if known balance(?a) and ?a = "aB3x" then chosen is ?a
rule zeros: if ref is 007 then agent
define total = sum(balance(?a) where known balance(?a))
advice if overdrawn(?a): "{?a} is over"
goal held
"""
BALANCES = {"aB3x": 10, "ab3x": 20, "a-b": 1, "a_b": 2, "007": 100, "7": 200, "no": 1000}
MAIL = 'attribute email: text ask "Your email?"\ndefine copy = email\nadvice if known email: "To {email}, {copy}"'


def by_dict(kb, tmp_path):
    return kb.consult({"balance": BALANCES})


def by_rows(kb, tmp_path):
    return kb.consult({"balance": list(BALANCES.items())})


def by_names(kb, tmp_path):
    return kb.consult({f"balance({code})": value for code, value in BALANCES.items()})


def by_tell(kb, tmp_path):
    c = kb.consult()
    for code, value in BALANCES.items():
        c.tell("balance", value, of=7 if code == "7" else code)
    return c


def by_file(kb, tmp_path):
    rows = "".join(f"{code},{value}\n" for code, value in BALANCES.items())
    (tmp_path / "b.csv").write_text("account,balance\n" + rows)
    (tmp_path / "b.kb").write_text(ACCOUNTS + 'fact from "b.csv"')
    return educe.load(tmp_path / "b.kb").consult()


def by_saving(kb, tmp_path):
    by_dict(kb, tmp_path).save(tmp_path / "saved.json")
    return kb.resume(tmp_path / "saved.json")


@pytest.mark.parametrize("route", [by_dict, by_rows, by_names, by_tell, by_file, by_saving])
def test_codes_stay_apart(route, tmp_path):
    c = route(educe.loads(ACCOUNTS), tmp_path)
    assert (c.value("total"), dict(c.rows("balance"))) == (1333, BALANCES)
    assert [c.value(text) for text in ("balance(aB3x)", "balance(007)", 'balance("7")', "chosen")] == [
        10,
        100,
        200,
        "aB3x",
    ]
    c.tell("limit", 15, of="ab3x")
    c.tell("limit", 15, of="aB3x")
    assert [str(each) for each in c.advice()] == ["ab3x is over"]
    assert (c.value("overdrawn(ab3x)"), c.value("overdrawn(aB3x)")) == (True, None)


@pytest.mark.parametrize("code", BALANCES)
def test_a_code_is_answered_and_joined_exactly(code):
    c = educe.loads(ACCOUNTS).consult({"balance": BALANCES})
    assert c.question().type == "code"
    c.answer(code)
    assert (c.value("ref"), c.value("held"), bool(c.value("agent"))) == (code, BALANCES[code], code == "007")


def test_codes_in_a_batch():
    kb = educe.loads('attribute ref: code\ndefine copy = ref\ndefine hit = ref = "aB"\ndefine agent = ref is 007')
    refs = ["aB", "ab", "007", "7"]
    found = kb.batch({"ref": refs}, show=["copy", "hit", "agent"])
    assert list(found["copy"]) == refs
    assert (list(found["hit"]), list(found["agent"])) == ([True, False, False, False], [False, False, True, False])


def test_the_instances_of_an_entity_may_be_codes():
    kb = educe.loads("""
        entity account ask first "Any?" ask "Another?"
        attribute balance(account: code): number ask "How much is in {account}?"
        define total = sum(balance(?a) where account(?a))
        goal total""")
    c = kb.consult()
    for answer in ("aB", 1, "Ab", 2, "yes", 4, "no"):
        c.answer(answer)
    assert (c.value("total"), c.rows("balance")) == (7, [("Ab", 2), ("aB", 1), ("account-1", 4)])


@pytest.mark.parametrize("rule", ["if name is ?a and balance(?a) > 0 then x", "if ref = name then x"])
def test_a_code_is_never_matched_with_a_text(rule):
    with pytest.raises(educe.LoadError, match="name is not a code"):
        educe.loads(f"{ACCOUNTS}attribute name: text\nrule r: {rule}")


def test_two_aggregates_may_use_one_variable_for_a_code_and_a_name():
    both = 'count(?x where known balance(?x) and ?x != "aB3x") + count(?x where owner is ?x and ?x = OTHER)'
    c = educe.loads(f"{ACCOUNTS}define both = {both.replace('OTHER', 'owner')}").consult({"balance": BALANCES})
    c.tell("owner", "other")
    assert c.value("both") == c.value(both.replace("OTHER", '"OTHER"')) == 7


@pytest.mark.parametrize("second", ["Ab3X", "aB3X"])
def test_keys_of_a_file_that_would_merge_are_refused(second, tmp_path):
    (tmp_path / "b.csv").write_text(f"account,balance\naB3x,10\nother,1\n{second},20\n")
    (tmp_path / "b.kb").write_text('attribute balance(account): number\nfact from "b.csv"')
    with pytest.raises(educe.LoadError, match=rf'(?s)"{second}" in row 4 and "aB3x" in row 2.*account: code'):
        educe.load(tmp_path / "b.kb")


@pytest.mark.parametrize("facts", [{"a_b": 1, "a-b": 2}, [("aB", 1), ("Ab", 2)]])
def test_keys_of_a_call_that_would_merge_are_refused(facts):
    with pytest.raises(educe.Error, match="account: code"):
        educe.loads("attribute balance(account): number").consult({"balance": facts})


def test_named_facts_that_would_merge_are_refused():
    kb = educe.loads("attribute balance(account): number")
    with pytest.raises(educe.Error, match="LABEL: code"):
        kb.consult({"balance(aB)": 1, "balance(Ab)": 2})
    with pytest.raises(educe.LoadError, match="account: code"):
        educe.loads("attribute balance(account): number fact balance(aB) = 1, balance(Ab) = 2")


@pytest.mark.parametrize("retracting", [True, False])
@pytest.mark.parametrize("first, second", [("a_b@x.org", "a-b@x.org"), ("ann@x.org", "Ann@X.org")])
def test_a_text_reads_back_as_last_given(first, second, retracting, tmp_path):
    c = educe.loads(MAIL).consult()
    c.tell("email", first)
    assert c.advice()[0].text == f"To {first}, {first}"
    if retracting:
        c.retract("email")
    c.tell("email", second)
    assert (c.advice()[0].text, c.value(f'email = "{first}"')) == (f"To {second}, {second}", True)
    c.save(tmp_path / "saved.json")
    assert json.loads((tmp_path / "saved.json").read_text())["facts"][0]["values"][0]["value"] == second


def test_each_text_has_its_own_spelling():
    kb = educe.loads('attribute a: text\nattribute b: text\ndefine c = b\nrule r: if a is "new york" then x')
    c = kb.consult({"a": "New York", "b": "NEW YORK"})
    assert [c.value(name) for name in "abcx"] == ["New York", "NEW YORK", "NEW YORK", True]
    towns = ["New York", "new york", "NEW YORK"]
    found = kb.batch({"a": towns, "b": towns}, show=["a", "c"])
    assert list(found["a"]) == list(found["c"]) == towns


def test_a_retracted_name_leaves_no_spelling():
    c = educe.loads("attribute cold(room): yes/no").consult()
    c.tell("cold", of="Back_Room")
    c.retract("cold", of="Back_Room")
    c.tell("cold", of="back-room")
    assert c.rows("cold") == [("back-room",)]


@pytest.mark.parametrize("digits, rate", [("12345", 5), ("01234", 7), ("1234", None)])
def test_a_text_of_digits_matches_them_in_a_file(digits, rate, tmp_path):
    (tmp_path / "r.csv").write_text("area,rate\n12345,5\n01234,7\n")
    (tmp_path / "r.kb").write_text("""
        attribute zip: text
        attribute rate(area): number
        fact from "r.csv"
        rule r: if zip is ?z and known rate(?z) then due = rate(?z)""")
    kb = educe.load(tmp_path / "r.kb")
    assert [kb.consult({"zip": digits}).value(name) for name in ("zip", "due")] == [digits, rate]
    assert kb.consult().value(f'rate("{digits}")') == rate


@pytest.mark.parametrize("given", [" AB 1 ", "AB\u00a01", "\ufeffAB 1", "A\u200bB 1\n"])
def test_what_does_not_show_makes_no_other_code(given):
    kb = educe.loads('attribute ref: code rule r: if ref is "AB 1" then found')
    assert kb.consult({"ref": given}).value("found") is True
    assert kb.batch({"ref": [given, "ab 1"]})["found"] == [True, None]


@pytest.mark.parametrize(
    "rule",
    [
        "rule r: if version is 1.10 then age is new",
        "rule r: if version = 1.10 then age is new",
        "rule r: if version in (1.10, 2.0) then age is new",
        "table t given version then age:\n 1.10 -> new",
    ],
)
def test_a_text_that_looks_like_a_fraction_keeps_its_zeros(rule):
    kb = educe.loads(f"attribute version: text attribute age: one of new, old\n{rule}")
    assert kb.batch({"version": ["1.10", "1.1"]}, show=["age"])["age"] == ["new", None]
    assert educe.loads("attribute version: text fact version = 1.10").consult().value("version") == "1.10"
