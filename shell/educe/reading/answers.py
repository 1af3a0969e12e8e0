"""Splits the line typed at a question into values and certainties, and finds its choices in the menu.

    pressure? 0,5 bar cf 0.8      {"0.5 bar": 0.8}
    stain? neg 80%, 2 0.2         {"negative": 0.8, "positive": 0.2}

Limits, units and dates are left to the consultation to check.
"""

from __future__ import annotations

import re
import unicodedata
from functools import partial
from typing import TYPE_CHECKING, Any

from educe.errors import Error
from educe.names import nearest, typed_form
from educe.patterns import regex
from educe.reading import dates
from educe.reading import series as readings
from educe.reading.conventions import Conventions, signs
from educe.reading.numbers import TYPED as _NUMBER
from educe.reading.numbers import unclear
from educe.reading.typed_words import DENIALS, NO, NONE, UNKNOWN, YES, any_of, forms, is_one_of, yes_or_no
from educe.reading.values import ANY_VALUE, FILE, PROGRAM, PROMPT, is_unknown, of_kind, read_value
from educe.translation import ENGLISH, _, spoken
from educe.tuples import NamedTuple

if TYPE_CHECKING:
    from educe.consultation.records import Question

MAX_LINE = 10_000

_MARKED = regex(rf"(.*\S)\s+cf\s*({_NUMBER}\s?%?)", re.IGNORECASE)
_BARE = regex(rf"(.*\S)\s+({_NUMBER}\s?%?)")
_FRACTION = regex(r"(.*\S)\s+(-?0?[.,][0-9]+|-?1\.0+)")
_QUOTED = regex(r'"([^"]*)"|\'([^\']*)\'|“([^”]*)”')
# A comma parts values, except in quotes and in a certainty such as `neg 0,8`.
_ITEM = regex(r'(?:"[^"]*"|[^,;\s]\s+-?0,[0-9]+|[^,;])+')
_AMOUNT = regex(r"(?:[0-9],(?=[0-9])|[^,;])+")
# A stray space, as in 1200 .50 or 1200 EUR .50.
_PENCE = regex(r"([-+]?[0-9](?:[.,'\s]?[0-9])*)(\s*[^\s0-9.,;]+)?\s+[.,]\s*([0-9]+)")

Pairs = list[tuple[Any, float]]


class Answer(NamedTuple):
    value: Any  # for `Consultation.answer`
    reading: str = ""  # how it was understood, if a number or a prefix stood for a value
    exact: bool = False  # it spells out the question's own choices, and so is no command


def label(value: Any) -> str:
    return "yes" if value is True else "no" if value is False else str(value)


def wording(question: Question, choice: Any) -> str:
    return question.wordings[question.choices.index(choice)] if question.wordings else label(choice)


def no_answer(question: Question) -> Error:
    return Error(f"{_('That is no answer.')} {_takes(question)}")


def _takes(question: Question) -> str:
    return _("It takes {takes}.").format(takes=any_of(question.wordings) if question.wordings else question.takes)


def has_menu(question: Question) -> bool:
    return question.type in ("yes/no", "one of", "scale", "any of")


def has_menu_numbers(question: Question) -> bool:
    """Where a choice is itself a number, a typed number can only mean that."""
    return has_menu(question) and not any(re.fullmatch(_NUMBER, label(choice)) for choice in question.choices)


def containing(question: Question, words: str) -> list[int]:
    """The positions of the choices that have all these words, or parts of words, whatever their accents."""

    def bare(text: str) -> str:
        return "".join(
            each for each in unicodedata.normalize("NFD", typed_form(text)) if not unicodedata.combining(each)
        )

    texts = [bare(f"{wording(question, choice)} {label(choice)}") for choice in question.choices]
    return [n for n, text in enumerate(texts) if all(bare(word) in text for word in unquoted(words).split())]


def unquoted(text: str) -> str:
    found = _QUOTED.fullmatch(text)
    return found[found.lastindex or 0] if found else text


