"""Makes the user's changes to a case, and takes them back.

Until the first question a change is simply made. From then on it is also logged, as a `Move`. Facts and beliefs could
be undone one by one, but what actions did depends on the order of all that came before. So there is one way back:

    back              drops the last move, returns to the start, and makes the others again
    a correction      is logged; if there are actions, the interview is then held again, with the answers that stand

So a case is always what a fresh interview would make of its answers. Only a `call` cannot be undone, and it is not
made twice.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from itertools import groupby

from educe.consultation import periods
from educe.consultation.case import ANSWERED, CLOCK, TOLD, Case, whole
from educe.consultation.moves import ANSWER, APPEND, OFFER, REMOVE, START, TELL, Move, Topic, standing, topic
from educe.consultation.unneeded import Unneeded
from educe.engine.inquiries import Inquiry
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.series import check_follows
from educe.translation import _, in_its_language

# Moves


def answer(case: Case, inquiry: Inquiry, said: object, asked: bool = True) -> None:
    """`asked` is false for a question that was called up by name."""
    fact = ir.Fact(inquiry.slot, ir.pack(inquiry.arguments), said, ANSWERED)
    _permit(case, [fact])
    _check_dates(case, [fact])
    _check_nevers(case, fact)
    if not asked and case.origin(*fact[:2]) == CLOCK and said == ((date.today(), 1.0),) != case.given(*fact[:2]):
        renew_today(case, date.today())  # and not an answer, or it would never be stale again
        return
    _make(case, Move(ANSWER, (fact,), inquiry, not asked and _correctable(case, fact)), asked)


def offer(case: Case, inquiry: Inquiry, accepted: bool, name: ir.Value | None = None) -> None:
    """Answer whether there is an instance, or another."""
    facts = (case.instance(inquiry, name),) if accepted else ()
    for fact in facts:
        _check_nevers(case, fact)
    _make(case, Move(OFFER, facts, inquiry))


def tell(case: Case, facts: Sequence[ir.Fact]) -> None:
    """A fact in place of an answer or the date corrects it. Any other is news, and earlier firings stand."""
    _permit(case, facts)
    _check_dates(case, facts)
    if case.history is None:
        whole(case, case.give_all, facts)
    elif facts:
        facts = [fact._replace(origin=fact.origin or TOLD) for fact in facts]
        joined = tuple(f if case.copied(*f[:2]) else f._replace(answer=case.joined(*f[:3])) for f in facts)
        corrects = any(fact[:2] in case.dialogue.answered or case.origin(*fact[:2]) == CLOCK for fact in facts)
        _make(case, Move(TELL, joined, corrects=corrects))


def append(case: Case, readings: Sequence[ir.Fact]) -> None:
    _permit(case, readings)
    _check_dates(case, readings)
    for fact in readings:
        if fact.answer[0][0].clock and (earlier := case.given(*fact[:2])):
            check_follows(case.base.attributes[fact.slot], earlier[0][0], fact.answer[0][0])
    if case.history is None:
        whole(case, case.give_all, case.appended(readings))
    else:
        _make(case, Move(APPEND, tuple(readings)))


def retract(case: Case, named: Sequence[ir.Fact], slip: bool = False) -> bool:
    """Withdraw facts, or the values that they name, and say whether any was given. An answer was never given; with
    `slip`, nor was any other fact. Where one replaced the knowledge base's own, that comes back."""
    facts = [left for fact in named if (left := case.remainder(fact))]
    children = [ir.Fact(*place, None) for fact in facts for place in case.descendants(*fact[:2])]
    _permit(case, [*named, *children])
    if case.history is None:
        case.end_group()
        whole(case, case.remove, facts)
    elif facts:
        replied = {reply.place for reply in case.dialogue.replies}
        corrects = any(
            (slip and _correctable(case, fact)) or not replied.isdisjoint([fact[:2], *case.belongings(*fact[:2])])
            for fact in facts
        )
        _make(case, Move(REMOVE, (*facts, *children), corrects=corrects))
    return bool(facts)


def reopen(case: Case, inquiry: Inquiry) -> None:
    """Take back a no to "is there another?"."""
    _make(case, Move(REMOVE, (), inquiry, True))


def supply_today(case: Case, today: date) -> None:
    if case.rulebase.relative_dates:
        periods.check_given(case, periods.today_of(case, clock=today))
    case.supply_today(today)


