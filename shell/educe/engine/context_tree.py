"""Goes through the instances as an interview meets them: each parent's children, and then the offer of another."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from educe.engine.inquiries import ANOTHER, ANY, FIRST, Inquiry, Instances
from educe.language.ir import rulebase as ir
from educe.tms.jtms import Engine

Arguments = tuple[Any, ...]


class ContextTree:
    """It reads each entity's instances once, and is then told of those that the interview makes."""

    def __init__(self, engine: Engine, instances: Instances) -> None:
        self.engine, self.instances = engine, instances
        self._children: dict[int, dict[Arguments, list[Arguments]]] = {}  # by entity and parent
        self.has_concluded = False  # it has read instances that rules conclude, which any answer may change

    def _by_parent(self, entity: ir.Attribute) -> dict[Arguments, list[Arguments]]:
        if entity.slot not in self._children:
            found: dict[Arguments, list[Arguments]] = {}
            for key, cell in self.engine.store.items(entity.slot):
                if cell > self.engine.program.threshold:
                    found.setdefault(ir.unpack(key)[1:], []).append(ir.unpack(key))
            self.has_concluded |= entity.group >= 0
            self._children[entity.slot] = found
        return self._children[entity.slot]

    def add(self, entity: int, arguments: Arguments) -> None:
        if entity in self._children:
            self._children[entity].setdefault(arguments[1:], []).append(arguments)

    def has(self, entity: int, name: Any) -> bool:
        found = self.engine.store.cells[entity].get(name, 0.0)
        return any(cf > self.engine.program.threshold for cf in (found.values() if type(found) is dict else [found]))

    def visit(self, entity: ir.Attribute, parent: Any) -> Iterator[Arguments | Inquiry]:
        """Each instance's arguments, in the order given, and each offer of more where it falls due.

        A `parent` of None stands for every parent. After an offer it goes on as the answer has left things, so it makes
        the same offer again if there was none.
        """
        if not entity.parent or parent is not None:
            yield from self._family(entity, (parent,) if entity.parent else ())
            return
        met = set()
        for event in self.visit(self.engine.program.attributes[entity.parent], None):
            if type(event) is Inquiry:
                yield event
            elif event[:1] not in met:
                met.add(event[:1])
                yield from self._family(entity, event[:1])
        yield from [each for parent, own in self._by_parent(entity).items() if parent not in met for each in own]

    def _family(self, entity: ir.Attribute, parent: Arguments) -> Iterator[Arguments | Inquiry]:
        children, done = self._by_parent(entity).setdefault(parent, []), 0
        while True:
            offer = self.instances.offers.get((entity.slot, parent))
            if done < len(children):
                yield children[done]
                done += 1
            elif not children and offer is not False:
                yield Inquiry(ANY if entity.ask_any else FIRST, entity.slot, parent)
            elif offer and entity.ask:
                yield Inquiry(ANOTHER, entity.slot, parent)
            else:
                return
