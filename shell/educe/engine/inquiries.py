"""What an interview needs to know next, and the chain of rules that wait for it.

WaitingRule(if flu then rest,            the rule for the goal waits for flu,
  WaitingRule(if fever then flu,         whose rule waits for fever,
    Inquiry(VALUE, fever, ())))    which is to be asked
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from educe.language.ir import rulebase as ir
from educe.tuples import NamedTuple

VALUE, ANY, ANOTHER, FIRST = range(4)


class Inquiry(NamedTuple):
    """An attribute's value; whether there is any instance of an entity, or another; or a first instance,
    which is made without asking. For an entity, `arguments` holds the parent, if it has one."""

    kind: int
    slot: int
    arguments: tuple[Any, ...]


class WaitingRule(NamedTuple):
    """A rule that waits for the question at the end of `inner`."""

    clause: ir.Clause
    bound: dict[str, Any]
    inner: Chain
    reason: str = ""  # where the clause is a model's: why it chose this evidence

    @property
    def awaited(self) -> int:
        """The attribute that it waits for."""
        inner = self.inner
        while isinstance(inner, Subgoal):
            inner = inner.chain
        return inner.clause.slot if isinstance(inner, WaitingRule) else inner.slot


@dataclass(slots=True, eq=False)
class Subgoal:
    """An attribute's first open question, which can move on without a change to the rules that wait for it."""

    chain: Chain


Chain = WaitingRule | Inquiry | Subgoal


def unwind(chain: Chain) -> tuple[Inquiry, list[WaitingRule]]:
    """The inquiry, and the rules that wait for it, nearest first."""
    steps: list[WaitingRule] = []
    while True:
        while type(chain) is Subgoal:
            chain = chain.chain
        if type(chain) is not WaitingRule:
            assert type(chain) is Inquiry
            return chain, steps[::-1]
        steps.append(chain)
        chain = chain.inner


def is_offer(chain: Chain | None) -> bool:
    """Whether it asks for an instance, and not for a value."""
    return type(chain) is Inquiry and chain.kind != VALUE


class Instances:
    """What has been answered to the offers of instances."""

    def __init__(self) -> None:
        # By entity and parent: True while more are to be offered, False once they have been declined.
        self.offers: dict[tuple[int, tuple[Any, ...]], bool] = {}
