"""`educe graph`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import click

import educe
from educe.api.graphs import graph
from educe.authoring.graphs.graph import Graph, format_of
from educe.cli.results import informed
from educe.console.screen import Screen
from educe.files import NETWORK_SUFFIXES, read_bytes


def draw(
    kb: str,
    *,
    output: Path | None = None,
    kind: str | None = None,
    about: str | None = None,
    how: str | None = None,
    facts: Sequence[str] = (),
    tell: Sequence[str] = (),
) -> None:
    if about is not None and how is not None:
        raise click.UsageError("Give either --about or --how.")
    if output and (kind or format_of(output)) != format_of(output):
        raise click.UsageError(f"--format {kind} does not fit the ending of the file's name. Leave it out.")
    found = _graph(kb, about, how, facts, tell)
    if output:
        found.save(output)
        Screen().say(f"Wrote {output}.")
    else:
        click.echo((found.svg() if kind == "svg" else found.dot()).encode(), nl=False)


def _graph(name: str, about: str | None, how: str | None, facts: Sequence[str], tell: Sequence[str]) -> Graph:
    asked = bool(how is not None or facts or tell)
    if _is_network_file(path := Path(name)):
        from educe.authoring.graphs.network_graph import network_graph
        from educe.families.networks.formats import read_network
        from educe.importers import convert

        if not asked and about is None:  # so it may be too large for inference
            return network_graph(path.name, read_network(path, read_bytes(path)))
        kb = educe.loads(convert(path), name=name)
    else:
        kb = educe.load(name, partial=not asked)
    if not asked:
        return graph(kb, about)
    consultation = informed(kb, facts, tell)
    return graph(consultation, about) if how is None else graph(consultation.how(how))


def _is_network_file(path: Path) -> bool:
    """A knowledge base may start with the word `network` too, so its name decides."""
    return path.suffix.lower() in (*NETWORK_SUFFIXES, ".xml", ".gz")
