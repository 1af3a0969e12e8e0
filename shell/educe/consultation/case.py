"""The state of one consultation: its given facts, where each came from, and the dialogue of its interview.

Every change of a fact ends in `Case._set`, which hands it to the engine. Beliefs follow at the next `engine.update()`:

    case.give(slot, (), 1.0)              a fact that is told
    pending = case.next()                 the interview finds a question
    case.reply(pending.inquiry, -1.0)     its answer is a fact too

What a user does comes here through `history`, which can undo it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

from educe.calculus.certainty import BEST
from educe.collector import collector_paused
from educe.compiler.schema import EMPTY
from educe.consultation.base import Base
from educe.consultation.moves import OFFER, History, Mark, Move, Place, Was, topic
from educe.consultation.spellings import CaseSpellings
from educe.engine.inquiries import FIRST, VALUE, Inquiry, Instances, WaitingRule, unwind
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.values import arguments_of
from educe.language.sources import Fault
from educe.tms.jtms import FRESH, Engine
from educe.translation import Language
from educe.tuples import NamedTuple

if TYPE_CHECKING:
    from educe.consultation.actions import Actor
    from educe.engine.interview import Interview
    from educe.explain.proofs import Prover
    from educe.explain.wording import Words

T = TypeVar("T")

TOLD, ANSWERED, MADE = "given", "answered", "made by the interview"
CLOCK = "the date of the consultation"


class Pending(NamedTuple):
    inquiry: Inquiry
    waiting_rules: list[WaitingRule]
    goal: ir.Goal | None  # None if the question was called up by name


class Reply(NamedTuple):
    """A step of the interview: the instance that it made, if any."""

    inquiry: Inquiry
    instance: ir.Key | None = None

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
        self.acting = False  # a firing is under way, which tells the interview of its changes itself
        self.numbered: dict[int, int] = {}  # by entity, a number below which no name is free for a new instance

    def drop(self, unwanted: Callable[[Reply], bool]) -> None:
        """Forget some replies, so that their questions may be put again."""
        self.replies = [reply for reply in self.replies if not unwanted(reply)]
        offers = (reply for reply in self.replies if reply.inquiry.kind != VALUE)
        self.instances.offers = {topic(reply.inquiry): reply.instance is not None for reply in offers}


class Case:
    __slots__ = ("base", "engine", "spellings", "origins", "_dialogue", "unfit", "actor", "history")

    def __init__(self, base: Base) -> None:
        self.base, self.engine = base, Engine(base)
        self.spellings = CaseSpellings(base.rulebase.spellings, base.unusual, self.engine.store)
        self.origins: dict[tuple[int, ir.Key], str] = {}  # of the facts that were not simply told
        self._dialogue: Dialogue | None = None
        self.actor: Actor | None = None
        self.history: History | None = None  # from the first question on
        self.unfit: tuple[dict[str, Any], ...] = ()  # saved facts that the knowledge base no longer takes
        if base.rulebase.functions:
            from educe.compiler.host import Host

            self.engine.store.host = Host(base.functions, self.spellings, base.threshold)
        for fact in base.rulebase.facts:
            self._set(fact.slot, fact.key, fact.answer, fact.origin)

    def copy(self, base: Base | None = None) -> Case:
        """The same facts, with no interview."""
        other = object.__new__(Case)
        other.base, other.engine = base or self.base, self.engine.copy(base)
        other.spellings = self.spellings.copy(other.engine.store)
        other.origins, other._dialogue, other.unfit, other.actor = self.origins.copy(), None, self.unfit, None
        other.history = None
        if host := self.engine.store.host:
            other.engine.store.host = host.twin(other.spellings)
        return other

    def ready_for(self, text: Any) -> Case:
        """Itself or, if the query has a `without` that no rule has, a copy to be read and thrown away."""
        if (base := self.base.ready_for(text)) is self.base:
            return self
        other = self.copy(base)
        other._dialogue, other.actor = self._dialogue, self.actor
        return other

    @property
    def dialogue(self) -> Dialogue:
        if self._dialogue is None:
            self._dialogue = Dialogue()
        return self._dialogue

    def end_group(self) -> None:
        """Close a group of facts that were given together, so that actions see the next as newer."""
        if self.actor:
            self.actor.halted = False
            with suppress(Error):  # the next read reports it, unless this change is the cure
                self.engine.update()

    @property
    def language(self) -> Language:
        return self.base.language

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
        attributes = self.base.attributes
        return self.origins.get((attributes[attributes[slot].shares or slot].owner, key), TOLD)

    def copied(self, slot: int, key: ir.Key) -> bool:
        """Whether an action has put there what a server's client may not see."""
        return self.rulebase.hides(slot) and self.actor is not None and self.origin(slot, key) in self.actor.origins

    def given(self, slot: int, key: ir.Key) -> Any:
        """A Fact's answer, or None."""
        store, members = self.engine.store, self.base.attributes[slot].members
        if not members:
            return store.ground.get(slot) if key == () else store.keyed.get(slot, EMPTY).get(key)
        cfs = {value: store.kept(member).get(key) for value, member in members.items()}
        return None if set(cfs.values()) == {None} else tuple((value, cf) for value, cf in cfs.items() if cf)

    def facts(self) -> Iterator[ir.Fact]:
        store, attributes = self.engine.store, self.base.attributes
        places = ((attributes[slot].owner, key) for slot in (*store.ground, *store.keyed) for key in store.kept(slot))
        return (ir.Fact(*place, self.given(*place), self.origin(*place)) for place in dict.fromkeys(places))

    def _set(self, slot: int, key: ir.Key, answer: Any, origin: str) -> None:
        """Replace all that is given about an attribute. An answer of None withdraws it."""
        if (history := self.history) and (slot, key) not in history.before:
            position = history.positions(slot, self.engine.store.kept(slot)).get(key, 0) if key != () else 0
            history.before[slot, key] = Was(self.given(slot, key), self.origin(slot, key), position)
        if members := self.base.attributes[slot].members:
            cfs = dict(answer or ())
            for value, member in members.items():
                self.engine.give(member, key, 0.0 if answer == () else cfs.get(value))
        else:
            self.engine.give(slot, key, answer)
        if answer is None:
            self.spellings.note_withdrawal(key)
        if self.spellings.respelled:
            self._spell_afresh()
        if origin != TOLD and answer is not None:
            self.origins[slot, key] = origin
        elif self.origins:
            self.origins.pop((slot, key), None)

    def _spell_afresh(self) -> None:
        """Two spellings of a text are one value to the engine, so a conclusion that copied the first would keep it."""
        if self.engine.state != FRESH and self.base.copies_texts:
            self.engine.restart()

    def give(self, slot: int, key: ir.Key, answer: Any, origin: str = TOLD, same_group: bool = False) -> None:
        """A fact that only denies values joins what is given. Any other replaces it, as does a new parent."""
        if self.actor and not same_group:
            self.end_group()
        if type(key) is tuple and key and self.base.attributes[slot].role == ir.ENTITY and answer > 0:
            store = self.engine.store
            if self.base.attributes[slot].group >= 0:
                self.engine.update()
            for parent in list(store.cells[slot].get(key[0], ())):
                if parent != key[1] and store.kept(slot).get((key[0], parent), 0) > 0:
                    self._set(slot, (key[0], parent), None, TOLD)
        if type(answer) is tuple and answer and answer[0][1] < 0:
            answer = self.joined(slot, key, answer)
        self._set(slot, key, answer, origin)
        if self._dialogue:
            self.reopen()

    def put(self, fact: ir.Fact) -> None:
        """As `give`, for a fact that holds all that is given there."""
        if type(fact.answer) is tuple:
            self.reset(*fact)
        else:
            self.give(*fact, same_group=True)

    def joined(self, slot: int, key: ir.Key, answer: Any) -> Any:
        """What would be given once this is."""
        if type(answer) is tuple and answer and all(cf < 0 for _, cf in answer):
            return tuple((dict(self.given(slot, key) or ()) | dict(answer)).items())
        return answer

    def give_all(self, facts: Iterable[ir.Fact]) -> None:
        self.end_group()
        for fact in facts:
            self.give(fact.slot, fact.key, fact.answer, fact.origin or TOLD, True)

    def reset(self, slot: int, key: ir.Key, answer: Any, origin: str) -> None:
        """Put back what `given` gave."""
        self._set(slot, key, answer, origin)
        self.reopen()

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
            and not attribute.concluded
            and self.given(attribute.slot, ()) is None
        ):
            self.give(attribute.slot, (), ((today, 1.0),), CLOCK)
            if self.history:  # it is no move of the user's, so going back leaves it
                self.history.before.pop((attribute.slot, ()), None)

    def give_many(self, slot: int, answers: dict[ir.Key, Any]) -> None:
        """Facts about one attribute with arguments, which is no `any of`. They replace any that are given."""
        self.end_group()
        self.engine.give_many(slot, answers)
        if self.spellings.respelled:
            self._spell_afresh()
        for key in [key for other, key in self.origins if other == slot and key in answers]:
            del self.origins[slot, key]
        if self._dialogue:
            self.reopen()

    def withdraw(self, slot: int, key: ir.Key, values: Collection[ir.Value] = (), same_group: bool = False) -> bool:
        """Withdraw a given fact, or only what it says of some values. Says whether there was one."""
        if self.actor and not same_group:
            self.end_group()
        answer = self.given(slot, key)
        if answer is None:
            return False
        kept = tuple(pair for pair in answer if pair[0] not in values) if values else ()
        self._set(slot, key, kept or None, self.origin(slot, key) if kept else TOLD)
        if self._dialogue:
            self.reopen()
            if not kept:
                self._unask(slot, key)
        if type(answer) is float and answer > 0 and self.base.attributes[slot].role == ir.ENTITY:
            self._dissolve(slot, key)
        return True

    def _unask(self, slot: int, key: ir.Key) -> None:
        if (slot, key) in self.dialogue.answered or self.base.attributes[slot].role == ir.ENTITY:
            self.dialogue.answered.discard((slot, key))
            self.dialogue.drop(lambda reply: reply.place == (slot, key))

    def _dissolve(self, entity: int, key: ir.Key) -> None:
        """An instance takes with it its children, and all that was said about it but by the knowledge base."""
        attributes, name = self.base.attributes, ir.unpack(key)[0]
        for place in self.about(entity, name):
            stated = self.base.stated.get(place)
            self.withdraw(*place, same_group=True)
            if stated and attributes[stated.slot].role != ir.ENTITY:
                self._set(*stated)
        if self._dialogue:
            self._dialogue.drop(
                lambda reply: (
                    reply.inquiry.kind != VALUE
                    and (attributes[reply.inquiry.slot].parent, reply.inquiry.arguments) == (entity, (name,))
                )
            )

    def about(self, entity: int, name: ir.Value) -> list[Place]:
        """The given facts that have this name in the entity's place."""
        found: list[Place] = []
        for attribute, position in self.base.about.get(entity, ()):
            for slot in attribute.members.values() or [attribute.slot]:
                given = self.engine.store.kept(slot)
                keys = (
                    given.keys() & {name} if len(attribute.labels) == 1 else [k for k in given if k[position] == name]
                )
                found += [(attribute.slot, key) for key in keys]
        return list(dict.fromkeys(found))

    def belongings(self, slot: int, key: ir.Key) -> list[Place]:
        """The given facts about an instance and its descendants. Any other fact has none."""
        if self.base.attributes[slot].role != ir.ENTITY or (self.given(slot, key) or 0) <= 0:
            return []
        return [each for place in self.about(slot, ir.unpack(key)[0]) for each in (place, *self.belongings(*place))]

    def descendants(self, slot: int, key: ir.Key) -> list[Place]:
        return [place for place in self.belongings(slot, key) if self.base.attributes[place[0]].role == ir.ENTITY]

    def remainder(self, named: ir.Fact) -> ir.Fact | None:
        """What a user's `retract` leaves of a given fact: its other values, or the knowledge base's own, or None."""
        slot, key = named[:2]
        if (answer := self.given(slot, key)) is None:
            return None
        values, now = _named_values(named.answer), ir.Fact(slot, key, answer, self.origin(slot, key))
        if values and (kept := tuple(pair for pair in answer if pair[0] not in values)):
            return now._replace(answer=kept)
        stated = self.base.stated.get((slot, key))
        return stated if stated and stated != now else now._replace(answer=None)

    def remove(self, remainders: Iterable[ir.Fact], declined: Inquiry | None = None) -> None:
        """Leave only these of some facts, and forget a no to "is there another?"."""
        for fact in remainders:
            if fact.answer is None:
                self.withdraw(fact.slot, fact.key, same_group=True)
                continue
            self.reset(*fact)
            if fact == self.base.stated.get(fact[:2]):
                self._unask(fact.slot, fact.key)
        if declined:
            self.dialogue.drop(lambda reply: reply.instance is None and topic(reply.inquiry) == topic(declined))
            self.reopen()

    def refresh(self, names: Collection[str], arguments: tuple[Any, ...] | None = None) -> None:
        """Forget what these functions of the host answered. Beliefs are drawn afresh at the next read."""
        answers = self.engine.store.host.answers
        for call in [call for call in answers if call[0] in names and arguments in (None, call[1])]:
            del answers[call]
        self.engine.restart()
        self.reopen()

    # The interview

    def begin(self) -> History:
        """From here on, changes can be undone."""
        if self.history is None:
            self.history = History(self.actor.mark() if self.actor else Mark())
        return self.history

    def rewind(self) -> None:
        """Return to where the history began."""
        history, keyed = self.begin(), self.engine.store.keyed
        restored = {slot for (slot, key), was in history.before.items() if was.answer is not None and key != ()}
        orders = {slot: history.positions(slot, keyed.get(slot, ())) for slot in restored}
        for place, was in history.before.items():
            self._set(*place, was.answer, was.origin)
        for slot, order in orders.items():
            if slot in keyed:  # an `any of` keeps its facts under its members
                keyed[slot] = {key: keyed[slot][key] for key in order if key in keyed[slot]} | keyed[slot]
        # Beliefs would keep their old order, which is the order in which instances are asked about.
        if orders or self.actor or any(self.base.attributes[slot].role == ir.ENTITY for slot, _ in history.before):
            self.engine.restart()
        history.before, self._dialogue = {}, None
        if self.actor:
            self.actor.rewind(history)

    def reopen(self) -> None:
        """A change that is no answer to the open question may reopen anything."""
        dialogue = self.dialogue
        dialogue.pending = None
        if dialogue.acting:
            return
        dialogue.numbered.clear()
        if dialogue.interview:
            dialogue.interview.forget()

    def next(self, name_first: Callable[[Inquiry], ir.Value | None] | None = None) -> Pending | None:
        """The open question. `name_first` may name an instance that is made without asking."""
        dialogue, history = self.dialogue, self.history or self.begin()
        if dialogue.interview is None:
            from educe.engine.interview import Interview

            dialogue.interview = Interview(self.engine, self.base.askability, dialogue.instances, dialogue.answered)
        while dialogue.pending is None:
            # A detailed start never fuses the rules, which would hold up the question.
            self.engine.update(detailed=self.engine.state == FRESH and self.base.slow_to_fuse and not self.base.fused)
            with collector_paused():
                found = dialogue.interview.next()
            if found is None:
                return None
            dialogue.pending = Pending(*unwind(found[0]), found[1])
            if (inquiry := dialogue.pending.inquiry).kind != FIRST:
                break
            if history.first:
                history.first(inquiry)
            else:
                instance = self.instance(inquiry, name_first(inquiry) if name_first else None)
                history.moves.append(Move(OFFER, (instance,), inquiry))
                self.offer(inquiry, instance)
        return dialogue.pending

    def reply(self, inquiry: Inquiry, answer: Any) -> None:
        """Answer a question about an attribute."""
        dialogue, key = self.dialogue, ir.pack(inquiry.arguments)
        pending, dialogue.pending = dialogue.pending, None
        if type(answer) is float and answer <= 0 and self.base.attributes[inquiry.slot].role == ir.ENTITY:
            self.withdraw(inquiry.slot, key, same_group=True)
        if (inquiry.slot, key) not in dialogue.answered:
            dialogue.replies.append(Reply(inquiry))
        dialogue.answered.add((inquiry.slot, key))
        dialogue.asked.append(inquiry)
        self._set(inquiry.slot, key, answer, ANSWERED)
        if dialogue.interview and pending and pending.goal and pending.inquiry == inquiry:
            dialogue.interview.note_answer(inquiry)
        else:
            self.reopen()

    def instance(self, inquiry: Inquiry, name: ir.Value | None = None) -> ir.Fact:
        """The fact that a yes to "is there another?" would give."""
        entity = self.base.attributes[inquiry.slot]
        cells = self.engine.store.cells[inquiry.slot]  # with a parent, each name has a row, which may be empty
        if cells.get(name, EMPTY) != EMPTY:
            raise Fault(0, f"there is a {entity.name} of that name already", "Choose another name.")
        if name is None:
            numbers = count(self.dialogue.numbered.get(entity.slot, 1))
            names = ((n, arguments_of(entity, [f"{entity.name}-{n}"], {})[0]) for n in numbers)
            # A file of format 1 may still hold the answers about an instance that is gone.
            number = self.dialogue.numbered[entity.slot] = next(
                n
                for n, each in names
                if cells.get(each, EMPTY) == EMPTY and self.dialogue.answered.isdisjoint(self.about(entity.slot, each))
            )
            (name,) = arguments_of(entity, [f"{entity.name}-{number}"], self.spellings)
        origin = MADE if inquiry.kind == FIRST else ANSWERED
        return ir.Fact(inquiry.slot, ir.pack((name, *inquiry.arguments)), 1.0, origin)

    def offer(self, inquiry: Inquiry, instance: ir.Fact | None) -> None:
        """Answer whether there is an instance, or another."""
        dialogue = self.dialogue
        pending, dialogue.pending = dialogue.pending, None
        if instance:
            self._set(*instance)
        dialogue.replies.append(Reply(inquiry, instance.key if instance else None))
        dialogue.instances.offers[topic(inquiry)] = instance is not None
        if dialogue.interview and pending and pending.inquiry == inquiry:
            dialogue.interview.note_offer(inquiry, ir.unpack(instance.key) if instance else None)
        else:
            self.reopen()


def pairs(answer: Any) -> Sequence[tuple[Any, float]]:
    """A fact's values, each with its CF."""
    return answer if type(answer) is tuple else [(answer > 0, abs(answer))] if answer else []


def _named_values(answer: Any) -> list[ir.Value]:
    """The values that `retract x is v` names. An `any of` fact also lists those that it leaves out."""
    named = answer if type(answer) is tuple else ()
    return [value for value, cf in named if cf > 0] or [value for value, _ in named]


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
