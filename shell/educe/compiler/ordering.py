"""Chooses the order of a join from the sizes of one consultation's relations.

    customer(?c) and overdue(?c)
    with 50,000 customers and 3 overdue, the loop is over those overdue, and each customer is looked up

The order never changes a result. While relations are small it is the written one, and code is shared.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence, Set
from typing import TYPE_CHECKING, Any

from educe.calculus.certainty import BEST
from educe.compiler.code import Function
from educe.compiler.schema import Index
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import Binder, Scan, Union, yields
from educe.language.ir.walking import mentioned

if TYPE_CHECKING:
    from educe.tms.store import Store

Sizes = Callable[[int, Index], int]  # how many beliefs one look-up in an attribute's index is likely to give

SMALL = 64  # beliefs, below which a relation is not worth measuring
_VARIANTS = 16


def unmeasured(slot: int, index: Index) -> int:
    return 1


def fixed_positions(arguments: Sequence[ir.Expression], bound: Set[str]) -> tuple[int, ...]:
    return tuple(n for n, argument in enumerate(arguments) if mentioned(argument) <= bound)


def fanout(binder: Binder, bound: Set[str], sizes: Sizes) -> int:
    """About how many candidates a binder lists."""
    if type(binder) is Scan:
        return sizes(binder.slot, (fixed_positions(binder.arguments, bound), binder.value in bound))
    if type(binder) is Union:
        return max(work(branch, bound, yields(binder, bound), sizes) for branch in binder.branches)
    return 1


def work(available: Sequence[Binder], bound: Set[str], wanted: Set[str], sizes: Sizes) -> int:
    """About how many bindings a join tries."""
    total = 1
    while not wanted <= bound:
        usable = [binder for binder in available if yields(binder, bound)]
        least, first = min((fanout(binder, bound, sizes), n) for n, binder in enumerate(usable))
        total, bound = total * least, bound | yields(usable[first], bound)
    return total


def _measured(store: Store, slot: int, index: Index) -> int:
    """The size of the bucket that the average belief is in, so that a hub counts, to a power of two."""
    size, (positions, by_value) = store.size(slot), index
    if size < SMALL:
        return 1
    if not positions and not by_value:
        return 1 << size.bit_length() - 1
    known = store.fanouts.get((slot, index))
    if known is None or not size < 2 * known[0] < 4 * size:
        if index == ((0,), False):
            buckets: Any = map(len, store.cells[slot].values())
        else:
            entries = ((key if type(key) is tuple else (key,), cell) for key, cell in store.items(slot))
            buckets = Counter((by_value and c[BEST], *[key[n] for n in positions]) for key, c in entries).values()
        known = store.fanouts[slot, index] = size, sum(n * n for n in buckets) // size
    return 1 << known[1].bit_length() - 1


def _built(build: Callable[[Sizes], Function], sizes: Sizes) -> tuple[dict[tuple[int, Index], int], Function]:
    """A function, and the sizes that it was made for."""
    asked: dict[tuple[int, Index], int] = {}
    return asked, build(lambda slot, index: asked.setdefault((slot, index), sizes(slot, index)))


def ordered(build: Callable[[Sizes], Function], bulk: bool = False) -> Function:
    """The function that `build` makes, made again whenever the sizes that it asks for have changed.

    Measuring takes a pass over the relations, so it is done before each `bulk` run, and otherwise seldom.
    """
    variants = [_built(build, unmeasured)]
    if not variants[0][0]:
        return variants[0][1]

    def choose(store: Store) -> list[Any]:
        for asked, function in variants:  # noqa: B007
            if all(_measured(store, *question) == size for question, size in asked.items()):
                break
        else:
            asked, function = _built(build, lambda slot, index: _measured(store, slot, index))
            variants[1:] = [(asked, function), *variants[1:_VARIANTS]]
        return [function, SMALL + sum([len(store.cells[slot]) for slot, _ in asked]) // 4]

    def run(store: Store, *arguments: Any) -> Any:
        plan = store.plans.get(run)
        if plan is None or bulk or not plan[1]:
            plan = store.plans[run] = choose(store)
        plan[1] -= 1
        return plan[0](store, *arguments)

    return run
