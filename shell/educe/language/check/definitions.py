"""Tells the definitions that are functions from those that conclude an attribute, and checks the functions' calls.

    define due(?p) = 0.2 * income(?p)       an attribute: reading `income` binds ?p
    define fifth(?x) = 0.2 * ?x             a function: nothing binds ?x

A call is checked as its function's body with the operands put in, so types, units and values' names carry through.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from educe.language.check.choices import outcome
from educe.language.check.conditions import is_condition
from educe.language.check.scoping import close_inner
from educe.language.check.types import Typed
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.vocabulary import BUILT_INS, Vocabulary
from educe.language.ir.walking import own_variables
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import arguments_counted, did_you_mean, fold, listed

if TYPE_CHECKING:
    from educe.language.check.resolver import Resolver

_DEEPEST = 150  # of a body. One that is nested further is refused when it is checked


def _nodes(root: Any) -> Iterator[Any]:
    stack = [root]
    while stack:
        if isinstance(node := stack.pop(), tuple):
            yield node
            stack += node


def _calls(root: syntax.Node) -> list[syntax.Reference]:
    return [node for node in _nodes(root) if isinstance(node, syntax.Reference) and node.arguments]


def _candidate(vocabulary: Vocabulary, node: syntax.Declaration) -> ir.Definition | None:
    match node:
        case syntax.Rule(_, _, None, (syntax.Claim(syntax.Comparison(_, syntax.Reference() as head, body)),)):
            names = tuple(fold(each.name) for each in head.arguments or () if isinstance(each, syntax.Variable))
            if names and len(set(names)) == len(head.arguments or ()) and not vocabulary.find(head.name):
                return ir.Definition(head.name, names, body, node.pos)
    return None


def take_functions(
    vocabulary: Vocabulary, declarations: list[syntax.Declaration], subjects: Iterator[str], faults: list[Fault]
) -> list[syntax.Declaration]:
    """Note the functions, and give the other declarations. `subjects` names what each fact and conclusion is about."""
    candidates = [found for node in declarations if (found := _candidate(vocabulary, node))]
    if not candidates:
        return declarations
    uses, functions = Counter(map(fold, subjects)), vocabulary.rulebase.definitions
    single = {fold(each.name): each for each in candidates if uses[fold(each.name)] == 1}
    calls = {name: [fold(call.name) for call in _calls(each.body)] for name, each in single.items()}
    binding = _Binding(vocabulary, set(uses))
    for loop in components(single, lambda name: filter(single.__contains__, calls[name])):
        while unbound := [name for name in loop if name not in functions and binding.leaves_open(single[name])]:
            functions.update({name: single[name] for name in unbound})

    def callees(name: str) -> list[str]:
        return [fold(call.name) for call in _calls(functions[name].body) if vocabulary.definition(call)]

    for loop in components(list(functions), callees):
        first, *others = sorted((functions[name] for name in loop), key=lambda each: each.pos)
        if others or loop[0] in callees(loop[0]):
            through = f", through {listed([each.name for each in others], 'and')}" if others else ""
            hint = (
                "Only an attribute may be computed from its own other instances. List them in a rule's condition: "
                f"if step(?n) then {first.name}(?n) = ... {first.name}(?n - 1) ..."
            )
            faults.append(Fault(first.pos, f"the function {first.name} calls itself{through}", hint))
            vocabulary.faulty.update(loop)
        functions.update({name: functions.pop(name) for name in loop})  # so each comes after those that it calls
    taken = {each.pos for each in functions.values()}
    return [node for node in declarations if node.pos not in taken or not isinstance(node, syntax.Rule)]


class _Binding:
    """What `ir.binding` will find, judged from the text, since a function's name must be known before any type is."""

    def __init__(self, vocabulary: Vocabulary, concluded: set[str]) -> None:
        self.vocabulary, self.concluded = vocabulary, concluded

    def leaves_open(self, definition: ir.Definition) -> bool:
        bound = self._value(definition.body, 0)
        for call in _calls(definition.body):  # an entity's instances are listed, wherever it is read
            entities = attribute.entities if (attribute := self.vocabulary.find(call.name)) else ()
            bound |= _plain([each for each, entity in zip(call.arguments or (), entities, strict=False) if entity])
        return not bound.issuperset(definition.parameters)

    def _value(self, node: Any, depth: int) -> set[str]:
        """The variables that are bound wherever it has a value."""
        match node:
            case syntax.Where():
                return set()
            case _ if depth > _DEEPEST or not isinstance(node, tuple):
                return set()
            case syntax.Choice(conditions, values):
                every = _plain(list(_nodes(node)))  # a branch with no value needs no binding
                *own, bound = (every if isinstance(v, syntax.Gap) else self._value(v, depth + 1) for v in values)
                for condition, value in zip(conditions[::-1], own[::-1], strict=True):
                    held, failed = (self._condition(condition, holds, depth + 1) for holds in (True, False))
                    bound = (held | value) & (failed | bound)
                return bound
            case syntax.Reference(_, tuple() as arguments) if self._is_attribute(node):
                return _plain(arguments)
            case syntax.Dotted(arguments=arguments):
                return _plain(arguments or ())
            case syntax.Reference(name, (condition,)) if fold(name) in (
                "certainty",
                "belief",
                "disbelief",
                "undecided",
            ):
                return self._condition(condition, True, depth + 1)
            case syntax.Prefix() | syntax.Comparison() | syntax.Is() | syntax.Junction() | syntax.AtLeast():
                if is_condition(node):
                    return self._condition(node, True, depth + 1) & self._condition(node, False, depth + 1)
        return set().union(*(self._value(part, depth + 1) for part in node))

    def _condition(self, node: Any, holds: bool, depth: int) -> set[str]:
        """Those that are bound wherever it is believed; or, unless it `holds`, disbelieved."""
        match node:
            case _ if depth > _DEEPEST:
                return set()
            case syntax.Prefix("not", operand):
                return self._condition(operand, not holds, depth + 1)
            case syntax.Prefix(word, operand):
                return self._value(operand, depth + 1) if word == ("known" if holds else "unknown") else set()
            case syntax.Without(condition):
                return self._condition(condition, holds, depth + 1)
            case syntax.Junction("unless", items):
                return self._condition(items[0], holds, depth + 1)
            case syntax.Junction(_, items) | syntax.AtLeast(_, items):
                each = [self._condition(item, holds, depth + 1) for item in items]
                return set.union(*each) if node[0] == ("and" if holds else "or") else set.intersection(*each)
            case syntax.Comparison(operator, left, right):
                equated = _plain([left, right]) if operator == ("=" if holds else "!=") else set()
                sides = self._value(left, depth + 1) | self._value(right, depth + 1)
                return sides | (equated if len(equated) == 1 else set())
            case syntax.Is(subject, syntax.Wording(negated, _, value)):
                held = holds != negated
                return self._literal(subject, held, value, depth) | (_plain([subject, value]) if held else set())
        return self._literal(node, holds, syntax.Word("yes", "yes", 0), depth)

    def _literal(self, subject: Any, holds: bool, value: Any, depth: int) -> set[str]:
        """One that a default meets holds for anything that was never mentioned."""
        attribute = self.vocabulary.find(subject.name) if isinstance(subject, syntax.Reference) else None
        if attribute and isinstance(value, syntax.Word) and not attribute.terms:
            named = fold(value.value) if isinstance(value.value, str) else value.value
            if attribute.closed and not holds if attribute.default is None else (attribute.default == named) == holds:
                return set()
        return self._value(subject, depth + 1)

    def _is_attribute(self, node: syntax.Reference) -> bool:
        vocabulary, name = self.vocabulary, fold(node.name)
        if vocabulary.function(node) or vocabulary.definition(node):
            return False
        attribute = vocabulary.find(name)
        return name not in BUILT_INS or (vocabulary.fits(attribute, node) if attribute else name in self.concluded)


