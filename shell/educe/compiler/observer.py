"""The procedure of a model's hidden attribute. It only reads the evidence; answers are worked out when rules ask."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from educe.calculus.certainty import NO_OTHERS, Cell, Detail
from educe.compiler.procedure import Keys, Procedure
from educe.language.ir import rulebase as ir

if TYPE_CHECKING:
    from educe.tms.store import Store

# Where evidence is impossible or undecided, no default may take what might follow from the model as absent.
_IN_DOUBT = Detail({}, {}, {None: (-1.0, 1.0)})


class Observer(Procedure):
    def evaluate(self, store: Store, keys: Keys | None, base_only: bool = False) -> dict[ir.Key, Cell]:
        assert self.attribute.source
        if not self.attribute.labels:
            return {(): self._cell(store.cells)}
        observed, blanks = self.attribute.source.observed, store.layout.blanks
        keys = {key: None for slot in observed for key, _ in store.items(slot)} if keys is None else keys
        found = {key: {slot: store.get(slot, key) for slot in observed} for key in keys}
        return {
            key: self._cell(cells) for key, cells in found.items() if any(c is not blanks[s] for s, c in cells.items())
        }

    def _cell(self, cells: Any) -> Cell:
        assert self.attribute.source
        situation = self.attribute.source.read(cells, self.context.threshold)
        doubtful = self.attribute.readers and (situation.in_doubt or situation.clash())
        return situation, 1.0, 0.0, NO_OTHERS, _IN_DOUBT if doubtful else None
