"""Checks a model of time, and makes the hidden attribute through which rules read it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from educe.calculus.arithmetic import show
from educe.errors import LimitError
from educe.families.networks.tables import number
from educe.families.temporal import kinds
from educe.families.temporal.filtering import Sensor, as_array
from educe.families.temporal.source import TimeSource
from educe.language.check.models import FamilyChecker, add_model, add_observed, connect
from educe.language.check.sheet_rows import SheetReader
from educe.language.ir import rulebase as ir
from educe.language.ir.series import make_series
from educe.language.ir.values import constant, spell
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.models.network import ModelError
from educe.models.temporal import ImpossibleReading, baum_welch
from educe.names import fold, listed

# The parts that each kind of model takes, beside `observe`.
_PARTS = {
    "hmm": ("start", "move", "emit", "learn"),
    "chain": ("start", "move", "learn"),
    "words": ("word", "start", "move", "emit", "end"),
    "kalman": ("state", "start", "move", "emit"),
    "dynamic": ("node", "first"),
}
MAX_ROUNDS = 10_000
_SEQUENCE = "sequence"


def _feeds(written: syntax.Timed) -> list[tuple[syntax.Word, syntax.Word | None]]:
    """What it observes, each with its series if that has another name."""
    return [pair for part in written.parts if isinstance(part, syntax.Pairs) for pair in part.pairs]


class Checker(FamilyChecker):
    def declare(self, written: Sequence[syntax.Timed]) -> list[str]:
        return [fold((series or node).text) for model in written for node, series in _feeds(model)]

    def build(self, written: syntax.Timed) -> list[ir.Clause]:
        rule = self.header(written.name.text, written.kind, written.pos, written.notes)
        return _TimedChecker(self.sheets, written).check(rule)


class _TimedChecker:
    def __init__(self, sheets: SheetReader, written: syntax.Timed) -> None:
        self.sheets, self.written, self.feeds = sheets, written, _feeds(written)
        self.vocabulary, self.rulebase = sheets.vocabulary, sheets.vocabulary.rulebase

    def check(self, rule: ir.Rule) -> list[ir.Clause]:
        name = self.written.name
        made: list[ir.Clause] = []
        if fold(name.text) in self.rulebase.models:
            raise Fault(name.pos, f"two models are named {name.text}", "Rename one.")
        self.sheets.attempt(name.pos, lambda: made.extend(self._clauses(rule)))
        if not made:  # its queries, and the attributes that it would have declared, draw no more errors
            self.vocabulary.excused.update(fold(word.text) for word in (name, *(b or a for a, b in self.feeds)))
        return made

    def _check_parts(self) -> None:
        kind = self.written.kind
        for part in self.written.parts:
            if isinstance(part, syntax.Pairs):
                continue
            if isinstance(part, syntax.NetworkNode):
                word, pos = "first" if part.kind == "first" else "node", part.name.pos
            else:
                word, pos = part.word, part.line.pos if isinstance(part, syntax.Moves) else part.pos
            if word not in _PARTS[kind]:
                hint = f"It takes {listed([*_PARTS[kind], 'observe'], 'and')}."
                raise Fault(pos, f"a model of kind {kind} has no '{word}'", hint)
            if isinstance(part, syntax.Moves | syntax.Linear) and isinstance(part, syntax.Linear) != (kind == "kalman"):
                form = "a matrix, then noise and a matrix" if kind == "kalman" else "states with their probabilities"
                raise Fault(pos, f"here '{word}' takes {form}")
        if not self.feeds and kind != "chain":
            raise Fault(self.written.name.pos, f"{self.written.name.text} observes nothing", "Add: observe SERIES")

    def _check_feeds(self) -> None:
        seen = set()
        for node, renamed in self.feeds:
            if fold(node.text) == "all" and not renamed and not self.vocabulary.find("all"):
                raise Fault(node.pos, "a model of time names each series that it observes", "Write: observe A, B")
            if fold(node.text) in seen:
                raise Fault(node.pos, f"{node.text} is observed twice", "Remove one.")
            seen.add(fold(node.text))

    def _clauses(self, rule: ir.Rule) -> list[ir.Clause]:
        written, faults = self.written, self.sheets.faults
        self._check_parts()
        self._check_feeds()
        before = len(faults)
        try:
            built = getattr(kinds, written.kind)(written, [node for node, _ in self.feeds], faults)
            if len(faults) > before:
                return []
            pairs = zip(self.feeds, built.symbols, strict=True)
            observed = [self._series(renamed or node, symbols) for (node, renamed), symbols in pairs]
            sensors = [self._sensor(*each) for each in zip(observed, built.symbols, self.feeds, strict=True)]
            for part in written.parts:
                if isinstance(part, syntax.Clause) and part.word == "learn":
                    built = built._replace(model=learned(built.model, observed, sensors, part, self.sheets))
        except (ModelError, LimitError) as error:
            raise Fault(written.name.pos, f"{written.name.text}: {error}") from None
        if len({(len(each.labels), each.entities) for each in observed}) > 1:
            raise Fault(self.feeds[-1][0].pos, "the series that one model observes must have the same arguments")
        for slip in kinds.emission_slips(written):
            self.rulebase.notes.append(self.rulebase.sources.diagnostic(slip.pos, slip.message, slip.suggestion))
        values = {node: [self._value(state) for state in states] for node, states in built.states.items()}
        attribute = add_model(self.rulebase, written.name.text, written.name.pos)
        if observed and observed[0].labels:
            attribute.labels, attribute.entities = observed[0].labels, observed[0].entities
            attribute.codes = observed[0].codes
        return [connect(attribute, TimeSource(written.kind, built.model, sensors, built.states, values), rule)]

    def _value(self, state: str) -> ir.Value:
        whole = state.isdecimal() and show(int(state)) == state
        return int(state) if whole else constant(state, self.vocabulary.spellings)

    def _series(self, word: syntax.Word, symbols: Sequence[str] | None) -> ir.Attribute:
        """The observed attribute, declared and askable if nothing declares it."""
        attribute = self.vocabulary.find(word.text)
        if attribute is None:
            values = tuple(map(self._value, symbols or ()))
            kind = ir.NUMBER if symbols is None else ir.YES_NO if set(values) == {"yes", "no"} else ir.ONE_OF
            attribute = add_observed(self.rulebase, word, ir.SERIES, f"What are the readings of {word.text}, in order?")
            attribute.item = ir.Attribute(0, word.text, kind, word.pos)
            attribute.item.values = values if kind == ir.ONE_OF else ()
        if not attribute.item or (attribute.item.kind == ir.NUMBER) != (symbols is None):
            wanted = "number" if symbols is None else f"one of {', '.join(symbols)}"
            wanted = "yes/no" if set(symbols or ()) == {"yes", "no"} else wanted
            hint = f"Declare it as: series of {wanted}"
            raise Fault(word.pos, f"{attribute.name} is not a series that this model can read", hint)
        return attribute

    def _sensor(self, attribute: ir.Attribute, symbols: Sequence[str] | None, feed: tuple[syntax.Word, Any]) -> Sensor:
        item = attribute.item
        assert item
        if symbols is None:
            return Sensor(attribute.slot, attribute.name, None)
        codes = {fold(symbol): code for code, symbol in enumerate(symbols)}
        for value in ("yes", "no") if item.kind == ir.YES_NO else item.values:
            if show(value) not in codes:
                message = (
                    f"{attribute.name} may be {spell(value, self.vocabulary.spellings)}, which the model never gives"
                )
                hint = f"It gives {listed(symbols, 'and')}. Add it, with 0 if need be."
                raise Fault((feed[1] or feed[0]).pos, message, hint)
        return Sensor(attribute.slot, attribute.name, codes)


# Improving an HMM or a chain by Baum-Welch, from a file of sequences


def learned(
    model: Any, observed: Sequence[ir.Attribute], sensors: Sequence[Sensor], clause: syntax.Clause, sheets: SheetReader
) -> Any:
    """The file has a column for each observed series, a row for each step, and may have a column `sequence`."""
    file, *rounds = clause.values
    if not observed or (rounds and not (1 <= number(rounds[0]) <= MAX_ROUNDS and number(rounds[0]) % 1 == 0)):
        raise Fault(clause.pos, f"learning needs an observed series, and 1 to {MAX_ROUNDS:,} rounds")
    columns = sheets.open(file, [_SEQUENCE, *(attribute.name for attribute in observed)])
    positions, which = [columns.need(each.name, file.pos, "") for each in observed], columns.find(_SEQUENCE)
    columns.expect_series(observed, [*positions, which])
    sequences: dict[str, list[Any]] = {}
    for row in columns.sheet.rows:
        if which is not None and not row[which].text:
            raise Fault(columns.pos(row[which]), "this cell is empty", "Every row names its sequence.")
        sequences.setdefault("" if which is None else fold(row[which].text), []).append(row)
    arrays = []
    for rows in sequences.values():
        readings = (
            [columns.reading(each, row[at]) for row in rows] for each, at in zip(observed, positions, strict=True)
        )
        times = columns.times and columns.times.of(row[0] for row in rows)
        series = [make_series(each, found, {}, file.pos, times) for each, found in zip(observed, readings, strict=True)]
        try:
            arrays.append(as_array(sensors, series, 0, max(map(len, series))))
            model.log_likelihood(arrays[-1])
        except ImpossibleReading as error:
            hint = "Learning keeps zeros as they are, so start from probabilities that allow it."
            message = "the model holds this reading impossible"
            if clock := series[0].clock:
                raise Fault(
                    file.pos, f"the model holds the reading of {clock.label(error.step - 1)} impossible", hint
                ) from None
            raise Fault(columns.pos(rows[error.step - 1][positions[0]]), message, hint) from None
    return baum_welch(model, arrays, *(int(number(word)) for word in rounds)).model
