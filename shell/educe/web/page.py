"""The page's files, and its HTML in a knowledge base's language."""

from __future__ import annotations

import re
from html import escape
from importlib.resources import files
from typing import Any

from educe import KnowledgeBase
from educe.translation import ENGLISH, Language
from educe.web.messages import encode

_HOLE = re.compile(r"\{(title|language|words)\}|\[\[(.*?)\]\]")  # a sentence to translate stands in [[...]]


def title(kb: KnowledgeBase) -> str:
    return kb.title or (kb.path.stem if kb.path else kb._base.language.gettext("Consultation"))


def page_file(name: str) -> str:
    return (files("educe.web") / "static" / name).read_text("utf-8")


def filled(page: str, kb: KnowledgeBase) -> str:
    """In one pass, so that no text of a user's is taken for a hole."""
    language = kb._base.language
    holes = {
        "title": escape(title(kb)).replace("\n", " "),
        "language": language.tag,
        "words": as_data(_words(language)),
    }
    return _HOLE.sub(lambda found: holes[found[1]] if found[1] else escape(language.gettext(found[2])), page)


def as_data(data: Any) -> str:
    """JSON for a script element, in which no text can end the element."""
    return encode(data).decode().strip().replace("<", "\\u003c")


def _words(language: Language) -> dict[str, Any]:
    """What `words.js` reads."""
    marks = {mark: language.number(f"0{mark}0")[1:-1] for mark in ".,"}
    found = {"sentences": {}, "plurals": {}, "marks": marks, "percentage": language.percent("0")}
    if language is ENGLISH:
        return found
    from educe.translation.catalogues import plural_rule
    from educe.translation.locales import Locale

    assert isinstance(language, Locale)
    folder = files("educe.web") / "static"
    scripts = "".join(page_file(file.name) for file in folder.iterdir() if file.name.endswith(".js"))
    sentences = {text: each for text, each in language.sentences.items() if f'"{text}"' in scripts}
    plurals = {
        text: {"forms": forms, "chosen": list(map(plural_rule(rule), range(200)))}
        for text, (rule, forms) in language.plurals.items()
        if f'"{text}"' in scripts
    }
    return found | {"sentences": sentences, "plurals": plurals}
