"""Parts of wordings, searching, progress, refusals and names."""

from pathlib import Path

import pytest

import educe
from educe.reading.answers import read_answer

QUESTIONS = str(Path(__file__).parents[1] / "acceptance" / "questions.kb")
CHOICES = '"some cold radiators", "no hot water", "a noise, like a kettle", "an unsafe smell", "a noise in zone 2"'


@pytest.mark.parametrize("kind", ["one of", "any of"])
def test_part_of_a_wording_picks_the_one_that_it_fits(kind):
    question = educe.loads(f'goal x attribute x: {kind} {CHOICES} ask "?"').consult().question()
    for typed, value in [("cold radiators", 0), ("Radiator", 0), ("kettle", 2), ("zone 2", 4)]:
        assert read_answer(question, typed).value == {question.choices[value]: 1}
    assert read_answer(question, "cold radiators 0.8").value == {"some cold radiators": 0.8}
    assert read_answer(question, "not cold radiators").value == {"some cold radiators": -1}
    for typed, cause in [("noise", "could be"), ("hot water", "not a choice"), ("safe", "not a choice")]:
        with pytest.raises(educe.Error, match=cause):
            read_answer(question, typed)


def test_a_long_list_is_searched(talk, folder):
    names = ", ".join(f"tree-{letter}" for letter in "abcdefghijklm")
    (folder / "trees.kb").write_text(f'goal x attribute x: one of {names}, "Föhre" ask "Which?"', "utf-8")
    text = talk("trees.kb", "find ohre", "find oak", "14")
    assert "type: find WORDS" in text and "> find ohre\n  14  Föhre\n>" in text
    assert "No choice has those words." in text and "x is Föhre" in text


def test_the_leaders_are_shown_as_they_narrow(talk):
    text = talk(QUESTIONS, "fur", "yes")
    assert "4 possibilities are in the running." in text and "2 possibilities are in the running." in text
    assert "animal is yak (cf 0.6)" in text


def test_a_refused_answer_is_asked_again(talk, folder):
    (folder / "age.kb").write_text('goal age attribute age: number ask "Age?" never age > 130: "Nobody is so old."')
    text = talk("age.kb", "200", "20")
    assert "Nobody is so old." in text and text.count("Age?") == 2 and "age = 20" in text


def test_the_first_instance_is_named(talk):
    text = talk("rooms.kb", "yes", "rename Great Hall", 'rename "Great Hall" den', "rename x-9 y")
    assert "is now called Great Hall." in text and "Great Hall is now called den." in text and "rename OLD NEW" in text
