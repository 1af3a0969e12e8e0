"""`educe check` and `educe test`, on the knowledge bases that paths name."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

import educe
from educe import Error, KnowledgeBase, LoadError
from educe.console.screen import Screen, counted
from educe.errors import Diagnostic
from educe.files import read_text, write_atomically

if TYPE_CHECKING:
    from educe.authoring.testing.coverage import Coverage
    from educe.authoring.testing.runner import Result


def gather(paths: Sequence[str], partial: bool = False) -> dict[str, KnowledgeBase | Error]:
    """Each file once, loaded or with its error. A fragment that only loads as part of another is left out."""
    found: dict[str, KnowledgeBase | Error] = {}
    seen = set()
    for path in paths:
        try:
            names = list(_walk(path)) if os.path.isdir(path) else [path]
        except OSError as error:
            found[path], names = Error(f"cannot read {error.filename}: {error.strerror}"), []
        if not names and path in educe.examples():
            names = [path]  # a folder that happens to have an example's name
        for name in names:
            if (real := os.path.realpath(name)) not in seen:
                seen.add(real)
                found[name] = _load(name, partial)
    included = {file for kb in found.values() if isinstance(kb, KnowledgeBase) for file in kb.files}
    return {
        name: kb if isinstance(kb, KnowledgeBase) else as_part(Path(name), kb, partial)
        for name, kb in found.items()
        if isinstance(kb, KnowledgeBase) or Path(os.path.realpath(name)) not in included
    }


def as_part(path: Path, error: Error, partial: bool = False) -> Error:
    """If a file loads as part of another, in its folder or the one above, keep its first error and name the other."""
    if not isinstance(error, LoadError) or not path.is_file():
        return error
    real = path.resolve()
    for other in (each for folder in real.parents[:2] for each in sorted(folder.glob("*.kb")) if each != real):
        with suppress(Error):
            if other.is_file() and real.name in read_text(other) and real in educe.load(other, partial=partial).files:
                whole = os.path.relpath(other)
                hint = f"This file does not load alone. It is included by {whole}, so name that instead."
                return LoadError([error.diagnostics[0]._replace(suggestion=hint)])
    return error


def _walk(folder: str) -> Iterator[str]:
    """Hidden files and virtual environments hold nobody's own work."""

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and not os.path.exists(Path(parent, name, "pyvenv.cfg"))
        )
        for name in sorted(files):
            if name.lower().endswith(".kb") and name[0] != ".":
                yield str(Path(parent, name))


def _load(name: str, partial: bool) -> KnowledgeBase | Error:
    try:
        return educe.load(name, partial=partial)
    except Error as error:
        return error


# `educe check`


def check_files(paths: Sequence[str], strict: bool = False) -> list[Error]:
    """The errors. With `strict`, a file's warnings count as a LoadError."""
    screen, errors, found = Screen(), list[Error](), gather(paths, partial=True)
    if not found:
        raise Error(f"there is no .kb file in {', '.join(paths)}")
    fragments = _fragments({name: kb for name, kb in found.items() if isinstance(kb, KnowledgeBase)})
    shown: set[Diagnostic] = set()
    for name, kb in found.items():
        if isinstance(kb, KnowledgeBase):
            warnings = [] if name in fragments else kb.warnings()
            _show_warnings(warnings, shown)
            failed = strict and bool(warnings)
            errors += [LoadError(warnings)] * failed
            summary = _summary(kb, warnings)
        else:
            errors.append(kb)
            click.echo(str(kb), err=True)
            failed, summary = True, counted(len(kb.diagnostics) if isinstance(kb, LoadError) else 1, "error")
        screen.say(f"{name}: {summary}", lead="FAIL  " if failed else "ok    ", lead_style="bad" if failed else "good")
        if isinstance(kb, KnowledgeBase) and name not in fragments:
            for model in map(kb._base.attributes.__getitem__, kb._base.rulebase.models.values()):
                if model.source and (summary := model.source.summary()):
                    screen.say(f"{model.name}: {summary}", lead="      ")
    return errors


