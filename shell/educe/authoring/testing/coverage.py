"""Which rules, table rows and conditions the tests of some knowledge bases exercise."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from educe.authoring.testing.probes import CONDITION, ROW, RULE, Inventory, Probe, Target
from educe.authoring.testing.runner import Failure, Result, Script, base_for, run_test
from educe.calculus.arithmetic import equal
from educe.collector import collector_paused
from educe.compiler.host import Host
from educe.compiler.parts import Firing, Parts
from educe.consultation.base import Base
from educe.engine.assumptions import AssumptionSolver
from educe.errors import Error
from educe.explain.data import Explanation
from educe.explain.outline import Branch
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjoin, head, own_variables, reads_in, roots, walk
from educe.tms.jtms import CURRENT, FRESH, Engine
from educe.tms.store import Store

_PLURALS = {RULE: "rules", ROW: "table rows", CONDITION: "conditions"}
_UNDER_ASSUMPTIONS = ("explanations", "nogoods", "diagnoses", "measurements", "best-measurement")
_AFRESH = 0  # stands among the changed slots when all beliefs were drawn anew


@dataclass(frozen=True, slots=True)
class Gap:
    """Something that no test exercised. `kind` is rule, row or condition."""

    kind: str
    message: str
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.message}"


@dataclass(repr=False)
class Coverage(Explanation):
    """`gaps` leaves out what lies within another gap. `exercised` and `total` count everything, by kind."""

    gaps: list[Gap]
    exercised: dict[str, int]
    total: dict[str, int]

    def summary(self) -> str:
        counts = [
            f"{self.exercised[kind]:,} of {total:,} {_PLURALS[kind]} ({100 * self.exercised[kind] // total}%)"
            for kind, total in self.total.items()
            if total
        ]
        return f"Exercised: {', '.join(counts)}" if counts else "There is no rule to exercise."

    def outline(self) -> list[Branch]:
        return [Branch(str(each)) for each in (*self.gaps, self.summary())]


class Meter:
    """Runs suites, and merges what they exercise of the files that they share."""

    def __init__(self) -> None:
        self._targets: dict[Hashable, Target] = {}
        self._hit: set[Hashable] = set()

    def run(self, base: Base) -> list[Result]:
        with collector_paused():
            inventory = Inventory(base)
            watch = Watch(base, inventory, self._hit)
        for key, target in inventory.targets.items():
            self._targets.setdefault(key, target)
        return [run_test(base, test, WatchedScript(base_for(base, test), watch)) for test in base.rulebase.tests]

    def _reached(self, key: Hashable) -> bool:
        """Whether all that it lies within was exercised."""
        return all(outer in self._hit and self._reached(outer) for outer in self._targets[key].within)

    def coverage(self) -> Coverage:
        found = Coverage([], dict.fromkeys(_PLURALS, 0), dict.fromkeys(_PLURALS, 0))
        for key, (kind, place, _) in self._targets.items():
            found.total[kind] += 1
            found.exercised[kind] += key in self._hit
            if key not in self._hit and self._reached(key):
                found.gaps.append(Gap(kind, place.message, place.file, place.line, place.column))
        found.gaps.sort(key=lambda gap: (gap.file, gap.line, gap.column, gap.message))
        return found


# Runs a test while trying probes on its beliefs, each time that they change.


class Watch:
    """A knowledge base's probes. One is tried when something that it reads has changed, until its target is hit."""

    def __init__(self, base: Base, inventory: Inventory, hit: set[Hashable]) -> None:
        self.base, self.parts, self.hit = base, Parts(base), hit
        self.actions = [inventory.key(action.rule) for action in base.rulebase.actions]
        self.hypothetical = [probe for probe in inventory.probes if base.attributes[probe.clause.slot].hypothetical]
        # By the slot that they read or, negated, by the one that they conclude, which a given fact may settle.
        self.waiting: dict[int, list[Probe]] = {}
        spontaneous = {0, *base.rulebase.spontaneous}
        for probe in inventory.probes:
            clause = probe.clause
            slots = {read.slot for read in reads_in(roots(clause))}
            for slot in slots | {-clause.slot} | ({_AFRESH} if clause.slot in spontaneous else set()):
                self.waiting.setdefault(slot, []).append(probe)

    def look(self, store: Store, changed: Iterable[int]) -> None:
        due: dict[int, Probe] = {}
        for slot in changed:
            if probes := self.waiting.get(slot):
                probes[:] = [probe for probe in probes if probe.target not in self.hit]
                due.update((id(probe), probe) for probe in probes)
        with _undisturbed(store):
            for probe in due.values():
                with suppress(Error):  # a model's limit, say, which the rule itself may never have met
                    if probe.target not in self.hit and self._fires(store, probe):
                        self.hit.add(probe.target)

    def _fires(self, store: Store, probe: Probe) -> bool:
        """Defaults that block each other all take part, though none surely fires."""
        clause, group = probe.clause, self.base.attributes[probe.clause.slot].group
        tied = clause.slot in store.doubts and self.base.rulebase.groups[group].kind == ir.DEFAULT_LOOP
        return any(self._counts(store, probe, each) for each in self.parts.firings(store, clause, (), tied))

    def _counts(self, store: Store, probe: Probe, firing: Firing) -> bool:
        """Whether no given fact has settled what it concludes."""
        slot, arguments = probe.clause.slot, self.parts.arguments(store, probe.arguments, firing.bound)
        if None in arguments:
            return False
        answer = store.given(slot).get(ir.pack(arguments))
        return not answer or not (
            self.base.procedure(slot).settles(answer) or any(equal(value, firing.value) for value, _ in answer)
        )

    def assume(self, engine: Engine, query: ir.Condition | None) -> None:
        """Hit what fires under some consistent set of assumptions."""
        probes = [probe for probe in self.hypothetical if probe.target not in self.hit]
        if not probes:
            return
        with _undisturbed(engine.store), suppress(Error):
            solver = AssumptionSolver(engine, query, lambda slot, key: "")
            for key, clause, _ in probes:
                computed = [ir.Known(node) for node in head(clause) if own_variables(node)]
                if solver.label(conjoin([clause.premise, *computed])):
                    self.hit.add(key)


