"""What may be typed next. It needs no terminal."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import educe
from educe import Consultation, Question
from educe.families import causes
from educe.language.ir.vocabulary import QUERIES
from educe.names import fold, stray_character
from educe.reading.answers import label
from educe.repl.showing import SWITCHES, TOPICS
from educe.repl.syntax import COMMANDS, offered, read_call
from educe.translation import _, spoken

_PARTIAL = re.compile(r'(?:"[^"]*"|[^"])*?("[^"]*|[^\s,()\[\]=<>!+*/^"]*)', re.DOTALL)
_BEFORE_VALUE = re.compile(
    r"([^\s,()]+?)(?:\([^()]*\))?(?:\s+is(?:\s+(?:not|very|somewhat))*\s+|\s*!?=\s*(?:\[[^\]]*)?|\s+in\s*\([^)]*)$",
    re.IGNORECASE,
)
_IN_ARGUMENTS = re.compile(r"([^\s,()]+)\(([^()]*)$")
_BEFORE_STATE = re.compile(r"([^\s,()]+\.[^\s,()]+)\)?\s+is(?:\s+not)?\s+$", re.IGNORECASE)
_CHANGED = re.compile(r"([^\s,()]+)(?:\([^()]*\))?\s.*")
_BEFORE_MODEL = re.compile(r"([^\s,().]+)(?:\([^()]*\))?(?:\.([^\s,()]+))?(\s+is(?:\s+not)?\s+)?$", re.IGNORECASE)
_OF_TIME = ("probability", "likeliest", "likelihood", "log-likelihood", "mean", "deviation", "stationary", "last")
_OF_ABDUCTION = (*causes.FAMILY.functions, "explanations", "nogoods", "diagnoses", "best-measurement")
_EXPLAINING = ("how", "why", "explain", "why not", "how to")
FROM_FILE = re.compile(r"(?:^|[\s=])from\s+(.*)", re.IGNORECASE)
FILE_COMMANDS = ("load", "save", "resume")


class Completion(NamedTuple):
    text: str
    replaces: int  # characters before the cursor
    note: str = ""


def complete(line: str, consultation: Consultation | None, question: Question | None) -> list[Completion]:
    """Completions of the text before the cursor. File names are left to the terminal."""
    typed = line.lstrip().removeprefix("/")
    commands = _fitting(typed, {name: command.purpose for name, command in offered().items()})
    found = _PARTIAL.fullmatch(line)
    word = found[1] if found else ""
    call = read_call(line, question)
    if call and len(line) > call.end:
        before = line[call.end : len(line) - len(word)].lstrip()
        words = _arguments(call.command.name, before, consultation)
        words = _with_networks(words, call.command.name, before, word, consultation)
        return commands + _fitting(word, _with_time(words, call.command.name, before, word, consultation))
    if line.lstrip().startswith("/"):
        return commands
    if consultation is None:
        return _fitting(typed, dict.fromkeys(educe.examples(), "example")) + commands
    if question is None:
        return commands
    choices = question.choices if spoken().english else question.wordings
    values = [*map(_written, choices), *[_("none")] * (question.type == "any of")]
    values += [_("unknown")] * (word == typed or question.type == "series")
    values += ["from"] * (word == typed and question.type == "series")
    if question.type == "series" and FROM_FILE.match(typed):
        return []
    return _fitting(word, dict.fromkeys(values, "")) + (commands if typed else [])


def _fitting(typed: str, notes: dict[str, str]) -> list[Completion]:
    def fits(text: str) -> bool:
        """`fold` turns TRUE into yes, which no longer starts with t."""
        return any(form(text.lstrip('"')).startswith(form(typed.lstrip('"'))) for form in (fold, str.lower))

    return [Completion(text, len(typed), note) for text, note in notes.items() if fits(text)]


def _written(value: Any) -> str:
    text = label(value)
    return f'"{text}"' if isinstance(value, str) and stray_character(text) >= 0 else text


def _arguments(command: str, before: str, consultation: Consultation | None) -> dict[str, str]:
    """The words that may follow `before` in a command's argument, each with a note."""
    if command in ("load", "help", "trace", "wording"):
        settings = COMMANDS[command].usage.strip("[]").split("|")
        words = educe.examples() if command == "load" else COMMANDS if command == "help" else settings
        return {} if before else dict.fromkeys(words, "")
    if consultation is None or command in (*FILE_COMMANDS, "save test") or not COMMANDS[command].usage:
        return {}
    kb = consultation.kb
    attributes = {fold(attribute.name): attribute for attribute in kb.attributes()}
    if command == "rule":
        return dict.fromkeys(kb.rules(), "")
    if command == "plot":
        if before:
            return _instances(consultation, ()) if before.endswith("(") else {}
        return {each.name: "" for each in attributes.values() if each.terms or each.type == "series"}
    if command in ("append", "change") and FROM_FILE.search(before):
        return {}
    valued = _BEFORE_VALUE.search(before) or (command in ("change", "append") and _CHANGED.fullmatch(before))
    if valued and (attribute := attributes.get(fold(valued[1]))):
        return dict.fromkeys(map(_written, [*attribute.values, *attribute.terms]), "")
    if (inside := _IN_ARGUMENTS.search(before)) and (attribute := attributes.get(fold(inside[1]))):
        return _instances(consultation, attribute.arguments[inside[2].count(",") :])
    if command == "append":
        return {each.name: each.type for each in attributes.values() if each.type == "series"}
    if command in ("change", "retract"):
        return {fact.subject: fact.statement for fact in consultation.facts()}
    extra = TOPICS if command == "show" and not before else SWITCHES if command in ("how", "explain") else ()
    return {each.name: each.type for each in attributes.values()} | dict.fromkeys(extra, "")


