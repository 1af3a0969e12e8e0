"""Says what is wrong with text that does not parse, in a domain expert's words."""

from __future__ import annotations

import re

from educe.calculus.calendar import UNITS
from educe.language.lookalikes import retyping
from educe.language.sources import Fault
from educe.names import fold, listed, nearest

_Accepted = dict[str, tuple[str, ...]]  # the terminals that could come next, and the keywords' spellings

DECLARATIONS = {
    "attribute": 'attribute NAME: TYPE ask "Question?"',
    "rule": "rule NAME: if CONDITION then CONCLUSION",
    "fact": "fact NAME, NAME is VALUE, NAME = NUMBER",
    "goal": "goal NAME, NAME",
    "test": 'test "what it shows": given FACTS expect CONDITIONS',
    "define": "define NAME = EXPRESSION",
    "entity": 'entity NAME in PARENT ask "Is there another?"',
    "score": "score NAME: POINTS if CONDITION, POINTS if CONDITION",
    "table": "table NAME given INPUT, INPUT then RESULT: CELL, CELL -> VALUE",
    "advice": 'advice if CONDITION: "Text"',
    "action": 'action NAME: when CONDITION do tell FACT, retract NAME, say "Text"',
    "never": "never CONDITION and CONDITION",
    "network": "network NAME: node NAME: STATE 0.1, STATE 0.9 node NAME given PARENT: STATE -> STATE 0.5, ...",
    "cause": "cause NAME prior 0.01 explains EFFECT 0.9, EFFECT 0.5",
    "cases": 'cases NAME from "FILE" given FINDING weight 2, FINDING then OUTCOME nearest 3',
    "assumable": "assumable NAME, NAME(?x)",
    "endorsement": 'endorsement NAME against "Why it is doubted", or endorsement NAME for "Why it is trusted"',
    "stop": "stop asking MODEL when CONDITION",
    "always": "always CONDITION",
    "hmm": "hmm NAME: start STATE 1 move STATE -> STATE 0.5, ... emit STATE -> READING 0.5, ... observe SERIES",
    "chain": "chain NAME: start STATE 1 move STATE -> STATE 0.5, ... observe SERIES",
    "words": "words NAME: word WORD prior 0.5: start PHONE 1 move PHONE -> PHONE 1 end PHONE observe SERIES",
    "kalman": "kalman NAME: state X start [0] noise [[1]] move [[1]] noise [[1]] emit [[1]] noise [[1]] observe SERIES",
    "dynamic": "dynamic NAME: first X: STATE 1 node X given previous(X): STATE -> STATE 0.5, ... observe SERIES",
    "title": 'title "Text"',
    "include": 'include "file.kb", or include "file.kb" as NAME',
    "threshold": "threshold 0.2",
    "language": "language de",
    "function": 'function NAME(TYPE, TYPE) "What it does": TYPE',
    "evidence": 'evidence NAME(TYPE, TYPE) "Where it comes from": TYPE',
}

