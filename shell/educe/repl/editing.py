"""Answering, and the commands that change facts."""

from __future__ import annotations

import re

from educe import Consultation, Error, Question
from educe.console.report import fact_text, show_facts
from educe.consultation.interview import as_read, ask_again
from educe.names import fold
from educe.reading.answers import Answer, read_answer, read_series, unquoted
from educe.reading.typed_words import any_of
from educe.repl.saving import file_named
from educe.repl.state import State
from educe.repl.syntax import SUBJECT
from educe.translation import _, spoken

_FILE = re.compile(
    r"""from\s+("[^"]*"|'[^']*'|.*?\.(?:csv|tsv|txt|xlsx|xlsm|xls|ods)(?!\S)|\S+)\s*(.*)""", re.IGNORECASE
)
_CHANGE = re.compile(rf"({SUBJECT})\s*(?:=|(?:is|to)\s)?\s*(.*)", re.IGNORECASE | re.DOTALL)


def answer(state: State, question: Question, line: str, compare: bool = False) -> None:
    consultation, given = state.consultation, _from_file(state, question, line) or read_answer(question, line)
    if question.type == "entity" and given.value is True and state.keyboard.interactive:
        name = state.keyboard.read(
            _("A name for this {kind}, or Enter to skip: ").format(kind=spoken().text(question.attribute)), aside=True
        ).strip()
        given = read_answer(question, f"yes {name}") if name else given
    before = consultation.snapshot() if compare or state.changing or state.tracing else None
    consultation.answer(given.value)
    if question.type == "series" and given.value is not None:
        _show_series(state, question)
    elif given.reading:
        state.screen.say(given.reading, "faint", "  → ", "faint")
    state.changed(before)


def _file_and_column(question: Question, line: str) -> tuple[str, str] | None:
    """What `from FILE [COLUMN]` names, unless `from` is a reading here."""
    found = _FILE.fullmatch(line.strip()) if question.type == "series" and "from" not in question.choices else None
    return (found[1], found[2]) if found else None


def _from_file(state: State, question: Question, line: str) -> Answer | None:
    if not (named := _file_and_column(question, line)):
        return None
    path, column = file_named(named[0]), unquoted(named[1]) or None
    return Answer(state.consultation.read_series(question.attribute, path, column, of=question.of))


def _show_series(state: State, question: Question) -> None:
    consultation = state.consultation
    if spoken().english:
        text = consultation.show(question.subject)
    else:
        text = next(fact_text(consultation, fact) for fact in consultation.facts() if fact.subject == question.subject)
    state.screen.say(text, "faint", "  → ", "faint")


def append(state: State, argument: str) -> None:
    """One series takes readings as its question does. Anything else is in the rule language."""
    consultation, found = state.consultation, _CHANGE.fullmatch(argument)
    before = consultation.snapshot()
    if not found or not found[2] or "=" in re.sub('"[^"]*"', "", found[2]) or fold(found[1]) == "not":
        consultation.extend(argument)
    else:
        try:
            question = ask_again(consultation._case, _subject(consultation, found[1]))
        finally:
            consultation.skip()
            state.move_on()
        if question.type != "series":
            raise Error(f"{question.subject} is not a series. To give it another value, type change.")
        given = _from_file(state, question, found[2]) or read_series(question, found[2])
        consultation.append(question.attribute, given.value, of=question.of)
        _show_series(state, question)
    state.changed(before)


def back(state: State, _argument: str) -> None:
    if state.changing:
        state.screen.say(f"{state.changing} stays as it was." if spoken().english else _("The answer stays as it was."))
        state.move_on()
        return
    before, done = state.consultation.snapshot(), state.consultation.last_done()
    if done is None:
        raise Error(_("There is no answer to take back."))
    state.consultation.back()
    state.screen.say(_("Took back {what}.").format(what=done.text))
    state.changed(before)


def change(state: State, argument: str) -> None:
    consultation, found = state.consultation, _CHANGE.fullmatch(argument)
    if not found:
        show_answers(state)
        state.screen.say(_("Type change and a name or a number."), "faint")
        return
    if fold(found[1]) in ("not", "unknown"):
        tell(state, argument)
        return
    subject = _subject(consultation, found[1])
    with state.naming(subject):
        question = ask_again(consultation._case, subject)
    if not found[2]:
        state.changing, state.stale = question.subject, True
        return
    try:
        answer(state, question, found[2], compare=True)
    except Error as error:
        if not state.screen.plain_words:
            raise
        from educe.consultation.plainly import refusal

        raise refusal(question, error) from None
    finally:  # a refused value must not leave its question open
        consultation.skip()
        state.move_on()


def _subject(consultation: Consultation, text: str) -> str:
    """A fact may be named by its number in `show answers`, or with no arguments if only one fits."""
    facts = consultation.facts()
    if re.fullmatch("[0-9]{1,9}", text):
        if not 0 < int(text) <= len(facts):
            raise Error(_("There is no answer number {number}. Type show answers to list them.").format(number=text))
        return facts[int(text) - 1].subject
    fitting = [fact.subject for fact in facts if fold(fact.attribute) == fold(text)]
    if len(fitting) > 1:
        raise Error(_("Say which: {names}.").format(names=any_of(fitting)))
    return fitting[0] if fitting else text


def rename(state: State, argument: str) -> None:
    consultation, question = state.consultation, state.question
    words = [unquoted(word) for word in re.findall(r'"[^"]*"|“[^”]*”|\S+', argument)]
    if not (known := consultation.instances()):
        raise Error(_("Nothing that can be renamed is called {name}.").format(name=argument))
    entity = words.pop(0) if words[2:] and any(fold(each.entity) == fold(words[0]) for each in known) else None
    current = [each for name in (question.of if question else ()) for each in known if each.name == name]
    shown = {as_read(consultation._case, each.name): each.name for each in known}
    typed = {fold(str(text)): name for pair in shown.items() for text, name in (pair, (pair[1], pair[1]))}
    if words[1:] and fold(words[0]) in typed:
        old = typed[fold(words.pop(0))]
    elif current and words and not (words[1:] and re.search("-[0-9]+$", words[0])):
        old, entity = current[0].name, current[0].entity
    else:
        raise Error(_("Type: rename OLD NEW. The names are: {names}.").format(names=any_of(shown)))
    consultation.rename(old, new := " ".join(words), entity=entity)
    state.screen.say(_("{old} is now called {new}.").format(old=as_read(consultation._case, old), new=new))
    state.changing = ""
    state.changed(None)


def tell(state: State, facts: str) -> None:
    before = state.consultation.snapshot()
    state.consultation.give(facts)
    state.changed(before)


def retract(state: State, facts: str) -> None:
    consultation = state.consultation
    before = consultation.snapshot()
    if not consultation.forget(_subject(consultation, facts)):
        raise Error(f"Nothing is given about {facts}. Type show answers to see what is.")
    state.changed(before)


def show_answers(state: State) -> None:
    if facts := state.consultation.facts():
        show_facts(state.screen, state.consultation, facts)
    else:
        state.screen.say(_("Nothing has been answered yet."))
