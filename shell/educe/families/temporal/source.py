"""A model of time as a source of evidence: an HMM, a chain, words, a Kalman filter or a dynamic network."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from educe.calculus.arithmetic import comparison, show
from educe.calculus.certainty import BEST, in_doubt
from educe.calculus.series import Series, aligned
from educe.errors import LimitError
from educe.families.protocol import Account, Mention, Prospect, Question, Situation, Source, Topic, briefly, figure
from educe.families.temporal import FAMILY
from educe.families.temporal.filtering import Filter, Sensor, as_array
from educe.models.network import ModelError
from educe.models.temporal import ImpossibleReading, State
from educe.names import listed

_LARGEST = 1e308  # that the rule language holds
WEIGHED = 20  # readings, nearest the step asked about, whose effects an account works out
_SHOWN = 8  # and the most of them that it names
_LOOKS_BACK = 16  # past steps that are smoothed one by one, before the whole series is


class TimeSource(Source):
    """`states` and `values` give each node's states as written and as the rule language has them."""

    family = FAMILY

    def __init__(
        self,
        kind: str,
        model: Any,
        sensors: Sequence[Sensor],
        states: dict[str, tuple[str, ...]],
        values: dict[str, list[Any]],
    ) -> None:
        self.kind, self.model, self.sensors, self.states, self.values = kind, model, tuple(sensors), states, values
        self.observed = tuple(dict.fromkeys(sensor.slot for sensor in sensors))

    def read(self, cells: Any, threshold: float) -> TimeSituation:
        found = [cells[sensor.slot] for sensor in self.sensors]
        return TimeSituation(self, tuple(cell[BEST] for cell in found), any(map(in_doubt, found)))

    def topic(self, question: Question) -> Topic:
        node, asked, time = question.subject
        if asked and self.kind == "kalman":
            return Topic((Mention(node, asked[0], asked[1:]),), None, time)
        return Topic((Mention(node, "is not" if asked[1] else "is", asked[0]) if asked else Mention(node),), None, time)


