"""`educe check`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from educe import Error, KnowledgeBase, LoadError
from educe.cli.suites import gather
from educe.console.screen import Screen, counted
from educe.errors import Diagnostic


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
            _show(warnings, shown)
            failed = strict and bool(warnings)
            errors += [LoadError(warnings)] * failed
            summary = _summary(kb, warnings)
        else:
            errors.append(kb)
            click.echo(str(kb), err=True)
            failed, summary = True, counted(len(kb.diagnostics) if isinstance(kb, LoadError) else 1, "error")
        screen.say(f"{name}: {summary}", lead="FAIL  " if failed else "ok    ", lead_style="bad" if failed else "good")
    return errors


def _fragments(loaded: Mapping[str, KnowledgeBase]) -> set[str]:
    """The files that are judged only as parts of others. Of two that include each other, the first is judged."""
    fragments, included = set(), set[Path]()
    for name, kb in sorted(loaded.items(), key=lambda item: -len(item[1].files)):
        if kb.path and kb.path.resolve() in included:
            fragments.add(name)
        included.update(kb.files)
    return fragments


def _show(warnings: Sequence[Diagnostic], shown: set[Diagnostic]) -> None:
    for warning in warnings:
        if (same := warning._replace(file=os.path.realpath(warning.file))) not in shown:
            shown.add(same)
            click.echo(str(warning._replace(message=f"warning: {warning.message}")), err=True)


def _summary(kb: KnowledgeBase, warnings: Sequence[Diagnostic]) -> str:
    sizes = {"attribute": len(kb.attributes()), "rule": len(kb.rules()), "test": len(kb.tests())}
    sizes |= {noun: len(all_) for noun, all_ in (("network", kb.networks()), ("warning", warnings)) if all_}
    return ", ".join(counted(size, noun) for noun, size in sizes.items())
