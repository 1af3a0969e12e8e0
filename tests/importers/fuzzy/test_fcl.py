import re
from importlib.resources import files

import pytest

import educe
from controllers import FCL, converted, first_strength, imported, refusal
from educe.errors import Error, LimitError
from educe.importers import convert

A, B = 0.2, 0.7
PREMISE, CONCLUSION = "IF a IS high", "THEN y IS on"
SIGNED = {"FUNCTION_BLOCK probe": "// generated with fuzzylite\nFUNCTION_BLOCK probe"}
RAMPS = {"off := 0": "off := (0, 1) (1, 0)", "on := 1": "on := (0, 0) (1, 1)"}
NO_RULE_2 = {"RULE 2 : IF a IS always THEN y IS off;": ""}


def test_the_text_is_what_a_person_would_write(tmp_path):
    assert converted(tmp_path, FCL, {"y IS on": "y IS on WITH 0.5", "COG;": "MM; RANGE := (0..1); DEFAULT := 0;"}) == (
        '# Imported from "probe.fcl".\n\n'
        'title "probe"\n\n'
        'attribute a: number\n  ask "What is a?"\n  term high rising(0, 10)\n'
        "  term always points([0, 1], [0, 1])\n\n"
        'attribute b: number\n  ask "What is b?"\n  term high rising(0, 10)\n\n'
        "attribute y: number 0..1\n  default 0\n  defuzzify mean-of-maxima\n"
        "  term off singleton(0)\n  term on singleton(1)\n\n"
        "rule main-1: if a is high then y is on cf 0.5\n"
        "rule main-2: if a is always then y is off\n\n"
        "goal y\n"
    )


@pytest.mark.parametrize(
    ("operators", "premise", "expected"),
    [
        ("", "a IS high AND b IS high", A),
        ("", "a IS high OR b IS high", B),
        ("", "a IS NOT high", 1 - A),
        ("", "NOT a IS high", 1 - A),
        ("", "NOT (a IS high OR b IS high)", 1 - B),
        ("", "NOT (NOT (a IS high) AND b IS very high)", 1 - B**2),
        ("", "b IS high OR a IS high AND a IS high", B),
        ("", "(b IS high OR a IS high) AND a IS high", A),
        ("", "a IS somewhat somewhat high", A**0.25),
        ("", "a IS not very high", 1 - A**2),
        ("", "a IS very not high", (1 - A) ** 2),
        ("AND : PROD;", "a IS high AND b IS high", A * B),
        ("AND : PROD;", "a IS high OR b IS high", A + B - A * B),
        ("AND : PROD; OR : MAX;", "(a IS high OR b IS high) AND b IS high", B * B),
        ("OR : ASUM;", "NOT (a IS high AND b IS high) AND b IS high", (1 - A * B) * B),
        ("AND : MIN; OR : ASUM;", "(a IS high OR a IS high) AND b IS high", 2 * A - A * A),
        ("AND : BDIF;", "a IS NOT high AND b IS high AND b IS high", (1 - A) + 2 * B - 2),
        ("AND : BDIF;", "a IS high AND b IS high", 0),
        ("OR : BSUM;", "a IS high OR b IS high", A + B),
        ("OR : BSUM;", "b IS high OR b IS high", 1),
        ("AND : EPROD;", "a IS high AND b IS high", A * B / (2 - (A + B - A * B))),
        ("OR : ESUM;", "a IS high OR b IS high", (A + B) / (1 + A * B)),
    ],
)
@pytest.mark.parametrize("weight", [1, 0.1])
def test_a_rule_has_the_strength_that_its_operators_define(tmp_path, operators, premise, expected, weight):
    changes = {"AND : MIN;": operators, PREMISE: f"IF {premise}", CONCLUSION: f"{CONCLUSION} WITH {weight}"}
    assert first_strength(imported(tmp_path, FCL, changes)) == pytest.approx(expected * weight)


@pytest.mark.parametrize(
    ("conclusion", "expected"),
    [
        ("y IS on WITH 0", 0),
        ("y IS on, y IS off WITH 0.5", A / 2),
        ("y IS on WITH 0.25 AND y IS off WITH 0.5", A / 4),
        ("y IS on WITH b", A * 0.3),
    ],
)
def test_weights(tmp_path, conclusion, expected):
    kb = imported(tmp_path, FCL, {"y IS on": conclusion})
    assert first_strength(kb, b=0.3) == pytest.approx(expected)


