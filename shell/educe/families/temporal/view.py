"""What the API says of a consultation's series and models of time."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from educe.calculus.series import Series
from educe.errors import Error
from educe.families.plotting import Asked, Asking, Bounds, Worded, about
from educe.families.protocol import Consulted, models_of
from educe.families.temporal import FAMILY
from educe.language.ir import rulebase as ir
from educe.language.ir.values import spell
from educe.names import did_you_mean, fold, listed, model_and_node
from educe.patterns import regex
from educe.translation import spoken
from educe.tuples import NamedTuple

if TYPE_CHECKING:
    from educe.families.temporal.source import TimeSituation
    from educe.plots.timeline import Readings, TimePlot, Track

_SUBJECT = regex(r"\s*+([^\s(]++)\s*+(\(.*\))?\s*+(?:\.\s*+([^\s(]++))?\s*+", re.DOTALL)
_LEAST_AHEAD, _MOST_AHEAD = 3, 10  # steps, unless a rule looks further
_PREDICTIONS = 60
_STATES = 12  # in a summary


class _Parts(NamedTuple):
    name: str
    arguments: str | None  # in their brackets
    node: str | None


def _parts(subject: str, rulebase: ir.RuleBase) -> _Parts | None:
    if not (found := _SUBJECT.fullmatch(subject)):
        return None
    name, node = (found[1], found[3]) if found[2] or found[3] else model_and_node(found[1], rulebase.models)
    return _Parts(name, found[2], node or None)


class TimeModel(NamedTuple):
    """`kind` is hmm, chain, words, kalman or dynamic."""

    name: str
    kind: str
    arguments: tuple[str, ...]
    nodes: tuple[str, ...]  # of a dynamic network, or the variables of a Kalman filter
    states: dict[str, tuple[str, ...]]  # by node; "" stands for a model that has none
    observes: tuple[str, ...]

    @property
    def has_trellis(self) -> bool:
        return self.kind in ("hmm", "chain")

    @property
    def noun(self) -> str:
        """What one of its states is called."""
        return {"kalman": "variable", "words": "word"}.get(self.kind, "state")


class Estimate(NamedTuple):
    """A model of time after `steps` readings. The node "" stands for a model that has no nodes."""

    model: str
    kind: str
    steps: int
    nodes: dict[str, dict[str, float]]  # each state's probability, or a variable's mean and deviation
    paths: dict[str, list[str]]  # the likeliest state at each step

    def summary(self, node: str) -> str:
        """A node's figures on one line."""
        from educe.plots.network import chance

        figures = self.nodes[node]
        if self.kind == "kalman":
            return "mean {mean:.6g}, deviation {deviation:.4g}".format(**figures)
        if not any(figures.values()):
            return "no word ends here"
        ranked = sorted(figures, key=lambda state: -figures[state])
        kept = ranked[:_STATES] if ranked[_STATES:] or self.kind == "words" else figures
        rest = [f"and {len(ranked) - _STATES} less likely"] * bool(ranked[_STATES:])
        return ", ".join([*(f"{state} {chance(figures[state])}" for state in kept), *rest])


class Trellis(NamedTuple):
    """The probability of the best path to each state and step, scaled so that the first step sums to 1."""

    model: str
    logs: dict[str, list[float]]  # natural logarithms, by state
    path: list[str]

    @property
    def rows(self) -> dict[str, list[float]]:
        """The probabilities themselves, which a long series takes to 0, or with densities to infinity."""
        return {state: [math.exp(log) if log < 709 else math.inf for log in row] for state, row in self.logs.items()}


class _Run(NamedTuple):
    """A model on the readings of one instance. `nodes` are those that are asked about."""

    title: str
    kind: str
    situation: TimeSituation
    nodes: list[str]
    readings: Any
    model: ir.Attribute
    key: ir.Key


def _described(attribute: ir.Attribute) -> TimeModel:
    source: Any = attribute.source
    nodes = source.states[""] if source.kind == "kalman" else tuple(filter(None, source.states))
    states = {} if source.kind == "kalman" else dict(source.states)
    observes = tuple(sensor.name for sensor in source.sensors)
    return TimeModel(attribute.name, source.kind, attribute.labels, tuple(nodes), states, observes)


def models(rulebase: ir.RuleBase) -> list[TimeModel]:
    return [_described(attribute) for attribute in models_of(rulebase, FAMILY).values()]


