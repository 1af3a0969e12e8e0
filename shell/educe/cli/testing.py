"""`educe test`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from educe import Error, KnowledgeBase
from educe.cli.suites import gather
from educe.console.screen import Screen, counted
from educe.files import write_atomically

if TYPE_CHECKING:
    from educe.authoring.testing.coverage import Coverage
    from educe.authoring.testing.runner import Result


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
