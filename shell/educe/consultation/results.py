"""What a consultation has come to: its goals' values, its advice, and what is undecided."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from educe.calculus.arithmetic import Interval, Listing, sort_key
from educe.calculus.certainty import YES, detail_of, listed
from educe.calculus.certainty import certainty as certainty_of
from educe.calculus.series import Series
from educe.compiler.parts import unify
from educe.consultation.case import Case
from educe.language.ir import rulebase as ir

Held = tuple[int, ir.Key, Any, float]  # an attribute, its arguments, a value and its CF; yes/no values are bools


def shown(case: Case, value: Any) -> Any:
    """A value as a program gets it."""
    if isinstance(value, Series):
        labels = value.labels and as_typed(shown(case, list(value.labels)), value.labels == ("yes", "no"))
        return value.readings(labels=labels)
    if isinstance(value, Listing) and value.cut:
        listing = Listing(shown(case, list(value)))
        listing.cut = True
        return listing
    if isinstance(value, str):
        return case.spellings.get(value, value) if type(value) is str else str(value)
    if isinstance(value, list | tuple):
        return (tuple if type(value) is tuple else list)(shown(case, item) for item in value)
    return None if type(value) is Interval else float(value) if isinstance(value, float) else value


def as_typed(value: Any, yes_no: bool) -> Any:
    """A program gets yes/no values as bools."""
    if yes_no and isinstance(value, list):
        return [as_typed(item, True) for item in value]
    return value == "yes" if yes_no and value in ("yes", "no") else value


def cells(case: Case, slot: int, keys: Sequence[ir.Key] | None) -> Iterator[tuple[ir.Key, Any]]:
    """Each key with a belief, and those of an entity's instances that only a default covers."""
    store, attribute = case.engine.store, case.base.attributes[slot]
    if keys is not None or not attribute.labels:
        yield from ((key, store.get(slot, key)) for key in keys or [()])
        return
    yield from store.items(slot)
    if (attribute.closed or attribute.default is not None) and len(attribute.labels) == 1 and attribute.entities:
        instances = (ir.unpack(key)[0] for key, cf in store.items(attribute.entities[0]) if cf > case.base.threshold)
        yield from ((name, store.get(slot, name)) for name in instances if name not in store.cells[slot])


def held(case: Case, slot: int, keys: Sequence[ir.Key] | None = None) -> Iterator[Held]:
    """An attribute's believed values, for some keys or for all."""
    attribute, threshold = case.base.attributes[slot], case.base.threshold
    for value, member in attribute.members.items():
        yield from ((slot, key, value, +cf) for key, cf in cells(case, member, keys) if cf > threshold)
    for key, cell in () if attribute.members else cells(case, slot, keys):
        if type(cell) is not tuple:
            if abs(cell) > threshold:
                yield slot, key, cell > 0, abs(cell)
        else:
            cfs = ((value, certainty_of(cell, value)) for value in listed(cell) if type(value) is not Interval)
            yield from ((slot, key, value, cf) for value, cf in cfs if cf > threshold)


def ranked(case: Case, values: Iterable[Held]) -> list[Held]:
    """Strongest first, then by name."""
    attributes = case.base.attributes
    return sorted(values, key=lambda h: (-h[3], attributes[h[0]].name, sort_key(h[1]), sort_key(h[2])))


def goal_values(case: Case) -> list[Held]:
    if case.base.abduced:
        case.engine.demand(case.base.abduced)
    found: dict[tuple[Any, ...], Held] = {}
    for slot, arguments in case.base.rulebase.goals:
        if all(type(argument) is ir.Constant for argument in arguments):
            values = held(case, slot, [ir.pack(tuple(argument[0] for argument in arguments))])
        else:
            values = (each for each in held(case, slot) if unify(arguments, ir.unpack(each[1]), {}) is not None)
        found.update((each[:3], each) for each in values)
    return ranked(case, found.values())


def literal(case: Case, slot: int, key: ir.Key, value: Any) -> ir.Literal:
    """The condition that a held value makes true."""
    attribute, arguments = case.base.attributes[slot], tuple(map(ir.Constant, ir.unpack(key)))
    if attribute.members:
        return ir.Literal(attribute.members[value], arguments)
    if attribute.kind == ir.YES_NO:
        return ir.Literal(slot, arguments, None, not value)
    return ir.Literal(slot, arguments, ir.Constant(value))


def assumptions(case: Case, condition: ir.Condition) -> list[str]:
    prover = case.prover()
    return prover.assumptions(prover.dissector.whole(condition, {}))


def advice(case: Case) -> list[tuple[str, ir.Literal]]:
    """Each text that holds, in file order, with the hidden belief behind it."""
    base, store = case.base, case.engine.store
    found: dict[str, ir.Literal] = {}
    for slot in base.rulebase.advice:
        attribute = base.attributes[slot]
        for key in sorted((key for key, cf in store.items(slot) if cf > base.threshold), key=sort_key):
            found.setdefault(
                case.words(updated=False).advice(attribute, ir.unpack(key)), literal(case, slot, key, True)
            )
    return list(found.items())


def filled(case: Case, texts: Sequence[str], values: Sequence[Any]) -> str:
    """The texts, with a value between each two."""
    from educe.explain.wording import in_prose

    holes = [*(in_prose(value, case.spellings, {}) for value in values), ""]
    return "".join(text + hole for text, hole in zip(texts, holes, strict=False))


def undecided(case: Case) -> list[tuple[int, ir.Key, Any]]:
    """What is possibly believed, or possibly disbelieved, but not surely; apart from conflicts themselves."""
    store, threshold, found = case.engine.store, case.base.threshold, []
    for slot, keys in store.doubts.items():
        attribute = case.base.attributes[slot]
        for key in keys if attribute.role <= ir.MEMBER else ():
            detail = detail_of(store.get(slot, key))
            for value, (low, high) in detail.bounds.items() if detail and not detail.conflict else ():
                yes_no = attribute.kind == ir.YES_NO and value == YES
                if value is not None and (low <= threshold < high or (yes_no and low < -threshold <= high)):
                    found.append((slot, key, None if yes_no else value))
    return sorted(found, key=lambda each: (case.base.attributes[each[0]].name, sort_key(each[1]), sort_key(each[2])))
