"""Which match of which action fires next.

Matching is lazy, as in LEAPS (Miranker and others, 1990). A change only leaves a *seed*: a belief, and a place
where an action reads it. For an action on "order(?o) and in-stock(?o)":

    order(7) is told    a seed is left, and nothing is joined
    `take` is called    the seed is searched, with ?o as 7, until it gives one match
    the match fires     it is *spent*, and does not fire again while it holds with the same values

The newest seed of the highest priority is searched first, and is dropped when it has no match left.
Any match that arises later comes with a newer seed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from educe.compiler.actions import Matcher, idle_sign
from educe.compiler.code import Function
from educe.compiler.program import Program
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import walk
from educe.tms.jtms import Engine

if TYPE_CHECKING:
    from educe.engine.interview import Interview
    from educe.engine.waiting import Waiting

Match = tuple[int, tuple[Any, ...]]  # an action's place in the file, and its variables' values
Found = tuple[Match, tuple[Any, ...]]  # with the values that it reads
Seed = tuple[int, Function, ir.Key]  # an action, the function that seeks its matches, and the key that changed
Place = tuple[int, tuple[int, ...], tuple[Any, ...]]  # an attribute, some positions, and the arguments there
# By action: fires the next match, and those after it, while they lead to no other. It gives how many, and the one left.
Bulk = Mapping[int, Callable[[Any, Iterator[Any]], tuple[int, Any]]]

_STALE = 16  # lapsed matches in a row, after which a waiting search starts again


def _later_in_file(seed: Seed) -> int:
    return -seed[0]


class Matchers:
    """A knowledge base's compiled actions."""

    def __init__(self, program: Program) -> None:
        actions = program.rulebase.actions
        self.matchers = [Matcher(program, action) for action in actions]
        priorities = sorted({action.priority for action in actions}, reverse=True)
        levels = {priority: level for level, priority in enumerate(priorities)}
        self.levels, self.depth = [levels[action.priority] for action in actions], len(levels)
        self.whole = [matcher.whole for matcher in self.matchers]
        # By action, each of its seekers with the number of arguments in a seed's key.
        self.seekers = [[(seeker, 0)] for seeker in self.whole]
        # By attribute: the action, its reading's sign, its gate, the seeker, and if it is keyed.
        self.readers: dict[int, list[tuple[int, int, Function, Function, bool]]] = {}
        self.patterns: dict[int, set[tuple[int, ...]]] = {}
        gating = walk(item for matcher in self.matchers for item in matcher.gating)
        self.gated = {node.slot for node in gating if isinstance(node, ir.Read | ir.Literal)}  # what the gates read
        for number, matcher in enumerate(self.matchers):
            for reading, seeker in zip(matcher.readings, matcher.seekers, strict=True):
                if reading.positions:
                    self.seekers[number].append((seeker, len(reading.read.arguments)))
                self.readers.setdefault(reading.read.slot, []).append(
                    (number, reading.sign, matcher.gate, seeker, bool(reading.positions))
                )
                self.patterns.setdefault(reading.read.slot, set()).add(reading.positions)
        self._program, self.threshold = program, program.threshold
        self._bulk: dict[int, Function | None] = {}

    def in_bulk(self, number: int) -> Function | None:
        """See `compiler.bulk_firing`."""
        if number not in self._bulk:
            from educe.compiler.bulk_firing import compile_bulk  # a short run never gets here

            self._bulk[number] = compile_bulk(self._program, self.matchers, number)
        return self._bulk[number]


