"""Refuses to add, compare or copy amounts in different declared units.

Units are only compared, and never converted. A product or a quotient has no known unit, so a factor is how an author
converts. An attribute with no unit of its own has the one that all its rules give it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from educe.language.ir import rulebase as ir
from educe.language.ir.walking import roots, walk
from educe.language.sources import Fault
from educe.patterns import regex
from educe.tuples import NamedTuple

_KEEP_UNIT = ("abs", "round", "floor", "ceil", "ceiling", "last", "readings")  # that of their first operand
_NEED_ONE_UNIT = ("sum", "min", "max", "mean", "mod")
_TEMPERATURE = regex(r"(deg(rees?)?)?([cfk]|celsius?|centigrade|fahrenheit|kelvin)")


class _Amount(NamedTuple):
    name: str  # of an attribute that it comes from
    unit: str

    @property
    def form(self) -> str:
        """Spaces, case, a plural and the degree sign do not count, but mW is not MW."""
        unit = "".join(self.unit.split()).replace("°", "")
        return unit if re.fullmatch("[mM][A-Z][a-z]?", unit) else re.sub(r"(?<=[a-z]{3})s\b", "", unit.lower())


class _Units:
    def __init__(self, rulebase: ir.RuleBase) -> None:
        self.attributes = rulebase.attributes
        self.inferred = {} if rulebase.units is None else rulebase.units
        self.bound: dict[str, _Amount] = {}  # the variables of the rule in hand
        self.pos = 0

    def _of_attribute(self, slot: int) -> _Amount | None:
        attribute = self.attributes[slot]
        unit = (attribute.item or attribute).unit or self.inferred.get(slot)
        return _Amount(attribute.name, unit) if unit else None

    def _one(self, amounts: Iterable[_Amount | None], verb: str) -> _Amount | None:
        others = filter(None, amounts)
        first = next(others, None)
        for other in others:
            if first and other.form != first.form:
                message = f"{first.name} is in {first.unit} and {other.name} is in {other.unit}, so {verb}"
                raise Fault(self.pos, message, "Convert one by a factor, with * or /, or declare the same unit.")
        return first

    def of(self, node: ir.Node) -> _Amount | None:
        """Raises Fault if its own operands disagree."""
        match node:
            case ir.Read(slot):
                return self._of_attribute(slot)
            case ir.Variable(name):
                return self.bound.get(name)
            case ir.Arithmetic(("*",), (ir.Constant(-1), operand)):
                return self.of(operand)
            case ir.Arithmetic(operators, operands) if operators[0] in "+-":
                found = self._one(map(self.of, operands), "they cannot be added or subtracted")
                shifted = found and _TEMPERATURE.fullmatch(found.form) and ir.Constant in map(type, operands)
                return None if shifted or any(map(self._is_date, operands)) else found
            case ir.Call(function, operands, None) if function in _KEEP_UNIT:
                return self.of(operands[0])
            case ir.Call(function, operands, None) if function in _NEED_ONE_UNIT:
                return self._one(map(self.of, operands), f"{function} cannot take both")
            case ir.Call(_, _, ir.Function(name, _, _, ir.Attribute(unit=unit))) if unit:
                return _Amount(name, unit)
            case ir.Aggregate(function, expression) if function != "count":
                return self.of(expression)
            case ir.Applied(body=body):
                return self.of(body)
            case ir.Choice(_, values):
                return self._one(map(self.of, values), "an 'if' cannot choose between them")
            case ir.Lookup(table) if table.policy != "count":
                for node in walk({id(row.premise): row.premise for row in table.rows}.values()):
                    self.of(node)
                results = (self.of(row.value) for row in table.rows if row.value)
                return self._one(results, "they cannot be results of one table")
            case ir.Points(points):
                return self._one(map(self.of, points), "they cannot be added")
            case ir.Comparison(_, left, right):
                self._one((self.of(left), self.of(right)), "they cannot be compared")
        return None

    def _is_date(self, node: ir.Node) -> bool:
        return type(node) is ir.Read and self.attributes[node.slot].kind in ir.DATED

    def check(self, nodes: Iterable[ir.Node], pos: int) -> None:
        self.bound, self.pos, parts = {}, pos, list(walk(nodes))
        for node in parts:
            match node:
                case ir.Literal(slot, _, ir.Variable(name)):
                    self._bind(name, self._of_attribute(slot))
                case ir.Comparison("=", ir.Variable(name), other) | ir.Comparison("=", other, ir.Variable(name)):
                    self._bind(name, self.of(other))
        for node in parts:
            self.of(node)

    def _bind(self, name: str, amount: _Amount | None) -> None:
        if found := self._one((self.bound.get(name), amount), f"{name} cannot be both"):
            self.bound[name] = found

    def concluded(self, slot: int, value: ir.Expression) -> _Amount | None:
        found = self.of(value)
        self._one((self._of_attribute(slot), found), "the one cannot be concluded from the other as it stands")
        return found

    def rules(self, attribute: ir.Attribute) -> Iterator[Fault]:
        """Checks the rules that conclude it. All that they read has been checked, and so has its unit."""
        found: list[_Amount | None] = []
        for clause in attribute.clauses:
            try:
                holes = [part for part in attribute.template if not isinstance(part, str)]
                self.check((*roots(clause), *holes), clause.rule.pos)
                if clause.value is not None and type(clause.value) is not ir.Constant:
                    found.append(self.concluded(attribute.slot, clause.value))
            except Fault as fault:
                yield fault
        if found and found[0] and all(each and each.form == found[0].form for each in found):
            self.inferred[attribute.slot] = found[0].unit

    def action(self, action: ir.Action) -> None:
        self.check([action.condition, *(part for each in action.operations for part in each.operands)], action.rule.pos)
        for operation in action.operations:
            for value in operation.values if operation.word in ("tell", "append") else ():
                self.concluded(operation.slot, value)


def check_query(rulebase: ir.RuleBase, node: ir.Node) -> None:
    if rulebase.units is not None:
        _Units(rulebase).check([node], 0)


def check_units(rulebase: ir.RuleBase, untils: list[tuple[ir.Condition, int]]) -> Iterator[Fault]:
    """Once the plan is made. Each of the `untils` comes with its place."""
    results = (function.result for function in rulebase.functions.values() if function.result)
    if len({(each.item or each).unit for each in (*rulebase.attributes, *results)} - {""}) < 2:
        return
    rulebase.units = {}
    units = _Units(rulebase)
    for group in rulebase.groups:
        for slot in group.slots:
            yield from units.rules(rulebase.attributes[slot])
    expected = (each for test in rulebase.tests for step in test.steps for each in step.expectations)
    conditions = untils + [(each.condition, each.pos) for each in expected]
    checked: list[ir.Action | tuple[ir.Node, int]] = [*rulebase.actions, *conditions]
    checked += [(node, never.rule.pos) for never in rulebase.nevers for node in never.nodes]
    for each in checked:
        try:
            units.action(each) if isinstance(each, ir.Action) else units.check([each[0]], each[1])
        except Fault as fault:
            yield fault