def test_a_hedged_conclusion_hedges_the_term_but_in_fuzzylite_the_strength(tmp_path):
    changes = {CONCLUSION: "THEN y IS very on"}
    assert first_strength(imported(tmp_path, FCL, changes | SIGNED)) == pytest.approx(A**2)
    kb = imported(tmp_path, FCL, changes | RAMPS | NO_RULE_2)
    assert kb.consult({"a": 10}).value("y") == pytest.approx(3 / 4, abs=1e-4)  # the centroid of x^2


@pytest.mark.parametrize("default", [0.25, -1])
def test_the_default_stands_when_no_rule_fires_even_outside_the_range(tmp_path, default):
    kb = imported(tmp_path, FCL, RAMPS | NO_RULE_2 | {"COG;": f"COG; DEFAULT := {default};"})
    assert kb.consult({"a": 0}).value("y") == default
    assert kb.consult({"a": 10}).value("y") == pytest.approx(2 / 3)


def test_an_input_may_leave_its_range_and_is_asked_for(tmp_path):
    kb = imported(tmp_path, FCL, {"FUZZIFY a\n": "FUZZIFY a RANGE := (0 .. 1);\n"})
    assert first_strength(kb, a=25) == 1
    assert kb.consult().question().text == "What is a (usually 0 to 1)?"


CHAIN = """
VAR_OUTPUT z : REAL; END_VAR
DEFUZZIFY z TERM off := 0; TERM on := 1; END_DEFUZZIFY
RULEBLOCK next RULE 1 : IF y IS on THEN z IS on; RULE 2 : IF a IS always THEN z IS off; END_RULEBLOCK
END_FUNCTION_BLOCK"""


@pytest.mark.parametrize(
    ("changes", "strength"),
    [
        (RAMPS, 2 / 3),
        (RAMPS | {"FUZZIFY b": "FUZZIFY y TERM on := (0, 1) (1, 0); END_FUZZIFY FUZZIFY b"}, 1 / 3),
        (RAMPS | SIGNED, A),
    ],
)
def test_one_block_feeds_another(tmp_path, changes, strength):
    scaled = {"AND : MIN;": "ACT : PROD;", "END_FUNCTION_BLOCK": CHAIN}  # so that y is 2/3
    kb = imported(tmp_path, FCL, NO_RULE_2 | changes | scaled)
    assert kb.consult({"a": 2}).value("z") == pytest.approx(strength / (strength + 1))


def test_function_blocks_keep_their_own_variables(tmp_path):
    consultation = imported(tmp_path, FCL + FCL).consult({"a": 10, "a-2": 0})
    assert (consultation.value("y"), consultation.value("y-2")) == (0.5, 0)


def test_the_spelling_of_a_file_does_not_matter(tmp_path):
    clean = converted(tmp_path, FCL)
    for text in (
        FCL.lower(),
        FCL.replace("a IS high THEN y IS on", "(a IS high) THEN (y IS on)"),
        "\ufeff" + FCL.replace("\n", "\r\n"),
        FCL.replace("\n", " // note\r"),
        FCL.replace("\n", " (* a ; *) /* b */ "),
        FCL.replace("y IS on;", "Y is ON").replace("y IS off;", "y IS off").replace(") (", "),("),
    ):
        assert converted(tmp_path, text) == clean


@pytest.mark.parametrize(
    ("written", "shape"),
    [
        ("TRAPE 1 2 3 4", "trapezoid(1, 2, 3, 4)"),
        ("gauss 5 2", "gaussian(5, 2)"),
        ("GAUSS2 2 1 6 3", "two-sided-gaussian(2, 1, 6, 3)"),
        ("GBELL 2 4 8", "bell(8, 2, 4)"),
        ("SIGM -4 3", "sigmoid(3, -4)"),
        ("DSIGM 5 2 6 7", "sigmoid-difference(2, 5, 7, 6)"),
        ("COSINE 2 5", "cosine(5, 4)"),
        ("Cosine 2 5", "cosine(2, 5)"),
        ("Bell 8 2 4", "bell(8, 2, 4)"),
        ("SigmoidProduct 2 5 -6 7", "sigmoid-product(2, 5, 7, -6)"),
        ("Ramp 1e1 .5", "falling(0.5, 10)"),
        ("Trapezoid -inf -inf 3 4", "falling(3, 4)"),
        ("(3, 0) (3, 1) (3, 0)", "singleton(3)"),
    ],
)
def test_each_dialect_has_its_own_order_of_parameters(tmp_path, written, shape):
    assert f"term always {shape}\n" in converted(tmp_path, FCL, {":= (0, 1);": f":= {written};"})


