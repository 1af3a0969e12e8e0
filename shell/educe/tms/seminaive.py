"""Fills an empty loop of positive rules by semi-naive evaluation: each round joins only what the last one found.

    given      edge(a, b), edge(b, c), edge(c, d)
    round 1    path(a, b), path(b, c), path(c, d)    from the rules that do not read the loop
    round 2    path(a, c), path(b, d)                from those of round 1; round 3 then finds path(a, d)

Beliefs are made strongest first, as in Dijkstra's algorithm, so none is ever revised. Each gets the rank
that `jtms` needs to retract it later.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from heapq import heappop, heappush
from itertools import count, repeat, tee
from typing import Any

from educe.compiler.ordering import SMALL
from educe.compiler.procedure import EVERY, LOOPING, KeysBySlot
from educe.compiler.program import DeltaRule, Program
from educe.compiler.transitivity import is_closure, steps_of
from educe.language.ir import rulebase as ir
from educe.tms.store import Ranked, Store

Delta = dict[Any, Any]  # new keys. Those of two or more arguments are in batches: {first argument: [the others]}

_SHALLOW = 16  # rounds, after which batches are thin


class StrongestFirst:
    """Beliefs that have a justification, and wait for their turn to come in."""

    def __init__(self) -> None:
        self._waiting: dict[float, KeysBySlot] = {}
        self._heap: list[float] = []

    def add(self, strength: float, slot: int, key: ir.Key) -> None:
        if strength not in self._waiting:
            self._waiting[strength] = {}
            heappush(self._heap, -strength)
        self._waiting[strength].setdefault(slot, {})[key] = None

    def __iter__(self) -> Iterator[tuple[float, KeysBySlot]]:
        while self._heap:
            strength = -heappop(self._heap)
            yield strength, self._waiting.pop(strength)


def fill(program: Program, store: Store, slots: Sequence[int]) -> bool:
    """Returns False, with the loop left empty, if its evidence is not all positive."""
    for slot in slots:
        store.wipe(slot)
    seeds = []
    for slot in slots:
        if (base := program.procedure(slot).base(store, None)) is None:
            return False
        seeds.append((slot, base))
    base = seeds[0][1]
    if len(base) > SMALL and not _order_shows(program) and is_closure(program.procedure(slots[0]), store, base):
        from educe.tms.closure import fill_closure

        fill_closure(program, store, slots[0], base)
        return True
    if steps := steps_of(program.procedure(slots[0]), store):
        rules = {slots[0]: [DeltaRule(slots[0], steps.derive, True)]}
    else:
        rules = {slot: program.delta_rules(slot) for slot in slots}
    seeds += [(slot, program.procedure(slot).gather(store, None, EVERY, LOOPING)[0]) for slot in slots]
    queue = StrongestFirst()
    stated: dict[float, KeysBySlot] = {}  # given facts are written first, so that no rule overrules them
    for slot, cells in seeds:
        store.indexes.pop(slot, None)
        given = store.given(slot)
        for key, strength in cells.items():
            if given and (cf := given.get(key)):
                _write(store, slot, key, store.ranked(cf))
                stated.setdefault(strength := cf, {}).setdefault(slot, {})[key] = None
            queue.add(strength, slot, key)
    for strength, waiting in queue:
        cell, deltas = store.ranked(strength), {}
        for slot, keys in waiting.items():
            own, blank = stated.get(strength, {}).get(slot, ()), store.schema.blanks[slot]
            fresh = [key for key in keys if store.get(slot, key) is blank]
            for key in fresh:
                _write(store, slot, key, cell)
            deltas[slot] = _batched([*fresh, *own])
            if slot in store.indexes:
                store.note_written(slot, fresh, cell)
        if strength > program.threshold:
            _run_rounds(program, store, rules, strength, deltas, queue)
    return True


def _order_shows(program: Program) -> bool:
    """Questions and tied matches come in the order of a table. Rounds of joins fill it nearest first, at any size."""
    return bool(program.rulebase.actions) or any(each.ask or each.ask_any for each in program.attributes)


def _run_rounds(
    program: Program,
    store: Store,
    rules: dict[int, list[DeltaRule]],
    strength: float,
    deltas: dict[int, Delta],
    weaker: StrongestFirst,
) -> None:
    """Draw all that follows at one strength. Round by round, since the shortest derivations are the last to be lost."""
    for depth in count():
        cell = store.ranked(strength)
        news: dict[int, Delta] = {}
        for slot, delta in deltas.items():
            for target, run, carries, stays in rules[slot] if delta else ():
                alone = len(rules) == len(rules[slot]) == 1 and slot not in store.indexes
                if depth >= _SHALLOW and stays and alone:
                    ranks: Any = tee(_rising(program, store, slot, strength), 1)[0]  # all batches share them
                    batches = _drained(program, store, slot, delta.copy(), ranks.__copy__)
                    run(store, batches, strength, delta, weaker.add)
                elif depth >= _SHALLOW and carries and alone:
                    rank = partial(store.ranked, strength)
                    run(store, _drained(program, store, slot, delta, rank), strength, delta, weaker.add)
                else:
                    batches = zip(delta, delta.values(), repeat(repeat(cell) if stays else cell))
                    run(store, batches, strength, news.setdefault(target, {}), weaker.add)
                    if stays:
                        news[target] = {first: rests for first, rests in news[target].items() if rests}
        if not news:
            return
        for slot, new in news.items():
            if slot in store.indexes:
                store.note_written(slot, _unbatched(new), cell)
            if cell.rank & (cell.rank - 1) == 0 or cell.rank % 64 == 0:  # counting is not free
                _check_size(program, store, slot)
        deltas = news


def _rising(program: Program, store: Store, slot: int, strength: float) -> Iterator[Ranked]:
    """What follows from a batch's nth key gets the nth of these, and joins the batch after it. So ranks rise."""
    while True:
        yield from map(store.ranked, repeat(strength, _SHALLOW + len(store.cells[slot])))
        _check_size(program, store, slot)


def _drained(
    program: Program, store: Store, slot: int, waiting: Delta, rank: Callable[[], Any]
) -> Iterator[tuple[Any, Any, Any]]:
    """The newest batch first, so that on a long path it takes along each that it meets."""
    made, rows = 0, len(store.cells[slot])
    while waiting:
        first, rests = waiting.popitem()
        yield first, rests, rank()
        if (made := made + len(rests)) > 16 * rows:
            made, rows = 0, len(store.cells[slot])
            _check_size(program, store, slot)


def _check_size(program: Program, store: Store, slot: int) -> None:
    if store.size(slot) > program.max_beliefs:
        raise program.too_many(slot)


def _write(store: Store, slot: int, key: ir.Key, cell: Ranked) -> None:
    """As `Store.put`, with no note of the change: the table's readers start afresh."""
    if type(key) is not tuple:
        store.cells[slot][key] = cell
    elif key:
        store.cells[slot][key[0]][key[1] if len(key) == 2 else key[1:]] = cell
    else:
        store.cells[slot] = cell


def _batched(keys: list[ir.Key]) -> Delta:
    if not keys or type(keys[0]) is not tuple or not keys[0]:
        return dict.fromkeys(keys)
    batches: Delta = {}
    for key in keys:
        batches.setdefault(key[0], []).append(key[1] if len(key) == 2 else key[1:])
    return batches


def _unbatched(batches: Delta) -> Iterator[ir.Key]:
    for first, rests in batches.items():
        for rest in rests:
            yield (first, *rest) if type(rest) is tuple else (first, rest)