def read_answer(question: Question, line: str) -> Answer:
    if question.type == "series" and not _is_unknown(line.strip(" ")):
        return read_series(question, line)
    line = line.strip()
    if has_menu(question) and line != "?":
        return _Menu(question).read(line)
    if _is_unknown(line):
        return Answer(None)
    if question.type == "entity":
        return _instance(question, line)
    if question.type == "number":
        return _amounts(question, line)
    text, cf = _split(line, _FRACTION if question.type == "date" else _MARKED)
    if question.type in dates.KINDS and spoken() is not ENGLISH:
        return _date(question, text, cf)
    return Answer({_value(text, question.type): cf})


def _date(question: Question, text: str, cf: float) -> Answer:
    """It is spelled out again, so that a day that was taken for a month would be noticed."""
    try:
        day = read_value(spoken().typed_date(text), of_kind(question.type), PROGRAM)
    except Error:
        form = _("{text} is not clear as a date. Type its month in letters, and its year in full.")
        raise Error(form.format(text=text)) from None
    return Answer({text: cf}) if isinstance(day, str) else Answer({day: cf}, spoken().day(day))


def read_series(question: Question, line: str) -> Answer:
    """Its value is a list, with None for a gap."""
    if cells := readings.pasted(line):
        return _pasted(question, cells)
    lines = line.splitlines()
    answer = _typed(question, " ".join(lines).strip())
    if (
        len(answer.value) == 1 == sum(bool(each.strip()) for each in lines)
    ):  # it only looked like a list, so it is the one filled cell of a column
        return answer._replace(value=[answer.value[0] if each.strip() else None for each in lines])
    return answer


def _typed(question: Question, line: str) -> Answer:
    if _MARKED.fullmatch(line):
        raise Error(_("A series takes no certainty. Type ? for a reading that is in doubt."))
    if question.choices:
        return _Menu(question).series(readings.names(line))
    kind = "number" if question.reading == "number" else "text"
    if kind == "number":
        words = readings.numbers(line, question.unit)
    else:
        words = readings.names(line)
        words = words if words[1:] else [word for piece in words for word in readings.WORD.findall(piece)]
    return Answer([None if _is_unknown(word) else _value(word, kind) for word in words])


def _pasted(question: Question, cells: list[str]) -> Answer:
    """Each cell is one reading, and is read as a file's cell is."""
    if question.choices:
        return _Menu(question).readings([cell or "?" for cell in cells])
    wanted = of_kind("number" if question.reading == "number" else "text")
    if wanted.kind == "number":
        readings.refuse_numbered(cells)
        cells = [readings.one_number(cell, number, question.unit) for number, cell in enumerate(cells, 1)]
    if not spoken().english:  # the language settles the decimal mark, as it does for one number
        return Answer([None if not cell or _is_unknown(cell) else _value(cell, wanted.kind) for cell in cells])
    shown = signs(cells, "number")
    column = Conventions(lambda *_: shown, columns=[0], point=True)
    return Answer(
        [None if is_unknown(c, wanted, FILE) else read_value(unquoted(c), wanted, FILE, column) for c in cells]
    )


def _amounts(question: Question, line: str) -> Answer:
    if found := _PENCE.fullmatch(line):
        whole, unit, digits = found.groups("")
        number, doubted = map(spoken().number, (f"{whole}.{digits}{unit}", f"{whole}{unit} cf 0.{digits}"))
        raise Error(
            _("That could be a number or a certainty. Type {one} or {other}.").format(one=number, other=doubted)
        )
    parts = [_split(part.strip(), _FRACTION) for part in _AMOUNT.findall(line)]
    if re.match(r",\s*[0-9]", line) or re.fullmatch(r"[^,;]*[0-9],\s+[0-9]+", line) and parts[0][1] == 1:
        raise unclear(line)
    if question.unit and spoken() is not ENGLISH:  # the consultation knows the unit only as its author wrote it
        parts = [(re.sub(rf"(?i)\s*{re.escape(question.unit)}$", "", text), cf) for text, cf in parts]
    return Answer(_joined(question, [(_value(text, "number"), cf) for text, cf in parts]))


def _is_unknown(word: str) -> bool:
    return is_unknown(typed_form(word), ANY_VALUE, PROMPT) or is_one_of(word, UNKNOWN)