def _with_networks(
    words: dict[str, str], command: str, before: str, typed: str, consultation: Consultation | None
) -> dict[str, str]:
    """The words with networks, nodes, states or queries added, or with only those where nothing else fits."""
    networks = consultation.kb.networks() if consultation else {}
    if not networks or command not in ("show", "plot", "tests", "help", *_EXPLAINING):
        return words
    names = dict.fromkeys(networks, "network")
    nodes = {f"{name}.{node.name}": node for name, each in networks.items() for node in each.nodes if node.states}
    kinds = {name: node.label or node.kind for name, node in nodes.items()}
    if found := _BEFORE_STATE.search(before):
        states = (state for name, node in nodes.items() if fold(name) == fold(found[1]) for state in node.states)
        return dict.fromkeys(map(_written, states), "")
    if _in_query(before):
        return kinds if "." in typed else names | kinds
    if command == "show" and fold(before.strip()) == "cliques":
        return names
    named = {} if before else kinds if "." in typed else names
    if command in ("plot", "tests", "help"):
        return named if command == "tests" else words | named
    queries = {} if _BEFORE_VALUE.search(before) or _IN_ARGUMENTS.search(before) else QUERIES
    return words | (named if command == "show" else {}) | {f"{query}(": "query" for query in queries}


def _with_time(
    words: dict[str, str], command: str, before: str, typed: str, consultation: Consultation | None
) -> dict[str, str]:
    """As `_with_networks`, for the models of time and for the queries of causes and assumables."""
    if consultation is None or command not in ("show", "plot", "help", *_EXPLAINING):
        return words
    models = {fold(model.name): model for model in consultation.time_models()}
    names = {model.name: model.kind for model in models.values()}
    if (inside := _IN_ARGUMENTS.search(before)) and (model := models.get(fold(inside[1]))):
        return _instances(consultation, model.arguments[inside[2].count(",") :])
    if (found := _BEFORE_MODEL.search(before)) and (model := models.get(fold(found[1]))):
        if found[3]:
            states = (s for node, each in model.states.items() if fold(node) == fold(found[2] or "") for s in each)
            return dict.fromkeys(map(_written, states), "")
        return {f".{node}": "" for node in model.nodes}
    if command == "show" and fold(before.strip()) == "trellis":
        return {model.name: model.kind for model in models.values() if model.has_trellis}
    if "." in typed:
        names = {f"{model.name}.{node}": model.kind for model in models.values() for node in model.nodes}
    if command in ("plot", "help") or _in_query(before) or before.endswith("mean("):
        return words if before and command in ("plot", "help") else words | names
    queries = [*_OF_TIME * bool(models), *_OF_ABDUCTION * consultation.abductive]
    asked = {} if _BEFORE_VALUE.search(before) or inside else {f"{query}(": "query" for query in queries}
    return words | (names if command == "show" and not before else {}) | asked


def _in_query(before: str) -> bool:
    """Whether the bracket of a query of a network is still open."""
    opened: list[str] = []
    for name, bracket in re.findall(r"([\w-]*)([()])", before):
        opened = [*opened, fold(name)] if bracket == "(" else opened[:-1]
    return any(name in QUERIES for name in opened)


def _instances(consultation: Consultation, labels: tuple[str, ...]) -> dict[str, str]:
    """The instances of the entity that comes next among the labels, or else every argument in use."""
    facts = consultation.facts()
    own = [fact.of[0] for fact in facts if labels and fact.of and fold(fact.attribute) == fold(labels[0])]
    return dict.fromkeys(map(_written, own or [each for fact in facts for each in fact.of]), "")
