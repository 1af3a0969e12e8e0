"""From evidence to one attribute's belief in many rows: `calculus.verdicts`, where nothing is in doubt.

Only a conflict or a loop brings doubt. Rows that may have a conflict fall back to a consultation.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, NamedTuple, Protocol

import numpy as np

from educe.batch.cells import Array
from educe.batch.times import from_labels
from educe.batch.values import (
    CRISP,
    ArrayArithmetic,
    Labels,
    Numbers,
    RowByRow,
    Values,
    above,
    below,
    dated,
    floats,
    has_value,
    signed,
    ticks_in,
)
from educe.calculus.arithmetic import equal
from educe.calculus.certainty import NEARLY, SLACK, STEEP, YES
from educe.calculus.verdicts import Combiner


class BeliefColumn(Protocol):
    def cf(self, value: Any) -> Array:
        """One value's CF. The value is None for yes/no."""

    def read(self) -> Values:
        """The strongest believed value."""

    def evidence(self) -> dict[Any, Array]:
        """Each value's own CF, for a network. A default is none, and a yes/no counts as one of its two values."""


class Contributions:
    """The contributions for one value and against it, each as a strength that is 0 where it is absent."""

    def __init__(self) -> None:
        self.pro: list[Array] = []
        self.con: list[Array] = []

    def add(self, contribution: Array) -> None:
        self.pro.append(pro := contribution * (contribution > 0))
        self.con.append(pro - contribution)

    def weigh(self, zeros: Array, fallback: Array) -> tuple[Array, Array, Array]:
        """MB, MD and the CF."""
        belief, disbelief = _measure(self.pro or [zeros]), _measure(self.con or [zeros])
        if not self.con:
            return belief, disbelief, belief
        least = np.minimum(belief, disbelief)
        if least.max() > STEEP:
            fallback |= least > STEEP
            least = np.minimum(least, STEEP)
        return belief, disbelief, (belief - disbelief) / (1.0 - least)


def _measure(strengths: list[Array]) -> Array:
    if all(strength.dtype == CRISP for strength in strengths):
        return reduce(np.maximum, strengths)
    measure = strengths[0]
    for strength in strengths[1:]:
        step = 1.0 - measure
        step *= strength
        step += measure
        measure = step
    if len(strengths) > 1 and measure.max() > NEARLY:
        return np.asarray(np.maximum(np.minimum(measure, NEARLY), reduce(np.maximum, strengths) == 1.0))
    return measure


class YesNo(NamedTuple):
    certainty: Array
    threshold: float
    unassumed: Array | None = None  # the CF without its default, if it has one

    def cf(self, value: Any) -> Array:
        return self.certainty

    def read(self) -> Values:
        cf = self.certainty
        codes = above(cf, self.threshold).view(np.uint8) + 2 * below(cf, self.threshold).view(np.uint8)
        return Labels(codes, abs(cf), (None, YES, "no"))

    def evidence(self) -> dict[Any, Array]:
        cf = self.certainty if self.unassumed is None else self.unassumed
        return {YES: np.maximum(cf, 0.0), "no": np.maximum(-cf, 0.0)}


def yes_no(combiner: Combiner, belief: Array, cf: Array) -> Array:
    """The CF once `default` or `closed` has had its say."""
    if combiner.default == YES:
        return np.asarray(np.maximum(cf, signed(~(denied := below(cf, combiner.threshold)), denied)))
    if combiner.default is not None:
        return np.asarray(np.minimum(cf, signed(held := above(cf, combiner.threshold), ~held)))
    return np.minimum(cf, signed(held := belief > 0, ~held)) if combiner.closed else cf


class Told:
    """A column of values that neither rules nor a default bear on."""

    def __init__(self, given: Labels, threshold: float, denies: bool) -> None:
        self.given, self.threshold = given, threshold
        self.own = own = given.cf * has_value(given)
        self.rest = -(np.maximum(own, 0.0) if denies else own)  # to deny one value says nothing of the others
        self.rise = own - self.rest

    def cf(self, value: Any) -> Array:
        codes, _, labels = self.given
        matching = [code for code, label in enumerate(labels) if equal(label, value)]
        cf = self.rise * (codes == matching[0] if len(matching) == 1 else np.isin(codes, matching))
        cf += self.rest
        return np.asarray(cf)

    def read(self) -> Values:
        codes, _, labels = self.given
        believed = above(self.own, self.threshold)
        return Labels((codes.astype(np.intp) + 1) * believed, self.own * believed, (None, *labels))

    def evidence(self) -> dict[Any, Array]:
        values = dict.fromkeys(label for label in self.given.labels if label is not None)
        return {value: self.own * self.given.map(partial(equal, value), False) for value in values}


