"""Arithmetic on floats that gives what decimal arithmetic gives on paper.

A number is *exact* if 14 significant digits write it, or if it is whole and below 2^53. It stands for that decimal,
and the float is only the nearest to it. A step on exact numbers gives the float nearest to the true result, if that
is exact too. Any other number, such as a third, is an approximation, of which 12 digits count.

`batch.values` takes the same steps on arrays, and must give the same bits.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from functools import cache
from math import frexp
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from decimal import Context, Decimal

WHOLE = 2**53  # whole numbers from here on are not all floats
APART = 1e-11  # numbers that differ by more than this share do not agree to 12 digits
ROUNDING = 4.5e-16  # the most that a product or a quotient of exact numbers is out by, as a share
MOST_DECIMALS = 14

# By a number's binary exponent, the power of ten that takes it to between 2e13 and 4e14, or 1 for a larger one. A sum
# that has 14 digits is then whole, and so are its terms. Only powers up to 1e22 are floats, so the table stops there.
SCALES = {e: float(10 ** max(0, math.ceil(math.log10(4e13 / 2.0**e)))) for e in range(-27, 50)}
_TO_WHOLE = 1.5 * 2.0**52  # adding this and taking it away rounds a float, more quickly than `round` does
_HEADLINE = 6  # digits of a fraction


def is_exact(number: float) -> bool:
    return (not number % 1 and -WHOLE < number < WHOLE) or float(f"{number:.13e}") == number


def approximate(number: float) -> float:
    """A result of floating-point work, moved by its last bit if 13 or 14 digits happen to write it.

    It would otherwise pass for exact, and be shown and compared unlike the same result reached by another way.
    """
    by_chance = number % 1 and is_exact(number) and float(f"{number:.11e}") != number
    return math.nextafter(number, 0) if by_chance else number


def is_too_long(number: object) -> bool:
    """Whether it is a whole number whose digits arithmetic would lose."""
    return type(number) is int and not -WHOLE < number < WHOLE and len(str(abs(number)).rstrip("0")) > 14


def close(a: float, b: float) -> bool:
    """Whether two numbers are equal: the same, or alike to 12 digits where one is an approximation."""
    if a == b:
        return True
    gap, size = abs(a - b), max(abs(a), abs(b))
    if gap >= APART * size or (type(a) is int and type(b) is int) or (is_exact(a) and is_exact(b)):
        return False
    return gap <= 5e-13 * size or f"{a:.11e}" == f"{b:.11e}"


def index_key(number: float) -> float:
    """What a number is looked up by: its first 12 digits, unless it is whole and exact."""
    return float(f"{number:.11e}") if number % 1 or not is_exact(number) else number


def index_keys(number: float) -> set[float]:
    """What it is filed under, so that it is found by itself and by the key of any number that is close to it."""
    if not number % 1 and -WHOLE < number < WHOLE:
        return {number}
    return {number, index_key(number * (1 - 6e-13)), index_key(number * (1 + 6e-13))}


def plus(a: float, b: float) -> float:
    if scale := SCALES.get(frexp(a if abs(a) > abs(b) else b)[1]):
        x, y = a * scale + _TO_WHOLE - _TO_WHOLE, b * scale + _TO_WHOLE - _TO_WHOLE
        if x / scale == a and y / scale == b:
            return (x + y) / scale
    elif is_exact(a) and is_exact(b):
        return float(decimal_sum((a, b)))
    return 0.0 if close(a, -b) else a + b


def snapped(result: float) -> float:
    """A product or a quotient, moved to the exact number that it is within rounding error of, if there is one."""
    if scale := SCALES.get(frexp(result)[1]):
        if scale > 1.0 and abs(result * scale) >= 1e14:
            scale /= 10.0
        near = (result * scale + _TO_WHOLE - _TO_WHOLE) / scale
    elif abs(result) < WHOLE and not result % 1:
        return result
    else:
        near = float(f"{result:.13e}")
    return near if abs(near - result) <= ROUNDING * abs(result) else result


@cache
def _unrounded() -> Context:
    from decimal import Context

    return Context(prec=1000)  # more digits than lie between the largest float and the smallest


def _decimal(number: float) -> Decimal:
    return _unrounded().create_decimal(str(number))


def decimal_sum(numbers: Iterable[float], start: Any = 0) -> Decimal:
    """With no rounding at all, so that the order makes no difference and a term can be taken out again."""
    context = _unrounded()
    total, add, convert = context.plus(start), context.add, context.create_decimal
    for number in numbers:
        total = add(total, convert(str(number)))
    return total


def net_total(net: Decimal, terms: Collection[float], largest: float) -> float:
    """A sum is 0 if it has an approximation in it and cancels to 12 digits."""
    total = float(net)
    if total and abs(total) <= APART * largest * len(terms) and not all(map(is_exact, terms)):
        gains = math.fsum(term for term in terms if term > 0)
        return 0.0 if abs(total) <= 5e-13 * gains or close(gains, gains - total) else total
    return total


def remainder(a: float, b: float) -> float:
    """It has the sign of b."""
    rest = a % b
    if type(rest) is int:
        return rest
    if is_exact(a) and is_exact(b):
        left = _unrounded().remainder(_decimal(a), _decimal(b))
        return float(_unrounded().add(left, _decimal(b)) if left and (a < 0) != (b < 0) else left) + 0.0
    return 0.0 if _is_at(a / b, round(a / b)) else rest


def _is_at(number: float, step: float) -> bool:
    """Whether an approximation stands for a whole number or a half. A very large one is close to them all."""
    return abs(number - step) < 1e-3 and close(number, step)


def floor(number: float) -> int:
    nearest = round(number)
    return nearest if _is_at(number, nearest) else math.floor(number)


def rounded(number: float, places: float = 0) -> float:
    """Halves go away from zero, as on paper: 2.5 is 3, and 2.675 is 2.68."""
    places = max(-400, min(math.floor(places), 400))
    units = _units(number, places)
    if places <= 0:
        return units * int(10**-places)
    result: float = units / 10**places
    return int(result) if result.is_integer() and abs(result) < WHOLE else result


def _units(number: float, places: int) -> int:
    """The nearest count of the last decimal place."""
    scaled = _decimal(abs(number)).scaleb(places, _unrounded())
    units = int(scaled)
    rest = float(_unrounded().subtract(scaled, units))
    if rest >= 0.5 or (rest > 0.499 and not is_exact(number) and _is_at(float(scaled), units + 0.5)):
        units += 1
    return -units if number < 0 else units


def written(number: float) -> str:
    """Every digit that counts, and a whole number with no point."""
    if number.is_integer() and abs(number) < WHOLE:
        return str(int(number))
    if float(text := f"{number:.14g}") == number:
        return text
    return f"{number:.16g}" if 1e11 <= abs(number) < WHOLE else f"{number:.12g}"


def with_decimals(number: float, decimals: float) -> str:
    """With grouped thousands: 1,234.50."""
    if decimals not in range(MOST_DECIMALS + 1):
        raise ValueError(f"a number is shown with 0 to {MOST_DECIMALS} decimals, not {written(float(decimals))}")
    units = _units(number, places := int(decimals))
    whole, fraction = divmod(abs(units), 10**places)
    return f"{'-' * (units < 0)}{whole:,}" + (f".{fraction:0{places}}" if places else "")


def headline(number: float) -> str:
    """With at most six digits of a fraction. A very small number has an exponent, and is never shown as 0."""
    return written(float(rounded(number, _HEADLINE))) if 1e-4 <= abs(number) < WHOLE else f"{number:.{_HEADLINE}g}"
