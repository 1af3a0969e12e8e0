"""Plots as PNG and SVG files."""

from __future__ import annotations

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Any

from educe.errors import Error, plain
from educe.extras import need
from educe.files import as_path, write_atomically
from educe.plots import timeline
from educe.plots.network import NetworkPlot, Panel, chance, panels
from educe.plots.plot import LABEL, FuzzyPlot, Scene, lay_out, short, tested
from educe.plots.text import check_plot
from educe.plots.timeline import Readings, Span, TimePlot, Track

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_STYLE = {
    "text.parse_math": False,  # a $ in a name or a unit is a dollar sign
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "svg.fonttype": "none",  # the viewer draws the text, in any script
    "svg.hashsalt": "educe",  # the same plot gives the same bytes
}
_DASHES = ("-", "--", ":", "-.")
_LEGEND_ROWS = 16
_PANELS = 3  # in a row
_PRIOR, _POSTERIOR, _OBSERVED = "0.75", "C0", "C1"
_POINTS = 600
_BOUND: dict[str, Any] = {"color": "C3", "linestyle": ":", "linewidth": 1.2}
_DOTTED = 60  # steps, up to which each has a marker


def save(plot: FuzzyPlot | NetworkPlot | TimePlot, path: Path) -> None:
    """Write the plot to a .png or .svg file."""
    check_plot(plot)
    path = as_path(path)
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("png", "svg"):
        raise Error(f"cannot write {path}: a plot's file name must end in .png or .svg")
    need("matplotlib", "plots", "saving a plot")
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    data = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("error" if kind == "png" else "ignore", "Glyph .* missing")
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        figure = Figure(figsize=(7, 3.6), dpi=150)
        if isinstance(plot, NetworkPlot):
            _draw_network(plot, figure)
        elif isinstance(plot, TimePlot):
            _draw_timeline(plot, figure)
        else:
            _draw(lay_out(plot), figure.add_subplot(), not plot.strengths, plot.bounds)
        try:
            figure.savefig(data, format=kind, bbox_inches="tight", metadata={"Date": None})
        except UserWarning as warning:
            raise Error(f"cannot draw {path}: {warning} An .svg file can hold text in any script.") from None
    write_atomically(path, data.getvalue())


