"""Checks the conditions, expressions and facts that are typed or passed in after loading."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from educe.errors import LoadError, as_text
from educe.language.check.conditions import is_condition
from educe.language.check.qualifying import qualified
from educe.language.check.resolver import Resolver
from educe.language.check.scoping import close_inner, closed_condition
from educe.language.check.statements import FactGroup
from educe.language.check.types import QUERY, Typed
from educe.language.check.units import check_query
from educe.language.ir import rulebase as ir
from educe.language.ir.vocabulary import Vocabulary, instance_variable, signature
from educe.language.ir.walking import own_variables
from educe.language.sources import Fault, Sources
from educe.language.syntax import fragments
from educe.language.syntax import tree as syntax


@contextmanager
def _placed(text: str) -> Iterator[None]:
    as_text(text, "a text in the rule language")
    try:
        yield
    except Fault as fault:
        sources = Sources()
        sources.add("", text)
        found = sources.diagnostic(min(max(fault.pos, 0), len(text)), fault.message, fault.suggestion)
        raise LoadError([found._replace(line=0)]) from None


def condition(vocabulary: Vocabulary, text: str) -> ir.Condition:
    with _placed(text):
        found = closed_condition(Resolver(vocabulary, QUERY), qualified(vocabulary.rulebase, fragments.query(text)))
        check_query(vocabulary.rulebase, found)
        return found


def subject(vocabulary: Vocabulary, text: str) -> Typed | ir.Condition:
    """An expression, or a condition if that is what was written. An entity's attribute may stay open."""
    with _placed(text):
        node, resolver = qualified(vocabulary.rulebase, fragments.query(text)), Resolver(vocabulary, QUERY)
        if is_condition(node):
            return condition(vocabulary, text)
        if isinstance(node, syntax.Reference) and node.arguments is None:
            attribute = vocabulary.find(node.name)
            if attribute and attribute.labels:
                variables = tuple(syntax.Variable(f"?{n}", node.pos) for n in range(len(attribute.labels)))
                node = node._replace(arguments=variables)
        typed = resolver.expression(node)
        if resolver.faults:
            raise resolver.faults[0]
        check_query(vocabulary.rulebase, typed.expression)
        open_variables = own_variables(typed.expression)
        if type(typed.expression) is ir.Call and typed.expression.declared:
            typed = typed._replace(attribute=None)  # it has no beliefs to list for open arguments
        if resolver.entities or (open_variables and (not typed.attribute or type(typed.expression) is ir.Query)):
            entity = vocabulary.rulebase.attributes[resolver.entities[0]].name if resolver.entities else ""
            what = f"which {entity} is meant" if entity else f"what {min(open_variables)} is"
            if (not typed.attribute or type(typed.expression) is ir.Query) or not open_variables:
                raise Fault(node.pos, f"this does not say {what}", "Give the arguments.")
        if type(typed.expression) is ir.Call and typed.expression.function == "readings":
            typed = typed._replace(expression=typed.expression.operands[0])
        return typed._replace(expression=close_inner(resolver, typed.expression, sorted(open_variables)))


def expression(vocabulary: Vocabulary, text: str) -> Typed | ir.Condition:
    """As `subject`, with one value."""
    found = subject(vocabulary, text)
    if isinstance(found, Typed) and found.attribute and own_variables(found.expression):
        with _placed(text):
            raise Fault(0, f"{found.attribute.name} needs its arguments", f"Write {signature(found.attribute)}.")
    return found


def of_instances(vocabulary: Vocabulary, text: str) -> Typed | ir.Condition:
    """As `subject`, but an entity's attribute with no arguments is about its current instance, as in a rule."""
    with _placed(text):
        node, resolver = qualified(vocabulary.rulebase, fragments.query(text)), Resolver(vocabulary, QUERY)
        resolver.has_current = True
        with suppress(Fault):  # `subject` has the better words for it
            if is_condition(node):
                check_query(vocabulary.rulebase, found := closed_condition(resolver, node))
                return found
            typed = resolver.expression(node)
            if resolver.entities and not resolver.faults:
                check_query(vocabulary.rulebase, typed.expression)
                current = [instance_variable(vocabulary.rulebase.attributes[each]).name for each in resolver.entities]
                return typed._replace(expression=close_inner(resolver, typed.expression, current))
    return subject(vocabulary, text)


def facts(vocabulary: Vocabulary, text: str, bare: bool = False, appending: bool = False) -> tuple[ir.Fact, ...]:
    with _placed(text):
        group = FactGroup(vocabulary, appending).read(qualified(vocabulary.rulebase, fragments.claims(text)), bare)
        found = group.facts()
        if group.faults:
            raise group.faults[0]
        return found
