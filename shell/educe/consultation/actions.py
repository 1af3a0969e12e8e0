"""Fires a consultation's actions: the recognise-act cycle.

The agenda holds each match of an action's condition that has not fired. A run repeats three steps until none is left:

    take the first match, by priority and then the newest
    work out all its operations, and only then apply them
    update the beliefs, which adds and removes matches
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from itertools import chain, islice, starmap
from typing import Any

from educe.collector import collector_paused
from educe.consultation import periods, records, results
from educe.consultation.case import TOLD, Case
from educe.consultation.moves import History, Mark
from educe.engine.agenda import Agenda, Bulk, Match
from educe.errors import Error, LimitError
from educe.language.ir import rulebase as ir
from educe.language.ir.series import make_series
from educe.language.ir.values import admit, answer, spell, strength
from educe.language.sources import Fault
from educe.limits import limit_setting
from educe.names import listed
from educe.tms.jtms import Engine

MAX_FIRINGS = 250_000  # in one run, and ten more for each given fact
BY_ACTION = "told by action "  # and its name. Saved consultations hold these words
_RECENT = 1000  # firings, among which a loop is looked for
_FEW = 32  # firings before an action is tried in bulk, or tried again. Fewer would not repay it

# An operation, with its key and its fact's answer, withdrawn values, text or arguments.
Effect = tuple[ir.Operation, ir.Key, Any]
Firing = tuple[Match, Sequence[Effect]]


class ActionOrigin(str):
    """The origin of a fact that an action told."""


def acted(origin: str) -> bool:
    return isinstance(origin, ActionOrigin)


def actor(case: Case) -> Actor:
    """From the first call on, changes are followed in their order, which decides what is newest."""
    if case.actor is None:
        case.actor = Actor(case)
    return case.actor


class Actor:
    def __init__(self, case: Case) -> None:
        self.case, self.actions, self.attributes = case, case.base.rulebase.actions, case.base.attributes
        self.agenda = Agenda(case.engine, case.base.matchers)
        self.origins = [ActionOrigin(BY_ACTION + action.rule.name) for action in self.actions]
        self.said: list[str] = []
        self.failures: list[str] = []  # the firings that could not be carried out
        self.fired: list[Firing] = []  # in the last run
        self.original: dict[tuple[int, ir.Key], tuple[Any, str]] = {}  # what was given where actions have written
        self.halted = False  # the last run ended so, and nothing has been given since
        self._original = self.original.copy()  # at the mark
        self._before: dict[tuple[int, ir.Key], tuple[Any, str]] = {}
        # Matches whose firings a saved file holds but cannot undo. What they did stays, so they must not fire again.
        self.lasting: list[Match] = []

    def mark(self) -> Mark:
        self.case.engine.update()
        self._original = self.original.copy()
        if self.case.base.conceals:  # the mark is saved, and a seed's key may name a row
            agenda, unseen = self.agenda, self.case.rulebase.unseen
            whole = {n: (n, agenda.compiled.whole[n], ()) for n, a in enumerate(self.actions) if unseen(a.condition)}
            agenda.arrange([whole.get(seed[0], seed) for seed in agenda.order()], True)
        return Mark(list(self.agenda.spent), self.agenda.order(), len(self.said), len(self.failures))

    def rewind(self, history: History) -> None:
        """Forget the firings since the history began, once the case has put its facts back."""
        del self.said[history.mark.said :], self.failures[history.mark.failures :]
        self.fired, self.original, self.halted = [], self._original.copy(), False
        for text, failure in reversed(history.calls):
            history.spare.setdefault(text, []).append(failure)
        history.calls = []
        for match in list(self.agenda.spent):
            self.agenda.set_spent(match, None)
        with suppress(Error):  # the next read reports it
            self.lasting = self.spend(history.mark.spent)

    def spend(self, matches: Iterable[Match]) -> list[Match]:
        """Take these to have fired. Returns those that do not hold."""
        self.case.engine.update()
        for match in (matches := list(matches)):
            self.agenda.set_spent(match, self.agenda.matchers[match[0]].holds(self.case.engine.store, *match[1]))
        return [match for match in matches if match not in self.agenda.spent]

    def run(self, most: int | None = None, interviewing: bool = False) -> int:
        """Fire until no match is left, one halts, or `most` have fired. An error undoes the whole run."""
        agenda, marks, fired = self.agenda, (len(self.said), len(self.failures)), self.fired
        self.spend(self.lasting)
        agenda.log, self._before, self.fired, self.halted = [], {}, [], False
        try:
            with nullcontext() if self.case.base.rulebase.functions else collector_paused():
                self._run(most, interviewing)
        except BaseException:
            self._undo()
            del self.said[marks[0] :], self.failures[marks[1] :]
            self.fired = fired
            raise
        else:
            self._note_originals()
        finally:
            agenda.log, self._before = None, {}
        return len(self.fired)

    def _note_originals(self) -> None:
        if not self.original:
            self.original = self._before
            return
        for place, was in self._before.items():
            if place not in self.original or (was[0] is not None and was[1] not in self.origins):
                self.original[place] = was

    def _run(self, most: int | None, interviewing: bool) -> None:
        case, agenda, fired = self.case, self.agenda, self.fired
        store, update, limit = case.engine.store, case.engine.update, self._limit()
        apply = self._apply_in_interview if case.history else self._apply
        attempts, bulk, due = None, None, _FEW
        while (count := len(fired)) != most:
            if count >= due and not case.history:
                attempts = attempts or _Bulk(self, limit if most is None else min(most, limit))
                bulk, due = attempts.try_all(), count + _FEW
            interview = interviewing and case.next() and case.dialogue.interview
            if not (found := agenda.take_ready(interview, self.waits) if interview else agenda.take(bulk)):
                return
            if len(fired) >= limit:
                raise self._looping(limit)
            match, read = found
            number, values = match
            matcher = agenda.matchers[number]
            try:
                effects = matcher.effects(store, *values) or self._effects(
                    matcher.action, matcher.operands(store, *values)
                )
            except Fault as fault:
                effects, calls = [], any(operation.function for operation in matcher.action.operations)
                outcome = "changed no fact" if calls else "did nothing"
                action = matcher.action
                if unseen := case.rulebase.unseen(
                    action.condition, *(n for o in action.operations for n in o.operands)
                ):
                    self.failures.append(f"action {action.rule.name} {outcome}: it fails on {unseen}")
                else:
                    self.failures.append(f"{self.describe(match)} {outcome}: {fault.message}")
            fired.append((match, effects))
            halted = apply(effects, self.origins[number])
            update()
            if matcher.holds(store, *values) == read:
                agenda.set_spent(match, read)
            if halted:
                self.halted = True
                return

    def _limit(self) -> int:
        facts = sum(map(len, self.case.engine.store.keyed.values()))
        return limit_setting("EDUCE_MAX_FIRINGS", MAX_FIRINGS + 10 * facts)

    def _looping(self, limit: int) -> LimitError:
        counts = Counter(self.actions[match[0]].rule.name for match, _ in self.fired[-_RECENT:])
        names = [name for name, count in counts.items() if count > 1] or list(counts)
        return LimitError(
            f"the run was undone at its limit of {limit:,} firings, with action {listed(names, 'and')} still firing."
            " If that is no loop, raise EDUCE_MAX_FIRINGS"
        )

    def waits(self, match: Match) -> bool:
        """Whether an answer could still change what the match believes, or what it would do."""
        action, interview = self.actions[match[0]], self.case.dialogue.interview
        used = [node for operation in action.operations for node in (*operation.values, operation.cf)]
        return interview is not None and interview.is_open(action.condition, used, self.agenda.bound(match))

    def describe(self, match: Match) -> str:
        words, bound = self.case.words(english=False, updated=False), self.agenda.bound(match)
        values = ", ".join(f"{name} = {words.value(value)}" for name, value in bound.items() if "'" not in name)
        return f"action {self.actions[match[0]].rule.name}" + (f" ({values})" if values else "")

    def record(self, match: Match, effects: Sequence[Effect] = ()) -> records.Match:
        """A match as a program sees it."""
        action = self.actions[match[0]]
        bindings = {name: results.shown(self.case, value) for name, value in self.agenda.bound(match).items()}
        steps = tuple(_step(self.case, *effect) for effect in effects)
        return records.Match(action.rule.name, action.priority, bindings, self.describe(match), steps)

    # A firing: every step is worked out before any takes effect.

    def _effects(self, action: ir.Action, operands: tuple[Any, ...]) -> list[Effect]:
        effects: list[Effect] = []
        for operation, (key, values, cf) in zip(action.operations, operands, strict=True):
            if operation.function:
                effects.append((operation, key, self._passed(operation, operation.function, values)))
                continue
            if not operation.slot:
                effects.append((operation, key, self._filled(operation, values)))
                continue
            attribute = self.attributes[operation.slot]
            if key is None or (type(key) is tuple and None in key):
                raise Fault(0, f"an argument of {attribute.name} has no value")
            effects.append((operation, key, self._answer(operation, attribute, values, cf)))
        if self.case.rulebase.relative_dates:
            self._check_dates(effects)
        for operation, _, arguments in effects:  # last, since a call cannot be taken back
            if operation.function:
                self._call(operation.function, arguments)
        return effects

    def _check_dates(self, effects: Sequence[Effect]) -> None:
        told = [ir.Fact(step.slot, key, said) for step, key, said in effects if step.word in ("tell", "append")]
        try:
            periods.check(self.case, told)
        except Error as error:
            raise Fault(0, str(error).rstrip(".")) from None

    def _call(self, function: ir.Function, arguments: Any) -> None:
        """A call that was made for a firing that has been undone is not made again."""
        host, history = self.case.engine.store.host, self.case.history
        if not history:
            host.perform(function, arguments)
            return
        from hashlib import sha256

        text, failure = host.describe(function.name, arguments), ""
        veiled = f"{function.name} #{sha256(text.encode(errors='replace')).hexdigest()[:12]}"
        try:
            if spare := history.spare.get(text) or history.spare.get(veiled):
                failure = spare.pop()
            elif not history.recalling:
                host.perform(function, arguments)
        except Fault as fault:
            failure = f"{function.name} failed" if self.case.base.conceals else fault.message
        history.calls.append((veiled if self.case.base.conceals else text, failure))
        if failure:
            raise Fault(0, failure)

    def _filled(self, operation: ir.Operation, values: Sequence[Any]) -> str:
        """Its texts, with a value between each two."""
        words = self.case.words(updated=False)
        holes = [*map(words.hole, operation.values, values), ""]
        return "".join(text + hole for text, hole in zip(operation.texts, holes, strict=False))

    def _passed(self, operation: ir.Operation, function: ir.Function, values: tuple[Any, ...]) -> Any:
        arguments = self.case.engine.store.host.arguments(function, values)
        if arguments is None:
            raise self._no_value(ir.Call("host", operation.values, function), "an argument of ")
        return arguments

    def _no_value(self, node: ir.Expression, lead: str = "") -> Fault:
        return Fault(0, f"{lead}{self.case.words(english=False, updated=False).expression(node, {})} has no value")

    def _answer(self, operation: ir.Operation, attribute: ir.Attribute, values: tuple[Any, ...], cf: Any) -> Any:
        if attribute.item and (values or operation.whole):
            return ((make_series(attribute, list(values), {}), 1.0),)
        if None in values or cf is None:
            raise self._no_value(operation.values[values.index(None)] if None in values else operation.cf)
        spellings = self.case.spellings  # a name that becomes a text takes its spelling along
        admitted = [admit(attribute, spell(v, spellings) if type(v) is str else v, spellings) for v in values]
        if operation.word == "retract":
            return admitted
        cf = strength(cf)
        return answer(attribute, [(value, cf) for value in admitted], whole=operation.whole * max(cf, 0.0))

    def _apply(self, effects: Sequence[Effect], origin: str) -> bool:
        """Returns whether it halts."""
        case, before, halted = self.case, self._before, False
        for operation, key, said in effects:
            word, slot = operation.word, operation.slot
            if slot and (place := (slot, key)) not in before:
                before[place] = case.given(slot, key), case.origins.get(place, TOLD)
            if word == "tell":
                case.give(slot, key, said, origin, True)
            elif word == "retract":
                if self.attributes[slot].role == ir.ENTITY:
                    for place in case.belongings(slot, key):
                        before.setdefault(place, (case.given(*place), case.origin(*place)))
                case.withdraw(slot, key, said, True)
            elif word == "append":
                case.give(slot, key, case.extended(slot, key, said), origin, True)
            elif word == "say":
                self.said.append(said)
            elif word == "halt":
                halted = True
        return halted

    def _apply_in_interview(self, effects: Sequence[Effect], origin: str) -> bool:
        """Only what the changes may affect is reopened."""
        case, dialogue = self.case, self.case.dialogue
        changes = [(step, key, not self._has_facts(step.slot)) for step, key, _ in effects if step.slot]
        interview, answers = dialogue.interview, len(dialogue.answered)
        try:
            dialogue.acting = True
            halted = self._apply(effects, origin)
        finally:
            dialogue.acting = False
        if changes and (case.spellings.respelled or not (interview and all(starmap(interview.note_change, changes)))):
            case.reopen()
        elif answers != len(dialogue.answered):  # a withdrawn answer may have freed a name
            dialogue.numbered.clear()
        return halted

    def _has_facts(self, slot: int) -> bool:
        return all(map(self.case.engine.store.kept, self.attributes[slot].members.values() or [slot]))

    def _undo(self) -> None:
        agenda = self.agenda
        log, agenda.log = agenda.log or [], None
        self.case.engine.restart()  # an interrupt may have caught a fact half given
        for place, (said, origin) in self._before.items():
            self.case.reset(*place, said, origin)
        self.case.engine.update()
        for match, values in reversed(log):
            agenda.set_spent(match, values)
        agenda.reseed()


class _Bulk:
    """One run's use of `compiler.bulk_firing`. The last firing that the run allows is left to be made singly."""

    def __init__(self, actor: Actor, most: int) -> None:
        self.actor, self.most = actor, most
        self.trying: dict[int, Callable[[Any, Iterator[Any]], tuple[int, Any]]] = {}
        self.resting = list(range(len(actor.actions)))  # those that could fire none when they were last tried

    def try_all(self) -> Bulk:
        while self.resting:
            number = self.resting.pop()
            self.trying[number] = partial(self._fire, number)
        return self.trying

    def _fire(self, number: int, first: Any, rest: Iterator[Any]) -> tuple[int, Any]:
        actor, case, count = self.actor, self.actor.case, len(self.actor.fired)
        agenda, engine, room = actor.agenda, case.engine, self.most - count - 1
        # An engine that measures coverage must see each update, and with two spellings of a text each starts afresh.
        possible = type(engine) is Engine and not case.spellings.respelled and room > 0
        if possible and (run := agenda.compiled.in_bulk(number)):
            matches = chain((first,), islice(rest, room - 1))
            kept = None if engine.moment else (actor._before, case.origins, TOLD)
            first = run(engine.store, matches, agenda, actor.fired, actor._apply, actor.origins[number], kept)
            engine.update()
        if len(actor.fired) == count:
            del self.trying[number]
            self.resting.append(number)
        return len(actor.fired) - count, first


def _step(case: Case, operation: ir.Operation, key: ir.Key, said: Any) -> str:
    words = case.words(english=False, updated=False)
    if operation.word == "retract":
        claims = [words.statement(operation.slot, ir.unpack(key), value) for value in said]
        return f"retract {', '.join(claims) or words.subject(operation.slot, ir.unpack(key))}"
    if operation.function:
        return f"call {case.engine.store.host.describe(operation.function.name, said)}"
    if operation.slot:
        return f"{operation.word} {words.fact(operation.slot, ir.unpack(key), said)}"
    return f'say "{said}"' if operation.word == "say" else operation.word
