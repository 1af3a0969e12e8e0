import pickle
from fractions import Fraction
from functools import reduce
from itertools import combinations, pairwise, product
from random import Random

import numpy as np
import pytest

import fuzzy_cases as cases
from educe.calculus.mamdani import AGGREGATIONS, DEFUZZIFIERS, INFERENCES, Output, Term
from educe.calculus.mamdani_arrays import membership
from educe.calculus.outlines import trace
from educe.calculus.shapes import make_shape
from fuzzy_cases import HIGH, LOW

MIXES = list(product(INFERENCES, AGGREGATIONS))


def exact_pieces(output, strengths):
    """The aggregated set in rational arithmetic, cut wherever any two of its lines could meet."""

    def plain(term, x):  # x is never a corner
        corners = [tuple(map(Fraction, corner)) for corner in output.shapes[term.name].corners]
        height = corners[0][1] if x < corners[0][0] else corners[-1][1]
        for (x0, y0), (x1, y1) in pairwise(corners):
            if x0 < x < x1:
                height = y0 + (y1 - y0) * (x - x0) / (x1 - x0)
        return 1 - height if term.negated else height

    xs = {x for term, _ in strengths for x, _ in output.shapes[term.name].corners if LOW < x < HIGH}
    for a, b in pairwise(sorted(map(Fraction, {LOW, HIGH, *xs}))):
        rules = []  # each rule's two lines, as heights at a and b, of which it takes the lower
        for term, strength in strengths:
            s, p, q = Fraction(strength), plain(term, (2 * a + b) / 3), plain(term, (a + 2 * b) / 3)
            line = 2 * p - q, 2 * q - p
            rules.append([line, (s, s)] if output.inference == "minimum" else [(s * line[0], s * line[1])])
        gaps = [(p[0] - q[0], p[1] - q[1]) for p, q in combinations(sum(rules, []), 2)]
        cuts = sorted({Fraction(0), Fraction(1), *(g / (g - h) for g, h in gaps if g * h < 0)})
        combine = max if output.aggregation == "maximum" else sum
        points = [(a + t * (b - a), combine(min(p + t * (q - p) for p, q in r) for r in rules)) for t in cuts]
        yield from ((*left, *right) for left, right in pairwise(points))


def area_before(pieces, x):
    total = 0
    for x0, y0, x1, y1 in pieces:
        if x > x0:
            run = min(x, x1) - x0
            total += run * (y0 + (y1 - y0) * run / (x1 - x0) / 2)
    return total


def exact_values(pieces):
    area = area_before(pieces, HIGH)
    moment = sum((x1 - x0) * (x0 * (2 * y0 + y1) + x1 * (y0 + 2 * y1)) / 6 for x0, y0, x1, y1 in pieces)
    top = max(max(y0, y1) for _, y0, _, y1 in pieces) * (1 - Fraction(1, 10**13))
    peaks = {x for x0, y0, x1, y1 in pieces for x, y in ((x0, y0), (x1, y1)) if y >= top}
    flats = [(x0, x1) for x0, y0, x1, y1 in pieces if min(y0, y1) >= top and x1 - x0 > 1e-9]
    end = min(peaks)
    for start, stop in flats:
        end = stop if start - end < 1e-9 else end
    mean = sum(b * b - a * a for a, b in flats) / sum(2 * (b - a) for a, b in flats) if flats else None
    return {
        "centroid": moment / area,
        "smallest-of-maxima": min(peaks),
        "largest-of-maxima": max(peaks),
        "middle-of-first-maximum": (min(peaks) + end) / 2,
        "mean-of-maxima": sum(peaks) / len(peaks) if mean is None else mean,
    }


@pytest.mark.parametrize(("inference", "aggregation"), list(product(INFERENCES, ("maximum", "sum"))))
def test_straight_sides_are_exact(inference, aggregation):
    rng = Random(1)
    for _ in range(120):
        output = cases.output(rng, [cases.straight], inference, aggregation)
        strengths = [(term, cases.strength(rng)) for term in cases.concluded(rng, output)]
        pieces = list(exact_pieces(output, strengths))
        found = {d: Output(LOW, HIGH, output.shapes, inference, aggregation, d).value(strengths) for d in DEFUZZIFIERS}
        if not (area := area_before(pieces, HIGH)):
            assert set(found.values()) == {None}
            continue
        assert area_before(pieces, Fraction(found.pop("bisector"))) / area == pytest.approx(0.5, abs=1e-9)
        assert found == pytest.approx(exact_values(pieces), abs=1e-10)


def sampled_centroid(output, strengths, xs):
    sets = []
    for term, strength in strengths:
        heights = membership(output.shapes[term.name], xs) ** term.power
        heights = 1 - heights if term.negated else heights
        sets.append(np.minimum(heights, strength) if output.inference == "minimum" else heights * strength)
    joins = {"maximum": np.maximum, "sum": np.add, "probabilistic-sum": lambda a, b: a + b - a * b}
    heights = reduce(joins[output.aggregation], sets)
    return heights @ xs / heights.sum() if heights.any() else None


@pytest.mark.parametrize(("inference", "aggregation"), MIXES)
def test_curves_and_hedges_are_within_a_ten_thousandth_of_the_range(inference, aggregation):
    rng = Random(2)
    xs = LOW + (np.arange(200_000) + 0.5) * (HIGH - LOW) / 200_000
    for _ in range(20):
        output = cases.output(rng, [cases.curved, cases.curved, cases.straight], inference, aggregation)
        strengths = [(term, cases.strength(rng)) for term in cases.concluded(rng, output, (1.0, 1.0, 2.0, 0.5))]
        expected = sampled_centroid(output, strengths, xs)
        assert output.value(strengths) == pytest.approx(expected, abs=1e-4 * (HIGH - LOW))


