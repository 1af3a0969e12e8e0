"""The state of one consultation: its given facts, where each came from, and the dialogue of its interview.

Every change of a fact ends in `Case._set`, which hands it to the engine. Beliefs follow at the next `engine.update()`:

    case.give(slot, (), 1.0)              a fact that is told
    pending = case.next()                 the interview finds a question
    case.reply(pending.inquiry, -1.0)     its answer is a fact too, which `back` can undo
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from educe.calculus.certainty import BEST
from educe.collector import collector_paused
from educe.compiler.schema import EMPTY
from educe.consultation.base import Base
from educe.consultation.spellings import CaseSpellings
from educe.engine.inquiries import FIRST, VALUE, Inquiry, Instances, WaitingRule, unwind
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault
from educe.names import fold
from educe.tms.jtms import Engine

if TYPE_CHECKING:
    from educe.consultation.actions import Actor
    from educe.engine.interview import Interview
    from educe.explain.proofs import Prover
    from educe.explain.wording import Words

T = TypeVar("T")

TOLD, ANSWERED, MADE = "given", "answered", "made by the interview"


class Pending(NamedTuple):
    inquiry: Inquiry
    waiting_rules: list[WaitingRule]
    goal: ir.Goal | None  # None if the question was called up by name


class Reply(NamedTuple):
    """A step of the interview: the instance that it made, if any, and what `back` must restore."""

    inquiry: Inquiry
    instance: ir.Key | None = None
    previous: Any = None

    @property
    def place(self) -> tuple[int, ir.Key]:
        """The fact that it gave."""
        return self.inquiry.slot, ir.pack(self.inquiry.arguments) if self.inquiry.kind == VALUE else self.instance


class Dialogue:
    """What only an interview needs, kept apart so that a forward run does not pay for it."""

    def __init__(self) -> None:
        self.instances = Instances()
        self.replies: list[Reply] = []
        self.answered: set[tuple[int, ir.Key]] = set()
        self.pending: Pending | None = None
        self.interview: Interview | None = None
        self.asked: list[Inquiry] = []


class Case:
    __slots__ = ("base", "engine", "spellings", "origins", "_dialogue", "unfit", "actor")

    def __init__(self, base: Base) -> None:
        self.base, self.engine = base, Engine(base)
        self.spellings = CaseSpellings(base.rulebase.spellings, base.unusual)
        self.origins: dict[tuple[int, ir.Key], str] = {}  # of the facts that were not simply told
        self._dialogue: Dialogue | None = None
        self.actor: Actor | None = None
        self.unfit: tuple[dict[str, Any], ...] = ()  # saved facts that the knowledge base no longer takes
        if base.rulebase.functions:
            from educe.compiler.host import Host

            self.engine.store.host = Host(base.functions, self.spellings, base.threshold)
        for fact in base.rulebase.facts:
            self._set(fact.slot, fact.key, fact.answer, fact.origin)

    def copy(self) -> Case:
        """The same facts, with no interview."""
        other = object.__new__(Case)
        other.base, other.engine, other.spellings = self.base, self.engine.copy(), self.spellings.copy()
        other.origins, other._dialogue, other.unfit, other.actor = self.origins.copy(), None, self.unfit, None
        if host := self.engine.store.host:
            other.engine.store.host = host.twin(other.spellings)
        return other

    @property
    def dialogue(self) -> Dialogue:
        if self._dialogue is None:
            self._dialogue = Dialogue()
        return self._dialogue

    @property
    def interviewing(self) -> bool:
        return self._dialogue is not None and self._dialogue.interview is not None

    def _end_group(self) -> None:
        """Close a group of facts that were given together, so that actions see the next as newer."""
        if self.actor:
            with suppress(Error):  # the next read reports it, unless this change is the cure
                self.engine.update()

    def words(self, english: bool = True, updated: bool = True) -> Words:
        from educe.explain.wording import Words

        if updated:
            self.engine.update()
        return Words(self.base, self.engine.store, self.spellings, english)

    def prover(self) -> Prover:
        from educe.explain.proofs import Prover

        self.engine.update(detailed=True)
        return Prover(self.words(), self.origin)

    # What a family's view reads

    @property
    def rulebase(self) -> ir.RuleBase:
        return self.base.rulebase

    def value(self, slot: int, key: ir.Key) -> Any:
        """Of an attribute that is not yes/no. A model's is its situation."""
        self.engine.update()
        return self.engine.store.get(slot, key)[BEST]

    def instances(self, slot: int) -> list[ir.Key]:
        """The arguments for which it has a value."""
        self.engine.update()
        return [key for key, cell in self.engine.store.items(slot) if cell[BEST]]

    def key_of(self, text: str) -> ir.Key | None:
        """The arguments of the attribute that the text reads, if it reads just one."""
        self.engine.update()
        read = self.base.queries.check("expression", text).node
        return (
            ir.pack(self.base.parts.arguments(self.engine.store, read.arguments, {})) if type(read) is ir.Read else None
        )

    def title(self, slot: int, key: ir.Key) -> str:
        return self.words(english=False).subject(slot, ir.unpack(key))

    # Facts

    def origin(self, slot: int, key: ir.Key) -> str:
        return self.origins.get((self.base.attributes[slot].owner, key), TOLD)

    def given(self, slot: int, key: ir.Key) -> Any:
        """A Fact's answer, or None."""
        store, members = self.engine.store, self.base.attributes[slot].members
        if not members:
            return store.ground.get(slot) if key == () else store.keyed.get(slot, EMPTY).get(key)
        cfs = {value: store.given(member).get(key) for value, member in members.items()}
        return None if set(cfs.values()) == {None} else tuple((value, cf) for value, cf in cfs.items() if cf)

    def facts(self) -> Iterator[ir.Fact]:
        store, attributes = self.engine.store, self.base.attributes
        places = ((attributes[slot].owner, key) for slot in (*store.ground, *store.keyed) for key in store.given(slot))
        return (ir.Fact(*place, self.given(*place), self.origin(*place)) for place in dict.fromkeys(places))

    def _set(self, slot: int, key: ir.Key, answer: Any, origin: str) -> None:
        """Replace all that is given about an attribute. An answer of None withdraws it."""
        if members := self.base.attributes[slot].members:
            cfs = dict(answer or ())
            for value, member in members.items():
                self.engine.give(member, key, 0.0 if answer == () else cfs.get(value))
        else:
            self.engine.give(slot, key, answer)
        if origin != TOLD and answer is not None:
            self.origins[slot, key] = origin
        elif self.origins:
            self.origins.pop((slot, key), None)

    def give(self, slot: int, key: ir.Key, answer: Any, origin: str = TOLD, same_group: bool = False) -> None:
        """A fact that only denies values joins what is given. Any other replaces it, as does a new parent."""
        if self.actor and not same_group:
            self._end_group()
        if type(key) is tuple and key and self.base.attributes[slot].role == ir.ENTITY and answer > 0:
            store = self.engine.store
            if self.base.attributes[slot].group >= 0:
                self.engine.update()
            for parent in list(store.cells[slot].get(key[0], ())):
                if parent != key[1] and store.given(slot).get((key[0], parent), 0) > 0:
                    self._set(slot, (key[0], parent), None, TOLD)
        if type(answer) is tuple and answer and answer[0][1] < 0 and all(cf < 0 for _, cf in answer):
            answer = tuple((dict(self.given(slot, key) or ()) | dict(answer)).items())
        self._set(slot, key, answer, origin)
        if self._dialogue:
            self._reopen()

    def give_all(self, facts: Iterable[ir.Fact], origin: str = TOLD) -> None:
        self._end_group()
        for fact in facts:
            self.give(fact.slot, fact.key, fact.answer, origin, True)

    def reset(self, slot: int, key: ir.Key, answer: Any, origin: str) -> None:
        """Put back what `given` gave."""
        self._set(slot, key, answer, origin)
        self._reopen()

    def appended(self, facts: Iterable[ir.Fact]) -> list[ir.Fact]:
        """The facts that add these readings to the ends of their series."""
        return [fact._replace(answer=self.extended(*fact[:3])) for fact in facts]

    def extended(self, slot: int, key: ir.Key, answer: Any) -> Any:
        earlier = self.given(slot, key)
        return ((earlier[0][0].extended(answer[0][0]), 1.0),) if earlier else answer

    def supply_today(self, today: date) -> None:
        """Give the date, if the knowledge base reads it and it is not given already."""
        attribute = self.base.attributes[self.base.rulebase.names.get("today", 0)]
        if (
            attribute.kind == ir.DATE
            and not attribute.labels
            and attribute.group < 0
            and self.given(attribute.slot, ()) is None
        ):
            self.give(attribute.slot, (), ((today, 1.0),), "the date of the consultation")

    def give_many(self, slot: int, answers: dict[ir.Key, Any]) -> None:
        """Facts about one attribute with arguments, which is no `any of`. They replace any that are given."""
        self._end_group()
        self.engine.give_many(slot, answers)
        for key in [key for other, key in self.origins if other == slot and key in answers]:
            del self.origins[slot, key]
        if self._dialogue:
            self._reopen()

    def withdraw(self, slot: int, key: ir.Key, values: Collection[ir.Value] = (), same_group: bool = False) -> bool:
        """Withdraw a given fact, or only what it says of some values. Says whether there was one."""
        if self.actor and not same_group:
            self._end_group()
        answer = self.given(slot, key)
        if answer is None:
            return False
        kept = tuple(pair for pair in answer if pair[0] not in values) if values else ()
        self._set(slot, key, kept or None, self.origin(slot, key) if kept else TOLD)
        if dialogue := self._dialogue:
            self._reopen()
            if not kept and (dialogue.answered or dialogue.replies):
                dialogue.answered.discard((slot, key))
                dialogue.replies = [r for r in dialogue.replies if r.place != (slot, key)]
        return True

    def withdraw_all(self, facts: Iterable[ir.Fact]) -> bool:
        self._end_group()
        found = [self.withdraw(f.slot, f.key, _named_values(f.answer), True) for f in facts]
        return any(found)

    def refresh(self, names: Collection[str], arguments: tuple[Any, ...] | None = None) -> None:
        """Forget what these functions of the host answered. Beliefs are drawn afresh at the next read."""
        answers = self.engine.store.host.answers
        for call in [call for call in answers if call[0] in names and arguments in (None, call[1])]:
            del answers[call]
        self.engine.restart()
        self._reopen()

    # The interview

    def _reopen(self) -> None:
        """A change that is no answer to the open question may reopen anything."""
        dialogue = self.dialogue
        dialogue.pending = None
        if dialogue.interview:
            dialogue.interview.forget()

    def next(self, name_first: Callable[[Inquiry], ir.Value | None] | None = None) -> Pending | None:
        """The open question. `name_first` may name an instance that is made without asking."""
        dialogue = self.dialogue
        if dialogue.interview is None:
            from educe.engine.interview import Interview

            dialogue.interview = Interview(self.engine, self.base.askability, dialogue.instances, dialogue.answered)
        while dialogue.pending is None:
            self.engine.update()
            with collector_paused():
                found = dialogue.interview.next()
            if found is None:
                return None
            dialogue.pending = Pending(*unwind(found[0]), found[1])
            if dialogue.pending.inquiry.kind == FIRST:
                self.offer(dialogue.pending.inquiry, True, name_first(dialogue.pending.inquiry) if name_first else None)
        return dialogue.pending

    def reply(self, inquiry: Inquiry, answer: Any) -> None:
        """Answer a question about an attribute."""
        self._end_group()
        dialogue, key = self.dialogue, ir.pack(inquiry.arguments)
        if (inquiry.slot, key) not in dialogue.answered:
            dialogue.replies.append(Reply(inquiry, None, self.given(inquiry.slot, key)))
        dialogue.answered.add((inquiry.slot, key))
        dialogue.asked.append(inquiry)
        sought, dialogue.pending = dialogue.pending and dialogue.pending.goal, None
        self._set(inquiry.slot, key, answer, ANSWERED)
        if key != () or not sought:  # a new instance or binding may open questions that were out of reach
            self._reopen()
        elif dialogue.interview:
            dialogue.interview.note_answer(inquiry)

    def offer(self, inquiry: Inquiry, accepted: bool, name: ir.Value | None = None) -> None:
        """Answer whether there is an instance, or another."""
        dialogue, entity = self.dialogue, self.base.attributes[inquiry.slot]
        instance = None
        if accepted:
            taken = {ir.unpack(key)[0] for key, _ in self.engine.store.items(inquiry.slot)}
            if name in taken:
                raise Fault(0, f"there is a {entity.name} of that name already", "Choose another name.")
            if name is None:
                written = next(text for n in count(1) if fold(text := f"{entity.name}-{n}") not in taken)
                self.spellings.setdefault(name := fold(written), written)
            instance = ir.pack((name, *inquiry.arguments))
            self._set(inquiry.slot, instance, 1.0, MADE if inquiry.kind == FIRST else ANSWERED)
        dialogue.replies.append(
            Reply(inquiry, instance, dialogue.instances.offers.get((inquiry.slot, inquiry.arguments)))
        )
        dialogue.instances.offers[inquiry.slot, inquiry.arguments] = accepted
        self._reopen()

    def back(self) -> Inquiry | None:
        """Undo the last answer, with the instances that were made after it."""
        dialogue = self.dialogue
        if all(reply.inquiry.kind == FIRST for reply in dialogue.replies):
            return None
        last = max(number for number, reply in enumerate(dialogue.replies) if reply.inquiry.kind != FIRST)
        undone = dialogue.replies[last:]
        try:
            self._take_back(last, undone)
        except KeyboardInterrupt:
            self.engine.restart()
            self._take_back(last, undone)
            raise
        return undone[0].inquiry

    def _take_back(self, kept: int, undone: list[Reply]) -> None:
        dialogue = self.dialogue
        for inquiry, instance, previous in reversed(undone):
            if inquiry.kind == VALUE:
                key = ir.pack(inquiry.arguments)
                stated = self.base.stated.get((inquiry.slot, key))
                self._set(inquiry.slot, key, previous, stated.origin if stated and stated.answer == previous else TOLD)
                dialogue.answered.discard((inquiry.slot, key))
            else:
                if instance is not None:
                    self._set(inquiry.slot, instance, None, TOLD)
                dialogue.instances.offers.pop((inquiry.slot, inquiry.arguments), None)
                if previous is not None:
                    dialogue.instances.offers[inquiry.slot, inquiry.arguments] = previous
        del dialogue.replies[kept:]
        dialogue.asked = [asked for asked in dialogue.asked if asked != undone[0].inquiry]
        self._reopen()


def _named_values(answer: Any) -> list[ir.Value]:
    """The values that `retract x is v` names. An `any of` fact also lists those that it leaves out."""
    pairs = answer if type(answer) is tuple else ()
    return [value for value, cf in pairs if cf > 0] or [value for value, _ in pairs]


# Ctrl-C may come in the middle of a change. These mend the case, and cost nothing until then.


def whole(case: Case, change: Callable[..., T], *arguments: Any) -> T:
    """Make a change, and make it again if it is interrupted. It must do no harm twice."""
    try:
        return change(*arguments)
    except KeyboardInterrupt:
        finish(case, change, *arguments)
        raise


def finish(case: Case, change: Callable[..., object], *arguments: Any) -> None:
    actor, case.actor = case.actor, None  # or it would first bring beliefs up to date, which may be what was stopped
    try:
        case.engine.restart()
        change(*arguments)
    finally:
        case.actor = actor
