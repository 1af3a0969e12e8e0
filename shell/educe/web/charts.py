"""Plots as points and words, which the page draws to fit its width and its colours."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from educe import Choice, Consultation
from educe.calculus.arithmetic import show
from educe.plots import FuzzyPlot, NetworkPlot, TimePlot, timeline
from educe.plots.network import chance, panels
from educe.plots.plot import lay_out
from educe.plots.timeline import Readings, Span, Track

_POINTS = 200

Json = dict[str, Any]


def chart(consultation: Consultation, subject: str) -> Json:
    plot = consultation.plot(subject)
    if isinstance(plot, NetworkPlot):
        found = _network(consultation, plot)
    else:
        found = _timeline(plot) if isinstance(plot, TimePlot) else _fuzzy(plot)
    return {"subject": subject, "title": plot.title} | found


def _series(name: str, style: str, points: Iterable[tuple[float, float]]) -> Json:
    """`style` is line, thin, dashed, dots, area or mark."""
    return {"name": name, "style": style, "points": list(points)}


def _fuzzy(plot: FuzzyPlot) -> Json:
    scene = lay_out(plot)
    series = [_series("output", "area", [(scene.low, 0), *scene.result, (scene.high, 0)])] if scene.result else []
    series += [_series(curve.name, "line", curve.outline) for curve in scene.curves]
    if scene.value is not None:
        series.append(_series(scene.caption, "mark", [(scene.value, 0), (scene.value, scene.top)]))
    degrees = ", ".join(f"{curve.name} {curve.degree:.3g}" for curve in scene.curves if curve.degree) or "none"
    measure = "The rules' strengths" if plot.strengths else "Its memberships"
    text = f"{scene.caption[:1].upper()}{scene.caption[1:]}. {measure}: {degrees}."
    panel = {"title": "membership", "x": [scene.low, scene.high], "y": [0, scene.top], "axis": scene.heading}
    described = text if scene.caption else "It has no value."
    return {"kind": "fuzzy", "description": "", "panels": [panel | {"description": described, "series": series}]}


def _network(consultation: Consultation, plot: NetworkPlot) -> Json:
    decisions = consultation.kb.networks()[plot.title].decisions
    drawn, note = panels(plot._replace(nodes=[node for node in plot.nodes if node.name not in decisions]))
    nodes = [
        {"name": each.heading, "states": [bar._asdict() | {"text": list(map(chance, bar[1:]))} for bar in each.bars]}
        for each in drawn
    ]
    choices = list(map(_decision, consultation.choices(plot.title))) if decisions else []
    return {"kind": "network", "description": note, "nodes": nodes, "decisions": choices}


def _decision(choice: Choice) -> Json:
    acts = [{"act": act, "utility": utility} for act, utility in choice.utilities.items()]
    return {"name": choice.decision, "acts": acts, "best": choice.best, "made": choice.made, "pending": choice.pending}


def _timeline(plot: TimePlot) -> Json:
    spans, tracks, notes = timeline.lay_out(plot, _POINTS)
    drawn = [*(_track(track, spans) for track in tracks), *(_readings(each, spans) for each in plot.readings)]
    shared = {"x": [1, max(plot.steps + plot.ahead, 2)], "axis": "step", "whole": True}
    return {"kind": "time", "description": " ".join(notes), "panels": [panel | shared for panel in drawn]}


def _dots(readings: Readings, spans: Sequence[Span]) -> Json:
    steps = timeline.middles(spans)
    return _series(readings.heading, "dots", ((steps[n], value) for n, value in timeline.extremes(readings, spans)))


def _range(series: list[Json]) -> tuple[float, float]:
    return timeline.limits([y for each in series for _, y in each["points"]])


def _track(track: Track, spans: Sequence[Span]) -> Json:
    steps, course, last = timeline.middles(spans), timeline.averaged(track.values, spans), spans[-1][1]
    ahead = range(last + 1, last + 1 + len(course.predicted))
    series = [
        _series("with hindsight", "line", zip(steps, course.smoothed, strict=True)),
        _series("at the time", "thin", zip(steps, course.filtered, strict=True)),
    ]
    now, spread = track.values.filtered[-1], track.deviations
    text = f"Now {now:.4g}, deviation {spread.filtered[-1]:.3g}." if spread else f"Now {chance(now)}."
    if ahead:
        series.append(_series("predicted", "dashed", [(last, now), *zip(ahead, course.predicted, strict=True)]))
        text += f" Predicted for {len(ahead)} steps on: {course.predicted[-1]:.4g}."
    if not spread:
        return {"title": f"probability of {track.name}", "description": text, "y": (0, 1), "series": series}
    band = list(zip([*steps, *ahead], timeline.band(track, spans), strict=True))
    edge = [*((x, low) for x, (low, _) in band), *((x, high) for x, (_, high) in reversed(band))]
    series = [_series(f"± {timeline.BAND} deviations", "area", edge), *series]
    series += [_dots(each, spans) for each in track.readings]
    return {"title": track.name, "description": text, "y": _range(series), "series": series}


def _readings(readings: Readings, spans: Sequence[Span]) -> Json:
    known = [value for value in readings.values if value is not None]
    text = f"Readings: {len(known):,} in {len(readings.values):,} steps."
    panel = {"title": readings.heading, "description": text + (f" The last is {show(known[-1])}." if known else "")}
    if not readings.labels:
        series = [_dots(readings, spans)]
        return panel | {"y": _range(series), "series": series}
    rows, steps = timeline.occurrences(readings, spans), timeline.middles(spans)
    points = ((steps[n], row) for row, places in enumerate(rows.values()) for n in places)
    return panel | {"y": (-0.5, len(rows) - 0.5), "rows": list(rows), "series": [_series("", "dots", points)]}
