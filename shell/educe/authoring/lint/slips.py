"""Tells a slip in typing a name from a different name that only looks like it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

_LONGEST = 60
_MOST_ALIKE = 20  # names that differ in one place; more are a family, such as room-a to room-z


def _shortened(name: str) -> set[str]:
    letters = name.replace("-", "")[:_LONGEST]
    return {letters, *(letters[:at] + letters[at + 1 :] for at in range(len(letters)))}


def _labels(name: str) -> tuple[str, ...]:
    """The numbers and single letters that tell the members of a family apart."""
    return tuple(re.findall(r"\d+|\b\w\b", name))


class Slips:
    """Names are folded."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_form: dict[tuple[str, tuple[str, ...]], list[str]] = {}
        for name in names:
            labels = _labels(name)
            for form in _shortened(name):
                self._by_form.setdefault((form, labels), []).append(name)

    def of(self, name: str, is_read: Callable[[str], bool]) -> Iterator[str]:
        """The names that this one may be a slip for. One that is read is the likelier."""
        alike = (self._by_form.get((form, _labels(name)), []) for form in sorted(_shortened(name)))
        for other in dict.fromkeys(other for names in alike if len(names) <= _MOST_ALIKE for other in names):
            if other != name and _is_slip(name.replace("-", ""), other.replace("-", ""), is_read(other)):
                yield other


def _is_slip(a: str, b: str, likely: bool) -> bool:
    if a == b:
        return True
    if a[0] != b[0] and min(len(a), len(b)) < 8:  # cold and mold, typical and atypical
        return False
    if len(a) != len(b) or sorted(a) == sorted(b):
        return max(len(a), len(b)) >= 4
    changes = sum(x != y for x, y in zip(a, b, strict=True))
    return len(a) >= (5 if likely else 7) if changes == 1 else likely and len(a) >= 8
