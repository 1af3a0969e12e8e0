"""Where each of an interview's searches stands, so that the next question does not cost a pass over the instances.

count(?p where person(?p) and letter(?p) and agrees(?p))    has passed ann and bob, and stands at cy
an action tells letter(ann)                                 it goes back to ann, and then on from cy
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from educe.engine.inquiries import Inquiry
from educe.language.ir.binding import Binder

if TYPE_CHECKING:
    from educe.engine.prospects import Bound, Prospect, Search

Key = tuple[Any, ...]
Bindings = Callable[[], Iterator["Bound | Inquiry"]]


class Cursor:
    """How far a search has come through what one binder offers."""

    def __init__(self, search: Search, binder: Binder, bindings: Bindings, settled: Prospect) -> None:
        self.search, self.binder = search, binder  # held, so that the ids in its key stay their own
        self.bindings, self.rest = bindings, bindings()
        self.open: deque[Bound] = deque()  # those that were met, and must be walked again
        self.settled = settled  # the best of the others


class _Trail:
    """The bindings that a cursor has met."""

    def __init__(self, cursor: Cursor) -> None:
        self.places: dict[Key, int] = {}  # by a binding's items
        self.about: dict[tuple[str, Any], dict[Key, Bound]] = {}  # by a variable and its value
        self.variables: set[str] | None = None  # those that all of them bind
        self.in_order = True  # the places are those that the binder would give them
        cursor.rest = map(self._meet, cursor.rest)

    def _meet(self, each: Bound | Inquiry) -> Bound | Inquiry:
        if not isinstance(each, Inquiry):
            self.places.setdefault(items := tuple(each.items()), len(self.places))
            self.variables = set(each) if self.variables is None else self.variables & each.keys()
            for pair in items:
                self.about.setdefault(pair, {})[items] = each
        return each

    def go_back(self, cursor: Cursor, variable: str, name: Any, offers_others: bool) -> bool:
        """To the bindings that are about this instance. Returns False if they do not say which they are about."""
        if self.variables is not None and variable not in self.variables:
            return False
        again = {tuple(each.items()): each for each in cursor.open} | self.about.get((variable, name), {})
        self.in_order &= not offers_others
        if self.in_order:
            cursor.open = deque(again[items] for items in sorted(again, key=self.places.__getitem__))
            return True
        # Only the binder knows their order, so it lists them afresh, and the settled ones are passed over.
        for items in again:
            self.places.pop(items, None)
        cursor.open.clear()
        fresh = (
            each for each in cursor.bindings() if isinstance(each, Inquiry) or tuple(each.items()) not in self.places
        )
        cursor.rest = map(self._meet, fresh)
        return True


class Cursors(dict[Key, Cursor]):
    """Where there are actions, each is filed by its purpose and by what is bound: there may be one per instance."""

    def __init__(self, filing: bool) -> None:
        self._filing = filing
        self._by_purpose: dict[int, tuple[object, dict[frozenset[str], dict[Key, _Trail]]]] = {}
        self._by_value: dict[tuple[int, str, Any], set[Key]] = {}

    def file(self, key: Key, cursor: Cursor, bound: Bound) -> Cursor:
        """One that has yet to begin."""
        if self._filing:
            purpose = cursor.search.purpose
            own = self._by_purpose.setdefault(id(purpose), (purpose, {}))[1]
            own.setdefault(frozenset(bound), {})[key] = _Trail(cursor)
            for variable, value in bound.items():
                self._by_value.setdefault((id(purpose), variable, value), set()).add(key)
        return cursor

    def reopen(
        self, variables_of: Callable[[Any], set[str | None]], is_affected: Callable[[Binder], bool], name: Any
    ) -> None:
        """After a change about one instance. Each search goes back to that one if it can, and else starts again.

        `variables_of` a purpose are those that stand for the instance where it reads the change; None for any instance.
        """
        for purpose, own in self._by_purpose.values():
            for variable in variables_of(purpose) if own else ():
                if variable is not None:
                    for key in self._by_value.pop((id(purpose), variable, name), ()):
                        self.pop(key, None)
                for trails in (trails for bound, trails in own.items() if variable not in bound):
                    for key, trail in list(trails.items()):
                        cursor = self.get(key)
                        if cursor and variable and trail.go_back(cursor, variable, name, is_affected(cursor.binder)):
                            continue
                        self.pop(key, None)
                        del trails[key]
