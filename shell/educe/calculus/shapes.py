"""Membership functions: the shapes that a fuzzy term can take."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from educe.tuples import NamedTuple

Point = tuple[float, float]
Parameter = float | tuple[float, ...]

LARGEST = 1e100  # so that areas and moments, which square a position, cannot overflow

SHAPES = {
    "triangle": "start, peak, end",
    "trapezoid": "start, top-start, top-end, end",
    "rectangle": "start, end",
    "rising": "start, end",
    "falling": "start, end",
    "singleton": "value",
    "points": "[value, membership], [value, membership], ...",
    "gaussian": "mean, sd",
    "two-sided-gaussian": "left-mean, left-sd, right-mean, right-sd",
    "bell": "centre, half-width, slope",
    "cosine": "centre, width",
    "sigmoid": "centre, slope",
    "sigmoid-product": "centre-1, slope-1, centre-2, slope-2",
    "sigmoid-difference": "centre-1, slope-1, centre-2, slope-2",
    "s-curve": "start, end",
    "z-curve": "start, end",
    "pi": "start, top-start, top-end, end",
}


def spell(number: float) -> str:
    """The shortest text that reads back as this number."""
    return repr(float(number) + 0.0).removesuffix(".0")


class Shape:
    """A membership function. `make_shape` makes one, and `str` gives it as .kb text."""

    def __init__(self, name: str, parameters: Sequence[Parameter]) -> None:
        self.name = name
        self.parameters = tuple(parameters)

    def membership(self, x: float) -> float:
        raise NotImplementedError

    def landmarks(self) -> list[float]:
        """Ascending positions that take in the part where the shape visibly changes."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shape) and (self.name, self.parameters) == (other.name, other.parameters)

    def __hash__(self) -> int:
        return hash((self.name, self.parameters))

    def __repr__(self) -> str:
        parts = (f"[{', '.join(map(spell, p))}]" if isinstance(p, tuple) else spell(p) for p in self.parameters)
        return f"{self.name}({', '.join(parts)})"


class Straight(Shape):
    """Lines through corners, level beyond the ends. A vertical side has its top's membership."""

    def __init__(self, name: str, parameters: Sequence[Parameter], corners: Sequence[Point]) -> None:
        super().__init__(name, parameters)
        self.corners = list(corners)
        self.tops = dict(sorted(corners))
        self.xs = [x for x, _ in corners]
        self.sides = [_side(a, b) for a, b in pairwise([corners[0], *corners, corners[-1]])]

    def membership(self, x: float) -> float:
        if x in self.tops:
            return self.tops[x]
        height: float = on_side(x, self.sides[bisect_right(self.xs, x)])
        return height

    def landmarks(self) -> list[float]:
        return self.xs


def _side(a: Point, b: Point) -> tuple[float, float, float, float]:
    # Measured from the lower end, so that mirror images agree to the last bit.
    foot, top = (a, b) if a[1] <= b[1] else (b, a)
    rise = top[1] - foot[1]
    return *foot, (top[0] - foot[0] if rise else 0.0) or math.inf, rise


def on_side(x: Any, side: Any) -> Any:
    """The height of a side at x, for numbers or for arrays."""
    foot, height, run, rise = side
    return height + rise * ((x - foot) / run)


class Maths(NamedTuple):
    """The functions that the curves are written in, so that each formula serves numbers and arrays."""

    exp: Callable[[Any], Any]
    cos: Callable[[Any], Any]
    least: Callable[[Any, Any], Any]
    most: Callable[[Any, Any], Any]


_SCALAR = Maths(math.exp, math.cos, min, max)


class Curved(Shape):
    def __init__(self, name: str, parameters: Sequence[float]) -> None:
        super().__init__(name, parameters)
        self.formula = _CURVES[name][0]

    def membership(self, x: float) -> float:
        try:
            return float(self.formula(_SCALAR, x, *self.parameters))
        except OverflowError:  # far out on a bell's tail
            return 0.0

    def knots(self) -> list[float]:
        """Positions so close that no peak or step of the curve can hide between two of them."""
        return sorted(set(_CURVES[self.name][1](*self.parameters)))

    def landmarks(self) -> list[float]:
        knots = self.knots()
        steps = [(a, b) for a, b in pairwise(knots) if abs(self.membership(a) - self.membership(b)) > 0.01]
        return sorted({x for step in steps for x in step}) or knots


