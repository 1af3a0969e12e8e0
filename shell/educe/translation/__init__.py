"""The language that a person is advised in.

A sentence for that person is marked with `_` or `Plural`, and has its translations in the gettext catalogues here.
The language belongs to the knowledge base. Whatever words things for it does so inside `speaking(language)`, which
holds for one thread or task, so that bases in several languages work side by side. English needs no catalogue, and
this module imports nothing for the others.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from functools import wraps
from types import ModuleType
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


class Language:
    """As it stands, English. `locales.Locale` is any other."""

    tag = "en"
    english = True  # educe's own sentences are English, as they are in en-US too
    decimal = "."  # the mark before a fraction

    def __reduce__(self) -> str | tuple[Any, ...]:
        return "ENGLISH"

    def gettext(self, text: str) -> str:
        """One of educe's own sentences."""
        return text

    def ngettext(self, one: str, many: str, count: int) -> str:
        return one if count == 1 else many

    def text(self, text: str) -> str:
        """One of the knowledge base's own texts or names. With no translation it stays as it is."""
        return text

    def number(self, text: str) -> str:
        """From a number as English shows it, such as `-1,200.50`."""
        return text

    def percent(self, text: str) -> str:
        return f"{text}%"

    def day(self, day: date) -> str:
        return str(day)

    def typed_date(self, text: str) -> str:
        """With its month in English, or as year-month-day if it is written in this language's own short form."""
        return text


ENGLISH = Language()
_spoken = ContextVar("language", default=ENGLISH)
spoken = _spoken.get


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    token = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(token)


def in_its_language(function: F) -> F:
    """Speaks the `language` of the first argument. It suits no generator, which runs after the call."""

    @wraps(function)
    def speak(owner: Any, /, *arguments: Any, **options: Any) -> Any:
        if owner.language is spoken():
            return function(owner, *arguments, **options)
        with speaking(owner.language):
            return function(owner, *arguments, **options)

    return cast(F, speak)


def _(text: str) -> str:
    """A sentence in the language that is being spoken. Its holes are named, and are filled afterwards."""
    return spoken().gettext(text)


def N_(text: str) -> str:
    """Marks a sentence that is kept in English, to be given to `_` when it is needed."""
    return text


class Plural:
    """A sentence whose form depends on its hole `count`."""

    def __init__(self, one: str, many: str) -> None:
        self.one, self.many = one, many

    def format(self, count: int, **holes: object) -> str:
        language = spoken()
        return language.ngettext(self.one, self.many, count).format(count=language.number(f"{count:,}"), **holes)


class Phrasebook(ModuleType):
    """The class of a module whose constants are sentences, or tuples or dicts of them. Reading one translates it."""

    def __getattribute__(self, name: str) -> Any:
        found = super().__getattribute__(name)
        return found if spoken() is ENGLISH or not name.isupper() else _translated(found)


def _translated(entry: Any) -> Any:
    if isinstance(entry, tuple):
        return tuple(map(_translated, entry))
    if isinstance(entry, dict):
        return {key: _translated(each) for key, each in entry.items()}
    return _(entry) if isinstance(entry, str) else entry
