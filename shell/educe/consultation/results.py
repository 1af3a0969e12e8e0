"""What a consultation has come to: its facts, conclusions, advice, ties, conflicts and remarks."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import repeat
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from educe.calculus.arithmetic import Interval, Listing, sort_key
from educe.calculus.certainty import YES, detail_of, listed
from educe.calculus.certainty import certainty as certainty_of
from educe.calculus.series import Series
from educe.compiler.parts import unify
from educe.consultation.bare_case import BareCase
from educe.consultation.case import Case, pairs
from educe.consultation.history import notices
from educe.consultation.records import Advice, Conclusion, Conflict, Endorsement, Fact
from educe.consultation.weak_answers import weak_remarks
from educe.language.ir import rulebase as ir
from educe.tms.jtms import Moment
from educe.translation import ENGLISH, speaking

if TYPE_CHECKING:
    from educe.explain.proofs import Prover

Held = tuple[int, ir.Key, Any, float]  # an attribute, its arguments, a value and its CF; yes/no values are bools

_CF = attrgetter("cf")


def shown(case: Case | BareCase, value: Any) -> Any:
    """A value as a program gets it."""
    if type(value) is float or type(value) is int:
        return value
    if isinstance(value, Series):
        labels = value.labels and as_typed(shown(case, list(value.labels)), value.labels == ("yes", "no"))
        return value.readings(labels=labels)
    if isinstance(value, Listing) and value.cut:
        listing = Listing(shown(case, list(value)))
        listing.cut, listing.total = True, value.total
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
    if not attribute.labels:
        yield from _held_on_ground(attribute, case.engine.store.cells, threshold)
    elif attribute.members:
        for value, member in attribute.members.items():
            for key, cf in cells(case, member, keys) if case.engine.store.cells[member] else ():
                if cf > threshold:
                    yield slot, key, value, +cf
    else:
        yield from _held_in(slot, cells(case, slot, keys), threshold)


def _held_on_ground(attribute: ir.Attribute, cells: list[Any], threshold: float) -> Iterable[Held]:
    slot = attribute.slot
    if members := attribute.members:
        return [(slot, (), value, +cells[member]) for value, member in members.items() if cells[member] > threshold]
    return _held_in(slot, [((), cells[slot])], threshold)


def _held_in(slot: int, cells: Iterable[tuple[ir.Key, Any]], threshold: float) -> Iterator[Held]:
    for key, cell in cells:
        if type(cell) is not tuple:
            if abs(cell) > threshold:
                yield slot, key, cell > 0, abs(cell)
        else:
            for value in listed(cell):
                if type(value) is not Interval and (cf := certainty_of(cell, value)) > threshold:
                    yield slot, key, value, cf


def ranked(case: Case | BareCase, values: Iterable[Held]) -> list[Held]:
    """Strongest first, then by name."""
    attributes = case.base.attributes
    return sorted(values, key=lambda h: (-h[3], attributes[h[0]].name, sort_key(h[1]), sort_key(h[2])))


def goal_values(case: Case) -> list[Held]:
    if case.base.abduced:
        case.engine.demand(case.base.abduced)
    found: dict[tuple[Any, ...], Held] = {}
    for slot, arguments in case.base.rulebase.goals:
        if not arguments:
            values = held(case, slot)
        elif all(type(argument) is ir.Constant for argument in arguments):
            values = held(case, slot, [ir.pack(tuple(argument[0] for argument in arguments))])
        else:
            values = (each for each in held(case, slot) if unify(arguments, ir.unpack(each[1]), {}) is not None)
        for each in values:
            found[each[:3]] = each
    return ranked(case, found.values())


def literal(case: Case, slot: int, key: ir.Key, value: Any) -> ir.Literal:
    """The condition that a held value makes true."""
    attribute, arguments = case.base.attributes[slot], tuple(map(ir.Constant, ir.unpack(key)))
    if attribute.members:
        return ir.Literal(attribute.members[value], arguments)
    if attribute.kind == ir.YES_NO:
        return ir.Literal(slot, arguments, None, not value)
    return ir.Literal(slot, arguments, ir.Constant(value))


class _Assumptions:
    """What beliefs take for granted, in one state of the facts. A proof is built only for unknown exceptions."""

    def __init__(self, case: Case) -> None:
        from educe.explain.stand_ins import StandIns
        from educe.explain.unknown_exceptions import UnknownExceptions

        case.engine.update(detailed=True)
        self.case, words = case, case.words()
        self.exceptions, self.stand_ins = UnknownExceptions(words), StandIns(words)

    @cached_property
    def prover(self) -> Prover:
        return self.case.prover()

    def of(self, belief: ir.Literal) -> list[str]:
        if self.exceptions.may_lie_under(belief):
            return self.prover.assumptions(self.prover.tracer.condition(belief, {}))
        return sorted(self.stand_ins.under(belief, {}))


def endorsements(case: Case, condition: ir.Condition) -> list[Endorsement]:
    if not case.rulebase.endorsements:
        return []
    from educe.consultation.endorsements import in_words, speaking_for

    return in_words(case, speaking_for(case, condition))


def advice(case: Case) -> list[tuple[str, ir.Literal]]:
    """Each text that holds, in file order, with the hidden belief behind it."""
    base, store = case.base, case.engine.store
    found: dict[str, ir.Literal] = {}
    for slot in base.rulebase.advice:
        if not store.cells[slot]:
            continue
        attribute = base.attributes[slot]
        for key in sorted((key for key, cf in store.items(slot) if cf > base.threshold), key=sort_key):
            text = case.words(updated=False).advice(attribute, ir.unpack(key))
            if text not in found or attribute.urgent > base.attributes[found[text].slot].urgent:
                found[text] = literal(case, slot, key, True)
    return list(found.items())


def undecided(case: Case) -> list[tuple[int, ir.Key, Any]]:
    """What is possibly believed, or possibly disbelieved, but not surely; apart from conflicts themselves."""
    store, threshold, found = case.engine.store, case.base.threshold, []
    for slot, keys in store.doubts.items():
        attribute = case.base.attributes[slot]
        for key in (
            keys if attribute.role <= ir.MEMBER and not attribute.origin and not case.rulebase.hides(slot) else ()
        ):
            detail = detail_of(store.get(slot, key))
            for value, (low, high) in detail.bounds.items() if detail and not detail.conflict else ():
                yes_no = attribute.kind == ir.YES_NO and value == YES
                if value is not None and (low <= threshold < high or (yes_no and low < -threshold <= high)):
                    found.append((slot, key, None if yes_no else value))
    found.sort(key=lambda each: each[0])  # the values of an `any of` share a name, and differ only in their slots
    return sorted(found, key=lambda each: (case.base.attributes[each[0]].name, sort_key(each[1]), sort_key(each[2])))


# The records that a program gets


def fact(case: Case, slot: int, key: ir.Key) -> Fact:
    said, arguments = case.given(slot, key), ir.unpack(key)
    words, values = case.words(english=False), [(shown(case, value), cf) for value, cf in pairs(said)]
    name, subject = case.base.attributes[slot].name, words.subject(slot, arguments)
    statement, applies = words.fact(slot, arguments, said), case.engine.store.applies(slot, key)
    return Fact(name, shown(case, arguments), values, case.origin(slot, key), subject, statement, applies)


def facts(case: Case) -> list[Fact]:
    order = {reply.place: number for number, reply in enumerate(case.dialogue.replies)}
    return [fact(case, *place) for place in sorted((each[:2] for each in case.facts()), key=lambda p: order.get(p, -1))]


def goal_conclusions(case: Case) -> list[Conclusion]:
    case.engine.update()
    goals = case.base.flag_goals
    if goals is None:
        return conclusions(case, goal_values(case))
    return _flag_conclusions(case, goals, case.engine.store.cells)


def bare_conclusions(bare: BareCase) -> list[Conclusion]:
    base = bare.base
    if base.flag_goals and bare.draw():
        return _flag_conclusions(bare, base.flag_goals, bare.cells)
    if base.ground_goals is None or not bare.draw():
        return goal_conclusions(bare.opened())
    values: list[Held] = []
    for goal in base.ground_goals:
        values += _held_on_ground(goal, bare.cells, base.threshold)
    return _conclusions(bare, ranked(bare, values), _BareDescriber(bare))


def _flag_conclusions(case: Case | BareCase, goals: list[tuple[int, str]], cells: list[Any]) -> list[Conclusion]:
    """Of `Base.flag_goals`."""
    threshold, describe = case.base.threshold, partial(_describe_flag, case)
    found = [
        Conclusion(name, (), cf > 0.0, abs(cf), (slot, (), cf > 0.0), describe)
        for slot, name in goals
        if (cf := cells[slot]) > threshold or cf < -threshold
    ]
    found.sort(key=_CF, reverse=True)
    return found


def _describe_flag(case: Case | BareCase, aspect: str, each: Held) -> Any:
    return _Describer(case.opened() if isinstance(case, BareCase) else case)(aspect, each)


def conclusions(case: Case, values: list[Held]) -> list[Conclusion]:
    describe = _Describer(case)
    if case.base.defeasible or case.rulebase.endorsements:
        describe.keep_moment()
    return _conclusions(case, values, describe)


def _conclusions(case: Case | BareCase, values: list[Held], describe: Callable[[str, Held], Any]) -> list[Conclusion]:
    attributes = case.base.attributes
    return [
        Conclusion(
            attributes[h[0]].name,
            () if h[1] == () else shown(case, ir.unpack(h[1])),
            h[2] if type(h[2]) is bool else shown(case, h[2]),
            h[3],
            h,
            describe,
        )
        for h in values
    ]


class _Describer:
    __slots__ = ("case", "assumptions", "assumed", "moment")

    def __init__(self, case: Case) -> None:
        self.case = case
        self.assumptions: _Assumptions | None = None
        self.moment: Moment | None = None
        self.assumed: dict[Any, list[str]] = {}

    def keep_moment(self) -> None:
        """Assumptions that are read later must still be those of now. A host's answers can only be copied."""
        if self.case.engine.store.host:
            self.case = self.case.copy()
        else:
            self.moment = self.case.engine.now()

    def _go_back(self) -> None:
        if self.moment and (earlier := self.moment.earlier_facts()):
            self.case, self.moment, self.assumptions = self.case.copy(), None, None
            for (slot, key), answer in earlier.items():
                self.case.engine.give(slot, key, answer)

    def __call__(self, aspect: str, each: Held) -> Any:
        case, claim = self.case, literal(self.case, *each[:3])
        if aspect == "endorsements":
            if case.rulebase.endorsements:
                self._go_back()
            return endorsements(self.case, claim)
        if aspect == "text" and case.language is not ENGLISH:
            from educe.explain.plain.words import PlainWords

            with speaking(case.language):
                return PlainWords(case.words(updated=False)).condition(claim, {})
        if aspect != "assuming":
            words = case.words(english=aspect == "text", updated=False)
            words.brief = True
            return words.statement(claim.slot, ir.unpack(each[1]), claim.value and each[2], claim.negated)
        if not case.base.attributes[claim.slot].defeasible:
            return []
        if each not in self.assumed:
            self._go_back()
            self.assumptions = self.assumptions or _Assumptions(self.case)
            self.assumed[each] = self.assumptions.of(claim)
        return self.assumed[each].copy()


