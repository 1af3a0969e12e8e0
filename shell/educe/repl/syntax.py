"""The commands, and how a line is told from an answer."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

from educe import Error, Question
from educe.names import fold, nearest
from educe.reading.answers import label, read_answer
from educe.translation import N_, _, spoken

_TOKEN = re.compile(r'"[^"]*"?|[-+]?[0-9]*\.?[0-9]+(?![\w-])|[^\s,()\[\]=<>!+*/^"]+|.', re.DOTALL)
# Only those of conditions. The grammar's others, such as `score`, are more likely to be names here.
_KEYWORDS = {"and", "or", "not", "is", "in", "cf", "known", "unknown", "unless", "where", "very", "somewhat"}
_HABITS = {"undo": "back", "previous": "back", "q": "quit", "bye": "quit", "reset": "restart"}


class Command(NamedTuple):
    name: str
    usage: str  # its arguments; brackets mark those that may be left out
    summary: str
    details: str = ""
    private: bool = False  # its arguments may hold answers, so they stay out of the history file

    @property
    def word(self) -> str:
        """Its name in the language that is spoken."""
        return _spellings(self.name)[0]

    @property
    def signature(self) -> str:
        usage = self.usage if spoken().english or self.name not in _TRANSLATED else _(_TRANSLATED[self.name][1])
        return f"{self.word} {usage}".rstrip()

    @property
    def purpose(self) -> str:
        return self.summary if spoken().english or self.name not in _TRANSLATED else _(_TRANSLATED[self.name][2])


# The commands for the person who is advised: each one's name, arguments and purpose, with no word of the notation.
# A name's translation may list several spellings, with commas between. The first is shown.
_TRANSLATED = {
    entry[0]: entry
    for entry in (
        (N_("why"), "", N_("why this is asked")),
        (N_("how"), N_("[RESULT]"), N_("how the results were reached, or one of them")),
        (N_("why not"), N_("RESULT"), N_("why something was not concluded")),
        (N_("how to"), N_("RESULT"), N_("what it would take to reach a result")),
        (N_("back"), "", N_("take back the last answer")),
        (N_("change"), N_("[NUMBER [ANSWER]]"), N_("list your answers, or answer one again")),
        (N_("find"), N_("WORDS"), N_("list the choices that have these words")),
        (N_("rename"), N_("[OLD] NEW"), N_("give a person or a thing another name")),
        (N_("show"), "", N_("the results so far")),
        (N_("explain"), "", N_("the explanations that compete")),
        (N_("save"), N_("[FILE]"), N_("save the answers")),
        (N_("resume"), N_("FILE"), N_("go on with saved answers")),
        (N_("restart"), "", N_("forget the answers and start again")),
        (N_("help"), "", N_("this list")),
        (N_("quit"), "", N_("leave (or Ctrl-D)")),
    )
}


def _spellings(name: str) -> list[str]:
    return [each.strip() for each in _(name).split(",")] if name in _TRANSLATED else [name]


def offered() -> dict[str, Command]:
    """By name, those to list and to suggest. The author's, which are in English, work in every language."""
    return COMMANDS if spoken().english else {COMMANDS[name].word: COMMANDS[name] for name in _TRANSLATED}


def meant(word: str) -> str | None:
    """The command that a word is a slip for, or stands for in other programs."""
    habit = _HABITS.get(fold(word))
    return COMMANDS[habit].word if habit else nearest(word, offered())


