"""How a consultation's names were first written."""

from __future__ import annotations

from collections.abc import Collection

from educe.language.ir import rulebase as ir
from educe.language.ir.texts import Text
from educe.tms.store import Store


class CaseSpellings:
    """The knowledge base's spellings come first. Names that came in bulk, already folded, are only
    looked through if another spelling of some name arrives.

    A text carries its own spelling. Only whether it has had two is noted here.
    """

    __slots__ = ("base", "own", "bulk", "unusual", "_store", "_texts", "_withdrawn", "respelled")

    def __init__(self, base: dict[str, str], unusual: bool, store: Store) -> None:
        self.base, self.unusual = base, unusual  # unusual: some name is not shown as it is folded
        self.own: dict[str, str] = {}
        self.bulk: list[Collection[str]] = []
        self._store, store.spellings = store, self.own
        self._texts: dict[str, str] = {}
        self._withdrawn: dict[ir.Value, None] = {}  # names that perhaps no fact is about any more
        self.respelled = False  # some text has been written in two ways

    def get(self, folded: str, otherwise: str, /) -> str:
        return self.base.get(folded) or self.own.get(folded, otherwise)

    def setdefault(self, folded: str, written: str, /) -> str:
        if isinstance(folded, Text):
            self.unusual = True
            self.respelled |= self._texts.setdefault(folded, self.base.get(folded, written)) != written
            return written
        if folded in self._withdrawn:
            self._renew(folded, written)
        if written is not folded and written != folded:
            while self.bulk:
                names = self.bulk.pop()
                self.own |= {name: name for name in names if name not in self.own}
            self.unusual = True
        return self.own.setdefault(folded, written)

    def note_withdrawal(self, key: ir.Key) -> None:
        if self.own or self.bulk:
            for name in ir.unpack(key):
                self._withdrawn[name] = None

    def _renew(self, folded: str, written: str) -> None:
        """A name's spelling lasts only as long as some fact is about it."""
        del self._withdrawn[folded]
        keys = (key for facts in self._store.keyed.values() for key in facts)
        if self.own.get(folded, folded) != written and not any(folded in ir.unpack(key) for key in keys):
            self.own[folded] = written

    def copy(self, store: Store) -> CaseSpellings:
        other = CaseSpellings(self.base, self.unusual, store)
        other.own |= self.own
        other.bulk, other.respelled = self.bulk.copy(), self.respelled
        other._texts, other._withdrawn = self._texts.copy(), self._withdrawn.copy()
        return other