class _BareDescriber:
    """It opens the case only when a conclusion is worded."""

    __slots__ = ("bare", "describe")

    def __init__(self, bare: BareCase) -> None:
        self.bare = bare
        self.describe: _Describer | None = None

    def __call__(self, aspect: str, each: Held) -> Any:
        if self.describe is None:
            self.describe = _Describer(self.bare.opened())
            self.describe.moment = self.bare.moment
        return self.describe(aspect, each)


def as_read(case: Case, text: str, belief: ir.Literal) -> str:
    """One of `advice`, for the person who is advised."""
    if case.language is ENGLISH:
        return text
    return case.words().translated().advice(case.base.attributes[belief.slot], [each[0] for each in belief.arguments])


def advice_given(case: Case, assumed: Callable[[Case, ir.Literal], list[str]] | None = None) -> list[Advice]:
    """What is urgent comes first."""
    case.engine.update()
    found, assumptions = [], None
    for text, belief in advice(case):
        attribute = case.base.attributes[belief.slot]
        if not attribute.defeasible:
            assuming = []
        elif assumed:
            assuming = assumed(case, belief)
        else:
            assuming = (assumptions := assumptions or _Assumptions(case)).of(belief)
        found.append(Advice(as_read(case, text, belief), assuming, attribute.urgent, tuple(endorsements(case, belief))))
    return sorted(found, key=lambda each: not each.urgent)


