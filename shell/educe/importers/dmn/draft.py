"""The knowledge base as it is being written: its names, its declarations, and the types of its strings."""

from __future__ import annotations

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from educe.errors import plain
from educe.importers.dmn import values as v
from educe.importers.dmn.values import Path, Refusal, Value
from educe.language.ir.templates import escaped
from educe.language.ir.values import quote, write
from educe.names import as_seen, fold, stray_character

MAX_ATTRIBUTES = 20_000
MAX_CHARACTERS = 20_000_000

_WIDTH = 120
_TYPES = {v.NUMBER: "number", v.BOOLEAN: "yes/no", v.DATE: "date", v.DATETIME: "datetime"}
_RESERVED = ("yes", "no", "today", "any", "otherwise", "if", "then", "else", "and", "or", "in", "is", "unless")
_BREAKS = (
    "if",
    "then",
    "else",
    "and",
    "or",
    "ask",
    "help",
    "means",
    "given",
    "source",
    "+",
    "-",
    "/",
    "->",
    "<",
    "<=",
    ">",
    ">=",
)
_TEXT = r'"(?:[^"\\]|\\.)*+"'
_MENTIONS = 20  # the most values that a question's help lists


@dataclass
class Findings:
    """What one pass over the model learns too late to use. It is translated again until there is no more."""

    kinds: dict[Path, str] = field(default_factory=dict)  # of the inputs that declare none
    members: dict[Path, dict[str, None]] = field(default_factory=dict)  # likewise
    requirements: dict[int, set[int]] = field(default_factory=dict)  # between decisions, by their places
    free: dict[str, None] = field(default_factory=dict)  # inputs that are read, and never declared
    choices: dict[Path, tuple[str, ...]] = field(default_factory=dict)  # of inputs, from their tables' input values
    # FEEL's strings are exact, and a `text` or a `one of` is not. These are the attributes for which that would show.
    codes: set[str] = field(default_factory=set)
    unlisted: set[str] = field(default_factory=set)  # values that a `one of` would not keep apart, or not as written


class Place(NamedTuple):
    at: int
    what: str


@dataclass
class Attribute:
    value: Value
    place: Place
    label: str
    bounds: tuple[Decimal, Decimal] | None = None
    question: str = ""
    help: str = ""

    def admits(self, value: object) -> bool:
        if self.bounds and isinstance(value, Decimal):
            return self.bounds[0] <= value <= self.bounds[1]
        return self.value.choices is None or value in self.value.choices

    def relabel(self, label: str) -> None:
        """A table's heading words an input that has no wording of its own."""
        if self.label == " ".join(self.value.path) and self.question == asking(self.label):
            self.label, self.question = self.label if label.endswith("?") else label, asking(label)


class NeedsAttribute(Exception):
    """A function's body cannot have attributes of its own."""


def comment(text: str, indent: str = "") -> list[str]:
    return [f"{indent}# {line}" for line in textwrap.wrap(plain(text), _WIDTH - 2 - len(indent))]


def legal_name(name: str) -> str:
    """With `-` for whatever may not be in a name."""
    stem = "-".join("".join(" " if c == "-" or stray_character(c) == 0 else c for c in name).split())
    is_free = write(fold(stem), {}) == fold(stem) and fold(stem) not in _RESERVED
    return stem if is_free else f"the-{stem or 'unnamed'}"


def asking(label: str) -> str:
    return label if label.endswith("?") else f"{label}?"


def _wording(text: str) -> str:
    return quote(escaped(plain(text)))


def _pieces(words: list[str], in_brackets: bool) -> list[list[str]]:
    """The words between the places where a line may break."""
    pieces, depth = [words[:1]], 0
    for before, word in pairwise(words):
        signs = re.sub(_TEXT, "", before)
        depth += signs.count("(") - signs.count(")")
        if (in_brackets or not depth) and (word.strip() in _BREAKS or before.endswith(",")):
            pieces.append([])
        pieces[-1].append(word)
    return pieces


def wrapped(line: str) -> Iterator[str]:
    """Broken before a keyword or after a comma, in brackets only if need be, and never in a text."""
    if len(line) <= _WIDTH:
        yield line
        return
    words = re.findall(rf' *(?:[^ "]|{_TEXT})++', line)
    pieces = [
        piece
        for whole in _pieces(words, False)
        for piece in (["".join(whole)] if sum(map(len, whole)) <= _WIDTH - 4 else map("".join, _pieces(whole, True)))
    ]
    current, indent = "", " " * (4 if line.startswith((" ", "table")) else 2)
    for piece in pieces:
        if current and (len(current) + len(piece) > _WIDTH or piece.split()[0] in ("ask", "given", "then", "else")):
            yield current
            current, piece = indent, piece.lstrip()
        current += piece
    yield current