def _value(text: str, kind: str) -> Any:
    """What is in quotes is taken as it stands."""
    return unquoted(text) if _QUOTED.fullmatch(text) else read_value(text, of_kind(kind), PROMPT)


def _split(text: str, bare: re.Pattern[str]) -> tuple[str, float]:
    """A value and its certainty, which follows `cf` or else has the form that `bare` allows."""
    found = _MARKED.fullmatch(text) or bare.fullmatch(text)
    if not found:
        return text, 1.0
    number = float(found[2].rstrip("% ").replace(",", "."))
    cf = number / 100 if found[2].endswith("%") else number
    if not -1 <= cf <= 1:
        hint = _("Did you mean {text}?").format(text=spoken().number(f"{cf / 100:g}")) if 5 <= cf <= 100 else ""
        problem = _("A certainty lies between -1 and 1, and {text} does not.").format(text=found[2])
        raise Error(f"{problem} {hint}".rstrip())
    return found[1], cf


def _joined(question: Question, pairs: Pairs) -> dict[Any, float]:
    found: dict[Any, float] = {}
    for value, cf in pairs:
        if found.setdefault(value, cf) != cf:
            raise Error(_("{text} is given twice, with different certainties.").format(text=_shown(question, value)))
    if not found:
        raise no_answer(question)
    if question.type != "any of" and list(found.values()).count(1) > 1:
        first, second = [_shown(question, value) for value in found][:2]
        if question.type == "yes/no":
            raise Error(_("Only one of these can be certain. Choose one."))
        form = _("Only one of these can be certain. Choose one, or give each a certainty: {first} 0.6, {second} 0.4.")
        raise Error(form.format(first=first, second=second))
    return found


def _shown(question: Question, value: Any) -> str:
    """A name is the shortest to type, but only to those who read its language."""
    return label(value) if spoken().english or value not in question.choices else wording(question, value)


def _instance(question: Question, line: str) -> Answer:
    if (truth := yes_or_no(line)) is not None:
        return Answer(truth)
    first, *rest = re.split(r"[,:\s]\s*", line, maxsplit=1)
    name = rest[0] if rest and yes_or_no(first) else line
    if _MARKED.fullmatch(line) or _FRACTION.fullmatch(line):
        raise Error(_("This question takes no certainty. It takes {takes}.").format(takes=question.takes))
    if name == line and re.fullmatch(_NUMBER, line):
        raise Error(_("It takes {takes}. To call it {name}, type: yes {name}").format(takes=question.takes, name=line))
    if re.match(rf"(?:no|{re.escape(_('no'))})[,\s]", name, re.IGNORECASE) or "," in name and name == unquoted(name):
        raise Error(_("It takes {takes}, one at a time. Put a name like that in quotes.").format(takes=question.takes))
    return Answer(
        _value(name, "value"),
        _("a new {kind}, {name}").format(kind=spoken().text(question.attribute), name=unquoted(name)),
    )


