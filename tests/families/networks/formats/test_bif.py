import numpy as np
import pytest

from network_files import BIF, assert_garden, fault, notes, read

ROWS = BIF[BIF.index("  (yes, off)") : BIF.rindex("}")]


def test_rows_are_matched_by_their_labels():
    assert_garden(read(BIF))


def test_in_a_table_the_node_varies_slowest():
    assert_garden(read(BIF.replace(ROWS, "table 0.8 0.9 0.99 0 0.5 0.7  0.2 0.1 0.01 1 0.5 0.3;")))


def test_a_default_fills_the_other_rows():
    text = BIF.replace("  (no, low) 0.5, 0.5;\n", "").replace("  (yes, off)", "  default 0.5 0.5;\n  (yes, off)")
    assert_garden(read(text))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("rain", '"rain"'),
        ("yes", '"yes"'),
        (",", " "),
        ("|", ""),
        ("\n", " "),
        (" [ 2 ] ", "[2]"),
        ("variable", "VARIABLE"),
        ("0.8", "8E-1"),
        ("0.5", ".5"),
        (";\n", "; // (no, off) 1, 0; }\n"),
        (", ", ', /* " ;\n } */ '),
        ("{\n", '{\n  property "a // b; } /*" ;\n'),
        ("{\n", "{\n  property size = (20, 12)\n"),
        ("{\n", "{\n  property colours = {red, blue};\n"),
        ("network garden {\n}\n", ""),
        ("network garden", "network my old garden"),
    ],
)
def test_dialects(old, new):
    assert old in BIF
    assert_garden(read(BIF.replace(old, new)))


def test_variables_may_come_after_their_use():
    middle = BIF.index("probability")
    assert_garden(read(BIF[middle:] + BIF[:middle]))


def test_states_may_hold_punctuation():
    text = BIF.replace("off", "<5").replace("low", "(5;10]".join('""')).replace("high", "[10_20]+/x")
    assert read(text)["tap"].states == ("<5", "(5;10]", "[10_20]+/x")


def test_a_label_is_kept_and_other_properties_are_noted():
    text = BIF.replace(
        "rain {", 'rain {\n property label = "Rain?";\n property position = (1, 2);\n property cost = 3;'
    )
    assert read(text)["rain"].label == "Rain?"
    assert notes(text) == [(6, "left out the property cost")]


NOISY = BIF.replace(
    ROWS,
    """  property function max;
  (yes, off) 0.9, 0.1;
  (no, off) 0.2, 0.8;
  (yes, low) 0.6, 0.4;
  (yes, high) 0.3, 0.7;
""",
)


def test_noisy_max():
    noisy = read(NOISY)["grass"].noisy
    assert not noisy.descending
    np.testing.assert_allclose(noisy.leak, [0.9, 0.1])
    np.testing.assert_allclose(noisy.links[0], [[1, 0], [0.2, 0.8]])
    np.testing.assert_allclose(noisy.links[1], [[1, 0], [0.6, 0.4], [0.3, 0.7]])


@pytest.mark.parametrize(
    ("old", "new", "message", "found"),
    [
        ("0.5, 0.5", "0.5, 0.4", "where rain is no, tap is low sums to 0.9, not 1", "(no, low)"),
        ("0.5, 0.5", "1.5, -0.5", "negative", "(no, low)"),
        ("0.5, 0.5", "1e308, 1e308", "sums to inf", "(no, low)"),
        ("0.5, 0.5", "0.5, nan", "expected a number", "nan"),
        ("0.5, 0.5", "0.5, 0_5", "expected a number", "0_5"),
        ("0.5, 0.5", "0,5, 0,5", "needs 2 numbers, but has 4", "0,5"),
        ("0.5, 0.5;", "0.5, 0.5", "semicolon is missing", ""),
        ("0.2, 0.8", "0.2, 0.7", "the row of rain sums to 0.9", "0.2, 0.7"),
        ("  (no, low) 0.5, 0.5;\n", "", "grass has no row where rain is no, tap is low", "grass |"),
        ("(no, low)", "(no, lo)", "tap has no state lo", "lo)"),
        ("(no, low)", "(no, off)", "a second row for (no, off)", "no, off) 0.5"),
        ("(no, low)", "(no)", "names 1 states, for 2 parents", "no)"),
        ("rain, tap", "rain, top", "no node named top", "top"),
        ("rain, tap", "rain, rain", "the parent rain twice", "rain )"),
        ("( tap )", "( rain )", "rain is defined twice", "rain )"),
        ("( rain ) {\n  table", "( rain | grass ) {\n  default", "cycle: rain -> grass -> rain", "rain |"),
        ("[ 3 ]", "[ 4 ]", "should have 4 states", "4 ]"),
        ("off, low, high", "off, low, low", "the state low twice", "low }"),
        ("discrete [ 3 ] { off, low, high }", "continuous", "the continuous variable tap", "continuous"),
        ("variable tap", "varible tap", "but found varible", "varible"),
        ("variable tap", "variable rain", "two nodes named rain", "rain"),
        ("variable tap", "network b {}\nvariable tap", "a second network", "network b"),
        ("variable tap", "/* variable tap", "never closed", "/*"),
        ("variable tap", 'variable "tap', "never closed", '"tap'),
        ("variable tap", "variable x { type discrete [1] {a}; }\nvariable tap", "x has no table", "x {"),
        ("0.2, 0.8;", "0.2, 0.8; table 0.3, 0.7;", "a second table", "table 0.3"),
        (ROWS, f"table 1 1 1 1 1 1 0 0 0 0 0 0;\n{ROWS}", "both a table and rows", "1 1"),
        (ROWS, "table 1 1 1 1 0.4 1 0 0 0 0 0 0;", "rain is no, tap is low sums to 0.4", "0.4"),
        (ROWS, f"property function plus;\n{ROWS}", "cannot import the property function plus", "function"),
    ],
)
def test_faults(old, new, message, found):
    fault(BIF.replace(old, new), message, found)


@pytest.mark.parametrize(
    ("old", "new", "message", "found"),
    [
        ("0.6, 0.4", "0.6, 0.3", "where tap is low sums to 0.9", "(yes, low)"),
        ("0.9, 0.1", "0.8, 0.1", "sums to 0.9", "(yes, off)"),
        ("(yes, low)", "(no, low)", "only one parent", "(no, low)"),
        ("(yes, low) 0.6, 0.4;", "", "no row where tap is low", "grass |"),
        ("(yes, off) 0.9, 0.1;", "", "no leak row", "grass |"),
        ("(yes, low)", "default", "a default row", "0.6"),
    ],
)
def test_noisy_faults(old, new, message, found):
    fault(NOISY.replace(old, new), message, found)
