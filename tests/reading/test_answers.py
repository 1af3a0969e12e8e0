from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import educe
from educe.reading.answers import read_answer
from educe.repl.syntax import read_call

KB = educe.loads("""
entity room ask first "Any room?"
attribute lit: yes/no
attribute stain: one of neg, pos, possible
attribute place: one of back, front, help, "not sure", "head, neck", "upper arm"
attribute doors: one of 2, 4, 10, -1
attribute drive: one of "2wd", "4wd"
attribute blood: one of "A+", "A-", "AB+"
attribute signs: any of noise, leak, wont-start, none-yet
attribute pressure: number -5..5000 "bar"
attribute born: date
attribute note: text
goal lit
rule r: if room(?r) then lit
""")


def question(name):
    return KB.consult().question(None if name == "room" else name)


@pytest.mark.parametrize(
    ("name", "line", "value"),
    [
        ("lit", "Y", {True: 1}),
        ("lit", "false", {False: 1}),
        ("lit", "yes 0.7", {True: 0.7}),
        ("lit", "n cf 70%", {False: 0.7}),
        ("lit", "?", None),
        ("lit", "Unknown", None),
        ("lit", "unk", None),
        ("stain", "1", {"neg": 1}),
        ("stain", "pos", {"pos": 1}),
        ("stain", "poss", {"possible": 1}),
        ("stain", "neg 0.8, pos 0.2", {"neg": 0.8, "pos": 0.2}),
        ("stain", "neg 0,8, pos 0,2", {"neg": 0.8, "pos": 0.2}),
        ("stain", "1 .8,2 .2", {"neg": 0.8, "pos": 0.2}),
        ("stain", "not neg", {"neg": -1}),
        ("stain", "neg -0.5", {"neg": -0.5}),
        ("place", "not sure", {"not sure": 1}),
        ("place", "Head, neck", {"head, neck": 1}),
        ("place", '"head, neck" 0.5, upper arm 0.3', {"head, neck": 0.5, "upper arm": 0.3}),
        ("place", "u", {"upper arm": 1}),
        ("doors", "2", {2: 1}),
        ("doors", "-1", {-1: 1}),
        ("doors", "4.0 0.5", {4: 0.5}),
        ("drive", "2", {"4wd": 1}),
        ("drive", "2w", {"2wd": 1}),
        ("blood", "a-", {"A-": 1}),
        ("signs", "none", []),
        ("signs", "3 1", {"wont-start": 1, "noise": 1}),
        ("signs", "1,2", {"noise": 1, "leak": 1}),
        ("signs", "noi and leak", {"noise": 1, "leak": 1}),
        ("signs", "wont start, leak 0.5", {"wont-start": 1, "leak": 0.5}),
        ("signs", "[noise, leak]", {"noise": 1, "leak": 1}),
        ("pressure", "0.5 bar cf 0.8", {"0.5 bar": 0.8}),
        ("pressure", "0,5 0,8", {"0.5": 0.8}),
        ("pressure", "0,125", {"0.125": 1}),
        ("pressure", "2 0.6, 3 0.4", {"2": 0.6, "3": 0.4}),
        ("born", "March 1, 2020 0.5", {"March 1, 2020": 0.5}),
        ("note", "loud, at 0.5", {"loud, at 0.5": 1}),
        ("note", '"unknown" cf 0.5', {"unknown": 0.5}),
        ("room", "y", True),
        ("room", "none", False),
        ("room", "yes, front room", "front room"),
        ("room", "yes 2", 2),
        ("room", "2024-02-29", date(2024, 2, 29)),
    ],
)
def test_an_answer_is_read_and_the_consultation_takes_it(name, line, value):
    consultation = KB.consult()
    answer = read_answer(consultation.question(None if name == "room" else name), line)
    assert answer.value == value
    consultation.answer(answer.value)


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("lit", "maybe", "It takes yes or no"),
        ("lit", "0", "It takes yes or no"),
        ("lit", "yes 70", "Did you mean 0.7"),
        ("lit", "yes, no", "Only one"),
        ("stain", "po", "could be pos or possible"),
        ("stain", "4", "It takes neg, pos or possible"),
        ("stain", "1,2", "Only one"),
        ("stain", "neg 0.5, neg 0.6", "twice"),
        ("stain", ",", "no answer"),
        ("doors", "1", "not a choice"),
        ("blood", "A", "could be A"),
        ("pressure", "1,200", "could be 1200 or 1.200"),
        ("room", "2", "yes 2"),
        ("room", "yes 0.7", "no certainty"),
        ("room", "hall, attic", "one at a time"),
        ("room", "no thanks", "in quotes"),
    ],
)
def test_a_bad_or_ambiguous_answer_is_refused(name, line, message):
    with pytest.raises(educe.Error, match=message):
        read_answer(question(name), line)


