"""What an interview needs to know next, and the chain of rules that wait for it.

WaitingRule(if flu then rest,            the rule for the goal waits for flu,
  WaitingRule(if fever then flu,         whose rule waits for fever,
    Inquiry(VALUE, fever, ())))    which is to be asked
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from educe.language.ir import rulebase as ir
from educe.tms.jtms import Engine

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
    """The context tree as an interview goes through it."""

    def __init__(self) -> None:
        # By entity and parent: True while more are to be offered, False once they have been declined.
        self.offers: dict[tuple[int, tuple[Any, ...]], bool] = {}

    def visit(self, engine: Engine, entity: ir.Attribute, parent: Any) -> Iterator[tuple[Any, ...] | Inquiry]:
        """Each instance's arguments, in the order given, and each offer of more where it falls due.

        A `parent` of None stands for every parent.
        """
        threshold = engine.program.threshold
        by_parent: dict[tuple[Any, ...], list[tuple[Any, ...]]] = {}
        for key, cell in engine.store.items(entity.slot):
            if cell > threshold:
                by_parent.setdefault(ir.unpack(key)[1:], []).append(ir.unpack(key))
        if not entity.parent or parent is not None:
            yield from self._family(entity, (parent,) if entity.parent else (), by_parent)
            return
        for event in self.visit(engine, engine.program.attributes[entity.parent], None):
            yield from [event] if type(event) is Inquiry else self._family(entity, event[:1], by_parent)
        for orphans in by_parent.values():
            yield from orphans

    def _family(
        self, entity: ir.Attribute, parent: tuple[Any, ...], by_parent: dict[tuple[Any, ...], list[tuple[Any, ...]]]
    ) -> Iterator[tuple[Any, ...] | Inquiry]:
        children, offer = by_parent.pop(parent, []), self.offers.get((entity.slot, parent))
        yield from children
        if not children and offer is not False:
            yield Inquiry(ANY if entity.ask_any else FIRST, entity.slot, parent)
        elif offer and entity.ask:
            yield Inquiry(ANOTHER, entity.slot, parent)
