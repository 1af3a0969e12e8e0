"""The words that may be typed at any question: those of the language that is spoken, and the English ones always."""

from __future__ import annotations

from collections.abc import Collection

from educe.names import listed, typed_form
from educe.translation import N_, _

# A translation lists as many words as its language has, with commas between.
YES = N_("y, ye, yes, yeah, yep")
NO = N_("n, no, none, nope, no more")
UNKNOWN = N_("unknown, don't know, dont know")
DENIALS = N_("no, not, never, none, without, non, neither, nor, hardly, cannot, isn't, doesn't, won't")
NONE = N_("none, []")


def forms(words: str) -> list[str]:
    return [_form(word) for word in f"{_(words)},{words}".split(",")]


def is_one_of(text: str, words: str) -> bool:
    return _form(text) in forms(words)


def _form(text: str) -> str:
    return typed_form(text.replace("’", "'"))


def yes_or_no(text: str) -> bool | None:
    word = text.strip("¡.! ")
    return True if is_one_of(word, YES) else False if is_one_of(word, NO) else None


def any_of(choices: Collection[str]) -> str:
    """For a refusal. A long list is cut."""
    return listed(choices, _("or"), _("{count} more"))
