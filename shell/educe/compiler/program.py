"""A knowledge base's compiled functions. All of its consultations, in any thread, share them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from educe.compiler import clauses
from educe.compiler.code import Function
from educe.compiler.context import Context
from educe.compiler.parts import Parts
from educe.compiler.procedure import KeysBySlot, Observer, Procedure
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts
from educe.translation import ENGLISH

if TYPE_CHECKING:
    from educe.compiler.fused import Fusion
    from educe.compiler.recurrences import Recurrences
    from educe.tms.store import Store

INDEXED_ROWS = 24  # with fewer, it is quicker to try each
_SMALL = 1000  # attributes; fusing more is put off until there have been enough consultations to pay
_QUICK = 200  # rules, which are fused too quickly to hold up a question
_NEARBY = 6  # attributes, which are quicker to look at in turn than to queue


def _can_be_looked_up(clause: ir.Clause) -> bool:
    """A fuzzy block's row counts however weak it is, so an index of fuzzy cells would rule none out."""
    fuzzy = clause.in_block and all(type(item) is ir.Fuzzy for item in conjuncts(clause.premise))
    return clause.rule.kind == "row" and not fuzzy


class DeltaRule(NamedTuple):
    """A recursive clause, compiled to start from the new beliefs of one attribute that it reads."""

    target: int  # the slot that it writes
    run: Function
    carries: bool  # a batch goes on whole, to another first argument
    stays: bool = False  # the loop's only rule, which keeps the first argument


class DirectStep(NamedTuple):
    """An attribute in a reach, each of whose attributes has a bit. The input's is the lowest."""

    reads: int
    own: int
    slot: int
    gatherers: list[Function]  # none, unless a lone contribution is its cell
    procedure: Procedure


class Reach(NamedTuple):
    """All that a change to an input may affect."""

    steps: list[tuple[Procedure, list[int]]]  # in the plan's order, each with those that it reads of the earlier ones
    direct: list[DirectStep]  # the same, if a change affects only beliefs with its own key


class Program(Context):
    language = ENGLISH  # of the person who is advised. Nothing that is compiled depends on it

    def __init__(self, rulebase: ir.RuleBase) -> None:
        super().__init__(rulebase)
        self.parts = Parts(self)
        self.fused: Fusion | None = None
        self.procedures: dict[int, Procedure] = {}
        self.readers = [attribute.readers for attribute in rulebase.attributes]
        self.read = {attribute.slot for attribute in rulebase.attributes if attribute.readers}  # by some rule
        self.reaches: dict[int, Reach | None] = {}
        self._delta_rules: dict[int, list[DeltaRule]] = {}
        self._recurrences: dict[int, Recurrences] = {}
        self._starts_to_go = 3 if len(rulebase.attributes) < _SMALL else 100
        self.slow_to_fuse = len(rulebase.rules) > _QUICK
        if rulebase.best_first and self.slow_to_fuse:  # some interview would have to wait for it
            self._starts_to_go = 0

    def procedure(self, slot: int) -> Procedure:
        if found := self.procedures.get(slot):
            return found
        attribute = self.attributes[slot]
        kind = Observer if attribute.source else Procedure
        many = sum(map(_can_be_looked_up, attribute.clauses)) >= INDEXED_ROWS
        if many and self.rulebase.groups[attribute.group].kind == ir.ACYCLIC:
            from educe.compiler.indexed import IndexedProcedure

            kind = IndexedProcedure
        return self.procedures.setdefault(slot, kind(self, attribute))

    def recurrences(self, group: int) -> Recurrences:
        if group not in self._recurrences:
            from educe.compiler.recurrences import Recurrences

            self._recurrences.setdefault(group, Recurrences(self, self.rulebase.groups[group].slots))
        return self._recurrences[group]

    def note_start(self) -> Fusion | None:
        """Fuse the rules that allow it, once consultations keep coming."""
        self._starts_to_go -= 1
        if self._starts_to_go == 0:
            from educe.compiler.fused import Fusion  # a short run never gets here

            self.fused = fusion if (fusion := Fusion(self)).stretches else None
        return self.fused

    def reach(self, slot: int) -> Reach | None:
        """None unless it is little, and has no loop."""
        attributes, found = self.attributes, [slot]
        for each in found:
            found += (reader for reader in attributes[each].readers[: _NEARBY + 1] if reader not in found)
            group = attributes[each].group
            if len(found) > _NEARBY or (group >= 0 and (each == slot or self.rulebase.groups[group].kind)):
                return self.reaches.setdefault(slot, None)
        found.sort(key=lambda each: attributes[each].group)
        steps = [(p, [each for each in found if each in p.reads]) for p in map(self.procedure, found[1:])]
        direct, bits = [], {each: 1 << place for place, each in enumerate(found)}
        if all(p.keeps_key(each) for p, reads in steps for each in reads):
            for p, reads in steps:
                direct.append(DirectStep(sum(bits[each] for each in reads), bits[p.slot], p.slot, p.gatherers(), p))
        return self.reaches.setdefault(slot, Reach(steps, direct))

    def affected_in_loop(self, store: Store, changed: KeysBySlot) -> KeysBySlot:
        """The keys in a loop that changes to its own beliefs may affect."""
        affected: KeysBySlot = {}
        for slot, keys in changed.items():
            loop = self.procedure(slot).loop
            for reader in self.attributes[slot].readers if keys else ():
                if reader in loop:
                    self.procedure(reader).follow(store, slot, keys, affected.setdefault(reader, {}))
        return affected

    def delta_rules(self, slot: int) -> list[DeltaRule]:
        """For an attribute in a loop: each function that reads it there."""
        if slot not in self._delta_rules:
            readers = [self.procedure(r) for r in self.attributes[slot].readers if r in self.procedure(slot).loop]
            readings: list[Any] = [(reader, *each) for reader in readers for each in reader.readings(slot)]
            rules = []
            for reader, position, clause, read, _ in readings:
                keyed, alone = len(read.arguments) > 1, len(readings) == len(reader.loop) == 1
                stays = keyed and alone and read.arguments[0] == clause.arguments[0]
                run = clauses.delta_rule(self, clause, (reader.slot, position), read, reader.loop, stays)
                rules.append(DeltaRule(reader.slot, run, keyed and read.arguments[1:] == clause.arguments[1:], stays))
            self._delta_rules[slot] = rules
        return self._delta_rules[slot]
