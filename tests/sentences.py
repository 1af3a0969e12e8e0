"""Finds educe's own translatable sentences. Run it to bring the catalogues up to date with them."""

import ast
import json
import re
from functools import cache
from pathlib import Path

from babel.messages.catalog import Message

import educe
from educe.explain.plain import phrases
from educe.files import write_atomically
from educe.translation import Plural
from educe.translation.catalogues import SHIPPED, Catalogue, forms, shipped

SOURCE = Path(educe.__file__).parent
_STRING = r'("(?:[^"\\\n]|\\.)*")'


def _in_phrases(entry):
    if isinstance(entry, str):
        yield from [entry] * bool(re.search(r"[^\s()]", re.sub(r"\{\w+\}", "", entry)))
    elif isinstance(entry, Plural):
        yield entry.one, entry.many
    elif isinstance(entry, tuple | dict):
        for each in entry.values() if isinstance(entry, dict) else entry:
            yield from _in_phrases(each)


def _in_python(text):
    for node in ast.walk(ast.parse(text)) if re.search(r"educe\.translation|gettext\(", text) else ():
        if isinstance(node, ast.Call) and node.args and all(isinstance(each, ast.Constant) for each in node.args):
            name, texts = getattr(node.func, "id", getattr(node.func, "attr", "")), [each.value for each in node.args]
            if name in ("_", "N_", "gettext", "Plural"):
                yield tuple(texts) if name == "Plural" else texts[0]


def _in_script(text):
    yield from map(json.loads, re.findall(rf"\b_\(\s*{_STRING}", text))
    yield from (tuple(map(json.loads, pair)) for pair in re.findall(rf"\bplural\(\s*{_STRING},\s*{_STRING}", text))


def sentences():
    """Each with a file that has it. One whose form depends on a count is a pair."""
    readers = {".py": _in_python, ".js": _in_script, ".html": re.compile(r"\[\[(.*?)\]\]").findall}
    constants = tuple(value for name, value in vars(phrases).items() if name.isupper() and name[0] != "_")
    found = dict.fromkeys(_in_phrases(constants), "explain/plain/phrases.py")
    for path in sorted(path for path in SOURCE.rglob("*") if path.suffix in readers):
        for each in readers[path.suffix](path.read_text("utf-8")):
            found.setdefault(each, path.relative_to(SOURCE).as_posix())
    return found


def _words(text):
    return set(re.findall(r"[^\W\d_]+", text.lower()))


@cache
def _vocabulary(language):
    paths = SHIPPED / f"{language}.po", educe.examples()["car"].with_suffix(f".{language}.po")
    known = " ".join(form for path in paths for each in Catalogue(path).read().translated(None) for form in forms(each))
    return _words(re.sub(r"\{\w+\}", " ", known))


def foreign_words(text, language):
    """Those that are in no translation of educe's sentences or of car's texts."""
    return _words(text) - _vocabulary(language)


def updated(language):
    catalogue = Catalogue(SHIPPED / f"{language}.po").read()
    blank = ("",) * catalogue.num_plurals
    catalogue.keep_only(
        Message(id, "" if isinstance(id, str) else blank, [(file, None)]) for id, file in sentences().items()
    )
    catalogue.obsolete.clear()
    return catalogue


if __name__ == "__main__":
    for language in shipped():
        catalogue = updated(language)
        write_atomically(catalogue.path, catalogue.to_bytes())
        print(f"{catalogue.path}: {len(catalogue) - len(catalogue.translated(None))} to translate")