def _key(case: Consulted, attribute: ir.Attribute, written: str | None) -> ir.Key:
    """The arguments are read as those of the first series that the model observes, which has the same."""
    if not written:
        return _only_instance(case, attribute) if attribute.labels else ()
    if not attribute.labels:
        raise Error(f"{attribute.name} takes no arguments")
    if (key := case.key_of(_described(attribute).observes[0] + written)) is None:
        raise Error(f"{attribute.name}{written} names no one instance")
    return key


def _only_instance(case: Consulted, attribute: ir.Attribute) -> ir.Key:
    source: Any = attribute.source
    keys = list(dict.fromkeys(key for slot in source.observed for key in case.instances(slot)))
    if len(keys) == 1:
        return keys[0]
    _need_readings(attribute.name, len(keys))
    raise Error(f"Say which. Write {listed(sorted(case.title(attribute.slot, key) for key in keys))}.")


def _run(case: Consulted, subject: str) -> _Run:
    from educe.families.temporal.filtering import as_array
    from educe.families.temporal.source import TimeSituation

    parts, attributes = _parts(subject, case.rulebase), models_of(case.rulebase, FAMILY)
    if not parts or not (attribute := attributes.get(fold(parts.name))):
        names = [each.name for each in attributes.values()]
        raise Error(f"there is no model of time {subject}. {did_you_mean(subject, names)}".rstrip())
    described = _described(attribute)
    nodes = [node for node in described.nodes if not parts.node or fold(node) == fold(parts.node)]
    if parts.node and not nodes:
        hint = f"It has {listed(described.nodes, 'and')}." if described.nodes else f"Write {attribute.name} alone."
        raise Error(f"{attribute.name} has no node {parts.node}. {hint}")
    key = _key(case, attribute, parts.arguments)
    title, situation = case.title(attribute.slot, key), case.value(attribute.slot, key)
    if not isinstance(situation, TimeSituation):
        raise Error(f"{title} has no readings yet. It reads {listed(described.observes, 'and')}.")
    situation.check_steps()
    if situation.clash():
        raise Error(f"{title} holds {situation.objection}")
    readings = as_array(situation.source.sensors, situation.series, 0, situation.count)
    return _Run(title, described.kind, situation, nodes or [""], readings, attribute, key)


def estimate(case: Consulted, subject: str) -> Estimate:
    run = _run(case, subject)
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


def trellis(case: Consulted, subject: str) -> Trellis:
    run = _run(case, subject)
    if run.kind not in ("hmm", "chain"):
        raise Error(f"{run.title} has no trellis: only an hmm or a chain does")
    _need_readings(run.title, run.situation.count)
    model, states = run.situation.model, run.situation.source.states[""]
    logs = dict(zip(states, model.trellis(run.readings, log=True).T.tolist(), strict=True))
    return Trellis(run.title, logs, [states[code] for code in model.path(run.readings).states.tolist()])


def _need_readings(title: str, count: int) -> None:
    if not count:
        raise Error(f"{title} has no readings yet")


def model_plot(case: Worded, subject: str, asking: Asking, bounds: Bounds) -> TimePlot | None:
    """None unless the subject names a model of time. A number with terms hides a model of its name."""
    parts, rulebase = _parts(subject, case.rulebase), case.rulebase
    if not parts or fold(parts.name) not in models_of(rulebase, FAMILY):
        return None
    if not parts.node and rulebase.attributes[rulebase.names.get(fold(parts.name), 0)].terms:
        return None
    from educe.plots.timeline import TimePlot

    run = _run(case, subject)
    source, steps = run.situation.source, run.situation.count
    _need_readings(run.title, steps)
    observed = [rulebase.attributes[sensor.slot] for sensor in source.sensors]
    read = [_readings(case, a, run.key, each, bounds) for a, each in zip(observed, run.situation.series, strict=True)]
    clock = next((each.clock for each in run.situation.series if each and each.clock), None)
    asked = asking(run.model.slot, run.key)
    plot = TimePlot(run.title, steps, [], read, future=_future(run, asked), about=about(run.model), clock=clock)
    if run.kind == "kalman":
        measured = [_measured(row, source.states[""]) for row in source.model.emit.tolist()]
        pairs = list(zip(read, measured, strict=True))
        tracks = []
        for track in _means(run, plot.future):
            own = tuple(each for each, name in pairs if name == track.name)
            levels = {*_levels(track.name, asked), *(bound for each in own for bound in each.bounds)}
            tracks.append(track._replace(readings=own, bounds=tuple(sorted(levels))))
        return plot._replace(tracks=tracks, readings=[each for each, name in pairs if name is None])
    if run.kind == "dynamic" and run.nodes[1:]:  # an observed node is drawn as its readings
        run = run._replace(nodes=[node for node in run.nodes if node not in source.model.observed] or run.nodes)
    pairs_of_states = (node for node in run.nodes if len(source.states[node]) == 2 and run.kind != "words")
    tracks = list(_chances(run, plot.future, asked))
    implied = {_track_name(node, source.states[node][1]) for node in pairs_of_states}
    return plot._replace(tracks=tracks, implied=frozenset(implied - {track.name for track in tracks if track.bounds}))


