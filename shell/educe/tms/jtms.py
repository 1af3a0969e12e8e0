"""The justification-based truth maintenance system, or JTMS (Doyle, 1979): keeps beliefs in step with given facts.

A belief is *in* while it has support, which is a given fact or a *justification*: a rule, with a binding under
which its premise is believed. Otherwise it is *out*, and its cell is blank. Justifications are not stored.
They are found when they are needed, by running a belief's rules with the conclusion bound.

`Engine.give` only notes a change. `Engine.update` then visits the affected attributes, each after all that it
reads, and weighs their justifications again. That is enough, but for a loop, which could hold itself up:

    given p, and the rules "if p then q", "if q then r" and "if r then q"
    retract p, and q still has a justification, r, which rests on q

So support must be *well-founded*, and `Loop` retracts in two phases. First all that has lost such support
goes out, here q and then r. Only then is other support sought, and here none is left.

`seminaive` fills a loop for the first time, or `closure` does. A loop through a default is left to `wellfounded`, and
one of computed values to `recursion`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Any
from weakref import ref

from educe.collector import collector_paused
from educe.compiler.clauses import Use
from educe.compiler.code import Function
from educe.compiler.context import JoinLimitError
from educe.compiler.procedure import LOOPING, SOME, Keys, KeysBySlot, Procedure
from educe.compiler.program import DirectStep, Program
from educe.compiler.transitivity import steps_of
from educe.compiler.views import note_changes
from educe.errors import LimitError
from educe.language.ir import rulebase as ir
from educe.tms.gates import GatedStore, open_more
from educe.tms.seminaive import StrongestFirst, fill
from educe.tms.store import Store, respelled
from educe.tms.wellfounded import Alternation, Atom

if TYPE_CHECKING:
    from educe.compiler.fused import Fusion, Stretch

FRESH, STALE, CURRENT = range(3)  # nothing is concluded yet; a change waits to be followed; beliefs are up to date
_WELL_FOUNDED = Use(founded=True)


class Moment:
    """The given facts as they were at one time. It copies nothing, and is told only of those that change."""

    __slots__ = ("replaced", "next", "__weakref__")

    def __init__(self) -> None:
        self.replaced: dict[tuple[int, ir.Key], Any] = {}  # what was given before, until the next moment
        self.next: Moment | None = None

    def earlier_facts(self) -> dict[tuple[int, ir.Key], Any]:
        """What each fact that has changed since was then, or None."""
        found: dict[tuple[int, ir.Key], Any] = {}
        moment: Moment | None = self
        while moment:
            found.update({place: answer for place, answer in moment.replaced.items() if place not in found})
            moment = moment.next
        return found


class Engine:
    """The beliefs of one consultation."""

    __slots__ = (
        "program",
        "store",
        "state",
        "redo",
        "bare_cfs",
        "unranked",
        "pinned",
        "watcher",
        "moment",
        "circular_gates",
    )

    def __init__(self, program: Program) -> None:
        schema = program.schema
        self.program, self.store = program, (GatedStore if schema.gates or schema.shared else Store)(schema)
        self.circular_gates: Sequence[int] = program.rulebase.circular_gates
        self.state = FRESH
        self.redo: KeysBySlot = {}  # concluded attributes whose given facts have changed
        self.bare_cfs: Sequence[int] = ()  # where fused code may have left out MB and MD
        self.unranked: frozenset[int] = frozenset()  # loops whose beliefs have no ranks
        self.pinned = False  # the search for extensions says which defaults stand
        # It is shown each update's changes, and told whether all beliefs were drawn afresh.
        self.watcher: Callable[[bool], None] | None = None
        self.moment: ref[Moment] | None = None  # the latest, for as long as someone holds it or an earlier one

    def copy(self, program: Program | None = None) -> Engine:
        """An engine with the same given facts, which draws its own conclusions."""
        other = Engine(program or self.program)
        other.store.host = self.store.host
        other.store.ground = self.store.ground.copy()
        other.store.keyed = {slot: facts.copy() for slot, facts in self.store.keyed.items()}
        other.restart()
        return other

    def now(self) -> Moment:
        latest = self.moment and self.moment()
        if latest and not latest.replaced:
            return latest
        moment = Moment()
        if latest:
            latest.next = moment
        self.moment = ref(moment)
        return moment

    def _note_past(self, slot: int, keys: Iterable[ir.Key]) -> None:
        if latest := self.moment and self.moment():
            given = self.store.kept(slot)
            for key in keys:
                latest.replaced.setdefault((slot, key), given.get(key))
        else:
            self.moment = None

    # Given facts

    def give(self, slot: int, key: ir.Key, answer: Any) -> None:
        """Set a given fact, or with None retract it."""
        store, program = self.store, self.program
        if self.moment:
            self._note_past(slot, (key,))
        store.give(slot, key, answer)
        if self.state == CURRENT:
            self.state = STALE
        if program.attributes[slot].group >= 0:
            for each in (slot, *program.attributes[slot].twins):
                self.redo.setdefault(each, {})[key] = None
        elif answer and type(answer) is float:
            store.put(slot, key, answer)
        else:
            store.put(slot, key, (program.procedures.get(slot) or program.procedure(slot)).given_cell(answer))

    def give_many(self, slot: int, answers: dict[ir.Key, Any]) -> None:
        """Set facts for many arguments. The engine keeps the dict."""
        store = self.store
        if store.keyed.get(slot) or store.cells[slot]:
            for key, answer in answers.items():
                self.give(slot, key, answer)
            return
        self._note_past(slot, answers)
        store.keyed[slot] = answers
        self.state = min(self.state, STALE)
        if self.program.attributes[slot].group >= 0:
            for each in (slot, *self.program.attributes[slot].twins) if self.state != FRESH else ():
                self.redo.setdefault(each, {}).update(dict.fromkeys(answers))
        else:
            self._enter(slot)

    def _enter(self, slot: int) -> None:
        """Make the cells of an attribute that no rule concludes."""
        procedure, given = self.program.procedure(slot), self.store.given(slot)
        if procedure.yes_no and all(given.values()):
            self.store.replace(slot, given.copy(), plain=True)
        else:
            self.store.replace(slot, {key: procedure.given_cell(answer) for key, answer in given.items() if answer})

    # Bringing beliefs up to date

    def restart(self) -> None:
        """Forget all conclusions. They are drawn again at the next read."""
        store = self.store
        store.clear()
        self.state, self.bare_cfs, self.unranked = FRESH, (), frozenset()
        for slot in (*store.ground, *store.keyed):
            if self.program.attributes[slot].group < 0:
                self._enter(slot)

    def update(self, detailed: bool = False) -> None:
        """Bring beliefs up to date. With `detailed`, every cell has its MB and MD."""
        if self.state == CURRENT and not (detailed and self.bare_cfs):
            return
        try:
            if self.state == FRESH:
                fusion = None if detailed else self.program.fused or self.program.note_start()
                if fusion and len(self.store.ground) < fusion.fewest_facts:
                    self._start()
                elif fusion and fusion.whole:
                    self._run_whole(fusion.whole, fusion.bare)
                else:
                    self._start(fusion)
            elif self.redo or not self.program.read.isdisjoint(self.store.changed):
                self._follow_changes()
            else:  # only actions read what has changed
                if self.watcher:
                    self.watcher(False)
                self.store.finish()
            if detailed and self.bare_cfs:
                self._add_details()
        except MemoryError as error:
            error.with_traceback(None)  # its frames hold what filled the memory
            self.restart()
            raise LimitError("the conclusions do not fit in memory. Check that the variables are joined.") from None
        except BaseException:
            self.restart()  # an interrupt or a limit must not leave beliefs half made
            raise
        self.state = CURRENT

    def _follow_changes(self) -> None:
        try:
            if self.circular_gates:
                self._settle_gates()
            elif self._follow_nearby():
                return
            self._propagate(())
        except JoinLimitError:  # following may try more than a fresh run, and only the facts may decide on that
            self.restart()
            self._start()

    def _follow_nearby(self) -> bool:
        """Follow a change to one input that reaches few attributes. Says whether it was one."""
        store, program = self.store, self.program
        changed = store.changed
        if len(changed) != 1 or self.redo or store.tallies:
            return False
        (slot,) = changed
        reach = program.reaches[slot] if slot in program.reaches else program.reach(slot)
        if reach is None:
            return False
        if reach.direct and len(changed[slot]) == 1 and not (self.watcher or store.rewritten):
            self._follow_one(reach.direct, changed[slot])
            return True
        for procedure, reads in reach.steps:
            keys: dict[ir.Key, None] = {}
            for slot in reads:
                if slot in changed:
                    if (len(changed[slot]) > 1 or store.rewritten) and store.wholly_changed(slot):
                        self._evaluate(procedure)
                        break
                    procedure.follow(store, slot, changed[slot], keys)
            else:
                if keys:
                    self._reweigh(procedure, keys)
        if self.watcher:
            self.watcher(False)
        store.finish()
        return True

    def _follow_one(self, steps: Sequence[DirectStep], keys: Keys) -> None:
        """Only beliefs with the changed key can follow. No join looks for them, so none needs a note of the past."""
        store, (key,), news = self.store, keys, 1
        for reads, own, slot, gatherers, procedure in steps:
            if not news & reads:
                continue
            if gatherers and not (store.doubts or slot in store.indexes or key in store.keyed.get(slot, ())):
                out: dict[ir.Key, float] = {}
                more: list[Any] = []
                for gather in gatherers:
                    gather(store, keys, out, more)
                if not more:
                    table = store.cells[slot]
                    if table.get(key) != (cell := out.get(key)):
                        news |= own
                        if cell is None:
                            del table[key]
                        else:
                            table[key] = cell
                    continue
            self._reweigh(procedure, keys)
            news |= own * (slot in store.changed)
        store.finish()

    def _settle_gates(self) -> None:
        """Those that wait on themselves are opened by degrees in a copy, so that actions see only the outcome."""
        trial = self.copy()
        trial.circular_gates = ()
        trial.update()
        while open_more(self.program, trial.store):
            trial.reconsider(())
        for slot in self.circular_gates:
            self.store.replace(slot, dict(trial.store.items(slot)))

    def demand(self, slots: Iterable[int]) -> None:
        """Work out attributes that changes do not reach by themselves."""
        self.update()
        self.reconsider((slot, ()) for slot in slots)

    def reconsider(self, atoms: Iterable[Atom]) -> None:
        """Weigh these beliefs again, though no given fact has changed."""
        for slot, key in atoms:
            self.redo.setdefault(slot, {})[key] = None
        self.state = STALE
        self.update()

    def _run_whole(self, run: Function, bare: Sequence[int]) -> None:
        """Draw every belief with one function, unless there is a conflict."""
        store = self.store
        if store.changed:
            store.finish()
        if not store.doubts and run(store, store.ground):
            self.bare_cfs = bare
            self.redo.clear()
        else:
            self.restart()
            self._start()

    def _run_stretch(self, stretch: Stretch) -> Sequence[int]:
        """Draw its beliefs for the first time. Gives the attributes that may be news to the rest of the plan."""
        store, blanks = self.store, self.store.schema.blanks
        if (not store.doubts or stretch.reads.isdisjoint(store.doubts)) and stretch.run(store, store.ground):
            for slot in stretch.followed:
                if store.cells[slot] is not blanks[slot]:
                    store.changed[slot] = {(): blanks[slot]}
        else:
            for slot in stretch.slots:
                store.cells[slot] = blanks[slot]
                self._evaluate(self.program.procedure(slot))
        return stretch.followed

    def _add_details(self) -> None:
        """No rule reads them, so nothing follows."""
        store = self.store
        for slot in self.bare_cfs:
            if store.cells[slot] is not store.schema.blanks[slot]:
                store.cells[slot] = self.program.procedure(slot).evaluate(store, ((),))[()]
        self.bare_cfs = ()

    def _start(self, fusion: Fusion | None = None) -> None:
        """Draw every belief, by taking each given fact as a change."""
        store, attributes = self.store, self.program.attributes
        store.finish()
        self.redo.clear()
        if self.circular_gates:
            self._settle_gates()
        afresh = list(fusion.starts if fusion else self.program.rulebase.spontaneous)
        self.bare_cfs = fusion.bare if fusion else ()
        for slot in (*store.ground, *store.keyed):
            if fusion and slot in fusion.enclosed:
                continue
            if attributes[slot].group < 0:
                store.changed[slot] = {}
                store.rewritten.add(slot)
            else:
                afresh.append(slot)
        with collector_paused():
            self._propagate(afresh, fusion)

    def _propagate(self, afresh: Sequence[int], fusion: Fusion | None = None) -> None:
        """Visit, in the plan's order, each group that reads something that has changed."""
        store, program, redo = self.store, self.program, self.redo
        attributes, groups, changed = program.attributes, program.rulebase.groups, store.changed
        # By group: the keys that may be affected, or None if it is best evaluated afresh.
        work: dict[int, KeysBySlot | None] = {}
        for slot, keys in redo.items():
            work.setdefault(attributes[slot].group, {})[slot] = keys.copy()  # type: ignore[index]
        for slot in afresh:
            work[attributes[slot].group] = None
        # By group: each member that reads a changed attribute, and that attribute.
        causes: dict[int, list[tuple[int, int]]] = {number: [] for number in work} if work else {}
        waiting, done = sorted(causes), -1
        news: Iterable[int] = changed
        readers = (fusion or program).readers
        while True:
            for slot in news:
                for reader in readers[slot] if slot in changed else ():
                    number = attributes[reader].group
                    if number in causes:
                        causes[number].append((reader, slot))
                    elif number > done:
                        causes[number] = [(reader, slot)]
                        heappush(waiting, number)
            if not waiting:
                break
            done = heappop(waiting)
            if fusion and done in fusion.stretches:
                news = self._run_stretch(fusion.stretches[done])
                continue
            kind, news = groups[done]
            if kind == ir.COMPUTED:
                self._recompute(done, causes.pop(done), work.get(done, {}))
                continue
            touched = self._touched(causes[done], work.get(done, {}))
            if store.tallies and news[0] in store.tallies:
                if touched is None:
                    del store.tallies[news[0]]
                else:
                    note_changes(store, news[0], [slot for _, slot in causes[done]])
            del causes[done]
            if kind != ir.ACYCLIC:
                self._loop(done, touched)
            elif touched is None:
                self._evaluate(program.procedure(news[0]))
            elif keys := touched[news[0]]:
                self._reweigh(program.procedures.get(news[0]) or program.procedure(news[0]), keys)
        if self.watcher:
            self.watcher(self.state == FRESH)
        store.finish()
        redo.clear()

    def _reweigh(self, procedure: Procedure, keys: Keys) -> None:
        """Outside a loop, all that it reads is final, so any justification is well-founded."""
        store, slot = self.store, procedure.slot
        cells, blank = procedure.evaluate(store, keys), procedure.combiner.blank
        for key in keys:
            cell, old = cells.get(key, blank), store.get(slot, key)
            if cell != old or (cell is blank) != (old is blank) or (type(cell) is tuple and respelled(cell, old)):
                store.put(slot, key, cell)

    def _evaluate(self, procedure: Procedure) -> None:
        """Draw all of an attribute's beliefs afresh."""
        if not procedure.attribute.labels:
            self.store.replace(procedure.slot, procedure.evaluate(self.store, None))
            return
        with collector_paused():
            self.store.replace(procedure.slot, cells := procedure.evaluate(self.store, None))
        if len(cells) > 10_000:  # counting is not free
            concluded = (slot for slot in self.program.schema.keyed if self.program.attributes[slot].group >= 0)
            if sum(map(self.store.size, concluded)) > self.program.max_beliefs:
                raise self.program.too_many(procedure.slot)

    def _touched(self, causes: list[tuple[int, int]], touched: KeysBySlot | None) -> KeysBySlot | None:
        """Follow each change, from what a member of the group reads to its own keys."""
        store, program = self.store, self.program
        for reader, slot in causes:
            before = store.changed[slot]
            if touched is None or ((len(before) > 1 or store.rewritten) and store.wholly_changed(slot)):
                return None
            keys = touched[reader] if reader in touched else touched.setdefault(reader, {})
            (program.procedures.get(reader) or program.procedure(reader)).follow(store, slot, before, keys)
        return touched

    def _recompute(self, number: int, causes: list[tuple[int, int]], regiven: KeysBySlot | None) -> None:
        from educe.tms import recursion  # few knowledge bases need it

        with collector_paused():
            recursion.update(self.program, self.store, number, causes, regiven)

    def _loop(self, number: int, touched: KeysBySlot | None) -> None:
        """Ranks serve a loop while all of its evidence is positive and sure. Alternation serves any loop."""
        store, program = self.store, self.program
        kind, slots = program.rulebase.groups[number]
        if program.schema.gates and any(program.attributes[slot].gate in store.changed for slot in slots):
            touched = None
        if kind == ir.RECURSIVE:
            doubtful = store.doubts and any(not program.procedure(s).reads.isdisjoint(store.doubts) for s in slots)
            if not doubtful and touched is None:
                with collector_paused():
                    if fill(program, store, slots):
                        self.unranked -= {number}
                        return
            elif not doubtful and touched is not None and number not in self.unranked:
                if Loop(program, store, slots).update(touched, self.redo):
                    return
                touched = None
            self.unranked |= {number}
        with collector_paused():
            Alternation(program, store, slots, self.pinned).update(touched)


