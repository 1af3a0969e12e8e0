"""Other tools' membership functions, as shapes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import inf

from educe.calculus.shapes import SHAPES, Parameter, Shape, make_shape
from educe.language.sources import Fault

# Each tool's name for a shape: ours, and where each of our parameters stands among the tool's.
Spellings = Mapping[str, tuple[str, str]]

JFUZZYLOGIC: Spellings = {
    "TRIAN": ("triangle", "012"),
    "TRAPE": ("trapezoid", "0123"),
    "GAUSS": ("gaussian", "01"),
    "GAUSS2": ("two-sided-gaussian", "0123"),
    "GBELL": ("bell", "201"),
    "SIGM": ("sigmoid", "10"),
    "DSIGM": ("sigmoid-difference", "1032"),
    "COSINE": ("half-width-cosine", "10"),
}
FUZZYLITE: Spellings = {
    "Triangle": ("triangle", "012"),
    "Trapezoid": ("trapezoid", "0123"),
    "Rectangle": ("rectangle", "01"),
    "Ramp": ("ramp", "01"),
    "Discrete": ("points", ""),
    "Gaussian": ("gaussian", "01"),
    "GaussianProduct": ("two-sided-gaussian", "0123"),
    "Bell": ("bell", "012"),
    "Cosine": ("cosine", "01"),
    "Sigmoid": ("sigmoid", "01"),
    "SigmoidProduct": ("sigmoid-product", "0132"),
    "SigmoidDifference": ("sigmoid-difference", "0132"),
    "SShape": ("s-curve", "01"),
    "ZShape": ("z-curve", "01"),
    "PiShape": ("pi", "0123"),
    "Constant": ("singleton", "0"),
    "Linear": ("linear", ""),
}
FIS: Spellings = {
    "trimf": ("triangle", "012"),
    "trapmf": ("trapezoid", "0123"),
    "linsmf": ("rising", "01"),
    "linzmf": ("falling", "01"),
    "gaussmf": ("gaussian", "10"),
    "gauss2mf": ("two-sided-gaussian", "1032"),
    "gbellmf": ("bell", "201"),
    "sigmf": ("sigmoid", "10"),
    "psigmf": ("sigmoid-product", "1032"),
    "dsigmf": ("sigmoid-difference", "1032"),
    "smf": ("s-curve", "01"),
    "zmf": ("z-curve", "01"),
    "pimf": ("pi", "0123"),
    "rampmf": ("ramp", "01"),
    "rectmf": ("rectangle", "01"),
    "cosinemf": ("cosine", "01"),
    "discretemf": ("points", ""),
}
FIS_SUGENO: Spellings = {"constant": ("singleton", "0"), "linear": ("linear", "")}

_BY_HEIGHTS: dict[tuple[float, ...], str] = {
    (0, 1): "rising",
    (1, 0): "falling",
    (0, 1, 0): "triangle",
    (0, 1, 1, 0): "trapezoid",
}


def shape_of(word: str, spelling: tuple[str, str], numbers: Sequence[float], pos: int) -> Shape:
    """The shape that a tool calls `word`, with these numbers."""
    name, order = spelling
    try:
        if name == "points":
            return _through(numbers)
        if len(numbers) != len(order):
            raise ValueError(f"it takes {len(order)} numbers, and has {len(numbers)}")
        return make_shape(*_restated(name, [numbers[int(index)] for index in order]))
    except ValueError as error:
        raise Fault(pos, f"cannot import this {word}: {error}") from None


def _restated(name: str, numbers: list[float]) -> tuple[str, Sequence[Parameter]]:
    """Our way to say the same, where it takes more than another order."""
    first, last = numbers[0], numbers[-1]
    if name == "ramp":
        if first == last:
            raise ValueError("its start and end are equal, so it has no direction")
        return "rising" if first < last else "falling", sorted(numbers)
    if name == "half-width-cosine":
        return "cosine", [first, 2 * last]
    if name in ("triangle", "trapezoid", "rectangle"):
        if len(set(numbers)) == 1:
            return "singleton", [first]
        if name != "rectangle" and first == -inf:
            return "falling", numbers[-2:]
        if name != "rectangle" and last == inf:
            return "rising", numbers[:2]
    if name in ("s-curve", "z-curve") and first == last:
        return "rising" if name == "s-curve" else "falling", numbers
    # Training can leave a spread negative, which the tools' formulas square.
    labels = SHAPES[name].split(", ")
    return name, [abs(n) if a.endswith(("sd", "half-width")) else n for a, n in zip(labels, numbers, strict=True)]


def _through(numbers: Sequence[float]) -> Shape:
    """The plainest shape through a list of points, which is level beyond its ends."""
    if len(numbers) % 2 or not numbers:
        raise ValueError("its numbers do not pair up into points")
    points = list(zip(numbers[::2], numbers[1::2], strict=True))
    if [height for _, height in points] == [0, 1, 0] and len(set(numbers[::2])) == 1:
        return make_shape("singleton", numbers[:1])
    shape = make_shape("points", points * 2 if len(points) == 1 else points)
    name = _BY_HEIGHTS.get(tuple(numbers[1::2]))
    return make_shape(name, numbers[::2]) if name and numbers[0] < numbers[-2] else shape


def extent(shape: Shape) -> tuple[float, float]:
    """How far a term reaches, for an output that states no range. The curves' reaches are jFuzzyLogic's."""
    numbers = [number for number in shape.parameters if isinstance(number, float)]
    if shape.name == "bell":
        reach = numbers[1] * 999 ** min(0.5 / numbers[2], 20)
        return numbers[0] - reach, numbers[0] + reach
    if shape.name.startswith("sigmoid"):
        ends = [c + side * 9 / s for c, s in zip(numbers[::2], numbers[1::2], strict=True) for side in (-1, 1)]
        return min(ends), max(ends)
    if shape.name.endswith("gaussian"):
        return numbers[0] - 4 * numbers[1], numbers[-2] + 4 * numbers[-1]
    return shape.landmarks()[0], shape.landmarks()[-1]