class Candidates:
    """Listed values, each with evidence of its own. No default overrules a `settled` row."""

    def __init__(
        self, combiner: Combiner, found: dict[Any, Contributions], settled: Array, zeros: Array, fallback: Array
    ) -> None:
        self.combiner, self.zeros = combiner, zeros
        self.own: dict[Any, Array] = {}  # 0 where the value has no evidence
        self.backed: dict[Any, Array] = {}  # where it has some
        beliefs = {}
        for value, evidence in found.items():
            beliefs[value], disbelief, self.own[value] = evidence.weigh(zeros, fallback)
            self.backed[value] = (beliefs[value] + disbelief if evidence.con else beliefs[value]) > 0
        if combiner.rank:
            self._climb()
        if len(found) > 1 and self._strongest().max() == 1.0:
            fallback |= np.count_nonzero([cf == 1.0 for cf in self.own.values()], axis=0) > 1
        self._unassumed = {value: (cf, self.backed[value]) for value, cf in self.own.items()}
        if combiner.default is not None:
            self._assume(self._listed(combiner.default), settled)
        self.top = self._strongest()
        for value, belief in beliefs.items() if combiner.closed else ():
            if value != combiner.default:
                self.backed[value] = self.backed[value] & ((belief > 0.0) | settled)

    def _strongest(self) -> Array:
        return reduce(np.maximum, self.own.values(), self.zeros)

    def _listed(self, value: Any) -> Any:
        return value if value in self.own else next((v for v in self.own if equal(v, value)), value)

    def _climb(self) -> None:
        standing = np.ones(len(self.zeros), bool)
        for value in sorted(self.own, key=self.combiner.rank.__getitem__, reverse=True):
            self.own[value], self.backed[value] = self.own[value] * standing, self.backed[value] & standing
            standing &= self.own[value] <= self.combiner.threshold

    def _assume(self, default: Any, settled: Array) -> None:
        own, threshold = self.own.get(default, self.zeros), self.combiner.threshold
        rival = reduce(np.maximum, [cf for value, cf in self.own.items() if value != default], self.zeros)
        holds = (own >= -threshold) & (rival <= threshold) & ~settled
        self.own[default] = np.where(holds, 1.0, own)
        self.backed[default] = self.backed.get(default, False) | holds

    def cf(self, value: Any) -> Array:
        value, rival = self._listed(value), self.zeros + 1.0 if self.combiner.closed else self.top
        return np.where(self.backed[value], self.own[value], -rival) if value in self.own else -rival

    def denial(self, value: Any) -> Array:
        """As `certainty.denial`."""
        value, own = self._listed(value), self.cf(value)
        rival = reduce(np.maximum, [cf for each, cf in self.own.items() if each != value], self.zeros)
        outweighs = (rival > self.combiner.threshold) & (rival >= own - SLACK)
        return np.where(outweighs, np.maximum(-own, rival * (rival > own + SLACK)), -own)

    def is_split(self) -> Array:
        """Where several values are believed."""
        return np.asarray(sum((cf > self.combiner.threshold for cf in self.own.values()), floats(self.zeros)) > 1)

    def read(self) -> Values:
        believed, nearly = self.top > self.combiner.threshold, self.top - SLACK
        codes, count = np.zeros((2, len(believed)), np.int32)
        for code, cf in enumerate(self.own.values(), 1):
            best = cf > nearly
            count += best
            codes += best * np.int32(code)
        return Labels(codes * (believed & (count == 1)), self.top * believed, (None, *self.own))

    def evidence(self) -> dict[Any, Array]:
        closing = self.combiner.closed and self.combiner.default is None
        return {value: self.cf(value) * backed if closing else cf for value, (cf, backed) in self._unassumed.items()}


