"""What `educe run` prints. Queries are worked out first, so that a bad one leaves no partial output."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import click

from educe import Consultation, KnowledgeBase
from educe.calculus.calendar import written
from educe.console import timelines
from educe.console.networks import View, network_named, network_plot
from educe.console.report import show_abduction, show_report
from educe.console.screen import Screen
from educe.consultation import history
from educe.consultation.evaluation import for_a_file
from educe.consultation.facts import error
from educe.consultation.goals import explained
from educe.consultation.report import Report
from educe.explain.outline import Branch
from educe.families.temporal.view import Estimate, Trellis
from educe.files import write_atomically
from educe.language.sources import Fault
from educe.names import fold, model_and_node
from educe.translation import _, spoken


def informed(
    kb: KnowledgeBase, files: Sequence[str], texts: Sequence[str], instances: Sequence[tuple[str, Path]] = ()
) -> Consultation:
    """A consultation with the facts of `--facts`, `--instances` and then `--tell`, after its actions have run.

    If the first file is a saved consultation, it is resumed.
    """
    data = None
    if files:
        from educe.consultation.fact_files import saved_in

        data = saved_in(Path(files[0]))
    consultation = kb.restore(data, str(files[0])) if data else kb.consult()
    if consultation.dropped:
        warnings.warn(f"{files[0]}: these no longer fit: {'; '.join(consultation.dropped)}", stacklevel=1)
    paths = list(map(Path, files[bool(data) :]))
    if instances:
        from educe.batch.files import one_case

        own = one_case.case_file(kb._base, paths, instances)
        paths = [path for path in paths if path != own]
    for path in paths:
        consultation.give_file(path)
    if instances:
        try:
            one_case.give_instances(consultation._case, instances, own)
        except Fault as fault:
            raise error(fault) from None
    for text in texts:
        consultation.give(text)
    consultation.supply_today()
    history.settle(consultation._case)
    return consultation


def _hidden(consultation: Consultation, text: str) -> bool:
    """An attribute hides a model of the same name."""
    return any(fold(each.name) == fold(text) for each in consultation.kb.attributes())


def _network(consultation: Consultation, text: str) -> bool:
    return bool(network_named(consultation.kb, text)) and not _hidden(consultation, text)


def _timed(consultation: Consultation, text: str) -> Estimate | Trellis | None:
    if (found := timelines.TRELLIS.fullmatch(text.strip())) and found[1]:
        return consultation.trellis(found[1])
    named = timelines.model_named(consultation, text) and not _hidden(consultation, text)
    return consultation.estimate(text) if named else None


def _view(consultation: Consultation, text: str) -> Callable[[Screen], None] | None:
    if found := _timed(consultation, text):
        if isinstance(found, Trellis):
            return partial(timelines.show_trellis, trellis=found)
        return partial(timelines.show_estimate, estimate=found)
    return View(consultation, text).show if _network(consultation, text) else None


def _value(consultation: Consultation, text: str) -> Any:
    if isinstance(found := _timed(consultation, text), Trellis):
        return {state: [each if each < math.inf else None for each in row] for state, row in found.rows.items()}
    if found:
        nodes, paths = (each.get("", each) for each in (found.nodes, found.paths))
        return {"steps": found.steps, "now": nodes} | ({"likeliest": paths} if paths else {})
    if not _network(consultation, text):
        return for_a_file(consultation.value(text))
    plot = network_plot(consultation, text)
    posteriors = {node.name: dict(zip(node.states, node.posterior, strict=True)) for node in plot.nodes}
    _, node = model_and_node(text, consultation.kb._base.rulebase.models)
    return posteriors[plot.nodes[0].name] if node else posteriors


def print_text(
    consultation: Consultation, show: Sequence[str], how: Sequence[str], how_to: Sequence[str], explain: bool
) -> None:
    views = {text: view for text in show if (view := _view(consultation, text))}
    shown = [Branch(f"{text}: {consultation.show(text)}", indent=2) for text in show if text not in views]
    plain = not spoken().english  # only the plain wording is translated
    proofs = {text: explained(consultation._case, consultation.how, text).outline(plain=plain) for text in how}
    ways = {text: explained(consultation._case, consultation.how_to, text).outline(plain=plain) for text in how_to}
    explanation: Any = consultation.explain() if explain else None
    screen = Screen()
    screen.plain_words = plain
    if stale := history.stale_notice(consultation._case, date.today()):
        hint = _("For today, add: {option}").format(option=f'--tell "today = {stale["today"]}"')
        screen.say(f"{stale['text']} {hint}", "warning")
    if said := consultation.said():
        screen.heading(_("Said"))
        for line in said:
            screen.say(line, lead="  ")
    show_report(screen, consultation, _("Conclusions"), "" if explain else "--explain")
    if explanation:
        screen.heading(_("Explanation"))
        if consultation.abductive:
            show_abduction(screen, explanation, whole=True)
        else:
            screen.explanation(explanation.outline(plain=plain))
    if shown:
        screen.heading(_("Shown"))
        screen.explanation(shown)
    for view in views.values():
        view(screen)
    for condition, proof in proofs.items():
        screen.heading(_("How {condition}").format(condition=condition))
        screen.explanation(proof)
    for condition, outline in ways.items():
        screen.heading(_("What it would take: {condition}").format(condition=condition))
        screen.explanation(outline)


def write_report(consultation: Consultation, path: Path) -> None:
    from educe.web.record import record

    screen = Screen(plain=True)
    screen.plain_words = True
    with redirect_stdout(io.StringIO()) as text:
        show_report(screen, consultation, _("Conclusions"), "")
    write_atomically(path, record(consultation, text.getvalue()))


def print_json(
    consultation: Consultation, show: Sequence[str], how: Sequence[str], how_to: Sequence[str], explain: bool
) -> None:
    import json

    shown = {text: _value(consultation, text) for text in show}
    proofs = {condition: explained(consultation._case, consultation.how, condition).to_dict() for condition in how}
    found = Report(consultation._case).to_dict()
    found = {"conclusions": found["conclusions"], "shown": shown} | found | {"how": proofs}
    if stale := history.stale_notice(consultation._case, date.today()):
        found["stale_today"] = stale
    if how_to:
        found["how_to"] = {text: explained(consultation._case, consultation.how_to, text).to_dict() for text in how_to}
    if explain:
        found["explanation"] = consultation.explain().to_dict()
    click.echo(json.dumps(found, indent=2, default=written))
