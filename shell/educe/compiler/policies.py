"""What a table with a hit policy gives, from the rows that match, fail and are still open.

`priority` is `first` over rows that are sorted by their results, and so are `min` and `max` of constants. The
other policies collect every row that matches.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

from educe.calculus import arithmetic
from educe.calculus.arithmetic import Listing
from educe.calculus.certainty import SLACK
from educe.compiler import runtime
from educe.compiler.context import Context
from educe.compiler.parts import Parts
from educe.compiler.row_index import Bound, RowIndex, Shares, above, mask, members
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import denial
from educe.tuples import NamedTuple

if TYPE_CHECKING:
    from educe.tms.store import Store


class Hit(NamedTuple):
    """How a table stands. Its sets are of rows."""

    value: Any
    cf: float
    used: int  # that give the value
    failed: int  # that would have changed it
    waiting: int  # that are open, and leave it unknown
    matching: int


def lowest(rows: int) -> int:
    return rows & -rows


class Policy:
    def __init__(self, context: Context, table: ir.Table) -> None:
        self.table, self.name, self.threshold, self.parts = table, table.policy, context.threshold, Parts(context)
        attribute, rows = context.attributes[table.rows[0].slot], list(table.rows)
        constant = all(row.value is None or type(row.value) is ir.Constant for row in rows)
        self.picks = self.name in ("first", "priority") or (self.name in ("min", "max") and constant)
        if self.name not in ("first", "priority"):
            rows = [row for row in rows if row.value is not None]
        last = [row for row in rows[-1:] if row.rule.label == ir.OTHERWISE]
        if self.picks and self.name in ("min", "max"):
            rank = attribute.values.index if attribute.kind == ir.SCALE else arithmetic.sort_key
            others: list[Any] = rows[: len(rows) - len(last)]
            rows = sorted(others, key=lambda row: rank(row.value.value), reverse=self.name == "max") + last
        self.rows, self.index = rows, RowIndex([row.premise for row in rows], self.parts)
        self.otherwise = 1 << (len(rows) - 1) if last else 0
        self.constants = [(row.value.value, row.cf[0]) if type(row.value) is ir.Constant else None for row in rows]
        self.idle = mask(n for n, each in enumerate(self.constants) if self.name == "sum" and each == (0, 1))
        self.admit = runtime.admitter(attribute.element or attribute, context.rulebase.spellings)
        self._alike: dict[Any, list[int]] = {}
        self._same: dict[int, int] = {}
        for number in range(len(rows)) if self.picks else ():
            self._alike.setdefault(self._result(number), []).append(number)

    def _result(self, number: int) -> Any:
        return self.constants[number] or repr((self.rows[number].value, self.rows[number].cf))

    def same(self, row: int) -> int:
        """The rows with the same result as the first of a set."""
        alike = self._alike[self._result(lowest(row).bit_length() - 1)]
        if len(alike) < 8:
            return mask(alike)
        return self._same.get(alike[0]) or self._same.setdefault(alike[0], mask(alike))

    def leading(self, live: int) -> int:
        """Every row above the first that has not failed and has another result than those before it."""
        others = live & ~self.same(live) if live else 0
        return lowest(others) - 1 if others else self.index.everyone

    def deciding(self, matching: int, live: int) -> tuple[int, int]:
        """The rows that may give the result, and the open rows that could change it."""
        if self.picks:
            if not live or lowest(live) & matching:
                return lowest(live), 0
            used = lowest(self.leading(live) & matching)
            return used, 0 if used else live & ~matching & (lowest(matching) - 1)
        if live & ~self.otherwise:
            matching, live = matching & ~self.otherwise, live & ~self.otherwise
        elif self.otherwise and not matching:
            return 0, self.otherwise
        return matching, live & ~matching & ~(self.idle if matching else 0)

    def combined(self, values: Sequence[Any]) -> Any:
        """Raises one of arithmetic's FAILURES."""
        if self.name == "count":
            return len(values)
        if None in values or not (values or self.name in ir.LISTING):
            return None
        if self.name in ir.LISTING:
            items = Listing(map(self.admit, values))
            return None if None in items else items
        return values[0] if self.picks else arithmetic.AGGREGATES[self.name](*values)

    def bound(self, arguments: Sequence[Any]) -> Bound:
        return dict(zip(self.table.variables, arguments, strict=True))

    def value(self, store: Store, site: runtime.Site, *arguments: Any) -> tuple[Any, float]:
        """The result and its CF. Arithmetic that fails is laid at the `site`."""
        bound, index = self.bound(arguments) if arguments else {}, self.index
        rows = None if index.loose else index.certain(store, bound)
        if rows is not None and not self.picks:
            offers: list[Any] = [self.constants[row] for row in members(self.deciding(rows, rows)[0])]
            if all(offers):
                value = runtime.guard(self.combined, site)(store, [each for each, _ in offers])
                return value, 0.0 if value is None else min((cf for _, cf in offers), default=1.0)
        elif rows is not None:
            if not rows:
                return None, 0.0
            last = rows.bit_length() - 1
            if constant := self.constants[last if rows == 1 << last else lowest(rows).bit_length() - 1]:
                return constant
        hit = self.hit(store, bound)
        if site and None in store.failures:
            store.failures[site] = store.failures.pop(None)
        return hit.value, hit.cf

    def cited(self, store: Store, site: runtime.Site, *arguments: Any) -> tuple[Any, float]:
        """The labels of the rows that give the result."""
        hit = self.hit(store, self.bound(arguments))
        return Listing(self.rows[row].rule.label for row in members(0 if hit.waiting else hit.used)), 1.0

    def standing(self, columns: Sequence[Shares]) -> tuple[int, int]:
        """The rows that match in all these columns, and those that fail in none."""
        matching = live = self.index.everyone
        for shares in columns:
            matching &= above(shares, self.threshold)
            live &= above(shares, -self.threshold - SLACK * SLACK)
        return matching, live

    def hit(self, store: Store, bound: Bound) -> Hit:
        columns = [column.shares(store, bound) for column in self.index.columns]
        matching, live = self.standing(columns)
        used, waiting = self.deciding(matching, live)
        shares, failed = sorted(each for own in columns for each in own), self.index.everyone & ~live & ~self.otherwise
        if self.picks and used:
            failed &= ~self.same(used)
            cf = self._strength(shares, used, failed & (used - 1))
            for row in members(self.leading(live) & matching) if cf < 1.0 else ():  # one of these may be surer
                if (own := self._strength(shares, 1 << row, failed & ((1 << row) - 1))) > cf:
                    used, cf = 1 << row, own
            failed = self.index.everyone & ~live & (used - 1)
        else:
            # A 0 counts only where nothing else is added, and then one is enough.
            ways = [used & ~self.idle] if used & ~self.idle or not used else [1 << row for row in members(used)]
            cf = max(self._strength(shares, way, failed & ~self.idle) for way in ways)
            failed &= lowest(waiting) - 1 if self.picks and waiting else -1
        if waiting and not (used and self.name in ("min", "max")):
            return Hit(None, 0.0, 0, failed, waiting, matching)
        results = [self._computed(store, row, bound) for row in members(used)]
        value = runtime.guard(self.combined, None)(store, [each for each, _ in results])
        if waiting and value is not None:
            rivals = ((row, self._computed(store, row, bound)[0]) for row in members(waiting))
            waiting = mask(row for row, own in rivals if own is None or self.combined([value, own]) != value)
        if waiting or value is None:
            return Hit(None, 0.0, used, failed, waiting, matching)
        weight = min((self.rows[row].cf[0] for row in members(used)), default=1.0)
        return Hit(value, min([cf, *(each for _, each in results)]) * weight, used, failed, 0, matching)

    def grounds(self, columns: Sequence[Shares], firm: Sequence[bool], surer: int = 0) -> tuple[int, list[int]]:
        """The rows that may give the result, and for each column the rows whose cells it rests on.

        A row that fails in a `firm` column needs no other reason. `surer` is a later row that the CF comes from.
        """
        used, waiting = self.deciding(*self.standing(columns))
        kept = used | waiting | surer
        failed = self.index.everyone & ~self.otherwise
        if self.picks and kept:
            failed &= (1 << kept.bit_length()) - 1
        failing = [failed & ~self.standing([shares])[1] for shares in columns]
        for rows in compress(failing, firm):
            failed &= ~rows
        own = zip(self.index.columns, failing, strict=True)
        return used | surer, [column.tested & kept | rows & failed for column, rows in own]

    def nearest(self, store: Store, bound: Bound) -> Iterator[int]:
        """Every row, those that fail in the fewest columns first."""
        within = [self.index.everyone] * (len(self.index.columns) + 1)  # for each n, those that fail in at most n
        for column in self.index.columns:
            live = self.standing([column.shares(store, bound)])[1]
            within = [own & live | fewer for own, fewer in zip(within, [0, *within], strict=False)]
        return (row for own, fewer in zip(within, [0, *within], strict=False) for row in members(own & ~fewer))

    def _computed(self, store: Store, row: int, bound: Bound) -> tuple[Any, float]:
        node = self.rows[row].value
        return (None, 0.0) if node is None else self.parts.value(store, node, bound)

    def _strength(self, shares: Shares, used: int, failed: int) -> float:
        """The least CF with which the `used` rows match and the others fail. The shares are in ascending order."""
        least = min((cf for cf, rows in shares if rows & used), default=1.0)
        for cf, rows in shares:
            if rows & failed:
                least, failed = min(least, -cf), failed & ~rows
        return least

    def options(self, store: Store, site: runtime.Site, *arguments: Any) -> runtime.Options:
        """What it may give, were the ties and conflicts that it reads settled."""
        value, cf = self.value(store, site, *arguments)
        found, bound = {} if value is None else {value: cf}, self.bound(arguments)
        if self.hit(store, bound).waiting:
            for rows, strength in (self._winners if self.picks else self._extremes)(store, bound):
                results = [self._computed(store, row, bound) for row in rows]
                value = runtime.guard(self.combined, site)(store, [each for each, _ in results])
                if value is not None:
                    weight = min((self.rows[row].cf[0] for row in rows), default=1.0)
                    runtime.add_options(found, {value: min([strength, *(cf for _, cf in results)]) * weight}, 1.0)
        return found

    def _chances(self, store: Store, bound: Bound) -> Iterator[tuple[int, float, float]]:
        """Each row, with the most that it may be believed, and the most that it may be disbelieved."""
        for number, row in enumerate(self.rows):
            sides = row.premise, self.parts.kept(denial, row.premise)
            holds, fails = (self.parts.cf(store, side, bound, True) for side in sides)
            yield number, holds, fails

    def _winners(self, store: Store, bound: Bound) -> Iterator[tuple[list[int], float]]:
        strength = 1.0
        for row, holds, fails in self._chances(store, bound):
            if holds > self.threshold:
                yield [row], min(strength, holds)
            if (strength := min(strength, fails)) <= self.threshold:
                return

    def _extremes(self, store: Store, bound: Bound) -> Iterator[tuple[list[int], float]]:
        """With as few of the doubtful rows as can be, and with as many."""
        chances = [each for each in self._chances(store, bound) if 1 << each[0] != self.otherwise]
        if (strength := min((max(holds, fails) for _, holds, fails in chances), default=1.0)) > self.threshold:
            last = list(members(self.otherwise))
            yield [row for row, _, fails in chances if fails <= self.threshold] or last, strength
            yield [row for row, holds, _ in chances if holds > self.threshold] or last, strength
