"""Resolves the names in one rule or query, and checks the arguments, functions and types of its expressions.

The forms of a condition are in `conditions`. Those of a rule and an action, in `rules` and `actions`, take a resolver.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from educe.calculus.arithmetic import AGGREGATES, FUNCTIONS, Rounded
from educe.language import registry
from educe.language.check.assumptions import hypothetical_query
from educe.language.check.calls import check_call, check_count
from educe.language.check.choices import check_choice
from educe.language.check.codes import code_variables
from educe.language.check.conditions import check_condition
from educe.language.check.definitions import check_applied
from educe.language.check.endorsements import check_report
from educe.language.check.leads import check_lead
from educe.language.check.sums import check_sum, stray_amount
from educe.language.check.types import EXPECT, RULE, Typed, aggregate_kind, broad_kind, in_words, kind_of
from educe.language.ir import rulebase as ir
from educe.language.ir.values import admit, argument, check_length, constant, expected, write
from educe.language.ir.vocabulary import (
    BUILT_INS,
    GROUNDS,
    HYPOTHETICAL_QUERIES,
    MEASURES,
    QUERIES,
    REPORTS,
    Vocabulary,
    instance_variable,
)
from educe.language.ir.walking import reads_in
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import arguments_counted, fold, listed

MAX_NESTING = 60
MAX_EXPANDED = 50_000  # parts that the calls of functions in one rule may stand for
_NAMED = (ir.YES_NO, ir.ONE_OF, ir.SCALE, ir.ANY_OF, ir.TEXT, ir.CODE, ir.OPEN)
_A_CODE = ir.Attribute(0, "a code", ir.CODE, 0)

T = TypeVar("T")


class Resolver:
    """Checks the parts of one rule or query, and notes its variables, entities and faults."""

    def __init__(self, vocabulary: Vocabulary, context: int = RULE) -> None:
        self.vocabulary, self.context = vocabulary, context
        self.attributes = vocabulary.rulebase.attributes
        self.variables: dict[str, int] = {}  # where each is first written
        self.has_current = context == RULE  # an entity's name, as an argument, is its current instance
        self.entities: list[int] = []  # those whose current instance is meant
        self.faults: list[Fault] = []
        self._outer_codes: set[str] = set()  # the outer variables that hold codes
        self._codes: set[int] = set()  # where any variable that holds one is written
        self.listed: dict[str, ir.Attribute] = {}  # for a variable after `is`, the attribute whose value it holds
        self.parameters: tuple[str, ...] = ()  # of the function whose body this is
        self.calls = 0  # of functions, around the part in hand
        self.looks_outside = False  # it has asked a model or called the host
        self._depth = self._expanded = 0

    def condition(self, node: syntax.Node) -> ir.Condition:
        """A fault is noted and checking goes on, so that one load reports every fault in a rule."""
        try:
            return self.nested(partial(check_condition, self), node)
        except Fault as fault:
            self.faults.append(fault)
            return ir.ALWAYS

    def _query(self, function: str, operands: tuple[syntax.Node, ...], pos: int) -> Typed:
        """It is checked by the family of the model that it names, or else by the function's own."""
        family, self.looks_outside = registry.OWNERS[function], True
        model = _model_named(self.vocabulary, operands) if family.named else None
        queries = registry.module(model.source.family if model and model.source else family, "queries")
        typed: Typed = queries.check(self, model, function, operands, pos)
        return typed

    def nested(self, check: Callable[[Any], T], node: syntax.Node) -> T:
        self._expanded += bool(self.calls)
        if self._expanded > MAX_EXPANDED:
            message = f"written out, the functions that are called here have more than {MAX_EXPANDED:,} parts"
            raise Fault(node.pos, message, "Give a value that is used many times a name, with a define.")
        if self._depth >= MAX_NESTING:
            hint = "Give a part of it a name, with a rule or a define."
            raise Fault(node.pos, f"this is nested more than {MAX_NESTING} deep", hint)
        if not self._depth and self.vocabulary.rulebase.has_codes:
            self._codes |= code_variables(self.vocabulary, node, self._outer_codes)
        self._depth += 1
        try:
            return check(node)
        finally:
            self._depth -= 1

    def variable(self, node: syntax.Variable) -> ir.Variable:
        name = fold(node.name)
        self.variables.setdefault(name, node.pos)
        return ir.Variable(name)

    def instance(self, entity: int, pos: int) -> ir.Variable:
        if entity not in self.entities:
            self.entities.append(entity)
        variable = instance_variable(self.attributes[entity])
        self.variables.setdefault(variable.name, pos)
        return variable

    def arguments(self, attribute: ir.Attribute, reference: syntax.Reference) -> tuple[ir.Expression, ...]:
        if reference.arguments is None:
            if not attribute.labels:
                return ()
            if attribute.entities and all(attribute.entities):
                return tuple(self.instance(entity, reference.pos) for entity in attribute.entities)
        self.vocabulary.check_arity(attribute, reference)
        entities = attribute.entities or (0,) * len(attribute.labels)
        return tuple(
            self._argument(node, attribute, entities[position], position in attribute.codes)
            for position, node in enumerate(reference.arguments or ())
        )

    def _argument(self, node: syntax.Node, attribute: ir.Attribute, entity: int, code: bool) -> ir.Expression:
        match node:
            case syntax.Word(value):
                spellings = self.vocabulary.spellings
                return ir.Constant(self.value(_A_CODE, node) if code else argument(value, spellings, node.pos))
            case syntax.Reference(name, None):
                named = self.vocabulary.find(name) if self.has_current and fold(name) != "today" else None
                if named and named.role == ir.ENTITY and (named.slot == entity or not attribute.declared):
                    return self.instance(named.slot, node.pos)
                return ir.Constant(argument(node.word.text, self.vocabulary.spellings, code=code))
        if code and not isinstance(node, syntax.Variable):
            raise Fault(node.pos, f"this argument of {attribute.name} is a code", "Give one in quotes, or a variable.")
        return self._computed_argument(node)

    def _computed_argument(self, node: syntax.Node) -> ir.Expression:
        stack = [node]
        while stack:
            match part := stack.pop():
                case syntax.Chain(_, operands):
                    stack += operands
                case syntax.Prefix("-", operand) | syntax.Amount(operand):
                    stack.append(operand)
                case syntax.Reference(name, tuple() as operands) if fold(name) in FUNCTIONS and not (
                    self.vocabulary.find(name)
                ):
                    stack += operands
                case syntax.Reference() if defined := self.vocabulary.definition(part):
                    if not next(reads_in([check_applied(self, defined, part).expression]), None):
                        continue
                    message = f"an argument cannot call {defined.name} here, since that reads an attribute"
                    raise Fault(part.pos, message, f"Bind it first: ?x = {defined.name}(...).")
                case syntax.Word() | syntax.Variable():
                    pass
                case _:
                    message = "an argument is a constant, a variable or arithmetic on variables"
                    raise Fault(part.pos, message, "To use an attribute's value, bind it first: owner is ?x.")
        return self.expression(node).expression

    def expression(self, node: syntax.Node) -> Typed:
        return self.nested(self._expression, node)

    def value(self, attribute: ir.Attribute, word: syntax.Word) -> ir.Value:
        if attribute.kind == ir.NUMBER and isinstance(word.value, str):
            raise Fault(word.pos, f"{attribute.name} cannot be {word.text}", f"It takes {expected(attribute, {})}.")
        return admit(attribute, as_written(attribute, word), self.vocabulary.spellings, word.pos)

    def beside(self, node: syntax.Node, attribute: ir.Attribute | None) -> Typed:
        """An expression that meets an attribute, where a bare name may be one of its values."""
        if isinstance(node, syntax.Choice):
            return self.nested(partial(check_choice, self, attribute), node)
        if attribute and attribute.kind in _NAMED:
            if isinstance(node, syntax.Reference) and node.arguments is None:
                name = fold(node.word.text)
                open_ended = attribute.kind in (ir.TEXT, ir.CODE, ir.OPEN)
                if (name in attribute.values) or not (open_ended or self.vocabulary.find(node.name)):
                    node = node.word
            if isinstance(node, syntax.Word) and attribute.kind != ir.OPEN:
                return Typed(ir.Constant(self.value(attribute, node)), ir.OPEN)
        return self.expression(node)

    def met(self, node: syntax.Node) -> ir.Attribute | None:
        """What a variable or a name stands for, as far as it decides how a constant beside it is read."""
        if isinstance(node, syntax.Variable):
            return _A_CODE if node.pos in self._codes else None
        found = self.vocabulary.find(node.name) if isinstance(node, syntax.Reference) else None
        return _A_CODE if found and found.role == ir.ENTITY and 0 in found.codes else found

    def _expression(self, node: syntax.Node) -> Typed:
        match node:
            case syntax.Word(value):
                return Typed(ir.Constant(constant(value, self.vocabulary.spellings, node.pos)), kind_of(value))
            case syntax.Variable():
                return Typed(self.variable(node), ir.CODE if node.pos in self._codes else ir.OPEN)
            case syntax.Reference():
                return self._reference(node)
            case syntax.Chain():
                return self._chain(node)
            case syntax.Prefix("-", operand):
                return Typed(ir.Arithmetic(("*",), (ir.Constant(-1), self.operand(operand, ir.NUMBER))), ir.NUMBER)
            case syntax.ListOf(items):
                return Typed(ir.Call("list", tuple(self.nested(self._item, item) for item in items)), ir.LIST)
            case syntax.Amount():
                raise stray_amount(node)
            case syntax.Choice():
                return check_choice(self, None, node)
            case syntax.Where():
                raise Fault(node.pos, "'where' belongs in count, sum, min, max or mean")
            case syntax.Dotted(model, inner) if not self.vocabulary.is_model(model.text):
                raise self.vocabulary.no_module(model.text, inner.text, node.pos)
            case syntax.Dotted() | syntax.Supposing() | syntax.At():
                raise Fault(node.pos, "a model is read through a function", "Write probability(NETWORK.NODE is STATE).")
            case syntax.Gap():
                raise Fault(node.pos, "unknown is not a value", "Write: unknown NAME")
        raise Fault(node.pos, "a condition stands where a value should be", "Its CF is certainty(...).")

    def operand(self, node: syntax.Node, *kinds: str) -> ir.Expression:
        return self.typed_operand(node, *kinds).expression

    def typed_operand(self, node: syntax.Node, *kinds: str) -> Typed:
        typed = self.expression(node)
        if isinstance(node, syntax.Word):
            check_length(node.value, node.pos)
        if broad_kind(typed) not in (*kinds, ir.OPEN):
            subject = typed.attribute.name if typed.attribute else "this"
            hint = f"For its CF, write certainty({subject})." if typed.kind == ir.YES_NO else ""
            message = f"{subject} is {in_words(typed.kind)}, and {in_words(kinds[0])} is needed here"
            raise Fault(node.pos, message, hint)
        return typed

    def _chain(self, node: syntax.Chain) -> Typed:
        if node.operators[0] in "+-":
            return check_sum(self, node)
        operands = tuple(self.operand(operand, ir.NUMBER) for operand in node.operands)
        return Typed(ir.Arithmetic(node.operators, operands), ir.NUMBER)

    def _item(self, node: syntax.Node) -> ir.Expression:
        """Names inside a list stand for themselves, and so do facts made of them."""
        if isinstance(node, syntax.Reference) and node.arguments is None:
            return ir.Constant(constant(node.name, self.vocabulary.spellings))
        if isinstance(node, syntax.Gap):
            return ir.Constant(())  # None would make the whole list unknown
        if (text := self._statement(node)) is not None:
            return ir.Constant(text)
        return self.rounded(node, self.expression(node)).expression

    def _statement(self, node: syntax.Node, depth: int = 0) -> str | None:
        """A fact, written as reports write it."""
        parts: list[str | None]
        match node:
            case _ if depth > 3:
                return None
            case syntax.Word(value) if depth:
                return write(constant(value, {}), {})
            case syntax.Reference(name, None):
                return fold(name)
            case syntax.Reference(name, tuple() as arguments) if self.vocabulary.find(name):
                parts = [self._statement(_bare(part), depth + 1) for part in arguments]
                return None if None in parts else f"{fold(name)}({', '.join(map(str, parts))})"
            case syntax.Prefix("not", operand):
                parts = ["not", self._statement(operand, depth + 1)]
            case syntax.Is(subject, syntax.Wording(negated, (), value)):
                parts = [self._statement(part, depth + 1) for part in (subject, value)]
                parts.insert(1, "is not" if negated else "is")
            case syntax.Comparison("=", subject, value):
                parts = [self._statement(subject, depth + 1), "is", self._statement(_bare(value), depth + 1)]
            case _:
                return None
        return None if None in parts else " ".join(map(str, parts))

    def rounded(self, node: syntax.Node, typed: Typed) -> Typed:
        """In an `expect`, a number with a decimal point matches to the digits written."""
        if self.context != EXPECT or not isinstance(node, syntax.Word) or not isinstance(node.value, float):
            return typed
        if "." not in node.text:
            return typed
        digits, _, exponent = node.text.lower().partition("e")
        number = Rounded(node.value)
        last_place = float(f"1e{int(exponent[:8] or 0) - len(digits.partition('.')[2])}")
        number.tolerance = last_place * (0.5 + 1e-6)
        return typed._replace(expression=ir.Constant(number))

    def names_function(self, node: syntax.Reference) -> bool:
        """A user's name hides a built-in function only at the same number of arguments."""
        if self.vocabulary.function(node) or self.vocabulary.definition(node):
            return True
        if node.arguments is None or fold(node.name) not in BUILT_INS:
            return False
        attribute = self.vocabulary.find(node.name)
        return not (attribute and node.arguments and self.vocabulary.fits(attribute, node)) or any(
            isinstance(part, syntax.Where | syntax.Supposing | syntax.Without) or _names_node(part)
            for part in node.arguments
        )

    def _reference(self, node: syntax.Reference) -> Typed:
        if function := self.vocabulary.function(node):
            if function.result is None:
                hint = f"Run it from an action, with call, or declare its type: function {function.name}(...): TYPE"
                raise Fault(node.pos, f"{function.name} gives no value", hint)
            self.looks_outside = True
            return Typed(ir.Call("host", self.passed(function, node), function), function.result.kind, function.result)
        if defined := self.vocabulary.definition(node):
            return check_applied(self, defined, node)
        if node.arguments is not None and self.names_function(node):
            return self._call(fold(node.name), node.arguments or (), node.pos)
        if node.arguments is None and not self.vocabulary.find(node.name) and fold(node.name) in ("yes", "no"):
            return Typed(ir.Constant(fold(node.name)), ir.YES_NO)
        if not (attribute := self.vocabulary.find(node.name)):
            advice = f'If it is a value, write "is {node.name}", or quote it.' if not node.arguments else ""
            attribute = self.vocabulary.read(node, advice if self._is_value(node.name) else "")
        if attribute.role == ir.ENTITY and node.arguments is None:
            return Typed(self.instance(attribute.slot, node.pos), ir.CODE if 0 in attribute.codes else ir.OPEN)
        arguments = self.arguments(attribute, node)
        if attribute.kind == ir.ANY_OF:
            literals = tuple(ir.Literal(slot, arguments) for slot in attribute.members.values())
            return Typed(ir.Members(literals), ir.LIST, attribute)
        if attribute.item:
            return Typed(ir.Call("readings", (ir.Read(attribute.slot, arguments),)), ir.LIST, attribute)
        return Typed(ir.Read(attribute.slot, arguments), attribute.kind, attribute)

    def passed(self, function: ir.Function, node: syntax.Reference) -> tuple[ir.Expression, ...]:
        """The operands of a call to the host."""
        operands, wanted = node.arguments or (), len(function.parameters)
        if len(operands) != wanted:
            raise Fault(node.pos, f"{function.name} takes {arguments_counted(wanted)}, not {len(operands)}")
        return tuple(map(self._passed, function.parameters, operands))

    def _passed(self, parameter: ir.Attribute, node: syntax.Node) -> ir.Expression:
        typed = self.beside(node, parameter) if parameter.kind == ir.CODE else self.expression(node)
        wanted = ir.LIST if parameter.item else parameter.kind
        if (typed.kind if typed.kind == ir.YES_NO else broad_kind(typed)) not in (wanted, ir.OPEN):
            raise Fault(node.pos, f"{parameter.name} is {in_words(wanted)}, and this is {in_words(typed.kind)}")
        # A text is left as written: the spellings in a query or a test are kept nowhere else.
        return ir.Constant(node.value) if isinstance(node, syntax.Word) and wanted == ir.TEXT else typed.expression

    def _last(self, operands: tuple[syntax.Node, ...], pos: int) -> Typed:
        series = self.expression(operands[0]) if len(operands) in (1, 2) else None
        if (
            not series
            or not series.attribute
            or not series.attribute.item
            or type(series.expression) is not ir.Call
            or series.expression.function != "readings"
        ):
            raise Fault(pos, "last takes a series", "Write last(SERIES), or last(SERIES, N) for a list.")
        count = [self.operand(operand, ir.NUMBER) for operand in operands[1:]]
        call, item = ir.Call("last", (*series.expression.operands, *count)), series.attribute.item
        return Typed(call, ir.LIST, series.attribute) if count else Typed(call, item.kind, item)

    def _is_value(self, name: str) -> bool:
        return fold(name) in self.vocabulary.rulebase.spellings

    def _call(self, name: str, operands: tuple[syntax.Node, ...], pos: int) -> Typed:
        if name == "last":
            return self._last(operands, pos)
        if name == ir.LEAD:
            return check_lead(self, operands, pos)
        if name in GROUNDS:
            return check_report(Resolver(self.vocabulary, self.context), name, operands, pos)
        if name in HYPOTHETICAL_QUERIES and self.context != RULE:
            return hypothetical_query(Resolver(self.vocabulary, self.context), name, operands, pos)
        if name in QUERIES or (name in registry.SIGNATURES and len(operands) == 1 and _names_node(operands[0])):
            return self._query(name, operands, pos)
        if name in AGGREGATES and operands:
            return self._aggregate(name, operands)
        if name in (*REPORTS, *HYPOTHETICAL_QUERIES) and self.context == RULE:
            raise Fault(pos, f"only tests and queries may read {name}()", "A rule reads attributes.")
        if name in FUNCTIONS:
            return check_call(self, name, operands, pos)
        check_count(name, (0,) if name in REPORTS else (1,), len(operands), pos)
        if name in MEASURES[:3]:
            condition = self.condition(operands[0])
            if name != "certainty" and type(condition) is not ir.Literal and not self.faults:
                raise Fault(pos, f"{name} takes one attribute, or one value of one", f"Write {name}(x is v).")
            return Typed(ir.Measure(name, condition), ir.NUMBER)
        if name not in REPORTS:
            raise Fault(pos, f"{name}(...) is a condition, and a value is needed here")
        return Typed(ir.Report(name), ir.OPEN if name == "best-measurement" else ir.LIST)

    def _aggregate(self, name: str, operands: tuple[syntax.Node, ...]) -> Typed:
        kinds: tuple[str, ...] = (ir.NUMBER, *ir.DATED) if name in ("min", "max") else (ir.NUMBER,)
        if name == "count":
            kinds = (ir.LIST,) if len(operands) == 1 else (ir.NUMBER, *ir.DATED, ir.TEXT, ir.CODE)
        first = operands[0]
        if isinstance(first, syntax.Where) and len(operands) == 1:
            where = self.condition(first.condition)
            if name == "count":
                kinds = (ir.NUMBER, *ir.DATED, ir.TEXT, ir.CODE, ir.LIST)
            typed = self.typed_operand(first.expression, *kinds)
            return Typed(ir.Aggregate(name, typed.expression, where), aggregate_kind(name, broad_kind(typed)))
        if isinstance(first, syntax.ListOf) and name != "count":
            for item in first.items:
                if isinstance(item, syntax.Reference) and item.arguments is None:
                    message = f"inside [...] {item.name} stands for itself, and is no number"
                    raise Fault(item.pos, message, f"Leave the square brackets out: {name}(a, b).")
        if len(operands) == 1:
            if not isinstance(first, syntax.ListOf) and self.expression(first).kind != ir.LIST:
                hint = f"Write {name}(VALUE where CONDITION), or {name}(a, b)."
                raise Fault(first.pos, f"{name} needs several values", hint)
            kind = ir.OPEN if name in ("min", "max") else ir.NUMBER
            listing = self.expression(first).expression
            if name == "count" and type(listing) is ir.Call and listing.function == "readings":
                return Typed(listing._replace(function="size"), kind)
            return Typed(ir.Call(name, (listing,)), kind)
        values = [self.typed_operand(node, *kinds) for node in operands]
        if name != "count" and len(found := set(map(broad_kind, values)) - {ir.OPEN}) > 1:
            raise Fault(first.pos, f"{name} cannot take {listed(sorted(map(in_words, found)), 'and')} together")
        call = ir.Call(name, tuple(value.expression for value in values))
        return Typed(call, aggregate_kind(name, broad_kind(values[0])))