def stale_today(case: Case, today: date) -> date | None:
    """The date that was supplied to the case, if it is not `today`."""
    slot = case.rulebase.names.get("today")
    said = case.given(slot, ()) if slot and case.origin(slot, ()) == CLOCK else None
    return said[0][0] if said and said[0][0] != today else None


@in_its_language
def stale_notice(case: Case, today: date) -> dict[str, str] | None:
    if not (saved := stale_today(case, today)):
        return None
    text = _("This consultation advises for {saved}, but today is {today}.").format(
        saved=case.language.day(saved), today=case.language.day(today)
    )
    return {"saved": str(saved), "today": str(today), "text": text}


def renew_today(case: Case, today: date) -> None:
    if stale_today(case, today):
        fact = ir.Fact(case.rulebase.names["today"], (), ((today, 1.0),), CLOCK)
        _check_dates(case, [fact])
        case.begin()
        _make(case, Move(TELL, (fact,), corrects=True))


def _check_dates(case: Case, facts: Sequence[ir.Fact]) -> None:
    if case.rulebase.relative_dates:
        periods.check(case, facts)


def _permit(case: Case, facts: Iterable[ir.Fact]) -> None:
    if privacy := case.base.rulebase.privacy:
        for fact in facts:
            privacy.check_change(fact.slot, fact.key)


def _check_nevers(case: Case, fact: ir.Fact) -> None:
    if case.rulebase.nevers and fact.slot in case.base.objections:
        from educe.consultation.objections import check

        check(case, fact)


def _correctable(case: Case, fact: ir.Fact) -> bool:
    """Whether what is given there came from the user or the knowledge base, and not from an action."""
    if fact[:2] in case.dialogue.answered:
        return True
    return case.given(*fact[:2]) is not None and not (case.actor and case.origin(*fact[:2]) in case.actor.origins)


def _make(case: Case, move: Move, asked: bool = True) -> None:
    """A move that is interrupted was not made."""
    history, pending = case.begin(), case.dialogue.pending
    moves, count = history.moves, len(history.moves)
    again = case.actor and (move.corrects or (move.is_reply and (history.early or not asked)))
    if again and move.is_reply and any(None in each.runs for each in moves):
        move = move._replace(runs=(None,))  # as after the other answers, some of which may now follow it
    try:
        if move.kind == ANSWER and case.base.attributes[move.facts[0].slot].kind in (ir.TEXT, ir.CODE):
            history.moves = _erased(moves, move.facts[0])
        history.moves.append(move)
        if again:
            replay(case)
        else:
            case.end_group()
            _perform(case, move)
    except KeyboardInterrupt:
        history.moves = moves[:count]
        case.engine.restart()
        replay(case)
        case.dialogue.pending = pending
        raise
    if move.kind == REMOVE:
        history.undone.clear()
    elif move.inquiry and history.undone:
        history.undone.pop(topic(move.inquiry), None)


def _erased(moves: list[Move], fact: ir.Fact) -> list[Move]:
    """Free text that was removed and is now answered anew leaves no trace in the log, and so none in a saved file."""
    touching = [number for number, move in enumerate(moves) if any(each[:2] == fact[:2] for each in move.facts)]
    alone = all(len(moves[number].facts) == 1 for number in touching)
    if not (touching and alone and moves[touching[0]].is_reply and moves[touching[-1]].kind == REMOVE):
        return moves
    if not all(moves[number].corrects for number in touching[1:]):
        return moves
    return [move for number, move in enumerate(moves) if number not in touching]


def _perform(case: Case, move: Move) -> None:
    if move.kind == OFFER:
        assert move.inquiry
        case.offer(move.inquiry, move.facts[0] if move.facts else None)
    elif move.kind == ANSWER:
        assert move.inquiry
        case.reply(move.inquiry, move.facts[0].answer)
    elif move.kind == APPEND:
        case.give_all(case.appended(move.facts))
    elif move.kind == REMOVE:
        case.remove(move.facts, move.inquiry)
    elif move.kind == TELL:
        for fact in move.facts:
            case.put(fact)


# Actions


def run(case: Case, most: int | None = None, interviewing: bool = True) -> int:
    """Fire actions, and log the run so that a replay has it too."""
    history = case.history
    fired = case.actor.run(most, interviewing and history is not None) if case.actor else 0
    if case.actor and history:
        move = history.moves[number := last(case) or 0]
        if fired or not (move.corrects or most in move.runs):
            history.moves[number] = move._replace(runs=(*move.runs, most))
    return fired


