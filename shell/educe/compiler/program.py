"""A knowledge base's compiled functions. All of its consultations, in any thread, share them."""

from __future__ import annotations

from typing import NamedTuple

from educe.compiler import clauses
from educe.compiler.code import Function
from educe.compiler.context import Context
from educe.compiler.observer import Observer
from educe.compiler.parts import Parts
from educe.compiler.procedure import Procedure
from educe.language.ir import rulebase as ir

_SMALL = 1000  # attributes; fusing more is put off until it has been wanted often enough to pay


class Spreader(NamedTuple):
    target: int  # the slot that it writes
    run: Function
    carries: bool  # a batch goes on whole, to another first argument


class Program(Context):
    def __init__(self, rulebase: ir.RuleBase) -> None:
        super().__init__(rulebase)
        self.parts = Parts(self)
        self.fused: Function | None = None
        self.procedures: dict[int, Procedure] = {}
        self.read = {attribute.slot for attribute in rulebase.attributes if attribute.readers}  # by some rule
        self._spreaders: dict[int, list[Spreader]] = {}
        self._starts_to_go = 3 if len(rulebase.attributes) < _SMALL else 100

    def procedure(self, slot: int) -> Procedure:
        return self.procedures.get(slot) or self._make(self.attributes[slot])

    def _make(self, attribute: ir.Attribute) -> Procedure:
        return self.procedures.setdefault(
            attribute.slot, (Observer if attribute.source else Procedure)(self, attribute)
        )

    def note_start(self) -> None:
        """Fuse the rules, if they allow it, once consultations keep coming."""
        self._starts_to_go -= 1
        if (
            self._starts_to_go == 0
            and not self.rulebase.actions
            and not any(group.kind for group in self.rulebase.groups)
        ):
            procedures = [self.procedure(group.slots[0]) for group in self.rulebase.groups]
            procedures = [procedure for procedure in procedures if procedure.attribute.role != ir.ABDUCED]
            if all(procedure.ground for procedure in procedures):
                from educe.compiler.fused import fuse

                self.fused = fuse(self, procedures)

    def spreaders(self, slot: int) -> list[Spreader]:
        """For an attribute in a loop: each function that reads it there."""
        if slot not in self._spreaders:
            readers = [self.procedure(r) for r in self.attributes[slot].readers if r in self.procedure(slot).loop]
            self._spreaders[slot] = [
                Spreader(
                    reader.slot,
                    clauses.spreader(self, clause, (reader.slot, position), read, reader.loop),
                    len(read.arguments) > 1 and read.arguments[1:] == clause.arguments[1:],
                )
                for reader in readers
                for position, clause, read, _ in reader.readings(slot)
            ]
        return self._spreaders[slot]
