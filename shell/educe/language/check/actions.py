"""Checks actions."""

from __future__ import annotations

from functools import partial

from educe.language.check.resolver import Resolver
from educe.language.check.rules import cf_of, needs_value, negative, template_of, value_of
from educe.language.check.scoping import close_inner, close_scope
from educe.language.check.statements import Statement, statement
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import did_you_mean, fold


def check_action(resolver: Resolver, rule: ir.Rule, node: syntax.Action) -> ir.Action | None:
    condition, operations = resolver.condition(node.condition), []
    for written in node.operations:
        try:
            operations.append(_operation(resolver, written))
        except Fault as fault:
            resolver.faults.append(fault)
    ranks = [note.values[0] for note in node.notes if note.word == "priority"]
    if ranks[1:]:
        raise Fault(ranks[1].pos, "an action has one priority", "Remove one.")
    if resolver.faults:
        return None
    used = [part for operation in operations for part in operation.operands]
    condition, variables = close_scope(resolver, condition, [], used)
    close = partial(close_inner, resolver)
    closed = (each._replace(values=close(each.values, variables), cf=close(each.cf, variables)) for each in operations)
    priority = ranks[0].value if ranks else 0
    assert isinstance(priority, int | float)
    return ir.Action(rule, priority, condition, variables, tuple(closed))


def _operation(resolver: Resolver, written: syntax.Clause) -> ir.Operation:
    if written.claims:
        return _change(resolver, written.word, written.claims[0])
    if written.shape:
        return _host_call(resolver, written.shape)
    template = template_of(resolver, written.values[0]) if written.values else []
    holes = tuple(part for part in template if not isinstance(part, str))
    texts = tuple(part for part in template if isinstance(part, str))
    return ir.Operation(written.word, values=holes, texts=texts, written=str(written.values[0].value) if texts else "")


def _host_call(resolver: Resolver, node: syntax.Reference) -> ir.Operation:
    functions = resolver.vocabulary.rulebase.functions
    function = functions.get(fold(node.name))
    if function is None:
        message = "" if fold(node.name) in resolver.vocabulary.excused else f"nothing declares the function {node.name}"
        known = [each.name for each in functions.values()]
        raise Fault(node.pos, message, did_you_mean(node.name, known, f"Declare it: function {node.name}(TYPE)"))
    if function.kind == "evidence":
        raise Fault(node.pos, f"the {function.title} is read, and never called", "Use it in a condition or a tell.")
    return ir.Operation("call", values=resolver.passed(function, node), function=function)


def _change(resolver: Resolver, word: str, claim: syntax.Claim) -> ir.Operation:
    said = statement(claim.statement, "fact")
    pos, attribute = said.subject.pos, resolver.vocabulary.attribute(said.subject.name, said.subject.pos)
    if word == "append" and not attribute.item:
        raise Fault(pos, f"{attribute.name} is not a series", "Only a series can be appended to.")
    if said.wording and said.wording.hedges:
        raise Fault(pos, "a fact gives a value, with no 'very' or 'somewhat'")
    node = said.wording.value if said.wording else said.expression
    whole = isinstance(node, syntax.ListOf)
    operation = ir.Operation(word, attribute.slot, resolver.arguments(attribute, said.subject), whole=whole)
    if (word == "retract" or attribute.item) and (claim.cf or (node and said.negated and attribute.item)):
        raise Fault(pos, f"this cannot have a cf or a 'not' after '{word}'")
    if word == "retract" and (node is None or attribute.kind == ir.YES_NO):
        return operation
    if word == "tell" and attribute.item and not (whole or said.unknown):
        raise Fault(pos, f"{attribute.name} is a series", "Tell it a list, or append a reading.")
    if whole and not attribute.item and attribute.kind != ir.ANY_OF:
        raise Fault(pos, f"{attribute.name} has one value, not a list")
    operation = operation._replace(values=_values(resolver, attribute.item or attribute, said, node, word == "append"))
    cf = cf_of(resolver, claim)
    return operation if attribute.item else operation._replace(cf=negative(cf) if said.negated else cf)


def _values(
    resolver: Resolver, attribute: ir.Attribute, said: Statement, node: syntax.Node | None, appending: bool
) -> tuple[ir.Expression, ...]:
    if said.unknown:
        return (ir.Constant(None),) if appending else ()
    if node is None and attribute.kind != ir.YES_NO:
        raise needs_value(attribute, said)
    if node is None:
        return (ir.Constant("no" if appending and said.negated else "yes"),)
    items = node.items if isinstance(node, syntax.ListOf) else (node,)
    return tuple(
        ir.Constant(None) if type(item) is syntax.Gap else value_of(resolver, attribute, item) for item in items
    )
