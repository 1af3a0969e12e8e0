"""The language that a person is advised in.

A sentence for that person is marked with `_` or `Plural`, and has its translations in the gettext catalogues here.
The language belongs to the knowledge base. Whatever words things for it does so inside `speaking(language)`, which
holds for one thread or task, so that bases in several languages work side by side. English needs no catalogue, and
this module imports nothing for the others.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Any


class Language:
    """As it stands, English. `locales.Locale` is any other."""

    tag = "en"

    def gettext(self, text: str) -> str:
        return text

    def ngettext(self, one: str, many: str, count: int) -> str:
        return one if count == 1 else many

    def number(self, text: str) -> str:
        """From a number as English shows it, such as `-1,200.50`."""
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
    """The class of a module whose constants are all sentences, or tuples or dicts of them. Reading one translates it."""

    def __getattribute__(self, name: str) -> Any:
        found = super().__getattribute__(name)
        return found if spoken() is ENGLISH or not name.isupper() else _translated(found)


def _translated(entry: Any) -> Any:
    if isinstance(entry, tuple):
        return tuple(map(_translated, entry))
    if isinstance(entry, dict):
        return {key: _translated(each) for key, each in entry.items()}
    return _(entry) if isinstance(entry, str) else entry
