"""The functions that an action compiles to. Its matches are found one at a time, as they are needed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from educe.calculus.certainty import BEST_CF, UNKNOWN, AnyCell
from educe.compiler.clauses import key_parts, occurrences, unpacked
from educe.compiler.code import Code, Function
from educe.compiler.context import Context
from educe.compiler.joins import Join
from educe.compiler.lowering import packed, tupled
from educe.compiler.ordering import fixed_positions
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import binders
from educe.language.ir.values import answer
from educe.language.ir.walking import conjuncts, mentioned, own_variables, parts

_SHORT = 32  # entries of a table that are copied before any is used


def _latest_first(table: dict[Any, Any]) -> Iterator[tuple[Any, Any]]:
    """A firing may change the table between two entries. Most searches end early, so the whole is copied late."""

    def copies() -> Iterator[Iterable[tuple[Any, Any]]]:
        yield list(islice(reversed(table.items()), _SHORT // 4))
        yield zip(reversed([*table]), reversed([*table.values()]), strict=True)

    return chain.from_iterable(copies())


class _LazyJoin(Join):
    """It may offer a match twice, or one that has lapsed while it waited."""

    def strength(self, *others: str) -> str:
        return "1.0"  # only belief matters to an action

    def entries(self, slot: int, table: str) -> str:
        name = self.code.let(table)
        return f"[*{name}.items()][::-1] if len({name}) < {_SHORT} else {self.code.constant(_latest_first)}({name})"


class Reading(NamedTuple):
    """A place where the condition reads an attribute."""

    read: ir.Read | ir.Literal
    sign: int  # 1 if only a belief can make a match, -1 if only its loss can, and otherwise 0
    positions: tuple[int, ...]  # the arguments that a match fixes


class Step(NamedTuple):
    """An operation that the code has worked out. Each `str` is a name in that code."""

    operation: ir.Operation
    arguments: list[str]
    key: str
    answer: str
    sample: Any  # the answer itself, with 0 in place of a number that is computed
    number: str = ""  # that number


def effects_of(join: Join, steps: Sequence[Step]) -> str:
    return tupled([tupled([join.code.constant(step.operation), step.key, step.answer]) for step in steps])


def idle_sign(cell: AnyCell, threshold: float) -> int:
    """The sign of the readings for which a change to this cell can make no match."""
    if type(cell) is float:
        return -1 if cell > threshold else 1
    # A belief in doubt, or a split one, may matter to every reader.
    return 1 if cell is UNKNOWN else -1 if type(cell) is tuple and cell[BEST_CF] == 1.0 else 2


def _signs(condition: ir.Condition) -> Iterator[tuple[ir.Node, int]]:
    for item in conjuncts(condition):
        if type(item) is ir.Literal and not item.negated:
            yield item, 1
        elif type(item) is ir.Known and item.negated:
            yield item.subject, -1 if type(item.subject) is ir.Read else 0
        elif type(item) is ir.Unless and type(flag := item.exception) is ir.Literal:
            yield flag, 0 if flag.value or flag.negated else -1


def _values_read(node: ir.Node, scope: frozenset[str]) -> Iterator[ir.Expression]:
    """What the condition reads that has a value, and is more than believed or not."""
    if type(node) is ir.Unless and not own_variables(node.exception) <= scope:
        yield from _values_read(node.condition, scope)
    elif isinstance(node, ir.Read | ir.Aggregate | ir.Measure | ir.Members | ir.Query):
        yield node
    elif type(node) is ir.Literal and node.value is not None:
        yield ir.Read(node.slot, node.arguments)
    else:
        if type(node) is ir.Call and node.declared:  # a refresh may change its answer
            yield node
        for part in parts(node):
            yield from _values_read(part, scope)


class Matcher:
    """A match is a tuple of values for the action's variables."""

    def __init__(self, context: Context, action: ir.Action) -> None:
        self.context, self.action, self.scope = context, action, frozenset(action.variables)
        signs = {id(node): sign for node, sign in _signs(action.condition)}
        self.readings = [
            Reading(read, signs.get(id(read), 0), fixed_positions(read.arguments, self.scope))
            for read, _ in occurrences(context, action.variables, action.condition)
        ]
        self.gating = [item for item in conjuncts(action.condition) if not mentioned(item)]
        self.holds, self.gate = self._holds(), self._gate()
        self.operands, self.effects = self._operands(), self._effects()
        self.whole = self._seeker(None)
        self.seekers = [self._seeker(reading) if reading.positions else self.whole for reading in self.readings]

    def _function(self) -> Join:
        return Join(self.context, Code()).inner_function(self.action.variables, False)

    def _holds(self) -> Function:
        """`run(store, *match)` gives the values that the condition reads, or None if it is not believed."""
        join = self._function()
        join.code.line(f"return {self.test(join)}")
        return join.code.function()

    def test(self, join: Join) -> str:
        """Skip the match unless the condition is believed. Gives the values that it reads."""
        join.require(conjuncts(self.action.condition), self.scope)
        return tupled([join.value(node).value for node in _values_read(self.action.condition, self.scope)])

    def _gate(self) -> Function:
        """`run(store)` says whether the conditions with no variables hold. Until they do, nothing else matters."""
        join = Join(self.context, Code())
        join.require(self.gating, self.scope)
        join.code.line("return True")
        return join.code.function()

    @cached_property
    def places(self) -> Function:
        """`run(store, *match)` gives each attribute that it reads, with the positions and arguments that it fixes."""
        join, rows = self._function(), []
        for read, _, positions in self.readings:
            arguments = tupled([join.argument(read.arguments[n]) for n in positions])
            rows.append(tupled([join.slot(read.slot), repr(positions), arguments]))
        join.code.line(f"return {{*{tupled(rows)}}}")
        return join.code.function()

    def _effects(self) -> Function:
        """`run(store, *match)` gives each operation with its key and answer, or None if any needs a closer look."""
        join = self._function()
        if (steps := self.steps(join)) is None:
            return lambda *_: None
        join.code.line(f"return {effects_of(join, steps)}")
        return join.code.function()

    def steps(self, join: Join) -> list[Step] | None:
        """Work the operations out, unless one always needs a closer look. A match that needs one is skipped."""
        steps = []
        for operation in self.action.operations:
            if not (step := self._step(join, operation, key_parts(join, operation.arguments))):
                return None
            steps.append(step)
        return steps

    def _step(self, join: Join, operation: ir.Operation, arguments: list[str]) -> Step | None:
        attribute, code = self.context.attributes[operation.slot], join.code
        key = code.let(packed(arguments))
        if operation.word in ("retract", "halt") and not operation.values:
            return Step(operation, arguments, key, "()", None)
        if operation.word != "tell" or attribute.item or type(operation.cf) is not ir.Constant:
            return None
        if attribute.period or attribute.kind == ir.DATE:  # it may be held to `today`, or be `today`
            return None
        cf = float(operation.cf.value)
        if all(type(value) is ir.Constant for value in operation.values):
            pairs = [(value[0], cf) for value in operation.values]
            said = answer(attribute, pairs, whole=operation.whole * max(cf, 0.0))
            return Step(operation, arguments, key, code.constant(said), said)
        if attribute.kind != ir.NUMBER or not cf:
            return None
        value = join.value(operation.values[0]).value
        low, high = map(code.constant, attribute.limits or (-1e300, 1e300))
        code.skip_if(f"not ((type({value}) is int or type({value}) is float) and {low} <= {value} <= {high})")
        return Step(operation, arguments, key, code.let(f"(({value}, {code.constant(cf)}),)"), ((0, cf),), value)

    def _operands(self) -> Function:
        """`run(store, *match)` gives each operation's key, values and CF."""
        join, rows = self._function(), []
        for operation in self.action.operations:
            key = packed([join.argument(argument) for argument in operation.arguments])
            values = tupled([join.value(node).value for node in operation.values])
            rows.append(tupled([key, values, join.value(operation.cf).value]))
        join.code.line(f"return {tupled(rows)}")
        return join.code.function()

    def _seeker(self, reading: Reading | None) -> Function:
        """`run(store, key, out)` offers the matches that read one belief; with no reading, all matches.

        It is a generator, unless the join is too deep for one function. Then it fills `out`.
        """
        code, condition = Code("key, out"), self.action.condition
        join = _LazyJoin(self.context, code)
        join.require(conjuncts(condition), self.scope)
        if reading and reading.positions:
            names = unpacked(join, "key", len(reading.read.arguments))
            join.match([reading.read.arguments[n] for n in reading.positions], [names[n] for n in reading.positions])
        join.bind(list(binders(condition, self.context.attributes, self.scope)), self.scope)
        match = tupled([join.bound[name] for name in self.action.variables])
        code.line(f"out.append({match})" if code.nested else f"yield {match}")
        return code.function()
