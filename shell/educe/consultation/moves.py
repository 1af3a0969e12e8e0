"""The log of what the user has done since the interview began, and what it comes to once corrections are folded in.

    the log           start, member = yes, qty = 2, correct member = no
    what stands       start, member = no, qty = 2

`history` makes the moves and replays them.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from educe.engine.inquiries import FIRST, VALUE, Inquiry
from educe.language.ir import rulebase as ir
from educe.tuples import NamedTuple

if TYPE_CHECKING:
    from educe.engine.agenda import Match, Seed

START, ANSWER, OFFER, TELL, APPEND, REMOVE = "start", "answer", "offer", "tell", "append", "remove"

Place = tuple[int, ir.Key]
Topic = tuple[int, tuple[Any, ...]]  # an attribute and its arguments, or an entity and its parent


class Move(NamedTuple):
    """An offer's fact is the instance that it made, if any. A removal's facts hold what the knowledge base itself
    states, if that comes back; its inquiry is a "no more" that it takes back."""

    kind: str
    facts: tuple[ir.Fact, ...] = ()
    inquiry: Inquiry | None = None
    corrects: bool = False  # it takes the place of an earlier move, and does not follow it
    runs: tuple[int | None, ...] = ()  # the runs of actions that came next, each with its most firings

    @property
    def automatic(self) -> bool:
        return self.kind == START or (self.kind == OFFER and self.inquiry is not None and self.inquiry.kind == FIRST)

    @property
    def is_reply(self) -> bool:
        return self.kind in (ANSWER, OFFER) and not self.corrects

    def without(self, places: Collection[Place]) -> Move:
        return self._replace(facts=tuple(fact for fact in self.facts if fact[:2] not in places))


def topic(inquiry: Inquiry) -> Topic:
    return inquiry.slot, inquiry.arguments


class Was(NamedTuple):
    answer: Any
    origin: str
    position: int = 0  # among its attribute's facts, whose order decides between instances and between matches


class Mark(NamedTuple):
    """How the actions stood."""

    spent: Sequence[Match] = ()
    seeds: Sequence[Seed] = ()
    said: int = 0
    failures: int = 0


class History:
    def __init__(self, mark: Mark) -> None:
        self.moves, self.mark = [Move(START)], mark
        self.before: dict[Place, Was] = {}  # at the start, for each fact that has changed since
        self.undone: dict[Topic, Move] = {}  # answers that were taken back, until their questions are answered again
        self.early = False  # some answer stands that the interview has not come to, so the next may belong before it
        # The host's functions that actions have called, each as it is written, with how it failed or "".
        self.calls: list[tuple[str, str]] = []
        self.spare: dict[str, list[str]] = {}  # those whose firings were undone. A firing uses one before it calls.
        self.recalling = False  # the firings have happened before, so their calls have been made
        self.first: Callable[[Inquiry], object] | None = None  # in a replay, gives an instance that is not asked for
        self._positions: dict[int, dict[ir.Key, int]] = {}

    def positions(self, slot: int, keys: Iterable[ir.Key]) -> dict[ir.Key, int]:
        """An attribute's facts in the order that they had at the start. `keys` are those that it has now."""
        if slot not in self._positions:
            order = [key for key in keys if (slot, key) not in self.before]
            changed = {key: was for (each, key), was in self.before.items() if each == slot and was.answer is not None}
            for key in sorted(changed, key=lambda key: changed[key].position):
                order.insert(changed[key].position, key)
            self._positions[slot] = {key: number for number, key in enumerate(order)}
        return self._positions[slot]


def owners(attribute: ir.Attribute, arguments: tuple[Any, ...]) -> Iterable[tuple[int, ir.Value]]:
    """The instances that a fact is about, each as its entity and its name."""
    entities = (0, attribute.parent) if attribute.role == ir.ENTITY else attribute.entities
    return zip(entities, arguments, strict=False)


def standing(moves: Sequence[Move], attributes: Sequence[ir.Attribute]) -> list[Move]:
    """The moves that would have come to the same with no correction. One that corrects a fact which was there
    from the start goes before START."""
    kept: list[Move] = []
    for move in moves:
        if not move.corrects:
            kept.append(move)
            continue
        if move.kind == REMOVE and move.inquiry:
            declined = (OFFER, (), topic(move.inquiry))
            kept = [each for each in kept if not each.inquiry or (*each[:2], topic(each.inquiry)) != declined]
        for fact in move.facts:
            if attributes[fact.slot].role == ir.ENTITY and move.kind != TELL and (fact.answer or 0) <= 0:
                kept = _without_instance(kept, fact, attributes)
            _correct(kept, move._replace(facts=(fact,), runs=()))
        if move.runs:
            kept.append(Move(TELL, runs=move.runs))
    return kept


def _correct(kept: list[Move], move: Move) -> None:
    """Put it where its fact was last given. Readings that were appended since go with the old fact."""
    fact, place = move.facts[0], move.facts[0][:2]
    touching = [number for number, each in enumerate(kept) if any(f[:2] == place for f in each.facts)]
    while touching and kept[touching[-1]].kind == APPEND:
        number = touching.pop()
        kept[number] = kept[number].without([place])
    if not touching:
        kept.insert(0, move)
    elif (last := kept[number := touching[-1]]).kind == REMOVE:
        kept.insert(number + 1, move)
    elif last.is_reply and fact.answer is None:
        del kept[number]
    elif last.is_reply and (
        fact.answer > 0 if last.kind == OFFER else move.kind != REMOVE or fact.origin == last.facts[0].origin
    ):
        kept[number] = last._replace(facts=move.facts)
    else:
        kept[number : number + 1] = [move, Move(TELL, last.without([place]).facts, runs=last.runs)]


def _without_instance(kept: list[Move], instance: ir.Fact, attributes: Sequence[ir.Attribute]) -> list[Move]:
    """Leave out all that was said about it."""
    gone, left = (instance.slot, ir.unpack(instance.key)[0]), []
    for move in kept:
        if inquiry := move.inquiry:
            arguments = inquiry.arguments if inquiry.kind == VALUE else (None, *inquiry.arguments)
            if gone in owners(attributes[inquiry.slot], arguments):
                continue
        left.append(move.without([f[:2] for f in move.facts if gone in owners(attributes[f.slot], ir.unpack(f.key))]))
    return left