def _plain(nodes: Sequence[Any]) -> set[str]:
    return {fold(node.name) for node in nodes if isinstance(node, syntax.Variable)}


def check_function(resolver: Resolver, _: ir.Rule, definition: ir.Definition) -> None:
    """Its body by itself, so that a fault in it is reported once, and where it is written."""
    vocabulary, name = resolver.vocabulary, fold(definition.name)
    if name in vocabulary.faulty:
        return
    vocabulary.faulty.add(name)
    if name in vocabulary.rulebase.names or name in vocabulary.rulebase.functions:
        raise Fault(definition.pos, f"{definition.name} is defined as a function, and is declared too", "Rename one.")
    resolver.parameters = definition.parameters
    body = outcome(resolver, definition.body).expression
    if resolver.faults:
        return
    for free in sorted(own_variables(body).difference(definition.parameters)):
        if free.startswith("?"):
            hint = did_you_mean(free, definition.parameters, f"Add it to the parameters of {definition.name}.")
            raise Fault(resolver.variables[free], f"nothing gives {free} a value", hint)
    close_inner(resolver, body, [*definition.parameters, *own_variables(body)])
    vocabulary.faulty.remove(name)


def check_applied(resolver: Resolver, definition: ir.Definition, call: syntax.Reference) -> Typed:
    operands, wanted = call.arguments or (), len(definition.parameters)
    if fold(definition.name) in resolver.vocabulary.faulty:
        raise Fault(call.pos, "")
    if len(operands) != wanted:
        hint = f"Write {definition.name}({', '.join(definition.parameters)})."
        raise Fault(call.pos, f"{definition.name} takes {arguments_counted(wanted)}, not {len(operands)}", hint)
    resolver.calls += 1
    try:
        body = outcome(resolver, expansion(resolver.vocabulary, definition, call, resolver.calls))
        shown = tuple(_as_written(resolver, operand) for operand in operands)
    finally:
        resolver.calls -= 1
    return body._replace(expression=ir.Applied(definition.name, shown, body.expression))


