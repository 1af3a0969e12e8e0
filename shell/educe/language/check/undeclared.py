"""Makes the attributes that rules conclude or facts state with no declaration. A type follows from use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from educe.calculus.arithmetic import AGGREGATES, FUNCTIONS
from educe.language.check.conditions import is_condition
from educe.language.check.definitions import expansion
from educe.language.check.statements import Statement, single_claims, statement
from educe.language.check.types import aggregate_kind, kind_of, sum_kind
from educe.language.ir import rulebase as ir
from educe.language.ir.values import constant
from educe.language.ir.vocabulary import BUILT_INS, QUERIES, Vocabulary
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import fold

_PENDING = ""
_CALL = 12  # the depth that a call counts for, since each level of calls may multiply the parts
_NUMERIC = syntax.Word(0, "0", 0)


def statements_in(node: syntax.Declaration) -> Iterator[Statement]:
    if isinstance(node, syntax.Score):
        yield Statement(node.head, expression=_NUMERIC)
    for claim in _claims(node):
        try:
            yield statement(claim.statement, "fact")
        except Fault:
            continue  # reported when the declaration itself is checked


def subjects(declarations: Iterable[syntax.Declaration]) -> Iterator[str]:
    """The name in each fact and conclusion."""
    return (said.subject.name for node in declarations for said in statements_in(node))


def _claims(node: syntax.Declaration) -> Iterable[syntax.Claim]:
    if isinstance(node, syntax.Rule):
        return node.conclusions
    if isinstance(node, syntax.Action):
        return [operation.claims[0] for operation in node.operations if operation.word == "tell"]
    return single_claims(node.claims) if isinstance(node, syntax.Facts) else ()


class _Waiting(Exception):
    """A type depends on one that is not inferred yet."""


def infer(vocabulary: Vocabulary, declarations: Iterable[syntax.Declaration], reserved: set[str]) -> None:
    """The `reserved` names are left for models to declare."""
    rulebase = vocabulary.rulebase
    uses: dict[int, list[Statement]] = {}
    for node in declarations:
        for said in statements_in(node):
            subject = said.subject
            attribute = vocabulary.find(subject.name)
            if attribute is None and reserved and fold(subject.name) in reserved:
                continue
            if (
                attribute is None
                and "." in subject.name
                and fold(subject.name.rpartition(".")[0]) not in rulebase.modules
            ):
                continue  # reported when the declaration itself is checked
            if attribute is None:
                attribute = rulebase.add(subject.name, _PENDING, subject.pos)
                rulebase.names[fold(subject.name)] = attribute.slot
                if subject.arguments:
                    attribute.labels = tuple(_label(part, n) for n, part in enumerate(subject.arguments, 1))
            if isinstance(node, syntax.Score) and attribute.kind in (_PENDING, ir.NUMBER):
                attribute.role = ir.SCORE
            if attribute.kind == _PENDING:
                uses.setdefault(attribute.slot, []).append(said)

    waiting: dict[int, list[int]] = {}
    ready = list(uses)
    while ready:
        slot = ready.pop()
        try:
            _settle(vocabulary, rulebase.attributes[slot], uses[slot])
            ready += waiting.pop(slot, ())
        except _Waiting as wait:
            waiting.setdefault(wait.args[0], []).append(slot)
    for slot in uses:  # what is left is defined in a circle, which is reported as a loop
        rulebase.attributes[slot].kind = rulebase.attributes[slot].kind or ir.OPEN


def _label(argument: syntax.Node, position: int) -> str:
    return argument.name.lstrip("?") if isinstance(argument, syntax.Variable) else f"argument-{position}"


def _settle(vocabulary: Vocabulary, attribute: ir.Attribute, uses: list[Statement]) -> None:
    nodes = [said.wording.value if said.wording else said.expression for said in uses if not said.unknown]
    if not nodes or nodes[0] is None and not any(nodes):
        attribute.kind = ir.YES_NO if nodes else ir.OPEN
        return
    kinds = set()
    for node in nodes:
        try:
            kinds.add(ir.YES_NO if node is None else _kind(vocabulary, node))
        except _Waiting as wait:
            if wait.args[0] != attribute.slot:  # as in `tell n = n + 1`, the other uses decide
                raise
    if kinds == {ir.YES_NO} or nodes[0] is None:
        attribute.kind = ir.YES_NO
    elif kinds in ({ir.NUMBER}, {ir.DATE}, {ir.DATETIME}):
        attribute.kind = kinds.pop()
    else:
        values: dict[ir.Value, None] = {}
        for word in (node for node in nodes if isinstance(node, syntax.Word)):
            with suppress(Fault):  # reported when its statement is checked
                values[constant(word.value, vocabulary.spellings, word.pos)] = None
        attribute.kind, attribute.values = ir.OPEN, tuple(values)


def _kind(vocabulary: Vocabulary, node: syntax.Node, depth: int = 0) -> str:
    """A guess that errs towards OPEN. The expression is checked properly later."""
    if is_condition(node):
        return ir.YES_NO
    match node:
        case _ if depth > 100:
            return ir.OPEN
        case syntax.Word(str() as text):
            return ir.YES_NO if fold(text) in ("yes", "no") else ir.OPEN
        case syntax.Word(value):
            return kind_of(value)
        case syntax.Chain(operators, operands) if operators[0] in "+-":
            kind = _kind(vocabulary, operands[0], depth + 1)
            for operator, operand in zip(operators, operands[1:], strict=True):
                kind = sum_kind(operator, kind, _kind(vocabulary, operand, depth + 1))
            return kind
        case syntax.Chain() | syntax.Prefix() | syntax.Amount():
            return ir.NUMBER
        case syntax.Choice(_, values):
            return _kind_of_branches(vocabulary, values, depth + 1)
        case syntax.Reference() if defined := vocabulary.definition(node):
            with suppress(Fault):  # reported when the call is checked
                return _kind(vocabulary, expansion(vocabulary, defined, node), depth + _CALL)
        case syntax.Where(expression):
            return _kind(vocabulary, expression, depth + 1)
        case syntax.Reference(name, arguments):
            attribute = vocabulary.find(name)
            if (function := vocabulary.function(node)) and function.result:
                return function.result.kind if function.result.kind in (ir.YES_NO, ir.NUMBER, *ir.DATED) else ir.OPEN
            if arguments and fold(name) in BUILT_INS and not (attribute and vocabulary.fits(attribute, node)):
                if fold(name) == "last":
                    series = vocabulary.find(arguments[0].name) if isinstance(arguments[0], syntax.Reference) else None
                    kind = series.item.kind if series and series.item else ir.OPEN
                    return kind if kind in (ir.YES_NO, ir.NUMBER, *ir.DATED) else ir.OPEN
                if fold(name) in QUERIES:
                    return QUERIES[fold(name)]
                if fold(name) in FUNCTIONS:
                    return ir.OPEN if (gives := FUNCTIONS[fold(name)].gives) == ir.TEXT else gives
                item = _kind(vocabulary, arguments[0], depth + 1) if fold(name) in AGGREGATES else ir.NUMBER
                return aggregate_kind(fold(name), item)
            if attribute is None:
                return ir.YES_NO if fold(name) in ("yes", "no") else ir.OPEN
            if attribute.kind == _PENDING:
                raise _Waiting(attribute.slot)
            if attribute.role != ir.ENTITY and attribute.kind in (ir.YES_NO, ir.NUMBER, *ir.DATED):
                return attribute.kind
    return ir.OPEN


def _kind_of_branches(vocabulary: Vocabulary, values: Iterable[syntax.Node], depth: int) -> str:
    """All are of one type, so there is no need to wait for one that may read the attribute itself."""
    kinds, waits = set(), []
    for value in (each for each in values if not isinstance(each, syntax.Gap)):
        try:
            kinds.add(_kind(vocabulary, value, depth))
        except _Waiting as wait:
            waits.append(wait)
    if waits and not kinds:
        raise waits[0]
    return kinds.pop() if len(kinds) == 1 else ir.OPEN
