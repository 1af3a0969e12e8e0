"""Lists a case's instances, and renames them.

A new name takes the old one's place in the saved form, history and all, so it is as if it had been given at the start.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from educe.consultation import resuming, saving
from educe.consultation.case import Case
from educe.consultation.records import Instance
from educe.consultation.results import shown
from educe.errors import Error, as_text
from educe.language.ir import rulebase as ir
from educe.language.ir.values import arguments_of, write
from educe.names import fold
from educe.translation import _, in_its_language


def _own(case: Case) -> Iterator[tuple[ir.Attribute, ir.Key]]:
    """Those that were given, other than by the knowledge base."""
    for entity in (each for each in case.base.attributes if each.role == ir.ENTITY):
        for key, answer in case.engine.store.kept(entity.slot).items():
            if answer > 0 and (entity.slot, key) not in case.base.stated and not case.copied(entity.slot, key):
                yield entity, key


def instances(case: Case) -> list[Instance]:
    found = []
    for entity, key in _own(case):
        name = shown(case, ir.unpack(key)[0])
        numbered = re.fullmatch(rf"{re.escape(entity.name)}-[0-9]+", str(name))
        found.append(Instance(entity.name, name, not numbered))
    return found


@in_its_language
def renamed(case: Case, old: Any, new: Any, kind: str | None) -> Case:
    """`kind` is the entity, which is needed only if two have an instance of that name."""
    wanted = None if kind is None else fold(as_text(kind))
    fitting = [
        (entity, key)
        for entity, key in _own(case)
        if wanted in (None, fold(entity.name)) and _name(entity, old) == ir.unpack(key)[0]
    ]
    if not fitting:
        raise Error(_("Nothing that can be renamed is called {name}.").format(name=old))
    if fitting[1:]:
        raise Error(_("More than one thing is called {name}. Say which kind is meant.").format(name=old))
    entity, key = fitting[0]
    new = new.strip() if isinstance(new, str) else new
    if new in ("", None) or isinstance(new, bool):
        raise Error(_("A name is needed."))
    before, after = ir.unpack(key)[0], _name(entity, new)
    if after != before and (after in _names(case, entity) or case.about(entity.slot, after)):
        raise Error(_("The name {name} is taken. Choose another.").format(name=new))
    if case.rulebase.privacy:
        case.rulebase.privacy.check_change(entity.slot, key)
    others = (each for each in case.base.attributes if each.role == ir.ENTITY and each is not entity)
    shared = any(before in _names(case, each) for each in others)
    record = _Renamer(case, entity, shown(case, before), new, shared).within(saving.dump(case))
    return resuming.restore(case.base, record, "this")[0]


def _name(entity: ir.Attribute, written: Any) -> ir.Value:
    return arguments_of(entity, [written], {})[0]


def _names(case: Case, entity: ir.Attribute) -> set[ir.Value]:
    case.engine.update()
    return {ir.unpack(key)[0] for key, cf in case.engine.store.items(entity.slot) if cf > 0}


class _Renamer:
    """A name may also stand as a plain argument or a text. If it is `shared` with another kind, those are left."""

    def __init__(self, case: Case, entity: ir.Attribute, old: Any, new: Any, shared: bool) -> None:
        self.rulebase, self.entity, self.old, self.new, self.shared = case.rulebase, entity, old, new, shared

    def _swapped(self, value: Any, kind: int = 0) -> Any:
        if isinstance(value, dict) and "code" in value:
            return {"code": self._swapped(value["code"], kind)}
        alike = isinstance(value, str) and not self.entity.codes and fold(value) == fold(str(self.old))
        meant = kind == self.entity.slot or not (kind or self.shared)
        return self.new if meant and (alike or (value == self.old and type(value) is not bool)) else value

    def within(self, item: Any) -> Any:
        if isinstance(item, list):
            return list(map(self.within, item))
        if not isinstance(item, dict):
            return item
        record = {key: self.within(value) for key, value in item.items()}
        if "attribute" in item:
            self._fact(record, self.rulebase.attributes[self.rulebase.names.get(fold(item["attribute"]), 0)])
        elif "action" in item and isinstance(bound := item["of"], dict):
            kinds = {fold(each.name): each.slot for each in self.rulebase.attributes if each.role == ir.ENTITY}
            record["of"] = {name: self._swapped(value, kinds.get(name, 0)) for name, value in bound.items()}
        elif "action" in item:
            record["of"] = list(map(self._swapped, item["of"]))
        for key in item.keys() & {"calls", "calls undone"}:  # so that a replay does not make them again
            name = re.compile(rf'(?<=[( ])"?{re.escape(str(self.old))}"?(?=[,)])')
            record[key] = [[name.sub(lambda _: self._written(), text), failure] for text, failure in item[key]]
        return record

    def _written(self) -> str:
        spellings: dict[str, str] = {}
        return write(arguments_of(self.entity, [self.new], spellings)[0], spellings)

    def _fact(self, record: dict[str, Any], attribute: ir.Attribute) -> None:
        kinds = attribute.entities or (0,) * len(record["of"])
        if record.get("question", "value") != "value":  # an offer names only the parent
            kinds = kinds[1:]
        if len(kinds) == len(record["of"]):
            record["of"] = list(map(self._swapped, record["of"], kinds))
        if "instance" in record:
            record["instance"] = self._swapped(record["instance"], attribute.slot)
        for each in record.get("values", ()) if attribute.kind in (ir.TEXT, ir.CODE, ir.OPEN) else ():
            each["value"] = self._swapped(each["value"])
