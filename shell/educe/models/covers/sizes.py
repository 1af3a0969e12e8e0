"""The least number of sets that cover some findings. A set of findings is a bitmask."""

from __future__ import annotations

from collections.abc import Iterable

from educe.errors import LimitError

STEP_LIMIT = 20_000_000
_FOLLOWED = 8  # sets in a cover that counts as small


class Budget:
    """A step is one look at a cause, or at one of its links, at a node of a search."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.steps = 0

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self.limit:
            raise LimitError(
                f"the search for covers reached its limit of {self.limit:,} steps, so the best are not known;"
                " raise EDUCE_MAX_STEPS"
            )


def components(masks: Iterable[int]) -> list[int]:
    """The groups of findings that no set joins."""
    groups: list[int] = []
    for mask in masks:
        apart = []
        for group in groups:
            if group & mask:
                mask |= group
            else:
                apart.append(group)
        groups = [*apart, mask]
    return groups


def _maximal(masks: Iterable[int]) -> list[int]:
    """Those that no other contains, largest first."""
    kept: list[int] = []
    for mask in sorted(masks, key=int.bit_count, reverse=True):
        for other in kept:
            if mask & other == mask:
                break
        else:
            kept.append(mask)
    return kept


class Sizes:
    """Branch and bound that remembers its results. It is quickest if the rarest findings have the lowest bits."""

    def __init__(self, masks: set[int], wanted: int, budget: Budget) -> None:
        self._budget = budget
        self._all = masks
        self._masks = _maximal({mask & wanted for mask in masks})
        self._fit: dict[int, set[int]] = {0: set()}
        self._holding: dict[int, list[int]] = {}
        self._near: dict[int, int] = {}  # the findings that share a set with this one
        for mask in self._masks:
            rest = mask
            while bit := rest & -rest:
                rest ^= bit
                self._holding.setdefault(bit, []).append(mask)
                self._near[bit] = self._near.get(bit, 0) | mask
        self._exact = {0: 0}
        self._floor: dict[int, int] = {}

    def least(self, wanted: int, cap: int) -> int:
        """The least size if that is at most `cap`, and otherwise a lower bound above `cap`."""
        if wanted in self._exact:
            return self._exact[wanted]
        if cap <= 1:
            return 1 if wanted in map(wanted.__and__, self._holding[wanted & -wanted]) else 2
        floor = self._floor.get(wanted) or self._apart(wanted)
        if floor <= cap and wanted not in self._floor:
            floor = self._floor[wanted] = max(floor, self._shared(wanted))
        if floor > cap:
            return floor
        part = self._component(wanted)
        if part != wanted:
            size = self.least(part, cap - self._apart(wanted ^ part))
            size += self.least(wanted ^ part, cap - size)
        else:
            size = cap + 1
            for mask in _maximal({mask & wanted for mask in self._holding[wanted & -wanted]}):
                self._budget.spend(5)
                size = min(size, 1 + self.least(wanted ^ mask, size - 2))
                if size == floor:
                    break
        (self._exact if size <= cap else self._floor)[wanted] = size
        return size

    def usable(self, masks: set[int], wanted: int) -> set[int]:
        """Those that are in some smallest cover."""
        self._budget.spend(len(masks))
        return masks & self._usable(wanted)

    def _usable(self, wanted: int) -> set[int]:
        """A small cover is followed from its first finding. Large ones are too many, so every set is tried."""
        if wanted in self._fit:
            return self._fit[wanted]
        rest = self.least(wanted, wanted.bit_count()) - 1
        first = wanted & -wanted if rest < _FOLLOWED else wanted
        self._budget.spend(5 + len(self._all) // 4)
        alike: dict[int, list[int]] = {}
        for mask in filter(first.__and__, self._all):
            alike.setdefault(mask & wanted, []).append(mask)
        fit: set[int] = set()
        unfit: list[int] = []  # no part of one of these can do better
        for mask in sorted(alike, key=int.bit_count, reverse=True):
            if mask in map(mask.__and__, unfit):
                continue
            if self.least(wanted ^ mask, rest) > rest:
                unfit.append(mask)
            else:
                fit.update(alike[mask], self._usable(wanted ^ mask) if rest < _FOLLOWED else ())
        self._fit[wanted] = fit
        return fit

    def _apart(self, wanted: int) -> int:
        """Findings that share no set need one each."""
        count, near = 0, self._near
        while wanted:
            wanted &= ~near[wanted & -wanted]
            count += 1
        return count

    def _shared(self, wanted: int) -> int:
        """Each finding needs at least its share of the largest set that holds it."""
        self._budget.spend(5 + len(self._masks) // 4)
        total = 0.0
        for mask in sorted({mask & wanted for mask in self._masks}, key=int.bit_count, reverse=True):
            if new := mask & wanted:
                total += new.bit_count() / mask.bit_count()
                wanted ^= new
                if not wanted:
                    break
        return int(total + 1 - 1e-9)

    def _component(self, wanted: int) -> int:
        rest = wanted & (wanted - 1)
        fringe = wanted ^ rest
        while fringe and rest:
            bit = fringe & -fringe
            new = self._near[bit] & rest
            rest ^= new
            fringe ^= bit | new
        return wanted ^ rest
