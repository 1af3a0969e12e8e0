"""Plots as points and words, which the page draws to fit its width and its colours."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from educe import Choice, Consultation
from educe.calculus.arithmetic import show
from educe.explain.plain import phrases
from educe.explain.plain.models import spaced, spaced_name
from educe.explain.plain.words import PlainWords
from educe.families.networks.view import situation
from educe.families.protocol import figure
from educe.plots import FuzzyPlot, NetworkPlot, TimePlot, timeline
from educe.plots.network import Marginal, chance, leading
from educe.plots.plot import lay_out
from educe.plots.timeline import Readings, Span, Track
from educe.translation import ENGLISH, N_, Plural, _, speaking, spoken

_POINTS = 200
_TRACKS = 100
_FINDINGS = {"observed": N_("from your answer"), "soft evidence": N_("from your unsure answer")}
_PREDICTED = Plural("Predicted for {count} reading on: {value}", "Predicted for {count} readings on: {value}")

Json = dict[str, Any]


def chart(consultation: Consultation, subject: str, plain: bool = False) -> Json:
    with speaking(consultation._case.language if plain else ENGLISH):
        return _chart(consultation, subject, plain)


def _chart(consultation: Consultation, subject: str, plain: bool) -> Json:
    plot, charts = consultation.plot(subject), _Charts(consultation, plain)
    if isinstance(plot, NetworkPlot):
        found = charts.network(plot)
    else:
        found = charts.timeline(plot) if isinstance(plot, TimePlot) else charts.fuzzy(plot)
    name, _bracket, instance = plot.title.partition("(")
    if instance and not spoken().english:
        words = consultation._case.words().translated()
        instance = ", ".join(map(words.value, instance.removesuffix(")").split(", "))) + ")"
    about = "" if isinstance(plot, FuzzyPlot) else spoken().text(plot.about).rstrip(".")
    title = (about or spaced_name(name)) + f" ({instance}" * bool(instance) if plain else plot.title
    return {"subject": subject, "title": title} | found


def _series(name: str, style: str, points: Iterable[tuple[float, float]]) -> Json:
    """`style` is line, thin, dashed, dots, area, mark or bound."""
    return {"name": name, "style": style, "points": list(points)}


def _range(series: list[Json]) -> tuple[float, float]:
    return timeline.limits([y for each in series for _x, y in each["points"]])


def _amount(number: float, unit: str) -> str:
    return _with_unit(figure(number if abs(number) >= 1000 else float(f"{number:.3g}")), unit)


def _with_unit(number: str, unit: str) -> str:
    return f"{spoken().number(number)} {spoken().text(unit)}".rstrip()


def _bound(amount: str, points: Iterable[tuple[float, float]]) -> Json:
    return _series(_("a limit that is checked: {amount}").format(amount=amount), "bound", points)


class _Charts:
    """In one wording."""

    def __init__(self, consultation: Consultation, plain: bool) -> None:
        self.consultation, self.plain = consultation, plain
        self.name = spaced if plain else str
        self.chance = phrases.percent if plain else chance

    def fuzzy(self, plot: FuzzyPlot) -> Json:
        scene, plain = lay_out(plot), self.plain
        outline = [(scene.low, 0), *scene.result, (scene.high, 0)]
        series = (
            [_series(_("what the reasons suggest") if plain else "output", "area", outline)] if scene.result else []
        )
        series += [_series(self.name(curve.name), "line", curve.outline) for curve in scene.curves]
        inside = (bound for bound in plot.bounds if scene.low <= bound <= scene.high)
        series += (_bound(_with_unit(figure(x), plot.unit), [(x, 0), (x, scene.top)]) for x in inside)
        fitting = [(self.name(curve.name), curve.degree) for curve in scene.curves if curve.degree]
        caption = _amount(scene.value, plot.unit) if plain and scene.value is not None else scene.caption
        if scene.value is not None:
            series.append(_series(caption, "mark", [(scene.value, 0), (scene.value, scene.top)]))
        if plain:
            terms = phrases.all_of([f"{_('fully') if cf >= 1 else phrases.degree(cf)} {name}" for name, cf in fitting])
            form = _("The reasons make it {terms}.") if plot.strengths else _("That is {terms}.")
            text = _("It is {value}.").format(value=caption) + f" {form.format(terms=terms)}" * bool(terms)
        else:
            measure = "The rules' strengths" if plot.strengths else "Its memberships"
            degrees = ", ".join(f"{name} {degree:.3g}" for name, degree in fitting) or "none"
            text = f"{caption[:1].upper()}{caption[1:]}. {measure}: {degrees}."
        panel = {
            "title": _("how well each word fits") if plain else "membership",
            "description": text if scene.value is not None or (caption and not plain) else _("It has no value."),
            "x": [scene.low, scene.high],
            "y": [0, scene.top],
            "axis": scene.heading
            if spoken().english
            else timeline.with_unit(self.name(plot.title), spoken().text(plot.unit)),
            "percent": plain,
        }
        return {
            "kind": "fuzzy",
            "title": spoken().text(plot.title),
            "description": "",
            "panels": [panel | {"series": series}],
        }

    def network(self, plot: NetworkPlot) -> Json:
        source = situation(self.consultation._case, plot.title).source
        words, decisions = PlainWords(self.consultation._case.words()), source.network.decisions
        fed = {feed.node: words.attributes[feed.slot] for feed in source.feeds}
        nodes = [node for node in plot.nodes if node.name not in decisions]
        first = leading(plot._replace(nodes=nodes))

        def heading(name: str) -> str:
            label, attribute = source.network[name].label, fed.get(name)
            if not self.plain:
                return name
            if attribute and (attribute.means or attribute.ask) and not label:
                return words.subject(attribute.slot, ()) if attribute.means else words.question(attribute, ())
            return words.text(label) or spaced(name)

        choices = self.consultation.choices(plot.title) if decisions else []
        return {
            "kind": "network",
            "description": "",
            "nodes": [self._node(node, heading(node.name)) | {"leading": node.name in first} for node in nodes],
            "decisions": [
                self._decision(each) | {"name": heading(each.decision), "pending": list(map(heading, each.pending))}
                for each in choices
            ],
        }

    def _node(self, node: Marginal, heading: str) -> Json:
        finding = _(_FINDINGS.get(node.finding, node.finding)) if self.plain else node.finding
        heading += f" = {spoken().number(node.number)}" * bool(node.number)
        states = [
            {
                "state": self.name(state),
                "prior": prior,
                "posterior": posterior,
                "text": [self.chance(prior), self.chance(posterior)],
                "bounds": [self.chance(bound) for each, bound in node.bounds if each == state],
            }
            for state, prior, posterior in zip(node.states, node.prior, node.posterior, strict=True)
        ]
        return {"name": f"{heading} ({finding})" if finding else heading, "states": states}

    def _decision(self, choice: Choice) -> Json:
        acts = [{"act": self.name(act), "utility": utility} for act, utility in choice.utilities.items()]
        best, made = (act and self.name(act) for act in (choice.best, choice.made))
        return {"acts": acts, "best": best, "made": made}

    def timeline(self, plot: TimePlot) -> Json:
        spans, tracks, notes = timeline.lay_out(plot, _POINTS, _TRACKS)
        ends = (1, max(plot.steps + plot.ahead, 2))
        drawn = [self._track(track, spans, plot.future, ends) for track in tracks]
        drawn += (self._readings(each, spans, ends) for each in plot.readings)
        shared = {"x": ends, "axis": _("reading, oldest first") if self.plain else "step", "whole": True}
        if plot.clock:  # three times have room, even on a telephone
            steps = dict.fromkeys(1 + round((plot.steps - 1) * share / 6) for share in (1, 3, 5))
            shared |= {"axis": _("time"), "ticks": [(step, plot.label(step)) for step in steps]}
        found = {"kind": "time", "description": " ".join(notes), "panels": [panel | shared for panel in drawn]}
        if self.plain and not plot.tracks and plot.readings[0].means:
            found["title"] = plot.readings[0].means
        return found

    def _dots(self, readings: Readings, spans: Sequence[Span]) -> Json:
        steps, numbers = timeline.middles(spans), timeline.extremes(readings, spans)
        return _series(self._heading(readings), "dots", ((steps[n], value) for n, value in numbers))

    def _heading(self, readings: Readings) -> str:
        return timeline.with_unit(readings.means or self.name(readings.name), spoken().text(readings.unit))

    def _track(self, track: Track, spans: Sequence[Span], future: Sequence[int], ends: tuple[int, int]) -> Json:
        steps, course, last = timeline.middles(spans), timeline.averaged(track.values, spans), spans[-1][1]
        ahead, now, spread = [last + step for step in future], track.values.filtered[-1], track.deviations
        name, plain = self.name(track.name), self.plain

        def height(value: float) -> str:
            return _amount(value, track.unit) if spread else self.chance(value)

        series = [
            _series(_("with hindsight"), "line", zip(steps, course.smoothed, strict=True)),
            _series(_("at the time"), "thin", zip(steps, course.filtered, strict=True)),
        ]
        text = _("Now {value}").format(value=height(now))
        if spread:
            deviation = spread.filtered[-1]
            margin = _("{text}, give or take {margin}").format(text=text, margin=height(timeline.BAND * deviation))
            text = margin if plain else f"{text}, deviation {deviation:.3g}"
        if ahead:
            series.append(_series(_("predicted"), "dashed", [(last, now), *zip(ahead, course.predicted, strict=True)]))
            value = height(course.predicted[-1])
            steps_on = f"Predicted for {future[-1]:,} steps on: {value}"
            text += f". {_PREDICTED.format(count=future[-1], value=value) if plain else steps_on}"
        for bound in track.bounds:
            series.append(
                _bound(_with_unit(figure(bound), track.unit) if spread else height(bound), [(x, bound) for x in ends])
            )
        if not spread:
            node, joint, state = name.partition(" is ")
            form = _("chance that the {name} is {state}") if joint else _("chance that it is {name}")
            title = (
                form.format(name=spoken().text(node), state=spoken().text(state)) if plain else f"probability of {name}"
            )
            return {"title": title, "description": f"{text}.", "y": (0, 1), "percent": plain, "series": series}
        band = list(zip([*steps, *ahead], timeline.band(track, spans), strict=True))
        edge = [*((x, low) for x, (low, _high) in band), *((x, high) for x, (_low, high) in reversed(band))]
        series = [_series(_("likely range") if plain else f"± {timeline.BAND} deviations", "area", edge), *series]
        series += [self._dots(each, spans) for each in track.readings if any(v is not None for v in each.values)]
        title = timeline.with_unit(name, spoken().text(track.unit))
        return {"title": title, "description": f"{text}.", "y": _range(series), "series": series}

    def _readings(self, readings: Readings, spans: Sequence[Span], ends: tuple[int, int]) -> Json:
        known = [value for value in readings.values if value is not None]
        some, total = (spoken().number(f"{len(each):,}") for each in (known, readings.values))
        text = _("Readings: {some} of {total}.").format(some=some, total=total)
        if known:
            text += " " + _("The last is {value}.").format(value=_with_unit(self.name(show(known[-1])), readings.unit))
        panel = {"title": self._heading(readings), "description": text}
        if not readings.labels:
            series = [self._dots(readings, spans)]
            series += (_bound(_with_unit(figure(y), readings.unit), [(x, y) for x in ends]) for y in readings.bounds)
            return panel | {"y": _range(series), "series": series}
        rows, steps = timeline.occurrences(readings, spans), timeline.middles(spans)
        points = ((steps[n], row) for row, places in enumerate(rows.values()) for n in places)
        names = list(map(self.name, rows))
        return panel | {"y": (-0.5, len(rows) - 0.5), "rows": names, "series": [_series("", "dots", points)]}
