import pytest

from controllers import FIS, converted, first_strength, imported, refusal

A, B = 0.2, 0.7
RULE = "1 0, 2 (1) : 1"
SIGNED = {"[System]": "#Code automatically generated with fuzzylite 6.0.\n[System]"}


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("1 1, 2 (1) : 1", A),
        ("1 1, 2 (0.5) : 2", B / 2),
        ("-1 0, 2 (1) : 1", 1 - A),
        ("1.05 0, 2 (1) : 1", A**0.5),
        ("0 1.2, 2 (1) : 1", B**2),
        ("0 -1.3, 2 (1) : 1", 1 - B**3),
        ("-1.4 1.15, 2 (0.5) : 1", B**1.5 / 2),
        ("1 0, -1 (1) : 1", A),
    ],
)
def test_a_rules_codes_give_its_strength(tmp_path, rule, expected):
    assert first_strength(imported(tmp_path, FIS, {RULE: rule})) == pytest.approx(expected)


def test_the_spelling_of_a_file_does_not_matter(tmp_path):
    clean = converted(tmp_path, FIS)
    for changes in (
        {"\n": "  % note\r\n\r\n"},
        {"=": " = ", "':'": "' : '", "0 10": "0, 1e1"},
        {"Name": "NAME", "[Input1]": "[input 1]", "trimf": "TRIMF", "'mamdani'": '"Mamdani"'},
        {"NumMFs=2\n": "", "NumRules=2\n": "DisableStructuralChecks=0\n"},
    ):
        assert converted(tmp_path, FIS, changes) == clean


def test_any_text_is_safe_as_a_name(tmp_path):
    changes = {
        "'probe'": "'it''s \"50%\" {a} \\ \x1b'",
        "Name='a'": "Name='speed (km/h) # \" fact y = 1'",
        "Name='b'": "Name='not'",
        "'high':'trimf'": "'++':'trimf'",
        "'always'": "'--'",
        "'off'": "'on'",
        RULE: "1 1, 2 (1) : 1",
    }
    consultation = imported(tmp_path, FIS, changes).consult({"speed-km-h-fact-y-1": 2, "variable-not": 7})
    assert consultation.value("y") == pytest.approx(A / (A + 1))
    assert "\x1b" not in converted(tmp_path, FIS, changes)


SUGENO = {
    "mamdani": "sugeno",
    "centroid": "wtaver",
    "'trimf',[0 0 0]": "'constant',[5]",
    "'trimf',[1 1 1]": "'linear',[2 -3 4]",
}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, (A * -13 + 5) / (A + 1)),  # 2 x 2 - 3 x 7 + 4, which is outside the file's range
        ({"wtaver": "wtsum"}, A * -13 + 5),
        ({"Range=[0 1]": "Range=[0 0]", "ImpMethod='min'": "ImpMethod=''"}, (A * -13 + 5) / (A + 1)),
        ({RULE: "1 0, 2.2 (1) : 1"}, (A**2 * -13 + 5) / (A**2 + 1)),
        ({RULE: "1 0, 1 (1) : 1", "wtaver": "wtsum"}, (A + 1) * 5),
    ],
)
def test_a_sugeno_output_weighs_its_constant_and_linear_terms(tmp_path, changes, expected):
    assert imported(tmp_path, FIS, SUGENO | changes).consult({"a": 2, "b": 7}).value("y") == pytest.approx(expected)


@pytest.mark.parametrize(
    "changes",
    [
        {"[0 10 20]": "[0 10 20 0]", "'linsmf',[0 10]": "'linsmf',[0 10 0 0]"},
        {"AndMethod='min'": "AndMethod=''", "OrMethod='max'\n": ""},
    ],
)
def test_padding_and_unused_methods_change_nothing(tmp_path, changes):
    assert converted(tmp_path, FIS, changes) == converted(tmp_path, FIS)


def test_it_says_what_matlab_gives_where_no_rule_fires(tmp_path):
    assert "MATLAB gives the middle" in converted(tmp_path, FIS)
    assert imported(tmp_path, FIS).consult({"a": 500}).value("y") is None


@pytest.mark.parametrize("method", ["probor", "einstein_sum"])
def test_an_or_keeps_a_very_weak_degree(tmp_path, method):
    changes = {"OrMethod='max'": f"OrMethod='{method}'", RULE: "1 1, 2 (1) : 2", "2 0, 1 (1)": "2 0, 1 (0)"}
    assert imported(tmp_path, FIS, changes).consult({"a": 1e-30, "b": 2e-30}).value("y") == 1


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"mamdani": "tsukamoto"}, "3:6: cannot import a controller of type tsukamoto"),
        ({"mamdani": "sugeno"}, "12:14: cannot import DefuzzMethod centroid"),
        ({"[0 10 20]": "[0 10 20 0.5]"}, "18:13: cannot import this trimf: it takes 3 numbers, and has 4"),
        ({"AndMethod='min'": "AndMethod=''", RULE: "1 1, 2 (1) : 1"}, "8:11: cannot import AndMethod (left empty)"),
        (SUGENO | {"[2 -3 4]": "[2 4]"}, "32:11: cannot import this linear term: it takes 3 numbers, and has 2"),
        (SUGENO | {"'linear',[2 -3 4]": "'trimf',[0 1 2]"}, "27:1: cannot import a weighted y whose term on is"),
        ({"AggMethod='max'": "AggMethod='bounded_sum'"}, "11:11: cannot import AggMethod bounded_sum"),
        ({"centroid": "wtaver"}, "12:14: cannot import DefuzzMethod wtaver"),
        ({"linsmf": "mymf"}, "25:13: cannot import the shape mymf"),
        ({"[0 10 20]": "[0 20 10]"}, "18:13: cannot import this trimf: the numbers of triangle"),
        ({"[0 10 20]": "[0 1O 20]"}, "18:23: expected a number, but found 1O"),
        ({"Range=[0 1]": "Range=[0 1]\nLockPrevious=1"}, "30:1: cannot import the setting LockPrevious=1"),
        ({"Range=[0 1]": "Range=[0,5 1]"}, "29:7: a range is two numbers"),
        ({"Name='b'\n": ""}, "21:1: [Input2] has no Name"),
        ({"[Input2]": "[Input3]"}, "1:1: the file has no [Input2]"),
        ({"[Input2]": "[Input1]"}, "21:1: there is a second [Input1]"),
        ({RULE: ""}, "7:10: NumRules is 2, but there is 1"),
        ({RULE: "1, 2 (1) : 1"}, "35:1: expected one number for each input: 2, not 1"),
        ({RULE: "1 2, 2 (1) : 1"}, "35:3: b has no term number 2"),
        ({RULE: "1 0, 0 (1) : 1"}, "35:1: cannot import a rule with no conclusion"),
        ({RULE: "1 0, 2 (2) : 1"}, "35:9: a rule's weight must lie between 0 and 1"),
        ({RULE: "1 0, 2 (1) : 3"}, "35:14: a rule ends in 1 for and, or 2 for or"),
        ({RULE: "1 0, 2.3 (1) : 1"}, "35:1: cannot import a hedge of power 3 in a conclusion"),
        ({RULE: "1.3 0, 2 (1) : 1"} | SIGNED, "36:1: cannot import fuzzylite's hedge extremely"),
        ({RULE: "if a then y"}, "35:1: expected a rule such as"),
    ],
)
def test_what_cannot_be_imported_is_refused_by_name(tmp_path, changes, fault):
    (found,) = refusal(tmp_path, FIS, changes)
    assert found.startswith(fault)
