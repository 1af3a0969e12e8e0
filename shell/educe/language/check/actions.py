"""Checks actions."""

from __future__ import annotations

from educe.language.check.rules import RuleChecker, needs_value, negative
from educe.language.check.scoping import close_inner, close_scope
from educe.language.check.statements import Statement, statement
from educe.language.ir import rulebase as m
from educe.language.names import did_you_mean, fold
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax


class ActionChecker(RuleChecker):
    def action(self, rule: m.Rule, node: syntax.Action) -> m.Action | None:
        condition, deeds = self.condition(node.condition), []
        for written in node.deeds:
            try:
                deeds.append(self._deed(written))
            except Fault as fault:
                self.faults.append(fault)
        ranks = [note.values[0] for note in node.notes if note.word == "priority"]
        if ranks[1:]:
            raise Fault(ranks[1].pos, "an action has one priority", "Remove one.")
        if self.faults:
            return None
        used = [part for deed in deeds for part in (*deed.arguments, *deed.values, deed.cf)]
        condition, variables = close_scope(self, condition, [], used)
        closed = (
            deed._replace(values=close_inner(self, deed.values, variables), cf=close_inner(self, deed.cf, variables))
            for deed in deeds
        )
        priority = ranks[0].value if ranks else 0
        assert isinstance(priority, int | float)
        return m.Action(rule, priority, condition, variables, tuple(closed))

    def _deed(self, written: syntax.Clause) -> m.Deed:
        if written.claims:
            return self._change(written.word, written.claims[0])
        if written.shape:
            return self._host_call(written.shape)
        template = self._template(written.values[0]) if written.values else []
        holes = tuple(part for part in template if not isinstance(part, str))
        return m.Deed(written.word, values=holes, texts=tuple(part for part in template if isinstance(part, str)))

    def _host_call(self, node: syntax.Reference) -> m.Deed:
        functions = self.vocabulary.model.functions
        function = functions.get(fold(node.name))
        if function is None:
            message = "" if fold(node.name) in self.vocabulary.excused else f"nothing declares the function {node.name}"
            known = [each.name for each in functions.values()]
            raise Fault(node.pos, message, did_you_mean(node.name, known, f"Declare it: function {node.name}(TYPE)"))
        if function.kind == "evidence":
            raise Fault(node.pos, f"the {function.title} is read, and never called", "Use it in a condition or a tell.")
        return m.Deed("call", values=self.passed(function, node), function=function)

    def _change(self, word: str, claim: syntax.Claim) -> m.Deed:
        said = statement(claim.statement, "fact")
        pos, attribute = said.subject.pos, self.vocabulary.attribute(said.subject.name, said.subject.pos)
        if word == "append" and not attribute.item:
            raise Fault(pos, f"{attribute.name} is not a series", "Only a series can be appended to.")
        if said.wording and said.wording.hedges:
            raise Fault(pos, "a fact gives a value, with no 'very' or 'somewhat'")
        node = said.wording.value if said.wording else said.expression
        whole = isinstance(node, syntax.ListOf)
        deed = m.Deed(word, attribute.slot, self.arguments(attribute, said.subject), whole=whole)
        if (word == "retract" or attribute.item) and (claim.cf or (node and said.negated and attribute.item)):
            raise Fault(pos, f"this cannot have a cf or a 'not' after '{word}'")
        if word == "retract" and (node is None or attribute.kind == m.YES_NO):
            return deed
        if word == "tell" and attribute.item and not (whole or said.unknown):
            raise Fault(pos, f"{attribute.name} is a series", "Tell it a list, or append a reading.")
        if whole and not attribute.item and attribute.kind != m.ANY_OF:
            raise Fault(pos, f"{attribute.name} has one value, not a list")
        deed = deed._replace(values=self._values(attribute.item or attribute, said, node, word == "append"))
        cf = self._cf(claim)
        return deed if attribute.item else deed._replace(cf=negative(cf) if said.negated else cf)

    def _values(
        self, attribute: m.Attribute, said: Statement, node: syntax.Node | None, appending: bool
    ) -> tuple[m.Expression, ...]:
        if said.unknown:
            return (m.Constant(None),) if appending else ()
        if node is None and attribute.kind != m.YES_NO:
            raise needs_value(attribute, said)
        if node is None:
            return (m.Constant("no" if appending and said.negated else "yes"),)
        items = node.items if isinstance(node, syntax.ListOf) else (node,)
        return tuple(m.Constant(None) if type(item) is syntax.Gap else self._value(attribute, item) for item in items)
