"""Explanations in English."""

import textwrap

import pytest

import educe
from educe.explain.denial import deny

KB = educe.loads("""
goal verdict
attribute bird(animal): yes/no means "{animal} is a bird"
attribute penguin(animal): yes/no means "{animal} is a penguin"
attribute flies(animal): yes/no means "{animal} can fly"
attribute caged: yes/no ask "Is it caged?" means "the bird is caged"
attribute wingspan: number "cm" ask "Wingspan?" means "the wingspan"
attribute tame: yes/no
attribute verdict: one of stays, escapes means "the verdict"

rule birds-fly "Birds usually fly" source "Reiter 1980": if bird(?x) unless penguin(?x) then flies(?x) cf 0.9
rule strong: if flies(tweety) and wingspan > 20 then strong cf 0.8
rule away: if strong and not caged then verdict is escapes
rule homely: if tame then verdict is not escapes cf 0.4
rule locked overrides away: if caged then verdict is stays
""")


def shown(text):
    return textwrap.dedent(text).strip()


@pytest.fixture
def c():
    return KB.consult({"bird(tweety)": True, "tame": True})


def test_why_goes_one_step_nearer_the_goal(c):
    why = c.why()
    assert why.step(0) == shown("""
        It helps to find out whether strong, by rule strong:
          known: tweety can fly (cf 0.9)
              if the wingspan > 20
            then strong (cf 0.8)
    """)
    assert "by rule away" in why.step(1)
    assert why.step(2) == "Finding out the verdict is a goal of this consultation."


def test_how_shows_both_sides_with_the_arithmetic(c):
    c.answer(25)
    c.answer(False)
    assert str(c.how("verdict is escapes")) == shown("""
        the verdict is escapes (cf 0.533)
        ├ for, by rule away: 0.72 x 1 = 0.72
        │ ├ strong (cf 0.72)
        │ │ └ for, by rule strong: 0.9 x 0.8 = 0.72
        │ │   ├ tweety can fly (cf 0.9)
        │ │   │ └ for, by rule birds-fly "Birds usually fly" [Reiter 1980] with ?x = tweety: 1 x 0.9 = 0.9
        │ │   │   ├ tweety is a bird: given
        │ │   │   └ assuming that tweety is not a penguin
        │ │   └ the wingspan > 20
        │ │     └ the wingspan is 25 cm: answered
        │ ├ the bird is not caged: answered
        │ └ no exception holds
        │   └ rule locked does not apply: its conditions do not hold
        ├ against, by rule homely: 1 x -0.4 = -0.4
        │ └ tame: given
        ├ MB = 0.72
        ├ MD = 0.4
        └ CF = (MB - MD) / (1 - the lesser) = (0.72 - 0.4) / (1 - 0.4) = 0.533
        This is assuming that tweety is not a penguin.
    """)
    assert str(c.conclusions()[0]) == "the verdict is escapes (cf 0.533), assuming that tweety is not a penguin"


def test_labels_on_request(c):
    text = c.how("flies(tweety)").render(labels=True)
    for part in ("tweety can fly (cf 0.9) [IN]", "[OUT]", "in-list: bird(tweety)", "out-list: penguin(tweety)"):
        assert part in text


def test_why_not_names_the_condition_and_the_actual_value(c):
    c.tell("wingspan", 12)
    assert str(c.why_not("strong")) == shown("""
        It is not believed that strong.
        - rule strong needs that the wingspan > 20, which is false
            the wingspan is 12 cm (cf 1): given
    """)
    assert "the wingspan is 12 cm" in str(c.why_not("verdict is escapes"))
    assert "But it is believed" in str(c.why_not("flies(tweety)"))


@pytest.mark.parametrize(
    ("text", "question", "blocker"),
    [
        ("rule r: if a unless b then x", "x", "blocked by its exception: b"),
        ("rule r: if a then x rule s overrides r: if b then y", "x", "overridden: rule s applies"),
        ("rule r: if a unless c then x never x and b", "x", "blocked by 'never x and b'"),
    ],
)
def test_why_not_names_what_blocked_a_default(text, question, blocker):
    assert blocker in str(educe.loads(f"fact a, b, not c {text}").consult().why_not(question))


def test_what_if_changes_nothing(c):
    before = c.question(), c.to_dict()
    assert str(c.what_if("penguin(tweety), caged")) == shown("""
        + the verdict is stays (cf 1)
        - tweety can fly (was cf 0.9)
    """)
    assert not c.what_if({"wingspan": 1})
    assert (c.question(), c.to_dict(), c.cf("flies(tweety)")) == (*before, 0.9)


def test_escapes_in_texts_stay_text():
    c = educe.loads('fact a rule r "\x1b[31m{x}": if a then b("\x1b]0;")').consult()
    assert "\x1b" not in f"{c.how('b')}{c.conclusions()[0]}{c.what_if('not a')}"


@pytest.mark.parametrize(
    ("clause", "denial"),
    [
        ("the engine is hot", "the engine is not hot"),
        ("it can fly", "it cannot fly"),
        ("it stalls when it is cold", "it is not so that it stalls when it is cold"),
        ("a light is on", "it is not so that a light is on"),
        ("the oil is low or dirty", "it is not so that the oil is low or dirty"),
    ],
)
def test_a_denial_never_changes_the_sense(clause, denial):
    assert deny(clause) == denial


def test_an_unknown_any_of_is_a_plural():
    c = educe.loads('attribute fault: any of a, b means "the faults"\nrule r: if unknown fault then fine').consult()
    for text in map(str, (c.how("fault"), c.how("fine"), c.why_not("fault"))):
        assert "the faults are unknown" in text and "faults is" not in text