def ties(case: Case) -> list[str]:
    words = case.words(english=False)
    return [words.statement(slot, ir.unpack(key), value) for slot, key, value in undecided(case)]


def said(case: Case) -> list[str]:
    return case.actor.said.copy() if case.actor else []


def heard(case: Case) -> list[str]:
    """What was said, for the person who is advised."""
    if case.language is ENGLISH or not case.actor:
        return said(case)
    from educe.consultation.sayings import translated

    return translated(case)


def conflicts(case: Case) -> list[Conflict]:
    case.engine.update()
    if not case.engine.store.doubts and not case.base.rulebase.nevers and not case.base.rulebase.models:
        return []
    from educe.consultation.conflicts import conflicts

    return [Conflict(each.text, [fact(case, *place) for place in each.facts]) for each in conflicts(case)]


def remarks(case: Case) -> list[str]:
    store = case.engine.store
    case.engine.update()
    given = [case.base.attributes[slot] for slot in (*store.ground, *store.keyed)]
    idle = weak_remarks(case) + (case.actor.failures + notices(case) if case.actor else [])
    for model in map(case.base.attributes.__getitem__, case.base.rulebase.models.values()):
        idle += case.value(model.slot, ()).remarks() if model.source and model.source.abduces else ()
    if any(case.base.attributes[slot].clauses for slot in case.base.relative_dates):
        from educe.consultation.conflicts import unconcluded

        idle += unconcluded(case)
    if not (store.failures or store.circles) and all(each.group < 0 and not any(each.entities) for each in given):
        return idle
    from educe.consultation.conflicts import circles, disagreements, failures, strays

    return disagreements(case) + strays(case) + circles(case) + failures(case) + idle


