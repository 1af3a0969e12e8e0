"""Prints a consultation's report, or a part of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import educe
from educe import Advice, Conclusion, Conflict, Consultation, Fact
from educe.console.screen import Screen
from educe.consultation.report import Entry, Explanation, Report, footnotes
from educe.explain.wording import figure
from educe.translation import _, spoken

if TYPE_CHECKING:
    from educe.explain.abduction import Abduction
    from educe.explain.changes import Changes

Notes = Mapping[str, int]  # the number of each assumption's footnote

_BAR = 10
_ALTERNATIVES = 8  # listed without being asked for
_UNDECIDED = 40


def show_report(screen: Screen, consultation: Consultation, title: str, command: str) -> None:
    """`command` is how to ask for the whole of an abduction; it may be empty."""
    report = Report(consultation._case, screen.plain_words)
    groups = _grouped(report.entries)
    noted = footnotes([*(entry.conclusion for group in groups.values() for entry in group), *report.advice])
    notes = {text: number for number, text in enumerate(noted, 1)}
    show_advice(screen, [each for each in report.advice if each.urgent], notes)
    screen.heading(title)
    width = max((len(figure(each.cf)) for each in report.conclusions), default=0)
    for heading, group in groups.items():
        if heading:
            screen.say(f"{heading}:", "strong", "  ")
        for entry in group:
            _belief(screen, entry.conclusion, entry.text, width, notes)
    _sum_up(screen, report.explanation, command)
    if not (report.conclusions or report.explanation.summary or report.explanation.failure):
        screen.say(_("Nothing is concluded."), lead="  ")
    show_advice(screen, [each for each in report.advice if not each.urgent], notes)
    if notes:
        screen.heading(_("Assuming that"), "warning")
    for text, number in notes.items():
        screen.say(text, "", f"  [{number}] ", "warning")
    show_ties(screen, consultation, report.undecided)
    show_conflicts(screen, consultation, report.conflicts)
    if report.remarks:
        screen.heading(_("Remarks"), "warning")
        _bullets(screen, report.remarks)


def _grouped(found: Iterable[Entry]) -> dict[str, list[Entry]]:
    """By heading. What has none comes first, so that it does not seem to stand under one."""
    groups: dict[str, list[Entry]] = {"": []}
    for entry in found:
        groups.setdefault(entry.heading, []).append(entry)
    return {heading: group for heading, group in groups.items() if group}


def marks(assuming: Iterable[str], notes: Notes) -> str:
    """The footnotes' numbers, as in "1-3, 5"."""
    runs: list[list[int]] = []
    for number in sorted(notes[text] for text in assuming):
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return ", ".join(f"{run[0]}-{run[-1]}" if run[2:] else ", ".join(map(str, run)) for run in runs)


def _sum_up(screen: Screen, explanation: Explanation, command: str) -> None:
    found, summary, failure = explanation
    if failure:
        screen.say(failure, "warning", "  ")
    for line in summary:
        screen.say(line, lead="  ")
    if found and found.competing and command:
        screen.say(_("For the reasons and the rest: {command}").format(command=command), "faint", "  ")
    elif found and found.diagnosis and command == "explain":
        screen.say("For the assumptions that would explain X: explain X", "faint", "  ")


def show_abduction(screen: Screen, abduction: Abduction, whole: bool) -> bool:
    """Says whether anything is folded."""
    outline = partial(abduction.outline, screen.width - 1, plain=screen.plain_words)
    screen.explanation(shown := outline(whole))
    return shown != outline(True)


def _bullets(screen: Screen, texts: Iterable[str]) -> None:
    for text in texts:
        screen.say(text, lead="  - ", lead_style="faint")


def _result(screen: Screen, text: str, result: Conclusion | Advice, notes: Notes, lead: str, style: str) -> None:
    """With its endorsements and assumptions, or with the numbers of those if they are among the `notes`."""
    assuming = result.assuming
    screen.say(f"{text} [{marks(assuming, notes)}]" if assuming and notes else text, "", lead, style)
    for each in () if notes else assuming:
        screen.say(_("assuming that {clause}").format(clause=each), "warning", " " * len(lead))
    for reason in result.endorsements:
        screen.say(str(reason), "faint" if reason.side == "for" else "warning", " " * len(lead))


