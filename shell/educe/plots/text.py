"""Plots in plain characters, which need no colour and no special font."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from textwrap import wrap

from educe.calculus.outlines import Outline, crop
from educe.errors import Error, brief, plain
from educe.plots import timeline
from educe.plots.network import NetworkPlot, chance, panels
from educe.plots.plot import FuzzyPlot, Scene, cut, lay_out, placed, tested, width_of
from educe.plots.timeline import Readings, TimePlot, Track

_ROWS = 10
_GUTTER = 6
_LONGEST_BAR = 20
_NARROWEST, _WIDEST = 24, 160
_TIME_GUTTER = 11
_CHANCE_ROWS, _NUMBER_ROWS = 6, 11
_WIDEST_STEP = 6

Mark = tuple[int, float, str]  # a position in time, a height and a character


def check_plot(plot: object) -> None:
    if not isinstance(plot, FuzzyPlot | NetworkPlot | TimePlot):
        raise Error(f"what a consultation's `plot` returned is needed, not {brief(plot)}")


def to_text(plot: FuzzyPlot | NetworkPlot | TimePlot, width: int = 80) -> str:
    """The plot as lines of at most `width` columns, or 24 if that is more."""
    check_plot(plot)
    if not isinstance(width, int):
        raise Error(f"the width must be a whole number, not {brief(width)}")
    width = min(max(width, _NARROWEST), _WIDEST)
    if isinstance(plot, TimePlot):
        lines = _timeline(plot, width)
    else:
        lines = _network(plot, width) if isinstance(plot, NetworkPlot) else _fuzzy(plot, width)
    return "\n".join(cut(line.rstrip(), width) for line in lines)


def _network(plot: NetworkPlot, width: int) -> list[str]:
    """A line for each state, with its prior and its posterior each as a number and a bar."""
    drawn, note = panels(plot)
    bars = [bar for panel in drawn for bar in panel.bars]
    names = min(max((width_of(bar.state) for bar in bars), default=0), width // 4)
    digits = max((len(chance(each)) for bar in bars for each in bar[1:]), default=0)
    length = min(max((width - names - 4) // 2 - digits - 3, 0), _LONGEST_BAR)

    def gauge(probability: float) -> str:
        return f"  {chance(probability):<{digits}} {'#' * round(probability * length):.<{length}}"

    lines = [plain(plot.title), *wrap(plain(plot.about), width)]
    lines.append(f"{'':{names + 6}}{'prior':{digits + length + 3}}posterior")
    for panel in drawn:
        lines.append(f"{'*' if panel.observed else ' '} {panel.heading}")
        for state, prior, posterior in panel.bars:
            name = cut(state, names)
            lines.append(f"    {name}{' ' * (names - width_of(name))}{gauge(prior)}{gauge(posterior)}")
            if bounds := [bound for each, bound in panel.bounds if each == state]:
                lines.append(f"{'':{names + 6}}{tested(bounds)}")
    return [*lines, note] if note else lines


def _fuzzy(plot: FuzzyPlot, width: int) -> list[str]:
    """Terms are dotted and named above their peaks, an output is filled with #, and ^ marks the value."""
    scene = lay_out(plot)
    columns = (width - _GUTTER - 1) | 1  # odd, so that the middle of the range has a column
    margin = " " * _GUTTER
    names = [(_column(scene, _peak(curve.outline), columns), curve.name) for curve in scene.curves]
    lines = [scene.heading, *(margin + row for row in reversed(placed(names, columns)))]
    for row, cells in reversed(list(enumerate(_grid(scene, columns), 1))):
        label = f"{scene.top * row / _ROWS:.3g}" if row in (_ROWS, _ROWS // 2) else ""
        lines.append(f"{label:>4} |{''.join(cells)}")
    lines += _axis(scene, columns)
    degrees = [(f"{curve.degree:.3g}", curve.name) for curve in scene.curves if curve.degree]
    if degrees:
        lines.append(margin + ("strength" if plot.strengths else "membership"))
        pad = max(len(degree) for degree, _ in degrees)
        lines += [f"{margin}{degree:<{pad}}  {name}" for degree, name in degrees]
    return lines + [margin + line for line in wrap(tested(plot.bounds, plot.unit), width - _GUTTER)]


def _column(scene: Scene, x: float, columns: int) -> int:
    return min(max(round((x - scene.low) / (scene.high - scene.low) * (columns - 1)), 0), columns - 1)


def _peak(outline: Outline) -> float:
    top = max(height for _, height in outline)
    xs = [x for x, height in outline if height >= 0.999 * top]
    middle = (xs[0] + xs[-1]) / 2
    return middle if middle in xs or crop(outline, middle, middle)[0][1] >= 0.99 * top else xs[0]


def _spans(scene: Scene, outline: Outline, columns: int) -> list[tuple[float, float]]:
    """The least and the greatest height of the outline in each column, in rows."""
    step = (scene.high - scene.low) / (columns - 1)
    edges = [scene.low + (column - 0.5) * step for column in range(columns + 1)]
    spans = []
    for left, right in pairwise(edges):
        # A little overlap, so that a singleton on the edge between two columns is not missed by both.
        heights = [y * _ROWS / scene.top for _, y in crop(outline, left - step * 1e-6, right)]
        spans.append((min(heights), max(heights)))
    return spans


def _grid(scene: Scene, columns: int) -> list[list[str]]:
    """The rows above the axis, from the bottom up."""
    grid = [[" "] * columns for _ in range(_ROWS)]
    for curve in scene.curves:
        for column, (least, most) in enumerate(_spans(scene, curve.outline, columns)):
            rows = range(round(least), round(most) + 1) if most - least > 1 else [round((least + most) / 2)]
            for row in filter(None, rows):
                grid[row - 1][column] = "."
    if scene.result:
        spans = _spans(scene, scene.result, columns)
        faint = max(most for _, most in spans) / 10
        for column, (least, most) in enumerate(spans):
            height = most if most - least > 1 else (least + most) / 2
            if height > min(faint, 0.1):
                grid[0][column] = "_"  # there, but less than half a row high
            for row in range(round(height)):
                grid[row][column] = "#"
    if scene.value is not None:
        for cells in grid:
            cells[_column(scene, scene.value, columns)] = "|"
    return grid


def _ticks(scene: Scene, most: int) -> list[tuple[float, str]]:
    """Round numbers that cut the range into at most `most` parts."""
    least = (scene.high - scene.low) / most
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor >= least)
    first, last = math.ceil(scene.low / step - 1e-9), math.floor(scene.high / step + 1e-9)
    xs = [count * step for count in range(first, last + 1)] if first < last else [scene.low, scene.high]
    return [(x, f"{x:.12g}") for x in xs]