class Agenda:
    def __init__(self, engine: Engine, compiled: Matchers) -> None:
        self.engine, self.store, self.compiled, self.matchers = engine, engine.store, compiled, compiled.matchers
        # By priority, oldest first, each with its search if that has begun.
        self.seeds: list[dict[Seed, Iterator[Any] | None]] = [{} for _ in range(compiled.depth)]
        self.spent: dict[Match, tuple[Any, ...]] = {}  # matches that have fired and still hold, with what they read
        self.log: list[tuple[Match, tuple[Any, ...] | None]] | None = None  # how `spent` was, for undoing a run
        self.watching: dict[Place, set[Match]] = {}  # the spent matches, by what they read
        self._awake: dict[int, list[Any]] = {}  # by attribute, the readers whose gates are open
        # The seekers that have built their indexes. An index's order, and so that of equally new matches, depends on
        # when it is built, so only one of these may be spared a search that would find nothing.
        self.searched: set[Function] = set()
        self._held: Waiting | None = None  # in an interview, the older seeds
        engine.watcher = self._note_changes
        self.reseed()

    def reseed(self) -> None:
        self._release()
        for number in reversed(range(len(self.matchers))):
            self._plant((number, self.compiled.whole[number], ()))

    def order(self) -> list[Seed]:
        """The seeds, oldest first. They hold the order of the waiting matches."""
        return [seed for level in self._all_seeds() for seed in level]

    def _all_seeds(self) -> list[dict[Seed, Iterator[Any] | None]]:
        if not self._held:
            return self.seeds
        levels: list[dict[Seed, Iterator[Any] | None]] = [{} for _ in self.seeds]
        for seed, held in self._held.seeds.items():
            if seed not in self.seeds[level := self.compiled.levels[seed[0]]]:
                levels[level][seed] = held.search
        return [older | newer for older, newer in zip(levels, self.seeds, strict=True)]

    def _release(self) -> None:
        """Forget which matches wait."""
        self.seeds, self._held = self._all_seeds(), None

    def arrange(self, order: Iterable[Seed], complete: bool = False) -> None:
        """Return to an `order`. Unless it is `complete`, there may be other matches, which are older still."""
        self._held = None
        for level in self.seeds:
            level.clear()
        if not complete:
            self.reseed()
        for seed in order:
            self._plant(seed)

    def _plant(self, seed: Seed) -> None:
        seeds = self.seeds[self.compiled.levels[seed[0]]]
        seeds.pop(seed, None)
        seeds[seed] = None

    def _note_changes(self, afresh: bool) -> None:
        store, compiled = self.store, self.compiled
        if afresh or not compiled.gated.isdisjoint(store.changed):
            self._awake.clear()
        if afresh or store.rewritten:
            self.searched.clear()
        if afresh:
            self.reseed()
            self._review(list(self.spent))
            return
        news: list[Seed] = []
        for slot, before in store.changed.items():
            if slot not in compiled.readers:
                continue
            if (readers := self._awake.get(slot)) is None:
                readers = self._awake[slot] = [reader for reader in compiled.readers[slot] if reader[2](store)]
            if slot in store.rewritten:
                news += [(number, compiled.whole[number], ()) for number, *_ in readers]
                self._review(list(self.spent))
                continue
            if not (readers or self.watching):
                continue
            for key, old in before.items():
                cell = store.cells[slot] if key == () else store.get(slot, key)
                if cell == old and type(cell) is type(old):
                    continue
                idle = idle_sign(cell, compiled.threshold)
                for number, sign, _, seeker, keyed in readers:
                    if sign != idle:
                        news.append((number, seeker, key if keyed else ()))
                if self.watching:
                    arguments = ir.unpack(key)
                    for positions in compiled.patterns[slot]:
                        place = (slot, positions, tuple([arguments[n] for n in positions]))
                        self._review(list(self.watching.get(place, ())))
        if len(news) > 1:
            news.sort(key=_later_in_file)  # changes of one update are equally new, so file order decides
        for seed in news:
            self._plant(seed)

    def _review(self, matches: list[Match]) -> None:
        for match in matches:
            if self.matchers[match[0]].holds(self.store, *match[1]) != self.spent[match]:
                self.set_spent(match, None)

    def set_spent(self, match: Match, values: tuple[Any, ...] | None) -> None:
        """A spent match does not fire while it holds with these values. None lets it fire again."""
        if self.log is not None:
            self.log.append((match, self.spent.get(match)))
        if values is not None:
            self.spent[match] = values
            for place in self._places(match):
                self.watching.setdefault(place, set()).add(match)
        elif self.spent.pop(match, None) is not None:
            for place in self._places(match):
                watchers = self.watching.get(place, set())  # an interrupt may have come before it was watched
                watchers.discard(match)
                if not watchers:
                    self.watching.pop(place, None)

    def bound(self, match: Match) -> dict[str, Any]:
        return dict(zip(self.matchers[match[0]].action.variables, match[1], strict=True))

    def _places(self, match: Match) -> set[Place]:
        places: set[Place] = self.matchers[match[0]].places(self.store, *match[1])
        return places

    def _search(self, seed: Seed) -> Iterator[Any]:
        out: list[Any] = []
        _, seeker, key = seed
        self.searched.add(seeker)
        return seeker(self.store, key, out) or iter(out)

    def take(self, bulk: Bulk | None = None) -> Found | None:
        """The next match. A long run outside an interview has `bulk`, which is offered each search first."""
        if self._held:
            self._release()
        return self.take_from(self.seeds, None, bulk)

    def take_ready(self, interview: Interview, waits: Callable[[Match], bool]) -> Found | None:
        """The next match of an interview. One that `waits` is passed over, and keeps its place."""
        from educe.engine.waiting import Waiting

        # While a belief is in doubt, the interview judges all others differently.
        changes, interview.changes = interview.changes, None if self.store.doubts else []
        if self._held and (changes is None or self.store.doubts or not self._held.note(changes, interview.askability)):
            self._release()
        self._held = self._held or Waiting(self)
        return self._held.take(waits)

    def take_from(
        self,
        levels: list[dict[Seed, Iterator[Any] | None]],
        waits: Callable[[Match], bool] | None,
        bulk: Bulk | None = None,
    ) -> Found | None:
        """Search these seeds, and drop each that has no match left but those that wait."""
        for seeds in levels:
            while seeds:
                seed, search = seeds.popitem()
                number, stale = seed[0], 0
                holds, search = self.matchers[number].holds, search or self._search(seed)
                while (values := next(search, None)) is not None:
                    if bulk and number in bulk:
                        count, values = bulk[number](values, search)
                        if count:
                            stale = 0
                            self._awake.clear()
                        if values is None:
                            continue
                    if (match := (number, values)) in self.spent:
                        continue
                    if (read := holds(self.store, *values)) is None:
                        stale += 1
                        search = self._search(seed) if stale == _STALE else search
                    elif waits is None or not waits(match):
                        seeds[seed] = search
                        return match, read
                if bulk is not None and seed[1] is self.compiled.whole[number]:
                    self._drop_older(seeds, number)
        return None

    def _drop_older(self, seeds: dict[Seed, Any], number: int) -> None:
        """Once all of an action's matches have been sought, its older seeds have none left."""
        while seeds and (seed := next(reversed(seeds)))[0] == number and seed[1] in self.searched:
            seeds.popitem()

    def waiting(self) -> list[Match]:
        """Every match that has yet to fire, in the order in which they would if none changed anything."""
        seeds = [seed for level in self._all_seeds() for seed in reversed(level)]
        matches = dict.fromkeys((seed[0], values) for seed in seeds for values in self._search(seed))
        return [match for match in matches if match not in self.spent]
