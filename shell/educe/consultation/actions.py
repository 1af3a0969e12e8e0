"""A consultation's actions, as a program sees them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from educe.consultation.case import Case
from educe.consultation.outcomes import shown
from educe.errors import Error
from educe.language.ir import rulebase as ir

if TYPE_CHECKING:
    from educe.consultation.acting import Actor, Effect


class Match(NamedTuple):
    """An action with values for its variables. `steps` are what it did, if it has fired."""

    action: str
    priority: float
    bindings: dict[str, Any]
    text: str
    steps: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text + (f": {', '.join(self.steps)}" if self.steps else "")


def run(case: Case, most: int | None) -> int:
    if most is not None and (type(most) is not int or most < 0):
        raise Error(f"the number of firings must be a whole number, not {most!r}")
    return case.agenda().run(most, case.interviewing) if case.base.rulebase.actions else 0


def waiting(case: Case) -> list[Match]:
    case.engine.update()
    return [_match(case.actor, match) for match in case.actor.agenda.waiting()] if case.actor else []


def fired(case: Case) -> list[Match]:
    actor = case.actor
    return [_match(actor, match, effects) for match, effects in actor.fired] if actor else []


def _match(actor: Actor, match: Any, effects: Sequence[Effect] = ()) -> Match:
    action, case = actor.actions[match[0]], actor.case
    bindings = {name: shown(case, value) for name, value in actor.agenda.bound(match).items()}
    steps = tuple(_step(case, *effect) for effect in effects)
    return Match(action.rule.name, action.priority, bindings, actor.describe(match), steps)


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