class _EvidenceAgainst(Exception):
    """A rule outside the loop gives evidence against one of its beliefs."""


class _FarReaching(Exception):
    """A change reaches so much of a transitive relation that filling it again is quicker."""


class Loop:
    """Follows one change through a loop of positive rules.

    A belief's rank says when it came in. A justification is well-founded if each of its premises in the loop is
    stronger than the belief, or as strong and of lower rank. Every belief has one, so none rests on itself.
    """

    def __init__(self, program: Program, store: Store, slots: Sequence[int]) -> None:
        self.program, self.store, self.slots = program, store, slots
        self.justified = StrongestFirst()
        self.followed = 0  # keys that the change has reached
        self.may_be_transitive = store.schema.arities[slots[0]] == 2

    def update(self, touched: KeysBySlot, regiven: KeysBySlot) -> bool:
        """Returns False, with the loop in no particular state, if its evidence is not all positive."""
        try:
            out = self._take_out_unsupported(touched, regiven)
            self._bring_in_supported(out, touched)
        except _EvidenceAgainst:
            return False
        except _FarReaching:
            return fill(self.program, self.store, self.slots)
        for slot in self.slots:
            self.store.forget_unchanged(slot)
        return True

    def _take_out_unsupported(self, suspects: KeysBySlot, regiven: KeysBySlot) -> KeysBySlot:
        """Phase one: each suspect with no well-founded support goes out, and its consequences are suspects in turn."""
        store = self.store
        out: KeysBySlot = {}
        while suspects:
            newly_out: KeysBySlot = {}
            for slot, keys in suspects.items():
                blank = store.schema.blanks[slot]
                newly_out[slot] = dict.fromkeys(self._unsupported(slot, keys, regiven.get(slot, ())))
                for key in newly_out[slot]:
                    store.put(slot, key, blank)
                out.setdefault(slot, {}).update(newly_out[slot])
            suspects, regiven = self._consequences(newly_out), {}
        return out

    def _unsupported(self, slot: int, keys: Keys, regiven: Keys) -> list[ir.Key]:
        """Of the beliefs that are in, those whose given fact has changed, or that nothing supports as strongly now."""
        store = self.store
        given, blank = store.given(slot), store.schema.blanks[slot]
        held = {key: cell for key, cell in zip(keys, store.get_all(slot, keys), strict=True) if cell is not blank}
        failing = [key for key in regiven if key in held]
        if given or regiven:
            held = {key: cell for key, cell in held.items() if key not in regiven and not given.get(key)}
        if held:
            founded = self.program.procedure(slot).gather(store, held, _WELL_FOUNDED, LOOPING)[0]
            doubted = [key for key in held if key not in founded]
            base = self._outside_support(slot, doubted) if doubted else {}
            failing += [key for key in doubted if base.get(key, 0.0) < held[key]]
        return failing

    def _bring_in_supported(self, out: KeysBySlot, touched: KeysBySlot) -> None:
        """Phase two: whatever has a justification among the beliefs that are left comes in, strongest first."""
        store = self.store
        for slot in out.keys() | touched.keys():
            self._seek_support(slot, {**out.get(slot, {}), **touched.get(slot, {})}, 1.0, outside_too=True)
        for strength, waiting in self.justified:
            cell, newly_in = store.ranked(strength), {}
            for slot, keys in waiting.items():
                blank = store.schema.blanks[slot]
                pairs = zip(keys, store.get_all(slot, keys), strict=True)
                newly_in[slot] = {key: None for key, old in pairs if old is blank or old < strength}
                for key in newly_in[slot]:
                    store.put(slot, key, cell)
            if strength > self.program.threshold:
                for slot, keys in self._consequences(newly_in).items():
                    self._seek_support(slot, keys, strength, outside_too=False)

    def _seek_support(self, slot: int, keys: Keys, most: float, outside_too: bool) -> None:
        """Queue the justifications that would raise these beliefs, none of which can be above `most`."""
        store, given, procedure = self.store, self.store.given(slot), self.program.procedure(slot)
        weak = [key for key, cell in zip(keys, store.get_all(slot, keys), strict=True) if cell < most]
        outside = self._outside_support(slot, keys if procedure.may_oppose else weak) if outside_too else {}
        if given:
            weak = [key for key in weak if not given.get(key)]
        inside = procedure.gather(store, weak, SOME, LOOPING)[0] if weak else {}
        for strengths in (outside, inside):
            for key, strength in strengths.items():
                self.justified.add(strength, slot, key)

    def _outside_support(self, slot: int, keys: Keys) -> dict[ir.Key, float]:
        if (base := self.program.procedure(slot).base(self.store, keys)) is None:
            raise _EvidenceAgainst
        return base

    def _consequences(self, changed: KeysBySlot) -> KeysBySlot:
        """The beliefs in the loop that have, or had, a justification that reads one of these."""
        slot, affected = self.slots[0], self.program.affected_in_loop(self.store, changed)
        self.followed += len(affected.get(slot, ()))
        # Each key that a transitive rule is run for costs a whole row, where a fill costs a step for each belief.
        if self.may_be_transitive and self.followed > len(self.store.cells[slot]):
            self.may_be_transitive = False
            if steps_of(self.program.procedure(slot), self.store):
                raise _FarReaching
        return affected
