"""A language other than plain English: its words from catalogues, and its numbers and dates from Babel."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime
from functools import cache, cached_property
from typing import Any

import babel
from babel import dates, numbers

from educe.errors import Error
from educe.translation import N_, Language
from educe.translation.catalogues import SHIPPED, Catalogue, forms, key_of, plural_rule, source

_TAG = re.compile(r"[a-zA-Z]{2,3}(?:[-_][a-zA-Z0-9]{2,8}){0,2}")
_MARK = re.compile(r"(?<=[0-9])[.,](?=[0-9])")
_WORD = re.compile(r"[^\W\d_]+")
_JOINERS = N_("st, nd, rd, th, of, at")  # the words in a typed date that say nothing
_SHORT_DATE = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4})(?![0-9])")


def standard_tag(written: str) -> str:
    """Such as de-CH, for `de_ch`."""
    try:
        if _TAG.fullmatch(written):
            return str(babel.Locale.parse(written.replace("-", "_"))).replace("_", "-")
    except (ValueError, babel.UnknownLocaleError):
        pass
    raise Error(f"there is no language {written[:40]!r}. Give its code, such as de, es, fr or de-CH")


def lineage(tag: str) -> list[str]:
    """The names that its catalogues may have, the most general first: de, de_CH, de-CH."""
    parts = tag.split("-")
    return list(dict.fromkeys(joint.join(parts[: end + 1]) for end in range(len(parts)) for joint in "_-"))


@cache
def _shipped(name: str) -> Catalogue:
    return Catalogue(SHIPPED / f"{name}.po").read()


def _bare(word: str) -> str:
    """People leave accents out."""
    return "".join(c for c in unicodedata.normalize("NFD", word.casefold()) if not unicodedata.combining(c))


class Locale(Language):
    """It is filled while its knowledge base loads, and never changes afterwards."""

    def __init__(self, tag: str) -> None:
        self.tag, self.english = tag, tag.partition("-")[0] == "en"
        self.decimal = numbers.get_decimal_symbol(self.data)
        self._marks = {".": self.decimal, ",": numbers.get_group_symbol(self.data)}
        self.sentences: dict[str, str] = {}
        self.plurals: dict[str, tuple[str, tuple[str, ...]]] = {}  # each with its catalogue's rule
        self.texts: dict[str, str] = {}
        for name in lineage(tag):
            if (SHIPPED / f"{name}.po").exists():
                self.learn(_shipped(name), None)

    def __reduce__(self) -> tuple[Any, ...]:
        return Locale, (self.tag,), {"sentences": self.sentences, "plurals": self.plurals, "texts": self.texts}

    @cached_property
    def data(self) -> babel.Locale:
        return babel.Locale.parse(self.tag, sep="-")

    def learn(self, catalogue: Catalogue, context: str | None) -> None:
        """Take educe's own sentences from it."""
        for each in catalogue.translated(context):
            if each.pluralizable:
                self.plurals[source(each)] = catalogue.plural_expr, forms(each)
            else:
                self.sentences[source(each)] = forms(each)[0]

    def gettext(self, text: str) -> str:
        return self.sentences.get(text, text)

    def ngettext(self, one: str, many: str, count: int) -> str:
        if one not in self.plurals:
            return super().ngettext(one, many, count)
        rule, texts = self.plurals[one]
        return texts[plural_rule(rule)(count) % len(texts)]

    def text(self, text: str) -> str:
        return self.texts.get(key_of(text), text) if self.texts else text

    def number(self, text: str) -> str:
        return _MARK.sub(lambda mark: self._marks[mark[0]], text)

    def percent(self, text: str) -> str:
        pattern = self.data.percent_formats[None]
        return f"{pattern.prefix[0]}{self.number(text)}{pattern.suffix[0]}"

    def day(self, day: date) -> str:
        text = dates.format_date(day, "long", self.data)
        if not isinstance(day, datetime):
            return text
        time = dates.format_time(day.time(), "medium" if day.second else "short", locale=self.data)
        return f"{text}, {time}{' UTC' * bool(day.tzinfo)}"

    def typed_date(self, text: str) -> str:
        joiners = list(map(_bare, self.gettext(_JOINERS).split(", ")))

        def in_english(word: re.Match[str]) -> str:
            return "" if (bare := _bare(word[0])) in joiners else self._months.get(bare, word[0])

        text = _WORD.sub(in_english, unicodedata.normalize("NFC", text)).strip()
        pattern = self.data.date_formats["short"].pattern
        order = "".join(dict.fromkeys(re.findall("[dMy]", pattern)))
        # Plain "en" is written both ways, so it settles no order.
        if (found := _SHORT_DATE.match(text)) and found[2] in pattern and order[-1] == "y" and self.tag != "en":
            day, month = map(int, found.group(1, 3) if order[0] == "d" else found.group(3, 1))
            return f"{found[4]}-{month:02}-{day:02}{text[found.end() :]}" if month <= 12 else text
        return text

    @cached_property
    def _months(self) -> dict[str, str]:
        english = dates.get_month_names(locale="en")
        return {
            _bare(name.rstrip(".")): english[number]
            for names in _month_names(self.data)
            for number, name in names.items()
        }


def _month_names(data: babel.Locale) -> Iterable[Any]:
    return (data.months[context][width] for context in ("format", "stand-alone") for width in ("wide", "abbreviated"))
