"""Reads and writes gettext catalogues. Babel parses them, and what it would pass over in silence is refused here."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from gettext import c2py
from pathlib import Path
from string import Formatter

from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import PoFileError, PoFileParser, write_po

from educe.errors import Diagnostic, LoadError
from educe.files import plain_lines, read_text

SHIPPED = Path(__file__).parent  # holds educe's own sentences, as LANGUAGE.po
OWN = "educe"  # the context of those sentences in a knowledge base's catalogue
MAX_TEXT = 10_000  # characters of one translation
MAX_FORMS = 6

_LINE = re.compile(r'(?:(msgctxt|msgid|msgid_plural|msgstr|msgstr\[[0-9]\])[ \t]*)?("(?:[^"\\]|\\[\\"abfnrtv])*+")')
_FOLLOWS = {
    "": ("msgctxt", "msgid"),
    "msgctxt": ("msgid",),
    "msgid": ("msgid_plural", "msgstr"),
    "msgid_plural": ("msgstr[]",),
    "msgstr": ("msgctxt", "msgid"),
    "msgstr[]": ("msgstr[]", "msgctxt", "msgid"),
}


def shipped() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.po"))


def key_of(text: str) -> str:
    """A text is the same wherever its lines are broken."""
    return " ".join(text.split())


@cache
def plural_rule(expression: str) -> Callable[[int], int]:
    """`c2py` takes only gettext's own arithmetic, so a catalogue can run no code."""
    return c2py(expression)


class Catalogue(Catalog):
    """A file's entries, which keep their lines for errors."""

    def __init__(self, path: Path, language: str | None = None) -> None:
        super().__init__(language, fuzzy=False, charset="utf-8")
        self.path, self.lines = path, list[str]()

    def fault(self, line: int | None, message: str, suggestion: str = "") -> Diagnostic:
        source = self.lines[line - 1] if line else ""
        return Diagnostic(message, str(self.path), line or 0, 0, source, suggestion)

    def read(self) -> Catalogue:
        self.lines = plain_lines(read_text(self.path).removeprefix("\ufeff")).split("\n")
        parser = PoFileParser(self, abort_invalid=True)
        try:
            parser.parse(self._checked_lines())
        except PoFileError as error:
            raise LoadError([self.fault(error.lineno + 1, "this entry cannot be read", str(error))]) from None
        except (ValueError, LookupError) as error:
            raise LoadError([self.fault(parser.offset + 1, f"this entry cannot be read: {error}")]) from None
        return self

    def _checked_lines(self) -> Iterator[str]:
        """Babel would take any two characters for the quotes, and the keywords in any order."""
        last, start = "", 0
        for number, line in enumerate(map(str.strip, self.lines), 1):
            if not line or line[0] == "#":
                yield line
                continue
            if not (found := _LINE.fullmatch(line)) or not (found[1] or last):
                hint = 'Write msgid "TEXT", and below it msgstr "TRANSLATION". Inside the quotes, write \\" and \\\\.'
                raise LoadError([self.fault(number, "this is no line of a gettext catalogue", hint)])
            if found[1]:
                if (keyword := re.sub("[0-9]", "", found[1])) not in _FOLLOWS[last]:
                    raise LoadError([self.fault(number, f"{_FOLLOWS[last][-1]} is expected here, not {found[1]}")])
                last, start = keyword, number
            yield f"{found[1] or ''} {found[2]}"
        if last and not last.startswith("msgstr"):
            raise LoadError([self.fault(start, "the file ends before this entry's msgstr")])

    def __setitem__(self, id: str | tuple[str, ...] | list[str], message: Message) -> None:
        if id and (earlier := self.get(id, message.context)) and earlier.string != message.string:
            hint = f"The first is at line {earlier.lineno}. Keep one."
            raise LoadError([self.fault(message.lineno, "this text is translated twice", hint)])
        if any(len(form) > MAX_TEXT for form in forms(message)):
            raise LoadError([self.fault(message.lineno, f"a translation is at most {MAX_TEXT:,} characters long")])
        if not id:  # a template's header has a blank to be filled in, where the rule should be
            message.string = re.sub(r"Plural-Forms: nplurals=INTEGER.*\n?", "", str(message.string))
        super().__setitem__(id, message)
        if not id and not self._has_sound_plurals():
            hint = f"It takes at most {MAX_FORMS} forms, as in: nplurals=2; plural=(n != 1);"
            raise LoadError([self.fault(message.lineno, "the header's Plural-Forms cannot be used", hint)])

    def _has_sound_plurals(self) -> bool:
        try:
            rule = plural_rule(self.plural_expr)
            return all(0 <= rule(count) < self.num_plurals <= MAX_FORMS for count in range(200))
        except (ValueError, ArithmeticError):
            return False

    def translated(self, context: str | None) -> list[Message]:
        """The entries that may be used: neither empty, nor marked fuzzy for a translator to look at again."""
        entries = (each for each in self if each.id and (each.context or None) == context and not each.fuzzy)
        return [each for each in entries if all(map(str.strip, forms(each)))]

    def keep_only(self, wanted: Iterable[Message]) -> None:
        """Take these entries, with the translations that are here. Any other is set aside, and never lost."""
        old = {(each.context, key_of(source(each))): each for each in (*self.obsolete.values(), *self) if each.id}
        for each in [each for each in self if each.id]:
            self.delete(each.id, each.context)
        for each in wanted:
            each.flags.clear()  # Babel takes any % for a format
            if kept := old.pop((each.context, key_of(source(each))), None):
                each.user_comments, each.flags = kept.user_comments, kept.flags & {"fuzzy"}
                each.string = kept.string if kept.pluralizable == each.pluralizable else each.string
            self[each.id] = each
        self.obsolete = {(text, context or ""): each for (context, text), each in old.items() if any(forms(each))}

    def to_bytes(self) -> bytes:
        self.charset = "utf-8"
        write_po(data := io.BytesIO(), self, width=0)
        return data.getvalue()


def source(message: Message) -> str:
    return message.id if isinstance(message.id, str) else message.id[0]


def forms(message: Message) -> tuple[str, ...]:
    return (message.string,) if isinstance(message.string, str) else tuple(message.string or ("",))


def wrong_holes(wanted: Iterable[str], found: Iterable[str]) -> str:
    """What is wrong with the holes that a translation has, if anything is."""
    wanted, found = list(wanted), list(found)
    if strange := [hole for hole in found if hole not in wanted]:
        return f"its translation has {{{strange[0]}}}, which this text does not"
    missing = [hole for hole in wanted if hole not in found]
    return f"its translation lacks {{{missing[0]}}}" if missing else ""


def sentence_faults(catalogue: Catalogue, context: str | None) -> Iterator[Diagnostic]:
    """educe's own sentences are filled by `str.format`, so a translation may have their holes and nothing else."""
    for each in catalogue.translated(context):
        for form in forms(each):
            wanted = _holes(each.id[-1] if each.pluralizable else source(each))
            spared = ["count"] * (each.pluralizable and "count" in wanted)  # "one more" needs no figure
            try:
                problem = wrong_holes(wanted, [*_holes(form), *spared])
            except ValueError:
                problem = "its translation has a brace that is not closed, or not opened"
            if problem:
                yield catalogue.fault(each.lineno, problem, "Keep each {...} just as it is.")
                break


def _holes(text: str) -> list[str]:
    fields = (field for field in Formatter().parse(text) if field[1] is not None)
    return [f"{name}{f'!{shown}' if shown else ''}{f':{form}' if form else ''}" for _, name, form, shown in fields]
