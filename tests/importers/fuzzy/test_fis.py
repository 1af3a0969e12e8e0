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


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"mamdani": "sugeno"}, "3:6: cannot import a controller of type sugeno"),
        ({"AggMethod='max'": "AggMethod='probor'"}, "11:11: cannot import AggMethod probor"),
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
