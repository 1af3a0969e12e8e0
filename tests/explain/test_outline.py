"""The printers follow the tree, whatever its words look like; and the records keep what they were worded from."""

import educe
from educe.explain.outline import Branch, lines, to_json, to_text

KB = educe.loads("""
attribute low: yes/no means "the coolant is low" ask "Low?"
attribute hot: yes/no ask "Hot?"
rule cool: if not low and hot then fan cf 0.5
rule boil: if low then steam
rule alarm: if low or steam then stop
goal fan
""")


def test_rails_and_indents_continue_under_a_wrapped_line():
    tree = [Branch("a", [Branch("b", [Branch("c")]), Branch("d", [Branch("e", indent=2, mark="-")])])]
    assert to_text(tree) == "a\n├ b\n│ └ c\n└ d\n    - e"
    assert [line.under for line in lines(tree)] == ["  ", "│ ", "│   ", "  ", "      "]


def test_words_that_look_like_layout_are_only_words():
    texts = ["- a dash", "   ├ rails", "... and 3 more"]
    assert to_json(list(map(Branch, texts))) == [{"text": text} for text in texts]
    assert [line.lead for line in lines(list(map(Branch, texts)))] == ["", "", ""]
    assert next(lines([Branch("A row.", wrap="never")])).under is None


def test_a_long_list_says_that_it_is_cut():
    proof = educe.loads("attribute seen(n): yes/no").consult({"seen": list(range(30))}).how("seen(?n)")
    assert to_json(proof.foldable())[-1] == {"text": "... and 10 more", "cut": True}
    assert not any(branch.cut for branch in proof.foldable(whole=True))


def test_a_rule_that_is_followed_down_stands_beside_the_facts():
    (top,) = KB.consult({"low": False}).why_not("stop").outline()
    fact, rule = top.below[0].below
    assert (fact.text, fact.below) == ("the coolant is not low (cf 1): given", [])
    assert rule.text.startswith("rule boil needs")


def test_records_can_be_worded_again():
    c = KB.consult({"low": False})
    assert [(each.node.negated, each.known) for each in c.why().steps[0].premise] == [(True, True), (False, False)]
    c.answer(True)
    words, beliefs = c._case.words(), c.how("fan").beliefs
    slot, _, value = beliefs["low"].node
    assert words.statement(slot, (), value, beliefs["low"].cf < 0) == "the coolant is not low"
    premise = beliefs["fan"].justifications[0].premise
    assert words.formal().condition(premise.node, premise.bound) == "not low and hot"
    (attempt,) = c.why_not("steam").failures[0].attempts
    assert (attempt.clause.rule.name, attempt.node.slot, attempt.cf) == ("boil", slot, -1)