def as_written(attribute: ir.Attribute, word: syntax.Word) -> ir.Value:
    """A code or a text that looks like a number keeps its zeros and its sign."""
    kept = attribute.kind in (ir.CODE, ir.TEXT)
    return word.text if kept and not isinstance(word.value, str) else word.value


def _bare(node: syntax.Node) -> syntax.Node:
    return node.word if isinstance(node, syntax.Reference) and node.arguments is None else node


def _names_node(node: syntax.Node) -> bool:
    return isinstance(node.subject if isinstance(node, syntax.Is) else node, syntax.Dotted | syntax.At)


def _model_named(vocabulary: Vocabulary, operands: tuple[syntax.Node, ...]) -> ir.Attribute | None:
    """The model that a query begins with."""
    node: Any = operands[0] if operands else None
    while node is not None and not isinstance(node, syntax.Reference | syntax.Dotted):
        swapped = isinstance(node, syntax.Comparison) and isinstance(node.right, syntax.Dotted)
        inner = (getattr(node, field, None) for field in ("subject", "right" if swapped else "left", "operand"))
        node = node.items[0] if isinstance(node, syntax.Junction) else next(filter(None, inner), None)
    rulebase = vocabulary.rulebase
    name = node and fold(node.model.text if isinstance(node, syntax.Dotted) else node.name)
    slot = rulebase.models.get(name or "")
    if node and not slot and name in vocabulary.excused:
        raise Fault(node.pos, "")
    if isinstance(node, syntax.Dotted) and node.arguments and slot and not rulebase.attributes[slot].labels:
        raise Fault(node.pos, f"{node.model.text} takes no arguments")
    return rulebase.attributes[slot] if slot else None
