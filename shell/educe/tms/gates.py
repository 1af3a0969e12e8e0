"""Keeps from the rules those given facts whose `only if` does not hold.

A gate is planned before its attribute, like anything else that the attribute reads. The exception is a gate that waits
on itself. Those start shut, and each is opened once its condition is believed, so no fact can let itself in.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from educe.compiler.schema import EMPTY, Gate
from educe.language.ir import rulebase as ir
from educe.tms.store import Store

if TYPE_CHECKING:
    from educe.compiler.program import Program


class GatedStore(Store):
    """It also lends an attribute's given facts to those of its copies that do not set them aside."""

    def kept(self, slot: int) -> Any:
        return super().kept(self.schema.shared.get(slot, slot))

    def applies(self, slot: int, key: ir.Key) -> bool:
        gate = self.schema.gates.get(slot)
        return not gate or _is_open(self, gate, key)

    def given(self, slot: int) -> Any:
        facts, gate = self.kept(slot), self.schema.gates.get(slot)
        if not gate or not facts:
            return facts
        if gate.positions:
            return _Applying(self, gate, facts)
        return facts if _is_open(self, gate, ()) else EMPTY


def _is_open(store: Store, gate: Gate, key: ir.Key) -> bool:
    return store.get(gate.slot, gate.key(key)) > gate.threshold  # type: ignore[no-any-return]


class _Applying(Mapping[ir.Key, Any]):
    """A view, so that looking up one fact does not cost a pass over them all."""

    def __init__(self, store: Store, gate: Gate, facts: dict[ir.Key, Any]) -> None:
        self.store, self.gate, self.facts = store, gate, facts

    def __getitem__(self, key: ir.Key) -> Any:
        if key in self.facts and _is_open(self.store, self.gate, key):
            return self.facts[key]
        raise KeyError(key)

    def __iter__(self) -> Iterator[ir.Key]:
        return (key for key in self.facts if _is_open(self.store, self.gate, key))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True  # it may still turn out to be empty


def open_more(program: Program, store: Store) -> bool:
    """Open the gates that wait on themselves, where their conditions are now believed. Says whether there were any."""
    opening = [
        (slot, key)
        for slot in program.rulebase.circular_gates
        for key, cf in program.procedure(slot).evaluate(store, None).items()
        if cf > program.threshold and not store.get(slot, key)
    ]
    for slot, key in opening:
        store.put(slot, key, 1.0)
    return bool(opening)
