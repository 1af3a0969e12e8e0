"""The least number of sets that cover some findings, and the covers of that size. A set of findings is a bitmask."""

from __future__ import annotations

from collections.abc import Iterable

from educe.errors import LimitError

STEP_LIMIT = 20_000_000
_SMALL, _LARGE = 8, 12  # sets in a cover. Small ones are always followed, and larger than large never
_STATES = 500  # in the graph, after which only small covers are followed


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
    """Branch and bound that remembers its results. It is quickest if the rarest findings have the lowest bits.

    `ways` is a graph whose paths are the smallest covers: from what is wanted, the sets that may be taken next.
    `usable` enters what it is asked about there, unless the covers are too large.
    """

    def __init__(self, masks: set[int], wanted: int, budget: Budget) -> None:
        self._budget = budget
        self._all = masks
        self._masks: list[int] = []  # those that no other contains
        # These two are by a finding's bit length, since powers of two collide in a dict.
        holding: list[list[int]] = [[] for _ in range(wanted.bit_length() + 1)]  # its sets, the largest first
        near = [0] * len(holding)  # the findings that share a set with it
        for mask in sorted(set(map(wanted.__and__, masks)) - {0}, key=int.bit_count, reverse=True):
            for other in holding[(mask & -mask).bit_length()]:
                if mask & other == mask:
                    break
            else:
                self._masks.append(rest := mask)
                while at := rest.bit_length():
                    rest ^= 1 << at - 1
                    holding[at].append(mask)
                    near[at] |= mask
        self._holding, self._near = holding, near
        # For each finding: how many sets it has beside its largest, and the findings near it that the largest lacks.
        self._rivals = sorted(
            [(len(sets) - 1, 1 << at - 1, near[at] ^ sets[0]) for at, sets in enumerate(holding) if sets]
        )
        self._exact = {0: 0}
        self._fit: dict[int, set[int]] = {0: set()}
        self._floor: dict[int, int] = {}
        self.ways: dict[int, list[int]] = {0: []}
        self.reach = {0: 0}  # all that the sets on those paths hold

    def least(self, wanted: int, cap: int) -> int:
        """The least size if that is at most `cap`, and otherwise a lower bound above `cap`."""
        if wanted in self._exact:
            return self._exact[wanted]
        if cap <= 1:
            return 1 if wanted in map(wanted.__and__, self._holding[(wanted & -wanted).bit_length()]) else 2
        floor = self._floor.get(wanted) or self._apart(wanted)
        if floor > cap:
            return floor
        first, rivals = self._rarest(wanted)
        if rivals and wanted not in self._floor:
            floor = self._floor[wanted] = max(floor, self._shared(wanted))
            if floor > cap:
                return floor
        if rivals and (part := self._component(wanted)) != wanted:
            size = self.least(part, cap - self._apart(wanted ^ part))
            size += self.least(wanted ^ part, cap - size)
        else:
            size = cap + 1
            for mask in self._choices(first, wanted):
                self._budget.spend(5)
                size = min(size, 1 + self.least(wanted ^ mask, size - 2))
                if size == floor:
                    break
        (self._exact if size <= cap else self._floor)[wanted] = size
        return size

    def _rarest(self, wanted: int) -> tuple[int, int]:
        """A finding with few choices, and about how many it has beside its largest set. If 0, it has none."""
        first, fewest = 0, wanted.bit_count()
        for others, bit, beyond in self._rivals:
            if bit & wanted and ((count := (beyond & wanted).bit_count()) < fewest or others < fewest):
                first, fewest = bit, min(count, others)
                if not fewest:
                    break
        return first, fewest

    def _choices(self, first: int, wanted: int) -> list[int]:
        sets = self._holding[first.bit_length()]
        return _maximal(set(map(wanted.__and__, sets))) if sets[1:] else [sets[0] & wanted]

    def _follow(self, wanted: int, size: int) -> bool:
        """Put it in `ways`, given its least size. False if the graph would be too large.

        Only the largest sets need a search. A part of one will do where the rest of the cover holds what it lacks.
        """
        if wanted in self.ways:
            return True
        if size > (_LARGE if len(self.ways) < _STATES else _SMALL):
            return False
        first, _ = self._rarest(wanted)
        self._budget.spend(5 + len(self._all) // 4)
        masks, ways = list(filter(first.__and__, self._all)), []
        for choice in self._choices(first, wanted):
            if self.least(rest := wanted ^ choice, size - 1) < size:
                if not self._follow(rest, size - 1):
                    return False
                needed = choice & ~self.reach[rest]
                for mask in masks:
                    if mask & needed == needed and not mask & rest and self._widen(rest, choice & ~mask, size - 1):
                        ways.append(mask)
        self._enter(wanted, size, list(dict.fromkeys(ways)))
        return True

    def _widen(self, wanted: int, extra: int, size: int) -> bool:
        """Whether any smallest cover of `wanted` takes in `extra` too. Those that do are put in `ways`."""
        both = wanted | extra
        if both in self.ways:
            return self._exact[both] == size
        if extra & ~self.reach[wanted] or self._floor.get(both, 0) > size:
            return False
        self._budget.spend(5 + len(self.ways[wanted]))
        if ways := [mask for mask in self.ways[wanted] if self._widen(wanted & ~mask, extra & ~mask, size - 1)]:
            self._enter(both, size, ways)
        else:
            self._floor[both] = size + 1
        return bool(ways)

    def _enter(self, wanted: int, size: int, ways: list[int]) -> None:
        reach = 0
        for mask in ways:
            reach |= mask | self.reach[wanted & ~mask]
        self.ways[wanted], self.reach[wanted], self._exact[wanted] = ways, reach, size

    def usable(self, masks: set[int], wanted: int) -> set[int]:
        """Those that are in some smallest cover."""
        self._budget.spend(len(masks))
        if wanted not in self._fit:
            size = self.least(wanted, wanted.bit_count())
            self._fit[wanted] = self._on_paths(wanted) if self._follow(wanted, size) else self._tried(wanted, size - 1)
        return masks & self._fit[wanted]

    def _on_paths(self, wanted: int) -> set[int]:
        fit, states = set[int](), {wanted}
        while states:
            self._budget.spend(len(states))
            fit.update(*[self.ways[state] for state in states])
            states = {state & ~mask for state in states for mask in self.ways[state]}
        return fit

    def _tried(self, wanted: int, rest: int) -> set[int]:
        """Large covers are too many to follow, so every set is tried."""
        self._budget.spend(5 + len(self._all) // 4)
        alike: dict[int, list[int]] = {}
        for mask in filter(wanted.__and__, self._all):
            alike.setdefault(mask & wanted, []).append(mask)
        fit: set[int] = set()
        unfit: list[int] = []  # no part of one of these can do better
        for mask in sorted(alike, key=int.bit_count, reverse=True):
            if mask in map(mask.__and__, unfit):
                continue
            if self.least(wanted ^ mask, rest) > rest:
                unfit.append(mask)
            else:
                fit.update(alike[mask])
        return fit

    def _apart(self, wanted: int) -> int:
        """Findings that share no set need one each."""
        count, near = 0, self._near
        while wanted:
            wanted &= ~near[(wanted & -wanted).bit_length()]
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
            new = self._near[bit.bit_length()] & rest
            rest ^= new
            fringe ^= bit | new
        return wanted ^ rest
