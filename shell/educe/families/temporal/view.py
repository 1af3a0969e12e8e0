"""What the API says of a consultation's series and models of time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from educe.calculus.arithmetic import show
from educe.calculus.certainty import BEST
from educe.calculus.series import Series
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.consultation.queries import Queries
from educe.consultation.records import Estimate, TimeModel, Trellis
from educe.consultation.results import shown
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.names import did_you_mean, fold, listed

if TYPE_CHECKING:
    from educe.families.temporal.source import TimeSituation
    from educe.plots.timeline import Readings, TimePlot, Track

_KINDS = ("hmm", "chain", "words", "kalman", "dynamic")
_SUBJECT = re.compile(r"\s*+([^\s(.]++)\s*+(\(.*\))?\s*+(?:\.\s*+([^\s(]++))?\s*+", re.DOTALL)
_LEAST_AHEAD, _MOST_AHEAD = 3, 10


class _Run(NamedTuple):
    """A model on the readings of one instance. `nodes` are those that are asked about."""

    title: str
    kind: str
    situation: TimeSituation
    nodes: list[str]
    readings: Any


def _attributes(base: Base) -> dict[str, ir.Attribute]:
    return {
        name: base.attributes[slot]
        for name, slot in base.rulebase.models.items()
        if base.attributes[slot].family in _KINDS
    }


def _described(attribute: ir.Attribute) -> TimeModel:
    source: Any = attribute.source
    nodes = source.states[""] if attribute.family == "kalman" else tuple(filter(None, source.states))
    states = {} if attribute.family == "kalman" else dict(source.states)
    observes = tuple(sensor.name for sensor in source.sensors)
    return TimeModel(attribute.name, attribute.family, attribute.labels, tuple(nodes), states, observes)


def models(base: Base) -> list[TimeModel]:
    return [_described(attribute) for attribute in _attributes(base).values()]


def _key(case: Case, queries: Queries, attribute: ir.Attribute, written: str | None) -> ir.Key:
    """The arguments are read as those of the first series that the model observes, which has the same."""
    if not written:
        return _only_instance(case, attribute) if attribute.labels else ()
    if not attribute.labels:
        raise Error(f"{attribute.name} takes no arguments")
    read: Any = queries.check("expression", _described(attribute).observes[0] + written).node
    if type(read) is not ir.Read:
        raise Error(f"{attribute.name}{written} names no one instance")
    return ir.pack(case.base.parts.arguments(case.engine.store, read.arguments, {}))


def _only_instance(case: Case, attribute: ir.Attribute) -> ir.Key:
    source: Any = attribute.source
    keys = list(
        dict.fromkeys(key for slot in source.observed for key, cell in case.engine.store.items(slot) if cell[BEST])
    )
    if len(keys) == 1:
        return keys[0]
    _need_readings(attribute.name, len(keys))
    words = case.words(english=False)
    raise Error(f"Say which. Write {listed(sorted(words.subject(attribute.slot, ir.unpack(key)) for key in keys))}.")


def _run(case: Case, queries: Queries, subject: str) -> _Run:
    from educe.families.temporal.filtering import as_array
    from educe.families.temporal.source import TimeSituation

    parts, attributes = _SUBJECT.fullmatch(subject), _attributes(case.base)
    if not parts or not (attribute := attributes.get(fold(parts[1]))):
        names = [each.name for each in attributes.values()]
        raise Error(f"there is no model of time {subject}. {did_you_mean(subject, names)}".rstrip())
    described = _described(attribute)
    nodes = [node for node in described.nodes if not parts[3] or fold(node) == fold(parts[3])]
    if parts[3] and not nodes:
        hint = f"It has {listed(described.nodes, 'and')}." if described.nodes else f"Write {attribute.name} alone."
        raise Error(f"{attribute.name} has no node {parts[3]}. {hint}")
    case.engine.update()
    key = _key(case, queries, attribute, parts[2])
    title = case.words(english=False).subject(attribute.slot, ir.unpack(key))
    situation = case.engine.store.get(attribute.slot, key)[BEST]
    if not isinstance(situation, TimeSituation):
        raise Error(f"{title} has no readings yet. It reads {listed(described.observes, 'and')}.")
    if situation.clash():
        raise Error(f"{title} holds {situation.objection}")
    readings = as_array(situation.source.sensors, situation.series, 0, situation.count)
    return _Run(title, attribute.family, situation, nodes or [""], readings)


def estimate(case: Case, queries: Queries, subject: str) -> Estimate:
    run = _run(case, queries, subject)
    model, states, steps = run.situation.model, run.situation.source.states, run.situation.count
    state = model.begin().extended(run.readings) if steps else model.begin()
    now, paths = state.estimate, {}
    if run.kind == "kalman":
        pairs = zip(states[""], now.mean.tolist(), now.deviation.tolist(), strict=True)
        nodes = {name: {"mean": mean, "deviation": deviation} for name, mean, deviation in pairs if name in run.nodes}
    else:
        nodes = {n: dict(zip(states[n], (now[n] if n else now).tolist(), strict=True)) for n in run.nodes}
    if steps and run.kind not in ("kalman", "words"):
        codes = model.path(run.readings).states
        paths = {n: [states[n][code] for code in (codes[n] if n else codes).tolist()] for n in run.nodes}
    return Estimate(run.title, run.kind, steps, nodes, paths)


def trellis(case: Case, queries: Queries, subject: str) -> Trellis:
    run = _run(case, queries, subject)
    if run.kind not in ("hmm", "chain"):
        raise Error(f"{run.title} has no trellis: only an hmm or a chain does")
    _need_readings(run.title, run.situation.count)
    model, states = run.situation.model, run.situation.source.states[""]
    logs = dict(zip(states, model.trellis(run.readings, log=True).T.tolist(), strict=True))
    return Trellis(run.title, logs, [states[code] for code in model.path(run.readings).states.tolist()])


def _need_readings(title: str, count: int) -> None:
    if not count:
        raise Error(f"{title} has no readings yet")


def model_plot(case: Case, queries: Queries, subject: str) -> TimePlot | None:
    """None unless the subject names a model of time. A number with terms hides a model of its name."""
    parts, base = _SUBJECT.fullmatch(subject), case.base
    if not parts or fold(parts[1]) not in _attributes(base):
        return None
    if not parts[3] and base.attributes[base.rulebase.names.get(fold(parts[1]), 0)].terms:
        return None
    from educe.plots.timeline import TimePlot

    run = _run(case, queries, subject)
    source, steps = run.situation.source, run.situation.count
    _need_readings(run.title, steps)
    observed = [base.attributes[sensor.slot] for sensor in source.sensors]
    read = [_readings(case, a, a.name, each) for a, each in zip(observed, run.situation.series, strict=True)]
    if run.kind == "kalman":
        measured = [_measured(row, source.states[""]) for row in source.model.emit.tolist()]
        pairs = list(zip(read, measured, strict=True))
        tracks = [t._replace(readings=tuple(r for r, name in pairs if name == t.name)) for t in _means(run)]
        return TimePlot(run.title, steps, tracks, [each for each, name in pairs if name is None])
    if run.kind == "dynamic" and run.nodes[1:]:  # an observed node is drawn as its readings
        run = run._replace(nodes=[node for node in run.nodes if node not in source.model.observed] or run.nodes)
    pairs_of_states = (node for node in run.nodes if len(source.states[node]) == 2 and run.kind != "words")
    implied = frozenset(_track_name(node, source.states[node][1]) for node in pairs_of_states)
    return TimePlot(run.title, steps, list(_chances(run)), read, implied)


def _measured(row: list[float], variables: tuple[str, ...]) -> str | None:
    """The variable that a sensor reads as it is, if there is one."""
    return variables[row.index(1)] if [weight for weight in row if weight] == [1] else None


def _estimates(run: _Run) -> tuple[Any, Any, list[Any]]:
    """Filtered, smoothed and predicted. A word is whole, so nothing follows it."""
    model, state = run.situation.model, run.situation.model.begin().extended(run.readings)
    ahead = 0 if run.kind == "words" else min(max(run.situation.count // 5, _LEAST_AHEAD), _MOST_AHEAD)
    return model.filter(run.readings), model.smooth(run.readings), [state.ahead(n + 1) for n in range(ahead)]


def _means(run: _Run) -> Iterator[Track]:
    from educe.plots.timeline import Course, Track

    filtered, smoothed, predicted = _estimates(run)

    def course(figure: str, place: int) -> Course:
        past = [getattr(each, figure)[:, place].tolist() for each in (filtered, smoothed)]
        return Course(past[0], past[1], [float(getattr(each, figure)[place]) for each in predicted])

    for place, name in enumerate(run.situation.source.states[""]):
        if name in run.nodes:
            yield Track(name, course("mean", place), course("deviation", place))


def _track_name(node: str, state: str) -> str:
    return f"{node} is {state}" if node else state


def _chances(run: _Run) -> Iterator[Track]:
    from educe.plots.timeline import Course, Track

    filtered, smoothed, predicted = _estimates(run)
    for node in run.nodes:
        early, late, *ahead = (each[node] if node else each for each in (filtered, smoothed, *predicted))
        for place, state in enumerate(run.situation.source.states[node]):
            course = Course(early[:, place].tolist(), late[:, place].tolist(), [float(each[place]) for each in ahead])
            yield Track(_track_name(node, state), course)


def _readings(case: Case, attribute: ir.Attribute, name: str, series: Series | None) -> Readings:
    from educe.plots.timeline import Readings

    labels = tuple(show(shown(case, label)) for label in series.labels) if series and series.labels else ()
    values = series.readings(labels=labels or None) if series else []
    return Readings(name, values, labels, attribute.item.unit if attribute.item else "")


def series_plot(case: Case, node: ir.Node) -> TimePlot | None:
    """None unless the node reads a series."""
    if type(node) is not ir.Read or not (attribute := case.base.attributes[node.slot]).item:
        return None
    from educe.plots.timeline import TimePlot

    case.engine.update()
    arguments = case.base.parts.arguments(case.engine.store, node.arguments, {})
    title = case.words(english=False).subject(node.slot, arguments)
    series = case.engine.store.get(node.slot, ir.pack(arguments))[BEST]
    _need_readings(title, len(series or ()))
    return TimePlot(title, len(series), [], [_readings(case, attribute, title, series)])
