"""A consultation that has only been given simple facts and read, in a base whose fused code suffices.

Such a one needs no JTMS, history or spellings, which take longer to set up than a small base takes to run. So it is
only its cells, and becomes a `Case` when anything else is asked of it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from educe.consultation.case import Case
from educe.tms.jtms import CURRENT, Engine, Moment

if TYPE_CHECKING:
    from educe.compiler.fused import Fusion
    from educe.consultation.base import Base

# The cells hold the facts alone; some beliefs too; every belief but advice; whatever the `Case` has made of them.
_ENTERED, _SPOILED, _DRAWN, _OPENED = range(4)


class BareCase:
    """`cells` and `ground` are as in a store."""

    __slots__ = ("base", "fusion", "cells", "ground", "stage", "case", "moment")
    moment: Moment  # the facts that its beliefs were drawn from, once it has been drawn and opened

    def __init__(self, base: Base, fusion: Fusion) -> None:
        self.base, self.fusion, self.stage = base, fusion, _ENTERED
        self.cells: list[Any] = base.blank_cells.copy()
        self.ground: dict[int, Any] = {}
        self.case: Case | None = None

    def draw(self) -> bool:
        """Draw the beliefs. Says whether the cells tell all, which they do not after a conflict or a failure."""
        if self.stage != _ENTERED:
            return self.stage == _DRAWN
        if len(self.ground) < self.fusion.fewest_facts:
            return False
        spare = self.base.spare_stores
        try:
            store = spare.pop()
        except IndexError:
            store = Engine(self.base).store
        store.cells, store.ground, self.stage = self.cells, self.ground, _SPOILED
        # Beside its cells, only these could carry anything of one case into the next.
        if not self.fusion.conclude(store, self.ground) or store.failures or store.tallies:
            return False
        spare.append(store)
        self.stage = _DRAWN
        return True

    @property
    def spellings(self) -> dict[str, str]:
        return self.base.rulebase.spellings

    def opened(self) -> Case:
        if self.case is None:
            case = Case(self.base)
            engine, advise = case.engine, self.fusion.advise
            store = engine.store
            for slot in store.schema.keyed:  # all bare cases share their empty tables
                self.cells[slot] = store.cells[slot]
            store.cells, store.ground = self.cells, self.ground
            if self.stage == _DRAWN:
                self.moment = engine.now()
            if self.stage == _DRAWN and (advise is None or advise(store, self.ground)):
                engine.state, engine.bare_cfs = CURRENT, self.fusion.bare
            elif self.stage != _ENTERED:
                engine.restart()
            self.case, self.stage = case, _OPENED
        return self.case
