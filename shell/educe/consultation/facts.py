"""Turns a program's names and values into checked facts, and gives them to a case."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from itertools import chain
from typing import Any, ParamSpec, TypeVar

from educe.collector import collector_paused
from educe.consultation import history
from educe.consultation.base import Base
from educe.consultation.case import Case, whole
from educe.consultation.nested import Nested, holds_records, lineage
from educe.consultation.spellings import CaseSpellings
from educe.errors import Error, Misfit
from educe.language.ir import rulebase as ir
from educe.language.ir.keys import KeySpellings
from educe.language.ir.series import make_series
from educe.language.ir.values import (
    Spellings,
    admit,
    answer,
    argument,
    arguments_of,
    check_parent,
    expected,
    plain_limits,
    strength,
)
from educe.language.ir.vocabulary import Vocabulary, signature
from educe.language.sources import Fault
from educe.names import all_folded, arguments_counted, fold
from educe.reading.values import PROGRAM, is_unknown

P = ParamSpec("P")
T = TypeVar("T")


def error(fault: Fault) -> Error:
    found = Error(f"{fault.message}." + (f" {fault.suggestion}" if fault.suggestion else ""))
    found.misfit = fault.misfit
    return found


def reported(method: Callable[P, T]) -> Callable[P, T]:
    """Raises a Fault, which has no place in a program's call, as an Error."""

    @wraps(method)
    def reporting(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return method(*arguments, **options)
        except Fault as fault:
            raise error(fault) from None

    return reporting


def find(base: Base, name: Any) -> ir.Attribute:
    if not isinstance(name, str):
        raise Fault(0, f"an attribute's name is needed, not {name!r}")
    return Vocabulary(base.rulebase, {}).attribute(name)


def key_of(attribute: ir.Attribute, of: Any, spellings: Spellings) -> ir.Key:
    arguments = () if of is None else of if isinstance(of, tuple | list) else (of,)
    wanted = len(attribute.labels)
    if len(arguments) != wanted:
        takes = arguments_counted(wanted)
        raise Fault(0, f"{signature(attribute)} takes {takes}, and was given {len(arguments) or 'none'}")
    return ir.pack(arguments_of(attribute, arguments, spellings))


def _is_pair(attribute: ir.Attribute, value: Any) -> bool:
    """Whether it is a value with its CF, and not two values of an `any of`."""
    if type(value) is not tuple or len(value) != 2:
        return False
    listed = isinstance(value[1], str) or all(type(each) is int and each in attribute.values for each in value)
    return attribute.kind != ir.ANY_OF or not listed


def answer_of(attribute: ir.Attribute, value: Any, cf: Any, spellings: Spellings) -> Any:
    """None is unknown, a dict is a split answer, and a pair is a value with its CF."""
    scale = strength(cf)
    many = attribute.kind == ir.ANY_OF
    if attribute.item and isinstance(value, Iterable) and not isinstance(value, str | bytes):
        if scale != 1:
            raise Fault(0, "a series has no cf", "Give None for a reading that is in doubt.")
        return ((make_series(attribute, value, spellings), 1.0),)
    if _is_pair(attribute, value):
        value, scale = value[0], scale * strength(value[1])
    if value is None or (
        isinstance(value, str) and attribute.kind not in (ir.TEXT, ir.CODE) and is_unknown(value, attribute, PROGRAM)
    ):
        return answer(attribute, [])
    if isinstance(value, Mapping):
        pairs = [(admit(attribute, each, spellings), scale * strength(own)) for each, own in value.items()]
        return answer(attribute, pairs)
    if isinstance(value, list | tuple | set | frozenset):
        if attribute.element:
            raise Fault(0, f"{attribute.name} is a list that a table makes, and cannot be given")
        if not many:
            hint, misfit = "For a split answer, give a dict of CFs.", Misfit("a list", expected(attribute, spellings))
            raise Fault(0, f"{attribute.name} has one value, not a list", hint, misfit)
        return answer(attribute, [(admit(attribute, each, spellings), scale) for each in value], whole=max(scale, 0.0))
    return answer(attribute, [(admit(attribute, value, spellings), scale)])


def _columns(rows: list[Any], width: int) -> list[Any] | None:
    """The rows as columns, if they are all alike."""
    kinds = set(map(type, rows))
    if width == 1 and kinds in ({str}, {int}):
        return [rows]
    if not rows or not kinds <= {tuple, list}:
        return None
    try:
        columns = [[only for (only,) in rows]] if width == 1 else list(zip(*rows, strict=True))
    except ValueError:
        return None
    return columns if len(columns) == width else None


def _interned(name: Any) -> Any:
    return sys.intern(name) if type(name) is str else name


def _plain_keys(columns: list[Any], spellings: CaseSpellings) -> Iterable[ir.Key] | None:
    """The keys, if each column is all whole numbers or all names."""
    names = [column for column in columns if type(column[0]) is not int]
    numbers = [column for column in columns if type(column[0]) is int]
    if any(set(map(type, each)) != {int} or max(map(abs, each)) >> 1000 for each in numbers):
        return None
    try:
        folded = all(map(all_folded, names))
    except TypeError:
        return None
    if any(any(map(str.isdigit, each)) for each in names if folded):
        folded = False
    if (len(columns) > 1 or not folded) and any(set(map(type, each)) != {str} for each in names):
        return None
    if folded:
        spellings.bulk += names
        if len(columns) == 1:
            return columns[0]  # type: ignore[no-any-return]
    # Joins compare equal names fastest where they are one object.
    name: Any = sys.intern
    if not folded:
        written = dict.fromkeys(chain.from_iterable(zip(*names, strict=True)))
        name = {each: _interned(argument(each, spellings)) for each in written}.__getitem__
    converted = [each if type(each[0]) is int else map(name, each) for each in columns]
    return zip(*converted, strict=True) if len(columns) > 1 else converted[0]


def _plain_answers(attribute: ir.Attribute, values: Any, scale: float, spellings: Spellings) -> list[Any] | None:
    """The answers, if the values are all plain numbers in range, or all names."""
    kinds, (low, high) = set(map(type, values)), plain_limits(attribute)
    if attribute.kind == ir.NUMBER and kinds <= {int, float}:
        return [((value, scale),) for value in values] if all(low <= value <= high for value in values) else None
    if kinds != {str} or attribute.kind == ir.ANY_OF:
        return None
    try:
        answers = {value: answer_of(attribute, value, scale, spellings) for value in dict.fromkeys(values)}
    except Fault:
        return None
    return list(map(answers.__getitem__, values))


def _plain_rows(attribute: ir.Attribute, rows: list[Any], scale: float, spellings: CaseSpellings) -> Any:
    """What `rows_of` gives, checked a column at a time; or None if some row needs a closer look."""
    arity, valued = len(attribute.labels), attribute.kind != ir.YES_NO
    columns = _columns(rows, arity + valued) if arity and scale and not attribute.codes else None
    if not columns or (keys := _plain_keys(columns[:arity], spellings)) is None:
        return None
    if not valued:
        return dict.fromkeys(keys, scale)
    answers = _plain_answers(attribute, columns[-1], scale, spellings)
    found = dict(zip(keys, answers, strict=True)) if answers else {}
    return found if len(found) == len(rows) else None


def rows_of(attribute: ir.Attribute, rows: Any, cf: Any, spellings: CaseSpellings) -> dict[ir.Key, Any]:
    """Each row is the arguments, then the value unless it is yes/no. Rows with one key are joined."""
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise Fault(0, f"the rows of {attribute.name} must be a list of tuples, not a {type(rows).__name__}")
    rows, arity, scale = list(rows), len(attribute.labels), strength(cf)
    answers: dict[ir.Key, Any] = _plain_rows(attribute, rows, scale, spellings) or {}
    if answers:
        return answers
    width, keys = arity + (attribute.kind != ir.YES_NO), KeySpellings()
    for number, row in enumerate(rows, 1):
        try:
            many = isinstance(row, tuple | list) or (hasattr(row, "__array__") and row.ndim)
            cells = tuple(row) if many else (row,)
            if len(cells) != width and not (len(cells) == arity + 1 and isinstance(cells[-1], bool)):
                value = "" if attribute.kind == ir.YES_NO else " and a value"
                raise Fault(
                    0, f"it has {len(cells)} items", f"It needs the arguments of {signature(attribute)}{value}."
                )
            key = key_of(attribute, cells[:arity], spellings)
            if width > arity:
                keys.check(attribute, cells[:arity], f"row {number}", whole=True)
            said = answer_of(attribute, cells[arity] if cells[arity:] else True, scale, spellings)
            answers[key] = _joined(attribute, answers[key], said) if key in answers else said
        except Fault as fault:
            raise Fault(0, f"row {number} of {attribute.name}: {fault.message}", fault.suggestion) from None
    return answers


def _joined(attribute: ir.Attribute, first: Any, second: Any) -> Any:
    if attribute.kind == ir.YES_NO:
        return answer(attribute, [("yes", first), ("yes", second)])
    pairs = [*first, *second]
    if attribute.kind == ir.ANY_OF:
        pairs = [pair for pair in pairs if pair[1] > 0] or pairs
    return answer(attribute, pairs)


def place(case: Case, attribute: Any, of: Any, noting: bool = True) -> tuple[ir.Attribute, ir.Key]:
    """An attribute and its key. With `noting`, the case remembers how new names were spelled."""
    slot = case.base.rulebase.names.get(attribute) if type(attribute) is str else None
    found = case.base.attributes[slot] if slot else find(case.base, attribute)
    spellings: Spellings = case.spellings if noting else {}
    if type(of) is str and len(found.labels) == 1:
        return found, argument(of, spellings, 0, bool(found.codes))
    return found, key_of(found, of, spellings)


def series_place(case: Case, attribute: Any, of: Any, noting: bool = True) -> tuple[ir.Attribute, ir.Key]:
    found, key = place(case, attribute, of, noting)
    if not found.item:
        raise Fault(0, f"{found.name} is not a series")
    return found, key


def parse(case: Case, text: str, bare: bool = False, appending: bool = False) -> tuple[ir.Fact, ...]:
    """Facts in the rule language. `bare` ones need no value."""
    from educe.language.check.queries import facts

    return facts(Vocabulary(case.base.rulebase, case.spellings), text, bare, appending)


def tell_rows(case: Case, attribute: ir.Attribute, rows: Any, cf: Any) -> None:
    if getattr(rows, "ndim", 1) == 0:
        raise Fault(0, f"the rows of {attribute.name} must be a list of tuples, not one value")
    with collector_paused():
        answers = rows_of(attribute, rows, cf, case.spellings)
        parents: dict[tuple[int, ir.Value], ir.Value] = {}
        for key in (key for key, cf in answers.items() if cf > 0) if attribute.role == ir.ENTITY else ():
            check_parent(attribute, key, parents)
        # Nothing that is given already needs to be joined, or moved to another parent.
        alone = not (
            attribute.members or case.engine.store.kept(attribute.slot) or (attribute.parent and attribute.group >= 0)
        )
        direct = not (case.history or case.rulebase.privacy or attribute.slot in case.base.relative_dates)
        if direct and attribute.labels and (alone or (attribute.kind == ir.YES_NO and not attribute.parent)):
            whole(case, case.give_many, attribute.slot, answers)
        else:
            history.tell(case, [ir.Fact(attribute.slot, key, answer) for key, answer in answers.items()])


def tell_all(case: Case, facts: Iterable[tuple[Any, Any]], existing: Case | None = None) -> None:
    """Give facts by name, as `KnowledgeBase.consult` takes them. They may be meant for an `existing` case."""
    named: dict[tuple[int, ir.Key], str] = {}
    records: list[tuple[ir.Attribute, Any]] = []
    if case.base.relative_dates:  # today goes first, since the others are held to it
        facts = sorted(facts, key=lambda pair: fold(str(pair[0])) != "today")
    try:
        for name, value in facts:
            if entity := _entity_with_records(case.base, name, value):
                records.append((entity, value))
            elif (place := _tell_named(case, name, value)) and named.setdefault(place, name) != name:
                hint = "If they are two, declare the argument as a code, as in NAME(LABEL: code)."
                raise Fault(0, f"{named[place]} and {name} would be taken for one fact", hint)
        if records:
            _tell_records(case, records, existing or case)
    except Fault as fault:
        raise error(fault) from None


def _entity_with_records(base: Base, name: Any, value: Any) -> ir.Attribute | None:
    if isinstance(value, str | int | float) or not isinstance(name, str):
        return None
    attribute = base.attributes[base.rulebase.names.get(fold(name), 0)]
    return attribute if attribute.role == ir.ENTITY and holds_records(base, attribute, value) else None


def _tell_records(case: Case, records: list[tuple[ir.Attribute, Any]], existing: Case) -> None:
    """Parents go first, since a child that is listed by itself names its own."""
    nested = Nested(case, existing)
    for entity, objects in sorted(records, key=lambda each: len(lineage(case.base, each[0].slot))):
        for attribute, of, value, place in nested.values(entity, objects):
            try:
                _tell(case, attribute, key_of(attribute, of, case.spellings), value)
            except Fault as fault:
                raise Fault(0, f"{place}: {fault.message}", fault.suggestion, fault.misfit) from None


def _tell_named(case: Case, name: Any, value: Any) -> tuple[int, ir.Key] | None:
    """Gives the fact's place, if the name has its arguments in it."""
    if isinstance(name, str) and "(" in name:
        if (atom := case.base.queries.atom(name)) and fold(name) == name:
            slot, key = atom[0].slot, key_of(atom[0], ir.unpack(atom[1]), case.spellings)
        else:
            (slot, key, _, _), *others = parse(case, name, bare=True)
            if others:
                raise Fault(0, f"{name} names more than one attribute")
        _tell(case, case.base.attributes[slot], key, value)
        return slot, key
    attribute = find(case.base, name)
    if attribute.labels and isinstance(value, list | set):
        tell_rows(case, attribute, value, 1.0)
    elif attribute.labels and isinstance(value, Mapping):
        keys = KeySpellings()
        for number, (of, each) in enumerate(value.items(), 1):
            _tell(case, attribute, key_of(attribute, of, case.spellings), each)
            keys.check(attribute, ir.unpack(of), f"item {number}", whole=True)
    else:
        _tell(case, attribute, key_of(attribute, (), case.spellings), value)
    return None


def _tell(case: Case, attribute: ir.Attribute, key: ir.Key, value: Any) -> None:
    simple = value is True and attribute.kind == ir.YES_NO
    said = 1.0 if simple else answer_of(attribute, value, 1.0, case.spellings)
    if case.history or case.base.rulebase.privacy or case.base.relative_dates:
        history.tell(case, [ir.Fact(attribute.slot, key, said)])
    else:
        case.give(attribute.slot, key, said)


def new_case(base: Base, facts: Mapping[str, Any] | None, existing: Case | None = None) -> Case:
    case = Case(base)
    if facts is not None:
        if not hasattr(facts, "items"):
            raise Error(f"facts come in a dict, not a {type(facts).__name__}")
        if others := base.inputs.enter(case.engine.store, facts):
            tell_all(case, others, existing)
    if base.rulebase.actions:
        from educe.consultation.actions import actor

        actor(case)
    return case