def test_no_word_of_the_rule_language_breaks_as_a_name(tmp_path):
    grammar = files("educe.grammar").joinpath("educe.lark").read_text()
    words = {*re.findall(r'"([a-z]+)"i', grammar), "very", "somewhat", "consistent_with", "true", "no", "today"}
    words |= {"e", "pi", "min", "max", "certainty", "2nd", "_x", "a.b", "at", "größe"}
    for word in sorted(words - {"not", "and", "or", "then", "rule", "always"}):  # FCL's own, and a term of the sample
        text = re.sub(r"\b(a|high|on|main)\b", word, FCL)
        for changes in ({}, {"AND : MIN": "AND : PROD", " THEN y IS " + word: f" AND b IS {word} THEN y IS {word}"}):
            consultation = imported(tmp_path, text, changes).consult()
            while consultation.question():
                consultation.answer(10)
            assert consultation.value("y") == 0.5, word


def test_names_that_would_clash_are_told_apart_and_listed(tmp_path):
    text = re.sub(r"\bb\b", "A", FCL).replace("IF a IS high", "IF A IS high")
    assert '# "A" is called A-2 here.' in converted(tmp_path, text)
    assert imported(tmp_path, text).consult({"a": 0, "a-2": 10}).value("y") == 0.5


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"AND : MIN": "ACCU : BSUM"}, "22:10: cannot import ACCU BSUM"),
        ({"AND : MIN": "AND : HAMACHER"}, "22:9: cannot import AND HAMACHER"),
        ({"AND : MIN;": "AND : MIN; AND : PROD;"}, "22:14: this block has two different AND settings"),
        ({"COG": "COGF"}, "19:12: cannot import METHOD COGF"),
        ({"COG": "COGS"} | RAMPS, "19:12: COGS is for singletons, and y has other terms"),
        ({"on := 1": "on := Linear 1 2 3"}, "7:3: y has linear terms, so it needs a weighted average or sum"),
        ({"COG;": "COG; DEFAULT := NC;"}, "19:28: cannot import DEFAULT := NC"),
        ({"COG;": "COG; LOCK : PREVIOUS;"}, "19:17: cannot import the setting LOCK : PREVIOUS here"),
        ({"COG;": "COG; RANGE := (2 .. 1);"}, "19:26: a range is two numbers, the lower first"),
        ({"on := 1": "on := FUNCTION (a * 2) + 1"}, "18:14: cannot import the shape FUNCTION"),
        ({"on := 1": "on := TRIAN 0 a 2"}, "18:22: cannot import a term that moves with the variable a"),
        ({"on := 1": "on := TRIAN 0 1 2 0.5"}, "18:14: cannot import this TRIAN: it takes 3 numbers, and has 4"),
        ({"on := 1": "on := (0,5, 1) (1, 0)"}, "18:14: expected points such as"),
        ({"on := 1": "on := TRIAN 0 1 2"}, "7:3: cannot import the output y: the singleton off has no area"),
        ({"on := 1;": "on := 1; TERM on := 2;"}, "18:22: y has two terms called on"),
        ({"y : REAL": "y : BOOL"}, "7:7: cannot import an output of type BOOL"),
        ({"IF a IS high": "IF a IS extremely high"}, "23:20: cannot import the hedge extremely"),
        ({"IF a IS high": "IF a IS hihg"}, "23:20: a has no term hihg"),
        ({"IF a IS high": "IF c IS high"}, "23:15: no VAR block declares c"),
        ({"IF a IS high": "IF a"}, "23:15: cannot import a on its own"),
        ({"IF a IS high": "IF y IS off"}, "23:8: cannot import a feedback loop: y -> y"),
        ({"IF a IS high": "IF y IS off"} | SIGNED, "25:37: cannot import a rule that concludes y IS off after"),
        ({"IF a IS high": "IF " + "(" * 5000 + "a IS high" + ")" * 5000}, "23:8: this condition nests deeper"),
        ({"y IS on": "y IS on WITH 1.5"}, "23:43: a rule's weight must lie between 0 and 1"),
        ({"y IS on": "b IS high"}, "23:30: b has no DEFUZZIFY block"),
        ({"RULE 2": "END_RULEBLOCK RULEBLOCK ACT : PROD; RULE 2"}, "24:27: cannot import two different ACT settings"),
        ({"END_RULEBLOCK": "END_RULEBLOCK OPTION x END_OPTION"}, "25:15: cannot import an OPTION block"),
        ({"off := 0;": "off := 0"}, "18:11: a semicolon is missing before this statement"),
        ({"IF a IS high THEN": "IF a IS high THEN THEN"}, "23:35: did not expect y here"),
        ({"on := 1": "on := $1"}, "18:14: FCL has no use for $ here"),
        ({"END_FUNCTION_BLOCK": ""}, "25:1: the file ends too early"),
    ],
)
def test_what_cannot_be_imported_is_refused_by_name(tmp_path, changes, fault):
    (found,) = refusal(tmp_path, FCL, changes)
    assert found.startswith(fault)