def test_the_outline_of_a_curve_is_within_a_ten_thousandth():
    rng = Random(3)
    xs = np.linspace(LOW, HIGH, 50_001)
    for _ in range(60):
        shape, power = cases.curved(rng), rng.choice([1, 2, 0.5])
        drawn = np.interp(xs, *zip(*trace(shape, LOW, HIGH, power), strict=True))
        assert abs(drawn - membership(shape, xs) ** power).max() <= 1e-4, (shape, power)


def test_a_narrow_curve_in_a_wide_range_is_found():
    output = Output(0, 1e9, {"narrow": make_shape("gaussian", [123.4, 0.01])})
    assert output.value([(Term("narrow"), 0.4)]) == pytest.approx(123.4, abs=1e-6)


def test_a_range_far_from_zero_loses_no_precision():
    output = Output(1e9, 1e9 + 3, {"ramp": make_shape("rising", [1e9, 1e9 + 3])})
    assert output.value([(Term("ramp"), 1)]) == 1e9 + 2


@pytest.mark.parametrize("options", list(product(INFERENCES, AGGREGATIONS, DEFUZZIFIERS)))
def test_neither_order_nor_history_changes_a_bit(options):
    rng = Random(4)
    for kind in (cases.straight, cases.straight, cases.singleton) * 4:
        used = cases.output(rng, [kind], *options)
        fresh = pickle.loads(pickle.dumps(used))
        used.value([(term, 0.3) for term in cases.concluded(rng, used, (1.0, 2.0))])
        strengths = [(term, cases.strength(rng)) for term in cases.concluded(rng, used)]
        assert used.value(strengths) == fresh.value(rng.sample(strengths, len(strengths)))


@pytest.mark.parametrize("options", list(product(INFERENCES, AGGREGATIONS, DEFUZZIFIERS[:3])))
@pytest.mark.parametrize(
    "shape",
    [
        lambda x: make_shape("triangle", [x - 0.7, x, x + 0.7]),
        lambda x: make_shape("triangle", [x - 0.1, x, x + 0.1]),
        lambda x: make_shape("gaussian", [x, 0.3]),
        lambda x: make_shape("singleton", [x]),
    ],
)
def test_a_symmetric_output_is_exactly_zero(shape, options):
    output = Output(-1.3, 1.3, {"left": shape(-0.7), "middle": shape(0), "right": shape(0.7)}, *options)
    for side, middle in [(0.3, 0.0), (0.1, 0.7), (0.9, 0.2), (0.0, 1 / 3), (1.0, 1.0), (1e-5, 0.0)]:
        strengths = [(Term("left"), side), (Term("middle"), middle), (Term("right"), side)]
        assert repr(output.value(strengths)) == "0.0"


@pytest.mark.parametrize(
    ("aggregation", "defuzzifier", "expected"),
    [
        ("maximum", "centroid", (0.5 * 10 + 0.5 * 40 + 0.2 * 100) / 1.2),
        ("sum", "centroid", (0.5 * 10 + 0.9 * 40 + 0.2 * 100) / 1.6),
        ("maximum", "bisector", 40),
        ("maximum", "mean-of-maxima", 25),
        ("sum", "mean-of-maxima", 40),
        ("maximum", "smallest-of-maxima", 10),
        ("maximum", "largest-of-maxima", 40),
    ],
)
def test_singletons_are_weighed_by_strength(aggregation, defuzzifier, expected):
    shapes = {name: make_shape("singleton", [x]) for name, x in [("a", 10), ("b", 40), ("c", 100)]}
    output = Output(0, 100, shapes, aggregation=aggregation, defuzzifier=defuzzifier)
    strengths = [(Term("a"), 0.5), (Term("b"), 0.5), (Term("b"), 0.4), (Term("c"), 0.2)]
    assert output.value(strengths) == pytest.approx(expected)


def test_a_negated_singleton_is_all_the_others():
    output = Output(0, 100, {str(x): make_shape("singleton", [x]) for x in (10, 40, 100)})
    assert output.value([(Term("10", negated=True), 0.5)]) == 70


@pytest.mark.parametrize("defuzzifier", DEFUZZIFIERS)
def test_no_strength_or_no_area_is_no_value(defuzzifier):
    shapes = {"in": make_shape("rising", [0, 1]), "out": make_shape("triangle", [1, 1, 2])}
    output = Output(0, 1, shapes, defuzzifier=defuzzifier)
    for strengths in ([], [(Term("in"), 0.0)], [(Term("in"), -0.5)], [(Term("out"), 1.0)]):
        assert output.value(strengths) is None
    assert output.value([(Term("in"), 1e-200)]) is not None


RAMP, SPIKE = make_shape("rising", [0, 1]), make_shape("singleton", [5])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0, 9, {"a": RAMP}, "mean"), "inference can be minimum or product, but not mean"),
        ((0, 9, {"a": RAMP}, "minimum", "or"), "aggregation can be maximum, sum or probabilistic-sum"),
        ((0, 9, {"a": RAMP}, "minimum", "sum", "middle"), "defuzzify can be centroid, bisector"),
        ((0, float("inf"), {"a": RAMP}), "needs a range"),
        ((1, 1, {"a": RAMP}), "needs a range"),
        ((0, 9, {"a": RAMP, "b": SPIKE}), "singleton b has no area, so it would count for nothing beside a"),
        ((0, 1, {"b": SPIKE}), r"singleton b lies outside the range 0\.\.1"),
    ],
)
def test_an_unworkable_output_is_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        Output(*arguments)
