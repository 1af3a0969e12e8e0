"""`if` and functions: their errors, proofs, coverage and batches. `choices.kb` has their values."""

import pytest

import educe
from educe.batch import running

TAX = """
goal tax
attribute resident: yes/no ask "Are you resident?" means "you are resident"
attribute income: number ask "What is your income?"
attribute share: number ask "Among how many?"
define band(?x, ?from, ?to) = max(0, min(?x, ?to) - ?from)
define tax = if resident then 0.2 * band(income, 100, 500) else if share = 0 then 0 else income / share
"""
DOUBLING = "define f0(?x) = ?x\n" + "".join(f"define f{n + 1}(?x) = f{n}(?x * ?x)\n" for n in range(18))


@pytest.mark.parametrize(
    ("text", "message", "suggestion"),
    [
        ("rule r: if wet then a else b", "found 'else'", "A rule has no 'else'"),
        ("rule r: if wet then a = 1 else a = 2", "found 'else'", "define NAME = if CONDITION then A else B"),
        ("define y = 2 * if wet then 1 else 2", "found 'wet'", "needs brackets"),
        ("define y = if wet then 1", "'else' and the other value", ""),
        ('define y = if wet then 1 else "a"', "this branch gives a name, and an earlier one a number", "same type"),
        ("define y = if wet then kg else m", "an 'if' cannot choose between them", "factor"),
        ("define f(?a) = ?a * f(?a - 1)", "the function f calls itself", "List them in a rule"),
        ("define f(?a) = g(?a) + ?a define g(?a) = f(?a + 1)", "the function f calls itself, through g", ""),
        ("define f(?a) = ?a + ?b", "nothing gives ?b a value", "parameters of f"),
        ("define f(?a) = ?a + 1 define y = f(1, 2)", "f takes 1 argument, not 2", "Write f(?a)"),
        ("define f(?a) = ?a + 1 goal f", "f is a function, and no attribute", "Call it"),
        ("define f(?a) = ?a + 1 define y = f(wet)", "wet is yes or no, and a number is needed", ""),
        ("define f(?a, ?b) = ?a + ?b define y = f(kg, m)", "kg is in kg and m is in m", ""),
        ("define f(?a, ?b) = rate(?a) * ?b define y = f(kg, 2)", "f uses ?a as a name", "bind it first"),
        pytest.param(DOUBLING, "more than 50,000 parts", "a name", id="doubling"),
    ],
)
def test_a_fault_is_reported_once_and_leads_on(text, message, suggestion):
    prelude = 'attribute wet: yes/no attribute kg: number "kg" attribute m: number "m" attribute rate(x): number\n'
    with pytest.raises(educe.LoadError) as raised:
        educe.loads(prelude + text)
    [found] = raised.value.diagnostics
    assert message in found.message
    assert suggestion in found.suggestion


def test_a_proof_says_which_branch_was_taken_and_unfolds_a_call_on_request():
    c = educe.loads(TAX).consult({"resident": True, "income": 600})
    assert str(c.how("tax")).splitlines()[2:] == [
        "  └ takes 0.2 * band(income, 100, 500), since you are resident",
        "    ├ you are resident: given",
        "    └ band(income, 100, 500) = 400: see how band(income, 100, 500)",
        "      └ income = 600: given",
    ]
    for unfolded in str(c.how("band(income, 100, 500)")), c.how("tax").render(whole=True):
        assert "computed as max(0, min(income, 500) - 100)" in unfolded
    c.give("not resident, share = 3")
    assert "takes income / share, since you are not resident and share != 0" in str(c.how("tax"))
    assert "Since you are not resident" in c.how("tax").render(plain=True)


def test_a_branch_that_is_not_taken_is_not_asked_about_and_cannot_fail():
    c = educe.loads(TAX).consult()
    c.answer(False)
    assert c.question().attribute == "share"
    c.answer(0)
    assert (c.question(), c.value("tax")) == (None, 0)
    c.tell("income", 10)
    assert c.remarks() == []


def test_a_batch_stays_on_arrays_though_a_branch_that_is_not_taken_divides_by_zero(monkeypatch):
    monkeypatch.setattr(running, "_problems", None)  # any row that ran as a consultation would call it
    columns = {"resident": [True, False, False, None], "income": [600, 9, 9, 9], "share": [0, 0, 3, 0]}
    found = educe.loads(TAX).batch(columns | {"resident cf": [0.6, 1, 1, 1]})
    assert (found["tax"], found["tax cf"]) == ([80, 0, 3, None], [0.6, 1, 1, 0])


def test_a_long_chain_nests_no_deeper():
    chain = " else ".join(f"if n = {n} then {n * n}" for n in range(300))
    c = educe.loads(f"attribute n: number define square = {chain} else 0").consult({"n": 299})
    assert c.value("square") == 299 * 299
    assert "takes 89401, since n = 299" in str(c.how("square"))


def test_coverage_names_the_branches_that_no_test_takes():
    found = educe.coverage(educe.loads(TAX + 'test "t": given not resident, share = 0 expect tax = 0'))
    assert [gap.message.partition(": ")[2] for gap in found.gaps] == [
        "else income / share",
        "if resident then 0.2 * band(income, 100, 500)",
    ]