class _Menu:
    """A value's name or wording comes first, then its number in the menu, then a part that fits it alone."""

    def __init__(self, question: Question) -> None:
        self.question, self.many = question, question.type == "any of"
        self.names = {typed_form(text(c)): c for text in (partial(wording, question), label) for c in question.choices}
        if (question.reading or question.type) == "yes/no" and not spoken().english:
            self.names |= dict.fromkeys(forms(YES), True) | dict.fromkeys(forms(NO), False)
        self.exact = True

    def read(self, line: str) -> Answer:
        word = typed_form(line)
        if word not in self.names:
            if _is_unknown(word) or word and typed_form(_("unknown")).startswith(word) and not self._starting(word):
                return Answer(None, "" if _is_unknown(word) else _("unknown"))
            if self.many and is_one_of(line, NONE):
                return Answer([])
        if self._named(line) or (not self.many and "," in line and len(self._within(line)) == 1):
            items = [line]
        else:
            items = _ITEM.findall(line[1:-1] if self.many and line[:1] + line[-1:] == "[]" else line)
        found = _joined(self.question, [pair for item in items if item.strip() for pair in self._item(item)])
        reading = ", ".join(
            wording(self.question, v) + spoken().number(f" (cf {cf:g})") * (cf != 1) for v, cf in found.items()
        )
        obvious = self.exact or self.question.type == "yes/no" and line[0].isalpha()
        return Answer(found, "" if obvious else reading, self.exact)

    def series(self, pieces: list[str]) -> Answer:
        words = [word for piece in pieces for word in ([piece] if self._named(piece) else readings.WORD.findall(piece))]
        return self.readings(words)

    def readings(self, words: list[str]) -> Answer:
        return Answer([self._reading(word, number) for number, word in enumerate(words, 1)], "", self.exact)

    def _reading(self, word: str, number: int) -> Any:
        if _is_unknown(word) and not self._named(word):
            return None
        if self.question.reading == "yes/no" and word in ("1", "0"):
            return word == "1"
        try:
            return self._choice(word)
        except Error as error:
            raise Error(_("Reading {number}: {problem}").format(number=number, problem=error)) from None

    def _named(self, text: str) -> list[Any]:
        """The choice that this spells out, in a list, since a choice may be False or 0."""
        text = unquoted(text)
        spelled = [choice for choice in self.question.choices if label(choice) == text]
        if re.fullmatch(_NUMBER, text) and "," not in text:
            return spelled or [c for c in self.question.choices if type(c) is not bool and c == float(text)]
        return spelled or ([self.names[word]] if (word := typed_form(text)) in self.names else [])

    def _starting(self, word: str) -> list[Any]:
        return list(dict.fromkeys(choice for name, choice in self.names.items() if word and name.startswith(word)))

    def _fitting(self, text: str) -> list[Any]:
        return self._starting(typed_form(unquoted(text))) or self._within(text)

    def _within(self, text: str) -> list[Any]:
        """The choices in which it starts some word. "leak" must not pick "no leak", nor "safe" pick "unsafe"."""
        part, denials = re.escape(typed_form(unquoted(text))), forms(DENIALS)
        found = ((re.search(rf"(?<!\w){part}", name), choice) for name, choice in self.names.items() if part)
        fitting = {
            choice: not set(re.findall(r"[\w']+", at.string[: at.start()].replace("’", "'"))).isdisjoint(denials)
            for at, choice in found
            if at and type(choice) is not bool
        }
        return [] if all(fitting.values()) else list(fitting)

    def _item(self, item: str) -> Pairs:
        item = item.strip()
        if named := self._named(item):
            return [(named[0], 1.0)]
        if " " in item and not re.fullmatch(r"[0-9\s]+", item) and len(within := self._within(item)) == 1:
            self.exact = False  # though it may look like a denial, or end in what could be a certainty
            return [(within[0], 1.0)]
        numbers = self.many and re.fullmatch(r"[0-9\s]+", item)  # `3 1` is two choices
        text, cf = (item, 1.0) if numbers else _split(item, _BARE)
        first, _space, rest = text.partition(" ")
        if rest and first.lower() in ("not", _("not")) and not self._named(text):
            text, cf = rest.strip(), -cf
        several = self.many and not self._named(text) and not self._fitting(text)
        words = [word for word in text.split() if word.lower() not in ("and", _("and"))] if several else [text]
        return [(self._choice(word), cf) for word in words]

    def _choice(self, text: str) -> Any:
        if named := self._named(text):
            return named[0]
        self.exact, choices = False, self.question.choices
        if re.fullmatch("[0-9]{1,6}", text) and has_menu_numbers(self.question) and 0 < int(text) <= len(choices):
            return choices[int(text) - 1]
        fitting = [] if re.fullmatch(_NUMBER, text) else self._fitting(text)
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            raise Error(
                _("'{text}' could be {choices}. Type more of it.").format(
                    text=text, choices=any_of([wording(self.question, c) for c in fitting])
                )
            )
        near = nearest(text, [*self.question.wordings, *(_shown(self.question, choice) for choice in choices)])
        hint = near and _("Did you mean {text}?").format(text=near)
        by_number = self.question.wordings and self.question.type != "yes/no" and has_menu_numbers(self.question)
        takes = _("Type its number in the menu.") if by_number else _takes(self.question)
        raise Error(" ".join(filter(None, [_("'{text}' is not a choice.").format(text=text), hint, takes])))