def bar(cf: float) -> str:
    """Only certainty fills it, and no belief leaves it empty."""
    filled = _BAR if cf >= 1 else min(max(round(cf * _BAR), 1), _BAR - 1)
    return "█" * filled + "░" * (_BAR - filled)


def show_beliefs(screen: Screen, beliefs: Sequence[Conclusion]) -> None:
    width = max(len(figure(belief.cf)) for belief in beliefs)
    for belief in beliefs:
        _belief(screen, belief, belief.text, width, {})


def _belief(screen: Screen, belief: Conclusion, text: str, width: int, notes: Notes) -> None:
    if screen.plain_words:
        from educe.explain.plain.words import qualified

        text, lead = qualified(text, belief.cf), f"  {bar(belief.cf)}  "
    else:
        lead = f"  {bar(belief.cf)} {figure(belief.cf):{width}}  "
    _result(screen, text, belief, notes, lead, "good" if belief.value is not False else "accent")


def show_advice(screen: Screen, found: Sequence[Advice], notes: Mapping[str, int] = {}) -> None:
    for urgent, group in groupby(found, lambda each: each.urgent):
        screen.heading(*((_("URGENT ADVICE"), "bad") if urgent else (_("Advice"),)))
        for advice in group:
            _result(screen, advice.text, advice, notes, *(("  ! ", "bad") if urgent else ("  - ", "faint")))


def show_ties(screen: Screen, consultation: Consultation, undecided: Sequence[str]) -> None:
    if not undecided:
        return
    screen.heading(_("Undecided"), "warning")
    _bullets(screen, undecided[:_UNDECIDED])
    if undecided[_UNDECIDED:]:
        more = len(undecided) - _UNDECIDED
        screen.say(
            _("... and {count} more. In a consultation, show extensions lists the alternatives.").format(count=more),
            lead="  ",
        )
    else:
        show_extensions(screen, consultation, _ALTERNATIVES)


def show_extensions(screen: Screen, consultation: Consultation, cap: int) -> None:
    try:
        extensions = consultation.extensions(cap, plain=screen.plain_words)
    except educe.LimitError as error:
        screen.say(str(error) if spoken().english else _("There are too many possibilities to list."), "warning", "  ")
        return
    if not extensions:
        screen.say(_("There is no consistent way to settle this."), lead="  ")
    elif any(extensions):
        screen.say(_("The alternatives:"), lead="  ")
        for number, statements in enumerate(extensions, 1):
            screen.say(", ".join(statements) or _("none of them"), "", f"  {number:3}  ", "accent")
    if extensions.cut:
        screen.say(
            _("The list is cut at {limit}; show extensions {longer} lists more.").format(limit=cap, longer=cap * 10),
            "warning",
            "  ",
        )


def show_conflicts(screen: Screen, consultation: Consultation, conflicts: Sequence[Conflict]) -> None:
    for conflict in conflicts:
        screen.heading(_("Conflict"), "bad")
        screen.say(conflict.text, lead="  ")
        screen.say(_("It rests on:") if conflict.facts else _("It rests on the rules alone."), lead="  ")
        _bullets(screen, (fact_text(consultation, fact, screen.plain_words) for fact in conflict.facts))


def fact_text(consultation: Consultation, fact: Fact, plain: bool = True) -> str:
    """In the notation, with its origin. A reader of another language gets its question and its answer."""
    if plain and not spoken().english:
        from educe.consultation.plainly import Plainly

        return Plainly(consultation._case).fact(fact)
    return f"{fact.statement} ({fact.origin}{'' if fact.applies else '; does not apply'})"


def list_changes(screen: Screen, changes: Changes) -> None:
    screen.explanation(changes.outline(plain=screen.plain_words), signed=True, margin="  ")


def show_facts(screen: Screen, consultation: Consultation, facts: Sequence[Fact]) -> None:
    for number, fact in enumerate(facts, 1):
        screen.say(fact_text(consultation, fact, screen.plain_words), "", f"{number:3}  ", "accent")


def show_examples(screen: Screen, numbered: bool = False) -> None:
    names = educe.examples()
    width = max(map(len, names), default=0)
    for number, (name, path) in enumerate(names.items(), 1):
        screen.say(educe.load(path).title, "", f"{number:3}  " * numbered + f"{name:{width}}  ", "accent")
