"""The matches that wait in an interview, each of which is judged again only after a change that may bear on it.

when smokes(?p) unless post do ...    the match for ann waits for `post`
age(bob) is answered                  it is left alone, and its seed is not searched
smokes(ann) or post changes           it is judged again

Matches fire in the order that a search of every seed at every firing would give. A match that arises later comes with
a newer seed, so a seed that has been searched to its end has nothing to offer but those that waited.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from educe.engine.agenda import Agenda, Found, Match, Seed
    from educe.engine.askability import Askability


class _Held:
    """A seed, with what is known of its matches."""

    def __init__(self, seed: Seed, rank: tuple[int, int], search: Iterator[Any] | None) -> None:
        self.seed, self.rank, self.search = seed, rank, search
        self.waiting: set[Match] = set()
        self.unsure: dict[Match, None] = {}  # they waited, but a change has come since
        self.searched = False  # to its end
        self.due = False


class Waiting:
    """It takes over the agenda's seeds, so those that the agenda has are newer than all of its own."""

    def __init__(self, agenda: Agenda) -> None:
        self.agenda, self._ages = agenda, count()
        self.seeds: dict[Seed, _Held] = {}  # oldest first
        self._due: list[tuple[tuple[int, int], _Held]] = []  # a heap of those that may have a match to fire
        # By action, the position of a variable and its value. All of an action's are also under None and None.
        self._by_value: dict[tuple[int, int | None, Any], set[tuple[_Held, Match]]] = {}

    def note(self, changes: Iterable[tuple[int, tuple[Any, ...] | None]], askability: Askability) -> bool:
        """Those of `Interview.changes`. Returns False if they may bear on any match."""
        for slot, arguments in changes if self._by_value else ():
            if not (change := askability.reopening.change(slot, arguments)):
                return False
            affected, name = change
            for number, position in affected.matches:
                for held, match in self._by_value.pop((number, position, None if position is None else name), ()):
                    if match in held.waiting:
                        held.waiting.remove(match)
                        held.unsure[match] = None
                        self._make_due(held)
        return True

    def _make_due(self, held: _Held) -> None:
        if not held.due:
            held.due = True
            heappush(self._due, (held.rank, held))

    def take(self, waits: Callable[[Match], bool]) -> Found | None:
        """As `Agenda.take`, but a match that `waits` is passed over, and keeps its place."""
        for level, seeds in enumerate(self.agenda.seeds):
            for seed, search in seeds.items():
                self.seeds.pop(seed, None)
                self.seeds[seed] = held = _Held(seed, (level, -next(self._ages)), search)
                self._make_due(held)
            seeds.clear()
        while self._due:
            held = self._due[0][1]
            if self.seeds.get(held.seed) is held and (found := self._take_from(held, waits)):
                return found
            heappop(self._due)
            held.due = False
        return None

    def _take_from(self, held: _Held, waits: Callable[[Match], bool]) -> Found | None:
        def is_waiting(match: Match) -> bool:
            if match not in held.waiting:
                if not waits(match):
                    return False
                held.waiting.add(match)
                for position, name in ((None, None), *enumerate(match[1])):
                    self._by_value.setdefault((match[0], position, name), set()).add((held, match))
            return True

        if held.searched:
            ready = self._ready(held, is_waiting)
            if held.waiting and len(ready) < 2:  # only a search can put several in order
                return ready[0] if ready else None
        held.unsure.clear()
        seeds = {held.seed: held.search}
        found = self.agenda.take_from([seeds], is_waiting)
        held.searched, held.search = not found, None if held.waiting else seeds.get(held.seed)
        if not found and not held.waiting:
            del self.seeds[held.seed]
        return found

    def _ready(self, held: _Held, is_waiting: Callable[[Match], bool]) -> list[Found]:
        """Up to two of the matches that have stopped waiting. They stay unsure until they have fired."""
        agenda, ready = self.agenda, []
        for match in list(held.unsure):
            read = None if match in agenda.spent else agenda.matchers[match[0]].holds(agenda.store, *match[1])
            if read is None or is_waiting(match):
                del held.unsure[match]
            else:
                ready.append((match, read))
                if len(ready) == 2:
                    break
        return ready
