"""Lays out a model of time: its present estimate, its likeliest path and its trellis."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

from educe import Consultation
from educe.console.networks import table
from educe.console.screen import Screen, counted
from educe.errors import one_line
from educe.names import fold, listed, model_and_node
from educe.patterns import regex

if TYPE_CHECKING:
    from educe.families.temporal.view import Estimate, TimeModel, Trellis

_NAMED = regex(r"\s*([^\s(]++)\s*(?:\([^()]*\))?(?:\.[^\s(]+)?\s*")
TRELLIS = regex(r"trellis(?:\s+([^\s(].*))?", re.IGNORECASE)
_PATH = 20  # steps of a path or a trellis that are shown


def model_named(consultation: Consultation, text: str) -> TimeModel | None:
    """The model, if the text has the form MODEL, MODEL(instance) or MODEL.NODE."""
    found = _NAMED.fullmatch(text)
    name, _ = model_and_node(found[1] if found else "", consultation.kb._base.rulebase.models)
    return next((each for each in consultation.time_models() if fold(each.name) == fold(name)), None)


def show_estimate(screen: Screen, estimate: Estimate) -> None:
    when = f"after {estimate.steps:,} reading{'s' * (estimate.steps > 1)}" if estimate.steps else "before any reading"
    screen.heading(f"Model {estimate.model}, {when}")
    rows = [(node or "now", estimate.summary(node)) for node in estimate.nodes]
    for node, path in estimate.paths.items():
        early = f"... (from step {len(path) - _PATH + 1:,}) " * (len(path) > _PATH)
        rows.append((f"likeliest {node or 'path'}", early + ", ".join(path[-_PATH:])))
    width = max(len(name) for name, _ in rows)
    for name, text in rows:
        screen.say(text, "", f"  {name:{width}}  ", "accent")


def _weight(log: float) -> str:
    """From its logarithm, since a long series takes it below what a float can hold."""
    if log == -math.inf:
        return "0"
    if math.log(1e-3) <= log < math.log(1e4):
        return f"{math.exp(log):.4f}"
    power, rest = divmod(log / math.log(10), 1)
    digits, carry = f"{10**rest:.2e}".split("e")
    return f"{digits}e{int(power) + int(carry)}"


def show_trellis(screen: Screen, trellis: Trellis) -> None:
    steps = range(len(trellis.path))[-_PATH:]
    screen.heading(f"Viterbi trellis of {trellis.model}")
    columns = [
        [f"{step + 1:,} ", *(_weight(logs[step]) + " *"[s == trellis.path[step]] for s, logs in trellis.logs.items())]
        for step in steps
    ]
    names = ["step", *trellis.logs]
    room = screen.width - 3 - max(map(len, names))
    count = max(room // (2 + max(len(cell) for column in columns for cell in column)), 1)
    for start in range(0, len(columns), count):
        heading, *lines = map(str.rstrip, table(list(zip(names, *columns[start : start + count], strict=True))))
        screen.verbatim(one_line(heading), "faint")
        screen.verbatim("\n".join(map(one_line, lines)))
    last = f" These are the last {_PATH} of {len(trellis.path):,} steps." * bool(steps[0])
    screen.say(f"* marks the likeliest path. The first step is scaled to sum to 1.{last}", "faint", "  ")


def describe(screen: Screen, model: TimeModel) -> None:
    name = model.name + (f"({', '.join(model.arguments)})" if model.arguments else "")
    screen.say(f"{name}: a model of time ({model.kind})", "strong")
    if model.observes:
        screen.say(f"reads {listed(model.observes, 'and')}", lead="  ")
    for node, states in (model.states or {"": model.nodes}).items():
        screen.say(f"{node or counted(len(states), model.noun)}: {', '.join(states)}", lead="  ")
    trellis = f", show trellis {name}" * model.has_trellis
    screen.say(f"Try show {name}{trellis} or plot {name}", "faint")
