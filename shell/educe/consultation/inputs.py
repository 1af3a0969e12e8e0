"""Writes the simplest facts straight into a fresh store. Whatever it is unsure of takes the ordinary way."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from educe.calculus.arithmetic import show
from educe.language.ir import rulebase as ir
from educe.language.ir.texts import Text, as_text
from educe.language.ir.values import plain_limits
from educe.names import fold
from educe.tms.store import Store

if TYPE_CHECKING:
    from educe.consultation.base import Base

_NO_SHORTCUT: tuple[Any, ...] = (0, {}, 1, 0, None)


class Inputs:
    def __init__(self, base: Base) -> None:
        self.base = base
        self._flags: dict[str, int] = {}
        # By name: the slot, the values by their usual spellings, a number's limits, and what makes a cell.
        self._shortcuts: dict[str, tuple[Any, ...]] = {}
        # For an `any of`: each member's slot by its usual spellings, and a CF of -1 for each slot.
        self._lists: dict[str, tuple[dict[str, int], dict[int, float]]] = {}
        # For an attribute that rules conclude too: its slot, and the answers by their usual spellings.
        self._concluded: dict[str, tuple[int, dict[Any, Any]]] = {}
        self._takes_concluded = not (base.rulebase.facts or base.rulebase.privacy or base.relative_dates)

    def enter(self, store: Store, facts: Mapping[str, Any]) -> list[tuple[str, Any]]:
        """Returns the facts that it left."""
        cells, given, flags, others = store.cells, store.ground, self._flags, []
        cf: Any
        for name, told in facts.items():
            if type(told) is not tuple:
                value, cf = told, 1.0
            else:
                try:
                    value, cf = told
                except ValueError:
                    cf = None
                if type(cf) is not float or not (cf > 0.0 and cf <= 1.0 or -1.0 <= cf < 0.0):
                    others.append((name, told))
                    continue
            if (value is True or value is False) and name in flags:
                slot = flags[name]
                cells[slot] = given[slot] = cf if value else -cf
                continue
            slot, choices, low, high, make = self._shortcuts.get(name) or self._shortcut(name)
            if type(value) is str or type(value) is bool:
                value = choices.get(value)
            elif type(value) is list and cf == 1.0 and name in self._lists and self._enter_list(store, name, value):
                continue
            elif type(value) not in (int, float) or not low <= value <= high:
                value = None
            if value is None:
                others.append((name, told))
            elif make:
                given[slot], cells[slot] = ((value, cf),), make(value, cf)
            else:
                cells[slot] = given[slot] = cf if value == "yes" else -cf
        return others and self._enter_concluded(given, others)

    def _enter_concluded(self, given: dict[int, Any], facts: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
        """Their cells are made with the rules'. It stops at the first that it leaves, to keep the facts in order."""
        for number, (name, value) in enumerate(facts):
            slot, answers = self._concluded.get(name) or (0, {})
            if type(value) not in (str, bool) or value not in answers:
                return facts[number:]
            given[slot] = answers[value]
        return []

    def _enter_list(self, store: Store, name: str, values: list[Any]) -> bool:
        """Of an `any of`, which denies the values that it leaves out."""
        members, denied = self._lists[name]
        cfs = denied.copy()
        for value in values:
            if type(value) is not str or value not in members:
                return False
            cfs[members[value]] = 1.0
        store.ground.update(cfs)
        cells = store.cells
        for slot, cf in cfs.items():
            cells[slot] = cf
        return True

    def _shortcut(self, name: Any) -> tuple[Any, ...]:
        """There is one only for an attribute with no arguments, which nothing but its fact decides."""
        base = self.base
        attribute = base.attributes[base.rulebase.names.get(fold(name), 0) if isinstance(name, str) else 0]
        if not attribute.slot:
            return _NO_SHORTCUT
        shortcut, slot, combiner = _NO_SHORTCUT, attribute.slot, base.combiner(attribute)
        if attribute.group < 0 and not attribute.labels and (slot, ()) not in base.stated:
            if attribute.kind == ir.YES_NO:
                shortcut, self._flags[name] = (slot, _TRUTHS, 1, 0, None), slot
            elif attribute.kind == ir.NUMBER and combiner.plain:
                shortcut = (slot, {}, *plain_limits(attribute), combiner.single)
            elif attribute.kind in (ir.ONE_OF, ir.SCALE) and combiner.plain:
                truths = {text: value for text, value in _TRUTHS.items() if value in attribute.values}
                shortcut = (slot, self._choices(attribute) | truths, 1, 0, combiner.single)
            elif (members := attribute.members) and all(base.attributes[each].group < 0 for each in members.values()):
                slots = {text: members[value] for text, value in self._choices(attribute).items()}
                self._lists[name] = slots, dict.fromkeys(members.values(), -1.0)
            elif attribute.kind == ir.TEXT and combiner.plain:  # in the base's own spelling, so no other need be noted
                texts = (written for folded, written in base.rulebase.spellings.items() if isinstance(folded, Text))
                shortcut = (slot, {text: as_text(text) for text in texts if text.strip()}, 1, 0, combiner.single)
        elif attribute.role == ir.PLAIN and not attribute.labels and self._takes_concluded:
            if attribute.kind == ir.YES_NO:
                self._concluded[name] = slot, {True: 1.0, False: -1.0}
            elif attribute.kind in (ir.ONE_OF, ir.SCALE):
                self._concluded[name] = slot, {text: ((v, 1.0),) for text, v in self._choices(attribute).items()}
        return self._shortcuts.setdefault(name, shortcut)

    def _choices(self, attribute: ir.Attribute) -> dict[str, Any]:
        spelled = {self.base.rulebase.spellings.get(show(value), show(value)): value for value in attribute.values}
        return {show(value): value for value in attribute.values} | spelled


_TRUTHS: dict[str | bool, str] = {True: "yes", False: "no"}
_TRUTHS |= {case(word): fold(word) for word in ("yes", "no", "true", "false") for case in (str, str.title, str.upper)}
