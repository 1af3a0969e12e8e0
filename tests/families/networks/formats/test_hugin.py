import numpy as np
import pytest

from network_files import NET, assert_mowing, fault, notes, read

TAP = 'states = ("off" "low" "high");'


def test_an_influence_diagram():
    assert_mowing(read(NET))
    assert notes(NET) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("node rain", "discrete node rain"),
        ("(rain)", "( rain | )"),
        ('"yes" "no"', "yes no"),
        ('"yes" "no"', '"yes", "no"'),
        ("Did it", "Did\nit"),
        ("Did it", "Did\\nit"),
        ("(0.99 0.01))", '(0.99 0.01))  % "1 2; }'),
        ("node_size", 'HR_Desc = "5% of \\"it\\"; }"; node_size'),
        ("{ data", "{ model_nodes = (); model_data = ( ); data"),
        ("rain) { }", "rain) { data = ((1 1) (1 1)); }"),
        ("net { node_size = (80 40); }", "% a remark"),
        ("(0.2 0.8)", "(1 4)"),
        ("(0.6 0.3 0.1)", "(60 30 10)"),
    ],
)
def test_dialects(old, new):
    assert old in NET
    assert_mowing(read(NET.replace(old, new)))


def test_a_lone_class_is_a_network():
    assert_mowing(read(NET.replace("net { node_size = (80 40); }", "class garden { inputs = (); outputs = ();") + "}"))


def test_an_entry_just_below_zero_is_rounding():
    assert_mowing(read(NET.replace("(0 1)", "(-1e-7 1.0000001)")))


def test_a_row_for_a_case_that_never_came_up_is_even_and_is_noted():
    text = NET.replace("(0 1)", "(0 0)")
    assert read(text)["grass"].table[1, 0].tolist() == [0.5, 0.5]
    ((_, note),) = notes(text)
    assert "grass where rain is no, tap is off is all 0" in note and "equal chance" in note


def test_scaling_and_learning_tables_are_noted():
    text = NET.replace("(0.2 0.8);", "(12.5 87.5); experience = 30;")
    np.testing.assert_allclose(read(text)["rain"].table, [0.125, 0.875])
    assert notes(text) == [
        (7, "left out the attribute experience"),
        (7, "scaled rows of counts or percentages to sum to 1"),
    ]


@pytest.mark.parametrize(
    ("attributes", "states"),
    [
        ('states = ("" "" ""); subtype = number; state_values = (0 1.5 3);', ("0", "1.5", "3")),
        ("subtype = interval; state_values = (0 1 5 infinity);", ("0 to 1", "1 to 5", "5 to infinity")),
        (f"{TAP} subtype = number; state_values = (0 1 2);", ("off", "low", "high")),
    ],
)
def test_subtypes(attributes, states):
    assert read(NET.replace(TAP, attributes))["tap"].states == states


def test_a_boolean_starts_with_false():
    assert read(NET.replace('states = ("yes" "no");', "subtype = boolean;"))["rain"].states == ("false", "true")


@pytest.mark.parametrize(
    ("old", "new", "message", "found"),
    [
        ("(0.5 0.5)", "(0.4 0.5)", "where rain is no, tap is low sums to 0.9", "0.4 0.5"),
        ("(0.5 0.5)", "(0.5 5)", "sums to 5.5", "0.5 5"),
        ("(0.2 0.8)", "(0 0)", "sums to 0", "0 0"),
        ("(0 1)", "(-0.001 1.001)", "negative", "-0.001"),
        ("(0.5 0.5)", "", "needs 12 numbers, but has 10", "0.8"),
        ("(-5 10)", "(-5 1e999)", "not finite", "1e999"),
        ("data = (0.2 0.8);", "", "rain has no table", "rain)"),
        ("data = (0.2 0.8);", "data = (0.2 0.8); data = (1 0);", "data is given twice", "data = (1"),
        ('"Did it rain?";', '"Did it rain?"', "semicolon", '"Did'),
        ("(mow | rain)", "(mow | lawn)", "depends on a utility", "lawn"),
        ("(mow | rain)", "(mow | mow)", "cycle", "mow |"),
        ("(mow | rain)", "(mow rain)", "joint potential", "rain"),
        ("rain) { }", "rain) { data = ((1 0) (0 1)); }", "a preset policy for the decision mow", "1 0"),
        ("data = (0.2 0.8);", "model_data = (if (a == 1, 2, 3));", "expressions (model_data)", "(if"),
        ("node tap", "continuous node tap", "cannot import continuous nodes", "continuous"),
        ("node tap", "function tap", "cannot import function nodes", "function"),
        ("node tap", "discrete function tap", "cannot import function nodes", "function"),
        ("node tap", "instance a : b (;) { }\nnode tap", "cannot import instances of classes", "instance"),
        ("node tap", "temporal node tap", "dynamic network", "temporal"),
        ("node tap", "class b { }\nnode tap", "several classes", "class"),
        ("node tap", "nod tap", "but found nod", "nod tap"),
        (TAP, "", "tap has no states", "tap"),
        (TAP, 'states = ("" "" ""); subtype = number; state_values = (0 1);', "values for 2", '""'),
    ],
)
def test_faults(old, new, message, found):
    fault(NET.replace(old, new), message, found)