@pytest.mark.parametrize(
    ("name", "line", "command"),
    [
        ("place", "back", None),
        ("place", "back 0.5, front 0.5", None),
        ("place", "/back", "back"),
        ("place", "help back", "help"),
        ("stain", "BACK", "back"),
        ("stain", "why?", "why"),
        ("stain", "why  not lit", "why not"),
        ("stain", "why nothing", "why"),
        ("stain", "save test.json", "save"),
        ("stain", "exit", "quit"),
        ("note", "back pain", None),
        ("note", '"back"', None),
        ("note", "how lit", "how"),
    ],
)
def test_commands_are_told_from_answers(name, line, command):
    call = read_call(line, question(name))
    assert (call and call.command.name) == command


_PIECES = ["yes", "neg", "not", "cf", "1", "0.5", "-", ",", " ", " ", '"', "%", "[", "]", "é", "²", "?", "."]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.sampled_from([a.name for a in KB.attributes()]), st.lists(st.sampled_from(_PIECES), max_size=7))
def test_any_line_is_taken_or_refused_and_a_refusal_changes_nothing(name, pieces):
    consultation = KB.consult()
    asked = consultation.question(None if name == "room" else name)
    try:
        consultation.answer(read_answer(asked, "".join(pieces)).value)
    except educe.Error:
        assert consultation.facts() == []
    else:
        assert consultation.question() != asked


SUMS = educe.loads("""
attribute pay: number "GBP"
attribute heat: series of number "C"
attribute wet: series of yes/no
attribute sky: series of one of clear, "light rain"
""")


def typed(name, line):
    consultation = SUMS.consult()
    consultation.answer(read_answer(consultation.question(name), line).value)
    return consultation


@pytest.mark.parametrize(
    ("line", "value", "cf"),
    [
        ("1,200.50", 1200.5, 1),
        ("1 200", 1200, 1),
        ("1\u202f200,5", 1200.5, 1),
        ("1.234,56", 1234.56, 1),
        ("-1'234.56 GBP", -1234.56, 1),
        ("1,234,567", 1234567, 1),
        ("1.234.567", 1234567, 1),
        ("12,34,567", 1234567, 1),
        ("1 200 cf 0.8", 1200, 0.8),
        ("1,200.50 0.8", 1200.5, 0.8),
        ("1.5e3", 1500, 1),
    ],
)
def test_a_sum_is_taken_as_people_type_it(line, value, cf):
    consultation = typed("pay", line)
    assert (consultation.value("pay"), consultation.cf(f"pay = {value}")) == (value, cf)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1200 .50", "Type 1200.50 or 1200 cf 0.50"),
        ("1200 ,50", "Type 1200.50 or 1200 cf 0.50"),
        ("1200\u00a0.50", "a number or a certainty"),
        ("1200\t.50", "a number or a certainty"),
        ("1200 EUR .50", "Type 1200.50 EUR or 1200 EUR cf 0.50"),
        (",5", "not clear as a number"),
        ("50, 50", "not clear as a number"),
        ("1,200 .50", "a number or a certainty"),
        ("1,200", "could be 1200 or 1.200"),
        ("1,20.5", "not clear as a number"),
        ("1200 50", "not clear as a number"),
        ("1200. 50", "not clear as a number"),
    ],
)
def test_a_sum_that_is_not_clear_is_asked_about(line, message):
    with pytest.raises(educe.Error, match=message):
        typed("pay", line)


@pytest.mark.parametrize(
    ("name", "text", "readings"),
    [
        ("heat", "\n\n70\n\n72\n\n", [None, None, 70, None, 72, None]),
        ("heat", "70\r\n71\r\n", [70, 71]),
        ("heat", "\n70\n", [None, 70]),
        ("heat", "?\n70 C\nn/a", [None, 70, None]),
        ("heat", "70,5\n71\n1,255", [70.5, 71, 1.255]),
        ("heat", "70,5\n71,5\n70,25", [70.5, 71.5, 70.25]),
        ("heat", "950.5\n1,250", [950.5, 1250]),
        ("heat", "\t70\t\t72\t\n", [None, 70, None, 72, None]),
        ("heat", "70, 71,\n72, 73\n", [70, 71, 72, 73]),
        ("heat", "70 71 72\n\n", [70, 71, 72]),
        ("heat", "\n\n70 C\n\n", [None, None, 70, None]),
        ("sky", "\nlight rain\n\n", [None, "light rain", None]),
        ("wet", "\nyes\n0\n\n", [None, True, False, None]),
        ("sky", "light rain\n\nclear", ["light rain", None, "clear"]),
    ],
)
def test_each_pasted_cell_keeps_its_place(name, text, readings):
    assert list(typed(name, text).value(name)) == readings


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("heat", "1\t70\n2\t71\n", "Line 1 has more than one cell"),
        ("heat", "1\t\n2\t71\n", "Line 1 has more than one cell"),
        ("heat", "1 170\n2 171", "Line 1 has more than one cell"),
        ("heat", "1,70\n2,72\n3,\n4,71", "could be two columns"),
        ("heat", "70\n2;71", "Line 2 has more than one cell"),
        ("heat", "1,70.5\n2,71.5", "1,70.5"),
        ("heat", "70, 71,,", "Reading 3 is empty"),
        ("wet", "yes no\nno no", "Reading 1: 'yes no' is not a choice"),
    ],
)
def test_two_pasted_columns_are_not_one_series(name, text, message):
    with pytest.raises(educe.Error, match=message):
        typed(name, text)