class Draft:
    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.place = Place(0, "the model")
        self.sealed = False
        self.takes_any_name = False  # for an input, in a model that declares none
        self.attributes: dict[str, Attribute] = {}
        self.functions: dict[object, str] = {}
        self.strings: set[str] = set()
        self.compared: set[str] = set()  # attributes that are matched with a string
        self.mentions: defaultdict[str, dict[str, None]] = defaultdict(dict)  # the strings that each is matched with
        self.given: defaultdict[str, set[str]] = defaultdict(set)  # those that the cases give it
        self.expected: defaultdict[str, dict[str, None]] = defaultdict(dict)  # its tables' input values
        self._taken: set[str] = set()
        self._numbers: Counter[str] = Counter()
        self._reserved: dict[Path, str] = {}
        self._entries: list[tuple[Place, str | Attribute]] = []
        self._length = 0

    def name(self, path: Path) -> str:
        """A name that nothing else has."""
        if path in self._reserved:
            return self._reserved.pop(path)
        name = stem = legal_name("-".join(path))
        while fold(name) in self._taken:
            self._numbers[fold(stem)] += 1
            name = f"{stem}-{self._numbers[fold(stem)] + 1}"
        self._taken.add(fold(name))
        return name

    def reserve(self, path: Path) -> None:
        """The model's own inputs and decisions have the first claim to their names."""
        self._reserved[path] = self.name(path)

    def write(self, *lines: str) -> None:
        self._length += sum(map(len, lines))
        if self._length > MAX_CHARACTERS:
            raise Refusal(f"more than the limit of {MAX_CHARACTERS:,} characters of rules", "Split the model.")
        self._entries += [(self.place, line) for line in lines]

    def declare(self, path: Path, kind: str, label: str, choices: tuple[str, ...] | None, listed: bool) -> Attribute:
        if self.sealed:
            raise NeedsAttribute
        if len(self.attributes) >= MAX_ATTRIBUTES:
            raise Refusal(f"more than the limit of {MAX_ATTRIBUTES:,} attributes", "Split the model.")
        name = self.name(path)
        self._length += len(name) + len(label) + sum(map(len, choices or ()))
        value = Value(name, kind, needs=(name,), path=path, listed=listed, choices=choices)
        self.attributes[name] = attribute = Attribute(value, self.place, label)
        self._entries.append((self.place, attribute))
        return attribute

    def function(self, key: object, name: str, definition: str) -> str:
        """The name of a function, which is written when it is first needed."""
        if key not in self.functions:
            self.functions[key] = self.name((name,))
            self.write(f"define {self.functions[key]}{definition}")
        return self.functions[key]

    def fitted(self, value: Value, as_code: bool) -> Value:
        """A code passes only to a code, and a word that is no text takes its first spelling."""
        if value.kind != v.STRING:
            return value
        if isinstance(text := value.constant, str):
            plainly = text == as_seen(text).strip() if as_code else text not in self.findings.unlisted
        else:
            plainly = as_code == (value.text in self.findings.codes)
        if plainly:
            return value
        return replace(
            value, text=f"{'code' if as_code else 'join'}({value.within(v.OR)})", level=v.ATOM, constant=None, path=()
        )

    def is_listed(self, value: Value) -> bool:
        """Whether the attribute is a `one of`."""
        plainly = value.choices and self.findings.unlisted.isdisjoint(value.choices)
        return bool(plainly) and value.text not in self.findings.codes

    def learn(self) -> None:
        """Add to the findings what only the whole pass shows."""
        found = self.findings
        narrowed = False
        for name, expected in self.expected.items():
            attribute = self.attributes[name]
            is_open = attribute.question and attribute.value.choices is None
            if is_open and expected and self.mentions[name].keys() | self.given[name] <= expected.keys():
                found.choices[attribute.value.path], narrowed = tuple(expected), True
        spellings = Counter(map(fold, self.strings))
        found.unlisted |= {text for text in self.strings if spellings[fold(text)] > 1 or not _keeps_spelling(text)}
        if narrowed:  # they may then need no code
            return
        found.codes |= {name for name in self.compared if not self.is_listed(self.attributes[name].value)}

    def lines(self) -> Iterable[tuple[Place, str]]:
        for place, entry in self._entries:
            if isinstance(entry, str):
                yield from ((place, line) for line in ([entry] if entry.startswith("#") else wrapped(entry)))
            elif entry.value.kind != v.UNTYPED:
                yield from ((place, line) for line in wrapped(self._declaration(entry)))

    def _declaration(self, attribute: Attribute) -> str:
        value, help = attribute.value, attribute.help
        if value.kind != v.STRING:
            kind = f"{_TYPES[value.kind]} {'..'.join(v.constant(end).text for end in attribute.bounds or ())}".strip()
        elif self.is_listed(value):
            kind = f"one of {', '.join(map(quote, value.choices or ()))}"
        else:
            kind = "code" if value.text in self.findings.codes else "text"
            if (
                0 < len(named := value.choices or self.mentions[value.text]) <= _MENTIONS
                and attribute.question
                and kind == "code"
            ):
                help = f"{help} The model knows {', '.join(named)}, spelled just so."
        options = {"ask": attribute.question, "help": help, "means": attribute.label * (attribute.label != value.text)}
        written = "".join(f" {word} {_wording(text)}" for word, text in options.items() if text.strip())
        return f"attribute {value.text}: {kind}{written}"


def _keeps_spelling(text: str) -> bool:
    return text == plain(as_seen(text)) and fold(text) not in ("", "yes", "no") and not text.isdigit()
