"""Lays out questions and what a consultation has come to."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import educe
from educe import Conclusion, Conflict, Consultation, Fact, Question
from educe.consultation import presenting
from educe.explain.wording import figure
from educe.reading.answers import has_menu, has_menu_numbers, label
from educe.repl.screen import Screen

if TYPE_CHECKING:
    from educe.explain.abduction import Abduction
    from educe.explain.changes import Changes

_BAR = 10
_ALTERNATIVES = 8  # listed without being asked for
_UNDECIDED = 40
_ROWS = 5  # of a menu, before it takes more columns


def show_outcome(
    screen: Screen, consultation: Consultation, title: str = "Conclusions", command: str = "explain"
) -> None:
    """`command` is how to ask for the whole of an abduction; it may be empty."""
    screen.heading(title)
    conclusions = consultation.conclusions()
    groups = presenting.grouped(presenting.entries(consultation, conclusions))
    notes = presenting.footnotes([*(e.conclusion for group in groups.values() for e in group), *consultation.advice()])
    width = max((len(figure(each.cf)) for each in conclusions), default=0)
    for heading, group in groups.items():
        if heading:
            screen.say(f"{heading}:", "strong", "  ")
        for entry in group:
            _belief(screen, entry.conclusion, entry.text, width, notes)
    if not (consultation.abductive and _sum_up(screen, consultation, command) or conclusions):
        screen.say("Nothing is concluded.", lead="  ")
    show_advice(screen, consultation, notes)
    if notes:
        screen.heading("Assuming that", "warning")
    for number, text in enumerate(notes, 1):
        screen.say(text, "", f"  [{number}] ", "warning")
    show_ties(screen, consultation)
    show_conflicts(screen, consultation.conflicts())
    if remarks := consultation.remarks():
        screen.heading("Remarks", "warning")
        _bullets(screen, remarks)


def _sum_up(screen: Screen, consultation: Consultation, command: str) -> bool:
    """Says whether there was anything to say."""
    from educe.explain.abduction import Abduction

    try:
        found = consultation.explain()
    except educe.LimitError as error:  # the other conclusions still stand
        screen.say(str(error), "warning", "  ")
        return True
    assert isinstance(found, Abduction)
    lines = presenting.summary(consultation, found)
    for line in lines:
        screen.say(line, lead="  ")
    if command and found.competing:
        screen.say(f"For the reasons and the rest: {command}", "faint", "  ")
    elif found.diagnosis and command == "explain":
        screen.say("For the assumptions that would explain X: explain X", "faint", "  ")
    return bool(lines)


def show_abduction(screen: Screen, abduction: Abduction, whole: bool) -> bool:
    """Says whether anything is folded."""
    screen.explanation(shown := abduction.outline(screen.width - 1, whole))
    return shown != abduction.outline(screen.width - 1, whole=True)


def _bullets(screen: Screen, texts: Iterable[str]) -> None:
    for text in texts:
        screen.say(text, lead="  - ", lead_style="faint")


def _result(screen: Screen, text: str, assuming: Sequence[str], notes: Sequence[str], lead: str, style: str) -> None:
    """With its assumptions, or with their numbers if they are among the `notes`."""
    screen.say(f"{text} [{presenting.marks(assuming, notes)}]" if assuming and notes else text, "", lead, style)
    for each in () if notes else assuming:
        screen.say(f"assuming that {each}", "warning", " " * len(lead))


def bar(cf: float) -> str:
    """Only certainty fills it, and no belief leaves it empty."""
    filled = _BAR if cf >= 1 else min(max(round(cf * _BAR), 1), _BAR - 1)
    return "█" * filled + "░" * (_BAR - filled)


def show_beliefs(screen: Screen, beliefs: Sequence[Conclusion]) -> None:
    width = max(len(figure(belief.cf)) for belief in beliefs)
    for belief in beliefs:
        _belief(screen, belief, belief.text, width, ())


def _belief(screen: Screen, belief: Conclusion, text: str, width: int, notes: Sequence[str]) -> None:
    lead = f"  {bar(belief.cf)} {figure(belief.cf):{width}}  "
    _result(screen, text, belief.assuming, notes, lead, "good" if belief.value is not False else "accent")


def show_advice(screen: Screen, consultation: Consultation, notes: Sequence[str] = ()) -> bool:
    found = consultation.advice()
    if found:
        screen.heading("Advice")
    for advice in found:
        _result(screen, advice.text, advice.assuming, notes, "  - ", "faint")
    return bool(found)


def show_ties(screen: Screen, consultation: Consultation) -> None:
    undecided = consultation.undecided()
    if not undecided:
        return
    screen.heading("Undecided", "warning")
    _bullets(screen, undecided[:_UNDECIDED])
    if undecided[_UNDECIDED:]:
        more = len(undecided) - _UNDECIDED
        screen.say(f"... and {more} more. In a consultation, show extensions lists the alternatives.", lead="  ")
    else:
        show_extensions(screen, consultation, _ALTERNATIVES)


def show_extensions(screen: Screen, consultation: Consultation, cap: int) -> None:
    try:
        extensions = consultation.extensions(cap)
    except educe.LimitError as error:
        screen.say(str(error), "warning", "  ")
        return
    if not extensions:
        screen.say("There is no consistent way to settle this.", lead="  ")
    elif any(extensions):
        screen.say("The alternatives:", lead="  ")
        for number, statements in enumerate(extensions, 1):
            screen.say(", ".join(statements) or "none of them", "", f"  {number:3}  ", "accent")
    if extensions.cut:
        screen.say(f"The list is cut at {cap}; show extensions {cap * 10} lists more.", "warning", "  ")


def show_conflicts(screen: Screen, conflicts: Sequence[Conflict]) -> None:
    for conflict in conflicts:
        screen.heading("Conflict", "bad")
        screen.say(conflict.text, lead="  ")
        screen.say("It rests on:" if conflict.facts else "It rests on the rules alone.", lead="  ")
        _bullets(screen, map(_with_origin, conflict.facts))


def _with_origin(fact: Fact) -> str:
    return f"{fact.statement} ({fact.origin})"


def list_changes(screen: Screen, changes: Changes) -> None:
    screen.explanation(changes.outline(), signed=True, margin="  ")


def show_facts(screen: Screen, facts: Sequence[Fact]) -> None:
    for number, fact in enumerate(facts, 1):
        screen.say(_with_origin(fact), "", f"{number:3}  ", "accent")


def show_examples(screen: Screen, numbered: bool = False) -> None:
    names = educe.examples()
    width = max(map(len, names), default=0)
    for number, (name, path) in enumerate(names.items(), 1):
        screen.say(educe.load(path).title, "", f"{number:3}  " * numbered + f"{name:{width}}  ", "accent")


def show_question(screen: Screen, question: Question, with_help: bool) -> None:
    screen.heading(question.text, "strong")
    if with_help and question.help:
        screen.say(question.help, "faint", "  ")
    if question.type == "yes/no" or not has_menu(question):
        screen.say(f"[{question.takes}{'; or from FILE [COLUMN]' * (question.type == 'series')}]", "faint", "  ")
        return
    labels, numbered = list(map(label, question.choices)), has_menu_numbers(question)
    if question.wordings:  # a menu with no numbers must still show what is short to type
        pairs = zip(labels, question.wordings, strict=True)
        labels = [text if numbered or text == name else f"{name}: {text}" for name, text in pairs]
    _menu(screen, labels, numbered)
    if question.type == "any of":
        screen.say("[one or more, with commas between, or none]", "faint", "  ")


def _menu(screen: Screen, labels: list[str], numbered: bool) -> None:
    """Numbered down the columns."""
    width = max(map(len, labels)) + 1
    columns = max(1, min(-(-len(labels) // _ROWS), (screen.width - 1) // (width + 6)))
    rows = -(-len(labels) // columns)
    for row in range(rows):
        cells = (
            screen.styled(f"{n + 1 if numbered else '-':>4}  ", "accent")
            + screen.styled(labels[n].replace("\n", " ").ljust(width), "")
            for n in range(row, len(labels), rows)
        )
        screen.write("".join(cells).rstrip())
