"""The extensions, or stable models: each consistent way of settling the ties between defaults.

    dove unless hawk, and hawk unless dove    both are undecided
    pin the first default as standing         dove is in, and blocks hawk: one extension
    pin it as blocked                         hawk is in, and does block it: another

The search pins one open default at a time, lets the well-founded beliefs follow, and drops the branch as soon as
they contradict a pin.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product
from typing import Any

from educe.calculus.arithmetic import sort_key
from educe.calculus.certainty import certainty, detail_of
from educe.compiler.clauses import Use
from educe.errors import LimitError
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.walking import substitute
from educe.limits import limit_setting
from educe.tms.jtms import Engine
from educe.tms.wellfounded import Atom

MAX_EXTENSIONS = 100
MAX_TRIALS = 10_000

Holding = tuple[int, ir.Key, Any, bool]  # an attribute, its arguments, a value, and whether it is believed
Default = str  # what would block a default, with its variables filled in


class _Search:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine.copy()
        self.engine.pinned = True
        self.store, self.program = self.engine.store, engine.program
        self.store.stands = self._stands
        self.pins: dict[Default, bool] = {}
        self.nodes: dict[Default, tuple[ir.Condition, dict[str, Any]]] = {}
        self.users: dict[Default, list[Atom]] = {}
        self.seen: list[Default] | None = None
        self.trials = 0
        self._names: dict[tuple[int, tuple[Any, ...]], Default] = {}
        self.engine.update(detailed=True)

    def _actual(self, default: Default, possible: bool) -> bool:
        node, bound = self.nodes[default]
        return self.program.parts.cf(self.store, node, bound, possible) != 0.0

    def _stands(self, node: ir.Condition, names: tuple[str, ...], values: tuple[Any, ...], possible: bool) -> bool:
        default = self._names.get((id(node), values))
        if default is None:
            # Rules that have the same exception share its pin.
            ground = substitute(node, {name: ir.Constant(value) for name, value in zip(names, values, strict=True)})
            default = self._names[id(node), values] = repr(ground[1] if type(ground) is ir.Unless else ground[:1])
        if default in self.pins:
            return self.pins[default]
        self.nodes.setdefault(default, (node, dict(zip(names, values, strict=True))))
        if self.seen is not None:
            self.seen.append(default)
        return self._actual(default, possible)

    def _open(self, atoms: list[Atom]) -> Iterator[tuple[Default, Atom]]:
        """The defaults that neither stand nor fall, each with a belief that depends on it."""
        for slot, key in atoms:
            if key in self.store.doubts.get(slot, ()):
                seen = self.seen = []
                self.program.procedure(slot).evidence(self.store, [key], Use(possible=True, pinned=True))
                self.seen = None
                for default in sorted(set(seen)):
                    if self._actual(default, True) and not self._actual(default, False):
                        yield default, (slot, key)

    def _pin(self, default: Default, stands: bool | None) -> None:
        self.trials += 1
        if self.trials > (most := limit_setting("EDUCE_MAX_TRIALS", MAX_TRIALS)):
            raise LimitError(
                f"the search for extensions gave up after {most:,} trials;"
                " settle some of the ties, or raise EDUCE_MAX_TRIALS"
            )
        if stands is None:
            del self.pins[default]
        else:
            self.pins[default] = stands
        self.engine.reconsider(self.users[default])

    def _models(self, atoms: list[Atom]) -> Iterator[None]:
        """Leave the store in each stable state of these beliefs in turn."""
        path: list[Default] = []
        while True:
            broken = any(self._actual(default, pin) != pin for default, pin in self.pins.items())
            choice = None if broken else next(self._open(atoms), None)
            if choice:
                path.append(choice[0])
                self._pin(choice[0], True)
                continue
            # A default that a conflict leaves open is blocked, as it is outside the search.
            if not broken and all(self._actual(default, False) == self.pins[default] for default in path):
                yield None
            while path and not self.pins[path[-1]]:
                self._pin(path.pop(), None)
            if not path:
                return
            self._pin(path[-1], False)

    def parts(self) -> list[list[Atom]]:
        """The doubtful beliefs, in sets that cannot affect each other."""
        store = self.store
        links: dict[Atom, list[Atom]] = {(slot, key): [] for slot, keys in store.doubts.items() for key in keys}
        for slot, key in links:
            for reader in self.program.attributes[slot].readers:
                touched: dict[ir.Key, None] = {}
                self.program.procedure(reader).follow(store, slot, [key], touched)
                for other in touched.keys() & store.doubts.get(reader, set()):
                    links[slot, key].append((reader, other))
                    links[reader, other].append((slot, key))
        attributes = self.program.attributes
        ordered = sorted(
            filter(self._in_loop, links), key=lambda atom: (attributes[atom[0]].name, atom[0], sort_key(atom[1]))
        )
        return components(ordered, links.__getitem__)

    def _in_loop(self, atom: Atom) -> bool:
        group = self.program.attributes[atom[0]].group
        return group >= 0 and self.program.rulebase.groups[group].kind in (ir.RECURSIVE, ir.DEFAULT_LOOP)

    def solve(self, part: list[Atom], cap: int) -> list[list[Holding]]:
        """What holds in each of a part's stable states, up to `cap` of them."""
        attributes, threshold = self.program.attributes, self.program.threshold
        atoms = sorted(
            filter(self._in_loop, part), key=lambda atom: (attributes[atom[0]].group, atom[0], sort_key(atom[1]))
        )
        self.trials = 0
        for default, atom in self._open(atoms):
            self.users.setdefault(default, []).append(atom)
        undecided = [
            (slot, key, value)
            for slot, key in part
            if attributes[slot].role <= ir.MEMBER
            and not attributes[slot].origin
            and (detail := detail_of(self.store.get(slot, key)))
            for value, (low, high) in detail.bounds.items()
            if value is not None and (low <= threshold < high or low < -threshold <= high)
        ]
        found = []
        for _ in islice(self._models(atoms), cap):
            cfs = [certainty(self.store.get(slot, key), value) for slot, key, value in undecided]
            found.append(
                [
                    (slot, key, value, cf > 0)
                    for (slot, key, value), cf in zip(undecided, cfs, strict=True)
                    if cf > threshold or (cf < -threshold and attributes[slot].kind == ir.YES_NO)
                ]
            )
        for default in list(self.pins):
            self._pin(default, None)
        return found


def extensions(engine: Engine, cap: int = MAX_EXTENSIONS) -> tuple[list[list[Holding]], bool]:
    """For each extension, the otherwise undecided beliefs that hold in it; and whether the cap cut the list."""
    if not engine.store.doubts:
        return [[]], False
    search, choices, count = _Search(engine), [], 1
    for part in search.parts():
        # Once the cap is passed, it only matters whether a part has any stable state at all.
        choices.append(search.solve(part, cap + 1 if count <= cap else 1))
        count *= len(choices[-1])
        if not count:
            return [], False
    hides, listed = engine.program.rulebase.hides, islice(product(*choices), cap)
    combined = [[holding for state in choice for holding in state if not hides(holding[0])] for choice in listed]
    return combined, count > cap
