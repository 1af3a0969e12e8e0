"""Checks actions."""

from __future__ import annotations

from educe.language.check.rules import RuleChecker, needs_value, negative
from educe.language.check.scoping import close_inner, close_scope
from educe.language.check.statements import Statement, statement
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import did_you_mean, fold


class ActionChecker(RuleChecker):
    def action(self, rule: ir.Rule, node: syntax.Action) -> ir.Action | None:
        condition, operations = self.condition(node.condition), []
        for written in node.operations:
            try:
                operations.append(self._operation(written))
            except Fault as fault:
                self.faults.append(fault)
        ranks = [note.values[0] for note in node.notes if note.word == "priority"]
        if ranks[1:]:
            raise Fault(ranks[1].pos, "an action has one priority", "Remove one.")
        if self.faults:
            return None
        used = [part for operation in operations for part in (*operation.arguments, *operation.values, operation.cf)]
        condition, variables = close_scope(self, condition, [], used)
        closed = (
            operation._replace(
                values=close_inner(self, operation.values, variables), cf=close_inner(self, operation.cf, variables)
            )
            for operation in operations
        )
        priority = ranks[0].value if ranks else 0
        assert isinstance(priority, int | float)
        return ir.Action(rule, priority, condition, variables, tuple(closed))

    def _operation(self, written: syntax.Clause) -> ir.Operation:
        if written.claims:
            return self._change(written.word, written.claims[0])
        if written.shape:
            return self._host_call(written.shape)
        template = self._template(written.values[0]) if written.values else []
        holes = tuple(part for part in template if not isinstance(part, str))
        return ir.Operation(written.word, values=holes, texts=tuple(part for part in template if isinstance(part, str)))

    def _host_call(self, node: syntax.Reference) -> ir.Operation:
        functions = self.vocabulary.rulebase.functions
        function = functions.get(fold(node.name))
        if function is None:
            message = "" if fold(node.name) in self.vocabulary.excused else f"nothing declares the function {node.name}"
            known = [each.name for each in functions.values()]
            raise Fault(node.pos, message, did_you_mean(node.name, known, f"Declare it: function {node.name}(TYPE)"))
        if function.kind == "evidence":
            raise Fault(node.pos, f"the {function.title} is read, and never called", "Use it in a condition or a tell.")
        return ir.Operation("call", values=self.passed(function, node), function=function)

    def _change(self, word: str, claim: syntax.Claim) -> ir.Operation:
        said = statement(claim.statement, "fact")
        pos, attribute = said.subject.pos, self.vocabulary.attribute(said.subject.name, said.subject.pos)
        if word == "append" and not attribute.item:
            raise Fault(pos, f"{attribute.name} is not a series", "Only a series can be appended to.")
        if said.wording and said.wording.hedges:
            raise Fault(pos, "a fact gives a value, with no 'very' or 'somewhat'")
        node = said.wording.value if said.wording else said.expression
        whole = isinstance(node, syntax.ListOf)
        operation = ir.Operation(word, attribute.slot, self.arguments(attribute, said.subject), whole=whole)
        if (word == "retract" or attribute.item) and (claim.cf or (node and said.negated and attribute.item)):
            raise Fault(pos, f"this cannot have a cf or a 'not' after '{word}'")
        if word == "retract" and (node is None or attribute.kind == ir.YES_NO):
            return operation
        if word == "tell" and attribute.item and not (whole or said.unknown):
            raise Fault(pos, f"{attribute.name} is a series", "Tell it a list, or append a reading.")
        if whole and not attribute.item and attribute.kind != ir.ANY_OF:
            raise Fault(pos, f"{attribute.name} has one value, not a list")
        operation = operation._replace(values=self._values(attribute.item or attribute, said, node, word == "append"))
        cf = self._cf(claim)
        return operation if attribute.item else operation._replace(cf=negative(cf) if said.negated else cf)

    def _values(
        self, attribute: ir.Attribute, said: Statement, node: syntax.Node | None, appending: bool
    ) -> tuple[ir.Expression, ...]:
        if said.unknown:
            return (ir.Constant(None),) if appending else ()
        if node is None and attribute.kind != ir.YES_NO:
            raise needs_value(attribute, said)
        if node is None:
            return (ir.Constant("no" if appending and said.negated else "yes"),)
        items = node.items if isinstance(node, syntax.ListOf) else (node,)
        return tuple(ir.Constant(None) if type(item) is syntax.Gap else self._value(attribute, item) for item in items)