def _as_written(resolver: Resolver, node: syntax.Node) -> ir.Expression:
    if isinstance(node, syntax.Reference) and node.arguments is None and not resolver.vocabulary.find(node.name):
        node = node.word
    return outcome(resolver, node).expression


def expansion(vocabulary: Vocabulary, definition: ir.Definition, call: syntax.Reference, level: int = 1) -> syntax.Node:
    """The body, placed at the call. Its own variables get a prime for each `level`, so that none is the caller's."""
    operands = dict(zip(definition.parameters, call.arguments or (), strict=False))

    def check_names(places: Sequence[Any]) -> None:
        """In these places a bare name stands for itself, though the caller meant an attribute's value."""
        for name in _plain(places) & operands.keys():
            operand = operands[name]
            found = vocabulary.find(operand.name) if isinstance(operand, syntax.Reference) else None
            if found and found.role != ir.ENTITY:
                message = f"{definition.name} uses {name} as a name, and {found.name} is an attribute"
                raise Fault(operand.pos, message, f"To pass its value, bind it first: {found.name} is ?x.")

    def put(node: Any, depth: int) -> Any:
        match node:
            case _ if depth > 2 * _DEEPEST or not isinstance(node, tuple):
                return node
            case syntax.Variable(name):
                return operands.get(fold(name)) or syntax.Variable(name + "'" * level, call.pos)
            case syntax.Is(subject, syntax.Wording(negated, (), syntax.Variable(name) as value)) if (
                fold(name) in operands
            ):
                node = syntax.Comparison("!=" if negated else "=", subject, value, call.pos)
            case syntax.Reference(name, tuple() as places) if vocabulary.find(name):
                check_names(places)
            case syntax.ListOf(places):
                check_names(places)
        fields = [put(field, depth + 1) for field in node]
        made: Any = tuple(fields) if type(node) is tuple else type(node)(*fields)
        return made._replace(pos=call.pos) if hasattr(made, "pos") else made

    body: syntax.Node = put(definition.body, 0)
    return body