def _axis(scene: Scene, columns: int) -> list[str]:
    marks = ["-"] * columns
    ticks = [(_column(scene, x, columns), label) for x, label in _ticks(scene, max(2, columns // 9))]
    for column, _ in ticks:
        marks[column] = "+"
    at = 0 if scene.value is None else _column(scene, scene.value, columns)
    if scene.value is not None:
        marks[at] = "^"
    below = placed(ticks, columns) + (placed([(at, scene.caption)], columns) if scene.caption else [])
    return [f"{0:>4} +{''.join(marks)}", *(" " * _GUTTER + row for row in below)]


# Estimates and readings over time


def _timeline(plot: TimePlot, width: int) -> list[str]:
    chart = _Chart(plot, width - _TIME_GUTTER - 1)
    found = [f"{plain(plot.title)}: {plot.steps:,} step{'s' * (plot.steps != 1)}", *wrap(plain(plot.about), width)]
    for track in chart.tracks:
        found += chart.track(track)
    for readings in plot.readings:
        found += [_heading(readings.heading, readings.bounds), *chart.readings(readings)]
    key = "o filtered, * smoothed (or both), + predicted" * bool(chart.tracks)
    if any(track.deviations for track in chart.tracks):
        key += f", : {timeline.BAND} deviations off, x read"
    return [*found, *chart.axis(), *(line for text in (key, *chart.notes) for line in wrap(text, width))]


def _heading(text: str, bounds: Sequence[float]) -> str:
    return f"  {text}" + f"; {tested(bounds)} (-)" * bool(bounds)


class _Chart:
    """A position in time is a span of steps or, after those, one predicted step."""

    def __init__(self, plot: TimePlot, room: int) -> None:
        plot = timeline.thinned(plot, max(room // 2, 10))
        self.steps, self.ahead, self.label = plot.steps, plot.ahead, plot.label
        self.spans, self.tracks, self.notes = timeline.lay_out(plot, max(room - len(plot.future), 1))
        self.count = len(self.spans) + len(plot.future)
        self.pitch = min(max(room // self.count, 1), _WIDEST_STEP)

    def _column(self, place: int) -> int:
        return place * self.pitch + self.pitch // 2

    def _row(self, label: str, marks: dict[int, str]) -> str:
        cells, label = [" "] * (self.count * self.pitch), cut(label, _TIME_GUTTER - 1)
        for place, mark in marks.items():
            cells[self._column(place)] = mark
        return f"{' ' * (_TIME_GUTTER - 1 - width_of(label))}{label} |{''.join(cells)}"

    def _grid(self, marks: Sequence[Mark], low: float, high: float, rows: int) -> list[str]:
        """A later mark covers an earlier one."""
        grid: list[dict[int, str]] = [{} for _ in range(rows)]
        for place, height, mark in marks:
            row = round((height / 2 - low / 2) / (high / 2 - low / 2) * (rows - 1))
            grid[row][place] = mark
        digits = next(
            (n for n in range(3, 9) if float(f"{high:.{n}g}") - float(f"{low:.{n}g}") > 0.9 * (high - low)), 9
        )
        labels = {0: low, rows - 1: high} | ({rows // 2: low / 2 + high / 2} if rows % 2 else {})
        texts = {row: f"{float(f'{height:.{digits}g}'):.9g}" for row, height in labels.items()}
        return [self._row(texts.get(row, ""), grid[row]) for row in reversed(range(rows))]

    def _numbers(self, marks: Sequence[Mark]) -> list[str]:
        return self._grid(marks, *timeline.limits([height for _, height, _ in marks]), _NUMBER_ROWS)

    def _read(self, readings: Readings) -> list[Mark]:
        return [(place, number, "x") for place, number in timeline.extremes(readings, self.spans)]

    def _levels(self, bounds: Sequence[float]) -> list[Mark]:
        return [(place, bound, "-") for bound in bounds for place in range(self.count)]

    def track(self, track: Track) -> list[str]:
        course = timeline.averaged(track.values, self.spans)
        marks = [(place, edge, ":") for place, edges in enumerate(timeline.band(track, self.spans)) for edge in edges]
        for heights, mark, start in zip(course, "o*+", (0, 0, len(self.spans)), strict=True):
            marks += [(place, height, mark) for place, height in enumerate(heights, start)]
        if not track.deviations:
            heading = _heading(f"probability of {plain(track.name)}", track.bounds)
            return [heading, *self._grid(self._levels(track.bounds) + marks, 0, 1, _CHANCE_ROWS)]
        read = [mark for readings in track.readings for mark in self._read(readings)]
        heading = _heading(timeline.with_unit(track.name, track.unit), track.bounds)
        marks = self._levels(track.bounds) + (read + marks if self._thinned else marks + read)
        return [heading, *(f"    with {readings.heading}" for readings in track.readings), *self._numbers(marks)]

    @property
    def _thinned(self) -> bool:
        return len(self.spans) < self.steps

    def readings(self, readings: Readings) -> list[str]:
        if not readings.labels:
            return self._numbers(self._levels(readings.bounds) + self._read(readings))
        rows = timeline.occurrences(readings, self.spans)
        return [self._row(label, dict.fromkeys(places, "x")) for label, places in rows.items()]

    def axis(self) -> list[str]:
        """Steps are named from the last backwards, as far apart as their names need."""
        names = [self.label(end) for _, end in self.spans]
        apart = -(-(max(map(len, names)) + 2 if names else 1) // self.pitch)
        ticks = [(self._column(place), names[place]) for place in range(len(names) - 1, -1, -apart)]
        if self.ahead:
            ticks.append((self._column(self.count - 1), f"+{self.ahead}"))
        rule = ["-"] * (self.count * self.pitch)
        for column, _ in ticks:
            rule[column] = "+"
        margin = " " * _TIME_GUTTER
        return [f"{margin}+{''.join(rule)}", *(f"{margin} {row}" for row in placed(ticks, len(rule)))]
