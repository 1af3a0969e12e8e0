"""How a consultation's names were first written."""

from __future__ import annotations

from collections.abc import Collection


class CaseSpellings:
    """The knowledge base's spellings come first. Names that came in bulk, already folded, are only
    looked through if another spelling of some name arrives."""

    __slots__ = ("base", "own", "bulk", "unusual")

    def __init__(self, base: dict[str, str], unusual: bool) -> None:
        self.base, self.unusual = base, unusual  # unusual: some name is not shown as it is folded
        self.own: dict[str, str] = {}
        self.bulk: list[Collection[str]] = []

    def get(self, folded: str, otherwise: str, /) -> str:
        return self.base.get(folded) or self.own.get(folded, otherwise)

    def setdefault(self, folded: str, written: str, /) -> str:
        if written is not folded and written != folded:
            while self.bulk:
                names = self.bulk.pop()
                self.own = dict(zip(names, names, strict=True)) | self.own
            self.unusual = True
        return self.own.setdefault(folded, written)

    def copy(self) -> CaseSpellings:
        other = CaseSpellings(self.base, self.unusual)
        other.own, other.bulk = self.own.copy(), self.bulk.copy()
        return other
