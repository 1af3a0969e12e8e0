"""The functions that find, in a loop of computed values, which instances there are and which of them each needs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

from educe.compiler import clauses
from educe.compiler.clauses import Use
from educe.compiler.code import Code, Function
from educe.compiler.joins import Join
from educe.compiler.lowering import packed
from educe.compiler.ordering import Sizes, ordered
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import clause_binders, only, reach
from educe.language.ir.recurrence import Link, Recurrence
from educe.language.ir.walking import conjoin, head, mentioned

if TYPE_CHECKING:
    from educe.compiler.procedure import Keys
    from educe.compiler.program import Program
    from educe.tms.store import Store

Atom = tuple[int, ir.Key]


class Recurrences:
    """Those of one loop. `possible` asks for the guards as they could be, were a tie or a conflict settled."""

    def __init__(self, program: Program, slots: tuple[int, ...]) -> None:
        self.program, self.slots = program, slots
        loop, attributes = frozenset(slots), program.attributes
        self.outside = frozenset(read for slot in slots for read in attributes[slot].reads) - loop
        self._own = {slot: [Recurrence(c, loop, attributes) for c in program.procedure(slot).clauses] for slot in slots}
        recursive = [each for own in self._own.values() for each in own if each.readings]
        self.all_listed = all(each.instances for each in recursive)
        self._needs: dict[int, list[tuple[int, ir.Clause, Link]]] = {}  # by the slot that each starts from
        self._feeds: dict[int, list[tuple[int, ir.Clause, Link]]] = {}
        for each in recursive:
            for read, needs, feeds in each.readings:
                if needs:
                    self._needs.setdefault(each.clause.slot, []).append((read.slot, each.clause, needs))
                elif feeds:
                    self._feeds.setdefault(read.slot, []).append((each.clause.slot, each.clause, feeds))
        self._functions: dict[tuple[int, bool], Function] = {}
        self._followers: dict[tuple[int, int], list[Function | None]] = {}

    def instances(self, store: Store, slot: int, possible: bool) -> Iterator[ir.Key]:
        """All that may have a belief, but for those that another instance feeds."""
        procedure = self.program.procedure(slot)
        yield from store.given(slot)
        for position, each in enumerate(self._own[slot]):
            if not each.readings:
                found: dict[ir.Key, object] = {}
                procedure.compiled(position, Use(every=True, possible=possible))(store, None, found, [])
                yield from found
            elif each.instances:
                yield from (key for _, key in self._pairs(store, each.clause, each.instances, [()], possible))

    def needs(self, store: Store, slot: int, keys: Keys, possible: bool) -> Iterator[tuple[ir.Key, Atom]]:
        return self._linked(store, self._needs, slot, keys, possible)

    def feeds(self, store: Store, slot: int, keys: Keys, possible: bool) -> Iterator[tuple[ir.Key, Atom]]:
        return self._linked(store, self._feeds, slot, keys, possible)

    def _linked(
        self,
        store: Store,
        links: Mapping[int, list[tuple[int, ir.Clause, Link]]],
        slot: int,
        keys: Keys,
        possible: bool,
    ) -> Iterator[tuple[ir.Key, Atom]]:
        for other, clause, link in links.get(slot, ()):
            for key, found in self._pairs(store, clause, link, keys, possible):
                yield key, (other, found)

    def _pairs(self, store: Store, clause: ir.Clause, link: Link, keys: Keys, possible: bool) -> Keys:
        if (place := (id(link), possible)) not in self._functions:
            self._functions[place] = ordered(partial(self._linker, clause, link, possible), bulk=not link.source)
        found: dict[tuple[ir.Key, ir.Key], None] = {}
        self._functions[place](store, keys, found)
        return found

    def _linker(self, clause: ir.Clause, link: Link, possible: bool, sizes: Sizes) -> Function:
        """`run(store, keys, out)` adds each key with each that it leads to. A failure is the rule's to report."""
        code = Code("keys, out")
        join = Join(self.program, code, None, possible, sizes)
        join.inverts, join.limit = True, clauses.limit(join, clause, "len(out)")
        join.floor = "0.0" if clause.in_block else ""
        code.loop(f"for {(key := code.name())} in keys")
        join.match(link.source, clauses.unpacked(join, key, len(link.source)))
        join.require(link.guards, link.scope)
        join.bind(link.binders, mentioned(*link.source, *link.target, *link.guards) & link.scope)
        code.line(f"out[{key}, {packed(clauses.key_parts(join, link.target))}] = None")
        return code.function()

    def follow(self, store: Store, reader: int, slot: int, out: dict[ir.Key, None]) -> bool:
        """Add the keys that a change outside the loop may affect. False if they cannot be told from the others."""
        procedure = self.program.procedure(reader)
        if slot == procedure.attribute.gate:
            procedure.follow(store, slot, store.changed[slot], out)
        if (reader, slot) not in self._followers:
            self._followers[reader, slot] = [f for each in self._own[reader] for f in self._compile(each, slot)]
        for function in self._followers[reader, slot]:
            if function is None:
                return False
            function(store, store.changed[slot], out)
        return True

    def _compile(self, recurrence: Recurrence, slot: int) -> Iterator[Function | None]:
        """These join on nothing in the loop, where an instance that has no value yet would be missed."""
        program, written = self.program, recurrence.clause
        guard = conjoin(recurrence.instances.guards) if recurrence.instances else recurrence.guard
        clause = written._replace(premise=guard, value=None, cf=ir.ONE) if recurrence.readings else written
        for read, around in clauses.occurrences(program, written.variables, written.premise, *head(written)):
            if read.slot == slot:
                around = tuple(only(around, recurrence.is_outside))
                known = {each.name for each in read.arguments if type(each) is ir.Variable}
                function, inexact = None, True
                if mentioned(*clause.arguments) <= reach([*clause_binders(clause, program.attributes), *around], known):
                    function, inexact = clauses.follower(program, clause, read, around)
                yield None if inexact else function