# Rows


def _sorted(items: Any) -> list[Any]:
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=sort_key)


def rows(case: Case, attribute: ir.Attribute) -> list[tuple[Any, ...]]:
    if attribute.kind == ir.YES_NO and attribute.labels and not attribute.default:
        found = _relation(case, attribute)
    else:
        width = len(attribute.labels) + (attribute.kind != ir.YES_NO)
        values = held(case, attribute.slot)
        found = _sorted([(*ir.unpack(key), value)[:width] for _, key, value, _ in values if value is not False])
    plain = not (case.spellings.unusual or attribute.item or attribute.kind == ir.TEXT)
    return found if plain else [shown(case, row) for row in found]


def _relation(case: Case, attribute: ir.Attribute) -> list[tuple[Any, ...]]:
    store, threshold, arity = case.engine.store, case.base.threshold, len(attribute.labels)
    table = store.cells[attribute.slot]
    # What only rules of CF 1 conclude is as strong as a believed premise.
    firm = all(clause.cf == ir.ONE for clause in attribute.clauses)
    firm = firm and attribute.slot not in store.doubts and not store.given(attribute.slot)

    def believed(cells: dict[Any, float]) -> Collection[Any]:
        if firm or min(cells.values(), default=1.0) > threshold:
            return cells
        return {key for key, cf in cells.items() if cf > threshold}

    if arity == 1:
        return list(zip(_sorted(believed(table)), strict=False))
    found: list[tuple[Any, ...]] = []
    order: list[Any] = []
    for first in _sorted(table):
        # Dense rows are much alike, and picking from the last that was sorted is quicker than sorting.
        rests = believed(table[first])
        picked = list(filter(rests.__contains__, order)) if len(rests) <= len(order) < 2 * len(rests) else []
        if len(picked) < len(rests):
            picked = order = _sorted(rests)
        found += zip(repeat(first), picked) if arity == 2 else [(first, *rest) for rest in picked]
    return found