COMMANDS = {
    command.name: command
    for command in (
        Command("why", "[X]", "why this is asked; again, one step nearer the goal", "why X is how X."),
        Command(
            "how",
            "[X]",
            "the proof of X, or of the conclusions",
            "X is an attribute, a condition, an expression or the word advice. Add --labels for the JTMS's "
            "IN and OUT labels, in-lists and out-lists, and --all to unfold a long proof.",
        ),
        Command("why not", "X", "what stopped each rule that could have concluded X"),
        Command(
            "how to",
            "X",
            "the cheapest changes of answers that would make X believed",
            "X is a condition, such as: how to net >= 2400. What is declared fixed is left alone, and your answers "
            "stand.",
        ),
        Command("what if", "FACTS", "what these facts would change; nothing does", "Write them as for tell.", True),
        Command("back", "", "take back the last answer"),
        Command(
            "change",
            "[X [VALUE]]",
            "answer a question again",
            "X is an attribute, or its number in show answers. With no VALUE its question is asked, and back "
            "leaves it as it was.",
            True,
        ),
        Command("find", "WORDS", "list the choices that have these words", private=True),
        Command(
            "rename",
            "[OLD] NEW",
            "give an instance another name",
            "With no OLD, it is the one that the question is about. Put a name with spaces in quotes. If instances "
            "of two entities share a name, type: rename ENTITY OLD NEW",
            True,
        ),
        Command(
            "tell",
            "FACTS",
            "give facts without being asked",
            "For example: tell not lit, pressure = 0.5, floor(lounge) is upper cf 0.8",
            True,
        ),
        Command(
            "append",
            "NAME = VALUE",
            "add readings to the end of a series",
            "Type them as at its question: one or several, ? for a gap, or from FILE [COLUMN]. For several series "
            "at once: append heat = 80, noise = 3",
            True,
        ),
        Command("retract", "X", "withdraw a fact, so that it may be asked again", private=True),
        Command(
            "show",
            "[X]",
            "the conclusions so far; an attribute, expression or model",
            "Also: show answers, show advice, show conflicts, show beliefs (all that is believed), "
            "show attributes, show extensions [N] (the ways to settle the ties), show networks, and show cliques "
            "[NETWORK] (the junction tree). A network is shown with its posteriors and its decisions. "
            "A model of time (MODEL, MODEL(instance) or MODEL.NODE) is shown with its present estimate and its "
            "likeliest path. Also: show models, and show trellis [MODEL] (the Viterbi trellis).",
        ),
        Command(
            "tests",
            "[NETWORK[.NODE]]",
            "rank what a network could observe next",
            "For a network with decisions, by value of information less cost. For a node, by the bits that each "
            "tells about it for its cost.",
        ),
        Command(
            "wording",
            "[plain|author]",
            "explain in plain words, or with rules and arithmetic",
            "The plain wording is the one that the web page gives to the person who is advised.",
        ),
        Command("rule", "[NAME]", "a rule as it is written, or the names of all"),
        Command("trace", "[on|off]", "list what changes after each answer, and each action that fires"),
        Command("agenda", "", "the actions that wait to fire, the next first"),
        Command("pause", "", "let actions fire only on step or run"),
        Command("step", "", "fire the next action, and pause"),
        Command("run", "", "fire actions, now and after each change"),
        Command(
            "explain",
            "[X]",
            "the competing causes or diagnoses; or else how",
            "With causes, the covers side by side. With assumables, the nogoods, the diagnoses and the best next "
            "measurement, and explain X gives the assumptions that would explain X. Add --all to fold nothing.",
        ),
        Command(
            "plot",
            "NAME [FILE]",
            "draw fuzzy terms, a series, a network or a model",
            "NAME is a number with terms, a series, NETWORK, NETWORK.NODE, or a model of time: MODEL, "
            "MODEL(instance) or MODEL.NODE. A FILE's name ends in .png or .svg.",
        ),
        Command("load", "[KB]", "start on another knowledge base or example"),
        Command("reload", "", "read the knowledge base again, keeping the answers"),
        Command("save", "[FILE]", "save the answers", "It never replaces a file that is no saved consultation."),
        Command("resume", "FILE", "go on with saved answers"),
        Command(
            "save test",
            "[NAME] [FILE]",
            "print this consultation as a test, or add it to a .kb file",
            "A new FILE gets an include of the knowledge base, so that educe test FILE runs it.",
        ),
        Command(
            "retain",
            "[CASES is] OUTCOME",
            "add this case, with its confirmed outcome, to the file of past cases",
            "Name the CASES if there are several. The new case counts after reload or restart.",
            True,
        ),
        Command("restart", "", "forget the answers and start again"),
        Command("help", "[NAME]", "this list, or more about a command, attribute or model"),
        Command("quit", "", "leave (or Ctrl-D)"),
    )
}

_WORDS = "|".join(name.replace(" ", r"[-\s]+") for name in sorted([*COMMANDS, "exit"], key=len, reverse=True))
_CALL = re.compile(rf"\s*/?({_WORDS})(?:\?\s*|\s+(.*))?", re.IGNORECASE | re.ASCII | re.DOTALL)

# An attribute, with its arguments if they are written.
SUBJECT = r'[^\s(=,]+(?:\s*\((?:"[^"]*"|[^")])*\))?'


class Call(NamedTuple):
    command: Command
    argument: str
    end: int  # of the command's name in the line


def read_call(line: str, question: Question | None) -> Call | None:
    """The command in a line, or None if it is to be read as an answer. A leading / always means a command."""
    if not (call := _translated_call(line) or _english_call(line)):
        return None
    if question is None or line.lstrip().startswith("/"):
        return call
    with suppress(Error):
        if read_answer(question, line).exact:
            return None
    return None if call.argument and not call.command.usage else call


def _english_call(line: str) -> Call | None:
    if not (found := _CALL.fullmatch(line)):
        return None
    name = " ".join(found[1].lower().replace("-", " ").split())
    return Call(COMMANDS["quit" if name == "exit" else name], (found[2] or "").strip(), found.end(1))


def _translated_call(line: str) -> Call | None:
    names = () if spoken().english else ((word, name) for name in _TRANSLATED for word in _spellings(name) if word)
    for word, name in sorted(names, key=lambda pair: -len(pair[0])):
        words = r"[-\s]+".join(map(re.escape, word.split()))
        if found := re.fullmatch(rf"\s*[/¿]?({words})(?:\s*\?\s*|\s+(.*))?", line, re.IGNORECASE | re.DOTALL):
            return Call(COMMANDS[name], (found[2] or "").strip(), found.end(1))
    return None


def is_readings(text: str, question: Question | None) -> bool:
    """Whether it answers a series' question, so that its lines and tabs part cells, and not commands or answers."""
    first = text.strip().partition("\n")[0]
    return bool(question and question.type == "series" and first[:1] != "/" and not read_call(first, question))


# How a typed line is coloured. It needs no terminal.


def highlight(line: str, names: set[str], question: Question | None) -> list[tuple[str, str]]:
    """The line in pieces, each with its kind. `names` holds the attributes' folded names."""
    call = read_call(line, question)
    end = call.end if call else 0
    values = {fold(label(choice)) for choice in question.choices} if question and not call else set()
    pieces = [("command", line[:end])] if call else []
    for token in _TOKEN.findall(line, end):
        word = fold(token)
        kinds = {
            "value": word in values or token[0] == '"',
            "number": re.fullmatch(r"[-+]?[0-9.]+", token),
            "keyword": word in _KEYWORDS,
            "name": call and word in names,
        }
        pieces.append((next((kind for kind, fits in kinds.items() if fits), ""), token))
    return pieces