def _fragments(loaded: Mapping[str, KnowledgeBase]) -> set[str]:
    """The files that are judged only as parts of others. Of two that include each other, the first is judged."""
    fragments, included = set(), set[Path]()
    for name, kb in sorted(loaded.items(), key=lambda item: -len(item[1].files)):
        if kb.path and kb.path.resolve() in included:
            fragments.add(name)
        included.update(kb.files)
    return fragments


def _show_warnings(warnings: Sequence[Diagnostic], shown: set[Diagnostic]) -> None:
    for warning in warnings:
        if (same := warning._replace(file=os.path.realpath(warning.file))) not in shown:
            shown.add(same)
            click.echo(str(warning._replace(message=f"warning: {warning.message}")), err=True)


def _summary(kb: KnowledgeBase, warnings: Sequence[Diagnostic]) -> str:
    sizes = {"attribute": len(kb.attributes()), "rule": len(kb.rules()), "test": len(kb.tests())}
    sizes |= {noun: len(all_) for noun, all_ in (("network", kb.networks()), ("warning", warnings)) if all_}
    return ", ".join(counted(size, noun) for noun, size in sizes.items())


# `educe test`


class Tally(NamedTuple):
    passed: int
    failed: int
    unloaded: int


def run_tests(paths: Sequence[str], junit: Path | None, coverage: bool = False) -> Tally:
    if junit and junit.suffix.lower() == ".kb":  # as in `educe test --junit *.kb`
        raise Error(f"--junit would overwrite {junit}. Name a file for the report, such as results.xml.")
    screen, meter = Screen(), None
    if coverage:
        from educe.authoring.testing.coverage import Meter

        meter = Meter()
    suites: dict[str, list[Result] | Error] = {}
    for name, kb in gather(paths).items():
        if isinstance(kb, KnowledgeBase):
            suites[name] = results = meter.run(kb._base) if meter else kb.test()
            _show_results(screen, name, results)
        else:
            suites[name] = kb
            click.echo(str(kb), err=True)
    verdicts = [result.passed for suite in suites.values() if isinstance(suite, list) for result in suite]
    tally = Tally(sum(verdicts), verdicts.count(False), sum(isinstance(s, Error) for s in suites.values()))
    if meter and tally.unloaded < len(suites):
        _show_coverage(screen, meter.coverage())
    _show_tally(screen, tally)
    if junit:
        from educe.authoring.testing.junit import to_xml

        write_atomically(junit, to_xml(suites))
    return tally


def _show_results(screen: Screen, name: str, results: list[Result]) -> None:
    failed = [result for result in results if not result.passed]
    if not results:
        screen.say(f"{name}: no tests", lead="--    ", lead_style="faint")
    elif not failed:
        screen.say(f"{name}: {counted(len(results), 'test')}", lead="ok    ", lead_style="good")
    for result in failed:
        screen.gap()
        screen.say(f"{name}: {result.name}", "strong", lead="FAIL  ", lead_style="bad")
        for failure in result.failures:
            screen.verbatim(str(failure))
        screen.gap()


def _show_coverage(screen: Screen, coverage: Coverage) -> None:
    if coverage.gaps:
        screen.heading("Not exercised")
    for gap in coverage.gaps:
        screen.verbatim(" ".join(str(gap).splitlines()))  # one line each, however narrow the terminal, for editors
    screen.gap()
    screen.say(coverage.summary(), "warning" if coverage.gaps else "good")


def _show_tally(screen: Screen, tally: Tally) -> None:
    screen.gap()
    if not any(tally):
        screen.say('No test was found. A test starts with: test "its name":', "bad")
        return
    parts = [f"{tally.passed} passed", f"{tally.failed} failed"]
    if tally.unloaded:
        parts.append(f"{counted(tally.unloaded, 'file')} not loaded")
    screen.say(", ".join(parts), "bad" if tally.failed or tally.unloaded else "good")
