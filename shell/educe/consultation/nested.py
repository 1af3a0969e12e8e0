"""Reads an entity's instances from records: a list of objects, or an object of objects by name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.language.ir import rulebase as ir
from educe.language.ir.values import arguments_of, quote
from educe.language.ir.vocabulary import Vocabulary, signature
from educe.language.sources import Fault
from educe.names import fold
from educe.tuples import NamedTuple


class Record(NamedTuple):
    name: Any  # None if it has none
    fields: Mapping[Any, Any]  # without the one that names it
    place: str


def lineage(base: Base, entity: int) -> list[int]:
    """The entity, then its parent, and so on."""
    return [entity, *lineage(base, base.attributes[entity].parent)] if entity else []


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1


def _named(base: Base, name: Any) -> ir.Attribute:
    names = base.rulebase.names
    return base.attributes[names.get(name) or names.get(fold(name), 0) if isinstance(name, str) else 0]


def holds_records(base: Base, entity: ir.Attribute, value: Any) -> bool:
    """Whether this is more than the plain rows, or the CFs by name, that any attribute with arguments takes."""
    if isinstance(value, Mapping):
        objects = (each for each in value.values() if isinstance(each, Mapping))
        # `{"yes": 0.8}` is how sure it is that there is such an instance.
        return any(not each or set(each) - {"yes", "no", True, False} for each in objects) or any(
            _named(base, key).entities == (entity.slot,) and _named(base, key) is not entity for key in value
        )
    return value is None or (is_list(value) and (not len(value) or any(isinstance(each, Mapping) for each in value)))


def records_in(entity: ir.Attribute, value: Any, within: str = "") -> Iterator[Record]:
    """Those of one entity. A plain name in a list is an instance with no facts, and a null is no instance."""
    where = f"{within}, {entity.name}" if within else entity.name
    if isinstance(value, Mapping):
        items = [(name, each, f"{where} {name}") for name, each in value.items()]
    elif is_list(value):
        items = [(None, each, f"{where} number {number}") for number, each in enumerate(value, 1)]
    elif value is None or (isinstance(value, float) and value != value):
        return
    else:
        raise Fault(0, f"{where} is one value", "Give a list of objects, or an object of objects by name.")
    own = fold(entity.name)
    for name, fields, place in items:
        if name is None and type(fields) in (str, int):
            name, fields = fields, {}
        elif fields is None:
            continue
        elif not isinstance(fields, Mapping):
            hint = "Put the facts of each instance in an object, and those objects in a list."
            raise Fault(0, f"{place} is not an object", hint)
        elif name is None and fields.keys() == {"key", "value"} and isinstance(fields["value"], Mapping):
            name, fields = fields["key"], fields["value"]  # as Parquet holds a map
        folded = [fold(key) if isinstance(key, str) else key for key in fields]
        if len(set(folded)) < len(folded):
            raise Fault(0, f"{place} has {Counter(folded).most_common(1)[0][0]} twice", "Keep one.")
        if own in folded:
            fields = dict(fields)
            inner = fields.pop(list(fields)[folded.index(own)])
            if name is not None and inner is not None and fold(str(inner)) != fold(str(name)):
                raise Fault(0, f"{place} is also named {inner}", "Give it one name.")
            name = inner if name is None else name
        yield Record(None if isinstance(name, str) and not name.strip() else name, fields, place)


def paired(attribute: ir.Attribute, value: Any) -> Any:
    """JSON has no tuples, so `[value, cf]` is a list."""
    is_pair = type(value) is list and len(value) == 2 and type(value[1]) in (int, float)
    return tuple(value) if is_pair and attribute.kind not in (ir.ANY_OF, ir.SERIES) else value


class Nested:
    """The records that one object gives a case. `existing` is the case whose instances they will join."""

    def __init__(self, case: Case, existing: Case) -> None:
        self.case, self.base, self.existing = case, case.base, existing
        self._places: dict[tuple[int, ir.Value], str] = {}
        self._counts: Counter[int] = Counter()

    def values(
        self, entity: ir.Attribute, value: Any, parent: Record | None = None
    ) -> Iterator[tuple[ir.Attribute, tuple[Any, ...], Any, str]]:
        """Each instance and then its facts, as an attribute with its arguments, its value and its place."""
        for record in records_in(entity, value, parent.place if parent else ""):
            record = record._replace(name=self._name(entity, record))
            fields = [(self._attribute(entity, record, key), each) for key, each in record.fields.items()]
            above = next((each for attribute, each in fields if attribute.slot == entity.parent), None)
            yield entity, (record.name, *self._parent(entity, record, parent, above)), True, record.place
            for attribute, each in fields:
                if attribute.role != ir.ENTITY:
                    yield attribute, (record.name,), paired(attribute, each), record.place
                elif attribute.slot != entity.parent:
                    yield from self.values(attribute, each, record)

    def _name(self, entity: ir.Attribute, record: Record) -> Any:
        """One with none is numbered through the whole case, as an interview numbers it."""
        self._counts[entity.slot] += 1
        written = f"{entity.name}-{self._counts[entity.slot]}" if record.name is None else record.name
        try:
            (name,) = arguments_of(entity, [written], {})
        except Fault as fault:
            raise Fault(0, f"{record.place}: {fault.message}", fault.suggestion) from None
        if (entity.slot, name) in self._places:
            message = f"{record.place} has the name {quote(str(written))}, as {self._places[entity.slot, name]} has"
            raise Fault(0, message, "Name each one of a case differently.")
        self._places[entity.slot, name] = record.place
        if record.name is None:
            check_unnamed(self.existing, entity, name, record.place)
        return written

    def _attribute(self, entity: ir.Attribute, record: Record, key: Any) -> ir.Attribute:
        attribute = _named(self.base, key)
        if not attribute.slot:
            try:
                Vocabulary(self.base.rulebase, {}).attribute(str(key))
            except Fault as fault:
                hint = fault.suggestion or f"To name an instance, use the key {entity.name}."
                raise Fault(0, f"{record.place}: {fault.message}", hint) from None
        related = attribute.role == ir.ENTITY and (attribute.parent == entity.slot or attribute.slot == entity.parent)
        if not related and attribute.entities != (entity.slot,):
            message = f"{record.place}: {signature(attribute)} is not about one {entity.name}"
            raise Fault(0, message, f"Give it outside the objects of {entity.name}.")
        return attribute

    def _parent(self, entity: ir.Attribute, record: Record, around: Record | None, named: Any) -> tuple[Any, ...]:
        if not entity.parent:
            return ()
        kind = self.base.attributes[entity.parent]
        if around and named is not None and fold(str(named)) != fold(str(around.name)):
            raise Fault(0, f"{record.place} says that its {kind.name} is {named}", "Move it there, or leave that out.")
        if around:
            return (around.name,)
        if named is None:
            hint = f"Put it inside the object of its {kind.name}, or give it the key {kind.name}."
            raise Fault(0, f"{record.place} is in no {kind.name}", hint)
        (name,) = arguments_of(kind, [named], {})
        if not any(has_instance(case, kind, name) for case in (self.case, self.existing)):
            raise Fault(0, f"{record.place} is in the {kind.name} {named}, and there is none of that name")
        return (named,)


def has_instance(case: Case, entity: ir.Attribute, name: ir.Value) -> bool:
    if case.base.rulebase.hides(entity.slot):  # a server's client must not learn which there are
        return False
    if entity.group >= 0:
        case.engine.update()
    return bool(case.engine.store.cells[entity.slot].get(name))


def check_unnamed(case: Case, entity: ir.Attribute, name: ir.Value, place: str) -> None:
    """A number says nothing of who is meant, so it must not bring two people's facts together."""
    if has_instance(case, entity, name):
        hint = f"To add one or to change that one, name it under the key {entity.name}."
        raise Fault(0, f"{place} has no name, and there is a {entity.name} {name} already", hint)