def test_one_run_reports_every_fault(tmp_path):
    assert len(refusal(tmp_path, FCL, {"COG": "COGF", "MIN": "DMIN", "IF a IS high": "IF a IS low"})) == 3


def test_other_files_are_turned_away(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("Engine: x")
    with pytest.raises(Error, match="neither FCL's FUNCTION_BLOCK nor"):
        convert(path)
    path.write_text(FCL + " " * 2**22)
    with pytest.raises(LimitError, match="4 MB"):
        convert(path)


@pytest.mark.parametrize(("dialect", "taken", "strength"), [({}, "SUM, as in jFuzzyLogic", A + B), (SIGNED, "MAX", B)])
def test_with_no_accumulation_given_the_import_says_which_it_took(tmp_path, dialect, taken, strength):
    changes = {" ACCU : MAX;": "", "END_RULEBLOCK": "RULE 3 : IF b IS high THEN y IS on; END_RULEBLOCK", **dialect}
    text = converted(tmp_path, FCL, changes)
    assert f"# The file gives y no ACCU, so it is {taken}." in text
    assert educe.loads(text).consult({"a": 2, "b": 7}).value("y") == pytest.approx(strength / (strength + 1))


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({"AND : MIN;": "AND : PROD; OR : MAX;"}, "in jFuzzyLogic the later one sets both"),
        ({**RAMPS, "y IS on": "y IS very on"}, "changes the term; fuzzylite differs"),
        ({**RAMPS, **SIGNED, "y IS on": "y IS very on"}, "changes the rule's strength"),
        ({**RAMPS, **SIGNED, "COG": "MM"}, "only at the first of the stretches"),
        ({"always := (0, 1)": "always := COSINE 2 5"}, "half-width and centre"),
        ({"y IS on": "y IS on, y IS off WITH 0.5"}, "weighs all its conclusions"),
    ],
)
def test_where_tools_differ_the_import_says_what_it_chose(tmp_path, changes, note):
    assert note in converted(tmp_path, FCL, changes)


@pytest.mark.parametrize(
    ("method", "term", "expected"),
    [("COGS", "Linear 2 -3 4", -2.6 / 1.2), ("COGSS", "Linear 2 -3", -3.4), ("WeightedAverage", "Constant 6", 1)],
)
def test_fuzzylites_sugeno_outputs(tmp_path, method, term, expected):
    kb = imported(tmp_path, FCL, {"COG": method, "on := 1": f"on := {term}"})
    assert kb.consult({"a": 2, "b": 7}).value("y") == pytest.approx(expected)


def test_a_probabilistic_sum_joins_the_rules_for_a_term(tmp_path):
    changes = {"ACCU : MAX": "ACCU : PROBOR", "END_RULEBLOCK": "RULE 3 : IF b IS high THEN y IS on; END_RULEBLOCK"}
    assert first_strength(imported(tmp_path, FCL, changes)) == pytest.approx(0.2 + 0.7 - 0.14)
