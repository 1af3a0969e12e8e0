"""Numbers as people write them."""

from __future__ import annotations

import math
import re

_LONGEST = 100
_PLAIN = str.maketrans("\u2212\u2013\uff0d\uff0b\uff0e\uff0c\u00a0\u202f\u2009\u2019", "---+.,   '")


def _pattern(point: str, groups: str) -> re.Pattern[str]:
    thousands = rf"\d{{1,3}}(?P<by>[{groups} '])\d{{3}}(?:(?P=by)\d{{3}})*"
    lakhs = rf"\d\d?(?:[{groups}]\d\d)+[{groups}]\d{{3}}"
    return re.compile(
        rf"(?P<sign>[-+]?) ?(?=[{point}]?\d)(?P<whole>(?!0)(?:{thousands}|{lakhs})|\d*)"
        rf"(?P<fraction>[{point}]\d+)?(?P<exponent>[eE][-+]?\d+)?"
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def readings(text: str) -> dict[str, int | float]:
    """The number that the text is, under each decimal mark with which it is one."""
    if len(text) > _LONGEST:
        return {}
    if text.isdecimal():
        return dict.fromkeys(_PATTERNS, int(text))
    text = text.translate(_PLAIN)
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = "-" + text[1:-1]
    found = {mark: pattern.fullmatch(text) for mark, pattern in _PATTERNS.items()}
    numbers = {mark: _value(parts) for mark, parts in found.items() if parts}
    return {mark: number for mark, number in numbers.items() if math.isfinite(number)}


def _value(parts: re.Match[str]) -> int | float:
    whole = parts["sign"] + "".join(filter(str.isdecimal, parts["whole"]))
    if not parts["fraction"] and not parts["exponent"]:
        return int(whole)
    return float(f"{whole}.{(parts['fraction'] or '.0')[1:]}{parts['exponent'] or ''}")
