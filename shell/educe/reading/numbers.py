"""Numbers as a program, a person at a prompt, or a spreadsheet writes them."""

from __future__ import annotations

import math
import re
from functools import cache

from educe.errors import Error
from educe.patterns import regex
from educe.translation import _, spoken

TYPED = r"[-+]?(?:[0-9]+(?:[.,][0-9]+)?|\.[0-9]+)"

_LONGEST = 100
_PLAIN = str.maketrans("\u2212\u2013\uff0d\uff0b\uff0e\uff0c\u00a0\u202f\u2009\u2019", "---+.,   '")
_QUANTITY = regex(r"([-+−]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)\s*(.*)", re.DOTALL)


def quantity(text: str) -> tuple[int | float | None, str]:
    """A number with a decimal point, and the unit after it. The number is None if there is no finite one."""
    found = _QUANTITY.fullmatch(text.strip())
    if not found or found[2][:1] in tuple(",./+-0123456789"):
        return None, ""
    digits = found[1].replace("−", "-")
    if not math.isfinite(number := float(digits)):
        return None, found[2]
    return int(digits) if digits.lstrip("+-").isdigit() and len(digits) < 400 else number, found[2]


def with_point(text: str) -> str:
    """A typed quantity, respelled with a decimal point and no groups. Raises Error if its digits are not clear."""
    found = re.fullmatch(r"([-+]?[0-9][0-9.,' ]*[0-9])(.*)", text.translate(_PLAIN))
    if not found:
        return text
    (digits, unit), mark = found.groups(), spoken().decimal
    if re.fullmatch(rf"[-+]?[0-9]+([{mark}][0-9]+)?", digits):  # the language's own mark, alone, is the decimal mark
        return text if mark == "." else digits.replace(mark, ".") + unit
    match sorted({*readings(digits).values()}, key=abs):
        case [number]:
            return f"{number}{unit}"
        case [_fraction, whole]:
            form = _("{text} could be {whole} or {fraction}. Type the one that you mean.")
            raise Error(form.format(text=digits, whole=whole, fraction=re.sub("[.,]", mark, digits)))
    raise unclear(digits)


def unclear(text: str) -> Error:
    form = _("{text} is not clear as a number. Type one number, with a point for decimals, such as {example}.")
    return Error(form.format(text=text, example=spoken().number("1200.50")))


@cache
def _pattern(point: str) -> re.Pattern[str]:
    groups = "," if point == "." else "."
    thousands = rf"\d{{1,3}}(?P<by>[{groups} '])\d{{3}}(?:(?P=by)\d{{3}})*"
    lakhs = rf"\d\d?(?:[{groups}]\d\d)+[{groups}]\d{{3}}"
    return re.compile(
        rf"(?P<sign>[-+]?) ?(?=[{point}]?\d)(?P<whole>(?!0)(?:{thousands}|{lakhs})|\d*)"
        rf"(?P<fraction>[{point}]\d+)?(?P<exponent>[eE][-+]?\d+)?"
    )


def readings(text: str) -> dict[str, int | float]:
    """The number that the text is, under each decimal mark with which it is one."""
    if len(text) > _LONGEST:
        return {}
    if text.isdecimal():
        return dict.fromkeys(".,", int(text))
    text = text.translate(_PLAIN)
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = "-" + text[1:-1]
    found = {mark: _pattern(mark).fullmatch(text) for mark in ".,"}
    numbers = {mark: _value(parts) for mark, parts in found.items() if parts}
    return {mark: number for mark, number in numbers.items() if math.isfinite(number)}


def _value(parts: re.Match[str]) -> int | float:
    whole = parts["sign"] + "".join(filter(str.isdecimal, parts["whole"]))
    if not parts["fraction"] and not parts["exponent"]:
        return int(whole)
    return float(f"{whole}.{(parts['fraction'] or '.0')[1:]}{parts['exponent'] or ''}")
