"""Loads knowledge bases, through the cache."""

from __future__ import annotations

import os
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from educe.api.knowledge_base import KnowledgeBase
from educe.cache import Entry
from educe.collector import collector_paused
from educe.engine.preparing import is_large_adviser, prepare
from educe.errors import Diagnostic, Error, as_text
from educe.files import as_path, check_length, decode, read_bytes
from educe.names import did_you_mean, fold, listed
from educe.translation import ENGLISH, Language
from educe.tuples import NamedTuple

if TYPE_CHECKING:
    from educe.compiler.host import Functions
    from educe.language.ir.rulebase import RuleBase

_WORTH_CACHING = 20_000  # characters of a text that comes from no file


def examples() -> dict[str, Path]:
    """The knowledge bases that come with educe, by name."""
    return {path.stem: path for path in sorted(Path(import_module("educe.kb").__path__[0]).glob("*.kb"))}


def load(
    path: str | os.PathLike[str],
    *,
    functions: Functions | None = None,
    partial: bool = False,
    language: str | None = None,
) -> KnowledgeBase:
    """Load a file, or an example by its name. Raises LoadError with every fault in it.

    `functions` supplies those that it declares. With `partial`, one that is missing fails only when it is called.
    `language` is the one to advise in, if not its own.
    """
    file = _find(as_path(path))
    return _load(read_bytes(file), str(file), file, file.parent, functions, partial, language)


def loads(
    text: str,
    *,
    name: str = "<text>",
    folder: str | os.PathLike[str] = ".",
    functions: Functions | None = None,
    partial: bool = False,
    language: str | None = None,
) -> KnowledgeBase:
    """Load a text. Errors call it `name`, and the files that it names are found in `folder`."""
    if not isinstance(text, str):
        raise Error(f"a text is needed, not a {type(text).__name__}")
    check_length("this text", len(text))
    return _load(text, as_text(name), None, as_path(folder), functions, partial, language)


class Draft(NamedTuple):
    """With errors, the rule base holds what could be made of the rest."""

    rulebase: RuleBase
    errors: list[Diagnostic]


def draft(text: str, name: str, path: Path | None, folder: Path, buffers: Mapping[Path, str]) -> Draft:
    """Check a text that is being edited, with other unsaved `buffers`. Nothing is written, and no host is needed."""
    from educe.language.check.checker import examine

    with collector_paused():
        rulebase, _, errors = examine(text, name, path, folder, buffers)
        return Draft(rulebase, errors)


def _find(path: Path) -> Path:
    if os.path.isfile(path) or len(path.parts) != 1:
        return path
    shipped = examples()
    if example := shipped.get(fold(path.name).removesuffix(".kb")):
        return path if path.suffix else example
    if os.path.exists(path) or path.suffix:
        return path
    nearby = [*shipped, *(file.name for file in Path().glob("*.kb"))]
    hint = did_you_mean(path.name, nearby, f"The examples are {listed(shipped, 'and')}.")
    raise Error(f"there is no file or example named {path}. {hint}")


def _load(
    source: str | bytes,
    name: str,
    path: Path | None,
    folder: Path,
    functions: Functions | None,
    partial: bool,
    language: str | None,
) -> KnowledgeBase:
    cached = path is not None or len(source) > _WORTH_CACHING
    with collector_paused() as collecting:
        data = source if isinstance(source, bytes) else source.encode("utf-8", "surrogatepass")
        entry = Entry(data, os.fsencode(name), os.fsencode(folder.absolute())) if cached else None
        rulebase = entry.read() if entry else None
        if rulebase is None:
            from educe.language.check.checker import check

            rulebase, files = check(decode(source) if isinstance(source, bytes) else source, name, path, folder)
            if entry:
                entry.write(rulebase, files)
        if rulebase.functions or functions is not None:
            from educe.consultation.functions import supply

            functions = supply(rulebase, {} if functions is None else functions, partial)
        kb = KnowledgeBase(rulebase, path and path.absolute(), functions, _language(rulebase, path, language))
        if rulebase.best_first or is_large_adviser(rulebase):
            prepare(kb._base.askability, collecting)
        return kb


def _language(rulebase: RuleBase, path: Path | None, wanted: str | None) -> Language:
    """English needs no Babel, unless it is asked for by name and the base has a translation into it."""
    tag = rulebase.language or None if wanted is None else wanted
    translations = (f"{os.path.splitext(name)[0]}.en.po" for name in rulebase.sources.names)
    if tag is None or tag == "en" and not any(map(os.path.lexists, translations)):
        return ENGLISH
    from educe.authoring.wordings import language_of

    return language_of(rulebase, path, wanted if wanted is None else as_text(wanted, "a language's code"))
