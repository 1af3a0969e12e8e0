"""Unusual values, and explanations at the edges of the language."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import educe

CAUSES = """
attribute fever: yes/no ask "Fever?"  attribute rash: yes/no ask "Rash?"
cause flu prior 0.1 explains fever
cause measles prior 0.001 explains fever, rash
"""
CHAIN = "chain c: start a 1 move a -> a 0.5, b 0.5 move b -> z 1 move z -> a 1 observe s\n"


@pytest.mark.parametrize(("name", "value"), [("day", pd.NaT), ("note", float("nan")), ("note", pd.NaT)])
def test_a_missing_value_from_a_frame_is_not_taken_for_a_real_one(name, value):
    with pytest.raises(educe.Error, match="Give None"):
        educe.loads("attribute day: date attribute note: text").consult().tell(name, value)


def test_any_number_given_for_a_text_is_that_text():
    c = educe.loads("attribute note: text").consult()
    c.tell("note", np.int64(3), cf=Decimal("0.5"))
    assert (c.value("note"), c.cf('note is "3"')) == ("3", 0.5)


def test_a_subject_must_be_a_text():
    with pytest.raises(educe.Error, match="expected a text"):
        educe.loads("fact a").consult().how(3)


def test_a_recorded_test_keeps_every_digit():
    text = 'attribute n: number ask "n" advice if n > 0: "{n * 2}"\n'
    c = educe.loads(text).consult()
    c.answer(19.22308422426)
    assert "19.22308422426" in c.as_test("t")
    assert [result.failures for result in educe.loads(text + c.as_test("t")).test()] == [[]]


def test_why_not_an_entitys_attribute_with_a_default():
    c = educe.loads("entity p attribute colour(p): one of white, red default white").consult({"p": ["one"]})
    assert c.why_not("colour").believed


def test_a_cause_is_explained_by_how_far_it_is_abduced():
    c = educe.loads(CAUSES).consult()
    assert c.why().goal == "the causes"
    c.tell("fever")
    assert str(c.how("flu")) == str(c.how("abduced(flu)"))
    assert c.why_not("flu").believed
    assert not c.why_not("measles").believed and not c.why_not("abduced(measles)").believed
    assert "abduced(measles) <= 0.2" in c.as_test("t")


def test_a_variable_ranges_over_the_causes():
    kb = educe.loads(CAUSES + 'advice if abduced(?c) > 0.5: "{?c}" rule r: if abduced(?c) then treat(?c)')
    c = kb.consult({"fever": True})
    assert ([each.text for each in c.advice()], c.rows("treat")) == (["flu"], [("flu",)])


def test_batches_with_causes_and_series():
    assert educe.loads(CAUSES).batch({"fever": [True]}, show=["abduced(flu)"])["abduced(flu)"][0] > 0.9
    asked = "probability(c is b at now + 1)"
    assert list(educe.loads(CHAIN).batch({"s": [["a"], ["a", "b"]]}, show=[asked])[asked]) == [0.5, 0]


def test_a_fact_may_give_a_series_that_only_its_model_declares():
    assert educe.loads(CHAIN + "fact s = [a, b]").consult().value("probability(c is b)") == 1


def test_impossible_readings_are_named_by_why_not():
    c = educe.loads(CHAIN + "rule r: if probability(c is a) > 0.5 then x").consult({"s": ["a", "b", "a"]})
    assert "holds impossible" in str(c.why_not("x"))


def test_a_faulty_model_draws_one_error():
    with pytest.raises(educe.LoadError) as caught:
        educe.loads(CHAIN.replace("b 0.5", "b 0.2") + "rule r: if probability(c is a at now + 1) > 0.5 then x")
    assert len(caught.value.diagnostics) == 1


def test_a_step_with_no_readings_is_not_dropped(tmp_path):
    (tmp_path / "x.csv").write_text("a,b\n1,2\n,\n3,4\n")
    with pytest.raises(educe.LoadError, match="may be a missing reading"):
        educe.loads('attribute a: series of number attribute b: series of number fact from "x.csv"', folder=tmp_path)


ROOMS = """
entity room  entity radiator in room  attribute gurgles(radiator): yes/no  attribute air(radiator): yes/no
rule r: if gurgles then air cf 0.5
"""


def test_an_instance_has_one_parent():
    c = educe.loads(ROOMS).consult({"room": ["hall", "den"], "radiator": [("bay", "hall")], "gurgles": ["bay"]})
    c.tell("radiator", of=("bay", "den"))
    assert (c.rows("radiator"), c.cf("air(bay)")) == ([("bay", "den")], 0.5)
    with pytest.raises(educe.Error, match="both hall and den"):
        c.give("radiator(bay, hall), radiator(bay, den)")
    with pytest.raises(educe.Error, match="both hall and den"):
        c.tell_rows("radiator", [("bay", "hall"), ("bay", "den")])


def test_facts_about_no_instance_draw_a_remark():
    c = educe.loads(ROOMS).consult({"gurgles": ["bay"]})
    assert c.remarks() == ["bay has facts, but is no radiator until radiator(bay, ROOM) is given"]
    c.give("room(hall), radiator(bay, hall)")
    assert c.remarks() == []


def test_a_failed_expectation_keeps_its_digits():
    (result,) = educe.loads('fact g cf 0.54 test "t": expect g cf 0.50').test()
    assert "g cf 0.50," in str(result.failures[0])
