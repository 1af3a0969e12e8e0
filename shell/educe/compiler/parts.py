"""Runs the parts of rules, and queries, through the same compiler as whole rules."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeGuard, TypeVar

from educe.calculus import arithmetic, certainty
from educe.calculus.certainty import BEST, BEST_CF, OTHERS
from educe.compiler.clauses import contribution, premise
from educe.compiler.code import Code, Function
from educe.compiler.context import Context
from educe.compiler.joins import Join
from educe.compiler.lowering import tupled
from educe.compiler.ordering import Sizes, ordered
from educe.compiler.runtime import unshift
from educe.compiler.scores import Findings
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import Binder, shifted, yields
from educe.language.ir.walking import conjuncts, own_variables, parts
from educe.tuples import NamedTuple

if TYPE_CHECKING:
    from educe.tms.store import Store

T = TypeVar("T")
Bindings = Mapping[str, Any]
Writer = Callable[[Join, Any], None]  # writes the body of the function for one node

_KEPT = 200_000  # functions for parts; past that, the table starts again
_NUMBERS = (int, float)
_comparison = cache(arithmetic.comparison)


class Firing(NamedTuple):
    bound: dict[str, Any]
    value: Any
    contribution: float


def condition_function(join: Join, condition: ir.Condition) -> None:
    """A variable that is left open means "for some": the strongest believed binding counts."""
    code = join.code
    if own_variables(condition) <= join.bound.keys():
        code.line(f"return {join.cf(condition)} + 0.0")
        return
    code.line("found = [0.0]")
    with code.block():
        code.loop("for _ in (0,)")
        join.solve(condition)
        code.line(f"found.append({join.strength()})")
    code.line("return max(found) + 0.0")


def expression_function(join: Join, expression: ir.Expression) -> None:
    value, cfs, _ = join.value(expression)
    join.code.line(f"return {value}, {join.least(cfs)}")


def _each(join: Join, enter: Callable[[], tuple[str, ...] | None]) -> None:
    """Return the names of the variables that `enter` binds, and a row of their values for each binding."""
    code, given = join.code, set(join.bound)
    code.line("found = []")
    with code.block():
        code.loop("for _ in (0,)")
        extras = enter() or ()
        names = sorted(join.bound.keys() - given)
        code.line(f"found.append({tupled([*(join.bound[name] for name in names), *extras])})")
    code.line(f"return {code.constant(names)}, found")


def _bindings_function(join: Join, condition: ir.Condition) -> None:
    _each(join, lambda: join.solve(condition))


def _firings_function(join: Join, clause: ir.Clause) -> None:
    def enter() -> tuple[str, str]:
        premise(join, clause, conjuncts(clause.premise))
        value, strength = contribution(join, clause)
        return value or "None", strength

    _each(join, enter)


def _candidates_function(join: Join, binder: Binder) -> None:
    _each(join, lambda: join.bind([binder], yields(binder, join.bound.keys())))


def _is_plain(node: ir.Condition) -> TypeGuard[ir.Literal]:
    return type(node) is ir.Literal and not node.arguments and type(node.value) is not ir.Variable


def tested_slot(node: ir.Condition) -> int:
    """The attribute with no arguments that a condition tests against a constant and nothing else, or 0."""
    if type(node) is ir.Comparison:
        left = node.left
        return left.slot if type(left) is ir.Read and not left.arguments and type(node.right) is ir.Constant else 0
    return node.slot if _is_plain(node) else 0


class Parts:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._functions: dict[tuple[Any, ...], tuple[Function, Any]] = {}

    def _run(self, write: Writer, store: Store, node: Any, bound: Bindings, possible: bool = False) -> Any:
        key = (write, id(node), possible, *bound)
        if (entry := self._functions.get(key)) is None:
            if len(self._functions) > _KEPT:
                self._functions.clear()
            function = ordered(partial(self._build, write, node, list(bound), possible))
            entry = self._functions[key] = (function, node)  # the node is held, so its id stays its own
        return entry[0](store, *bound.values())

    def _build(self, write: Writer, node: Any, variables: list[str], possible: bool, sizes: Sizes) -> Function:
        join = Join(self.context, Code(), sizes=sizes).inner_function(variables, possible)
        write(join, node)
        return join.code.function()

    def arguments(self, store: Store, arguments: tuple[ir.Expression, ...], bound: Bindings) -> tuple[Any, ...]:
        """None stands for an argument that is not bound, or that cannot be computed."""
        return tuple([self._argument(store, argument, bound) for argument in arguments])

    def _argument(self, store: Store, node: ir.Expression, bound: Bindings) -> Any:
        if type(node) is ir.Constant:
            return node.value
        if type(node) is ir.Variable:
            return bound.get(node.name)
        return self._run(_argument_function, store, node, bound) if own_variables(node) <= bound.keys() else None

    def cf(self, store: Store, condition: ir.Condition, bound: Bindings, possible: bool = False) -> float:
        if not possible and _is_plain(condition):
            # The commonest part of all needs no function of its own.
            cell = store.cells[condition.slot]
            if condition.negated and condition.value and cell[OTHERS]:
                return certainty.denial(cell, condition.value[0], self.context.threshold)
            cf = certainty.certainty(cell, condition.value[0] if condition.value else None)
            return 0.0 - cf if condition.negated else cf
        if not possible and type(condition) is ir.Comparison and (slot := tested_slot(condition)):
            cell, limit = store.cells[slot], condition.right[0]  # nor does the next commonest, between two numbers
            if type(cell) is tuple and type(cell[BEST]) in _NUMBERS and type(limit) in _NUMBERS and not condition.scale:
                return _comparison(condition.operator)(cell[BEST], limit) * cell[BEST_CF]  # type: ignore[no-any-return]
        return self._run(condition_function, store, condition, bound, possible)  # type: ignore[no-any-return]

    def value(self, store: Store, expression: ir.Expression, bound: Bindings) -> tuple[Any, float]:
        """The value, or None, and the least CF among the values that it was computed from."""
        if type(expression) is ir.Constant:
            return expression.value, 1.0
        if (
            type(expression) is ir.Read
            and not expression.arguments
            and type(cell := store.cells[expression.slot]) is tuple
        ):
            return cell[BEST], cell[BEST_CF]
        return self._run(expression_function, store, expression, bound)  # type: ignore[no-any-return]

    def reached(self, store: Store, node: ir.Node, bound: Bindings) -> Sequence[ir.Node]:
        """A node's parts. Of an `if`, only the conditions that are tested, and then the branch if one is taken."""
        if type(node) is not ir.Choice:
            return parts(node)
        for number, condition in enumerate(node.conditions):
            if (cf := self.cf(store, condition, bound)) >= -self.context.threshold:
                return *node.conditions[: number + 1], *[node.values[number]] * (cf > self.context.threshold)
        return *node.conditions, node.values[-1]

    def findings(self, store: Store, score: ir.Points, bound: Bindings) -> Findings:
        return self._run(Join.return_findings, store, score, bound)  # type: ignore[no-any-return]

    def _extended(
        self, write: Writer, store: Store, node: Any, bound: Bindings, possible: bool = False
    ) -> list[dict[str, Any]]:
        names, rows = self._run(write, store, node, bound, possible)
        return [{**bound, **dict(zip(names, row, strict=True))} for row in rows]

    def bindings(
        self, store: Store, condition: ir.Condition, bound: Bindings, possible: bool = False
    ) -> list[dict[str, Any]]:
        """Each way in which the condition is believed."""
        return self._extended(_bindings_function, store, condition, bound, possible)

    def firings(
        self, store: Store, clause: ir.Clause, arguments: tuple[Any, ...], possible: bool = False
    ) -> list[Firing]:
        """Each contribution that a clause makes for these arguments."""
        bound = unify(clause.arguments, arguments, {})
        if bound is None:
            return []
        if (
            not possible and not clause.in_block
        ):  # most rules of a wide attribute fail on a part that needs no compiling
            plain = (item for item in self.conjuncts(clause) if _is_plain(item))
            if any(self.cf(store, item, bound) <= self.context.threshold for item in plain):
                return []
        names, rows = self._run(_firings_function, store, clause, bound, possible)
        found = (Firing(bound | dict(zip(names, row, strict=False)), *row[-2:]) for row in rows)
        return [firing for firing in found if self.arguments(store, clause.arguments, firing.bound) == arguments]

    def conjuncts(self, clause: ir.Clause) -> list[ir.Condition]:
        return self.kept(conjuncts, clause.premise)

    def kept(self, make: Callable[..., T], node: ir.Node, *context: Any) -> T:
        """What is made of a node. It has the same nodes every time, so that their functions are found again."""
        key = (make, id(node))
        if key not in self._functions:
            made = make(node, *context)
            self._functions[key] = (lambda: made, node)
        return self._functions[key][0]()  # type: ignore[no-any-return]

    def candidates(self, store: Store, binder: Binder, bound: Bindings) -> list[dict[str, Any]]:
        """What one binder offers, whether or not it is believed."""
        return self._extended(_candidates_function, store, binder, bound)


def _argument_function(join: Join, node: ir.Expression) -> None:
    join.code.line(f"return {join.argument(node)}")


def unify(arguments: tuple[ir.Expression, ...], values: tuple[Any, ...], bound: Bindings) -> dict[str, Any] | None:
    """Bind plain or shifted variables to the values, of which None fits anything. Computed arguments are not tested."""
    result = dict(bound)
    for argument, value in zip(arguments, values, strict=True):
        if value is None:
            continue
        if type(argument) is ir.Variable:
            if result.setdefault(argument.name, value) != value:
                return None
        elif type(argument) is ir.Constant and argument.value != value:
            return None
        elif (
            type(value) in (int, date)
            and (shift := shifted(argument))
            and (own := unshift(value, shift[1])) is not None
        ):
            result.setdefault(shift[0], own)
    return result