@contextmanager
def _undisturbed(store: Store) -> Iterator[None]:
    """A probe may hear what the host has answered, but asks it nothing, and its failures are not the test's."""
    host, failures, store.failures = store.host, store.failures, {}
    if host:
        store.host = Host({}, host.spellings, host.threshold)
        store.host.answers = ChainMap({}, host.answers)
    try:
        yield
    finally:
        store.host, store.failures = host, failures


class _WatchedEngine(Engine):
    """Takes over from an engine that has drawn no conclusion yet."""

    def __init__(self, fresh: Engine, look: Callable[[Store, Iterable[int]], None]) -> None:
        super().__init__(fresh.program)
        self.store, self.look = fresh.store, look

    def update(self, detailed: bool = False) -> None:
        if self.state == CURRENT:
            return
        agenda, changed = self.watcher, [_AFRESH] if self.state == FRESH else [-slot for slot in self.redo]

        def note(afresh: bool) -> None:
            changed.extend(self.store.changed)
            if agenda:
                agenda(afresh)

        self.watcher = note
        try:
            super().update(detailed=True)  # fused code would tell no watcher
        finally:
            self.watcher = agenda
        self.look(self.store, changed)


class WatchedScript(Script):
    def __init__(self, base: Base, watch: Watch) -> None:
        super().__init__(base)
        self.watch = watch
        self.case.engine = _WatchedEngine(self.case.engine, watch.look)

    def step(self, step: ir.Step, interview_follows: bool = False) -> list[Failure]:
        failures = super().step(step, interview_follows)
        # Conclusions that the test does not draw itself could call the host, which might then answer it differently.
        if step.word != "answer" and not self.base.rulebase.functions:
            with suppress(Error):
                self.case.engine.update()
        for node in walk(expectation.condition for expectation in step.expectations):
            if type(node) is ir.Report and node.function in _UNDER_ASSUMPTIONS:
                self.watch.assume(self.case.engine, node.subject)
        return failures

    def act(self, interviewing: bool = False) -> None:
        super().act(interviewing)
        if self.case.actor:
            self.watch.hit.update(self.watch.actions[match[0]] for match, _ in self.case.actor.fired)
