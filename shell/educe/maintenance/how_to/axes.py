"""The values that a number or a date may take, counted in whole steps, and the step at which something turns."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from math import ceil, floor
from typing import Any

from educe.calculus.arithmetic import is_number
from educe.language.ir import rulebase as ir

_FAR = 10**12  # the end of a number that has no range
_WRITTEN = 4  # a figure with more decimals than this was computed, and says nothing of the step
_SAMPLES = 16  # spread evenly over a range
_FEW = 128  # steps, which are all tried
_FIRST_DAY, _LAST_DAY = date(1000, 1, 2), date(9998, 12, 31)


def decimals_of(figures: Iterable[Any]) -> int:
    counts = (-int(Decimal(str(each)).normalize().as_tuple().exponent) for each in figures if is_number(each))
    return max((count for count in counts if 0 < count <= _WRITTEN), default=0)


class Axis:
    """`origin` is the value that it has now or, if it has none, the one to start from."""

    def __init__(self, origin: Any, ends: tuple[Any, Any] | None, decimals: int = 0) -> None:
        self.origin, self.dated = origin, isinstance(origin, date)
        self.scale: int = 10**decimals
        low, high = ends or ((_FIRST_DAY, _LAST_DAY) if self.dated else (-_FAR, _FAR))
        self.low, self.high = ceil(self.position(low)), floor(self.position(high))
        if isinstance(origin, datetime) and type(high) is date:
            self.high += 86_399
        self.start = self.position(origin)
        self.nearest = self.value(min(max(round(self.start), self.low), self.high))  # of the values that it may take

    def takes(self, value: Any) -> bool:
        return isinstance(value, date) if self.dated else is_number(value)

    def position(self, value: Any) -> Decimal:
        if not self.dated:
            return Decimal(str(value)) * self.scale
        if not isinstance(self.origin, datetime):
            return Decimal(value.toordinal())
        moment = value.replace(tzinfo=None) if isinstance(value, datetime) else datetime.combine(value, time())
        return Decimal((moment - datetime.min) // timedelta(microseconds=1)) / 10**6

    def value(self, step: int) -> Any:
        if isinstance(self.origin, datetime):
            return (datetime.min + timedelta(seconds=step)).replace(tzinfo=self.origin.tzinfo)
        if self.dated:
            return date.fromordinal(step)
        return step // self.scale if step % self.scale == 0 else float(f"{step / self.scale:.14g}")

    def distance(self, value: Any) -> float:
        """From the origin, as a share of its size or, for a date, in years."""
        size = self.position(date(2, 1, 1)) if self.dated else max(abs(self.start), Decimal(self.scale))
        return float(abs(self.position(value) - self.start) / size)

    @property
    def few(self) -> bool:
        return self.high - self.low <= _FEW

    def beyond(self, value: Any, direction: int, landmarks: Iterable[Any], sampled: bool) -> list[int]:
        """The steps to look at, going one way from a value: those round the landmarks, and perhaps a sample."""
        here = self.position(value)
        steps = {self.low, self.high}
        for position in (self.position(each) for each in landmarks if self.takes(each)):
            steps.update((ceil(position) - 1, round(position), floor(position) + 1))
        if sampled and self.few:
            steps.update(range(self.low, self.high))
        elif sampled:
            steps.update(round(here) + direction * 2**n for n in range((self.high - self.low).bit_length()))
            steps.update(self.low + (self.high - self.low) * n // _SAMPLES for n in range(_SAMPLES))
        ahead = (step for step in steps if self.low <= step <= self.high and (step - here) * direction > 0)
        return sorted(ahead, reverse=direction < 0)

    def turn(self, value: Any, steps: list[int], differs: Callable[[Any], bool]) -> Any:
        """The value nearest to this one that `differs`, or None. It bisects up to the first of the steps that does."""
        here = self.position(value)
        near = floor(here) if steps and steps[0] > here else ceil(here)
        for far in steps:
            if differs(self.value(far)):
                while abs(far - near) > 1:
                    middle = (near + far) // 2
                    near, far = (near, middle) if differs(self.value(middle)) else (middle, far)
                return self.value(far)
            near = far
        return None


def is_amount(attribute: ir.Attribute, values: Iterable[Any]) -> bool:
    """One that is not declared is known by its value, or by what it is compared with."""
    if attribute.kind == ir.OPEN:
        return any(is_number(each) or isinstance(each, date) for each in values)
    return attribute.kind in (ir.NUMBER, *ir.DATED)