def _gaussian(m: Maths, x: Any, mean: float, sd: float) -> Any:
    z = (x - mean) / sd
    return m.exp(-0.5 * z * z)


def _two_gaussians(m: Maths, x: Any, left: float, left_sd: float, right: float, right_sd: float) -> Any:
    return _gaussian(m, m.least(x, left), left, left_sd) * _gaussian(m, m.most(x, right), right, right_sd)


def _bell(m: Maths, x: Any, centre: float, width: float, slope: float) -> Any:
    return 1 / (1 + abs((x - centre) / width) ** (2 * slope))


def _cosine(m: Maths, x: Any, centre: float, width: float) -> Any:
    return (1 + m.cos(math.tau * m.least(abs(x - centre) / width, 0.5))) / 2


def _sigmoid(m: Maths, x: Any, centre: float, slope: float) -> Any:
    return 1 / (1 + m.exp(m.least(slope * (centre - x), 700.0)))


def _sigmoid_product(m: Maths, x: Any, *both: float) -> Any:
    return _sigmoid(m, x, *both[:2]) * _sigmoid(m, x, *both[2:])


def _sigmoid_difference(m: Maths, x: Any, *both: float) -> Any:
    # Where both are near 1 a plain difference would cancel, and cut off one of the tails.
    first, second = _sigmoid(m, x, *both[:2]), _sigmoid(m, x, *both[2:])
    return abs(first * _sigmoid(m, x, both[2], -both[3]) - second * _sigmoid(m, x, both[0], -both[1]))


def _s_curve(m: Maths, x: Any, foot: float, top: float) -> Any:
    t = m.least(m.most((x - foot) / (top - foot), 0.0), 1.0)
    early, late = m.least(t, 0.5), m.least(1 - t, 0.5)
    return 2 * early * early + (0.5 - 2 * late * late)


def _z_curve(m: Maths, x: Any, top: float, foot: float) -> Any:
    return _s_curve(m, x, foot, top)


def _pi(m: Maths, x: Any, *corners: float) -> Any:
    return _s_curve(m, x, *corners[:2]) * _z_curve(m, x, *corners[2:])


def _gaussian_knots(*pairs: float) -> list[float]:
    # At 39 deviations a Gaussian, and at 39 units a sigmoid, is level to the precision of a float.
    return [pairs[i] + step * pairs[i + 1] for i in range(0, len(pairs), 2) for step in range(-39, 40)]


def _sigmoid_knots(*pairs: float) -> list[float]:
    return _gaussian_knots(*(1 / value if i % 2 else value for i, value in enumerate(pairs)))


def _bell_knots(centre: float, width: float, slope: float) -> list[float]:
    return [centre + side * width * 2.0**step for side in (-1, 0, 1) for step in range(-2, 60)]


def _cosine_knots(centre: float, width: float) -> list[float]:
    return [centre + step * width / 4 for step in range(-2, 3)]


def _spline_knots(*corners: float) -> list[float]:
    return [*corners, *((a + b) / 2 for a, b in pairwise(corners))]


_CURVES: dict[str, tuple[Callable[..., Any], Callable[..., list[float]]]] = {
    "gaussian": (_gaussian, _gaussian_knots),
    "two-sided-gaussian": (_two_gaussians, _gaussian_knots),
    "bell": (_bell, _bell_knots),
    "cosine": (_cosine, _cosine_knots),
    "sigmoid": (_sigmoid, _sigmoid_knots),
    "sigmoid-product": (_sigmoid_product, _sigmoid_knots),
    "sigmoid-difference": (_sigmoid_difference, _sigmoid_knots),
    "s-curve": (_s_curve, _spline_knots),
    "z-curve": (_z_curve, _spline_knots),
    "pi": (_pi, _spline_knots),
}

