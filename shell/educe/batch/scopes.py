"""Evaluates conditions and expressions that have variables, on arrays with a row for each binding.

A scope binds one variable more than the scope around it, and the outermost has a row for each case:

    cases                 0        1     2
    ?m, over members      0 1 2    3     4 5      up = [0, 0, 0, 1, 2, 2]

Whatever does not mention a scope's variable is worked out further up, and repeated. An aggregate goes the other way.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from educe.batch import groups
from educe.batch.cells import Array
from educe.batch.evaluator import Evaluator, key_of
from educe.batch.headings import Each, Place
from educe.batch.tables import looked_up
from educe.batch.values import Labels, Numbers, RowByRow, Values, above, below, floats, has_value, signed
from educe.batch.variables import Range
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import disjuncts

if TYPE_CHECKING:
    from educe.batch.chunks import Chunk

Column = TypeVar("Column", Array, Values)

_MOST_BINDINGS = 1 << 22


def _taken(array: Array | None, rows: Array | None) -> Any:
    """None stands for the rows in their own order."""
    return array if rows is None else rows if array is None else array.take(rows)


class Scope(Evaluator):
    """`rows` has each binding's row in `chunk`, which holds the beliefs about the variable's entity.

    `up` has its row in `outer`, and is sorted. Either is None where the rows are the same on both sides.
    """

    def __init__(
        self,
        chunk: Chunk,
        outer: Scope | None = None,
        variable: str = "",
        up: Array | None = None,
        rows: Array | None = None,
    ) -> None:
        self.fallback = chunk.fallback if rows is None else np.zeros(len(rows), bool)
        alike = chunk.evaluator if outer and rows is None else None
        super().__init__(chunk.base, chunk.belief, chunk.models.answer, self.fallback, alike)
        self.chunk, self.outer, self.variable, self.up, self.rows = chunk, outer, variable, up, rows
        self.bound: dict[str, int] = {**outer.bound, variable: chunk.entity} if outer else {}
        self.inner: dict[Range, Scope] = {}
        self._computed: dict[Any, tuple[ir.Node, Any]] = {}

    def __len__(self) -> int:
        return len(self.zeros)

    def __bool__(self) -> bool:
        return True

    def nested(self) -> list[Scope]:
        return [each for inner in self.inner.values() for each in (inner, *inner.nested())]

    def clear(self) -> None:
        for held in self.inner, self._computed, self.leaves:
            held.clear()

    # Bindings

    def within(self, condition: ir.Condition, *others: ir.Node) -> Scope:
        """The scope that binds all their variables. It has every binding under which the condition is believed."""
        return reduce(Scope.extended, self.chunk.plan.variables.ranges(condition, others, self.bound), self)

    def extended(self, step: Range) -> Scope:
        if step not in self.inner:
            level = self.chunk.root.level(step.entity)
            if step.child:
                parents = self.chunk.root.level(self.bound[step.child]).parents
                up, rows = None, _taken(parents, self.index(step.child))
            elif step.parent:
                count = len(self.chunk.root.level(self.bound[step.parent]).fallback)
                up, rows = _product(level.parents, count, self.index(step.parent))
            else:
                up, rows = _product(level.cases, len(self.chunk.root.fallback), self.cases if self.outer else None)
            self.inner[step] = Scope(level, self, step.variable, up, rows)
        return self.inner[step]

    def index(self, variable: str) -> Array | None:
        """The row of each binding's instance."""
        assert self.outer
        return self.rows if variable == self.variable else _taken(self.outer.index(variable), self.up)

    def up_to(self, outer: Scope) -> Array | None:
        """Each binding's row in a scope around this one."""
        return (
            None if len(self.bound) == len(outer.bound) or not self.outer else _taken(self.outer.up_to(outer), self.up)
        )

    @cached_property
    def cases(self) -> Array:
        return self.numbered(self.up_to(self.chunk.scope))

    def numbered(self, rows: Array | None) -> Array:
        return np.arange(len(self)) if rows is None else rows

    def locate(self, read: ir.Read | ir.Literal) -> tuple[Chunk, Place, Array | None]:
        """The belief that is read, and each binding's row in it."""
        root = self.chunk.root
        if not read.arguments or type(read.arguments[0]) is not ir.Variable:
            return root, (read.slot, key_of(read.arguments)), self.cases if self.outer else None
        if (entity := self.bound.get(name := read.arguments[0].name)) is None:
            raise RowByRow
        if self.chunk.plan.variables.entities(read.slot)[0] != entity:
            raise RowByRow
        return root.level(entity), (read.slot, Each(entity)), self.index(name)

    def repeated(self, column: Column, source: Evaluator, rows: Array | None) -> Column:
        """A column of `source`, with a row for each binding."""

        def each(field: Any) -> Any:
            if field is source.ones:
                return self.ones
            return field.take(rows) if isinstance(field, np.ndarray) and field.ndim and rows is not None else field

        return each(column) if isinstance(column, np.ndarray) else type(column)(*map(each, column))  # type: ignore[no-any-return]

    def any_of(self, inner: Scope, marks: Array) -> Array:
        """The rows here that have one of these bindings."""
        return groups.any_of(marks, inner.up_to(self), len(self))

    def below(self, inner: Scope, marks: Array) -> Array:
        """The bindings of these rows."""
        return np.asarray(_taken(marks, inner.up_to(self)))

    # Conditions

    def cf(self, node: ir.Condition) -> Array:
        if not self.outer:
            return super().cf(node)
        return self._kept(id(node), node, self._cf)  # type: ignore[no-any-return]

    def _kept(self, key: object, node: ir.Node, compute: Callable[[Any], Any]) -> Any:
        if key in self._computed:
            return self._computed[key][1]
        found = compute(node)
        if self.arithmetic.fallback is self.fallback:  # or it is a branch, whose failures count only in some rows
            self._computed[key] = node, found  # the node is held, so that its id stays its own
        return found

    def _cf(self, node: ir.Condition) -> Array:
        if not (outer := self.outer) or not len(self):
            return self.zeros
        if self.variable not in self.chunk.plan.variables.mentioned(node):
            return self.repeated(outer.cf(node), outer, self.up)
        match node:
            case ir.Literal(slot) if self.attributes[slot].role == ir.ENTITY:
                return self._is_instance(node)
            case ir.Literal():
                chunk, (_, key), rows = self.locate(node)
                cf = chunk.evaluator.cf(node._replace(arguments=(ir.Constant(key),)))
                return self.repeated(cf, chunk.evaluator, rows)
            case ir.Comparison("=" | "!=", ir.Variable(a), ir.Variable(b)) if self.bound.get(a) == self.bound.get(b, 0):
                same = self.numbered(self.index(a)) == self.numbered(self.index(b))
                return signed(same, ~same) if node.operator == "=" else signed(~same, same)
        return super().cf(node)

    def _is_instance(self, node: ir.Literal) -> Array:
        names = [each.name if type(each) is ir.Variable else "" for each in node.arguments]
        if tuple(map(self.bound.get, names)) != self.chunk.plan.variables.entities(node.slot):
            raise RowByRow
        cf = self.ones
        if names[1:]:
            parents = _taken(self.chunk.root.level(node.slot).parents, self.index(names[0]))
            cf = self.ones * (parents == self.numbered(self.index(names[1])))
        return -cf if node.negated else cf

    def some(self, node: ir.Condition) -> Array:
        """A variable that is left open means "for some": the strongest believed binding counts."""
        if (inner := self.within(node)) is self:
            return self.cf(node)
        believed = np.flatnonzero((cf := inner.cf(node)) > self.threshold)
        found = np.zeros(len(self))
        np.maximum.at(found, inner.numbered(inner.up_to(self))[believed], cf[believed])
        return found

    def blocks(self, exception: ir.Condition) -> Array:
        found = (above(self.some(item), self.threshold) for item in disjuncts(exception))
        return reduce(np.logical_or, found, np.zeros(len(self), bool))

    def is_split(self, read: ir.Read | ir.Literal) -> Array:
        chunk, (slot, key), rows = self.locate(read)
        if chunk is self.chunk and not self.outer:
            return super().is_split(read)
        arguments = (ir.Constant(key),) if chunk.entity else read.arguments
        return self.repeated(chunk.evaluator.is_split(ir.Read(slot, arguments)), chunk.evaluator, rows)

    # Expressions

    def value(self, node: ir.Expression) -> Values:
        if type(node) is ir.Constant:
            return super().value(node)
        if self.outer and self.variable not in self.chunk.plan.variables.mentioned(node):
            return self.repeated(self.outer.value(node), self.outer, self.up)
        if type(node) is ir.Aggregate:
            return self._kept(repr(node), node, self._aggregate)  # type: ignore[no-any-return]
        if type(node) is ir.Lookup:
            return self._kept(id(node), node, partial(looked_up, self))  # type: ignore[no-any-return]
        if self.outer and type(node) is ir.Read:
            if self.attributes[node.slot].role == ir.ENTITY:
                raise RowByRow
            chunk, (slot, key), rows = self.locate(node)
            return self.repeated(chunk.evaluator.value(ir.Read(slot, (ir.Constant(key),))), chunk.evaluator, rows)
        if self.outer and type(node) is ir.Variable:
            assert self.chunk.instances
            codes, names = self.chunk.instances.folded(self.chunk.rows)
            return Labels(_taken(codes, self.rows), self.ones, names)
        return super().value(node)

    def _aggregate(self, node: ir.Aggregate) -> Values:
        inner = self.within(node.where, node.expression)
        cf, up = inner.cf(node.where), inner.numbered(inner.up_to(self))
        believed = above(cf, self.threshold)
        if (undecided := ~(believed | below(cf, self.threshold))).any():
            self.chunk.root.passed_over[inner.cases[undecided]] = True
        counting = node.function == "count"
        if bare := not len(inner) or (counting and type(node.expression) is ir.Variable):
            values: Values = Numbers(np.zeros(0), inner.ones)
        else:
            values = inner.value(node.expression)
        if counting:
            found = floats(np.bincount(up, believed, len(self)))
            if not bare and not (known := has_value(values)).all():
                found[up[believed & ~known]] = np.nan
            return Numbers(found, self.ones, None, len(inner))
        return groups.aggregate(node.function, values, believed, up, self.arithmetic)._replace(cf=self.ones)


def _product(owners: Array, count: int, rows: Array | None) -> tuple[Array, Array | None]:
    """`up` and `rows` for a scope in which each of some rows of the owners has all its instances."""
    if rows is None:
        return owners, None
    starts = groups.starts_of(owners, count)
    sizes = np.diff(starts).take(rows)
    if sizes.sum() > _MOST_BINDINGS:
        raise RowByRow
    up = np.repeat(np.arange(len(rows)), sizes)
    return up, np.arange(len(up)) + (starts.take(rows) - np.cumsum(sizes) + sizes).take(up)


def head_scope(root: Scope, arguments: Sequence[ir.Expression], entity: int) -> Scope:
    """The scope with a row for each instance that a rule concludes about, or else for each case."""
    return root.extended(Range(arguments[0][0], entity)) if entity else root