# What to say is missing: the first group of which the parser would take every terminal.
_WANTED = (
    ({"YES_NO"}, "a type: yes/no, one of ..., any of ..., number, date, datetime, text, code or series of ..."),
    ({"AT_LEAST"}, "a condition"),
    ({"_NOISE"}, "'noise' and its covariance"),
    ({"START"}, "start, move, emit, observe, or the next declaration"),
    ({"NODE", "OTHERWISE"}, "a row, or the next node or declaration"),
    ({"NODE"}, "node, decision, utility, observe, or the next declaration"),
    ({"OTHERWISE"}, "a row, or the next declaration"),
    ({"NAME", "STRING"}, "a value"),
    ({"NAME"}, "a name"),
    ({"_THEN"}, "'and', 'or' or 'then'"),
    ({"_ELSE"}, "'else' and the other value"),
    ({"RPAR"}, "a closing ')'"),
    ({"RSQB"}, "a closing ']'"),
    ({"COLON"}, "a ':'"),
    ({"_IF"}, "'if'"),
    ({"_WHEN"}, "'when'"),
    ({"_DO"}, "'and', 'or' or 'do'"),
    ({"HALT"}, "a step: tell, retract, append, say, call or halt"),
    ({"_OF"}, "'of'"),
    ({"SIDE"}, "'for' or 'against'"),
    ({"EXPECT"}, "a ',' or the next step: given, answer, retract, append, consult or expect"),
    ({"ASK"}, "an option, such as ask, help, means or default, or the next declaration"),
    ({"GIVEN"}, "'given'"),
    ({"_AND", "RULE"}, "'and', or the next declaration"),
    ({"RULE"}, "a declaration, such as attribute, rule, fact, goal or test"),
    ({"$END"}, "'and', 'or', a comparison, or the end"),
    ({"NUMBER"}, "a number"),
    ({"STRING"}, "a text in double quotes"),
    ({"EQUALS"}, "'='"),
    ({"_ARROW"}, "'->' and the row's result"),
    ({"_DOTS"}, "'..' and the upper limit"),
)
_HABITS = {
    "==": "Write = to compare, or 'is' before a value.",
    "=>": "Write 'then' after a rule's conditions, or >= for 'at least'.",
    "=<": "Write <= for 'at most'.",
    "<>": "Write != for 'differs from'.",
    "&": "Write 'and'.",
    "|": "Write 'or'.",
    "!": "Write 'not'.",
    "'": 'Put texts in double quotes: "like this".',
    ";": "Nothing is needed at the end of a declaration, and a comment starts with #.",
    "//": "A comment starts with #.",
    "**": "Write ^ for a power.",
    "%": "Write 80% as 0.8, or as 80 where the unit is %.",
    "{": "Use round brackets to group; nothing is needed around a declaration.",
    "?": "A variable is ? and a name, as in ?x. A question goes in double quotes.",
}
_TYPE_HABITS = {
    "yes/no": ("bool", "boolean", "yesno", "yes-no", "yes"),
    "number": ("int", "integer", "float", "real", "numeric"),
    "text": ("string", "str"),
    "datetime": ("time", "timestamp", "date-time"),
    "one of": ("one", "enum", "oneof", "one-of"),
    "any of": ("any", "set", "anyof", "any-of"),
}
_PIECE = re.compile(r'"[^"\n]*"|[\w?][\w-]*|\S')
_STRINGS_AND_COMMENTS = re.compile(r'#.*|"(?:[^"\\]|\\[\s\S])*+"?')
_OUTSIDE_ASCII = re.compile(rf"{_STRINGS_AND_COMMENTS.pattern}|([^\x00-\x7f])")


def describe(at: int, accepted: _Accepted, text: str, begun: int, kind: str) -> tuple[Fault, int]:
    """The fault, in a declaration of `kind` that starts at `begun` and cannot go on `at`; and where it lies."""
    ended = at == len(text)
    form = f"The form is: {DECLARATIONS[kind]}" if kind in DECLARATIONS else ""
    if (quote := _open_quote(text, begun, at)) is not None:
        curly = "”" in text[quote:].partition("\n")[0]
        hint = 'End it with a straight ", and not a curly one.' if curly else 'End it with ".'
        return Fault(quote, "this text has no closing quote", hint), quote + 1
    wanted = next((words for needed, words in _WANTED if needed <= accepted.keys()), "something else")
    if "_THEN" in accepted and "_AND" not in accepted:
        wanted = "'then'"
    line = text.rfind("\n", 0, at) + 1
    first = _PIECE.search(text, line)
    opens = first and line > begun and fold(first[0]) in DECLARATIONS
    mistaken = first and opens and first.end() < at and not text[first.end() : at].strip()  # taken for a name
    if (odd := _lookalike(text, max(line, begun), at)) is not None and odd != at:
        return Fault(odd, f"{text[odd]!r} cannot be used here"), at
    if ended or mistaken or (opens and first and first.start() == at):
        before = _STRINGS_AND_COMMENTS.sub(_blank_comment, text[begun : len(text) if ended else line])
        wanted = "more" if mistaken and not ended else wanted
        return Fault(
            begun + len(before.rstrip()), f"this {kind or 'text'} is unfinished: {wanted} must follow", form
        ), at
    piece = _PIECE.match(text, at)
    found = piece[0] if piece else text[at]
    hint = _hint(found, text[line:at].rstrip(), text[max(0, at - 1) : at + 2], accepted) or form
    return Fault(at, f"found {found if found[0] == chr(34) else repr(found)} where {wanted} should be", hint), at


def _lookalike(text: str, start: int, at: int) -> int | None:
    """The lexer takes any character outside ASCII for part of a word, so the parser may stop a little way off it."""
    for found in _OUTSIDE_ASCII.finditer(text, start):
        if found.start() > at and not text[at : found.start()].isalnum():
            break
        if found[1] and retyping(found[1]):
            return found.start()
    return None