def _future(run: _Run, asked: Sequence[Asked]) -> list[int]:
    """The steps ahead to predict. A word is whole, so nothing follows it."""
    from educe.plots.timeline import evenly

    if run.kind == "words":
        return []
    reach = [min(max(run.situation.count // 5, _LEAST_AHEAD), _MOST_AHEAD)]
    for question, operands, _ in asked:
        if (time := question.subject[2]) and (steps := operands[time[1]]) is not None:
            reach.append(int(time[0] * steps if time[0] else steps - run.situation.count))
    return evenly(max(reach), _PREDICTIONS)


def _levels(variable: str, asked: Sequence[Asked]) -> Iterator[float]:
    """What rules compare a Kalman variable or its mean with."""
    for question, operands, bound in asked:
        node, test, _ = question.subject
        level = operands[test[1]] if test else bound if question.function == "mean" else None
        if node == variable and level is not None:
            yield level


def _measured(row: list[float], variables: tuple[str, ...]) -> str | None:
    """The variable that a sensor reads as it is, if there is one."""
    return variables[row.index(1)] if [weight for weight in row if weight] == [1] else None


def _estimates(run: _Run, future: Sequence[int]) -> tuple[Any, Any, list[Any]]:
    """Filtered, smoothed and predicted."""
    model, state = run.situation.model, run.situation.model.begin().extended(run.readings)
    return model.filter(run.readings), model.smooth(run.readings), list(map(state.ahead, future))


def _means(run: _Run, future: Sequence[int]) -> Iterator[Track]:
    from educe.plots.timeline import Course, Track

    filtered, smoothed, predicted = _estimates(run, future)

    def course(figure: str, place: int) -> Course:
        past = [getattr(each, figure)[:, place].tolist() for each in (filtered, smoothed)]
        return Course(past[0], past[1], [float(getattr(each, figure)[place]) for each in predicted])

    for place, name in enumerate(run.situation.source.states[""]):
        if name in run.nodes:
            yield Track(name, course("mean", place), course("deviation", place))


def _track_name(node: str, state: str) -> str:
    return f"{node} is {state}" if node else state


def _chances(run: _Run, future: Sequence[int], asked: Sequence[Asked]) -> Iterator[Track]:
    from educe.plots.timeline import Course, Track

    filtered, smoothed, predicted = _estimates(run, future)
    for node in run.nodes:
        early, late, *ahead = (each[node] if node else each for each in (filtered, smoothed, *predicted))
        for place, state in enumerate(run.situation.source.states[node]):
            course = Course(early[:, place].tolist(), late[:, place].tolist(), [float(each[place]) for each in ahead])
            bounds = {
                bound if not question.subject[1][1] else 1 - bound
                for question, _, bound in asked
                if question.function == "probability" and bound is not None and 0 <= bound <= 1
                if question.subject[0] == node and question.subject[1][0] == (state,)
            }
            yield Track(_track_name(node, state), course, bounds=tuple(sorted(bounds)))


def _readings(case: Worded, attribute: ir.Attribute, key: ir.Key, series: Series | None, bounds: Bounds) -> Readings:
    from educe.plots.timeline import Readings

    labels = tuple(spell(label, case.spellings) for label in series.labels) if series and series.labels else ()
    values = series.readings(labels=labels or None) if series else []
    means = case.words().translated(spoken()).subject(attribute.slot, ir.unpack(key)) if attribute.means else ""
    unit = attribute.item.unit if attribute.item else ""
    return Readings(attribute.name, values, labels, unit, means, bounds(attribute.slot, key))


def series_plot(case: Worded, slot: int, key: ir.Key, bounds: Bounds) -> TimePlot:
    from educe.plots.timeline import TimePlot

    title, series = case.title(slot, key), case.value(slot, key)
    _need_readings(title, len(series or ()))
    readings = _readings(case, case.rulebase.attributes[slot], key, series, bounds)
    return TimePlot(title, len(series), [], [readings._replace(name=title)], clock=series.clock)