def settle(case: Case) -> int:
    """Run as a front end does by itself. A halt stands until something is done, however often the case is opened."""
    return 0 if case.actor and case.actor.halted else run(case)


@in_its_language
def notices(case: Case) -> list[str]:
    """The calls whose firings have been undone."""
    spare = case.history.spare if case.history else {}
    return [
        _(
            "{call} was called for something that has since been taken back or changed, and a call cannot be undone"
        ).format(call=text)
        for text, calls in spare.items()
        if calls
    ]


# Going back


def last(case: Case) -> int | None:
    """The place in the log of the last thing that the user did."""
    moves = case.history.moves if case.history else []
    return next((number for number in reversed(range(len(moves))) if not moves[number].automatic), None)


def back(case: Case) -> Move | None:
    """Undo the last move, with the instances that were made and the firings that came after it."""
    history, number = case.history, last(case)
    if not history or number is None:
        return None
    move = history.moves[number]
    whole(case, _take_back, case, number, move, case.actor)
    return move


def _take_back(case: Case, number: int, move: Move, actor: object) -> None:
    history, case.actor = case.begin(), actor  # type: ignore[assignment]  # `whole` sets it aside for a second try
    del history.moves[number:]
    if move.is_reply and move.inquiry:
        history.undone[topic(move.inquiry)] = move
    replay(case)


def replay(case: Case) -> None:
    history = case.begin()
    case.rewind()
    history.early = False
    if not case.actor:
        for move in history.moves:
            _perform(case, move)
        return
    try:
        _Replay(case, standing(history.moves, case.base.attributes)).run()
        with suppress(Error):  # the next read reports it
            case.actor.spend(case.actor.lasting)
    finally:
        history.first = None
        case.reopen()


class _Replay:
    """Holds the interview again. Which match is newest depends on the order of the answers, so each is held back
    until it is asked for. Those that are not, or not yet, are given together, and last, so the next answer takes
    another replay. One that can no longer matter keeps its place, and spares that."""

    def __init__(self, case: Case, moves: list[Move]) -> None:
        self.case, self.history, self.moves = case, case.begin(), moves
        self.held: dict[Topic, deque[int]] = {}
        self.due: dict[int, None] = {}  # the replies that come before the next fact that was told
        for number, move in enumerate(moves):
            if move.is_reply and move.inquiry:
                self.held.setdefault(topic(move.inquiry), deque()).append(number)
        self.history.first = self._first

    def run(self) -> None:
        case = self.case
        for replies, group in groupby(range(len(self.moves)), lambda number: self.moves[number].is_reply):
            if replies:
                waiting = {number for queue in self.held.values() for number in queue}
                self.due = {number: None for number in group if number in waiting}
                self._interview()
                continue
            for move in (self.moves[number] for number in group):
                case.end_group()
                _perform(case, move)
                if move.kind == START and case.actor:
                    with suppress(Error):
                        case.engine.update()
                    case.actor.agenda.arrange(self.history.mark.seeds)
                self._fire(move.runs)

    def _interview(self) -> None:
        while self.due:
            pending = None
            with suppress(Error):  # as for a run
                pending = self.case.next()
            if not self.due:
                return
            self.case.end_group()
            oldest = self.moves[next(iter(self.due))].inquiry
            if oldest and not (pending and pending.inquiry == oldest) and oldest.slot in self._unneeded:
                self._fire(self._give(oldest).runs)
            elif pending and self.held.get(topic(pending.inquiry)):
                self._fire(self._give(pending.inquiry).runs)
            else:
                self.history.early = True
                given = [self._give(inquiry) for number in list(self.due) if (inquiry := self.moves[number].inquiry)]
                self._fire(max((move.runs for move in given), key=len))

    @cached_property
    def _unneeded(self) -> Unneeded:
        return Unneeded(self.case)

    def _give(self, inquiry: Inquiry) -> Move:
        number = self.held[topic(inquiry)].popleft()
        self.due.pop(number, None)
        _perform(self.case, self.moves[number])
        return self.moves[number]

    def _first(self, inquiry: Inquiry) -> None:
        if self.held.get(topic(inquiry)):
            self._give(inquiry)
        else:
            self.history.early = True

    def _fire(self, runs: Sequence[int | None]) -> None:
        assert self.case.actor
        for most in runs:
            with suppress(Error):  # the run is undone, and the next one reports why
                self.case.actor.run(most, True)
