"""Matches a finding that a past case had, and that is unknown now, through the causes that it shares with others."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np

from educe.families.cases.library import Array, Column
from educe.families.causes.source import CauseSource, Sign
from educe.families.protocol import Link


def _says(column: Column, value: Any, sign: Sign) -> int:
    """1 if a case with this value has the sign, -1 if it has not, and 0 for a gap."""
    if value is None:
        return 0
    has = sign.value in value if column.several else value == ("yes" if sign.value is None else sign.value)
    return 1 if has else -1


class Explainer:
    """It knows the candidate causes of the library's findings, and the signs that those explain."""

    def __init__(self, source: CauseSource, findings: Sequence[Column], unread: Collection[int]) -> None:
        """`unread` are the attributes that follow from the past cases, and so are no evidence for them."""
        self.model, self.written = source.model, source.written
        places = {slot: at for at, column in enumerate(findings) for slot in column.slots}
        own = (sign for sign in source.signs if sign.slot in places)
        self.causes = list(dict.fromkeys(cause for sign in own for cause in self.model.explainers.get(sign.name, ())))
        strongest = [self._strongest(cause) for cause in self.causes]
        reached = {name for each in strongest for name in each}
        self.signs = [sign for sign in source.signs if sign.name in reached and sign.slot not in unread]
        self.strengths = np.array([[each.get(sign.name, 0.0) for each in strongest] for sign in self.signs])
        self.themselves = {n: self.causes.index(s.name) for n, s in enumerate(self.signs) if s.name in self.causes}
        # By the position of a finding: its signs, and what each of its values says of each.
        self.signs_of: dict[int, tuple[list[int], Array]] = {}
        for at, column in enumerate(findings):
            if numbers := [n for n, sign in enumerate(self.signs) if sign.slot in column.slots]:
                says = [[_says(column, value, self.signs[n]) for value in column.values] for n in numbers]
                self.signs_of[at] = numbers, np.array(says)
        self.sizes = {at: np.maximum(each.members.sum(1), 1) for at, each in enumerate(findings) if each.several}

    def _strongest(self, cause: str) -> dict[str, float]:
        """The strength of its strongest chain to each thing that it explains."""
        found, waiting = {cause: 1.0}, [cause]
        for name in waiting:
            for effect, link in self.model.links.get(name, ()):
                if found[name] * link > found.get(effect, 0.0):
                    found[effect] = found[name] * link
                    waiting.append(effect)
        return found

    def support(self, size: int, state: Callable[[int], Any]) -> Array:
        """For each present case and cause, its strongest chain to what is present. A disbelieved cause has none.

        `state` gives for a sign, by its number, 1 where it is present and -1 where it is absent.
        """
        found, denied = np.zeros((size, len(self.causes))), []
        for number, strengths in enumerate(self.strengths):
            if np.any(own := state(number)):
                np.maximum(found, np.outer(own > 0, strengths), out=found)
                denied += [(self.themselves[number], own < 0)] if number in self.themselves else []
        for cause, rows in denied:
            found[:, cause] *= np.logical_not(rows)
        return found

    def support_in(self, findings: Sequence[Column], cases: Array) -> Array:
        states = {
            number: row[findings[at].codes[cases]]
            for at, (numbers, says) in self.signs_of.items()
            for number, row in zip(numbers, says, strict=True)
        }
        return self.support(len(cases), lambda number: states.get(number, 0))

    def matches(self, at: int, support: Array) -> Array:
        """For each present case, the match of each of a finding's values. An `any of` has the mean of its own."""
        numbers, says = self.signs_of[at]
        explained = np.array([1 - (1 - support * self.strengths[n]).prod(1) for n in numbers])
        return np.asarray(explained.T @ (says > 0) / self.sizes.get(at, 1))

    def chains(self, at: int, code: int, states: Sequence[int], support: Array) -> Iterator[tuple[str, int, int]]:
        """What explains one value of a finding, in one present case: each cause, its sign, and one that is present."""
        numbers, says = self.signs_of[at]
        present = [n for n, state in enumerate(states) if state > 0]
        for number in (n for n, row in zip(numbers, says, strict=True) if row[code] > 0):
            for place in np.flatnonzero(support * self.strengths[number]):
                yield self.causes[place], number, max(present, key=self.strengths[:, place].__getitem__)

    def links(self, at: int, code: int, states: Sequence[int], support: Array) -> Iterator[Link]:
        for cause, *ends in self.chains(at, code, states, support):
            chains = (self.model.chains(cause, self.signs[n].name, 1).chains[0] for n in ends)
            yield Link(*((tuple(map(self.written.__getitem__, each.names)), each.strength) for each in chains))