class Quantity:
    """A number with one contribution a row. A row that has more falls back to a consultation."""

    def __init__(
        self, combiner: Combiner, offers: Sequence[Numbers], settled: Array, arithmetic: ArrayArithmetic
    ) -> None:
        self.combiner, self.arithmetic = combiner, arithmetic
        low, cf, high, _ = offers[0]
        whole_to = max(offer.whole_to for offer in offers) if combiner.default is None else np.inf
        low = np.broadcast_to(low, settled.shape)
        for offer in offers[1:]:
            made = offer.cf != 0
            arithmetic.fallback |= made & (cf != 0)
            if high is not None or offer.high is not None:
                high = np.where(made, offer.low if offer.high is None else offer.high, low if high is None else high)
            low, cf = np.where(made, offer.low, low), cf * ~made + offer.cf
        if not combiner.plain:
            arithmetic.fallback |= (cf != 0.0) & (cf <= combiner.threshold)
        if combiner.default is not None:
            alike = (arithmetic.gap(low, np.asarray(combiner.default, float)) == 0.0) & ~settled
            arithmetic.fallback |= alike & (low != combiner.default if high is None else True)
            holds = (cf == 0.0) | alike
            high = None if high is None else np.where(holds, combiner.default, high)
            low, cf = np.where(holds, combiner.default, low), np.where(holds, 1.0, cf)
        self.offered = Numbers(low, cf, high, whole_to)

    def cf(self, value: Any) -> Array:
        cf = self.offered.cf
        same = (self.arithmetic.gap(self.offered.settled, np.asarray(value, float)) == 0.0) & (cf != 0.0)
        return np.where(same, cf, -1.0 if self.combiner.closed else -np.maximum(cf, 0.0))

    def read(self) -> Values:
        low, cf, high, whole_to = self.offered
        believed = above(cf, self.combiner.threshold)
        if believed.all():
            return self.offered
        high = None if high is None else np.where(believed, high, np.nan)
        return Numbers(np.where(believed, low, np.nan), cf * believed, high, whole_to)

    def evidence(self) -> dict[Any, Array]:
        raise RowByRow


class Dated:
    """A date or a datetime with one contribution a row. A row that has more falls back to a consultation."""

    def __init__(self, combiner: Combiner, offers: Sequence[tuple[Values, Array]], fallback: Array) -> None:
        self.combiner, families = combiner, set()
        ticks, cf = np.full(len(fallback), np.nan), np.zeros(len(fallback))
        for values, own in offers:
            if (made := own != 0.0).any():
                if not (found := ticks_in(values)):
                    raise RowByRow
                fallback |= made & (cf != 0.0)
                ticks, cf = np.where(made, found[0], ticks), np.where(made, own, cf)
                families.add(found[1])
        if not combiner.plain:
            fallback |= (cf != 0.0) & (cf <= combiner.threshold)
        if combiner.default is not None:
            if not (default := from_labels([combiner.default])):
                raise RowByRow
            fallback |= (ticks == default.ticks) & (cf != 1.0)
            ticks, cf = np.where(cf == 0.0, default.ticks, ticks), np.where(cf == 0.0, 1.0, cf)
            families.add(default.family)
        if len(families) > 1:
            raise RowByRow
        self.ticks, self.own, self.family = ticks, cf, max(families, default=0)

    def cf(self, value: Any) -> Array:
        wanted = from_labels([value])
        same = self.ticks == (wanted.ticks if wanted and wanted.family == self.family else np.nan)
        return np.where(same, self.own, -1.0 if self.combiner.closed else -np.maximum(self.own, 0.0))

    def read(self) -> Values:
        believed = self.own > self.combiner.threshold
        return dated(np.where(believed, self.ticks, np.nan), self.own * believed, self.family)

    def evidence(self) -> dict[Any, Array]:
        raise RowByRow


def has_evidence(belief: BeliefColumn) -> Array:
    """Where rules say anything of it, however weakly."""
    if isinstance(belief, Candidates):
        return reduce(np.logical_or, belief.backed.values(), belief.zeros > 0.0)
    if isinstance(belief, Dated):
        return np.asarray(belief.own != 0.0)
    return np.asarray((belief.offered.cf if isinstance(belief, Quantity) else belief.cf(None)) != 0.0)