def _blank_comment(found: re.Match[str]) -> str:
    return " " * len(found[0]) if found[0][0] == "#" else found[0]


def _open_quote(text: str, begun: int, at: int) -> int | None:
    """A quote left open runs on to the next one, so the parser stops just after a text of several lines."""
    for found in _STRINGS_AND_COMMENTS.finditer(text, begun):
        if found.start() > at:
            break
        if found[0][0] == '"':
            closed = len(found[0]) > 1 and found[0][-1] == '"'
            if not closed or ("\n" in found[0] and text[found.end() : found.end() + 1].strip(" \n,:")):
                return found.start()
    return None


def _time_hint(found: str, before: str, around: str, accepted: _Accepted) -> str:
    timed = found[0].isdigit() or found == ":" or fold(found) in ("am", "pm", "utc", "gmt")
    if timed and re.search(r"[0-9]{4}-[0-9]+-[0-9]+([Tt][0-9:.+-]*)?$", before):
        return "Write a datetime with no spaces, as 2024-03-01T17:30, and with Z or +01:00 after it for a zone."
    if found in "*/^" and re.search(r"\s(day|week|month|year|hour|minute|second)s?$", before, re.IGNORECASE):
        return "Work the number out before its unit: d + 2 * n months."
    if "TIME_UNIT" in accepted and found[0].isalpha() and re.search(r"[\w)]\s*[-+]\s*[0-9.]+$", before):
        keywords = [word for words in accepted.values() for word in words]
        if not nearest(found, keywords):
            return f"What is added to a date is in {listed(UNITS)}. Any other number is written with no unit."
    if "TODAY" in accepted and found[0].isdigit():
        return "The ends of a date's range are dates or today, as in 1900-01-01..today."
    return ""


def _hint(found: str, before: str, around: str, accepted: _Accepted) -> str:
    for habit, hint in _HABITS.items():
        if found[0] in habit and habit in around:
            return hint
    if fold(found) in ("elif", "elsif", "elseif") and "_ELSE" in accepted:
        return "Write it as two words: else if."
    if fold(found) == "else" and "RULE" in accepted:
        return (
            "A rule has no 'else'. Write a second rule, if not (CONDITION) then ..., "
            "or choose between values: define NAME = if CONDITION then A else B."
        )
    if re.search(r"(?:[-+*/^=<>(,]|\bthen)\s*\bif$", before, re.IGNORECASE):
        return "Here an 'if' needs brackets of its own: (if CONDITION then A else B)."
    if "YES_NO" in accepted:
        for kind, habits in _TYPE_HABITS.items():
            if fold(found) in habits:
                return f"Did you mean {kind}?"
    if re.fullmatch("[0-9]+-[0-9]+", found):
        return f"Write a range as {found.replace('-', '..')}, and a subtraction with spaces."
    if hint := _time_hint(found, before, around, accepted):
        return hint
    keywords = [word for words in accepted.values() for word in words]
    if fold(found) in ("not", "known", "unknown", "consistent-with") and "NAME" in accepted:
        return f"'{found}' is reserved. As a value it can be quoted: \"{found}\"."
    if fold(found).removesuffix("s") + "s" in UNITS and "TIME_UNIT" not in accepted and before[-1:].isdigit():
        return "Here a number stands alone, in its attribute's unit. An amount of time goes with a date: d + 6 months."
    if (keyword := nearest(found, keywords)) and keyword != fold(found):
        return f"Did you mean {keyword}?"
    if before[-1:].isdigit() and (found[0].isalpha() or found[0] == "°") and "$END" in accepted:
        return "Leave a unit out: a number is in its attribute's unit."
    if found[0] in "<>=" and "COMPARE" not in accepted and "_AND" in accepted:
        return "Write each comparison on its own: a < b and b < c."
    if {"EQUALS", "_IS", "$END"} <= accepted.keys() and "RULE" not in accepted and found[0].isalnum():
        return "Write NAME = VALUE, or NAME is VALUE. A name has no spaces, and commas part several facts."
    if "RULE" in accepted and len(accepted) <= len(DECLARATIONS) + 1:
        return f"A declaration starts with {listed(list(DECLARATIONS)[:12])}."
    return ""
