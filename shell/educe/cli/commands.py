"""The `educe` command. Each subcommand imports what it needs, so that `run` starts fast."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import educe
from educe.collector import collect_seldom
from educe.console.screen import Screen, described, plain_warnings, prepare_streams
from educe.errors import one_line
from educe.files import write_atomically
from educe.names import nearest
from educe.translation import speaking

if TYPE_CHECKING:
    from educe.batch.files.job import Job

FAILED, BAD_INPUT = 1, 2
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


@contextmanager
def _noting_interrupts() -> Iterator[None]:
    """Ctrl-C may land where it cannot be raised, as in a closing generator, or in polars, which then fails."""
    usual, lost = sys.unraisablehook, list[bool]()
    sys.unraisablehook = lambda failure: lost.append(True) if failure.exc_type is KeyboardInterrupt else usual(failure)
    try:
        yield
    except Exception:
        if lost:
            raise KeyboardInterrupt from None
        raise
    finally:
        sys.unraisablehook = usual


class _Educe(click.Group):
    """Takes `educe KB` for `educe consult KB`, and turns every exception into an exit status."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        collect_seldom()
        return super().__call__(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        word = args[0]
        if word not in self.commands and not word.startswith("-"):
            meant = nearest(word, self.commands)
            if Path(word).suffix or os.path.isfile(word) or word in educe.examples():
                args = ["consult", *args]
            elif meant or args[1:]:
                ctx.fail(f"No such command '{one_line(word)}'." + (f" Did you mean {meant}?" if meant else ""))
            else:
                args = ["consult", word]
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        prepare_streams()
        try:
            with plain_warnings(lambda line: click.echo(line, err=True)), _noting_interrupts():
                status = super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            # Python remembers an interrupt that left an `eval`, as in making a namedtuple, until the next `eval`,
            # and would end the process by the signal in place of this status.
            eval("0")
            status = _INTERRUPTED
        except Exception as error:
            if isinstance(error, OSError):  # or Python would fail to flush the same output again as it exits
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            status = _PIPE_CLOSED if isinstance(error, BrokenPipeError) else BAD_INPUT
            if status == BAD_INPUT:
                click.echo(described(error), err=True)
        ctx.exit(status or 0)


@click.group(
    cls=_Educe,
    invoke_without_command=True,
    subcommand_metavar="[KB | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="educe", prog_name="educe", message="%(prog)s %(version)s")
@click.pass_context
def main(ctx: click.Context) -> None:
    """An expert-system shell. To try it: educe car

    A KB is the path of a knowledge base, or the name of an example. The exit status is 0 if all is
    well, 1 for a failed test, a failed check or a conflict, and 2 for bad usage or input.
    """
    if ctx.invoked_subcommand is None:
        ctx.exit(ctx.invoke(consult))


_language = click.option("--language", metavar="CODE", help="Advise in this language, such as de, es, fr or de-CH.")


def _entity_files(context: click.Context, option: click.Parameter, texts: list[str]) -> list[tuple[str, Path]]:
    pairs = [text.partition("=")[::2] for text in texts]
    if not all(map(all, pairs)):
        raise click.BadParameter("write ENTITY=FILE, as in member=members.csv")
    return [(name.strip(), Path(os.path.expanduser(file))) for name, file in pairs]


_instances = click.option(
    "--instances", metavar="ENTITY=FILE", multiple=True, callback=_entity_files, help="A file with a row for each one."
)


@main.command()
@click.argument("kb", required=False)
@_language
def consult(kb: str | None, language: str | None) -> int:
    """Be interviewed by a knowledge base (the default).

    With no KB it offers the examples. With piped input it writes a plain transcript.
    """
    from educe.repl.loop import converse

    return FAILED if converse(kb, language=language) else 0


@main.command()
@click.argument("kb")
@click.option("--facts", metavar="FILE", multiple=True, help="Facts in CSV, Excel, JSON or the rule language.")
@_instances
@click.option("--tell", metavar="TEXT", multiple=True, help="Facts, such as 'not lit, pressure = 0.5 cf 0.8'.")
@click.option("--show", metavar="EXPR", multiple=True, help="Print an expression's value, or a model, too.")
@click.option("--how", metavar="COND", multiple=True, help="Print a condition's proof too.")
@click.option("--how-to", metavar="COND", multiple=True, help="Print the changes that would make it believed too.")
@click.option("--explain", is_flag=True, help="Print the competing covers or the diagnoses in full too.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--report", metavar="FILE", type=Path, help="Write the web page's report to this .html file too.")
@_language
def run(
    kb: str, language: str | None, facts: list[str], tell: list[str], as_json: bool, report: Path | None, **parts: Any
) -> int:
    """Draw conclusions from given facts, asking nothing.

    The options may be repeated. What is told replaces what a file gives.
    """
    from educe.cli import results

    if report and report.suffix.lower() not in (".html", ".htm"):
        raise educe.Error(f"cannot write {report}: a report's file name must end in .html")
    consultation = results.informed(educe.load(kb, language=language), facts, tell, parts.pop("instances"))
    with speaking(consultation._case.language):
        if report:
            results.write_report(consultation, report)
        (results.print_json if as_json else results.print_text)(consultation, **parts)
    return FAILED if consultation.conflicts() else 0


@main.command()
@click.argument("kb")
@click.argument("cases", type=Path)
@click.option("-o", "--output", metavar="OUT", type=Path, help="The file for the results.")
@click.option("--show", metavar="EXPR", multiple=True, help="A column of results, in place of the goals. Repeatable.")
@_instances
@click.option("--per", metavar="ENTITY", help="Write a row for each of its instances, and not for each case.")
@click.option("--row", metavar="N", type=click.IntRange(1), help="Open the Nth case in the REPL instead.")
@click.option("--workers", metavar="N", type=click.IntRange(1, 256), help="Run on N local Dask workers.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@click.option(
    "--part-rows", metavar="N", type=click.IntRange(1), default=32_768, help="The most rows in one piece of work."
)
def batch(kb: str, cases: Path, output: Path | None, show: list[str], row: int | None, **options: Any) -> int:
    """Run one consultation for each row of a file.

    CASES and OUT are CSV, Excel, Parquet or JSON Lines. A row with a bad cell or a conflict has the
    cause in its last column, and makes the exit status 1.
    """
    if (output is None) == (row is None):
        raise click.UsageError("Give either -o OUT, or --row N to open one case.")
    if options["workers"] and options["scheduler"]:
        raise click.UsageError("Give either --workers or --scheduler.")
    from educe.cli.batches import run_batch

    loaded = educe.load(kb)
    job = _job(loaded, cases, options.pop("instances"))
    if output is None:
        from educe.repl.loop import converse

        return FAILED if converse(kb, educe.Consultation(loaded, job.case(row or 1))) else 0
    return FAILED if run_batch(job, output, show, **options).errors else 0


def _job(kb: educe.KnowledgeBase, cases: Path, instances: list[tuple[str, Path]]) -> Job:
    from datetime import date

    from educe.batch.files.job import Job

    return Job(kb._base, cases, date.today(), kb.files, instances)


@main.command()
@click.argument("old")
@click.argument("new")
@click.argument("cases", type=Path)
@click.option("-o", "--output", metavar="OUT", type=Path, help="Write each change to this file too.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@_instances
@click.option("--row", metavar="N", type=click.IntRange(1), help="Set the Nth case's two proofs side by side instead.")
def diff(old: str, new: str, cases: Path, output: Path | None, as_json: bool, row: int | None, instances: Any) -> int:
    """Show which cases an edit changed, and why.

    It runs both versions of a knowledge base on a file of cases, as batch does. The exit status is 1 if
    an outcome changed.
    """
    if row and (output or as_json):
        raise click.UsageError("--row goes with neither -o nor --json.")
    versions = [(kb, _job(kb, cases, instances)) for kb in (educe.load(old), educe.load(new))]
    from educe.cli.differences import run_diff, show_row

    changed = show_row(versions, row) if row else run_diff(versions[0][1], versions[1][1], output, as_json).changed
    return FAILED if changed else 0


@main.command()
@click.argument("kb")
@click.argument("cases", type=Path)
@click.option("-o", "--output", metavar="NEW", type=Path, required=True, help="A .kb file, or a new folder.")
@_instances
@click.option("--seed", metavar="N", type=click.IntRange(0), default=0, help="Picks the cases that are held out.")
def fit(kb: str, cases: Path, output: Path, instances: Any, seed: int) -> int:
    """Tune the rules' certainty factors to cases with expected answers.

    NEW differs from KB only in those figures. If the cases that were held out do no better, nothing is
    written and the exit status is 1.
    """
    job = _job(educe.load(kb), cases, instances)
    from educe.cli.fitting import run_fit

    return 0 if run_fit(job, output, seed) else FAILED


def _paths(command: Any) -> Any:
    return click.argument("paths", metavar="PATH...", nargs=-1, required=True)(command)


@main.command()
@_paths
@click.option("--junit", metavar="FILE", type=Path, help="Write the results as JUnit XML too.")
@click.option("--coverage", is_flag=True, help="List the rules, conditions and table rows that no test exercised.")
def test(paths: list[str], junit: Path | None, coverage: bool) -> int:
    """Run the test blocks in files, folders or examples."""
    from educe.cli.suites import run_tests

    tally = run_tests(paths, junit, coverage)
    return BAD_INPUT if tally.unloaded else FAILED if tally.failed or not tally.passed else 0


@main.command()
@_paths
@click.option("--strict", is_flag=True, help="Fail on a warning too.")
def check(paths: list[str], strict: bool) -> int:
    """Report every load error in files, folders or examples, and warn of likely mistakes."""
    from educe.cli.suites import check_files

    errors = check_files(paths, strict)
    if not all(isinstance(error, educe.LoadError) for error in errors):
        return BAD_INPUT
    return FAILED if errors else 0


@main.command()
@click.argument("kb")
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), default=8000, help="8000 if left out; 0 is any free one."
)
@click.option("--host", metavar="ADDRESS", default="127.0.0.1", help="Listen here, and not only on this computer.")
@click.option(
    "--allow-host", "names", metavar="NAME", multiple=True, help="A name that browsers reach it by. Repeatable."
)
@click.option(
    "--trust-clients", is_flag=True, help="Let clients see and change what 'fact from' loaded, and see past cases."
)
@_language
def serve(kb: str, port: int, host: str, names: list[str], trust_clients: bool, language: str | None) -> None:
    """Serve a consultation as a web page, with a JSON API."""
    from educe.cli.serving import serve

    serve(kb, host, port, names, trust_clients, language)


@main.command()
@click.argument("kb")
@click.option("-o", "--output", metavar="KB.CODE.po", type=Path, required=True, help="The catalogue, as car.de.po.")
def wordings(kb: str, output: Path) -> None:
    """Write a knowledge base's own texts for a translator.

    The file is a gettext catalogue. What it has translated already is kept.
    """
    from educe.authoring.wordings import catalogue_for
    from educe.translation.catalogues import OWN

    if output.suffix.lower() not in (".po", ".pot"):
        raise educe.Error(f"cannot write {output}: a catalogue's name ends in .po, as {Path(kb).stem}.de.po does")
    catalogue = catalogue_for(educe.load(kb, partial=True, language="en")._base.rulebase, output)
    write_atomically(output, catalogue.to_bytes())
    left = len(catalogue) - len(catalogue.translated(None)) - len(catalogue.translated(OWN))
    Screen().say(f"Wrote {output}. Texts: {len(catalogue):,}. Still to translate: {left:,}.")


@main.command()
@click.argument("kb")
@click.option("-o", "--output", metavar="OUT", type=Path, help="Write to this .svg or .dot file instead of printing.")
@click.option("--format", "kind", type=click.Choice(["dot", "svg"], case_sensitive=False), help="What to print.")
@click.option("--about", metavar="NAME", help="Draw only this attribute and what it rests on, or this network.")
@click.option("--how", metavar="COND", help="Draw this condition's proof.")
@click.option("--facts", metavar="FILE", multiple=True, help="Facts for a proof or a network, as for run.")
@click.option("--tell", metavar="TEXT", multiple=True, help="Facts for a proof or a network, as for run.")
def graph(kb: str, **options: Any) -> None:
    """Draw a knowledge base, a network or a proof, as SVG or DOT."""
    from educe.cli.drawing import draw

    draw(kb, **options)


@main.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # editors' clients add it
def lsp() -> None:
    """Be a language server for an editor, on standard input and output."""
    from educe.lsp import serve

    serve()


@main.command()
def examples() -> None:
    """List the knowledge bases that come with educe."""
    from educe.console.report import show_examples

    show_examples(Screen())


@main.command("import")
@click.argument("file", type=Path)
@click.option("-o", "--output", metavar="OUT", type=Path, help="Write to this file instead of printing.")
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
@click.option("--tests", metavar="CASES", type=Path, help="Add a test for each of a DMN model's cases in this file.")
def import_(file: Path, output: Path | None, force: bool, tests: Path | None) -> None:
    """Turn a network, a fuzzy controller or a DMN model into a knowledge base.

    A Bayesian network or influence diagram is in BIF, XMLBIF, Hugin .net or GeNIe .xdsl, and may be
    gzipped. A controller is in FCL or .fis. A decision model is in DMN 1.1 to 1.5.
    """
    from educe.importers import convert

    data = convert(file, tests).encode()
    if output is None:
        click.echo(data, nl=False)
    elif not force and os.path.exists(output) and os.path.getsize(output):
        raise educe.Error(f"{output} exists already. Choose another name, or add --force to replace it.")
    else:
        write_atomically(output, data)
        Screen().say(f"Wrote {output}.")
