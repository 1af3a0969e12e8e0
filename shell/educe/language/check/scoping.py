"""Makes sure that something binds every variable, adding the entities that a rule runs over."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from typing import TYPE_CHECKING, TypeVar

from educe.language.ir import rulebase as ir
from educe.language.ir.binding import binders, holds_by_default, reach
from educe.language.ir.vocabulary import instance_variable
from educe.language.ir.walking import conjoin, either, mentioned, own_variables, parts, rewrite, walk
from educe.language.sources import Fault
from educe.names import did_you_mean

if TYPE_CHECKING:
    from educe.language.check.resolver import Resolver
    from educe.language.syntax import tree as syntax

MAX_VARIABLES = 40

T = TypeVar("T")


def close_scope(
    resolver: Resolver,
    premise: ir.Condition,
    computed: Sequence[ir.Node] = (),
    shown: Sequence[ir.Node] = (),
    conclusion: ir.Read | None = None,
) -> tuple[ir.Condition, tuple[str, ...]]:
    """The premise with all that it needs to bind its variables, and those variables.

    What the conclusion is `computed` from may bind variables too. What is only `shown` may be
    unknown, so it binds only as a last resort.
    """
    premise = conjoin([*instances(resolver.entities, resolver.attributes), premise])
    shown = [*shown, conclusion] if conclusion else shown
    premise, variables = _Scope(resolver, conclusion).close(premise, computed, shown, frozenset())
    return premise, tuple(sorted(variables))


def closed_condition(resolver: Resolver, node: syntax.Node) -> ir.Condition:
    """A variable left open in it means "for some"."""
    condition = resolver.condition(node)
    if resolver.faults:
        raise resolver.faults[0]
    return close_scope(resolver, condition)[0]


def close_inner(resolver: Resolver, node: T, variables: Sequence[str]) -> T:
    """An expression outside the premise, with its aggregates and exceptions closed in turn."""
    return _Scope(resolver).inner(node, set(variables))


def instances(entities: Sequence[int], attributes: Sequence[ir.Attribute]) -> list[ir.Literal]:
    """The instance facts that tie the named entities together, parents first."""
    lines = []
    for entity in entities:
        line = [entity]
        while parent := attributes[line[0]].parent:
            line.insert(0, parent)
        lines.append(line)
    needed: dict[int, None] = {}
    for line in lines:
        if any(line[-1] in other[:-1] for other in lines):
            continue  # a deeper entity's facts name this one
        shared = [n for n, entity in enumerate(line[:-1]) if any(entity in o for o in lines if o is not line)]
        named = [n for n in shared if line[n] in entities]
        start = min([*named, *shared[-1:]]) + 1 if shared else len(line) - 1
        needed.update(dict.fromkeys(line[start:]))
    return [
        ir.Literal(
            slot, tuple(instance_variable(attributes[entity]) for entity in attributes[slot].entities), implied=True
        )
        for slot in needed
    ]


class _Scope:
    def __init__(self, resolver: Resolver, conclusion: ir.Read | None = None) -> None:
        self.resolver, self.attributes, self.conclusion = resolver, resolver.attributes, conclusion

    def close(
        self, premise: ir.Condition, computed: Sequence[ir.Node], shown: Sequence[ir.Node], outer: Set[str]
    ) -> tuple[ir.Condition, set[str]]:
        scope = own_variables(premise, *computed, *shown) | outer
        if len(scope) > MAX_VARIABLES:
            pos = max(self.resolver.variables.values())
            raise Fault(pos, f"a rule may have at most {MAX_VARIABLES} variables", "Split it in two.")
        while True:
            found = (b for node in (premise, *computed) for b in binders(node, self.attributes, scope))
            missing = scope - reach(found, outer)
            if not missing:
                break
            name = min(missing, key=lambda name: self.resolver.variables.get(name, 0))
            fallback = next(
                filter(None, (self._fallback(v, premise, computed, shown) for v in (name, *sorted(missing)))), None
            )
            if fallback is None or any(repr(fallback) == repr(part) for part in walk([premise])):
                raise self._unbound(name, premise, scope - missing)
            scope |= own_variables(fallback)
            premise = conjoin([fallback, premise] if type(fallback) is ir.Literal else [premise, fallback])
        return self.inner(premise, scope), scope

    def inner(self, node: T, scope: Set[str]) -> T:
        """Close the aggregates and exceptions inside a node."""

        def change(part: ir.Node) -> ir.Node | None:
            if type(part) is ir.Aggregate:
                where, own = self.close(part.where, (), [part.expression], scope)
                return part._replace(where=where, expression=self.inner(part.expression, own))
            if type(part) is ir.Unless:
                return part._replace(
                    condition=self.inner(part.condition, scope), exception=self._exception(part.exception, scope)
                )
            return None

        closed: T = rewrite(node, change)
        return closed

    def _exception(self, exception: ir.Condition, scope: Set[str]) -> ir.Condition:
        """Each alternative of an exception has its own "there is none"."""
        if type(exception) is ir.AtLeast and exception.least == 1:
            return exception._replace(items=tuple(self._exception(item, scope) for item in exception.items))
        return self.close(exception, (), (), scope)[0]

    def _fallback(
        self, name: str, premise: ir.Condition, computed: Sequence[ir.Node], shown: Sequence[ir.Node]
    ) -> ir.Condition | None:
        """With no better binder, a variable ranges over an entity's instances, or over what is stored."""
        variable = ir.Variable(name)
        for node in walk([premise, *computed, *shown]):
            if isinstance(node, ir.Read | ir.Literal):
                for argument, slot in zip(node.arguments, self.attributes[node.slot].entities, strict=False):
                    if slot and type(argument) is ir.Variable and argument.name == name:
                        parents = [ir.Variable(f"{name}'s parent")] if self.attributes[slot].parent else []
                        return ir.Literal(slot, (variable, *parents), implied=True)
        shown = [node for node in shown if node is not self.conclusion]
        reads = {repr(read): read for node in (premise, *computed, *shown) for read in self._reads(node, name)}
        return either(map(ir.Stored, reads.values())) if reads else None

    def _reads(self, node: ir.Node, name: str) -> Iterator[ir.Read]:
        match node:
            case ir.Read(slot, arguments) | ir.Literal(slot, arguments):
                fixed = type(node) is ir.Literal and type(node.value) is not ir.Variable
                if isinstance(node, ir.Literal) and fixed and holds_by_default(node, self.attributes[slot]):
                    return
                if any(type(argument) is ir.Variable and argument.name == name for argument in arguments):
                    yield ir.Read(slot, arguments)
            case ir.Known(_, True) | ir.Consistent() | ir.Aggregate():
                return
            case ir.AtLeast(_, items) if not all(name in mentioned(item) for item in items):
                return
            case ir.Unless(condition):
                yield from self._reads(condition, name)
            case _:
                for part in parts(node):
                    yield from self._reads(part, name)

    def _unbound(self, name: str, premise: ir.Condition, bound: Set[str]) -> Fault:
        uses = [node for node in walk([premise]) if name in mentioned(node)]
        kinds = {type(node) for node in uses}
        stem = name.rpartition("-")[0]
        if stem in bound:
            hint = f"Subtraction needs spaces: {stem} - {name[len(stem) + 1 :]}"
        elif any(type(n) is ir.AtLeast and not all(name in mentioned(item) for item in n.items) for n in uses):
            hint = "Both sides of an 'or' must bind the same variables."
        elif ir.Aggregate in kinds or any(type(n) is ir.Unless and name in mentioned(n.exception) for n in uses):
            hint = f"An aggregate or an exception binds nothing outside itself. Add a condition such as thing({name})."
        elif kinds & {ir.Known, ir.Consistent, ir.Literal}:
            hint = f"This holds for anything that was never mentioned. Add a condition such as thing({name})."
        else:
            hint = did_you_mean(name, bound, f"Read an attribute of it in the premise, as in thing({name}).")
        return Fault(self.resolver.variables.get(name, 0), f"nothing gives {name} a value", hint)