# For each corner of a straight-sided shape: the parameter that places it, and its membership.
_CORNERS = {
    "triangle": ((0, 0.0), (1, 1.0), (2, 0.0)),
    "trapezoid": ((0, 0.0), (1, 1.0), (2, 1.0), (3, 0.0)),
    "rectangle": ((0, 0.0), (0, 1.0), (1, 1.0), (1, 0.0)),
    "rising": ((0, 0.0), (1, 1.0)),
    "falling": ((0, 1.0), (1, 0.0)),
    "singleton": ((0, 0.0), (0, 1.0), (0, 0.0)),
}


def make_shape(name: str, parameters: Sequence[Parameter]) -> Shape:
    """The shape of that name. Raises ValueError, with a message for the knowledge base's author."""
    if name not in SHAPES:
        raise ValueError(f"there is no shape called {name}; the shapes are {', '.join(SHAPES)}")
    if name == "points":
        corners = _points(parameters)
        return Straight(name, corners, corners)
    labels = SHAPES[name].split(", ")
    if len(parameters) != len(labels):
        count = "1 number" if len(labels) == 1 else f"{len(labels)} numbers"
        raise ValueError(f"{name} takes {count}, not {len(parameters)}: write {name}({SHAPES[name]})")
    numbers = [_number(name, parameter) for parameter in parameters]
    if labels[0] == "start":
        _check_order(name, numbers)
    for label, number in zip(labels, numbers, strict=True):
        _check_spread(name, label, number)
    if name in _CORNERS:
        return Straight(name, numbers, [(numbers[index], height) for index, height in _CORNERS[name]])
    return Curved(name, numbers)


def _number(name: str, parameter: object) -> float:
    if isinstance(parameter, bool) or not isinstance(parameter, int | float):
        raise ValueError(f"{name} takes numbers: write {name}({SHAPES[name]})")
    if not abs(parameter) <= LARGEST:
        raise ValueError(f"the numbers of {name} must lie between -{LARGEST:g} and {LARGEST:g}")
    return float(parameter)


def _check_order(name: str, numbers: list[float]) -> None:
    if numbers != sorted(numbers):
        raise ValueError(f"the numbers of {name}({SHAPES[name]}) must go from lowest to highest")
    if name in _CURVES:
        if numbers[0] == numbers[1] or numbers[-2] == numbers[-1]:
            raise ValueError(f"a side of {name} cannot be vertical; rising, falling and trapezoid allow that")
    elif numbers[0] == numbers[-1] and name not in ("rising", "falling"):
        raise ValueError(f"this {name} has no width; for one exact value, write singleton({spell(numbers[0])})")


def _check_spread(name: str, label: str, number: float) -> None:
    if label.endswith(("sd", "width")) or (name, label) == ("bell", "slope"):
        if number < 1 / LARGEST:
            raise ValueError(f"the {label} of {name}({SHAPES[name]}) must be above 0")
    elif label.startswith("slope") and abs(number) < 1 / LARGEST:
        raise ValueError(f"the {label} of {name}({SHAPES[name]}) cannot be 0")


def _points(parameters: Sequence[Parameter]) -> list[Point]:
    pairs = [p for p in parameters if isinstance(p, tuple | list) and len(p) == 2]
    if len(pairs) < max(2, len(parameters)):
        raise ValueError(f"points takes two or more pairs: write points({SHAPES['points']})")
    corners = [(_number("points", x), _number("points", height)) for x, height in pairs]
    for index, (x, height) in enumerate(corners):
        if not 0 <= height <= 1:
            raise ValueError(f"the membership at {spell(x)} is {spell(height)}, but must lie between 0 and 1")
        if index and x < corners[index - 1][0]:
            before = spell(corners[index - 1][0])
            raise ValueError(f"points must go from lowest to highest, but {spell(x)} comes after {before}")
        if 0 < index < len(corners) - 1:
            (left, below), (right, above) = corners[index - 1], corners[index + 1]
            if left == right and height > max(below, above):
                raise ValueError(f"the peak at {spell(x)} has no width; for one exact value, use singleton")
    return corners
