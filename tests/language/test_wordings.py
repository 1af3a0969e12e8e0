"""`means VALUE "text"`: what a reader sees, while the name stays what a program gets."""

import pytest

import educe
from educe.reading.answers import read_answer

TEXT = """
goal fault, pace
attribute noise: one of hum, tick, bang ask "What do you hear?" means "the noise"
  means hum "a low hum", tick "a light, dry ticking"
attribute fault: any of pump, pipes means pump "a worn pump" means "the causes" means pipes "pipes that rub"
attribute pace: one of slow < fast means "the pace" means fast "very quick"
rule worn: if noise in (hum, bang) then fault is pump
rule rubbing: if noise is tick unless fault is pump then fault is pipes and pace is fast
advice if known fault: "Look into {fault}."
advice if pace >= fast: "Hurry."
"""


@pytest.fixture(scope="module")
def kb():
    return educe.loads(TEXT)


def test_a_question_keeps_its_names_and_gains_wordings(kb):
    question = kb.consult().question()
    assert question.choices == ["hum", "tick", "bang"]
    assert question.wordings == ("a low hum", "a light, dry ticking", "bang")


@pytest.mark.parametrize("line", ["tick", "2", "ti", "A light, dry ticking", "a li"])
def test_a_name_a_number_or_a_wording_may_be_typed(kb, line):
    assert read_answer(kb.consult().question(), line).value == {"tick": 1.0}


def test_a_prefix_of_two_wordings_is_refused(kb):
    with pytest.raises(educe.Error, match="could be a low hum or a light, dry ticking"):
        read_answer(kb.consult().question(), "a l")


def test_english_has_the_wording_and_the_rule_language_has_the_name(kb):
    c = kb.consult({"noise": "tick"})
    assert [(each.value, each.statement, each.text) for each in c.conclusions()] == [
        ("pipes", "fault is pipes", "the causes include pipes that rub"),
        ("fast", "pace is fast", "the pace is very quick"),
    ]
    assert c.conclusions()[0].assuming == ["the causes do not include a worn pump"]
    assert c.advice()[0].text == "Look into pipes that rub."
    assert "the noise is a light, dry ticking: given" in str(c.how("fault is pipes"))
    assert "the pace >= very quick" in str(c.how("advice"))
    assert "if the noise is a low hum or bang" in str(kb.consult().why())
    assert "ticking" not in c.as_test("t") + str(c.to_dict())


def test_a_quoted_value_or_a_number_may_have_a_wording():
    kb = educe.loads('goal x attribute x: one of "<5", 7 ask "X?" means "<5" "few" means 7 "a week"')
    assert kb.consult().question().wordings == ("few", "a week")


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ('one of a, b means c "C"', "x cannot be c"),
        ('one of a, b means a "A1", a "A2"', "a has a wording already"),
        ('one of a, b means a "same", b "Same"', "stands for another value"),
        ('one of a, b means a "B"', "stands for another value"),
        ('one of a, b means a " "', "the wording of a is empty"),
        ('yes/no means yes "on"', "x has no list of values"),
        ('number means 3 "three"', "x has no list of values"),
    ],
)
def test_a_bad_wording_is_a_load_error(declaration, message):
    with pytest.raises(educe.Error, match=message):
        educe.loads(f"attribute x: {declaration}")