class TimeSituation(Situation):
    source: TimeSource

    def __init__(self, source: TimeSource, series: tuple[Series | None, ...], doubtful: bool = False) -> None:
        self.source, self.model, self.in_doubt, self.given = source, source.model, doubtful, series
        together = aligned(series) if series[1:] else series
        self.series = series = together or series
        self._misfit = together is None
        self.count = max((len(each) for each in series if each), default=0)
        self._answers: dict[Any, Any] = {}
        self._smoothed: dict[int, Any] = {}
        self._filter = Filter(self.model, source.sensors, series)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TimeSituation) and (self.source, self.given) == (other.source, other.given)

    def __hash__(self) -> int:
        return self.count

    @property
    def slots(self) -> list[int]:
        return list(
            dict.fromkeys(sensor.slot for sensor, each in zip(self.source.sensors, self.series, strict=True) if each)
        )

    def _readings(self, start: int = 0, end: int | None = None) -> Any:
        return as_array(self.source.sensors, self.series, start, self.count if end is None else end)

    @cached_property
    def _state(self) -> State[Any] | int | str:
        """The filter now, or the step that is impossible, or why it cannot be worked out."""
        try:
            return self._filter.after(self.count)
        except ImpossibleReading as impossible:
            return impossible.step
        except ModelError as error:
            return str(error)

    def clash(self) -> list[int]:
        return self.slots if isinstance(self._state, int) else []

    @property
    def objection(self) -> str:
        step = self._state
        assert isinstance(step, int)
        return f"reading {step} ({self._reading(step) or 'a gap'}) impossible{', after those before it' * (step > 1)}"

    def _reading(self, step: int) -> str:
        found = [
            (sensor.name, each.reading(step - 1))
            for sensor, each in zip(self.source.sensors, self.series, strict=True)
            if each
        ]
        return ", ".join(f"{name} = {show(value)}" for name, value in found if value is not None)

    def extremes(self, question: Question) -> Sequence[Any]:
        if not self.in_doubt and not self.clash():
            return ()
        if self.source.kind == "words" and question.function in ("best", "likeliest"):
            return self.source.values[""]
        return {"probability": (0.0, 1.0), "likeliest": (), "trellis": ()}.get(question.function, (-_LARGEST, _LARGEST))

    def prospects(self, question: Question, *operands: Any) -> list[Prospect]:
        return (
            []
            if question.function == "stationary"
            else [Prospect(slot, "the model reads this series") for slot in self.source.observed]
        )

    # Answers

    def check_steps(self) -> None:
        if self._misfit:
            names = listed([sensor.name for sensor in self.source.sensors], "and")
            raise ModelError(f"the times of {names} are not on the same steps. Declare one `every` for them all")

    def answer(self, question: Question, *operands: Any) -> Any:
        if (question, operands) not in self._answers:
            try:
                self.check_steps()
                self._answers[question, operands] = self._answer(question, operands)
            except ImpossibleReading:
                self._answers[question, operands] = 0.0 if question.function == "likelihood" else None
            except LimitError as error:
                raise ValueError(str(error)) from error
            except ModelError as error:
                raise ValueError(str(error)) from None
        return self._answers[question, operands]

    def _now(self) -> State[Any]:
        if isinstance(self._state, int):
            raise ImpossibleReading(self._state)
        if isinstance(self._state, str):
            raise ModelError(self._state)
        return self._state

    def _answer(self, question: Question, operands: Sequence[Any]) -> Any:
        function, (node, asked, time), source = question.function, question.subject, self.source
        if function == "stationary":
            return self._share(self.model.stationary(), node, asked, operands)
        if function == "likeliest" and source.kind != "words":  # Viterbi finds an impossible reading for itself
            path = self.model.path(self._readings()).states
            codes = array("i")
            codes.frombytes(np.ascontiguousarray(path[node] if node else path, np.intc).view(np.uint8).data)
            return Series(codes, tuple(source.values[node]))
        logs = self._now().log_likelihood
        if function == "log-likelihood":
            return logs if math.isfinite(logs) else None
        if function == "likelihood":
            if logs > math.log(_LARGEST):
                raise ValueError("the likelihood is too large to hold, so ask for the log-likelihood")
            return math.exp(logs)
        if function == "trellis":
            row = self.model.trellis(self._readings())[:, self._places(node, asked[0], operands)[0]]
            if (row > _LARGEST).any():
                raise ValueError("the trellis grows too large to hold")
            return Series(array("d", row.tobytes()))
        if function in ("best", "likeliest") and source.kind == "words":
            best = self.model.best(self._now()) if self.count else None
            return None if best is None else source.values[""][source.states[""].index(best)]
        step = self._step(time, operands)
        return None if step < 1 else self._reckoned(question, self._estimate(step), operands)

    def _step(self, time: Any, operands: Sequence[Any]) -> int:
        now = max(self.count, 1)
        if time is None:
            return now
        sign, steps = time[0], operands[time[1]]
        if not isinstance(steps, int | float) or steps % 1:
            raise ValueError(f"a step is a whole number, and {show(steps)} is not")
        return now + sign * int(steps) if sign else int(steps)

    def _estimate(self, step: int) -> Any:
        now = max(self.count, 1)
        if step >= now:
            return self._now().ahead(step - now)
        spent = sum(now - each for each in self._smoothed)  # a step needs only the readings from it on
        if step not in self._smoothed and len(self._smoothed) < _LOOKS_BACK and spent <= max(2 * now, 1000):
            rest = self.model.checked(self._readings(step - 1), step - 1)
            self._smoothed[step] = self.model.estimate_after(self._filter.after(step - 1), rest, step)
        return self._smoothed[step] if step in self._smoothed else self.model.pick(self._all_smoothed, step)

    @cached_property
    def _all_smoothed(self) -> Any:
        return self.model.smooth(self._readings())

    def _reckoned(self, question: Question, estimate: Any, operands: Sequence[Any]) -> float:
        node, asked, _ = question.subject
        if self.source.kind != "kalman":
            return self._share(estimate[node] if node else estimate, node, asked, operands)
        variable = self.source.states[""].index(node)
        if question.function != "probability":
            return float(getattr(estimate, question.function)[variable])
        operator, bound = asked[0], operands[asked[1]]
        if not estimate.deviation[variable]:
            return max(comparison(operator)(float(estimate.mean[variable]), bound), 0.0)
        return float((estimate.above if operator[0] == ">" else estimate.below)(variable, bound))

    def _places(self, node: str, states: Sequence[str | int], operands: Sequence[Any]) -> list[int]:
        names, values = self.source.states[node], list(map(show, self.source.values[node]))
        for state in states:
            if isinstance(state, int) and show(operands[state]) not in values:
                raise ValueError(f"there is no state {show(operands[state])}")
        return [
            names.index(state) if isinstance(state, str) else values.index(show(operands[state])) for state in states
        ]

    def _share(self, distribution: Any, node: str, asked: Any, operands: Sequence[Any]) -> float:
        places = set(self._places(node, asked[0], operands))
        return min(
            1.0, math.fsum(share for place, share in enumerate(distribution.tolist()) if (place in places) != asked[1])
        )

    # How it came about

    def account(self, question: Question, *operands: Any) -> Account:
        """The readings that mattered most, among those nearest the step that is asked about."""
        try:
            value = self.answer(question, *operands)
            if self.clash():
                return Account(None, {}, [f"the model holds {self.objection}"])
            if value is None or question.function not in ("probability", "mean", "deviation") or not self.count:
                return Account(None, {}, [])
            step = self._step(question.subject[2], operands)
            prior = self._reckoned(question, self.model.begin().ahead(step - 1), operands)
            effects = self.model.effects(self._readings(), step, WEIGHED)
        except (ValueError, ModelError, LimitError):
            return Account(None, {}, [])
        moves = [(self._reckoned(question, effect.without, operands), effect.step) for effect in effects]
        moves.sort(key=lambda move: (-round(abs(move[0] - value), 12), -move[1]))
        moves = [move for move in moves if figure(move[0]) != figure(value)][:_SHOWN]
        notes = [
            f"reading {at} ({self._reading(at)}) moves this from {briefly(without, [value])} "
            f"to {briefly(value, [without])}"
            for without, at in moves
        ]
        return Account(None if self.source.kind == "words" else prior, {}, notes)