def _draw(scene: Scene, axes: Axes, marked: bool, bounds: Sequence[float]) -> None:
    """`marked` puts a dot where the value meets each term."""
    for number, (name, outline, degree) in enumerate(scene.curves):
        # The leading space keeps a name that starts with _ in the legend.
        label = f" {short(name)}" + (f"  {degree:.3g}" if degree else "")
        colour, dashes = f"C{number % 10}", _DASHES[number // 10 % len(_DASHES)]
        axes.plot(*zip(*outline, strict=True), color=colour, linestyle=dashes, linewidth=1.4, label=label)
        if marked and degree and scene.value is not None:
            axes.plot([scene.value], [degree], "o", color=colour, zorder=4, clip_on=False)
    if scene.result:
        xs, heights = zip(*scene.result, strict=True)
        axes.fill_between(xs, heights, color="0.82", label=" output")
        axes.plot(xs, heights, color="0.2", linewidth=2.2)
    for bound in bounds:
        axes.axvline(bound, label=tested([bound]), **_BOUND)
    if scene.value is not None:
        axes.axvline(scene.value, color="black", linestyle="--", linewidth=1.2, label=f" {short(scene.caption)}")
    elif scene.caption:
        axes.set_title(scene.caption, loc="right", fontsize="medium")
    margin = (scene.high - scene.low) / 60  # keeps a singleton at either end clear of the frame
    axes.set(xlim=(scene.low - margin, scene.high + margin), ylim=(0, 1.05 * scene.top), ylabel="membership")
    axes.set_xlabel(scene.heading[: 2 * LABEL])
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, ncols=1 + len(scene.curves) // _LEGEND_ROWS)


def _draw_network(plot: NetworkPlot, figure: Figure) -> None:
    from matplotlib.patches import Patch

    drawn, note = panels(plot)
    rows = [drawn[start : start + _PANELS] for start in range(0, len(drawn), _PANELS)]
    heights = [max(len(panel.bars) for panel in row) for row in rows]
    label = max(len(short(bar.state)) for panel in drawn for bar in panel.bars)
    size = max(6.0, (3.2 + 0.09 * label) * len(rows[0])), 0.9 + 0.7 * len(rows) + 0.36 * sum(heights)  # inches
    figure.set_size_inches(size)
    figure.set_layout_engine("constrained")
    grid = figure.add_gridspec(len(rows), len(rows[0]), height_ratios=heights)
    for place, panel in enumerate(drawn):
        _draw_panel(panel, figure.add_subplot(grid[place]), heights[place // _PANELS])
    figure.suptitle(_title(plot) + (f": {note}" if note else ""))
    keys = {"prior": _PRIOR, "posterior": _POSTERIOR}
    if any(panel.observed for panel in drawn):
        keys["posterior, with evidence of its own"] = _OBSERVED
    handles = [Patch(color=colour, label=name) for name, colour in keys.items()]
    if any(panel.bounds for panel in drawn):
        handles.append(Patch(color=_BOUND["color"], label="what a rule tests"))
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False)


def _title(plot: NetworkPlot | TimePlot) -> str:
    return "\n".join([short(plain(plot.title)), *wrap(plain(plot.about), 2 * LABEL, max_lines=3)])


def _draw_panel(panel: Panel, axes: Axes, height: int) -> None:
    states, priors, posteriors = zip(*panel.bars, strict=True)
    places = range(len(states))
    after = _OBSERVED if panel.observed else _POSTERIOR
    for shift, chances, colour in ((-0.2, priors, _PRIOR), (0.2, posteriors, after)):
        bars = axes.barh([place + shift for place in places], chances, 0.4, color=colour)
        axes.bar_label(bars, list(map(chance, chances)), padding=2, fontsize="x-small")
    for state, bound in panel.bounds:
        if state in states:
            axes.vlines(bound, states.index(state) - 0.45, states.index(state) + 0.45, color=_BOUND["color"])
    axes.set_yticks(places, map(short, states))
    axes.set(xlim=(0, 1.15), xticks=(0, 0.5, 1), ylim=(height - 0.5, -0.5))
    axes.set_title(short(panel.heading), loc="left", fontsize="medium", fontweight="bold" if panel.observed else None)
    axes.spines[["top", "right"]].set_visible(False)


# Estimates and readings over time


def _draw_timeline(plot: TimePlot, figure: Figure) -> None:
    from matplotlib.ticker import MaxNLocator

    spans, tracks, notes = timeline.lay_out(plot, _POINTS)
    heights = [1.8 if track.deviations else 1.2 for track in tracks]  # inches
    heights += [0.25 * min(len(each.labels), timeline.MAX_VALUES) or 1.8 for each in plot.readings]
    figure.set_size_inches(8, 1.2 + 0.4 * len(heights) + sum(heights))
    figure.set_layout_engine("constrained")
    panels = list(figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0])
    for track, axes in zip(tracks, panels, strict=False):
        _draw_track(track, axes, spans, plot.future)
    for readings, axes in zip(plot.readings, panels[len(tracks) :], strict=True):
        axes.set_title(short(readings.heading), loc="left", fontsize="medium")
        _draw_readings(readings, axes, spans, "0.2")
        _draw_bounds(readings.bounds, readings.unit, axes)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    panels[-1].xaxis.set_major_locator(MaxNLocator(4 if plot.clock else 8, integer=True, min_n_ticks=1))
    panels[-1].xaxis.set_major_formatter(lambda step, _: plot.label(round(step)))
    panels[-1].set_xlabel("\n".join(["time" if plot.clock else "step", *notes]))
    if tracks:
        figure.suptitle(_title(plot))
        keys = {
            name: key
            for axes in panels[: len(tracks)]
            for key, name in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=3, frameon=False)


def _draw_bounds(bounds: Sequence[float], unit: str, axes: Axes) -> None:
    for bound in bounds:
        axes.axhline(bound, **_BOUND)
    axes.set_title(short(tested(bounds, unit)), loc="right", fontsize="small", color=_BOUND["color"])


def _draw_track(track: Track, axes: Axes, spans: Sequence[Span], ahead: Sequence[int]) -> None:
    course, past, now = timeline.averaged(track.values, spans), timeline.middles(spans), spans[-1][1]
    future = [now + step for step in ahead]
    style: dict[str, Any] = {"marker": "o" if now <= _DOTTED else "", "markersize": 3.5, "linewidth": 1.3}
    if band := timeline.band(track, spans):
        label = f"within {timeline.BAND} deviations"
        lows, highs = zip(*band, strict=True)
        axes.fill_between(past + future, lows, highs, color="C0", alpha=0.18, linewidth=0, label=label)
    else:
        axes.set(ylim=(-0.05, 1.05), yticks=(0, 0.5, 1))
    for number, readings in enumerate(track.readings):
        _draw_readings(readings, axes, spans, f"C{3 + number}" if number else "0.2")
    axes.plot(past, course.filtered, color="C1", label="filtered", **style)
    axes.plot(past, course.smoothed, color="C0", label="smoothed", **style)
    if future:
        heights = [track.values.filtered[-1], *course.predicted]
        axes.plot([now, *future], heights, "--", color="C2", label="predicted", markevery=slice(1, None), **style)
        axes.axvline(now, color="0.7", linewidth=0.8, zorder=0)
    heading = timeline.with_unit("probability of " * (not band) + track.name, track.unit)
    axes.set_title(short(heading), loc="left", fontsize="medium")
    _draw_bounds(track.bounds, track.unit, axes)


def _draw_readings(readings: Readings, axes: Axes, spans: Sequence[Span], colour: str) -> None:
    points: Sequence[tuple[int, float]] = timeline.extremes(readings, spans)
    if readings.labels:
        rows = timeline.occurrences(readings, spans)
        points = [(place, row) for row, places in enumerate(rows.values()) for place in places]
        axes.set_yticks(range(len(rows)), map(short, rows))
        axes.set_ylim(len(rows) - 0.5, -0.5)
    middles, size = timeline.middles(spans), 5 if spans[-1][1] <= _DOTTED else 2
    xs, ys = [middles[place] for place, _ in points], [height for _, height in points]
    # The leading space keeps a name that starts with _ in the legend.
    axes.plot(xs, ys, "x", color=colour, markersize=size, label=f" {short(readings.heading)}")
