"""From evidence to a belief: rivals, scales, conflicts, ties and defaults."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from educe.calculus.certainty import (
    NO_EVIDENCE,
    NO_OTHERS,
    NOTHING,
    SLACK,
    UNKNOWN,
    YES,
    Cell,
    Detail,
    Evidence,
    Weighed,
    net,
)

Found = dict[Any, Evidence]
Range = tuple[float, float, float]  # the lowest, the sure and the highest CF


def _range(sure: Evidence, possible: Evidence) -> Range:
    if sure is possible:
        cf = net(sure, sure)
        return (-1.0, 0.0, 1.0) if sure.belief == sure.disbelief == 1.0 else (cf, cf, cf)
    return net(sure, possible, -1.0), net(sure, sure), net(possible, sure, 1.0)


class Combiner:
    """Makes one attribute's cells. `threshold` includes the slack."""

    def __init__(
        self, threshold: float, *, yes_no: bool, scale: Sequence[Any] = (), closed: bool = False, default: Any = None
    ) -> None:
        self.threshold, self.yes_no, self.closed, self.default = threshold, yes_no, closed, default
        self.rank = {value: rank for rank, value in enumerate(scale)}
        self.plain = not closed and default is None
        self.blank: Cell = (NOTHING if yes_no else UNKNOWN) if self.plain else self._cell({}, {}, False)

    def cell(self, sure: Found, possible: Found | None = None, *, settled: bool = False) -> Cell:
        """`settled` says that the evidence is a given fact, which no default overrules."""
        possible = sure if possible is None or possible == sure else sure | possible
        return self._cell(sure, possible, settled) if possible else self.blank

    def single(self, value: Any, cf: float) -> Cell:
        """The cell for one piece of evidence, on an attribute with values and no default."""
        if cf > self.threshold:
            return (value, cf, -cf, NO_OTHERS, None)
        return (None, 0.0, -cf if cf > 0.0 else 0.0, {value: cf}, None)

    def _cell(self, sure: Found, possible: Found, settled: bool) -> Cell:
        return self._yes_no(sure, possible, settled) if self.yes_no else self._valued(sure, possible, settled)

    def _shown(self, low: float, cf: float, high: float) -> float:
        threshold = self.threshold
        return 0.0 if low <= threshold < high or low < -threshold <= high else cf

    def _yes_no(self, sure: Found, possible: Found, settled: bool) -> Cell:
        surely, possibly = sure.get(YES, NO_EVIDENCE), possible.get(YES, NO_EVIDENCE)
        own = low, cf, high = _range(surely, possibly)
        if not settled and not self.plain:
            if self.default == YES:
                low, cf, high = (1.0 if end >= -self.threshold else end for end in own)
            elif self.default is not None:
                low, cf, high = (-1.0 if end <= self.threshold else end for end in own)
            else:
                low, cf = (low, cf) if surely.belief else (-1.0, -1.0)
                high = high if possibly.belief else -1.0
        assumed = (low, cf, high) != own
        if low == high and sure is possible and not assumed and not (surely.belief and surely.disbelief):
            return cf
        conflict = surely.belief == surely.disbelief == 1.0
        cell = Weighed(self._shown(low, cf, high))
        cell.detail = Detail(sure, possible, {YES: (low, high)} if low != high else {}, conflict, assumed)
        return cell

    def _valued(self, sure: Found, possible: Found, settled: bool) -> Cell:
        own = {value: _range(sure.get(value, NO_EVIDENCE), found) for value, found in possible.items()}
        backed = set(sure)  # the values whose own evidence surely counts
        if self.rank and self._climb(own, backed):
            kept = [{value: found[value] for value in own if value in found} for found in (sure, possible)]
            sure, possible = kept[0], kept[0] if kept[0] == kept[1] else kept[1]
        certain = [value for value in own if value in sure and sure[value].belief == 1.0]
        conflict = len([v for v in certain if sure[v].disbelief < 1.0]) > 1
        conflict |= any(sure[value].disbelief == 1.0 for value in certain)
        if conflict:
            own = {value: (-1.0, 0.0, max(high, 0.0)) for value, (_, _, high) in own.items()}
        assumed = False
        if self.default is not None and not (settled and any(e.belief for e in sure.values())):
            assumed = self._assume(own, backed)

        strongest = [max([0.0, *(ends[end] for ends in own.values())]) for end in range(3)]
        rest = (-1.0, -1.0, -1.0) if self.closed else (-strongest[2], -strongest[1], -strongest[0])
        for value, (low, _, high) in own.items():
            if self.closed and value != self.default and not settled and not conflict:
                if not sure.get(value, NO_EVIDENCE).belief:
                    own[value] = (-1.0, -1.0, high if possible[value].belief else -1.0)
            elif value not in backed:
                rival = max([0.0, *(ends[2] for other, ends in own.items() if other != value)])
                denied = possible.get(value, NO_EVIDENCE).disbelief or 1.0
                own[value] = (min(low, -rival), rest[1], high if high > 0.0 else max(rest[2], -denied))
        cfs = {value: self._shown(*ends) for value, ends in own.items()}

        doubt = any(low != high for low, _, high in own.values())
        limits = {value: (low, high) for value, (low, _, high) in [*own.items(), (None, rest)]} if doubt else {}
        assumed |= self.closed
        simple = sure is possible and not any(e.belief and e.disbelief for e in sure.values())
        plain = simple and not (doubt or assumed)
        detail = None if plain else Detail(sure, possible, limits, conflict, assumed)
        best, top = self._strongest(cfs)
        return (best, top, self._shown(*rest) + 0.0, cfs or NO_OTHERS, detail)

    def _strongest(self, cfs: dict[Any, float]) -> tuple[Any, float]:
        """Take out the believed value that an expression reads. A tie has a CF but no value."""
        top = max(cfs.values(), default=0.0)
        if top <= self.threshold:
            return None, 0.0
        best = [value for value, cf in cfs.items() if cf > top - SLACK]
        return (best[0], cfs.pop(best[0])) if len(best) == 1 else (None, top)

    def _climb(self, own: dict[Any, Range], backed: set[Any]) -> bool:
        """On a scale, the highest believed value stands and lower ones lose their evidence."""
        surely = max((self.rank[v] for v, ends in own.items() if ends[0] > self.threshold), default=-1)
        possibly = max((self.rank[v] for v, ends in own.items() if ends[2] > self.threshold), default=-1)
        lower = [value for value in own if self.rank[value] < possibly]
        for value in lower:
            backed.discard(value)
            if self.rank[value] < surely:
                del own[value]
            else:
                own[value] = (min(own[value][0], 0.0), 0.0, own[value][2])
        return bool(lower)

    def _assume(self, own: dict[Any, Range], backed: set[Any]) -> bool:
        """The default holds while no other value is believed and it is not disbelieved itself."""
        low, cf, high = own.get(self.default, (0.0, 0.0, 0.0))
        rivals = [ends for value, ends in own.items() if value != self.default]
        if high < -self.threshold or any(ends[0] > self.threshold for ends in rivals):
            return False
        if low < -self.threshold or any(ends[2] > self.threshold for ends in rivals):
            own[self.default] = (low, cf, 1.0)
        else:
            own[self.default] = (1.0, 1.0, 1.0)
            backed.add(self.default)
        return True
