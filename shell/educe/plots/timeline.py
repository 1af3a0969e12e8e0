"""Readings and estimates over time, and how many of them a plot has room for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from educe.calculus.clocks import Clock
from educe.errors import plain
from educe.translation import _, spoken

MAX_TRACKS = 6
MAX_VALUES = 12  # of a series of names
BAND = 2  # deviations on each side of a mean

Span = tuple[int, int]  # the steps from one index up to another


class Readings(NamedTuple):
    """None is a gap. `labels` lists what a reading may be, unless it is a number."""

    name: str
    values: Sequence[float | str | None]
    labels: tuple[str, ...] = ()
    unit: str = ""
    means: str = ""  # the author's words for it
    bounds: tuple[float, ...] = ()  # the numbers that rules compare it with

    @property
    def heading(self) -> str:
        return with_unit(self.means or self.name, self.unit)


class Course(NamedTuple):
    """A number for each step, by what it is worked out from. `predicted` goes on from the last step."""

    filtered: list[float]
    smoothed: list[float]
    predicted: list[float]


class Track(NamedTuple):
    """A state's probability or, with `deviations`, a variable's mean and the `readings` that measure just it."""

    name: str
    values: Course
    deviations: Course | None = None
    readings: tuple[Readings, ...] = ()
    bounds: tuple[float, ...] = ()  # the heights that rules test for

    @property
    def unit(self) -> str:
        return self.readings[0].unit if self.readings else ""


class TimePlot(NamedTuple):
    """It holds every step; only drawing thins them. `readings` are those that no track holds."""

    title: str
    steps: int
    tracks: Sequence[Track]
    readings: Sequence[Readings]
    implied: frozenset[str] = frozenset()  # the tracks that are 1 less another, and so are not drawn
    future: Sequence[int] = ()  # how many steps ahead each prediction is
    about: str = ""
    clock: Clock | None = None

    def label(self, step: int) -> str:
        """A step's time or, with no clock, its number from 1."""
        return self.clock.label(step - 1) if self.clock else f"{step:,}"

    @property
    def ahead(self) -> int:
        return max(self.future, default=0)


class Timeline(NamedTuple):
    spans: list[Span]
    tracks: list[Track]
    notes: list[str]


def with_unit(text: str, unit: str) -> str:
    return plain(f"{text} ({unit})" if unit else text)


def evenly(last: int, most: int) -> list[int]:
    """At most `most` of the numbers from 1 to `last`, which is always among them."""
    return list(range(last, 0, last // -most or -1))[::-1]


def thinned(plot: TimePlot, most: int) -> TimePlot:
    """With at most `most` predictions."""
    kept = [number - 1 for number in evenly(len(plot.future), most)]

    def course(whole: Course) -> Course:
        return whole._replace(predicted=[whole.predicted[place] for place in kept])

    tracks = [
        t._replace(values=course(t.values), deviations=t.deviations and course(t.deviations)) for t in plot.tracks
    ]
    return plot._replace(tracks=tracks, future=[plot.future[place] for place in kept])


def lay_out(plot: TimePlot, most: int, most_tracks: int = MAX_TRACKS) -> Timeline:
    """At most `most` spans of steps, and the first variables or the likeliest states."""
    size = max(1, -(-plot.steps // most))
    spans = [(start, min(start + size, plot.steps)) for start in range(0, plot.steps, size)]
    tracks = [track for track in plot.tracks if track.name not in plot.implied]
    notes = []
    if size > 1:
        averaged = _("In each {size} steps, estimates are averaged, and readings show their range.")
        form = averaged if tracks else _("In each {size} steps, readings show their range.")
        notes.append(form.format(size=spoken().number(f"{size:,}")))
    if tracks[most_tracks:]:
        ranked = sorted(tracks, key=lambda t: (not t.bounds, 0 if t.deviations else -sum(t.values.smoothed)))
        notes.append(_("{some} of {total} are drawn.").format(some=most_tracks, total=len(tracks)))
        if not ranked[0].deviations:
            rest = sum(track.values.filtered[-1] for track in ranked[most_tracks:])
            notes.append(
                _("The others together have a chance of {chance} at the last reading.").format(
                    chance=spoken().percent(f"{100 * rest:.3g}")
                )
            )
        notes.append(_("Those that a rule holds to a bound are drawn first."))
        chosen = {track.name for track in ranked[:most_tracks]}
        tracks = [track for track in tracks if track.name in chosen]
    return Timeline(spans, tracks, notes)


def middles(spans: Sequence[Span]) -> list[float]:
    return [(start + end + 1) / 2 for start, end in spans]


def averaged(course: Course, spans: Sequence[Span]) -> Course:
    filtered, smoothed = ([sum(each[start:end]) / (end - start) for start, end in spans] for each in course[:2])
    return Course(filtered, smoothed, course.predicted)


def band(track: Track, spans: Sequence[Span]) -> list[tuple[float, float]]:
    """Round the smoothed mean, and then the predicted one."""
    if not track.deviations:
        return []
    means, deviations = (averaged(each, spans) for each in (track.values, track.deviations))
    pairs = zip(means.smoothed + means.predicted, deviations.smoothed + deviations.predicted, strict=True)
    return [(mean - BAND * deviation, mean + BAND * deviation) for mean, deviation in pairs]


def extremes(readings: Readings, spans: Sequence[Span]) -> list[tuple[int, float]]:
    """Each span's least and greatest number, with the span's position."""
    found = []
    for place, (start, end) in enumerate(spans):
        if numbers := [each for each in readings.values[start:end] if isinstance(each, int | float)]:
            found += [(place, number) for number in sorted({min(numbers), max(numbers)})]
    return found


def occurrences(readings: Readings, spans: Sequence[Span]) -> dict[str, list[int]]:
    """For each value, the spans that hold it. Values past the limit share a row."""
    labels = readings.labels
    if labels[MAX_VALUES:]:
        used = set(readings.values)
        labels = tuple(label for label in labels if label in used)
    rows = {plain(label): {label} for label in labels[: MAX_VALUES - bool(labels[MAX_VALUES:])]}
    if rest := labels[len(rows) :]:
        rows[f"{len(rest)} others"] = set(rest)
    held = [set(readings.values[start:end]) for start, end in spans]
    return {name: [place for place, seen in enumerate(held) if seen & values] for name, values in rows.items()}


def limits(numbers: Sequence[float]) -> tuple[float, float]:
    low, high = min(numbers, default=0.0), max(numbers, default=1.0)
    margin = max(1.0, abs(low) / 10) * math.isclose(low, high)
    return low - margin, high + margin
