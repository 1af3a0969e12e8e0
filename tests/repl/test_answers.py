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
