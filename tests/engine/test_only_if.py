"""`only if`, and `never` with the author's words."""

import pytest

import educe

FUR = """
attribute long-hair: yes/no ask "Is its fur long?" only if covering is fur
attribute covering: one of fur, scales ask "What covers it?"
rule shaggy: if long-hair then yak cf 0.7
"""


def interview(c, **answers):
    asked = []
    while question := c.question():
        asked.append(question.subject)
        c.answer(answers[question.attribute.replace("-", "_")])
    return asked


def messages(text):
    return [each.message for each in educe.loads(text).warnings()]


def test_the_condition_is_sought_first():
    kb = educe.loads(FUR)
    assert interview(kb.consult(), covering="scales") == ["covering"]
    assert interview(kb.consult(), covering="fur", long_hair=True) == ["covering", "long-hair"]
    assert interview(c := kb.consult({"long-hair": True}), covering="fur") == ["covering"]
    assert c.cf("yak") == 0.7
    assert not kb.warnings() and not any(each.concluded for each in kb.attributes() if each.name != "yak")


def test_a_fact_that_does_not_apply_is_kept_and_saved():
    kb = educe.loads(FUR)
    interview(c := kb.consult(), covering="fur", long_hair=True)
    c.tell("covering", "scales")
    c = kb.restore(c.to_dict())
    assert {fact.attribute: fact.applies for fact in c.facts()} == {"covering": True, "long-hair": False}
    assert "only if covering is fur" in str(c.why_not("yak"))
    assert "“Is its fur long?” does not apply" in c.why_not("yak").render(plain=True)
    c.tell("covering", "fur")
    assert c.cf("yak") == 0.7 and c.question() is None


def test_why_shows_the_question_that_waits():
    c = educe.loads(FUR).consult()
    c.question()
    assert "whether long-hair applies" in str(c.why())
    assert "yak" in c.why().render(plain=True)


def test_each_instance_has_its_own_condition():
    c = educe.loads("""
        entity room
        entity radiator in room
        attribute cold(room): yes/no ask "Cold?"
        attribute noise(radiator): any of hum, tick ask "Noise?" only if cold
        attribute level(tank): number only if full(tank)
        attribute depth(tank): number only if raining
        attribute full(tank): yes/no
        attribute raining: yes/no
        rule r: if noise is hum then pump(radiator)
    """).consult()
    c.give("room(a), room(b), radiator(x, a), radiator(y, b), cold(a), not cold(b), noise(x) is hum, noise(y) is hum")
    c.give("level(p) = 1, level(q) = 2, full(q), depth(p) = 3")
    assert (c.rows("pump"), c.rows("level"), c.rows("depth")) == ([("x",)], [("q", 2)], [])
    c.give("cold(b), not cold(a), raining")
    assert (c.rows("pump"), c.rows("depth")) == ([("y",)], [("p", 3)])


def test_a_batch_leaves_out_what_does_not_apply():
    found = educe.loads(FUR).batch({"covering": ["fur", "scales"], "long-hair": [True, True]}, ["certainty(yak)"])
    assert list(found["certainty(yak)"]) == [0.7, 0]


def test_a_fact_cannot_let_itself_in():
    text = """
        goal flu
        attribute fever: yes/no ask "Fever?"
        attribute swab: one of clear, positive ask "Swab?" only if flu
        rule a: if swab is positive then flu cf 0.8
        rule b: if fever then flu cf 0.5
    """
    assert messages(text) == ["the 'only if' of swab waits on itself"]
    assert interview(c := educe.loads(text).consult(), fever=True, swab="positive") == ["fever", "swab"]
    assert c.cf("flu") == pytest.approx(0.9)
    c.tell("fever", False)
    assert c.cf("flu") == 0


def test_check_finds_a_condition_that_cannot_hold():
    (message, *_) = messages(FUR.replace("only if covering is fur", "only if covering is fur and covering is scales"))
    assert message.startswith("the 'only if' of long-hair can never hold")


MONEY = """
attribute savings: number ask "Savings?"
attribute compensation: number ask "Of which compensation?"
define counted = savings - compensation
never counted < 0: "Compensation is part of the savings."
"""


def test_an_answer_that_breaks_a_never_is_refused_in_place():
    c = educe.loads(MONEY).consult()
    c.question()
    c.answer(100)
    with pytest.raises(educe.Error, match="^Compensation is part of the savings.$"):
        c.answer(200)
    assert c.question().attribute == "compensation" and len(c.facts()) == 1
    c.answer(50)
    c.question("savings")
    with pytest.raises(educe.Error, match="part of"):
        c.answer(10)


def test_given_facts_make_a_conflict_in_the_authors_words():
    c = educe.loads(MONEY).consult({"savings": 1, "compensation": 2})
    for plain in (False, True):
        assert [each.text for each in c.conflicts(plain=plain)] == ["Compensation is part of the savings."]
    c.question("savings")
    c.answer(1.5)  # it was broken already


def test_a_default_that_is_still_to_be_asked_refuses_nothing():
    c = educe.loads("""
        attribute drives: yes/no ask "Do you drive?"
        attribute licensed: yes/no ask "Licensed?" default no
        rule r: if drives and licensed then insurable
        never drives and not licensed: "A driver needs a licence."
    """).consult()
    c.question()
    c.answer(True)
    with pytest.raises(educe.Error, match="licence"):
        c.answer(False)


AGES = """
entity pet
attribute age(pet): number ask "How old is {pet}?"
attribute most: number
fact most = 15
rule r: if age(?p) > 1 then grown(?p)
never age(?p) > most: "{?p} cannot be {age(?p)}: the most is {most}."
"""


def test_a_nevers_text_quotes_values_in_a_refusal_and_in_a_conflict(tmp_path):
    (path := tmp_path / "pets.kb").write_text(AGES)
    (tmp_path / "pets.de.po").write_text(
        'msgid "{?p} cannot be {age(?p)}: the most is {most}."\nmsgstr "Bis {most}, nicht {age(?p)} für {?p}."\n',
        encoding="utf-8",
    )
    for language, text in ((None, "Rex cannot be 15.5: the most is 15."), ("de", "Bis 15, nicht 15,5 für Rex.")):
        c = educe.load(path, language=language).consult({"pet(Rex)": True})
        c.question()
        with pytest.raises(educe.Error) as refusal:
            c.answer(15.5)
        c.tell("age", 15.5, of="Rex")
        assert [str(refusal.value), c.conflicts(plain=True)[0].text] == [text, text]


def test_a_nevers_text_may_quote_only_what_exists():
    with pytest.raises(educe.LoadError, match="mots"):
        educe.loads(AGES.replace("{most}", "{mots}"))
